//! Specialization constants, and the operations on them.
//!
//! SPIR-V lets several constants have one id, and GLSL only one besides the size of the workgroup.
//! That one is the id's owner, and the others are made from its bits.

use std::cmp::Reverse;

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::{
    Alu, Constant, ConstantKind, Encoding, Func, Intrinsic, Op, Scalar, Signature, Type, TypeData,
};

use super::Unit;
use super::constants::{Known, Spelled};
use crate::text::{Text, text};
use crate::tree::Expr;
use crate::{Result, build, unsupported};

/// The longest array that is spelt out from one element. The limit is a choice.
const MAX_PARTS: u64 = 1 << 12;

impl Unit<'_> {
    /// Declares the specialization constants in order, so that no chain of them is followed twice.
    pub(crate) fn declare_specializations(&mut self, functions: &[Func]) {
        let constants = &self.module.constants;
        if !self.can_be_specialized {
            return;
        }
        let is_used = self.used_constants(functions);
        let mut candidates: Vec<_> = (constants.annotations.keys())
            .filter(|&&constant| matches!(constants[constant].kind, ConstantKind::Specializable(_)))
            .filter(|&&constant| self.workgroup_axis(constant).is_none())
            .filter_map(|&constant| Some((self.module.constants.spec_id(constant)?, constant)))
            .collect();
        // The last wins. An integer gives all the others, and a truth value none.
        sort_by_key(&mut candidates, |&(_, constant)| {
            let scalar = constants[constant].ty.as_scalar().unwrap_or(Scalar::Bool);
            (is_used[constant], scalar.is_int(), scalar.is_float(), Reverse(constant))
        });
        self.owners.extend(candidates);
        for (constant, data) in constants.table().iter() {
            // A target must not refuse the type of one that nothing uses.
            let is_wanted = self.is_vulkan()
                || is_used[constant] && data.ty.as_scalar().is_some()
                || [Type::BOOL, Type::I32, Type::U32, Type::F32].contains(&data.ty);
            if is_wanted
                && matches!(data.kind, ConstantKind::Specializable(_) | ConstantKind::Operation(..))
            {
                // An error is remembered, and comes out if the constant is used.
                _ = self.spelled(constant);
            }
        }
    }

    /// The constants that these functions, or any type or initializer, depend on.
    fn used_constants(&self, functions: &[Func]) -> Table<Constant, bool> {
        let module = self.module;
        let mut is_used = Table::filled(module.constants.table().len(), false);
        for function in functions.iter().map(|&function| &module.functions[function]) {
            for value in function.values() {
                if let Op::Constant(constant) = function[value].op {
                    is_used[constant] = true;
                }
            }
        }
        for &data in module.types.interned() {
            match data {
                TypeData::Array { length: Some(length), .. } => is_used[length] = true,
                TypeData::CooperativeMatrix { scope, rows, columns, usage, .. } => {
                    [scope, rows, columns, usage]
                        .into_iter()
                        .for_each(|operand| is_used[operand] = true);
                }
                _ => {}
            }
        }
        module
            .globals
            .values()
            .filter_map(|global| global.initializer)
            .for_each(|value| is_used[value] = true);
        for constant in module.constants.table().keys().rev() {
            if let ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts) =
                &module.constants[constant].kind
                && is_used[constant]
            {
                parts.iter().for_each(|&part| is_used[part] = true);
            }
        }
        is_used
    }

    /// The axis of the workgroup whose size `constant` always equals. One with a name keeps that.
    fn workgroup_axis(&self, constant: Constant) -> Option<u32> {
        let constants = &self.module.constants;
        let id = self.module.constants.spec_id(constant);
        let is_like = |&size: &Constant| {
            self.module.constants.spec_id(size) == id
                && constants[size].kind == constants[constant].kind
        };
        let is_word = [Type::I32, Type::U32].contains(&constants[constant].ty);
        let axis = self.workgroup_sizes.iter().position(is_like)?;
        (is_word && self.constant_name(constant).is_none()).then_some(axis as u32)
    }

    pub(crate) fn specializable(
        &mut self,
        constant: Constant,
        id: u32,
        bits: u64,
    ) -> Result<Spelled> {
        let ty = self.module.constants[constant].ty;
        if let Some(axis) = self.workgroup_axis(constant) {
            let size = Expr::name("gl_WorkGroupSize").swizzle([axis]);
            let known = if self.is_vulkan() { Known::Specializing } else { Known::Compiling };
            return Ok(known.of(self.convert(size, Type::U32, ty)?));
        }
        let wish = self.constant_name(constant).map_or_else(|| text!("spec{id}"), Text::from);
        let (layout, value) = match self.owners[&id] {
            owner if owner == constant && !self.is_vulkan() => {
                let default = self.literal(ty.as_scalar().unwrap_or(Scalar::U32), bits);
                match self.syntax.has_macros {
                    false => self.backend.specializable(self, id, &wish, ty, default)?,
                    true => {
                        let value = [Expr::name(self.constant_macro(id, &default))];
                        let value = Expr::call(self.type_name(ty)?.text(), value);
                        (Text::default(), Known::Compiling.of(value))
                    }
                }
            }
            owner if owner == constant => {
                let default = self.literal(ty.as_scalar().unwrap_or(Scalar::U32), bits);
                (text!("layout(constant_id = {id}) "), Known::Specializing.of(default))
            }
            owner => (Text::default(), self.share_id(id, owner, ty, bits)?),
        };
        self.name_constant(&layout, &wish, ty, value)
    }

    /// The macro that the host may define to set the constant with this id.
    pub(crate) fn constant_macro(&mut self, id: u32, default: &Expr) -> Text {
        let name = text!("RADDLE_CONSTANT_{id}");
        let lines = text!("#ifndef {name}\n#define {name} {}\n#endif\n", self.text(default));
        self.macros.entry(id).or_insert(lines);
        name
    }

    /// A constant of type `ty` that gets the bits which the host gives to `owner`.
    fn share_id(&mut self, id: u32, owner: Constant, ty: Type, default: u64) -> Result<Spelled> {
        let data = &self.module.constants[owner];
        let width = |ty: Type| ty.component().map(Scalar::bits);
        let is_flag = ty == Type::BOOL && [Type::I32, Type::U32].contains(&data.ty);
        let agrees = match data.kind {
            ConstantKind::Specializable(bits) if is_flag => u64::from(bits != 0) == default,
            ConstantKind::Specializable(bits) => bits == default && width(data.ty) == width(ty),
            _ => false,
        };
        if !agrees {
            return unsupported(format!(
                "two specialization constants with the id {id} and different defaults or sizes"
            ));
        }
        if is_flag || ty == data.ty {
            let value = self.constant(owner)?;
            return Ok(Known::Specializing.of(self.convert(value, data.ty, ty)?));
        }
        self.operation(Op::Alu(Alu::Bitcast), ty, &[owner])
    }

    /// Whether `constant` is declared with its own `constant_id`.
    pub(crate) fn owns_id(&self, constant: Constant) -> bool {
        self.module
            .constants
            .spec_id(constant)
            .is_some_and(|id| self.owners.get(&id) == Some(&constant))
    }

    pub(crate) fn operation(&mut self, op: Op, ty: Type, args: &[Constant]) -> Result<Spelled> {
        let constants = &self.module.constants;
        let words = |path: &[Constant]| {
            Vec::from_iter(path.iter().filter_map(|&step| constants.bits(step)))
        };
        match (op, args) {
            (Op::Extract, [whole, path @ ..]) => self.constant_part(*whole, &words(path)),
            (Op::Insert, [part, whole, path @ ..]) => {
                self.inserted([*whole, *part], ty, &mut Vec::new(), &words(path))
            }
            (Op::Shuffle, [a, b, picks @ ..]) => {
                let [first, second] = [a, b].map(|&vector| u64::from(constants[vector].ty.rows()));
                let parts = words(picks).into_iter().map(|pick| match pick.checked_sub(first) {
                    None => self.constant_part(*a, &[pick]),
                    Some(pick) => self.constant_part(*b, &[pick.min(second - 1)]),
                });
                let parts = parts.collect::<Result<_>>()?;
                self.composite(ty, parts)
            }
            (Op::Intrinsic(Intrinsic::CompositeConstructReplicateEXT), &[part]) => {
                let Some(count) = self.module.part_count(ty).filter(|&count| count <= MAX_PARTS)
                else {
                    return unsupported("a replicated constant of this length");
                };
                let part = self.spelled(part)?;
                self.composite(ty, vec![part; count as usize])
            }
            _ => self.arithmetic(op, ty, args),
        }
    }

    /// The part of `whole` at `here`, which is a `ty`, with `part` in place of its own at `path`.
    fn inserted(
        &mut self,
        [whole, part]: [Constant; 2],
        ty: Type,
        here: &mut Vec<u64>,
        path: &[u64],
    ) -> Result<Spelled> {
        let Some((&changed, rest)) = path.split_first() else { return self.spelled(part) };
        let Some(count) = self.module.part_count(ty).filter(|&count| count <= MAX_PARTS) else {
            return unsupported("an insertion into a specialization constant of this length");
        };
        let mut parts = Vec::new();
        for index in 0..count {
            here.push(index);
            parts.push(match self.module.types.part(ty, Some(index)) {
                Some(inner) if index == changed => {
                    self.inserted([whole, part], inner, here, rest)?
                }
                _ => self.constant_part(whole, here)?,
            });
            here.pop();
        }
        self.composite(ty, parts)
    }

    fn arithmetic(&mut self, op: Op, ty: Type, args: &[Constant]) -> Result<Spelled> {
        let first = args.first().map_or(Type::VOID, |&arg| self.module.constants[arg].ty);
        let mut known = if !self.is_glsl() || is_constant_operator(op, first, ty) {
            Known::Compiling
        } else {
            Known::Running
        };
        for &arg in args {
            known = known.max(self.spelled(arg)?.known);
        }
        // GLSL has only functions for vectors of truth values, and a call is not constant.
        let has_truths =
            [first, ty].iter().any(|ty| ty.component() == Some(Scalar::Bool) && ty.rows() > 1);
        if has_truths && matches!(op, Op::Alu(_)) {
            let part = |index| Ok(known.of(build::operation(self, op, ty, args, Some(index))?));
            let parts = (0..ty.rows()).map(part).collect::<Result<_>>()?;
            return self.composite(ty, parts);
        }
        Ok(known.of(build::operation(self, op, ty, args, None)?))
    }
}

/// Whether `op` becomes an operator or a constructor that GLSL allows on specialization constants.
fn is_constant_operator(op: Op, first: Type, result: Type) -> bool {
    use Signature::*;
    let Op::Alu(alu) = op else { return false };
    let is_int = |ty: Type| ty.component().is_some_and(Scalar::is_int);
    match alu.signature() {
        Int(_) | Bool(_) | Shift | CompareInt | Select | IntToInt | FloatToFloat => {
            matches!(alu.encoding(), Some(Encoding::Core(_)))
        }
        Bitcast => is_int(first) && is_int(result) && first.rows() == result.rows(),
        _ => false,
    }
}
