//! One peripheral of a part: its model, its registers, and what is wired to it.

use crate::registers::{self, UNPLACED};
use crate::{DeviceError, Model, Register};
use brownout_units::Address;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

/// A peripheral.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peripheral {
    /// Its name, which begins those of its registers where a part can have several, as in `TA0`.
    pub name: String,
    /// Its design; none if only its registers' names are known.
    pub model: Option<Model>,
    /// Where its registers begin.
    pub base: Address,
    /// The channels of a timer or DMA controller.
    pub channels: u8,
    /// Its interrupt vectors.
    pub vectors: Vec<Address>,
    /// Its registers.
    pub registers: Vec<Register>,
    /// The signals that it can select.
    pub inputs: Vec<Input>,
}

/// A signal wired to a peripheral.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// A timer's channel, or the value of the field that selects a trigger.
    pub number: u8,
    /// Whether it is a timer's input B, or a trigger of DMA channels 3 and up only.
    pub is_b: bool,
    /// What drives it.
    pub signal: Signal,
}

/// A wire inside the part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The auxiliary clock.
    Aclk,
    /// An output of a peripheral.
    Line {
        /// Its index among the device's peripherals.
        peripheral: usize,
        /// A pin, a timer's channel, or 0 for receive and 1 for transmit.
        line: u8,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PeripheralEntry {
    model: Option<Model>,
    base: u16,
    #[serde(default)]
    channels: u8,
    #[serde(default)]
    vectors: Vec<Address>,
    registers: Option<String>,
    #[serde(default)]
    at: BTreeMap<String, u16>,
    #[serde(default)]
    inputs: BTreeMap<String, String>,
}

type Entries = BTreeMap<String, PeripheralEntry>;

/// The peripherals in order of name.
pub(crate) fn peripherals(entries: &Entries) -> Result<Vec<Peripheral>, DeviceError> {
    let build = |(name, entry): (&String, &PeripheralEntry)| {
        entry
            .build(name, entries)
            .map_err(|problem| DeviceError::invalid("peripherals", name, problem))
    };
    entries.iter().map(build).collect()
}

impl PeripheralEntry {
    fn build(&self, name: &str, all: &Entries) -> Result<Peripheral, String> {
        let base = Address(self.base.into());
        let mut registers = match (self.model, &self.registers) {
            (Some(model), None) => {
                self.check_against(model, name, all)?;
                registers::of(model, name, base, self.channels, !self.vectors.is_empty())
            }
            (None, Some(names)) if names.len() <= 1 << 14 => registers::unmodelled(base, names),
            (None, Some(_)) => return Err("`registers` is longer than 16 KiB".into()),
            _ => {
                return Err(
                    "give either a `model`, or the names of its unmodelled `registers`".into(),
                );
            }
        };
        for (moved, &address) in &self.at {
            let register = registers
                .iter_mut()
                .find(|register| register.name == *moved);
            register
                .ok_or(format!("it has no register {moved:?} to place"))?
                .address = Address(address.into());
        }
        registers.retain(|register| register.address != UNPLACED);
        let inputs = self
            .inputs
            .iter()
            .map(|(key, source)| self.input(key, source, all));
        Ok(Peripheral {
            name: name.to_owned(),
            model: self.model,
            base,
            channels: self.channels,
            vectors: self.vectors.clone(),
            registers,
            inputs: inputs.collect::<Result<_, _>>()?,
        })
    }

    fn check_against(&self, model: Model, name: &str, all: &Entries) -> Result<(), String> {
        let (vectors, channels) = (model.vectors(), model.channels());
        if !vectors.contains(&self.vectors.len()) {
            return Err(format!(
                "this model has {} `vectors`, not {}",
                vectors.end(),
                self.vectors.len()
            ));
        }
        if !channels.contains(&self.channels) {
            return Err(format!(
                "`channels` must be from {} to {}",
                channels.start(),
                channels.end()
            ));
        }
        let (job, most) = model.job();
        if all
            .values()
            .filter(|other| other.model.is_some_and(|m| m.job().0 == job))
            .count()
            > most
        {
            return Err(format!("a part can have at most {most} of this kind"));
        }
        let is_port_name = name == "PJ"
            || name
                .strip_prefix('P')
                .is_some_and(|n| matches!(n.parse(), Ok(1..=11u8)));
        if job == Model::Port && !is_port_name {
            return Err("a port is named P1 to P11, or PJ".into());
        }
        Ok(())
    }

    fn input(&self, key: &str, source: &str, all: &Entries) -> Result<Input, String> {
        let job = self.model.map(|model| model.job().0);
        let (count, senders): (u8, &[Model]) = match job {
            Some(Model::TimerA) => (self.channels, &[Model::Port, Model::CompE]),
            Some(Model::Dma) => (
                32,
                &[
                    Model::TimerA,
                    Model::EusciA,
                    Model::Adc12B,
                    Model::Mpy32,
                    Model::Dma,
                ],
            ),
            Some(Model::Adc12B) => (8, &[Model::TimerA]),
            _ => {
                return Err(
                    "only timers, the DMA controller and the converter have `inputs`".into(),
                );
            }
        };
        let number = key
            .strip_suffix(['A', 'B'])
            .unwrap_or(key)
            .parse()
            .ok()
            .filter(|&n| n < count);
        let number = number.ok_or(format!(
            "input {key:?} must be a number below {count}, then perhaps A or B"
        ))?;
        let signal = if source == "ACLK" && job == Some(Model::TimerA) {
            Some(Signal::Aclk)
        } else {
            line(source, senders, all)
        };
        let signal = signal.ok_or(format!(
            "input {key:?} cannot come from {source:?}: the part has no such signal for it"
        ))?;
        Ok(Input {
            number,
            is_b: key.ends_with('B'),
            signal,
        })
    }
}

/// The output called `source`, such as `TA0.2` or `UCA0.RX`, of a peripheral that does one of `jobs`.
fn line(source: &str, jobs: &[Model], all: &Entries) -> Option<Signal> {
    let (name, line) = source.split_once('.').unwrap_or((source, ""));
    let (peripheral, (_, sender)) = all.iter().enumerate().find(|(_, (key, _))| *key == name)?;
    let job = Some(sender.model?.job().0).filter(|job| jobs.contains(job))?;
    let line = match job {
        Model::Port => line.parse().ok().filter(|&pin| pin < 8)?,
        Model::TimerA => line
            .parse()
            .ok()
            .filter(|&channel| channel < sender.channels)?,
        Model::EusciA => ["RX", "TX"].iter().position(|&known| known == line)? as u8,
        _ => line.is_empty().then_some(0)?,
    };
    Some(Signal::Line { peripheral, line })
}
