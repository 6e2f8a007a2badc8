//! Each mistake in a shader's options and bindings, and each refusal.

use raddle::compute::{
    Bindings, Channel, CpuProgram, Error, GpuProgram, MAX_JUMPS, Options, Pointer, Program, Sampler,
};
use raddle::glsl::Compiler;
use raddle::translate::Shader;

use super::{ONE, compile, compile_with, gpu, texels};

#[track_caller]
fn assert_wrong<T>(result: Result<T, Error>, line: Option<u32>, expected: &str) {
    match result {
        Err(Error::Arguments(problem)) => {
            assert_eq!((problem.place.map(|place| place.line), &*problem.text), (line, expected));
        }
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("it was accepted, and should give: {expected}"),
    }
}

#[test]
fn wrong_buffers_are_named_and_nothing_runs() {
    let program = compile(
        "layout(binding = 0) buffer Out { uint done; } result;
        layout(set = 1, binding = 2) uniform Scene { vec4 light; float gain; };
        layout(push_constant) uniform Push { uvec2 size; };
        void main() {
            result.done = uint(gain);
            result.done += size.y;
        }",
    );
    let compiled = CpuProgram::new(&program).unwrap();
    let check = |change: fn(Bindings) -> Bindings, line, expected: &str| {
        let mut done = [7u32];
        let mut bindings = change(Bindings::new().buffer_mut(0, &mut done));
        assert_wrong(compiled.dispatch(ONE, &mut bindings), line, expected);
        assert_eq!(done, [7]);
    };
    fn scene(bindings: Bindings) -> Bindings {
        bindings.buffer((1, 2), &[1.0f32; 5])
    }
    fn whole(bindings: Bindings) -> Bindings {
        scene(bindings).push(&[0u32; 4])
    }
    let name = "the buffer `Scene` at slot 1:2";
    check(|it| it, Some(6), &format!("{name} is used, but nothing is bound there"));
    let short = format!("{name} needs 20 bytes for its block, but is given only 19");
    check(|it| it.buffer((1, 2), &[0u8; 19]), Some(6), &short);
    let image = format!("{name} is given an image");
    check(|it| it.image((1, 2), &[0u8], texels(ONE, Channel::Unorm8, 1)), Some(6), &image);
    check(
        |it| whole(it).sampler((1, 2), Sampler::default()),
        Some(6),
        &format!("{name} takes no sampler"),
    );
    check(scene, Some(7), "the push constants take 8 bytes, but none are given");
    check(
        |it| scene(it).push(&[0u8; 7]),
        Some(7),
        "the push constants take 8 bytes, but only 7 are given",
    );
    check(|it| scene(whole(it)), None, "slot 1:2 is bound twice");
    let lacks = format!("the shader has no slot 2; it has the buffer `result` at slot 0, {name}");
    check(|it| whole(it).buffer(2, &[0u8]), None, &lacks);

    check(
        |it| whole(it).address(Pointer::Push(0), 5),
        None,
        "an address names slot 5, where no buffer is bound",
    );
    let outside = "an address at byte 9 of the push constants does not fit in its 16 bytes";
    check(|it| whole(it).address(Pointer::Push(9), 0), None, outside);
    let shared = "slot 1:2 gets an address, so it must be mutable";
    check(|it| whole(it).address(Pointer::Buffer((1, 2).into(), 0), 0), None, shared);
    let overlap =
        "the addresses at byte 0 of the push constants and at byte 4 of the push constants overlap";
    check(|it| whole(it).address(Pointer::Push(4), 0).address(Pointer::Push(0), 0), None, overlap);

    let written =
        "the buffer `result` at slot 0 is written by the shader, so it must be bound as mutable";
    assert_wrong(program.validate(ONE, &whole(Bindings::new().buffer(0, &[0]))), Some(6), written);
    let groups = "an axis has at most 2147483647 workgroups";
    assert_wrong(program.validate([1, 1 << 31, 1], &Bindings::new()), None, groups);
    let pushed = "push constants are given, but the shader has none";
    assert_wrong(
        compile("void main() {}").validate(ONE, &Bindings::new().push(&[0])),
        None,
        pushed,
    );
}

#[test]
fn wrong_images_are_named() {
    let check = |declaration: &str, bytes: usize, given, fault: &str| {
        let program = compile(&format!("layout(binding = 0{declaration} it; void main() {{}}"));
        let data = vec![0u8; bytes];
        let expected = format!("the image `it` at slot 0 {fault}");
        assert_wrong(
            program.validate(ONE, &Bindings::new().image(0, &data, given)),
            None,
            &expected,
        );
    };
    let bytes = |size| texels(size, Channel::Unorm8, 4);
    let (storage, sampled) = (", rgba16f) uniform image2D", ") uniform sampler2D");
    check(storage, 4, bytes(ONE), "has the format rgba16f, but is given rgba8");
    check(") uniform isampler2D", 4, bytes(ONE), "holds signed integers, but is given rgba8");
    check(sampled, 4, texels(ONE, Channel::Uint32, 1), "holds floats, but is given r32ui");
    check(sampled, 8, bytes([1, 1, 2]), "is 2-dimensional, but is given 1x1x2 texels");
    check(sampled, 23, bytes([3, 2, 1]), "is given 23 bytes, but 3x2x1 texels of rgba8 take 24");
    check(sampled, 0, bytes([0, 2, 1]), "cannot be empty, but is given 0x2x1 texels");
    check(
        sampled,
        5,
        texels(ONE, Channel::Unorm8, 5),
        "is given 5 channels, but an image has 1 to 4",
    );
    check(
        ") uniform samplerCube",
        4,
        bytes(ONE),
        "takes 6 square faces for each cube, but is given 1x1x1 texels",
    );
}

#[test]
fn wrong_options_are_named() {
    let source = "layout(constant_id = 3) const uint COUNT = 1; void main() {}";
    let with = |options: Options| compile_with(source, &options);
    let unknown = "no specialization constant has the id or name `4`; the shader has 3 COUNT";
    assert_wrong(with(Options::default().constant(4, 1)), None, unknown);
    assert_wrong(
        with(Options::default().constant(3, -1)),
        None,
        "the uint constant `3` cannot be -1",
    );
    assert_wrong(
        with(Options::default().constant("COUNT", 0.5)),
        None,
        "the uint constant `COUNT` cannot be 0.5",
    );
    let mut options = Options::default();
    options.max_jumps = MAX_JUMPS + 1;
    assert_wrong(with(options), None, "max_jumps can be at most 2147483647");
    let fragment =
        Program::from_glsl("a.frag", "#version 450\nvoid main() {}", &Options::default());
    assert_wrong(fragment, None, "this is not a compute shader");
}

#[test]
fn one_of_several_entry_points_is_chosen_by_name() {
    let source = "#version 450
        layout(binding = 0) buffer A { uint a; };
        layout(binding = 1) buffer B { uint b; };
        void other() { b = 2; }
        void main() { a = 1; other(); }";
    let mut module = Compiler::new().vulkan(2).lower("a.comp", source).unwrap().output;
    let mut second = module.entry_points[0].clone();
    second.function = module.functions[second.function].callees().next().unwrap();
    second.name = "other".into();
    module.entry_points.push(second);
    let choose = |name: Option<&str>| {
        let mut options = Options::default();
        options.entry_point = name.map(String::from);
        Program::new(Shader::new(module.clone()).unwrap(), &options)
    };
    let list = r#""main", "other""#;
    assert_wrong(
        choose(None),
        None,
        &format!("the shader has several entry points, so name one of {list}"),
    );
    assert_wrong(
        choose(Some("x")),
        None,
        &format!(r#"there is no entry point "x"; the shader has {list}"#),
    );
    super::everywhere(&choose(Some("other")).unwrap(), |run| {
        let mut b = [0u32];
        run(ONE, &mut Bindings::new().buffer_mut(1, &mut b)).unwrap();
        assert_eq!(b, [2]);
    });
}

#[test]
fn what_cannot_run_is_refused_by_name_and_place() {
    let source =
        "layout(binding = 0) buffer Many { uint x; } many[2];\nvoid main() {\n  many[1].x = 1;\n}";
    assert_eq!(
        compile_with(source, &Options::default()).unwrap_err().to_string(),
        "test.comp:4:3: error: cannot run a shader with an array of descriptors at slot 0
    4 |   many[1].x = 1;
      |   ^^^^^^^^^^^^^^"
    );
    // A line's text is not shown where `#line` may have moved it.
    let error = compile_with(&format!("#line 1\n{source}"), &Options::default()).unwrap_err();
    assert!(
        error.to_string().starts_with("test.comp:3:1: ") && error.to_string().lines().count() == 1
    );

    let error = compile_with("void main() { oops; }", &Options::default()).unwrap_err();
    assert!(matches!(error, Error::Compile(_)) && error.has_place());
    assert!(matches!(Program::from_spirv(&[0; 20], &Options::default()), Err(Error::Compile(_))));
}

#[test]
fn a_gpu_refuses_what_it_lacks() {
    let Some(gpu) = gpu() else { return };
    let refusal = |source| GpuProgram::new(&compile(source), gpu).err().unwrap().to_string();
    let large = "shared uint all[250000]; void main() { all[gl_LocalInvocationIndex] = 1; }";
    assert!(
        refusal(large).starts_with("cannot run a shader with 1000000 bytes of shared memory on ")
    );
    let rays = "#extension GL_EXT_ray_query : require
        void main() { rayQueryEXT query; rayQueryTerminateEXT(query); }";
    assert!(refusal(rays).starts_with("cannot run a shader with the capability RayQueryKHR on "));

    let compiled = GpuProgram::new(&compile("void main() {}"), gpu).unwrap();
    let error = compiled.dispatch([1, 1, 1 << 30], &mut Bindings::new()).unwrap_err();
    assert!(error.to_string().ends_with("workgroups along z, and not 1073741824"), "{error}");
    let plain = raddle_testkit::gpu().unwrap();
    assert!(matches!(GpuProgram::new(compiled.program(), plain), Err(Error::Device(_))));
}
