//! `shaderc_compilation_result_t`: an output or errors, with any warnings.

use std::ffi::{CString, c_char};
use std::fmt::{Display, Write};

use raddle::glsl::{Message, Severity};

use crate::convert::{c_string, release};

/// The values of `shaderc_compilation_status` that this library gives. It gives none of the later
/// ones, on which the Rust crate `shaderc` panics.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is an output.
    Success = 0,
    /// Neither the kind nor the source tells the stage.
    InvalidStage = 1,
    /// The source or the options are wrong.
    CompilationError = 2,
    /// The compiler has a bug.
    InternalError = 3,
    /// The handle of the result is null.
    NullResult = 4,
    /// The assembly was not assembled.
    InvalidAssembly = 5,
}

/// What a compilation gives.
pub struct Outcome {
    status: Status,
    /// The output and then a NUL. Callers read SPIR-V through a `uint32_t *`, so these are words.
    words: Vec<u32>,
    /// The bytes of the output.
    length: usize,
    errors: usize,
    warnings: usize,
    message: CString,
}

/// The messages of a compilation so far, each as a line in libshaderc's form.
#[derive(Default)]
pub(crate) struct Log {
    text: String,
    errors: usize,
    warnings: usize,
}

impl Log {
    pub(crate) fn message(&mut self, message: &Message) {
        let Message { file, line, text, severity, .. } = message;
        let place = format_args!("{file}:{line}");
        if *severity == Severity::Warning {
            self.warnings += 1;
            self.line(place, "warning", text);
        } else if let Some(words) = text.strip_prefix("#error ") {
            // These are the shader's own words, which its program may look for.
            self.error(place, format_args!("'#error' : {words}"));
        } else {
            self.error(place, text);
        }
    }

    pub(crate) fn error(&mut self, place: impl Display, text: impl Display) {
        self.errors += 1;
        self.line(place, "error", text);
    }

    pub(crate) fn line(&mut self, place: impl Display, severity: &str, text: impl Display) {
        _ = writeln!(self.text, "{place}: {severity}: {text}");
    }

    pub(crate) fn finish(self, output: Result<Vec<u8>, Status>) -> Outcome {
        let bytes = output.as_deref().unwrap_or_default();
        let (whole, rest) = bytes.as_chunks();
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        Outcome {
            words: whole.iter().chain([&last]).map(|&word| u32::from_ne_bytes(word)).collect(),
            length: bytes.len(),
            status: output.err().unwrap_or(Status::Success),
            errors: self.errors,
            warnings: self.warnings,
            message: c_string(&self.text),
        }
    }
}

/// Defines C functions that read a result, each with the value that it gives for a null handle.
macro_rules! getters {
    ($(
        $(#[doc = $doc:literal])*
        fn $name:ident($result:ident) -> $ty:ty { $value:expr } else { $default:expr }
    )*) => {$(
        $(#[doc = $doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($result: *const Outcome) -> $ty {
            // SAFETY: the handle is null or live.
            unsafe { $result.as_ref() }.map_or($default, |$result| $value)
        }
    )*};
}

getters! {
    /// The output, which lives as long as the result.
    fn shaderc_result_get_bytes(result) -> *const c_char { result.words.as_ptr().cast() }
    else { std::ptr::null() }

    /// The bytes of the output, or 0 after a failure.
    fn shaderc_result_get_length(result) -> usize { result.length } else { 0 }

    /// The number of errors.
    fn shaderc_result_get_num_errors(result) -> usize { result.errors } else { 0 }

    /// The number of warnings.
    fn shaderc_result_get_num_warnings(result) -> usize { result.warnings } else { 0 }

    /// Whether it succeeded, or how it failed.
    fn shaderc_result_get_compilation_status(result) -> Status { result.status }
    else { Status::NullResult }

    /// The errors and warnings, which live as long as the result.
    fn shaderc_result_get_error_message(result) -> *const c_char { result.message.as_ptr() }
    else { c"".as_ptr() }
}

/// Frees a result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_result_release(result: *mut Outcome) {
    // SAFETY: the handle is null or live, and the caller gives it up.
    unsafe { release(result) }
}
