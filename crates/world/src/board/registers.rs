//! A sensor or a radio: registers behind an address pointer.
//!
//! Reading an input or sending output depends on the chip's set-up, which is lost if a register no
//! longer holds what the program left in it. Firmware with its own runtime may start over and not
//! need the old set-up. So it is not reported if the continuous run makes the same use with the
//! same set-up. If the continuous run also makes that use with the set-up that was lost, there is
//! no telling which one is meant. That is recorded as a doubt, unless the register is soon set
//! again.

use super::SetUp;
use super::chip::{Chip, Context, SILENT};
use super::register_map::{Framing, Register, RegisterMap};
use crate::Source;
use brownout_units::{Time, hash_of};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Output that keeps the chip busy without a pause leaves in parts of this many bytes.
const MAX_OUTGOING: usize = 256;

#[derive(Clone)]
pub(super) struct Registers {
    map: Arc<RegisterMap>,
    volatile: Volatile,
}

#[derive(Clone, Default, Hash)]
struct Volatile {
    /// The bytes that are not at their reset values.
    bytes: BTreeMap<usize, u8>,
    /// The bytes of readings that have yet to be read.
    unread: BTreeMap<usize, u8>,
    /// Output that is sent once the chip is no longer busy, each byte with its `sent_with`.
    outgoing: Vec<(u8, u64)>,
    /// Each use that may have depended on a byte which has not been set again yet, with the place
    /// of that byte.
    questions: BTreeSet<(usize, usize)>,
    /// If this transaction has sent output: a hash of the set-up, which has been checked already.
    sent_with: Option<u64>,
    pointer: usize,
    increments: bool,
    stage: Stage,
    /// The writable register that was read last, since a write to it may only change some bits.
    inspected: Option<usize>,
}

#[derive(Clone, Copy, Default, Hash)]
enum Stage {
    #[default]
    Opening,
    /// Waiting for the address after a command. The flag says whether that was a read command.
    Addressing(bool),
    Reading,
    Writing,
    Ignoring,
}

impl Registers {
    pub fn new(map: RegisterMap) -> Self {
        Self {
            map: Arc::new(map),
            volatile: Volatile::default(),
        }
    }

    fn actual(&self, place: usize) -> u8 {
        self.volatile
            .bytes
            .get(&place)
            .copied()
            .unwrap_or(self.map.reset(place))
    }

    fn intended(&self, place: usize, context: &Context) -> u8 {
        let found = context
            .world
            .intended(context.label)
            .find(|it| it.0 == place);
        found.map_or(self.map.reset(place), |it| it.1)
    }

    fn intend(&self, place: usize, byte: u8, context: &mut Context) {
        context.world.intend(
            context.label,
            place,
            Some(byte).filter(|&it| it != self.map.reset(place)),
        );
    }

    fn point_at(&mut self, address: u8, reads: bool) {
        let (map, state) = (&self.map, &mut self.volatile);
        state.pointer = usize::from(address & !map.increment_bit) * map.width;
        state.increments = map.increments || address & map.increment_bit != 0;
        state.stage = if reads {
            Stage::Reading
        } else {
            Stage::Writing
        };
    }

    /// Returns the place of the next byte, and advances the pointer. The pointer stays in an output
    /// register, as in a FIFO.
    fn step(&mut self) -> usize {
        let (map, state) = (&self.map, &mut self.volatile);
        let (place, next) = (state.pointer, state.pointer + 1);
        let register = map.register_at(place);
        state.pointer = match register.config.output {
            true if next == register.places.end => register.places.start,
            false if !state.increments && next.is_multiple_of(map.width) => next - map.width,
            _ => next % map.len(),
        };
        place
    }

    /// The bytes that are not at their reset values, but for those of commands.
    fn set_up(&self) -> BTreeMap<usize, u8> {
        let mut bytes = self.volatile.bytes.clone();
        bytes.retain(|&place, _| self.map.register_at(place).config.set_up != Some(false));
        bytes
    }

    /// Checks the chip's set-up, because the register `used` gives a reading or takes output.
    /// Returns a hash of the use.
    fn rely(&mut self, used: &Register, context: &mut Context) -> u64 {
        let actual = self.set_up();
        let intended = BTreeMap::from_iter(context.world.intended(context.label));
        let mut lost = BTreeSet::from_iter(actual.keys().chain(intended.keys()).copied());
        lost.retain(|place| actual.get(place) != intended.get(place));
        let hash = hash_of(&(used.label, &actual));
        if context.world.is_restoring() {
            // Nothing shows whether the program will use this reading.
            if context.world.has_read_otherwise(used.label, hash) {
                context.world.doubt(format!(
                    "`on_restore` reads `{}`, which the program has read with other values in the chip's registers; that is right only if the reading is discarded, which is not checked. If the values do not matter, list their registers with `set-up = false`",
                    used.label
                ));
            }
            return hash;
        }
        (context.world).note_use(hash, used.config.input.is_some().then_some(used.label));
        let mut is_usual = |bytes| {
            !context.world.rolls_back() && context.world.is_usual(hash_of(&(used.label, bytes)))
        };
        match (is_usual(&actual), is_usual(&intended)) {
            (false, _) => lost
                .into_iter()
                .for_each(|place| self.report_loss(place, context)),
            (true, true) => {
                for place in lost {
                    if !self.volatile.questions.insert((used.places.start, place)) {
                        self.doubt_loss(place, context);
                    }
                }
            }
            (true, false) => {}
        }
        hash
    }

    /// Reports that the register containing `place` has lost its set-up, and accepts its current
    /// value from now on.
    fn report_loss(&self, place: usize, context: &mut Context) {
        let (register, mut lost) = (self.map.register_at(place), (0, 0));
        for place in register.places.clone() {
            lost.0 |= u32::from(self.intended(place, context)) << self.map.shift(place);
            lost.1 |= u32::from(self.actual(place)) << self.map.shift(place);
            self.intend(place, self.actual(place), context);
        }
        if lost.0 != lost.1 {
            context.world.log_set_up(SetUp {
                register: register.label,
                lost: Some(lost),
            });
        }
    }

    fn doubt_loss(&self, place: usize, context: &mut Context) {
        context.world.doubt(format!(
            "the chip is used after a failure has reset `{}`, and on continuous power it is used both with that set and without; if that does no harm, list the register with `set-up = false`",
            self.map.register_at(place).label
        ));
    }

    fn read(&mut self, context: &mut Context) -> u8 {
        let (place, map) = (self.step(), self.map.clone());
        let register = map.register_at(place);
        let ready_bits = register
            .config
            .ready_bits
            .filter(|_| !context.is_busy)
            .unwrap_or(0);
        let byte = if register.config.input.is_some() {
            let source = Source::Chip(register.label);
            if place == register.places.start || !self.volatile.unread.contains_key(&place) {
                self.rely(register, context);
                let value = context
                    .world
                    .read(source, context.time)
                    .map_or(0, |it| it.0 as i64);
                let bytes = register
                    .places
                    .clone()
                    .map(|at| (at, (value >> map.shift(at)) as u8));
                self.volatile.unread.extend(bytes);
                context.work = register.config.busy;
            }
            context.input = Some(source);
            self.volatile
                .unread
                .remove(&place)
                .expect("it has been put there")
        } else {
            if !register.is_listed && !self.volatile.bytes.contains_key(&place) {
                context.world.doubt(format!(
                    "the firmware read `{}`, which is not among the chip's `registers`",
                    register.label
                ));
            }
            self.volatile.inspected = register.is_writable().then_some(register.places.start);
            self.actual(place)
        };
        byte | (ready_bits >> map.shift(place)) as u8
    }

    fn write(&mut self, byte: u8, context: &mut Context) {
        let (place, map) = (self.step(), self.map.clone());
        let register = map.register_at(place);
        if register.config.output {
            let set_up = (self.volatile.sent_with).unwrap_or_else(|| self.rely(register, context));
            self.volatile.sent_with = Some(set_up);
            self.volatile.outgoing.push((byte, set_up));
            let may_be_cut =
                register.config.busy > Some(Time::ZERO) && !context.is_powered_separately;
            if !may_be_cut || self.volatile.outgoing.len() == MAX_OUTGOING {
                self.finish(context);
            }
        } else if !register.is_writable() {
            return;
        } else if register.config.set_up != Some(false) {
            self.volatile.questions.retain(|it| it.1 != place);
            // The bits that a read-modify-write leaves alone are still meant to be as they were.
            let is_update = context.world.rolls_back()
                && self.volatile.inspected == Some(register.places.start);
            let kept = if is_update {
                !(byte ^ self.actual(place))
            } else {
                0
            };
            self.intend(
                place,
                byte & !kept | self.intended(place, context) & kept,
                context,
            );
            context.world.log_set_up(SetUp {
                register: register.label,
                lost: None,
            });
        }
        match register.is_writable() && byte != map.reset(place) {
            true => self.volatile.bytes.insert(place, byte),
            false => self.volatile.bytes.remove(&place),
        };
        self.volatile
            .inspected
            .take_if(|_| place + 1 == register.places.end);
        context.work = register.config.busy;
    }
}

impl Chip for Registers {
    fn begin(&mut self, _block: u16, _context: &mut Context) {
        let state = &mut self.volatile;
        // A transaction begins with the first byte at its address.
        (state.stage, state.pointer) = (
            Stage::Opening,
            state.pointer / self.map.width * self.map.width,
        );
    }

    fn transfer(&mut self, byte: Option<u8>, context: &mut Context) -> u8 {
        match (self.volatile.stage, byte, self.map.framing) {
            (Stage::Reading, ..) | (_, None, _) => return self.read(context),
            (Stage::Writing, Some(byte), _) => self.write(byte, context),
            (Stage::Opening, Some(byte), None) => self.point_at(byte, false),
            (Stage::Opening, Some(byte), Some(Framing::Bit(bit, reads))) => {
                self.point_at(byte & !bit, (byte & bit != 0) == reads)
            }
            (Stage::Opening, Some(byte), Some(Framing::Commands(commands)))
                if commands.contains(&byte) =>
            {
                self.volatile.stage = Stage::Addressing(byte == commands[0]);
            }
            (Stage::Opening, Some(byte), _) => {
                context.refuse(&format!("the command {byte:#04x}"));
                self.volatile.stage = Stage::Ignoring;
            }
            (Stage::Addressing(reads), Some(byte), _) => self.point_at(byte, reads),
            (Stage::Ignoring, ..) => {}
        }
        SILENT
    }

    fn end(&mut self, _context: &mut Context) {
        let state = &mut self.volatile;
        if self.map.framing.is_some() {
            (state.pointer, state.increments) = (0, false);
        }
        (state.stage, state.sent_with) = (Stage::Opening, None);
    }

    fn finish(&mut self, context: &mut Context) {
        for (byte, queued_with) in std::mem::take(&mut self.volatile.outgoing) {
            let framing = crate::Framing {
                format: hash_of(&(queued_with, self.set_up())) as u32,
                ..Default::default()
            };
            (context.world).emit_framed(framing, context.port, byte, context.time);
        }
    }

    fn conclude(&mut self, context: &mut Context) {
        self.volatile
            .questions
            .iter()
            .for_each(|&(_, place)| self.doubt_loss(place, context));
    }

    fn lose_power(&mut self, _tear_seed: u64) {
        self.volatile = Volatile::default();
    }

    fn fingerprint(&self) -> u64 {
        hash_of(&self.volatile)
    }
}
