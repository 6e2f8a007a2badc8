//! The passes from a prepared kernel to a compute shader, in order.

use std::convert::Infallible;

use raddle_ir::copy::Copier;
use raddle_ir::edit::with_function;
use raddle_ir::kernel::{Kernel, Size, Storage};
use raddle_ir::verify::VerifiedKernel;
use raddle_ir::{Block, Builder, Func, Function, Module, PixelOp};
use raddle_opt::pipeline::Step::Pipeline;
use raddle_opt::pipeline::kernel::{PREPARE, PixelKernel};
use raddle_opt::pipeline::{self, Subject, pass};
use raddle_opt::regions::Dialect;
use raddle_opt::structurize::add_hints;
use raddle_opt::{MathTarget, rewrite, simplify};

use super::arrays::Arrays;
use super::interface::Interface;
use super::planes::Lowering;
use super::{Layout, ROW_ALIGNMENT, Traits, work};
use crate::Error;
use crate::emit::{add_entry_point, lacking, zero_undefined};

type Step = pipeline::Step<Compute>;

/// The most instructions that the copies of a kernel in one invocation may have.
const MOST_COPIED: usize = 1024;

/// Turns the kernel into a module that SPIR-V can hold.
pub const LOWER: Step = Pipeline(
    "lower-to-compute",
    &[ZERO_UNDEFINED, REPLICATE, LOWER_PIXEL_OPS, SIMPLIFY, STRUCTURIZE, ADD_ENTRY_POINT],
);

const ZERO_UNDEFINED: Step = pass("zero-undefined", |it| zero_undefined(it.function()));
const SIMPLIFY: Step = pass("simplify", |it| simplify(it.function()));
const REPLICATE: Step =
    pass("replicate", |it| replicate(&mut it.module.functions[it.entry], it.layout.lanes));
const ADD_ENTRY_POINT: Step = pass("add-entry-point", |it| {
    add_entry_point(&mut it.module, it.entry, it.layout.group, it.traits)
});

const LOWER_PIXEL_OPS: Step = pass("lower-pixel-ops", |it| {
    with_function(&mut it.module, it.entry, |module, function| {
        let interface = Interface::declare(module, function, &it.layout);
        let mut lowering =
            Lowering::new(module, interface, &it.layout, it.arrays.clone(), it.traits);
        rewrite(function, |b, inst| lowering.lower(b, inst));
    });
});

const STRUCTURIZE: Step = pass("structurize", |it| {
    add_hints(&it.module.types, &mut it.module.functions[it.entry], Dialect::SpirV);
});

/// A kernel on its way to a compute shader.
pub struct Compute {
    /// The module as it is now.
    pub module: Module,
    /// How the finished shader is bound and dispatched.
    pub layout: Layout,
    entry: Func,
    arrays: Arrays,
    traits: Traits,
}

impl Subject for Compute {
    type Error = Infallible;
    const STEPS: &'static [Step] = &[LOWER];

    fn module(&self) -> &Module {
        &self.module
    }
}

impl Compute {
    /// Prepares a front end's kernel for Vulkan's arithmetic, and lays out its shader. The arguments
    /// are those of [`Shader::new`](super::Shader::new).
    pub fn new(
        kernel: VerifiedKernel<'_>,
        size: Option<Size>,
        traits: Traits,
    ) -> Result<Self, Error> {
        let bindings = || kernel.outputs.iter().chain(&kernel.inputs);
        if kernel.outputs.len() != 1 || bindings().any(|binding| binding.size.is_some()) {
            return Err(Error("a shader has one output, and all its planes have one size".into()));
        } else if let Some(Size { width, height }) = size.filter(|size| !size.is_valid()) {
            return Err(Error(format!("no plane is {width}x{height}")));
        }
        let planes: Vec<Storage> = bindings().map(|binding| binding.format).collect();
        let scatters = kernel.scatters();
        let math = MathTarget::Vulkan { ieee_division: traits.ieee_division };
        let kernel = PixelKernel::new(Kernel::clone(&kernel), size, math).after(&PREPARE);
        if let Some(alu) = lacking(kernel.function()) {
            return Err(Error(format!("a GPU has no {}, which is for AVX-512", alu.name())));
        }
        let traps = kernel.pixel_ops().any(|op| matches!(op, PixelOp::Trap(_)));
        let arrays = Arrays::new(&kernel, traits)?;
        let is_plain = !scatters && !traps && arrays.is_empty();
        let lanes = if is_plain { lanes(kernel.function(), &planes, traits) } else { 1 };
        let layout = Layout {
            planes,
            uniforms: kernel.uniforms,
            size,
            group: traits.group(),
            work: work::most_work(&kernel, size) * f64::from(lanes),
            lanes,
            scatters,
            traps,
            arrays: arrays.buffer,
        };
        Ok(Self { module: kernel.module, layout, entry: kernel.entry, arrays, traits })
    }

    fn function(&mut self) -> &mut Function {
        &mut self.module.functions[self.entry]
    }
}

/// How many samples one invocation should compute.
fn lanes(function: &Function, planes: &[Storage], traits: Traits) -> u32 {
    let entry = &function.blocks[Block::ENTRY];
    let widest = planes.iter().map(|format| format.bytes()).max().unwrap_or(1);
    let mut lanes = if traits.emulated && widest < 4 { ROW_ALIGNMENT } else { 16 } / widest;
    while lanes * entry.insts.len() > MOST_COPIED {
        lanes /= 2;
    }
    let fills_words = planes.iter().all(|format| lanes * format.bytes() >= 4);
    if entry.terminator.edges().is_empty() && fills_words { lanes as u32 } else { 1 }
}

/// Repeats the instructions of a function of one block until there are so many copies.
fn replicate(function: &mut Function, copies: u32) {
    let original = function.blocks[Block::ENTRY].insts.clone();
    let mut b = Builder::new(function);
    for _ in 1..copies {
        let mut copier = Copier::within_function();
        for &inst in &original {
            copier.append(&mut b, inst);
        }
    }
}
