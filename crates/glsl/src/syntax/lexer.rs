//! Splits one file into preprocessing tokens, on demand.
//!
//! It never fails: what starts no token becomes a [`Kind::Stray`], which is an error only if it
//! reaches the parser. A backslash at the end of a line joins it to the next, even within a token.

use crate::syntax::symbol::{Symbol, Symbols};
use crate::syntax::token::{Kind, Token};

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The position of the file's first byte.
    base: u32,
    /// Whether the end of a line is the end of the input.
    pub(crate) in_directive: bool,
    at_line_start: bool,
    /// The position of a comment that the file ends in.
    pub(crate) open_comment: Option<u32>,
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128u8 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str, base: u32) -> Self {
        let at = if text.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
        Self { text, at, base, in_directive: false, at_line_start: true, open_comment: None }
    }

    pub(crate) fn position(&self) -> u32 {
        self.base + self.at as u32
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next token.
    #[inline(always)]
    pub(crate) fn next(&mut self, symbols: &mut Symbols) -> Token {
        self.next_plain(symbols).unwrap_or_else(|| self.next_in_full(symbols))
    }

    /// The next token, if it is a common one that follows nothing but spaces and line feeds.
    #[inline(always)]
    pub(crate) fn next_plain(&mut self, symbols: &mut Symbols) -> Option<Token> {
        let bytes = self.text.as_bytes();
        let before = self.at;
        let mut start = before + usize::from(bytes.get(before) == Some(&b' '));
        while bytes.get(start) == Some(&b'\n') && !self.in_directive {
            start += 1;
            start += leading_spaces(&bytes[start..]);
        }
        let (kind, length) = scan(&bytes[start..]);
        let end = start + length;
        let symbol = match kind {
            _ if bytes.get(end) == Some(&b'\\') => return None,
            Kind::Identifier | Kind::Number => symbols.intern(&self.text[start..end]),
            Kind::Slash | Kind::Hash | Kind::End | Kind::String | Kind::Stray => return None,
            _ => Symbol::NONE,
        };
        self.at = end;
        self.at_line_start = false;
        Some(Token {
            spaced: before != start,
            ..Token::new(kind, symbol, self.base + start as u32)
        })
    }

    /// The next token, whatever it is.
    #[inline(never)]
    pub(crate) fn next_in_full(&mut self, symbols: &mut Symbols) -> Token {
        let before = self.at;
        self.skip_blanks();
        let start = self.at;
        let position = self.position();
        let (mut kind, length) = scan(self.rest());
        self.at += length;
        let symbol = match kind {
            _ if self.text.as_bytes().get(self.at) == Some(&b'\\') && kind != Kind::End => {
                self.at = start;
                self.next_spliced(&mut kind, symbols)
            }
            Kind::Identifier | Kind::Number | Kind::String | Kind::Stray => {
                symbols.intern(&self.text[start..self.at])
            }
            _ => Symbol::NONE,
        };
        if std::mem::take(&mut self.at_line_start) && kind == Kind::Hash {
            kind = Kind::Directive;
        }
        Token { spaced: before != start, ..Token::new(kind, symbol, position) }
    }

    /// Reads a token that may go on after a backslash and a line break.
    #[cold]
    fn next_spliced(&mut self, kind: &mut Kind, symbols: &mut Symbols) -> Symbol {
        // Doubling the window keeps a long run of joined lines linear.
        for window in (4..).map(|power| 1 << power) {
            let mut joined = String::new();
            let mut ends = Vec::new();
            let mut at = self.at;
            while joined.len() < window {
                while let splice @ 1.. = splice_length(&self.text.as_bytes()[at..]) {
                    at += splice;
                }
                let Some(next) = self.text[at..].chars().next() else { break };
                at += next.len_utf8();
                joined.push(next);
                ends.resize(joined.len(), at);
            }
            let (found, length) = scan(joined.as_bytes());
            if length + 2 < joined.len() || joined.len() < window {
                *kind = found;
                self.at = ends[length - 1];
                return found
                    .spelling()
                    .map_or_else(|| symbols.intern(&joined[..length]), |_| Symbol::NONE);
            }
        }
        unreachable!("the window outgrows any file")
    }

    /// Skips white space and comments. In a directive it stops before the line break.
    #[inline]
    fn skip_blanks(&mut self) {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        loop {
            match bytes.get(at) {
                Some(b' ' | b'\t' | 0x0B | 0x0C) => at += 1,
                Some(b'\n' | b'\r') if !self.in_directive => {
                    at += 1;
                    self.at_line_start = true;
                }
                next => {
                    self.at = at;
                    if !(matches!(next, Some(b'/' | b'\\')) && self.skip_comment_or_splice()) {
                        return;
                    }
                    at = self.at;
                }
            }
        }
    }

    fn skip_comment_or_splice(&mut self) -> bool {
        let start = self.at;
        match self.rest() {
            [b'/', b'/', ..] => loop {
                let rest = self.rest();
                self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                match splice_length(&self.text.as_bytes()[self.at - 1..]) {
                    0 => break,
                    splice => self.at += splice - 1,
                }
            },
            [b'/', b'*', rest @ ..] => {
                let end = memchr::memchr_iter(b'/', rest).find(|&at| rest[..at].ends_with(b"*"));
                if end.is_none() {
                    self.open_comment = Some(self.position());
                }
                self.at += 2 + end.map_or(rest.len(), |end| end + 1);
            }
            rest => self.at += splice_length(rest),
        }
        self.at != start
    }

    /// Skips to the end of the line, and returns the text passed over.
    pub(crate) fn rest_of_line(&mut self) -> &'a str {
        let start = self.at;
        let bytes = self.text.as_bytes();
        let mut end = start;
        loop {
            // A comment or a splice may carry the line past the break that was found.
            if end <= self.at {
                end =
                    memchr::memchr2(b'\n', b'\r', self.rest()).map_or(bytes.len(), |n| self.at + n);
            }
            self.at =
                memchr::memchr2(b'/', b'\\', &bytes[self.at..end]).map_or(end, |n| self.at + n);
            match self.rest() {
                [] | [b'\n' | b'\r', ..] => break,
                _ => self.at += usize::from(!self.skip_comment_or_splice()),
            }
        }
        &self.text[start..self.at]
    }

    /// Skips lines up to one that starts with `#`, or to the end of the file.
    pub(crate) fn skip_to_directive(&mut self) {
        self.in_directive = false;
        while !(self.at_line_start && self.rest().starts_with(b"#") || self.rest().is_empty()) {
            self.skip_plain_lines();
            self.rest_of_line();
            self.skip_blanks();
        }
    }

    /// Skips the whole lines before the first that may have a directive, a splice or a block comment.
    fn skip_plain_lines(&mut self) {
        let rest = self.rest();
        let mut marks = memchr::memchr3_iter(b'#', b'\\', b'/', rest);
        let mark = marks.find(|&at| rest[at] != b'/' || rest.get(at + 1) == Some(&b'*'));
        self.at += memchr::memrchr2(b'\n', b'\r', &rest[..mark.unwrap_or(rest.len())]).unwrap_or(0);
    }

    /// Reads the `"name"` or `<name>` of an `#include`, with its delimiters. It has no escapes.
    pub(crate) fn header_name(&mut self) -> Option<&'a str> {
        self.skip_blanks();
        let (close, rest) = match self.rest() {
            [b'"', rest @ ..] => (b'"', rest),
            [b'<', rest @ ..] => (b'>', rest),
            _ => return None,
        };
        let length =
            2 + memchr::memchr3(close, b'\n', b'\r', rest).filter(|&at| rest[at] == close)?;
        self.at += length;
        Some(&self.text[self.at - length..self.at])
    }
}

/// The length of an indentation. It is found a word at a time, so that no branch depends on it.
#[inline]
fn leading_spaces(bytes: &[u8]) -> usize {
    let Some(&chunk) = bytes.first_chunk() else { return 0 };
    (u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize / 8
}

fn splice_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\\', b'\r', b'\n', ..] => 3,
        [b'\\', b'\n' | b'\r', ..] => 2,
        _ => 0,
    }
}

/// The kind and length of the token that `bytes` starts with.
#[inline(always)]
pub(crate) fn scan(bytes: &[u8]) -> (Kind, usize) {
    use Kind::*;
    match *bytes {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let end = bytes.iter().position(|&byte| !IS_WORD_BYTE[usize::from(byte)]);
            (Identifier, end.unwrap_or(bytes.len()))
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Number, number_length(bytes)),
        [] | [b'\n' | b'\r', ..] => (End, 0),
        [b'(', ..] => (LeftParen, 1),
        [b')', ..] => (RightParen, 1),
        [b'[', ..] => (LeftBracket, 1),
        [b']', ..] => (RightBracket, 1),
        [b'{', ..] => (LeftBrace, 1),
        [b'}', ..] => (RightBrace, 1),
        [b'.', ..] => (Dot, 1),
        [b',', ..] => (Comma, 1),
        [b':', ..] => (Colon, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'#', b'#', ..] => (Paste, 2),
        [b'#', ..] => (Hash, 1),
        [b'+', b'+', ..] => (Increment, 2),
        [b'+', b'=', ..] => (PlusAssign, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (Decrement, 2),
        [b'-', b'=', ..] => (MinusAssign, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarAssign, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashAssign, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b'=', ..] => (PercentAssign, 2),
        [b'%', ..] => (Percent, 1),
        [b'!', b'=', ..] => (NotEqual, 2),
        [b'!', ..] => (Bang, 1),
        [b'=', b'=', ..] => (Equal, 2),
        [b'=', ..] => (Assign, 1),
        [b'<', b'<', b'=', ..] => (ShiftLeftAssign, 3),
        [b'<', b'<', ..] => (ShiftLeft, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'<', ..] => (Less, 1),
        [b'>', b'>', b'=', ..] => (ShiftRightAssign, 3),
        [b'>', b'>', ..] => (ShiftRight, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'>', ..] => (Greater, 1),
        [b'&', b'&', ..] => (And, 2),
        [b'&', b'=', ..] => (AmpersandAssign, 2),
        [b'&', ..] => (Ampersand, 1),
        [b'|', b'|', ..] => (Or, 2),
        [b'|', b'=', ..] => (BarAssign, 2),
        [b'|', ..] => (Bar, 1),
        [b'^', b'^', ..] => (Xor, 2),
        [b'^', b'=', ..] => (CaretAssign, 2),
        [b'^', ..] => (Caret, 1),
        [b'"', ..] => scan_string(bytes),
        [first, ..] => (Stray, first.leading_ones().max(1) as usize),
    }
}

/// Digits, at most one point, an exponent and a suffix. The parser checks them.
fn number_length(bytes: &[u8]) -> usize {
    let run = |from: usize, test: fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|&&byte| test(byte)).count()
    };
    let mut end = run(0, |byte| byte.is_ascii_digit());
    if bytes.get(end) == Some(&b'.') {
        end = run(end + 1, |byte| byte.is_ascii_digit());
    }
    if let [b'e' | b'E', b'+' | b'-', ..] = bytes[end..] {
        end += 2;
    }
    run(end, |byte| IS_WORD_BYTE[usize::from(byte)])
}

/// A string; or, if the line ends first, the rest of the line as one stray token.
fn scan_string(bytes: &[u8]) -> (Kind, usize) {
    let mut end = 1;
    loop {
        match bytes[end..] {
            [b'"', ..] => return (Kind::String, end + 1),
            [] | [b'\n' | b'\r', ..] | [b'\\', b'\n' | b'\r', ..] => return (Kind::Stray, end),
            [b'\\', _, ..] => end += 2,
            _ => end += 1,
        }
    }
}
