//! The public face of a compute shader as machine code.

use raddle_ir::Module;
use raddle_ir::compute::ComputeKernel;
use raddle_ir::dispatch::{Dispatch, Refusal, Sampling, Settings, TooManyJumps};
use raddle_opt::legalize::{Address, CanvasKernel, compute_kernel};

use crate::run::{GridRoutine, Spread};
use crate::{Machine, Unsupported, compile};

/// A compute shader as machine code. Many threads may run it at once.
pub struct CpuShader(GridRoutine);

impl CpuShader {
    /// Compiles an entry point of a verified module, which may be unoptimized and have any control flow.
    /// Any `machine` can be compiled for on any processor.
    pub fn compile(
        module: &Module,
        settings: &Settings,
        sampling: &Sampling,
        machine: impl Into<Machine>,
    ) -> Result<Self, Refusal> {
        Self::from_kernel(compute_kernel(module, settings, sampling)?, machine.into())
    }

    /// Compiles a shader on a canvas, whose planes are at these addresses. Returns it with its workgroups.
    pub fn from_canvas(
        kernel: &CanvasKernel,
        inputs: &[Address],
        outputs: &[Address],
        machine: impl Into<Machine>,
    ) -> Result<(Self, [u32; 2]), Refusal> {
        let (kernel, groups) = kernel.to_grid(inputs, outputs);
        Ok((Self::from_kernel(kernel, machine.into())?, groups))
    }

    fn from_kernel(kernel: ComputeKernel, machine: Machine) -> Result<Self, Refusal> {
        let routine = compile::compile_grid(kernel, machine);
        routine.map(Self).map_err(|Unsupported(what)| Refusal { what, line: None })
    }

    /// Runs all workgroups of `dispatch`, on at most so many `threads`. No dispatch can make it touch
    /// memory that it was not given.
    ///
    /// `spread(count, work)` must run `work` on `count` threads and wait for them. It is not called if one
    /// thread is enough. `print` gets each line of `debugPrintfEXT`, in the order of the workgroups.
    ///
    /// # Panics
    /// If this processor lacks the instruction set that the shader was compiled for.
    pub fn run(
        &self,
        dispatch: &mut Dispatch<'_>,
        threads: usize,
        spread: Spread<'_>,
        print: &(dyn Fn(&str) + Sync),
    ) -> Result<(), TooManyJumps> {
        self.0.run(dispatch, threads, spread, print)
    }

    /// The machine code as assembly text.
    pub fn listing(&self) -> String {
        self.0.code.listing()
    }
}
