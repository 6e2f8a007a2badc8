//! The owner of everything that is known about one stage while it is lowered.
//!
//! It has no rules of its own. It lends its parts to the views that do the work.

use raddle_ir::entity::Table;
use raddle_ir::{Func, Type};

use crate::context::Context;
use crate::declare::Declarations;
use crate::emit::{Body, Emitter, FunctionBuilder};
use crate::interface::{Globals, Interface};
use crate::linkage::{Alone, Linkage};
use crate::scope::Scopes;
use crate::statement::function::define;
use crate::syntax::{Item, ItemKind};
use crate::types::Types;

/// The bodies that have been lowered. The table may be shorter than that of the functions.
pub(crate) type Bodies = Table<Func, Option<Body>>;

#[derive(Clone)]
pub(crate) struct Stage<'a> {
    pub(crate) cx: Context<'a>,
    pub(crate) types: Types,
    pub(crate) interface: Interface,
    pub(crate) builder: FunctionBuilder,
    pub(crate) scopes: Scopes,
    pub(crate) bodies: Bodies,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(cx: Context<'a>) -> Self {
        // Growing these tables from nothing would take a hundredth of a short shader's time.
        let mut types = Types::default();
        types.table.reserve(14);
        types.constants.table.reserve(7);
        let mut builder = FunctionBuilder::new(Type::VOID, 0);
        builder.paths.steps.reserve(cx.unit.tokens.len().min(1024) / 8);
        let scopes = Scopes::new(&cx.unit.symbols);
        Self { cx, types, interface: Interface::default(), builder, scopes, bodies: Bodies::new() }
    }

    pub(crate) fn globals(&mut self) -> Globals<'_, 'a> {
        Globals { cx: &mut self.cx, types: &mut self.types, interface: &mut self.interface }
    }

    pub(crate) fn emit(&mut self) -> Emitter<'_, 'a> {
        let Self { cx, types, interface, builder, .. } = self;
        Emitter { cx, types, interface, builder }
    }

    pub(crate) fn declarations<'s>(
        &'s mut self,
        linkage: &'s mut dyn Linkage,
    ) -> Declarations<'s, 'a> {
        let Self { cx, types, interface, builder, scopes, .. } = self;
        Declarations { cx, types, interface, builder, scopes, linkage }
    }

    /// Lowers a declaration together with any body, in a stage that is linked to no other.
    pub(crate) fn lower_item(&mut self, item: &Item) {
        if let Ok(Some(func)) = self.declarations(&mut Alone).item(item) {
            self.define(&mut Alone, func, item);
        }
    }

    /// Lowers the body of `func`, which `item` has declared.
    pub(crate) fn define(&mut self, linkage: &mut dyn Linkage, func: Func, item: &Item) {
        if let ItemKind::Function(function) = &item.kind {
            let body = define(self.declarations(linkage), func, function, item.end);
            self.set_body(func, body);
        }
    }

    pub(crate) fn body(&self, func: Func) -> Option<&Body> {
        self.bodies.get(func)?.as_ref()
    }

    pub(crate) fn set_body(&mut self, func: Func, body: Body) {
        self.bodies.reserve(self.scopes.functions.len() - self.bodies.len());
        self.bodies.insert(func, Some(body));
    }
}
