//! Keeps `mediump` from spreading to the operations that must not have it.
//!
//! SPIR-V relaxes each instruction by itself. In GLSL an operation has the highest precision of its
//! operands, or that of its context if they have none. So an operation that is not relaxed is given
//! an operand that sits in a `highp` variable, unless it has one.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::spirv::{BuiltIn, Decoration};
use raddle_ir::{
    Annotations, Flags, Func, Function, Intrinsic, Module, Op, Scalar, Signature, Type, TypeData,
    Value, eval,
};
use rustc_hash::FxHashSet;

use crate::language::glsl::decorations::has_precision;

/// The values that must keep a variable of their own, and not be folded into an expression.
pub(crate) type Pinned = FxHashSet<Value>;

/// The precision that the expression for a value has. For a pointer, that of what it points to.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    Unstated,
    /// It may be this or higher.
    Medium,
    High,
}

/// Inserts the copies into the functions of `order`, and changes none of their blocks otherwise.
pub(crate) fn pin_precision(module: &mut Module, order: &[Func]) -> Vec<Pinned> {
    let pin = |&func: &Func| {
        let precisions = survey(module, &module.functions[func]);
        match precisions.values().any(|&precision| precision == Precision::Medium) {
            true => pin_operands(&mut module.functions[func], &precisions),
            false => Pinned::default(),
        }
    };
    order.iter().map(pin).collect()
}

fn is_relaxed(annotations: &Annotations) -> bool {
    annotations.get(Decoration::RelaxedPrecision).is_some()
}

/// The precision that glslang declares a built-in with.
fn of_builtin(annotations: &Annotations) -> Precision {
    use BuiltIn::*;
    match annotations.get(Decoration::BuiltIn).and_then(|words| BuiltIn::from_u32(*words.first()?))
    {
        Some(SubgroupSize | SubgroupLocalInvocationId) => Precision::Medium,
        Some(
            NumWorkgroups | WorkgroupId | LocalInvocationId | GlobalInvocationId
            | LocalInvocationIndex | SubgroupEqMask | SubgroupGeMask | SubgroupGtMask
            | SubgroupLeMask | SubgroupLtMask,
        ) => Precision::High,
        _ => Precision::Unstated,
    }
}

/// The precision that GLSL would give to the expression for each value.
fn survey(module: &Module, function: &Function) -> Table<Value, Precision> {
    let declared = |value: Value| match function[value].op {
        _ if function[value].flags.contains(Flags::RELAXED) => Precision::Medium,
        Op::Global(global) => match &module.globals[global].annotations {
            own if own.get(Decoration::BuiltIn).is_some() => of_builtin(own),
            own if is_relaxed(own) => Precision::Medium,
            _ => Precision::High,
        },
        Op::Call(callee) if is_relaxed(&module.functions[callee].annotations) => Precision::Medium,
        Op::Local | Op::Param | Op::Call(_) => Precision::High,
        _ => Precision::Unstated,
    };
    let mut precisions: Table<Value, Precision> = function.values().map(declared).collect();
    for &inst in Cfg::new(function).order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let args = function.args(inst);
        precisions[inst] = match function[inst].op {
            _ if precisions[inst] != Precision::Unstated => continue,
            Op::Access | Op::Extract => {
                of_member(module, function, args).unwrap_or(precisions[args[0]])
            }
            Op::Intrinsic(Intrinsic::ArrayLength) => Precision::Unstated,
            _ if !computes(function, inst) => {
                args.first().map_or(Precision::Unstated, |&arg| precisions[arg])
            }
            _ if args.iter().any(|&arg| can_pin(function, arg)) => Precision::High,
            _ => Precision::Unstated,
        };
    }
    precisions
}

/// The precision of the last member on the path that `args` take, if it differs from its struct's.
fn of_member(module: &Module, function: &Function, args: &[Value]) -> Option<Precision> {
    let types = &module.types;
    let whole = function[args[0]].ty;
    let mut ty = types.pointee(whole).unwrap_or(whole);
    let mut precision = None;
    for index in args[1..].iter().map(|&index| module.bits(function, index)) {
        if let TypeData::Struct(handle) = types.get(ty) {
            match &types.structs[handle].members.get(index? as usize)?.annotations {
                own if own.get(Decoration::BuiltIn).is_some() => {
                    precision = Some(Precision::Unstated)
                }
                own if is_relaxed(own) => precision = Some(Precision::Medium),
                _ => {}
            }
        }
        ty = types.part(ty, index)?;
    }
    precision
}

/// Whether `inst` makes numbers from numbers. Any other has the precision of its first operand.
fn computes(function: &Function, inst: Value) -> bool {
    let is_numeric = |value: Value| function[value].ty.component().is_some();
    match function[inst].op {
        Op::Extract | Op::Insert | Op::Call(_) | Op::Intrinsic(Intrinsic::CopyObject) => false,
        Op::Intrinsic(Intrinsic::Raw | Intrinsic::ExtInst) => true,
        Op::Construct => true,
        _ => function.args(inst).first().is_some_and(|&first| is_numeric(first)),
    }
}

fn can_pin(function: &Function, value: Value) -> bool {
    !function[value].op.is_leaf() && function[value].ty.component().is_some_and(has_precision)
}

/// Whether a comparison gives the same at any precision that its variables may have.
fn is_exact(function: &Function, inst: Value) -> bool {
    let fits = |&arg: &Value| match (function[arg].op, function[arg].ty) {
        (Op::Literal(bits), Type::F32) => {
            let number = eval::to_f64(bits, Scalar::F32);
            eval::to_f64(eval::from_f64(number, Scalar::F16), Scalar::F16) == number
        }
        (Op::Literal(bits), _) => bits < 1 << 15,
        (op, _) => !op.is_leaf(),
    };
    function[inst].ty.component() == Some(Scalar::Bool) && function.args(inst).iter().all(fits)
}

/// Gives each operation that is not relaxed a `highp` operand, by a copy where it has none.
fn pin_operands(function: &mut Function, precisions: &Table<Value, Precision>) -> Pinned {
    let is_variable = |&value: &Value| {
        matches!(function[value].op, Op::Local | Op::Param) && precisions[value] == Precision::High
    };
    let mut pinned: Pinned = function.values().filter(is_variable).collect();
    raddle_opt::rewrite(function, |b, inst| {
        if precisions[inst] == Precision::Medium
            || !computes(b.function, inst)
            || is_exact(b.function, inst)
        {
            return None;
        }
        let args = b.function.args(inst).to_vec();
        let has_high =
            args.iter().any(|&arg| can_pin(b.function, arg) && precisions[arg] == Precision::High);
        // Shifts and many built-in functions look at only some of their operands.
        let looks_at_all = match b.function[inst].op {
            Op::Alu(alu) => alu.signature() != Signature::Shift,
            _ => false,
        };
        let mut copies: Vec<(Value, Value)> = Vec::new();
        for (position, &arg) in args.iter().enumerate() {
            let is_served = looks_at_all && (has_high || !copies.is_empty());
            if let Some(&(_, copy)) = copies.iter().rev().take(4).find(|known| known.0 == arg) {
                b.function.args_mut(inst)[position] = copy;
            } else if !is_served && can_pin(b.function, arg) && precisions[arg] != Precision::High {
                let copy = b.inst(Op::Intrinsic(Intrinsic::CopyObject), b.function[arg].ty, &[arg]);
                b.function.args_mut(inst)[position] = copy;
                copies.push((arg, copy));
                pinned.insert(copy);
            }
        }
        None
    });
    pinned
}
