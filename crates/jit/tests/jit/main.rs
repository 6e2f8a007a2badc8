//! Tests of the machine code against the interpreter, and of the math library against `f64`.

mod generate;
mod math;
mod random;

use raddle_jit::CpuTarget;

/// The machine-code targets that this processor runs.
fn native_targets() -> impl Iterator<Item = CpuTarget> {
    [CpuTarget::Avx512, CpuTarget::Avx2].into_iter().filter(|target| target.is_supported())
}

/// The number in an environment variable that asks for a longer run, or else `default`.
fn effort(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}
