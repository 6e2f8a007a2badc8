//! Reads a test file, and writes it again with new snapshots.

use std::collections::BTreeMap;

use raddle::pixel::Syntax;

use crate::assertion::Assertion;
use crate::dispatch;
use crate::marks::{self, Mark};
use crate::options::Options;
use crate::values::Run;

/// A parsed test file.
pub struct TestFile {
    pub(crate) language: Language,
    pub(crate) tests: Vec<Test>,
    /// The input, and then the further files. Marks have been taken out of them.
    pub(crate) sources: Vec<Source>,
    pub(crate) marks: Vec<Mark>,
    /// The expected output for each `test` line that has one.
    pub(crate) snapshots: BTreeMap<String, String>,
    /// All that comes before the snapshots. Blessing copies it unchanged.
    written: String,
    has_crlf: bool,
}

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Ir,
    Assembly,
    Shader,
    Module,
    Pixel(Syntax),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Pass,
    Verify,
    Run,
    Lane,
    Asm,
    Write,
    Translate,
    Target,
    Link,
    Preprocess,
    Reflect,
    Error,
}

/// One `test` line, with the assertions below it.
pub(crate) struct Test {
    /// The line without its comment sign, which also heads its snapshot.
    pub(crate) line: String,
    pub(crate) kind: Kind,
    pub(crate) options: Options,
    pub(crate) must_fail: bool,
    pub(crate) assertions: Vec<Assertion>,
    pub(crate) runs: Vec<Run>,
}

impl TestFile {
    /// Parses the `text` of a file with this extension.
    pub fn parse(extension: &str, text: &str) -> Result<Self, String> {
        let language = Language::of(extension)?;
        let comment = language.comment();
        let has_crlf = text.contains("\r\n");
        let text = text.replace("\r\n", "\n");

        let heading = format!("\n{comment} ==== ");
        let written_end = text.find(&format!("{heading}test ")).map_or(text.len(), |at| at + 1);
        let mut sections = text.split(&heading);
        let mut lines = sections.next().unwrap_or_default().lines().peekable();

        // `#define` and the like are input, so a line of the header has a space after its sign.
        let in_header = |line: &&str| *line == comment || line.starts_with(&format!("{comment} "));
        let header = std::iter::from_fn(|| lines.next_if(in_header));
        let tests = parse_header(header.map(|line| line[comment.len()..].trim()))?;
        lines.next_if(|line| line.is_empty());

        let mut marks = Vec::new();
        let mut sources = vec![marks::extract(&format!("test.{extension}"), lines, &mut marks)];
        let mut snapshots = BTreeMap::new();
        for section in sections {
            let (title, body) = section.split_once('\n').unwrap_or((section, ""));
            match title.strip_prefix("file ") {
                Some(name) if snapshots.is_empty() => {
                    sources.push(marks::extract(name, body.lines(), &mut marks));
                }
                Some(name) => {
                    return Err(format!("the file {name} must come before the snapshots"));
                }
                None => _ = snapshots.insert(title.into(), format!("{}\n", body.trim_end())),
            }
        }
        let written = text[..written_end].into();
        Ok(Self { language, tests, sources, marks, snapshots, written, has_crlf })
    }

    /// The text of the input, without the header, marks and further files.
    pub fn input(&self) -> &str {
        &self.sources[0].text
    }

    pub(crate) fn with_snapshots(&self, snapshots: &[(&str, String)]) -> String {
        let mut text = self.written.clone();
        if !text.ends_with('\n') {
            text.push('\n');
        }
        for (line, snapshot) in snapshots {
            text += &format!("{} ==== {line}\n{snapshot}", self.language.comment());
        }
        if self.has_crlf { text.replace('\n', "\r\n") } else { text }
    }
}

fn parse_header<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Vec<Test>, String> {
    let mut tests: Vec<Test> = Vec::new();
    // The first of the `test` lines that the next assertion applies to.
    let mut group = 0;
    let mut follows_test = false;
    let mut has_sentence = false;
    for line in lines {
        let is_test = line.starts_with("test ");
        if is_test {
            if !follows_test {
                group = tests.len();
            }
            if tests.iter().any(|test| test.line == line) {
                return Err(format!("`{line}` stands twice"));
            }
            tests.push(Test::parse(line)?);
        } else if let Some((key, text)) = directive(line) {
            if tests.is_empty() {
                return Err(format!("`{line}` must follow a `test` line"));
            }
            tests[group..].iter_mut().try_for_each(|test| test.assert(key, text))?;
        } else {
            has_sentence |= !line.is_empty();
        }
        follows_test = is_test;
    }
    if tests.is_empty() || !has_sentence {
        return Err("a file starts with a `test` line, and says in a sentence what it shows".into());
    }
    Ok(tests)
}

/// Splits a line such as `count 2: text`. Any lowercase word before a colon counts, so that a
/// misspelled assertion is an error and not a part of the sentence.
fn directive(line: &str) -> Option<(&str, &str)> {
    let (key, text) = line.split_once(':')?;
    let word = key.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == ' ');
    word.bytes().all(|letter| letter.is_ascii_lowercase()).then_some((key, text.trim()))
}

impl Test {
    fn parse(line: &str) -> Result<Self, String> {
        let mut words = line.split_whitespace().skip(1);
        let kind = match words.next().unwrap_or_default() {
            "pass" => Kind::Pass,
            "verify" => Kind::Verify,
            "run" => Kind::Run,
            "lane" => Kind::Lane,
            "asm" => Kind::Asm,
            "write" => Kind::Write,
            "translate" => Kind::Translate,
            "target" => Kind::Target,
            "link" => Kind::Link,
            "preprocess" => Kind::Preprocess,
            "reflect" => Kind::Reflect,
            "error" => Kind::Error,
            other => return Err(format!("`{other}` is no kind of test")),
        };
        Ok(Self {
            line: line.into(),
            kind,
            options: Options::parse(words)?,
            must_fail: kind == Kind::Error,
            assertions: Vec::new(),
            runs: Vec::new(),
        })
    }

    fn assert(&mut self, key: &str, text: &str) -> Result<(), String> {
        match key {
            "run" => self.runs.push(Run::parse(text, self.kind != Kind::Run)?),
            "refused" => {
                self.must_fail = true;
                self.assertions.push(Assertion::parse("check", text)?);
            }
            _ if key.split(' ').next().is_some_and(|word| dispatch::KEYS.contains(&word)) => {
                let run =
                    self.runs.last_mut().ok_or(format!("`{key}:` must follow a `run:` line"))?;
                run.lines.push((key.into(), text.into()));
            }
            _ => self.assertions.push(Assertion::parse(key, text)?),
        }
        Ok(())
    }
}

impl Language {
    fn of(extension: &str) -> Result<Self, String> {
        Ok(match extension {
            "ir" => Self::Ir,
            "spvasm" => Self::Assembly,
            "glsl" => Self::Module,
            "expr" => Self::Pixel(Syntax::Postfix),
            "infix" => Self::Pixel(Syntax::Infix),
            _ if raddle::glsl::parse_stage(extension).is_some() => Self::Shader,
            _ => return Err(format!("no language has the extension `{extension}`")),
        })
    }

    fn comment(self) -> &'static str {
        match self {
            Self::Ir | Self::Assembly => ";",
            Self::Shader | Self::Module => "//",
            Self::Pixel(_) => "#",
        }
    }
}
