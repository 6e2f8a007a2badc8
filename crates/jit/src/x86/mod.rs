//! From the lane IR to x86-64 machine code: instructions are selected over virtual registers,
//! `regalloc2` assigns real ones, and `iced-x86` encodes them.
//!
//! The code is one function in the System V convention, on every system. It takes the address of
//! its [frame](crate::frame) and leaves the floating-point mode alone.

mod allocate;
mod codes;
mod encode;
mod inst;
mod pool;
mod select;

pub(crate) use encode::MachineCode;
use raddle_opt::MathTarget;

use crate::Unsupported;
use crate::lane::{Lane, Program};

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
}

impl Isa {
    /// What the math library may count on.
    pub fn math(self) -> MathTarget {
        if self == Self::Avx2 { MathTarget::Cpu } else { MathTarget::CpuWithExponents }
    }

    /// 0 for AVX2 and 1 for AVX-512.
    fn index(self) -> usize {
        usize::from(self != Self::Avx2)
    }

    pub(crate) fn vector_bytes(self) -> u32 {
        32 << self.index()
    }

    pub(crate) fn vector_registers(self) -> u32 {
        16 << self.index()
    }

    /// Whether masks have registers of their own. If not, they are vectors whose lanes are all ones or 0.
    pub(crate) fn has_mask_registers(self) -> bool {
        self != Self::Avx2
    }

    pub(crate) fn has_scatter(self) -> bool {
        self != Self::Avx2
    }

    pub(crate) fn permutes_bytes(self) -> bool {
        self == Self::Avx512 { permutes_bytes: true }
    }

    // The three costs below decide between a lookup table and arithmetic. They are estimates for an AMD
    // Zen 5, tuned with `bench/pixels.py`, and are used on every processor.

    /// What a gather costs, in additions on 32-bit lanes.
    pub(crate) fn gather_cost(self) -> u32 {
        if self == Self::Avx2 { 28 } else { 38 }
    }

    /// What scalar code takes to look up a vector's worth of samples, in additions on 32-bit lanes.
    pub(crate) fn scalar_lookup_cost(self) -> u32 {
        if self == Self::Avx2 { 17 } else { 30 }
    }

    /// What it costs to look up a vector's worth of samples in a table of so many `entries`, by permutations
    /// of `lane`s, in additions on 32-bit lanes.
    pub(crate) fn search_cost(self, lane: Lane, entries: u32) -> u32 {
        // Each piece is permuted and blended in, and each level of blends needs a mask. This agrees with the
        // `row` kernels of `bench/pixels.py`: 1920 words beat a gather by 1.3x with AVX-512, and 256 words lose
        // by as much with AVX2.
        let pieces = entries.div_ceil(self.piece_entries(lane));
        let masks = 2 * pieces.next_power_of_two().ilog2();
        let preparation = if self.shuffles_bytes(lane) { lane.bytes() } else { 0 };
        ((2 * pieces - 1 + masks + preparation) * lane.bytes()).div_ceil(4)
    }

    /// The entries of a table that one permutation of `lane`s searches.
    pub(crate) fn piece_entries(self, lane: Lane) -> u32 {
        let bytes = match self {
            _ if self.shuffles_bytes(lane) => 16,
            Self::Avx2 => self.vector_bytes(),
            Self::Avx512 { .. } => 2 * self.vector_bytes(),
        };
        bytes / lane.bytes()
    }

    /// Whether such lanes can be permuted only by shuffling bytes within groups of 16.
    pub(crate) fn shuffles_bytes(self, lane: Lane) -> bool {
        match lane {
            Lane::B8 => !self.permutes_bytes(),
            Lane::B16 => self == Self::Avx2,
            Lane::B32 => false,
        }
    }
}

/// Compiles `program`, whose varying values need about `pressure` vector registers.
pub(crate) fn compile(
    program: Program,
    isa: Isa,
    pressure: u32,
) -> Result<MachineCode, Unsupported> {
    let function = select::select(program, isa, pressure);
    let allocation = allocate::allocate(&function)?;
    Ok(encode::encode(&function, &allocation))
}
