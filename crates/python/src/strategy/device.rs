//! The device and an access, as a hook in Python sees them.

use super::Program;
use crate::refuse;
use brownout::strategy::{self as own, PowerFailed};
use pyo3::exceptions::{PyBaseException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyRange, PyRangeMethods};
use std::ops::Range;

pyo3::create_exception!(
    brownout,
    PowerFailure,
    PyBaseException,
    "Power has failed in `Device.spend`. It ends the hook; never catch it."
);

/// The device of the hook that is running, and whether power has failed in it.
struct Loan<'a, 'd>(&'a mut own::Device<'d>, Option<PowerFailed>);

/// What Python reaches of it. A trait hides the lifetimes.
trait Lent {
    fn with(&mut self, work: &mut dyn FnMut(&mut own::Device) -> Option<PowerFailed>);
}

impl Lent for Loan<'_, '_> {
    fn with(&mut self, work: &mut dyn FnMut(&mut own::Device) -> Option<PowerFailed>) {
        self.1 = work(self.0).or(self.1);
    }
}

scoped_tls_hkt::scoped_thread_local!(static mut LENT: for<'a> &'a mut (dyn Lent + 'a));

/// Lets [`Device`] stand for `device` during `hook`. Also says whether power has failed.
pub(super) fn lend<T>(
    device: &mut own::Device,
    hook: impl FnOnce() -> T,
) -> (T, Option<PowerFailed>) {
    let mut loan = Loan(device, None);
    (LENT.set(&mut loan, hook), loan.1)
}

fn attempt<T>(work: impl FnOnce(&mut own::Device) -> Result<T, PowerFailed>) -> PyResult<T> {
    if !LENT.is_set() {
        return Err(refuse(
            "the device can be used only in the hook that was given it",
        ));
    }
    let (mut work, mut result) = (Some(work), None);
    LENT.with(|lent| {
        lent.with(&mut |device| work.take()?(device).map(|it| result = Some(it)).err());
    });
    result.ok_or_else(|| PowerFailure::new_err(()))
}

fn with<T>(work: impl FnOnce(&mut own::Device) -> T) -> PyResult<T> {
    attempt(|device| Ok(work(device)))
}

/// One address, or a `range` of them.
fn bytes(given: &Bound<PyAny>) -> PyResult<Range<u32>> {
    let Ok(range) = given.cast::<PyRange>() else {
        let refusal = |_| {
            PyTypeError::new_err(
                "expected an address or one range; go through a list, such as program.sram, range by range",
            )
        };
        return given
            .extract()
            .map(|at: u32| at..at.saturating_add(1))
            .map_err(refusal);
    };
    match (
        range.start()?.try_into(),
        range.stop()?.try_into(),
        range.step()?,
    ) {
        (Ok(start), Ok(stop), 1) => Ok(start..stop),
        _ => Err(PyTypeError::new_err(
            "expected a range of addresses, with a step of 1",
        )),
    }
}

pub(super) fn range(py: Python<'_>, bytes: Range<u32>) -> PyResult<Bound<'_, PyRange>> {
    PyRange::new(py, bytes.start as isize, bytes.end as isize)
}

/// The device, while a hook runs on it. Nothing but `spend` takes time.
#[pyclass(frozen, module = "brownout")]
pub(crate) struct Device;

#[pymethods]
impl Device {
    /// Runs for so many cycles, which take time and energy. If power fails first, the hook ends here.
    fn spend(&self, cycles: u64) -> PyResult<()> {
        attempt(|device| device.spend(cycles))
    }

    /// The supply voltage, in volts.
    #[getter]
    fn voltage(&self) -> PyResult<f64> {
        with(|device| device.voltage())
    }

    /// The voltage at which power fails, in volts.
    #[getter]
    fn off_voltage(&self) -> PyResult<f64> {
        with(|device| device.off_voltage())
    }

    /// The address of the next instruction.
    #[getter]
    fn pc(&self) -> PyResult<u32> {
        with(|device| device.pc())
    }

    /// The stack pointer.
    #[getter]
    fn sp(&self) -> PyResult<u32> {
        with(|device| device.sp())
    }

    /// The firmware and its analysis.
    #[getter]
    fn program(&self) -> PyResult<Program> {
        with(|device| Program(device.program().clone()))
    }

    /// What an address, or a range of them, holds. To keep a value, back it up instead.
    fn read<'py>(&self, addresses: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let wanted = bytes(addresses)?;
        Ok(PyBytes::new(
            addresses.py(),
            &with(|device| device.read(wanted))?,
        ))
    }

    /// Copies these bytes to their backups in FRAM. Each address has one.
    fn back_up(&self, addresses: &Bound<PyAny>) -> PyResult<()> {
        let wanted = bytes(addresses)?;
        with(|device| device.back_up(wanted))
    }

    /// Copies their backups to these bytes.
    fn put_back(&self, addresses: &Bound<PyAny>) -> PyResult<()> {
        let wanted = bytes(addresses)?;
        with(|device| device.put_back(wanted))
    }

    /// In `before_save`: makes the checkpoint hold these bytes too, at the usual price.
    fn include(&self, addresses: &Bound<PyAny>) -> PyResult<()> {
        let wanted = bytes(addresses)?;
        with(|device| device.include(wanted))
    }
}

/// One byte or word that is read or written.
#[pyclass(frozen, module = "brownout")]
pub(crate) struct Access(pub(super) own::Access);

#[pymethods]
impl Access {
    /// Its addresses.
    #[getter]
    fn bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyRange>> {
        range(py, self.0.bytes())
    }

    /// The address of the instruction that makes it, or that is next.
    #[getter]
    fn pc(&self) -> u32 {
        self.0.pc()
    }

    /// Whether that instruction always goes to this address.
    #[getter]
    fn is_direct(&self) -> PyResult<bool> {
        with(|device| device.program().is_direct(&self.0))
    }
}
