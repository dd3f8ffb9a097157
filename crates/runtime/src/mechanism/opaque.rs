//! Opaque mechanisms, which use only the public interface. `check` sees such a mechanism only
//! through the hash of its state and its [actions](super::Act).

use super::device::Tape;
use super::{Access, Decision, Device, Mechanism, PowerFailed, Program, UnknownPlace, span_of};
use brownout_machine::SpanSet;
use brownout_units::{Address, Cycles, Span, hash_of};
use rustc_hash::FxHashSet;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// To test that a user's hooks are deterministic, the first `FIRST_REPEATED` calls of each are made
/// twice, and after that one call in `THEN_ONE_IN`.
const FIRST_REPEATED: u64 = 64;
const THEN_ONE_IN: u64 = 1_009;

/// A user's mechanism, as it is before any run.
#[derive(Clone)]
pub struct Custom {
    /// What the strategy is called.
    pub name: String,
    /// A string that identifies the mechanism in a journal. It differs from that of every other
    /// mechanism.
    pub identity: String,
    /// The mechanism.
    pub mechanism: Arc<dyn Mechanism>,
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

/// Why a user's mechanism cannot be run. The fault can show deep inside any run, so it is raised by
/// unwinding.
pub struct Refusal(String);

impl Refusal {
    /// What `work` returns, or why it was refused.
    pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|cause| {
            match cause.downcast::<Self>() {
                Ok(refusal) => refusal.0,
                Err(other) => panic::resume_unwind(other),
            }
        })
    }
}

/// The hooks that get the device.
#[derive(Clone, Copy)]
pub(crate) enum Hook<'a> {
    AtPlace,
    OnTimer,
    OnThreshold,
    AfterRead(&'a Access),
    BeforeWrite(&'a Access),
    AfterWrite(&'a Access),
    BeforeSave,
    AfterSave,
    Recover,
}

impl Hook<'_> {
    #[inline]
    pub(crate) fn call(
        self,
        mechanism: &mut (impl Mechanism + ?Sized),
        device: &mut Device,
    ) -> Result<Decision, PowerFailed> {
        match self {
            Self::AtPlace => return mechanism.at_place(device),
            Self::OnTimer => return mechanism.on_timer(device),
            Self::OnThreshold => return mechanism.on_threshold(device),
            Self::BeforeWrite(access) => return mechanism.before_write(device, access),
            Self::AfterRead(access) => mechanism.after_read(device, access)?,
            Self::AfterWrite(access) => mechanism.after_write(device, access)?,
            Self::BeforeSave => mechanism.before_save(device)?,
            Self::AfterSave => mechanism.after_save(device)?,
            Self::Recover => mechanism.recover(device)?,
        }
        Ok(Decision::Continue)
    }

    /// The hook's index, which is below 9, and its name.
    fn kind(self) -> (usize, &'static str) {
        match self {
            Self::AtPlace => (0, "at_place"),
            Self::OnTimer => (1, "on_timer"),
            Self::OnThreshold => (2, "on_threshold"),
            Self::AfterRead(_) => (3, "after_read"),
            Self::BeforeWrite(_) => (4, "before_write"),
            Self::AfterWrite(_) => (5, "after_write"),
            Self::BeforeSave => (6, "before_save"),
            Self::AfterSave => (7, "after_save"),
            Self::Recover => (8, "recover"),
        }
    }
}

/// The places and accesses that one mechanism wants in one program. All runs share them.
pub(crate) struct Interests {
    pub(crate) places: FxHashSet<Address>,
    pub(crate) reads: SpanSet,
    pub(crate) writes: SpanSet,
    /// For a user's mechanism: its name, and how often each hook has been called.
    user: Option<(String, [AtomicU64; 9])>,
}

pub(crate) struct Opaque {
    pub(crate) mechanism: Box<dyn Mechanism>,
    pub(crate) interests: Arc<Interests>,
    /// When its timer's period began, in cycles since the last checkpoint or failure.
    pub(crate) period_began: Cycles,
    /// The lowest threshold for which `on_threshold` has been called in this charge.
    pub(crate) passed_threshold: Option<f64>,
}

impl Clone for Opaque {
    fn clone(&self) -> Self {
        Self {
            mechanism: self.mechanism.duplicate(),
            interests: self.interests.clone(),
            ..*self
        }
    }
}

impl Opaque {
    /// `name` is given for a user's mechanism, whose hooks are then tested for determinism.
    pub(crate) fn new(
        mut mechanism: Box<dyn Mechanism>,
        name: Option<&str>,
        program: &Program,
    ) -> Result<Self, UnknownPlace> {
        let wants = mechanism.wants(program)?;
        let memory = |ranges: &[_]| ranges.iter().map(span_of).collect();
        let opaque = Self {
            mechanism,
            interests: Arc::new(Interests {
                places: wants.places.iter().copied().map(Address).collect(),
                reads: memory(&wants.reads),
                writes: memory(&wants.writes),
                user: name.map(|name| (name.to_owned(), Default::default())),
            }),
            period_began: Cycles::ZERO,
            passed_threshold: None,
        };
        let is_code = |at: u32| {
            at.is_multiple_of(2)
                && at < Address::SPACE
                && (program.0.firmware.word(Address(at)).is_some()
                    || program.has_memory_for(Span::new(Address(at), 2)))
        };
        if let Some(place) = wants.places.iter().find(|&&at| !is_code(at)) {
            opaque.refuse(&format!(
                "it wants the place {place:#x}, where no instruction can begin; get addresses from the program's `places`"
            ));
        }
        let mut wanted = wants.reads.iter().chain(&wants.writes).map(span_of);
        if let Some(span) = wanted.find(|&it| it.length > 0 && !program.0.memory.meets(it)) {
            opaque.refuse(&format!(
                "it wants the accesses to {span}, and only those to FRAM and SRAM can be passed to hooks; take the ranges from the program's `fram` and `sram`"
            ));
        }
        Ok(opaque)
    }

    #[inline]
    pub(crate) fn hears(&self, access: &Access) -> bool {
        let Interests { reads, writes, .. } = &*self.interests;
        let wanted = if access.is_write { writes } else { reads };
        wanted.meets(access.span()) && self.mechanism.hears(access)
    }

    /// The cycles until its timer fires, given the cycles `elapsed` since the last checkpoint or
    /// failure.
    pub(crate) fn period_left(&self, elapsed: Cycles) -> Option<Cycles> {
        Some(Cycles(self.mechanism.period()?.max(1)) - (elapsed - self.period_began))
    }

    /// Its threshold, unless `on_threshold` has been called for that already in this charge.
    pub(crate) fn threshold(&self) -> Option<f64> {
        (self.mechanism.threshold())
            .filter(|&it| it < self.passed_threshold.unwrap_or(f64::INFINITY))
    }

    pub(crate) fn fingerprint(&self, elapsed: Cycles) -> u64 {
        let timer = self.mechanism.period().map(|_| elapsed - self.period_began);
        hash_of(&(
            self.mechanism.fingerprint(),
            timer,
            self.passed_threshold.map(f64::to_bits),
        ))
    }

    pub(crate) fn call(
        &mut self,
        hook: Hook,
        device: &mut Device,
    ) -> Result<Decision, PowerFailed> {
        let restarts = matches!(hook, Hook::OnTimer) || self.mechanism.period().is_none();
        if let Hook::OnThreshold = hook {
            self.passed_threshold = self.mechanism.threshold();
        }
        let twin = self
            .is_due_for_repeat(hook)
            .then(|| self.mechanism.duplicate());
        device.hook = Some(hook.kind().1);
        device.tape = twin
            .as_ref()
            .map_or(Tape::Off, |_| Tape::Recording(Vec::new()));
        device.note_change();
        let decision = hook.call(&mut *self.mechanism, device);
        if let Some(misuse) = &device.misuse {
            self.refuse(&format!("in `{}`, {misuse}", hook.kind().1));
        } else if decision.is_err() != device.has_failed() {
            self.refuse(&format!(
                "`{}` has to end as soon as power fails in `spend`, and to pass that on",
                hook.kind().1
            ));
        }
        if let Some(twin) = twin {
            self.repeat(twin, hook, device, decision);
        }
        if restarts {
            self.period_began = device.host.elapsed();
        }
        decision
    }

    fn is_due_for_repeat(&self, hook: Hook) -> bool {
        self.interests.user.as_ref().is_some_and(|(_, calls)| {
            let count = calls[hook.kind().0].fetch_add(1, Ordering::Relaxed);
            count < FIRST_REPEATED || count % THEN_ONE_IN == 0
        })
    }

    /// Repeats the call on `twin`, a copy from before it, with the device's recorded answers. The
    /// twin has to make the same calls, and end in the same state.
    #[cold]
    fn repeat(
        &self,
        mut twin: Box<dyn Mechanism>,
        hook: Hook,
        device: &mut Device,
        decision: Result<Decision, PowerFailed>,
    ) {
        if let Tape::Recording(exchanges) = std::mem::take(&mut device.tape) {
            device.tape = Tape::Replaying(Some(exchanges.into_iter().rev().collect()));
        }
        let is_alike = hook.call(&mut *twin, device) == decision
            && matches!(std::mem::take(&mut device.tape), Tape::Replaying(Some(rest)) if rest.is_empty())
            && (twin.period(), twin.threshold().map(f64::to_bits))
                == (
                    self.mechanism.period(),
                    self.mechanism.threshold().map(f64::to_bits),
                );
        if is_alike && twin.fingerprint() != self.mechanism.fingerprint() {
            self.refuse(&format!(
                "it is not deterministic: `{}` was called twice in the same state, and left two different ones. \
                 The cause may be a clock, state outside the object, or a set of objects that are ordered by their identity; use a list",
                hook.kind().1
            ));
        } else if !is_alike {
            self.refuse(&format!(
                "it is not deterministic: `{}` was called twice in the same state, with different effects. \
                 Keep all state in the object itself, and use no clock and no random numbers from outside it",
                hook.kind().1
            ));
        }
    }

    #[cold]
    fn refuse(&self, reason: &str) -> ! {
        let name = self.interests.user.as_ref().map_or("built in", |it| &it.0);
        panic::resume_unwind(Box::new(Refusal(format!("strategy `{name}`: {reason}"))))
    }
}
