//! Finds the loops of any graph and makes the graph acyclic.
//!
//! The loop forest is Havlak's, built in almost linear time as in Ramalingam, "Identifying Loops in
//! Almost Linear Time" (1999). Each loop gets nodes of its own: every edge into the loop arrives at
//! its `Loop` node, also one that leads to its middle, and every back edge at its `Repeat` node.

use super::graph::Graph;

/// Loops nested deeper than this share the iterations of the loop around them. With a guard around
/// each, this many stay within [`MAX_DEPTH`](crate::regions::MAX_DEPTH).
pub(super) const MAX_LOOPS: usize = 27;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Block(usize),
    /// A loop, seen from outside. The next two nodes are its `Body` and its `Repeat`.
    Loop,
    /// The start of an iteration, or of the function.
    Body,
    /// The end of an iteration.
    Repeat,
}

pub(super) struct Node {
    pub kind: Kind,
    /// The innermost loop around it. A `Loop` node lies outside its loop.
    pub scope: usize,
    /// The edges that arrive at it. Those of one switch count once.
    pub arrivals: u32,
    /// Whether an iteration of its loop may start here, and not at the header.
    pub is_side_entry: bool,
}

/// A loop. The function's body counts as loop 0, which has no `Loop` node.
#[derive(Clone, Default)]
pub(super) struct Loop {
    /// Its `Body` node.
    pub body: usize,
    pub header: usize,
    /// The loops around it, itself included.
    pub depth: usize,
    /// The nodes of its latches, which are the blocks with back edges.
    pub latches: Vec<usize>,
    /// The node of the block that forms its continuing part.
    pub continuing: Option<usize>,
    pub has_side_entries: bool,
    /// Whether it stands in for loops that were nested too deep. It holds no other loop.
    pub is_shared: bool,
}

/// The acyclic graph. Its nodes are in topological order, but for `Repeat` nodes.
pub(super) struct Dag {
    pub nodes: Vec<Node>,
    /// The loops, each after those around it.
    pub loops: Vec<Loop>,
    /// The node of each reachable block.
    pub node_of: Vec<Option<usize>>,
    /// The node at which each edge of the graph arrives.
    pub arrival: Vec<usize>,
    /// Whether an earlier edge of the same switch has the same target.
    pub is_duplicate: Vec<bool>,
}

impl Dag {
    pub(super) fn new(graph: &Graph) -> Self {
        let search = Search::new(graph);
        let (enclosing, is_header) = search.loop_forest();
        let body = Node { kind: Kind::Body, scope: 0, arrivals: 0, is_side_entry: false };
        let mut dag = Self {
            nodes: vec![body],
            loops: vec![Loop::default()],
            node_of: vec![None; graph.blocks.len()],
            arrival: vec![0; graph.targets.len()],
            is_duplicate: vec![false; graph.targets.len()],
        };

        // Add the nodes in reverse postorder, with three more before each loop's header.
        for &block in search.postorder.iter().rev() {
            let mut scope = enclosing[block].map_or(0, |header| dag.nodes[dag.node(header)].scope);
            if is_header[block] && dag.loops[scope].depth == MAX_LOOPS {
                dag.loops[scope].is_shared = true;
            } else if is_header[block] {
                let body = dag.add(Kind::Loop, scope) + 1;
                let depth = dag.loops[scope].depth + 1;
                scope = dag.loops.len();
                dag.loops.push(Loop { body, header: block, depth, ..Loop::default() });
                dag.add(Kind::Body, scope);
                dag.add(Kind::Repeat, scope);
            }
            dag.node_of[block] = Some(dag.add(Kind::Block(block), scope));
        }

        // Find the node at which each edge arrives.
        let mut latest_source = vec![None; graph.blocks.len()];
        for &block in &search.postorder {
            for edge in graph.blocks[block].edges.clone() {
                let target = graph.targets[edge];
                let is_repeated = latest_source[target].replace(block) == Some(block);
                dag.is_duplicate[edge] = is_repeated && graph.blocks[block].is_switch;
                dag.connect(edge, dag.node(block), target);
            }
        }
        dag
    }

    /// The node of a reachable block.
    pub(super) fn node(&self, block: usize) -> usize {
        self.node_of[block].expect("the block is reachable")
    }

    /// The `Loop` node of a loop.
    pub(super) fn loop_node(&self, scope: usize) -> usize {
        self.loops[scope].body - 1
    }

    /// The loop of a `Loop` node.
    pub(super) fn inside(&self, node: usize) -> usize {
        self.nodes[node + 1].scope
    }

    /// The nodes at which the distinct edges of `block` arrive.
    pub(super) fn successors(&self, graph: &Graph, block: usize) -> impl Iterator<Item = usize> {
        let edges = graph.blocks[block].edges.clone();
        edges.filter(|&edge| !self.is_duplicate[edge]).map(|edge| self.arrival[edge])
    }

    fn add(&mut self, kind: Kind, scope: usize) -> usize {
        self.nodes.push(Node { kind, scope, arrivals: 0, is_side_entry: false });
        self.nodes.len() - 1
    }

    /// Sets where `edge` arrives. A back edge goes to its loop's `Repeat` node, and an edge from outside
    /// to the `Loop` node of the outermost loop that it enters.
    fn connect(&mut self, edge: usize, source: usize, target: usize) {
        let mut node = self.node(target);
        if node <= source {
            let scope = self.nodes[node].scope;
            self.enter(node, target);
            self.loops[scope].latches.push(source);
            node = self.loops[scope].body + 1;
        } else {
            let mut outer = self.nodes[source].scope;
            while outer != self.nodes[node].scope {
                let scope = self.nodes[node].scope;
                if self.loops[outer].depth >= self.loops[scope].depth {
                    outer = self.nodes[self.loop_node(outer)].scope;
                } else {
                    self.enter(node, target);
                    node = self.loop_node(scope);
                }
            }
        }
        self.arrival[edge] = node;
        self.nodes[node].arrivals += u32::from(!self.is_duplicate[edge]);
    }

    /// Notes that an iteration may start at `node`, on the way to the block `target`.
    fn enter(&mut self, node: usize, target: usize) {
        let around = &mut self.loops[self.nodes[node].scope];
        if around.header != target {
            around.has_side_entries = true;
            self.nodes[node].is_side_entry = true;
        }
    }
}

/// A depth-first search from block 0.
struct Search {
    preorder: Vec<usize>,
    postorder: Vec<usize>,
    edges: Vec<Listed>,
    /// For each block, the list of the back edges to it.
    back: Vec<List>,
    /// For each block, the list of the other edges whose ends have it as nearest common ancestor.
    below: Vec<List>,
}

/// The position of a list's first edge in [`Search::edges`].
type List = Option<u32>;

/// An edge in a linked list.
#[derive(Clone, Copy)]
struct Listed {
    source: u32,
    target: u32,
    next: List,
}

impl Search {
    fn new(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        let back = vec![None; count];
        let below = vec![None; count];
        let edges = Vec::with_capacity(graph.targets.len());
        let mut search = Self { preorder: vec![0], postorder: Vec::new(), edges, back, below };
        let mut number = vec![None; count];
        number[0] = Some(0);
        // The last successor is searched first, which puts the first one first in the result.
        let mut stack = vec![(0, graph.successors(0))];
        while let Some((block, rest)) = stack.last_mut() {
            let block = *block;
            let Some(&target) = rest.split_off_last() else {
                search.postorder.push(block);
                stack.pop();
                continue;
            };
            let list = if number[target].is_none() {
                number[target] = Some(search.preorder.len() as u32);
                search.preorder.push(target);
                stack.push((target, graph.successors(target)));
                &mut search.below[block]
            } else {
                let above = stack.partition_point(|&(open, _)| number[open] <= number[target]);
                let ancestor = stack[above - 1].0;
                if ancestor == target {
                    &mut search.back[target]
                } else {
                    &mut search.below[ancestor]
                }
            };
            let next = list.replace(search.edges.len() as u32);
            search.edges.push(Listed { source: block as u32, target: target as u32, next });
        }
        search
    }

    /// For each block, the header of the innermost loop that holds it and that it does not head,
    /// and whether it heads one.
    fn loop_forest(&self) -> (Vec<Option<usize>>, Vec<bool>) {
        let count = self.back.len();
        let mut enclosing = vec![None; count];
        // Finished loops are collapsed into their headers, which take over the edges into them.
        let mut collapsed: Vec<usize> = (0..count).collect();
        let mut incoming = vec![None; count];
        let mut relisted = Vec::<Listed>::new();
        let mut members = Vec::new();
        for &header in self.preorder.iter().rev() {
            // An edge can lie in a loop only once the common ancestor of its ends has been reached.
            for edge in walk(&self.edges, self.below[header]) {
                let list = &mut incoming[find(&mut collapsed, edge.target as usize)];
                let next = Option::replace(list, relisted.len() as u32);
                relisted.push(Listed { next, ..edge });
            }

            // Walk backward from the latches, and collapse all that is met into the header.
            members.extend(walk(&self.edges, self.back[header]).map(|edge| edge.source));
            while let Some(block) = members.pop() {
                let member = find(&mut collapsed, block as usize);
                if member != header {
                    collapsed[member] = header;
                    enclosing[member] = Some(header);
                    members.extend(walk(&relisted, incoming[member]).map(|edge| edge.source));
                }
            }
        }
        (enclosing, self.back.iter().map(Option::is_some).collect())
    }
}

fn walk(edges: &[Listed], list: List) -> impl Iterator<Item = Listed> {
    let get = |list: List| list.map(|index| edges[index as usize]);
    std::iter::successors(get(list), move |edge| get(edge.next))
}

/// The representative of a set in a union-find forest, with path halving.
fn find(parent: &mut [usize], mut item: usize) -> usize {
    while parent[item] != item {
        parent[item] = parent[parent[item]];
        item = parent[item];
    }
    item
}
