//! Decides which of the blocks on the ways out of a loop stay inside it.
//!
//! In `loop { if (c) { A; break; } } B`, the block A is not on the cycle. Inside the loop it needs
//! no label, but runs apart for invocations that leave in different iterations. A valid hint
//! settles this. Without one, a way out stays inside if it is cheap, has no convergent operation,
//! and is not the loop's main exit.

use std::cmp::Reverse;

use super::graph::{Graph, LoopHint};
use super::loops::{Dag, Kind, MAX_LOOPS};

/// The greatest cost of a way out that stays inside without a hint.
const SIDE_EXIT_COST: u32 = 64;

/// How often ways out that meet are looked at again as one.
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
    let (exits, height) = (vec![Vec::new(); dag.loops.len()], vec![1; dag.loops.len()]);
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

    fn take_in(&mut self, scope: usize, nodes: &[usize]) {
        for &node in nodes {
            self.dag.nodes[node].scope = scope;
            if self.dag.nodes[node].kind == Kind::Loop {
                self.height[scope] = self.height[scope].max(self.height[self.dag.inside(node)] + 1);
            }
        }
    }

    fn successors(&self, node: usize, mut visit: impl FnMut(usize, u32)) {
        match self.dag.nodes[node].kind {
            Kind::Block(block) => {
                self.dag.successors(self.graph, block).for_each(|to| visit(to, 1))
            }
            Kind::Loop => self.exits[self.dag.inside(node)].iter().for_each(|it| visit(it.0, it.1)),
            Kind::Body | Kind::Repeat => {}
        }
    }

    /// The nodes that no other edges reach than those of `seeds`, as far as `admit` lets them in.
    fn closure(
        &mut self,
        seeds: &[(usize, u32)],
        mut admit: impl FnMut(&Self, usize) -> bool,
    ) -> Closure {
        let (mut nodes, mut touched, mut arriving) = (Vec::new(), Vec::new(), seeds.to_vec());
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
        let (continuing, room) = (self.outer_node(continuing)?, MAX_LOOPS - this.depth);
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

    /// Takes in the ways out that have a better rival, and returns whether to look again.
    fn take_side_exits(&mut self, scope: usize, frontier: &mut Frontier) -> bool {
        // A latch can only be the continuing part if it leads straight out of the loop.
        let mut after_latch = Vec::new();
        if let [latch] = self.dag.loops[scope].latches[..]
            && self.dag.nodes[latch].arrivals > 1
            && matches!(self.dag.nodes[latch].kind, Kind::Block(it) if !self.graph.blocks[it].is_switch)
        {
            self.successors(latch, |target, _| after_latch.push(target));
        }
        let (mut open, mut closed, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        // Rivals are counted by the depth of their loop: the deepest is where the program goes on.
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
        let mut changed = false;
        for (seed, side) in open {
            let is_new =
                |it: &&(usize, u32)| frontier.binary_search_by_key(&it.0, |it| it.0).is_err();
            let has_rival = rivals[depth(self.dag, seed.0)..].iter().sum::<usize>() > 1;
            if has_rival && side.frontier.iter().filter(is_new).count() <= 1 {
                self.take_in(scope, &side.nodes);
                kept.extend(side.frontier);
                changed = true;
            } else {
                kept.push(seed);
            }
        }
        if changed {
            kept.extend(closed.iter().map(|&(seed, ..)| seed));
        } else {
            if kept.is_empty() {
                closed.sort_by_key(|&((node, count), _, cost)| (count, cost, Reverse(node)));
                kept.extend(closed.pop().map(|(seed, ..)| seed));
            }
            closed.iter().for_each(|(_, side, _)| self.take_in(scope, &side.nodes));
        }
        *frontier = summed(kept);
        changed
    }
}

/// The list in order, with one entry for each node.
fn summed(mut list: Vec<(usize, u32)>) -> Frontier {
    list.sort_unstable();
    list.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
    list
}
