//! Decodes the pages of a TIFF, and refuses the forms that the decoder would get wrong.

use std::io::{self, Seek, SeekFrom};

use raddle::pixel::Sample;
use tiff::decoder::{BufferLayoutPreference, ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::{CompressionMethod, ExtraSamples, PhotometricInterpretation, SampleFormat, Tag};
use tiff::{ColorType, TiffResult};

use super::{damaged, tags, unsupported};
use crate::files::Seekable;
use crate::picture::decoder::{Admit, Pictures};
use crate::picture::samples::Layout;
use crate::picture::{Picture, check_size};

pub(in crate::picture) struct Reader {
    decoder: Decoder<Box<dyn Seekable>>,
    is_big: bool,
    pages_read: u32,
}

impl Pictures for Reader {
    fn left(&self) -> Option<u32> {
        (!self.decoder.more_images()).then_some(u32::from(self.pages_read == 0))
    }

    fn next(&mut self, admit: Admit<'_>) -> io::Result<Picture> {
        if self.pages_read > 0 {
            self.decoder.next_image().map_err(damaged)?;
        }
        let size = self.decoder.dimensions().map_err(damaged)?;
        check_size(size.0, size.1)?;
        self.page(size, admit).inspect(|_| self.pages_read += 1).map_err(damaged)
    }
}

impl Reader {
    pub(in crate::picture) fn new(file: Box<dyn Seekable>, magic: &[u8]) -> io::Result<Self> {
        // A strip is read as a stream, and may be the whole of a large page.
        let mut limits = Limits::default();
        limits.intermediate_buffer_size = usize::MAX;
        limits.ifd_value_size = limits.decoding_buffer_size;
        let decoder = Decoder::new(file).map_err(damaged)?.with_limits(limits);
        Ok(Self { decoder, is_big: super::is_big(magic), pages_read: 0 })
    }

    fn has(&mut self, tag: Tag, value: u16) -> TiffResult<bool> {
        Ok(self.decoder.find_tag_unsigned(tag)? == Some(value))
    }

    fn page(&mut self, size: (u32, u32), admit: Admit<'_>) -> TiffResult<Picture> {
        let palette = PhotometricInterpretation::RGBPalette.to_u16();
        if self.has(Tag::PhotometricInterpretation, palette)? {
            return Err(unsupported("it has a palette"));
        }
        if self.has(Tag::FillOrder, 2)? {
            return Err(unsupported("its bytes are filled from the lowest bit"));
        }
        let is_jpeg = self.has(Tag::Compression, CompressionMethod::ModernJPEG.to_u16())?;
        if is_jpeg {
            self.check_length()?;
        }
        self.check_stack()?;
        let color = self.decoder.colortype()?;
        let channels = match color {
            ColorType::Gray(_) => 1,
            ColorType::Multiband { num_samples: 2, .. } => 2,
            ColorType::RGB(_) => 3,
            ColorType::YCbCr(8) if is_jpeg => 3,
            ColorType::RGBA(_) => 4,
            _ => {
                return Err(unsupported(format!("its colours are {color:?}, and not gray or RGB")));
            }
        };
        let stored = self.decoder.image_buffer_layout()?;
        let bits = color.bit_depth();
        let sample = match (stored.sample_format, bits) {
            (SampleFormat::Uint, 1 | 2 | 4) if channels == 1 => Sample::Integer(8),
            (SampleFormat::Uint, 8 | 16) => Sample::Integer(bits),
            (SampleFormat::IEEEFP, 16) => Sample::Half,
            (SampleFormat::IEEEFP, 32) => Sample::Float,
            (format, _) => {
                let kind = if format == SampleFormat::IEEEFP {
                    "Float".into()
                } else {
                    format!("{format:?}")
                };
                return Err(unsupported(format!("its samples are {kind}{bits}")));
            }
        };
        let layout = Layout::new(sample, channels, size);
        admit(layout)?;
        let mut metadata = tags::read(&mut self.decoder, self.is_big)?;
        let extra = self.decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?;
        let extra = extra.and_then(|it| ExtraSamples::from_u16(*it.first()?));
        metadata.is_premultiplied = extra == Some(ExtraSamples::AssociatedAlpha);
        if channels == 2 && extra == Some(ExtraSamples::Unspecified) {
            return Err(unsupported("it has two channels, and the second is not alpha"));
        }
        if self.decoder.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1) > channels {
            // The decoder drops those channels before it undoes a predictor, which then goes wrong.
            if stored.planes == 1
                && (self.has(Tag::Predictor, 2)? || self.has(Tag::Predictor, 3)?)
            {
                return Err(unsupported(
                    "it has both a predictor and channels besides RGB and alpha",
                ));
            }
            metadata.lost.push("the TIFF's channels besides RGB and alpha".into());
        }

        let mut pixels = vec![0; stored.complete_len];
        match self.decoder.get_chunk_type() {
            ChunkType::Strip => self.decoder.read_image_bytes(&mut pixels)?,
            ChunkType::Tile => {
                let pixel_bits = usize::from(bits) * channels / stored.planes;
                self.read_tiles(&mut pixels, &stored, pixel_bits, size)?;
            }
        }
        if bits < 8 {
            pixels = expand(&pixels, bits.into(), size.0 as usize);
        }
        let mut picture = match stored.planes {
            1 => layout.split(&pixels, metadata),
            _ => layout.fill(metadata, |planes| {
                let pairs = planes.iter_mut().zip(pixels.chunks(stored.len));
                pairs.for_each(|(plane, stored)| plane.copy_from_slice(stored));
            }),
        };
        if color == ColorType::YCbCr(8) {
            finish_jpeg(picture.frame.bytes_mut());
        }
        Ok(picture)
    }

    /// Reads each tile whole, with its padding. When the decoder puts tiles together itself, it
    /// fails on sound files that have LZW or separate planes.
    fn read_tiles(
        &mut self,
        pixels: &mut [u8],
        stored: &BufferLayoutPreference,
        pixel_bits: usize,
        (width, height): (u32, u32),
    ) -> TiffResult<()> {
        let (tile_width, tile_height) = self.decoder.chunk_dimensions();
        check_size(tile_width, tile_height)?;
        let row_bytes = |width: u32| (width as usize * pixel_bits).div_ceil(8);
        let (stride, tile_stride) = (row_bytes(width), row_bytes(tile_width));
        let band_bytes = stride * tile_height.min(height) as usize;
        let mut tile = DecodingResult::U8(Vec::new());
        let mut index = 0;
        for band in pixels.chunks_mut(stored.len).flat_map(|plane| plane.chunks_mut(band_bytes)) {
            for left in (0..stride).step_by(tile_stride) {
                self.decoder.read_chunk_to_buffer(&mut tile, index, tile_stride)?;
                index += 1;
                let count = tile_stride.min(stride - left);
                let tile = tile.as_buffer(0);
                for (row, part) in band.chunks_mut(stride).zip(tile.as_bytes().chunks(tile_stride))
                {
                    row[left..][..count].copy_from_slice(&part[..count]);
                }
            }
        }
        Ok(())
    }

    /// Sees that the file has all of the page. The decoder fills a JPEG that is cut short with gray.
    fn check_length(&mut self) -> TiffResult<()> {
        let [starts, lengths] = match self.decoder.get_chunk_type() {
            ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
        }
        .map(|tag| self.decoder.get_tag_u64_vec(tag));
        let end = self.decoder.inner().seek(SeekFrom::End(0))?;
        match starts?
            .iter()
            .zip(lengths?)
            .all(|(start, length)| start.saturating_add(length) <= end)
        {
            true => Ok(()),
            false => Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
        }
    }

    /// ImageJ gives a large stack only one page, and tells of the other pictures in its description.
    fn check_stack(&mut self) -> TiffResult<()> {
        if self.pages_read > 0 || self.decoder.more_images() {
            return Ok(());
        }
        let text = self.decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
        match text.lines().find_map(|line| line.strip_prefix("images=")) {
            Some(count) if count != "1" && text.starts_with("ImageJ=") => {
                Err(unsupported(format!("it is an ImageJ stack of {count} pictures in one page")))
            }
            _ => Ok(()),
        }
    }
}

/// Scales packed samples of fewer than 8 bits to bytes. Each row starts with a new byte.
fn expand(packed: &[u8], bits: usize, width: usize) -> Vec<u8> {
    let most = (1 << bits) - 1;
    let mut bytes = Vec::new();
    for row in packed.chunks((width * bits).div_ceil(8)) {
        let sample = |at: usize| row[at / 8] >> (8 - bits - at % 8) & most;
        bytes.extend((0..width).map(|x| sample(x * bits) * (u8::MAX / most)));
    }
    bytes
}

/// Turns planes of JPEG's YCbCr into RGB, a step that the decoder leaves out in a TIFF.
fn finish_jpeg(planes: &mut [u8]) {
    let (first, rest) = planes.split_at_mut(planes.len() / 3);
    let (second, third) = rest.split_at_mut(first.len());
    for ((first, second), third) in first.iter_mut().zip(second).zip(third) {
        let luma = f32::from(*first) + 0.5;
        let [blue, red] = [*second, *third].map(|chroma| f32::from(chroma) - 128.0);
        *first = (luma + 1.402 * red) as u8;
        *second = (luma - 0.344_136 * blue - 0.714_136 * red) as u8;
        *third = (luma + 1.772 * blue) as u8;
    }
}
