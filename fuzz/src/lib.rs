//! Joins libFuzzer to the checks that the tests also run. `docs/fuzzing.md` says how to use it.

#[path = "../../crates/raddle/tests/raddle/fuzz/checks/mod.rs"]
mod checks;

use std::cell::Cell;
use std::fs;
use std::path::Path;

use fastrand::Rng;

pub use checks::shader::has_intrinsics;
pub use checks::{dispatch, glsl, hooks, infix, ir, module, postfix, spirv, writers};

/// Makes a binary fuzz the shared check with this name, or one of its own from that name's seeds.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        $crate::target!($name, $crate::$name);
    };
    ($name:ident, $check:path) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::sow(stringify!($name)),
            |data: &[u8]| $check(data)
        );
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(data, size, most, seed)
        });
    };
}

/// Puts a target's seeds where `cargo fuzz` looks for its corpus.
pub fn sow(target: &str) {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let corpus = here.join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in checks::seeds::of(target, &here.join("..")).iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// Changes `data[..size]` in place, as often by tokens or instructions as in libFuzzer's own ways.
/// Returns the new size, which is at most `most`.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    thread_local!(static EARLIER: Cell<Vec<u8>> = Cell::default());
    let rng = &mut Rng::with_seed(seed.into());
    if rng.bool() {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let changed = checks::mutate(rng, &data[..size], &EARLIER.replace(data[..size].to_vec()));
    let size = changed.len().min(most).min(data.len());
    data[..size].copy_from_slice(&changed[..size]);
    size
}
