//! Converts texels between the form that a file has and the format that a shader takes.

use std::io;

use raddle::compute::{Channel, Format, MAX_RESOURCE_BYTES, Numbers};
use raddle::glsl::Value;
use raddle::ir::Scalar;

use super::memory::Memory;
use crate::picture::invalid;

/// Each channel of an image, with the number that stores it.
const CHANNELS: [(Channel, Scalar); 12] = [
    (Channel::Unorm8, Scalar::U8),
    (Channel::Snorm8, Scalar::I8),
    (Channel::Uint8, Scalar::U8),
    (Channel::Sint8, Scalar::I8),
    (Channel::Unorm16, Scalar::U16),
    (Channel::Snorm16, Scalar::I16),
    (Channel::Uint16, Scalar::U16),
    (Channel::Sint16, Scalar::I16),
    (Channel::Float16, Scalar::F16),
    (Channel::Uint32, Scalar::U32),
    (Channel::Sint32, Scalar::I32),
    (Channel::Float32, Scalar::F32),
];

/// How texels are stored. In an image of floats, an integer stands for a share of its greatest value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Form {
    pub(super) scalar: Scalar,
    pub(super) channels: u8,
}

impl Form {
    pub(super) fn of(format: Format) -> Self {
        let row = CHANNELS.iter().find(|row| row.0 == format.channel).expect("all are listed");
        Self { scalar: row.1, channels: format.channels }
    }

    /// The format that is nearest to this form, in which a shader sees these `numbers`. No GPU has
    /// three channels, and four are faster on the CPU too.
    pub(super) fn format(self, numbers: Numbers) -> Format {
        let suitable = || CHANNELS.iter().filter(|row| row.0.numbers() == numbers);
        let row = suitable().find(|row| row.1 == self.scalar).or(suitable().next_back());
        let channel = row.expect("each kind of number has a channel").0;
        Format { channel, channels: self.channels.next_power_of_two() }
    }

    fn scalar_bytes(self) -> usize {
        self.scalar.bits() as usize / 8
    }

    fn texel_bytes(self) -> usize {
        self.scalar_bytes() * usize::from(self.channels)
    }

    /// The bytes of an image of so many texels, unless that is too large.
    pub(super) fn image_bytes(self, texels: usize) -> io::Result<usize> {
        let bytes = texels.checked_mul(self.texel_bytes()).filter(|&it| it <= MAX_RESOURCE_BYTES);
        bytes.ok_or_else(|| {
            invalid(format!("the image is over the limit of {MAX_RESOURCE_BYTES} bytes"))
        })
    }

    /// The integer that stands for 1.
    fn one(self) -> f64 {
        (u64::MAX >> (64 - self.scalar.bits() + u32::from(self.scalar.is_signed()))) as f64
    }

    fn load(self, bytes: &[u8], numbers: Numbers) -> Value {
        let mut bits = [0; 8];
        bits[..bytes.len()].copy_from_slice(bytes);
        match Value::from_bits(u64::from_le_bytes(bits), self.scalar) {
            Value::Int(whole) if numbers == Numbers::Floats => {
                Value::Float((whole as f64 / self.one()).max(-1.0))
            }
            value => value,
        }
    }

    fn store(self, bytes: &mut [u8], value: Value) -> io::Result<()> {
        let least = if self.scalar.is_signed() { -1.0 } else { 0.0 };
        let stored = match value {
            Value::Float(real) if self.scalar.is_int() => {
                Value::Int((real.clamp(least, 1.0) * self.one()).round_ties_even() as i128)
            }
            _ => value,
        };
        let unfit = || invalid(format!("the value {value} does not fit {}", name(self.scalar)));
        let bits = stored.to_bits(self.scalar).ok_or_else(unfit)?;
        bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
        Ok(())
    }
}

/// NumPy's name for `scalar`.
pub(super) fn name(scalar: Scalar) -> String {
    let sign = if scalar.is_signed() { "int" } else { "uint" };
    format!("{}{}", if scalar.is_float() { "float" } else { sign }, scalar.bits())
}

/// Converts the texels of an image of `numbers`. Each channel of the result comes from the one that
/// `sources` names. Without one it is 0, or 1 if it is alpha.
pub(super) fn convert(
    texels: &[u8],
    [from, to]: [Form; 2],
    sources: [usize; 4],
    numbers: Numbers,
) -> io::Result<Memory> {
    let mut converted = Memory::zeros(to.image_bytes(texels.len() / from.texel_bytes())?);
    let one = if numbers == Numbers::Floats { Value::Float(1.0) } else { Value::Int(1) };
    let pairs =
        texels.chunks_exact(from.texel_bytes()).zip(converted.chunks_exact_mut(to.texel_bytes()));
    for (old, new) in pairs {
        for (channel, new) in new.chunks_exact_mut(to.scalar_bytes()).enumerate() {
            match old.chunks_exact(from.scalar_bytes()).nth(sources[channel]) {
                Some(old) if from.scalar == to.scalar => new.copy_from_slice(old),
                Some(old) => to.store(new, from.load(old, numbers))?,
                None if channel == 3 => to.store(new, one)?,
                None => {}
            }
        }
    }
    Ok(converted)
}
