//! The result of a run: how it ends, its exit code, its output and its memory.

use super::repeats::Stream;
use super::text::{self, committed_text, is_compared_text};
use crate::describe;
use crate::finding::Difference;
use brownout_machine::Image;
use brownout_peripherals::Caveat;
use brownout_sim::{End, Relevance, Setup, Simulation, Stall};
use brownout_units::{Address, Cycles};
use brownout_world::{ChipUses, Contents, Label, MAX_ITEMS, Sent, Sink, Tally, World, text_of};
use std::collections::BTreeMap;

/// Everything about a finished run that the judge compares.
#[derive(Clone, Debug)]
pub struct Effects {
    /// How it ended.
    pub end: End,
    /// The instruction that the end is blamed on.
    pub place: Address,
    /// The committed text: what was sent, less what abandoned attempts sent.
    pub text: Vec<u8>,
    /// The committed text with its ports and baud rates. `ignored_lines` has the lines that
    /// `--ignore-output` removed from it.
    pub(super) sent: Vec<Sent>,
    pub(crate) ignored_lines: Vec<Vec<u8>>,
    /// A summary of what was committed to each output other than text.
    pub(super) tallies: Vec<Tally>,
    /// Its memory.
    pub memory: Image,
    /// The memory of each chip on the board that has any.
    pub(super) chips: Vec<(Label, Contents)>,
    /// How it used the chips that have registers, unless one has lost its set-up.
    pub(super) chip_uses: Option<ChipUses>,
    /// Whether it read something that depends on when it is read: a clock, or a sensor against a capacitor.
    pub read_a_clock: bool,
    /// Whether it used any peripheral other than the watchdog.
    pub used_peripherals: bool,
    /// Whether it has given a peripheral state that no register shows, and so no runtime can save.
    pub(crate) has_hidden_state: bool,
    /// Whether it read an input that can have several values.
    pub read_varying_input: bool,
    /// Whether the end that the user asked for went by during an outage.
    pub(super) has_missed_end: bool,
    /// Whether it sent more output than the world records.
    pub(super) is_truncated: bool,
    /// The firmware's own cycles.
    pub cycles: Cycles,
    /// All powered cycles.
    pub now: Cycles,
    /// What it cost to emulate, in plain cycles.
    pub(super) effort: u64,
    /// The firmware's instructions.
    pub instructions: u64,
    /// Each output's items, boot by boot, for firmware with its own runtime, where nothing is known
    /// to be abandoned. The key of text is `None`.
    pub(super) by_boot: BTreeMap<Option<Sink>, Vec<Vec<u64>>>,
    /// Whether an abandoned attempt sent text that must not be repeated.
    pub(super) abandoned_text: bool,
    /// Whether any of its text went to a port on which repeats are forbidden.
    pub(super) forbids_repeated_text: bool,
}

/// The text of each boot that sent any.
pub fn by_boot(output: &[Sent]) -> impl Iterator<Item = (u32, Vec<u8>)> {
    let boots = output.chunk_by(|a, b| a.boot == b.boot);
    boots
        .map(|sent| (sent[0].boot, text_of(sent)))
        .filter(|(_, text)| !text.is_empty())
}

/// The text in `output` that is not in `committed` and must not be repeated, boot by boot.
fn abandoned(output: &[Sent], committed: &[Sent], world: &World) -> Vec<Vec<u8>> {
    let mut kept = committed.iter().peekable();
    let lost = output
        .iter()
        .filter(|sent| kept.next_if_eq(sent).is_none() && world.must_not_repeat(sent.port));
    Vec::from_iter(by_boot(&Vec::from_iter(lost.copied())).map(|(_, text)| text))
}

/// What each boot sent to each output. `text` is the run's compared text.
fn streams(simulation: &Simulation, text: &[Sent]) -> BTreeMap<Option<Sink>, Vec<Vec<u64>>> {
    let mut streams: BTreeMap<_, Vec<Vec<u64>>> = BTreeMap::new();
    let items = simulation.world().items_since(0);
    let items = items.iter().map(|it| (Some(it.sink), it.content, it.boot));
    let mut boots = BTreeMap::new();
    for (key, item, boot) in text
        .iter()
        .map(|it| (None, it.item(), it.boot))
        .chain(items)
    {
        let stream = streams.entry(key).or_default();
        if boots.insert(key, boot) != Some(boot) {
            stream.push(Vec::new());
        }
        stream.last_mut().expect("it has a boot").push(item);
    }
    streams
}

impl Effects {
    /// The effects of a run that has ended.
    pub fn of(simulation: &Simulation) -> Self {
        let (setup, world, machine) =
            (simulation.setup(), simulation.world(), simulation.machine());
        let mut output = world.output();
        output.retain(|sent| is_compared_text(sent.port, simulation));
        let (sent, ignored_lines) = committed_text(simulation);
        let mut committed = world.committed_output();
        committed.retain(|sent| is_compared_text(sent.port, simulation));
        let abandoned = abandoned(&output, &committed, world);
        let ignored = &setup.options().ignore_output;
        let has_own_runtime = setup.plan().is_none();
        let is_kept = |tally: &Tally| setup.relevance(tally.sink, world) != Relevance::LeftOut;
        let tallies = Vec::from_iter(world.tallies().iter().filter(|it| is_kept(it)).cloned());
        let is_result = |tally: &Tally| setup.relevance(tally.sink, world) == Relevance::Result;
        Self {
            end: simulation.end().expect("the run has ended").clone(),
            place: simulation.place(),
            text: text_of(&sent),
            memory: machine.memory().image(),
            chips: world
                .board()
                .memories()
                .map(|(chip, it)| (chip, it.clone()))
                .collect(),
            chip_uses: (!world.has_lost_set_up()).then(|| world.committed_uses()),
            read_a_clock: machine.peripherals().read_a_clock() || world.has_scaled_a_sensor(),
            used_peripherals: machine.peripherals().interactions() > 1,
            has_hidden_state: machine.peripherals().has_hidden_state()
                || machine.peripherals().caveats().any(|it| it == Caveat::Lea),
            read_varying_input: world.consumed().any(|input| input.varies),
            has_missed_end: simulation.has_missed_its_end(),
            is_truncated: world.output_is_truncated()
                || has_own_runtime
                    && world.item_count() == MAX_ITEMS
                    && tallies.iter().any(is_result),
            tallies,
            cycles: simulation.ledger().work(),
            now: machine.now(),
            effort: crate::endless::effort(simulation),
            instructions: machine.instructions(),
            by_boot: match has_own_runtime {
                true => streams(simulation, &output),
                false => BTreeMap::new(),
            },
            abandoned_text: abandoned
                .iter()
                .any(|it| text::counts(it, ignored, &ignored_lines)),
            forbids_repeated_text: output.iter().any(|sent| {
                let declared = world.declaration_of(Sink::Port(sent.port));
                declared.map_or(setup.has_known_runtime(), |output| !output.idempotent)
            }),
            sent,
            ignored_lines,
        }
    }

    /// Whether the run got to an end of the program's own making, rather than being given up.
    pub fn is_final(&self) -> bool {
        !matches!(
            self.end,
            End::Limit(_)
                | End::Elapsed
                | End::TraceEnded
                | End::SlowCapacitor
                | End::PollsSupply
                | End::Waiting(_)
                | End::SystemCall(_)
        )
    }

    /// Whether it crashed or got stuck.
    pub fn is_broken(&self) -> bool {
        self.end.is_broken()
    }

    /// Whether all the text that it has sent may be sent again.
    pub fn may_repeat_text(&self) -> bool {
        !self.forbids_repeated_text
    }

    /// The outputs other than text that it has sent to, and that are not left out.
    pub fn sinks(&self) -> impl Iterator<Item = Sink> {
        self.tallies.iter().map(|tally| tally.sink)
    }

    /// Everything that firmware with its own runtime sent to `sink`, or its text if `sink` is
    /// `None`.
    pub fn stream(&self, sink: Option<Sink>, setup: &Setup) -> Stream {
        match sink {
            Some(_) => Stream {
                items: self
                    .by_boot
                    .get(&sink)
                    .map_or(Vec::new(), |all| all.concat()),
                ..Stream::default()
            },
            None => Stream {
                items: self.sent.iter().map(Sent::item).collect(),
                is_text: true,
                ignored: setup.options().ignore_output.clone(),
            },
        }
    }

    /// Whether both runs halt in the same function, in firmware with its own runtime. Different
    /// lines there are ambiguous: a failed assertion may spin just as the end of `main` does, but
    /// the runtime may also reach its end by another path.
    pub(super) fn halts_in_same_function(&self, reference: &Self, setup: &Setup) -> bool {
        let [ours, theirs] = [self, reference].map(|it| setup.firmware().function_at(it.place));
        (&self.end, &reference.end) == (&End::Halt, &End::Halt)
            && !setup.has_known_runtime()
            && ours.is_some_and(|ours| theirs.is_some_and(|it| it.span == ours.span))
    }

    pub(super) fn end_difference(&self, reference: &Self, setup: &Setup) -> Option<Difference> {
        let (what, actual, continuous) = match (&self.end, &reference.end) {
            (End::NoProgress(Stall::Loop(a)), End::NoProgress(Stall::Loop(b))) if a != b => {
                let [ours, theirs] = [self, reference].map(|it| describe::fully(&it.end, setup));
                ("outcome", ours, theirs)
            }
            (End::NoProgress(_), End::NoProgress(_)) => return None,
            (End::Halt, End::Halt) => {
                let [ours, theirs] = [self, reference].map(|it| describe::place(it.place, setup));
                (ours != theirs).then_some(("the place where it halts", ours, theirs))?
            }
            (a, b) if a == b => return None,
            (End::Exit(Some(a)), End::Exit(Some(b))) => ("exit code", a.to_string(), b.to_string()),
            (a, b) => (
                "outcome",
                describe::briefly(a, self.place, setup),
                describe::briefly(b, reference.place, setup),
            ),
        };
        Some(Difference {
            what: what.into(),
            actual,
            continuous,
        })
    }
}
