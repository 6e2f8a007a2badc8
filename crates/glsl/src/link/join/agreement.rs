//! Compares what two files declare under one name, each as it is when its file stands alone.

use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, ConstantKind, Global, Type};

use super::globals::terms;
use super::{Declared, Part};
use crate::link::compare::Comparison;
use crate::syntax::{ItemKind, PRECISIONS, STORAGE};
use crate::types::{MemberInfo, Types};
use crate::value::{Form, Path, Place, Root, Rvalue, Term};

/// Something of one file, with that file.
#[derive(Clone, Copy)]
pub(super) struct Side<'p, 'a, T> {
    pub(super) part: &'p Part<'a>,
    pub(super) of: T,
}

impl<'p, 'a, T> Side<'p, 'a, T> {
    fn with<U>(&self, of: U) -> Side<'p, 'a, U> {
        Side { part: self.part, of }
    }

    fn types(&self) -> &'p Types {
        &self.part.stage.types
    }
}

/// The layout qualifiers that must agree, each with what a message calls a difference in it.
const LAYOUT: [(Decoration, &str); 9] = [
    (Decoration::DescriptorSet, "another `set`"),
    (Decoration::Binding, "another `binding`"),
    (Decoration::Location, "another `location`"),
    (Decoration::Component, "another `component`"),
    (Decoration::Index, "another `index`"),
    (Decoration::InputAttachmentIndex, "another `input_attachment_index`"),
    (Decoration::Stream, "another `stream`"),
    (Decoration::XfbBuffer, "another `xfb_buffer`"),
    (Decoration::Offset, "another offset"),
];

/// Whether two structs, or the blocks that two references point to, are the same.
pub(super) fn have_same_type(ours: Side<Type>, theirs: Side<Type>) -> bool {
    let block = |side: Side<Type>| side.types().table.pointee(side.of).unwrap_or(side.of);
    let alignment = |side: Side<Type>| {
        let referent = side.types().structs[side.types().as_reference(side.of)?].referent;
        referent.map(|referent| referent.alignment)
    };
    alignment(ours) == alignment(theirs)
        && Comparison::new(ours.types(), theirs.types()).are_equal(block(ours), block(theirs))
}

/// What `theirs` has that keeps `ours` from being the same variables, constant or block.
pub(super) fn variable_difference(
    ours: Side<&Declared>,
    theirs: Side<&Declared>,
) -> Option<String> {
    if let (ItemKind::Block(our_block), ItemKind::Block(their_block)) =
        (ours.of.entry.item.kind, theirs.of.entry.item.kind)
    {
        let difference =
            global_difference(ours.with(ours.of.global?), theirs.with(theirs.of.global?));
        match (our_block.instance, their_block.instance) {
            (None, Some(_)) => return Some("an instance name".into()),
            (Some(_), None) => return Some("no instance name".into()),
            _ if difference.is_some() => return difference,
            _ => {}
        }
    } else {
        let names = |declared: &Declared| -> Vec<_> {
            terms(&declared.bindings).map(|(binding, _)| binding.name).collect()
        };
        if names(ours.of) != names(theirs.of) {
            return Some("other variables of its unnamed struct".into());
        }
    }
    terms(&ours.of.bindings).zip(terms(&theirs.of.bindings)).find_map(|pair| match pair {
        ((_, Term::Place(our)), (_, Term::Place(their))) => {
            place_difference(ours.with(our), theirs.with(their))
        }
        ((_, Term::Value(our)), (_, Term::Value(their))) => {
            constant_difference(ours.with(our), theirs.with(their))
        }
        _ => Some("other qualifiers".into()),
    })
}

fn place_difference(ours: Side<Place>, theirs: Side<Place>) -> Option<String> {
    let (Root::Global(our), Root::Global(their)) = (ours.of.root, theirs.of.root) else {
        return None;
    };
    let qualifiers =
        |place: Place| (place.class, place.keywords.without(PRECISIONS), place.precision);
    if qualifiers(ours.of) != qualifiers(theirs.of) {
        return Some("other qualifiers".into());
    }
    // The members of a block without an instance name come here one by one.
    let is_member = ours.of.path != Path::EMPTY;
    if is_member { None } else { global_difference(ours.with(our), theirs.with(their)) }
}

fn global_difference(ours: Side<Global>, theirs: Side<Global>) -> Option<String> {
    let [our_ty, their_ty] = [ours, theirs]
        .map(|side| side.part.stage.interface.type_of(&side.part.stage.types, side.of));
    let [our_data, their_data] = [
        &ours.part.stage.interface.globals[ours.of],
        &theirs.part.stage.interface.globals[theirs.of],
    ];
    let is_shared =
        ours.part.stage.interface.class_of(ours.types(), ours.of) == StorageClass::Workgroup;
    if is_shared && our_data.initializer.is_some() != their_data.initializer.is_some() {
        return Some("another initializer".into());
    }
    type_difference(ours.with(our_ty), theirs.with(their_ty))
        .or_else(|| layout_difference(&our_data.annotations, &their_data.annotations))
        .or_else(|| member_difference(ours.with(our_ty), theirs.with(their_ty)))
}

fn type_difference(ours: Side<Type>, theirs: Side<Type>) -> Option<String> {
    // An array without a size takes that of the other file.
    let (our, their) = match (ours.types().as_array(ours.of), theirs.types().as_array(theirs.of)) {
        (Some((our, None)), Some((their, _))) | (Some((our, _)), Some((their, None))) => {
            (our, their)
        }
        _ => (ours.of, theirs.of),
    };
    if Comparison::new(ours.types(), theirs.types()).are_equal(our, their) {
        return None;
    }
    let their_name = theirs.types().name_of(theirs.of).to_string();
    Some(if ours.types().name_of(ours.of).to_string() != their_name {
        format!("the type `{their_name}`")
    } else if ours.types().is_opaque(ours.of) {
        "another format".into()
    } else {
        "other members or another layout".into()
    })
}

/// Compares the qualifiers of the members of two blocks whose types are equal.
fn member_difference(ours: Side<Type>, theirs: Side<Type>) -> Option<String> {
    let our = ours.types().as_struct(ours.types().innermost(ours.of))?;
    let their = theirs.types().as_struct(theirs.types().innermost(theirs.of))?;
    let [our_types, their_types] = [ours.types(), theirs.types()];
    let mut infos = our_types.structs[our].members.iter().zip(&their_types.structs[their].members);
    let qualifiers = |member: &MemberInfo| member.keywords.without(PRECISIONS.or(STORAGE));
    if infos.any(|(our, their)| qualifiers(our) != qualifiers(their)) {
        return Some("other qualifiers on a member".into());
    }
    let parts = our_types.table.structs[our].members.iter();
    let mut parts = parts.zip(&their_types.table.structs[their].members);
    let difference =
        parts.find_map(|(our, their)| layout_difference(&our.annotations, &their.annotations));
    difference.map(|difference| format!("{difference} on a member"))
}

fn layout_difference(ours: &Annotations, theirs: &Annotations) -> Option<String> {
    let found = LAYOUT.iter().find(|&&(kind, _)| ours.get(kind) != theirs.get(kind));
    found.map(|&(_, difference)| difference.into())
}

/// Compares two constants, but their values only if they are the defaults of an id.
fn constant_difference(ours: Side<Rvalue>, theirs: Side<Rvalue>) -> Option<String> {
    if let Some(difference) = type_difference(ours.with(ours.of.ty), theirs.with(theirs.of.ty)) {
        return Some(difference);
    }
    match (constant_id(ours.types(), ours.of), constant_id(theirs.types(), theirs.of)) {
        (our, their) if our == their => None,
        (Some((our, _)), Some((their, _))) if our == their => Some("another value".into()),
        _ => Some("another `constant_id`".into()),
    }
}

/// The id and the default of a constant that the host can set.
pub(super) fn constant_id(types: &Types, value: Rvalue) -> Option<(u32, u64)> {
    let Form::Specialized(constant) = value.form else { return None };
    let table = &types.constants.table;
    let ConstantKind::Specializable(default) = table[constant].kind else { return None };
    Some((table.annotations.get(&constant)?.word(Decoration::SpecId)?, default))
}
