//! Texture and image functions. Their overloads follow from the type of the first argument.

use raddle_glsl_tables::availability::{Availability, Extension::*};
use raddle_glsl_tables::function::{Sampling, Special};
use raddle_ir::spirv::{Dim, ImageFormat, ImageOperands as Mask};
use raddle_ir::{Image, Intrinsic, Op, Scalar, Type, TypeData};
use smallvec::SmallVec;

use super::Lowerer;
use super::argument::{Argument, Call};
use super::body::Need;
use super::memory::Sharing;
use super::place::{Place, Term};
use super::qualifier::SHARING;
use super::value::{Form, Rvalue};
use crate::message::Result;
use crate::type_name::image_name;
use crate::word::Keyword;

/// The operands of an image instruction: the fixed ones, then the optional ones in any order.
#[derive(Default)]
struct Operands {
    fixed: SmallVec<[Rvalue; 8]>,
    optional: SmallVec<[(Mask, Option<Rvalue>); 4]>,
}

impl Operands {
    fn add(&mut self, bit: Mask, value: Rvalue) {
        self.optional.push((bit, Some(value)));
    }

    fn finish(mut self) -> SmallVec<[Rvalue; 8]> {
        self.optional.sort_by_key(|(bit, _)| bit.bits());
        let mask = self.optional.iter().fold(0, |mask, (bit, _)| mask | bit.bits());
        self.fixed.extend((mask != 0).then_some(Rvalue::immediate(mask)));
        self.fixed.extend(self.optional.into_iter().filter_map(|(_, value)| value));
        self.fixed
    }
}

/// The components of a direction or position within one layer.
fn axes(image: Image) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim3D | Dim::DimCube => 3,
        _ => 2,
    }
}

fn has_levels(image: Image) -> bool {
    !image.multisampled && image.dim != Dim::DimBuffer
}

/// Whether GLSL has the function of this shape for this image.
fn is_defined(sampling: Sampling, image: Image) -> bool {
    let (is_cube, is_shadow) = (image.dim == Dim::DimCube, image.depth == 1);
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

impl Lowerer<'_> {
    /// The first argument of a texture function, with its image type.
    fn sampler(&mut self, call: &mut Call, needs_sampler: bool) -> Result<(Rvalue, Image)> {
        let Argument { at, term, .. } = self.take_argument(call)?;
        let (data, is_combined) = match self.module.types.get(term.ty()) {
            TypeData::SampledImage(image) => (self.module.types.get(image), true),
            data => (data, false),
        };
        let image = match data {
            TypeData::Image(image) if !image.storage => image,
            _ => fail!(
                self,
                at,
                "`{}` takes a texture first, not `{}`",
                call.name,
                self.name_of(term.ty())
            ),
        };
        if !is_combined && needs_sampler {
            self.error(at, format!("`{}` needs a sampler as well as a texture", call.name));
            let combined = image_name(image, true);
            return Err(self.report.note(format!("write `{combined}(texture, sampler)`")));
        }
        if !is_combined && image.dim != Dim::DimBuffer {
            self.require(
                at,
                "a texture without a sampler",
                &Availability::under(&[EXT_samplerless_texture_functions]),
            )?;
        }
        let mut sampler = self.read(at, term)?;
        if let (Term::Value(_), Form::Runtime(value)) = (term, sampler.form)
            && let op @ Op::Intrinsic(Intrinsic::SampledImage) = self.body.function[value].op
        {
            let operands: SmallVec<[_; 2]> = self.body.function.args(value).into();
            let copy = self.body.inst(op, sampler.ty, &operands);
            self.body.function[copy].flags = sampler.flags();
            sampler.form = Form::Runtime(copy);
        }
        if let (TypeData::SampledImage(ty), false) =
            (self.module.types.get(sampler.ty), needs_sampler)
        {
            sampler = self.emit(Op::Intrinsic(Intrinsic::Image), ty, &[sampler]);
        }
        Ok((sampler, image))
    }

    pub(super) fn texture(&mut self, call: &mut Call, sampling: Sampling) -> Result<Rvalue> {
        let (is_fetch, is_gather) = (sampling.has(Sampling::FETCH), sampling.has(Sampling::GATHER));
        let (sampler, image) = self.sampler(call, !is_fetch)?;
        if !is_defined(sampling, image) {
            fail!(self, call.at, "`{}` does not apply to `{}`", call.name, image_name(image, true));
        }
        let (is_shadow, mut operands) = (image.depth == 1, Operands::default());
        operands.fixed.push(sampler);
        if self.module.vulkan_memory_model && sampler.sharing != Sharing::NONE {
            operands.optional.push((Mask::NON_PRIVATE_TEXEL, None));
        }
        self.coordinate(call, sampling, image, &mut operands)?;
        self.level_and_offsets(call, sampling, image, &mut operands)?;
        let output =
            if sampling.has(Sampling::SPARSE) { Some(self.take_argument(call)?) } else { None };
        let mut is_explicit = sampling.has(Sampling::LOD.or(Sampling::GRAD));
        if is_gather && !is_shadow {
            let component = if call.rest.is_empty() {
                Rvalue::u32(0)
            } else {
                self.take_constant(call, Type::I32)?
            };
            if component.integer().is_some_and(|component| !(0..4).contains(&component)) {
                fail!(self, call.at, "the component to gather must be 0, 1, 2 or 3");
            }
            operands.fixed.push(component);
        } else if !is_fetch && !is_gather && !is_explicit {
            is_explicit = !self.has_derivatives();
            if is_explicit && (!call.rest.is_empty() || sampling.has(Sampling::CLAMP)) {
                fail!(
                    self,
                    call.at,
                    "a bias or a least level needs derivatives, which this stage lacks"
                );
            } else if is_explicit {
                operands.add(Mask::LOD, Rvalue::number(Scalar::F32, 0));
            } else if !call.rest.is_empty() {
                operands.add(Mask::BIAS, self.take(call, Type::F32)?);
            }
        }
        let ty = if is_shadow && !is_gather { Type::F32 } else { Type::vector(image.texel, 4) };
        self.read_image(sampling_intrinsic(sampling, is_shadow, is_explicit), ty, operands, output)
    }

    /// Takes the coordinate, and the depth to compare with if there is one.
    fn coordinate(
        &mut self,
        call: &mut Call,
        sampling: Sampling,
        image: Image,
        operands: &mut Operands,
    ) -> Result<()> {
        let (count, is_shadow) = (axes(image) + u32::from(image.arrayed), image.depth == 1);
        let scalar = if sampling.has(Sampling::FETCH) { Scalar::I32 } else { Scalar::F32 };
        let holds_depth = is_shadow && count < 4 && !sampling.has(Sampling::GATHER);
        let given = call.rest.first().map_or(1, |argument| argument.term.ty().rows());
        let size = match sampling.has(Sampling::PROJ) {
            true if is_shadow || given == 4 => 4,
            true => count + 1,
            false if holds_depth => count.max(2) + 1,
            false => count,
        };
        let whole = self.take(call, Type::vector(scalar, size))?;
        let mut coordinate = whole;
        if sampling.has(Sampling::PROJ) {
            // SPIR-V wants the divisor right after the coordinates.
            let components: SmallVec<[u8; 4]> = (0..count as u8).chain([size as u8 - 1]).collect();
            coordinate = self.shuffle(whole, &components);
        }
        operands.fixed.push(coordinate);
        if is_shadow {
            operands.fixed.push(if holds_depth {
                self.extract(whole, count.max(2))
            } else {
                self.take(call, Type::F32)?
            });
        }
        Ok(())
    }

    fn level_and_offsets(
        &mut self,
        call: &mut Call,
        sampling: Sampling,
        image: Image,
        operands: &mut Operands,
    ) -> Result<()> {
        let (at, offset_type) = (call.at, Type::vector(Scalar::I32, axes(image)));
        if sampling.has(Sampling::LOD) {
            if image.depth == 1 && axes(image) + u32::from(image.arrayed) > 2 {
                self.require(
                    at,
                    "a level for this shadow sampler",
                    &Availability::under(&[EXT_texture_shadow_lod]),
                )?;
            }
            operands.add(Mask::LOD, self.take(call, Type::F32)?);
        } else if sampling.has(Sampling::GRAD) {
            for _ in 0..2 {
                operands.add(Mask::GRAD, self.take(call, Type::vector(Scalar::F32, axes(image)))?);
            }
        } else if sampling.has(Sampling::FETCH) && image.dim != Dim::DimBuffer {
            operands.add(
                if image.multisampled { Mask::SAMPLE } else { Mask::LOD },
                self.take(call, Type::I32)?,
            );
        }
        if sampling.has(Sampling::OFFSET) {
            let may_vary = sampling.has(Sampling::GATHER) || self.has(EXT_texture_offset_non_const);
            let offset = if may_vary {
                self.take(call, offset_type)?
            } else {
                self.take_constant(call, offset_type)?
            };
            let [least, most] = ["gl_MinProgramTexelOffset", "gl_MaxProgramTexelOffset"]
                .map(|it| self.options.limit(it, 0));
            if !may_vary
                && self
                    .components(offset)
                    .iter()
                    .flatten()
                    .any(|&bits| !(least..=most).contains(&(bits as i32)))
            {
                fail!(self, at, "an offset must lie between {least} and {most}");
            }
            operands
                .add(if offset.is_constant() { Mask::CONST_OFFSET } else { Mask::OFFSET }, offset);
        } else if sampling.has(Sampling::OFFSETS) {
            let ty = self.module.array_type(offset_type, 4);
            operands.add(Mask::CONST_OFFSETS, self.take_constant(call, ty)?);
        }
        if sampling.has(Sampling::CLAMP) {
            operands.add(Mask::MIN_LOD, self.take(call, Type::F32)?);
        }
        Ok(())
    }

    /// Emits a read. A sparse one gives its texel to `output`, and returns a residency code.
    fn read_image(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        operands: Operands,
        output: Option<Argument>,
    ) -> Result<Rvalue> {
        let (op, args) = (Op::Intrinsic(intrinsic), operands.finish());
        let Some(output) = output else {
            return Ok(self.emit_with(args[0].precision, op, ty, &args));
        };
        let [code, texel] = self.pair(op, &[Type::I32, ty], &args);
        self.give(output, texel).and(Ok(code))
    }

    pub(super) fn texture_query(&mut self, call: &mut Call, which: Special) -> Result<Rvalue> {
        let (texture, image) = self.sampler(call, which == Special::TextureQueryLod)?;
        let (intrinsic, ty, operand) = match (which, has_levels(image)) {
            (Special::TextureSize, true) => {
                (Intrinsic::ImageQuerySizeLod, size_type(image), Some(Type::I32))
            }
            (Special::TextureSize, false) => (Intrinsic::ImageQuerySize, size_type(image), None),
            (Special::TextureQueryLevels, true) => (Intrinsic::ImageQueryLevels, Type::I32, None),
            (Special::TextureSamples, _) if image.multisampled => {
                (Intrinsic::ImageQuerySamples, Type::I32, None)
            }
            (Special::TextureQueryLod, true) => {
                self.body.need(Need::Derivatives(call.at));
                (
                    Intrinsic::ImageQueryLod,
                    Type::vector(Scalar::F32, 2),
                    Some(Type::vector(Scalar::F32, axes(image))),
                )
            }
            _ => fail!(self, call.at, "`{}` does not apply to this kind of texture", call.name),
        };
        let operand = operand.map(|ty| self.take(call, ty)).transpose()?;
        let args: SmallVec<[_; 2]> = std::iter::once(texture).chain(operand).collect();
        Ok(self.intrinsic(intrinsic, ty, &args))
    }

    /// The first argument of an image function.
    pub(super) fn storage_image(&mut self, call: &mut Call) -> Result<(Place, Image)> {
        let Argument { at, term, .. } = self.take_argument(call)?;
        match (term, self.module.types.get(term.ty())) {
            (Term::Place(place), TypeData::Image(image))
                if image.storage
                    && (image.dim == Dim::DimSubpassData) == (call.name == "subpassLoad") =>
            {
                Ok((place, image))
            }
            _ => fail!(self, at, "`{}` does not apply to `{}`", call.name, self.name_of(term.ty())),
        }
    }

    /// Takes the coordinate of a texel, and its sample if the image has several.
    pub(super) fn texel_position(
        &mut self,
        call: &mut Call,
        image: Image,
    ) -> Result<(Rvalue, Option<Rvalue>)> {
        let coordinate = match image.dim {
            Dim::DimSubpassData => self.filled(Scalar::I32, 2, 0),
            _ => self.take(
                call,
                Type::vector(Scalar::I32, 3.min(axes(image) + u32::from(image.arrayed))),
            )?,
        };
        Ok((coordinate, image.multisampled.then(|| self.take(call, Type::I32)).transpose()?))
    }

    pub(super) fn image_function(&mut self, call: &mut Call, which: Special) -> Result<Rvalue> {
        let (place, image) = self.storage_image(call)?;
        let (at, handle, is_store) =
            (call.at, self.load(call.at, &place)?, which == Special::ImageStore);
        match which {
            Special::ImageSize => {
                return Ok(self.intrinsic(Intrinsic::ImageQuerySize, size_type(image), &[handle]));
            }
            Special::ImageSamples if image.multisampled => {
                return Ok(self.intrinsic(Intrinsic::ImageQuerySamples, Type::I32, &[handle]));
            }
            Special::ImageSamples => fail!(self, at, "`{}` takes a multisampled image", call.name),
            _ => {}
        }
        let forbidding = if is_store { Keyword::Readonly } else { Keyword::Writeonly };
        if place.keywords.has(forbidding) {
            fail!(self, at, "`{}` does not apply to a `{}` image", call.name, forbidding.text());
        }
        let ((coordinate, sample), mut operands) =
            (self.texel_position(call, image)?, Operands::default());
        operands.fixed.extend([handle, coordinate]);
        sample.into_iter().for_each(|sample| operands.add(Mask::SAMPLE, sample));
        self.texel_coherence(
            &place,
            if is_store { Mask::MAKE_TEXEL_AVAILABLE } else { Mask::MAKE_TEXEL_VISIBLE },
            &mut operands,
        );
        let ty = Type::vector(image.texel, 4);
        if is_store {
            operands.fixed.push(self.take(call, ty)?);
            return Ok(self.intrinsic(Intrinsic::ImageWrite, Type::VOID, &operands.finish()));
        }
        if image.format == ImageFormat::Unknown && which != Special::SubpassLoad {
            self.require(
                at,
                "reading an image without a format",
                &Availability::under(&[EXT_shader_image_load_formatted]),
            )?;
        }
        let output =
            if which == Special::SparseImageLoad { Some(self.take_argument(call)?) } else { None };
        self.read_image(
            output.map_or(Intrinsic::ImageRead, |_| Intrinsic::ImageSparseRead),
            ty,
            operands,
            output,
        )
    }

    /// In Vulkan's memory model, says how coherent an access to a texel is.
    fn texel_coherence(&mut self, place: &Place, sharing: Mask, operands: &mut Operands) {
        if !self.module.vulkan_memory_model {
            return;
        }
        if let Some(scope) = self.coherence(place.keywords) {
            operands.add(sharing, Rvalue::u32(scope as u32));
        }
        if !place.keywords.and(SHARING).is_empty() {
            operands.optional.push((Mask::NON_PRIVATE_TEXEL, None));
        }
        operands
            .optional
            .extend(place.keywords.has(Keyword::Volatile).then_some((Mask::VOLATILE_TEXEL, None)));
    }
}

fn size_type(image: Image) -> Type {
    Type::vector(
        Scalar::I32,
        axes(image) - u32::from(image.dim == Dim::DimCube) + u32::from(image.arrayed),
    )
}

fn sampling_intrinsic(sampling: Sampling, is_shadow: bool, is_explicit: bool) -> Intrinsic {
    use Intrinsic::*;
    let [plain, sparse, projective] = match (is_shadow, is_explicit) {
        _ if sampling.has(Sampling::FETCH) => [ImageFetch, ImageSparseFetch, ImageFetch],
        (false, _) if sampling.has(Sampling::GATHER) => {
            [ImageGather, ImageSparseGather, ImageGather]
        }
        (true, _) if sampling.has(Sampling::GATHER) => {
            [ImageDrefGather, ImageSparseDrefGather, ImageDrefGather]
        }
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
