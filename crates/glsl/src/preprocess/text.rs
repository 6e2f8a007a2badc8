//! Writes preprocessed tokens back as text that compiles to the same shader.
//!
//! Tokens stay on their lines. Where the text moves to another file or far ahead, a `#line` says
//! so.

use std::fmt::Write;

use super::Unit;
use crate::syntax::{Kind, Token, scan};

struct Printer<'a> {
    unit: &'a Unit<'a>,
    text: String,
    /// The file and line that the text has reached.
    place: (&'a str, u32),
    /// Whether `#line` may name files yet.
    names_files: bool,
    /// Before GLSL 3.30, `#line` gives the number of its own line and not that of the next.
    numbers_own_line: bool,
}

impl Unit<'_> {
    pub(crate) fn to_text(&self) -> String {
        let place = (&*self.sources.files[0].name, 1);
        let numbers_own_line =
            self.sections[0].version.is_some_and(|version| !version.reaches(330, 0));
        let mut printer = Printer {
            unit: self,
            text: String::new(),
            place,
            names_files: false,
            numbers_own_line,
        };
        let mut kept = self.kept.iter().peekable();
        let mut previous = "";
        for (number, &token) in (0..).zip(&self.tokens) {
            while let Some(&(_, hash, end)) = kept.next_if(|directive| directive.0 == number) {
                printer.directive(hash, end);
            }
            match token.kind {
                Kind::End if number == self.first_end => break,
                Kind::End => continue,
                _ => {}
            }
            let text = token.text(&self.symbols);
            let indent = printer.move_to(token);
            if printer.is_at_line_start() {
                printer.text += indent;
            } else if token.spaced || would_join(previous, text) {
                printer.text.push(' ');
            }
            printer.text += text;
            previous = text;
        }
        printer.end_line();
        printer.text
    }
}

/// Whether two tokens would read as something else without a space between them.
fn would_join(left: &str, right: &str) -> bool {
    let joined = [left, right].concat();
    scan(joined.as_bytes()).1 != left.len() || joined.starts_with("//") || joined.starts_with("/*")
}

impl<'a> Printer<'a> {
    fn is_at_line_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }

    fn end_line(&mut self) {
        if !self.is_at_line_start() {
            self.text.push('\n');
            self.place.1 = self.place.1.saturating_add(1);
        }
    }

    fn directive(&mut self, hash: Token, end: u32) {
        self.end_line();
        let span = self.unit.sources.span(hash.position, (end - hash.position) as usize);
        let line = self.unit.sources.files[span.file as usize].text[span.range()].trim_end();
        // Nothing may come before `#version`, not even a `#line`.
        if !self.text.is_empty() {
            self.move_to(hash);
        }
        self.text += line;
        self.end_line();
    }

    /// Goes to the line of `token`, and returns that line's indentation.
    fn move_to(&mut self, token: Token) -> &'a str {
        const MOST_BLANK_LINES: u32 = 8;
        let span = self.unit.sources.span(self.unit.sources.origin(token), 0);
        let file = &self.unit.sources.files[span.file as usize];
        let location = file.locate(span.start);
        let is_same_file = location.name == self.place.0;
        match location.line.checked_sub(self.place.1).filter(|_| is_same_file) {
            Some(gap @ ..=MOST_BLANK_LINES) => self.text += &"\n".repeat(gap as usize),
            // The arguments of a macro may lie below the line where its own tokens belong.
            None if is_same_file && token.expansion != 0 => return "",
            _ => {
                self.end_line();
                if !is_same_file && !std::mem::replace(&mut self.names_files, true) {
                    self.text += "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";
                }
                let line = location.line.saturating_sub(self.numbers_own_line.into());
                let _ = match is_same_file {
                    true => writeln!(self.text, "#line {line}"),
                    false => writeln!(self.text, "#line {line} {:?}", location.name),
                };
            }
        }
        self.place = (location.name, location.line);
        let line = location.before;
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}
