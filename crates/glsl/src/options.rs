//! What the caller can choose.

use raddle_glsl_tables::availability::Version;
use raddle_glsl_tables::variable::CONSTANTS;
use raddle_ir::spirv::ExecutionModel;

use crate::syntax::Word;

/// How to compile a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The stage. Without one, `#pragma shader_stage(NAME)` or else the source's name must tell it.
    pub stage: Option<ExecutionModel>,
    /// The stage of a source that has no `#pragma shader_stage(NAME)`, whatever its name tells.
    pub default_stage: Option<ExecutionModel>,
    /// Macros to define first: each name, with any parameters, and its text.
    pub defines: Vec<(String, String)>,
    /// Lines to read after `#version`, or first if there is none.
    pub preamble: String,
    /// A version to use whatever `#version` says.
    pub version: Option<Version>,
    /// The SPIR-V version that the module will be written in, as the word of its header.
    pub spirv: u32,
    /// The name under which the host finds `main`.
    pub entry_point: Option<String>,
    /// How bindings and locations get their numbers.
    pub numbering: Numbering,
    /// What is kept for a debugger.
    pub debug: DebugInfo,
    /// Other values for built-in limits. The last counts.
    pub limits: Vec<(Limit, i32)>,
    /// Negates `y` in each assignment of a whole `gl_Position`.
    pub inverts_y: bool,
    /// Makes `min`, `max` and `clamp` prefer an operand that is not NaN.
    pub clamps_nan: bool,
}

/// How bindings and locations get their numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Numbering {
    /// Gives the lowest free binding to each resource that has none.
    pub auto_bind: bool,
    /// Gives locations, in order, to the inputs and outputs that have none.
    pub auto_locate: bool,
    /// What is added to the bindings of a kind of resource, in one stage or in all. The last
    /// counts.
    pub binding_bases: Vec<(Resource, Option<ExecutionModel>, u32)>,
}

/// What is kept for a debugger. With either, so is the line of each instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebugInfo {
    /// The source text.
    pub source: bool,
    /// The scope and the declaration of each variable.
    pub variables: bool,
    /// With either, the column of each instruction too. glslang gives none, so SPIR-V has none.
    pub columns: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stage: None,
            default_stage: None,
            defines: Vec::new(),
            preamble: String::new(),
            version: None,
            spirv: raddle_ir::intrinsic::capability::version(0),
            entry_point: None,
            numbering: Numbering::default(),
            debug: DebugInfo::default(),
            limits: Vec::new(),
            inverts_y: false,
            clamps_nan: false,
        }
    }
}

impl Options {
    /// A component of the built-in constant in this row.
    pub(crate) fn constant(&self, row: u16, component: usize) -> i32 {
        let given = self.limits.iter().rfind(|(limit, _)| *limit == Limit { row, component });
        given.map_or(CONSTANTS[usize::from(row)].components[component], |&(_, value)| value)
    }

    /// The value of a limit such as `gl_MaxPatchVertices`, which must exist.
    pub(crate) fn limit(&self, name: &str, component: usize) -> i32 {
        let Word::Constant(row) = Word::of(name) else { panic!("there is no `{name}`") };
        self.constant(row, component)
    }
}

/// A kind of resource whose bindings can be moved. A combined image and sampler is none of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A `uniform` block.
    UniformBuffer,
    /// A `buffer` block.
    StorageBuffer,
    /// A `texture2D` or the like, or a subpass input.
    Texture,
    /// A `sampler`.
    Sampler,
    /// An `image2D` or the like.
    Image,
}

/// A built-in limit such as `gl_MaxDrawBuffers`, or one component of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    row: u16,
    component: usize,
}

impl Limit {
    /// The limit that glslc calls this, such as `MaxDrawBuffers` or `MaxComputeWorkGroupSizeX`.
    pub fn named(name: &str) -> Option<Self> {
        let find = |stem: &str, suffix: &str, component, count| match Word::of(&format!(
            "gl_{stem}{suffix}"
        )) {
            Word::Constant(row) if CONSTANTS[usize::from(row)].components.len() == count => {
                Some(Self { row, component })
            }
            _ => None,
        };
        let (stem, suffix) = name.rsplit_once('_').unwrap_or((name, ""));
        let of_axis = |(component, axis)| find(stem.strip_suffix(axis)?, suffix, component, 3);
        let found = find(name, "", 0, 1)
            .or_else(|| ['X', 'Y', 'Z'].into_iter().enumerate().find_map(of_axis));
        found.filter(|_| name.starts_with("Max") || name.starts_with("Min"))
    }
}

/// The version with this number and profile (`core`, `es` or nothing), or why Vulkan has none.
pub fn parse_version(number: &str, profile: &str) -> Result<Version, &'static str> {
    let version = Version { number: number.parse().unwrap_or(0), es: profile == "es" };
    match (version.number, profile) {
        (310 | 320, "es") | (140, "") => Ok(version),
        (150 | 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460, "" | "core") => Ok(version),
        (310 | 320, _) => Err("this version needs the profile `es`"),
        (_, "compatibility") => Err("Vulkan has no compatibility profile"),
        (_, "" | "core" | "es") => Err("Vulkan takes GLSL 140 to 460, `310 es` and `320 es`"),
        _ => Err("the profile must be `core` or `es`"),
    }
}
