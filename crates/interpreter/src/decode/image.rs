//! The instructions on images.
//!
//! Coordinates and channels are converted to 32 bits here, and projections and the offsets of fetches
//! become arithmetic. An image has one level, so levels of detail and gradients are ignored.

use raddle_ir::spirv::{Dim, ImageOperands};
use raddle_ir::{Alu, Intrinsic, Op, Scalar, TypeData, Value};

use super::arithmetic::padded;
use super::{Call, Decoder, Registers, Result};
use crate::program::{ImageAction, ImageStep, Register, Step};

/// The image that an instruction works on.
struct Subject {
    image: Register,
    /// It is 0 unless the image is sampled.
    sampler: Register,
    axes: usize,
    is_arrayed: bool,
    name: String,
}

impl Subject {
    fn coordinates(&self) -> usize {
        self.axes + usize::from(self.is_arrayed)
    }
}

impl Decoder<'_, '_> {
    pub(super) fn image_intrinsic(&mut self, call: Call<'_>) -> Result<Option<Vec<Register>>> {
        use Intrinsic::*;
        Ok(Some(match call.intrinsic {
            // A sampled image is an image and then a sampler.
            SampledImage | Image => self.concatenate(call.args)?,
            ImageQueryLevels => vec![self.unit.literal(1)],
            ImageQuerySize | ImageQuerySizeLod => {
                let subject = self.subject(call)?;
                let sides = self.act(&subject, ImageAction::Size, &[]);
                self.narrow(&sides, call.result()?)
            }
            ImageTexelPointer => {
                let subject = self.subject(call)?;
                let at = self.texel_coordinates(call, &subject)?;
                self.act(&subject, ImageAction::Point, &at).to_vec()
            }
            ImageFetch | ImageRead => {
                let subject = self.subject(call)?;
                let at = self.texel_coordinates(call, &subject)?;
                let texel = self.act(&subject, ImageAction::Read, &at);
                self.narrow(&texel, call.result()?)
            }
            ImageWrite => {
                let subject = self.subject(call)?;
                let at = self.texel_coordinates(call, &subject)?;
                let (scalar, texel) = self.components(call, 2, |_| true)?;
                let texel = self.widen(&texel, scalar);
                self.emit_image(&subject, ImageAction::Write, &at, padded(&texel));
                Vec::new()
            }
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageGather => {
                let texel = self.sample(call)?;
                self.narrow(&texel, call.result()?)
            }
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather => return Err("a depth comparison".into()),
            _ => return Ok(None),
        }))
    }

    fn sample(&mut self, call: Call<'_>) -> Result<[Register; 4]> {
        use Intrinsic::{ImageGather, ImageSampleProjExplicitLod, ImageSampleProjImplicitLod};
        let subject = self.subject(call)?;
        let (scalar, at) = self.components(call, 1, Scalar::is_float)?;
        let mut at = self.widen(&at, scalar);
        if matches!(call.intrinsic, ImageSampleProjImplicitLod | ImageSampleProjExplicitLod) {
            let divisor = *at.get(subject.axes).ok_or_else(|| call.malformed())?;
            for coordinate in &mut at[..subject.axes] {
                *coordinate =
                    self.alu(Alu::FDiv, Scalar::F32, Scalar::F32, &[*coordinate, divisor]);
            }
        }
        let (sampler, offsets) = (subject.sampler, self.offsets(call)?);
        if call.intrinsic != ImageGather {
            let action = ImageAction::Sample { sampler, offset: padded(&offsets) };
            return Ok(self.act(&subject, action, &at));
        }
        let channel = self.scalar(call, 2)?;
        let mut gather = |offset: &[Register]| {
            self.act(
                &subject,
                ImageAction::Gather { sampler, offset: padded(offset), channel },
                &at,
            )
        };
        // With four offsets, each gives the texel at the lower corner of its own gather.
        Ok(match offsets.len() {
            8 => std::array::from_fn(|index| gather(&offsets[2 * index..][..2])[3]),
            _ => gather(&offsets),
        })
    }

    fn subject(&mut self, call: Call<'_>) -> Result<Subject> {
        let types = &self.unit.module.types;
        let value = call.arg(0)?;
        let mut ty = self.function[value].ty;
        let handles: Registers = match types.pointee(ty) {
            Some(pointee) => {
                let place = self.place(value)?;
                ty = pointee;
                self.load(&place)?.into()
            }
            None => self.value(value)?,
        };
        if let TypeData::SampledImage(image) = types.get(ty) {
            ty = image;
        }
        let TypeData::Image(data) = types.get(ty) else { return Err(call.malformed()) };
        let axes = match data.dim {
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            _ => 1,
        };
        let [image, sampler] = padded(&handles);
        Ok(Subject { image, sampler, axes, is_arrayed: data.arrayed, name: self.image_name(value) })
    }

    /// The name of the variable or the parameter that an image comes from.
    fn image_name(&self, mut value: Value) -> String {
        // A load, a combination with a sampler and a split from it lie between them at most.
        for _ in 0..3 {
            if let Op::Load | Op::Intrinsic(Intrinsic::Image | Intrinsic::SampledImage) =
                self.function[value].op
            {
                value = self.function.args(value).first().copied().unwrap_or(value);
            }
        }
        let annotations = match self.function[value].op {
            Op::Global(global) => Some(&self.unit.module.globals[global].annotations),
            _ => self.function.value_annotations.get(&value),
        };
        super::memory::shown(annotations.and_then(|it| it.name.as_deref()).unwrap_or("")).into()
    }

    fn texel_coordinates(&mut self, call: Call<'_>, subject: &Subject) -> Result<Vec<Register>> {
        let (scalar, at) = self.components(call, 1, Scalar::is_int)?;
        let mut at = self.widen(&at, scalar);
        let offsets = self.offsets(call)?;
        for (coordinate, offset) in at.iter_mut().zip(offsets).take(subject.axes) {
            *coordinate = self.alu(Alu::IAdd, Scalar::I32, Scalar::I32, &[*coordinate, offset]);
        }
        Ok(at)
    }

    /// The components of the offset or the four offsets among the image operands, if there are any.
    fn offsets(&mut self, call: Call<'_>) -> Result<Vec<Register>> {
        const OFFSETS: ImageOperands = ImageOperands::CONST_OFFSET
            .union(ImageOperands::OFFSET)
            .union(ImageOperands::CONST_OFFSETS)
            .union(ImageOperands::OFFSETS);
        // Operands follow in the order of their bits. These have one each, and a gradient two.
        const COUNTED: u32 = ImageOperands::MAKE_TEXEL_VISIBLE.bits() * 2 - 1;

        let Some(position) = call.intrinsic.image_mask_position() else { return Ok(Vec::new()) };
        let mask = call.args.get(position).and_then(|&mask| self.integer(mask)).unwrap_or(0) as u32;
        let offsets = mask & OFFSETS.bits();
        if offsets == 0 {
            return Ok(Vec::new());
        }
        let earlier = mask & COUNTED & ((1 << offsets.trailing_zeros()) - 1);
        let skipped = earlier.count_ones() + (earlier & ImageOperands::GRAD.bits()).count_ones();
        let value = call.arg(position + 1 + skipped as usize)?;
        let scalar = self.unit.module.types.innermost(self.function[value].ty).component();
        let registers = self.value(value)?;
        let scalar = scalar.filter(|_| registers.len() <= 8).ok_or_else(|| call.malformed())?;
        Ok(self.widen(&registers, scalar))
    }

    /// Emits a step that has results, and returns those.
    fn act(&mut self, subject: &Subject, action: ImageAction, at: &[Register]) -> [Register; 4] {
        let results = std::array::from_fn(|_| self.unit.register());
        self.emit_image(subject, action, at, results);
        results
    }

    fn emit_image(
        &mut self,
        subject: &Subject,
        action: ImageAction,
        at: &[Register],
        data: [Register; 4],
    ) {
        let &Subject { image, axes, is_arrayed, .. } = subject;
        let coordinates = padded(&at[..at.len().min(subject.coordinates())]);
        let site = self.unit.site(&subject.name);
        let step = ImageStep { action, image, axes, is_arrayed, coordinates, data, site };
        self.emit(Step::Image(Box::new(step)));
    }

    /// Converts operands to the 32 bits that a step takes.
    fn widen(&mut self, registers: &[Register], from: Scalar) -> Vec<Register> {
        self.convert(registers, if from.is_float() { Scalar::F32 } else { Scalar::U32 }, from)
    }

    /// Converts the 32-bit results of a step to the type that the instruction has.
    fn narrow(&mut self, registers: &[Register], to: Scalar) -> Vec<Register> {
        self.convert(registers, to, if to.is_float() { Scalar::F32 } else { Scalar::U32 })
    }

    fn convert(&mut self, registers: &[Register], to: Scalar, from: Scalar) -> Vec<Register> {
        let alu = match from {
            _ if from.bits() == to.bits() => return registers.to_vec(),
            _ if from.is_float() => Alu::FConvert,
            _ if from.is_signed() => Alu::SConvert,
            _ => Alu::UConvert,
        };
        registers.iter().map(|&register| self.alu(alu, to, from, &[register])).collect()
    }
}
