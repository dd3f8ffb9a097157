//! Decides where an edge leads: to another state, to a right end, or to a wrong run that has to be
//! confirmed.
//!
//! Reduction `look_ahead`: once tracing a replay has cost as much as a whole run on the fast path,
//! the replay is run to its end on the fast path. If its result is wrong, the rest need not be
//! traced.

use super::banks::cells;
use super::failures::blames;
use super::flow::{Flow, Stage};
use super::references::Position;
use super::state::{Draft, Path, State};
use super::{Firmware, Restart};
use crate::budget::{SIMULATION, STEP};
use crate::evidence::{Confirmation, Symptom};
use crate::gap::Gap;
use crate::witness;
use brownout_judge::flow::cell;
use brownout_judge::{Effects, Judge, Reference, Verdict};
use brownout_search::{Locations, Target};
use brownout_sim::{End, Simulation, Stall};
use brownout_units::{Address, Cycles};
use std::rc::Rc;

/// The most readings that a boot is assumed to drop, unless it drops all of its own.
const MAX_DROPPED: usize = 64;

/// How many commits a run is traced for after a sampled value has been chosen.
const SAMPLED_COMMITS: u32 = 3;

/// How much work a run on a low supply is followed for, on top of the cost of two continuous runs.
const LONGEST_LOW: u64 = 200_000 * STEP;

/// The compared bytes that the continuous run writes.
fn result_bytes(judge: &Judge) -> Vec<Address> {
    let (written, layout) = (judge.written_memory(), judge.setup.layout());
    let volatile = judge.compared_memory().spans().iter();
    let spans = written
        .spans()
        .iter()
        .chain(volatile.filter(|it| layout.is_volatile(it.start)));
    spans.flat_map(|span| span.addresses()).collect()
}

/// The cells that are compared at an end, copies of garbage included.
pub(super) fn compared(judge: &Judge) -> Locations {
    cells(judge.compared_memory().spans().iter().copied())
        .without(&cells(judge.counters().iter().map(|counter| counter.span)))
}

/// The cells that end as plain copies of garbage in `reference`.
pub(super) fn garbage(judge: &Judge, reference: &Reference) -> Locations {
    let mut bytes = result_bytes(judge);
    bytes.retain(|&at| judge.excuses_garbage(at));
    let masks = bytes.iter().zip(reference.garbage_bits(&bytes));
    let whole = masks.filter(|&(_, bits)| bits == u8::MAX);
    whole
        .map(|(&address, _)| cell::of_address(address))
        .collect()
}

impl Firmware<'_, '_> {
    /// The target of an edge that has cost `work` and has got as far as `draft`.
    pub(super) fn target(
        &mut self,
        flow: &mut Flow,
        mut draft: Draft,
        work: u64,
        symptom: Option<Symptom>,
    ) -> Target<State> {
        if self.simulation.has_low_supply() && symptom.is_some() {
            let failure = self.simulation.machine().now() + Cycles(1);
            draft.path.witness.push(witness::Choice::Failure(failure));
        } else if self.simulation.has_low_supply() && self.waits_for_failure(&draft.path) {
            return Target::End;
        }
        if self.simulation.end().is_none() && symptom.is_none() {
            let is_cut = self.is_sampled_enough(&draft);
            let is_due =
                is_cut && draft.path.follows_hazard || self.is_due_to_look_ahead(&draft.path, work);
            match is_due
                && draft.path.failures > 0
                && !self.simulation.has_low_supply()
                && self.looks_wrong_ahead(&draft.path)
            {
                true => {}
                false if is_cut => {
                    flow.0.push(Stage::Use(self.compared.clone()));
                    return Target::End;
                }
                false => return Target::State(self.make_state(draft)),
            }
        }
        let has_ended = self.simulation.end().is_some() && symptom.is_none();
        let used = has_ended.then(|| self.result_if_right(&draft)).flatten();
        flow.0.push(Stage::Use(
            used.clone().unwrap_or_else(|| self.compared.clone()),
        ));
        if used.is_some() {
            if self.judge.setup.plan().is_none() {
                self.verify_boot_was_counted(&draft.monitor);
            }
            self.verify_stacks(&draft);
            if self.must_rejoin() {
                self.restart = self.restart.or(Some(Restart::NeverRejoins));
            }
            return Target::End;
        }
        self.confirm_result(&draft.path, symptom);
        Target::Abandoned
    }

    /// Whether a run on a low supply can only wait for its failure, which has been offered already.
    fn waits_for_failure(&mut self, path: &Path) -> bool {
        let is_long = path.work > self.judge.reference.instructions * 2 * STEP + LONGEST_LOW;
        if is_long {
            let reason = "the firmware keeps running for a long time once its supply is low, so not every later failure was tried; use `compare` on a capacitor to try more";
            self.evidence.add_gap(Gap::Undecided(reason.into()));
        }
        is_long
            || matches!(
                self.simulation.end(),
                Some(End::Halt | End::Waiting(_) | End::NoProgress(_))
            )
    }

    /// If the result matches a continuous run that the monitor allows, the cells that the result
    /// consists of.
    fn result_if_right(&mut self, draft: &Draft) -> Option<Rc<Locations>> {
        let (run, judge) = (Effects::of(&self.simulation), self.judge);
        self.evidence
            .budget
            .spend(STEP * (run.text.len() as u64 + 100));
        let only = [Position::default()];
        let positions = Some(&draft.monitor.candidates[..]).filter(|it| !it.is_empty());
        let mut references = positions
            .unwrap_or(&only)
            .iter()
            .map(|it| self.references.end(it));
        let reference = references.find(|reference| {
            // Under a modelled runtime the observer reports repeated output, so it is ignored here.
            let is_right = |repeats_output: bool| !repeats_output || judge.setup.plan().is_some();
            matches!(judge.compare(&run, reference), Verdict::Same { repeats_output } if is_right(repeats_output))
                && judge.diverging(&run, reference).is_empty()
                && !matches!(run.end, End::NoProgress(Stall::Overrun(_)))
        });
        self.evidence.budget.spend(self.references.take_work());
        Some(match (self.settings.knows_garbage, reference?) {
            (true, reference) => Rc::new(self.compared.without(&garbage(judge, &reference))),
            (false, _) => self.compared.clone(),
        })
    }

    /// Whether to stop following this run. A sample gives no proof anyway, so the budget is better
    /// spent on more readings than on all that follows each.
    fn is_sampled_enough(&self, draft: &Draft) -> bool {
        draft.path.commits >= Some(SAMPLED_COMMITS) && self.evidence.is_sampled()
    }

    fn is_due_to_look_ahead(&self, path: &Path, work: u64) -> bool {
        let due = 2 * self.judge.reference.now.0 + 10 * SIMULATION;
        (path.work - work..path.work).contains(&due) && self.evidence.extent.reductions.look_ahead
    }

    fn looks_wrong_ahead(&mut self, path: &Path) -> bool {
        let scenario = path.witness.exact_scenario(self.judge);
        if self.evidence.overrun(self.judge, &scenario).is_some() {
            return true;
        }
        let mut simulation = Simulation::new(self.judge.setup.clone(), &scenario);
        self.judge.limit_cycles(&mut simulation);
        simulation.finish();
        self.evidence
            .budget
            .spend(SIMULATION + 2 * simulation.machine().now().0);
        !self.judge.verdict(&simulation).is_same()
            || !self.judge.divergences(&simulation).is_empty()
    }

    /// Confirms a path with a wrong result by running it from the start, unless its failure point
    /// is known to be wrong.
    fn confirm_result(&mut self, path: &Path, symptom: Option<Symptom>) {
        if self.restart.is_some() {
            return;
        }
        let is_known = |&context: &_| {
            self.failures.explains(context, &self.evidence.anomalies)
                && self.evidence.extent.reductions.known_anomalies
        };
        if let Some(context) = path.failed_at.filter(is_known) {
            return self.failures.add(context, Vec::new());
        }
        let confirmation = match (self.evidence.confirm(self.judge, &path.witness), symptom) {
            (Confirmation::Refuted(_), Some(symptom)) => {
                self.evidence
                    .confirm_symptom(self.judge, &path.witness, symptom)
            }
            (confirmation, _) => confirmation,
        };
        let anomalies = match confirmation {
            Confirmation::Refuted(_) if self.must_rejoin() => {
                return self.restart = Some(Restart::NeverRejoins);
            }
            Confirmation::Anomalies(anomalies) => {
                let is_known = anomalies.iter().all(|&it| self.failures.has_shown(it));
                let is_copy = path.failed_at.is_some_and(|(point, _)| {
                    let mut shown = anomalies.iter().map(|&it| &self.evidence.anomalies[it]);
                    shown.any(|it| blames(it, point, self.judge))
                });
                self.evidence.is_masked |= is_known && !is_copy && path.failures == 1;
                anomalies
            }
            Confirmation::Divergences => return self.restart = Some(Restart::Diverged),
            Confirmation::Undecided => Vec::new(),
            Confirmation::Refuted(_)
                if self.references.has_inputs()
                    && !self.judge.setup.has_known_runtime()
                    && self.settings.dropped_readings < MAX_DROPPED =>
            {
                return self.restart = Some(Restart::DropsMoreReadings);
            }
            Confirmation::Refuted(options) => {
                self.evidence.add_gap(Gap::Unconfirmed(options));
                Vec::new()
            }
        };
        if let Some(context) = path.failed_at {
            self.failures.add(context, anomalies);
        }
    }

    /// Runs the path from the start if the observer has seen a new violation. The search goes on
    /// from here, since the result may still be right.
    pub(super) fn confirm_breaches(&mut self, draft: &Draft) {
        let breaches = self.journal.take_breaches().into_iter();
        if breaches
            .filter(|&breach| self.breaches.insert(breach))
            .count()
            == 0
        {
            return;
        }
        match self.evidence.confirm(self.judge, &draft.path.witness) {
            Confirmation::Anomalies(..) | Confirmation::Undecided => {}
            Confirmation::Divergences => self.restart = Some(Restart::Diverged),
            Confirmation::Refuted(options) => self.evidence.add_gap(Gap::Unconfirmed(options)),
        }
    }
}
