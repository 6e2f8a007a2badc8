//! Writes the pointers into [descriptor heaps](raddle_ir::heap), which SPIR-V leaves untyped.

use raddle_ir::spirv::{Capability, Op as Core, StorageClass};
use raddle_ir::{Alu, Intrinsic, Op, TypeData, Value, heap};

use super::Writer;
use super::code::Body;

impl Writer<'_> {
    pub(super) fn untyped_pointer_id(&mut self, class: StorageClass) -> u32 {
        if let Some(&(_, id)) = self.untyped_pointers.iter().find(|known| known.0 == class) {
            return id;
        }
        let id = self.new_id();
        self.declarations.add(Core::TypeUntypedPointerKHR, [id, class as u32]);
        self.untyped_pointers.push((class, id));
        self.require(Capability::UntypedPointersKHR);
        id
    }
}

impl Body<'_, '_> {
    /// Writes an instruction that takes a pointer into a heap, if its form differs for that. Returns
    /// whether it did.
    #[cold]
    pub(super) fn heap_inst(&mut self, inst: Value) -> bool {
        let function = self.function;
        let types = &self.writer.module.types;
        let args = function.args(inst);
        let Some(TypeData::Pointer(heap::CLASS, seen)) =
            args.first().map(|&it| types.get(function[it].ty))
        else {
            return false;
        };
        match (function[inst].op, types.get(function[inst].ty)) {
            // Only the operand of a phi is named before it is written.
            (Op::Alu(Alu::Bitcast), _) if self.ids[inst] == 0 => {
                self.ids[inst] = self.operand(args[0])
            }
            (Op::Alu(Alu::Bitcast), _) => self.emit(Core::CopyObject as u32, Some(inst), &[], args),
            (Op::Access, _) => {
                let seen = self.writer.type_id(seen);
                self.emit(Core::UntypedAccessChainKHR as u32, Some(inst), &[seen], args);
            }
            (Op::Intrinsic(Intrinsic::ImageTexelPointer), _) => {
                let result = self.writer.untyped_pointer_id(StorageClass::Image);
                let head = [result, self.operand(inst), self.writer.type_id(seen)];
                self.emit(Core::UntypedImageTexelPointerEXT as u32, None, &head, args);
            }
            // The buffer has no variable, which would otherwise ask for the storage of its narrow types.
            (Op::Intrinsic(Intrinsic::BufferPointerEXT), TypeData::Pointer(class, block)) => {
                self.writer.type_id(block);
                self.writer.require_for_global(class, block);
                return false;
            }
            _ => return false,
        }
        true
    }
}
