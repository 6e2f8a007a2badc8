//! Describes types to a debugger.

use raddle_ir::spirv::Decoration;
use raddle_ir::{ConstantKind, Scalar, Struct, Type, TypeData};

use super::{IS_PUBLIC, Info};
use crate::write::Writer;

/// How many pointers in a row are followed. This bounds the recursion.
const POINTER_DEPTH: usize = 8;

/// The tags of `DebugTypeComposite`.
const CLASS: u32 = 0;
const STRUCTURE: u32 = 1;

impl Writer<'_> {
    pub(super) fn describe_type(&mut self, ty: Type) -> u32 {
        if let Some(&id) = self.described.types.get(&ty) {
            return id;
        }
        let id = match self.module.types.get(ty) {
            TypeData::Void => self.type_id(ty),
            TypeData::Scalar(scalar) => self.describe_scalar(scalar),
            TypeData::Vector(scalar, rows) => {
                let operands = [self.describe_type(Type::scalar(scalar)), self.number(rows)];
                self.info(Info::TypeVector, &operands)
            }
            TypeData::Matrix { scalar, rows, columns } => {
                let column = self.describe_type(Type::vector(scalar, rows));
                let operands = [column, self.number(columns), self.literal_id(Type::BOOL, Some(1))];
                self.info(Info::TypeMatrix, &operands)
            }
            TypeData::Array { element, length, .. }
            | TypeData::HeapArray { element, length, .. } => {
                // The set takes no specialization constant, and 0 is an unknown length.
                let count = match length.map(|length| &self.module.constants[length].kind) {
                    Some(&ConstantKind::Scalar(count)) => count as u32,
                    _ => 0,
                };
                let operands = [self.describe_type(element), self.number(count)];
                self.info(Info::TypeArray, &operands)
            }
            TypeData::Struct(handle) => self.describe_struct(handle),
            TypeData::Pointer(class, pointee) => {
                // A cycle would need forward references, which not all drivers take. So the pointer
                // that closes one is shown as its address.
                let open = &mut self.described.open_pointers;
                if open.contains(&ty) || open.len() == POINTER_DEPTH {
                    return self.describe_type(Type::scalar(Scalar::U64));
                }
                open.push(ty);
                let operands =
                    [self.describe_type(pointee), self.number(class as u32), self.number(0)];
                self.described.open_pointers.pop();
                self.info(Info::TypePointer, &operands)
            }
            // By the set's convention, a type without parts is a class whose name starts with `@`.
            _ => {
                let name = format!("@{}", self.module.types.display(ty));
                let place = self.place(None);
                let size = self.info(Info::None, &[]);
                self.describe_composite(&name, CLASS, place, size, &[])
            }
        };
        self.described.types.insert(ty, id);
        id
    }

    fn describe_scalar(&mut self, scalar: Scalar) -> u32 {
        let (kind, encoding) = match scalar {
            Scalar::Bool => ("bool", 2),
            _ if scalar.is_compact() => ("", 0),
            _ if scalar.is_float() => ("float", 3),
            _ if scalar.is_signed() => ("int", 4),
            _ => ("uint", 6),
        };
        let bits = if scalar == Scalar::Bool { 32 } else { scalar.bits() };
        let name = match scalar {
            Scalar::F64 => "double".into(),
            _ if scalar.is_compact() => scalar.to_string(),
            _ if bits == 32 => kind.into(),
            _ => format!("{kind}{bits}_t"),
        };
        let operands =
            [self.string(&name), self.number(bits), self.number(encoding), self.number(0)];
        self.info(Info::TypeBasic, &operands)
    }

    fn describe_struct(&mut self, handle: Struct) -> u32 {
        let data = &self.module.types.structs[handle];
        let lines =
            self.declared().and_then(|it| it.members.get(handle)).map_or(&[][..], Vec::as_slice);
        let mut members = Vec::with_capacity(data.members.len());
        for (index, member) in data.members.iter().enumerate() {
            let name = self.string(member.annotations.name.as_deref().unwrap_or_default());
            let ty = self.describe_type(member.ty);
            let [file, line, column] = self.place(lines.get(index).copied());
            let bits = member.annotations.word(Decoration::Offset).unwrap_or(0).saturating_mul(8);
            let [offset, size, flags] = [bits, 0, IS_PUBLIC].map(|word| self.number(word));
            members.push(
                self.info(Info::TypeMember, &[name, ty, file, line, column, offset, size, flags]),
            );
        }
        let (place, size) = (self.place(lines.first().copied()), self.number(0));
        self.describe_composite(
            data.annotations.name.as_deref().unwrap_or_default(),
            STRUCTURE,
            place,
            size,
            &members,
        )
    }

    fn describe_composite(
        &mut self,
        name: &str,
        tag: u32,
        [file, line, column]: [u32; 3],
        size: u32,
        members: &[u32],
    ) -> u32 {
        let [name, tag, flags] = [self.string(name), self.number(tag), self.number(IS_PUBLIC)];
        let head = [name, tag, file, line, column, self.described.unit, name, size, flags];
        self.info(Info::TypeComposite, &[&head, members].concat())
    }
}
