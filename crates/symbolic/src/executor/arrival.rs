//! Follows what the host does when PC reaches one of the setup's stops, such as a system call.

use super::{Blocked, Executor, Path};
use crate::obstacle::Kind;
use crate::position::Entry;
use crate::state;
use crate::values::Term;
use brownout_isa::{Register, Values, Width};
use brownout_machine::{Access, Cpu, Hooks, Reaction, Watch};
use brownout_sim::{Event, Pace};
use brownout_units::{Address, Span};

/// The bytes that the host reads and writes.
#[derive(Default)]
struct Accesses {
    reads: Vec<Address>,
    writes: Vec<(Address, u16)>,
}

impl Hooks for Accesses {
    fn read(&mut self, access: Access, _value: &mut u16, _cpu: &Cpu) -> Reaction {
        self.reads.push(access.address);
        Reaction::default()
    }

    fn write(&mut self, access: Access, _old: u16, new: u16, _cpu: &Cpu) -> Reaction {
        self.writes.push((access.address, new));
        Reaction::default()
    }
}

impl Executor<'_> {
    /// Watches all memory, so that hooks see the host's accesses.
    pub(super) fn watch_host(&mut self) {
        self.pilot.machine_mut().watch(
            Span::new(Address(0), Address::SPACE),
            Watch::READ | Watch::WRITE,
        );
    }

    pub(super) fn arrive(&mut self, path: &mut Path) -> Result<Event, Blocked> {
        self.try_late_failure(path)?;
        super::step::stand_in_for(&path.state.registers, self.pilot.machine_mut().cpu_mut());
        self.send_message(path)?;
        let (before, mut accesses) = (*self.pilot.machine().cpu(), Accesses::default());
        let (sent, event) = (
            self.pilot.world().output_length(),
            self.advance(path, Pace::Step, &mut accesses),
        );
        if event == Event::Ended && accesses.reads.is_empty() {
            return Ok(event);
        }
        let call = self.pilot.host_call(&before);
        if !call.defines.is_empty() {
            self.require_pilot_agrees(path, call.reads[0])?;
        }
        if call.defines.contains(Register::new(12)) && !accesses.reads.is_empty() {
            [13, 14]
                .into_iter()
                .try_for_each(|it| self.require_known(path, Register::new(it)))?;
        }
        // The host reads the text to print last. Its earlier reads are the request, which gives the
        // length.
        let printed = (self.pilot.world().output_length() - sent) as usize;
        let (request, text) = accesses
            .reads
            .split_at(accesses.reads.len().saturating_sub(printed));
        let text = Vec::from_iter(text.iter().map(|&it| self.load(path, it, Width::Byte)));
        for &address in request {
            let byte = self.load(path, address, Width::Byte);
            let is_rewritten = accesses.writes.iter().any(|it| it.0 == address);
            match byte.known() {
                Some(_) if is_rewritten => {}
                _ => self.require_pilot_agrees(path, Span::new(address, 1))?,
            }
        }
        for (address, byte) in accesses.writes {
            self.store(
                path,
                &[(address, Term::TRUE)],
                Width::Byte,
                Term::Known(byte.into()),
            );
        }
        for register in call.defines.registers() {
            let value = self.pilot.machine().cpu().get(register);
            path.state
                .set(state::of_register(register), Some(Term::Known(value)));
        }
        self.note_exchanges(path, &text)?;
        if self.pilot.machine().cpu().sp() != before.sp() && event == Event::Paused {
            self.go(path, Entry::Other);
        }
        Ok(event)
    }

    fn require_known(&mut self, path: &Path, register: Register) -> Result<(), Blocked> {
        let value = path.state.get(state::of_register(register));
        value
            .and_then(Term::known)
            .map(drop)
            .ok_or(Blocked::Obstacle(Kind::NeedsKnownValue))
    }

    /// Records the call that has just been made, if the config names the function as an output.
    fn send_message(&mut self, path: &mut Path) -> Result<(), Blocked> {
        let Some(message) = self.pilot.message() else {
            return Ok(());
        };
        if !message.buffer.is_empty() {
            self.require_known(path, self.judge.setup.argument_registers()[0])?;
        }
        for register in message.registers {
            let value = self.value(path, state::of_register(register));
            let (terms, word) = (self.terms, self.terms.masked(value, 0xffff));
            let extends_sign = terms.is_equal(terms.right(value, 16), Term::Known(0xf));
            self.send(
                path,
                message.sink,
                0,
                terms.select(extends_sign, word, value),
            )?;
        }
        for address in message.buffer.addresses() {
            let byte = self.load(path, address, Width::Byte);
            self.send(path, message.sink, 0, byte)?;
        }
        // A call with no arguments counts too.
        self.send(path, message.sink, 0, Term::FALSE)
    }
}
