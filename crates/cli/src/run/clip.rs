//! Clips that are read and written a frame at a time, whatever holds them.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use raddle::pixel::{Family, Frame, Shape};

use super::{png, y4m};
use crate::error::note;
use crate::output::Output;
use crate::picture::{check_size, invalid};
use crate::{Error, Result, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Png,
    Y4m,
}

/// The extensions of formats that a user may expect, but that we do not write.
const FOREIGN: [&str; 12] =
    ["avi", "avif", "bmp", "gif", "jpeg", "jpg", "mkv", "mov", "mp4", "tiff", "webm", "webp"];

impl Container {
    pub(super) fn named(path: &Path) -> Option<Self> {
        let known = [("png", Self::Png), ("y4m", Self::Y4m)];
        known.into_iter().find(|row| files::has_extension(path, row.0)).map(|row| row.1)
    }
}

/// A frame with its opacity, which programs do not see.
pub(super) struct Picture {
    pub(super) frame: Frame,
    pub(super) alpha: Option<Frame>,
}

pub(super) struct Reader {
    pub(super) shape: Shape,
    /// The number of frames, if that is known.
    pub(super) length: Option<u32>,
    path: PathBuf,
    source: Source,
    position: u32,
}

enum Source {
    Blank,
    Png(Option<Picture>, Box<png::Presentation>),
    Y4m(Box<dyn BufRead + Send>, y4m::Header),
}

impl Reader {
    pub(super) fn blank(shape: Shape, length: u32) -> Result<Self> {
        check_size(shape.size.width, shape.size.height).map_err(Error::usage)?;
        let (path, source) = (PathBuf::new(), Source::Blank);
        Ok(Self { shape, length: Some(length), path, source, position: 0 })
    }

    pub(super) fn open(path: &Path) -> Result<Self> {
        let stream = files::open(path)?;
        Self::start(path, stream).map_err(|error| Error::io("read", path, error))
    }

    fn start(path: &Path, mut stream: Box<dyn BufRead + Send>) -> io::Result<Self> {
        let mut magic = Vec::new();
        stream.by_ref().take(8).read_to_end(&mut magic)?;
        let mut stream = Box::new(io::Cursor::new(magic.clone()).chain(stream));
        let (shape, length, source) = if magic == png::MAGIC {
            let (picture, presentation) = png::read(&mut stream)?;
            if presentation.animation_control.is_some_and(|it| it.num_frames > 1) {
                note(&format!(
                    "warning: {} is animated, but only its first image is read",
                    path.display()
                ));
            }
            (picture.frame.shape(), Some(1), Source::Png(Some(picture), presentation.into()))
        } else if magic == y4m::MAGIC.as_bytes()[..8] {
            let header = y4m::Header::read(&mut stream)?;
            let file = path.metadata().ok().filter(|it| it.is_file() && !files::is_stream(path));
            (header.shape, file.map(|it| header.frames_in(it.len())), Source::Y4m(stream, header))
        } else {
            return Err(invalid(if magic.is_empty() {
                "it is empty"
            } else {
                "it is not PNG or Y4M; `ffmpeg -i FILE -f yuv4mpegpipe -` converts video"
            }));
        };
        Ok(Self { shape, length, path: path.into(), source, position: 0 })
    }

    /// Reads the next frame into `frame` and `alpha`, which are blank or were filled by this reader. At
    /// the end, it returns false and leaves them alone.
    pub(super) fn next(&mut self, frame: &mut Frame, alpha: &mut Option<Frame>) -> Result<bool> {
        let found = match &mut self.source {
            Source::Blank => Some(self.position) < self.length,
            Source::Png(image, _) => {
                image.take().map(|it| (*frame, *alpha) = (it.frame, it.alpha)).is_some()
            }
            Source::Y4m(stream, header) => {
                let failed = |error| {
                    Error::io(&format!("read frame {} of", self.position), &self.path, error)
                };
                let found = y4m::read_frame(stream, frame).map_err(failed)?;
                if found && header.has_alpha {
                    let blank = || Frame::new(Shape { family: Family::Gray, ..self.shape });
                    y4m::read_planes(stream, alpha.get_or_insert_with(blank)).map_err(failed)?;
                }
                found
            }
        };
        if !found && self.position == 0 {
            return Err(Error::new(format!("{} has no frames", self.path.display())));
        }
        self.position += u32::from(found);
        Ok(found)
    }
}

pub(super) struct Writer {
    pub(super) shape: Shape,
    pub(super) path: PathBuf,
    output: Output,
    keeps_alpha: bool,
    sink: Sink,
}

enum Sink {
    /// What to keep of the first input, until the one image is written.
    Png(Option<Box<png::Presentation>>),
    /// The header, until the first frame is written.
    Y4m(Option<String>),
}

impl Writer {
    /// An output that keeps all that it can of `first`, such as its frame rate or alpha channel.
    pub(super) fn create(path: &Path, shape: Shape, first: &Reader) -> Result<Self> {
        let container = Container::named(path).unwrap_or(match first.source {
            Source::Png(..) => Container::Png,
            Source::Blank if shape.family == Family::Rgb => Container::Png,
            _ => Container::Y4m,
        });
        let sink = match (container, &first.source) {
            (Container::Png, _) if !png::holds(&shape) => {
                return Err(Error::new(format!("PNG holds {}, not {shape}", png::CONTENTS)));
            }
            (Container::Y4m, _) if !y4m::holds(&shape) => {
                return Err(Error::new(format!("Y4M holds {}, not {shape}", y4m::CONTENTS)));
            }
            (Container::Png, Source::Png(_, presentation)) => Sink::Png(Some(presentation.clone())),
            (Container::Png, _) => Sink::Png(Some(Box::default())),
            (Container::Y4m, Source::Y4m(_, header)) => Sink::Y4m(Some(header.line_for(shape))),
            (Container::Y4m, _) => Sink::Y4m(Some(y4m::Header::new(shape).line_for(shape))),
        };
        if FOREIGN.iter().any(|extension| files::has_extension(path, extension)) {
            let name = if container == Container::Png { "PNG" } else { "Y4M" };
            note(&format!(
                "warning: {} is written as {name}, whatever its name says",
                path.display()
            ));
        }
        let (has_alpha, keeps_alpha) = match &first.source {
            Source::Png(Some(picture), _) => (picture.alpha.is_some(), container == Container::Png),
            Source::Y4m(_, header) => (header.has_alpha, header.shape == shape),
            _ => (false, false),
        };
        if has_alpha && !keeps_alpha {
            note(&format!("warning: Y4M of {shape} has no alpha, so that is left out"));
        }
        Ok(Self { shape, path: path.into(), output: Output::create(path)?, keeps_alpha, sink })
    }

    pub(super) fn write(&mut self, frame: &Frame, alpha: Option<&Frame>) -> Result<()> {
        let (output, alpha) = (&mut self.output, alpha.filter(|_| self.keeps_alpha));
        let result = match &mut self.sink {
            Sink::Png(presentation) => match presentation.take() {
                Some(presentation) => png::write(output, frame, alpha, *presentation),
                None => Err(invalid("PNG holds one frame; write Y4M, or pass --frames 1")),
            },
            Sink::Y4m(header) => y4m::write_frame(output, header.take(), frame)
                .and_then(|()| output.write_all(alpha.map_or(&[], Frame::bytes))),
        };
        result.map_err(|error| Error::io("write", &self.path, error))
    }

    pub(super) fn finish(self) -> Result<()> {
        self.output.commit()
    }
}
