//! Differential tests of values. Each seed gives a random shader, which is run along several *routes*
//! through Raddle. All must leave what a judge leaves. `docs/fuzzing.md` says how to use it.
//!
//! | Suite | Shaders | Routes | Judge |
//! |---|---|---|---|
//! | `glslc` | From [`generate`] | Each [way](route::ROUTES) to SPIR-V, run on Vulkan | glslc's module |
//! | `targets` | Such of those as most languages can express | OpenGL's GLSL, WGSL and HLSL, compiled again by others | glslc's module |
//! | `shaders` | Such as the CPU runs | `-O`, machine code for each instruction set, and Vulkan | The interpreter |
//! | `kernels`, `images` | From [`kernel`] and [`images`] | The same | The interpreter |

mod case;
mod cpu;
mod generate;
mod glslc;
mod images;
mod kernel;
mod reduce;
mod route;
mod run;
mod targets;

use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use case::Case;
use cpu::CpuSuite;
use route::{Fault, Verdict};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Is told the module that the driver is about to get, and then `None`.
type Announcer = fn(Option<&str>);

const USAGE: &str = "usage: raddle-difftest SUITE check FIRST..END FOLDER
       raddle-difftest SUITE reduce SEED ROUTE FOLDER
       raddle-difftest SUITE dump FIRST..END FOLDER
SUITE is glslc, targets, shaders, kernels or images";

/// Random shaders, the routes that they take, and their judge.
trait Suite {
    fn generate(&self, seed: u64) -> Case;

    /// The names of the routes.
    fn routes(&self) -> Vec<String>;

    /// A verdict for each of the routes at these positions. The empty `folder` gets the files of all steps.
    fn check(&mut self, case: &Case, routes: &[usize], folder: &Path) -> Result<Vec<Verdict>>;
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [suite, "check", seeds, folder] => return supervise(suite, parse_seeds(seeds)?, folder),
        [suite, "work", seeds, folder] => work(suite, parse_seeds(seeds)?, folder)?,
        [suite, "dump", seeds, folder] => dump(suite, parse_seeds(seeds)?, folder)?,
        [suite, "reduce", seed, route, folder] => {
            let (mut suite, seed) = (open(suite, |_| {})?, seed.parse()?);
            let route = suite.routes().iter().position(|it| it == route).ok_or("no such route")?;
            let case = reduce::reduce(suite.generate(seed), &mut |case| {
                Ok(suite.check(case, &[route], &empty_folder(folder, seed)?)?.remove(0))
            })?;
            print!("{}", case.source);
        }
        _ => {
            eprintln!("{USAGE}");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn parse_seeds(text: &str) -> Result<Range<u64>> {
    let (first, end) = text.split_once("..").ok_or("seeds are a range, such as 0..100")?;
    Ok(first.parse()?..end.parse()?)
}

fn empty_folder(parent: &str, seed: u64) -> Result<PathBuf> {
    let folder = Path::new(parent).join(format!("seed-{seed}"));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn open(suite: &str, announce: Announcer) -> Result<Box<dyn Suite>> {
    match suite {
        "glslc" => Ok(Box::new(glslc::GlslcSuite::new(announce)?)),
        "targets" => Ok(Box::new(targets::TargetSuite(glslc::GlslcSuite::new(announce)?))),
        "shaders" => Ok(Box::new(CpuSuite::new(generate::generate_for_cpu, announce))),
        "kernels" => Ok(Box::new(CpuSuite::new(kernel::generate, announce))),
        "images" => Ok(Box::new(CpuSuite::new(images::generate, announce))),
        _ => Err(USAGE.into()),
    }
}

/// Writes the shader of each seed, for judges that are no part of this program.
fn dump(suite: &str, seeds: Range<u64>, folder: &str) -> Result<()> {
    let suite = open(suite, |_| {})?;
    fs::create_dir_all(folder)?;
    for seed in seeds {
        let Case { source, stage, .. } = suite.generate(seed);
        fs::write(Path::new(folder).join(format!("seed-{seed}.{}", stage.extension())), source)?;
    }
    Ok(())
}

/// Checks seeds, and tells [`supervise`] about each step.
fn work(suite: &str, seeds: Range<u64>, parent: &str) -> Result<()> {
    let mut suite = open(suite, |module| println!("driver {}", module.unwrap_or_default()))?;
    let names = suite.routes();
    let routes: Vec<_> = (0..names.len()).collect();
    for seed in seeds {
        println!("seed {seed}");
        let folder = empty_folder(parent, seed)?;
        let verdicts = suite.check(&suite.generate(seed), &routes, &folder)?;
        if verdicts
            .iter()
            .all(|verdict| matches!(verdict, Ok(()) | Err(Fault::Skipped | Fault::Refused(_))))
        {
            fs::remove_dir_all(folder)?;
        }
        for (name, verdict) in names.iter().zip(verdicts) {
            let (word, reason) = match verdict {
                Ok(()) => ("agreed", String::new()),
                Err(Fault::Ours(reason)) => ("failed", reason),
                Err(Fault::Theirs(reason)) => ("unjudged", reason),
                Err(Fault::Refused(reason)) => ("unjudged", format!("refused: {reason}")),
                Err(Fault::Skipped) => continue,
            };
            let reason: Vec<_> = reason.split_whitespace().take(40).collect();
            println!("{word} {name}: {}", reason.join(" "));
        }
    }
    Ok(())
}

/// Leaves the work to a child process, so that a crash costs only one seed.
fn supervise(suite: &str, mut seeds: Range<u64>, folder: &str) -> Result<ExitCode> {
    /// Lavapipe keeps code for each kind of image that it has seen, and slows down.
    const SEEDS_PER_PROCESS: u64 = 25;
    let (count, mut agreed, mut failed, mut unjudged) = (seeds.clone().count(), 0, 0, 0);
    while !seeds.is_empty() {
        let (first, end) = (seeds.start, seeds.end.min(seeds.start + SEEDS_PER_PROCESS));
        let mut worker = Command::new(std::env::current_exe()?)
            .args([suite, "work", &format!("{first}..{end}"), folder])
            // Each module runs once, so Mesa should neither optimize it nor store it.
            .envs([("GALLIVM_PERF", "nopt"), ("MESA_SHADER_CACHE_DISABLE", "true")])
            // This gives lavapipe the subgroups of 16 that the CPU has, but it then crashes on many images.
            .envs((suite == "kernels").then_some(("LP_NATIVE_VECTOR_WIDTH", "512")))
            .stdout(Stdio::piped())
            .spawn()?;
        let (mut seed, mut in_driver, mut last_reason) = (first, String::new(), String::new());
        for line in BufReader::new(worker.stdout.take().ok_or("no pipe")?).lines() {
            let line = line?;
            match line.split_once(' ').unwrap_or_default() {
                ("seed", number) => {
                    seed = number.parse()?;
                    (seeds.start, last_reason) = (seed + 1, String::new());
                }
                ("driver", module) => in_driver = module.into(),
                ("agreed", _) => agreed += 1,
                (word, rest) => {
                    *(if word == "failed" { &mut failed } else { &mut unjudged }) += 1;
                    let reason = rest.split_once(": ").unwrap_or_default().1;
                    if word == "failed" || reason != last_reason {
                        println!("seed {seed} {line}");
                    }
                    last_reason = reason.into();
                }
            }
        }
        match worker.wait()? {
            status if status.success() => {}
            _ if seeds.start == first => return Ok(ExitCode::FAILURE),
            status if in_driver.is_empty() => {
                println!("seed {seed} failed: the test ends with {status}");
                failed += 1;
            }
            _ => {
                println!("seed {seed} unjudged {in_driver}: the driver crashes");
                unjudged += 1;
            }
        }
    }
    println!("{count} seeds; routes: {agreed} agreed, {failed} failed, {unjudged} unjudged");
    Ok(if failed == 0 && agreed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
