//! Keeps WGSL from computing what it would reject.
//! An overflow, a division by 0 or a NaN is an error in a constant expression, even in code that never
//! runs, and some operands are checked even if the others are not constant. So such a constant goes
//! through a variable at the top of its function.

use raddle_ir::Type;
use rustc_hash::FxHashSet;

use crate::function::Draft;
use crate::tree::{Access, Expr, Form, Kind, Role, Stmt, Var, VarData, Vars, walk_mut};
use crate::unit::Unit;

pub(super) fn defer(unit: &Unit<'_>, draft: &mut Draft) {
    let mut deferral = Deferral {
        unit,
        vars: &mut draft.vars,
        declarations: Vec::new(),
        lets: FxHashSet::default(),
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
}

/// The components of a literal or of a vector of literals.
fn numbers(expr: &Expr) -> Option<Vec<f64>> {
    match &expr.kind {
        Kind::Name(text) => match text.strip_prefix("0x") {
            Some(digits) => {
                u32::from_str_radix(digits.trim_end_matches('u'), 16).ok().map(|it| vec![it.into()])
            }
            None if text.starts_with(|it: char| it.is_ascii_digit()) => {
                text.trim_end_matches(['u', 'h']).parse().ok().map(|it| vec![it])
            }
            None => None,
        },
        Kind::Prefix("-") => Some(numbers(&expr.args[0])?.into_iter().map(|it| -it).collect()),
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
        let constant: Vec<bool> = expr.args.iter_mut().map(|arg| self.visit(arg)).collect();
        let is_all = constant.iter().all(|&it| it);
        let args = &expr.args;
        let holds = |at: usize, test: fn(f64, f64) -> bool| {
            !constant[at] || all_pairs(&args[at], &args[at], test)
        };
        let pair = |at: usize, test| {
            !constant[at] || !constant[at + 1] || all_pairs(&args[at], &args[at + 1], test)
        };
        let deferred = match &expr.kind {
            Kind::Var(var) => return self.lets.contains(var),
            Kind::Out | Kind::Address(_) => return false,
            Kind::Name(name) => {
                let is_literal =
                    name.starts_with(|it: char| it.is_ascii_digit()) || name.contains('(');
                return is_literal
                    || matches!(&**name, "true" | "false")
                    || self.unit.constant_names.get(&**name) == Some(&None);
            }
            Kind::Build(_) | Kind::Field(_) | Kind::Swizzle(_) | Kind::Prefix("-" | "!") => {
                return is_all;
            }
            Kind::Index if holds(1, |it, _| it >= 0.0) => return is_all,
            Kind::Index => 1,
            // The operands of a texture function that are constant must stay so.
            Kind::Call(name, _) if name.starts_with("texture") => return false,
            Kind::Infix("/" | "%") if !holds(1, |it, _| it != 0.0) => 1,
            Kind::Infix("<<" | ">>") if !holds(1, |it, _| it < 32.0) => 1,
            Kind::Call(name, _) if name == "clamp" && !pair(1, |low, high| low <= high) => 1,
            Kind::Call(name, _) if name == "smoothstep" && !pair(0, |low, high| low < high) => 0,
            Kind::Call(name, _) if name == "ldexp" && !holds(1, |it, _| it < 16.0) => 1,
            Kind::Call(name, _)
                if matches!(&**name, "extractBits" | "insertBits")
                    && !pair(args.len() - 2, |offset, count| offset + count <= 32.0) =>
            {
                args.len() - 1
            }
            Kind::Infix(_)
            | Kind::Partial(_)
            | Kind::Prefix(_)
            | Kind::Call(..)
            | Kind::Ternary(_)
                if is_all && !args.is_empty() =>
            {
                0
            }
            _ => return false,
        };
        let mut has_variables = false;
        expr.args[deferred].vars(Access::Read, &mut |var, _| {
            self.lets.remove(&var);
            (self.vars[var].is_pinned, has_variables) = (true, true);
        });
        if has_variables {
            return false;
        }
        // The variable takes its type from the value.
        let data = VarData {
            ty: Type::VOID,
            name: None,
            role: Role::Variable,
            is_precise: false,
            is_relaxed: false,
            is_pinned: true,
        };
        let var = self.vars.push(data);
        let value = std::mem::replace(&mut expr.args[deferred], var.into());
        self.declarations.push(Stmt::new(Form::Declare, [var.into(), value]));
        false
    }
}
