//! The two statements that only modules have: `out` declarations in functions, and `passthrough`.

use raddle_ir::spirv::StorageClass;
use raddle_ir::{Op, Scalar, Type, Value};

use super::Statements;
use crate::emit::Need;
use crate::interface::{Sizing, per_vertex_sizing};
use crate::scope::Meaning;
use crate::syntax::{
    At, Declaration, Declarator, Expression, ExpressionKind as E, ItemKind, Keyword, Keywords,
    Reported, Result, Statement, StatementKind as S,
};
use crate::value::Term;

impl Statements<'_, '_> {
    /// Lowers `statement` if it is one of these, and returns whether it is.
    #[inline(never)]
    pub(super) fn module_statement(&mut self, statement: &Statement) -> Result<bool> {
        let tree = self.cx.tree;
        if let S::Item(item) = statement.kind
            && let ItemKind::Variables(declaration) = tree.items[item].kind
            && tree.declarations[declaration].qualifiers.keywords.has(Keyword::Out)
        {
            return self.assign_local_outputs(&tree.declarations[declaration]).and(Ok(true));
        }
        let S::Expression(expression) = statement.kind else { return Ok(false) };
        let (head, vertex) = match tree.expressions[expression].kind {
            E::Index(head, index) => (head, Some(&tree.expressions[index])),
            _ => (expression, None),
        };
        // `passthrough` is no keyword, so a variable or type of that name hides it.
        if let E::Name(name) = tree.expressions[head].kind
            && self.cx.text(name) == "passthrough"
            && !matches!(self.scopes.meaning(name), Some(Meaning::Term(_) | Meaning::Type(_)))
        {
            return self.passthrough(statement.at, vertex).and(Ok(true));
        }
        Ok(false)
    }

    /// The linker has declared these outputs as globals, so only their initializers are left.
    fn assign_local_outputs(&mut self, declaration: &Declaration) -> Result<()> {
        let tree = self.cx.tree;
        for &Declarator { at, name, initializer, .. } in
            tree.declarators.iter(declaration.declarators)
        {
            let place = match self.linkage.local_output(name) {
                Some(output) => self.emit().with_known_size(output.place),
                None if self.cx.report.has_errors() => return Err(Reported),
                None => fail!(self.cx, at, "declare this output outside the function"),
            };
            let Some(initializer) = initializer else { continue };
            let value = self.expressions().initializer(&tree.expressions[initializer], place.ty)?;
            let mut emit = self.emit();
            if let (Some(id), Some((_, Some(length)))) =
                (place.implicit, emit.types.as_array(value.ty))
            {
                emit.globals().give_length(at, id, length)?;
            }
            let place = emit.with_known_size(place);
            emit.writable(at, &Term::Place(place))?;
            emit.store(at, &place, value)?;
        }
        Ok(())
    }

    /// `passthrough;` or `passthrough[vertex];`. It copies inputs that may be declared after it, so
    /// it calls a function whose body the linker makes last.
    fn passthrough(&mut self, at: At, vertex: Option<&Expression>) -> Result<()> {
        self.linkage.passthrough(self.cx, at)?;
        let vertex = match (vertex, per_vertex_sizing(self.cx, StorageClass::Input, Keywords::NONE))
        {
            (None, None) => None,
            (Some(vertex), Some(sizing)) => Some(self.vertex_index(vertex, sizing)?),
            (None, Some(_)) => fail!(
                self.cx,
                at,
                "this stage has inputs for each vertex; say which, as in `passthrough[0];`"
            ),
            (Some(_), None) => {
                fail!(self.cx, at, "this stage has just one vertex; write `passthrough;`")
            }
        };
        let functions = &mut self.scopes.functions;
        let func = functions.passthrough.unwrap_or_else(|| functions.add_generated(at));
        functions.passthrough = Some(func);
        self.builder.inst(Op::Call(func), Type::VOID, vertex.as_slice());
        self.builder.need(Need::Call(func, at));
        Ok(())
    }

    fn vertex_index(&mut self, index: &Expression, sizing: Sizing) -> Result<Value> {
        let value = self.expressions().rvalue(index)?;
        self.expressions().check_index_type(index.at, value)?;
        let count = sizing.size(&self.interface.modes).unwrap_or(u32::MAX);
        if let Some(known) = value.integer()
            && !(0..count.into()).contains(&known)
        {
            fail!(self.cx, index.at, "the index {known} is out of range for {count} vertices");
        }
        let value = self.emit().convert(value, Scalar::I32);
        Ok(self.builder.operand(value))
    }
}
