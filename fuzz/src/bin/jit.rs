//! Random kernels give the interpreter's bits as machine code. The input makes the generator's choices.

#![no_main]

#[path = "../../../crates/jit/tests/jit/generate/mod.rs"]
mod generate;
#[path = "../../../crates/jit/tests/jit/random.rs"]
#[allow(unused_imports, reason = "its tests, which are left out here, use more")]
mod random;

use std::ops::{Deref, DerefMut};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let choices = Vec::from(data).into_iter();
    random::check(&mut Rng { choices, ..Rng::with_seed(0) }, "this input");
});

/// Seeds each draw with the next byte of the input, so that a small change there is a small change
/// in the kernel. After the last byte it goes on by itself.
struct Rng {
    choices: std::vec::IntoIter<u8>,
    source: fastrand::Rng,
}

impl Rng {
    fn with_seed(seed: u64) -> Self {
        Self { choices: Default::default(), source: fastrand::Rng::with_seed(seed) }
    }
}

impl Deref for Rng {
    type Target = fastrand::Rng;

    fn deref(&self) -> &fastrand::Rng {
        &self.source
    }
}

impl DerefMut for Rng {
    fn deref_mut(&mut self) -> &mut fastrand::Rng {
        if let Some(choice) = self.choices.next() {
            self.source.seed(choice.into());
        }
        &mut self.source
    }
}
