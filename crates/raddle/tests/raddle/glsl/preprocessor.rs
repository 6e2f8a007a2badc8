//! Sources that differ in form, and must give the same module.

use raddle::glsl::Included;

use super::{build, compiler};

#[test]
fn preprocessed_text_compiles_to_the_same_module() {
    let header = "#ifndef H\n#define H\n#extension GL_EXT_control_flow_attributes : enable\n#define TWICE(x) (x + x)\nfloat f(float a) { return TWICE(a); }\n#endif\n";
    let compiler = compiler()
        .includer(move |it| Ok(Included { name: format!("lib/{}", it.name), text: header.into() }));
    let source = "// first\n#version 450\n#include <h.glsl>\n#include \"h.glsl\"\nvoid main() {\n  [[unroll]] for (int i = 0; i < 2; i++) gl_Position.x += f(TWICE(\n1.0));\n}";
    let preprocessed = compiler.preprocess("a.vert", source).unwrap();
    assert_eq!(preprocessed.includes, ["lib/h.glsl"]);
    assert_eq!(
        build(&compiler, "a.vert", &preprocessed.output),
        build(&compiler, "a.vert", source)
    );
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = "#version 450\n// caf\u{e9}\n#define ONE \\\n    1.0\nvoid main() {\n    gl_Position = vec4(ONE);\n}\n";
    let expected = build(&compiler(), "a.vert", clean);
    let variants = [
        format!("\u{FEFF}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("    ", "\t"),
    ];
    for variant in variants {
        assert_eq!(compiler().compile("a.vert", variant.trim_end()).unwrap().output, expected);
        let error = &super::errors("a.vert", &variant.replace("(ONE)", "(TWO)"))[0];
        assert_eq!(error.line, 6);
    }
}

#[test]
fn a_pragma_gives_the_stage() {
    let source =
        "#version 450\n#pragma shader_stage(compute)\nshared int x;\nvoid main() { x = 1; }";
    assert_eq!(build(&compiler(), "a.glsl", source), build(&compiler(), "a.comp.glsl", source));
}

#[test]
fn a_backslash_joins_lines_that_end_in_crlf() {
    let text = compiler().preprocess("a.frag", "#version 450\na +\\\r\n= 1;").unwrap().output;
    assert!(text.split_whitespace().skip(2).eq(["a", "+=", "1;"]), "{text}");
}

#[test]
fn text_in_utf_16_is_told_to_be_utf_8() {
    let error = &super::errors("a.frag", "\u{FFFD}\u{FFFD}#\0v\0e\0r\0")[0];
    assert!(error.to_string().contains("UTF-8"), "{error}");
}
