//! Messages about source text, shared by the front ends.

use std::ops::Range;

use codespan_reporting::diagnostic as report;
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term;

/// A range of bytes in one of a compilation's source files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The file's position in the list given to [`Diagnostic::render`].
    pub file: u32,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// The bytes that it covers.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Whether a diagnostic stops compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// There is no output.
    Error,
    /// There is output, but perhaps not what was meant.
    Warning,
}

/// A problem in source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops compilation.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where it is wrong.
    pub span: Span,
    /// Other places that explain it.
    pub related: Vec<(Span, String)>,
    /// Background and suggestions.
    pub notes: Vec<String>,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let (related, notes) = (Vec::new(), Vec::new());
        Self { severity: Severity::Error, message: message.into(), span, related, notes }
    }

    /// Points at another place.
    #[must_use]
    pub fn with_related(mut self, span: Span, message: impl Into<String>) -> Self {
        self.related.push((span, message.into()));
        self
    }

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The message with its source lines and carets. `files` holds each file's name and text.
    pub fn render(&self, files: &[(&str, &str)]) -> String {
        let mut sources = SimpleFiles::new();
        for &(name, text) in files {
            sources.add(name, text);
        }
        let severity = match self.severity {
            Severity::Error => report::Severity::Error,
            Severity::Warning => report::Severity::Warning,
        };
        let primary = report::Label::primary(self.span.file as usize, self.span.range());
        let related = self.related.iter().map(|(span, message)| {
            report::Label::secondary(span.file as usize, span.range()).with_message(message)
        });
        let report = report::Diagnostic::new(severity)
            .with_message(&self.message)
            .with_labels(std::iter::once(primary).chain(related).collect())
            .with_notes(self.notes.clone());
        let config = term::Config { chars: term::Chars::ascii(), ..term::Config::default() };
        term::emit_into_string(&config, &sources, &report).expect("spans lie in the given files")
    }
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_WORD: usize = 100;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let (word, allowed) = (word.to_lowercase(), word.len().max(3) / 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}
