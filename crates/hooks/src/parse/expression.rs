//! The postfix expressions of `WIDTH`, `HEIGHT` and `WHEN`, which compute in floats.

use raddle_diagnostic::{Diagnostic, Span};
use raddle_ir::kernel::Size;

use super::{Result, Word};

/// The most words of an expression, as in libplacebo.
const MAX_WORDS: usize = 64;
/// The share by which two numbers may differ and still be equal.
const TOLERANCE: f32 = 1e-6;

#[derive(Debug)]
pub(crate) struct Expression {
    pub(crate) span: Span,
    /// Each operator finds its operands, and one number is left at the end.
    terms: Vec<(Term, Span)>,
}

#[derive(Debug)]
enum Term {
    Number(f32),
    /// A parameter, or a name of an enumeration.
    Variable(String),
    Width(String),
    Height(String),
    Not,
    Binary(fn(f32, f32) -> f32),
}

/// What the names in an expression stand for.
pub(crate) trait Names {
    fn size(&self, picture: &str) -> Option<Size>;
    fn value(&self, variable: &str) -> Option<f32>;
}

impl Term {
    fn parse(word: Word<'_>) -> Result<Self> {
        Ok(match (word.text, word.text.rsplit_once('.')) {
            ("+", _) => Self::Binary(|a, b| a + b),
            ("-", _) => Self::Binary(|a, b| a - b),
            ("*", _) => Self::Binary(|a, b| a * b),
            ("/", _) => Self::Binary(|a, b| a / b),
            ("%", _) => Self::Binary(|a, b| a % b),
            (">", _) => Self::Binary(|a, b| (a > b).into()),
            ("<", _) => Self::Binary(|a, b| (a < b).into()),
            ("=", _) => {
                Self::Binary(|a, b| ((a - b).abs() <= TOLERANCE * a.abs().max(b.abs())).into())
            }
            ("!", _) => Self::Not,
            (text, _) if text.starts_with(|c: char| c.is_ascii_digit()) => {
                Self::Number(word.float()?)
            }
            (_, Some((picture, "w" | "width"))) => Self::Width(picture.into()),
            (_, Some((picture, "h" | "height"))) => Self::Height(picture.into()),
            _ => Self::Variable(word.identifier().map_err(|_| {
                word.expected("an operator, a name, or a number that starts with a digit")
            })?),
        })
    }
}

impl Expression {
    pub(super) fn parse(text: Word<'_>) -> Result<Self> {
        let (mut terms, mut depth) = (Vec::new(), 0_usize);
        for word in text.words() {
            if terms.len() == MAX_WORDS {
                return Err(word.error(format!("an expression has at most {MAX_WORDS} words")));
            }
            let term = Term::parse(word)?;
            let operands = match term {
                Term::Binary(_) => 2,
                Term::Not => 1,
                _ => 0,
            };
            let lacking = || {
                let error = word.error(format!("`{}` lacks an operand", word.text));
                error.with_note("operators follow their operands, as in `HOOKED.w 2 *`")
            };
            depth = depth.checked_sub(operands).ok_or_else(lacking)? + 1;
            terms.push((term, word.span()));
        }
        match depth {
            1 => Ok(Self { span: text.span(), terms }),
            _ => Err(text.error(format!("the expression gives {depth} numbers, and not one"))),
        }
    }

    /// The pictures whose sizes it reads.
    pub(crate) fn pictures(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|(term, _)| match term {
            Term::Width(name) | Term::Height(name) => Some(&**name),
            _ => None,
        })
    }

    pub(crate) fn evaluate(&self, names: &dyn Names) -> Result<f32> {
        let mut stack = Vec::new();
        for (term, span) in &self.terms {
            let unknown = |what: String| Diagnostic::error(*span, what);
            let size = |name: &str| {
                names.size(name).ok_or_else(|| unknown(format!("there is no picture `{name}` yet")))
            };
            let mut pop = || -> f32 { stack.pop().expect("the operands were counted") };
            let value = match term {
                Term::Number(number) => *number,
                Term::Variable(name) => names
                    .value(name)
                    .ok_or_else(|| unknown(format!("there is no parameter `{name}`")))?,
                Term::Width(name) => size(name)?.width as f32,
                Term::Height(name) => size(name)?.height as f32,
                Term::Not => (pop() == 0.0).into(),
                Term::Binary(operate) => {
                    let right = pop();
                    operate(pop(), right)
                }
            };
            if !value.is_finite() {
                return Err(unknown(format!("this gives {value}")));
            }
            stack.push(value);
        }
        Ok(stack[0])
    }
}
