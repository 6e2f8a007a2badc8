//! Reads a file of hooks.
//!
//! A file is a list of *blocks*. Each has directives, which are lines that start with `//!`, and then a body up
//! to the next `//!`, wherever that is. The first directive tells a pass from a parameter or a resource.

mod expression;
mod parameter;
mod pass;
mod resource;

use std::str::FromStr;
use std::sync::Arc;

use raddle_diagnostic::{Diagnostic, File, Message, Span, nearest};
use rustc_hash::FxHashMap;

pub(crate) use self::expression::{Expression, Names};
pub(crate) use self::parameter::{Kind, Parameter};
pub(crate) use self::pass::{Hook, Stage};
pub use self::resource::Resource;
use crate::Error;

/// The most bytes of a file. The largest public ones have about 2 MB.
pub const MAX_BYTES: usize = 64 << 20;
/// The most blocks of a file. The largest public ones have under 200.
const MAX_BLOCKS: usize = 2048;
/// The most directives of a block, which is twice the members that a buffer can have.
const MAX_DIRECTIVES: usize = 1 << 15;
/// The most bytes of a file's textures and buffers together. This holds eight 4K pictures of floats.
const MAX_STORED_BYTES: usize = 1 << 30;

const MARK: &str = "//!";

type Result<T> = std::result::Result<T, Diagnostic>;

/// A file of hooks, whose directives are known to be sound. Its GLSL has not been looked at.
#[derive(Debug, Default)]
pub struct Hooks {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) passes: Vec<Hook>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) resources: Vec<Arc<Resource>>,
    /// The position of each resource, by its name.
    pub(crate) resource_names: FxHashMap<String, usize>,
    /// What each name in an expression stands for.
    pub(crate) variables: FxHashMap<String, Variable>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Variable {
    /// The parameter at this position.
    Parameter(usize),
    /// This number, which an enumeration names.
    Number(usize),
}

impl Hooks {
    /// Reads `text`, which messages call `name`.
    pub fn parse(name: &str, text: &str) -> std::result::Result<Self, Error> {
        if text.len() > MAX_BYTES {
            let most = MAX_BYTES >> 20;
            return Err(Error::Arguments(format!("{name} is too large: the limit is {most} MiB")));
        }
        let mut this = Self { name: name.into(), text: text.into(), ..Self::default() };
        let mut blocks = Blocks { text, at: 0, line: 1 };
        let result = (1..).zip(&mut blocks).try_for_each(|(count, block)| match count {
            ..=MAX_BLOCKS => this.add(&block),
            _ => Err(block.error(format!("a file has at most {MAX_BLOCKS} blocks"))),
        });
        result.map_err(|diagnostic| this.error(&diagnostic))?;
        if this.passes.iter().all(|pass| pass.stages.is_empty()) {
            return Err(Error::Arguments(format!("{name} has no line that starts with `//!HOOK`")));
        }
        Ok(this)
    }

    fn add(&mut self, block: &Block<'_>) -> Result<()> {
        if let Some(Directive { key, .. }) = block.directives.get(MAX_DIRECTIVES) {
            return Err(key.error(format!("a block has at most {MAX_DIRECTIVES} directives")));
        }
        let first = &block.directives[0];
        if !matches!(first.key.text, "PARAM" | "TEXTURE" | "BUFFER") {
            self.passes.push(Hook::parse(block)?);
            return Ok(());
        }
        let name = first.value.identifier()?;
        let is_taken = self.parameters.iter().any(|it| it.name == name)
            || self.resource_names.contains_key(&name);
        match first.key.text {
            _ if is_taken => return Err(first.value.error(format!("`{name}` is declared twice"))),
            "PARAM" => self.add_parameter(Parameter::parse(name, block)?),
            "TEXTURE" => self.add_resource(Resource::texture(name, block)?, block)?,
            _ => self.add_resource(Resource::buffer(name, block)?, block)?,
        }
        Ok(())
    }

    fn add_parameter(&mut self, parameter: Parameter) {
        let own = (&parameter.name, Variable::Parameter(self.parameters.len()));
        let named = parameter.names.iter().zip((0..).map(Variable::Number));
        for (name, variable) in [own].into_iter().chain(named) {
            self.variables.entry(name.clone()).or_insert(variable);
        }
        self.parameters.push(parameter);
    }

    fn add_resource(&mut self, resource: Resource, block: &Block<'_>) -> Result<()> {
        self.resource_names.insert(resource.name.clone(), self.resources.len());
        self.resources.push(resource.into());
        if self.resources.iter().map(|it| it.bytes.len()).sum::<usize>() > MAX_STORED_BYTES {
            let most = MAX_STORED_BYTES >> 30;
            return Err(
                block.error(format!("a file has at most {most} GiB of textures and buffers"))
            );
        }
        Ok(())
    }

    pub(crate) fn message(&self, diagnostic: &Diagnostic) -> Message {
        Message::new(diagnostic, &File::new(&self.name, &self.text))
    }

    pub(crate) fn error(&self, diagnostic: &Diagnostic) -> Error {
        Error::Source(self.message(diagnostic).into())
    }
}

/// A part of the file's text, and where it starts.
#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    start: usize,
}

impl<'a> Word<'a> {
    fn span(self) -> Span {
        Span { file: 0, start: self.start as u32, end: (self.start + self.text.len()) as u32 }
    }

    fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(), message)
    }

    /// The word for `part`, which is a slice of this one's text.
    fn part(self, part: &'a str) -> Self {
        Self { text: part, start: self.start + part.as_ptr().addr() - self.text.as_ptr().addr() }
    }

    fn trimmed(self) -> Self {
        self.part(self.text.trim())
    }

    fn words(self) -> impl Iterator<Item = Self> {
        self.text.split_whitespace().map(move |word| self.part(word))
    }

    /// Its words, for a directive that takes at most four. A fifth is enough to refuse it.
    fn few_words(self) -> Vec<Self> {
        self.words().take(5).collect()
    }

    /// It as a number, which is described as `kind` if it is none.
    fn number<T: FromStr>(self, kind: &str) -> Result<T> {
        self.text.parse().map_err(|_| self.expected(kind))
    }

    fn float(self) -> Result<f32> {
        let number = self.text.parse().ok().filter(|it: &f32| it.is_finite());
        number.ok_or_else(|| self.expected("a number"))
    }

    /// The positive whole numbers in it, of which there must be one of these `counts`.
    fn sizes(self, counts: &[usize], form: &str) -> Result<Vec<u32>> {
        let size = |word: Self| word.number("a positive whole number").map(std::num::NonZero::get);
        let sizes = self.few_words().into_iter().map(size).collect::<Result<Vec<u32>>>()?;
        if counts.contains(&sizes.len()) { Ok(sizes) } else { Err(self.expected(form)) }
    }

    /// It as a name that GLSL can have. Nothing else is ever written into generated code.
    fn identifier(self) -> Result<String> {
        let is_name = self.text.starts_with(|c: char| !c.is_ascii_digit())
            && self.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_name { Ok(self.text.into()) } else { Err(self.expected("a name")) }
    }

    fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|choice| choice.0 == self.text);
        found.map(|choice| choice.1).ok_or_else(|| {
            self.expected(&Vec::from_iter(choices.iter().map(|choice| choice.0)).join(" or "))
        })
    }

    fn expected(self, kind: &str) -> Diagnostic {
        self.error(match self.text.len() {
            0 => format!("expected {kind}"),
            _ => format!("expected {kind}, not `{:.40}`", self.text),
        })
    }
}

struct Directive<'a> {
    key: Word<'a>,
    /// The rest of its line.
    value: Word<'a>,
}

impl Directive<'_> {
    /// The error for a directive that a `kind` of block, which has the `known` ones, does not have.
    fn unknown(&self, kind: &str, known: &[&str]) -> Diagnostic {
        let key = self.key.text;
        let error = self.key.error(format!("{kind} has no directive `{key:.40}`"));
        match nearest(key, known.iter().copied()) {
            Some(meant) => error.with_note(format!("did you mean `{meant}`?")),
            None => error.with_note(format!("it has {}", known.join(", "))),
        }
    }
}

struct Block<'a> {
    /// There is at least one.
    directives: Vec<Directive<'a>>,
    /// The number of the first directive's line.
    line: usize,
    body: Word<'a>,
}

impl Block<'_> {
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.directives[0].key.error(message)
    }
}

struct Blocks<'a> {
    text: &'a str,
    at: usize,
    /// The number of the line that holds `at`.
    line: usize,
}

impl<'a> Blocks<'a> {
    fn rest(&self) -> Word<'a> {
        Word { text: &self.text[self.at..], start: self.at }
    }

    /// Takes the text before the next mark.
    fn take_body(&mut self) -> Word<'a> {
        let rest = self.rest();
        let body = rest.text.split(MARK).next().unwrap_or_default();
        self.at += body.len();
        self.line += body.matches(['\n', '\r']).count() - body.matches("\r\n").count();
        rest.part(body)
    }

    fn take_directive(&mut self) -> Option<Directive<'a>> {
        let rest = self.rest();
        let after_mark = rest.text.trim_start_matches([' ', '\t']).strip_prefix(MARK)?;
        let (line, after) =
            after_mark.split_at(after_mark.find(['\n', '\r']).unwrap_or(after_mark.len()));
        let ending = if after.starts_with("\r\n") { 2 } else { after.len().min(1) };
        self.at = rest.part(after).start + ending;
        self.line += 1;
        let (key, value) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        Some(Directive { key: rest.part(key), value: rest.part(value).trimmed() })
    }
}

impl<'a> Iterator for Blocks<'a> {
    type Item = Block<'a>;

    fn next(&mut self) -> Option<Block<'a>> {
        // Only the text before the first block is skipped here.
        self.take_body();
        let line = self.line;
        let directives = std::iter::from_fn(|| self.take_directive());
        let directives: Vec<_> = directives.take(MAX_DIRECTIVES + 1).collect();
        (!directives.is_empty()).then(|| Block { directives, line, body: self.take_body() })
    }
}
