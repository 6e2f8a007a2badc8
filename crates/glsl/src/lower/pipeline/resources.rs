//! Resources across stages. Those with one name are one resource, with one type, set and binding.

use raddle_ir::spirv::{Decoration, StorageClass};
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
    let (mut resources, mut by_name) = (Vec::<Resource>::new(), FxHashMap::default());
    let mut owners = Vec::with_capacity(sites.len());
    for &site @ (stage, declared) in &sites {
        let name = if declared.block == Symbol::NONE { declared.name } else { declared.block };
        let index = *by_name.entry(name).or_insert(resources.len());
        match resources.get(index) {
            Some(resource) => check_types(stages, site, resource.first)?,
            None => resources.push(Resource { first: site, numbers: [None; 2] }),
        }
        let (stage, known) = (&stages[stage], &mut resources[index].numbers);
        let word = |kind| {
            stage.module.globals[declared.global].annotations.get(kind).map(|words| words[0])
        };
        let given = [
            word(Decoration::DescriptorSet).filter(|_| stage.globals[declared.global].names_set),
            word(Decoration::Binding),
        ];
        for (kind, number) in
            given.into_iter().enumerate().filter_map(|(kind, it)| Some((kind, it?)))
        {
            let (other, first) = *known[kind].get_or_insert((number, site));
            if other != number {
                let noun = ["set", "binding"][kind];
                return conflict(
                    stages,
                    site,
                    first,
                    &format!("has the {noun} {number} here, but {other}"),
                );
            }
        }
        owners.push(index);
    }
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

fn check_types(stages: &mut [Lowerer], site: Site, first: Site) -> Result<()> {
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
    if Comparison::new(ours, theirs).are_equal(a.ty, b.ty) {
        return Ok(());
    }
    let problem = match (ours.name_of(a.ty), theirs.name_of(b.ty)) {
        (a, b) if a == b => "has other members or another layout here than".into(),
        (a, b) => format!("is a `{a}` here, but a `{b}`"),
    };
    conflict(stages, site, first, &problem)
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
