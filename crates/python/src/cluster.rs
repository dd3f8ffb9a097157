//! The two ends of a comparison that a cluster runs.

use crate::{cancellable, logging, prepare, refuse, strategies, strategy};
use brownout::embedded::{Bundle, Call, Cancellation, Comparison, OwnStrategy, PendingComparison};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::path::PathBuf;
use std::sync::OnceLock;

/// The client's end, which keeps the journal.
#[pyclass(frozen, module = "brownout._native")]
pub(crate) struct Collector {
    call: Call,
    pending: PendingComparison,
}

#[pymethods]
impl Collector {
    #[new]
    fn new(
        py: Python,
        config: Option<PathBuf>,
        keywords: &str,
        recipes: Vec<Bound<PyAny>>,
    ) -> PyResult<Self> {
        logging::forward(py)?;
        let strategies = strategies(&recipes)?;
        cancellable(py, || {
            let call = prepare("compare", config, keywords, &strategies)?;
            let pending = call.begin_on_cluster().map_err(refuse)?;
            Ok(Self { call, pending })
        })
    }

    fn missing(&self) -> Vec<usize> {
        self.pending.missing()
    }

    /// The arguments of a `Runner`.
    fn bundle(&self, py: Python) -> PyResult<(String, Vec<Vec<u8>>)> {
        let bundle = cancellable(py, || self.pending.bundle().map_err(refuse))?;
        Ok((bundle.manifest, bundle.files))
    }

    /// Takes what `Runner.run` has returned.
    fn add(&self, py: Python, records: &str) -> PyResult<()> {
        cancellable(py, || {
            for (batch, record) in serde_json::from_str::<Vec<_>>(records).map_err(refuse)? {
                self.pending.add(batch, record);
            }
            Ok(())
        })
    }

    fn finish(&self, py: Python) -> PyResult<String> {
        cancellable(py, || {
            let result = self.call.finish(&self.pending);
            Ok(result.map_err(refuse)?.to_string())
        })
    }
}

/// A worker's end, which all its threads share.
#[pyclass(frozen, module = "brownout._native")]
pub(crate) struct Runner {
    manifest: String,
    files: Vec<PyBackedBytes>,
    strategies: Vec<OwnStrategy>,
    /// Made by the first task, since that can take too long for a worker's event loop.
    comparison: OnceLock<Result<Comparison, brownout::Error>>,
    cancellation: Cancellation,
}

#[pymethods]
impl Runner {
    #[new]
    fn new(
        manifest: String,
        files: Vec<PyBackedBytes>,
        recipes: Vec<Bound<PyAny>>,
    ) -> PyResult<Self> {
        Ok(Self {
            manifest,
            files,
            comparison: OnceLock::new(),
            cancellation: Cancellation::default(),
            strategies: strategies(&recipes)?,
        })
    }

    /// The records of `batches`; `None` if it has been stopped.
    fn run(&self, py: Python, batches: Vec<usize>) -> PyResult<Option<String>> {
        let unpack = || Bundle::unpack(&self.manifest, &self.files, &self.strategies);
        let run = || {
            let comparison = self.comparison.get_or_init(unpack).as_ref();
            let comparison = comparison.map_err(refuse)?;
            let records = batches.iter().map(|&at| (at, comparison.run(at)));
            serde_json::to_string(&records.collect::<Vec<_>>()).map_err(refuse)
        };
        py.detach(|| self.cancellation.catch(|| strategy::catch(run)))
            .transpose()
    }

    /// Ends every `run`, now and later.
    fn stop(&self) {
        self.cancellation.cancel();
    }
}
