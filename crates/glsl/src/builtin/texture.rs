//! The functions that sample, fetch from and query textures.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::function::{Sampling, Special};
use raddle_ir::spirv::{Dim, ImageOperands as Mask};
use raddle_ir::{Image, Intrinsic, Op, Scalar, Type, TypeData};

use super::BuiltinCall;
use super::image::{ImageArguments, axes, coordinates, size_type};
use crate::emit::{Need, Operands};
use crate::syntax::{Result, image_name};
use crate::value::{Form, Rvalue, Sharing, Term};

fn has_levels(image: Image) -> bool {
    !image.multisampled && image.dim != Dim::DimBuffer
}

/// Whether GLSL has the function that samples in this way for this kind of texture.
fn is_defined(sampling: Sampling, image: Image) -> bool {
    let is_cube = image.dim == Dim::DimCube;
    let is_shadow = image.depth == 1;
    let has_offset = sampling.has(Sampling::OFFSET.or(Sampling::OFFSETS));
    let suits = match sampling {
        _ if sampling.has(Sampling::FETCH) => {
            !is_cube && !is_shadow && (has_levels(image) || !has_offset)
        }
        _ if !has_levels(image) => false,
        _ if sampling.has(Sampling::GATHER) => is_cube || image.dim == Dim::Dim2D,
        _ if sampling.has(Sampling::PROJ) => !is_cube && !image.arrayed,
        _ => !(sampling.has(Sampling::GRAD) && is_cube && image.arrayed && is_shadow),
    };
    suits && !(is_cube && has_offset) && !(sampling.has(Sampling::SPARSE) && axes(image) == 1)
}

impl BuiltinCall<'_, '_> {
    /// `texture`, `texelFetch`, `textureGather` and all their variations.
    pub(super) fn texture(&mut self, sampling: Sampling) -> Result<Rvalue> {
        let is_fetch = sampling.has(Sampling::FETCH);
        let is_gather = sampling.has(Sampling::GATHER);
        let (texture, image) = self.take_texture(!is_fetch)?;
        if !is_defined(sampling, image) {
            fail!(
                self.cx,
                self.at,
                "`{}` does not apply to `{}`",
                self.name,
                image_name(image, true)
            );
        }
        let is_shadow = image.depth == 1;
        let mut args = ImageArguments::new(texture);
        if self.cx.vulkan_memory_model && texture.sharing != Sharing::NONE {
            args.set(Mask::NON_PRIVATE_TEXEL);
        }

        // The arguments come in this order, as far as the function has them.
        self.take_coordinate(sampling, image, &mut args)?;
        self.take_level(sampling, image, &mut args)?;
        self.take_offsets(sampling, image, &mut args)?;
        if sampling.has(Sampling::CLAMP) {
            args.add(Mask::MIN_LOD, self.take(Type::F32)?);
        }
        let output =
            if sampling.has(Sampling::SPARSE) { Some(self.take_argument()?) } else { None };
        let mut is_explicit = sampling.has(Sampling::LOD.or(Sampling::GRAD));
        if is_gather && !is_shadow {
            args.push(self.take_gathered_component()?);
        } else if !is_fetch && !is_gather && !is_explicit {
            // A stage without derivatives cannot choose a level, and samples the first.
            is_explicit = !self.interface.modes.has_derivatives(self.cx);
            let has_bias = !self.rest.is_empty();
            if is_explicit && (has_bias || sampling.has(Sampling::CLAMP)) {
                fail!(
                    self.cx,
                    self.at,
                    "a bias or a least level needs derivatives, which this stage lacks"
                );
            } else if is_explicit {
                args.add(Mask::LOD, Rvalue::number(Scalar::F32, 0));
            } else if has_bias {
                args.add(Mask::BIAS, self.take(Type::F32)?);
            }
        }

        let ty = if is_shadow && !is_gather { Type::F32 } else { Type::vector(image.texel, 4) };
        self.read_image(sampling_intrinsic(sampling, is_shadow, is_explicit), ty, &mut args, output)
    }

    /// Takes the first argument, and returns it with or without its sampler, as asked.
    fn take_texture(&mut self, with_sampler: bool) -> Result<(Rvalue, Image)> {
        let argument = self.take_argument()?;
        let at = argument.at;
        let image_type = match self.types.get(argument.ty()) {
            TypeData::SampledImage(image) => image,
            _ => argument.ty(),
        };
        let is_combined = image_type != argument.ty();
        let image = match self.types.get(image_type) {
            TypeData::Image(image) if !image.storage => image,
            _ => fail!(
                self.cx,
                at,
                "`{}` takes a texture first, not `{}`",
                self.name,
                self.types.name_of(argument.ty())
            ),
        };
        if !is_combined && with_sampler {
            error!(self.cx, at, "`{}` needs a sampler as well as a texture", self.name);
            let combined = image_name(image, true);
            return Err(self.cx.note(format_args!("write `{combined}(texture, sampler)`")));
        }
        if !is_combined && image.dim != Dim::DimBuffer {
            let providers = &[Extension::EXT_samplerless_texture_functions];
            self.cx.require_extension(at, "a texture without a sampler", providers)?;
        }

        let mut texture = self.emit().read(at, &argument.term)?;
        // The constructor of a combined sampler leaves its instruction outside any block, because
        // SPIR-V wants it in the block of its use. That is here.
        let combine = Op::Intrinsic(Intrinsic::SampledImage);
        if let (Term::Value(_), Form::Runtime(value)) = (argument.term, texture.form)
            && self.builder.function[value].op == combine
        {
            let parts = Operands::from_slice(self.builder.function.args(value));
            let copy = self.builder.inst(combine, texture.ty, &parts);
            self.builder.function[copy].flags = texture.flags();
            texture.form = Form::Runtime(copy);
        }
        if is_combined && !with_sampler {
            texture = self.emit().op(Op::Intrinsic(Intrinsic::Image), image_type, &[texture]);
        }
        Ok((texture, image))
    }

    /// Takes the coordinate, and the depth to compare with if the sampler is a shadow sampler.
    fn take_coordinate(
        &mut self,
        sampling: Sampling,
        image: Image,
        args: &mut ImageArguments,
    ) -> Result<()> {
        let count = coordinates(image);
        let is_shadow = image.depth == 1;
        let is_projective = sampling.has(Sampling::PROJ);
        // GLSL puts the depth in the coordinate if there is room, and never before its third
        // component.
        let holds_depth = is_shadow && count < 4 && !sampling.has(Sampling::GATHER);
        let given = self.rest.first().map_or(1, |argument| argument.ty().rows());
        let size = match is_projective {
            true if is_shadow || given == 4 => 4,
            true => count + 1,
            false if holds_depth => count.max(2) + 1,
            false => count,
        };
        let scalar = if sampling.has(Sampling::FETCH) { Scalar::I32 } else { Scalar::F32 };
        let whole = self.take(Type::vector(scalar, size))?;
        if is_projective {
            // GLSL has the divisor last, and SPIR-V wants it right after the coordinates.
            let mut components = [0, 1, 2, 3];
            components[count as usize] = size as u8 - 1;
            args.push(self.emit().shuffle(whole, &components[..=count as usize]));
        } else {
            args.push(whole);
        }
        if holds_depth {
            args.push(self.emit().extract(whole, count.max(2)));
        } else if is_shadow {
            args.push(self.take(Type::F32)?);
        }
        Ok(())
    }

    /// Takes what picks the level of detail or the sample.
    fn take_level(
        &mut self,
        sampling: Sampling,
        image: Image,
        args: &mut ImageArguments,
    ) -> Result<()> {
        if sampling.has(Sampling::LOD) {
            if image.depth == 1 && coordinates(image) > 2 {
                let providers = &[Extension::EXT_texture_shadow_lod];
                self.cx.require_extension(self.at, "a level for this shadow sampler", providers)?;
            }
            args.add(Mask::LOD, self.take(Type::F32)?);
        } else if sampling.has(Sampling::GRAD) {
            let gradient = Type::vector(Scalar::F32, axes(image));
            args.add(Mask::GRAD, self.take(gradient)?);
            args.add(Mask::GRAD, self.take(gradient)?);
        } else if sampling.has(Sampling::FETCH) && image.dim != Dim::DimBuffer {
            let bit = if image.multisampled { Mask::SAMPLE } else { Mask::LOD };
            args.add(bit, self.take(Type::I32)?);
        }
        Ok(())
    }

    fn take_offsets(
        &mut self,
        sampling: Sampling,
        image: Image,
        args: &mut ImageArguments,
    ) -> Result<()> {
        let ty = Type::vector(Scalar::I32, axes(image));
        if sampling.has(Sampling::OFFSET) {
            let may_vary = sampling.has(Sampling::GATHER)
                || self.cx.has(Extension::EXT_texture_offset_non_const);
            let offset = if may_vary { self.take(ty)? } else { self.take_limited_offset(ty)? };
            args.add(if offset.is_constant() { Mask::CONST_OFFSET } else { Mask::OFFSET }, offset);
        } else if sampling.has(Sampling::OFFSETS) {
            let ty = self.types.fixed_array_of(ty, 4);
            args.add(Mask::CONST_OFFSETS, self.take_constant(ty)?);
        }
        Ok(())
    }

    fn take_limited_offset(&mut self, ty: Type) -> Result<Rvalue> {
        let offset = self.take_constant(ty)?;
        let least = self.cx.options.limit("gl_MinProgramTexelOffset", 0);
        let most = self.cx.options.limit("gl_MaxProgramTexelOffset", 0);
        let components = self.types.constants.components(offset).unwrap_or_default();
        if components.iter().any(|&bits| !(least..=most).contains(&(bits as i32))) {
            fail!(self.cx, self.at, "an offset must lie between {least} and {most}");
        }
        Ok(offset)
    }

    fn take_gathered_component(&mut self) -> Result<Rvalue> {
        let component =
            if self.rest.is_empty() { Rvalue::u32(0) } else { self.take_constant(Type::I32)? };
        if component.integer().is_some_and(|component| !(0..4).contains(&component)) {
            fail!(self.cx, self.at, "the component to gather must be 0, 1, 2 or 3");
        }
        Ok(component)
    }

    pub(super) fn texture_query(&mut self, query: Special) -> Result<Rvalue> {
        use Intrinsic::*;
        let (texture, image) = self.take_texture(query == Special::TextureQueryLod)?;
        let (intrinsic, ty, operand) = match (query, has_levels(image)) {
            (Special::TextureSize, true) => (ImageQuerySizeLod, size_type(image), Some(Type::I32)),
            (Special::TextureSize, false) => (ImageQuerySize, size_type(image), None),
            (Special::TextureQueryLevels, true) => (ImageQueryLevels, Type::I32, None),
            (Special::TextureSamples, _) if image.multisampled => {
                (ImageQuerySamples, Type::I32, None)
            }
            (Special::TextureQueryLod, true) => {
                self.builder.need(Need::Derivatives(self.at));
                let coordinate = Type::vector(Scalar::F32, axes(image));
                (ImageQueryLod, Type::vector(Scalar::F32, 2), Some(coordinate))
            }
            _ => fail!(self.cx, self.at, "`{}` does not apply to this kind of texture", self.name),
        };
        let args: &[_] = match operand {
            Some(operand) => &[texture, self.take(operand)?],
            None => &[texture],
        };
        Ok(self.emit().intrinsic(intrinsic, ty, args))
    }
}

fn sampling_intrinsic(sampling: Sampling, is_shadow: bool, is_explicit: bool) -> Intrinsic {
    use Intrinsic::*;
    let is_gather = sampling.has(Sampling::GATHER);
    let [plain, sparse, projective] = match (is_shadow, is_explicit) {
        _ if sampling.has(Sampling::FETCH) => [ImageFetch, ImageSparseFetch, ImageFetch],
        (false, _) if is_gather => [ImageGather, ImageSparseGather, ImageGather],
        (true, _) if is_gather => [ImageDrefGather, ImageSparseDrefGather, ImageDrefGather],
        (false, false) => {
            [ImageSampleImplicitLod, ImageSparseSampleImplicitLod, ImageSampleProjImplicitLod]
        }
        (false, true) => {
            [ImageSampleExplicitLod, ImageSparseSampleExplicitLod, ImageSampleProjExplicitLod]
        }
        (true, false) => [
            ImageSampleDrefImplicitLod,
            ImageSparseSampleDrefImplicitLod,
            ImageSampleProjDrefImplicitLod,
        ],
        (true, true) => [
            ImageSampleDrefExplicitLod,
            ImageSparseSampleDrefExplicitLod,
            ImageSampleProjDrefExplicitLod,
        ],
    };
    match (sampling.has(Sampling::SPARSE), sampling.has(Sampling::PROJ)) {
        (true, _) => sparse,
        (_, true) => projective,
        _ => plain,
    }
}
