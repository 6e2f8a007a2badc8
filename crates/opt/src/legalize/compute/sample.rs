//! Reads, writes and samples images that lie in buffers.
//!
//! This knows nothing of the shader that asks, only of an image's format, its sides and its memory.

use raddle_ir::Alu;
use raddle_ir::Scalar::{self, F32, I32, U32};
use raddle_ir::compute::Memory;
use raddle_ir::dispatch::{Filter, Format, Sampler, Wrap};
use raddle_ir::intrinsic::Real;
use smallvec::{SmallVec, smallvec};

use super::location::Location;
use super::texel::{encode, normalize, stored_as, widen};
use crate::legalize::canvas::samples::STEPS;
use crate::number::{Emitter, Number, Numbers, reinterpret, unsigned};

/// What a shader can do with an image, wherever its texels lie.
pub(super) trait Texels<'a> {
    /// The texels along each coordinate, as signed words.
    fn sides(&self) -> Numbers<'a>;

    fn format(&self) -> Format;

    /// Whether the last coordinate is a layer, which is never filtered or wrapped.
    fn is_arrayed(&self) -> bool;

    /// The buffer that it lies in, if any.
    fn memory(&self) -> Option<Memory>;

    /// The four channels of the texel at these integer coordinates.
    fn read(&self, coordinates: &[Number<'a>]) -> [Number<'a>; 4];

    /// Sets the texel at these integer coordinates to the first of four `channels`.
    fn write(&self, coordinates: &[Number<'a>], channels: [Number<'a>; 4]);

    /// The four channels of a sample.
    fn sample(&self, sampler: Sampler, position: &Position<'a>) -> [Number<'a>; 4];

    /// All channels of the four texels that a linear sample of a 2D image takes, in the order of
    /// `textureGather`. The last is the one with the least coordinates.
    fn gather(&self, wrap: Wrap, position: &Position<'a>) -> [[Number<'a>; 4]; 4];
}

/// An image that lies in a buffer.
pub(super) struct Texture<'a> {
    pub emitter: &'a Emitter,
    pub memory: Memory,
    pub format: Format,
    pub sides: Numbers<'a>,
    pub is_arrayed: bool,
    /// Whether weights have only 8 bits. A constant coordinate on a texel's centre then has a weight of exactly 0.
    pub snaps: bool,
}

/// Where an image is sampled.
pub(super) struct Position<'a> {
    /// An `f32` for each coordinate, from 0 to 1 across the image, or a layer's number.
    pub coordinates: Numbers<'a>,
    /// Signed words to add, in texels. Any that are missing are 0.
    pub offsets: Numbers<'a>,
}

/// The texels along one coordinate that a sample takes.
struct Taps<'a> {
    /// The byte offsets of one or two.
    offsets: SmallVec<[Number<'a>; 2]>,
    /// The weight of the second.
    weight: Number<'a>,
}

impl<'a> Texels<'a> for Texture<'a> {
    fn sides(&self) -> Numbers<'a> {
        self.sides.clone()
    }

    fn format(&self) -> Format {
        self.format
    }

    fn is_arrayed(&self) -> bool {
        self.is_arrayed
    }

    fn memory(&self) -> Option<Memory> {
        Some(self.memory)
    }

    fn read(&self, coordinates: &[Number<'a>]) -> [Number<'a>; 4] {
        self.finish(&self.load(self.locate(coordinates)))
    }

    fn write(&self, coordinates: &[Number<'a>], channels: [Number<'a>; 4]) {
        let texel = self.locate(coordinates);
        let kept = channels[..self.format.channels.into()].iter();
        let stored: Numbers<'a> = kept.map(|&value| encode(self.format.channel, value)).collect();
        let (unit, bytes) = self.unit();
        for (index, word) in (0..).zip(reinterpret(&stored, unit)) {
            texel.advanced(index * bytes).store(word);
        }
    }

    fn sample(&self, sampler: Sampler, position: &Position<'a>) -> [Number<'a>; 4] {
        let filter = if self.format.channel.is_float() { sampler.filter } else { Filter::Nearest };
        let taps = self.taps(Sampler { filter, ..sampler }, position);
        self.finish(&self.interpolate(&taps, self.emitter.uint(0)))
    }

    fn gather(&self, wrap: Wrap, position: &Position<'a>) -> [[Number<'a>; 4]; 4] {
        let taps = self.taps(Sampler { filter: Filter::Linear, wrap }, position);
        let layer = taps.get(2).map_or(self.emitter.uint(0), |layer| layer.offsets[0]);
        [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(x, y)| {
            let offset = layer + taps[1].offsets[y] + taps[0].offsets[x];
            self.finish(&self.load(self.at(offset)))
        })
    }
}

impl<'a> Texture<'a> {
    /// The texel at these integer coordinates, masked off if it is outside.
    pub(super) fn locate(&self, coordinates: &[Number<'a>]) -> Location<'a> {
        let mut is_inside = self.emitter.bool(true);
        let mut index = self.emitter.uint(0);
        for (&coordinate, &side) in coordinates.iter().zip(&self.sides).rev() {
            is_inside = is_inside & coordinate.unsigned().lt(side);
            index = index * side + coordinate;
        }
        Location { mask: is_inside, ..self.at(index * self.format.bytes()) }
    }

    /// The type and the bytes of the largest access that is aligned in every texel.
    fn unit(&self) -> (Scalar, u32) {
        let bytes = 1 << self.format.bytes().trailing_zeros().min(2);
        let channel = stored_as(self.format.channel);
        (if channel == F32 { channel } else { unsigned(8 * bytes) }, bytes)
    }

    fn at(&self, offset: Number<'a>) -> Location<'a> {
        Location::new(self.emitter, self.memory, offset.into())
    }

    /// The stored channels of a texel, [widened](widen).
    fn load(&self, texel: Location<'a>) -> Numbers<'a> {
        let (unit, bytes) = self.unit();
        let word = |index: u32| texel.advanced(index * bytes).load(unit);
        let words: Numbers<'a> = (0..self.format.bytes() / bytes).map(word).collect();
        let stored = reinterpret(&words, stored_as(self.format.channel));
        stored.into_iter().map(|stored| widen(self.format.channel, stored)).collect()
    }

    /// Normalizes widened channels, and adds those that the format lacks.
    fn finish(&self, channels: &[Number<'a>]) -> [Number<'a>; 4] {
        std::array::from_fn(|index| match channels.get(index) {
            Some(&wide) => normalize(self.format.channel, wide),
            None => self.emitter.uint((index == 3).into()).signed().to(channels[0].scalar),
        })
    }

    /// Combines the taps along each coordinate, from the last one in.
    fn interpolate(&self, taps: &[Taps<'a>], base: Number<'a>) -> Numbers<'a> {
        let Some((Taps { offsets, weight }, inner)) = taps.split_last() else {
            return self.load(self.at(base));
        };
        let texels = offsets.iter().map(|&offset| self.interpolate(inner, base + offset));
        let mix = |(a, b): (Number<'a>, Number<'a>)| (b - a).mul_add(*weight, a);
        texels.reduce(|a, b| a.into_iter().zip(b).map(mix).collect()).expect("there is a tap")
    }

    fn taps(&self, sampler: Sampler, position: &Position<'a>) -> SmallVec<[Taps<'a>; 3]> {
        let mut stride = self.emitter.uint(self.format.bytes());
        let mut all = SmallVec::new();
        for (axis, (&side, &coordinate)) in self.sides.iter().zip(&position.coordinates).enumerate()
        {
            let mut taps = if self.is_arrayed && axis == self.sides.len() - 1 {
                let layer = coordinate.unary(Alu::RoundEven).to(I32).clamp(0, side - 1);
                Taps { offsets: smallvec![layer], weight: coordinate }
            } else {
                texels_along(
                    sampler,
                    self.snaps,
                    side,
                    coordinate,
                    position.offsets.get(axis).copied(),
                )
            };
            taps.offsets.iter_mut().for_each(|index| *index = index.retyped(U32) * stride);
            stride = stride * side;
            all.push(taps);
        }
        all
    }
}

/// The taps along one coordinate, in texels.
fn texels_along<'a>(
    sampler: Sampler,
    snaps: bool,
    side: Number<'a>,
    coordinate: Number<'a>,
    offset: Option<Number<'a>>,
) -> Taps<'a> {
    let is_linear = sampler.filter == Filter::Linear;
    let size = side.to(F32);
    let (first, weight) = side.emitter.precise_if(true, || {
        let place = if is_linear { coordinate * size - 0.5 } else { coordinate * size };
        let place = if snaps && is_linear {
            (place * STEPS).unary(Alu::RoundEven) * STEPS.recip()
        } else {
            place
        };
        let first = place.floor();
        // The maximum turns the NaN that an infinite coordinate leaves into 0.
        (offset.map_or(first, |offset| first + offset.to(F32)), (place - first).max(0.0))
    });

    let last = side - 1;
    let pair = match sampler.wrap {
        Wrap::Clamp => {
            let first = first.clamp(-1.0, last.to(F32)).to_int_in_range();
            [first.max(0), (first + 1).min(last)]
        }
        Wrap::Repeat => repeat(first, side),
        Wrap::Mirror => repeat(first, side + side).map(|index| index.min(side + last - index)),
    };
    Taps { offsets: pair[..1 + usize::from(is_linear)].into(), weight }
}

/// A whole number and the next one, modulo `period`.
fn repeat<'a>(first: Number<'a>, period: Number<'a>) -> [Number<'a>; 2] {
    // Half a texel keeps the quotient far enough from an integer that its rounding does not matter.
    // Coordinates so large that it does have no fraction left, and only need to stay in the image.
    let length = period.to(F32);
    let reciprocal = length.constant(1.0) / length;
    let turns = first.mul_add(reciprocal, reciprocal * 0.5).floor();
    let first = turns.mul_add(-length, first).to_int_in_range().binary(Alu::UMin, period - 1);
    let next = first + 1;
    [first, next.unless(next.equals(period), 0)]
}
