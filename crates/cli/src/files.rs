//! Input files. The path `-` stands for a standard stream.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::{Error, Result, interrupt};

/// A plain file of up to so many bytes is soon read and compiled.
const SMALL: u64 = 1 << 16;

pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the last extension of `path` is `extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Whether two paths lead to one file.
pub(crate) fn is_same(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| a.is_file() && b.canonicalize().is_ok_and(|b| a == b))
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    if is_stream(path) || path.metadata().is_ok_and(|it| !it.is_file() || it.len() > SMALL) {
        interrupt::watch();
    }
    if is_stream(path) {
        return Ok(Box::new(BufReader::new(io::stdin())));
    }
    let file = File::open(path).map_err(|error| Error::io("read", path, error))?;
    Ok(Box::new(BufReader::new(file)))
}

/// All the bytes of a source file. No compiler takes more than the limit, so neither does this.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    const LIMIT: u64 = 1 << 29;
    // Most shaders fit, and take one system call.
    let mut bytes = Vec::with_capacity(1 << 13);
    let result = open(path)?.take(LIMIT).read_to_end(&mut bytes).and_then(|length| {
        if length as u64 == LIMIT { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    });
    result.map(|()| bytes).map_err(|error| Error::io("read", path, error))
}
