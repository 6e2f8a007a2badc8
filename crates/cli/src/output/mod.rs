//! Writes outputs atomically. A file is written under a temporary name and renamed when it is
//! complete, so no failure leaves half of one. Streams, pipes and devices are written directly.
//! [`Batch`] does the same for the files of a sequence.

mod batch;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result, files, interrupt};
pub(crate) use batch::Batch;

/// The most symbolic links in a row that are followed. Linux has the same limit.
const MOST_LINKS: usize = 40;

/// Replaces the file at `path` by `bytes`, or leaves it as it was.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_all([(path, bytes)])
}

/// Writes several files, and replaces none until all are complete.
pub(crate) fn write_all<'a>(files: impl IntoIterator<Item = (&'a Path, &'a [u8])>) -> Result<()> {
    let written = files.into_iter().map(|(path, bytes)| {
        let mut output = Output::create(path)?;
        output.write_all(bytes).map_err(|error| Error::io("write", path, error))?;
        Ok(output)
    });
    written.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Output::commit)
}

pub(crate) fn print(text: &str) -> Result<()> {
    write(Path::new("-"), text.as_bytes())
}

pub(crate) fn is_stdout(path: &Path) -> bool {
    files::is_stream(path) || path == Path::new("/dev/stdout")
}

/// An output that is being written. Dropping it without [`Self::commit`] abandons it.
pub(crate) struct Output {
    // This comes first so that the file is closed before it is removed.
    sink: Box<dyn Write + Send>,
    path: PathBuf,
    pending: Option<Pending>,
}

impl Output {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let (sink, pending) = open(path).map_err(|error| Error::io("write", path, error))?;
        Ok(Self { sink, path: path.into(), pending })
    }

    /// A second handle, for a format that goes back to what it has written. A stream has none.
    pub(crate) fn seekable(&self) -> io::Result<Option<File>> {
        self.pending.as_ref().map(|pending| pending.file.try_clone()).transpose()
    }

    pub(crate) fn commit(self) -> Result<()> {
        let Self { mut sink, path, pending } = self;
        let flushed = sink.flush();
        drop(sink);
        let renamed = flushed.and_then(|()| pending.map_or(Ok(()), Pending::rename));
        renamed.map_err(|error| Error::io("write", &path, error))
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

fn open(path: &Path) -> io::Result<(Box<dyn Write + Send>, Option<Pending>)> {
    // A write to a pipe may block for as long as its reader likes, so watch for signals.
    if is_stdout(path) {
        interrupt::watch();
        return Ok((Box::new(io::stdout()), None));
    }
    let existing = fs::metadata(path).ok();
    let is_special =
        existing.as_ref().is_some_and(|found| !found.is_file()) || is_windows_device(path);
    let Some(target) = replaceable_name(path)?.filter(|_| !is_special) else {
        interrupt::watch();
        return Ok((
            Box::new(OpenOptions::new().write(true).append(!is_special).open(path)?),
            None,
        ));
    };
    let (file, temporary) = Temporary::beside(&target, |path| File::create_new(path))?;
    if let Some(found) = existing {
        // Some file systems have no permissions to keep.
        _ = file.set_permissions(found.permissions());
    }
    Ok((Box::new(file.try_clone()?), Some(Pending { file, temporary, target })))
}

/// Whether `path` is a Windows device such as `NUL` or `\\.\pipe\frames`. Metadata does not show
/// that.
fn is_windows_device(path: &Path) -> bool {
    let is_device = |full: PathBuf| full.as_os_str().as_encoded_bytes().starts_with(br"\\.\");
    cfg!(windows) && std::path::absolute(path).is_ok_and(is_device)
}

/// Follows symbolic links from `path` to the name that is to be replaced, which need not exist.
/// Gives `None` for an open descriptor such as `/dev/fd/3`, whose owner would not see a new file.
fn replaceable_name(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(next) => path.set_file_name(next),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// A temporary file, and the one that it is to replace.
struct Pending {
    // This comes first so that the file is closed before it is removed.
    file: File,
    temporary: Temporary,
    target: PathBuf,
}

impl Pending {
    fn rename(self) -> io::Result<()> {
        let Self { file, temporary, target } = self;
        drop(file);
        let mut listed = interrupt::temporaries();
        fs::rename(&temporary.0, target)?;
        listed.retain(|path| *path != temporary.0);
        Ok(())
    }
}

/// A file or folder that is removed on a signal or when this is dropped, as long as it is among
/// [`interrupt::temporaries`].
struct Temporary(PathBuf);

impl Temporary {
    /// Finds a free name beside `target`. `create` must fail for a name that is taken.
    fn beside<T>(target: &Path, create: fn(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        interrupt::catch_all();
        let mut listed = interrupt::temporaries();
        let mut count = listed.len();
        loop {
            let path = target.with_file_name(format!(".raddle-{}-{count}.tmp", std::process::id()));
            match create(&path) {
                // Processes in different containers can have the same id, and share a directory.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => count += 1,
                Err(error) => return Err(error),
                Ok(created) => {
                    listed.push(path.clone());
                    return Ok((created, Self(path)));
                }
            }
        }
    }

    fn remove(&self, listed: &mut Vec<PathBuf>) {
        listed.extract_if(.., |path| *path == self.0).for_each(|path| interrupt::remove(&path));
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        self.remove(&mut interrupt::temporaries());
    }
}
