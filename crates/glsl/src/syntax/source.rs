//! The texts of a compilation, and the way from a token back to a file, line and column.
//!
//! All files share one range of positions, so a place is one `u32`. Lines are counted only when
//! something asks for one.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use raddle_diagnostic::{Diagnostic, Lines, Location, Span};

use crate::Included;
use crate::syntax::symbol::{Symbol, Symbols};
use crate::syntax::token::Token;

/// A text that is cheap to copy: the caller's, or one that was included.
#[derive(Clone)]
pub(crate) enum Text<'a> {
    Borrowed(&'a str),
    Shared(Arc<str>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

/// One reading of a file. A file that is included twice has two.
pub(crate) struct File<'a> {
    pub(crate) name: Text<'a>,
    pub(crate) text: Text<'a>,
    pub(crate) base: u32,
    /// The `#include` or `import` that read it.
    pub(crate) included_at: Option<Span>,
    pub(crate) is_imported: bool,
    pub(crate) line_directives: Vec<LineDirective>,
    lines: Lines,
}

/// A `#line`, with what it leaves unchanged filled in from the one before.
#[derive(Clone, Default)]
pub(crate) struct LineDirective {
    /// The offset of the end of its line.
    pub(crate) offset: u32,
    /// The number of the line after it.
    pub(crate) line: u32,
    /// What `__FILE__` becomes: a number, or a name in quotes.
    pub(crate) source: Option<Arc<str>>,
}

/// One use of a macro.
pub(crate) struct Expansion {
    pub(crate) name: Symbol,
    /// The position of the macro's name.
    pub(crate) position: u32,
    /// The expansion that the name came from; see [`Token::expansion`].
    pub(crate) parent: u32,
}

#[derive(Default)]
pub(crate) struct Sources<'a> {
    pub(crate) files: Vec<File<'a>>,
    pub(crate) expansions: Vec<Expansion>,
}

impl<'a> Sources<'a> {
    /// The position after the last file.
    pub(crate) fn end(&self) -> u32 {
        self.files.last().map_or(0, |file| file.base + file.text.len() as u32 + 1)
    }

    /// Adds a file and returns the position of its first byte.
    pub(crate) fn add(&mut self, name: Text<'a>, text: Text<'a>, included_at: Option<Span>) -> u32 {
        let base = self.end();
        self.files.push(File {
            name,
            text,
            base,
            included_at,
            is_imported: false,
            line_directives: Vec::new(),
            lines: Lines::default(),
        });
        base
    }

    /// The `length` bytes at `position`, as far as they lie in one file.
    pub(crate) fn span(&self, position: u32, length: usize) -> Span {
        let index = self.files.partition_point(|file| file.base <= position) - 1;
        let file = &self.files[index];
        let start = position - file.base;
        let end = file.text.floor_char_boundary(start as usize + length) as u32;
        Span { file: index as u32, start, end }
    }

    /// The expansions that led to `token`, from the innermost.
    fn trail(&self, token: Token) -> impl Iterator<Item = &Expansion> {
        let get = |number: u32| self.expansions.get(number.checked_sub(1)? as usize);
        std::iter::successors(get(token.expansion), move |inner| get(inner.parent))
    }

    /// The position of `token`, or of the outermost macro use that produced it.
    pub(crate) fn origin(&self, token: Token) -> u32 {
        self.trail(token).last().map_or(token.position, |outermost| outermost.position)
    }

    /// Where the reader wrote `token`, or the macro use that produced it.
    pub(crate) fn span_of(&self, token: Token, symbols: &Symbols) -> Span {
        match self.trail(token).last() {
            Some(outermost) => self.span(outermost.position, symbols.text(outermost.name).len()),
            None => self.span(token.position, token.text(symbols).len()),
        }
    }

    /// An error at `token`, with the macros that it came through.
    pub(crate) fn error(&self, token: Token, symbols: &Symbols, message: String) -> Diagnostic {
        const LONGEST_TRAIL: usize = 8;
        let mut error = Diagnostic::error(self.span_of(token, symbols), message);
        let mut inner = self.span(token.position, token.text(symbols).len());
        for expansion in self.trail(token).take(LONGEST_TRAIL) {
            let name = symbols.text(expansion.name);
            error.related.push((inner, format!("expanded from the macro `{name}`")));
            inner = self.span(expansion.position, name.len());
        }
        error.related.reverse();
        error
    }
}

impl File<'_> {
    /// Whether `found` is this file again, which many paths can reach.
    pub(crate) fn is(&self, found: &Included) -> bool {
        Path::new(&*self.name).file_name() == Path::new(&found.name).file_name()
            && *self.text == found.text
    }

    /// The last `#line` before `offset`.
    pub(crate) fn directive_before(&self, offset: u32) -> Option<&LineDirective> {
        let count = self.line_directives.partition_point(|directive| directive.offset < offset);
        self.line_directives[..count].last()
    }

    /// The place of the byte at `offset`, as `#line` names and numbers it.
    pub(crate) fn locate(&self, offset: u32) -> Location<'_> {
        let mut location = self.lines.locate(&self.name, &self.text, offset);
        if let Some(directive) = self.directive_before(offset) {
            let own_line = self.lines.locate(&self.name, &self.text, directive.offset).line;
            location.line =
                directive.line.saturating_add(location.line.saturating_sub(own_line + 1));
            let quoted = directive.source.as_deref().and_then(|source| source.strip_prefix('"'));
            location.name = quoted.and_then(|name| name.strip_suffix('"')).unwrap_or(location.name);
        }
        location
    }
}

impl raddle_diagnostic::Sources for Sources<'_> {
    fn locate(&self, span: Span) -> Location<'_> {
        self.files[span.file as usize].locate(span.start)
    }

    fn included_at(&self, span: Span) -> Option<(Span, &'static str)> {
        let file = &self.files[span.file as usize];
        let note = if file.is_imported { "imported here" } else { "included from here" };
        Some((file.included_at?, note))
    }
}
