//! A Vulkan device for drawing, with the validation layer if that is installed, and its memory.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::vk;

use super::Result;

const VALIDATION: &CStr = c"VK_LAYER_KHRONOS_validation";

type Destroyer = Box<dyn FnOnce(&ash::Device)>;

/// A device with one queue. All that is made on it lives as long as it does.
pub(crate) struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) properties: vk::PhysicalDeviceProperties,
    queue_family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
    destroyers: RefCell<Vec<Destroyer>>,
    instance: Instance,
}

struct Instance {
    raw: ash::Instance,
    messenger: Option<(ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Boxed, since the layer keeps its address.
    messages: Box<Mutex<Vec<String>>>,
    _library: ash::Entry,
}

unsafe extern "system" fn collect(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message, and the list that outlives the messenger.
    let (text, messages) =
        unsafe { ((*data).message_as_c_str(), &*messages.cast::<Mutex<Vec<String>>>()) };
    if let Ok(mut messages) = messages.lock() {
        messages.push(text.unwrap_or_default().to_string_lossy().into_owned());
    }
    // This keeps a faulty call from the driver.
    (severity == vk::DebugUtilsMessageSeverityFlagsEXT::ERROR).into()
}

fn offers(extensions: &[vk::ExtensionProperties], name: &std::ffi::CStr) -> bool {
    extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name))
}

impl Instance {
    fn new(validates: bool) -> Result<Self> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
        };
        // SAFETY: the structures are complete and outlive the calls, and `drop` undoes the calls.
        unsafe {
            let library = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let (layers, mut extensions) = ([VALIDATION.as_ptr()], Vec::new());
            let mut info = vk::InstanceCreateInfo::default().application_info(&application);
            if validates {
                info = info.enabled_layer_names(&layers);
                extensions.push(ash::ext::debug_utils::NAME.as_ptr());
            }
            // Without this, a loader hides drivers such as MoltenVK.
            let portability = ash::khr::portability_enumeration::NAME;
            if offers(&library.enumerate_instance_extension_properties(None)?, portability) {
                info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
                extensions.push(portability.as_ptr());
            }
            let raw = library.create_instance(&info.enabled_extension_names(&extensions), None)?;
            let utilities = ash::ext::debug_utils::Instance::new(&library, &raw);
            let mut this =
                Self { raw, messenger: None, messages: Box::default(), _library: library };
            if validates {
                let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                    .message_severity(Severity::WARNING | Severity::ERROR)
                    .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
                    .pfn_user_callback(Some(collect))
                    .user_data((&raw const *this.messages).cast_mut().cast());
                let messenger = utilities.create_debug_utils_messenger(&info, None)?;
                this.messenger = Some((utilities, messenger));
            }
            Ok(this)
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device is gone, and nothing else was made from the instance.
        unsafe {
            if let Some((utilities, messenger)) = &self.messenger {
                utilities.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

impl Device {
    /// Opens a device that draws, with all its core features, and prefers one that is no emulation.
    pub(crate) fn open(validates: bool) -> Result<Self> {
        let instance = Instance::new(validates).or_else(|_| Instance::new(false))?;
        // SAFETY: each handle is the instance's own, and the device gets only features that it has.
        unsafe {
            let usable = instance.raw.enumerate_physical_devices()?.into_iter().filter_map(|it| {
                let families = instance.raw.get_physical_device_queue_family_properties(it);
                let draws = |it: &vk::QueueFamilyProperties| {
                    it.queue_flags.contains(vk::QueueFlags::GRAPHICS)
                };
                let properties = instance.raw.get_physical_device_properties(it);
                let family = families.iter().position(draws)? as u32;
                (properties.api_version >= vk::API_VERSION_1_3).then_some((it, properties, family))
            });
            let (physical, properties, queue_family) = usable
                .min_by_key(|it| it.1.device_type == vk::PhysicalDeviceType::CPU)
                .ok_or("no device draws with Vulkan 1.3")?;
            let mut of_1_1 = vk::PhysicalDeviceVulkan11Features::default();
            let mut of_1_2 = vk::PhysicalDeviceVulkan12Features::default();
            let mut of_1_3 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut of_1_1)
                .push_next(&mut of_1_2)
                .push_next(&mut of_1_3);
            instance.raw.get_physical_device_features2(physical, &mut features);
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(queue_family)
                .queue_priorities(&[0.5])];
            let subset = ash::khr::portability_subset::NAME;
            let known = instance.raw.enumerate_device_extension_properties(physical)?;
            let extensions = offers(&known, subset).then_some(subset.as_ptr());
            let info = vk::DeviceCreateInfo::default()
                .enabled_extension_names(extensions.as_slice())
                .queue_create_infos(&queues)
                .push_next(&mut features);
            let raw = instance.raw.create_device(physical, &info, None)?;
            let memory = instance.raw.get_physical_device_memory_properties(physical);
            Ok(Self {
                raw,
                properties,
                queue_family,
                memory,
                destroyers: RefCell::default(),
                instance,
            })
        }
    }

    /// What the validation layer has said since the last call, or `None` if there is no layer.
    pub(crate) fn take_messages(&self) -> Option<Vec<String>> {
        let mut messages = self.instance.messages.lock().ok()?;
        self.instance.messenger.as_ref().map(|_| std::mem::take(&mut *messages))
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

    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && self.memory.memory_types[index as usize].property_flags.contains(flags)
        };
        let index = (0..self.memory.memory_type_count).find(fits).ok_or("no memory fits")?;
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
        let on_host =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory is new, mapped, and at least as long as `bytes`.
        unsafe {
            let buffer =
                self.keep(self.raw.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let memory = self.allocate(self.raw.get_buffer_memory_requirements(buffer), on_host)?;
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
            self.raw.bind_image_memory(
                raw,
                self.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?,
                0,
            )?;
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
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.queue_family);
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
            let queue = self.raw.get_device_queue(self.queue_family, 0);
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            self.raw.queue_submit(queue, &[submission], vk::Fence::null())?;
            Ok(self.raw.queue_wait_idle(queue)?)
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every submission was waited for, and all that was made on the device goes first.
        unsafe {
            self.release();
            self.raw.destroy_device(None);
        }
    }
}

pub(crate) struct Image {
    pub(crate) raw: vk::Image,
    pub(crate) view: vk::ImageView,
    /// The region for copying its first level to or from a buffer.
    pub(crate) whole: vk::BufferImageCopy,
}
