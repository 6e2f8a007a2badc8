//! The instructions on images. This reads their operands, and leaves the texels to [`Texels`].

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::compute::{Buffer, Parameter};
use raddle_ir::dispatch::{Channel, Format, Sampler};
use raddle_ir::spirv::{Dim, ImageFormat, ImageOperands};
use raddle_ir::{Global, Scalar, Type, TypeData, Value};

use super::super::sample::{Position, Texels, Texture};
use super::place::{Place, Qualifiers, Site};
use super::values::Lowered;
use super::{Result, Scalarizer, malformed, operand};
use crate::number::{Number, Numbers};

/// The descriptors that an image, a sampler or a sampled image comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Handle {
    image: Option<Global>,
    sampler: Option<Global>,
}

/// The image operands that matter where there is one mip level.
#[derive(Default)]
struct Extras<'a> {
    /// One offset for each coordinate, or those of each of the four texels of a gather.
    offsets: Numbers<'a>,
    qualifiers: Qualifiers,
}

impl<'a> Scalarizer<'a> {
    /// What a load from a descriptor gives.
    pub(super) fn handle_of(&self, global: Global) -> Result<Handle> {
        let types = &self.module.types;
        let data = types.get(types.pointee(self.module.globals[global].ty).ok_or_else(malformed)?);
        let image = (data != TypeData::Sampler).then_some(global);
        Ok(Handle { image, sampler: (!matches!(data, TypeData::Image(_))).then_some(global) })
    }

    fn handle(&mut self, value: Value) -> Result<Handle> {
        match self.lowered(value)? {
            Lowered::Handle(handle) => Ok(handle),
            Lowered::Pointer(Place { site: Site::Descriptor(global), .. }) => {
                self.handle_of(global)
            }
            _ => Err(malformed()),
        }
    }

    /// Joins an image with a sampler, or parts it from one.
    pub(super) fn image_handle(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Result<Handle> {
        let handle = self.handle(operand(args, 0)?)?;
        let sampler = match intrinsic {
            SampledImage => self.handle(operand(args, 1)?)?.sampler,
            _ => None,
        };
        Ok(Handle { sampler, ..handle })
    }

    /// The texel that an atomic operation takes, as a pointer of type `ty`.
    pub(super) fn texel_pointer(&mut self, ty: Type, args: &[Value]) -> Result<Place<'a>> {
        let handle = self.handle(operand(args, 0)?)?;
        let texture = self.texture(handle)?;
        let ty = self.module.types.pointee(ty).ok_or_else(malformed)?;
        if texture.format.channel.bytes() != 4 || ty.as_scalar().map(Scalar::bits) != Some(32) {
            return Err("an atomic operation on texels of other than 32 bits".into());
        }
        let at = self.coordinates(operand(args, 1)?, Scalar::I32, texture.sides.len())?;
        Ok(Place { ty, site: Site::Bytes(texture.locate(&at), Qualifiers::default()) })
    }

    pub(super) fn query_image(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        args: &[Value],
    ) -> Result<Numbers<'a>> {
        let handle = self.handle(operand(args, 0)?)?;
        let mut numbers = self.texels(handle)?.sides();
        if intrinsic == ImageQueryLevels {
            numbers = [self.emitter.uint(1)].into_iter().collect();
        }
        let scalar = ty.component().filter(|scalar| scalar.is_int()).ok_or_else(malformed)?;
        Ok(numbers.into_iter().map(|number| number.to(scalar)).collect())
    }

    /// The instructions that read, sample or write texels.
    pub(super) fn access_image(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        args: &[Value],
    ) -> Result<Numbers<'a>> {
        let handle = self.handle(operand(args, 0)?)?;
        let texture = self.texels(handle)?;
        let (coordinates, count) = (operand(args, 1)?, texture.sides().len());
        let extras = args.get(intrinsic.image_mask_position().unwrap_or(0)..).unwrap_or_default();
        let Extras { offsets, qualifiers } = self.extras(extras)?;
        if let Some(memory) = texture.memory().filter(|_| intrinsic != ImageWrite) {
            let annotations = &self.module.globals[handle.image.ok_or_else(malformed)?].annotations;
            self.before_read(memory, qualifiers.with(annotations));
        }

        let channels = match intrinsic {
            ImageRead | ImageFetch | ImageWrite => {
                let mut at = self.coordinates(coordinates, Scalar::I32, count)?;
                at.iter_mut()
                    .zip(offsets)
                    .for_each(|(coordinate, offset)| *coordinate = *coordinate + offset);
                if intrinsic == ImageWrite {
                    texture.write(&at, self.texel_to_write(operand(args, 2)?, texture.format())?);
                    return Ok(Numbers::new());
                }
                texture.read(&at)
            }
            ImageSampleImplicitLod | ImageSampleExplicitLod => {
                let coordinates = self.coordinates(coordinates, Scalar::F32, count)?;
                texture.sample(self.sampler(handle)?, &Position { coordinates, offsets })
            }
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => {
                let all = self.coordinates(coordinates, Scalar::F32, count + 1)?;
                let coordinates = all[..count].iter().map(|&it| it / all[count]).collect();
                texture.sample(self.sampler(handle)?, &Position { coordinates, offsets })
            }
            ImageGather if count - usize::from(texture.is_arrayed()) == 2 => {
                let coordinates = self.coordinates(coordinates, Scalar::F32, count)?;
                let channel = self.integer(operand(args, 2)?)?.to_index();
                let wrap = self.sampler(handle)?.wrap;
                let gather = |offsets: &[Number<'a>]| {
                    texture.gather(
                        wrap,
                        &Position { coordinates: coordinates.clone(), offsets: offsets.into() },
                    )
                };
                let texels = match offsets.len() {
                    8 => std::array::from_fn(|index| gather(&offsets[2 * index..][..2])[3]),
                    _ => gather(&offsets),
                };
                texels.map(|texel| channel.pick(&texel))
            }
            ImageGather => return Err(malformed()),
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather => return Err("a depth comparison".into()),
            _ => return Err("a sparse image".into()),
        };

        // A format of the other kind than the shader's texels, which hosts refuse, gives its bits.
        let scalar =
            ty.component().filter(|&scalar| scalar != Scalar::Bool).ok_or_else(malformed)?;
        let word =
            if scalar.is_float() { Scalar::F32 } else { Scalar::U32.with_sign(scalar.is_signed()) };
        Ok(channels[..ty.rows() as usize]
            .iter()
            .map(|channel| channel.bitcast(word).to(scalar))
            .collect())
    }

    /// The four channels that a value stands for, as words of the format's kind.
    fn texel_to_write(&mut self, value: Value, format: Format) -> Result<[Number<'a>; 4]> {
        let numbers = self.numbers(value)?;
        let kind = if format.channel.is_float() { Scalar::F32 } else { Scalar::I32 };
        Ok(std::array::from_fn(|index| match numbers.get(index) {
            Some(it) => {
                it.to(if it.scalar.is_float() { Scalar::F32 } else { Scalar::I32 }).bitcast(kind)
            }
            None => self.emitter.literal(kind, 0),
        }))
    }

    /// The first `count` components of a value, as words of the type `scalar`.
    fn coordinates(&mut self, value: Value, scalar: Scalar, count: usize) -> Result<Numbers<'a>> {
        let numbers = self.numbers(value)?;
        Ok(numbers.get(..count).ok_or_else(malformed)?.iter().map(|it| it.to(scalar)).collect())
    }

    /// Reads a mask of image operands, and those operands.
    fn extras(&mut self, args: &[Value]) -> Result<Extras<'a>> {
        let [mask, rest @ ..] = args else { return Ok(Extras::default()) };
        let mask = self.integer(*mask)?.literal().ok_or_else(malformed)?;
        let mask = ImageOperands::from_bits_retain(mask as u32);
        let qualifiers = Qualifiers {
            is_coherent: mask.contains(ImageOperands::MAKE_TEXEL_VISIBLE),
            is_volatile: mask.contains(ImageOperands::VOLATILE_TEXEL),
            ..Qualifiers::default()
        };
        let count = |bits: ImageOperands| (mask & bits).bits().count_ones() as usize;
        let early =
            ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
        let offsets = match mask {
            _ if mask.intersects(early) => Some(operand(
                rest,
                count(ImageOperands::BIAS | ImageOperands::LOD) + 2 * count(ImageOperands::GRAD),
            )?),
            _ if mask.contains(ImageOperands::OFFSETS) => rest.last().copied(),
            _ => None,
        };
        let offsets = offsets.map_or(Ok(Numbers::new()), |offsets| self.numbers(offsets))?;
        Ok(Extras { offsets: offsets.iter().map(|it| it.to(Scalar::I32)).collect(), qualifiers })
    }

    fn sampler(&self, handle: Handle) -> Result<Sampler> {
        let slot = self.slot(handle.sampler.ok_or_else(malformed)?);
        Ok(self
            .sampling
            .samplers
            .iter()
            .find(|it| it.0 == slot)
            .map_or_else(Sampler::default, |it| it.1))
    }

    fn texels(&mut self, handle: Handle) -> Result<Box<dyn Texels<'a> + 'a>> {
        Ok(match self.planes(self.slot(handle.image.ok_or_else(malformed)?)) {
            Some(planes) => Box::new(planes),
            None => Box::new(self.texture(handle)?),
        })
    }

    fn texture(&mut self, handle: Handle) -> Result<Texture<'a>> {
        let global = handle.image.ok_or_else(malformed)?;
        if self.planes(self.slot(global)).is_some() {
            return Err("an atomic operation on a picture".into());
        }
        let types = &self.module.types;
        let image = match types.pointee(self.module.globals[global].ty).map(|ty| types.get(ty)) {
            Some(TypeData::SampledImage(image)) => Some(types.get(image)),
            other => other,
        };
        let Some(TypeData::Image(image)) = image else { return Err(malformed()) };
        let dimensions = match image.dim {
            _ if image.multisampled => return Err("a multisampled image".into()),
            _ if image.depth == 1 => return Err("a depth image".into()),
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim2D => 2,
            Dim::Dim3D if !image.arrayed => 3,
            Dim::DimCube => return Err("a cube image".into()),
            other => return Err(format!("an image of the kind `{other:?}`")),
        };

        let slot = self.slot(global);
        let given = self.sampling.formats.iter().find(|it| it.0 == slot).map(|it| it.1);
        let format = match given
            .filter(|it| (1..=4).contains(&it.channels))
            .or(Format::declared(image.format))
        {
            _ if image.texel.bits() == 64 => return Err("an image of 64-bit texels".into()),
            Some(format) => format,
            None if image.format != ImageFormat::Unknown => {
                return Err(format!("an image of the format `{:?}`", image.format));
            }
            None if image.texel.is_float() => Format { channel: Channel::Float32, channels: 4 },
            None => Format { channel: Channel::Uint32, channels: 4 },
        };
        let axes = 0..dimensions + u8::from(image.arrayed);
        let sides =
            axes.map(|axis| self.host.parameter(Parameter::Side(slot, axis)).signed()).collect();
        let memory = self.host.memory(Buffer::Bound(slot))?;
        let (emitter, is_arrayed, snaps) = (self.emitter, image.arrayed, self.canvas.is_some());
        Ok(Texture { emitter, memory, format, sides, is_arrayed, snaps })
    }
}
