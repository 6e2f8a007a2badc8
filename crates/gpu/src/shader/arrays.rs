//! Arrays that are too long to be left to a driver.
//!
//! Drivers unroll the store that clears an array, and some take minutes over a long local one. So
//! long arrays are cleared in a loop, and very long ones live in a buffer. That has room for the
//! invocations of a few workgroups, and the plane is covered by as many dispatches as it takes.

use raddle_ir::edit::with;
use raddle_ir::kernel::Kernel;
use raddle_ir::{Alu, Builder, Edge, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Traits;
use super::interface::Interface;
use crate::Error;

/// The longest array that is cleared by one store and not by a loop. The limit is a choice.
const LONGEST_STORED: u64 = 32;
/// The most elements, of all arrays together, that stay local to an invocation. This is 8 KiB, and
/// also a choice.
const MOST_LOCAL: u64 = 2048;

/// The buffer that holds the arrays of a dispatch.
#[derive(Clone, Copy, Debug)]
pub struct ArrayBuffer {
    /// The most workgroups that one dispatch may have, all in one row.
    pub groups: u32,
    /// Its size.
    pub bytes: u64,
}

impl ArrayBuffer {
    /// The size that it does not exceed, unless one workgroup needs more. It is a choice: a larger
    /// buffer would allow larger dispatches, and cost that memory for each frame in flight.
    pub(crate) const USUAL_BYTES: u64 = 64 << 20;
}

/// Where each array starts among those of one invocation, if they are in a buffer.
#[derive(Clone)]
pub(super) struct Arrays {
    starts: FxHashMap<Value, u64>,
    group: [u32; 2],
    pub(super) buffer: Option<ArrayBuffer>,
}

impl Arrays {
    pub(super) fn new(kernel: &Kernel, traits: Traits) -> Result<Self, Error> {
        let function = kernel.function();
        let uses = raddle_opt::use_counts(kernel.function());
        let mut starts = FxHashMap::default();
        let mut total = 0;
        for local in
            function.values().filter(|&value| function[value].op == Op::Local && uses[value] > 0)
        {
            if let Some((_, length)) = shape(&kernel.module, function[local].ty) {
                starts.insert(local, total);
                total += length;
            }
        }
        let group_bytes = total.saturating_mul((4 * traits.invocations()).into());
        if i32::try_from(group_bytes).is_err() {
            return Err(Error("the program's arrays are too long for a GPU".into()));
        }
        let buffer = (total > MOST_LOCAL).then(|| {
            let groups = (ArrayBuffer::USUAL_BYTES / group_bytes).max(1);
            ArrayBuffer { groups: groups as u32, bytes: groups * group_bytes }
        });
        Ok(Self { starts, group: traits.group(), buffer })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// A pointer to an element. In the buffer, those of neighbouring invocations lie together.
    ///
    /// The index is clamped here, after the last pass that uses ranges, so that safety rests on none.
    pub(super) fn element(
        &self,
        (module, interface): (&mut Module, &mut Interface),
        b: &mut Builder,
        [array, index]: [Value; 2],
    ) -> Value {
        let (ty, length) = shape(module, b.function[array].ty).expect("an element is in an array");
        let index = with(b, Alu::UMin, index, length as i32 - 1);
        let Some(ArrayBuffer { groups, .. }) = self.buffer else {
            return b.inst(Op::Access, ty.local_pointer(), &[array, index]);
        };
        let index = with(b, Alu::IAdd, index, self.starts[&array] as i32);
        let rows = with(b, Alu::IMul, index, self.group[1]);
        let row = b.alu(Alu::IAdd, &[rows, interface.invocation[1]]);
        let start = with(b, Alu::IMul, row, groups * self.group[0]);
        let position = b.alu(Alu::IAdd, &[start, interface.invocation[0]]);
        interface.array_element(module, b, ty, position)
    }

    /// Replaces a store through `pointer` by a loop, if it clears an array that needs one.
    pub(super) fn clear(
        &self,
        (module, interface): (&mut Module, &mut Interface),
        b: &mut Builder,
        pointer: Value,
    ) -> Option<Value> {
        let (ty, length) = shape(module, b.function[pointer].ty)
            .filter(|&(_, length)| length > LONGEST_STORED || self.buffer.is_some())?;
        let [body, after] = [(); 2].map(|()| b.function.add_block());
        let index = b.function.add_param(body, Type::I32);
        let first = b.i32(0);
        let zero = b.literal(ty, 0);
        b.jump(Edge::new(body, &[first]));
        b.block = body;
        let element = self.element((module, interface), b, [pointer, index]);
        b.store(element, zero);
        let next = with(b, Alu::IAdd, index, 1);
        let more = with(b, Alu::SLt, next, length as i32);
        b.branch(more, Edge::new(body, &[next]), after);
        b.block = after;
        Some(b.function.leaf(Op::Undef, Type::VOID))
    }
}

/// The element type and length of the array that a pointer of this type leads to.
pub(crate) fn shape(module: &Module, pointer: Type) -> Option<(Type, u64)> {
    module.fixed_array(pointer.local_pointee()?)
}
