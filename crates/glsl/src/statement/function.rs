//! The start and the end of a function's body.

use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, Block, Func, Op, Terminator, Type};

use super::Statements;
use super::jump::Jumps;
use crate::declare::Declarations;
use crate::emit::Body;
use crate::qualifier::decorate;
use crate::scope::{Meaning, Parameter, Signature};
use crate::syntax::{At, FunctionItem, Keyword, PROMISES, Result, Symbol};
use crate::value::{Place, Root, Rvalue, Term};

/// Lowers the definition of `func`, whose last token is `end`. There is a body even after an error,
/// so that its calls can still be followed.
pub(crate) fn define(parts: Declarations, func: Func, item: &FunctionItem, end: At) -> Body {
    let Declarations { cx, types, interface, builder, scopes, linkage } = parts;
    let Signature { at, name, result, precision, control, overriding, .. } = scopes.functions[func];
    let outer_function = builder.begin_function(result, (end - at) as usize);
    builder.function.annotations = types.annotations(cx.text(name), precision, result);
    builder.function.control = control;
    if overriding.is_replaced {
        builder.function.annotations.name = Some(format!("super_{}", cx.text(name)).into());
    }
    scopes.functions.current = Some(func);
    let steps = builder.paths.steps.len();
    let outer_scope = scopes.enter();

    let mut this = Statements {
        cx,
        types,
        interface,
        builder,
        scopes,
        linkage,
        func,
        jumps: Jumps::default(),
    };
    let _ = this.function_body(at, item);
    let is_unstructured = this.jumps.is_unstructured;

    scopes.leave(outer_scope);
    scopes.functions.current = None;
    // The next function can reuse this memory while it is in the cache. But in a module, the place
    // of an implicit input outlives the body that first named it.
    if !cx.is_module() {
        builder.paths.steps.truncate(steps);
    }
    Body { is_unstructured, ..builder.finish_function(outer_function) }
}

impl Statements<'_, '_> {
    fn function_body(&mut self, at: At, item: &FunctionItem) -> Result<()> {
        self.builder.locate(self.cx, at);
        self.builder.enter_scope(self.cx, at);
        for (index, declaration) in self.cx.tree.declarations.iter(item.parameters).enumerate() {
            let parameter = self.scopes.functions[self.func].parameters[index];
            let place = self.receive(parameter)?;
            if !declaration.qualifiers.clauses.is_empty() {
                let qualified = self.declarations().qualified(declaration)?;
                self.declarations().spirv_decorate_local(&qualified, &place)?;
            }
            if parameter.name != Symbol::NONE {
                self.scopes.declare(
                    self.cx,
                    parameter.name,
                    parameter.at,
                    Meaning::Term(Term::Place(place)),
                )?;
            }
        }

        let first_array = self.interface.arrays.len();
        self.statements(item.body.unwrap_or_default());
        self.jumps.check_labels(self.cx)?;
        self.interface.arrays.close_locals(self.types, &mut self.builder.function, first_array);

        // GLSL asks only for some `return`. In a variant, that may be in a branch that was skipped.
        let result = self.builder.function.result;
        if result != Type::VOID && !self.jumps.has_return && !self.cx.skips_dead_branches {
            fail!(self.cx, at, "`{}` must return a value", self.cx.text(item.name));
        }
        let value = (result != Type::VOID).then(|| self.builder.leaf(Op::Undef, result));
        self.builder.end(Terminator::Return(value), self.builder.block);
        Ok(())
    }

    /// Adds a parameter to the function, and returns the place that its name stands for.
    fn receive(&mut self, parameter: Parameter) -> Result<Place> {
        let Parameter { at, ty, precision, .. } = parameter;
        let name = self.cx.text(parameter.name);
        let is_opaque = self.types.is_opaque(ty);
        let keywords =
            if is_opaque { parameter.keywords } else { parameter.keywords.without(PROMISES) };
        let class = match self.types.get(self.types.innermost(ty)) {
            data if data.is_stateful() => StorageClass::Private,
            _ if is_opaque => StorageClass::UniformConstant,
            _ if !parameter.is_by_value => StorageClass::Function,
            // It is passed by value, and copied to a local so that the body can change it.
            _ => {
                let param = self.builder.function.add_param(Block::ENTRY, ty);
                let value = Rvalue::runtime(param, ty);
                self.builder.function[param].flags = Rvalue { precision, ..value }.flags();
                if self.types.is_reference(ty) {
                    let kind = if keywords.has(Keyword::Restrict) {
                        Decoration::Restrict
                    } else {
                        Decoration::Aliased
                    };
                    self.builder
                        .function
                        .value_annotations
                        .insert(param, Annotations::default().with(kind, &[]));
                }
                let place = self.emit().local(ty, Some(name), keywords, precision);
                self.emit().store(at, &place, value)?;
                return Ok(place);
            }
        };

        let pointer = self.types.table.pointer(class, ty);
        let param = self.builder.function.add_param(Block::ENTRY, pointer);
        self.builder.note_line(param);
        let mut annotations = self.types.annotations(name, precision, ty);
        self.types.mark_aliasing(&mut annotations, ty, keywords);
        if self.types.holds_storage_images(ty) {
            decorate(self.cx, &mut annotations, keywords);
        }
        self.builder.function.value_annotations.insert(param, annotations);
        if parameter.is_shadow {
            self.builder.shadow_samplers.push(param);
        }
        Ok(Place::new(Root::Pointer(param), ty, class, keywords, precision))
    }
}
