//! What can go wrong with a pixel program, and how its diagnostics are shown.

use std::fmt;

use raddle_diagnostic::{Diagnostic, File, Message};

use super::Text;

/// Why a program could not be compiled, or a frame could not be made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The program has errors. This holds them as text, with source lines and carets.
    Program(String),
    /// The clips or options do not fit the filter.
    Arguments(String),
    /// A run took more backward jumps than this limit.
    TooManyJumps(u32),
    /// A per-frame program failed while running, for example by asking for a negative array size.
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

/// Draws diagnostics with their lines from `text`.
pub(super) fn render(text: Text<'_>, diagnostics: &[Diagnostic]) -> String {
    let file = File::new(text.name, text.text);
    diagnostics.iter().map(|diagnostic| format!("{}\n", Message::new(diagnostic, &file))).collect()
}
