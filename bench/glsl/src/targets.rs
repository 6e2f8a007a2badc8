//! Times the writers of OpenGL GLSL, WGSL, HLSL and MSL beside SPIRV-Cross and naga.
//!
//!     cargo run --release --bin targets -- modules MODULE.spv...
//!     cargo run --release --bin targets -- processes RADDLE SHADERS...
//!     cargo run --release --bin targets -- growth
//!
//! `modules` goes from words to text in this process, and needs `libspirv-cross-c-shared.so.0`.
//! `processes` goes from GLSL to text, beside glslc and then `spirv-cross`; its arguments are those of the
//! main benchmark. `growth` times long shaders, each ten times the size of the one before.
//!
//! Compilers take turns on each shader, and each one's best time counts. A shader counts for a peer
//! if both write it.

#[macro_use]
mod interface;
mod race;
mod shaders;
mod spirv_cross;

use std::path::{Path, PathBuf};
use std::process::Command;

use race::{compare, heading, long_shader, output, race};
use raddle::target::{self, Bindings, Language, Options};
use raddle::translate;
use shaders::{Result, Shader, load};
use spirv_cross::SpirvCross;

/// Each language, with the options that make the command `spirv-cross` write it. It has no WGSL, so
/// there its quickest language stands in.
const LANGUAGES: [(Language, &str); 6] = [
    (Language::Glsl310Es, "--version 310 --es"),
    (Language::Glsl430, "--version 430 --no-es"),
    (Language::Wgsl, "--version 430 --no-es"),
    (Language::Hlsl, "--hlsl --shader-model 60"),
    (Language::Hlsl50, "--hlsl --shader-model 50"),
    (Language::Msl, "--msl --msl-version 20300"),
];

fn raddle(words: &[u32], language: Language) -> Option<usize> {
    let mut options = Options::new(language);
    options.bindings = Bindings::packed();
    let shader = translate::Shader::from_words(words).ok()?;
    Some(target::write([(shader, 0)], &options).ok()?[0].text.len())
}

/// Parses, validates and writes. Its writers need what the validator finds.
fn naga(words: &[u32], language: Language) -> Option<usize> {
    use naga::back::{glsl, hlsl, msl, wgsl};
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let front = naga::front::spv::Frontend::new(words.iter().copied(), &Default::default());
    let module = front.parse().ok()?;
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
    let mut text = String::new();
    match language {
        Language::Wgsl => {
            text = wgsl::write_string(&module, &info, wgsl::WriterFlags::empty()).ok()?
        }
        Language::Msl => {
            let options = msl::Options { lang_version: (2, 3), ..Default::default() };
            text = msl::write_string(&module, &info, &options, &Default::default()).ok()?.0;
        }
        Language::Hlsl | Language::Hlsl50 => {
            let is_old = language == Language::Hlsl50;
            let shader_model =
                if is_old { hlsl::ShaderModel::V5_0 } else { hlsl::ShaderModel::V6_0 };
            let options = hlsl::Options { shader_model, ..Default::default() };
            hlsl::Writer::new(&mut text, &options, &Default::default())
                .write(&module, &info, None)
                .ok()?;
        }
        _ => {
            let is_es = language == Language::Glsl310Es;
            let version =
                if is_es { glsl::Version::new_gles(310) } else { glsl::Version::Desktop(430) };
            let options = glsl::Options { version, ..Default::default() };
            let entry = module.entry_points.first()?;
            let stage = glsl::PipelineOptions {
                shader_stage: entry.stage,
                entry_point: entry.name.clone(),
                multiview: None,
            };
            let writer =
                glsl::Writer::new(&mut text, &module, &info, &options, &stage, Default::default());
            writer.ok()?.write().ok()?;
        }
    }
    Some(text.len())
}

fn modules(paths: &[PathBuf]) -> Result<()> {
    let read = |path| -> Result<Vec<u32>> {
        Ok(std::fs::read(path)?.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect())
    };
    let modules = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    let cross = SpirvCross::load()?;
    // naga panics on some modules, which only means that it does not take them.
    std::panic::set_hook(Box::new(|_| ()));
    heading();
    for (language, _) in LANGUAGES {
        let time = |words: &Vec<u32>| {
            let naga = || std::panic::catch_unwind(|| naga(words, language)).ok()?;
            race(5, [&|| raddle(words, language), &|| cross.translate(words, language), &naga])
        };
        let times: Vec<_> = modules.iter().map(time).collect();
        for (peer, name) in [(1, "SPIRV-Cross"), (2, "naga")] {
            let pairs: Vec<_> = times.iter().filter_map(|it| it[0].zip(it[peer])).collect();
            if !pairs.is_empty() {
                compare(&format!("{name}, {language}"), &pairs);
            }
        }
    }
    Ok(())
}

/// Runs glslc, and then `spirv-cross` with these options.
fn chain(shader: &Shader, options: &str) -> Option<usize> {
    shader.run(&[Path::new("glslc")], &["--target-env=vulkan1.1"])?;
    let mut command = Command::new("spirv-cross");
    command.arg(output("first")).args(options.split(' ')).arg("--output").arg(output("second"));
    command.output().ok().filter(|it| it.status.success())?;
    std::fs::read(output("second")).ok().map(|text| text.len())
}

fn processes(raddle: &Path, sources: &[PathBuf]) -> Result<()> {
    /// glslc takes a tenth of a second to start, so only so many shaders are timed.
    const TIMED: usize = 32;
    let mut shaders = Vec::new();
    sources.iter().try_for_each(|source| load(source, &mut shaders))?;
    heading();
    for (language, options) in LANGUAGES {
        let name = language.to_string();
        let flags = ["--target-env=vulkan1.1", "--emit", &name, "--bindings=packed"];
        let time = |shader: &Shader| {
            let ours = || shader.run(&[raddle, Path::new("compile")], &flags).map(|it| it.len());
            ours()?;
            let [ours, theirs] = race(2, [&ours, &|| chain(shader, options)]);
            ours.zip(theirs)
        };
        let chosen = shaders.iter().step_by(shaders.len().div_ceil(TIMED).max(1));
        let pairs: Vec<_> = chosen.filter_map(time).collect();
        if pairs.is_empty() {
            return Err("no shader got through both Raddle and glslc with spirv-cross".into());
        }
        compare(&format!("the chain, {language}"), &pairs);
    }
    Ok(())
}

fn growth() -> Result<()> {
    println!("Microseconds for a line, as many functions and then inlined into one");
    for lines in [200, 2_000, 20_000] {
        let shader = long_shader(lines);
        for optimizes in [false, true] {
            let words =
                shader.compiler().optimize(optimizes).compile("long", &shader.source)?.output;
            print!("{lines:>6} lines, {:>7} words:", words.len());
            for (language, _) in LANGUAGES {
                let [seconds] = race(3, [&|| raddle(&words, language)]);
                let seconds = seconds.ok_or("a long shader is refused")?;
                print!(" {language} {:.2}", seconds * 1e6 / lines as f64);
            }
            println!();
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let mode = arguments.next().unwrap_or_default();
    let paths: Vec<_> = arguments.map(PathBuf::from).collect();
    match (mode.to_str(), &paths[..]) {
        (Some("modules"), [_, ..]) => modules(&paths),
        (Some("processes"), [raddle, sources @ ..]) => processes(raddle, sources),
        (Some("growth"), []) => growth(),
        _ => Err("usage: modules MODULE.spv... | processes RADDLE SHADERS... | growth".into()),
    }
}
