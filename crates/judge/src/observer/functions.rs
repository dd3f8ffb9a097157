//! Follows calls of the functions that the config names as inputs or outputs.

use super::journal::{Emission, Journal};
use super::taint::{Origin, Taint};
use super::violation::Moment;
use super::{Context, Observer};
use crate::finding::Action;
use brownout_sim::Message;
use brownout_units::Address;
use brownout_world::Value;

/// A call to a function that is an input, and whose body runs.
#[derive(Clone, Copy)]
pub(super) struct Call {
    input: usize,
    site: Moment,
    sp: Address,
    /// The second result register at the call. A function that leaves it unchanged is taken to
    /// return one word.
    second: u32,
}

impl Observer {
    /// Follows `value`, which the call at `site` has just returned.
    pub(super) fn take_result(
        &mut self,
        (input, value): (usize, Value),
        site: Moment,
        is_long: bool,
        context: &Context,
        journal: &mut Journal,
    ) {
        let origin = Origin {
            input,
            value,
            boot: context.simulation.world().boot(),
            interval: self.freshness.interval,
            time: context.time(),
            at: site,
        };
        let taint = Taint::from_iter([self.follow_reading(origin, None, context, journal)]);
        for register in context.simulation.setup().result_registers(is_long) {
            self.volatile.registers.set(register, taint.clone());
        }
    }

    /// Handles a call of an input or output function, or a return from one, if the CPU is at
    /// either.
    pub(super) fn meet_function(&mut self, context: &Context, journal: &mut Journal) {
        let (simulation, probes) = (context.simulation, context.probes);
        if probes.sensors.is_empty() && simulation.world().declared_outputs().is_empty() {
            return;
        }
        let (cpu, [first, second, ..]) = (simulation.machine().cpu(), probes.arguments);
        if let Some(call) = self.volatile.call.take_if(|call| cpu.sp() > call.sp) {
            let reading = (call.input, Value(cpu.get(first).into()));
            let is_long = cpu.get(second) != call.second;
            self.take_result(reading, call.site, is_long, context, journal);
        }
        let now = simulation.machine().now();
        if !cpu.arrived || self.seen.arrival.replace(now) == Some(now) {
            return;
        }
        let site = context.at(simulation.return_address().0.offset(-2));
        if let Some(&input) = probes.sensors.get(&cpu.pc()) {
            self.volatile.call.get_or_insert(Call {
                input,
                site,
                sp: cpu.sp(),
                second: cpu.get(second),
            });
        }
        if let Some(message) = simulation.message().filter(|_| !simulation.is_restoring()) {
            self.send_message(message, site, context, journal);
        }
    }

    fn send_message(
        &mut self,
        message: Message,
        at: Moment,
        context: &Context,
        journal: &mut Journal,
    ) {
        let arguments = message.registers.iter();
        let taint = Taint::of_all(arguments.map(|&it| self.volatile.registers.get(it)));
        let taint = taint.join(&self.memory.get(message.buffer));
        self.note_uses(&taint, Action::Send, at.pc, None, context, journal);
        let emission = Emission {
            sink: message.sink,
            content: message.content,
            format: message.upper_bits,
            at,
            boot: context.simulation.world().boot(),
        };
        self.sending.send(emission, context, journal);
    }
}
