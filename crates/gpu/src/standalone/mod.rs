//! A device of our own, for programs that have no Vulkan code themselves.

mod session;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;

use self::session::Resources;
pub use self::session::{Download, Session};
use crate::{Device, Error, Handles, device};

/// A Vulkan device with one compute queue. Many threads may use it at once.
pub struct Gpu {
    /// What finished sessions left for later ones.
    idle: Mutex<Vec<Resources>>,
    queue: Mutex<vk::Queue>,
    queue_family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
    device: Arc<Device>,
}

/// Destroys an instance and its device, and then unloads the library.
struct Owner {
    device: Option<ash::Device>,
    instance: ash::Instance,
    entry: ash::Entry,
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: all that was made on the device held it, and so is gone.
        unsafe {
            self.device.iter().for_each(|device| device.destroy_device(None));
            self.instance.destroy_instance(None);
        }
    }
}

impl Gpu {
    /// Opens the device at this position in the driver's list, or else the most powerful.
    pub fn open(index: Option<usize>) -> Result<Self, Error> {
        let mut owner = Owner::new()?;
        let (physical_device, queue_family) = owner.choose(index)?;
        let device = owner.create_device(physical_device, queue_family)?;
        let get_instance_proc_addr = owner.entry.static_fn().get_instance_proc_addr;
        let instance = owner.instance.handle();
        let handles = Handles { get_instance_proc_addr, instance, physical_device, device };
        // SAFETY: the device was made with what `Device` needs and with this queue, and its owner
        // goes with it.
        unsafe {
            let memory = owner.instance.get_physical_device_memory_properties(physical_device);
            let device = Device::new(handles, Some(Box::new(owner)))?;
            let queue = Mutex::new(device.raw.get_device_queue(queue_family, 0));
            Ok(Self { idle: Mutex::default(), queue, queue_family, memory, device })
        }
    }

    /// The device, for making kernels.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// Lets `work` record commands, submit them once and read the results.
    pub fn session<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Session<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let idle = lock(&self.idle).pop();
        let mut resources = idle.map_or_else(|| Resources::new(self), Ok)?;
        let result = work(&mut Session::begin(self, &mut resources)?)?;
        lock(&self.idle).push(resources);
        Ok(result)
    }

    /// Runs any compute shader on storage buffers, which are bindings 0 and on of set 0. This is
    /// for testing compilers.
    ///
    /// # Safety
    /// `words` is valid SPIR-V for the device. Its entry point `main` uses no other resources, and
    /// stays inside the buffers.
    pub unsafe fn compute(
        &self,
        words: &[u32],
        buffers: &mut [&mut [u8]],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the module.
        self.session(|session| unsafe { session.compute(words, buffers, groups) })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Owner {
    fn new() -> Result<Self, Error> {
        // SAFETY: this runs the system's Vulkan loader, as any user of Vulkan does.
        let entry = unsafe { ash::Entry::load() };
        let entry = entry.map_err(|error| Error(format!("Vulkan is not installed: {error}")))?;
        let failed = Error::during("start");
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // Without this, a loader hides drivers such as MoltenVK.
        let portability = ash::khr::portability_enumeration::NAME;
        let names = [portability.as_ptr()];
        // SAFETY: the structures are complete and outlive the call.
        let instance = unsafe {
            let known = entry.enumerate_instance_extension_properties(None).map_err(&failed)?;
            if known.iter().any(|it| it.extension_name_as_c_str() == Ok(portability)) {
                info = info.enabled_extension_names(&names);
                info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
            }
            entry.create_instance(&info, None).map_err(failed)?
        };
        Ok(Self { device: None, instance, entry })
    }

    /// A physical device, and a family of its queues that computes.
    fn choose(&self, index: Option<usize>) -> Result<(vk::PhysicalDevice, u32), Error> {
        use vk::PhysicalDeviceType as Kind;
        // SAFETY: the instance is valid.
        let devices = unsafe { self.instance.enumerate_physical_devices() };
        let devices = devices.map_err(Error::during("list its devices"))?.into_iter();
        // SAFETY: each device is one of the instance's.
        let devices =
            devices.map(|it| (it, unsafe { self.instance.get_physical_device_properties(it) }));
        let devices: Vec<_> = devices.collect();
        let power = |kind| {
            [Kind::CPU, Kind::VIRTUAL_GPU, Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU]
                .iter()
                .position(|&it| it == kind)
        };
        let mut candidates: Vec<_> = match index {
            Some(index) => devices.get(index).into_iter().collect(),
            None => devices.iter().collect(),
        };
        candidates.sort_by_key(|it| std::cmp::Reverse(power(it.1.device_type)));
        let usable =
            candidates.iter().find_map(|it| Some((it.0, self.compute_family(it.0, &it.1)?)));
        usable.ok_or_else(|| {
            let names = devices
                .iter()
                .enumerate()
                .map(|(at, it)| format!("\n  {at}: {}", device::name(&it.1)));
            let which =
                index.map_or("no device".into(), |index| format!("no device number {index}"));
            Error(format!(
                "there is {which} with Vulkan 1.2, push descriptors and 8-bit storage{}",
                names.collect::<String>()
            ))
        })
    }

    /// A family of queues that computes, if the device has all that kernels need.
    fn compute_family(
        &self,
        device: vk::PhysicalDevice,
        properties: &vk::PhysicalDeviceProperties,
    ) -> Option<u32> {
        if properties.api_version < vk::API_VERSION_1_2 {
            return None;
        }
        let (_, v11, v12) = self.features(device);
        let narrow = v11.storage_buffer16_bit_access & v12.storage_buffer8_bit_access == vk::TRUE;
        // SAFETY: the device is one of the instance's.
        let families = unsafe { self.instance.get_physical_device_queue_family_properties(device) };
        let family =
            families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
        (narrow && self.has_extension(device, ash::khr::push_descriptor::NAME))
            .then_some(family as u32)
    }

    fn has_extension(&self, device: vk::PhysicalDevice, name: &std::ffi::CStr) -> bool {
        // SAFETY: the device is one of the instance's.
        let known = unsafe { self.instance.enumerate_device_extension_properties(device) };
        known.unwrap_or_default().iter().any(|it| it.extension_name_as_c_str() == Ok(name))
    }

    fn features(
        &self,
        device: vk::PhysicalDevice,
    ) -> (
        vk::PhysicalDeviceFeatures,
        vk::PhysicalDeviceVulkan11Features<'static>,
        vk::PhysicalDeviceVulkan12Features<'static>,
    ) {
        let (mut v11, mut v12): (
            vk::PhysicalDeviceVulkan11Features,
            vk::PhysicalDeviceVulkan12Features,
        ) = Default::default();
        let mut all =
            vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
        // SAFETY: the device is one of the instance's, and has Vulkan 1.2.
        unsafe { self.instance.get_physical_device_features2(device, &mut all) };
        let v10 = all.features;
        (v11.p_next, v12.p_next) = (std::ptr::null_mut(), std::ptr::null_mut());
        (v10, v11, v12)
    }

    /// Makes the device, with every feature that it has but for the checks on buffers.
    fn create_device(
        &mut self,
        physical: vk::PhysicalDevice,
        family: u32,
    ) -> Result<vk::Device, Error> {
        let (v10, mut v11, mut v12) = self.features(physical);
        let v10 = v10.robust_buffer_access(false);
        let queue = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[0.5])];
        let wanted =
            [ash::khr::push_descriptor::NAME, ash::khr::portability_subset::NAME].into_iter();
        let extensions: Vec<_> =
            wanted.filter(|it| self.has_extension(physical, it)).map(|it| it.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queue)
            .enabled_extension_names(&extensions)
            .enabled_features(&v10)
            .push_next(&mut v11)
            .push_next(&mut v12);
        // SAFETY: the structures are complete, and ask only for what the device has.
        let device = unsafe { self.instance.create_device(physical, &info, None) };
        Ok(self.device.insert(device.map_err(Error::during("open the device"))?).handle())
    }
}
