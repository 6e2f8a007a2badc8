//! Refuses, by name, what a device lacks or is too small for. A driver need not notice, and may crash.

use ash::vk;
use raddle_ir::dispatch::{self, Dispatch, MAX_PRIVATE_BYTES, Refusal};
use raddle_ir::query::is_block;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Global, Module, Op, TypeData};
use raddle_spv::{Requirements, Version, capability_name, requirements};
use rustc_hash::FxHashSet;

use super::Interface;
use super::sizes::{Matrices, Sizes};
use crate::standalone::Abilities;
use crate::{Context, Device, Error, device};

fn refuse(what: String) -> Result<(), Refusal> {
    Err(Refusal { what, line: None })
}

/// Checks the calls, the workgroup, the variables and the interface.
pub(super) fn check_shader(
    device: &Device,
    module: &Module,
    sizes: &mut Sizes,
    interface: &Interface,
) -> Result<(), Refusal> {
    use vk::DescriptorType as Type;
    let mut finished = FxHashSet::default();
    for func in module.callees_first([module.entry_points[0].function]) {
        if !module.functions[func].callees().all(|callee| finished.contains(&callee)) {
            return refuse("recursion".into());
        }
        finished.insert(func);
    }
    let limits = &device.limits;
    let size = dispatch::workgroup_size(module, 0, sizes.values)?.map(u64::from);
    let sides = limits.max_compute_work_group_size;
    let (shared, private) = variable_bytes(module, sizes);
    let count = |types: &[Type]| {
        interface.bindings.iter().filter(|it| types.contains(&it.descriptor_type)).count() as u64
    };
    let sampled = [Type::COMBINED_IMAGE_SAMPLER, Type::SAMPLED_IMAGE, Type::UNIFORM_TEXEL_BUFFER];
    let rows = [
        (
            size.iter().product(),
            limits.max_compute_work_group_invocations,
            "invocations in a workgroup",
        ),
        (size[0], sides[0], "invocations along x"),
        (size[1], sides[1], "invocations along y"),
        (size[2], sides[2], "invocations along z"),
        (shared, limits.max_compute_shared_memory_size, "bytes of shared memory"),
        (private, MAX_PRIVATE_BYTES, "bytes of variables in an invocation"),
        (interface.push_bytes, limits.max_push_constants_size, "bytes of push constants"),
        (
            count(&[Type::UNIFORM_BUFFER]),
            limits.max_per_stage_descriptor_uniform_buffers,
            "uniform buffers",
        ),
        (count(&sampled), limits.max_per_stage_descriptor_sampled_images, "sampled images"),
        (count(&[Type::SAMPLER, sampled[0]]), limits.max_per_stage_descriptor_samplers, "samplers"),
        (
            count(&[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]),
            limits.max_per_stage_descriptor_storage_images,
            "storage images",
        ),
    ];
    if let Some((amount, most, unit)) = rows.into_iter().find(|row| row.0 > row.1.into()) {
        return refuse(format!("{amount} {unit} on {}, which takes {most}", device.name()));
    }
    match interface.bindings.iter().find(|it| it.image.is_some_and(|image| image.depth == 1)) {
        Some(binding) => refuse(format!("a depth texture at slot {}", binding.slot)),
        None => Ok(()),
    }
}

/// The least bytes that the shared variables take, and those of an invocation's own.
fn variable_bytes(module: &Module, sizes: &mut Sizes) -> (u64, u64) {
    let mut globals = FxHashSet::<Global>::default();
    let mut variables = Vec::new();
    for func in module.callees_first([module.entry_points[0].function]) {
        let function = &module.functions[func];
        let is_new = |&value: &_| match function[value].op {
            Op::Global(global) => globals.insert(global),
            op => op == Op::Local,
        };
        variables.extend(function.values().filter(is_new).map(|value| function[value].ty));
    }
    let [mut shared, mut blocks, mut private] = [0u64; 3];
    for variable in variables {
        let TypeData::Pointer(class, ty) = module.types.get(variable) else { continue };
        let bytes = sizes.of(module, ty, Matrices::default());
        match class {
            // Shared blocks all start at one address.
            StorageClass::Workgroup if is_block(&module.types, ty) => blocks = blocks.max(bytes),
            StorageClass::Workgroup => shared = shared.saturating_add(bytes),
            StorageClass::Private | StorageClass::Function => {
                private = private.saturating_add(bytes)
            }
            _ => {}
        }
    }
    (shared.saturating_add(blocks), private)
}

/// Checks the version, capabilities and extensions that the SPIR-V starts with.
pub(super) fn check_code(
    context: &Context,
    abilities: &Abilities,
    words: &[u32],
) -> Result<(), Refusal> {
    let properties = context.properties();
    let lacks = |what| refuse(format!("{what} on {}", device::name(properties)));
    let newest = Version::for_vulkan(vk::api_version_minor(properties.api_version) as u8);
    if words[1] > newest.word() {
        return lacks(format!("a version of SPIR-V after 1.{}", newest.minor()));
    }
    let Requirements { capabilities, extensions } = requirements(words);
    let allowed: Vec<_> =
        abilities.capabilities.iter().map(|&it| capability_name(it as u32)).collect();
    if let Some(name) = capabilities.iter().find(|name| !allowed.contains(name)) {
        return lacks(format!("the capability {name}"));
    }
    match extensions.iter().find(|name| abilities.lacking.contains(&name.as_str())) {
        Some(name) => lacks(format!("the extension {name}")),
        None => Ok(()),
    }
}

/// Checks the number of workgroups and the size of each buffer.
pub(super) fn check_dispatch(
    device: &Device,
    interface: &Interface,
    dispatch: &Dispatch,
) -> Result<(), Error> {
    let (name, limits) = (device.name(), &device.limits);
    let mut axes =
        dispatch.groups.iter().zip(limits.max_compute_work_group_count).zip("xyz".chars());
    if let Some(((count, most), axis)) = axes.find(|((count, most), _)| *count > most) {
        return Err(Error(format!("{name} takes {most} workgroups along {axis}, and not {count}")));
    }
    for binding in &interface.bindings {
        let most = match binding.descriptor_type {
            vk::DescriptorType::UNIFORM_BUFFER => limits.max_uniform_buffer_range,
            vk::DescriptorType::STORAGE_BUFFER => limits.max_storage_buffer_range,
            _ => continue,
        };
        let slot = binding.slot;
        let bytes =
            dispatch.position(slot).map_or(0, |position| dispatch.resources[position].bytes.len());
        if bytes > most as usize {
            return Err(Error(format!(
                "{name} takes {most} bytes at slot {slot}, and not {bytes}"
            )));
        }
    }
    Ok(())
}
