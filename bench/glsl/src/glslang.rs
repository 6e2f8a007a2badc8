//! glslang in this process, through the C interface of the libraries beside its executable.

use std::error::Error;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;

use libloading::{Library, library_filename};

type Handle = *mut c_void;

/// The stages in the order of `glslang_stage_t`.
const STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "rgen", "rint", "rahit", "rchit", "rmiss",
    "rcall", "task", "mesh",
];
const SPIRV_AND_VULKAN_RULES: c_int = 1 << 3 | 1 << 4;

/// `glslang_input_t`.
#[repr(C)]
struct Input {
    /// Language, stage, client, client version, target and target version.
    choices: [c_int; 6],
    code: *const c_char,
    /// Default version and profile, whether to force them, forward compatibility and messages.
    defaults: [c_int; 5],
    resources: Handle,
    callbacks: [usize; 4],
}

interface! {
    Glslang, "glslang_":
    initialize_process() -> c_int;
    default_resource() -> Handle;
    shader_create(&Input) -> Handle;
    shader_set_options(Handle, c_int);
    shader_set_preprocessed_code(Handle, *const c_char);
    shader_parse(Handle, &Input) -> c_int;
    shader_delete(Handle);
    program_create() -> Handle;
    program_add_shader(Handle, Handle);
    program_link(Handle, c_int) -> c_int;
    program_map_io(Handle) -> c_int;
    program_SPIRV_generate_with_options(Handle, c_int, &[u64; 8]);
    program_SPIRV_get_size(Handle) -> usize;
    program_delete(Handle);
}

/// The glslc on the `PATH`.
pub fn glslc() -> Result<PathBuf, &'static str> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).map(|it| it.join("glslc")).find(|it| it.is_file());
    found.ok_or("glslc is not on the PATH")
}

impl Glslang {
    pub fn load() -> Result<Self, Box<dyn Error>> {
        let directory = glslc()?.with_file_name("../lib");
        let names = ["glslang", "glslang-default-resource-limits"];
        // SAFETY: these are glslang's libraries, whose initializers do nothing unusual.
        unsafe {
            let libraries =
                names.iter().map(|name| Library::new(directory.join(library_filename(name))));
            let glslang = Self::find(libraries.collect::<Result<_, _>>()?)?;
            (glslang.initialize_process)();
            Ok(glslang)
        }
    }

    /// Compiles for Vulkan 1.3, with no optimizer or validator, and returns the number of words.
    pub fn compile(
        &self,
        stage: &str,
        code: &CStr,
        [auto_bind, auto_locate]: [bool; 2],
    ) -> Option<usize> {
        let stage = STAGES.iter().position(|&name| name == stage)? as c_int;
        let numbering = c_int::from(auto_bind) | c_int::from(auto_locate) << 1;
        // `glslang_spv_options_t` with only its third byte, `disable_optimizer`, set.
        let options = [u64::from_ne_bytes([0, 0, 1, 0, 0, 0, 0, 0]), 0, 0, 0, 0, 0, 0, 0];
        // SAFETY: the calls follow glslang's C interface, and each handle is deleted once, last.
        unsafe {
            let input = Input {
                choices: [1, stage, 1, 1 << 22 | 3 << 12, 1, 0x0001_0600],
                code: code.as_ptr(),
                defaults: [100, 1, 0, 0, SPIRV_AND_VULKAN_RULES],
                resources: (self.default_resource)(),
                callbacks: [0; 4],
            };
            let (unit, program) = ((self.shader_create)(&input), (self.program_create)());
            (self.shader_set_options)(unit, numbering);
            // The parser preprocesses as it goes, so this spares glslang a separate pass.
            (self.shader_set_preprocessed_code)(unit, input.code);
            let mut is_valid = (self.shader_parse)(unit, &input) != 0;
            if is_valid {
                (self.program_add_shader)(program, unit);
                is_valid = (self.program_link)(program, SPIRV_AND_VULKAN_RULES) != 0
                    && (numbering == 0 || (self.program_map_io)(program) != 0);
            }
            let words = is_valid.then(|| {
                (self.program_SPIRV_generate_with_options)(program, stage, &options);
                (self.program_SPIRV_get_size)(program)
            });
            (self.program_delete)(program);
            (self.shader_delete)(unit);
            words
        }
    }
}
