//! Machine code under the rules that hardened systems set for executable memory.

use std::process::Command;

use raddle_testkit::pages::{forbid_writable_code, refuse_new_code};

use super::Folder;

const PROGRAMS: [&[&str]; 2] = [
    &["-e", "X 3 * sin Y + 40 *"],
    &["-m", "single", "-e", "2000 t{}^ 7 1999 t{}! 1999 t{}@ 3 1 @[]^0"],
];

/// The video and the messages of a run that must succeed.
fn run(folder: &Folder, program: &[&str], rule: fn(&mut Command)) -> (Vec<u8>, String) {
    let args = ["run", "--size", "40x4", "--format", "gray8", "-o", "out.y4m"];
    let mut command = folder.command(&[&args, program].concat());
    rule(command.env_remove("RADDLE_CPU"));
    let output = command.output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{}: {messages}", output.status);
    (folder.read("out.y4m"), messages)
}

#[test]
fn code_is_never_writable_and_where_it_is_refused_the_interpreter_runs() {
    if raddle_testkit::targets().is_empty() {
        return;
    }
    let folder = Folder::new("pages");
    for program in PROGRAMS {
        let (compiled, messages) = run(&folder, program, forbid_writable_code);
        assert_eq!(messages, "");
        let (interpreted, messages) = run(&folder, program, refuse_new_code);
        assert_eq!(interpreted, compiled);
        assert!(messages.starts_with("warning: the program is interpreted"), "{messages}");
        assert!(messages.contains("refuses executable memory") && messages.lines().count() == 1);
    }
}

#[test]
fn a_compute_shader_is_interpreted_where_code_is_refused() {
    if raddle_testkit::targets().is_empty() {
        return;
    }
    let folder = Folder::new("pages-dispatch");
    folder.write("add.comp", crate::dispatch::ADD);
    folder.write("x", [1; 16]);
    let run = |rule: fn(&mut Command)| {
        let mut command =
            folder.command(&["dispatch", "add.comp", "--buffer=0=x", "--buffer=1=x", "--save=1=-"]);
        rule(command.env_remove("RADDLE_CPU"));
        let output = command.output().unwrap();
        assert_eq!(output.stdout, [2; 16]);
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(run(forbid_writable_code), "");
    assert!(run(refuse_new_code).starts_with("warning: the shader is interpreted"));
}
