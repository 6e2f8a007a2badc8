//! Rewires a function's blocks as a tree of [`Step`]s says, and gives them merge hints.
//!
//! The walk holds the edges that have no target yet, each with the label and arguments that it
//! carries. They are led to the next original block, or to a new one where a label is tested or a
//! construct needs a merge block of its own.

use raddle_ir::entity::{Entity, Table};
use raddle_ir::{Block, Builder, Control, Edge, Function, Merge, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Step, SwitchCase, Test};
use super::label::{Label, Labels};
use super::loops::Dag;
use super::prepare::Slots;

/// An edge, as a block and a position in its terminator.
pub(super) type EdgeRef = (Block, u32);

pub(super) fn edge_mut(function: &mut Function, (block, index): EdgeRef) -> &mut Edge {
    &mut function.blocks[block].terminator.edges_mut()[index as usize]
}

/// The new graph. Uses may no longer be dominated by their definitions.
#[derive(Default)]
pub(super) struct Wiring {
    /// The reachable blocks, in topological order but for back edges.
    pub order: Vec<Block>,
    /// For each of those, whether it is in a loop that stands in for others.
    pub is_shared: Vec<bool>,
    pub incoming: Table<Block, SmallVec<[EdgeRef; 2]>>,
    /// Edges of switches that are not in `incoming`, each with the position of the edge to copy.
    pub copies: Vec<(EdgeRef, u32)>,
    /// Blocks whose two edges are yet to change places.
    pub inverted: Vec<Block>,
}

pub(super) fn lower(function: &mut Function, steps: &[Step], dag: &Dag, slots: &Slots) -> Wiring {
    let hints = function
        .blocks
        .keys()
        .filter_map(|block| Some((block, function.blocks[block].merge.take()?)));
    let hints = hints.filter(|(_, merge)| !merge.control.is_empty()).collect();
    let incoming = Table::filled(function.blocks.len(), SmallVec::new());
    let mut lowering = Lowering {
        function,
        dag,
        slots,
        hints,
        wiring: Wiring { incoming, ..Wiring::default() },
        labels: Labels::default(),
        jumps: Jumps::default(),
        is_shared: false,
    };
    let rest = lowering.sequence(steps, Open::default());
    lowering.settle(rest);
    lowering.wiring.inverted = lowering.labels.write(lowering.function);
    lowering.wiring
}

/// What a jump carries.
#[derive(Clone, Default)]
struct Cargo {
    label: Label,
    slots: SmallVec<[Option<Value>; 4]>,
}

impl Cargo {
    fn get(&self, slot: usize) -> Option<Value> {
        self.slots.get(slot).copied().flatten()
    }

    fn set(&mut self, slot: usize, value: Value) {
        if slot >= self.slots.len() {
            self.slots.resize(slot + 1, None);
        }
        self.slots[slot] = Some(value);
    }
}

/// An edge that has no target yet.
struct End {
    edge: EdgeRef,
    cargo: Cargo,
}

type Ends = SmallVec<[End; 2]>;

/// The edges that lead to the next block.
#[derive(Default)]
struct Open {
    ends: Ends,
    /// The header of the construct that has just ended, and its hint but for the merge block.
    waiting: Option<(Block, Merge)>,
}

impl From<End> for Open {
    fn from(end: End) -> Self {
        Self { ends: Ends::from_iter([end]), waiting: None }
    }
}

/// The edges that wait for a place in the innermost loop or switch.
#[derive(Default)]
struct Jumps {
    breaks: Ends,
    continues: Ends,
    switch_exits: Ends,
}

/// A new loop header, with the slot of each of its parameters.
struct Header {
    block: Block,
    slots: Vec<usize>,
    label: Label,
}

struct Lowering<'a> {
    function: &'a mut Function,
    dag: &'a Dag,
    slots: &'a Slots,
    /// The old hints that hold advice to the driver.
    hints: FxHashMap<Block, Merge>,
    wiring: Wiring,
    labels: Labels,
    jumps: Jumps,
    is_shared: bool,
}

/// The jump that an arm ends in, if it runs no code: `Some(None)` if it falls.
fn bare_ending(arm: &[Step]) -> Option<Option<&Step>> {
    let mut rest = arm.iter().filter(|step| !matches!(step, Step::Edge { .. } | Step::SetLabel(_)));
    match (rest.next(), rest.next()) {
        (last @ (None | Some(Step::Break | Step::Continue | Step::LeaveSwitch)), None) => {
            Some(last)
        }
        _ => None,
    }
}

/// Whether a branch is no more than a conditional `break` or `continue`, and so needs no hint.
fn is_conditional_jump(arms: &[Vec<Step>; 2]) -> bool {
    matches!(arms.each_ref().map(|arm| bare_ending(arm)), [Some(a), Some(b)] if a.or(b).is_some())
}

impl Lowering<'_> {
    fn sequence(&mut self, steps: &[Step], mut open: Open) -> Open {
        for step in steps {
            open = match *step {
                Step::Block(block) => {
                    self.arrive(open, Block::new(block));
                    Open::default()
                }
                Step::Edge { from, index } => self.depart(Block::new(from), index).into(),
                Step::SetLabel(label) => {
                    open.ends.iter_mut().for_each(|end| end.cargo.label = Label::Known(label));
                    open
                }
                Step::If(test, ref arms) => self.branch(test, arms, open),
                Step::Switch(block, ref cases) => self.switch(Block::new(block), cases),
                Step::Loop { header, ref body, ref continuing } => {
                    self.repeat(header, body, continuing, open)
                }
                Step::Break | Step::Continue | Step::LeaveSwitch => {
                    let ends = self.settle(open);
                    match step {
                        Step::Break => self.jumps.breaks.extend(ends),
                        Step::Continue => self.jumps.continues.extend(ends),
                        _ => self.jumps.switch_exits.extend(ends),
                    }
                    Open::default()
                }
            };
        }
        open
    }

    /// Takes an original edge off its target, and its arguments into their slots.
    fn depart(&mut self, from: Block, index: usize) -> End {
        let edge = (from, index as u32);
        let Edge { target, args } = std::mem::replace(edge_mut(self.function, edge), from.into());
        let mut cargo = Cargo::default();
        for (&param, arg) in self.function.blocks[target].params.iter().zip(args) {
            if self.function[arg].op != Op::Undef {
                cargo.set(self.slots.of_param[param].into(), arg);
            }
        }
        End { edge, cargo }
    }

    /// Leads an edge to `target`, whose parameters take these slots.
    fn connect(&mut self, end: &End, target: Block, slots: impl Iterator<Item = usize>) {
        let arg = |slot| {
            end.cargo
                .get(slot)
                .unwrap_or_else(|| self.function.leaf(Op::Undef, self.slots.types[slot]))
        };
        let args = slots.map(arg).collect();
        *edge_mut(self.function, end.edge) = Edge { target, args };
        self.wiring.incoming[target].push(end.edge);
    }

    fn slots_of(&self, block: Block) -> SmallVec<[usize; 8]> {
        let params = self.function.blocks[block].params.iter();
        params.map(|&param| self.slots.of_param[param].into()).collect()
    }

    /// Makes `block` the next one, with parameters that take these slots.
    fn enter(&mut self, open: &mut Open, block: Block, slots: &[usize]) {
        open.ends.iter().for_each(|end| self.connect(end, block, slots.iter().copied()));
        if let Some((header, merge)) = open.waiting.take() {
            self.function.blocks[header].merge = Some(Merge { block, ..merge });
        }
        if !open.ends.is_empty() || block == Block::ENTRY {
            self.wiring.order.push(block);
            self.wiring.is_shared.push(self.is_shared);
        }
    }

    fn arrive(&mut self, mut open: Open, block: Block) {
        self.enter(&mut open, block, &self.slots_of(block));
    }

    fn add_block(&mut self) -> Block {
        self.wiring.incoming.push(SmallVec::new());
        self.function.add_block()
    }

    /// Leads the edges to a new block, and returns it with what they carry there.
    fn gather(&mut self, mut open: Open) -> (Block, Cargo) {
        let (block, mut slots) = (self.add_block(), SmallVec::<[usize; 8]>::new());
        let labels = open.ends.iter().map(|end| (end.edge, end.cargo.label));
        let mut cargo = Cargo { label: self.labels.join(block, labels), slots: SmallVec::new() };
        for slot in 0..open.ends.iter().map(|end| end.cargo.slots.len()).max().unwrap_or(0) {
            let mut values = open.ends.iter().filter_map(|end| end.cargo.get(slot));
            let Some(mut value) = values.next() else { continue };
            if values.any(|other| other != value) {
                value = self.function.add_param(block, self.slots.types[slot]);
                slots.push(slot);
            }
            cargo.set(slot, value);
        }
        self.enter(&mut open, block, &slots);
        (block, cargo)
    }

    /// Ends `block` with a jump that has no target yet.
    fn jump_on(&mut self, block: Block, cargo: Cargo) -> End {
        Builder::at(self.function, block).jump(block);
        End { edge: (block, 0), cargo }
    }

    /// The edges, after a merge block of their own if a construct waits for one.
    fn settle(&mut self, open: Open) -> Ends {
        if open.waiting.is_none() {
            return open.ends;
        }
        let is_reached = !open.ends.is_empty();
        let (block, cargo) = self.gather(open);
        is_reached.then(|| self.jump_on(block, cargo)).into_iter().collect()
    }

    /// The hint of a construct that was headed by `old`, but for its merge block.
    fn hint(&self, old: Block, continuing: Option<Block>) -> Merge {
        let old = self.hints.get(&old).filter(|it| it.continuing.is_some() == continuing.is_some());
        let control = old.map_or_else(Control::new, |hint| hint.control.clone());
        Merge { block: Block::ENTRY, continuing, control }
    }

    fn branch(&mut self, test: Test, arms: &[Vec<Step>; 2], open: Open) -> Open {
        let (block, starts) = match test {
            Test::Branch(block) => {
                if let Some(open) = self.select(Block::new(block), arms) {
                    return open;
                }
                (Block::new(block), [Open::default(), Open::default()])
            }
            Test::LabelBelow(limit) => {
                let (block, cargo) = self.gather(open);
                let unknown = self.function.leaf(Op::Undef, Type::BOOL);
                Builder::at(self.function, block).branch(unknown, block, block);
                let labels = self.labels.test(block, cargo.label, limit);
                let start = |index: u32| {
                    let cargo = Cargo { label: labels[index as usize], ..cargo.clone() };
                    End { edge: (block, index), cargo }.into()
                };
                (block, [start(0), start(1)])
            }
        };
        let mut ends = Ends::new();
        for (arm, start) in arms.iter().zip(starts) {
            let rest = self.sequence(arm, start);
            ends.extend(self.settle(rest));
        }
        Open {
            ends,
            waiting: (!is_conditional_jump(arms)).then(|| (block, self.hint(block, None))),
        }
    }

    /// Turns a branch into selects if its edges go the same way and differ only in scalars.
    fn select(&mut self, block: Block, arms: &[Vec<Step>; 2]) -> Option<Open> {
        let ending = bare_ending(&arms[0]).filter(|&it| Some(it) == bare_ending(&arms[1]))?;
        let Terminator::Branch(condition, edges) = &self.function.blocks[block].terminator else {
            unreachable!("a test names a branch")
        };
        let (condition, [yes, no]) = (*condition, edges.each_ref().map(|edge| &edge.args));
        let is_scalar = |arg: &Value| self.function[*arg].ty.as_scalar().is_some();
        if !yes.iter().all(is_scalar) && !no.iter().all(is_scalar) {
            return None;
        }
        let [mut cargo, other] = [0, 1].map(|index| {
            let edge = &arms[index][..arms[index].len() - usize::from(ending.is_some())];
            self.sequence(edge, Open::default()).ends.remove(0).cargo
        });
        cargo.label = self.labels.select(block, condition, [cargo.label, other.label]);
        for (slot, no) in
            other.slots.iter().enumerate().filter_map(|(slot, it)| Some((slot, (*it)?)))
        {
            let yes = cargo.get(slot).filter(|&yes| yes != no);
            let mut b = Builder::at(self.function, block);
            cargo.set(slot, yes.map_or(no, |yes| b.select(condition, yes, no)));
        }
        let end = self.jump_on(block, cargo);
        Some(self.sequence(ending.map_or(&[], std::slice::from_ref), end.into()))
    }

    fn switch(&mut self, block: Block, cases: &[SwitchCase]) -> Open {
        let outer = std::mem::take(&mut self.jumps.switch_exits);
        let mut open = Open::default();
        for case in cases {
            let copies = case.edges[1..].iter().map(|&index| (block, index as u32));
            for copy in copies {
                edge_mut(self.function, copy).args.clear();
                self.wiring.copies.push((copy, case.edges[0] as u32));
            }
            if case.fallen_into {
                open.ends.push(self.depart(block, case.edges[0]));
            }
            let rest = self.sequence(&case.body, open);
            open = Open { ends: self.settle(rest), waiting: None };
        }
        let ends = std::mem::replace(&mut self.jumps.switch_exits, outer);
        Open { ends, waiting: Some((block, self.hint(block, None))) }
    }

    fn repeat(&mut self, first: usize, body: &[Step], continuing: &[Step], open: Open) -> Open {
        let this = &self.dag.loops[self.dag.nodes[self.dag.node(first)].scope];
        let (first, outer) = (Block::new(first), std::mem::take(&mut self.jumps));
        self.is_shared = this.is_shared;
        // A loop's header cannot head a selection too.
        let is_own_header = match body {
            [Step::Block(_), Step::If(_, arms), ..] => is_conditional_jump(arms),
            [Step::Block(_), Step::Edge { .. }, ..] | [] => true,
            _ => false,
        };
        let (header, open) = if is_own_header {
            (
                Header { block: first, slots: self.slots_of(first).to_vec(), label: Label::Unset },
                open,
            )
        } else {
            self.add_header(first, this.has_side_entries, open)
        };
        let mut open = self.sequence(body, open);
        if !body.is_empty() {
            let mut ends = std::mem::take(&mut self.jumps.continues);
            ends.extend(self.settle(open));
            open = Open { ends, waiting: None };
        }
        let target = if let Some(&Step::Block(block)) = continuing.first() {
            Block::new(block)
        } else {
            let (block, cargo) = self.gather(open);
            open = self.jump_on(block, cargo).into();
            block
        };
        for end in self.sequence(continuing, open).ends {
            self.connect(&end, header.block, header.slots.iter().copied());
            self.labels.extend(header.label, end.edge, end.cargo.label);
        }
        self.is_shared = false;
        let ends = std::mem::replace(&mut self.jumps, outer).breaks;
        Open { ends, waiting: Some((header.block, self.hint(first, Some(target)))) }
    }

    fn add_header(
        &mut self,
        first: Block,
        has_side_entries: bool,
        mut open: Open,
    ) -> (Header, Open) {
        let block = self.add_block();
        let (slots, label) = if has_side_entries {
            let labels = open.ends.iter().map(|end| (end.edge, end.cargo.label));
            ((0..self.slots.types.len()).collect(), self.labels.loop_join(block, labels))
        } else {
            (self.slots_of(first).to_vec(), Label::Unset)
        };
        let mut cargo = Cargo { label, slots: SmallVec::new() };
        for &slot in &slots {
            cargo.set(slot, self.function.add_param(block, self.slots.types[slot]));
        }
        self.enter(&mut open, block, &slots);
        (Header { block, slots, label }, self.jump_on(block, cargo).into())
    }
}
