//! Declarations of variables and constants. Those with a storage qualifier go on in `global`.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Meaning as LayoutMeaning;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, Type};

use super::Declarations;
use crate::builtin::variable::{MICROMAP_MODE, specialize_limit};
use crate::emit::Need;
use crate::interface::{Owner, Sizing, SpecializedLimit, Variable};
use crate::qualifier::{NO_LAYOUT, Qualified};
use crate::scope::Meaning;
use crate::syntax::{
    At, Declaration, Declarator, GENERAL, Keyword, Keywords, List, MEMORY, PRECISIONS, PROMISES,
    Qualifiers, Reported, Result, Symbol, Word,
};
use crate::value::{Place, Precision, Root, Rvalue, Term};

impl Declarations<'_, '_> {
    /// A declaration of any number of variables. An error in one does not stop the others.
    pub(crate) fn variables(&mut self, declaration: &Declaration) -> Result<()> {
        let mut qualified = self.qualified(declaration);
        let common = match &mut qualified {
            Ok(qualified) => self.common_part(declaration, qualified),
            Err(_) => Err(Reported),
        };
        let mut result = common.map(drop);
        for declarator in self.cx.tree.declarators.iter(declaration.declarators) {
            if common.and_then(|common| self.variable(common, declaration, declarator)).is_err() {
                self.scopes.invalidate(declarator.name, declarator.at);
                result = Err(Reported);
            }
        }
        result
    }

    /// What the variables of one declaration have in common.
    fn common_part<'q>(
        &mut self,
        declaration: &Declaration,
        qualified: &'q mut Qualified,
    ) -> Result<Variable<'q>> {
        let at = qualified.at;
        let ty = self.declared_type(declaration, qualified)?;
        let class = self.storage_class(qualified)?;
        let mut precision = Precision::High;
        if !declaration.declarators.is_empty() {
            precision = self.precision(at, qualified.keywords, ty)?;
        } else if let Some(keyword) =
            qualified.syntax.keywords.without(PRECISIONS.with(Keyword::Const)).first()
        {
            // This is something like `shared struct S { ... };`.
            let keyword = keyword.text();
            self.cx.warn(
                at,
                format_args!("`{keyword}` has no effect, since this declares no variable"),
            );
        }
        Ok(Variable { at, name: "", ty, class, precision, qualified })
    }

    fn variable(
        &mut self,
        common: Variable,
        declaration: &Declaration,
        declarator: &Declarator,
    ) -> Result<()> {
        let &Declarator { at, name, dimensions, initializer } = declarator;
        let ty = self.with_dimensions(common.ty, dimensions)?;
        let mut variable = Variable { at, name: self.cx.text(name), ty, ..common };
        if ty == Type::VOID {
            fail!(self.cx, at, "a variable cannot be `void`");
        }
        if self.scopes.is_global() && self.redeclare(&variable, declarator)? {
            return Ok(());
        }

        // If the initializer is wrong, the variable is still declared as long as its type is whole.
        let mut value = None;
        if let Some(initializer) = initializer {
            let initializer = &self.cx.tree.expressions[initializer];
            value = self.expressions().initializer(initializer, ty).ok();
            match value {
                Some(value) => variable.ty = value.ty,
                None if common.qualified.keywords.has(Keyword::Const)
                    || self.types.summary(ty).has_unsized =>
                {
                    return Err(Reported);
                }
                None => {}
            }
        }

        let term = if variable.class == StorageClass::Private {
            self.private_variable(&variable, value)?
        } else if self.scopes.is_global() {
            let place = self.interface_variable(variable, value)?;
            if let Root::Global(global) = place.root {
                self.interface.infos[global].is_shadow_sampler =
                    self.is_shadow_sampler(declaration);
            }
            self.tell_linker(at, name, Symbol::NONE, &place)?;
            Term::Place(place)
        } else {
            fail!(self.cx, common.qualified.at, "this can be declared only outside functions");
        };
        self.scopes.declare(self.cx, name, at, Meaning::Term(term))
    }

    /// Carries out a declaration that only adds to a built-in or gives an array its size. Returns
    /// whether it is one of those.
    #[inline(never)]
    fn redeclare(&mut self, variable: &Variable, declarator: &Declarator) -> Result<bool> {
        let &Variable { at, name, ty, class, qualified, .. } = variable;
        let is_builtin = name.starts_with("gl_") && !qualified.keywords.has(Keyword::SpirvDecorate);
        let place = match self.scopes.variable(declarator.name) {
            _ if is_builtin && name == MICROMAP_MODE => {
                return self.set_micromap_mode(variable, declarator).and(Ok(true));
            }
            _ if is_builtin => self.redeclare_builtin(variable, declarator.name)?,
            Some(place) if place.implicit.is_some() && place.class == class => place,
            _ => return Ok(false),
        };
        let has_same_type = match (self.types.as_array(place.ty), self.types.as_array(ty)) {
            (Some((old, _)), Some((new, _))) => old == new,
            _ => place.ty == ty,
        };
        if !has_same_type || declarator.initializer.is_some() {
            let known = self.types.name_of(place.ty);
            fail!(self.cx, at, "`{name}` is a `{known}`, and can only be given a size");
        }
        if let (Some(id), Some((_, Some(length)))) = (place.implicit, self.types.as_array(ty)) {
            self.globals().give_length(at, id, length)?;
        }
        Ok(true)
    }

    #[cold]
    fn set_micromap_mode(&mut self, variable: &Variable, declarator: &Declarator) -> Result<()> {
        let &Variable { at, name, ty, qualified, .. } = variable;
        self.cx.require_extension(at, name, &[Extension::EXT_opacity_micromap_ray_query_mode])?;
        let initializer = declarator.initializer.map(|id| &self.cx.tree.expressions[id]);
        let value = initializer.map(|it| self.expressions().initializer(it, ty)).transpose()?;
        let is_plain = ty == Type::BOOL
            && qualified.keywords.has(Keyword::Const)
            && qualified.layout.is_empty();
        let constant =
            value.filter(|_| is_plain).and_then(|value| self.types.constants.intern(value));
        let limits = &mut self.interface.builtins.limits;
        match (constant, self.cx.word(declarator.name)) {
            (Some(constant), Word::Constant(row))
                if limits.iter().all(|limit| limit.row != row) =>
            {
                limits.push(SpecializedLimit { row, constant, id: None });
                Ok(())
            }
            _ => fail!(
                self.cx,
                at,
                "write `const bool {name} = true;` or `layout(constant_id = ...) {name};`, once"
            ),
        }
    }

    /// A constant, a local, or a global that only this invocation sees.
    fn private_variable(&mut self, variable: &Variable, value: Option<Rvalue>) -> Result<Term> {
        let &Variable { at, name, ty, precision, qualified, .. } = variable;
        let is_const = qualified.keywords.has(Keyword::Const);
        let is_global = self.scopes.is_global();
        let inner = self.types.innermost(ty);
        let is_query = inner.component().is_none() && self.types.get(inner).is_stateful();

        // Check the qualifiers and the type.
        if !qualified.syntax.keywords.is_empty() {
            const ALLOWED: Keywords =
                GENERAL.or(MEMORY).with(Keyword::Const).with(Keyword::SpirvStorageClass);
            let is_id = |meaning| {
                is_global && is_const && meaning == LayoutMeaning::Decoration(Decoration::SpecId)
            };
            qualified.allow(self.cx, ALLOWED, &is_id, "this variable")?;
        }
        if ty.component().is_none()
            && self.types.holds_descriptors(ty)
            && (!is_query || value.is_some())
        {
            fail!(
                self.cx,
                at,
                "a `{}` can only be a uniform or a parameter",
                self.types.name_of(ty)
            );
        }
        self.cx.require_arithmetic(at, inner)?;

        // A `const` needs no variable, unless its value is computed at run time.
        if is_const {
            let Some(mut value) = value else {
                fail!(self.cx, at, "the constant `{name}` needs a value")
            };
            value.precision = precision;
            value.is_non_uniform |= qualified.keywords.has(Keyword::NonUniform);
            if let Some(id) = qualified.constant_id(name) {
                return self.specialization_constant(variable, value, id).map(Term::Value);
            } else if value.is_constant() {
                return Ok(Term::Value(value));
            } else if is_global && !value.is_from_constants {
                let providers = &[Extension::EXT_shader_non_constant_global_initializers];
                self.cx.require_extension(
                    at,
                    "a global constant whose value is not constant",
                    providers,
                )?;
            }
        }

        // No function recurses, so a ray query or a hit object can be a global, which lets functions share it.
        let place = self.allocate(variable, is_global || is_query)?;
        match (value, place.root) {
            (Some(value), Root::Global(global)) if value.is_constant() => {
                self.interface.globals[global].initializer = self.types.constants.intern(value);
            }
            (Some(value), _) => {
                if is_global {
                    self.builder.need(Need::Initialization);
                }
                self.emit().store(at, &place, value)?;
            }
            (None, _) => {}
        }
        Ok(Term::Place(place))
    }

    /// Makes the memory for a variable that only this invocation sees.
    fn allocate(&mut self, variable: &Variable, is_global: bool) -> Result<Place> {
        let &Variable { at, name, ty, class, precision, qualified } = variable;
        let keywords = qualified.keywords.without(PROMISES);
        let mut place = if is_global {
            let mut annotations = self.types.annotations(name, precision, ty);
            self.types.mark_aliasing(&mut annotations, ty, keywords);
            self.spirv_decorations(qualified, &mut annotations)?;
            let global = self.interface.add_global(self.types, at, class, ty, annotations);
            Place::new(Root::Global(global), ty, class, keywords, precision)
        } else {
            let place = self.emit().local(ty, Some(name), keywords, precision);
            self.spirv_decorate_local(qualified, &place)?;
            place
        };
        if ty.component().is_none() {
            let owner = match place.root {
                Root::Global(global) => Owner::Global(global),
                Root::Pointer(local) => Owner::Local(local),
                Root::Heap(_) => unreachable!("it was just allocated"),
            };
            place.implicit = self.globals().track_array(at, owner, ty, Sizing::Indices)?;
        }
        Ok(place)
    }

    #[inline(never)]
    fn specialization_constant(
        &mut self,
        variable: &Variable,
        default: Rvalue,
        id: u32,
    ) -> Result<Rvalue> {
        let &Variable { at, name, ty, qualified, .. } = variable;
        if ty.as_scalar().is_none() {
            fail!(self.cx, at, "only a scalar can have a `constant_id`");
        }
        if !default.is_known() {
            error!(self.cx, at, "`{name}` has a `constant_id`, so its default must be known now");
            return Err(self.cx.note(format_args!(
                "a constant that follows from other specialization constants needs no id"
            )));
        }
        self.interface.claim_constant_id(self.cx, at, id)?;
        // The host sets a `float`, so the default has no more digits than that either.
        let default = Rvalue { unrounded: None, ..default };
        if let Some(value) = self.linkage.constant_value(self.cx, at, id, default) {
            return Ok(value);
        }
        let mut annotations = Annotations::named(name).with(Decoration::SpecId, &[id]);
        self.spirv_literal_decorations(qualified, &mut annotations)?;
        Ok(self.types.constants.add_specializable(default, annotations))
    }

    /// Qualifiers followed by names alone. That is `invariant a, b;` or `precise a;`, a built-in
    /// limit that gets a `constant_id`, or the forward declaration of a buffer reference.
    #[inline(never)]
    pub(super) fn requalify(
        &mut self,
        at: At,
        syntax: Qualifiers,
        names: List<Declarator>,
    ) -> Result<()> {
        let qualified = self.qualify(at, syntax)?;
        for &Declarator { at, name, .. } in self.cx.tree.declarators.iter(names) {
            if qualified.has(LayoutMeaning::BufferReference) {
                self.forward_reference(at, name, &qualified)?;
            } else if let (Some(id), Word::Constant(row)) =
                (qualified.constant_id(self.cx.text(name)), self.cx.word(name))
            {
                specialize_limit(&mut self.emit(), at, row, id)?;
            } else {
                self.requalify_variable(at, name, &qualified)?;
            }
        }
        Ok(())
    }

    fn requalify_variable(&mut self, at: At, name: Symbol, qualified: &Qualified) -> Result<()> {
        let added = qualified.keywords;
        if !matches!(self.scopes.meaning(name), Some(Meaning::Term(_)))
            && !self.cx.text(name).starts_with("gl_")
        {
            return Err(self.expressions().unknown_variable(at, name));
        }
        let allowed = Keywords::of(&[Keyword::Invariant, Keyword::Precise]);
        qualified.allow(self.cx, allowed, NO_LAYOUT, "a variable that is declared already")?;
        let place = match self.expressions().name(at, name)? {
            Term::Place(place)
                if !added.has(Keyword::Invariant)
                    || matches!(place.class, StorageClass::Input | StorageClass::Output) =>
            {
                place
            }
            _ => fail!(
                self.cx,
                at,
                "only an input or output can be `invariant`, and only a variable `precise`"
            ),
        };
        self.redecorate(&place, added, Annotations::default());
        if !added.without(place.keywords).is_empty() {
            let place = Place { keywords: place.keywords.or(added), ..place };
            self.scopes.bind(name, at, Meaning::Term(Term::Place(place)));
        }
        Ok(())
    }
}
