//! Programs and shaders give the same result however an editor has saved them.

use super::Folder;

const POSTFIX: &str = "X 5 +  größe!\n    größe@ 9 > done#\n    0 größe!\n#done größe@\n";
const INFIX: &str = "# Größe des Fensters, ≥ 1\n@requires meta\n@define TAP(i) ($x[i, 0] + $X * i) // ünë\n\
    function half(v) {\n    return v / 2\n}\nRESULT = half(JOIN(3,\n    TAP, +))\n---\nRESULT = $buf0\n";
const SHADER: &str = "// Größe, ≥ 1\n#version 450\n#include \"für alle/licht.glsl\" // é\n\
    layout(location = 0) out vec4 color; /* ünë\n*/\nvoid main() {\n    color = LIGHT * __LINE__;\n}\n";
const HEADER: &str = "#pragma once\n// Lumière\n#define LIGHT \\\n    vec4(0.5)\n";
const MODULE: &str = "// Größe\nimport base; // é\n#pragma MSP stage(fragment) // ünë\n\
    out vec4 color;\nvoid main() {\n    color = vec4(shade * __LINE__);\n}\n";
const BASE: &str = "#version 450\n// Lumière\n#pragma MSP stage(vertex)\nin vec4 position;\n\
    void main() {\n    out float shade = position.z;\n    gl_Position = position;\n}\n";

const HOOKS: &str = "// Größe\n//!PARAM gain\n//!DESC Lumière\n//!TYPE float\n0.5\n\n\
    //!TEXTURE RAMP\n//!SIZE    2\n//!FORMAT r8\n40\nc0\n\n//!HOOK MAIN\n//!BIND RAMP\n\
    vec4 hook() { // ünë\n    return gain * RAMP_tex(gl_FragCoord.x / 8.0) + 0.01 * __LINE__;\n}\n";
const TOY: &str =
    "// Größe\nvoid mainImage(out vec4 color, vec2 at) {\n    color = at.xyxy / __LINE__;\n}\n";
const LIMITS: &str = "MaxLights 32\nMaxDrawBuffers    3\n";

fn windows(text: &str) -> String {
    text.replace('\n', "\r\n")
}

/// The ways in which editors save a text.
fn forms(text: &str) -> [(&'static str, Vec<u8>); 9] {
    let ended = |end: &str| {
        text.lines()
            .map(|it| it.to_owned() + if it.ends_with('\\') { "\n" } else { end })
            .collect::<String>()
    };
    let mixed = text.split_inclusive('\n').enumerate();
    let mixed =
        mixed.map(|(number, line)| if number % 2 == 0 { windows(line) } else { line.into() });
    let latin = text.split_inclusive('\n').flat_map(|line| match line.starts_with("#include") {
        true => line.as_bytes().to_vec(),
        false => line.chars().map(|it| u8::try_from(it).unwrap_or(b'?')).collect(),
    });
    [
        ("CRLF", windows(text).into()),
        ("CR", text.replace('\n', "\r").into()),
        ("mixed line ends", mixed.collect::<String>().into()),
        ("a byte order mark", format!("\u{feff}{}", windows(text)).into()),
        ("tabs", text.replace("    ", "\t").into()),
        ("no final newline", text.trim_end().into()),
        ("blank lines at the end", format!("{text}\n \n\n").into()),
        ("spaces at the ends of lines", ended(" \t\n").into()),
        ("Latin-1, but for paths", latin.collect()),
    ]
}

/// Checks that a command writes the same `output` for each form of its `files`, of which it is given
/// the first, and that UTF-16 is refused with the remedy.
fn assert_indifferent(name: &str, files: &[(&str, &str)], args: &[&str], output: &str) {
    let folder = Folder::new(&format!("saved {name} à"));
    std::fs::create_dir(folder.0.join("für alle")).unwrap();
    let args = [args, &[files[0].0]].concat();
    let result = |save: &dyn Fn(&str) -> Vec<u8>| {
        files.iter().for_each(|(path, text)| folder.write(path, save(text)));
        folder.succeed(&args);
        folder.read(output)
    };
    let expected = result(&|text| text.into());
    for (position, (form, _)) in forms("").iter().enumerate() {
        assert!(result(&|text| forms(text)[position].1.clone()) == expected, "{form}");
    }
    let wide = "\u{feff}".encode_utf16().chain(files[0].1.encode_utf16());
    folder.write(files[0].0, wide.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let message = folder.fail(1, &args);
    assert!(message.contains("save it as UTF-8"), "{message}");
}

const RUN: [&str; 5] = ["run", "--size", "8x2", "-o", "été 1.png"];

#[test]
fn a_postfix_program() {
    assert_indifferent("postfix", &[("mon été.expr", POSTFIX)], &RUN, RUN[4]);
}

#[test]
fn an_infix_program() {
    assert_indifferent("infix", &[("mon été.infix", INFIX)], &RUN, RUN[4]);
}

#[test]
fn a_file_of_hooks() {
    assert_indifferent("hooks", &[("mon été.hook", HOOKS)], &RUN, RUN[4]);
}

#[test]
fn a_toy() {
    assert_indifferent("toy", &[("mon été.frag", TOY)], &RUN, RUN[4]);
}

#[test]
fn a_file_of_limits() {
    let shader = "#version 450\nint sized[gl_MaxDrawBuffers];\nvoid main() {}\n";
    let files = [("mon été.conf", LIMITS), ("a.frag", shader)];
    assert_indifferent("limits", &files, &["glslang", "-V", "a.frag"], "frag.spv");
}

#[test]
fn a_shader_with_includes() {
    let files = [("mon été.frag", SHADER), ("für alle/licht.glsl", HEADER)];
    assert_indifferent("shader", &files, &["compile", "-o", "été 1.spv"], "été 1.spv");
}

#[test]
fn a_module_with_an_import() {
    let files = [("für alle/mon été.glsl", MODULE), ("für alle/base.glsl", BASE)];
    assert_indifferent("module", &files, &["compile", "-o", "été 1/"], "été 1/mon été.frag.spv");
}

#[test]
fn a_long_binary_file_is_refused_before_it_becomes_text() {
    let folder = Folder::new("saved binary");
    folder.write("a.glsl", vec![0xff; (64 << 20) + 1]);
    for command in ["compile", "reflect", "dispatch", "run -o a.png", "compile -flimit-file"] {
        let message = folder.fail(1, &Vec::from_iter(command.split(' ').chain(["a.glsl"])));
        assert!(message.contains("a.glsl: file too large: the limit is 64 MiB"), "{message}");
    }
    std::fs::remove_dir_all(&folder.0).unwrap();
}
