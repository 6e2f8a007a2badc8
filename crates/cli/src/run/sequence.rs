//! Numbered sequences of pictures, named as FFmpeg names them: `frame%04d.png`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap_lex::OsStrExt;
use raddle::pixel::Shape;

use super::NO_PANIC;
use crate::error::note;
use crate::picture::{ANY_LAYOUT, Container, Decoder, Picture, invalid};
use crate::{Error, Result, files};

/// A file name with a place for a number.
#[derive(Clone)]
pub(super) struct Pattern {
    folder: PathBuf,
    /// What comes before the number, and what comes after it.
    parts: [OsString; 2],
    /// The fewest digits that a number has.
    digits: usize,
}

impl Pattern {
    /// The pattern in `path`, unless that names one file. A file that exists is always meant
    /// itself, and so is a Y4M, which holds all frames.
    pub(super) fn parse(path: &Path) -> Result<Option<Self>> {
        let Some(mut rest) = path.file_name().filter(|name| name.contains("%")) else {
            return Ok(None);
        };
        if path.symlink_metadata().is_ok() || Container::named(path) == Some(Container::Y4m) {
            return Ok(None);
        }
        let mut parts = [OsString::new(), OsString::new()];
        let mut digits = None;
        while let Some((text, after)) = rest.split_once("%") {
            let part = &mut parts[usize::from(digits.is_some())];
            part.push(text);
            match field(after) {
                Some(_) if digits.is_some() => {
                    return Err(Error::usage(format!(
                        "{} has two places for a number; write %% for a percent sign",
                        path.display()
                    )));
                }
                Some((count, after)) => (digits, rest) = (Some(count), after),
                None => {
                    part.push("%");
                    rest = after.strip_prefix("%").unwrap_or(after);
                }
            }
        }
        parts[1].push(rest);
        let folder = path.parent().unwrap_or(path).into();
        Ok(digits.map(|digits| Self { folder, parts, digits }))
    }

    pub(super) fn path(&self, number: u64) -> PathBuf {
        let mut name = self.parts[0].clone();
        name.push(format!("{number:00$}", self.digits));
        name.push(&self.parts[1]);
        self.folder.join(name)
    }

    /// The number in a name that has the pattern's other parts, however it is padded.
    fn number_in(&self, name: &OsStr) -> Option<u64> {
        let [before, after] = self.parts.each_ref().map(|part| part.as_encoded_bytes());
        let digits = name.as_encoded_bytes().strip_prefix(before)?.strip_suffix(after)?;
        str::from_utf8(digits).ok().filter(|it| !it.starts_with('+'))?.parse().ok()
    }
}

/// Splits `d`, `4d` or `04d` off the text after a `%`, and gives its number of digits. A width such
/// as 20 is not taken, since `my%20dog.png` is a name from the web.
fn field(text: &OsStr) -> Option<(usize, &OsStr)> {
    let (width, rest) = text.split_once("d")?;
    match width.as_encoded_bytes() {
        [] => Some((1, rest)),
        [b'0'..=b'9'] | [b'0', _] | [b'0', _, _] => Some((width.to_str()?.parse().ok()?, rest)),
        _ => None,
    }
}

/// The files of an input. Any thread may read any of them, so they are decoded in parallel.
pub(super) struct Sequence {
    pattern: Pattern,
    pub(super) start: u64,
    pub(super) length: u32,
    pub(super) shape: Shape,
    pub(super) container: Container,
    /// The first picture is read early, since it gives the shape.
    first: Mutex<Option<Picture>>,
}

impl Sequence {
    /// Finds up to `wanted` files from the number `start` on, or from the lowest that there is.
    /// `name` is the pattern as it was written.
    pub(super) fn open(
        name: &Path,
        pattern: Pattern,
        start: Option<u64>,
        wanted: u32,
    ) -> Result<Self> {
        let fail = |why: String| Error::io("read", name, invalid(why));
        let Some([lowest, highest]) =
            scan(&pattern, start.unwrap_or(0)).map_err(|error| Error::io("read", name, error))?
        else {
            let example = pattern.path(start.unwrap_or(1));
            return Err(fail(format!("there is no such file as {}", example.display())));
        };
        let start = start.unwrap_or(lowest);
        let length = (highest - start).saturating_add(1).min(wanted.into());
        let mut paths = (0..length).map(|index| (index, pattern.path(start + index)));
        if let Some((index, missing)) = paths.find(|it| it.1.symlink_metadata().is_err()) {
            let hint = match index {
                0 => format!("the next number is {lowest}"),
                _ => {
                    format!("the numbers go on to {highest}; --frames {index} stops before the gap")
                }
            };
            return Err(fail(format!("{} is missing, but {hint}", missing.display())));
        }
        let (container, first) = decode(&pattern.path(start))?;
        let (length, shape) = (length as u32, first.frame.shape());
        Ok(Self { pattern, start, length, shape, container, first: Some(first).into() })
    }

    /// The type of alpha in the first picture, until that is read.
    pub(super) fn alpha(&self) -> Option<raddle::pixel::Sample> {
        self.first.lock().expect(NO_PANIC).as_ref()?.alpha()
    }

    /// Reads the picture for a frame. Past the end, that is the last one.
    pub(super) fn read(&self, frame: u32) -> Result<Picture> {
        let index = frame.min(self.length - 1);
        if let Some(first) = self.first.lock().expect(NO_PANIC).take_if(|_| index == 0) {
            return Ok(first);
        }
        let path = self.pattern.path(self.start + u64::from(index));
        let picture = decode(&path)?.1;
        super::reader::check_shape(&picture, self.shape)
            .map_err(|error| Error::io("read", &path, error))?;
        Ok(picture)
    }

    /// Whether `path` leads to the file of this `frame`, or to another with a name of the pattern.
    pub(super) fn has_file(&self, path: &Path, frame: u32) -> bool {
        let named = path.file_name().and_then(|name| self.pattern.number_in(name));
        let mut numbers = named.into_iter().chain([self.start + u64::from(frame)]);
        numbers.any(|number| files::is_same(path, &self.pattern.path(number)))
    }
}

/// The lowest and the highest number that a file has, from `least` on.
fn scan(pattern: &Pattern, least: u64) -> std::io::Result<Option<[u64; 2]>> {
    let mut range = None;
    let mut stray: Option<OsString> = None;
    for entry in fs::read_dir(Path::new(".").join(&pattern.folder))? {
        let name = entry?.file_name();
        let Some(number) = pattern.number_in(&name).filter(|&it| it >= least) else { continue };
        if pattern.path(number).file_name() == Some(&name) {
            let [lowest, highest] = range.unwrap_or([number; 2]);
            range = Some([number.min(lowest), number.max(highest)]);
        } else if stray.as_ref().is_none_or(|earlier| name < *earlier) {
            stray = Some(name);
        }
    }
    // Otherwise `%d` would quietly take only the files from 100 on, of those numbered from 001.
    if let Some(name) = stray {
        let path = pattern.folder.join(name);
        note(&format!(
            "warning: {} is not read, since its number is padded differently",
            path.display()
        ));
    }
    Ok(range)
}

fn decode(path: &Path) -> Result<(Container, Picture)> {
    Decoder::only_picture(path, files::open(path)?, ANY_LAYOUT, "a file of a sequence is one frame")
        .map_err(|error| Error::io("read", path, error))
}
