//! The control-flow graph of a function: the order of its blocks, their predecessors and their
//! dominators.
//!
//! These are snapshots, so a pass that changes edges must compute them again. Nothing here
//! recurses, so a graph of any depth is safe on a small stack.

use smallvec::SmallVec;

use crate::entity::{Entity, Table};
use crate::{Block, Function};

/// The blocks that the entry reaches, and the edges between them.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// The reachable blocks in reverse postorder: each comes after its dominators. A block's first
    /// successor tends to come first.
    pub order: Vec<Block>,
    /// For each block, a reachable predecessor for each edge that leads to it.
    pub predecessors: Table<Block, SmallVec<[Block; 4]>>,
    rank: Table<Block, Option<u32>>,
    /// The depth-first search's blocks in preorder, each with the position of its parent.
    search_tree: SmallVec<[(Block, u32); 8]>,
}

impl Cfg {
    /// Walks the edges of `function`.
    pub fn new(function: &Function) -> Self {
        Self::from_successors(function.blocks.len(), |block| {
            function.blocks[block].terminator.edges().iter().map(|edge| edge.target)
        })
    }

    /// Walks any graph of `count` blocks from [`Block::ENTRY`].
    pub fn from_successors<I>(count: usize, successors: impl Fn(Block) -> I) -> Self
    where
        I: DoubleEndedIterator<Item = Block>,
    {
        let mut predecessors = Table::filled(count, SmallVec::new());
        let mut order = Vec::with_capacity(count);
        let mut search_tree = SmallVec::with_capacity(count);
        search_tree.push((Block::ENTRY, 0));
        let mut stack = SmallVec::<[_; 8]>::new();
        stack.push((Block::ENTRY, 0, successors(Block::ENTRY)));
        while let Some((block, position, rest)) = stack.last_mut() {
            let block = *block;
            let position = *position;
            let Some(next) = rest.next_back() else {
                order.push(block);
                stack.pop();
                continue;
            };
            predecessors[next].push(block);
            if predecessors[next].len() == 1 && next != Block::ENTRY {
                stack.push((next, search_tree.len() as u32, successors(next)));
                search_tree.push((next, position));
            }
        }
        order.reverse();
        let mut rank = Table::filled(count, None);
        for (position, &block) in (0..).zip(&order) {
            rank[block] = Some(position);
        }
        Self { order, predecessors, rank, search_tree }
    }

    /// The position of `block` in [`Self::order`], if it is reachable.
    pub fn rank(&self, block: Block) -> Option<u32> {
        self.rank[block]
    }

    /// Whether the entry reaches `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block].is_some()
    }
}

/// The dominator tree of the reachable blocks.
#[derive(Clone, Debug)]
pub struct Dominators {
    parent: Table<Block, Option<Block>>,
    /// Each subtree's positions in a preorder walk of the tree; empty for an unreachable block.
    span: Table<Block, (u32, u32)>,
}

impl Dominators {
    /// Finds the dominators in O(edges * log blocks), by Lengauer and Tarjan's simple algorithm
    /// ("A Fast Algorithm for Finding Dominators in a Flowgraph", 1979).
    pub fn new(cfg: &Cfg) -> Self {
        let tree = &cfg.search_tree;
        if cfg.rank.len() == 1 {
            return Self { parent: Table::filled(1, None), span: Table::filled(1, (0, 1)) };
        }
        // Name each block by its position in the depth-first search.
        let mut number = Table::filled(cfg.rank.len(), 0);
        for (position, &(block, _)) in tree.iter().enumerate() {
            number[block] = position;
        }
        let node = |(position, &(_, parent)): (usize, &(Block, u32))| Node {
            ancestor: parent as usize,
            best: position,
            semi: position,
            ..Node::default()
        };
        let mut forest =
            Forest { nodes: tree.iter().enumerate().map(node).collect(), path: SmallVec::new() };

        // From the last node to the first, compute its semidominator. Each node that waits at it
        // gets its dominator, or a node that has the same one.
        for node in (0..tree.len()).rev() {
            let mut waiter = forest.nodes[node].waiting;
            while waiter != 0 {
                let best = forest.evaluate(waiter, node);
                forest.nodes[waiter].dominator =
                    if forest.nodes[best].semi < node { best } else { node };
                waiter = forest.nodes[waiter].next;
            }
            for &predecessor in &cfg.predecessors[tree[node].0] {
                let best = forest.evaluate(number[predecessor], node);
                forest.nodes[node].semi = forest.nodes[node].semi.min(forest.nodes[best].semi);
            }
            let semi = forest.nodes[node].semi;
            forest.nodes[node].next = std::mem::replace(&mut forest.nodes[semi].waiting, node);
        }

        // In the other direction, resolve those that were given another node.
        let mut nodes = forest.nodes;
        let mut parent = Table::filled(number.len(), None);
        for node in 1..tree.len() {
            if nodes[node].dominator != nodes[node].semi {
                nodes[node].dominator = nodes[nodes[node].dominator].dominator;
            }
            parent[tree[node].0] = Some(tree[nodes[node].dominator].0);
        }
        Self { span: subtree_spans(&cfg.order, &parent), parent }
    }

    /// The nearest other block that dominates `block`.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether `b` is reachable and every path to it passes `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let outer = self.span[a];
        let inner = self.span[b];
        outer.0 <= inner.0 && inner.0 < outer.1 && inner.0 < inner.1
    }

    /// The reachable blocks in an order in which each is directly followed by all that it dominates.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = vec![Block::ENTRY; self.span[Block::ENTRY].1 as usize];
        for (block, span) in self.span.iter().filter(|(_, span)| span.0 < span.1) {
            order[span.0 as usize] = block;
        }
        order
    }
}

/// Numbers the dominator tree in preorder, so that a test of dominance compares only two ranges.
fn subtree_spans(
    order: &[Block],
    parent: &Table<Block, Option<Block>>,
) -> Table<Block, (u32, u32)> {
    let mut size = vec![1; parent.len()];
    for &block in order.iter().rev() {
        if let Some(parent) = parent[block] {
            size[parent.index()] += size[block.index()];
        }
    }
    // A span grows to its full length as the block's children take their places.
    let mut span: Table<Block, (u32, u32)> = Table::filled(parent.len(), (0, 0));
    for &block in order {
        let start = parent[block].map_or(0, |parent| {
            span[parent].1 += size[block.index()];
            span[parent].1 - size[block.index()]
        });
        span[block] = (start, start + 1);
    }
    span
}

/// A block in the search tree. Nodes name each other by their positions in it.
#[derive(Clone, Copy, Default)]
struct Node {
    ancestor: usize,
    /// The node with the least semidominator between this one and its `ancestor`.
    best: usize,
    semi: usize,
    dominator: usize,
    /// Nodes wait in a linked list at their semidominator. Node 0 is in none, so it ends a list.
    waiting: usize,
    next: usize,
}

/// The part of the search tree that has been processed, with compressed paths.
struct Forest {
    nodes: Vec<Node>,
    path: SmallVec<[usize; 8]>,
}

impl Forest {
    /// Of `node` and its ancestors numbered above `current`, the one with the least semidominator.
    fn evaluate(&mut self, node: usize, current: usize) -> usize {
        let nodes = &mut self.nodes[..];
        let mut top = node;
        while nodes[top].ancestor > current {
            self.path.push(top);
            top = nodes[top].ancestor;
        }
        while let Some(below) = self.path.pop() {
            if nodes[nodes[top].best].semi < nodes[nodes[below].best].semi {
                nodes[below].best = nodes[top].best;
            }
            nodes[below].ancestor = nodes[top].ancestor;
            top = below;
        }
        nodes[node].best
    }
}
