//! Decides which of the blocks on the ways out of a loop stay inside it.
//!
//! In `loop { if (c) { A; break; } } B`, the block A is not on the cycle. Inside the loop it needs
//! no label, but runs apart for invocations that leave in different iterations. A valid hint
//! settles this. Without one, a way out stays inside if it is cheap, has no convergent operation,
//! and is not the loop's main exit.

use std::cmp::Reverse;

use raddle_ir::order::{sort, sort_by_key};

use super::graph::{Graph, LoopHint};
use super::loops::{Dag, Kind, MAX_LOOPS};

/// The greatest cost, in instructions, of a way out that stays inside without a hint. A way out that stays
/// needs no label, but may run once for each iteration in which invocations leave. This is a choice.
const SIDE_EXIT_COST: u32 = 64;

/// How often ways out that meet are looked at again as one. The limit keeps the time linear.
const ROUNDS: usize = 4;

/// Distinct nodes, each with a number of edges that arrive at it.
type Frontier = Vec<(usize, u32)>;

/// Moves nodes into the loops that they stay in.
pub(super) fn widen_loops(graph: &Graph, dag: &mut Dag) {
    if dag.loops.len() == 1 {
        return;
    }
    let mut members = vec![Vec::new(); dag.loops.len()];
    for (index, node) in dag.nodes.iter().enumerate().filter(|(_, node)| node.scope != 0) {
        members[node.scope].push(index);
    }
    let exits = vec![Vec::new(); dag.loops.len()];
    let height = vec![1; dag.loops.len()];
    let mut widener = Widener { graph, counts: vec![0; dag.nodes.len()], dag, exits, height };
    // This order takes inner loops first, and also the loops that a hint may put inside.
    for (scope, members) in members.iter().enumerate().skip(1).rev() {
        widener.widen(scope, members);
    }
}

struct Widener<'a> {
    graph: &'a Graph,
    dag: &'a mut Dag,
    /// Where each finished loop leads.
    exits: Vec<Frontier>,
    /// The deepest nesting of loops in each loop, itself included.
    height: Vec<usize>,
    /// Scratch for each node, zero between uses.
    counts: Vec<u32>,
}

/// Nodes that only certain edges lead to, and where they lead in turn.
struct Closure {
    nodes: Vec<usize>,
    frontier: Frontier,
}

impl Widener<'_> {
    /// Decides the extent of the loop `scope`, whose cycle consists of `members`.
    fn widen(&mut self, scope: usize, members: &[usize]) {
        let mut leaving = Vec::new();
        for &member in members {
            if self.dag.nodes[member].scope == scope {
                self.take_in(scope, &[member]);
                self.successors(member, |target, count| {
                    if self.dag.nodes[target].scope != scope {
                        leaving.push((target, count));
                    }
                });
            }
        }
        let mut frontier = summed(leaving);
        if let Some(closure) = self.hinted_extent(scope, &frontier) {
            self.take_in(scope, &closure.nodes);
            frontier = closure.frontier;
        } else {
            for _ in 0..ROUNDS {
                if frontier.len() < 2 || !self.take_side_exits(scope, &mut frontier) {
                    break;
                }
            }
        }
        self.exits[scope] = frontier;
    }

    /// Moves `nodes` into the loop `scope`.
    fn take_in(&mut self, scope: usize, nodes: &[usize]) {
        for &node in nodes {
            self.dag.nodes[node].scope = scope;
            if self.dag.nodes[node].kind == Kind::Loop {
                self.height[scope] = self.height[scope].max(self.height[self.dag.inside(node)] + 1);
            }
        }
    }

    /// Calls `visit` with each node that `node` leads to, and the number of edges. A loop leads to its exits.
    fn successors(&self, node: usize, mut visit: impl FnMut(usize, u32)) {
        match self.dag.nodes[node].kind {
            Kind::Block(block) => {
                self.dag.successors(self.graph, block).for_each(|to| visit(to, 1))
            }
            Kind::Loop => {
                self.exits[self.dag.inside(node)].iter().for_each(|&(to, count)| visit(to, count))
            }
            Kind::Body | Kind::Repeat => {}
        }
    }

    /// Collects the nodes that can be reached only through the edges of `seeds`, as far as `admit` allows.
    fn closure(
        &mut self,
        seeds: &[(usize, u32)],
        mut admit: impl FnMut(&Self, usize) -> bool,
    ) -> Closure {
        let mut nodes = Vec::new();
        let mut touched = Vec::new();
        let mut arriving = seeds.to_vec();
        while let Some((node, count)) = arriving.pop() {
            if self.counts[node] == 0 {
                touched.push(node);
            }
            self.counts[node] += count;
            let data = &self.dag.nodes[node];
            let is_movable = data.kind != Kind::Repeat && !data.is_side_entry;
            if self.counts[node] == data.arrivals && is_movable && admit(self, node) {
                self.counts[node] = 0;
                nodes.push(node);
                self.successors(node, |target, count| arriving.push((target, count)));
            }
        }
        let counted =
            touched.into_iter().map(|node| (node, std::mem::take(&mut self.counts[node])));
        Closure { nodes, frontier: counted.filter(|&(_, count)| count > 0).collect() }
    }

    /// All that lies between the loop and its merge block, if it has a hint that can be right.
    fn hinted_extent(&mut self, scope: usize, frontier: &Frontier) -> Option<Closure> {
        let this = &self.dag.loops[scope];
        let LoopHint { merge, continuing } = self.graph.blocks[this.header].loop_hint?;
        let continuing = self.outer_node(continuing)?;
        let room = MAX_LOOPS - this.depth;
        let is_on_cycle = self.dag.nodes[continuing].scope == scope || continuing == this.body - 1;
        let is_passed =
            |&latch: &usize| latch == continuing || self.only_leads_on(continuing, scope);
        if !is_on_cycle || !this.latches.iter().all(is_passed) {
            return None;
        }
        let merge = self.outer_node(merge);
        let closure = self.closure(frontier, |this, node| match this.dag.nodes[node].kind {
            _ if Some(node) == merge => false,
            Kind::Block(block) => Some(block) != this.graph.last,
            _ => this.height[this.dag.inside(node)] <= room,
        });
        let arrives = |merge| closure.frontier.iter().any(|&(node, _)| node == merge);
        merge.is_none_or(arrives).then_some(closure)
    }

    /// Whether `node` can start a continuing part of several blocks, which it may not leave.
    fn only_leads_on(&self, node: usize, scope: usize) -> bool {
        let mut stays = self.dag.loops[scope].latches.len() == 1;
        if stays && node != self.dag.loop_node(scope) {
            self.successors(node, |target, _| stays &= self.dag.nodes[target].scope == scope);
        }
        stays
    }

    /// The node at which edges from outside any loop that `block` heads arrive, if it is reachable.
    fn outer_node(&self, block: usize) -> Option<usize> {
        let node = self.dag.node_of[block]?;
        Some(if self.dag.nodes[node - 1].kind == Kind::Repeat { node - 3 } else { node })
    }

    /// The way out that starts at `seed`, with its cost, if it may stay inside.
    fn side_exit(&mut self, seed: (usize, u32)) -> Option<(Closure, u32)> {
        let mut cost = 0u32;
        let closure = self.closure(&[seed], |this, node| {
            let data = &this.dag.nodes[node];
            let added = match data.kind {
                Kind::Block(block) if Some(block) == this.graph.last => return false,
                Kind::Block(_) if this.dag.loops[data.scope].latches == [node] => return false,
                Kind::Block(block) if !this.graph.blocks[block].convergent => {
                    this.graph.blocks[block].cost.max(1)
                }
                _ => u32::MAX,
            };
            cost = cost.saturating_add(added);
            cost <= SIDE_EXIT_COST
        });
        (cost <= SIDE_EXIT_COST && !closure.nodes.is_empty()).then_some((closure, cost))
    }

    /// Moves side exits into the loop, but leaves at least one way out as its main exit. Returns whether the
    /// frontier should be looked at again.
    fn take_side_exits(&mut self, scope: usize, frontier: &mut Frontier) -> bool {
        // A latch can only be the continuing part if it leads straight out of the loop.
        let mut after_latch = Vec::new();
        if let [latch] = self.dag.loops[scope].latches[..]
            && self.dag.nodes[latch].arrivals > 1
            && matches!(self.dag.nodes[latch].kind, Kind::Block(block) if !self.graph.blocks[block].is_switch)
        {
            self.successors(latch, |target, _| after_latch.push(target));
        }

        // Sort the ways out. A *closed* one is cheap and leads nowhere, as a return does. An *open* one is
        // cheap and leads on. The rest are *kept* outside.
        let mut open = Vec::new();
        let mut closed = Vec::new();
        let mut kept = Vec::new();
        // The candidates for the main exit, counted by the depth of the loop that they lead into. The
        // program goes on at the deepest.
        let mut rivals = [0usize; MAX_LOOPS + 1];
        let depth = |dag: &Dag, node: usize| dag.loops[dag.nodes[node].scope].depth;
        for &seed in frontier.iter() {
            match self.side_exit(seed).filter(|_| !after_latch.contains(&seed.0)) {
                Some((side, cost)) if side.frontier.is_empty() => {
                    closed.push((seed, side, cost));
                    continue;
                }
                Some((side, _)) => open.push((seed, side)),
                None => kept.push(seed),
            }
            rivals[depth(self.dag, seed.0)] += 1;
        }

        // Take in each open one that has a rival, unless that would make more ways out.
        let mut changed = false;
        for (seed, side) in open {
            let is_new = |&&(target, _): &&(usize, u32)| {
                frontier.binary_search_by_key(&target, |&(node, _)| node).is_err()
            };
            let has_rival = rivals[depth(self.dag, seed.0)..].iter().sum::<usize>() > 1;
            if has_rival && side.frontier.iter().filter(is_new).count() <= 1 {
                self.take_in(scope, &side.nodes);
                kept.extend(side.frontier);
                changed = true;
            } else {
                kept.push(seed);
            }
        }

        // Once that has settled, take in the closed ones. If no other is left, the one with the most edges
        // and the greatest cost becomes the main exit.
        if changed {
            kept.extend(closed.iter().map(|&(seed, ..)| seed));
        } else {
            if kept.is_empty() {
                sort_by_key(&mut closed, |&((node, count), _, cost)| (count, cost, Reverse(node)));
                kept.extend(closed.pop().map(|(seed, ..)| seed));
            }
            closed.iter().for_each(|(_, side, _)| self.take_in(scope, &side.nodes));
        }
        *frontier = summed(kept);
        changed
    }
}

/// Sorts the list, and adds up the counts of each node.
fn summed(mut list: Vec<(usize, u32)>) -> Frontier {
    sort(&mut list);
    list.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
    list
}
