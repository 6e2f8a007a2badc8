//! What a host must know besides, if its shaders are written in another language.

use crate::compile::Output;
use crate::glsl::Stage;
use crate::target::{Class, Key, Kind, Language, Resource};

/// The slots and names that shaders have in one language.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Target {
    /// The language.
    #[cfg_attr(feature = "serde", serde(serialize_with = "super::serialize::displayed"))]
    pub language: Language,
    /// One for each text that is written.
    pub entry_points: Vec<TargetEntryPoint>,
}

/// An entry point as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct TargetEntryPoint {
    /// Its name in the text.
    pub name: String,
    /// Its stage.
    #[cfg_attr(feature = "serde", serde(serialize_with = "super::serialize::stage"))]
    pub stage: Stage,
    /// What the host must bind for it, with the buffers that the writer added.
    pub resources: Vec<TargetResource>,
}

/// A resource as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetResource {
    /// Its name in the text.
    pub name: String,
    /// What the host binds to it.
    pub key: Key,
    /// In OpenGL, the separate sampler that this texture is combined with.
    pub sampler: Option<Key>,
    /// What it is.
    pub kind: Kind,
    /// The elements of an array, and otherwise 1.
    pub count: u32,
    /// The class of its slot. A flattened uniform block has none, and no slot.
    pub class: Option<Class>,
    /// WGSL's group or HLSL's register space.
    pub group: u32,
    /// The number of its slot, or of the first for an array.
    pub slot: u32,
}

impl Target {
    /// Describes the outputs of requests for [`Form::Text`](crate::compile::Form::Text) in
    /// `language`. Outputs in other forms are left out.
    pub fn new<'a>(language: Language, outputs: impl IntoIterator<Item = &'a Output>) -> Self {
        let describe = |resource: &Resource| {
            let &Resource { key, sampler, kind, count, ref name, slot, .. } = resource;
            let (class, group, slot) = (kind.class(language), slot.group, slot.number);
            TargetResource { name: name.clone(), key, sampler, kind, count, class, group, slot }
        };
        let entry_points = outputs.into_iter().filter_map(|output| {
            Some(TargetEntryPoint {
                name: output.entry_point.clone()?,
                stage: output.stage?,
                resources: output.resources.iter().map(describe).collect(),
            })
        });
        Self { language, entry_points: entry_points.collect() }
    }
}
