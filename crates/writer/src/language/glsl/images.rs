//! Lowers the instructions on textures and storage images.
//! SPIR-V has few sampling instructions with many optional operands, and GLSL has a function for
//! each combination. SPIR-V also lets one combined sampler be used with and without a depth
//! reference, where GLSL has two types. Each such use is a [`View`].

use raddle_glsl_tables::function::{Builtin, Sampling};
use raddle_ir::spirv::{Dim, ImageOperands as Mask};
use raddle_ir::{Image, Intrinsic, Scalar, Type, TypeData, Value};

use super::raw::Operand;
use crate::build::{Lowering, Place};
use crate::legalize::is_small_offset;
use crate::tree::{Expr, Kind};
use crate::unit::{Root, View, number};
use crate::{Result, unsupported};

/// The image operands that GLSL has a form for, or can do without.
const KNOWN_OPERANDS: Mask = Mask::BIAS
    .union(Mask::LOD)
    .union(Mask::GRAD)
    .union(Mask::CONST_OFFSET)
    .union(Mask::OFFSET)
    .union(Mask::CONST_OFFSETS)
    .union(Mask::OFFSETS)
    .union(Mask::SAMPLE)
    .union(Mask::MIN_LOD)
    .union(Mask::MAKE_TEXEL_AVAILABLE)
    .union(Mask::MAKE_TEXEL_VISIBLE)
    .union(Mask::NON_PRIVATE_TEXEL)
    .union(Mask::VOLATILE_TEXEL)
    .union(Mask::NONTEMPORAL);

/// The image operands of an instruction.
#[derive(Default)]
pub(crate) struct Extras {
    pub bias: Option<Value>,
    pub lod: Option<Value>,
    pub gradients: Vec<Value>,
    pub offset: Option<Value>,
    pub offsets: Option<Value>,
    pub sample: Option<Value>,
    pub least_lod: Option<Value>,
}

/// The coordinates of a position in one layer.
pub(crate) fn dimensions(image: Image) -> u32 {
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

/// Whether the texture function of this shape takes such an image, and a bias if there is one.
fn has_overload(shape: Sampling, image: Image, is_shadow: bool, has_bias: bool) -> bool {
    let is_cube = image.dim == Dim::DimCube;
    let is_layered_shadow = is_shadow && image.arrayed;
    let is_wide_shadow = is_shadow && (is_cube || image.arrayed && image.dim != Dim::Dim1D);
    match () {
        _ if shape.has(Sampling::SPARSE) && matches!(image.dim, Dim::Dim1D | Dim::DimBuffer) => {
            false
        }
        _ if shape.has(Sampling::GATHER) => !has_bias,
        _ if shape.has(Sampling::GRAD) => !(is_cube && is_layered_shadow),
        _ if shape.has(Sampling::LOD) => !(is_wide_shadow && shape.has(Sampling::SPARSE)),
        // This one exists, but glslang loses the bias.
        _ if has_bias && is_cube && is_layered_shadow => false,
        _ => {
            !(has_bias
                && is_wide_shadow
                && image.arrayed
                && shape.has(Sampling::SPARSE.or(Sampling::CLAMP)))
        }
    }
}

impl Lowering<'_, '_> {
    /// What a handle names, or else any value.
    pub(crate) fn handle(&mut self, value: Value) -> Result<Place> {
        match self.bound_place(value) {
            Some(place) if self.class(value).is_err() => Ok(place.clone()),
            _ => Ok(Place::new(self.value(value)?, self.ty(value))),
        }
    }

    /// Makes a combined sampler one of the type that `view` asks for.
    fn view(&mut self, place: &mut Place, view: View) -> Result<()> {
        if !matches!(self.data(place.ty), TypeData::SampledImage(_)) {
            return Ok(());
        }
        match (place.root, &mut place.expr.root_mut().kind) {
            (_, Kind::Call(name, _)) => *name = self.unit.view_name(place.ty, view)?,
            (Some(Root::Global(global)), Kind::Name(name)) => {
                if let Some(twin) = self.unit.twin(global, view) {
                    *name = twin;
                }
            }
            _ if view == self.unit.declared_view(place.ty)? => {}
            _ => return unsupported("a parameter that is used as another kind of sampler"),
        }
        Ok(())
    }

    /// Makes a combined sampler fit a parameter of its own type.
    pub(crate) fn view_as_declared(&mut self, place: &mut Place) -> Result<()> {
        match self.data(place.ty) {
            TypeData::SampledImage(_) => self.view(place, self.unit.declared_view(place.ty)?),
            _ => Ok(()),
        }
    }

    /// The expression for `handle`. If a constructor makes it, that too must be called non-uniform.
    fn handle_argument(&mut self, handle: Value, place: Place) -> Expr {
        match place.expr.kind {
            Kind::Call(..) if self.is_non_uniform(handle) => self.non_uniform(place.expr),
            _ => place.expr,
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

    /// Takes the image operands of `inst` apart. They follow their mask in the order of its bits.
    pub(crate) fn extras(
        &mut self,
        inst: Value,
        intrinsic: Intrinsic,
        place: &Place,
    ) -> Result<Extras> {
        let operands = intrinsic
            .image_mask_position()
            .and_then(|position| self.function.args(inst).get(position..));
        let Some((&mask, rest)) = operands.and_then(<[_]>::split_first) else {
            return Ok(Extras::default());
        };
        let mask = Mask::from_bits_retain(self.bits(mask).unwrap_or(0) as u32);
        let mut rest = rest.iter().copied();
        // `Nontemporal` is only advice, and GLSL extends a texel as the image's type says.
        let is_signed = self.unit.image(place.ty)?.texel.is_signed();
        let unknown = mask.difference(
            KNOWN_OPERANDS | if is_signed { Mask::SIGN_EXTEND } else { Mask::ZERO_EXTEND },
        );
        if !unknown.is_empty() {
            return unsupported(format!("the image operands {unknown:?} on this image"));
        }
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
    pub(crate) fn by_image(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<bool> {
        use Intrinsic::*;
        let place = match intrinsic {
            SampledImage => {
                let [texture, sampler] = self.operands(inst)?;
                let texture = self.separate(texture)?;
                let sampler = self.value(sampler)?;
                let combined = Expr::call(
                    self.unit.view_name(self.ty(inst), View::Plain)?,
                    [texture, sampler],
                );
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
                self.note_use(&image, true, true);
                Place::new(Expr::call("", self.texel(image, coordinate, Some(sample))?), Type::VOID)
            }
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples
            | ImageQueryLod => {
                return self.query(inst, intrinsic).map(|()| true);
            }
            ImageRead | ImageSparseRead | ImageWrite => {
                return self.storage(inst, intrinsic).map(|()| true);
            }
            ColorAttachmentReadEXT => {
                let [attachment] = self.operands(inst)?;
                let mut args = vec![self.value(attachment)?];
                for &sample in &self.function.args(inst)[1..] {
                    args.push(self.value_as(sample, Type::I32)?);
                }
                let texel = Type::vector(self.unit.image(self.ty(attachment))?.texel, 4);
                return self
                    .define_texel(inst, "colorAttachmentReadEXT", args, None, texel)
                    .map(|()| true);
            }
            _ if intrinsic.image_mask_position().is_some() => {
                return self.sample(inst, intrinsic).map(|()| true);
            }
            _ => return Ok(false),
        };
        self.bind_place(inst, place);
        Ok(true)
    }

    /// A texture without any sampler that it was combined with before.
    fn separate(&mut self, texture: Value) -> Result<Expr> {
        let mut place = self.handle(texture)?;
        match (self.data(place.ty), &place.expr.kind) {
            (TypeData::Image(_), _) => Ok(place.expr),
            (_, Kind::Call(..)) if place.expr.args.len() == 2 => Ok(place.expr.args[0].clone()),
            _ => self.view(&mut place, View::Texture).map(|()| place.expr),
        }
    }

    /// The arguments that name a texel of a storage image.
    fn texel(
        &mut self,
        image: Place,
        coordinate: Value,
        sample: Option<Value>,
    ) -> Result<Vec<Expr>> {
        let shape = self.unit.image(image.ty)?;
        let mut args = vec![image.expr];
        if shape.dim != Dim::DimSubpassData {
            args.push(self.leading(coordinate, Scalar::I32, texel_coordinates(shape))?);
        }
        args.extend(
            sample
                .filter(|_| shape.multisampled)
                .map(|sample| self.value_as(sample, Type::I32))
                .transpose()?,
        );
        Ok(args)
    }

    fn query(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        let [handle] = self.operands(inst)?;
        let second = self.function.args(inst).get(1).copied();
        let image = self.unit.image(self.ty(handle))?;
        let place = self.texture(handle)?;
        let mut args = vec![self.handle_argument(handle, place)];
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
        let place = self.handle(handle)?;
        let image = self.unit.image(self.ty(handle))?;
        let extras = self.extras(inst, intrinsic, &place)?;
        if extras.lod.or(extras.offset).or(extras.offsets).is_some() {
            return unsupported("a level or an offset in a storage image");
        }
        self.note_use(
            &place,
            intrinsic != Intrinsic::ImageWrite,
            intrinsic == Intrinsic::ImageWrite,
        );
        let mut args = self.texel(place, coordinate, extras.sample)?;
        let texel = Type::vector(image.texel, 4);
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

    /// Lowers a sample, a fetch or a gather. Which it is shows in the words of the intrinsic's
    /// name.
    fn sample(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        let has = |word: &str| intrinsic.name().split('_').any(|part| part == word);
        let is_fetch = has("fetch");
        let is_gather = has("gather");
        let is_projective = has("proj");
        let [handle, coordinate] = self.operands(inst)?;
        let third = self.function.args(inst).get(2).copied();
        let mut place = self.texture(handle)?;
        let image = self.unit.image(self.ty(handle))?;
        let extras = self.extras(inst, intrinsic, &place)?;
        let reference = third.filter(|_| has("dref"));
        let view = if reference.is_some() { View::Shadow } else { View::Plain };
        self.view(&mut place, view)?;
        let sampler = self.handle_argument(handle, place);
        let component =
            third.filter(|&value| is_gather && reference.is_none() && self.bits(value) != Some(0));

        // Find the function for these operands. If GLSL has none, declare the instruction itself.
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
        let is_shadow = reference.is_some();
        let row = Builtin::sampling(shape).filter(|_| {
            has_overload(shape, image, is_shadow, extras.bias.is_some())
                && component
                    .into_iter()
                    .chain(extras.offsets)
                    .all(|value| self.is_plain_constant(value))
                && extras.offset.is_none_or(|offset| {
                    is_gather || is_small_offset(&self.unit.module.constants, self.function, offset)
                })
        });
        let Some(row) = row else {
            let (expr, view) =
                if is_fetch { (self.separate(handle)?, View::Texture) } else { (sampler, view) };
            let first = Operand::Handle(expr, self.unit.view_name(self.ty(handle), view)?);
            return self.spirv_instruction_on(inst, Some(first));
        };

        // Build the coordinate, which holds the depth reference if it has room for it.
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

        // Add the other arguments in GLSL's order.
        let mut args = vec![sampler, position];
        let level = extras.lod.or(extras.sample);
        for value in reference.filter(|_| is_apart).into_iter().chain(level) {
            args.push(self.value_as(value, Type::scalar(scalar))?);
        }
        if is_fetch && level.is_none() && !matches!(image.dim, Dim::DimBuffer | Dim::DimRect) {
            args.push(number(0u32));
        }
        args.extend(self.values(&extras.gradients)?);
        args.extend(
            extras
                .offset
                .map(|offset| self.leading(offset, Scalar::I32, dimensions(image)))
                .transpose()?,
        );
        for value in extras.offsets.into_iter().chain(extras.least_lod) {
            args.push(self.value(value)?);
        }
        let last = match (extras.bias, component) {
            (Some(bias), _) => Some(self.value(bias)?),
            (_, component) => {
                component.map(|component| self.value_as(component, Type::I32)).transpose()?
            }
        };

        self.unit.require(row.name, row.availability);
        let has_four = count >= 3 && !is_gather && reference.is_some();
        if has_four && (extras.lod.is_some() || extras.bias.is_some() && image.arrayed) {
            self.unit.enable("GL_EXT_texture_shadow_lod");
        }
        let rows = if reference.is_some() && !is_gather { 1 } else { 4 };
        self.define_texel(inst, row.name, args, last, Type::vector(image.texel, rows))
    }
}
