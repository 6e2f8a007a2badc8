//! Puts the nodes of the acyclic graph in the order in which they are written.
//!
//! The order is a preorder of the dominator tree, in which an edge that leaves a loop counts as
//! coming from the loop's node. A child that only its parent's branch leads to is an *arm* and comes
//! first; the other children *follow* in topological order. So every edge leads forward, and each
//! subtree is a range that is entered only at its start.

use raddle_ir::order::sort_by_key;
use smallvec::SmallVec;

use super::ancestry::Ancestry;
use super::graph::Graph;
use super::loops::{Dag, Kind};

/// How a node relates to its parent's branch.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Follower,
    Arm,
    /// A case that the case before it falls into.
    FallenInto,
}

/// A node's place, and facts about its subtree.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub position: usize,
    /// The number of nodes.
    pub size: usize,
    /// The deepest nesting of loops.
    pub loops: usize,
    pub role: Role,
    /// The least depth in the tree of a node that it leads to without `break` or `continue`.
    reach: usize,
    convergent: bool,
}

pub(super) struct Layout {
    /// The node at each position.
    pub order: Vec<usize>,
    /// The place of each node.
    pub places: Vec<Place>,
}

type Children = SmallVec<[usize; 2]>;

impl Layout {
    /// Orders the nodes of `dag`. It also chooses each loop's continuing block.
    pub(super) fn new(graph: &Graph, dag: &mut Dag) -> Self {
        for scope in 1..dag.loops.len() {
            dag.loops[scope].continuing = continuing_block(graph, dag, scope);
        }

        // From the leaves up, order each node's children and sum up the facts of its subtree.
        let mut arranger = Arranger::new(graph, dag);
        let mut children = vec![Children::new(); dag.nodes.len()];
        for node in (0..dag.nodes.len()).rev() {
            children[node].reverse();
            arranger.arrange(node, &mut children[node]);
            if node != 0 {
                let inner = arranger.places[node];
                let parent = arranger.tree.parent(node);
                let is_body = dag.nodes[node].kind == Kind::Body;
                let outer = &mut arranger.places[parent];
                outer.size += inner.size;
                outer.loops = outer.loops.max(inner.loops + usize::from(is_body));
                outer.reach = outer.reach.min(if is_body { usize::MAX } else { inner.reach });
                outer.convergent |= inner.convergent;
                children[parent].push(node);
            }
        }

        // From the root down, give each node its position.
        let mut order = vec![0; dag.nodes.len()];
        let mut places = arranger.places;
        for (node, children) in children.iter().enumerate() {
            let mut position = places[node].position + 1;
            for &child in children {
                places[child].position = position;
                order[position] = child;
                position += places[child].size;
            }
        }
        Self { order, places }
    }

    /// The position after the subtree of `node`.
    pub(super) fn end(&self, node: usize) -> usize {
        self.places[node].position + self.places[node].size
    }
}

/// The loop's only latch, if all that it does besides repeating is to leave the loop.
fn continuing_block(graph: &Graph, dag: &Dag, scope: usize) -> Option<usize> {
    let [latch] = dag.loops[scope].latches[..] else { return None };
    let Kind::Block(block) = dag.nodes[latch].kind else { return None };
    let stays = dag.successors(graph, block).filter(|&node| dag.nodes[node].scope == scope);
    let is_own = dag.nodes[latch].scope == scope && !dag.loops[scope].is_shared;
    (is_own && !graph.blocks[block].is_switch && stays.count() == 1).then_some(latch)
}

/// Orders the children of each node of the dominator tree.
struct Arranger<'a> {
    graph: &'a Graph,
    dag: &'a Dag,
    tree: Ancestry,
    places: Vec<Place>,
    /// For each node that its parent has an edge to, what dominates its other edges.
    sources: Vec<Option<usize>>,
}

impl<'a> Arranger<'a> {
    /// Builds the dominator tree, and finds how far each node's own edges reach.
    fn new(graph: &'a Graph, dag: &'a Dag) -> Self {
        let count = dag.nodes.len();
        let mut tree = Ancestry::with_root(count);
        let mut parent = vec![None; count];
        let mut first = vec![0; count];
        let mut sources = vec![None; count];
        let mut places = vec![Place { size: 1, reach: usize::MAX, ..Place::default() }; count];
        let mut falls = Vec::with_capacity(graph.targets.len());
        for (node, data) in dag.nodes.iter().enumerate().skip(1) {
            let around = &dag.loops[data.scope];
            let is_pinned = data.is_side_entry || is_last(graph, dag, node);
            tree.push(match parent[node] {
                _ if data.kind == Kind::Body => node - 1,
                Some(parent) if !is_pinned => parent,
                _ => around.body,
            });
            let Kind::Block(block) = data.kind else { continue };
            places[node].convergent = graph.blocks[block].convergent;
            for target in dag.successors(graph, block) {
                // An edge that leaves loops counts as coming from the outermost of them.
                let mut source = node;
                while dag.nodes[source].scope != dag.nodes[target].scope {
                    source = dag.loop_node(dag.nodes[source].scope);
                }
                if ends_iteration(dag, target) {
                    continue;
                }
                falls.push((source, target));
                let Some(earlier) = parent[target] else {
                    parent[target] = Some(source);
                    first[target] = source;
                    continue;
                };
                parent[target] = Some(tree.common(earlier, source));
                sources[target] =
                    Some(sources[target].map_or(source, |earlier| tree.common(earlier, source)));
            }
        }
        for (source, target) in falls {
            places[source].reach = places[source].reach.min(tree.depth(target));
            if first[target] != tree.parent(target) {
                sources[target] = None;
            }
        }
        Self { graph, dag, tree, places, sources }
    }

    /// Orders the children of `node`, which come in topological order, and gives them their roles.
    fn arrange(&mut self, node: usize, children: &mut Children) {
        let block = match self.dag.nodes[node].kind {
            Kind::Block(block) if self.graph.successors(block).len() > 1 => block,
            Kind::Body => {
                let is_repeat = |child: usize| self.dag.nodes[child].kind == Kind::Repeat;
                sort_by_key(children, |&child| {
                    (is_last(self.graph, self.dag, child), !is_repeat(child))
                });
                return;
            }
            _ => return,
        };
        let is_arm = |&child: &usize| self.dag.nodes[child].arrivals == 1;
        let (mut arms, followers): (Children, Children) =
            children.iter().copied().partition(is_arm);
        arms.iter().for_each(|&arm| self.places[arm].role = Role::Arm);
        if self.graph.blocks[block].is_switch {
            arms = self.chain_cases(node, block, &followers);
        } else {
            // After an arm that never falls out of the if, the other needs no nesting.
            let falls_out = |arm: usize| self.places[arm].reach <= self.tree.depth(arm);
            sort_by_key(&mut arms, |&arm| (falls_out(arm), self.places[arm].size));
        }
        arms.extend(
            followers.into_iter().filter(|&follower| self.places[follower].role == Role::Follower),
        );
        *children = arms;
    }

    /// The cases of a switch in the order of its edges, each followed by the one it falls into.
    fn chain_cases(&mut self, node: usize, block: usize, followers: &[usize]) -> Children {
        let depth = self.tree.depth(node);

        // Find the followers that exactly one case can fall into.
        let leads_further = self.places[node].reach <= depth;
        let mut falls_into = rustc_hash::FxHashMap::default();
        for (index, &follower) in followers.iter().enumerate() {
            let Some(source) = self.sources[follower] else { continue };
            let case = self.tree.at_depth(source, depth + 1);
            // The last follower is where the cases meet, unless that is further on.
            let is_merge = index + 1 == followers.len() && !leads_further;
            let needs_label = self.dag.nodes[follower].kind == Kind::Loop
                && self.dag.loops[self.dag.inside(follower)].has_side_entries;
            if source != node
                && self.places[case].role != Role::Follower
                && !(is_merge || needs_label || self.places[follower].convergent)
                && *falls_into.entry(case).or_insert(follower) == follower
            {
                self.places[follower].role = Role::FallenInto;
            }
        }

        let is_own =
            |child: usize| self.tree.parent(child) == node && self.places[child].role == Role::Arm;
        let firsts = self.dag.successors(self.graph, block).filter(|&target| is_own(target));
        let chain =
            |first| std::iter::successors(Some(first), |case| falls_into.get(case).copied());
        firsts.flat_map(chain).collect()
    }
}

/// Whether a jump to `node` is a `continue`.
fn ends_iteration(dag: &Dag, node: usize) -> bool {
    dag.nodes[node].kind == Kind::Repeat
        || dag.loops[dag.nodes[node].scope].continuing == Some(node)
}

/// Whether `node` goes at the end of its loop's body, or of the function.
fn is_last(graph: &Graph, dag: &Dag, node: usize) -> bool {
    let is_pinned = |block| graph.last == Some(block) && graph.successors(block).is_empty();
    ends_iteration(dag, node)
        || matches!(dag.nodes[node].kind, Kind::Block(block) if is_pinned(block))
}
