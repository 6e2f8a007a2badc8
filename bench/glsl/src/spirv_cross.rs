//! SPIRV-Cross in this process, through its C interface.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use libloading::Library;
use raddle::target::Language;

use crate::shaders::Result;

type Handle = *mut c_void;

/// Values of `spvc_compiler_option`.
const GLSL_VERSION: c_int = 0x200_0008;
const GLSL_ES: c_int = 0x200_0009;
const HLSL_SHADER_MODEL: c_int = 0x400_000D;
const MSL_VERSION: c_int = 0x800_0011;
/// The compiler takes the parsed module, and does not copy it.
const TAKE_OWNERSHIP: c_int = 1;

interface! {
    SpirvCross, "spvc_":
    context_create(&mut Handle) -> c_int;
    context_destroy(Handle);
    context_parse_spirv(Handle, *const u32, usize, &mut Handle) -> c_int;
    context_create_compiler(Handle, c_int, Handle, c_int, &mut Handle) -> c_int;
    compiler_create_compiler_options(Handle, &mut Handle) -> c_int;
    compiler_options_set_uint(Handle, c_int, c_uint) -> c_int;
    compiler_install_compiler_options(Handle, Handle) -> c_int;
    compiler_compile(Handle, &mut *const c_char) -> c_int;
}

impl SpirvCross {
    pub fn load() -> Result<Self> {
        // SAFETY: this is SPIRV-Cross's library, whose initializers do nothing unusual.
        unsafe { Self::find(vec![Library::new("libspirv-cross-c-shared.so.0")?]) }
    }

    /// The length of the text, unless it has no such language or refuses the module.
    pub fn translate(&self, words: &[u32], language: Language) -> Option<usize> {
        let (backend, settings): (_, &[_]) = match language {
            Language::Glsl310Es => (1, &[(GLSL_VERSION, 310), (GLSL_ES, 1)]),
            Language::Glsl430 => (1, &[(GLSL_VERSION, 430), (GLSL_ES, 0)]),
            Language::Hlsl => (2, &[(HLSL_SHADER_MODEL, 60)]),
            Language::Hlsl50 => (2, &[(HLSL_SHADER_MODEL, 50)]),
            Language::Msl => (3, &[(MSL_VERSION, 20300)]),
            _ => return None,
        };
        let [mut context, mut module, mut compiler, mut options] = [std::ptr::null_mut(); 4];
        let mut text = std::ptr::null();
        // SAFETY: the calls follow the C interface, each only if those before it succeeded. The
        // context owns all that they make, and is destroyed last.
        unsafe {
            (self.context_create)(&mut context);
            let is_done =
                (self.context_parse_spirv)(context, words.as_ptr(), words.len(), &mut module) == 0
                    && (self.context_create_compiler)(
                        context,
                        backend,
                        module,
                        TAKE_OWNERSHIP,
                        &mut compiler,
                    ) == 0
                    && (self.compiler_create_compiler_options)(compiler, &mut options) == 0
                    && settings.iter().all(|&(key, value)| {
                        (self.compiler_options_set_uint)(options, key, value) == 0
                    })
                    && (self.compiler_install_compiler_options)(compiler, options) == 0
                    && (self.compiler_compile)(compiler, &mut text) == 0;
            let length = is_done.then(|| CStr::from_ptr(text).count_bytes());
            (self.context_destroy)(context);
            length
        }
    }
}
