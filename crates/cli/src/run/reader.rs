//! Reads clips a frame at a time, with one interface for pictures, sequences, Y4M and the blank clip.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raddle::pixel::{Family, Frame, Sample, Shape};

use super::sequence::{Pattern, Sequence};
use super::y4m;
use crate::picture::{
    ANY_LAYOUT, Container, Decoder, Extras, Native, Picture, check_size, invalid,
};
use crate::{Error, Result, files};

pub(super) struct Reader {
    pub(super) shape: Shape,
    /// The number of frames, if that is known.
    pub(super) length: Option<u32>,
    pub(super) path: PathBuf,
    source: Source,
    position: u32,
}

enum Source {
    Blank,
    /// The first picture is read early, since it gives the shape.
    Pictures(Decoder, Option<Box<Picture>>),
    Sequence(Arc<Sequence>),
    Y4m(Box<dyn BufRead + Send>, y4m::Header),
}

impl Reader {
    pub(super) fn blank(shape: Shape, length: u32) -> Result<Self> {
        check_size(shape.size.width, shape.size.height).map_err(Error::usage)?;
        let path = PathBuf::new();
        let source = Source::Blank;
        Ok(Self { shape, length: Some(length), path, source, position: 0 })
    }

    /// Opens a clip, whose first bytes tell its format. At most `wanted` frames will be read.
    pub(super) fn open(path: &Path, wanted: u32) -> Result<Self> {
        let stream = files::open(path)?;
        Self::start(path, stream, wanted).map_err(|error| Error::io("read", path, error))
    }

    /// Opens the files that `path` stands for, from the number `start` on.
    pub(super) fn numbered(
        path: &Path,
        pattern: Pattern,
        start: Option<u64>,
        wanted: u32,
    ) -> Result<Self> {
        let sequence = Sequence::open(path, pattern, start, wanted)?;
        let (shape, length) = (sequence.shape, Some(sequence.length));
        let source = Source::Sequence(sequence.into());
        Ok(Self { shape, length, path: path.into(), source, position: 0 })
    }

    fn start(path: &Path, mut stream: Box<dyn BufRead + Send>, wanted: u32) -> io::Result<Self> {
        let magic = Decoder::magic(&mut stream)?;
        let (shape, length, source) = if magic == y4m::MAGIC.as_bytes()[..8] {
            let mut stream = Box::new(io::Cursor::new(magic).chain(stream));
            let header = y4m::Header::read(&mut stream)?;
            let length = files::length(path).map(|bytes| header.frames_in(bytes));
            (header.shape, length, Source::Y4m(stream, header))
        } else if let Some(mut decoder) = Decoder::new(path, magic, stream, wanted, ANY_LAYOUT)? {
            let first = decoder.next(ANY_LAYOUT)?.expect("a file has a picture");
            let length = decoder.left().map(|left| left + 1);
            (first.frame.shape(), length, Source::Pictures(decoder, Some(first.into())))
        } else {
            return Err(invalid(
                "it is not PNG, JPEG, TIFF, OpenEXR, PNM or Y4M; \
                 `ffmpeg -i FILE -f yuv4mpegpipe -` converts video",
            ));
        };
        Ok(Self { shape, length, path: path.into(), source, position: 0 })
    }

    /// The format of an output whose name implies none.
    pub(super) fn container(&self) -> Container {
        match &self.source {
            Source::Pictures(decoder, _) => decoder.container,
            Source::Sequence(sequence) => sequence.container,
            Source::Blank if self.shape.family == Family::Rgb => Container::Png,
            Source::Blank | Source::Y4m(..) => Container::Y4m,
        }
    }

    /// The type of alpha in its first frame, which has yet to be read.
    pub(super) fn alpha(&self) -> Option<Sample> {
        match &self.source {
            Source::Blank => None,
            Source::Pictures(_, first) => first.as_ref()?.alpha(),
            Source::Sequence(sequence) => sequence.alpha(),
            Source::Y4m(_, header) => header.has_alpha.then_some(self.shape.sample),
        }
    }

    pub(super) fn is_still(&self) -> bool {
        self.is_picture_file() && self.length.is_none_or(|length| length == 1)
    }

    /// Whether it is one file or stream of pictures.
    pub(super) fn is_picture_file(&self) -> bool {
        matches!(self.source, Source::Pictures(..))
    }

    pub(super) fn sequence(&self) -> Option<Arc<Sequence>> {
        if let Source::Sequence(sequence) = &self.source { Some(sequence.clone()) } else { None }
    }

    pub(super) fn y4m_header(&self) -> Option<&y4m::Header> {
        if let Source::Y4m(_, header) = &self.source { Some(header) } else { None }
    }

    /// Reads the next frame into `frame` and `extras`, which must be blank or last filled by this
    /// reader. At the end of the clip it returns false, and leaves them alone. The frames of a
    /// [`Self::sequence`] are only counted, and the caller reads them.
    pub(super) fn next(&mut self, frame: &mut Frame, extras: &mut Extras) -> Result<bool> {
        let found = self.read(frame, extras).map_err(|error| {
            Error::io(&format!("read frame {} of", self.position), &self.path, error)
        })?;
        if !found && self.position == 0 {
            return Err(Error::new(format!("{} has no frames", self.path.display())));
        }
        self.position += u32::from(found);
        Ok(found)
    }

    fn read(&mut self, frame: &mut Frame, extras: &mut Extras) -> io::Result<bool> {
        match &mut self.source {
            Source::Blank | Source::Sequence(_) => return Ok(Some(self.position) < self.length),
            Source::Pictures(decoder, first) => {
                let next = first
                    .take()
                    .map_or_else(|| decoder.next(ANY_LAYOUT), |first| Ok(Some(*first)))?;
                let Some(picture) = next else { return Ok(false) };
                check_shape(&picture, self.shape)?;
                (*frame, *extras) = (picture.frame, picture.extras);
            }
            Source::Y4m(stream, header) => {
                let Some(tags) = y4m::read_frame(stream, frame)? else { return Ok(false) };
                extras.metadata.native = Native::Y4m(tags);
                if header.has_alpha {
                    let shape = Shape { family: Family::Gray, ..self.shape };
                    let alpha = extras.alpha.take().filter(|alpha| alpha.shape() == shape);
                    y4m::read_planes(
                        stream,
                        extras.alpha.insert(alpha.unwrap_or_else(|| Frame::new(shape))),
                    )?;
                }
            }
        }
        Ok(true)
    }
}

/// A program is compiled for one shape, which is that of a clip's `first` frame.
pub(super) fn check_shape(picture: &Picture, first: Shape) -> io::Result<()> {
    match picture.frame.shape() {
        found if found == first => Ok(()),
        found => Err(invalid(format!("it is {found}, but the first is {first}"))),
    }
}
