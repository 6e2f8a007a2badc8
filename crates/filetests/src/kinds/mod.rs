//! Runs one test: picks the code for its kind and its language.

mod function;
mod interface;
mod kernel;
mod pass;
mod pixel;
mod shader;
mod target;

pub use pass::{judge_pipeline, untested_passes};
use raddle_ir::Module;

use crate::file::{Kind, Language, Test, TestFile};
use crate::{Output, Result, refused};

pub(crate) fn run(file: &TestFile, test: &Test) -> Result<Output> {
    let operands: Vec<_> = test.options.operands.iter().map(String::as_str).collect();
    let can_run =
        !matches!(test.kind, Kind::Verify | Kind::Preprocess | Kind::Reflect | Kind::Link);
    if !test.runs.is_empty() && (!can_run || test.must_fail) {
        return Err("nothing would check its `run:` lines".into());
    }
    let is_pixel = matches!(file.language, Language::Pixel(_));
    if test.runs.iter().any(|run| {
        is_pixel && !run.lines.is_empty() || test.kind != Kind::Run && !run.is_portable()
    }) {
        return Err("nothing would check the lines below its `run:` line".into());
    }
    if test.kind == Kind::Run && test.runs.is_empty() {
        return Err("it needs a `run:` line".into());
    }
    if matches!(test.kind, Kind::Run | Kind::Verify)
        && !test.must_fail
        && !test.assertions.is_empty()
    {
        return Err("it has no output to assert anything about".into());
    }
    match (test.kind, file.language, &operands[..]) {
        (Kind::Pass, _, _) => pass::run(file, test),
        (Kind::Lane | Kind::Asm, Language::Ir | Language::Pixel(_), []) => {
            kernel::compile(file, test)
        }
        (Kind::Lane | Kind::Asm, _, []) => shader::compile(file, test),
        (Kind::Verify | Kind::Error, Language::Ir, []) => verify(file),
        (Kind::Run, Language::Ir, []) => {
            let module = parse_ir(file)?;
            if module.entry_points.is_empty() {
                raddle_ir::verify::verify(&module).map_err(refused)?;
                function::check_runs(&module, &test.runs)?;
                return Ok(Output::default());
            }
            shader::run(file, test)
        }

        (Kind::Run, Language::Pixel(syntax), []) => pixel::run(file, test, syntax),
        (Kind::Error, Language::Pixel(syntax), []) => pixel::write(file, test, syntax, "ir"),
        (Kind::Write, Language::Pixel(syntax), [form]) => pixel::write(file, test, syntax, form),
        (Kind::Preprocess, Language::Pixel(syntax), []) => pixel::preprocess(file, test, syntax),
        (_, Language::Pixel(_), _) => Err("a pixel program has no such test".into()),

        (Kind::Run, _, []) => shader::run(file, test),
        (Kind::Error, _, []) => shader::write(file, test, "spirv"),
        (Kind::Write, _, [form]) => shader::write(file, test, form),
        (Kind::Translate, _, []) => shader::translate(file, test),
        (Kind::Target, _, names) => target::run(file, test, names),
        (Kind::Link, _, []) => shader::link(file, test),
        (Kind::Reflect, _, []) => shader::reflect(file, test),
        (Kind::Preprocess, Language::Shader | Language::Module, []) => {
            shader::preprocess(file, test)
        }
        _ => Err("this language has no such test".into()),
    }
}

fn parse_ir(file: &TestFile) -> Result<Module> {
    let source = &file.sources[0];
    raddle_ir::text::parse(&source.text)
        .map_err(|error| refused(error.render(&source.name, &source.text)))
}

fn verify(file: &TestFile) -> Result<Output> {
    let module = parse_ir(file)?;
    raddle_ir::verify::verify(&module).map_err(refused)?;
    print_ir(&module)?;
    Ok(Output::default())
}

/// The text of a module, once it is known to read back as the same.
fn print_ir(module: &Module) -> Result<String, String> {
    let text = module.to_string();
    let again = raddle_ir::text::parse(&text).map_err(|error| error.render("printed.ir", &text))?;
    if again.to_string() != text {
        return Err(format!("the IR\n{text}reads back as\n{again}"));
    }
    Ok(text)
}
