//! `test pass`: runs passes by the names that the compiler's own lists give them.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use raddle::translate;
use raddle_gpu::{Traits, passes::Compute};
use raddle_ir::Module;
use raddle_ir::cfg::Cfg;
use raddle_ir::compute::Grid;
use raddle_ir::dispatch::{Sampling, Settings};
use raddle_ir::kernel::Size;
use raddle_ir::spirv::ExecutionModel;
use raddle_jit::{Isa, passes::SimdKernel};
use raddle_opt::MathTarget;
use raddle_opt::legalize::{Canvas, ComputeShader, Picture, canvas_kernel, compute_kernel};
use raddle_opt::pipeline::kernel::{OPTIMIZE, PixelKernel};
use raddle_opt::pipeline::shader::Shader;
use raddle_opt::pipeline::{Snapshot, Step, Subject, observe};
use raddle_writer::passes::EntryPoint;

use super::shader::refusal;
use super::{function, kernel, parse_ir, pixel, print_ir, shader};
use crate::file::{Kind, Language, Test, TestFile};
use crate::options::Options;
use crate::values::Run;
use crate::{Output, Result, judge, refused};

/// The passes of one kind of [`Subject`], and how a test runs them.
struct Family {
    name: &'static str,
    has: fn(&str) -> bool,
    passes: fn() -> Vec<&'static str>,
    run: fn(&TestFile, &Test) -> Result<Trace>,
}

impl Family {
    const fn of<S: Subject>(
        name: &'static str,
        run: fn(&TestFile, &Test) -> Result<Trace>,
    ) -> Self {
        Self { name, has: |name| S::find(name).is_some(), passes: S::pass_names, run }
    }
}

const SHADER: Family = Family::of::<Shader>("shaders", run_on_shader);
const GLSL: Family = Family::of::<EntryPoint>("the writer", run_for_glsl);
const LEGALIZER: Family = Family::of::<ComputeShader>("the legalizer", run_legalizer);
const KERNEL: Family = Family::of::<PixelKernel>("kernels", run_on_kernel);
const SIMD: Family = Family::of::<SimdKernel>("the JIT", run_for_jit);
const GPU: Family = Family::of::<Compute>("the GPU", run_for_gpu);

/// What some steps made of the IR, as text.
#[derive(Default)]
struct Trace {
    /// The input of each step and the output of each pass, with their names.
    stages: Vec<(&'static str, String)>,
    before_last_step: String,
    after_last_step: String,
}

pub(super) fn run(file: &TestFile, test: &Test) -> Result<Output> {
    let trace = (family(file, test)?.run)(file, test)?;
    let Trace { before_last_step: before, after_last_step: after, .. } = trace;
    // Without this, a test would go on passing once an earlier pass left its own nothing to do.
    match (before == after, test.options.is_unchanged) {
        (true, true) => Ok(Output::default()),
        (false, false) => Ok(after.into()),
        (true, false) => Err(format!("it changes nothing; `--unchanged` says so\n{after}").into()),
        (false, true) => Err(format!("it changes\n{before}into\n{after}").into()),
    }
}

/// The first family that takes this input and has all the passes that the test names.
fn family(file: &TestFile, test: &Test) -> Result<Family> {
    let is_kernel = match file.language {
        Language::Pixel(_) => true,
        Language::Ir => kernel::pixel_ops(&parse_ir(file)?).next().is_some(),
        _ => false,
    };
    let families = match is_kernel {
        true => vec![KERNEL, SIMD, GPU],
        false => vec![SHADER, GLSL, KERNEL, LEGALIZER, Family { run: run_for_grid, ..SIMD }],
    };
    let names = &test.options.operands;
    let lists =
        families.iter().map(|family| format!("\n{}: {}", family.name, (family.passes)().join(" ")));
    let complaint = format!("it must name passes of one list:{}", lists.collect::<String>());
    let mut fitting =
        families.into_iter().filter(|family| names.iter().all(|name| (family.has)(name)));
    Ok(fitting.next().filter(|_| !names.is_empty()).ok_or(complaint)?)
}

/// The passes that no file shows at work, which one does if a `test pass` line ends in its name.
pub fn untested_passes(files: &[TestFile]) -> Vec<String> {
    let mut tested = Vec::new();
    for file in files {
        for test in
            file.tests.iter().filter(|test| test.kind == Kind::Pass && !test.options.is_unchanged)
        {
            let family = family(file, test).ok();
            tested.extend(family.map(|family| family.name).zip(test.options.operands.last()));
        }
    }
    let mut untested = Vec::new();
    for family in [SHADER, GLSL, LEGALIZER, KERNEL, SIMD, GPU] {
        let mut passes = (family.passes)();
        passes.retain(|&pass| {
            !tested.iter().any(|&(owner, name)| owner == family.name && name == pass)
        });
        untested.extend(passes.iter().map(|pass| format!("`{pass}` of {}", family.name)));
    }
    untested
}

/// Runs any pipeline on a module of scalar functions, and judges it as a `test pass` would.
pub fn judge_pipeline(module: Module, pipeline: &Step<Shader>) -> Result<(), String> {
    let trace = apply(&mut Shader::new(module), [pipeline])?;
    compare(&trace, &Options::default(), |module| function::results(module, &[]))
}

fn run_on_shader(file: &TestFile, test: &Test) -> Result<Trace> {
    let module = shader::module(file, &test.options)?;
    let mut subject = Shader::new(module.clone());
    subject.keeps_resources = test.options.preserves_bindings;
    let trace = apply_named(&mut subject, test)?;
    judge_module(&module, &subject.module, &trace, test)?;
    Ok(trace)
}

fn run_for_glsl(file: &TestFile, test: &Test) -> Result<Trace> {
    let module = shader::module(file, &test.options)?;
    let options =
        test.options.target(test.options.language.unwrap_or(raddle::target::Language::Glsl));
    let mut subject = EntryPoint::for_target(module.clone(), 0, options);
    let trace = apply_named(&mut subject, test)?;
    judge_module(&module, &subject.module, &trace, test)?;
    Ok(trace)
}

/// Half a kernel cannot run, so this only shows it with its grid. A `test run` judges the values.
fn run_legalizer(file: &TestFile, test: &Test) -> Result<Trace> {
    let module = shader::module(file, &test.options)?;
    let (settings, sampling) = (Settings::default(), Sampling::default());
    let subject = if module.entry_points.iter().any(|entry| entry.stage == ExecutionModel::Fragment)
    {
        canvas_kernel(&module, &settings, &sampling, &canvas()).map_err(refusal)?;
        ComputeShader::on_canvas(module, settings, sampling, canvas())
    } else {
        compute_kernel(&module, &settings, &sampling).map_err(refusal)?;
        ComputeShader::new(module, settings, sampling)
    };
    let mut subject = subject.map_err(refusal)?;
    let mut trace = apply_named(&mut subject, test)?;
    print_ir(&subject.module)?;
    if subject.module.entry_points.is_empty() {
        trace.after_last_step += &show_grid(&subject.grid);
    }
    Ok(trace)
}

/// What a fragment shader draws on: 40x20 pixels, with a picture of that size at binding 1.
fn canvas() -> Canvas {
    let size = Size { width: 40, height: 20 };
    let pictures = vec![Picture { slot: 1.into(), size, channels: [true; 4] }];
    Canvas {
        size,
        wanted: [true; 4],
        output: 0.into(),
        groups: [0; 2],
        pictures,
        known: Vec::new(),
        has_quads: true,
        is_upward: false,
    }
}

/// A comment for each part of a grid that is not empty.
fn show_grid(grid: &Grid) -> String {
    let Grid { parameters, buffers, shared_bytes, table, messages, may_wait, .. } = grid;
    let formats: Vec<_> = messages.iter().map(|message| &message.format).collect();
    let parts = [
        format!("parameters: {parameters:?}"),
        format!("buffers: {buffers:?}"),
        format!("shared bytes: {shared_bytes}"),
        format!("table: {table:x?}"),
        format!("messages: {formats:?}"),
        format!("may wait: {may_wait}"),
    ];
    let is_empty = |part: &String| [": []", ": 0", ": false"].iter().any(|end| part.ends_with(end));
    parts.iter().filter(|part| !is_empty(part)).map(|part| format!("; {part}\n")).collect()
}

fn run_on_kernel(file: &TestFile, test: &Test) -> Result<Trace> {
    let options = &test.options;
    let input = kernel::Subject::read(file, options)?;
    let math = match options.uses_gpu {
        true => MathTarget::Vulkan { ieee_division: false },
        false => options.isa.map_or(MathTarget::Cpu, Isa::math),
    };
    let mut subject = PixelKernel::new(input.kernel.clone(), Some(input.size), math);
    let trace = apply_named(&mut subject, test)?;
    print_ir(&subject.kernel.module)?;
    if kernel::pixel_ops(&input.kernel.module).next().is_none() {
        judge_module(&input.kernel.module, &subject.kernel.module, &trace, test)?;
        return Ok(trace);
    }
    compare(&trace, options, |module| input.interpret(module))?;
    if options.uses_gpu {
        input.judge_shader()?;
    }
    pixel::check_runs(file, test)?;
    Ok(trace)
}

/// Tables, further rows and masks are beyond the interpreter, so the finished code is judged.
fn run_for_jit(file: &TestFile, test: &Test) -> Result<Trace> {
    let input = kernel::Subject::read(file, &test.options)?;
    let isa = test.options.isa.unwrap_or(Isa::Avx2);
    let optimized =
        PixelKernel::new(input.kernel.clone(), Some(input.size), isa.math()).after(&OPTIMIZE);
    let mut subject = SimdKernel::new(optimized, input.size, test.options.machine())
        .map_err(|why| refused(why.0))?;
    let trace = apply_named(&mut subject, test)?;
    input.judge_machine_code()?;
    pixel::check_runs(file, test)?;
    Ok(trace)
}

/// The same for a compute shader, which is judged by its `run:` lines.
fn run_for_grid(file: &TestFile, test: &Test) -> Result<Trace> {
    let module = shader::module(file, &test.options)?;
    let kernel = compute_kernel(&module, &Settings::default(), &Sampling::default());
    let trace = apply_named(
        &mut SimdKernel::compute(kernel.map_err(refusal)?, test.options.machine()),
        test,
    )?;
    judge_shader(&module, &test.runs, "the input")?;
    Ok(trace)
}

/// Half a compute shader cannot run, so the finished one is judged.
fn run_for_gpu(file: &TestFile, test: &Test) -> Result<Trace> {
    let input = kernel::Subject::read(file, &test.options)?;
    let subject = Compute::new(input.verified()?, Some(input.size), Traits::default());
    let trace = apply_named(&mut subject.map_err(refused)?, test)?;
    input.judge_shader()?;
    pixel::check_runs(file, test)?;
    Ok(trace)
}

fn apply_named<S: Subject<Error: std::fmt::Debug>>(
    subject: &mut S,
    test: &Test,
) -> Result<Trace, String> {
    let steps = test.options.operands.iter().map(|name| S::find(name).expect("its family has it"));
    apply(subject, steps)
}

/// Runs the steps, whose runner verifies the IR after each pass.
fn apply<'a, S: Subject<Error: std::fmt::Debug>>(
    subject: &mut S,
    steps: impl IntoIterator<Item = &'a Step<S>>,
) -> Result<Trace, String> {
    let stages = Rc::new(RefCell::new(Vec::new()));
    let seen = Rc::clone(&stages);
    let observer = move |Snapshot { name, program }: Snapshot<'_>| {
        seen.borrow_mut().push((name, program.to_string()));
    };
    let work = || {
        let mut trace = Trace::default();
        for step in steps {
            trace.before_last_step = show(subject.module());
            step.try_apply(subject)?;
        }
        trace.after_last_step = show(subject.module());
        Ok::<_, S::Error>(trace)
    };
    match catch_unwind(AssertUnwindSafe(|| observe(observer, work))) {
        Ok(Ok(trace)) => Ok(Trace { stages: stages.take(), ..trace }),
        Ok(Err(error)) => Err(format!("a pass refused it: {error:?}")),
        Err(panic) => {
            Err(panic.downcast_ref::<String>().map_or("a pass panicked", String::as_str).into())
        }
    }
}

/// The IR's text leaves out the blocks that nothing reaches, so a comment tells of their code.
fn show(module: &Module) -> String {
    let mut count = 0;
    for function in module.functions.values() {
        let cfg = Cfg::new(function);
        let lost = function.blocks.keys().filter(|&block| !cfg.is_reachable(block));
        count += lost.map(|block| function.blocks[block].insts.len()).sum::<usize>();
    }
    if count == 0 {
        module.to_string()
    } else {
        format!("{module}; {count} unreachable instruction(s)\n")
    }
}

/// Judges what passes made of a shader or of scalar functions.
fn judge_module(before: &Module, after: &Module, trace: &Trace, test: &Test) -> Result<()> {
    print_ir(after)?;
    if before.entry_points.is_empty() {
        compare(trace, &test.options, |module| function::results(module, &test.runs))?;
        if !test.runs.is_empty() {
            function::check_runs(after, &test.runs)?;
        }
        return Ok(());
    }
    if !test.runs.is_empty() {
        judge_shader(before, &test.runs, "the input")?;
    }
    judge_shader(after, &test.runs, "the result")
}

fn judge_shader(module: &Module, runs: &[Run], name: &str) -> Result<()> {
    let mut shader = translate::Shader::new(module.clone()).map_err(|error| error.to_string())?;
    shader.options = translate::Options::vulkan(2);
    let words = shader.spirv().map_err(|error| format!("{name} cannot be written: {error}"))?;
    Ok(judge::validate_and_run(&words, runs, name)?)
}

/// Names the first pass that changes the results. `run` gives those of a stage, unless the
/// interpreter cannot run it, as before the math library has been expanded.
fn compare(
    trace: &Trace,
    options: &Options,
    run: impl Fn(&Module) -> Option<Vec<String>>,
) -> Result<(), String> {
    let mut expected: Option<Vec<String>> = None;
    let mut previous = "";
    for (name, text) in &trace.stages {
        if std::mem::replace(&mut previous, text) == text {
            continue;
        }
        let module = raddle_ir::text::parse(text).map_err(|error| error.render(name, text))?;
        let Some(found) = run(&module) else { continue };
        if let Some(expected) = &expected {
            let differs =
                |&at: &usize| !is_same(found.get(at), expected.get(at), options.is_inexact);
            if let Some(at) = (0..found.len().max(expected.len())).find(differs) {
                let (found, expected) = (found.get(at), expected.get(at));
                return Err(format!(
                    "the pass `{name}` changed result {at} from {expected:?} to {found:?}\n{text}"
                ));
            }
        }
        expected = Some(found);
    }
    Ok(())
}

fn is_same(found: Option<&String>, expected: Option<&String>, is_inexact: bool) -> bool {
    let number = |text: Option<&String>| text?.parse::<f64>().ok();
    let is_close = |(x, y): (f64, f64)| (x - y).abs() <= 1e-5 * y.abs().max(1.0);
    found == expected || is_inexact && number(found).zip(number(expected)).is_some_and(is_close)
}
