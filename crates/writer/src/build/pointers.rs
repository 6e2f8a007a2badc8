//! Lowers what uses a pointer as a value: addresses, arithmetic on pointers, and the arguments of
//! calls.
//! A buffer reference is a real value in GLSL, and converts to and from a `uint64_t`. Any other
//! pointer exists only as a [`Place`], so arithmetic on it can only change an index.

use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Alu, Func, Intrinsic, Scalar, Type, TypeData, Value};

use super::arithmetic::signed_as;
use super::{Lowering, Place};
use crate::language::Grammar;
use crate::tree::{Expr, Kind, Role};
use crate::{Result, unsupported};

impl Lowering<'_, '_> {
    /// The value of a handle, or of a pointer into a buffer, which is an address.
    pub(crate) fn place_as_value(&mut self, place: Place, ty: Type) -> Result<Expr> {
        match (self.data(ty), place.origin) {
            (TypeData::Pointer(StorageClass::PhysicalStorageBuffer, _), Some(origin)) => {
                let args = self.function.args(origin);
                self.address(args[0], None, &args[1..], ty)
            }
            (TypeData::Pointer(..), _) => {
                unsupported("a pointer that is stored, returned or chosen at run time")
            }
            _ => Ok(place.expr),
        }
    }

    /// The buffer reference `ty` to a part of the element at some distance from `base`.
    pub(crate) fn address(
        &mut self,
        base: Value,
        element: Option<Value>,
        path: &[Value],
        ty: Type,
    ) -> Result<Expr> {
        let types = &self.unit.module.types;
        let long = Type::scalar(Scalar::U64);
        let mut address = self.value_as(base, long)?;
        let mut pointee = self.class(base)?.1;
        // Each step adds a member's offset, or an index times a stride.
        let mut strides: Vec<_> = element
            .map(|index| (Some(index), types.pointer_strides.get(&self.ty(base)).copied()))
            .into_iter()
            .collect();
        for &index in path {
            strides.push(match (types.get(pointee), self.bits(index)) {
                (TypeData::Struct(handle), Some(member)) => {
                    let member = types.structs[handle].members.get(member as usize);
                    (
                        None,
                        member.and_then(|member| {
                            member.annotations.get(Decoration::Offset)?.first().copied()
                        }),
                    )
                }
                (TypeData::Array { stride, .. }, _) => (Some(index), stride),
                (TypeData::Vector(scalar, _), _) => (Some(index), Some(scalar.bits() / 8)),
                _ => (None, None),
            });
            pointee = types.part(pointee, self.bits(index)).unwrap_or(Type::VOID);
        }

        // Sum them in 64 bits. Indices are signed.
        for (index, stride) in strides {
            let Some(stride) = stride else {
                return unsupported("the address of this part of a buffer");
            };
            let mut offset = self.unit.literal(Scalar::U64, stride.into());
            if let Some(index) = index {
                let signed = self.value_as(index, signed_as(self.ty(index), true))?;
                offset = Expr::call("uint64_t", [Expr::call("int64_t", [signed])])
                    .infix(Alu::IMul, offset);
            }
            address = address.infix(Alu::IAdd, offset);
        }
        self.unit.convert(address, long, ty)
    }

    /// The place of an element of an array, without its index, and that index as an `int`.
    fn element(&mut self, pointer: Value) -> Result<(Place, Expr)> {
        let place = self.place(pointer)?;
        let (Kind::Index, [array, index]) = (&place.expr.kind, &place.expr.args[..]) else {
            return unsupported(
                "arithmetic on a pointer to something that is no element of an array",
            );
        };
        let index = match index.kind {
            Kind::Convert(Type::I32) => index.clone(),
            _ => Expr::call("int", [index.clone()]),
        };
        Ok((Place { expr: array.clone(), ..place }, index))
    }

    /// `OpPtrAccessChain` on a logical pointer, which moves along the array that it points into.
    fn move_pointer(
        &mut self,
        inst: Value,
        base: Value,
        distance: Value,
        path: &[Value],
    ) -> Result<()> {
        let mut place = self.place(base)?;
        if self.bits(distance) != Some(0) {
            let index;
            (place, index) = self.element(base)?;
            if place.stride.is_some()
                && place.stride
                    != self.unit.module.types.pointer_strides.get(&self.ty(base)).copied()
            {
                return unsupported("a pointer whose stride is not that of its array");
            }
            let distance = self.value_as(distance, signed_as(self.ty(distance), true))?;
            let index =
                self.hold(index.infix(Alu::IAdd, Expr::call("int", [distance])), Type::I32)?;
            place.expr = place.expr.index(index);
        }
        let place = self.follow(place, path, false)?;
        self.bind_place(inst, place);
        Ok(())
    }

    pub(crate) fn call(&mut self, inst: Value, callee: Func) -> Result<()> {
        let signature = self.unit.signature(callee);
        let kind = Kind::Call(signature.name.clone(), signature.effect);
        let hands = signature.hands.clone();
        let mut args = Vec::new();
        let mut copies = Vec::new();
        for (&arg, is_changed) in self.function.args(inst).iter().zip(signature.changes.clone()) {
            let mut place = match self.data(self.ty(arg)) {
                TypeData::Pointer(class, _) if class != StorageClass::PhysicalStorageBuffer => {
                    self.place(arg)?
                }
                _ => self.handle(arg)?,
            };
            self.view_as_declared(&mut place)?;
            // No reference or pointer leads to a part of a variable.
            if is_changed && self.unit.syntax.passes_references && place.expr.as_var().is_none() {
                let copy = Place::new(self.temporary(place.ty, Role::Variable)?.into(), place.ty);
                self.copy(copy.clone(), place.clone())?;
                copies.push((std::mem::replace(&mut place, copy.clone()), copy));
            }
            args.push(match (is_changed, self.unit.syntax.grammar) {
                (true, Grammar::C) => place.expr.out(),
                (true, Grammar::Wgsl) => place.expr.address().out(),
                (false, _) => place.expr,
            });
        }
        args.extend(hands.into_iter().map(|hand| self.unit.hand_over(hand)));
        self.define(inst, Expr::new(kind, args))?;
        copies.into_iter().try_for_each(|(original, copy)| self.copy(original, copy))
    }

    /// Lowers the intrinsics that are about memory and pointers. Returns whether it did.
    pub(crate) fn by_place(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<bool> {
        let ty = self.ty(inst);
        let args = self.function.args(inst);
        let is_physical = |pointer: Value| {
            matches!(self.class(pointer), Ok((StorageClass::PhysicalStorageBuffer, _)))
        };
        match (intrinsic, args) {
            (Intrinsic::CopyObject, _) => self.copy_object(inst),
            (Intrinsic::CopyLogical, _) => self.copy_logical(inst),
            (Intrinsic::CopyMemory, _) => self.copy_memory(inst),
            (Intrinsic::CompositeConstructReplicateEXT, _) => self.replicate(inst),
            (Intrinsic::ArrayLength, _) => self.array_length(inst),
            (Intrinsic::BufferPointerEXT, _) => self.buffer_pointer(inst),
            (Intrinsic::ConvertPtrToU | Intrinsic::ConvertUToPtr, &[arg]) => {
                let long = Type::scalar(Scalar::U64);
                self.value_as(arg, long).and_then(|address| self.define_as(inst, address, long))
            }
            (Intrinsic::PtrAccessChain, &[base, element, ref path @ ..]) if is_physical(base) => {
                self.address(base, Some(element), path, ty).and_then(|expr| self.define(inst, expr))
            }
            (Intrinsic::PtrAccessChain, &[base, distance, ref path @ ..]) => {
                self.move_pointer(inst, base, distance, path)
            }
            (Intrinsic::PtrDiff, &[a, b]) if !is_physical(a) => {
                let difference = self.element(a)?.1.infix(Alu::ISub, self.element(b)?.1);
                self.define_as(inst, difference, Type::I32)
            }
            (Intrinsic::VectorExtractDynamic, &[vector, index]) => {
                let part = self.value(vector)?.index(self.index(self.ty(vector), index)?);
                self.define(inst, part)
            }
            (Intrinsic::VectorInsertDynamic, &[vector, part, index])
                if !self.unit.syntax.stores_by_index =>
            {
                let whole = self.value(vector)?;
                self.define(inst, whole)?;
                let whole = Place::new(self.value(inst)?, ty);
                let index = self.index(ty, index)?;
                let target = self.step(whole, None, index)?;
                let part = Place::new(self.value(part)?, target.ty);
                self.copy(target, part)
            }
            (Intrinsic::VectorInsertDynamic, &[vector, part, index]) => {
                self.replace_part(inst, [vector, part], |this, copy| {
                    Ok(copy.index(this.index(ty, index)?))
                })
            }
            _ => return Ok(false),
        }
        .map(|()| true)
    }
}
