//! The stock filters that only move planes and properties. They cost nothing by themselves, but a region can
//! reach through them only if they are vertices.

use std::ffi::{CStr, CString};

use raddle::graph::{Graph, Image};

use super::{Reason, Replacement, Request};
use crate::graph::{Input, Inspection, Need, Properties, Recipe, Upstream, Variant, is_vertex};
use crate::vs::{Node, OwnedMap};

struct Plumbing {
    /// The input and plane that each plane is.
    planes: [(usize, usize); 3],
    edit: Edit,
}

/// What becomes of the properties of the first input.
enum Edit {
    /// Those of this input take their place.
    Take(usize),
    /// These are added.
    Set(OwnedMap),
    /// These go, or all do.
    Remove(Option<Vec<CString>>),
    /// These become as they are in the second input.
    Copy(Vec<CString>),
}

const OWN_PLANES: [(usize, usize); 3] = [(0, 0), (0, 1), (0, 2)];

fn plumbing(clips: Vec<Node>, planes: [(usize, usize); 3], edit: Edit) -> Replacement {
    if !clips.iter().any(is_vertex) {
        return Err("it reads nothing that could be merged");
    }
    let inputs = clips.into_iter().map(|clip| Input::new(clip, Need::Same));
    Ok((Box::new(Plumbing { planes, edit }), inputs.collect()))
}

pub(super) fn shuffle_planes(request: &Request<'_>) -> Replacement {
    let (mut clips, chosen) = (request.args.nodes(c"clips"), request.numbers(c"planes"));
    if chosen.len() < request.shape.planes() {
        return Err("it does not name each plane");
    }
    clips.truncate(request.shape.planes());
    let plane = |it: usize| (it.min(clips.len() - 1), chosen[it.min(chosen.len() - 1)] as usize);
    let planes = std::array::from_fn(plane);
    let source = request.args.nodes(c"prop_src").pop();
    let edit = Edit::Take(if source.is_some() { clips.len() } else { 0 });
    clips.extend(source);
    plumbing(clips, planes, edit)
}

/// Refuses names that do not stand for just one property of that name.
fn plain(names: Vec<CString>) -> Result<Vec<CString>, Reason> {
    let is_plain = |name: &CString| {
        let is_word = name.to_bytes().iter().all(|&it| it.is_ascii_alphanumeric() || it == b'_');
        is_word
            && name.to_bytes().first().is_some_and(|it| !it.is_ascii_digit())
            && **name != *c"_ColorRange"
    };
    Some(names).filter(|names| names.iter().all(is_plain)).ok_or("it names a pattern or an alias")
}

fn names(request: &Request<'_>, key: &CStr) -> Result<Vec<CString>, Reason> {
    let names = request.args.texts(key).into_iter();
    plain(names.map(|name| CString::new(&*name).unwrap_or_default()).collect())
}

pub(super) fn set_frame_prop(request: &Request<'_>) -> Replacement {
    let (name, mut added) = (names(request, c"prop")?.remove(0), OwnedMap::new());
    for value in
        [c"intval", c"floatval", c"data"].into_iter().flat_map(|key| request.args.values(key))
    {
        added.get_mut().append(&name, value);
    }
    plumbing(vec![request.clip(c"clip")], OWN_PLANES, Edit::Set(added))
}

pub(super) fn set_frame_props(request: &Request<'_>) -> Replacement {
    let mut added = OwnedMap::copy_of(request.args);
    added.get_mut().delete(c"clip");
    plain(added.get().keys())?;
    plumbing(vec![request.clip(c"clip")], OWN_PLANES, Edit::Set(added))
}

pub(super) fn remove_frame_props(request: &Request<'_>) -> Replacement {
    let names = Some(names(request, c"props")?).filter(|names| !names.is_empty());
    plumbing(vec![request.clip(c"clip")], OWN_PLANES, Edit::Remove(names))
}

pub(super) fn copy_frame_props(request: &Request<'_>) -> Replacement {
    let names = names(request, c"props")?;
    let edit = if names.is_empty() { Edit::Take(1) } else { Edit::Copy(names) };
    plumbing(vec![request.clip(c"clip"), request.clip(c"prop_src")], OWN_PLANES, edit)
}

impl Recipe for Plumbing {
    fn inspect(&self, inputs: &dyn Upstream) -> Option<Inspection> {
        let without = |names: &[CString]| {
            let mut map = OwnedMap::copy_of(inputs.properties(0));
            names.iter().for_each(|name| map.get_mut().delete(name));
            map
        };
        let properties = match &self.edit {
            Edit::Take(input) => return Some(Inspection::like(*input)),
            Edit::Set(added) => without(&[]).with(added.get()),
            Edit::Remove(names) => names.as_deref().map_or_else(OwnedMap::new, without),
            Edit::Copy(names) => {
                let mut copied = OwnedMap::copy_of(inputs.properties(1));
                let others = copied.get().keys().into_iter().filter(|key| !names.contains(key));
                others.for_each(|key| copied.get_mut().delete(&key));
                without(names).with(copied.get())
            }
        };
        Some(Inspection { properties: Properties::Own(properties), variant: 0 })
    }

    fn plane(
        &self,
        _: &mut Graph,
        plane: usize,
        _: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image {
        input(self.planes[plane].0, self.planes[plane].1)
    }
}
