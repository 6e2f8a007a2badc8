//! Collects the errors and warnings of a compilation, up to a limit.

use raddle_diagnostic::{Diagnostic, Message, Severity};
use rustc_hash::FxHashSet;

use crate::source::Sources;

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
