//! Takes one function through lowering and tidying, and notes what its callers need to know.

use raddle_ir::{Effect, Func, Type};
use raddle_opt::regions::Region;
use rustc_hash::FxHashSet;

use crate::dialect::Hand;
use crate::legalize::Pinned;
use crate::text::Text;
use crate::tree::{Access, Expr, Form, Kind, Role, Stmt, Var, Vars, walk};
use crate::unit::Unit;
use crate::{Result, build, tidy};

/// What a call needs to know of a function that has been written.
pub(crate) struct Signature {
    pub name: Text,
    /// What it does to anything but its arguments. Nothing calls the entry point, which leaves it unset.
    pub effect: Effect,
    /// For each parameter, whether the function may change the caller's variable.
    pub changes: Vec<bool>,
    /// The globals that it takes after those.
    pub hands: Vec<Hand>,
}

/// A function that is ready to be written.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub handle: Func,
    pub tree: &'a [Region],
    pub pinned: &'a Pinned,
}

/// A function's syntax tree in its final shape.
pub(crate) struct Draft {
    pub body: Vec<Stmt>,
    pub vars: Vars,
    pub params: Vec<Var>,
    /// What [`tidy::tidy`] returns.
    pub live_in: Option<FxHashSet<Var>>,
    pub effect: Effect,
    pub changes: Vec<bool>,
}

impl Draft {
    pub(crate) fn new(unit: &mut Unit<'_>, code: Code<'_>, avoids_confined: bool) -> Result<Self> {
        let function = &unit.module.functions[code.handle];
        let (mut body, mut vars, mut params) = build::function(unit, code, avoids_confined)?;

        // Find the effects now, while each still has a statement of its own.
        let mut effect = Effect::Pure;
        let mut changed = FxHashSet::default();
        let mut returns = false;
        if code.handle != unit.entry.function {
            walk(&body, &mut |stmt| {
                stmt.vars(&mut |var, access| {
                    if access != Access::Read && vars[var].role == Role::InOut {
                        changed.insert(var);
                    }
                });
                effect = effect.max(outside_effect(stmt));
                returns |= stmt.form == Form::Return;
            });
        }
        // GLSL wants a `return` even in a function that never gets to one.
        if !returns && function.result != Type::VOID {
            body.push(Stmt::new(Form::Return, [unit.zero(function.result)?]));
        }
        let changes = params.iter().map(|param| changed.contains(param)).collect();
        // The parameters of a callback must be `const`.
        let is_callback = unit.callbacks.contains(&code.handle);
        let assignable = if is_callback { &mut [][..] } else { &mut params[..] };
        let live_in = tidy::tidy(&mut body, &mut vars, assignable, unit.syntax);
        Ok(Self { body, vars, params, live_in, effect, changes })
    }
}

/// What a statement's own expressions do to anything but variables.
fn outside_effect(stmt: &Stmt) -> Effect {
    let is_outside = |target: &Expr| target.root().as_var().is_none();
    let mut effect = match stmt.form {
        Form::Exit(_) => Effect::Synchronizes,
        Form::Assign if is_outside(&stmt.exprs[0]) => Effect::Writes,
        _ => Effect::Pure,
    };
    for expr in &stmt.exprs {
        expr.any(&mut |node| {
            if node.kind != Kind::Out || is_outside(&node.args[0]) {
                effect = effect.max(node.own_effect());
            }
            false
        });
    }
    effect
}
