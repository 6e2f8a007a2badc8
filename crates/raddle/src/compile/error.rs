//! Why a request made nothing.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use crate::glsl::{self, Message, Stage, stage_extension};
use crate::target::Refusal;
use crate::translate;

/// Why a [`Request`](super::Request) failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The GLSL did not compile.
    Glsl(glsl::Error),
    /// The SPIR-V could not be read, or the form cannot express the shader.
    Translate(translate::Error),
    /// The language of a [`Form::Text`](super::Form::Text) cannot express the shader.
    Refused(Refusal),
    /// The pipeline lacks the stage that was asked for.
    NoSuchStage {
        /// The name of its first file.
        name: String,
        /// The stages that it has.
        stages: Vec<Stage>,
    },
    /// A file of text holds one entry point, and the request chooses none or several.
    EntryPoint {
        /// How many fit the request.
        fitting: usize,
        /// The name and stage of each that the module has.
        all: Vec<(String, Stage)>,
    },
    /// The form does not go with the source, for this reason.
    Form(&'static str),
    /// An instruction has no assembly text, for this reason.
    Disassemble(String),
    /// The compiler panicked with this message, which is a bug in Raddle.
    Internal(String),
}

impl Error {
    /// The errors and warnings that have a place in the source. If there are any, they are the whole
    /// error.
    pub fn messages(&self) -> &[Message] {
        match self {
            Self::Glsl(glsl::Error::Shader(messages) | glsl::Error::Link(messages)) => messages,
            _ => &[],
        }
    }

    /// Runs a part of the compiler, and turns a panic in it into [`Self::Internal`].
    pub(crate) fn catch<T, E: From<Self>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        panic::catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|payload| Err(Self::from_panic(&*payload).into()))
    }

    fn from_panic(payload: &dyn Any) -> Self {
        let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
        Self::Internal(literal.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extension = |stage| stage_extension(stage).unwrap_or("glsl");
        match self {
            Self::Glsl(error) => error.fmt(f),
            Self::Translate(error) => error.fmt(f),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::NoSuchStage { name, stages } => {
                let list: Vec<_> = stages.iter().map(|&stage| extension(stage)).collect();
                write!(f, "{name} has no such stage; it has {}", list.join(", "))
            }
            Self::EntryPoint { fitting, all } => {
                let problem = match fitting {
                    0 => "no entry point fits the name and stage that were asked for",
                    _ => "a file of source text holds one entry point",
                };
                let describe =
                    |(name, stage): &(String, Stage)| format!("{name:?} (.{})", extension(*stage));
                let list: Vec<_> = all.iter().map(describe).collect();
                write!(f, "{problem}; the module has {}", list.join(", "))
            }
            Self::Form(reason) => f.write_str(reason),
            Self::Disassemble(reason) => write!(
                f,
                "the SPIR-V has something that is newer than the disassembler, so it can be \
                 written only as a binary: {reason}"
            ),
            Self::Internal(message) => write!(f, "internal error, please report it: {message}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<glsl::Error> for Error {
    fn from(error: glsl::Error) -> Self {
        match error {
            glsl::Error::Refused(refusal) => Self::Refused(refusal),
            _ => Self::Glsl(error),
        }
    }
}

impl From<translate::Error> for Error {
    fn from(error: translate::Error) -> Self {
        Self::Translate(error)
    }
}
