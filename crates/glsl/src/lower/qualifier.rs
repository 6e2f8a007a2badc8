//! Qualifiers: their values, where each may stand, and the decorations that they become.

use raddle_glsl_tables::availability::{Availability, Stages};
use raddle_glsl_tables::layout::{FORMATS, Format, KEYWORDS, Meaning, QUALIFIERS, Side};
use raddle_ir::spirv::{Decoration, Dim, ExecutionModel, ImageFormat, StorageClass};
use raddle_ir::{Annotations, Scalar, Type, TypeData};
use smallvec::SmallVec;

use super::Lowerer;
use super::value::Precision;
use crate::ast::{At, Clause, Declaration, Expression, ExpressionKind, Keywords, Qualifiers};
use crate::message::Result;
use crate::word::Keyword::{self, *};
use crate::word::{Word, rows_from};

pub(super) const PRECISIONS: Keywords = Keywords::of(&[Highp, Mediump, Lowp]);
pub(super) const INTERPOLATIONS: Keywords = Keywords::of(&[Flat, Smooth, NoPerspective, PerVertex]);
/// What only inputs and outputs may have.
pub(super) const VARYING: Keywords =
    INTERPOLATIONS.or(Keywords::of(&[Centroid, Sample, Patch, Invariant, PerPrimitive]));
pub(super) const COHERENCE: Keywords = Keywords::of(&[
    Coherent,
    DeviceCoherent,
    QueueFamilyCoherent,
    WorkgroupCoherent,
    SubgroupCoherent,
    ShaderCallCoherent,
    Volatile,
]);
/// What says how others see an access.
pub(super) const SHARING: Keywords = COHERENCE.or(Keywords::of(&[NonPrivate]));
/// What says that memory is not read, or not written. On a variable that holds a reference, it is about
/// what that points to.
pub(super) const PROMISES: Keywords = Keywords::of(&[Readonly, Writeonly]);
/// What buffers and images may have.
pub(super) const MEMORY: Keywords = SHARING.or(PROMISES).or(Keywords::of(&[Restrict]));
pub(crate) const STORAGE: Keywords = Keywords::of(&[
    In,
    Out,
    Inout,
    Uniform,
    Buffer,
    Shared,
    Attribute,
    Varying,
    RayPayload,
    RayPayloadIn,
    HitAttribute,
    CallableData,
    CallableDataIn,
    TaskPayload,
]);
/// What any variable may have.
pub(super) const GENERAL: Keywords = PRECISIONS.or(Keywords::of(&[
    Precise,
    NonUniform,
    SpirvDecorate,
    SpirvDecorateId,
    SpirvDecorateString,
]));

/// The groups of which a declaration has one keyword at most.
pub(crate) const EXCLUSIVE: [Keywords; 5] = [
    STORAGE,
    PRECISIONS,
    INTERPOLATIONS,
    COHERENCE.without(Keywords::of(&[Volatile])),
    Keywords::of(&[Centroid, Sample, Patch]),
];

/// The keywords of [`KEYWORDS`], in its order.
const DECORATING: [Keyword; 13] = [
    Flat,
    NoPerspective,
    Centroid,
    Sample,
    Patch,
    Invariant,
    PerPrimitive,
    PerVertex,
    Coherent,
    Volatile,
    Restrict,
    Readonly,
    Writeonly,
];

/// The qualifiers of a declaration, with their values worked out.
pub(super) struct Qualified {
    pub(super) at: At,
    pub(super) keywords: Keywords,
    pub(super) layout: SmallVec<[Entry; 4]>,
    pub(super) format: Option<&'static Format>,
    pub(super) syntax: Qualifiers,
    /// Whether the `constant_id` is `auto`, in which case its entry has no value.
    has_auto_id: bool,
}

/// One entry of `layout(...)`.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) at: At,
    pub(super) meaning: Meaning,
    pub(super) value: u32,
}

impl Qualified {
    #[inline]
    pub(super) fn new(at: At, keywords: Keywords) -> Self {
        let (layout, syntax) = (SmallVec::new(), Qualifiers::default());
        Self { at, keywords, layout, format: None, syntax, has_auto_id: false }
    }

    /// The `constant_id` of the constant with this name. `auto` is the name's FNV-1a hash.
    #[inline]
    pub(super) fn constant_id(&self, name: &str) -> Option<u32> {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let id = self.get(Decoration::SpecId)?;
        Some(if self.has_auto_id { name.bytes().fold(0x811C_9DC5, step) & 0x7FFF_FFFF } else { id })
    }

    /// The entry with this meaning. Of several, the last counts.
    #[inline]
    pub(super) fn entry(&self, meaning: Meaning) -> Option<Entry> {
        self.layout.iter().rfind(|entry| entry.meaning == meaning).copied()
    }

    pub(super) fn has(&self, meaning: Meaning) -> bool {
        self.entry(meaning).is_some()
    }

    #[inline]
    pub(super) fn get(&self, decoration: Decoration) -> Option<u32> {
        self.entry(Meaning::Decoration(decoration)).map(|entry| entry.value)
    }

    pub(super) fn image_format(&self) -> ImageFormat {
        self.format.map_or(ImageFormat::Unknown, |row| row.format)
    }
}

impl Lowerer<'_> {
    #[inline]
    pub(super) fn qualified(&mut self, declaration: &Declaration) -> Result<Qualified> {
        self.qualify(self.tree.types[declaration.ty].at, declaration.qualifiers)
    }

    pub(super) fn qualify(&mut self, at: At, syntax: Qualifiers) -> Result<Qualified> {
        let keywords = syntax.keywords.without(Keywords::of(&[Layout]));
        let mut qualified = Qualified { syntax, ..Qualified::new(at, keywords) };
        if syntax.keywords.is_empty() {
            return Ok(qualified);
        }
        if keywords.has(In) && keywords.has(Out) {
            qualified.keywords =
                keywords.without(Keywords::of(&[In, Out])).or(Keywords::of(&[Inout]));
        }
        for group in EXCLUSIVE {
            let mut given = qualified.keywords.and(group).iter();
            if let (Some(first), Some(second)) = (given.next(), given.next()) {
                fail!(self, at, "`{}` and `{}` exclude each other", first.text(), second.text());
            }
        }
        for clause in self.tree.clauses.iter(syntax.clauses) {
            self.layout_entry(clause, &mut qualified)?;
        }
        Ok(qualified)
    }

    fn layout_entry(&mut self, clause: &Clause, qualified: &mut Qualified) -> Result<()> {
        let (at, name) = (clause.at, self.text(clause.name));
        let word = match self.unit.symbols.word(clause.name) {
            // Layout qualifiers ignore case.
            Word::Plain => {
                match QUALIFIERS.iter().position(|row| row.name.eq_ignore_ascii_case(name)) {
                    Some(row) => Word::Layout(row as u16),
                    None => Word::of(&name.to_ascii_lowercase()),
                }
            }
            word => word,
        };
        let value = self.tree.expressions.iter(clause.arguments).next();
        let rows = match word {
            Word::Layout(first) => rows_from(QUALIFIERS, first, |row| row.name),
            Word::Format(row) if value.is_none() => {
                qualified.format = Some(&FORMATS[usize::from(row)]);
                return Ok(());
            }
            Word::Keyword(keyword) if keyword != Shared => return Ok(()),
            _ if matches!(name, "shared" | "packed" | "pixel_center_integer") => {
                fail!(self, at, "Vulkan has no layout qualifier `{name}`")
            }
            _ => {
                self.error(at, format!("unknown layout qualifier `{name}`"));
                let known =
                    QUALIFIERS.iter().map(|row| row.name).chain(FORMATS.iter().map(|row| row.name));
                return Err(self.suggest(name, known));
            }
        };
        let side = if qualified.keywords.has(Out) { Side::Out } else { Side::In };
        let row = rows.iter().find(|row| matches!(row.meaning, Meaning::Mode(_, it) if it == side));
        let row = row.unwrap_or(&rows[0]);
        self.require(at, name, &row.availability)?;
        let is_id = row.meaning == Meaning::Decoration(Decoration::SpecId);
        if is_id {
            qualified.has_auto_id = matches!(value, Some(&Expression { kind: ExpressionKind::Name(name), .. })
    if self.text(name) == "auto" && self.scopes.get(name).is_none());
        }
        let value = match (value, row.meaning.takes_value()) {
            _ if is_id && qualified.has_auto_id => 0,
            (Some(value), true) => self.known_word(value, "a layout qualifier's value")?,
            (None, false) => 0,
            (None, true) => fail!(self, at, "`{name}` needs a value, as in `{name} = 1`"),
            (Some(_), false) => fail!(self, at, "`{name}` takes no value"),
        };
        qualified.layout.push(Entry { at, meaning: row.meaning, value });
        Ok(())
    }

    /// Checks that `what` has no qualifiers but those given. An image format is checked elsewhere.
    #[inline]
    pub(super) fn allow(
        &mut self,
        qualified: &Qualified,
        keywords: Keywords,
        layout: impl Fn(Meaning) -> bool,
        what: &str,
    ) -> Result<()> {
        if let Some(keyword) = qualified.keywords.without(keywords).iter().next() {
            fail!(self, qualified.at, "{what} cannot be `{}`", keyword.text());
        }
        if let Some(entry) = qualified.layout.iter().find(|entry| !layout(entry.meaning)) {
            let name = self.text(self.unit.tokens[entry.at as usize].symbol);
            fail!(self, entry.at, "`{name}` does not apply to {what}");
        }
        Ok(())
    }

    /// The type of a declaration, with the image format that its qualifiers give.
    #[inline]
    pub(super) fn declared_type(
        &mut self,
        declaration: &Declaration,
        qualified: &Qualified,
    ) -> Result<Type> {
        let ty = self.formatted_type(declaration.ty, qualified.image_format())?;
        if let Some(format) = qualified.format {
            match self.module.types.get(self.innermost(ty)) {
                TypeData::Image(image)
                    if image.storage
                        && image.dim != Dim::DimSubpassData
                        && image.texel == format.texel => {}
                _ => fail!(
                    self,
                    qualified.at,
                    "the format `{}` does not suit this type",
                    format.name
                ),
            }
        }
        Ok(ty)
    }

    /// The storage class that the qualifiers name. A `buffer` counts as `StorageBuffer`.
    pub(super) fn storage(&mut self, qualified: &mut Qualified) -> Result<StorageClass> {
        use StorageClass as Class;
        let Some(keyword) = qualified.keywords.and(STORAGE).iter().next() else {
            return self.spirv_storage_class(qualified);
        };
        // Every stage has built-in variables.
        let interfaced =
            if self.names_builtin(qualified)? { Stages::ALL } else { Stages::GRAPHICS };
        let (class, stages) = match keyword {
            Attribute | Varying => {
                if self.version.reaches(420, 0) {
                    fail!(self, qualified.at, "`{}` is gone; write `in` or `out`", keyword.text());
                }
                let is_input = keyword == Attribute || self.stage == ExecutionModel::Fragment;
                let modern = Keywords::of(&[if is_input { In } else { Out }]);
                qualified.keywords = qualified.keywords.without(STORAGE).or(modern);
                (if is_input { Class::Input } else { Class::Output }, interfaced)
            }
            In => (Class::Input, interfaced),
            Out => (Class::Output, interfaced.or(Stages::MESH)),
            Uniform => (Class::Uniform, Stages::ALL),
            Buffer => (Class::StorageBuffer, Stages::ALL),
            Shared => (Class::Workgroup, Stages::WORKGROUP),
            TaskPayload => (Class::TaskPayloadWorkgroupEXT, Stages::TASK.or(Stages::MESH)),
            RayPayload => (Class::RayPayloadKHR, Stages::TRACING),
            RayPayloadIn => (Class::IncomingRayPayloadKHR, Stages::HIT.or(Stages::MISS)),
            HitAttribute => (Class::HitAttributeKHR, Stages::HIT.or(Stages::INTERSECTION)),
            CallableData => (Class::CallableDataKHR, Stages::TRACING.or(Stages::CALLABLE)),
            CallableDataIn => (Class::IncomingCallableDataKHR, Stages::CALLABLE),
            _ => fail!(self, qualified.at, "only a parameter can be `inout`"),
        };
        self.require(qualified.at, keyword.text(), &Availability::ALWAYS.only(stages))
            .and(Ok(class))
    }

    /// The type by which `precision` statements cover `ty`, if it has a precision at all.
    pub(super) fn precision_key(&self, ty: Type) -> Option<Type> {
        let ty = self.innermost(ty);
        match self.component(ty) {
            Some(Scalar::F32) => Some(Type::F32),
            Some(Scalar::I32 | Scalar::U32) => Some(Type::I32),
            Some(_) => None,
            None => self.is_opaque(ty).then_some(ty),
        }
    }

    /// The precision of something declared with these qualifiers and this type.
    #[inline]
    pub(super) fn precision(&mut self, qualified: &Qualified, ty: Type) -> Result<Precision> {
        let given = qualified.keywords.and(PRECISIONS);
        if given.is_empty() && !self.version.es && self.scopes.precisions.is_empty() {
            return Ok(if ty.component() == Some(Scalar::Bool) {
                Precision::Open
            } else {
                Precision::High
            });
        }
        let is_fragment = self.version.es && self.stage == ExecutionModel::Fragment;
        let Some(key) = self.precision_key(ty) else {
            if !given.is_empty()
                && self.component(self.innermost(ty)).is_none_or(|it| it == Scalar::Bool)
            {
                fail!(self, qualified.at, "`{}` has no precision", self.name_of(ty));
            }
            return Ok(if ty.component() == Some(Scalar::Bool) {
                Precision::Open
            } else {
                Precision::High
            });
        };
        Ok(match self.scopes.precisions.iter().rfind(|default| default.0 == key) {
            _ if given.has(Highp) => Precision::High,
            _ if !given.is_empty() => Precision::Relaxed,
            Some(&(_, default)) => default,
            None if is_fragment && key == Type::F32 => {
                self.error(
                    qualified.at,
                    "this needs a precision, because `float` has no default".into(),
                );
                self.scopes.precisions.push((key, Precision::High));
                return Err(self
                    .report
                    .note("add `precision mediump float;` or `precision highp float;`".into()));
            }
            None if is_fragment && key == Type::I32 => Precision::Relaxed,
            None if self.version.es && key.component().is_none() => match &*self.name_of(key) {
                "sampler2D" | "samplerCube" => Precision::Relaxed,
                _ => Precision::High,
            },
            None => Precision::High,
        })
    }

    /// A `precision` statement.
    pub(super) fn default_precision(&mut self, declaration: &Declaration) -> Result<()> {
        let (qualified, ty) = (self.qualified(declaration)?, self.named_type(declaration.ty)?);
        self.allow(&qualified, PRECISIONS, |_| false, "a default precision")?;
        if qualified.keywords.is_empty() || self.precision_key(ty) != Some(ty) {
            fail!(
                self,
                qualified.at,
                "expected `highp`, `mediump` or `lowp`, then `float`, `int` or an opaque type"
            );
        }
        let precision = self.precision(&qualified, ty)?;
        self.scopes.precisions.push((ty, precision));
        Ok(())
    }

    /// Adds the decorations that these keywords stand for.
    pub(super) fn decorate(&self, annotations: &mut Annotations, mut keywords: Keywords) {
        if keywords.and(VARYING.or(MEMORY)).is_empty() {
            return;
        }
        // In Vulkan's memory model, each access says how coherent it is. The older model has no scopes,
        // and `Coherent` promises as much as any.
        if self.module.vulkan_memory_model {
            keywords = keywords.without(COHERENCE);
        } else if !keywords.and(SHARING).is_empty() {
            keywords = keywords.or(Keywords::of(&[Coherent]));
        }
        for (&keyword, &(_, kind)) in DECORATING.iter().zip(KEYWORDS) {
            if keywords.has(keyword) && annotations.get(kind).is_none() {
                add_decoration(annotations, kind, &[]);
            }
        }
    }
}

pub(super) fn add_decoration(annotations: &mut Annotations, kind: Decoration, operands: &[u32]) {
    annotations
        .decorations
        .push(raddle_ir::Decoration { kind, operands: SmallVec::from_slice(operands) });
}

#[cfg(test)]
mod tests {
    #[test]
    fn decorating_keywords_follow_the_shared_table() {
        let shared: Vec<_> = super::KEYWORDS.iter().map(|row| row.0).collect();
        assert_eq!(super::DECORATING.map(super::Keyword::text)[..], shared);
    }
}
