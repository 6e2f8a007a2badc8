//! Parses the command line, from tables of options.
//!
//! An option is one row: its names, its help and what it does. Parsing, `--help` and the shells'
//! completions all read the same rows. No argument parser's grammar covers glslc's spellings, such
//! as `-DNAME`, `-MF FILE` and `-std=450`, which is why this is our own.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use clap_lex::OsStrExt;

use crate::{Error, Result};

/// A command such as `compile`, which holds the settings that its options change.
pub(crate) trait Command {
    /// Its options. The first group that knows an argument takes it.
    fn groups(&mut self) -> Vec<&mut dyn Group>;

    /// What its operands are.
    fn operands(&self) -> Kind {
        Kind::File
    }

    /// What words its failures, if it stands in for another program.
    fn wording(&self) -> fn(Error) -> Error {
        std::convert::identity
    }

    fn run(self: Box<Self>, operands: Vec<PathBuf>) -> Result<()>;
}

/// Settings that belong together, with the options that change them.
pub(crate) trait Options: Sized + 'static {
    /// What `--help` says before the options.
    const INTRODUCTION: &str;
    const TABLE: &[Opt<Self>];
}

/// The object-safe form of [`Options`], so that a command can list groups of different types.
pub(crate) trait Group {
    fn introduction(&self) -> &'static str;

    fn spellings(&self) -> Vec<&'static Spelling>;

    /// Applies `argument` if it is one of these options. Its value may be the next of the `rest`.
    fn take(&mut self, argument: &str, rest: &mut Rest) -> Result<bool>;
}

/// An option that changes a `T`.
pub(crate) struct Opt<T> {
    spelling: Spelling,
    action: Action<T>,
}

enum Action<T> {
    Flag(fn(&mut T)),
    Value(fn(&mut T, Value) -> Result<()>),
}

/// The part of an option that `--help` and the completions show.
pub(crate) struct Spelling {
    pub(crate) names: &'static [&'static str],
    /// The label of its value in `--help`, and the kind of that value. A label that starts with `=`
    /// is shown joined to the name. One that starts with `[`, such as `[STAGE] N`, means that an
    /// optional word may come before a number, as a separate argument.
    pub(crate) value: Option<(&'static str, Kind)>,
    pub(crate) joint: Joint,
    help: &'static str,
}

/// Where an option's value stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Joint {
    /// In the option's own argument or in the next.
    Either,
    /// Directly after the name, as in `-DNAME`.
    Joined,
    /// In the next argument.
    Apart,
}

/// What a value is, as far as a shell can complete it.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Text,
    File,
    Directory,
    /// Usually one of these, which `{}` in the option's help stands for.
    Word(fn() -> Vec<&'static str>),
}

/// The words of a table for [`Value::choice`].
pub(crate) fn words<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
    choices.iter().map(|row| row.0).collect()
}

/// The option that every command has.
pub(crate) const HELP: Spelling = Spelling {
    names: &["-h", "--help"],
    value: None,
    joint: Joint::Either,
    help: "show the options, with examples",
};

impl Spelling {
    pub(crate) fn help(&self) -> String {
        match self.value {
            Some((_, Kind::Word(words))) => self.help.replace("{}", &words().join(", ")),
            _ => self.help.into(),
        }
    }
}

impl<T> Opt<T> {
    pub(crate) const fn flag(
        names: &'static [&'static str],
        help: &'static str,
        apply: fn(&mut T),
    ) -> Self {
        let spelling = Spelling { names, value: None, joint: Joint::Either, help };
        Self { spelling, action: Action::Flag(apply) }
    }

    /// An option with a value. That is the next argument, or follows `=` after a name such as
    /// `--emit` or `-std`, or directly follows a name such as `-o`.
    pub(crate) const fn value(
        names: &'static [&'static str],
        value: (&'static str, Kind),
        help: &'static str,
        apply: fn(&mut T, Value) -> Result<()>,
    ) -> Self {
        let spelling = Spelling { names, value: Some(value), joint: Joint::Either, help };
        Self { spelling, action: Action::Value(apply) }
    }

    /// Like [`Self::value`], for a value that must directly follow the name.
    pub(crate) const fn joined(
        names: &'static [&'static str],
        value: (&'static str, Kind),
        help: &'static str,
        apply: fn(&mut T, Value) -> Result<()>,
    ) -> Self {
        let mut option = Self::value(names, value, help, apply);
        option.spelling.joint = Joint::Joined;
        option
    }

    /// Like [`Self::value`], for a value that must be the next argument.
    pub(crate) const fn apart(
        names: &'static [&'static str],
        value: (&'static str, Kind),
        help: &'static str,
        apply: fn(&mut T, Value) -> Result<()>,
    ) -> Self {
        let mut option = Self::value(names, value, help, apply);
        option.spelling.joint = Joint::Apart;
        option
    }
}

/// The value that an option was given.
pub(crate) struct Value {
    option: &'static str,
    text: OsString,
    /// The number of operands that came before the option.
    pub(crate) position: usize,
}

impl Value {
    pub(crate) fn path(&self) -> Result<PathBuf> {
        Ok(self.text.clone().into())
    }

    /// Splits `KEY=REST` at its first `=`. The rest may be any path.
    pub(crate) fn keyed<T, E: Display>(
        &self,
        form: &str,
        convert: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<(T, Self)> {
        let (key, rest) = self.text.split_once("=").unzip();
        let key =
            self.convert(|_| match key.filter(|_| rest.is_some_and(|it| !it.is_empty())) {
                Some(key) => convert(&key.to_string_lossy()).map_err(|why| why.to_string()),
                None => Err(format!("expected {form}")),
            })?;
        Ok((key, Self { text: rest.unwrap_or_default().into(), ..*self }))
    }

    pub(crate) fn parse<T: FromStr<Err: Display>>(&self) -> Result<T> {
        self.convert(str::parse)
    }

    /// Looks the text up in a table of words.
    pub(crate) fn choice<T: Copy>(&self, choices: &[(&'static str, T)]) -> Result<T> {
        self.convert(|word| {
            let found = choices.iter().find(|row| row.0 == word).map(|row| row.1);
            found.ok_or_else(|| format!("it takes one of {}", words(choices).join(", ")))
        })
    }

    /// Converts the text with `convert`, whose error says why the value is wrong.
    pub(crate) fn convert<T, E: Display>(
        &self,
        convert: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T> {
        let text = self.text.to_string_lossy();
        convert(&text)
            .map_err(|why| Error::usage(format!("{} cannot be `{text}`: {why}", self.option)))
    }
}

/// The arguments that are still to come, and the operands so far.
pub(crate) struct Rest {
    arguments: std::vec::IntoIter<OsString>,
    operands: Vec<PathBuf>,
}

impl<T: Options> Group for T {
    fn introduction(&self) -> &'static str {
        T::INTRODUCTION
    }

    fn spellings(&self) -> Vec<&'static Spelling> {
        T::TABLE.iter().map(|option| &option.spelling).collect()
    }

    fn take(&mut self, argument: &str, rest: &mut Rest) -> Result<bool> {
        for Opt { spelling, action } in T::TABLE {
            for &option in spelling.names {
                match (action, argument.strip_prefix(option)) {
                    (Action::Flag(apply), Some("")) => apply(self),
                    (Action::Value(apply), Some(tail)) => {
                        let missing = || Error::usage(format!("{option} needs a value"));
                        // The value is the next argument, or is joined as in `-DNAME` or
                        // `--emit=ir`.
                        let mut text: OsString = match tail.strip_prefix('=') {
                            _ if tail.is_empty() && spelling.joint == Joint::Joined => {
                                let reason =
                                    format!("{option} needs a value, with no space before it");
                                return Err(Error::usage(reason));
                            }
                            _ if tail.is_empty() => rest.arguments.next().ok_or_else(missing)?,
                            _ if spelling.joint == Joint::Apart => continue,
                            _ if option.len() == 2 => tail.into(),
                            Some(text) => text.into(),
                            None => continue,
                        };
                        // In `[STAGE] N`, a first word that is no number is followed by one.
                        let has_prefix =
                            spelling.value.is_some_and(|(label, _)| label.starts_with('['));
                        if has_prefix
                            && !text.as_encoded_bytes().first().is_some_and(u8::is_ascii_digit)
                        {
                            text.extend([" ".into(), rest.arguments.next().ok_or_else(missing)?]);
                        }
                        apply(self, Value { option, text, position: rest.operands.len() })?;
                    }
                    _ => continue,
                }
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Applies the options among `arguments`, and returns the operands, or `None` if help is asked for.
pub(crate) fn parse(
    command: &mut dyn Command,
    arguments: Vec<OsString>,
) -> Result<Option<Vec<PathBuf>>> {
    let mut groups = command.groups();
    let mut rest = Rest { arguments: arguments.into_iter(), operands: Vec::new() };
    'arguments: while let Some(argument) = rest.arguments.next() {
        match argument.to_str() {
            Some("--") => rest.operands.extend(rest.arguments.by_ref().map(PathBuf::from)),
            Some(option) if HELP.names.contains(&option) => return Ok(None),
            Some(option) if option.starts_with('-') && option.len() > 1 => {
                for group in &mut groups {
                    if group.take(option, &mut rest)? {
                        continue 'arguments;
                    }
                }
                return Err(unknown(option, &groups));
            }
            _ => rest.operands.push(argument.into()),
        }
    }
    Ok(Some(rest.operands))
}

fn unknown(option: &str, groups: &[&mut dyn Group]) -> Error {
    let name = option.split_once('=').map_or(option, |(name, _)| name);
    let names = groups
        .iter()
        .flat_map(|group| group.spellings())
        .flat_map(|spelling| spelling.names)
        .copied();
    let others = names.filter(|&other| other.len() > 3 && other != name);
    let mut spellings = groups.iter().flat_map(|group| group.spellings());
    if spellings.any(|it| it.joint == Joint::Apart && it.names.contains(&name)) {
        return Error::usage(format!("{name} takes its value as the next argument, without `=`"));
    }
    Error::usage(match raddle::diagnostic::nearest(name, others) {
        Some(other) => format!("unknown option `{option}`; did you mean `{other}`?"),
        None => format!("unknown option `{option}`; see --help"),
    })
}
