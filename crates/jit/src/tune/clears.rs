//! `expand-clears`: replaces a store that zeroes a whole array by stores to its elements.
//!
//! `vectorize` can mask a store to one element, but not a store to a whole array.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Builder, Edge, Op, Type, Value};
use raddle_opt::rewrite;

/// The longest array that is cleared by one store for each element. A longer one is cleared by a
/// loop, to keep the code short. The number is a choice.
const MAX_UNROLLED: u64 = 32;

/// Expands each store to a whole array. In a kernel, such a store always writes zeros.
pub(crate) fn expand_clears(kernel: &mut Kernel, size: Size) {
    let mut function =
        std::mem::replace(kernel.function_mut(), raddle_ir::Function::new(Type::VOID));
    rewrite(&mut function, |b, inst| {
        let (Op::Store, &[array, _]) = (b.function[inst].op, b.function.args(inst)) else {
            return None;
        };
        let (element, length) = kernel.module.fixed_array(b.function[array].ty.local_pointee()?)?;
        let clear = |b: &mut Builder<'_>, index: Value| {
            let pointer = b.inst(Op::Access, element.local_pointer(), &[array, index]);
            let zero = b.literal(element, 0);
            b.store(pointer, zero);
        };
        if length <= MAX_UNROLLED {
            for index in 0..length {
                let index = b.literal(Type::I32, index);
                clear(b, index);
            }
            return Some(array);
        }
        // A kernel over one sample needs no masks, so lowering can clear the array by whole vectors.
        if (size.width, size.height) == (1, 1) {
            return None;
        }

        // Emit `index = 0; do { array[index] = 0 } while ++index < length`.
        let body = b.function.add_block();
        let done = b.function.add_block();
        let index = b.function.add_param(body, Type::I32);
        let [first, step, end] = [0, 1, length].map(|index| b.literal(Type::I32, index));
        b.jump(Edge::new(body, &[first]));
        b.block = body;
        clear(b, index);
        let next = b.alu(Alu::IAdd, &[index, step]);
        let more = b.alu(Alu::SLt, &[next, end]);
        b.branch(more, Edge::new(body, &[next]), done);
        b.block = done;
        Some(array)
    });
    *kernel.function_mut() = function;
}
