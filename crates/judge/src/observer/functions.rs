//! Functions that the config names as inputs or outputs.

use super::incident::Moment;
use super::journal::{Emission, Journal};
use super::taint::{Origin, Taint};
use super::{Observer, Scene};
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
    /// What was in the second register of a result. A function that leaves it returns one word.
    second: u32,
}

impl Observer {
    /// Follows `value`, which the call at `site` has just returned.
    pub(super) fn take_result(
        &mut self,
        (input, value): (usize, Value),
        site: Moment,
        is_long: bool,
        scene: &Scene,
        journal: &mut Journal,
    ) {
        let origin = Origin {
            input,
            value,
            boot: scene.simulation.world().boot(),
            interval: self.freshness.interval,
            time: scene.time(),
            at: site,
        };
        let taint = Taint::from_iter([self.admit(origin, None, scene, journal)]);
        for register in scene.simulation.setup().result_registers(is_long) {
            self.volatile.registers.set(register, taint.clone());
        }
    }

    /// Looks whether one of them has been called, or has returned.
    pub(super) fn meet_function(&mut self, scene: &Scene, journal: &mut Journal) {
        let (simulation, probes) = (scene.simulation, scene.probes);
        if probes.sensors.is_empty() && simulation.world().declared_outputs().is_empty() {
            return;
        }
        let (cpu, [first, second, ..]) = (simulation.machine().cpu(), probes.arguments);
        if let Some(call) = self.volatile.call.take_if(|call| cpu.sp() > call.sp) {
            let reading = (call.input, Value(cpu.get(first).into()));
            let is_long = cpu.get(second) != call.second;
            self.take_result(reading, call.site, is_long, scene, journal);
        }
        let now = simulation.machine().now();
        if !cpu.arrived || self.seen.arrival.replace(now) == Some(now) {
            return;
        }
        let site = scene.at(simulation.return_address().0.offset(-2));
        if let Some(&input) = probes.sensors.get(&cpu.pc()) {
            self.volatile.call.get_or_insert(Call {
                input,
                site,
                sp: cpu.sp(),
                second: cpu.get(second),
            });
        }
        if let Some(message) = simulation.message().filter(|_| !simulation.is_restoring()) {
            self.send_message(message, site, scene, journal);
        }
    }

    fn send_message(&mut self, message: Message, at: Moment, scene: &Scene, journal: &mut Journal) {
        let arguments = message.registers.iter();
        let taint = Taint::of_all(arguments.map(|&it| self.volatile.registers.get(it)));
        let taint = taint.join(&self.memory.get(message.buffer));
        self.note_uses(&taint, Action::Send, at.pc, None, scene, journal);
        let emission = Emission {
            sink: message.sink,
            content: message.content,
            at,
            boot: scene.simulation.world().boot(),
        };
        self.sending.send(emission, scene, journal);
    }
}
