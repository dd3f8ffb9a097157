//! The explored graph, and its live sets as a backward fixed point.

use crate::{Locations, Model};
use std::collections::BinaryHeap;

/// How far from the start a node is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Distance {
    pub(crate) failures: u32,
    /// The number of choices on the path, failures included.
    pub(crate) choices: u32,
}

pub(crate) struct Node<S> {
    /// `None` once the node is abandoned.
    pub(crate) state: Option<S>,
    pub(crate) live: Locations,
    pub(crate) distance: Distance,
    /// The newest link that leads here. It heads a list that continues through `Link::earlier`.
    incoming: Option<u32>,
    /// Whether its live set has grown since its incoming links were last looked at.
    is_stale: bool,
}

/// An edge that leads to a node.
struct Link<F, W> {
    from: u32,
    /// How the edge moves values, or `None` once the link is broken.
    flow: Option<F>,
    /// For a link that relies on a cover or on skipped offers: the locations that must stay dead at
    /// the target, and the work to redo if one becomes live.
    condition: Option<(Locations, W)>,
    /// The previous link to the same node.
    earlier: Option<u32>,
}

/// The explored nodes and the links between them. `W` is the work to redo when a link breaks.
pub(crate) struct Graph<M: Model, W> {
    pub(crate) nodes: Vec<Node<M::State>>,
    links: Vec<Link<M::Flow, W>>,
    /// Nodes whose live sets have grown. The newest is handled first, since most links lead to
    /// newer nodes.
    stale: BinaryHeap<u32>,
}

impl<M: Model, W> Graph<M, W> {
    pub(crate) fn new() -> Self {
        Self {
            nodes: Vec::new(),
            links: Vec::new(),
            stale: BinaryHeap::new(),
        }
    }

    pub(crate) fn add(&mut self, state: M::State, distance: Distance) -> u32 {
        self.nodes.push(Node {
            state: Some(state),
            live: Locations::EMPTY,
            distance,
            incoming: None,
            is_stale: false,
        });
        self.nodes.len() as u32 - 1
    }

    pub(crate) fn node(&self, number: u32) -> &Node<M::State> {
        &self.nodes[number as usize]
    }

    /// The state and the live set of a node that is not abandoned.
    pub(crate) fn entry(&self, number: u32) -> (&M::State, &Locations) {
        let node = self.node(number);
        let state = node.state.as_ref().expect("it is not abandoned");
        (state, &node.live)
    }

    /// Adds `more` to the live set of a node.
    pub(crate) fn grow(&mut self, number: u32, more: Locations) {
        let node = &mut self.nodes[number as usize];
        if node.live.includes(&more) {
            return;
        }
        node.live = match node.live.is_empty() {
            true => more,
            false => node.live.union(&more),
        };
        if node.incoming.is_some() && !std::mem::replace(&mut node.is_stale, true) {
            self.stale.push(number);
        }
    }

    /// Adds an edge, and propagates liveness back along it.
    pub(crate) fn link(
        &mut self,
        model: &mut M,
        (from, to): (u32, u32),
        flow: M::Flow,
        condition: Option<(Locations, W)>,
    ) {
        let live = model.live_before(&flow, &self.node(to).live);
        let number = self.links.len() as u32;
        self.links.push(Link {
            from,
            flow: Some(flow),
            condition,
            earlier: self.nodes[to as usize].incoming.replace(number),
        });
        self.grow(from, live);
    }

    /// Propagates live sets to a fixed point, and returns the work of each link whose condition no
    /// longer holds.
    pub(crate) fn settle(&mut self, model: &mut M) -> Vec<W> {
        let mut broken = Vec::new();
        while let Some(number) = self.stale.pop() {
            self.nodes[number as usize].is_stale = false;
            let mut next = self.node(number).incoming;
            while let Some(link) = next.map(|link| &mut self.links[link as usize]) {
                let live = &self.nodes[number as usize].live;
                next = link.earlier;
                if let Some((_, work)) = link.condition.take_if(|(dead, _)| dead.meets(live)) {
                    broken.push(work);
                    link.flow = None;
                }
                let Some(flow) = &link.flow else { continue };
                let (from, before) = (link.from, model.live_before(flow, live));
                self.grow(from, before);
            }
        }
        broken
    }
}
