//! The hazards that one run meets: reads of what an abandoned attempt wrote, or a restore lost.
//!
//! At a failure, the bytes in the attempt's first-access log and those that the checkpoint lacks are
//! put under watch. Whatever touches one first takes the watch off again, so the run stays fast.

use brownout_machine::{Access, Cpu, Hooks, Reaction, Tracking, Watch};
use brownout_runtime::Plan;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::FxHashMap;

/// The distinct hazards that are kept, and the failures whose moments are.
const MAX_HAZARDS: usize = 1 << 14;
const MAX_FAILURES: usize = 1 << 16;

const UNWATCH: Reaction = Reaction {
    unwatch: true,
    attention: false,
};

/// One read, of one address, that saw the work of one write.
#[derive(Clone, Debug)]
pub(crate) struct Hazard {
    pub(crate) span: Span,
    pub(crate) read: Address,
    /// None if the bytes are volatile, and were lost.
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
    /// Whether the strategy takes back writes to FRAM, so that to read their place is no hazard.
    is_protected: bool,
    /// Where that restore put the return addresses of the checkpoint's call and of the hook.
    return_slots: [Option<Span>; 2],
    boot: u64,
    index: FxHashMap<(Address, Option<Address>, Address), usize>,
    /// In the order in which they were first met.
    pub(crate) hazards: Vec<Hazard>,
    /// The moments of the first failures.
    pub(crate) failures: Vec<Cycles>,
}

impl Hazard {
    /// Whether the read saw something else than the first attempt did.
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
        // With no modelled runtime, to read what an earlier boot wrote is the very idea.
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
