//! Tests that run the `raddle` command.

#[cfg(unix)]
mod builds;
mod dispatch;
mod dump;
mod endings;
mod formats;
mod glsl;
mod glsl_manual;
mod glslang;
mod hooks;
mod keeping;
// Its examples need a Unix shell.
#[cfg(unix)]
mod manual;
mod modules;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod pages;
mod pictures;
mod pixel;
mod reflect;
mod saved;
mod sequences;
mod shells;
mod spirv;
mod targets;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const RADDLE: &str = env!("CARGO_BIN_EXE_raddle");

/// The words that start `program`. `RADDLE_EMULATOR` names what runs it, if the kernel cannot.
fn launcher(program: &Path) -> Vec<PathBuf> {
    std::env::var_os("RADDLE_EMULATOR")
        .map(PathBuf::from)
        .into_iter()
        .chain([program.into()])
        .collect()
}

/// An empty folder for one test, in which commands run.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        _ = std::fs::remove_dir_all(&path);
        std::fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.join(name)).unwrap()
    }

    /// Runs a script with NumPy as `np`, which must succeed, unless that is skipped.
    #[track_caller]
    fn python(&self, script: &str) -> Option<()> {
        let mut command = raddle_testkit::Tool::python()?.command();
        command.args(["-c", &format!("import numpy as np\n{script}")]).current_dir(&self.0);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        Some(())
    }

    /// The names of its files, in order.
    fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, args: &[&str]) -> Command {
        self.command_named(Path::new(RADDLE), args)
    }

    /// A command for a link to `raddle`.
    fn command_named(&self, program: &Path, args: &[&str]) -> Command {
        let mut words = launcher(program).into_iter();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(args).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs `raddle` with `input` on its standard input.
    fn pipe(&self, args: &[&str], input: &[u8]) -> Output {
        let mut child = self.command(args).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn succeed(&self, args: &[&str]) -> String {
        let output = self.pipe(args, &[]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// The standard error of a command that must fail with this status.
    #[track_caller]
    fn fail(&self, status: i32, args: &[&str]) -> String {
        let output = self.pipe(args, &[]);
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(status), "{message}");
        message
    }
}
