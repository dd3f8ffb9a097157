//! `run`: one run under a supply, with its cost, its verdict and what it met.

pub(crate) mod describe;
mod result;

pub use result::*;

use crate::explain::{Case, Namer};
use crate::judge::{Judge, by_boot};
use crate::{EnergyBalance, EnergyReport, Location, Shortfall};
use brownout_sim::{End, Options, Scenario, SetupError, Simulation, Stall, Until};
use brownout_units::Span;
use brownout_world::{MAX_OUTPUT_BYTES, Power, text_of};
use std::collections::BTreeMap;

/// Runs `scenario`, and judges it against the same strategy on continuous power.
pub fn run(options: &Options, scenario: &Scenario) -> Result<RunResult, SetupError> {
    let (judge, mut simulation) = Judge::new(options, scenario)?;
    simulation.record();
    let is_reference = scenario.power == Power::Continuous
        && scenario.checkpoints.is_empty()
        && !scenario.circuit.is_metered;
    let mut case = match is_reference {
        true => Case::unbroken(&judge, &simulation),
        false => Case::run(&judge, scenario, &mut simulation),
    };
    let findings = case.explain(&simulation, &Namer::new(&judge));
    let shortfall = (describe::outcome(blamed_end(&judge, &simulation)) == Outcome::NoProgress)
        .then(|| Shortfall::of(&mut simulation))
        .flatten();
    let (setup, world, ledger) = (&judge.setup, simulation.world(), simulation.ledger());
    let end = blamed_end(&judge, &simulation);
    let output = world.output();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (total, off) = (simulation.time(), ledger.off);
    let is_finding = describe::outcome(end) != Outcome::Unsupported;
    Ok(RunResult {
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
        cycles: cycle_split(&judge, &simulation),
        checkpoints: CheckpointTotals {
            count: ledger.commits,
            bytes: ledger.saved.registers + ledger.saved.memory,
            register_bytes: ledger.saved.registers,
            all_register_bytes: ledger.saved.all_registers,
        },
        watched: watched(&simulation),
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
        energy: EnergyReport::of(&simulation, cycle_split(&judge, &simulation).useful),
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
        hazards: findings.hazards,
        attempts: Vec::new(),
        unmodelled: simulation.machine().peripherals().unmodelled(),
        notes: notes(&judge, &simulation)
            .into_iter()
            .chain(hidden_stores(ledger.hidden_stores))
            .chain(case.note)
            .chain(supply_note(scenario))
            .collect(),
    })
}

/// Each watched variable as it is now, in [`hex`].
pub(crate) fn watched(simulation: &Simulation) -> BTreeMap<String, String> {
    let all = simulation.setup().watched().iter();
    all.map(|watched| (watched.name.clone(), hex(simulation, watched.span)))
        .collect()
}

/// The bytes of `span` in hexadecimal, in memory order.
pub(crate) fn hex(simulation: &Simulation, span: Span) -> String {
    let bytes = simulation.machine().memory().bytes(span);
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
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
    // Nothing tells which of its work a firmware's own runtime keeps, but for the work that it needs.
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
pub(crate) fn supply_note(scenario: &Scenario) -> Option<String> {
    scenario.circuit.harvest(&scenario.power)?.note()
}

fn hidden_stores(count: u64) -> Option<String> {
    (count > 0).then(|| {
        format!("stores that were logged because the binary does not show their address: {count}")
    })
}

pub(crate) fn notes(judge: &Judge, simulation: &Simulation) -> Vec<String> {
    let mut notes = judge.notes.clone();
    notes.extend(judge.left_out());
    let reference = &judge.reference.end;
    if describe::outcome(reference) != Outcome::Completed && simulation.end() != Some(reference) {
        notes.push(format!(
            "on continuous power: {}",
            describe::fully(reference, &judge.setup)
        ));
    }
    if simulation.world().output_is_truncated() {
        notes.push(format!(
            "only the first {MAX_OUTPUT_BYTES} bytes of output are kept"
        ));
    }
    let (machine, world) = (simulation.machine(), simulation.world());
    notes.extend(machine.peripherals().null_access().map(|address| {
        format!("the firmware touched {address}, as a null pointer would; nothing is there, and it reads as 0")
    }));
    notes.extend(machine.peripherals().unshown_waveform().map(|timer| {
        format!("{timer} makes a waveform, but a timer's output on a pin is not modelled and makes no edges")
    }));
    if matches!(simulation.end(), Some(End::Limit(_))) {
        // The limit may have come within a handler, where GIE is clear.
        notes.extend(machine.peripherals().awaited_interrupt(true, world));
    }
    let is_halted = matches!(
        simulation.end(),
        Some(End::Halt | End::NoProgress(Stall::Halted))
    );
    notes.extend(simulation.masked_interrupt().filter(|_| is_halted).map(|name| {
        format!("{name} has an interrupt enabled, but the CPU went to sleep with GIE clear, so nothing wakes it")
    }));
    let mut ends = judge.setup.options().until.iter();
    if ends.any(|until| matches!(until, Until::Edge(_)))
        && !matches!(reference, End::Until(_))
        && (simulation.ledger().failures == 0 || simulation.end() == Some(reference))
        && world.edge_counts().is_empty()
        && machine.instructions() > 0
        && machine.peripherals().locks_pins()
    {
        notes.push("no pin has made an edge: LOCKLPM5 is still set in PM5CTL0, and the pins ignore the port registers until the firmware clears it".into());
    }
    let unconfigured = simulation.world().unconfigured().iter();
    notes.extend(unconfigured.map(|source| {
        format!("the firmware read the input `{source}`, which the config does not give")
    }));
    notes
}
