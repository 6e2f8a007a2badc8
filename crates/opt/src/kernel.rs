//! The passes that a pixel kernel goes through, in order.

use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Flags, Op, PixelOp, Type};

use crate::contract::{adds_products, fuse_exact_products};
use crate::flatten::flatten;
use crate::integers::use_integers;
use crate::math::{MathTarget, expand_functions, expand_remainders, legalize, outline_if_huge};
use crate::range::{remove_bounded_counters, tighten};
use crate::split_arrays::split_arrays;
use crate::unroll::unroll;
use crate::{contract, promote, ranges, rewrite, simplify};

/// Readies a front end's kernel for the interpreter or for SPIR-V: simplifies it for a plane of
/// `size`, if that is known, and expands the math library.
///
/// For a CPU this fixes where results are rounded, and uses no range to drop or change an
/// operation. That keeps the interpreter an independent judge of [`optimize_kernel`].
pub fn prepare_kernel(kernel: &mut Kernel, size: Option<Size>, target: MathTarget) {
    fix_arithmetic(kernel, size, target);
    if let MathTarget::Vulkan { ieee_division } = target {
        drop_needless_checks(kernel, size);
        finish_math(kernel, size, target);
        let ranges = ranges(kernel, size);
        legalize(kernel.function_mut(), ieee_division, &ranges);
        simplify(kernel.function_mut());
    } else {
        finish_math(kernel, size, target);
    }
}

/// Readies a front end's kernel for SIMD code. It gives the bits that [`prepare_kernel`] gives,
/// but has fewer branches and loops, does exact work in integers, and drops the checks that ranges
/// show to be needless.
pub fn optimize_kernel(kernel: &mut Kernel, size: Size, target: MathTarget) {
    let size = Some(size);
    fix_arithmetic(kernel, size, target);
    drop_needless_checks(kernel, size);
    flatten(kernel.function_mut());
    while unroll(kernel.function_mut()) {
        promote_elements(kernel);
        drop_needless_checks(kernel, size);
        flatten(kernel.function_mut());
    }
    let ranges = ranges(kernel, size);
    use_integers(kernel.function_mut(), &ranges);
    simplify(kernel.function_mut());
    finish_math(kernel, size, target);
    drop_needless_checks(kernel, size);
    fuse_where_exact(kernel, size);
}

/// Fixes where a front end's kernel rounds, so that no code put around it can change its results.
pub fn freeze_kernel(kernel: &mut Kernel, size: Size, target: MathTarget) {
    fix_arithmetic(kernel, Some(size), target);
    set_float_flags(kernel, Flags::PRECISE);
}

fn set_float_flags(kernel: &mut Kernel, flags: Flags) {
    let function = kernel.function_mut();
    for value in function.values() {
        if function[value].ty == Type::F32 {
            function[value].flags = flags;
        }
    }
}

fn fix_arithmetic(kernel: &mut Kernel, size: Option<Size>, target: MathTarget) {
    let function = &mut kernel.module.functions[kernel.entry];
    if let Some(size) = size {
        rewrite(function, |b, inst| match b.function[inst].op {
            Op::Pixel(PixelOp::Width) => Some(b.i32(size.width.cast_signed())),
            Op::Pixel(PixelOp::Height) => Some(b.i32(size.height.cast_signed())),
            _ => None,
        });
    }
    promote(function);
    simplify(function);
    promote_elements(kernel);
    if uses_math(kernel) {
        outline_if_huge(kernel, target);
        expand_functions(kernel.function_mut(), target);
        simplify(kernel.function_mut());
    }
    if !matches!(target, MathTarget::Vulkan { .. }) {
        contract(kernel.function_mut());
        // Nothing is fused from here on, and equal values must be equal in their flags too.
        set_float_flags(kernel, Flags::NONE);
        simplify(kernel.function_mut());
    }
}

fn promote_elements(kernel: &mut Kernel) {
    let function = &mut kernel.module.functions[kernel.entry];
    if split_arrays(function, &kernel.module.constants) {
        promote(function);
        simplify(function);
    }
}

fn drop_needless_checks(kernel: &mut Kernel, size: Option<Size>) {
    let ranges = ranges(kernel, size);
    remove_bounded_counters(kernel.function_mut(), &ranges);
    tighten(kernel.function_mut(), &ranges);
    simplify(kernel.function_mut());
}

fn fuse_where_exact(kernel: &mut Kernel, size: Option<Size>) {
    if adds_products(kernel.function()) {
        let ranges = ranges(kernel, size);
        fuse_exact_products(kernel.function_mut(), &ranges);
        simplify(kernel.function_mut());
    }
}

fn finish_math(kernel: &mut Kernel, size: Option<Size>, target: MathTarget) {
    if uses_math(kernel) {
        let ranges = ranges(kernel, size);
        expand_remainders(kernel.function_mut(), target, &ranges);
        simplify(kernel.function_mut());
    }
}

fn uses_math(kernel: &Kernel) -> bool {
    let function = kernel.function();
    let mut insts = function.blocks.values().flat_map(|block| &block.insts);
    insts.any(|&inst| matches!(function[inst].op, Op::Math(_)))
}
