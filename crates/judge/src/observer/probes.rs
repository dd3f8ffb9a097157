//! Where the observer looks: the same for every run of one firmware with one config.

use super::registers::{Family, Role, Slot, Slots, peek};
use crate::Judge;
use brownout_isa::Register;
use brownout_machine::{Tracking, Watch};
use brownout_sim::Simulation;
use brownout_units::{Address, Span};
use brownout_world::{Declaration, Pin, Source};
use std::collections::BTreeMap;

/// The registers, functions and memory that the observer looks at.
pub struct Probes {
    pub(super) slots: Slots,
    /// Whether there is any input to follow.
    pub(super) follows_inputs: bool,
    /// Whether each declared input is followed.
    followed: Vec<bool>,
    /// Whether a wrong result is to be explained, rather than only found.
    pub(super) explains: bool,
    /// The entry of each input function whose body really runs, with the index of its declaration.
    pub(super) sensors: BTreeMap<Address, usize>,
    pub(super) arguments: [Register; 4],
    /// The word that the runtime of `instrument` writes to commit a checkpoint.
    pub(super) commit_word: Option<Span>,
    /// The lines of the continuous run that `--ignore-output` leaves out.
    pub(super) ignored_lines: Vec<Vec<u8>>,
    /// The memory that is part of the result, ascending.
    watched: Vec<Span>,
}

impl Probes {
    pub(crate) fn new(judge: &Judge, explains: bool) -> Self {
        let (setup, world) = (&judge.setup, &judge.continuous.world);
        let entry = |name: &str| Some(setup.firmware().symbol(name)?.address);
        let declarations = world.inputs().declarations();
        let sensors =
            declarations
                .iter()
                .enumerate()
                .filter_map(|(input, declared)| match declared.source {
                    Source::Function(function) if !declared.has_signal => {
                        Some((entry(function.name())?, input))
                    }
                    _ => None,
                });
        let mut watched: Vec<_> = setup.watched().iter().map(|watched| watched.span).collect();
        watched.sort();
        Self {
            slots: Slots::new(setup.device()),
            follows_inputs: !declarations.is_empty(),
            followed: vec![true; declarations.len()],
            explains,
            sensors: sensors.collect(),
            arguments: setup.argument_registers(),
            commit_word: brownout_runtime::commit_word(setup.firmware()),
            ignored_lines: judge.reference.ignored_lines.clone(),
            watched,
        }
    }

    /// Probes that find only what is wrong even if the result is right. They follow only the inputs
    /// that have a rule declared.
    pub fn for_breaches(judge: &Judge) -> Self {
        let declarations = judge.continuous.world.inputs().declarations().iter();
        let followed = Vec::from_iter(declarations.map(Declaration::is_binding));
        let mut probes = Self::new(judge, false);
        probes.sensors.retain(|_, input| followed[*input]);
        Self {
            follows_inputs: followed.contains(&true),
            followed,
            ..probes
        }
    }

    /// Whether any input is followed, so that a write of the same value may still change something.
    pub fn follows_inputs(&self) -> bool {
        self.follows_inputs
    }

    pub(super) fn follows(&self, input: usize) -> bool {
        self.followed[input]
    }

    fn is_wanted(&self, slot: &Slot) -> bool {
        self.follows_inputs || self.explains || slot.family.faces_outside()
    }

    /// Sets the watches and stops on a simulation that has just been started.
    pub fn attach(&self, simulation: &mut Simulation) {
        simulation.world_mut().attend_to_exchanges(true);
        let machine = simulation.machine_mut();
        for slot in self.slots.all().iter().filter(|slot| self.is_wanted(slot)) {
            machine.watch(slot.span, Watch::READ | Watch::WRITE);
        }
        for &entry in self.sensors.keys() {
            machine.stop_at(entry);
        }
        machine.watch_all_writes(self.follows_inputs);
        if self.follows_inputs && self.explains {
            machine.track(Tracking::ReadsAndWrites);
        }
    }

    pub(super) fn is_probed(&self, span: Span) -> bool {
        self.slots
            .meeting(span)
            .any(|place| self.is_wanted(&self.slots.all()[place]))
    }

    pub(crate) fn is_watched(&self, address: Address) -> bool {
        self.watched[..self.watched.partition_point(|span| span.start <= address)]
            .iter()
            .rev()
            .any(|span| span.contains(address))
    }

    /// Whether the chip drives `pin` high.
    pub(super) fn level(&self, pin: Pin, simulation: &Simulation) -> bool {
        let machine = simulation.machine();
        let port = self
            .slots
            .all()
            .iter()
            .filter(|slot| slot.family == Family::Port(pin.port));
        let mut drivers =
            port.filter(|slot| matches!(slot.role, Role::PinOutputs | Role::PinDirections));
        drivers.all(|slot| peek(slot, machine) >> pin.bit & 1 != 0)
    }
}
