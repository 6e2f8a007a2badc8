//! The syntax tree. Names are unresolved and nothing has a type yet.
//!
//! Nodes are small values in one arena for each kind, and a list is a chain through its arena. A
//! node's `at` is the number of the token that a message about it should point to.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Index;

use raddle_ir::Scalar;
use smallvec::SmallVec;

use super::keywords::Keywords;
use super::symbol::Symbol;
use super::token::Kind;
use super::type_name::BasicType;
use super::word::Keyword;

/// The index of a token in its unit. Messages point at tokens, so this serves as a source location.
pub(crate) type At = u32;

pub(crate) struct Tree {
    /// For each section of the unit, the declarations outside functions.
    pub(crate) sections: SmallVec<[List<Item>; 1]>,
    pub(crate) items: Arena<Item>,
    pub(crate) statements: Arena<Statement>,
    pub(crate) expressions: Arena<Expression>,
    pub(crate) types: Arena<TypeName>,
    pub(crate) declarations: Arena<Declaration>,
    pub(crate) declarators: Arena<Declarator>,
    pub(crate) clauses: Arena<Clause>,
    /// Whether any type or literal is made of `double`s.
    pub(crate) has_doubles: bool,
}

/// A declaration of any kind, inside a function or outside.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub(crate) at: At,
    /// Its last token.
    pub(crate) end: At,
    pub(crate) kind: ItemKind,
}

#[derive(Clone, Copy)]
pub(crate) enum ItemKind {
    /// Variables, or just a struct.
    Variables(Id<Declaration>),
    Block(InterfaceBlock),
    /// `layout(triangles) in;`
    Defaults(Qualifiers),
    /// `invariant a, b;`, or a buffer reference that is declared ahead.
    Requalify(Qualifiers, List<Declarator>),
    /// `precision highp float;`
    Precision(Id<Declaration>),
    Function(FunctionItem),
    /// `spirv_execution_mode(...);`
    ExecutionMode(Id<Clause>),
}

#[derive(Clone, Copy)]
pub(crate) struct InterfaceBlock {
    pub(crate) qualifiers: Qualifiers,
    pub(crate) name: Symbol,
    pub(crate) members: List<Declaration>,
    pub(crate) instance: Option<Id<Declarator>>,
}

#[derive(Clone, Copy)]
pub(crate) struct FunctionItem {
    /// The result's qualifiers and type.
    pub(crate) result: Id<Declaration>,
    pub(crate) name: Symbol,
    /// Each has one declarator, whose name may be [`Symbol::NONE`].
    pub(crate) parameters: List<Declaration>,
    pub(crate) attributes: List<Clause>,
    pub(crate) body: Option<List<Statement>>,
    pub(crate) role: Role,
}

/// Whether a function of a module is marked `virtual` or `override`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Final,
    Virtual,
    Override,
}

#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub(crate) qualifiers: Qualifiers,
    pub(crate) ty: Id<TypeName>,
    pub(crate) declarators: List<Declarator>,
}

#[derive(Clone, Copy)]
pub(crate) struct Declarator {
    pub(crate) at: At,
    pub(crate) name: Symbol,
    /// The outermost first. `[]` is [`ExpressionKind::Missing`].
    pub(crate) dimensions: List<Expression>,
    pub(crate) initializer: Option<Id<Expression>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Qualifiers {
    pub(crate) keywords: Keywords,
    /// The entries of `layout(...)`, and the qualifiers of `GL_EXT_spirv_intrinsics`.
    pub(crate) clauses: List<Clause>,
}

/// A name with arguments: a layout qualifier, an attribute, or a `spirv_` keyword.
#[derive(Clone, Copy)]
pub(crate) struct Clause {
    pub(crate) at: At,
    pub(crate) name: Symbol,
    pub(crate) arguments: List<Expression>,
}

#[derive(Clone, Copy)]
pub(crate) struct TypeName {
    pub(crate) at: At,
    pub(crate) kind: TypeKind,
    pub(crate) dimensions: List<Expression>,
}

#[derive(Clone, Copy)]
pub(crate) enum TypeKind {
    Basic(BasicType),
    Named(Symbol),
    /// A definition, whose name may be [`Symbol::NONE`].
    Struct(Symbol, List<Declaration>),
    /// `coopmat<component, scope, rows, columns, use>` or the like. Some have only constants.
    Parameterized(Keyword, Option<Id<TypeName>>, List<Expression>),
    /// A reference to the [`ItemKind::Block`] that a member of a heap declares in its place.
    Reference(Id<Item>),
    Spirv(Id<Clause>),
}

#[derive(Clone, Copy)]
pub(crate) struct Statement {
    pub(crate) at: At,
    pub(crate) kind: StatementKind,
    /// What `[[...]]` says of it.
    pub(crate) attributes: List<Clause>,
}

#[derive(Clone, Copy)]
pub(crate) enum StatementKind {
    Empty,
    Expression(Id<Expression>),
    Item(Id<Item>),
    Block(List<Statement>),
    If(Id<Expression>, Id<Statement>, Option<Id<Statement>>),
    Loop(Loop),
    Switch(Id<Expression>, List<Statement>),
    /// `case VALUE:` or `default:`
    Case(Option<Id<Expression>>),
    Return(Option<Id<Expression>>),
    /// `break`, `continue` or `goto`, with a label or [`Symbol::NONE`].
    Jump(Keyword, Symbol),
    /// `discard` and the like.
    Exit(Keyword),
    Labelled(Symbol, Id<Statement>),
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub(crate) start: Option<Id<Statement>>,
    /// An expression, or the declaration of one variable.
    pub(crate) condition: Option<Id<Statement>>,
    pub(crate) step: Option<Id<Expression>>,
    pub(crate) body: Id<Statement>,
    /// False for `do`.
    pub(crate) tests_first: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Expression {
    pub(crate) at: At,
    pub(crate) kind: ExpressionKind,
}

#[derive(Clone, Copy)]
pub(crate) enum ExpressionKind {
    Name(Symbol),
    /// The bits of a float are those of a `double`, whatever its type.
    Literal(Scalar, u64),
    String(Symbol),
    /// `+`, `-`, `~` or `!`.
    Unary(Kind, Id<Expression>),
    /// Any binary operator or the comma. The left side may be a chain of any length.
    Binary(Kind, Id<Expression>, Id<Expression>),
    /// The operator is [`Kind::Assign`], or that of a compound assignment.
    Assign(Kind, Id<Expression>, Id<Expression>),
    /// `++` or `--`.
    Step {
        operator: Kind,
        is_prefix: bool,
        target: Id<Expression>,
    },
    Conditional(Id<Expression>, Id<Expression>, Id<Expression>),
    Index(Id<Expression>, Id<Expression>),
    /// A member or a swizzle.
    Field(Id<Expression>, Symbol),
    Length(Id<Expression>),
    /// A call, or the constructor of a named type.
    Call(Symbol, List<Expression>),
    /// `super.name(arguments)` in a module. The first part is the name `super`, which may yet turn
    /// out to be an array whose `length()` is wanted.
    Super(Id<Expression>, Symbol, List<Expression>),
    Construct(Id<TypeName>, List<Expression>),
    NonUniform(Id<Expression>),
    /// `{ a, b }`, in an initializer.
    Braces(List<Expression>),
    /// Among the arguments of a `spirv_` keyword, `name = value`, `name = [values]` or `spirv_id
    /// value`.
    Named(Symbol, List<Expression>),
    /// Among the arguments of a `spirv_` keyword, a type.
    Type(Id<TypeName>),
    /// The size of `[]`.
    Missing,
}

/// The index of a node in its [`Arena`], counting from 1.
pub(crate) struct Id<T>(NonZeroU32, PhantomData<T>);

/// A linked list of nodes in an [`Arena`].
pub(crate) struct List<T> {
    pub(crate) first: Option<Id<T>>,
    last: Option<Id<T>>,
    len: u32,
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { first: None, last: None, len: 0 }
    }
}

impl<T> List<T> {
    pub(crate) fn len(self) -> usize {
        self.len as usize
    }

    pub(crate) fn is_empty(self) -> bool {
        self.len == 0
    }
}

/// The nodes of one kind, each with the next of its list.
pub(crate) struct Arena<T>(Vec<(T, Option<Id<T>>)>);

impl<T> Arena<T> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    #[inline]
    pub(crate) fn add(&mut self, node: T) -> Id<T> {
        self.0.push((node, None));
        Id(NonZeroU32::MIN.saturating_add(self.0.len() as u32 - 1), PhantomData)
    }

    /// Appends a node that is in no list yet.
    #[inline]
    pub(crate) fn link(&mut self, list: &mut List<T>, node: Id<T>) {
        match list.last.replace(node) {
            Some(last) => self.0[last.0.get() as usize - 1].1 = Some(node),
            None => list.first = Some(node),
        }
        list.len += 1;
    }

    pub(crate) fn append(&mut self, list: &mut List<T>, node: T) {
        let node = self.add(node);
        self.link(list, node);
    }

    #[inline]
    pub(crate) fn iter(&self, list: List<T>) -> impl Iterator<Item = &T> + Clone {
        let mut next = list.first;
        std::iter::from_fn(move || {
            let (node, after) = &self.0[next?.0.get() as usize - 1];
            next = *after;
            Some(node)
        })
    }

    /// All nodes in the order of their making, which puts a function after what is in it.
    pub(crate) fn all(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(node, _)| node)
    }

    pub(crate) fn get_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.0[id.0.get() as usize - 1].0
    }
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.0.get() as usize - 1].0
    }
}
