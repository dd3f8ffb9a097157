//! The length of a path, or why it has no bound.

use brownout_units::{Address, Cycles};

/// What keeps a path from having a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The loop with this index has no bound.
    Loop(usize),
    /// A function can call itself from here.
    Recursion(Address),
    /// The analysis cannot tell where control goes from here.
    Unresolved(Address),
    /// An interrupt can come here.
    Interrupt(Address),
    /// This instruction can put the CPU to sleep.
    Sleep(Address),
    /// The [`CostModel`](super::CostModel) gives this instruction no bound.
    Unpriced(Address),
}

/// Where a path ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathEnd {
    /// At the site, or the call to one, with this address.
    Site(Address),
    /// At this address, where the program ends or the measured function returns.
    End(Address),
}

/// The longest of some paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    /// Its length, which saturates.
    pub cycles: Cycles,
    /// Its end.
    pub end: PathEnd,
}

/// The longest of some paths, or the reason why they have no bound.
pub type PathBound = Result<Path, Obstacle>;

/// The first part of a path. Its end is a placeholder, which [`joined`] replaces.
pub(super) fn of_length(cycles: Cycles) -> PathBound {
    ending(cycles, Address::default())
}

pub(super) fn ending(cycles: Cycles, pc: Address) -> PathBound {
    let end = PathEnd::End(pc);
    Ok(Path { cycles, end })
}

pub(super) fn joined(first: PathBound, second: PathBound) -> PathBound {
    let (first, second) = (first?, second?);
    let cycles = Cycles(first.cycles.0.saturating_add(second.cycles.0));
    Ok(Path { cycles, ..second })
}

pub(super) fn longer(a: PathBound, b: PathBound) -> PathBound {
    let (a, b) = (a?, b?);
    Ok(if b.cycles > a.cycles { b } else { a })
}

pub(super) fn repeated(way: PathBound, times: u64) -> PathBound {
    of_length(Cycles(way?.cycles.0.saturating_mul(times)))
}
