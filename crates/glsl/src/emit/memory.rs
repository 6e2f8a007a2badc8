//! Loads and stores, and the checks that a place may be read or written.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Op, Type, Value};

use super::Emitter;
use super::builder::Need;
use crate::syntax::{At, Keyword, Keywords, Reported, Result, SHARING};
use crate::value::{Form, Place, Root, Rvalue, Sharing, Term};

impl Emitter<'_, '_> {
    /// The value of `term`, which must not be `writeonly`.
    #[inline]
    pub(crate) fn read(&mut self, at: At, term: &Term) -> Result<Rvalue> {
        // On an image, the qualifier is about the texels and not about the handle.
        if let Term::Place(place) = term
            && place.keywords.has(Keyword::Writeonly)
            && !place.is_among_descriptors()
        {
            fail!(self.cx, at, "this is `writeonly`, and cannot be read");
        }
        self.read_anyway(at, term)
    }

    /// Like [`Self::read`], for the contexts where glslc accepts `writeonly` memory. Shaders rely
    /// on that.
    #[inline]
    pub(crate) fn read_anyway(&mut self, at: At, term: &Term) -> Result<Rvalue> {
        match term {
            Term::Value(value) => Ok(*value),
            Term::Place(place) => self.load(at, place),
        }
    }

    pub(crate) fn load(&mut self, at: At, place: &Place) -> Result<Rvalue> {
        if !place.is_among_descriptors() {
            self.note_read(place);
        }
        if place.class == StorageClass::Output
            && self.cx.stage == ExecutionModel::MeshEXT
            && !self.cx.has(Extension::NV_mesh_shader)
        {
            fail!(self.cx, at, "a mesh shader cannot read its outputs");
        }
        let is_numeric = place.ty.component().is_some();
        if !is_numeric {
            self.check_whole(at, place)?;
            if self.is_copied_in_parts(place) {
                return self.load_in_parts(at, place);
            }
        }

        let pointer = self.pointer(place);
        let value = self.access(Op::Load, place.stored, place, &[pointer]);
        let mut loaded = Rvalue::runtime(value, place.stored);
        loaded.precision = place.precision;
        loaded.is_non_uniform = place.keywords.has(Keyword::NonUniform);
        loaded.is_from_constants =
            place.keywords.has(Keyword::Const) && place.class == StorageClass::Private;
        if !is_numeric && place.keywords.has_any(SHARING) {
            loaded.sharing = Sharing::of(place.keywords);
        }
        self.builder.function[value].flags = loaded.flags();

        if let Some(swizzle) = place.swizzle {
            loaded = self.shuffle(loaded, swizzle.components());
        }
        Ok(self.change_layout(loaded, place.ty))
    }

    /// Stores a value that has the place's type.
    pub(crate) fn store(&mut self, at: At, place: &Place, value: Rvalue) -> Result<()> {
        if let Some(swizzle) = place.swizzle {
            return self.store_swizzled(at, place, swizzle.components(), value);
        }
        if place.ty.component().is_none() {
            self.check_whole(at, place)?;
            if self.is_copied_in_parts(place) {
                return self.store_in_parts(at, place, value);
            }
        }
        let value = self.change_layout(value, place.stored);
        let pointer = self.pointer(place);
        let value = self.builder.operand(value);
        if place.keywords.has(Keyword::Precise) {
            self.builder.need(Need::Precise(value));
        }
        self.access(Op::Store, Type::VOID, place, &[pointer, value]);
        Ok(())
    }

    pub(crate) fn copy(&mut self, at: At, from: &Place, to: &Place) -> Result<()> {
        let value = self.load(at, from)?;
        self.store(at, to, value)
    }

    #[inline(never)]
    fn store_swizzled(
        &mut self,
        at: At,
        place: &Place,
        components: &[u8],
        value: Rvalue,
    ) -> Result<()> {
        let scalar = place.ty.component().ok_or(Reported)?;
        let rows = place.stored.rows();
        let whole = Place { ty: Type::vector(scalar, rows), swizzle: None, ..*place };

        // No other invocation sees these variables, so the whole vector can be rewritten.
        if matches!(place.class, StorageClass::Function | StorageClass::Private) {
            let mut args = [value; 6];
            args[0] = self.load(at, &whole)?;
            for row in 0..rows {
                let position = components.iter().position(|&component| u32::from(component) == row);
                let source = position.map_or(row, |position| rows + position as u32);
                args[2 + row as usize] = Rvalue::immediate(source);
            }
            let merged = self.op(Op::Shuffle, whole.ty, &args[..2 + rows as usize]);
            return self.store(at, &whole, merged);
        }

        // Elsewhere, other invocations may be writing the other components.
        for (position, &component) in components.iter().enumerate() {
            let part = self.part(whole, Rvalue::u32(component.into()), Type::scalar(scalar));
            let value = self.extract(value, position as u32);
            self.store(at, &part, value)?;
        }
        Ok(())
    }

    /// Emits a load or store, with any memory operands that `place` needs.
    #[inline]
    fn access(&mut self, op: Op, ty: Type, place: &Place, operands: &[Value]) -> Value {
        let is_plain = place.class != StorageClass::PhysicalStorageBuffer
            && !self.cx.vulkan_memory_model
            && !place
                .keywords
                .has_any(const { Keywords::of(&[Keyword::Volatile, Keyword::Nontemporal]) });
        if is_plain {
            self.builder.inst(op, ty, operands)
        } else {
            self.qualified_access(op, ty, place, operands)
        }
    }

    /// Checks that all of an array or struct can be read or written at once.
    fn check_whole(&mut self, at: At, place: &Place) -> Result<()> {
        let summary = self.types.summary(place.ty);
        if summary.has_block {
            fail!(self.cx, at, "a block is not a value; name one of its members");
        }
        if summary.has_opaque && place.ty != place.stored {
            fail!(self.cx, at, "the descriptors in a heap can only be used one by one");
        }
        if summary.has_unsized {
            fail!(self.cx, at, "an array without a size can only be indexed");
        }
        Ok(())
    }

    /// The place that `term` is, once it is checked that the shader may write it.
    pub(crate) fn writable(&mut self, at: At, term: &Term) -> Result<Place> {
        const READ_ONLY: Keywords =
            Keywords::of(&[Keyword::Const, Keyword::In, Keyword::Uniform, Keyword::Readonly]);
        let place = match term {
            Term::Place(place) => place,
            Term::Value(value) if value.is_constant() => {
                fail!(self.cx, at, "a constant cannot be changed")
            }
            Term::Value(_) => fail!(self.cx, at, "this is not a variable, and cannot be changed"),
        };
        match place.keywords.and(READ_ONLY).first() {
            // glslc accepts a write through a `readonly` reference, and shaders rely on that.
            Some(_) if place.class == StorageClass::PhysicalStorageBuffer => {
                self.retract(place, Decoration::NonWritable)
            }
            Some(keyword) => {
                fail!(self.cx, at, "this is declared `{}`, and cannot be changed", keyword.text())
            }
            None => {}
        }
        if self.types.is_opaque(place.ty) {
            fail!(self.cx, at, "a `{}` cannot be assigned", self.types.name_of(place.ty));
        }
        if let Some(swizzle) = &place.swizzle {
            let written =
                swizzle.components().iter().fold(0u8, |bits, component| bits | 1 << component);
            if written.count_ones() != swizzle.len.into() {
                fail!(self.cx, at, "a swizzle that is assigned to cannot repeat a component");
            }
        }
        if place.class == StorageClass::Output
            && self.cx.stage == ExecutionModel::TessellationControl
            && self.is_of_other_vertex(place)
        {
            fail!(self.cx, at, "a control shader can write only to the vertex `[gl_InvocationID]`");
        }
        Ok(*place)
    }

    /// Whether an output has an element for each vertex, and is not indexed by `gl_InvocationID`.
    #[cold]
    fn is_of_other_vertex(&self, output: &Place) -> bool {
        if !matches!(output.root, Root::Global(global) if self.interface.infos[global].is_per_vertex)
        {
            return false;
        }
        let function = &self.builder.function;
        if let [Rvalue { form: Form::Runtime(index), .. }, ..] =
            self.builder.paths.indices(output.path)[..]
            && function[index].op == Op::Load
            && let Op::Global(source) = function[function.args(index)[0]].op
        {
            return self.interface.decoration(source, Decoration::BuiltIn)
                != Some(BuiltIn::InvocationId as u32);
        }
        true
    }
}
