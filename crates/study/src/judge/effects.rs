//! The result of a run: how it ends, its exit code, its output and its watched memory.

use super::repeats::only_repeats;
use crate::Difference;
use crate::run::describe;
use brownout_sim::{End, Setup, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::{Sent, Tally, text_of};

/// The bytes of output that are quoted on either side of the first difference.
const CONTEXT: usize = 24;

/// The most variables whose difference is spelled out.
const MAX_DIFFERENCES: usize = 16;

/// All that a run is judged by.
#[derive(Clone, Debug)]
pub(crate) struct Effects {
    pub(crate) end: End,
    /// The instruction that the end is blamed on.
    pub(crate) place: Address,
    /// The text that no abandoned attempt sent.
    pub(crate) text: Vec<u8>,
    /// What they did not send to the other outputs that the config declares, under a modelled runtime.
    pub(crate) tallies: Vec<Tally>,
    /// The watched variables, one after the other.
    pub(crate) memory: Vec<u8>,
    /// Whether it read something that depends on when it is read: a clock, or a sensor against a capacitor.
    pub(crate) read_a_clock: bool,
    /// Whether it had dealings with any peripheral but the watchdog.
    pub(crate) used_peripherals: bool,
    pub(crate) read_varying_input: bool,
    pub(crate) is_truncated: bool,
    /// The firmware's own cycles and instructions.
    pub(crate) cycles: Cycles,
    pub(crate) instructions: u64,
    /// With no modelled runtime nothing is abandoned, so repeats are looked for boot by boot.
    text_by_boot: Option<Vec<Vec<u8>>>,
    abandoned_text: bool,
    /// Whether the config declares all its text idempotent.
    may_repeat: bool,
}

/// The text of each boot that sent any.
pub(crate) fn by_boot(output: &[Sent]) -> impl Iterator<Item = (u32, Vec<u8>)> {
    let boots = output.chunk_by(|a, b| a.boot == b.boot);
    boots
        .map(|sent| (sent[0].boot, text_of(sent)))
        .filter(|(_, text)| !text.is_empty())
}

/// A failed assertion often halts just as the end of `main` does. The copies of one line are one
/// place, and so is a whole function if the firmware has its own runtime, which may get there otherwise.
fn halting_place(pc: Address, setup: &Setup) -> String {
    let firmware = setup.firmware();
    let function = firmware.function_at(pc).map(|it| it.name.clone());
    match setup.plan() {
        Some(_) => firmware
            .line_at(pc)
            .map_or(pc.to_string(), |it| it.to_string()),
        None => function.unwrap_or(pc.to_string()),
    }
}

impl Effects {
    pub(crate) fn of(simulation: &Simulation) -> Self {
        let (setup, world, machine) =
            (simulation.setup(), simulation.world(), simulation.machine());
        let output = world.output();
        let committed = world.committed_output();
        let text = text_of(&committed);
        let unrepeatable = |sent: &[Sent]| {
            sent.iter()
                .filter(|sent| world.must_not_repeat(sent.port))
                .count()
        };
        let watched = setup
            .watched()
            .iter()
            .map(|watched| machine.memory().bytes(watched.span));
        Self {
            end: simulation.end().expect("the run has ended").clone(),
            place: simulation.place(),
            abandoned_text: unrepeatable(&committed) < unrepeatable(&output),
            may_repeat: unrepeatable(&output) == 0,
            text,
            tallies: setup
                .plan()
                .map_or(Vec::new(), |_| world.tallies().to_vec()),
            memory: watched.collect::<Vec<_>>().concat(),
            read_a_clock: machine.peripherals().read_a_clock() || world.has_scaled_a_sensor(),
            used_peripherals: machine.peripherals().dealings() > 1,
            read_varying_input: world.consumed().any(|input| input.varies),
            is_truncated: world.output_is_truncated(),
            cycles: simulation.ledger().work(),
            instructions: machine.instructions(),
            text_by_boot: setup
                .plan()
                .is_none()
                .then(|| by_boot(&output).map(|(_, text)| text).collect()),
        }
    }

    /// Whether the run got to an end of the program's own making, rather than being given up.
    pub(crate) fn is_final(&self) -> bool {
        !matches!(
            self.end,
            End::Limit(_)
                | End::TraceEnded
                | End::SlowCapacitor
                | End::PollsSupply
                | End::Waiting(_)
                | End::SystemCall(_)
        )
    }

    /// Whether it crashed or got stuck.
    pub(crate) fn is_broken(&self) -> bool {
        matches!(self.end, End::Fault(_) | End::Abort | End::NoProgress(_))
    }

    pub(super) fn end_difference(&self, reference: &Self, setup: &Setup) -> Option<Difference> {
        let (what, actual, continuous) = match (&self.end, &reference.end) {
            (End::NoProgress(_), End::NoProgress(_)) => return None,
            (End::Halt, End::Halt) => {
                let [ours, theirs] = [self, reference].map(|it| halting_place(it.place, setup));
                (ours != theirs).then_some(("the place where it halts", ours, theirs))?
            }
            (a, b) if a == b => return None,
            (End::Exit(Some(a)), End::Exit(Some(b))) => ("exit code", a.to_string(), b.to_string()),
            (a, b) => (
                "outcome",
                describe::briefly(a, setup),
                describe::briefly(b, setup),
            ),
        };
        Some(Difference {
            what: what.into(),
            actual,
            continuous,
        })
    }

    /// How the text differs, or else whether some of it was sent more than once.
    pub(super) fn output_difference(&self, reference: &Self) -> Result<bool, Difference> {
        if self.text == reference.text {
            return Ok(self.abandoned_text);
        }
        if self
            .text_by_boot
            .as_ref()
            .is_some_and(|boots| only_repeats(boots, &reference.text))
        {
            return Ok(!self.may_repeat);
        }
        let agreed = self
            .text
            .iter()
            .zip(&reference.text)
            .take_while(|(a, b)| a == b)
            .count();
        let quote = |text: &[u8]| {
            let (from, to) = (
                agreed.saturating_sub(CONTEXT),
                text.len().min(agreed + CONTEXT),
            );
            let dots = |more| if more { "..." } else { "" };
            format!(
                "{}{:?}{}",
                dots(from > 0),
                String::from_utf8_lossy(&text[from..to]),
                dots(to < text.len())
            )
        };
        Err(Difference {
            what: "output".into(),
            actual: quote(&self.text),
            continuous: quote(&reference.text),
        })
    }

    /// The watched bytes that are not as in `reference`: the index in `memory`, the address, and which bits.
    pub(super) fn differing_bytes<'a>(
        &'a self,
        reference: &'a Self,
        setup: &'a Setup,
    ) -> impl Iterator<Item = (usize, Address, u8)> {
        let watched = if self.memory == reference.memory {
            &[]
        } else {
            setup.watched()
        };
        let addresses = watched.iter().flat_map(|watched| watched.span.addresses());
        addresses
            .enumerate()
            .map(|(index, at)| (index, at, self.memory[index] ^ reference.memory[index]))
            .filter(|&(.., bits)| bits != 0)
    }

    /// One difference for each innermost field with a differing bit that `counts`.
    pub(super) fn memory_differences(
        &self,
        reference: &Self,
        setup: &Setup,
        counts: impl Fn(Address, u8) -> bool,
    ) -> Vec<Difference> {
        let mut differences = Vec::new();
        let mut described = Span::default();
        for (index, address, bits) in self.differing_bytes(reference, setup) {
            if differences.len() == MAX_DIFFERENCES {
                break;
            }
            if described.contains(address) || !counts(address, bits) {
                continue;
            }
            let is_watched = |leaf: Span| {
                setup
                    .watched()
                    .iter()
                    .all(|w| !w.span.contains(address) || w.span.overlap(leaf) == Some(leaf))
            };
            let leaf = setup
                .firmware()
                .leaf_at(address)
                .filter(|&(_, leaf)| leaf.length <= 8 && is_watched(leaf));
            let name = || {
                setup
                    .firmware()
                    .variable_at(address)
                    .unwrap_or_else(|| address.to_string())
            };
            let (what, span) =
                leaf.unwrap_or_else(|| (format!("the byte at {}", name()), Span::new(address, 1)));
            let value = |memory: &[u8]| {
                let bytes = &memory[index - (address.index() - span.start.index())..]
                    [..span.length as usize];
                bytes
                    .iter()
                    .rev()
                    .fold(0, |value, &byte| value << 8 | u64::from(byte))
                    .to_string()
            };
            differences.push(Difference {
                what,
                actual: value(&self.memory),
                continuous: value(&reference.memory),
            });
            described = span;
        }
        differences
    }
}
