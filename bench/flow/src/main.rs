//! Times SPIR-V in to structured SPIR-V out, in process and on one thread.
//!
//! Without arguments it compares Raddle with spirt on each family of graphs at 1,000 blocks, and
//! shows how Raddle's time and memory per block grow up to 100,000 on a 2 MiB stack. With arguments
//! it compares the two on those SPIR-V files.

mod input;

use std::hint::black_box;
use std::rc::Rc;
use std::time::Duration;

use cpu_time::ThreadTime;
use fastrand::Rng;
use peak_alloc::PeakAlloc;
use raddle::translate::Shader;
use raddle_testkit::flow::FAMILIES;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const SEEDS: u64 = 3;

fn raddle(bytes: &[u8]) -> Vec<u32> {
    Shader::from_bytes(bytes).and_then(|mut it| it.spirv()).expect("the module is well formed")
}

fn spirt(bytes: &[u8]) -> Vec<u32> {
    let context = Rc::new(spirt::Context::new());
    let mut module =
        spirt::Module::lower_from_spv_bytes(context, bytes.into()).expect("spirt reads it");
    spirt::passes::legalize::structurize_func_cfgs(&mut module);
    module.lift_to_spv_module_emitter().expect("spirt writes it").words
}

#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    bytes: f64,
}

/// The least CPU time of several runs, and the peak of the heap.
fn measure(translate: fn(&[u8]) -> Vec<u32>, input: &[u8], stack: usize) -> Cost {
    let run = || {
        let (mut times, before) = (Vec::<Duration>::new(), HEAP.current_usage());
        HEAP.reset_peak_usage();
        while times.len() < 3 || times.iter().sum::<Duration>().as_millis() < 100 {
            let start = ThreadTime::now();
            black_box(translate(black_box(input)));
            times.push(start.elapsed());
        }
        let seconds = times.into_iter().min().unwrap_or_default().as_secs_f64();
        Cost { seconds, bytes: (HEAP.peak_usage() - before) as f64 }
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, run);
        thread.expect("a thread starts").join().expect("the translation ends")
    })
}

fn ours(input: &[u8]) -> Cost {
    measure(raddle, input, 2 << 20)
}

/// Prints the mean times over `inputs`, and returns their ratio.
fn compare(name: &str, inputs: &[Vec<u8>]) -> f64 {
    let mean = |cost: fn(&[u8]) -> Cost| {
        inputs.iter().map(|it| cost(it).seconds).sum::<f64>() / inputs.len() as f64
    };
    let (ours, theirs) = (mean(ours), mean(|input| measure(spirt, input, 256 << 20)));
    print!("{name:<14}{:>10.2}{:>10.1}{:>7.1}x", 1e3 * ours, 1e3 * theirs, theirs / ours);
    theirs / ours
}

fn main() -> std::io::Result<()> {
    let mut ratios = Vec::new();
    println!(
        "{:<14} raddle ms  spirt ms   ratio | per block, 100,000 over 1,000: time, memory",
        ""
    );
    for path in std::env::args().skip(1) {
        ratios.push(compare(&path, &[std::fs::read(&path)?]));
        println!();
    }
    for (name, family) in FAMILIES.into_iter().filter(|_| std::env::args().len() == 1) {
        let generate = |seed, size| {
            let mut rng = Rng::with_seed(seed);
            let graph = family(&mut rng, size);
            (input::module(&mut rng, &graph), graph.len() as f64)
        };
        ratios.push(compare(name, &Vec::from_iter((0..SEEDS).map(|seed| generate(seed, 1000).0))));
        let [small, large] = [1000, 100_000].map(|size| {
            let (input, blocks) = generate(0, size);
            let Cost { seconds, bytes } = ours(&input);
            Cost { seconds: seconds / blocks, bytes: bytes / blocks }
        });
        let (time, memory) = (large.seconds / small.seconds, large.bytes / small.bytes);
        println!(
            " | {time:.2}x ({:.1} us), {memory:.2}x ({:.0} B)",
            1e6 * large.seconds,
            large.bytes
        );
    }
    let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    println!("{:<34}{:>7.1}x", "geomean", mean.exp());
    Ok(())
}
