//! Declares the buffers and push constants of a kernel's shader, and writes the code
//! that every invocation starts with.
//!
//! [`Layout`] describes the same interface for the host.

use raddle_ir::edit::{pointer_to, with};
use raddle_ir::spirv::{BuiltIn, Decoration, StorageClass};
use raddle_ir::{Alu, Block, Builder, Function, Global, Intrinsic, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Layout;
use crate::emit::{atomic, built_in, push_constants, storage_buffer};

/// The buffers of a shader, and the values that its first block loads.
pub(super) struct Interface {
    /// The first column and the row of this invocation.
    pub(super) position: [Value; 2],
    /// Its place in its dispatch.
    pub(super) invocation: [Value; 2],
    pub(super) size: [Value; 2],
    /// All parameters, as `i32`.
    parameters: Vec<Value>,
    buffers: Buffers,
}

/// Views of the bindings as arrays of one type each. Several may show the same buffer.
struct Buffers {
    views: FxHashMap<(u32, Type), Global>,
    planes: u32,
    status: Option<u32>,
    arrays: u32,
}

impl Interface {
    /// Puts a block before `function` that ends the invocations which have nothing to do.
    pub(super) fn declare(module: &mut Module, function: &mut Function, layout: &Layout) -> Self {
        let entry = std::mem::take(&mut function.blocks[Block::ENTRY]);
        let body = function.blocks.push(entry);
        let idle = function.add_block();
        Builder::at(function, idle).ret(None);
        let b = &mut Builder::new(function);
        let planes = layout.planes.len() as u32;

        // Number the bindings that follow the planes, and load the parameters.
        let status = layout.traps.then_some(planes + u32::from(layout.scatters));
        let arrays = planes + u32::from(layout.scatters) + u32::from(layout.traps);
        let mut buffers = Buffers { views: FxHashMap::default(), planes, status, arrays };
        let parameters = load_parameters(module, b, &mut buffers, layout);
        let size = match layout.size {
            Some(size) => [size.width, size.height].map(|side| b.i32(side.cast_signed())),
            None => [parameters[0], parameters[1]],
        };

        // Go on only inside the plane, and only if no other invocation has trapped.
        let invocation = built_in(module, b, BuiltIn::GlobalInvocationId);
        let [x, y] = position(b, invocation, &parameters, layout);
        let mut interface = Self { position: [x, y], invocation, size, parameters, buffers };
        let mut has_work = interface.is_inside(b, [x, y]);
        if layout.traps {
            let pointer = interface.status(module, b);
            let status = atomic(b, Intrinsic::AtomicLoad, Type::I32, pointer, None);
            let none_failed = with(b, Alu::IEq, status, 0);
            has_work = b.alu(Alu::And, &[has_work, none_failed]);
        }
        b.branch(has_work, body, idle);
        interface
    }

    pub(super) fn is_inside(&self, b: &mut Builder, at: [Value; 2]) -> Value {
        let inside = [0, 1].map(|axis| b.alu(Alu::ULt, &[at[axis], self.size[axis]]));
        b.alu(Alu::And, &inside)
    }

    /// 0 while a kernel that scatters claims its targets, and 1 while it stores.
    pub(super) fn phase(&self, b: &mut Builder) -> Value {
        with(b, Alu::BitAnd, self.parameters[Layout::PHASE], 1)
    }

    pub(super) fn stride(&self, binding: u32) -> Value {
        self.parameters[Layout::FIRST_STRIDE + binding as usize]
    }

    pub(super) fn uniform(&self, slot: u32) -> Value {
        self.parameters[Layout::FIRST_STRIDE + (self.buffers.planes + slot) as usize]
    }

    /// A pointer to an element of a plane's buffer.
    pub(super) fn element(
        &mut self,
        module: &mut Module,
        b: &mut Builder,
        view: (u32, Type),
        index: Value,
    ) -> Value {
        self.buffers.element(module, b, view, index)
    }

    /// A pointer to the rank of the last writer of a sample.
    pub(super) fn rank(&mut self, module: &mut Module, b: &mut Builder, sample: Value) -> Value {
        self.element(module, b, (self.buffers.planes, Type::I32), sample)
    }

    pub(super) fn array_element(
        &mut self,
        module: &mut Module,
        b: &mut Builder,
        ty: Type,
        index: Value,
    ) -> Value {
        self.element(module, b, (self.buffers.arrays, ty), index)
    }

    pub(super) fn status(&mut self, module: &mut Module, b: &mut Builder) -> Value {
        let binding = self.buffers.status.expect("the kernel traps");
        let first = b.i32(0);
        self.element(module, b, (binding, Type::I32), first)
    }
}

impl Buffers {
    fn element(
        &mut self,
        module: &mut Module,
        b: &mut Builder,
        (binding, element): (u32, Type),
        index: Value,
    ) -> Value {
        let class = StorageClass::StorageBuffer;
        let global = *self.views.entry((binding, element)).or_insert_with(|| {
            let global = storage_buffer(module, binding, element);
            if (1..self.planes).contains(&binding) {
                let annotations = &mut module.globals[global].annotations;
                *annotations = std::mem::take(annotations).with(Decoration::NonWritable, &[]);
            }
            global
        });
        let base = pointer_to(module, b, global);
        let member = b.i32(0);
        b.inst(Op::Access, module.types.pointer(class, element), &[base, member, index])
    }
}

fn load_parameters(
    module: &mut Module,
    b: &mut Builder,
    buffers: &mut Buffers,
    layout: &Layout,
) -> Vec<Value> {
    if layout.pushes_parameters() {
        return push_constants(module, b, layout.parameters());
    }
    let load = |index: usize| {
        let index = b.i32(index as i32);
        let pointer = buffers.element(module, b, (layout.bindings() - 1, Type::I32), index);
        b.inst(Op::Load, Type::I32, &[pointer])
    };
    (0..layout.parameters()).map(load).collect()
}

/// The first column and the row of an invocation. A dispatch may start anywhere in the plane, and
/// may skip rows of workgroups.
fn position(
    b: &mut Builder,
    [x, y]: [Value; 2],
    parameters: &[Value],
    layout: &Layout,
) -> [Value; 2] {
    let column = with(b, Alu::IMul, x, layout.lanes);
    let rows_of_earlier_groups = with(b, Alu::BitAnd, y, -layout.group[1].cast_signed());
    let skipped_per_row = with(b, Alu::UShr, parameters[Layout::PHASE], 1);
    let skipped = b.alu(Alu::IMul, &[rows_of_earlier_groups, skipped_per_row]);
    let row = b.alu(Alu::IAdd, &[y, skipped]);
    [(column, parameters[Layout::FIRST_COLUMN]), (row, parameters[Layout::FIRST_ROW])]
        .map(|(own, first)| b.alu(Alu::IAdd, &[own, first]))
}
