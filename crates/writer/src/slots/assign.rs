//! Gives the resources of a pipeline their slots.

use std::collections::BTreeMap;
use std::fmt;

use super::{Bindings, Class, Key, Kind, Resource, Slot};
use crate::{Language, Refusal};

/// How far after its texture WGSL has the sampler of a combined sampler.
const WGSL_SAMPLER_OFFSET: u64 = 500;
/// The bind groups that every browser offers.
const WGSL_GROUPS: u32 = 4;
/// Direct3D 12 reserves the register spaces from this one on.
const HLSL_SPACES: u32 = 0xFFFF_FFF0;

/// What one stage needs slots for.
pub(crate) struct Needs<'a> {
    pub resources: &'a mut [Resource],
    /// The number after the last location that a fragment shader writes, and otherwise 0.
    pub render_targets: u32,
}

/// What takes one run of slots, however many stages use it. The order is that of packing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    key: Key,
    class: Class,
    is_split: bool,
    sampler: Option<Key>,
    /// How many variables of its stage have the same claim, and come before it.
    alias: u32,
}

/// The resources that share a claim, each as the position of its stage and its position there.
type Users = Vec<(usize, usize)>;

/// Sets the slot of each resource, in one numbering for all stages.
pub(crate) fn assign(
    language: Language,
    bindings: &Bindings,
    stages: &mut [Needs<'_>],
) -> Result<(), Refusal> {
    let claims = claims(language, bindings, stages);
    let targets = stages.iter().map(|stage| stage.render_targets).max().unwrap_or(0);
    let mut numbering = Numbering {
        language,
        is_packed: bindings.is_packed,
        first_u: if language == Language::Hlsl50 { targets.into() } else { 0 },
        taken: BTreeMap::new(),
        next: BTreeMap::new(),
    };
    // Only the first of OpenGL's pairs with one texture can have that texture's unit.
    let mut previous = None::<Claim>;
    let mut wishes = Vec::from_iter(claims.into_iter().map(|(claim, users)| {
        let is_further_pair = previous.replace(claim).is_some_and(|it| {
            (it.key, it.class) == (claim.key, claim.class) && it.sampler != claim.sampler
        });
        (claim, users, bindings.fixed(language, &claim).filter(|_| !is_further_pair))
    }));
    let free: Vec<_> = wishes.extract_if(.., |wish| wish.2.is_none()).collect();
    for (claim, users, fixed) in wishes.into_iter().chain(free) {
        let counts = users.iter().map(|&(stage, at)| stages[stage].resources[at].count);
        let count = counts.fold(1, u32::max).into();
        let (stage, at) = users[0];
        let holder = Holder { key: claim.key, name: stages[stage].resources[at].name.clone() };
        let (group, number) = fixed.unwrap_or_else(|| (0, numbering.free(claim.class, count)));
        let slot = numbering.take(claim.class, group, number, count, holder);
        let slot = slot.map_err(|text| Refusal { text, stage, line: None })?;
        users.into_iter().for_each(|(stage, at)| stages[stage].resources[at].slot = slot);
    }
    Ok(())
}

fn claims(language: Language, bindings: &Bindings, stages: &[Needs<'_>]) -> BTreeMap<Claim, Users> {
    // Only OpenGL lets two variables name one slot.
    let shares_slots = language.is_opengl() && !bindings.is_packed;
    let mut claims = BTreeMap::<_, Users>::new();
    for (stage, needs) in stages.iter().enumerate() {
        let mut aliases = BTreeMap::new();
        for (at, &Resource { key, sampler, kind, .. }) in needs.resources.iter().enumerate() {
            let Some(class) = kind.class(language) else { continue };
            let first =
                Claim { key, class, is_split: kind == Kind::SplitSampler, sampler, alias: 0 };
            let alias = aliases.entry(first).or_insert(0);
            claims.entry(Claim { alias: *alias, ..first }).or_default().push((stage, at));
            *alias += u32::from(!shares_slots);
        }
    }
    claims
}

impl Bindings {
    /// The group and number that a claim must have, or `None` if any free slot will do.
    fn fixed(&self, language: Language, claim: &Claim) -> Option<(u32, u64)> {
        let map = if claim.is_split { &self.samplers } else { &self.numbers };
        let mapped = map.get(&claim.key).map(|&number| u64::from(number));
        if self.is_packed {
            return mapped.filter(|_| claim.alias == 0).map(|number| (0, number));
        }
        let (set, binding) = claim.key.home();
        let has_groups = matches!(language, Language::Wgsl | Language::Hlsl);
        let number = u64::from(*self.numbers.get(&claim.key).unwrap_or(&binding));
        let is_offset = claim.is_split && language == Language::Wgsl;
        let by_rule = number + if is_offset { WGSL_SAMPLER_OFFSET } else { 0 };
        Some((if has_groups { set } else { 0 }, mapped.unwrap_or(by_rule)))
    }
}

/// Who has a slot, for messages.
struct Holder {
    key: Key,
    name: String,
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.key {
            Key::Binding(set, binding) => {
                write!(f, "`{}` (set {set}, binding {binding})", self.name)
            }
            Key::Push => f.write_str("the block of push constants"),
            key => write!(f, "the added buffer `{key}`"),
        }
    }
}

/// The slots that are given out so far.
struct Numbering {
    language: Language,
    is_packed: bool,
    /// The first `u` register that is no render target.
    first_u: u64,
    /// The end and the holder of each run, by its class, group and start.
    taken: BTreeMap<(Class, u32, u64), (u64, Holder)>,
    /// Where the search for a free slot goes on.
    next: BTreeMap<Class, u64>,
}

impl Numbering {
    fn first(&self, class: Class) -> u64 {
        if class == Class::U { self.first_u } else { 0 }
    }

    /// The last run that overlaps these slots, as its start, end and holder.
    fn overlap(
        &self,
        class: Class,
        group: u32,
        number: u64,
        count: u64,
    ) -> Option<(u64, u64, &Holder)> {
        let before_end = (class, group, 0)..(class, group, number + count);
        let (&(.., start), (end, holder)) = self.taken.range(before_end).next_back()?;
        (*end > number).then_some((start, *end, holder))
    }

    /// The start of the next run of `count` free slots in group 0.
    fn free(&mut self, class: Class, count: u64) -> u64 {
        let mut number = self.next.get(&class).copied().unwrap_or(self.first(class));
        while let Some((_, end, _)) = self.overlap(class, 0, number, count) {
            number = end;
        }
        self.next.insert(class, number + count);
        number
    }

    /// Gives these slots to `holder`, or says why it cannot have them.
    fn take(
        &mut self,
        class: Class,
        group: u32,
        number: u64,
        count: u64,
        holder: Holder,
    ) -> Result<Slot, String> {
        let language = self.language;
        let groups = if language == Language::Wgsl { WGSL_GROUPS } else { HLSL_SPACES };
        let size = class.size(language);
        let problem = if group >= groups {
            let last = groups - 1;
            return Err(format!(
                "{holder} is past set {last}, the last in {language}; use --bindings=packed"
            ));
        } else if number + count > size {
            let [wanted, last] = [number + count, size].map(|end| class.slot(end - 1));
            format!("{holder} needs {wanted}, and the last in {language} is {last}")
        } else if number < self.first(class) {
            format!(
                "{holder} needs {}, which a render target has in {language}",
                class.slot(number)
            )
        } else if let Some((start, _, other)) = self.overlap(class, group, number, count) {
            format!(
                "{other} and {holder} both need {} in {language}",
                class.slot(number.max(start))
            )
        } else {
            self.taken.insert((class, group, number), (number + count, holder));
            return Ok(Slot { group, number: number as u32 });
        };
        let advice = "; use --bindings=packed, or move it with --bind";
        Err(problem + if self.is_packed { "" } else { advice })
    }
}

#[cfg(test)]
mod tests {
    use super::Key::{Base, Binding, Groups, Push, Sizes};
    use super::Kind::*;
    use super::Language::{Glsl430, Hlsl, Hlsl50, Msl, Wgsl};
    use super::*;

    fn one(key: Key, kind: Kind) -> Resource {
        Resource { key, sampler: None, kind, count: 1, name: "it".into(), slot: Slot::default() }
    }

    fn combined(key: Key, count: u32) -> [Resource; 2] {
        [Texture, SplitSampler].map(|kind| Resource { count, ..one(key, kind) })
    }

    /// The slots of stages that have two render targets, or the refusal.
    fn slots(language: Language, bindings: Bindings, stages: &[&[Resource]]) -> String {
        let mut stages: Vec<_> = stages.iter().map(|stage| stage.to_vec()).collect();
        let mut needs: Vec<_> =
            stages.iter_mut().map(|resources| Needs { resources, render_targets: 2 }).collect();
        if let Err(refusal) = assign(language, &bindings, &mut needs) {
            return refusal.text;
        }
        let text = |it: &Resource| format!("{}.{}", it.slot.group, it.slot.number);
        stages.iter().flatten().map(text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn keeps_bindings_and_places_what_is_added() {
        let added = [Push, Base, Groups].map(|key| one(key, UniformBuffer));
        let all = [&combined(Binding(1, 2), 1)[..], &added];
        assert_eq!(slots(Wgsl, Bindings::keep(), &all), "1.2 1.502 0.13 0.12 0.11");
        assert_eq!(slots(Hlsl, Bindings::keep(), &all), "1.2 1.2 0.13 0.12 0.11");
        assert_eq!(slots(Hlsl50, Bindings::keep(), &all), "0.2 0.2 0.13 0.12 0.11");
        assert_eq!(slots(Msl, Bindings::keep(), &[&[one(Sizes, ReadOnlyBuffer)]]), "0.25");
    }

    #[test]
    fn packs_each_class_over_all_stages() {
        let vertex = [one(Push, UniformBuffer), one(Binding(2, 0), UniformBuffer)];
        let fragment = [one(Binding(2, 0), UniformBuffer), one(Binding(3, 9), StorageBuffer)];
        let all =
            [&vertex[..], &fragment, &combined(Binding(0, 7), 3), &[one(Binding(1, 0), Sampler)]];
        assert_eq!(slots(Msl, Bindings::packed(), &all), "0.2 0.0 0.0 0.1 0.0 0.0 0.3");
        assert_eq!(slots(Hlsl50, Bindings::packed(), &all), "0.1 0.0 0.0 0.2 0.0 0.0 0.3");
        assert_eq!(slots(Wgsl, Bindings::packed(), &all), "0.9 0.7 0.7 0.8 0.0 0.3 0.6");
    }

    #[test]
    fn the_map_comes_first() {
        let all = [&combined(Binding(0, 0), 2)[..], &combined(Binding(1, 0), 1)];
        let map = |rule: Bindings| rule.bind(Binding(1, 0), 1).bind_sampler(Binding(1, 0), 7);
        assert_eq!(slots(Msl, map(Bindings::packed()), &all), "0.2 0.0 0.1 0.7");
        assert_eq!(slots(Hlsl, map(Bindings::keep()), &all), "0.0 0.0 1.1 1.7");
        let moved = Bindings::keep().bind(Binding(1, 0), 4);
        assert_eq!(slots(Wgsl, moved, &all[1..]), "1.4 1.504");
    }

    #[test]
    fn further_pairs_take_free_units() {
        let pair = |sampler| Resource {
            sampler: Some(Binding(0, sampler)),
            ..one(Binding(0, 0), Texture)
        };
        let all = [&[pair(6), pair(5), one(Binding(0, 1), Texture)][..], &[pair(6), pair(7)]];
        assert_eq!(slots(Glsl430, Bindings::keep(), &all), "0.2 0.0 0.1 0.2 0.3");
    }

    #[test]
    fn only_opengl_lets_aliases_share() {
        let all = [&[one(Binding(0, 3), StorageBuffer), one(Binding(0, 3), StorageBuffer)][..]];
        assert_eq!(slots(Glsl430, Bindings::keep(), &all), "0.3 0.3");
        assert_eq!(slots(Glsl430, Bindings::packed(), &all), "0.0 0.1");
        for language in [Wgsl, Hlsl, Hlsl50, Msl] {
            assert!(slots(language, Bindings::keep(), &all).contains("both need"));
        }
    }

    #[test]
    fn refusals_name_the_slot_and_the_way_out() {
        let [array, _] = combined(Binding(0, 0), 4);
        for (language, resources, part) in [
            (Msl, vec![array, one(Binding(0, 2), Texture)], "both need texture(2) in msl"),
            (
                Msl,
                vec![one(Binding(0, 13), UniformBuffer), one(Push, UniformBuffer)],
                "push constants",
            ),
            (Msl, vec![one(Binding(0, 31), StorageBuffer)], "the last in msl is buffer(30)"),
            (Hlsl50, vec![one(Binding(0, 14), UniformBuffer)], "is register b13"),
            (Hlsl50, vec![one(Binding(0, 1), StorageImage)], "u1, which a render target has"),
            (Wgsl, combined(Binding(0, 500), 1).into(), "needs binding 1000"),
            (Wgsl, vec![one(Binding(4, 0), Sampler)], "past set 3"),
            (Hlsl, combined(Binding(0, u32::MAX), u32::MAX).into(), "the last in hlsl"),
        ] {
            let text = slots(language, Bindings::keep(), &[&resources]);
            assert!(text.contains(part) && text.contains("--bindings=packed"), "{text}");
        }
    }
}
