//! From the lane IR to machine code. Only this file names the module of an architecture.
//!
//! The code is one function, which takes the address of its [frame](crate::frame) and leaves the
//! floating-point mode alone. Every architecture takes the same steps:
//!
//! | Step | Shared | Its own |
//! |---|---|---|
//! | `expand` | The [builder](crate::lane::Builder) asks as it goes | The shuffles and conversions that stand for an operation |
//! | `select` | The backward walk, use counts, resident constants | Instructions over virtual registers |
//! | `allocate` | The call of `regalloc2` on a [`Function`](function::Function) | The registers |
//! | `emit` | The order of blocks, jumps and moves | The encodings, the prologue and the constant pool |

mod aarch64;
mod allocate;
mod emit;
mod function;
mod select;
mod x86;

use raddle_opt::MathTarget;

use crate::Unsupported;
use crate::lane::{Builder, Class, Lane, Op, Program, Reg};
use crate::machine::Machine;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// AVX2 with FMA, F16C and BMI2.
    Avx2,
    /// AVX-512 F, BW, DQ and VL.
    Avx512 {
        /// Whether it includes VBMI.
        permutes_bytes: bool,
    },
    /// The vector instructions that every 64-bit ARM processor has.
    Neon,
}

impl Isa {
    /// What the math library may count on.
    pub fn math(self) -> MathTarget {
        match self {
            Self::Avx512 { .. } => MathTarget::CpuWithExponents,
            Self::Avx2 | Self::Neon => MathTarget::Cpu,
        }
    }
}

/// Position-independent code, to be placed at an address aligned as the frame is.
pub(crate) struct MachineCode {
    pub(crate) isa: Isa,
    pub(crate) bytes: Vec<u8>,
    /// Where the constants end and the function starts.
    pub(crate) entry: usize,
    /// Where the prologue ends. A frame that has not run yet resumes here.
    pub(crate) body: usize,
    /// The bytes that it uses below the frame's address.
    pub(crate) spill_bytes: usize,
}

impl MachineCode {
    /// The function as assembly text, with addresses counted from the first constant.
    pub(crate) fn listing(&self) -> String {
        match self.isa {
            Isa::Avx2 | Isa::Avx512 { .. } => x86::listing(self),
            Isa::Neon => aarch64::listing(self),
        }
    }
}

/// Emits what stands for a pure operation on vectors or masks, unless the machine takes it as it is.
pub(crate) fn expand(
    b: &mut Builder,
    op: Op,
    class: Class,
    lane: Lane,
    args: &[Reg],
) -> Option<Reg> {
    match b.machine.isa {
        _ if class == Class::Scalar => None,
        Isa::Avx2 | Isa::Avx512 { .. } => x86::expand(b, op, lane, args),
        Isa::Neon => aarch64::expand(b, op, lane, args),
    }
}

/// Compiles `program`, whose varying values need about `pressure` vector registers.
pub(crate) fn compile(
    program: &Program,
    machine: Machine,
    pressure: u32,
) -> Result<MachineCode, Unsupported> {
    match machine.isa {
        Isa::Avx2 | Isa::Avx512 { .. } => x86::compile(program, machine, pressure),
        Isa::Neon => aarch64::compile(program, machine, pressure),
    }
}
