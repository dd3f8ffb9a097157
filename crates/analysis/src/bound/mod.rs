//! The longest path from one checkpoint site to the next.
//!
//! For each node, this computes the longest path that passes no site to each of three kinds of
//! goal: a site or an end, the return of its function, and the header of each loop that it is in.
//! Nodes are visited after their successors. When a loop is done, the path from its header back to
//! the header is one iteration. That is multiplied by the loop's bound, and the header stops being
//! a goal. A call uses its callee's paths, and a return continues after every call that can be in
//! progress.
//!
//! Any path of the graph counts, whether or not the data allows it.

mod counted;
mod nest;
mod observed;
mod spacing;
mod way;

pub use nest::Nest;
pub use observed::LoopCounter;
pub use way::{Obstacle, Path, PathBound, PathEnd};

use crate::graph::{Graph, NodeId, Role};
use crate::order::depth_first;
use brownout_isa::status::CPUOFF;
use brownout_isa::{Flow, Instruction, Operand, Register};
use brownout_units::{Address, Cancellation, Cycles};
use nest::Part;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use way::{ending, joined, longer, of_length, repeated};

/// Returns are followed through this many callers. A longer chain is treated as recursion.
const MOST_CALLERS: usize = 200;

/// The loop bounds and the costs by which paths are measured.
#[derive(Clone, Copy)]
pub struct CostModel<'a> {
    /// For each loop, the most times that it goes back to its header.
    pub repeats: &'a [Option<u64>],
    /// The cycles of the instruction at an address, given the most that the CPU's tables allow.
    /// `None` if it has no bound.
    pub instruction: &'a dyn Fn(Address, Cycles) -> Option<Cycles>,
    /// The cycles of the checkpoint at a site. The second argument is the return address, if a call
    /// has just entered the site.
    pub stop: &'a dyn Fn(Address, Option<Address>) -> Cycles,
    /// Whether interrupts and sleep are assumed not to happen. Otherwise they are obstacles to a
    /// bound.
    pub is_undisturbed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Stop,
    Return,
    Header(NodeId),
}

/// The longest path to each goal that can be reached.
#[derive(Clone, Default)]
struct Reach(SmallVec<[(Goal, PathBound); 2]>);

impl Reach {
    fn only(goal: Goal, way: PathBound) -> Self {
        Self(smallvec![(goal, way)])
    }

    fn blocked(obstacle: Obstacle) -> Self {
        Self(smallvec![
            (Goal::Stop, Err(obstacle)),
            (Goal::Return, Err(obstacle))
        ])
    }

    fn take(&mut self, goal: Goal) -> Option<PathBound> {
        let at = self.0.iter().position(|it| it.0 == goal)?;
        Some(self.0.remove(at).1)
    }

    /// Adds the paths that begin with `first` and continue with one of `rest`.
    fn add(&mut self, first: PathBound, rest: &Self) {
        for &(goal, way) in &rest.0 {
            let way = joined(first, way);
            match self.0.iter_mut().find(|it| it.0 == goal) {
                Some((_, known)) => *known = longer(*known, way),
                None => self.0.push((goal, way)),
            }
        }
    }

    fn longest(&self) -> PathBound {
        let ways = self.0.iter().map(|it| it.1);
        ways.reduce(longer).unwrap_or(of_length(Cycles::ZERO))
    }
}

/// The longest paths between the sites of one program.
pub struct LongestPaths<'a> {
    nest: &'a Nest<'a>,
    graph: &'a Graph,
    costs: CostModel<'a>,
    is_site: Vec<bool>,
    /// For each visited node, the paths that begin by executing it, even if it is a site.
    reaches: Vec<Option<Reach>>,
    /// The headers of the loops that are being visited.
    open: Vec<NodeId>,
    /// For each loop, whether it can go round with no site on the way.
    can_repeat: Vec<bool>,
    /// If sites are being added, the path length beyond which one is.
    spacing: Option<Cycles>,
    across_returns: FxHashMap<NodeId, PathBound>,
}

impl<'a> LongestPaths<'a> {
    /// Measures the paths between `sites`.
    pub fn new(nest: &'a Nest<'a>, sites: &[Address], costs: CostModel<'a>) -> Self {
        Self::spaced(nest, sites, costs, None)
    }

    fn spaced(
        nest: &'a Nest<'a>,
        sites: &[Address],
        costs: CostModel<'a>,
        spacing: Option<Cycles>,
    ) -> Self {
        let graph = &nest.analysis.graph;
        let mut ways = Self {
            nest,
            graph,
            costs,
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

    /// The longest path from reset.
    pub fn after_reset(&mut self) -> Option<PathBound> {
        Some(self.on_arrival(self.graph.reset?, 0))
    }

    /// The longest path from the site at `pc`, which returns to `return_address` if that is known.
    /// `None` if the site is never reached.
    pub fn after_site(
        &mut self,
        pc: Address,
        return_address: Option<Address>,
    ) -> Option<PathBound> {
        let id = self.graph.at(pc).filter(|id| self.is_site[id.index()])?;
        let (reach, back) = (
            self.reaches[id.index()].clone()?,
            return_address.and_then(|to| self.graph.at(to)),
        );
        Some(self.follow_returns(id, reach, back, 0))
    }

    /// The longest path from the entry of the function at `pc` to its return, a site or an end.
    pub fn through_function(&self, pc: Address) -> Option<PathBound> {
        Some(self.reaches[self.graph.at(pc)?.index()].as_ref()?.longest())
    }

    /// Whether a loop can go round with no site on the way, so that its bound counts.
    pub fn needs_bound(&self, index: usize) -> bool {
        self.can_repeat[index]
    }

    /// Makes `id` a site, unless it has no instruction. The host serves such an address, and takes
    /// no checkpoint there.
    fn add_site(&mut self, id: NodeId) {
        self.is_site[id.index()] |= self.graph[id].instruction.is_some();
    }

    fn on_arrival(&mut self, id: NodeId, depth: usize) -> PathBound {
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
    ) -> PathBound {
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
            let rest = onward.reduce(longer).unwrap_or(of_length(Cycles::ZERO));
            reach.add(way, &Reach::only(Goal::Stop, rest));
        }
        reach.longest()
    }

    /// The outermost nodes and loops, each after its successors and callees, except in a recursion.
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
        // Start from reset, so that functions are entered at their entries, and the edge that
        // closes a recursion is a call.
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
                self.split_recursion(id);
                self.reaches[id.index()] = Some(self.leave(id));
                self.split_long_path(id);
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
        let repeats = self.costs.repeats[index].ok_or(unbounded);
        let turns = turn.map_or(of_length(Cycles::ZERO), |turn| {
            turn.and_then(|_| repeated(turn, repeats?))
        });
        if self.split_long_loop(index, turns) {
            return self.visit_loop(index);
        }
        if last_turn.0.is_empty() {
            // The loop has no exit, so the path ends with the run.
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

    /// The paths that begin on arrival at `id` from the instruction `from`.
    fn arrive(&self, id: NodeId, from: NodeId) -> Reach {
        let (pc, before) = (self.graph[id].address, &self.graph[from]);
        if self.is_site[id.index()] {
            let call = Some(before).filter(|it| from != id && it.callees.contains(&id));
            let path = Path {
                cycles: (self.costs.stop)(pc, call.map(|call| call.next())),
                end: PathEnd::Site(call.map_or(pc, |call| call.address)),
            };
            return Reach::only(Goal::Stop, Ok(path));
        }
        let recursion = || Reach::blocked(Obstacle::Recursion(before.address));
        match self.open.contains(&id) {
            true => Reach::only(Goal::Header(id), of_length(Cycles::ZERO)),
            false => self.reaches[id.index()].clone().unwrap_or_else(recursion),
        }
    }

    /// The paths that begin by executing `id`.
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

    /// Whether the paths from `id` are still being worked out, so that a call to it is recursive.
    fn is_unfinished(&self, id: NodeId) -> bool {
        let outermost = self.open.first().and_then(|it| self.nest.homes[it.index()]);
        let is_open = outermost.is_some_and(|index| self.nest.cycles[index].has(id));
        !self.is_site[id.index()] && (is_open || self.reaches[id.index()].is_none())
    }

    fn price(&self, id: NodeId) -> PathBound {
        let (pc, analysis) = (self.graph[id].address, self.nest.analysis);
        let Some(instruction) = self.graph[id].instruction else {
            return ending(Cycles::ZERO, pc);
        };
        if !self.costs.is_undisturbed && analysis.can_be_interrupted(id) {
            return Err(Obstacle::Interrupt(pc));
        } else if !self.costs.is_undisturbed && may_sleep(&instruction) {
            return Err(Obstacle::Sleep(pc));
        }
        let times = instruction.form().repeat().times(|_| u32::MAX);
        let cycles = instruction.cycles_repeated(analysis.core, times);
        ending(
            (self.costs.instruction)(pc, cycles).ok_or(Obstacle::Unpriced(pc))?,
            pc,
        )
    }
}

/// Whether `instruction` may set CPUOFF. Popping SR does not count, since the CPU was awake when it
/// pushed the value.
fn may_sleep(instruction: &Instruction) -> bool {
    u16::from(crate::status::bits_set(instruction)) & CPUOFF != 0
        && *instruction != Instruction::Reti
        && instruction.operands().next() != Some(Operand::Increment(Register::SP))
}
