//! A case's resources on a Vulkan device.

use ash::vk;
use raddle::ir::Scalar;

use super::device::{Device, Image};
use crate::Result;
use crate::case::{Kind, Resource, SIDE, Shape};

pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;
pub(crate) const PICTURE: vk::Extent2D = vk::Extent2D { width: 4, height: 2 };

pub(super) struct Bound<'a> {
    pub(super) resource: &'a Resource,
    /// The resource itself, or else what its contents are copied through.
    pub(super) buffer: vk::Buffer,
    pub(super) mapped: *mut u8,
    /// An image, with a region for each level.
    pub(super) image: Option<(Image, Vec<vk::BufferImageCopy>)>,
    sampler: vk::Sampler,
}

pub(super) fn format(scalar: Scalar, channels: u32) -> vk::Format {
    let formats = match scalar {
        Scalar::F32 => [vk::Format::R32_SFLOAT, vk::Format::R32G32B32A32_SFLOAT],
        Scalar::I32 => [vk::Format::R32_SINT, vk::Format::R32G32B32A32_SINT],
        _ => [vk::Format::R32_UINT, vk::Format::R32G32B32A32_UINT],
    };
    formats[usize::from(channels > 1)]
}

impl<'a> Bound<'a> {
    pub(super) fn new(device: &Device, resource: &'a Resource) -> Result<Self> {
        use vk::{BufferUsageFlags as B, ImageUsageFlags as I};
        let usage = B::UNIFORM_BUFFER | B::STORAGE_BUFFER | B::SHADER_DEVICE_ADDRESS;
        let (buffer, mapped) =
            device.buffer(usage | B::TRANSFER_SRC | B::TRANSFER_DST, &resource.bytes)?;
        let image = match resource.kind {
            Kind::StorageImage(shape) => Some(image(device, shape, None, I::STORAGE)?),
            Kind::Texture(shape) | Kind::CombinedTexture(shape) => {
                Some(image(device, shape, None, I::SAMPLED)?)
            }
            Kind::Attachment(scalar) => {
                let (is_cube, is_array, is_depth) = Default::default();
                let shape =
                    Shape { axes: 2, is_cube, is_array, is_depth, levels: 1, scalar, channels: 4 };
                Some(image(device, shape, Some(PICTURE.into()), I::COLOR_ATTACHMENT)?)
            }
            _ => None,
        };
        let sampler = match resource.kind {
            Kind::Sampler { compares }
            | Kind::CombinedTexture(Shape { is_depth: compares, .. }) => {
                let info = vk::SamplerCreateInfo::default()
                    .max_lod(vk::LOD_CLAMP_NONE)
                    .compare_enable(compares)
                    .compare_op(vk::CompareOp::LESS);
                // SAFETY: the sampler is valid and new.
                unsafe {
                    device
                        .keep(device.raw.create_sampler(&info, None)?, ash::Device::destroy_sampler)
                }
            }
            _ => vk::Sampler::null(),
        };
        Ok(Self { resource, buffer, mapped, image, sampler })
    }

    pub(super) fn descriptor_type(&self) -> Option<vk::DescriptorType> {
        Some(match self.resource.kind {
            Kind::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
            Kind::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
            Kind::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
            Kind::Texture(_) => vk::DescriptorType::SAMPLED_IMAGE,
            Kind::CombinedTexture(_) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            Kind::Sampler { .. } => vk::DescriptorType::SAMPLER,
            Kind::PushConstants | Kind::Heap | Kind::CpuImage(..) | Kind::Attachment(_) => {
                return None;
            }
        })
    }
}

fn image(
    device: &Device,
    shape: Shape,
    extent: Option<vk::Extent3D>,
    usage: vk::ImageUsageFlags,
) -> Result<(Image, Vec<vk::BufferImageCopy>)> {
    use vk::ImageViewType as View;
    let extent_of = |level: u32| {
        let [width, height, depth] =
            [1, 2, 3].map(|axis| if axis <= shape.axes { SIDE >> level } else { 1 });
        extent.unwrap_or(vk::Extent3D { width, height, depth })
    };
    let (image_type, view_type) = match (shape.axes, shape.is_array) {
        _ if shape.is_cube => (vk::ImageType::TYPE_2D, View::CUBE),
        (1, false) => (vk::ImageType::TYPE_1D, View::TYPE_1D),
        (1, true) => (vk::ImageType::TYPE_1D, View::TYPE_1D_ARRAY),
        (2, false) => (vk::ImageType::TYPE_2D, View::TYPE_2D),
        (2, true) => (vk::ImageType::TYPE_2D, View::TYPE_2D_ARRAY),
        _ => (vk::ImageType::TYPE_3D, View::TYPE_3D),
    };
    let info = vk::ImageCreateInfo::default()
        .flags(if shape.is_cube {
            vk::ImageCreateFlags::CUBE_COMPATIBLE
        } else {
            Default::default()
        })
        .image_type(image_type)
        .format(if shape.is_depth {
            vk::Format::D32_SFLOAT
        } else {
            format(shape.scalar, shape.channels)
        })
        .extent(extent_of(0))
        .mip_levels(shape.levels)
        .array_layers(shape.layers())
        .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
    let image = device.image_as(info, view_type)?;
    let region = |level| {
        let scalars_before: u32 = (0..level).map(|it| shape.scalars(it)).sum();
        let layers = image.whole.image_subresource.mip_level(level);
        image
            .whole
            .buffer_offset(4 * u64::from(scalars_before))
            .image_subresource(layers)
            .image_extent(extent_of(level))
    };
    let regions = (0..shape.levels).map(region).collect();
    Ok((image, regions))
}

/// The layout of a pipeline over these resources, and their one descriptor set.
pub(super) fn describe(
    device: &Device,
    all: &[Bound],
) -> Result<(vk::PipelineLayout, vk::DescriptorSet)> {
    let described: Vec<_> = all.iter().filter_map(|it| Some((it, it.descriptor_type()?))).collect();
    let arrays = || described.chunk_by(|a, b| a.0.resource.binding == b.0.resource.binding);
    let bindings = arrays().map(|array| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(array[0].0.resource.binding)
            .descriptor_type(array[0].1)
            .descriptor_count(array.len() as u32)
            .stage_flags(vk::ShaderStageFlags::ALL)
    });
    let bindings: Vec<_> = bindings.collect();
    let sizes = described.iter().map(|&(_, ty)| vk::DescriptorPoolSize { ty, descriptor_count: 1 });
    let sizes: Vec<_> = sizes.collect();
    let ranges =
        [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(128)];
    let raw = &device.raw;
    // SAFETY: the pool is made for this layout, and each descriptor gets a resource of its type.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layouts = [device.keep(
            raw.create_descriptor_set_layout(&info, None)?,
            ash::Device::destroy_descriptor_set_layout,
        )];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = device
            .keep(raw.create_descriptor_pool(&info, None)?, ash::Device::destroy_descriptor_pool);
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let set = raw.allocate_descriptor_sets(&info)?[0];
        for (element, &(bound, ty)) in arrays().flat_map(|array| (0..).zip(array)) {
            let buffer =
                [vk::DescriptorBufferInfo::default().buffer(bound.buffer).range(vk::WHOLE_SIZE)];
            let image_view = bound.image.as_ref().map_or(vk::ImageView::null(), |it| it.0.view);
            let image = [vk::DescriptorImageInfo {
                sampler: bound.sampler,
                image_view,
                image_layout: LAYOUT,
            }];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(bound.resource.binding)
                .dst_array_element(element)
                .descriptor_type(ty);
            raw.update_descriptor_sets(&[write.buffer_info(&buffer).image_info(&image)], &[]);
        }
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&layouts)
            .push_constant_ranges(&ranges);
        Ok((
            device.keep(
                raw.create_pipeline_layout(&info, None)?,
                ash::Device::destroy_pipeline_layout,
            ),
            set,
        ))
    }
}
