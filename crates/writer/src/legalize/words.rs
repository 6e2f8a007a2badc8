//! Turns the accesses to a buffer that has been [declared anew](super::buffers) into offsets, and
//! loads and stores of words.

use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{
    Alu, Builder, Function, Global, Intrinsic, Module, Op, Scalar, Type, TypeData, Value,
};
use rustc_hash::FxHashMap;

use super::passes::EntryPoint;
use crate::{Result, Unsupported, unsupported};

/// The most vectors in one load or store. It is a choice that keeps a short module from giving a
/// huge text.
const MAX_VECTORS: usize = 1 << 14;

/// What an array of words is made of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Words {
    Scalars(Scalar),
    /// Vectors of four, for the rules that give any array a stride of 16 bytes.
    Vectors(Scalar),
    /// HLSL's raw buffer. Its index counts bytes, and the pointer is then cast to what lies there.
    Bytes,
}

impl Words {
    pub(super) fn element(self) -> Type {
        match self {
            Self::Scalars(scalar) => Type::scalar(scalar),
            Self::Vectors(scalar) => Type::vector(scalar, 4),
            Self::Bytes => Type::U32,
        }
    }

    fn scalar(self) -> Scalar {
        self.element().component().expect("it is a number")
    }
}

/// Where a member of the old block is in the new one.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Kept(u32),
    /// In the member with this index, from this byte on.
    Words {
        index: u32,
        start: u64,
    },
}

/// The variable that takes the place of a buffer.
pub(super) struct Buffer {
    pub global: Global,
    pub class: Class,
    pub block: Type,
    pub homes: Vec<Home>,
    pub words: Words,
}

/// What a pointer into an old buffer stands for.
#[derive(Clone)]
struct Spot<'a> {
    buffer: &'a Buffer,
    ty: Type,
    /// The indices into the new variable, at most as far as an array of words.
    path: Vec<Value>,
    within: Within,
}

#[derive(Clone, PartialEq)]
enum Within {
    /// No member has been chosen yet.
    Block,
    Kept,
    Words(Offset),
}

#[derive(Clone, Default, PartialEq)]
struct Offset {
    fixed: u64,
    /// Indices, each with its stride.
    terms: Vec<(Value, u64)>,
    /// The matrix stride of the nearest member, and whether that is from row to row.
    matrix: (u64, bool),
    /// The bytes between the components of a vector, if it is a column of such rows.
    spread: Option<u64>,
}

pub(super) fn redirect(it: &mut EntryPoint, buffers: &FxHashMap<Global, Buffer>) -> Result<()> {
    for &func in &it.functions {
        let mut function =
            std::mem::replace(&mut it.module.functions[func], Function::new(Type::VOID));
        let mut spots = FxHashMap::default();
        for value in function.values() {
            if let Op::Global(global) = function[value].op
                && let (Some(buffer), Some(ty)) =
                    (buffers.get(&global), it.module.types.pointee(function[value].ty))
            {
                spots.insert(value, Spot { buffer, ty, path: Vec::new(), within: Within::Block });
            }
        }
        let mut failure = None;
        if !spots.is_empty() {
            raddle_opt::rewrite(&mut function, |b, inst| {
                let line = b.function.lines.get(inst).copied().flatten();
                let first = b.function.value_count();
                let mut emitter = Emitter { module: &mut it.module, b, vectors: 0 };
                let result = emitter.visit(inst, &mut spots);
                b.function.give_line_from(first, line);
                result.map_err(|what| _ = failure.get_or_insert((what, line))).ok()?
            });
        }
        it.module.functions[func] = function;
        if let Some((what, line)) = failure {
            it.line = line;
            return Err(what);
        }
    }
    Ok(())
}

struct Emitter<'a, 'f> {
    module: &'a mut Module,
    b: &'a mut Builder<'f>,
    vectors: usize,
}

impl Emitter<'_, '_> {
    /// Returns what replaces `inst`, if anything does.
    fn visit<'s>(
        &mut self,
        inst: Value,
        spots: &mut FxHashMap<Value, Spot<'s>>,
    ) -> Result<Option<Value>> {
        let node = self.b.function[inst];
        if !self.b.function.args(inst).iter().any(|arg| spots.contains_key(arg)) {
            return Ok(None);
        }
        let args = self.b.function.args(inst).to_vec();
        Ok(Some(match (node.op, spots.get(&args[0]).cloned()) {
            (Op::Access | Op::Intrinsic(Intrinsic::CopyObject), Some(mut spot)) => {
                for &index in &args[1..] {
                    spot = self.step(spot, index)?;
                }
                if spot.within == Within::Kept {
                    let pointer = self.pointer(&spot, &[], spot.ty);
                    self.b.function[pointer].flags = node.flags;
                    return Ok(Some(pointer));
                }
                spots.insert(inst, spot);
                self.b.function.leaf(Op::Undef, node.ty)
            }
            (Op::Load, Some(spot)) => self.load(&spot)?,
            (Op::Store, Some(spot)) => self.store(&spot, args[1])?,
            (Op::Intrinsic(Intrinsic::CopyMemory), target) => {
                let ty =
                    self.module.types.pointee(self.b.function[args[1]].ty).unwrap_or(Type::VOID);
                let value = match spots.get(&args[1]) {
                    Some(source) => self.load(source)?,
                    None => self.b.inst(Op::Load, ty, &args[1..2]),
                };
                match target {
                    Some(target) => self.store(&target, value)?,
                    None => self.b.store(args[0], value),
                }
            }
            (Op::Intrinsic(Intrinsic::ArrayLength), Some(spot)) => {
                self.length(spot, args[1], node.ty)?
            }
            (Op::Intrinsic(atomic), Some(spot)) if atomic.name().starts_with("atomic_") => {
                self.atomic(&spot, node.op, node.ty, args)?
            }
            (op, _) => return unsupported(format!("`{op}` on a buffer with this layout")),
        }))
    }

    fn step<'s>(&mut self, mut spot: Spot<'s>, index: Value) -> Result<Spot<'s>> {
        let types = &self.module.types;
        let bits = self.module.bits(self.b.function, index);
        let whole = types.get(spot.ty);
        spot.ty =
            types.part(spot.ty, bits).ok_or(Unsupported("this index into a buffer".into()))?;
        match (&mut spot.within, whole) {
            (within, TypeData::Struct(handle)) if *within != Within::Kept => {
                let position = bits.unwrap_or(0) as usize;
                let member = &types.structs[handle].members[position].annotations;
                let word = |kind| u64::from(member.word(kind).unwrap_or(0));
                let matrix =
                    (word(Decoration::MatrixStride), member.get(Decoration::RowMajor).is_some());
                if let Within::Words(offset) = within {
                    offset.fixed = offset.fixed.wrapping_add(word(Decoration::Offset));
                    offset.matrix = matrix;
                    return Ok(spot);
                }
                let index;
                (index, *within) = match spot.buffer.homes[position] {
                    Home::Kept(index) => (index, Within::Kept),
                    Home::Words { index, start } => {
                        (index, Within::Words(Offset { fixed: start, matrix, ..Offset::default() }))
                    }
                };
                spot.path.push(self.b.u32(index));
            }
            (Within::Words(offset), _) => {
                let bytes = spot.ty.component().map_or(0, |scalar| u64::from(scalar.bits() / 8));
                let stride = match (whole, offset.matrix) {
                    (TypeData::Array { stride, .. }, _) => stride.unwrap_or(0).into(),
                    (TypeData::Matrix { .. }, (stride, true)) => {
                        offset.spread = Some(stride);
                        bytes
                    }
                    (TypeData::Matrix { .. }, (stride, false)) => stride,
                    _ => offset.spread.take().unwrap_or(bytes),
                };
                match bits {
                    Some(bits) => {
                        offset.fixed = offset.fixed.wrapping_add(bits.wrapping_mul(stride))
                    }
                    None => offset.terms.push((index, stride)),
                }
            }
            _ => spot.path.push(index),
        }
        Ok(spot)
    }

    /// A pointer to a `ty` in the new variable.
    fn pointer(&mut self, spot: &Spot<'_>, further: &[Value], ty: Type) -> Value {
        let Buffer { global, class, .. } = *spot.buffer;
        let root = self.b.function.leaf(Op::Global(global), self.module.globals[global].ty);
        match [&[root], &spot.path[..], further].concat()[..] {
            [root] => root,
            ref args => self.b.inst(Op::Access, self.module.types.pointer(class, ty), args),
        }
    }

    /// The sum of the terms in units of so many bytes, if there are any.
    fn sum(&mut self, terms: &[(Value, u64)], unit: u64) -> Option<Value> {
        let mut sum = None;
        for &(mut term, stride) in terms {
            match self.b.function[term].ty {
                Type::U32 => {}
                Type::I32 => term = self.b.convert(Alu::Bitcast, Type::U32, term),
                _ => term = self.b.convert(Alu::UConvert, Type::U32, term),
            }
            if stride != unit {
                let factor = self.b.u32((stride / unit) as u32);
                term = self.b.alu(Alu::IMul, &[term, factor]);
            }
            sum = Some(sum.map_or(term, |sum| self.b.alu(Alu::IAdd, &[sum, term])));
        }
        sum
    }

    fn plus(&mut self, base: Option<Value>, number: u64) -> Value {
        let literal = self.b.u32(number as u32);
        match base {
            Some(base) if number == 0 => base,
            Some(base) => self.b.alu(Alu::IAdd, &[base, literal]),
            None => literal,
        }
    }

    /// Pointers to the words of a scalar or a vector. A raw buffer has one for all that lie together.
    fn pointers(&mut self, spot: &Spot<'_>, offset: &Offset) -> Result<Vec<Value>> {
        let words = spot.buffer.words;
        let scalar =
            spot.ty.component().filter(|scalar| scalar.bits() >= 32 || words == Words::Bytes);
        let Some(scalar) = scalar else {
            return unsupported("references or small types in a buffer with this layout");
        };
        self.vectors += 1;
        if self.vectors > MAX_VECTORS {
            return unsupported(format!(
                "a copy of over {MAX_VECTORS} vectors in a buffer with this layout"
            ));
        }
        let bytes = u64::from(scalar.bits() / 8);
        let starts = (0..spot.ty.rows())
            .map(|row| offset.fixed.wrapping_add(u64::from(row) * offset.spread.unwrap_or(bytes)));
        if words == Words::Bytes {
            let base = self.sum(&offset.terms, 1);
            let ty = if offset.spread.is_none() { spot.ty } else { Type::scalar(scalar) };
            let at = |start| {
                let index = self.plus(base, start);
                let word = self.pointer(spot, &[index], Type::U32);
                self.b.convert(Alu::Bitcast, self.module.types.pointer(spot.buffer.class, ty), word)
            };
            return Ok(starts.take((spot.ty.rows() / ty.rows()) as usize).map(at).collect());
        }
        let is_aligned = matches!(words, Words::Vectors(_))
            && offset.terms.iter().all(|term| term.1.is_multiple_of(16));
        let base = self.sum(&offset.terms, if is_aligned { 16 } else { 4 });
        let at = |word: u64| {
            let indices = match words {
                Words::Vectors(_) if is_aligned => {
                    vec![self.plus(base, word / 4), self.b.u32(word as u32 % 4)]
                }
                Words::Vectors(_) => {
                    let [word, two, three] = [self.plus(base, word), self.b.u32(2), self.b.u32(3)];
                    vec![
                        self.b.alu(Alu::UShr, &[word, two]),
                        self.b.alu(Alu::BitAnd, &[word, three]),
                    ]
                }
                _ => vec![self.plus(base, word)],
            };
            self.pointer(spot, &indices, Type::scalar(words.scalar()))
        };
        Ok(starts.flat_map(|start| start / 4..start / 4 + bytes / 4).map(at).collect())
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        let own = self.b.function[value].ty;
        let halves = Type::vector(Scalar::U32, 2);
        match (own.as_scalar(), ty.as_scalar()) {
            _ if own == ty => value,
            (None, Some(Scalar::F64)) => {
                let value = self.cast(value, halves);
                self.b.inst(Op::Intrinsic(Intrinsic::PackDouble2x32), ty, &[value])
            }
            (Some(Scalar::F64), None) => {
                let value =
                    self.b.inst(Op::Intrinsic(Intrinsic::UnpackDouble2x32), halves, &[value]);
                self.cast(value, ty)
            }
            _ => self.b.convert(Alu::Bitcast, ty, value),
        }
    }

    fn gather(&mut self, parts: &[Value]) -> Value {
        let scalar = self.b.function[parts[0]].ty.as_scalar();
        match scalar.filter(|_| parts.len() > 1) {
            Some(scalar) => {
                self.b.inst(Op::Construct, Type::vector(scalar, parts.len() as u32), parts)
            }
            None => parts[0],
        }
    }

    fn extract(&mut self, whole: Value, index: u32) -> Value {
        let Some(ty) = self.module.types.part(self.b.function[whole].ty, Some(index.into())) else {
            return whole;
        };
        let index = self.b.immediate(index);
        self.b.inst(Op::Extract, ty, &[whole, index])
    }

    /// The parts of a spot that must be taken apart, which are the components of a 64-bit vector too.
    fn parts<'s>(&mut self, spot: &Spot<'s>) -> Result<Option<Vec<Spot<'s>>>> {
        let is_wide =
            spot.ty.rows() > 1 && spot.ty.component().is_some_and(|scalar| scalar.bits() == 64);
        let is_composite = matches!(
            self.module.types.get(spot.ty),
            TypeData::Matrix { .. } | TypeData::Array { .. } | TypeData::Struct(_)
        );
        if spot.within == Within::Kept || !is_composite && !is_wide {
            return Ok(None);
        }
        let Some(count) =
            self.module.part_count(spot.ty).filter(|&count| count <= MAX_VECTORS as u64)
        else {
            return unsupported("a copy of an array of this length in a buffer with this layout");
        };
        let part = |index| {
            let index = self.b.u32(index);
            self.step(spot.clone(), index)
        };
        (0..count as u32).map(part).collect::<Result<_>>().map(Some)
    }

    /// The spot of a row-major matrix as that of its transpose, whose columns lie together.
    fn transposed<'s>(spot: &Spot<'s>) -> Option<Spot<'s>> {
        let Within::Words(offset @ Offset { matrix: (stride, true), .. }) = &spot.within else {
            return None;
        };
        let scalar = spot.ty.component().filter(|_| spot.ty.columns() > 1)?;
        let within = Within::Words(Offset { matrix: (*stride, false), ..offset.clone() });
        Some(Spot {
            ty: Type::matrix(scalar, spot.ty.rows(), spot.ty.columns()),
            within,
            ..spot.clone()
        })
    }

    fn load(&mut self, spot: &Spot<'_>) -> Result<Value> {
        if let Some(rows) = Self::transposed(spot) {
            let rows = self.load(&rows)?;
            return Ok(self.b.inst(Op::Intrinsic(Intrinsic::Transpose), spot.ty, &[rows]));
        }
        if let Some(parts) = self.parts(spot)? {
            let parts = parts.iter().map(|part| self.load(part)).collect::<Result<Vec<_>>>()?;
            return Ok(self.b.inst(Op::Construct, spot.ty, &parts));
        }
        let pointers = match &spot.within {
            Within::Words(offset) => match self.load_from_vector(spot, offset) {
                Some(value) => return Ok(value),
                None => self.pointers(spot, offset)?,
            },
            _ => vec![self.pointer(spot, &[], spot.ty)],
        };
        let load = |pointer: Value| {
            let ty =
                self.module.types.pointee(self.b.function[pointer].ty).expect("it is a pointer");
            self.b.inst(Op::Load, ty, &[pointer])
        };
        let words: Vec<_> = pointers.into_iter().map(load).collect();
        let words = self.gather(&words);
        Ok(self.cast(words, spot.ty))
    }

    /// Loads a vector at once if it is known to lie within one element.
    fn load_from_vector(&mut self, spot: &Spot<'_>, offset: &Offset) -> Option<Value> {
        let Words::Vectors(word) = spot.buffer.words else { return None };
        let (first, rows) = ((offset.fixed % 16 / 4) as u32, spot.ty.rows());
        let is_aligned =
            offset.spread.is_none() && offset.terms.iter().all(|term| term.1.is_multiple_of(16));
        if !is_aligned || rows == 1 || first + rows > 4 || spot.ty.component()?.bits() != 32 {
            return None;
        }
        let base = self.sum(&offset.terms, 16);
        let index = self.plus(base, offset.fixed / 16);
        let pointer = self.pointer(spot, &[index], Type::vector(word, 4));
        let mut value = self.b.inst(Op::Load, Type::vector(word, 4), &[pointer]);
        if rows < 4 {
            let parts: Vec<_> = (first..first + rows).map(|row| self.extract(value, row)).collect();
            value = self.gather(&parts);
        }
        Some(self.cast(value, spot.ty))
    }

    /// Returns a value without a type, to stand for the store.
    fn store(&mut self, spot: &Spot<'_>, value: Value) -> Result<Value> {
        if let Some(rows) = Self::transposed(spot) {
            let value = self.b.inst(Op::Intrinsic(Intrinsic::Transpose), rows.ty, &[value]);
            return self.store(&rows, value);
        }
        if let Some(parts) = self.parts(spot)? {
            for (index, part) in (0..).zip(&parts) {
                let value = self.extract(value, index);
                self.store(part, value)?;
            }
            return Ok(self.b.immediate(0));
        }
        let Within::Words(offset) = &spot.within else {
            let pointer = self.pointer(spot, &[], spot.ty);
            return Ok(self.b.store(pointer, value));
        };
        let pointers = self.pointers(spot, offset)?;
        let words = match spot.buffer.words {
            Words::Bytes => value,
            words => self.cast(value, Type::vector(words.scalar(), pointers.len() as u32)),
        };
        for (index, &pointer) in (0..).zip(&pointers) {
            let word = if pointers.len() == 1 { words } else { self.extract(words, index) };
            self.b.store(pointer, word);
        }
        Ok(self.b.immediate(0))
    }

    fn atomic(
        &mut self,
        spot: &Spot<'_>,
        op: Op,
        result: Type,
        mut args: Vec<Value>,
    ) -> Result<Value> {
        let (Within::Words(offset), Type::I32 | Type::U32) = (&spot.within, spot.ty) else {
            return unsupported("atomics on other types than `int` and `uint`");
        };
        args[0] = self.pointers(spot, offset)?[0];
        let word = self.module.types.pointee(self.b.function[args[0]].ty).expect("it is a pointer");
        let first = if op == Op::Intrinsic(Intrinsic::AtomicCompareExchange) { 4 } else { 3 };
        args.iter_mut().skip(first).for_each(|arg| *arg = self.cast(*arg, word));
        let old = self.b.inst(op, if result == Type::VOID { result } else { word }, &args);
        Ok(self.cast(old, result))
    }

    fn length(&mut self, spot: Spot<'_>, member: Value, ty: Type) -> Result<Value> {
        let position = self.module.bits(self.b.function, member).unwrap_or(0);
        let array =
            self.module.types.part(spot.ty, Some(position)).map(|ty| self.module.types.get(ty));
        let (Some(TypeData::Array { stride: Some(stride @ 1..), .. }), Some(&home)) =
            (array, spot.buffer.homes.get(position as usize))
        else {
            return unsupported("the length of something that is not an array");
        };
        let (Home::Kept(index) | Home::Words { index, .. }) = home;
        let args = [self.pointer(&spot, &[], spot.buffer.block), self.b.immediate(index)];
        let mut count = self.b.inst(Op::Intrinsic(Intrinsic::ArrayLength), ty, &args);
        let Home::Words { start, .. } = home else { return Ok(count) };
        let unit = match spot.buffer.words {
            Words::Bytes => 1,
            words => u64::from(words.element().rows()) * 4,
        };
        let is_whole = start.is_multiple_of(unit) && u64::from(stride).is_multiple_of(unit);
        let [factor, divisor] = if is_whole { [1, unit] } else { [unit, 1] };
        for (alu, number, neutral) in [
            (Alu::IMul, factor, 1),
            (Alu::ISub, start / divisor, 0),
            (Alu::UDiv, u64::from(stride) / divisor, 1),
        ] {
            if number != neutral {
                let number = self.b.literal(ty, number);
                count = self.b.alu(alu, &[count, number]);
            }
        }
        Ok(count)
    }
}
