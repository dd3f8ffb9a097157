//! What a search has found, and what it has left open.

use super::{Gap, Obstacle, Search};
use crate::Location;
use crate::outside::account::InputUse;
use crate::outside::journal::Usage;
use brownout_sim::Scenario;
use brownout_units::{Address, Cycles};
use brownout_world::{Declaration, Policy, Sink};

#[derive(Default)]
pub(crate) struct Searched {
    /// Runs that go wrong.
    pub(crate) witnesses: Vec<Scenario>,
    /// Why it is not complete.
    pub(crate) doubts: Vec<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) inputs: Vec<InputUse>,
    pub(crate) replays: u64,
    /// Whether a replay on some values has read memory that its failure lost.
    pub(crate) reads_garbage: bool,
    /// The inputs that were read with other values than the config's own.
    pub(crate) varied: Vec<String>,
    /// Whether those were all that it allows, in every order.
    pub(crate) has_all_values: bool,
}

impl Search<'_> {
    pub(super) fn declarations(&self) -> &[Declaration] {
        self.judge.continuous.world.inputs().declarations()
    }

    pub(super) fn is_varied(&self, input: usize) -> bool {
        let mut ranges = self.pathfinder.ranges().iter();
        ranges.any(|range| range.source == self.declarations()[input].source)
    }

    fn place(&self, pc: Address) -> String {
        let location = Location::of(self.judge.setup.firmware(), pc);
        let line = location.file.zip(location.line);
        line.map_or(pc.to_string(), |(file, line)| format!("{file}:{line}"))
    }

    /// Names the first of `jumps` that has gone only one way.
    fn unturned<'j>(
        &self,
        mut jumps: impl Iterator<Item = &'j (Address, usize)>,
    ) -> Option<String> {
        let &(pc, input) =
            jumps.find(|jump| self.is_varied(jump.1) && self.pathfinder.is_one_way(jump))?;
        let (source, place) = (self.declarations()[input].source, self.place(pc));
        Some(format!(
            "`{source}` decides a branch or an update at {place} that went only one way, and not all its values could be tried"
        ))
    }

    fn explain(&self, gap: &Gap) -> String {
        let source = |input: usize| self.declarations()[input].source;
        let what = match *gap {
            Gap::Jump((pc, input)) => format!(
                "`{}` and another reading decide a branch or an update at {} that went only one way",
                source(input),
                self.place(pc)
            ),
            Gap::Address((pc, input)) => format!(
                "`{}` decides an address in FRAM at {}",
                source(input),
                self.place(pc)
            ),
            Gap::Unknown(pc) => format!(
                "the inputs may lead to code after {} that the analysis cannot follow",
                self.place(pc)
            ),
            Gap::Hazard(pc) => format!(
                "only other values than the config's own lead to the write after a read at {}",
                self.place(pc)
            ),
            Gap::Store(pc) => format!(
                "the inputs may lead to a store at {} that no run reached",
                self.place(pc)
            ),
        };
        format!(
            "{what}, and not every sequence of values could be tried; list the `values` that matter, and end the run with --until so that they can be read in at most {} ways",
            super::MAX_SEQUENCES
        )
    }

    fn obstacle(&self, &(obstacle, site): &(Obstacle, Option<Address>)) -> String {
        let start = site.map(|site| format!("the checkpoint at {}", self.place(site)));
        let start = start.unwrap_or("reset".into());
        match obstacle {
            Obstacle::TooManyPaths => format!(
                "the inputs choose among too many paths from {start}; give them fewer values, or end the run sooner with --until"
            ),
            Obstacle::NoEnd => format!(
                "on some values that the config allows, the program does not get on from {start} even on continuous power"
            ),
        }
    }

    /// The declarations that could not be put to the test.
    fn untested(&self) -> Vec<String> {
        let (mut doubts, has_checkpoints) = (Vec::new(), self.judge.setup.plan().is_some());
        for (input, declared) in self.declarations().iter().enumerate() {
            let source = declared.source;
            if declared.is_binding() && !self.usage.contains_key(&input) {
                doubts.push(format!(
                    "the config declares how `{source}` is used, but the firmware was not seen to read it"
                ));
            } else if declared.policy == Some(Policy::LongTerm) && !has_checkpoints {
                doubts.push(format!(
                    "`{source}` is long-term, which cannot be checked without a strategy's checkpoints"
                ));
            }
        }
        for sink in self.judge.continuous.world.declared_outputs().keys() {
            let is_text = matches!(sink, Sink::Port(port) if port.is_text());
            if !has_checkpoints && !is_text && self.judge.reference.read_varying_input {
                doubts.push(format!(
                    "`{sink}` cannot be checked without a strategy's checkpoints while an input varies"
                ));
            }
        }
        doubts
    }

    fn doubts(&self, budget: Cycles) -> Vec<String> {
        let mut doubts = self.untested();
        doubts.extend(self.obstacles.iter().map(|it| self.obstacle(it)));
        let unturned = self.unturned(self.sampled.iter());
        let unturned = unturned.map(|it| it + "; list the `values` that matter");
        doubts.extend(unturned.or_else(|| Some(self.explain(self.gap.as_ref()?))));
        if self.trial.is_spent() {
            doubts.push(format!(
                "the search of inputs and outputs used up its budget; raise --budget from {budget} cycles, or shorten the run with --until"
            ));
        }
        if let Some((scenario, reason)) = &self.trial.undecided {
            doubts.push(format!(
                "with {}, {reason}",
                crate::outside::options(scenario)
            ));
        }
        doubts
    }

    /// How far the inputs were varied.
    fn notes(&self) -> Vec<String> {
        if !self.usage.keys().any(|&input| self.is_varied(input)) {
            return Vec::new();
        }
        let extent = match (self.values_matter, self.follows_all) {
            (false, _) => {
                "no input decides a branch or where something is written, so a few values stood for all"
            }
            (true, true) => "every sequence of values that the config allows was tried",
            (true, false) => {
                "the inputs can be read in too many ways to try all, so they were varied in one interval at a time"
            }
        };
        let open = self.open_jumps();
        let delayed = open.iter().filter(|jump| !self.sampled.contains(jump));
        let unturned = self.unturned(delayed.filter(|_| !self.follows_all));
        [extent.to_owned()].into_iter().chain(unturned).collect()
    }

    fn input_use(&self, input: usize, usage: &Usage) -> InputUse {
        let (declared, firmware) = (&self.declarations()[input], self.judge.setup.firmware());
        let way = usage.oldest.iter();
        let way = way.flat_map(|(_, used)| used.way(self.declarations(), firmware));
        InputUse {
            input: declared.source.to_string(),
            policy: declared.policy,
            most_recent: usage.most_recent,
            long_term: usage.long_term,
            steers: usage.steers,
            oldest_seconds: usage.age().unwrap_or_default().seconds(),
            way: way
                .map(|step| step.hop(Location::of(firmware, step.at.pc)))
                .collect(),
        }
    }

    pub(super) fn close(self, budget: Cycles) -> Searched {
        let usage = self.usage.iter();
        let varied = self.usage.keys().filter(|&&input| self.is_varied(input));
        Searched {
            varied: varied
                .map(|&input| self.declarations()[input].source.to_string())
                .collect(),
            has_all_values: self.values_matter && self.follows_all,
            inputs: usage
                .map(|(&input, it)| self.input_use(input, it))
                .collect(),
            doubts: self.doubts(budget),
            notes: self.notes(),
            witnesses: self.trial.witnesses,
            replays: self.trial.replays,
            reads_garbage: self.trial.reads_garbage,
        }
    }
}
