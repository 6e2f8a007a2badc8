//! Errors and warnings as their readers get them: resolved to files and lines, and laid out as C
//! compilers and glslc lay them out, which is what editors and build tools parse.

use std::fmt::{self, Write};

use raddle_ir::diagnostic::{Diagnostic, Severity, Span};
use rustc_hash::FxHashSet;

use crate::source::Sources;

/// An error or warning about a shader. It displays as `FILE:LINE:COLUMN: error: TEXT`, followed by
/// the source line, a caret and notes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Whether it stops compilation.
    pub severity: Severity,
    /// The name of the file.
    pub file: String,
    /// The line, from 1, as `#line` numbers it.
    pub line: u32,
    /// The character in that line, from 1.
    pub column: u32,
    /// What is wrong, in one line.
    pub text: String,
    /// The source line with a caret, the macros and includes that led there, and suggestions.
    pub details: String,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, text, details, .. } = self;
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{file}:{line}:{column}: {severity}: {text}\n{}", details.trim_end())
    }
}

impl Message {
    pub(crate) fn new(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        const LONGEST_TRAIL: usize = 8;
        let mut message = Self::at(diagnostic.span, sources);
        (message.severity, message.text) = (diagnostic.severity, printable(&diagnostic.message));
        let includer = |span: Span| {
            let file = &sources.files[span.file as usize];
            Some((
                file.included_at?,
                if file.is_imported { "imported here" } else { "included from here" },
            ))
        };
        let includes = std::iter::successors(includer(diagnostic.span), |it| includer(it.0))
            .take(LONGEST_TRAIL);
        let related = diagnostic.related.iter().map(|(span, text)| (*span, text.as_str()));
        for note in &diagnostic.notes {
            let _ = writeln!(message.details, "      = {}", printable(note));
        }
        for (span, text) in related.chain(includes) {
            let Self { file, line, column, details, .. } = Self::at(span, sources);
            let _ = write!(message.details, "{file}:{line}:{column}: note: {text}\n{details}");
        }
        message
    }

    /// An error without text, with the snippet for `span`.
    fn at(span: Span, sources: &Sources) -> Self {
        /// The characters shown on either side, since generated lines can be very long.
        const CONTEXT: usize = 100;
        let source = &sources.files[span.file as usize];
        let location = source.locate(span.start);
        let before = &source.text[location.line_start..span.start as usize];
        let before = before.trim_start_matches('\u{FEFF}');
        let column = before.chars().count();
        let before: String = before.chars().skip(column.saturating_sub(CONTEXT)).collect();
        let after = source.text[span.start as usize..].chars().take(CONTEXT);
        let after: String = after.take_while(|next| !matches!(next, '\n' | '\r')).collect();
        let indent: String = before.chars().map(|it| if it == '\t' { it } else { ' ' }).collect();
        let width = after.char_indices().take_while(|&(at, _)| at < span.range().len()).count();
        let (line, text) = (location.line, printable(&(before + &after)));
        Self {
            severity: Severity::Error,
            file: location.name.into(),
            line,
            column: column as u32 + 1,
            text: String::new(),
            details: format!("{line:>5} | {text}\n      | {indent}{}\n", "^".repeat(width.max(1))),
        }
    }
}

/// The text without the control characters that a terminal would act on.
fn printable(text: &str) -> String {
    text.replace(|it: char| it.is_control() && it != '\t', "\u{FFFD}")
}

/// Proof that an error has been recorded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Result<T> = std::result::Result<T, Reported>;

/// The diagnostics of one compilation.
#[derive(Clone, Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// Whether the last diagnostic was kept, so that notes may be added to it.
    kept_last: bool,
    /// Whether errors are only counted.
    is_muted: bool,
}

impl Report {
    /// After this many errors the rest are unlikely to help, and compilation stops.
    const MOST_ERRORS: usize = 50;
    const MOST_WARNINGS: usize = 1000;

    /// A report for an attempt whose errors nobody will read.
    pub(crate) fn muted() -> Self {
        Self { is_muted: true, ..Self::default() }
    }

    pub(crate) fn error(&mut self, error: Diagnostic) -> Reported {
        let is_repeat = self.diagnostics.last().is_some_and(|last| last.span == error.span);
        self.kept_last = !(self.is_muted || self.is_full() || is_repeat && self.has_errors());
        self.errors += 1;
        if self.kept_last {
            self.diagnostics.push(error);
        }
        Reported
    }

    pub(crate) fn warn(&mut self, warning: Diagnostic) {
        self.kept_last = self.diagnostics.len() < Self::MOST_WARNINGS;
        if self.kept_last {
            self.diagnostics.push(Diagnostic { severity: Severity::Warning, ..warning });
        }
    }

    /// The diagnostic that was just recorded, for adding to.
    pub(crate) fn last(&mut self) -> Option<&mut Diagnostic> {
        self.diagnostics.last_mut().filter(|_| self.kept_last)
    }

    /// Adds a line to the diagnostic that was just recorded.
    pub(crate) fn note(&mut self, note: String) -> Reported {
        self.last().into_iter().for_each(|last| last.notes.push(note.clone()));
        Reported
    }

    /// Appends what `other` has.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.diagnostics.append(&mut other.diagnostics);
        (self.errors, self.kept_last) = (self.errors + other.errors, false);
    }

    /// Drops repeats, which come from code that several stages share.
    pub(crate) fn dedup(&mut self) {
        let mut seen = FxHashSet::default();
        self.diagnostics.retain(|it| seen.insert((it.span, it.message.clone())));
    }

    /// Ends compilation, because a limit has been passed.
    pub(crate) fn give_up(&mut self) {
        self.errors = Self::MOST_ERRORS;
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub(crate) fn is_full(&self) -> bool {
        self.errors >= Self::MOST_ERRORS
    }

    pub(crate) fn messages(&self, sources: &Sources) -> Vec<Message> {
        self.diagnostics.iter().map(|diagnostic| Message::new(diagnostic, sources)).collect()
    }
}
