//! Keeps glslang from making specialization constants of the expressions that it gets wrong.
//!
//! It makes one of any operator whose operands are all constant, even in a function. If an operand
//! is a specialized component of a vector, the module is invalid. A choice between composites becomes
//! an instruction of which Mesa chooses only the first component. So in both places the
//! specialization constant is read from a variable.

use crate::Result;
use crate::text::text;
use crate::tree::{Expr, Kind, Stmt};
use crate::unit::Unit;
use crate::unit::constants::Known;

impl Unit<'_> {
    pub(crate) fn defer_specializations(&mut self, list: &mut [Stmt]) -> Result<()> {
        if !self.can_be_specialized {
            return Ok(());
        }
        list.iter_mut().try_for_each(|stmt| {
            stmt.exprs.iter_mut().try_for_each(|expr| self.defer_within(expr).map(drop))?;
            stmt.lists.iter_mut().try_for_each(|inner| self.defer_specializations(inner))
        })
    }

    /// Returns whether `expr` was a constant.
    fn defer_within(&mut self, expr: &mut Expr) -> Result<bool> {
        let mut is_constant = match &expr.kind {
            Kind::Var(_) | Kind::Memory(..) | Kind::Deref => false,
            Kind::Name(name) => self.constant_names.contains_key(&**name),
            _ => true,
        };
        for arg in expr.args.iter_mut() {
            is_constant &= self.defer_within(arg)?;
        }
        let is_part = |arg: &&mut Expr| matches!(arg.kind, Kind::Swizzle(_) | Kind::Index);
        match expr.kind {
            _ if !is_constant => {}
            Kind::Ternary(ty) if ty.as_scalar().is_none() => self.defer(expr)?,
            _ => expr.args.iter_mut().filter(is_part).try_for_each(|part| self.defer(part))?,
        }
        Ok(is_constant)
    }

    /// Puts a variable in the place of each specialization constant.
    fn defer(&mut self, expr: &mut Expr) -> Result<()> {
        if let Kind::Name(name) = &expr.kind
            && let Some(&Some(ty)) = self.constant_names.get(&**name)
        {
            let wish = text!("{name}_value");
            *expr = self.name_constant("", &wish, ty, Known::Running.of(expr.clone()))?.expr;
        }
        expr.args.iter_mut().try_for_each(|arg| self.defer(arg))
    }
}
