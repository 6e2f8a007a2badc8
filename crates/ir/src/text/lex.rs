//! Splits the text form into words, strings and punctuation.

use raddle_diagnostic::{Diagnostic, Span};

pub(super) type Result<T> = std::result::Result<T, Diagnostic>;

/// The current token of a text. A line break is a token, and the end is an empty one.
pub(super) struct Tokens<'a> {
    text: &'a str,
    start: usize,
    end: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut tokens = Self { text, start: 0, end: 0 };
        tokens.advance();
        tokens
    }

    pub(super) fn peek(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    /// Returns the current token and moves to the next.
    pub(super) fn advance(&mut self) -> &'a str {
        let token = self.peek();
        let mut rest = self.text[self.end..].trim_start_matches([' ', '\t', '\r', '\u{feff}']);
        if rest.starts_with(';') {
            rest = rest.trim_start_matches(|c| c != '\n');
        }
        let in_word = |c: char| c.is_alphanumeric() || "_.%#+-".contains(c);
        let len = match rest.chars().next() {
            None => 0,
            Some('"') => rest[1..].find('"').map_or(rest.len(), |inner| inner + 2),
            Some('-') if rest.starts_with("->") => 2,
            Some(first) if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
            Some(other) => other.len_utf8(),
        };
        self.start = self.text.len() - rest.len();
        self.end = self.start + len;
        token
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("{token:?}"))) }
    }

    /// Takes the current token if `read` makes sense of it.
    pub(super) fn take<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T> {
        let value = read(self.peek()).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(value)
    }

    pub(super) fn parse<T: std::str::FromStr>(&mut self, what: &str) -> Result<T> {
        self.take(what, |token| token.parse().ok())
    }

    /// Takes a string, in which `\` and two hexadecimal digits stand for an ASCII character.
    pub(super) fn string(&mut self) -> Result<Box<str>> {
        self.take("a string", |token| {
            let mut pieces = token.strip_prefix('"')?.strip_suffix('"')?.split('\\');
            let mut string = pieces.next()?.to_owned();
            for piece in pieces {
                let (code, rest) = piece.split_at_checked(2)?;
                string.push(u8::from_str_radix(code, 16).ok()?.into());
                string.push_str(rest);
            }
            Some(string.into())
        })
    }

    pub(super) fn span(&self) -> Span {
        Span { file: 0, start: self.start as u32, end: self.end as u32 }
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::error(self.span(), format!("expected {what}, found {:?}", self.peek()))
    }
}
