//! What `--watch` and `--ignore` make part of a run's result.

use super::{Goal, Setup, SetupError, memory};
use crate::Options;
use brownout_runtime::OWN_PREFIX;
use brownout_units::{Count, Span};
use brownout_world::{Label, Pin, Sink, World};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// One watched variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watched {
    /// Its name, as it was asked for.
    pub name: String,
    /// Its bytes.
    pub span: Span,
}

/// A chip's memory, as `chips.NAME`, or a part of it, as `chips.NAME:ADDRESS+LENGTH`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChipMemory {
    /// Its name, as it was asked for.
    pub name: String,
    /// The chip.
    pub chip: Label,
    /// The part, unless it is all.
    pub bytes: Option<Range<u32>>,
}

impl ChipMemory {
    fn parse(name: &str) -> Option<Self> {
        let (chip, part) = name
            .split_once(':')
            .map_or((name, None), |(chip, part)| (chip, Some(part)));
        let number = |text: &str| u32::try_from(text.trim().parse::<Count>().ok()?.0).ok();
        let bytes = match part {
            Some(part) => {
                let (start, length) = part.split_once('+')?;
                Some(
                    number(start)?
                        ..number(start)?.checked_add(number(length).filter(|&it| it > 0)?)?,
                )
            }
            None => None,
        };
        Some(Self {
            name: name.to_owned(),
            chip: Label::parse(chip)?,
            bytes,
        })
    }

    fn has(&self, chip: Label, address: u32) -> bool {
        self.chip == chip && self.bytes.as_ref().is_none_or(|it| it.contains(&address))
    }
}

/// The values of one of the two options.
#[derive(Default)]
pub(super) struct Named {
    pub(super) memory: Vec<Watched>,
    outputs: Vec<Sink>,
    chips: Vec<ChipMemory>,
}

/// Whether an output is part of the result that a verdict compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relevance {
    /// It is part of the result: what is declared or watched, and text under a known runtime.
    Result,
    /// Nobody has said whether it matters, so a difference is a divergence.
    Undeclared,
    /// It is ignored, or other things are watched.
    LeftOut,
}

impl Named {
    /// If a variable and an output have the same name, the variable is meant.
    fn new(options: &Options, option: &'static str, names: &[String]) -> Result<Self, SetupError> {
        let mut named = Self::default();
        for name in names {
            match (memory(options, option, name), name.parse()) {
                (Ok(span), _) => named.memory.push(Watched {
                    name: name.clone(),
                    span,
                }),
                (_, Ok(sink @ (Sink::Port(_) | Sink::Pin(_)))) => named.outputs.push(sink),
                (Err(_), _) if name.starts_with("chips.") => {
                    let problem = || {
                        SetupError::naming(option)(format!(
                            "write {name:?} like chips.store, or chips.store:0x100+16"
                        ))
                    };
                    named
                        .chips
                        .push(ChipMemory::parse(name).ok_or_else(problem)?);
                }
                (Err(error), _) => return Err(error),
            }
        }
        Ok(named)
    }

    fn has(&self, sink: Sink) -> bool {
        self.outputs.iter().any(|&name| sink.is_named_by(name))
    }
}

/// What is watched, and what is ignored.
pub(super) fn resolve(options: &Options) -> Result<(Named, Named), SetupError> {
    let mut watched = Named::new(options, "--watch", &options.watch)?;
    let ignored = Named::new(options, "--ignore", &options.ignore)?;
    if !options.names_the_result() {
        watched.memory = linked_into_fram(options);
    }
    watched.memory.retain(|watched| {
        let mut all = ignored.memory.iter();
        !all.any(|ignored| ignored.span.overlap(watched.span) == Some(watched.span))
    });
    Ok((watched, ignored))
}

impl Setup {
    /// The variables that results show: those of `--watch`, or else those in FRAM.
    pub fn watched(&self) -> &[Watched] {
        &self.watched.memory
    }

    /// The chips' memory that `--watch` names, and that `--ignore` does.
    pub fn named_chips(&self) -> [&[ChipMemory]; 2] {
        [&self.watched.chips, &self.ignored.chips]
    }

    /// Whether the byte of `chip` at `address` is compared.
    pub fn compares_byte(&self, chip: Label, address: u32) -> bool {
        let [watched, ignored] = self
            .named_chips()
            .map(|all| all.iter().any(|it| it.has(chip, address)));
        (watched || !self.options.names_the_result()) && !ignored
    }

    /// Whether any byte of `chip` may be compared.
    pub fn compares_chip(&self, chip: Label) -> bool {
        let [watched, ignored] = self.named_chips();
        (watched.iter().any(|it| it.chip == chip) || !self.options.names_the_result())
            && !ignored
                .iter()
                .any(|it| it.chip == chip && it.bytes.is_none())
    }

    /// The pins that are watched, or whose edges end the run.
    pub(crate) fn named_pins(&self) -> impl Iterator<Item = Pin> {
        let watched = self.watched.outputs.iter().filter_map(|sink| match sink {
            Sink::Pin(pin) => Some(*pin),
            _ => None,
        });
        watched.chain(self.goals.iter().filter_map(|goal| match goal {
            Goal::Edge { pin, .. } => Some(*pin),
            _ => None,
        }))
    }

    /// The memory of `--ignore`.
    pub fn ignored(&self) -> &[Watched] {
        &self.ignored.memory
    }

    /// Whether `sink` is part of the result, given what `world` declares.
    pub fn relevance(&self, sink: Sink, world: &World) -> Relevance {
        if self.ignored.has(sink) {
            Relevance::LeftOut
        } else if self.watched.has(sink) || world.declaration_of(sink).is_some() {
            Relevance::Result
        } else if sink.is_text() && self.options.invariants.is_empty() {
            match self.has_known_runtime() {
                true => Relevance::Result,
                false => Relevance::Undeclared,
            }
        } else if !self.options.names_the_result() {
            Relevance::Undeclared
        } else {
            Relevance::LeftOut
        }
    }
}

/// The variables in writable sections.
fn linked_into_fram(options: &Options) -> Vec<Watched> {
    let firmware = &options.firmware;
    let in_fram = |span: Span| {
        options
            .device
            .region_at(span.start)
            .is_some_and(|region| region.kind.keeps_data())
    };
    let is_data = |span: Span| {
        let mut sections = firmware.sections().iter();
        sections.any(|section| {
            section.writable && section.name != ".stack" && section.span.contains(span.start)
        })
    };
    let variables = firmware
        .variables()
        .iter()
        .filter(|variable| !variable.name.starts_with(OWN_PREFIX))
        .filter(|variable| in_fram(variable.span) && is_data(variable.span));
    let mut watched: Vec<Watched> = Vec::new();
    let mut names = FxHashSet::default();
    for variable in variables.filter(|variable| options.device.has_memory_for(variable.span)) {
        let name = match names.insert(&variable.name) {
            true => variable.name.clone(),
            false => format!("{}@{}", variable.name, variable.span.start),
        };
        watched.push(Watched {
            name,
            span: variable.span,
        });
    }
    watched
}
