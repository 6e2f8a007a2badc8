//! The compile driver, which every host goes through.

use std::cell::RefCell;
use std::rc::Rc;

use raddle::compile::{Error, Form, Request, Source, observe, snapshot_names};
use raddle::glsl::{Compiler, Stage};
use raddle::spirv_bytes;

const SHADER: &str = "#version 450
    layout(location = 0) out vec4 color;
    float half_of(float x) { return x / 2.0; }
    void main() { color = vec4(half_of(gl_FragCoord.x)); }";

const MODULE: &str = "#pragma MSP stage(vertex)
    void main() { gl_Position = vec4(0.0); }
    #pragma MSP stage(fragment)
    void main() { out vec4 pixel = vec4(1.0); }";

fn request<'a>(name: &'a str, source: &'a str, form: Form) -> Request<'a> {
    Request::new(Source::Glsl((name, source).into()), form)
}

#[test]
fn a_request_gives_the_bytes_of_the_typed_interfaces() {
    for optimizes in [false, true] {
        let compiler = Compiler::new().optimize(optimizes);
        let run = |name, source| {
            let mut request = request(name, source, Form::Spirv);
            request.compiler = compiler.clone();
            let outputs = request.run().unwrap().output.into_iter();
            outputs.map(|output| (output.stage.unwrap(), output.bytes)).collect::<Vec<_>>()
        };
        let words = compiler.compile("a.frag", SHADER).unwrap().output;
        assert_eq!(run("a.frag", SHADER), [(Stage::Fragment, spirv_bytes(&words))]);
        let stages = compiler.module("a.glsl", MODULE).unwrap().compile().unwrap().output;
        let stages: Vec<_> =
            stages.iter().map(|(stage, words)| (stage, spirv_bytes(words))).collect();
        assert_eq!(run("a.glsl", MODULE), stages);
    }
}

#[test]
fn joined_files_are_one_shader_and_no_pipeline() {
    let files = [
        ("main.comp", "#version 450\nvoid work();\nvoid main() { work(); }").into(),
        ("work.comp", "#version 450\nvoid work() {}").into(),
    ];
    let mut request = Request::new(Source::Joined(&files), Form::Spirv);
    let words = Compiler::new().compile_joined(files).unwrap().output;
    assert_eq!(request.run().unwrap().output[0].bytes, spirv_bytes(&words));
    assert!(matches!(request.module(), Err(Error::Form(_))));
    request.constants = Some(Vec::new());
    assert!(matches!(request.run(), Err(Error::Form(_))));
}

#[test]
fn a_stage_of_a_module_can_be_chosen() {
    let mut request = request("a.glsl", MODULE, Form::Glsl);
    request.stage = Some(Stage::Fragment);
    let [output] = &request.run().unwrap().output[..] else { panic!("one stage was chosen") };
    assert!(String::from_utf8_lossy(&output.bytes).contains("pixel = vec4(1.0)"));
    request.stage = Some(Stage::Geometry);
    assert_eq!(
        request.run().unwrap_err().to_string(),
        "a.glsl has no such stage; it has vert, frag"
    );
}

#[test]
fn a_panic_becomes_an_error() {
    let mut request = request("a.comp", "#version 450\n#include <x>", Form::Spirv);
    request.compiler = Compiler::new().includer(|include| panic!("no {}", include.name));
    assert!(matches!(request.run(), Err(Error::Internal(message)) if message == "no x"));
}

#[test]
fn an_observer_sees_the_program_after_each_pass() {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let log = seen.clone();
    let mut request = request("a.frag", SHADER, Form::Glsl);
    request.compiler = Compiler::new().optimize(true);
    observe(
        move |it| log.borrow_mut().push((it.name, it.program.to_string())),
        || request.run().unwrap(),
    );
    let count = seen.borrow().len();
    request.run().unwrap();
    let seen = seen.borrow();
    assert_eq!(seen.len(), count, "the observer is gone after its work");
    assert!(seen.iter().all(|(name, _)| snapshot_names().contains(name)));
    let inline = seen.iter().position(|(name, _)| *name == "inline").unwrap();
    assert!(seen[inline - 1].1.contains("call") && !seen[inline].1.contains("call"));
}

#[cfg(feature = "disassemble")]
mod assembly {
    use raddle_testkit::{Tool, to_bytes};

    use super::*;

    /// Checks that `spirv-as` makes of the assembly text what it makes of `spirv-dis`'s.
    fn reads_back(name: &str, source: &str, compiler: Compiler) {
        let (Some(assembler), Some(disassembler)) =
            (Tool::find("spirv-as"), Tool::find("spirv-dis"))
        else {
            return;
        };
        let assemble = |text: &[u8]| {
            let assembled = assembler.run(&["--target-env", "vulkan1.3", "-", "-o", "-"], text);
            assembled.unwrap_or_else(|reason| panic!("{}\n{reason}", String::from_utf8_lossy(text)))
        };
        let binary = to_bytes(&compiler.compile(name, source).unwrap().output);
        let mut request = request(name, source, Form::SpirvAssembly);
        request.compiler = compiler;
        let ours = assemble(&request.run().unwrap().output[0].bytes);
        assert!(ours == assemble(&disassembler.run(&["-"], &binary).unwrap()), "{name} differs");
    }

    #[test]
    fn what_the_grammar_lacks_is_refused_with_the_remedy() {
        let source = "#version 450
            #extension GL_EXT_spirv_intrinsics : require
            spirv_execution_mode(capabilities = [60000], 60001);
            void main() {}";
        let error = request("a.comp", source, Form::SpirvAssembly).run().unwrap_err().to_string();
        assert!(error.contains("written only as a binary") && error.contains("60000"), "{error}");
    }

    #[test]
    fn names_strings_masks_and_specialized_operations_read_back() {
        let source = r#"#version 450
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            #extension GL_KHR_cooperative_matrix : require
            #extension GL_KHR_memory_scope_semantics : require
            #extension GL_EXT_debug_printf : require
            // A "quote", a back\slash and an accent: é
            layout(constant_id = 0) const int n = -3;
            const ivec3 turned = ivec3(n, 2, 1).zxy;
            layout(binding = 0) buffer B { int64_t wide; int8_t tiny; ivec3 v; int int_1; int words[]; };
            void main() {
                int x, x_0, _1;
                { int x; }
                v = turned; tiny = int8_t(-128);
                switch (wide) { case -5000000000l: x = 1; break; case 7l: x = -1; }
                coopmat<int, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> a;
                coopmat<int, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> b;
                coopmat<int, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> c;
                coopMatStore(coopMatMulAdd(a, b, c), words, 0, 8, 0);
                debugPrintfEXT("%d \"a\"\n", abs(x));
            }"#;
        for optimizes in [false, true] {
            reads_back(
                "a.comp",
                source,
                Compiler::new().vulkan(3).optimize(optimizes).debug(!optimizes),
            );
        }
    }

    #[test]
    fn floats_of_any_bits_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut body = String::new();
        for index in 0..600 {
            // Zeros, subnormals, infinities and NaNs have an exponent of all zeros or all ones.
            let mut bits = |width: u32, fraction: u32| {
                let exponent = u64::MAX >> (65 - width) >> fraction << fraction;
                let any = random.u64(..) >> (64 - width);
                let any = if index % 7 == 0 { any >> fraction << fraction } else { any };
                [any, any | exponent, any & !exponent][index % 3]
            };
            body += &format!(
                "h = uint16BitsToFloat16(uint16_t({})); f = uintBitsToFloat({}u); d = uint64BitsToDouble({}ul);\n",
                bits(16, 10),
                bits(32, 23),
                bits(64, 52)
            );
        }
        let source = format!(
            "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(binding = 0) buffer B {{ float16_t h; float f; double d; }}; void main() {{ {body} }}"
        );
        reads_back("a.comp", &source, Compiler::new().vulkan(3).optimize(true));
    }
}
