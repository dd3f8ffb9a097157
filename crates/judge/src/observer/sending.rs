//! Output that a failure repeats, changes or cuts off, under a modelled runtime.

use super::Context;
use super::journal::{Emission, Journal};
use super::violation::{Moment, RawHop, Violation};
use crate::finding::{Action, Breach};
use crate::judge::text;
use brownout_sim::Relevance;
use brownout_units::{Address, hash_of};
use brownout_world::{Port, Sink, Unit};
use std::collections::{BTreeMap, VecDeque};

/// The bytes that a serial port has been given, and has yet to send.
#[derive(Clone, Copy, Default)]
struct Queue {
    /// The instruction that wrote the latest byte.
    at: Moment,
    length: u8,
    /// How many of the bytes were written before the checkpoint.
    committed: u8,
    committed_at: Moment,
}

#[derive(Clone, Default)]
pub(super) struct Sending {
    /// What this attempt has sent.
    attempt: Vec<Emission>,
    /// What abandoned attempts sent to each idempotent output, and this attempt has not yet sent
    /// again.
    owed: BTreeMap<Sink, VecDeque<Emission>>,
    queues: BTreeMap<Unit, Queue>,
}

fn not_idempotent(
    first: &Emission,
    second: Option<&Emission>,
    checkpoint: Option<Address>,
) -> Violation {
    let breach = Breach::NotIdempotent {
        first: first.words(),
        second: second.map(|it| match it.content == first.content {
            true => format!("{} with another set-up or format", it.words()),
            false => it.words(),
        }),
    };
    let mut violation = first.violation(breach, checkpoint);
    violation
        .way
        .extend(second.map(|it| it.step(Action::Resend)));
    violation
}

impl Sending {
    /// Its part of the [observer's fingerprints](super::Observer::fingerprints).
    pub(super) fn fingerprints(&self) -> [u64; 2] {
        let sent = self
            .attempt
            .iter()
            .map(|sent| (sent.sink, &sent.content, sent.format));
        let owed = self
            .owed
            .values()
            .flatten()
            .map(|it| (it.sink, &it.content, it.format));
        let queues = self.queues.iter().filter(|(_, queue)| queue.length > 0);
        let lengths = queues.clone().map(|(unit, queue)| (unit, queue.length));
        let committed = queues.map(|(_, queue)| queue.committed);
        [
            hash_of(&(Vec::from_iter(owed), Vec::from_iter(lengths))),
            hash_of(&(Vec::from_iter(sent), Vec::from_iter(committed))),
        ]
    }

    /// The instruction `at` has given `unit` a byte.
    pub(super) fn load(&mut self, unit: Unit, at: Moment) {
        let queue = self.queues.entry(unit).or_default();
        // One in the shifter and one in the buffer; a third replaces the second.
        (queue.at, queue.length) = (at, (queue.length + 1).min(2));
    }

    pub(super) fn send(
        &mut self,
        mut emission: Emission,
        context: &Context,
        journal: &mut Journal,
    ) {
        let mut is_committed = false;
        if let Sink::Port(Port::Uart(unit) | Port::Spi(unit) | Port::I2c(unit, _)) = emission.sink
            && let Some(queue) = self.queues.get_mut(&unit)
        {
            is_committed = queue.committed > 0;
            emission.at = queue.at;
            queue.length = queue.length.saturating_sub(1);
            queue.committed = queue.committed.saturating_sub(1);
        }
        journal.emissions.push(emission.clone());
        let is_left_out = context.relevance(emission.sink) == Relevance::LeftOut;
        if is_committed || is_left_out || context.simulation.setup().plan().is_none() {
            return;
        }
        if let Some(first) = self
            .owed
            .get_mut(&emission.sink)
            .and_then(VecDeque::pop_front)
            && (&first.content, first.format) != (&emission.content, emission.format)
        {
            self.owed.remove(&emission.sink);
            journal.report(not_idempotent(
                &first,
                Some(&emission),
                context.checkpoint(),
            ));
        }
        self.attempt.push(emission);
    }

    /// Ends an interval that began at `checkpoint`.
    pub(super) fn commit(
        &mut self,
        checkpoint: Option<Address>,
        context: &Context,
        journal: &mut Journal,
    ) {
        let is_sending = context.simulation.machine().peripherals().is_sending();
        // A checkpoint with no fixed site can come before the replay has got as far as the first
        // attempt did.
        let may_be_early = context.simulation.setup().options().strategy.floats();
        if !may_be_early || context.simulation.end().is_some() {
            for first in std::mem::take(&mut self.owed)
                .values()
                .filter_map(VecDeque::front)
            {
                journal.report(not_idempotent(first, None, checkpoint));
            }
        }
        self.attempt.clear();
        // A runtime that saves the port sends its bytes after a restore.
        let is_lost = context
            .simulation
            .setup()
            .plan()
            .is_some_and(|plan| !plan.saves_peripherals());
        for queue in self.queues.values_mut() {
            queue.length *= u8::from(is_sending);
            queue.committed = queue.length * u8::from(is_lost);
            queue.committed_at = queue.at;
        }
    }

    pub(super) fn fail(&mut self, context: &Context, journal: &mut Journal) {
        let is_sending = context.simulation.machine().peripherals().is_sending();
        for (unit, queue) in &mut self.queues {
            let is_cut_off = queue.committed > 0 && is_sending;
            let port = context.simulation.machine().peripherals().port_of(*unit);
            let sink = port.map(Sink::Port).filter(|_| is_cut_off);
            if sink.is_some_and(|sink| context.relevance(sink) != Relevance::LeftOut) {
                let (name, at) = (format!("{unit:?}"), queue.committed_at);
                journal.report(Violation {
                    way: vec![RawHop::new(Action::Send, format!("a byte to {name}"), at)],
                    sink,
                    ..Violation::new(Breach::CutOff, name, at.pc, context.checkpoint())
                });
            }
            (queue.length, queue.committed) = (0, 0);
        }
        let ignored = &context.simulation.setup().options().ignore_output;
        if !ignored.is_empty() {
            let text = self.attempt.iter().filter(|sent| sent.sink.is_text());
            let text = Vec::from_iter(text.map(|sent| sent.content[0] as u8));
            let counts = text::counts(&text, ignored, &context.probes.ignored_lines);
            // A replay may differ in the ignored lines, so idempotent text is not matched here, but
            // left to the verdict.
            let is_judged = |sink| counts && !context.simulation.world().is_idempotent(sink);
            self.attempt
                .retain(|sent| !sent.sink.is_text() || is_judged(sent.sink));
        }
        let (idempotent, others): (Vec<_>, Vec<_>) = self
            .attempt
            .drain(..)
            .partition(|sent| context.simulation.world().is_idempotent(sent.sink));
        for sent in idempotent.into_iter().rev() {
            self.owed.entry(sent.sink).or_default().push_front(sent);
        }
        let mut reported = Vec::new();
        for sent in others {
            if !reported.contains(&sent.sink) {
                reported.push(sent.sink);
                journal.report(sent.violation(Breach::Repeated, context.checkpoint()));
            }
        }
    }
}
