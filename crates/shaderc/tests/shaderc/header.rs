//! The header agrees with the shared library, in C and in C++.

use std::path::{Path, PathBuf};
use std::process::Command;

use raddle::glsl::GLSLANG_LIMITS;
use raddle_testkit::{Tool, to_words, validate};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const HEADER: &str = include_str!("../../include/shaderc/shaderc.h");

/// Builds a program against the library, and returns what it prints.
fn run(compiler: &Tool, language: [&str; 2], source: &Path) -> Vec<u8> {
    // Cargo puts the library beside this test.
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let program = scratch(&format!("{}-{}", source.file_stem().unwrap().display(), language[0]));
    let succeed = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let mut build = compiler.command();
    build.args(language).args(["-Wall", "-Wextra", "-Werror", "-pedantic"]).arg(source);
    build.arg(format!("-I{CRATE}/include")).arg("-L").arg(&libraries).arg("-lshaderc_shared");
    succeed(build.arg("-o").arg(&program));
    succeed(Command::new(program).env("LD_LIBRARY_PATH", libraries))
}

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

#[test]
fn the_example_of_the_manual_runs_as_c_and_as_cpp() {
    let page = std::fs::read_to_string(format!("{CRATE}/../../docs/shaderc.md")).unwrap();
    let source = scratch("shaderc-manual.c");
    std::fs::write(&source, page.split("```").find_map(|it| it.strip_prefix("c\n")).unwrap())
        .unwrap();
    for (name, language) in [("cc", ["-xc", "-std=c99"]), ("c++", ["-xc++", "-std=c++11"])] {
        let Some(compiler) = Tool::find(name) else { continue };
        validate(&to_words(&run(&compiler, language, &source)), "vulkan1.2");
    }
}

#[test]
fn the_library_exports_all_45_functions() {
    let names: Vec<_> = (HEADER.split_whitespace())
        .filter_map(|word| Some(word.trim_start_matches('*').split_once('(')?.0))
        .filter(|name| name.starts_with("shaderc_"))
        .collect();
    assert_eq!(names.len(), 45);
    let Some(compiler) = Tool::find("cc") else { return };
    let includes =
        ["env", "status", "visibility"].map(|it| format!("#include <shaderc/{it}.h>\n")).concat();
    let list: String = names.iter().map(|name| format!("(Function){name}, ")).collect();
    let source = scratch("shaderc-exports.c");
    let text = format!(
        "{includes}typedef void (*Function)(void);\nFunction volatile all[] = {{{list}}};\n\
         int main(void) {{ return !all[0]; }}\n"
    );
    std::fs::write(&source, text).unwrap();
    run(&compiler, ["-xc", "-std=c99"], &source);
}

#[test]
fn the_limits_are_numbered_as_the_library_reads_them() {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let rows = HEADER
        .lines()
        .filter_map(|line| line.strip_prefix("    shaderc_limit_")?.split_once(" = "));
    let mut count = 0;
    for (name, number) in rows {
        let number: usize = number.trim_end_matches(',').parse().unwrap();
        assert_eq!((plain(name), number), (plain(GLSLANG_LIMITS[number].0), count));
        count += 1;
    }
    assert_eq!(count, 102);
}
