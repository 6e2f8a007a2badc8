//! Has other compilers judge the text that Raddle writes, and compile it so that Vulkan can run it.
//!
//! | Language | Judge | Compiled by |
//! |---|---|---|
//! | OpenGL's GLSL | glslang, by OpenGL's rules | glslc, by Vulkan's |
//! | WGSL | naga | naga |
//! | HLSL | glslc, which rejects some valid HLSL and accepts some that is not | glslc |
//! | MSL | `xcrun metal`, if `RADDLE_METAL` is set | Nothing |

#![forbid(unsafe_code)]

mod hlsl;
mod wgsl;

use raddle::glsl::{Stage, Value, stage_extension};
use raddle::ir::Scalar;
use raddle::target::Language;
use raddle_testkit::{Tool, to_words};

/// The binding of the uniform block that stands for the push constants.
pub const PUSH_BINDING: u32 = 13;
/// The binding of the uniform block with the number of workgroups.
pub const GROUPS_BINDING: u32 = 11;

/// Runs a tool as [`Tool::run`] does, which a caller may do through a cache.
pub type Launcher = fn(&Tool, &[&str], &[u8]) -> Result<Vec<u8>, String>;

/// A value for the specialization constant with an id and a type.
pub type Constant = (u32, Scalar, Value);

/// One stage as Raddle wrote it, with its bindings kept and its entry point's usual name.
pub struct Text<'a> {
    /// Its language.
    pub language: Language,
    /// Its stage.
    pub stage: Stage,
    /// The source.
    pub source: &'a str,
    /// What starts the tools.
    pub launcher: Launcher,
}

impl Text<'_> {
    /// Whether the language's judge accepts it. A judge that is missing accepts anything.
    pub fn judge(&self) -> Result<(), String> {
        match self.language {
            Language::Wgsl => wgsl::validate(self.source).map(drop),
            Language::Hlsl | Language::Hlsl50 | Language::Glsl => self.compile(&[]).map(drop),
            Language::Msl if std::env::var_os("RADDLE_METAL").is_none() => Ok(()),
            Language::Msl => {
                let arguments = "metal -std=macos-metal2.3 -x metal -c - -o /dev/null";
                self.launch("xcrun", &Vec::from_iter(arguments.split(' '))).map(drop)
            }
            _ => self.launch("glslangValidator", &["--stdin", "-S", self.extension()]).map(drop),
        }
    }

    /// A module for Vulkan 1.1, or `None` if no compiler is at hand. Each resource has the binding
    /// that it had in Raddle's input, and both halves of a combined sampler share theirs.
    pub fn compile(&self, constants: &[Constant]) -> Result<Option<Vec<u32>>, String> {
        let (front_end, source) = match self.language {
            Language::Wgsl => return wgsl::compile(self.source, constants).map(Some),
            Language::Msl => return Ok(None),
            Language::Hlsl | Language::Hlsl50 => ("hlsl", hlsl::mend(self.source)),
            _ => ("glsl", self.source.into()),
        };
        let stage = format!("-fshader-stage={}", self.extension());
        let macros: Vec<_> = constants.iter().map(definition).collect();
        let mut arguments = vec!["-x", front_end, &stage, "--target-env=vulkan1.1", "-w"];
        arguments.extend(macros.iter().map(String::as_str));
        arguments.extend(["-fauto-map-locations", "-", "-o", "-"]);
        Ok(Text { source: &source, ..*self }.launch("glslc", &arguments)?.as_deref().map(to_words))
    }

    fn extension(&self) -> &'static str {
        stage_extension(self.stage).expect("each stage that is written has one")
    }

    fn launch(&self, name: &str, arguments: &[&str]) -> Result<Option<Vec<u8>>, String> {
        let run = |tool| (self.launcher)(&tool, arguments, self.source.as_bytes());
        Tool::find(name).map(run).transpose().map_err(|why| format!("{name}: {why}"))
    }
}

/// The option that sets a constant's macro. GLSL ES converts no literal, so each has its suffix.
fn definition(&(id, scalar, value): &Constant) -> String {
    let literal = match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(whole) if scalar == Scalar::U32 => format!("{whole}u"),
        Value::Int(whole) if scalar.is_int() => format!("({whole})"),
        Value::Int(whole) => format!("({whole}.0)"),
        Value::Float(real) => format!("({real:?})"),
    };
    format!("-DRADDLE_CONSTANT_{id}={literal}")
}
