//! Prints errors and warnings as glslang does, and chooses the exit status.

use raddle::compile;
use raddle::glsl::{Message, Severity, Stage};

use crate::error::note;
use crate::options::{Opt, Options};
use crate::{Error, Result};

/// The step at which a shader failed, which is the exit status too. glslang links only if all files
/// have compiled, so the earlier step counts.
#[derive(Clone, Copy)]
enum Step {
    Compile = 2,
    Link = 3,
}

#[derive(Default)]
pub(super) struct Report {
    hides_names: bool,
    hides_warnings: bool,
    is_silent: bool,
    has_columns: bool,
    has_excerpts: bool,
    has_absolute_paths: bool,
    failure: Option<Step>,
}

#[rustfmt::skip]
impl Options for Report {
    const INTRODUCTION: &str = "Messages:";
    const TABLE: &[Opt<Self>] = &[
        Opt::flag(&["--quiet"], "do not print the inputs' names", |it| it.hides_names = true),
        Opt::flag(&["-w", "--suppress-warnings"], "hide warnings", |it| it.hides_warnings = true),
        Opt::flag(&["-s"], "hide names, warnings and errors", |it| it.is_silent = true),
        Opt::flag(&["--error-column"], "give the column after the line", |it| it.has_columns = true),
        Opt::flag(&["--enhanced-msgs"], "show the source line, and suggestions",
            |it| it.has_excerpts = true),
        Opt::flag(&["--absolute-path"], "name files by their whole paths",
            |it| it.has_absolute_paths = true),
    ];
}

impl Report {
    pub(super) fn print(&self, text: &str) {
        if !self.is_silent {
            note(text);
        }
    }

    pub(super) fn name(&self, input: &str) {
        if !self.hides_names {
            self.print(input);
        }
    }

    pub(super) fn warnings(&self, warnings: &[Message]) {
        for warning in warnings.iter().filter(|_| !self.hides_warnings) {
            self.print(&format!("WARNING: {}", self.describe(warning)));
        }
    }

    /// Reports why the files of a stage, of which `input` is the first, did not compile.
    pub(super) fn compile_failure(&mut self, input: &str, error: &compile::Error) {
        let count = self.errors("", input, error);
        self.print(&format!("ERROR: {count} compilation errors.  No code generated."));
        self.failure = Some(Step::Compile);
    }

    /// Reports why the files of a stage could not be linked, or without one the stages to each other.
    pub(super) fn link_failure(&mut self, stage: Option<Stage>, error: &compile::Error) {
        let what =
            stage.map_or("the stages".into(), |stage| format!("{} stage", stage_name(stage)));
        self.errors(&format!("Linking {what}: "), "", error);
        self.failure.get_or_insert(Step::Link);
    }

    /// Prints the messages of `error` with a `prefix`, and returns how many are errors.
    fn errors(&self, prefix: &str, input: &str, error: &compile::Error) -> usize {
        if error.messages().is_empty() {
            let separator = if input.is_empty() { "" } else { ": " };
            self.print(&format!("ERROR: {prefix}{input}{separator}{error}"));
            return 1;
        }
        let mut count = 0;
        for message in error.messages() {
            if message.severity == Severity::Error {
                self.print(&format!("ERROR: {prefix}{}", self.describe(message)));
                count += 1;
            } else {
                self.warnings(std::slice::from_ref(message));
            }
        }
        count
    }

    /// A message without its severity. The quotes are where glslang names a token. They stay,
    /// since editors look for them.
    fn describe(&self, message: &Message) -> String {
        let Message { file, line, column, text, details, .. } = message;
        let absolute = self.has_absolute_paths.then(|| std::path::absolute(file).ok()).flatten();
        let file = absolute.as_ref().map_or(file.into(), |path| path.to_string_lossy());
        let column = if self.has_columns { format!(":{column}") } else { String::new() };
        let details = if self.has_excerpts { details } else { "" };
        format!("{file}:{line}{column}: '' : {text}\n{details}")
    }

    /// Fails with glslang's status if any failure was reported.
    pub(super) fn check(&self) -> Result<()> {
        self.failure.map_or(Ok(()), |step| Err(Error::silent(step as u8)))
    }
}

/// What glslang calls a stage.
fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vertex",
        Stage::TessellationControl => "tessellation control",
        Stage::TessellationEvaluation => "tessellation evaluation",
        Stage::Geometry => "geometry",
        Stage::Fragment => "fragment",
        Stage::GLCompute | Stage::Kernel => "compute",
        Stage::TaskEXT | Stage::TaskNV => "task",
        Stage::MeshEXT | Stage::MeshNV => "mesh",
        Stage::RayGenerationKHR => "ray-generation",
        Stage::IntersectionKHR => "intersection",
        Stage::AnyHitKHR => "any-hit",
        Stage::ClosestHitKHR => "closest-hit",
        Stage::MissKHR => "miss",
        Stage::CallableKHR => "callable",
    }
}
