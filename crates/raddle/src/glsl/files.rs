//! Reads shaders and their includes from the file system.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Error, Include, Included};

/// The text of a file that the caller names.
pub(super) fn read_input(path: &Path) -> Result<String, Error> {
    read(path).map_err(|error| Error::Read(path.into(), error))
}

/// The text of a file. Bytes that are not UTF-8 become U+FFFD, which only a comment may hold.
fn read(path: &Path) -> io::Result<String> {
    // One byte past the limit is enough for the compiler to refuse the file.
    let limit = raddle_glsl::LONGEST_SOURCE as u64 + 1;
    let file = File::open(path)?;
    // `take` hides the size, and a large include would be read in a dozen growing pieces.
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    // The strict check is several times as fast as the lossy one, and keeps the buffer.
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
}

/// The names of the files that are being read, each included by the one before. The preprocessor
/// does not say when it leaves a file, but its next request shows which it has come back to.
#[derive(Default)]
pub(super) struct Chain(Vec<String>);

impl Chain {
    /// The files that led to the file `name`, which is the last of them.
    pub(super) fn up_to(&mut self, name: &str) -> &[String] {
        match self.0.iter().rposition(|open| open == name) {
            Some(position) => self.0.truncate(position + 1),
            None => self.0 = vec![name.into()],
        }
        &self.0
    }

    pub(super) fn enter(&mut self, file: &Included) {
        self.0.push(file.name.clone());
    }
}

/// Looks for a name in quotes beside the `includers`, the last first, and then in each directory.
pub(super) fn find(
    request: &Include,
    includers: &[String],
    directories: &[PathBuf],
) -> Result<Included, String> {
    let includers = if request.is_relative { includers } else { &[] };
    let beside = || includers.iter().rev().filter_map(|name| Path::new(name).parent());
    let places = || beside().chain(directories.iter().map(PathBuf::as_path));
    let Some(path) = places().map(|place| place.join(request.name)).find(|path| path.is_file())
    else {
        let mut names: Vec<_> =
            places().map(|place| Path::new(".").join(place).display().to_string()).collect();
        names.dedup();
        return Err(match names.is_empty() {
            true => "no include directory was given".into(),
            false => format!("it is not in {}", names.join(" or ")),
        });
    };
    let text = read(&path).map_err(|error| error.to_string())?;
    Ok(Included { name: path.to_string_lossy().into_owned(), text })
}
