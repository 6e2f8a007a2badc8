//! Serializes the values that have no derived form, mostly as their names in GLSL or Vulkan.

use std::fmt::Display;

use raddle_glsl_tables::layout::{self, Meaning, QUALIFIERS};
use raddle_ir::Image;
use raddle_ir::spirv::{Dim, ExecutionMode};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Format, Qualifiers, Stages, TargetResource, Type};
use crate::glsl::{Stage, Value};
use crate::target::{Key, Kind};

impl Serialize for Stages {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.names().collect::<Vec<_>>().serialize(out)
    }
}

impl Serialize for Qualifiers {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.keywords().collect::<Vec<_>>().serialize(out)
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl Serialize for TargetResource {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("kind", kind_name(self.kind))?;
        map.serialize_entry("key", &self.key.to_string())?;
        if let Key::Binding(set, binding) = self.key {
            map.serialize_entry("set", &set)?;
            map.serialize_entry("binding", &binding)?;
        }
        if let Some(sampler) = self.sampler {
            map.serialize_entry("sampler", &sampler.to_string())?;
        }
        map.serialize_entry("count", &self.count)?;
        if let Some(class) = self.class {
            map.serialize_entry("class", class.name())?;
            map.serialize_entry("group", &self.group)?;
            map.serialize_entry("slot", &self.slot)?;
        }
        map.end()
    }
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::UniformBuffer => "uniform_buffer",
        Kind::UniformArray => "uniform_array",
        Kind::StorageBuffer => "storage_buffer",
        Kind::ReadOnlyBuffer => "read_only_buffer",
        Kind::StorageImage => "storage_image",
        Kind::Texture => "texture",
        Kind::Sampler => "sampler",
        Kind::SplitSampler => "split_sampler",
        _ => "other",
    }
}

pub(super) fn displayed<S: Serializer>(value: &impl Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(value)
}

pub(super) fn value<S: Serializer>(value: &Value, out: S) -> Result<S::Ok, S::Error> {
    match *value {
        Value::Bool(truth) => out.serialize_bool(truth),
        Value::Int(whole @ ..0) => out.serialize_i64(whole as i64),
        Value::Int(whole) => out.serialize_u64(whole as u64),
        Value::Float(real) => out.serialize_f64(real),
    }
}

pub(super) fn stage<S: Serializer>(&stage: &Stage, out: S) -> Result<S::Ok, S::Error> {
    Stages::from(stage).names().next().serialize(out)
}

/// Serializes a primitive as the name of its layout qualifier.
pub(super) fn primitive<S: Serializer>(
    primitive: &Option<ExecutionMode>,
    out: S,
) -> Result<S::Ok, S::Error> {
    let is_primitive =
        |meaning| matches!(meaning, Meaning::Mode(mode, _) if Some(mode) == *primitive);
    QUALIFIERS.iter().find(|row| is_primitive(row.meaning)).map(|row| row.name).serialize(out)
}

pub(super) fn image<S: Serializer>(image: &Option<Image>, out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Fields {
        dimension: &'static str,
        texel: Type,
        arrayed: bool,
        multisampled: bool,
        depth: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        format: Option<&'static str>,
    }
    let fields =
        image.map(|Image { texel, dim, depth, arrayed, multisampled, format, .. }| Fields {
            dimension: match dim {
                Dim::Dim1D => "1d",
                Dim::Dim2D | Dim::DimRect | Dim::DimSubpassData | Dim::DimTileImageDataEXT => "2d",
                Dim::Dim3D => "3d",
                Dim::DimCube => "cube",
                Dim::DimBuffer => "buffer",
            },
            texel: Type::Numeric { scalar: texel, rows: 1, columns: 1 },
            arrayed,
            multisampled,
            depth: depth == 1,
            format: layout::format(format).map(|row| row.name),
        });
    fields.serialize(out)
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
