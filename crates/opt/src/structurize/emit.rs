//! Writes the nodes, in the order of the layout, as structured code.
//!
//! A jump uses `break` or `continue` where that fits. Otherwise it just *falls* out of its ifs, and each
//! node that it has to pass is put under a *guard*. The label of a jump is its target's position, so the
//! guard is `if (label < end of the node's subtree)`. For a jump from A to C, past B:
//!
//! ```text
//! A; if (c) { label = C } else { label = B }
//! if (label < C) { B }
//! C
//! ```
//!
//! After a loop, similar tests pass on the jumps that must go further. Only a jump that meets a test
//! sets the label. Where nesting would get too deep, arms and subtrees are written after their parents,
//! under guards, and not inside them.

use std::ops::Range;

use raddle_ir::order::sort_by_key;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Graph, Step, SwitchCase, Test};
use super::layout::{Layout, Role};
use super::loops::{Dag, Kind};
use crate::regions::{Dialect, MAX_DEPTH};

/// Returns the structured code for the whole graph.
pub(super) fn steps(graph: &Graph, dag: &Dag, layout: &Layout, dialect: Dialect) -> Vec<Step> {
    let mut emitter = Emitter {
        graph,
        dag,
        layout,
        dialect,
        scopes: Vec::new(),
        sets_label: vec![false; graph.targets.len()],
        latest_jump: vec![0; layout.order.len()],
    };
    let mut out = Vec::new();
    emitter.sequence(1..layout.order.len(), 0, Jumps::default(), &mut out);
    emitter.drop_unread_labels(&mut out);
    out
}

/// The jumps that are falling through the current place, and have not reached their targets yet.
#[derive(Default)]
struct Jumps {
    /// The position of the farthest target.
    farthest: Option<usize>,
    /// The edges of those that have met no test yet.
    untested: SmallVec<[u32; 4]>,
}

impl Jumps {
    fn add(&mut self, other: Self) {
        self.farthest = self.farthest.max(other.farthest);
        self.untested.extend(other.untested);
    }
}

/// How a jump goes on from some place. A later variant leads to later positions.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Fall,
    LeaveSwitch,
    /// To the continuing part of the innermost loop.
    Continue,
    /// Out of the innermost loop.
    Break,
}

/// A loop or switch that is being written.
struct Scope {
    /// For each way but `Fall`, the first position that it leads to from inside, if it exists.
    limits: [Option<usize>; 4],
    is_switch: bool,
    /// The farthest target of the jumps that leave the scope, by the way that they then take.
    leaving: [Option<usize>; 4],
    untested: SmallVec<[u32; 4]>,
}

const WAYS: [Way; 4] = [Way::Fall, Way::LeaveSwitch, Way::Continue, Way::Break];

struct Emitter<'a> {
    graph: &'a Graph,
    dag: &'a Dag,
    layout: &'a Layout,
    dialect: Dialect,
    scopes: Vec<Scope>,
    /// For each edge, whether a test reads its label.
    sets_label: Vec<bool>,
    /// For each position, the position of the last block so far that jumps to it.
    latest_jump: Vec<usize>,
}

impl Emitter<'_> {
    fn position(&self, node: usize) -> usize {
        self.layout.places[node].position
    }

    /// The positions of the subtree whose root is at `position`.
    fn subtree(&self, position: usize) -> Range<usize> {
        position..self.layout.end(self.layout.order[position])
    }

    /// Whether the subtree at `position` can be nested in a sequence at `depth`. It needs room for
    /// a guard around each loop, and for a guard and a branch in the innermost.
    fn fits(&self, position: usize, depth: usize) -> bool {
        depth + 1 + 2 * self.layout.places[self.layout.order[position]].loops + 2 <= MAX_DEPTH
    }

    /// Records that the jumps on `edges` meet a test, and so must set the label.
    fn test(&mut self, edges: &mut SmallVec<[u32; 4]>) {
        edges.drain(..).for_each(|edge| self.sets_label[edge as usize] = true);
    }

    /// Writes the nodes in `range` for the jumps that arrive, and returns those that fall out.
    fn sequence(
        &mut self,
        mut range: Range<usize>,
        depth: usize,
        mut jumps: Jumps,
        out: &mut Vec<Step>,
    ) -> Jumps {
        while !range.is_empty() {
            let position = range.start;
            let subtree = self.subtree(range.start);
            if jumps.farthest.is_none_or(|farthest| farthest < subtree.end) {
                (range.start, jumps) = self.node(range.clone(), depth, out);
                continue;
            }

            // Some jump must pass this subtree, so guard it. If it is too deep, guard only its root.
            self.test(&mut jumps.untested);
            let guarded = match self.dag.nodes[self.layout.order[position]].kind {
                _ if self.fits(position, depth) => subtree.clone(),
                Kind::Loop => position..self.subtree(position + 1).end,
                _ => position..position + 1,
            };
            let mut arms = [Vec::new(), Vec::new()];
            let inner = self.sequence(guarded.clone(), depth + 1, Jumps::default(), &mut arms[0]);
            // Subtrees that the guarded nodes do not jump to go in the else arm, and need no guard there.
            let mut end = guarded.end;
            if inner.farthest.is_some() {
                while end < range.end && self.latest_jump[end] < position && self.fits(end, depth) {
                    end = self.subtree(end).end;
                }
            }
            jumps = self.sequence(guarded.end..end, depth + 1, jumps, &mut arms[1]);
            jumps.add(inner);
            out.push(Step::If(Test::LabelBelow(subtree.end as u32), arms));
            range.start = end;
        }
        jumps
    }

    /// Writes the first node of `range` with what is nested in it. Returns the next position.
    fn node(&mut self, range: Range<usize>, depth: usize, out: &mut Vec<Step>) -> (usize, Jumps) {
        let node = self.layout.order[range.start];
        let Kind::Block(block) = self.dag.nodes[node].kind else {
            return self.repeat(self.dag.inside(node), depth, out);
        };
        out.push(Step::Block(block));
        let rest = range.start + 1..range.end.min(self.layout.end(node));
        match self.graph.successors(block).len() {
            0 => (rest.start, Jumps::default()),
            1 => (rest.start, self.jump(block, 0, out)),
            _ if self.graph.blocks[block].is_switch => self.switch(block, rest, depth, out),
            _ => self.branch(block, rest, depth, out),
        }
    }

    /// The position at which edge `index` of `block` arrives.
    fn arrival(&self, block: usize, index: usize) -> usize {
        self.position(self.dag.arrival[self.graph.blocks[block].edges.start + index])
    }

    /// Whether the subtree at the start of `rest` can be nested in the branch before it.
    fn can_nest(&self, rest: &Range<usize>, depth: usize) -> bool {
        !rest.is_empty()
            && self.layout.places[self.layout.order[rest.start]].role != Role::Follower
            && self.fits(rest.start, depth)
    }

    /// Writes the two-way branch of `block`, and nests in its arms the subtrees of `rest` that belong
    /// there. Returns the next position, and the jumps that fall out.
    fn branch(
        &mut self,
        block: usize,
        mut rest: Range<usize>,
        depth: usize,
        out: &mut Vec<Step>,
    ) -> (usize, Jumps) {
        let targets = [0, 1].map(|index| self.arrival(block, index));
        let is_arm = targets.map(|target| {
            rest.contains(&target)
                && self.layout.places[self.layout.order[target]].role == Role::Arm
        });
        let first = usize::from((is_arm[1], targets[1]) < (is_arm[0], targets[0]));
        let mut arms = [Vec::new(), Vec::new()];
        let mut jumps = Jumps::default();
        for index in [first, 1 - first] {
            let falling = self.jump(block, index, &mut arms[index]);
            // If nothing falls out of the first arm, the second one's code can just follow the if.
            let is_needed = index == first || jumps.farthest.is_some();
            if is_needed && targets[index] == rest.start && self.can_nest(&rest, depth) {
                let subtree = self.subtree(rest.start);
                rest.start = subtree.end;
                jumps.add(self.sequence(subtree, depth + 1, falling, &mut arms[index]));
            } else {
                jumps.add(falling);
            }
        }
        out.push(Step::If(Test::Branch(block), arms));
        (rest.start, jumps)
    }

    /// Like [`Self::branch`], for a switch.
    fn switch(
        &mut self,
        block: usize,
        mut rest: Range<usize>,
        depth: usize,
        out: &mut Vec<Step>,
    ) -> (usize, Jumps) {
        // Group the edges by their target.
        let mut groups = Vec::<Vec<usize>>::new();
        let mut group_of = FxHashMap::default();
        for (index, &target) in self.graph.successors(block).iter().enumerate() {
            match *group_of.entry(target).or_insert(groups.len()) {
                group if group < groups.len() => groups[group].push(index),
                _ => groups.push(vec![index]),
            }
        }
        if groups.len() == 1 {
            return (rest.start, self.jump(block, 0, out));
        }

        // Find the subtrees that are nested in the switch, and put the cases in their order.
        let start = rest.start;
        while self.can_nest(&rest, depth) {
            rest.start = self.subtree(rest.start).end;
        }
        let nested = start..rest.start;
        sort_by_key(&mut groups, |edges| match self.arrival(block, edges[0]) {
            target if nested.contains(&target) => target,
            _ => nested.end,
        });
        let is_fallen_into = |position: usize| {
            nested.contains(&position)
                && self.layout.places[self.layout.order[position]].role == Role::FallenInto
        };

        // Write each case. A jump beyond it, and beyond the case that it falls into, leaves the switch.
        self.open(self.scopes.last().map_or([None; 4], |outer| outer.limits), true);
        let mut cases = Vec::with_capacity(groups.len());
        for edges in groups {
            let target = self.arrival(block, edges[0]);
            let (own, limit) = if nested.contains(&target) {
                let own = self.subtree(target);
                (own.clone(), own.end + usize::from(is_fallen_into(own.end)))
            } else {
                (0..0, 0)
            };
            let scope = self.scopes.last_mut().expect("the switch is open");
            scope.limits[Way::LeaveSwitch as usize] = Some(limit);
            let mut body = Vec::new();
            let fallen_into = is_fallen_into(target);
            if !fallen_into {
                self.jump(block, edges[0], &mut body);
            }
            self.sequence(own, depth + 1, Jumps::default(), &mut body);
            cases.push(SwitchCase { edges, fallen_into, body });
        }
        out.push(Step::Switch(block, cases));
        (rest.start, self.close(out))
    }

    /// Writes the loop `scope`. Returns the next position, and the jumps that fall on after the loop.
    fn repeat(&mut self, scope: usize, depth: usize, out: &mut Vec<Step>) -> (usize, Jumps) {
        let this = &self.dag.loops[scope];
        let range = self.subtree(self.position(this.body));
        let repeat = self.position(this.body + 1);
        self.open([None, None, Some(repeat), Some(range.end)], false);

        // An iteration that starts at a side entry is a jump from the top of the body to that entry.
        let mut entering = Jumps::default();
        let mut position = range.start + 1;
        while position < range.end {
            if self.dag.nodes[self.layout.order[position]].is_side_entry {
                entering.farthest = Some(position);
            }
            position = self.subtree(position).end;
        }
        let mut body = Vec::new();
        let mut continuing = Vec::new();
        self.sequence(range.start + 1..repeat, depth + 1, entering, &mut body);

        // Write the continuing part. If there are side entries, it points the label back at the header.
        let label = Step::SetLabel(self.position(self.dag.node(this.header)) as u32);
        let mut restart = (this.has_side_entries && !this.is_shared).then_some(label);
        if let Some(Kind::Block(block)) = this.continuing.map(|node| self.dag.nodes[node].kind) {
            continuing.push(Step::Block(block));
            let mut arms = [Vec::new(), Vec::new()];
            for (index, &target) in self.graph.successors(block).iter().enumerate() {
                if target == this.header {
                    arms[index].push(Step::Edge { from: block, index });
                    arms[index].extend(restart.take());
                    self.sets_label[self.graph.blocks[block].edges.start + index] = true;
                } else {
                    self.jump(block, index, &mut arms[index]);
                }
            }
            if arms[1].is_empty() {
                continuing.append(&mut arms[0]);
            } else {
                continuing.push(Step::If(Test::Branch(block), arms));
            }
        }
        continuing.extend(restart);
        out.push(Step::Loop { header: this.header, body, continuing });
        (range.end, self.close(out))
    }

    fn open(&mut self, limits: [Option<usize>; 4], is_switch: bool) {
        self.scopes.push(Scope {
            limits,
            is_switch,
            leaving: [None; 4],
            untested: SmallVec::new(),
        });
    }

    /// Ends the innermost scope, and sends the jumps that left it onward. Each way but the nearest gets a
    /// test of the label.
    fn close(&mut self, out: &mut Vec<Step>) -> Jumps {
        let Scope { leaving, mut untested, .. } = self.scopes.pop().expect("a scope is open");
        let mut ways = WAYS.into_iter().filter(|&way| leaving[way as usize].is_some());
        let Some(nearest) = ways.next() else { return Jumps::default() };
        for way in ways.rev() {
            self.test(&mut untested);
            let limit = self.scopes.last().and_then(|outer| outer.limits[way as usize]);
            let test = Test::LabelBelow(limit.expect("the way exists") as u32);
            out.push(Step::If(test, [Vec::new(), self.statement(way).into_iter().collect()]));
        }
        self.send(nearest, Jumps { farthest: leaving[nearest as usize], untested }, out)
    }

    /// The way to `target` from inside the first `level` scopes.
    fn way(&self, level: usize, target: usize) -> Way {
        let limits = self.scopes[..level].last().map_or([None; 4], |scope| scope.limits);
        let leads = |&way: &Way| limits[way as usize].is_some_and(|limit| target >= limit);
        WAYS.into_iter().rfind(leads).unwrap_or(Way::Fall)
    }

    /// The scope that `way` leaves from inside the first `level` scopes.
    fn left_by(&self, way: Way, level: usize) -> Option<usize> {
        match way {
            Way::Fall | Way::Continue => None,
            Way::Break if self.dialect == Dialect::SpirV => {
                self.scopes[..level].iter().rposition(|scope| !scope.is_switch)
            }
            Way::Break | Way::LeaveSwitch => Some(level - 1),
        }
    }

    /// The statement that takes `way` from the current place. Falling needs none.
    fn statement(&self, way: Way) -> Option<Step> {
        match self.left_by(way, self.scopes.len()) {
            Some(left) if self.scopes[left].is_switch => Some(Step::LeaveSwitch),
            Some(_) => Some(Step::Break),
            None => (way == Way::Continue).then_some(Step::Continue),
        }
    }

    /// Writes the statement for `way`. Returns `jumps` if they fall, and nothing otherwise.
    fn send(&mut self, way: Way, jumps: Jumps, out: &mut Vec<Step>) -> Jumps {
        if way == Way::Fall {
            return jumps;
        }
        out.extend(self.statement(way));
        if let Some(left) = self.left_by(way, self.scopes.len()) {
            self.scopes[left].untested.extend(jumps.untested);
        }
        Jumps::default()
    }

    /// Writes an edge, and returns its jump if that falls.
    fn jump(&mut self, from: usize, index: usize, out: &mut Vec<Step>) -> Jumps {
        let edge = self.graph.blocks[from].edges.start + index;
        let arrival = self.dag.arrival[edge];
        let target = self.arrival(from, index);

        // A loop with several entries reads the label to find where an iteration starts.
        self.sets_label[edge] = match self.dag.nodes[arrival].kind {
            Kind::Loop => self.dag.loops[self.dag.inside(arrival)].has_side_entries,
            Kind::Repeat => self.dag.loops[self.dag.nodes[arrival].scope].is_shared,
            _ => false,
        };
        let named = self.dag.node(self.graph.targets[edge]);
        let label = if self.sets_label[edge] { self.position(named) } else { target };
        out.extend([Step::Edge { from, index }, Step::SetLabel(label as u32)]);
        self.latest_jump[target] = self.position(self.dag.node(from));

        // Tell each scope that the jump leaves how it will go on from there.
        let first = self.way(self.scopes.len(), target);
        let mut way = first;
        let mut level = self.scopes.len();
        while let Some(left) = self.left_by(way, level) {
            way = self.way(left, target);
            level = left;
            let farthest = &mut self.scopes[left].leaving[way as usize];
            *farthest = Some(target).max(*farthest);
        }
        let untested = SmallVec::from_elem(edge as u32, 1);
        self.send(first, Jumps { farthest: Some(target), untested }, out)
    }

    /// Removes the `SetLabel` of each edge whose label no test has turned out to read.
    fn drop_unread_labels(&self, steps: &mut Vec<Step>) {
        let mut is_read = true;
        steps.retain_mut(|step| {
            match step {
                Step::Edge { from, index } => {
                    is_read = self.sets_label[self.graph.blocks[*from].edges.start + *index];
                }
                Step::SetLabel(_) => return is_read,
                Step::If(_, arms) => arms.iter_mut().for_each(|arm| self.drop_unread_labels(arm)),
                Step::Switch(_, cases) => {
                    cases.iter_mut().for_each(|case| self.drop_unread_labels(&mut case.body));
                }
                Step::Loop { body, continuing, .. } => {
                    [body, continuing].into_iter().for_each(|part| self.drop_unread_labels(part));
                }
                _ => {}
            }
            true
        });
    }
}
