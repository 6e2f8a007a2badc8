//! The ways from a shader's source to a module that can run.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;

use raddle::glsl::{Compiler, Value};
use raddle::translate::Shader;
use raddle_testkit::{Tool, to_bytes, to_words};

use crate::Result;
use crate::case::Case;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Route {
    pub(crate) name: &'static str,
    pub(crate) input: Input,
    optimizes: bool,
    /// Whether Raddle writes GLSL, which glslc then compiles.
    writes_glsl: bool,
}

/// What Raddle is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    Source,
    /// The source as a pipeline's one stage, with the values of its specialization constants.
    Variant,
    /// The SPIR-V that Raddle itself wrote.
    Own,
    /// glslc's SPIR-V.
    Foreign,
    /// glslc's SPIR-V after spirv-opt, which has phis and no names.
    Optimized,
}

pub(crate) const ROUTES: [Route; 10] = {
    const fn route(name: &'static str, input: Input, optimizes: bool, writes_glsl: bool) -> Route {
        Route { name, input, optimizes, writes_glsl }
    }
    [
        route("plain", Input::Source, false, false),
        route("O", Input::Source, true, false),
        route("glsl", Input::Source, false, true),
        route("O-glsl", Input::Source, true, true),
        route("variant", Input::Variant, false, false),
        route("read-back", Input::Own, false, false),
        route("read-O", Input::Foreign, true, false),
        route("read-glsl", Input::Foreign, false, true),
        route("opt-O", Input::Optimized, true, false),
        route("opt-glsl", Input::Optimized, false, true),
    ]
};

/// Why a route gives no verdict of agreement.
#[derive(Clone)]
pub(crate) enum Fault {
    /// Raddle is wrong.
    Ours(String),
    /// glslc, spirv-opt or the driver is.
    Theirs(String),
    /// The language cannot express the case, for this reason.
    Refused(String),
    /// The route does not define the result of this case.
    Skipped,
}

pub(crate) type Verdict = Result<(), Fault>;

pub(crate) struct Tools {
    glslc: Tool,
    optimizer: Tool,
    validator: Tool,
}

impl Tools {
    pub(crate) fn find() -> Result<Self> {
        let find = |name| Tool::find(name).ok_or(format!("{name} is not on the PATH"));
        Ok(Self {
            glslc: find("glslc")?,
            optimizer: find("spirv-opt")?,
            validator: find("spirv-val")?,
        })
    }
}

/// Builds one case, and leaves each step's result in a folder.
pub(crate) struct Builder<'a> {
    pub(crate) case: &'a Case,
    pub(crate) tools: &'a Tools,
    pub(crate) folder: &'a Path,
}

/// What Raddle made.
enum Output {
    Spirv(Vec<u32>),
    Glsl(String),
}

type Built = Result<Vec<u32>, Fault>;

impl Builder<'_> {
    fn target(&self) -> String {
        format!("--target-env=vulkan1.{}", self.case.vulkan)
    }

    fn file(&self, name: &str) -> String {
        format!("{name}.{}", self.case.stage.extension())
    }

    /// glslc's modules: the one that gives the right values, and that of the source as it is. Or else
    /// why it refuses the source.
    pub(crate) fn references(&self) -> Result<Result<[Built; 2], String>> {
        let names = ["specialized", "source"];
        for (name, text) in names.iter().zip([&self.case.specialized_source(), &self.case.source]) {
            fs::write(self.folder.join(self.file(name)), text)?;
        }
        let errors = self.glslc(&names)?;
        let [Some(specialized), Some(source)] = names.map(|name| self.compiled(name)) else {
            return Ok(Err(errors));
        };
        Ok(Ok([specialized, source].map(|words| self.validate_theirs("glslc", words))))
    }

    pub(crate) fn optimized(&self, words: &[u32]) -> Built {
        let arguments = ["-O", "--strip-debug", "--scalar-block-layout", "-", "-o", "-"];
        let bytes = self.tools.optimizer.run(&arguments, &to_bytes(words));
        self.validate_theirs("spirv-opt", to_words(&bytes.map_err(Fault::Theirs)?))
    }

    /// The module at the end of each route, which comes with the SPIR-V that it starts from, if any.
    pub(crate) fn build(&self, routes: &[(Route, &[u32])]) -> Result<Vec<Built>> {
        let (mut outputs, mut texts) = (Vec::new(), Vec::new());
        for &(route, foreign) in routes {
            let output = catch_unwind(AssertUnwindSafe(|| self.translate(route, foreign)));
            let output = output.unwrap_or_else(|_| Err("Raddle panics".into()));
            match &output {
                Ok(Output::Spirv(words)) => {
                    fs::write(self.folder.join(format!("{}.spv", route.name)), to_bytes(words))?
                }
                Ok(Output::Glsl(text)) => {
                    fs::write(self.folder.join(self.file(route.name)), text)?;
                    texts.push(route.name);
                }
                Err(_) => {}
            }
            outputs.push(output);
        }
        // Most of glslc's time goes into starting, so it gets all the texts at once.
        if !texts.is_empty() {
            self.glslc(&texts)?;
        }
        let finish = |(output, (route, _)): (Result<Output>, &(Route, _))| match output {
            Err(error) => Err(Fault::Ours(error.to_string())),
            Ok(Output::Spirv(words)) => self.validate(words).map_err(Fault::Ours),
            Ok(Output::Glsl(_)) => self.compiled_or_blame(route.name),
        };
        Ok(outputs.into_iter().zip(routes).map(finish).collect())
    }

    fn translate(&self, route: Route, foreign: &[u32]) -> Result<Output> {
        let compiler = Compiler::new().vulkan(self.case.vulkan).optimize(route.optimizes);
        let (name, source) = (self.file("source"), &*self.case.source);
        let mut shader = match route.input {
            Input::Source if route.writes_glsl => {
                Shader::new(compiler.lower(&name, source)?.output)?
            }
            Input::Source => return Ok(Output::Spirv(compiler.compile(&name, source)?.output)),
            Input::Variant => {
                let constants = self.case.constants.iter();
                let values = constants.map(|it| (&it.name, Value::from_bits(it.bits, it.scalar)));
                let pipeline =
                    compiler.link([(&*name, source)])?.specialize_all(values).compile()?.output;
                return Ok(Output::Spirv(
                    pipeline.iter().next().ok_or("no stage is left")?.1.clone(),
                ));
            }
            Input::Own => Shader::from_words(&compiler.compile(&name, source)?.output)?,
            Input::Foreign | Input::Optimized => Shader::from_words(foreign)?,
        };
        if route.optimizes && route.input != Input::Source {
            shader.optimize();
        }
        Ok(if route.writes_glsl {
            Output::Glsl(shader.glsl(0)?)
        } else {
            Output::Spirv(shader.spirv()?)
        })
    }

    /// Has glslc compile the files with these names, and returns what it says.
    fn glslc(&self, names: &[&str]) -> Result<String> {
        let mut command = self.tools.glslc.command();
        // Where a struct is assigned from its own members, glslang may spread `precise` without end.
        if cfg!(target_os = "linux") {
            let mut bounded = Command::new("sh");
            bounded.args(["-c", r#"ulimit -v 1000000; exec "$0" "$@""#]).arg(command.get_program());
            command = bounded;
        }
        command.current_dir(self.folder).args(["-c", "-w", &self.target()]);
        let output = command.args(names.iter().map(|name| self.file(name))).output()?;
        Ok(String::from_utf8_lossy(&output.stderr).into_owned())
    }

    /// glslc's module for a text that Raddle wrote.
    fn compiled_or_blame(&self, name: &str) -> Built {
        let mut errors = String::new();
        // Another text of the batch may have ended glslc, so this one gets a run of its own.
        let words = self.compiled(name).or_else(|| {
            errors = self.glslc(&[name]).unwrap_or_default();
            self.compiled(name)
        });
        match (words, errors.lines().find(|line| line.contains("error"))) {
            (Some(words), _) => self.validate_theirs("glslc", words),
            (None, Some(error)) => Err(Fault::Ours(format!("glslc refuses it: {error}"))),
            (None, None) => Err(Fault::Theirs("glslc crashes".into())),
        }
    }

    fn compiled(&self, name: &str) -> Option<Vec<u32>> {
        fs::read(self.folder.join(self.file(name) + ".spv")).ok().map(|bytes| to_words(&bytes))
    }

    pub(crate) fn validate_theirs(&self, tool: &str, words: Vec<u32>) -> Built {
        self.validate(words)
            .map_err(|why| Fault::Theirs(format!("{tool} writes invalid code: {why}")))
    }

    fn validate(&self, words: Vec<u32>) -> Result<Vec<u32>, String> {
        let target = format!("vulkan1.{}", self.case.vulkan);
        let arguments = ["--target-env", &target, "--scalar-block-layout", "-"];
        let verdict = self.tools.validator.run(&arguments, &to_bytes(&words));
        verdict.map(|_| words).map_err(|reason| format!("spirv-val: {reason}"))
    }
}
