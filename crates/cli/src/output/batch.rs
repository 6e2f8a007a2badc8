//! Writes any number of files, and replaces all of the old ones or none.
//!
//! The new files wait in a temporary folder, under their index. So nothing is remembered for each,
//! and an input that is being replaced can be read to its end.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Temporary, replaceable_name};
use crate::{Error, Result, interrupt};

/// Files that are being written. Dropping it without [`Self::commit`] abandons them.
pub(crate) struct Batch {
    folder: Temporary,
    count: u64,
}

impl Batch {
    /// A batch for files in the same folder as `first`.
    pub(crate) fn create(first: &Path) -> Result<Self> {
        let created = Temporary::beside(first, |path| fs::create_dir(path));
        let ((), folder) = created.map_err(|error| Error::io("write", first, error))?;
        Ok(Self { folder, count: 0 })
    }

    /// Adds the file that is to become `path`.
    pub(crate) fn add(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut file = {
            // The folder could not be removed after a signal if a file were appearing in it.
            let _listed = interrupt::temporaries();
            File::create_new(self.slot("new", self.count))?
        };
        if let Some(found) = existing {
            // Some file systems have no permissions to keep.
            _ = file.set_permissions(found.permissions());
        }
        self.count += 1;
        file.write_all(bytes)
    }

    /// Gives each file its name, which `path` makes from its index. No signal interrupts that, and
    /// if one file fails, the earlier ones are put back.
    pub(crate) fn commit(self, path: &dyn Fn(u64) -> PathBuf) -> Result<()> {
        let mut listed = interrupt::temporaries();
        for index in 0..self.count {
            let Err(error) = self.install(index, &path(index)) else { continue };
            let error = Error::io("write", &path(index), error);
            let failures = (0..=index).rev().filter(|&it| self.restore(it, &path(it)).is_err());
            if failures.count() == 0 {
                return Err(error);
            }
            listed.retain(|it| *it != self.folder.0);
            let folder = self.folder.0.display();
            return Err(Error::rendered(format!("{error}; the old files are in {folder}")));
        }
        // This happens under the lock, or a signal would report that the output is as it was.
        self.folder.remove(&mut listed);
        Ok(())
    }

    fn slot(&self, kind: &str, index: u64) -> PathBuf {
        self.folder.0.join(format!("{kind}-{index}"))
    }

    fn install(&self, index: u64, path: &Path) -> io::Result<()> {
        let target = target(path)?;
        if target.is_file() {
            // With a link, the name is never without a file. Some file systems have no links.
            let old = self.slot("old", index);
            fs::hard_link(&target, &old).or_else(|_| fs::rename(&target, &old))?;
        }
        fs::rename(self.slot("new", index), target)
    }

    /// Undoes as much of [`Self::install`] as was done.
    fn restore(&self, index: u64, path: &Path) -> io::Result<()> {
        let old = self.slot("old", index);
        match (old.exists(), self.slot("new", index).exists()) {
            (true, is_waiting) if !(is_waiting && path.exists()) => fs::rename(old, target(path)?),
            (false, false) => fs::remove_file(target(path)?),
            _ => Ok(()),
        }
    }
}

fn target(path: &Path) -> io::Result<PathBuf> {
    replaceable_name(path)?.ok_or_else(|| io::Error::other("it is an open descriptor"))
}
