//! Parses the preprocessor's output into a syntax tree by recursive descent, with precedence
//! climbing for binary operators. It stops at the first error.
//!
//! `for`, `break` and `continue` are keywords only where they could be nothing else, so scripts may
//! go on using them as names.

use raddle_diagnostic::Diagnostic;
use raddle_ir::kernel::Boundary;

use super::ast::{Block, Expr, ExprKind, Function, Literal, Loop, Script, Statement, Type, Word};
use super::preprocess::Origins;
use super::scan::{self, Kind, Token, precedence};
use super::{MAX_NESTING, Result};
use crate::abridge;
use crate::code::{Axis, Number};
use crate::number::is_octal;

const KEYWORDS: [&str; 6] = ["if", "else", "while", "goto", "function", "return"];
const RESERVED_PREFIX: &str = "__internal_";

pub(super) fn script(text: &str, origins: Origins) -> Result<Script<'_>> {
    let mut parser = Parser { tokens: tokens(text, origins), position: 0, depth: 0 };
    let mut statements = Vec::new();
    let mut functions = Vec::new();
    while parser.skip_separators().kind != Kind::End {
        if matches!(parser.peek(0).text, "function" | "<") {
            functions.push(parser.function(statements.len())?);
        } else {
            statements.push(parser.statement()?);
        }
    }
    Ok(Script { statements, functions, end: parser.peek(0).span })
}

/// Scans `text`, and gives each token its place in the source. Blanks are dropped, and so are line
/// breaks inside brackets. The flag beside each token says whether white space came before it.
fn tokens(text: &str, origins: Origins) -> Vec<(Token<'_>, bool)> {
    let mut list = Vec::new();
    let mut origins = &origins[..];
    let mut offset = 0;
    let mut depth = 0;
    let mut is_spaced = false;
    for (kind, text) in scan::pieces(text).chain([(Kind::End, "")]) {
        while origins.get(1).is_some_and(|next| next.0 <= offset) {
            origins = &origins[1..];
        }
        offset += text.len();
        depth += i32::from(matches!(text, "(" | "[")) - i32::from(matches!(text, ")" | "]"));
        if kind == Kind::Blank || kind == Kind::Newline && depth > 0 {
            is_spaced = true;
        } else {
            list.push((Token { kind, text, span: origins[0].1 }, std::mem::take(&mut is_spaced)));
        }
    }
    list
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, bool)>,
    position: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)].0
    }

    fn next(&mut self) -> Word<'a> {
        let Token { text, span, .. } = self.peek(0);
        self.position += 1;
        Word { text, span }
    }

    /// Consumes the next token if it is `text`, and returns whether it was.
    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0).text == text;
        self.position += usize::from(found);
        found
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.peek(0) {
            Token { kind: Kind::End, .. } => "the end".into(),
            Token { kind: Kind::Newline, .. } => "the end of the line".into(),
            Token { text, .. } => format!("`{}`", abridge(text)),
        };
        Err(Diagnostic::error(self.peek(0).span, format!("expected {what}, found {found}")))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn name(&mut self) -> Result<Word<'a>> {
        let Token { kind, text, span } = self.peek(0);
        if kind != Kind::Name || text.contains('$') || KEYWORDS.contains(&text) {
            return self.expected("a name");
        }
        if text.starts_with(RESERVED_PREFIX) {
            return Err(Diagnostic::error(
                span,
                format!("no name may start with `{RESERVED_PREFIX}`"),
            ));
        }
        Ok(self.next())
    }

    /// A name after `.`, which may be a keyword.
    fn key(&mut self) -> Result<&'a str> {
        let Token { kind, text, .. } = self.peek(0);
        if kind == Kind::Name && !text.contains('$') {
            Ok(self.next().text)
        } else {
            self.expected("a name")
        }
    }

    /// Runs `parse` one level deeper. All recursion goes through here, so its depth is bounded.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(Diagnostic::error(
                self.peek(0).span,
                format!("this nests over {MAX_NESTING} deep"),
            ));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn skip_separators(&mut self) -> Token<'a> {
        while self.eat("\n") || self.eat(";") {}
        self.peek(0)
    }

    fn ends_statement(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead).text, "" | "\n" | ";" | "}")
    }

    fn function(&mut self, position: usize) -> Result<Function<'a>> {
        let globals = if self.peek(0).text == "<" { self.globals()? } else { Some(Vec::new()) };
        while self.eat("\n") {}
        self.expect("function")?;
        let name = self.name()?;
        self.expect("(")?;
        let parameters = self.list(")", Self::parameter)?;
        Ok(Function { name, parameters, body: self.block()?, globals, position })
    }

    /// Parses `<global<a><b>>`, `<global.none>` or `<global.all>`. The last gives `None`.
    fn globals(&mut self) -> Result<Option<Vec<Word<'a>>>> {
        let start = self.position;
        let mut names = Some(Vec::new());
        self.expect("<")?;
        self.expect("global")?;
        if !self.eat(".") {
            while self.peek(0).text == "<" || names.as_ref().is_some_and(Vec::is_empty) {
                self.expect("<")?;
                names.get_or_insert_default().push(self.name()?);
                self.expect(">")?;
            }
        } else if self.eat("all") {
            names = None;
        } else if !self.eat("none") {
            return self.expected("`all` or `none`");
        }
        self.expect(">")?;
        match self.tokens[start + 1..self.position].iter().find(|(_, is_spaced)| *is_spaced) {
            Some((token, _)) => {
                Err(Diagnostic::error(token.span, "a list of globals cannot hold spaces"))
            }
            None => Ok(names),
        }
    }

    fn parameter(&mut self) -> Result<(Type, Word<'a>)> {
        let ty = match self.peek(0).text {
            _ if self.peek(1).kind != Kind::Name => return Ok((Type::Value, self.name()?)),
            "Value" => Type::Value,
            "Literal" => Type::Literal,
            "Clip" => Type::Clip,
            "Array" => Type::Array,
            _ => return self.expected("`Value`, `Literal`, `Clip` or `Array`"),
        };
        self.next();
        Ok((ty, self.name()?))
    }

    fn block(&mut self) -> Result<Block<'a>> {
        let open = self.peek(0).span;
        self.expect("{")?;
        let mut statements = Vec::new();
        while self.skip_separators().text != "}" {
            if self.peek(0).kind == Kind::End {
                return Err(Diagnostic::error(open, "this `{` is not closed"));
            }
            statements.push(self.nested(Self::statement)?);
        }
        self.next();
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement<'a>> {
        let Token { text, span, .. } = self.peek(0);
        let misplaced = |what| Err(Diagnostic::error(span, what));
        let statement = match text {
            "if" => return self.conditional_statement(),
            "while" => return self.loop_statement(false),
            "for" if self.is_for_loop() => return self.loop_statement(true),
            "function" => return misplaced("a function can be defined only at the top level"),
            "else" => return misplaced("`else` must be on the line of the `}` before it"),
            "break" | "continue" if self.ends_statement(1) => Statement::Leave(self.next()),
            "goto" => {
                self.next();
                Statement::Goto(self.name()?)
            }
            "return" => {
                self.next();
                Statement::Return(
                    span,
                    (!self.ends_statement(0)).then(|| self.expression()).transpose()?,
                )
            }
            _ if self.peek(1).text == ":" => {
                let label = self.name()?;
                self.next();
                Statement::Label(label)
            }
            _ => self.action()?,
        };
        if self.ends_statement(0) {
            Ok(statement)
        } else {
            self.expected("the end of the statement")
        }
    }

    /// Whether the parentheses after `for` hold a `;`, which those of a call cannot.
    fn is_for_loop(&self) -> bool {
        let mut depth = 0;
        let mut header = self.tokens[self.position + 1..].iter().take_while(|(token, _)| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth > 0
        });
        header.any(|(token, _)| token.text == ";")
    }

    fn condition(&mut self) -> Result<Expr<'a>> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")").map(|()| condition)
    }

    fn conditional_statement(&mut self) -> Result<Statement<'a>> {
        let mut arms = Vec::new();
        while self.eat("if") {
            arms.push((self.condition()?, self.block()?));
            if !self.eat("else") {
                return Ok(Statement::If(arms, None));
            }
        }
        Ok(Statement::If(arms, Some(self.block()?)))
    }

    fn loop_statement(&mut self, is_for: bool) -> Result<Statement<'a>> {
        let span = self.next().span;
        let (start, condition, step) = if is_for {
            self.expect("(")?;
            let start = self.list(";", Self::action)?;
            let condition = (self.peek(0).text != ";").then(|| self.expression()).transpose()?;
            self.expect(";")?;
            (start, condition, self.list(")", Self::action)?)
        } else {
            (Vec::new(), Some(self.condition()?), Vec::new())
        };
        Ok(Statement::Loop(Box::new(Loop { span, start, condition, step, body: self.block()? })))
    }

    /// An assignment or a call.
    fn action(&mut self) -> Result<Statement<'a>> {
        if !matches!(self.peek(0), Token { kind: Kind::Name, .. } | Token { text: "(", .. }) {
            return self.expected("a statement");
        }
        let Expr { kind, span } = self.postfix()?;
        let (name, index) = match kind {
            ExprKind::Call(text, args) => return Ok(Statement::Call(Word { text, span }, args)),
            ExprKind::Name(text) => (Word { text, span }, None),
            ExprKind::Element(text, index) => (Word { text, span }, Some(*index)),
            _ => {
                return Err(Diagnostic::error(
                    span,
                    "only a variable or an element can be assigned",
                ));
            }
        };
        let mark = self.peek(0).text;
        let (operator, value) = match mark.strip_suffix('=') {
            Some("") => {
                self.next();
                (None, self.expression()?)
            }
            Some(text @ ("+" | "-" | "*" | "/" | "%" | "**" | "&" | "|" | "^")) => {
                (Some(Word { text, ..self.next() }), self.expression()?)
            }
            // `++` and `--` are scanned as two tokens, and mean `+= 1` and `-= 1`.
            None if matches!(mark, "+" | "-") && self.peek(1).text == mark => {
                let one = Literal { number: 1.0.into(), integer: Some(1) };
                (Some(self.next()), Expr { kind: ExprKind::Literal(one), span: self.next().span })
            }
            _ => return self.expected("`=`"),
        };
        Ok(Statement::Assign { name, index, operator, value })
    }

    fn expression(&mut self) -> Result<Expr<'a>> {
        self.nested(|parser| {
            let condition = parser.binary(1)?;
            let span = parser.peek(0).span;
            if !parser.eat("?") {
                return Ok(condition);
            }
            let yes = parser.expression()?;
            parser.expect(":")?;
            Ok(Expr {
                kind: ExprKind::Conditional(Box::new([condition, yes, parser.expression()?])),
                span,
            })
        })
    }

    /// Parses a chain of the binary operators whose precedence is at least `least`.
    fn binary(&mut self, least: u8) -> Result<Expr<'a>> {
        let first = self.power()?;
        let mut rest = Vec::new();
        while let Some(level) = precedence(self.peek(0).text).filter(|&level| level >= least) {
            rest.push((self.next(), self.binary(level + 1)?));
        }
        Ok(chain(first, rest))
    }

    fn power(&mut self) -> Result<Expr<'a>> {
        let base = self.unary()?;
        if self.peek(0).text != "**" {
            return Ok(base);
        }
        Ok(chain(base, vec![(self.next(), self.nested(Self::power)?)]))
    }

    fn unary(&mut self) -> Result<Expr<'a>> {
        if !matches!(self.peek(0).text, "-" | "!" | "~") {
            return self.postfix();
        }
        let Word { text, span } = self.next();
        let operand = self.nested(Self::unary)?;
        let kind = match operand.kind {
            ExprKind::Literal(Literal { number, integer }) if text == "-" => {
                ExprKind::Literal(Literal {
                    number: number.negated(),
                    integer: integer.map(|integer| -integer),
                })
            }
            _ => ExprKind::Unary(text, operand.into()),
        };
        Ok(Expr { kind, span })
    }

    /// An operand with any call, index or property after it.
    fn postfix(&mut self) -> Result<Expr<'a>> {
        let base = self.primary()?;
        let span = base.span;
        let kind = match (&base.kind, [0, 1, 2].map(|ahead| self.peek(ahead).text)) {
            (ExprKind::Name("frame"), [".", side @ ("width" | "height"), "["]) => {
                self.position += 3;
                let axis = if side == "width" { Axis::Width } else { Axis::Height };
                let plane = self.expression()?;
                self.expect("]").map(|()| ExprKind::Side(axis, plane.into()))?
            }
            (&ExprKind::Name(name), ["(", ..]) => {
                self.next();
                ExprKind::Call(name, self.list(")", Self::expression)?)
            }
            (ExprKind::Name(_) | ExprKind::Constant(_), [".", ..]) => {
                self.next();
                ExprKind::Property(base.into(), self.key()?)
            }
            (ExprKind::Name(_) | ExprKind::Constant(_), ["[", ..]) => self.subscript(base)?,
            _ => return Ok(base),
        };
        Ok(Expr { kind, span })
    }

    fn subscript(&mut self, base: Expr<'a>) -> Result<ExprKind<'a>> {
        self.next();
        let mut indices = self.list("]", Self::expression)?;
        match (&base.kind, &indices[..]) {
            (&ExprKind::Name(name), [_]) => Ok(ExprKind::Element(name, indices.remove(0).into())),
            (_, [dx, dy]) => {
                let boundary = match [0, 1].map(|ahead| self.peek(ahead).text) {
                    [":", "c"] => Some(Boundary::Clamp),
                    [":", "m"] => Some(Boundary::Mirror),
                    _ => None,
                };
                self.position += if boundary.is_some() { 2 } else { 0 };
                Ok(ExprKind::Near(base.into(), [offset(dx)?, offset(dy)?], boundary))
            }
            _ => Err(Diagnostic::error(
                base.span,
                "an array takes one index, and a clip two offsets",
            )),
        }
    }

    fn primary(&mut self) -> Result<Expr<'a>> {
        let Token { kind, text, span } = self.peek(0);
        let kind = match (kind, text.strip_prefix('$')) {
            _ if text == "(" => return self.condition(),
            (Kind::Number, _) => ExprKind::Literal(literal(self.next())?),
            (Kind::Name, Some(_)) => ExprKind::Constant(&self.next().text[1..]),
            (Kind::Name, None) => ExprKind::Name(self.name()?.text),
            _ => return self.expected("a value"),
        };
        Ok(Expr { kind, span })
    }
}

fn chain<'a>(first: Expr<'a>, rest: Vec<(Word<'a>, Expr<'a>)>) -> Expr<'a> {
    match rest.last() {
        Some((operator, _)) => {
            Expr { span: operator.span, kind: ExprKind::Chain(first.into(), rest.into()) }
        }
        None => first,
    }
}

fn offset(expr: &Expr) -> Result<i32> {
    let offset = match expr.kind {
        ExprKind::Literal(Literal { integer: Some(integer), .. }) => integer.try_into().ok(),
        _ => None,
    };
    offset.ok_or_else(|| {
        let error = Diagnostic::error(expr.span, "an offset must be a 32-bit integer, written out");
        error.with_note("`dyn(clip, $X + dx, $Y + dy)` reads at any place")
    })
}

fn literal(Word { text, span }: Word) -> Result<Literal> {
    let error = |problem| Diagnostic::error(span, format!("`{}` {problem}", abridge(text)));
    let number = Number::parse(text).ok_or_else(|| error("is not a number"))?;
    let radix = if scan::is_hexadecimal(text) { 16 } else { 10 };
    let is_digit = |c: char| c.is_digit(radix);
    if let Some((before, after)) = text.split_once('.')
        && (!before.ends_with(is_digit) || !after.starts_with(is_digit))
    {
        return Err(error("needs a digit on each side of its point"));
    }
    if number.overflowed(text) {
        return Err(error("is too large for a 32-bit float"));
    }
    let integer = i64::from_str_radix(text, if is_octal(text) { 8 } else { 10 }).ok();
    Ok(Literal { number, integer })
}
