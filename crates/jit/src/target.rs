//! The instruction sets that kernels run on.

use std::fmt;
use std::str::FromStr;

use raddle_opt::MathTarget;

/// How kernels run on the CPU. All targets give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CpuTarget {
    /// Machine code for AVX-512 F, BW, DQ and VL.
    Avx512,
    /// Machine code for AVX2 with FMA and F16C.
    Avx2,
    /// The IR's interpreter, which runs anywhere and is many times slower.
    Interpreter,
}

impl CpuTarget {
    /// Every target, fastest first.
    pub const ALL: [Self; 3] = [Self::Avx512, Self::Avx2, Self::Interpreter];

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
            Self::Interpreter => "interpreter",
        }
    }

    /// What the math library may count on.
    pub fn math(self) -> MathTarget {
        if self == Self::Avx512 { MathTarget::CpuWithExponents } else { MathTarget::Cpu }
    }

    /// Whether this processor runs it.
    pub fn is_supported(self) -> bool {
        match self {
            Self::Avx512 => {
                Self::Avx2.is_supported() && has!("avx512f", "avx512bw", "avx512dq", "avx512vl")
            }
            Self::Avx2 => has!("avx2", "fma", "f16c"),
            Self::Interpreter => true,
        }
    }
}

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
pub(crate) use has;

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
                    "unknown CPU target {name:?}: RADDLE_CPU takes avx512, avx2 or interpreter"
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
