//! The modules in `files/`.

use std::path::Path;

use raddle::glsl::{Compiler, Included, Module, Stage, Value, stage_extension};

use super::{assert_has, interfaces};

pub(super) const NAMES: [&str; 7] =
    ["sprite", "surface", "checker", "flat_shade", "terrain", "meshlets", "effects"];

pub(super) fn source(name: &str) -> String {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/raddle/glsl/pipelines/files");
    std::fs::read_to_string(directory.join(name).with_extension("glsl")).unwrap()
}

/// A compiler that imports these files, as `save` changes them.
pub(super) fn compiler(save: fn(String) -> String) -> Compiler {
    Compiler::new().vulkan(3).includer(move |it| {
        match NAMES.iter().chain(&["common"]).any(|name| it.name == format!("{name}.glsl")) {
            true => Ok(Included { name: it.name.into(), text: save(source(it.name)) }),
            false => Err("there is no such example".into()),
        }
    })
}

fn example(name: &str) -> Module {
    compiler(|it| it).module(name, &source(name)).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn sprite() {
    assert_eq!(
        interfaces(&example("sprite")),
        [
            "vert: <position 0, <uv 1, <tint 2, >_vs_out_uv 0, >_vs_out_tint 1, View 0.0",
            "frag: <_vs_out_uv 0, <_vs_out_tint 1, >pixel 0, atlas 0.1",
        ]
    );
}

#[test]
fn surface_and_checker() {
    for (name, default, albedo) in [("surface", false, "vec3(0.8)"), ("checker", true, "floor(")] {
        let module = example(name);
        assert_eq!(
            interfaces(&module),
            [
                "vert: <position 0, <normal 1, >Surface 0, Camera 0.0",
                "frag: <Surface 0, >pixel 0, Camera 0.0"
            ]
        );
        let [fog] = module.constants() else { panic!() };
        assert_eq!(
            (&*fog.name, fog.id, fog.default),
            ("use_fog", 1540661035, Value::Bool(default))
        );
        assert_has(&module, Stage::Fragment, &[albedo, if default { "-0.1 *" } else { "-0.02 *" }]);
        assert_has(&module, Stage::Vertex, &["!use_fog"]);
    }
}

#[test]
fn flat_shade() {
    assert_eq!(
        interfaces(&example("flat_shade")),
        [
            "vert: <position 0, <color 2, >world 0, >_vs_out_color 1",
            "geom: <world 0, <_vs_out_color 1, >_gs_out_color 0, >face_normal 1",
            "frag: <_gs_out_color 0, <face_normal 1, >pixel 0",
        ]
    );
}

#[test]
fn every_stage_is_valid_as_spirv_and_as_glsl() {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pipelines");
    std::fs::create_dir_all(&directory).unwrap();
    let mut paths = Vec::new();
    for (name, optimizes) in NAMES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let module = compiler(|it| it)
            .optimize(optimizes)
            .debug(optimizes)
            .module(name, &source(name))
            .unwrap();
        let modes =
            (0..4).filter(|_| name == "effects").map(|mode| module.specialize("mode", mode));
        for (variant, module) in [module.clone()].into_iter().chain(modes).enumerate() {
            interfaces(&module);
            for (stage, text) in module.glsl().unwrap().output {
                paths.push(format!(
                    "{name}-{optimizes}-{variant}.{}",
                    stage_extension(stage).unwrap()
                ));
                std::fs::write(directory.join(paths.last().unwrap()), text).unwrap();
            }
        }
    }
    let Some(glslc) = raddle_testkit::Tool::find("glslc") else { return };
    let output = glslc
        .command()
        .current_dir(directory)
        .args(["-c", "--target-env=vulkan1.3"])
        .args(paths)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let ways: [fn(String) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{FEFF}{text}"),
        |text| {
            text.replace("    ", "\t")
                .replace("#pragma MSP stage(", "\t# pragma  MSP\tstage ( ")
                .trim_end()
                .into()
        },
        |text| text.replace(")\n", ") // déjà vu\n"),
    ];
    for (name, save) in NAMES.into_iter().flat_map(|name| ways.map(|save| (name, save))) {
        let saved = compiler(save).module(name, &save(source(name))).unwrap();
        assert_eq!(saved.compile().unwrap().output, example(name).compile().unwrap().output);
    }
}

#[test]
fn preprocessed_text_is_the_same_module() {
    for name in NAMES {
        let text = compiler(|it| it).preprocess(name, &source(name)).unwrap().output;
        let again = compiler(|it| it).module(name, &text).unwrap();
        assert_eq!(again.compile().unwrap(), example(name).compile().unwrap());
    }
}

#[test]
fn threads_share_a_module() {
    let module = example("effects");
    let build = |mode: i32| module.specialize("mode", mode).compile().unwrap().output;
    std::thread::scope(|scope| {
        for (mode, thread) in (0..).zip([0, 1, 2].map(|mode| scope.spawn(move || build(mode)))) {
            assert_eq!(thread.join().unwrap(), build(mode));
        }
    });
}
