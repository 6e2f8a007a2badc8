//! Tests of the machine code against the interpreter, and of the math library against `f64`.

mod accesses;
mod expansions;
mod generate;
mod math;
mod nonsense;
mod random;
mod rules;

// The fuzzer brings its own.
use fastrand::Rng;

/// The number in an environment variable that asks for a longer run, or else `default`.
fn effort(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}
