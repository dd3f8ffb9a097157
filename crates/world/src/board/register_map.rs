//! The registers of a sensor or a radio, as its config lays them out.

use super::ChipConfig;
use crate::{InputConfig, Label};
use brownout_units::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Register addresses have eight bits.
const ADDRESSES: usize = 256;

/// One register. Without `constant`, `input` and `output`, it keeps what is written to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RegisterConfig {
    /// Its first address.
    pub address: u8,
    /// Its length, up to 4; one address's worth if absent.
    pub bytes: Option<u8>,
    /// What it always reads as.
    pub constant: Option<u32>,
    /// What it holds when power comes; 0 if absent.
    pub reset: Option<u32>,
    /// The values that it reads as.
    pub input: Option<InputConfig>,
    /// Whether what is written to it is output.
    #[serde(default)]
    pub output: bool,
    /// Bits that read as 1 while the chip is ready.
    pub ready_bits: Option<u32>,
    /// For how long a write to it, or a reading of its input, keeps the chip from being ready.
    pub busy: Option<Time>,
    /// Whether the chip's inputs and output depend on what is written to it; they do unless this is false.
    pub set_up: Option<bool>,
}

pub(super) struct Register {
    pub label: Label,
    /// The positions of its bytes in the whole map.
    pub places: Range<usize>,
    pub config: RegisterConfig,
    pub is_listed: bool,
}

/// How the first bytes of an SPI transaction tell a read from a write.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    /// The address has this bit, which is set for a read or else for a write.
    Bit(u8, bool),
    /// A command to read or to write comes before the address.
    Commands([u8; 2]),
}

pub(super) struct RegisterMap {
    registers: Vec<Register>,
    /// For each byte, the index of its register.
    owners: Vec<usize>,
    /// The bytes at each address.
    pub width: usize,
    is_big_endian: bool,
    /// `None` on I2C.
    pub framing: Option<Framing>,
    /// The bit of the address that asks for auto-increment, or 0 if there is none.
    pub increment_bit: u8,
    pub increments: bool,
}

impl Register {
    pub fn is_writable(&self) -> bool {
        self.config.constant.is_none() && self.config.input.is_none() && !self.config.output
    }
}

impl RegisterMap {
    pub fn new(chip: Label, config: &ChipConfig, framing: Option<Framing>) -> Result<Self, String> {
        let width = usize::from(config.width.unwrap_or(1));
        if !(1..=4).contains(&width) {
            return Err("`width` must be from 1 to 4".into());
        }
        let label = |name: &str| Label::new(&format!("{}.{name}", chip.name()));
        let flags = config.increment_bit.unwrap_or(0)
            | if let Some(Framing::Bit(bit, _)) = framing {
                bit
            } else {
                0
            };
        let (mut registers, mut owners) = (
            Vec::<Register>::new(),
            vec![None::<usize>; ADDRESSES * width],
        );
        for (name, register) in config.registers.iter().flatten() {
            let refuse = |problem: &str| format!("register {name:?}: {problem}");
            let start = usize::from(register.address) * width;
            let places = start..start + register.bytes.map_or(width, usize::from);
            register.check(places.len(), width, flags).map_err(refuse)?;
            for owner in owners
                .get_mut(places.clone())
                .ok_or_else(|| refuse("it goes beyond address 0xff"))?
            {
                if let Some(other) = owner.replace(registers.len()) {
                    return Err(refuse(&format!("it overlaps `{}`", registers[other].label)));
                }
            }
            let label =
                label(name).ok_or_else(|| refuse("a name has only letters, digits, _ and -"))?;
            registers.push(Register {
                label,
                places,
                config: register.clone(),
                is_listed: true,
            });
        }
        for (address, owners) in owners
            .chunks_mut(width)
            .enumerate()
            .filter(|it| it.1[0].is_none())
        {
            owners.fill(Some(registers.len()));
            registers.push(Register {
                label: label(&format!("{address:#04x}")).expect("it is a plain name"),
                places: address * width..(address + 1) * width,
                config: RegisterConfig::default(),
                is_listed: false,
            });
        }
        Ok(Self {
            registers,
            owners: owners.into_iter().flatten().collect(),
            width,
            is_big_endian: config.big_endian.unwrap_or(false),
            framing,
            increment_bit: config.increment_bit.unwrap_or(0),
            increments: config
                .auto_increment
                .unwrap_or(config.increment_bit.is_none()),
        })
    }

    pub fn len(&self) -> usize {
        self.owners.len()
    }

    pub fn register_at(&self, place: usize) -> &Register {
        &self.registers[self.owners[place]]
    }

    /// The position, in bits, of the byte at `place` within its register's value.
    pub fn shift(&self, place: usize) -> usize {
        let places = &self.register_at(place).places;
        8 * if self.is_big_endian {
            places.end - 1 - place
        } else {
            place - places.start
        }
    }

    /// The byte at `place` when power comes.
    pub fn reset(&self, place: usize) -> u8 {
        let config = &self.register_at(place).config;
        (config.constant.or(config.reset).unwrap_or(0) >> self.shift(place)) as u8
    }
}

impl RegisterConfig {
    /// Validates the register. `flags` are the bits of an address byte that have another meaning.
    fn check(&self, bytes: usize, width: usize, flags: u8) -> Result<(), &'static str> {
        if !(1..=4).contains(&bytes) || !bytes.is_multiple_of(width) {
            return Err("`bytes` must be from 1 to 4, and a multiple of the chip's `width`");
        }
        let limit = (1_u64 << (8 * bytes)) as f64;
        let input = self.input.iter().flat_map(|it| {
            it.value
                .iter()
                .chain([&it.values, &it.random].into_iter().flatten().flatten())
        });
        let numbers = [self.constant, self.reset, self.ready_bits]
            .into_iter()
            .flatten()
            .map(f64::from);
        let kinds = [
            self.constant.is_some(),
            self.reset.is_some(),
            self.input.is_some() || self.output,
        ];
        if kinds.into_iter().filter(|&it| it).count() > 1 {
            Err("`constant` and `reset` go neither with each other nor with `input` or `output`")
        } else if numbers
            .chain(input.map(|it| it.0))
            .any(|it| !(-limit / 2.0..limit).contains(&it))
        {
            Err("a value does not fit in its `bytes`")
        } else if self.address & flags != 0 {
            Err("its address has the chip's `read-bit`, `write-bit` or `increment-bit` set")
        } else {
            Ok(())
        }
    }
}
