//! Literals and constants. Every number reads back as the same bits.

use std::fmt::Write;

use raddle_ir::spirv::Decoration;
use raddle_ir::{Constant, ConstantKind, Scalar, Type, TypeData, eval};

use super::Unit;
use crate::syntax::{Expr, Kind};
use crate::{Result, lower, print, unsupported};

/// The most nodes of an array or a struct that is written where it is used, and not given a name.
const MAX_INLINE: usize = 24;

/// The longest array of zeros that is spelt out.
const MAX_ZEROS: u64 = 16;

/// A plain `int`.
pub(crate) fn number(value: impl Into<u64>) -> Expr {
    Expr::name(value.into().to_string())
}

pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for letter in text.chars() {
        _ = match letter {
            '"' | '\\' => write!(out, "\\{letter}"),
            '\n' => write!(out, "\\n"),
            '\0'..' ' | '\x7f' => write!(out, "\\{:03o}", letter as u32),
            _ => write!(out, "{letter}"),
        };
    }
    out + "\""
}

fn signed(is_negative: bool, magnitude: String) -> Expr {
    let magnitude = Expr::name(magnitude);
    if is_negative { Expr::new(Kind::Prefix("-"), [magnitude]) } else { magnitude }
}

impl Unit<'_> {
    pub(crate) fn literal(&mut self, ty: Scalar, bits: u64) -> Expr {
        use Scalar::*;
        let (name, value) = (self.scalar_name(ty).0, eval::to_i64(bits, ty));
        let suffix = match ty {
            Bool => return Expr::name(if bits == 0 { "false" } else { "true" }),
            F16 | F32 | F64 => return self.float(ty, bits),
            I8 => return Expr::call(name, [signed(value < 0, value.unsigned_abs().to_string())]),
            U8 => return Expr::call(name, [number(bits)]),
            // The least number has no positive counterpart to negate.
            I16 | I32 | I64 if bits == 1 << (ty.bits() - 1) => {
                return Expr::call(name, [self.literal(ty.with_sign(false), bits)]);
            }
            I16 => "s",
            U16 => "us",
            I32 => "",
            U32 => "u",
            I64 => "l",
            U64 => "ul",
        };
        match ty.is_signed() {
            true => signed(value < 0, format!("{}{suffix}", value.unsigned_abs())),
            false if bits >= 0xFFFF && !bits.is_multiple_of(1000) => {
                Expr::name(format!("{bits:#X}{suffix}"))
            }
            false => Expr::name(format!("{bits}{suffix}")),
        }
    }

    fn float(&mut self, ty: Scalar, bits: u64) -> Expr {
        let value = eval::to_f64(bits, ty);
        let (suffix, least_normal, cast, integer) = match ty {
            Scalar::F16 => ("hf", 2f64.powi(-14), "uint16BitsToFloat16", Scalar::U16),
            Scalar::F32 => ("", f32::MIN_POSITIVE.into(), "uintBitsToFloat", Scalar::U32),
            _ => ("lf", f64::MIN_POSITIVE, "uint64BitsToDouble", Scalar::U64),
        };
        if !value.is_finite() || value != 0.0 && value.abs() < least_normal {
            return Expr::call(cast, [self.literal(integer, bits)]);
        }
        // Compilers read a literal as a double and round that, and they may cut off a half.
        let short = format!("{:?}", value.abs() as f32);
        let is_enough = ty == Scalar::F32
            && short.parse().is_ok_and(|it: f64| f64::from(it as f32) == value.abs());
        let digits = if is_enough { short } else { format!("{:?}", value.abs()) };
        signed(value.is_sign_negative(), digits + suffix)
    }

    /// Declares the specialization constants in order, so that no chain of them is followed twice.
    pub(crate) fn declare_specializations(&mut self) -> Result<()> {
        for (constant, data) in self.module.constants.table().iter() {
            if matches!(data.kind, ConstantKind::Specializable(_) | ConstantKind::Operation(..)) {
                self.constant(constant)?;
            }
        }
        Ok(())
    }

    pub(super) fn spec_id(&self, constant: Constant) -> Option<u32> {
        self.module.constants.annotations.get(&constant)?.get(Decoration::SpecId)?.first().copied()
    }

    pub(crate) fn constant(&mut self, constant: Constant) -> Result<Expr> {
        if let Some(expr) = self.constants.get(&constant) {
            return Ok(expr.clone());
        }
        let (data, id) = (&self.module.constants[constant], self.spec_id(constant));
        let annotations = self.module.constants.annotations.get(&constant);
        let wish = annotations.and_then(|it| it.name.as_deref()).filter(|name| !name.is_empty());
        // A constant with a name keeps it, though it may also be the size of the workgroup.
        let size = id.filter(|_| wish.is_none()).and_then(|id| self.workgroup_sizes.get(&id));
        if let Some((expr, ty)) = size.or(id.and_then(|id| self.specialized.get(&id))).cloned() {
            return self.convert(expr, ty, data.ty);
        }
        let value = match (&data.kind, data.ty.as_scalar()) {
            _ if annotations.is_some_and(|it| it.get(Decoration::BuiltIn).is_some()) => {
                return Ok(Expr::name("gl_WorkGroupSize"));
            }
            (ConstantKind::String(text), _) => return Ok(Expr::name(quoted(text))),
            (&ConstantKind::Scalar(bits) | &ConstantKind::Specializable(bits), Some(scalar)) => {
                self.literal(scalar, bits)
            }
            (&ConstantKind::Scalar(word) | &ConstantKind::Specializable(word), None) => {
                number(word)
            }
            (ConstantKind::Null | ConstantKind::Undef, _) => self.zero(data.ty)?,
            (ConstantKind::Composite(parts), _) => {
                let is_splat = data.ty.columns() == 1
                    && data.ty.rows() > 1
                    && parts.iter().all(|it| *it == parts[0]);
                let parts = parts.iter().take(if is_splat { 1 } else { usize::MAX });
                let parts = parts.map(|&part| self.constant(part)).collect::<Result<Vec<_>>>()?;
                Expr::call(self.type_name(data.ty)?.to_string(), parts)
            }
            (ConstantKind::Operation(op, args), _) => lower::operation(self, *op, data.ty, args)?,
        };
        let is_operation = matches!(data.kind, ConstantKind::Operation(..));
        let expr = if id.or(wish.map(|_| 0)).is_some() || is_operation || value.size() > MAX_INLINE
        {
            let layout = id.map(|id| format!("layout(constant_id = {id}) ")).unwrap_or_default();
            let fallback = id.map_or_else(|| constant.to_string(), |id| format!("spec{id}"));
            self.name_constant(
                &layout,
                wish.unwrap_or(&fallback),
                data.ty,
                &print::constant(&value),
            )?
        } else {
            value
        };
        self.specialized.extend(id.map(|id| (id, (expr.clone(), data.ty))));
        self.constants.insert(constant, expr.clone());
        Ok(expr)
    }

    fn name_constant(&mut self, layout: &str, wish: &str, ty: Type, value: &str) -> Result<Expr> {
        let ty = self.type_name(ty)?;
        let (before, after) =
            (format!("{layout}const {} ", ty.base), format!("{} = {value};", ty.lengths));
        Ok(Expr::name(self.declare(&before, wish, &after)))
    }

    pub(crate) fn zero(&mut self, ty: Type) -> Result<Expr> {
        let name = self.type_name(ty)?.to_string();
        let is_short =
            |&(element, count): &(Type, u64)| element.component().is_some() && count <= MAX_ZEROS;
        Ok(match (self.module.types.get(ty), self.module.fixed_array(ty).filter(is_short)) {
            (TypeData::Scalar(scalar), _) => self.literal(scalar, 0),
            (
                TypeData::Vector(scalar, _)
                | TypeData::Matrix { scalar, .. }
                | TypeData::CooperativeMatrix { component: scalar, .. },
                _,
            ) => Expr::call(name, [self.literal(scalar, 0)]),
            (TypeData::Pointer(..), _) => Expr::call(name, [self.literal(Scalar::U64, 0)]),
            (_, Some((element, count))) => {
                Expr::call(name, vec![self.zero(element)?; count as usize])
            }
            (TypeData::Array { .. } | TypeData::Struct(_), _) => {
                self.enable("GL_EXT_null_initializer");
                self.name_constant("", "zeros", ty, "{}")?
            }
            _ => return unsupported(format!("a null or undefined {name}")),
        })
    }

    /// `expr`, of type `from`, by way of the constructor of `to` if that is another.
    pub(crate) fn convert(&mut self, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        Ok(if from == to { expr } else { Expr::call(self.type_name(to)?.to_string(), [expr]) })
    }
}
