//! The passes that add buffers, and those on samplers.

use raddle_ir::spirv::{BuiltIn, Decoration};
use raddle_ir::{Global, Intrinsic, Module, Op, TypeData};
use raddle_opt::legalize::{
    builtins_from_uniform, combine_samplers, compared_handles, handle_root, sizes_from_buffer,
    split_samplers,
};

use super::{compile, name, ops, run, validate};

fn bind_at_9(module: &mut Module, global: Global) {
    let annotations = &mut module.globals[global].annotations;
    *annotations =
        annotations.clone().with(Decoration::DescriptorSet, &[0]).with(Decoration::Binding, &[9]);
}

#[test]
fn built_ins_are_replaced_or_added_to() {
    let (mut module, functions) = compile(
        "comp",
        "layout(local_size_x = 2) in;
        layout(binding = 0) buffer B { uint words[]; };
        uint count() { return gl_NumWorkGroups.y; }
        void main() { words[gl_LocalInvocationIndex] = count(); }",
    );
    let unused = [(BuiltIn::BaseVertex, "first", false)];
    assert_eq!(builtins_from_uniform(&mut module, 0, &functions, "base", &unused), None);
    let rows = [
        unused[0],
        (BuiltIn::LocalInvocationIndex, "first", true),
        (BuiltIn::NumWorkgroups, "groups", false),
    ];
    let block = builtins_from_uniform(&mut module, 0, &functions, "base", &rows).unwrap();
    bind_at_9(&mut module, block);
    validate(&module);
    assert_eq!(run(&module, 1, &[0; 4], &[2, 0, 0, 0, 5, 6, 7]), [0, 0, 6, 6]);
}

#[test]
fn lengths_come_from_sizes() {
    let (mut module, functions) = compile(
        "comp",
        "layout(binding = 0) buffer A { int i; int j; vec2 pairs[]; };
        layout(binding = 2) buffer B { vec4 rows[]; } many[3];
        void main() { j = many[i].rows.length(); i = pairs.length(); }",
    );
    assert!(sizes_from_buffer(&mut module.clone(), &functions, |_| 31).is_err());
    let old = module.clone();
    let slot = |global| old.globals[global].annotations.word(Decoration::Binding).unwrap() + 1;
    let sizes = sizes_from_buffer(&mut module, &functions, slot).unwrap().unwrap();
    bind_at_9(&mut module, sizes);
    validate(&module);
    // The interpreter has no arrays of buffers, and only a dead access still leads into this one.
    raddle_opt::remove_dead_code(&mut module.functions[functions[0]]);
    module.entry_points[0].interface.clear();
    assert_eq!(run(&module, 1, &[2, 0], &[0, 52, 0, 16, 32, 112]), [5, 7]);
    assert_eq!(sizes_from_buffer(&mut module, &functions, slot), Ok(None));
}

#[test]
fn samples_survive_splitting_and_combining() {
    let (mut module, functions) = compile(
        "comp",
        "layout(binding = 0) buffer B { vec4 v[2]; };
        layout(binding = 1) uniform sampler2D picture;
        void main() { v[0] = textureLod(picture, vec2(0.3), 0); v[1] = texelFetch(picture, ivec2(1), 0); }",
    );
    let expected = run(&module, 1, &[0; 8], &[]);
    assert_eq!(split_samplers(&mut module, &functions).unwrap().len(), 1);
    validate(&module);
    assert_eq!(run(&module, 1, &[0; 8], &[]), expected);
    assert_eq!(combine_samplers(&mut module, &functions).unwrap().len(), 1);
    validate(&module);
    assert_eq!(run(&module, 1, &[0; 8], &[]), expected);
}

#[test]
fn only_what_is_sampled_gets_a_sampler() {
    let (mut module, functions) = compile(
        "frag",
        "#extension GL_EXT_nonuniform_qualifier : require
        layout(set = 1, binding = 2) uniform sampler2D many[3];
        layout(binding = 3) uniform sampler2DShadow shadow;
        layout(binding = 4) uniform samplerBuffer texels;
        layout(location = 0) flat in int i;
        layout(location = 0) out vec4 color;
        void main() {
            color = texture(many[nonuniformEXT(i)], vec2(0)) + texture(shadow, vec3(0)) + texelFetch(texels, i);
        }",
    );
    let pairs = split_samplers(&mut module, &functions).unwrap();
    validate(&module);
    let names = Vec::from_iter(pairs.iter().map(|pair| pair.map(|it| name(&module, it))));
    assert_eq!(names, [["many", "many_sampler"], ["shadow", "shadow_sampler"]]);
    let sampler = &module.globals[pairs[0][1]].annotations;
    assert_eq!(sampler.word(Decoration::DescriptorSet), Some(1));
    assert_eq!(sampler.word(Decoration::Binding), Some(2));
    assert_eq!(compared_handles(&module, &functions), pairs[1].into_iter().collect());

    let main = &module.functions[functions[0]];
    let sample = Op::Intrinsic(Intrinsic::ImageSampleImplicitLod);
    let handle = main.args(main.values().find(|&inst| main[inst].op == sample).unwrap())[0];
    assert_eq!(handle_root(main, handle), Some(pairs[0][0]));
    assert!(main[handle].flags.contains(raddle_ir::Flags::NON_UNIFORM));
}

const SEPARATE: &str = "#extension GL_EXT_samplerless_texture_functions : require
    layout(binding = 0) uniform texture2D a;
    layout(binding = 1) uniform texture2D b[2];
    layout(binding = 2) uniform sampler s[2];
    layout(binding = 3) uniform samplerShadow z;
    layout(binding = 4) uniform sampler2D whole;
    layout(location = 0) flat in int i;
    layout(location = 0) out vec4 color;
    vec4 of_whole(sampler2D it) { return texture(it, vec2(0)); }
    vec4 of_part(texture2D it) { return texelFetch(it, ivec2(0), 0); }";

#[test]
fn each_pair_in_use_is_combined() {
    let main = "void main() {
        color = texelFetch(a, ivec2(0), 0) + texelFetch(b[0], ivec2(0), 0) + of_whole(whole);
        color.xy += textureQueryLod(sampler2DShadow(b[i], z), vec2(0));
        color += texture(sampler2D(a, s[1]), vec2(0)) + texture(sampler2DShadow(b[i], z), vec3(0));
        color += texture(sampler2D(a, s[1]), vec2(1)) + texture(sampler2D(a, s[0]), vec2(1));
    }";
    let (mut module, functions) = compile("frag", &format!("{SEPARATE}{main}"));
    let pairs = combine_samplers(&mut module, &functions).unwrap();
    validate(&module);
    let describe = |&(combined, texture, sampler): &(Global, Global, Option<Global>)| {
        let types = &module.types;
        let held = types.innermost(types.pointee(module.globals[combined].ty).unwrap());
        let TypeData::SampledImage(image) = types.get(held) else { panic!("not combined") };
        let TypeData::Image(image) = types.get(image) else { panic!("not an image") };
        let sampler = sampler.map(|it| name(&module, it));
        (name(&module, combined), name(&module, texture), sampler, image.depth)
    };
    let expected = [
        ("a_s_1", "a", Some("s"), 0),
        ("b_z", "b", Some("z"), 1),
        ("a_s_0", "a", Some("s"), 0),
        ("b", "b", None, 0),
    ];
    assert_eq!(Vec::from_iter(pairs.iter().map(describe)), expected);
    assert!(!ops(&module).contains(&Op::Intrinsic(Intrinsic::SampledImage)));
    assert!(pairs.iter().all(|pair| !module.entry_points[0].interface.contains(&pair.1)));
}

#[test]
fn handles_that_cannot_be_traced_are_refused() {
    let shader = |value| compile("frag", &format!("{SEPARATE}void main() {{ color = {value}; }}"));
    let (mut module, functions) = shader("texture(sampler2D(a, s[i]), vec2(0))");
    let refusal = combine_samplers(&mut module, &functions);
    assert_eq!(refusal, Err("an array of samplers with a dynamic index"));
    let (mut module, functions) = shader("of_part(a)");
    assert!(combine_samplers(&mut module, &functions).is_err());
    let (mut module, functions) = shader("of_whole(whole)");
    assert!(split_samplers(&mut module, &functions).is_err());
}
