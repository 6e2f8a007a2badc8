//! Makes each dialect a [`Backend`].

use raddle_ir::{Func, Global, Intrinsic, Type, Value};

use super::Dialect;
use crate::build::{Lowering, Place};
use crate::function::{Code, Draft};
use crate::language::Backend;
use crate::text::Text;
use crate::tree::{Expr, Form, Kind, Stmt};
use crate::unit::Unit;
use crate::unit::types::TypeName;
use crate::{Result, unsupported};

impl<D: Dialect> Backend for D {
    fn begin(&self, unit: &mut Unit<'_>, functions: &[Func]) -> Result<()> {
        unit.begin_dialect(self, functions)
    }

    fn add_variable(&self, unit: &mut Unit<'_>, global: Global) -> Result<()> {
        unit.add_dialect_variable(self, global)
    }

    fn type_name(&self, unit: &mut Unit<'_>, ty: Type) -> Result<TypeName> {
        unit.shaped_type(self, ty, None)
    }

    fn short_zero(&self, ty: Type) -> Option<Expr> {
        Some(self.zero(ty))
    }

    fn place(&self, l: &mut Lowering<'_, '_>, global: Global) -> Result<Place> {
        Ok(l.unit.dialect_place(global))
    }

    fn lower(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
        l.in_dialect(self, inst)
    }

    fn call_builtin(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<()> {
        l.by_table(inst)
    }

    fn reinterpret(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        self.bitcast(unit, expr, from, to)
    }

    fn exit(&self, l: &mut Lowering<'_, '_>, how: Intrinsic, _: &[Value]) -> Result<()> {
        if !matches!(how, Intrinsic::Kill | Intrinsic::TerminateInvocation) {
            return unsupported(format!("`{}`", how.name()));
        }
        // The invocation would go on. Such code has been inlined into the entry point.
        let discard = Stmt::eval(Expr::new(Kind::Keyword(self.discard()), []));
        l.out.extend([discard, Form::Return.into()]);
        Ok(())
    }

    fn function(&self, unit: &mut Unit<'_>, code: Code<'_>) -> Result<Text> {
        let draft = Draft::new(unit, code, false)?;
        unit.dialect_function(self, code.handle, draft)
    }

    fn sections(&self, unit: &mut Unit<'_>) -> Result<Vec<Text>> {
        Ok(unit.dialect_sections(self))
    }
}
