//! Textures and storage images.

use raddle_ir::intrinsic::function::{Builtin, Sampling};
use raddle_ir::spirv::{Dim, ImageOperands as Mask};
use raddle_ir::{Flags, Image, Intrinsic, Op, Scalar, Type, TypeData, Value};

use super::memory::Place;
use super::{Binding, Lowering};
use crate::syntax::{Expr, Kind};
use crate::unit::number;
use crate::{Result, unsupported};

/// The image operands of an instruction.
#[derive(Default)]
struct Extras {
    bias: Option<Value>,
    lod: Option<Value>,
    gradients: Vec<Value>,
    offset: Option<Value>,
    offsets: Option<Value>,
    sample: Option<Value>,
    least_lod: Option<Value>,
}

/// The coordinates of a position in one layer.
fn dimensions(image: Image) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => 2,
    }
}

/// The integer coordinates of a texel. The faces of cubes count as their layers.
fn texel_coordinates(image: Image) -> u32 {
    (dimensions(image) + u32::from(image.arrayed)).min(3)
}

impl Lowering<'_, '_> {
    fn handle(&mut self, value: Value) -> Result<Place> {
        match &self.bindings[value] {
            Some(Binding::Place(place)) => Ok(place.clone()),
            _ => Ok(Place::new(self.value(value)?, self.ty(value))),
        }
    }

    /// A texture for a function that needs no sampler.
    fn texture(&mut self, value: Value) -> Result<Place> {
        let place = self.handle(value)?;
        if matches!(self.data(place.ty), TypeData::Image(image) if !image.storage) {
            self.unit.enable("GL_EXT_samplerless_texture_functions");
        }
        Ok(place)
    }

    /// The first components of `value` as a vector or scalar of `scalar`.
    fn leading(&mut self, value: Value, scalar: Scalar, count: u32) -> Result<Expr> {
        self.compose(Type::vector(scalar, count), &self.pieces(value, count))
    }

    fn extras(&mut self, inst: Value, intrinsic: Intrinsic, place: &Place) -> Result<Extras> {
        let operands =
            intrinsic.image_mask_position().and_then(|it| self.function.args(inst).get(it..));
        let Some((&mask, rest)) = operands.and_then(<[_]>::split_first) else {
            return Ok(Extras::default());
        };
        let (mask, mut rest) =
            (Mask::from_bits_retain(self.bits(mask).unwrap_or(0) as u32), rest.iter().copied());
        let mut take = |bits: Mask| if mask.intersects(bits) { rest.next() } else { None };
        let mut extras = Extras {
            bias: take(Mask::BIAS),
            lod: take(Mask::LOD),
            gradients: take(Mask::GRAD).into_iter().chain(take(Mask::GRAD)).collect(),
            offset: take(Mask::CONST_OFFSET | Mask::OFFSET),
            offsets: take(Mask::CONST_OFFSETS),
            sample: take(Mask::SAMPLE),
            least_lod: take(Mask::MIN_LOD),
        };
        let scope = take(Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE);
        extras.offsets = extras.offsets.or(take(Mask::OFFSETS));
        self.note_access(
            place.root,
            mask.contains(Mask::VOLATILE_TEXEL),
            mask.contains(Mask::NON_PRIVATE_TEXEL),
            scope,
        );
        Ok(extras)
    }

    /// Lowers the intrinsics on images. Returns whether it did.
    pub(super) fn by_image(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<bool> {
        use Intrinsic::*;
        let place = match intrinsic {
            SampledImage => {
                let [texture, sampler] = self.operands(inst)?;
                let (texture, sampler) = (self.separate(texture)?, self.value(sampler)?);
                let combined =
                    Expr::call(self.unit.sampler_name(self.ty(inst), false)?, [texture, sampler]);
                Place::new(combined, self.ty(inst))
            }
            // Whatever takes a texture in GLSL also takes it with its sampler.
            Image => self.operands(inst).and_then(|[combined]| self.handle(combined))?,
            ConvertUToAccelerationStructureKHR => {
                let [address] = self.operands(inst)?;
                Place::new(self.value_as(address, self.ty(inst))?, self.ty(inst))
            }
            ImageTexelPointer => {
                let [pointer, coordinate, sample] = self.operands(inst)?;
                let image = self.place(pointer)?;
                Place::new(Expr::call("", self.texel(image, coordinate, Some(sample))?), Type::VOID)
            }
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples
            | ImageQueryLod => {
                return self.query(inst, intrinsic).map(|()| true);
            }
            ImageRead | ImageSparseRead | ImageWrite => {
                return self.storage(inst, intrinsic).map(|()| true);
            }
            _ if intrinsic.image_mask_position().is_some() => {
                return self.sample(inst, intrinsic).map(|()| true);
            }
            _ => return Ok(false),
        };
        self.bindings[inst] = Some(Binding::Place(place));
        Ok(true)
    }

    /// A texture without any sampler that it was combined with before.
    fn separate(&mut self, texture: Value) -> Result<Expr> {
        let mut place = self.handle(texture)?;
        match (self.data(place.ty), &place.expr.kind) {
            (TypeData::Image(_), _) => Ok(place.expr),
            (_, Kind::Call(..)) if place.expr.args.len() == 2 => Ok(place.expr.args.remove(0)),
            _ => unsupported("the texture of a combined sampler with another sampler"),
        }
    }

    /// The arguments that name a texel of a storage image.
    fn texel(
        &mut self,
        image: Place,
        coordinate: Value,
        sample: Option<Value>,
    ) -> Result<Vec<Expr>> {
        let (shape, mut args) = (self.unit.image(image.ty)?, vec![image.expr]);
        if shape.dim != Dim::DimSubpassData {
            args.push(self.leading(coordinate, Scalar::I32, texel_coordinates(shape))?);
        }
        args.extend(
            sample
                .filter(|_| shape.multisampled)
                .map(|it| self.value_as(it, Type::I32))
                .transpose()?,
        );
        Ok(args)
    }

    fn query(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        let ([handle], second) = (self.operands(inst)?, self.function.args(inst).get(1).copied());
        let (image, mut args) =
            (self.unit.image(self.ty(handle))?, vec![self.texture(handle)?.expr]);
        let (name, scalar) = match (intrinsic, image.storage, second) {
            (Intrinsic::ImageQueryLod, _, Some(coordinate)) => {
                args.push(self.leading(coordinate, Scalar::F32, dimensions(image))?);
                ("textureQueryLod", Scalar::F32)
            }
            (Intrinsic::ImageQueryLevels, ..) => ("textureQueryLevels", Scalar::I32),
            (Intrinsic::ImageQuerySamples, true, _) => ("imageSamples", Scalar::I32),
            (Intrinsic::ImageQuerySamples, false, _) => ("textureSamples", Scalar::I32),
            (_, true, _) => ("imageSize", Scalar::I32),
            (_, false, lod) => {
                args.extend(lod.map(|lod| self.value_as(lod, Type::I32)).transpose()?);
                ("textureSize", Scalar::I32)
            }
        };
        let call = Expr::new(Kind::Call(name.into(), intrinsic.effect()), args);
        self.define_as(inst, call, Type::vector(scalar, self.ty(inst).rows()))
    }

    fn storage(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        let [handle, coordinate] = self.operands(inst)?;
        let (place, image) = (self.handle(handle)?, self.unit.image(self.ty(handle))?);
        let extras = self.extras(inst, intrinsic, &place)?;
        if extras.lod.or(extras.offset).is_some() {
            return unsupported("a level or an offset in a storage image");
        }
        let (mut args, texel) =
            (self.texel(place, coordinate, extras.sample)?, Type::vector(image.texel, 4));
        let name = match intrinsic {
            Intrinsic::ImageWrite => {
                let [_, _, value] = self.operands(inst)?;
                let pieces: Vec<_> = self.pieces(value, 4).into_iter().cycle().take(4).collect();
                args.push(self.compose(texel, &pieces)?);
                return self.define(
                    inst,
                    Expr::new(Kind::Call("imageStore".into(), intrinsic.effect()), args),
                );
            }
            Intrinsic::ImageSparseRead => {
                self.unit.enable("GL_ARB_sparse_texture2");
                "sparseImageLoadARB"
            }
            _ if image.dim == Dim::DimSubpassData => "subpassLoad",
            _ => "imageLoad",
        };
        self.define_texel(inst, name, args, None, texel)
    }

    /// Calls a function that reads a texel, or that returns its residency and takes it as an output.
    fn define_texel(
        &mut self,
        inst: Value,
        name: &'static str,
        mut args: Vec<Expr>,
        last: Option<Expr>,
        texel: Type,
    ) -> Result<()> {
        let kind = Kind::Call(name.into(), self.function[inst].op.effect());
        if name.starts_with("sparse") {
            return self.define_pair(inst, [Type::I32, texel], |[_, texel]| {
                args.extend([texel.out()].into_iter().chain(last));
                (Some(0), Expr::new(kind, args))
            });
        }
        args.extend(last);
        // A constructor drops the components that are not wanted.
        self.define_as(inst, Expr::new(kind, args), texel)
    }

    fn sample(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        let has = |word: &str| intrinsic.name().split('_').any(|it| it == word);
        let (is_fetch, is_gather, is_projective) = (has("fetch"), has("gather"), has("proj"));
        let ([handle, coordinate], third) =
            (self.operands(inst)?, self.function.args(inst).get(2).copied());
        let (mut place, image) = (self.texture(handle)?, self.unit.image(self.ty(handle))?);
        let (extras, reference) =
            (self.extras(inst, intrinsic, &place)?, third.filter(|_| has("dref")));
        if let (Op::Intrinsic(_) | Op::Param, Kind::Call(name, _)) =
            (self.function[handle].op, &mut place.expr.kind)
        {
            *name = name.trim_end_matches("Shadow").to_owned().into();
            name.to_mut().push_str(if reference.is_some() { "Shadow" } else { "" });
            if self.function[handle].flags.contains(Flags::NON_UNIFORM) {
                place.expr = self.non_uniform(place.expr);
            }
        } else if let Some(root) = place.root.filter(|_| reference.is_some()) {
            self.unit.usage.entry(root).or_default().is_shadow = true;
        }

        let count = dimensions(image) + u32::from(image.arrayed);
        let mut pieces = self.pieces(coordinate, (count + u32::from(is_projective)).min(4));
        let is_apart = is_gather || pieces.len() == 4;
        if let Some(reference) = reference.filter(|_| !is_apart) {
            // The reference is never before the third component, and a divisor stays last.
            let divisor = pieces.pop_if(|_| is_projective);
            pieces.extend(pieces.first().copied().filter(|_| pieces.len() == 1));
            pieces.extend([self.piece(reference)].into_iter().chain(divisor));
        }
        let scalar = if is_fetch { Scalar::I32 } else { Scalar::F32 };
        let position =
            self.compose(Type::vector(scalar, (pieces.len() as u32).clamp(1, 4)), &pieces)?;
        let mut args = vec![place.expr, position];
        let level = extras.lod.or(extras.sample);
        for value in reference.filter(|_| is_apart).into_iter().chain(level) {
            args.push(self.value_as(value, Type::scalar(scalar))?);
        }
        if is_fetch && level.is_none() && !matches!(image.dim, Dim::DimBuffer | Dim::DimRect) {
            args.push(number(0u32));
        }
        args.extend(self.values(&extras.gradients)?);
        args.extend(
            extras.offset.map(|it| self.leading(it, Scalar::I32, dimensions(image))).transpose()?,
        );
        for value in extras.offsets.into_iter().chain(extras.least_lod) {
            args.push(self.value(value)?);
        }
        let component =
            third.filter(|&it| is_gather && reference.is_none() && self.bits(it) != Some(0));
        let last = match (extras.bias, component) {
            (Some(bias), _) => Some(self.value(bias)?),
            (_, component) => component.map(|it| self.value_as(it, Type::I32)).transpose()?,
        };

        let parts = [
            (is_projective, Sampling::PROJ),
            (extras.lod.is_some() && !is_fetch, Sampling::LOD),
            (!extras.gradients.is_empty(), Sampling::GRAD),
            (extras.offset.is_some(), Sampling::OFFSET),
            (extras.offsets.is_some(), Sampling::OFFSETS),
            (is_fetch, Sampling::FETCH),
            (is_gather, Sampling::GATHER),
            (extras.least_lod.is_some(), Sampling::CLAMP),
            (has("sparse"), Sampling::SPARSE),
        ];
        let shape =
            parts.iter().filter(|part| part.0).fold(Sampling::PLAIN, |all, part| all.or(part.1));
        let Some(row) = Builtin::sampling(shape) else {
            return unsupported(format!("`{}` with these operands", intrinsic.name()));
        };
        self.unit.require(row.availability);
        let has_four = count >= 3 && !is_gather && reference.is_some();
        if has_four && (extras.lod.is_some() || extras.bias.is_some() && image.arrayed) {
            self.unit.enable("GL_EXT_texture_shadow_lod");
        }
        let rows = if reference.is_some() && !is_gather { 1 } else { 4 };
        self.define_texel(inst, row.name, args, last, Type::vector(image.texel, rows))
    }
}
