//! The example firmware that is built into brownout, its sources, and the starter projects.
//!
//! Internal to brownout: any release may change this API.

/// What an example is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// A correct program that shows one way to use checkpoints.
    Application,
    /// Has one kind of anomaly.
    Faulty,
    /// A faulty program with its anomaly removed.
    Repaired,
    /// Never ends.
    Endless,
    /// Deals with the outside world, rightly or wrongly. Most need a config in `programs/outside`.
    Outside,
    /// Uses a chip on the board, rightly or wrongly, and needs that chip's config.
    Board,
    /// A self-checking benchmark in plain MSP430 code that needs no peripheral.
    Workload,
    /// A workload in MSP430X code, in the large memory model.
    ExtendedWorkload,
    /// A workload with its calls to `checkpoint` compiled out.
    BareWorkload,
}

/// One program for the MSP430FR5969. On continuous power, each that ends exits with 0.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// What follows `example:`.
    pub name: &'static str,
    /// What it is for.
    pub group: Group,
    /// One line about it.
    pub summary: &'static str,
    /// The ELF file.
    pub elf: &'static [u8],
}

macro_rules! examples {
    ($($group:ident $name:literal: $summary:literal,)*) => {
        &[$(Example {
            name: $name,
            group: Group::$group,
            summary: $summary,
            elf: include_bytes!(concat!("elf/", $name, ".elf")),
        }),*]
    };
}

/// Every example.
pub static EXAMPLES: &[Example] = examples! {
    Application "sensor-log": "Logs temperatures to FRAM and prints their mean on the UART, where a failure repeats it",
    Application "fram-only": "Has its stack and all data in FRAM; correct under `registers-only`",
    Application "harmless": "Has a hazard in every interval, and yet no anomaly",
    Application "ring-log": "Keeps its place in FRAM by itself; correct under `none`",
    Faulty "late-fault": "A data anomaly in the last interval of `harmless`",
    Faulty "counter": "A data anomaly: a count in FRAM is incremented twice",
    Repaired "counter-repaired": "`counter`, repaired",
    Faulty "journal": "A data anomaly in a field of a struct, which almost any failure shows",
    Repaired "journal-repaired": "`journal`, repaired",
    Faulty "stack-frame": "A stack-frame anomaly: a later call overwrites the frame that a replay resumes in",
    Repaired "stack-frame-repaired": "`stack-frame`, repaired",
    Faulty "heap": "A heap anomaly: a replay uses a block after it was freed",
    Repaired "heap-repaired": "`heap`, repaired",
    Faulty "recovery": "A recovery anomaly in an undo log of its own, which takes two failures",
    Repaired "recovery-repaired": "`recovery`, repaired",
    Faulty "lost-volatile": "A lost-volatile anomaly: one variable is in SRAM; needs --strategy registers-only",
    Repaired "lost-volatile-repaired": "`lost-volatile`, repaired",
    Faulty "no-progress": "No progress on short charges; needs --power every:20000",
    Repaired "no-progress-repaired": "`no-progress`, repaired",
    Faulty "transfer": "Breaks its invariant, under a runtime of its own",
    Repaired "transfer-repaired": "`transfer`, repaired",
    Faulty "torn": "A 32-bit count in FRAM that a failure tears, with no runtime; needs --watch uptime",
    Endless "meter": "Never ends, and has its own runtime, which publishes a record before it is written",
    Endless "meter-repaired": "`meter`, repaired",
    Endless "beacon": "Sleeps, and sends a packet each second for ever; --config example:beacon gives it a radio",
    Outside "adc-log": "Logs whatever an ADC reads; needs --config example:adc-log",
    Endless "average": "Keeps a moving average of what an ADC reads, for ever",
    Outside "knock": "A write after a read that takes three exact readings in a row",
    Outside "knock-repaired": "`knock`, repaired",
    Outside "digest": "A write after a read behind a hash of the readings, which no solver inverts, so `check` is inconclusive",
    Outside "two-flags": "A repeated input: a day is flagged both hot and cold; needs --config example:two-flags",
    Outside "two-flags-repaired": "`two-flags`, repaired; needs --config example:two-flags",
    Outside "most-recent": "A stale input: a most-recent reading is used after an outage; needs --config example:most-recent",
    Outside "most-recent-repaired": "`most-recent`, repaired; needs --config example:most-recent",
    Outside "long-term": "A stale input: a long-term reading is acted on before it is kept; needs --config example:long-term",
    Outside "long-term-repaired": "`long-term`, repaired; needs --config example:long-term",
    Outside "max-age": "A stale input: an outage makes a reading too old; needs --config example:max-age",
    Outside "max-age-repaired": "`max-age`, repaired; needs --config example:max-age",
    Outside "group": "Stale inputs: an outage comes between two readings of a group; needs --config example:group",
    Outside "group-repaired": "`group`, repaired; needs --config example:group",
    Outside "resend": "Repeated output: a visitor is counted twice",
    Outside "resend-repaired": "`resend`, repaired; needs --config example:uart",
    Outside "idempotent": "Repeated output that is wrongly declared idempotent; needs --config example:idempotent",
    Outside "idempotent-repaired": "`idempotent`, repaired; needs --config example:idempotent",
    Outside "cut-off": "Output that is still in the UART at a checkpoint; needs --config example:uart",
    Outside "cut-off-repaired": "`cut-off`, repaired; needs --config example:uart",
    Outside "lost-uart": "Lost peripheral state: the UART is not set up after a restore; needs --config example:uart",
    Outside "lost-uart-repaired": "`lost-uart`, repaired; needs --config example:uart",
    Outside "split-multiply": "Lost peripheral state: a checkpoint splits a multiply",
    Outside "split-multiply-repaired": "`split-multiply`, repaired",
    Outside "split-dma": "Lost peripheral state: a checkpoint splits a DMA transfer",
    Outside "split-dma-repaired": "`split-dma`, repaired",
    Board "spi-fram": "A failure splits a write to an SPI FRAM; needs --config example:spi-fram",
    Board "spi-fram-repaired": "`spi-fram`, repaired; needs --config example:spi-fram",
    Board "spi-flash": "A failure leaves a mark in an SPI flash without its record; needs --config example:spi-flash",
    Board "spi-flash-repaired": "`spi-flash`, repaired; needs --config example:spi-flash",
    Board "busy-flash": "A flash with its own power is still erasing after a short outage; needs --config example:busy-flash",
    Board "busy-flash-repaired": "`busy-flash`, repaired; needs --config example:busy-flash",
    Board "eeprom": "A failure tears both copies of a setting in an I2C EEPROM; needs --config example:eeprom",
    Board "eeprom-repaired": "`eeprom`, repaired; needs --config example:eeprom",
    Board "accelerometer": "Lost peripheral state: a sensor is not set up after a restore; needs --config example:adxl362",
    Board "accelerometer-repaired": "`accelerometer`, repaired; needs --config example:adxl362",
    Workload "activity": "Activity recognition by nearest neighbour",
    Workload "aes": "AES-128 in CBC mode",
    Workload "bitcount": "Bit counting in four ways",
    Workload "crc": "CRC-32 and CRC-16 of 256 bytes, with a checkpoint for each",
    Workload "cuckoo": "A cuckoo filter in FRAM",
    Workload "dijkstra": "Shortest paths in a graph in FRAM",
    Workload "fft": "A 64-point FFT, in place in FRAM",
    Workload "lzw": "A sensor log, compressed into FRAM with LZW",
    Workload "rsa": "RSA encryption with a 64-bit modulus",
    Workload "sort": "Shell sort, in place in FRAM",
    BareWorkload "bare/activity": "`activity` with no checkpoints, for `repair`",
    BareWorkload "bare/aes": "`aes` with no checkpoints, for `repair`",
    BareWorkload "bare/bitcount": "`bitcount` with no checkpoints, for `repair`",
    BareWorkload "bare/crc": "`crc` with no checkpoints, for `repair`",
    BareWorkload "bare/cuckoo": "`cuckoo` with no checkpoints, for `repair`",
    BareWorkload "bare/dijkstra": "`dijkstra` with no checkpoints, for `repair`",
    BareWorkload "bare/fft": "`fft` with no checkpoints, for `repair`",
    BareWorkload "bare/lzw": "`lzw` with no checkpoints, for `repair`",
    BareWorkload "bare/rsa": "`rsa` with no checkpoints, for `repair`",
    BareWorkload "bare/sort": "`sort` with no checkpoints, for `repair`",
    ExtendedWorkload "msp430x/activity": "`activity` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/aes": "`aes` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/bitcount": "`bitcount` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/crc": "`crc` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/cuckoo": "`cuckoo` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/dijkstra": "`dijkstra` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/fft": "`fft` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/lzw": "`lzw` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/rsa": "`rsa` for the MSP430X, with 20-bit addresses",
    ExtendedWorkload "msp430x/sort": "`sort` for the MSP430X, with 20-bit addresses",
};

macro_rules! sources {
    ($($path:literal,)*) => {
        &[$((concat!("programs/", $path), include_str!($path))),*]
    };
}

/// Every file that an example has code from.
static SOURCES: &[(&str, &str)] = sources! {
    "anomalies/counter.c",
    "anomalies/heap.c",
    "anomalies/journal.c",
    "anomalies/lost-volatile.c",
    "anomalies/no-progress.c",
    "anomalies/recovery.c",
    "anomalies/stack-frame.c",
    "applications/beacon.c",
    "applications/fram-only.c",
    "applications/harmless.c",
    "applications/sensor-log.c",
    "board/accelerometer.c",
    "board/eeprom.c",
    "board/spi-flash.c",
    "board/busy-flash.c",
    "board/spi-fram.c",
    "include/brownout.h",
    "outside/adc-log.c",
    "outside/average.c",
    "outside/cut-off.c",
    "outside/digest.c",
    "outside/group.c",
    "outside/idempotent.c",
    "outside/knock.c",
    "outside/long-term.c",
    "outside/lost-uart.c",
    "outside/max-age.c",
    "outside/most-recent.c",
    "outside/resend.c",
    "outside/split-dma.c",
    "outside/split-multiply.c",
    "outside/two-flags.c",
    "own-runtime/meter.c",
    "own-runtime/torn.c",
    "own-runtime/transfer.c",
    "support/adc.h",
    "support/arithmetic.c",
    "support/heap.c",
    "support/mpy32.c",
    "support/noise.h",
    "support/spi.h",
    "support/uart.c",
    "workloads/activity.c",
    "workloads/aes.c",
    "workloads/bitcount.c",
    "workloads/crc.c",
    "workloads/cuckoo.c",
    "workloads/dijkstra.c",
    "workloads/fft.c",
    "workloads/lzw.c",
    "workloads/main.c",
    "workloads/rsa.c",
    "workloads/sort.c",
    "workloads/workload.h",
};

/// The name and text of each config that an example needs.
pub static CONFIGS: &[(&str, &str)] = &[
    ("beacon", include_str!("applications/beacon.toml")),
    ("busy-flash", include_str!("board/busy-flash.toml")),
    ("eeprom", include_str!("board/eeprom.toml")),
    ("spi-flash", include_str!("board/spi-flash.toml")),
    ("spi-fram", include_str!("board/spi-fram.toml")),
    ("adc-log", include_str!("outside/adc-log.toml")),
    ("group", include_str!("outside/group.toml")),
    ("idempotent", include_str!("outside/idempotent.toml")),
    ("long-term", include_str!("outside/long-term.toml")),
    ("max-age", include_str!("outside/max-age.toml")),
    ("most-recent", include_str!("outside/most-recent.toml")),
    ("two-flags", include_str!("outside/two-flags.toml")),
    ("uart", include_str!("outside/uart.toml")),
];

/// The example with this name.
pub fn example(name: &str) -> Option<&'static Example> {
    EXAMPLES.iter().find(|example| example.name == name)
}

/// The text of a source file, by the path in an example's debug information.
pub fn source(file: &str) -> Option<&'static str> {
    let file = file.trim_start_matches("./");
    SOURCES
        .iter()
        .find(|(path, _)| *path == file)
        .map(|(_, text)| *text)
}

/// A starter project: one directory under `templates`.
#[derive(Clone, Copy, Debug)]
pub struct Template {
    /// The name of that directory.
    pub name: &'static str,
    /// Each file's relative path, with `/` between its parts, and its contents.
    pub files: &'static [(&'static str, &'static [u8])],
    readme: &'static str,
}

impl Template {
    /// The first line of its README.
    pub fn summary(&self) -> &'static str {
        let line = self.readme.lines().next().unwrap_or_default();
        line.trim_start_matches('#').trim()
    }
}

/// Every template, sorted by name.
pub static TEMPLATES: &[Template] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));
