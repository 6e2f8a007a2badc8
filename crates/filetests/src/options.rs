//! The words that follow the kind on a `test` line.

use raddle::glsl::{Stage, Value, parse_stage};
use raddle::pixel::{Sample, Size};
use raddle::target::{self, Bindings, Language};
use raddle_jit::{Family, Isa, Machine};

/// The options of one test. Each field says how it is written.
#[derive(Clone, Default)]
pub struct Options {
    /// Every other word: the passes to run, or the form to write.
    pub operands: Vec<String>,
    /// `--unchanged` asserts that the last pass changes nothing. Otherwise it must change something.
    pub is_unchanged: bool,
    /// `--inexact` lets a pass change the last digits of a result.
    pub is_inexact: bool,

    /// `-O` optimizes a shader.
    pub optimizes: bool,
    /// `--simplify` runs `Shader::simplify` on a shader in IR or SPIR-V.
    pub simplifies: bool,
    /// `-g` keeps the source text and lines.
    pub debugs: bool,
    /// `-gV` describes the variables to a debugger.
    pub describes_variables: bool,
    /// `-DNAME=TEXT` defines a macro.
    pub macros: Vec<(String, String)>,
    /// `vulkan=1.1` sets the target. It is 1.3 for GLSL and 1.2 for the rest unless given.
    pub vulkan: Option<u8>,
    /// `stage=frag` picks one stage of a module, or gives the stage of SPIR-V in shorthand.
    pub stage: Option<Stage>,
    /// `--auto-bind` numbers the resources that have no binding.
    pub auto_binds: bool,
    /// `--auto-locate` numbers the inputs and outputs that have no location.
    pub auto_locates: bool,
    /// `--preserve-bindings` keeps unused resources.
    pub preserves_bindings: bool,
    /// `--deny-warnings` makes errors of warnings.
    pub denies_warnings: bool,

    /// `--link` links the input with each further file, as the stages of one pipeline.
    pub links: bool,
    /// `--join` compiles the input and each further file into one shader.
    pub joins: bool,
    /// `--freeze` makes a module's specialization constants ordinary ones.
    pub freezes: bool,
    /// `specialize=NAME=VALUE` does so too, and gives one of them a value.
    pub values: Vec<(String, Value)>,

    /// `--glslc` has glslc compile the GLSL, so that Raddle starts from another compiler's SPIR-V.
    pub uses_glslc: bool,
    /// `--strip-merges` removes all merge instructions from that SPIR-V, or from assembly.
    pub strips_merges: bool,
    /// `--invalid` says that spirv-val would refuse the assembly that is the input.
    pub is_invalid: bool,
    /// `--annotate` has the disassembly show each id's decorations beside its definition.
    pub annotates: bool,

    /// `for=wgsl` has the writer's passes prepare a shader for that language, and not for Vulkan GLSL.
    pub language: Option<Language>,
    /// `--packed` packs the slots of another language.
    pub packs: bool,
    /// `--flip-y` is the option of `raddle compile`.
    pub flips_y: bool,
    /// So is `--gl-depth`.
    pub has_gl_depth: bool,
    /// So is `--base-vertex`.
    pub adds_base_vertex: bool,
    /// So is `--flatten-uniforms`.
    pub flattens_uniforms: bool,
    /// `--unjudged` spares the text a judge that is known to be wrong about it.
    pub is_unjudged: bool,

    /// `in=u8,f32` gives the samples of each input plane: `u8` to `u32`, `f16` or `f32`. The last
    /// serves for any further planes. By default they are `f32`, or `u8` where IR reads integers.
    pub inputs: Vec<Sample>,
    /// `out=u16` gives the samples of the output. By default they are those of the first input.
    pub output: Option<Sample>,
    /// `size=64x2` gives the size that a kernel is compiled for, where no `run:` line does.
    pub size: Option<Size>,
    /// `isa=avx512` gives the instruction set: `avx2` (the default), `avx512`, `avx512vbmi` or `neon`.
    pub isa: Option<Isa>,
    /// `family=intel` gives the processors that the code is tuned for. The default never depends on the host.
    pub family: Option<Family>,
    /// `--gpu` runs a pixel program on Vulkan too, and has kernel passes prepare it for Vulkan.
    pub uses_gpu: bool,
}

impl Options {
    /// What machine code is made for.
    pub(crate) fn machine(&self) -> Machine {
        let isa = self.isa.unwrap_or(Isa::Avx2);
        Machine::new(isa, self.family.unwrap_or(Family::usual(isa)))
    }

    pub(crate) fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let mut options = Self::default();
        for word in words {
            options.set(word).ok_or_else(|| format!("`{word}` is no valid option"))?;
        }
        Ok(options)
    }

    fn set(&mut self, word: &str) -> Option<()> {
        if let Some(definition) = word.strip_prefix("-D") {
            let (name, text) = definition.split_once('=').unwrap_or((definition, ""));
            self.macros.push((name.into(), text.into()));
            return Some(());
        }
        match word.split_once('=') {
            Some(("vulkan", text)) => self.vulkan = Some(text.strip_prefix("1.")?.parse().ok()?),
            Some(("stage", name)) => self.stage = Some(parse_stage(name)?),
            Some(("for", name)) => {
                self.language = Some(Language::ALL.iter().find(|it| it.0 == name)?.1)
            }
            Some(("specialize", text)) => {
                let (name, value) = text.split_once('=')?;
                self.values.push((name.into(), value.parse().ok()?));
            }
            Some(("in", list)) => {
                self.inputs = list.split(',').map(sample).collect::<Option<_>>()?
            }
            Some(("out", name)) => self.output = Some(sample(name)?),
            Some(("family", name)) => {
                self.family = Some(Family::ALL.into_iter().find(|family| family.name() == name)?)
            }
            Some(("isa", name)) => {
                self.isa = Some(Isa::ALL.into_iter().find(|isa| isa.name() == name)?)
            }
            Some(("size", text)) => {
                let (width, height) = text.split_once('x')?;
                self.size = Some(Size { width: width.parse().ok()?, height: height.parse().ok()? });
            }
            Some(_) => return None,
            None if word.starts_with('-') => *self.flag(word)? = true,
            None => self.operands.push(word.into()),
        }
        Some(())
    }

    fn flag(&mut self, word: &str) -> Option<&mut bool> {
        Some(match word {
            "-O" => &mut self.optimizes,
            "-g" => &mut self.debugs,
            "-gV" => &mut self.describes_variables,
            "--unchanged" => &mut self.is_unchanged,
            "--inexact" => &mut self.is_inexact,
            "--simplify" => &mut self.simplifies,
            "--auto-bind" => &mut self.auto_binds,
            "--auto-locate" => &mut self.auto_locates,
            "--preserve-bindings" => &mut self.preserves_bindings,
            "--deny-warnings" => &mut self.denies_warnings,
            "--link" => &mut self.links,
            "--join" => &mut self.joins,
            "--freeze" => &mut self.freezes,
            "--glslc" => &mut self.uses_glslc,
            "--strip-merges" => &mut self.strips_merges,
            "--invalid" => &mut self.is_invalid,
            "--annotate" => &mut self.annotates,
            "--packed" => &mut self.packs,
            "--flip-y" => &mut self.flips_y,
            "--gl-depth" => &mut self.has_gl_depth,
            "--base-vertex" => &mut self.adds_base_vertex,
            "--flatten-uniforms" => &mut self.flattens_uniforms,
            "--unjudged" => &mut self.is_unjudged,
            "--gpu" => &mut self.uses_gpu,
            _ => return None,
        })
    }

    /// The writer's options for this language.
    pub(crate) fn target(&self, language: Language) -> target::Options {
        let mut options = target::Options::new(language);
        options.bindings = if self.packs { Bindings::packed() } else { Bindings::keep() };
        options.flips_y = self.flips_y;
        options.has_gl_depth = self.has_gl_depth;
        options.adds_base_vertex = self.adds_base_vertex;
        options.flattens_uniforms = self.flattens_uniforms;
        options
    }

    /// The samples of the input at this position, if `in=` was given.
    pub(crate) fn input(&self, position: usize) -> Option<Sample> {
        self.inputs.get(position).or(self.inputs.last()).copied()
    }
}

fn sample(name: &str) -> Option<Sample> {
    match name {
        "f16" => Some(Sample::Half),
        "f32" => Some(Sample::Float),
        _ => Some(Sample::Integer(name.strip_prefix('u')?.parse().ok()?)),
    }
}
