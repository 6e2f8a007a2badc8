//! The preprocessor. This file carries out the directives, `expand` expands macros, and `constant`
//! evaluates constant expressions.
//!
//! The result is text, which the parser scans again, so that the results of macros can join into
//! one token. With the text comes the source span of each piece of it.

mod constant;
mod expand;

use std::ops::Range;
use std::rc::Rc;

use bumpalo::Bump;
use raddle_diagnostic::{Diagnostic, Span, nearest};
use rustc_hash::FxHashMap;

use self::expand::{Expander, Macro, Native};
use super::scan::{self, Kind, Token, spell, trim};
use super::{Environment, Result};

/// The most tokens that a program may have, and that its macros may produce on the way.
pub(super) const MAX_TOKENS: usize = 1 << 23;

/// The name and text of each library. `meta` has no text, as its macros are all [`Native`].
const LIBRARIES: [(&str, &str); 3] = [
    ("meta", ""),
    ("algorithms", include_str!("../library/algorithms.infix")),
    ("std", include_str!("../library/std.infix")),
];
/// How the names that a library keeps to itself start.
pub(super) const PRIVATE_PREFIX: &str = "___stdlib_";

const DIRECTIVES: [&str; 9] =
    ["@define", "@undef", "@if", "@ifdef", "@ifndef", "@else", "@endif", "@error", "@requires"];

/// For each token, where it starts in the text and where it came from. The last is the end.
pub(super) type Origins = Vec<(usize, Span)>;

/// A stage after the preprocessor.
#[derive(Default)]
pub(super) struct Expansion {
    pub(super) text: String,
    pub(super) origins: Origins,
    /// The name of each macro that the source itself uses, and the text that it became.
    pub(super) uses: Vec<(Span, Range<usize>)>,
}

/// Preprocesses one stage, whose last token only marks its end. `budget` is the number of tokens
/// that macros may still produce.
pub(super) fn run(
    mut tokens: Vec<Token>,
    environment: Environment,
    budget: &mut usize,
) -> Result<Expansion> {
    let arena = Bump::new();
    let end = tokens.pop().expect("a stage has an end");
    let mut predefined = FxHashMap::default();
    for (name, body) in environment.macros() {
        let body = scan::generated(arena.alloc_str(&body), Span::default()).collect();
        predefined.insert(&*arena.alloc_str(&name), Macro::Object(body));
    }
    let expander = Expander::new(&arena, predefined.clone(), *budget);
    let mut preprocessor =
        Preprocessor { expander, predefined, loaded: Vec::new(), libraries: Vec::new() };
    let code = preprocessor.lines(&tokens)?;
    drop(tokens);
    *budget = preprocessor.expander.budget;

    // Libraries come first, so that they see none of the program's variables.
    let mut expansion = Expansion::default();
    for token in preprocessor.libraries.iter().chain(&code) {
        expansion.origins.push((expansion.text.len(), token.span));
        expansion.text += token.text;
    }
    expansion.origins.push((expansion.text.len(), end.span));
    let offset = |token: usize| expansion.origins[preprocessor.libraries.len() + token].0;
    let uses = preprocessor
        .expander
        .uses
        .iter()
        .map(|(site, result)| (*site, offset(result.start)..offset(result.end)));
    Ok(Expansion { uses: uses.collect(), ..expansion })
}

struct Preprocessor<'a> {
    expander: Expander<'a>,
    predefined: FxHashMap<&'a str, Macro<'a>>,
    loaded: Vec<&'a str>,
    /// The functions of the loaded libraries.
    libraries: Vec<Token<'a>>,
}

/// An `@if` whose `@endif` is yet to come.
struct Conditional {
    span: Span,
    /// Whether the text around the `@if` is kept.
    outer: bool,
    /// Whether the current branch is kept.
    live: bool,
    has_else: bool,
}

impl<'a> Preprocessor<'a> {
    /// Carries out the directives in `tokens`, and returns the other lines with macros expanded.
    fn lines(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        let mut output = Vec::new();
        let mut open = Vec::<Conditional>::new();
        // The lines between two directives are expanded together, since the arguments of a macro
        // may span several. `pending` is the range of tokens that await that.
        let mut pending = 0..0;
        for line in tokens.split_inclusive(|token| token.kind == Kind::Newline) {
            let live = open.last().is_none_or(|inner| inner.live);
            let end = pending.end + line.len();
            match trim(line) {
                [directive, rest @ ..]
                    if directive.text.starts_with('@') && directive.text != "@@" =>
                {
                    self.expander.expand_source(&tokens[pending], &mut output)?;
                    pending = end..end;
                    if !self.conditional(*directive, trim(rest), &mut open)? && live {
                        self.directive(*directive, trim(rest))?;
                    }
                }
                _ if live => pending.end = end,
                _ => pending = end..end,
            }
        }
        self.expander.expand_source(&tokens[pending], &mut output)?;
        match open.pop() {
            Some(Conditional { span, .. }) => Err(Diagnostic::error(span, "this has no `@endif`")),
            None => Ok(output),
        }
    }

    /// Carries out `directive` if it is a conditional one, and returns whether it was. These count
    /// even in skipped text.
    fn conditional(
        &mut self,
        directive: Token<'a>,
        rest: &[Token<'a>],
        open: &mut Vec<Conditional>,
    ) -> Result<bool> {
        let span = directive.span;
        let outer = open.last().is_none_or(|inner| inner.live);
        let error = |what| Diagnostic::error(span, format!("this `{}` {what}", directive.text));
        let live = match directive.text {
            "@if" => outer && self.expander.constant(rest, span, "the condition")?.is_true(),
            "@ifdef" | "@ifndef" => {
                let is_wanted = directive.text == "@ifdef";
                outer && self.expander.macros.contains_key(name(directive, rest)?.text) == is_wanted
            }
            "@else" => {
                let conditional = open.last_mut().ok_or_else(|| error("has no `@if`"))?;
                conditional.live = conditional.outer && !conditional.live;
                let is_second = std::mem::replace(&mut conditional.has_else, true);
                return if is_second { Err(error("is the second of its `@if`")) } else { Ok(true) };
            }
            "@endif" => return open.pop().map(|_| true).ok_or_else(|| error("has no `@if`")),
            _ => return Ok(false),
        };
        open.push(Conditional { span, outer, live, has_else: false });
        Ok(true)
    }

    fn directive(&mut self, directive: Token<'a>, rest: &[Token<'a>]) -> Result<()> {
        match directive.text {
            "@define" => self.define(name(directive, rest)?, &rest[1..]),
            "@undef" => {
                self.expander.macros.remove(name(directive, rest)?.text);
                Ok(())
            }
            "@requires" => self.require(name(directive, rest)?),
            "@error" => Err(Diagnostic::error(directive.span, format!("@error {}", spell(rest)))),
            word => {
                let mut error =
                    Diagnostic::error(directive.span, format!("unknown directive `{word}`"));
                error.notes.extend(
                    nearest(word, DIRECTIVES).map(|near| format!("did you mean `{near}`?")),
                );
                Err(error)
            }
        }
    }

    fn define(&mut self, name: Token<'a>, rest: &[Token<'a>]) -> Result<()> {
        let definition = match rest.split_first() {
            Some((open, rest)) if open.text == "(" => {
                let close = rest.iter().position(|token| token.text == ")");
                let close =
                    close.ok_or_else(|| Diagnostic::error(open.span, "this `(` is not closed"))?;
                let parameters = parameters(*open, trim(&rest[..close]))?;
                Macro::Function(Rc::new(expand::Function::new(
                    &parameters,
                    trim(&rest[close + 1..]),
                )))
            }
            _ => self.expander.object_macro(trim(rest), name.span),
        };
        self.expander.macros.insert(name.text, definition);
        Ok(())
    }

    /// Loads a library. The program's macros are hidden while it is expanded, and all its tokens
    /// get the span of `name`.
    fn require(&mut self, name: Token<'a>) -> Result<()> {
        let Some(&(library, text)) = LIBRARIES.iter().find(|row| row.0 == name.text) else {
            let error =
                Diagnostic::error(name.span, format!("there is no library `{}`", name.text));
            return Err(error.with_note("the libraries are `meta`, `algorithms` and `std`"));
        };
        let natives = Native::META.map(|(name, native)| (name, Macro::Native(native)));
        if self.loaded.contains(&library) {
            return Ok(());
        }
        if text.is_empty() {
            self.expander.macros.extend(natives);
        } else {
            let own = std::mem::replace(&mut self.expander.macros, self.predefined.clone());
            self.expander.macros.extend(natives);
            let uses = self.expander.uses.len();
            let code = self.lines(&scan::generated(text, name.span).collect::<Vec<_>>())?;
            self.expander.uses.truncate(uses);
            self.libraries.extend(code);
            let mut exports = std::mem::replace(&mut self.expander.macros, own);
            exports
                .retain(|name, body| !matches!(body, Macro::Native(_)) && !name.starts_with("__"));
            self.expander.macros.extend(exports);
        }
        self.loaded.push(library);
        Ok(())
    }
}

/// The name that must follow a directive.
fn name<'a>(directive: Token, rest: &[Token<'a>]) -> Result<Token<'a>> {
    let name = rest.first().filter(|token| token.kind == Kind::Name).copied();
    name.ok_or_else(|| {
        Diagnostic::error(directive.span, format!("`{}` needs a name", directive.text))
    })
}

fn parameters<'a>(open: Token, list: &[Token<'a>]) -> Result<FxHashMap<&'a str, usize>> {
    let mut positions = FxHashMap::default();
    for item in list.split(|token| token.text == ",").filter(|_| !list.is_empty()) {
        let &[Token { kind: Kind::Name, text, span }] = trim(item) else {
            let span = item.first().unwrap_or(&open).span;
            return Err(Diagnostic::error(span, "each parameter of a macro must be a name"));
        };
        if positions.insert(text, positions.len()).is_some() {
            return Err(Diagnostic::error(span, format!("the parameter `{text}` is named twice")));
        }
    }
    Ok(positions)
}
