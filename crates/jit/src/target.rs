//! The instruction sets that kernels run on.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use raddle_opt::MathTarget;

use crate::Isa;

/// Whether this is an x86-64 processor with all of these features.
macro_rules! has {
    ($($feature:tt),*) => {{
        #[cfg(target_arch = "x86_64")]
        let present = $(std::arch::is_x86_feature_detected!($feature))&&*;
        #[cfg(not(target_arch = "x86_64"))]
        let present = false;
        present
    }};
}

/// How kernels run on the CPU. All targets give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CpuTarget {
    /// Machine code for AVX-512 F, BW, DQ and VL.
    Avx512,
    /// Machine code for AVX2 with FMA, F16C and BMI2.
    Avx2,
    /// Machine code for 64-bit ARM.
    Neon,
    /// The IR's interpreter, which runs anywhere and is many times slower.
    Interpreter,
}

impl CpuTarget {
    /// Every target, fastest first.
    pub const ALL: [Self; 4] = [Self::Avx512, Self::Avx2, Self::Neon, Self::Interpreter];

    /// The fastest target that this processor runs.
    pub fn best() -> Self {
        Self::ALL.into_iter().find(|target| target.is_supported()).unwrap_or(Self::Interpreter)
    }

    /// The target that the environment variable `RADDLE_CPU` names, or else the best.
    pub fn from_env() -> Result<Self, TargetError> {
        match std::env::var_os("RADDLE_CPU").filter(|name| !name.is_empty()) {
            Some(name) => name.to_string_lossy().parse(),
            None => Ok(Self::best()),
        }
    }

    /// Its name in `RADDLE_CPU`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Neon => "neon",
            Self::Interpreter => "interpreter",
        }
    }

    /// What the math library may count on.
    pub fn math(self) -> MathTarget {
        if self == Self::Avx512 { MathTarget::CpuWithExponents } else { MathTarget::Cpu }
    }

    /// Whether this processor runs it.
    pub fn is_supported(self) -> bool {
        Isa::of(self).is_none_or(Isa::is_supported)
    }
}

impl Isa {
    /// Every instruction set, each after those that it builds on.
    pub const ALL: [Self; 4] = [Self::Avx2, Self::AVX512, Self::VBMI, Self::Neon];
    const AVX512: Self = Self::Avx512 { permutes_bytes: false };
    const VBMI: Self = Self::Avx512 { permutes_bytes: true };

    /// The instruction set that `target` stands for on this processor, unless it is the interpreter.
    pub fn of(target: CpuTarget) -> Option<Self> {
        match target {
            CpuTarget::Avx512 => Some(Self::Avx512 { permutes_bytes: Self::VBMI.is_supported() }),
            CpuTarget::Avx2 => Some(Self::Avx2),
            CpuTarget::Neon => Some(Self::Neon),
            CpuTarget::Interpreter => None,
        }
    }

    /// The target that it is a form of.
    pub fn target(self) -> CpuTarget {
        match self {
            Self::Avx2 => CpuTarget::Avx2,
            Self::Avx512 { .. } => CpuTarget::Avx512,
            Self::Neon => CpuTarget::Neon,
        }
    }

    /// Its name in `RADDLE_CPU_MASK`.
    pub fn name(self) -> &'static str {
        if self == Self::VBMI { "avx512vbmi" } else { self.target().name() }
    }

    /// Whether this processor runs it.
    ///
    /// The environment variable `RADDLE_CPU_MASK` hides the instruction set that it names, and those
    /// that build on it. That lets one machine test what a lesser one would do.
    pub fn is_supported(self) -> bool {
        static MASK: LazyLock<String> =
            LazyLock::new(|| std::env::var("RADDLE_CPU_MASK").unwrap_or_default());
        let base = match self {
            Self::Avx2 | Self::Neon => None,
            Self::AVX512 => Some(Self::Avx2),
            Self::VBMI => Some(Self::AVX512),
        };
        self.is_detected()
            && !MASK.eq_ignore_ascii_case(self.name())
            && base.is_none_or(Self::is_supported)
    }

    /// Whether the processor has what this adds to the instruction set that it builds on.
    fn is_detected(self) -> bool {
        match self {
            Self::Avx2 => has!("avx2", "fma", "f16c", "bmi1", "bmi2"),
            Self::Avx512 { permutes_bytes: false } => {
                has!("avx512f", "avx512bw", "avx512dq", "avx512vl")
            }
            Self::Avx512 { permutes_bytes: true } => has!("avx512vbmi"),
            Self::Neon => cfg!(all(target_arch = "aarch64", target_endian = "little")),
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for CpuTarget {
    type Err = TargetError;

    /// Reads the name of a target that this processor runs.
    fn from_str(name: &str) -> Result<Self, TargetError> {
        match Self::ALL.into_iter().find(|target| target.name().eq_ignore_ascii_case(name)) {
            Some(target) if target.is_supported() => Ok(target),
            Some(target) => Err(TargetError::Unsupported(target)),
            None => Err(TargetError::Unknown(name.to_owned())),
        }
    }
}

impl fmt::Display for CpuTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A target that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetError {
    /// No target has this name.
    Unknown(String),
    /// This processor lacks the target's instructions.
    Unsupported(CpuTarget),
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(name) => {
                write!(
                    f,
                    "unknown CPU target {name:?}: RADDLE_CPU takes avx512, avx2, neon or interpreter"
                )
            }
            Self::Unsupported(target) => {
                write!(
                    f,
                    "this processor cannot run {target} code: unset RADDLE_CPU to use the best it has"
                )
            }
        }
    }
}

impl std::error::Error for TargetError {}
