//! The operands of an expression.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use super::Expr;

/// A list that the copies of an expression share until one changes it. Places and constants are
/// copied at each use, which then costs the same however deep they are.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Operands(Option<Rc<[Expr]>>);

impl Deref for Operands {
    type Target = [Expr];

    #[inline]
    fn deref(&self) -> &[Expr] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl DerefMut for Operands {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Expr] {
        self.0.as_mut().map(Rc::make_mut).unwrap_or_default()
    }
}

impl FromIterator<Expr> for Operands {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Expr>>(operands: I) -> Self {
        let operands = operands.into_iter();
        match operands.size_hint() {
            (_, Some(0)) => Self(None),
            _ => Self(Some(operands.collect()).filter(|all: &Rc<[_]>| !all.is_empty())),
        }
    }
}
