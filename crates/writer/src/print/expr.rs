//! Writes expressions, with the parentheses that the language or a reader needs.

use std::fmt::Write;

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Scalar, Type, eval};

use crate::language::Grammar;
use crate::text::{Text, ToCompactString};
use crate::tree::{Expr, Kind, Literal, Var};
use crate::unit::Unit;

/// How tightly an expression binds, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Ternary,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

fn operator(alu: Alu) -> Option<(&'static str, Level)> {
    use Alu::*;
    Some(match alu {
        Or => ("||", Level::Or),
        And => ("&&", Level::And),
        BitOr => ("|", Level::BitOr),
        BitXor => ("^", Level::BitXor),
        BitAnd => ("&", Level::BitAnd),
        IEq | FEq | Xnor => ("==", Level::Equality),
        INe | FNe | Xor => ("!=", Level::Equality),
        SLt | ULt | FLt => ("<", Level::Order),
        SLe | ULe | FLe => ("<=", Level::Order),
        SGt | UGt | FGt => (">", Level::Order),
        SGe | UGe | FGe => (">=", Level::Order),
        Shl => ("<<", Level::Shift),
        UShr | SShr => (">>", Level::Shift),
        FAdd | IAdd => ("+", Level::Sum),
        FSub | ISub => ("-", Level::Sum),
        FMul | IMul => ("*", Level::Product),
        FDiv | SDiv | UDiv => ("/", Level::Product),
        SMod | SRem | UMod => ("%", Level::Product),
        FNeg | INeg => ("-", Level::Prefix),
        BitNot => ("~", Level::Prefix),
        Not => ("!", Level::Prefix),
        _ => return None,
    })
}

/// Whether `alu` can be a [`Kind::Alu`].
pub(crate) fn is_operator(alu: Alu) -> bool {
    operator(alu).is_some()
}

pub(super) fn symbol(alu: Alu) -> &'static str {
    operator(alu).expect("the tree has only operators").0
}

fn level_of(alu: Alu) -> Level {
    operator(alu).expect("the tree has only operators").1
}

/// Whether a binary operator has a form that assigns, such as `+=`.
pub(super) fn is_compound(alu: Alu) -> bool {
    !matches!(level_of(alu), Level::Or | Level::And | Level::Equality | Level::Order)
}

fn level(expr: &Expr) -> Level {
    match expr.kind {
        Kind::Ternary(_) => Level::Ternary,
        Kind::Alu(alu) => level_of(alu),
        Kind::Cast(_) | Kind::Address(_) => Level::Prefix,
        Kind::Deref | Kind::Out => level(&expr.args[0]),
        _ => Level::Postfix,
    }
}

/// Whether an operand of `outer` needs parentheses. They are also given where readers are unsure how
/// it groups, or where WGSL has no rule for that.
fn needs_parentheses(outer: Alu, operand: &Expr, is_right: bool, grammar: Grammar) -> bool {
    use Level::*;
    let (own, is_wgsl) = (level_of(outer), grammar == Grammar::Wgsl);
    let Kind::Alu(inner) = operand.kind else { return false };
    match (own, level_of(inner)) {
        (_, Prefix) => false,
        (Or, Or) | (And, And) => false,
        (own, inner) if is_right && own == inner => true,
        (Shift, _) | (Or | And, BitOr | BitXor | BitAnd) if is_wgsl => true,
        (Order, Order) => true,
        (Order, _) => is_wgsl && symbol(inner) == ">>",
        (BitOr | BitXor | BitAnd | Shift, _) => symbol(inner) != symbol(outer),
        (Equality, inner) => inner < Sum,
        (Or, And) => true,
        _ => false,
    }
}

/// Writes digits that read back as the same bits.
fn literal(out: &mut String, Literal { scalar, bits, suffix }: Literal) {
    let is_small_whole = |value: f64| f64::from(value as u16) == value;
    _ = match scalar {
        Scalar::Bool => write!(out, "{}", bits != 0),
        // Most are small whole numbers, whose digits are quick to find.
        _ if scalar.is_float() && is_small_whole(eval::to_f64(bits, scalar)) => {
            out.push_str(&(eval::to_f64(bits, scalar) as u32).to_compact_string());
            out.write_str(".0")
        }
        _ if scalar.is_float() => {
            // Compilers read a literal as a double and round that, and they may cut off a half.
            let (value, start) = (eval::to_f64(bits, scalar), out.len());
            _ = write!(out, "{:?}", value as f32);
            let is_enough = |parsed: f64| f64::from(parsed as f32) == value;
            if scalar == Scalar::F32 && out[start..].parse().is_ok_and(is_enough) {
                Ok(())
            } else {
                out.truncate(start);
                write!(out, "{value:?}")
            }
        }
        Scalar::U16 | Scalar::U32 | Scalar::U64 if bits >= 0xFFFF && !bits.is_multiple_of(1000) => {
            write!(out, "{bits:#X}")
        }
        _ => out.write_str(&bits.to_compact_string()),
    };
    out.push_str(suffix);
}

impl Unit<'_> {
    /// The text of an expression that has no variables.
    pub(crate) fn text(&self, expr: &Expr) -> Text {
        if let Kind::Name(name) | Kind::Memory(name, _) = &expr.kind {
            return name.clone();
        }
        let mut out = String::with_capacity(64);
        write(&mut out, (&Table::new(), self), expr);
        out.into()
    }

    fn write_type(&self, out: &mut String, ty: Type) {
        // A type is without a name only if the language lacks it, and then the text is not used.
        if let Some(name) = self.known_type_name(ty) {
            out.push_str(&name.base);
            out.push_str(&name.lengths);
        }
    }
}

/// The name of each variable, and the unit. A variable that is reached by a pointer is named `*p`.
type Context<'a> = (&'a Table<Var, Text>, &'a Unit<'a>);

pub(super) fn write(out: &mut String, context: Context<'_>, expr: &Expr) {
    expression(out, context, expr, Level::Ternary);
}

/// Writes operands with commas between them.
fn operands<'e>(
    out: &mut String,
    context: Context<'_>,
    mut args: impl Iterator<Item = &'e Expr> + Clone,
) {
    let is_operation = |arg: &Expr| (Level::Or..Level::Prefix).contains(&level(arg));
    let has = |arg: &Expr, sign: char| {
        is_operation(arg)
            && arg.any(
                &mut |node| matches!(node.kind, Kind::Alu(alu) if symbol(alu).starts_with(sign)),
            )
    };
    let mut separator = "";
    while let Some(arg) = args.next() {
        out.push_str(std::mem::replace(&mut separator, ", "));
        // WGSL would read `a < b, c > d` as a template.
        let opens = context.1.syntax.grammar == Grammar::Wgsl
            && has(arg, '<')
            && args.clone().any(|arg| has(arg, '>'));
        expression(out, context, arg, if opens { Level::Prefix } else { Level::Ternary });
    }
}

/// Writes `expr`, in parentheses if it binds less tightly than `least`.
fn expression(out: &mut String, context: Context<'_>, expr: &Expr, least: Level) {
    let (names, unit) = context;
    let grammar = unit.syntax.grammar;
    let pointer = |expr: &Expr| names[expr.as_var()?].strip_prefix('*');
    let own = match expr.kind {
        Kind::Ternary(_) if grammar == Grammar::Wgsl => Level::Postfix,
        Kind::Var(_) if pointer(expr).is_some() => Level::Prefix,
        _ => level(expr),
    };
    let args = &expr.args[..];
    if own < least {
        out.push('(');
        expression(out, context, expr, Level::Ternary);
        return out.push(')');
    }
    match &expr.kind {
        Kind::Var(var) => out.push_str(&names[*var]),
        &Kind::Literal(value) => literal(out, value),
        Kind::Name(name) | Kind::Memory(name, _) => out.push_str(name),
        Kind::Keyword(word) => out.push_str(word),
        Kind::Undef => unreachable!("its assignments are dropped"),
        Kind::Deref | Kind::Out => expression(out, context, &args[0], least),
        &Kind::Alu(alu) if args.len() == 1 => {
            out.push_str(symbol(alu));
            expression(out, context, &args[0], Level::Postfix);
        }
        &Kind::Alu(alu) => {
            let least = |at: usize| match needs_parentheses(alu, &args[at], at == 1, grammar) {
                true => Level::Prefix,
                false => own,
            };
            expression(out, context, &args[0], least(0));
            out.push(' ');
            out.push_str(symbol(alu));
            out.push(' ');
            expression(out, context, &args[1], least(1));
        }
        &Kind::Cast(ty) => {
            out.push('(');
            unit.write_type(out, ty);
            out.push(')');
            expression(out, context, &args[0], Level::Postfix);
        }
        Kind::Address(text) => match pointer(&args[0]) {
            Some(name) => out.push_str(name),
            None => {
                out.push_str(text);
                expression(out, context, &args[0], Level::Postfix);
            }
        },
        Kind::Ternary(_) if grammar == Grammar::Wgsl => {
            out.push_str("select(");
            operands(out, context, args.iter().rev());
            out.push(')');
        }
        Kind::Ternary(_) => {
            expression(out, context, &args[0], Level::Or);
            out.push_str(" ? ");
            expression(out, context, &args[1], Level::Or);
            out.push_str(" : ");
            expression(out, context, &args[2], Level::Ternary);
        }
        Kind::Swizzle(components) => {
            expression(out, context, &args[0], Level::Postfix);
            out.push('.');
            components.iter().for_each(|&it| out.push(b"xyzw"[usize::from(it % 4)].into()));
        }
        Kind::Field(name) => {
            expression(out, context, &args[0], Level::Postfix);
            out.push('.');
            out.push_str(name);
        }
        Kind::Index => {
            expression(out, context, &args[0], Level::Postfix);
            out.push('[');
            expression(out, context, &args[1], Level::Ternary);
            out.push(']');
        }
        &Kind::Build(ty) | &Kind::Convert(ty) => {
            unit.write_type(out, ty);
            out.push('(');
            operands(out, context, args.iter());
            out.push(')');
        }
        Kind::Call(name, _) => {
            let is_method = name.starts_with('.');
            if is_method {
                expression(out, context, &args[0], Level::Postfix);
            }
            out.extend([name, "("]);
            operands(out, context, args.iter().skip(is_method.into()));
            out.push(')');
        }
        &Kind::List(ty) => {
            if unit.syntax.builds_aggregates {
                unit.write_type(out, ty);
            }
            out.push('{');
            operands(out, context, args.iter());
            out.push('}');
        }
    }
}
