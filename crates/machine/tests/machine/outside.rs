//! Against programs and measurements from elsewhere.

use crate::board::{Board, device, pause};
use brownout_firmware::Firmware;
use brownout_isa::Register;
use brownout_machine::{Limits, Stop};
use brownout_units::Address;
use std::path::{Path, PathBuf};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect(variable).into()
}

#[test]
#[ignore = "needs BROWNOUT_SHARED"]
fn every_conformance_program_exits_with_zero_on_both_paths() {
    let builds =
        entries(&folder("BROWNOUT_SHARED").join("conformance")).filter(|path| path.is_dir());
    let mut count = 0;
    for path in builds.flat_map(|build| entries(&build)) {
        let firmware = Firmware::load(&std::fs::read(&path).unwrap()).unwrap();
        let [mut fast, mut plain] = [(); 2].map(|()| {
            let mut board = Board::loaded(device("sim"), &firmware);
            let exit = firmware.symbol("exit").map(|symbol| symbol.address);
            exit.into_iter()
                .chain([Address(0x181)])
                .for_each(|end| board.machine.stop_at(end));
            board
        });
        let limits = pause(20_000_000);
        assert_eq!(
            (fast.run(limits), fast.r(12)),
            (Stop::Arrived, 0),
            "{path:?}"
        );
        assert_eq!(
            plain.step_to_stop(limits, &mut ()),
            Stop::Arrived,
            "{path:?}"
        );
        let state = |board: &Board| {
            (
                *board.machine.cpu(),
                board.machine.now(),
                board.machine.instructions(),
            )
        };
        assert_eq!(state(&fast), state(&plain), "{path:?}");
        count += 1;
    }
    assert_eq!(count, 1244);
}

/// The registers in each `info registers` of a GDB log.
fn dumps(log: &str) -> Vec<[u16; 16]> {
    let value = |line: &str| {
        let mut fields = line.split_whitespace();
        let name = fields.next()?;
        (0..16).find(|&n| name == "cg" || name == Register::new(n).name())?;
        Some(u32::from_str_radix(fields.next()?.strip_prefix("0x")?, 16).ok()? as u16)
    };
    log.lines()
        .filter_map(value)
        .collect::<Vec<_>>()
        .as_chunks()
        .0
        .to_vec()
}

/// The traces are those of the Fused simulator (github.com/UoS-EEC/fused).
#[test]
#[ignore = "needs BROWNOUT_BOARD_TRACES"]
fn every_register_dump_of_an_fr5994_matches() {
    let mut count = 0;
    for trace in entries(&folder("BROWNOUT_BOARD_TRACES")) {
        let elf = trace.join(trace.file_name().unwrap()).with_extension("elf");
        let mut board = Board::loaded(
            device("fr5994"),
            &Firmware::load(&std::fs::read(elf).unwrap()).unwrap(),
        );
        let dumps = dumps(&std::fs::read_to_string(trace.join("meas-trace-raw.log")).unwrap());
        board.machine.stop_at(Address(dumps[0][0].into()));
        assert_eq!(board.run(pause(10_000_000)), Stop::Arrived, "{trace:?}");
        board = board.with(&(4..16).map(|n| (n, 0)).collect::<Vec<_>>());
        for (step, dump) in dumps.iter().enumerate() {
            let registers: [u16; 16] = std::array::from_fn(|n| board.r(n as u8) as u16);
            assert_eq!(&registers, dump, "{trace:?}, step {step}");
            while board.step(Limits::NONE) == Some(Stop::Arrived) {}
            count += 1;
        }
    }
    assert_eq!(count, 80_008);
}
