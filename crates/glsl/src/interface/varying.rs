//! The rules for varyings, which are the inputs and outputs of a stage.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Meaning;
use raddle_glsl_tables::variable::MESH_VIEWS;
use raddle_ir::spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Global, Scalar, Type, TypeData};

use super::implicit::Sizing;
use super::{Globals, Interface};
use crate::context::Context;
use crate::qualifier::{Qualified, add_decoration};
use crate::syntax::{At, Keyword, Keywords, Reported, Result, VARYING};
use crate::types::Types;

/// Whether this layout qualifier may stand on an input or output, or on a member of one.
pub(crate) fn places_varying(meaning: Meaning, class: StorageClass) -> bool {
    use Decoration::*;
    match meaning {
        Meaning::Decoration(Location | Component) => true,
        Meaning::Decoration(Index | Stream | XfbBuffer | XfbStride) | Meaning::FeedbackOffset => {
            class == StorageClass::Output
        }
        _ => false,
    }
}

/// If a varying with these qualifiers is an array with an element for each vertex or primitive,
/// what decides its size.
pub(crate) fn per_vertex_sizing(
    cx: &Context,
    class: StorageClass,
    keywords: Keywords,
) -> Option<Sizing> {
    use ExecutionModel::*;
    Some(match (cx.stage, class) {
        _ if keywords.has(Keyword::Patch) => return None,
        (Geometry, StorageClass::Input) => Sizing::InputVertices,
        (TessellationControl | TessellationEvaluation, StorageClass::Input) => {
            Sizing::Fixed(cx.options.limit("gl_MaxPatchVertices", 0).max(1).cast_unsigned())
        }
        (Fragment, StorageClass::Input) if keywords.has(Keyword::PerVertex) => Sizing::Fixed(3),
        (MeshEXT, StorageClass::Output) if keywords.has(Keyword::PerPrimitive) => {
            Sizing::Mode(ExecutionMode::OutputPrimitivesEXT)
        }
        (TessellationControl | MeshEXT, StorageClass::Output) => {
            Sizing::Mode(ExecutionMode::OutputVertices)
        }
        _ => return None,
    })
}

/// `invariant`, if `#pragma STDGL invariant(all)` gives it to this storage class.
pub(crate) fn implied_invariance(cx: &Context, class: StorageClass) -> Keywords {
    Keywords::NONE
        .with_if(Keyword::Invariant, cx.pragmas().all_invariant && class == StorageClass::Output)
}

impl Interface {
    /// If `global` is an input or output, its type for one vertex and one view.
    pub(crate) fn varying_type(&self, types: &Types, global: Global) -> Option<Type> {
        let TypeData::Pointer(StorageClass::Input | StorageClass::Output, ty) =
            types.get(self.globals[global].ty)
        else {
            return None;
        };
        let is_per_view = self.globals[global].annotations.get(Decoration::PerViewNV).is_some();
        let dimensions = usize::from(self.infos[global].is_per_vertex) + usize::from(is_per_view);
        Some(
            (0..dimensions).fold(ty, |ty, _| types.as_array(ty).map_or(ty, |(element, _)| element)),
        )
    }
}

impl Globals<'_, '_> {
    /// Checks the type and qualifiers of a varying or of a member of one. Returns the qualifiers
    /// together with those that it has without saying so.
    pub(crate) fn check_varying(
        &mut self,
        at: At,
        class: StorageClass,
        keywords: Keywords,
        ty: Type,
    ) -> Result<Keywords> {
        use ExecutionModel::*;
        use Keyword::{Flat, Invariant, Patch, PerPrimitive, PerTask, PerVertex, PerView};
        let stage = self.cx.stage;
        let is_input = class == StorageClass::Input;
        let is_attribute = is_input && stage == Vertex;
        let is_colour = !is_input && stage == Fragment;

        let summary = self.types.summary(ty);
        let inner = self.types.innermost(ty);
        let is_forbidden = |scalar: Scalar| {
            scalar == Scalar::Bool
                || scalar.bits() == 8
                || scalar.is_compact()
                || is_colour && scalar.bits() == 64
        };
        if summary.has_scalar(is_forbidden)
            || summary.has_abstract
            || summary.has_opaque
            || (is_attribute || is_colour) && inner.component().is_none()
            || is_colour && inner.columns() > 1
        {
            fail!(
                self.cx,
                at,
                "this input or output cannot have the type `{}`",
                self.types.name_of(ty)
            );
        }

        let misplaced = keywords.and(VARYING).iter().find(|&keyword| match keyword {
            Invariant => is_attribute,
            Patch => stage != if is_input { TessellationEvaluation } else { TessellationControl },
            PerPrimitive => stage != if is_input { Fragment } else { MeshEXT },
            PerView => is_input || stage != MeshEXT,
            PerTask => true,
            PerVertex => !is_input || stage != Fragment,
            _ => is_attribute || is_colour,
        });
        if let Some(keyword) = misplaced {
            fail!(self.cx, at, "this input or output cannot be `{}`", keyword.text());
        }

        if keywords.has(PerPrimitive) && self.cx.has(Extension::NV_mesh_shader) {
            self.interface.add_capability(Capability::MeshShadingNV);
        }

        let must_be_flat = self.must_be_flat(class, ty);
        if must_be_flat && !keywords.has_any(Keywords::of(&[Flat, PerVertex, PerPrimitive])) {
            let name = self.types.name_of(ty);
            fail!(
                self.cx,
                at,
                "an input of type `{name}` cannot be interpolated, so it must be `flat`"
            );
        }
        let keywords = keywords.with_if(Flat, must_be_flat && !keywords.has(PerVertex));
        Ok(keywords.or(implied_invariance(self.cx, class)))
    }

    /// `ty` with the size of the dimension that counts views, which stands inside so many others.
    pub(crate) fn with_views(&mut self, at: At, ty: Type, outer: u32) -> Result<Type> {
        let Some((element, length)) = self.types.as_array(ty) else {
            fail!(
                self.cx,
                at,
                "a `perviewNV` output must be an array with an element for each view"
            );
        };
        Ok(match outer.checked_sub(1) {
            Some(rest) => {
                let element = self.with_views(at, element, rest)?;
                self.types.array_of(element, length)
            }
            None if length.is_none() => self.types.fixed_array_of(element, MESH_VIEWS.into()),
            None => ty,
        })
    }

    /// Whether a varying of this type would be interpolated here, but cannot be.
    pub(crate) fn must_be_flat(&self, class: StorageClass, ty: Type) -> bool {
        (self.cx.stage, class) == (ExecutionModel::Fragment, StorageClass::Input)
            && self.types.summary(ty).is_discrete()
    }

    /// The qualifiers that a built-in variable of this type has without saying so.
    pub(crate) fn implied_by_builtin(&self, class: StorageClass, ty: Type) -> Keywords {
        implied_invariance(self.cx, class).with_if(Keyword::Flat, self.must_be_flat(class, ty))
    }

    /// Decorates a varying, or a member of one, with its location and stream.
    pub(crate) fn place_varying(
        &mut self,
        qualified: &Qualified,
        ty: Type,
        annotations: &mut Annotations,
    ) -> Result<()> {
        use Decoration::*;
        let at = qualified.at;
        if let Some(component) = qualified.get(Component) {
            // A location has four components of 32 bits, and a 64-bit scalar takes an even pair.
            let inner = self.types.innermost(ty);
            let fits = |scalar: Scalar| {
                let width = scalar.bits().div_ceil(32);
                component % width == 0 && component.saturating_add(width * inner.rows()) <= 4
            };
            if inner.columns() > 1 || !inner.component().is_some_and(fits) {
                let name = self.types.name_of(inner);
                fail!(self.cx, at, "a `{name}` does not fit at component {component}");
            }
        }
        if qualified.get(Index).is_some_and(|index| index > 1) {
            fail!(self.cx, at, "an index must be 0 or 1");
        }
        qualified.copy_decorations(&[Location, Component, Index], annotations);
        let stream = qualified.get(Stream).unwrap_or(self.interface.defaults.stream);
        if stream != 0 && qualified.keywords.has(Keyword::Out) {
            add_decoration(annotations, Stream, &[stream]);
        }
        Ok(())
    }
}

/// Reports that what stands at `at` cannot be given `what`, because the host may lengthen the array
/// at the token `array`, which comes before it.
#[cold]
pub(crate) fn follows_specialized_size(
    cx: &mut Context,
    at: At,
    array: At,
    what: &str,
) -> Reported {
    error!(
        cx,
        at, "this needs {what}, since it follows an array whose size is a specialization constant"
    );
    cx.note(format_args!(
        "give it one that leaves room for the largest size, or specialize the shader"
    ));
    cx.also(array, "the array is here")
}
