//! Lists what the host must bind to a stage, and gives the variables the slots that those get.

use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass as Class};
use raddle_ir::{Annotations, Global, Module, TypeData};
use raddle_opt::legalize;

use super::passes::EntryPoint;
use super::varyings;
use crate::slots::{Key, Kind, Resource, Slot};
use crate::text::{concat, text};
use crate::{Language, Result, Unsupported};

pub(super) fn key_of(module: &Module, global: Global) -> Key {
    let data = &module.globals[global];
    let word = |kind| data.annotations.word(kind).unwrap_or(0);
    match module.types.get(data.ty) {
        TypeData::Pointer(Class::PushConstant, _) => Key::Push,
        _ => Key::Binding(word(Decoration::DescriptorSet), word(Decoration::Binding)),
    }
}

/// Whether a buffer or an image is declared as read-only, and the code keeps to that.
fn is_read_only(it: &EntryPoint, global: Global) -> bool {
    let types = &it.module.types;
    let says = |annotations: &Annotations| annotations.get(Decoration::NonWritable).is_some();
    let of_members = match types.get(types.innermost(it.variable(global).1)) {
        TypeData::Struct(handle) => {
            types.structs[handle].members.iter().all(|it| says(&it.annotations))
        }
        _ => false,
    };
    // WebGPU binds nothing that could be written to a vertex shader.
    let is_forced = it.options.language == Language::Wgsl
        && it.module.entry_points[it.position].stage == ExecutionModel::Vertex;
    (is_forced || of_members || says(&it.module.globals[global].annotations))
        && !it.facts.uses.written.contains(&global)
}

fn kind_of(it: &EntryPoint, global: Global) -> Option<Kind> {
    let (class, ty) = it.variable(global);
    let types = &it.module.types;
    Some(match (class, types.get(types.innermost(ty))) {
        _ if types.is_storage_buffer(class, ty) && is_read_only(it, global) => Kind::ReadOnlyBuffer,
        _ if types.is_storage_buffer(class, ty) => Kind::StorageBuffer,
        (Class::Uniform | Class::PushConstant, _)
            if it.options.flattens_uniforms && it.options.language.is_opengl() =>
        {
            Kind::UniformArray
        }
        (Class::Uniform | Class::PushConstant, _) => Kind::UniformBuffer,
        (Class::UniformConstant, TypeData::Image(image)) if image.storage => Kind::StorageImage,
        (Class::UniformConstant, TypeData::Image(_) | TypeData::SampledImage(_)) => Kind::Texture,
        (Class::UniformConstant, TypeData::Sampler) if it.facts.halves.contains(&global) => {
            Kind::SplitSampler
        }
        (Class::UniformConstant, TypeData::Sampler) => Kind::Sampler,
        _ => return None,
    })
}

pub(crate) fn list(
    it: &mut EntryPoint,
    variables: &[Global],
) -> Result<Vec<(Option<Global>, Resource)>> {
    let mut list = Vec::new();
    let resource = |key, kind, count, name| Resource {
        key,
        sampler: None,
        kind,
        count,
        name,
        slot: Slot::default(),
    };
    for &global in variables {
        let Some(kind) = kind_of(it, global) else { continue };
        let (mut count, mut ty) = (1u32, it.variable(global).1);
        while matches!(it.module.types.get(ty), TypeData::Array { .. }) {
            let Some((element, length)) = it.module.fixed_array(ty) else {
                return Err(it.refuse(global, "an array of descriptors without a size"));
            };
            (count, ty) = (count.saturating_mul(length.try_into().unwrap_or(u32::MAX)), element);
        }
        let key = it.facts.keys.get(&global).copied().unwrap_or(key_of(&it.module, global));
        let name = name(&mut it.module, global, key);
        let sampler = it.facts.samplers.get(&global).copied();
        list.push((Some(global), Resource { sampler, ..resource(key, kind, count, name) }));
    }
    if it.options.language == Language::Msl && it.facts.uses.measures_arrays {
        list.push((None, resource(Key::Sizes, Kind::UniformBuffer, 1, "buffer_sizes".into())));
    }
    Ok(list)
}

/// The name of a resource for messages. One that has none is named after its key, since OpenGL
/// takes equal names in two stages for one thing.
fn name(module: &mut Module, global: Global, key: Key) -> String {
    let place = || match key {
        Key::Binding(set, binding) => text!("{set}_{binding}"),
        _ => "push".into(),
    };
    let data = &mut module.globals[global];
    let own = data.annotations.name.get_or_insert_with(|| concat(["resource_", &place()]));
    let element =
        module.types.pointee(data.ty).map(|ty| module.types.get(module.types.innermost(ty)));
    match element {
        Some(TypeData::Struct(handle)) => {
            let block = &mut module.types.structs[handle].annotations.name;
            block.get_or_insert_with(|| concat(["Block_", &place()])).as_str().into()
        }
        _ => own.as_str().into(),
    }
}

/// Records the slots. For OpenGL they become the decorations that the writer of GLSL reads.
pub(crate) fn bind(
    it: &mut EntryPoint,
    variables: &mut Vec<Global>,
    globals: &mut [Option<Global>],
    resources: &[Resource],
) -> Result<()> {
    let language = it.options.language;
    let placed = |(global, resource): (&Option<Global>, &Resource)| {
        Some(((*global)?, (resource.kind, resource.slot)))
    };
    it.facts.resources.extend(globals.iter().zip(resources).filter_map(placed));
    if let (Some(sizes @ None), Some(resource)) = (globals.last_mut(), resources.last()) {
        let slot_of = |global| it.facts.resources.get(&global).map_or(0, |it| it.1.number);
        *sizes = legalize::sizes_from_buffer(&mut it.module, &it.functions, slot_of)
            .map_err(|what| Unsupported(what.into()))?;
        it.facts.resources.extend(placed((sizes, resource)));
        *variables = it.globals();
    }
    if !language.is_opengl() {
        return Ok(());
    }
    varyings::name_for_opengl(it, variables);
    let version = language.version();
    for (&global, &(kind, slot)) in &it.facts.resources {
        use Decoration::{Binding, DescriptorSet, NonReadable, NonWritable};
        let mut annotations = std::mem::take(&mut it.module.globals[global].annotations);
        annotations
            .decorations
            .retain(|decoration| !matches!(decoration.kind, Binding | DescriptorSet));
        if version.reaches(420, 310) {
            annotations = annotations.with(Binding, &[slot.number]);
        }
        // GLSL ES lets few images be both read and written, so each says what it is used for.
        let uses = &it.facts.uses;
        let unused = [(&uses.read, NonReadable), (&uses.written, NonWritable)];
        if let Some((_, word)) = unused.into_iter().find(|it| !it.0.contains(&global))
            && kind == Kind::StorageImage
        {
            annotations = annotations.with(word, &[]);
        }
        it.module.globals[global].annotations = annotations;
    }
    Ok(())
}
