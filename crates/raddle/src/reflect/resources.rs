//! Collects the descriptors and push constants that each stage declares, and combines them into one
//! pipeline layout.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{Decoration, Dim, StorageClass};
use raddle_ir::{Global, Image, TypeData};

use super::{
    Binding, DescriptorType, Error, PushConstantRange, PushConstants, Qualifiers, Reader,
    Reflection, Resource, Result, Set, Stages,
};

/// Declarations in the order of their first appearance, each with all the stages that use it.
struct Declarations<T>(HashMap<T, (usize, Stages)>);

impl<T> Default for Declarations<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Eq + Hash> Declarations<T> {
    fn add(&mut self, declaration: T, stages: Stages) {
        let position = self.0.len();
        self.0.entry(declaration).or_insert((position, stages)).1 |= stages;
    }

    fn into_list(self) -> impl Iterator<Item = (T, Stages)> {
        let mut list: Vec<_> = self.0.into_iter().collect();
        sort_by_key(&mut list, |(_, (position, _))| *position);
        list.into_iter().map(|(declaration, (_, stages))| (declaration, stages))
    }
}

/// The resources of all stages. Their `stages` fields stay empty until [`Self::finish`], so that
/// equal declarations from different stages compare equal.
#[derive(Default)]
pub(super) struct Collection {
    bindings: BTreeMap<(u32, u32), Declarations<Resource>>,
    push_constants: Declarations<PushConstants>,
    /// For each stage, keyed by its Vulkan bit: the stage, and the start and end of its push
    /// constants.
    extents: BTreeMap<u32, (Stages, u32, u32)>,
}

impl Collection {
    /// Adds `global`, which `stages` use, if it is a resource.
    pub(super) fn add(
        &mut self,
        reader: &mut Reader,
        global: Global,
        stages: Stages,
    ) -> Result<()> {
        use StorageClass::*;
        let (class, ty) = reader.variable(global);
        if !matches!(class, Uniform | UniformConstant | StorageBuffer | PushConstant) {
            return Ok(());
        }
        // Reflect its name, its array dimensions and its block.
        let annotations = &reader.module.globals[global].annotations;
        let types = &reader.module.types;
        let (array, element) = reader.dimensions(ty)?;
        let data = reader.as_struct(element).filter(|_| class != UniformConstant);
        let mut name = reader.name(annotations, 0)?;
        let block = data.map(|data| reader.block(data));
        let block = block.transpose()?;
        if let (true, Some(block)) = (name.is_empty(), &block) {
            name.clone_from(&block.name);
        }
        if let (PushConstant, Some(block)) = (class, &block) {
            return self.add_push_constants(name, block, stages);
        }

        // Find the type of descriptor. A variable that cannot be bound is an error only if used.
        let (image, is_combined) = match types.get(element) {
            TypeData::SampledImage(image) => (types.get(image), true),
            other => (other, false),
        };
        let descriptor_type = match (image, data) {
            (TypeData::Image(image), _) => Some(image_descriptor(image, is_combined)),
            (TypeData::Sampler, _) => Some(DescriptorType::Sampler),
            (TypeData::AccelerationStructure, _) => Some(DescriptorType::AccelerationStructure),
            (TypeData::Tensor { .. }, _) => Some(DescriptorType::Tensor),
            (_, Some(_)) if class == Uniform && !types.is_storage_buffer(class, element) => {
                Some(DescriptorType::UniformBuffer)
            }
            (_, Some(_)) => Some(DescriptorType::StorageBuffer),
            _ => None,
        };
        let Some((descriptor_type, binding)) =
            descriptor_type.zip(annotations.word(Decoration::Binding))
        else {
            return if stages.is_empty() { Ok(()) } else { Err(Error::NotBindable(name)) };
        };
        let resource = Resource {
            name,
            descriptor_type,
            array,
            stages: Stages::NONE,
            qualifiers: Qualifiers::of(annotations, data.map_or(&[], |data| &data.members)),
            block,
            image: if let TypeData::Image(image) = image { Some(image) } else { None },
            input_attachment_index: annotations.word(Decoration::InputAttachmentIndex),
        };
        let set = annotations.word(Decoration::DescriptorSet).unwrap_or(0);
        self.bindings.entry((set, binding)).or_default().add(resource, stages);
        Ok(())
    }

    fn add_push_constants(
        &mut self,
        name: String,
        block: &super::Block,
        stages: Stages,
    ) -> Result<()> {
        // Vulkan wants a range's offset and size to be multiples of 4.
        let start = block.members.iter().map(|member| member.offset).min().unwrap_or(0) & !3;
        let end = u32::try_from(block.size).ok().and_then(|size| size.checked_next_multiple_of(4));
        let end = end.ok_or(Error::BadSize)?;
        for stage in stages.iter().map(Stages::from).filter(|_| start < end) {
            let extent = self.extents.entry(stage.bits()).or_insert((stage, start, end));
            *extent = (stage, extent.1.min(start), extent.2.max(end));
        }
        let constants = PushConstants { name, stages: Stages::NONE, block: block.clone() };
        self.push_constants.add(constants, stages);
        Ok(())
    }

    pub(super) fn finish(self, reflection: &mut Reflection) {
        for ((set, number), declarations) in self.bindings {
            let resources =
                declarations.into_list().map(|(resource, stages)| Resource { stages, ..resource });
            let binding = binding(set, number, resources.collect());
            match reflection.sets.last_mut().filter(|last| last.set == set) {
                Some(last) => last.bindings.push(binding),
                None => reflection.sets.push(Set { set, bindings: vec![binding] }),
            }
        }
        let blocks = self.push_constants.into_list();
        reflection.push_constants =
            blocks.map(|(block, stages)| PushConstants { stages, ..block }).collect();
        // Stages with the same extent share one range.
        let mut ranges = Declarations::default();
        self.extents.into_values().for_each(|(stage, start, end)| ranges.add((start, end), stage));
        let range =
            |((offset, end), stages)| PushConstantRange { stages, offset, size: end - offset };
        reflection.push_constant_ranges = ranges.into_list().map(range).collect();
    }
}

fn image_descriptor(image: Image, is_combined: bool) -> DescriptorType {
    match (image.dim, image.storage) {
        (Dim::DimSubpassData, _) => DescriptorType::InputAttachment,
        (Dim::DimBuffer, true) => DescriptorType::StorageTexelBuffer,
        (Dim::DimBuffer, false) => DescriptorType::UniformTexelBuffer,
        (_, true) => DescriptorType::StorageImage,
        _ if is_combined => DescriptorType::CombinedImageSampler,
        _ => DescriptorType::SampledImage,
    }
}

/// The binding for `resources`, which all have the same set and number. Its type and count suit
/// those that are used, or all of them if none is used.
fn binding(set: u32, binding: u32, mut resources: Vec<Resource>) -> Binding {
    use DescriptorType::*;
    sort_by_key(&mut resources, |resource| resource.stages.is_empty());
    let stages = resources.iter().fold(Stages::NONE, |all, resource| all | resource.stages);
    let served =
        || resources.iter().filter(|resource| resource.stages.is_empty() == stages.is_empty());
    let first = &resources[0];
    let samples = |kind| matches!(kind, Sampler | SampledImage | CombinedImageSampler);
    let descriptor_type =
        served().fold(first.descriptor_type, |kind, resource| match resource.descriptor_type {
            other if other == kind => kind,
            other if samples(other) && samples(kind) => CombinedImageSampler,
            _ => Mutable,
        });
    let count_of = |resource: &Resource| {
        resource
            .array
            .iter()
            .try_fold(1, |count: u32, dimension| Some(count.saturating_mul(dimension.length?)))
    };
    let count = served().try_fold(0, |most, resource| Some(count_of(resource)?.max(most)));
    Binding { name: first.name.clone(), set, binding, descriptor_type, count, stages, resources }
}
