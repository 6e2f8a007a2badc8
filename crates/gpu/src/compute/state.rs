//! The buffer of words through which a shader's guards and its host talk.
//!
//! | Words | Hold |
//! |---|---|
//! | [`FAILURE`] | 0, or 1 more than the number of a loop that passed the limit on jumps. |
//! | [`LOGGED`] | How many words of the log have been claimed. |
//! | [`RESOURCES`] | The number of rows in the table. |
//! | [`LOG`] | The word at which the log of `debugPrintfEXT` starts. |
//! | [`ZEROS`], [`WASTE`] | Both halves of the address that a read, or a write, goes to if its reference leads nowhere. |
//! | [`TABLE`] and on | A row for each resource: both halves of its address on the device, and how many of its bytes may be read and may be written. |

use raddle_ir::edit::pointer_to;
use raddle_ir::spirv::{Scope, StorageClass};
use raddle_ir::{Builder, Global, GlobalData, Intrinsic, Module, Op, Scalar, Type, Value};

use crate::emit::storage_buffer;

pub(super) const FAILURE: u32 = 0;
pub(super) const LOGGED: u32 = 1;
pub(super) const RESOURCES: u32 = 2;
pub(super) const LOG: u32 = 3;
pub(super) const ZEROS: u32 = 4;
pub(super) const WASTE: u32 = 6;
pub(super) const TABLE: u32 = 8;
pub(super) const ROW_WORDS: u32 = 4;

/// The variables of the guards, which are declared when they are first needed.
pub(super) struct State {
    binding: u32,
    buffer: Option<Global>,
    jumps: Option<Global>,
    copies: [Option<Global>; TABLE as usize],
}

impl State {
    pub(super) fn new(binding: u32) -> Self {
        Self { binding, buffer: None, jumps: None, copies: Default::default() }
    }

    pub(super) fn is_declared(&self) -> bool {
        self.buffer.is_some()
    }

    /// A pointer to the word at `index`.
    pub(super) fn word(&mut self, module: &mut Module, b: &mut Builder, index: Value) -> Value {
        let global =
            *self.buffer.get_or_insert_with(|| storage_buffer(module, self.binding, Type::U32));
        let args = [pointer_to(module, b, global), b.u32(0), index];
        b.inst(Op::Access, module.types.pointer(StorageClass::StorageBuffer, Type::U32), &args)
    }

    pub(super) fn load(&mut self, module: &mut Module, b: &mut Builder, index: Value) -> Value {
        let pointer = self.word(module, b, index);
        b.inst(Op::Load, Type::U32, &[pointer])
    }

    /// A relaxed atomic operation on a word that all invocations share.
    pub(super) fn atomic(
        &mut self,
        module: &mut Module,
        b: &mut Builder,
        (intrinsic, index): (Intrinsic, u32),
        operands: &[Value],
    ) -> Value {
        let index = b.u32(index);
        // Under Vulkan's memory model, the scope of the device would need another capability.
        let scope = if module.vulkan_memory_model { Scope::QueueFamily } else { Scope::Device };
        let args = [self.word(module, b, index), b.u32(scope as u32), b.u32(0)];
        b.inst(Op::Intrinsic(intrinsic), Type::U32, &[&args, operands].concat())
    }

    /// A pointer to this invocation's count of backward jumps.
    pub(super) fn jumps(&mut self, module: &mut Module, b: &mut Builder) -> Value {
        private(module, b, &mut self.jumps, Type::U32)
    }

    /// A pointer to this invocation's own copy of the address at `word`.
    pub(super) fn spare_address(
        &mut self,
        module: &mut Module,
        b: &mut Builder,
        word: u32,
    ) -> Value {
        private(module, b, &mut self.copies[word as usize], Type::scalar(Scalar::U64))
    }
}

/// A pointer to the private scalar that is `declared`, or else to a new one that starts as 0.
fn private(module: &mut Module, b: &mut Builder, declared: &mut Option<Global>, ty: Type) -> Value {
    let global = *declared.get_or_insert_with(|| {
        module.globals.push(GlobalData {
            ty: module.types.pointer(StorageClass::Private, ty),
            initializer: Some(module.constants.scalar(ty, 0)),
            annotations: Default::default(),
        })
    });
    pointer_to(module, b, global)
}
