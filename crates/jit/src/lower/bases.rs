//! Computes the scalar bases of the values that have a [`Shape`], and the guards under which they hold.
//!
//! Such a value is also lowered as vectors, like any other. Whichever form is not used gets no code.

use raddle_ir::{Alu, Block, Edge, Op as IrOp, Value};
use raddle_opt::Range;
use smallvec::SmallVec;

use super::{Lowerer, Parts};
use crate::lane::{Class, Lane, Reg};
use crate::plan::{Rule, Shape, extent};

const WIDE: Lane = Lane::B32;
/// The most instructions that the path for a failed guard computes again. More would cost more time to
/// compile than they save the usual path. The number is a choice.
const MAX_RECOMPUTED: u32 = 8;

/// The run-time run of a [`Shape`].
#[derive(Clone)]
pub(super) struct Bases {
    /// The base of each run.
    pub(super) runs: Parts,
    pub(super) guards: SmallVec<[Guard; 2]>,
}

/// Holds if `base` plus each constant of `span` lies in `0..=limit`.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub(super) base: Reg,
    pub(super) span: [i32; 2],
    pub(super) limit: Reg,
}

impl Bases {
    /// Adds a guard, or widens one that tests the same base against the same limit.
    fn guard(&mut self, new: Guard) {
        match self.guards.iter_mut().find(|old| (old.base, old.limit) == (new.base, new.limit)) {
            Some(old) => old.span = extent(old.span.into_iter().chain(new.span)),
            None => self.guards.push(new),
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn shape(&self, value: Value) -> Option<&'a Shape> {
        self.plan.grid.as_ref()?.shapes.get(&value)
    }

    fn runs(&self) -> usize {
        self.grid().gang.lanes / self.grid().gang.run
    }

    /// The bases of the runs of each vector, with the constants of its lanes.
    pub(super) fn by_part(&mut self, value: Value, shape: &'a Shape) -> Vec<(Parts, &'a [i32])> {
        let gang = self.grid().gang;
        let lanes = self.lanes_per_part(WIDE) as usize;
        let distinct = |bases: &[Reg]| {
            let mut bases = Parts::from_slice(bases);
            bases.dedup();
            bases
        };
        let bases = self.bases(value).runs;
        bases.chunks(lanes / gang.run).map(distinct).zip(shape.offsets.chunks(lanes)).collect()
    }

    /// The bases of a value that has a shape.
    pub(super) fn bases(&mut self, value: Value) -> Bases {
        self.bases.get(&value).cloned().unwrap_or_else(|| {
            let is_literal = self.plan.function.literal(value).is_some();
            let base = if is_literal { self.b.int(0) } else { self.scalar(value) };
            Bases { runs: Parts::from_elem(base, self.runs()), guards: SmallVec::new() }
        })
    }

    /// The first lane of one run of a value that has a shape, without these bits of its constant.
    fn first_lane(&mut self, value: Value, run: usize, ignored: i32) -> Reg {
        let shape = self.shape(value).expect("the operands of a shape have shapes");
        let offset = shape.offsets[run * self.grid().gang.run];
        let base = self.bases(value).runs[run];
        self.b.with(Alu::IAdd, WIDE, base, offset & !ignored)
    }

    /// Computes the bases of the instruction `inst`, if it has a shape.
    pub(super) fn define_bases(&mut self, inst: Value) {
        let Some(shape) = self.shape(inst).filter(|shape| shape.rule != Rule::Itself) else {
            return;
        };
        let mut bases = Bases { runs: Parts::new(), guards: SmallVec::new() };
        for (position, &arg) in self.plan.function.args(inst).iter().enumerate() {
            if shape.rule.follows_from(position) {
                self.bases(arg).guards.into_iter().for_each(|guard| bases.guard(guard));
            }
        }
        for run in 0..self.runs() {
            let base = match self.plan.function[inst].op {
                IrOp::Alu(alu) => self.base_of_run(inst, alu, shape.rule, run, &mut bases),
                _ => self.column,
            };
            bases.runs.push(base);
        }
        self.bases.insert(inst, bases);
    }

    /// Applies the rule of `inst` to one run, and adds any guard that it needs to `bases`.
    fn base_of_run(
        &mut self,
        inst: Value,
        alu: Alu,
        rule: Rule,
        run: usize,
        bases: &mut Bases,
    ) -> Reg {
        let function = self.plan.function;
        let args = function.args(inst);
        let any = Range::full(raddle_ir::Type::I32);
        let subject = match rule {
            Rule::Unclamped(position) | Rule::Decided { by: position, .. } => args[position],
            _ => args[0],
        };
        let shape = self.shape(subject).expect("the operands of a shape have shapes");
        let span =
            extent(shape.runs(self.grid().gang).nth(run).expect("the run exists").iter().copied());
        let base = self.bases(subject).runs[run];

        let first_lanes = |this: &mut Self, ignored: i32| -> Parts {
            let bits = std::iter::once(ignored).chain(std::iter::repeat(0));
            args.iter()
                .zip(bits)
                .map(|(&arg, ignored)| this.first_lane(arg, run, ignored))
                .collect()
        };
        let mut guard = |this: &mut Self, base: Reg, span: [i32; 2], limit: Option<Reg>| {
            bases.guard(Guard { base, span, limit: limit.unwrap_or(this.b.int(i32::MAX)) });
        };
        match (rule, alu) {
            (Rule::Zero, _) => self.b.int(0),
            (Rule::Linear, Alu::IMul | Alu::Shl) => {
                let literal = self.scalar(args[1]);
                self.b.alu(alu, WIDE, &[base, literal])
            }
            (Rule::Linear, _) => {
                let operands: Parts = args.iter().map(|&arg| self.bases(arg).runs[run]).collect();
                self.b.alu(alu, WIDE, &operands)
            }
            (Rule::FirstLanes { ignored }, _) => {
                let operands = first_lanes(self, ignored);
                self.scalar_alu(alu, &operands, any)
            }
            (Rule::Choice, _) => {
                let operands = first_lanes(self, 0);
                self.b.alu(Alu::Select, WIDE, &operands)
            }
            (Rule::Unclamped(position), Alu::SMin | Alu::UMin) => {
                let limit = self.first_lane(args[1 - position], run, 0);
                let is_huge =
                    alu == Alu::UMin && self.b.program.int(limit).is_some_and(i32::is_negative);
                guard(self, base, span, Some(limit).filter(|_| !is_huge));
                base
            }
            (Rule::Unclamped(_), _) => {
                let least = args
                    .get(1)
                    .and_then(|&arg| function.literal_i32(arg))
                    .map_or(0, |least| least.max(0));
                let excess = self.b.with(Alu::IAdd, WIDE, base, -least);
                let limit = self.b.int(i32::MAX - least);
                guard(self, excess, span, Some(limit));
                base
            }
            (Rule::NotNegative, _) => {
                guard(self, base, span, None);
                self.b.int(0)
            }
            (Rule::Decided { truth, kept, .. }, _) => {
                let zero = self.b.int(0);
                let difference = self.b.with(Alu::IAdd, WIDE, base, span[0] - i32::from(truth));
                guard(self, difference, [0, 0], Some(zero));
                kept.map_or(zero, |arm| self.bases(args[arm]).runs[run])
            }
            (Rule::OneQuotient, _) => {
                let operands =
                    [self.b.with(Alu::IAdd, WIDE, base, span[0]), first_lanes(self, 0)[1]];
                let [quotient, rest] =
                    [Alu::UDiv, Alu::UMod].map(|alu| self.scalar_alu(alu, &operands, any));
                let last = self.b.with(Alu::IAdd, WIDE, operands[1], -1);
                guard(self, base, span, None);
                guard(self, rest, [0, span[1] - span[0]], Some(last));
                if alu == Alu::UDiv { quotient } else { rest }
            }
            (Rule::Itself | Rule::Column | Rule::Param, _) => unreachable!("{inst} is arithmetic"),
        }
    }

    /// How many further parameters carry the bases of `param`.
    fn base_params(&self, param: Value) -> usize {
        match self.shape(param) {
            Some(Shape { rule: Rule::Param, is_split: true, .. }) => self.runs(),
            Some(Shape { rule: Rule::Param, .. }) => 1,
            _ => 0,
        }
    }

    /// Gives the parameters of `block` that have shapes their bases, after all other parameters.
    pub(super) fn declare_bases(&mut self, block: Block) {
        for &param in &self.plan.function.blocks[block].params {
            let distinct: Parts = (0..self.base_params(param))
                .map(|_| self.b.param(self.blocks[block], Class::Scalar))
                .collect();
            if !distinct.is_empty() {
                let runs = distinct.into_iter().cycle().take(self.runs()).collect();
                self.bases.insert(param, Bases { runs, guards: SmallVec::new() });
            }
        }
    }

    /// Appends the arguments for those parameters. Their constants start at 0.
    pub(super) fn pass_bases(&mut self, edge: &Edge, args: &mut Vec<Reg>) {
        for (&param, &arg) in self.plan.function.blocks[edge.target].params.iter().zip(&edge.args) {
            for run in 0..self.base_params(param) {
                let first = self.shape(arg).expect("the argument has the shape too").offsets[0];
                let base = self.bases(arg).runs[run];
                args.push(self.b.with(Alu::IAdd, WIDE, base, first));
            }
        }
    }

    /// The lanes of `value`, computed here from bases as far as it has any. A path that is seldom taken
    /// uses this, so that the usual path need not compute the vectors at all.
    pub(super) fn recomputed(&mut self, value: Value) -> Parts {
        let is_short = |shape: &&Shape| {
            shape.guarded <= MAX_RECOMPUTED && !matches!(shape.rule, Rule::Decided { .. })
        };
        let Some(shape) = self.shape(value).filter(is_short) else {
            return self.vector(value, WIDE);
        };
        let (IrOp::Alu(alu), 1..) = (self.plan.function[value].op, shape.guarded) else {
            let parts = self.by_part(value, shape).into_iter();
            return parts.map(|(bases, offsets)| self.spread_bases(&bases, offsets)).collect();
        };

        // Lower the instruction once more, with its integer operands replaced for the moment.
        let args = self.plan.function.args(value);
        let mut replaced = SmallVec::<[_; 3]>::new();
        for &arg in args {
            if self.plan.varying.contains(arg) && self.vector_class(arg) == Class::Vector {
                let parts = self.recomputed(arg);
                replaced.push((arg, self.vectors.insert((arg, WIDE), parts)));
            }
        }
        let parts = self.vector_arithmetic(value, alu, args, WIDE).expect("it was lowered before");
        for (arg, old) in replaced.into_iter().rev() {
            match old {
                Some(parts) => self.vectors.insert((arg, WIDE), parts),
                None => self.vectors.remove(&(arg, WIDE)),
            };
        }
        parts
    }

    /// One vector of a value, from the bases of its runs and the constants of its lanes.
    fn spread_bases(&mut self, bases: &[Reg], offsets: &[i32]) -> Reg {
        let constants = self.b.constant(WIDE, |lane| offsets[lane as usize]);
        if bases.iter().all(|&base| self.b.program.int(base) == Some(0)) {
            return constants;
        }
        let runs: Parts =
            bases.iter().map(|&base| self.b.broadcast(base, Class::Vector, WIDE)).collect();
        let bases = self.join_runs(&runs);
        self.b.alu(Alu::IAdd, WIDE, &[bases, constants])
    }

    /// The vector that has the lanes of each of its one or two runs from another of `runs`.
    pub(super) fn join_runs(&mut self, runs: &[Reg]) -> Reg {
        let &[first, second] = runs else { return runs[0] };
        let mask = self.run_mask(0);
        self.b.alu(Alu::Select, WIDE, &[mask, first, second])
    }

    /// The mask of the first or the second run of a vector.
    pub(super) fn run_mask(&mut self, run: usize) -> Reg {
        let length = self.grid().gang.run;
        self.constant_mask(|lane| lane as usize / length == run)
    }
}
