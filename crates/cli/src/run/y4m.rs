//! Reads and writes Y4M (YUV4MPEG2). A stream is a line of tags, and then frames of raw planes,
//! each after a line that starts with `FRAME`.
//!
//! Samples above 8 bits are little-endian, and are named as FFmpeg and vspipe name them.

use std::borrow::Cow;
use std::io::{self, BufRead, Read, Write};
use std::num::NonZeroU32;

use raddle::hooks::{Clip, Range, Siting};
use raddle::pixel::{Family, Frame, Sample, Shape};

use crate::picture::{CHROMA, Y4M_CONTENTS, check_size, invalid};

pub(super) const MAGIC: &str = "YUV4MPEG2";
const FRAME: &str = "FRAME";
/// The one colour space with a fourth plane.
const WITH_ALPHA: &str = "444alpha";
const LONGEST_LINE: u64 = 4096;

pub(super) struct Header {
    pub(super) shape: Shape,
    /// Whether each frame is followed by an alpha plane.
    pub(super) has_alpha: bool,
    /// All tags but the size and vspipe's length, as they were written.
    tags: Vec<String>,
}

impl Header {
    pub(super) fn new(shape: Shape) -> Self {
        let tags = ["F25:1", "Ip", "A1:1", &format!("C{}", colour_space(shape))];
        Self { shape, has_alpha: false, tags: tags.map(Into::into).into() }
    }

    pub(super) fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let line = read_line(stream)?;
        let tags = line.strip_prefix(MAGIC).ok_or_else(|| invalid("it is not Y4M"))?;
        let value = |letter| tags.split_ascii_whitespace().find_map(|tag| tag.strip_prefix(letter));
        let side = |letter| {
            let side = value(letter).and_then(|digits: &str| digits.parse().ok());
            side.ok_or_else(|| invalid(format!("its header has no valid {letter} tag")))
        };
        let width = side('W')?;
        let height = side('H')?;
        let name = value('C').unwrap_or("420");
        check_size(width, height)?;
        let shape = parse_colour_space(name, width, height).ok_or_else(|| {
            invalid(format!("its colour space `{name}` is unknown; Y4M holds {Y4M_CONTENTS}"))
        })?;
        let is_kept = |tag: &&str| !tag.starts_with(['W', 'H']) && !tag.starts_with("XLENGTH=");
        let others = tags.split_ascii_whitespace().filter(is_kept);
        Ok(Self { shape, has_alpha: name == WITH_ALPHA, tags: others.map(Into::into).collect() })
    }

    pub(super) fn has_limited_range(&self) -> bool {
        self.tags.iter().any(|tag| tag == "XCOLORRANGE=LIMITED")
    }

    /// Estimates the number of frames in a file of this size.
    pub(super) fn frames_in(&self, bytes: u64) -> u32 {
        let alpha = if self.has_alpha { self.shape.plane_bytes(0) } else { 0 };
        let frame = FRAME.len() + 1 + self.shape.bytes() + alpha;
        (bytes / frame as u64).try_into().unwrap_or(u32::MAX)
    }

    fn tag(&self, letter: char) -> Option<&str> {
        self.tags.iter().find_map(|tag| tag.strip_prefix(letter))
    }

    /// The frames in a second, if it states a usable number.
    pub(super) fn frame_rate(&self) -> Option<f64> {
        let (frames, seconds) = self.tag('F')?.split_once(':')?;
        let [frames, seconds] = [frames, seconds].map(|number| number.parse::<NonZeroU32>().ok());
        Some(f64::from(frames?.get()) / f64::from(seconds?.get()))
    }

    /// What its samples stand for.
    pub(super) fn clip(&self) -> Clip {
        let mut clip = Clip::new(self.shape);
        let is_full = self.tags.iter().any(|tag| tag == "XCOLORRANGE=FULL");
        clip.range = if is_full { Range::Full } else { Range::Limited };
        clip.siting = match (self.tag('C'), self.shape.subsampling) {
            (Some("420paldv"), _) => [Siting::First; 2],
            (Some("420mpeg2"), _) | (_, [_, 0]) => [Siting::First, Siting::Centre],
            _ => [Siting::Centre; 2],
        };
        clip
    }

    /// The header for an output with these tags and the given `shape`.
    pub(super) fn for_shape(&self, shape: Shape) -> Self {
        let (mut tags, is_alike) =
            (self.tags.clone(), shape == Shape { size: shape.size, ..self.shape });
        if !is_alike {
            tags.retain(|tag| !tag.starts_with('C') && !tag.starts_with("XYSCSS="));
            tags.push(format!("C{}", colour_space(shape)));
        }
        Self { shape, has_alpha: self.has_alpha && is_alike, tags }
    }

    pub(super) fn line(&self) -> String {
        let sides = [format!("W{}", self.shape.size.width), format!("H{}", self.shape.size.height)];
        format!("{MAGIC} {}\n", [&sides, &self.tags[..]].concat().join(" "))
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
    let sample = match depth {
        "" | "jpeg" | "mpeg2" | "paldv" => Sample::Integer(8),
        _ if name == WITH_ALPHA => Sample::Integer(8),
        "ph" => Sample::Half,
        "ps" => Sample::Float,
        _ => Sample::Integer(depth.trim_start_matches('p').parse().ok()?),
    };
    let is_held = matches!(
        (sample, family),
        (Sample::Integer(8..=16), _) | (Sample::Half | Sample::Float, Family::Yuv)
    );
    is_held.then(|| Shape { subsampling, ..Shape::new(family, sample, width, height) })
}

fn colour_space(shape: Shape) -> String {
    let layout = CHROMA.iter().find(|row| row.1 == shape.subsampling).expect("a named layout").0;
    match (shape.family, shape.sample) {
        (Family::Gray, Sample::Integer(8)) => "mono".into(),
        (Family::Gray, sample) => format!("mono{}", sample.bits()),
        (_, Sample::Integer(8)) if layout == "420" => "420jpeg".into(),
        (_, Sample::Integer(8)) => layout.into(),
        (_, Sample::Integer(bits)) => format!("{layout}p{bits}"),
        (_, Sample::Half) => format!("{layout}ph"),
        (_, Sample::Float) => format!("{layout}ps"),
    }
}

/// The colour space tag for `shape`, if FFmpeg would misread it. FFmpeg matches tags by prefix, so
/// it takes an unknown depth for the 8-bit form.
pub(super) fn tag_that_ffmpeg_misreads(shape: Shape) -> Option<String> {
    let depths: &[u8] = match (shape.family, shape.subsampling) {
        (Family::Gray, _) => &[8, 9, 10, 12, 16],
        (_, [0 | 1, 0] | [1, 1]) => &[8, 9, 10, 12, 14, 16],
        (_, [2, 0]) => &[8],
        // FFmpeg knows the other layouts at no depth, and refuses them itself.
        _ => return None,
    };
    let is_known = matches!(shape.sample, Sample::Integer(bits) if depths.contains(&bits));
    (!is_known).then(|| format!("C{}", colour_space(shape)))
}

/// Reads a line, which is empty at the end of the stream. Tags have no stated encoding, so each
/// byte becomes one character, and is written back as it was.
fn read_line(stream: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    stream.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    if !line.is_empty() && !line.ends_with(b"\n") {
        return Err(invalid(match line.len() as u64 {
            LONGEST_LINE => format!("a header line is longer than {LONGEST_LINE} bytes"),
            _ => "the input ends in the middle of a header line".into(),
        }));
    }
    Ok(line.into_iter().map(char::from).collect())
}

/// Reads a frame and returns its own tags, each after a space, or `None` at the end of the stream.
pub(super) fn read_frame(
    stream: &mut impl BufRead,
    frame: &mut Frame,
) -> io::Result<Option<String>> {
    let mut start = Vec::new();
    stream.take(FRAME.len() as u64).read_to_end(&mut start)?;
    if start.is_empty() {
        return Ok(None);
    }
    if !FRAME.as_bytes().starts_with(&start) {
        let Shape { sample, size, subsampling, .. } = frame.shape();
        let is_suspect = sample.bits() > 8 && subsampling[0] > 0 && size.width % 2 == 1;
        let hint = "; some versions of FFmpeg cut the rows short at this depth and an odd width";
        return Err(invalid(format!(
            "it does not start with {FRAME}{}",
            if is_suspect { hint } else { "" }
        )));
    }
    let tags = read_line(stream)?.trim_ascii_end().into();
    read_planes(stream, frame).map(|()| Some(tags))
}

/// Reads the samples of `frame`, which may be the alpha plane that follows a frame.
pub(super) fn read_planes(stream: &mut impl Read, frame: &mut Frame) -> io::Result<()> {
    stream.read_exact(frame.bytes_mut()).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => invalid("the input ends in the middle of it"),
        _ => error,
    })?;
    if cfg!(target_endian = "big") {
        swap_bytes(frame);
    }
    Ok(())
}

/// Writes a frame with its `tags`. `header` is the clip's line for the first frame, and otherwise
/// empty.
pub(super) fn write_frame(
    output: &mut impl Write,
    header: &str,
    tags: &str,
    frame: &Frame,
) -> io::Result<()> {
    let mut frame = Cow::Borrowed(frame);
    if cfg!(target_endian = "big") {
        swap_bytes(frame.to_mut());
    }
    let lines = format!("{header}{FRAME}{tags}\n");
    output.write_all(&lines.chars().map(|c| c as u8).collect::<Vec<_>>())?;
    output.write_all(frame.bytes())
}

fn swap_bytes(frame: &mut Frame) {
    let size = frame.shape().sample.storage().bytes();
    frame.bytes_mut().chunks_mut(size).for_each(<[u8]>::reverse);
}
