//! The interface of a stage: its global variables, its execution modes, and what it needs of the
//! device.
//!
//! [`Interface`] is the state. [`Globals`] borrows it together with the types, and has the rules
//! for adding to it. Bindings and locations that the shader leaves open are given by `finish` or
//! `link`, once every size is known.

mod block;
mod builtin;
mod feedback;
mod heap;
mod implicit;
mod modes;
mod varying;

pub(crate) use block::has_layout;
pub(crate) use builtin::{ANONYMOUS_BLOCK, BLOCKS, BuiltinBlock, SpecializedLimit};
pub(crate) use heap::HeapView;
pub(crate) use implicit::{Owner, Sizing};
pub(crate) use modes::{
    INPUT_PRIMITIVES, INTERLOCKS, Mode, OUTPUT_PRIMITIVES, SPACINGS, VERTEX_ORDERS, largest_count,
};
pub(crate) use varying::{
    follows_specialized_size, implied_invariance, per_vertex_sizing, places_varying,
};

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Meaning;
use raddle_ir::entity::Table;
use raddle_ir::layout::Packing;
use raddle_ir::spirv::{Capability, Decoration, Dim, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Constant, Global, GlobalData, Type, TypeData};
use rustc_hash::FxHashMap;

use self::builtin::UsedBuiltins;
use self::feedback::FeedbackBuffer;
use self::heap::Heaps;
use self::implicit::ImplicitArrays;
use self::modes::Modes;
use crate::Resource;
use crate::context::Context;
use crate::qualifier::{Qualified, add_decoration};
use crate::syntax::{At, Keyword, Keywords, Result};
use crate::types::{Layout, Types};
use crate::value::{Place, Precision, Root};

#[derive(Clone, Default)]
pub(crate) struct Interface {
    /// The table that goes into the module.
    pub(crate) globals: Table<Global, GlobalData>,
    /// What GLSL knows of each of those globals.
    pub(crate) infos: Table<Global, GlobalInfo>,
    pub(crate) requirements: Requirements,
    pub(crate) modes: Modes,
    pub(crate) defaults: Defaults,
    pub(crate) arrays: ImplicitArrays,
    pub(crate) builtins: UsedBuiltins,
    pub(crate) feedback: [FeedbackBuffer; 4],
    pub(crate) heaps: Heaps,
    /// The `constant_id`s that are taken, each with the token of its constant.
    pub(crate) constant_ids: FxHashMap<u32, At>,
    /// The `taskPayloadSharedEXT` variable, which `EmitMeshTasksEXT` passes without naming it.
    pub(crate) task_payload: Option<Place>,
    /// The globals that hold constant arrays, so that those can be indexed at run time.
    pub(crate) lookup_tables: FxHashMap<Constant, Global>,
}

/// What the module declares, besides what its code is seen to need.
#[derive(Clone, Default)]
pub(crate) struct Requirements {
    /// The capabilities, by their numbers.
    pub(crate) capabilities: Vec<u32>,
    /// The extensions of SPIR-V.
    pub(crate) extensions: Vec<Box<str>>,
}

/// What GLSL knows of a global, beyond the IR's [`GlobalData`].
#[derive(Clone, Copy, Default)]
pub(crate) struct GlobalInfo {
    pub(crate) at: At,
    /// Whether the entry point lists it even if no code uses it.
    pub(crate) is_declared: bool,
    /// Whether its outermost dimension counts vertices or primitives.
    pub(crate) is_per_vertex: bool,
    /// Whether its declaration says which descriptor set it is in.
    pub(crate) names_set: bool,
    /// The lowest binding that it may be given.
    pub(crate) binding_base: u32,
    pub(crate) is_shadow_sampler: bool,
    /// The number that it still lacks: `Binding` or `Location`.
    pub(crate) lacks: Option<Decoration>,
}

/// What declarations such as `layout(std430) uniform;` have set for the declarations after them.
#[derive(Clone)]
pub(crate) struct Defaults {
    pub(crate) uniform_layout: Layout,
    pub(crate) buffer_layout: Layout,
    pub(crate) stream: u32,
    pub(crate) feedback_buffer: u32,
}

impl Default for Defaults {
    fn default() -> Self {
        Self {
            uniform_layout: Layout { packing: Packing::Std140, row_major: false },
            buffer_layout: Layout { packing: Packing::Std430, row_major: false },
            stream: 0,
            feedback_buffer: 0,
        }
    }
}

/// A variable or block instance that is being declared.
#[derive(Clone, Copy)]
pub(crate) struct Variable<'q> {
    pub(crate) at: At,
    pub(crate) name: &'q str,
    pub(crate) ty: Type,
    pub(crate) class: StorageClass,
    pub(crate) precision: Precision,
    pub(crate) qualified: &'q Qualified,
}

impl Interface {
    pub(crate) fn add_global(
        &mut self,
        types: &mut Types,
        at: At,
        class: StorageClass,
        ty: Type,
        annotations: Annotations,
    ) -> Global {
        self.infos.push(GlobalInfo { at, ..GlobalInfo::default() });
        let ty = types.table.pointer(class, ty);
        self.globals.push(GlobalData { ty, initializer: None, annotations })
    }

    /// The operand of a global's decoration, if it has that decoration.
    pub(crate) fn decoration(&self, global: Global, kind: Decoration) -> Option<u32> {
        self.globals[global].annotations.word(kind)
    }

    pub(crate) fn class_of(&self, types: &Types, global: Global) -> StorageClass {
        match types.get(self.globals[global].ty) {
            TypeData::Pointer(class, _) => class,
            _ => StorageClass::Private,
        }
    }

    /// The type of the variable itself. The IR gives a global the type of a pointer to it.
    pub(crate) fn type_of(&self, types: &Types, global: Global) -> Type {
        types.table.pointee(self.globals[global].ty).unwrap_or(Type::VOID)
    }

    pub(crate) fn add_capability(&mut self, capability: Capability) {
        if !self.requirements.capabilities.contains(&(capability as u32)) {
            self.requirements.capabilities.push(capability as u32);
        }
    }

    pub(crate) fn claim_constant_id(&mut self, cx: &mut Context, at: At, id: u32) -> Result<()> {
        if let Some(earlier) = self.constant_ids.insert(id, at) {
            error!(cx, at, "the `constant_id` {id} is taken");
            return Err(cx.also(earlier, "this has it"));
        }
        Ok(())
    }
}

/// Whether this layout qualifier says where a descriptor is.
pub(crate) fn places_descriptor(meaning: Meaning) -> bool {
    matches!(meaning, Meaning::Decoration(Decoration::DescriptorSet | Decoration::Binding))
}

/// Adds to an [`Interface`], and checks each addition against the rules of Vulkan and of the stage.
/// It reads no syntax, so the linker can declare variables through it too.
pub(crate) struct Globals<'s, 'a> {
    pub(crate) cx: &'s mut Context<'a>,
    pub(crate) types: &'s mut Types,
    pub(crate) interface: &'s mut Interface,
}

impl Globals<'_, '_> {
    /// Adds a variable or block that has a storage qualifier.
    pub(crate) fn declare(
        &mut self,
        variable: &Variable,
        mut annotations: Annotations,
    ) -> Result<Place> {
        use StorageClass::*;
        let &Variable { at, ty, class, precision, qualified, .. } = variable;
        let is_array = self.types.is_array(ty);
        let is_single_builtin = annotations.get(Decoration::BuiltIn).is_some() && !is_array;
        let per_vertex =
            per_vertex_sizing(self.cx, class, qualified.keywords).filter(|_| !is_single_builtin);
        let mut info = GlobalInfo {
            at,
            is_declared: true,
            is_per_vertex: per_vertex.is_some(),
            names_set: qualified.get(Decoration::DescriptorSet).is_some(),
            ..GlobalInfo::default()
        };

        // Give it the numbers that it names, and find out whether it needs another.
        let mut sizing = per_vertex.unwrap_or(Sizing::Indices);
        match class {
            UniformConstant | Uniform | StorageBuffer => {
                info.binding_base = self.binding_base(ty, qualified.keywords);
                self.place_descriptor(variable, info.binding_base, &mut annotations)?;
                info.lacks =
                    annotations.get(Decoration::Binding).is_none().then_some(Decoration::Binding);
                sizing = Sizing::Descriptors;
            }
            Input | Output if info.is_per_vertex && !is_array => {
                fail!(
                    self.cx,
                    at,
                    "here this has a value for each vertex or primitive, so it must be an array"
                );
            }
            Input | Output if qualified.keywords.has(Keyword::PerTask) => {}
            Input | Output => {
                info.lacks = (!self.has_location(ty, &annotations)).then_some(Decoration::Location)
            }
            _ => self.check_unique(variable, &mut annotations)?,
        }
        match info.lacks {
            // The host can map a binding into a heap, and glslang then lets all resources share one.
            Some(Decoration::Binding)
                if !self.cx.options.numbering.auto_bind
                    && self.cx.has(Extension::EXT_descriptor_heap) =>
            {
                add_decoration(&mut annotations, Decoration::Binding, &[0]);
                info.lacks = None;
            }
            Some(Decoration::Binding) if !self.cx.options.numbering.auto_bind => {
                fail!(self.cx, at, "this needs `layout(binding = ...)`")
            }
            Some(Decoration::Location) if !self.cx.options.numbering.auto_locate => {
                fail!(self.cx, at, "this needs `layout(location = ...)`")
            }
            _ => {}
        }

        let global = self.interface.add_global(self.types, at, class, ty, annotations);
        self.interface.infos[global] = info;
        let is_read_only = match class {
            HitAttributeKHR => self.cx.stage != ExecutionModel::IntersectionKHR,
            TaskPayloadWorkgroupEXT => self.cx.stage == ExecutionModel::MeshEXT,
            _ => class == ShaderRecordBufferKHR,
        };
        let keywords = qualified.keywords.with_if(Keyword::Readonly, is_read_only);
        let mut place = Place::new(Root::Global(global), ty, class, keywords, precision);
        place.implicit = self.track_array(at, Owner::Global(global), ty, sizing)?;
        if class == TaskPayloadWorkgroupEXT {
            self.interface.task_payload = Some(place);
        }
        Ok(place)
    }

    /// What the options add to the binding of a resource of this kind.
    fn binding_base(&self, ty: Type, keywords: Keywords) -> u32 {
        let resource = match self.types.get(self.types.innermost(ty)) {
            TypeData::Struct(_) if keywords.has(Keyword::Buffer) => Resource::StorageBuffer,
            TypeData::Struct(_) => Resource::UniformBuffer,
            TypeData::Image(image) if image.storage && image.dim != Dim::DimSubpassData => {
                Resource::Image
            }
            TypeData::Image(_) => Resource::Texture,
            TypeData::Sampler => Resource::Sampler,
            _ => return 0,
        };
        let mut bases = self.cx.options.numbering.binding_bases.iter();
        let base = bases.rfind(|(kind, stage, _)| {
            *kind == resource && stage.is_none_or(|stage| stage == self.cx.stage)
        });
        base.map_or(0, |&(.., base)| base)
    }

    /// Decorates a descriptor with its set, and with its binding if it names one.
    fn place_descriptor(
        &mut self,
        variable: &Variable,
        base: u32,
        annotations: &mut Annotations,
    ) -> Result<()> {
        let &Variable { at, ty, qualified, .. } = variable;
        let set = qualified.get(Decoration::DescriptorSet).unwrap_or(0);
        add_decoration(annotations, Decoration::DescriptorSet, &[set]);
        if let Some(binding) = qualified.get(Decoration::Binding) {
            let Some(binding) = binding.checked_add(base) else {
                fail!(self.cx, at, "with its base, this binding is too large");
            };
            add_decoration(annotations, Decoration::Binding, &[binding]);
        }
        if self.types.as_array(ty).is_some_and(|(element, _)| self.types.is_array(element)) {
            fail!(self.cx, at, "Vulkan has no arrays of arrays of descriptors");
        }
        Ok(())
    }

    /// Whether an input or output needs no location: it or its members have one, or are built in.
    fn has_location(&self, ty: Type, annotations: &Annotations) -> bool {
        let is_placed = |annotations: &Annotations| {
            annotations.get(Decoration::Location).or(annotations.get(Decoration::BuiltIn)).is_some()
        };
        let block = self.types.as_struct(self.types.innermost(ty));
        is_placed(annotations)
            || block.is_some_and(|block| {
                is_placed(&self.types.table.structs[block].members[0].annotations)
            })
    }

    /// Some storage classes allow one variable in a shader, and others one at each location.
    fn check_unique(&mut self, variable: &Variable, annotations: &mut Annotations) -> Result<()> {
        use StorageClass::*;
        let &Variable { at, class, qualified, .. } = variable;
        let is_single = matches!(
            class,
            PushConstant
                | ShaderRecordBufferKHR
                | TaskPayloadWorkgroupEXT
                | HitAttributeKHR
                | IncomingRayPayloadKHR
                | IncomingCallableDataKHR
        );
        qualified.copy_decorations(&[Decoration::Location], annotations);
        let location = annotations.word(Decoration::Location);
        // A module may declare several push constant blocks, as long as each stage uses just one.
        if !is_single && location.is_none() || class == PushConstant && self.cx.is_module() {
            return Ok(());
        }
        let interface = &*self.interface;
        let is_rival = |&other: &Global| {
            interface.class_of(self.types, other) == class
                && (is_single || interface.decoration(other, Decoration::Location) == location)
        };
        let Some(rival) = interface.globals.keys().find(is_rival) else { return Ok(()) };
        let problem = if is_single {
            "a shader can have only one of these"
        } else {
            "this location is taken"
        };
        error!(self.cx, at, "{problem}");
        Err(self.cx.also(interface.infos[rival].at, "the other is here"))
    }
}
