//! A Vulkan device, ours or a host's, with its limits and what shaders may count on in it.
//!
//! A [`Device`] only records commands. It has no queue and allocates nothing, because a host that
//! lends its device keeps those to itself.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;

use crate::{Buffer, Error, Recorder, Surface, Traits};

/// The most bytes that `vkCmdUpdateBuffer` takes, by the Vulkan specification.
pub(crate) const MAX_UPDATE_BYTES: usize = 1 << 16;

/// A host's device.
#[derive(Clone, Copy)]
pub struct Handles {
    /// The loader's `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// The instance.
    pub instance: vk::Instance,
    /// The physical device.
    pub physical_device: vk::PhysicalDevice,
    /// The logical device.
    pub device: vk::Device,
}

/// A device that kernels can be made for.
pub struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) push_descriptor_set: vk::PFN_vkCmdPushDescriptorSetKHR,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    /// The most buffers that one shader can have.
    pub(crate) max_bindings: u32,
    /// The size of the largest allocation.
    pub(crate) most_allocated_bytes: u64,
    /// The size of its subgroups, or 0 if its compute shaders lack shuffles or ballots.
    pub(crate) subgroup_size: u32,
    pub(crate) traits: Traits,
    name: String,
    /// Destroys the device, if it is ours. It goes last.
    _owner: Option<Arc<dyn Send + Sync>>,
}

impl Device {
    /// Uses a host's device.
    ///
    /// # Safety
    /// The handles belong together, and stay valid until this and all kernels made for it are
    /// dropped. The device has Vulkan 1.2 or later, with push descriptors and with 8-bit and 16-bit
    /// access to storage buffers enabled, and 64-bit integers if it is lavapipe. If it has
    /// `vulkanMemoryModel` enabled, it has `vulkanMemoryModelDeviceScope` too.
    pub unsafe fn borrow(handles: Handles) -> Result<Arc<Self>, Error> {
        // SAFETY: the caller vouches for the handles.
        unsafe { Self::new(handles, None) }
    }

    /// # Safety
    /// As for [`Self::borrow`], but `owner` may be what keeps the handles valid.
    pub(crate) unsafe fn new(
        handles: Handles,
        owner: Option<Arc<dyn Send + Sync>>,
    ) -> Result<Arc<Self>, Error> {
        let Handles { get_instance_proc_addr, instance, physical_device, device } = handles;

        // Ask for the limits and the driver's identity, and load the device's functions.
        let mut core = vk::PhysicalDeviceVulkan12Properties::default();
        let mut older = vk::PhysicalDeviceVulkan11Properties::default();
        let mut push = vk::PhysicalDevicePushDescriptorPropertiesKHR::default();
        let mut all = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut older)
            .push_next(&mut core)
            .push_next(&mut push);
        // SAFETY: the handles are valid, and the function has this type under either name.
        let (raw, push_descriptor_set) = unsafe {
            let instance = ash::Instance::load(&ash::StaticFn { get_instance_proc_addr }, instance);
            instance.get_physical_device_properties2(physical_device, &mut all);
            // The first name is null unless its extension is enabled. The second may give a pointer
            // that must not be called, unless the instance asked for Vulkan 1.4.
            let find = |name: &CStr| instance.get_device_proc_addr(device, name.as_ptr());
            let function =
                find(c"vkCmdPushDescriptorSetKHR").or_else(|| find(c"vkCmdPushDescriptorSet"));
            let function = function.ok_or(Error("the device lacks push descriptors".into()))?;
            (
                ash::Device::load(instance.fp_v1_0(), device),
                std::mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkCmdPushDescriptorSetKHR>(
                    function,
                ),
            )
        };

        // Vulkan has no query for correctly rounded division, so we trust only a driver that we
        // know.
        let name = name(&all.properties);
        let limits = all.properties.limits;
        let is_lavapipe = core.driver_id == vk::DriverId::MESA_LLVMPIPE;
        let traits = Traits {
            ieee_division: is_lavapipe,
            emulated: is_lavapipe,
            float_controls: core.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE,
            small_groups: limits.max_compute_work_group_invocations
                < Traits::default().invocations(),
        };
        let wanted = vk::SubgroupFeatureFlags::SHUFFLE | vk::SubgroupFeatureFlags::BALLOT;
        let has_subgroups = older.subgroup_supported_operations.contains(wanted);
        let max_bindings =
            push.max_push_descriptors.min(limits.max_per_stage_descriptor_storage_buffers);
        Ok(Arc::new(Self {
            raw,
            push_descriptor_set,
            limits,
            max_bindings,
            most_allocated_bytes: older.max_memory_allocation_size,
            subgroup_size: if has_subgroups { older.subgroup_size } else { 0 },
            traits,
            name,
            _owner: owner,
        }))
    }

    /// What the driver calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What shaders may count on in it.
    pub fn traits(&self) -> Traits {
        self.traits
    }

    /// Its handle, which no other living device has.
    pub fn handle(&self) -> vk::Device {
        self.raw.handle()
    }

    /// The size of the largest buffer that a shader can have. Shaders compute addresses in `i32`.
    pub(crate) fn most_bound_bytes(&self) -> u64 {
        self.limits.max_storage_buffer_range.min(i32::MAX as u32).into()
    }

    /// The commands of `recorder`, which must be for this device.
    pub(crate) fn commands(&self, recorder: &dyn Recorder<'_>) -> vk::CommandBuffer {
        let (commands, device) = recorder.commands();
        assert!(device == self.handle(), "the kernel belongs to another device");
        commands
    }

    /// Records a copy of a few `bytes` into a new buffer of whole words, which all later commands see.
    pub fn upload<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        bytes: &[u8],
    ) -> Result<Buffer<'a>, Error> {
        let mut words = bytes.to_vec();
        words.resize(bytes.len().max(1).next_multiple_of(4), 0);
        let buffer = recorder.scratch(words.len() as u64)?;
        let commands = self.commands(recorder);
        for (offset, piece) in
            (buffer.offset..).step_by(MAX_UPDATE_BYTES).zip(words.chunks(MAX_UPDATE_BYTES))
        {
            // SAFETY: the recorder vouches for the commands and for the buffer, which holds all pieces.
            unsafe { self.raw.cmd_update_buffer(commands, buffer.raw, offset, piece) };
        }
        self.finish_writes(recorder);
        Ok(buffer)
    }

    /// Records filling a [scratch](Recorder::scratch) buffer of whole words with zeros.
    pub fn zero<'a>(&self, recorder: &mut dyn Recorder<'a>, buffer: Buffer<'a>) {
        assert!(buffer.bytes.is_multiple_of(4), "the buffer ends within a word");
        // SAFETY: the recorder vouches for the commands and the buffer.
        unsafe { self.clear(self.commands(recorder), buffer) }
    }

    /// Records a copy of so many rows from one plane to another, in buffers that transfers may use.
    ///
    /// # Panics
    /// If a plane is too small, or the two overlap.
    pub fn copy_rows<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        [from, to]: [Surface<'a>; 2],
        row_bytes: usize,
        height: u32,
    ) {
        let fits = |plane: Surface<'_>| {
            row_bytes <= plane.stride
                && (plane.stride as u64).saturating_mul(height.into()) <= plane.buffer.bytes
        };
        assert!(row_bytes > 0 && height > 0 && fits(from) && fits(to), "a plane is too small");
        assert!(!from.buffer.overlaps(to.buffer), "the output is an input");
        // Planes with one stride go in one piece, with their padding.
        let (rows, size) = if from.stride == to.stride {
            (1, from.stride as u64 * u64::from(height))
        } else {
            (height, row_bytes as u64)
        };
        let start = |plane: Surface<'_>, row: u32| {
            plane.buffer.offset + plane.stride as u64 * u64::from(row)
        };
        let region =
            |row| vk::BufferCopy { src_offset: start(from, row), dst_offset: start(to, row), size };
        self.finish_writes(recorder);
        // SAFETY: the recorder vouches for the commands and the buffers, which hold all regions.
        unsafe {
            self.raw.cmd_copy_buffer(
                self.commands(recorder),
                from.buffer.raw,
                to.buffer.raw,
                &Vec::from_iter((0..rows).map(region)),
            )
        }
    }

    /// Makes all that `recorder` has so far visible to its later commands.
    pub fn finish_writes(&self, recorder: &mut dyn Recorder<'_>) {
        // SAFETY: the recorder vouches for the commands.
        unsafe { self.barrier(self.commands(recorder)) }
    }

    /// Fills a buffer of whole words with zeros, after all earlier commands and before all later ones.
    ///
    /// # Safety
    /// `commands` is recording, on this device, and its transfers may write `buffer`.
    pub unsafe fn clear(&self, commands: vk::CommandBuffer, buffer: Buffer<'_>) {
        // SAFETY: the caller vouches for the command buffer and the buffer.
        unsafe {
            self.barrier(commands);
            self.raw.cmd_fill_buffer(commands, buffer.raw, buffer.offset, buffer.bytes, 0);
            self.barrier(commands);
        }
    }

    /// Copies as much as both buffers hold, after all earlier commands. Later ones see the copy, and
    /// so does the host.
    ///
    /// # Safety
    /// `commands` is recording, on this device. Its transfers may read `from` and write `to`, which
    /// do not overlap.
    pub unsafe fn copy(&self, commands: vk::CommandBuffer, from: Buffer<'_>, to: Buffer<'_>) {
        let src_offset = from.offset;
        let dst_offset = to.offset;
        let size = from.bytes.min(to.bytes);
        let region = vk::BufferCopy { src_offset, dst_offset, size };
        // SAFETY: the caller vouches for the command buffer and the buffers.
        unsafe {
            self.barrier(commands);
            self.raw.cmd_copy_buffer(commands, from.raw, to.raw, &[region]);
            self.barrier(commands);
        }
    }

    /// Makes all that was recorded so far visible to all that follows, and to the host.
    ///
    /// # Safety
    /// `commands` is recording, on this device.
    pub(crate) unsafe fn barrier(&self, commands: vk::CommandBuffer) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let stages = Stage::COMPUTE_SHADER | Stage::TRANSFER;
        let writes = Access::SHADER_WRITE | Access::TRANSFER_WRITE;
        let reads = Access::SHADER_READ | Access::TRANSFER_READ | Access::HOST_READ;
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(reads | writes);
        let later = stages | Stage::HOST;
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the caller vouches for the command buffer.
        unsafe {
            self.raw.cmd_pipeline_barrier(commands, stages, later, flags, &[barrier], &[], &[])
        }
    }
}

pub(crate) fn name(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}
