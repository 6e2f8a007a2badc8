//! Spreads `precise` backwards, from the values that must be exact to all that they are made of.
//!
//! A load leads to every store into the same variable, and a call to everything that the function
//! returns or writes through its parameters. That may mark more than is needed, which is harmless.

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Flags, Func, Function, Global, Intrinsic, Op, Scalar, Terminator, Value};
use rustc_hash::FxHashMap;

/// Something that values flow into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sink {
    Global(Global),
    /// A local, a pointer, or a parameter of a block.
    Value(Func, Value),
    Result(Func),
}

#[cold]
pub(super) fn spread(functions: &mut Table<Func, Function>, mut work: Vec<(Func, Value)>) {
    let mut sources = sources(functions);
    let mut is_seen: Table<Func, Table<Value, bool>> =
        functions.values().map(|function| Table::filled(function.value_count(), false)).collect();
    while let Some((func, value)) = work.pop() {
        if std::mem::replace(&mut is_seen[func][value], true) {
            continue;
        }
        let function = &mut functions[func];
        if may_be_fused(function[value].op)
            && function[value].ty.component().is_some_and(Scalar::is_float)
        {
            function[value].flags = function[value].flags | Flags::PRECISE;
        }
        let sink = match function[value].op {
            Op::Call(callee) => Sink::Result(callee),
            _ => variable(function, func, value),
        };
        if let Some(sources) = sources.get_mut(&sink) {
            work.append(sources);
        }
        for &arg in function.args(value) {
            work.push((func, arg));
        }
    }
}

fn may_be_fused(op: Op) -> bool {
    use Intrinsic::*;
    match op {
        Op::Alu(alu) => {
            matches!(alu, Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FDiv | Alu::FNeg | Alu::Fma)
        }
        Op::Intrinsic(intrinsic) => matches!(
            intrinsic,
            VectorTimesScalar
                | MatrixTimesScalar
                | VectorTimesMatrix
                | MatrixTimesVector
                | MatrixTimesMatrix
                | OuterProduct
                | Dot
                | FMod
        ),
        _ => false,
    }
}

/// The variable that `pointer` points into.
fn variable(function: &Function, func: Func, pointer: Value) -> Sink {
    let pointer = function.root(pointer);
    match function[pointer].op {
        Op::Global(global) => Sink::Global(global),
        _ => Sink::Value(func, pointer),
    }
}

/// The values that flow into each sink.
fn sources(functions: &Table<Func, Function>) -> FxHashMap<Sink, Vec<(Func, Value)>> {
    let mut sources = FxHashMap::<_, Vec<_>>::default();
    let mut add = |sink, source| sources.entry(sink).or_default().push(source);
    for (func, function) in functions.iter() {
        for block in function.blocks.values() {
            for &inst in &block.insts {
                match (function[inst].op, function.args(inst)) {
                    (Op::Store, &[pointer, value, ..]) => {
                        add(variable(function, func, pointer), (func, value))
                    }
                    (Op::Call(callee), args) => {
                        for (&arg, &param) in args.iter().zip(functions[callee].params()) {
                            add(Sink::Value(callee, param), (func, arg));
                            // The callee may write to a local that it is given.
                            if function[arg].op == Op::Local {
                                add(Sink::Value(func, arg), (callee, param));
                            }
                        }
                    }
                    _ => {}
                }
            }
            for edge in block.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    add(Sink::Value(func, param), (func, arg));
                }
            }
            if let Terminator::Return(Some(value)) = block.terminator {
                add(Sink::Result(func), (func, value));
            }
        }
    }
    sources
}
