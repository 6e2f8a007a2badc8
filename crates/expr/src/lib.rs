//! The front ends of the pixel languages: text in, [`Kernel`](raddle_ir::kernel::Kernel)s out.
//!
//! ```text
//! postfix ─┐
//!          ├─ stack code ─ checks ─ graph of values ─ kernels
//! infix ───┘
//! ```
//!
//! Both syntaxes compile to one stack code that keeps their source positions, so the meaning of an
//! operation is written once. [`Program::parse`] reports every error, and lowering cannot fail.
//!
//! | Module | Job |
//! |---|---|
//! | `setting` | Describes what a program is compiled against: its clips and options. |
//! | `postfix`, `infix` | Compile each syntax to stack code. Both read literals with `number`. |
//! | `code` | Defines stack code, and prints it as postfix text. |
//! | `check` | Checks stack depths, modes and limits. |
//! | `graph` | Turns stack code into basic blocks of values. |
//! | `joins` | Finds the values that are whole, or may be unset, where paths join. |
//! | `lower` | Builds kernels from the graph, with sorting networks from `network`. |
//! | `uniform` | Lists the values, such as frame properties, that a host passes to a kernel. |
//!
//! A *per-sample* program computes each sample of a plane, and a *per-frame* program runs once for
//! a frame. Every value is a float. A *whole* value, such as an integer literal or a coordinate,
//! also carries an exact 32-bit integer, which bit operators read.

#![forbid(unsafe_code)]

mod check;
mod code;
mod graph;
mod infix;
mod joins;
mod lower;
mod network;
mod number;
mod postfix;
mod setting;
mod uniform;

use std::borrow::Cow;
use std::fmt;

use raddle_diagnostic::{Diagnostic, Span};
pub use raddle_ir::kernel::Sample;
use raddle_ir::kernel::Trap;

pub use self::check::MAX_FRAME_ELEMENTS;
use self::code::Code;
pub use self::code::{PropertyType, Source};
use self::graph::Graph;
use self::infix::Environment;
pub use self::lower::{FrameKernel, Outcome, Pass, Passes, PropertyWrite};
pub use self::postfix::PLANE_WORD;
pub use self::setting::{Mode, Options, Setting, Syntax};
pub use self::uniform::{FrameInfo, Property, Uniform};
pub use raddle_ir::clip::{Family, Shape};

/// The most bytes that a program may have.
const MAX_TEXT_BYTES: usize = 64 << 20;
/// The most operations that a program may have, once sorts, macros and calls are expanded.
const MAX_OPERATIONS: usize = 1 << 21;
/// The most stages that a program may have.
const MAX_STAGES: usize = 1 << 14;

/// A program that has passed every check.
#[derive(Debug)]
pub struct Program {
    /// The warnings about the program.
    pub warnings: Vec<Diagnostic>,
    setting: Setting,
    stages: Stages,
}

type Stages = Vec<(Code, Graph)>;

impl Program {
    /// Parses and checks `text`. The spans of the diagnostics are offsets into it, as file 0.
    pub fn parse(text: &str, setting: Setting) -> Result<Self, Vec<Diagnostic>> {
        let environment =
            Environment { mode: setting.mode, options: &setting.options, setting: Some(&setting) };
        let (stages, warnings) = front_end(text, environment)?;
        Ok(Self { stages, warnings, setting })
    }

    /// The setting that the program was compiled against.
    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    /// A key that two programs share if they lower to the same kernels.
    pub fn identity(&self) -> Identity {
        // Macros and the plane's number are already in the code. Only frame mode uses more of a
        // clip than its sample type.
        let mut setting = Setting { position: 0, ..self.setting.clone() };
        setting.options.macros.clear();
        for clip in setting.clips.iter_mut().filter(|_| setting.mode != Mode::Frame) {
            *clip = Shape::new(Family::Gray, clip.sample, 1, 1);
        }
        Identity(self.to_string(), setting)
    }

    /// The kernels of a per-sample program. They fit a plane of any size.
    pub fn passes(&self) -> Passes {
        assert_eq!(self.setting.mode, Mode::Sample);
        lower::lower_stages(&self.stages, &self.setting)
    }

    /// Whether any jump leads backward.
    pub fn loops(&self) -> bool {
        self.stages.iter().any(|(_, graph)| graph.loops())
    }

    /// The number of arrays that grow while a per-frame program runs.
    pub fn growing_arrays(&self) -> usize {
        lower::growing_arrays(&self.stages[0].0).len()
    }

    /// The kernel of a per-frame program. `capacities` gives the number of elements to reserve for
    /// each of its [growing arrays](Self::growing_arrays).
    pub fn frame_kernel(&self, capacities: &[u32]) -> FrameKernel {
        assert!(self.setting.mode != Mode::Sample && capacities.len() == self.growing_arrays());
        lower::lower_frame(&self.stages[0], &self.setting, capacities)
    }
}

/// Prints the program in the postfix language, on one line.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print(&self.stages, f)
    }
}

fn print(stages: &[(Code, Graph)], out: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (stage, (code, _)) in stages.iter().enumerate() {
        out.write_str(if stage == 0 { "" } else { " ## " })?;
        for (position, &(inst, _)) in code.insts.iter().enumerate() {
            write!(out, "{}{}", if position == 0 { "" } else { " " }, code::Token(code, inst))?;
        }
    }
    Ok(())
}

/// A key for sharing compiled code; see [`Program::identity`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity(String, Setting);

impl Identity {
    /// The identity of the program that results from fusing `parts`. The caller describes the
    /// fusion by `clip`, the input that is replaced, and `positions`, the new numbers of the
    /// inputs.
    pub fn merged(parts: &[&Self], clip: usize, positions: &[usize]) -> Self {
        let mut text = format!("\0{clip} {positions:?}");
        for Self(part, setting) in parts {
            text += &format!("\0{} {part} {setting:?}", part.len());
        }
        Self(text, parts[0].1.clone())
    }
}

/// Translates a program to the postfix language, and returns that with the warnings.
///
/// The clips are not known, so the program may name any. An infix program starts with only the
/// macro for its mode and the macros of `options`.
pub fn to_postfix(
    text: &str,
    mode: Mode,
    options: &Options,
) -> Result<(String, Vec<Diagnostic>), Vec<Diagnostic>> {
    let (stages, warnings) = front_end(text, Environment { mode, options, setting: None })?;
    Ok((fmt::from_fn(|f| print(&stages, f)).to_string(), warnings))
}

/// Runs only the preprocessor on an infix program, with the same macros as [`to_postfix`].
pub fn preprocess(text: &str, mode: Mode, options: &Options) -> Result<String, Vec<Diagnostic>> {
    let environment = Environment { mode, options, setting: None };
    infix::preprocess(text, body(text)?, environment).map_err(|errors| infix::locate(text, errors))
}

/// The stages of a program, and the warnings about it.
fn front_end(
    text: &str,
    environment: Environment,
) -> Result<(Stages, Vec<Diagnostic>), Vec<Diagnostic>> {
    let Environment { mode, options, setting } = environment;
    let parsed = match options.syntax {
        Syntax::Infix => infix::compile(text, body(text)?, environment),
        Syntax::Postfix => {
            let codes =
                postfix::parse(text, body(text)?, setting.map_or(0, |setting| setting.position));
            codes.map(|codes| (codes, Vec::new())).map_err(|error| vec![error])
        }
    };
    let (codes, warnings) = parsed.map_err(|errors| infix::locate(text, errors))?;
    let stages = analyse(codes, mode, setting.map(|setting| &setting.clips[..]), options.integers);
    Ok((stages.map_err(|error| infix::locate(text, vec![error]))?, infix::locate(text, warnings)))
}

/// Checks the length of `text`, and strips any byte order mark.
fn body(text: &str) -> Result<&str, Vec<Diagnostic>> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the program is longer than {MAX_TEXT_BYTES} bytes");
        return Err(vec![Diagnostic::error(Span::default(), message)]);
    }
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Checks the stack code of each stage, and builds its graph.
fn analyse(
    codes: Vec<Code>,
    mode: Mode,
    clips: Option<&[Shape]>,
    integers: bool,
) -> Result<Stages, Diagnostic> {
    if let Some(second) = codes.get(1).filter(|_| mode != Mode::Sample) {
        return Err(Diagnostic::error(second.end, "only a per-sample program (Expr) has stages"));
    }
    let mut operations = 0;
    let stages = (0..).zip(codes).map(|(stage, code)| {
        check::check(&code, check::Context { mode, clips, stage }, &mut operations)?;
        let graph = Graph::new(&code, clips.unwrap_or_default(), integers)?;
        Ok((code, graph))
    });
    stages.collect()
}

/// Why a kernel trapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It took more than [`Setting::max_jumps`] backward jumps.
    TooManyJumps,
    /// It asked for an array whose size is negative or NaN.
    NegativeSize,
    /// It asked for more than [`MAX_FRAME_ELEMENTS`] in all its arrays.
    TooManyElements,
    /// It needs more room in the growing array with this number.
    Outgrown(u32),
}

impl Fault {
    /// The number by which a `Trap` instruction reports this fault.
    fn code(self) -> u32 {
        match self {
            Self::TooManyJumps => 0,
            Self::NegativeSize => 1,
            Self::TooManyElements => 2,
            Self::Outgrown(array) => 3 + array,
        }
    }
}

impl From<Trap> for Fault {
    fn from(Trap(code): Trap) -> Self {
        match code {
            0 => Self::TooManyJumps,
            1 => Self::NegativeSize,
            2 => Self::TooManyElements,
            _ => Self::Outgrown(code - 3),
        }
    }
}

/// The names of the postfix language's features, as akarin's `Version` spells them.
pub fn features(mode: Mode) -> impl Iterator<Item = &'static str> {
    const EVERYWHERE: [&str; 6] =
        ["x.property", "var@", "var!", "src0", "src26", "first-byte-of-bytes-property"];
    const PER_SAMPLE: [&str; 4] = ["x[x,y]", "x[x,y]:m", "x[]", "fp16"];
    let context = check::Context { mode, clips: None, stage: 0 };
    let words = code::WORDS
        .iter()
        .filter(move |&&(_, word)| context.objection(code::Inst::Word(word)).is_none());
    let operators = words.map(|&(name, _)| name).chain(code::COUNTED.map(|(name, ..)| name));
    operators.chain(EVERYWHERE).chain(PER_SAMPLE.into_iter().filter(move |_| mode == Mode::Sample))
}

/// Where `part`, a slice of `file`, lies in it.
fn span_of(file: &str, part: &str) -> Span {
    let start = (part.as_ptr().addr() - file.as_ptr().addr()) as u32;
    Span { file: 0, start, end: start + part.len() as u32 }
}

fn nul_byte(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the text holds a NUL byte")
        .with_note("if it is UTF-16, save it as UTF-8")
}

fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("the program has more than {MAX_OPERATIONS} operations"))
}

fn check_stage_number(stage: usize, span: Span) -> Result<(), Diagnostic> {
    if stage < MAX_STAGES {
        return Ok(());
    }
    Err(Diagnostic::error(span, format!("the program has more than {MAX_STAGES} stages")))
}

/// Shortens a user's word to what a message should quote.
fn abridge(word: &str) -> Cow<'_, str> {
    const MAX_CHARACTERS: usize = 60;
    match word.char_indices().nth(MAX_CHARACTERS) {
        Some((cut, _)) => format!("{}...", &word[..cut]).into(),
        None => word.into(),
    }
}
