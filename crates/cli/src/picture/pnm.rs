//! Reads and writes Netpbm's formats: PBM, PGM, PPM and PAM. A stream may hold several pictures.
//!
//! The decoder scales any maxval to 8 or 16 bits. Pictures are always written in binary.

use std::io::{self, BufRead, Read};

use image::codecs::pnm::{
    ArbitraryHeader, ArbitraryTuplType, GraymapHeader, PixmapHeader, PnmDecoder, PnmEncoder,
    PnmHeader, PnmSubtype, SampleEncoding,
};
use image::{ExtendedColorType, ImageDecoder, ImageError};
use raddle::pixel::{Sample, Shape, Size};

use super::decoder::{Admit, Pictures};
use super::samples::{self, Layout};
use super::{Container, Fitted, Metadata, Native, Picture, check_size, invalid};

const LONGEST_HEADER: u64 = 1 << 16;

pub(super) struct Reader {
    stream: Box<dyn BufRead + Send>,
    has_more: bool,
}

impl Reader {
    pub(super) fn new(stream: Box<dyn BufRead + Send>) -> Self {
        Self { stream, has_more: true }
    }

    /// Reads the bytes of a header. The decoder finds its end, but neither limits its length nor
    /// keeps its comments.
    fn header(&mut self) -> io::Result<Vec<u8>> {
        let mut recorder = Recorder(self.stream.by_ref().take(LONGEST_HEADER), Vec::new());
        let result = PnmDecoder::new(&mut recorder).map(drop);
        if recorder.0.limit() == 0 {
            return Err(invalid(format!("the PNM header is longer than {LONGEST_HEADER} bytes")));
        }
        result.map(|()| recorder.1).map_err(damaged)
    }

    /// Skips white space, and tells whether another picture follows.
    fn find_next(&mut self) -> io::Result<bool> {
        loop {
            match self.stream.fill_buf()?.first() {
                None => return Ok(false),
                Some(b'P') => return Ok(true),
                Some(b'#') => _ = self.stream.skip_until(b'\n')?,
                Some(byte) if byte.is_ascii_whitespace() => self.stream.consume(1),
                Some(_) => return Err(invalid("the PNM has more data than its header says")),
            }
        }
    }
}

/// A reader that keeps a copy of what it has given.
struct Recorder<R>(R, Vec<u8>);

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.extend(&buffer[..count]))
    }
}

impl Pictures for Reader {
    fn left(&self) -> Option<u32> {
        (!self.has_more).then_some(0)
    }

    fn next(&mut self, admit: Admit<'_>) -> io::Result<Picture> {
        let header = self.header()?;
        let decoder = PnmDecoder::new(header.chain(&mut self.stream)).map_err(damaged)?;
        let size = decoder.dimensions();
        check_size(size.0, size.1)?;
        let channels = decoder.color_type().channel_count();
        let bits = 8 * decoder.color_type().bytes_per_pixel() / channels;
        // Without a tuple type, the decoder takes samples of any maxval for bytes.
        if decoder.header().maximal_sample() >> bits != 0 {
            return Err(invalid("a PAM with a MAXVAL over 255 needs a TUPLTYPE"));
        }
        let layout = Layout::new(Sample::Integer(bits), channels.into(), size);
        admit(layout)?;
        let mut pixels = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut pixels).map_err(damaged)?;
        self.has_more = self.find_next()?;

        let lines = header.split(|&byte| byte == b'\n' || byte == b'\r');
        let comments =
            lines.filter_map(|line| Some(&line[line.iter().position(|&it| it == b'#')?..]));
        let comments: Vec<u8> = comments.flat_map(|text| [text, b"\n"].concat()).collect();
        let native_only = Vec::from_iter((!comments.is_empty()).then(|| "the PNM comments".into()));
        let metadata =
            Metadata { native: Native::Pnm(comments), native_only, ..Metadata::default() };
        Ok(layout.split(&pixels, metadata))
    }
}

fn damaged(error: ImageError) -> io::Error {
    match error {
        ImageError::IoError(error) => error,
        _ => {
            let why = std::error::Error::source(&error).unwrap_or(&error);
            invalid(format!("the PNM is damaged or not supported: {why}"))
        }
    }
}

pub(super) fn encode(picture: &Fitted, container: Container) -> io::Result<Vec<u8>> {
    use ArbitraryTuplType::*;
    let Shape { sample, size: Size { width, height }, .. } = picture.frame.shape();
    let planes = picture.planes();
    let encoding = SampleEncoding::Binary;
    let mut file = Vec::new();
    if container == Container::Pbm {
        let bits: Vec<u8> = planes[0].iter().map(|gray| gray >> 7).collect();
        let mut encoder = PnmEncoder::new(&mut file).with_subtype(PnmSubtype::Bitmap(encoding));
        encoder
            .encode(&bits[..], width, height, ExtendedColorType::L8)
            .map_err(io::Error::other)?;
    } else {
        // The encoder takes no PPM of 16 bits, so it writes only the header. The rest is the pixels.
        let maxval = (1 << sample.bits()) - 1;
        let header: PnmHeader = match planes.len() {
            depth if container == Container::Pam => {
                let tupltype =
                    [Grayscale, GrayscaleAlpha, RGB, RGBAlpha].into_iter().nth(depth - 1);
                ArbitraryHeader { width, height, depth: depth as u32, maxval, tupltype }.into()
            }
            1 => GraymapHeader { encoding, width, height, maxwhite: maxval }.into(),
            _ => PixmapHeader { encoding, width, height, maxval }.into(),
        };
        header.write(&mut file)?;
        file.extend(samples::interleave(&planes, sample, true));
    }
    if let Native::Pnm(comments) = &picture.metadata.native {
        let second_line = "P1\n".len();
        file.splice(second_line..second_line, comments.iter().copied());
    }
    Ok(file)
}
