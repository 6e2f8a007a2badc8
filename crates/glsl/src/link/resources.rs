//! Matches resources across stages, and gives them their bindings.
//!
//! In a module, resources with one name are one resource, with one type, set and binding. Stage
//! files are matched as Vulkan does. A binding that is given identifies a resource, and each stage
//! has its own view of a buffer and of the push constants. There a name counts only if no binding
//! is given.

use std::fmt;

use raddle_ir::order::sorted_indices;
use raddle_ir::spirv::{Decoration, ImageFormat, StorageClass};
use raddle_ir::{Image, Type, TypeData};
use rustc_hash::FxHashMap;

use super::LinkedStage;
use super::compare::Comparison;
use super::ports::Port;
use crate::finish::binding::Bindings;
use crate::qualifier::{add_decoration, remove_decoration};
use crate::syntax::{Keyword, Reported, Result, Symbol, stage_name};
use crate::types::Types;

/// One declaration of a resource.
#[derive(Clone, Copy)]
struct Site {
    stage: usize,
    port: Port,
    /// The set and the binding, as far as it gives them.
    numbers: [Option<u32>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Named(Symbol),
    /// In stage files: a name, a set and a binding.
    Bound(Symbol, u32, u32),
    /// In stage files: the name of a push constant block.
    Pushed(Symbol),
}

struct Resource<'s> {
    first: &'s Site,
    /// The set and the binding, each with the declaration that gives it.
    numbers: [Option<(u32, &'s Site)>; 2],
}

impl Site {
    fn is_pushed(&self) -> bool {
        self.port.place.class == StorageClass::PushConstant
    }

    fn identity(&self, is_module: bool) -> Identity {
        let name = self.port.label();
        match self.numbers {
            _ if is_module => Identity::Named(name),
            _ if self.is_pushed() => Identity::Pushed(name),
            [set, Some(binding)] => Identity::Bound(name, set.unwrap_or(0), binding),
            [_, None] => Identity::Named(name),
        }
    }
}

/// Checks that the stages agree on each resource, and numbers those that lack a binding.
pub(super) fn bind(stages: &mut [LinkedStage]) -> Result<()> {
    let mut sites = Vec::new();
    for (stage, linked) in stages.iter().enumerate() {
        let interface = &linked.stage.interface;
        for &port in &linked.ports.resources {
            let set = interface
                .decoration(port.global, Decoration::DescriptorSet)
                .filter(|_| interface.infos[port.global].names_set);
            sites.push(Site {
                stage,
                port,
                numbers: [set, interface.decoration(port.global, Decoration::Binding)],
            });
        }
    }
    let (resources, owners) = identify(stages, &sites)?;
    let slots = number(stages, &resources);
    for (site, &owner) in sites.iter().zip(&owners) {
        let Some([set, binding]) = slots[owner] else { continue };
        let interface = &mut stages[site.stage].stage.interface;
        interface.infos[site.port.global].lacks = None;
        let annotations = &mut interface.globals[site.port.global].annotations;
        for (kind, number) in [(Decoration::DescriptorSet, set), (Decoration::Binding, binding)] {
            remove_decoration(annotations, kind);
            add_decoration(annotations, kind, &[number]);
        }
    }
    Ok(())
}

/// Groups the sites into resources. Returns those, and for each site the index of its resource.
fn identify<'s>(
    stages: &mut [LinkedStage],
    sites: &'s [Site],
) -> Result<(Vec<Resource<'s>>, Vec<usize>)> {
    let is_module = stages.iter().any(|linked| linked.stage.cx.is_module());
    // Sites with a binding go first, so that those with only a name can join them. Then comes the
    // shared section, and then each stage in the order of its source.
    let key = |index: usize| {
        let site = &sites[index];
        let is_named = matches!(site.identity(is_module), Identity::Named(_));
        let section = if site.port.is_shared { 0 } else { site.stage as u32 + 1 };
        [u32::from(is_named) << 16 | section, site.port.rank, site.port.at]
    };
    let mut resources = Vec::<Resource>::new();
    let mut owners = vec![0; sites.len()];
    let mut known = FxHashMap::default();
    let mut find = |identity, new| *known.entry(identity).or_insert(new);
    for index in sorted_indices(sites.len(), key) {
        let site = &sites[index];
        let identity = site.identity(is_module);
        let owner = find(identity, resources.len());
        if !site.is_pushed() {
            find(Identity::Named(site.port.label()), owner);
        }
        match resources.get(owner) {
            Some(resource) => {
                check_types(stages, site, resource.first, !matches!(identity, Identity::Named(_)))?
            }
            None => resources.push(Resource { first: site, numbers: [None; 2] }),
        }
        for (which, noun) in ["set", "binding"].iter().enumerate() {
            let Some(number) = site.numbers[which] else { continue };
            let (other, first) = *resources[owner].numbers[which].get_or_insert((number, site));
            if other != number {
                return Err(conflict(
                    stages,
                    site,
                    first,
                    format_args!("has the {noun} {number} here, but {other}"),
                ));
            }
        }
        owners[index] = owner;
    }
    Ok((resources, owners))
}

/// The set and binding of each resource that is not a push constant block.
fn number(stages: &[LinkedStage], resources: &[Resource]) -> Vec<Option<[u32; 2]>> {
    let set = |resource: &Resource| resource.numbers[0].map_or(0, |(set, _)| set);
    let mut bindings = Bindings::default();
    for resource in resources {
        if let Some((binding, _)) = resource.numbers[1] {
            bindings.reserve(set(resource), binding);
        }
    }
    let mut slots = Vec::new();
    for resource in resources {
        let first = resource.first;
        let base = stages[first.stage].stage.interface.infos[first.port.global].binding_base;
        slots.push(match resource.numbers[1] {
            _ if first.is_pushed() => None,
            Some((binding, _)) => Some([set(resource), binding]),
            None => Some([set(resource), bindings.take(set(resource), base)]),
        });
    }
    slots
}

/// Checks that two declarations have one type. If they are only views of one descriptor, it checks
/// that the descriptor can serve both.
fn check_types(
    stages: &mut [LinkedStage],
    site: &Site,
    first: &Site,
    are_views: bool,
) -> Result<()> {
    let kind = |site: &Site| match site.port.place.class {
        StorageClass::PushConstant => "a push constant block",
        StorageClass::UniformConstant => "a handle",
        _ if site.port.place.keywords.has(Keyword::Buffer) => "a storage buffer",
        _ => "a uniform buffer",
    };
    if kind(site) != kind(first) {
        return Err(conflict(
            stages,
            site,
            first,
            format_args!("is {} here, but {}", kind(site), kind(first)),
        ));
    }
    let our_types = &stages[site.stage].stage.types;
    let their_types = &stages[first.stage].stage.types;
    let ours = site.port.place.ty;
    let theirs = first.port.place.ty;
    let agrees = if are_views {
        can_share(contents(our_types, ours), contents(their_types, theirs))
    } else {
        Comparison::new(our_types, their_types).are_equal(ours, theirs)
    };
    if agrees {
        return Ok(());
    }
    let ours = our_types.name_of(ours).to_string();
    let theirs = their_types.name_of(theirs).to_string();
    if ours == theirs {
        return Err(conflict(
            stages,
            site,
            first,
            format_args!("has other members or another layout here than"),
        ));
    }
    Err(conflict(stages, site, first, format_args!("is a `{ours}` here, but a `{theirs}`")))
}

/// What a descriptor of this type holds, leaving aside any sampler that it is combined with.
fn contents(types: &Types, ty: Type) -> TypeData {
    match types.get(types.innermost(ty)) {
        TypeData::SampledImage(image) => types.get(image),
        data => data,
    }
}

fn can_share(one: TypeData, other: TypeData) -> bool {
    match (one, other) {
        (TypeData::Struct(_), TypeData::Struct(_))
        | (TypeData::Tensor { .. }, TypeData::Tensor { .. }) => true,
        // A combined descriptor can be read as its texture and as its sampler.
        (TypeData::Image(image), TypeData::Sampler)
        | (TypeData::Sampler, TypeData::Image(image)) => !image.storage,
        (TypeData::Image(one), TypeData::Image(other)) => {
            let is_unknown = [one.format, other.format].contains(&ImageFormat::Unknown);
            let format = if is_unknown { one.format } else { other.format };
            one == Image { depth: one.depth, format, ..other }
        }
        _ => one == other,
    }
}

#[cold]
fn conflict(
    stages: &mut [LinkedStage],
    site: &Site,
    first: &Site,
    problem: fmt::Arguments,
) -> Reported {
    let other = stage_name(stages[first.stage].stage.cx.stage);
    let cx = &mut stages[site.stage].stage.cx;
    error!(cx, site.port.at, "`{}` {problem} in the {other} stage", cx.text(site.port.label()));
    cx.also(first.port.at, "that declaration is here")
}
