//! Macro expansion. Unlike in C, a macro may expand itself, a conditional with a constant condition
//! keeps one branch, and a call whose result is constant becomes one number.

use std::ops::Range;
use std::rc::Rc;

use bumpalo::Bump;
use raddle_diagnostic::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::super::scan::{self, Kind, Token, spell, trim};
use super::super::{MAX_NESTING, Result};
use super::MAX_TOKENS;
use super::constant::{self, Constant, end_of_branch};

/// How deeply macros may expand within one another.
const MAX_DEPTH: usize = MAX_NESTING / 5;

type Tokens<'a> = Vec<Token<'a>>;

#[derive(Clone)]
pub(super) enum Macro<'a> {
    Object(Rc<[Token<'a>]>),
    Function(Rc<Function<'a>>),
    Native(Native),
    /// An object macro whose body divides by zero, which is an error only if it is used.
    Undefined,
}

/// A macro with parameters.
pub(super) struct Function<'a> {
    /// Each token of the body, with the number of the parameter that it names, if any.
    body: Vec<(Token<'a>, Option<usize>)>,
    /// For each parameter, whether it is an operand of `@@`. If so, its argument is not expanded.
    is_pasted: Vec<bool>,
}

impl<'a> Function<'a> {
    pub(super) fn new(parameters: &FxHashMap<&str, usize>, body: &[Token<'a>]) -> Self {
        let body: Vec<_> =
            body.iter().map(|token| (*token, parameters.get(token.text).copied())).collect();
        let mut is_pasted = vec![false; parameters.len()];
        for pair in body.windows(2).filter(|pair| pair.iter().any(|(token, _)| token.text == "@@"))
        {
            for parameter in pair.iter().filter_map(|&(_, parameter)| parameter) {
                is_pasted[parameter] = true;
            }
        }
        Self { body, is_pasted }
    }
}

/// The macros that are written in Rust: the intrinsics with arguments, and the `meta` library.
#[derive(Clone, Copy)]
pub(super) enum Native {
    Consteval,
    IsConsteval,
    StaticAssert,
    Paste,
    Error,
    AssertConst,
    Join,
    Unroll,
}

impl Native {
    const INTRINSICS: [(&str, Self); 3] = [
        ("consteval", Self::Consteval),
        ("is_consteval", Self::IsConsteval),
        ("static_assert", Self::StaticAssert),
    ];
    pub(super) const META: [(&str, Self); 5] = [
        ("PASTE", Self::Paste),
        ("ERROR", Self::Error),
        ("ASSERT_CONST", Self::AssertConst),
        ("JOIN", Self::Join),
        ("UNROLL", Self::Unroll),
    ];

    fn arity(self) -> usize {
        match self {
            Self::Consteval | Self::IsConsteval | Self::Error => 1,
            Self::StaticAssert | Self::Paste | Self::Unroll => 2,
            Self::AssertConst | Self::Join => 3,
        }
    }
}

pub(super) struct Expander<'a> {
    /// Holds the text of the tokens that expansion makes.
    arena: &'a Bump,
    pub(super) macros: FxHashMap<&'a str, Macro<'a>>,
    /// The number of tokens that may still be produced.
    pub(super) budget: usize,
    /// The name of each macro that the source itself uses, and where its result lies in the output.
    pub(super) uses: Vec<(Span, Range<usize>)>,
    depth: usize,
}

impl<'a> Expander<'a> {
    pub(super) fn new(
        arena: &'a Bump,
        macros: FxHashMap<&'a str, Macro<'a>>,
        budget: usize,
    ) -> Self {
        Self { arena, macros, budget, uses: Vec::new(), depth: 0 }
    }

    /// Expands the program's own text. Each token that comes out of a macro is marked with the
    /// place of the use, for [`locate`](super::super::locate).
    pub(super) fn expand_source(
        &mut self,
        mut tokens: &[Token<'a>],
        output: &mut Tokens<'a>,
    ) -> Result<()> {
        while let Some(&first) = tokens.first() {
            let start = output.len();
            let site = first.span;
            // A predefined macro has no place in the source, so its tokens take that of the use.
            let mark = |span: &mut Span| {
                *span = Span { file: site.start + 1, ..if span.end == 0 { site } else { *span } };
            };
            let expanded = self.step(&mut tokens, output).map_err(|mut error| {
                mark(&mut error.span);
                error
            });
            if expanded? {
                output[start..].iter_mut().for_each(|token| mark(&mut token.span));
                self.uses.push((site, start..output.len()));
            }
        }
        Ok(())
    }

    /// Expands tokens from inside a macro, and appends them to `output`. Errors point at `at`.
    fn expand(
        &mut self,
        mut tokens: &[Token<'a>],
        at: Span,
        output: &mut Tokens<'a>,
    ) -> Result<()> {
        self.spend(weight(tokens) + 1, at)?;
        if self.depth == MAX_DEPTH {
            return Err(Diagnostic::error(
                at,
                format!("macros nest more than {MAX_DEPTH} deep here"),
            ));
        }
        self.depth += 1;
        let mut result = Ok(false);
        while !tokens.is_empty() && result.is_ok() {
            result = self.step(&mut tokens, output);
        }
        self.depth -= 1;
        result.map(drop)
    }

    fn expanded(&mut self, tokens: &[Token<'a>], at: Span) -> Result<Tokens<'a>> {
        let mut output = Vec::new();
        self.expand(tokens, at, &mut output).map(|()| output)
    }

    /// Takes from the budget, which stops macros that grow exponentially.
    fn spend(&mut self, tokens: usize, at: Span) -> Result<()> {
        self.budget = self.budget.saturating_sub(tokens);
        if self.budget == 0 {
            return Err(Diagnostic::error(
                at,
                format!("macros produce more than {MAX_TOKENS} tokens"),
            ));
        }
        Ok(())
    }

    /// Consumes one token or one use of a macro, and returns whether it was the latter.
    fn step(&mut self, tokens: &mut &[Token<'a>], output: &mut Tokens<'a>) -> Result<bool> {
        let name = *tokens.split_off_first().expect("a token is left");
        let intrinsic = || {
            Native::INTRINSICS.iter().find(|row| row.0 == name.text).map(|row| Macro::Native(row.1))
        };
        let found = match name.kind {
            Kind::Name if name.text == "defined" => {
                return self.defined(name, tokens, output).map(|()| true);
            }
            Kind::Name => self.macros.get(name.text).cloned().or_else(intrinsic),
            _ => None,
        };
        let is_called = skip_blanks(tokens).first().is_some_and(|next| next.text == "(");
        let start = output.len();
        match found {
            Some(Macro::Object(body)) => {
                return self.expand(&body, name.span, output).map(|()| true);
            }
            Some(Macro::Undefined) => return Err(division_by_zero(name.span)),
            Some(Macro::Function(function)) if is_called => {
                let args = arguments(name, tokens, function.is_pasted.len())?;
                self.call(&function, args, name.span, output)?;
            }
            Some(Macro::Native(native)) if is_called => {
                let args = arguments(name, tokens, native.arity())?;
                self.native(native, &args, name.span, output)?;
            }
            _ => {
                output.push(name);
                return Ok(false);
            }
        }
        self.fold(output, start, name.span).map(|()| true)
    }

    /// Replaces `defined NAME` or `defined(NAME)` by 1 or 0.
    fn defined(
        &self,
        word: Token,
        tokens: &mut &[Token<'a>],
        output: &mut Tokens<'a>,
    ) -> Result<()> {
        let name = match skip_blanks(tokens) {
            [name, rest @ ..] if name.text != "(" => {
                *tokens = rest;
                vec![*name]
            }
            [] => Vec::new(),
            _ => arguments(word, tokens, 1)?.remove(0),
        };
        let [Token { kind: Kind::Name, text, .. }] = name[..] else {
            return Err(Diagnostic::error(word.span, "`defined` needs a name"));
        };
        self.put(self.macros.contains_key(text).into(), word.span, output);
        Ok(())
    }

    fn put(&self, number: i64, span: Span, output: &mut Tokens<'a>) {
        output.extend(scan::generated(self.arena.alloc_str(&number.to_string()), span));
    }

    /// Replaces the output from `start` on by one number, if it is constant.
    fn fold(&mut self, output: &mut Tokens<'a>, start: usize, span: Span) -> Result<()> {
        let text = match constant::evaluate(&output[start..]) {
            None => return Ok(()),
            Some(Constant::Undefined) => return Err(division_by_zero(span)),
            Some(Constant::Integer(value)) => value.to_string(),
            Some(Constant::Double(value)) => format!("{value:?}"),
        };
        output.truncate(start);
        output.extend(scan::generated(self.arena.alloc_str(&text), span));
        Ok(())
    }

    /// Defines a macro without parameters. Its body is expanded and folded now. If that fails, the
    /// error is reported only when the macro is used.
    pub(super) fn object_macro(&mut self, body: &[Token<'a>], span: Span) -> Macro<'a> {
        let Ok(mut tokens) = self.expanded(body, span) else { return Macro::Object(body.into()) };
        self.fold(&mut tokens, 0, span).map_or(Macro::Undefined, |()| Macro::Object(tokens.into()))
    }

    fn try_constant(&mut self, tokens: &[Token<'a>], at: Span) -> Result<Option<Constant>> {
        match constant::evaluate(&self.expanded(tokens, at)?) {
            Some(Constant::Undefined) => Err(division_by_zero(at)),
            value => Ok(value),
        }
    }

    /// The value of `tokens`, which must be constant. An error calls them `what`.
    pub(super) fn constant(
        &mut self,
        tokens: &[Token<'a>],
        at: Span,
        what: &str,
    ) -> Result<Constant> {
        let Some(value) = self.try_constant(tokens, at)? else {
            let text = spell(&self.expanded(tokens, at)?);
            return Err(Diagnostic::error(
                at,
                format!("{what} is not constant: `{}`", crate::abridge(&text)),
            ));
        };
        Ok(value)
    }

    fn call(
        &mut self,
        function: &Function<'a>,
        mut args: Vec<Tokens<'a>>,
        at: Span,
        output: &mut Tokens<'a>,
    ) -> Result<()> {
        // Expand the arguments.
        for (arg, _) in
            args.iter_mut().zip(&function.is_pasted).filter(|(_, is_pasted)| !**is_pasted)
        {
            *arg = self.expanded(arg, at)?;
        }
        // Substitute them into the body. `piece` is where the last token or argument starts in
        // `body`, and `pastes` says that an `@@` has followed it.
        let mut body = Vec::new();
        let mut piece = 0;
        let mut pastes = false;
        for (token, parameter) in &function.body {
            let tokens = parameter.map_or(std::slice::from_ref(token), |index| trim(&args[index]));
            self.spend(weight(tokens), at)?;
            if token.text == "@@" {
                pastes = true;
                body.truncate(piece + trim(&body[piece..]).len());
            } else if token.kind == Kind::Blank {
                if !pastes {
                    body.push(*token);
                }
            } else if std::mem::take(&mut pastes) {
                let left = body.split_off(piece);
                self.paste(&left, tokens, &mut body)?;
            } else {
                piece = body.len();
                body.extend_from_slice(tokens);
            }
        }
        // Rescan the result. Dropping the dead branch first is what lets a recursive macro end.
        let chosen = self.eliminate_branch(&body, at)?;
        self.expand(chosen, at, output)
    }

    /// Appends `left` and `right`, with the tokens where they meet joined and scanned anew.
    fn paste(
        &mut self,
        left: &[Token<'a>],
        right: &[Token<'a>],
        output: &mut Tokens<'a>,
    ) -> Result<()> {
        let ([before @ .., last], [first, after @ ..]) = (left, right) else {
            output.extend(left.iter().chain(right));
            return Ok(());
        };
        self.spend(last.text.len() + first.text.len(), last.span)?;
        let joined = self.arena.alloc_str(&[last.text, first.text].concat());
        output.extend(
            before
                .iter()
                .copied()
                .chain(scan::generated(joined, last.span))
                .chain(after.iter().copied()),
        );
        Ok(())
    }

    /// If `body` is `(condition ? a : b)` with a constant condition, returns the chosen branch.
    /// Otherwise it returns all of `body`.
    fn eliminate_branch<'t>(&mut self, body: &'t [Token<'a>], at: Span) -> Result<&'t [Token<'a>]> {
        let whole = trim(body);
        let inside = match whole {
            [open, inside @ .., _]
                if open.text == "(" && closing(whole) == Some(whole.len() - 1) =>
            {
                inside
            }
            _ => return Ok(body),
        };
        let mut depth = 0;
        let question = inside.iter().position(|token| {
            depth += i32::from(matches!(token.text, "(" | "["))
                - i32::from(matches!(token.text, ")" | "]"));
            depth == 0 && token.text == "?"
        });
        let Some((condition, [_, branches @ ..])) = question.map(|index| inside.split_at(index))
        else {
            return Ok(body);
        };
        let (yes, [_, no @ ..]) = branches.split_at(end_of_branch(branches)) else {
            return Ok(body);
        };
        Ok(self
            .try_constant(condition, at)?
            .map_or(body, |value| trim(if value.is_true() { yes } else { no })))
    }

    fn native(
        &mut self,
        native: Native,
        args: &[Tokens<'a>],
        at: Span,
        output: &mut Tokens<'a>,
    ) -> Result<()> {
        match native {
            Native::Consteval => {
                self.constant(&args[0], at, "the argument of `consteval`")?;
                return self.expand(&args[0], at, output);
            }
            Native::IsConsteval => {
                let value = self.try_constant(&args[0], at)?;
                self.put(value.is_some().into(), at, output);
            }
            Native::StaticAssert | Native::AssertConst => {
                let (problem, words) = match self.try_constant(&args[0], at)? {
                    Some(value) if value.is_true() => ("", &args[..0]),
                    Some(_) => ("failed", &args[1..]),
                    None => ("is not constant", &args[1..2]),
                };
                if !problem.is_empty() {
                    let text = self.message(words, at)?;
                    return Err(Diagnostic::error(at, format!("the assertion {problem}: {text}")));
                }
                self.put(1, at, output);
            }
            Native::Error => return Err(Diagnostic::error(at, self.message(args, at)?)),
            Native::Paste => {
                let (left, right) = (self.expanded(&args[0], at)?, self.expanded(&args[1], at)?);
                let mut joined = Vec::new();
                self.paste(trim(&left), trim(&right), &mut joined)?;
                return self.expand(&joined, at, output);
            }
            Native::Join | Native::Unroll => return self.repeat(args, at, output),
        }
        Ok(())
    }

    fn message(&mut self, words: &[Tokens<'a>], at: Span) -> Result<String> {
        words.iter().map(|word| Ok(spell(&self.expanded(word, at)?))).collect()
    }

    /// Expands `UNROLL(n, F)` to `F(0); F(1); ...`, or `JOIN(n, F, op)` to `((F(0) op F(1)) op
    /// ...)`. The number of arguments says which.
    fn repeat(&mut self, args: &[Tokens<'a>], at: Span, output: &mut Tokens<'a>) -> Result<()> {
        let count = self.constant(&args[0], at, "the count")?.integer();
        if count < 1 {
            return Err(Diagnostic::error(
                at,
                format!("the count must be at least 1, not {count}"),
            ));
        }
        let mark = |text| scan::generated(text, at);
        let callee = self.expanded(&args[1], at)?;
        let operator = args.get(2).map(|operator| self.expanded(operator, at)).transpose()?;
        // A constant prefix is folded as it grows and needs no parentheses. So count those that are
        // needed, and insert the opening ones at the end.
        let start = output.len();
        let mut open = 0;
        for index in 0..count {
            let mut call: Tokens = callee.iter().copied().chain(mark("(")).collect();
            self.put(index, at, &mut call);
            call.extend(mark(")"));
            match &operator {
                _ if index == 0 => {}
                Some(operator) => {
                    output.extend(mark(" ").chain(operator.iter().copied()).chain(mark(" ")))
                }
                None => output.extend(mark("; ")),
            }
            self.spend(operator.as_deref().map_or(0, weight), at)?;
            self.expand(&call, at, output)?;
            if operator.is_some() && index > 0 {
                if open == 0 && constant::evaluate(&output[start..]).is_some() {
                    self.fold(output, start, at)?;
                } else {
                    output.extend(mark(")"));
                    open += 1;
                }
            }
        }
        output.splice(start..start, (0..open).flat_map(|_| mark("(")));
        Ok(())
    }
}

/// What `tokens` cost from the budget. A long token costs more, which bounds the text's size too.
fn weight(tokens: &[Token]) -> usize {
    const BYTES_PER_TOKEN: usize = 32;
    tokens.iter().map(|token| 1 + token.text.len() / BYTES_PER_TOKEN).sum()
}

fn division_by_zero(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this divides an integer by zero while preprocessing")
}

fn skip_blanks<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &tokens[tokens.iter().take_while(|token| token.kind == Kind::Blank).count()..]
}

/// Where the parenthesis closes that `tokens` start with.
fn closing(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    })
}

/// Consumes the parentheses after `name`, and gives the `count` arguments between them.
fn arguments<'a>(name: Token, tokens: &mut &[Token<'a>], count: usize) -> Result<Vec<Tokens<'a>>> {
    let error =
        |problem: String| Diagnostic::error(name.span, format!("`{}` {problem}", name.text));
    let list = skip_blanks(tokens);
    let close = closing(list).ok_or_else(|| error("has no closing `)`".into()))?;
    *tokens = &list[close + 1..];
    let inside = trim(&list[1..close]);
    let mut depth = 0;
    let args = inside.split(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0 && token.text == ","
    });
    let flat = |token: &Token<'a>| match token.kind {
        Kind::Newline => Token { kind: Kind::Blank, text: " ", ..*token },
        _ => *token,
    };
    let args = args.filter(|_| count > 0 || !inside.is_empty());
    let args: Vec<Tokens> = args.map(|arg| trim(arg).iter().map(flat).collect()).collect();
    if args.len() != count {
        return Err(error(format!("takes {count} argument(s), not {}", args.len())));
    }
    Ok(args)
}
