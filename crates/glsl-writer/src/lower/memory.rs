//! Pointers, loads, stores and calls.

use raddle_ir::intrinsic::variable::Length;
use raddle_ir::spirv::{Decoration, MemoryAccess, Scope, StorageClass};
use raddle_ir::{Flags, Func, Global, Intrinsic, Op, Scalar, Type, TypeData, Value};

use super::composites::MAX_COPIES;
use super::{Binding, Lowering};
use crate::syntax::{Expr, Kind, Role, Stmt};
use crate::unit::{Pending, Root};
use crate::{Result, unsupported};

/// What a pointer points to, or what a handle names.
#[derive(Clone)]
pub(super) struct Place {
    pub expr: Expr,
    pub ty: Type,
    pub root: Option<Root>,
    pending: Pending,
    /// For a built-in, its component type in GLSL, whose sign may differ.
    component: Option<Scalar>,
    /// The access chain that it comes from.
    origin: Option<Value>,
    /// If the place is one of many that an access was taken apart into, about how many those are.
    siblings: u64,
}

impl Place {
    pub(super) fn new(expr: Expr, ty: Type) -> Self {
        Self {
            expr,
            ty,
            root: None,
            pending: Pending::Nothing,
            component: None,
            origin: None,
            siblings: 1,
        }
    }

    /// Its type in GLSL.
    pub(super) fn own_type(&self) -> Type {
        self.component
            .filter(|_| self.ty.component().is_some())
            .map_or(self.ty, |it| self.ty.with_component(it))
    }
}

/// The memory qualifiers for scopes, from the narrowest.
const COHERENCE: [(Scope, &str); 6] = [
    (Scope::Invocation, "nonprivate"),
    (Scope::Subgroup, "subgroupcoherent"),
    (Scope::Workgroup, "workgroupcoherent"),
    (Scope::ShaderCallKHR, "shadercallcoherent"),
    (Scope::QueueFamily, "queuefamilycoherent"),
    (Scope::Device, "devicecoherent"),
];

impl Lowering<'_, '_> {
    fn class(&self, pointer: Value) -> Result<(StorageClass, Type)> {
        match self.data(self.ty(pointer)) {
            TypeData::Pointer(class, ty) => Ok((class, ty)),
            _ => unsupported("a value where a pointer is needed"),
        }
    }

    fn global(&mut self, global: Global) -> Result<Place> {
        let (data, variable) =
            (&self.unit.module.globals[global], self.unit.variables[&global].clone());
        let TypeData::Pointer(class, ty) = self.data(data.ty) else {
            unreachable!("it was declared")
        };
        let component =
            self.unit.builtin(&data.annotations, class)?.and_then(|row| row.ty.component());
        Ok(Place {
            root: Some(Root::Global(global)),
            pending: variable.pending,
            component,
            ..Place::new(variable.expr, ty)
        })
    }

    pub(super) fn place(&mut self, pointer: Value) -> Result<Place> {
        if let Some(Binding::Place(place)) = &self.bindings[pointer] {
            return Ok(place.clone());
        }
        let place = match (self.function[pointer].op, self.class(pointer)?) {
            (Op::Global(global), _) => self.global(global)?,
            (Op::Local, (_, ty)) => {
                Place::new(self.variable(pointer, ty, Role::Variable)?.into(), ty)
            }
            (_, (StorageClass::PhysicalStorageBuffer, ty)) => {
                let block = Expr::new(Kind::Deref, [self.value(pointer)?]);
                let expr =
                    if self.unit.as_block(ty).is_some() { block } else { block.field("value") };
                return Ok(Place { root: Some(Root::Reference(ty)), ..Place::new(expr, ty) });
            }
            _ => return unsupported("a pointer that is stored, returned or chosen at run time"),
        };
        self.bindings[pointer] = Some(Binding::Place(place.clone()));
        Ok(place)
    }

    /// The part of `place` at an index, which is given both as a number if it is one and as code.
    fn step(
        &mut self,
        mut place: Place,
        class: StorageClass,
        bits: Option<u64>,
        index: Expr,
    ) -> Result<Place> {
        let (whole, pending) = (place.ty, std::mem::replace(&mut place.pending, Pending::Nothing));
        let builtin = match (self.data(whole), bits) {
            (TypeData::Struct(handle), Some(index)) => self.unit.builtin(
                &self.unit.module.types.structs[handle].members[index as usize].annotations,
                class,
            )?,
            _ => None,
        };
        place.ty = self.unit.module.types.part(whole, bits).unwrap_or(Type::VOID);
        place.expr = match (pending, builtin, bits) {
            (Pending::Members(names), _, Some(index)) => {
                let name = names[index as usize].clone().into();
                let kind = if let Kind::Memory(_, class) = place.expr.kind {
                    Kind::Memory(name, class)
                } else {
                    Kind::Name(name)
                };
                Expr::new(kind, [])
            }
            (Pending::Member(name), ..) => place.expr.index(index).field(name),
            (_, Some(row), _) => place.expr.field(row.name),
            (_, _, Some(number)) if !matches!(self.data(whole), TypeData::Array { .. }) => {
                self.unit.part(place.expr, whole, number)?.0
            }
            _ => place.expr.index(index),
        };
        if let Some(row) = builtin {
            self.unit.require(&row.availability);
            place.component = row.ty.component().filter(|_| row.length == Length::Single);
        }
        Ok(place)
    }

    pub(super) fn access(&mut self, inst: Value) -> Result<()> {
        let ([base], indices) = (self.operands(inst)?, &self.function.args(inst)[1..]);
        if indices.is_empty() {
            return self.copy_object(inst);
        }
        let (mut place, (class, _)) = (self.place(base)?, self.class(base)?);
        let is_flagged = |it: &Value| self.function[*it].flags.contains(Flags::NON_UNIFORM);
        let is_descriptor = matches!(
            class,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer
        ) && matches!(
            (self.function[base].op, self.data(place.ty)),
            (Op::Global(_), TypeData::Array { .. })
        );
        let mut is_non_uniform = is_descriptor && [inst, indices[0]].iter().any(is_flagged);
        for &index in indices {
            let mut expr = self.index(place.ty, index)?;
            if std::mem::take(&mut is_non_uniform) {
                expr = self.non_uniform(expr);
            }
            place = self.step(place, class, self.bits(index), expr)?;
        }
        self.bindings[inst] = Some(Binding::Place(Place { origin: Some(inst), ..place }));
        Ok(())
    }

    pub(super) fn non_uniform(&mut self, expr: Expr) -> Expr {
        self.unit.enable("GL_EXT_nonuniform_qualifier");
        Expr::call("nonuniformEXT", [expr])
    }

    pub(super) fn copy_object(&mut self, inst: Value) -> Result<()> {
        let [arg] = self.operands(inst)?;
        let is_place = matches!(self.bindings[arg], Some(Binding::Place(_)))
            || matches!(self.function[arg].op, Op::Global(_) | Op::Local);
        if is_place {
            self.bindings[inst] = Some(Binding::Place(self.place(arg)?));
            return Ok(());
        }
        let expr = self.value(arg)?;
        self.define(inst, expr)
    }

    /// The value of a handle, or of a pointer into a buffer, which is an address.
    pub(super) fn place_as_value(&mut self, place: Place, ty: Type) -> Result<Expr> {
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
    pub(super) fn address(
        &mut self,
        base: Value,
        element: Option<Value>,
        path: &[Value],
        ty: Type,
    ) -> Result<Expr> {
        let (types, long) = (&self.unit.module.types, Type::scalar(Scalar::U64));
        let (mut address, mut pointee) = (self.value_as(base, long)?, self.class(base)?.1);
        let mut strides: Vec<_> = element
            .map(|it| (Some(it), types.pointer_strides.get(&self.ty(base)).copied()))
            .into_iter()
            .collect();
        for &index in path {
            strides.push(match (types.get(pointee), self.bits(index)) {
                (TypeData::Struct(handle), Some(member)) => {
                    let member = types.structs[handle].members.get(member as usize);
                    (
                        None,
                        member.and_then(|it| {
                            it.annotations.get(Decoration::Offset)?.first().copied()
                        }),
                    )
                }
                (TypeData::Array { stride, .. }, _) => (Some(index), stride),
                (TypeData::Vector(scalar, _), _) => (Some(index), Some(scalar.bits() / 8)),
                _ => (None, None),
            });
            pointee = types.part(pointee, self.bits(index)).unwrap_or(Type::VOID);
        }
        for (index, stride) in strides {
            let Some(stride) = stride else {
                return unsupported("the address of this part of a buffer");
            };
            let mut offset = self.unit.literal(Scalar::U64, stride.into());
            if let Some(index) = index {
                let signed =
                    self.value_as(index, super::arithmetic::signed_as(self.ty(index), true))?;
                offset =
                    Expr::call("uint64_t", [Expr::call("int64_t", [signed])]).infix("*", offset);
            }
            address = address.infix("+", offset);
        }
        self.unit.convert(address, long, ty)
    }

    /// Notes what an access asks of the memory model.
    pub(super) fn note_access(
        &mut self,
        root: Option<Root>,
        is_volatile: bool,
        is_shared: bool,
        scope: Option<Value>,
    ) {
        let scope = scope.and_then(|it| self.bits(it)).unwrap_or(Scope::Invocation as u64);
        if let Some(root) =
            root.filter(|_| self.unit.module.vulkan_memory_model && (is_volatile || is_shared))
        {
            let usage = self.unit.usage.entry(root).or_default();
            let widest = COHERENCE
                .iter()
                .rfind(|it| is_shared && it.0 as u64 == scope || Some(it.1) == usage.coherence);
            usage.coherence = widest.map(|it| it.1);
            usage.is_volatile |= is_volatile;
        }
    }

    fn accessed_place(&mut self, pointer: Value, operands: &[Value]) -> Result<Place> {
        let place = self.place(pointer)?;
        let mask = MemoryAccess::from_bits_retain(
            operands.first().and_then(|&it| self.bits(it)).unwrap_or(0) as u32,
        );
        let scope = operands.iter().copied().find(|&it| self.ty(it) != Type::VOID);
        let is_shared = mask.contains(MemoryAccess::NON_PRIVATE_POINTER);
        self.note_access(place.root, mask.contains(MemoryAccess::VOLATILE), is_shared, scope);
        Ok(place)
    }

    /// The parts of a place that GLSL cannot read or write as a whole, or none if it can.
    fn split(&mut self, place: &Place, class: StorageClass) -> Result<Option<Vec<Place>>> {
        let module = self.unit.module;
        let is_block = |ty| {
            place.root.is_some()
                && class != StorageClass::Private
                && self.unit.as_block(ty).is_some()
        };
        let count = match (self.data(place.ty), module.fixed_array(place.ty)) {
            (TypeData::Struct(handle), _) if is_block(place.ty) => {
                module.types.structs[handle].members.len() as u64
            }
            (_, Some((element, count))) if count <= 256 => {
                let differs = place.component.is_some_and(|it| element.component() != Some(it));
                if !(differs || is_block(element) || place.pending != Pending::Nothing) {
                    return Ok(None);
                }
                count
            }
            _ => return Ok(None),
        };
        let place = Place { siblings: place.siblings * count, ..place.clone() };
        if place.siblings > MAX_COPIES as u64 {
            return unsupported(format!("a load or store of blocks with over {MAX_COPIES} parts"));
        }
        let parts = (0..count)
            .map(|index| self.step(place.clone(), class, Some(index), crate::unit::number(index)));
        parts.collect::<Result<_>>().map(Some)
    }

    fn read(&mut self, place: Place, class: StorageClass) -> Result<Expr> {
        let Some(parts) = self.split(&place, class)? else {
            return self.unit.convert(place.expr.clone(), place.own_type(), place.ty);
        };
        let parts =
            parts.into_iter().map(|part| self.read(part, class)).collect::<Result<Vec<_>>>()?;
        Ok(Expr::call(self.unit.type_name(place.ty)?.to_string(), parts))
    }

    fn write(&mut self, place: Place, class: StorageClass, value: Expr) -> Result<()> {
        if matches!(place.expr.root().kind, Kind::Name(_)) {
            return unsupported("a store to memory that can only be read");
        }
        let Some(parts) = self.split(&place, class)? else {
            let value = self.unit.convert(value, place.ty, place.own_type())?;
            self.out.push(Stmt::assign(place.expr, value));
            return Ok(());
        };
        (0..).zip(parts).try_for_each(|(index, part)| {
            let (value, _) = self.unit.part(value.clone(), place.ty, index)?;
            self.write(part, class, value)
        })
    }

    pub(super) fn load(&mut self, inst: Value) -> Result<()> {
        let [pointer] = self.operands(inst)?;
        let (mut place, (class, _)) =
            (self.accessed_place(pointer, &self.function.args(inst)[1..])?, self.class(pointer)?);
        if class != StorageClass::UniformConstant {
            let expr = self.read(place, class)?;
            let is_fixed = matches!(expr.root().kind, Kind::Name(_))
                && !expr.any(&mut |it| it.as_var().is_some());
            if is_fixed {
                return self.name_in_place(inst, expr);
            }
            return self.define(inst, expr);
        }
        if self.function[inst].flags.contains(Flags::NON_UNIFORM)
            && let (Kind::Index, [_, index]) = (&place.expr.kind, &mut place.expr.args[..])
            && !matches!(&index.kind, Kind::Call(name, _) if name == "nonuniformEXT")
        {
            *index = self.non_uniform(index.clone());
        }
        self.bindings[inst] = Some(Binding::Place(place));
        Ok(())
    }

    pub(super) fn store(&mut self, inst: Value) -> Result<()> {
        let [pointer, value] = self.operands(inst)?;
        let (place, value) =
            (self.accessed_place(pointer, &self.function.args(inst)[2..])?, self.value(value)?);
        self.write(place, self.class(pointer)?.0, value)
    }

    pub(super) fn copy_memory(&mut self, inst: Value) -> Result<()> {
        let ([to, from], operands) = (self.operands(inst)?, &self.function.args(inst)[2..]);
        let (target, source) =
            (self.accessed_place(to, operands)?, self.accessed_place(from, operands)?);
        let value = self.read(source, self.class(from)?.0)?;
        self.write(target, self.class(to)?.0, value)
    }

    pub(super) fn array_length(&mut self, inst: Value) -> Result<()> {
        let [pointer, member] = self.operands(inst)?;
        let (block, (class, ty), index) =
            (self.place(pointer)?, self.class(pointer)?, self.bits(member));
        if !matches!(self.data(ty), TypeData::Struct(_))
            || self.unit.module.types.part(ty, index).is_none()
        {
            return unsupported("the length of something that is not a member");
        }
        let array = self.step(block, class, index, Expr::name(""))?;
        self.define_as(inst, array.expr.field("length()"), Type::I32)
    }

    /// GLSL has no initializers for outputs.
    pub(super) fn initialize_outputs(&mut self) -> Result<()> {
        for global in self.unit.variables.keys().copied().collect::<Vec<_>>() {
            let data = &self.unit.module.globals[global];
            if let (Some(value), TypeData::Pointer(class @ StorageClass::Output, _)) =
                (data.initializer, self.data(data.ty))
            {
                let (place, value) = (self.global(global)?, self.unit.constant(value)?);
                self.write(place, class, value)?;
            }
        }
        Ok(())
    }

    pub(super) fn call(&mut self, inst: Value, callee: Func) -> Result<()> {
        let signature = &self.unit.functions[&callee];
        let (kind, changes) = (
            Kind::Call(signature.name.clone().into(), signature.effect),
            signature.changes.clone(),
        );
        let (mut args, mut variables) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (&arg, is_changed) in self.function.args(inst).iter().zip(changes) {
            args.push(match self.class(arg) {
                Ok((StorageClass::PhysicalStorageBuffer, _)) | Err(_) => self.value(arg)?,
                Ok(_) => {
                    let expr = self.place(arg)?.expr;
                    if variables.insert(arg, is_changed).is_some_and(|other| other || is_changed) {
                        return unsupported(
                            "a call that changes a variable which it is passed twice",
                        );
                    }
                    if is_changed { expr.out() } else { expr }
                }
            });
        }
        self.define(inst, Expr::new(kind, args))
    }

    /// Lowers the intrinsics that are about memory and pointers. Returns whether it did.
    pub(super) fn by_place(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<bool> {
        let (ty, args) = (self.ty(inst), self.function.args(inst));
        let is_physical =
            |it: Value| matches!(self.class(it), Ok((StorageClass::PhysicalStorageBuffer, _)));
        match (intrinsic, args) {
            (Intrinsic::CopyObject, _) => self.copy_object(inst),
            (Intrinsic::CopyLogical, _) => self.copy_logical(inst),
            (Intrinsic::CopyMemory, _) => self.copy_memory(inst),
            (Intrinsic::ArrayLength, _) => self.array_length(inst),
            (Intrinsic::ConvertPtrToU | Intrinsic::ConvertUToPtr, &[arg]) => {
                let long = Type::scalar(Scalar::U64);
                self.value_as(arg, long).and_then(|address| self.define_as(inst, address, long))
            }
            (Intrinsic::PtrAccessChain, &[base, element, ref path @ ..]) if is_physical(base) => {
                self.address(base, Some(element), path, ty).and_then(|expr| self.define(inst, expr))
            }
            (Intrinsic::VectorExtractDynamic, &[vector, index]) => {
                let part = self.value(vector)?.index(self.index(self.ty(vector), index)?);
                self.define(inst, part)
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
