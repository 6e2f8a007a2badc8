//! Expands macros, by C's rules: arguments are expanded first unless `#` or `##` takes them, the
//! result is scanned again with the rest of the file, and no macro expands within itself.

use std::ops::Range;

use smallvec::SmallVec;

use super::Preprocessor;
use super::macros::Macro;
use crate::limit;
use crate::syntax::{Expansion, Kind, Lexer, Result, Symbol, Token, scan};

/// The arguments of one macro use. `tokens` has them as they were written, and then the expansions
/// of those that have been needed in that form.
#[derive(Default)]
struct Arguments {
    tokens: SmallVec<[Token; 16]>,
    written: SmallVec<[Range<usize>; 4]>,
    expanded: SmallVec<[Option<Range<usize>>; 4]>,
}

impl Preprocessor<'_, '_> {
    /// The next token, without expanding it.
    pub(super) fn next_raw(&mut self, lexer: &mut Lexer) -> Token {
        self.next_pending().unwrap_or_else(|| lexer.next(&mut self.unit.symbols))
    }

    /// The next token that a macro has left to be read, if there is one.
    #[inline]
    pub(super) fn next_pending(&mut self) -> Option<Token> {
        loop {
            let mut token = self.pending.pop()?;
            if token.kind != Kind::EndOfMacro {
                token.painted |=
                    self.definition(token).is_some_and(|definition| definition.is_expanding);
                return Some(token);
            }
            self.set_expanding(token.symbol, false);
        }
    }

    fn set_expanding(&mut self, name: Symbol, is_expanding: bool) {
        // A directive among the arguments may have undefined the macro.
        if let Some(definition) = &mut self.macros.definitions[name] {
            definition.is_expanding = is_expanding;
        }
    }

    /// The next token that is not a macro use.
    pub(super) fn next_expanded(&mut self, lexer: &mut Lexer) -> Token {
        loop {
            let token = self.next_raw(lexer);
            if token.kind != Kind::Identifier || !self.try_expand(token, lexer) {
                return token;
            }
        }
    }

    /// If `name` starts a macro use, reads the rest of it and leaves its result pending.
    #[inline]
    pub(super) fn try_expand(&mut self, name: Token, lexer: &mut Lexer) -> bool {
        match self.definition(name) {
            Some(definition) => !name.painted && self.expand(name, definition.clone(), lexer),
            None if self.may_be_predefined(name) => self.expand_predefined(name),
            None => false,
        }
    }

    #[cold]
    fn expand_predefined(&mut self, name: Token) -> bool {
        let Some(text) = self.predefined(name) else { return false };
        let kind = scan(text.as_bytes()).0;
        let symbol = self.unit.symbols.intern(&text);
        self.pending.push(Token { kind, symbol, ..name });
        true
    }

    /// Expands one use of a macro. Returns false if the name turns out to be no use, as when a
    /// function-like macro has no `(` after it.
    #[inline(never)]
    fn expand(&mut self, name: Token, definition: Macro, lexer: &mut Lexer) -> bool {
        if self.report.is_full() {
            return false;
        }
        let mut arguments = Arguments::default();
        if let Some(count) = definition.parameters {
            let next = self.next_raw(lexer);
            if next.kind != Kind::LeftParen {
                self.pending.push(next);
                return false;
            }
            if self.read_arguments(name, count.into(), &mut arguments, lexer).is_err() {
                return true;
            }
        }
        let position = name.position;
        let parent = name.expansion;
        self.unit.sources.expansions.push(Expansion { name: name.symbol, position, parent });
        let mut result = SmallVec::new();
        if self.substitute(name, definition.body, &mut arguments, &mut result, lexer).is_ok() {
            if let Some(first) = result.first_mut() {
                first.spaced = name.spaced;
            }
            self.set_expanding(name.symbol, true);
            self.pending.push(Token { kind: Kind::EndOfMacro, ..name });
            self.pending.extend(result.iter().rev());
        }
        true
    }

    /// Counts `tokens` more against the limit, which keeps a macro that doubles itself in bounds.
    fn charge(&mut self, name: Token, tokens: usize) -> Result<()> {
        self.macros.work += tokens;
        if self.macros.work > limit::MACRO_TOKENS {
            let message = format!("macros expand to more than {} tokens", limit::MACRO_TOKENS);
            return Err(self.refuse(name, message));
        }
        Ok(())
    }

    /// Reads the arguments of a macro use, up to and with the closing parenthesis.
    fn read_arguments(
        &mut self,
        name: Token,
        expected: usize,
        arguments: &mut Arguments,
        lexer: &mut Lexer,
    ) -> Result<()> {
        let mut depth = 0;
        let mut start = 0;
        loop {
            let token = self.next_raw(lexer);
            match token.kind {
                Kind::End => {
                    self.pending.push(token);
                    let message = format!("the arguments of `{}` never end", self.text(name));
                    return Err(self.error(name, message));
                }
                Kind::Directive => self.nested(token, |this| this.directive(token, lexer))?,
                Kind::Comma | Kind::RightParen if depth == 0 => {
                    arguments.written.push(start..arguments.tokens.len());
                    arguments.expanded.push(None);
                    start = arguments.tokens.len();
                    if token.kind == Kind::RightParen {
                        break;
                    }
                }
                kind => {
                    depth +=
                        i32::from(kind == Kind::LeftParen) - i32::from(kind == Kind::RightParen);
                    arguments.tokens.push(token);
                }
            }
        }
        // `F()` has one empty argument, which also suits a macro that takes none.
        let given = arguments.written.len();
        if given != expected && (expected, given, start) != (0, 1, 0) {
            let text = self.text(name);
            let plural = if expected == 1 { "" } else { "s" };
            let message =
                format!("the macro `{text}` takes {expected} argument{plural}, not {given}");
            return Err(self.error(name, message));
        }
        self.charge(name, start)
    }

    /// Copies a macro's body to `result`, replacing parameters and carrying out `#` and `##`.
    fn substitute(
        &mut self,
        name: Token,
        body: Range<u32>,
        arguments: &mut Arguments,
        result: &mut SmallVec<[Token; 16]>,
        lexer: &mut Lexer,
    ) -> Result<()> {
        let expansion = self.unit.sources.expansions.len() as u32;
        let mut at = body.start as usize;
        let end = body.end as usize;
        let mut pastes = false;
        // Where the left operand of a coming `##` starts. It may be empty.
        let mut operand_start = 0;
        while at < end {
            let token = Token { expansion, ..self.macros.bodies[at] };
            let start = result.len();
            at += 1;
            let next = self.macros.bodies[at..end].first().map(|next| next.kind);
            match (token.kind, next) {
                (Kind::Paste, _) => {
                    pastes = true;
                    continue;
                }
                (Kind::Hash, Some(Kind::Parameter(index))) => {
                    let written = arguments.written[usize::from(index)].clone();
                    let symbol = self.stringify(name, &arguments.tokens[written])?;
                    result.push(Token { kind: Kind::String, symbol, ..token });
                    at += 1;
                }
                (Kind::Parameter(index), _) => {
                    let range = match pastes || next == Some(Kind::Paste) {
                        true => arguments.written[usize::from(index)].clone(),
                        false => self.expand_argument(name, arguments, index.into(), lexer)?,
                    };
                    result.extend_from_slice(&arguments.tokens[range]);
                    if let Some(first) = result.get_mut(start) {
                        first.spaced = token.spaced;
                    }
                }
                _ => result.push(token),
            }
            self.charge(name, 1 + result.len() - start)?;
            if !std::mem::take(&mut pastes) {
                operand_start = start;
            } else if operand_start < start && start < result.len() {
                // As with glslc, an argument that another macro handed on joins with all its words.
                let joins = |token: &&Token| {
                    matches!(token.kind, Kind::Identifier | Kind::Number)
                        && token.expansion != name.expansion
                };
                let count = result[start..].iter().take_while(joins).count().max(1);
                for index in start..start + count {
                    result[start - 1] = self.paste(result[start - 1], result[index])?;
                }
                result.drain(start..start + count);
            }
        }
        self.charge(name, 1)
    }

    /// The tokens of an argument with its macros expanded. A [`Kind::End`] after it keeps a macro
    /// in the argument from reading further.
    fn expand_argument(
        &mut self,
        name: Token,
        arguments: &mut Arguments,
        index: usize,
        lexer: &mut Lexer,
    ) -> Result<Range<usize>> {
        if let Some(range) = arguments.expanded[index].clone() {
            return Ok(range);
        }
        let start = arguments.tokens.len();
        self.nested(name, |this| {
            this.pending.push(Token { kind: Kind::End, symbol: Symbol::NONE, ..name });
            this.pending.extend(arguments.tokens[arguments.written[index].clone()].iter().rev());
            let tokens = std::iter::repeat_with(|| this.next_expanded(lexer));
            arguments.tokens.extend(tokens.take_while(|token| token.kind != Kind::End));
        })?;
        Ok(arguments.expanded[index].insert(start..arguments.tokens.len()).clone())
    }

    /// The `##` operator.
    fn paste(&mut self, left: Token, right: Token) -> Result<Token> {
        let text = [self.text(left), self.text(right)].concat();
        self.charge(left, text.len())?;
        let (kind, length) = scan(text.as_bytes());
        if length != text.len() {
            return Err(self.error(left, format!("pasting gives `{text}`, which is not one token")));
        }
        Ok(Token { kind, symbol: self.unit.symbols.intern(&text), painted: false, ..left })
    }

    /// The `#` operator.
    fn stringify(&mut self, name: Token, tokens: &[Token]) -> Result<Symbol> {
        let mut text = String::from('"');
        for (index, &token) in tokens.iter().enumerate() {
            self.charge(name, self.text(token).len())?;
            text.extend((token.spaced && index > 0).then_some(' '));
            text += &self.text(token).replace('\\', "\\\\").replace('"', "\\\"");
        }
        Ok(self.unit.symbols.intern(&(text + "\"")))
    }
}
