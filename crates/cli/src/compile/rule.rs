//! Writes Makefile rules, which tell a build system which files an output depends on.

use std::path::{Path, PathBuf};

use crate::options::{Kind, Opt, Options};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    /// `-M`: write the rule instead of compiling.
    Instead,
    /// `-MD`: compile, and write the rule too.
    AsWell,
}

#[derive(Default)]
pub(super) struct Flags {
    pub(super) rule: Option<Rule>,
    pub(super) file: Option<PathBuf>,
    target: Option<String>,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "For Make and Ninja, a rule lists what a shader includes and imports:";
    const TABLE: &[Opt<Self>] = &[
        Opt::flag(&["-M", "-MM"], "write the rule instead of compiling",
            |flags| flags.rule = Some(Rule::Instead)),
        Opt::flag(&["-MD"], "write it as well, to OUTPUT.d or DIRECTORY/MODULE.d",
            |flags| flags.rule = Some(Rule::AsWell)),
        Opt::value(&["-MF"], ("FILE", Kind::File), "where to write the rule",
            |flags, value| value.path().map(|path| flags.file = Some(path))),
        Opt::value(&["-MT"], ("NAME", Kind::Text), "the rule's target",
            |flags, value| value.parse().map(|target| flags.target = Some(target))),
    ];
}

impl Flags {
    /// Checks the options against each other, and against the number of rules that they would
    /// serve.
    pub(super) fn check(&self, rules: usize) -> Result<()> {
        match self.file.is_some() || self.target.is_some() {
            true if rules > 1 => Err(Error::usage("-MF and -MT take just one input")),
            true if self.rule.is_none() => Err(Error::usage("-MF and -MT need -M or -MD")),
            _ => Ok(()),
        }
    }

    /// The rule that `outputs` depend on `sources`.
    pub(super) fn text<'a>(
        &self,
        outputs: &[&Path],
        sources: impl Iterator<Item = &'a String>,
    ) -> String {
        line(&self.target.clone().unwrap_or_else(|| target_of(outputs)), sources)
    }
}

/// The target of a rule that makes these files.
pub(crate) fn target_of(outputs: &[&Path]) -> String {
    outputs.iter().map(|output| for_make(&output.to_string_lossy())).collect::<Vec<_>>().join(" ")
}

/// The rule that `target` depends on `sources`.
pub(crate) fn line<'a>(target: &str, sources: impl Iterator<Item = &'a String>) -> String {
    // A rule whose target is standard output is of no use to Make. A tool that asks for one
    // parses it itself, and would take an escape for part of a name.
    let spelt = |path: &String| if target == "-" { path.clone() } else { for_make(path) };
    format!("{target}: {}\n", sources.map(spelt).collect::<Vec<_>>().join(" "))
}

/// Escapes a path for a rule that Make or Ninja reads.
fn for_make(path: &str) -> String {
    path.replace(std::path::MAIN_SEPARATOR, "/")
        .replace('$', "$$")
        .replace('#', "\\#")
        .replace(' ', "\\ ")
        .replace('\t', "\\\t")
        .replace('\n', "\\n")
}
