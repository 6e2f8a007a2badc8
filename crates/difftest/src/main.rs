//! A differential test of values. Each seed gives a random shader, which is compiled along every
//! [route](route::ROUTES), validated, and run on Vulkan. It must leave what glslc's module leaves.
//! `docs/fuzzing.md` says how to use it.

mod case;
mod check;
mod generate;
mod route;
mod run;

use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use check::Checker;
use generate::generate;
use route::{Fault, ROUTES, Tools};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const USAGE: &str = "usage: raddle-difftest check FIRST..END FOLDER
       raddle-difftest reduce SEED ROUTE FOLDER";

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["check", seeds, folder] => return supervise(parse_seeds(seeds)?, folder),
        ["work", seeds, folder] => work(parse_seeds(seeds)?, folder)?,
        ["reduce", seed, route, folder] => {
            let route = ROUTES.into_iter().find(|it| it.name == route).ok_or("no such route")?;
            let seed = seed.parse()?;
            let case = checker(|_| {})?.reduce(generate(seed), route, &folder_of(folder, seed))?;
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

fn folder_of(parent: &str, seed: u64) -> PathBuf {
    Path::new(parent).join(format!("seed-{seed}"))
}

fn checker(announce: fn(Option<&str>)) -> Result<Checker> {
    Ok(Checker { device: run::Device::open(false)?, tools: Tools::find()?, announce })
}

/// Checks seeds, and tells [`supervise`] about each step.
fn work(seeds: Range<u64>, parent: &str) -> Result<()> {
    let mut checker = checker(|module| println!("driver {}", module.unwrap_or_default()))?;
    for seed in seeds {
        println!("seed {seed}");
        let folder = folder_of(parent, seed);
        let verdicts = checker.check(&generate(seed), &ROUTES, &folder)?;
        if verdicts.iter().all(Result::is_ok) {
            std::fs::remove_dir_all(folder)?;
        }
        for (route, verdict) in ROUTES.iter().zip(verdicts) {
            let (word, reason) = match verdict {
                Ok(()) => ("agreed", String::new()),
                Err(Fault::Ours(reason)) => ("failed", reason),
                Err(Fault::Theirs(reason)) => ("unjudged", reason),
            };
            let reason: Vec<_> = reason.split_whitespace().take(40).collect();
            println!("{word} {}: {}", route.name, reason.join(" "));
        }
    }
    Ok(())
}

/// Leaves the work to a child process, so that a crash of the driver costs only one seed.
fn supervise(mut seeds: Range<u64>, folder: &str) -> Result<ExitCode> {
    /// Lavapipe keeps code for each kind of image that it has seen, and slows down.
    const SEEDS_PER_PROCESS: u64 = 25;
    let (count, mut agreed, mut failed) = (seeds.clone().count(), 0, 0);
    while !seeds.is_empty() {
        let (first, end) = (seeds.start, seeds.end.min(seeds.start + SEEDS_PER_PROCESS));
        let mut worker = Command::new(std::env::current_exe()?)
            .args(["work", &format!("{first}..{end}"), folder])
            // Each module runs once, so Mesa should neither optimize it nor store it.
            .envs([("GALLIVM_PERF", "nopt"), ("MESA_SHADER_CACHE_DISABLE", "true")])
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
                    failed += usize::from(word == "failed");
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
            _ => println!("seed {seed} unjudged {in_driver}: the driver crashes"),
        }
    }
    let unjudged = count * ROUTES.len() - agreed - failed;
    println!("{count} seeds; routes: {agreed} agreed, {failed} failed, {unjudged} unjudged");
    Ok(if failed == 0 && agreed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
