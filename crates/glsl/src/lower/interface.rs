//! Globals that the pipeline sees: inputs and outputs, descriptors, shared memory and ray data.
//!
//! Numbers that the shader leaves open are given in [`finish`](super::finish), once every size is known.

use raddle_ir::intrinsic::availability::Extension;
use raddle_ir::intrinsic::layout::Meaning;
use raddle_ir::spirv::{BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, ConstantKind, Global, GlobalData, Op, Scalar, Type, TypeData};

use super::Lowerer;
use super::implicit::{Owner, Sizing};
use super::place::{Place, Root};
use super::qualifier::{COHERENCE, GENERAL, MEMORY, Qualified, STORAGE, VARYING, add_decoration};
use super::value::{Form, Rvalue};
use super::variable::Variable;
use crate::ast::{At, Keywords};
use crate::message::Result;
use crate::word::Keyword;

/// What GLSL knows of a global, beyond the IR's [`GlobalData`].
#[derive(Clone)]
pub(super) struct GlobalInfo {
    pub(super) at: At,
    /// Whether the shader declares it for the pipeline, so that it stays even if unused.
    pub(super) is_declared: bool,
    /// Whether its outermost dimension counts vertices or primitives.
    pub(super) is_per_vertex: bool,
    /// Whether it says which descriptor set it is in.
    pub(super) names_set: bool,
    /// The lowest binding that it may be given.
    pub(super) binding_base: u32,
    pub(super) is_shadow_sampler: bool,
    /// The number that it still lacks: `Binding` or `Location`.
    pub(super) lacks: Option<Decoration>,
}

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

pub(super) fn places_descriptor(meaning: Meaning) -> bool {
    matches!(meaning, Meaning::Decoration(Decoration::DescriptorSet | Decoration::Binding))
}

/// Copies these layout qualifiers to decorations.
pub(super) fn copy_decorations(
    qualified: &Qualified,
    kinds: &[Decoration],
    annotations: &mut Annotations,
) {
    for &kind in kinds {
        qualified
            .get(kind)
            .into_iter()
            .for_each(|value| add_decoration(annotations, kind, &[value]));
    }
}

impl Lowerer<'_> {
    pub(super) fn add_global(
        &mut self,
        at: At,
        class: StorageClass,
        ty: Type,
        annotations: Annotations,
    ) -> Global {
        self.globals.push(GlobalInfo {
            at,
            is_declared: false,
            is_per_vertex: false,
            names_set: false,
            binding_base: 0,
            is_shadow_sampler: false,
            lacks: None,
        });
        let ty = self.module.types.pointer(class, ty);
        self.module.globals.push(GlobalData { ty, initializer: None, annotations })
    }

    /// A variable with a storage qualifier that is not a block.
    pub(super) fn interface_variable(
        &mut self,
        mut variable: Variable,
        value: Option<Rvalue>,
    ) -> Result<Place> {
        let Variable { at, ty, qualified, class, .. } = variable;
        let mut annotations = self.annotations(variable.name, variable.precision, ty);
        let (mut keywords, common) = (qualified.keywords, GENERAL.or(STORAGE));
        let is_zeroed = class == StorageClass::Workgroup
            && value.is_some_and(|value| value.form == self.null(ty).form);
        if value.is_some() && !is_zeroed {
            fail!(self, at, "in Vulkan, this kind of variable cannot have an initializer");
        }
        if class != StorageClass::Uniform && self.is_opaque(ty) {
            fail!(self, at, "a `{}` can only be a uniform or a parameter", self.name_of(ty));
        }
        match class {
            StorageClass::Input | StorageClass::Output => {
                self.allow(
                    qualified,
                    common.or(VARYING),
                    |it| places_varying(it, class),
                    "an input or output",
                )?;
                keywords = self.check_varying(at, class, keywords, ty)?;
                self.place_varying(qualified, ty, &mut annotations)?;
                let buffer = self.feedback_buffer(qualified, self.settings.feedback_buffer)?;
                if let Some(offset) = qualified.entry(Meaning::FeedbackOffset) {
                    self.capture(offset.at, buffer, offset.value, ty, &mut annotations)?;
                    add_decoration(&mut annotations, Decoration::XfbBuffer, &[buffer]);
                }
                self.decorate(&mut annotations, keywords);
            }
            StorageClass::Uniform => {
                self.handle(variable, &mut annotations)?;
                variable.class = StorageClass::UniformConstant;
            }
            StorageClass::StorageBuffer => {
                fail!(self, at, "a `buffer` variable must be in a block")
            }
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => {
                self.allow(
                    qualified,
                    common.or(COHERENCE).or(Keywords::of(&[Keyword::NonPrivate])),
                    |_| false,
                    "shared memory",
                )?;
                self.require_arithmetic(at, self.innermost(ty))?;
                self.mark_aliasing(&mut annotations, ty, keywords);
            }
            _ => {
                let is_location = |meaning| meaning == Meaning::Decoration(Decoration::Location);
                self.allow(
                    qualified,
                    common.or(Keywords::of(&[Keyword::SpirvStorageClass])),
                    is_location,
                    "ray data",
                )?;
            }
        }
        let place = self.declare_global(variable, annotations)?;
        if let (Root::Global(global), Some(value)) = (place.root, value) {
            self.module.globals[global].initializer =
                Some(self.module.constants.intern(value.ty, ConstantKind::Null));
        }
        Ok(place)
    }

    /// Checks and decorates a uniform that is not a block.
    fn handle(&mut self, variable: Variable, annotations: &mut Annotations) -> Result<()> {
        const ATTACHMENT: Decoration = Decoration::InputAttachmentIndex;
        let Variable { at, name, ty, qualified, .. } = variable;
        let data = self.module.types.get(self.innermost(ty));
        if !data.is_opaque() && self.is_opaque(ty) {
            fail!(
                self,
                at,
                "in Vulkan, a uniform cannot be a `{}`; declare each handle on its own",
                self.name_of(ty)
            );
        }
        if !data.is_opaque() {
            self.error(
                at,
                format!("in Vulkan, a uniform `{}` must be in a block", self.name_of(ty)),
            );
            return Err(self.report.note(format!(
                "write `layout(binding = 0) uniform Settings {{ {} {name}; }};`",
                self.name_of(ty)
            )));
        }
        let is_attachment =
            matches!(data, TypeData::Image(image) if image.dim == Dim::DimSubpassData);
        let memory = if matches!(data, TypeData::Image(image) if image.storage) {
            MEMORY
        } else {
            Keywords::of(&[Keyword::NonPrivate])
        };
        let applies = |meaning| match meaning {
            Meaning::Decoration(ATTACHMENT) => is_attachment,
            _ => places_descriptor(meaning) || meaning == Meaning::Decoration(Decoration::Location),
        };
        self.allow(qualified, GENERAL.or(STORAGE).or(memory), applies, "this uniform")?;
        if is_attachment
            && qualified.get(ATTACHMENT).is_none()
            && !self.has(Extension::EXT_optional_input_attachment_index)
        {
            fail!(self, at, "`{name}` needs `layout(input_attachment_index = ...)`");
        }
        let is_read = !qualified.keywords.has(Keyword::Writeonly);
        if memory == MEMORY
            && !is_attachment
            && is_read
            && qualified.format.is_none()
            && !self.has(Extension::EXT_shader_image_load_formatted)
        {
            self.error(
                at,
                "an image needs a format such as `layout(rgba8)`, unless it is `writeonly`".into(),
            );
            return Err(self
                .report
                .note("or add `#extension GL_EXT_shader_image_load_formatted : require`".into()));
        }
        copy_decorations(qualified, &[ATTACHMENT], annotations);
        self.decorate(annotations, qualified.keywords);
        Ok(())
    }

    /// Adds the global for a variable or block that the pipeline sees, with its set and binding.
    pub(super) fn declare_global(
        &mut self,
        variable: Variable,
        mut annotations: Annotations,
    ) -> Result<Place> {
        use StorageClass::*;
        let Variable { at, ty, class, precision, qualified, .. } = variable;
        self.spirv_decorations(qualified, &mut annotations)?;
        let (mut keywords, mut lacks, mut sizing) = (qualified.keywords, None, Sizing::Indices);
        let (per_vertex, mut binding_base) = (self.per_vertex_sizing(class, keywords), 0);
        match class {
            UniformConstant | Uniform | StorageBuffer => {
                add_decoration(
                    &mut annotations,
                    Decoration::DescriptorSet,
                    &[qualified.get(Decoration::DescriptorSet).unwrap_or(0)],
                );
                binding_base = self.binding_base(ty, keywords);
                if let Some(binding) = qualified.get(Decoration::Binding) {
                    let Some(binding) = binding.checked_add(binding_base) else {
                        fail!(self, at, "with its base, this binding is too large");
                    };
                    add_decoration(&mut annotations, Decoration::Binding, &[binding]);
                }
                (lacks, sizing) = (Some(Decoration::Binding), Sizing::Descriptors);
                if self.as_array(ty).is_some_and(|(element, _)| self.as_array(element).is_some()) {
                    fail!(self, at, "Vulkan has no arrays of arrays of descriptors");
                }
            }
            Input | Output if per_vertex.is_some() && self.as_array(ty).is_none() => {
                fail!(
                    self,
                    at,
                    "here this has a value for each vertex or primitive, so it must be an array"
                );
            }
            Input | Output => {
                let members = self
                    .as_struct(self.innermost(ty))
                    .map(|block| &self.module.types.structs[block].members[0].annotations);
                let is_placed = |it: &Annotations| {
                    it.get(Decoration::Location).or(it.get(Decoration::BuiltIn)).is_some()
                };
                lacks = (!is_placed(&annotations) && !members.is_some_and(is_placed))
                    .then_some(Decoration::Location);
            }
            _ => self.check_unique(variable, &mut annotations)?,
        }
        let lacks = lacks.filter(|&kind| annotations.get(kind).is_none());
        match lacks {
            Some(Decoration::Binding) if !self.options.auto_bind => {
                fail!(self, at, "this needs `layout(binding = ...)`")
            }
            Some(Decoration::Location) if !self.options.auto_locate => {
                fail!(self, at, "this needs `layout(location = ...)`")
            }
            _ => {}
        }
        let is_read_only = match class {
            HitAttributeKHR => self.stage != ExecutionModel::IntersectionKHR,
            TaskPayloadWorkgroupEXT => self.stage == ExecutionModel::MeshEXT,
            _ => class == ShaderRecordBufferKHR,
        };
        if is_read_only {
            keywords = keywords.or(Keywords::of(&[Keyword::Readonly]));
        }
        let global = self.add_global(at, class, ty, annotations);
        self.globals[global] = GlobalInfo {
            at,
            is_declared: true,
            is_per_vertex: per_vertex.is_some(),
            names_set: qualified.get(Decoration::DescriptorSet).is_some(),
            binding_base,
            is_shadow_sampler: false,
            lacks,
        };
        let implicit =
            self.track_array(at, Owner::Global(global), ty, per_vertex.unwrap_or(sizing))?;
        let place =
            Place { implicit, ..Place::new(Root::Global(global), ty, class, keywords, precision) };
        if class == TaskPayloadWorkgroupEXT {
            self.settings.task_payload = Some(place);
        }
        Ok(place)
    }

    /// Checks that a shader has only one variable of some classes, and one at each location of others.
    fn check_unique(&mut self, variable: Variable, annotations: &mut Annotations) -> Result<()> {
        use StorageClass::*;
        let Variable { at, class, qualified, .. } = variable;
        let is_single = matches!(
            class,
            PushConstant
                | ShaderRecordBufferKHR
                | TaskPayloadWorkgroupEXT
                | HitAttributeKHR
                | IncomingRayPayloadKHR
                | IncomingCallableDataKHR
        );
        copy_decorations(qualified, &[Decoration::Location], annotations);
        let location = annotations.get(Decoration::Location);
        // A module may share several, of which each stage uses one.
        let is_shared = class == PushConstant && self.link.is_module();
        if !is_single && location.is_none() || is_shared {
            return Ok(());
        }
        let rival = self.module.globals.iter().find(|(_, other)| {
            matches!(self.module.types.get(other.ty), TypeData::Pointer(it, _) if it == class)
                && (is_single || other.annotations.get(Decoration::Location) == location)
        });
        let Some((rival, _)) = rival else { return Ok(()) };
        self.error(
            at,
            if is_single {
                "a shader can have only one of these"
            } else {
                "this location is taken"
            }
            .into(),
        );
        Err(self.also(self.globals[rival].at, "the other is here"))
    }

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

    /// The transform feedback buffer that the qualifiers name, or else `default`. Notes any stride.
    pub(super) fn feedback_buffer(&mut self, qualified: &Qualified, default: u32) -> Result<u32> {
        let (buffer, stride) = (
            qualified.get(Decoration::XfbBuffer),
            qualified.entry(Meaning::Decoration(Decoration::XfbStride)),
        );
        if buffer.is_none() && stride.is_none() {
            return Ok(default);
        }
        self.set_mode(qualified.at, ExecutionMode::Xfb, None)?;
        let Some(feedback) = self.settings.feedback.get_mut(buffer.unwrap_or(default) as usize)
        else {
            fail!(
                self,
                qualified.at,
                "there are only {} transform feedback buffers",
                self.settings.feedback.len()
            );
        };
        if let Some((stride, earlier)) =
            stride.and_then(|stride| Some((stride, feedback.stride.replace(stride)?)))
            && stride.value != earlier.value
        {
            fail!(self, stride.at, "the stride of this buffer was set to {} before", earlier.value);
        }
        Ok(buffer.unwrap_or(default))
    }

    /// Places an output in a transform feedback buffer, and returns the offset after it.
    pub(super) fn capture(
        &mut self,
        at: At,
        buffer: u32,
        offset: u32,
        ty: Type,
        annotations: &mut Annotations,
    ) -> Result<u32> {
        let contents = self.contents(ty);
        let (alignment, end) =
            (contents.feedback_alignment(), offset.saturating_add(contents.feedback_bytes));
        let captured = &mut self.settings.feedback[buffer as usize].captured;
        if !offset.is_multiple_of(alignment)
            || captured.iter().any(|(other, _)| other.start < end && offset < other.end)
        {
            fail!(
                self,
                at,
                "the offset {offset} is not a multiple of {alignment}, or overlaps another output"
            );
        }
        captured.push((offset..end, alignment));
        self.check_extent(at, end.into())?;
        add_decoration(annotations, Decoration::Offset, &[offset]);
        self.set_mode(at, ExecutionMode::Xfb, None).and(Ok(end))
    }

    /// Checks that an invocation of a control shader writes only its own vertex.
    pub(super) fn note_output_write(&mut self, at: At, place: &Place) -> Result<()> {
        let Root::Global(global) = place.root else { return Ok(()) };
        if self.stage != ExecutionModel::TessellationControl || !self.globals[global].is_per_vertex
        {
            return Ok(());
        }
        let steps = std::iter::successors(place.last_step.checked_sub(1), |&it| {
            self.steps[it as usize].previous.checked_sub(1)
        });
        let function = &self.body.function;
        if let Some(Form::Runtime(index)) =
            steps.last().map(|first| self.steps[first as usize].index.form)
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
