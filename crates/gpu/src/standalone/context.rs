//! Chooses a physical device and opens it. This is the one place where the project sets up Vulkan.

use std::cmp::Reverse;
use std::ffi::CStr;

use ash::vk::{self, MemoryPropertyFlags as Memory};
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::Capability;

use super::features::{self, Abilities, Features};
use super::instance::{Instance, offers};
use super::loader;
use crate::{Error, Handles, device};

/// What a device is opened for, which decides what it must have and which features are enabled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Only the features that pixel kernels use. Any other could cost time, or bring rules of its own.
    Kernels,
    /// Kernels and any other compute shader: all of Vulkan 1.2, but for the checks on buffers.
    Compute,
    /// A user's compute shaders: the features that those can use, and the checks on buffers and images.
    Shaders,
    /// Drawing, with all the features of Vulkan 1.3 that the device has.
    Graphics,
}

/// An instance and a device with one queue, which are destroyed when this is dropped.
///
/// A [`Gpu`](super::Gpu) has one inside. A program that records its own commands can open one with
/// [`Self::for_graphics`], and must destroy what it makes on the device before it drops this.
pub struct Context {
    device: ash::Device,
    physical_device: vk::PhysicalDevice,
    queue_family: u32,
    properties: vk::PhysicalDeviceProperties,
    memory: vk::PhysicalDeviceMemoryProperties,
    /// What shaders may use, if it was opened for [`Purpose::Shaders`].
    abilities: Option<Abilities>,
    instance: Instance,
}

impl Context {
    /// Opens the most powerful device that draws with Vulkan 1.3, with all its core features. With
    /// `validates`, the validation layer is used if it is installed.
    pub fn for_graphics(validates: bool) -> Result<Self, Error> {
        let entry = loader::load()?;
        let instance =
            Instance::new(entry.clone(), validates).or_else(|_| Instance::new(entry, false))?;
        Self::new(instance, None, Purpose::Graphics)
    }

    /// Opens the device at this position in the driver's list, or else the most powerful that suits.
    pub(super) fn new(
        instance: Instance,
        index: Option<usize>,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let (chosen, queue_family) = choose(&instance.raw, index, purpose)?;
        let (device, abilities) = chosen.open(queue_family, purpose)?;
        let Candidate { handle: physical_device, properties, .. } = chosen;
        // SAFETY: the device is one of the instance's.
        let memory = unsafe { instance.raw.get_physical_device_memory_properties(physical_device) };
        Ok(Self { device, physical_device, queue_family, properties, memory, abilities, instance })
    }

    /// The device and its functions.
    pub fn device(&self) -> &ash::Device {
        &self.device
    }

    /// The family of its one queue.
    pub fn queue_family(&self) -> u32 {
        self.queue_family
    }

    /// Its name, limits and other properties.
    pub fn properties(&self) -> &vk::PhysicalDeviceProperties {
        &self.properties
    }

    /// What the validation layer has said since the last call, or `None` if there is no layer.
    pub fn take_messages(&self) -> Option<Vec<String>> {
        self.instance.take_messages()
    }

    /// The best type of memory that meets `needs`. With `on_host`, it can be mapped and is coherent.
    pub fn memory_type(&self, needs: vk::MemoryRequirements, on_host: bool) -> Option<u32> {
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let wishes = match on_host {
            true => [visible | Memory::HOST_CACHED, visible],
            false => [Memory::DEVICE_LOCAL, Memory::empty()],
        };
        wishes.into_iter().find_map(|wish| {
            (0..self.memory.memory_type_count).find(|&index| {
                let kind = self.memory.memory_types[index as usize];
                needs.memory_type_bits >> index & 1 == 1
                    && kind.property_flags.contains(wish)
                    && needs.size <= self.memory.memory_heaps[kind.heap_index as usize].size
            })
        })
    }

    /// Allocates the [best type](Self::memory_type) of memory that meets `needs`.
    pub(super) fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        on_host: bool,
    ) -> Result<vk::DeviceMemory, vk::Result> {
        let kind =
            self.memory_type(needs, on_host).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let mut info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind);
        let mut addressed =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        if self.has_addresses() {
            info = info.push_next(&mut addressed);
        }
        // SAFETY: the structures are complete, and ask only for what the device has.
        unsafe { self.device.allocate_memory(&info, None) }
    }

    pub(crate) fn abilities(&self) -> Option<&Abilities> {
        self.abilities.as_ref()
    }

    /// Whether its buffers are made to be reached through references.
    pub(super) fn has_addresses(&self) -> bool {
        let needed = &Capability::PhysicalStorageBufferAddresses;
        self.abilities().is_some_and(|abilities| abilities.capabilities.contains(needed))
    }

    pub(super) fn format_features(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the device is one of the instance's.
        unsafe {
            self.instance.raw.get_physical_device_format_properties(self.physical_device, format)
        }
    }

    /// The limits on images that are like this one but for their size, if the device has any.
    pub(super) fn image_limits(
        &self,
        it: &vk::ImageCreateInfo,
    ) -> Option<vk::ImageFormatProperties> {
        // SAFETY: the device is one of the instance's.
        let limits = unsafe {
            self.instance.raw.get_physical_device_image_format_properties(
                self.physical_device,
                it.format,
                it.image_type,
                it.tiling,
                it.usage,
                it.flags,
            )
        };
        limits.ok()
    }

    pub(super) fn handles(&self) -> Handles {
        Handles {
            get_instance_proc_addr: self.instance.entry.static_fn().get_instance_proc_addr,
            instance: self.instance.raw.handle(),
            physical_device: self.physical_device,
            device: self.device.handle(),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: whatever was made on the device is gone, and the instance is dropped after this.
        unsafe { self.device.destroy_device(None) }
    }
}

/// A device that suits `purpose`, and the family of its queues to use.
fn choose(
    instance: &ash::Instance,
    index: Option<usize>,
    purpose: Purpose,
) -> Result<(Candidate<'_>, u32), Error> {
    // SAFETY: the instance is valid.
    let handles = unsafe { instance.enumerate_physical_devices() };
    let devices: Vec<Candidate> = (handles.map_err(Error::during("list its devices"))?.into_iter())
        .map(|handle| {
            // SAFETY: the device is one of the instance's.
            let properties = unsafe { instance.get_physical_device_properties(handle) };
            Candidate { instance, handle, properties }
        })
        .collect();
    let mut candidates: Vec<&Candidate> = match index {
        Some(index) => devices.get(index).into_iter().collect(),
        None => devices.iter().collect(),
    };
    sort_by_key(&mut candidates, |candidate| Reverse(candidate.power()));
    let chosen = (candidates.into_iter())
        .find_map(|&candidate| Some((candidate, candidate.queue_family(purpose)?)));
    chosen.ok_or_else(|| {
        let which = index.map_or("no device".into(), |index| format!("no device number {index}"));
        let needs = match purpose {
            Purpose::Graphics => "that draws with Vulkan 1.3",
            _ => "with Vulkan 1.2, push descriptors and 8-bit storage",
        };
        let list: String = (devices.iter().enumerate())
            .map(|(index, other)| format!("\n  {index}: {}", device::name(&other.properties)))
            .collect();
        Error(format!("there is {which} {needs}{list}"))
    })
}

/// One of an instance's physical devices.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    instance: &'a ash::Instance,
    handle: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
}

impl Candidate<'_> {
    fn power(&self) -> Option<usize> {
        use vk::PhysicalDeviceType as Kind;
        let ascending = [Kind::CPU, Kind::VIRTUAL_GPU, Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU];
        ascending.iter().position(|&kind| kind == self.properties.device_type)
    }

    /// A family of queues for `purpose`, if the device has all that the purpose needs.
    fn queue_family(&self, purpose: Purpose) -> Option<u32> {
        let (is_able, wanted) = match purpose {
            Purpose::Graphics => {
                (self.properties.api_version >= vk::API_VERSION_1_3, vk::QueueFlags::GRAPHICS)
            }
            _ => (self.runs_kernels(), vk::QueueFlags::COMPUTE),
        };
        // SAFETY: the device is one of the instance's.
        let families =
            unsafe { self.instance.get_physical_device_queue_family_properties(self.handle) };
        let family = families.iter().position(|family| family.queue_flags.contains(wanted))?;
        is_able.then_some(family as u32)
    }

    fn runs_kernels(&self) -> bool {
        if self.properties.api_version < vk::API_VERSION_1_2 {
            return false;
        }
        let Features { v11, v12, .. } = self.features(Purpose::Kernels, &[]);
        v11.storage_buffer16_bit_access == vk::TRUE
            && v12.storage_buffer8_bit_access == vk::TRUE
            && self.has_extension(ash::khr::push_descriptor::NAME)
    }

    fn has_extension(&self, name: &CStr) -> bool {
        // SAFETY: the device is one of the instance's.
        let offered = unsafe { self.instance.enumerate_device_extension_properties(self.handle) };
        offers(&offered.unwrap_or_default(), name)
    }

    /// Whether the features of Vulkan 1.3 are asked for and enabled.
    fn uses_1_3(&self, purpose: Purpose) -> bool {
        matches!(purpose, Purpose::Graphics | Purpose::Shaders)
            && self.properties.api_version >= vk::API_VERSION_1_3
    }

    /// The features that the device has, with those of some of its `extensions`.
    fn features(&self, purpose: Purpose, extensions: &[&CStr]) -> Features {
        let mut features = Features::default();
        let mut all = features.chain(self.uses_1_3(purpose), extensions);
        // SAFETY: the device is one of the instance's, and knows these structures.
        unsafe { self.instance.get_physical_device_features2(self.handle, &mut all) };
        features.v10 = all.features;
        features
    }

    /// The capabilities of SPIR-V that follow from the device's properties.
    fn capabilities(&self) -> impl Iterator<Item = Capability> {
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut all =
            vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        // SAFETY: the device is one of the instance's, and knows these structures.
        unsafe { self.instance.get_physical_device_properties2(self.handle, &mut all) };
        features::capabilities_of(&v11, &v12)
    }

    /// Those of its features that are enabled for `purpose`, and what they allow a user's shaders.
    fn enabled_features(
        &self,
        purpose: Purpose,
        extensions: &[&CStr],
    ) -> (Features, Option<Abilities>) {
        let mut all = self.features(purpose, extensions);
        match purpose {
            Purpose::Kernels => {
                // Only on a CPU do kernels move samples as 64-bit integers.
                let is_emulated = self.properties.device_type == vk::PhysicalDeviceType::CPU;
                let mut few = Features::default();
                few.v10.shader_int64 = if is_emulated { all.v10.shader_int64 } else { vk::FALSE };
                few.v11.storage_buffer16_bit_access = vk::TRUE;
                few.v12.storage_buffer8_bit_access = vk::TRUE;
                (few, None)
            }
            Purpose::Compute => {
                all.v10.robust_buffer_access = vk::FALSE;
                // Without its device scope, the memory model would forbid the atomics of kernels.
                all.v12.vulkan_memory_model = all.v12.vulkan_memory_model_device_scope;
                (all, None)
            }
            Purpose::Shaders => {
                all.v12.vulkan_memory_model = all.v12.vulkan_memory_model_device_scope;
                let (enabled, mut abilities) = all.for_shaders(extensions);
                abilities.capabilities.extend(self.capabilities());
                (enabled, Some(abilities))
            }
            Purpose::Graphics => (all, None),
        }
    }

    fn open(
        &self,
        queue_family: u32,
        purpose: Purpose,
    ) -> Result<(ash::Device, Option<Abilities>), Error> {
        // Vulkan requires the portability subset to be enabled wherever it is offered.
        let mut extensions =
            vec![ash::khr::push_descriptor::NAME, ash::khr::portability_subset::NAME];
        if purpose == Purpose::Shaders {
            extensions.extend(Features::EXTENSIONS);
            extensions.extend(features::PLAIN_EXTENSIONS.iter().map(|row| row.0));
        }
        extensions.retain(|name| self.has_extension(name));
        let (mut features, abilities) = self.enabled_features(purpose, &extensions);
        let mut features = features.chain(self.uses_1_3(purpose), &extensions);
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[0.5])];
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut features);
        // SAFETY: the structures are complete, and ask only for what the device has.
        let device = unsafe { self.instance.create_device(self.handle, &info, None) };
        Ok((device.map_err(Error::during("open the device"))?, abilities))
    }
}
