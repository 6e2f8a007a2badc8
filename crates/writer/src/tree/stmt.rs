//! Statements, and the walks over lists of them.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Access, Expr, Kind, Var};

pub(crate) struct Stmt {
    pub form: Form,
    pub exprs: SmallVec<[Expr; 2]>,
    pub lists: Vec<Vec<Stmt>>,
    pub advice: Option<Advice>,
}

/// What the driver is asked to do with a loop, an if or a switch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Advice {
    Unroll,
    DontUnroll,
    Flatten,
    DontFlatten,
}

/// The value of a case, or `None` for the default.
pub(crate) type Label = Option<Expr>;

/// The expressions of a statement are given in parentheses, its lists in brackets.
#[derive(PartialEq)]
pub(crate) enum Form {
    /// (target, value).
    Assign,
    /// (expression).
    Eval,
    /// (variable, perhaps a value).
    Declare,
    /// (condition) \[then, else\].
    If,
    /// (perhaps a condition) \[body, continuing part, perhaps a declaration before it\].
    Loop(Loop),
    /// (selector) \[a list for each case\], with each case's labels.
    Switch(Vec<Vec<Label>>),
    Break,
    Continue,
    /// (perhaps a value).
    Return,
    /// A keyword that ends the invocation.
    Exit(&'static str),
    /// What a pass leaves of a statement that it takes out, until it has been through the list.
    Gone,
}

#[derive(Default, PartialEq)]
pub(crate) struct Loop {
    /// Whether the condition is tested after the continuing part, and not before the body.
    pub tests_last: bool,
    /// The variables whose values may be carried from one iteration to the next.
    pub carried: FxHashSet<Var>,
}

impl From<Form> for Stmt {
    fn from(form: Form) -> Self {
        Self { form, exprs: SmallVec::new(), lists: Vec::new(), advice: None }
    }
}

impl Stmt {
    pub(crate) fn new(form: Form, exprs: impl IntoIterator<Item = Expr>) -> Self {
        Self { exprs: exprs.into_iter().collect(), ..form.into() }
    }

    #[inline]
    pub(crate) fn assign(target: impl Into<Expr>, value: Expr) -> Self {
        let exprs = SmallVec::from_buf([target.into(), value]);
        Self { form: Form::Assign, exprs, lists: Vec::new(), advice: None }
    }

    pub(crate) fn eval(expr: Expr) -> Self {
        Self::new(Form::Eval, [expr])
    }

    /// An if without an `else`.
    pub(crate) fn when(condition: Expr, body: impl IntoIterator<Item = Self>) -> Self {
        Self::branch(condition, [body.into_iter().collect(), Vec::new()])
    }

    /// A loop that only a jump leaves.
    pub(crate) fn repeat(body: Vec<Self>) -> Self {
        Self { lists: vec![body, Vec::new()], ..Form::Loop(Loop::default()).into() }
    }

    pub(crate) fn branch(condition: Expr, arms: [Vec<Self>; 2]) -> Self {
        Self { lists: arms.into(), ..Self::new(Form::If, [condition]) }
    }

    /// The variable that it sets as a whole, and the value.
    pub(crate) fn as_definition(&self) -> Option<(Var, &Expr)> {
        match (&self.form, &self.exprs[..]) {
            (Form::Assign, [target, value]) => Some((target.as_var()?, value)),
            _ => None,
        }
    }

    pub(crate) fn is_jump(&self) -> bool {
        matches!(self.form, Form::Break | Form::Continue | Form::Return | Form::Exit(_))
    }

    /// Whether it can be written as an expression.
    pub(crate) fn is_expression(&self) -> bool {
        matches!(self.form, Form::Assign | Form::Eval)
            && !matches!(self.exprs[0].kind, Kind::Keyword(_))
    }

    /// Visits the variables of its own expressions.
    pub(crate) fn vars(&self, visit: &mut impl FnMut(Var, Access)) {
        let mut access =
            if matches!(self.form, Form::Assign) { Access::Write } else { Access::Read };
        for expr in &self.exprs {
            expr.vars(std::mem::replace(&mut access, Access::Read), visit);
        }
    }
}

/// Visits each statement, outer ones first.
pub(crate) fn walk(list: &[Stmt], visit: &mut impl FnMut(&Stmt)) {
    for stmt in list {
        visit(stmt);
        stmt.lists.iter().for_each(|list| walk(list, visit));
    }
}

/// Lets `rewrite` add what becomes of each if, loop and switch to its list, inner ones first.
pub(crate) fn rebuild(list: &mut Vec<Stmt>, rewrite: &mut impl FnMut(Stmt, &mut Vec<Stmt>)) {
    let Some(first) = list.iter().position(|stmt| !stmt.lists.is_empty()) else { return };
    for mut stmt in list.split_off(first) {
        if stmt.lists.is_empty() {
            list.push(stmt);
            continue;
        }
        stmt.lists.iter_mut().for_each(|inner| rebuild(inner, rewrite));
        rewrite(stmt, list);
    }
}

/// Keeps the statements for which `keep` holds, which sees inner ones first.
pub(crate) fn retain(list: &mut Vec<Stmt>, keep: &mut impl FnMut(&mut Stmt) -> bool) {
    list.retain_mut(|stmt| {
        stmt.lists.iter_mut().for_each(|inner| retain(inner, keep));
        keep(stmt)
    });
}

/// Whether `list` has a `break` for the loop or switch around it.
pub(crate) fn breaks(list: &[Stmt]) -> bool {
    list.iter().any(|stmt| match stmt.form {
        Form::Break => true,
        Form::Loop(_) | Form::Switch(_) => false,
        _ => stmt.lists.iter().any(|inner| breaks(inner)),
    })
}

/// Whether `list` has a `continue` for the loop around it.
pub(crate) fn continues(list: &[Stmt]) -> bool {
    list.iter().any(|stmt| match stmt.form {
        Form::Continue => true,
        Form::Loop(_) => false,
        _ => stmt.lists.iter().any(|inner| continues(inner)),
    })
}

/// Lets `change` alter each statement, outer ones first.
pub(crate) fn walk_mut(list: &mut [Stmt], change: &mut impl FnMut(&mut Stmt)) {
    for stmt in list {
        change(stmt);
        stmt.lists.iter_mut().for_each(|list| walk_mut(list, change));
    }
}
