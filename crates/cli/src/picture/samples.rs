//! Moves samples between a frame's planes and a file's interleaved pixels, and scales them from one
//! type to another.

use half::f16;
use half::slice::HalfFloatSliceExt;
use raddle::pixel::{Family, Frame, Sample, Shape};

use super::{Extras, Metadata, Picture};

/// How many samples are scaled at a time. Their floats stay in the first cache.
const BATCH: usize = 1024;

/// Calls a function that is generic over the bytes of a sample, the samples of a pixel and whether
/// bytes are swapped, which lets its loops be vectorized. No format has big-endian floats here.
macro_rules! by_layout {
    ($function:ident, $sample:expr, $is_big_endian:expr, $channels:expr, $args:tt) => {
        match ($sample.storage().bytes(), $is_big_endian && cfg!(target_endian = "little")) {
            (1, _) => by_layout!(@ $function, 1, false, $channels, $args),
            (2, false) => by_layout!(@ $function, 2, false, $channels, $args),
            (2, true) => by_layout!(@ $function, 2, true, $channels, $args),
            _ => by_layout!(@ $function, 4, false, $channels, $args),
        }
    };
    (@ $function:ident, $bytes:literal, $swaps:literal, $channels:expr, $args:tt) => {
        match $channels {
            1 => $function::<$bytes, 1, $swaps> $args,
            2 => $function::<$bytes, 2, $swaps> $args,
            3 => $function::<$bytes, 3, $swaps> $args,
            _ => $function::<$bytes, 4, $swaps> $args,
        }
    };
}

/// How a file's pixels lie in memory.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The shape of one channel.
    pub(crate) plane: Shape,
    /// 1 for gray or 3 for RGB, and one more for alpha.
    pub(crate) channels: usize,
    is_big_endian: bool,
}

impl Layout {
    /// A layout in the machine's byte order.
    pub(crate) fn new(sample: Sample, channels: usize, (width, height): (u32, u32)) -> Self {
        let plane = Shape::new(Family::Gray, sample, width, height);
        Self { plane, channels, is_big_endian: false }
    }

    pub(super) fn big_endian(self) -> Self {
        Self { is_big_endian: true, ..self }
    }

    /// Splits interleaved pixels into planes.
    pub(crate) fn split(self, pixels: &[u8], metadata: Metadata) -> Picture {
        self.fill(metadata, |planes| {
            by_layout!(
                split,
                self.plane.sample,
                self.is_big_endian,
                self.channels,
                (pixels, planes)
            )
        })
    }

    /// Makes a picture whose planes, with alpha as the last, are written by `write`.
    pub(super) fn fill(self, metadata: Metadata, write: impl FnOnce(&mut [&mut [u8]])) -> Picture {
        let family = if self.channels < 3 { Family::Gray } else { Family::Rgb };
        let mut frame = Frame::new(Shape { family, ..self.plane });
        let mut alpha = self.channels.is_multiple_of(2).then(|| Frame::new(self.plane));
        let planes = frame.planes_mut().chain(alpha.iter_mut().flat_map(Frame::planes_mut));
        write(&mut planes.map(|plane| plane.data).collect::<Vec<_>>());
        Picture { frame, extras: Extras { alpha, metadata } }
    }
}

/// The planes of a frame, and then that of its alpha.
pub(crate) fn planes<'a>(frame: &'a Frame, alpha: Option<&'a Frame>) -> Vec<&'a [u8]> {
    let colours = (0..frame.shape().planes()).map(|plane| frame.plane(plane).data);
    colours.chain(alpha.map(Frame::bytes)).collect()
}

/// Joins one to four planes into pixels.
pub(crate) fn interleave(planes: &[&[u8]], sample: Sample, is_big_endian: bool) -> Vec<u8> {
    let mut pixels = vec![0; planes.len() * planes[0].len()];
    by_layout!(join, sample, is_big_endian, planes.len(), (planes, &mut pixels));
    pixels
}

fn reorder<const BYTES: usize, const SWAPS: bool>(mut sample: [u8; BYTES]) -> [u8; BYTES] {
    if SWAPS {
        sample.reverse();
    }
    sample
}

fn split<const BYTES: usize, const CHANNELS: usize, const SWAPS: bool>(
    pixels: &[u8],
    planes: &mut [&mut [u8]],
) {
    let pixels = pixels.as_chunks::<BYTES>().0.as_chunks::<CHANNELS>().0;
    for (channel, plane) in planes[..CHANNELS].iter_mut().enumerate() {
        for (sample, pixel) in plane.as_chunks_mut().0.iter_mut().zip(pixels) {
            *sample = reorder::<BYTES, SWAPS>(pixel[channel]);
        }
    }
}

fn join<const BYTES: usize, const CHANNELS: usize, const SWAPS: bool>(
    planes: &[&[u8]],
    pixels: &mut [u8],
) {
    let pixels = pixels.as_chunks_mut::<BYTES>().0.as_chunks_mut::<CHANNELS>().0;
    for (channel, plane) in planes[..CHANNELS].iter().enumerate() {
        for (sample, pixel) in plane.as_chunks().0.iter().zip(&mut *pixels) {
            pixel[channel] = reorder::<BYTES, SWAPS>(*sample);
        }
    }
}

/// An alpha plane, and what it makes of a colour.
pub(super) type Weight<'a> = (&'a Frame, fn(&mut [f32], &[f32]));

pub(super) fn multiply(colours: &mut [f32], alphas: &[f32]) {
    colours.iter_mut().zip(alphas).for_each(|(colour, alpha)| *colour *= alpha);
}

pub(super) fn divide(colours: &mut [f32], alphas: &[f32]) {
    for (colour, &alpha) in colours.iter_mut().zip(alphas) {
        *colour /= if alpha > 0.0 { alpha } else { 1.0 };
    }
}

/// Scales a frame to the samples of `shape`, so that the greatest integer stands for the float 1.
/// Gray fills all planes of RGB.
pub(super) fn scale(frame: &Frame, shape: Shape, weight: Option<Weight>) -> Frame {
    let mut scaled = Frame::new(shape);
    let batch_bytes = |frame: Shape| BATCH * frame.sample.storage().bytes();
    let (mut values, mut alphas) = ([0.0; BATCH], [0.0; BATCH]);
    for (index, plane) in scaled.planes_mut().enumerate() {
        let old = frame.plane(index % frame.shape().planes()).data;
        let pairs =
            old.chunks(batch_bytes(frame.shape())).zip(plane.data.chunks_mut(batch_bytes(shape)));
        for (batch, (old, new)) in pairs.enumerate() {
            load(old, frame.shape().sample, &mut values);
            if let Some((alpha, apply)) = weight {
                let rest = &alpha.bytes()[batch * batch_bytes(alpha.shape())..];
                load(rest, alpha.shape().sample, &mut alphas);
                apply(&mut values, &alphas);
            }
            store(&values, shape.sample, new);
        }
    }
    scaled
}

fn greatest(bits: u8) -> f32 {
    (u32::MAX >> (32 - bits)) as f32
}

fn load(bytes: &[u8], sample: Sample, values: &mut [f32; BATCH]) {
    fn each<T, const N: usize>(bytes: &[u8], values: &mut [T], read: impl Fn([u8; N]) -> T) {
        values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, &it)| *value = read(it));
    }
    let one = greatest(sample.bits());
    match sample {
        Sample::Integer(..=8) => each(bytes, values, |[it]| f32::from(it) / one),
        Sample::Integer(..=16) => each(bytes, values, |it| f32::from(u16::from_ne_bytes(it)) / one),
        Sample::Integer(_) => each(bytes, values, |it| u32::from_ne_bytes(it) as f32 / one),
        Sample::Float => each(bytes, values, f32::from_ne_bytes),
        Sample::Half => {
            let mut halves = [f16::ZERO; BATCH];
            each(bytes, &mut halves, f16::from_ne_bytes);
            halves.convert_to_f32_slice(values);
        }
    }
}

/// No format stores integers of over 16 bits.
fn store(values: &[f32; BATCH], sample: Sample, bytes: &mut [u8]) {
    fn each<T: Copy, const N: usize>(values: &[T], bytes: &mut [u8], write: impl Fn(T) -> [u8; N]) {
        bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(it, &value)| *it = write(value));
    }
    let one = greatest(sample.bits());
    // Adding 2^23 rounds a float and leaves the integer in its low bits, which vectorizes where a
    // cast does not. NaN becomes 0.
    let round = |value: f32| {
        let clipped = if value > 0.0 { value.min(1.0) } else { 0.0 };
        (clipped * one + 8_388_608.0).to_bits()
    };
    match sample {
        Sample::Integer(..=8) => each(values, bytes, |it| [round(it) as u8]),
        Sample::Integer(_) => each(values, bytes, |it| (round(it) as u16).to_ne_bytes()),
        Sample::Float => each(values, bytes, f32::to_ne_bytes),
        Sample::Half => {
            let mut halves = [f16::ZERO; BATCH];
            halves.convert_from_f32_slice(values);
            each(&halves, bytes, f16::to_ne_bytes);
        }
    }
}
