//! With numbers for its unknowns, the executor does what the plain simulation does.

use crate::program::*;
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_isa::{DoubleOp, Instruction, Width};
use brownout_judge::Judge;
use brownout_runtime::Strategy;
use brownout_sim::{Options, Simulation};
use brownout_symbolic::{Work, run_on_known_values};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::path::PathBuf;
use std::sync::Arc;

#[track_caller]
fn agrees(options: &Options, name: &str) {
    let (judge, mut plain) = Judge::new(options, &supply("continuous")).unwrap();
    let ours = run_on_known_values(&judge, &Work::new(u64::MAX, &|| false));
    let ours = ours.unwrap_or_else(|obstacle| panic!("{name}: {obstacle:?}"));
    let state = |it: &Simulation| {
        (
            it.end().cloned(),
            *it.machine().cpu(),
            it.machine().now(),
            it.machine().instructions(),
            it.world().text_digest(),
        )
    };
    assert_eq!(state(&ours), state(&plain), "{name}");
    assert_eq!(
        ours.machine()
            .differences(&plain.machine_mut().snapshot())
            .next(),
        None,
        "{name}"
    );
}

#[test]
fn on_generated_programs_with_interrupts() {
    for seed in 0..100 {
        agrees(
            &crate::tangled::program(seed, 3, seed % 2 == 1).options("manual"),
            &seed.to_string(),
        );
    }
}

#[test]
fn on_any_use_of_the_multiplier_and_of_crc() {
    const MULTIPLIER: u32 = 0x4c0;
    let written = Vec::from_iter(
        (0..22)
            .map(|word| MULTIPLIER + 2 * word)
            .chain([0x150, 0x152, 0x154]),
    );
    let read = [&written[..], &[MULTIPLIER + 0x2c, 0x156]].concat();
    for seed in 0..200 {
        let (mut random, mut program) = (ChaCha8Rng::seed_from_u64(seed), Program::new(SRAM_STACK));
        program.start();
        for &register in &written {
            program.mov(n(random.random()), at(register));
        }
        for result in (0..40).map(|it| SCRATCH + 2 * it) {
            let (register, value) = (
                *written.choose(&mut random).unwrap(),
                random.random::<u16>().into(),
            );
            let takes_bytes = matches!(register - 0x150, 0 | 2 | 4 | 0x370..=0x378 | 0x380..=0x392);
            let width = if takes_bytes && random.random_bool(0.2) {
                Width::Byte
            } else {
                Width::Word
            };
            program.mov(n(value), r(10)).emit(Instruction::double(
                DoubleOp::Mov,
                width,
                r(10),
                at(register),
            ));
            program.mov(at(*read.choose(&mut random).unwrap()), at(result));
        }
        agrees(&program.exit(n(0)).options("none"), &seed.to_string());
    }
}

#[test]
#[ignore = "needs BROWNOUT_SHARED"]
fn on_every_conformance_program() {
    let shared =
        PathBuf::from(std::env::var_os("BROWNOUT_SHARED").expect("BROWNOUT_SHARED is set"));
    let entries = |folder: PathBuf| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .map(|it| it.unwrap().path())
    };
    let (device, mut count) = (Arc::new(Device::built_in("sim").unwrap()), 0);
    for path in entries(shared.join("conformance")).flat_map(entries) {
        let firmware = Arc::new(Firmware::load(&std::fs::read(&path).unwrap()).unwrap());
        agrees(
            &Options::new(
                firmware,
                device.clone(),
                Strategy::built_in("none").unwrap(),
            ),
            &path.to_string_lossy(),
        );
        count += 1;
    }
    assert_eq!(count, 1244);
}
