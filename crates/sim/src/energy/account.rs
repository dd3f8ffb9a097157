//! Energy and time by what they were spent on.

use crate::{Cause, Ledger};
use brownout_units::{Amperes, Coulombs, Cycles, Joules};

/// What the device spends energy or time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Work that no failure can take back.
    Useful,
    /// Work since the last checkpoint.
    Pending,
    /// Work that a failure threw away.
    Reexecuted,
    /// Saving checkpoints, and whatever else the runtime does between restores.
    Checkpoint,
    /// Restoring them.
    Restore,
    /// From power-up to the first instruction.
    Boot,
    /// Sleeping and waking.
    Sleep,
}

const PURPOSES: usize = Purpose::Sleep as usize + 1;

impl From<Option<Cause>> for Purpose {
    fn from(cause: Option<Cause>) -> Self {
        match cause {
            None => Self::Sleep,
            Some(Cause::Work) => Self::Pending,
            Some(Cause::Restore) => Self::Restore,
            Some(_) => Self::Checkpoint,
        }
    }
}

/// The cost of one purpose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    /// Its energy.
    pub energy: Joules,
    /// Its time.
    pub seconds: f64,
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.energy += other.energy;
        self.seconds += other.seconds;
    }
}

/// What the device has consumed while it had power.
#[derive(Clone, Debug, Default)]
pub struct Account {
    spent: [Spent; PURPOSES],
    /// Charge that is not yet converted to energy, because its voltage is not known until the slice
    /// ends.
    open: [Coulombs; PURPOSES],
    /// The board's loads, each with its current, what it has used, and its charge that is not yet
    /// converted.
    loads: Vec<(Amperes, Spent, Coulombs)>,
    charge: Coulombs,
    /// The ledger's useful and re-executed cycles when pending work was last moved to one of them.
    decided: (Cycles, Cycles),
}

impl Account {
    /// An empty account for a board whose loads draw these `currents`.
    pub(crate) fn new(currents: impl Iterator<Item = Amperes>) -> Self {
        Self {
            loads: currents
                .map(|it| (it, Spent::default(), Coulombs::ZERO))
                .collect(),
            ..Self::default()
        }
    }

    /// What each of the board's loads has used. This is not counted under any [`Purpose`].
    pub fn loads(&self) -> impl Iterator<Item = Spent> {
        self.loads.iter().map(|it| it.1)
    }

    /// The current of the loads with a bit in `on`.
    pub(crate) fn current_of(&self, on: u32) -> Amperes {
        self.loads
            .iter()
            .enumerate()
            .filter(|(index, _)| on >> index & 1 != 0)
            .map(|(_, it)| it.0)
            .sum()
    }

    /// Records that the loads with a bit in `on` have been on for `seconds`.
    pub(crate) fn enter_loads(&mut self, on: u32, seconds: f64) {
        for (_, (current, spent, open)) in self
            .loads
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| on >> index & 1 != 0)
        {
            spent.seconds += seconds;
            *open += Coulombs(current.0 * seconds);
            self.charge += Coulombs(current.0 * seconds);
        }
    }

    /// What went on `purpose`.
    pub fn of(&self, purpose: Purpose) -> Spent {
        self.spent[purpose as usize]
    }

    /// All the energy.
    pub fn energy(&self) -> Joules {
        self.spent
            .into_iter()
            .chain(self.loads())
            .map(|spent| spent.energy)
            .sum()
    }

    /// All the charge.
    pub fn charge(&self) -> Coulombs {
        self.charge
    }

    #[inline]
    pub(crate) fn enter(&mut self, purpose: Purpose, charge: Coulombs, seconds: f64) {
        self.open[purpose as usize] += charge;
        self.spent[purpose as usize].seconds += seconds;
        self.charge += charge;
    }

    /// Shares `energy` out over the charge entered since the last call.
    pub(crate) fn close(&mut self, energy: Joules) {
        let open = std::mem::take(&mut self.open);
        let total: Coulombs = open
            .into_iter()
            .chain(self.loads.iter().map(|it| it.2))
            .sum();
        if total > Coulombs::ZERO {
            let per_coulomb = energy * total.0.recip();
            for (spent, charge) in self.spent.iter_mut().zip(open) {
                spent.energy += per_coulomb * charge.0;
            }
            for (_, spent, charge) in &mut self.loads {
                spent.energy += per_coulomb * std::mem::take(charge).0;
            }
        }
    }

    /// Moves pending work to useful or re-executed, as `ledger` has done with its cycles.
    #[inline]
    pub(crate) fn follow(&mut self, ledger: &Ledger) {
        let (useful, reexecuted) =
            std::mem::replace(&mut self.decided, (ledger.useful, ledger.reexecuted));
        let fate = match (ledger.useful > useful, ledger.reexecuted > reexecuted) {
            (true, _) => Purpose::Useful as usize,
            (_, true) => Purpose::Reexecuted as usize,
            _ => return,
        };
        let pending = Purpose::Pending as usize;
        let (spent, open) = (
            std::mem::take(&mut self.spent[pending]),
            std::mem::take(&mut self.open[pending]),
        );
        self.spent[fate] += spent;
        self.open[fate] += open;
    }
}
