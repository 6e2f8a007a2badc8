//! Reads the untyped pointers into [descriptor heaps](raddle_ir::heap), and gives them the types that
//! their uses name. Other untyped pointers are not supported.

use raddle_ir::spirv::{Op as Core, StorageClass};
use raddle_ir::{Alu, Intrinsic, Op, Type, TypeData, Value, heap};

use super::body::Body;
use super::{Entry, Inst, Reader, Result};

impl Reader<'_> {
    /// Takes the storage class of an untyped pointer type. Each value finds its own pointee later.
    pub(super) fn untyped_pointer(&mut self, inst: &mut Inst<'_>) -> Result<TypeData> {
        let bytes = heap::bytes(&mut self.module.types);
        inst.choice("an untyped pointer to the storage class", |number| {
            match StorageClass::from_u32(number)? {
                StorageClass::UniformConstant => Some(TypeData::Pointer(heap::CLASS, bytes)),
                StorageClass::Image => Some(TypeData::Pointer(StorageClass::Image, bytes)),
                _ => None,
            }
        })
    }

    pub(super) fn descriptor_size(&mut self, mut inst: Inst<'_>) -> Result<()> {
        let (ty, id, descriptor) = (self.ty(&mut inst)?, inst.word()?, self.ty(&mut inst)?);
        if ty != Type::U32 || !self.module.types.get(descriptor).is_opaque() {
            return Err(
                inst.error("only a descriptor's size as a 32-bit unsigned integer is supported")
            );
        }
        let size = heap::size_of(&mut self.module.constants, descriptor);
        self.define(&inst, id, Entry::Constant(size))
    }
}

impl<'a> Body<'a, '_> {
    #[inline]
    pub(super) fn is_in_heap(&self, pointer: Value) -> bool {
        heap::is_pointer(&self.reader.module.types, self.function[pointer].ty)
    }

    /// A pointer into a heap as one to `ty`.
    pub(super) fn viewed_as(&mut self, inst: &Inst<'a>, pointer: Value, ty: Type) -> Result<Value> {
        if ty.local_pointee().is_some() {
            return Err(inst.error("a heap cannot hold a pointer to a local"));
        }
        let wanted = self.reader.module.types.pointer(heap::CLASS, ty);
        if self.function[pointer].ty == wanted {
            return Ok(pointer);
        }
        let outer = std::mem::replace(&mut self.args, vec![pointer]);
        let view = self.append(inst, None, Op::Alu(Alu::Bitcast), wanted);
        self.args = outer;
        view
    }

    /// Reads an access chain or a pointer to a texel, which name the type that they start from.
    #[cold]
    pub(super) fn untyped_access(&mut self, core: Core, mut inst: Inst<'a>) -> Result<()> {
        self.reader.ty(&mut inst)?;
        let (id, seen) = (inst.word()?, self.reader.ty(&mut inst)?);
        let base = self.value(&mut inst)?;
        if !self.is_in_heap(base) {
            return Err(inst.error("it is supported only on a descriptor heap"));
        }
        let base = self.viewed_as(&inst, base, seen)?;
        self.args.push(base);
        while !inst.rest.is_empty() {
            let operand = self.value(&mut inst)?;
            self.args.push(operand);
        }
        let module = &mut self.reader.module;
        let (op, class, pointee) = match (core, module.types.get(seen)) {
            (Core::UntypedImageTexelPointerEXT, TypeData::Image(image)) => {
                let op = Op::Intrinsic(Intrinsic::ImageTexelPointer);
                (op, StorageClass::Image, Some(Type::scalar(image.texel)))
            }
            (Core::UntypedImageTexelPointerEXT, _) => (Op::Access, heap::CLASS, None),
            _ => {
                let step = |ty, &index| module.types.part(ty, module.bits(&self.function, index));
                (Op::Access, heap::CLASS, self.args[1..].iter().try_fold(seen, step))
            }
        };
        let pointee =
            pointee.ok_or_else(|| inst.error("its operands do not suit the type that it names"))?;
        let ty = module.types.pointer(class, pointee);
        self.append(&inst, Some(id), op, ty).map(drop)
    }
}
