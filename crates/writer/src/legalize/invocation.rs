//! Finds the indices of a tessellation control shader that are its invocation's number.
//!
//! GLSL lets an invocation store to a vertex only through the bare name `gl_InvocationID`, while
//! other languages convert that number and pass it through variables and calls. Each value and
//! variable is taken to hold it until something else is seen to flow there.

use raddle_ir::spirv::{BuiltIn, Decoration, StorageClass};
use raddle_ir::{Alu, Func, Function, Global, Intrinsic, Module, Op, Type, TypeData, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Makes each such index into an output a load of the built-in.
pub(super) fn reload_indices(module: &mut Module, order: &[Func]) {
    let mut flow = Flow::default();
    order.iter().for_each(|&func| flow.add_function(module, func));
    let Some(builtin) = flow.builtin else { return };
    let others = flow.others();
    let pointer = module.globals[builtin].ty;
    let types = &module.types;
    let ty = module.types.pointee(pointer).unwrap_or(Type::I32);
    for &func in order {
        raddle_opt::rewrite(&mut module.functions[func], |b, inst| {
            if let (Op::Access, &[base, index, ..]) = (b.function[inst].op, b.function.args(inst))
                && let TypeData::Pointer(StorageClass::Output, _) = types.get(b.function[base].ty)
                && !others.contains(&holder(func, b.function, index))
            {
                let builtin = b.function.leaf(Op::Global(builtin), pointer);
                b.function.args_mut(inst)[1] = b.inst(Op::Load, ty, &[builtin]);
            }
            None
        });
    }
}

/// Whether `value` is a load of the built-in.
pub(crate) fn is_invocation_id(module: &Module, function: &Function, value: Value) -> bool {
    match (function[value].op, function.args(value)) {
        (Op::Load, &[pointer, ..]) => {
            matches!(function[pointer].op, Op::Global(global) if is_builtin(module, global))
        }
        _ => false,
    }
}

fn is_builtin(module: &Module, global: Global) -> bool {
    module.globals[global].annotations.get(Decoration::BuiltIn)
        == Some(&[BuiltIn::InvocationId as u32])
}

/// What may hold the number. A pointer stands for its variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Value(Func, Value),
    Global(Global),
    Result(Func),
}

fn holder(func: Func, function: &Function, value: Value) -> Holder {
    match function[value].op {
        Op::Global(global) => Holder::Global(global),
        _ => Holder::Value(func, value),
    }
}

#[derive(Default)]
struct Flow {
    /// Where the value of each holder is copied to.
    copies: FxHashMap<Holder, Vec<Holder>>,
    /// The holders that get something else directly.
    sources: Vec<Holder>,
    builtin: Option<Global>,
}

impl Flow {
    fn copy(&mut self, from: Holder, to: Holder) {
        self.copies.entry(from).or_default().push(to);
    }

    fn add_function(&mut self, module: &Module, func: Func) {
        let function = &module.functions[func];
        let of = |value| holder(func, function, value);
        let is_pointer = |value: Value| module.types.pointee(function[value].ty).is_some();
        let is_unknown =
            |&value: &Value| match (function[value].op, module.types.get(function[value].ty)) {
                (Op::Global(global), TypeData::Pointer(StorageClass::Private, _)) => {
                    module.globals[global].initializer.is_some()
                }
                (Op::Global(global), _) => !is_builtin(module, global),
                (op, _) => matches!(op, Op::Literal(_) | Op::Constant(_) | Op::Undef),
            };
        self.sources.extend(function.values().filter(is_unknown).map(of));
        for data in function.blocks.values() {
            for &inst in &data.insts {
                match (function[inst].op, function.args(inst)) {
                    (Op::Load, &[from, ..]) => {
                        if let Op::Global(global) = function[from].op
                            && is_builtin(module, global)
                        {
                            self.builtin = Some(global);
                        }
                        self.copy(of(from), of(inst));
                    }
                    (Op::Store, &[to, from, ..]) => self.copy(of(from), of(to)),
                    (
                        Op::Alu(Alu::Bitcast | Alu::SConvert | Alu::UConvert)
                        | Op::Intrinsic(Intrinsic::CopyObject),
                        &[from],
                    ) if function[inst].ty.as_scalar().is_some() => {
                        self.copy(of(from), of(inst));
                    }
                    (Op::Call(callee), args) => {
                        self.copy(Holder::Result(callee), of(inst));
                        for (&arg, &param) in args.iter().zip(module.functions[callee].params()) {
                            self.copy(of(arg), Holder::Value(callee, param));
                            if is_pointer(arg) {
                                self.copy(Holder::Value(callee, param), of(arg));
                            }
                        }
                    }
                    (_, args) => {
                        let changed = args.iter().copied().filter(|&arg| is_pointer(arg));
                        self.sources.extend(changed.chain([inst]).map(of));
                    }
                }
            }
            for edge in data.terminator.edges() {
                let params = &function.blocks[edge.target].params;
                edge.args
                    .iter()
                    .zip(params)
                    .for_each(|(&arg, &param)| self.copy(of(arg), of(param)));
            }
            if let raddle_ir::Terminator::Return(Some(value)) = data.terminator {
                self.copy(of(value), Holder::Result(func));
            }
        }
    }

    /// The holders that may have any other value.
    fn others(mut self) -> FxHashSet<Holder> {
        let mut others = FxHashSet::default();
        while let Some(holder) = self.sources.pop() {
            if others.insert(holder) {
                self.sources.extend(self.copies.remove(&holder).unwrap_or_default());
            }
        }
        others
    }
}
