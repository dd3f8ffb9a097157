//! The log goes to Python's logger `brownout`.

use log::{Level, LevelFilter, Log, Metadata, Record};
use pyo3::prelude::*;

/// Python's number for each level, from the most detailed.
const LEVELS: [(Level, u8); 3] = [(Level::Debug, 10), (Level::Info, 20), (Level::Warn, 30)];

struct Forwarder;

/// Forwards the levels that the logger takes at present, so that the others never wait for the GIL.
pub(crate) fn forward(py: Python) -> PyResult<()> {
    let least: i64 = logger(py)?.call_method0("getEffectiveLevel")?.extract()?;
    let taken = LEVELS
        .iter()
        .find(|(_, number)| i64::from(*number) >= least);
    log::set_max_level(taken.map_or(LevelFilter::Off, |(level, _)| level.to_level_filter()));
    // This fails harmlessly if an earlier call has set the logger.
    log::set_logger(&Forwarder).ok();
    Ok(())
}

fn logger(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let logging = py.import("logging")?;
    logging.call_method1("getLogger", ("brownout",))
}

impl Log for Forwarder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("brownout")
    }

    fn log(&self, record: &Record) {
        let level = LEVELS.iter().find(|(level, _)| *level == record.level());
        let Some(&(_, number)) = level.filter(|_| self.enabled(record.metadata())) else {
            return;
        };
        let message = brownout::embedded::printable(&record.args().to_string());
        Python::try_attach(|py| {
            let logged = logger(py).and_then(|it| it.call_method1("log", (number, message)));
            logged
                .map(drop)
                .unwrap_or_else(|error| error.write_unraisable(py, None));
        });
    }

    fn flush(&self) {}
}
