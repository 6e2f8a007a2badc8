//! Compiles calls of built-in functions. Most are one postfix word. The others expand to a short
//! postfix sequence, or take arguments that must be known at compile time.

use raddle_diagnostic::{Diagnostic, Span};
use raddle_ir::kernel::Boundary;

use super::super::Result;
use super::super::ast::{Expr, ExprKind, Word};
use super::expressions::Known;
use super::{Compiler, EXITED};
use crate::Mode;
use crate::code::{Inst, PropertyType, count};

/// The functions that are postfix words of the same name and meaning.
const WORDS: &str = "sin cos tan asin acos atan atan2 exp exp2 log log2 log10 abs floor ceil trunc \
                     sqrt sgn copysign fma";
/// More such functions, which a script's own function of the same name overrides.
const OVERRIDABLE_WORDS: &str = "sinh cosh tanh clip neg pow";
/// The functions that have their own rule below.
const SPECIAL: &str = "round min max clamp is_prop_exist dyn store exit set_prop set_propf \
                       set_propi set_propaf set_propai remove_prop new resize";
/// More such functions, which a script may override.
const OVERRIDABLE_SPECIAL: &str = "xor argmin argmax";

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// Whether no script may define a function called `name`.
pub(super) fn is_reserved(name: &str) -> bool {
    has(WORDS, name) || has(SPECIAL, name) || name.starts_with("nth_")
}

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    [WORDS, OVERRIDABLE_WORDS, SPECIAL, OVERRIDABLE_SPECIAL]
        .into_iter()
        .flat_map(|list| list.split(' '))
}

impl<'a> Compiler<'a, '_> {
    /// Compiles a call of a built-in function, and returns whether it gives a value. Returns `None`
    /// if there is no such function.
    pub(super) fn builtin(&mut self, name: Word<'a>, args: &[Expr<'a>]) -> Result<Option<bool>> {
        let Word { text, span } = name;
        let per_sample = self.context.mode == Mode::Sample;
        let misfit = |takes: &str| Err(Diagnostic::error(span, format!("`{text}` takes {takes}")));
        if has(WORDS, text) || has(OVERRIDABLE_WORDS, text) {
            let inst = crate::postfix::operator(text).expect("the name is a word");
            if inst.stack_effect().0 != args.len() {
                return misfit(&format!("{} argument(s)", inst.stack_effect().0));
            }
            self.values(args)?;
            return self.emit(inst, span).map(|()| Some(true));
        }
        match (text, args) {
            ("round", [value]) => {
                // In a per-sample program the postfix `round` takes ties to even, but the infix one
                // must take them away from zero. Adding the float just below 0.5 does that, where
                // 0.5 itself would also round up that very float.
                self.value(value)?;
                self.postfix(
                    if per_sample { "dup abs 0.49999997 + floor swap copysign" } else { "round" },
                    span,
                )?;
            }
            ("min" | "max", [left, right]) => {
                let left = self.value(left)?;
                self.extreme(text, left, right, span)?;
            }
            ("clamp", [value, low, high]) => {
                let value = self.value(value)?;
                self.extreme("max", value, low, span)?;
                self.extreme("min", Known::Nothing, high, span)?;
            }
            ("xor", [left, right]) => {
                let left = self.value(left)?;
                self.operate(left, name, right)?;
            }
            ("argmin" | "argmax", [_, ..]) => {
                self.values(args)?;
                self.postfix(&format!("{text}{}", args.len()), span)?;
            }
            ("is_prop_exist", [clip, key]) => {
                let clip = self.clip(clip)?;
                let name = self.key(key)?;
                self.emit(Inst::HasProperty { clip, name, numeric: true }, span)?;
            }
            ("dyn", [clip, _, _, rest @ ..])
                if rest.len() == 1 || rest.is_empty() && per_sample =>
            {
                self.values(&args[1..3])?;
                self.read(clip, rest.first(), span)?;
            }
            ("round", _) => return misfit("1 argument"),
            ("min" | "max" | "xor", _) => return misfit("2 arguments"),
            ("clamp", _) => return misfit("3 arguments"),
            ("argmin" | "argmax", _) => return misfit("at least 1 argument"),
            ("is_prop_exist", _) => return misfit("a clip and a name"),
            ("dyn", _) if per_sample => return misfit("a clip, x, y and perhaps an edge rule"),
            ("dyn", _) => return misfit("a clip, x, y and a plane"),
            ("new" | "resize", _) => {
                return Err(Diagnostic::error(
                    span,
                    format!("`{text}` must be all that is assigned"),
                ));
            }
            _ => match text.strip_prefix("nth_") {
                Some(rank) => self.nth(count(rank), args, span)?,
                None => return self.void_builtin(name, args),
            },
        }
        Ok(Some(true))
    }

    /// Like [`Self::builtin`], for the functions that give no value.
    fn void_builtin(
        &mut self,
        Word { text, span }: Word<'a>,
        args: &[Expr<'a>],
    ) -> Result<Option<bool>> {
        let misfit = |takes: &str| Err(Diagnostic::error(span, format!("`{text}` takes {takes}")));
        let property_type = match text {
            "set_prop" | "set_propf" => Some(PropertyType::Float),
            "set_propi" => Some(PropertyType::Integer),
            "set_propaf" => Some(PropertyType::KeepOrFloat),
            "set_propai" => Some(PropertyType::KeepOrInteger),
            _ => None,
        };
        let inst = match (text, args, property_type) {
            (_, [key, value], Some(ty)) => {
                self.value(value)?;
                Inst::SetProperty(self.key(key)?, ty)
            }
            ("remove_prop", [key], _) => Inst::DeleteProperty(self.key(key)?),
            ("store", [_, _, plane @ .., value], _) if plane.len() <= 1 => {
                self.value(value)?;
                self.values(&args[..2])?;
                match plane {
                    [plane] => Inst::WritePlane(self.index(plane, "a plane")?),
                    _ => Inst::Word(crate::code::Word::Scatter),
                }
            }
            ("exit", [], _) if self.context.mode == Mode::Sample => {
                self.exits = true;
                self.postfix("1", span)?;
                Inst::Store(self.code.name(EXITED))
            }
            // This is not allowed outside a per-sample program, which `emit` will report.
            ("exit", [], _) => Inst::Word(crate::code::Word::Exit),
            (_, _, Some(_)) => return misfit("a name and a value"),
            ("remove_prop", ..) => return misfit("a name"),
            ("store", ..) => {
                return misfit("x, y and a value, or per frame x, y, a plane and a value");
            }
            ("exit", ..) => return misfit("no argument"),
            _ => return Ok(None),
        };
        self.emit(inst, span).map(|()| Some(false))
    }

    /// Emits `min` or `max` of the value on the stack and `right`. If one of them is NaN, the
    /// result is the other.
    ///
    /// The postfix words give their second operand if either is NaN. So an operand that is known to
    /// be a number goes second, and if neither is, the code tests `right` for NaN.
    fn extreme(&mut self, word: &str, left: Known, right: &Expr<'a>, span: Span) -> Result<()> {
        let tokens = match (left, self.value(right)?) {
            (_, Known::Literal | Known::Flag) => word.into(),
            (Known::Literal | Known::Flag, _) => format!("swap {word}"),
            _ => format!("dup dup = dup2 dup2 {word} dup3 ? swap2 drop2"),
        };
        self.postfix(&tokens, span)
    }

    /// Emits `nth_K`: sorts the arguments, and keeps only the K-th least.
    fn nth(&mut self, rank: Option<u32>, args: &[Expr<'a>], span: Span) -> Result<()> {
        let Some(rank) =
            rank.map(|rank| rank as usize).filter(|rank| (1..=args.len()).contains(rank))
        else {
            return Err(Diagnostic::error(
                span,
                "`nth_K` needs a K from 1 up to its number of arguments",
            ));
        };
        self.values(args)?;
        let count = args.len();
        let below = rank - 1;
        let above = args.len() - rank;
        self.postfix(&format!("sort{count} drop{below} swap{above} drop{above}"), span)
    }

    /// Reads `clip` at the coordinates on the stack. `last` is the edge rule in a per-sample
    /// program, and the plane in a per-frame one.
    fn read(&mut self, clip: &Expr<'a>, last: Option<&Expr<'a>>, span: Span) -> Result<()> {
        let inst = match last {
            None => Inst::Gather { source: self.source(clip)?, boundary: Some(Boundary::Clamp) },
            Some(rule) if self.context.mode == Mode::Sample => {
                let rules = [None, Some(Boundary::Mirror), Some(Boundary::Clamp)];
                let boundary =
                    *rules.get(self.index(rule, "an edge rule")? as usize).ok_or_else(|| {
                        Diagnostic::error(
                            rule.span,
                            "an edge rule is 0 (the filter's), 1 (mirror) or 2 (clamp)",
                        )
                    })?;
                Inst::Gather { source: self.source(clip)?, boundary }
            }
            Some(plane) => {
                Inst::ReadPlane { clip: self.clip(clip)?, plane: self.index(plane, "a plane")? }
            }
        };
        self.emit(inst, span)
    }

    fn key(&mut self, expr: &Expr<'a>) -> Result<crate::code::Name> {
        match expr.kind {
            ExprKind::Name(key) => Ok(self.code.name(key)),
            _ => Err(Diagnostic::error(expr.span, "this must be the bare name of a property")),
        }
    }
}
