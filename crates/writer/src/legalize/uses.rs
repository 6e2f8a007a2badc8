//! Finds what the code does with each global, which most languages state in its declaration.

use std::collections::BTreeSet;

use raddle_ir::{Func, Function, Global, Intrinsic, Line, Module, Op, TypeData, Value};
use raddle_opt::legalize;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

#[derive(Default)]
pub(crate) struct Uses {
    /// Where each is first named, if the module has lines.
    pub lines: FxHashMap<Global, Line>,
    /// The storage images that are read.
    pub read: FxHashSet<Global>,
    pub written: FxHashSet<Global>,
    /// The textures and samplers that are used with a depth reference.
    pub compared: FxHashSet<Global>,
    /// The paths that atomics take into each. Only a step to a member has its index.
    pub atomics: FxHashMap<Global, BTreeSet<Vec<Option<u64>>>>,
    /// Those that a signed minimum or maximum is taken in.
    pub signed: FxHashSet<Global>,
    /// The inputs that `interpolateAt*` takes.
    pub interpolated: FxHashSet<Global>,
    /// Those whose first index is computed somewhere.
    pub indexed: FxHashSet<Global>,
    /// The semantics of all memory barriers together.
    pub fenced: u64,
    pub demotes: bool,
    pub has_barriers: bool,
    pub measures_arrays: bool,
}

/// The variable that `pointer` points into, and the indices that lead there.
pub(super) fn path_of(function: &Function, mut pointer: Value) -> (Value, SmallVec<[Value; 4]>) {
    let mut indices = SmallVec::new();
    loop {
        match (function[pointer].op, function.args(pointer)) {
            (Op::Access, [_, steps @ ..]) => {
                steps.iter().rev().for_each(|&step| indices.push(step))
            }
            (Op::Intrinsic(Intrinsic::CopyObject) | Op::Alu(raddle_ir::Alu::Bitcast), _) => {}
            _ => break,
        }
        pointer = function.args(pointer)[0];
    }
    indices.reverse();
    (pointer, indices)
}

impl Uses {
    pub(super) fn of(module: &Module, functions: &[Func]) -> Self {
        let mut uses =
            Self { compared: legalize::compared_handles(module, functions), ..Self::default() };
        for function in functions.iter().map(|&func| &module.functions[func]) {
            for &inst in function.blocks.values().flat_map(|data| &data.insts) {
                uses.add(module, function, inst);
            }
        }
        uses
    }

    fn add(&mut self, module: &Module, function: &Function, inst: Value) {
        use Intrinsic::*;
        let args = function.args(inst);
        let global =
            |value: Value| if let Op::Global(it) = function[value].op { Some(it) } else { None };
        if let Some(&Some(line)) = function.lines.get(inst) {
            args.iter()
                .filter_map(|&arg| global(arg))
                .for_each(|it| _ = self.lines.entry(it).or_insert(line));
        }
        let image = || legalize::handle_root(function, args[0]);
        match (function[inst].op, args) {
            (Op::Store | Op::Intrinsic(CopyMemory), &[pointer, ..])
            | (Op::Intrinsic(Modf | Frexp), &[_, pointer]) => {
                self.written.extend(global(path_of(function, pointer).0));
            }
            (Op::Access, &[base, index, ..]) if module.bits(function, index).is_none() => {
                self.indexed.extend(global(base));
            }
            (Op::Intrinsic(ImageRead), _) => self.read.extend(image()),
            (Op::Intrinsic(ImageWrite), _) => self.written.extend(image()),
            (Op::Intrinsic(ImageTexelPointer), _) => {
                self.read.extend(image());
                self.written.extend(image());
            }
            (Op::Intrinsic(MemoryBarrier), &[_, semantics]) => {
                self.fenced |= module.bits(function, semantics).unwrap_or(0);
                self.has_barriers = true;
            }
            (Op::Intrinsic(ControlBarrier), _) => self.has_barriers = true,
            (
                Op::Intrinsic(InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset),
                &[input, ..],
            ) => {
                self.interpolated.extend(global(path_of(function, input).0));
            }
            (Op::Intrinsic(DemoteToHelperInvocation), _) => self.demotes = true,
            (Op::Intrinsic(ArrayLength), _) => self.measures_arrays = true,
            (Op::Intrinsic(atomic), &[pointer, ..]) if atomic.name().starts_with("atomic_") => {
                let (root, indices) = path_of(function, pointer);
                let Some(global) = global(root) else { return };
                let mut ty = module.types.pointee(function[root].ty);
                let step = |index: Value| {
                    let (whole, bits) = (ty?, module.bits(function, index));
                    ty = module.types.part(whole, bits);
                    bits.filter(|_| matches!(module.types.get(whole), TypeData::Struct(_)))
                };
                self.atomics
                    .entry(global)
                    .or_default()
                    .insert(indices.into_iter().map(step).collect());
                self.written.insert(global);
                self.signed.extend(matches!(atomic, AtomicSMin | AtomicSMax).then_some(global));
            }
            _ => {}
        }
    }
}
