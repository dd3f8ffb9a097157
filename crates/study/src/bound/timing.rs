//! What can make an instruction take longer than the CPU's tables say.

use brownout_analysis::Location;
use brownout_device::Model;
use brownout_isa::{Instruction, decode};
use brownout_sim::Setup;
use brownout_units::{Address, Cycles};

/// The most that an instruction takes with wait states. It makes at most two accesses per cycle,
/// and any of them may wait.
pub(super) fn with_wait_states(cycles: Cycles, wait_states: u8) -> Cycles {
    cycles * (1 + 2 * u64::from(wait_states))
}

/// Why the instruction at `pc` makes the timing unpredictable, if it does. Its effect on the clocks
/// is known only if it `has_run`, and always writes the same value.
pub(super) fn timing_obstacle(setup: &Setup, pc: Address, has_run: bool) -> Option<&'static str> {
    let Location::Fixed(written) = setup.analysis().accesses_at(pc)?.write? else {
        return None;
    };
    let device = setup.device();
    let mut peripherals = device
        .peripherals
        .iter()
        .filter(|_| !device.has_memory_for(written));
    let peripheral = peripherals.find(|it| {
        let mut registers = it.registers.iter();
        registers.any(|register| register.address.word_start() == written.start.word_start())
    })?;
    let enables_nmi = |name| {
        device
            .register_named(name)
            .is_some_and(|it| it.span().contains(written.start))
    };
    if ["SFRIE1", "IE1"].into_iter().any(enables_nmi) {
        return Some("a non-maskable interrupt can be enabled");
    }
    let word = |at| setup.firmware().word(at).unwrap_or(0);
    let is_constant = matches!(decode(device.core, pc, word), Ok(Instruction::Double { source, width, .. }) if source.value(width).is_some());
    let is_seen = has_run && is_constant;
    use Model::*;
    match peripheral.model? {
        Dma => Some("DMA can be set up"),
        Flash => Some("flash can be written or erased"),
        Frctl | FrctlA | Cs | CsFr57 | CsFll | BasicClock | BasicClockPlus if !is_seen => Some(
            "the clock or the wait states can be set in a way that the continuous run does not show",
        ),
        _ => None,
    }
}
