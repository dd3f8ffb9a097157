//! The examples with a memory chip, against a failure at every cycle and every value of each torn byte that is read.

use crate::agreement::replayed;
use crate::program::supply;
use brownout_check::CheckVerdict::{Anomalies, Clean};
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_runtime::Strategy;
use brownout_sim::{End, Event, Fork, Options, Pace, Scenario, Setup, Simulation};
use brownout_units::Cycles;
use brownout_world::{Board, ChipsConfig, Override, Value};
use std::collections::HashSet;
use std::sync::Arc;

/// Puts `chips`, none of which loads a file, on the board of `scenario`.
pub fn mount(chips: &ChipsConfig, scenario: &mut Scenario) {
    let inputs = scenario.world.inputs();
    let board = Board::new(chips, &Default::default(), inputs, |_| unreachable!());
    scenario.world.mount(board.unwrap());
}

fn subject(example: &str, chip: &str) -> (Options, Scenario) {
    let firmware = Firmware::load(brownout_programs::example(example).unwrap().elf).unwrap();
    let (device, strategy) = (
        Device::built_in("fr5969").unwrap(),
        Strategy::built_in("none").unwrap(),
    );
    let (mut scenario, chips) = (
        supply("continuous"),
        toml::from_str(&format!("[store]\nbus = 'UCB0'\n{chip}")).unwrap(),
    );
    mount(&chips, &mut scenario);
    (
        Options::new(Arc::new(firmware), Arc::new(device), strategy),
        scenario,
    )
}

/// All that outlives a failure in these programs: the variables in FRAM, and the chip's first bytes less their torn bits.
fn durable(simulation: &Simulation) -> Vec<u8> {
    let (_, chip) = simulation.world().board().memories().next().unwrap();
    let cells = (0..16).flat_map(|at| [chip.byte(at) & !chip.torn_bits(at), chip.torn_bits(at)]);
    let variables = simulation.setup().watched().iter();
    cells
        .chain(variables.flat_map(|it| simulation.machine().memory().bytes(it.span).to_vec()))
        .collect()
}

/// Whether some failures make it end otherwise than with 0, or if `compares`, with other memory than on continuous power.
fn can_go_wrong(options: &Options, scenario: &Scenario, compares: bool) -> bool {
    let mut simulation = Simulation::new(Arc::new(Setup::new(options).unwrap()), scenario);
    // Each outage, with the torn reads whose values have been chosen.
    let mut open: Vec<(Fork, usize)> = vec![(simulation.fork(), 0)];
    simulation.finish();
    let (right, mut seen) = (durable(&simulation), HashSet::new());
    while let Some((outage, chosen)) = open.pop() {
        simulation.resume(&outage);
        let end = simulation.finish().clone();
        if let Some(read) = simulation.world().torn_reads(chosen).first() {
            for flipped in (0..=read.bits).filter(|it| it & !read.bits == 0) {
                simulation.resume(&outage);
                let value = Value((read.value ^ flipped).into());
                simulation.world_mut().override_reading(Override {
                    source: read.source,
                    index: read.index,
                    count: 1,
                    value,
                });
                open.push((simulation.fork(), chosen + 1));
            }
            continue;
        } else if end != End::Exit(Some(0)) || compares && durable(&simulation) != right {
            return true;
        }
        simulation.resume(&outage);
        simulation.advance(Pace::Run, &mut ());
        while simulation.end().is_none() {
            let (before, from) = (simulation.fork(), simulation.machine().now());
            simulation.advance(Pace::Step, &mut ());
            let after = simulation.fork();
            for cycle in from.0 + 1..=simulation.machine().now().0 {
                simulation.resume(&before);
                simulation.fail_at(Cycles(cycle));
                if simulation.advance(Pace::Run, &mut ()) == Event::Failed
                    && seen.insert(durable(&simulation))
                {
                    open.push((simulation.fork(), simulation.world().torn_read_count()));
                }
            }
            simulation.resume(&after);
        }
    }
    assert!(seen.len() > 4);
    false
}

#[test]
fn each_memory_s_examples_get_the_verdict_of_brute_force() {
    let chips = [
        (
            "spi-fram",
            "kind = 'spi-fram'\nselect = 'P1.3'\nsize = 2048",
        ),
        (
            "spi-flash",
            "kind = 'spi-flash'\nselect = 'P1.3'\nsize = 4096\nwrite-time = '100us'",
        ),
        (
            "eeprom",
            "kind = 'i2c-eeprom'\nsize = 256\nwrite-time = '200us'",
        ),
    ];
    for (name, chip) in chips {
        for (example, is_faulty) in [(name.to_owned(), true), (format!("{name}-repaired"), false)] {
            let (options, scenario) = subject(&example, chip);
            assert_eq!(
                can_go_wrong(&options, &scenario, !is_faulty),
                is_faulty,
                "{example}"
            );
            assert_eq!(
                replayed(&options, &scenario).verdict,
                if is_faulty { Anomalies } else { Clean },
                "{example}"
            );
        }
    }
}
