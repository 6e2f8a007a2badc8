//! Files and standard streams. The path `-` stands for the stream.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, Result};

pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the last extension of `path` is `extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    if is_stream(path) {
        return Ok(Box::new(BufReader::new(io::stdin())));
    }
    let file = File::open(path).map_err(|error| Error::io("read", path, error))?;
    Ok(Box::new(BufReader::new(file)))
}

/// All the bytes of a source file. No compiler takes more than the limit, so neither does this.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    const LIMIT: u64 = 1 << 29;
    let mut bytes = Vec::new();
    let result = open(path)?.take(LIMIT).read_to_end(&mut bytes).and_then(|length| {
        if length as u64 == LIMIT { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    });
    result.map(|()| bytes).map_err(|error| Error::io("read", path, error))
}

/// Replaces the file at `path` by `bytes`, or leaves it as it was.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = Output::create(path)?;
    output.write_all(bytes).map_err(|error| Error::io("write", path, error))?;
    output.commit()
}

pub(crate) fn print(text: &str) -> Result<()> {
    write(Path::new("-"), text.as_bytes())
}

/// An output that takes its name only when it is complete. A pipe or device is written directly.
pub(crate) struct Output {
    sink: Box<dyn Write + Send>,
    path: PathBuf,
    /// Where it is being written, and the file that it is to replace.
    pending: Option<(PathBuf, PathBuf)>,
}

impl Output {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        Self::try_create(path).map_err(|error| Error::io("write", path, error))
    }

    fn try_create(path: &Path) -> io::Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let direct = |sink| Ok(Self { sink, path: path.into(), pending: None });
        if is_stream(path) {
            return direct(Box::new(io::stdout()));
        }
        let existing = fs::metadata(path).ok();
        let target = match &existing {
            Some(found) if found.is_file() => fs::canonicalize(path)?,
            Some(_) => return direct(Box::new(OpenOptions::new().write(true).open(path)?)),
            None => path.into(),
        };
        let (process, count) = (std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let temporary = target.with_file_name(format!(".raddle-{process}-{count}.tmp"));
        let file = File::create_new(&temporary)?;
        if let Some(found) = existing {
            // Some file systems have no permissions to keep.
            _ = file.set_permissions(found.permissions());
        }
        Ok(Self { sink: Box::new(file), path: path.into(), pending: Some((temporary, target)) })
    }

    /// Makes Ctrl-C and a request to terminate remove what has been written. One output at most can
    /// have this.
    pub(crate) fn remove_if_interrupted(&self) {
        let Some((temporary, _)) = self.pending.clone() else { return };
        // Without the handler, a signal still leaves the output's own name alone.
        _ = ctrlc::set_handler(move || {
            _ = fs::remove_file(&temporary);
            crate::error::note("interrupted; the output is as it was");
            std::process::exit(130);
        });
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        let flushed = std::mem::replace(&mut self.sink, Box::new(io::sink())).flush();
        let renamed = flushed
            .and_then(|()| self.pending.iter().try_for_each(|(from, to)| fs::rename(from, to)));
        renamed.map(|()| self.pending = None).map_err(|error| Error::io("write", &self.path, error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some((temporary, _)) = &self.pending {
            self.sink = Box::new(io::sink());
            // The failure that led here is the one to report.
            _ = fs::remove_file(temporary);
        }
    }
}
