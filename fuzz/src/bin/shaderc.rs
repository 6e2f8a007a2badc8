//! The C library takes any source and any options, and gives a result whose parts agree.
//!
//! The input is a source, with its included files as for the target `glsl`. Each line of it that
//! starts with `//` also chooses a setter and its arguments.

#![no_main]

#[path = "../../../crates/shaderc/tests/shaderc/session.rs"]
#[expect(dead_code, reason = "the tests alone know what a result should be")]
mod session;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ptr::null_mut;

use fastrand::Rng;
use raddle::translate::Shader;
use session::{Made, Session, set};
use shaderc_shared::*;

const INFERRED: c_int = 6;

raddle_fuzz::target!(shaderc, check);

fn check(data: &[u8]) {
    let mut parts = data.split(|&byte| byte == b'\x0c');
    let source = parts.next().unwrap();
    let mut includes = Includes { files: parts.collect(), unreleased: 0 };
    let (mut session, mut kind) = (Session::new(), INFERRED);
    let pointer = (&raw mut includes).cast();
    set!(
        session,
        shaderc_compile_options_set_include_callbacks(Some(resolve), Some(release), pointer)
    );
    let comments = source.split(|&byte| byte == b'\n').filter_map(|it| it.strip_prefix(b"//"));
    comments.for_each(|comment| choose(&mut session, &mut kind, comment));

    let binary = session.compile(kind, source);
    let assembly = session.clone().run(shaderc_compile_into_spv_assembly, kind, source);
    let text = session.run(shaderc_compile_into_preprocessed_text, kind, source);
    [&binary, &assembly, &text].into_iter().for_each(check_result);
    assert_eq!(includes.unreleased, 0);
    if binary.status == Status::Success && !raddle_fuzz::has_intrinsics(data) {
        Shader::from_bytes(&binary.bytes).unwrap();
        let is_too_new = assembly.message.contains("newer than the disassembler");
        assert!(assembly.status == Status::Success || is_too_new, "{}", assembly.message);
    }
}

fn check_result(made: &Made) {
    let Made { status, bytes, message, counts: [errors, warnings] } = made;
    match status {
        Status::Success => assert_eq!(*errors, 0, "{message}"),
        Status::CompilationError => assert!(*errors > 0 && bytes.is_empty(), "{message}"),
        _ => assert_eq!(*status, Status::InvalidStage, "{message}"),
    }
    assert_eq!(errors + warnings == 0, message.is_empty(), "{message}");
}

/// Sets the option that `text` stands for.
fn choose(session: &mut Session, kind: &mut c_int, text: &[u8]) {
    let mut rng = Rng::with_seed(BuildHasherDefault::<DefaultHasher>::new().hash_one(text));
    let [a, b, c] = [(); 3].map(|()| match rng.u8(..8) {
        0 => rng.choice([-1, i32::MIN, i32::MAX, 1 << 16]).unwrap(),
        1..4 => rng.i32(0..100),
        _ => rng.i32(0..6),
    });
    let (is_on, small) = (rng.u8(..4) > 0, rng.u32(..8));
    match rng.u8(..24) {
        0 => *kind = a,
        1 => set!(*session, shaderc_compile_options_set_target_env(0, 1 << 22 | small << 12)),
        2 => set!(*session, shaderc_compile_options_set_target_env(a, b as u32)),
        3 => set!(*session, shaderc_compile_options_set_target_spirv(1 << 16 | small << 8)),
        4 => {
            let version = rng.choice([a, 100, 140, 310, 320, 330, 450, 460]).unwrap();
            set!(*session, shaderc_compile_options_set_forced_version_profile(version, b));
        }
        5 => set!(*session, shaderc_compile_options_set_optimization_level(a)),
        6 => set!(*session, shaderc_compile_options_set_generate_debug_info()),
        7 => set!(*session, shaderc_compile_options_set_suppress_warnings()),
        8 => set!(*session, shaderc_compile_options_set_warnings_as_errors()),
        9 => set!(*session, shaderc_compile_options_set_limit(rng.i32(-1..110), a)),
        10 => set!(*session, shaderc_compile_options_set_auto_bind_uniforms(is_on)),
        11 => set!(*session, shaderc_compile_options_set_auto_map_locations(is_on)),
        12 => set!(*session, shaderc_compile_options_set_binding_base(a, b as u32)),
        13 => set!(*session, shaderc_compile_options_set_binding_base_for_stage(a, b, c as u32)),
        14 => set!(*session, shaderc_compile_options_set_preserve_bindings(is_on)),
        15 => set!(*session, shaderc_compile_options_set_invert_y(is_on)),
        16 => set!(*session, shaderc_compile_options_set_nan_clamp(is_on)),
        17 => set!(*session, shaderc_compile_options_set_source_language(a)),
        18 => set!(*session, shaderc_compile_options_set_vulkan_rules_relaxed(is_on)),
        19 => set!(*session, shaderc_compile_options_set_auto_combined_image_sampler(is_on)),
        20 => set!(*session, shaderc_compile_options_set_hlsl_offsets(is_on)),
        21 => set!(*session, shaderc_compile_options_set_hlsl_io_mapping(is_on)),
        _ => {
            let text = String::from_utf8_lossy(text);
            let mut words = text.trim().splitn(2, ' ');
            session.define(words.next().unwrap(), words.next());
        }
    }
}

/// What the callbacks share.
struct Includes<'a> {
    /// Each is a line with the name, and then the text.
    files: Vec<&'a [u8]>,
    unreleased: usize,
}

unsafe extern "C" fn resolve(
    data: *mut c_void,
    name: *const c_char,
    _kind: c_int,
    _includer: *const c_char,
    _depth: usize,
) -> *mut IncludeResult {
    // SAFETY: `check` does not use its `Includes` during a compilation, and the name is a C string.
    let (includes, name) = unsafe { (&mut *data.cast::<Includes>(), CStr::from_ptr(name)) };
    let found = includes.files.iter().find_map(|file| {
        let (start, text) = file.split_at_checked(name.count_bytes())?;
        (start == name.to_bytes() && text.starts_with(b"\n")).then_some((start, text))
    });
    let (name, content) = found.unwrap_or((b"", b"no such file"));
    includes.unreleased += 1;
    Box::into_raw(Box::new(IncludeResult {
        source_name: name.as_ptr().cast(),
        source_name_length: name.len(),
        content: content.as_ptr().cast(),
        content_length: content.len(),
        user_data: null_mut(),
    }))
}

unsafe extern "C" fn release(data: *mut c_void, result: *mut IncludeResult) {
    // SAFETY: as in `resolve`, which made the box.
    unsafe {
        (*data.cast::<Includes>()).unreleased -= 1;
        drop(Box::from_raw(result));
    }
}
