//! A cursor over the command line.
//!
//! `compile` takes glslc's options, such as `-DNAME`, `-MF FILE` and `-std=450`, which no argument
//! parser's grammar covers. So each group of options looks at the next argument itself, and takes it
//! if it knows it.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use crate::{Error, Result};

pub(crate) struct Args {
    rest: VecDeque<OsString>,
    /// Whether `--` has been passed, after which nothing is an option.
    only_operands: bool,
}

impl Args {
    pub(crate) fn from_env() -> Self {
        Self { rest: std::env::args_os().skip(1).collect(), only_operands: false }
    }

    pub(crate) fn is_empty(&mut self) -> bool {
        self.only_operands |= self.flag(&["--"]);
        self.rest.is_empty()
    }

    /// The next argument, if it could be an option.
    pub(crate) fn peek(&self) -> Option<&str> {
        self.rest.front().filter(|_| !self.only_operands)?.to_str()
    }

    /// Takes the next argument if it is one of `names`.
    pub(crate) fn flag(&mut self, names: &[&str]) -> bool {
        self.peek().is_some_and(|next| names.contains(&next)) && self.rest.pop_front().is_some()
    }

    /// Takes the next argument if it is one of `names`, and returns its value. That is the argument
    /// after it, or follows `=` after a name such as `--emit` or `-std`, or directly follows a name
    /// such as `-o`.
    pub(crate) fn path(&mut self, names: &[&str]) -> Result<Option<PathBuf>> {
        for name in names {
            let Some(tail) = self.peek().and_then(|next| next.strip_prefix(name)) else { continue };
            let attached = match tail {
                "" => None,
                _ if name.len() == 2 => Some(tail.into()),
                _ if tail.starts_with('=') => Some(tail[1..].into()),
                _ => continue,
            };
            self.rest.pop_front();
            let value = attached.or_else(|| self.rest.pop_front().map(PathBuf::from));
            return value.map(Some).ok_or_else(|| Error::usage(format!("{name} needs a value")));
        }
        Ok(None)
    }

    /// Like [`Self::path`], for a value that is parsed.
    pub(crate) fn value<T: FromStr<Err: Display>>(&mut self, names: &[&str]) -> Result<Option<T>> {
        let Some(value) = self.path(names)? else { return Ok(None) };
        let text = value.to_string_lossy();
        let invalid = |reason| Error::usage(format!("{} cannot be `{text}`: {reason}", names[0]));
        text.parse().map(Some).map_err(invalid)
    }

    /// Like [`Self::path`], for a value that is one of some words.
    pub(crate) fn choice<T: Copy>(
        &mut self,
        names: &[&str],
        words: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(word) = self.value::<String>(names)? else { return Ok(None) };
        words.iter().find(|row| row.0 == word).map(|row| Some(row.1)).ok_or_else(|| {
            let words = words.iter().map(|row| row.0).collect::<Vec<_>>().join(", ");
            Error::usage(format!("{} cannot be `{word}`; it takes one of {words}", names[0]))
        })
    }

    /// Takes the next argument, which no group of options knew, and so must not be an option.
    pub(crate) fn operand(&mut self) -> Result<PathBuf> {
        if let Some(option) = self.peek().filter(|next| next.starts_with('-') && next.len() > 1) {
            return Err(Error::usage(format!("unknown option `{option}`; see --help")));
        }
        Ok(self.rest.pop_front().expect("the caller saw an argument").into())
    }
}
