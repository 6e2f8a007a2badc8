//! Draws the scene with a pipeline that is built from reflection alone.

use std::ffi::CString;

use ash::vk;
use raddle::glsl::{Stage, Value};
use raddle::reflect::{Attribute, Binding, DescriptorType, Reflection, Stages};

use super::device::Device;
use super::{Result, scene};

const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DEPTH: vk::Format = vk::Format::D32_SFLOAT;
const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// What to draw with.
pub(crate) struct Shaders<'a> {
    pub(crate) reflection: &'a Reflection,
    /// The SPIR-V of each entry point.
    pub(crate) code: &'a [Vec<u32>],
    /// The values to give specialization constants, by name.
    pub(crate) constants: &'a [(&'a str, Value)],
}

fn flags(stages: Stages) -> vk::ShaderStageFlags {
    vk::ShaderStageFlags::from_raw(stages.bits())
}

/// The RGBA pixels of a square picture. Where nothing is drawn, they are 0.
pub(crate) fn draw(device: &Device, shaders: &Shaders, side: u32) -> Result<Vec<u8>> {
    use vk::ImageUsageFlags as Usage;
    let reflection = shaders.reflection;
    let vertex = reflection.entry_point(Stage::Vertex).ok_or("there is no vertex stage")?;
    let attributes: Vec<&Attribute> = vertex.attributes.iter().filter(|it| it.required).collect();
    let vertices =
        attributes.iter().map(|it| vertex_buffer(device, it)).collect::<Result<Vec<_>>>()?;
    let (layout, set_layouts) = pipeline_layout(device, reflection)?;
    let sets = descriptor_sets(device, reflection, &set_layouts)?;
    let area = vk::Rect2D::from(vk::Extent2D { width: side, height: side });
    let pipeline = pipeline(device, shaders, &attributes, layout, area)?;
    let pushes = pushes(reflection)?;

    let color = device.image(side, COLOR, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC)?;
    let depth = device.image(side, DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT)?;
    let mut pixels = vec![0; 4 * side as usize * side as usize];
    let (result, mapped) = device.buffer(vk::BufferUsageFlags::TRANSFER_DST, &pixels)?;
    let cleared = vk::RenderingAttachmentInfo::default()
        .image_layout(LAYOUT)
        .load_op(vk::AttachmentLoadOp::CLEAR);
    let far =
        vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
    let (colors, depth) =
        ([cleared.image_view(color.view)], cleared.image_view(depth.view).clear_value(far));
    let rendering = vk::RenderingInfo::default()
        .render_area(area)
        .layer_count(1)
        .color_attachments(&colors)
        .depth_attachment(&depth);
    let (raw, graphics) = (&device.raw, vk::PipelineBindPoint::GRAPHICS);
    // SAFETY: all that the pipeline uses is bound, and the result is read once it is complete.
    unsafe {
        device.run(|commands| {
            raw.cmd_begin_rendering(commands, &rendering);
            raw.cmd_bind_pipeline(commands, graphics, pipeline);
            for &(number, set) in &sets {
                raw.cmd_bind_descriptor_sets(commands, graphics, layout, number, &[set], &[]);
            }
            for (number, &buffer) in (0..).zip(&vertices) {
                raw.cmd_bind_vertex_buffers(commands, number, &[buffer], &[0]);
            }
            for (stages, offset, word) in &pushes {
                raw.cmd_push_constants(commands, layout, flags(*stages), *offset, word);
            }
            raw.cmd_draw(commands, scene::VERTICES, 1, 0, 0);
            raw.cmd_end_rendering(commands);
        })?;
        device.run(|it| {
            raw.cmd_copy_image_to_buffer(it, color.raw, LAYOUT, result, &[color.whole])
        })?;
        mapped.copy_to(pixels.as_mut_ptr(), pixels.len());
    }
    Ok(pixels)
}

fn vertex_buffer(device: &Device, attribute: &Attribute) -> Result<vk::Buffer> {
    if attribute.format.scalar() != raddle::ir::Scalar::F32 {
        return Err(format!("the scene has no attribute of {}", attribute.format).into());
    }
    let values = scene::attribute(&attribute.name)?;
    let floats = values.iter().flat_map(|it| &it[..attribute.format.components() as usize]);
    let bytes: Vec<u8> = floats.flat_map(|it| it.to_ne_bytes()).collect();
    Ok(device.buffer(vk::BufferUsageFlags::VERTEX_BUFFER, &bytes)?.0)
}

/// Each word of the push constants, with the stages of all the ranges that hold it.
fn pushes(reflection: &Reflection) -> Result<Vec<(Stages, u32, [u8; 4])>> {
    let ranges = &reflection.push_constant_ranges;
    let mut bytes =
        vec![0; ranges.iter().map(|it| it.offset + it.size).max().unwrap_or(0) as usize];
    for constants in reflection.push_constants.iter().filter(|it| !it.stages.is_empty()) {
        scene::fill(&constants.block.members, &mut bytes)?;
    }
    let words = (0..).step_by(4).zip(bytes.as_chunks().0).map(|(offset, &word)| {
        let holders = ranges.iter().filter(|it| (it.offset..it.offset + it.size).contains(&offset));
        (holders.fold(Stages::NONE, |all, it| all | it.stages), offset, word)
    });
    Ok(words.filter(|it| !it.0.is_empty()).collect())
}

fn descriptor_type(binding: &Binding) -> vk::DescriptorType {
    vk::DescriptorType::from_raw(binding.descriptor_type as i32)
}

/// An array whose length is the host's choice gets one element.
fn count(binding: &Binding) -> u32 {
    binding.count.unwrap_or(1)
}

/// The layout of the pipeline, and that of each set up to the last.
fn pipeline_layout(
    device: &Device,
    reflection: &Reflection,
) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSetLayout>)> {
    let mut sets = Vec::new();
    for set in 0..reflection.sets.last().map_or(0, |last| last.set + 1) {
        let bindings = reflection.bindings().filter(|it| it.set == set).map(|it| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(it.binding)
                .descriptor_type(descriptor_type(it))
                .descriptor_count(count(it))
                .stage_flags(flags(it.stages))
        });
        let bindings: Vec<_> = bindings.collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: each binding has a number of its own.
        sets.push(unsafe {
            let layout = device.raw.create_descriptor_set_layout(&info, None)?;
            device.keep(layout, ash::Device::destroy_descriptor_set_layout)
        });
    }
    let ranges = reflection.push_constant_ranges.iter().map(|it| vk::PushConstantRange {
        stage_flags: flags(it.stages),
        offset: it.offset,
        size: it.size,
    });
    let ranges: Vec<_> = ranges.collect();
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
    // SAFETY: the sets' layouts are alive, and no stage is in two ranges.
    let layout = unsafe {
        device.keep(
            device.raw.create_pipeline_layout(&info, None)?,
            ash::Device::destroy_pipeline_layout,
        )
    };
    Ok((layout, sets))
}

/// Each set with its number, filled with what the stages use.
fn descriptor_sets(
    device: &Device,
    reflection: &Reflection,
    layouts: &[vk::DescriptorSetLayout],
) -> Result<Vec<(u32, vk::DescriptorSet)>> {
    let mut sets = Vec::new();
    for set in &reflection.sets {
        let size =
            |it| vk::DescriptorPoolSize { ty: descriptor_type(it), descriptor_count: count(it) };
        let sizes: Vec<_> = set.bindings.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let layout = [layouts[set.set as usize]];
        // SAFETY: the pool is made for just this layout.
        let raw = unsafe {
            let pool = device.raw.create_descriptor_pool(&info, None)?;
            let pool = device.keep(pool, ash::Device::destroy_descriptor_pool);
            let info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layout);
            device.raw.allocate_descriptor_sets(&info)?[0]
        };
        for binding in set.bindings.iter().filter(|it| !it.stages.is_empty()) {
            (0..count(binding))
                .try_for_each(|element| write_descriptor(device, raw, binding, element))?;
        }
        sets.push((set.set, raw));
    }
    Ok(sets)
}

fn write_descriptor(
    device: &Device,
    set: vk::DescriptorSet,
    binding: &Binding,
    element: u32,
) -> Result<()> {
    use DescriptorType::*;
    use vk::BufferUsageFlags as Usage;
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(binding.binding)
        .dst_array_element(element)
        .descriptor_type(descriptor_type(binding));
    let (buffer, image);
    let write = match (binding.descriptor_type, &binding.resources[0].block) {
        (UniformBuffer | StorageBuffer, Some(block)) => {
            let mut bytes = vec![0; block.size as usize];
            scene::fill(&block.members, &mut bytes)?;
            let (raw, _) = device.buffer(Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER, &bytes)?;
            buffer = [vk::DescriptorBufferInfo::default().buffer(raw).range(vk::WHOLE_SIZE)];
            write.buffer_info(&buffer)
        }
        (CombinedImageSampler | SampledImage | Sampler, _) => {
            image = [texture(device, element)?];
            write.image_info(&image)
        }
        (other, _) => {
            return Err(format!("the scene has no {other:?} for `{}`", binding.name).into());
        }
    };
    // SAFETY: the set has this element, of this type, and is not in use yet.
    unsafe { device.raw.update_descriptor_sets(&[write], &[]) };
    Ok(())
}

fn texture(device: &Device, element: u32) -> Result<vk::DescriptorImageInfo> {
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    let image = device.image(scene::TEXTURE_SIDE, COLOR, usage)?;
    let (texels, _) =
        device.buffer(vk::BufferUsageFlags::TRANSFER_SRC, &scene::texture(element))?;
    // SAFETY: the buffer is as large as the image, and the default sampler is valid.
    let sampler = unsafe {
        device.run(|it| {
            device.raw.cmd_copy_buffer_to_image(it, texels, image.raw, LAYOUT, &[image.whole])
        })?;
        device.keep(
            device.raw.create_sampler(&Default::default(), None)?,
            ash::Device::destroy_sampler,
        )
    };
    Ok(vk::DescriptorImageInfo { sampler, image_view: image.view, image_layout: LAYOUT })
}

/// Each attribute comes from a vertex buffer of its own, in the order of the list.
fn pipeline(
    device: &Device,
    shaders: &Shaders,
    attributes: &[&Attribute],
    layout: vk::PipelineLayout,
    area: vk::Rect2D,
) -> Result<vk::Pipeline> {
    let Shaders { reflection, code, constants } = *shaders;
    let (mut entries, mut values) = (Vec::new(), Vec::new());
    for &(name, value) in constants {
        let constant = reflection.specialization_constants.iter().find(|it| it.name == name);
        let constant = constant.ok_or_else(|| format!("there is no constant `{name}`"))?;
        let (offset, size) = (values.len() as u32, constant.size as usize);
        entries.push(vk::SpecializationMapEntry { constant_id: constant.id, offset, size });
        values.extend(constant.encode(value).ok_or_else(|| format!("`{name}` cannot be {value}"))?);
    }
    let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
    let names = reflection.entry_points.iter().map(|it| CString::new(&*it.name));
    let names = names.collect::<Result<Vec<_>, _>>()?;
    let mut stages = Vec::new();
    for ((entry, words), name) in reflection.entry_points.iter().zip(code).zip(&names) {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the words are a compiler's.
        let module = unsafe {
            device.keep(
                device.raw.create_shader_module(&info, None)?,
                ash::Device::destroy_shader_module,
            )
        };
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(flags(entry.stage.into()));
        stages.push(stage.module(module).name(name).specialization_info(&specialization));
    }

    let described = (0..).zip(attributes).map(|(binding, it)| {
        let (location, format) = (it.location, vk::Format::from_raw(it.format.as_raw()));
        let buffer = vk::VertexInputBindingDescription::default().binding(binding);
        (
            buffer.stride(it.format.size()),
            vk::VertexInputAttributeDescription { location, binding, format, offset: 0 },
        )
    });
    let (buffers, attributes): (Vec<_>, Vec<_>) = described.unzip();
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(
        match reflection.entry_point(Stage::TessellationControl) {
            Some(_) => vk::PrimitiveTopology::PATCH_LIST,
            None => vk::PrimitiveTopology::TRIANGLE_LIST,
        },
    );
    let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
    let side = area.extent.width as f32;
    let (viewports, scissors) =
        ([vk::Viewport::default().width(side).height(side).max_depth(1.0)], [area]);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::LESS);
    let targets = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let mut formats = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&[COLOR])
        .depth_attachment_format(DEPTH);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .tessellation_state(&tessellation)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut formats);
    // SAFETY: the state is complete, and the layout and the attributes are those of the stages.
    unsafe {
        let made = device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        Ok(device.keep(made.map_err(|(_, error)| error)?[0], ash::Device::destroy_pipeline))
    }
}
