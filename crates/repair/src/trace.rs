//! Runs of the firmware, instruction by instruction, to try placements on.

use brownout_device::Model;
use brownout_instrument::Room;
use brownout_judge::flow::Step;
use brownout_machine::Watch;
use brownout_runtime::Occasion;
use brownout_sim::{Event, Pace, Scenario, Setup, Simulation};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The steps that are traced from the start of a run.
const FIRST_STEPS: usize = 1_500_000;

/// The steps traced in each later part of the run on continuous power, and the limit on all its
/// parts together.
const LATER_STEPS: usize = 40_000;
const MAX_STEPS: usize = 6_000_000;

/// The most instructions between two accesses to the multiplier that belong to one product.
const LONGEST_PRODUCT: usize = 32;

/// The index of a [`Place`].
pub(crate) type Id = u32;

/// An instruction of the firmware.
#[derive(Default)]
pub(crate) struct Place {
    pub(crate) pc: Address,
    /// How often the first run has executed it.
    pub(crate) passes: u64,
    /// The most cycles that a save before this instruction takes, and the most that its restore
    /// does.
    pub(crate) save: u64,
    pub(crate) restore: u64,
    pub(crate) fits_before: bool,
    pub(crate) fits_inside: bool,
    pub(crate) fits_countdown: bool,
}

/// An instruction, or what an interrupt, DMA or the host does between two.
#[derive(Clone, Copy)]
pub(crate) struct Traced {
    pub(crate) place: Id,
    pub(crate) cycles: u32,
    /// Whether a checkpoint of the firmware's own, a reset or a failure comes just before it.
    pub(crate) begins_interval: bool,
    /// The index in `Trace::touches` just after this step's accesses.
    touches: u32,
}

/// An access to a byte that outlives a failure.
#[derive(Clone, Copy)]
pub(crate) enum Touch {
    Read(Address),
    /// A write, with whether it changes the byte.
    Write(Address, bool),
}

/// One run.
#[derive(Default)]
pub(crate) struct Trace {
    steps: Vec<Traced>,
    touches: Vec<Touch>,
}

impl Trace {
    /// Each step with its touches, the reads first.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (Traced, &[Touch])> {
        let starts = [0]
            .into_iter()
            .chain(self.steps.iter().map(|it| it.touches));
        (self.steps.iter().zip(starts))
            .map(|(&step, start)| (step, &self.touches[start as usize..step.touches as usize]))
    }
}

/// The run on continuous power, or parts of it if it is long, and then the witnesses of anomalies.
pub(crate) struct Traces {
    pub(crate) runs: Vec<Trace>,
    /// The instructions that were executed. Place 0 stands for every step that is not an
    /// instruction.
    pub(crate) places: Vec<Place>,
    ids: FxHashMap<Address, Id>,
    /// The cycles of the costliest save and restore at the firmware's own checkpoint calls.
    pub(crate) own_price: (u64, u64),
    /// No touch lies at or above this address.
    pub(crate) memory_end: Address,
}

impl Traces {
    pub(crate) fn new() -> Self {
        Self {
            runs: Vec::new(),
            places: vec![Place::default()],
            ids: FxHashMap::default(),
            own_price: (0, 0),
            memory_end: Address(0),
        }
    }

    pub(crate) fn place(&self, id: Id) -> &Place {
        &self.places[id as usize]
    }

    fn id(&mut self, pc: Address, room: &Room) -> Id {
        *self.ids.entry(pc).or_insert_with(|| {
            let (fits_before, fits_inside, fits_countdown) = (
                room.fits_before(pc),
                room.fits_inside(pc),
                room.fits_countdown(pc),
            );
            self.places.push(Place {
                pc,
                fits_before,
                fits_inside,
                fits_countdown,
                ..Place::default()
            });
            self.places.len() as Id - 1
        })
    }

    fn forbid(&mut self, id: Id) {
        let place = &mut self.places[id as usize];
        (place.fits_before, place.fits_countdown) = (false, false);
    }

    pub(crate) fn has_passed(&self, pc: Address) -> bool {
        self.ids.contains_key(&pc)
    }

    /// Whether more of the run on continuous power can be added.
    pub(crate) fn has_room(&self) -> bool {
        self.runs[0].steps.len() < MAX_STEPS
    }

    /// Traces the beginning of the run of `scenario` under `setup`. Returns the cycle at which
    /// tracing stopped, or `None` if the run ended.
    pub(crate) fn record(
        &mut self,
        setup: &Arc<Setup>,
        scenario: &Scenario,
        room: &Room,
    ) -> Option<Cycles> {
        let (mut simulation, mut trace) =
            (Simulation::new(setup.clone(), scenario), Trace::default());
        self.follow(
            &mut simulation,
            &mut trace,
            FIRST_STEPS,
            self.runs.is_empty(),
            room,
        );
        self.runs.push(trace);
        simulation
            .end()
            .is_none()
            .then(|| simulation.machine().now())
    }

    /// Traces a further part of the run on continuous power, from where `simulation` is. Returns
    /// the cycle at which that part ends.
    pub(crate) fn record_later(&mut self, simulation: &mut Simulation, room: &Room) -> Cycles {
        let (fork, mut trace) = (simulation.fork(), std::mem::take(&mut self.runs[0]));
        self.follow(simulation, &mut trace, LATER_STEPS, true, room);
        self.runs[0] = trace;
        let end = simulation.machine().now();
        simulation.resume(&fork);
        end
    }

    /// Appends the next `steps` of `simulation` to `trace`, leaving out the checkpoints that were
    /// added. If `counts`, the steps add to [`Place::passes`].
    fn follow(
        &mut self,
        simulation: &mut Simulation,
        trace: &mut Trace,
        steps: usize,
        counts: bool,
        room: &Room,
    ) {
        let (setup, limit) = (simulation.setup().clone(), trace.steps.len() + steps);
        let everything = Span::new(Address(0), Address::SPACE);
        simulation
            .machine_mut()
            .watch(everything, Watch::READ | Watch::WRITE);
        let (plan, device) = (
            setup.plan().expect("the strategy has checkpoints"),
            setup.device(),
        );
        let ends = device.regions.iter().map(|it| it.span.end());
        self.memory_end = ends.max().unwrap_or_default();
        let calls = Vec::from_iter(
            plan.sites()
                .iter()
                .filter(|it| it.1 == Occasion::Call)
                .map(|it| it.0),
        );
        let multipliers = device
            .peripherals
            .iter()
            .filter(|it| matches!(it.model, Some(Model::Mpy | Model::Mpy32)));
        let multiplier =
            Vec::from_iter(multipliers.flat_map(|it| &it.registers).map(|it| it.span()));
        let lasts = |&at: &Address| {
            !setup.layout().is_volatile(at)
                && device.region_at(at).is_some_and(|it| {
                    it.kind.keeps_data() || it.kind == brownout_device::RegionKind::Sram
                })
        };
        let (mut step, mut begins_interval) = (Step::default(), true);
        // The step of the latest access to the multiplier, and whether that was a read.
        let (mut product, mut has_stack) = (None, !trace.steps.is_empty());
        while simulation.end().is_none() && trace.steps.len() < limit {
            let (is_running, work) = (simulation.is_running(), simulation.ledger().work());
            let (price, was_held) = (
                is_running.then(|| simulation.price_of_save()),
                !simulation.machine().held_writes().is_empty(),
            );
            let sp = simulation.machine().cpu().sp();
            step.clear();
            let event = simulation.advance(
                if is_running || simulation.is_restoring() {
                    Pace::Step
                } else {
                    Pace::Ready
                },
                &mut step,
            );
            let cycles = (simulation.ledger().work() - work)
                .min(Cycles(u32::MAX.into()))
                .0 as u32;
            let is_quiet =
                step.instruction.is_none() && step.reads.is_empty() && step.writes.is_empty();
            if let Some(price) = price.filter(|_| !is_quiet) {
                let place = step.instruction.map_or(0, |(pc, _)| self.id(pc, room));
                let known = &mut self.places[place as usize];
                known.passes += u64::from(counts);
                (known.save, known.restore) = (
                    known.save.max((price.save + price.leave).0),
                    known.restore.max(price.restore.0),
                );
                if !has_stack {
                    self.forbid(place);
                }
                has_stack |= simulation.machine().cpu().sp() != sp;
                let reads = step.reads.iter().flat_map(|it| it.span().addresses());
                trace.touches.extend(reads.filter(lasts).map(Touch::Read));
                for (write, old, new) in &step.writes {
                    let bytes = write.span().addresses().zip((old ^ new).to_le_bytes());
                    trace.touches.extend(
                        bytes
                            .filter(|it| lasts(&it.0))
                            .map(|(at, change)| Touch::Write(at, change != 0)),
                    );
                }
                let touches = trace.touches.len() as u32;
                match trace
                    .steps
                    .last_mut()
                    .filter(|_| was_held && !begins_interval)
                {
                    Some(split) => split.touches = touches,
                    None => trace.steps.push(Traced {
                        place,
                        cycles,
                        begins_interval: std::mem::take(&mut begins_interval),
                        touches,
                    }),
                }
                // A failure loses the multiplier's operands and its result, so no checkpoint may
                // fall within a multiplication.
                let is_multiplier = |at| multiplier.iter().any(|it| it.contains(at));
                let is_read = step.reads.iter().any(|it| is_multiplier(it.address));
                if is_read || step.writes.iter().any(|it| is_multiplier(it.0.address)) {
                    let now = trace.steps.len();
                    if let Some((then, was_read)) = product.replace((now, is_read))
                        && now - then <= LONGEST_PRODUCT
                        && (is_read || !was_read)
                    {
                        trace.steps[then..]
                            .iter()
                            .for_each(|it| self.forbid(it.place));
                    }
                }
            }
            let own = simulation
                .checkpoint()
                .filter(|it| event == Event::Committed && calls.contains(&it.cpu().pc()));
            if let Some(price) = own.map(|it| it.price) {
                self.own_price = (
                    self.own_price.0.max((price.save + price.leave).0),
                    self.own_price.1.max(price.restore.0),
                );
            }
            begins_interval |= own.is_some() || matches!(event, Event::Failed | Event::Reset);
        }
        simulation
            .machine_mut()
            .unwatch(everything, Watch::READ | Watch::WRITE);
    }
}

/// The places of a run in the order in which they were last passed.
pub(crate) struct Recent {
    /// For each place: the step of its last pass, and the places before and after it in that order.
    links: Vec<(usize, Option<Id>, Option<Id>)>,
    latest: Option<Id>,
}

impl Recent {
    pub(crate) fn new(places: usize) -> Self {
        Self {
            links: vec![(0, None, None); places],
            latest: None,
        }
    }

    #[inline]
    pub(crate) fn pass(&mut self, place: Id, step: usize) {
        let (_, earlier, later) = self.links[place as usize];
        self.links[place as usize].0 = step;
        if self.latest == Some(place) {
            return;
        }
        if let Some(later) = later {
            self.links[later as usize].1 = earlier;
        }
        if let Some(earlier) = earlier {
            self.links[earlier as usize].2 = later;
        }
        if let Some(latest) = self.latest {
            self.links[latest as usize].2 = Some(place);
        }
        self.links[place as usize] = (step, self.latest.replace(place), None);
    }

    /// The places that were passed after `step`, latest first.
    pub(crate) fn after(&self, step: usize) -> impl Iterator<Item = Id> {
        let all = std::iter::successors(self.latest, |&it| self.links[it as usize].1);
        all.take_while(move |&it| self.links[it as usize].0 > step)
    }
}
