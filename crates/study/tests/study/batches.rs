//! The checkpoints, spills and tracked accesses of the fast path, against those of the stepper.

use crate::bound::example;
use crate::program::*;
use crate::seeds::seeds;
use crate::tangled;
use brownout_machine::{Tracking, Watch};
use brownout_runtime::Registers;
use brownout_sim::{End, Event, Options, Pace, Purpose, Setup, Simulation};
use brownout_units::{Address, Cycles, Span};
use std::fmt::Debug;
use std::sync::Arc;

const STRATEGIES: [&str; 14] = [
    "manual",
    "periodic",
    "mementos",
    "ratchet",
    "rockclimb",
    "harvos",
    "hibernus++",
    "managed-state",
    "alpaca",
    "chinchilla",
    "clank",
    "alfred",
    "dino",
    "dice",
];

/// All that a driver can tell of a run at a failure or at its end, but for the energy.
fn state(run: &mut Simulation) -> impl PartialEq + Debug + use<> {
    let (fingerprint, machine) = (run.fingerprint(), run.machine());
    let checkpoint =
        (run.checkpoint()).map(|it| (*it.cpu(), it.bytes().to_vec(), it.site, it.price.restore));
    let memory = [0x1c00, KEPT].map(|at| {
        machine
            .memory()
            .bytes(Span::new(Address(at), 0x800))
            .to_vec()
    });
    (
        (
            machine.now(),
            machine.instructions(),
            machine.activity(),
            *machine.cpu(),
        ),
        (run.ledger().clone(), run.sites_passed(), run.end().cloned()),
        (checkpoint, machine.first_accesses().to_vec(), fingerprint),
        brownout_units::hash_of(&memory),
    )
}

/// Gives the checkpoints that were taken with no event.
fn compare(options: &Options, power: &str, what: &str) -> u64 {
    let setup = Arc::new(Setup::new(options).unwrap());
    let mut scenario = supply(power);
    scenario.circuit.is_metered = what.len().is_multiple_of(2);
    let mut runs =
        [Pace::Run, Pace::Through].map(|pace| (pace, Simulation::new(setup.clone(), &scenario), 0));
    let tracking = [Tracking::Writes, Tracking::Everything][what.len() / 2 % 2];
    (runs.iter_mut()).for_each(|it| it.1.machine_mut().track(tracking));
    let everywhere = Span::new(Address(0), Address::SPACE);
    (runs[0].1.machine_mut()).watch(everywhere, Watch::READ | Watch::WRITE);
    while runs[0].1.end().is_none() {
        let [single, batched] = runs.each_mut().map(|(pace, run, commits)| {
            loop {
                match run.advance(*pace, &mut ()) {
                    Event::Failed | Event::Ended => break state(run),
                    event => *commits += u64::from(event == Event::Committed),
                }
            }
        });
        assert_eq!(single, batched, "{what} on {power}");
    }
    for purpose in [Purpose::Useful, Purpose::Reexecuted, Purpose::Checkpoint] {
        let [single, batched] = runs
            .each_ref()
            .map(|it| it.1.account().map(|it| it.of(purpose)).unwrap_or_default());
        for (single, batched) in [
            (single.energy.0, batched.energy.0),
            (single.seconds, batched.seconds),
        ] {
            assert!(
                (single - batched).abs() <= 1e-6 * single,
                "{purpose:?} of {what} on {power}: {single}, {batched}"
            );
        }
    }
    runs[0].2 - runs[1].2
}

fn compare_all(options_for: impl Fn(&str) -> Options, supplies: &[&str], what: &str) -> u64 {
    let mut batched = 0;
    for strategy in STRATEGIES {
        for spills in [false, true] {
            let mut options = options_for(strategy);
            options.max_cycles = Cycles(400_000);
            if spills {
                options.strategy.registers = Registers::Spill;
            }
            for power in supplies {
                batched += compare(
                    &options,
                    power,
                    &format!("{what} under {strategy}, {spills}"),
                );
            }
        }
    }
    batched
}

#[test]
fn a_batch_changes_nothing_in_generated_programs() {
    let supplies = ["continuous", "random:100..1500", "random:3000..6000"];
    let batched = (0..seeds(25)).map(|seed| {
        let program = tangled::program(seed, 30, seed % 2 == 1);
        compare_all(|it| program.options(it), &supplies, &format!("seed {seed}"))
    });
    assert!(batched.sum::<u64>() > 1000);
}

#[test]
fn a_batch_changes_nothing_in_the_workloads() {
    let supplies = ["random:6000..20000", "constant:100uW"];
    for name in ["sort", "msp430x/crc"] {
        let workload = brownout_programs::example(name).unwrap();
        assert!(compare_all(|it| example(workload, it), &supplies, name) > 1000);
    }
}

#[test]
fn the_reserve_covers_a_write_back_buffer_that_fills_with_no_write_held() {
    for registers in [Registers::Live, Registers::Spill] {
        let mut options = example(brownout_programs::example("aes").unwrap(), "clank");
        let strategy = &mut options.strategy;
        (strategy.when.timer, strategy.when.low_voltage) = (None, true);
        strategy.registers = registers;
        let sizes = "read-first = 100\nwrite-first = 100\nwrite-back = 100";
        strategy.buffers = Some(toml::from_str(sizes).unwrap());
        compare(&options, "every:4000", "aes");
        let mut run = Simulation::new(
            Arc::new(Setup::new(&options).unwrap()),
            &supply("every:4000"),
        );
        assert_eq!(run.finish(), &End::Exit(Some(0)));
        let ledger = run.ledger();
        assert!(
            ledger.failures > 10 && ledger.work() == ledger.useful,
            "{ledger:?}"
        );
    }
}
