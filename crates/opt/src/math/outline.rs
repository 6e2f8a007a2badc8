//! Keeps a huge kernel from growing further, by calling one copy of each math function instead of
//! expanding it at every use. The JIT leaves such a kernel to the interpreter.

use raddle_ir::kernel::Kernel;
use raddle_ir::{Block, Builder, Function, Math, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::MathTarget;
use crate::pipeline::kernel::{PREPARE, PixelKernel};
use crate::regions::Dialect;
use crate::structurize;

/// The most instructions of a kernel that is compiled. A longer one would take more time and memory
/// than machine code could save. The limit is a choice.
pub const MAX_INSTRUCTIONS: usize = 2_000_000;

/// Replaces the kernel's math functions by calls, if their copies would take it past
/// [`MAX_INSTRUCTIONS`].
pub(crate) fn outline_if_huge(kernel: &mut Kernel, target: MathTarget) {
    let function = kernel.function();
    let insts = || function.blocks.values().flat_map(|block| &block.insts).copied();
    if insts().map(|inst| expanded_size(function, inst)).sum::<usize>() <= MAX_INSTRUCTIONS {
        return;
    }
    let mut callees = FxHashMap::default();
    for inst in insts().collect::<Vec<_>>() {
        if let Op::Math(math) = kernel.function()[inst].op {
            let functions = &mut kernel.module.functions;
            let callee =
                *callees.entry(math).or_insert_with(|| functions.push(copy_of(math, target)));
            kernel.function_mut()[inst].op = Op::Call(callee);
        }
    }
}

/// An estimate of how many instructions `inst` expands to.
fn expanded_size(function: &Function, inst: Value) -> usize {
    let Op::Math(math) = function[inst].op else { return 1 };
    match math {
        Math::CopySign | Math::RoundAway => 4,
        Math::Pow | Math::Rem if function.literal(function.args(inst)[1]).is_none() => 64,
        Math::Sin | Math::Cos | Math::Exp | Math::Exp2 | Math::Rem => 16,
        _ => 28,
    }
}

/// Builds a structured function that computes `math`.
fn copy_of(math: Math, target: MathTarget) -> Function {
    let mut module = Module::default();
    let mut function = Function::new(Type::F32);
    let args: Vec<_> =
        (0..math.arity()).map(|_| function.add_param(Block::ENTRY, Type::F32)).collect();
    let mut b = Builder::new(&mut function);
    let result = b.math(math, &args);
    b.ret(Some(result));
    let entry = module.functions.push(function);
    let kernel = Kernel { module, entry, inputs: Vec::new(), outputs: Vec::new(), uniforms: 0 };
    let kernel = PixelKernel::new(kernel, None, target).after(&PREPARE);
    let mut function = kernel.function().clone();
    structurize(&kernel.module.types, &mut function, Dialect::SpirV);
    function
}
