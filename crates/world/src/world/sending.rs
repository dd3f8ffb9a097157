//! The world's side of output.

use super::{Exchange, Mark, World};
use crate::Framing;
use crate::garbage::mix;
use crate::{
    Edge, Item, MAX_ITEMS, MAX_LOGGED_EDGES, MAX_OUTPUT_BYTES, OutputsConfig, Pin, Port, Sent,
    Sink, Tally,
};
use brownout_units::{Time, hash_of};
use std::sync::Arc;

impl World {
    /// Takes the `[outputs]` table of a config.
    pub fn declare_outputs(&mut self, outputs: OutputsConfig) {
        Arc::make_mut(&mut self.setup).outputs = Arc::new(outputs);
    }

    /// The outputs that the config names.
    pub fn declared_outputs(&self) -> &OutputsConfig {
        &self.setup.outputs
    }

    /// What the config says of `sink`; an entry that names the unit goes before one that does not.
    pub fn declaration_of(&self, sink: Sink) -> Option<&crate::OutputConfig> {
        let outputs = &self.setup.outputs;
        outputs
            .get(&sink)
            .or_else(|| outputs.get(&sink.on_any_unit()))
    }

    /// Whether the config says that sending the same to `sink` twice does no harm.
    pub fn is_idempotent(&self, sink: Sink) -> bool {
        self.declaration_of(sink)
            .is_some_and(|output| output.idempotent)
    }

    /// Whether `port` carries text that is not declared idempotent.
    pub fn must_not_repeat(&self, port: Port) -> bool {
        port.is_text() && !self.is_idempotent(Sink::Port(port))
    }

    /// Records a call to a function that is an output. `upper_bits` are those of its arguments that
    /// `content` has no room for.
    pub fn call_out(&mut self, sink: Sink, content: &[u16], upper_bits: u32) {
        self.exchanges += 1;
        self.tally(upper_bits, sink, content);
    }

    /// Counts an item. Its `format` is all else that the receiver can tell items apart by: the
    /// format of a [`Framing`], or the upper bits of arguments.
    fn tally(&mut self, format: u32, sink: Sink, content: &[u16]) {
        let items = &mut Arc::make_mut(&mut self.history).output.items;
        if items.len() < MAX_ITEMS {
            items.push(Item {
                sink,
                content: match *content {
                    [only] => u64::from(format) << 16 | u64::from(only),
                    _ => hash_of(&(format, content)),
                },
                boot: self.boot,
            });
        }
        let tallies = &mut Arc::make_mut(&mut self.committed.0).output.tallies;
        let index = tallies.partition_point(|tally| tally.sink < sink);
        if tallies.get(index).is_none_or(|tally| tally.sink != sink) {
            tallies.insert(index, Tally::new(sink));
        }
        tallies[index].add(format, content);
    }

    /// What no abandoned attempt has sent to each output, text aside.
    pub fn tallies(&self) -> &[Tally] {
        &self.committed.0.output.tallies
    }

    /// Takes out of the tallies what was sent since `mark`. The pins keep the levels that they have
    /// now, unless they `are_restored` to those at the mark. If a pin that an option names was
    /// low there and is high now, that pulse still counts.
    pub fn discount_since(&mut self, mark: &Mark, are_restored: bool) {
        if self.tallies().is_empty() {
            return;
        }
        let mut tallies = mark.0.output.tallies.clone();
        for later in self.tallies().iter().filter(|_| !are_restored) {
            let index = tallies.partition_point(|it| it.sink < later.sink);
            let is_named = matches!(later.sink, Sink::Pin(pin) if self.is_named(pin));
            if is_named
                && later.is_driven
                && tallies.get(index).is_none_or(|it| it.sink != later.sink)
            {
                tallies.insert(index, Tally::new(later.sink));
            }
            if let Some(tally) = tallies.get_mut(index).filter(|it| it.sink == later.sink) {
                tally.restore(later.is_driven, is_named);
            }
        }
        Arc::make_mut(&mut self.committed.0).output.tallies = tallies;
    }

    /// Notes that the pins have fallen with the supply.
    pub fn release_pins(&mut self) {
        if self.tallies().iter().any(|tally| tally.is_driven) {
            let tallies = &mut Arc::make_mut(&mut self.committed.0).output.tallies;
            tallies.iter_mut().for_each(|tally| tally.is_driven = false);
        }
    }

    /// Takes one byte from the chip.
    pub fn emit(&mut self, port: Port, byte: u8, time: Time) {
        self.emit_framed(Framing::default(), port, byte, time);
    }

    /// Like [`emit`](Self::emit), for a byte whose `framing` has to match what its receiver expects.
    pub fn emit_framed(&mut self, framing: Framing, port: Port, byte: u8, time: Time) {
        self.count_exchange();
        self.record(|| Exchange::Sent(port, framing));
        if !port.is_text() {
            self.tally(framing.format, Sink::Port(port), &[byte.into()]);
        }
        let observed = &mut Arc::make_mut(&mut self.history).output;
        let committed = &mut Arc::make_mut(&mut self.committed.0).output;
        observed.byte_count += 1;
        committed.byte_count += 1;
        let sent = Sent {
            port,
            byte,
            boot: self.boot,
            time,
            framing,
        };
        if port.is_text() {
            committed.text_digest = mix(committed.text_digest, sent.item());
        }
        if observed.bytes.len() < MAX_OUTPUT_BYTES {
            committed.keep(observed.bytes.len());
            observed.bytes.push(sent);
        }
        let mut reached = None;
        for (index, (end, text)) in self.setup.awaited_texts.iter().enumerate() {
            if port.is_text() && committed.completes(index, text, byte) {
                reached.get_or_insert(*end);
            }
        }
        self.reach(reached);
    }

    /// Notes that the chip has changed the level of `pin`.
    pub fn edge(&mut self, pin: Pin, high: bool, time: Time) {
        // A chip's select is not output in itself: only its effect on the chip is compared.
        if self.board().is_select(pin) && !self.is_named(pin) {
            return self.log_edge(pin, high, time);
        }
        self.count_exchange();
        self.record(|| Exchange::Edge(pin, high));
        self.tally(0, Sink::Pin(pin), &[high.into()]);
        if self.setup.attended_pins.contains(&pin) {
            self.attended_edges.push(pin);
            self.attention = true;
        }
        self.log_edge(pin, high, time);
        let committed = &mut Arc::make_mut(&mut self.committed.0).output;
        let edge = (pin, committed.edge_counts.count(pin));
        let mut awaited = self.setup.awaited_edges.iter();
        let reached = awaited.find_map(|&(end, awaited)| (awaited == edge).then_some(end));
        self.reach(reached);
    }

    /// Like [`edge`](Self::edge), for the output of a timer, a comparator or a clock. The number of
    /// such edges depends on time, so they are part of the result only if an option names the pin.
    pub fn waveform_edge(&mut self, pin: Pin, high: bool, time: Time) {
        self.attention |= self.setup.logs_clocks && self.attends_to_exchanges;
        match self.is_named(pin) {
            true => self.edge(pin, high, time),
            false => self.log_edge(pin, high, time),
        }
    }

    fn is_named(&self, pin: Pin) -> bool {
        self.setup.named_pins.contains(&pin) || self.declaration_of(Sink::Pin(pin)).is_some()
    }

    /// Whether it is not enough to [count](Self::count_edges) the edges of a clock on `pin`.
    pub fn wants_each_edge(&self, pin: Pin) -> bool {
        self.setup.logs_clocks
            || self.is_named(pin)
            || self.counts_pulses(pin)
            || self.board().listens_to(pin.port) >> pin.bit & 1 != 0
    }

    /// Asks for each edge of every clock on a pin.
    pub fn log_clocks(&mut self) {
        Arc::make_mut(&mut self.setup).logs_clocks = true;
    }

    /// Notes that a clock has made so many more edges on `pin`.
    pub fn count_edges(&mut self, pin: Pin, count: u64) {
        Arc::make_mut(&mut self.history)
            .output
            .edge_counts
            .add(pin, count);
    }

    /// Notes that an option names `pin`.
    pub fn name_pin(&mut self, pin: Pin) {
        Arc::make_mut(&mut self.setup).named_pins.push(pin);
    }

    fn log_edge(&mut self, pin: Pin, high: bool, time: Time) {
        if !high {
            self.count_pulse(pin, time);
        }
        let observed = &mut Arc::make_mut(&mut self.history).output;
        observed.edge_counts.count(pin);
        if observed.edges.len() < MAX_LOGGED_EDGES {
            let boot = self.boot;
            observed.edges.push(Edge {
                pin,
                high,
                boot,
                time,
            });
        }
    }

    /// Makes the run reach end number `end` when the committed text ends with `text`.
    pub fn end_on_output(&mut self, end: usize, text: &[u8]) {
        Arc::make_mut(&mut self.setup)
            .awaited_texts
            .push((end, text.to_vec()));
    }

    /// Makes the run reach end number `end` at the `count`th committed edge of `pin`, rising or
    /// falling.
    pub fn end_on_edge(&mut self, end: usize, pin: Pin, count: u64) {
        Arc::make_mut(&mut self.setup)
            .awaited_edges
            .push((end, (pin, count)));
    }

    /// Asks for attention after each edge of `pin`, for a driver that counts them itself.
    pub fn attend_to_edges(&mut self, pin: Pin) {
        Arc::make_mut(&mut self.setup).attended_pins.push(pin);
    }

    /// Takes the pin of an edge that [`attend_to_edges`](Self::attend_to_edges) asked for, if one
    /// is waiting.
    #[inline]
    pub fn take_attended_edge(&mut self) -> Option<Pin> {
        self.attended_edges.pop()
    }

    /// Whether the awaited text or edge has come. It asks for attention when it does.
    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// The number of the first end that has come.
    pub fn reached_end(&self) -> Option<usize> {
        self.ended
    }

    fn reach(&mut self, end: Option<usize>) {
        self.ended = self.ended.or(end);
        self.attention |= end.is_some();
    }

    /// Every byte sent, in order.
    pub fn output(&self) -> Vec<Sent> {
        self.output_since(0)
    }

    /// The bytes sent from number `start` on, in time proportional to their number.
    pub fn output_since(&self, start: u64) -> Vec<Sent> {
        self.history.output.bytes.since(start as usize)
    }

    /// The items sent to outputs other than text, from number `start` on.
    pub fn items_since(&self, start: usize) -> Vec<Item> {
        self.history.output.items.since(start)
    }

    /// The number of those items, up to [`MAX_ITEMS`].
    pub fn item_count(&self) -> usize {
        self.history.output.items.len()
    }

    /// A hash of the text that no abandoned attempt sent.
    pub fn text_digest(&self) -> u64 {
        self.committed.0.output.text_digest
    }

    /// The number of bytes sent, kept or not.
    pub fn output_length(&self) -> u64 {
        self.history.output.byte_count
    }

    /// Whether more than [`MAX_OUTPUT_BYTES`] were sent, so that the output is not all known.
    pub fn output_is_truncated(&self) -> bool {
        self.output_length() > MAX_OUTPUT_BYTES as u64
    }

    /// The bytes that no abandoned attempt sent, in order.
    pub fn committed_output(&self) -> Vec<Sent> {
        let all = self.output();
        let segments = self.committed.0.output.segments.since(0);
        segments
            .into_iter()
            .flat_map(|segment| &all[segment])
            .copied()
            .collect()
    }

    /// The first [`MAX_LOGGED_EDGES`] edges, in order.
    pub fn edges(&self) -> Vec<Edge> {
        self.history.output.edges.since(0)
    }

    /// Like [`edges`](Self::edges), but empties the log to make room for more.
    pub fn take_edges(&mut self) -> Vec<Edge> {
        std::mem::take(&mut Arc::make_mut(&mut self.history).output.edges).since(0)
    }

    /// The number of edges on each pin that has any.
    pub fn edge_counts(&self) -> &[(Pin, u64)] {
        &self.history.output.edge_counts.0
    }

    /// The number of edges on each pin, not counting abandoned attempts.
    pub fn committed_edge_counts(&self) -> &[(Pin, u64)] {
        &self.committed.0.output.edge_counts.0
    }
}
