//! Evaluates qualifiers, and finds the storage class and precision that they give.

use raddle_glsl_tables::availability::Stages;
use raddle_glsl_tables::layout::{FORMATS, Meaning, QUALIFIERS, Side};
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Scalar, Type};

use super::Declarations;
use crate::context::Context;
use crate::qualifier::{LayoutEntry, NO_LAYOUT, Qualified};
use crate::syntax::Keyword::*;
use crate::syntax::{
    At, Clause, Declaration, EXCLUSIVE, Expression, ExpressionKind, Keywords, PRECISIONS,
    Qualifiers, Reported, Result, STORAGE, Word, rows_from,
};
use crate::value::Precision;

impl Declarations<'_, '_> {
    #[inline]
    pub(crate) fn qualified(&mut self, declaration: &Declaration) -> Result<Qualified> {
        self.qualify(self.cx.tree.types[declaration.ty].at, declaration.qualifiers)
    }

    pub(super) fn qualify(&mut self, at: At, syntax: Qualifiers) -> Result<Qualified> {
        const IN_AND_OUT: Keywords = Keywords::of(&[In, Out]);
        let mut keywords = syntax.keywords.without(Keywords::of(&[Layout]));
        if keywords.and(IN_AND_OUT) == IN_AND_OUT {
            keywords = keywords.without(IN_AND_OUT).with(Inout);
        }
        let mut qualified = Qualified { syntax, ..Qualified::new(at, keywords) };
        if syntax.keywords.is_empty() {
            return Ok(qualified);
        }
        for group in &EXCLUSIVE {
            let mut given = keywords.and(*group).iter();
            if let (Some(first), Some(second)) = (given.next(), given.next()) {
                fail!(self.cx, at, "`{}` and `{}` exclude each other", first.text(), second.text());
            }
        }
        for clause in self.cx.tree.clauses.iter(syntax.clauses) {
            self.layout_entry(clause, &mut qualified)?;
        }
        Ok(qualified)
    }

    /// Evaluates one entry of `layout(...)`, and adds it to `qualified`.
    #[inline(never)]
    fn layout_entry(&mut self, clause: &Clause, qualified: &mut Qualified) -> Result<()> {
        let at = clause.at;
        let name = self.cx.text(clause.name);
        let value = self.cx.tree.expressions.iter(clause.arguments).next();
        let word = match self.cx.word(clause.name) {
            Word::Plain => layout_word_in_any_case(name),
            word => word,
        };
        let rows = match word {
            Word::Layout(first) => rows_from(QUALIFIERS, first, |row| row.name),
            Word::Format(row) if value.is_none() => {
                qualified.format = Some(&FORMATS[usize::from(row)]);
                return Ok(());
            }
            // The `spirv_` keywords are clauses too, and are read where they apply.
            Word::Keyword(keyword) if keyword != Shared => return Ok(()),
            _ => return Err(unknown_layout(self.cx, at, name)),
        };

        // A name such as `triangles` has one row for `in` and another for `out`.
        let side = if qualified.keywords.has(Out) { Side::Out } else { Side::In };
        let row = rows
            .iter()
            .find(|row| matches!(row.meaning, Meaning::Mode(_, wanted) if wanted == side));
        let row = row.unwrap_or(&rows[0]);
        self.cx.require(at, name, &row.availability)?;

        let is_id = matches!(row.meaning, Meaning::Decoration(Decoration::SpecId));
        if is_id {
            qualified.has_auto_id = value.is_some_and(|value| self.is_auto(value));
        }
        let value = match (value, row.meaning.takes_value()) {
            _ if is_id && qualified.has_auto_id => 0,
            // It need not be constant, and is evaluated with the view that it belongs to.
            (Some(_), true) if row.meaning == Meaning::HeapOffset => 0,
            (Some(value), true) => {
                self.expressions().known_word(value, "a layout qualifier's value")?
            }
            (None, false) => 0,
            (None, true) => fail!(self.cx, at, "`{name}` needs a value, as in `{name} = 1`"),
            (Some(_), false) => fail!(self.cx, at, "`{name}` takes no value"),
        };
        qualified.layout.push(LayoutEntry { at, meaning: row.meaning, value });
        Ok(())
    }

    /// Whether this is the word `auto`, and the shader has declared nothing with that name.
    fn is_auto(&self, value: &Expression) -> bool {
        let ExpressionKind::Name(name) = value.kind else { return false };
        self.cx.text(name) == "auto" && self.scopes.get(name).is_none()
    }

    /// The storage class that the qualifiers name. A `buffer` counts as `StorageBuffer`. The old
    /// keywords `attribute` and `varying` are replaced by `in` or `out`.
    pub(super) fn storage_class(&mut self, qualified: &mut Qualified) -> Result<StorageClass> {
        use StorageClass as Class;
        let Some(keyword) = qualified.keywords.and(STORAGE).first() else {
            return self.spirv_storage_class(qualified);
        };
        // Only graphics stages have inputs and outputs, but every stage has built-in variables.
        let with_varyings =
            if self.names_builtin(qualified)? { Stages::ALL } else { Stages::GRAPHICS };
        let (class, stages) = match keyword {
            Attribute | Varying => {
                if self.cx.version.reaches(420, 0) {
                    fail!(
                        self.cx,
                        qualified.at,
                        "`{}` is gone; write `in` or `out`",
                        keyword.text()
                    );
                }
                let is_input = keyword == Attribute || self.cx.stage == ExecutionModel::Fragment;
                qualified.keywords =
                    qualified.keywords.without(STORAGE).with(if is_input { In } else { Out });
                (if is_input { Class::Input } else { Class::Output }, with_varyings)
            }
            In if qualified.keywords.has(PerTask) => (Class::Input, Stages::MESH),
            Out if qualified.keywords.has(PerTask) => (Class::Output, Stages::TASK),
            In => (Class::Input, with_varyings),
            Out => (Class::Output, with_varyings.or(Stages::MESH)),
            Uniform => (Class::Uniform, Stages::ALL),
            Buffer => (Class::StorageBuffer, Stages::ALL),
            Shared => (Class::Workgroup, Stages::WORKGROUP),
            TaskPayload => (Class::TaskPayloadWorkgroupEXT, Stages::TASK.or(Stages::MESH)),
            RayPayload => (Class::RayPayloadKHR, Stages::TRACING),
            RayPayloadIn => (Class::IncomingRayPayloadKHR, Stages::HIT.or(Stages::MISS)),
            HitAttribute => (Class::HitAttributeKHR, Stages::HIT.or(Stages::INTERSECTION)),
            CallableData => (Class::CallableDataKHR, Stages::TRACING.or(Stages::CALLABLE)),
            CallableDataIn => (Class::IncomingCallableDataKHR, Stages::CALLABLE),
            HitObjectAttribute => (Class::HitObjectAttributeEXT, Stages::TRACING),
            TileImage => (Class::TileImageEXT, Stages::FRAGMENT),
            ResourceHeap | SamplerHeap => {
                fail!(self.cx, qualified.at, "only a block can be a `{}`", keyword.text())
            }
            _ => fail!(self.cx, qualified.at, "only a parameter can be `inout`"),
        };
        self.cx.require_stages(qualified.at, keyword.text(), stages)?;
        Ok(class)
    }

    /// The precision of something that is declared with these keywords and this type.
    pub(super) fn precision(&mut self, at: At, keywords: Keywords, ty: Type) -> Result<Precision> {
        let is_given = keywords.has_any(PRECISIONS);
        let is_es = self.cx.version.es;
        let full = if ty.component() == Some(Scalar::Bool) {
            Precision::Unspecified
        } else {
            Precision::High
        };
        if !is_given && !is_es && !self.scopes.has_default_precisions() {
            return Ok(full);
        }
        let Some(key) = self.types.precision_key(ty) else {
            let component = self.types.component(self.types.innermost(ty));
            if is_given && component.is_none_or(|scalar| scalar == Scalar::Bool) {
                fail!(self.cx, at, "`{}` has no precision", self.types.name_of(ty));
            }
            return Ok(full);
        };
        if is_given {
            return Ok(if keywords.has(Highp) { Precision::High } else { Precision::Relaxed });
        }
        match self.scopes.default_precision(key) {
            Some(default) => Ok(default),
            None if is_es => self.predeclared_precision(at, key),
            None => Ok(Precision::High),
        }
    }

    /// The precision that GLSL ES gives a type when no `precision` statement does.
    fn predeclared_precision(&mut self, at: At, key: Type) -> Result<Precision> {
        let is_fragment = self.cx.stage == ExecutionModel::Fragment;
        if is_fragment && key == Type::F32 {
            error!(self.cx, at, "this needs a precision, because `float` has no default");
            // One such error is enough.
            self.scopes.set_default_precision(key, Precision::High);
            return Err(self
                .cx
                .note(format_args!("add `precision mediump float;` or `precision highp float;`")));
        }
        let is_relaxed = match key.component() {
            Some(_) => is_fragment,
            None => matches!(&*self.types.name_of(key).to_string(), "sampler2D" | "samplerCube"),
        };
        Ok(if is_relaxed { Precision::Relaxed } else { Precision::High })
    }

    /// A `precision` statement.
    #[inline(never)]
    pub(super) fn default_precision(&mut self, declaration: &Declaration) -> Result<()> {
        let qualified = self.qualified(declaration)?;
        let ty = self.named_type(declaration.ty)?;
        qualified.allow(self.cx, PRECISIONS, NO_LAYOUT, "a default precision")?;
        if qualified.keywords.is_empty() || self.types.precision_key(ty) != Some(ty) {
            fail!(
                self.cx,
                qualified.at,
                "expected `highp`, `mediump` or `lowp`, then `float`, `int` or an opaque type"
            );
        }
        let precision = self.precision(qualified.at, qualified.keywords, ty)?;
        self.scopes.set_default_precision(ty, precision);
        Ok(())
    }
}

/// Unlike other words, layout qualifiers ignore case.
#[cold]
fn layout_word_in_any_case(name: &str) -> Word {
    match QUALIFIERS.iter().position(|row| row.name.eq_ignore_ascii_case(name)) {
        Some(row) => Word::Layout(row as u16),
        None => Word::of(&name.to_ascii_lowercase()),
    }
}

#[cold]
fn unknown_layout(cx: &mut Context, at: At, name: &str) -> Reported {
    if matches!(name, "shared" | "packed" | "pixel_center_integer") {
        return error!(cx, at, "Vulkan has no layout qualifier `{name}`");
    }
    error!(cx, at, "unknown layout qualifier `{name}`");
    let mut known: Vec<_> = QUALIFIERS.iter().map(|row| row.name).collect();
    known.extend(FORMATS.iter().map(|row| row.name));
    cx.report.suggest(name, &known)
}
