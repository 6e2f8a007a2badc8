//! Calls the C functions as a C program would, and copies what they give.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null;

use shaderc_shared::*;

/// One of the three functions that compile.
pub(crate) type Compile = unsafe extern "C" fn(
    *const Compiler,
    *const c_char,
    usize,
    c_int,
    *const c_char,
    *const c_char,
    *const Options,
) -> *mut Outcome;

/// A compiler and its options.
pub(crate) struct Session {
    compiler: *mut Compiler,
    pub(crate) options: *mut Options,
}

// SAFETY: the header lets threads share both while none changes them, and `set!` needs a `&mut`.
unsafe impl Sync for Session {}

/// Calls a setter on a session's options.
macro_rules! set {
    ($session:expr, $setter:ident($($argument:expr),*)) => {{
        let session: &mut $crate::Session = &mut $session;
        // SAFETY: the options are live, and the tests pass pointers that the header allows.
        unsafe { $setter(session.options $(, $argument)*) };
    }};
}
pub(crate) use set;

/// A copy of a result.
#[derive(Debug, PartialEq)]
pub(crate) struct Made {
    pub(crate) status: Status,
    pub(crate) bytes: Vec<u8>,
    pub(crate) message: String,
    /// The numbers of errors and of warnings.
    pub(crate) counts: [usize; 2],
}

impl Made {
    /// # Safety
    /// `result` is live, and is not used again.
    pub(crate) unsafe fn take(result: *mut Outcome) -> Self {
        // SAFETY: the caller says so, and the result has so many bytes and then a NUL.
        unsafe {
            let (start, length) =
                (shaderc_result_get_bytes(result), shaderc_result_get_length(result));
            assert!(start.cast::<u32>().is_aligned() && *start.add(length) == 0);
            let made = Self {
                status: shaderc_result_get_compilation_status(result),
                bytes: std::slice::from_raw_parts(start.cast(), length).into(),
                message: CStr::from_ptr(shaderc_result_get_error_message(result))
                    .to_str()
                    .unwrap()
                    .into(),
                counts: [
                    shaderc_result_get_num_errors(result),
                    shaderc_result_get_num_warnings(result),
                ],
            };
            shaderc_result_release(result);
            made
        }
    }

    /// The output, of which there must be one.
    #[track_caller]
    pub(crate) fn output(self) -> Vec<u8> {
        assert_eq!(self.status, Status::Success, "{}", self.message);
        self.bytes
    }

    /// The message of a compilation that must have failed.
    #[track_caller]
    pub(crate) fn errors(self) -> String {
        assert_eq!((self.status, self.bytes.len()), (Status::CompilationError, 0));
        self.message
    }
}

impl Session {
    pub(crate) fn new() -> Self {
        Self {
            compiler: shaderc_compiler_initialize(),
            options: shaderc_compile_options_initialize(),
        }
    }

    pub(crate) fn run(&self, function: Compile, kind: c_int, source: impl AsRef<[u8]>) -> Made {
        let (source, name) = (source.as_ref(), c"a.glsl".as_ptr());
        let (start, entry) = (source.as_ptr().cast(), c"ignored".as_ptr());
        // SAFETY: the handles are live, and the texts are as long as they say.
        unsafe {
            Made::take(function(
                self.compiler,
                start,
                source.len(),
                kind,
                name,
                entry,
                self.options,
            ))
        }
    }

    pub(crate) fn compile(&self, kind: c_int, source: impl AsRef<[u8]>) -> Made {
        self.run(shaderc_compile_into_spv, kind, source)
    }

    #[track_caller]
    pub(crate) fn assembly(&self, kind: c_int, source: &str) -> String {
        String::from_utf8(self.run(shaderc_compile_into_spv_assembly, kind, source).output())
            .unwrap()
    }

    pub(crate) fn define(&mut self, name: &str, value: Option<&str>) {
        let (text, length) = value.map_or((null(), 0), |it| (it.as_ptr().cast(), it.len()));
        set!(
            *self,
            shaderc_compile_options_add_macro_definition(
                name.as_ptr().cast(),
                name.len(),
                text,
                length
            )
        );
    }
}

impl Clone for Session {
    fn clone(&self) -> Self {
        // SAFETY: the options are live.
        let options = unsafe { shaderc_compile_options_clone(self.options) };
        Self { compiler: shaderc_compiler_initialize(), options }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the handles are live, and are not used again.
        unsafe {
            shaderc_compile_options_release(self.options);
            shaderc_compiler_release(self.compiler);
        }
    }
}
