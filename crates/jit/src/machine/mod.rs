//! What the passes, the planner and lowering may know about the processor.
//!
//! They ask a [`Machine`] for a width, a feature or a cost, and never for its instruction set. No answer
//! changes what a kernel computes.

mod family;

pub use family::Family;
use family::Tuning;
use raddle_opt::MathTarget;

use crate::lane::Lane;
use crate::{CpuTarget, Isa};

/// An instruction set, tuned for a family of processors.
///
/// One that is made [`From`] an [`Isa`] alone has that set's [usual](Family::usual) family, and so gives
/// the same code on every host.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub(crate) isa: Isa,
    pub(crate) tuning: Tuning,
    pub(crate) vector_bytes: u32,
    pub(crate) vector_registers: u32,
    /// The most samples of one iteration of a pixel kernel, unless the plan finds more to be worth their spills.
    pub(crate) max_samples: u32,
    /// The most vectors of one gang.
    pub(crate) gang_vectors: u32,
    /// Whether masks have registers of their own. If not, they are vectors whose lanes are all ones or 0.
    pub(crate) has_mask_registers: bool,
    /// Whether a store under a mask is one instruction.
    pub(crate) has_masked_stores: bool,
    pub(crate) has_scatter: bool,
    pub(crate) has_non_temporal_stores: bool,
    /// Whether a load can widen its lanes as it goes.
    pub(crate) widens_loads: bool,
    /// Whether two vectors are permuted as fast as one.
    pub(crate) permutes_pairs: bool,
    /// Whether it has [`Op::Dot`](crate::lane::Op::Dot).
    pub(crate) has_dot_products: bool,
    /// Whether a float that is too large converts to the greatest integer.
    pub(crate) saturates_conversions: bool,
    /// The narrowest lanes that it multiplies and shifts.
    pub(crate) narrowest_product: Lane,
}

impl Machine {
    /// `isa` on a processor of `family`.
    pub fn new(isa: Isa, family: Family) -> Self {
        let avx2 = Self {
            isa,
            tuning: family.tuning(),
            vector_bytes: 32,
            vector_registers: 16,
            max_samples: 32,
            gang_vectors: 2,
            has_mask_registers: false,
            has_masked_stores: true,
            has_scatter: false,
            has_non_temporal_stores: true,
            widens_loads: true,
            permutes_pairs: false,
            has_dot_products: true,
            saturates_conversions: false,
            narrowest_product: Lane::B16,
        };
        match isa {
            Isa::Avx2 => avx2,
            Isa::Avx512 { .. } => Self {
                vector_bytes: 64,
                vector_registers: 32,
                max_samples: 64,
                has_mask_registers: true,
                has_scatter: true,
                permutes_pairs: true,
                ..avx2
            },
            // Its vectors are short, but its cores run up to four at a time.
            Isa::Neon => Self {
                vector_bytes: 16,
                vector_registers: 32,
                max_samples: 64,
                gang_vectors: 4,
                has_masked_stores: false,
                has_non_temporal_stores: false,
                widens_loads: false,
                has_dot_products: false,
                saturates_conversions: true,
                narrowest_product: Lane::B8,
                ..avx2
            },
        }
    }

    /// What `target` stands for on this processor, unless it is the interpreter.
    pub fn of(target: CpuTarget) -> Option<Self> {
        let isa = Isa::of(target)?;
        let own = Family::of_host().filter(|_| isa.is_supported());
        Some(Self::new(isa, own.unwrap_or(Family::usual(isa))))
    }

    /// What the math library may count on.
    pub(crate) fn math(self) -> MathTarget {
        self.isa.math()
    }

    /// The 32-bit lanes of a vector.
    pub(crate) fn lanes(self) -> u32 {
        self.vector_bytes / 4
    }

    // The three costs below decide between a lookup table and arithmetic. Each is for as many samples as a
    // vector has 32-bit lanes, and is counted in additions of such vectors.

    pub(crate) fn gather_cost(self) -> u32 {
        self.tuning.gather[usize::from(self.vector_bytes == 64)]
    }

    /// What scalar code takes to look the samples up.
    pub(crate) fn scalar_lookup_cost(self) -> u32 {
        self.tuning.scalar_lookup[usize::from(self.vector_bytes == 64)]
    }

    /// What it costs to look them up in a table of so many `entries`, by permutations of `lane`s.
    pub(crate) fn search_cost(self, lane: Lane, entries: u32) -> u32 {
        // Each piece is permuted and blended in, and each level of blends needs a mask. This agrees with the
        // `row` kernels of `bench/pixels.py`: 1920 words beat a gather by 1.3x with AVX-512, and 256 words lose
        // by as much with AVX2.
        let pieces = entries.div_ceil(self.piece_entries(lane));
        let masks = 2 * pieces.next_power_of_two().ilog2();
        let (permutations, counts_bytes) = match self.isa {
            // `tbl` takes a step for each vector of its table.
            Isa::Neon => ((entries * lane.bytes()).div_ceil(self.vector_bytes), true),
            _ => (pieces, self.repeats_tables(lane)),
        };
        let preparation = if counts_bytes { lane.bytes() } else { 0 };
        ((permutations + pieces - 1 + masks + preparation) * lane.bytes()).div_ceil(4)
    }

    /// The entries of a table that one [`Op::Lookup`](crate::lane::Op::Lookup) of `lane`s searches.
    pub(crate) fn piece_entries(self, lane: Lane) -> u32 {
        let bytes = match self.isa {
            _ if self.repeats_tables(lane) => 16,
            Isa::Avx2 => self.vector_bytes,
            Isa::Avx512 { .. } => 2 * self.vector_bytes,
            Isa::Neon => 4 * self.vector_bytes,
        };
        bytes / lane.bytes()
    }

    /// How many pieces are combined without a select. For 256 bytes on a Zen 5, groups of 1, 2, 4 and 8 take
    /// 3.7, 2.8, 2.5 and 3.0 ns for a vector.
    pub(crate) fn pieces_per_group(self, lane: Lane) -> u32 {
        if self.repeats_tables(lane) && !self.has_mask_registers { 4 } else { 1 }
    }

    /// Whether such a piece is shorter than a vector, and must be repeated to fill one.
    pub(crate) fn repeats_tables(self, lane: Lane) -> bool {
        match self.isa {
            Isa::Avx2 => lane < Lane::B32,
            Isa::Avx512 { permutes_bytes } => lane == Lane::B8 && !permutes_bytes,
            Isa::Neon => false,
        }
    }
}

impl From<Isa> for Machine {
    fn from(isa: Isa) -> Self {
        Self::new(isa, Family::usual(isa))
    }
}
