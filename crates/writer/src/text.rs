//! The short strings of which the output is made.

pub(crate) use compact_str::{ToCompactString, format_compact as text};

/// Nearly all names are short enough for this to hold them without an allocation.
pub(crate) type Text = compact_str::CompactString;

/// The parts, one after the other. It is several times as fast as [`text!`].
pub(crate) fn concat<const N: usize>(parts: [&str; N]) -> Text {
    let mut text = Text::with_capacity(parts.iter().map(|part| part.len()).sum());
    parts.iter().for_each(|part| text.push_str(part));
    text
}
