//! Compares a run with the continuous run, and gives the verdict and the divergences.

use super::effects::Effects;
use super::outputs::{self, Sending};
use super::reference::Reference;
use super::{Judge, memory};
use crate::finding::{Difference, Harm};
use brownout_sim::{End, Relevance, Simulation};
use brownout_units::{Address, Span};
use brownout_world::{Label, Sink};

/// The most variables whose difference is spelled out.
const MAX_DIFFERENCES: usize = 16;

/// Why a run that agrees with the continuous one may still have no verdict.
pub const NOTHING_TO_COMPARE: &str = "there is no exit code, output or watched memory to compare; name the result's variables with --watch";

const CLOCK: &str = "the result differs, but the firmware reads a clock, or a sensor against a falling supply, which may be why";

const MISSED_END: &str = "the result differs, but the run may have passed its end during an outage; --until-value gives an end that cannot be missed";

const OTHER_HALT: &str = "the firmware halts at another place than on continuous power, which is either a failed assertion or a second way to finish; if it is a way to finish, make both places call one function that halts";

const OTHER_SET_UP: &str = "a chip is used with other values in its registers than on continuous power; if a register's value does not matter, list it with `set-up = false`";

const OTHER_READINGS: &str = "a chip is read more or less often than on continuous power, so the set-ups of the readings cannot be compared; if a register's value does not matter, list it with `set-up = false`";

/// How a run compares with the continuous one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The result is the same.
    Same {
        /// Whether output has been sent more than once that may not be.
        repeats_output: bool,
    },
    /// The result differs.
    Differs(Vec<Difference>),
    /// The result differs, but may still be right for the reason given. It becomes `Differs` if a
    /// hazard is shown to be the cause.
    Doubtful(Vec<Difference>, &'static str),
    /// The runs cannot be compared, for the reason given.
    Inconclusive(String),
}

/// A difference that may be intended: in the FRAM of firmware with its own runtime, or on an
/// undeclared output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// What `--watch` and `--ignore` call the thing that differs.
    pub name: String,
    /// Its first byte that differs, if it is in memory.
    pub address: Option<Address>,
    /// How it differs.
    pub difference: Difference,
    /// For text: part of the line that differs, to suggest for `--ignore-output`.
    pub line: Option<String>,
}

impl Verdict {
    /// Whether the result is the continuous run's.
    pub fn is_same(&self) -> bool {
        matches!(self, Self::Same { .. })
    }

    /// Whether the result is the continuous run's, or `None` if that is not known.
    pub fn matches(&self) -> Option<bool> {
        match self {
            Self::Same { .. } => Some(true),
            Self::Differs(_) => Some(false),
            Self::Doubtful(..) | Self::Inconclusive(_) => None,
        }
    }

    /// The reason why [`matches`](Self::matches) is `None`.
    pub fn doubt(&self) -> Option<String> {
        match self {
            Self::Same { .. } | Self::Differs(_) => None,
            Self::Doubtful(_, reason) => Some((*reason).to_owned()),
            Self::Inconclusive(reason) => Some(reason.clone()),
        }
    }

    /// How the result differs.
    pub fn differences(&self) -> &[Difference] {
        match self {
            Self::Differs(differences) | Self::Doubtful(differences, _) => differences,
            _ => &[],
        }
    }
}

/// The verdict on `run`, if it has used a chip with another set-up than `reference` has.
fn other_set_up(run: &Effects, reference: &Effects) -> Option<Verdict> {
    let uses = run.chip_uses.as_ref().zip(reference.chip_uses.as_ref());
    let (ours, theirs) = uses.filter(|(ours, theirs)| ours.hashes != theirs.hashes)?;
    let difference = Difference {
        what: "a chip's set-up at one of its uses".into(),
        actual: "changed".into(),
        continuous: "that use has another".into(),
    };
    Some(match ours.readings == theirs.readings {
        true => Verdict::Doubtful(vec![difference], OTHER_SET_UP),
        false => Verdict::Inconclusive(OTHER_READINGS.into()),
    })
}

impl Judge {
    /// Judges a run that has ended.
    pub fn verdict(&self, simulation: &Simulation) -> Verdict {
        let (run, failures) = (Effects::of(simulation), simulation.ledger().failures);
        if failures == 0 && run.end == End::Elapsed && self.reference.end == End::Elapsed {
            return Verdict::Same {
                repeats_output: false,
            };
        } else if failures == 0 && run.end == self.reference.end && !run.is_final() {
            return Verdict::Inconclusive(
                "the run has no result to compare, as it was stopped before the program ended"
                    .into(),
            );
        }
        let is_settled = |it: &Reference| !run.is_final() || self.compare(&run, it).is_same();
        let closest = self.closest(&run, simulation, &is_settled);
        match (self.compare(&run, &closest.reference), closest.doubt) {
            (Verdict::Differs(differences), Some(doubt)) if !run.is_broken() => {
                Verdict::Doubtful(differences, doubt)
            }
            (Verdict::Same { .. }, _)
                if failures > 0 && !self.has_a_result() && !self.is_same_in_fram(simulation) =>
            {
                Verdict::Inconclusive(NOTHING_TO_COMPARE.into())
            }
            (verdict, _) => verdict,
        }
    }

    /// Whether the continuous run leaves anything that an anomaly could change.
    fn has_a_result(&self) -> bool {
        let (reference, world) = (&self.reference, &self.continuous.world);
        let mut sinks = reference.tallies.iter().map(|tally| tally.sink);
        matches!(reference.end, End::Exit(Some(_)))
            || reference.is_broken()
            || !self.setup.invariants().is_empty()
            || !reference.text.is_empty()
            || sinks.any(|sink| self.setup.relevance(sink, world) == Relevance::Result)
            || self.memory_is_result() && self.compares_chips()
            || self.memory_is_result()
                && !(self.setup.watched().is_empty() && self.scope().writes.is_empty())
    }

    /// Whether agreeing with the continuous run means anything.
    pub fn has_something_to_compare(&self) -> bool {
        self.has_a_result()
            || !self.scope().writes.is_empty()
            || self.compares_chips()
            || self.reference.sinks().next().is_some()
    }

    fn is_same_in_fram(&self, simulation: &Simulation) -> bool {
        self.has_something_to_compare() && self.divergences(simulation).is_empty()
    }

    /// Compares `run` with one continuous run.
    pub fn compare(&self, run: &Effects, reference: &Reference) -> Verdict {
        if !reference.is_final() {
            return Verdict::Inconclusive("the continuous run has no end to compare with; if the program never ends, give it an end with --until".into());
        }
        if !run.is_final() {
            return Verdict::Inconclusive("the run did not get to an end".into());
        }
        let mut differences = Vec::from_iter(run.end_difference(reference, &self.setup));
        let halts_in_same_function = run.halts_in_same_function(reference, &self.setup);
        let (ends_otherwise, mut repeats_output) = (differences.len(), false);
        // If the run crashed or got stuck and the continuous run did not, its output and memory add
        // nothing.
        if differences.is_empty() || !run.is_broken() {
            match outputs::text(run, reference, &self.setup) {
                Ok(repeats) => repeats_output = repeats,
                Err(difference) if self.text_is_result(run, reference) => {
                    differences.push(difference)
                }
                Err(_) => {}
            }
            for (sink, sending) in self.outputs(run, reference, Relevance::Result) {
                match sending {
                    Sending::Same => {}
                    Sending::Repeated(_) => {
                        repeats_output |= !self.continuous.world.is_idempotent(sink)
                    }
                    Sending::Differs(difference) => differences.push(difference),
                }
            }
            if self.memory_is_result() {
                let bytes = self.differing_bytes(run, reference);
                let fields = memory::fields(&bytes, [run, reference], &self.setup);
                differences.extend(fields.take(MAX_DIFFERENCES).map(|(_, it)| it));
                differences.extend(
                    self.chip_differences(run, reference)
                        .into_iter()
                        .map(|it| it.1),
                );
            }
        }
        match differences.is_empty() {
            true if run.is_truncated => Verdict::Inconclusive(
                "the output is too long to be compared; shorten the run with --until or --for"
                    .into(),
            ),
            true => other_set_up(run, reference).unwrap_or(Verdict::Same { repeats_output }),
            false if (run.read_a_clock || reference.read_a_clock) && !run.is_broken() => {
                Verdict::Doubtful(differences, CLOCK)
            }
            false if run.has_missed_end && !run.is_broken() => {
                Verdict::Doubtful(differences, MISSED_END)
            }
            false if halts_in_same_function && differences.len() == ends_otherwise => {
                Verdict::Doubtful(differences, OTHER_HALT)
            }
            false => Verdict::Differs(differences),
        }
    }

    /// The most serious way in which the wrong run `ended` differs.
    pub fn harm(&self, ended: &Simulation) -> Harm {
        let run = Effects::of(ended);
        let is_same = |it: &Reference| self.compare(&run, it).is_same();
        let reference = self.closest(&run, ended, &is_same).reference;
        let has_memory = || {
            self.memory_is_result()
                && !(self.differing_bytes(&run, &reference).is_empty()
                    && self.chip_differences(&run, &reference).is_empty())
        };
        match (&run.end, run.end_difference(&reference, &self.setup)) {
            (End::Fault(_), Some(_)) => Harm::Fault,
            (End::Abort | End::Invariant(..), Some(_)) => Harm::Assertion,
            (End::NoProgress(_) | End::Halt, Some(_)) => Harm::Hang,
            (_, Some(_)) => Harm::End,
            _ if has_memory() => Harm::Memory,
            _ => Harm::Output,
        }
    }

    /// The first chip whose memory a run that has `ended` leaves wrong.
    pub(crate) fn wrong_chip(&self, ended: &Simulation) -> Option<Label> {
        (self.memory_is_result() && self.compares_chips()).then_some(())?;
        let run = Effects::of(ended);
        let is_same = |it: &Reference| self.compare(&run, it).is_same();
        let reference = self.closest(&run, ended, &is_same).reference;
        Some(self.chip_differences(&run, &reference).first()?.0)
    }

    /// Whether a difference in the text is an anomaly, and not a divergence.
    fn text_is_result(&self, run: &Effects, reference: &Effects) -> bool {
        let mut ports = run.sent.iter().chain(&reference.sent).map(|sent| sent.port);
        ports.any(|port| {
            self.setup
                .relevance(Sink::Port(port), &self.continuous.world)
                == Relevance::Result
        })
    }

    fn outputs(
        &self,
        run: &Effects,
        reference: &Effects,
        relevance: Relevance,
    ) -> Vec<(Sink, Sending)> {
        let mut all = outputs::others(run, reference, &self.setup, relevance == Relevance::Result);
        all.retain(|&(sink, _)| self.setup.relevance(sink, &self.continuous.world) == relevance);
        all
    }

    /// The compared bytes that differ, less boot counters and copies of garbage.
    fn differing_bytes(&self, run: &Effects, reference: &Reference) -> Vec<Address> {
        let mut bytes = memory::differing(run, reference, &self.setup);
        bytes.retain(|&at| self.scope().memory.contains(at));
        if !self.setup.options().names_the_result() {
            bytes.retain(|&at| !self.counters().iter().any(|it| it.span.contains(at)));
        }
        let (mut bytes, named): (Vec<_>, _) =
            bytes.into_iter().partition(|&at| self.excuses_garbage(at));
        memory::less_garbage(&mut bytes, run, reference);
        bytes.extend(named);
        bytes.sort_unstable();
        bytes
    }

    /// Whether a copy of garbage at `address` is left out. Memory that `--watch` names is always
    /// compared, except for its padding.
    pub fn excuses_garbage(&self, address: Address) -> bool {
        self.setup.options().watch.is_empty() || self.setup.firmware().is_padding(address)
    }

    /// How a run that has ended diverges from the continuous run that it comes closest to.
    pub fn divergences(&self, simulation: &Simulation) -> Vec<Divergence> {
        let run = Effects::of(simulation);
        if !run.is_final() || !self.reference.is_final() {
            return Vec::new();
        }
        let is_same = |it: &Reference| {
            self.compare(&run, it).is_same() && self.diverging(&run, it).is_empty()
        };
        self.diverging(&run, &self.closest(&run, simulation, &is_same).reference)
    }

    /// How `run` diverges from one continuous run: once for each variable and each output.
    pub fn diverging(&self, run: &Effects, reference: &Reference) -> Vec<Divergence> {
        let mut found: Vec<Divergence> = Vec::new();
        if !self.memory_is_result() {
            let bytes = self.differing_bytes(run, reference);
            for (address, difference) in memory::fields(&bytes, [run, reference], &self.setup) {
                let name = self.name_of(address);
                if found.last().is_none_or(|last| last.name != name) {
                    let address = Some(address);
                    found.push(Divergence {
                        name,
                        address,
                        difference,
                        line: None,
                    });
                }
            }
            let chips = self.chip_differences(run, reference).into_iter();
            found.extend(chips.map(|(chip, difference)| Divergence {
                name: chip.to_string(),
                address: None,
                difference,
                line: None,
            }));
        }
        for (sink, sending) in self.outputs(run, reference, Relevance::Undeclared) {
            if let Sending::Repeated(difference) | Sending::Differs(difference) = sending {
                let (name, address) = (sink.to_string(), None);
                found.push(Divergence {
                    name,
                    address,
                    difference,
                    line: None,
                });
            }
        }
        let text = (!self.text_is_result(run, reference))
            .then(|| outputs::text(run, reference, &self.setup));
        if let (Some(Err(difference)), Some(sent)) =
            (text, run.sent.iter().chain(&reference.sent).last())
        {
            found.push(Divergence {
                name: Sink::Port(sent.port).on_any_unit().to_string(),
                address: None,
                difference,
                line: outputs::novel_line(run, reference),
            });
        }
        found
    }

    /// A name for `address` that `--watch` and `--ignore` accept: its variable, or else the range
    /// around it that the continuous run writes.
    pub fn name_of(&self, address: Address) -> String {
        let firmware = self.setup.firmware();
        let span = match firmware.variable_holding(address) {
            Some(it) if firmware.memory_named(&it.name).ok() == Some(it.span) => {
                return it.name.clone();
            }
            Some(variable) => variable.span,
            None => {
                let written = self.written_memory();
                let run = written.spans().iter().find(|span| span.contains(address));
                // Memory that is written only after a failure is most likely a buffer, so name the
                // unused bytes around it too.
                let is_free = |at: &Address| {
                    self.scope().memory.contains(*at)
                        && !written.contains(*at)
                        && firmware.variable_holding(*at).is_none()
                };
                let block = Span::new(Address(address.0 & !0xff), 0x100);
                let first = Span::between(block.start, address)
                    .addresses()
                    .rev()
                    .take_while(is_free)
                    .last();
                let rest = Span::between(address, block.end())
                    .addresses()
                    .take_while(is_free)
                    .count();
                run.copied().unwrap_or(Span::between(
                    first.unwrap_or(address),
                    address.offset(rest.max(1) as i32),
                ))
            }
        };
        span.to_string()
    }
}
