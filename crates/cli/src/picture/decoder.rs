//! Reads the pictures of a file, whose first bytes tell its format.

use std::cell::Cell;
use std::io::{self, BufRead, Cursor, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use image::ImageFormat;

use super::samples::Layout;
use super::{Container, Picture, exr, invalid, jpeg, png, pnm, tiff};
use crate::files;

/// Refuses a picture from its header, before memory is filled with its pixels.
pub(super) type Admit<'a> = &'a dyn Fn(Layout) -> io::Result<()>;

/// Admits each picture that is within the limits of all.
pub(crate) const ANY_LAYOUT: Admit<'_> = &|_| Ok(());

/// The reader of one format.
pub(super) trait Pictures: Send {
    /// How many pictures are still to come. If that is not known, there is at least one.
    fn left(&self) -> Option<u32>;

    /// Reads a picture, of which one must be left.
    fn next(&mut self, admit: Admit<'_>) -> io::Result<Picture>;
}

impl Pictures for Option<Picture> {
    fn left(&self) -> Option<u32> {
        Some(self.is_some().into())
    }

    fn next(&mut self, _: Admit<'_>) -> io::Result<Picture> {
        Ok(self.take().expect("a picture is left"))
    }
}

pub(crate) struct Decoder {
    pub(crate) container: Container,
    pictures: Box<dyn Pictures>,
    wanted: u32,
}

impl Decoder {
    /// Reads as many bytes as tell the formats apart.
    pub(crate) fn magic(stream: &mut dyn BufRead) -> io::Result<Vec<u8>> {
        let mut magic = Vec::new();
        match stream.take(png::MAGIC.len() as u64).read_to_end(&mut magic)? {
            0 => Err(invalid("it is empty")),
            _ => Ok(magic),
        }
    }

    /// Starts on the file at `path`, from whose `stream` the `magic` has been read, unless its
    /// format is unknown. At most `wanted` pictures will be read.
    pub(crate) fn new(
        path: &Path,
        magic: Vec<u8>,
        stream: Box<dyn BufRead + Send>,
        wanted: u32,
        admit: Admit<'_>,
    ) -> io::Result<Option<Self>> {
        let container = match image::guess_format(&magic) {
            Ok(ImageFormat::Png) => Container::Png,
            Ok(ImageFormat::Jpeg) => Container::Jpeg,
            Ok(ImageFormat::OpenExr) => Container::Exr,
            Ok(ImageFormat::Pnm) if magic.starts_with(b"P7") => Container::Pam,
            Ok(ImageFormat::Pnm) => Container::Pnm,
            Ok(ImageFormat::Tiff) => Container::Tiff,
            _ if tiff::is_big(&magic) => Container::Tiff,
            _ => return Ok(None),
        };
        let pictures = guarded(container, || -> io::Result<Box<dyn Pictures>> {
            let whole = |stream| Cursor::new(magic.clone()).chain(stream);
            let seekable = |stream| files::seekable(path, &mut whole(stream));
            Ok(match container {
                Container::Png => Box::new(png::Reader::new(stream, wanted)),
                Container::Jpeg => Box::new(Some(jpeg::decode(
                    files::read_all(&mut whole(stream))?,
                    wanted,
                    admit,
                )?)),
                Container::Exr => Box::new(Some(exr::decode(seekable(stream)?, admit)?)),
                Container::Tiff => Box::new(tiff::Reader::new(seekable(stream)?, &magic)?),
                _ => Box::new(pnm::Reader::new(Box::new(whole(stream)))),
            })
        })?;
        Ok(Some(Self { container, pictures, wanted }))
    }

    /// Reads a file that must hold one picture. `why` ends the error for one that holds more.
    pub(crate) fn only_picture(
        path: &Path,
        mut stream: Box<dyn BufRead + Send>,
        admit: Admit<'_>,
        why: &str,
    ) -> io::Result<(Container, Picture)> {
        let decoder = Self::new(path, Self::magic(&mut stream)?, stream, u32::MAX, admit)?;
        let mut decoder = decoder
            .ok_or_else(|| invalid("it is not a PNG, JPEG, TIFF, OpenEXR or PNM picture"))?;
        let picture = decoder.next(admit)?.expect("a file has a picture");
        match decoder.left() {
            Some(0) => Ok((decoder.container, picture)),
            _ => Err(invalid(format!("it holds several pictures, and {why}"))),
        }
    }

    /// How many pictures are still to come, if that is known.
    pub(crate) fn left(&self) -> Option<u32> {
        if self.wanted == 0 { Some(0) } else { self.pictures.left() }
    }

    pub(crate) fn next(&mut self, admit: Admit<'_>) -> io::Result<Option<Picture>> {
        if self.left() == Some(0) {
            return Ok(None);
        }
        self.wanted -= 1;
        guarded(self.container, || self.pictures.next(admit)).map(Some)
    }
}

/// Runs a decoder. Some assert what a damaged file can make false, and that is the file's fault.
fn guarded<T>(container: Container, decode: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                report(panic);
            }
        }));
    });
    IS_DECODING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(false);
    match result {
        Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(invalid(format!("the {container} ends too soon")))
        }
        Ok(result) => result,
        Err(_) => {
            Err(invalid(format!("the {container} is damaged: its parts contradict each other")))
        }
    }
}
