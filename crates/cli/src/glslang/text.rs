//! The texts that builds parse, in glslang's layout: its version, its limits, and modules as C.

use raddle::glsl::GLSLANG_LIMITS;

use super::flags::Query;

/// The release of glslang whose behaviour this has. Builds choose their options by it.
const RELEASE: &str = "16.6.0";
/// The version of that release's SPIR-V generator, which it prints before its own.
const GENERATOR: u32 = 11;

pub(super) fn answer(query: Query) -> String {
    match query {
        Query::Version => {
            let raddle = env!("CARGO_PKG_VERSION");
            format!(
                "Glslang Version: {GENERATOR}:{RELEASE}\n\
                 ESSL Version: OpenGL ES GLSL 3.20 Raddle {raddle}\n\
                 GLSL Version: 4.60 Raddle {raddle}\n\
                 SPIR-V Version 0x00010600, Revision 1\n\
                 GLSL.std.450 Version 100, Revision 1\n\
                 Khronos Tool ID 0\n\
                 SPIR-V Generator Version {GENERATOR}\n\
                 GL_KHR_vulkan_glsl version 100\n\
                 ARB_GL_gl_spirv version 0\n"
            )
        }
        Query::BareVersion => format!("{GENERATOR}:{RELEASE}\n"),
        Query::Limits => limits(),
    }
}

/// glslang's default limits, as a `.conf` file has them.
pub(super) fn limits() -> String {
    GLSLANG_LIMITS.iter().map(|(name, value)| format!("{name} {value}\n")).collect()
}

/// The words of a module as a list of numbers, which defines the array `variable` if there is one.
pub(super) fn numbers(module: &[u8], variable: Option<&str>) -> String {
    let rows = raddle::compile::spirv_numbers(module, 8).replace('\n', "\n\t");
    let version = format!("\t// {GENERATOR}{RELEASE}\n");
    match variable {
        Some(name) => {
            format!("{version}\t #pragma once\nconst uint32_t {name}[] = {{\n\t{rows}\n}};\n")
        }
        None => format!("{version}\t{rows}\n"),
    }
}
