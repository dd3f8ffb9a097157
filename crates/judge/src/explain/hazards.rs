//! Collects the hazards of one run: reads of bytes that an abandoned attempt wrote, or that a
//! restore did not bring back.
//!
//! At a failure, a watch is set on the bytes that the attempt wrote and on those that the
//! checkpoint lacks. The first access to a byte removes its watch, so the run stays fast.

use brownout_machine::{Access, Cpu, Hooks, Reaction, Tracking, Watch};
use brownout_runtime::Plan;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::FxHashMap;

/// Limits on the distinct hazards and on the failure times that are recorded.
const MAX_HAZARDS: usize = 1 << 14;
const MAX_FAILURES: usize = 1 << 16;

const UNWATCH: Reaction = Reaction {
    unwatch: true,
    attention: false,
};

/// A read that saw what an abandoned attempt wrote, or what a failure left of volatile memory.
#[derive(Clone, Debug)]
pub(crate) struct Hazard {
    pub(crate) span: Span,
    pub(crate) read: Address,
    /// The abandoned write, or `None` if the bytes are volatile and were lost.
    pub(crate) write: Option<Address>,
    /// The site of the checkpoint that was restored.
    pub(crate) checkpoint: Option<Address>,
    /// The value before the abandoned write.
    pub(crate) right: Option<u32>,
    pub(crate) actual: u32,
    /// SP at the read.
    pub(crate) sp: Address,
    /// Whether it reads a local that was never set, which is garbage with or without a failure.
    pub(crate) is_unset_local: bool,
    /// The number of failures before the instance that is described.
    pub(crate) failures: u64,
    pub(crate) instances: u64,
}

#[derive(Clone, Copy)]
struct Abandoned {
    pc: Address,
    before: u8,
}

/// Watches one run.
#[derive(Default)]
pub(crate) struct Tracker {
    abandoned: FxHashMap<Address, Abandoned>,
    lost: Vec<Span>,
    /// The site and SP of the checkpoint that this boot restored.
    restored: Option<(Address, Address)>,
    /// Whether the strategy undoes writes to FRAM, so that reading an undone byte is not a hazard.
    is_protected: bool,
    /// Where the restore put the return addresses of the checkpoint call and of the `on_restore`
    /// hook.
    return_slots: [Option<Span>; 2],
    boot: u64,
    index: FxHashMap<(Address, Option<Address>, Address), usize>,
    /// The hazards, in the order in which they were first seen.
    pub(crate) hazards: Vec<Hazard>,
    /// The cycle of each failure, up to `MAX_FAILURES`.
    pub(crate) failures: Vec<Cycles>,
}

impl Hazard {
    /// Whether the read saw a different value than in the first attempt.
    pub(crate) fn saw_change(&self) -> bool {
        self.right != Some(self.actual)
    }
}

impl Tracker {
    /// The site of the last checkpoint that was restored.
    pub(crate) fn restored_site(&self) -> Option<Address> {
        self.restored.map(|(site, _)| site)
    }

    /// Watches `simulation` from its start to its end.
    pub(crate) fn follow(simulation: &mut Simulation) -> Self {
        let mut tracker = Self::default();
        // Firmware with its own runtime reads what an earlier boot wrote on purpose, so that is not
        // a hazard.
        let modelled = simulation.setup().plan().is_some();
        tracker.is_protected = simulation.setup().plan().is_some_and(Plan::protects_fram);
        if modelled {
            simulation.machine_mut().track(Tracking::Writes);
        }
        loop {
            match simulation.advance(Pace::Through, &mut tracker) {
                Event::Ended => return tracker,
                Event::Failed => {
                    if tracker.failures.len() < MAX_FAILURES {
                        tracker.failures.push(simulation.machine().now());
                    }
                    tracker.abandon(simulation);
                }
                Event::Booted if modelled => tracker.lose(simulation),
                _ => {}
            }
        }
    }

    fn abandon(&mut self, simulation: &mut Simulation) {
        self.boot += 1;
        let machine = simulation.machine_mut();
        for index in 0..machine.first_accesses().len() {
            let write = machine.first_accesses()[index];
            for (address, before) in write.span().addresses().zip(write.before.to_le_bytes()) {
                self.abandoned.insert(
                    address,
                    Abandoned {
                        pc: write.pc,
                        before,
                    },
                );
            }
            machine.watch(write.span(), Watch::READ | Watch::WRITE);
        }
    }

    fn lose(&mut self, simulation: &mut Simulation) {
        let checkpoint = simulation.checkpoint();
        self.restored = checkpoint.map(|checkpoint| (checkpoint.site, checkpoint.cpu().sp()));
        let plan = simulation.setup().plan();
        let hooked = checkpoint.filter(|_| plan.is_some_and(|plan| plan.hook().is_some()));
        self.return_slots = [
            checkpoint.and_then(|checkpoint| checkpoint.return_slot),
            hooked.map(|checkpoint| Span::new(checkpoint.cpu().sp().offset(-4), 4)),
        ];
        let lost = plan
            .zip(checkpoint)
            .map(|(plan, checkpoint)| plan.unsaved(&checkpoint.contents.memory));
        let machine = simulation.machine_mut();
        for span in std::mem::replace(&mut self.lost, lost.unwrap_or_default()) {
            machine.unwatch(span, Watch::READ | Watch::WRITE);
        }
        for &span in &self.lost {
            machine.watch(span, Watch::READ | Watch::WRITE);
        }
    }

    fn note(&mut self, hazard: Hazard) {
        let key = (hazard.read, hazard.write, hazard.span.start);
        let has_room = self.hazards.len() < MAX_HAZARDS;
        match self.index.get(&key).map(|&index| &mut self.hazards[index]) {
            Some(known) if hazard.saw_change() && !known.saw_change() => {
                *known = Hazard {
                    instances: known.instances + 1,
                    ..hazard
                };
            }
            Some(known) => known.instances += 1,
            None if has_room => {
                self.index.insert(key, self.hazards.len());
                self.hazards.push(hazard);
            }
            None => {}
        }
    }
}

impl Hooks for Tracker {
    fn read(&mut self, access: Access, &mut value: &mut u16, cpu: &Cpu) -> Reaction {
        let span = access.span();
        let mut right = value.to_le_bytes();
        let mut write = None;
        for (address, byte) in span.addresses().zip(&mut right) {
            if let Some(abandoned) = self.abandoned.remove(&address) {
                *byte = abandoned.before;
                write = Some(abandoned.pc);
            }
        }
        let is_lost = self.lost.iter().any(|lost| lost.overlap(span).is_some());
        let is_undone = self.is_protected && right == value.to_le_bytes();
        let mut slots = self.return_slots.iter().flatten();
        let is_restored = slots.any(|slot| slot.contains(span.start));
        if !is_restored && (write.is_some() && !is_undone || is_lost) {
            let sp = cpu.sp();
            let new_frames = Span::between(sp, self.restored.map_or(sp, |(_, sp)| sp));
            self.note(Hazard {
                span,
                read: access.pc,
                write,
                checkpoint: self.restored.map(|(site, _)| site),
                right: write.map(|_| u16::from_le_bytes(right).into()),
                actual: value.into(),
                sp,
                is_unset_local: write.is_none() && new_frames.contains(span.start),
                failures: self.boot,
                instances: 1,
            });
        }
        UNWATCH
    }

    fn write(&mut self, access: Access, _old: u16, _new: u16, _cpu: &Cpu) -> Reaction {
        for address in access.span().addresses() {
            self.abandoned.remove(&address);
        }
        UNWATCH
    }
}
