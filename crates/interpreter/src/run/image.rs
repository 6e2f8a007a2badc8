//! Reads, writes and samples images, by the formulas of the Vulkan specification.

use raddle_ir::Scalar;
use raddle_ir::dispatch::{
    Channel, Dispatch, Filter, Format, Sampler, Slot, Texels, Wrap, address,
};
use raddle_ir::eval::{from_f64, to_f64, to_i64, truncate};

use super::memory::{OUTSIDE, read, write};
use super::{Memory, Registers};
use crate::program::{ImageAction, ImageStep, Register, Space};

/// The bits of four floats or integers.
type Texel = [u32; 4];

/// What is bound at the slot of an image or a sampler.
#[derive(Clone, Copy)]
pub(crate) struct Descriptor {
    pub(crate) slot: Slot,
    pub(crate) texels: Texels,
    /// Points to the first texel.
    base: u64,
    sampler: Sampler,
}

impl Descriptor {
    const EMPTY: Self = Self {
        slot: Slot { set: 0, binding: 0 },
        texels: Texels { size: [0; 3], format: Format { channel: Channel::Float32, channels: 4 } },
        base: 0,
        sampler: Sampler { filter: Filter::Linear, wrap: Wrap::Clamp },
    };

    pub(super) fn new(dispatch: &Dispatch<'_>, slot: Slot) -> Self {
        let position = dispatch.position(slot);
        let texels = position.and_then(|position| dispatch.resources[position].texels);
        let sampler = dispatch.samplers.iter().find(|sampler| sampler.0 == slot);
        Self {
            slot,
            texels: texels.unwrap_or(Self::EMPTY.texels),
            base: position.map_or(0, address),
            sampler: sampler.map_or_else(Sampler::default, |sampler| sampler.1),
        }
    }

    /// The offset of a texel's first byte, if the image has that texel.
    pub(crate) fn offset(&self, at: [i64; 3]) -> Option<u32> {
        let mut index = 0_u32;
        for (coordinate, side) in at.into_iter().zip(self.texels.size).rev() {
            let coordinate = u32::try_from(coordinate).ok().filter(|&it| it < side)?;
            index = index.checked_mul(side)?.checked_add(coordinate)?;
        }
        index.checked_mul(self.texels.format.bytes()).filter(|&offset| offset < OUTSIDE)
    }

    /// The offset of each channel that a texel stores.
    fn channels(&self, at: [i64; 3]) -> impl Iterator<Item = u32> {
        let Format { channel, channels } = self.texels.format;
        let first = self.offset(at).unwrap_or(OUTSIDE);
        (0..channels.into()).map(move |index: u32| first + index * channel.bytes())
    }

    fn read(&self, bytes: &[u8], at: [i64; 3]) -> Texel {
        let channel = self.texels.format.channel;
        let mut texel = [0, 0, 0, if channel.is_float() { 1_f32.to_bits() } else { 1 }];
        for (value, offset) in texel.iter_mut().zip(self.channels(at)) {
            *value = decode(channel, read(bytes, offset, storage(channel)).unwrap_or(0));
        }
        texel
    }

    fn write(&self, bytes: &mut [u8], at: [i64; 3], texel: Texel) {
        let channel = self.texels.format.channel;
        for (value, offset) in texel.into_iter().zip(self.channels(at)) {
            write(bytes, offset, storage(channel), encode(channel, value));
        }
    }
}

impl ImageStep {
    /// The coordinates of the texel that a lane reads or writes.
    pub(crate) fn texel(&self, registers: &Registers, lane: usize) -> [i64; 3] {
        integers(registers, self.coordinates, lane)
    }
}

fn integers(registers: &Registers, vector: [Register; 3], lane: usize) -> [i64; 3] {
    vector.map(|register| to_i64(registers[register][lane], Scalar::I32))
}

impl Memory<'_, '_> {
    pub(crate) fn descriptor(&self, handle: u64) -> Descriptor {
        self.descriptors.get(handle as usize).copied().unwrap_or(Descriptor::EMPTY)
    }

    pub(super) fn image(&mut self, registers: &mut Registers, step: &ImageStep) {
        for lane in registers.active().lanes() {
            let image = self.descriptor(registers[step.image][lane]);
            let bytes = self.bytes(Space::Texels, image.base);
            let footprint = |sampler: Register, offset, filter: Option<Filter>| {
                let mut sampler = self.descriptor(registers[sampler][lane]).sampler;
                sampler.filter = filter.unwrap_or(sampler.filter);
                let at = step.coordinates.map(|it| f32::from_bits(registers[it][lane] as u32));
                Footprint::new(
                    step,
                    image.texels.size,
                    sampler,
                    at,
                    integers(registers, offset, lane),
                )
            };
            let results = match step.action {
                ImageAction::Size => {
                    let [width, height, depth] = image.texels.size;
                    [width, height, depth, 0]
                }
                ImageAction::Read => image.read(bytes, step.texel(registers, lane)),
                ImageAction::Write => {
                    let texel = step.data.map(|register| registers[register][lane] as u32);
                    let bytes = self.bytes_mut(Space::Texels, image.base);
                    image.write(bytes, step.texel(registers, lane), texel);
                    continue;
                }
                ImageAction::Point => {
                    let offset = image.offset(step.texel(registers, lane)).unwrap_or(OUTSIDE);
                    registers[step.data[0]][lane] = image.base | u64::from(offset);
                    continue;
                }
                ImageAction::Sample { sampler, offset } => {
                    let is_float = image.texels.format.channel.is_float();
                    let footprint =
                        footprint(sampler, offset, (!is_float).then_some(Filter::Nearest));
                    footprint.blend(step.axes, 0, &|at| image.read(bytes, at))
                }
                ImageAction::Gather { sampler, offset, channel } => {
                    let footprint = footprint(sampler, offset, Some(Filter::Linear));
                    let channel = registers[channel][lane].min(3) as usize;
                    [0b10, 0b11, 0b01, 0b00]
                        .map(|it| image.read(bytes, footprint.corner(it))[channel])
                }
            };
            for (register, bits) in step.data.into_iter().zip(results) {
                registers[register][lane] = bits.into();
            }
        }
    }
}

/// The texels that a sample lies between.
struct Footprint {
    /// The lower and the upper neighbour along each coordinate.
    neighbours: [[i64; 2]; 3],
    /// The weight of each upper neighbour.
    weights: [f32; 3],
}

impl Footprint {
    fn new(
        step: &ImageStep,
        size: [u32; 3],
        sampler: Sampler,
        at: [f32; 3],
        offset: [i64; 3],
    ) -> Self {
        let mut footprint = Self { neighbours: [[0; 2]; 3], weights: [0.0; 3] };
        for axis in 0..step.axes {
            let is_linear = sampler.filter == Filter::Linear;
            let position = at[axis] * size[axis] as f32 - if is_linear { 0.5 } else { 0.0 };
            let lower = i64::from(position.floor() as i32) + offset[axis];
            footprint.neighbours[axis] =
                [lower, lower + 1].map(|it| wrap(sampler.wrap, it, size[axis]));
            if is_linear && position.is_finite() {
                footprint.weights[axis] = position - position.floor();
            }
        }
        if step.is_arrayed {
            let layer = at[step.axes].round_ties_even() as i64;
            footprint.neighbours[step.axes] = [wrap(Wrap::Clamp, layer, size[step.axes]); 2];
        }
        footprint
    }

    /// The texel that has the upper neighbour along each axis whose bit is set.
    fn corner(&self, bits: usize) -> [i64; 3] {
        std::array::from_fn(|axis| self.neighbours[axis][bits >> axis & 1])
    }

    /// Interpolates along the first `axes` axes, from the corner that `bits` names along the others.
    fn blend(&self, axes: usize, bits: usize, read: &dyn Fn([i64; 3]) -> Texel) -> Texel {
        let Some(axis) = axes.checked_sub(1) else { return read(self.corner(bits)) };
        let lower = self.blend(axis, bits, read);
        let weight = f64::from(self.weights[axis]);
        if weight == 0.0 {
            return lower;
        }
        let upper = self.blend(axis, bits | 1 << axis, read);
        std::array::from_fn(|channel| {
            let [a, b] = [lower, upper].map(|texel| f64::from(f32::from_bits(texel[channel])));
            ((a * (1.0 - weight) + b * weight) as f32).to_bits()
        })
    }
}

fn wrap(wrap: Wrap, coordinate: i64, side: u32) -> i64 {
    let side = i64::from(side.max(1));
    match wrap {
        Wrap::Clamp => coordinate.clamp(0, side - 1),
        Wrap::Repeat => coordinate.rem_euclid(side),
        Wrap::Mirror => {
            let phase = coordinate.rem_euclid(2 * side);
            phase.min(2 * side - 1 - phase)
        }
    }
}

/// The type that a channel has in memory.
fn storage(channel: Channel) -> Scalar {
    use Channel::*;
    match channel {
        Unorm8 | Uint8 => Scalar::U8,
        Snorm8 | Sint8 => Scalar::I8,
        Unorm16 | Uint16 => Scalar::U16,
        Snorm16 | Sint16 => Scalar::I16,
        Float16 => Scalar::F16,
        Uint32 => Scalar::U32,
        Sint32 => Scalar::I32,
        Float32 => Scalar::F32,
    }
}

/// The integer that stands for 1 in a normalized channel.
fn unit(storage: Scalar) -> f32 {
    (truncate(u64::MAX, storage) >> u32::from(storage.is_signed())) as f32
}

fn decode(channel: Channel, bits: u64) -> u32 {
    let storage = storage(channel);
    let integer = if storage.is_signed() { to_i64(bits, storage) } else { bits.cast_signed() };
    match storage {
        Scalar::F16 => (to_f64(bits, storage) as f32).to_bits(),
        _ if channel.is_float() && storage.is_int() => {
            (integer as f32 / unit(storage)).max(-1.0).to_bits()
        }
        _ => integer as u32,
    }
}

fn encode(channel: Channel, bits: u32) -> u64 {
    let (storage, value) = (storage(channel), f32::from_bits(bits));
    match storage {
        Scalar::F16 => from_f64(value.into(), storage),
        _ if channel.is_float() && storage.is_int() => {
            let least = if storage.is_signed() { -1.0 } else { 0.0 };
            ((value.clamp(least, 1.0) * unit(storage)).round_ties_even() as i64).cast_unsigned()
        }
        _ => bits.into(),
    }
}
