//! Modules and linked stages on the command line.

use raddle_testkit::{to_words, validate};

use crate::Folder;

const BASE: &str = "layout(constant_id = auto) const bool is_tinted = true;
#pragma MSP stage(vertex)
in vec4 position, tint;
void main() { gl_Position = position; passthrough; }
#pragma MSP stage(fragment)
void main() { out vec4 pixel = is_tinted ? tint : vec4(1.0); }
";

fn folder(name: &str) -> Folder {
    let folder = Folder::new(&format!("modules-{name}"));
    std::fs::create_dir(folder.0.join("my lib")).unwrap();
    folder.write("my lib/base.glsl", BASE);
    folder.write("sky.glsl", "import base;\n");
    folder
}

fn compile<'a>(rest: &[&'a str]) -> Vec<&'a str> {
    [&["compile", "sky.glsl", "-I", "my lib"], rest].concat()
}

fn names(folder: &Folder, directory: &str) -> Vec<String> {
    Folder(folder.0.join(directory)).names()
}

#[test]
fn a_directory_gets_each_stage_and_a_rule_lists_the_imports() {
    let folder = folder("directory");
    assert_eq!(folder.succeed(&compile(&["-o", "out/deep/", "-MD"])), "");
    assert_eq!(names(&folder, "out/deep"), ["sky.d", "sky.frag.spv", "sky.vert.spv"]);
    validate(&to_words(&folder.read("out/deep/sky.frag.spv")), "vulkan1.0");
    let rule = "out/deep/sky.vert.spv out/deep/sky.frag.spv: sky.glsl my\\ lib/base.glsl\n";
    assert_eq!(String::from_utf8(folder.read("out/deep/sky.d")).unwrap(), rule);
    assert_eq!(folder.succeed(&compile(&["-o", "out/deep/", "-M"])), rule);
    folder.succeed(&compile(&["-o", "out", "--emit", "glsl"]));
    assert_eq!(names(&folder, "out"), ["deep", "sky.frag", "sky.vert"]);
}

#[test]
fn one_stage_can_be_chosen() {
    let folder = folder("chosen");
    folder.succeed(&compile(&[]));
    folder.succeed(&compile(&["-o", "named.frag.spv"]));
    folder.succeed(&compile(&["-fshader-stage=frag", "-o", "flagged.spv"]));
    assert_eq!(
        [folder.read("named.frag.spv"), folder.read("flagged.spv")],
        [(); 2].map(|()| folder.read("sky.frag.spv"))
    );
    assert!(folder.fail(1, &compile(&["-o", "sky.spv"])).contains("`-o out/`"));
    assert!(folder.fail(1, &compile(&["-o", "sky.geom.spv"])).contains("it has vert, frag"));
}

#[test]
fn specializing_removes_branches_and_varyings() {
    let folder = folder("specialize");
    let text = |flags: &[&str]| folder.succeed(&compile(&[&["--emit", "glsl"], flags].concat()));
    assert!(text(&[]).contains("constant_id") && text(&[]).contains("// sky.frag\n"));
    assert!(!text(&["--freeze"]).contains("is_tinted") && text(&["--freeze"]).contains("tint"));
    assert!(!text(&["--specialize", "is_tinted=false"]).contains("tint"));
    assert!(
        folder
            .fail(1, &compile(&["--specialize", "is_tintd=1"]))
            .contains("did you mean `is_tinted`")
    );
    folder.fail(2, &compile(&["--specialize", "is_tinted"]));
    folder.fail(2, &compile(&["--specialize", "is_tinted=maybe"]));
}

#[test]
fn a_failure_writes_no_stage() {
    let folder = folder("failure");
    std::fs::create_dir_all(folder.0.join("out/sky.frag.spv")).unwrap();
    folder.fail(1, &compile(&["-o", "out/"]));
    assert_eq!(names(&folder, "out"), ["sky.frag.spv"]);
    folder.write("sky.glsl", "import base;\n#pragma MSP stage(fragment)\nfloat x = typo;");
    assert!(folder.fail(1, &compile(&["-o", "new/"])).starts_with("sky.glsl:3:11: error"));
    assert_eq!(folder.names(), ["my lib", "out", "sky.glsl"]);
}

#[test]
fn stage_files_are_linked_on_request() {
    let folder = folder("link");
    folder.write(
        "a.vert",
        "#version 450\nlayout(location = 0) out vec2 uv;\nvoid main() { uv = vec2(1.0); }",
    );
    folder.write("b.frag", "#version 450\nvoid main() {}");
    folder.write("c.frag", "#version 450\nlayout(location = 0) in vec3 uv;\nvoid main() {}");
    folder.succeed(&["compile", "a.vert", "c.frag", "-o", "apart/"]);
    folder.succeed(&["compile", "--link", "b.frag", "a.vert", "-o", "linked/"]);
    assert_eq!(names(&folder, "linked"), ["a.vert.spv", "b.frag.spv"]);
    assert!(folder.read("linked/a.vert.spv").len() < folder.read("apart/a.vert.spv").len());
    let message = folder.fail(1, &["compile", "--link", "a.vert", "c.frag"]);
    assert!(
        message.starts_with("c.frag:2:30: error") && message.contains("a.vert:2:31: note"),
        "{message}"
    );
    assert!(
        folder
            .fail(1, &["compile", "--link", "a.vert", "b.frag", "--emit", "glsl", "-o", "./"])
            .contains("overwritten")
    );
}

#[test]
fn an_import_from_a_subdirectory_is_loaded_once_and_listed() {
    let folder = Folder::new("modules-subdirectory");
    for directory in ["lib/lighting", "near", "far"] {
        std::fs::create_dir_all(folder.0.join(directory)).unwrap();
    }
    folder.write("lib/lighting/sun.glsl", "float sun() { return 1.0; }");
    folder.write("lib/lighting/sky.glsl", "import sun;\nfloat sky() { return sun(); }");
    // These two are alike, but are not one file.
    for name in ["near", "far"] {
        folder.write(&format!("{name}/all.glsl"), "import own;");
        folder.write(&format!("{name}/own.glsl"), format!("const float {name} = 2.0;"));
    }
    folder.write(
        "a.glsl",
        "import lighting.sun;\nimport lighting.sky;\nimport near.all;\nimport far.all;
        #pragma MSP stage(fragment)\nvoid main() { out float pixel = sky() + near + far; }",
    );
    let rule = folder.succeed(&["compile", "a.glsl", "-Ilib", "-o", "out/", "-M"]);
    let imports = "lib/lighting/sun.glsl lib/lighting/sky.glsl \
                   near/all.glsl near/own.glsl far/all.glsl far/own.glsl";
    assert_eq!(rule.replace('\\', "/"), format!("out/a.frag.spv: a.glsl {imports}\n"));
    folder.succeed(&["compile", "a.glsl", "-Ilib", "-o", "out/"]);
}

#[test]
fn ray_stages_are_written_under_their_extensions() {
    let folder = Folder::new("modules-rays");
    let stages = ["ray_generation", "intersection", "any_hit", "closest_hit", "miss", "callable"];
    let sections = stages.map(|stage| format!("#pragma MSP stage({stage})\nvoid main() {{}}\n"));
    folder.write("a.glsl", sections.concat());
    folder.succeed(&["compile", "a.glsl", "--target-env=vulkan1.2", "-o", "out/"]);
    let files =
        ["rahit", "rcall", "rchit", "rgen", "rint", "rmiss"].map(|it| format!("a.{it}.spv"));
    assert_eq!(names(&folder, "out"), files);
    for file in files {
        validate(&to_words(&folder.read(&format!("out/{file}"))), "vulkan1.2");
    }
}
