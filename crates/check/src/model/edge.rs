//! Follows one edge: makes a choice, and then steps to the next sync point.
//!
//! Sync points must fall at the same places in all runs, so that runs can merge. Each reading is
//! one. So is each commit of a modelled runtime. Without a modelled runtime, so is each change to
//! FRAM or to the world, where a DMA block counts as one change, and so does a save by the runtime
//! that `instrument` builds in.
//!
//! A device with a checkpoint timer takes only the checkpoints that the timer triggers. Moving one
//! of them, once in each boot, shows what another period or another build would do. If a peripheral
//! counts the time that the save takes, a checkpoint is moved only once in the whole run, or no two
//! runs would ever merge.
//!
//! If the firmware measures its supply, the supply may fall before any instruction that could be
//! interrupted, and after any access to a peripheral. It falls past one threshold at a time. A fall
//! leads to a failure, so it counts as one.
//!
//! If the firmware reads the cause of its reset, each failure is tried both as a brownout and as a
//! dip.
//!
//! Reduction `shared_checkpoints`: moving a checkpoint to an instruction leaves the machine as it
//! was, unless a peripheral counts the time. The run that follows then has the same later
//! checkpoint positions as the original run, and need not offer them again.

use super::Firmware;
use super::banks;
use super::choice::Choice;
use super::counters::Increment;
use super::failures::Failures;
use super::flow::{Flow, Stage};
use super::state::{Path, State};
use super::step::Walk;
use crate::budget::{EDGE, STEP};
use crate::witness::{self, NO_CHECKPOINT};
use brownout_search::{Edge, Offer, Price, Target};
use brownout_units::{Cycles, Volts};

/// An edge ends after this much work, or twice that in the middle of counting a boot.
const MAX_WORK: u64 = 2_000 * STEP;

impl Firmware<'_, '_> {
    pub(super) fn edge(&mut self, state: &State, choice: &Choice) -> Edge<Self> {
        let reductions = self.evidence.extent.reductions;
        let mut edge = Edge {
            flow: Flow::default(),
            target: Target::Abandoned,
            offers: Vec::new(),
            inherits: None,
        };
        if reductions.known_anomalies
            && !choice.is_dip
            && choice.failure.is_some_and(|it| self.failures.repeats(&it))
            || self.is_futile(choice)
        {
            return edge;
        }
        self.go_to(state);
        let is_low = self.simulation.has_low_supply();
        let (fall, measured) = (
            self.next_fall(&state.path),
            self.simulation.measures_supply(),
        );
        let mut walk = self.begin(state, choice);
        let reserve = self
            .simulation
            .reserve()
            .filter(|_| self.simulation.is_running());
        let (began, may_fail) = (self.simulation.machine().now(), self.may_fail(&state.path));
        let may_move =
            self.moves_checkpoints && may_fail && choice.is_none() && state.moves_checkpoints.0;
        let has_places = may_move && self.simulation.may_save_anywhere();
        let is_timed = self.simulation.machine().peripherals().next_event() != Cycles::NEVER;
        walk.could_save = has_places && (state.may_shift_time || !is_timed);
        walk.draft.may_shift_time &=
            !(choice.saves && is_timed && self.simulation.may_save_anywhere());
        // If a checkpoint can fall before any instruction, each instruction is an edge of its own.
        let is_short =
            has_places || self.moves_checkpoints && reserve.is_some() && walk.failures.is_some();
        let is_safe = reserve.is_none() || self.simulation.has_safe_reserve();
        // If a site's reserve covers the work up to the next site, the run can get here with any
        // part of that reserve spent.
        let least = match is_safe {
            true => reserve,
            false => self.simulation.plain_reserve(),
        };
        let least = least.unwrap_or_default();
        let failures = reserve.and_then(|_| walk.failures.take());
        if self.settings.is_coarse
            && reductions.idempotent_intervals
            && state.is_at_commit
            && choice.is_none()
        {
            self.pass_idempotent_intervals(state, &mut walk);
        }
        while self.simulation.end().is_none()
            && (walk.is_choosing || !walk.has_arrived || self.is_within_step())
        {
            let (passed, was_recovering) = (
                self.simulation.sites_passed(),
                self.simulation.is_recovering(),
            );
            self.step(&mut walk);
            walk.could_save |= may_move && self.simulation.sites_passed() > passed;
            walk.has_arrived |= was_recovering
                || is_short
                || walk.could_save
                || walk.work >= MAX_WORK << u32::from(walk.increment.is_under_way());
        }
        walk.draft.unknown_bits = self.tracer.take_unknown_bits();
        self.end_segment(&mut walk.flow);
        self.evidence.budget.spend(EDGE + walk.work);
        walk.draft.path.work += walk.work;
        let now = self.simulation.machine().now();
        if let Some(reserve) = reserve.filter(|_| failures.is_some()) {
            // The voltage gives warning, so power fails one reserve later. If the reserve is too
            // small, the exact cycle decides whether the save is torn, so each is tried.
            let (mut warned, point) = (Failures::default(), state.path.latest_change);
            let last = if is_safe {
                began
            } else if self.simulation.has_opaque_mechanism() {
                now
            } else {
                now.min(began + Cycles(64))
            };
            let [first, last] = [began + least.max(Cycles(1)), last + reserve.max(Cycles(1))];
            (first.0..=last.0).for_each(|at| warned.add(Cycles(at), point, None));
            walk.failures = Some(warned);
        } else if let Some(failures) = walk
            .failures
            .as_mut()
            .filter(|_| self.simulation.end().is_none())
        {
            failures.end_before(now + Cycles(u64::from(!walk.draft.may_fail_now)));
        }
        let has_position = walk.could_save || is_short;
        self.evidence.checkpoint_positions += u64::from(has_position && state.path.failures == 0);
        edge.offers = offers(&mut walk, state, reductions.dead_writes);
        if self.settings.tries_dips
            && choice.failure.is_some()
            && !choice.is_dip
            && choice.readings.is_empty()
        {
            let choice = Choice {
                is_dip: true,
                ..choice.clone()
            };
            edge.offers.push(Offer {
                choice,
                price: Price::Failure,
                changes: None,
            });
        }
        // The supply may already be low when the firmware begins to measure it.
        let fall = if measured {
            fall
        } else {
            self.next_fall(&state.path)
        };
        let fall = fall.filter(|_| choice.is_none());
        self.evidence.supply_falls +=
            u64::from(fall.is_some() && state.path.failures == 0 && !is_low);
        edge.offers.extend(fall.map(|fall| Offer {
            choice: Choice {
                fall: Some(fall),
                ..Choice::default()
            },
            price: Price::Failure,
            changes: None,
        }));
        for offer in edge
            .offers
            .iter_mut()
            .filter(|it| is_low && it.price == Price::Failure)
        {
            offer.price = Price::Free;
        }
        walk.draft.may_recur = self.simulation.has_low_supply()
            || walk.begins_period && self.is_in_step(&walk.draft.monitor);
        if walk.begins_period {
            self.verify_stacks(&walk.draft);
        }
        self.add_environment_gaps();
        self.confirm_breaches(&walk.draft);
        let is_final = !self.may_fail(&walk.draft.path)
            && !self.simulation.is_restoring()
            && !self.simulation.is_recovering();
        if is_final && reductions.last_failure {
            walk.flow.0.push(Stage::Set(banks::fallback()));
        }
        edge.target = self.target(&mut walk.flow, walk.draft, walk.work, walk.symptom);
        if let Target::State(target) = &mut edge.target
            && choice.saves
            && choice.failure.is_none()
            && self.simulation.may_save_anywhere()
        {
            let is_shared = reductions.shared_checkpoints && target.goes_on_like(state);
            target.moves_checkpoints = (false, is_shared);
            edge.inherits = is_shared.then(|| Flow(vec![Stage::Set(banks::fallback())]));
        }
        edge.flow = walk.flow;
        edge.flow.0.shrink_to_fit();
        edge
    }

    /// The voltage that the supply could fall to now, if the firmware would notice.
    pub(super) fn next_fall(&self, path: &Path) -> Option<Volts> {
        let simulation = &self.simulation;
        let may_fall =
            simulation.is_running() && simulation.measures_supply() && self.may_fail(path);
        may_fall.then(|| simulation.next_lower_voltage())?
    }

    /// Applies `choice` to the simulation, and begins the edge.
    fn begin<'c>(&mut self, state: &State, choice: &'c Choice) -> Walk<'c> {
        let (mut draft, now) = (state.draft(), self.simulation.machine().now());
        self.tracer.give_unknown_bits(&state.unknown_bits);
        draft.moves_checkpoints.1 = draft.moves_checkpoints.0;
        if !choice.is_none() {
            draft.path.work = 0;
            let has_reading = draft.path.commits.is_some() || !choice.readings.is_empty();
            draft.path.commits = has_reading.then_some(0);
        }
        if let Some(failure) = choice.failure {
            self.simulation.fail_at(failure.cycle);
            draft
                .path
                .witness
                .push(witness::Choice::Failure(failure.cycle));
            if choice.is_dip {
                self.simulation.dip_at(failure.cycle);
                draft.path.witness.push(witness::Choice::Dip(failure.cycle));
            }
            draft.path.failed_at = Some((failure.point, failure.later));
            draft.path.follows_hazard = failure.is_hazard;
            self.evidence.replays += 1;
            if failure.is_hazard && state.path.failures == 0 && self.judge.setup.plan().is_some() {
                let first = (self.edges, draft.path.witness.clone(), 0);
                self.hazards.entry(failure.point).or_insert(first).2 += 1;
            }
        } else if let Some(voltage) = choice.fall {
            self.simulation.set_voltage(voltage);
            draft
                .path
                .witness
                .push(witness::Choice::Voltage(now, voltage));
        }
        if choice.saves {
            // The site just passed may have tested the voltage in this same cycle, and a replay
            // would then save there. So the checkpoint is due one cycle later.
            let due = now + Cycles(u64::from(!self.simulation.may_save_anywhere()));
            self.simulation.dictate_checkpoints(&[due, NO_CHECKPOINT]);
            draft.path.witness.push(witness::Choice::Checkpoint(due));
        }
        let is_recovering = self.simulation.is_recovering();
        let is_on = self.simulation.is_running() || self.simulation.is_restoring() || is_recovering;
        // The hooks of a moved checkpoint run in no other edge, so this edge has to offer the
        // failures inside them.
        let is_plain =
            choice.is_none() || choice.only_saves() && self.simulation.has_opaque_mechanism();
        let mut walk = Walk {
            choice,
            flow: Flow::default(),
            readings: self.begin_readings(&choice.readings),
            failures: (is_plain && is_on && self.may_fail(&state.path)).then(Failures::default),
            bank_at_boot: banks::BACKED_UP * u32::from(self.simulation.has_opaque_mechanism()),
            could_save: false,
            is_choosing: choice.failure.is_some() || choice.saves,
            has_arrived: choice.fall.is_some(),
            symptom: None,
            begins_period: false,
            increment: Increment::default(),
            work: 0,
            draft,
        };
        let first = now + Cycles(u64::from(!state.may_fail_now));
        walk.may_fail(first, state.path.latest_change, None);
        if is_recovering {
            self.begin_recovery(&mut walk);
        }
        walk
    }
}

/// The other choices that were possible during `walk`.
fn offers(walk: &mut Walk, state: &State, skips_dead_writes: bool) -> Vec<Offer<Choice>> {
    let is_plain_replay = state.path.failures > 0 && state.path.commits.is_none();
    let price = match walk.choice.failure {
        Some(_) => Price::Failure,
        // Most faults with inputs need only a failure and one changed reading, so such a reading is
        // explored along with the failure.
        None if is_plain_replay
            && (state.is_at_commit || state.path.is_rereading)
            && !walk.could_save =>
        {
            Price::Free
        }
        None => Price::Alternative,
    };
    let readings = walk.readings.alternatives.drain(..).map(|readings| Choice {
        readings,
        ..walk.choice.clone()
    });
    let save = walk.could_save.then(|| Choice {
        saves: true,
        ..Choice::default()
    });
    let others = readings.chain(save).map(|choice| Offer {
        choice,
        price,
        changes: None,
    });
    let failures = walk.failures.take().unwrap_or_default();
    let site = state.fork.checkpoint().map(|checkpoint| checkpoint.site);
    let saves = walk.choice.saves;
    failures
        .offers(site, skips_dead_writes)
        .map(|offer| Offer {
            choice: Choice {
                saves,
                ..offer.choice
            },
            ..offer
        })
        .chain(others)
        .collect()
}
