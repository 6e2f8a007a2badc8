//! Opens and reads input files. The path `-` stands for a standard stream.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use crate::{Error, Result, interrupt};

/// A regular file of up to this many bytes compiles too quickly to need [`interrupt::watch`]. The
/// number is a choice.
const SMALL: u64 = 1 << 16;

pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the last extension of `path` is `extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Whether a file is meant as SPIR-V. Its name counts too, so that a damaged one is not read as GLSL.
pub(crate) fn is_spirv(path: &Path, bytes: &[u8]) -> bool {
    raddle::translate::is_spirv(bytes) || has_extension(path, "spv")
}

/// Whether two paths lead to one file.
pub(crate) fn is_same(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| a.is_file() && b.canonicalize().is_ok_and(|b| a == b))
}

/// Fails if writing to `output` would replace one of `inputs`.
pub(crate) fn keep_inputs(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    match output.filter(|path| !is_stream(path)) {
        Some(path) if inputs.into_iter().any(|input| is_same(path, input.as_ref())) => {
            Err(Error::overwrites_input(path))
        }
        _ => Ok(()),
    }
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    if is_stream(path) || path.metadata().is_ok_and(|file| !file.is_file() || file.len() > SMALL) {
        interrupt::watch();
    }
    if is_stream(path) {
        return Ok(Box::new(BufReader::new(io::stdin())));
    }
    let file = File::open(path).map_err(|error| Error::io("read", path, error))?;
    Ok(Box::new(BufReader::new(file)))
}

/// Reads a whole source file, which may be binary.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_all(&mut open(path)?).map_err(|error| Error::io("read", path, error))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    to_text(path, read(path)?)
}

/// The `bytes` of the file at `path` as text. Those that are not UTF-8 become U+FFFD, which comments
/// may hold.
pub(crate) fn to_text(path: &Path, bytes: Vec<u8>) -> Result<String> {
    // No language takes more, and replacing bytes may triple their number.
    const LIMIT: usize = 64 << 20;
    if bytes.len() > LIMIT {
        return Err(Error::io("read", path, too_large(LIMIT as u64)));
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn too_large(limit: u64) -> io::Error {
    let reason = format!("file too large: the limit is {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, reason)
}

/// The length of the regular file at `path`. A pipe or a device has none.
pub(crate) fn length(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file() && !is_stream(path)).map(|file| file.len())
}

/// Reads a stream to its end. The limit is above what any compiler takes, and stops an endless
/// stream from filling memory.
pub(crate) fn read_all(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    const LIMIT: u64 = 1 << 29;
    // Most shaders fit in this, and are then read by one system call.
    let mut bytes = Vec::with_capacity(1 << 13);
    if stream.take(LIMIT).read_to_end(&mut bytes)? as u64 == LIMIT {
        return Err(too_large(LIMIT));
    }
    Ok(bytes)
}

/// An input that can be read in any order.
pub(crate) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// Opens `path` again, or, if it is a pipe, reads all of its `stream` into memory.
pub(crate) fn seekable(path: &Path, stream: &mut dyn Read) -> io::Result<Box<dyn Seekable>> {
    if is_stream(path) || !path.is_file() {
        return Ok(Box::new(Cursor::new(read_all(stream)?)));
    }
    let mut file = File::open(path)?;
    // On some systems, a name such as `/dev/stdin` shares its position with the first opening.
    file.rewind()?;
    Ok(Box::new(BufReader::new(file)))
}
