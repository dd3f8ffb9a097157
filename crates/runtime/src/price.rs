//! What a save and a restore cost: the cycles of their [code](crate::code).

use crate::code::{Code, Direction, RET, pointer, time};
use crate::{Contents, Size, Variant};
use brownout_isa::{Core, Instruction, Register, RegisterSet};
use brownout_units::Cycles;
use std::sync::OnceLock;

/// The cycles of one checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Price {
    /// From the start of the save up to and including its commit.
    pub save: Cycles,
    /// From the commit back to the firmware.
    pub leave: Cycles,
    /// A restore, less the firmware's own hook.
    pub restore: Cycles,
}

/// The cycles of the code that depends on the set of registers.
struct Registers {
    save: Cycles,
    /// Without and with a copy of memory.
    leave: [Cycles; 2],
    restore: Cycles,
}

/// Prices checkpoints for one CPU and one width of register.
pub(crate) struct PriceList {
    core: Core,
    code: Code,
    copies: bool,
    intrusion: Cycles,
    call_copy: Cycles,
    begin_memory: Cycles,
    begin_span: Cycles,
    copy_word: Cycles,
    copy_peripheral: Cycles,
    call_hook: Cycles,
    save_return: Cycles,
    restore_return: Cycles,
    /// The cycles for each set of registers, indexed by the upper and then the lower eight. The
    /// table is filled lazily, since a run meets few of the sets.
    registers: Table<Table<Registers>>,
}

type Table<T> = Box<[OnceLock<T>; 256]>;

fn empty_table<T>() -> Table<T> {
    Box::new([const { OnceLock::new() }; 256])
}

impl PriceList {
    /// `copies` says that the code copies volatile memory, which costs something even when none is
    /// in use.
    pub(crate) fn new(core: Core, variant: Variant, copies: bool) -> Self {
        let code = Code::unplaced(variant);
        let (at, time) = (code.valid, |code: &[Instruction]| time(core, code));
        Self {
            core,
            code,
            copies,
            intrusion: time(&[code.intrusion()]),
            call_copy: time(&code.call_copy(at)) + time(&[RET]),
            begin_memory: time(&code.require_stack(at, at, at)),
            begin_span: time(&code.begin_span(pointer(at), pointer(at), 0)),
            copy_word: time(&code.copy_words(Direction::Save, at)),
            copy_peripheral: time(&[code.copy_peripheral()]),
            call_hook: time(&code.call_hook(at, variant.width)),
            save_return: time(&code.save_return()),
            restore_return: time(&code.copy_return(Direction::Restore)),
            registers: empty_table(),
        }
    }

    fn registers(&self, saved: RegisterSet) -> &Registers {
        let bits: usize = saved
            .registers()
            .map(|register| 1 << register.index())
            .sum();
        self.registers[bits >> 8].get_or_init(empty_table)[bits & 0xff].get_or_init(|| {
            let (code, at) = (&self.code, self.code.valid);
            let time = |code: &[Instruction]| time(self.core, code);
            Registers {
                save: time(&code.save_registers(saved, at)) + time(&[code.commit()]),
                leave: [false, true].map(|copied| time(&code.leave(saved, copied, at))),
                restore: time(&code.begin_restore(at, at))
                    + time(&[code.restore_watchdog()])
                    + time(&code.choose_registers())
                    + time(&code.restore_registers(saved, at)),
            }
        })
    }

    /// `called` says that the firmware itself called the runtime; `hook` that it has `on_restore`.
    pub(crate) fn price(&self, contents: &Contents, called: bool, hook: bool) -> Price {
        let registers = self.registers(contents.registers);
        let only_if = |wanted, cycles| if wanted { cycles } else { Cycles::ZERO };
        let copies = self.copies || !contents.memory.is_empty();
        let data = only_if(copies, self.begin_memory)
            + self.begin_span * contents.memory.len() as u64
            + self.copy_word * contents.memory_words()
            + self.copy_peripheral * contents.peripheral_words;
        let calls = only_if(!called, self.intrusion) + only_if(copies, self.call_copy);
        let returns = called && self.variant().omits_stack;
        Price {
            save: calls + registers.save + data + only_if(returns, self.save_return),
            leave: registers.leave[usize::from(copies || returns)],
            restore: registers.restore
                + data
                + only_if(returns, self.restore_return)
                + only_if(hook, self.call_hook),
        }
    }

    pub(crate) fn variant(&self) -> Variant {
        self.code.variant
    }

    /// The bytes of PC and `saved`.
    pub(crate) fn register_bytes(&self, saved: RegisterSet) -> u64 {
        let wide = (saved - Register::SR).len() as u64 + 1;
        wide * u64::from(self.variant().width.bytes()) + 2 * u64::from(saved.contains(Register::SR))
    }

    pub(crate) fn size(&self, contents: &Contents) -> Size {
        Size {
            registers: self.register_bytes(contents.registers),
            all_registers: self.register_bytes(Contents::ALL_REGISTERS),
            memory: 2 * (contents.memory_words() + contents.peripheral_words),
        }
    }
}
