//! Declarations of variables and constants. Those that the pipeline sees go on in
//! [`interface`](super::interface).

use raddle_glsl_tables::availability::{Availability, Extension};
use raddle_glsl_tables::layout::Meaning as Layout;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, ConstantKind, Type, TypeData};

use super::Lowerer;
use super::implicit::{Owner, Sizing};
use super::place::{Place, Root, Term};
use super::qualifier::{GENERAL, MEMORY, PRECISIONS, PROMISES, Qualified};
use super::scope::{Meaning, Wanted};
use super::value::{Form, Precision, Rvalue};
use crate::ast::{At, Declaration, Declarator, Keywords, List, Qualifiers};
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::word::{Keyword, Word};

/// A variable that is being declared.
#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub(super) at: At,
    pub(super) name: &'a str,
    pub(super) ty: Type,
    pub(super) class: StorageClass,
    pub(super) precision: Precision,
    pub(super) qualified: &'a Qualified,
}

impl Lowerer<'_> {
    pub(super) fn variables(&mut self, declaration: &Declaration) -> Result<()> {
        let common = self.qualified(declaration).and_then(|mut qualified| {
            let ty = self.declared_type(declaration, &qualified)?;
            let class = self.storage(&mut qualified)?;
            let precision = if declaration.declarators.is_empty() {
                self.warn_of_idle_qualifiers(&qualified);
                Precision::High
            } else {
                self.precision(&qualified, ty)?
            };
            Ok((qualified, ty, class, precision))
        });
        let mut result = common.as_ref().map(drop).map_err(|_| Reported);
        for declarator in self.tree.declarators.iter(declaration.declarators) {
            let (at, name) = (declarator.at, self.text(declarator.name));
            let declared = common.as_ref().map_err(|_| Reported).and_then(
                |&(ref qualified, base, class, precision)| {
                    let ty = self.with_dimensions(base, declarator.dimensions)?;
                    self.variable(
                        Variable { at, name, ty, class, precision, qualified },
                        declaration,
                        declarator,
                    )
                },
            );
            if declared.is_err() {
                self.scopes.invalidate(declarator.name, at);
                result = declared;
            }
        }
        result
    }

    /// Points out the qualifiers of a declaration without a variable, such as `shared struct S {...};`.
    fn warn_of_idle_qualifiers(&mut self, qualified: &Qualified) {
        let harmless = PRECISIONS.or(Keywords::of(&[Keyword::Const]));
        if let Some(keyword) = qualified.syntax.keywords.without(harmless).iter().next() {
            let message =
                format!("`{}` has no effect, since this declares no variable", keyword.text());
            self.warn(qualified.at, message);
        }
    }

    fn variable(
        &mut self,
        mut variable: Variable,
        declaration: &Declaration,
        declarator: &Declarator,
    ) -> Result<()> {
        let Variable { at, qualified, class, .. } = variable;
        if variable.ty == Type::VOID {
            fail!(self, at, "a variable cannot be `void`");
        }
        if self.scopes.is_global() && self.redeclare(variable, declarator)? {
            return Ok(());
        }
        let initializer = declarator
            .initializer
            .map(|it| self.initializer(&self.tree.expressions[it], variable.ty));
        // A variable whose initializer is wrong is still known by its type.
        let (value, is_wrong) =
            (initializer.and_then(Result::ok), matches!(initializer, Some(Err(_))));
        variable.ty = value.map_or(variable.ty, |value| value.ty);
        if is_wrong
            && (qualified.keywords.has(Keyword::Const) || self.contents(variable.ty).has_unsized)
        {
            return Err(Reported);
        }
        let term = match class {
            StorageClass::Private => self.private_variable(variable, value)?,
            _ if !self.scopes.is_global() => {
                fail!(self, qualified.at, "this can be declared only outside functions")
            }
            _ => {
                let place = self.interface_variable(variable, value)?;
                if let Root::Global(global) = place.root {
                    self.globals[global].is_shadow_sampler = self.is_shadow_sampler(declaration);
                }
                self.note_interface(at, declarator.name, Symbol::NONE, place)?;
                Term::Place(place)
            }
        };
        self.declare(declarator.name, at, Meaning::Term(term))
    }

    /// Carries out a declaration that only adds to a built-in, or gives an array its size.
    fn redeclare(&mut self, variable: Variable, declarator: &Declarator) -> Result<bool> {
        let is_builtin = variable.name.starts_with("gl_")
            && !variable.qualified.keywords.has(Keyword::SpirvDecorate);
        let place = match self.scopes.get(declarator.name).map(|binding| binding.meaning) {
            _ if is_builtin => self.redeclare_builtin(variable, declarator.name)?,
            Some(Meaning::Term(Term::Place(place)))
                if place.implicit.is_some() && place.class == variable.class =>
            {
                place
            }
            _ => return Ok(false),
        };
        let element = |ty| self.as_array(ty).map(|array| array.0).ok_or(ty);
        if element(place.ty) != element(variable.ty) || declarator.initializer.is_some() {
            fail!(
                self,
                variable.at,
                "`{}` is a `{}`, and can only be given a size",
                variable.name,
                self.name_of(place.ty)
            );
        }
        if let (Some(id), Some((_, Some(length)))) = (place.implicit, self.as_array(variable.ty)) {
            self.give_length(variable.at, id, length)?;
        }
        Ok(true)
    }

    /// A constant, a local, or a global that only this invocation sees.
    fn private_variable(&mut self, variable: Variable, value: Option<Rvalue>) -> Result<Term> {
        let Variable { at, name, ty, precision, qualified, .. } = variable;
        let (keywords, is_global) = (qualified.keywords, self.scopes.is_global());
        let is_query = ty.component().is_none()
            && self.module.types.get(self.innermost(ty)) == TypeData::RayQuery;
        if !keywords.is_empty() || !qualified.layout.is_empty() {
            let is_id = |meaning| {
                meaning == Layout::Decoration(Decoration::SpecId)
                    && is_global
                    && keywords.has(Keyword::Const)
            };
            self.allow(
                qualified,
                GENERAL.or(MEMORY).or(Keywords::of(&[Keyword::Const, Keyword::SpirvStorageClass])),
                is_id,
                "this variable",
            )?;
        }
        if self.is_opaque(ty) && (!is_query || value.is_some()) {
            fail!(self, at, "a `{}` can only be a uniform or a parameter", self.name_of(ty));
        }
        self.require_arithmetic(at, self.innermost(ty))?;
        match value {
            None if keywords.has(Keyword::Const) => {
                fail!(self, at, "the constant `{name}` needs a value")
            }
            Some(value) if keywords.has(Keyword::Const) => {
                let is_non_uniform = value.is_non_uniform || keywords.has(Keyword::NonUniform);
                let value = Rvalue { precision, is_non_uniform, ..value };
                if let Some(id) = qualified.constant_id(name) {
                    // The host sets a `float`, so it has no more digits than that.
                    let value = Rvalue { digits: None, ..value };
                    return self.specialization_constant(variable, value, id).map(Term::Value);
                } else if value.is_constant() {
                    return Ok(Term::Value(value));
                } else if is_global && !value.is_from_constants {
                    let providers = &[Extension::EXT_shader_non_constant_global_initializers];
                    self.require(
                        at,
                        "a global constant whose value is not constant",
                        &Availability::under(providers),
                    )?;
                }
            }
            _ => {}
        }
        let keywords = keywords.without(PROMISES);
        // No function recurses, so a ray query can be a global, which lets functions share it.
        let (mut place, owner) =
            match self.local_or_global(variable, keywords, is_global || is_query)? {
                place @ Place { root: Root::Global(global), .. } => (place, Owner::Global(global)),
                place @ Place { root: Root::Pointer(local), .. } => (place, Owner::Local(local)),
            };
        if ty.component().is_none() {
            place.implicit = self.track_array(at, owner, ty, Sizing::Indices)?;
        }
        match (value, place.root) {
            (Some(value), Root::Global(global)) if value.is_constant() => {
                self.module.globals[global].initializer = self.constant(value)
            }
            (Some(value), _) => {
                self.settings.has_initializers |= is_global;
                self.store(at, &place, value)?;
            }
            (None, _) => {}
        }
        Ok(Term::Place(place))
    }

    fn local_or_global(
        &mut self,
        variable: Variable,
        keywords: Keywords,
        is_global: bool,
    ) -> Result<Place> {
        let Variable { at, name, ty, class, precision, qualified } = variable;
        if !is_global {
            let place = self.local(ty, Some(name), keywords, precision);
            return self.decorate_local(qualified, &place).and(Ok(place));
        }
        let mut annotations = self.annotations(name, precision, ty);
        self.mark_aliasing(&mut annotations, ty, keywords);
        self.spirv_decorations(qualified, &mut annotations)?;
        Ok(Place::new(
            Root::Global(self.add_global(at, class, ty, annotations)),
            ty,
            class,
            keywords,
            precision,
        ))
    }

    fn specialization_constant(
        &mut self,
        variable: Variable,
        default: Rvalue,
        id: u32,
    ) -> Result<Rvalue> {
        let Variable { at, name, ty, .. } = variable;
        if ty.as_scalar().is_none() {
            fail!(self, at, "only a scalar can have a `constant_id`");
        }
        if !default.is_known() {
            self.error(
                at,
                format!("`{name}` has a `constant_id`, so its default must be known now"),
            );
            return Err(self.report.note(
                "a constant that follows from other specialization constants needs no id".into(),
            ));
        }
        self.claim_constant_id(at, id)?;
        if let Some(value) = self.given_value(variable, default, id) {
            return Ok(value);
        }
        let mut annotations = Annotations::named(name).with(Decoration::SpecId, &[id]);
        self.literal_decorations(variable.qualified, &mut annotations)?;
        Ok(self.specializable(default, annotations))
    }

    pub(super) fn claim_constant_id(&mut self, at: At, id: u32) -> Result<()> {
        if let Some(earlier) = self.settings.constant_ids.insert(id, at) {
            self.error(at, format!("the `constant_id` {id} is taken"));
            return Err(self.also(earlier, "this has it"));
        }
        Ok(())
    }

    /// A new scalar that the host may set, by the id among its annotations.
    pub(super) fn specializable(&mut self, default: Rvalue, annotations: Annotations) -> Rvalue {
        let kind = ConstantKind::Specializable(self.components(default).map_or(0, |bits| bits[0]));
        let constant = self.module.constants.add(default.ty, kind, annotations);
        self.defaults.insert(constant, default);
        Rvalue { form: Form::Specialized(constant), ..default }
    }

    /// `invariant a, b;`, `precise a;`, a built-in limit that gets a `constant_id`, or a buffer
    /// reference that is declared ahead.
    pub(super) fn requalify(
        &mut self,
        at: At,
        syntax: Qualifiers,
        names: List<Declarator>,
    ) -> Result<()> {
        let qualified = self.qualify(at, syntax)?;
        for &Declarator { at, name, .. } in self.tree.declarators.iter(names) {
            if qualified.has(Layout::BufferReference) {
                self.announce_reference(at, name, &qualified)?;
                continue;
            }
            if let (Some(id), Word::Constant(row)) =
                (qualified.constant_id(self.text(name)), self.unit.symbols.word(name))
            {
                self.specialize_limit(at, row, id)?;
                continue;
            }
            if !matches!(self.scopes.get(name).map(|it| it.meaning), Some(Meaning::Term(_)))
                && !self.text(name).starts_with("gl_")
            {
                return Err(self.unknown(at, name, Wanted::Variable));
            }
            let allowed = Keywords::of(&[Keyword::Invariant, Keyword::Precise]);
            self.allow(&qualified, allowed, |_| false, "a variable that is declared already")?;
            let place = match self.name(at, name)? {
                Term::Place(place) if !qualified.keywords.has(Keyword::Invariant) => place,
                Term::Place(
                    place @ Place { class: StorageClass::Input | StorageClass::Output, .. },
                ) => place,
                _ => fail!(
                    self,
                    at,
                    "only an input or output can be `invariant`, and only a variable `precise`"
                ),
            };
            self.redecorate(&place, |this, annotations| {
                this.decorate(annotations, qualified.keywords)
            });
            let term =
                Term::Place(Place { keywords: place.keywords.or(qualified.keywords), ..place });
            if !qualified.keywords.without(place.keywords).is_empty() {
                self.scopes.bind(name, at, Meaning::Term(term));
            }
        }
        Ok(())
    }

    /// Changes the annotations of a global, or of a member of a block without a name.
    pub(super) fn redecorate(
        &mut self,
        place: &Place,
        change: impl FnOnce(&mut Self, &mut Annotations),
    ) {
        let Root::Global(global) = place.root else { return };
        let block = self
            .module
            .types
            .pointee(self.module.globals[global].ty)
            .and_then(|ty| self.as_struct(ty));
        let index = place
            .last_step
            .checked_sub(1)
            .and_then(|step| self.steps[step as usize].index.integer());
        let swap = |this: &mut Self, annotations: &mut Annotations| match block.zip(index) {
            Some((block, index)) => std::mem::swap(
                &mut this.module.types.structs[block].members[index as usize].annotations,
                annotations,
            ),
            None => std::mem::swap(&mut this.module.globals[global].annotations, annotations),
        };
        let mut annotations = Annotations::default();
        swap(self, &mut annotations);
        change(self, &mut annotations);
        swap(self, &mut annotations);
    }
}
