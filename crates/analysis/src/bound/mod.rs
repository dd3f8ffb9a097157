//! The longest way from one checkpoint site to the next, over all paths.
//!
//! Each node gets the longest path from it that passes no site, to each of three kinds of goal: a site or an end, its
//! function's return, and the header of each loop that it is in. Nodes are visited after all that they lead to. When a
//! loop is done, its header's way to itself is one turn: the bound multiplies that, and the header stops being a goal.
//! A call takes its callee's ways, and a return goes on after every call that can be under way.
//!
//! Any path of the graph counts, whether or not the data allows it.

mod counted;
mod nest;
mod observed;
mod spacing;
mod way;

pub use nest::Nest;
pub use observed::LoopCounter;
pub use way::{Obstacle, Path, Terminus, Way};

use crate::graph::{Graph, NodeId, Role};
use crate::order::depth_first;
use brownout_isa::status::CPUOFF;
use brownout_isa::{Flow, Instruction, Operand, Register};
use brownout_units::{Address, Cancellation, Cycles};
use nest::Part;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use way::{ending, joined, lasting, longer, repeated};

/// Returns are followed through this many callers, and any more are taken for recursion.
const MOST_CALLERS: usize = 200;

/// What paths are measured by.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// For each loop, the most times that it goes back to its header.
    pub repeats: &'a [Option<u64>],
    /// What an instruction at an address takes, given the most cycles of the CPU's own.
    pub instruction: &'a dyn Fn(Address, Cycles) -> Option<Cycles>,
    /// What it takes to stop at a site. If a call has just entered it, that has the return address.
    pub stop: &'a dyn Fn(Address, Option<Address>) -> Cycles,
    /// Whether interrupts and sleep are taken not to happen, in place of being obstacles.
    pub is_undisturbed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Stop,
    Return,
    Header(NodeId),
}

/// The longest way to each goal that there is one to.
#[derive(Clone, Default)]
struct Reach(SmallVec<[(Goal, Way); 2]>);

impl Reach {
    fn only(goal: Goal, way: Way) -> Self {
        Self(smallvec![(goal, way)])
    }

    fn blocked(obstacle: Obstacle) -> Self {
        Self(smallvec![
            (Goal::Stop, Err(obstacle)),
            (Goal::Return, Err(obstacle))
        ])
    }

    fn take(&mut self, goal: Goal) -> Option<Way> {
        let at = self.0.iter().position(|it| it.0 == goal)?;
        Some(self.0.remove(at).1)
    }

    /// Adds the ways that begin with `first` and go on as `rest`.
    fn add(&mut self, first: Way, rest: &Self) {
        for &(goal, way) in &rest.0 {
            let way = joined(first, way);
            match self.0.iter_mut().find(|it| it.0 == goal) {
                Some((_, known)) => *known = longer(*known, way),
                None => self.0.push((goal, way)),
            }
        }
    }

    fn longest(&self) -> Way {
        let ways = self.0.iter().map(|it| it.1);
        ways.reduce(longer).unwrap_or(lasting(Cycles::ZERO))
    }
}

/// The longest ways between the sites of one program.
pub struct Ways<'a> {
    nest: &'a Nest<'a>,
    graph: &'a Graph,
    terms: Terms<'a>,
    is_site: Vec<bool>,
    /// For each node that has been visited, from its own instruction on, even if it is a site.
    reaches: Vec<Option<Reach>>,
    /// The headers of the loops that are being visited.
    open: Vec<NodeId>,
    /// For each loop, whether it can go round with no site on the way.
    can_repeat: Vec<bool>,
    /// The length past which a site is added, if any are.
    spacing: Option<Cycles>,
    across_returns: FxHashMap<NodeId, Way>,
}

impl<'a> Ways<'a> {
    /// Measures those between `sites`.
    pub fn new(nest: &'a Nest<'a>, sites: &[Address], terms: Terms<'a>) -> Self {
        Self::spaced(nest, sites, terms, None)
    }

    fn spaced(
        nest: &'a Nest<'a>,
        sites: &[Address],
        terms: Terms<'a>,
        spacing: Option<Cycles>,
    ) -> Self {
        let graph = &nest.analysis.graph;
        let mut ways = Self {
            nest,
            graph,
            terms,
            is_site: vec![false; graph.len()],
            reaches: vec![None; graph.len()],
            open: Vec::new(),
            can_repeat: vec![false; nest.cycles.len()],
            spacing,
            across_returns: FxHashMap::default(),
        };
        for id in sites.iter().filter_map(|&pc| graph.at(pc)) {
            ways.add_site(id);
        }
        for part in ways.callees_first() {
            ways.visit(part);
        }
        ways
    }

    /// The longest from reset.
    pub fn after_reset(&mut self) -> Option<Way> {
        Some(self.on_arrival(self.graph.reset?, 0))
    }

    /// The longest from the site at `pc`, on the way to `return_address` if that is known. None if it is never reached.
    pub fn after_site(&mut self, pc: Address, return_address: Option<Address>) -> Option<Way> {
        let id = self.graph.at(pc).filter(|id| self.is_site[id.index()])?;
        let (reach, back) = (
            self.reaches[id.index()].clone()?,
            return_address.and_then(|to| self.graph.at(to)),
        );
        Some(self.follow_returns(id, reach, back, 0))
    }

    /// The longest from the entry of the function at `pc` to its return, a site or an end.
    pub fn through_function(&self, pc: Address) -> Option<Way> {
        Some(self.reaches[self.graph.at(pc)?.index()].as_ref()?.longest())
    }

    /// Whether a loop can go round with no site on the way, so that its bound counts.
    pub fn needs_bound(&self, index: usize) -> bool {
        self.can_repeat[index]
    }

    /// The host serves an address that has no instruction, and takes no checkpoint there.
    fn add_site(&mut self, id: NodeId) {
        self.is_site[id.index()] |= self.graph[id].instruction.is_some();
    }

    fn on_arrival(&mut self, id: NodeId, depth: usize) -> Way {
        if let Some(&way) = self.across_returns.get(&id) {
            return way;
        }
        let recursion = Err(Obstacle::Recursion(self.graph[id].address));
        if depth > MOST_CALLERS {
            return recursion;
        }
        self.across_returns.insert(id, recursion);
        let reach = self.arrive(id, id);
        let way = self.follow_returns(id, reach, None, depth);
        self.across_returns.insert(id, way);
        way
    }

    fn follow_returns(
        &mut self,
        id: NodeId,
        mut reach: Reach,
        back: Option<NodeId>,
        depth: usize,
    ) -> Way {
        Cancellation::poll();
        if let Some(way) = reach.take(Goal::Return) {
            let graph = self.graph;
            let calls = || graph.calls_reaching(id).into_iter();
            let backs = match back {
                Some(back) => vec![back],
                None => calls()
                    .flat_map(|call| graph[call].successors.clone())
                    .collect(),
            };
            let onward = backs
                .into_iter()
                .map(|back| self.on_arrival(back, depth + 1));
            let rest = onward.reduce(longer).unwrap_or(lasting(Cycles::ZERO));
            reach.add(way, &Reach::only(Goal::Stop, rest));
        }
        reach.longest()
    }

    /// The outermost parts, each after those that it leads to or calls, but for recursion.
    fn callees_first(&self) -> Vec<Part> {
        let (graph, parts) = (self.graph, &self.nest.outermost);
        let members = |at: usize| match &parts[at] {
            Part::Node(id) => std::slice::from_ref(id),
            Part::Loop(index) => &self.nest.cycles[*index].members[..],
        };
        let mut homes = vec![0; graph.len()];
        for at in 0..parts.len() {
            members(at).iter().for_each(|id| homes[id.index()] = at);
        }
        // Functions are entered at their entries, so that it is a call that closes a recursion.
        let roots = graph.reset.into_iter().chain(graph.ids());
        let (order, _) = depth_first(parts.len(), roots.map(|id| homes[id.index()]), |at| {
            let nodes = members(at).iter().map(|&id| &graph[id]);
            let onward = nodes.flat_map(|node| node.successors.iter().chain(&node.callees));
            (onward.filter(|id| !self.is_site[id.index()])).map(|id| homes[id.index()])
        });
        order.into_iter().map(|at| parts[at]).collect()
    }

    fn visit(&mut self, part: Part) {
        match part {
            Part::Node(id) => {
                self.part_recursion(id);
                self.reaches[id.index()] = Some(self.leave(id));
                self.part_long_way(id);
            }
            Part::Loop(index) => self.visit_loop(index),
        }
    }

    fn visit_loop(&mut self, index: usize) {
        Cancellation::poll();
        let cycle = &self.nest.cycles[index];
        let (header, unbounded) = (cycle.header, Obstacle::Loop(index));
        if cycle.parts.is_empty() {
            for id in &cycle.members {
                self.reaches[id.index()] = Some(Reach::blocked(unbounded));
            }
            return;
        }
        self.open.push(header);
        cycle.parts.iter().for_each(|&part| self.visit(part));
        self.open.pop();

        let mut last_turn = self.reaches[header.index()].clone().unwrap_or_default();
        let turn = last_turn.take(Goal::Header(header));
        self.can_repeat[index] = turn.is_some();
        let repeats = self.terms.repeats[index].ok_or(unbounded);
        let turns = turn.map_or(lasting(Cycles::ZERO), |turn| {
            turn.and_then(|_| repeated(turn, repeats?))
        });
        if self.part_long_loop(index, turns) {
            return self.visit_loop(index);
        }
        if last_turn.0.is_empty() {
            // Nothing leads out of it, so only the end of the run does.
            let end = ending(Cycles::ZERO, self.graph[header].address);
            last_turn = Reach::only(Goal::Stop, joined(turn.unwrap_or(Err(unbounded)), end));
        }
        let mut whole = Reach::default();
        whole.add(turns, &last_turn);
        for id in &cycle.members {
            let reach = self.reaches[id.index()].get_or_insert_default();
            if let Some(way) = reach.take(Goal::Header(header)) {
                reach.add(way, &whole);
            }
        }
        self.reaches[header.index()] = Some(whole);
    }

    /// The ways from the arrival at `id`, to which the instruction `from` leads.
    fn arrive(&self, id: NodeId, from: NodeId) -> Reach {
        let (pc, before) = (self.graph[id].address, &self.graph[from]);
        if self.is_site[id.index()] {
            let call = Some(before).filter(|it| from != id && it.callees.contains(&id));
            let path = Path {
                cycles: (self.terms.stop)(pc, call.map(|call| call.next())),
                terminus: Terminus::Site(call.map_or(pc, |call| call.address)),
            };
            return Reach::only(Goal::Stop, Ok(path));
        }
        let recursion = || Reach::blocked(Obstacle::Recursion(before.address));
        match self.open.contains(&id) {
            true => Reach::only(Goal::Header(id), lasting(Cycles::ZERO)),
            false => self.reaches[id.index()].clone().unwrap_or_else(recursion),
        }
    }

    /// The ways that begin by executing `id`.
    fn leave(&self, id: NodeId) -> Reach {
        let (node, own) = (&self.graph[id], self.price(id));
        let is_halt = node
            .instruction
            .is_some_and(|it| it.flow() == Flow::Jump(node.address));
        let mut reach = Reach::default();
        let before_next = match node.role {
            Role::Unresolved(_) => return Reach::blocked(Obstacle::Unresolved(node.address)),
            Role::Return => return Reach::only(Goal::Return, own),
            Role::Plain if is_halt || node.successors.is_empty() => {
                return Reach::only(Goal::Stop, own);
            }
            Role::Plain => Some(own),
            Role::Call => {
                for &callee in &node.callees {
                    match self.is_unfinished(callee) {
                        true => reach.add(own, &Reach::blocked(Obstacle::Recursion(node.address))),
                        false => reach.add(own, &self.arrive(callee, id)),
                    }
                }
                reach.take(Goal::Return)
            }
        };
        for (first, &next) in before_next.into_iter().cycle().zip(&node.successors) {
            reach.add(first, &self.arrive(next, id));
        }
        reach
    }

    /// Whether a call to `id` needs ways that are still being worked out.
    fn is_unfinished(&self, id: NodeId) -> bool {
        let outermost = self.open.first().and_then(|it| self.nest.homes[it.index()]);
        let is_open = outermost.is_some_and(|index| self.nest.cycles[index].has(id));
        !self.is_site[id.index()] && (is_open || self.reaches[id.index()].is_none())
    }

    fn price(&self, id: NodeId) -> Way {
        let (pc, analysis) = (self.graph[id].address, self.nest.analysis);
        let Some(instruction) = self.graph[id].instruction else {
            return ending(Cycles::ZERO, pc);
        };
        if !self.terms.is_undisturbed && analysis.can_be_interrupted(id) {
            return Err(Obstacle::Interrupt(pc));
        } else if !self.terms.is_undisturbed && may_sleep(&instruction) {
            return Err(Obstacle::Sleep(pc));
        }
        let times = instruction.form().repeat().times(|_| u32::MAX);
        let cycles = instruction.cycles_repeated(analysis.core, times);
        ending(
            (self.terms.instruction)(pc, cycles).ok_or(Obstacle::Unpriced(pc))?,
            pc,
        )
    }
}

/// An SR that is popped was pushed by a CPU that was awake.
fn may_sleep(instruction: &Instruction) -> bool {
    u16::from(crate::status::bits_set(instruction)) & CPUOFF != 0
        && *instruction != Instruction::Reti
        && instruction.operands().next() != Some(Operand::Increment(Register::SP))
}
