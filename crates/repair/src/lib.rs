//! `repair`: the checkpoints that a firmware needs, at the least cost that can be found.
//!
//! Runs are [traced](trace), and checkpoints are placed on the traces: for [hazards](hazards), and
//! for [progress](progress) on a charge. `check` on the model then says which hazards are harmless,
//! and gives witnesses of those that no trace had. These are traced in turn, until the placement no
//! longer changes.
//!
//! Internal to brownout: any release may change this API.

mod changes;
mod charge;
mod cover;
mod hazards;
mod later;
mod progress;
mod result;
mod trace;

pub use result::{Added, Parted, Position, RepairResult};

use brownout_check::{CheckResult, CheckVerdict, Extent};
use brownout_instrument::{InstrumentError, Instrumented, Room};
use brownout_judge::{Finding, Kind, Location, describe};
use brownout_runtime::{Countdown, Strategy};
use brownout_sim::{Options, Scenario, Setup, SetupError};
use brownout_units::{Address, Cycles};
use brownout_world::Override;
use charge::Charge;
use hazards::{Cuts, Hazard, Mended};
use later::LongRun;
use progress::Tally;
use std::collections::BTreeSet;
use std::sync::Arc;
use trace::{Id, Traces};

/// The most checks of the model. Each gets the user's budget divided by `SHARE_OF_BUDGET`.
const MAX_ROUNDS: u32 = 8;
const SHARE_OF_BUDGET: u64 = 20;

/// The most effort, which is about cycles, that is spent on looking through a long run.
const LONGEST_RUN: u64 = 1 << 30;

/// The most witnesses that are traced in one round.
const MAX_WITNESSES: usize = 16;

/// The spliced code is a little slower than its model. So intervals are made to fit each of these
/// percentages of the charge in turn, until a trial run makes progress.
const SHARES_OF_CHARGE: [u64; 4] = [92, 80, 65, 50];

/// A firmware's checkpoints, with those that were added.
pub struct Repaired {
    /// All the checkpoints, as a strategy.
    pub strategy: Strategy,
    /// The firmware with that strategy built in, if this was asked for.
    pub built: Option<Instrumented>,
    added: Vec<Added>,
    work_cycles: u64,
    charge_cycles: Option<u64>,
    unmended: Vec<String>,
    in_model: BTreeSet<Kind>,
}

impl Repaired {
    /// The options that run the repaired firmware, derived from the `given` ones.
    pub fn options(&self, given: &Options) -> Options {
        match &self.built {
            Some(built) => Options {
                firmware: built.firmware.clone(),
                strategy: Strategy::built_in("none").expect("it is built in"),
                ..given.clone()
            },
            None => Options {
                strategy: self.strategy.clone(),
                ..given.clone()
            },
        }
    }

    /// The result, given the `check` of the repaired firmware. If that firmware behaves differently
    /// from the `given` one on continuous power, a `clean` becomes inconclusive.
    pub fn result(
        &self,
        mut check: CheckResult,
        given: &Options,
        scenario: &Scenario,
    ) -> Result<RepairResult, SetupError> {
        let (made, cycles) = (self.options(given), check.continuous.cycles);
        let change = changes::first_change([given, &made], self.built.as_ref(), scenario, cycles)?;
        let (mut unmended, matches_original) = (self.unmended.clone(), change.is_none());
        if let Some(change) = change {
            unmended.insert(0, format!("the checkpoints change what the firmware does on continuous power: {change}. \
                If that is a variable that only counts time, --ignore it. Otherwise a save may outlast a watchdog, a deadline or an interrupt's period; do not flash this file, and place the checkpoints in the source"));
            let doubt = "it does not do what the original does on continuous power";
            check.inconclusive.insert(0, doubt.into());
            check.coverage.complete = false;
            if check.verdict == CheckVerdict::Clean {
                check.verdict = CheckVerdict::Inconclusive;
            }
        }
        Ok(RepairResult {
            added: self.added.clone(),
            work_cycles: self.work_cycles,
            charge_cycles: self.charge_cycles,
            unmended,
            matches_original,
            in_model: self.in_model.clone(),
            check,
        })
    }
}

/// Adds checkpoints to those that `options` have. If the supply of `scenario` has charges, every
/// interval is made to fit the smallest.
pub fn repair(
    options: &Options,
    scenario: &Scenario,
    extent: Extent,
    builds: bool,
) -> Result<Repaired, InstrumentError> {
    let mut options = options.clone();
    if options.strategy.is_never() {
        let manual = Strategy::built_in("manual").expect("it is built in");
        options.strategy = Strategy {
            registers: options.strategy.registers,
            ..manual
        };
    }
    let when = &mut options.strategy.when;
    when.tasks = when.calls.take().or(when.tasks.take());
    if !(when.at.is_empty() && when.inside.is_empty() && when.countdown.is_none()) {
        return Err(InstrumentError::Placed);
    }
    let setup = Arc::new(Setup::new(&options)?);
    let mut repair = Repair {
        room: brownout_instrument::room(&setup)?,
        setup: &setup,
        continuous: scenario.on_continuous_power(),
        extent: Extent {
            budget: extent.budget / SHARE_OF_BUDGET,
            wants_every_anomaly: true,
            ..extent
        },
        traces: Traces::new(),
        harmless: BTreeSet::new(),
        harmful: BTreeSet::new(),
        witnesses: BTreeSet::new(),
        in_model: BTreeSet::new(),
        long_run: None,
    };
    let traced = (repair.traces).record(&setup, &repair.continuous, &repair.room);
    if let Some(traced) = traced {
        let limit = *repair.long_run.insert(LONGEST_RUN.min(extent.budget));
        let (scenario, room) = (&repair.continuous, &repair.room);
        LongRun {
            scenario,
            room,
            limit,
        }
        .trace_new_code(&setup, traced, &mut repair.traces);
    }
    repair.learn(&Cuts::default())?;
    let charge = Charge::of(&options, scenario)?;
    let mut shares = SHARES_OF_CHARGE.into_iter().peekable();
    loop {
        let share = shares.next().expect("the last is not followed");
        let mut repaired = repair.settle(charge.map(|it| Charge {
            least: it.least * share / 100,
            ..it
        }))?;
        repaired.charge_cycles = charge.map(|it| it.least);
        repaired.built = builds
            .then(|| {
                brownout_instrument::instrument(&repaired.options(&options), &repair.continuous)
            })
            .transpose()?;
        let is_final = shares.peek().is_none() || !repaired.unmended.is_empty();
        if is_final
            || charge.is_none_or(|it| it.lets_through(&repaired.options(&options), scenario))
        {
            return Ok(repaired);
        }
    }
}

struct Repair<'a> {
    /// The firmware with its own checkpoints alone.
    setup: &'a Arc<Setup>,
    room: Room<'a>,
    continuous: Scenario,
    extent: Extent,
    traces: Traces,
    /// The writes whose hazards a check has found harmless, and those that any check has found
    /// harmful.
    harmless: BTreeSet<Address>,
    harmful: BTreeSet<Address>,
    /// The replays that have been traced.
    witnesses: BTreeSet<Vec<String>>,
    /// The kinds of anomaly that the latest check has found.
    in_model: BTreeSet<Kind>,
    /// If the run outlasts its first trace, the effort up to which the rest is searched for parts
    /// to trace.
    long_run: Option<u64>,
}

impl Repair<'_> {
    /// Places checkpoints and checks them, until the placement no longer changes.
    fn settle(&mut self, charge: Option<Charge>) -> Result<Repaired, InstrumentError> {
        let mut checked = None;
        for round in 1.. {
            let (cuts, mended, fits) = self.place(charge);
            log::debug!("round {round}: {cuts:?}");
            if checked.as_ref() == Some(&cuts)
                || round == MAX_ROUNDS
                || !(self.finds_long_intervals(&cuts, charge.filter(|_| fits))?
                    || self.learn(&cuts)?)
            {
                return Ok(self.describe(&cuts, &mended, fits));
            }
            checked = Some(cuts);
        }
        unreachable!("the last round returns")
    }

    /// Traces the intervals of a long run that `cuts` leave too long, and says whether there are
    /// any.
    fn finds_long_intervals(
        &mut self,
        cuts: &Cuts,
        charge: Option<Charge>,
    ) -> Result<bool, SetupError> {
        let (Some(limit), Some(charge)) = (self.long_run, charge) else {
            return Ok(false);
        };
        let (scenario, room) = (&self.continuous, &self.room);
        let setup = Arc::new(Setup::new(&self.options(cuts))?);
        let run = LongRun {
            scenario,
            room,
            limit,
        };
        Ok(run.trace_long_intervals(&setup, Cycles(charge.least), &mut self.traces))
    }

    fn options(&self, cuts: &Cuts) -> Options {
        Options {
            strategy: self.strategy(cuts),
            ..self.setup.options().clone()
        }
    }

    fn count_down(&self) -> u64 {
        self.setup
            .plan()
            .map_or(0, |it| it.program().costs().count_down)
    }

    /// Places checkpoints for the known hazards and for `charge`. The flag says whether every
    /// interval fits.
    fn place(&self, charge: Option<Charge>) -> (Cuts, Mended, bool) {
        let (mut cuts, mut mended) = (Cuts::default(), Mended::default());
        hazards::mend(&self.traces, &self.harmless, &mut cuts, &mut mended);
        let Some(charge) = charge else {
            return (cuts, mended, true);
        };
        let mend = |cuts: &mut Cuts, mended: &mut Mended| {
            hazards::mend(&self.traces, &self.harmless, cuts, mended);
            cuts.countdown
                .1
                .retain(|id, _| !cuts.before.contains(id) && !cuts.inside.contains(id));
        };
        let fitted = progress::fit(&self.traces, &cuts, charge, self.count_down(), &|cuts| {
            mend(cuts, &mut Mended::default())
        });
        let fits = fitted.is_some();
        let cuts = fitted.unwrap_or(cuts);
        // A checkpoint may have been added for a hazard that other checkpoints exposed. Find that
        // hazard by leaving the checkpoint out.
        for &place in cuts
            .before
            .union(&cuts.inside)
            .filter(|it| !mended.reasons.contains_key(it))
            .collect::<Vec<_>>()
        {
            let mut without = cuts.clone();
            _ = without.before.remove(&place) | without.inside.remove(&place);
            hazards::find(&self.traces, &without, |hazard, at, mut between| {
                if !mended.reasons.contains_key(&place)
                    && !self.harmless.contains(&self.traces.place(hazard.write).pc)
                    && (hazard.write == place || Iterator::any(&mut between, |it| it == place))
                {
                    mended.reasons.insert(place, (hazard, at));
                }
            });
        }
        (cuts, mended, fits)
    }

    fn strategy(&self, cuts: &Cuts) -> Strategy {
        let name = |id: &Id| self.traces.place(*id).pc.to_string();
        let names = |ids: &BTreeSet<Id>| Vec::from_iter(BTreeSet::from_iter(ids.iter().map(name)));
        let (mut strategy, (from, counted)) =
            (self.setup.options().strategy.clone(), &cuts.countdown);
        strategy.summary = format!(
            "The checkpoints that `repair` has placed in the firmware with the SHA-256 {}",
            self.setup.firmware().hash()
        );
        (strategy.when.at, strategy.when.inside) = (names(&cuts.before), names(&cuts.inside));
        let at = counted.iter().map(|(id, &step)| (name(id), step)).collect();
        strategy.when.countdown = (!counted.is_empty()).then_some(Countdown { from: *from, at });
        strategy
    }

    /// Checks the model with `cuts`, and says whether that has shown anything new.
    fn learn(&mut self, cuts: &Cuts) -> Result<bool, InstrumentError> {
        let options = self.options(cuts);
        let result = brownout_check::check(&options, &self.continuous, self.extent, &())?;
        self.in_model = result.anomalies.iter().map(|it| it.kind).collect();
        let write = |finding: &Finding| Some(finding.write.as_ref()?.pc);
        let is_hazard = |it: &&Finding| {
            matches!(
                it.kind,
                Kind::Data | Kind::StackFrame | Kind::Heap | Kind::RepeatedInput
            )
        };
        let known = (self.harmless.clone(), self.witnesses.len());
        self.harmful
            .extend(result.anomalies.iter().filter(is_hazard).filter_map(write));
        self.harmless
            .extend(result.hazards.iter().filter_map(write));
        if result.verdict == CheckVerdict::Clean {
            hazards::find(&self.traces, cuts, |hazard, _, _| {
                _ = self.harmless.insert(self.traces.place(hazard.write).pc)
            });
        }
        self.harmless.retain(|it| !self.harmful.contains(it));
        let setup = Arc::new(Setup::new(&options)?);
        // A witness with no readings and only one failure runs no code that the first trace lacks.
        let is_new_path =
            |it: &&Finding| it.replay.len() > 2 || it.replay.iter().any(|word| word.contains(','));
        for anomaly in result
            .anomalies
            .iter()
            .filter(is_hazard)
            .filter(is_new_path)
            .take(MAX_WITNESSES)
        {
            if self.witnesses.insert(anomaly.replay.clone()) {
                self.traces
                    .record(&setup, &replay(anomaly, &self.continuous), &self.room);
            }
        }
        Ok(known != (self.harmless.clone(), self.witnesses.len()))
    }

    fn describe(&self, cuts: &Cuts, mended: &Mended, fits: bool) -> Repaired {
        let (traces, firmware) = (&self.traces, self.setup.firmware());
        let tally = Tally::of(traces, cuts, self.count_down());
        let location = |id: Id| (id != 0).then(|| Location::of(firmware, traces.place(id).pc));
        let variable = |at: Address| describe::known_name(at, self.setup).unwrap_or(at.to_string());
        let positions = (cuts.before.iter().map(|&id| (id, Position::Before)))
            .chain(cuts.inside.iter().map(|&id| (id, Position::Inside)))
            .chain(cuts.countdown.1.iter().map(|(&id, &step)| {
                (
                    id,
                    Position::Every(u64::from(cuts.countdown.0 / step.max(1)) + 1),
                )
            }));
        let mut added = Vec::from_iter(positions.map(|(id, position)| {
            let (saves, cycles) = tally.costs.get(&id).copied().unwrap_or_default();
            let reason = mended
                .reasons
                .get(&id)
                .filter(|_| !matches!(position, Position::Every(_)));
            let hazard = reason.map(|&(Hazard { read, write }, at)| Parted {
                variable: variable(at),
                read: location(read),
                write: location(write),
            });
            Added {
                location: Location::of(firmware, traces.place(id).pc),
                position,
                hazard,
                saves,
                cycles,
            }
        }));
        added.sort_by_key(|it| it.location.pc);
        let by = |id: Id| {
            if id == 0 {
                "by an interrupt, DMA or the host".into()
            } else {
                format!("at {}", describe::place(traces.place(id).pc, self.setup))
            }
        };
        let mut unmended = Vec::from_iter(mended.left.iter().map(|(hazard, &at)| {
            format!("`{}` is read {} and changed {}, and no code between can be patched; copy it to a local variable in the source, and call `checkpoint` before the write", variable(at), by(hazard.read), by(hazard.write))
        }));
        if !fits {
            let price = traces
                .places
                .iter()
                .filter(|it| it.fits_before)
                .map(|it| it.save + it.restore)
                .max()
                .unwrap_or(0);
            unmended.push(format!("no placement makes every interval fit the charge: a save and its restore take up to {price} cycles; give a larger charge, or keep less in SRAM"));
        }
        let work_cycles = traces.runs[0]
            .steps()
            .map(|it| u64::from(it.0.cycles))
            .sum();
        Repaired {
            strategy: self.strategy(cuts),
            built: None,
            added,
            work_cycles,
            charge_cycles: None,
            unmended,
            in_model: self.in_model.clone(),
        }
    }
}

/// `continuous`, with the failures, readings and garbage that show `anomaly`.
fn replay(anomaly: &Finding, continuous: &Scenario) -> Scenario {
    const OWN: &str = "`check` has written it";
    let mut scenario = continuous.clone();
    for [option, value] in anomaly.replay.as_chunks().0 {
        match option.as_str() {
            "--power" => scenario.power = value.parse().expect(OWN),
            "--seed" => scenario = scenario.with_seed(value.parse().expect(OWN)),
            "--reading" => {
                let reading: Override = value.parse().expect(OWN);
                scenario.world.open(reading.source);
                scenario.world.override_reading(reading);
            }
            _ => {}
        }
    }
    scenario
}
