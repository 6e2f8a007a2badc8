//! Whole shaders, as they are written and after `-O`, which turns their variables into values.
//!
//! Each runs as two workgroups on two buffers of random bytes, and must leave the interpreter's bytes.

use raddle_ir::Module;
use raddle_opt::pipeline::shader::{OPTIMIZE, Shader};

use super::{Job, module, random_bytes};
use crate::Rng;

const BUFFER_BYTES: usize = 1 << 16;

fn both_forms(source: &str) -> [Module; 2] {
    [module(source), Shader::new(module(source)).after(&OPTIMIZE)]
}

fn check(source: &str) {
    let rng = &mut Rng::with_seed(2);
    let job = Job::on_buffers(2, [(); 2].map(|()| random_bytes(rng, BUFFER_BYTES)));
    for (form, module) in ["plain", "optimized"].into_iter().zip(both_forms(source)) {
        job.compare(&module, |target, found, expected| {
            let [found, expected] = [found, expected].map(|it| it.as_ref().unwrap().concat());
            assert_ne!(expected[BUFFER_BYTES..], job.resources[1].0, "the shader does nothing");
            let difference =
                found.iter().zip(&expected).position(|(found, expected)| found != expected);
            let place = difference.map(|byte| (byte / BUFFER_BYTES, byte % BUFFER_BYTES));
            assert_eq!(
                place, None,
                "the binding and the byte that differ when {form}, on {target}"
            );
        });
    }
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("programs/", stringify!($name), ".glsl")));
        }
    )*};
}

programs!(layouts long_values reconvergence references shared_blocks tables variables);

#[test]
fn the_limit_on_jumps_is_exact() {
    // Each has the back edges that it takes when `n` is 5.
    let cases = [
        ("for (int i = 0; i < n; i++) x++;", 5),
        ("int i = 0; do x++; while (++i < n);", 4),
        ("int i = 0; do x++; while (++i < n); do x++; while (--i > 0);", 8),
        ("for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) x++;", 15),
        ("for (int i = 0; i < 9; i++) for (int j = 0; j < 3; j++) if (i * 3 + j == n) return;", 6),
        ("count(n); count(n - 1);", 9),
        ("float a[100], b[100]; a[n] = 1; b = a; x = int(b[x]); while (x < n) x += 2;", 3),
    ];
    for (statement, jumps) in cases {
        let source = format!(
            "layout(local_size_x = 6) in;
            layout(binding = 0) buffer Data {{ int xs[]; }};
            #define x xs[gl_LocalInvocationIndex]
            void count(int n) {{ for (;;) {{ if (n-- <= 0) return; x++; }} }}
            void main() {{ int n = int(gl_LocalInvocationIndex); {statement} }}"
        );
        for max_jumps in [jumps - 1, jumps] {
            let mut job = Job::on_buffers(1, [vec![0; 24]]);
            job.settings.max_jumps = max_jumps;
            job.compare(&module(&source), |target, found, expected| {
                let ends = [found.is_ok(), expected.is_ok()];
                assert_eq!(
                    ends,
                    [max_jumps == jumps; 2],
                    "{statement} on {target}, {max_jumps} jumps"
                );
            });
        }
    }
}
