//! Modules are drawn off screen, on pipelines that are built from reflection alone.
//!
//! Each must give the picture of the same pipeline written by hand in `plain/`, which has other
//! locations and bindings and is compiled by glslang. So must the module when it is optimized, and
//! when it is written as GLSL and compiled by glslang. `VK_DRIVER_FILES` chooses the device.

#[path = "../../../examples/render/device.rs"]
mod device;
#[path = "../../../examples/render/draw.rs"]
mod draw;
#[path = "../../../examples/render/scene.rs"]
mod scene;

use std::collections::BTreeSet;

use ash::vk;
use raddle::glsl::{Compiler, Included, Module, Value, stage_extension};
use raddle::reflect::Reflection;
use raddle::translate::Shader;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;
type Picture = Vec<[u8; 4]>;

const SIDE: u32 = 96;

/// A module's text, and that of each plain stage with its file extension.
macro_rules! pipeline {
    ($name:literal: $($stage:literal)*) => {(
        include_str!(concat!("modules/", $name, ".glsl")),
        &[$(($stage, include_str!(concat!("plain/", $name, ".", $stage)))),*],
    )};
}

struct Judge(device::Device);

impl Judge {
    fn new() -> Option<Self> {
        raddle_testkit::Tool::find("glslc")?;
        let device = device::Device::open(true);
        let device =
            device.inspect_err(|_| raddle_testkit::skip(raddle_testkit::Need::Vulkan)).ok()?;
        println!("drawing on {:?}", device.properties.device_name_as_c_str().unwrap());
        if device.take_messages().is_none() {
            raddle_testkit::skip(raddle_testkit::Need::ValidationLayer);
        }
        Some(Self(device))
    }

    #[track_caller]
    fn draw(
        &self,
        reflection: &Reflection,
        code: &[Vec<u32>],
        constants: &[(&str, Value)],
    ) -> Picture {
        let pixels = draw::draw(&self.0, &draw::Shaders { reflection, code, constants }, SIDE);
        assert_eq!(self.0.take_messages().unwrap_or_default(), [""; 0]);
        pixels.unwrap().as_chunks().0.to_vec()
    }

    #[track_caller]
    fn draw_module(&self, module: &Module, constants: &[(&str, Value)]) -> Picture {
        let code: Vec<_> = module.compile().unwrap().output.into_iter().map(|it| it.1).collect();
        self.draw(&module.reflect().unwrap(), &code, constants)
    }

    /// Has glslang compile the stages, and reflects its SPIR-V.
    #[track_caller]
    fn draw_plain(
        &self,
        stages: &[(&str, impl AsRef<str>)],
        constants: &[(&str, Value)],
    ) -> Picture {
        let code = stages.iter().map(|it| raddle_testkit::glslc(it.1.as_ref(), it.0, "vulkan1.0"));
        let code: Vec<_> = code.flatten().collect();
        let shaders: Vec<_> = code.iter().map(|words| Shader::from_words(words).unwrap()).collect();
        self.draw(&Reflection::new(&shaders).unwrap(), &code, constants)
    }

    /// A GPU's driver may fuse arithmetic differently in two forms of a shader. That moves a sample by
    /// one step, or now and then a pixel across an edge. On a software driver nothing may differ.
    #[track_caller]
    fn compare(&self, what: &str, found: &Picture, expected: &Picture) {
        let apart = |steps| {
            let differs = |(a, b): &(&[u8; 4], &[u8; 4])| {
                a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > steps)
            };
            found.iter().zip(expected).filter(differs).count()
        };
        let report =
            format!("{what}: {} pixels differ, {} by more than a step", apart(0), apart(1));
        println!("{report}");
        match self.0.properties.device_type {
            vk::PhysicalDeviceType::CPU => assert_eq!(apart(0), 0, "{report}"),
            _ => assert!(apart(1) <= expected.len() / 1000, "{report}"),
        }
    }

    /// Checks every form of a pipeline with these values for its constants, and returns the picture.
    #[track_caller]
    fn check(&self, (source, plain): (&str, &[(&str, &str)]), values: &[(&str, Value)]) -> Picture {
        let expected = self.draw_plain(plain, values);
        let drawn = expected.iter().filter(|pixel| pixel[3] > 0).count();
        let colours = expected.iter().collect::<BTreeSet<_>>().len();
        assert!(
            (expected.len() / 5..expected.len()).contains(&drawn) && colours > 100,
            "{drawn} {colours}"
        );

        let compiler = Compiler::new().includer(|request| {
            Ok(Included {
                name: request.name.into(),
                text: include_str!("modules/surface.glsl").into(),
            })
        });
        let [module, optimized] =
            [compiler.clone(), compiler.vulkan(3).optimize(true)].map(|compiler| {
                compiler.module("test.glsl", source).unwrap_or_else(|error| panic!("{error}"))
            });
        self.compare("specialized by Vulkan", &self.draw_module(&module, values), &expected);
        let [module, optimized] =
            [module, optimized].map(|it| it.specialize_all(values.iter().copied()));
        self.compare("specialized by Raddle", &self.draw_module(&module, &[]), &expected);
        self.compare("optimized", &self.draw_module(&optimized, &[]), &expected);
        let texts = module.glsl().unwrap().output.into_iter();
        let texts: Vec<_> =
            texts.map(|(stage, text)| (stage_extension(stage).unwrap(), text)).collect();
        self.compare("written as GLSL", &self.draw_plain(&texts, &[]), &expected);
        expected
    }
}

#[test]
fn vertex_and_fragment_stages() {
    let Some(judge) = Judge::new() else { return };
    judge.check(pipeline!("textured": "vert" "frag"), &[]);
}

#[test]
fn a_geometry_stage() {
    let Some(judge) = Judge::new() else { return };
    judge.check(pipeline!("facets": "vert" "geom" "frag"), &[]);
}

#[test]
fn tessellation_stages() {
    let Some(judge) = Judge::new() else { return };
    judge.check(pipeline!("ripples": "vert" "tesc" "tese" "frag"), &[]);
}

#[test]
fn an_imported_material_in_two_specializations() {
    let Some(judge) = Judge::new() else { return };
    let variants = [
        [("use_fog", false.into()), ("stripes", 0.into())],
        [("use_fog", true.into()), ("stripes", 6.into())],
    ];
    let [plain, striped] =
        variants.map(|values| judge.check(pipeline!("painted": "vert" "frag"), &values));
    assert_ne!(plain, striped);
}

#[test]
fn the_validation_layer_notices_a_layout_that_lacks_a_stage() {
    let Some(Judge(device)) = Judge::new().filter(|it| it.0.take_messages().is_some()) else {
        return;
    };
    let module = Compiler::new().module("test.glsl", include_str!("modules/facets.glsl")).unwrap();
    let code: Vec<_> = module.compile().unwrap().output.into_iter().map(|it| it.1).collect();
    let mut reflection = module.reflect().unwrap();
    reflection.push_constant_ranges[0].stages = raddle::glsl::Stage::Fragment.into();
    // The layer stops a call that it faults, so the driver never sees this pipeline.
    assert!(
        draw::draw(
            &device,
            &draw::Shaders { reflection: &reflection, code: &code, constants: &[] },
            8
        )
        .is_err()
    );
    assert!(device.take_messages().unwrap().concat().contains("push constant"));
}
