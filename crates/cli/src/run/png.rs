//! PNG images as frames. Palettes and depths below 8 bits are expanded. The colour space passes
//! from the first input to the output.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Info, Limits, Transformations};
use raddle::pixel::{Family, Frame, Sample, Shape};

use super::clip::Picture;
use crate::picture::{check_size, invalid};

pub(super) const MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";
pub(super) const CONTENTS: &str = "gray or RGB of 8 or 16 bits";
/// The most memory that the decoder may take for rows and text.
const DECODER_BYTES: usize = 1 << 29;

/// The chunks that say how to show the samples.
pub(super) type Presentation = Info<'static>;

pub(super) fn holds(shape: &Shape) -> bool {
    shape.family != Family::Yuv && matches!(shape.sample, Sample::Integer(8 | 16))
}

pub(super) fn read(stream: &mut impl Read) -> io::Result<(Picture, Presentation)> {
    let mut file = Vec::new();
    stream.read_to_end(&mut file)?;
    let damaged = |error| match error {
        png::DecodingError::IoError(_) => invalid("the PNG ends too soon"),
        _ => invalid(format!("the PNG is damaged: {error}")),
    };
    let mut decoder =
        Decoder::new_with_limits(io::Cursor::new(file), Limits { bytes: DECODER_BYTES });
    decoder.set_transformations(Transformations::EXPAND);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    check_size(width, height)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut pixels = vec![0; reader.output_buffer_size().ok_or(io::ErrorKind::OutOfMemory)?];
    reader.next_frame(&mut pixels).map_err(damaged)?;
    // Viewers forgive bad chunks after the pixels, but a file without its end was cut off.
    if let Err(error @ png::DecodingError::IoError(_)) = reader.finish() {
        return Err(damaged(error));
    }

    let (color, depth) = reader.output_color_type();
    let shape = |family| Shape::new(family, Sample::Integer(depth as u8), width, height);
    let mut frame = Frame::new(shape(if color.samples() < 3 { Family::Gray } else { Family::Rgb }));
    let mut alpha = color.samples().is_multiple_of(2).then(|| Frame::new(shape(Family::Gray)));
    let planes = frame.planes_mut().chain(alpha.iter_mut().flat_map(Frame::planes_mut));
    let mut planes: Vec<&mut [u8]> = planes.map(|plane| plane.data).collect();
    by_layout!(split, depth == BitDepth::Sixteen, planes.len(), &pixels, &mut planes);
    Ok((Picture { frame, alpha }, presentation(reader.info())))
}

fn presentation(source: &Info<'static>) -> Presentation {
    let mut info = Info::default();
    info.source_gamma = source.gama_chunk;
    info.source_chromaticities = source.chrm_chunk;
    info.srgb = source.srgb;
    info.icc_profile = source.icc_profile.clone();
    info.coding_independent_code_points = source.coding_independent_code_points;
    info.animation_control = source.animation_control;
    info.pixel_dims = source.pixel_dims;
    info.exif_metadata = source.exif_metadata.clone();
    info
}

pub(super) fn write(
    output: &mut impl Write,
    frame: &Frame,
    alpha: Option<&Frame>,
    mut info: Presentation,
) -> io::Result<()> {
    let (shape, code_points) = (frame.shape(), info.coding_independent_code_points);
    let alpha = alpha.map(|alpha| with_depth(alpha, shape.sample));
    let planes = (0..shape.planes()).map(|plane| frame.plane(plane).data);
    let planes: Vec<&[u8]> = planes.chain(alpha.as_deref().map(Frame::bytes)).collect();
    let (mut pixels, wide) = (vec![0; planes.len() * planes[0].len()], shape.sample.bits() > 8);
    by_layout!(interleave, wide, planes.len(), &planes, &mut pixels);

    (info.width, info.height) = (shape.size.width, shape.size.height);
    info.animation_control = None;
    info.bit_depth = if wide { BitDepth::Sixteen } else { BitDepth::Eight };
    info.color_type =
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba]
            [planes.len() - 1];
    let encode = || {
        let mut encoder = Encoder::with_info(output, info)?;
        encoder.set_compression(Compression::Fast);
        let mut writer = encoder.write_header()?;
        // The encoder does not write this chunk by itself.
        if let Some(it) = code_points {
            let (primaries, transfer) = (it.color_primaries, it.transfer_function);
            let fields =
                [primaries, transfer, it.matrix_coefficients, it.is_video_full_range_image.into()];
            writer.write_chunk(png::chunk::cICP, &fields)?;
        }
        writer.write_image_data(&pixels)?;
        writer.finish()
    };
    encode().map_err(|error| match error {
        png::EncodingError::IoError(error) => error,
        _ => io::Error::other(error),
    })
}

/// The same opacity in 8 or 16 bits.
fn with_depth(alpha: &Frame, sample: Sample) -> Cow<'_, Frame> {
    if alpha.shape().sample == sample {
        return Cow::Borrowed(alpha);
    }
    let mut scaled = Frame::new(Shape { sample, ..alpha.shape() });
    let (from, to) = (alpha.shape().sample.storage(), sample.storage());
    let pairs = alpha.bytes().chunks(from.bytes()).zip(scaled.bytes_mut().chunks_mut(to.bytes()));
    for (old, new) in pairs {
        let value = from.load(old);
        to.store(new, if sample.bits() > 8 { value * 257 } else { (value + 128) / 257 });
    }
    Cow::Owned(scaled)
}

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
use by_layout;

/// Converts a sample between PNG's byte order and the machine's.
fn reorder<const BYTES: usize>(mut sample: [u8; BYTES]) -> [u8; BYTES] {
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
