//! The front end for mpv's hook shaders, and for *toys*, which are shaders in the style of Shadertoy.
//!
//! A file of hooks is a list of passes in GLSL, each of which says at which *stage* of a video player it runs
//! and what it reads. This crate plays the part of that player. For clips of known formats it works out which
//! passes run and at what size, and adds passes of its own that convert colours and resize. The result is a
//! [`Plan`] of plain GLSL shaders, which knows no back end.
//!
//! | Module | Job |
//! |---|---|
//! | `parse` | Reads the blocks of a file, and the expressions in their directives |
//! | `colour` | Describes clips, and has the matrices and levels of their colours |
//! | `plan` | Walks the stages, and writes the GLSL of each pass |

#![forbid(unsafe_code)]

mod colour;
mod parse;
mod plan;

use raddle_diagnostic::Message;

pub use colour::{Clip, Matrix, Range, Siting};
pub use parse::{Hooks, MAX_BYTES, Resource};
pub use plan::{
    Binding, Export, Import, OUTPUT_BINDING, Pass, Plan, Plane, Scaler, Scaling, Toy, View,
};

/// Why there is no plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// A file is wrong at this place.
    Source(Box<Message>),
    /// The clips or the options do not suit the files.
    Arguments(String),
}

/// Whether `text` holds hooks, and not a toy or another program.
pub fn has_hooks(text: &str) -> bool {
    let text = text.trim_start_matches('\u{FEFF}');
    text.split(['\n', '\r']).any(|line| line.trim_start().starts_with("//!HOOK"))
}
