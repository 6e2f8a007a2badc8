//! What only a shader on a [`Canvas`] has: images that are planes, and a fragment's output and derivatives.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::Scalar::{F32, I32};
use raddle_ir::compute::Memory;
use raddle_ir::dispatch::{Channel, Filter, Format, Sampler, Slot, Wrap};
use raddle_ir::kernel::{Boundary, Size};
use raddle_ir::{Alu, Op, PixelOp, Type, Value};

use super::super::sample::{Position, Texels};
use super::super::subgroups::shuffle;
use super::place::Place;
use super::{Result, Scalarizer, operand};
use crate::legalize::canvas::{Canvas, Layout};
use crate::number::{Emitter, Number, Numbers};

/// An image whose channels are planes of floats.
pub(super) struct Planes<'a> {
    emitter: &'a Emitter,
    size: Size,
    /// The input or the output of the kernel that each channel is.
    numbers: [Option<u32>; 4],
}

impl Canvas {
    /// The output of the kernel that each channel of the result is.
    fn outputs(&self) -> [Option<u32>; 4] {
        let mut numbers = 0..;
        self.wanted.map(|is_wanted| is_wanted.then(|| numbers.next())?)
    }
}

impl<'a> Planes<'a> {
    fn channels(&self, read: impl Fn(u32) -> Number<'a>) -> [Number<'a>; 4] {
        let missing = |channel| self.emitter.uint((channel == 3).into()).signed().to(F32);
        std::array::from_fn(|channel| self.numbers[channel].map_or_else(|| missing(channel), &read))
    }

    /// Samples `shift` texels away from `position`.
    fn sample_near(
        &self,
        filter: Filter,
        position: &Position<'a>,
        shift: [f64; 2],
    ) -> [Number<'a>; 4] {
        let at = [(0, self.size.width), (1, self.size.height)].map(|(axis, side)| {
            let place = position.coordinates[axis] * f64::from(side) + (shift[axis] - 0.5);
            position.offsets.get(axis).map_or(place, |offset| place + offset.to(F32))
        });
        self.channels(|input| self.emitter.op(Op::Pixel(PixelOp::Sample(input, filter)), F32, &at))
    }
}

impl<'a> Texels<'a> for Planes<'a> {
    fn sides(&self) -> Numbers<'a> {
        [self.size.width, self.size.height]
            .into_iter()
            .map(|side| self.emitter.uint(side).signed())
            .collect()
    }

    fn format(&self) -> Format {
        Format { channel: Channel::Float32, channels: 4 }
    }

    fn is_arrayed(&self) -> bool {
        false
    }

    fn memory(&self) -> Option<Memory> {
        None
    }

    fn read(&self, at: &[Number<'a>]) -> [Number<'a>; 4] {
        let is_inside =
            at[0].unsigned().lt(self.size.width) & at[1].unsigned().lt(self.size.height);
        let read =
            |input| self.emitter.op(Op::Pixel(PixelOp::Read(input, Boundary::Clamp)), F32, at);
        self.channels(read).map(|channel| is_inside.select(channel, 0.0))
    }

    fn write(&self, at: &[Number<'a>], channels: [Number<'a>; 4]) {
        for (output, sample) in self.numbers.into_iter().zip(channels) {
            let Some(output) = output else { continue };
            let args = [at[0], at[1], sample].map(Number::word);
            self.emitter.inst(Op::Pixel(PixelOp::Scatter(output)), Type::VOID, &args);
        }
    }

    fn sample(&self, _: Sampler, position: &Position<'a>) -> [Number<'a>; 4] {
        self.sample_near(Filter::Linear, position, [0.0; 2])
    }

    fn gather(&self, _: Wrap, position: &Position<'a>) -> [[Number<'a>; 4]; 4] {
        let shifts = [[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]];
        shifts.map(|shift| self.sample_near(Filter::Nearest, position, shift))
    }
}

impl<'a> Scalarizer<'a> {
    /// The image at `slot`, if it is on the canvas. Until the end, each picture has four inputs.
    pub(super) fn planes(&self, slot: Slot) -> Option<Planes<'a>> {
        let (canvas, emitter) = (self.canvas?, self.emitter);
        if slot == canvas.output {
            return Some(Planes { emitter, size: canvas.size, numbers: canvas.outputs() });
        }
        let (position, picture) = (0..).zip(&canvas.pictures).find(|it| it.1.slot == slot)?;
        let numbers = [0, 1, 2, 3]
            .map(|channel| picture.channels[channel as usize].then_some(4 * position + channel));
        Some(Planes { emitter, size: picture.size, numbers })
    }

    /// The variable for a fragment's colour.
    pub(super) fn colour(&mut self) -> Result<Place<'a>> {
        if let Some(colour) = self.colour {
            return Ok(colour);
        }
        let ty = Type::vector(F32, 4);
        let element = self.variables.private(&mut self.shapes, ty, false)?;
        Ok(*self.colour.insert(Place::planes(ty, element)))
    }

    /// Sets the colour to 0, which it is at the start and when the fragment is discarded.
    pub(super) fn clear_colour(&mut self) -> Result<()> {
        let colour = self.colour()?;
        self.store(colour, &[self.emitter.literal(F32, 0); 4])
    }

    pub(super) fn write_colour(&mut self) -> Result<()> {
        let colour = self.colour()?;
        let outputs = self.canvas.map(Canvas::outputs).unwrap_or_default();
        for (output, sample) in outputs.into_iter().zip(self.load(colour)?) {
            let Some(output) = output else { continue };
            self.emitter.inst(Op::Pixel(PixelOp::Write(output)), Type::VOID, &[sample.word()]);
        }
        Ok(())
    }

    /// A difference within the fragment's quad. It is a fine one unless the shader asks for a coarse one.
    pub(super) fn derivative(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Result<Numbers<'a>> {
        let Layout::Fragment { row_bit } = self.host.layout else {
            return Err("a derivative".into());
        };
        self.has_subgroup_operations = true;
        let lane = self.host.subgroup().lane.retyped(I32);
        let (column, row) = (1, 1 << row_bit);
        let is_coarse = matches!(intrinsic, DPdxCoarse | DPdyCoarse | FwidthCoarse);
        let along = |x: Number<'a>, axis: i32| {
            let near = lane & !(if is_coarse { column | row } else { axis });
            shuffle(x, near | axis) - shuffle(x, near)
        };
        let derive = |x| match intrinsic {
            DPdx | DPdxFine | DPdxCoarse => along(x, column),
            DPdy | DPdyFine | DPdyCoarse => along(x, row),
            _ => along(x, column).unary(Alu::FAbs) + along(x, row).unary(Alu::FAbs),
        };
        Ok(self.numbers(operand(args, 0)?)?.into_iter().map(derive).collect())
    }
}
