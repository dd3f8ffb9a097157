//! The effect of one instruction on the abstract registers and stack frame.
//!
//! A push does not use its register as long as every read of the slot is visible: the register is
//! then needed only if the popped value is. That stops being true once the function takes an
//! address in its frame or loses track of SP.

use crate::frame::{Frame, Slot, general};
use crate::liveness::{TRACKED, Transfer};
use crate::status;
use crate::summary::Summary;
use crate::value::Value;
use brownout_isa::{Core, DoubleOp, Instruction, Operand, Register, RegisterSet, Repeat, Width};

const SP: Register = Register::SP;

pub(crate) struct Effect {
    /// The frame after the instruction.
    pub(crate) frame: Frame,
    pub(crate) transfer: Transfer,
    /// What the instruction itself adds to its function's summary.
    pub(crate) summary: Summary,
    /// The value that it calls or writes to PC.
    pub(crate) target: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Touch {
    Read,
    Write,
    Both,
}

impl Effect {
    /// The effect of anything but a return. For a call, [`Self::after_callee`] completes it.
    pub(crate) fn of(instruction: &Instruction, frame: Frame, core: Core) -> Self {
        let mut effect = Self {
            transfer: Transfer {
                uses: instruction.uses() & TRACKED,
                defines: instruction.defines() & TRACKED,
                reads_saved: frame.slots_where(|slot| slot == Slot::Mixed),
                ..Transfer::default()
            },
            frame,
            summary: Summary::default(),
            target: Value::Computed,
        };
        effect.summary.sets_status = status::bits_set(instruction);
        effect.execute(instruction, core);
        match effect.frame.sp() {
            Value::Stack(sp) => effect.release_below(sp),
            _ => effect.expose(),
        }
        effect
    }

    fn execute(&mut self, instruction: &Instruction, core: Core) {
        let once = instruction.form().repeat() == Repeat::ONCE;
        match *instruction {
            Instruction::Double {
                op: DoubleOp::Mov,
                width,
                source: Operand::Increment(SP),
                destination: Operand::Register(register),
                ..
            } => self.pop(register, width),
            Instruction::Double {
                op,
                width,
                source,
                destination,
                ..
            } => {
                self.double(op, width, source, destination, once);
            }
            Instruction::Single { width, operand, .. } => match operand {
                Operand::Register(register) => self.assign(register, Value::Computed),
                _ => self.memory(operand, width, Touch::Both),
            },
            Instruction::Rotate { register, .. } => self.assign(register, Value::Computed),
            Instruction::Push {
                width,
                source: Operand::Register(register),
                ..
            } if once => {
                self.save(register, width);
            }
            Instruction::Push { width, source, .. } => {
                let value = self.read_while_pushing(source, width, core);
                self.push(value, width);
                if !once {
                    self.frame.set(SP, Value::Computed);
                }
            }
            Instruction::Call { width, target } => {
                self.target = self.read_while_pushing(target, width, core);
            }
            Instruction::PushMultiple { width, .. } => {
                for register in instruction.stacked().registers().rev() {
                    self.save(register, width);
                }
            }
            Instruction::PopMultiple { width, .. } => {
                for register in instruction.stacked().registers() {
                    self.pop(
                        if register == SP {
                            Register::CG
                        } else {
                            register
                        },
                        width,
                    );
                }
            }
            Instruction::Jump { .. } | Instruction::Reti => {}
        }
    }

    fn double(&mut self, op: DoubleOp, width: Width, from: Operand, to: Operand, once: bool) {
        let source = self.read(from, width);
        if op.writes_destination() && to != SP.into() {
            self.copy_out(source);
        }
        if let Operand::Register(register) = to {
            if op.writes_destination() {
                let result = Value::apply(op, width, source, self.frame.get(register));
                self.assign(register, if once { result } else { Value::Computed });
            }
            return;
        }
        // A handler wakes the CPU by changing the stacked SR like this. It does not use the stacked
        // flags.
        if matches!(op, DoubleOp::Bic | DoubleOp::Bis)
            && width != Width::Address
            && self.stack_offset(to) == Some(0)
        {
            self.frame.overwritten[0] = true;
            self.summary.sets_stacked_bits |= op == DoubleOp::Bis;
            return;
        }
        let touch = match (op.reads_destination(), op.writes_destination()) {
            (true, true) => Touch::Both,
            (true, false) => Touch::Read,
            (false, _) => Touch::Write,
        };
        self.memory(to, width, touch);
    }

    /// Applies the effect of a callee, from a call of this width to its return.
    pub(crate) fn after_callee(&mut self, callee: Summary, width: Width) {
        self.summary.sets_status |= callee.sets_status;
        for register in callee.clobbers.registers() {
            self.frame.set(register, Value::Opaque);
        }
        if callee.exposes_caller {
            self.transfer.reads_saved = RegisterSet::GENERAL;
        } else if callee.exposes_frame {
            // The callee's pointer may be a `va_list`, which reaches whatever was pushed as an
            // argument.
            self.transfer.reads_saved |= self.frame.slots_where(|slot| {
                matches!(
                    slot,
                    Slot::At {
                        pristine: false,
                        ..
                    }
                )
            });
        }
        if let Value::Stack(sp) = self.frame.sp() {
            let pushed = width.stack_bytes() as i32;
            self.touch(sp - pushed, pushed, Touch::Write);
            self.touch(sp, i32::from(callee.reach) - pushed, Touch::Read);
            self.touch(sp, i32::from(callee.write_reach) - pushed, Touch::Write);
        }
        if callee.lost {
            self.summary.lost = true;
            for register in general() {
                self.frame.set(register, Value::Opaque);
            }
            self.expose();
        }
    }

    fn read(&mut self, operand: Operand, width: Width) -> Value {
        if let Operand::Register(register) = operand {
            return self.frame.get(register);
        }
        self.memory(operand, width, Touch::Read);
        operand.value(width).map_or(Value::Opaque, Value::Constant)
    }

    /// The classic CPU lowers SP before it reads the operand of PUSH or CALL (SLAU049F, figure 3-5).
    fn read_while_pushing(&mut self, operand: Operand, width: Width, core: Core) -> Value {
        if let Operand::Increment(SP) = operand {
            self.expose();
        } else if core == Core::Classic
            && operand.base() == Some(SP)
            && let Some(offset) = self.stack_offset(operand)
        {
            self.touch(offset - 2, 2, Touch::Read);
        }
        self.read(operand, width)
    }

    fn assign(&mut self, register: Register, value: Value) {
        match register {
            Register::PC => self.target = value,
            SP => {}
            _ => self.copy_out(value),
        }
        self.frame.set(register, value);
    }

    /// Notes that `value` has been put somewhere other than SP.
    fn copy_out(&mut self, value: Value) {
        if let Value::Stack(offset) = value {
            self.expose();
            self.summary.exposes_caller |= offset >= 0;
        }
    }

    fn expose(&mut self) {
        self.frame.exposed = true;
        self.summary.exposes_frame = true;
        self.transfer.reads_saved = RegisterSet::GENERAL;
        // PUSHM may have saved some registers before it came to SP.
        self.transfer.uses |= std::mem::take(&mut self.transfer.saves);
    }

    fn push(&mut self, value: Value, width: Width) {
        self.copy_out(value);
        let bytes = width.stack_bytes() as i32;
        self.frame.set(SP, self.frame.sp().plus(-bytes));
        self.memory(Operand::Indirect(SP), width, Touch::Write);
    }

    fn save(&mut self, register: Register, width: Width) {
        let value = self.frame.get(register);
        self.push(value, width);
        let offset = self.frame.sp().stack_offset();
        let Some(offset) = offset.and_then(|offset| i16::try_from(offset).ok()) else {
            return;
        };
        let slot = &mut self.frame.slots[register.index()];
        if RegisterSet::GENERAL.contains(register)
            && *slot == Slot::Empty
            && width != Width::Byte
            && i32::from(offset) + width.bytes() as i32 <= 0
        {
            let pristine = value == Value::Entry(register);
            *slot = Slot::At {
                offset,
                width,
                pristine,
            };
            if !self.frame.exposed {
                self.transfer.uses -= register;
                self.transfer.saves |= register;
            }
        }
    }

    fn pop(&mut self, register: Register, width: Width) {
        let sp = self.frame.sp();
        let mut value = Value::Opaque;
        match self.frame.slots[register.index()] {
            Slot::At {
                offset,
                width: saved,
                pristine,
            } if sp == Value::Stack(offset.into()) && saved == width => {
                self.transfer.restores |= register;
                if pristine {
                    value = Value::Entry(register);
                }
            }
            _ => self.memory(Operand::Indirect(SP), width, Touch::Read),
        }
        self.frame.set(SP, sp.plus(width.stack_bytes() as i32));
        self.assign(register, value);
    }

    fn stack_offset(&self, operand: Operand) -> Option<i32> {
        let index = if let Operand::Indexed(_, index) = operand {
            index
        } else {
            0
        };
        self.frame.get(operand.base()?).plus(index).stack_offset()
    }

    fn memory(&mut self, operand: Operand, width: Width, touch: Touch) {
        if let Some(offset) = self.stack_offset(operand) {
            // Wider accesses ignore bit 0 of the address.
            let offset = if width == Width::Byte {
                offset
            } else {
                offset & !1
            };
            self.touch(offset, width.bytes() as i32, touch);
        }
        if let Operand::Increment(base) = operand {
            self.assign(base, self.frame.get(base).plus(width.step(base) as i32));
        }
    }

    fn touch(&mut self, start: i32, bytes: i32, touch: Touch) {
        if bytes <= 0 {
            return;
        }
        let end = start + bytes;
        let (reads, writes) = (touch != Touch::Write, touch != Touch::Read);
        for register in general() {
            if let Slot::At {
                offset,
                width,
                pristine,
            } = &mut self.frame.slots[register.index()]
                && start < i32::from(*offset) + width.bytes() as i32
                && i32::from(*offset) < end
            {
                *pristine &= !writes;
                if reads {
                    self.transfer.reads_saved |= register;
                }
            }
        }
        if reads && self.frame.sp().stack_offset().is_some_and(|sp| start < sp) {
            // Below SP lie the slots that have been popped.
            self.expose();
        }
        let reach = end.clamp(0, Summary::MAX_REACH.into());
        self.summary.reach = self.summary.reach.max(reach as u8);
        if writes {
            self.summary.write_reach = self.summary.write_reach.max(reach as u8);
        }
        self.summary.exposes_caller |= end > reach;
        for (word, overwritten) in (0..).step_by(2).zip(&mut self.frame.overwritten) {
            *overwritten |= writes && start < word + 2 && word < end;
        }
    }

    fn release_below(&mut self, sp: i32) {
        for register in general() {
            let slot = &mut self.frame.slots[register.index()];
            if let Slot::At { offset, width, .. } = *slot
                && i32::from(offset) < sp
            {
                if i32::from(offset) + width.bytes() as i32 > sp {
                    // Half of it is still on the stack.
                    self.transfer.reads_saved |= register;
                }
                *slot = Slot::Empty;
            }
        }
    }
}
