//! Links a stage's inputs to the outputs of the stage before, and declares those that it only names.
//!
//! An input block always gets the members of its output, in their order, since Vulkan matches
//! blocks only as a whole.

use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Global, Member, StructData, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Declared;
use super::transfer::Comparison;
use crate::ast::{At, InterfaceBlock, Keywords};
use crate::lower::Lowerer;
use crate::lower::block::Members;
use crate::lower::place::{Place, Root};
use crate::lower::qualifier::{INTERPOLATIONS, Qualified, VARYING, add_decoration};
use crate::lower::types::MemberInfo;
use crate::lower::value::Precision;
use crate::lower::variable::Variable;
use crate::message::{Reported, Result};
use crate::stage::stage_name;
use crate::symbol::Symbol;
use crate::word::Keyword;

/// The inputs of a stage, but for built-ins.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    pub(super) list: Vec<Input>,
    /// For each output of the previous stage that has one, its input.
    readers: FxHashMap<usize, usize>,
    /// What the names that have been pulled stand for.
    named: FxHashMap<Symbol, Place>,
}

#[derive(Clone, Copy)]
pub(super) struct Input {
    pub(super) declared: Declared,
    /// Its output in the previous stage.
    pub(super) source: Option<usize>,
    is_pulled: bool,
}

/// The location and component of a variable, or of each member of a block. Empty if there is none yet.
pub(super) type Placement = SmallVec<[[u32; 2]; 2]>;

/// What must be the same on both ends of a link.
const RATES: Keywords = Keywords::of(&[Keyword::Patch, Keyword::PerPrimitive]);

fn slot(annotations: &Annotations) -> Option<[u32; 2]> {
    let word = |kind| annotations.get(kind).map(|words| words[0]);
    Some([word(Decoration::Location)?, word(Decoration::Component).unwrap_or(0)])
}

impl<'a> Lowerer<'a> {
    /// Runs `inner` with the previous stage, if there is one.
    fn with_previous<T>(&mut self, inner: impl FnOnce(&mut Self, &Self) -> T) -> Option<T> {
        let previous = self.link.previous.take()?;
        let result = inner(self, &previous);
        self.link.previous = Some(previous);
        Some(result)
    }

    pub(super) fn placement(&self, global: Global) -> Placement {
        let block = self.space_of(global).and_then(|(_, ty)| self.as_struct(ty));
        let members = block.map_or(&[][..], |block| &self.module.types.structs[block].members);
        self.place_members(&self.module.globals[global].annotations, members)
    }

    fn place_members(&self, whole: &Annotations, members: &[Member]) -> Placement {
        let mut next = slot(whole);
        if members.is_empty() {
            return next.into_iter().collect();
        }
        let place = |member: &Member| {
            let own = slot(&member.annotations).or(next)?;
            next = Some([own[0].saturating_add(self.contents(member.ty).locations), 0]);
            Some(own)
        };
        members.iter().map_while(place).collect()
    }

    /// The output of this stage that the next one's input is linked to.
    fn output_for(&self, name: Symbol, block: Symbol, location: Option<[u32; 2]>) -> Option<usize> {
        let outputs = &self.link.outputs;
        let by_location = location.and_then(|it| outputs.by_location.get(&it).copied());
        by_location.or_else(|| match block {
            Symbol::NONE => self.output_named(name).filter(|&it| {
                location.is_none() || self.placement(outputs.list[it].global).is_empty()
            }),
            _ => outputs.by_block.get(&block).copied(),
        })
    }

    pub(super) fn output_named(&self, name: Symbol) -> Option<usize> {
        self.link.outputs.by_name.get(&name).map(|&(index, _)| index)
    }

    /// Links an input that the stage declares itself.
    pub(super) fn add_input(&mut self, declared: Declared) -> Result<()> {
        let location = self.placement(declared.global).first().copied();
        let source = self
            .link
            .previous
            .as_ref()
            .and_then(|it| it.output_for(declared.name, declared.block, location));
        let inputs = &mut self.link.inputs;
        let rival = source.and_then(|source| inputs.readers.insert(source, inputs.list.len()));
        inputs.list.push(Input { declared, source, is_pulled: false });
        let Some(rival) = rival.map(|rival| inputs.list[rival].declared) else { return Ok(()) };
        self.error(declared.position.1, "another input is linked to the same output".into());
        Err(self.also(rival.position.1, "it is here"))
    }

    /// Gives an input block the members of its output, each with the qualifiers that it has here.
    pub(in crate::lower) fn match_members(
        &mut self,
        at: At,
        block: &InterfaceBlock,
        whole: &Annotations,
        members: &mut Members,
    ) -> Result<()> {
        let matched = self.with_previous(|this, previous| {
            let location = this.place_members(whole, &members.parts).first().copied();
            let output = previous
                .output_for(Symbol::NONE, block.name, location)
                .map(|it| previous.link.outputs.list[it]);
            let Some(output) = output.filter(|it| it.block != Symbol::NONE) else { return Ok(()) };
            let theirs = &previous.structs
                [previous.as_struct(previous.innermost(output.place.ty)).ok_or(Reported)?]
            .members;
            let positions: FxHashMap<_, _> =
                theirs.iter().enumerate().map(|(index, it)| (it.name, index)).collect();
            if let Some(missing) = members.infos.iter().find(|it| !positions.contains_key(&it.name))
            {
                // Vulkan links by location alone, whatever the names.
                if theirs.len() == members.infos.len()
                    && location.is_some()
                    && location == previous.placement(output.global).first().copied()
                {
                    return Ok(());
                }
                this.error(
                    missing.at,
                    format!(
                        "the output block `{}` has no member `{}`",
                        previous.label_of(&output),
                        this.text(missing.name)
                    ),
                );
                return Err(this.also(output.position.1, "the output is here"));
            }
            let mut own = vec![None; theirs.len()];
            let has_locations = slot(&members.parts[0].annotations).is_some();
            for (info, part) in members.infos.drain(..).zip(members.parts.drain(..)) {
                if let Some((earlier, _)) = own[positions[&info.name]].replace((info, part)) {
                    this.error(
                        info.at,
                        format!("there is already a member `{}`", this.text(info.name)),
                    );
                    return Err(this.also(earlier.at, "it was declared here"));
                }
            }
            let placement = previous.placement(output.global);
            for (index, own) in own.into_iter().enumerate() {
                let (mut info, mut part) = match own {
                    Some(own) => own,
                    None => this.pull_member(at, previous, &output, index)?,
                };
                if info.at == at && block.instance.is_none() {
                    info.name = Symbol::NONE;
                }
                if has_locations && slot(&part.annotations).is_none() {
                    let Some(&[location, component]) = placement.get(index) else {
                        fail!(
                            this,
                            at,
                            "this block gives its members locations, so it must list `{}` too",
                            this.text(theirs[index].name)
                        );
                    };
                    add_decoration(&mut part.annotations, Decoration::Location, &[location]);
                    if component != 0 {
                        add_decoration(&mut part.annotations, Decoration::Component, &[component]);
                    }
                }
                members.infos.push(info);
                members.parts.push(part);
            }
            Ok(())
        });
        matched.unwrap_or(Ok(()))
    }

    /// What the previous stage of a module offers.
    pub(in crate::lower) fn pullable_names(&self) -> impl Iterator<Item = &'a str> {
        let previous = self.link.previous.iter().filter(|_| self.link.is_module());
        previous.flat_map(|it| it.link.outputs.by_name.keys()).map(|&it| self.text(it))
    }

    /// The input for what the previous stage calls `name`, if it has such an output.
    pub(super) fn pull_name(&mut self, at: At, name: Symbol) -> Result<Option<Place>> {
        if let Some(&place) = self.link.inputs.named.get(&name) {
            return Ok(Some(place));
        }
        let found = self.link.previous.as_ref().and_then(|it| it.link.outputs.by_name.get(&name));
        let Some(&(output, member)) = found else { return Ok(None) };
        let place = self.pull(at, output)?.place;
        let place = member.map_or(place, |index| self.member(place, index));
        Ok(Some(*self.link.inputs.named.entry(name).or_insert(place)))
    }

    /// Every input that is not a block: the stage's own, then the other outputs of the stage before.
    pub(super) fn all_input_variables(&mut self, at: At) -> Result<Vec<Declared>> {
        let inputs = &self.link.inputs;
        let mut all: Vec<_> =
            inputs.list.iter().filter(|it| !it.is_pulled).map(|it| it.declared).collect();
        let outputs =
            self.link.previous.iter().flat_map(|it| it.link.outputs.list.iter().enumerate());
        let is_unlinked =
            |index: &usize| inputs.readers.get(index).is_none_or(|&it| inputs.list[it].is_pulled);
        let mut unlinked: Vec<_> = outputs
            .filter(|(index, it)| it.block == Symbol::NONE && is_unlinked(index))
            .map(|(index, it)| (it.position, index))
            .collect();
        unlinked.sort_unstable();
        for (_, output) in unlinked {
            all.push(self.pull(at, output)?);
        }
        all.retain(|it| it.block == Symbol::NONE);
        Ok(all)
    }

    /// The input that is linked to an output, which is declared now if there is none.
    fn pull(&mut self, at: At, index: usize) -> Result<Declared> {
        if let Some(&reader) = self.link.inputs.readers.get(&index) {
            let input = self.link.inputs.list[reader];
            // Its members are not those of the output unless their types agree.
            if !input.is_pulled {
                self.with_previous(|this, previous| this.check_link(previous, &input))
                    .ok_or(Reported)??;
            }
            return Ok(input.declared);
        }
        let declared = self.with_previous(|this, previous| {
            this.declare_pulled(at, previous, &previous.link.outputs.list[index])
        });
        let (declared, inputs) = (declared.ok_or(Reported)??, &mut self.link.inputs);
        inputs.readers.insert(index, inputs.list.len());
        inputs.list.push(Input { declared, source: Some(index), is_pulled: true });
        Ok(declared)
    }

    fn declare_pulled(&mut self, at: At, previous: &Self, output: &Declared) -> Result<Declared> {
        let Place { keywords, precision, .. } = output.place;
        let (_, theirs) = previous.space_of(output.global).ok_or(Reported)?;
        let name =
            previous.module.globals[output.global].annotations.name.as_deref().unwrap_or_default();
        let (ty, keywords) = if output.block == Symbol::NONE {
            let ty = self.transfer(at, previous, theirs)?;
            (ty, self.pulled_keywords(keywords, ty))
        } else {
            if output.name == Symbol::NONE
                && self.per_vertex_sizing(StorageClass::Input, keywords).is_some()
            {
                let (block, stage) = (self.text(output.block), stage_name(self.stage));
                self.error(at, format!("a {stage} shader gets `{block}` for each vertex, so the block needs an instance name"));
                return Err(self.also(output.position.1, "the output is here"));
            }
            let (ty, mut members) = (self.add_struct(StructData::default()), Members::default());
            let block = previous.as_struct(previous.innermost(theirs)).ok_or(Reported)?;
            for index in 0..previous.structs[block].members.len() {
                let (info, part) = self.pull_member(at, previous, output, index)?;
                members.infos.push(info);
                members.parts.push(part);
            }
            self.define_block(
                at,
                self.text(output.block),
                ty,
                StorageClass::Input,
                false,
                members,
            )?;
            (self.transfer_arrays(at, previous, theirs, ty)?, keywords.and(RATES))
        };
        let annotations = self.annotations(name, precision, ty);
        let (global, place) = self.add_varying(
            at,
            keywords.or(Keywords::of(&[Keyword::In])),
            ty,
            precision,
            annotations,
        )?;
        Ok(Declared { global, place, position: self.link.position(at), ..*output })
    }

    fn pull_member(
        &mut self,
        at: At,
        previous: &Self,
        output: &Declared,
        index: usize,
    ) -> Result<(MemberInfo, Member)> {
        let block = previous.as_struct(previous.innermost(output.place.ty)).ok_or(Reported)?;
        let ty =
            self.transfer(at, previous, previous.module.types.structs[block].members[index].ty)?;
        let theirs = previous.structs[block].members[index];
        let keywords = self.check_varying(
            at,
            StorageClass::Input,
            self.pulled_keywords(theirs.keywords, ty),
            ty,
        )?;
        let info = MemberInfo { at, ty, keywords, implicit: None, ..theirs };
        let mut annotations = self.member_annotations(&info);
        self.decorate(&mut annotations, keywords);
        Ok((info, Member { ty, annotations }))
    }

    /// The qualifiers of an input whose output has these.
    fn pulled_keywords(&self, keywords: Keywords, ty: Type) -> Keywords {
        let keywords = keywords.and(VARYING).without(Keywords::of(&[Keyword::Invariant]));
        match self.stage == ExecutionModel::Fragment && self.contents(ty).is_discrete() {
            true => keywords.without(INTERPOLATIONS).or(Keywords::of(&[Keyword::Flat])),
            false => keywords,
        }
    }

    /// Adds an input or output that the source does not declare. `ty` is its type for one vertex.
    pub(super) fn add_varying(
        &mut self,
        at: At,
        mut keywords: Keywords,
        ty: Type,
        precision: Precision,
        mut annotations: Annotations,
    ) -> Result<(Global, Place)> {
        let class =
            if keywords.has(Keyword::In) { StorageClass::Input } else { StorageClass::Output };
        let block = self.as_struct(self.innermost(ty)).map(|it| &self.module.types.structs[it]);
        if block.is_none_or(|it| it.annotations.get(Decoration::Block).is_none()) {
            keywords = self.check_varying(at, class, keywords, ty)?;
        }
        self.decorate(&mut annotations, keywords);
        let ty = self.per_vertex_sizing(class, keywords).map_or(ty, |_| self.array_of(ty, None));
        let qualified = &Qualified::new(at, keywords);
        let place = self.declare_global(
            Variable { at, name: "", ty, class, precision, qualified },
            annotations,
        )?;
        let Root::Global(global) = place.root else { return Err(Reported) };
        Ok((global, place))
    }

    /// Checks the inputs that the stage declares against their outputs.
    pub(super) fn check_links(&mut self) -> Result<()> {
        let checked = self.with_previous(|this, previous| {
            let inputs = this.link.inputs.list.clone();
            let wrong =
                inputs.iter().filter(|it| !it.is_pulled && this.check_link(previous, it).is_err());
            if wrong.count() == 0 { Ok(()) } else { Err(Reported) }
        });
        checked.unwrap_or(Ok(()))
    }

    fn check_link(&mut self, previous: &Self, input: &Input) -> Result<()> {
        let (Some(source), input) = (input.source, &input.declared) else { return Ok(()) };
        let output = &previous.link.outputs.list[source];
        let types = self.space_of(input.global).zip(previous.space_of(output.global));
        let ((_, ours), (_, theirs)) = types.ok_or(Reported)?;
        let (mut comparison, mut places) =
            (Comparison::new(self, previous), [input.position.1, output.position.1]);
        let placements = [self.placement(input.global), previous.placement(output.global)];
        let rates = [input, output].map(|it| it.place.keywords.and(RATES).iter().next());
        let [kind, other_kind] = [input, output]
            .map(|it| if it.block == Symbol::NONE { "a variable" } else { "a block" });
        let (name, stage) = (self.label_of(input), stage_name(previous.stage));
        let problem = if kind != other_kind {
            format!("`{name}` is {kind} here, but the {stage} stage writes {other_kind}")
        } else if let (true, Some(rate)) = (rates[0] != rates[1], rates[0].or(rates[1])) {
            format!("`{name}` must be `{}` in both stages or in neither", rate.text())
        } else if let Some(difference) =
            comparison.of_varyings(ours, theirs, input.block != Symbol::NONE)
        {
            let ([ours, theirs], members) = difference;
            let name = members.map_or(name, |it| self.text(it[0].name));
            places = members.map_or(places, |it| it.map(|member| member.at));
            let (ours, theirs) = (self.name_of(ours), previous.name_of(theirs));
            match ours == theirs {
                true => {
                    format!("`{name}` is a `{ours}` with other members than in the {stage} stage")
                }
                false => format!(
                    "`{name}` is a `{ours}` here, but the {stage} stage writes a `{theirs}`"
                ),
            }
        } else if placements.iter().all(|it| !it.is_empty()) && placements[0] != placements[1] {
            format!("`{name}` has other locations in the {stage} stage")
        } else {
            return Ok(());
        };
        self.error(places[0], problem);
        Err(self.also(places[1], "the output is here"))
    }
}
