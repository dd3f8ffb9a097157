//! The world's side of input. A reading of an input that is not configured gives `None`.

use super::{Exchange, World};
use crate::input::Readings;
use crate::{Consumed, Inputs, Override, Pin, Reading, Script, Source, Unit, Value};
use brownout_units::{Time, Volts};
use std::sync::Arc;

impl World {
    /// The configured inputs.
    pub fn inputs(&self) -> &Inputs {
        &self.setup.inputs
    }

    /// Whether the config gives `source` a signal, or a chip that drives it.
    pub fn is_configured(&self, source: Source) -> bool {
        self.inputs().find(source).is_some() || self.board().drives(source)
    }

    /// The bits of `port` whose pins have a signal.
    pub fn configured_pins(&self, port: u8) -> u8 {
        self.inputs()
            .sources()
            .chain(self.board().ready_pins().map(Source::Pin))
            .fold(0, |mask, source| match source {
                Source::Pin(pin) if pin.port == port => mask | 1 << pin.bit,
                _ => mask,
            })
    }

    /// Reads the voltage on a channel of the ADC or the comparator.
    pub fn sample(&mut self, source: Source, time: Time) -> Option<Volts> {
        self.read(source, time).map(|value| Volts(value.0))
    }

    /// Reads whether a pin is high.
    pub fn level(&mut self, pin: Pin, time: Time) -> Option<bool> {
        let ready = self.board().ready_level(pin, time);
        ready.or_else(|| Some(self.read(Source::Pin(pin), time)?.0 != 0.0))
    }

    /// Reads an SPI or I2C target's next byte, or the UART byte that has arrived by `time`.
    pub fn receive(&mut self, source: Source, time: Time) -> Option<u8> {
        let byte = self.read(source, time)?.0 as u8;
        self.record(|| Exchange::Received(source.unit().unwrap_or(Unit::ANY), source, byte));
        Some(byte)
    }

    /// Reads what a function that stands for an input returns.
    pub fn call(&mut self, source: Source, time: Time) -> Option<u32> {
        self.record(|| Exchange::Called(source));
        self.read(source, time).map(|value| value.0 as i64 as u32)
    }

    /// What a reading at `time` would give. It is not a reading.
    pub fn peek(&self, source: Source, time: Time) -> Option<Value> {
        if let Source::Pin(pin) = source
            && let Some(is_high) = self.board().ready_level(pin, time)
        {
            return Some(Value(is_high.into()));
        }
        Some(self.look(self.inputs().find(source)?, time)?.1)
    }

    /// The share of the supply that `source` gives, if it is a divider.
    pub fn share_of_supply(&self, source: Source) -> Option<f64> {
        self.inputs().entries[self.inputs().find(source)?]
            .signal
            .share()
    }

    /// Whether `source` is a divider or a supervisor.
    pub fn follows_supply(&self, source: Source) -> bool {
        (self.inputs().find(source))
            .is_some_and(|slot| self.inputs().entries[slot].signal.follows_supply())
    }

    /// Makes a wait for an input that changes with time last until `end`, even if its changes run out before.
    pub fn last_until(&mut self, end: Time) {
        Arc::make_mut(&mut self.setup).lasts_until = end;
    }

    /// The first moment later than `after` at which time alone may change the value of `source`.
    pub fn next_change(&self, source: Source, after: Time) -> Time {
        let change = || {
            let input = &self.inputs().entries[self.inputs().find(source)?];
            let step = input.signal.step_at(after)?.checked_add(1)?;
            let goes_on = input.varies && input.signal.length().is_none_or(|length| step < length);
            let end =
                (input.varies && after < self.setup.lasts_until).then_some(self.setup.lasts_until);
            input.signal.start_of(step).filter(|_| goes_on).or(end)
        };
        change().unwrap_or_else(|| self.board().next_change(source, after))
    }

    /// Whether any input may yet give something new: after `time` or, if `by_reading`, at a later reading.
    pub fn input_is_pending(&self, time: Time, by_reading: bool) -> bool {
        let mut inputs = self.inputs().entries.iter().zip(&self.history.inputs);
        inputs.any(|(input, progress)| {
            let signal = &input.signal;
            let next_step = match signal.step_at(time) {
                Some(step) => step + 1,
                None if by_reading => progress.next_step,
                None => return false,
            };
            let is_awaited = time < self.setup.lasts_until
                && progress.latest.is_some()
                && signal.step_at(time).is_some();
            (input.varies || matches!(signal.source, Source::Uart(_)))
                && (is_awaited || signal.length().is_none_or(|length| next_step < length))
        })
    }

    /// When the next byte is there for a UART that has been ready since `ready`.
    ///
    /// A sender with no times of its own waits for the receiver, so its byte is there at `ready`.
    /// One with times does not, and the bytes that it sent before `ready` are lost.
    pub fn next_arrival(&self, unit: Unit, ready: Time) -> Time {
        let arrival = || {
            let slot = self.inputs().find(Source::Uart(unit))?;
            let (signal, progress) = (
                &self.inputs().entries[slot].signal,
                &self.history.inputs[slot],
            );
            let missed = signal.step_at(ready).map_or(0, |step| {
                step + u64::from(signal.start_of(step) < Some(ready))
            });
            let step = progress.next_step.max(missed);
            let is_left = signal.length().is_none_or(|length| step < length);
            let arrival = is_left.then(|| signal.start_of(step).unwrap_or(ready));
            match &self.setup.script {
                Some(script) => script
                    .value(slot, progress.readings.count)
                    .map(|_| arrival.unwrap_or(ready)),
                None => arrival,
            }
        };
        arrival().unwrap_or(Time::NEVER)
    }

    /// The step of the signal and the value that a reading at `time` would take.
    fn look(&self, slot: usize, time: Time) -> Option<(u64, Value)> {
        let (input, progress) = (&self.inputs().entries[slot], &self.history.inputs[slot]);
        let (signal, index) = (&input.signal, progress.readings.count);
        let step = signal.step_at(time).unwrap_or(progress.next_step);
        let step = step.min(signal.length().unwrap_or(u64::MAX).checked_sub(1)?);
        let is_uart = matches!(signal.source, Source::Uart(_));
        let script = self
            .setup
            .script
            .as_ref()
            .filter(|_| !signal.follows_supply());
        let scripted = script.and_then(|script| script.value(slot, index));
        if is_uart && scripted.is_none() && (script.is_some() || step < progress.next_step) {
            return None;
        }
        let mut overrides = self.setup.overrides.iter().rev();
        let overridden = overrides.find(|set| set.covers(signal.source, index));
        let value = scripted
            .or(overridden.map(|set| set.value))
            .or(progress.is_high.then_some(Value(1.0)));
        let seed = self.setup.seed ^ input.salt;
        Some((
            step,
            value.unwrap_or_else(|| signal.value(step, seed, self.supply)),
        ))
    }

    pub(crate) fn read(&mut self, source: Source, time: Time) -> Option<Value> {
        let Some(slot) = self.inputs().find(source) else {
            if !self.history.unconfigured.contains(&source) {
                Arc::make_mut(&mut self.history).unconfigured.push(source);
            }
            return None;
        };
        let (step, value) = self.look(slot, time)?;
        self.count_exchange();
        let input = &self.setup.inputs.entries[slot];
        let progress = &mut Arc::make_mut(&mut self.history).inputs[slot];
        let reading = Reading {
            source: input.signal.source,
            index: progress.readings.count,
            count: 1,
            value,
            boot: self.boot,
            time,
        };
        self.last_reading = Some(reading);
        progress.latest = Some(reading);
        progress.next_step = step + 1;
        // A divider is logged by its share, so that watching the supply takes no memory.
        let value_logged = input.signal.share().map_or(value, Value);
        let logged = Reading {
            value: value_logged,
            ..reading
        };
        progress.readings.record(logged, input.varies);
        let committed = &mut Arc::make_mut(&mut self.committed.0).inputs;
        committed.resize_with(self.setup.inputs.entries.len(), Readings::default);
        committed[slot].record(logged, input.varies);
        Some(value)
    }

    /// The latest reading of any input.
    pub fn last_reading(&self) -> Option<Reading> {
        self.last_reading
    }

    /// The latest reading of `source`.
    pub fn latest_reading(&self, source: Source) -> Option<Reading> {
        self.history.inputs[self.inputs().find(source)?].latest
    }

    /// The readings of `source` that no abandoned attempt made, in order.
    pub fn committed_readings(&self, source: Source) -> Vec<Reading> {
        let readings = self
            .inputs()
            .find(source)
            .and_then(|slot| self.committed.0.inputs.get(slot));
        readings.map_or(Vec::new(), |readings| readings.streaks.since(0))
    }

    /// What reading `index` of `source` gives with no override, unless that depends on the time.
    pub fn signalled(&self, source: Source, index: u64) -> Option<Value> {
        let input = &self.inputs().entries[self.inputs().find(source)?];
        let seed = self.setup.seed ^ input.salt;
        (!input.depends_on_time() && input.signal.length() != Some(0))
            .then(|| input.signal.value(index, seed, self.supply))
    }

    /// How often `source` has been read, abandoned readings included.
    pub fn reading_count(&self, source: Source) -> u64 {
        (self.latest_reading(source)).map_or(0, |reading| reading.index + 1)
    }

    /// How often `source` has been read, not counting abandoned attempts.
    pub fn committed_reading_count(&self, source: Source) -> u64 {
        let slot = self.inputs().find(source);
        let readings = slot.and_then(|slot| self.committed.0.inputs.get(slot));
        readings.map_or(0, |readings| readings.count)
    }

    /// The values of the readings of `source` from number `first` on, in time proportional to their number.
    pub fn values_since(&self, source: Source, first: u64) -> Vec<Value> {
        let Some(slot) = self.inputs().find(source) else {
            return Vec::new();
        };
        let streaks = &self.history.inputs[slot].readings.streaks;
        let count = self.reading_count(source).saturating_sub(first) as usize;
        let latest = streaks.since(streaks.len().saturating_sub(count));
        let backwards = latest.iter().rev();
        let values = backwards.flat_map(|it| std::iter::repeat_n(it.value, it.count as usize));
        let mut values: Vec<_> = values.take(count).collect();
        values.reverse();
        values
    }

    /// The readings that have been given other values. Where two overlap, the later holds.
    pub fn overrides(&self) -> &[Override] {
        &self.setup.overrides
    }

    /// The readings of every input, abandoned ones included, in order of time.
    pub fn readings(&self) -> Vec<Reading> {
        let inputs = self.history.inputs.iter();
        let mut all: Vec<_> = inputs
            .flat_map(|input| input.readings.streaks.since(0))
            .collect();
        all.sort_by_key(|reading| reading.time);
        all
    }

    /// Each configured input that has been read.
    pub fn consumed(&self) -> impl Iterator<Item = Consumed> {
        let inputs = self.inputs().entries.iter().zip(&self.history.inputs);
        let all = inputs.map(|(input, progress)| Consumed {
            source: input.signal.source,
            count: progress.readings.count,
            varies: input.varies,
            depends_on_time: input.depends_on_time(),
        });
        all.filter(|consumed| consumed.count > 0)
    }

    /// The inputs that were read although the config has no signal for them.
    pub fn unconfigured(&self) -> &[Source] {
        &self.history.unconfigured
    }

    /// Makes one reading give another value.
    pub fn override_reading(&mut self, set: Override) {
        let configured = self
            .inputs()
            .find(set.source)
            .and_then(|slot| self.inputs().sources().nth(slot));
        let source = configured.unwrap_or(set.source);
        Arc::make_mut(&mut self.setup)
            .overrides
            .push(Override { source, ..set });
    }

    /// Drops all overrides but the first `kept`.
    pub fn truncate_overrides(&mut self, kept: usize) {
        if self.setup.overrides.len() > kept {
            Arc::make_mut(&mut self.setup).overrides.truncate(kept);
        }
    }

    /// What the attempts that were not abandoned have read.
    pub fn committed_inputs(&self) -> Script {
        Script::new(&self.committed.0.inputs)
    }

    /// Makes a world that has not been read yet give the values of `script`, which comes from one
    /// with the same inputs. A divider still follows the supply.
    pub fn replay(&mut self, script: Script) {
        Arc::make_mut(&mut self.setup).script = Some(Arc::new(script));
    }

    /// Whether each input that matters has been read exactly as often as in the script.
    pub fn replay_is_aligned(&self) -> bool {
        let Some(script) = &self.setup.script else {
            return true;
        };
        let mut inputs = self
            .inputs()
            .entries
            .iter()
            .zip(&self.history.inputs)
            .enumerate();
        inputs.all(|(slot, (input, progress))| {
            !input.varies || script.ends_at(slot, progress.readings.count)
        })
    }
}
