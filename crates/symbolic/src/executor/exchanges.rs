//! Turns the readings and the output that the pilot's world reports into terms.
//!
//! What an interval sends is stored in locations like any other value: for each output a length,
//! and then the items.

use super::{Blocked, Event, Executor, Path, peripherals};
use crate::cells::Location;
use crate::obstacle::Kind;
use crate::readings::{Counts, Reading, Scale};
use crate::state::{self, EXIT_CODE, RESULTS, State};
use crate::values::{Range, Term};
use brownout_isa::Values;
use brownout_sim::{Relevance, Until};
use brownout_units::hash_of;
use brownout_world::{Conversion, Converted, Exchange, Port, Sink, Source, Tally};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The number of locations for one output.
const STREAM: u32 = 0x4000;

/// The outputs that have been sent to. All text is one stream, as it is in a result.
#[derive(Default)]
pub(crate) struct Streams {
    first_sinks: Vec<Sink>,
    /// For each output, whether anything sent to it must not be sent twice.
    is_strict: Vec<bool>,
    /// The combinations of port and speed seen so far. An item includes the index of its own, so
    /// equal bytes at different speeds differ.
    manners: IndexSet<u64, FxBuildHasher>,
}

impl Streams {
    fn locations(index: usize) -> std::ops::Range<Location> {
        let start = EXIT_CODE + 1 + STREAM * index as u32;
        start..start + STREAM
    }

    /// Each output, with its locations and whether it must not be repeated. The first location
    /// holds the length.
    pub(crate) fn all(&self) -> impl Iterator<Item = (Sink, std::ops::Range<Location>, bool)> {
        (self.first_sinks.iter().enumerate())
            .map(|(index, &sink)| (sink, Self::locations(index), self.is_strict[index]))
    }

    /// Drops what `on_restore` has sent to other chips, since that only restores their state.
    pub(super) fn keep_only_text(&self, state: &mut State) {
        self.all()
            .filter(|it| !it.0.is_text())
            .for_each(|it| state.cells.clear(it.1));
    }
}

impl Executor<'_> {
    /// Takes the next reading of `input`, and advances `counts`. Returns the reading's number and
    /// its term.
    pub(super) fn take_reading(
        &mut self,
        counts: &mut Counts,
        input: usize,
        scale: Scale,
    ) -> (u32, Term) {
        let index = counts.of(input);
        counts.set(input, index + 1);
        self.readings.take(Reading {
            series: self.run.role.series,
            input,
            index,
            scale,
        })
    }

    /// The next reading of `source`, unless the config fixes its value.
    fn read_input(&mut self, path: &mut Path, source: Source, scale: Scale) -> Option<Term> {
        let input = self
            .readings
            .input(source)
            .filter(|_| self.run.role.garbage.is_some())?;
        let (number, term) = self.take_reading(&mut path.counts, input, scale);
        self.run.trail.push((path.guard, Event::Reading(number)));
        Some(term)
    }

    /// Records what the pilot has read and sent since the last call. `printed` has the terms of the
    /// bytes that the host printed.
    #[inline]
    pub(super) fn note_exchanges(
        &mut self,
        path: &mut Path,
        printed: &[Term],
    ) -> Result<(), Blocked> {
        let (mut printed, mut sent) = (printed.iter(), None);
        for exchange in self.pilot.world_mut().take_exchanges() {
            match exchange {
                Exchange::Converted(conversion) => self.convert(path, conversion)?,
                Exchange::Received(_, source @ Source::Uart(_), _)
                    if self.run.role.garbage.is_some() =>
                {
                    return Err(Blocked::Obstacle(Kind::Input(source)));
                }
                Exchange::Received(unit, source, byte) => {
                    let unknown = self.read_input(path, source, Scale::Whole);
                    let location = self.carried(unit) + peripherals::RECEIVED;
                    path.state
                        .set(location, unknown.or(Some(Term::Known(byte.into()))));
                }
                Exchange::Echoed(unit) => path
                    .state
                    .set(self.carried(unit) + peripherals::RECEIVED, sent),
                Exchange::Called(source) => {
                    let Some(value) = self.read_input(path, source, Scale::Whole) else {
                        continue;
                    };
                    let words = [
                        self.terms.masked(value, 0xffff),
                        self.terms.right(value, 16),
                    ];
                    for (register, word) in self
                        .judge
                        .setup
                        .result_registers(self.pilot.returns_long(source))
                        .zip(words)
                    {
                        path.state.set(state::of_register(register), Some(word));
                    }
                }
                Exchange::Sent(port, framing) => {
                    let byte = match port {
                        Port::Uart(unit) | Port::Spi(unit) | Port::I2c(unit, _) => {
                            self.take_sent(path, unit)
                        }
                        Port::Host => *printed.next().ok_or(Blocked::Obstacle(Kind::Peripheral))?,
                    };
                    sent = Some(byte);
                    self.send(path, Sink::Port(port), hash_of(&(port, framing)), byte)?;
                }
                Exchange::Edge(pin, is_high) => {
                    self.send(path, Sink::Pin(pin), 0, self.terms.truth(is_high))?
                }
            }
        }
        Ok(())
    }

    fn convert(&mut self, path: &mut Path, conversion: Conversion) -> Result<(), Blocked> {
        let (terms, bits) = (self.terms, conversion.bits);
        self.run.is_run_specific |= conversion.input == Converted::Supply;
        let code = match conversion.input {
            Converted::Channel(source) => self.read_input(
                path,
                source,
                Scale::Converted(conversion.full_scale.0.to_bits(), bits),
            ),
            Converted::Supply if self.run.role.has_any_supply => {
                Some(terms.garbage(Range::of_bits(bits.into())))
            }
            Converted::Several => return Err(Blocked::Obstacle(Kind::Peripheral)),
            Converted::Supply | Converted::Constant => None,
        };
        let result = match code {
            None => Term::Known(conversion.result.into()),
            Some(_) if conversion.has_window => return Err(Blocked::Obstacle(Kind::Peripheral)),
            Some(code) if conversion.is_signed => {
                terms.xor(terms.left(code, 16 - u32::from(bits)), Term::Known(0x8000))
            }
            Some(code) => code,
        };
        path.state.set(
            peripherals::CONVERSIONS + u32::from(conversion.slot),
            Some(result),
        );
        Ok(())
    }

    /// The streams hold only the program's own edges. So there is no proof if an interval ends with
    /// a pin at a level that a failure or a restore has given it.
    pub(super) fn check_levels(&self) -> Result<(), Blocked> {
        let (setup, world) = (&self.judge.setup, &self.judge.continuous.world);
        let is_wrong = |it: &&Tally| {
            !it.has_own_level()
                && match setup.relevance(it.sink, world) {
                    Relevance::Result => true,
                    Relevance::LeftOut => false,
                    _ => it.is_driven,
                }
        };
        match self.pilot.world().tallies().iter().find(is_wrong) {
            Some(tally) => Err(Blocked::Obstacle(Kind::Sends(tally.sink))),
            None => Ok(()),
        }
    }

    /// Adds `content` to what has been sent to `sink`.
    pub(super) fn send(
        &mut self,
        path: &mut Path,
        sink: Sink,
        manner: u64,
        content: Term,
    ) -> Result<(), Blocked> {
        let (terms, setup, world) = (self.terms, &self.judge.setup, &self.judge.continuous.world);
        let ends_on_text = setup
            .options()
            .until
            .iter()
            .any(|it| matches!(it, Until::Output(_)));
        if sink.is_text() && content.known().is_none() && ends_on_text {
            return Err(Blocked::Obstacle(Kind::NeedsKnownValue));
        } else if setup.relevance(sink, world) == Relevance::LeftOut
            || self.run.role.garbage.is_none()
        {
            return Ok(());
        } else if !self.has_checkpoints() {
            return Err(Blocked::Obstacle(Kind::Output(sink)));
        }
        let streams = &mut self.streams;
        let index = streams
            .first_sinks
            .iter()
            .position(|&it| it == sink || it.is_text() && sink.is_text());
        let index = index.unwrap_or_else(|| {
            streams.first_sinks.push(sink);
            streams.is_strict.push(false);
            streams.first_sinks.len() - 1
        });
        streams.is_strict[index] |= !world.is_idempotent(sink);
        let manner = streams.manners.insert_full(manner).0 as u32;
        let (item, locations) = (
            terms.or(content, Term::Known(manner << 16)),
            Streams::locations(index),
        );
        if locations.end > RESULTS.end {
            return Err(Blocked::Obstacle(Kind::Budget));
        }
        let length = self.value(path, locations.start);
        for place in terms.range(length).values() {
            let location = Some(locations.start + 1 + place).filter(|it| locations.contains(it));
            let location = location.ok_or(Blocked::Obstacle(Kind::Budget))?;
            let old = self.value(path, location);
            path.state.set(
                location,
                Some(terms.select(terms.is_equal(length, Term::Known(place)), item, old)),
            );
        }
        path.state
            .set(locations.start, Some(terms.plus(length, Term::TRUE)));
        Ok(())
    }
}
