//! Collects the errors and warnings of a compilation, up to a limit.

use std::fmt::Display;

use raddle_diagnostic::{Diagnostic, Message, Severity, nearest};
use rustc_hash::FxHashSet;

use crate::syntax::source::Sources;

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
    /// Whether an error has named something that only other stages have.
    pub(crate) needs_other_stage: bool,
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
        // A second error at the same place is nearly always a consequence of the first.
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
    #[cold]
    pub(crate) fn note(&mut self, note: impl Display) -> Reported {
        if let Some(last) = self.last() {
            last.notes.push(note.to_string());
        }
        Reported
    }

    /// Adds to the error that was just recorded the candidate that `word` may be a slip for.
    #[cold]
    pub(crate) fn suggest(&mut self, word: &str, candidates: &[&str]) -> Reported {
        match self.last().and_then(|_| nearest(word, candidates.iter().copied())) {
            Some(guess) => self.note(format_args!("did you mean `{guess}`?")),
            None => Reported,
        }
    }

    /// Moves everything from `other` to this report.
    pub(crate) fn absorb(&mut self, other: &mut Self) {
        self.diagnostics.append(&mut other.diagnostics);
        self.errors += std::mem::take(&mut other.errors);
        self.kept_last = false;
        other.kept_last = false;
    }

    /// Drops repeats, which come from code that several stages share.
    pub(crate) fn dedup(&mut self) {
        let mut seen = FxHashSet::default();
        self.diagnostics
            .retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));
    }

    /// Ends compilation, because a limit has been passed.
    pub(crate) fn give_up(&mut self) -> Reported {
        self.errors = Self::MOST_ERRORS;
        Reported
    }

    /// Fails if any error has been recorded.
    pub(crate) fn check(&self) -> Result<()> {
        if self.has_errors() { Err(Reported) } else { Ok(()) }
    }

    pub(crate) fn is_muted(&self) -> bool {
        self.is_muted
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
