//! Finds the place of each variable, by its storage class.

use raddle_ir::compute::{Buffer, Memory};
use raddle_ir::dispatch::Slot;
use raddle_ir::layout::scalar_size;
use raddle_ir::query::{built_in, is_block};
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{ConstantKind, Global, GlobalData, Scalar, Type, TypeData, Value};
use rustc_hash::FxHashMap;

use super::super::location::Location;
use super::place::{Place, Qualifiers, Site};
use super::survey::Contents;
use super::{Result, Scalarizer, malformed};

impl<'a> Scalarizer<'a> {
    /// The place of a global, which `value` names.
    pub(super) fn global(&mut self, value: Value, global: Global) -> Result<Place<'a>> {
        use StorageClass::*;
        let GlobalData { ty: pointer, annotations, initializer } = &self.module.globals[global];
        let constants = &self.module.constants;
        let TypeData::Pointer(class, ty) = self.module.types.get(*pointer) else {
            return Err(malformed());
        };
        let in_bytes = |memory, start: u32| {
            Site::Bytes(
                Location::new(self.emitter, memory, start.into()),
                Qualifiers::default().with(annotations),
            )
        };
        let site = match (class, self.module.types.get(ty)) {
            (Uniform | StorageBuffer | UniformConstant, TypeData::Array { .. }) => {
                return Err("an array of descriptors".into());
            }
            (Uniform | StorageBuffer, _) => {
                in_bytes(self.host.memory(Buffer::Bound(self.slot(global)))?, 0)
            }
            (PushConstant, _) => in_bytes(self.host.memory(Buffer::Push)?, 0),
            (
                UniformConstant,
                TypeData::Image(_) | TypeData::Sampler | TypeData::SampledImage(_),
            ) => Site::Descriptor(global),
            (UniformConstant, _) => return Err(self.shapes.complaint(ty)),
            (Workgroup, _)
                if initializer.is_some_and(|it| constants[it].kind != ConstantKind::Null) =>
            {
                return Err("a shared variable that does not start as zero".into());
            }
            (Workgroup, _) if is_block(&self.module.types, ty) => {
                let start = self.start_of_shared_blocks()?;
                Site::Bytes(
                    Location::new(self.emitter, Memory::Shared, start.into()),
                    Qualifiers::default(),
                )
            }
            (Workgroup, _) => Site::Planes(self.variables.shared(
                &mut self.shapes,
                ty,
                self.survey.usage[value],
            )?),
            (Private, _) => return self.private_variable(value),
            (Output, _)
                if self.host.is_fragment()
                    && (ty, annotations.word(Decoration::Location))
                        == (Type::vector(Scalar::F32, 4), Some(0)) =>
            {
                return self.colour();
            }
            (Input, _) => {
                let name = built_in(annotations).ok_or("an input that is not built in")?;
                let numbers = self.host.built_in(name)?;
                ty.component()
                    .filter(|scalar| numbers.iter().all(|it| it.scalar.is_int() == scalar.is_int()))
                    .ok_or("a built-in variable of the wrong type")?;
                let emitter = self.emitter;
                Site::Planes(
                    emitter.in_entry(|| self.variables.uniform(&mut self.shapes, ty, &numbers))?,
                )
            }
            _ => return Err(format!("a variable in the storage class `{class:?}`")),
        };
        Ok(Place { ty, site })
    }

    /// The place of a local or a private global.
    pub(super) fn private_variable(&mut self, value: Value) -> Result<Place<'a>> {
        let ty = self.module.types.pointee(self.source[value].ty).ok_or_else(malformed)?;
        let usage = self.survey.usage[value];
        match usage.contents {
            Contents::Only(constant) => self.constant_variable(constant),
            _ => Ok(Place::planes(
                ty,
                self.variables.private(&mut self.shapes, ty, usage.is_indexed)?,
            )),
        }
    }

    pub(super) fn slot(&self, global: Global) -> Slot {
        let word =
            |decoration| self.module.globals[global].annotations.word(decoration).unwrap_or(0);
        Slot { set: word(Decoration::DescriptorSet), binding: word(Decoration::Binding) }
    }

    /// The offset in shared memory of the blocks with an explicit layout, which all overlap.
    fn start_of_shared_blocks(&mut self) -> Result<u32> {
        if let Some(start) = self.shared_blocks {
            return Ok(start);
        }
        let mut bytes = 0;
        let mut known = FxHashMap::default();
        for global in self.module.globals.values() {
            if let TypeData::Pointer(StorageClass::Workgroup, ty) = self.module.types.get(global.ty)
                && is_block(&self.module.types, ty)
            {
                bytes = bytes.max(self.extent(ty, Qualifiers::default(), &mut known)?);
            }
        }
        Ok(*self.shared_blocks.insert(self.variables.shared_block(bytes)?))
    }

    /// The bytes from the start of a type with an explicit layout to its end. `known` has those of structs.
    fn extent(
        &self,
        ty: Type,
        qualifiers: Qualifiers,
        known: &mut FxHashMap<Type, u32>,
    ) -> Result<u32> {
        let last = |count: u32, stride: u32| (count - 1).saturating_mul(stride);
        if let Some(numeric) = self.shapes.numeric(ty) {
            let [across, down] = qualifiers.strides(numeric);
            let start = last(numeric.columns, across).saturating_add(last(numeric.rows, down));
            return Ok(start.saturating_add(scalar_size(numeric.scalar)));
        }
        match self.module.types.get(ty) {
            _ if known.contains_key(&ty) => Ok(known[&ty]),
            TypeData::Array { element, stride, .. } => {
                let start = last(self.shapes.part_count(ty)?, stride.unwrap_or(0));
                Ok(start.saturating_add(self.extent(element, qualifiers, known)?))
            }
            TypeData::Struct(handle) => {
                let mut end = 0;
                for member in &self.module.types.structs[handle].members {
                    let start = member.annotations.word(Decoration::Offset).unwrap_or(0);
                    let bytes =
                        self.extent(member.ty, qualifiers.with(&member.annotations), known)?;
                    end = start.saturating_add(bytes).max(end);
                }
                known.insert(ty, end);
                Ok(end)
            }
            _ => Err(self.shapes.complaint(ty)),
        }
    }
}
