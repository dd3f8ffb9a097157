//! Lays out the locations of a state in banks: the machine's cells, then their copies in the
//! checkpoint, in a log, and in a mechanism's backups.

use brownout_device::RegionKind;
use brownout_judge::Judge;
use brownout_judge::flow::cell::{self, Cell};
use brownout_runtime::{commit_word, own_data};
use brownout_search::{Location, Locations};
use brownout_units::Span;
use std::ops::Range;

/// One location for the checkpoint's layout and resume point, and for anything else that matters
/// only if power fails before the next commit.
pub(super) const COMMITTED: Location = cell::HELD.end;

/// Cells that stand for the bits of peripheral registers that could be anything.
pub(super) const UNKNOWN: Range<Location> = COMMITTED + 1..cell::MEMORY.start;

/// The last of the [`UNKNOWN`] cells, which stands for the garbage in lost memory instead.
pub(super) const GARBAGE: Location = UNKNOWN.end - 1;

/// The offset from a cell to its copy in the checkpoint.
pub(super) const SAVED: Location = 1 << 21;

/// The offset from a cell to the value that a failure would leave there, under a runtime that logs
/// or buffers writes.
pub(super) const BACKED_UP: Location = 2 * SAVED;

/// The offset from a cell to the copy that a mechanism makes with `back_up`.
pub(super) const COPIED: Location = 3 * SAVED;

/// The locations of the bank that begins at `start`.
pub(super) fn bank(start: Location) -> Locations {
    (start..start + SAVED).into()
}

/// The flags, which a reset clears.
pub(super) fn flags() -> Locations {
    (cell::of_flag(0)..cell::CPU.end).into()
}

/// All that matters only if power fails before the next commit.
pub(super) fn fallback() -> Locations {
    Locations::from_iter([COMMITTED..COMMITTED + 1, SAVED..COPIED])
}

pub(super) fn cells(spans: impl IntoIterator<Item = Span>) -> Locations {
    spans.into_iter().map(cell::of_span).collect()
}

/// What kind of thing a cell is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// A peripheral register, or nothing at all.
    Outside,
    /// Memory or CPU state that a failure loses.
    Volatile,
    Durable,
    /// Durable and [always live](Banks::always_live).
    Constant,
}

/// The sets of cells that are the same for a whole search.
pub(super) struct Banks {
    classes: Vec<Class>,
    /// Code and constants. Treating them as always live saves tracing each use.
    pub(super) always_live: Locations,
    /// The cells that an outage turns into garbage.
    pub(super) lost: Locations,
    /// The cells that a wake-up from LPMx.5 turns into garbage.
    pub(super) volatile: Locations,
    /// The cells that are garbage at the first boot.
    pub(super) unprogrammed: Locations,
    /// Memory that is never lost.
    pub(super) lasting: Locations,
    /// What the runtime of `instrument` writes on its way to a commit. These writes are not sync
    /// points.
    pub(super) uncommitted: Locations,
    /// Whether the runtime logs or buffers writes.
    pub(super) has_backups: bool,
}

impl Banks {
    pub(super) fn new(judge: &Judge) -> Self {
        let (setup, scenario) = (&judge.setup, &judge.continuous);
        let regions = |is_wanted: fn(RegionKind) -> bool| {
            let regions = setup.device().regions.iter();
            cells(
                regions
                    .filter(|it| is_wanted(it.kind))
                    .map(|region| region.span),
            )
        };
        let (memory, cpu) = (
            regions(|it| it != RegionKind::Peripherals),
            Locations::from(0..COMMITTED),
        );
        let sram = cells(setup.layout().volatile_spans().iter().copied());
        let keeps_sram = scenario
            .sram_retention
            .is_some_and(|time| scenario.off_time < time);
        let sections = setup.firmware().sections().iter();
        let constants = cells(sections.filter(|it| !it.writable).map(|it| it.span));
        let constants = constants.intersection(&memory).without(&sram);
        let programmed = cells(setup.firmware().image().iter().map(|chunk| chunk.span()));
        let compared = cells(judge.compared_memory().spans().iter().copied());
        let written = cells(judge.written_memory().spans().iter().copied());
        let garbage = regions(|it| it == RegionKind::Sram)
            .without(&compared.without(&written))
            .union(&sram);
        let volatile = cpu.union(&sram);
        let lost = if keeps_sram {
            cpu.clone()
        } else {
            volatile.clone()
        };
        let mut classes = vec![Class::Outside; cell::MEMORY.end as usize];
        for (set, class) in [
            (&memory, Class::Durable),
            (&lost, Class::Volatile),
            (&constants, Class::Constant),
        ] {
            for range in set.ranges() {
                classes[range.start as usize..range.end as usize].fill(class);
            }
        }
        Self {
            classes,
            always_live: constants,
            lost,
            volatile,
            unprogrammed: cpu.union(&garbage.without(&programmed)),
            lasting: memory.without(&sram),
            uncommitted: cells(own_data(setup.firmware()))
                .without(&cells(commit_word(setup.firmware()))),
            has_backups: setup.options().strategy.tracks(),
        }
    }

    #[inline]
    pub(super) fn class(&self, cell: Cell) -> Class {
        self.classes
            .get(cell as usize)
            .copied()
            .unwrap_or(Class::Outside)
    }
}
