//! The work that a check may do. It is counted, not timed, so that no result depends on the host.

/// What one step with its data flow costs, in cycles on the fast path.
pub(crate) const STEP: u64 = 150;

/// What one edge costs: loading a state, saving the next one and looking for a cover.
pub(crate) const EDGE: u64 = 8_000;

/// What it costs to compare two states.
pub(crate) const COMPARISON: u64 = 1_500;

/// What it costs to pass one fork of the index of states.
pub(crate) const LOOK_UP: u64 = 100;

/// The extra cost of a state that is kept. It makes the budget limit memory too.
pub(crate) const STATE: u64 = 50_000;

/// What a new simulation costs.
pub(crate) const SIMULATION: u64 = 200_000;

/// Once a proof is impossible, the search for witnesses gets the total budget divided by this.
const SHARE_FOR_WITNESSES: u64 = 100;

pub(crate) struct Budget {
    pub(crate) spent: u64,
    pub(crate) total: u64,
    /// The value of `spent` at which the current search must stop, to leave room for later ones.
    pub(crate) ceiling: u64,
    /// The value of `spent` at which the current pass must stop.
    limit: u64,
    /// The cost of a few traced runs. A shortened pass gets at least this much.
    least: u64,
}

impl Budget {
    pub(crate) fn new(total: u64) -> Self {
        Self {
            spent: 0,
            total,
            ceiling: total,
            limit: total,
            least: 0,
        }
    }

    /// Scales the least budget of a pass to a continuous run of this many `instructions`.
    pub(crate) fn fit(&mut self, instructions: u64) {
        self.least = instructions.saturating_mul(4 * STEP);
    }

    pub(crate) fn spend(&mut self, work: u64) {
        self.spent = self.spent.saturating_add(work);
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.spent >= self.ceiling.min(self.total)
    }

    pub(crate) fn left(&self) -> u64 {
        self.ceiling.min(self.total).saturating_sub(self.spent)
    }

    pub(crate) fn is_pass_over(&self) -> bool {
        self.spent >= self.limit
    }

    /// Begins a pass that may take `share` of what is left.
    pub(crate) fn begin_pass(&mut self, share: f64) {
        self.limit = self.spent + (self.left() as f64 * share) as u64;
    }

    /// Cuts the pass down to what a search for nearby witnesses needs, multiplied by `times`.
    pub(crate) fn shorten_pass(&mut self, times: f64) {
        let rest = ((self.total / SHARE_FOR_WITNESSES) as f64 * times) as u64 + self.least;
        self.limit = self.limit.min(self.spent.saturating_add(rest));
    }
}
