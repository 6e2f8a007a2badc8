//! Takes the instructions on textures and storage images apart for a dialect.

use raddle_ir::spirv::Dim;
use raddle_ir::{Effect, Image, Intrinsic, Op, Scalar, Type, Value};

use super::Dialect;
use crate::build::{Lowering, Place};
use crate::language::glsl::images::dimensions;
use crate::legalize::is_small_offset;
use crate::tree::{Expr, Kind};
use crate::unit::Root;
use crate::{Language, Result, unsupported};

/// How the level of detail is chosen.
pub(crate) enum Level {
    Implicit,
    Bias(Expr),
    /// It is the constant 0, or follows from gradients that are.
    Zero,
    Explicit(Expr),
    Gradients([Expr; 2]),
}

/// A sample or a gather.
pub(crate) struct Sample {
    pub image: Image,
    /// Whether the texture is declared as one of depth.
    pub is_depth: bool,
    pub texture: Expr,
    pub sampler: Expr,
    /// The position, without and with the layer of an array, and that layer.
    pub position: Expr,
    pub coordinate: Expr,
    pub layer: Option<Expr>,
    pub reference: Option<Expr>,
    pub level: Level,
    pub least_level: Option<Expr>,
    pub offset: Option<Expr>,
    /// Whether that offset is a constant from -8 to 7.
    pub has_small_offset: bool,
    /// The component, if this is a gather.
    pub gathered: Option<u64>,
    pub effect: Effect,
}

/// A fetch, or a read or a write of a storage image. Its integers are signed.
pub(crate) struct Access {
    pub image: Image,
    pub is_depth: bool,
    pub texture: Expr,
    pub position: Expr,
    pub coordinate: Expr,
    pub layer: Option<Expr>,
    /// The level, or in a multisampled image the sample.
    pub level: Option<Expr>,
    /// The four components that are written.
    pub value: Option<Expr>,
    pub effect: Effect,
}

/// A question about an image.
pub(crate) struct Query {
    pub image: Image,
    pub is_depth: bool,
    pub texture: Expr,
    pub asks: Intrinsic,
    /// The unsigned level whose size is asked for.
    pub level: Option<Expr>,
    /// The numbers in the size of one layer.
    pub axes: u32,
}

impl Lowering<'_, '_> {
    /// Lowers an instruction on an image. Returns whether `inst` is one.
    pub(super) fn by_texture(
        &mut self,
        dialect: &dyn Dialect,
        inst: Value,
        intrinsic: Intrinsic,
    ) -> Result<bool> {
        use Intrinsic::*;
        match intrinsic {
            // The two halves are found where they are used.
            SampledImage | Image => {}
            ImageTexelPointer => {
                let [pointer, coordinate] = self.operands(inst)?;
                let texture = self.place(pointer)?;
                let image = self.unit.image(texture.ty)?;
                if !self.unit.options.language.is_hlsl() {
                    return unsupported("atomics on images");
                }
                let [_, coordinate] = self.coordinates(coordinate, image, Scalar::I32)?.0;
                let texel = Expr::new(Kind::Deref, [texture.expr]).index(coordinate);
                self.bind_place(inst, Place::new(texel, Type::scalar(image.texel)));
            }
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples => {
                let [handle] = self.operands(inst)?;
                let texture = self.half(handle, 0)?;
                let image = self.unit.image(texture.ty)?;
                let level = self
                    .function
                    .args(inst)
                    .get(1)
                    .map(|&it| self.value_as(it, Type::U32))
                    .transpose()?;
                let axes = if image.dim == Dim::DimCube { 2 } else { dimensions(image) };
                let answer = dialect.query(
                    self,
                    Query {
                        image,
                        is_depth: self.is_depth(&texture),
                        texture: texture.expr,
                        asks: intrinsic,
                        level,
                        axes,
                    },
                )?;
                self.define_as(inst, answer, Type::vector(Scalar::U32, self.ty(inst).rows()))?;
            }
            ImageQueryLod => self.query_level(inst)?,
            ImageFetch | ImageRead | ImageWrite => self.access_texel(dialect, inst, intrinsic)?,
            _ if intrinsic.name().starts_with("image_sparse") => {
                return unsupported("sparse images");
            }
            _ if intrinsic.image_mask_position().is_some() => {
                self.sample_texture(dialect, inst, intrinsic)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The texture of a handle for 0, and its sampler for 1.
    fn half(&mut self, handle: Value, which: usize) -> Result<Place> {
        match (self.function[handle].op, self.function.args(handle)) {
            (Op::Intrinsic(Intrinsic::SampledImage), args) => self.half(args[which], 0),
            (Op::Intrinsic(Intrinsic::Image | Intrinsic::CopyObject), args) => {
                self.half(args[0], which)
            }
            _ => self.handle(handle),
        }
    }

    fn is_compared(&self, place: &Place) -> bool {
        matches!(place.root, Some(Root::Global(global)) if self.unit.facts.uses.compared.contains(&global))
    }

    /// Whether a texture is declared as one of depth.
    fn is_depth(&self, texture: &Place) -> bool {
        self.is_compared(texture) && !self.unit.options.language.is_hlsl()
    }

    /// The first `count` components of `value`, as `scalar`s.
    fn first_components(&mut self, value: Value, count: u32, scalar: Scalar) -> Result<Expr> {
        let own = self.ty(value).component().map_or(Type::VOID, |own| Type::vector(own, count));
        let expr = self.compose(own, &self.pieces(value, count))?;
        self.unit.convert(expr, own, Type::vector(scalar, count))
    }

    /// A position without and with its layer, and the layer.
    fn coordinates(
        &mut self,
        value: Value,
        image: Image,
        scalar: Scalar,
    ) -> Result<([Expr; 2], Option<Expr>)> {
        // The faces of the cubes in a storage image are its layers.
        let is_faces = image.storage && image.dim == Dim::DimCube;
        let count = if is_faces { 2 } else { dimensions(image) };
        let position = self.first_components(value, count, scalar)?;
        if !image.arrayed && !is_faces || self.ty(value).rows() <= count {
            return Ok(([position.clone(), position], None));
        }
        let own = self.ty(value).component().map_or(Type::VOID, Type::scalar);
        let layer = self.compose(own, &[(value, Some(count))])?;
        let layer = self.unit.convert(layer, own, Type::scalar(scalar))?;
        Ok(([position, self.first_components(value, count + 1, scalar)?], Some(layer)))
    }

    fn is_zero(&self, value: Value) -> bool {
        match self.function[value].op {
            Op::Constant(constant) => self
                .unit
                .module
                .constants
                .components(constant)
                .is_some_and(|all| all.iter().all(|&bits| bits == 0)),
            _ => self.bits(value) == Some(0),
        }
    }

    /// Defines `inst` as a texel, of which a depth texture gives only the first component.
    fn define_texel_of(
        &mut self,
        inst: Value,
        mut texel: Expr,
        scalar: Scalar,
        is_single: bool,
    ) -> Result<()> {
        let mut ty = Type::vector(scalar, if is_single { 1 } else { 4 });
        if is_single && self.ty(inst).rows() > 1 {
            ty = Type::vector(scalar, 4);
            let [zero, one] =
                [0, 1f32.to_bits()].map(|bits| self.unit.literal(scalar, bits.into()));
            texel = self.unit.construct(ty, vec![texel, zero.clone(), zero, one])?;
        }
        self.define_as(inst, texel, ty)
    }

    fn sample_texture(
        &mut self,
        dialect: &dyn Dialect,
        inst: Value,
        intrinsic: Intrinsic,
    ) -> Result<()> {
        let has = |word: &str| intrinsic.name().split('_').any(|part| part == word);
        let language = self.unit.options.language;
        let [handle, coordinate] = self.operands(inst)?;
        let [texture, sampler] = [self.half(handle, 0)?, self.half(handle, 1)?];
        let image = self.unit.image(texture.ty)?;
        let extras = self.extras(inst, intrinsic, &texture)?;
        let third = self.function.args(inst).get(2).copied();
        let reference = third.filter(|_| has("dref")).map(|it| self.value(it)).transpose()?;
        if reference.is_none() && self.is_compared(&sampler) && language != Language::Msl {
            return unsupported("a sampler that is used both with and without a depth reference");
        }
        if !image.texel.is_float() && !has("gather") && language != Language::Msl {
            return unsupported(
                "sampling a texture of integers, other than by `texelFetch` or `textureGather`",
            );
        }
        let gathered = match third.filter(|_| has("gather")) {
            Some(_) if reference.is_some() => Some(0),
            Some(component) if self.bits(component).is_some_and(|bits| bits < 4) => {
                self.bits(component)
            }
            Some(_) => return unsupported("a gather of a component that is not constant"),
            None => None,
        };
        if extras.offsets.is_some()
            || has("proj")
            || gathered.is_some() && extras.lod.or(extras.bias).is_some()
        {
            return unsupported("a gather with four offsets or a level of detail");
        }
        let level = match (extras.bias, extras.lod, &extras.gradients[..]) {
            (Some(bias), ..) => Level::Bias(self.value(bias)?),
            (_, Some(lod), _) if self.is_zero(lod) => Level::Zero,
            (_, Some(lod), _) => Level::Explicit(self.value(lod)?),
            (.., &[x, y]) if reference.is_some() && self.is_zero(x) && self.is_zero(y) => {
                Level::Zero
            }
            (.., &[x, y]) => Level::Gradients([self.value(x)?, self.value(y)?]),
            _ => Level::Implicit,
        };
        let ([position, coordinate], layer) = self.coordinates(coordinate, image, Scalar::F32)?;
        let is_depth = self.is_depth(&texture);
        let is_single = gathered.is_none() && (is_depth || reference.is_some());
        let sample = Sample {
            image,
            is_depth,
            texture: texture.expr,
            sampler: sampler.expr,
            position,
            coordinate,
            layer,
            reference,
            level,
            least_level: extras.least_lod.map(|it| self.value(it)).transpose()?,
            offset: extras
                .offset
                .map(|it| self.first_components(it, dimensions(image), Scalar::I32))
                .transpose()?,
            has_small_offset: extras
                .offset
                .is_none_or(|it| is_small_offset(&self.unit.module.constants, self.function, it)),
            gathered,
            effect: intrinsic.effect(),
        };
        let texel = dialect.sample(self, sample)?;
        self.define_texel_of(inst, texel, image.texel, is_single)
    }

    fn access_texel(
        &mut self,
        dialect: &dyn Dialect,
        inst: Value,
        intrinsic: Intrinsic,
    ) -> Result<()> {
        let [handle, coordinate] = self.operands(inst)?;
        let texture = self.half(handle, 0)?;
        let image = self.unit.image(texture.ty)?;
        let extras = self.extras(inst, intrinsic, &texture)?;
        if image.storage && extras.lod.is_some() {
            return unsupported("a level in a storage image");
        }
        let ([position, coordinate], layer) = self.coordinates(coordinate, image, Scalar::I32)?;
        let mut level =
            extras.sample.or(extras.lod).map(|it| self.value_as(it, Type::I32)).transpose()?;
        if !image.storage && image.dim != Dim::DimBuffer {
            level.get_or_insert_with(|| self.unit.literal(Scalar::I32, 0));
        }
        let mut value = None;
        if intrinsic == Intrinsic::ImageWrite {
            let [_, _, texel] = self.operands(inst)?;
            let own = self.ty(texel).component().map_or(Type::VOID, |own| Type::vector(own, 4));
            let pieces: Vec<_> = self.pieces(texel, 4).into_iter().cycle().take(4).collect();
            let whole = self.compose(own, &pieces)?;
            value = Some(self.unit.convert(whole, own, Type::vector(image.texel, 4))?);
        }
        let is_depth = self.is_depth(&texture);
        let access = Access {
            image,
            is_depth,
            texture: texture.expr,
            position,
            coordinate,
            layer,
            level,
            value,
            effect: intrinsic.effect(),
        };
        match dialect.texel(self, access)? {
            Some(call) if intrinsic == Intrinsic::ImageWrite => self.define(inst, call),
            Some(texel) => self.define_texel_of(inst, texel, image.texel, is_depth),
            None => Ok(()),
        }
    }

    fn query_level(&mut self, inst: Value) -> Result<()> {
        let [handle, coordinate] = self.operands(inst)?;
        let [texture, sampler] = [self.half(handle, 0)?, self.half(handle, 1)?];
        let image = self.unit.image(texture.ty)?;
        let names = match self.unit.options.language {
            Language::Msl if image.dim != Dim::Dim1D => {
                ["calculate_clamped_lod", "calculate_unclamped_lod"]
            }
            Language::Hlsl | Language::Hlsl50 if !self.is_compared(&sampler) => {
                ["CalculateLevelOfDetail", "CalculateLevelOfDetailUnclamped"]
            }
            _ => return unsupported("`textureQueryLod` on this texture"),
        };
        let position = self.first_components(coordinate, dimensions(image), Scalar::F32)?;
        let ask = |name| {
            texture.expr.clone().method(
                name,
                Effect::Convergent,
                [sampler.expr.clone(), position.clone()],
            )
        };
        let levels = self.unit.construct(self.ty(inst), names.map(ask).into())?;
        self.define(inst, levels)
    }
}
