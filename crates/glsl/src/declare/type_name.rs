//! The types that declarations spell, including the structs that they define.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Meaning as Qualifier;
use raddle_ir::spirv::{Dim, ImageFormat, StorageClass};
use raddle_ir::{Annotations, Scalar, StructData, Type, TypeData};

use super::Declarations;
use crate::limit;
use crate::qualifier::{NO_LAYOUT, Qualified};
use crate::scope::{Meaning, Wanted};
use crate::syntax::{
    At, BasicType, Declaration, Declarator, Expression, ExpressionKind, Family, GENERAL, Id,
    ImageName, Item, ItemKind, Keyword, Keywords, List, MEMORY, PRECISIONS, Reported, Result,
    Symbol, TypeKind, TypeName,
};
use crate::types::{Addressing, MemberInfo, Members, check_depth};

impl Declarations<'_, '_> {
    #[inline]
    pub(crate) fn named_type(&mut self, name: Id<TypeName>) -> Result<Type> {
        self.formatted_type(name, ImageFormat::Unknown)
    }

    /// The type of a declaration, with the image format that its qualifiers give.
    pub(super) fn declared_type(
        &mut self,
        declaration: &Declaration,
        qualified: &Qualified,
    ) -> Result<Type> {
        let Some(format) = qualified.format else { return self.named_type(declaration.ty) };
        let ty = self.formatted_type(declaration.ty, format.format)?;
        match self.types.get(self.types.innermost(ty)) {
            TypeData::Image(image)
                if image.storage
                    && image.dim != Dim::DimSubpassData
                    && image.texel == format.texel =>
            {
                Ok(ty)
            }
            _ => {
                fail!(self.cx, qualified.at, "the format `{}` does not suit this type", format.name)
            }
        }
    }

    /// The type that `name` spells. If it is an image, it has this format.
    fn formatted_type(&mut self, name: Id<TypeName>, format: ImageFormat) -> Result<Type> {
        let TypeName { at, kind, dimensions } = self.cx.tree.types[name];
        let ty = match kind {
            TypeKind::Basic(BasicType::Numeric(ty)) => ty,
            TypeKind::Basic(BasicType::Sampler) => self.types.table.intern(TypeData::Sampler),
            TypeKind::Basic(BasicType::RayQuery) => self.types.table.intern(TypeData::RayQuery),
            TypeKind::Basic(BasicType::HitObject) => self.types.table.intern(TypeData::HitObject),
            TypeKind::Basic(BasicType::AccelerationStructure) => {
                self.types.table.intern(TypeData::AccelerationStructure)
            }
            TypeKind::Basic(BasicType::Image(name)) => self.image_type(at, name, format)?,
            TypeKind::Named(name) => match self.scopes.meaning(name) {
                Some(&Meaning::Type(ty)) => ty,
                _ => return Err(self.scopes.unknown(self.cx, at, name, Wanted::Type, &[])),
            },
            TypeKind::Struct(name, members) => {
                let ty = self.struct_type(at, name, members);
                if name != Symbol::NONE {
                    self.scopes.declare(
                        self.cx,
                        name,
                        at + 1,
                        ty.map_or(Meaning::Invalid, Meaning::Type),
                    )?;
                }
                ty?
            }
            TypeKind::Parameterized(Keyword::CoopMat, Some(component), sizes) => {
                self.cooperative_type(at, component, sizes)?
            }
            TypeKind::Parameterized(_, Some(element), rank) => {
                self.tensor_type(at, element, rank)?
            }
            TypeKind::Parameterized(keyword, None, parameters) => {
                self.addressing_type(at, keyword, parameters)?
            }
            TypeKind::Reference(item) => self.inline_reference(at, item)?,
            TypeKind::Spirv(clause) => self.spirv_type(&self.cx.tree.clauses[clause])?,
        };
        self.with_dimensions(ty, dimensions)
    }

    fn image_type(&mut self, at: At, name: ImageName, format: ImageFormat) -> Result<Type> {
        let data = name.image(format);
        let image = self.types.table.intern(TypeData::Image(data));
        Ok(match name.family {
            _ if data.dim == Dim::DimRect => fail!(self.cx, at, "Vulkan has no rectangle textures"),
            // From SPIR-V 1.6 on, a buffer cannot be combined with a sampler.
            _ if data.dim == Dim::DimBuffer && self.cx.spirv_reaches(6) => image,
            Family::Combined => self.types.table.intern(TypeData::SampledImage(image)),
            _ => image,
        })
    }

    /// Whether a declaration has the type `samplerShadow`, or an array of it.
    pub(super) fn is_shadow_sampler(&self, declaration: &Declaration) -> bool {
        let TypeName { at, kind, .. } = self.cx.tree.types[declaration.ty];
        matches!(kind, TypeKind::Basic(BasicType::Sampler))
            && self.cx.text_at(at) == "samplerShadow"
    }

    /// An array of `ty` with these dimensions, or `ty` itself if there are none.
    #[inline]
    pub(crate) fn with_dimensions(
        &mut self,
        ty: Type,
        dimensions: List<Expression>,
    ) -> Result<Type> {
        if dimensions.is_empty() { Ok(ty) } else { self.array_type(ty, dimensions) }
    }

    #[inline(never)]
    fn array_type(&mut self, mut ty: Type, dimensions: List<Expression>) -> Result<Type> {
        let depth = self.types.summary(ty).depth;
        let mut lengths = Vec::new();
        for size in self.cx.tree.expressions.iter(dimensions) {
            if ty == Type::VOID {
                fail!(self.cx, size.at, "an array cannot hold `void`");
            }
            check_depth(self.cx, size.at, depth + lengths.len() as u32)?;
            lengths.push(match size.kind {
                ExpressionKind::Missing => None,
                _ => Some(self.expressions().size(size, "an array's size", 1)?),
            });
        }
        // The last dimension is the innermost.
        while let Some(length) = lengths.pop() {
            ty = self.types.array_of(ty, length);
        }
        Ok(ty)
    }

    #[inline(never)]
    fn struct_type(
        &mut self,
        at: At,
        name: Symbol,
        declarations: List<Declaration>,
    ) -> Result<Type> {
        let mut members = Members::with_capacity(declarations.len());
        for declaration in self.cx.tree.declarations.iter(declarations) {
            let qualified = self.qualified(declaration)?;
            // An image in a heap has no variable that could take its qualifiers.
            let is_for_heap = self.cx.has(Extension::EXT_structured_descriptor_heap);
            qualified.allow(
                self.cx,
                if is_for_heap { GENERAL.or(MEMORY) } else { GENERAL },
                NO_LAYOUT,
                "a struct's member",
            )?;
            self.add_members(declaration, &qualified, Keywords::NONE, &mut members.infos)?;
            for member in &members.infos[members.parts.len()..] {
                let summary = self.types.summary(member.ty);
                if summary.has_unsized
                    && (!summary.has_block
                        || self.types.as_array(member.ty).is_some_and(|it| it.1.is_none()))
                {
                    fail!(self.cx, member.at, "an array in a struct needs a size");
                }
                let mut part = self.types.member_part(self.cx, member);
                self.spirv_literal_decorations(&qualified, &mut part.annotations)?;
                members.parts.push(part);
            }
        }
        let annotations = Annotations::named(self.cx.text(name));
        let ty = self.types.add_struct(StructData { members: members.parts, annotations });
        self.types.define_struct(self.cx, at, ty, members.infos)?;
        Ok(ty)
    }

    /// Appends the members that one declaration makes. `outer` has the qualifiers of their block,
    /// whose precision is their default.
    pub(super) fn add_members(
        &mut self,
        declaration: &Declaration,
        qualified: &Qualified,
        outer: Keywords,
        members: &mut Vec<MemberInfo>,
    ) -> Result<()> {
        let base = self.declared_type(declaration, qualified)?;
        let keywords = qualified.keywords;
        let inherits = outer.has_any(PRECISIONS)
            && !keywords.has_any(PRECISIONS)
            && self.types.precision_key(base).is_some();
        let precision =
            self.precision(qualified.at, if inherits { outer } else { keywords }, base)?;
        for &Declarator { at, name, dimensions, .. } in
            self.cx.tree.declarators.iter(declaration.declarators)
        {
            let ty = self.with_dimensions(base, dimensions)?;
            if ty == Type::VOID {
                fail!(self.cx, at, "a member cannot be `void`");
            }
            if members.len() == limit::MEMBERS {
                fail!(self.cx, at, "a struct can have at most {} members", limit::MEMBERS);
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

    /// The type of a member that declares the block which it points to.
    #[cold]
    fn inline_reference(&mut self, at: At, item: Id<Item>) -> Result<Type> {
        self.cx.require_extension(
            at,
            "a block without a name",
            &[Extension::EXT_structured_descriptor_heap],
        )?;
        let ItemKind::Block(syntax) = &self.cx.tree.items[item].kind else { return Err(Reported) };
        if !self.qualify(at, syntax.qualifiers)?.has(Qualifier::BufferReference) {
            fail!(self.cx, at, "only a `buffer_reference` block can be declared in a member");
        }
        let block = self.block(at, syntax)?;
        Ok(self.types.table.pointer(StorageClass::PhysicalStorageBuffer, block))
    }

    #[cold]
    fn tensor_type(
        &mut self,
        at: At,
        element: Id<TypeName>,
        rank: List<Expression>,
    ) -> Result<Type> {
        let element = self.named_type(element)?.as_scalar().filter(|it| !it.is_microscaled());
        let only = self.cx.tree.expressions.iter(rank).next().filter(|_| rank.len() == 1);
        let (Some(element), Some(rank)) = (element, only) else {
            fail!(self.cx, at, "expected `tensorARM<SCALAR TYPE, RANK>`");
        };
        let rank = self.expressions().size(rank, "a tensor's rank", 1)?;
        Ok(self.types.table.intern(TypeData::Tensor { element, rank }))
    }

    #[cold]
    fn addressing_type(
        &mut self,
        at: At,
        keyword: Keyword,
        list: List<Expression>,
    ) -> Result<Type> {
        let mut parameters = Vec::new();
        for parameter in self.cx.tree.expressions.iter(list) {
            parameters.push(self.expressions().rvalue(parameter)?);
        }
        let kind =
            if keyword == Keyword::TensorLayout { Addressing::Layout } else { Addressing::View };
        self.types.addressing(self.cx, at, kind, &parameters)
    }

    #[cold]
    fn cooperative_type(
        &mut self,
        at: At,
        component: Id<TypeName>,
        sizes: List<Expression>,
    ) -> Result<Type> {
        let component = self
            .named_type(component)?
            .as_scalar()
            .filter(|&scalar| scalar != Scalar::Bool && !scalar.is_microscaled());
        let mut parameters = Vec::new();
        for size in self.cx.tree.expressions.iter(sizes) {
            parameters.push(self.expressions().size(size, "a parameter of `coopmat`", 0)?);
        }
        let (Some(component), &[scope, rows, columns, usage]) = (component, &parameters[..]) else {
            fail!(self.cx, at, "expected `coopmat<NUMBER TYPE, SCOPE, ROWS, COLUMNS, USE>`");
        };
        let default = |constant| self.types.constants.default_integer(constant);
        if !matches!((default(scope), default(usage)), (Some(2 | 3), Some(0..=2))) {
            fail!(
                self.cx,
                at,
                "expected `gl_ScopeSubgroup` or `gl_ScopeWorkgroup`, and a `gl_MatrixUse` constant"
            );
        }
        Ok(self.types.table.intern(TypeData::CooperativeMatrix {
            component,
            scope,
            rows,
            columns,
            usage,
        }))
    }
}
