//! `split-aggregates`: scalar replacement of aggregates.
//!
//! ```text
//! struct { float a; vec2 b; } s;  s.a = x;    =>    float s_a; vec2 s_b;  s_a = x;
//! ```

use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Builder, Function, Intrinsic, Module, Op, Type, TypeData, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::for_each_pointer_use;
use crate::rewrite;

/// A variable that is also loaded or stored whole is split into at most this many scalars, vectors and
/// matrices, since each such use becomes one for every part. The limit is a choice.
const MAX_PARTS: u64 = 64;

/// How a local, or a part that has become one, is used.
#[derive(Default)]
struct Usage {
    is_read: bool,
    is_used_whole: bool,
    /// Whether an index into it is not a literal in range.
    must_stay: bool,
    /// Whether its address is used other than to load, store or index.
    escapes: bool,
}

/// Gives each part of a local struct or array a local of its own, where all indices are literals.
/// Parts of vectors and matrices are reached through the whole value instead, and a local that is
/// never read loses its stores. Returns whether it changed anything.
pub(crate) fn split_aggregates(module: &Module, function: &mut Function) -> bool {
    /// Each round takes one level of nesting apart.
    const MAX_ROUNDS: usize = 8;
    (0..MAX_ROUNDS).take_while(|_| split_once(module, function)).count() > 0
}

/// Takes one level of each local apart. Returns whether it changed anything.
fn split_once(module: &Module, function: &mut Function) -> bool {
    // Find how each local is used.
    let mut usages = FxHashMap::<Value, Usage>::default();
    let mut indexed = FxHashSet::default();
    for_each_pointer_use(function, |pointer, user| {
        let local = function.root(pointer);
        if function[local].op != Op::Local {
            return;
        }
        let usage = usages.entry(local).or_default();
        let op = user.map(|user| function[user].op);
        usage.escapes |= op.is_none();
        usage.is_read |= op == Some(Op::Load);
        match user.filter(|_| op == Some(Op::Access)) {
            Some(access) if pointer == local => {
                indexed.insert(local);
                usage.must_stay |= !is_known_part(module, function, access);
            }
            // A chain of accesses into a vector or matrix is not followed, so that local must stay.
            Some(_) => {
                usage.must_stay |=
                    function[local].ty.local_pointee().is_some_and(|ty| ty.component().is_some())
            }
            None => usage.is_used_whole |= pointer == local,
        }
    });

    // Keep the locals that can be split, or that are written in parts and never read.
    usages.retain(|local, usage| {
        let ty = function[*local].ty.local_pointee().expect("a local is a pointer");
        let is_splittable = indexed.contains(local)
            && !usage.must_stay
            && (!usage.is_used_whole || leaf_count(module, ty, 0) <= MAX_PARTS);
        !usage.escapes && (is_splittable || !usage.is_read && indexed.contains(local))
    });
    if usages.is_empty() {
        return false;
    }
    let mut splitter = Splitter { module, usages, parts: FxHashMap::default() };
    rewrite(function, |b, inst| splitter.visit(b, inst));
    true
}

/// Whether an access chain into a local picks parts that are known now, or a vector's component.
fn is_known_part(module: &Module, function: &Function, access: Value) -> bool {
    let args = function.args(access);
    let ty = function[args[0]].ty.local_pointee().expect("a local is a pointer");
    let is_within = |index: Option<&Value>, count: u64| {
        index.and_then(|&index| function.literal(index)).is_some_and(|index| index < count)
    };
    match module.types.get(ty) {
        TypeData::Vector(_, rows) => {
            args.len() == 2
                && (function.literal(args[1]).is_none() || is_within(args.get(1), rows.into()))
        }
        TypeData::Matrix { columns, rows, .. } => {
            is_within(args.get(1), columns.into())
                && (args.len() == 2 || is_within(args.get(2), rows.into()))
        }
        _ => part_count(module, ty).is_some_and(|count| is_within(args.get(1), count)),
    }
}

/// The parts of a struct or an array.
fn part_count(module: &Module, ty: Type) -> Option<u64> {
    module.part_count(ty).filter(|_| ty.component().is_none())
}

/// The parts of `ty` that are neither structs nor arrays, counted only until there are too many.
fn leaf_count(module: &Module, ty: Type, depth: u32) -> u64 {
    const MAX_DEPTH: u32 = 8;
    let Some(count) = part_count(module, ty) else { return 1 };
    let mut leaves = 0;
    for part in (0..count).filter_map(|index| module.types.part(ty, Some(index))) {
        if leaves > MAX_PARTS || depth == MAX_DEPTH {
            return MAX_PARTS + 1;
        }
        leaves += leaf_count(module, part, depth + 1);
    }
    leaves
}

struct Splitter<'a> {
    module: &'a Module,
    /// The locals that are to be replaced.
    usages: FxHashMap<Value, Usage>,
    /// The new local for each part of an old one.
    parts: FxHashMap<(Value, u64), Value>,
}

impl Splitter<'_> {
    /// Rewrites a load, store or access of a local that is being replaced. Returning the local itself
    /// just deletes an instruction whose result is no longer used.
    fn visit(&mut self, b: &mut Builder, inst: Value) -> Option<Value> {
        let op = b.function[inst].op;
        if !matches!(op, Op::Load | Op::Store | Op::Access) {
            return None;
        }
        let args: SmallVec<[Value; 4]> = b.function.args(inst).into();
        let local = b.function.root(args[0]);
        let is_read = self.usages.get(&local)?.is_read;
        let ty = b.function[local].ty.local_pointee()?;
        let count = part_count(self.module, ty);
        match op {
            _ if !is_read => Some(local),
            // A part of a vector or matrix has no address any more; its users look through it.
            Op::Access if ty.component().is_some() => Some(local),
            _ if ty.component().is_some() => {
                (args[0] != local).then(|| Self::through_value(b, inst, local, &args))
            }
            _ if args[0] != local => None,
            Op::Access => {
                let part = self.part(b, local, b.function.literal(args[1])?);
                let rest: SmallVec<[_; 4]> =
                    std::iter::once(part).chain(args[2..].iter().copied()).collect();
                Some(if rest.len() == 1 {
                    part
                } else {
                    b.inst(Op::Access, b.function[inst].ty, &rest)
                })
            }
            Op::Load => {
                let load = |index| {
                    let part = self.part(b, local, index);
                    b.load_local(part)
                };
                let parts: Vec<Value> = (0..count?).map(load).collect();
                Some(b.inst(Op::Construct, ty, &parts))
            }
            _ => {
                for index in 0..count? {
                    let part = self.part(b, local, index);
                    let position = b.immediate(index as u32);
                    let value = b.inst(
                        Op::Extract,
                        self.module.types.part(ty, Some(index))?,
                        &[args[1], position],
                    );
                    b.store(part, value);
                }
                Some(local)
            }
        }
    }

    /// The local for part `index` of `local`, which is made on first use.
    fn part(&mut self, b: &mut Builder, local: Value, index: u64) -> Value {
        *self.parts.entry((local, index)).or_insert_with(|| {
            let whole = b.function[local].ty.local_pointee();
            let ty = whole
                .and_then(|ty| self.module.types.part(ty, Some(index)))
                .expect("the index is in range");
            let part = b.function.add_local(ty);
            b.function[part].flags = b.function[local].flags;
            // A part that stays in memory must say again whether the references in it may alias.
            if self.module.types.pointee(self.module.types.innermost(ty)).is_some() {
                let annotations = Annotations::default().with(Decoration::AliasedPointer, &[]);
                b.function.value_annotations.insert(part, annotations);
            }
            part
        })
    }

    /// Rewrites a load or store of part of a vector or matrix as an extract or insert on the whole value.
    fn through_value(b: &mut Builder, inst: Value, local: Value, args: &[Value]) -> Value {
        let indices: SmallVec<[Value; 2]> = b.function.args(args[0])[1..].into();
        let whole = b.load_local(local);
        let stored = args.get(1).copied();
        let path: Option<SmallVec<[Value; 2]>> = indices
            .iter()
            .map(|&index| b.function.literal(index).map(|index| b.immediate(index as u32)))
            .collect();
        let (op, operands): (_, SmallVec<[Value; 4]>) = match (stored, path) {
            (None, Some(path)) => (Op::Extract, [whole].into_iter().chain(path).collect()),
            (Some(part), Some(path)) => {
                (Op::Insert, [part, whole].into_iter().chain(path).collect())
            }
            (None, None) => {
                (Op::Intrinsic(Intrinsic::VectorExtractDynamic), [whole, indices[0]][..].into())
            }
            (Some(part), None) => (
                Op::Intrinsic(Intrinsic::VectorInsertDynamic),
                [whole, part, indices[0]][..].into(),
            ),
        };
        let result =
            b.inst(op, b.function[if stored.is_some() { whole } else { inst }].ty, &operands);
        b.function[result].flags = b.function[inst].flags;
        if stored.is_some() { b.store(local, result) } else { result }
    }
}
