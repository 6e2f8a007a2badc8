//! The usual way for front ends and passes to make code: a cursor that appends instructions to a
//! block.

use crate::compute::ComputeOp;
use crate::{
    Alu, Block, Edge, Function, Math, Op, PixelOp, Scalar, Signature, Terminator, Type, Value,
};

/// A cursor at the end of a block.
///
/// It checks and folds nothing; [`verify`](crate::verify) and the passes do. Code that would rather
/// not build SSA itself can keep values in [locals](Function::add_local) and have them promoted.
///
/// ```
/// use raddle_ir::{Alu, Block, Builder, Function, Type};
///
/// let mut function = Function::new(Type::F32);
/// let x = function.add_param(Block::ENTRY, Type::F32);
/// let mut b = Builder::new(&mut function);
/// let square = b.alu(Alu::FMul, &[x, x]);
/// b.ret(Some(square));
/// assert_eq!(function.blocks[Block::ENTRY].insts, [square]);
/// ```
pub struct Builder<'a> {
    /// The function being built.
    pub function: &'a mut Function,
    /// The block that receives the next instruction.
    pub block: Block,
}

impl<'a> Builder<'a> {
    /// A cursor in the entry block.
    pub fn new(function: &'a mut Function) -> Self {
        Self::at(function, Block::ENTRY)
    }

    /// A cursor in `block`.
    pub fn at(function: &'a mut Function, block: Block) -> Self {
        Self { function, block }
    }

    /// The scalar of type `ty` with these bits.
    pub fn literal(&mut self, ty: Type, bits: u64) -> Value {
        self.function.leaf(Op::Literal(bits), ty)
    }

    /// A `bool` literal.
    pub fn bool(&mut self, value: bool) -> Value {
        self.literal(Type::BOOL, value.into())
    }

    /// An `i32` literal.
    pub fn i32(&mut self, value: i32) -> Value {
        self.literal(Type::I32, value.cast_unsigned().into())
    }

    /// A `u32` literal.
    pub fn u32(&mut self, value: u32) -> Value {
        self.literal(Type::U32, value.into())
    }

    /// An `f32` literal.
    pub fn f32(&mut self, value: f32) -> Value {
        self.literal(Type::F32, value.to_bits().into())
    }

    /// An immediate operand; see [`Op`].
    pub fn immediate(&mut self, word: u32) -> Value {
        self.literal(Type::VOID, word.into())
    }

    /// Appends any instruction.
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.add_node(op, ty, args);
        self.function.blocks[self.block].insts.push(value);
        value
    }

    /// Appends arithmetic whose type follows from its operands. A conversion needs [`Self::convert`].
    pub fn alu(&mut self, alu: Alu, args: &[Value]) -> Value {
        let first = self.function[args[0]].ty;
        let ty = match alu.signature() {
            Signature::Float(_) | Signature::Int(_) | Signature::Bool(_) | Signature::Shift => {
                first
            }
            Signature::CompareFloat | Signature::CompareInt => first.with_component(Scalar::Bool),
            Signature::Select => self.function[args[1]].ty,
            _ => panic!("{} needs a result type", alu.name()),
        };
        self.inst(Op::Alu(alu), ty, args)
    }

    /// Appends a conversion of `value` to `ty`.
    pub fn convert(&mut self, alu: Alu, ty: Type, value: Value) -> Value {
        self.inst(Op::Alu(alu), ty, &[value])
    }

    /// Appends `condition ? yes : no`.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.alu(Alu::Select, &[condition, yes, no])
    }

    /// Appends a function of the math library.
    pub fn math(&mut self, math: Math, args: &[Value]) -> Value {
        self.inst(Op::Math(math), Type::F32, args)
    }

    /// Appends an operation of a pixel kernel.
    pub fn pixel(&mut self, op: PixelOp, ty: Type, args: &[Value]) -> Value {
        self.inst(Op::Pixel(op), ty, args)
    }

    /// Appends an operation of a compute kernel.
    pub fn compute(&mut self, op: ComputeOp, ty: Type, args: &[Value]) -> Value {
        self.inst(Op::Compute(op), ty, args)
    }

    /// Appends a load through a pointer to a local.
    pub fn load_local(&mut self, pointer: Value) -> Value {
        let ty = self.function[pointer].ty.local_pointee().expect("a pointer to a local");
        self.inst(Op::Load, ty, &[pointer])
    }

    /// Appends a store through any pointer.
    pub fn store(&mut self, pointer: Value, value: Value) -> Value {
        self.inst(Op::Store, Type::VOID, &[pointer, value])
    }

    /// Ends the block.
    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.terminate(Terminator::Jump(edge.into()));
    }

    /// Ends the block with a two-way branch.
    pub fn branch(&mut self, condition: Value, yes: impl Into<Edge>, no: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [yes.into(), no.into()]));
    }

    /// Ends the block with a return.
    pub fn ret(&mut self, value: Option<Value>) {
        self.terminate(Terminator::Return(value));
    }
}
