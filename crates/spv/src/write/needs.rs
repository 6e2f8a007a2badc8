//! Works out the capabilities and extensions that a module needs.
//!
//! Each one may cost a device feature, so we declare no others. The rest of the writer calls a
//! `require_for_` method for each thing that it writes.

use raddle_ir::intrinsic::capability;
use raddle_ir::query::built_in;
use raddle_ir::spirv::{
    BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, Op as Core, StorageClass,
};
use raddle_ir::{Alu, Annotations, Function, Intrinsic, Op, Scalar, Type, TypeData, Value};

use super::Writer;

/// A set of the *narrow* scalars, those below 32 bits. Storing them and computing with them are
/// separate features.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Narrow(u8);

impl Narrow {
    pub(super) const NONE: Self = Self(0);
    const INT8: Self = Self(1);
    const INT16: Self = Self(2);
    const FLOAT16: Self = Self(4);
    /// The compact floats, which have no arithmetic.
    const COMPACT8: Self = Self(8);
    const COMPACT16: Self = Self(16);
    const ANY8: Self = Self(Self::INT8.0 | Self::COMPACT8.0);
    const ANY16: Self = Self(Self::INT16.0 | Self::FLOAT16.0 | Self::COMPACT16.0);

    #[inline]
    pub(super) fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::I8 | Scalar::U8 => Self::INT8,
            Scalar::I16 | Scalar::U16 => Self::INT16,
            Scalar::F16 => Self::FLOAT16,
            Scalar::BF16 => Self::COMPACT16,
            _ if scalar.is_compact() => Self::COMPACT8,
            _ => Self::NONE,
        }
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOrAssign for Narrow {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl<'a> Writer<'a> {
    pub(super) fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    #[inline]
    pub(super) fn require(&mut self, capability: Capability) {
        if !self.has(capability) {
            self.capabilities.push(capability);
        }
    }

    pub(super) fn require_number(&mut self, number: u32) {
        match Capability::from_u32(number) {
            Some(known) => self.require(known),
            None if self.raw_capabilities.contains(&number) => {}
            None => self.raw_capabilities.push(number),
        }
    }

    /// Requires an extension, unless it is part of SPIR-V since `1.minor`.
    pub(super) fn require_extension(&mut self, name: &'a str, minor: u8) {
        if self.options.version.minor() < minor && !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    fn require_for_narrow(&mut self, narrow: Narrow, needs: &[(Narrow, Capability)]) {
        needs.iter().filter(|need| narrow.meets(need.0)).for_each(|need| self.require(need.1));
    }

    #[inline]
    pub(super) fn require_arithmetic(&mut self, narrow: Narrow) {
        use Capability::{Float16, Int8, Int16};
        if narrow != Narrow::NONE {
            let needs = [(Narrow::INT8, Int8), (Narrow::INT16, Int16), (Narrow::FLOAT16, Float16)];
            self.require_for_narrow(narrow, &needs);
        }
    }

    fn require_storage(&mut self, narrow: Narrow, bytes: Capability, halves: Capability) {
        self.require_for_narrow(narrow, &[(Narrow::ANY8, bytes), (Narrow::ANY16, halves)]);
    }

    /// `inner` holds the narrow scalars of the type's operands.
    pub(super) fn require_for_type(&mut self, ty: TypeData, inner: Narrow) {
        use Capability::*;
        match ty {
            TypeData::Scalar(Scalar::I64 | Scalar::U64) => self.require(Int64),
            TypeData::Scalar(Scalar::F64) => self.require(Float64),
            TypeData::Image(image) => {
                capability::of_image(image).for_each(|need| self.require(need))
            }
            TypeData::RayQuery => self.require(RayQueryKHR),
            TypeData::HitObject => self.require(ShaderInvocationReorderEXT),
            TypeData::Buffer(_) => self.require(DescriptorHeapEXT),
            TypeData::Tensor { .. } => {
                self.require(TensorsARM);
                self.require_arithmetic(inner);
            }
            TypeData::Raw { opcode, .. }
                if matches!(
                    Core::from_u32(opcode.into()),
                    Some(Core::TypeTensorLayoutNV | Core::TypeTensorViewNV)
                ) =>
            {
                self.require(TensorAddressingNV);
            }
            TypeData::AccelerationStructure => {
                let entries = &self.module.entry_points;
                if !entries.iter().any(|entry| of_stage(entry.stage) == RayTracingKHR)
                    && !self.has(RayTracingKHR)
                    && !self.has(RayTracingNV)
                {
                    self.require(RayQueryKHR);
                }
            }
            TypeData::CooperativeMatrix { component, .. } => {
                self.require(CooperativeMatrixKHR);
                self.require_arithmetic(inner);
                match component {
                    Scalar::BF16 => self.require(BFloat16CooperativeMatrixKHR),
                    Scalar::E4M3 | Scalar::E5M2 => self.require(Float8CooperativeMatrixEXT),
                    _ => {}
                }
            }
            TypeData::Pointer(StorageClass::PhysicalStorageBuffer, _) => {
                self.require(PhysicalStorageBufferAddresses);
                self.require_storage(inner, StorageBuffer8BitAccess, StorageBuffer16BitAccess);
            }
            TypeData::Pointer(StorageClass::StorageBuffer, _) => {
                self.require_extension("SPV_KHR_storage_buffer_storage_class", 3);
            }
            TypeData::Pointer(StorageClass::Function, _) => self.require_arithmetic(inner),
            _ => {}
        }
    }

    /// What a descriptor of this type holds, and whether it is a struct with this decoration.
    fn resource(&self, ty: Type, decoration: Decoration) -> (TypeData, bool) {
        let types = &self.module.types;
        let ty = types.innermost(ty);
        let is_decorated = |handle| types.structs[handle].annotations.get(decoration).is_some();
        (types.get(ty), matches!(types.get(ty), TypeData::Struct(handle) if is_decorated(handle)))
    }

    pub(super) fn require_for_global(&mut self, class: StorageClass, ty: Type) {
        use Capability::*;
        if matches!(self.module.types.get(ty), TypeData::Array { length: None, .. }) {
            self.require(RuntimeDescriptorArray);
        }
        let narrow =
            if self.narrow == Narrow::NONE { Narrow::NONE } else { self.types[&ty].narrow };
        let (bytes, halves) = match class {
            StorageClass::Workgroup if self.resource(ty, Decoration::Block).1 => {
                self.require(WorkgroupMemoryExplicitLayoutKHR);
                let bytes = WorkgroupMemoryExplicitLayout8BitAccessKHR;
                (bytes, WorkgroupMemoryExplicitLayout16BitAccessKHR)
            }
            _ if narrow == Narrow::NONE => return,
            StorageClass::Uniform if !self.resource(ty, Decoration::BufferBlock).1 => {
                (UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess)
            }
            StorageClass::Uniform => (UniformAndStorageBuffer8BitAccess, StorageBuffer16BitAccess),
            StorageClass::StorageBuffer => (StorageBuffer8BitAccess, StorageBuffer16BitAccess),
            StorageClass::PushConstant => (StoragePushConstant8, StoragePushConstant16),
            StorageClass::Input | StorageClass::Output => (Int8, StorageInputOutput16),
            _ => return self.require_arithmetic(narrow),
        };
        self.require_storage(narrow, bytes, halves);
    }

    pub(super) fn require_for_decoration(&mut self, kind: Decoration) {
        self.require(match kind {
            Decoration::Sample => Capability::SampleRateShading,
            Decoration::Stream => Capability::GeometryStreams,
            Decoration::XfbBuffer | Decoration::XfbStride => Capability::TransformFeedback,
            Decoration::InputAttachmentIndex => Capability::InputAttachment,
            Decoration::PerVertexKHR => Capability::FragmentBarycentricKHR,
            Decoration::NonUniform => Capability::ShaderNonUniform,
            Decoration::PerViewNV | Decoration::PerTaskNV => Capability::MeshShadingNV,
            Decoration::HitObjectShaderRecordBufferEXT => Capability::ShaderInvocationReorderEXT,
            Decoration::PerPrimitiveEXT if !self.has(Capability::MeshShadingNV) => {
                Capability::MeshShadingEXT
            }
            _ => return,
        });
    }

    pub(super) fn require_for_stage(&mut self, stage: ExecutionModel) {
        // NVIDIA's older extension has the same stages.
        if of_stage(stage) != Capability::RayTracingKHR || !self.has(Capability::RayTracingNV) {
            self.require(of_stage(stage));
        }
    }

    pub(super) fn require_for_mode(&mut self, mode: ExecutionMode) {
        let extension = match mode {
            ExecutionMode::MaximallyReconvergesKHR => "SPV_KHR_maximal_reconvergence",
            ExecutionMode::SubgroupUniformControlFlowKHR => "SPV_KHR_subgroup_uniform_control_flow",
            _ => return capability::of_mode(mode).into_iter().for_each(|need| self.require(need)),
        };
        self.require_extension(extension, u8::MAX);
    }

    pub(super) fn require_for_builtin(&mut self, annotations: &Annotations, stage: ExecutionModel) {
        use Capability::*;
        let builtin = built_in(annotations);
        let version = self.options.version.word();
        let Some(needed) =
            builtin.and_then(|builtin| capability::of_builtin(builtin, stage, version))
        else {
            return;
        };

        // Several capabilities can enable the same built-in. If the module declares one that does,
        // we add no other.
        let alternatives: &[Capability] = match needed {
            Geometry => &[
                Tessellation,
                MeshShadingEXT,
                MeshShadingNV,
                ShaderLayer,
                ShaderViewportIndexLayerEXT,
            ],
            ShaderLayer | ShaderViewportIndex => &[ShaderViewportIndexLayerEXT],
            GroupNonUniform | GroupNonUniformBallot => &[SubgroupBallotKHR],
            _ => &[],
        };
        let is_declared = |other: &Capability| self.module.capabilities.contains(other);
        let is_layer_only =
            |other: &Capability| matches!(other, ShaderLayer | ShaderViewportIndexLayerEXT);
        let serves = |other: &&Capability| match builtin {
            Some(BuiltIn::PrimitiveId) => !is_layer_only(other),
            Some(BuiltIn::NumSubgroups | BuiltIn::SubgroupId) => false,
            _ => **other != Tessellation,
        };
        if !alternatives.iter().filter(serves).any(is_declared) {
            self.require(needed);
        }
    }

    /// Requires what an access chain with a non-uniform index needs, if it picks a descriptor.
    pub(super) fn require_for_non_uniform(&mut self, function: &Function, inst: Value) {
        use Capability::*;
        self.require(ShaderNonUniform);
        let (Op::Access, &[base, ..]) = (function[inst].op, function.args(inst)) else { return };
        let types = &self.module.types;
        let TypeData::Pointer(class, ty) = types.get(function[base].ty) else { return };
        if !matches!((function[base].op, types.get(ty)), (Op::Global(_), TypeData::Array { .. })) {
            return;
        }
        let (mut resource, is_buffer) = self.resource(ty, Decoration::BufferBlock);
        if let TypeData::SampledImage(image) = resource {
            resource = types.get(image);
        }
        self.require(match (class, resource) {
            (StorageClass::Uniform, _) if !is_buffer => UniformBufferArrayNonUniformIndexing,
            (StorageClass::Uniform | StorageClass::StorageBuffer, _) => {
                StorageBufferArrayNonUniformIndexing
            }
            (_, TypeData::Sampler) => SampledImageArrayNonUniformIndexing,
            (_, TypeData::Tensor { .. }) => StorageTensorArrayNonUniformIndexingARM,
            (_, TypeData::Image(image)) => match (image.dim, image.storage) {
                (Dim::DimSubpassData, _) => InputAttachmentArrayNonUniformIndexing,
                (Dim::DimBuffer, true) => StorageTexelBufferArrayNonUniformIndexing,
                (Dim::DimBuffer, false) => UniformTexelBufferArrayNonUniformIndexing,
                (_, true) => StorageImageArrayNonUniformIndexing,
                (_, false) => SampledImageArrayNonUniformIndexing,
            },
            _ => return,
        });
    }

    /// Requires arithmetic on the narrow scalars that `value` does more with than move or convert.
    pub(super) fn require_for_value(&mut self, function: &Function, value: Value) {
        let only_moves = matches!(
            function[value].op,
            Op::Load
                | Op::Store
                | Op::Alu(Alu::FConvert | Alu::SConvert | Alu::UConvert)
                | Op::Intrinsic(Intrinsic::CopyObject)
        );
        for ty in function.args(value).iter().chain([&value]).map(|&value| function[value].ty) {
            // Nearly all are numbers or pointers to locals, and those need no lookup.
            let narrow = match ty.component() {
                Some(scalar) if !only_moves => Narrow::of(scalar),
                None if ty != Type::VOID && ty.local_pointee().is_none() => {
                    self.type_info(ty).narrow
                }
                _ => continue,
            };
            self.require_arithmetic(narrow);
        }
    }

    /// Adds what follows only from the whole module, and then the extension of each capability.
    pub(super) fn complete_requirements(&mut self) {
        // A narrow type that is only converted still needs some capability to be declared.
        if self.narrow != Narrow::NONE {
            use Capability::*;
            let bytes = [
                StorageBuffer8BitAccess,
                UniformAndStorageBuffer8BitAccess,
                StoragePushConstant8,
                WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ];
            let halves = [
                StorageBuffer16BitAccess,
                UniformAndStorageBuffer16BitAccess,
                StoragePushConstant16,
                StorageInputOutput16,
                WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ];
            for (kinds, stored) in [(Narrow::INT8, &bytes[..]), (Narrow::ANY16, &halves)] {
                if !stored.iter().any(|&capability| self.has(capability)) {
                    self.require_arithmetic(Narrow(self.narrow.0 & kinds.0));
                }
            }
        }
        if self.module.vulkan_memory_model {
            self.require(Capability::VulkanMemoryModel);
        }
        let known = self.capabilities[1..].iter().map(|&capability| capability as u32);
        for number in known.chain(self.raw_capabilities.iter().copied()) {
            let has = |name: &str| self.extensions.contains(&name);
            self.extensions.extend(capability::missing_extension(
                number,
                self.options.version.word(),
                has,
            ));
        }
    }
}

fn of_stage(stage: ExecutionModel) -> Capability {
    use ExecutionModel::*;
    match stage {
        Geometry => Capability::Geometry,
        TessellationControl | TessellationEvaluation => Capability::Tessellation,
        TaskEXT | MeshEXT => Capability::MeshShadingEXT,
        TaskNV | MeshNV => Capability::MeshShadingNV,
        RayGenerationKHR | IntersectionKHR | AnyHitKHR | ClosestHitKHR | MissKHR | CallableKHR => {
            Capability::RayTracingKHR
        }
        Vertex | Fragment | GLCompute | Kernel => Capability::Shader,
    }
}
