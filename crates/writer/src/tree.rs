//! The syntax tree of a function, which `build` makes, `tidy` improves and `print` writes.
//! Every expression is a kind with a list of operands, and every statement is a form with
//! expressions and lists of statements. So a pass can walk the tree without knowing every kind.

use std::borrow::Cow;

use raddle_ir::entity::Table;
use raddle_ir::{Effect, Global, Type, entity};
use rustc_hash::FxHashSet;

pub(crate) type Text = Cow<'static, str>;

entity! {
    /// A local variable, a parameter or a temporary.
    pub(crate) struct Var = "t"
}

pub(crate) type Vars = Table<Var, VarData>;

#[derive(Clone)]
pub(crate) struct VarData {
    pub ty: Type,
    /// Its name in the source. A variable with a name is not folded into an expression.
    pub name: Option<Box<str>>,
    pub role: Role,
    pub is_precise: bool,
    /// Whether it is `mediump`.
    pub is_relaxed: bool,
    /// Whether it must not be folded either, as when an operation takes its precision from it.
    pub is_pinned: bool,
}

/// How a variable gets its values, which limits what `tidy` may do with it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It holds the result of one instruction.
    Result,
    /// It may be assigned anywhere.
    Variable,
    /// A parameter whose value the caller does not get back.
    In,
    /// A parameter that stands for the caller's variable.
    InOut,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Kind {
    Var(Var),
    /// A literal, or the name of something that never changes.
    Name(Text),
    /// The name of something that may change. With a global, only stores to that global change it.
    /// Without one, it may alias any other such memory.
    Memory(Text, Option<Global>),
    /// Any value. Its assignment is not written.
    Undef,
    /// A statement that is one word and has side effects.
    Keyword(&'static str),
    Prefix(&'static str),
    Infix(&'static str),
    /// `<`, `<=`, `>` or `>=` on floats, which the opposite comparison does not negate.
    Partial(&'static str),
    /// `?:`, with the type of its result.
    Ternary(Type),
    /// If the name starts with a dot, this calls a method of the first operand.
    Call(Text, Effect),
    /// A constructor that only puts its operands together.
    Build(Text),
    /// The same with braces, after the name of the type if the language wants one.
    List(Text),
    /// `(T)x`.
    Cast(Text),
    /// The address of a place, after this text.
    Address(Text),
    Field(Text),
    Swizzle(Text),
    Index,
    /// The memory that a buffer reference points to. It is written as the reference.
    Deref,
    /// An argument that the call may change.
    Out,
}

/// What an expression does with a variable.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    /// Replaces all of it.
    Write,
    /// May change some of it.
    Update,
}

impl From<Var> for Expr {
    fn from(var: Var) -> Self {
        Self::new(Kind::Var(var), [])
    }
}

impl Expr {
    pub(crate) fn new(kind: Kind, args: impl IntoIterator<Item = Self>) -> Self {
        Self { kind, args: args.into_iter().collect() }
    }

    pub(crate) fn name(name: impl Into<Text>) -> Self {
        Self::new(Kind::Name(name.into()), [])
    }

    /// A call without effects, or a constructor.
    pub(crate) fn call(name: impl Into<Text>, args: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Kind::Call(name.into(), Effect::Pure), args)
    }

    pub(crate) fn method(
        self,
        name: &str,
        effect: Effect,
        args: impl IntoIterator<Item = Self>,
    ) -> Self {
        Self::new(Kind::Call(format!(".{name}").into(), effect), [self].into_iter().chain(args))
    }

    pub(crate) fn address(self) -> Self {
        Self::new(Kind::Address("&".into()), [self])
    }

    pub(crate) fn infix(self, operator: &'static str, right: Self) -> Self {
        Self::new(Kind::Infix(operator), [self, right])
    }

    pub(crate) fn field(self, name: impl Into<Text>) -> Self {
        Self::new(Kind::Field(name.into()), [self])
    }

    pub(crate) fn swizzle(self, components: impl IntoIterator<Item = u32>) -> Self {
        let letters = components.into_iter().map(|index| ['x', 'y', 'z', 'w'][index as usize % 4]);
        Self::new(Kind::Swizzle(letters.collect::<String>().into()), [self])
    }

    pub(crate) fn index(self, index: Self) -> Self {
        Self::new(Kind::Index, [self, index])
    }

    pub(crate) fn out(self) -> Self {
        Self::new(Kind::Out, [self])
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        matches!(&self.kind, Kind::Name(name) if name == text)
    }

    pub(crate) fn as_var(&self) -> Option<Var> {
        if let Kind::Var(var) = self.kind { Some(var) } else { None }
    }

    /// The negation of a `bool`, without a `!` where that is possible.
    pub(crate) fn negated(mut self) -> Self {
        const OPPOSITES: [(&str, &str); 4] = [("==", "!="), ("<", ">="), (">", "<="), ("&&", "||")];
        match self.kind {
            Kind::Prefix("!") => self.args.remove(0),
            Kind::Infix(operator) if self.negates_plainly() => {
                if matches!(operator, "&&" | "||") {
                    self.args = self.args.into_iter().map(Self::negated).collect();
                }
                let pair = OPPOSITES.iter().find(|pair| pair.0 == operator || pair.1 == operator);
                let &(a, b) = pair.expect("it negates plainly");
                self.kind = Kind::Infix(if operator == a { b } else { a });
                self
            }
            _ => Self::new(Kind::Prefix("!"), [self]),
        }
    }

    fn negates_plainly(&self) -> bool {
        match self.kind {
            Kind::Prefix("!") | Kind::Infix("==" | "!=" | "<" | "<=" | ">" | ">=") => true,
            Kind::Infix("&&" | "||") => self.args.iter().all(Self::negates_plainly),
            _ => false,
        }
    }

    /// Whether `test` holds for any node.
    pub(crate) fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub(crate) fn size(&self) -> usize {
        1 + self.args.iter().map(Self::size).sum::<usize>()
    }

    pub(crate) fn mentions(&self, var: Var) -> bool {
        self.any(&mut |node| node.kind == Kind::Var(var))
    }

    /// How far this node alone is tied to its place.
    pub(crate) fn own_effect(&self) -> Effect {
        match self.kind {
            Kind::Memory(..) | Kind::Deref => Effect::Reads,
            Kind::Call(_, effect) => effect,
            Kind::Out | Kind::Keyword(_) => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    pub(crate) fn effect(&self) -> Effect {
        self.args.iter().map(Self::effect).fold(self.own_effect(), Effect::max)
    }

    /// What a chain of fields and indices starts from.
    pub(crate) fn root(&self) -> &Self {
        match self.kind {
            Kind::Field(_) | Kind::Swizzle(_) | Kind::Index | Kind::Address(_) => {
                self.args[0].root()
            }
            _ => self,
        }
    }

    pub(crate) fn root_mut(&mut self) -> &mut Self {
        match self.kind {
            Kind::Field(_) | Kind::Swizzle(_) | Kind::Index => self.args[0].root_mut(),
            _ => self,
        }
    }

    /// Visits each mention of a variable, given what is done with the whole expression.
    pub(crate) fn vars(&self, access: Access, visit: &mut impl FnMut(Var, Access)) {
        let first = match self.kind {
            Kind::Var(var) => return visit(var, access),
            Kind::Out => Access::Update,
            Kind::Field(_) | Kind::Swizzle(_) | Kind::Index | Kind::Address(_)
                if access != Access::Read =>
            {
                Access::Update
            }
            _ => Access::Read,
        };
        for (index, arg) in self.args.iter().enumerate() {
            arg.vars(if index == 0 { first } else { Access::Read }, visit);
        }
    }
}

pub(crate) struct Stmt {
    pub form: Form,
    pub exprs: Vec<Expr>,
    pub lists: Vec<Vec<Stmt>>,
    /// Advice to the driver, such as `[[unroll]]`.
    pub attribute: Option<&'static str>,
}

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
    Switch(Vec<Vec<String>>),
    Break,
    Continue,
    /// (perhaps a value).
    Return,
    /// A keyword that ends the invocation.
    Exit(&'static str),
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
        Self::new(form, [])
    }
}

impl Stmt {
    pub(crate) fn new(form: Form, exprs: impl IntoIterator<Item = Expr>) -> Self {
        Self { form, exprs: exprs.into_iter().collect(), lists: Vec::new(), attribute: None }
    }

    pub(crate) fn assign(target: impl Into<Expr>, value: Expr) -> Self {
        Self::new(Form::Assign, [target.into(), value])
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
        for (index, expr) in self.exprs.iter().enumerate() {
            let is_target = index == 0 && self.form == Form::Assign;
            expr.vars(if is_target { Access::Write } else { Access::Read }, visit);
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

/// Lets `rewrite` add what becomes of each statement to its list, inner ones first.
pub(crate) fn rebuild(list: &mut Vec<Stmt>, rewrite: &mut impl FnMut(Stmt, &mut Vec<Stmt>)) {
    for mut stmt in std::mem::replace(list, Vec::with_capacity(list.len())) {
        stmt.lists.iter_mut().for_each(|inner| rebuild(inner, rewrite));
        rewrite(stmt, list);
    }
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
