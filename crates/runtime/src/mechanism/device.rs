//! What a hook can do, and how that reaches the run.

use super::{Backups, Program, span_of};
use crate::Plan;
use brownout_machine::Machine;
use brownout_units::{Cycles, Span, Volts};
use std::ops::Range;

/// Power has failed, or the run has ended, while a hook spent cycles. The hook has to return this
/// at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PowerFailed;

/// The run, as hooks see it.
pub trait Host {
    /// The plan and the device.
    fn parts(&mut self) -> (&Plan, &mut Machine);

    /// Runs the runtime's code for `cycles`. Returns false if something cut that short.
    fn spend(&mut self, cycles: Cycles) -> bool;

    /// The cycles of the firmware and of the strategy's tracking since the last checkpoint or
    /// failure.
    fn elapsed(&self) -> Cycles;

    /// Whether power has never failed.
    fn is_first_charge(&self) -> bool;

    /// The supply's present voltage, and the voltage at which power fails.
    fn voltages(&self) -> (Volts, Volts);

    /// Whether less than this share of the charge is left, or the scenario says that it is.
    fn is_below(&mut self, share: f64) -> bool;

    /// Counts a store that was logged because the binary does not show its address.
    fn count_hidden_store(&mut self);

    /// Records an action of an opaque mechanism, whose state `check` cannot inspect.
    fn note(&mut self, act: Act);
}

/// An action of an opaque mechanism. From these, `check` learns how the mechanism moves values, and
/// where a failure can make a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    /// The mechanism's state may have changed at this powered cycle.
    Change(Cycles),
    /// The mechanism read the voltage.
    Measure,
    /// The mechanism read SP.
    ReadSp,
    /// The mechanism read these bytes.
    Read(Span),
    /// The mechanism backed these bytes up.
    BackUp(Span),
    /// The mechanism put these bytes back from their backups.
    PutBack(Span),
    /// The mechanism added these bytes to the checkpoint that is being saved.
    Include(Span),
    /// A marker among the actions: the machine took its step here.
    Step,
    /// A marker among the actions: the checkpoint's memory was restored here.
    Restore,
}

/// One call that a hook made to the device, with its result.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Exchange {
    Spend(u64, bool),
    Voltage(f64),
    Read(Range<u32>, Vec<u8>),
    Move(Act),
}

/// Records a hook's calls to the device, or replays them to a copy of the mechanism, to test that
/// the hook is deterministic.
#[derive(Default)]
pub(super) enum Tape {
    #[default]
    Off,
    Recording(Vec<Exchange>),
    /// The calls that are still expected, last first. `None` once the copy has made a different
    /// call.
    Replaying(Option<Vec<Exchange>>),
}

/// The most cycles that one call can spend.
const MAX_SPENT: u64 = u32::MAX as u64;

/// The device, while a hook runs on it. Nothing but [`spend`](Self::spend) takes time.
pub struct Device<'a> {
    pub(crate) host: &'a mut dyn Host,
    backups: &'a mut Backups,
    /// The name of the hook, if it is an opaque mechanism's.
    pub(super) hook: Option<&'static str>,
    pub(super) tape: Tape,
    has_failed: bool,
    /// What was wrong with a call, if anything.
    pub(super) misuse: Option<String>,
}

impl<'a> Device<'a> {
    #[inline]
    pub(crate) fn new(host: &'a mut dyn Host, backups: &'a mut Backups) -> Self {
        Self {
            host,
            backups,
            hook: None,
            tape: Tape::Off,
            has_failed: false,
            misuse: None,
        }
    }

    /// Runs for `cycles`, which take time and energy, and count as the strategy's overhead.
    ///
    /// # Errors
    /// If power fails before they are over.
    pub fn spend(&mut self, cycles: u64) -> Result<(), PowerFailed> {
        let has_lasted = match &mut self.tape {
            Tape::Replaying(_) => self.replay(|it| match it {
                Exchange::Spend(same, has_lasted) if same == cycles => Some(has_lasted),
                _ => None,
            }),
            _ => {
                if cycles > MAX_SPENT {
                    self.misuse = Some(format!(
                        "it spends {cycles} cycles at once, and the limit is {MAX_SPENT}"
                    ));
                }
                self.has_failed =
                    self.has_failed || self.misuse.is_some() || !self.host.spend(Cycles(cycles));
                self.note_change();
                let has_lasted = !self.has_failed;
                self.record(|| Exchange::Spend(cycles, has_lasted));
                has_lasted
            }
        };
        has_lasted.then_some(()).ok_or(PowerFailed)
    }

    /// The volts of the supply. On a supply given in cycles, they fall evenly from the on to the
    /// off voltage.
    pub fn voltage(&mut self) -> f64 {
        if let Tape::Replaying(_) = self.tape {
            return self.replay(|it| match it {
                Exchange::Voltage(volts) => Some(volts),
                _ => None,
            });
        }
        self.host.note(Act::Measure);
        let Volts(volts) = self.host.voltages().0;
        self.record(|| Exchange::Voltage(volts));
        volts
    }

    /// The volts at which power fails.
    pub fn off_voltage(&self) -> f64 {
        self.host.voltages().1.0
    }

    /// The address of the next instruction.
    pub fn pc(&mut self) -> u32 {
        self.machine().cpu().pc().0
    }

    /// The stack pointer.
    pub fn sp(&mut self) -> u32 {
        self.host.note(Act::ReadSp);
        self.machine().cpu().sp().0
    }

    /// The firmware and its analysis.
    pub fn program(&mut self) -> &Program {
        self.host.parts().0.program()
    }

    /// The contents of these bytes of FRAM or SRAM. `check` treats the values as used, so if you
    /// only want to keep a value, [back it up](Self::back_up) instead.
    pub fn read(&mut self, bytes: Range<u32>) -> Vec<u8> {
        if let Tape::Replaying(_) = self.tape {
            let blank = vec![0; span_of(&bytes).length as usize];
            let read = self.replay(|it| match it {
                Exchange::Read(same, values) if same == bytes => Some(Some(values)),
                _ => None,
            });
            return read.unwrap_or(blank);
        }
        let mut values = vec![0; span_of(&bytes).length as usize];
        if let Some(span) = self.memory(&bytes) {
            self.host.note(Act::Read(span));
            values.copy_from_slice(&self.machine().memory().bytes(span));
        }
        self.record(|| Exchange::Read(bytes, values.clone()));
        values
    }

    /// Copies these bytes to their backups in FRAM. Each address has one backup, which is 0 at
    /// first.
    pub fn back_up(&mut self, bytes: Range<u32>) {
        if let Some(span) = self.begin_move(&bytes, Act::BackUp) {
            self.backups
                .keep(span.start, &self.host.parts().1.memory().bytes(span));
        }
    }

    /// Overwrites these bytes with their backups. Before the first power failure, this must not
    /// change anything that the firmware could see.
    pub fn put_back(&mut self, bytes: Range<u32>) {
        if let Some(span) = self.begin_move(&bytes, Act::PutBack) {
            let values = Vec::from_iter(span.addresses().map(|at| self.backups.byte(at)));
            // A change before any failure would corrupt the continuous run, which all other runs
            // are compared with.
            let is_unset = self.hook == Some("recover") && self.host.parts().0.is_volatile(span);
            if self.host.is_first_charge()
                && !is_unset
                && *self.machine().memory().bytes(span) != *values
            {
                self.misuse = Some(format!(
                    "`put_back` changes {span} although power has not failed, and so changes what the firmware computes"
                ));
            }
            self.machine().store(span.start, &values);
        }
    }

    /// In [`before_save`](super::Mechanism::before_save): makes the checkpoint hold these bytes
    /// too, at the usual price.
    pub fn include(&mut self, bytes: Range<u32>) {
        if self.hook != Some("before_save") {
            self.misuse =
                Some("it calls `include`, which has an effect only in `before_save`".into());
        }
        self.begin_move(&bytes, Act::Include);
    }

    pub(crate) fn machine(&mut self) -> &mut Machine {
        self.host.parts().1
    }

    #[inline]
    pub(super) fn note_change(&mut self) {
        if self.hook.is_some() && !self.has_failed {
            let now = self.machine().now();
            self.host.note(Act::Change(now));
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Records a move of `bytes`, and returns their span if the caller is to carry it out.
    fn begin_move(&mut self, bytes: &Range<u32>, act: fn(Span) -> Act) -> Option<Span> {
        let span = self.memory(bytes)?;
        if let Tape::Replaying(_) = self.tape {
            self.replay(|it| (it == Exchange::Move(act(span))).then_some(()));
            return None;
        }
        self.record(|| Exchange::Move(act(span)));
        (!self.has_failed).then(|| {
            self.host.note(act(span));
            span
        })
    }

    fn memory(&mut self, bytes: &Range<u32>) -> Option<Span> {
        let span = span_of(bytes);
        if bytes.end > span.end().0 && !bytes.is_empty() || !self.program().has_memory_for(span) {
            let Range { start, end } = bytes;
            self.misuse = Some(format!(
                "it names the bytes {start:#x}..{end:#x}, which are not all in FRAM or SRAM"
            ));
            return None;
        }
        Some(span).filter(|it| it.length > 0)
    }

    #[inline]
    fn record(&mut self, exchange: impl FnOnce() -> Exchange) {
        if let Tape::Recording(all) = &mut self.tape {
            all.push(exchange());
        }
    }

    /// Replays the next recorded call, and gives its result if it is the call that `answer`
    /// expects.
    #[cold]
    fn replay<T: Default>(&mut self, answer: impl FnOnce(Exchange) -> Option<T>) -> T {
        let Tape::Replaying(rest) = &mut self.tape else {
            return T::default();
        };
        let answer = rest.as_mut().and_then(Vec::pop).and_then(answer);
        rest.take_if(|_| answer.is_none());
        answer.unwrap_or_default()
    }
}
