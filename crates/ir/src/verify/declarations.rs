//! The rules for what a module declares outside its functions.
//!
//! No type holds itself, except through a buffer reference, and a constant depends only on earlier
//! ones. So every later walk over types and constants ends, and recurses only as deeply as types
//! nest.

use super::{Error, Place, is_well_typed, require, typing};
use crate::{
    Annotations, Constant, ConstantData, ConstantKind, EntryPoint, Function, GlobalData, Module,
    Op, Scalar, Struct, Type, TypeData, spirv::StorageClass,
};

/// How deeply arrays, structs and pointers may nest. The number is SPIR-V's limit for structs.
pub const MAX_TYPE_DEPTH: u32 = 255;

pub(super) fn verify(module: &Module) -> Result<(), Error> {
    let at = |place| move |message| Error { place, message };
    let mut checker = Declarations { module, known: vec![None; module.types.interned().len()] };
    for ty in module.types.interned_handles() {
        checker.ty(ty, 0).map_err(at(Place::Type(ty)))?;
    }
    for (handle, data) in module.constants.table().iter() {
        checker.constant(handle, data).map_err(at(Place::Constant(handle)))?;
    }
    for (handle, data) in module.globals.iter() {
        checker.global(data).map_err(at(Place::Global(handle)))?;
    }
    for (position, entry) in module.entry_points.iter().enumerate() {
        checker.entry_point(entry).map_err(at(Place::EntryPoint(position)))?;
    }
    for mode in &module.raw_modes {
        let position = module.entry_points.iter().position(|entry| entry.function == mode.function);
        let checked = require(position.is_some(), || "a mode belongs to no entry point".into());
        let checked = checked.and_then(|()| checker.mode_operands(&mode.operands));
        checked.map_err(at(Place::EntryPoint(position.unwrap_or(0))))?;
    }
    Ok(())
}

/// Checks the constants that decorations name.
pub(super) fn named_constants(module: &Module, annotations: &Annotations) -> Result<(), String> {
    require(annotations.raw_ids().all(|id| module.constants.table().get(id).is_some()), || {
        "a constant that a decoration names does not exist".into()
    })?;
    annotations.known_ids().try_for_each(|constant| integer(module, constant))
}

fn names_no_constant(annotations: &Annotations) -> Result<(), String> {
    let takes_ids = annotations.decorations.iter().any(|decoration| decoration.takes_ids());
    require(!takes_ids && annotations.raw_ids().next().is_none(), || {
        "only a variable or a value may have a decoration that names a constant".into()
    })
}

fn integer(module: &Module, constant: Constant) -> Result<(), String> {
    let scalar = module.constants.table().get(constant).and_then(|data| data.ty.as_scalar());
    require(scalar.is_some_and(Scalar::is_int), || {
        "a size, a scope or an alignment is not an integer constant".into()
    })
}

/// How deeply a type nests, and the last constant that it depends on. Neither counts the structs
/// that buffer references point to.
#[derive(Clone, Copy, Default)]
struct Makeup {
    depth: u32,
    last_constant: Option<Constant>,
}

impl Makeup {
    fn holding(self, part: Self) -> Self {
        Self { depth: self.depth.max(part.depth + 1), ..self.naming(part.last_constant) }
    }

    fn naming(self, constant: Option<Constant>) -> Self {
        Self { last_constant: self.last_constant.max(constant), ..self }
    }
}

struct Declarations<'a> {
    module: &'a Module,
    /// For each interned type that has been checked.
    known: Vec<Option<Makeup>>,
}

impl Declarations<'_> {
    /// Checks a type that stands inside so many others.
    fn ty(&mut self, ty: Type, around: u32) -> Result<Makeup, String> {
        if ty == Type::VOID || ty.component().is_some() {
            return Ok(Makeup::default());
        }
        let too_deep = || format!("it holds itself, or types nest over {MAX_TYPE_DEPTH} deep");
        require(around <= MAX_TYPE_DEPTH, too_deep)?;
        let index = ty.interned_index();
        if let Some(makeup) = index.and_then(|index| self.known[index]) {
            return Ok(makeup);
        }
        let makeup = self.new_type(self.module.types.get(ty), around + 1)?;
        require(makeup.depth <= MAX_TYPE_DEPTH, too_deep)?;
        if let Some(index) = index {
            self.known[index] = Some(makeup);
        }
        Ok(makeup)
    }

    fn part(&mut self, whole: Makeup, ty: Type, around: u32) -> Result<Makeup, String> {
        require(typing::is_storable(ty), || {
            "`void` and pointers to locals cannot be part of a type".into()
        })?;
        Ok(whole.holding(self.ty(ty, around)?))
    }

    fn new_type(&mut self, data: TypeData, around: u32) -> Result<Makeup, String> {
        let module = self.module;
        let empty = Makeup::default();
        match data {
            TypeData::Array { element, length, .. } => {
                length.map_or(Ok(()), |length| integer(module, length))?;
                self.part(empty.naming(length), element, around)
            }
            TypeData::HeapArray { element, length, stride } => {
                length.into_iter().chain([stride]).try_for_each(|size| integer(module, size))?;
                self.part(empty.naming(length).naming(Some(stride)), element, around)
            }
            TypeData::Tensor { rank, .. } => {
                integer(module, rank).map(|()| empty.naming(Some(rank)))
            }
            TypeData::Struct(handle) => self.members(handle, around),
            TypeData::Pointer(StorageClass::PhysicalStorageBuffer, pointee)
                if matches!(module.types.get(pointee), TypeData::Struct(_)) =>
            {
                Ok(empty)
            }
            TypeData::Pointer(_, pointee) => self.part(empty, pointee, around),
            TypeData::SampledImage(image) => {
                let is_image = matches!(module.types.get(image), TypeData::Image(_));
                require(is_image, || "its operand is not an image type".into()).map(|()| empty)
            }
            TypeData::Image(image) => {
                require(image.depth <= 2, || "its depth is above 2".into()).map(|()| empty)
            }
            TypeData::CooperativeMatrix { scope, rows, columns, usage, .. } => {
                let mut operands = [scope, rows, columns, usage].into_iter();
                operands.try_fold(empty, |all, operand| {
                    integer(module, operand).map(|()| all.naming(Some(operand)))
                })
            }
            TypeData::Raw { operands, .. } => {
                let Some(ConstantData { kind: ConstantKind::Composite(parts), .. }) =
                    module.constants.table().get(operands)
                else {
                    return Err("its operands are not a composite constant".into());
                };
                let parts = parts.iter().filter_map(|&part| module.constants.table().get(part));
                parts.map(|part| part.ty).try_fold(empty.naming(Some(operands)), |all, ty| {
                    Ok(all.holding(self.ty(ty, around)?))
                })
            }
            _ => Ok(empty),
        }
    }

    fn members(&mut self, handle: Struct, around: u32) -> Result<Makeup, String> {
        let data = self.module.types.structs.get(handle).ok_or("its struct does not exist")?;
        names_no_constant(&data.annotations)?;
        data.members.iter().try_fold(Makeup::default(), |all, member| {
            // In a descriptor heap, an offset is a constant.
            if member.annotations.get(spirv::Decoration::OffsetIdEXT).is_none() {
                names_no_constant(&member.annotations)?;
            }
            named_constants(self.module, &member.annotations)?;
            let all = member
                .annotations
                .known_ids()
                .chain(member.annotations.raw_ids())
                .fold(all, |all, it| all.naming(Some(it)));
            self.part(all, member.ty, around)
        })
    }

    fn constant(&mut self, handle: Constant, data: &ConstantData) -> Result<(), String> {
        let constants = &self.module.constants;
        let ty = data.ty;
        constants.annotations.get(&handle).map_or(Ok(()), names_no_constant)?;
        let parts = match &data.kind {
            ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts) => &parts[..],
            _ => &[],
        };
        let last = self.ty(ty, 0)?.last_constant.max(parts.iter().copied().max());
        require(last < Some(handle), || "it depends on itself or on a later constant".into())?;
        let fits = |bits| match ty.as_scalar() {
            Some(scalar) => crate::eval::truncate(bits, scalar) == bits,
            None => false,
        };
        let is_right = match data.kind {
            ConstantKind::Scalar(bits) => ty == Type::VOID || fits(bits),
            ConstantKind::Specializable(bits) => fits(bits),
            ConstantKind::String(_) => ty == Type::VOID,
            ConstantKind::Null | ConstantKind::Undef => typing::is_storable(ty),
            // These are the operands of a raw type.
            ConstantKind::Composite(_) if ty == Type::VOID => parts
                .iter()
                .all(|&part| constants[part].ty != Type::VOID || constants.bits(part).is_some()),
            ConstantKind::Composite(_) => {
                typing::are_parts_of(self.module, ty, parts.iter().map(|&part| constants[part].ty))
            }
            ConstantKind::Operation(op, _) => {
                let (function, inst) = Function::of_constants(constants, op, ty, parts);
                matches!(op, Op::Alu(_) | Op::Extract | Op::Insert | Op::Shuffle | Op::Intrinsic(_))
                    && typing::is_storable(ty)
                    && is_well_typed(self.module, &function, inst)
            }
        };
        require(is_right, || "its type does not suit its operands".into())
    }

    fn global(&self, data: &GlobalData) -> Result<(), String> {
        let pointee = self.module.types.pointee(data.ty).filter(|_| typing::is_storable(data.ty));
        let pointee = pointee.ok_or("its type is not a pointer to global storage")?;
        let fits = |constant| {
            self.module.constants.table().get(constant).is_some_and(|data| data.ty == pointee)
        };
        require(data.initializer.is_none_or(fits), || "its initializer has another type".into())?;
        named_constants(self.module, &data.annotations)
    }

    fn entry_point(&self, entry: &EntryPoint) -> Result<(), String> {
        let Module { functions, globals, .. } = self.module;
        let function = functions.get(entry.function).ok_or("its function does not exist")?;
        require(function.result == Type::VOID && function.params().is_empty(), || {
            "an entry point takes and returns nothing".into()
        })?;
        require(entry.interface.iter().all(|&global| globals.get(global).is_some()), || {
            "a global of its interface does not exist".into()
        })?;
        entry.modes.iter().try_for_each(|mode| self.mode_operands(&mode.operands))
    }

    fn mode_operands(&self, operands: &[Constant]) -> Result<(), String> {
        let is_operand = |&operand: &Constant| {
            self.module.constants.table().get(operand).is_some_and(|data| {
                data.ty != Type::VOID || matches!(data.kind, ConstantKind::Scalar(_))
            })
        };
        require(operands.iter().all(is_operand), || {
            "an operand of an execution mode is neither a word nor a constant".into()
        })
    }
}
