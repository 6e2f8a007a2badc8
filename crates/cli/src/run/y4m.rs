//! YUV4MPEG2: a line of tags, then frames of raw planes, each after a line that starts `FRAME`.
//!
//! Samples above 8 bits are little-endian words, and are named as FFmpeg and vspipe name them.

use std::borrow::Cow;
use std::io::{self, BufRead, Read, Write};

use raddle::pixel::{Family, Frame, Sample, Shape};

use crate::picture::{CHROMA, check_size, invalid};

pub(super) const MAGIC: &str = "YUV4MPEG2";
const FRAME: &str = "FRAME";
const LONGEST_LINE: u64 = 4096;

pub(super) struct Header {
    pub(super) shape: Shape,
    /// All tags but the size and vspipe's length, as they were written.
    tags: Vec<String>,
}

impl Header {
    pub(super) fn new(shape: Shape) -> Self {
        let tags = ["F25:1", "Ip", "A1:1", &format!("C{}", colour_space(shape))];
        Self { shape, tags: tags.map(Into::into).into() }
    }

    pub(super) fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let line = read_line(stream)?;
        let tags = line.strip_prefix(MAGIC).ok_or_else(|| invalid("it is not PNG or Y4M"))?;
        let value = |letter| tags.split_ascii_whitespace().find_map(|tag| tag.strip_prefix(letter));
        let side = |letter| {
            let side = value(letter).and_then(|digits: &str| digits.parse().ok());
            side.ok_or_else(|| invalid(format!("its header has no valid {letter} tag")))
        };
        let (width, height, name) = (side('W')?, side('H')?, value('C').unwrap_or("420"));
        check_size(width, height)?;
        let shape = parse_colour_space(name, width, height).ok_or_else(|| {
            invalid(format!("its colour space `{name}` is not gray or YUV of 8 to 16 bits"))
        })?;
        let is_kept = |tag: &&str| !tag.starts_with(['W', 'H']) && !tag.starts_with("XLENGTH=");
        let others = tags.split_ascii_whitespace().filter(is_kept);
        Ok(Self { shape, tags: others.map(Into::into).collect() })
    }

    /// About how many frames a file of so many bytes holds.
    pub(super) fn frames_in(&self, bytes: u64) -> u32 {
        let frame = self.shape.bytes() + FRAME.len() + 1;
        (bytes / frame as u64).try_into().unwrap_or(u32::MAX)
    }

    /// The header line of a clip like this one, whose samples may differ.
    pub(super) fn line_for(&self, shape: Shape) -> String {
        let mut tags = self.tags.clone();
        if shape != self.shape {
            tags.retain(|tag| !tag.starts_with('C') && !tag.starts_with("XYSCSS="));
            tags.push(format!("C{}", colour_space(shape)));
        }
        tags.splice(..0, [format!("W{}", shape.size.width), format!("H{}", shape.size.height)]);
        format!("{MAGIC} {}\n", tags.join(" "))
    }
}

fn parse_colour_space(name: &str, width: u32, height: u32) -> Option<Shape> {
    let (family, subsampling, depth) = match name.strip_prefix("mono") {
        Some(depth) => (Family::Gray, [0, 0], depth),
        None => {
            let (layout, rest) = name.split_at_checked(3)?;
            (Family::Yuv, CHROMA.iter().find(|row| row.0 == layout)?.1, rest)
        }
    };
    let bits = match depth {
        "" | "jpeg" | "mpeg2" | "paldv" => 8,
        _ => depth.trim_start_matches('p').parse().ok().filter(|bits| (8..=16).contains(bits))?,
    };
    Some(Shape { subsampling, ..Shape::new(family, Sample::Integer(bits), width, height) })
}

fn colour_space(shape: Shape) -> String {
    let layout = CHROMA.iter().find(|row| row.1 == shape.subsampling).expect("a named layout").0;
    match (shape.family, shape.sample.bits()) {
        (Family::Gray, 8) => "mono".into(),
        (Family::Gray, bits) => format!("mono{bits}"),
        (_, 8) if layout == "420" => "420jpeg".into(),
        (_, 8) => layout.into(),
        (_, bits) => format!("{layout}p{bits}"),
    }
}

/// A line, which is empty at the end of the stream.
fn read_line(stream: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    stream.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    if !line.is_empty() && !line.ends_with(b"\n") {
        return Err(invalid("a header line has no end"));
    }
    Ok(String::from_utf8_lossy(&line).into_owned())
}

/// Returns false at the end of the stream.
pub(super) fn read_frame(stream: &mut impl BufRead, frame: &mut Frame) -> io::Result<bool> {
    match read_line(stream)? {
        line if line.is_empty() => return Ok(false),
        line if line.starts_with(FRAME) => {}
        _ => return Err(invalid("it does not start with FRAME")),
    }
    stream.read_exact(frame.bytes_mut()).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => invalid("the input ends in the middle of it"),
        _ => error,
    })?;
    if needs_swapping(frame) {
        swap_bytes(frame.bytes_mut());
    }
    Ok(true)
}

/// Writes a frame, after the clip's `header` line if it is the first.
pub(super) fn write_frame(
    output: &mut impl Write,
    header: Option<String>,
    frame: &Frame,
) -> io::Result<()> {
    let mut bytes = Cow::from(frame.bytes());
    if needs_swapping(frame) {
        swap_bytes(bytes.to_mut());
    }
    output.write_all(format!("{}{FRAME}\n", header.unwrap_or_default()).as_bytes())?;
    output.write_all(&bytes)
}

fn needs_swapping(frame: &Frame) -> bool {
    cfg!(target_endian = "big") && frame.shape().sample.bits() > 8
}

fn swap_bytes(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<2>().0.iter_mut().for_each(|word| word.reverse());
}
