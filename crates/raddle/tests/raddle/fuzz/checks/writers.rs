//! In each language a shader is refused with a message, or else a judge accepts its text.
//!
//! The input is SPIR-V, or a GLSL shader or module. Its length chooses the options.

use fastrand::Rng;
use raddle::compile::{Error, Form, Output, Request, Source};
use raddle::glsl::Compiler;
use raddle::target::{Bindings, Key, Language, Options};
use raddle::translate::is_spirv;
use raddle_judges::Text;
use raddle_testkit::Tool;

use super::shader::{has_intrinsics, source};

/// Checks a shader in each language.
pub fn writers(data: &[u8]) {
    let rng = &mut Rng::with_seed(data.len() as u64);
    let (compiler, text) = source(data);
    let source = match is_spirv(data) {
        true => Source::Spirv(data),
        false => Source::Glsl(("shader.glsl", text.as_str()).into()),
    };
    let mut request = Request::new(source, Form::Spirv);
    request.compiler = compiler.optimize(rng.bool());
    request.constants = (rng.u8(..4) == 0).then(Vec::new);
    if run(&request).is_none() {
        return;
    }
    // Only the GLSL front end knows that what it has accepted is a valid shader.
    let is_valid = !is_spirv(data) && !has_intrinsics(data);
    for &(_, language) in Language::ALL {
        (request.form, request.target) = (Form::Text(language), options(rng, language));
        for output in run(&request).unwrap_or_default().iter().filter(|_| is_valid) {
            judge(language, output);
        }
    }
}

fn options(rng: &mut Rng, language: Language) -> Options {
    let mut options = Options::new(language);
    // Kept bindings often clash, which ends the work early.
    if rng.u8(..4) > 0 {
        options.bindings = Bindings::packed();
    }
    if rng.u8(..4) == 0 {
        let slot = rng.choice([0, 7, 30, 999, u32::MAX]).unwrap();
        let key = Key::Binding(0, rng.u32(..3));
        options.bindings = match rng.u8(..3) {
            0 => options.bindings.bind(key, slot),
            1 => options.bindings.bind_sampler(key, slot),
            _ => options.bindings.bind(rng.choice(Key::NAMED).unwrap().1, slot),
        };
    }
    options.flips_y = rng.bool();
    options.has_gl_depth = rng.bool();
    options.adds_base_vertex = rng.bool();
    options.flattens_uniforms = language.is_opengl() && rng.u8(..4) == 0;
    options
}

/// The outputs, unless the request is refused.
fn run(request: &Request) -> Option<Vec<Output>> {
    match request.run() {
        Ok(compiled) => return Some(compiled.output),
        Err(Error::Internal(message)) => panic!("{:?}: {message}", request.target),
        Err(error) => assert_ne!(error.to_string(), ""),
    }
    None
}

/// The other languages' judges are programs, which take too long to start.
fn judge(language: Language, output: &Output) {
    let (source, stage) = (str::from_utf8(&output.bytes).unwrap(), output.stage.unwrap());
    let verdict = match language {
        Language::Wgsl => {
            // naga has the functions of this extension, but refuses its directive.
            let source = &source.replace("enable subgroups;", "");
            Text { language, stage, source, launcher: Tool::run }.judge()
        }
        Language::Glsl => {
            let compiled = Compiler::new().vulkan(3).stage(stage).lower("written", source);
            compiled.map(drop).map_err(|error| error.to_string())
        }
        _ => Ok(()),
    };
    verdict.unwrap_or_else(|reason| panic!("the {language} is invalid: {reason}\n{source}"));
}
