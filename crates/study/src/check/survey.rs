//! One pass over the continuous run, for what the search has to know of its future.

use super::needs::Needs;
use super::sparse::Sparse;
use super::stretch::{advance_to_milestone, commits_are_milestones, has_fixed_sites};
use super::unsaved;
use crate::judge::Judge;
use brownout_machine::{AccessKind, FirstAccess, Tracking};
use brownout_sim::{Event, Fork, Pace, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::Sent;
use std::ops::RangeInclusive;

/// The most milestones whose whole state is kept.
const MAX_LANDMARKS: usize = 2048;

/// The continuous run, seen from its end.
pub(super) struct Survey {
    /// The number of milestones, the first boot included.
    pub(super) milestones: u32,
    /// The state at every `spacing`th milestone.
    pub(super) landmarks: Vec<Fork>,
    pub(super) spacing: u32,
    pub(super) needs: Needs,
    /// The volatile bytes that are needed at some milestone.
    pub(super) volatile_needs: Vec<Span>,
    /// From this milestone on, the run has no dealings with any peripheral.
    pub(super) peripherals_unused_from: u32,
    /// The milestones whose checkpoint may lack a byte that is needed.
    pub(super) lossy: Option<RangeInclusive<u32>>,
    /// Whether a checkpoint between two milestones may lack one. Only known where they can fall there.
    pub(super) may_read_unsaved: bool,
    /// Whether the run keeps to the analysed control flow, so that dead registers really are.
    pub(super) follows_analysis: bool,
    /// Whether a boot leaves memory protected against writes.
    pub(super) boots_protected: bool,
    /// The first milestone whose stretch writes non-volatile memory or deals with the world.
    pub(super) first_effect: Option<u32>,
    pub(super) output: Vec<Sent>,
    /// The powered cycles of the whole run.
    pub(super) length: Cycles,
    pub(super) longest_interval: Option<Cycles>,
}

/// For each volatile byte, the last milestone whose checkpoint lacked it.
struct Losses {
    saved: Vec<Span>,
    unsaved: Vec<Span>,
    /// One more than that milestone, but out of date for the bytes that are unsaved now.
    until: Sparse<u32>,
}

impl Losses {
    fn commit(&mut self, simulation: &Simulation, milestone: u32) {
        let Some((plan, checkpoint)) = simulation.setup().plan().zip(simulation.checkpoint())
        else {
            return;
        };
        if milestone == 1 || checkpoint.contents.memory != self.saved {
            for span in std::mem::replace(&mut self.unsaved, plan.unsaved(&checkpoint.contents)) {
                self.until.fill(span, milestone);
            }
            self.saved.clone_from(&checkpoint.contents.memory);
        }
    }

    fn last(&self, address: Address, milestone: u32) -> Option<u32> {
        match self.unsaved.iter().any(|span| span.contains(address)) {
            true => Some(milestone),
            false => self.until.get(address).checked_sub(1),
        }
    }
}

impl Survey {
    pub(super) fn make(judge: &Judge) -> Self {
        let setup = &judge.setup;
        let scenario = judge.steady.as_ref().unwrap_or(&judge.continuous);
        let mut simulation = Simulation::checking_analysis(setup.clone(), scenario);
        simulation.advance(Pace::Run, &mut ());
        let mut survey = Self {
            milestones: 0,
            landmarks: Vec::new(),
            spacing: 16,
            needs: Needs::new(),
            volatile_needs: Vec::new(),
            peripherals_unused_from: 0,
            lossy: None,
            may_read_unsaved: setup.plan().is_some_and(|plan| {
                !has_fixed_sites(setup)
                    && !plan.saves_all_memory()
                    && unsaved::is_ever_read(judge, plan)
            }),
            follows_analysis: true,
            boots_protected: simulation.machine().peripherals().protection_generation() != 0,
            first_effect: None,
            output: Vec::new(),
            length: Cycles::ZERO,
            longest_interval: None,
        };
        let mut losses = Losses {
            saved: Vec::new(),
            unsaved: Vec::new(),
            until: Sparse::new(),
        };
        simulation.machine_mut().track(Tracking::Everything);
        while survey.take_stretch(&mut simulation, &mut losses) {}
        survey.close(&simulation, &losses);
        survey
    }

    fn take_stretch(&mut self, simulation: &mut Simulation, losses: &mut Losses) -> bool {
        let milestone = self.milestones;
        self.milestones += 1;
        simulation.machine_mut().begin_interval();
        if milestone.is_multiple_of(self.spacing) {
            self.keep_landmark(simulation);
        }
        losses.commit(simulation, milestone);
        let dealings = simulation.machine().peripherals().dealings();
        let begins = simulation.machine().now();
        let restore = simulation
            .checkpoint()
            .map_or(Cycles::ZERO, |checkpoint| checkpoint.price.restore);
        let goes_on = advance_to_milestone(simulation, &mut (), |simulation, event| {
            // The runtime clears the log at a reset.
            if event == Event::Reset {
                self.enter_log(simulation, losses, milestone);
            }
        });
        self.enter_log(simulation, losses, milestone);
        let is_busy = simulation.machine().peripherals().can_wake(true)
            && !simulation.machine().peripherals().only_watchdog_runs();
        if simulation.machine().peripherals().dealings() != dealings
            || is_busy
            || simulation.machine().peripherals().is_sending()
        {
            self.peripherals_unused_from = milestone + 1 + u32::from(is_busy);
        }
        if commits_are_milestones(simulation.setup()) {
            self.longest_interval = self
                .longest_interval
                .max(Some(restore + (simulation.machine().now() - begins)));
        }
        goes_on
    }

    fn keep_landmark(&mut self, simulation: &mut Simulation) {
        if self.landmarks.len() == MAX_LANDMARKS {
            self.landmarks = std::mem::take(&mut self.landmarks)
                .into_iter()
                .step_by(2)
                .collect();
            self.spacing *= 2;
        }
        self.landmarks.push(simulation.fork());
    }

    fn enter_log(&mut self, simulation: &Simulation, losses: &Losses, milestone: u32) {
        let layout = simulation.setup().layout();
        for access in simulation.machine().first_accesses() {
            if access.kind == AccessKind::Read && layout.is_volatile(access.address) {
                access
                    .span()
                    .addresses()
                    .for_each(|address| self.note_use(address, losses, milestone));
            }
            self.needs.enter(access, milestone);
        }
        let lasts = |access: &FirstAccess| {
            access.kind == AccessKind::Write
                && !access.span().addresses().all(|at| layout.is_volatile(at))
        };
        if simulation.world().exchanges() > 0
            || simulation.machine().first_accesses().iter().any(lasts)
        {
            self.first_effect.get_or_insert(milestone);
        }
    }

    /// Notes that volatile `address` is used in the stretch from `milestone`, with the value it had before.
    fn note_use(&mut self, address: Address, losses: &Losses, milestone: u32) {
        let since = self.needs.since(address);
        if let Some(lost) = losses
            .last(address, milestone)
            .filter(|&lost| lost >= since)
        {
            let (from, to) = self
                .lossy
                .take()
                .map_or((since, lost), RangeInclusive::into_inner);
            self.lossy = Some(from.min(since)..=to.max(lost));
        }
    }

    fn close(&mut self, simulation: &Simulation, losses: &Losses) {
        let setup = simulation.setup();
        let last = self.milestones - 1;
        for address in setup
            .watched()
            .iter()
            .flat_map(|watched| watched.span.addresses())
        {
            self.note_use(address, losses, last);
            self.needs.need(address, u32::MAX);
        }
        // Fetches are not in the log, and neither is the look that ends a run on a value.
        let unlogged = setup
            .device()
            .vectors
            .addresses()
            .chain(setup.awaited_memory().flat_map(Span::addresses));
        for address in simulation.machine().fetched().chain(unlogged) {
            self.needs.always_need(address);
            if losses.last(address, last).is_some() {
                self.lossy = Some(0..=last);
            }
        }
        self.volatile_needs = self.needs.ever_needed(setup.layout().volatile_spans());
        self.follows_analysis = simulation.surprise().is_none();
        self.output = simulation.world().output();
        self.length = simulation.machine().now();
    }
}
