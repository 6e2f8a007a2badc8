//! `raddle compile` for pixel programs.

use raddle::pixel::vulkan::Traits;
use raddle::pixel::{CpuFilter, Filter, Mode, Syntax};

use super::{Common, Emit};
use crate::{Args, Error, Result, files, program};

pub(super) const HELP: &str = "
Pixel programs (*.expr, *.infix) are compiled for blank clips, by default of gray8:
  raddle compile blur.expr -o blur.spv --format gray16
  raddle compile -e 'x y + 2 /' --emit asm

  --clips N            the number of clips (default 26)
";

#[derive(Default)]
pub(super) struct Flags {
    program: program::Flags,
    clips: Option<u16>,
}

impl Flags {
    pub(super) fn take(&mut self, args: &mut Args) -> Result<bool> {
        if let Some(clips) = args.value::<std::num::NonZeroU16>(&["--clips"])? {
            self.clips = Some(clips.get());
            return Ok(true);
        }
        self.program.take(args)
    }

    /// Whether the command is about a pixel program.
    pub(super) fn claims(&self, common: &Common) -> bool {
        let is_named = |input| ["expr", "infix"].iter().any(|it| files::has_extension(input, it));
        !self.program.inline.is_empty()
            || self.program.options.syntax == Syntax::Infix
            || common.emit == Some(Emit::Postfix)
            || common.inputs.iter().any(|input| is_named(input))
    }
}

pub(super) fn compile(common: &Common, flags: &Flags) -> Result<()> {
    if common.inputs.len() != usize::from(flags.program.inline.is_empty()) {
        return Err(Error::usage("give one pixel program, as a file or with -e"));
    }
    let program = flags.program.load(common.inputs.first().map(AsRef::as_ref), &common.macros)?;
    let clips = vec![flags.program.blank_shape("gray8"); flags.clips.unwrap_or(26).into()];
    let sample = flags.program.output_sample(clips[0]);
    let text = match (common.emit.unwrap_or(Emit::Spirv), flags.program.mode()) {
        (Emit::Ir, Mode::Sample) => program.filter(&clips, sample)?.ir(),
        (Emit::Ir, _) => program.frame_filter(&clips, sample)?.ir(),
        (Emit::Asm, Mode::Sample) => {
            CpuFilter::new(&program.filter(&clips, sample)?, program::cpu()?).listing()
        }
        (Emit::Asm, _) => program.frame_filter(&clips, sample)?.listing(),
        (Emit::Spirv, Mode::Sample) => {
            return write_shaders(common, &program.filter(&clips, sample)?);
        }
        _ => return Err(Error::usage("a pixel program cannot be written in this form")),
    };
    common.write_text(&text)
}

/// Writes the last pass of plane 0 to the output, and earlier ones beside it as `NAME.0.spv` and on.
fn write_shaders(common: &Common, filter: &Filter) -> Result<()> {
    let output = common.output.as_deref().ok_or(Error::usage("SPIR-V needs an output: -o FILE"))?;
    let traits = Traits { float_controls: true, ..Traits::default() };
    let passes = filter.shaders(0, traits)?.ok_or(Error::new("the program is empty"))?.passes;
    if passes.len() > 1 && files::is_stream(output) {
        return Err(Error::usage("the program has several passes, so its output must be a file"));
    }
    for (number, pass) in passes.iter().enumerate() {
        let is_last = number + 1 == passes.len();
        let path =
            if is_last { output.into() } else { output.with_extension(format!("{number}.spv")) };
        let bytes: Vec<u8> = pass.kernel.words().iter().flat_map(|it| it.to_le_bytes()).collect();
        files::write(&path, &bytes)?;
    }
    Ok(())
}
