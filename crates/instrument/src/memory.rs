//! The code that copies volatile memory. A buffer has a place for every byte of it.

use crate::listing::{Listing, size_of};
use brownout_isa::{Condition, DoubleOp, Form, Instruction, Operand, Repeat, Width};
use brownout_runtime::Shape;
use brownout_runtime::code::{BUFFER, Code, Direction, END, jump, pointer, slot, word};
use brownout_units::{Address, Span};

pub(crate) struct Copier<'a> {
    pub(crate) code: Code,
    pub(crate) shape: &'a Shape,
    pub(crate) direction: Direction,
}

fn whole_words(span: Span) -> Span {
    Span::between(
        Address(span.start.0 & !1),
        Address(span.end().0.next_multiple_of(2)),
    )
}

/// The bytes that a buffer needs for memory.
pub(crate) fn room(shape: &Shape) -> u32 {
    shape.largest.iter().map(|span| span.length).sum()
}

/// A move of one word, which is extended if an address needs that.
fn move_word(source: Operand, destination: Operand) -> Instruction {
    let mut addresses = [source, destination]
        .into_iter()
        .filter_map(Operand::address);
    Instruction::Double {
        op: DoubleOp::Mov,
        width: Width::Word,
        source,
        destination,
        form: match addresses.any(|it| it.0 > 0xffff) {
            true => Form::Extended {
                repeat: Repeat::ONCE,
                zero_carry: false,
            },
            false => Form::Plain,
        },
    }
}

/// Makes the heap empty until start-up code sets its break.
pub(crate) fn clear_break(shape: &Shape) -> impl Iterator<Item = Instruction> {
    let words = shape
        .unset_break
        .into_iter()
        .flat_map(|it| it.addresses().step_by(2));
    words.map(|at| move_word(Operand::Constant(0), Operand::Absolute(at)))
}

impl Copier<'_> {
    /// Whether a copy can be of less than everything.
    pub(crate) fn is_partial(&self) -> bool {
        self.shape.stack_top.is_some() && !self.shape.largest.is_empty()
    }

    pub(crate) fn everything(&self, listing: &mut Listing) {
        for &span in &self.shape.largest {
            self.fixed(listing, span);
        }
        // SP is not where it was expected, and may be in FRAM.
        if !self.code.variant.omits_stack {
            listing.add(self.code.copy_return(self.direction));
        }
    }

    /// Copies what is in use, or goes to `everything` if SP or the break is out of its place.
    pub(crate) fn in_use(&self, listing: &mut Listing, everything: Address) {
        let Shape {
            sections,
            stack_top,
            heap,
            largest,
            ..
        } = self.shape;
        let top = stack_top.expect("only then is the part in use known");
        let home = largest.iter().find(|span| span.contains(top.offset(-1)));
        let below = home
            .map_or(&largest[..], |_| sections)
            .iter()
            .map(|&span| whole_words(span).end());
        let floor = below
            .chain(home.map(|span| span.start))
            .filter(|&end| end < top)
            .max();
        if top.0 <= u16::MAX.into() {
            listing.add(
                self.code
                    .require_stack(floor.unwrap_or_default(), top, everything),
            );
        }
        if let Some((start, variable)) = *heap
            && let Some(region) = largest.iter().find(|span| span.contains(start))
        {
            self.heap(
                listing,
                Span::between(Address(start.0 & !1), region.end()),
                variable,
                everything,
            );
        }
        for &section in sections {
            self.fixed(listing, whole_words(section));
        }
        if let Some(home) = home {
            self.span(
                listing,
                Operand::Indexed(BUFFER, slot::STACK),
                pointer(top),
                home.start,
            );
        }
    }

    fn heap(&self, listing: &mut Listing, room: Span, variable: Address, everything: Address) {
        let end = Operand::Indexed(BUFFER, slot::BREAK);
        if self.direction == Direction::Save {
            listing.add([move_word(Operand::Absolute(variable), end)]);
        }
        listing.add([
            word(DoubleOp::Mov, end, END),
            word(DoubleOp::Cmp, pointer(room.end().offset(1)), END),
            jump(Condition::Carry, everything),
            word(DoubleOp::Cmp, pointer(room.start.offset(1)), END),
        ]);
        let begin = self.code.begin_span(pointer(room.start), END.into(), 0);
        let length = size_of(&begin) + size_of(&self.code.copy_words(self.direction, everything));
        listing.add([jump(Condition::NoCarry, listing.here().offset(2 + length))]);
        self.span(listing, pointer(room.start), END.into(), room.start);
    }

    /// Copies a span at a fixed address, one region at a time, since a section can lie across two.
    fn fixed(&self, listing: &mut Listing, span: Span) {
        for part in self
            .shape
            .largest
            .iter()
            .filter_map(|region| region.overlap(span))
        {
            self.span(
                listing,
                pointer(part.start),
                pointer(part.end()),
                part.start,
            );
        }
    }

    /// Copies from `start` to `end`. `within` is any address in the same region.
    fn span(&self, listing: &mut Listing, start: Operand, end: Operand, within: Address) {
        let mut offset = slot::MEMORY.cast_unsigned();
        for region in &self.shape.largest {
            if region.contains(within) {
                let shift = offset.wrapping_sub(region.start.0) as u16;
                listing.add(self.code.begin_span(start, end, shift));
                listing.add(self.code.copy_words(self.direction, listing.here()));
            }
            offset += region.length;
        }
    }
}
