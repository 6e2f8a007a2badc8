//! The names of types, and the expressions that build and take apart their values.
//! Asking for a name also declares the type and enables the extension that it needs.

use std::fmt::{self, Write};
use std::rc::Rc;

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::function::Builtin;
use raddle_glsl_tables::scalar::ScalarName;
use raddle_ir::spirv::{Decoration, Dim, Op as Core, StorageClass};
use raddle_ir::{Alu, Constant, ConstantKind, Image, Op, Scalar, Struct, Type, TypeData};

use super::{Known, Target, Unit, View, number};
use crate::dialect::digit;
use crate::language::Grammar;
use crate::names::Names;
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Kind};
use crate::{Result, unsupported};

/// The member of a struct or block that has none, which GLSL does not allow.
pub(crate) const PLACEHOLDER: &str = "int unused";

/// A type as the language spells it.
#[derive(Clone, PartialEq)]
pub(crate) struct TypeName {
    pub base: Text,
    /// The lengths of arrays, in brackets.
    pub lengths: Text,
}

impl TypeName {
    pub(crate) fn declare(&self, name: &str) -> Text {
        concat([&self.base, " ", name, &self.lengths])
    }

    pub(crate) fn text(&self) -> Text {
        concat([&self.base, &self.lengths])
    }
}

impl From<Text> for TypeName {
    fn from(base: Text) -> Self {
        Self { base, lengths: Text::default() }
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.base).and_then(|()| f.write_str(&self.lengths))
    }
}

impl Unit<'_> {
    pub(crate) fn type_name(&mut self, ty: Type) -> Result<TypeName> {
        self.name_type(ty).map(|()| self.type_names[&ty].clone())
    }

    /// Gives `ty` its name, unless it has it.
    pub(crate) fn name_type(&mut self, ty: Type) -> Result<()> {
        if !self.type_names.contains_key(&ty) {
            let name = self.backend.type_name(self, ty)?;
            self.type_names.insert(ty, name);
        }
        Ok(())
    }

    pub(crate) fn known_type_name(&self, ty: Type) -> Option<&TypeName> {
        self.type_names.get(&ty)
    }

    /// The text that gives `name` a type.
    pub(crate) fn declarator(&self, ty: &TypeName, name: &str) -> Text {
        match self.syntax.grammar {
            Grammar::C => ty.declare(name),
            Grammar::Wgsl => concat([name, ": ", &ty.base]),
        }
    }

    /// What the arrays of `ty` hold, and the text of their lengths.
    pub(crate) fn peel_arrays(&mut self, mut ty: Type) -> Result<(Type, Text)> {
        let mut lengths = Text::default();
        while let TypeData::Array { element, length, .. } = self.module.types.get(ty) {
            lengths += &self.brackets(length)?;
            ty = element;
        }
        if !lengths.is_empty() && lengths.contains("][") {
            self.need("arrays of arrays", [430, 310], &[]);
        }
        Ok((ty, lengths))
    }

    /// The length of an array, in its brackets.
    pub(crate) fn brackets(&mut self, length: Option<Constant>) -> Result<Text> {
        let plain = length.filter(|length| !self.module.constants.annotations.contains_key(length));
        Ok(match (length, plain.and_then(|length| self.module.constants.bits(length))) {
            (_, Some(count)) => concat(["[", &count.to_compact_string(), "]"]),
            (Some(length), _) => concat(["[", &self.constant_expression(length)?, "]"]),
            (None, _) => "[]".into(),
        })
    }

    /// Whether `ty` holds an array that the host can resize. GLSL cannot copy or construct those.
    #[inline]
    pub(crate) fn has_specialized_length(&mut self, ty: Type) -> bool {
        self.can_be_specialized && ty.component().is_none() && self.holds_specialized_length(ty)
    }

    fn holds_specialized_length(&mut self, ty: Type) -> bool {
        if let Some(&known) = self.specialized_lengths.get(&ty) {
            return known;
        }
        let types = &self.module.types;
        let has_one = match types.get(ty) {
            TypeData::Array { element, length, .. } => {
                length.is_some_and(|length| {
                    self.spelled(length).is_ok_and(|spelled| spelled.known != Known::Compiling)
                }) || self.has_specialized_length(element)
            }
            TypeData::Struct(handle) => types.structs[handle]
                .members
                .iter()
                .any(|member| self.has_specialized_length(member.ty)),
            _ => false,
        };
        self.specialized_lengths.insert(ty, has_one);
        has_one
    }

    /// `expr`, of type `from`, by way of the constructor of `to` if that is another.
    #[inline]
    pub(crate) fn convert(&mut self, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        if from == to { Ok(expr) } else { self.conversion(expr, from, to) }
    }

    fn conversion(&mut self, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        // Only GLSL's constructors convert and change the number of components at once.
        if let (false, Some(own), Some(wanted)) = (self.is_glsl(), from.component(), to.component())
        {
            if from.rows() > to.rows() {
                return self.convert(expr.swizzle(0..to.rows()), Type::vector(own, to.rows()), to);
            } else if from.rows() < to.rows() {
                let scalar = self.convert(expr, from, Type::scalar(wanted))?;
                return self.construct(to, vec![scalar]);
            } else if to.rows() > 1 && self.options.language.is_hlsl() {
                // DXC's SPIR-V skips the conversion of a constructor inside another.
                return self.construct(to, vec![expr]);
            }
        }
        self.name_type(to)?;
        Ok(Expr::new(Kind::Convert(to), [expr]))
    }

    /// Whether no expression builds a `ty`. glslang has none for arrays of cooperative matrices.
    pub(crate) fn lacks_constructor(&self, ty: Type) -> bool {
        if !self.syntax.builds_aggregates {
            return ty.component().is_none();
        }
        let element = self.module.types.innermost(ty);
        element != ty
            && matches!(self.module.types.get(element), TypeData::CooperativeMatrix { .. })
    }

    /// The composite of type `ty` that has these parts.
    pub(crate) fn construct(&mut self, ty: Type, mut parts: Vec<Expr>) -> Result<Expr> {
        if self.has_specialized_length(ty) {
            return unsupported("a list of elements for an array whose length can be specialized");
        }
        if parts.is_empty() {
            parts.push(number(0u32));
        }
        self.name_type(ty)?;
        Ok(self.backend.construct(self, ty, parts))
    }

    /// The part of `whole` at a constant index, and its type.
    pub(crate) fn part(&mut self, whole: Expr, ty: Type, index: u64) -> Result<(Expr, Type)> {
        let Some(part) = self.module.types.part(ty, Some(index)) else {
            return unsupported("a part of something that has none");
        };
        // A vector's constructor may also convert, and take vectors.
        let is_listed = matches!(whole.kind, Kind::Build(_) | Kind::List(_))
            && ty.component().is_none()
            && self
                .module
                .part_count(ty)
                .is_some_and(|count| count == whole.args.len() as u64 && index < count);
        let expr = match self.module.types.get(ty) {
            _ if is_listed => whole.args[index as usize].clone(),
            TypeData::Vector(_, rows) if index < rows.into() => whole.swizzle([index as u32]),
            TypeData::Struct(handle) => {
                whole.field(self.member_names(handle)[index as usize].clone())
            }
            _ => whole.index(self.constant_index(ty, index)?),
        };
        Ok((expr, part))
    }

    /// An index into a `ty`. GLSL rejects a constant that is out of range, even in code that never
    /// runs or for a length that the host will replace.
    pub(crate) fn constant_index(&mut self, ty: Type, index: u64) -> Result<Expr> {
        let count = match self.module.types.get(ty) {
            TypeData::Array { length: length @ Some(_), .. } => {
                Some(self.laid_out_length(length).count)
            }
            _ => self.module.part_count(ty),
        };
        match index < count.unwrap_or(u64::MAX).min(1 << 31) {
            true => Ok(number(index)),
            false => self.run_time_number(index as i32),
        }
    }

    /// The name of a scalar, and the prefix of its vectors.
    pub(crate) fn scalar_name(&mut self, scalar: Scalar) -> (&'static str, &'static str) {
        let row = ScalarName::of(scalar);
        match self.is_glsl() {
            _ if scalar.bits() == 32 || scalar == Scalar::Bool => {}
            false => self.need_scalar(scalar),
            true => self.require(row.name, &row.availability),
        }
        (row.name, row.prefix)
    }

    pub(crate) fn base_name(&mut self, ty: Type) -> Result<Text> {
        Ok(match self.module.types.get(ty) {
            TypeData::Void => "void".into(),
            TypeData::Scalar(scalar) => self.scalar_name(scalar).0.into(),
            TypeData::Vector(scalar, rows) => {
                concat([self.scalar_name(scalar).1, "vec", digit(rows)])
            }
            TypeData::Matrix { scalar, columns, rows } => {
                let [by, rows] = if rows == columns { [""; 2] } else { ["x", digit(rows)] };
                concat([self.scalar_name(scalar).1, "mat", digit(columns), by, rows])
            }
            TypeData::Struct(handle) => self.struct_name(handle)?,
            TypeData::Pointer(StorageClass::PhysicalStorageBuffer, pointee) => {
                self.reference_name(pointee)
            }
            TypeData::Image(image) => {
                self.image_name(image, if image.storage { "image" } else { "texture" }, "")
            }
            TypeData::SampledImage(_) => self.view_name(ty, self.declared_view(ty)?)?,
            TypeData::Sampler if self.is_opengl() => return unsupported("this use of a sampler"),
            TypeData::Sampler => "sampler".into(),
            TypeData::AccelerationStructure
                if self.vendor_extension() == Some(Extension::NV_ray_tracing) =>
            {
                "accelerationStructureNV".into()
            }
            TypeData::AccelerationStructure => {
                if !self.extensions.contains("GL_EXT_ray_tracing") {
                    self.enable("GL_EXT_ray_query");
                }
                "accelerationStructureEXT".into()
            }
            TypeData::RayQuery => {
                self.enable("GL_EXT_ray_query");
                "rayQueryEXT".into()
            }
            TypeData::HitObject => {
                self.enable("GL_EXT_shader_invocation_reorder");
                "hitObjectEXT".into()
            }
            TypeData::Tensor { element, rank } => {
                self.enable("GL_ARM_tensors");
                text!(
                    "tensorARM<{}, {}>",
                    self.scalar_name(element).0,
                    self.constant_expression(rank)?
                )
            }
            TypeData::Raw { opcode, .. } if opcode == Core::TypeTensorLayoutNV as u16 => {
                text!("tensorLayoutNV<{}>", self.addressing_parameters(ty)?)
            }
            TypeData::Raw { opcode, .. } if opcode == Core::TypeTensorViewNV as u16 => {
                text!("tensorViewNV<{}>", self.addressing_parameters(ty)?)
            }
            TypeData::HeapArray { .. } | TypeData::Buffer(_) => {
                return unsupported("a copy of descriptors from a heap");
            }
            TypeData::CooperativeMatrix { component, scope, rows, columns, usage } => {
                self.enable("GL_KHR_cooperative_matrix");
                let mut name = text!("coopmat<{}", self.scalar_name(component).0);
                for constant in [scope, rows, columns, usage] {
                    _ = write!(name, ", {}", self.constant_expression(constant)?);
                }
                name + ">"
            }
            TypeData::Raw { opcode, operands } => {
                let mut name = text!("spirv_type({}id = {opcode}", self.spirv_requirements());
                let constants = &self.module.constants;
                let ConstantKind::Composite(parts) = &constants[operands].kind else {
                    return Ok(name + ")");
                };
                for &part in parts {
                    _ = match (&constants[part].kind, constants[part].ty) {
                        (ConstantKind::Undef, ty) => write!(name, ", {}", self.type_name(ty)?),
                        (ConstantKind::Scalar(word), Type::VOID) => write!(name, ", {word}"),
                        _ => write!(name, ", spirv_id {}", self.constant_expression(part)?),
                    };
                }
                name + ")"
            }
            TypeData::Pointer(..) | TypeData::Array { .. } => {
                return unsupported("a pointer that is stored, returned or chosen at run time");
            }
        })
    }

    /// The list of the constants that make up a tensor layout or view.
    pub(crate) fn addressing_parameters(&mut self, ty: Type) -> Result<Text> {
        self.enable("GL_KHR_cooperative_matrix");
        self.enable("GL_NV_cooperative_matrix2");
        let TypeData::Raw { operands, .. } = self.module.types.get(ty) else {
            return unsupported("a tensor layout or view of another type");
        };
        let ConstantKind::Composite(parts) = &self.module.constants[operands].kind else {
            return Ok(Text::default());
        };
        let parts = parts.iter().map(|&part| self.constant_expression(part));
        Ok(parts.collect::<Result<Vec<_>>>()?.join(", ").into())
    }

    /// The function that turns a `from` into the `to` with the same bits, if there is one.
    pub(crate) fn bitcast_function(&mut self, from: Type, to: Type) -> Option<&'static str> {
        let row = Builtin::lowering_to(Op::Alu(Alu::Bitcast)).find(|row| {
            let instance = row.overloads.deduce([from].into_iter());
            row.overloads.scalars.contains(instance.scalar)
                && row.overloads.parameters()[0].pattern.instantiate(instance) == Some(from)
                && row.overloads.result.instantiate(instance) == Some(to)
        })?;
        let scalars = [from, to].map(Type::component).into_iter().flatten();
        if scalars.clone().any(|scalar| scalar.bits() != 32) {
            self.enable("GL_EXT_shader_explicit_arithmetic_types");
        }
        if scalars.clone().any(Scalar::is_compact) {
            self.require(row.name, row.availability);
        }
        Some(row.name)
    }

    /// The image of an image type or a sampled one.
    pub(crate) fn image(&self, ty: Type) -> Result<Image> {
        match self.module.types.get(ty) {
            TypeData::Image(image) => Ok(image),
            TypeData::SampledImage(inner) => self.image(inner),
            _ => unsupported("an image operation on something else"),
        }
    }

    /// What a combined sampler of this type is, until a use says otherwise.
    pub(crate) fn declared_view(&self, ty: Type) -> Result<View> {
        let image = self.image(ty)?;
        let has_shadow = image.texel.is_float()
            && !image.multisampled
            && !matches!(image.dim, Dim::Dim3D | Dim::DimBuffer);
        Ok(if image.depth == 1 && has_shadow { View::Shadow } else { View::Plain })
    }

    /// The name of that view of the image of `ty`.
    pub(crate) fn view_name(&mut self, ty: Type, view: View) -> Result<Text> {
        let image = self.image(ty)?;
        Ok(match view {
            View::Plain => self.image_name(image, "sampler", ""),
            View::Shadow => self.image_name(image, "sampler", "Shadow"),
            View::Texture => self.image_name(image, "texture", ""),
        })
    }

    fn image_name(&mut self, image: Image, kind: &str, suffix: &str) -> Text {
        self.need_image(image, kind);
        match image.texel {
            Scalar::I64 | Scalar::U64 => self.enable("GL_EXT_shader_image_int64"),
            Scalar::F16 => self.enable("GL_AMD_gpu_shader_half_float_fetch"),
            _ => {}
        }
        let (kind, dim) = match image.dim {
            Dim::Dim1D => (kind, "1D"),
            Dim::Dim3D => (kind, "3D"),
            Dim::DimCube => (kind, "Cube"),
            Dim::DimRect => (kind, "2DRect"),
            Dim::DimBuffer => (kind, "Buffer"),
            Dim::DimSubpassData => ("subpassInput", ""),
            Dim::DimTileImageDataEXT => {
                self.enable("GL_EXT_shader_tile_image");
                ("attachmentEXT", "")
            }
            Dim::Dim2D => (kind, "2D"),
        };
        let samples = if image.multisampled { "MS" } else { "" };
        let layers = if image.arrayed { "Array" } else { "" };
        let name = concat([self.scalar_name(image.texel).1, kind, dim, samples, layers, suffix]);
        self.opaque_types.insert(name.clone());
        name
    }

    pub(crate) fn member_names(&mut self, handle: Struct) -> Rc<[Text]> {
        let names = self.members.entry(handle).or_insert_with(|| {
            let count = self.module.types.structs[handle].members.len();
            let mut names = Names::with_capacity(self.backend, count);
            member_wishes(self.module, handle).map(|wish| names.claim_member(&wish)).collect()
        });
        names.clone()
    }

    /// Structs that differ only in their layout are one in GLSL, where the block decides that.
    fn struct_name(&mut self, handle: Struct) -> Result<Text> {
        if let Some(name) = self.structs.get(&handle) {
            return Ok(name.clone());
        }
        let data = &self.module.types.structs[handle];
        let mut body = Text::default();
        self.check_decorations(&data.annotations, Target::Struct)?;
        for (member, name) in data.members.iter().zip(self.member_names(handle).iter()) {
            self.check_decorations(&member.annotations, Target::Member)?;
            let precision = self.precision(&member.annotations, member.ty);
            let ty = self.type_name(member.ty)?;
            if ty.lengths.starts_with("[]") {
                return unsupported("an array without a length in a struct that is no block");
            }
            _ = writeln!(body, "    {precision}{};", ty.declare(name));
        }
        if body.is_empty() {
            body = text!("    {PLACEHOLDER};\n");
        }
        let wish = data.annotations.name.as_deref().unwrap_or("Struct");
        let name = self.declare("struct ", wish, &text!(" {{\n{body}}};"));
        self.structs.insert(handle, name.clone());
        Ok(name)
    }

    /// The struct of `ty`, if it is an interface block.
    pub(crate) fn as_block(&self, ty: Type) -> Option<Struct> {
        let TypeData::Struct(handle) = self.module.types.get(ty) else { return None };
        let annotations = &self.module.types.structs[handle].annotations;
        annotations
            .get(Decoration::Block)
            .or(annotations.get(Decoration::BufferBlock))
            .map(|_| handle)
    }

    /// A reference to anything but a block is a block with one member, `value`.
    fn reference_name(&mut self, pointee: Type) -> Text {
        self.enable("GL_EXT_buffer_reference");
        let block = self.as_block(pointee).map(|handle| &self.module.types.structs[handle]);
        let name = self.reference_names.entry(pointee).or_insert_with(|| {
            let name = self.names.claim_type(
                block.and_then(|data| data.annotations.name.as_deref()).unwrap_or("Reference"),
            );
            self.references.push((pointee, name.clone()));
            name
        });
        name.clone()
    }
}

/// The names that the members of a struct would like to have.
pub(crate) fn member_wishes(
    module: &raddle_ir::Module,
    handle: Struct,
) -> impl Iterator<Item = Text> {
    module.types.structs[handle].members.iter().enumerate().map(|(index, member)| {
        let name = member.annotations.name.as_deref().filter(|name| !name.is_empty());
        name.map_or_else(|| text!("m{index}"), Text::new)
    })
}
