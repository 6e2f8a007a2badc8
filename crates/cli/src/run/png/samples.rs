//! Moves samples between a frame's planes and PNG's interleaved, big-endian pixels.

use std::borrow::Cow;

use png::{BitDepth, ColorType};
use raddle::pixel::{Family, Frame, Sample, Shape};

/// Calls a function that is generic over the bytes of a sample and the samples of a pixel, which
/// lets its loops be vectorized.
macro_rules! by_layout {
    ($function:ident, $wide:expr, $channels:expr, $($arg:expr),*) => {
        match ($wide, $channels) {
            (false, 1) => $function::<1, 1>($($arg),*),
            (false, 2) => $function::<1, 2>($($arg),*),
            (false, 3) => $function::<1, 3>($($arg),*),
            (false, _) => $function::<1, 4>($($arg),*),
            (true, 1) => $function::<2, 1>($($arg),*),
            (true, 2) => $function::<2, 2>($($arg),*),
            (true, 3) => $function::<2, 3>($($arg),*),
            (true, _) => $function::<2, 4>($($arg),*),
        }
    };
}

/// Splits interleaved pixels into a frame and, if they have one, an alpha plane.
pub(super) fn to_planes(
    pixels: &[u8],
    (color, depth): (ColorType, BitDepth),
    (width, height): (u32, u32),
) -> (Frame, Option<Frame>) {
    let shape = |family| Shape::new(family, Sample::Integer(depth as u8), width, height);
    let mut frame = Frame::new(shape(if color.samples() < 3 { Family::Gray } else { Family::Rgb }));
    let mut alpha = color.samples().is_multiple_of(2).then(|| Frame::new(shape(Family::Gray)));
    let planes = frame.planes_mut().chain(alpha.iter_mut().flat_map(Frame::planes_mut));
    let mut planes: Vec<&mut [u8]> = planes.map(|plane| plane.data).collect();
    by_layout!(split, depth == BitDepth::Sixteen, planes.len(), pixels, &mut planes);
    (frame, alpha)
}

pub(super) fn to_pixels(frame: &Frame, alpha: Option<&Frame>) -> (Vec<u8>, ColorType, BitDepth) {
    use ColorType::*;
    let shape = frame.shape();
    let alpha = alpha.map(|alpha| with_depth(alpha, shape.sample));
    let planes = (0..shape.planes()).map(|plane| frame.plane(plane).data);
    let planes: Vec<&[u8]> = planes.chain(alpha.as_deref().map(Frame::bytes)).collect();
    let mut pixels = vec![0; planes.len() * planes[0].len()];
    let wide = shape.sample.bits() > 8;
    by_layout!(interleave, wide, planes.len(), &planes, &mut pixels);
    let color = [Grayscale, GrayscaleAlpha, Rgb, Rgba][planes.len() - 1];
    (pixels, color, if wide { BitDepth::Sixteen } else { BitDepth::Eight })
}

/// Rescales an alpha plane to 8 or 16 bits.
fn with_depth(alpha: &Frame, sample: Sample) -> Cow<'_, Frame> {
    if alpha.shape().sample == sample {
        return Cow::Borrowed(alpha);
    }
    let mut scaled = Frame::new(Shape { sample, ..alpha.shape() });
    let from = alpha.shape().sample.storage();
    let to = sample.storage();
    let pairs = alpha.bytes().chunks(from.bytes()).zip(scaled.bytes_mut().chunks_mut(to.bytes()));
    for (old, new) in pairs {
        let value = from.load(old);
        to.store(new, if sample.bits() > 8 { value * 257 } else { (value + 128) / 257 });
    }
    Cow::Owned(scaled)
}

/// Converts a sample between PNG's byte order and the machine's.
pub(super) fn reorder<const BYTES: usize>(mut sample: [u8; BYTES]) -> [u8; BYTES] {
    if cfg!(target_endian = "little") {
        sample.reverse();
    }
    sample
}

fn split<const BYTES: usize, const CHANNELS: usize>(pixels: &[u8], planes: &mut [&mut [u8]]) {
    let pixels = pixels.as_chunks::<BYTES>().0.as_chunks::<CHANNELS>().0;
    for (channel, plane) in planes[..CHANNELS].iter_mut().enumerate() {
        for (sample, pixel) in plane.as_chunks_mut().0.iter_mut().zip(pixels) {
            *sample = reorder(pixel[channel]);
        }
    }
}

fn interleave<const BYTES: usize, const CHANNELS: usize>(planes: &[&[u8]], pixels: &mut [u8]) {
    let pixels = pixels.as_chunks_mut::<BYTES>().0.as_chunks_mut::<CHANNELS>().0;
    for (channel, plane) in planes[..CHANNELS].iter().enumerate() {
        for (sample, pixel) in plane.as_chunks().0.iter().zip(&mut *pixels) {
            pixel[channel] = reorder(*sample);
        }
    }
}
