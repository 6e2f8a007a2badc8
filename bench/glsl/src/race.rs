//! Times jobs that take turns, and prints how they compare.

use std::fmt::Write;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::shaders::{Shader, median};

/// The file that a step of a build writes.
pub fn output(step: &str) -> PathBuf {
    std::env::temp_dir().join(format!("raddle-bench-{step}"))
}

impl Shader {
    /// Runs a command that takes glslc's flags, and returns what it writes to [`output`].
    pub fn run(&self, command: &[&Path], more: &[&str]) -> Option<Vec<u8>> {
        let mut process = Command::new(command[0]);
        process
            .args(&command[1..])
            .args(["--target-env=vulkan1.3", &format!("-fshader-stage={}", self.stage)]);
        let flags =
            [(self.auto_bind, "-fauto-bind-uniforms"), (self.auto_locate, "-fauto-map-locations")];
        process
            .args(flags.iter().filter(|flag| flag.0).map(|flag| flag.1))
            .args(more)
            .arg(&self.path)
            .arg("-o")
            .arg(output("first"));
        process.output().ok().filter(|it| it.status.success())?;
        std::fs::read(output("first")).ok()
    }
}

/// The best time of each job in seconds, or `None` for one that fails.
pub fn race<const N: usize>(
    rounds: usize,
    jobs: [&dyn Fn() -> Option<usize>; N],
) -> [Option<f64>; N] {
    let mut best = [Some(f64::MAX); N];
    for _ in 0..rounds {
        for (job, best) in jobs.iter().zip(&mut best).filter(|(_, best)| best.is_some()) {
            // The first run warms the caches that the other compilers have just used.
            for _ in 0..2 {
                let start = Instant::now();
                *best =
                    black_box(job()).and(*best).map(|best| best.min(start.elapsed().as_secs_f64()));
            }
        }
    }
    best
}

/// Prints a line for pairs of times, Raddle's first.
pub fn compare(title: &str, pairs: &[(f64, f64)]) {
    let (ours, theirs) = (median(pairs.iter().map(|it| it.0)), median(pairs.iter().map(|it| it.1)));
    let (count, each) = (pairs.len(), median(pairs.iter().map(|it| it.1 / it.0)));
    let (ratio, ours, theirs) = (theirs / ours, ours * 1e6, theirs * 1e6);
    println!("{title:<28} {count:>4} {ours:>11.1} {theirs:>11.1} {ratio:>7.1}x {each:>7.1}x");
}

/// Prints the titles of the columns of [`compare`].
pub fn heading() {
    println!(
        "{:<28} {:>4} {:>11} {:>11} {:>8} {:>8}",
        "Median beside", "of", "Raddle, us", "peer, us", "ratio", "of each"
    );
}

/// A compute shader of about so many lines, in functions that call one another.
pub fn long_shader(lines: usize) -> Shader {
    let mut source = String::from(
        "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer Data { vec4 data[]; };\n",
    );
    let count = lines / 10;
    for index in 0..count {
        let next =
            if index == 0 { "sum".into() } else { format!("step{}(sum, at + 1u)", index - 1) };
        _ = writeln!(
            source,
            "vec4 step{index}(vec4 start, uint at) {{
    vec4 sum = start * {index}.5 + data[at];
    for (int i = 0; i < {}; i++) {{
        vec3 normal = normalize(data[at + uint(i)].xyz - sum.xyz);
        if (dot(normal, start.zyx) > 0.25) {{ continue; }}
        sum.xy += clamp(normal.xy, 0.0, 1.0) * sum.w;
    }}
    data[at].w = max(sum.x, sum.y);
    return {next};
}}",
            index % 7 + 2
        );
    }
    _ = writeln!(
        source,
        "void main() {{ data[0] = step{}(data[1], gl_GlobalInvocationID.x); }}",
        count - 1
    );
    Shader {
        path: PathBuf::new(),
        stage: "comp".into(),
        source,
        auto_bind: false,
        auto_locate: false,
    }
}
