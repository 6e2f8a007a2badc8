//! The names of types.

use std::fmt::{self, Write};
use std::rc::Rc;

use raddle_ir::spirv::{Decoration, Dim, StorageClass};
use raddle_ir::{ConstantKind, Image, Scalar, Struct, Type, TypeData};

use super::Unit;
use crate::names::Names;
use crate::{Result, print, unsupported};

/// A type as GLSL spells it.
#[derive(Clone, PartialEq)]
pub(crate) struct TypeName {
    pub base: String,
    /// The lengths of arrays, in brackets.
    pub lengths: String,
}

impl TypeName {
    pub(crate) fn declare(&self, name: &str) -> String {
        format!("{} {name}{}", self.base, self.lengths)
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.base, self.lengths)
    }
}

impl Unit<'_> {
    pub(crate) fn type_name(&mut self, ty: Type) -> Result<TypeName> {
        let (element, lengths) = self.peel_arrays(ty)?;
        Ok(TypeName { base: self.base_name(element)?, lengths })
    }

    /// What the arrays of `ty` hold, and the text of their lengths.
    pub(super) fn peel_arrays(&mut self, mut ty: Type) -> Result<(Type, String)> {
        let mut lengths = String::new();
        while let TypeData::Array { element, length, .. } = self.module.types.get(ty) {
            let plain = length.filter(|it| !self.module.constants.annotations.contains_key(it));
            let text = match (length, plain.and_then(|it| self.module.constants.bits(it))) {
                (_, Some(count)) => count.to_string(),
                (Some(length), _) => print::constant(&self.constant(length)?),
                (None, _) => String::new(),
            };
            _ = write!(lengths, "[{text}]");
            ty = element;
        }
        Ok((ty, lengths))
    }

    /// The name of a scalar, and the prefix of its vectors.
    pub(super) fn scalar_name(&mut self, scalar: Scalar) -> (&'static str, &'static str) {
        use Scalar::*;
        self.extensions.extend(match scalar {
            I8 | U8 => Some("GL_EXT_shader_explicit_arithmetic_types_int8"),
            I16 | U16 => Some("GL_EXT_shader_explicit_arithmetic_types_int16"),
            I64 | U64 => Some("GL_EXT_shader_explicit_arithmetic_types_int64"),
            F16 => Some("GL_EXT_shader_explicit_arithmetic_types_float16"),
            _ => None,
        });
        match scalar {
            Bool => ("bool", "b"),
            I8 => ("int8_t", "i8"),
            U8 => ("uint8_t", "u8"),
            I16 => ("int16_t", "i16"),
            U16 => ("uint16_t", "u16"),
            I32 => ("int", "i"),
            U32 => ("uint", "u"),
            I64 => ("int64_t", "i64"),
            U64 => ("uint64_t", "u64"),
            F16 => ("float16_t", "f16"),
            F32 => ("float", ""),
            F64 => ("double", "d"),
        }
    }

    fn base_name(&mut self, ty: Type) -> Result<String> {
        Ok(match self.module.types.get(ty) {
            TypeData::Void => "void".into(),
            TypeData::Scalar(scalar) => self.scalar_name(scalar).0.into(),
            TypeData::Vector(scalar, rows) => format!("{}vec{rows}", self.scalar_name(scalar).1),
            TypeData::Matrix { scalar, columns, rows } => {
                let rows = if rows == columns { String::new() } else { format!("x{rows}") };
                format!("{}mat{columns}{rows}", self.scalar_name(scalar).1)
            }
            TypeData::Struct(handle) => self.struct_name(handle)?,
            TypeData::Pointer(StorageClass::PhysicalStorageBuffer, pointee) => {
                self.reference_name(pointee)
            }
            TypeData::Image(image) => {
                self.image_name(image, if image.storage { "image" } else { "texture" })
            }
            TypeData::SampledImage(_) => self.sampler_name(ty, false)?,
            TypeData::Sampler => "sampler".into(),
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
            TypeData::CooperativeMatrix { component, scope, rows, columns, usage } => {
                self.enable("GL_KHR_cooperative_matrix");
                let mut name = format!("coopmat<{}", self.scalar_name(component).0);
                for constant in [scope, rows, columns, usage] {
                    _ = write!(name, ", {}", print::constant(&self.constant(constant)?));
                }
                name + ">"
            }
            TypeData::Raw { opcode, operands } => {
                let mut name = format!("spirv_type({}id = {opcode}", self.spirv_requirements());
                let constants = &self.module.constants;
                let ConstantKind::Composite(parts) = &constants[operands].kind else {
                    return Ok(name + ")");
                };
                for &part in parts {
                    _ = match (&constants[part].kind, constants[part].ty) {
                        (ConstantKind::Undef, ty) => write!(name, ", {}", self.type_name(ty)?),
                        (ConstantKind::Scalar(word), Type::VOID) => write!(name, ", {word}"),
                        _ => write!(name, ", spirv_id {}", print::constant(&self.constant(part)?)),
                    };
                }
                name + ")"
            }
            TypeData::Pointer(..) | TypeData::Array { .. } => {
                return unsupported("a pointer that is stored, returned or chosen at run time");
            }
        })
    }

    /// The image of an image type or a sampled one.
    pub(crate) fn image(&self, ty: Type) -> Result<Image> {
        match self.module.types.get(ty) {
            TypeData::Image(image) => Ok(image),
            TypeData::SampledImage(inner) => self.image(inner),
            _ => unsupported("an image operation on something else"),
        }
    }

    /// The name of the combined sampler for the image of `ty`.
    pub(crate) fn sampler_name(&mut self, ty: Type, is_shadow: bool) -> Result<String> {
        let image = self.image(ty)?;
        Ok(self.image_name(image, "sampler")
            + if is_shadow || image.depth == 1 { "Shadow" } else { "" })
    }

    fn image_name(&mut self, image: Image, kind: &str) -> String {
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
            _ => (kind, "2D"),
        };
        let samples = if image.multisampled { "MS" } else { "" };
        let layers = if image.arrayed { "Array" } else { "" };
        format!("{}{kind}{dim}{samples}{layers}", self.scalar_name(image.texel).1)
    }

    pub(crate) fn member_names(&mut self, handle: Struct) -> Rc<[String]> {
        let names = self.members.entry(handle).or_insert_with(|| {
            let mut names = Names::default();
            member_wishes(self.module, handle).map(|wish| names.claim_member(&wish)).collect()
        });
        names.clone()
    }

    /// Structs that differ only in their layout are one in GLSL, where the block decides that.
    fn struct_name(&mut self, handle: Struct) -> Result<String> {
        if let Some(name) = self.structs.get(&handle) {
            return Ok(name.clone());
        }
        let (data, mut body) = (&self.module.types.structs[handle], String::new());
        for (member, name) in data.members.iter().zip(self.member_names(handle).iter()) {
            _ = writeln!(body, "    {};", self.type_name(member.ty)?.declare(name));
        }
        if body.is_empty() {
            return unsupported("a struct without members");
        }
        let wish = data.annotations.name.as_deref().unwrap_or("Struct");
        let name = self.declare("struct ", wish, &format!(" {{\n{body}}};"));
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
    fn reference_name(&mut self, pointee: Type) -> String {
        self.enable("GL_EXT_buffer_reference");
        let block = self.as_block(pointee).map(|handle| &self.module.types.structs[handle]);
        let name = self.reference_names.entry(pointee).or_insert_with(|| {
            let name = self
                .names
                .claim(block.and_then(|it| it.annotations.name.as_deref()).unwrap_or("Reference"));
            self.references.push((pointee, name.clone()));
            name
        });
        name.clone()
    }
}

/// The names that the members of a struct would like to have.
pub(super) fn member_wishes(
    module: &raddle_ir::Module,
    handle: Struct,
) -> impl Iterator<Item = String> {
    module.types.structs[handle].members.iter().enumerate().map(|(index, member)| {
        let name = member.annotations.name.as_deref().filter(|name| !name.is_empty());
        name.map_or_else(|| format!("m{index}"), str::to_owned)
    })
}
