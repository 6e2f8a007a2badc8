//! The tests of pixel programs, through the library's public interface.

use raddle::glsl::Stage;
use raddle::pixel::vulkan::Traits;
use raddle::pixel::{
    self, CpuFilter, CpuTarget, Family, Filter, Frame, GpuFilter, Inputs, Mode, Sample, Shape,
    Size, Syntax, Text,
};
use raddle_ir::Scalar;

use crate::file::{Language, Test, TestFile};
use crate::options::Options;
use crate::values::{self, Run};
use crate::{Output, Result, judge, refused};

/// The size of a plane where nothing gives another.
pub(super) const DEFAULT_SIZE: Size = Size { width: 640, height: 48 };

/// `test run`
pub(super) fn run(file: &TestFile, test: &Test, syntax: Syntax) -> Result<Output> {
    let mut output = Output::default();
    for run in &test.runs {
        output.warnings = check_run(text(file), syntax, &test.options, run)?;
    }
    if syntax == Syntax::Infix {
        write(file, test, syntax, "postfix")?;
    }
    Ok(output)
}

/// `test write FORM`
pub(super) fn write(file: &TestFile, test: &Test, syntax: Syntax, form: &str) -> Result<Output> {
    let options = &test.options;
    if form == "postfix" {
        let converted = text(file).to_postfix(Mode::Sample, &language(syntax, options));
        let (postfix, warnings) = converted.map_err(refused)?;
        if test.runs.is_empty() {
            return Err("it needs a `run:` line, to judge the text by".into());
        }
        for run in &test.runs {
            let written = Text { name: "written.expr", text: &postfix };
            check_run(text(file), syntax, options, run)?;
            check_run(written, Syntax::Postfix, options, run)?;
        }
        return Ok(Output { texts: vec![postfix], warnings });
    }

    check_runs(file, test)?;
    let filter = compile(text(file), syntax, options, &clips(options))?;
    let mut texts = Vec::new();
    match form {
        "ir" => texts.push(filter.ir()),
        "glsl" => {
            let source = filter.glsl(Traits::default());
            if let Some(words) = judge::glslc(&source, Stage::GLCompute, 2)? {
                judge::validate(&words)?;
            }
            texts.push(source);
        }
        "spirv" => {
            let shaders = filter.shaders(0, Traits::default()).map_err(refused)?;
            for pass in shaders.ok_or("the plane is copied")?.passes {
                judge::validate(pass.kernel.words())?;
                texts.extend(judge::disassemble(pass.kernel.words(), options.annotates)?);
            }
        }
        _ => return Err(format!("a pixel program cannot be written as `{form}`").into()),
    }
    let text = (!texts.is_empty()).then(|| texts.concat());
    Ok(Output { texts: text.into_iter().collect(), warnings: filter.warnings().into() })
}

/// Checks the `run:` lines of a test that is about some stage of a pixel program's compilation.
pub(super) fn check_runs(file: &TestFile, test: &Test) -> Result<()> {
    for run in &test.runs {
        let Language::Pixel(syntax) = file.language else {
            return Err(
                "a kernel in IR is judged on random planes, and takes no `run:` line".into()
            );
        };
        check_run(text(file), syntax, &test.options, run)?;
    }
    Ok(())
}

/// `test preprocess`
pub(super) fn preprocess(file: &TestFile, test: &Test, syntax: Syntax) -> Result<Output> {
    let options = language(syntax, &test.options);
    Ok(text(file).preprocess(Mode::Sample, &options).map_err(refused)?.into())
}

fn text(file: &TestFile) -> Text<'_> {
    Text { name: &file.sources[0].name, text: file.input() }
}

pub(super) fn language(syntax: Syntax, options: &Options) -> pixel::Options {
    pixel::Options { syntax, macros: options.macros.clone(), ..pixel::Options::default() }
}

/// The clips that `in=` and `size=` describe.
pub(super) fn clips(options: &Options) -> Vec<Shape> {
    let Size { width, height } = options.size.unwrap_or(DEFAULT_SIZE);
    let samples = if options.inputs.is_empty() { &[Sample::Float] } else { &options.inputs[..] };
    samples.iter().map(|&sample| Shape::new(Family::Gray, sample, width, height)).collect()
}

fn compile(text: Text<'_>, syntax: Syntax, options: &Options, clips: &[Shape]) -> Result<Filter> {
    let output = options.output.unwrap_or(clips[0].sample);
    Filter::with_names(&[text], clips, output, &language(syntax, options)).map_err(refused)
}

/// Checks one `run:` line on each back end, and returns the program's warnings.
fn check_run(text: Text<'_>, syntax: Syntax, options: &Options, run: &Run) -> Result<String> {
    let planes = run.given.split(',').enumerate();
    let frames =
        planes.map(|(clip, rows)| parse_frame(rows, options.input(clip).unwrap_or(Sample::Float)));
    let frames = frames.collect::<Result<Vec<_>, _>>()?;
    let clips: Vec<_> = frames.iter().map(Frame::shape).collect();
    let filter = compile(text, syntax, options, &clips)?;
    let inputs = Inputs { number: 0, frames: &frames };
    let expected = show_frame(&parse_frame(&run.expected, filter.output().sample)?);

    let check = |name: &str, compute: &dyn Fn(&mut Frame) -> Result<(), pixel::Error>| {
        // A sample that nothing writes must not pass for a zero.
        let mut output = Frame::new(filter.output());
        output.bytes_mut().fill(0x5a);
        compute(&mut output).map_err(|error| format!("{name}: {error}"))?;
        let found = show_frame(&output);
        if found == expected {
            Ok(())
        } else {
            Err(run.mismatch(&format!("{} on {name}", text.name), &found))
        }
    };
    for target in [CpuTarget::Interpreter].into_iter().chain(raddle_testkit::targets()) {
        let compiled = CpuFilter::new(&filter, target);
        if let Some(reason) = compiled.fallback_reason() {
            return Err(reason.into());
        }
        check(target.name(), &|output| compiled.run(&inputs, output, 1))?;
    }
    if let Some(gpu) = options.uses_gpu.then(raddle_testkit::gpu).flatten() {
        check("Vulkan", &|output| {
            GpuFilter::new(&filter, gpu.device())?.run(gpu, &inputs, output)
        })?;
    }
    Ok(filter.warnings().into())
}

fn scalar(sample: Sample) -> Scalar {
    if matches!(sample, Sample::Integer(_)) { Scalar::U32 } else { Scalar::F32 }
}

/// A plane from its rows, which have `/` between them.
fn parse_frame(text: &str, sample: Sample) -> Result<Frame, String> {
    let rows: Vec<Vec<_>> = text.split('/').map(|row| values::words(row).collect()).collect();
    let width = rows[0].len();
    if width == 0 || rows.iter().any(|row| row.len() != width) {
        return Err(format!("the rows of `{text}` must have one length, and not be empty"));
    }
    let mut frame = Frame::new(Shape::new(Family::Gray, sample, width as u32, rows.len() as u32));
    let storage = sample.storage();
    for (bytes, word) in frame.bytes_mut().chunks_mut(storage.bytes()).zip(rows.concat()) {
        storage.store(bytes, values::parse(word, scalar(sample))? as u32);
    }
    Ok(frame)
}

fn show_frame(frame: &Frame) -> String {
    let sample = frame.shape().sample;
    let show_row = |row: &[u8]| {
        let samples =
            row.chunks(sample.storage().bytes()).map(|bytes| sample.storage().load(bytes));
        samples.map(|bits| values::show(bits.into(), scalar(sample))).collect::<Vec<_>>().join(" ")
    };
    frame.bytes().chunks(frame.shape().row_bytes(0)).map(show_row).collect::<Vec<_>>().join(" / ")
}
