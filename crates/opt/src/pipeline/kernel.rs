//! The passes that a kernel goes through before any back end sees it, in order.

use std::convert::Infallible;

use raddle_ir::entity::Table;
use raddle_ir::kernel::{Kernel, Size};
use raddle_ir::{Flags, Function, Module, Op, PixelOp, Type, Value};

use super::Step::{Analyze, If, IfChanged, Pipeline, Repeat};
use super::{Subject, pass, reporting_pass};
use crate::math::{MathTarget, expand_math, expand_remainders, outline_if_huge, vulkan_math};
use crate::transform::bounded_counters::remove_bounded_counters;
use crate::transform::contract::{adds_products, fuse_exact_products};
use crate::transform::if_conversion::convert_varying_branches;
use crate::transform::integers::use_integers;
use crate::transform::ranges::use_ranges;
use crate::transform::speculate::speculate_integers;
use crate::transform::split_arrays::split_arrays;
use crate::transform::unroll::{Budget, unroll};
use crate::{Range, contract, promote, remove_dead_code, rewrite, simplify};

type Step = super::Step<PixelKernel>;

/// Readies a front end's kernel for the interpreter or for SPIR-V.
///
/// For a CPU, it never drops or changes an operation because of a range. That keeps the interpreter
/// an independent judge of [`OPTIMIZE`].
pub const PREPARE: Step = Pipeline(
    "prepare-kernel",
    &[
        FIX_ARITHMETIC,
        If(PixelKernel::is_for_vulkan, &[USE_RANGES, SIMPLIFY]),
        FINISH_MATH,
        If(PixelKernel::is_for_vulkan, &[VULKAN_MATH, SIMPLIFY]),
    ],
);

/// Readies a front end's kernel for SIMD code. It computes the same bits as after [`PREPARE`], but has
/// fewer branches, loops and checks, and does exact arithmetic in integers.
pub const OPTIMIZE: Step = Pipeline(
    "optimize-kernel",
    &[
        FIX_ARITHMETIC,
        USE_RANGES,
        SIMPLIFY,
        IF_CONVERT,
        // Unrolling makes indices constant and the bounds of inner loops known.
        Repeat(
            usize::MAX,
            &[IfChanged(&UNROLL, &[PROMOTE_ELEMENTS, USE_RANGES, SIMPLIFY, IF_CONVERT], &[])],
        ),
        USE_INTEGERS,
        SIMPLIFY,
        FINISH_MATH,
        USE_RANGES,
        SIMPLIFY,
        If(|pixels| adds_products(pixels.kernel.function()), &[FUSE_EXACT_PRODUCTS, SIMPLIFY]),
    ],
);

/// Optimizes a kernel again after some of its selects have been decided, which may have made more of it exact.
pub const REFINE: Step = Pipeline(
    "refine-kernel",
    &[SIMPLIFY, USE_RANGES, SIMPLIFY, USE_INTEGERS, SIMPLIFY, USE_RANGES, SIMPLIFY],
);

/// Turns the locals of a [compute kernel](raddle_ir::compute) into values.
pub const BUILD_COMPUTE_SSA: Step =
    Pipeline("build-compute-ssa", &[PROMOTE, COMPACT, SIMPLIFY, PROMOTE_ELEMENTS]);

/// Frees the values that are gone, so that the tables of later passes are shorter.
const COMPACT: Step = Analyze(|compute| compute.function().compact());

/// Readies it for SIMD code after that. Its size is that of the columns and rows that it runs over.
pub const OPTIMIZE_COMPUTE: Step = Pipeline(
    "optimize-compute",
    &[
        Repeat(usize::MAX, &[IfChanged(&UNROLL_SHORT, &[PROMOTE_ELEMENTS], &[])]),
        If(PixelKernel::uses_math, &[EXPAND_MATH, SIMPLIFY]),
        CONTRACT,
        FINISH_MATH,
        If(|compute| !is_huge(compute.kernel.function()), &[USE_RANGES, SIMPLIFY, IF_CONVERT]),
    ],
);

/// Whether a compute kernel is so long that compiling it well would take longer than most dispatches.
/// The limit is a choice, which keeps the time for a shader of 5,000 lines near one second.
pub fn is_huge(function: &Function) -> bool {
    const HUGE: usize = 50_000;
    function.blocks.values().map(|data| data.insts.len()).sum::<usize>() > HUGE
}

/// Fixes where a front end's kernel rounds, so that no code put around it can change its results.
pub const FREEZE: Step = Pipeline("freeze-kernel", &[FIX_ARITHMETIC, MARK_PRECISE]);

/// Computes a per-frame program's whole numbers as integers, under checks that trap if they are not.
pub const SPECULATE: Step = Pipeline("speculate", &[PROMOTE, SIMPLIFY, SPECULATE_INTEGERS]);

/// Decides every rounding. All CPU targets start with this, which is why they give the same bits.
const FIX_ARITHMETIC: Step = Pipeline(
    "fix-arithmetic",
    &[
        FIX_SIZE,
        PROMOTE,
        SIMPLIFY,
        PROMOTE_ELEMENTS,
        If(PixelKernel::uses_math, &[EXPAND_MATH, SIMPLIFY]),
        If(|pixels| !pixels.is_for_vulkan(), &[CONTRACT, SIMPLIFY]),
    ],
);

const PROMOTE_ELEMENTS: Step = IfChanged(&SPLIT_ARRAYS, &[PROMOTE, SIMPLIFY], &[]);
const FINISH_MATH: Step = If(PixelKernel::uses_math, &[EXPAND_REMAINDERS, SIMPLIFY]);

const PROMOTE: Step = pass("promote", |pixels| promote(pixels.function()));
const SIMPLIFY: Step = pass("simplify", |pixels| simplify(pixels.function()));
const DEAD_CODE: Step = pass("dead-code", |pixels| remove_dead_code(pixels.function()));
const IF_CONVERT: Step = pass("if-convert", |pixels| convert_varying_branches(pixels.function()));
const UNROLL: Step = reporting_pass("unroll", |pixels| unroll(pixels.function(), Budget::PIXELS));
const UNROLL_SHORT: Step =
    reporting_pass("unroll-short", |pixels| unroll(pixels.function(), Budget::COMPUTE));
const USE_INTEGERS: Step = pass("use-integers", |pixels| pixels.with_ranges(use_integers));
const FUSE_EXACT_PRODUCTS: Step =
    pass("fuse-exact-products", |pixels| pixels.with_ranges(fuse_exact_products));
const MARK_PRECISE: Step =
    pass("mark-precise", |pixels| set_float_flags(pixels.function(), Flags::PRECISE));

const FIX_SIZE: Step = pass("fix-size", |pixels| {
    let Some(size) = pixels.size else { return };
    rewrite(pixels.function(), |b, inst| match b.function[inst].op {
        Op::Pixel(PixelOp::Width) => Some(b.i32(size.width.cast_signed())),
        Op::Pixel(PixelOp::Height) => Some(b.i32(size.height.cast_signed())),
        _ => None,
    });
});

const SPLIT_ARRAYS: Step = reporting_pass("split-arrays", |pixels| {
    let Kernel { module, entry, .. } = &mut pixels.kernel;
    split_arrays(&mut module.functions[*entry], &module.constants)
});

const EXPAND_MATH: Step = pass("expand-math", |pixels| {
    outline_if_huge(&mut pixels.kernel, pixels.math);
    expand_math(pixels.kernel.function_mut(), pixels.math);
});

const EXPAND_REMAINDERS: Step = pass("expand-remainders", |pixels| {
    let math = pixels.math;
    pixels.with_ranges(|function, ranges| expand_remainders(function, math, ranges));
});

const VULKAN_MATH: Step = pass("vulkan-math", |pixels| {
    let ieee_division = pixels.math == MathTarget::Vulkan { ieee_division: true };
    pixels.with_ranges(|function, ranges| vulkan_math(function, ieee_division, ranges));
});

const CONTRACT: Step = pass("contract", |pixels| {
    contract(pixels.function());
    // Nothing is fused from here on, and value numbering shares only values with equal flags.
    set_float_flags(pixels.function(), Flags::NONE);
});

const USE_RANGES: Step = pass("use-ranges", |pixels| {
    pixels.with_ranges(|function, ranges| {
        remove_bounded_counters(function, ranges);
        use_ranges(function, ranges);
    });
});

const SPECULATE_INTEGERS: Step = pass("speculate-integers", |pixels| {
    speculate_integers(&mut pixels.kernel, &pixels.failed_guesses)
});

/// A kernel, and what its passes need to know.
pub struct PixelKernel {
    /// The kernel as it is now.
    pub kernel: Kernel,
    /// The size of the plane that it runs over, if that is known.
    pub size: Option<Size>,
    /// What the math library may count on.
    pub math: MathTarget,
    /// The guesses of [`SPECULATE`] that an earlier run has shown to be wrong, by their numbers.
    pub failed_guesses: Vec<u32>,
}

impl Subject for PixelKernel {
    type Error = Infallible;
    const STEPS: &'static [Step] = &[
        OPTIMIZE,
        REFINE,
        BUILD_COMPUTE_SSA,
        OPTIMIZE_COMPUTE,
        PREPARE,
        FREEZE,
        SPECULATE,
        DEAD_CODE,
    ];

    fn module(&self) -> &Module {
        &self.kernel.module
    }
}

impl PixelKernel {
    /// A kernel to run over planes of `size`, if that is known.
    pub fn new(kernel: Kernel, size: Option<Size>, math: MathTarget) -> Self {
        Self { kernel, size, math, failed_guesses: Vec::new() }
    }

    /// The kernel after `pipeline`.
    pub fn after(mut self, pipeline: &Step) -> Kernel {
        pipeline.apply(&mut self);
        self.kernel
    }

    fn function(&mut self) -> &mut Function {
        self.kernel.function_mut()
    }

    /// Runs a pass that needs the range of each value.
    fn with_ranges(&mut self, pass: impl FnOnce(&mut Function, &Table<Value, Range>)) {
        let ranges = crate::ranges(&self.kernel, self.size);
        pass(self.function(), &ranges);
    }

    fn is_for_vulkan(&self) -> bool {
        matches!(self.math, MathTarget::Vulkan { .. })
    }

    fn uses_math(&self) -> bool {
        let function = self.kernel.function();
        let mut insts = function.blocks.values().flat_map(|block| &block.insts);
        insts.any(|&inst| matches!(function[inst].op, Op::Math(_)))
    }
}

fn set_float_flags(function: &mut Function, flags: Flags) {
    for value in function.values() {
        if function[value].ty == Type::F32 {
            function[value].flags = flags;
        }
    }
}
