//! Times Raddle beside glslang and naga in this process, and beside glslc as a process.
//!
//!     cargo run --release -- RADDLE SHADERS...
//!
//! `RADDLE` is the release executable, or `-` to time nothing but the libraries.
//! Each of `SHADERS` is a directory of shaders, or a file of
//! tab-separated columns (file, stage, tier, glslc's flags) whose tier `rare` is left out. glslc must
//! be on the `PATH`, with glslang's libraries in `../lib` from it.
//!
//! Compilers take turns on each shader, and each one's best time counts, so a busy machine slows
//! all alike. Every compiler gets the source with its includes expanded, and targets Vulkan 1.3.

#[macro_use]
mod interface;
mod glslang;
mod race;
mod shaders;

use std::ffi::CString;
use std::path::{Path, PathBuf};

use glslang::Glslang;
use race::{compare, heading, long_shader, race};
use raddle::glsl::Compiler;
use shaders::{Result, Shader, load};

/// Parses, validates and writes, and returns the number of words.
fn naga(shader: &Shader) -> Option<usize> {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    use naga::{ShaderStage, back::spv, front::glsl};
    let stages = [
        ("vert", ShaderStage::Vertex),
        ("frag", ShaderStage::Fragment),
        ("comp", ShaderStage::Compute),
    ];
    let stage = stages.iter().find(|stage| stage.0 == shader.stage)?.1;
    let module = glsl::Frontend::default().parse(&stage.into(), &shader.source).ok()?;
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
    spv::write_vec(&module, &info, &spv::Options::default(), None).ok().map(|words| words.len())
}

fn in_process(glslang: &Glslang, shader: &Shader, rounds: usize) -> Result<[Option<f64>; 4]> {
    let (compiler, code) = (shader.compiler(), CString::new(&*shader.source)?);
    let optimizer = compiler.clone().optimize(true);
    let raddle = |compiler: &Compiler| {
        compiler.compile("shader", &shader.source).ok().map(|it| it.output.len())
    };
    let naga = || std::panic::catch_unwind(|| naga(shader)).ok()?;
    Ok(race(
        rounds,
        [
            &|| raddle(&compiler),
            &|| glslang.compile(&shader.stage, &code, [shader.auto_bind, shader.auto_locate]),
            &naga,
            &|| raddle(&optimizer),
        ],
    ))
}

/// The instructions of a module: all, and those in functions.
fn instructions(module: &[u8]) -> [f64; 2] {
    const OP_FUNCTION: u32 = 54;
    let words: Vec<u32> =
        module.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    let starts = std::iter::successors(Some(5), |&at| {
        Some(at + (words[at] >> 16) as usize).filter(|&it| it < words.len())
    });
    let code = starts.clone().skip_while(|&at| words[at] & 0xFFFF != OP_FUNCTION);
    [starts.count() as f64, code.count() as f64]
}

fn as_processes(raddle: &Path, glslc: &Path, shaders: &[Shader]) {
    /// glslc takes a tenth of a second to start, so only so many shaders are timed.
    const TIMED: usize = 20;
    let commands: [&[&Path]; 2] = [&[raddle, Path::new("compile")], &[glslc]];
    for (title, optimizes) in [("glslc, as processes", false), ("glslc -O, as processes", true)] {
        let times = shaders.iter().step_by(shaders.len().div_ceil(TIMED)).filter_map(|shader| {
            let [ours, theirs] = commands.map(|command| {
                move || {
                    shader.run(command, if optimizes { &["-O"] } else { &[] }).map(|it| it.len())
                }
            });
            let [ours, theirs] = race(1, [&ours, &theirs]);
            ours.zip(theirs)
        });
        compare(title, &times.collect::<Vec<_>>());
    }
    let count =
        |shader: &Shader, command| shader.run(command, &["-O"]).map(|module| instructions(&module));
    let sizes: Vec<_> = shaders
        .iter()
        .filter_map(|it| count(it, commands[0]).zip(count(it, commands[1])))
        .collect();
    let [all, code] = [0, 1].map(|part| {
        (sizes.iter().map(|(ours, theirs)| (ours[part] / theirs[part]).ln()).sum::<f64>()
            / sizes.len() as f64)
            .exp()
    });
    println!(
        "\nInstructions with -O over glslc -O, geomean of {}: {all:.3} in all, {code:.3} in functions",
        sizes.len()
    );
}

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [raddle, sources @ ..] = &arguments[..] else {
        return Err("usage: RADDLE SHADERS...".into());
    };
    let mut shaders = Vec::new();
    sources.iter().try_for_each(|source| load(source, &mut shaders))?;
    let (glslc, glslang) = (glslang::glslc()?, Glslang::load()?);
    // naga panics on some shaders, which only means that it does not take them.
    std::panic::set_hook(Box::new(|_| ()));

    let times =
        shaders.iter().map(|shader| in_process(&glslang, shader, 5)).collect::<Result<Vec<_>>>()?;
    let pairs = |ours: usize, theirs: usize| {
        times.iter().filter_map(|it| it[ours].zip(it[theirs])).collect::<Vec<_>>()
    };
    heading();
    compare("glslang", &pairs(0, 1));
    compare("naga", &pairs(0, 2));
    compare("glslang, Raddle with -O", &pairs(3, 1));
    for lines in [200, 2_000, 20_000] {
        let shader = long_shader(lines);
        let [Some(ours), Some(theirs), _, Some(optimized)] = in_process(&glslang, &shader, 3)?
        else {
            return Err("a long shader did not compile".into());
        };
        compare(&format!("glslang, {lines} lines"), &[(ours, theirs)]);
        let [ours, optimized] =
            [ours, optimized].map(|seconds| shader.source.len() as f64 / seconds / 1e6);
        println!("  Raddle: {ours:.1} MB/s, with -O {optimized:.1} MB/s");
    }
    if raddle != Path::new("-") && !shaders.is_empty() {
        as_processes(raddle, &glslc, &shaders);
    }
    Ok(())
}
