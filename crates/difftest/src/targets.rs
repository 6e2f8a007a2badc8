//! Judges the text in other languages by glslc's module of the source. Another compiler turns the text
//! into SPIR-V again, which must leave the same on a Vulkan device.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use raddle::glsl::{self, Compiler, Value};
use raddle::target::{Language, Options, Written};
use raddle::translate::{self, Shader};
use raddle_judges::{PUSH_BINDING, Text};
use raddle_testkit::Tool;

use crate::case::{Case, Kind, Resource, Stage};
use crate::glslc::GlslcSuite;
use crate::route::{Builder, Fault, Verdict};
use crate::run::Runner;
use crate::{Result, Suite};

/// What Raddle starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    Source,
    /// The source, with `-O`.
    Optimized,
    /// glslc's SPIR-V after spirv-opt, which has phis and no names.
    Foreign,
}

const ROUTES: [(&str, Language, Start); 12] = [
    ("glsl430", Language::Glsl430, Start::Source),
    ("O-glsl430", Language::Glsl430, Start::Optimized),
    ("glsl310es", Language::Glsl310Es, Start::Source),
    ("opt-glsl310es", Language::Glsl310Es, Start::Foreign),
    ("wgsl", Language::Wgsl, Start::Source),
    ("O-wgsl", Language::Wgsl, Start::Optimized),
    ("opt-wgsl", Language::Wgsl, Start::Foreign),
    ("hlsl", Language::Hlsl, Start::Source),
    ("O-hlsl", Language::Hlsl, Start::Optimized),
    ("opt-hlsl", Language::Hlsl, Start::Foreign),
    ("hlsl50", Language::Hlsl50, Start::Source),
    ("O-hlsl50", Language::Hlsl50, Start::Optimized),
];

/// Takes other routes with the same device and tools.
pub(crate) struct TargetSuite(pub(crate) GlslcSuite);

impl Suite for TargetSuite {
    fn generate(&self, seed: u64) -> Case {
        let mut case = crate::generate::generate_for_targets(seed);
        // The other languages read the push constants from a uniform block.
        let push = case.resources.iter().find(|it| it.kind == Kind::PushConstants).cloned();
        let as_block = |it| Resource { kind: Kind::UniformBuffer, binding: PUSH_BINDING, ..it };
        case.resources.extend(push.map(as_block));
        case
    }

    fn routes(&self) -> Vec<String> {
        ROUTES.iter().map(|route| route.0.into()).collect()
    }

    fn check(&mut self, case: &Case, routes: &[usize], folder: &Path) -> Result<Vec<Verdict>> {
        let builder = Builder { case, tools: &self.0.tools, folder };
        let reference = match builder.references()? {
            Ok([specialized, _]) => specialized,
            Err(errors) => Err(Fault::Theirs(format!("glslc refuses the source: {errors}"))),
        };
        let runner = Runner::new(&mut self.0.device, case)?;
        let run = |name: &str, words: &[u32]| {
            (self.0.announce)(Some(name));
            // SAFETY: spirv-val or naga accepts the module, and the device checks its buffers' bounds.
            let contents = unsafe { runner.run(words) };
            (self.0.announce)(None);
            contents.map_err(|error| Fault::Theirs(format!("the driver fails: {error}")))
        };
        let judged = reference.and_then(|words| match run("reference", &words)? {
            contents if case.has_misfolded(&contents) => {
                Err(Fault::Theirs("glslc folds a constant wrongly".into()))
            }
            contents => Ok((builder.optimized(&words), contents)),
        });
        let (foreign, expected) = match judged {
            Ok(judged) => judged,
            Err(fault) => return Ok(vec![Err(fault); routes.len()]),
        };
        let foreign =
            foreign.and_then(|words| match case.difference(&run("input", &words)?, &expected) {
                Some(_) => Err(Fault::Theirs("its input has another result".into())),
                None => Ok(words),
            });

        let verdict = |&route: &usize| {
            let (name, language, start) = ROUTES[route];
            let foreign = if start == Start::Foreign { foreign.clone()? } else { Vec::new() };
            let written = catch_unwind(AssertUnwindSafe(|| write(case, language, start, &foreign)));
            let written = written.unwrap_or_else(|_| Err(Fault::Ours("Raddle panics".into())))?;
            _ = fs::write(folder.join(format!("{name}.txt")), &written.text);
            let mut words = recompile(case, language, &written)?;
            // naga leaves strides on types outside buffers, which spirv-val rejects and drivers ignore.
            if language != Language::Wgsl {
                words = builder.validate_theirs("glslc", words)?;
            }
            case.difference(&run(name, &words)?, &expected)
                .map_or(Ok(()), |it| Err(Fault::Ours(it)))
        };
        Ok(routes.iter().map(verdict).collect())
    }
}

fn write(case: &Case, language: Language, start: Start, foreign: &[u32]) -> Result<Written, Fault> {
    let options = Options::new(language);
    let of_shader = |shader: Result<Shader, translate::Error>| {
        shader.and_then(|shader| shader.write(0, &options)).map_err(|error| match error {
            translate::Error::Refused(refusal) => Fault::Refused(refusal.text),
            _ => Fault::Ours(error.to_string()),
        })
    };
    let of_source = |source: &str| {
        let compiler = Compiler::new().vulkan(case.vulkan).optimize(start == Start::Optimized);
        let lowered = compiler.lower(&format!("source.{}", case.stage.extension()), source);
        of_shader(Shader::new(lowered.map_err(|error| Fault::Ours(error.to_string()))?.output))
    };
    if start == Start::Foreign {
        return of_shader(Shader::from_words(foreign));
    }
    match of_source(&case.source)? {
        // A warning says that a constant was frozen, so the host's value must be there beforehand.
        written if !written.warnings.is_empty() => of_source(&case.specialized_source()),
        written => Ok(written),
    }
}

fn recompile(case: &Case, language: Language, written: &Written) -> Result<Vec<u32>, Fault> {
    let stage = match case.stage {
        Stage::Compute => glsl::Stage::GLCompute,
        Stage::Fragment => glsl::Stage::Fragment,
    };
    let text = Text { language, stage, source: &written.text, launcher: Tool::run };
    // glslc's word on HLSL is only a second opinion, and so it is on OpenGL's GLSL read as Vulkan's.
    if !matches!(language, Language::Hlsl | Language::Hlsl50) {
        text.judge().map_err(Fault::Ours)?;
    }
    // The case has one descriptor for the texture and one for the sampler, and none for the pair.
    if written.resources.iter().any(|it| it.sampler.is_some()) {
        return Err(Fault::Skipped);
    }
    let constants =
        case.constants.iter().map(|it| (it.id, it.scalar, Value::from_bits(it.bits, it.scalar)));
    text.compile(&constants.collect::<Vec<_>>()).map_err(Fault::Theirs)?.ok_or(Fault::Skipped)
}
