//! Shaders of every stage, and what their modules must and must not hold.

use raddle::glsl::Compiler;
use raddle::ir::spirv::{Capability, Decoration, Op};

use super::{build, compiler, find};

macro_rules! shaders {
    ($($name:literal $vulkan:literal)*) => { &[$(($name, include_str!(concat!("shaders/", $name)), $vulkan)),*] };
}

/// Each shader's name and text, and the first minor version of Vulkan that has all that it uses.
pub(super) const SHADERS: &[(&str, &str, u8)] = shaders! {
    "skin.vert" 0 "terrain.tesc" 0 "terrain.tese" 0 "layers.geom" 0 "material.frag" 0 "mobile.frag" 0
    "storage.comp" 0 "reduce.comp" 1 "list.comp" 1 "gemm.comp" 1 "raw.comp" 2 "cull.task" 2
    "meshlet.mesh" 2 "camera.rgen" 2 "surface.rchit" 2
};

#[test]
fn every_stage_is_valid_for_every_target() {
    for &(name, source, first) in SHADERS {
        for minor in first..=3 {
            for optimizes in [false, true] {
                build(
                    &Compiler::new().vulkan(minor).optimize(optimizes).debug(minor == 2),
                    name,
                    source,
                );
            }
        }
    }
}

fn source(name: &str) -> &'static str {
    SHADERS.iter().find(|shader| shader.0 == name).unwrap().1
}

/// The values of a decoration with an operand, on variables or on members, sorted.
fn values(words: &[u32], kind: Decoration) -> Vec<u32> {
    let members = find(words, Op::MemberDecorate).into_iter().map(|it| &it[1..]);
    let all = find(words, Op::Decorate).into_iter().chain(members);
    let mut values: Vec<_> = all.filter(|it| it[1] == kind as u32).map(|it| it[2]).collect();
    values.sort_unstable();
    values.dedup();
    values
}

#[test]
fn layouts_and_numbers_are_glslcs() {
    use Decoration::*;
    for &(name, source, _) in SHADERS {
        let Some(theirs) =
            raddle_testkit::glslc(source, &name[name.find('.').unwrap() + 1..], "vulkan1.3")
        else {
            return;
        };
        let ours = build(&compiler(), name, source);
        for kind in [Offset, ArrayStride, MatrixStride, Location, Binding, SpecId, BuiltIn] {
            // glslc leaves out the locations of ray payloads, which no driver reads.
            if kind != Location || !name.contains(".r") {
                assert_eq!(values(&ours, kind), values(&theirs, kind), "{kind:?} in {name}");
            }
        }
    }
}

#[test]
fn storing_narrow_types_asks_for_no_arithmetic_on_them() {
    for optimizes in [false, true] {
        let words = build(&compiler().optimize(optimizes), "storage.comp", source("storage.comp"));
        let has = |capability| find(&words, Op::Capability).contains(&&[capability as u32][..]);
        assert!(
            has(Capability::StorageBuffer16BitAccess) && has(Capability::StorageBuffer8BitAccess)
        );
        assert!(![Capability::Float16, Capability::Int16, Capability::Int8].into_iter().any(has));
    }
}
