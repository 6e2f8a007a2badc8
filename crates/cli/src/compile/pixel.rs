//! `raddle compile` for pixel programs. There are no input clips, so the program is compiled for
//! blank ones and written as a compute shader, IR, machine code or postfix text.

use std::num::NonZeroU16;
use std::path::PathBuf;

use raddle::compile::{Request, Source};
use raddle::pixel::vulkan::Traits;
use raddle::pixel::{CpuFilter, Filter, GPU_MACRO, Mode, Syntax};
use raddle::target;

use super::{Common, Emit, spirv};
use crate::error::note;
use crate::options::{Kind, Opt, Options};
use crate::{Error, Result, files, output, program};

#[derive(Default)]
pub(super) struct Flags {
    pub(super) program: program::Flags,
    pub(super) clips: Clips,
}

/// How many clips the program is compiled for.
#[derive(Default)]
pub(super) struct Clips(Option<NonZeroU16>);

#[rustfmt::skip]
impl Options for Clips {
    const INTRODUCTION: &str = "\
Pixel programs (*.expr, *.infix) are compiled for blank clips, by default of gray8:
  raddle compile blur.expr -o blur.spv --format gray16
  raddle compile -e 'x y + 2 /' --emit asm
  raddle compile blur.infix --emit postfix -D RADIUS=2";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["--clips"], ("N", Kind::Text), "the number of clips (default 26)",
            |flags, value| value.parse().map(|count| flags.0 = Some(count))),
    ];
}

impl Flags {
    /// Whether the command is about a pixel program.
    pub(super) fn claims(&self, common: &Common) -> bool {
        let is_named = |input| {
            ["expr", "infix"].iter().any(|extension| files::has_extension(input, extension))
        };
        !self.program.inline.is_empty()
            || self.program.options.syntax == Syntax::Infix
            || common.emit == Some(Emit::Postfix)
            || common.inputs.iter().any(|input| is_named(input))
    }
}

pub(super) fn compile(
    common: &Common,
    flags: &Flags,
    macros: &[String],
    target: &target::Options,
) -> Result<()> {
    if common.inputs.len() != usize::from(flags.program.inline.is_empty()) {
        return Err(Error::usage("give one pixel program, as a file or with -e"));
    }
    files::keep_inputs(common.output.as_deref(), &common.inputs)?;
    let mut program = flags.program.load(common.inputs.first().map(AsRef::as_ref), macros)?;
    // Only infix is worth translating or preprocessing, so assume it unless the name says postfix.
    let is_postfix = |path: &PathBuf| files::has_extension(path, "expr");
    if matches!(common.emit, Some(Emit::Postfix | Emit::Preprocessed))
        && !common.inputs.iter().any(is_postfix)
    {
        program.options.syntax = Syntax::Infix;
    }
    if matches!(common.emit(), Emit::Spirv | Emit::Text(_) | Emit::Dot) {
        program.options.macros.push((GPU_MACRO.into(), String::new()));
    }
    let count = flags.clips.0.map_or(26, NonZeroU16::get);
    let clips = vec![flags.program.blank_shape("gray8"); count.into()];
    let sample = flags.program.output_sample(clips[0]);
    let text = match (common.emit(), flags.program.mode()) {
        (Emit::Ir, Mode::Sample) => program.filter(&clips, sample)?.ir(),
        (Emit::Ir, _) => program.frame_filter(&clips, sample)?.ir(),
        (Emit::Asm, Mode::Sample) => {
            CpuFilter::new(&program.filter(&clips, sample)?, program::cpu()?).listing()
        }
        (Emit::Asm, _) => program.frame_filter(&clips, sample)?.listing(),
        (Emit::Spirv | Emit::Text(_) | Emit::Dot, Mode::Sample) => {
            return write_shaders(common, &program.filter(&clips, sample)?, target);
        }
        (Emit::Postfix, mode) => {
            let (postfix, warnings) = program.single_text()?.to_postfix(mode, &program.options)?;
            note(&warnings);
            postfix + "\n"
        }
        (Emit::Preprocessed, mode) => program.single_text()?.preprocess(mode, &program.options)?,
        _ => return Err(Error::usage("a pixel program cannot be written in this form")),
    };
    common.write_text(&text)
}

/// Writes the shader for the last pass of plane 0 to the output. Earlier passes go beside it, as
/// `NAME.0.spv`, `NAME.1.spv` and so on.
fn write_shaders(common: &Common, filter: &Filter, target: &target::Options) -> Result<()> {
    let traits = Traits { float_controls: true, ..Traits::default() };
    let passes = filter.shaders(0, traits)?.ok_or(Error::new("the program is empty"))?.passes;
    // A refusal of any pass must come before the first file.
    let mut made = Vec::new();
    for (number, pass) in passes.iter().enumerate() {
        let mut output = common.output.clone();
        if number + 1 < passes.len() {
            let path = output.as_mut().filter(|path| !files::is_stream(path));
            let path =
                path.ok_or(Error::usage("the program has several passes, so -o needs a file"))?;
            path.set_extension(format!(
                "{number}.{}",
                path.extension().unwrap_or_default().display()
            ));
        }
        let bytes = raddle::spirv_bytes(pass.kernel.words());
        let mut request = Request::new(Source::Spirv(&bytes), common.form()?);
        request.target = target.clone();
        let bytes = spirv::make(request, "the program's shader", output.as_deref(), false)?;
        made.push((output.unwrap_or("-".into()), bytes));
    }
    output::write_all(made.iter().map(|(path, bytes)| (&**path, &**bytes)))
}
