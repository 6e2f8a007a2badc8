//! The types of a stage.
//!
//! GLSL's types are the IR's types without any layout, so they compare by handle. This module adds
//! what GLSL must know beyond that: the qualifiers of members, what a type contains, and its name.

mod addressing;
mod conversion;
mod heap;
mod layout;
mod name;
mod summary;

pub(crate) use addressing::Addressing;
pub(crate) use conversion::{Distance, distance, integer_type, scalar_distance, usual_type};
pub(crate) use heap::HeapRules;
pub(crate) use layout::{Layout, check_extent, is_fraction_of_byte};
pub(crate) use summary::Summary;

use raddle_ir::entity::{Entity, Table};
use raddle_ir::order::sorted_indices;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, Constant, Image, Member, Scalar, Struct, StructData, Type, TypeData};
use rustc_hash::FxHashMap;

use self::heap::InHeap;
use self::layout::Placed;
use crate::constant::Constants;
use crate::context::Context;
use crate::limit;
use crate::qualifier::add_decoration;
use crate::syntax::{At, Keyword, Keywords, Reported, Result, Symbol};
use crate::value::{ImplicitId, Precision};

#[derive(Clone, Default)]
pub(crate) struct Types {
    /// The table that goes into the module.
    pub(crate) table: raddle_ir::Types,
    /// The length of an array is a constant, so no type can be measured or named without these.
    pub(crate) constants: Constants,
    /// What GLSL knows of each struct in the table.
    pub(crate) structs: Table<Struct, StructInfo>,
    /// The copy of each struct that has the offsets of some layout.
    laid_out: FxHashMap<(Type, Layout), Placed>,
    /// The same in a descriptor heap, for the structs that hold descriptors.
    in_heap: FxHashMap<(Type, Layout), InHeap>,
    /// The structs that instructions with two results return, by the types of their members.
    pairs: Vec<([Type; 2], Type)>,
}

/// What GLSL knows of a struct or block, beyond the IR's [`StructData`].
#[derive(Clone, Default)]
pub(crate) struct StructInfo {
    pub(crate) members: Vec<MemberInfo>,
    pub(crate) summary: Summary,
    /// Set for a `buffer_reference` block, once its members are declared.
    pub(crate) referent: Option<Referent>,
    /// The memory qualifiers in the forward declaration of such a block.
    pub(crate) forward_keywords: Keywords,
    /// For a block that a descriptor in a heap leads to, its storage class.
    pub(crate) descriptor: Option<StorageClass>,
}

/// The alignment and size in bytes of the block that a buffer reference points to.
#[derive(Clone, Copy)]
pub(crate) struct Referent {
    pub(crate) alignment: u32,
    pub(crate) size: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct MemberInfo {
    pub(crate) name: Symbol,
    pub(crate) at: At,
    /// Its type without layout.
    pub(crate) ty: Type,
    pub(crate) keywords: Keywords,
    pub(crate) precision: Precision,
    /// The built-in variable that it is, in a block such as `gl_PerVertex`.
    pub(crate) builtin: Option<&'static raddle_glsl_tables::variable::Variable>,
    /// Set if it is an array that was declared without a size.
    pub(crate) implicit: Option<ImplicitId>,
}

/// The members of a block that is being declared, as GLSL and as the IR see them.
#[derive(Default)]
pub(crate) struct Members {
    pub(crate) infos: Vec<MemberInfo>,
    pub(crate) parts: Vec<Member>,
}

impl Members {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { infos: Vec::with_capacity(capacity), parts: Vec::with_capacity(capacity) }
    }

    pub(crate) fn push(&mut self, info: MemberInfo, part: Member) {
        self.infos.push(info);
        self.parts.push(part);
    }
}

/// Questions about a type.
impl Types {
    #[inline]
    pub(crate) fn get(&self, ty: Type) -> TypeData {
        self.table.get(ty)
    }

    /// The element type and length of an array.
    pub(crate) fn as_array(&self, ty: Type) -> Option<(Type, Option<Constant>)> {
        match self.get(ty) {
            TypeData::Array { element, length, .. } => Some((element, length)),
            _ => None,
        }
    }

    pub(crate) fn is_array(&self, ty: Type) -> bool {
        self.as_array(ty).is_some()
    }

    pub(crate) fn as_struct(&self, ty: Type) -> Option<Struct> {
        match self.get(ty) {
            TypeData::Struct(handle) => Some(handle),
            _ => None,
        }
    }

    /// The members of a struct or block. Any other type has none.
    pub(crate) fn members(&self, ty: Type) -> &[MemberInfo] {
        self.as_struct(ty).map_or(&[], |handle| &self.structs[handle].members)
    }

    /// The block that a buffer reference points to.
    pub(crate) fn as_reference(&self, ty: Type) -> Option<Struct> {
        self.as_struct(self.table.pointee(ty)?)
    }

    #[inline]
    pub(crate) fn is_reference(&self, ty: Type) -> bool {
        ty.component().is_none() && self.as_reference(ty).is_some()
    }

    /// Whether it is a buffer reference, or an array of them.
    #[inline]
    pub(crate) fn holds_references(&self, ty: Type) -> bool {
        ty.component().is_none() && self.is_reference(self.innermost(ty))
    }

    /// What is left of `ty` without its array dimensions.
    pub(crate) fn innermost(&self, ty: Type) -> Type {
        self.table.innermost(ty)
    }

    /// The component of a scalar, vector, matrix or cooperative matrix.
    pub(crate) fn component(&self, ty: Type) -> Option<Scalar> {
        ty.component().or_else(|| match self.get(ty) {
            TypeData::CooperativeMatrix { component, .. } => Some(component),
            _ => None,
        })
    }

    /// Whether it is or contains a handle, such as a sampler or a ray query.
    #[inline]
    pub(crate) fn is_opaque(&self, ty: Type) -> bool {
        ty.component().is_none() && self.summary(ty).has_opaque
    }

    /// Whether it is an `image2D` or the like, a tensor, or an array of them.
    pub(crate) fn holds_storage_images(&self, ty: Type) -> bool {
        matches!(
            self.get(self.innermost(ty)),
            TypeData::Image(Image { storage: true, .. }) | TypeData::Tensor { .. }
        )
    }

    /// The type whose `precision` statement covers `ty`, if `ty` can have a precision at all.
    pub(crate) fn precision_key(&self, ty: Type) -> Option<Type> {
        let ty = self.innermost(ty);
        match self.component(ty) {
            Some(Scalar::F32) => Some(Type::F32),
            Some(Scalar::I32 | Scalar::U32) => Some(Type::I32),
            Some(_) => None,
            None => self.is_opaque(ty).then_some(ty),
        }
    }

    /// Whether a variable with this precision and type is marked `RelaxedPrecision`.
    pub(crate) fn is_relaxed(&self, precision: Precision, ty: Type) -> bool {
        precision == Precision::Relaxed && precision.relaxes(self.innermost(ty))
    }

    /// The annotations that any variable starts with: its name, and perhaps `RelaxedPrecision`.
    pub(crate) fn annotations(&self, name: &str, precision: Precision, ty: Type) -> Annotations {
        let mut annotations = Annotations::named(name);
        if self.is_relaxed(precision, ty) {
            add_decoration(&mut annotations, Decoration::RelaxedPrecision, &[]);
        }
        annotations
    }

    /// The IR's form of a member, before any layout or other decoration.
    pub(crate) fn member_part(&self, cx: &Context, member: &MemberInfo) -> Member {
        let name = member.builtin.map_or(cx.text(member.name), |row| row.name);
        Member { ty: member.ty, annotations: self.annotations(name, member.precision, member.ty) }
    }

    /// Says whether the buffer references in a variable may alias others, as SPIR-V demands.
    #[inline]
    pub(crate) fn mark_aliasing(
        &self,
        annotations: &mut Annotations,
        ty: Type,
        keywords: Keywords,
    ) {
        if self.holds_references(ty) {
            let kind = if keywords.has(Keyword::Restrict) {
                Decoration::RestrictPointer
            } else {
                Decoration::AliasedPointer
            };
            add_decoration(annotations, kind, &[]);
        }
    }
}

/// Making types.
impl Types {
    pub(crate) fn array_of(&mut self, element: Type, length: Option<Constant>) -> Type {
        self.table.intern(TypeData::Array { element, length, stride: None })
    }

    pub(crate) fn fixed_array_of(&mut self, element: Type, length: u32) -> Type {
        let length = self.constants.length(length);
        self.array_of(element, Some(length))
    }

    /// An array type, or a pointer to one, with another length.
    pub(crate) fn with_length(&mut self, ty: Type, length: Constant) -> Type {
        let data = match self.get(ty) {
            TypeData::Pointer(class, array) => {
                TypeData::Pointer(class, self.with_length(array, length))
            }
            TypeData::Array { element, stride, .. } => {
                TypeData::Array { element, length: Some(length), stride }
            }
            other => other,
        };
        self.table.intern(data)
    }

    /// A scalar, vector, matrix or cooperative matrix with another component type.
    pub(crate) fn with_component(&mut self, ty: Type, component: Scalar) -> Type {
        match self.get(ty) {
            TypeData::CooperativeMatrix { scope, rows, columns, usage, .. } => self
                .table
                .intern(TypeData::CooperativeMatrix { component, scope, rows, columns, usage }),
            _ => ty.with_component(component),
        }
    }

    /// The struct that holds the two results of an instruction such as `frexp`.
    pub(crate) fn pair(&mut self, types: [Type; 2]) -> Type {
        if let Some(&(_, pair)) = self.pairs.iter().find(|(known, _)| *known == types) {
            return pair;
        }
        let member = |ty| Member { ty, annotations: Annotations::default() };
        let members = vec![member(types[0]), member(types[1])];
        let pair = self.add_struct(StructData { members, ..StructData::default() });
        self.pairs.push((types, pair));
        pair
    }

    /// Adds a struct to the table. GLSL sees no members in it until [`Self::define_struct`].
    pub(crate) fn add_struct(&mut self, data: StructData) -> Type {
        self.structs.push(StructInfo::default());
        self.table.add_struct(data)
    }

    /// Gives the struct `ty` its members, and checks their names.
    pub(crate) fn define_struct(
        &mut self,
        cx: &mut Context,
        at: At,
        ty: Type,
        members: Vec<MemberInfo>,
    ) -> Result<Struct> {
        check_distinct(cx, &members)?;
        let mut summary = Summary::default();
        for member in &members {
            if member.builtin.is_none() {
                cx.check_name(member.name, member.at)?;
            }
            summary.add_member(self.summary(member.ty));
        }
        summary.add_padding();
        check_depth(cx, at, summary.depth)?;
        let handle = self.as_struct(ty).ok_or(Reported)?;
        self.structs[handle] = StructInfo { members, summary, ..StructInfo::default() };
        Ok(handle)
    }
}

/// Checks that no two members have the same name.
fn check_distinct(cx: &mut Context, members: &[MemberInfo]) -> Result<()> {
    // Symbols are numbered as they first occur, so new names usually rise and need no sorting.
    if members.is_sorted_by(|first, second| first.name < second.name) {
        return Ok(());
    }
    let key = |index: usize| (members[index].name.index(), members[index].at);
    for &[first, second] in sorted_indices(members.len(), key).array_windows() {
        let MemberInfo { name, at, .. } = members[second];
        if name == members[first].name && name != Symbol::NONE {
            error!(cx, at, "there is already a member `{}`", cx.text(name));
            return Err(cx.also(members[first].at, "it was declared here"));
        }
    }
    Ok(())
}

/// Checks that a type of this depth can be nested once more. The limit lets walks of types recurse.
pub(crate) fn check_depth(cx: &mut Context, at: At, depth: u32) -> Result<()> {
    if depth >= limit::NESTING {
        fail!(cx, at, "this type is nested more than {} deep", limit::NESTING);
    }
    Ok(())
}
