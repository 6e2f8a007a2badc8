//! No verified module makes the legalizer or the JIT panic, and no dispatch makes their code crash.

use raddle_ir::dispatch::Settings;
use raddle_jit::CpuShader;
use raddle_opt::legalize::compute_kernel;
use raddle_testkit::nonsense::{self, dispatch};

use crate::Rng;

#[test]
fn nonsense_is_refused_or_runs() {
    let settings = Settings::default();
    let mut accepted = 0;
    for seed in raddle_testkit::seeds(60) {
        let rng = &mut Rng::with_seed(seed);
        let mut memory = nonsense::memory(rng);
        let sampling = dispatch(&mut memory, seed).sampling();
        let (module, count) =
            nonsense::shader(rng, |it| compute_kernel(it, &settings, &sampling).is_ok());
        accepted += count;
        for isa in raddle_testkit::instruction_sets() {
            let code = CpuShader::compile(&module, &settings, &sampling, isa).unwrap();
            let outcome = code.run(&mut dispatch(&mut memory, seed), 1, &|_, _| {}, &|_| {});
            assert_eq!(outcome, Ok(()), "seed {seed} on {isa}");
        }
    }
    assert!(accepted > 500, "only {accepted} instructions ran");
}
