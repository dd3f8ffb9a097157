//! `brownout._native`. Options come in, and results go out, as JSON text.

mod cancellable;
mod cluster;
mod logging;
mod strategy;

use brownout::embedded::{self, Call, OwnStrategy};
use cancellable::cancellable;
use pyo3::prelude::*;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;

pyo3::create_exception!(
    brownout,
    Error,
    pyo3::exceptions::PyException,
    "Bad usage or input. Firmware that goes wrong is no error: the result tells of that."
);

/// The exit status of a Rust program that panics.
const PANICKED: u8 = 101;

fn refuse(problem: impl Display) -> PyErr {
    Error::new_err(problem.to_string())
}

fn strategies(recipes: &[Bound<PyAny>]) -> PyResult<Vec<OwnStrategy>> {
    recipes.iter().map(strategy::from_recipe).collect()
}

fn prepare(
    command: &str,
    config: Option<PathBuf>,
    keywords: &str,
    strategies: &[OwnStrategy],
) -> PyResult<Call> {
    let keywords = serde_json::from_str(keywords).map_err(refuse)?;
    Call::new(command, config.as_deref(), keywords, strategies).map_err(refuse)
}

#[pyfunction]
fn call(
    py: Python,
    command: &str,
    config: Option<PathBuf>,
    keywords: &str,
    recipes: Vec<Bound<PyAny>>,
) -> PyResult<String> {
    logging::forward(py)?;
    let strategies = strategies(&recipes)?;
    cancellable(py, || {
        let result = prepare(command, config, keywords, &strategies)?.execute();
        Ok(result.map_err(refuse)?.to_string())
    })
}

/// The name and help of each option of `command`.
#[pyfunction]
fn keywords(command: &str) -> PyResult<Vec<(String, String)>> {
    let keywords = embedded::keywords(command).map_err(refuse)?.into_iter();
    Ok(keywords.map(|it| (it.name, it.help)).collect())
}

#[pyfunction]
fn command_line(py: Python, arguments: Vec<OsString>) -> u8 {
    // An exception would end Python with 1, which stands for a finding.
    py.detach(|| std::panic::catch_unwind(|| brownout::command_line(arguments)).unwrap_or(PANICKED))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Error, call,
        cluster::{Collector, Runner},
        command_line, keywords,
        strategy::{Access, Device, PowerFailure, Program},
    };

    #[pymodule_export]
    const BUILD: &str = brownout::embedded::BUILD;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
