//! Iterated dominance frontiers, in time that depends on the size of the result and not of the function.
//!
//! A block's frontier is the targets of the edges that leave its dominator subtree for a block no
//! deeper than itself (Sreedhar and Gao, "A Linear Time Algorithm for Placing φ-Nodes", 1995).
//! With the edges sorted in preorder a subtree is a range, and a tree of minima over the targets'
//! depths finds those edges without visiting the rest.

use std::ops::Range;

use raddle_ir::cfg::Dominators;
use raddle_ir::entity::Table;
use raddle_ir::{Block, Function};

pub(super) struct Frontiers {
    depth: Table<Block, u32>,
    /// The positions in `targets` of the edges that start in each block's subtree.
    edges_below: Table<Block, Range<usize>>,
    targets: Vec<Block>,
    /// A segment tree over the depths of `targets`. Node `n` holds the minimum of nodes `2n` and `2n + 1`.
    minima: Vec<u32>,
    is_found: Table<Block, bool>,
}

impl Frontiers {
    pub(super) fn new(function: &Function, dominators: &Dominators, preorder: &[Block]) -> Self {
        let count = function.blocks.len();
        let mut depth = Table::filled(count, 0);
        let mut edges_below = Table::filled(count, 0..0);
        let mut targets = Vec::new();
        for &block in preorder {
            depth[block] = dominators.parent(block).map_or(0, |parent| depth[parent] + 1);
            let start = targets.len();
            let edges = function.blocks[block].terminator.edges();
            let joins = edges.iter().filter(|edge| dominators.parent(edge.target) != Some(block));
            targets.extend(joins.map(|edge| edge.target));
            edges_below[block] = start..targets.len();
        }
        for &block in preorder.iter().rev() {
            if let Some(parent) = dominators.parent(block) {
                edges_below[parent].end = edges_below[parent].end.max(edges_below[block].end);
            }
        }
        let minima = vec![u32::MAX; 2 * targets.len().next_power_of_two()];
        let mut this =
            Self { depth, edges_below, targets, minima, is_found: Table::filled(count, false) };
        (0..this.targets.len()).for_each(|edge| this.set_present(edge, true));
        this
    }

    /// The iterated frontier of `blocks`, or that part of it which `scope` strictly dominates.
    pub(super) fn iterate(&mut self, blocks: &[Block], scope: Option<Block>) -> Vec<Block> {
        let floor = scope.map_or(0, |scope| self.depth[scope]);
        // An edge is taken out of the tree once it is found, so that each is visited only once.
        let mut pending = blocks.to_vec();
        let mut found = Vec::new();
        let mut taken = Vec::new();
        while let Some(block) = pending.pop() {
            while self.depth[block] > floor
                && let Some(edge) = self.find(1, 0..self.minima.len() / 2, block)
            {
                self.set_present(edge, false);
                taken.push(edge);
                let target = self.targets[edge];
                if self.depth[target] > floor
                    && !std::mem::replace(&mut self.is_found[target], true)
                {
                    found.push(target);
                    pending.push(target);
                }
            }
        }
        taken.into_iter().for_each(|edge| self.set_present(edge, true));
        found.iter().for_each(|&block| self.is_found[block] = false);
        found
    }

    /// Finds an edge to the frontier of `block` below the segment tree's `node`, which covers `span`.
    fn find(&self, node: usize, span: Range<usize>, block: Block) -> Option<usize> {
        let wanted = &self.edges_below[block];
        if self.minima[node] > self.depth[block]
            || span.end.min(wanted.end) <= span.start.max(wanted.start)
        {
            return None;
        }
        if span.len() == 1 {
            return Some(span.start);
        }
        let middle = span.start.midpoint(span.end);
        self.find(2 * node, span.start..middle, block)
            .or_else(|| self.find(2 * node + 1, middle..span.end, block))
    }

    /// Puts an edge into the segment tree, or takes it out.
    fn set_present(&mut self, edge: usize, present: bool) {
        let mut node = self.minima.len() / 2 + edge;
        self.minima[node] = if present { self.depth[self.targets[edge]] } else { u32::MAX };
        while node > 1 {
            node /= 2;
            self.minima[node] = self.minima[2 * node].min(self.minima[2 * node + 1]);
        }
    }
}
