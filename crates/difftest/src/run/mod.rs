//! Runs modules on a case's resources.

#[path = "../../../raddle/examples/render/device.rs"]
#[expect(dead_code, reason = "the example uses the rest")]
mod device;
mod resources;

use ash::vk;

use crate::Result;
use crate::case::{Case, Contents, Kind, Stage, size_of_slot};
pub(crate) use device::Device;
pub(crate) use resources::PICTURE;
use resources::{Bound, LAYOUT};

/// The flat input of a fragment shader.
pub(crate) const FACTS: [i32; 4] = [3, -7, 1 << 20, 0];

/// Covers the picture with one triangle.
const VERTEX_SHADER: &str = "#version 450
    layout(location = 0) out vec2 corner;
    layout(location = 1) flat out ivec4 facts;
    void main() {
        corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0;
        facts = FACTS;
        gl_Position = vec4(corner, 0.0, 1.0);
    }";

/// The resources of one case. All runs share them.
pub(crate) struct Runner<'a> {
    device: &'a mut Device,
    case: &'a Case,
    resources: Vec<Bound<'a>>,
    heap: u64,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(device: &'a mut Device, case: &'a Case) -> Result<Self> {
        let resources = case.resources.iter().map(|resource| Bound::new(device, resource));
        let resources = resources.collect::<Result<Vec<_>>>()?;
        let heap = resources.iter().find(|it| it.resource.kind == Kind::Heap).map_or(0, |heap| {
            let info = vk::BufferDeviceAddressInfo::default().buffer(heap.buffer);
            // SAFETY: the buffer was made to have an address.
            unsafe { device.raw.get_buffer_device_address(&info) }
        });
        let (layout, set) = resources::describe(device, &resources)?;
        Ok(Self { device, case, resources, heap, layout, set })
    }

    /// What each resource holds after `words` has run on their first contents.
    ///
    /// # Safety
    /// The module is valid, and stays within the case's resources.
    pub(crate) unsafe fn run(&self, words: &[u32]) -> Result<Contents> {
        let (raw, mut contents) = (&self.device.raw, Vec::new());
        let images =
            || self.resources.iter().filter_map(|it| Some((it.buffer, it.image.as_ref()?)));
        // SAFETY: each buffer is as long as its contents, and each submission is waited for.
        unsafe {
            let pipeline = self.pipeline(words)?;
            for bound in &self.resources {
                let bytes = bound.resource.contents(self.heap);
                bound.mapped.copy_from(bytes.as_ptr(), bytes.len());
                contents.push(bytes);
            }
            self.device.run(|commands| {
                for (buffer, (image, regions)) in images() {
                    raw.cmd_copy_buffer_to_image(commands, buffer, image.raw, LAYOUT, regions);
                }
            })?;
            self.device.run(|commands| self.record(commands, pipeline))?;
            self.device.run(|commands| {
                for (buffer, (image, regions)) in images() {
                    raw.cmd_copy_image_to_buffer(commands, image.raw, LAYOUT, buffer, regions);
                }
            })?;
            for (bound, bytes) in self.resources.iter().zip(&mut contents) {
                bound.mapped.copy_to(bytes.as_mut_ptr(), bytes.len());
                *bytes = bound.resource.without_addresses(bytes, self.heap);
            }
        }
        Ok(contents)
    }

    fn attachments(&self) -> impl Iterator<Item = (vk::Format, vk::ImageView)> {
        self.resources.iter().filter_map(|bound| match (bound.resource.kind, &bound.image) {
            (Kind::Attachment(scalar), Some((image, _))) => {
                Some((resources::format(scalar, 4), image.view))
            }
            _ => None,
        })
    }

    unsafe fn record(&self, commands: vk::CommandBuffer, pipeline: vk::Pipeline) {
        let point = match self.case.stage {
            Stage::Compute => vk::PipelineBindPoint::COMPUTE,
            Stage::Fragment => vk::PipelineBindPoint::GRAPHICS,
        };
        let attachment = |(_, view)| {
            vk::RenderingAttachmentInfo::default().image_view(view).image_layout(LAYOUT)
        };
        let attachments: Vec<_> = self.attachments().map(attachment).collect();
        let rendering = vk::RenderingInfo::default()
            .render_area(PICTURE.into())
            .layer_count(1)
            .color_attachments(&attachments);
        let raw = &self.device.raw;
        // SAFETY: the pipeline has this layout and these attachments.
        unsafe {
            raw.cmd_bind_pipeline(commands, point, pipeline);
            raw.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
            for push in self.resources.iter().filter(|it| it.resource.kind == Kind::PushConstants) {
                raw.cmd_push_constants(
                    commands,
                    self.layout,
                    vk::ShaderStageFlags::ALL,
                    0,
                    &push.resource.contents(self.heap),
                );
            }
            if self.case.stage == Stage::Compute {
                let [x, y, z] = self.case.groups;
                return raw.cmd_dispatch(commands, x, y, z);
            }
            raw.cmd_begin_rendering(commands, &rendering);
            raw.cmd_draw(commands, 3, 1, 0, 0);
            raw.cmd_end_rendering(commands);
        }
    }

    unsafe fn stage(
        &self,
        stage: vk::ShaderStageFlags,
        words: &[u32],
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let (device, info) = (&self.device, vk::ShaderModuleCreateInfo::default().code(words));
        // SAFETY: the caller vouches for the words.
        let module = unsafe {
            device.keep(
                device.raw.create_shader_module(&info, None)?,
                ash::Device::destroy_shader_module,
            )
        };
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }

    unsafe fn pipeline(&self, words: &[u32]) -> Result<vk::Pipeline> {
        let constants = &self.case.constants;
        let entries =
            (0..).step_by(8).zip(constants).map(|(offset, constant)| vk::SpecializationMapEntry {
                constant_id: constant.id,
                offset,
                size: size_of_slot(Some(constant.scalar)),
            });
        let entries: Vec<_> = entries.collect();
        let values: Vec<u8> = constants.iter().flat_map(|it| it.bits.to_le_bytes()).collect();
        let values = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
        // SAFETY: the caller vouches for the words, and the layout holds all the case's resources.
        unsafe {
            let made = match self.case.stage {
                Stage::Compute => {
                    let stage = self
                        .stage(vk::ShaderStageFlags::COMPUTE, words)?
                        .specialization_info(&values);
                    let info =
                        vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
                    self.device
                        .raw
                        .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
                        .map_err(|it| it.1)?
                }
                Stage::Fragment => {
                    let [x, y, z, w] = FACTS;
                    let source =
                        VERTEX_SHADER.replace("FACTS", &format!("ivec4({x}, {y}, {z}, {w})"));
                    let vertex =
                        raddle::glsl::Compiler::new().compile("cover.vert", &source)?.output;
                    self.graphics_pipeline(&[
                        self.stage(vk::ShaderStageFlags::VERTEX, &vertex)?,
                        self.stage(vk::ShaderStageFlags::FRAGMENT, words)?
                            .specialization_info(&values),
                    ])?
                }
            };
            Ok(self.device.keep(made[0], ash::Device::destroy_pipeline))
        }
    }

    unsafe fn graphics_pipeline(
        &self,
        stages: &[vk::PipelineShaderStageCreateInfo],
    ) -> Result<Vec<vk::Pipeline>> {
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports =
            [vk::Viewport::default().width(PICTURE.width as f32).height(PICTURE.height as f32)];
        let scissors = [PICTURE.into()];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .front_face(vk::FrontFace::CLOCKWISE)
            .line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let formats: Vec<_> = self.attachments().map(|(format, _)| format).collect();
        let target = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let targets = vec![target; formats.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let mut rendering =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&formats);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(self.layout)
            .push_next(&mut rendering);
        // SAFETY: the state is complete, and the caller vouches for the stages.
        let made = unsafe {
            self.device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        Ok(made.map_err(|(_, error)| error)?)
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        // SAFETY: this runner had the device to itself, so all that is on the device is its own.
        unsafe { self.device.release() };
    }
}
