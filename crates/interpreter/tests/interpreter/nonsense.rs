//! Random instructions that only just pass the verifier, on resources that do not suit them.

use fastrand::Rng;
use raddle_interpreter::Shader;
use raddle_ir::dispatch::Settings;
use raddle_testkit::nonsense::{self, dispatch};

#[test]
fn nonsense_is_refused_or_runs() {
    let mut accepted = 0;
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let (module, count) =
            nonsense::shader(&mut rng, |it| Shader::new(it, &Settings::default()).is_ok());
        accepted += count;
        let shader = Shader::new(&module, &Settings::default()).unwrap();
        let given = nonsense::memory(&mut rng);
        let (mut plain, mut checked) = (given.clone(), given);
        assert_eq!(shader.run(&mut dispatch(&mut plain, seed), &mut |_| {}), Ok(()));
        let report = shader.check(&mut dispatch(&mut checked, seed), &mut |_| {});
        assert!(report.findings.iter().all(|finding| finding.to_string().contains("invocation")));
        assert_eq!((checked, report.outcome), (plain, Ok(())), "seed {seed}");
    }
    assert!(accepted > 2000, "only {accepted} instructions ran");
}
