//! Encodes pictures as the pages of a TIFF, in strips that are compressed with Deflate.
//!
//! The crate's encoder of whole images has neither halves nor gray with alpha, so a page is built
//! with its encoder of directories.

use std::fs::File;
use std::io::{self, Cursor, Seek, Write};

use raddle::pixel::{Sample, Shape};
use tiff::encoder::compression::{CompressionAlgorithm, Deflate, DeflateLevel};
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig};
use tiff::tags::{
    CompressionMethod, ExtraSamples, PhotometricInterpretation, PlanarConfiguration, Predictor,
    SampleFormat, Tag,
};
use tiff::{TiffError, TiffResult};

use super::Tags;
use crate::picture::{Fitted, invalid, samples};

/// About how many bytes a strip has before it is compressed, so that it stays in the cache.
const STRIP_BYTES: usize = 1 << 18;
/// Pixels of more bytes may not fit the 32-bit offsets of a classic TIFF.
const CLASSIC_BYTES: u64 = 4_000_000_000;

/// A file to which pages are added.
pub(crate) struct Pages {
    file: File,
    /// How many pages it is to get, as far as that is known.
    count: u32,
    encoder: Option<Encoder<File>>,
}

impl Pages {
    pub(crate) fn new(file: File, count: u32) -> Self {
        Self { file, count, encoder: None }
    }

    pub(crate) fn write(&mut self, picture: &Fitted) -> io::Result<()> {
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            none => none.insert(Encoder::new(self.file.try_clone()?, picture, self.count)?),
        };
        encoder.add(picture)
    }
}

pub(in crate::picture) fn encode(picture: &Fitted) -> io::Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    Encoder::new(&mut file, picture, 1)?.add(picture)?;
    Ok(file.into_inner())
}

/// Exif that has only this orientation. Exif is a TIFF without pixels.
pub(in crate::picture) fn exif_with_orientation(orientation: u8) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let written = TiffEncoder::new(&mut file).and_then(|mut encoder| {
        let mut directory = encoder.image_directory()?;
        directory.write_tag(Tag::Orientation, u16::from(orientation))?;
        directory.finish()
    });
    written.expect("memory can be written");
    file.into_inner()
}

enum Encoder<W> {
    Classic(TiffEncoder<W>),
    Big(TiffEncoder<W, TiffKindBig>),
}

impl<W: Write + Seek> Encoder<W> {
    /// An encoder for `count` pages like the `first`. Fewer programs read BigTIFF.
    fn new(file: W, first: &Fitted, count: u32) -> io::Result<Self> {
        let bytes = first.planes().iter().map(|plane| plane.len() as u64).sum::<u64>();
        let is_big =
            bytes.saturating_mul(count.into()) > CLASSIC_BYTES || Tags::of(first.metadata).is_big;
        let encoder = match is_big {
            true => TiffEncoder::new_big(file).map(Self::Big),
            false => TiffEncoder::new(file).map(Self::Classic),
        };
        encoder.map_err(failed)
    }

    fn add(&mut self, picture: &Fitted) -> io::Result<()> {
        let added = match self {
            Self::Classic(encoder) => add(encoder, picture),
            Self::Big(encoder) => add(encoder, picture),
        };
        added.map_err(failed)
    }
}

fn failed(error: TiffError) -> io::Error {
    match error {
        TiffError::IoError(error) => error,
        TiffError::IntSizeError => {
            invalid("the TIFF has reached 4 GiB; give its length with --frames, to get a BigTIFF")
        }
        _ => io::Error::other(error),
    }
}

fn add<W: Write + Seek, K: TiffKind>(
    encoder: &mut TiffEncoder<W, K>,
    picture: &Fitted,
) -> TiffResult<()> {
    let shape = picture.frame.shape();
    let planes = picture.planes();
    let mut page = Tags::of(picture.metadata).start_page(encoder)?;
    let rows =
        (STRIP_BYTES / (planes.len() * shape.row_bytes(0))).clamp(1, shape.size.height as usize);
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    let step = rows * shape.row_bytes(0);
    for start in (0..shape.plane_bytes(0)).step_by(step) {
        let parts = planes.iter().map(|plane| &plane[start..plane.len().min(start + step)]);
        let strip = compress(parts.collect(), shape)?;
        offsets.push(K::convert_offset(page.write_data(&strip[..])?)?);
        lengths.push(K::convert_offset(strip.len() as u64)?);
    }
    align(&mut page)?;
    page.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    page.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
    page.write_tag(Tag::RowsPerStrip, rows as u32)?;
    page.write_tag(Tag::ImageWidth, shape.size.width)?;
    page.write_tag(Tag::ImageLength, shape.size.height)?;

    let (format, predictor) = match shape.sample {
        Sample::Integer(_) => (SampleFormat::Uint, Predictor::Horizontal),
        Sample::Half | Sample::Float => (SampleFormat::IEEEFP, Predictor::None),
    };
    let colors = match shape.planes() {
        1 => PhotometricInterpretation::BlackIsZero,
        _ => PhotometricInterpretation::RGB,
    };
    let alpha = match picture.metadata.is_premultiplied {
        true => ExtraSamples::AssociatedAlpha,
        false => ExtraSamples::UnassociatedAlpha,
    };
    // Each of these tags repeats one number so many times.
    for (tag, number, count) in [
        (Tag::SamplesPerPixel, planes.len() as u16, 1),
        (Tag::BitsPerSample, shape.sample.bits().into(), planes.len()),
        (Tag::SampleFormat, format.to_u16(), planes.len()),
        (Tag::ExtraSamples, alpha.to_u16(), planes.len() - shape.planes()),
        (Tag::PhotometricInterpretation, colors.to_u16(), 1),
        (Tag::PlanarConfiguration, PlanarConfiguration::Chunky.to_u16(), 1),
        (Tag::Compression, CompressionMethod::Deflate.to_u16(), 1),
        (Tag::Predictor, predictor.to_u16(), 1),
    ] {
        if count > 0 {
            page.write_tag(tag, &vec![number; count][..])?;
        }
    }
    page.finish()
}

/// Pads the file to an even length, since TIFF's values and directories start at even offsets.
pub(super) fn align<W: Write + Seek, K: TiffKind>(
    page: &mut DirectoryEncoder<W, K>,
) -> TiffResult<()> {
    if page.write_data(&[0u8; 0][..])? % 2 == 1 {
        page.write_data(0u8)?;
    }
    Ok(())
}

/// Compresses the same rows of each plane into a strip.
fn compress(planes: Vec<&[u8]>, shape: Shape) -> io::Result<Vec<u8>> {
    let mut pixels = samples::interleave(&planes, shape.sample, false);
    for row in pixels.chunks_mut(planes.len() * shape.row_bytes(0)) {
        match shape.sample {
            Sample::Integer(8) => predict(row, planes.len(), |[a], [b]| [a.wrapping_sub(b)]),
            Sample::Integer(_) => predict(row, planes.len(), |a, b| {
                u16::from_ne_bytes(a).wrapping_sub(u16::from_ne_bytes(b)).to_ne_bytes()
            }),
            Sample::Half | Sample::Float => {}
        }
    }
    let mut strip = Vec::new();
    Deflate::with_level(DeflateLevel::Fast).write_to(&mut strip, &pixels)?;
    Ok(strip)
}

/// Replaces each sample by its difference from the one a pixel before, which compresses better.
fn predict<const N: usize>(
    row: &mut [u8],
    channels: usize,
    subtract: impl Fn([u8; N], [u8; N]) -> [u8; N],
) {
    let row = row.as_chunks_mut().0;
    let before = row.to_vec();
    for (sample, before) in row[channels..].iter_mut().zip(before) {
        *sample = subtract(*sample, before);
    }
}
