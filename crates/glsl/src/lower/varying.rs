//! The rules for inputs and outputs: their types and qualifiers, and which have an element for each vertex.

use raddle_glsl_tables::layout::Meaning;
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Op, Scalar, Type};

use super::Lowerer;
use super::implicit::Sizing;
use super::interface::copy_decorations;
use super::place::{Place, Root};
use super::qualifier::{Qualified, VARYING, add_decoration};
use super::value::Form;
use crate::ast::{At, Keywords};
use crate::message::Result;
use crate::word::Keyword;

/// Whether this may stand on an input or output, or on a member of one.
pub(super) fn places_varying(meaning: Meaning, class: StorageClass) -> bool {
    use Decoration::*;
    match meaning {
        Meaning::Decoration(Location | Component) => true,
        Meaning::Decoration(Index | Stream | XfbBuffer | XfbStride) | Meaning::FeedbackOffset => {
            class == StorageClass::Output
        }
        _ => false,
    }
}

impl Lowerer<'_> {
    /// If an input or output with these qualifiers has an element for each vertex, what counts them.
    pub(super) fn per_vertex_sizing(
        &self,
        class: StorageClass,
        keywords: Keywords,
    ) -> Option<Sizing> {
        use ExecutionModel::*;

        Some(match (self.stage, class) {
            _ if keywords.has(Keyword::Patch) => return None,
            (Geometry, StorageClass::Input) => Sizing::InputVertices,
            (TessellationControl | TessellationEvaluation, StorageClass::Input) => {
                Sizing::Fixed(self.options.limit("gl_MaxPatchVertices", 0).max(1).cast_unsigned())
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

    /// Checks the type and qualifiers of an input, an output or a member of one. Returns the
    /// qualifiers with what the pragmas add.
    pub(super) fn check_varying(
        &mut self,
        at: At,
        class: StorageClass,
        keywords: Keywords,
        ty: Type,
    ) -> Result<Keywords> {
        use ExecutionModel::*;
        let (contents, inner, is_input) =
            (self.contents(ty), self.innermost(ty), class == StorageClass::Input);
        let is_attribute = is_input && self.stage == Vertex;
        let is_colour = !is_input && self.stage == Fragment;
        if contents
            .has_scalar(|it| it == Scalar::Bool || it.bits() == 8 || is_colour && it.bits() == 64)
            || contents.has_abstract
            || contents.has_opaque
            || (is_attribute || is_colour) && inner.component().is_none()
            || is_colour && inner.columns() > 1
        {
            fail!(self, at, "this input or output cannot have the type `{}`", self.name_of(ty));
        }
        let misplaced = keywords.and(VARYING).iter().find(|&keyword| match keyword {
            Keyword::Invariant => is_attribute,
            Keyword::Patch => {
                self.stage != if is_input { TessellationEvaluation } else { TessellationControl }
            }
            Keyword::PerPrimitive => self.stage != if is_input { Fragment } else { MeshEXT },
            Keyword::PerVertex => !is_input || self.stage != Fragment,
            _ => is_attribute || is_colour,
        });
        if let Some(keyword) = misplaced {
            fail!(self, at, "this input or output cannot be `{}`", keyword.text());
        }
        let is_uninterpolated = keywords.has(Keyword::Flat)
            || keywords.has(Keyword::PerVertex)
            || keywords.has(Keyword::PerPrimitive);

        let mut added = Keywords::default();
        if is_input && self.stage == Fragment && contents.is_discrete() {
            if !is_uninterpolated {
                fail!(
                    self,
                    at,
                    "an input of type `{}` cannot be interpolated, so it must be `flat`",
                    self.name_of(ty)
                );
            }
            added =
                Keywords::of(if keywords.has(Keyword::PerVertex) { &[] } else { &[Keyword::Flat] });
        }
        Ok(keywords.or(added).or(self.implied_invariance(class)))
    }

    /// The qualifiers that a built-in variable of this type has without saying so.
    pub(super) fn implied_by_builtin(&self, class: StorageClass, ty: Type) -> Keywords {
        let is_flat = (self.stage, class) == (ExecutionModel::Fragment, StorageClass::Input)
            && self.contents(ty).is_discrete();
        self.implied_invariance(class).or(Keywords::of(if is_flat {
            &[Keyword::Flat]
        } else {
            &[]
        }))
    }

    /// `invariant`, if `#pragma STDGL invariant(all)` gives it to this side.
    pub(super) fn implied_invariance(&self, class: StorageClass) -> Keywords {
        let applies = self.pragmas.all_invariant && class == StorageClass::Output;
        Keywords::of(if applies { &[Keyword::Invariant] } else { &[] })
    }

    /// Decorates an input or output, or a member of one, with its location and stream.
    pub(super) fn place_varying(
        &mut self,
        qualified: &Qualified,
        ty: Type,
        annotations: &mut Annotations,
    ) -> Result<()> {
        use Decoration::*;
        let (at, inner) = (qualified.at, self.innermost(ty));
        if let Some(component) = qualified.get(Component) {
            let width = inner
                .component()
                .filter(|_| inner.columns() == 1)
                .map(|scalar| scalar.bits().div_ceil(32));
            if width.is_none_or(|width| {
                component % width != 0 || component.saturating_add(width * inner.rows()) > 4
            }) {
                fail!(
                    self,
                    at,
                    "a `{}` does not fit at component {component}",
                    self.name_of(inner)
                );
            }
        }
        if qualified.get(Index).is_some_and(|index| index > 1) {
            fail!(self, at, "an index must be 0 or 1");
        }
        copy_decorations(qualified, &[Location, Component, Index], annotations);
        let stream = qualified.get(Stream).unwrap_or(self.settings.stream);
        if stream != 0 && qualified.keywords.has(Keyword::Out) {
            add_decoration(annotations, Stream, &[stream]);
        }
        Ok(())
    }

    /// Checks that an invocation of a control shader writes only its own vertex.
    pub(super) fn note_output_write(&mut self, at: At, place: &Place) -> Result<()> {
        let Root::Global(global) = place.root else { return Ok(()) };
        if self.stage != ExecutionModel::TessellationControl || !self.globals[global].is_per_vertex
        {
            return Ok(());
        }
        let function = &self.body.function;
        if let Some(Form::Runtime(index)) = self.path(place).first().map(|it| it.form)
            && function[index].op == Op::Load
            && let Op::Global(source) = function[function.args(index)[0]].op
            && self.module.globals[source].annotations.get(Decoration::BuiltIn)
                == Some(&[BuiltIn::InvocationId as u32])
        {
            return Ok(());
        }
        fail!(self, at, "a control shader can write only to the vertex `[gl_InvocationID]`")
    }
}
