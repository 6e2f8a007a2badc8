//! How GLSL spells a type, for messages.

use std::fmt::{self, Display, Formatter};

use raddle_ir::{Annotations, Constant, Type, TypeData};

use super::Types;
use crate::syntax::{image_name, numeric_name};

impl Types {
    /// The name of `ty`. It is spelt out only when it is formatted.
    pub(crate) fn name_of(&self, ty: Type) -> impl Display {
        fmt::from_fn(move |f| self.write_name(f, ty))
    }

    /// The names of some types, with commas between them.
    pub(crate) fn names_of(&self, types: &[Type]) -> impl Display {
        fmt::from_fn(move |f| {
            for (index, &ty) in types.iter().enumerate() {
                write!(f, "{}{}", if index == 0 { "" } else { ", " }, self.name_of(ty))?;
            }
            Ok(())
        })
    }

    fn write_name(&self, f: &mut Formatter, mut ty: Type) -> fmt::Result {
        match self.get(ty) {
            TypeData::Array { .. } => {
                self.write_name(f, self.innermost(ty))?;
                while let Some((element, length)) = self.as_array(ty) {
                    match length {
                        Some(length) => write!(f, "[{}]", self.size_name(length))?,
                        None => f.write_str("[]")?,
                    }
                    ty = element;
                }
                Ok(())
            }
            TypeData::Struct(handle) => {
                let name = self.table.structs[handle].annotations.name.as_deref();
                f.write_str(name.filter(|name| !name.is_empty()).unwrap_or("struct"))
            }
            TypeData::Pointer(_, block) => self.write_name(f, block),
            TypeData::Image(image) => {
                if let Some(format) = raddle_glsl_tables::layout::format(image.format) {
                    write!(f, "layout({}) ", format.name)?;
                }
                f.write_str(&image_name(image, false))
            }
            TypeData::SampledImage(inner) => match self.get(inner) {
                TypeData::Image(image) => f.write_str(&image_name(image, true)),
                _ => self.write_name(f, inner),
            },
            TypeData::Sampler => f.write_str("sampler"),
            TypeData::AccelerationStructure => f.write_str("accelerationStructureEXT"),
            TypeData::RayQuery => f.write_str("rayQueryEXT"),
            TypeData::HitObject => f.write_str("hitObjectEXT"),
            TypeData::Tensor { element, rank } => {
                write!(
                    f,
                    "tensorARM<{}, {}>",
                    self.name_of(Type::scalar(element)),
                    self.size_name(rank)
                )
            }
            TypeData::CooperativeMatrix { component, scope, rows, columns, usage } => {
                write!(f, "coopmat<{}", self.name_of(Type::scalar(component)))?;
                for size in [scope, rows, columns, usage] {
                    write!(f, ", {}", self.size_name(size))?;
                }
                f.write_str(">")
            }
            TypeData::Raw { opcode, .. } => match self.as_addressing(ty) {
                Some((kind, parameters)) => {
                    let sizes: Vec<_> =
                        parameters.iter().map(|&it| self.size_name(it).to_string()).collect();
                    write!(f, "{}<{}>", kind.name(), sizes.join(", "))
                }
                None => write!(f, "spirv_type(id = {opcode})"),
            },
            _ => f.write_str(&numeric_name(ty)),
        }
    }

    /// A size in a type: the name of a specialization constant, or else a number.
    fn size_name(&self, size: Constant) -> impl Display {
        let table = &self.constants.table;
        fmt::from_fn(move |f| match (table.annotations.get(&size), table.bits(size)) {
            (Some(Annotations { name: Some(name), .. }), _) => f.write_str(name),
            (_, Some(bits)) => write!(f, "{bits}"),
            _ => f.write_str("..."),
        })
    }
}
