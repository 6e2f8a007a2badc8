//! What fuzzing has found, one kind of fault to a test.

use raddle::glsl::Compiler;
use raddle::ir::text;
use raddle::translate::Shader;

#[test]
fn too_many_tokens_are_refused_before_they_are_parsed() {
    let source = format!("#version 450\nvoid main() {{ {} }}", ";".repeat(1 << 23));
    let error = Compiler::new().compile("a.comp", &source).unwrap_err().to_string();
    assert!(error.contains("more than 8388608 tokens"), "{}", &error[..200]);
}

#[test]
fn a_block_that_doubles_at_each_level_is_an_error_in_glsl() {
    let doubling: String =
        (0..40).map(|it| format!("struct s{it} [Block] {{ s{0}, s{0} }}\n", it + 1)).collect();
    let source = format!(
        "{doubling}struct s40 {{ f32 [Volatile] }}
        global g0: ptr<Workgroup, s0>
        entry Vertex f0 \"main\" [] ()
        function f0 -> void {{
        start:
            %all: s0 = load g0
            return
        }}"
    );
    let error = Shader::new(text::parse(&source).unwrap()).unwrap().glsl(0).unwrap_err();
    assert!(error.to_string().contains("over 65536 parts"), "{error}");
}
