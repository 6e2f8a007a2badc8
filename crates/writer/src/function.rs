//! Takes one function through lowering, tidying and printing, and notes what its callers need to
//! know.

use raddle_ir::{Effect, Func, Type};
use raddle_opt::regions::Region;
use rustc_hash::FxHashSet;

use crate::dialect::Hand;
use crate::language::glsl::confined;
use crate::legalize::Pinned;
use crate::print::Printer;
use crate::tree::{Access, Expr, Form, Kind, Role, Stmt, Var, Vars, walk};
use crate::unit::{Target, Unit};
use crate::{Result, build, tidy};

/// What a call needs to know of a function that has been written.
pub(crate) struct Signature {
    pub name: String,
    /// What it does to anything but its arguments.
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

/// The text of a function. `attributes` go on it if it is the entry point.
pub(crate) fn write(unit: &mut Unit<'_>, code: Code<'_>, attributes: &str) -> Result<String> {
    let function = &unit.module.functions[code.handle];
    let is_main = code.handle == unit.entry.function;

    // Whether GLSL allows each call where it ends up shows only in the tidied tree. If not, we
    // start again without those calls.
    let mut draft = Draft::new(unit, code, false)?;
    if unit.dialect.is_none() && !confined::are_in_place(&draft.body, unit.entry.stage) {
        draft = Draft::new(unit, code, true)?;
    }
    if let Some(dialect) = unit.dialect {
        return unit.dialect_function(dialect, code.handle, draft);
    }
    let Draft { body, vars, params, live_in, effect, changes } = draft;

    // Write the head. A parameter is `out` or `inout` only if the body changes it.
    unit.check_decorations(&function.annotations, Target::Value)?;
    let precision = unit.precision(&function.annotations, function.result);
    let result = format!("{precision}{}", unit.type_name(function.result)?);
    let wish =
        function.annotations.name.as_deref().map_or_else(|| code.handle.to_string(), String::from);
    let name = if is_main { "main".into() } else { unit.names.claim(&wish) };
    let types = &unit.module.types;
    let is_callback = unit.callbacks.contains(&code.handle);
    let mut printer = Printer::new(unit, &vars);
    let declarations = params.iter().zip(&changes).map(|(&param, &is_changed)| {
        let passing = match &live_in {
            _ if is_callback => "const in ",
            _ if !is_changed || types.get(vars[param].ty).is_stateful() => "",
            Some(live) if !live.contains(&param) => "out ",
            _ => "inout ",
        };
        Ok(format!("{passing}{}", printer.declaration(param)?))
    });
    let declarations = declarations.collect::<Result<Vec<_>>>()?.join(", ");
    let attributes = if is_main { attributes } else { "" };
    let text = format!("{result} {name}({declarations}){attributes} {}", printer.finish(&body)?);
    unit.functions.insert(code.handle, Signature { name, effect, changes, hands: Vec::new() });
    Ok(text)
}

/// A function's syntax tree in its final shape.
pub(crate) struct Draft {
    pub body: Vec<Stmt>,
    pub vars: Vars,
    pub params: Vec<Var>,
    /// The variables that may be read before they are set, if that is known.
    pub live_in: Option<FxHashSet<Var>>,
    pub effect: Effect,
    pub changes: Vec<bool>,
}

impl Draft {
    fn new(unit: &mut Unit<'_>, code: Code<'_>, avoids_confined: bool) -> Result<Self> {
        let function = &unit.module.functions[code.handle];
        let (mut body, mut vars, params) = build::function(unit, code, avoids_confined)?;

        // Find the effects now, while each still has a statement of its own.
        let mut effect = Effect::Pure;
        let mut changed = FxHashSet::default();
        let mut returns = false;
        walk(&body, &mut |stmt| {
            stmt.vars(&mut |var, access| changed.extend((access != Access::Read).then_some(var)));
            effect = effect.max(outside_effect(stmt));
            returns |= stmt.form == Form::Return;
        });
        // GLSL wants a `return` even in a function that never gets to one.
        if !returns && function.result != Type::VOID {
            body.push(Stmt::new(Form::Return, [unit.zero(function.result)?]));
        }
        let changes: Vec<_> = params
            .iter()
            .map(|param| vars[*param].role == Role::InOut && changed.contains(param))
            .collect();
        let live_in = tidy::tidy(&mut body, &mut vars, unit.syntax);
        if unit.is_vulkan() {
            unit.defer_specializations(&mut body)?;
        }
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
