//! The integer expressions of `#if`, `#elif` and `#line`, computed in 32 bits.

use super::Preprocessor;
use crate::syntax::{Kind, Lexer, Result, Token, literal};

impl Preprocessor<'_, '_> {
    /// Reads an expression, and leaves the token after it pending.
    pub(super) fn evaluate(&mut self, lexer: &mut Lexer) -> Result<i32> {
        self.binary(1, true, lexer)
    }

    /// `is_live` is false in an operand that `&&` or `||` skips, which may divide by zero.
    fn binary(&mut self, least: u8, is_live: bool, lexer: &mut Lexer) -> Result<i32> {
        let mut left = self.unary(is_live, lexer)?;
        loop {
            let operator = self.next_expanded(lexer);
            let Some(precedence) =
                operator.kind.precedence().filter(|&precedence| precedence >= least)
            else {
                self.pending.push(operator);
                return Ok(left);
            };
            let is_decided = operator.kind == if left == 0 { Kind::And } else { Kind::Or };
            let right = self.binary(precedence + 1, is_live && !is_decided, lexer)?;
            left = match operator.kind {
                Kind::Slash | Kind::Percent if right == 0 && is_live => {
                    return Err(self.error(operator, "this divides by zero"));
                }
                Kind::Slash => left.checked_div(right).unwrap_or(left),
                Kind::Percent => left.checked_rem(right).unwrap_or(0),
                Kind::Star => left.wrapping_mul(right),
                Kind::Plus => left.wrapping_add(right),
                Kind::Minus => left.wrapping_sub(right),
                Kind::ShiftLeft => left.wrapping_shl(right.cast_unsigned()),
                Kind::ShiftRight => left.wrapping_shr(right.cast_unsigned()),
                Kind::Ampersand => left & right,
                Kind::Caret => left ^ right,
                Kind::Bar => left | right,
                Kind::Less => (left < right).into(),
                Kind::Greater => (left > right).into(),
                Kind::LessEqual => (left <= right).into(),
                Kind::GreaterEqual => (left >= right).into(),
                Kind::Equal => (left == right).into(),
                Kind::NotEqual => (left != right).into(),
                Kind::And => (left != 0 && right != 0).into(),
                Kind::Or => (left != 0 || right != 0).into(),
                _ => ((left != 0) != (right != 0)).into(),
            };
        }
    }

    fn unary(&mut self, is_live: bool, lexer: &mut Lexer) -> Result<i32> {
        let token = self.next_expanded(lexer);
        let mut operand =
            |this: &mut Self| this.nested(token, |this| this.unary(is_live, lexer))?;
        match token.kind {
            Kind::Plus => operand(self),
            Kind::Minus => operand(self).map(i32::wrapping_neg),
            Kind::Tilde => operand(self).map(|value| !value),
            Kind::Bang => operand(self).map(|value| (value == 0).into()),
            Kind::LeftParen => {
                let value = self.nested(token, |this| this.binary(1, is_live, lexer))??;
                self.close_parenthesis(lexer).and(Ok(value))
            }
            Kind::Number => match literal::number(self.text(token)) {
                Ok((scalar, bits)) if scalar.is_int() => Ok(bits as i32),
                _ => Err(self.error(token, "the preprocessor computes only with integers")),
            },
            Kind::Identifier if self.text(token) == "defined" => self.defined(lexer),
            Kind::Identifier if self.version().es && is_live && !self.is_defined(token) => {
                let name = self.text(token);
                Err(self
                    .error(token, format!("`{name}` is not defined, which GLSL ES forbids here")))
            }
            Kind::Identifier => Ok(0),
            _ => Err(self.error(token, "expected an integer expression")),
        }
    }

    fn defined(&mut self, lexer: &mut Lexer) -> Result<i32> {
        let first = self.next_raw(lexer);
        let name = if first.kind == Kind::LeftParen { self.next_raw(lexer) } else { first };
        if name.kind != Kind::Identifier {
            return Err(self.error(name, "expected a macro's name after `defined`"));
        }
        if first.kind == Kind::LeftParen {
            self.close_parenthesis(lexer)?;
        }
        Ok(self.is_defined(name).into())
    }

    fn close_parenthesis(&mut self, lexer: &mut Lexer) -> Result<()> {
        match self.next_raw(lexer) {
            Token { kind: Kind::RightParen, .. } => Ok(()),
            other => Err(self.error(other, "expected `)`")),
        }
    }
}
