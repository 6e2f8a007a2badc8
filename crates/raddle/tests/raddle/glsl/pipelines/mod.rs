//! Modules and linked stages. In these sources `@vertex` stands for `#pragma MSP stage(vertex)`.

mod examples;
mod interface;
mod limits;
mod random;
mod specialization;

use raddle::glsl::{Compiler, Error, Module, Stage, stage_extension};
use raddle::ir::spirv::{Decoration, StorageClass};
use raddle::ir::{self, TypeData};

fn expand(source: &str) -> String {
    let mut parts = source.split('@');
    let first = parts.next().unwrap().to_string();
    parts.fold(first, |text, part| {
        let (stage, rest) = part.split_once([' ', '\n']).unwrap_or((part, ""));
        format!("{text}\n#pragma MSP stage({stage})\n{rest}")
    })
}

fn read(compiler: &Compiler, source: &str) -> Result<Module, Error> {
    compiler.module("root.glsl", &expand(source))
}

#[track_caller]
fn module(source: &str) -> Module {
    read(&super::compiler(), source).unwrap_or_else(|error| panic!("{error}"))
}

/// Checks that reading or compiling fails, with each of these texts in the message in this order.
#[track_caller]
fn assert_fails(module: Result<Module, Error>, texts: &[&str]) {
    let message = module.and_then(|it| it.compile()).expect_err("it compiles").to_string();
    texts.iter().fold(&*message, |rest, text| match rest.split_once(text) {
        Some((_, rest)) => rest,
        None => panic!("`{text}` is not where it should be in:\n{message}"),
    });
}

/// For each stage, such as `vert: <position 0, >uv 0, View 0.1`: its inputs and outputs with their
/// locations, and its resources with their sets and bindings. spirv-val accepts each stage.
#[track_caller]
fn interfaces(module: &Module) -> Vec<String> {
    for (_, words) in module.compile().unwrap_or_else(|error| panic!("{error}")).output {
        raddle_testkit::validate(&words, "vulkan1.3");
    }
    let describe = |(stage, ir): (Stage, ir::Module)| {
        ir::verify::verify(&ir).unwrap();
        let mut parts: Vec<_> =
            ir.entry_points[0].interface.iter().filter_map(|&it| describe(&ir, it)).collect();
        parts.sort();
        let parts: Vec<_> = parts.into_iter().map(|it| it.1).collect();
        format!("{}: {}", stage_extension(stage).unwrap(), parts.join(", ")).trim_end().into()
    };
    module.lower().unwrap().output.into_iter().map(describe).collect()
}

fn describe(ir: &ir::Module, global: ir::Global) -> Option<([u32; 3], String)> {
    let data = &ir.globals[global];
    let TypeData::Pointer(class, mut ty) = ir.types.get(data.ty) else { return None };
    while let TypeData::Array { element, .. } = ir.types.get(ty) {
        ty = element;
    }
    let is_block = |it: &&ir::StructData| it.annotations.get(Decoration::Block).is_some();
    let block = if let TypeData::Struct(it) = ir.types.get(ty) {
        Some(&ir.types.structs[it])
    } else {
        None
    }
    .filter(is_block);
    let name = block.map_or(&data.annotations, |it| &it.annotations).name.as_deref()?;
    let word = |kind| {
        data.annotations
            .get(kind)
            .or_else(|| block?.members[0].annotations.get(kind))
            .map(|it| it[0])
    };
    if let (Some(set), Some(binding)) = (word(Decoration::DescriptorSet), word(Decoration::Binding))
    {
        return Some(([2, set, binding], format!("{name} {set}.{binding}")));
    }
    let (location, side) =
        (word(Decoration::Location)?, usize::from(class == StorageClass::Output));
    Some(([side as u32, location, 0], format!("{}{name} {location}", ["<", ">"][side])))
}

/// A stage as GLSL, on one line.
#[track_caller]
fn text(module: &Module, stage: Stage) -> String {
    let stages = module.glsl().unwrap_or_else(|error| panic!("{error}")).output;
    stages[stage].split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Checks that a stage as GLSL has each of these texts, or lacks it if it starts with `!`.
#[track_caller]
fn assert_has(module: &Module, stage: Stage, texts: &[&str]) {
    let whole = text(module, stage);
    for text in texts {
        let (wanted, part) = text.strip_prefix('!').map_or((true, *text), |it| (false, it));
        assert_eq!(whole.contains(part), wanted, "`{text}` in:\n{whole}");
    }
}
