//! Loops that nothing in the run can end.
//!
//! A fork is stepped for a while. If the CPU and all memory come back to the state they began in,
//! and nothing that the loop reads will change by itself, the loop is endless. Its reads then show
//! what it is waiting for.

use super::turn::{Fate, Loop};
use super::{Event, Simulation};
use crate::{End, Stall, Wait};
use brownout_isa::status;
use brownout_machine::{Access, Snapshot};
use brownout_peripherals::remedy;
use brownout_units::{Address, Cycles};
use brownout_world::{World, text_of};

/// The least and the most instructions that are stepped. Within these, it is a small share of the
/// run so far.
const STEPS: (u64, u64) = (128, 20_000);

/// How long interrupts may go on behind a poll that they cannot end, if the user has named no end.
const GRACE: Cycles = Cycles(1 << 20);

impl Simulation {
    /// The loop that the CPU is in, if it changes no memory.
    pub(super) fn find_loop(&mut self) -> Option<Loop> {
        let budget = (self.state.statistics.ledger.total().0 / 8192).clamp(STEPS.0, STEPS.1);
        let mut found = None;
        // A loop that ends may be part of a longer one that does not.
        self.step_fork(None, |this, start, world, turn| {
            let (machine, turns) = (&this.machine, &turn.found);
            let mut fate = Fate::Open;
            if machine.cpu() == start.cpu() && machine.differences(start).next().is_none() {
                let latest = world.last_reading();
                let reading = latest.filter(|_| latest != this.state.durable.world.last_reading());
                fate = this.fate(turns, start, world);
                let mut reads =
                    (turn.reads.iter()).filter(|read| !turn.written.contains(&read.address));
                let registers = turns.registers.iter().map(|read| read.address);
                let is_endless = fate != Fate::Open;
                let memory = reads.find(|read| is_endless && !this.is_constant(read.address));
                found = Some(Loop {
                    fate,
                    memory: memory.copied(),
                    written: registers.filter(|at| turn.written.contains(at)).collect(),
                    input: reading.map(|reading| reading.source),
                    ..turns.clone()
                });
            }
            fate == Fate::Open && turns.steps < budget
        });
        found
    }

    fn is_constant(&self, address: Address) -> bool {
        let mut sections = self.setup.firmware().sections().iter();
        sections.any(|section| !section.writable && section.span.contains(address))
    }

    /// Whether the loop can end, given that `turns` led from `start` to the machine's present state
    /// and to `world`.
    fn fate(&self, turns: &Loop, start: &Snapshot, world: &World) -> Fate {
        let (peripherals, now) = (self.machine.peripherals(), self.machine.now());
        let (earlier, before) = (start.peripherals(), &self.state.durable.world);
        let is_fed = world.exchanges() != before.exchanges();
        let inputs_rest = !self.awaits_input(is_fed);
        let has_output = world.committed_edge_counts() != before.committed_edge_counts()
            || !text_of(&world.output_since(before.output_length())).is_empty()
            || world.output_is_truncated();
        let mut registers = turns.registers.iter().map(|read| read.address);
        let watches_supply = self.state.supply.varies() && peripherals.senses_supply();
        let chips_move = world.board().fingerprint(peripherals.time_at(now))
            != before.board().fingerprint(earlier.time_at(start.now()));
        if has_output || chips_move || watches_supply || is_fed && !inputs_rest {
            return Fate::Open;
        }
        let is_untouched = peripherals.revision() == earlier.revision()
            && peripherals.next_event() == Cycles::NEVER;
        let is_enabled = self.status_has(status::GIE);
        if inputs_rest
            && !registers
                .clone()
                .any(|at| peripherals.changes_with_time(at))
            && (is_untouched || peripherals.fingerprint(now) == earlier.fingerprint(start.now()))
        {
            return Fate::AllSettled;
        }
        // Interrupts do not end a poll that looks at nothing that they could change.
        let ignores_interrupts = !is_enabled
            || !turns.reads_memory
                && self.setup.goals.is_empty()
                && self.state.statistics.ledger.total() >= GRACE;
        let ignores_events = ignores_interrupts
            && peripherals.leave_the_cpu_alone(now, earlier, start.now())
            && registers.all(|at| {
                earlier.is_settled(at, inputs_rest) && peripherals.is_settled(at, inputs_rest)
            });
        if ignores_events {
            Fate::ReadsSettled
        } else {
            Fate::Open
        }
    }

    /// The bits of `read` that, if flipped, would each send the loop down another path within two
    /// iterations.
    fn deciding_bits(&mut self, found: &Loop, read: Access) -> u16 {
        let mut path_with = |flipped| {
            let mut path = 0;
            self.step_fork(Some((read.address, flipped)), |_, _, _, turn| {
                path = turn.found.path;
                turn.found.steps < 2 * found.steps
            });
            path
        };
        let usual = path_with(0);
        let bits = (0..8 * read.span().length).map(|bit| 1 << bit);
        bits.filter(|&bit| path_with(bit) != usual).sum()
    }

    /// The read that keeps `found` going, and what would change it.
    fn awaited_by(&mut self, found: &Loop) -> Option<(Access, Option<String>)> {
        let mut polls: Vec<_> = (found.registers.iter())
            .map(|&read| (read, self.deciding_bits(found, read)))
            .collect();
        // A comparison with a number may depend on no single bit, so keep a read with no deciding
        // bits unless the loop writes that register.
        polls.retain(|&(read, bits)| bits != 0 || !found.written.contains(&read.address));
        polls.sort_by_key(|&(_, bits)| bits == 0);
        let (peripherals, world) = (self.machine.peripherals(), &self.state.durable.world);
        let mut candidates: Vec<_> = (polls.iter())
            .map(|&(read, bits)| (read, peripherals.awaited_input(read.address, bits, world)))
            .collect();
        let deciding = polls.iter().filter(|&&(_, bits)| bits != 0).count();
        if let Some(read) = found.memory {
            candidates.insert(deciding, (read, self.machine.awaited_interrupt(world)));
        }
        let remedied = candidates.iter().position(|(_, remedy)| remedy.is_some());
        let (read, advice) = candidates.into_iter().nth(remedied.unwrap_or(0))?;
        let advice = advice.or_else(|| found.input.map(|input| remedy(input, world)));
        found.has_choice.then_some((read, advice))
    }

    /// Ends the run, if `found` is endless.
    pub(super) fn judge_loop(&mut self, found: &Loop) -> Option<Event> {
        if found.fate == Fate::Open || found.changes_fram && self.may_go_on() {
            return None;
        }
        let Some((read, advice)) = self.awaited_by(found) else {
            return (found.fate == Fate::AllSettled).then(|| {
                self.state.statistics.idle_loop = found.head.filter(|_| !found.has_choice);
                let event = self.halt();
                let outermost = found.outermost.map(|(_, pc)| pc);
                if let Some((End::Halt, place)) = &mut self.state.end {
                    *place = self
                        .state
                        .statistics
                        .idle_loop
                        .or(outermost)
                        .unwrap_or(*place);
                }
                event
            });
        };
        // After a failure, an unconfigured peripheral is the firmware's fault. Before any failure,
        // it may be a gap in the model.
        let is_first_boot = self.state.statistics.ledger.failures == 0;
        let obstacle = self.machine.peripherals().obstacle(read.address);
        let end = match advice.or(obstacle.filter(|_| is_first_boot)) {
            Some(remedy) => End::Waiting(Wait {
                register: Some(read.address),
                remedy,
            }),
            None if found.fate == Fate::ReadsSettled && self.status_has(status::GIE) => {
                return None;
            }
            None => End::NoProgress(Stall::Loop(read.address)),
        };
        // A scheduled failure can still break the loop, and so can any failure that restarts the
        // firmware from reset.
        let starts_afresh = self.setup.plan().is_none() && matches!(end, End::NoProgress(_));
        let awaits_failure =
            self.state.supply.can_fail() && (self.state.supply.is_finite() || starts_afresh);
        (!awaits_failure).then(|| self.conclude_at(end, read.pc))
    }

    /// The peripheral whose interrupt would wake the CPU, had it not gone to sleep with GIE clear.
    pub fn masked_interrupt(&self) -> Option<&str> {
        let ignores_events = self.status_has(status::CPUOFF) && !self.status_has(status::GIE);
        self.machine
            .peripherals()
            .interrupter()
            .filter(|_| ignores_events)
    }

    /// The head of the loop that does nothing, if that is where the run ended.
    pub fn idle_loop(&self) -> Option<Address> {
        self.state.statistics.idle_loop
    }
}
