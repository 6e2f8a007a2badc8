//! Types: from their syntax, what they contain, and back to their names.

use raddle_glsl_tables::availability::{Availability, Extension};
use raddle_glsl_tables::variable::Variable;
use raddle_ir::spirv::{Decoration, Dim, ImageFormat};
use raddle_ir::{Annotations, Constant, Member, Scalar, Struct, StructData, Type, TypeData};

use smallvec::SmallVec;

use super::Lowerer;
use super::implicit::ImplicitId;
use super::qualifier::{GENERAL, PRECISIONS, Qualified};
use super::scope::{Meaning, Wanted};
use super::value::Precision;
use crate::ast::{
    At, Declaration, Expression, ExpressionKind, Id, Keywords, List, TypeKind, TypeName,
};
use crate::limit;
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::type_name::{BasicType, Family, image_name, numeric_name};

/// What GLSL knows of a struct or block, beyond the IR's [`StructData`].
#[derive(Clone, Default)]
pub(super) struct StructInfo {
    pub(super) members: Vec<MemberInfo>,
    pub(super) contents: Contents,
    /// For a block that declares a pointer type, the alignment and size of what it points to.
    pub(super) referent: Option<(u32, u64)>,
    /// For such a block, the memory qualifiers of its forward declaration.
    pub(super) announced: Keywords,
}

#[derive(Clone, Copy)]
pub(super) struct MemberInfo {
    pub(super) name: Symbol,
    pub(super) at: At,
    /// Its type without layout.
    pub(super) ty: Type,
    pub(super) keywords: Keywords,
    pub(super) precision: Precision,
    pub(super) builtin: Option<&'static Variable>,
    pub(super) implicit: Option<ImplicitId>,
}

/// A summary of a type and all its parts. A struct's is kept, so that no walk repeats.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    /// A bit for each [`Scalar`].
    scalars: u16,
    pub(super) has_opaque: bool,
    pub(super) has_reference: bool,
    pub(super) has_block: bool,
    pub(super) has_unsized: bool,
    /// Whether a specialization constant gives the size of an array. The numbers here are for its default.
    pub(super) is_specialized: bool,
    /// Whether it has a cooperative matrix or a `spirv_type`, whose size is unknown.
    pub(super) has_abstract: bool,
    /// The locations that it takes as an input or output.
    pub(super) locations: u32,
    /// The bytes that it takes in a transform feedback buffer.
    pub(super) feedback_bytes: u32,
    depth: u32,
}

impl Contents {
    pub(super) fn has_scalar(self, test: impl Fn(Scalar) -> bool) -> bool {
        Scalar::ALL.into_iter().any(|scalar| self.scalars >> scalar as u16 & 1 != 0 && test(scalar))
    }

    /// Whether it cannot be interpolated.
    pub(super) fn is_discrete(self) -> bool {
        self.has_reference || self.has_scalar(|it| it.is_int() || it == Scalar::F64)
    }

    /// The alignment in a transform feedback buffer.
    pub(super) fn feedback_alignment(self) -> u32 {
        [64, 32, 16].into_iter().find(|&bits| self.has_scalar(|it| it.bits() == bits)).unwrap_or(8)
            / 8
    }

    /// The summary of a struct after one more member.
    fn followed_by(self, next: Self) -> Self {
        let offset = self.feedback_bytes.checked_next_multiple_of(next.feedback_alignment());
        Self {
            scalars: self.scalars | next.scalars,
            has_opaque: self.has_opaque || next.has_opaque,
            has_reference: self.has_reference || next.has_reference,
            has_block: self.has_block || next.has_block,
            has_unsized: self.has_unsized || next.has_unsized,
            is_specialized: self.is_specialized || next.is_specialized,
            has_abstract: self.has_abstract || next.has_abstract,
            locations: self.locations.saturating_add(next.locations),
            feedback_bytes: offset.unwrap_or(u32::MAX).saturating_add(next.feedback_bytes),
            depth: self.depth.max(next.depth + 1),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn named_type(&mut self, name: Id<TypeName>) -> Result<Type> {
        self.formatted_type(name, ImageFormat::Unknown)
    }

    /// The type that `name` spells. If it is an image, it has this format.
    pub(super) fn formatted_type(
        &mut self,
        name: Id<TypeName>,
        format: ImageFormat,
    ) -> Result<Type> {
        let TypeName { at, kind, dimensions } = self.tree.types[name];
        let ty = match kind {
            TypeKind::Basic(BasicType::Numeric(ty)) => ty,
            TypeKind::Basic(BasicType::Sampler) => self.module.types.intern(TypeData::Sampler),
            TypeKind::Basic(BasicType::RayQuery) => self.module.types.intern(TypeData::RayQuery),
            TypeKind::Basic(BasicType::AccelerationStructure) => {
                self.module.types.intern(TypeData::AccelerationStructure)
            }
            TypeKind::Basic(BasicType::Image(name)) => {
                let data = name.image(format);
                let image = self.module.types.intern(TypeData::Image(data));
                match name.family {
                    _ if data.dim == Dim::DimRect => {
                        fail!(self, at, "Vulkan has no rectangle textures")
                    }
                    // From SPIR-V 1.6 on, a buffer cannot be combined with a sampler.
                    _ if data.dim == Dim::DimBuffer && self.spirv_reaches(6) => image,
                    Family::Combined => self.module.types.intern(TypeData::SampledImage(image)),
                    _ => image,
                }
            }
            TypeKind::Named(name) => match self.scopes.get(name).map(|binding| binding.meaning) {
                Some(Meaning::Type(ty)) => ty,
                _ => return Err(self.unknown(at, name, Wanted::Type)),
            },
            TypeKind::Struct(name, members) => {
                let ty = self.struct_type(at, name, members);
                if name != Symbol::NONE {
                    self.declare(name, at + 1, ty.map_or(Meaning::Invalid, Meaning::Type))?;
                }
                ty?
            }
            TypeKind::Cooperative(component, sizes) => {
                self.cooperative_type(at, component, sizes)?
            }
            TypeKind::Spirv(clause) => self.spirv_type(&self.tree.clauses[clause])?,
        };
        self.with_dimensions(ty, dimensions)
    }

    /// Whether a declaration has the type `samplerShadow`, or an array of it.
    #[inline]
    pub(super) fn is_shadow_sampler(&self, declaration: &Declaration) -> bool {
        let TypeName { at, kind, .. } = self.tree.types[declaration.ty];
        matches!(kind, TypeKind::Basic(BasicType::Sampler))
            && self.text(self.unit.tokens[at as usize].symbol) == "samplerShadow"
    }

    /// An array of `ty` with these dimensions, or `ty` itself if there are none.
    #[inline]
    pub(super) fn with_dimensions(
        &mut self,
        ty: Type,
        dimensions: List<Expression>,
    ) -> Result<Type> {
        if dimensions.is_empty() { Ok(ty) } else { self.array_type(ty, dimensions) }
    }

    fn array_type(&mut self, element: Type, dimensions: List<Expression>) -> Result<Type> {
        let mut lengths = SmallVec::<[_; 4]>::new();
        let depth = self.contents(element).depth;
        for size in self.tree.expressions.iter(dimensions) {
            if element == Type::VOID {
                fail!(self, size.at, "an array cannot hold `void`");
            }
            self.check_depth(size.at, depth + lengths.len() as u32)?;
            let is_missing = matches!(size.kind, ExpressionKind::Missing);
            lengths.push(if is_missing {
                None
            } else {
                Some(self.size(size, "an array's size", 1)?)
            });
        }
        Ok(lengths
            .into_iter()
            .rev()
            .fold(element, |element, length| self.array_of(element, length)))
    }

    fn check_depth(&mut self, at: At, depth: u32) -> Result<()> {
        if depth >= limit::NESTING {
            fail!(self, at, "this type is nested more than {} deep", limit::NESTING);
        }
        Ok(())
    }

    pub(super) fn array_of(&mut self, element: Type, length: Option<Constant>) -> Type {
        self.module.types.intern(TypeData::Array { element, length, stride: None })
    }

    /// The element type and length of an array.
    #[inline]
    pub(super) fn as_array(&self, ty: Type) -> Option<(Type, Option<Constant>)> {
        match self.module.types.get(ty) {
            TypeData::Array { element, length, .. } => Some((element, length)),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn as_struct(&self, ty: Type) -> Option<Struct> {
        match self.module.types.get(ty) {
            TypeData::Struct(handle) => Some(handle),
            _ => None,
        }
    }

    /// The block that a buffer reference points to.
    pub(super) fn as_reference(&self, ty: Type) -> Option<Struct> {
        self.as_struct(self.module.types.pointee(ty)?)
    }

    /// Whether it is a buffer reference, or an array of them.
    #[inline]
    pub(super) fn holds_references(&self, ty: Type) -> bool {
        ty.component().is_none() && self.as_reference(self.innermost(ty)).is_some()
    }

    /// What is left of `ty` without its array dimensions.
    #[inline]
    pub(super) fn innermost(&self, ty: Type) -> Type {
        self.module.types.innermost(ty)
    }

    /// The length of an array if nothing is specialized.
    pub(super) fn default_length(&self, length: Constant) -> u32 {
        self.default_of(self.rvalue_of(length))
            .integer()
            .map_or(1, |it| it.clamp(1, i32::MAX.into()) as u32)
    }

    /// The component of a scalar, a vector or a matrix of either kind.
    pub(super) fn component(&self, ty: Type) -> Option<Scalar> {
        ty.component().or_else(|| match self.module.types.get(ty) {
            TypeData::CooperativeMatrix { component, .. } => Some(component),
            _ => None,
        })
    }

    pub(super) fn is_opaque(&self, ty: Type) -> bool {
        ty.component().is_none() && self.contents(ty).has_opaque
    }

    pub(super) fn contents(&self, ty: Type) -> Contents {
        let nothing = Contents::default();
        if let Some(scalar) = ty.component() {
            let column_bytes = ty.rows() * scalar.bits() / 8;
            let locations = ty.columns() * column_bytes.div_ceil(16).max(1);
            let feedback_bytes = ty.columns() * column_bytes;
            return Contents { scalars: 1 << scalar as u16, locations, feedback_bytes, ..nothing };
        }
        match self.module.types.get(ty) {
            TypeData::Array { element, length, .. } => {
                let (inner, count) =
                    (self.contents(element), length.map_or(1, |it| self.default_length(it)));
                Contents {
                    has_unsized: inner.has_unsized || length.is_none(),
                    is_specialized: inner.is_specialized
                        || length.is_some_and(|it| self.module.constants.bits(it).is_none()),
                    locations: inner.locations.saturating_mul(count),
                    feedback_bytes: inner.feedback_bytes.saturating_mul(count),
                    depth: inner.depth + 1,
                    ..inner
                }
            }
            TypeData::Struct(handle) => self.structs[handle].contents,
            TypeData::Pointer(..) => Contents { has_reference: true, locations: 1, ..nothing },
            TypeData::CooperativeMatrix { .. } | TypeData::Raw { .. } => {
                Contents { has_abstract: true, ..nothing }
            }
            TypeData::Void => nothing,
            _ => Contents { has_opaque: true, ..nothing },
        }
    }

    fn struct_type(
        &mut self,
        at: At,
        name: Symbol,
        declarations: List<Declaration>,
    ) -> Result<Type> {
        let mut members = Vec::with_capacity(declarations.len());
        let mut parts = Vec::with_capacity(declarations.len());
        for declaration in self.tree.declarations.iter(declarations) {
            let qualified = self.qualified(declaration)?;
            self.allow(&qualified, GENERAL, |_| false, "a struct's member")?;
            self.members(declaration, &qualified, Keywords::default(), &mut members)?;
            for member in &members[parts.len()..] {
                if self.contents(member.ty).has_unsized {
                    fail!(self, member.at, "an array in a struct needs a size");
                }
                let mut annotations = self.member_annotations(member);
                self.literal_decorations(&qualified, &mut annotations)?;
                parts.push(Member { ty: member.ty, annotations });
            }
        }
        let ty = self.add_struct(StructData {
            members: parts,
            annotations: Annotations::named(self.text(name)),
        });
        self.define_struct(at, ty, members).and(Ok(ty))
    }

    /// Appends the members that one declaration makes. `outer` is the precision of their block.
    pub(super) fn members(
        &mut self,
        declaration: &Declaration,
        qualified: &Qualified,
        outer: Keywords,
        members: &mut Vec<MemberInfo>,
    ) -> Result<()> {
        let (base, keywords) = (self.named_type(declaration.ty)?, qualified.keywords);
        let inherits = !outer.is_empty()
            && keywords.and(PRECISIONS).is_empty()
            && self.precision_key(base).is_some();
        let precision = match inherits {
            true => self.precision(&Qualified::new(qualified.at, outer), base)?,
            false => self.precision(qualified, base)?,
        };
        for declarator in self.tree.declarators.iter(declaration.declarators) {
            let (at, name) = (declarator.at, declarator.name);
            let ty = self.with_dimensions(base, declarator.dimensions)?;
            if ty == Type::VOID {
                fail!(self, at, "a member cannot be `void`");
            }
            if members.len() == limit::MEMBERS {
                fail!(self, at, "a struct can have at most {} members", limit::MEMBERS);
            }
            members.push(MemberInfo {
                name,
                at,
                ty,
                keywords,
                precision,
                builtin: None,
                implicit: None,
            });
        }
        Ok(())
    }

    pub(super) fn member_annotations(&self, member: &MemberInfo) -> Annotations {
        let name = member.builtin.map_or(self.text(member.name), |row| row.name);
        self.annotations(name, member.precision, member.ty)
    }

    /// A name, and `RelaxedPrecision` if it applies.
    pub(super) fn annotations(&self, name: &str, precision: Precision, ty: Type) -> Annotations {
        let annotations = Annotations::named(name);
        match precision.relaxes(ty) && precision.relaxes(self.innermost(ty)) {
            true => annotations.with(Decoration::RelaxedPrecision, &[]),
            false => annotations,
        }
    }

    pub(super) fn add_struct(&mut self, data: StructData) -> Type {
        self.structs.push(StructInfo::default());
        self.module.types.add_struct(data)
    }

    /// Gives the struct `ty` its members, whose names must differ.
    pub(super) fn define_struct(
        &mut self,
        at: At,
        ty: Type,
        members: Vec<MemberInfo>,
    ) -> Result<Struct> {
        let mut names: SmallVec<[_; 16]> = members
            .iter()
            .filter(|it| it.name != Symbol::NONE)
            .map(|it| (it.name, it.at))
            .collect();
        names.sort_unstable();
        if let Some(&[(name, first), (_, second)]) = names.array_windows().find(|[a, b]| a.0 == b.0)
        {
            self.error(second, format!("there is already a member `{}`", self.text(name)));
            return Err(self.also(first, "it was declared here"));
        }
        members
            .iter()
            .filter(|it| it.builtin.is_none())
            .try_for_each(|it| self.check_name(it.name, it.at))?;
        let mut contents = members
            .iter()
            .fold(Contents::default(), |sum, it| sum.followed_by(self.contents(it.ty)));
        let padded =
            contents.feedback_bytes.checked_next_multiple_of(contents.feedback_alignment());
        contents.feedback_bytes = padded.unwrap_or(u32::MAX);
        self.check_depth(at, contents.depth)?;
        let handle = self.as_struct(ty).ok_or(Reported)?;
        self.structs[handle] = StructInfo { members, contents, ..StructInfo::default() };
        Ok(handle)
    }

    /// Whether the shader may compute with this type. If not, it can only store and convert it.
    #[inline]
    pub(super) fn has_arithmetic(&self, scalar: Scalar) -> bool {
        arithmetic(scalar).is_none_or(|availability| self.is_available(&availability))
    }

    #[inline]
    pub(super) fn require_arithmetic(&mut self, at: At, ty: Type) -> Result<()> {
        match ty.component().and_then(arithmetic) {
            Some(needed) if !self.is_available(&needed) => {
                let (name, extension) = (numeric_name(ty), needed.extensions[0].name());
                fail!(self, at, "computing with `{name}` needs `#extension {extension} : require`")
            }
            _ => Ok(()),
        }
    }

    /// How GLSL spells `ty`.
    pub(super) fn name_of(&self, ty: Type) -> String {
        let size = |constant| match self.module.constants.annotations.get(&constant) {
            Some(Annotations { name: Some(name), .. }) => name.to_string(),
            _ => self.module.constants.bits(constant).map_or("...".into(), |it| it.to_string()),
        };
        match self.module.types.get(ty) {
            TypeData::Array { .. } => {
                let arrays = std::iter::successors(self.as_array(ty), |&(element, _)| {
                    self.as_array(element)
                });
                let dimensions =
                    arrays.map(|(_, length)| format!("[{}]", length.map(size).unwrap_or_default()));
                std::iter::once(self.name_of(self.innermost(ty))).chain(dimensions).collect()
            }
            TypeData::Struct(handle) => {
                let name = self.module.types.structs[handle].annotations.name.as_deref();
                name.filter(|name| !name.is_empty()).unwrap_or("struct").into()
            }
            TypeData::Pointer(_, block) => self.name_of(block),
            TypeData::Image(image) => {
                let format = raddle_glsl_tables::layout::format(image.format);
                format.map(|it| format!("layout({}) ", it.name)).unwrap_or_default()
                    + &image_name(image, false)
            }
            TypeData::SampledImage(inner) => match self.module.types.get(inner) {
                TypeData::Image(image) => image_name(image, true),
                _ => self.name_of(inner),
            },
            TypeData::Sampler => "sampler".into(),
            TypeData::AccelerationStructure => "accelerationStructureEXT".into(),
            TypeData::RayQuery => "rayQueryEXT".into(),
            TypeData::CooperativeMatrix { component, scope, rows, columns, usage } => {
                let sizes = [scope, rows, columns, usage].map(size).join(", ");
                format!("coopmat<{}, {sizes}>", numeric_name(Type::scalar(component)))
            }
            TypeData::Raw { opcode, .. } => format!("spirv_type(id = {opcode})"),
            _ => numeric_name(ty),
        }
    }
}

/// What a shader needs to compute with `scalar`, if it could have the type for storage alone.
#[inline]
fn arithmetic(scalar: Scalar) -> Option<Availability> {
    use Extension::*;
    Some(Availability::under(match scalar {
        Scalar::F16 => &[EXT_shader_explicit_arithmetic_types_float16, AMD_gpu_shader_half_float],
        Scalar::I16 | Scalar::U16 => {
            &[EXT_shader_explicit_arithmetic_types_int16, AMD_gpu_shader_int16]
        }
        Scalar::I8 | Scalar::U8 => &[EXT_shader_explicit_arithmetic_types_int8],
        _ => return None,
    }))
}
