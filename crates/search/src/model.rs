//! What the search needs to know of the system that it explores.

use crate::{Location, Locations};
use std::ops::Range;

/// How states are compared. A state has values in locations, and a rest that its key stands for.
pub trait States {
    /// One state.
    type State;

    /// A hash of all of `state` that is in no location. States with different keys are never compared.
    fn key(&self, state: &Self::State) -> u64;

    /// What `state` has at `location`.
    fn value(&self, state: &Self::State, location: Location) -> u64;

    /// Where the two differ. It is `None` if they do so anywhere in `live`, or if `explored` cannot
    /// stand for `state` for another reason.
    fn differences(
        &self,
        explored: &Self::State,
        state: &Self::State,
        live: &Locations,
    ) -> Option<Locations>;
}

/// A system with choices.
pub trait Model: States {
    /// Something that may happen in place of what happens by itself.
    type Choice;
    /// How one edge moves values between locations, and which it uses.
    type Flow;

    /// Goes on from `state` to the next one. The same arguments have to give the same edge.
    fn follow(&mut self, state: &Self::State, choice: Option<&Self::Choice>) -> Edge<Self>;

    /// What is live before an edge, given what is live `after` it.
    fn live_before(&mut self, flow: &Self::Flow, after: &Locations) -> Locations;

    /// Whether it is in order for a strand to come back to `state` for ever.
    fn may_recur(&self, state: &Self::State) -> bool;

    /// Hears that every path with up to `depth` failures has been explored.
    fn completed(&mut self, _depth: u32) {}

    /// Whether to give up before the next edge.
    fn must_stop(&mut self) -> bool;
}

/// One step of the graph.
pub struct Edge<M: Model + ?Sized> {
    /// What it does with values.
    pub flow: M::Flow,
    /// Where it leads.
    pub target: Target<M::State>,
    /// The other choices at the state that it began in.
    pub offers: Vec<Offer<M::Choice>>,
    /// If the target can also do all that the state before could, the flow from it to that one.
    pub inherits: Option<M::Flow>,
}

/// Where an edge leads.
pub enum Target<S> {
    /// To a state that goes on.
    State(S),
    /// To an end that is in order.
    End,
    /// To one that is not, or that cannot be judged. The choices on the way there are left unexplored.
    Abandoned,
}

/// A choice that has yet to be explored.
pub struct Offer<C> {
    /// The choice.
    pub choice: C,
    /// What it counts as.
    pub price: Price,
    /// If it leads to the same state as the offer before it but for some locations, those.
    /// It is then explored only if one of them is live there.
    pub changes: Option<Range<Location>>,
}

/// What a choice adds to a path. Cheap paths are explored first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Price {
    /// A failure, which counts towards the depth.
    Failure,
    /// Any other choice.
    Alternative,
    /// A choice that is explored as part of the one before it.
    Free,
}
