//! The preprocessor, by the text that it leaves.

use raddle::glsl::Included;

use super::{build, compiler};

#[rustfmt::skip]
const CASES: &[(&str, &str)] = &[
    ("#define A A B\n#define B A\nA", "A A"),
    ("#define f(x) x g\n#define g(x) f(x)\nf(1)(2)", "1 2 g"),
    ("#define f(x) (x)\nf f(f(1)) f\n(2)", "f ((1)) ( 2)"),
    ("#define f() 1\n#define g(a, b) a|b\nf() g((1,2),) g(,)", "1 (1,2)| |"),
    ("#define cat(a, b) a##b\n#define X 1\ncat(X, 2) cat(,X) cat(<,<) cat(1.0, f)", "X2 1 << 1.0f"),
    ("#define s(a) #a\n#define t(a) s(a)\n#define N 4\ns(N  \"q\") t(N)", "\"N \\\"q\\\"\" \"4\""),
    ("#define neg -\nneg-1", "- -1"),
    ("#define f(a, b) a b\nf(1,\n#ifdef f\n2\n#else\n3\n#endif\n)", "1 2"),
    ("#if 0\n#if 1/0\n#else\n#error\n#endif\n' \"\n#elif 2 > 1 && !defined X\na\n#elif 1/0\nb\n#else\nc\n#endif", "a"),
    ("#if (1 << 4) - 0x10 + 010 % 3 == 2 || 1/0\na\n#endif", "a"),
    ("#if 0\n/*\n#else\n*/\n#else\na\n#endif", "a"),
    ("#define A 1\n#undef A\n#define A 2\n#define A  2\nA", "2"),
    ("fl\\\noat a +\\\r\n= 1; // b \\\nc\nd /* e\n*/ f", "float a += 1; d f"),
    ("__LINE__ __VERSION__ VULKAN GL_EXT_ray_query GL_NV_mesh_shader GL_ES\n#line 9 3\n__LINE__ __FILE__", "2 450 100 1 GL_NV_mesh_shader GL_ES 9 3"),
    ("WIDTH SQUARE(2) [EMPTY]", "8 2*2 []"),
];

#[test]
fn macros_and_conditions_follow_c() {
    let compiler = compiler()
        .define("WIDTH", "4")
        .define("WIDTH", "8")
        .define("SQUARE(x)", "x*x")
        .define("EMPTY", "");
    for (source, expected) in CASES {
        let text =
            compiler.preprocess("a.frag", &format!("#version 450\n{source}")).unwrap().output;
        let words: Vec<_> = text.split_whitespace().skip(2).collect();
        assert_eq!(words.join(" "), *expected, "{source}");
    }
}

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
