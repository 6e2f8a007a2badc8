//! Expressions and initializers, by precedence climbing.

use raddle_glsl_tables::scalar::{SCALARS, ScalarName};
use raddle_ir::Scalar;

use super::Parser;
use crate::syntax::{
    At, Expression, ExpressionKind as E, Id, Keyword, Kind, List, Result, literal,
};

impl Parser<'_> {
    #[inline]
    pub(super) fn node(&mut self, at: At, kind: E) -> Id<Expression> {
        self.tree.expressions.add(Expression { at, kind })
    }

    /// An expression that may have commas.
    pub(super) fn expression(&mut self) -> Result<Id<Expression>> {
        let mut left = self.assignment()?;
        while self.next == Kind::Comma {
            let at = self.advance();
            let right = self.assignment()?;
            left = self.node(at, E::Binary(Kind::Comma, left, right));
        }
        Ok(left)
    }

    /// An expression without commas.
    pub(super) fn assignment(&mut self) -> Result<Id<Expression>> {
        // Most elements of tables, arguments and indices are one token, which needs no descent.
        if matches!(
            self.kind_at(self.at + 1),
            Kind::Comma | Kind::RightParen | Kind::RightBracket | Kind::Semicolon
        ) {
            let at = self.at;
            match self.next {
                Kind::Number => return self.number().map(|kind| self.node(at, kind)),
                Kind::Identifier => return self.name().map(|name| self.node(at, E::Name(name))),
                _ => {}
            }
        }
        self.nested(|this| {
            let left = this.binary(1)?;
            if this.next == Kind::Question {
                let at = this.advance();
                let yes = this.expression()?;
                this.expect(Kind::Colon)?;
                let no = this.assignment()?;
                return Ok(this.node(at, E::Conditional(left, yes, no)));
            }
            let Some(operator) = this.next.assigned_operator() else { return Ok(left) };
            let at = this.advance();
            let right = this.assignment()?;
            Ok(this.node(at, E::Assign(operator, left, right)))
        })
    }

    /// An expression whose operators have at least the precedence `least`.
    pub(super) fn binary(&mut self, least: u8) -> Result<Id<Expression>> {
        let mut left = self.unary()?;
        while let Some(precedence) =
            self.next.precedence().filter(|&precedence| precedence >= least)
        {
            let operator = self.next;
            let at = self.advance();
            let right = self.nested(|this| this.binary(precedence + 1))?;
            left = self.node(at, E::Binary(operator, left, right));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Id<Expression>> {
        let operator = self.next;
        let is_step = matches!(operator, Kind::Increment | Kind::Decrement);
        if !is_step && !matches!(operator, Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang) {
            return self.postfix();
        }
        let at = self.advance();
        let target = self.nested(Self::unary)?;
        let kind = match is_step {
            true => E::Step { operator, is_prefix: true, target },
            false => E::Unary(operator, target),
        };
        Ok(self.node(at, kind))
    }

    /// A primary expression with its indices, members, `++` and `--`. Each of those makes the tree
    /// one level deeper, and counts as nesting.
    fn postfix(&mut self) -> Result<Id<Expression>> {
        let mut base = self.primary()?;
        let depth = self.depth;
        loop {
            let operator = self.next;
            let mut at = self.at;
            let kind = match operator {
                Kind::LeftBracket => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(Kind::RightBracket)?;
                    E::Index(base, index)
                }
                Kind::Dot => {
                    at = self.advance() + 1;
                    let name = self.name()?;
                    let is_call = self.next == Kind::LeftParen;
                    if is_call && self.is_super(base) {
                        E::Super(base, name, self.arguments()?)
                    } else if is_call && self.unit.symbols.text(name) == "length" {
                        self.advance();
                        self.expect(Kind::RightParen)?;
                        E::Length(base)
                    } else {
                        E::Field(base, name)
                    }
                }
                Kind::Increment | Kind::Decrement => {
                    self.advance();
                    E::Step { operator, is_prefix: false, target: base }
                }
                _ => {
                    self.depth = depth;
                    return Ok(base);
                }
            };
            self.descend()?;
            base = self.node(at, kind);
        }
    }

    /// Whether an expression is the bare word `super` in a module.
    fn is_super(&self, base: Id<Expression>) -> bool {
        let Expression { at, kind: E::Name(name) } = self.tree.expressions[base] else {
            return false;
        };
        self.unit.is_module()
            && self.unit.symbols.text(name) == "super"
            && self.kind_at(at + 1) == Kind::Dot
    }

    fn primary(&mut self) -> Result<Id<Expression>> {
        let at = self.at;
        let symbol = self.token().symbol;
        let kind = match self.next {
            Kind::Identifier => match self.kind_at(at + 1) {
                Kind::LeftParen => {
                    self.advance();
                    E::Call(symbol, self.arguments()?)
                }
                Kind::LeftBracket
                    if self.kind_at(self.after_brackets(at + 1)) == Kind::LeftParen =>
                {
                    E::Construct(self.type_name()?, self.arguments()?)
                }
                _ => E::Name(self.name()?),
            },
            Kind::Number => self.number()?,
            Kind::LeftParen => {
                self.advance();
                let inner = self.expression()?;
                return self.expect(Kind::RightParen).and(Ok(inner));
            }
            Kind::TypeName => E::Construct(self.type_name()?, self.arguments()?),
            Kind::Keyword(keyword) if keyword.starts_type() => {
                E::Construct(self.type_name()?, self.arguments()?)
            }
            Kind::Keyword(truth @ (Keyword::True | Keyword::False)) => {
                self.advance();
                E::Literal(Scalar::Bool, (truth == Keyword::True).into())
            }
            Kind::Keyword(Keyword::NonUniform) => {
                self.advance();
                E::NonUniform(self.parenthesized()?)
            }
            Kind::String => {
                self.advance();
                E::String(symbol)
            }
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(self.node(at, kind))
    }

    fn number(&mut self) -> Result<E> {
        let text = self.unit.symbols.text(self.token().symbol);
        let at = self.advance();
        let (scalar, bits) = literal::number(text)
            .map_err(|why| self.error(at, format!("`{text}` is not a valid number: {why}")))?;
        if scalar.bits() == 32 {
            return Ok(E::Literal(scalar, bits));
        }
        // A suffix needs the same version or extension as the type that it gives.
        self.tree.has_doubles |= scalar == Scalar::F64;
        let version = self.version;
        let enabled = self.unit.extensions_at(at);
        let mut rows = SCALARS.iter().filter(|row| row.scalar == scalar);
        if !rows.clone().any(|row| row.availability.is_enabled(version, &enabled)) {
            let extension =
                rows.next_back().unwrap_or(ScalarName::of(scalar)).availability.extensions[0]
                    .name();
            return Err(
                self.error(at, format!("`{text}` needs `#extension {extension} : require`"))
            );
        }
        Ok(E::Literal(scalar, bits))
    }

    pub(super) fn parenthesized(&mut self) -> Result<Id<Expression>> {
        self.expect(Kind::LeftParen)?;
        let inner = self.expression()?;
        self.expect(Kind::RightParen).and(Ok(inner))
    }

    pub(super) fn arguments(&mut self) -> Result<List<Expression>> {
        self.expect(Kind::LeftParen)?;
        self.eat_void();
        self.separated(Kind::RightParen, Self::assignment)
    }

    /// A list of what `element` reads, separated by commas and ended by `close`. Only a list in
    /// braces may end with a comma.
    #[inline]
    pub(super) fn separated(
        &mut self,
        close: Kind,
        element: fn(&mut Self) -> Result<Id<Expression>>,
    ) -> Result<List<Expression>> {
        let mut list = List::default();
        while self.next != close || (!list.is_empty() && close != Kind::RightBrace) {
            let next = element(self)?;
            self.tree.expressions.link(&mut list, next);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(close).and(Ok(list))
    }

    pub(super) fn initializer(&mut self) -> Result<Id<Expression>> {
        if self.next != Kind::LeftBrace {
            return self.assignment();
        }
        let at = self.advance();
        let parts = self.nested(|this| this.separated(Kind::RightBrace, Self::initializer))?;
        Ok(self.node(at, E::Braces(parts)))
    }
}
