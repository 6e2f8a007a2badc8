//! Reads the header of a `*.npy` file, which is a Python literal.
//!
//! npyz parses it, but trusts its length, takes only UTF-8, and needs stack and exponential time for
//! nested brackets. So it is handed a copy that is known to be harmless.

use std::io::{self, ErrorKind, Read};
use std::num::NonZeroUsize;

use npyz::NpyHeader;

use crate::picture::invalid;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The longest text. NumPy itself refuses those over 10,000 bytes, unless it is told otherwise.
const MAX_BYTES: u32 = 1 << 14;
/// How deeply its brackets may nest, which is enough for records within records within records.
const MAX_DEPTH: u32 = 10;
/// The most steps of the parser, which is enough for the longest list of fields.
const MAX_STEPS: usize = 1 << 22;

/// Leaves `stream` at the first byte of the data.
pub(super) fn read(stream: &mut impl Read) -> io::Result<NpyHeader> {
    read_text(stream).and_then(|text| parse(&text)).map_err(|error| {
        let cause = match error.kind() {
            ErrorKind::UnexpectedEof => "it is cut short".into(),
            ErrorKind::InvalidData => error.to_string(),
            _ => return error,
        };
        // The rest draws the header, which may hold anything, on several lines.
        let cause = cause.split([':', '\n']).next().unwrap_or_default();
        invalid(format!("it has no valid NumPy header: {cause}"))
    })
}

fn read_text(stream: &mut impl Read) -> io::Result<String> {
    let mut start = [0; MAGIC.len() + 2];
    stream.read_exact(&mut start)?;
    let Some(&[version @ 1..=3, 0]) = start.strip_prefix(MAGIC) else {
        return Err(invalid("it does not start as versions 1.0 to 3.0 do"));
    };
    let mut length = [0; 4];
    stream.read_exact(&mut length[..if version == 1 { 2 } else { 4 }])?;
    let length = u32::from_le_bytes(length);
    if length > MAX_BYTES {
        return Err(invalid(format!("it is longer than {MAX_BYTES} bytes")));
    }
    let mut text = vec![0; length as usize];
    stream.read_exact(&mut text)?;
    // Before version 3 the names of fields are in Latin-1.
    Ok(match version {
        3 => String::from_utf8_lossy(&text).into_owned(),
        _ => text.into_iter().map(char::from).collect(),
    })
}

fn parse(text: &str) -> io::Result<NpyHeader> {
    check_depth(text).map_err(invalid)?;
    pest::set_call_limit(NonZeroUsize::new(MAX_STEPS));
    let length = (text.len() as u32).to_le_bytes();
    NpyHeader::from_reader(&[MAGIC, &[3, 0], &length, text.as_bytes()].concat()[..])
}

/// Counts the brackets outside strings.
fn check_depth(text: &str) -> Result<(), &'static str> {
    let (mut bytes, mut quote, mut depth) = (text.bytes(), None, 0_u32);
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            // NumPy never writes such a name, in whose braces a quote would not end the string.
            (Some(_), b'\\') if bytes.next() == Some(b'N') => {
                return Err("it escapes a character by its name");
            }
            (Some(open), _) if open == byte => quote = None,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') if depth == MAX_DEPTH => {
                return Err("its brackets nest too deeply");
            }
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}
