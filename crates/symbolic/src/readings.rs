//! Makes an unknown for each reading, and turns a solved unknown back into a value for `--reading`.

use crate::values::{Name, Range, Term, Terms};
use brownout_isa::Values;
use brownout_peripherals::adc_code;
use brownout_units::Volts;
use brownout_world::{Inputs, Source, Value, World};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// An input with more values than this is treated as the whole range from its least value to its
/// greatest.
const MAX_LISTED: usize = 64;

/// The most listed values among which the nearest is looked for, for a witness.
const MAX_NEAREST: usize = 1 << 16;

/// How an input's value becomes the number that the firmware reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scale {
    Whole,
    /// By the ADC: the full scale in volts, as the bits of an `f64`, and the resolution.
    Converted(u64, u16),
}

/// One reading. Runs that agree on all of this read the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reading {
    /// Identifies the interval and the attempt that the reading is in.
    pub(crate) series: u32,
    /// The number of its input.
    pub(crate) input: usize,
    /// How many readings of that input come before it in its series.
    pub(crate) index: u32,
    pub(crate) scale: Scale,
}

enum Allowed {
    Listed(Vec<Value>),
    Between(f64, f64),
}

/// How many readings a path has made of each input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Counts(smallvec::SmallVec<[u32; 4]>);

pub(crate) struct Readings<'a> {
    world: &'a World,
    terms: &'a Terms,
    inputs: IndexMap<Source, Allowed, FxBuildHasher>,
    /// Each reading, with its unknown and the term that the firmware reads.
    all: IndexMap<Reading, (Term, Term), FxBuildHasher>,
}

impl Scale {
    fn read(self, value: f64) -> u32 {
        match self {
            Self::Whole => value as i64 as u32,
            Self::Converted(full, bits) => {
                adc_code(Volts(value), Volts(f64::from_bits(full)), bits).into()
            }
        }
    }
}

impl Counts {
    pub(crate) fn of(&self, input: usize) -> u32 {
        self.0.get(input).copied().unwrap_or(0)
    }

    pub(crate) fn set(&mut self, input: usize, count: u32) {
        self.0.resize(self.0.len().max(input + 1), 0);
        self.0[input] = count;
        self.0
            .truncate(self.0.iter().rposition(|&it| it > 0).map_or(0, |it| it + 1));
    }
}

impl<'a> Readings<'a> {
    pub(crate) fn new(world: &'a World, terms: &'a Terms) -> Self {
        Self {
            world,
            terms,
            inputs: IndexMap::default(),
            all: IndexMap::default(),
        }
    }

    /// The inputs that have been read as unknowns.
    pub(crate) fn sources(&self) -> impl Iterator<Item = Source> {
        self.inputs.keys().copied()
    }

    /// The number of `source`, unless the config fixes its value.
    pub(crate) fn input(&mut self, source: Source) -> Option<usize> {
        let inputs = self.world.inputs();
        let configured = inputs.name_for(source);
        if configured.is_some_and(|it| !inputs.varies(it)) {
            return None;
        }
        let entry = self.inputs.entry(configured.unwrap_or(source));
        let input = entry.index();
        entry.or_insert_with(|| match (inputs.allowed(source, MAX_LISTED), source) {
            (_, Source::Pin(_)) => Allowed::Between(0.0, 1.0),
            _ if configured.is_none() => Allowed::Between(0.0, Inputs::HIGHEST_VOLTAGE.0),
            ((values, true), _) => Allowed::Listed(values),
            ((values, false), _) => Allowed::Between(values[0].0, values[values.len() - 1].0),
        });
        Some(input)
    }

    /// The number of `reading`, and the term that the firmware reads.
    pub(crate) fn take(&mut self, reading: Reading) -> (u32, Term) {
        let (terms, scale, entry) = (self.terms, reading.scale, self.all.entry(reading));
        let number = entry.index() as u32;
        let unknown = |low, high| {
            terms.unknown(
                Name::Reading(number),
                Range::between(low, high).expect("they ascend"),
            )
        };
        let &mut (_, read) = entry.or_insert_with(|| match self.inputs[reading.input] {
            Allowed::Listed(ref values) => {
                let choice = unknown(0, values.len() as u32 - 1);
                let read = (1..).zip(&values[1..]).fold(
                    Term::Known(scale.read(values[0].0)),
                    |rest, (index, value)| {
                        terms.select(
                            terms.is_equal(choice, Term::Known(index)),
                            Term::Known(scale.read(value.0)),
                            rest,
                        )
                    },
                );
                (choice, read)
            }
            Allowed::Between(low, high) if scale == Scale::Whole && low < 0.0 => {
                let above = unknown(0, (high - low) as u32);
                (above, terms.plus(above, Term::Known(scale.read(low))))
            }
            Allowed::Between(low, high) => {
                let read = unknown(scale.read(low), scale.read(high));
                (read, read)
            }
        });
        (number, read)
    }

    /// The reading with this number, and its unknown.
    pub(crate) fn get(&self, number: u32) -> (Reading, Term) {
        let (&reading, &(unknown, _)) = self
            .all
            .get_index(number as usize)
            .expect("it has been taken");
        (reading, unknown)
    }

    /// The index of the oldest term that is the unknown of a reading beyond `counts`.
    pub(crate) fn first_unknown(&self, counts: &Counts) -> u32 {
        let beyond = self
            .all
            .iter()
            .filter(|(it, _)| it.index >= counts.of(it.input));
        let mut nodes = beyond.filter_map(|(_, &(unknown, _))| match unknown {
            Term::Node(index) => Some(index),
            Term::Known(_) => None,
        });
        nodes.next().unwrap_or(u32::MAX)
    }

    /// The input and the value of the reading with this number, given that its unknown has the
    /// value `unknown`.
    pub(crate) fn value(&self, number: u32, unknown: u32) -> (Source, Value) {
        let Reading { input, scale, .. } = self.get(number).0;
        let (&source, allowed) = self.inputs.get_index(input).expect("it has been read");
        let value = match (allowed, scale) {
            (Allowed::Listed(values), _) => return (source, values[unknown as usize]),
            (&Allowed::Between(low, _), Scale::Whole) => f64::from(unknown) + low.min(0.0),
            (&Allowed::Between(low, high), Scale::Converted(full, bits)) => {
                let exact = f64::from(unknown) * f64::from_bits(full) / f64::from(1 << bits);
                let rounded = (0..8)
                    .map(|digits| 10_f64.powi(digits))
                    .map(|unit| (exact * unit).round() / unit);
                let fits = |volts: &f64| scale.read(*volts) == unknown;
                rounded
                    .map(|it| it.clamp(low, high))
                    .find(fits)
                    .unwrap_or(exact)
            }
        };
        let (listed, is_whole) = match self.world.inputs().is_listed(source) {
            true => self.world.inputs().allowed(source, MAX_NEAREST),
            false => (Vec::new(), false),
        };
        let distance = |it: &Value| (it.0 - value).abs();
        let nearest = listed
            .into_iter()
            .filter(|_| is_whole)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        (source, nearest.unwrap_or(Value(value)))
    }
}
