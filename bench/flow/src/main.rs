//! Times SPIR-V in to structured SPIR-V out, in process and on one thread.
//!
//! Without arguments it compares Raddle with spirt on each family of graphs at 1,000 blocks, and
//! shows how Raddle's time and memory per block grow up to 100,000 on a 2 MiB stack. With arguments
//! it compares the two on those SPIR-V files.

#![forbid(unsafe_code)]

mod input;

use std::hint::black_box;
use std::rc::Rc;

use cpu_time::ThreadTime;
use fastrand::Rng;
use peak_alloc::PeakAlloc;
use raddle::translate::Shader;
use raddle_testkit::flow::FAMILIES;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const SMALL: usize = 1000;
const LARGE: usize = 100_000;
/// The graphs of each family that spirt is timed on.
const COMPARED: usize = 5;
const PASSES: usize = 5;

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

/// The CPU time of the fastest of several passes over `inputs`, and the peak of the heap in bytes.
/// A pass over many inputs keeps the processor from learning the branches of one.
fn measure(translate: fn(&[u8]) -> Vec<u32>, inputs: &[Vec<u8>], stack: usize) -> [f64; 2] {
    let pass = |_| {
        let start = ThreadTime::now();
        inputs.iter().for_each(|input| _ = black_box(translate(black_box(input))));
        start.elapsed().as_secs_f64()
    };
    let run = || {
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        let seconds = (0..PASSES).map(pass).fold(f64::INFINITY, f64::min);
        [seconds, (HEAP.peak_usage() - before) as f64]
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, run);
        thread.expect("a thread starts").join().expect("the translation ends")
    })
}

/// Prints the mean times over `inputs`, and returns their ratio.
fn compare(name: &str, inputs: &[Vec<u8>]) -> f64 {
    let ([ours, _], [theirs, _]) =
        (measure(raddle, inputs, 2 << 20), measure(spirt, inputs, 256 << 20));
    let scale = 1e3 / inputs.len() as f64;
    print!("{name:<14}{:>10.2}{:>10.1}{:>7.1}x", scale * ours, scale * theirs, theirs / ours);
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
        let generate = |size: usize| -> (Vec<_>, Vec<_>) {
            let one = |seed| {
                let mut rng = Rng::with_seed(seed as u64);
                let graph = family(&mut rng, size);
                (input::module(&mut rng, &graph), graph.len())
            };
            (0..LARGE / size).map(one).unzip()
        };
        ratios.push(compare(name, &generate(SMALL).0[..COMPARED]));
        let [small, large] = [SMALL, LARGE].map(|size| {
            let (inputs, blocks) = generate(size);
            let [seconds, bytes] = measure(raddle, &inputs, 2 << 20);
            [
                seconds / blocks.iter().sum::<usize>() as f64,
                bytes / blocks.into_iter().fold(0, usize::max) as f64,
            ]
        });
        let (time, memory) = (large[0] / small[0], large[1] / small[1]);
        println!(" | {time:.2}x ({:.1} us), {memory:.2}x ({:.0} B)", 1e6 * large[0], large[1]);
    }
    let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    println!("{:<34}{:>7.1}x", "geomean", mean.exp());
    Ok(())
}
