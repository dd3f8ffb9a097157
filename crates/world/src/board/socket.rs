//! What all chips have in common: their wiring, their power, and the time for which they are busy.

use super::chip::{Chip, Context, SILENT};
use super::{LastChange, Traffic, Transaction};
use crate::{Label, Pin, Port, Source, Unit, World};
use brownout_units::{Time, hash_of};

/// How a chip is selected.
#[derive(Clone, Copy)]
pub(super) enum Link {
    /// By this pin going low.
    Spi(Pin),
    /// By one of `count` I2C addresses, from `first` on.
    I2c { first: u16, count: u16 },
}

#[derive(Clone, Copy)]
pub(super) struct Wiring {
    pub label: Label,
    pub unit: Unit,
    pub link: Link,
    /// A pin that it drives, and its level while the chip is ready.
    pub ready: Option<(Pin, bool)>,
    pub start_up: Time,
    pub is_powered_separately: bool,
}

#[derive(Clone)]
pub(super) struct Socket {
    pub wiring: Wiring,
    pub chip: Box<dyn Chip>,
    pub is_selected: bool,
    /// Whether the chip has ever been selected.
    pub was_selected: bool,
    /// Whether this transaction began before the chip had started, so that the chip ignores it.
    is_ignoring: bool,
    /// When the chip has finished starting, or `None` without power.
    started_at: Option<Time>,
    /// `None` once the chip has been told that its work is over.
    pub busy_until: Option<Time>,
    /// The longest time for which it has been busy or starting.
    pub longest_work: Time,
    /// The latest change to its memory since power came. It is kept only to be reported.
    change: Option<LastChange>,
}

impl Wiring {
    pub fn select(&self) -> Option<Pin> {
        match self.link {
            Link::Spi(pin) => Some(pin),
            Link::I2c { .. } => None,
        }
    }

    fn port(&self) -> Port {
        match self.link {
            Link::Spi(_) => Port::Spi(self.unit),
            Link::I2c { first, .. } => Port::I2c(self.unit, first),
        }
    }

    pub fn bus(&self) -> Source {
        match self.link {
            Link::Spi(_) => Source::Spi(self.unit),
            Link::I2c { first, .. } => Source::I2c(self.unit, first),
        }
    }

    /// Whether the chip is on the bus of `port`.
    pub fn is_on(&self, port: Port) -> bool {
        match (self.link, port) {
            (Link::Spi(_), Port::Spi(unit)) | (Link::I2c { .. }, Port::I2c(unit, _)) => {
                unit == self.unit
            }
            _ => false,
        }
    }

    /// Which of its I2C addresses `address` is.
    pub fn block_at(&self, address: u16) -> Option<u16> {
        match self.link {
            Link::I2c { first, count } => address.checked_sub(first).filter(|&it| it < count),
            Link::Spi(_) => None,
        }
    }
}

impl Socket {
    pub fn new(wiring: Wiring, chip: Box<dyn Chip>) -> Self {
        Self {
            wiring,
            chip,
            is_selected: false,
            was_selected: false,
            is_ignoring: false,
            started_at: None,
            busy_until: None,
            longest_work: wiring.start_up,
            change: None,
        }
    }

    pub fn ready_at(&self) -> Time {
        let started_at = self.started_at.unwrap_or(Time::NEVER);
        started_at.max(self.busy_until.unwrap_or_default())
    }

    /// A memory that is writing does not acknowledge its I2C address.
    pub fn acknowledges(&self, time: Time) -> bool {
        match self.chip.contents() {
            Some(_) => self.ready_at() <= time,
            None => self.has_started(time),
        }
    }

    fn has_started(&self, time: Time) -> bool {
        self.started_at.is_some_and(|at| at <= time)
    }

    pub fn fingerprint(&self, time: Time) -> u64 {
        let work = self.busy_until.unwrap_or_default() - time;
        let waits = (self.started_at.map(|at| at - time), work);
        hash_of(&(
            self.chip.fingerprint(),
            self.is_selected,
            self.is_ignoring,
            waits,
        ))
    }

    fn log(&self, what: Transaction, world: &mut World, time: Time) {
        world.log_traffic(Traffic {
            chip: self.wiring.label,
            time,
            what,
        });
    }

    /// Tells the chip if its work is over.
    pub fn settle(&mut self, world: &mut World, time: Time) {
        if let Some(ended) = self.busy_until.take_if(|end| *end <= time) {
            let mut context = self.context(world, ended);
            self.chip.finish(&mut context);
            world.count_exchange();
        }
    }

    /// The program has ended by itself, and the chip has all the time that it needs.
    pub fn conclude(&mut self, world: &mut World, time: Time) {
        self.settle(world, Time::NEVER);
        let mut context = self.context(world, time);
        self.chip.conclude(&mut context);
    }

    fn context<'a>(&self, world: &'a mut World, time: Time) -> Context<'a> {
        Context {
            world,
            label: self.wiring.label,
            port: self.wiring.port(),
            time,
            is_busy: self.busy_until > Some(time),
            is_powered_separately: self.wiring.is_powered_separately,
            work: None,
            change: None,
            input: None,
        }
    }

    /// Calls the chip, unless it ignores this transaction. Also returns the input that its reply
    /// comes from.
    fn call<T>(
        &mut self,
        world: &mut World,
        time: Time,
        call: impl FnOnce(&mut dyn Chip, &mut Context) -> T,
    ) -> Option<(T, Option<Source>)> {
        if self.is_ignoring {
            return None;
        }
        self.settle(world, time);
        // All the state of a separately powered chip survives a failure, so every change to it is a
        // change to the world.
        let before = self
            .wiring
            .is_powered_separately
            .then(|| self.chip.fingerprint());
        let mut context = self.context(world, time);
        let result = call(&mut *self.chip, &mut context);
        let Context {
            work,
            input,
            change,
            label: chip,
            ..
        } = context;
        if let Some((action, bytes)) = change {
            self.change = Some(LastChange {
                chip,
                action,
                bytes,
                began: time,
                is_torn: false,
            });
            world.count_exchange();
        }
        if let Some(duration) = work {
            let end = self.busy_until.unwrap_or_default().max(time + duration);
            self.busy_until = Some(end);
            self.longest_work = self.longest_work.max(duration);
            world.note_work();
            self.log(Transaction::Busy(end), world, time);
        }
        if before.is_some_and(|it| work.is_some() || it != self.chip.fingerprint()) {
            world.count_exchange();
        }
        Some((result, input))
    }

    pub fn begin(&mut self, block: u16, world: &mut World, time: Time) {
        (self.is_selected, self.was_selected, self.is_ignoring) =
            (true, true, !self.has_started(time));
        self.log(Transaction::Begin, world, time);
        self.call(world, time, |chip, context| chip.begin(block, context));
    }

    /// Gives its reply, and the input that this comes from.
    pub fn transfer(
        &mut self,
        byte: Option<u8>,
        world: &mut World,
        time: Time,
    ) -> (u8, Option<Source>) {
        let answer = self.call(world, time, |chip, context| chip.transfer(byte, context));
        let (reply, input) = answer.unwrap_or((SILENT, None));
        let is_heard = byte.is_none() || self.wiring.select().is_some();
        self.log(
            Transaction::Byte(byte, is_heard.then_some(reply)),
            world,
            time,
        );
        (reply, input)
    }

    /// Ends the transaction, if one is open. Unless it `is_complete`, the chip does not act on it.
    pub fn end(&mut self, is_complete: bool, world: &mut World, time: Time) {
        if std::mem::take(&mut self.is_selected) {
            self.log(Transaction::End, world, time);
            if is_complete {
                self.call(world, time, |chip, context| chip.end(context));
            }
            self.is_ignoring = false;
        }
    }

    pub fn power_up(&mut self, time: Time) {
        let since = if self.wiring.is_powered_separately {
            Time::ZERO
        } else {
            time
        };
        self.started_at = Some(since + self.wiring.start_up);
    }

    /// What the chip is doing to its memory, if it is still at that at `time`.
    pub fn work_at(&self, time: Time) -> Option<&LastChange> {
        self.change
            .as_ref()
            .filter(|_| self.busy_until > Some(time))
    }

    pub fn lose_power(&mut self, world: &mut World, time: Time) -> Option<LastChange> {
        self.end(false, world, time);
        self.settle(world, time);
        let is_torn = self.busy_until.is_some();
        if is_torn {
            self.log(Transaction::Busy(time), world, time);
        }
        (self.started_at, self.busy_until) = (None, None);
        self.chip.lose_power(world.tear_seed());
        self.change.take().map(|it| LastChange { is_torn, ..it })
    }
}
