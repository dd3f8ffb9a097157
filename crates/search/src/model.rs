//! What the search needs to know of the system that it explores.

use crate::{Location, Locations};
use std::ops::Range;

/// How states are compared. A state consists of values in locations, and a remainder that is hashed
/// into its key.
pub trait States {
    /// One state.
    type State;

    /// A hash of the part of `state` that is not in any location. States with different keys are
    /// never compared.
    fn key(&self, state: &Self::State) -> u64;

    /// The value of `state` at `location`.
    fn value(&self, state: &Self::State, location: Location) -> u64;

    /// The locations in which the two states differ. Returns `None` if any of those is in `live`,
    /// or if `explored` cannot stand in for `state` for another reason.
    fn differences(
        &self,
        explored: &Self::State,
        state: &Self::State,
        live: &Locations,
    ) -> Option<Locations>;
}

/// A nondeterministic system: from each state there is a default edge, and there may be other
/// choices.
pub trait Model: States {
    /// An alternative to the default edge, such as a power failure.
    type Choice;
    /// How one edge moves values between locations, and which it uses.
    type Flow;

    /// Follows the edge from `state` with `choice`, or the default edge. The same arguments must
    /// give the same edge.
    fn follow(&mut self, state: &Self::State, choice: Option<&Self::Choice>) -> Edge<Self>;

    /// What is live before an edge, given what is live `after` it.
    fn live_before(&mut self, flow: &Self::Flow, after: &Locations) -> Locations;

    /// Whether it is acceptable for a run to return to `state` for ever.
    fn may_recur(&self, state: &Self::State) -> bool;

    /// Called when every path with up to `depth` failures has been explored.
    fn completed(&mut self, _depth: u32) {}

    /// Whether to give up before the next edge.
    fn must_stop(&mut self) -> bool;
}

/// One edge of the graph.
pub struct Edge<M: Model + ?Sized> {
    /// How the edge moves and uses values.
    pub flow: M::Flow,
    /// Where it leads.
    pub target: Target<M::State>,
    /// The other choices that were possible in the state where the edge began.
    pub offers: Vec<Offer<M::Choice>>,
    /// If the target can also do everything that the source state could: the flow of an implied
    /// edge back to the source, through which the target inherits its live set.
    pub inherits: Option<M::Flow>,
}

/// Where an edge leads.
pub enum Target<S> {
    /// To another state.
    State(S),
    /// To an acceptable end.
    End,
    /// To an end that is wrong or cannot be judged. The states on the way there are dropped, with
    /// their choices unexplored.
    Abandoned,
}

/// A choice that has yet to be explored.
pub struct Offer<C> {
    /// The choice.
    pub choice: C,
    /// How the choice counts towards the length of a path.
    pub price: Price,
    /// If the choice leads to the same state as the previous offer except in some locations, those
    /// locations. The choice is then explored only if one of them is live in that state.
    pub changes: Option<Range<Location>>,
}

/// What a choice adds to a path. Cheap paths are explored first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Price {
    /// A failure, which counts towards the depth.
    Failure,
    /// Any other choice.
    Alternative,
    /// A choice that costs nothing, so that it is explored along with the choice before it.
    Free,
}
