//! The syntax tree of one stage. Names are not resolved, and parentheses are gone.

use raddle_diagnostic::Span;
use raddle_ir::kernel::Boundary;

use crate::code::{Axis, Number};

/// A name or an operator, and where it stands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) span: Span,
}

#[derive(Debug)]
pub(super) struct Script<'a> {
    pub(super) statements: Block<'a>,
    pub(super) functions: Vec<Function<'a>>,
    pub(super) end: Span,
}

#[derive(Debug)]
pub(super) struct Function<'a> {
    pub(super) name: Word<'a>,
    pub(super) parameters: Vec<(Type, Word<'a>)>,
    pub(super) body: Block<'a>,
    /// The globals first assigned after this function that it may read. `None` allows all of them.
    pub(super) globals: Option<Vec<Word<'a>>>,
    /// The number of top-level statements before this function.
    pub(super) position: usize,
}

/// The type of a parameter. A `Value` is passed at run time, and the others at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Value,
    Literal,
    Clip,
    Array,
}

pub(super) type Block<'a> = Vec<Statement<'a>>;

#[derive(Debug)]
pub(super) enum Statement<'a> {
    /// `name = value` or `name[index] = value`. The operator is that of a compound assignment.
    Assign {
        name: Word<'a>,
        index: Option<Expr<'a>>,
        operator: Option<Word<'a>>,
        value: Expr<'a>,
    },
    Call(Word<'a>, Vec<Expr<'a>>),
    /// Each condition with its block, then the block after the last `else`.
    If(Vec<(Expr<'a>, Block<'a>)>, Option<Block<'a>>),
    Loop(Box<Loop<'a>>),
    /// `break` or `continue`.
    Leave(Word<'a>),
    Label(Word<'a>),
    Goto(Word<'a>),
    Return(Span, Option<Expr<'a>>),
}

/// A `for` loop. A `while` loop is one whose `start` and `step` are empty.
#[derive(Debug)]
pub(super) struct Loop<'a> {
    pub(super) span: Span,
    pub(super) start: Block<'a>,
    pub(super) condition: Option<Expr<'a>>,
    pub(super) step: Block<'a>,
    pub(super) body: Block<'a>,
}

#[derive(Debug)]
pub(super) struct Expr<'a> {
    pub(super) kind: ExprKind<'a>,
    pub(super) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Literal {
    pub(super) number: Number,
    /// Its value, if it is written as a decimal integer.
    pub(super) integer: Option<i64>,
}

#[derive(Debug)]
pub(super) enum ExprKind<'a> {
    Literal(Literal),
    Name(&'a str),
    /// A name after `$`.
    Constant(&'a str),
    Unary(&'a str, Box<Expr<'a>>),
    /// Operators applied from left to right, so that a long sum is not a deep tree.
    Chain(Box<Expr<'a>>, Box<[(Word<'a>, Expr<'a>)]>),
    Conditional(Box<[Expr<'a>; 3]>),
    Call(&'a str, Vec<Expr<'a>>),
    Element(&'a str, Box<Expr<'a>>),
    /// A read at a fixed offset, such as `$x[1, 0]:m`.
    Near(Box<Expr<'a>>, [i32; 2], Option<Boundary>),
    Property(Box<Expr<'a>>, &'a str),
    /// `frame.width[plane]` or `frame.height[plane]`.
    Side(Axis, Box<Expr<'a>>),
}

impl<'a> Statement<'a> {
    /// Calls `visit` for each statement of `block`, at any depth.
    pub(super) fn walk<'s>(block: &'s [Self], visit: &mut impl FnMut(&'s Self)) {
        for statement in block {
            visit(statement);
            match statement {
                Self::If(arms, otherwise) => {
                    for block in arms.iter().map(|(_, block)| block).chain(otherwise) {
                        Self::walk(block, visit);
                    }
                }
                Self::Loop(parts) => {
                    for block in [&parts.start, &parts.body, &parts.step] {
                        Self::walk(block, visit);
                    }
                }
                _ => {}
            }
        }
    }

    /// The name that this statement declares if the name is new, and whether it is an array.
    pub(super) fn declares(&self) -> Option<(Word<'a>, bool)> {
        let Self::Assign { name, index: None, value, .. } = self else { return None };
        match value.kind {
            ExprKind::Call("resize", _) => None,
            _ => Some((*name, matches!(value.kind, ExprKind::Call("new", _)))),
        }
    }
}
