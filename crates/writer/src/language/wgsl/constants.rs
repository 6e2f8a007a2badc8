//! Keeps WGSL from computing what it would reject.
//! An overflow, a division by 0 or a NaN is an error in a constant expression, even in code that never
//! runs, and some operands are checked even if the others are not constant. So such a constant goes
//! through a variable at the top of its function. The same holds for an `override`, when the pipeline is
//! made, and its value is not known here.

use raddle_ir::{Alu, Op, Type, Value, eval};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::Result;
use crate::build::Lowering;
use crate::build::arithmetic::{operand_sign, signed_as};
use crate::function::Draft;
use crate::text::concat;
use crate::tree::{Access, Expr, Form, Kind, Literal, Role, Stmt, Var, VarData, Vars, walk_mut};
use crate::unit::{Unit, unsigned};

/// How many earlier variables are searched for one with the same value. The limit keeps the time linear.
const MAX_SHARED: usize = 16;

/// Lowers a shift or a division of `override`s, in a form that no values make an error. Returns whether
/// `inst` is one.
pub(super) fn guard(l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
    let (Op::Alu(alu), &[a, b]) = (l.function[inst].op, l.function.args(inst)) else {
        return Ok(false);
    };
    let Some(scalar) = l.ty(inst).as_scalar().filter(|it| it.is_int()) else { return Ok(false) };
    let ty = signed_as(l.ty(inst), operand_sign(alu).unwrap_or(scalar.is_signed()));
    let scalar = ty.as_scalar().unwrap_or(scalar);
    let count =
        |l: &mut Lowering<'_, '_>| Ok(l.value_as(b, Type::U32)?.infix(Alu::BitAnd, unsigned(31)));
    let (operator, right) = match (alu, l.bits(b)) {
        // A product wraps, but a shift must not lose bits.
        (Alu::Shl, Some(count)) => (Alu::IMul, l.unit.literal(scalar, 1 << (count % 32))),
        (Alu::Shl, None) => {
            let power = unsigned(1).infix(Alu::Shl, count(l)?);
            (Alu::IMul, l.unit.convert(power, Type::U32, ty)?)
        }
        (Alu::SShr | Alu::UShr, None) => (alu, count(l)?),
        (Alu::SDiv | Alu::UDiv | Alu::SRem | Alu::SMod | Alu::UMod, None) => {
            let [zero, one] = [0, 1].map(|bits| l.unit.literal(scalar, bits));
            let divisor = l.value_as(b, ty)?;
            (
                alu,
                Expr::new(Kind::Ternary(ty), [divisor.clone().infix(Alu::IEq, zero), one, divisor]),
            )
        }
        _ => return Ok(false),
    };
    let left = l.value_as(a, ty)?;
    let is_one = operator == Alu::IMul && left.is_integer(1);
    l.define_as(inst, if is_one { right } else { left.infix(operator, right) }, ty).map(|()| true)
}

pub(super) fn defer(unit: &Unit<'_>, draft: &mut Draft) {
    let mut deferral = Deferral {
        unit,
        vars: &mut draft.vars,
        declarations: Vec::new(),
        lets: FxHashSet::default(),
        has_overrides: !unit.owners.is_empty(),
    };
    walk_mut(&mut draft.body, &mut |stmt| {
        let skipped = usize::from(stmt.form == Form::Declare);
        let is_constant = stmt.exprs[skipped..].iter_mut().map(|expr| deferral.visit(expr)).last();
        if skipped == 1 && is_constant == Some(true) {
            deferral.lets.extend(stmt.exprs[0].as_var());
        }
    });
    let declarations = deferral.declarations;
    draft.body.splice(..0, declarations);
}

struct Deferral<'a, 'm> {
    unit: &'a Unit<'m>,
    vars: &'a mut Vars,
    declarations: Vec<Stmt>,
    /// The variables that start as constants. naga sees through those that are written with `let`.
    lets: FxHashSet<Var>,
    has_overrides: bool,
}

/// The components of a literal or of a vector of literals.
fn numbers(expr: &Expr) -> Option<Vec<f64>> {
    match &expr.kind {
        &Kind::Literal(Literal { scalar, bits, .. }) => {
            Some(vec![if scalar.is_float() { eval::to_f64(bits, scalar) } else { bits as f64 }])
        }
        Kind::Alu(Alu::INeg | Alu::FNeg) => {
            Some(numbers(&expr.args[0])?.into_iter().map(|it| -it).collect())
        }
        Kind::Build(_) if expr.args.is_empty() => Some(vec![0.0]),
        Kind::Build(_) => Some(expr.args.iter().map(numbers).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

/// Whether `test` is known to hold for each pair of components.
fn all_pairs(a: &Expr, b: &Expr, test: fn(f64, f64) -> bool) -> bool {
    let Some((a, b)) = numbers(a).zip(numbers(b)) else { return false };
    (0..a.len().max(b.len())).all(|at| test(a[at % a.len()], b[at % b.len()]))
}

impl Deferral<'_, '_> {
    /// Returns whether `expr` is still a constant expression.
    fn visit(&mut self, expr: &mut Expr) -> bool {
        match &expr.kind {
            Kind::Var(var) => return self.lets.contains(var),
            Kind::Literal(_) => return true,
            Kind::Name(name) => return self.unit.constant_names.contains_key(name),
            _ => {}
        }
        let mut constant = SmallVec::<[bool; 8]>::new();
        expr.args.iter_mut().for_each(|arg| constant.push(self.visit(arg)));
        // naga makes an invalid module of an `override` in a choice.
        if matches!(expr.kind, Kind::Ternary(_) | Kind::Alu(Alu::And | Alu::Or)) {
            for (arg, is_constant) in expr.args.iter_mut().zip(&mut constant) {
                if *is_constant && self.has_override(arg) {
                    *is_constant = false;
                    self.defer(arg);
                }
            }
        }
        let is_all = constant.iter().all(|&it| it);
        let args = &expr.args;
        let holds = |at: usize, test: fn(f64, f64) -> bool| {
            !constant[at] || all_pairs(&args[at], &args[at], test)
        };
        let pair = |at: usize, test| {
            !constant[at] || !constant[at + 1] || all_pairs(&args[at], &args[at + 1], test)
        };
        let deferred = match &expr.kind {
            Kind::Out | Kind::Address(_) => return false,
            // When naga applies overrides, it folds these again and breaks the function.
            Kind::Field(_) | Kind::Index
                if constant[0]
                    && self.has_overrides
                    && !matches!(expr.root().kind, Kind::Name(_)) =>
            {
                0
            }
            Kind::Build(_)
            | Kind::Field(_)
            | Kind::Swizzle(_)
            | Kind::Alu(Alu::INeg | Alu::FNeg | Alu::Not) => {
                return is_all;
            }
            Kind::Index if holds(1, |it, _| it >= 0.0) => return is_all,
            Kind::Index => 1,
            // The operands of a texture function that are constant must stay so.
            Kind::Call(name, _) if name.starts_with("texture") => return false,
            Kind::Alu(Alu::FDiv | Alu::SDiv | Alu::UDiv | Alu::SMod | Alu::SRem | Alu::UMod)
                if !holds(1, |it, _| it != 0.0) =>
            {
                1
            }
            Kind::Alu(Alu::Shl | Alu::SShr | Alu::UShr) if !holds(1, |it, _| it < 32.0) => 1,
            Kind::Call(name, _) if name == "clamp" && !pair(1, |low, high| low <= high) => 1,
            Kind::Call(name, _) if name == "smoothstep" && !pair(0, |low, high| low < high) => 0,
            Kind::Call(name, _) if name == "ldexp" && !holds(1, |it, _| it < 16.0) => 1,
            Kind::Call(name, _)
                if matches!(&**name, "extractBits" | "insertBits")
                    && !pair(args.len() - 2, |offset, count| offset + count <= 32.0) =>
            {
                args.len() - 1
            }
            Kind::Alu(_) | Kind::Call(..) | Kind::Convert(_) | Kind::Ternary(_)
                if is_all && !args.is_empty() =>
            {
                0
            }
            _ => return false,
        };
        self.defer(&mut expr.args[deferred]);
        false
    }

    fn has_override(&self, expr: &Expr) -> bool {
        expr.any(&mut |node| {
            matches!(&node.kind, Kind::Name(name) if matches!(self.unit.constant_names.get(name), Some(Some(_))))
        })
    }

    /// Makes the constant `expr` a value that is known only at run time.
    fn defer(&mut self, expr: &mut Expr) {
        let mut has_variables = false;
        expr.vars(Access::Read, &mut |var, _| {
            self.lets.remove(&var);
            (self.vars[var].is_pinned, has_variables) = (true, true);
        });
        if has_variables {
            return;
        }
        let recent = self.declarations.iter().rev().take(MAX_SHARED);
        if let Some(earlier) = recent.map(|it| &it.exprs).find(|it| it[1] == *expr) {
            *expr = earlier[0].clone();
            return;
        }
        // The variable takes its type from the value.
        let data = VarData {
            ty: Type::VOID,
            name: if let Kind::Name(name) = &expr.kind {
                Some(concat([name, "_value"]))
            } else {
                None
            },
            role: Role::Variable,
            is_precise: false,
            is_relaxed: false,
            is_pinned: true,
        };
        let var = self.vars.push(data);
        let value = std::mem::replace(expr, var.into());
        self.declarations.push(Stmt::new(Form::Declare, [var.into(), value]));
    }
}
