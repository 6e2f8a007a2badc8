//! Asks the caller's callbacks for included files.

use std::ffi::{c_char, c_int, c_void};

use raddle::glsl::{Include, Included};

use crate::convert::{c_string, text};

/// `shaderc_include_result`.
#[repr(C)]
pub struct IncludeResult {
    /// The file's name, which is empty if the file was not found.
    pub source_name: *const c_char,
    /// The bytes of the name.
    pub source_name_length: usize,
    /// The file's text, or why it was not found.
    pub content: *const c_char,
    /// The bytes of that.
    pub content_length: usize,
    /// For the callbacks' own use.
    pub user_data: *mut c_void,
}

/// `shaderc_include_resolve_fn`.
pub type Resolve = unsafe extern "C" fn(
    data: *mut c_void,
    name: *const c_char,
    kind: c_int,
    includer: *const c_char,
    depth: usize,
) -> *mut IncludeResult;

/// `shaderc_include_result_release_fn`.
pub type Release = unsafe extern "C" fn(data: *mut c_void, result: *mut IncludeResult);

/// The values of `shaderc_include_type`.
const IN_QUOTES: c_int = 0;
const IN_BRACKETS: c_int = 1;

/// Callbacks that do what the header says, for as long as compilations use them.
#[derive(Clone, Copy)]
pub(crate) struct Callbacks {
    pub(crate) resolve: Resolve,
    pub(crate) release: Option<Release>,
    pub(crate) data: *mut c_void,
}

// SAFETY: `data` is only handed back to the callbacks, on the thread that asked for a compilation.
// A caller who compiles on several threads provides callbacks that allow it.
unsafe impl Send for Callbacks {}
// SAFETY: as above.
unsafe impl Sync for Callbacks {}

impl Callbacks {
    /// Finds the file of an `#include` that so many files led to. As in C, a name in quotes that is
    /// not found is tried as if it were in angle brackets.
    pub(crate) fn find(&self, request: &Include, depth: usize) -> Result<Included, String> {
        let in_quotes = request.is_relative.then(|| self.ask(request, IN_QUOTES, depth));
        in_quotes.filter(Result::is_ok).unwrap_or_else(|| self.ask(request, IN_BRACKETS, depth))
    }

    fn ask(&self, request: &Include, kind: c_int, depth: usize) -> Result<Included, String> {
        let (name, from) = (c_string(request.name), c_string(request.from));
        // SAFETY: the callback takes these arguments, and the strings outlive its result.
        let result =
            unsafe { (self.resolve)(self.data, name.as_ptr(), kind, from.as_ptr(), depth) };
        // SAFETY: a result and its texts are valid until it is released, and are copied before that.
        let found = unsafe {
            let result = result.as_ref().ok_or("the include callback gave no result")?;
            Included {
                name: text(result.source_name, result.source_name_length).into(),
                text: text(result.content, result.content_length).into(),
            }
        };
        if let Some(release) = self.release {
            // SAFETY: the result is the resolver's, and is released once.
            unsafe { release(self.data, result) };
        }
        if found.name.is_empty() { Err(found.text) } else { Ok(found) }
    }
}
