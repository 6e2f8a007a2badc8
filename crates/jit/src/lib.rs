//! Runs pixel kernels on the CPU.

mod interpret;
mod job;
mod target;

use raddle_ir::interpreter::Program;
use raddle_ir::kernel::{Kernel, PlaneMut, Size, Trap};
use raddle_opt::{MathTarget, prepare_kernel};

use job::Interface;
pub use job::Job;
pub use target::{CpuTarget, TargetError};

/// A kernel, compiled for planes of one size. Many threads may run it at once.
pub struct CpuKernel {
    interface: Interface,
    program: Program,
}

impl CpuKernel {
    /// Compiles a front end's kernel. What cannot become machine code is interpreted; see
    /// [`Self::fallback_reason`].
    ///
    /// # Panics
    /// If a side of a plane is 0 or above [`MAX_SIDE`](raddle_ir::kernel::MAX_SIDE).
    pub fn compile(kernel: &Kernel, size: Size, _target: CpuTarget) -> Self {
        let interface = Interface::new(kernel, size);
        let mut kernel = kernel.clone();
        prepare_kernel(&mut kernel, Some(size), MathTarget::Cpu);
        let program = Program::new(&kernel.module, kernel.function()).expect("a valid kernel");
        Self { interface, program }
    }

    /// Why the kernel is interpreted although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<&str> {
        None
    }

    /// Whether it stores to other samples than its own, and so must run all rows in one job.
    pub fn scatters(&self) -> bool {
        self.interface.scatters
    }

    /// Computes the job's rows. Each output starts at the first of those rows.
    ///
    /// # Panics
    /// If the planes or uniforms are not what the kernel was compiled for.
    pub fn run(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        if job.rows.is_empty() {
            return Ok(());
        }
        self.interface.check(job, outputs);
        interpret::run(&self.program, &self.interface, job, outputs)
    }

    /// The machine code as assembly text, unless the kernel is interpreted.
    pub fn listing(&self) -> Option<String> {
        None
    }
}
