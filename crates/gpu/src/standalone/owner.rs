//! Makes an instance, chooses one of its devices and opens that.

use ash::vk;

use crate::{Error, device};

/// The optional features that a device is opened with.
#[derive(Clone, Copy)]
pub(super) enum Features {
    /// Those that pixel kernels use. Any other could cost time, or bring rules of its own.
    OfKernels,
    /// All of Vulkan 1.2 that it has, but for the checks on buffers.
    All,
}

/// Destroys an instance and its device, and then unloads the library.
pub(super) struct Owner {
    device: Option<ash::Device>,
    pub(super) instance: ash::Instance,
    pub(super) entry: ash::Entry,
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

impl Owner {
    pub(super) fn new(entry: ash::Entry) -> Result<Self, Error> {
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
    pub(super) fn choose(&self, index: Option<usize>) -> Result<(vk::PhysicalDevice, u32), Error> {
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

    pub(super) fn create_device(
        &mut self,
        physical: vk::PhysicalDevice,
        family: u32,
        features: Features,
    ) -> Result<vk::Device, Error> {
        let (v10, v11, v12) = self.features(physical);
        let (v10, mut v11, mut v12) = match features {
            Features::OfKernels => {
                // SAFETY: the device is one of the instance's.
                let properties = unsafe { self.instance.get_physical_device_properties(physical) };
                let is_emulated = properties.device_type == vk::PhysicalDeviceType::CPU;
                let int64 = is_emulated && v10.shader_int64 == vk::TRUE;
                (
                    vk::PhysicalDeviceFeatures::default().shader_int64(int64),
                    vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true),
                    vk::PhysicalDeviceVulkan12Features::default().storage_buffer8_bit_access(true),
                )
            }
            Features::All => {
                // Without its device scope, the memory model would forbid the atomics of kernels.
                let model = v12.vulkan_memory_model_device_scope == vk::TRUE;
                (v10.robust_buffer_access(false), v11, v12.vulkan_memory_model(model))
            }
        };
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
