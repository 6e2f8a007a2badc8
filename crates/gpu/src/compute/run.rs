//! One dispatch: the copies to the device's own memory, the shader, and the copies back.

use ash::vk;
use raddle_ir::dispatch::{Bytes, Dispatch, Filter, Resource, Sampler, TooManyJumps};
use raddle_ir::spirv::Dim;

use super::print::{LOG_WORDS, print_log};
use super::state::{FAILURE, LOG, LOGGED, RESOURCES, ROW_WORDS, TABLE, WASTE, ZEROS};
use super::{Binding, ComputeShader, Failure};
use crate::pipeline::bytes_of;
use crate::standalone::{Part, Texture};
use crate::{Buffer, Error, Recorder, Session};

/// A robust access may reach to the next multiple of this many bytes past a buffer's end, which
/// therefore hold zeros. It is the most that Vulkan allows a device.
const PADDING: usize = 256;

/// A resource on the device.
struct Uploaded<'a> {
    /// Its contents in the host's memory, before the dispatch and after it.
    staging: Part<'a>,
    /// Its contents on the device, unless it is an image.
    buffer: Option<Buffer<'a>>,
}

pub(super) fn run<'a>(
    shader: &ComputeShader<'_>,
    session: &mut Session<'a>,
    dispatch: &mut Dispatch<'_>,
    print: &dyn Fn(&str),
) -> Result<(), Failure> {
    let ComputeShader { gpu, pipeline, interface, guards } = shader;
    let binding_of =
        |resource: &Resource| interface.bindings.iter().position(|it| it.slot == resource.slot);
    let (commands, _) = session.commands();

    // Upload each resource that the shader can reach.
    let mut textures: Vec<_> = interface.bindings.iter().map(|_| Texture::new(gpu)).collect();
    let mut ranges = vec![None; interface.bindings.len()];
    let mut uploads = Vec::new();
    for resource in &dispatch.resources {
        uploads.push(match binding_of(resource) {
            Some(number) => {
                let upload =
                    bind(session, &interface.bindings[number], resource, &mut textures[number])?;
                ranges[number] = Some(upload.buffer.map(Buffer::descriptor).unwrap_or_default());
                Some(upload)
            }
            None if guards.widest_reference.is_some() && resource.texels.is_none() => {
                Some(upload(session, &resource.bytes)?)
            }
            None => None,
        });
    }
    add_samplers(&interface.bindings, dispatch, &mut textures)?;
    let state = guards.has_state.then(|| upload_state(shader, session, dispatch, &uploads));
    let state = state.transpose()?;

    // Record the dispatch.
    let write = |number: usize, ty| {
        vk::WriteDescriptorSet::default().dst_binding(number as u32).descriptor_type(ty)
    };
    let mut writes = Vec::new();
    for (number, (binding, texture)) in interface.bindings.iter().zip(&textures).enumerate() {
        let is_sampler = binding.descriptor_type == vk::DescriptorType::SAMPLER;
        assert!(is_sampler || ranges[number].is_some(), "slot {} is not bound", binding.slot);
        // Vulkan reads only the array that suits the type.
        let write = write(number, binding.descriptor_type).buffer_info(ranges[number].as_slice());
        let write = write.image_info(std::slice::from_ref(&texture.descriptor));
        writes.push(write.texel_buffer_view(std::slice::from_ref(&texture.buffer_view)));
    }
    let state_range = state.as_ref().and_then(|state| state.buffer).map(Buffer::descriptor);
    if state_range.is_some() {
        let write = write(writes.len(), vk::DescriptorType::STORAGE_BUFFER);
        writes.push(write.buffer_info(state_range.as_slice()));
    }
    let mut push = dispatch.push.to_vec();
    push.resize(interface.push_bytes.next_multiple_of(4) as usize, 0);
    // SAFETY: the commands are recording, each descriptor has its resource, and the guards keep the
    // shader inside those. The session is waited for before anything is dropped.
    unsafe { pipeline.record_writes(commands, &writes, &push, dispatch.groups) };

    // Download what may have changed.
    let changed = dispatch.resources.iter().zip(&uploads).filter(|pair| is_writable(pair.0));
    for (resource, upload) in
        changed.filter_map(|(resource, upload)| Some((resource, upload.as_ref()?)))
    {
        match (upload.buffer, binding_of(resource)) {
            (Some(buffer), _) => session.copy(buffer, upload.staging.buffer),
            // SAFETY: the image was filled from this very buffer.
            (None, Some(number)) => unsafe {
                textures[number].copy_to(commands, upload.staging.buffer)
            },
            (None, None) => unreachable!("an image has a descriptor"),
        }
    }
    if let Some(Uploaded { staging, buffer: Some(buffer) }) = state {
        session.copy(buffer, staging.buffer);
    }
    session.submit()?;

    if let Some(state) = state {
        report(shader, session.contents(state.staging), print)?;
    }
    for (resource, upload) in dispatch.resources.iter_mut().zip(uploads) {
        if let (Bytes::Writable(bytes), Some(upload)) = (&mut resource.bytes, upload) {
            bytes.copy_from_slice(&session.contents(upload.staging)[..bytes.len()]);
        }
    }
    Ok(())
}

fn stage<'a>(session: &mut Session<'a>, bytes: &[u8]) -> Result<Part<'a>, Error> {
    session.stage(bytes.len().max(1).next_multiple_of(PADDING) as u64, |staged| {
        let (data, padding) = staged.split_at_mut(bytes.len());
        data.copy_from_slice(bytes);
        padding.fill(0);
    })
}

/// Records a copy of `bytes` to a new buffer. Vulkan has no empty one, so that has a zero byte.
fn upload<'a>(session: &mut Session<'a>, bytes: &[u8]) -> Result<Uploaded<'a>, Error> {
    let staging = stage(session, bytes)?;
    let buffer = session.scratch(staging.buffer.bytes)?;
    session.copy(staging.buffer, buffer);
    Ok(Uploaded { staging, buffer: Some(buffer.part(0, bytes.len().max(1) as u64)) })
}

/// Uploads `resource` as what `binding` declares.
fn bind<'a>(
    session: &mut Session<'a>,
    binding: &Binding,
    resource: &Resource,
    texture: &mut Texture,
) -> Result<Uploaded<'a>, Error> {
    let Some(image) = binding.image else { return upload(session, &resource.bytes) };
    let texels = resource.texels.expect("an image is bound");
    let bytes =
        texels.size.map(u128::from).iter().product::<u128>() * u128::from(texels.format.bytes());
    assert_eq!(bytes, resource.bytes.len() as u128, "the bytes of an image");
    if image.dim == Dim::DimBuffer {
        let upload = upload(session, &resource.bytes)?;
        texture.add_buffer_view(upload.buffer.expect("it is a buffer"), image.storage, texels)?;
        return Ok(upload);
    }
    texture.add_image(image, texels)?;
    // A copy must start at a multiple of the texel's size, which three channels do not give it.
    if !texels.format.bytes().is_power_of_two() {
        return Err(Error(format!(
            "a GPU takes no image of {}; add a fourth channel",
            texels.format
        )));
    }
    let staging = stage(session, &resource.bytes)?;
    // SAFETY: the commands are recording, and the buffer holds all texels.
    unsafe { texture.fill(session.commands().0, staging.buffer) };
    Ok(Uploaded { staging, buffer: None })
}

fn add_samplers(
    bindings: &[Binding],
    dispatch: &Dispatch,
    textures: &mut [Texture],
) -> Result<(), Error> {
    use vk::DescriptorType as Type;
    for (binding, texture) in bindings.iter().zip(textures) {
        if !matches!(binding.descriptor_type, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) {
            continue;
        }
        let given = dispatch.samplers.iter().find(|sampler| sampler.0 == binding.slot);
        let mut sampler = given.map_or_else(Sampler::default, |given| given.1);
        if binding.image.is_some_and(|image| !image.texel.is_float()) {
            sampler.filter = Filter::Nearest;
        }
        texture.add_sampler(sampler)?;
    }
    Ok(())
}

/// Uploads the state as it is before the dispatch.
fn upload_state<'a>(
    ComputeShader { gpu, guards, .. }: &ComputeShader,
    session: &mut Session<'a>,
    dispatch: &Dispatch,
    uploads: &[Option<Uploaded>],
) -> Result<Uploaded<'a>, Error> {
    let mut words = vec![0; TABLE as usize];
    if let Some(widest) = guards.widest_reference {
        let address = |buffer: Buffer| {
            let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.raw);
            // SAFETY: the shader has references, so the device makes its buffers with addresses.
            let address =
                unsafe { gpu.device().raw.get_buffer_device_address(&info) } + buffer.offset;
            [address as u32, (address >> 32) as u32]
        };
        words[RESOURCES as usize] = uploads.len() as u32;
        for word in [ZEROS, WASTE] {
            let spare = session.scratch(widest.clamp(1, u32::MAX.into()).next_multiple_of(4))?;
            // SAFETY: the commands are recording, and the buffer is this session's.
            unsafe { gpu.device().clear(session.commands().0, spare) };
            words[word as usize..][..2].copy_from_slice(&address(spare));
        }
        for (resource, upload) in dispatch.resources.iter().zip(uploads) {
            let readable = resource.bytes.len() as u32;
            let writable = if is_writable(resource) { readable } else { 0 };
            let row = upload.as_ref().and_then(|upload| upload.buffer).map(address);
            words.extend(
                row.map_or_else(Default::default, |[low, high]| [low, high, readable, writable]),
            );
        }
        words.extend([0; ROW_WORDS as usize]);
    }
    words[LOG as usize] = words.len() as u32;
    if !guards.messages.is_empty() {
        words.resize(words.len() + LOG_WORDS as usize, 0);
    }
    upload(session, &bytes_of(&words))
}

fn is_writable(resource: &Resource) -> bool {
    matches!(resource.bytes, Bytes::Writable(_))
}

/// Prints what the shader logged in `state`, and fails if one of its loops did.
fn report(shader: &ComputeShader, state: &[u8], print: &dyn Fn(&str)) -> Result<(), Failure> {
    let words: Vec<u32> =
        state.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
    let log = words.get(words[LOG as usize] as usize..).unwrap_or_default();
    print_log(&shader.guards.messages, log, words[LOGGED as usize], print);
    match words[FAILURE as usize].checked_sub(1) {
        Some(number) => {
            let line = shader.guards.loops.get(number as usize).copied().flatten();
            Err(Failure::TooManyJumps(TooManyJumps { line }))
        }
        None => Ok(()),
    }
}
