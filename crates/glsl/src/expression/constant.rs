//! The expressions in declarations and statements that must be constant integers. Each error calls
//! the expression `what`.

use raddle_ir::{Constant, ConstantKind};

use super::Expressions;
use crate::syntax::{Expression, Result};
use crate::value::Form;

impl Expressions<'_, '_> {
    /// The value of an expression that must be known now, and fit 32 bits without a sign.
    pub(crate) fn known_word(&mut self, expression: &Expression, what: &str) -> Result<u32> {
        let value = self.rvalue(expression)?;
        let problem = match value.integer().map(u32::try_from) {
            Some(Ok(word)) => return Ok(word),
            Some(Err(_)) => "is negative or too large",
            None if value.is_constant() && value.has_integer_type() => {
                "cannot depend on a specialization constant"
            }
            None => "must be a constant integer",
        };
        fail!(self.cx, expression.at, "{what} {problem}")
    }

    /// The size of an array or cooperative matrix, which may be a specialization constant.
    pub(crate) fn size(
        &mut self,
        expression: &Expression,
        what: &str,
        least: i64,
    ) -> Result<Constant> {
        let value = self.rvalue(expression)?;
        let constants = &mut self.types.constants;
        let default = match value.form {
            Form::Specialized(constant) => constants.default_integer(constant),
            _ => value.integer(),
        };
        let Some(size) = default else {
            fail!(self.cx, expression.at, "{what} must be a constant integer");
        };
        match value.form {
            // A size that is computed from specialization constants need not make sense at their
            // defaults.
            Form::Specialized(constant)
                if matches!(constants.table[constant].kind, ConstantKind::Operation(..)) =>
            {
                Ok(constant)
            }
            _ if !(least..=i32::MAX.into()).contains(&size) => {
                fail!(self.cx, expression.at, "{what} cannot be {size}")
            }
            Form::Specialized(constant) => Ok(constant),
            _ => Ok(constants.length(size as u32)),
        }
    }
}
