//! Errors and warnings as their readers get them: resolved to files and lines, and laid out as C
//! compilers and glslc lay them out, which is what editors and build tools parse.

use std::fmt::{self, Write};

use crate::{Diagnostic, Location, Severity, Sources, Span};

/// An error or warning about source text. It displays as `FILE:LINE:COLUMN: error: TEXT`, followed by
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
    /// Finds the places of `diagnostic` in `sources`, and draws an excerpt for each.
    pub fn new(diagnostic: &Diagnostic, sources: &dyn Sources) -> Self {
        const MOST_INCLUDES: usize = 8;
        let Excerpt { file, line, column, mut drawing } = Excerpt::new(diagnostic.span, sources);
        for note in &diagnostic.notes {
            let _ = writeln!(drawing, "      = {}", printable(note));
        }
        let related = diagnostic.related.iter().map(|(span, text)| (*span, text.as_str()));
        let innermost = sources.included_at(diagnostic.span);
        let includes = std::iter::successors(innermost, |&(span, _)| sources.included_at(span));
        let includes: Vec<(Span, &str)> = includes.take(MOST_INCLUDES).collect();
        for (span, text) in related.chain(includes) {
            let Excerpt { file, line, column, drawing: lines } = Excerpt::new(span, sources);
            let _ = write!(drawing, "{file}:{line}:{column}: note: {text}\n{lines}");
        }
        let text = printable(&diagnostic.message);
        Self {
            severity: diagnostic.severity,
            file: file.into(),
            line,
            column,
            text,
            details: drawing,
        }
    }
}

/// A source line with carets under a part of it.
struct Excerpt<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    drawing: String,
}

impl<'a> Excerpt<'a> {
    fn new(span: Span, sources: &'a dyn Sources) -> Self {
        /// The characters shown on either side, since a generated program is often one endless line.
        const CONTEXT: usize = 100;
        let Location { name, line, before, after } = sources.locate(span);
        let column = before.chars().count();
        let before: String = before.chars().skip(column.saturating_sub(CONTEXT)).collect();
        let after = after.chars().take(CONTEXT);
        let after: String = after.take_while(|next| !matches!(next, '\n' | '\r')).collect();
        // Tabs stay tabs, so that the carets line up however wide the terminal draws them.
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let width = after.char_indices().take_while(|&(at, _)| at < span.range().len()).count();
        let text = printable(&(before + &after));
        let drawing = format!("{line:>5} | {text}\n      | {indent}{}\n", "^".repeat(width.max(1)));
        Self { file: name, line, column: column as u32 + 1, drawing }
    }
}

/// The text without the control characters that a terminal would act on.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}")
}
