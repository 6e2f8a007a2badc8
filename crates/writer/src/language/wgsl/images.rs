//! The types of WGSL's textures, and the functions on them.

use raddle_glsl_tables::layout;
use raddle_ir::spirv::{Dim, ImageFormat};
use raddle_ir::{Alu, Global, Image, Intrinsic, Scalar, Type};

use crate::build::Lowering;
use crate::dialect::{Level, Query, Sample};
use crate::text::{Text, text};
use crate::tree::{Expr, Kind};
use crate::unit::{Unit, number};
use crate::{Result, unsupported};

pub(super) const READABLE: &str = "requires readonly_and_readwrite_storage_textures;";

/// WGSL's name for a format, which has the parts of GLSL's.
fn format_name(format: ImageFormat) -> Option<Text> {
    Some(match format {
        ImageFormat::R11fG11fB10f => "rg11b10ufloat".into(),
        ImageFormat::Rgb10A2 => "rgb10a2unorm".into(),
        ImageFormat::Rgb10a2ui => "rgb10a2uint".into(),
        ImageFormat::R64i | ImageFormat::R64ui => return None,
        _ => {
            let name = layout::format(format)?.name;
            let endings =
                [("_snorm", "snorm"), ("ui", "uint"), ("i", "sint"), ("f", "float"), ("", "unorm")];
            endings.iter().find_map(|(old, new)| Some(text!("{}{new}", name.strip_suffix(old)?)))?
        }
    })
}

pub(super) fn texture_type(unit: &mut Unit<'_>, global: Global, image: Image) -> Result<Text> {
    let uses = &unit.facts.uses;
    let is_depth = uses.compared.contains(&global);
    let shape = match (image.dim, image.arrayed) {
        (Dim::DimBuffer, _) => return unsupported("texel buffers"),
        (Dim::DimSubpassData | Dim::DimTileImageDataEXT, _) => {
            return unsupported("subpass inputs");
        }
        _ if image.multisampled && (image.arrayed || image.storage) => {
            return unsupported("multisampled arrays and storage images");
        }
        (Dim::Dim1D, false) if !is_depth => "1d",
        (Dim::Dim2D, false) if image.multisampled => "multisampled_2d",
        (Dim::Dim2D, false) => "2d",
        (Dim::Dim2D, true) => "2d_array",
        (Dim::Dim3D, false) => "3d",
        (Dim::DimCube, _) if image.storage => "2d_array",
        (Dim::DimCube, false) => "cube",
        (Dim::DimCube, true) => "cube_array",
        _ => return unsupported("rectangle textures, and 1D textures with layers or depth"),
    };
    if image.texel.bits() != 32 {
        return unsupported("images of this type");
    }
    if !image.storage {
        return Ok(match is_depth {
            true => text!("texture_depth_{shape}"),
            false => text!("texture_{shape}<{}>", unit.type_name(Type::scalar(image.texel))?),
        });
    }
    let Some(format) = format_name(image.format) else {
        return unsupported("a storage image without a format");
    };
    let is_vertex = unit.entry.stage == raddle_ir::spirv::ExecutionModel::Vertex;
    let access = match (uses.read.contains(&global) || is_vertex, uses.written.contains(&global)) {
        (false, _) => "write",
        (true, false) => "read",
        (true, true) => "read_write",
    };
    unit.state.directives.extend((access != "write").then_some(READABLE));
    Ok(text!("texture_storage_{shape}<{format}, {access}>"))
}

pub(super) fn sample(l: &mut Lowering<'_, '_>, sample: Sample) -> Result<Expr> {
    let Sample { image, is_depth, gathered, .. } = sample;
    let is_compared = sample.reference.is_some();
    let zero = l.unit.literal(if is_depth { Scalar::I32 } else { Scalar::F32 }, 0);
    let (name, level) = match sample.level {
        _ if sample.least_level.is_some() => return unsupported("a clamp on the level of detail"),
        _ if !sample.has_small_offset => {
            return unsupported("a texel offset that is not a constant from -8 to 7");
        }
        _ if image.dim == Dim::Dim1D && sample.offset.is_some() => {
            return unsupported("an offset in a 1D texture");
        }
        _ if gathered.is_some() && is_compared => ("textureGatherCompare", vec![]),
        _ if gathered.is_some() => ("textureGather", vec![]),
        Level::Implicit if is_compared => ("textureSampleCompare", vec![]),
        Level::Zero if is_compared => ("textureSampleCompareLevel", vec![]),
        Level::Implicit => ("textureSample", vec![]),
        // It has only one level.
        Level::Bias(_) if image.dim == Dim::Dim1D => ("textureSample", vec![]),
        _ if image.dim == Dim::Dim1D => ("textureSampleLevel", vec![zero]),
        Level::Zero => ("textureSampleLevel", vec![zero]),
        _ if is_depth => {
            return unsupported("a bias, gradients or a level other than 0 on a depth texture");
        }
        Level::Explicit(level) => ("textureSampleLevel", vec![level]),
        Level::Bias(bias) => ("textureSampleBias", vec![bias]),
        Level::Gradients(both) => ("textureSampleGrad", both.into()),
    };
    let mut args = Vec::from_iter(gathered.filter(|_| !is_depth).map(number));
    args.extend([sample.texture, sample.sampler, sample.position]);
    args.extend(sample.layer.map(|layer| Expr::call("i32", [Expr::call("round", [layer])])));
    args.extend(sample.reference.into_iter().chain(level).chain(sample.offset));
    Ok(Expr::new(Kind::Call(name.into(), sample.effect), args))
}

pub(super) fn query(
    l: &mut Lowering<'_, '_>,
    Query { image, texture, asks, level, axes, .. }: Query,
) -> Result<Expr> {
    let name = match asks {
        Intrinsic::ImageQueryLevels => "textureNumLevels",
        Intrinsic::ImageQuerySamples => "textureNumSamples",
        _ => "textureDimensions",
    };
    let answer = Expr::call(name, [texture.clone()].into_iter().chain(level));
    if !image.arrayed || name != "textureDimensions" {
        return Ok(answer);
    }
    let mut layers = Expr::call("textureNumLayers", [texture]);
    if image.storage && image.dim == Dim::DimCube {
        layers = layers.infix(Alu::UDiv, crate::unit::unsigned(6));
    }
    l.unit.construct(Type::vector(Scalar::U32, axes + 1), vec![answer, layers])
}
