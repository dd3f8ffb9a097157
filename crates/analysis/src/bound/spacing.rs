//! Adding sites while paths are measured, so that every path has a bound and none is much longer
//! than a given spacing.

use super::{CostModel, Goal, LongestPaths, Nest, PathBound};
use crate::graph::NodeId;
use crate::placement::saved;
use brownout_units::{Address, Cycles};

impl Nest<'_> {
    /// `sites`, with one added in each recursion, in each loop that is not sure to end within
    /// `spacing`, and wherever the path ahead exceeds `spacing`. The result is ascending. Only the
    /// loop bounds that the code shows are used.
    pub fn spaced_sites(&self, sites: &[Address], spacing: Cycles) -> Vec<Address> {
        let costs = CostModel {
            repeats: &Vec::from_iter(self.loops().map(|index| self.found_repeats(index))),
            instruction: &|_, cycles| Some(cycles),
            stop: &|_, _| Cycles::ZERO,
            is_undisturbed: true,
        };
        let mut ways = LongestPaths::spaced(self, sites, costs, Some(spacing));
        ways.split_chains_of_returns(spacing);
        let chosen = ways.graph.ids().filter(|id| ways.is_site[id.index()]);
        let mut sites = Vec::from_iter(chosen.map(|id| ways.graph[id].address));
        sites.sort_unstable();
        sites
    }
}

impl LongestPaths<'_> {
    fn is_too_long(&self, way: PathBound) -> bool {
        (self.spacing).is_some_and(|most| way.map_or(true, |it| it.cycles > most))
    }

    /// If `id` is a call that closes a recursion, puts a site at the callee's entry and one after
    /// the call.
    pub(super) fn split_recursion(&mut self, id: NodeId) {
        let node = &self.graph[id];
        if self.spacing.is_some() && node.callees.iter().any(|&it| self.is_unfinished(it)) {
            (node.callees.iter().chain(&node.successors)).for_each(|&it| self.add_site(it));
        }
    }

    /// The code from a call to its caller's return can be short, and yet add up to a long path over
    /// a chain of returns. This puts a site after each call at which that sum passes a multiple of
    /// `spacing`.
    fn split_chains_of_returns(&mut self, spacing: Cycles) {
        let graph = self.graph;
        let calls = graph.ids().filter(|&id| !graph[id].callees.is_empty());
        let backs = calls.flat_map(|id| graph[id].successors.iter().copied());
        let passes_a_multiple = |&back: &NodeId| {
            let own = self.arrive(back, back).take(Goal::Return);
            let (Some(Ok(own)), Ok(whole)) = (own, self.on_arrival(back, 0)) else {
                return false;
            };
            let spacings = |cycles: Cycles| cycles.0 / spacing.0.max(1);
            spacings(whole.cycles) >= 2
                && spacings(whole.cycles) > spacings(whole.cycles - own.cycles)
        };
        for back in Vec::from_iter(backs.filter(passes_a_multiple)) {
            self.add_site(back);
        }
    }

    /// Makes `id` a site if a path from it is too long. A loop header is left to
    /// [`Self::split_long_loop`], since a site there would be passed in every iteration.
    pub(super) fn split_long_path(&mut self, id: NodeId) {
        let reach = self.reaches[id.index()].as_ref();
        if !self.open.contains(&id) && reach.is_some_and(|it| self.is_too_long(it.longest())) {
            self.add_site(id);
        }
    }

    /// If a loop's `turns` take too long, puts a site in it where the least has to be saved.
    /// Returns whether it did.
    pub(super) fn split_long_loop(&mut self, index: usize, turns: PathBound) -> bool {
        if !self.is_too_long(turns) {
            return false;
        }
        let (graph, analysis) = (self.graph, self.nest.analysis);
        let bytes = |&id: &NodeId| {
            let registers = saved(analysis.liveness.live(id), false).len() as i32;
            2 * registers - graph[id].sp.stack_offset().unwrap_or(0)
        };
        let places = self.nest.spine(index).into_iter();
        let free =
            places.filter(|&id| graph[id].instruction.is_some() && !self.is_site[id.index()]);
        let place = free.min_by_key(bytes);
        place.inspect(|&id| self.add_site(id)).is_some()
    }
}
