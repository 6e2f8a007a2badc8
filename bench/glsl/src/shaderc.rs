//! Times two libraries with shaderc's C interface, such as Raddle's and the original.
//!
//!     cargo run --release --no-default-features --bin shaderc -- OURS.so THEIRS.so SHADERS...
//!
//! `SHADERS` are as for the main benchmark. Both libraries are loaded into this process, get the
//! source with its includes expanded, and target Vulkan 1.3. They take turns at compiling all the
//! shaders in order, so that no shader finds the caches warmed by itself, and each shader's best time
//! counts. It runs from making the options to releasing the result. Shaders that either library
//! refuses are left out.

#[macro_use]
mod interface;
mod shaders;

use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::time::Instant;

use libloading::Library;
use shaders::{Result, Shader, load, median};

type Handle = *mut c_void;

const ROUNDS: usize = 9;
const VULKAN_1_3: u32 = 1 << 22 | 3 << 12;
/// The values of `shaderc_shader_kind`.
#[rustfmt::skip]
const KINDS: [(&str, c_int); 14] = [
    ("vert", 0), ("frag", 1), ("comp", 2), ("geom", 3), ("tesc", 4), ("tese", 5), ("rgen", 14),
    ("rahit", 15), ("rchit", 16), ("rmiss", 17), ("rint", 18), ("rcall", 19), ("task", 26),
    ("mesh", 27),
];

interface! {
    Shaderc, "shaderc_":
    compiler_initialize() -> Handle;
    compiler_release(Handle);
    compile_options_initialize() -> Handle;
    compile_options_release(Handle);
    compile_options_set_target_env(Handle, c_int, u32);
    compile_options_set_optimization_level(Handle, c_int);
    compile_options_set_auto_bind_uniforms(Handle, bool);
    compile_options_set_auto_map_locations(Handle, bool);
    compile_into_spv(Handle, *const u8, usize, c_int, *const c_char, *const c_char, Handle) -> Handle;
    result_get_compilation_status(Handle) -> c_int;
    result_release(Handle);
}

impl Shaderc {
    fn load(path: &Path) -> Result<Self> {
        // SAFETY: the user names a library with the interface of `shaderc.h`.
        unsafe { Self::find(vec![Library::new(path.canonicalize()?)?]) }
    }

    /// The seconds that a shader takes at an optimization level, if it compiles.
    fn time(&self, compiler: Handle, shader: &Shader, level: c_int) -> Option<f64> {
        let kind = KINDS.iter().find(|row| row.0 == shader.stage)?.1;
        let (source, length) = (shader.source.as_ptr(), shader.source.len());
        let (name, entry) = (c"shader".as_ptr(), c"main".as_ptr());
        let start = Instant::now();
        // SAFETY: the compiler is this library's, and each handle is released after its last use.
        let status = unsafe {
            let options = (self.compile_options_initialize)();
            (self.compile_options_set_target_env)(options, 0, VULKAN_1_3);
            (self.compile_options_set_optimization_level)(options, level);
            (self.compile_options_set_auto_bind_uniforms)(options, shader.auto_bind);
            (self.compile_options_set_auto_map_locations)(options, shader.auto_locate);
            let result =
                (self.compile_into_spv)(compiler, source, length, kind, name, entry, options);
            let status = (self.result_get_compilation_status)(result);
            (self.result_release)(result);
            (self.compile_options_release)(options);
            status
        };
        (status == 0).then(|| start.elapsed().as_secs_f64())
    }
}

/// The best times of the two libraries, for each shader that both compile.
fn race(libraries: &[Shaderc; 2], shaders: &[Shader], level: c_int) -> Vec<[f64; 2]> {
    // The original builds its tables of built-ins once for as long as a compiler lives.
    // SAFETY: the call has no conditions.
    let compilers = libraries.each_ref().map(|library| unsafe { (library.compiler_initialize)() });
    let mut best = vec![Some([f64::MAX; 2]); shaders.len()];
    for side in (0..ROUNDS).flat_map(|_| [0, 1]) {
        for (shader, best) in shaders.iter().zip(&mut best) {
            *best = best.and_then(|mut times| {
                times[side] =
                    libraries[side].time(compilers[side], shader, level)?.min(times[side]);
                Some(times)
            });
        }
    }
    for (library, compiler) in libraries.iter().zip(compilers) {
        // SAFETY: the compiler is this library's, and is not used again.
        unsafe { (library.compiler_release)(compiler) };
    }
    best.into_iter().flatten().collect()
}

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [ours, theirs, sources @ ..] = &arguments[..] else {
        return Err("usage: OURS.so THEIRS.so SHADERS...".into());
    };
    let libraries = [Shaderc::load(ours)?, Shaderc::load(theirs)?];
    let mut shaders = Vec::new();
    sources.iter().try_for_each(|source| load(source, &mut shaders))?;
    for (title, level) in [("no optimization", 0), ("performance", 2)] {
        let times = race(&libraries, &shaders, level);
        println!("{title}: {} of {} shaders", times.len(), shaders.len());
        let of_side = |side: usize| times.iter().map(move |pair| pair[side] * 1e6);
        let medians = [0, 1].map(|side| median(of_side(side)));
        let sums = [0, 1].map(|side| of_side(side).sum::<f64>());
        for (what, [ours, theirs]) in [("median", medians), ("sum", sums)] {
            println!("  {what:<6} {ours:>10.1} us {theirs:>12.1} us {:>7.1}x", theirs / ours);
        }
        let ratios = || times.iter().map(|[ours, theirs]| theirs / ours);
        let (typical, least) = (median(ratios()), ratios().fold(f64::INFINITY, f64::min));
        println!("  ratio of each: median {typical:.1}x, least {least:.1}x");
    }
    Ok(())
}
