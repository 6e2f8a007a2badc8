//! Reads and writes clips a frame at a time, with one interface for PNG, Y4M and the blank clip.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use raddle::pixel::{Family, Frame, Shape};

use super::container::Container;
use super::{png, y4m};
use crate::error::note;
use crate::output::Output;
use crate::picture::{check_size, invalid};
use crate::{Error, Result, files};

/// What a frame of the first input has besides its planes. Programs do not see it, and it is passed
/// on to the output.
#[derive(Default)]
pub(super) struct Extras {
    alpha: Option<Frame>,
    png: Option<png::Origin>,
    /// The rest of its `FRAME` line in Y4M.
    tags: String,
}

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
    /// The first frame is read early, since it gives the shape.
    Png(Box<png::Reader>, Option<Box<(Frame, Option<Frame>, png::Origin)>>),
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

    fn start(path: &Path, mut stream: Box<dyn BufRead + Send>, wanted: u32) -> io::Result<Self> {
        let mut magic = Vec::new();
        stream.by_ref().take(8).read_to_end(&mut magic)?;
        let (shape, length, source) = if magic == png::MAGIC {
            let mut reader = png::Reader::new(stream, wanted);
            let first = reader.next()?.expect("a PNG has a frame");
            let length = reader.frames_left().map(|left| left + 1);
            (first.0.shape(), length, Source::Png(reader.into(), Some(first.into())))
        } else if magic == y4m::MAGIC.as_bytes()[..8] {
            let mut stream = Box::new(io::Cursor::new(magic).chain(stream));
            let header = y4m::Header::read(&mut stream)?;
            let file =
                path.metadata().ok().filter(|file| file.is_file() && !files::is_stream(path));
            let length = file.map(|file| header.frames_in(file.len()));
            (header.shape, length, Source::Y4m(stream, header))
        } else {
            return Err(invalid(if magic.is_empty() {
                "it is empty"
            } else {
                "it is not PNG or Y4M; `ffmpeg -i FILE -f yuv4mpegpipe -` converts video"
            }));
        };
        Ok(Self { shape, length, path: path.into(), source, position: 0 })
    }

    /// Reads the next frame into `frame` and `extras`, which must be blank or last filled by this
    /// reader. At the end of the clip it returns false, and leaves them alone.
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
            Source::Blank => return Ok(Some(self.position) < self.length),
            Source::Png(reader, first) => {
                let next = first.take().map_or_else(|| reader.next(), |first| Ok(Some(*first)))?;
                let Some((samples, alpha, origin)) = next else { return Ok(false) };
                if samples.shape() != self.shape {
                    let found = samples.shape();
                    let first = self.shape;
                    return Err(invalid(format!("it is {found}, but the first is {first}")));
                }
                *frame = samples;
                extras.alpha = alpha;
                extras.png = Some(origin);
            }
            Source::Y4m(stream, header) => {
                let Some(tags) = y4m::read_frame(stream, frame)? else { return Ok(false) };
                extras.tags = tags;
                if header.has_alpha {
                    let blank = || Frame::new(Shape { family: Family::Gray, ..self.shape });
                    y4m::read_planes(stream, extras.alpha.get_or_insert_with(blank))?;
                }
            }
        }
        Ok(true)
    }
}

pub(super) struct Writer {
    pub(super) shape: Shape,
    pub(super) path: PathBuf,
    output: Output,
    sink: Sink,
    /// Whether the output replaces the first input. Losing data is then an error and not a warning.
    is_in_place: bool,
    has_warned: bool,
    has_frames: bool,
}

enum Sink {
    Png(png::Writer),
    Y4m { header: String, has_alpha: bool },
}

impl Writer {
    /// Creates an output that keeps all it can of the input `first`, such as its frame rate or
    /// alpha channel. It has the same file format too, unless `container` gives one.
    pub(super) fn create(
        path: &Path,
        container: Option<Container>,
        shape: Shape,
        first: &Reader,
    ) -> Result<Self> {
        let container = container.unwrap_or(match first.source {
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
            (Container::Png, _) => Sink::Png(png::Writer::default()),
            (Container::Y4m, Source::Y4m(_, header)) => Sink::Y4m {
                header: header.line_for(shape),
                has_alpha: header.has_alpha && header.shape == shape,
            },
            (Container::Y4m, _) => {
                Sink::Y4m { header: y4m::Header::new(shape).line_for(shape), has_alpha: false }
            }
        };
        if let Some(tag) =
            y4m::tag_that_ffmpeg_misreads(shape).filter(|_| container == Container::Y4m)
        {
            note(&format!(
                "warning: FFmpeg does not know the Y4M tag {tag}, and reads it as 8 bits"
            ));
        }
        let is_in_place = files::is_same(path, &first.path);
        let (path, output) = (path.into(), Output::create(path)?);
        Ok(Self { shape, path, output, sink, is_in_place, has_warned: false, has_frames: false })
    }

    pub(super) fn write(&mut self, frame: &Frame, extras: &Extras) -> Result<()> {
        if let Some(loss) = self.loss(extras) {
            if self.is_in_place {
                let path = self.path.display();
                return Err(Error::new(format!(
                    "{loss}, so {path} is not replaced; name another output"
                )));
            }
            if !std::mem::replace(&mut self.has_warned, true) {
                note(&format!("warning: {loss}, so that is left out"));
            }
        }
        let output = &mut self.output;
        let alpha = extras.alpha.as_ref();
        let is_first = !std::mem::replace(&mut self.has_frames, true);
        let result = match (&mut self.sink, &extras.png) {
            (Sink::Png(writer), Some(origin)) => writer.write(output, frame, alpha, origin),
            (Sink::Png(writer), None) if is_first => {
                writer.write(output, frame, alpha, &Default::default())
            }
            (Sink::Png(_), None) => {
                Err(invalid("PNG holds one frame; write Y4M, or pass --frames 1"))
            }
            (Sink::Y4m { header, has_alpha }, _) => {
                y4m::write_frame(output, if is_first { header } else { "" }, &extras.tags, frame)
                    .and_then(|()| {
                        output.write_all(alpha.filter(|_| *has_alpha).map_or(&[], Frame::bytes))
                    })
            }
        };
        result.map_err(|error| Error::io("write", &self.path, error))
    }

    /// Describes the part of `extras` that the output cannot hold, if there is one.
    fn loss(&self, extras: &Extras) -> Option<String> {
        match self.sink {
            Sink::Y4m { has_alpha: false, .. } if extras.alpha.is_some() => {
                Some(format!("Y4M of {} has no alpha", self.shape))
            }
            Sink::Y4m { .. } => None,
            Sink::Png(_) => extras.png.as_ref()?.lost_chunks().first().map(|kind| {
                format!(
                    "the PNG chunk `{kind}` is marked as not to be copied once the pixels change"
                )
            }),
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        self.output.commit()
    }
}
