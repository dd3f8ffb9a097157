//! The work that a pass may do, in cycles of a plain run. It is counted, not timed.

use std::cell::Cell;

/// What one step costs.
pub(crate) const STEP: u64 = 400;

/// What it costs to set a path aside and to take it up again.
pub(crate) const FORK: u64 = 8_000;

/// What it costs to make a term, or to gather one for a question.
pub(crate) const TERM: u64 = 100;

/// What it costs to evaluate one term.
pub(crate) const EVALUATION: u64 = 8;

/// What one gate costs, with its clauses.
pub(crate) const GATE: u64 = 500;

/// What it costs the solver to follow one assignment.
pub(crate) const PROPAGATION: u64 = 250;

/// A budget.
pub struct Work<'a> {
    spent: Cell<u64>,
    limit: Cell<u64>,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl<'a> Work<'a> {
    /// A budget of `limit`, which also runs out as soon as it `is_cancelled`.
    pub fn new(limit: u64, is_cancelled: &'a dyn Fn() -> bool) -> Self {
        Self {
            spent: Cell::new(0),
            limit: Cell::new(limit),
            is_cancelled,
        }
    }

    /// The work done so far.
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Counts `work` against the budget.
    pub fn spend(&self, work: u64) {
        self.spent.set(self.spent.get().saturating_add(work));
    }

    /// Runs `job` with the remaining budget divided by `parts`.
    pub(crate) fn with_share<T>(&self, parts: u64, job: impl FnOnce() -> T) -> T {
        let (limit, spent) = (self.limit.get(), self.spent.get());
        self.limit.set(spent + limit.saturating_sub(spent) / parts);
        let result = job();
        self.limit.set(limit);
        result
    }

    /// Whether it is time to stop.
    pub fn is_spent(&self) -> bool {
        self.spent.get() >= self.limit.get() || (self.is_cancelled)()
    }
}
