//! `test target`: a shader as OpenGL GLSL, WGSL, HLSL or MSL.

use raddle::glsl::Stage;
use raddle::reflect::{Reflection, Type};
use raddle::target::{Key, Language, Resource};
use raddle_judges::{Constant, GROUPS_BINDING, PUSH_BINDING, Text};

use super::shader;
use crate::file::{Test, TestFile};
use crate::options::Options;
use crate::values::Run;
use crate::{Output, Result, cache, dispatch};

/// The languages of a test that names none. Each version that is left out is much like one of these.
const USUAL: [Language; 8] = {
    use Language::*;
    [Glsl300Es, Glsl330, Glsl310Es, Glsl430, Wgsl, Hlsl, Hlsl50, Msl]
};

pub(super) fn run(file: &TestFile, test: &Test, names: &[&str]) -> Result<Output> {
    if test.must_fail && names.len() != 1 {
        return Err("a refusal is about one language".into());
    }
    let reflection = shader::reflection(file, &test.options, &test.runs)?;
    let mut output = Output::default();
    for language in languages(names, &reflection)? {
        for optimizes in [test.options.optimizes, !test.options.optimizes] {
            let options = Options { optimizes, ..test.options.clone() };
            let (texts, warnings) = shader::texts(file, &options, options.target(language))?;
            for (stage, source, resources) in texts.iter().filter(|_| !options.is_unjudged) {
                let text = Text { language, stage: *stage, source, launcher: cache::run };
                let run = |run| dispatch_text(&text, resources, run, &reflection);
                let verdict = text.judge().and_then(|()| test.runs.iter().try_for_each(run));
                let flag = if optimizes { " with -O" } else { "" };
                verdict.map_err(|why| format!("{language}{flag}: {why}\n{source}"))?;
            }
            // The assertions are about the form that the line itself asks for.
            if optimizes == test.options.optimizes {
                output.texts.push(texts.into_iter().map(|text| text.1).collect());
                output.warnings = warnings;
            }
        }
    }
    Ok(output)
}

fn languages(names: &[&str], reflection: &Reflection) -> Result<Vec<Language>, String> {
    if names.is_empty() {
        let computes = reflection.entry_point(Stage::GLCompute).is_some();
        let is_old = |it| matches!(it, Language::Glsl300Es | Language::Glsl330);
        return Ok(USUAL.into_iter().filter(|&it| !(computes && is_old(it))).collect());
    }
    let find = |name: &&str| {
        let row = Language::ALL.iter().find(|row| row.0 == *name);
        row.map(|row| row.1).ok_or(format!("`{name}` is no language"))
    };
    names.iter().map(find).collect()
}

/// Does what a host would: sets the constants in the text, and fills the buffers that were added.
fn dispatch_text(
    text: &Text,
    resources: &[Resource],
    run: &Run,
    reflection: &Reflection,
) -> Result<(), String> {
    let has = |key| resources.iter().any(|it| it.key == key);
    let (mut lines, mut constants) = (Vec::new(), Vec::new());
    for (key, values) in &run.lines {
        match key.strip_prefix("constant ") {
            Some(id) => constants.push(constant(id, values, reflection).ok_or("no such constant")?),
            None if key == "push" => {
                // A uniform block may be rounded up to whole vectors.
                lines.push((format!("buffer {PUSH_BINDING}"), format!("{values} u8 0*16")));
            }
            None => lines.push((key.clone(), values.clone())),
        }
    }
    if has(Key::Groups) {
        let groups = run.lines.iter().find(|line| line.0 == "groups").map_or("", |line| &line.1);
        lines.push((format!("buffer {GROUPS_BINDING}"), format!("{groups} 1*4")));
    }
    let Some(words) = text.compile(&constants)? else { return Ok(()) };
    dispatch::run(&words, &Run { lines, ..run.clone() }, "the judge's module")
}

fn constant(id: &str, value: &str, reflection: &Reflection) -> Option<Constant> {
    let id = id.parse().ok()?;
    let declared = reflection.specialization_constants.iter().find(|it| it.id == id)?;
    let Type::Numeric { scalar, .. } = declared.ty else { return None };
    Some((id, scalar, value.parse().ok()?))
}
