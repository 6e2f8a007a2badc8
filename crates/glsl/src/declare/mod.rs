//! Walks declarations: works out their qualifiers and types, and adds what they declare to the
//! scopes and to the interface. The body of a function is left to `statement`.
//!
//! If a declaration fails, its names are bound as invalid, so their uses cause no further errors.

mod block;
mod function;
mod global;
mod heap;
mod member;
mod qualifier;
mod spirv;
mod spirv_annotation;
mod type_name;
mod variable;

use raddle_glsl_tables::layout::{Meaning, Side};
use raddle_ir::Func;
use raddle_ir::spirv::{Capability, Decoration, ExecutionMode};

use crate::context::Context;
use crate::emit::{Emitter, FunctionBuilder};
use crate::expression::Expressions;
use crate::interface::{Defaults, Globals, Interface};
use crate::linkage::Linkage;
use crate::scope::Scopes;
use crate::syntax::{
    At, Clause, Expression, ExpressionKind, Item, ItemKind, Keyword, Qualifiers, Result, STORAGE,
};
use crate::types::Types;

/// Borrows the parts of a stage that lowering a declaration needs.
pub(crate) struct Declarations<'s, 'a> {
    pub(crate) cx: &'s mut Context<'a>,
    pub(crate) types: &'s mut Types,
    pub(crate) interface: &'s mut Interface,
    pub(crate) builder: &'s mut FunctionBuilder,
    pub(crate) scopes: &'s mut Scopes,
    pub(crate) linkage: &'s mut dyn Linkage,
}

impl<'a> Declarations<'_, 'a> {
    pub(crate) fn globals(&mut self) -> Globals<'_, 'a> {
        Globals { cx: self.cx, types: self.types, interface: self.interface }
    }

    pub(crate) fn emit(&mut self) -> Emitter<'_, 'a> {
        Emitter { cx: self.cx, types: self.types, interface: self.interface, builder: self.builder }
    }

    pub(crate) fn expressions(&mut self) -> Expressions<'_, 'a> {
        Expressions {
            cx: self.cx,
            types: self.types,
            interface: self.interface,
            builder: self.builder,
            scopes: self.scopes,
            linkage: self.linkage,
        }
    }

    /// Lowers a declaration. If it defines a function, this returns the function, whose body is
    /// yet to be lowered.
    pub(crate) fn item(&mut self, item: &Item) -> Result<Option<Func>> {
        let at = item.at;
        let tree = self.cx.tree;
        self.builder.locate(self.cx, at);
        match item.kind {
            ItemKind::Function(ref function) => return self.function(at, function),
            ItemKind::Variables(declaration) => self.variables(&tree.declarations[declaration]),
            ItemKind::Precision(declaration) => {
                self.default_precision(&tree.declarations[declaration])
            }
            ItemKind::Requalify(qualifiers, names) => self.requalify(at, qualifiers, names),
            _ if !self.scopes.is_global() => {
                fail!(self.cx, at, "this can be declared only outside functions")
            }
            ItemKind::Block(ref block) => self.interface_block(at, block),
            ItemKind::Defaults(qualifiers) => self.defaults(at, qualifiers),
            ItemKind::ExecutionMode(clause) => self.spirv_execution_mode(&tree.clauses[clause]),
        }?;
        Ok(None)
    }

    /// A declaration with qualifiers alone, such as `layout(triangles) in;`.
    #[inline(never)]
    fn defaults(&mut self, at: At, syntax: Qualifiers) -> Result<()> {
        let qualified = self.qualify(at, syntax)?;
        let side = match qualified.keywords.and(STORAGE).first() {
            Some(Keyword::In) => Side::In,
            Some(Keyword::Out) => Side::Out,
            Some(keyword @ (Keyword::Uniform | Keyword::Buffer)) => {
                let is_layout =
                    |meaning| matches!(meaning, Meaning::Packing(_) | Meaning::RowMajor(_));
                qualified.allow(self.cx, STORAGE, &is_layout, "a default layout")?;
                let Defaults { uniform_layout, buffer_layout, .. } = &mut self.interface.defaults;
                let layout =
                    if keyword == Keyword::Uniform { uniform_layout } else { buffer_layout };
                *layout = layout.changed_by(&qualified);
                return Ok(());
            }
            _ if qualified.has(Meaning::PrimitiveCulling) => {
                self.interface.add_capability(Capability::RayTraversalPrimitiveCullingKHR);
                let is_culling = |meaning| meaning == Meaning::PrimitiveCulling;
                return qualified.allow(self.cx, STORAGE, &is_culling, "the whole shader");
            }
            _ if qualified.has(Meaning::Mode(ExecutionMode::QuadDerivativesKHR, Side::In)) => {
                Side::In
            }
            _ => {
                fail!(self.cx, at, "expected `in`, `out`, `uniform` or `buffer`, or a declaration")
            }
        };
        let applies = |meaning| match meaning {
            Meaning::Mode(_, wanted) | Meaning::CountedMode(_, wanted) => side == wanted,
            Meaning::LocalSize(_) | Meaning::LocalSizeId(_) => side == Side::In,
            Meaning::Decoration(
                Decoration::Stream | Decoration::XfbBuffer | Decoration::XfbStride,
            ) => side == Side::Out,
            _ => false,
        };
        qualified.allow(
            self.cx,
            STORAGE,
            &applies,
            ["`in` alone", "`out` alone"][side as usize],
        )?;
        if let Some(stream) = qualified.get(Decoration::Stream) {
            self.interface.defaults.stream = stream;
        }
        self.interface.defaults.feedback_buffer = self.globals().feedback_buffer(&qualified)?;
        self.globals().apply_modes(&qualified)
    }

    /// Applies ahead of time the layouts after the token `at` that give workgroup sizes as
    /// literals.
    pub(crate) fn local_sizes_after(&mut self, at: At) -> Result<()> {
        let Context { tree, unit, .. } = *self.cx;
        let is_literal = |value: &Expression| matches!(value.kind, ExpressionKind::Literal(..));
        let is_size = |clause: &Clause| {
            unit.symbols.text(clause.name).starts_with("local_size")
                && tree.expressions.iter(clause.arguments).all(is_literal)
        };
        for item in tree.items.iter(self.cx.plain_items()) {
            if let ItemKind::Defaults(syntax) = item.kind
                && item.at > at
                && tree.clauses.iter(syntax.clauses).all(is_size)
            {
                self.defaults(item.at, syntax)?;
            }
        }
        Ok(())
    }
}
