//! Chooses a progress marker: an instruction that endless firmware keeps reaching, so that the
//! number of arrivals there measures the work done.
//!
//! Polling loops and timer handlers are poor markers, because how often they run depends on time.
//! Memory is compared at each arrival, so the best marker is the most frequent checkpoint. Next
//! best is the firmware's own most frequent commit: a write to one fixed word of FRAM, outside a
//! handler. Every instruction that writes that word counts, since the compiler may have duplicated
//! the write. Failing that, the rarest other write is chosen, as it is the least likely to be in an
//! inner loop. Under a model that may checkpoint anywhere and leaves FRAM unprotected, the
//! [head of its loop](loop_head) stands for a write.

use super::{effort, go_on, loop_head};
use brownout_isa::status;
use brownout_machine::{Access, Agent, Cpu, Hooks, Reaction, SpanSet};
use brownout_runtime::own_code;
use brownout_sim::{Event, Options, Pace, Scenario, Setup, Simulation, Until};
use brownout_units::{Address, Cycles, Time};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The most [`effort`] to spend on looking for a marker.
const SURVEY_EFFORT: u64 = 1 << 22;

/// An instruction counts as recurring once it has been executed this often.
const RECURRENT: u64 = 4;

/// How many steps of sleep to wait through for the next instruction.
const STEPS_TO_WAKE: u32 = 1 << 12;

/// What a candidate instruction does, from the best kind of marker to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Checkpoint,
    WritesFramWord,
    WritesFram,
    WritesPeripheral,
    WritesSram,
}

#[derive(Default)]
struct Tally {
    count: u64,
    latest: Cycles,
    /// The address that the instruction writes, or `None` if it writes several.
    address: Option<Address>,
}

struct Survey<'a> {
    setup: &'a Setup,
    /// The code of a runtime from `instrument`.
    built_in: SpanSet,
    has_interrupts: bool,
    is_in_handler: bool,
    /// The candidates, keyed by whether they seem to be in a handler, then by rank, then by
    /// address.
    tallies: BTreeMap<(bool, Rank, Address), Tally>,
    has_best: bool,
}

impl Survey<'_> {
    fn meet(&mut self, rank: Rank, pc: Address, cycle: Cycles, address: Address, cpu: &Cpu) {
        // A built-in runtime disables interrupts, so go by the call that has entered it.
        if !self.built_in.contains(pc) {
            self.is_in_handler = self.has_interrupts && cpu.status() & status::GIE == 0;
        }
        let tally = self
            .tallies
            .entry((self.is_in_handler, rank, pc))
            .or_default();
        // One instruction may write several words.
        if cycle - tally.latest > Cycles(2) {
            tally.address =
                Some(address).filter(|&it| tally.count == 0 || tally.address == Some(it));
            tally.count += 1;
        }
        tally.latest = cycle;
        self.has_best |=
            tally.count >= RECURRENT && !self.is_in_handler && rank <= Rank::WritesFram;
    }
}

impl Hooks for Survey<'_> {
    fn write(&mut self, access: Access, old: u16, new: u16, cpu: &Cpu) -> Reaction {
        let is_pushed = access.address.0.abs_diff(cpu.sp().0) <= 64;
        let rank = match self.setup.device().has_memory_for(access.span()) {
            false => Rank::WritesPeripheral,
            true if self.setup.commit_word() == Some(access.span()) => Rank::Checkpoint,
            true if is_pushed || old == new || self.setup.layout().is_volatile(access.address) => {
                Rank::WritesSram
            }
            true => Rank::WritesFram,
        };
        match access.by {
            Agent::Cpu => self.meet(rank, access.pc, access.cycle, access.address, cpu),
            Agent::Interrupt => self.has_interrupts = true,
            Agent::Dma | Agent::Flash | Agent::Lea => {}
        }
        Reaction::default()
    }
}

/// The next instruction that `simulation` executes. It is the marker of last resort, for firmware
/// that writes nothing.
fn next_instruction(simulation: &mut Simulation) -> Option<Address> {
    (0..STEPS_TO_WAKE).find_map(|_| {
        let (pc, count) = (simulation.place(), simulation.machine().instructions());
        simulation.advance(Pace::Step, &mut ());
        (simulation.machine().instructions() > count).then_some(pc)
    })
}

/// An instruction, with any copies of it, whose arrivals measure the progress of endless firmware.
#[derive(Clone, Debug)]
pub struct ProgressMarker {
    /// The instruction's addresses or function names, as `--until` takes them.
    name: String,
    /// The marker's index in `Options::until`.
    pub goal: usize,
}

impl ProgressMarker {
    /// Runs `simulation` on and chooses the best marker that it executes. Stops at `time` if it has
    /// found a good one by then.
    pub fn from_here(simulation: &mut Simulation, time: Time) -> Option<Self> {
        let (setup, began) = (simulation.setup().clone(), simulation.machine().now());
        let limit = effort(simulation) + SURVEY_EFFORT;
        let mut survey = Survey {
            setup: &setup,
            built_in: own_code(setup.firmware()).collect(),
            has_interrupts: false,
            is_in_handler: false,
            tallies: BTreeMap::new(),
            has_best: false,
        };
        let sites = setup
            .plan()
            .filter(|it| !it.strategy().floats())
            .map_or(&[][..], |it| it.sites());
        simulation.machine_mut().watch_all_writes(true);
        while effort(simulation) < limit && !(survey.has_best && simulation.time() >= time) {
            let event = go_on(simulation, Time::NEVER, &mut survey);
            let (cpu, now) = (simulation.machine().cpu(), simulation.machine().now());
            match event {
                Event::Ended => return None,
                Event::Committed if sites.iter().any(|site| site.0 == cpu.pc()) => {
                    survey.meet(Rank::Checkpoint, cpu.pc(), now, cpu.pc(), cpu);
                }
                _ => {}
            }
        }
        let middle = began + Cycles((simulation.machine().now() - began).0 / 2);
        let recurrent = survey
            .tallies
            .iter()
            .filter(|(_, it)| it.count >= RECURRENT && it.latest >= middle);
        let best = recurrent.min_by_key(|&(&(is_in_handler, rank, _), tally)| {
            let rank = if rank == Rank::WritesFram && tally.address.is_some() {
                Rank::WritesFramWord
            } else {
                rank
            };
            let is_commonest = rank < Rank::WritesFram || setup.plan().is_some();
            (
                rank > Rank::WritesFram,
                is_in_handler,
                rank,
                if is_commonest {
                    u64::MAX - tally.count
                } else {
                    tally.count
                },
            )
        });
        let may_skip = setup
            .plan()
            .is_some_and(|it| it.strategy().floats() && !it.protects_fram());
        let write = best.filter(|&(&(is_in_handler, rank, _), _)| {
            may_skip && !is_in_handler && rank == Rank::WritesFram
        });
        let head =
            write.and_then(|(key, _)| loop_head::around(key.2, simulation, survey.has_interrupts));
        let places = match best {
            _ if head.is_some() => BTreeSet::from_iter(head),
            Some((
                &(is_in_handler, Rank::WritesFram, _),
                &Tally {
                    address: word @ Some(_),
                    ..
                },
            )) => {
                let copies = survey
                    .tallies
                    .iter()
                    .filter(|(key, it)| key.0 == is_in_handler && it.address == word);
                BTreeSet::from_iter(copies.map(|(key, _)| key.2))
            }
            Some((key, _)) => BTreeSet::from([key.2]),
            None => BTreeSet::from([next_instruction(simulation)?]),
        };
        let name = |pc| {
            let function = setup
                .firmware()
                .function_at(pc)
                .map(|function| function.name.clone());
            let is_entry = |name: &String| {
                !name.contains(',') && setup.firmware().code_named(name).ok() == Some(vec![pc])
            };
            function.filter(is_entry).unwrap_or(pc.to_string())
        };
        Some(Self {
            name: Vec::from_iter(places.into_iter().map(name)).join(","),
            goal: setup.options().until.len(),
        })
    }

    /// The same, with each of its instructions replaced by what `moved` gives for it.
    pub fn moved(&self, setup: &Setup, moved: impl Fn(Address) -> Address) -> Self {
        let places = |name| {
            setup
                .firmware()
                .code_named(name)
                .expect("it names instructions")
        };
        let places = BTreeSet::from_iter(self.name.split(',').flat_map(places).map(moved));
        Self {
            name: Vec::from_iter(places.iter().map(Address::to_string)).join(","),
            goal: self.goal,
        }
    }

    /// A copy of `options` that ends at arrival number `count` instead of after a duration.
    pub fn as_end(&self, count: u64, options: &Options) -> Options {
        let mut until = options.until[..self.goal].to_vec();
        until.push(Until::Arrival(format!("{}:{count}", self.name)));
        Options {
            until,
            duration: None,
            ..options.clone()
        }
    }

    /// A continuous run that counts arrivals at the marker, but leaves the count out of its state
    /// so that states can repeat.
    pub fn simulation(&self, setup: &Setup, continuous: &Scenario) -> Simulation {
        let options = self.as_end(1, setup.options());
        let setup = Setup::new(&options).expect("it names an instruction that has been executed");
        let mut simulation = Simulation::new(Arc::new(setup), continuous);
        simulation.count_in_a_cycle(0, 1);
        simulation.pass_ends();
        simulation
    }

    /// Runs `simulation` on to arrival number `count`. Returns false if it ends, or its [`effort`]
    /// exceeds `limit`, before that.
    pub fn reach(&self, count: u64, simulation: &mut Simulation, limit: u64) -> bool {
        while simulation.arrivals()[self.goal] < count {
            if effort(simulation) > limit || go_on(simulation, Time::NEVER, &mut ()) == Event::Ended
            {
                return false;
            }
        }
        true
    }
}
