//! `run`: one run under a supply, with its cost, its verdict and its findings.

mod result;
mod timed;

pub use result::*;
pub(crate) use timed::Timed;

use crate::{CountReport, EnergyBalance, EnergyReport, Location, Outcome, Shortfall};
use brownout_judge::{Case, Judge, Namer, by_boot, describe, notes, watched};
use brownout_sim::{End, Options, Scenario, SetupError, Simulation};
use brownout_world::{Power, World, text_of};

/// Runs `scenario`, and judges it against the same strategy on continuous power.
pub fn run(options: &Options, scenario: &Scenario) -> Result<RunResult, SetupError> {
    let (judge, simulation) = Judge::new(options, scenario)?;
    let mut result = judged(&judge, simulation, scenario);
    if result.failures > 0
        && let Some(timed) = Timed::of(&judge)?
    {
        timed.amend(scenario, &mut result)?;
    }
    Ok(result)
}

/// The world as `scenario` leaves it.
pub fn world_after(options: &Options, scenario: &Scenario) -> Result<World, SetupError> {
    let (judge, mut simulation) = Judge::new(options, scenario)?;
    Case::run(&judge, scenario, &mut simulation);
    Ok(simulation.world().clone())
}

/// Runs `scenario` and builds its result. `simulation` must be at the end of the continuous run.
fn judged(judge: &Judge, mut simulation: Simulation, scenario: &Scenario) -> RunResult {
    simulation.record();
    let is_reference = scenario.power == Power::Continuous
        && scenario.checkpoints.is_empty()
        && scenario.voltages.is_empty()
        && !scenario.circuit.is_metered;
    let mut case = match is_reference {
        true => Case::unbroken(judge, &simulation),
        false => Case::run(judge, scenario, &mut simulation),
    };
    let findings = case.explain(&simulation, &Namer::new(judge));
    let shortfall = (describe::outcome(blamed_end(judge, &simulation)) == Outcome::NoProgress)
        .then(|| Shortfall::of(&mut simulation))
        .flatten();
    let (setup, world, ledger) = (&judge.setup, simulation.world(), simulation.ledger());
    let end = blamed_end(judge, &simulation);
    let output = world.output();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (total, off) = (simulation.time(), ledger.off);
    let is_finding = describe::outcome(end) != Outcome::Unsupported;
    RunResult {
        outcome: describe::outcome(end),
        end: describe::fully(end, setup),
        location: Location::of(
            setup.firmware(),
            if Some(end) == simulation.end() {
                simulation.place()
            } else {
                judge.reference.place
            },
        ),
        exit_code: describe::exit_code(end),
        output: text(&text_of(&output)),
        output_by_boot: by_boot(&output)
            .map(|(boot, bytes)| BootOutput {
                boot: u64::from(boot) + 1,
                text: text(&bytes),
            })
            .collect(),
        instructions: simulation.machine().instructions(),
        failures: ledger.failures,
        resets: ledger
            .resets
            .iter()
            .map(|(&cause, &count)| (cause.to_owned(), count))
            .collect(),
        cycles: cycle_split(judge, &simulation),
        checkpoints: CheckpointTotals {
            count: ledger.commits,
            bytes: ledger.saved.registers + ledger.saved.memory,
            register_bytes: ledger.saved.registers,
            all_register_bytes: ledger.saved.all_registers,
        },
        watched: watched(&simulation),
        counts: CountReport::all(&simulation),
        pin_edges: world
            .edge_counts()
            .iter()
            .map(|(pin, count)| (pin.to_string(), *count))
            .collect(),
        time_seconds: TimeSplit {
            total: total.seconds(),
            on: (total - off).seconds(),
            off: off.seconds(),
        },
        energy_joules: EnergyBalance::of(&simulation),
        energy: EnergyReport::of(&simulation, cycle_split(judge, &simulation).useful),
        shortfall,
        continuous: judge.continuous_run(),
        matches_continuous: case.verdict.matches(),
        inconclusive: Vec::from_iter(case.verdict.doubt()),
        differences: case.verdict.differences().to_vec(),
        anomalies: if is_finding {
            findings.anomalies
        } else {
            Vec::new()
        },
        divergences: findings.divergences,
        hazards: findings.hazards,
        attempts: Vec::new(),
        unmodelled: simulation.machine().peripherals().unmodelled(),
        notes: notes(judge, &simulation)
            .into_iter()
            .chain(hidden_stores(ledger.hidden_stores))
            .chain(case.note)
            .chain(supply_notes(scenario))
            .chain(simulation.notes_on_counts())
            .collect(),
    }
}

/// A program that waits for missing hardware makes no progress on any supply, and the supply is not to blame.
fn blamed_end<'a>(judge: &'a Judge, simulation: &'a Simulation) -> &'a End {
    match (
        simulation.end().expect("the run has ended"),
        &judge.reference.end,
    ) {
        (End::NoProgress(_), waiting @ End::Waiting(wait)) if !wait.is_for_voltage() => waiting,
        (end, _) => end,
    }
}

pub(crate) fn cycle_split(judge: &Judge, simulation: &Simulation) -> CycleSplit {
    let ledger = simulation.ledger();
    // The firmware's own runtime does not say which work it keeps, so count as useful what the
    // continuous run needs.
    let useful = match (judge.setup.plan(), simulation.end().map(describe::outcome)) {
        (None, Some(Outcome::Completed)) => ledger.work().min(judge.reference.cycles),
        _ => ledger.useful,
    };
    CycleSplit {
        total: ledger.total(),
        useful,
        reexecuted: ledger.work() - useful,
        checkpoint: ledger.checkpoint + ledger.tracking,
        tracking: ledger.tracking,
        restore: ledger.restore,
    }
}

/// How the trace was read, if that needs saying.
pub(crate) fn supply_notes(scenario: &Scenario) -> Vec<String> {
    let harvest = scenario.circuit.harvest(&scenario.power, scenario.seed);
    harvest.map_or(Vec::new(), |harvest| harvest.notes())
}

fn hidden_stores(count: u64) -> Option<String> {
    (count > 0).then(|| {
        format!("stores that were logged because the binary does not show their address: {count}")
    })
}
