//! The syntax tree of a function, which `build` makes, `tidy` improves and `print` writes.
//! Every expression is a kind with a list of operands, and every statement is a form with
//! expressions and lists of statements. So a pass can walk the tree without knowing every kind.
//!
//! Variables, literals, constructors, conversions and choices have the IR's types. An operator is the
//! IR's operation, which says whether it works on floats or on signed or unsigned integers. Only the
//! printer knows how any of these is spelt.

mod expr;
mod operands;
mod stmt;
mod swizzle;

use raddle_ir::entity::Table;
use raddle_ir::{Type, entity};

use crate::text::Text;
pub(crate) use expr::{Access, Expr, Kind, Literal};
use operands::Operands;
pub(crate) use stmt::{
    Advice, Form, Label, Loop, Stmt, breaks, continues, rebuild, retain, walk, walk_mut,
};
pub(crate) use swizzle::Swizzle;

entity! {
    /// A local variable, a parameter or a temporary.
    pub(crate) struct Var = "t"
}

pub(crate) type Vars = Table<Var, VarData>;

#[derive(Clone)]
pub(crate) struct VarData {
    pub ty: Type,
    /// Its name in the source. A variable with a name is not folded into an expression.
    pub name: Option<Text>,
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
