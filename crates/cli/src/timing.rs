//! What `--time` measures and prints.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

/// Time by the clock on the wall, and the CPU time of all threads of the process.
type Times = [Duration; 2];

#[derive(Default)]
pub(crate) struct Timing {
    compile: Times,
    /// The first run, and the least of all.
    runs: Option<[Times; 2]>,
}

fn measure<T>(work: impl FnOnce() -> T) -> (T, Times) {
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    let result = work();
    let cpu = cpu.elapsed();
    (result, [wall.elapsed(), cpu])
}

impl Timing {
    /// Does a part of the way from text to code.
    pub(crate) fn compile<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (result, times) = measure(work);
        self.compile = [0, 1].map(|clock| self.compile[clock] + times[clock]);
        result
    }

    /// Does one run.
    pub(crate) fn run<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (result, times) = measure(work);
        let [_, best] = self.runs.get_or_insert([times; 2]);
        *best = [0, 1].map(|clock| best[clock].min(times[clock]));
        result
    }

    pub(crate) fn report(&self) -> String {
        let [first, best] = self.runs.unwrap_or_default();
        let line = |(clock, name): (usize, &str)| {
            let [compile, first, best] =
                [self.compile, first, best].map(|times| 1000.0 * times[clock].as_secs_f64());
            format!("{name}: compile {compile:.3} ms, first {first:.3} ms, best {best:.3} ms\n")
        };
        ["wall", "cpu"].into_iter().enumerate().map(line).collect()
    }
}
