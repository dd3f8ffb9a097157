//! Taking checkpoints in batches, without leaving the fast path.
//!
//! Until the next failure, event or pause, a checkpoint only has to take its cycles, clear the
//! first-access log and copy the registers and memory. Everything else is worked out once, at the
//! last checkpoint of the batch: the ledger, the energy, and the checkpoint that a failure would
//! restore. The result is the same as taking them one by one.

use super::state::Statistics;
use super::{Phase, Simulation};
use crate::supply::Supply;
use crate::{Cause, Setup};
use brownout_machine::{Activity, Hooks, Limits, Machine, Pending};
use brownout_runtime::{
    Act, Checkpoint, CheckpointCache, Decision, Host, Occasion, Plan, Registers, Runtime, Situation,
};
use brownout_units::{Address, Cycles, Volts};
use rustc_hash::FxHashMap;

/// What a batch needs to know of one setup.
#[derive(Default)]
pub(super) struct Batching {
    /// The stops at which nothing but a checkpoint happens.
    sites: FxHashMap<Address, Site>,
    /// The cycles that the mechanisms add to a save. `longest_site_check` is the most that they
    /// spend at a site before it.
    addition: Cycles,
    longest_site_check: Cycles,
    pub(super) has_spills: bool,
}

#[derive(Clone, Copy)]
struct Site {
    occasion: Occasion,
    return_slot: u32,
    /// The cycles to the next site, if the strategy keeps a reserve for those.
    distance_ahead: Cycles,
}

/// The last checkpoint of a batch, with the run as it was when the firmware went on after it.
#[derive(Clone, Copy)]
struct Last {
    situation: Situation,
    now: Cycles,
    activity: Activity,
    /// The cycles of tracking in the batch so far.
    tracking: Cycles,
}

impl Batching {
    /// `others` are the stops that the scenario adds.
    pub(super) fn new(setup: &Setup, others: impl Iterator<Item = Address>) -> Self {
        let Some(plan) = setup.plan().filter(|_| setup.own_runtime.is_empty()) else {
            return Self::default();
        };
        let site = |&(pc, _): &(Address, Occasion)| {
            let occasion = setup.stops.roles(pc).lone_checkpoint()?;
            let site = Site {
                occasion,
                return_slot: plan.return_slot_length(pc, occasion),
                distance_ahead: plan.distance_from(pc).unwrap_or_default(),
            };
            Some((pc, site))
        };
        let mut sites = FxHashMap::from_iter(
            plan.sites()
                .iter()
                .filter(|_| plan.is_steady())
                .filter_map(site),
        );
        for pc in plan.instrumented().chain(others) {
            sites.remove(&pc);
        }
        let costs = plan.program().costs();
        Self {
            sites,
            addition: plan.steady_addition(),
            longest_site_check: Cycles(
                (2 * costs.voltage_check + costs.count_down) * u64::from(plan.asks_at_sites()),
            ),
            has_spills: plan.strategy().registers == Registers::Spill,
        }
    }
}

/// The run, as mechanisms see it at a site within a batch.
struct BatchHost<'a> {
    plan: &'a Plan,
    machine: &'a mut Machine,
    supply: &'a Supply,
    sites_passed: &'a mut u64,
}

impl Host for BatchHost<'_> {
    fn parts(&mut self) -> (&Plan, &mut Machine) {
        (self.plan, self.machine)
    }

    fn spend(&mut self, cycles: Cycles) -> bool {
        self.machine.skip(cycles);
        true
    }

    fn is_below(&mut self, share: f64) -> bool {
        let is_low = self.supply.share_left(self.machine.now()) < share;
        *self.sites_passed += u64::from(!is_low);
        is_low
    }

    fn elapsed(&self) -> Cycles {
        unreachable!("{STEADY}")
    }

    fn is_first_charge(&self) -> bool {
        unreachable!("{STEADY}")
    }

    fn voltages(&self) -> (Volts, Volts) {
        unreachable!("{STEADY}")
    }

    fn count_hidden_store(&mut self) {
        unreachable!("{STEADY}")
    }

    fn note(&mut self, _: Act) {
        unreachable!("{STEADY}")
    }
}

const STEADY: &str =
    "a steady mechanism only spends cycles and compares the charge with a threshold";

/// A batch in progress.
struct Batch<'a> {
    plan: &'a Plan,
    batching: &'a Batching,
    supply: &'a Supply,
    runtime: Option<&'a mut Runtime>,
    statistics: &'a mut Statistics,
    cache: &'a mut CheckpointCache,
    draft: &'a mut Checkpoint,
    deadline: Cycles,
    reserve_due: Cycles,
    peripheral_words: u64,
    /// The most cycles that an instruction takes for each of its own, with wait states.
    slowdown: u64,
    /// The latest site. Most firmware has only one, which is the checkpoint function.
    latest: Option<(Address, &'a Site)>,
    /// The cycles of its saves so far, and of its tracking other than spills.
    saving: Cycles,
    tracking: Cycles,
    last: Option<Last>,
}

impl Batch<'_> {
    /// Takes over what the fast path has done for the mechanisms.
    #[inline(always)]
    fn catch_up(&mut self, machine: &mut Machine) {
        let Some(runtime) = &mut self.runtime else {
            return;
        };
        runtime.take_spills(machine);
        let tracked = machine.take_tracked_cycles();
        if tracked > Cycles::ZERO {
            self.tracking += tracked;
            self.statistics.ledger.note_log(runtime.fram_bytes());
        }
    }
}

impl Hooks for Batch<'_> {
    fn track(&mut self, reads: &[Pending], writes: &[Pending], spare: Cycles) -> Option<Cycles> {
        let hidden_stores = &mut self.statistics.ledger.hidden_stores;
        (self.runtime.as_mut()?).track(self.plan, [reads, writes], spare, hidden_stores)
    }

    fn pass_stop(&mut self, machine: &mut Machine) -> bool {
        let (plan, batching, pc) = (self.plan, self.batching, machine.cpu().pc());
        if self.latest.is_none_or(|it| it.0 != pc) {
            self.latest = batching.sites.get(&pc).map(|site| (pc, site));
        }
        let Some((_, site)) = self.latest else {
            return false;
        };
        self.catch_up(machine);
        let situation = plan.situation(
            machine,
            (site.occasion, site.return_slot),
            self.peripheral_words,
        );
        let template = plan.template(situation, self.cache);
        let cycles = template.price.save + batching.addition + template.price.leave;
        let end = machine.now() + batching.longest_site_check + cycles;
        if end >= self.deadline
            || end + site.distance_ahead * self.slowdown + Cycles(2) >= self.reserve_due
        {
            return false;
        }
        machine.cpu_mut().arrived = true;
        if let Some(runtime) = &mut self.runtime {
            if plan.asks_at_sites() {
                let arrived = machine.now();
                let mut host = BatchHost {
                    plan,
                    machine,
                    supply: self.supply,
                    sites_passed: &mut self.statistics.sites_passed,
                };
                let decision = runtime.at_place(&mut host, site.occasion);
                self.tracking += machine.now() - arrived;
                if decision.expect("it ends before the deadline") == Decision::Continue {
                    return true;
                }
            }
            runtime.commit_steadily(template);
        }
        self.draft.copy(&template.contents.memory, machine);
        self.statistics.ledger.count_checkpoint(template.size);
        machine.begin_interval();
        machine.skip(cycles);
        self.saving += cycles;
        self.last = Some(Last {
            situation,
            now: machine.now(),
            activity: machine.activity(),
            tracking: self.tracking + machine.spills().cycles,
        });
        true
    }
}

impl Simulation {
    /// Whether nothing in this run has to follow each piece of the runtime's work as it is done.
    #[inline]
    pub(super) fn can_batch(&self) -> bool {
        let (state, is_metered) = (&self.state, self.state.supply.energy_meter.is_some());
        let has_threshold = self.setup.options().strategy.when.below.is_some();
        state.volatile.phase == Phase::Running
            && !state.is_in_invariant
            && !self.world().wants_attention()
            && state.controls.dictated.is_none()
            && state.statistics.samples.is_none()
            && self.driver.acts.is_none()
            && !(is_metered
                && (has_threshold && self.capacitor().is_some() || self.world().has_board()))
    }

    /// The first moment at which the charge may be down to the strategy's reserve.
    fn reserve_due(&self, plan: &Plan) -> Cycles {
        let (supply, now) = (&self.state.supply, self.machine.now());
        match (plan.keeps_reserve() && supply.can_fail())
            .then(|| self.plain_reserve())
            .flatten()
        {
            Some(reserve) => {
                now + Cycles(
                    ((supply.cycles_left(now) - reserve).0 as f64 / supply.costliest_cycle())
                        as u64,
                )
            }
            None => Cycles::NEVER,
        }
    }

    /// Runs on the fast path within `limits`, taking the checkpoints on the way. If the firmware
    /// `has_arrived` at a site, that one is first. Returns whether the run has moved.
    #[inline]
    pub(super) fn run_batch(&mut self, limits: Limits, has_arrived: bool) -> bool {
        let is_possible = match has_arrived {
            true => self.batching.sites.contains_key(&self.machine.cpu().pc()),
            false => self.batching.has_spills,
        };
        // An instruction that ends just as several things are due is left to the plain loop, which knows their order.
        (is_possible && self.can_batch())
            .then(|| Some(self.machine.undisturbed_until(limits)? - Cycles(1)))
            .flatten()
            .is_some_and(|deadline| {
                deadline > self.machine.now() && self.batch_until(deadline, has_arrived)
            })
    }

    #[inline(never)]
    fn batch_until(&mut self, deadline: Cycles, has_arrived: bool) -> bool {
        let plan = self.setup.plan().expect("only a plan has sites");
        let (reserve_due, machine, state) =
            (self.reserve_due(plan), &mut self.machine, &mut self.state);
        let (runtime, began) = (state.durable.runtime.as_deref_mut(), machine.now());
        if let Some(runtime) = runtime.as_ref().filter(|_| self.batching.has_spills) {
            machine.await_reloads(runtime.unloaded());
        }
        let mut batch = Batch {
            plan,
            batching: &self.batching,
            supply: &state.supply,
            runtime,
            statistics: &mut state.statistics,
            cache: &mut self.cache,
            draft: &mut self.draft,
            deadline,
            reserve_due,
            peripheral_words: plan.peripheral_words(machine),
            slowdown: 1 + u64::from(machine.peripherals().wait_states()),
            latest: None,
            saving: Cycles::ZERO,
            tracking: Cycles::ZERO,
            last: None,
        };
        if has_arrived && !batch.pass_stop(machine) {
            return false;
        }
        machine.run_past_stops(deadline, &mut batch);
        batch.catch_up(machine);
        let Batch {
            saving,
            mut tracking,
            last,
            ..
        } = batch;
        tracking += std::mem::take(&mut machine.spills().cycles);
        let (mut from, has_moved) = (began, has_arrived || machine.now() > began);
        if let Some(last) = last {
            self.settle_batch(
                last.now - began - saving - last.tracking,
                last.tracking,
                last.activity,
            );
            self.commit_batch(last, saving);
            (from, tracking) = (last.now, tracking - last.tracking);
        }
        self.settle_batch(
            self.machine.now() - from - tracking,
            tracking,
            self.machine.activity(),
        );
        has_moved
    }

    /// Adds to the ledger the cycles that the mechanisms have spent on the fast path outside a
    /// batch, and the work that they were among.
    #[inline]
    pub(super) fn settle_tracking(&mut self) {
        let tracking = self.machine.take_tracked_cycles();
        if tracking > Cycles::ZERO {
            let awake = self.machine.now() - self.machine.slept();
            let work = awake - self.state.statistics.settled - tracking;
            self.settle_batch(work, tracking, self.machine.activity());
            self.note_fram();
        }
    }

    /// Adds a part of a batch to the ledger. `activity` is what the machine had counted at the end
    /// of that part.
    fn settle_batch(&mut self, work: Cycles, tracking: Cycles, activity: Activity) {
        self.settle_part(Cause::Work, work, activity);
        if tracking > Cycles::ZERO {
            self.state.statistics.tracked += tracking;
            self.settle_part(Cause::Tracking, tracking, activity);
        }
    }

    /// Adds the next `cycles` that the machine has run to the ledger and to the energy account.
    #[inline]
    fn settle_part(&mut self, cause: Cause, cycles: Cycles, activity: Activity) {
        let statistics = &mut self.state.statistics;
        statistics.settled += cycles;
        statistics.ledger.add_cycles(cause, cycles);
        if let Some(energy_meter) = &mut self.state.supply.energy_meter {
            let moment = (statistics.settled + self.machine.slept(), activity);
            if cause != Cause::Work {
                energy_meter.unexecuted.runtime += cycles;
            }
            let recording = self.recording.as_deref_mut();
            energy_meter.enter(
                self.machine.peripherals(),
                moment,
                &statistics.ledger,
                Some(cause).into(),
                recording,
            );
        }
    }

    /// Commits the `last` checkpoint of a batch. `saving` is the cycles of all the batch's saves
    /// together.
    fn commit_batch(&mut self, last: Last, saving: Cycles) {
        let plan = self.setup.plan().expect("only a plan has sites");
        self.draft
            .copy_template(plan.template(last.situation, &mut self.cache));
        if let Some(runtime) = &mut self.state.durable.runtime {
            plan.add_mechanisms(&self.machine, runtime, &[], &mut self.draft);
            runtime.restart_timers();
        }
        let leave = self.draft.price.leave;
        plan.fill_rest(&self.machine, last.now - leave, &mut self.draft);
        self.settle_part(Cause::Checkpoint, saving - leave, last.activity);
        self.commit_draft();
        self.settle_part(Cause::Checkpoint, leave, last.activity);
        self.state.statistics.resumed = last.now;
    }
}
