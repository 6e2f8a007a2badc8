//! Finds how the byte offsets of a compute kernel differ between lanes.
//!
//! A [`Shape`] says that each lane of an integer is a scalar *base* plus a constant. An access at such an
//! offset needs no gather: it is a plain load, or a few loads and a permutation, after one test of the base.
//!
//! ```text
//! value                      base           constants
//! column                     column         0, 1, 2, ... 31
//! column % 16                0              0, 1, ... 15, 0, 1, ... 15
//! column / 16                column / 16    0, 0, ...  0, 1, 1, ...  1
//! column / 16 * width        one per run    0
//! min(column + 1, last)      column         1, 2, 3, ... 32, if no lane is clamped
//! ```
//!
//! The last is *guarded*: it holds only if a test of the base passes at run time.

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Function, Op, PixelOp, Type, Value};
use raddle_opt::Varying;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most lanes of a gang, so that a 32-bit scalar has a bit for each.
pub(crate) const MAX_GANG: usize = 32;
/// Constants below this can be added to each other, and to a window's size, without overflow.
pub(crate) const MAX_DISPLACEMENT: i32 = 1 << 28;
/// The `zeros` of a base that is 0.
const ALL_ZEROS: u32 = i32::BITS;
/// After this many walks, no value that a loop carries has a shape. The limit keeps the time linear.
const MAX_WALKS: usize = 8;
/// The greatest [`Shape::guarded`], which bounds the guards of one access.
const MAX_GUARDED: u32 = 400;
/// Lanes are assumed to have one quotient if the divisor is this many times their spread.
const LIKELY_ONE_QUOTIENT: i32 = 4;

/// Lane `i` of a value is its run's base plus `offsets[i]`, wrapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) offsets: [i32; MAX_GANG],
    /// Whether the runs may have different bases.
    pub(crate) is_split: bool,
    /// How many instructions lie between it and values without guards. It is 0 if it has no guard.
    pub(crate) guarded: u32,
    pub(crate) rule: Rule,
    /// The base is a multiple of 2 to this power.
    zeros: u32,
}

/// How the base of a value follows from those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// It is 0.
    Zero,
    /// It is the value itself, which is uniform.
    Itself,
    /// It is the gang's first column.
    Column,
    /// Each edge brings it.
    Param,
    /// The operation is linear, and applies to the bases. A literal factor or count stays as it is.
    Linear,
    /// The operation applies to the first lanes of each run, without these bits of the first operand's
    /// constant. Only those bits differ between its lanes, and the other operands are the same in all.
    FirstLanes { ignored: i32 },
    /// A select between two values that differ by the same amount in each lane.
    Choice,
    /// A minimum, a maximum or a magnitude is guarded to be its operand at this position.
    Unclamped(usize),
    /// A comparison with 0 is guarded to find no negative lane. The base is 0.
    NotNegative,
    /// The operand at the position `by` is guarded to have this `truth`. The base is then that of the
    /// operand at `kept`, or else 0.
    Decided { by: usize, truth: bool, kept: Option<usize> },
    /// A division is guarded to have one quotient for all lanes of a run.
    OneQuotient,
}

impl Rule {
    /// Whether the operand at `position` has a part in the base, and so passes on its guards.
    pub(crate) fn follows_from(self, position: usize) -> bool {
        match self {
            Self::Decided { by, kept, .. } => position == by || Some(position) == kept,
            _ => true,
        }
    }
}

/// The lanes that run together.
#[derive(Clone, Copy)]
pub(crate) struct Gang {
    pub(crate) lanes: usize,
    /// The lanes of a *run*, which share a base: those of a vector, or of a line of the workgroup if that
    /// is half a vector.
    pub(crate) run: usize,
    /// Whether it is the whole workgroup, so that its first column is 0.
    pub(crate) is_whole: bool,
}

impl Shape {
    const fn new(offsets: [i32; MAX_GANG], zeros: u32, rule: Rule) -> Self {
        Self { offsets, is_split: false, guarded: 0, rule, zeros }
    }

    /// The constants of each run.
    pub(crate) fn runs(&self, gang: Gang) -> impl Iterator<Item = &[i32]> + Clone {
        self.offsets[..gang.lanes].chunks(gang.run)
    }

    pub(crate) fn is_small(&self) -> bool {
        self.offsets.iter().all(|offset| offset.unsigned_abs() < MAX_DISPLACEMENT.cast_unsigned())
    }

    /// Whether the lanes of each run agree in all but these bits.
    fn agrees(&self, gang: Gang, ignored: i32) -> bool {
        self.runs(gang).all(|run| run.iter().all(|offset| (offset ^ run[0]) & !ignored == 0))
    }

    fn is_flat(&self, gang: Gang) -> bool {
        self.agrees(gang, 0)
    }
}

/// The least and the greatest of some constants.
pub(crate) fn extent(offsets: impl IntoIterator<Item = i32>) -> [i32; 2] {
    offsets
        .into_iter()
        .fold([i32::MAX, i32::MIN], |[lo, hi], offset| [lo.min(offset), hi.max(offset)])
}

/// The shapes of `roots`, and of all values whose bases theirs follow from, where they have one.
pub(super) fn shapes(
    function: &Function,
    layout: &[Block],
    varying: &Varying,
    gang: Gang,
    roots: Vec<Value>,
) -> FxHashMap<Value, Shape> {
    let is_wanted = wanted(function, layout, roots);
    let mut analysis =
        Analysis { function, varying, gang, is_wanted, shapes: FxHashMap::default() };

    // Assume that each loop keeps the shapes that it is entered with, and drop those that it does not.
    if (0..MAX_WALKS).all(|_| analysis.walk(layout)) {
        let params = layout.iter().flat_map(|&block| &function.blocks[block].params);
        params.for_each(|&param| _ = analysis.shapes.insert(param, None));
        analysis.walk(layout);
    }
    let wanted = function.values().filter(|&value| analysis.is_wanted[value]);
    wanted.filter_map(|value| Some((value, analysis.shape(value)?))).collect()
}

/// Marks `roots` and the integers and truth values that they are computed from.
fn wanted(function: &Function, layout: &[Block], mut pending: Vec<Value>) -> Table<Value, bool> {
    let mut incoming = FxHashMap::<Value, Vec<Value>>::default();
    for edge in layout.iter().flat_map(|&block| function.blocks[block].terminator.edges()) {
        for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
            incoming.entry(param).or_default().push(arg);
        }
    }
    let mut is_wanted = Table::filled(function.value_count(), false);
    while let Some(value) = pending.pop() {
        if function[value].ty != Type::F32 && !std::mem::replace(&mut is_wanted[value], true) {
            match function[value].op {
                Op::Alu(_) => pending.extend(function.args(value)),
                _ => pending.extend(incoming.get(&value).into_iter().flatten()),
            }
        }
    }
    is_wanted
}

struct Analysis<'a> {
    function: &'a Function,
    varying: &'a Varying,
    gang: Gang,
    is_wanted: Table<Value, bool>,
    /// What is known so far. A parameter has no entry until an edge reaches it.
    shapes: FxHashMap<Value, Option<Shape>>,
}

impl Analysis<'_> {
    /// Computes each shape once. Returns whether a parameter has changed after it was used.
    fn walk(&mut self, layout: &[Block]) -> bool {
        let function = self.function;
        let mut is_passed = Table::filled(function.blocks.len(), false);
        let mut changed = false;
        for &block in layout {
            is_passed[block] = true;
            for &inst in &function.blocks[block].insts {
                if self.is_wanted[inst] {
                    self.shapes.insert(inst, self.instruction(inst));
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    if self.is_wanted[param] && self.varying.contains(param) {
                        changed |= self.arrive(param, arg) && is_passed[edge.target];
                    }
                }
            }
        }
        changed
    }

    fn shape(&self, value: Value) -> Option<Shape> {
        if self.function[value].ty == Type::F32 {
            return None;
        }
        if let Some(bits) = self.function.literal(value) {
            return Some(Shape::new([bits as i32; MAX_GANG], ALL_ZEROS, Rule::Zero));
        }
        let itself = Shape::new([0; MAX_GANG], 0, Rule::Itself);
        let known = self.shapes.get(&value).copied().flatten();
        known.or((!self.varying.contains(value)).then_some(itself))
    }

    /// Makes the shape of `param` true of `arg` too. Returns whether that changed it.
    fn arrive(&mut self, param: Value, arg: Value) -> bool {
        let new = self.shape(arg).filter(|shape| shape.guarded == 0).map(|shape| {
            let first = shape.offsets[0];
            let offsets = self.map(|lane| shape.offsets[lane].wrapping_sub(first));
            let zeros = shape.zeros.min(first.trailing_zeros()).min(ALL_ZEROS - 1);
            Shape { offsets, zeros, rule: Rule::Param, ..shape }
        });
        let old = self.shapes.get(&param).copied();
        let both = match (old, new) {
            (None, new) => new,
            (Some(Some(old)), Some(new)) if old.offsets == new.offsets => Some(Shape {
                zeros: old.zeros.min(new.zeros),
                is_split: old.is_split || new.is_split,
                ..old
            }),
            _ => None,
        };
        self.shapes.insert(param, both) != Some(both)
    }

    /// A constant for each lane. The places past the gang repeat its lanes.
    fn map(&self, offset: impl Fn(usize) -> i32) -> [i32; MAX_GANG] {
        std::array::from_fn(|lane| offset(lane % self.gang.lanes))
    }

    fn instruction(&self, inst: Value) -> Option<Shape> {
        let alu = match self.function[inst].op {
            Op::Pixel(PixelOp::Column) => {
                let zeros = if self.gang.is_whole { ALL_ZEROS } else { self.gang.lanes.ilog2() };
                return Some(Shape::new(self.map(|lane| lane as i32), zeros, Rule::Column));
            }
            Op::Alu(alu) => alu,
            _ => return None,
        };
        let args = self.function.args(inst);
        let literal = args.get(1).and_then(|&arg| self.function.literal_i32(arg));
        let known: SmallVec<[_; 3]> = args.iter().map(|&arg| self.shape(arg)).collect();
        let computed =
            known.iter().copied().collect::<Option<SmallVec<[_; 3]>>>().and_then(|operands| {
                (self.folded(inst, alu, &operands))
                    .or_else(|| self.linear(alu, &operands, literal))
                    .or_else(|| self.on_high_bits(alu, &operands[0], literal?))
                    .or_else(|| self.nonlinear(inst, alu, &operands, literal))
            });
        let mut shape = computed.or_else(|| self.decided(inst, alu, &known))?;

        let sources = (0..args.len()).filter(|&position| shape.rule.follows_from(position));
        let sources: SmallVec<[_; 3]> = sources.filter_map(|position| known[position]).collect();
        let inherited: u32 = sources.iter().map(|source| source.guarded).sum();
        shape.guarded += inherited + u32::from(inherited > 0);
        shape.is_split |= sources.iter().any(|source| source.is_split);
        shape.zeros = shape.zeros.min(ALL_ZEROS);
        (shape.guarded <= MAX_GUARDED).then_some(shape)
    }

    /// An operation that a guard on one of its truth values decides. The guess is that an index is not
    /// negative, and that it is not replaced by one that all lanes share. Signed division is made of these.
    fn decided(&self, inst: Value, alu: Alu, operands: &[Option<Shape>]) -> Option<Shape> {
        let is_flat =
            |position: usize| operands[position].is_some_and(|shape| shape.is_flat(self.gang));
        let decided = |by, truth, kept: Option<usize>| {
            let result = kept
                .map_or(Some(Shape::new([0; MAX_GANG], ALL_ZEROS, Rule::Zero)), |arm| {
                    operands[arm]
                })?;
            Some(Shape { rule: Rule::Decided { by, truth, kept }, guarded: 1, ..result })
        };
        match alu {
            _ if !self.varying.contains(inst) => None,
            Alu::Select if is_flat(0) => {
                let condition = operands[0]?;
                let truth = match condition.zeros {
                    ALL_ZEROS => condition.offsets[0] != 0,
                    _ if is_flat(1) != is_flat(2) => is_flat(2),
                    _ if condition.guarded > 0 => false,
                    _ => return None,
                };
                decided(0, truth, Some(if truth { 1 } else { 2 }))
            }
            Alu::And => {
                let is_guess = |&position: &usize| {
                    is_flat(position) && operands[position].is_some_and(|shape| shape.guarded > 0)
                };
                decided((0..2).find(is_guess)?, false, None)
            }
            _ => None,
        }
    }

    /// Any operation on lanes that are all constant.
    fn folded(&self, inst: Value, alu: Alu, operands: &[Shape]) -> Option<Shape> {
        let types =
            [inst, self.function.args(inst)[0]].map(|value| self.function[value].ty.as_scalar());
        let [Some(result), Some(first)] = types else { return None };
        let lane = |lane: usize| {
            let bits = |index: usize| operands.get(index).map_or(0, |shape| shape.offsets[lane]);
            let bits = std::array::from_fn(|index| bits(index).cast_unsigned().into());
            raddle_ir::eval::alu(alu, result, first, bits) as i32
        };
        let is_constant = operands.iter().all(|operand| operand.zeros == ALL_ZEROS);
        is_constant.then(|| Shape::new(self.map(lane), ALL_ZEROS, Rule::Zero))
    }

    fn linear(&self, alu: Alu, operands: &[Shape], literal: Option<i32>) -> Option<Shape> {
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let [first, second] = match (alu, literal) {
            (Alu::IAdd, _) => [1, 1],
            (Alu::ISub, _) => [1, -1],
            (Alu::INeg, _) => [-1, 0],
            (Alu::IMul, Some(factor)) => [factor, 0],
            (Alu::Shl, Some(count @ 0..32)) => [1 << count, 0],
            _ => return None,
        };
        let offsets = self.map(|lane| {
            a.offsets[lane].wrapping_mul(first).wrapping_add(b.offsets[lane].wrapping_mul(second))
        });
        let zeros = (a.zeros + first.trailing_zeros()).min(b.zeros + second.trailing_zeros());
        Some(Shape::new(offsets, zeros, Rule::Linear))
    }

    /// An operation with a literal, where the lanes differ only in bits that are 0 in the base. It then
    /// treats the high bits and the low ones apart.
    fn on_high_bits(&self, alu: Alu, a: &Shape, literal: i32) -> Option<Shape> {
        let (alu, literal) = match alu {
            Alu::UDiv if literal.count_ones() == 1 => (Alu::UShr, literal.trailing_zeros() as i32),
            Alu::UMod if literal.count_ones() == 1 => (Alu::BitAnd, literal.wrapping_sub(1)),
            _ => (alu, literal),
        };
        let shift = literal.trailing_zeros();
        let low_bits = match alu {
            Alu::UDiv | Alu::UMod if literal > 0 => a.zeros.min(shift),
            Alu::UShr | Alu::SShr if (0..32).contains(&literal) => a.zeros,
            Alu::BitAnd | Alu::BitOr | Alu::BitXor => a.zeros,
            _ => return None,
        };
        let low = (1_i32 << low_bits.min(ALL_ZEROS - 2)) - 1;
        let high_zeros = a.offsets.iter().map(|offset| (offset & !low).trailing_zeros());
        let zeros = high_zeros.fold(a.zeros, u32::min);
        let lanes = |of: &dyn Fn(i32) -> i32| self.map(|lane| of(a.offsets[lane] & low));
        let (offsets, zeros) = match alu {
            // A mask that keeps no high bit leaves a constant, whether or not the lanes agree in those.
            Alu::BitAnd if literal & !low == 0 => {
                return Some(Shape::new(lanes(&|bits| bits & literal), ALL_ZEROS, Rule::Zero));
            }
            _ if !a.agrees(self.gang, low) => return None,
            Alu::UDiv => ([0; MAX_GANG], 0),
            Alu::UMod => (lanes(&|bits| bits), low.count_ones()),
            Alu::UShr | Alu::SShr => {
                (lanes(&|bits| bits >> literal), zeros.saturating_sub(literal as u32))
            }
            Alu::BitAnd => (lanes(&|bits| bits & literal), zeros.max(shift).min(ALL_ZEROS - 1)),
            // The base takes all bits of the literal, so the constants are what the lanes add to that.
            Alu::BitOr => (lanes(&|bits| bits & !literal), zeros.min(shift)),
            _ => (lanes(&|bits| (bits ^ literal) - literal), zeros.min(shift)),
        };
        let is_split = a.offsets.iter().any(|offset| (offset ^ a.offsets[0]) & !low != 0);
        Some(Shape { is_split, ..Shape::new(offsets, zeros, Rule::FirstLanes { ignored: low }) })
    }

    fn nonlinear(
        &self,
        inst: Value,
        alu: Alu,
        operands: &[Shape],
        literal: Option<i32>,
    ) -> Option<Shape> {
        use Alu::*;
        if !self.varying.contains(inst) {
            return None;
        }
        let gang = self.gang;
        let is_flat = |index: usize| operands[index].is_flat(gang);
        let first_of_run = |lane: usize| lane - lane % gang.run;
        let guarded = |shape: Shape| Some(Shape { guarded: 1, ..shape });
        let split = |offsets, rule| Shape { is_split: true, ..Shape::new(offsets, 0, rule) };
        match (alu, operands) {
            _ if has_scalar_form(alu) && (0..operands.len()).all(is_flat) => {
                Some(split([0; MAX_GANG], Rule::FirstLanes { ignored: 0 }))
            }
            (Select, [_, yes, no]) if is_flat(0) && self.function[inst].ty == Type::I32 => {
                let [yes, no] = [yes, no].map(|arm| {
                    self.map(|lane| arm.offsets[lane].wrapping_sub(arm.offsets[first_of_run(lane)]))
                });
                (yes == no).then(|| split(yes, Rule::Choice))
            }
            (SMin | UMin, _) if is_flat(0) != is_flat(1) => {
                let position = usize::from(is_flat(0));
                let kept = operands[position];
                guarded(Shape { rule: Rule::Unclamped(position), ..kept }).filter(Shape::is_small)
            }
            (SMax | UMax, &[kept, _]) if literal? >= 0 || alu == SMax => {
                guarded(Shape { rule: Rule::Unclamped(0), ..kept }).filter(Shape::is_small)
            }
            (SAbs, &[kept]) => {
                guarded(Shape { rule: Rule::Unclamped(0), ..kept }).filter(Shape::is_small)
            }
            (SLt | SGe, [a, _]) if literal == Some(0) && a.is_small() => {
                guarded(Shape::new([(alu == SGe).into(); MAX_GANG], ALL_ZEROS, Rule::NotNegative))
            }
            (UDiv | UMod, [a, _]) if is_flat(1) && a.is_small() => {
                let extents: SmallVec<[_; 2]> =
                    a.runs(gang).map(|run| extent(run.iter().copied())).collect();
                let spread = extents.iter().map(|[lo, hi]| hi - lo).max()?;
                let rest = self.map(|lane| a.offsets[lane] - extents[lane / gang.run][0]);
                let offsets = if alu == UMod { rest } else { [0; MAX_GANG] };
                let is_likely =
                    literal.is_none_or(|divisor| divisor / LIKELY_ONE_QUOTIENT >= spread);
                guarded(split(offsets, Rule::OneQuotient)).filter(|_| is_likely)
            }
            _ => None,
        }
    }
}

/// Whether general registers can compute `alu` on integers or truth values.
pub(crate) fn has_scalar_form(alu: Alu) -> bool {
    use Alu::*;
    use raddle_ir::Signature as S;
    let is_integer =
        matches!(alu.signature(), S::Int(_) | S::Shift | S::Bool(_) | S::CompareInt | S::Select);
    is_integer && !matches!(alu, SAbs | USubSat | Xnor | SDiv | SRem | SMod)
}
