//! Evaluates the preprocessor's constant expressions, on 64-bit integers and doubles. This differs
//! from the arithmetic at run time: here `7 / 2` is 3.

use super::super::MAX_NESTING;
use super::super::scan::{Kind, Token, is_hexadecimal, precedence};
use crate::number::{hexadecimal, is_octal};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Constant {
    Integer(i64),
    Double(f64),
    /// It depends on an integer division by zero.
    Undefined,
}

use Constant::{Double, Integer, Undefined};

impl Constant {
    pub(super) fn is_true(self) -> bool {
        self.double() != 0.0
    }

    fn double(self) -> f64 {
        match self {
            Integer(value) => value as f64,
            Double(value) => value,
            Undefined => f64::NAN,
        }
    }

    pub(super) fn integer(self) -> i64 {
        if let Integer(value) = self { value } else { self.double().round() as i64 }
    }

    fn parse(text: &str) -> Option<Self> {
        if is_hexadecimal(text) {
            let integer = i64::from_str_radix(&text[2..], 16).map(Integer);
            return integer.ok().or_else(|| hexadecimal(&text[2..]).map(Double));
        }
        let integer = i64::from_str_radix(text, if is_octal(text) { 8 } else { 10 }).map(Integer);
        integer.ok().or_else(|| text.parse().ok().map(Double))
    }
}

/// The value of `tokens`, if they are a constant expression. An infinity or NaN does not count,
/// since no literal can spell it.
pub(super) fn evaluate(tokens: &[Token]) -> Option<Constant> {
    let mut parser = Parser { tokens, depth: 0 };
    let value = parser.conditional()?;
    let has_no_literal = matches!(value, Double(double) if !double.is_finite());
    if parser.peek().is_some() || has_no_literal { None } else { Some(value) }
}

/// Given the tokens after a `?`, finds the matching `:`. If there is none, it finds where the
/// enclosing brackets or the tokens end.
pub(super) fn end_of_branch(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let mut open = 0;
    let solid = |token: &&Token| token.kind != Kind::Blank;
    for (position, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            ")" | "]" => return position,
            "?" => open += 1,
            ":" if ends_in_offsets(&tokens[..position])
                && tokens[position + 1..]
                    .iter()
                    .find(solid)
                    .is_some_and(|next| matches!(next.text, "c" | "m")) => {}
            ":" if open == 0 => return position,
            ":" => open -= 1,
            _ => {}
        }
    }
    tokens.len()
}

/// Whether the tokens end like `$x[1, 0]`, after which `:c` and `:m` are a suffix.
fn ends_in_offsets(tokens: &[Token]) -> bool {
    let mut backwards = tokens.iter().rev().filter(|token| token.kind != Kind::Blank);
    backwards.next().is_some_and(|last| last.text == "]")
        && backwards
            .take_while(|token| !matches!(token.text, "[" | "]"))
            .any(|token| token.text == ",")
}

/// Evaluates as it parses. Its methods give `None` for anything that is not constant.
struct Parser<'a, 'b> {
    tokens: &'a [Token<'b>],
    depth: usize,
}

impl<'b> Parser<'_, 'b> {
    fn peek(&mut self) -> Option<Token<'b>> {
        let start = self.tokens.iter().position(|token| token.kind != Kind::Blank)?;
        self.tokens = &self.tokens[start..];
        Some(self.tokens[0])
    }

    fn next(&mut self) -> Option<Token<'b>> {
        self.peek().inspect(|_| self.tokens = &self.tokens[1..])
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.peek().is_some_and(|token| token.text == mark) && self.next().is_some()
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Option<Constant>) -> Option<Constant> {
        self.depth += 1;
        let value = if self.depth < MAX_NESTING { parse(self) } else { None };
        self.depth -= 1;
        value
    }

    /// The branch that is not chosen need not be constant.
    fn conditional(&mut self) -> Option<Constant> {
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let mut value = Undefined;
        for is_first in [true, false] {
            if is_first == condition.is_true() {
                value = self.nested(Self::conditional)?;
            } else {
                self.tokens = &self.tokens[end_of_branch(self.tokens)..];
            }
            if is_first && !self.eat(":") {
                return None;
            }
        }
        Some(if condition == Undefined { Undefined } else { value })
    }

    fn binary(&mut self, least: u8) -> Option<Constant> {
        let mut left = self.power()?;
        while let Some(level) =
            self.peek().and_then(|token| precedence(token.text)).filter(|&level| level >= least)
        {
            let mark = self.next()?.text;
            left = apply(mark, left, self.binary(level + 1)?)?;
        }
        Some(left)
    }

    fn power(&mut self) -> Option<Constant> {
        let base = self.unary()?;
        if self.eat("**") { apply("**", base, self.nested(Self::power)?) } else { Some(base) }
    }

    fn unary(&mut self) -> Option<Constant> {
        let token = self.next()?;
        match token.text {
            "(" => self.nested(Self::conditional).filter(|_| self.eat(")")),
            "+" => self.nested(Self::unary),
            "-" => apply("*", self.nested(Self::unary)?, Integer(-1)),
            "!" => apply("==", self.nested(Self::unary)?, Integer(0)),
            "~" => apply("^", self.nested(Self::unary)?, Integer(-1)),
            text => Constant::parse(text).filter(|_| token.kind == Kind::Number),
        }
    }
}

fn apply(mark: &str, left: Constant, right: Constant) -> Option<Constant> {
    let (x, y) = (left.double(), right.double());
    let order = match (left, right) {
        (Integer(a), Integer(b)) => Some(a.cmp(&b)),
        _ => x.partial_cmp(&y),
    };
    let holds = |test: fn(std::cmp::Ordering) -> bool| Integer(order.is_some_and(test).into());
    Some(match (mark, left, right) {
        (_, Undefined, _) | (_, _, Undefined) | ("/" | "%", Integer(_), Integer(0)) => Undefined,
        ("+", Integer(a), Integer(b)) => Integer(a.wrapping_add(b)),
        ("-", Integer(a), Integer(b)) => Integer(a.wrapping_sub(b)),
        ("*", Integer(a), Integer(b)) => Integer(a.wrapping_mul(b)),
        ("/", Integer(a), Integer(b)) => Integer(a.wrapping_div(b)),
        ("%", Integer(a), Integer(b)) => Integer(a.wrapping_rem(b)),
        ("+", ..) => Double(x + y),
        ("-", ..) => Double(x - y),
        ("*", ..) => Double(x * y),
        ("/", ..) => Double(x / y),
        ("**", ..) if y.trunc() != y => Double(if x > 0.0 { x } else { 0.0 }.powf(y)),
        ("**", ..) => Double(x.powf(y)),
        ("&", ..) => Integer(left.integer() & right.integer()),
        ("|", ..) => Integer(left.integer() | right.integer()),
        ("^", ..) => Integer(left.integer() ^ right.integer()),
        ("&&", ..) => Integer((left.is_true() && right.is_true()).into()),
        ("||", ..) => Integer((left.is_true() || right.is_true()).into()),
        ("==", ..) => holds(|order| order.is_eq()),
        ("!=", ..) => Integer(order.is_none_or(|order| order.is_ne()).into()),
        ("<", ..) => holds(|order| order.is_lt()),
        ("<=", ..) => holds(|order| order.is_le()),
        (">", ..) => holds(|order| order.is_gt()),
        (">=", ..) => holds(|order| order.is_ge()),
        _ => return None,
    })
}
