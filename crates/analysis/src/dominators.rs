//! Dominators, by the iteration of Cooper, Harvey and Kennedy ("A Simple, Fast Dominance
//! Algorithm", 2001), for a graph whose vertices are numbered from 0.

use crate::order::depth_first;

pub(crate) struct Dominators {
    /// The root is its own.
    pub(crate) immediate: Vec<usize>,
    /// Every vertex that the root reaches, each after its dominators.
    pub(crate) order: Vec<usize>,
    /// For each vertex, the numbers that its subtree takes in a preorder walk of the tree.
    subtree: Vec<std::ops::Range<usize>>,
}

impl Dominators {
    /// Vertices that `root` does not reach are left out.
    pub(crate) fn of(root: usize, successors: &[Vec<usize>], predecessors: &[Vec<usize>]) -> Self {
        let count = successors.len();
        let (mut order, _) = depth_first(count, [root], |v| successors[v].iter().copied());
        order.reverse();
        let mut rank = vec![0; count];
        for (position, &vertex) in order.iter().enumerate() {
            rank[vertex] = position;
        }

        const NONE: usize = usize::MAX;
        let mut immediate = vec![NONE; count];
        immediate[root] = root;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &vertex in &order[1..] {
                let known = predecessors[vertex]
                    .iter()
                    .copied()
                    .filter(|&p| immediate[p] != NONE);
                let common = known.reduce(|mut a, mut b| {
                    while a != b && a != root && b != root {
                        if rank[a] > rank[b] {
                            a = immediate[a];
                        } else {
                            b = immediate[b];
                        }
                    }
                    if a == b { a } else { root }
                });
                let common = common.unwrap_or(root);
                changed |= std::mem::replace(&mut immediate[vertex], common) != common;
            }
        }

        let mut size = vec![1; count];
        for &vertex in order[1..].iter().rev() {
            size[immediate[vertex]] += size[vertex];
        }
        let (mut subtree, mut free) = (vec![0..count; count], vec![1; count]);
        for &vertex in &order[1..] {
            let first = free[immediate[vertex]];
            free[immediate[vertex]] += size[vertex];
            (subtree[vertex], free[vertex]) = (first..first + size[vertex], first + 1);
        }
        Self {
            immediate,
            order,
            subtree,
        }
    }

    /// Whether every path from the root to `below` goes through `above`.
    pub(crate) fn dominates(&self, above: usize, below: usize) -> bool {
        self.subtree[above].contains(&self.subtree[below].start)
    }
}
