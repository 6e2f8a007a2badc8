//! What a program is compiled against: the shapes of its clips, and its options.

use raddle_ir::clip::Shape;
use raddle_ir::kernel::{Boundary, Sample};

use crate::Source;

/// The language of a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// Operands come before their operator: `x y + 2 /`.
    #[default]
    Postfix,
    /// Like C: `RESULT = ($x + $y) / 2`.
    Infix,
}

/// The choices that change what a program means.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// The language.
    pub syntax: Syntax,
    /// What a read beyond the edge of a plane gives, unless the read has its own rule.
    pub boundary: Boundary,
    /// Whether whole values, such as integer literals and samples, are computed as wrapping 32-bit
    /// integers instead of floats. This is the plugin's `opt=1`.
    pub integers: bool,
    /// The most backward jumps that one run may take. The default is 2^20 for each sample of a
    /// per-sample program, and 2^30 for a per-frame program.
    pub max_jumps: Option<u32>,
    /// The names and bodies of macros that an infix program starts with.
    pub macros: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Self {
        let syntax = Syntax::Postfix;
        let boundary = Boundary::Clamp;
        Self { syntax, boundary, integers: false, max_jumps: None, macros: Vec::new() }
    }
}

/// How often a program runs, and what it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Once per sample, giving the sample.
    Sample,
    /// Once per frame, storing samples and properties.
    Frame,
    /// Once per frame, giving a number. It sees properties but no samples.
    Number,
}

/// Everything besides its text that decides what a program compiles to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    /// How often the program runs.
    pub mode: Mode,
    /// The inputs: at least one. In [`Mode::Number`] only their count matters.
    pub clips: Vec<Shape>,
    /// The type of the output's samples. Its family and size are those of the first input.
    pub output: Sample,
    /// The options.
    pub options: Options,
    /// The value of `plane` in a postfix program, or of `__PLANE_NO__` in an infix one.
    pub position: usize,
}

impl Setting {
    /// The number of backward jumps after which a run fails.
    pub fn max_jumps(&self) -> u32 {
        let default = if self.mode == Mode::Sample { 1 << 20 } else { 1 << 30 };
        // The counter is signed, and must be able to pass the limit.
        self.options.max_jumps.unwrap_or(default).min(i32::MAX as u32 - 1)
    }

    /// The type of the samples that a read of `source` gives.
    pub(crate) fn sample_of(&self, source: Source) -> Sample {
        match source {
            Source::Clip(clip) => self.clips[clip as usize].sample,
            Source::Stage(_) => Sample::Float,
        }
    }
}
