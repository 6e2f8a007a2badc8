//! The images, samplers and texel buffers of one dispatch.

use ash::vk;
use raddle_ir::dispatch::{Channel, Filter, Format, Sampler, Texels, Wrap};
use raddle_ir::spirv::Dim;

use super::Gpu;
use crate::{Buffer, Error};

/// Every image stays in the layout that suits all uses.
const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// What one descriptor refers to, other than a buffer. Handles that it does not need are null.
pub(crate) struct Texture<'a> {
    gpu: &'a Gpu,
    image: vk::Image,
    memory: vk::DeviceMemory,
    /// The whole image, as a copy names it.
    region: vk::BufferImageCopy,
    /// Whether the format can be filtered linearly.
    filters: bool,
    pub(crate) descriptor: vk::DescriptorImageInfo,
    pub(crate) buffer_view: vk::BufferView,
}

impl<'a> Texture<'a> {
    /// Nothing yet. Whatever exists when a later step fails is destroyed with this.
    pub(crate) fn new(gpu: &'a Gpu) -> Self {
        let (image, memory, region, buffer_view) = Default::default();
        let descriptor = vk::DescriptorImageInfo::default().image_layout(LAYOUT);
        Self { gpu, image, memory, region, filters: true, descriptor, buffer_view }
    }

    fn lacks(&self, what: std::fmt::Arguments) -> Error {
        Error(format!("{} has no {what}", self.gpu.device.name()))
    }

    /// Makes an image and its view, for a shader that declares `kind`.
    pub(crate) fn add_image(
        &mut self,
        kind: raddle_ir::Image,
        texels: Texels,
    ) -> Result<(), Error> {
        use vk::{ImageUsageFlags as Usage, ImageViewType as View};
        let [x, y, z] = texels.size;
        let (image_type, view_type, [width, height, depth, layers]) = match (kind.dim, kind.arrayed)
        {
            (Dim::Dim1D, false) => (vk::ImageType::TYPE_1D, View::TYPE_1D, [x, 1, 1, 1]),
            (Dim::Dim1D, true) => (vk::ImageType::TYPE_1D, View::TYPE_1D_ARRAY, [x, 1, 1, y]),
            (Dim::Dim3D, _) => (vk::ImageType::TYPE_3D, View::TYPE_3D, [x, y, z, 1]),
            (Dim::DimCube, false) => (vk::ImageType::TYPE_2D, View::CUBE, [x, x, 1, 6]),
            (Dim::DimCube, true) => {
                (vk::ImageType::TYPE_2D, View::CUBE_ARRAY, [x, x, 1, z / 6 * 6])
            }
            (_, false) => (vk::ImageType::TYPE_2D, View::TYPE_2D, [x, y, 1, 1]),
            (_, true) => (vk::ImageType::TYPE_2D, View::TYPE_2D_ARRAY, [x, y, 1, z]),
        };
        let used = [width, height, depth, layers].map(u64::from).iter().product::<u64>();
        assert!(used > 0 && used == texels.size.map(u64::from).iter().product(), "a wrong shape");
        let is_cube = kind.dim == Dim::DimCube;
        let usage = if kind.storage { Usage::STORAGE } else { Usage::SAMPLED };
        let info = vk::ImageCreateInfo::default()
            .flags(if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(image_type)
            .format(vulkan_format(texels.format))
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let fits = |most: vk::ImageFormatProperties| {
            let vk::Extent3D { width: widest, height: highest, depth: deepest } = most.max_extent;
            width <= widest
                && height <= highest
                && depth <= deepest
                && layers <= most.max_array_layers
        };
        if !self.gpu.context.image_limits(&info).is_some_and(fits) {
            let usage = if kind.storage { "storage" } else { "sampled" };
            return Err(self.lacks(format_args!("{usage} image of {x}x{y}x{z} {}", texels.format)));
        }
        let features = self.gpu.context.format_features(info.format).optimal_tiling_features;
        self.filters = features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR);
        let whole = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        self.region.image_subresource = whole.layer_count(layers);
        self.region.image_extent = info.extent;

        let device = &self.gpu.device.raw;
        let failed = Error::during("allocate an image");
        // SAFETY: the device has such images, and the memory meets this one's requirements.
        unsafe {
            self.image = device.create_image(&info, None).map_err(&failed)?;
            let needs = device.get_image_memory_requirements(self.image);
            self.memory = self.gpu.context.allocate(needs, false).map_err(&failed)?;
            device.bind_image_memory(self.image, self.memory, 0).map_err(&failed)?;
            let view = vk::ImageViewCreateInfo::default()
                .image(self.image)
                .view_type(view_type)
                .format(info.format)
                .subresource_range(self.range());
            self.descriptor.image_view = device.create_image_view(&view, None).map_err(failed)?;
        }
        Ok(())
    }

    /// Makes a view of `buffer`, which holds these texels.
    pub(crate) fn add_buffer_view(
        &mut self,
        buffer: Buffer<'_>,
        is_storage: bool,
        Texels { size: [count, ..], format }: Texels,
    ) -> Result<(), Error> {
        use vk::FormatFeatureFlags as Feature;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer.raw)
            .format(vulkan_format(format))
            .offset(buffer.offset)
            .range(buffer.bytes);
        let needed =
            if is_storage { Feature::STORAGE_TEXEL_BUFFER } else { Feature::UNIFORM_TEXEL_BUFFER };
        if !self.gpu.context.format_features(info.format).buffer_features.contains(needed)
            || count > self.gpu.device.limits.max_texel_buffer_elements
        {
            return Err(self.lacks(format_args!("texel buffer of {count} {format}")));
        }
        // SAFETY: the device has such views, and its buffers are made for them.
        let view = unsafe { self.gpu.device.raw.create_buffer_view(&info, None) };
        self.buffer_view = view.map_err(Error::during("make a texel buffer"))?;
        Ok(())
    }

    /// Makes a sampler, after any image that it is combined with.
    pub(crate) fn add_sampler(&mut self, sampler: Sampler) -> Result<(), Error> {
        let filter = match sampler.filter {
            Filter::Linear if self.filters => vk::Filter::LINEAR,
            Filter::Linear => return Err(self.lacks(format_args!("linear filter for that format"))),
            Filter::Nearest => vk::Filter::NEAREST,
        };
        let wrap = match sampler.wrap {
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        };
        let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
        let info = info.address_mode_u(wrap).address_mode_v(wrap).address_mode_w(wrap);
        // SAFETY: the structure is complete, and needs no feature.
        let made = unsafe { self.gpu.device.raw.create_sampler(&info, None) };
        self.descriptor.sampler = made.map_err(Error::during("make a sampler"))?;
        Ok(())
    }

    fn range(&self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(self.region.image_subresource.layer_count)
    }

    /// Records the first filling of the image.
    ///
    /// # Safety
    /// It has an image, `commands` is recording, and `from` holds all texels. Both outlive the commands.
    pub(crate) unsafe fn fill(&self, commands: vk::CommandBuffer, from: Buffer<'_>) {
        use vk::PipelineStageFlags as Stage;
        let device = &self.gpu.device;
        let transition = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(LAYOUT)
            .image(self.image)
            .subresource_range(self.range());
        let [first, then] = [Stage::TOP_OF_PIPE, Stage::TRANSFER];
        let flags = vk::DependencyFlags::empty();
        let region = self.region.buffer_offset(from.offset);
        // SAFETY: the caller vouches for all but the structures, which are complete.
        unsafe {
            let raw = &device.raw;
            raw.cmd_pipeline_barrier(commands, first, then, flags, &[], &[], &[transition]);
            raw.cmd_copy_buffer_to_image(commands, from.raw, self.image, LAYOUT, &[region]);
            device.barrier(commands);
        }
    }

    /// Records a copy of the image, after all earlier commands.
    ///
    /// # Safety
    /// As for [`Self::fill`], which was called before.
    pub(crate) unsafe fn copy_to(&self, commands: vk::CommandBuffer, to: Buffer<'_>) {
        let device = &self.gpu.device;
        let region = self.region.buffer_offset(to.offset);
        // SAFETY: the caller vouches for the command buffer and the buffer.
        unsafe {
            device.barrier(commands);
            device.raw.cmd_copy_image_to_buffer(commands, self.image, LAYOUT, to.raw, &[region]);
            device.barrier(commands);
        }
    }
}

impl Drop for Texture<'_> {
    fn drop(&mut self) {
        let device = &self.gpu.device.raw;
        // SAFETY: sessions wait for their commands, and destroying a null handle does nothing.
        unsafe {
            device.destroy_sampler(self.descriptor.sampler, None);
            device.destroy_buffer_view(self.buffer_view, None);
            device.destroy_image_view(self.descriptor.image_view, None);
            device.destroy_image(self.image, None);
            device.free_memory(self.memory, None);
        }
    }
}

fn vulkan_format(Format { channel, channels }: Format) -> vk::Format {
    use vk::Format as F;
    // Vulkan lists the formats of one size and one number of channels together, in a fixed order.
    let (first, offset) = match channel.bytes() {
        1 => ([F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8_UNORM, F::R8G8B8A8_UNORM], 4),
        2 => ([F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16_UNORM, F::R16G16B16A16_UNORM], 4),
        _ => ([F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT], 0),
    };
    let offset = match channel {
        Channel::Unorm8 | Channel::Unorm16 => 0,
        Channel::Snorm8 | Channel::Snorm16 => 1,
        Channel::Uint8 | Channel::Uint16 | Channel::Uint32 => offset,
        Channel::Sint8 | Channel::Sint16 | Channel::Sint32 => offset + 1,
        Channel::Float16 | Channel::Float32 => offset + 2,
    };
    F::from_raw(first[usize::from(channels) - 1].as_raw() + offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_have_vulkans_numbers() {
        let of = |channel, channels| vulkan_format(Format { channel, channels });
        assert!(of(Channel::Snorm8, 2) == vk::Format::R8G8_SNORM);
        assert!(of(Channel::Sint8, 4) == vk::Format::R8G8B8A8_SINT);
        assert!(of(Channel::Uint16, 1) == vk::Format::R16_UINT);
        assert!(of(Channel::Float16, 4) == vk::Format::R16G16B16A16_SFLOAT);
        assert!(of(Channel::Sint32, 3) == vk::Format::R32G32B32_SINT);
        assert!(of(Channel::Float32, 2) == vk::Format::R32G32_SFLOAT);
    }
}
