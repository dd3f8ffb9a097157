//! Runs and judges the seeds of one cell.

use super::record::{Figure, Record, Tally};
use super::{Batch, Cell};
use crate::run::{Timed, cycle_split};
use crate::{Breach, CountReport, Finding};
use crate::{Kind, Outcome};
use brownout_judge::{CYCLE_LIMIT, Judge, Verdict, describe, notes};
use brownout_judge::{Case, Namer};
use brownout_runtime::Strategy;
use brownout_sim::{End, Options, Purpose, Scenario, Simulation};
use brownout_units::Cycles;
use brownout_world::Declaration;
use serde::{Deserialize, Serialize};

/// Why a cell has no row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Unfit {
    /// The strategy cannot be applied to this firmware.
    Strategy(String),
    /// The firmware does not reach an end even by itself on continuous power.
    Firmware(String),
}

/// The continuous runs of a cell's first seed, with the strategy and without.
pub(super) struct Bench {
    judge: Judge,
    bare: Judge,
    baseline: Baseline,
    /// Present if `--for` ends the continuous run. No two runs then do the same work, so there is
    /// no overhead.
    timed: Option<Timed>,
}

/// The baseline that overheads are relative to: the firmware on continuous power, less any runtime
/// of its own.
#[derive(Clone, Copy)]
struct Baseline {
    cycles: Cycles,
    seconds: f64,
    /// Energy is compared as charge, so that a capacitor's lower voltage is no saving.
    coulombs: f64,
}

impl Baseline {
    fn of(bare: &Judge, seed: u64) -> Self {
        let mut scenario = bare.continuous.with_seed(seed);
        scenario.circuit.is_metered = true;
        let mut simulation = Simulation::new(bare.setup.clone(), &scenario);
        simulation.finish();
        let account = simulation.account().expect("it is metered");
        let mut runtime = account.of(Purpose::Checkpoint);
        runtime += account.of(Purpose::Restore);
        Self {
            cycles: simulation.ledger().work(),
            seconds: simulation.time().seconds() - runtime.seconds,
            coulombs: account.charge().0 * (1.0 - runtime.energy.0 / account.energy().0),
        }
    }
}

pub(super) fn without_strategy(options: &Options) -> Options {
    let strategy = Strategy::built_in("none").expect("it is built in");
    Options {
        strategy,
        to_fram: Vec::new(),
        to_sram: Vec::new(),
        ..options.clone()
    }
}

/// Whether a run with the right result has still misused an input or an output that the config declares.
fn breaks_a_declaration(judge: &Judge, scenario: &Scenario) -> bool {
    let world = &scenario.world;
    let mut declarations = world.inputs().declarations().iter();
    if !declarations.any(Declaration::is_binding) && world.declared_outputs().is_empty() {
        return false;
    }
    let mut simulation = Simulation::new(judge.setup.clone(), scenario);
    let mut case = Case::run(judge, scenario, &mut simulation);
    let findings = case.explain(&simulation, &Namer::new(judge));
    let only_repeats = |finding: &Finding| {
        let account = finding.outside.as_ref();
        finding.kind == Kind::RepeatedOutput
            && account.is_none_or(|it| it.breach == Breach::Repeated)
    };
    !findings.anomalies.iter().all(only_repeats)
}

impl Bench {
    pub(super) fn new(cell: &Cell) -> Result<Self, Unfit> {
        let judge = |options: &Options| {
            Judge::new(options, &cell.scenario).map_err(|why| Unfit::Strategy(why.to_string()))
        };
        let options = without_strategy(&cell.options);
        let (bare, _) = judge(&options)?;
        if describe::outcome(&bare.reference.end) != Outcome::Completed {
            let end = describe::fully(&bare.reference.end, &bare.setup);
            return Err(Unfit::Firmware(format!(
                "on continuous power, with no strategy: {end}"
            )));
        }
        // Limit the cycles: with no runtime, a stuck program that changes FRAM on every boot cannot
        // be recognised as stuck.
        let mut options = cell.options.clone();
        if options.strategy == bare.setup.options().strategy
            && options.cycle_limit() == Options::MAX_CYCLES
        {
            let limit = bare.reference.cycles * CYCLE_LIMIT.0 + CYCLE_LIMIT.1;
            options.max_cycles = options.max_cycles.min(limit);
        }
        let (judge, _) = judge(&options)?;
        Ok(Self {
            timed: Timed::of(&judge).map_err(|why| Unfit::Strategy(why.to_string()))?,
            judge,
            baseline: Baseline::of(&bare, cell.scenario.seed),
            bare,
        })
    }

    pub(super) fn run(&self, cell: &Cell, batch: Batch) -> Record {
        let mut record = Record {
            substitute: self.judge.substitute,
            ..Record::default()
        };
        let mut simulation = Simulation::new(self.judge.setup.clone(), &cell.scenario);
        let mut spare = None;
        for index in batch.first..batch.first + batch.runs {
            let scenario = cell
                .scenario
                .with_seed(cell.scenario.seed.wrapping_add(index));
            self.finish(&mut simulation, &scenario);
            let verdict = self.verdict(&simulation, &scenario, &mut spare);
            self.tally(&mut record, &simulation, verdict, scenario.seed);
            let counts = CountReport::all(&simulation);
            let is_cut_short = matches!(
                simulation.end().map(describe::outcome),
                Some(Outcome::Limit | Outcome::Unsupported)
            );
            record.unmet += u64::from(!is_cut_short && counts.values().any(CountReport::is_unmet));
            for name in &cell.options.counts {
                record.deliver(name, &counts[name]);
            }
            record.note(simulation.notes_on_counts());
            record.measure(Figure::Failures, simulation.ledger().failures as f64);
            if simulation.end().map(describe::outcome) == Some(Outcome::Completed) {
                self.measure(&mut record, &simulation, self.baseline(scenario.seed));
            }
            record.fram_bytes = record.fram_bytes.max(simulation.fram_needed());
            record.note(notes(&self.judge, &simulation));
        }
        record
    }

    /// Judges the run that has `ended`. `spare` is used if this seed needs a continuous run of its
    /// own.
    fn verdict(
        &self,
        ended: &Simulation,
        scenario: &Scenario,
        spare: &mut Option<Simulation>,
    ) -> Verdict {
        let at_marker = self
            .timed
            .as_ref()
            .and_then(|timed| timed.verdict(scenario, ended));
        let (verdict, own) = at_marker.unwrap_or_else(|| {
            // Only garbage and inputs make continuous runs differ, so most seeds need none of their own.
            let shared =
                (!self.judge.reference.read_varying_input).then(|| self.judge.verdict(ended));
            if let Some(verdict) = shared.filter(Verdict::is_same) {
                return (verdict, None);
            }
            let spare =
                spare.get_or_insert_with(|| Simulation::new(self.judge.setup.clone(), scenario));
            let own = self.judge.for_seed(scenario.seed, spare);
            (own.verdict(ended), Some(own))
        });
        match verdict.is_same()
            && breaks_a_declaration(own.as_ref().unwrap_or(&self.judge), scenario)
        {
            true => Verdict::Differs(Vec::new()),
            false => verdict,
        }
    }

    fn finish(&self, simulation: &mut Simulation, scenario: &Scenario) {
        self.judge.start(simulation, scenario);
        simulation.finish();
        if simulation.surprise().is_some() {
            self.judge.start(simulation, scenario);
            simulation.keep_dead_registers();
            simulation.finish();
        }
    }

    fn baseline(&self, seed: u64) -> Baseline {
        match self.bare.reference.read_varying_input && self.timed.is_none() {
            true => Baseline::of(&self.bare, seed),
            false => self.baseline,
        }
    }

    /// Whether the strategy alone, with no failure, changes how the program ends or what it prints.
    fn breaks_the_program(&self) -> bool {
        let (with, without) = (&self.judge.reference, &self.bare.reference);
        let may_differ = !with.is_final()
            || self.timed.is_some()
            || with.read_a_clock
            || with.read_varying_input;
        !may_differ && (with.end != without.end || with.text != without.text)
    }

    fn tally(&self, record: &mut Record, ended: &Simulation, verdict: Verdict, seed: u64) {
        let tally = match (ended.end(), verdict) {
            (Some(end @ End::NoProgress(_)), _) => {
                record
                    .stall
                    .get_or_insert_with(|| describe::fully(end, &self.judge.setup));
                Tally::NoProgress
            }
            (Some(End::Fault(_) | End::Abort), _) | (_, Verdict::Differs(_)) => Tally::Anomaly,
            _ if self.breaks_the_program() => {
                record
                    .note(["the strategy changes the result even on continuous power".to_owned()]);
                Tally::Anomaly
            }
            (_, Verdict::Same { repeats_output }) => {
                if repeats_output {
                    record.count(Tally::RepeatedOutput);
                }
                Tally::Correct
            }
            (_, Verdict::Doubtful(_, reason)) => {
                record.note([reason.to_owned()]);
                Tally::Inconclusive
            }
            (_, Verdict::Inconclusive(reason)) => {
                record.note([reason]);
                Tally::Inconclusive
            }
        };
        record.count(tally);
        if matches!(tally, Tally::Anomaly | Tally::NoProgress) {
            record.first_wrong_seed.get_or_insert(seed);
        }
    }

    fn measure(&self, record: &mut Record, ended: &Simulation, baseline: Baseline) {
        let (seconds, ledger, split) = (
            ended.time().seconds(),
            ended.ledger(),
            cycle_split(&self.judge, ended),
        );
        let share = |cycles: Cycles| cycles.0 as f64 / baseline.cycles.0 as f64;
        let figures = [
            (Figure::Cycles, share(split.total) - 1.0),
            (Figure::Seconds, seconds),
            (Figure::Time, seconds / baseline.seconds - 1.0),
            (Figure::Reexecuted, share(split.reexecuted)),
            (Figure::Checkpoint, share(split.checkpoint - split.tracking)),
            (Figure::Restore, share(split.restore)),
            (Figure::Tracking, share(split.tracking)),
            (Figure::Checkpoints, ledger.commits as f64),
            (
                Figure::Bytes,
                (ledger.saved.registers + ledger.saved.memory) as f64,
            ),
            (Figure::HiddenStores, ledger.hidden_stores as f64),
            (Figure::RegisterBytes, ledger.saved.registers as f64),
        ];
        let energy = ended.account().into_iter().flat_map(|account| {
            [
                (Figure::Energy, account.charge().0 / baseline.coulombs - 1.0),
                (Figure::Joules, account.energy().0),
            ]
        });
        for (figure, value) in figures.into_iter().chain(energy) {
            if self.timed.is_none() || !figure.is_overhead() {
                record.measure(figure, value);
            }
        }
    }
}
