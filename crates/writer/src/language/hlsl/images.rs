//! The types of HLSL's textures, and their methods.

use raddle_glsl_tables::layout;
use raddle_ir::spirv::{Dim, ImageFormat};
use raddle_ir::{Alu, Effect, Image, Intrinsic, Scalar, Type};

use crate::build::Lowering;
use crate::dialect::{Access, Level, Query, Sample};
use crate::language::glsl::images::dimensions;
use crate::text::{Text, text};
use crate::tree::{Expr, Kind, Stmt};
use crate::unit::{Unit, number};
use crate::{Result, unsupported};

/// The components that an image is declared with. Atomics and FXC's loads want just one.
fn components(image: Image) -> u32 {
    if image.storage
        && matches!(image.format, ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui)
    {
        1
    } else {
        4
    }
}

pub(super) fn texture_type(unit: &mut Unit<'_>, image: Image) -> Result<Text> {
    let layers = if image.arrayed { "Array" } else { "" };
    let shape = match image.dim {
        Dim::DimSubpassData | Dim::DimTileImageDataEXT => return unsupported("subpass inputs"),
        Dim::DimRect => return unsupported("rectangle textures"),
        _ if image.multisampled && image.storage => {
            return unsupported("multisampled storage images");
        }
        _ if image.texel.bits() != 32 => return unsupported("images of this type"),
        Dim::DimBuffer => "Buffer".into(),
        Dim::Dim1D => text!("Texture1D{layers}"),
        Dim::Dim2D if image.multisampled => text!("Texture2DMS{layers}"),
        Dim::Dim2D => text!("Texture2D{layers}"),
        Dim::Dim3D => "Texture3D".into(),
        Dim::DimCube if image.storage => "Texture2DArray".into(),
        Dim::DimCube => text!("TextureCube{layers}"),
    };
    let texel = unit.type_name(Type::vector(image.texel, components(image)))?;
    if !image.storage {
        return Ok(text!("{shape}<{texel}>"));
    }
    let range = match layout::format(image.format).map(|format| format.name) {
        Some(name) if name.ends_with("snorm") => "snorm ",
        Some(name) if name.ends_with(|last: char| last.is_ascii_digit()) => "unorm ",
        _ => "",
    };
    Ok(text!("RW{shape}<{range}{texel}>"))
}

pub(super) fn sample(l: &mut Lowering<'_, '_>, sample: Sample) -> Result<Expr> {
    let is_compared = sample.reference.is_some();
    let zero = l.unit.literal(Scalar::F32, 0);
    let (name, level) = match (sample.gathered, sample.level) {
        _ if sample.least_level.is_some() => return unsupported("a clamp on the level of detail"),
        (Some(_), _) if is_compared => ("GatherCmpRed", vec![]),
        (Some(component), _) => {
            (["GatherRed", "GatherGreen", "GatherBlue", "GatherAlpha"][component as usize], vec![])
        }
        _ if !sample.has_small_offset => {
            return unsupported("a texel offset that is not a constant from -8 to 7");
        }
        (_, Level::Implicit) if is_compared => ("SampleCmp", vec![]),
        (_, Level::Zero) if is_compared => ("SampleCmpLevelZero", vec![]),
        _ if is_compared => {
            return unsupported(
                "a depth comparison with a bias, gradients or a level other than 0",
            );
        }
        (_, Level::Implicit) => ("Sample", vec![]),
        (_, Level::Zero) => ("SampleLevel", vec![zero]),
        (_, Level::Explicit(level)) => ("SampleLevel", vec![level]),
        (_, Level::Bias(bias)) => ("SampleBias", vec![bias]),
        (_, Level::Gradients(both)) => ("SampleGrad", both.into()),
    };
    let args = [sample.sampler, sample.coordinate]
        .into_iter()
        .chain(sample.reference)
        .chain(level)
        .chain(sample.offset);
    Ok(sample.texture.method(name, sample.effect, args))
}

pub(super) fn texel(l: &mut Lowering<'_, '_>, access: Access) -> Result<Option<Expr>> {
    let Access { image, texture, coordinate, level, effect, .. } = access;
    if let Some(value) = access.value {
        let value = if components(image) == 1 { value.swizzle([0]) } else { value };
        l.out.push(Stmt::assign(Expr::new(Kind::Deref, [texture]).index(coordinate), value));
        return Ok(None);
    }
    let args = match level {
        Some(sample) if image.multisampled => vec![coordinate, sample],
        Some(level) => {
            let ty = Type::vector(Scalar::I32, dimensions(image) + u32::from(image.arrayed) + 1);
            vec![l.unit.construct(ty, vec![coordinate, level])?]
        }
        None => vec![coordinate],
    };
    let texel = texture.method("Load", effect, args);
    if components(image) == 4 {
        return Ok(Some(texel));
    }
    let parts = [texel].into_iter().chain([0u32, 0, 1].map(number));
    l.unit.construct(Type::vector(image.texel, 4), parts.collect()).map(Some)
}

/// `GetDimensions` answers all questions at once, through its parameters.
pub(super) fn query(
    l: &mut Lowering<'_, '_>,
    Query { image, texture, asks, level, axes, .. }: Query,
) -> Result<Expr> {
    let is_faces = image.storage && image.dim == Dim::DimCube;
    let has_levels = !image.storage && !image.multisampled && image.dim != Dim::DimBuffer;
    let count =
        axes + u32::from(image.arrayed || is_faces) + u32::from(has_levels || image.multisampled);
    let mut answers = (0..count).map(|_| l.output(Type::U32)).collect::<Result<Vec<_>>>()?;
    let level = has_levels.then(|| level.unwrap_or(crate::unit::unsigned(0)));
    let args = level.into_iter().chain(answers.iter().cloned().map(Expr::out));
    l.out.push(Stmt::eval(texture.method("GetDimensions", Effect::Pure, args)));
    if matches!(asks, Intrinsic::ImageQueryLevels | Intrinsic::ImageQuerySamples) {
        return Ok(answers.pop().expect("there is at least a width"));
    }
    if is_faces {
        answers[2] = answers[2].clone().infix(Alu::UDiv, crate::unit::unsigned(6));
    }
    answers.truncate((axes + u32::from(image.arrayed)) as usize);
    match answers.len() {
        1 => Ok(answers.remove(0)),
        count => l.unit.construct(Type::vector(Scalar::U32, count as u32), answers),
    }
}
