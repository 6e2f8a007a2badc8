//! What the tests need from the machine that they run on, and what happens if it lacks something.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Mutex;
use std::{env, io};

use raddle_jit::{CpuTarget, Isa};

/// Something that a machine may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// `spirv-tools`: spirv-val, spirv-as, spirv-dis and spirv-opt.
    SpirvTools,
    /// `glslc`: glslc and glslangValidator.
    Glslc,
    /// `metal`: Apple's compiler, which is asked for only if `RADDLE_METAL` is set.
    Metal,
    /// `bash`
    Bash,
    /// `build-tools`: a C and a C++ compiler, Meson, CMake and Ninja.
    BuildTools,
    /// `numpy`: the Python that `RADDLE_PYTHON` names, which has NumPy.
    Numpy,
    /// `vulkan`: a Vulkan device.
    Vulkan,
    /// `validation-layer`: Vulkan's validation layer.
    ValidationLayer,
    /// `avx2`, `avx512`, `avx512vbmi` or `neon`: a processor that runs this instruction set.
    Processor(Isa),
}

impl Need {
    fn all() -> impl Iterator<Item = Self> {
        let others = [
            Self::SpirvTools,
            Self::Glslc,
            Self::Metal,
            Self::Bash,
            Self::BuildTools,
            Self::Numpy,
            Self::Vulkan,
            Self::ValidationLayer,
        ];
        others.into_iter().chain(Isa::ALL.map(Self::Processor))
    }

    fn name(self) -> &'static str {
        match self {
            Self::SpirvTools => "spirv-tools",
            Self::Glslc => "glslc",
            Self::Metal => "metal",
            Self::Bash => "bash",
            Self::BuildTools => "build-tools",
            Self::Numpy => "numpy",
            Self::Vulkan => "vulkan",
            Self::ValidationLayer => "validation-layer",
            Self::Processor(isa) => isa.name(),
        }
    }
}

/// Reports that a check is skipped for want of `need`.
///
/// # Panics
/// If `RADDLE_REQUIRE` lists it.
pub fn skip(need: Need) {
    let name = need.name();
    let required = env::var("RADDLE_REQUIRE").unwrap_or_default();
    for word in required.split_whitespace() {
        // The plugin's tests read the same variable, and have two needs of their own.
        let is_known = matches!(word, "vapoursynth" | "linux-6.3")
            || Need::all().any(|need| need.name() == word);
        assert!(is_known, "RADDLE_REQUIRE lists `{word}`, which no test needs");
        assert!(word != name, "{name} is missing, and RADDLE_REQUIRE lists it");
    }
    report(format!("skipped: the checks that need {name}"));
}

/// The instruction sets that this processor runs. Those that it does not are [skipped](skip).
///
/// A processor with VBMI gives AVX-512 both with and without it.
pub fn instruction_sets() -> Vec<Isa> {
    let mut supported = Vec::new();
    for isa in Isa::ALL {
        if isa.is_supported() {
            report(format!("covered: {isa}"));
            supported.push(isa);
        } else {
            skip(Need::Processor(isa));
        }
    }
    supported
}

/// The same for a test of the public interface, which knows only the best form of each target.
pub fn targets() -> Vec<CpuTarget> {
    let mut targets: Vec<_> = instruction_sets().into_iter().map(Isa::target).collect();
    targets.dedup();
    targets
}

/// Prints a line for the summary of `scripts/test`, once in each process.
fn report(line: String) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let text = format!("{line}\n");
    if PRINTED.lock().expect("nothing panics under this lock").insert(line) {
        // The test harness would hide `eprintln!` in a test that passes.
        io::stderr().write_all(text.as_bytes()).expect("stderr is open");
    }
}
