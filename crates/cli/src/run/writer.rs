//! Writes a clip a frame at a time, to one file or to a numbered sequence.
//!
//! Any thread may prepare a frame with the [`Encoder`]. The [`Writer`] then takes the frames in
//! order, and decides whether what they lose is a warning or an error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raddle::pixel::{Frame, Sample, Shape};

use super::reader::Reader;
use super::sequence::{Pattern, Sequence};
use super::y4m;
use crate::error::note;
use crate::output::{self, Batch, Output};
use crate::picture::{
    Container, Extras, Fitted, Loss, Native, Settings, Target, invalid, png, tiff,
};
use crate::{Error, Result, files};

/// The most different losses that are warned of, so that a long clip gives a short list.
const MOST_WARNINGS: usize = 8;

/// What the command line asks of the output.
pub(super) struct Request<'a> {
    pub(super) path: &'a Path,
    /// The names of its files and the number of the first, if it is a sequence.
    pub(super) numbering: Option<(Pattern, u64)>,
    pub(super) container: Container,
    /// The shape of the frames that the program makes.
    pub(super) shape: Shape,
    /// Whether the type of sample was asked for, so that no other will do.
    pub(super) has_depth: bool,
    /// Whether the program gives its frames the range that the output has, and whether it passes alpha on.
    pub(super) converts_colours: bool,
    pub(super) keeps_alpha: bool,
    /// The most frames that there will be, if that is known.
    pub(super) length: Option<u32>,
    pub(super) settings: Settings,
}

#[derive(Clone, Copy)]
pub(super) struct Encoder {
    target: Target,
    settings: Settings,
    /// Whether each frame is a whole file, which depends on no other frame.
    makes_files: bool,
}

/// A frame that is ready to be written.
pub(super) struct Prepared<'a> {
    picture: Fitted<'a>,
    /// The bytes of its file, which are empty unless the encoder makes files.
    file: io::Result<Vec<u8>>,
}

impl Encoder {
    pub(super) fn prepare<'a>(&self, frame: &'a Frame, extras: &'a Extras) -> Prepared<'a> {
        let picture = self.target.fit(frame, extras);
        let file = if self.makes_files { picture.encode(self.settings) } else { Ok(Vec::new()) };
        Prepared { picture, file }
    }
}

pub(super) struct Writer {
    /// The shape of the frames that it takes.
    pub(super) shape: Shape,
    pub(super) path: PathBuf,
    pub(super) encoder: Encoder,
    sink: Sink,
    /// The first input. To replace it with less than it held is an error and not a warning.
    original: Original,
    warned: Vec<Loss>,
    written: u32,
}

enum Original {
    File(PathBuf),
    Sequence(Arc<Sequence>),
}

enum Sink {
    Stream(Stream, Output),
    Sequence(Batch, Pattern, u64),
}

/// How frames share one output.
enum Stream {
    /// They do not.
    Single,
    /// Their files follow one another.
    Files,
    /// They keep the structure of a PNG input, which may be an animation.
    Png(png::Writer),
    Tiff(tiff::Pages),
    /// They follow this header line.
    Y4m(String),
}

impl Writer {
    /// Creates an output that keeps all it can of the input `first`, such as its frame rate or
    /// alpha channel.
    pub(super) fn create(request: Request, first: &Reader) -> Result<Self> {
        let target = target(&request, first)?;
        let Request { path, shape, settings, .. } = request;
        let sink = match &request.numbering {
            Some(_) if target.container == Container::Y4m => {
                return Err(Error::usage(format!(
                    "{} is a sequence, and needs the extension of a picture, such as .png",
                    path.display()
                )));
            }
            Some((pattern, start)) => {
                Sink::Sequence(Batch::create(&pattern.path(*start))?, pattern.clone(), *start)
            }
            None => {
                let output = Output::create(path)?;
                let stream = Stream::new(&request, target, first, &output);
                Sink::Stream(stream.map_err(|error| Error::io("write", path, error))?, output)
            }
        };
        let makes_files =
            matches!(sink, Sink::Sequence(..) | Sink::Stream(Stream::Single | Stream::Files, _));
        let encoder = Encoder { target, settings, makes_files };
        let original =
            first.sequence().map_or_else(|| Original::File(first.path.clone()), Original::Sequence);
        Ok(Self {
            shape,
            path: path.into(),
            encoder,
            sink,
            original,
            warned: Vec::new(),
            written: 0,
        })
    }

    pub(super) fn write(&mut self, Prepared { picture, file }: Prepared) -> Result<()> {
        let path = match &self.sink {
            Sink::Stream(..) => self.path.clone(),
            Sink::Sequence(_, pattern, start) => pattern.path(start + u64::from(self.written)),
        };
        picture.losses.iter().try_for_each(|loss| self.report(loss, &path))?;
        let result = file.and_then(|file| match &mut self.sink {
            Sink::Sequence(batch, ..) => batch.add(&path, &file),
            Sink::Stream(Stream::Single, _) if self.written > 0 => Err(invalid(format!(
                "this {} holds one frame; name a sequence such as frame%04d.png, or pass --frames 1",
                self.encoder.target.container
            ))),
            Sink::Stream(Stream::Single | Stream::Files, output) => output.write_all(&file),
            Sink::Stream(Stream::Png(writer), output) => writer.write(output, &picture),
            Sink::Stream(Stream::Tiff(pages), _) => pages.write(&picture),
            Sink::Stream(Stream::Y4m(header), output) => {
                let tags = if let Native::Y4m(tags) = &picture.metadata.native { tags } else { "" };
                y4m::write_frame(output, &std::mem::take(header), tags, &picture.frame)?;
                output.write_all(picture.alpha.as_deref().map_or(&[], Frame::bytes))
            }
        });
        self.written += 1;
        result.map_err(|error| Error::io("write", &path, error))
    }

    /// Whether `path`, which is where the next frame goes, is a file of the first input.
    fn is_original(&self, path: &Path) -> bool {
        match &self.original {
            Original::File(original) => files::is_same(path, original),
            Original::Sequence(sequence) => sequence.has_file(path, self.written),
        }
    }

    fn report(&mut self, loss: &Loss, path: &Path) -> Result<()> {
        if self.is_original(path) {
            let (cause, path) = (&loss.cause, path.display());
            return Err(Error::new(format!(
                "{cause}, so {path} is not replaced; name another output"
            )));
        }
        if self.warned.len() < MOST_WARNINGS && !self.warned.contains(loss) {
            note(&format!("warning: {loss}"));
            self.warned.push(loss.clone());
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<()> {
        if let Sink::Sequence(_, pattern, start) = &self.sink {
            let next = pattern.path(start + u64::from(self.written));
            if next.exists() && !self.is_original(&next) {
                let next = next.display();
                note(&format!("warning: the sequence ends before {next}, which is an older file"));
            }
        }
        match self.sink {
            Sink::Sequence(batch, pattern, start) => {
                batch.commit(&|index| pattern.path(start + index))
            }
            Sink::Stream(stream, output) => {
                // Windows renames no file that is still open.
                drop(stream);
                output.commit()
            }
        }
    }
}

impl Stream {
    fn new(request: &Request, target: Target, first: &Reader, output: &Output) -> io::Result<Self> {
        let Target { container, shape, .. } = target;
        // Few programs look past the first picture of a file, so pictures follow one another only
        // where they did in the input, or on standard output.
        let input = Some(first.container()).filter(|_| first.is_picture_file());
        let is_piped = output::is_stdout(request.path);
        Ok(match container {
            Container::Y4m => {
                let plain = y4m::Header::new(shape);
                Self::Y4m(first.y4m_header().unwrap_or(&plain).for_shape(shape).line())
            }
            Container::Png if input == Some(Container::Png) => Self::Png(png::Writer::default()),
            Container::Png if is_piped => Self::Files,
            _ if container.is_netpbm() && (is_piped || input.is_some_and(Container::is_netpbm)) => {
                Self::Files
            }
            Container::Tiff => output.seekable()?.map_or(Self::Single, |file| {
                Self::Tiff(tiff::Pages::new(file, request.length.unwrap_or(1)))
            }),
            _ => Self::Single,
        })
    }
}

/// Decides what the output holds, and warns where its readers would take the samples amiss.
fn target(request: &Request, first: &Reader) -> Result<Target> {
    let Request { container, shape, has_depth, .. } = *request;
    let target = Target::new(container, shape);
    let Some(mut target) = target.filter(|it| !has_depth || it.shape.sample == shape.sample) else {
        return Err(Error::new(format!("{container} holds {}, not {shape}", container.contents())));
    };
    let header = first.y4m_header();
    if container == Container::Y4m {
        target.has_alpha =
            header.is_some_and(|it| it.for_shape(shape).has_alpha && request.keeps_alpha);
        if let Some(tag) = y4m::tag_that_ffmpeg_misreads(target.shape) {
            note(&format!(
                "warning: FFmpeg does not know the Y4M tag {tag}, and reads it as 8 bits"
            ));
        }
    } else if !request.converts_colours && header.is_some_and(y4m::Header::has_limited_range) {
        note(&format!(
            "warning: {container} has no limited range, and the samples are not stretched"
        ));
    }
    if container == Container::Exr && matches!(shape.sample, Sample::Integer(_)) {
        note(
            "warning: OpenEXR is linear, and integers are only scaled to 0 to 1; \
             with `--depth h` the program writes the floats itself",
        );
    }
    Ok(target)
}
