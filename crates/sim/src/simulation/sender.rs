//! Functions that stand for outputs: each call sends its arguments, and the body runs as usual.

use super::Simulation;
use crate::Setup;
use brownout_isa::Register;
use brownout_machine::Cpu;
use brownout_runtime::Registers;
use brownout_units::{Address, Span};
use brownout_world::{Sink, World};

/// The entry of each function that `world` declares as an output.
pub(super) fn senders(setup: &Setup, world: &World) -> Vec<(Address, Sink)> {
    let entry = |&sink| match sink {
        Sink::Function(function) => Some((setup.firmware().symbol(function.name())?.address, sink)),
        _ => None,
    };
    world.declared_outputs().keys().filter_map(entry).collect()
}

impl Setup {
    /// An output function with a declared argument that a checkpoint would drop as dead, if there
    /// is one.
    pub fn sender_with_dead_argument(&self, world: &World) -> Option<Sink> {
        let saves_all = self.plan()?.strategy().registers == Registers::All;
        let lacks_one = |&(entry, sink): &(Address, Sink)| {
            let declared = &world.declared_outputs()[&sink];
            let mut arguments = self
                .argument_registers()
                .into_iter()
                .take(declared.argument_count());
            !saves_all && arguments.any(|it| !self.analysis().live_at(entry).contains(it))
        };
        let (_, sink) = senders(self, world).into_iter().find(lacks_one)?;
        Some(sink)
    }
}

/// A call to an output function.
pub struct Message {
    /// The function.
    pub sink: Sink,
    /// The arguments that say what is sent.
    pub registers: Vec<Register>,
    /// The memory that is sent.
    pub buffer: Span,
    /// The values of both.
    pub content: Vec<u16>,
    /// Bits 16 to 19 of each argument. All four set count as none, since they only extend a sign.
    pub upper_bits: u32,
}

impl Simulation {
    /// The call that has just been made, if it is to an output function.
    pub fn message(&self) -> Option<Message> {
        self.message_at(self.machine.cpu())
    }

    pub(super) fn message_at(&self, cpu: &Cpu) -> Option<Message> {
        let all = self.setup.argument_registers();
        let &(_, sink) = self.senders.iter().find(|it| it.0 == cpu.pc())?;
        let declared = self.world().declaration_of(sink)?;
        let start = cpu.get(all[0]);
        let length = u32::from(declared.bytes.unwrap_or(0)).min(Address::SPACE - start);
        let buffer = Span::new(Address(start), length);
        // A buffer's address is not part of what is sent.
        let registers = all.into_iter().take(declared.argument_count());
        let registers: Vec<_> = registers.skip(usize::from(length > 0)).collect();
        let mut content: Vec<_> = registers.iter().map(|&it| cpu.get(it) as u16).collect();
        let bytes = self.machine.memory().bytes(buffer);
        content.extend(bytes.iter().copied().map(u16::from));
        let upper = registers.iter().map(|&it| (cpu.get(it) >> 16) % 0xf);
        Some(Message {
            upper_bits: upper.fold(0, |all, bits| all << 4 | bits),
            sink,
            registers,
            buffer,
            content,
        })
    }

    #[cold]
    pub(super) fn send_message(&mut self) {
        if let Some(it) = self.message() {
            (self.state.durable.world).call_out(it.sink, &it.content, it.upper_bits);
        }
    }
}
