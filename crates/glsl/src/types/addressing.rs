//! Tensor layouts and views, which say where the elements of a cooperative matrix lie in memory.

use raddle_ir::spirv::Op;
use raddle_ir::{Constant, ConstantKind, Scalar, Type, TypeData};

use super::Types;
use crate::context::Context;
use crate::syntax::{At, Keyword, Result};
use crate::value::Rvalue;

const MOST_DIMENSIONS: i64 = 5;
const CLAMP_MODES: i64 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addressing {
    /// Its parameters are the number of dimensions and the clamp mode.
    Layout = Op::TypeTensorLayoutNV as isize,
    /// Its parameters are that number, whether it has dimensions of its own, and a permutation.
    View = Op::TypeTensorViewNV as isize,
}

impl Addressing {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Layout { Keyword::TensorLayout } else { Keyword::TensorView }.text()
    }
}

impl Types {
    /// The kind and the parameters of a tensor layout or view.
    pub(crate) fn as_addressing(&self, ty: Type) -> Option<(Addressing, &[Constant])> {
        let TypeData::Raw { opcode, operands } = self.get(ty) else { return None };
        let kind =
            [Addressing::Layout, Addressing::View].into_iter().find(|&it| it as u16 == opcode)?;
        match &self.constants.table[operands].kind {
            ConstantKind::Composite(parameters) if !parameters.is_empty() => {
                Some((kind, parameters))
            }
            _ => None,
        }
    }

    /// The type with these parameters. Those that are left out get their defaults.
    pub(crate) fn addressing(
        &mut self,
        cx: &mut Context,
        at: At,
        kind: Addressing,
        given: &[Rvalue],
    ) -> Result<Type> {
        let Some(rank @ 1..=MOST_DIMENSIONS) = given.first().and_then(Rvalue::integer) else {
            fail!(
                cx,
                at,
                "a `{}` needs a plain constant from 1 to {MOST_DIMENSIONS} for its dimensions",
                kind.name()
            );
        };
        // Each parameter's default, and the first value that it cannot have.
        let mut rules = vec![(Rvalue::u32(rank as u32), rank + 1)];
        if kind == Addressing::Layout {
            rules.push((Rvalue::u32(0), CLAMP_MODES));
        } else {
            rules.push((Rvalue::scalar(Scalar::Bool, 0), 0));
            rules.extend((0..rank as u32).map(|axis| (Rvalue::u32(axis), rank)));
        }
        if given.len() > rules.len() {
            fail!(cx, at, "this `{}` has only {} parameters", kind.name(), rules.len());
        }

        let mut parameters = Vec::new();
        for (index, (default, end)) in rules.into_iter().enumerate() {
            let value = given.get(index).copied().unwrap_or(default);
            let suits = if default.ty == Type::BOOL {
                value.ty == Type::BOOL
            } else {
                value.has_integer_type()
            };
            // Equal numbers must give the same type, whatever their signedness.
            let value = match value.integer() {
                Some(number) if (0..end).contains(&number) => Some(Rvalue::u32(number as u32)),
                Some(_) => None,
                None => Some(value),
            };
            match value.filter(|_| suits).and_then(|value| self.constants.intern(value)) {
                Some(constant) => parameters.push(constant),
                None => fail!(
                    cx,
                    at,
                    "parameter {} of this `{}` is no constant in its range",
                    index + 1,
                    kind.name()
                ),
            }
        }
        let axes = parameters.get(2..).unwrap_or_default();
        if (0..axes.len()).any(|index| axes[..index].contains(&axes[index])) {
            fail!(cx, at, "the permutation of a view must name each dimension once");
        }
        let operands = self.constants.table.intern(Type::VOID, ConstantKind::Composite(parameters));
        Ok(self.table.intern(TypeData::Raw { opcode: kind as u16, operands }))
    }
}
