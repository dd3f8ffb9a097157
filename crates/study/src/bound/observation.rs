//! What one run on continuous power shows: how often loops go round, and how the hardware is set
//! up.

use super::Unbounded;
use super::timing::with_wait_states;
use crate::Outcome;
use brownout_analysis::{LoopCounter, Nest};
use brownout_isa::{Core, Instruction};
use brownout_judge::describe;
use brownout_machine::{Access, Agent, Cpu, Hooks, Reaction};
use brownout_sim::{End, Event, Pace, Scenario, Setup, Simulation};
use brownout_units::{Address, Coulombs, Cycles};
use std::sync::Arc;

pub(super) struct Observation {
    /// For each loop that the run entered, how often it went round in one interval.
    pub(super) repeats: Vec<Option<u64>>,
    /// The same counts within `on_restore`, where no checkpoint restarts them.
    pub(super) repeats_in_hook: Vec<Option<u64>>,
    /// Whether the run completed, so that those counts can stand for bounds.
    pub(super) has_completed: bool,
    pub(super) wait_states: u8,
    pub(super) peripheral_words: u64,
    /// The most charge that the CPU and its accesses take in one cycle.
    pub(super) costliest_cycle: Coulombs,
    /// The device's highest standing current, and its slowest clock.
    pub(super) amperes: f64,
    pub(super) hertz: f64,
    /// Whether the instruction at each address has run.
    pub(super) has_run: Vec<bool>,
}

/// Something that the run did which the bound cannot account for: its kind, a description and its
/// address.
pub(super) type Disturbance = (Unbounded, &'static str, Address);

struct Watcher<'a> {
    core: Core,
    loops: LoopCounter<'a>,
    has_run: &'a mut [bool],
    /// The cycles of this step's instruction by the CPU's tables.
    cycles: Cycles,
    disturbance: Option<Disturbance>,
}

impl Hooks for Watcher<'_> {
    fn write(&mut self, access: Access, _: u16, _: u16, _: &Cpu) -> Reaction {
        let (cause, reason) = match access.by {
            Agent::Cpu => return Reaction::default(),
            Agent::Interrupt => (Unbounded::Interrupt, "an interrupt comes"),
            _ => (
                Unbounded::Hardware,
                "DMA or other hardware writes to memory",
            ),
        };
        self.disturbance = Some((cause, reason, access.pc));
        Reaction::default()
    }

    fn instruction(&mut self, pc: Address, instruction: &Instruction, cpu: &Cpu) {
        let times = instruction.form().repeat().times(|it| cpu.get(it));
        self.cycles += instruction.cycles_repeated(self.core, times);
        self.has_run[pc.index()] = true;
        self.loops.step(pc, cpu.sp());
    }
}

/// Whether a run with this `end` has shown all of its loops. A run that `--for` ended may be in an
/// endless loop.
pub(crate) fn completes(end: &End) -> bool {
    describe::outcome(end) == Outcome::Completed && *end != End::Elapsed
}

/// Runs `continuous` for `limit` awake cycles at most, and then one restore if the firmware has an
/// `on_restore`.
pub(super) fn observe(
    setup: &Arc<Setup>,
    nest: &Nest,
    continuous: &Scenario,
    limit: Cycles,
) -> Result<Observation, Disturbance> {
    let mut metered = continuous.clone();
    metered.circuit.is_metered = true;
    let mut run = Simulation::checking_analysis(setup.clone(), &metered);
    let mut seen = Observation {
        repeats: Vec::new(),
        repeats_in_hook: vec![None; nest.loops().count()],
        has_completed: false,
        wait_states: 0,
        peripheral_words: 0,
        costliest_cycle: Coulombs::ZERO,
        amperes: 0.0,
        hertz: f64::INFINITY,
        has_run: vec![false; Address::SPACE as usize],
    };
    seen.repeats = seen.follow(&mut run, nest, limit)?;
    seen.has_completed = run.end().is_some_and(completes);
    if setup.plan().is_some_and(|it| it.hook().is_some()) && run.checkpoint().is_some() {
        run.restart(&metered);
        while !matches!(
            run.advance(Pace::Run, &mut ()),
            Event::Committed | Event::Ended
        ) {}
        run.fail_at(run.machine().now());
        seen.repeats_in_hook = seen.follow(&mut run, nest, limit)?;
        seen.has_completed &= run.is_running();
    }
    Ok(seen)
}

impl Observation {
    /// Steps `run` to its end, the end of a restore or `limit`, and gives the counts of its loops.
    fn follow(
        &mut self,
        run: &mut Simulation,
        nest: &Nest,
        limit: Cycles,
    ) -> Result<Vec<Option<u64>>, Disturbance> {
        let mut watcher = Watcher {
            core: run.setup().device().core,
            loops: LoopCounter::new(nest),
            has_run: &mut self.has_run,
            cycles: Cycles::ZERO,
            disturbance: None,
        };
        while run.end().is_none() && run.ledger().total() <= limit {
            let (pc, work) = (run.place(), run.ledger().work());
            let event = run.advance(Pace::Step, &mut watcher);
            let peripherals = run.machine().peripherals();
            self.wait_states = peripherals.wait_states().max(self.wait_states);
            self.peripheral_words = peripherals.registers_in_use().max(self.peripheral_words);
            if let Some((most, load)) = run.peak_draw().filter(|it| it.1.hertz > 0.0) {
                self.costliest_cycle = most;
                (self.amperes, self.hertz) =
                    (load.current.0.max(self.amperes), load.hertz.min(self.hertz));
            }
            let allowed = with_wait_states(std::mem::take(&mut watcher.cycles), self.wait_states);
            if let Some(disturbance) = watcher.disturbance {
                return Err(disturbance);
            } else if run.surprise().is_some() {
                return Err((
                    Unbounded::Unresolved,
                    "the run leaves the analysed control flow",
                    pc,
                ));
            } else if event == Event::Reset {
                return Err((Unbounded::Hardware, "the device resets itself", pc));
            } else if run.machine().slept() > Cycles::ZERO {
                return Err((Unbounded::Sleep, "the CPU sleeps", pc));
            } else if run.ledger().work() - work > allowed {
                return Err((Unbounded::Hardware, "hardware holds the CPU up", pc));
            } else if event == Event::Committed {
                watcher.loops.commit();
            } else if event == Event::Restored {
                break;
            }
        }
        Ok(watcher.loops.finish())
    }
}
