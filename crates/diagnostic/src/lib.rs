//! Errors and warnings about source text.
//!
//! A front end records a [`Diagnostic`], whose places are ranges of bytes. Only when one is shown
//! does it become a [`Message`], with a file, a line and an excerpt, so a clean compilation never
//! counts lines.

#![forbid(unsafe_code)]

mod message;
mod source;

use std::ops::Range;

pub use message::Message;
pub use source::{File, Lines, Location, Sources};

/// A range of bytes in one of a compilation's source files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The number of the file among the [`Sources`].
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

    /// The text of its [`Message`], for a compilation of one file.
    pub fn render(&self, name: &str, text: &str) -> String {
        Message::new(self, &File::new(name, text)).to_string()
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
        .filter(|candidate| {
            !candidate.is_empty() && candidate.len().abs_diff(word.len()) <= allowed
        })
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}
