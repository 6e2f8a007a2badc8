//! Globals that the pipeline sees: inputs and outputs, descriptors, shared memory and ray data.
//!
//! Numbers that the shader leaves open are given at the end, once every size is known.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Meaning;
use raddle_ir::spirv::{Decoration, Dim, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, ConstantKind, Global, GlobalData, Type, TypeData};

use super::Lowerer;
use super::implicit::{Owner, Sizing};
use super::place::{Place, Root};
use super::qualifier::{GENERAL, MEMORY, Qualified, SHARING, STORAGE, VARYING, add_decoration};
use super::value::Rvalue;
use super::variable::Variable;
use super::varying::places_varying;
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
        let mut keywords = qualified.keywords;
        let common = GENERAL.or(STORAGE).or(Keywords::of(&[Keyword::SpirvStorageClass]));
        let is_zeroed = class == StorageClass::Workgroup
            && value.is_some_and(|value| value.form == self.null(ty).form);
        if value.is_some() && !is_zeroed {
            fail!(self, at, "in Vulkan, this kind of variable cannot have an initializer");
        }
        let is_uniform = matches!(class, StorageClass::Uniform | StorageClass::UniformConstant);
        if !is_uniform && self.is_opaque(ty) {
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
                keywords = match self.names_builtin(qualified)? {
                    true => keywords.or(self.implied_by_builtin(class, ty)),
                    false => self.check_varying(at, class, keywords, ty)?,
                };
                self.place_varying(qualified, ty, &mut annotations)?;
                let buffer = self.feedback_buffer(qualified, self.settings.feedback_buffer)?;
                if let Some(offset) = qualified.entry(Meaning::FeedbackOffset) {
                    self.capture(offset.at, buffer, offset.value, ty, &mut annotations)?;
                    add_decoration(&mut annotations, Decoration::XfbBuffer, &[buffer]);
                }
                self.decorate(&mut annotations, keywords);
            }
            StorageClass::Uniform | StorageClass::UniformConstant => {
                self.handle(variable, &mut annotations)?;
                variable.class = StorageClass::UniformConstant;
            }
            StorageClass::StorageBuffer => {
                fail!(self, at, "a `buffer` variable must be in a block")
            }
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => {
                let memory = if self.contents(ty).has_reference { MEMORY } else { SHARING };
                self.allow(qualified, common.or(memory), |_| false, "shared memory")?;
                self.require_arithmetic(at, self.innermost(ty))?;
                self.mark_aliasing(&mut annotations, ty, keywords);
            }
            _ => {
                let is_location = |meaning| meaning == Meaning::Decoration(Decoration::Location);
                self.allow(qualified, common, is_location, "ray data")?;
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
        if !data.is_opaque() && !matches!(data, TypeData::Raw { .. }) {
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
        let own = memory.or(Keywords::of(&[Keyword::SpirvStorageClass]));
        self.allow(qualified, GENERAL.or(STORAGE).or(own), applies, "this uniform")?;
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
        if memory == MEMORY {
            self.decorate(annotations, qualified.keywords);
        }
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
        let is_single_builtin =
            annotations.get(Decoration::BuiltIn).is_some() && self.as_array(ty).is_none();
        let per_vertex = self.per_vertex_sizing(class, keywords).filter(|_| !is_single_builtin);
        let mut binding_base = 0;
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
}
