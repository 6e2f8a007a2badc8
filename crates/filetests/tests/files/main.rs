//! Makes a test of each file under `files/`, and adds the tests of the runner itself.

mod runner;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use raddle_filetests::TestFile;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/files");

fn main() -> ExitCode {
    let blesses = std::env::var_os("RADDLE_BLESS").is_some_and(|value| !value.is_empty());
    let files = paths(Path::new(ROOT)).into_iter().map(|path| {
        let name = path.strip_prefix(ROOT).unwrap().to_string_lossy().replace('\\', "/");
        Trial::test(name, move || if blesses { bless(&path) } else { Ok(read(&path)?.check()?) })
    });
    libtest_mimic::run(&Arguments::from_args(), files.chain(runner::trials()).collect()).exit_code()
}

/// The files in a folder and in those below it, in order. Hidden files are an editor's or the system's.
fn paths(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut found: Vec<_> = visible.map(|entry| entry.path()).collect();
    found.sort();
    found
        .into_iter()
        .flat_map(|path| if path.is_dir() { paths(&path) } else { vec![path] })
        .collect()
}

fn read(path: &Path) -> Result<TestFile, Failed> {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    Ok(TestFile::parse(&extension, &fs::read_to_string(path)?)?)
}

fn bless(path: &Path) -> Result<(), Failed> {
    let text = read(path)?.bless()?;
    if text != fs::read_to_string(path)? {
        fs::write(path, text)?;
    }
    Ok(())
}
