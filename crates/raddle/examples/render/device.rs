//! Buffers, images and submissions on a device that draws, as simply as Vulkan allows.

use std::cell::RefCell;

use ash::vk;
use raddle::pixel::vulkan::Context;

use super::Result;

type Destroyer = Box<dyn FnOnce(&ash::Device)>;

/// A device with one queue. All that is made on it lives as long as it does.
pub(crate) struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) properties: vk::PhysicalDeviceProperties,
    destroyers: RefCell<Vec<Destroyer>>,
    context: Context,
}

impl Device {
    /// Opens a device that draws. With `validates`, the validation layer is used if it is installed.
    pub(crate) fn open(validates: bool) -> Result<Self> {
        let context = Context::for_graphics(validates)?;
        Ok(Self {
            raw: context.device().clone(),
            properties: *context.properties(),
            destroyers: RefCell::default(),
            context,
        })
    }

    /// What the validation layer has said since the last call, or `None` if there is no layer.
    pub(crate) fn take_messages(&self) -> Option<Vec<String>> {
        self.context.take_messages()
    }

    /// Has `object` destroyed with the device.
    ///
    /// # Safety
    /// `object` is new on this device, and `destroy` is what destroys it.
    pub(crate) unsafe fn keep<T: Copy + 'static>(
        &self,
        object: T,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>),
    ) -> T {
        // SAFETY: this runs once, when the device is idle.
        let destroyer = move |device: &_| unsafe { destroy(device, object, None) };
        self.destroyers.borrow_mut().push(Box::new(destroyer));
        object
    }

    /// Destroys all that was made so far.
    ///
    /// # Safety
    /// None of it is used again.
    pub(crate) unsafe fn release(&self) {
        self.destroyers.take().into_iter().rev().for_each(|destroy| destroy(&self.raw));
    }

    fn allocate(&self, needs: vk::MemoryRequirements, on_host: bool) -> Result<vk::DeviceMemory> {
        let index = self.context.memory_type(needs, on_host).ok_or("no memory fits")?;
        let mut addressable =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut addressable);
        // SAFETY: the device has this type of memory.
        Ok(unsafe { self.keep(self.raw.allocate_memory(&info, None)?, ash::Device::free_memory) })
    }

    /// A buffer that holds `bytes`, and where the host sees them.
    pub(crate) fn buffer(
        &self,
        usage: vk::BufferUsageFlags,
        bytes: &[u8],
    ) -> Result<(vk::Buffer, *mut u8)> {
        let info = vk::BufferCreateInfo::default().usage(usage).size(bytes.len().max(4) as u64);
        // SAFETY: the memory is new, mapped, and at least as long as `bytes`.
        unsafe {
            let buffer =
                self.keep(self.raw.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let memory = self.allocate(self.raw.get_buffer_memory_requirements(buffer), true)?;
            self.raw.bind_buffer_memory(buffer, memory, 0)?;
            let mapped =
                self.raw.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.copy_from(bytes.as_ptr(), bytes.len());
            Ok((buffer, mapped))
        }
    }

    /// A square image in the general layout.
    pub(crate) fn image(
        &self,
        side: u32,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<Image> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: side, height: side, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .usage(usage);
        self.image_as(info, vk::ImageViewType::TYPE_2D)
    }

    /// Any image with one sample, in the general layout.
    pub(crate) fn image_as(
        &self,
        info: vk::ImageCreateInfo,
        view_type: vk::ImageViewType,
    ) -> Result<Image> {
        let (info, format) = (info.samples(vk::SampleCountFlags::TYPE_1), info.format);
        let aspect = match format {
            vk::Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
            _ => vk::ImageAspectFlags::COLOR,
        };
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(info.mip_levels)
            .layer_count(info.array_layers);
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(aspect)
            .layer_count(info.array_layers);
        let whole =
            vk::BufferImageCopy::default().image_subresource(layers).image_extent(info.extent);
        // SAFETY: the image is new, and has its memory before it is viewed or used.
        unsafe {
            let raw = self.keep(self.raw.create_image(&info, None)?, ash::Device::destroy_image);
            let needs = self.raw.get_image_memory_requirements(raw);
            self.raw.bind_image_memory(raw, self.allocate(needs, false)?, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(view_type)
                .format(format)
                .subresource_range(range);
            let view = self
                .keep(self.raw.create_image_view(&info, None)?, ash::Device::destroy_image_view);
            let change = vk::ImageMemoryBarrier::default()
                .image(raw)
                .new_layout(vk::ImageLayout::GENERAL)
                .subresource_range(range);
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            self.run(|commands| {
                self.raw.cmd_pipeline_barrier(
                    commands,
                    all,
                    all,
                    Default::default(),
                    &[],
                    &[],
                    &[change],
                );
            })?;
            Ok(Image { raw, view, whole })
        }
    }

    /// Runs the commands that `record` gives, and waits until the host and later ones see their results.
    ///
    /// # Safety
    /// The commands are valid.
    pub(crate) unsafe fn run(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(self.context.queue_family());
        let visible = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        // SAFETY: the pool is new, and only this thread has the device and its queue.
        unsafe {
            let pool = self.keep(
                self.raw.create_command_pool(&info, None)?,
                ash::Device::destroy_command_pool,
            );
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = self.raw.allocate_command_buffers(&info)?;
            self.raw.begin_command_buffer(commands[0], &Default::default())?;
            record(commands[0]);
            let later = all | vk::PipelineStageFlags::HOST;
            self.raw.cmd_pipeline_barrier(
                commands[0],
                all,
                later,
                Default::default(),
                &[visible],
                &[],
                &[],
            );
            self.raw.end_command_buffer(commands[0])?;
            let queue = self.raw.get_device_queue(self.context.queue_family(), 0);
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            self.raw.queue_submit(queue, &[submission], vk::Fence::null())?;
            Ok(self.raw.queue_wait_idle(queue)?)
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every submission was waited for. The context destroys the device after this.
        unsafe { self.release() }
    }
}

pub(crate) struct Image {
    pub(crate) raw: vk::Image,
    pub(crate) view: vk::ImageView,
    /// The region for copying its first level to or from a buffer.
    pub(crate) whole: vk::BufferImageCopy,
}
