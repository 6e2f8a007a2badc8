//! Reads and writes PNG images as frames: stills, animations, and several files in one stream.
//!
//! Palettes and depths below 8 bits are expanded. Everything else in a file travels with its frames
//! as their [`Origin`], so the output has the same structure and metadata as the input.

mod canvas;
mod chunks;

use std::io::{self, BufRead, Cursor, Read, Write};
use std::sync::Arc;

use miniz_oxide::{deflate, inflate};
use png::{BitDepth, ColorType, Compression, Decoder, DecodingError, DisposeOp, Encoder};
use png::{Limits, Transformations};
use raddle::pixel::Sample;

use super::decoder::{Admit, Pictures};
use super::samples::{self, Layout};
use super::{Fitted, MAX_METADATA, Metadata, Native, Picture, invalid, listed};
use crate::files;
use canvas::Canvas;
use chunks::{Chunk, Fate};

pub(super) const MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The most memory that the decoder may take for rows.
const DECODER_BYTES: usize = 1 << 29;

/// The file that a frame came from, and its place there. The default is that of a plain still.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    file: Arc<Kept>,
    /// How many frames of the file come after it.
    later: u32,
    /// How many come before it.
    earlier: u32,
    /// How long it is shown, as a fraction of seconds, if it belongs to an animation.
    delay: Option<[u16; 2]>,
}

/// All of a file but its pixels.
#[derive(Default)]
struct Kept {
    /// The chunks to copy before the pixels, and those to copy after them.
    chunks: [Vec<u8>; 2],
    /// The colour to show it on, with 16 bits for each channel.
    background: Vec<u16>,
    /// How often an animation plays.
    plays: u32,
    /// The bytes after its end, unless they are another PNG.
    trailer: Vec<u8>,
}

impl Origin {
    /// Takes the chunks of a PNG from `metadata`, or makes them from that of another format.
    fn of(metadata: &Metadata, exif: Option<&[u8]>) -> io::Result<Self> {
        if let Native::Png(origin) = &metadata.native {
            return Ok(origin.clone());
        }
        let mut file = Kept::default();
        if let Some(profile) = &metadata.profile {
            let packed = deflate::compress_to_vec_zlib(profile, 6);
            chunks::write(&mut file.chunks[0], b"iCCP", &[b"ICC profile\0\0", &packed])?;
        }
        if let Some(exif) = exif {
            chunks::write(&mut file.chunks[0], b"eXIf", &[exif])?;
        }
        Ok(Self { file: file.into(), ..Self::default() })
    }
}

impl Kept {
    fn of(file: &[u8], info: &png::Info) -> Self {
        let plays = info.animation_control.map_or(0, |animation| animation.num_plays);
        let mut this = Self { plays, ..Self::default() };
        let mut is_after_pixels = false;
        for chunk in chunks::of(file) {
            is_after_pixels |= chunk.kind() == b"IDAT";
            match chunk.fate() {
                Fate::Copied => this.chunks[usize::from(is_after_pixels)].extend(chunk.0),
                _ if chunk.kind() == b"bKGD" => this.background = background(chunk, info),
                Fate::Superseded | Fate::Lost => {}
            }
        }
        this
    }
}

/// What the chunks of a file mean to an output, which may have another format.
fn describe(file: &[u8], has_trailer: bool) -> Metadata {
    let find = |kind: &[u8]| chunks::of(file).find(|it| it.kind() == kind).map(Chunk::data);
    // The profile follows its name and the number of its compression.
    let profile = find(b"iCCP").and_then(|data| {
        let packed = data.splitn(2, |&byte| byte == 0).nth(1)?.get(1..)?;
        inflate::decompress_to_vec_zlib_with_limit(packed, MAX_METADATA).ok()
    });
    let mut metadata = Metadata { profile, ..Metadata::default() };
    metadata.set_exif(find(b"eXIf"));
    let needs_no_warning = |chunk: &Chunk| match chunk.kind() {
        b"iCCP" => metadata.profile.is_some(),
        kind => matches!(kind, b"eXIf" | b"pHYs" | b"sRGB" | b"tIME"),
    };
    let names = |fate| {
        let found = chunks::of(file).filter(|it| it.fate() == fate && !needs_no_warning(it));
        listed("PNG chunk", found.map(|chunk| chunk.kind().escape_ascii().to_string()))
    };
    let trailer = has_trailer.then(|| "the data after the PNG".into());
    let native_only = names(Fate::Copied).into_iter().chain(trailer).collect();
    let lost = names(Fate::Lost).map(|names| names + ", marked as unsafe to copy");
    Metadata { native_only, lost: lost.into_iter().collect(), ..metadata }
}

/// The colour of a `bKGD` chunk, which may be a palette index, scaled to 16 bits for each channel.
fn background(chunk: Chunk, info: &png::Info) -> Vec<u16> {
    if let &[index] = chunk.data() {
        let color = info.palette.as_deref().and_then(|palette| palette.chunks(3).nth(index.into()));
        return color.unwrap_or_default().iter().map(|&byte| u16::from(byte) * 257).collect();
    }
    let scale = u16::MAX / (u16::MAX >> (16 - info.bit_depth as u32));
    chunk
        .data()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u16::from_be_bytes(bytes).saturating_mul(scale))
        .collect()
}

fn damaged(error: DecodingError) -> io::Error {
    match error {
        DecodingError::IoError(_) => invalid("the PNG ends too soon"),
        _ => invalid(format!("the PNG is damaged: {error}")),
    }
}

/// The frames of all the PNGs in a stream.
pub(super) struct Reader {
    stream: Box<dyn BufRead + Send>,
    /// Whether the stream is just past the signature of another file.
    has_more: bool,
    /// How many more frames are wanted. An animation's header gives its length, so a cut must be
    /// known from the start.
    wanted: u32,
    current: Option<File>,
}

/// A file with frames left to read.
struct File {
    decoder: png::Reader<Cursor<Arc<[u8]>>>,
    canvas: Option<Canvas>,
    next: Origin,
    metadata: Metadata,
}

impl Reader {
    /// A reader for a stream from which a PNG's signature has just been read.
    pub(super) fn new(stream: Box<dyn BufRead + Send>, wanted: u32) -> Self {
        Self { stream, has_more: true, wanted, current: None }
    }
}

impl Pictures for Reader {
    fn left(&self) -> Option<u32> {
        (!self.has_more).then(|| self.current.as_ref().map_or(0, |file| file.next.later + 1))
    }

    fn next(&mut self, admit: Admit<'_>) -> io::Result<Picture> {
        let mut file = match self.current.take() {
            Some(file) => file,
            None => self.open()?,
        };
        let layout = file.decoder.output_color_type();
        let size = file.decoder.info().size();
        let planes = Layout::new(Sample::Integer(layout.1 as u8), layout.0.samples(), size);
        admit(planes)?;
        let mut pixels =
            vec![0; file.decoder.output_buffer_size().ok_or(io::ErrorKind::OutOfMemory)?];
        file.decoder.next_frame(&mut pixels).map_err(damaged)?;
        let mut origin = file.next.clone();
        // A first image without a frame control is for viewers that cannot animate.
        if let Some(control) =
            file.decoder.info().frame_control.filter(|_| origin.earlier + origin.later > 0)
        {
            let canvas =
                file.canvas.get_or_insert_with(|| Canvas::new(pixels.len(), size.0, layout));
            pixels = canvas.draw(&pixels, &control);
            origin.delay = Some([control.delay_num, control.delay_den]);
        }
        self.wanted -= 1;
        let metadata = Metadata { native: Native::Png(origin.clone()), ..file.metadata.clone() };
        if let Some(later) = origin.later.checked_sub(1) {
            file.next.earlier = origin.earlier + 1;
            file.next.later = later;
            self.current = Some(file);
        }
        Ok(planes.big_endian().split(&pixels, metadata))
    }
}

impl Reader {
    /// Reads the next file of the stream, and starts to decode it.
    fn open(&mut self) -> io::Result<File> {
        let file: Arc<[u8]> = chunks::read_file(&mut self.stream)?.into();
        // Scan the frame controls of an animation. Byte 24 of each is its disposal.
        let controls = chunks::of(&file).filter(|chunk| chunk.kind() == b"fcTL");
        let disposals: Vec<_> = controls
            .map(|chunk| chunk.data().get(24).copied().and_then(DisposeOp::from_u8))
            .collect();
        // A part of the canvas that is cleared becomes transparent, so that needs alpha even if no
        // frame has any.
        let clears = disposals.len() > 1
            && (disposals[0] == Some(DisposeOp::Previous)
                || disposals.contains(&Some(DisposeOp::Background)));
        let after_first = chunks::of(&file).skip_while(|chunk| chunk.kind() != b"IDAT");
        let later = after_first.filter(|chunk| chunk.kind() == b"fcTL").count();

        let mut decoder =
            Decoder::new_with_limits(Cursor::new(file.clone()), Limits { bytes: DECODER_BYTES });
        decoder.set_transformations(if clears {
            Transformations::ALPHA
        } else {
            Transformations::EXPAND
        });
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let decoder = decoder.read_info().map_err(damaged)?;
        // What follows the file is either another PNG, or a trailer to keep.
        let mut kept = Kept::of(&file, decoder.info());
        self.stream.by_ref().take(MAGIC.len() as u64).read_to_end(&mut kept.trailer)?;
        self.has_more = kept.trailer == MAGIC;
        if self.has_more {
            kept.trailer.clear();
        } else {
            kept.trailer.extend(files::read_all(&mut self.stream)?);
        }
        if kept.trailer.trim_ascii_start().starts_with(MAGIC) {
            return Err(invalid("there is white space between two of its pictures"));
        }
        let later = u32::try_from(later).unwrap_or(u32::MAX).min(self.wanted - 1);
        let metadata = describe(&file, !kept.trailer.is_empty());
        let next = Origin { file: kept.into(), later, ..Origin::default() };
        Ok(File { decoder, canvas: None, next, metadata })
    }
}

/// Writes frames into files with the same structure as those that they came from.
#[derive(Default)]
pub(crate) struct Writer {
    /// The number of the animation's next chunk.
    sequence: u32,
}

/// A file of one picture, even if that came from an animation.
pub(super) fn encode(picture: &Fitted) -> io::Result<Vec<u8>> {
    let origin = Origin::of(picture.metadata, picture.exif.as_deref())?;
    let alone = Origin { file: origin.file, ..Origin::default() };
    let mut file = Vec::new();
    Writer::default().write_at(&mut file, picture, &alone)?;
    Ok(file)
}

impl Writer {
    pub(crate) fn write(&mut self, output: &mut impl Write, picture: &Fitted) -> io::Result<()> {
        self.write_at(output, picture, &Origin::of(picture.metadata, picture.exif.as_deref())?)
    }

    fn write_at(
        &mut self,
        output: &mut dyn Write,
        picture: &Fitted,
        origin: &Origin,
    ) -> io::Result<()> {
        use ColorType::*;
        // Encode the frame as a still, whose header and data chunks are then taken apart.
        let frame = &picture.frame;
        let size = frame.shape().size;
        let planes = picture.planes();
        let pixels = samples::interleave(&planes, frame.shape().sample, true);
        let color = [Grayscale, GrayscaleAlpha, Rgb, Rgba][planes.len() - 1];
        let depth = BitDepth::from_u8(frame.shape().sample.bits()).expect("the picture fits");
        let mut still = Vec::new();
        let mut encoder = Encoder::new(&mut still, size.width, size.height);
        encoder.set_color(color);
        encoder.set_depth(depth);
        encoder.set_compression(Compression::Fast);
        encoder.write_header()?.write_image_data(&pixels)?;

        let file = &origin.file;
        let output = &mut io::BufWriter::new(output);
        // The first frame of a file brings its header and metadata.
        if origin.earlier == 0 {
            let header = chunks::of(&still).next().expect("the encoder writes a header");
            output.write_all(&[MAGIC, header.0, &file.chunks[0]].concat())?;
            if file.background.len() == frame.shape().planes() {
                let scale = |&channel: &u16| (channel >> (16 - depth as u32)).to_be_bytes();
                chunks::write(
                    output,
                    b"bKGD",
                    &[&file.background.iter().flat_map(scale).collect::<Vec<_>>()],
                )?;
            }
            if origin.later > 0 {
                let count = origin.later + u32::from(origin.delay.is_some());
                chunks::write(output, b"acTL", &[&count.to_be_bytes(), &file.plays.to_be_bytes()])?;
            }
            self.sequence = 0;
        }
        if let Some(delay) = origin.delay {
            // Each frame replaces the whole of the one before it.
            let place = [self.number(), size.width, size.height, 0, 0].map(u32::to_be_bytes);
            let delay = delay.map(u16::to_be_bytes);
            chunks::write(output, b"fcTL", &[place.as_flattened(), delay.as_flattened(), &[0, 0]])?;
        }
        for chunk in chunks::of(&still).filter(|chunk| chunk.kind() == b"IDAT") {
            match origin.earlier {
                0 => output.write_all(chunk.0)?,
                _ => chunks::write(output, b"fdAT", &[&self.number().to_be_bytes(), chunk.data()])?,
            }
        }
        // The last frame closes the file.
        if origin.later == 0 {
            output.write_all(&file.chunks[1])?;
            chunks::write(output, b"IEND", &[])?;
            output.write_all(&file.trailer)?;
        }
        output.flush()
    }

    /// Takes the next sequence number.
    fn number(&mut self) -> u32 {
        self.sequence += 1;
        self.sequence - 1
    }
}
