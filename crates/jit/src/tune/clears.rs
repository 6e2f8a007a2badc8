//! Replaces the clearing of a whole array by stores to its elements.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Alu, Builder, Edge, Op, Type, Value};
use raddle_opt::rewrite;

/// A longer array is cleared by a loop.
const MAX_UNROLLED: u64 = 32;

pub(crate) fn expand_clears(kernel: &mut Kernel, size: Size) {
    let mut function =
        std::mem::replace(kernel.function_mut(), raddle_ir::Function::new(Type::VOID));
    rewrite(&mut function, |b, inst| {
        let (Op::Store, &[array, _]) = (b.function[inst].op, b.function.args(inst)) else {
            return None;
        };
        let (element, length) = kernel.module.fixed_array(b.function[array].ty.local_pointee()?)?;
        let clear = |b: &mut Builder<'_>, index: Value| {
            let (pointer, zero) = (
                b.inst(Op::Access, element.local_pointer(), &[array, index]),
                b.literal(element, 0),
            );
            b.store(pointer, zero);
        };
        if length <= MAX_UNROLLED {
            for index in 0..length {
                let index = b.literal(Type::I32, index);
                clear(b, index);
            }
            return Some(array);
        }
        // Over one sample no store needs a mask, so whole vectors of zeros can do it later.
        if (size.width, size.height) == (1, 1) {
            return None;
        }
        let (body, done) = (b.function.add_block(), b.function.add_block());
        let index = b.function.add_param(body, Type::I32);
        let [first, step, end] = [0, 1, length].map(|it| b.literal(Type::I32, it));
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
