//! The scanner. It cuts the source into tokens for the preprocessor, and the preprocessor's output
//! into tokens for the parser.

use raddle_diagnostic::{Diagnostic, Span};

use super::Result;
use super::preprocess::MAX_TOKENS;
use crate::span_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Letters, digits, `_` and `$`, not starting with a digit.
    Name,
    /// Whatever starts like a number, valid or not.
    Number,
    /// An operator or other mark, or `@` with a word.
    Mark,
    /// White space or a comment. Its text is one space.
    Blank,
    /// The end of a line, as any system writes it. Its text is a line feed.
    Newline,
    /// A character that is allowed only in comments.
    Stray,
    /// The end of a stage. Its text is empty.
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) span: Span,
}

/// The marks of more than one character, longest first.
const LONG_MARKS: [&str; 17] = [
    "**=", "**", "&&", "||", "==", "!=", "<=", ">=", "@@", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=",
];

/// The tokens of the user's `text`, which is a slice of `file`, followed by a [`Kind::End`].
pub(super) fn source<'a>(file: &str, text: &'a str) -> Result<Vec<Token<'a>>> {
    let mut list = Vec::new();
    for (kind, text) in pieces(text) {
        let span = span_of(file, text);
        if kind == Kind::Stray {
            return Err(if file.contains('\0') {
                crate::nul_byte(span)
            } else {
                Diagnostic::error(span, format!("{text:?} is allowed only in a comment"))
            });
        }
        if list.len() == MAX_TOKENS {
            return Err(Diagnostic::error(
                span,
                format!("the program has over {MAX_TOKENS} tokens"),
            ));
        }
        list.push(token(kind, text, span));
    }
    let end = text.trim_end().len();
    list.push(token(Kind::End, "", span_of(file, &text[end..end])));
    Ok(list)
}

/// The tokens of text that is not in the source. They all get `span`.
pub(super) fn generated(text: &str, span: Span) -> impl Iterator<Item = Token<'_>> {
    pieces(text).map(move |(kind, text)| token(kind, text, span))
}

fn token(kind: Kind, text: &str, span: Span) -> Token<'_> {
    let text = match kind {
        Kind::Blank => " ",
        Kind::Newline => "\n",
        _ => text,
    };
    Token { kind, text, span }
}

/// Each token of `text` as a slice of it.
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = (Kind, &str)> {
    std::iter::from_fn(move || {
        let (kind, length) = first_piece(text)?;
        let piece;
        (piece, text) = text.split_at(length);
        Some((kind, piece))
    })
}

fn first_piece(text: &str) -> Option<(Kind, usize)> {
    let until = |ends: fn(char) -> bool| text.find(ends).unwrap_or(text.len());
    Some(match text.as_bytes() {
        [] => return None,
        [b'\r', b'\n', ..] => (Kind::Newline, 2),
        [b'\r' | b'\n', ..] => (Kind::Newline, 1),
        [b' ' | b'\t', ..] => (Kind::Blank, until(|c| !matches!(c, ' ' | '\t'))),
        [b'#', ..] | [b'/', b'/', ..] => (Kind::Blank, until(|c| matches!(c, '\r' | '\n'))),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(text)),
        [b'@', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Kind::Mark, 1 + name_length(&text[1..])),
        _ if name_length(text) > 0 => (Kind::Name, name_length(text)),
        [first, ..] if first.is_ascii_punctuation() && !b"\"'`\\".contains(first) => (
            Kind::Mark,
            LONG_MARKS.iter().find(|&mark| text.starts_with(mark)).map_or(1, |mark| mark.len()),
        ),
        _ => (Kind::Stray, text.ceil_char_boundary(1)),
    })
}

pub(super) fn name_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)).count()
}

fn number_length(text: &str) -> usize {
    let exponent = if is_hexadecimal(text) { b'p' } else { b'e' };
    let continues = |pair: &&[u8]| match pair[1] {
        b'+' | b'-' => pair[0].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || b"._".contains(&byte),
    };
    1 + text.as_bytes().windows(2).take_while(continues).count()
}

pub(super) fn is_hexadecimal(text: &str) -> bool {
    text.starts_with("0x") || text.starts_with("0X")
}

/// `tokens` without the white space at both ends.
pub(super) fn trim<'a, 'b>(mut tokens: &'a [Token<'b>]) -> &'a [Token<'b>] {
    while let [Token { kind: Kind::Blank | Kind::Newline, .. }, rest @ ..]
    | [rest @ .., Token { kind: Kind::Blank | Kind::Newline, .. }] = tokens
    {
        tokens = rest;
    }
    tokens
}

pub(super) fn spell(tokens: &[Token]) -> String {
    trim(tokens).iter().map(|token| token.text).collect()
}

/// How tightly a binary operator other than `**` binds, from 1 up.
pub(super) fn precedence(mark: &str) -> Option<u8> {
    Some(match mark {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | "<=" | ">" | ">=" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        _ => return None,
    })
}
