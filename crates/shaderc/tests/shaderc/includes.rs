//! The callbacks that find included files.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

use shaderc_shared::*;

use crate::{EMPTY, Session, VERTEX, set};

/// For each name and type of `#include`, the name that it is given and its text.
const FILES: [(&str, c_int, &str, &str); 3] = [
    ("outer.h", 0, "lib/outer.h", "#include \"system.h\"\n"),
    ("system.h", 1, "sys/system.h", "void f() {}"),
    ("broken.h", 1, "sys/broken.h", "\n#error inside"),
];

/// `data` is null or a list of the calls so far.
unsafe extern "C" fn resolve(
    data: *mut c_void,
    name: *const c_char,
    kind: c_int,
    includer: *const c_char,
    depth: usize,
) -> *mut IncludeResult {
    // SAFETY: the library passes two C strings.
    let [name, includer] =
        [name, includer].map(|it| unsafe { CStr::from_ptr(it) }.to_str().unwrap());
    // SAFETY: the test does not use the list during a compilation.
    if let Some(calls) = unsafe { data.cast::<Vec<String>>().as_mut() } {
        calls.push(format!("{name} {kind} {includer} {depth}"));
    }
    if name == "null.h" {
        return null_mut();
    }
    let found = FILES.iter().find(|file| (file.0, file.1) == (name, kind));
    let (name, content) = found.map_or(("", "nowhere"), |file| (file.2, file.3));
    Box::into_raw(Box::new(IncludeResult {
        source_name: name.as_ptr().cast(),
        source_name_length: name.len(),
        content: content.as_ptr().cast(),
        content_length: content.len(),
        user_data: null_mut(),
    }))
}

unsafe extern "C" fn release(_: *mut c_void, result: *mut IncludeResult) {
    // SAFETY: `resolve` made the box.
    drop(unsafe { Box::from_raw(result) });
}

/// A session that includes [`FILES`], and lists the requests in `calls` unless that is null.
pub(crate) fn including(calls: *mut Vec<String>) -> Session {
    let mut session = Session::new();
    set!(
        session,
        shaderc_compile_options_set_include_callbacks(Some(resolve), Some(release), calls.cast())
    );
    session
}

#[test]
fn the_resolver_learns_the_type_the_includer_and_the_depth() {
    let mut calls = Vec::new();
    let source = format!("{EMPTY}\n#include \"outer.h\"\n#include <broken.h>");
    let errors = including(&raw mut calls).clone().compile(VERTEX, source).errors();
    assert_eq!(errors, "sys/broken.h:2: error: '#error' : inside\n");
    let expected = [
        "outer.h 0 a.glsl 1",
        "system.h 0 lib/outer.h 2",
        "system.h 1 lib/outer.h 2",
        "broken.h 1 a.glsl 1",
    ];
    assert_eq!(calls, expected);
}

#[test]
fn a_missing_file_is_an_error_with_the_reason() {
    let errors = |session: Session, name| {
        session.compile(VERTEX, format!("{EMPTY}\n#include \"{name}\"")).errors()
    };
    let missing = errors(including(null_mut()), "missing.h");
    assert_eq!(missing, "a.glsl:3: error: cannot include \"missing.h\": nowhere\n");
    assert!(errors(including(null_mut()), "null.h").contains("gave no result"));
    assert!(errors(Session::new(), "Cargo.toml").contains("no callback"));
}
