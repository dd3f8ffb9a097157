//! Recognises runs in which it makes no difference where a checkpoint falls.
//!
//! Reduction `harmless_positions`: suppose that a run has no input or output, that no peripheral
//! counts time, and that a restore at any instruction brings back everything that the run goes on
//! to use, except FRAM. A replay then repeats the first attempt, unless it reads something that the
//! attempt changed. No replay does so if any of these holds:
//! - No write to FRAM follows a read of the same byte without a fixed checkpoint in between.
//! - The runtime undoes all such writes.
//! - The runtime always saves in time.
//!
//! Checkpoints then need not be moved.

use crate::budget::{Budget, STEP};
use brownout_judge::Judge;
use brownout_judge::flow::Step;
use brownout_machine::Watch;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Cycles, Span};

/// What one pass over the continuous run has seen of each byte.
struct Bytes {
    /// Whether a checkpoint at some point since the byte's last write would not have saved it.
    is_exposed: Vec<bool>,
    /// The number of the last interval that read the byte, from 1.
    read_in: Vec<u32>,
}

/// Whether checkpoints can fall in many places, and the argument above holds.
pub(super) fn are_harmless(judge: &Judge, budget: &mut Budget) -> bool {
    let (setup, size) = (&judge.setup, Address::SPACE as usize);
    let floats = setup.options().strategy.floats();
    let Some(plan) = setup.plan().filter(|plan| {
        floats
            && plan.strategy().custom.is_none()
            && plan.hook().is_none()
            && !judge.continuous.world.board().has_chips()
    }) else {
        return false;
    };
    let mut simulation = Simulation::checking_analysis(setup.clone(), &judge.continuous);
    let everything = Span::new(Address(0), Address::SPACE);
    simulation
        .machine_mut()
        .watch(everything, Watch::READ | Watch::WRITE);
    let mut bytes = Bytes {
        is_exposed: vec![false; size],
        read_in: vec![0; size],
    };
    let (mut step, mut interval, mut has_result) = (Step::default(), 1, false);
    let (mut saved, mut unsaved) = (None, Vec::new());
    while !budget.is_spent() {
        let is_timer_due = simulation.is_timer_due();
        step.clear();
        let event = simulation.advance(Pace::Step, &mut step);
        budget.spend(STEP);
        let saves_in_time = simulation.reserve().is_some() && simulation.has_safe_reserve();
        let is_protected = saves_in_time || plan.protects_every_write();
        for span in step.reads.iter().map(|read| read.span()) {
            bytes.read_in[span.indices()].fill(interval);
            if bytes.is_exposed[span.indices()].contains(&true) {
                return false;
            }
        }
        if saved.as_deref() != Some(simulation.would_save()) {
            let spans = simulation.would_save().to_vec();
            unsaved = plan.unsaved(&spans);
            unsaved
                .iter()
                .for_each(|span| bytes.is_exposed[span.indices()].fill(true));
            saved = Some(spans);
        }
        for &(write, old, new) in &step.writes {
            let span = write.span();
            let lasts =
                setup.device().has_memory_for(span) && !setup.layout().is_volatile(span.start);
            if lasts
                && old != new
                && !is_protected
                && bytes.read_in[span.indices()].contains(&interval)
            {
                return false;
            }
            has_result = has_result || lasts && judge.compared_memory().meets(span);
            let is_unsaved = unsaved
                .iter()
                .any(|lost: &Span| lost.overlap(span).is_some());
            bytes.is_exposed[span.indices()].fill(is_unsaved);
        }
        let peripherals = simulation.machine().peripherals();
        // Until start-up code holds the watchdog, the most that it can do is to start the run again.
        let is_still = peripherals.next_event() == Cycles::NEVER
            || peripherals.only_watchdog_runs() && !has_result;
        let keeps_set_up = peripherals.interactions() <= 1
            || plan.saves_peripherals() && !peripherals.has_hidden_state();
        let is_alone = simulation.world().exchanges() == 0 && !peripherals.read_a_clock();
        if !is_still || !keeps_set_up || !is_alone || event == Event::Reset {
            return false;
        } else if event == Event::Ended {
            let mut compared = judge.compared_memory().spans().iter();
            return simulation.surprise().is_none()
                && !compared.any(|span| bytes.is_exposed[span.indices()].contains(&true));
        }
        interval += u32::from(event == Event::Committed && !is_timer_due);
    }
    false
}
