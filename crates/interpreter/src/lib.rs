//! Runs a compute shader as its module states it, without optimizing or legalizing it.
//!
//! That makes it a judge of the passes and of the JIT. It also runs shaders on processors that the JIT
//! does not support, and [checks](Shader::check) them for what Vulkan leaves undefined. It keeps the
//! rules of [`raddle_ir::dispatch`], and computes with [`raddle_ir::eval`] and the constant folder.
//! [`FragmentShader`] runs a fragment shader by the same rules.
//!
//! | Module | Job |
//! |---|---|
//! | `program` | The decoded form of a shader: steps on registers, which hold a scalar for each lane |
//! | `decode` | Makes that from a module, and refuses what cannot be run |
//! | `arithmetic` | The functions that steps compute |
//! | `run` | Takes the steps, for one subgroup at a time |
//! | `check` | Watches a run, and records its [`Finding`]s |

#![forbid(unsafe_code)]

mod arithmetic;
mod check;
mod decode;
mod program;
mod run;

use std::fmt;

use check::Checker;
pub use check::{Access, Bound, Fault, Finding};
use program::Program;
use raddle_ir::Module;
use raddle_ir::dispatch::{Dispatch, Refusal, Settings, TooManyJumps};
use raddle_ir::spirv::ExecutionModel;

/// A compute shader, decoded for running many times.
pub struct Shader(Program);

/// What a checked run came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The faults, in the order in which each first happened.
    pub findings: Vec<Finding>,
    /// Whether the run came to its end.
    pub outcome: Result<(), TooManyJumps>,
}

impl Shader {
    /// Decodes an entry point of `module`, whose code must be valid. It needs no merge hints.
    pub fn new(module: &Module, settings: &Settings) -> Result<Self, Refusal> {
        decode::decode(module, settings, ExecutionModel::GLCompute).map(Self)
    }

    /// The invocations of a workgroup along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.0.workgroup
    }

    /// Runs all workgroups on this thread. `print` gets the text of each `debugPrintfEXT`.
    pub fn run(
        &self,
        dispatch: &mut Dispatch<'_>,
        print: &mut dyn FnMut(&str),
    ) -> Result<(), TooManyJumps> {
        run::run(&self.0, dispatch, print, None)
    }

    /// Runs the shader with the same results as [`Self::run`], and looks for [`Fault`]s meanwhile.
    pub fn check(&self, dispatch: &mut Dispatch<'_>, print: &mut dyn FnMut(&str)) -> Report {
        let mut checker = Checker::new(&self.0);
        let outcome = run::run(&self.0, dispatch, print, Some(&mut checker));
        Report { findings: checker.into_findings(), outcome }
    }
}

/// A fragment shader, decoded for running many times. Its derivatives are fine unless it asks otherwise.
pub struct FragmentShader(Program);

/// What a fragment shader draws: one front-facing primitive that covers all pixels, at depth 0.
pub struct Picture<'a> {
    /// The width and the height.
    pub size: [u32; 2],
    /// Gives the bits of the input at a location, for the pixel with this centre.
    pub input: &'a dyn Fn(u32, [f32; 2]) -> [u32; 4],
    /// For each location, the bits of each pixel, row by row. What no output covers stays as it is.
    pub attachments: Vec<Vec<[u32; 4]>>,
}

impl FragmentShader {
    /// Decodes an entry point of `module`, whose code must be valid. It needs no merge hints.
    pub fn new(module: &Module, settings: &Settings) -> Result<Self, Refusal> {
        decode::decode(module, settings, ExecutionModel::Fragment).map(Self)
    }

    /// Runs the shader for each pixel, on the resources of `dispatch`, whose groups are ignored.
    pub fn draw(
        &self,
        picture: &mut Picture<'_>,
        dispatch: &mut Dispatch<'_>,
        print: &mut dyn FnMut(&str),
    ) -> Result<(), TooManyJumps> {
        run::draw(&self.0, picture, dispatch, print)
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shader").field("workgroup", &self.0.workgroup).finish_non_exhaustive()
    }
}
