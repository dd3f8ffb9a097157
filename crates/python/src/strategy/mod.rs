//! A strategy that is a Python object, as a mechanism.
//!
//! A copy of it is the pickle of its attributes, and becomes an object again when a hook is next called.

mod device;
mod program;

pub(crate) use device::{Access, Device, PowerFailure};
pub(crate) use program::Program;

use crate::refuse;
use brownout::embedded::{Custom, OwnStrategy, Refusal};
use brownout::strategy::{
    self as own, Decision, Mechanism, PowerFailed, State, UnknownPlace, Wants,
};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyString};
use pyo3::{intern, pybacked::PyBackedBytes};
use std::hash::{DefaultHasher, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

/// A hook is watched for uses of a shared random generator in this many first calls, and after that
/// in each call whose number is a power of two.
const FIRST_WATCHED: u64 = 32;

/// The draws that are let pass, since another thread may have made them during a watched call.
const MOST_DRAWS: u64 = 2;

#[derive(Clone, Copy)]
enum Hook {
    Wants,
    AtPlace,
    OnTimer,
    OnThreshold,
    AfterRead,
    BeforeWrite,
    AfterWrite,
    BeforeSave,
    Commit,
    AfterSave,
    LosePower,
    Recover,
    Start,
}

/// In the order of [`Hook`].
const HOOKS: [&str; 13] = [
    "wants",
    "at_place",
    "on_timer",
    "on_threshold",
    "after_read",
    "before_write",
    "after_write",
    "before_save",
    "commit",
    "after_save",
    "lose_power",
    "recover",
    "start",
];

/// What all copies of one strategy share.
struct Class {
    /// Its `_strategy.Recipe`.
    recipe: Py<PyAny>,
    /// The name of each hook that it defines, and how often that has been called.
    hooks: [Option<(Py<PyString>, AtomicU64)>; HOOKS.len()],
    draws: AtomicU64,
    device: Py<Device>,
}

enum Instance {
    Pickled(Arc<[u8]>),
    Live(Py<PyAny>),
}

/// The attributes that the run asks for between hooks.
#[derive(Clone, Copy, Default)]
struct Settings {
    period: Option<u64>,
    threshold: Option<f64>,
    longest_save: u64,
    fram_bytes: Option<u64>,
}

struct Hooks {
    class: Arc<Class>,
    instance: Mutex<Instance>,
    settings: Settings,
}

/// What an exception in a hook unwinds with.
struct Raised(PyErr);

/// What `work` returns, unless a hook has raised an exception or a strategy has been refused.
pub(crate) fn catch<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    match panic::catch_unwind(AssertUnwindSafe(|| Refusal::catch(work))) {
        Ok(result) => result.map_err(refuse)?,
        Err(cause) => Err(cause
            .downcast::<Raised>()
            .map_or_else(|other| panic::resume_unwind(other), |it| it.0)),
    }
}

fn attached<T>(work: impl FnOnce(Python) -> PyResult<T>) -> T {
    Python::attach(work).unwrap_or_else(|error| panic::resume_unwind(Box::new(Raised(error))))
}

/// The strategy that a `_strategy.Recipe` describes.
pub(crate) fn from_recipe(recipe: &Bound<PyAny>) -> PyResult<OwnStrategy> {
    let (py, defined) = (recipe.py(), recipe.getattr("hooks")?);
    let mut hooks = [const { None }; HOOKS.len()];
    for (hook, name) in hooks.iter_mut().zip(HOOKS) {
        *hook = defined
            .contains(name)?
            .then(|| (PyString::intern(py, name).unbind(), AtomicU64::new(0)));
    }
    let class = Class {
        recipe: recipe.clone().unbind(),
        hooks,
        draws: AtomicU64::new(0),
        device: Py::new(py, Device)?,
    };
    let pickle: PyBackedBytes = recipe
        .call_method1("pickle", (recipe.getattr("original")?,))?
        .extract()?;
    let hooks = Hooks {
        class: Arc::new(class),
        instance: Mutex::new(Instance::Pickled((*pickle).into())),
        settings: Settings::default(),
    };
    Ok(OwnStrategy {
        choices: serde_json::from_str(&recipe.getattr("choices")?.extract::<String>()?)
            .map_err(refuse)?,
        custom: Custom {
            name: recipe.getattr("name")?.extract()?,
            identity: recipe.getattr("identity")?.extract()?,
            mechanism: Arc::new(hooks),
        },
    })
}

impl Hooks {
    fn instance(&self) -> MutexGuard<'_, Instance> {
        self.instance.lock().unwrap_or_else(|it| it.into_inner())
    }

    /// Pickles the attributes and drops the live object. The original and its copies then all go on from
    /// the same pickle, so that even their sets iterate in the same order.
    fn pickle(&self) -> Arc<[u8]> {
        let mut instance = self.instance();
        let pickle = match &*instance {
            Instance::Pickled(pickle) => return pickle.clone(),
            Instance::Live(object) => attached(|py| {
                let bytes = self
                    .class
                    .recipe
                    .call_method1(py, intern!(py, "pickle"), (object,))?;
                Ok(Arc::<[u8]>::from(
                    bytes.cast_bound::<PyBytes>(py)?.as_bytes(),
                ))
            }),
        };
        *instance = Instance::Pickled(pickle.clone());
        pickle
    }

    fn object<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let instance = self.instance.get_mut().unwrap_or_else(|it| it.into_inner());
        let object = match instance {
            Instance::Live(object) => return Ok(object.bind(py).clone()),
            Instance::Pickled(pickle) => self
                .class
                .recipe
                .bind(py)
                .call_method1(intern!(py, "unpickle"), (PyBytes::new(py, pickle),))?,
        };
        *instance = Instance::Live(object.clone().unbind());
        Ok(object)
    }

    fn read_settings(&mut self, object: &Bound<PyAny>) -> PyResult<()> {
        let py = object.py();
        let names = [
            intern!(py, "period"),
            intern!(py, "threshold"),
            intern!(py, "longest_save"),
            intern!(py, "fram_bytes"),
        ];
        let [period, threshold, longest_save, fram_bytes] = names.map(|name| object.getattr(name));
        let (period, threshold, longest_save, fram_bytes) =
            (period?, threshold?, longest_save?, fram_bytes?);
        let settings = || -> PyResult<_> {
            Ok(Settings {
                period: period.extract()?,
                threshold: threshold.extract()?,
                longest_save: longest_save.extract()?,
                fram_bytes: fram_bytes.extract()?,
            })
        };
        self.settings = settings().or_else(|_| {
            self.class
                .recipe
                .call_method1(py, "refuse_settings", (object,))
                .map(|_| self.settings)
        })?;
        Ok(())
    }

    /// What `call` makes of the object and the hook's name, if the class defines that hook.
    fn call<T>(
        &mut self,
        hook: Hook,
        call: impl FnOnce(&Bound<PyAny>, &Bound<PyString>, &Class) -> PyResult<T>,
    ) -> Option<T> {
        let count = self.class.hooks[hook as usize]
            .as_ref()?
            .1
            .fetch_add(1, Ordering::Relaxed);
        Some(attached(|py| {
            let (object, class) = (self.object(py)?, &*self.class);
            let (name, recipe) = (
                class.hooks[hook as usize]
                    .as_ref()
                    .expect("it is defined")
                    .0
                    .bind(py),
                class.recipe.bind(py),
            );
            let is_watched = count < FIRST_WATCHED || count.is_power_of_two();
            let before = is_watched
                .then(|| recipe.call_method0("randomness"))
                .transpose()?;
            let result = call(&object, name, class)?;
            if let Some(before) = before
                && before.ne(recipe.call_method0("randomness")?)?
                && class.draws.fetch_add(1, Ordering::Relaxed) >= MOST_DRAWS
            {
                recipe.call_method1("refuse_randomness", (name,))?;
            }
            self.read_settings(&object)?;
            Ok(result)
        }))
    }

    fn notify(&mut self, hook: Hook) {
        self.call(hook, |object, name, _| object.call_method0(name).map(drop));
    }

    /// Calls a hook that gets the device, or gives `default` if there is none.
    fn run(
        &mut self,
        hook: Hook,
        device: &mut own::Device,
        access: Option<&own::Access>,
        default: Decision,
    ) -> Result<Decision, PowerFailed> {
        let decided = self.call(hook, |object, name, class| {
            let (answer, failure) = device::lend(device, || match access {
                Some(&access) => object.call_method1(name, (&class.device, Access(access))),
                None => object.call_method1(name, (&class.device,)),
            });
            match (answer, failure) {
                (Err(error), Some(failure))
                    if error.is_instance_of::<PowerFailure>(object.py()) =>
                {
                    Ok(Err(failure))
                }
                (answer, _) => decision(&answer?).map(Ok),
            }
        });
        decided.unwrap_or(Ok(default))
    }
}

/// `SAVE_AND_SLEEP` is the number 2, and whatever else is true saves.
fn decision(answer: &Bound<PyAny>) -> PyResult<Decision> {
    Ok(match answer.is_truthy()? {
        false => Decision::Continue,
        true if answer.is_instance_of::<PyInt>()
            && !answer.is_exact_instance_of::<PyInt>()
            && answer.eq(2)? =>
        {
            Decision::SaveAndSleep
        }
        true => Decision::Save,
    })
}

impl State for Hooks {
    fn duplicate(&self) -> Box<dyn Mechanism> {
        Box::new(Self {
            class: self.class.clone(),
            instance: Mutex::new(Instance::Pickled(self.pickle())),
            settings: self.settings,
        })
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.pickle());
        hasher.finish()
    }
}

impl Mechanism for Hooks {
    fn wants(&mut self, program: &own::Program) -> Result<Wants, UnknownPlace> {
        let wants = self.call(Hook::Wants, |object, _, class| {
            let wants = class.recipe.call_method1(
                object.py(),
                "wants",
                (object, Program(program.clone())),
            )?;
            type Ranges = Vec<(u32, u32)>;
            let (places, reads, writes): (_, Ranges, Ranges) = wants.extract(object.py())?;
            let [reads, writes] =
                [reads, writes].map(|all| all.into_iter().map(|(start, end)| start..end).collect());
            Ok(Wants {
                places,
                reads,
                writes,
            })
        });
        // Pickle once now, so that an attribute that cannot be pickled fails at once and not late in a run.
        self.pickle();
        Ok(wants.unwrap_or_default())
    }

    fn period(&self) -> Option<u64> {
        self.settings.period
    }

    fn threshold(&self) -> Option<f64> {
        self.settings.threshold
    }

    fn at_place(&mut self, device: &mut own::Device) -> Result<Decision, PowerFailed> {
        self.run(Hook::AtPlace, device, None, Decision::Save)
    }

    fn on_timer(&mut self, device: &mut own::Device) -> Result<Decision, PowerFailed> {
        self.run(Hook::OnTimer, device, None, Decision::Save)
    }

    fn on_threshold(&mut self, device: &mut own::Device) -> Result<Decision, PowerFailed> {
        self.run(Hook::OnThreshold, device, None, Decision::SaveAndSleep)
    }

    fn after_read(
        &mut self,
        device: &mut own::Device,
        access: &own::Access,
    ) -> Result<(), PowerFailed> {
        self.run(Hook::AfterRead, device, Some(access), Decision::Continue)
            .map(drop)
    }

    fn before_write(
        &mut self,
        device: &mut own::Device,
        access: &own::Access,
    ) -> Result<Decision, PowerFailed> {
        self.run(Hook::BeforeWrite, device, Some(access), Decision::Continue)
    }

    fn after_write(
        &mut self,
        device: &mut own::Device,
        access: &own::Access,
    ) -> Result<(), PowerFailed> {
        self.run(Hook::AfterWrite, device, Some(access), Decision::Continue)
            .map(drop)
    }

    fn before_save(&mut self, device: &mut own::Device) -> Result<(), PowerFailed> {
        self.run(Hook::BeforeSave, device, None, Decision::Continue)
            .map(drop)
    }

    fn commit(&mut self) {
        self.notify(Hook::Commit);
    }

    fn after_save(&mut self, device: &mut own::Device) -> Result<(), PowerFailed> {
        self.run(Hook::AfterSave, device, None, Decision::Continue)
            .map(drop)
    }

    fn lose_power(&mut self) {
        self.notify(Hook::LosePower);
    }

    fn recover(&mut self, device: &mut own::Device) -> Result<(), PowerFailed> {
        self.run(Hook::Recover, device, None, Decision::Continue)
            .map(drop)
    }

    fn start(&mut self) {
        self.notify(Hook::Start);
    }

    fn longest_save(&self) -> u64 {
        self.settings.longest_save
    }

    fn fram_bytes(&self) -> Option<u64> {
        self.settings.fram_bytes
    }
}
