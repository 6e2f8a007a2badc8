//! Variables with a storage qualifier that are not blocks: inputs and outputs, handles, shared
//! memory and ray data. Redeclarations of built-in variables are here too.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::{Meaning, Side};
use raddle_ir::spirv::{BuiltIn, Decoration, Dim, ExecutionMode, StorageClass};
use raddle_ir::{Annotations, ConstantKind, TypeData};

use super::Declarations;
use super::heap::places_in_heap;
use crate::builtin::variable::find_variable;
use crate::interface::{Globals, Variable, places_descriptor, places_varying};
use crate::qualifier::{NO_LAYOUT, add_decoration, decorate};
use crate::syntax::{
    At, GENERAL, Keyword, Keywords, MEMORY, Result, SHARING, STORAGE, Symbol, VARYING, Word,
};
use crate::types::is_fraction_of_byte;
use crate::value::{Place, Root, Rvalue};

/// The qualifiers that any of these variables may have.
const COMMON: Keywords = GENERAL.or(STORAGE).with(Keyword::SpirvStorageClass);

fn is_location(meaning: Meaning) -> bool {
    meaning == Meaning::Decoration(Decoration::Location)
}

impl Declarations<'_, '_> {
    #[inline(never)]
    pub(super) fn interface_variable(
        &mut self,
        mut variable: Variable,
        value: Option<Rvalue>,
    ) -> Result<Place> {
        use StorageClass::*;
        let Variable { at, name, ty, class, precision, qualified } = variable;
        // Vulkan allows one initializer here, which is zero for shared memory.
        if value.is_some_and(|value| {
            class != Workgroup || value.form != self.types.constants.null(ty).form
        }) {
            fail!(self.cx, at, "in Vulkan, this kind of variable cannot have an initializer");
        }
        let inner = self.types.get(self.types.innermost(ty));
        let is_tile =
            matches!(inner, TypeData::Image(image) if image.dim == Dim::DimTileImageDataEXT);
        if is_tile != (class == TileImageEXT) {
            fail!(
                self.cx,
                at,
                "`tileImageEXT` and the types such as `attachmentEXT` go only together"
            );
        }
        if !matches!(class, Uniform | UniformConstant | TileImageEXT)
            && self.types.holds_descriptors(ty)
        {
            fail!(
                self.cx,
                at,
                "a `{}` can only be a uniform or a parameter",
                self.types.name_of(ty)
            );
        }
        let mut annotations = self.types.annotations(name, precision, ty);
        match class {
            Input | Output => {
                if qualified.keywords.has(Keyword::PerView) {
                    variable.ty = self.globals().with_views(at, ty, 1)?;
                }
                self.varying(&variable, &mut annotations)?;
            }
            Uniform | UniformConstant => {
                self.handle(&variable, &mut annotations)?;
                variable.class = UniformConstant;
                if self.is_heap_array(&variable) {
                    return self.heap_array(&variable);
                }
            }
            StorageBuffer => fail!(self.cx, at, "a `buffer` variable must be in a block"),
            Workgroup | TaskPayloadWorkgroupEXT => {
                let memory = if self.types.summary(ty).has_reference { MEMORY } else { SHARING };
                qualified.allow(self.cx, COMMON.or(memory), NO_LAYOUT, "shared memory")?;
                self.cx.require_arithmetic(at, self.types.innermost(ty))?;
                if self.types.summary(ty).has_scalar(is_fraction_of_byte) {
                    fail!(self.cx, at, "shared memory cannot hold `{}`", self.types.name_of(ty));
                }
                self.types.mark_aliasing(&mut annotations, ty, qualified.keywords);
            }
            _ => qualified.allow(self.cx, COMMON, &is_location, "ray data")?,
        }
        self.spirv_decorations(qualified, &mut annotations)?;
        let place = self.globals().declare(&variable, annotations)?;
        if let (Root::Global(global), Some(value)) = (place.root, value) {
            let zero = self.types.constants.table.intern(value.ty, ConstantKind::Null);
            self.interface.globals[global].initializer = Some(zero);
        }
        Ok(place)
    }

    pub(super) fn tell_linker(
        &mut self,
        at: At,
        name: Symbol,
        block: Symbol,
        place: &Place,
    ) -> Result<()> {
        // A view of a heap has no variable, and nothing about it must agree between stages.
        if matches!(place.root, Root::Heap(_)) {
            return Ok(());
        }
        let globals = Globals { cx: self.cx, types: self.types, interface: self.interface };
        self.linkage.declared(globals, at, name, block, place)
    }

    /// Checks and decorates an input or output.
    fn varying(&mut self, variable: &Variable, annotations: &mut Annotations) -> Result<()> {
        let &Variable { at, ty, class, qualified, .. } = variable;
        let applies = |meaning| places_varying(meaning, class);
        qualified.allow(self.cx, COMMON.or(VARYING), &applies, "an input or output")?;
        let is_builtin = self.names_builtin(qualified)?;
        let mut globals = self.globals();
        let keywords = if is_builtin {
            qualified.keywords.or(globals.implied_by_builtin(class, ty))
        } else {
            globals.check_varying(at, class, qualified.keywords, ty)?
        };
        globals.place_varying(qualified, ty, annotations)?;
        let buffer = globals.feedback_buffer(qualified)?;
        if let Some(offset) = qualified.entry(Meaning::FeedbackOffset) {
            globals.capture(offset.at, buffer, offset.value, ty, annotations)?;
            add_decoration(annotations, Decoration::XfbBuffer, &[buffer]);
        }
        decorate(self.cx, annotations, keywords);
        Ok(())
    }

    /// Checks and decorates a uniform that is not a block. In Vulkan that must be a handle.
    fn handle(&mut self, variable: &Variable, annotations: &mut Annotations) -> Result<()> {
        const ATTACHMENT: Decoration = Decoration::InputAttachmentIndex;
        let &Variable { at, name, ty, qualified, .. } = variable;
        let data = self.types.get(self.types.innermost(ty));
        if !data.is_opaque() && !matches!(data, TypeData::Raw { .. }) {
            let type_name = self.types.name_of(ty);
            if self.types.is_opaque(ty) {
                fail!(
                    self.cx,
                    at,
                    "in Vulkan, a uniform cannot be a `{type_name}`; declare each handle on its own"
                );
            }
            error!(self.cx, at, "in Vulkan, a uniform `{type_name}` must be in a block");
            return Err(self.cx.note(format_args!(
                "write `layout(binding = 0) uniform Settings {{ {type_name} {name}; }};`"
            )));
        }

        let is_attachment =
            matches!(data, TypeData::Image(image) if image.dim == Dim::DimSubpassData);
        let is_storage = self.types.holds_storage_images(ty);
        let allowed = if is_storage { COMMON.or(MEMORY) } else { COMMON.with(Keyword::NonPrivate) };
        let applies = |meaning| match meaning {
            Meaning::Decoration(ATTACHMENT) => is_attachment,
            _ => places_descriptor(meaning) || places_in_heap(meaning) || is_location(meaning),
        };
        qualified.allow(self.cx, allowed, &applies, "this uniform")?;
        if is_attachment
            && qualified.get(ATTACHMENT).is_none()
            && !self.cx.has(Extension::EXT_optional_input_attachment_index)
        {
            fail!(self.cx, at, "`{name}` needs `layout(input_attachment_index = ...)`");
        }
        let needs_format = is_storage
            && matches!(data, TypeData::Image(_))
            && !is_attachment
            && !qualified.keywords.has(Keyword::Writeonly);
        if needs_format
            && qualified.format.is_none()
            && !self.cx.has(Extension::EXT_shader_image_load_formatted)
        {
            error!(
                self.cx,
                at, "an image needs a format such as `layout(rgba8)`, unless it is `writeonly`"
            );
            return Err(self.cx.note(format_args!(
                "or add `#extension GL_EXT_shader_image_load_formatted : require`"
            )));
        }

        qualified.copy_decorations(&[ATTACHMENT], annotations);
        if is_storage {
            decorate(self.cx, annotations, qualified.keywords);
        }
        Ok(())
    }

    /// Adds the qualifiers of a redeclaration to a built-in variable, and returns its place.
    #[cold]
    pub(super) fn redeclare_builtin(&mut self, variable: &Variable, name: Symbol) -> Result<Place> {
        let &Variable { at, ty, class, qualified, .. } = variable;
        let Word::Variable(first) = self.cx.word(name) else {
            fail!(self.cx, at, "names that start with `gl_` are reserved");
        };
        let (row, place) = find_variable(&mut self.emit(), at, first)?;
        if place.class != class {
            fail!(self.cx, at, "`{}` is an {}", row.name, ["input", "output"][row.side as usize]);
        }
        let applies = |meaning| match meaning {
            Meaning::Mode(ExecutionMode::OriginUpperLeft, _) => row.builtin == BuiltIn::FragCoord,
            Meaning::Mode(_, Side::Out) => row.builtin == BuiltIn::FragDepth,
            Meaning::Decoration(
                Decoration::Location | Decoration::Component | Decoration::Index,
            ) => false,
            _ => places_varying(meaning, class),
        };
        qualified.allow(
            self.cx,
            GENERAL.or(STORAGE).or(VARYING),
            &applies,
            "this built-in variable",
        )?;
        self.globals().apply_modes(qualified)?;

        // The buffer is a decoration of the whole variable, but the offset may be a member's.
        let buffer = self.globals().feedback_buffer(qualified)?;
        let mut captured = Annotations::default();
        if let (Some(offset), Root::Global(global)) =
            (qualified.entry(Meaning::FeedbackOffset), place.root)
        {
            self.globals().capture(offset.at, buffer, offset.value, ty, &mut captured)?;
            let annotations = &mut self.interface.globals[global].annotations;
            if annotations.get(Decoration::XfbBuffer).is_none() {
                add_decoration(annotations, Decoration::XfbBuffer, &[buffer]);
            }
        }
        self.redecorate(&place, qualified.keywords, captured);
        Ok(place)
    }

    /// Adds decorations to a global, or to a member of a block that has no instance name.
    pub(super) fn redecorate(
        &mut self,
        place: &Place,
        keywords: Keywords,
        mut others: Annotations,
    ) {
        let Root::Global(global) = place.root else { return };
        let block = self.types.as_struct(self.interface.type_of(self.types, global));
        let member = self.builder.paths.last_step(place.path).and_then(|step| step.index.integer());
        let annotations = match block.zip(member) {
            Some((block, index)) => {
                &mut self.types.table.structs[block].members[index as usize].annotations
            }
            None => &mut self.interface.globals[global].annotations,
        };
        decorate(self.cx, annotations, keywords);
        annotations.decorations.append(&mut others.decorations);
    }
}
