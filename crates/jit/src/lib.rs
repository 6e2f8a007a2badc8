//! Runs pixel kernels and compute shaders on the CPU, as AVX-512, AVX2 or NEON code. A pixel kernel can
//! also be interpreted.
//!
//! The structure that makes a graph legal on a GPU also lets it run in SIMD lanes. `compile` takes an
//! optimized kernel through these modules, and every target gives the interpreter's bits.
//!
//! | Module | Job |
//! |---|---|
//! | `machine` | Tells the others the widths, features and costs of the processor |
//! | `tune` | Rewrites that pay only in SIMD code. [`passes`] gives their order |
//! | `vectorize` | Turns control flow into uniform branches and lane masks |
//! | `plan` | Chooses the order of instructions, how each read fetches, and the width of lanes |
//! | `lower`, `lane` | Lowers to the lane IR, in which each value fits one register |
//! | `isa` | Selects instructions, allocates registers and encodes, for x86-64 or AArch64 |
//! | `run` | Calls the code on planes, on the [ring buffers](Ring) of a filter graph, or on workgroups |

mod compile;
mod frame;
mod interpret;
mod isa;
mod job;
mod lane;
mod lower;
mod machine;
pub mod passes;
mod plan;
mod ring;
mod run;
pub mod scalar;
mod shader;
mod target;
mod tune;
mod vectorize;

use raddle_ir::kernel::{Kernel, PlaneMut, Size, Trap};
use raddle_ir::verify::VerifiedKernel;
use raddle_opt::MathTarget;
use raddle_opt::pipeline::kernel::{PREPARE, PixelKernel};

pub use compile::LANE_STAGE;
pub use isa::Isa;
use job::Interface;
pub use job::{Job, Rings, Store, Window};
pub use machine::{Family, Machine};
pub use ring::{Footprint, Padding, Ring};
use run::Native;
pub use run::{Spread, Tables};
use scalar::Program;
pub use shader::CpuShader;
pub use target::{CpuTarget, TargetError};

/// A kernel, compiled for planes of one size. Many threads may run it at once.
pub struct CpuKernel {
    code: Code,
}

enum Code {
    Native(Native),
    Interpreted { program: Program, interface: Interface, reason: Option<String> },
}

/// What a kernel has that machine code cannot be made for.
#[derive(Debug)]
pub struct Unsupported(pub String);

/// The assembly text of a front end's kernel for any machine, whatever this processor runs.
pub fn listing(
    kernel: VerifiedKernel<'_>,
    size: Size,
    machine: impl Into<Machine>,
) -> Result<String, Unsupported> {
    Ok(compile::compile(&kernel, size, &Rings::default(), machine.into())?.listing())
}

impl CpuKernel {
    /// Compiles a front end's kernel. What cannot become machine code is interpreted; see
    /// [`Self::fallback_reason`].
    ///
    /// # Panics
    /// If a side of a plane is 0 or above [`MAX_SIDE`](raddle_ir::kernel::MAX_SIDE).
    pub fn compile(kernel: VerifiedKernel<'_>, size: Size, target: CpuTarget) -> Self {
        Self::compile_with_rings(kernel, size, &Rings::default(), target)
    }

    /// Like [`Self::compile`], for jobs in which some planes may be ring buffers. An input can be one
    /// only if it has a [footprint](Self::footprint), and an output only if the kernel does not scatter.
    pub fn compile_with_rings(
        kernel: VerifiedKernel<'_>,
        size: Size,
        rings: &Rings,
        target: CpuTarget,
    ) -> Self {
        match Machine::of(target) {
            Some(machine) => Self::compile_for(kernel, size, rings, machine),
            None => Self::interpreted(&kernel, size, rings, None),
        }
    }

    /// The same with only the instructions of `machine`, even if the processor has more.
    pub fn compile_for(
        kernel: VerifiedKernel<'_>,
        size: Size,
        rings: &Rings,
        machine: impl Into<Machine>,
    ) -> Self {
        let machine = machine.into();
        let native = match machine.isa.is_supported() {
            true => compile::compile(&kernel, size, rings, machine),
            false => Err(Unsupported("this processor".into())),
        };
        match native {
            Ok(native) => Self { code: Code::Native(native) },
            Err(Unsupported(what)) => {
                let reason = format!("no {} code can be made for {what}", machine.isa.target());
                Self::interpreted(&kernel, size, rings, Some(reason))
            }
        }
    }

    fn interpreted(kernel: &Kernel, size: Size, rings: &Rings, reason: Option<String>) -> Self {
        let interface = Interface::new(kernel, size);
        let kernel = PixelKernel::new(kernel.clone(), Some(size), MathTarget::Cpu).after(&PREPARE);
        let footprints = interpret::footprints(&kernel, &interface);
        let interface = interface.with_rings(rings, footprints);
        let program = Program::new(&kernel.module, kernel.function()).expect("a valid kernel");
        Self { code: Code::Interpreted { program, interface, reason } }
    }

    fn interface(&self) -> &Interface {
        match &self.code {
            Code::Native(native) => native.interface(),
            Code::Interpreted { interface, .. } => interface,
        }
    }

    /// What it reads of `input`, if that is only rows near the current one.
    pub fn footprint(&self, input: usize) -> Option<Footprint> {
        self.interface().footprints[input]
    }

    /// Why the kernel is interpreted although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<&str> {
        match &self.code {
            Code::Native(_) => None,
            Code::Interpreted { reason, .. } => reason.as_deref(),
        }
    }

    /// The input that its one output is known to equal, so that a host may share that plane instead.
    pub fn copied_input(&self) -> Option<usize> {
        match &self.code {
            Code::Native(native) => native.copied_input,
            Code::Interpreted { .. } => None,
        }
    }

    /// Whether it stores to other samples than its own, and so must run all rows in one job.
    pub fn scatters(&self) -> bool {
        self.interface().scatters
    }

    /// Computes the job's rows.
    ///
    /// # Panics
    /// If the planes or uniforms are not what the kernel was compiled for.
    pub fn run(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        self.run_with(&self.tables(job.uniforms), job, outputs)
    }

    /// Its lookup tables, which all jobs with these uniforms can share.
    pub fn tables(&self, uniforms: &[u32]) -> Tables<'_> {
        match &self.code {
            Code::Native(native) => native.tables(uniforms),
            Code::Interpreted { .. } => Tables::default(),
        }
    }

    /// Like [`Self::run`], with the [tables](Self::tables) for the job's uniforms.
    pub fn run_with(
        &self,
        tables: &Tables<'_>,
        job: &Job<'_>,
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<(), Trap> {
        if job.rows.is_empty() {
            return Ok(());
        }
        match &self.code {
            Code::Native(native) => native.run(tables, job, outputs)?,
            Code::Interpreted { program, interface, .. } => {
                interpret::run(program, interface, job, outputs)?;
            }
        }
        if let Some(ring) = job.ring() {
            for (&layout, output) in self.interface().outputs.iter().zip(outputs) {
                ring.pad(layout, output, job.rows.clone());
            }
        }
        Ok(())
    }

    /// The machine code as assembly text, unless the kernel is interpreted.
    pub fn listing(&self) -> Option<String> {
        match &self.code {
            Code::Native(native) => Some(native.listing()),
            Code::Interpreted { .. } => None,
        }
    }
}
