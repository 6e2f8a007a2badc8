//! Lowers the instructions that build vectors, arrays and structs, and those that take them apart.
//! A vector is seen as a list of [`Piece`]s, so that components of one source come out as a
//! swizzle.

use raddle_ir::spirv::ExecutionMode::Shader64BitIndexingEXT;
use raddle_ir::{Op, Scalar, Type, TypeData, Value};
use smallvec::SmallVec;

use super::{Binding, Lowering, Place};
use crate::tree::{Expr, Role};
use crate::{Result, unsupported};

/// The most parts that one copy, load or store is taken apart into. It is a choice that keeps a
/// short module from giving a huge text.
pub(crate) const MAX_COPIES: usize = 1 << 16;

/// A part of a vector that is being built: a whole value, or one component of it.
pub(crate) type Piece = (Value, Option<u32>);

impl Lowering<'_, '_> {
    /// `value`, or the component of a vector that it was taken from.
    pub(crate) fn piece(&self, value: Value) -> Piece {
        match (self.function[value].op, self.function.args(value)) {
            (Op::Extract, &[vector, index])
                if matches!(self.data(self.ty(vector)), TypeData::Vector(..)) =>
            {
                (vector, self.bits(index).map(|index| index as u32))
            }
            _ => (value, None),
        }
    }

    /// The first `count` components of a vector or a scalar.
    pub(crate) fn pieces(&self, value: Value, count: u32) -> Vec<Piece> {
        match self.ty(value).rows() {
            1 => vec![self.piece(value)],
            rows => (0..count.min(rows)).map(|index| (value, Some(index))).collect(),
        }
    }

    /// A `ty` of these pieces, with a swizzle for each run from one vector.
    pub(crate) fn compose(&mut self, ty: Type, pieces: &[Piece]) -> Result<Expr> {
        let is_splat = pieces.len() > 1
            && pieces.len() == ty.rows() as usize
            && pieces.iter().all(|&piece| piece == pieces[0]);
        let pieces = if is_splat && pieces[0].1.is_none() { &pieces[..1] } else { pieces };
        let mut parts = Vec::new();
        for run in pieces.chunk_by(|a, b| a.0 == b.0 && a.1.and(b.1).is_some()) {
            let source = run[0].0;
            let own = self.ty(run[0].0);
            let indices = run.iter().filter_map(|piece| piece.1);
            let is_whole = run[0].1.is_none() || indices.clone().eq(0..own.rows());
            if !is_whole && matches!(self.function[source].op, Op::Constant(_) | Op::Undef) {
                for index in indices {
                    parts.push(self.part_at(source, &[index.into()])?);
                }
                if ty.rows() == 1 && own.component() == ty.component() {
                    return Ok(parts.remove(0));
                }
                continue;
            }
            let whole = self.value(source)?;
            let part = if is_whole { whole } else { whole.swizzle(indices) };
            let rows = if is_whole { own.rows() } else { run.len() as u32 };
            if run.len() == pieces.len() && rows == ty.rows() && own.component() == ty.component() {
                return Ok(part);
            }
            parts.push(part);
        }
        self.unit.construct(ty, parts)
    }

    pub(crate) fn construct(&mut self, inst: Value) -> Result<()> {
        let ty = self.ty(inst);
        let args = self.function.args(inst);
        let expr = match self.data(ty) {
            TypeData::Vector(..) => self.compose(
                ty,
                &args.iter().map(|&arg| self.piece(arg)).collect::<SmallVec<[_; 4]>>(),
            )?,
            _ if self.unit.lacks_constructor(ty) => {
                let whole = self.declare_result(inst)?;
                return (0..).zip(args).try_for_each(|(index, &arg)| {
                    let element = self.unit.part(whole.clone(), ty, index)?.0;
                    let value = self.value(arg)?;
                    self.assign(element, value, self.ty(arg))
                });
            }
            _ => self.values(args).and_then(|parts| self.unit.construct(ty, parts))?,
        };
        self.define(inst, expr)
    }

    /// Defines an array that has one value in all its elements.
    pub(crate) fn replicate(&mut self, inst: Value) -> Result<()> {
        let [part] = self.operands(inst)?;
        let ty = self.ty(inst);
        let part = Place::new(self.value(part)?, self.ty(part));
        let whole = Place::new(self.declare_result(inst)?, ty);
        self.each_part(&whole, &mut |this, bits, index| {
            let element = this.step(whole.clone(), bits, index)?;
            this.copy(element, part.clone())
        })
    }

    pub(crate) fn shuffle(&mut self, inst: Value) -> Result<()> {
        let [a, b] = self.operands(inst)?;
        let first = self.ty(a).rows();
        let second = self.ty(b).rows();
        let piece = |&pick: &Value| match self.bits(pick).unwrap_or(0) as u32 {
            index if index < first => (a, Some(index)),
            index if index < first + second => (b, Some(index - first)),
            _ => (a, Some(0)),
        };
        let pieces: SmallVec<[_; 4]> = self.function.args(inst)[2..].iter().map(piece).collect();
        let expr = self.compose(self.ty(inst), &pieces)?;
        self.define(inst, expr)
    }

    fn path(&self, immediates: &[Value]) -> SmallVec<[u64; 4]> {
        immediates.iter().filter_map(|&index| self.function.literal(index)).collect()
    }

    fn at_path(&mut self, whole: Expr, ty: Type, path: &[u64]) -> Result<Expr> {
        let step = |(whole, ty), &index| self.unit.part(whole, ty, index);
        path.iter().try_fold((whole, ty), step).map(|(part, _)| part)
    }

    /// The part of `whole` at `path`, without building the rest where that can be avoided.
    fn part_at(&mut self, whole: Value, path: &[u64]) -> Result<Expr> {
        let node = self.function[whole];
        let types = &self.unit.module.types;
        let first = path.first().and_then(|&index| types.part(node.ty, Some(index)));
        match (&self.bindings[whole], node.op, first) {
            (Some(Binding::Pair(parts)), _, Some(ty)) => {
                self.at_path(parts[path[0] as usize].clone(), ty, &path[1..])
            }
            (_, Op::Constant(constant), _) => {
                let ty = path.iter().try_fold(node.ty, |ty, &index| types.part(ty, Some(index)));
                let part = self.unit.constant_part(constant, path)?;
                self.unit.standing_alone(part, ty.unwrap_or(Type::VOID))
            }
            (_, Op::Undef, Some(ty)) if path.len() == 1 && ty.component().is_some() => {
                self.unit.zero(ty)
            }
            _ => self.value(whole).and_then(|expr| self.at_path(expr, node.ty, path)),
        }
    }

    pub(crate) fn extract(&mut self, inst: Value) -> Result<()> {
        let [whole] = self.operands(inst)?;
        let expr = self.part_at(whole, &self.path(&self.function.args(inst)[1..]))?;
        let expr = self.unit.unpacked(expr, self.ty(inst))?;
        self.name_in_place(inst, expr)
    }

    /// `value` as an index into a `ty`. GLSL takes only 32-bit integers.
    pub(crate) fn index(&mut self, ty: Type, value: Value) -> Result<Expr> {
        match (self.function.literal(value), self.ty(value).as_scalar()) {
            (Some(bits), _) => self.unit.constant_index(ty, bits),
            (_, Some(Scalar::U32)) => self.value(value),
            (_, Some(Scalar::I64 | Scalar::U64)) if self.unit.has_mode(Shader64BitIndexingEXT) => {
                unsupported("an index of 64 bits")
            }
            _ => self.value_as(value, Type::I32),
        }
    }

    /// Lets a short expression that never changes stand wherever `inst` is used.
    pub(crate) fn name_in_place(&mut self, inst: Value, expr: Expr) -> Result<()> {
        const SHORT: usize = 8;
        let is_named = self
            .function
            .value_annotations
            .get(&inst)
            .is_some_and(|annotations| annotations.name.is_some());
        if is_named || expr.size() > SHORT {
            return self.define(inst, expr);
        }
        self.bindings[inst] = Some(Binding::Expr(expr));
        Ok(())
    }

    /// Defines `inst` as a copy of `whole`, in which the part that `locate` finds is `part`.
    pub(crate) fn replace_part(
        &mut self,
        inst: Value,
        [whole, part]: [Value; 2],
        locate: impl FnOnce(&mut Self, Expr) -> Result<Expr>,
    ) -> Result<()> {
        let whole = self.value(whole)?;
        let ty = self.ty(part);
        let part = self.value(part)?;
        self.define(inst, whole)?;
        let copy = self.value(inst)?;
        let target = locate(self, copy)?;
        self.assign(target, part, ty)
    }

    pub(crate) fn insert(&mut self, inst: Value) -> Result<()> {
        let [part, whole] = self.operands(inst)?;
        let path = self.path(&self.function.args(inst)[2..]);
        self.replace_part(inst, [whole, part], |this, copy| {
            this.at_path(copy, this.ty(inst), &path)
        })
    }

    /// Copies between types of the same shape. Mostly they are one type in GLSL.
    pub(crate) fn copy_logical(&mut self, inst: Value) -> Result<()> {
        let [arg] = self.operands(inst)?;
        let source = self.value(arg)?;
        let types = [self.ty(inst), self.ty(arg)];
        if self.unit.type_name(types[0])? == self.unit.type_name(types[1])? {
            return self.define(inst, source);
        }
        let var = self.variable(inst, types[0], Role::Variable)?;
        self.bindings[inst] = Some(Binding::Expr(var.into()));
        self.copy_parts([var.into(), source], types, self.out.len() + MAX_COPIES)
    }

    fn copy_parts(
        &mut self,
        [target, source]: [Expr; 2],
        [to, from]: [Type; 2],
        limit: usize,
    ) -> Result<()> {
        let count = match (self.data(to), self.unit.module.fixed_array(to)) {
            _ if self.unit.type_name(to)? == self.unit.type_name(from)? => {
                return self.assign(target, source, to);
            }
            (TypeData::Struct(handle), _) if self.out.len() < limit => {
                self.unit.module.types.structs[handle].members.len() as u64
            }
            (_, Some((_, count))) if self.out.len() < limit && count < MAX_COPIES as u64 => count,
            _ => return unsupported("a copy between these types"),
        };
        (0..count).try_for_each(|index| {
            let (target, to) = self.unit.part(target.clone(), to, index)?;
            let (source, from) = self.unit.part(source.clone(), from, index)?;
            self.copy_parts([target, source], [to, from], limit)
        })
    }
}
