//! The short strings of which the output is made.

use std::fmt::{self, Write};

pub(crate) use compact_str::ToCompactString;

/// Nearly all names are short enough for this to hold them without an allocation.
pub(crate) type Text = compact_str::CompactString;

/// The parts, one after the other. It is several times as fast as [`text!`].
#[inline]
pub(crate) fn concat<const N: usize>(parts: [&str; N]) -> Text {
    join(&parts)
}

fn join(parts: &[&str]) -> Text {
    let length = parts.iter().map(|part| part.len()).sum();
    let parts = parts.iter().filter(|part| !part.is_empty());
    // A `String` grows faster, and becomes a long `Text` without a copy.
    if length > size_of::<Text>() {
        let mut long = String::with_capacity(length);
        parts.for_each(|part| long.push_str(part));
        return long.into();
    }
    let mut short = Text::default();
    parts.for_each(|part| short.push_str(part));
    short
}

/// Like `format!`.
macro_rules! text {
    ($($arguments:tt)*) => {
        $crate::text::formatted(format_args!($($arguments)*))
    };
}
pub(crate) use text;

pub(crate) fn formatted(arguments: fmt::Arguments<'_>) -> Text {
    let mut text = String::with_capacity(80);
    _ = text.write_fmt(arguments);
    text.into()
}
