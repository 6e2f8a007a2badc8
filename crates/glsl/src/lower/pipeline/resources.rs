//! Resources across stages.
//!
//! In a module, those with one name are one resource, with one type, set and binding. Stage files are
//! matched as Vulkan does: a binding that is given identifies a resource, and each stage has its own
//! view of a buffer and of the push constants. There a name counts only where the binding is open.

use raddle_ir::spirv::{Decoration, ImageFormat, StorageClass};
use raddle_ir::{Type, TypeData};
use rustc_hash::FxHashMap;

use super::Declared;
use super::transfer::Comparison;
use crate::lower::Lowerer;
use crate::lower::binding::Bindings;
use crate::lower::qualifier::add_decoration;
use crate::message::Result;
use crate::stage::stage_name;
use crate::symbol::Symbol;
use crate::word::Keyword;

/// One declaration of a resource, with the number of its stage.
type Site = (usize, Declared);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    /// A set and a binding.
    Descriptor(u32, u32),
    PushConstants,
}

struct Resource {
    first: Site,
    /// The set and the binding, each with the declaration that gives it.
    numbers: [Option<(u32, Site)>; 2],
}

/// Checks that the stages agree on each resource, and numbers those that lack a binding.
pub(super) fn bind(stages: &mut [Lowerer]) -> Result<()> {
    let sites = stages
        .iter()
        .enumerate()
        .flat_map(|(index, stage)| stage.link.resources.iter().map(move |&it| (index, it)));
    let mut sites: Vec<Site> = sites.collect();
    sites.sort_by_key(|&(stage, it)| ((!it.is_shared).then_some(stage), it.position));
    let (resources, owners) = identify(stages, &sites)?;
    let slots = number(stages, &resources);
    for ((stage, declared), owner) in sites.into_iter().zip(owners) {
        let Some([set, binding]) = slots[owner] else { continue };
        stages[stage].globals[declared.global].lacks = None;
        let annotations = &mut stages[stage].module.globals[declared.global].annotations;
        annotations
            .decorations
            .retain(|it| !matches!(it.kind, Decoration::DescriptorSet | Decoration::Binding));
        add_decoration(annotations, Decoration::DescriptorSet, &[set]);
        add_decoration(annotations, Decoration::Binding, &[binding]);
    }
    Ok(())
}

/// The resources, and for each site the number of its own.
fn identify(stages: &mut [Lowerer], sites: &[Site]) -> Result<(Vec<Resource>, Vec<usize>)> {
    let (mut resources, mut owners) = (Vec::<Resource>::new(), vec![0; sites.len()]);
    let (mut by_name, mut by_slot) = (FxHashMap::default(), FxHashMap::default());
    // Where a name has both, the sites that lack a binding follow one that has it.
    let mut order: Vec<_> =
        (0..sites.len()).map(|index| (index, own_slot(stages, sites[index]))).collect();
    order.sort_by_key(|(_, slot)| slot.is_none());
    for (index, slot) in order {
        let site @ (_, declared) = sites[index];
        let name = if declared.block == Symbol::NONE { declared.name } else { declared.block };
        let owner = match slot {
            Some(slot) => *by_slot.entry((name, slot)).or_insert(resources.len()),
            None => *by_name.entry(name).or_insert(resources.len()),
        };
        if declared.place.class != StorageClass::PushConstant {
            by_name.entry(name).or_insert(owner);
        }
        match resources.get(owner) {
            Some(resource) => check_types(stages, site, resource.first, slot.is_some())?,
            None => resources.push(Resource { first: site, numbers: [None; 2] }),
        }
        add_numbers(stages, site, &mut resources[owner])?;
        owners[index] = owner;
    }
    Ok((resources, owners))
}

/// The set and the binding that a declaration gives.
fn given_numbers(stages: &[Lowerer], (stage, declared): Site) -> [Option<u32>; 2] {
    let (stage, global) = (&stages[stage], declared.global);
    let word = |kind| stage.module.globals[global].annotations.get(kind).map(|words| words[0]);
    [
        word(Decoration::DescriptorSet).filter(|_| stage.globals[global].names_set),
        word(Decoration::Binding),
    ]
}

/// What identifies a resource of a stage file besides its name, unless its binding is open.
fn own_slot(stages: &[Lowerer], site @ (stage, declared): Site) -> Option<Slot> {
    match given_numbers(stages, site) {
        _ if stages[stage].link.is_module() => None,
        _ if declared.place.class == StorageClass::PushConstant => Some(Slot::PushConstants),
        [set, binding] => Some(Slot::Descriptor(set.unwrap_or(0), binding?)),
    }
}

/// Gives a resource the numbers of one more declaration, which must agree with those that it has.
fn add_numbers(stages: &mut [Lowerer], site: Site, resource: &mut Resource) -> Result<()> {
    let given = given_numbers(stages, site);
    for ((number, known), noun) in
        given.into_iter().zip(&mut resource.numbers).zip(["set", "binding"])
    {
        let Some(number) = number else { continue };
        let (other, first) = *known.get_or_insert((number, site));
        if other != number {
            return conflict(
                stages,
                site,
                first,
                &format!("has the {noun} {number} here, but {other}"),
            );
        }
    }
    Ok(())
}

/// The set and binding of each resource but push constants.
fn number(stages: &[Lowerer], resources: &[Resource]) -> Vec<Option<[u32; 2]>> {
    let given = |resource: &Resource| {
        (resource.numbers[0].map_or(0, |it| it.0), resource.numbers[1].map(|it| it.0))
    };
    let mut bindings = Bindings::new(
        resources.iter().map(given).filter_map(|(set, binding)| Some([set, binding?])),
    );
    let slot = |resource: &Resource| {
        let ((set, binding), (stage, first)) = (given(resource), resource.first);
        let base = stages[stage].globals[first.global].binding_base;
        (first.place.class != StorageClass::PushConstant)
            .then(|| [set, binding.unwrap_or_else(|| bindings.take(set, base))])
    };
    resources.iter().map(slot).collect()
}

/// Checks that two declarations have one type; or, as `views`, that one descriptor can serve both.
fn check_types(stages: &mut [Lowerer], site: Site, first: Site, views: bool) -> Result<()> {
    let [(ours, a), (theirs, b)] = [site, first].map(|(stage, it)| (&stages[stage], it.place));
    let kinds = [a, b].map(|it| match it.class {
        StorageClass::PushConstant => "a push constant block",
        StorageClass::UniformConstant => "a handle",
        _ if it.keywords.has(Keyword::Buffer) => "a storage buffer",
        _ => "a uniform buffer",
    });
    if kinds[0] != kinds[1] {
        return conflict(stages, site, first, &format!("is {} here, but {}", kinds[0], kinds[1]));
    }
    let agrees = match views {
        true => can_share(image_of(ours, a.ty), image_of(theirs, b.ty)),
        false => Comparison::new(ours, theirs).are_equal(a.ty, b.ty),
    };
    if agrees {
        return Ok(());
    }
    let problem = match (ours.name_of(a.ty), theirs.name_of(b.ty)) {
        (a, b) if a == b => "has other members or another layout here than".into(),
        (a, b) => format!("is a `{a}` here, but a `{b}`"),
    };
    conflict(stages, site, first, &problem)
}

/// What a descriptor of this type holds, leaving aside any sampler that it is combined with.
fn image_of(stage: &Lowerer, ty: Type) -> TypeData {
    match stage.module.types.get(stage.innermost(ty)) {
        TypeData::SampledImage(image) => stage.module.types.get(image),
        data => data,
    }
}

fn can_share(a: TypeData, b: TypeData) -> bool {
    use TypeData::{Image, Sampler, Struct};
    match (a, b) {
        (Struct(_), Struct(_)) => true,
        (Image(image), Sampler) | (Sampler, Image(image)) => !image.storage,
        (Image(a), Image(b)) => {
            let is_open = [a, b].iter().any(|it| it.format == ImageFormat::Unknown);
            a == raddle_ir::Image {
                depth: a.depth,
                format: if is_open { a.format } else { b.format },
                ..b
            }
        }
        _ => a == b,
    }
}

fn conflict(
    stages: &mut [Lowerer],
    (stage, declared): Site,
    first: Site,
    problem: &str,
) -> Result<()> {
    let (other, this) = (stage_name(stages[first.0].stage), &mut stages[stage]);
    this.error(
        declared.position.1,
        format!("`{}` {problem} in the {other} stage", this.label_of(&declared)),
    );
    Err(this.also(first.1.position.1, "that declaration is here"))
}
