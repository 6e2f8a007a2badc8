//! Reads and writes JPEG, as gray or RGB of 8 bits.
//!
//! Comments and application segments, which hold Exif, XMP and the profile, pass from a JPEG to a
//! JPEG as they are.

use std::io::{self, Cursor};

use img_parts::jpeg::{Jpeg, JpegSegment, markers};
use img_parts::{Bytes, ImageEXIF};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use raddle::pixel::{Sample, Size};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::decoder::Admit;
use super::samples::{self, Layout};
use super::{Fitted, Metadata, Native, Picture, check_size, invalid, listed};

/// The most bytes of Exif, which has one segment, and of a profile, which has up to 254.
pub(super) const MAX_EXIF: usize = 65_527;
pub(super) const MAX_PROFILE: usize = 254 * 65_519;
/// Eight blocks of 8x8, and twice that to allow for any subsampling.
const MOST_PIXELS_PER_BYTE: u32 = 1024;
const START: [u8; 3] = [markers::P, markers::SOI, markers::P];
const END: [u8; 2] = [markers::P, markers::EOI];

/// Decodes a file, of which `wanted` pictures are asked for.
pub(super) fn decode(file: Vec<u8>, wanted: u32, admit: Admit<'_>) -> io::Result<Picture> {
    let file = Bytes::from(file);
    // Only strict decoding refuses a damaged file. Our own limit on size applies.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut stream = Cursor::new(&file[..]);
    let mut decoder = JpegDecoder::new_with_options(&mut stream, options);
    decoder.decode_headers().map_err(damaged)?;
    let info = decoder.info().expect("the headers are decoded");
    let size = (info.width.into(), info.height.into());
    check_size(size.0, size.1)?;
    // Each block takes a bit, so a shorter file is refused before memory is filled for its pixels.
    if (file.len() as u32) < size.0 * size.1 / MOST_PIXELS_PER_BYTE {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let colors = match info.components {
        1 => ColorSpace::Luma,
        3 => ColorSpace::RGB,
        _ => return Err(invalid("the JPEG is not gray or RGB; CMYK is not supported")),
    };
    let layout = Layout::new(Sample::Integer(8), colors.num_components(), size);
    admit(layout)?;
    decoder.set_options(options.jpeg_set_out_colorspace(colors));
    let pixels = decoder.decode().map_err(damaged)?;
    let mut metadata = Metadata { profile: decoder.icc_profile(), ..Metadata::default() };

    // The decoder has stopped at the end marker, or just before it.
    let near_end = (stream.position() as usize).saturating_sub(END.len()).min(file.len());
    let end = file[near_end..].windows(END.len()).position(|it| it == END);
    let trailer = &file[near_end + end.ok_or(io::ErrorKind::UnexpectedEof)? + END.len()..];
    // A camera's index of further pictures marks those as previews or gain maps, and not frames.
    if trailer.starts_with(&START) && info.multi_picture_information.is_none() && wanted > 1 {
        return Err(invalid(
            "it holds several JPEGs; split it into a numbered sequence, or pass --frames 1",
        ));
    }
    if trailer.iter().any(|&byte| byte != 0 && !byte.is_ascii_whitespace()) {
        metadata.lost.push("the pictures or data after the end of the JPEG".into());
    }
    let parts =
        Jpeg::from_bytes(file).map_err(|why| invalid(format!("the JPEG is damaged: {why}")))?;
    metadata.set_exif(parts.exif().as_deref());
    let kept: Vec<_> = parts.segments().iter().filter(|it| is_copied(it)).cloned().collect();
    let names = kept.iter().filter(|it| !is_common(it)).map(|it| match it.marker() {
        markers::COM => "COM".into(),
        marker => format!("APP{}", marker - markers::APP0),
    });
    metadata.native_only.extend(listed("JPEG segment", names));
    metadata.native = Native::Jpeg(kept);
    Ok(layout.split(&pixels, metadata))
}

fn damaged(error: DecodeErrors) -> io::Error {
    if error.is_recoverable_eof() {
        return io::ErrorKind::UnexpectedEof.into();
    }
    let why = error.to_string();
    invalid(format!("the JPEG is damaged or not supported: {}", why.trim().trim_matches('"')))
}

fn is(segment: &JpegSegment, marker: u8, label: &[u8]) -> bool {
    segment.marker() == marker && segment.contents().starts_with(label)
}

/// Whether a segment stays true of new pixels. Adobe's says how the old colours were coded, and the
/// index of further pictures points past the end.
fn is_copied(segment: &JpegSegment) -> bool {
    matches!(segment.marker(), markers::APP0..=markers::APP15 | markers::COM)
        && !is(segment, markers::APP14, b"Adobe")
        && !is(segment, markers::APP2, b"MPF\0")
}

/// Whether a segment has the resolution, or something that [`Metadata`] has for all formats.
fn is_common(segment: &JpegSegment) -> bool {
    is(segment, markers::APP0, b"JFIF\0")
        || is(segment, markers::APP1, b"Exif\0")
        || is(segment, markers::APP2, b"ICC_PROFILE\0")
}

pub(super) fn encode(picture: &Fitted, quality: u8) -> io::Result<Vec<u8>> {
    let Size { width, height } = picture.frame.shape().size;
    let (Ok(width), Ok(height)) = (width.try_into(), height.try_into()) else {
        return Err(invalid(format!("a JPEG has at most {} pixels on a side", u16::MAX)));
    };
    let planes = picture.planes();
    let pixels = samples::interleave(&planes, Sample::Integer(8), false);
    let color = if planes.len() == 1 { ColorType::Luma } else { ColorType::Rgb };
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, quality);
    // Subsampled chroma would blur what a program has drawn, at any quality.
    encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
    let Native::Jpeg(kept) = &picture.metadata.native else {
        if let Some(exif) = &picture.exif {
            encoder.add_exif_metadata(exif).map_err(io::Error::other)?;
        }
        if let Some(profile) =
            picture.metadata.profile.as_ref().filter(|it| it.len() <= MAX_PROFILE)
        {
            encoder.add_icc_profile(profile).map_err(io::Error::other)?;
        }
        encoder.encode(&pixels, width, height, color).map_err(io::Error::other)?;
        return Ok(file);
    };
    encoder.encode(&pixels, width, height, color).map_err(io::Error::other)?;
    let mut parts = Jpeg::from_bytes(file.into()).map_err(io::Error::other)?;
    // The encoder starts with a JFIF segment, which gives way to the input's own.
    let has_own = kept.iter().any(|it| is(it, markers::APP0, b"JFIF\0"));
    parts.segments_mut().splice(usize::from(!has_own)..1, kept.iter().cloned());
    Ok(parts.encoder().bytes().into())
}
