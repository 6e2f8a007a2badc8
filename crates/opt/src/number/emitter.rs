//! The kernel under construction, and the cursor in it.
//!
//! Expansions are written for any operands, and leave it to the folding here to drop the steps that
//! literals make needless. That keeps the kernel small before any pass has to walk it.

use std::cell::{Cell, RefCell, RefMut};

use raddle_ir::compute::ComputeOp;
use raddle_ir::{Alu, Block, Edge, Flags, Function, Op, Scalar, Terminator, Type, Value, eval};
use smallvec::SmallVec;

use super::{Number, held_bits, word_type};

/// Where [`Number`]s emit their instructions.
pub struct Emitter {
    function: RefCell<Function>,
    block: Cell<Block>,
    /// The flags that float arithmetic gets.
    flags: Cell<Flags>,
}

impl Emitter {
    /// A cursor in the entry block of `function`.
    pub fn new(function: Function) -> Self {
        Self { function: function.into(), block: Block::ENTRY.into(), flags: Cell::default() }
    }

    /// The code so far. Nothing can be emitted while it is held.
    pub fn function(&self) -> RefMut<'_, Function> {
        self.function.borrow_mut()
    }

    /// The scalar with these bits, of which any that it has no room for are dropped.
    pub fn literal(&self, scalar: Scalar, bits: u64) -> Number<'_> {
        let bits = held_bits(scalar, bits);
        let mut words = [bits & u64::from(u32::MAX), bits >> 32].into_iter();
        self.assemble(scalar, |ty| self.function().leaf(Op::Literal(words.next().unwrap_or(0)), ty))
    }

    pub(crate) fn uint(&self, value: u32) -> Number<'_> {
        self.literal(Scalar::U32, value.into())
    }

    pub(crate) fn bool(&self, value: bool) -> Number<'_> {
        self.literal(Scalar::Bool, value.into())
    }

    /// The number whose words `word` gives, from the low one on. It is told the type of each.
    pub(crate) fn assemble(
        &self,
        scalar: Scalar,
        mut word: impl FnMut(Type) -> Value,
    ) -> Number<'_> {
        let low = word(word_type(scalar));
        let high = if scalar.bits() == 64 { word(Type::I32) } else { low };
        Number { emitter: self, scalar, words: [low, high] }
    }

    /// Appends any instruction.
    pub fn inst(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        let mut function = self.function();
        let value = function.add_node(op, ty, args);
        let is_double = matches!(op, Op::Compute(ComputeOp::Double(..)));
        if is_double || ty == Type::F32 && matches!(op, Op::Alu(_) | Op::Math(_)) {
            function[value].flags = self.flags.get();
        }
        function.blocks[self.block.get()].insts.push(value);
        value
    }

    /// Appends an instruction that takes all the words of `args`, and gives one word.
    pub fn op(&self, op: Op, result: Scalar, args: &[Number<'_>]) -> Number<'_> {
        self.assemble(result, |ty| self.inst(op, ty, &words_of(args)))
    }

    pub(crate) fn compute(&self, op: ComputeOp, result: Scalar, args: &[Number<'_>]) -> Number<'_> {
        self.op(Op::Compute(op), result, args)
    }

    /// Appends an operation without a result.
    pub(crate) fn effect(&self, op: ComputeOp, args: &[Number<'_>]) {
        self.inst(Op::Compute(op), Type::VOID, &words_of(args));
    }

    /// Appends arithmetic on words, unless its result is at hand.
    pub(super) fn alu(&self, alu: Alu, ty: Type, args: &[Value]) -> Value {
        let folded = fold(&mut self.function(), alu, ty, args);
        folded.unwrap_or_else(|| self.inst(Op::Alu(alu), ty, args))
    }

    /// Marks the float arithmetic that `emit` makes as precise, if `is_precise` holds.
    pub fn precise_if<T>(&self, is_precise: bool, emit: impl FnOnce() -> T) -> T {
        let outer = self.flags.get();
        self.flags.set(if is_precise { Flags::PRECISE } else { outer });
        let result = emit();
        self.flags.set(outer);
        result
    }

    /// Runs `emit` at the end of the entry block, so that its values may be used anywhere.
    pub(crate) fn in_entry<T>(&self, emit: impl FnOnce() -> T) -> T {
        self.in_block(Block::ENTRY, emit)
    }

    /// Runs `emit` at the end of `block`, and then moves the cursor back.
    pub(crate) fn in_block<T>(&self, block: Block, emit: impl FnOnce() -> T) -> T {
        let outer = self.block.replace(block);
        let result = emit();
        self.block.set(outer);
        result
    }

    pub(crate) fn add_block(&self) -> Block {
        self.function().add_block()
    }

    pub(crate) fn add_param(&self, block: Block, scalar: Scalar) -> Number<'_> {
        self.assemble(scalar, |ty| self.function().add_param(block, ty))
    }

    /// Moves the cursor to the end of `block`.
    pub(crate) fn enter(&self, block: Block) {
        self.block.set(block);
    }

    /// Ends the cursor's block.
    pub fn terminate(&self, terminator: Terminator) {
        self.function().blocks[self.block.get()].terminator = terminator;
    }

    pub(crate) fn branch(&self, condition: Number<'_>, yes: impl Into<Edge>, no: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition.word(), [yes.into(), no.into()]));
    }

    /// Emits a loop that runs `body` at least once. That takes the loop's state, and gives the next
    /// state and whether to repeat. Returns the last state.
    pub(crate) fn repeat<'a, const N: usize>(
        &'a self,
        first: [Number<'a>; N],
        body: impl FnOnce([Number<'a>; N]) -> ([Number<'a>; N], Number<'a>),
    ) -> [Number<'a>; N] {
        let [header, after] = [self.add_block(), self.add_block()];
        self.terminate(Terminator::Jump(Edge::new(header, &words_of(&first))));
        self.enter(header);
        let (next, repeats) = body(first.map(|number| self.add_param(header, number.scalar)));
        self.branch(repeats, Edge::new(header, &words_of(&next)), after);
        self.enter(after);
        next
    }
}

/// The words of all the numbers, in order.
pub(crate) fn words_of(numbers: &[Number<'_>]) -> SmallVec<[Value; 8]> {
    numbers.iter().flat_map(Number::words).copied().collect()
}

/// A literal or an earlier value that equals the operation's result.
fn fold(function: &mut Function, alu: Alu, ty: Type, args: &[Value]) -> Option<Value> {
    use Alu::*;
    const ONES: u64 = u32::MAX as u64;
    let [a, b, c] = std::array::from_fn(|index| args[index.min(args.len() - 1)]);
    Some(match (alu, [a, b, c].map(|arg| function.literal(arg))) {
        (_, [Some(x), Some(y), Some(z)]) => {
            let bits = eval::alu(alu, ty.as_scalar()?, function[a].ty.as_scalar()?, [x, y, z]);
            function.leaf(Op::Literal(bits), ty)
        }
        (Select, [Some(0), ..]) => c,
        (Select, [Some(_), ..]) => b,
        (Select, _) if b == c => b,
        (IAdd | ISub | BitOr | BitXor | Or | Shl | UShr | SShr, [_, Some(0), _])
        | (IMul | UDiv | And, [_, Some(1), _])
        | (BitAnd, [_, Some(ONES), _])
        | (IMul | UMulHigh | BitAnd | And | Shl | UShr | SShr, [Some(0), ..]) => a,
        (IAdd | BitOr | BitXor | Or, [Some(0), ..])
        | (IMul | And, [Some(1), ..])
        | (IMul | UMulHigh | BitAnd | And | UMin, [_, Some(0), _]) => b,
        (Bitcast, _) => function.match_alu::<1>(a, Bitcast)?[0],
        (FToHalf, _) => function.match_alu::<1>(a, HalfToF)?[0],
        _ => return None,
    })
}
