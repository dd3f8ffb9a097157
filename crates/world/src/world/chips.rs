//! The board's part in a run: its power, and the records that its chips keep in the world.

use super::World;
use crate::{Board, Label, MAX_ITEMS, SetUp, Source, TornRead, Traffic};
use brownout_units::Time;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

/// The most doubts that are recorded.
const MAX_DOUBTS: usize = 8;

/// The most set-ups that are recorded.
const MAX_SET_UPS: usize = 1 << 16;

/// Hashes of uses of a chip, each with the values that its registers had.
pub type SetUps = Arc<BTreeSet<u64>>;

impl World {
    /// Attaches `board`. The run must not have begun.
    pub fn mount(&mut self, board: Board) {
        self.board = (board.has_chips() || !board.loads().is_empty()).then(|| Arc::new(board));
    }

    /// The chips and loads.
    #[inline]
    pub fn board(&self) -> &Board {
        static BARE: LazyLock<Board> = LazyLock::new(Board::default);
        self.board.as_deref().unwrap_or_else(|| &BARE)
    }

    /// Whether there are any chips or loads.
    #[inline]
    pub fn has_board(&self) -> bool {
        self.board.is_some()
    }

    /// Sets whether a failure takes the program back to a known checkpoint, and whether to ask for
    /// attention when a load may have changed.
    pub fn use_board(&mut self, rolls_back: bool, attends_to_loads: bool) {
        if self.has_board() {
            let attends_to_loads = attends_to_loads && !self.board().loads().is_empty();
            let setup = Arc::make_mut(&mut self.setup);
            (setup.rolls_back, setup.attends_to_loads) = (rolls_back, attends_to_loads);
        }
    }

    /// Powers the board up.
    #[inline]
    pub fn power_board(&mut self, time: Time) {
        self.with_board(|board, _| board.power_up(time));
    }

    /// Cuts the board's power.
    #[inline]
    pub fn cut_board(&mut self, time: Time) {
        self.with_board(|board, world| board.lose_power(world, time));
    }

    /// Lets the chips finish the work that is over by `time`. Returns the next time at which one
    /// finishes.
    pub fn settle_board(&mut self, time: Time) -> Time {
        if self.board().next_finish() <= time {
            self.with_board(|board, world| board.settle(world, time));
        }
        self.board().next_finish()
    }

    /// Tells the chips that the program has ended by itself.
    pub fn conclude_board(&mut self, time: Time) {
        self.with_board(|board, world| board.conclude(world, time));
    }

    /// The set-ups that the chips have been used in before any failure.
    pub fn set_ups(&self) -> SetUps {
        self.history.set_ups.clone()
    }

    /// Takes the set-ups of the continuous run, which firmware with its own runtime is compared
    /// with.
    pub fn hold_to(&mut self, set_ups: &SetUps) {
        if !Arc::ptr_eq(&self.history.set_ups, set_ups) {
            Arc::make_mut(&mut self.history).set_ups = set_ups.clone();
        }
    }

    /// Whether the continuous run has a use with this hash. Until the first failure this run is the
    /// continuous one, so the use is recorded.
    pub(crate) fn is_usual(&mut self, set_up: u64) -> bool {
        let set_ups = &self.history.set_ups;
        if self.boot == 0 && !set_ups.contains(&set_up) && set_ups.len() < MAX_SET_UPS {
            Arc::make_mut(&mut Arc::make_mut(&mut self.history).set_ups).insert(set_up);
        }
        self.history.set_ups.contains(&set_up)
    }

    /// Messages about uses of a chip that the model does not cover.
    pub fn board_doubts(&self) -> &[String] {
        &self.history.doubts
    }

    /// The reads of torn bytes, from number `start` on.
    pub fn torn_reads(&self, start: usize) -> Vec<TornRead> {
        self.history.torn_reads.since(start)
    }

    /// The number of reads of torn bytes.
    pub fn torn_read_count(&self) -> usize {
        self.history.torn_reads.len()
    }

    /// The set-up events from number `start` on. They are recorded only while exchanges are
    /// attended to.
    pub fn set_up_since(&self, start: usize) -> Vec<SetUp> {
        self.history.set_up.since(start)
    }

    /// Whether a chip has been used after a failure reset its set-up.
    pub fn has_lost_set_up(&self) -> bool {
        self.history.has_lost_set_up
    }

    /// What has gone to and from the chips since the last call. The first call starts the record.
    pub fn take_traffic(&mut self) -> Vec<Traffic> {
        self.traffic.replace(Vec::new()).unwrap_or_default()
    }

    pub(crate) fn log_traffic(&mut self, traffic: Traffic) {
        if let Some(all) = &mut self.traffic {
            all.push(traffic);
            self.attention |= self.attends_to_exchanges;
        }
    }

    /// A chip has begun to be busy.
    pub(crate) fn note_work(&mut self) {
        self.has_moved_pins = true;
        self.attention |= self.setup.attends_to_loads;
    }

    /// Adds to the [doubts](Self::board_doubts).
    pub fn doubt(&mut self, doubt: String) {
        if self.history.doubts.len() < MAX_DOUBTS && !self.history.doubts.contains(&doubt) {
            Arc::make_mut(&mut self.history).doubts.push(doubt);
        }
    }

    /// The seed, and the number of this boot, which together decide what a failure tears.
    pub(crate) fn tear_seed(&self) -> u64 {
        self.setup.seed.wrapping_add(self.boot.into())
    }

    /// Reads a byte of `chip` that is left at `value`, but whose `bits` could be anything.
    pub(crate) fn read_torn(&mut self, chip: Label, value: u8, bits: u8) -> u8 {
        let (source, index) = (Source::Chip(chip), self.torn_read_count() as u64);
        let set = self
            .setup
            .overrides
            .iter()
            .rfind(|it| it.covers(source, index));
        let value = set.map_or(value, |it| value & !bits | it.value.0 as u8 & bits);
        Arc::make_mut(&mut self.history).torn_reads.push(TornRead {
            source,
            index,
            value,
            bits,
        });
        self.count_exchange();
        value
    }

    pub(crate) fn rolls_back(&self) -> bool {
        self.setup.rolls_back
    }

    /// The bytes that the program has set to other than their reset values in the registers of
    /// `chip`.
    pub(crate) fn intended(&self, chip: Label) -> impl Iterator<Item = (usize, u8)> {
        let own = self
            .committed
            .0
            .set_up
            .range((chip, 0)..=(chip, usize::MAX));
        own.map(|(&(_, place), &byte)| (place, byte))
    }

    /// Records that the program has set the byte at `place` in the registers of `chip`. `None` is
    /// the reset value.
    pub(crate) fn intend(&mut self, chip: Label, place: usize, byte: Option<u8>) {
        let set_up = &mut Arc::make_mut(&mut self.committed.0).set_up;
        match byte {
            Some(byte) => set_up.insert((chip, place), byte),
            None => set_up.remove(&(chip, place)),
        };
    }

    pub(crate) fn log_set_up(&mut self, event: SetUp) {
        self.count_exchange();
        let (history, is_loss) = (Arc::make_mut(&mut self.history), event.lost.is_some());
        history.has_lost_set_up |= is_loss;
        if self.attends_to_exchanges && (is_loss || history.set_up.len() < MAX_ITEMS) {
            history.set_up.push(event);
        }
    }
}
