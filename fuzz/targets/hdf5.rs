//! Any file is refused as a Shepherd or Bonito recording, or gives a source that a capacitor can
//! follow.

#![no_main]

use brownout_recordings::{Converter, Options, Recording, Tracker};
use brownout_units::{Amperes, Time};
use brownout_world::{Capacitor, CapacitorConfig, Harvest, Trace, TraceConfig};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use tempfile::NamedTempFile;

const TRACKERS: [Option<Tracker>; 5] = [
    None,
    Some(Tracker::ConstantVoltage(1.0)),
    Some(Tracker::OpenCircuit(0.8)),
    Some(Tracker::Perturb),
    Some(Tracker::Optimal),
];
const CONVERTERS: [Option<Converter>; 3] =
    [None, Some(Converter::Bq25504), Some(Converter::Bq25570)];

/// Three times what the most rows of a recording take.
const LARGEST_ALLOCATION: usize = 240_000_000;

/// Refuses a huge allocation, which libFuzzer notices only with a sanitizer or once it is filled.
struct Bounded;

#[global_allocator]
static ALLOCATOR: Bounded = Bounded;

// SAFETY: each call is refused with a null pointer, or goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Bounded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.size() {
            ..=LARGEST_ALLOCATION => unsafe { System.alloc(layout) },
            _ => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // The last byte chooses the options, so that an input is still a file that other tools open.
    let [bytes @ .., choices] = data else { return };
    if !brownout_recordings::is_hdf5(bytes) {
        return;
    }
    let options = Options {
        tracker: TRACKERS[usize::from(choices % 8) % TRACKERS.len()],
        converter: CONVERTERS[usize::from(choices >> 3 & 3) % CONVERTERS.len()],
        node: (choices & 0x20 != 0).then(|| "node1".into()),
    };
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    match brownout_recordings::read(file.path(), &options, &mut || {}) {
        Ok(recording) => {
            assert_eq!(recording.delivered.is_some(), options.converter.is_some());
            check(&recording);
            charge(recording, choices & 0x40 != 0);
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});

fn check(recording: &Recording) {
    let offered = &recording.offered;
    assert!(recording.period_nanoseconds > 0 && !offered.is_empty());
    assert!(offered.iter().all(|it| (0.0..=f32::MAX).contains(it)));
    if let Some(delivered) = &recording.delivered {
        assert_eq!(delivered.len(), offered.len());
        let mut rows = delivered.iter().zip(offered);
        assert!(rows.all(|(delivered, &offered)| (0.0..=offered).contains(delivered)));
    }
}

fn charge(recording: Recording, repeats: bool) {
    let trace = Trace::of_watts(
        Time(recording.period_nanoseconds),
        recording.offered,
        recording.delivered,
        recording.notes,
    );
    let config = TraceConfig {
        repeat: Some(repeats),
        ..TraceConfig::default()
    };
    let harvest = Harvest::new(Arc::new(trace), &config).expect("it is in watts");
    let lap = harvest.lap().unwrap_or(harvest.end());
    let config = CapacitorConfig::default();
    let mut capacitor = Capacitor::new(&config, harvest).expect("the defaults are in range");
    capacitor.recharge(lap);
    capacitor.advance(lap, Amperes(1e-4));
    assert!((0.0..=config.clamp.0).contains(&capacitor.voltage().0));
    let ledger = capacitor.ledger();
    let joules = ledger.harvested + ledger.consumed + ledger.lost();
    assert!(joules.0.is_finite());
}
