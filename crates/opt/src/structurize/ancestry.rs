//! A tree that grows at its leaves and finds ancestors in logarithmic time.
//!
//! Added in topological order, each under the common ancestor of its predecessors, the nodes of an
//! acyclic graph form its dominator tree. Besides its parent, a node has one skew-binary jump
//! pointer (Myers, "An Applicative Random-Access Stack", 1983).

use std::ops::Range;

#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    jump: u32,
    depth: u32,
}

/// Nodes are numbered as they are added, from the root, 0.
pub(super) struct Ancestry(Vec<Link>);

impl Ancestry {
    pub(super) fn with_root(capacity: usize) -> Self {
        let mut links = Vec::with_capacity(capacity);
        links.push(Link { parent: 0, jump: 0, depth: 0 });
        Self(links)
    }

    /// Adds the next node as a child of `parent`.
    pub(super) fn push(&mut self, parent: usize) {
        let above = self.0[parent];
        let next = self.0[above.jump as usize];
        let even = above.depth - next.depth == next.depth - self.0[next.jump as usize].depth;
        let parent = parent as u32;
        let depth = above.depth + 1;
        self.0.push(Link { parent, jump: if even { next.jump } else { parent }, depth });
    }

    pub(super) fn parent(&self, node: usize) -> usize {
        self.0[node].parent as usize
    }

    pub(super) fn depth(&self, node: usize) -> usize {
        self.0[node].depth as usize
    }

    /// The ancestor of `node` at `depth`, or `node` itself if it is no deeper.
    pub(super) fn at_depth(&self, mut node: usize, depth: usize) -> usize {
        while self.depth(node) > depth {
            let jump = self.0[node].jump as usize;
            node = if self.depth(jump) >= depth { jump } else { self.parent(node) };
        }
        node
    }

    /// For each node, the positions of its subtree in a preorder walk.
    pub(super) fn spans(&self) -> Vec<Range<u32>> {
        let mut sizes = vec![1; self.0.len()];
        (1..sizes.len()).rev().for_each(|node| sizes[self.parent(node)] += sizes[node]);
        // A span grows to its full length as the node's children take their places.
        let mut spans = vec![0..1; sizes.len()];
        for (node, size) in sizes.into_iter().enumerate().skip(1) {
            let start = spans[self.parent(node)].end;
            spans[self.parent(node)].end += size;
            spans[node] = start..start + 1;
        }
        spans
    }

    /// The nearest common ancestor of two nodes.
    pub(super) fn common(&self, a: usize, b: usize) -> usize {
        let (mut a, mut b) = (self.at_depth(a, self.depth(b)), self.at_depth(b, self.depth(a)));
        while a != b {
            let (x, y) = (self.0[a], self.0[b]);
            let (x, y) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
            (a, b) = (x as usize, y as usize);
        }
        a
    }
}
