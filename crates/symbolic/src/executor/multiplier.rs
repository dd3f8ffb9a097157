//! The hardware multiplier on terms, a word at a time. Its fractional and saturating modes are not followed.

use super::peripherals::MULTIPLIER;
use super::{Blocked, Executor, Path};
use crate::cells::Location;
use crate::obstacle::Kind;
use crate::values::Term::{self, Known};
use brownout_isa::{SingleOp, Values, Width, alu};

/// The offset of MPY32CTL0, and its bits (SLAU367P, 5.3.1).
pub(super) const CONTROL_OFFSET: u16 = 0x2c;
const UNFOLLOWED: u32 = 0xc;
const SIGNED: u32 = 0x10;
const ACCUMULATE: u32 = 0x20;
const WIDE_FIRST: u32 = 0x40;
const WIDE_SECOND: u32 = 0x80;

/// Two words of each operand and four of the result, the low one first.
const FIRST: Location = MULTIPLIER;
const SECOND: Location = FIRST + 2;
const RESULT: Location = SECOND + 2;
const EXTENSION: Location = RESULT + 4;
const CARRY: Location = EXTENSION + 1;
const CONTROL: Location = CARRY + 1;

pub(super) fn initial(location: Location) -> Option<u32> {
    (location >= EXTENSION).then_some(0)
}

/// The location of the register at `offset`.
fn location(offset: u16) -> Location {
    match u32::from(offset / 2) {
        0..4 => FIRST,
        4 => SECOND,
        word @ 5..7 => RESULT + word - 5,
        7 => EXTENSION,
        word @ 8..16 => FIRST + word % 2,
        word @ 16..22 => SECOND + word - 16,
        _ => CONTROL,
    }
}

impl Executor<'_> {
    pub(super) fn read_multiplier(&mut self, path: &Path, offset: u16) -> Term {
        let carry = if location(offset) == CONTROL {
            self.value(path, CARRY)
        } else {
            Known(0)
        };
        self.terms.or(self.value(path, location(offset)), carry)
    }

    pub(super) fn write_multiplier(
        &mut self,
        path: &mut Path,
        offset: u16,
        lane: Option<u32>,
        mut value: Term,
    ) -> Result<(), Blocked> {
        let (terms, location) = (self.terms, location(offset));
        let unfollowed = Blocked::Obstacle(Kind::Peripheral);
        let Known(mut control) = self.value(path, CONTROL) else {
            return Err(unfollowed);
        };
        let with =
            |control: u32, bit: u32, is_set: bool| control & !bit | (bit * u32::from(is_set));
        match location {
            _ if lane == Some(1) || lane.is_some() && location >= RESULT => return Err(unfollowed),
            FIRST..SECOND => {
                let mode = if offset < 8 {
                    offset / 2
                } else {
                    offset / 4 % 4
                };
                control = with(
                    control & !(SIGNED | ACCUMULATE) | u32::from(mode) << 4,
                    WIDE_FIRST,
                    location != FIRST,
                );
            }
            SECOND..RESULT => control = with(control, WIDE_SECOND, offset != 8),
            EXTENSION => return Ok(()),
            CONTROL => {
                let given = path.facts.apply(terms.masked(value, !1), terms).known();
                control = given.filter(|it| it & UNFOLLOWED == 0).ok_or(unfollowed)?;
                path.state.set(CARRY, Some(terms.masked(value, 1)));
            }
            _ => {}
        }
        if lane.is_some() && control & SIGNED != 0 {
            value = alu::single(
                terms,
                SingleOp::Sxt,
                Width::Word,
                value,
                brownout_isa::Flags::unpacked(terms, Known(0)),
            )
            .value;
        }
        path.state.set(location, Some(value));
        path.state.set(CONTROL, Some(Known(control)));
        if matches!(offset, 8 | 0x22) {
            self.multiply(path, control);
        }
        Ok(())
    }

    /// The `count` words from `first` on, sign- or zero-extended to five words.
    fn extended(&mut self, path: &Path, first: Location, count: u32, control: u32) -> [Term; 5] {
        let (terms, top) = (self.terms, self.value(path, first + count - 1));
        let fill = terms.select(
            terms.has(top, 0x8000 * u32::from(control & SIGNED != 0)),
            Known(0xffff),
            Known(0),
        );
        [0, 1, 2, 3, 4].map(|word| {
            if word < count {
                self.value(path, first + word)
            } else {
                fill
            }
        })
    }

    fn multiply(&mut self, path: &mut Path, control: u32) {
        let (terms, words) = (self.terms, |bits, narrow: u32| {
            narrow << u32::from(control & bits != 0)
        });
        let first = self.extended(path, FIRST, words(WIDE_FIRST, 1), control);
        let second = self.extended(path, SECOND, words(WIDE_SECOND, 1), control);
        let length = words(WIDE_FIRST | WIDE_SECOND, 2);
        let mut sum = match control & ACCUMULATE {
            0 => [Known(0); 5],
            _ => self.extended(path, RESULT, length, control),
        };
        for (shift, &factor) in first.iter().enumerate() {
            let mut carry = Known(0);
            for (word, &other) in sum[shift..].iter_mut().zip(&second) {
                let column = terms.plus(terms.plus(terms.times(factor, other), *word), carry);
                (*word, carry) = (terms.masked(column, 0xffff), terms.right(column, 16));
            }
        }
        let carry = terms.masked(sum[length as usize], 1);
        let sign = terms.select(
            terms.has(sum[length as usize - 1], 0x8000),
            Known(0xffff),
            Known(0),
        );
        let extension = if control & SIGNED != 0 { sign } else { carry };
        let values = sum.into_iter().take(4).chain([extension, carry]);
        (RESULT..)
            .zip(values)
            .for_each(|(location, value)| path.state.set(location, Some(value)));
    }
}
