//! The families of processors that code is tuned for, and what each one's instructions cost.
//!
//! Only the row for Zen 4 and 5 is measured, on a Zen 5 with `bench/pixels.py`. Where a comment gives cycles,
//! they are the reciprocal throughputs in the scheduling models of LLVM 22, as
//! `llvm-mca -instruction-tables` prints them. Those models have no real figure for AMD's gathers, nor for
//! Intel's after the microcode that slowed them, so those are estimates.

use std::sync::LazyLock;

use crate::Isa;

/// Processors whose instructions cost about the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// AMD's Zen 3 and earlier.
    Zen2,
    /// AMD's Zen 4 and later.
    Zen4,
    /// Intel's Golden Cove and later large cores.
    Intel,
    /// Intel's cores up to Tiger Lake and Rocket Lake, and its small ones. The early ones gather by microcode,
    /// and from Skylake on the fix for Gather Data Sampling has made gathers several times as slow.
    IntelSlowGathers,
    /// Apple's cores.
    Apple,
    /// Arm's own cores, and any other with NEON.
    Neoverse,
}

/// The costs of one family, in additions of whole vectors. Of two, the second is for vectors of 64 bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// Reading a table at a vector of indices, in the cheapest way, with the clamp of those.
    pub(super) gather: [u32; 2],
    /// Looking up as many samples in a scalar loop.
    pub(super) scalar_lookup: [u32; 2],
    /// A kernel with up to so many scattered reads fetches each by a load for each lane. One with more
    /// gathers, which takes far fewer instructions and so bounds the compile time.
    pub(crate) max_loaded_by_lane: usize,
    /// Whether floats are added on other ports than they are multiplied.
    pub(crate) has_separate_adders: bool,
    /// Whether pixel kernels gain by prefetching their next rows.
    pub(crate) prefetches_rows: bool,
    /// The MiB of last-level cache that one core of a typical member reaches.
    cache: usize,
}

const ZEN_4: Tuning = Tuning {
    gather: [28, 38],
    scalar_lookup: [17, 30],
    max_loaded_by_lane: 4,
    has_separate_adders: true,
    prefetches_rows: true,
    cache: 32,
};

/// A gather takes 2.67 cycles for 8 lanes and 5.33 for 16, and an addition 0.5. The same ports multiply.
/// The scalar loop loads twice for each sample, at 0.33 cycles, and stores once.
const INTEL: Tuning = Tuning {
    gather: [10, 15],
    scalar_lookup: [14, 28],
    max_loaded_by_lane: 0,
    has_separate_adders: false,
    cache: 24,
    ..ZEN_4
};

/// Each lane of a read takes two loads of 0.33 cycles and an insertion, and an addition takes 0.25 (Neoverse V2).
/// A prefetch would take two instructions for each 16 to 64 bytes, and no measurement says that it pays.
const NEOVERSE: Tuning = Tuning {
    gather: [16; 2],
    scalar_lookup: [11; 2],
    max_loaded_by_lane: 16,
    has_separate_adders: false,
    prefetches_rows: false,
    cache: 32,
};

impl Family {
    /// Every family.
    pub const ALL: [Self; 6] =
        [Self::Zen2, Self::Zen4, Self::Intel, Self::IntelSlowGathers, Self::Apple, Self::Neoverse];

    /// Its name in the file tests.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zen2 => "zen2",
            Self::Zen4 => "zen4",
            Self::Intel => "intel",
            Self::IntelSlowGathers => "intel-slow-gathers",
            Self::Apple => "apple",
            Self::Neoverse => "neoverse",
        }
    }

    /// The family that code for `isa` is tuned for, unless another is known.
    pub fn usual(isa: Isa) -> Self {
        match isa {
            Isa::Avx2 | Isa::Avx512 { .. } => Self::Zen4,
            Isa::Neon => Self::Neoverse,
        }
    }

    /// The family of this processor, if it is in one.
    pub fn of_host() -> Option<Self> {
        static HOST: LazyLock<Option<Family>> = LazyLock::new(detect);
        *HOST
    }

    /// How many bytes of planes stay in the cache from one filter to the next. On a Zen 5, that is three
    /// eighths of its last level.
    pub fn cached_bytes(self) -> usize {
        self.tuning().cache * 375_000
    }

    pub(super) fn tuning(self) -> Tuning {
        match self {
            // LLVM gives its loads, additions and products the rates of Zen 4's. Its cores reach 16 or 32 MiB.
            Self::Zen2 => Tuning { cache: 24, ..ZEN_4 },
            Self::Zen4 => ZEN_4,
            Self::Intel => INTEL,
            // Loads take 0.5 cycles, and a gather is avoided: each lane takes two of them and an insertion.
            Self::IntelSlowGathers => Tuning {
                gather: [28, 52],
                scalar_lookup: [18, 36],
                max_loaded_by_lane: 16,
                cache: 12,
                ..INTEL
            },
            // Loads take 0.5 cycles, and an addition 0.33.
            Self::Apple => Tuning { scalar_lookup: [12; 2], cache: 12, ..NEOVERSE },
            Self::Neoverse => NEOVERSE,
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn detect() -> Option<Family> {
    let cpuid = raw_cpuid::CpuId::new();
    let features = cpuid.get_extended_feature_info()?;
    match cpuid.get_vendor_info()?.as_str() {
        "AuthenticAMD" | "HygonGenuine" => {
            Some(if features.has_gfni() { Family::Zen4 } else { Family::Zen2 })
        }
        "GenuineIntel" => {
            // AVX-VNNI came with the first large core that the fix left alone. Of the processors that have
            // it, these models have only small cores.
            const SMALL_CORES: [u8; 4] = [0xaf, 0xb6, 0xbe, 0xdd];
            let identity = cpuid.get_feature_info()?;
            let is_small = identity.family_id() == 6 && SMALL_CORES.contains(&identity.model_id());
            let is_fast = features.has_avx_vnni() && !is_small;
            Some(if is_fast { Family::Intel } else { Family::IntelSlowGathers })
        }
        _ => None,
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> Option<Family> {
    let family = if cfg!(target_vendor = "apple") { Family::Apple } else { Family::Neoverse };
    cfg!(target_arch = "aarch64").then_some(family)
}
