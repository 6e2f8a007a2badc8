//! A compute pipeline over one set of descriptors, and push constants.
//!
//! The set is bound as push descriptors. That needs no descriptor pool, whose sets would have
//! to live until a host's commands have run.

use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;

use crate::{Buffer, Device, Error};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const BUFFER: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// The Vulkan objects of one compiled shader, which are destroyed with it.
pub(crate) struct Pipeline {
    pub(crate) device: Arc<Device>,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    raw: vk::Pipeline,
}

impl Pipeline {
    /// Compiles a shader that has so many buffers in set 0 and so many words of push constants.
    ///
    /// # Safety
    /// `words` is valid SPIR-V for the device, with an entry point `main` that uses no more.
    pub(crate) unsafe fn over_buffers(
        device: &Arc<Device>,
        words: &[u32],
        bindings: u32,
        constants: usize,
    ) -> Result<Self, Error> {
        let types = vec![BUFFER; bindings as usize];
        // SAFETY: the caller vouches for the code.
        unsafe { Self::new(device, words, &types, constants, &Default::default()) }
    }

    /// Compiles a shader whose bindings 0 and on of set 0 have these `types`.
    ///
    /// # Safety
    /// As for [`Self::over_buffers`], and `specialization` suits the shader's constants.
    pub(crate) unsafe fn new(
        device: &Arc<Device>,
        words: &[u32],
        types: &[vk::DescriptorType],
        constants: usize,
        specialization: &vk::SpecializationInfo,
    ) -> Result<Self, Error> {
        let bindings = types.len();
        if bindings > device.max_bindings as usize {
            let name = device.name();
            let most = device.max_bindings;
            return Err(Error(format!(
                "the program needs {bindings} buffers, but {name} takes {most}"
            )));
        }
        // Whatever exists when a step fails is destroyed with this.
        let (set_layout, layout, raw) = Default::default();
        let mut this = Self { device: device.clone(), set_layout, layout, raw };
        let device = &device.raw;
        let failed = Error::during("compile the shader");

        // Describe the interface, and then create the layouts and the pipeline from it.
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1);
        let bindings: Vec<_> = ((0..).zip(types))
            .map(|(number, &ty)| binding.binding(number).descriptor_type(ty).stage_flags(STAGE))
            .collect();
        let set = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
            .bindings(&bindings);
        let range = vk::PushConstantRange::default().stage_flags(STAGE).size(4 * constants as u32);
        let range = Some(range).filter(|_| constants > 0);
        // SAFETY: each structure is complete and outlives its call, and the caller vouches for the
        // code.
        unsafe {
            this.set_layout = device.create_descriptor_set_layout(&set, None).map_err(&failed)?;
            let layout = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(std::slice::from_ref(&this.set_layout))
                .push_constant_ranges(range.as_slice());
            this.layout = device.create_pipeline_layout(&layout, None).map_err(&failed)?;
            let code = vk::ShaderModuleCreateInfo::default().code(words);
            let module = device.create_shader_module(&code, None).map_err(&failed)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(STAGE).name(c"main");
            let stage = stage.module(module).specialization_info(specialization);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage);
            let made = device.create_compute_pipelines(
                vk::PipelineCache::null(),
                &[info.layout(this.layout)],
                None,
            );
            device.destroy_shader_module(module, None);
            this.raw = made.map_err(|(_, result)| failed(result))?[0];
        }
        Ok(this)
    }

    /// Records a dispatch.
    ///
    /// # Safety
    /// `commands` is recording, and it and the buffers belong to this device. The buffers and
    /// constants are as many as the pipeline was made for, and the shader stays inside them. The
    /// pipeline outlives the commands' execution.
    pub(crate) unsafe fn record(
        &self,
        commands: vk::CommandBuffer,
        buffers: &[Buffer<'_>],
        constants: &[u32],
        groups: [u32; 3],
    ) {
        let ranges: SmallVec<[_; 8]> = buffers.iter().map(|buffer| buffer.descriptor()).collect();
        let write = vk::WriteDescriptorSet::default().descriptor_type(BUFFER);
        let writes =
            (0..).zip(ranges.chunks(1)).map(|(at, range)| write.dst_binding(at).buffer_info(range));
        let writes: SmallVec<[_; 8]> = writes.collect();
        // SAFETY: the caller vouches for all but the structures, which outlive the call.
        unsafe { self.record_writes(commands, &writes, &bytes_of(constants), groups) }
    }

    /// Like [`Self::record`], with a write for each descriptor.
    ///
    /// # Safety
    /// As for [`Self::record`].
    pub(crate) unsafe fn record_writes(
        &self,
        commands: vk::CommandBuffer,
        writes: &[vk::WriteDescriptorSet],
        constants: &[u8],
        [x, y, z]: [u32; 3],
    ) {
        let device = &self.device.raw;
        let point = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the caller vouches for it all.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.raw);
            if !writes.is_empty() {
                let (count, writes) = (writes.len() as u32, writes.as_ptr());
                (self.device.push_descriptor_set)(commands, point, self.layout, 0, count, writes);
            }
            if !constants.is_empty() {
                device.cmd_push_constants(commands, self.layout, STAGE, 0, constants);
            }
            device.cmd_dispatch(commands, x, y, z);
        }
    }
}

pub(crate) fn bytes_of(words: &[u32]) -> SmallVec<[u8; 128]> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: no commands that use it are pending, and destroying a null handle does nothing.
        unsafe {
            self.device.raw.destroy_pipeline(self.raw, None);
            self.device.raw.destroy_pipeline_layout(self.layout, None);
            self.device.raw.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}
