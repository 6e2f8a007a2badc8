//! The names of built-in types. There are hundreds, but they are made of a few parts.

use raddle_glsl_tables::scalar::{SCALARS, ScalarName};
use raddle_ir::spirv::{Dim, ImageFormat};
use raddle_ir::{Image, Scalar, Type};

use crate::syntax::word::Gate;

/// A type that is one keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BasicType {
    /// `void`, a scalar, a vector or a matrix.
    Numeric(Type),
    Image(ImageName),
    /// `sampler` or `samplerShadow`.
    Sampler,
    AccelerationStructure,
    RayQuery,
    HitObject,
}

/// The parts of a name such as `usampler2DMSArray`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageName {
    texel: Scalar,
    pub(crate) family: Family,
    /// The position in [`DIMENSIONS`].
    dimension: u8,
    multisampled: bool,
    arrayed: bool,
    shadow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Combined,
    Texture,
    Storage,
    Subpass,
    Tile,
}

const FAMILIES: [(&str, Family); 5] = [
    ("sampler", Family::Combined),
    ("texture", Family::Texture),
    ("image", Family::Storage),
    ("subpassInput", Family::Subpass),
    ("attachmentEXT", Family::Tile),
];

const DIMENSIONS: [(&str, Dim); 7] = [
    ("1D", Dim::Dim1D),
    ("2DRect", Dim::DimRect),
    ("2D", Dim::Dim2D),
    ("3D", Dim::Dim3D),
    ("Cube", Dim::DimCube),
    ("Buffer", Dim::DimBuffer),
    ("", Dim::DimSubpassData),
];

impl BasicType {
    /// The type that `text` names, and what provides it.
    pub(crate) fn parse(text: &str) -> Option<(Self, Gate)> {
        if !matches!(
            text.as_bytes(),
            [b'a' | b'b' | b'd' | b'f' | b'h' | b'i' | b'm' | b'r'..=b'v', _, _, ..]
        ) {
            return None;
        }
        Some(match text {
            "void" => (Self::Numeric(Type::VOID), Gate::Open),
            "sampler" | "samplerShadow" => (Self::Sampler, Gate::Open),
            "accelerationStructureEXT" | "accelerationStructureNV" => {
                (Self::AccelerationStructure, Gate::Acceleration)
            }
            "rayQueryEXT" => (Self::RayQuery, Gate::RayQuery),
            "hitObjectEXT" => (Self::HitObject, Gate::HitObject),
            _ => return numeric(text.as_bytes()).or_else(|| image(text)),
        })
    }
}

fn numeric(text: &[u8]) -> Option<(BasicType, Gate)> {
    let (prefix, columns, rows) = match *text {
        [ref prefix @ .., b'v', b'e', b'c', rows @ b'2'..=b'4'] => (prefix, b'1', rows),
        [ref prefix @ .., b'm', b'a', b't', size @ b'2'..=b'4'] => (prefix, size, size),
        [ref prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (prefix, columns, rows)
        }
        [.., b't' | b'l' | b'e'] => {
            let (scalar, gate) = find_scalar(|row| row.name.as_bytes() == text)?;
            return Some((BasicType::Numeric(Type::scalar(scalar)), gate));
        }
        _ => return None,
    };
    let (scalar, gate) = find_scalar(|row| row.prefix.as_bytes() == prefix)?;
    let ty = Type::matrix(scalar, (columns - b'0').into(), (rows - b'0').into());
    (ty.columns() == 1 || scalar.is_float() && !scalar.is_compact())
        .then_some((BasicType::Numeric(ty), gate))
}

fn find_scalar(test: impl Fn(&ScalarName) -> bool) -> Option<(Scalar, Gate)> {
    let row = SCALARS.iter().position(test)?;
    let is_open = SCALARS[row].availability.extensions.is_empty();
    Some((SCALARS[row].scalar, if is_open { Gate::Open } else { Gate::Scalar(row as u8) }))
}

fn image(text: &str) -> Option<(BasicType, Gate)> {
    let (texel, rest) = match text.as_bytes() {
        [b'i', b'6', b'4', b'i', ..] => (Scalar::I64, &text[3..]),
        [b'u', b'6', b'4', b'i', ..] => (Scalar::U64, &text[3..]),
        [b'i', b's' | b't' | b'i' | b'a', ..] => (Scalar::I32, &text[1..]),
        [b'u', ..] => (Scalar::U32, &text[1..]),
        _ => (Scalar::F32, text),
    };
    let (rest, family) =
        FAMILIES.iter().find_map(|row| Some((rest.strip_prefix(row.0)?, row.1)))?;
    let dimension = DIMENSIONS.iter().position(|row| rest.starts_with(row.0))?;
    let (name, dim) = DIMENSIONS[dimension];
    let mut rest = &rest[name.len()..];
    let mut take = |part| rest.strip_prefix(part).map(|after| rest = after).is_some();
    let multisampled = take("MS");
    let arrayed = take("Array");
    let shadow = take("Shadow");
    let may_compare = family == Family::Combined
        && texel == Scalar::F32
        && !multisampled
        && !matches!(dim, Dim::Dim3D | Dim::DimBuffer);
    let exists = rest.is_empty()
        && matches!(family, Family::Subpass | Family::Tile) == name.is_empty()
        && (family != Family::Tile || !multisampled)
        && (!multisampled || matches!(dim, Dim::Dim2D | Dim::DimSubpassData))
        && (!arrayed || matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::DimCube))
        && (!shadow || may_compare);
    let name =
        ImageName { texel, family, dimension: dimension as u8, multisampled, arrayed, shadow };
    let gate = match family {
        Family::Tile => Gate::Tile,
        _ if texel.bits() == 64 => Gate::Image64,
        _ => Gate::Open,
    };
    exists.then_some((BasicType::Image(name), gate))
}

impl ImageName {
    pub(crate) fn image(self, format: ImageFormat) -> Image {
        Image {
            texel: self.texel,
            dim: match self.family {
                Family::Tile => Dim::DimTileImageDataEXT,
                _ => DIMENSIONS[usize::from(self.dimension)].1,
            },
            depth: self.shadow.into(),
            arrayed: self.arrayed,
            multisampled: self.multisampled,
            storage: matches!(self.family, Family::Storage | Family::Subpass | Family::Tile),
            format,
        }
    }
}

/// The name of `void`, a scalar, a vector or a matrix.
pub fn numeric_name(ty: Type) -> String {
    let Some(&ScalarName { name, prefix, .. }) = ty.component().map(ScalarName::of) else {
        return "void".into();
    };
    match (ty.columns(), ty.rows()) {
        (1, 1) => name.into(),
        (1, rows) => format!("{prefix}vec{rows}"),
        (columns, rows) if columns == rows => format!("{prefix}mat{rows}"),
        (columns, rows) => format!("{prefix}mat{columns}x{rows}"),
    }
}

/// The name of an image, alone or combined with a sampler.
pub(crate) fn image_name(image: Image, combined: bool) -> String {
    let family = match image {
        _ if combined => Family::Combined,
        Image { dim: Dim::DimSubpassData, .. } => Family::Subpass,
        Image { dim: Dim::DimTileImageDataEXT, .. } => Family::Tile,
        Image { storage: true, .. } => Family::Storage,
        _ => Family::Texture,
    };
    let prefix = ScalarName::of(image.texel).prefix;
    let dimension = DIMENSIONS.iter().find(|row| row.1 == image.dim).map_or("", |row| row.0);
    let part = |present: bool, text| if present { text } else { "" };
    [
        prefix,
        FAMILIES[family as usize].0,
        dimension,
        part(image.multisampled, "MS"),
        part(image.arrayed, "Array"),
        part(image.depth == 1, "Shadow"),
    ]
    .concat()
}
