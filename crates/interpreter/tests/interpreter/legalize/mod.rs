//! The passes for the writers of source languages. The interpreter judges them as far as it can run
//! the shaders, and spirv-val judges what they leave.

mod resources;
mod supply;
mod varyings;

use raddle_interpreter::Shader;
use raddle_ir::dispatch::{Bytes, Channel, Dispatch, Format, Resource, Settings, Texels};
use raddle_ir::{Func, Global, Module, Op};
use raddle_testkit::{to_bytes, to_words};

/// A shader of the stage with this extension, and the functions that it reaches.
fn compile(stage: &str, source: &str) -> (Module, Vec<Func>) {
    let (name, source) = (format!("test.{stage}"), format!("#version 460\n{source}"));
    let outcome = raddle_glsl::compile(&name, &source, &<_>::default(), &mut |_| Err("".into()));
    let module = outcome.value.unwrap_or_else(|| panic!("{:?}", outcome.messages)).module;
    let functions = reached(&module);
    (module, functions)
}

fn reached(module: &Module) -> Vec<Func> {
    module.callees_first([module.entry_points[0].function])
}

#[track_caller]
fn verify(module: &Module) {
    raddle_ir::verify::verify(module).unwrap_or_else(|error| panic!("{module}\n{error}"));
}

/// Also asks spirv-val.
#[track_caller]
fn validate(module: &Module) {
    verify(module);
    let words = raddle_spv::write(module, &raddle_spv::Options::vulkan(1)).unwrap();
    raddle_testkit::validate(&words, "vulkan1.1");
}

fn ops(module: &Module) -> Vec<Op> {
    let functions = reached(module).into_iter().map(|func| &module.functions[func]);
    functions
        .flat_map(|it| it.blocks.values().flat_map(|data| &data.insts).map(|&inst| it[inst].op))
        .collect()
}

fn name(module: &Module, global: Global) -> &str {
    module.globals[global].annotations.name.as_deref().unwrap_or_default()
}

/// The words at binding 0 after a run. Binding 1 is a texture, and binding 9 has the words of `added`.
fn run(module: &Module, groups: u32, words: &[u32], added: &[u32]) -> Vec<u32> {
    let (mut bytes, added) = (to_bytes(words), to_bytes(added));
    let picture = Vec::from_iter((0..64_u8).map(|index| index.wrapping_mul(37)));
    let format = Format { channel: Channel::Unorm8, channels: 4 };
    let texels = Some(Texels { size: [4, 4, 1], format });
    let resources = vec![
        Resource { slot: 0.into(), bytes: Bytes::Writable(&mut bytes), texels: None },
        Resource { slot: 1.into(), bytes: Bytes::ReadOnly(&picture), texels },
        Resource { slot: 9.into(), bytes: Bytes::ReadOnly(&added), texels: None },
    ];
    let mut dispatch = Dispatch { groups: [groups, 1, 1], resources, ..Dispatch::default() };
    let shader = Shader::new(module, &Settings::default());
    shader.unwrap_or_else(|it| panic!("{module}\n{it:?}")).run(&mut dispatch, &mut |_| {}).unwrap();
    to_words(&bytes)
}
