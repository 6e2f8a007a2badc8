//! Lowers a planned kernel to the lane IR, inside loops over the rows and columns of a rectangle.
//!
//! ```text
//! entry:   load the arguments; code that is the same for the whole run
//! row:     code that is the same for a whole row
//! column:  prefetch; the kernel's blocks, for `plan.samples` samples at once
//! next:    step the column and repeat; step the row and repeat; return 0
//!          rare paths: coordinates outside a plane, and traps
//! ```
//!
//! A varying value becomes one register for each *part* of an iteration's samples. A uniform float
//! is one vector that stands for every part. An integer that is uniform, or has a constant step from
//! lane to lane, is a scalar. `forms` converts between these on demand.
//!
//! A compute kernel shares all of that, but for the loops around it and its ways to memory:
//!
//! | Pixel kernels | Compute kernels | Job |
//! |---|---|---|
//! | This file, `spans` | `grid` | The outer loops, and barriers |
//! | `reads`, `stretches`, `gathers`, `search`, `prefetch` | `loads` | Reading memory |
//! | `writes` | `stores`, `atomics` | Writing memory |
//! | | `bases`, `footprint`, `memory` | Addresses, and the tests that keep them in range |
//! | | `subgroups`, `shuffles`, `doubles` | Work across lanes, and 64-bit floats |

mod arithmetic;
mod arrays;
mod atomics;
mod bases;
mod division;
mod doubles;
mod footprint;
mod forms;
mod gathers;
mod grid;
mod loads;
mod memory;
mod prefetch;
mod reads;
mod search;
mod shuffles;
mod spans;
mod stores;
mod stretches;
mod subgroups;
mod writes;

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Edge, Op as IrOp, PixelOp, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Unsupported;
use crate::frame::{Frame, PlaneId, Slot};
use crate::lane::{Address, Builder, Class, Exit, Lane, Op, Program, Reg};
use crate::plan::Plan;

/// A number of smaller magnitude fits an `i32`, even after a small offset is added.
const FAR_FROM_OVERFLOW: f64 = 1e9;

/// The registers of one value, from its first samples to its last.
type Parts = SmallVec<[Reg; 4]>;

/// Returns the program and the frame that it needs. The program returns 0, or 1 more than the code
/// of the trap that stopped it.
pub(crate) fn lower(plan: &Plan<'_>) -> Result<(Program, Frame), Unsupported> {
    let mut b = Builder::new(plan.machine);
    let first_block = b.add_block();
    let row = b.param(b.row_block, Class::Scalar);
    let unclamped = b.param(first_block, Class::Scalar);
    let count = plan.function.value_count();
    let mut this = Lowerer {
        plan,
        frame: match &plan.grid {
            Some(plan) => Frame::for_grid(plan.grid),
            None => Frame::new(plan.interface, plan.views.len(), !plan.rings.is_empty()),
        },
        base: b.pure(Op::Frame, Class::Scalar, Lane::B32, &[]),
        blocks: plan.function.blocks.keys().map(|_| b.add_block()).collect(),
        next: b.add_block(),
        b,
        column: unclamped,
        row,
        home: Table::filled(count, Block::ENTRY),
        scalars: Table::filled(count, None),
        vectors: FxHashMap::default(),
        arrays: FxHashMap::default(),
        bases: FxHashMap::default(),
        lane_rows: None,
        prefetched: FxHashSet::default(),
        entered_from: Table::filled(plan.function.blocks.len(), Vec::new()),
        traps: Vec::new(),
        detours: Vec::new(),
        spans: FxHashMap::default(),
        gathers: gathers::Gathers::default(),
    };
    this.gathers = this.find_gathers();

    match plan.grid {
        Some(_) => this.workgroups(first_block)?,
        None => this.rectangle(first_block)?,
    }

    // Put the rare paths after all other code.
    std::mem::take(&mut this.detours).into_iter().for_each(|detour| this.detour(detour));
    this.b.is_cold = true;
    for (block, code) in std::mem::take(&mut this.traps) {
        this.b.start(block);
        this.b.finish(Exit::Return(code + 1));
    }
    if plan.grid.is_some() {
        this.b.program.sweep();
    }
    Ok((this.b.program, this.frame))
}

struct Lowerer<'a> {
    plan: &'a Plan<'a>,
    b: Builder,
    frame: Frame,
    /// The address of the frame.
    base: Reg,
    /// The column of the first lane.
    column: Reg,
    row: Reg,
    /// Where each block of the kernel starts.
    blocks: Table<Block, Block>,
    /// Where an iteration ends.
    next: Block,
    /// The block of the lane IR that defines each value.
    home: Table<Value, Block>,
    /// The first lane of an integer or `bool`, or the bits of a float that was loaded as a scalar.
    scalars: Table<Value, Option<Reg>>,
    vectors: FxHashMap<(Value, Lane), Parts>,
    /// The offset of each array in the frame.
    arrays: FxHashMap<Value, usize>,
    /// The bases of the instructions and parameters that have a shape.
    bases: FxHashMap<Value, bases::Bases>,
    /// The offset in the frame of the rows through which scalar code reaches single lanes.
    lane_rows: Option<usize>,
    /// The cache lines that are prefetched already, each as the registers of an address and a number.
    prefetched: FxHashSet<(Parts, i32)>,
    /// For each block of the kernel, the blocks of the lane IR that have jumped to it so far.
    entered_from: Table<Block, Vec<Block>>,
    /// The blocks that are to return a trap, each with its code.
    traps: Vec<(Block, u32)>,
    detours: Vec<reads::Detour>,
    /// The span that each block of the kernel lies in, of those that have been opened.
    spans: FxHashMap<Block, spans::SpanLoop>,
    gathers: gathers::Gathers,
}

impl Lowerer<'_> {
    /// Emits the loops over rows and columns, and the kernel's blocks. `first_block` takes the column.
    fn rectangle(&mut self, first_block: Block) -> Result<(), Unsupported> {
        let plan = self.plan;
        let [row, mut column] = [self.row, self.column];
        let [left, right, top, bottom] = [0, 1, 2, 3].map(|side| self.argument(Slot::Edge(side)));
        self.b.finish(Exit::Jump(self.b.row_block, vec![top]));
        self.b.start(self.b.row_block);
        self.b.finish(Exit::Jump(first_block, vec![left]));
        self.row = self.overlapped(row, plan.rows, bottom);
        self.b.start(first_block);
        self.column = self.overlapped(column, plan.samples.min(plan.interface.size.width), right);
        if self.has_spans() {
            // Each span prefetches for itself, and tells where its last iteration was.
            column = self.b.param(self.next, Class::Scalar);
        } else {
            self.prefetch(&plan.layout);
        }
        if self.body()? {
            self.repeat(first_block, column, plan.samples.cast_signed(), right);
            self.repeat(self.b.row_block, row, plan.rows.cast_signed(), bottom);
        }
        Ok(())
    }

    /// Lowers the kernel's own blocks, and goes on after them. Returns false if it never gets to its end.
    fn body(&mut self) -> Result<bool, Unsupported> {
        let plan = self.plan;
        self.b.finish(Exit::Jump(self.blocks[Block::ENTRY], Vec::new()));
        plan.layout.iter().for_each(|&block| self.declare_params(block));

        // The last block that leads to each. For the header of a loop, that is where the loop ends.
        let mut last_entry = Table::filled(plan.function.blocks.len(), 0);
        for (position, &block) in plan.layout.iter().enumerate() {
            let edges = plan.function.blocks[block].terminator.edges();
            edges.iter().for_each(|edge| last_entry[edge.target] = position);
        }
        let mut open_loops = Vec::new();
        let column = self.column;
        for (position, &block) in plan.layout.iter().enumerate() {
            // The planning of pixel kernels counts on their values staying where they are.
            if let &[preheader] = &self.entered_from[block][..]
                && last_entry[block] >= position
                && plan.grid.is_some()
            {
                open_loops.push((last_entry[block], self.b.preheader.replace(preheader)));
            }
            self.enter_span(block, column);
            self.block(block)?;
            while let Some((_, outer)) = open_loops.pop_if(|(end, _)| *end <= position) {
                self.b.preheader = outer;
            }
        }

        let returns = |&block: &Block| {
            matches!(plan.function.blocks[block].terminator, Terminator::Return(_))
        };
        let has_end = plan.layout.iter().any(returns);
        if has_end {
            self.b.start(self.next);
        }
        Ok(has_end)
    }

    /// Where an iteration of `step` samples starts. The last one is moved back to overlap the one before
    /// it, so that no iteration is partial.
    fn overlapped(&mut self, counter: Reg, step: u32, end: Reg) -> Reg {
        if step == 1 {
            return counter;
        }
        let last = self.b.with(Alu::IAdd, Lane::B32, end, -step.cast_signed());
        self.b.alu(Alu::SMin, Lane::B32, &[counter, last])
    }

    /// Closes a loop: jumps back to `header` with `counter + step` while that is below `end`.
    fn repeat(&mut self, header: Block, counter: Reg, step: i32, end: Reg) {
        // These stay here, though they could be hoisted to where the counter is defined.
        let step = self.b.int(step);
        let next = self.b.effect(Op::Alu(Alu::IAdd), Class::Scalar, Lane::B32, &[counter, step]);
        let more = self.b.effect(Op::Alu(Alu::SLt), Class::Scalar, Lane::B32, &[next, end]);
        let [again, done] = self.b.branch(more);
        self.b.start(again);
        self.b.finish(Exit::Jump(header, vec![next]));
        self.b.start(done);
    }

    /// Gives each parameter of `block` its registers, before any jump to it is lowered.
    fn declare_params(&mut self, block: Block) {
        let target = self.blocks[block];
        for &param in &self.plan.function.blocks[block].params {
            self.home[param] = target;
            if self.is_scalar(param) {
                self.scalars[param] = Some(self.b.param(target, Class::Scalar));
                continue;
            }
            let class = self.vector_class(param);
            let distinct: Parts =
                (0..self.param_shape(param).1).map(|_| self.b.param(target, class)).collect();
            let lane = self.param_shape(param).0;
            self.vectors.insert(
                (param, lane),
                distinct.iter().copied().cycle().take(self.parts(lane)).collect(),
            );
        }
        self.declare_bases(block);
    }

    /// The lanes and the number of registers of a parameter that is not a scalar.
    fn param_shape(&self, param: Value) -> (Lane, usize) {
        let lane = self.plan.lanes[param];
        if self.plan.varying.contains(param) { (lane, self.parts(lane)) } else { (Lane::B32, 1) }
    }

    fn block(&mut self, block: Block) -> Result<(), Unsupported> {
        let data = &self.plan.function.blocks[block];
        self.b.start(self.blocks[block]);
        for &inst in &data.insts {
            self.home[inst] = self.b.block;
            self.instruction(block, inst)?;
            self.define_bases(inst);
            // A test of an index or coordinate ends the block before the value exists.
            if self.plan.runs_once() {
                self.home[inst] = self.b.block;
            }
        }
        match &data.terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch(condition, edges) => self.branch(*condition, edges),
            Terminator::Return(_) => match self.spans.get(&block) {
                Some(&span) => self.close_span(span),
                None => self.b.finish(Exit::Jump(self.next, Vec::new())),
            },
            Terminator::Unreachable => {}
            other => return Err(Unsupported(format!("{other:?}"))),
        }
        Ok(())
    }

    /// Lowers a branch. In code that runs once, a chain of `and` or of `or` is short-circuited: its terms
    /// are tested one by one, and the first that decides takes its edge.
    fn branch(&mut self, mut condition: Value, edges: &[Edge; 2]) {
        let function = self.plan.function;
        let is_split = self.plan.runs_once() && function[condition].op == IrOp::Alu(Alu::And);
        let joiner = if is_split { Alu::And } else { Alu::Or };
        let decided = usize::from(joiner == Alu::And);
        let mut terms = SmallVec::<[Value; 8]>::new();
        while let Some([rest, last]) = function.match_alu(condition, joiner)
            && self.plan.runs_once()
            && terms.len() + 1 < terms.inline_size()
        {
            terms.push(last);
            condition = rest;
        }
        for term in terms.into_iter().chain([condition]).rev() {
            let holds = self.scalar(term);
            let is_scalar_code = self.plan.runs_once() || self.plan.grid.is_some();
            let holds = if is_scalar_code { self.b.rematerialize(holds) } else { holds };
            let starts = self.b.branch(holds);
            self.b.start(starts[decided]);
            self.jump(&edges[decided]);
            self.b.start(starts[1 - decided]);
        }
        self.jump(&edges[1 - decided]);
    }

    fn jump(&mut self, edge: &Edge) {
        let mut args = Vec::new();
        for (&param, &arg) in self.plan.function.blocks[edge.target].params.iter().zip(&edge.args) {
            if self.is_scalar(param) {
                args.push(self.scalar(arg));
            } else {
                let (lane, count) = self.param_shape(param);
                args.extend(&self.vector(arg, lane)[..count]);
            }
        }
        self.pass_bases(edge, &mut args);
        self.entered_from[edge.target].push(self.b.block);
        self.b.finish(Exit::Jump(self.blocks[edge.target], args));
    }

    fn instruction(&mut self, block: Block, inst: Value) -> Result<(), Unsupported> {
        let node = self.plan.function[inst];
        let args = self.plan.function.args(inst);
        match (node.op, args) {
            _ if self.plan.absorbed.contains(&inst) => {}
            _ if self.plan.dots.contains_key(&inst) => self.dot(inst, &self.plan.dots[&inst]),
            (IrOp::Alu(alu), _) => self.arithmetic(inst, alu, args)?,
            (IrOp::Compute(op), _) => self.compute_op(inst, op),
            (IrOp::Access, _) => {}
            (IrOp::Load, &[pointer]) => self.load_element(inst, pointer)?,
            (IrOp::Store, &[array, _]) if self.plan.function[array].op == IrOp::Local => {
                self.clear(array)?
            }
            (IrOp::Store, &[pointer, value, ref mask @ ..]) => {
                self.store_element(pointer, value, mask.first().copied())?
            }
            (IrOp::Pixel(PixelOp::Column), _) if self.is_scalar(inst) => {
                self.scalars[inst] = Some(self.column)
            }
            (IrOp::Pixel(PixelOp::Column), _) => {
                // The plane is narrower than a vector, so the spare lanes repeat its last column.
                let last = self.plan.interface.size.width.cast_signed() - 1;
                let columns = self.b.constant(Lane::B32, |lane| lane.min(last));
                self.define(inst, Lane::B32, Parts::from_slice(&[columns]));
            }
            (IrOp::Pixel(PixelOp::FirstColumn), _) => self.scalars[inst] = Some(self.column),
            (IrOp::Pixel(PixelOp::LastColumn), _) => {
                let further =
                    self.plan.samples.min(self.plan.interface.size.width).cast_signed() - 1;
                self.scalars[inst] = Some(self.b.with(Alu::IAdd, Lane::B32, self.column, further));
            }
            (IrOp::Pixel(PixelOp::Span), &[end]) => self.open_span(block, end),
            (IrOp::Pixel(PixelOp::Choose), &[index, ref literals @ ..]) => {
                self.choose(inst, index, literals)
            }
            (IrOp::Pixel(PixelOp::Row), _) => self.scalars[inst] = Some(self.row),
            (IrOp::Pixel(PixelOp::Uniform(slot)), _) => {
                self.scalars[inst] = Some(self.argument(Slot::Uniform(slot)));
            }
            (IrOp::Pixel(PixelOp::Read(..)), _) => self.read(block, inst),
            (IrOp::Pixel(PixelOp::Write(output)), &[value]) => self.write(output as usize, value),
            (IrOp::Pixel(PixelOp::Scatter(output)), &[x, y, value]) => {
                self.scatter(output as usize, [x, y, value])
            }
            (IrOp::Pixel(PixelOp::AnyLane), &[mask]) => self.scalars[inst] = Some(self.any(mask)),
            (IrOp::Pixel(PixelOp::Trap(code)), &[fails]) => self.trap(code, fails),
            (op, _) => return Err(Unsupported(op.to_string())),
        }
        Ok(())
    }

    /// Whether `mask` holds in any lane, as a scalar.
    fn any(&mut self, mask: Value) -> Reg {
        if self.is_scalar(mask) {
            return self.scalar(mask);
        }
        let lane = self.plan.lanes[mask];
        let parts = self.vector(mask, lane);
        self.b.pure(Op::Any, Class::Scalar, lane, &parts)
    }

    /// Returns from the program with the trap `code` if `fails` holds in any lane.
    fn trap(&mut self, code: u32, fails: Value) {
        // A masked trap on a uniform condition looks at the mask only if the condition holds.
        let conditions: SmallVec<[Value; 2]> = match self.plan.function.match_alu(fails, Alu::And) {
            Some([a, b]) if self.is_scalar(a) => [a, b].into(),
            Some([a, b]) if self.is_scalar(b) => [b, a].into(),
            _ => SmallVec::from_slice(&[fails]),
        };
        let after = self.b.add_block();
        let mut passes = Vec::new();
        for (position, &condition) in conditions.iter().enumerate() {
            let holds = self.any(condition);
            let [yes, no] = self.b.branch(holds);
            passes.push(no);
            if position + 1 < conditions.len() {
                self.b.start(yes)
            } else {
                self.traps.push((yes, code))
            }
        }
        for block in passes.into_iter().rev() {
            self.b.start(block);
            self.b.finish(Exit::Jump(after, Vec::new()));
        }
        self.b.start(after);
    }

    fn slot_address(&self, slot: Slot, further: usize) -> Address {
        Address { scale: None, offset: (8 * (self.frame.index(slot) + further)) as i32 }
    }

    /// Loads a 32-bit argument from the frame.
    fn argument(&mut self, slot: Slot) -> Reg {
        self.b.pure(
            Op::Load(Lane::B32, self.slot_address(slot, 0)),
            Class::Scalar,
            Lane::B32,
            &[self.base],
        )
    }

    /// Loads a 64-bit argument from the frame, `further` slots after `slot`.
    fn wide_argument(&mut self, slot: Slot, further: usize) -> Reg {
        self.b.like(Op::LoadAddress(self.slot_address(slot, further)), Lane::B32, &[self.base])
    }

    /// A plane's origin and stride.
    fn plane(&mut self, plane: PlaneId) -> [Reg; 2] {
        [0, 1].map(|further| self.wide_argument(Slot::Plane(plane), further))
    }

    fn row_address(&mut self, plane: PlaneId, mut row: Reg) -> Reg {
        let rings = &self.plan.rings;
        let may_be_ring = match plane {
            PlaneId::Input(input) => rings.has_input(input),
            PlaneId::View(view) => rings.has_input(self.plan.views[view].input),
            PlaneId::Output(_) => rings.outputs,
        };
        if may_be_ring {
            let mask = self.argument(Slot::RowMask(plane));
            row = self.b.alu(Alu::BitAnd, Lane::B32, &[row, mask]);
        }
        let [origin, stride] = self.plane(plane);
        self.b.like(Op::RowAddress, Lane::B32, &[origin, stride, row])
    }

    fn vector_class(&self, value: Value) -> Class {
        if self.plan.function[value].ty == Type::BOOL { Class::Mask } else { Class::Vector }
    }
}
