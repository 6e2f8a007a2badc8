//! `vectorize`: turns any control flow into uniform branches and lane masks.
//!
//! The kernel is structurized, and its region tree is written out again in the same IR, with a `bool`
//! that says whether a lane is active. A uniform branch stays a branch. Both arms of a divergent one
//! run, each under its mask, and a loop repeats while any lane is left in it.
//!
//! ```text
//! if c { r = a } else { r = b }    =>    r = select(active & c, a, r)
//!                                        r = select(active & !c, b, r)
//! ```
//!
//! Side effects take the mask too: a store to an array gains it as a third operand, and an operation of
//! a compute kernel has an operand for it. All other code runs in inactive lanes as well, so nothing may fault.
//!
//! Masks and parameters are kept in locals here. The ordinary passes then rebuild SSA and fold
//! away the masks that are always full.

mod divergence;
mod escapes;

use raddle_ir::cfg::Cfg;
use raddle_ir::{
    Alu, Block, BlockData, Builder, Function, Op, PixelOp, Terminator, Type, Types, Value,
};
use raddle_opt::regions::{Dialect, Flow, Region, regions};
use raddle_opt::{Varying, map_uses_in_block, promote, repair_ssa, rewrite, simplify, structurize};
use rustc_hash::FxHashMap;

use crate::Unsupported;
use divergence::{Divergence, Place, condition, has_jump, loop_exits, needs_mask};

/// The fewest instructions of an arm that is skipped when no lane is active. A shorter arm is cheaper to
/// run than to test for. This is an estimate.
const WORTH_SKIPPING: usize = 8;
/// The fewest instructions of a loop that tests for active lanes after a `break` too. This is an estimate.
const WORTH_LEAVING: usize = 24;
/// How many instructions an operation of a compute kernel counts as there.
const ACCESS_COST: usize = 6;

/// Makes every branch of `function` uniform. Returns its blocks in the order of the tree, in which
/// each loop is contiguous.
pub(crate) fn vectorize(types: &Types, function: &mut Function) -> Result<Vec<Block>, Unsupported> {
    if function.blocks[Block::ENTRY].terminator.edges().is_empty() {
        return Ok(vec![Block::ENTRY]);
    }

    // Find the structure, and where lanes diverge in it.
    structurize(types, function, Dialect::SpirV);
    promote(function);
    localize_pointers(function);
    let tree = regions(function, Dialect::SpirV).expect("the function was just structurized");
    let escapes = escapes::demote(function, &tree);
    let divergence = Divergence::new(function, &tree, &escapes);

    // Empty the blocks, and write the tree out again under masks.
    let source = function.clone();
    function.blocks.values_mut().for_each(|data| *data = BlockData::default());
    let mut masker = Masker {
        active: function.add_local(Type::BOOL),
        b: Builder::new(function),
        source: &source,
        divergence,
        escapes,
        slots: FxHashMap::default(),
        layout: vec![Block::ENTRY],
    };
    masker.set_active(true);
    masker.sequence(&tree, Place::default(), None)?;
    masker.b.ret(None);

    // Rebuild SSA, and fold the masks that are constant.
    let mut layout = masker.layout;
    repair_ssa(function);
    promote(function);
    // Most values were loads and stores of the locals. Each later table would have a row for those.
    function.compact();
    simplify(function);
    function.compact();
    expose_uniform_conditions(function);
    let cfg = Cfg::new(function);
    layout.retain(|&block| cfg.is_reachable(block));
    Ok(layout)
}

/// Rewrites `any(mask & u)` as `any(mask & u) & u` for each uniform comparison `u`. Range analysis does
/// not look into `any`, and would otherwise lose the bound of a loop that lanes may also leave early.
fn expose_uniform_conditions(function: &mut Function) {
    /// How many terms of a mask are looked at. The limit is a choice that keeps the time linear.
    const MAX_VISITED: usize = 16;
    let varying = Varying::new(function);
    rewrite(function, |b, inst| {
        let (Op::Pixel(PixelOp::AnyLane), &[mask]) = (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        let mut implied = vec![(mask, true)];
        let mut result = None;
        for _ in 0..MAX_VISITED {
            let Some((value, holds)) = implied.pop() else { break };
            match (b.function[value].op, b.function.args(value)) {
                (Op::Alu(Alu::Not), &[opposite]) => implied.push((opposite, !holds)),
                (Op::Alu(alu @ (Alu::And | Alu::Or)), &[x, y]) if holds == (alu == Alu::And) => {
                    implied.extend([(x, holds), (y, holds)])
                }
                (Op::Alu(alu), _) if alu.is_comparison() && !varying.contains(value) => {
                    let any =
                        result.unwrap_or_else(|| b.pixel(PixelOp::AnyLane, Type::BOOL, &[mask]));
                    let known = if holds { value } else { b.alu(Alu::Not, &[value]) };
                    result = Some(b.alu(Alu::And, &[any, known]));
                }
                _ => {}
            }
        }
        result
    });
}

/// Recomputes each pointer to an array element beside its use. Only the index then crosses blocks, and
/// an index can be blended where a pointer cannot.
fn localize_pointers(function: &mut Function) {
    for block in function.blocks.keys() {
        map_uses_in_block(function, block, |b, value| {
            match (b.function[value], b.function.args(value)) {
                (node, &[array, index]) if node.op == Op::Access => {
                    b.inst(Op::Access, node.ty, &[array, index])
                }
                _ => value,
            }
        });
    }
}

/// The innermost loop that is being written.
#[derive(Clone, Copy)]
struct Loop {
    exit: Block,
    latch: Block,
    /// The local that holds the lanes which have taken a `continue` in this iteration.
    waiting: Value,
    /// Whether it is left as soon as no lane is active, and not only at the end of an iteration.
    exits_early: bool,
}

/// Writes the region tree of `source` out again, under masks.
struct Masker<'a> {
    b: Builder<'a>,
    source: &'a Function,
    divergence: Divergence,
    escapes: FxHashMap<Value, usize>,
    /// The local that holds the mask.
    active: Value,
    /// The local that stands for each parameter.
    slots: FxHashMap<Value, Value>,
    layout: Vec<Block>,
}

impl Masker<'_> {
    fn sequence(
        &mut self,
        regions: &[Region],
        mut place: Place,
        inner: Option<Loop>,
    ) -> Result<(), Unsupported> {
        for region in regions {
            match region {
                Region::Code(block) => self.code(*block, place)?,
                &Region::Edge { from, index, flow } => self.edge(from, index, flow, place, inner),
                Region::If { block, arms } => self.branch(*block, arms, place, inner)?,
                Region::Loop { header, body, continuing } => {
                    self.repeat(*header, body, continuing, place)?
                }
                Region::Switch { .. } => return Err(Unsupported("a switch".into())),
            }
            place = place.after(region);
        }
        Ok(())
    }

    /// Emits the instructions of `block`, and masks their side effects.
    fn code(&mut self, block: Block, place: Place) -> Result<(), Unsupported> {
        let data = &self.source.blocks[block];
        if matches!(data.terminator, Terminator::Return(_)) && place.is_partial {
            return Err(Unsupported("a return that only some lanes take".into()));
        }
        for &param in &data.params {
            let slot = self.slot(param);
            self.b.function.rewrite(param, Op::Load, &[slot]);
            self.b.function.blocks[self.b.block].insts.push(param);
        }
        for &inst in &data.insts {
            match (self.source[inst].op, self.source.args(inst)) {
                (Op::Store, &[local, value]) if self.escapes.contains_key(&local) => {
                    self.assign(local, value, needs_mask(place, self.escapes.get(&local)));
                    continue;
                }
                _ if !place.is_partial => {}
                (Op::Store, &[pointer, value]) => {
                    let active = self.b.load_local(self.active);
                    self.b.function.rewrite(inst, Op::Store, &[pointer, value, active]);
                }
                (op, &[condition, ..]) if is_conditional(op) => {
                    let active = self.b.load_local(self.active);
                    self.b.function.args_mut(inst)[0] = self.b.alu(Alu::And, &[active, condition]);
                }
                (Op::Pixel(PixelOp::Scatter(_)), &[x, ..]) => {
                    // An inactive lane stores outside the plane, which does nothing.
                    let active = self.b.load_local(self.active);
                    let outside = self.b.i32(-1);
                    self.b.function.args_mut(inst)[0] = self.b.select(active, x, outside);
                }
                _ => {}
            }
            self.b.function.blocks[self.b.block].insts.push(inst);
        }
        if matches!(data.terminator, Terminator::Return(_)) {
            self.leave(Terminator::Return(None));
        }
        Ok(())
    }

    /// Emits an edge: assigns its target's parameters, and then leaves the loop if it is a break or continue.
    fn edge(&mut self, from: Block, index: usize, flow: Flow, place: Place, inner: Option<Loop>) {
        let edge = &self.source.blocks[from].terminator.edges()[index];
        // Lanes that do not take a back edge never read its parameters again.
        let blend = flow != Flow::Back && self.divergence.is_blended[edge.target];
        for (&param, &arg) in self.source.blocks[edge.target].params.iter().zip(&edge.args) {
            let slot = self.slot(param);
            self.assign(slot, arg, blend);
        }
        let (Flow::Break | Flow::Continue, Some(inner)) = (flow, inner) else { return };
        if !place.masks(flow) {
            let target = if flow == Flow::Break { inner.exit } else { inner.latch };
            return self.leave(Terminator::Jump(target.into()));
        }
        if flow == Flow::Continue {
            self.unite(inner.waiting, self.active);
        }
        self.set_active(false);
    }

    /// Emits the two-way branch that ends `block`, with its arms.
    fn branch(
        &mut self,
        block: Block,
        arms: &[Vec<Region>; 2],
        place: Place,
        inner: Option<Loop>,
    ) -> Result<(), Unsupported> {
        let data = &self.source.blocks[block];
        let holds = condition(&data.terminator);
        if let Some(merge) = data.merge.as_ref().filter(|merge| merge.continuing.is_none()) {
            self.forget_params(merge.block);
        }

        // A uniform branch stays a branch.
        if !self.divergence.varying.contains(holds) {
            let [yes, no, join] = [(); 3].map(|()| self.b.function.add_block());
            self.b.branch(holds, yes, no);
            for (start, arm) in [yes, no].into_iter().zip(arms) {
                self.start(start);
                self.sequence(arm, place, inner)?;
                self.b.jump(join);
            }
            self.start(join);
            return Ok(());
        }

        // A divergent one runs both arms. `after` collects the lanes that neither break nor continue.
        let before = self.b.load_local(self.active);
        let mut after = self.b.bool(false);
        for (side, arm) in [holds, self.b.alu(Alu::Not, &[holds])].into_iter().zip(arms) {
            let mask = self.b.alu(Alu::And, &[before, side]);
            self.b.store(self.active, mask);
            let skip = (self.cost(arm) >= WORTH_SKIPPING).then(|| {
                let [start, skip] = [(); 2].map(|()| self.b.function.add_block());
                self.branch_if_active(start, skip);
                self.start(start);
                skip
            });
            self.sequence(arm, place.in_arm(true), inner)?;
            skip.into_iter().for_each(|skip| self.fall_into(skip));
            let left = self.b.load_local(self.active);
            after = self.b.alu(Alu::Or, &[after, left]);
        }
        let leaves = |flow| arms.iter().flatten().any(|region| has_jump(region, flow));
        let [breaks, continues] = [Flow::Break, Flow::Continue].map(leaves);
        self.b.store(self.active, if breaks || continues { after } else { before });

        // Once the last lane has left, the rest of the iteration would only cost time.
        let is_alone = !place.in_divergent_arm && !place.has_waiting_lanes && !continues;
        if let Some(inner) = inner.filter(|inner| inner.exits_early && breaks && is_alone) {
            let rest = self.b.function.add_block();
            self.branch_if_active(rest, inner.exit);
            self.start(rest);
        }
        Ok(())
    }

    /// Emits a loop that repeats while any lane is active. The lanes that entered are active again after it.
    fn repeat(
        &mut self,
        header: Block,
        body: &[Region],
        continuing: &[Region],
        place: Place,
    ) -> Result<(), Unsupported> {
        let exits = loop_exits(self.source, header);
        let places = self.divergence.enter_loop(exits, place);
        let [top, latch, exit] = [(); 3].map(|()| self.b.function.add_block());
        let exits_early = self.cost(body) + self.cost(continuing) >= WORTH_LEAVING;
        let inner =
            Loop { exit, latch, waiting: self.b.function.add_local(Type::BOOL), exits_early };
        let entered = self.b.load_local(self.active);
        self.forget_params(exits.0);
        self.fall_into(top);
        let none = self.b.bool(false);
        self.b.store(inner.waiting, none);
        if exits.1 != header {
            self.forget_params(exits.1);
        }
        self.sequence(body, places[0], Some(inner))?;
        self.fall_into(latch);
        if self.divergence.is_blended[exits.0] {
            self.unite(self.active, inner.waiting);
        } else {
            // Lanes only leave together, so all that entered are here.
            self.b.store(self.active, entered);
        }
        self.sequence(continuing, places[1], Some(inner))?;
        // Even a uniform loop tests the mask, because it might never end if no lane entered it.
        match continuing {
            [] => self.b.jump(exit),
            _ => self.branch_if_active(top, exit),
        }
        self.start(exit);
        self.b.store(self.active, entered);
        Ok(())
    }

    /// The instructions in `regions`, counted until it is clear that they are worth skipping.
    fn cost(&self, regions: &[Region]) -> usize {
        let costs =
            regions.iter().take(4 * WORTH_SKIPPING).map(|region| match region {
                Region::Code(block) => {
                    let insts = self.source.blocks[*block].insts.iter();
                    insts
                        .map(|&inst| {
                            if let Op::Compute(_) = self.source[inst].op { ACCESS_COST } else { 1 }
                        })
                        .sum()
                }
                Region::If { arms, .. } => 1 + self.cost(&arms[0]) + self.cost(&arms[1]),
                Region::Loop { .. } | Region::Switch { .. } => WORTH_SKIPPING,
                Region::Edge { .. } => 0,
            });
        costs.sum()
    }

    fn slot(&mut self, param: Value) -> Value {
        *self.slots.entry(param).or_insert_with(|| self.b.function.add_local(self.source[param].ty))
    }

    /// Makes the parameters of `block` undefined. The first blend into them would otherwise read their
    /// values from an earlier iteration, and keep those live around the loop.
    fn forget_params(&mut self, block: Block) {
        for &param in &self.source.blocks[block].params {
            let slot = self.slot(param);
            let undefined = self.b.function.leaf(Op::Undef, self.source[param].ty);
            self.b.store(slot, undefined);
        }
    }

    /// Stores `value` to `local`. With `blend`, inactive lanes keep their old value.
    fn assign(&mut self, local: Value, mut value: Value, blend: bool) {
        if blend {
            let active = self.b.load_local(self.active);
            let old = self.b.load_local(local);
            value = self.b.select(active, value, old);
        }
        self.b.store(local, value);
    }

    fn set_active(&mut self, all: bool) {
        let mask = self.b.bool(all);
        self.b.store(self.active, mask);
    }

    /// Adds the lanes of the local `from` to the local `into`.
    fn unite(&mut self, into: Value, from: Value) {
        let masks = [into, from].map(|local| self.b.load_local(local));
        let union = self.b.alu(Alu::Or, &masks);
        self.b.store(into, union);
    }

    fn branch_if_active(&mut self, some: Block, none: Block) {
        let active = self.b.load_local(self.active);
        let any = self.b.pixel(PixelOp::AnyLane, Type::BOOL, &[active]);
        self.b.branch(any, some, none);
    }

    fn start(&mut self, block: Block) {
        self.b.block = block;
        self.layout.push(block);
    }

    fn fall_into(&mut self, block: Block) {
        self.b.jump(block);
        self.start(block);
    }

    /// Ends the block. What is emitted next is unreachable.
    fn leave(&mut self, terminator: Terminator) {
        self.b.terminate(terminator);
        self.b.block = self.b.function.add_block();
    }
}

/// Whether `op` takes place only where its first operand holds.
fn is_conditional(op: Op) -> bool {
    match op {
        Op::Compute(op) => op.has_mask(),
        _ => matches!(op, Op::Pixel(PixelOp::Trap(_))),
    }
}
