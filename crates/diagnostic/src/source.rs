//! The way from a range of bytes to a file and a line.

use std::sync::OnceLock;

use crate::Span;

/// The files of a compilation.
pub trait Sources {
    /// Where `span` starts.
    fn locate(&self, span: Span) -> Location<'_>;

    /// The directive that read the file of `span`, and the note to show at it.
    fn included_at(&self, _span: Span) -> Option<(Span, &'static str)> {
        None
    }
}

/// A place in a file, as a person counts it.
pub struct Location<'a> {
    /// The name of the file.
    pub name: &'a str,
    /// The number of the line, from 1.
    pub line: u32,
    /// The part of the line before the place.
    pub before: &'a str,
    /// The rest of the file.
    pub after: &'a str,
}

/// Where the lines of a text start. They are found when the first is asked for.
#[derive(Default)]
pub struct Lines(OnceLock<Vec<u32>>);

impl Lines {
    /// The place of the byte at `offset`. Each call must give the same `text`, whose lines may end in
    /// LF, CRLF or CR.
    pub fn locate<'a>(&self, name: &'a str, text: &'a str, offset: u32) -> Location<'a> {
        let starts = self.0.get_or_init(|| {
            let bytes = text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let breaks = breaks.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        let (before, after) = text.split_at(text.floor_char_boundary(offset as usize));
        let before = before[starts[line - 1] as usize..].trim_start_matches('\u{FEFF}');
        Location { name, line: line as u32, before, after }
    }
}

/// The sources of a compilation that has only one file.
pub struct File<'a> {
    name: &'a str,
    text: &'a str,
    lines: Lines,
}

impl<'a> File<'a> {
    /// A file that messages call `name`.
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text, lines: Lines::default() }
    }
}

impl Sources for File<'_> {
    fn locate(&self, span: Span) -> Location<'_> {
        self.lines.locate(self.name, self.text, span.start)
    }
}
