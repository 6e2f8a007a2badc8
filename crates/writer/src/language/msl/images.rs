//! The types of Metal's textures, and their methods.

use raddle_ir::spirv::Dim;
use raddle_ir::{Alu, Effect, Global, Image, Intrinsic, Scalar, Type};

use crate::build::Lowering;
use crate::dialect::{Access, Level, Query, Sample};
use crate::language::glsl::images::dimensions;
use crate::text::{Text, text};
use crate::tree::{Expr, Stmt};
use crate::unit::Unit;
use crate::{Result, unsupported};

pub(super) fn texture_type(unit: &mut Unit<'_>, global: Global, image: Image) -> Result<Text> {
    let uses = &unit.facts.uses;
    let is_depth = uses.compared.contains(&global);
    let shape = match image.dim {
        Dim::DimSubpassData | Dim::DimTileImageDataEXT => return unsupported("subpass inputs"),
        Dim::DimRect => return unsupported("rectangle textures"),
        _ if image.multisampled && uses.written.contains(&global) => {
            return unsupported("stores to multisampled images");
        }
        _ if image.texel.bits() == 64 => return unsupported("images of this type"),
        Dim::DimBuffer => "_buffer",
        // Metal has no 1D depth textures, so the host binds one row of a 2D one.
        Dim::Dim1D if is_depth => "2d",
        Dim::Dim1D => "1d",
        Dim::Dim2D if image.multisampled => "2d_ms",
        Dim::Dim2D => "2d",
        Dim::Dim3D => "3d",
        Dim::DimCube => "cube",
    };
    let access = match (uses.read.contains(&global), uses.written.contains(&global)) {
        _ if !image.storage => "",
        (true, true) => ", access::read_write",
        (false, true) => ", access::write",
        (_, false) => ", access::read",
    };
    let [kind, layers] =
        [if is_depth { "depth" } else { "texture" }, if image.arrayed { "_array" } else { "" }];
    Ok(text!("{kind}{shape}{layers}<{}{access}>", unit.type_name(Type::scalar(image.texel))?))
}

/// `x` along the one row of a 2D texture, as a vector of `scalar`s.
fn in_row(scalar: &str, x: Expr, y: &'static str) -> Expr {
    Expr::call(text!("{scalar}2"), [x, Expr::name(y)])
}

pub(super) fn sample(_: &mut Lowering<'_, '_>, mut sample: Sample) -> Result<Expr> {
    let mut dim = sample.image.dim;
    if dim == Dim::Dim1D && sample.is_depth {
        dim = Dim::Dim2D;
        sample.position = in_row("float", sample.position, "0.5");
        sample.offset = sample.offset.map(|offset| in_row("int", offset, "0"));
        if let Level::Gradients(both) = sample.level {
            sample.level = Level::Gradients(both.map(|it| in_row("float", it, "0.0")));
        }
    } else if let Some(offset) = sample.offset.take_if(|_| dim == Dim::Dim1D) {
        // A 1D texture takes no offset, and has only one level.
        let width = sample.texture.clone().method("get_width", Effect::Pure, []);
        let [offset, width] = [offset, width].map(|it| Expr::call("float", [it]));
        sample.position = sample.position.infix(Alu::FAdd, offset.infix(Alu::FDiv, width));
    }
    let mut args = vec![sample.sampler, sample.position];
    args.extend(sample.layer.map(|layer| Expr::call("uint", [Expr::call("rint", [layer])])));
    let name = match (sample.gathered, &sample.reference) {
        (Some(_), Some(_)) => "gather_compare",
        (Some(_), None) => "gather",
        (None, Some(_)) => "sample_compare",
        (None, None) => "sample",
    };
    args.extend(sample.reference);
    let gradient = match dim {
        Dim::Dim3D => "gradient3d",
        Dim::DimCube => "gradientcube",
        _ => "gradient2d",
    };
    args.extend(match sample.level {
        _ if dim == Dim::Dim1D => None,
        Level::Implicit => None,
        Level::Zero => Some(Expr::call("level", [Expr::name("0.0")])),
        Level::Explicit(level) => Some(Expr::call("level", [level])),
        Level::Bias(bias) => Some(Expr::call("bias", [bias])),
        Level::Gradients(both) => Some(Expr::call(gradient, both)),
    });
    args.extend(
        sample
            .least_level
            .filter(|_| dim != Dim::Dim1D)
            .map(|least| Expr::call("min_lod_clamp", [least])),
    );
    match sample.gathered.filter(|&component| component > 0 && !sample.is_depth) {
        Some(component) => {
            args.extend(sample.offset.or((dim != Dim::DimCube).then(|| Expr::name("int2(0)"))));
            args.push(Expr::name(text!("component::{}", ["x", "y", "z", "w"][component as usize])));
        }
        None => args.extend(sample.offset),
    }
    Ok(sample.texture.method(name, sample.effect, args))
}

pub(super) fn texel(l: &mut Lowering<'_, '_>, access: Access) -> Result<Expr> {
    let image = access.image;
    let is_cube = image.dim == Dim::DimCube;
    let axes = if is_cube { 2 } else { dimensions(image) };
    let unsigned = |expr| Expr::call("uint", [expr]);
    let mut args = Vec::from_iter(access.value.clone());
    let position = l.unit.convert(
        access.position,
        Type::vector(Scalar::I32, axes),
        Type::vector(Scalar::U32, axes),
    )?;
    let is_row = image.dim == Dim::Dim1D && access.is_depth;
    let has_levels = image.dim != Dim::Dim1D || is_row;
    args.push(if is_row { in_row("uint", position, "0u") } else { position });
    match access.layer.map(unsigned) {
        Some(face) if is_cube && image.arrayed => args.extend(
            [Alu::UMod, Alu::UDiv].map(|it| face.clone().infix(it, crate::unit::unsigned(6))),
        ),
        layer => args.extend(layer),
    }
    args.extend(
        access
            .level
            .filter(|level| has_levels && (image.multisampled || !level.is_integer(0)))
            .map(unsigned),
    );
    if access.value.is_some() {
        return Ok(access.texture.method("write", access.effect, args));
    }
    // Without this, a read may miss the same invocation's write.
    let uses = &l.unit.facts.uses;
    let is_this = |global: &Global| {
        l.unit.variables.get(global).is_some_and(|it| it.expr == *access.texture.root())
    };
    if image.storage && uses.written.iter().any(is_this) {
        l.out.push(Stmt::eval(access.texture.clone().method("fence", Effect::Writes, [])));
    }
    Ok(access.texture.method("read", access.effect, args))
}

pub(super) fn query(
    l: &mut Lowering<'_, '_>,
    Query { image, is_depth, texture, asks, level, axes }: Query,
) -> Result<Expr> {
    let ask = |name, level: Option<Expr>| texture.clone().method(name, Effect::Pure, level);
    match asks {
        Intrinsic::ImageQueryLevels => return Ok(ask("get_num_mip_levels", None)),
        Intrinsic::ImageQuerySamples => return Ok(ask("get_num_samples", None)),
        _ => {}
    }
    let level = level.filter(|level| (image.dim != Dim::Dim1D || is_depth) && !level.is_integer(0));
    let names = ["get_width", "get_height", "get_depth"].into_iter().take(axes as usize);
    let mut sizes: Vec<_> = names.map(|name| ask(name, level.clone())).collect();
    sizes.extend(image.arrayed.then(|| ask("get_array_size", None)));
    match sizes.len() {
        1 => Ok(sizes.remove(0)),
        count => l.unit.construct(Type::vector(Scalar::U32, count as u32), sizes),
    }
}
