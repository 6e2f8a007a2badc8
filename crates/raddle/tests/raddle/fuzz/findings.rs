//! What fuzzing has found, one kind of fault to a test.

use raddle::glsl::Compiler;
use raddle::ir::text;
use raddle::pixel::{Mode, Options, Text};
use raddle::translate::Shader;

#[test]
fn a_number_that_only_rounds_to_a_whole_one_is_not_written_as_that() {
    let text = Text { name: "", text: "1e-50 -2.00000001 2.0 + +" };
    let (written, _) = text.to_postfix(Mode::Sample, &Options::default()).unwrap();
    assert_eq!(written, "5e-324 -2.0000000000000004 2 + +");
}

#[test]
fn a_struct_that_holds_itself_is_refused() {
    let module = text::parse("struct s0 { f32, s0 }\nglobal g0: ptr<Private, s0>").unwrap();
    assert!(Shader::new(module).unwrap_err().to_string().contains("holds itself"));
}

#[test]
fn too_many_tokens_are_refused_before_they_are_parsed() {
    let source = format!("#version 450\nvoid main() {{ {} }}", ";".repeat(1 << 23));
    let error = Compiler::new().compile("a.comp", &source).unwrap_err().to_string();
    assert!(error.contains("more than 8388608 tokens"), "{}", &error[..200]);
}

#[test]
fn odd_blocks_are_an_error_in_glsl() {
    let doubling: String =
        (0..40).map(|it| format!("struct s{it} [Block] {{ s{0}, s{0} }}\n", it + 1)).collect();
    for (structs, class, ty, part) in [
        ("struct s0 [Block] { f32x4 [BuiltIn 0], f32 }", "Output", "s0", "only some members"),
        (
            "struct s0 [Block] { f32x4 [BuiltIn 0] }",
            "Output",
            "array<s0, c0>",
            "an array of blocks",
        ),
        (&(doubling + "struct s40 { f32 [Volatile] }"), "Workgroup", "s0", "over 65536 parts"),
    ] {
        let source = format!(
            "{structs}
            const c0: u32 = 2:u32
            global g0: ptr<{class}, {ty}>
            entry Vertex f0 \"main\" [] ()
            function f0 -> void {{
            start:
                %all: {ty} = load g0
                return
            }}"
        );
        let error = Shader::new(text::parse(&source).unwrap()).unwrap().glsl(0).unwrap_err();
        assert!(error.to_string().contains(part), "{error}");
    }
}
