//! Copies types and constants from the previous stage, which has tables of its own.

use raddle_ir::entity::Table;
use raddle_ir::{ConstantKind, Op, Struct, Type};

use super::compare::Comparison;
use super::import::Importer;
use crate::limit;
use crate::scope::Meaning;
use crate::syntax::{At, Reported, Result};
use crate::value::{Form, Rvalue};

/// What this stage has for the structs and constants of the previous one.
#[derive(Clone, Default)]
pub(super) struct Transferred {
    structs: Table<Struct, Option<Type>>,
    constants: Table<raddle_ir::Constant, Option<raddle_ir::Constant>>,
}

impl Importer<'_, '_> {
    /// This stage's type for one of the previous stage. A struct that both declare stays one type.
    pub(super) fn transfer_type(&mut self, at: At, ty: Type) -> Result<Type> {
        let inner = self.theirs().innermost(ty);
        let ours = match self.theirs().as_struct(inner) {
            _ if inner.component().is_some() => inner,
            Some(handle) => self.transfer_struct(at, inner, handle)?,
            None => self.namesake(inner).ok_or_else(|| {
                let name = self.theirs().name_of(inner);
                error!(
                    self.emit.cx,
                    at, "this input is a `{name}`, which this stage does not declare"
                )
            })?,
        };
        self.transfer_dimensions(at, ty, ours)
    }

    /// An array of `inner` with the dimensions of the previous stage's `ty`, if that has any.
    pub(super) fn transfer_dimensions(&mut self, at: At, ty: Type, inner: Type) -> Result<Type> {
        let Some((element, length)) = self.theirs().as_array(ty) else { return Ok(inner) };
        let element = self.transfer_dimensions(at, element, inner)?;
        let length = length.map(|length| self.transfer_constant(at, length, 0)).transpose()?;
        Ok(self.emit.types.array_of(element, length))
    }

    /// The global type of this stage that has the name and structure of `ty`.
    fn namesake(&self, ty: Type) -> Option<Type> {
        let name = self.emit.cx.unit.symbols.find(&self.theirs().name_of(ty).to_string())?;
        let Meaning::Type(ours) = self.scopes.outermost(name)?.meaning else { return None };
        Comparison::new(self.emit.types, self.theirs()).are_equal(ours, ty).then_some(ours)
    }

    fn transfer_struct(&mut self, at: At, ty: Type, handle: Struct) -> Result<Type> {
        if let Some(&Some(known)) = self.ports.transferred.structs.get(handle) {
            return Ok(known);
        }
        let ours = match self.namesake(ty) {
            Some(ours) => ours,
            None => {
                let mut data = self.theirs().table.structs[handle].clone();
                let mut infos = self.theirs().structs[handle].members.clone();
                for (info, member) in infos.iter_mut().zip(&mut data.members) {
                    info.ty = self.transfer_type(at, info.ty)?;
                    member.ty = info.ty;
                }
                let ours = self.emit.types.add_struct(data);
                self.emit.types.define_struct(self.emit.cx, at, ours, infos)?;
                ours
            }
        };
        self.ports.transferred.structs.insert(handle, Some(ours));
        Ok(ours)
    }

    /// The length of an array, which may be computed from specialization constants.
    fn transfer_constant(
        &mut self,
        at: At,
        constant: raddle_ir::Constant,
        depth: u32,
    ) -> Result<raddle_ir::Constant> {
        if let Some(&Some(known)) = self.ports.transferred.constants.get(constant) {
            return Ok(known);
        }
        if depth == limit::NESTING {
            fail!(self.emit.cx, at, "the size of this input is nested more than {depth} deep");
        }
        let theirs = &self.theirs().constants;
        let ty = theirs.table[constant].ty;
        if ty.component().is_none() && ty != Type::VOID {
            fail!(
                self.emit.cx,
                at,
                "declare this input, since its size comes from an array or struct"
            );
        }
        let mut repeat = |op: Op, operands: &[raddle_ir::Constant]| {
            let mut args = Vec::new();
            for &operand in operands {
                let operand = self.transfer_constant(at, operand, depth + 1)?;
                args.push(self.emit.types.constants.value(operand));
            }
            Ok(self.emit.op(op, ty, &args))
        };
        let value = match &theirs.table[constant].kind {
            ConstantKind::Operation(op, operands) => repeat(*op, operands)?,
            ConstantKind::Composite(parts) => repeat(Op::Construct, parts)?,
            &ConstantKind::Specializable(default) => {
                let ours = &mut self.emit.types.constants;
                let annotations = &theirs.table.annotations[&constant];
                match ours.table.annotations.iter().find(|&(_, other)| other == annotations) {
                    Some((&same, _)) => ours.value(same),
                    None => ours.add_specializable(
                        Rvalue::new(Form::Bits(default), ty),
                        annotations.clone(),
                    ),
                }
            }
            _ => theirs.value(constant),
        };
        let ours = self.emit.types.constants.intern(value).ok_or(Reported)?;
        self.ports.transferred.constants.insert(constant, Some(ours));
        Ok(ours)
    }
}
