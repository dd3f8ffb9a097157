//! A decoded instruction.

use crate::{Condition, DoubleOp, Form, Operand, Register, RotateOp, SingleOp, Width};
use brownout_units::Address;

/// One instruction, with its extension word if it has one.
///
/// Emulated instructions appear as what they are: RET is `mov @sp+, pc`. A write to a register
/// clears the bits above the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// `destination = destination op source`, in any form.
    Double {
        /// The operation.
        op: DoubleOp,
        /// The width of both operands.
        width: Width,
        /// Read, and incremented, first.
        source: Operand,
        /// A register, or indexed, symbolic or absolute.
        destination: Operand,
        /// The encoding.
        form: Form,
    },
    /// `operand = op operand`.
    Single {
        /// The operation.
        op: SingleOp,
        /// The width; see also [`SingleOp::width_in_register`].
        width: Width,
        /// Anything but an immediate.
        operand: Operand,
        /// Plain or extended.
        form: Form,
    },
    /// PUSH and PUSHX.
    Push {
        /// The width of the value.
        width: Width,
        /// The value.
        source: Operand,
        /// Plain or extended.
        form: Form,
    },
    /// CALL and CALLA.
    Call {
        /// The width of the target and of the return address: `Word` for CALL, `Address` for CALLA.
        width: Width,
        /// The operand whose value is the callee's address.
        target: Operand,
    },
    /// Return from an interrupt.
    Reti,
    /// A jump relative to PC.
    Jump {
        /// When it is taken.
        condition: Condition,
        /// Where it goes.
        target: Address,
    },
    /// RRCM, RRAM, RLAM and RRUM.
    Rotate {
        /// The operation.
        op: RotateOp,
        /// `Word` or `Address`.
        width: Width,
        /// 1 to 4 bits.
        count: u8,
        /// The operand.
        register: Register,
    },
    /// PUSHM: pushes `highest`, then the registers below it.
    PushMultiple {
        /// `Word` or `Address`.
        width: Width,
        /// The number of registers, which never reaches below r0.
        count: u8,
        /// The first register pushed.
        highest: Register,
    },
    /// POPM: pops `lowest`, then the registers above it. The slots of SP and r3 are skipped.
    PopMultiple {
        /// `Word` or `Address`.
        width: Width,
        /// The number of registers, which never reaches beyond r15.
        count: u8,
        /// The first register popped.
        lowest: Register,
    },
}

impl Instruction {
    /// The most bytes that an instruction takes.
    pub const LONGEST: u32 = 8;

    /// A format I instruction: plain for bytes and words, extended for 20 bits.
    pub const fn double(op: DoubleOp, width: Width, source: Operand, destination: Operand) -> Self {
        Self::Double {
            op,
            width,
            source,
            destination,
            form: Form::for_width(width),
        }
    }

    /// MOVA, CMPA, ADDA or SUBA.
    pub const fn address(op: DoubleOp, source: Operand, destination: Operand) -> Self {
        Self::Double {
            op,
            width: Width::Address,
            source,
            destination,
            form: Form::Address,
        }
    }

    /// A format II instruction: plain for bytes and words, extended for 20 bits.
    pub const fn single(op: SingleOp, width: Width, operand: Operand) -> Self {
        Self::Single {
            op,
            width,
            operand,
            form: Form::for_width(width),
        }
    }

    /// PUSH, or PUSHX for 20 bits.
    pub const fn push(width: Width, source: Operand) -> Self {
        Self::Push {
            width,
            source,
            form: Form::for_width(width),
        }
    }

    /// POP, or MOVA from the stack for 20 bits. Into PC, it is RET or RETA.
    pub const fn pop(width: Width, register: Register) -> Self {
        let (top, register) = (
            Operand::Increment(Register::SP),
            Operand::Register(register),
        );
        match width {
            Width::Address => Self::address(DoubleOp::Mov, top, register),
            _ => Self::double(DoubleOp::Mov, width, top, register),
        }
    }

    /// Its encoding. Rotates, PUSHM and POPM count as address instructions.
    #[inline]
    pub const fn form(&self) -> Form {
        match *self {
            Self::Double { form, .. } | Self::Single { form, .. } | Self::Push { form, .. } => form,
            Self::Call {
                width: Width::Byte | Width::Word,
                ..
            }
            | Self::Reti
            | Self::Jump { .. } => Form::Plain,
            _ => Form::Address,
        }
    }

    /// Whether only an MSP430X has it.
    #[inline]
    pub const fn is_extended(&self) -> bool {
        !matches!(self.form(), Form::Plain)
    }

    /// The width that it works at; a word for jumps and RETI.
    #[inline]
    pub const fn width(&self) -> Width {
        match *self {
            Self::Double { width, .. }
            | Self::Single { width, .. }
            | Self::Push { width, .. }
            | Self::Call { width, .. }
            | Self::Rotate { width, .. }
            | Self::PushMultiple { width, .. }
            | Self::PopMultiple { width, .. } => width,
            Self::Reti | Self::Jump { .. } => Width::Word,
        }
    }

    /// Its operands, the source first. Jumps, RETI, PUSHM and POPM have none.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let operands = match *self {
            Self::Double {
                source,
                destination,
                ..
            } => [Some(source), Some(destination)],
            Self::Single { operand, .. }
            | Self::Push {
                source: operand, ..
            }
            | Self::Call {
                target: operand, ..
            } => [Some(operand), None],
            Self::Rotate { register, .. } => [Some(register.into()), None],
            _ => [None, None],
        };
        operands.into_iter().flatten()
    }

    /// The operand that gets the result, if one does.
    #[inline]
    pub const fn written(&self) -> Option<Operand> {
        match *self {
            Self::Double {
                op, destination, ..
            } if op.writes_destination() => Some(destination),
            Self::Single { operand, .. } => Some(operand),
            Self::Rotate { register, .. } => Some(Operand::Register(register)),
            _ => None,
        }
    }

    /// Its length in bytes.
    #[inline]
    pub fn size(&self) -> u32 {
        let extension = matches!(self.form(), Form::Extended { .. });
        let operand_words = self.operands().filter(|operand| operand.has_word()).count();
        2 * (1 + u32::from(extension) + operand_words as u32)
    }

    /// The address after it, if it is at `pc`.
    #[inline]
    pub fn after(&self, pc: Address) -> Address {
        pc.offset(self.size().cast_signed())
    }
}
