//! Declares the inputs that a stage only names, after the outputs of the stage before.
//!
//! An input block always gets all the members of its output, in their order, since Vulkan matches
//! blocks only as a whole.

use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Member, Struct, StructData, Type};
use rustc_hash::FxHashMap;

use super::LinkedStage;
use super::compare::{RATES, check_link};
use super::ports::{Input, Port, Ports, add_varying, as_block, given_slot, member_slots};
use crate::emit::Emitter;
use crate::interface::per_vertex_sizing;
use crate::linkage::InputBlock;
use crate::qualifier::{add_decoration, decorate};
use crate::scope::Scopes;
use crate::syntax::{
    At, INTERPOLATIONS, Keyword, Keywords, Reported, Result, Symbol, VARYING, stage_name,
};
use crate::types::{MemberInfo, Members, Types};
use crate::value::Place;

/// Adds to a stage what it takes from the stage before.
pub(super) struct Importer<'s, 'a> {
    pub(super) emit: Emitter<'s, 'a>,
    pub(super) scopes: &'s Scopes,
    pub(super) ports: &'s mut Ports,
    pub(super) previous: &'s LinkedStage<'s>,
}

impl<'s> Importer<'s, '_> {
    /// The types of the previous stage.
    pub(super) fn theirs(&self) -> &'s Types {
        &self.previous.stage.types
    }

    /// The input for what the previous stage calls `name`, if it has such an output.
    pub(super) fn import_name(&mut self, at: At, name: Symbol) -> Result<Option<Place>> {
        let Some(&(output, member)) = self.previous.ports.output_index.by_name.get(&name) else {
            return Ok(None);
        };
        let place = self.import(at, output)?.place;
        let place = member.map_or(place, |index| self.emit.member(place, index));
        self.ports.imported_names.insert(name, place);
        Ok(Some(place))
    }

    /// The input that is linked to an output. It is declared now if there is none.
    pub(super) fn import(&mut self, at: At, output: usize) -> Result<Port> {
        if let Some(reader) = self.ports.readers[output] {
            // An input that the stage declares has the output's members only if their types agree.
            let input = &self.ports.inputs[reader];
            check_link(&mut self.emit.globals(), self.previous, input)?;
            return Ok(input.port);
        }
        let port = self.declare_input(at, &self.previous.ports.outputs[output])?;
        self.ports.readers[output] = Some(self.ports.inputs.len());
        self.ports.inputs.push(Input { port, source: Some(output), is_implicit: true });
        Ok(port)
    }

    fn declare_input(&mut self, at: At, output: &Port) -> Result<Port> {
        let Place { keywords, precision, .. } = output.place;
        let interface = &self.previous.stage.interface;
        let their_type = interface.varying_type(self.theirs(), output.global).ok_or(Reported)?;
        let (ty, keywords) = if output.is_block() {
            let block = self.declare_block(at, output)?;
            (self.transfer_dimensions(at, their_type, block)?, keywords.and(RATES))
        } else {
            let ty = self.transfer_type(at, their_type)?;
            (ty, self.input_keywords(keywords, ty))
        };
        let name = interface.globals[output.global].annotations.name.as_deref().unwrap_or_default();
        let (global, place) = add_varying(
            &mut self.emit.globals(),
            at,
            name,
            keywords.with(Keyword::In),
            ty,
            precision,
        )?;
        Ok(Port { global, place, at, ..*output })
    }

    fn declare_block(&mut self, at: At, output: &Port) -> Result<Type> {
        let cx = &mut *self.emit.cx;
        let name = cx.text(output.block);
        if output.name == Symbol::NONE
            && per_vertex_sizing(cx, StorageClass::Input, output.place.keywords).is_some()
        {
            let stage = stage_name(cx.stage);
            error!(
                cx,
                at,
                "a {stage} shader gets `{name}` for each vertex, so the block needs an instance name"
            );
            return Err(cx.also(output.at, "the output is here"));
        }
        let ty = self.emit.types.add_struct(StructData::default());
        let block = self.their_block(output)?;
        let mut members = Members::default();
        for index in 0..self.theirs().structs[block].members.len() {
            let (info, part) = self.import_member(at, block, index)?;
            members.push(info, part);
        }
        self.emit.globals().define_block(at, name, ty, StorageClass::Input, members)?;
        Ok(ty)
    }

    fn their_block(&self, output: &Port) -> Result<Struct> {
        as_block(self.theirs(), output.place.ty).ok_or(Reported)
    }

    fn import_member(
        &mut self,
        at: At,
        block: Struct,
        index: usize,
    ) -> Result<(MemberInfo, Member)> {
        let theirs = self.theirs().structs[block].members[index];
        let ty = self.transfer_type(at, self.theirs().table.structs[block].members[index].ty)?;
        let keywords = self.input_keywords(theirs.keywords, ty);
        let keywords = self.emit.globals().check_varying(at, StorageClass::Input, keywords, ty)?;
        let info = MemberInfo { at, ty, keywords, implicit: None, ..theirs };
        let mut part = self.emit.types.member_part(self.emit.cx, &info);
        decorate(self.emit.cx, &mut part.annotations, keywords);
        Ok((info, part))
    }

    /// The qualifiers of an input whose output has these.
    fn input_keywords(&mut self, keywords: Keywords, ty: Type) -> Keywords {
        let keywords = keywords.and(VARYING).without(Keywords::of(&[Keyword::Invariant]));
        if self.emit.globals().must_be_flat(StorageClass::Input, ty) {
            keywords.without(INTERPOLATIONS).with(Keyword::Flat)
        } else {
            keywords
        }
    }

    /// Gives an input block the members of its output. Those that it lists keep their qualifiers.
    pub(super) fn complete_block(&mut self, block: InputBlock) -> Result<()> {
        let InputBlock { at, syntax, annotations, members } = block;
        let first_slot =
            member_slots(self.emit.types, annotations, &members.parts).first().copied();
        let output = self.previous.output_for(Symbol::NONE, syntax.name, first_slot);
        let Some(output) = output
            .map(|index| &self.previous.ports.outputs[index])
            .filter(|output| output.is_block())
        else {
            return Ok(());
        };
        let their_block = self.their_block(output)?;
        let theirs = &self.theirs().structs[their_block].members;
        let their_slots = self.previous.slots(output.global);

        // Find each listed member among those of the output.
        let cx = &mut *self.emit.cx;
        let mut positions = FxHashMap::default();
        for (index, member) in theirs.iter().enumerate() {
            positions.insert(member.name, index);
        }
        if let Some(missing) =
            members.infos.iter().find(|member| !positions.contains_key(&member.name))
        {
            // Vulkan links by location alone, whatever the names.
            if theirs.len() == members.infos.len()
                && first_slot.is_some()
                && first_slot.as_ref() == their_slots.first()
            {
                return Ok(());
            }
            error!(
                cx,
                missing.at,
                "the output block `{}` has no member `{}`",
                cx.text(output.block),
                cx.text(missing.name)
            );
            return Err(cx.also(output.at, "the output is here"));
        }
        let listed = std::mem::take(members);
        let mut order = vec![None; theirs.len()];
        for (index, member) in listed.infos.iter().enumerate() {
            if let Some(earlier) = order[positions[&member.name]].replace(index) {
                error!(cx, member.at, "there is already a member `{}`", cx.text(member.name));
                return Err(cx.also(listed.infos[earlier].at, "it was declared here"));
            }
        }

        // List all the members in the output's order.
        let has_locations = given_slot(&listed.parts[0].annotations).is_some();
        for (index, &own) in order.iter().enumerate() {
            let (mut info, mut part) = match own {
                Some(own) => (listed.infos[own], listed.parts[own].clone()),
                None => self.import_member(at, their_block, index)?,
            };
            // Without an instance name, a member that is not listed must not become a global name.
            if own.is_none() && syntax.instance.is_none() {
                info.name = Symbol::NONE;
            }
            if has_locations && given_slot(&part.annotations).is_none() {
                let Some(&[location, component]) = their_slots.get(index) else {
                    let name = self.emit.cx.text(theirs[index].name);
                    fail!(
                        self.emit.cx,
                        at,
                        "this block gives its members locations, so it must list `{name}` too"
                    );
                };
                add_decoration(&mut part.annotations, Decoration::Location, &[location]);
                if component != 0 {
                    add_decoration(&mut part.annotations, Decoration::Component, &[component]);
                }
            }
            members.push(info, part);
        }
        Ok(())
    }
}
