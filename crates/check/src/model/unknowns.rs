//! Adds a gap for each thing that the world could do and the search does not try, as soon as a run
//! depends on it.

use super::banks::{GARBAGE, UNKNOWN};
use super::tracer::TORN;
use super::{Firmware, Restart, end};
use crate::gap::Gap;
use brownout_isa::Register;
use brownout_judge::describe;
use brownout_judge::flow::cell;
use brownout_search::Location;
use brownout_world::Source;

impl Firmware<'_, '_> {
    /// Handles a live cell of garbage or of unknown bits: restarts the search if that could clear
    /// it, and otherwise adds a gap.
    pub(super) fn handle_unknown_cell(&mut self, cell: Location) {
        log::debug!("location {cell:#x} is live and unknown");
        if self.need_data_flow() {
            return;
        }
        let setup = &self.judge.setup;
        let name = |address| describe::known_name(address, setup).map(|name| format!("`{name}`"));
        if UNKNOWN.contains(&cell) && cell != GARBAGE {
            let register = self.tracer.unknown[(cell - UNKNOWN.start) as usize];
            return self.evidence.add_gap(match register {
                TORN => Gap::Torn,
                _ => Gap::UnknownBits(name(register).unwrap_or(register.to_string())),
            });
        } else if std::mem::replace(&mut self.has_met_garbage, true) {
            return;
        } else if !self.settings.knows_garbage
            && (self.references.has_inputs()
                || !end::garbage(self.judge, &self.judge.reference).is_empty())
        {
            return self.restart = Some(Restart::CopiesGarbage);
        }
        self.evidence
            .add_gap(Gap::Garbage(match cell::address(cell) {
                Some(address) => name(address).unwrap_or(format!("SRAM at {address}")),
                None if cell < cell::of_flag(0) => {
                    Register::new((cell / cell::LANES) as u8).name().into()
                }
                None if cell == GARBAGE => "SRAM".into(),
                None => "a flag".into(),
            }));
    }

    /// Adds a gap for each unconfigured or asynchronous input, and each other unknown, that the
    /// simulation now depends on.
    pub(super) fn add_environment_gaps(&mut self) {
        self.add_mechanism_gaps();
        let (peripherals, world) = (
            self.simulation.machine().peripherals(),
            self.simulation.world(),
        );
        if peripherals.has_read_reset_cause() && !self.settings.tries_dips {
            self.restart = Some(Restart::ReadsResetCause);
        }
        self.evidence.note_hardware(&self.simulation);
        if peripherals.interactions() <= 1
            && world.exchanges() == 0
            && !peripherals.has_unmodelled()
        {
            return;
        }
        let inputs = world.inputs();
        let is_analog = |source: &&Source| matches!(source, Source::Adc(_) | Source::Comparator(_));
        let unconnected = world.unconfigured().iter().filter(is_analog);
        let is_open = |&source: &Source| match source {
            Source::Uart(_) => !world.is_configured(source),
            _ => !world.is_configured(source) || inputs.varies(source),
        };
        let has_own_times = world.consumed().filter(|input| match input.source {
            Source::Uart(_) => input.depends_on_time,
            source => matches!(source, Source::Comparator(_)) && input.varies,
        });
        let listened_to = peripherals.listened_to().into_iter().filter(is_open);
        let is_converted =
            |source| matches!(source, Source::Adc(_)) && world.share_of_supply(source).is_some();
        let measures =
            peripherals.converts_supply() || world.consumed().any(|it| is_converted(it.source));
        let gaps = (unconnected.copied().map(Gap::Unconnected))
            .chain(
                listened_to
                    .chain(has_own_times.map(|it| it.source))
                    .map(Gap::Asynchronous),
            )
            .chain(measures.then_some(Gap::SupplyMeasured));
        self.evidence.gaps.extend(gaps);
        self.evidence
            .read
            .extend(world.consumed().map(|input| input.source));
        if peripherals.has_unmodelled() && self.evidence.unmodelled.is_empty() {
            self.evidence.unmodelled.extend(peripherals.unmodelled());
        }
    }
}
