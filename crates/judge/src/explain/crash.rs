//! Builds the finding for a failure that fell in a [`Window`] of the firmware's own runtime.

use super::stacks::{self, Touch};
use super::window::{Closing, Window};
use super::writes::Write;
use super::{Case, Namer, assertion};
use crate::finding::{Crash, Finding, Kind, Location, Misread, Store, Torn};
use brownout_firmware::Firmware;
use brownout_machine::{Image, SpanSet, Tracking, Watch};
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Span};
use brownout_world::LastChange;

/// How many writes to list on each side of the failure.
const LISTED: usize = 3;

/// Memory as a failure left it. With the window's writes, it also gives memory as an earlier or
/// later failure would have left it.
struct MemoryAtFailure<'a> {
    firmware: &'a Firmware,
    window: &'a Window,
    memory: Image,
}

impl MemoryAtFailure<'_> {
    /// The name and extent of the scalar that contains `span`.
    fn scalar(&self, span: Span) -> (String, Span) {
        let leaf = self.firmware.leaf_at(span.start);
        let name = leaf
            .as_ref()
            .map_or(span.start.to_string(), |it| it.0.clone());
        let whole = leaf
            .map(|it| it.1)
            .filter(|it| it.length <= 8 && it.overlap(span) == Some(span));
        (name, whole.unwrap_or(span))
    }

    /// The value of `span` after the window's first `count` writes.
    fn bits(&self, span: Span, count: usize) -> u64 {
        let (writes, landed) = (&self.window.writes, self.window.landed);
        let undone = writes[count.min(landed)..landed]
            .iter()
            .rev()
            .map(|it| (it.span, it.old));
        let done = writes[landed..count.max(landed)]
            .iter()
            .map(|it| (it.span, it.new));
        let mut bytes = self.memory.bytes(span);
        for (written, value) in undone.chain(done) {
            for (at, byte) in written
                .addresses()
                .zip(value.to_le_bytes())
                .filter(|it| span.contains(it.0))
            {
                bytes[at.index() - span.start.index()] = byte;
            }
        }
        bytes
            .into_iter()
            .rfold(0, |bits, byte| bits << 8 | u64::from(byte))
    }

    fn value(&self, span: Span, count: usize) -> String {
        self.firmware.value_in(span, self.bits(span, count))
    }

    /// The indices of the writes that form one assignment with write `index`: consecutive writes to
    /// different parts of one scalar.
    fn assignment(&self, index: usize) -> std::ops::Range<usize> {
        let writes = &self.window.writes;
        let (scalar, mut parts) = (self.scalar(writes[index].span).1, vec![writes[index].span]);
        let mut is_part = |it: &&Write| {
            let is_new = scalar.contains(it.span.start) && !parts.contains(&it.span);
            parts.push(it.span);
            is_new
        };
        let later = writes[index + 1..].iter().take_while(&mut is_part).count();
        index - writes[..index].iter().rev().take_while(is_part).count()..index + 1 + later
    }

    fn store(&self, index: usize) -> Store {
        let write = self.window.writes[index];
        let (variable, span) = self.scalar(write.span);
        Store {
            variable,
            old: self.value(span, index),
            new: self.value(span, index + 1),
            location: Location::of(self.firmware, write.pc),
        }
    }

    fn torn(&self) -> Option<Torn> {
        let (landed, writes) = (self.window.landed, &self.window.writes);
        let all = self.assignment(landed.checked_sub(1)?);
        let (variable, span) = self.scalar(writes[all.start].span);
        (all.end > landed).then(|| Torn {
            variable,
            value: self.value(span, landed),
            old: self.value(span, all.start),
            new: self.value(span, all.end),
        })
    }
}

/// Describes a change to a chip, such as ``while `chips.store` was erasing 0x1000 to 0x1fff``.
fn words(change: &LastChange) -> String {
    let LastChange {
        chip,
        action,
        bytes,
        ..
    } = change;
    let last = Some(bytes.end - 1).filter(|&it| it > bytes.start);
    let last = last.map_or(String::new(), |it| format!(" to {it:#06x}"));
    let (when, how) = if change.is_torn {
        ("while", "was")
    } else {
        ("after", "had finished")
    };
    format!("{when} `{chip}` {how} {action} {:#06x}{last}", bytes.start)
}

/// The finding for `window`. It has no address if no write is to blame.
pub(super) fn report(
    case: &Case,
    window: &Window,
    namer: &Namer,
    simulation: &mut Simulation,
) -> Finding {
    let (firmware, landed) = (case.judge.setup.firmware(), window.landed);
    let opening = window.is_opened.then(|| window.writes[landed - 1]);
    let mut finding = Finding::new(Kind::Recovery);
    let (failed_at, write) = run_to_failure(case, window, opening, simulation);
    let memory = MemoryAtFailure {
        firmware,
        window,
        memory: simulation.machine().memory().image(),
    };
    let is_last = |it: &LastChange| {
        let began = simulation.machine().peripherals().cycles_at(it.began);
        it.is_torn
            || window.writes[..landed]
                .last()
                .is_none_or(|write| write.cycle < began)
    };
    let change = simulation
        .world()
        .board()
        .last_change()
        .cloned()
        .filter(is_last);
    let closing = match window.closing {
        Closing::Write(index) => Some(index),
        Closing::Output | Closing::Unknown => None,
    };
    let mut crash = Crash {
        failure: window.index as u64 + 1,
        failed_at,
        landed: (landed.saturating_sub(LISTED)..landed)
            .map(|it| memory.store(it))
            .collect(),
        pending: (landed..window.writes.len())
            .take(LISTED)
            .map(|it| memory.store(it))
            .collect(),
        awaited: closing.map(|index| memory.store(index)),
        awaits_output: window.closing == Closing::Output,
        torn: opening.and_then(|_| memory.torn()),
        chip: change.as_ref().map(words),
        busy_chip: simulation
            .world()
            .board()
            .work_at(simulation.time())
            .map(|it| {
                format!(
                    "`{}` has its own power, and was still {} when the firmware rebooted",
                    it.chip, it.action
                )
            }),
        ..Crash::default()
    };
    if let Some(change) = change.filter(|_| opening.is_none()) {
        (finding.kind, finding.variable) = (Kind::Data, Some(change.chip.to_string()));
        finding.write = Some(Location::of(firmware, crash.failed_at.pc));
    }
    if let Some(opening) = opening {
        let is_recovery = window.index > 0 && !runs_without_failures(case, opening.pc);
        let address = opening.span.start;
        if !is_recovery {
            finding.kind = namer.kind(address, opening.pc, opening.sp);
        }
        (finding.variable, finding.address) = (firmware.variable_at(address), Some(address));
        finding.write = write.or(Some(Location::of(firmware, opening.pc)));
        simulation.machine_mut().track(Tracking::Everything);
        let unwritten = closing.map_or(&[][..], |last| &window.writes[landed..=last]);
        let spans = unwritten.iter().chain([&opening]).map(|write| write.span);
        if let Some((span, location)) = first_read(spans, simulation) {
            let (variable, scalar) = memory.scalar(span);
            let is_unwritten = unwritten.iter().any(|it| it.span.overlap(scalar).is_some());
            let right = closing
                .filter(|_| is_unwritten)
                .map_or(landed - 1, |last| last + 1);
            finding.right_value = Some(memory.bits(span, right) as u32);
            finding.actual_value = Some(memory.bits(span, landed) as u32);
            finding.read = Some(location);
            crash.misread = Some(Misread {
                variable,
                value: memory.value(scalar, landed),
                instead: memory.value(scalar, right),
            })
            .filter(|it| it.value != it.instead);
        }
    }
    simulation.finish();
    if crash.misread.is_some()
        && window.closing == Closing::Unknown
        && window.index + 1 == window.failures.len()
    {
        crash.unread =
            unread(case, &window.writes[..landed], simulation).map(|it| memory.store(it));
    }
    let scenario = case.with_failures(&window.failures);
    finding.effect = case.judge.verdict(simulation).differences().to_vec();
    let place = assertion::place(case, &scenario, simulation, &mut finding.effect);
    crash.broke_at = place.map(|place| stacks::of_end(place, simulation));
    finding.harm = Some(case.judge.harm(simulation));
    finding.crash = Some(Box::new(crash));
    case.add_witness(&mut finding, &window.failures);
    finding
}

/// Runs `simulation` up to the failure of `window`. Returns where power failed and where the
/// `opening` write was made, each with its callers.
fn run_to_failure(
    case: &Case,
    window: &Window,
    opening: Option<Write>,
    simulation: &mut Simulation,
) -> (Location, Option<Location>) {
    case.start(simulation, &case.with_failures(&window.failures));
    let (mut touch, mut write) = (Touch::default(), None);
    loop {
        let event = simulation.advance(Pace::Run, &mut touch);
        let to_come = window.index + 1 - simulation.ledger().failures as usize;
        let is_opening = |registers: &[u32; 16]| opening.is_some_and(|it| it.pc.0 == registers[0]);
        if let Some(registers) = touch.registers.take().filter(is_opening) {
            write = Some(stacks::locate(simulation, &registers));
        }
        match (event, opening) {
            (Event::Booted, Some(opening)) if to_come == 1 => {
                simulation.machine_mut().watch(opening.span, Watch::WRITE)
            }
            _ if to_come == 0 || event == Event::Ended => {
                let registers = simulation.machine().cpu().registers();
                return (stacks::locate(simulation, &registers), write);
            }
            _ => {}
        }
    }
}

/// Runs on to the first read of any of `spans` that has not been overwritten first.
fn first_read(
    spans: impl Iterator<Item = Span>,
    simulation: &mut Simulation,
) -> Option<(Span, Location)> {
    let spans = Vec::from_iter(spans);
    (spans.iter()).for_each(|&span| {
        simulation
            .machine_mut()
            .watch(span, Watch::READ | Watch::WRITE)
    });
    let (mut touch, mut found) = (Touch::of_first_reads(), None);
    while found.is_none() && simulation.advance(Pace::Run, &mut touch) != Event::Ended {
        found =
            (touch.registers).map(|registers| (touch.span, stacks::locate(simulation, &registers)));
    }
    found
}

/// Finds state that was saved but never restored: the first of `writes` to a variable that the
/// continuous run never writes, and that `ended` has not touched since its last failure.
fn unread(case: &Case, writes: &[Write], ended: &Simulation) -> Option<usize> {
    let (firmware, accesses) = (
        case.judge.setup.firmware(),
        ended.machine().first_accesses(),
    );
    let read = SpanSet::from_iter(accesses.iter().map(|it| it.span()));
    let mut continuous = Simulation::new(case.judge.setup.clone(), &case.judge.continuous);
    continuous.machine_mut().track(Tracking::Writes);
    continuous.finish();
    let usual = SpanSet::from_iter(
        continuous
            .machine()
            .first_accesses()
            .iter()
            .map(|it| it.span()),
    );
    writes.iter().position(|write| {
        let variable = firmware.variable_holding(write.span.start);
        variable.is_some_and(|it| !read.meets(it.span) && !usual.meets(it.span))
    })
}

fn runs_without_failures(case: &Case, pc: Address) -> bool {
    let mut simulation = Simulation::new(case.judge.setup.clone(), &case.judge.continuous);
    simulation.machine_mut().stop_at(pc);
    while simulation.advance(Pace::Run, &mut ()) != Event::Ended {
        if simulation.place() == pc {
            return true;
        }
    }
    false
}
