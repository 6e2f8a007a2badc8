//! Turns a shader that draws a picture from other pictures into a kernel on planes.
//!
//! The shader is a fragment shader, or a compute shader that stores to an image. Its [`Canvas`] gives the size
//! of every picture, so most samples turn out to fall at fixed places between texels. They then become the plain
//! reads that pixel programs have.
//!
//! The [legalizer of compute shaders](super::compute_kernel) does the first steps, and writes each sample as a
//! [`PixelOp::Sample`]. These modules do the rest:
//!
//! | Module | Job |
//! |---|---|
//! | `fold` | Unrolls loops and reads constant tables, so that offsets are constants |
//! | `samples` | Replaces each sample by reads |
//! | `grid` | Makes a compute kernel of what cannot be a pixel kernel |

pub(super) mod fold;
mod grid;
pub(super) mod samples;

use raddle_ir::compute::{Buffer, ComputeOp, Grid, Memory, Parameter};
use raddle_ir::dispatch::{Refusal, Sampling, Settings, Slot, is_subgroup_operation};
use raddle_ir::kernel::{Binding, Kernel, Size, Storage};
use raddle_ir::verify::verify_kernel;
use raddle_ir::{Alu, Builder, Module, Op, PixelOp, Type, Value};

pub use self::grid::Address;
use super::ComputeShader;
use super::compute::LEGALIZE;
use crate::rewrite;

/// The pictures around a shader. All their planes hold floats.
#[derive(Clone, Debug)]
pub struct Canvas {
    /// The size of the picture that it makes.
    pub size: Size,
    /// The channels of that picture which are needed.
    pub wanted: [bool; 4],
    /// The image that a compute shader stores to. A fragment shader has a `vec4` at location 0 instead.
    pub output: Slot,
    /// The workgroups of a compute shader.
    pub groups: [u32; 2],
    /// The textures that are planes. They are sampled linearly, and clamped.
    pub pictures: Vec<Picture>,
    /// The lengths and sides of the other resources.
    pub known: Vec<(Parameter, u32)>,
    /// Whether a subgroup of fragments must be quads of consecutive lanes. Otherwise it may be two rows, which a
    /// CPU reads faster.
    pub has_quads: bool,
    /// Whether the fragments of row 0 go to the bottom of the picture.
    pub is_upward: bool,
}

/// A texture whose channels are planes.
#[derive(Clone, Copy, Debug)]
pub struct Picture {
    /// Its descriptor.
    pub slot: Slot,
    /// Its size.
    pub size: Size,
    /// Which channels it has. One that is missing reads as 0, or as 1 if it is alpha.
    pub channels: [bool; 4],
}

/// A shader on a canvas, legalized.
///
/// Its kernel may have both planes and the operations of a compute kernel, and so suits no back end yet.
pub struct CanvasKernel {
    kernel: Kernel,
    grid: Grid,
    size: Size,
    layout: Layout,
    is_upward: bool,
    has_subgroup_functions: bool,
    /// For each input of the kernel, the position of its picture on the canvas and its channel.
    inputs: Vec<[usize; 2]>,
}

/// Which pixel an invocation computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// The shader decides, and has so many workgroups.
    Compute([u32; 2]),
    /// The kernel's column and row are the pixel's. A subgroup is 8x2 pixels, and this bit of a lane's number
    /// is its row.
    Fragment { row_bit: u32 },
}

/// The kernel for the first entry point of a verified module.
pub fn canvas_kernel(
    module: &Module,
    settings: &Settings,
    sampling: &Sampling,
    canvas: &Canvas,
) -> Result<CanvasKernel, Refusal> {
    let mut shader = ComputeShader::on_canvas(
        module.clone(),
        settings.clone(),
        sampling.clone(),
        canvas.clone(),
    )?;
    LEGALIZE.try_apply(&mut shader)?;
    let layout = shader.layout();
    let (mut kernel, grid) = shader.finish();
    let inputs = number_inputs(&mut kernel, canvas);
    kernel.outputs = canvas.wanted.iter().filter(|&&it| it).map(|_| Storage::F32.into()).collect();
    Ok(CanvasKernel {
        kernel,
        grid,
        size: canvas.size,
        layout,
        is_upward: canvas.is_upward,
        has_subgroup_functions: has_subgroup_functions(module),
        inputs,
    })
}

pub(super) fn has_subgroup_functions(module: &Module) -> bool {
    module.functions.values().any(|function| {
        function.values().any(
            |value| matches!(function[value].op, Op::Intrinsic(it) if is_subgroup_operation(it)),
        )
    })
}

/// Declares the planes that are still read, which until now are numbered by their pictures and channels.
fn number_inputs(kernel: &mut Kernel, canvas: &Canvas) -> Vec<[usize; 2]> {
    let mut inputs = Vec::new();
    rewrite(kernel.function_mut(), |b, inst| {
        if let Op::Pixel(PixelOp::Read(input, _)) = &mut b.function[inst].op {
            let plane = [*input as usize / 4, *input as usize % 4];
            *input = inputs.iter().position(|&it| it == plane).unwrap_or_else(|| {
                inputs.push(plane);
                inputs.len() - 1
            }) as u32;
        }
        None
    });
    let size =
        |picture: usize| Some(canvas.pictures[picture].size).filter(|&size| size != canvas.size);
    kernel.inputs =
        inputs.iter().map(|it| Binding { format: Storage::F32, size: size(it[0]) }).collect();
    inputs
}

impl CanvasKernel {
    /// The planes that it reads, each as the position of its picture on the canvas and a channel.
    pub fn inputs(&self) -> &[[usize; 2]] {
        &self.inputs
    }

    /// What the codes of its traps stand for, and what else it needs besides planes.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Whether it needs whole subgroups, and not only the quads that derivatives do.
    pub fn has_subgroup_functions(&self) -> bool {
        self.has_subgroup_functions
    }

    /// The row of the picture for a row of fragments, or the other way round.
    fn turned(&self, b: &mut Builder<'_>, row: Value) -> Value {
        let last = b.i32(self.size.height.cast_signed() - 1);
        if self.is_upward { b.alu(Alu::ISub, &[last, row]) } else { row }
    }

    /// The same as a pixel kernel, if it needs nothing but planes and push constants. Its uniforms are so many
    /// `words` of those, and the codes of its traps start at `first_trap`.
    pub fn to_pixels(&self, words: u32, first_trap: u32) -> Option<Kernel> {
        let mut kernel = self.kernel.clone();
        let mut is_plain = matches!(self.layout, Layout::Fragment { .. }) && !kernel.scatters();
        kernel.uniforms = words;
        let last_old = kernel.function().values().next_back();
        rewrite(kernel.function_mut(), |b, inst| {
            match &mut b.function[inst].op {
                Op::Pixel(PixelOp::Trap(code)) => *code += first_trap,
                Op::Pixel(PixelOp::Uniform(_)) => is_plain = false,
                Op::Pixel(PixelOp::Row) if Some(inst) <= last_old => {
                    let row = b.pixel(PixelOp::Row, Type::I32, &[]);
                    return Some(self.turned(b, row));
                }
                &mut Op::Compute(ComputeOp::Load(Memory::ReadOnly(buffer), 4))
                    if self.grid.buffers[usize::from(buffer)] == Buffer::Push =>
                {
                    let offset = b.function.literal(b.function.args(inst)[1])?;
                    let ty = b.function[inst].ty;
                    return Some(b.pixel(PixelOp::Uniform(offset as u32 / 4), ty, &[]));
                }
                _ => {}
            }
            None
        });
        (is_plain && verify_kernel(&kernel).is_ok()).then_some(kernel)
    }
}
