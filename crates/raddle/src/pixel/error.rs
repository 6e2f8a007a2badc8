//! What can go wrong with a pixel program, and how its diagnostics are shown.

use std::fmt;

use raddle_ir::diagnostic::{Diagnostic, Span};

use super::Text;

/// Why a program could not be compiled, or a frame could not be made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The program is wrong. This holds the diagnostics, with source lines and carets.
    Program(String),
    /// The clips or options do not fit the filter.
    Arguments(String),
    /// A run took more backward jumps than this limit.
    TooManyJumps(u32),
    /// A per-frame program asked for something impossible.
    Frame(String),
    /// Vulkan is missing, or the device failed or cannot run the program.
    Device(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(text)
            | Self::Arguments(text)
            | Self::Frame(text)
            | Self::Device(text) => f.write_str(text.trim_end()),
            Self::TooManyJumps(limit) => write!(
                f,
                "the program jumped backward more than {limit} times in one run; \
                 if its loops do end, raise max_jumps"
            ),
        }
    }
}

impl std::error::Error for Error {}

/// Lines longer than this are shown only in part. Generated programs are often one endless line.
const LONGEST_LINE: usize = 160;

pub(super) fn render(text: Text<'_>, diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| render_one(text, diagnostic.clone())).collect()
}

fn render_one(text: Text<'_>, mut diagnostic: Diagnostic) -> String {
    let mut excerpts = Vec::new();
    let related = diagnostic.related.iter_mut().map(|(span, _)| span);
    for span in related.chain([&mut diagnostic.span]) {
        if let Some((name, excerpt, range)) = excerpt(text, *span) {
            excerpts.push((name, excerpt));
            *span = Span { file: excerpts.len() as u32, start: range[0], end: range[1] };
        }
    }
    let excerpts = excerpts.iter().map(|(name, excerpt)| (&**name, &**excerpt));
    let files: Vec<_> = [(text.name, text.text)].into_iter().chain(excerpts).collect();
    diagnostic.render(&files)
}

/// If `span` starts in a long line: a name, a file with just its surroundings, and its place there.
fn excerpt(Text { name, text }: Text<'_>, span: Span) -> Option<(String, String, [u32; 2])> {
    let start = span.start as usize;
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
    if line_end - line_start <= LONGEST_LINE {
        return None;
    }
    let from = text.floor_char_boundary(start.saturating_sub(LONGEST_LINE / 3)).max(line_start);
    let to = text.floor_char_boundary(from + LONGEST_LINE * 2 / 3).min(line_end);
    let newlines = "\n".repeat(text[..from].matches('\n').count());
    let name = format!("{name}, from column {}", text[line_start..from].chars().count() + 1);
    let place = [start, to.min(span.end as usize)].map(|it| (it - from + newlines.len()) as u32);
    Some((name, newlines + &text[from..to], place))
}
