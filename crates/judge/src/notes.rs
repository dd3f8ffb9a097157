//! The notes and watched values that a result shows beside its verdict.

use crate::describe;
use crate::judge::Judge;
use crate::outcome::Outcome;
use brownout_peripherals::Peripherals;
use brownout_sim::{End, Setup, Simulation, Stall, Until};
use brownout_units::{Address, Span};
use brownout_world::MAX_OUTPUT_BYTES;
use std::collections::BTreeMap;

/// How many bytes a result shows of a chip that is compared as a whole.
const SHOWN_OF_CHIP: u32 = 256;

/// Each watched variable as it is now, in [`hex`].
pub fn watched(simulation: &Simulation) -> BTreeMap<String, String> {
    let all = simulation.setup().watched().iter();
    let variables = all.map(|watched| (watched.name.clone(), hex(simulation, watched.span)));
    variables.chain(watched_chips(simulation)).collect()
}

/// Each compared part of a chip's memory, in hexadecimal. Of a whole chip, only the beginning is
/// shown.
fn watched_chips(simulation: &Simulation) -> impl Iterator<Item = (String, String)> {
    let setup = simulation.setup();
    let memories = simulation
        .world()
        .board()
        .memories()
        .filter(|it| setup.compares_chip(it.0));
    memories.flat_map(|(chip, contents)| {
        let named = setup.named_chips()[0]
            .iter()
            .filter(move |it| it.chip == chip);
        let parts = named.map(|it| (it.name.clone(), it.bytes.clone()));
        let whole = (!setup.options().names_the_result()).then(|| (chip.to_string(), None));
        parts.chain(whole).map(|(name, bytes)| {
            let bytes = bytes.unwrap_or(0..contents.size().min(SHOWN_OF_CHIP));
            (
                name,
                bytes
                    .map(|at| format!("{:02x}", contents.byte(at)))
                    .collect(),
            )
        })
    })
}

/// The bytes of `span` in hexadecimal, in memory order.
pub fn hex(simulation: &Simulation, span: Span) -> String {
    let bytes = simulation.machine().memory().bytes(span);
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Notes on stores that the hardware dropped, and on anything else that the part's documents forbid
/// or leave undefined.
pub fn hardware_notes(peripherals: &Peripherals, setup: &Setup) -> Vec<String> {
    let dropped = peripherals.dropped_stores().iter().map(|store| {
        let name = describe::known_name(store.address, setup)
            .map_or(store.address.to_string(), |it| format!("`{it}`"));
        format!(
            "the store to {name} at {} is dropped, because {}",
            describe::place(store.pc, setup),
            store.reason
        )
    });
    dropped
        .chain(peripherals.caveats().map(|it| it.to_string()))
        .collect()
}

/// A note for firmware that has the strategy's checkpoint function, but gets no checkpoint from it or from anything else.
fn uncalled_checkpoint(setup: &Setup) -> Option<String> {
    let plan = setup.plan().filter(|it| !it.strategy().is_anywhere())?;
    let name = plan.strategy().when.calls.as_ref()?;
    let is_reached = |site: &(Address, _)| setup.analysis().reaches(site.0);
    (!plan.sites().iter().any(is_reached)).then(|| {
        format!("nothing calls `{name}`, so every failure starts the program again from reset; call it or, if the firmware has a runtime of its own, give --strategy none")
    })
}

/// Whatever bears on how far to trust the verdict on `simulation`, which has ended.
pub fn notes(judge: &Judge, simulation: &Simulation) -> Vec<String> {
    let mut notes = judge.notes.clone();
    notes.extend(judge.left_out(simulation.world()));
    notes.extend(uncalled_checkpoint(&judge.setup));
    let reference = &judge.reference.end;
    if describe::outcome(reference) != Outcome::Completed && simulation.end() != Some(reference) {
        notes.push(format!(
            "on continuous power: {}",
            describe::fully(reference, &judge.setup)
        ));
    }
    if simulation.world().output_is_truncated() {
        notes.push(format!(
            "only the first {MAX_OUTPUT_BYTES} bytes of output are kept"
        ));
    }
    let (machine, world) = (simulation.machine(), simulation.world());
    notes.extend(machine.peripherals().null_access().map(|address| {
        format!("the firmware touched {address}, as a null pointer would; nothing is there, and it reads as 0")
    }));
    notes.extend(hardware_notes(machine.peripherals(), &judge.setup));
    notes.extend(world.board().unused_chips().map(|chip| format!("`{chip}` was never selected; if it should have been, check its `bus`, and its `select` or `address`")));
    notes.extend(world.board_doubts().iter().cloned());
    if matches!(simulation.end(), Some(End::Limit(_))) {
        // The limit may have come within a handler, where GIE is clear.
        notes.extend(machine.peripherals().awaited_interrupt(true, world));
    }
    let is_halted = matches!(
        simulation.end(),
        Some(End::Halt | End::NoProgress(Stall::Halted))
    );
    notes.extend(simulation.masked_interrupt().filter(|_| is_halted).map(|name| {
        format!("{name} has an interrupt enabled, but the CPU went to sleep with GIE clear, so nothing wakes it")
    }));
    let mut ends = judge.setup.options().until.iter();
    if ends.any(|until| matches!(until, Until::Edge(_)))
        && !matches!(reference, End::Until(_))
        && (simulation.ledger().failures == 0 || simulation.end() == Some(reference))
        && world.edge_counts().is_empty()
        && machine.instructions() > 0
        && machine.peripherals().locks_pins()
    {
        notes.push("no pin has made an edge: LOCKLPM5 is still set in PM5CTL0, and the pins ignore the port registers until the firmware clears it".into());
    }
    let unconfigured = simulation.world().unconfigured().iter();
    notes.extend(unconfigured.map(|source| {
        format!("the firmware read the input `{source}`, which the config does not give, so `check` takes it to be anything; to fix its values, list them under [inputs] in a --config file")
    }));
    notes
}
