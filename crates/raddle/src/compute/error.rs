//! What can go wrong with a compute shader, and how that is tied to its source.

use std::fmt;

use raddle_diagnostic::{Diagnostic, File, Message, Severity, Span};
use raddle_ir::dispatch::Refusal;
use raddle_ir::{Line, Module, SourceFile};

use crate::compile;

/// Why a compute shader, a file of hooks or a toy could not be compiled or run.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The source is not a valid shader.
    Compile(compile::Error),
    /// The shader has something that cannot be run here, or is past a limit.
    Refused(Problem),
    /// The options or bindings do not suit the shader. Nothing has run.
    Arguments(Problem),
    /// An invocation took more than [`Options::max_jumps`](super::Options::max_jumps) backward
    /// jumps. The slices may hold a part of the result.
    TooManyJumps(Problem),
    /// The processor or the Vulkan device failed, or lacks something.
    Device(String),
}

impl Error {
    /// Whether it displays as a compiler's messages do, with a file, a line and `error:`.
    pub fn has_place(&self) -> bool {
        match self {
            Self::Compile(error) => !error.messages().is_empty(),
            Self::Refused(it) | Self::Arguments(it) | Self::TooManyJumps(it) => it.place.is_some(),
            Self::Device(_) => false,
        }
    }

    /// Wrong arguments that belong to no line of the shader.
    pub(crate) fn arguments(text: impl Into<String>) -> Self {
        Self::Arguments(Problem { text: text.into(), place: None })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compile(error) => error.fmt(f),
            Self::Refused(it) | Self::Arguments(it) | Self::TooManyJumps(it) => it.fmt(f),
            Self::Device(text) => f.write_str(text),
        }
    }
}

impl std::error::Error for Error {}

impl From<compile::Error> for Error {
    fn from(error: compile::Error) -> Self {
        Self::Compile(error)
    }
}

/// Something that is wrong with a shader or with a run of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// What is wrong, in one line.
    pub text: String,
    /// The same with its file, line and excerpt. SPIR-V has those only if it has debug information.
    pub place: Option<Box<Message>>,
}

impl Problem {
    pub(super) fn new(module: &Module, line: Option<Line>, text: String) -> Self {
        Self { place: line.and_then(|line| message(module, line, &text)).map(Box::new), text }
    }

    /// Points at another line too.
    #[cfg(feature = "jit")]
    pub(super) fn with_note(mut self, module: &Module, line: Option<Line>, note: &str) -> Self {
        if let (Some(place), Some(other)) =
            (&mut self.place, line.and_then(|it| message(module, it, note)))
        {
            let Message { file, line, column, details, .. } = other;
            place.details += &format!("{file}:{line}:{column}: note: {note}\n{details}");
        }
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(message) => f.write_str(message.to_string().trim_end()),
            None => f.write_str(&self.text),
        }
    }
}

pub(crate) fn refused(module: &Module, Refusal { what, line }: Refusal) -> Error {
    Error::Refused(Problem::new(module, line, format!("cannot run a shader with {what}")))
}

pub(crate) fn too_many_jumps(module: &Module, line: Option<Line>, limit: u32) -> Problem {
    let text = format!(
        "an invocation jumped backward more than {limit} times; if its loops do end, raise max_jumps"
    );
    Problem::new(module, line, text)
}

/// An error at `line`, with an excerpt if the module has kept the file's text.
fn message(module: &Module, line: Line, text: &str) -> Option<Message> {
    let SourceFile { name, text: source } =
        module.source.as_ref()?.files.get(line.file as usize)?;
    let excerpt = source.as_deref().and_then(|source| {
        let span = span_of_line(source, line.line)?;
        Some(Message::new(&Diagnostic::error(span, text), &File::new(name, source)))
    });
    Some(excerpt.unwrap_or_else(|| Message {
        severity: Severity::Error,
        file: name.to_string(),
        line: line.line,
        column: line.column.max(1),
        text: text.into(),
        details: String::new(),
    }))
}

/// The line with this number, without the white space around it.
fn span_of_line(source: &str, number: u32) -> Option<Span> {
    // After a `#line` directive, the number no longer tells which text is meant.
    let directives = source.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    if directives.map(str::trim_start).any(|directive| directive.starts_with("line")) {
        return None;
    }
    let line = source.lines().nth(number.checked_sub(1)? as usize)?.trim();
    let start = (line.as_ptr().addr() - source.as_ptr().addr()) as u32;
    Some(Span { file: 0, start, end: start + line.len() as u32 })
}
