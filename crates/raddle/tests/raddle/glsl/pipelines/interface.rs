//! What the library tells of a module besides its code.

use raddle::glsl::{Error, Included, Stage, StageFile};

use super::super::compiler;
use super::{assert_fails, expand, module, read};

const PLAIN: &str = "#version 450\nvoid main() {}";

#[test]
fn stages_come_in_the_pipelines_order() {
    let module = module("@compute void main() {} @fragment void main() {} @vertex void main() {}");
    assert_eq!(Vec::from_iter(module.stages()), [Stage::Vertex, Stage::Fragment, Stage::GLCompute]);
}

#[test]
fn a_module_is_no_plain_shader() {
    let source = expand("@vertex void main() {}");
    assert!(matches!(compiler().compile("a.vert", &source), Err(Error::IsModule(_))));
}

#[test]
fn imports_are_listed_depth_first_and_once() {
    let compiler = compiler().includer(|request| {
        let text = if request.name == "common.glsl" { "" } else { "import common;" };
        Ok(Included { name: request.name.into(), text: text.into() })
    });
    let module = read(&compiler, "import left; import right; import left; @vertex void main() {}");
    assert_eq!(module.unwrap().includes(), ["left.glsl", "common.glsl", "right.glsl"]);
}

#[test]
fn a_linked_file_has_the_stage_of_its_name_or_one_that_is_given() {
    let given = StageFile { name: "a.glsl", source: PLAIN, stage: Some(Stage::Vertex) };
    let module = compiler().link([("b.frag", PLAIN).into(), given]).unwrap();
    let files = [Stage::Vertex, Stage::Fragment].map(|stage| module.file_of(stage));
    assert_eq!(files, ["a.glsl", "b.frag"]);
    assert_fails(compiler().link([] as [StageFile; 0]), &["the stage is unknown"]);
}

#[test]
fn joining_tells_errors_of_linking_from_those_of_a_file() {
    let join = |first: &str, second: &str| {
        let [first, second] = [first, second].map(|text| format!("#version 450\n{text}"));
        compiler().compile_joined([("a.comp", &*first), ("b.comp", &*second)])
    };
    let main = "void f();\nvoid main() { f(); }";
    assert!(join(main, "void f() {}").is_ok());
    assert!(matches!(join(main, "void f() { g(); }"), Err(Error::Shader(_))));
    assert!(matches!(join(main, "void f() {"), Err(Error::Shader(_))));
    assert!(matches!(join(main, "#pragma MSP stage(compute)"), Err(Error::Shader(_))));
    for second in ["", "void f() {}\nvoid main() {}", "void main();\nvoid f() { main(); }"] {
        assert!(matches!(join(main, second), Err(Error::Link(_))), "{second}");
    }
    assert!(matches!(join("void f() {}", ""), Err(Error::Link(_))));
    assert!(matches!(compiler().compile_joined(Vec::<StageFile>::new()), Err(Error::Shader(_))));
}

#[test]
fn one_file_joins_to_what_it_compiles_to() {
    let source = "#version 450
        struct Light { vec3 color; } sun, moon;
        layout(binding = 0) buffer Data { float sizes[]; vec3 sum; };
        void main() { sum = sun.color + moon.color * sizes[2]; }";
    let joined = compiler().compile_joined([("a.comp", source)]).unwrap();
    assert_eq!(joined, compiler().compile("a.comp", source).unwrap());
}
