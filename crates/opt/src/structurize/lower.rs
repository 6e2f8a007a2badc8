//! Rewires a function's blocks as a tree of [`Step`]s says, and gives them merge hints.
//!
//! The walk keeps the *open* edges, which have no target yet. Each has a *cargo*: the label and the
//! arguments that it carries. Open edges are led to the next original block, or to a new block where a
//! label is tested or a construct needs a merge block of its own.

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
    /// The blocks whose two edges are yet to be swapped.
    pub inverted: Vec<Block>,
}

/// Rewires `function` as `steps` say. With `names_labels`, the label gets a name for written source code.
pub(super) fn lower(
    function: &mut Function,
    steps: &[Step],
    dag: &Dag,
    slots: Slots,
    names_labels: bool,
) -> Wiring {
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
        held: Vec::new(),
        ends: Vec::new(),
        waiting: None,
        jumps: Default::default(),
        is_shared: false,
    };
    lowering.sequence(steps, 0);
    lowering.settle(0);
    lowering.wiring.inverted = lowering.labels.write(lowering.function, names_labels);
    lowering.wiring
}

/// What a jump carries: a label, and a range of [`Lowering::held`] with a value for each slot.
#[derive(Clone, Copy, Default)]
struct Cargo {
    label: Label,
    start: u32,
    len: u32,
}

impl Cargo {
    fn get(self, held: &[Option<Value>], slot: usize) -> Option<Value> {
        if slot < self.len as usize { held[self.start as usize + slot] } else { None }
    }

    /// Puts `value` in a slot. This must be the newest cargo, since it grows at the end of `held`.
    fn set(&mut self, held: &mut Vec<Option<Value>>, slot: usize, value: Value) {
        while slot >= self.len as usize {
            held.push(None);
            self.len += 1;
        }
        held[self.start as usize + slot] = Some(value);
    }
}

/// An edge that has no target yet.
#[derive(Clone, Copy)]
struct End {
    edge: EdgeRef,
    cargo: Cargo,
}

/// The positions in [`Lowering::jumps`].
const BREAKS: usize = 0;
const CONTINUES: usize = 1;
const SWITCH_EXITS: usize = 2;

/// The state of the walk. Where a method takes `open`, the edges that lead to the next block are `ends[open..]`.
struct Lowering<'a> {
    function: &'a mut Function,
    dag: &'a Dag,
    slots: Slots,
    /// The old hints that hold advice to the driver.
    hints: FxHashMap<Block, Merge>,
    wiring: Wiring,
    labels: Labels,
    /// The slot values of all cargoes.
    held: Vec<Option<Value>>,
    ends: Vec<End>,
    /// The header of the construct that has just ended, whose merge block is the next one.
    waiting: Option<Block>,
    /// The edges that wait for a place in a loop or a switch, those of the innermost last.
    jumps: [Vec<End>; 3],
    is_shared: bool,
}

/// If an arm runs no code, returns the jump that it ends in, or `Some(None)` if it just falls.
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
    fn sequence(&mut self, steps: &[Step], open: usize) {
        for step in steps {
            match *step {
                Step::Block(block) => self.enter(open, Block::new(block)),
                Step::Edge { from, index } => self.depart(Block::new(from), index),
                Step::SetLabel(label) => {
                    self.ends[open..]
                        .iter_mut()
                        .for_each(|end| end.cargo.label = Label::Known(label));
                }
                Step::If(test, ref arms) => self.branch(test, arms, open),
                Step::Switch(block, ref cases) => self.switch(Block::new(block), cases, open),
                Step::Loop { header, ref body, ref continuing } => {
                    self.repeat(header, body, continuing, open)
                }
                Step::Break => self.jump(BREAKS, open),
                Step::Continue => self.jump(CONTINUES, open),
                Step::LeaveSwitch => self.jump(SWITCH_EXITS, open),
            }
        }
    }

    /// Sets the open edges aside as breaks, continues or exits of a switch, until their construct ends.
    fn jump(&mut self, kind: usize, open: usize) {
        self.settle(open);
        self.jumps[kind].extend(self.ends.drain(open..));
    }

    fn new_cargo(&self, label: Label) -> Cargo {
        Cargo { label, start: self.held.len() as u32, len: 0 }
    }

    /// Opens an original edge, with its arguments in their slots.
    fn depart(&mut self, from: Block, index: usize) {
        let Edge { target, args } = &self.function.blocks[from].terminator.edges()[index];
        let mut cargo = self.new_cargo(Label::Unset);
        for (&param, &arg) in self.function.blocks[*target].params.iter().zip(&args[..]) {
            if !matches!(self.function[arg].op, Op::Undef) {
                cargo.set(&mut self.held, self.slots.of_param[param].into(), arg);
            }
        }
        self.ends.push(End { edge: (from, index as u32), cargo });
    }

    /// Leads the open edges to `target`, and gives its parameters the values of their slots.
    fn connect(&mut self, open: usize, target: Block) {
        for end in self.ends.drain(open..) {
            let mut args = SmallVec::new();
            for index in 0..self.function.blocks[target].params.len() {
                let param = self.function.blocks[target].params[index];
                let held = end.cargo.get(&self.held, self.slots.of_param[param].into());
                args.push(
                    held.unwrap_or_else(|| self.function.leaf(Op::Undef, self.function[param].ty)),
                );
            }
            *edge_mut(self.function, end.edge) = Edge { target, args };
            self.wiring.incoming[target].push(end.edge);
        }
    }

    /// Makes `block` the next one: the target of the open edges, and the merge block of a waiting construct.
    fn enter(&mut self, open: usize, block: Block) {
        if let Some(hint) =
            self.waiting.take().and_then(|header| self.function.blocks[header].merge.as_mut())
        {
            hint.block = block;
        }
        if self.ends.len() > open || block == Block::ENTRY {
            self.wiring.order.push(block);
            self.wiring.is_shared.push(self.is_shared);
        }
        self.connect(open, block);
    }

    fn add_block(&mut self) -> Block {
        self.wiring.incoming.push(SmallVec::new());
        self.function.add_block()
    }

    fn add_param(&mut self, block: Block, slot: usize) -> Value {
        let param = self.function.add_param(block, self.slots.types[slot]);
        self.slots.of_param.insert(param, slot as u8);
        param
    }

    /// Leads the open edges to a new block, and returns it with what they carry there.
    fn gather(&mut self, open: usize) -> (Block, Cargo) {
        let block = self.add_block();
        let label = self
            .labels
            .join(block, self.ends[open..].iter().map(|end| (end.edge, end.cargo.label)));
        let mut cargo = self.new_cargo(label);
        for slot in 0..self.ends[open..].iter().map(|end| end.cargo.len as usize).max().unwrap_or(0)
        {
            let mut values =
                self.ends[open..].iter().filter_map(|end| end.cargo.get(&self.held, slot));
            let Some(first) = values.next() else { continue };
            let value = if values.all(|other| other == first) {
                first
            } else {
                self.add_param(block, slot)
            };
            cargo.set(&mut self.held, slot, value);
        }
        self.enter(open, block);
        (block, cargo)
    }

    /// Ends `block` with an open jump. Its target is a placeholder until it is connected.
    fn jump_on(&mut self, block: Block, cargo: Cargo) {
        Builder::at(self.function, block).jump(block);
        self.ends.push(End { edge: (block, 0), cargo });
    }

    /// If a construct is waiting for its merge block, adds a new block for that.
    fn settle(&mut self, open: usize) {
        if self.waiting.is_some() {
            let is_reached = self.ends.len() > open;
            let (block, cargo) = self.gather(open);
            if is_reached {
                self.jump_on(block, cargo);
            }
        }
    }

    /// Ends the construct that `header` heads, with any advice that `old` had for it.
    fn end_construct(&mut self, header: Block, old: Block, continuing: Option<Block>) {
        let old =
            self.hints.get(&old).filter(|hint| hint.continuing.is_some() == continuing.is_some());
        let control = old.map_or_else(Control::new, |hint| hint.control.clone());
        self.function.blocks[header].merge = Some(Merge { block: header, continuing, control });
        self.waiting = Some(header);
    }

    /// Lowers an if: either an original branch, or a new block that tests the label.
    fn branch(&mut self, test: Test, arms: &[Vec<Step>; 2], open: usize) {
        let (block, cargoes) = match test {
            Test::Branch(block) if self.select(Block::new(block), arms, open) => return,
            Test::Branch(block) => (Block::new(block), [None; 2]),
            Test::LabelBelow(limit) => {
                let (block, cargo) = self.gather(open);
                let unknown = self.function.leaf(Op::Undef, Type::BOOL);
                Builder::at(self.function, block).branch(unknown, block, block);
                let labels = self.labels.test(block, cargo.label, limit);
                (block, labels.map(|label| Some(Cargo { label, ..cargo })))
            }
        };
        for ((index, arm), cargo) in (0..).zip(arms).zip(cargoes) {
            let open = self.ends.len();
            self.ends.extend(cargo.map(|cargo| End { edge: (block, index), cargo }));
            self.sequence(arm, open);
            self.settle(open);
        }
        if !is_conditional_jump(arms) {
            self.end_construct(block, block, None);
        }
    }

    /// Turns a branch into selects if its edges go the same way and differ only in scalars. Returns
    /// whether it did.
    fn select(&mut self, block: Block, arms: &[Vec<Step>; 2], open: usize) -> bool {
        let ending = bare_ending(&arms[0]).filter(|&ending| Some(ending) == bare_ending(&arms[1]));
        let (Some(ending), Terminator::Branch(condition, edges)) =
            (ending, &self.function.blocks[block].terminator)
        else {
            return false;
        };
        let condition = *condition;
        let is_scalar = |arg: &Value| self.function[*arg].ty.as_scalar().is_some();
        if !edges.iter().any(|edge| edge.args.iter().all(is_scalar)) {
            return false;
        }
        let [yes, no] = arms.each_ref().map(|arm| {
            self.sequence(&arm[..arm.len() - usize::from(ending.is_some())], open);
            self.ends.swap_remove(open).cargo
        });
        let label = self.labels.select(block, condition, [yes.label, no.label]);
        let mut cargo = self.new_cargo(label);
        for slot in 0..yes.len.max(no.len) as usize {
            let value = match [yes, no].map(|arm| arm.get(&self.held, slot)) {
                [Some(a), Some(b)] if a != b => {
                    Builder::at(self.function, block).select(condition, a, b)
                }
                [Some(value), _] | [_, Some(value)] => value,
                [None, None] => continue,
            };
            cargo.set(&mut self.held, slot, value);
        }
        self.jump_on(block, cargo);
        self.sequence(ending.map_or(&[], std::slice::from_ref), open);
        true
    }

    fn switch(&mut self, block: Block, cases: &[SwitchCase], open: usize) {
        let outer = self.jumps[SWITCH_EXITS].len();
        for case in cases {
            // Only the first edge of a case is wired. The others become copies of it after the repair.
            for copy in case.edges[1..].iter().map(|&index| (block, index as u32)) {
                edge_mut(self.function, copy).args.clear();
                self.wiring.copies.push((copy, case.edges[0] as u32));
            }
            if case.fallen_into {
                self.depart(block, case.edges[0]);
            }
            self.sequence(&case.body, open);
            self.settle(open);
        }
        self.ends.extend(self.jumps[SWITCH_EXITS].drain(outer..));
        self.end_construct(block, block, None);
    }

    /// Lowers a loop whose back edges led to the block `first`.
    fn repeat(&mut self, first: usize, body: &[Step], continuing: &[Step], open: usize) {
        let this = &self.dag.loops[self.dag.nodes[self.dag.node(first)].scope];
        let first = Block::new(first);
        let outer = self.jumps.each_ref().map(Vec::len);
        self.is_shared = this.is_shared;

        // `first` can be the header only if it heads no selection too. Otherwise a new block goes before it.
        let (header, label) = match body {
            [Step::Block(_), Step::If(_, arms), ..] if is_conditional_jump(arms) => {
                (first, Label::Unset)
            }
            [Step::Block(_), Step::Edge { .. }, ..] | [] => (first, Label::Unset),
            _ => self.add_header(first, this.has_side_entries, open),
        };

        // Lower the body. Its end and its continues lead to the continuing part.
        if !body.is_empty() {
            self.sequence(body, open);
            self.settle(open);
            self.ends.extend(self.jumps[CONTINUES].drain(outer[CONTINUES]..));
        }

        // Lower the continuing part, which gets a new block if it has none, and add the back edge.
        let target = if let Some(&Step::Block(block)) = continuing.first() {
            Block::new(block)
        } else {
            let (block, cargo) = self.gather(open);
            self.jump_on(block, cargo);
            block
        };
        self.sequence(continuing, open);
        self.ends[open..]
            .iter()
            .for_each(|end| self.labels.extend(label, end.edge, end.cargo.label));
        self.connect(open, header);

        // The breaks lead to whatever comes next.
        self.is_shared = false;
        self.ends.extend(self.jumps[BREAKS].drain(outer[BREAKS]..));
        self.end_construct(header, first, Some(target));
    }

    /// Starts a loop with a new header, and returns it with its label. With side entries, it takes every slot.
    fn add_header(&mut self, first: Block, has_side_entries: bool, open: usize) -> (Block, Label) {
        let block = self.add_block();
        let (slots, label): (Vec<_>, _) = if has_side_entries {
            let labels = self.ends[open..].iter().map(|end| (end.edge, end.cargo.label));
            ((0..self.slots.types.len()).collect(), self.labels.loop_join(block, labels))
        } else {
            let params = self.function.blocks[first].params.iter();
            (params.map(|&param| self.slots.of_param[param].into()).collect(), Label::Unset)
        };
        let mut cargo = self.new_cargo(label);
        for slot in slots {
            let param = self.add_param(block, slot);
            cargo.set(&mut self.held, slot, param);
        }
        self.enter(open, block);
        self.jump_on(block, cargo);
        (block, label)
    }
}
