//! Remembers what the outside tools have answered, since starting them takes most of a run's time.
//!
//! An answer is used again only for the same build of the tool, the same arguments and the same
//! input, so every output that changes is judged afresh. The answers lie in `target/`, beside the
//! test's executable, and deleting them costs only time.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs, process, thread};

use raddle_testkit::Tool;

/// What [`Tool::run`] gives. Failures are not remembered.
pub(crate) fn run(tool: &Tool, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let Some((path, question)) = locate(tool, arguments, input) else {
        return tool.run(arguments, input);
    };
    // An entry starts with the whole question, so that a collision of hashes does no harm.
    if let Some(answer) = fs::read(&path).unwrap_or_default().strip_prefix(&question[..]) {
        return Ok(answer.into());
    }
    let answer = tool.run(arguments, input)?;

    // Renaming keeps other threads and processes from seeing half an entry. If the entry cannot be
    // written, the tool is just asked again next time.
    let draft = path.with_extension(format!("{}-{:?}", process::id(), thread::current().id()));
    let entry = [&question[..], &answer].concat();
    _ = fs::write(&draft, entry).and_then(|()| fs::rename(&draft, &path));
    Ok(answer)
}

/// The file for a question, and the bytes that identify the question.
fn locate(tool: &Tool, arguments: &[&str], input: &[u8]) -> Option<(PathBuf, Vec<u8>)> {
    let program = tool.command().get_program().to_owned();
    let metadata = fs::metadata(&program).ok()?;
    let build = (program, metadata.len(), metadata.modified().ok()?);
    let question =
        [format!("{build:?} {arguments:?} {}\n", input.len()).as_bytes(), input].concat();

    let folder = env::current_exe().ok()?.with_file_name("judges");
    fs::create_dir_all(&folder).ok()?;
    let mut hasher = DefaultHasher::new();
    question.hash(&mut hasher);
    Some((folder.join(format!("{:016x}", hasher.finish())), question))
}
