//! Kinds, options, messages and null pointers.

use std::ptr::{null, null_mut};

use raddle_testkit::{to_words, validate};
use shaderc_shared::*;

use crate::{COMPUTE, EMPTY, FRAGMENT, INFERRED, Made, Session, VERTEX, set};

const RESOURCES: &str = "#version 450
    uniform texture2D t; uniform sampler s; layout(rgba8) uniform image2D i;
    uniform U { vec4 u; } ubo; buffer B { vec4 b; } ssbo;
    out vec4 c;
    void main() { c = texture(sampler2D(t, s), vec2(0)) + imageLoad(i, ivec2(0)) + ubo.u + ssbo.b; }";

fn numbering() -> Session {
    let mut session = Session::new();
    set!(session, shaderc_compile_options_set_auto_bind_uniforms(true));
    set!(session, shaderc_compile_options_set_auto_map_locations(true));
    session
}

#[test]
fn each_kind_forces_its_stage_or_yields_to_the_pragma() {
    let mut session = Session::new();
    set!(session, shaderc_compile_options_set_target_spirv(0x1_0400));
    let rays = "#extension GL_EXT_ray_tracing : require";
    let mesh = "#extension GL_EXT_mesh_shader : require";
    let triangles = format!("{mesh}\nlayout(triangles, max_vertices = 3, max_primitives = 1) out;");
    for (forced, default, model, header) in [
        (0, 7, "Vertex", ""),
        (1, 8, "Fragment", ""),
        (2, 9, "GLCompute", ""),
        (3, 10, "Geometry", "layout(points) in; layout(points, max_vertices = 1) out;"),
        (4, 11, "TessellationControl", "layout(vertices = 3) out;"),
        (5, 12, "TessellationEvaluation", "layout(triangles) in;"),
        (14, 20, "RayGeneration", rays),
        (15, 21, "AnyHit", rays),
        (16, 22, "ClosestHit", rays),
        (17, 23, "Miss", rays),
        (18, 24, "Intersection", rays),
        (19, 25, "Callable", rays),
        (26, 28, "TaskEXT", mesh),
        (27, 29, "MeshEXT", &triangles),
    ] {
        let pragma = "#pragma shader_stage(compute)";
        for (kind, lines, model) in [
            (forced, &*format!("{pragma}\n{header}"), model),
            (default, header, model),
            (default, pragma, "GLCompute"),
            (INFERRED, pragma, "GLCompute"),
        ] {
            let text = session.assembly(kind, &format!("#version 460\n{lines}\nvoid main() {{}}"));
            assert!(
                text.contains(&format!("OpEntryPoint {model}")) && text.contains("\"main\""),
                "{text}"
            );
        }
    }
    for kind in [INFERRED, 13, 30, -1] {
        assert_eq!(session.compile(kind, EMPTY).status, Status::InvalidStage);
    }
}

#[test]
fn the_kind_chooses_a_stage_of_a_module() {
    let module =
        "#pragma MSP stage(vertex)\nvoid main() {}\n#pragma MSP stage(fragment)\nvoid main() {}";
    assert!(Session::new().assembly(FRAGMENT, module).contains("OpEntryPoint Fragment"));
    assert_eq!(Session::new().compile(INFERRED, module).status, Status::InvalidStage);
}

#[test]
fn the_targets_decide_the_version() {
    let mut session = Session::new();
    let minor =
        |session: &Session| to_words(&session.compile(VERTEX, EMPTY).output())[1] >> 8 & 0xFF;
    for (vulkan, expected) in
        [(0, 0), (0x40_1000, 3), (0x40_4000, 6), (0x40_3001, 0), (0x40_9000, 0)]
    {
        set!(session, shaderc_compile_options_set_target_env(0, vulkan));
        assert_eq!(minor(&session), expected);
    }
    set!(session, shaderc_compile_options_set_target_spirv(0x1_0400));
    set!(session, shaderc_compile_options_set_target_env(0, 0x40_1000));
    assert_eq!(minor(&session), 4);
    set!(session, shaderc_compile_options_set_target_spirv(0x1_0900));
    assert!(session.compile(VERTEX, EMPTY).errors().contains("no SPIR-V version 0x10900"));
}

#[test]
fn a_forced_version_needs_no_directive() {
    let mut session = Session::new();
    set!(session, shaderc_compile_options_set_forced_version_profile(310, 3));
    assert!(session.assembly(VERTEX, "void main() {}").contains("OpSource ESSL 310"));
    set!(session, shaderc_compile_options_set_forced_version_profile(450, 2));
    assert!(session.compile(VERTEX, EMPTY).errors().contains("no compatibility profile"));
}

#[test]
fn macros_are_copied_and_a_clone_goes_its_own_way() {
    let mut session = Session::new();
    session.define(&String::from("A"), Some("1"));
    session.define("B", None);
    let mut other = session.clone();
    other.define("A", Some("2"));
    let text =
        |it: &Session| it.run(shaderc_compile_into_preprocessed_text, INFERRED, "[A B]").output();
    assert_eq!((text(&session), text(&other)), (b"[1]\n".into(), b"[2]\n".into()));
}

#[test]
fn resources_are_numbered_from_their_bases() {
    assert!(Session::new().compile(FRAGMENT, RESOURCES).errors().contains("binding"));
    let mut session = numbering();
    for kind in 0..6 {
        set!(session, shaderc_compile_options_set_binding_base(kind, 10 + 10 * kind as u32));
    }
    set!(session, shaderc_compile_options_set_binding_base_for_stage(FRAGMENT, 0, 15));
    set!(session, shaderc_compile_options_set_binding_base_for_stage(VERTEX, 1, 25));
    let text = session.assembly(FRAGMENT, RESOURCES);
    for (name, binding) in [("i", 15), ("s", 20), ("t", 30), ("ubo", 40), ("ssbo", 50)] {
        assert!(text.contains(&format!("OpDecorate %{name} Binding {binding}\n")), "{text}");
    }
    validate(&to_words(&session.compile(FRAGMENT, RESOURCES).output()), "vulkan1.0");
}

#[test]
fn each_switch_changes_the_module() {
    let source = "#version 450
        layout(location = 0) in vec4 v; layout(binding = 0) uniform sampler2D unused;
        vec4 f() { return min(v, float(gl_MaxDrawBuffers)); }
        void main() { gl_Position = f(); }";
    let mut session = Session::new();
    let mut changes = |word: &str, change: fn(&mut Session)| {
        let before = session.assembly(VERTEX, source).contains(word);
        change(&mut session);
        assert_ne!(session.assembly(VERTEX, source).contains(word), before, "{word}");
    };
    changes("NMin", |it| set!(*it, shaderc_compile_options_set_nan_clamp(true)));
    changes("OpFNegate", |it| set!(*it, shaderc_compile_options_set_invert_y(true)));
    changes(" 77\n", |it| set!(*it, shaderc_compile_options_set_limit(11, 77)));
    changes("OpFunctionCall", |it| set!(*it, shaderc_compile_options_set_optimization_level(1)));
    changes("Binding", |it| set!(*it, shaderc_compile_options_set_preserve_bindings(true)));
    changes("OpLine", |it| set!(*it, shaderc_compile_options_set_generate_debug_info()));
}

#[test]
fn messages_are_lines_and_suppressing_wins() {
    let warned = "#version 450\n#extension GL_none : enable\nvoid main() {}";
    let mut session = Session::new();
    let made = session.compile(VERTEX, format!("{warned}\n#error mine"));
    assert_eq!(made.counts, [1, 1]);
    let warning = "a.glsl:2: warning: extension not supported: GL_none\n";
    assert_eq!(made.errors(), format!("{warning}a.glsl:4: error: '#error' : mine\n"));
    let made = session.compile(VERTEX, warned);
    assert_eq!((made.status, made.counts, &*made.message), (Status::Success, [0, 1], warning));
    set!(session, shaderc_compile_options_set_warnings_as_errors());
    assert_eq!(session.compile(VERTEX, warned).errors(), warning.replace("warning", "error"));
    set!(session, shaderc_compile_options_set_suppress_warnings());
    assert_eq!(session.compile(VERTEX, warned), session.compile(VERTEX, EMPTY));
}

#[test]
fn a_lacking_option_fails_only_what_it_would_change() {
    let block =
        |members| format!("#version 450\nbuffer B {{ {members} }};\nvoid main() {{ x = 1; }}");
    let (loose, tight) = (block("float x; vec3 y;"), block("vec2 w; float x; vec3 y;"));
    let uniform = "#version 450\nuniform float x;\nvoid main() {}";
    type Setter = unsafe extern "C" fn(*mut Options, bool);
    let cases: [(Setter, &str, &str); 3] = [
        (shaderc_compile_options_set_hlsl_offsets, &loose, "hlsl_offsets"),
        (shaderc_compile_options_set_auto_combined_image_sampler, RESOURCES, "auto_combined"),
        (shaderc_compile_options_set_vulkan_rules_relaxed, uniform, "vulkan_rules_relaxed"),
    ];
    for (setter, changed, name) in cases {
        let mut session = numbering();
        set!(session, setter(true));
        assert_eq!(session.compile(FRAGMENT, &tight), numbering().compile(FRAGMENT, &tight));
        for function in [shaderc_compile_into_spv, shaderc_compile_into_spv_assembly] {
            assert!(session.run(function, FRAGMENT, changed).errors().contains(name), "{name}");
        }
    }

    let mut session = Session::new();
    set!(session, shaderc_compile_options_set_hlsl_io_mapping(true));
    session.compile(VERTEX, EMPTY).output();
    set!(session, shaderc_compile_options_set_binding_base(5, 1));
    assert!(session.compile(VERTEX, EMPTY).errors().contains("hlsl_io_mapping"));
    set!(session, shaderc_compile_options_set_target_env(1, 450));
    assert!(session.compile(VERTEX, EMPTY).errors().contains("only for Vulkan"));
    set!(session, shaderc_compile_options_set_source_language(1));
    assert!(session.compile(VERTEX, EMPTY).errors().contains("not HLSL"));
}

#[test]
fn a_source_is_its_length_in_any_encoding() {
    let session = Session::new();
    let expected = session.compile(VERTEX, EMPTY);
    assert_eq!(session.compile(VERTEX, &format!("{EMPTY} junk")[..EMPTY.len()]), expected);
    assert_eq!(session.compile(VERTEX, [EMPTY.as_bytes(), b"// caf\xE9"].concat()), expected);
    assert!(session.compile(VERTEX, "#version 450\n#error a\0b").errors().ends_with("b\n"));
}

#[test]
fn null_pointers_are_taken() {
    let (text, name) = (EMPTY.as_ptr().cast(), c"a".as_ptr());
    // SAFETY: every function takes null, and each result is used once.
    unsafe {
        let compile = |text, length, name| {
            Made::take(shaderc_compile_into_spv(null(), text, length, VERTEX, name, null(), null()))
        };
        assert_eq!(compile(text, EMPTY.len(), name), Session::new().compile(VERTEX, EMPTY));
        assert!(compile(text, EMPTY.len(), null()).errors().contains("is null"));
        assert!(compile(null(), 0, name).errors().contains("#version"));
        shaderc_compile_options_release(shaderc_compile_options_clone(null()));
        shaderc_compile_options_set_invert_y(null_mut(), true);
        shaderc_compile_options_release(null_mut());
        shaderc_compiler_release(null_mut());
        shaderc_result_release(null_mut());
        shaderc_get_spv_version(null_mut(), null_mut());
        assert!(!shaderc_parse_version_profile(null(), null_mut(), null_mut()));
        assert_eq!(shaderc_result_get_compilation_status(null()), Status::NullResult);
    }
}

#[test]
fn versions_are_given_and_parsed() {
    let parse = |text: &std::ffi::CStr| {
        let (mut version, mut profile) = (0, 0);
        // SAFETY: the pointers are valid.
        let is_known =
            unsafe { shaderc_parse_version_profile(text.as_ptr(), &mut version, &mut profile) };
        is_known.then_some((version, profile))
    };
    let texts = [c"140", c"450core", c"460compatibility", c"300es", c"123", c"450x", c""];
    let expected =
        [Some((140, 0)), Some((450, 1)), Some((460, 2)), Some((300, 3)), None, None, None];
    assert_eq!(texts.map(parse), expected);
    let (mut version, mut revision) = (0, 0);
    // SAFETY: the pointers are valid.
    unsafe { shaderc_get_spv_version(&mut version, &mut revision) };
    assert_eq!((version, revision), (0x1_0600, 1));
}

#[test]
fn threads_share_a_compiler_and_options() {
    let mut session = Session::new();
    set!(session, shaderc_compile_options_set_optimization_level(2));
    let compile = |size| {
        session.compile(
            COMPUTE,
            format!("#version 450\nlayout(local_size_x = {size}) in;\nvoid main() {{}}"),
        )
    };
    std::thread::scope(|scope| {
        for size in 1..=8 {
            let expected = compile(size).output();
            scope
                .spawn(move || (0..200).for_each(|_| assert_eq!(compile(size).output(), expected)));
        }
    });
}
