//! glslang's options, in two tables: what to write, and how to compile.

use std::path::PathBuf;

use raddle::glsl::{Compiler, Resource, SpirvVersion, Stage};

use crate::Result;
use crate::compile::source::{self, BASE, COMMON_STAGES, ENVIRONMENTS};
use crate::options::{Kind, Opt, Options, Value, words};

/// What is printed instead of compiling.
#[derive(Clone, Copy)]
pub(super) enum Query {
    Version,
    BareVersion,
    Limits,
}

/// What to read and write.
#[derive(Default)]
pub(super) struct Job {
    pub(super) query: Option<Query>,
    /// Whether Vulkan was asked for. Without that, glslang checks by OpenGL's rules.
    pub(super) makes_spirv: bool,
    pub(super) preprocesses: bool,
    pub(super) links: bool,
    pub(super) compares_stages: bool,
    pub(super) reads_stdin: bool,
    pub(super) stage: Option<Stage>,
    pub(super) output: Option<PathBuf>,
    pub(super) depfile: Option<PathBuf>,
    pub(super) writes_numbers: bool,
    /// The name of the array, if the output is a C header.
    pub(super) variable: Option<String>,
    pub(super) prints_assembly: bool,
}

#[rustfmt::skip]
impl Options for Job {
    const INTRODUCTION: &str = "\
Compiles GLSL to SPIR-V for Vulkan, as glslang does. When the program is started under the name
glslang or glslangValidator, it is this command.

Usage: raddle glslang -V [OPTION...] INPUT...

The name of INPUT tells its stage, as in sky.frag or sky.frag.glsl. A NAME.conf sets limits.
  raddle glslang -V sky.frag -o sky.frag.spv
  raddle glslang --quiet --target-env vulkan1.3 --vn sky_frag --depfile sky.d sky.frag -o sky.h";
    const TABLE: &[Opt<Self>] = &[
        Opt::flag(&["-V", "-V100"], "write SPIR-V for Vulkan, by default each stage to STAGE.spv",
            |job| job.makes_spirv = true),
        Opt::apart(&["--client"], ("NAME", Kind::Word(|| words(CLIENTS))), "{} is the same as -V",
            |job, value| value.choice(CLIENTS).map(|()| job.makes_spirv = true)),
        Opt::apart(&["-o"], ("FILE", Kind::File), "where to write",
            |job, value| file(&value).map(|path| job.output = Some(path))),
        Opt::flag(&["-x"], "write the words as hexadecimal numbers", |job| job.writes_numbers = true),
        Opt::apart(&["--vn", "--variable-name"], ("NAME", Kind::Text),
            "write a C header with an array of this name",
            |job, value| value.parse().map(|name| job.variable = Some(name))),
        Opt::apart(&["--depfile"], ("FILE", Kind::File), "also write a rule for Make and Ninja",
            |job, value| file(&value).map(|path| job.depfile = Some(path))),
        Opt::flag(&["--spirv-dis"], "also print the module as assembly",
            |job| job.prints_assembly = true),
        Opt::flag(&["-H"], "the same, with -V",
            |job| (job.makes_spirv, job.prints_assembly) = (true, true)),
        Opt::flag(&["-E"], "only preprocess, to standard output", |job| job.preprocesses = true),
        Opt::apart(&["-S"], ("STAGE", Kind::Word(|| COMMON_STAGES.into())),
            "the stage of all inputs: {} and so on",
            |job, value| value.convert(source::parse_stage).map(|stage| job.stage = Some(stage))),
        Opt::flag(&["--stdin"], "read standard input instead of files; this needs -S",
            |job| job.reads_stdin = true),
        Opt::flag(&["-l"], "join the files of each stage, as -V does anyway", |job| job.links = true),
        Opt::flag(&["--validate-io"], "check that the stages fit each other",
            |job| job.compares_stages = true),
        Opt::flag(&["-c"], "print the default limits, as a .conf file has them",
            |job| job.query = Some(Query::Limits)),
        Opt::flag(&["-v", "--version"], "print the version of glslang that this stands in for",
            |job| job.query = Some(Query::Version)),
        Opt::flag(&["-dumpversion", "-dumpfullversion"], "print only its number",
            |job| job.query = Some(Query::BareVersion)),
    ];
}

const CLIENTS: &[(&str, ())] = &[("vulkan100", ())];

/// A path in which `-` is a file of that name, and not a standard stream.
fn file(value: &Value) -> Result<PathBuf> {
    value.path().map(super::as_file)
}

/// How to compile.
#[derive(Default)]
pub(super) struct Settings {
    pub(super) source: source::Flags,
    /// Whether `--target-env` named a version of Vulkan, which implies `-V`.
    pub(super) names_vulkan: bool,
    /// The function that `--source-entrypoint` names, unless that is `main`.
    pub(super) other_main: Option<String>,
    optimizes: bool,
    keeps_source: bool,
    describes_variables: bool,
    strips: bool,
}

#[rustfmt::skip]
const SPIRV_VERSIONS: &[(&str, u8)] = &[
    ("spirv1.0", 0), ("spirv1.1", 1), ("spirv1.2", 2), ("spirv1.3", 3), ("spirv1.4", 4),
    ("spirv1.5", 5), ("spirv1.6", 6),
];

/// glslc's versions of Vulkan, but for the one without a number.
const VULKAN_VERSIONS: &[(&str, u8)] = ENVIRONMENTS.split_at(1).1;

#[rustfmt::skip]
impl Options for Settings {
    const INTRODUCTION: &str = "How GLSL is compiled:";
    const TABLE: &[Opt<Self>] = &[
        Opt::apart(&["--target-env"],
            ("ENV", Kind::Word(|| [words(VULKAN_VERSIONS), words(SPIRV_VERSIONS)].concat())),
            "vulkan1.0 to vulkan1.4, which imply -V, or spirv1.0 to spirv1.6; one of each may be given",
            |settings, value| value.convert(|name| settings.set_target(name))),
        Opt::joined(&["-D"], ("NAME[=TEXT]", Kind::Text), "define a macro", Self::define),
        Opt::apart(&["--D", "--define-macro"], ("NAME[=TEXT]", Kind::Text), "the same", Self::define),
        Opt::joined(&["-U"], ("NAME", Kind::Text), "take back an earlier -D", Self::undefine),
        Opt::apart(&["--U", "--undef-macro"], ("NAME", Kind::Text), "the same", Self::undefine),
        Opt::joined(&["-P"], ("TEXT", Kind::Text), "add a line after #version", Self::add_line),
        Opt::apart(&["--P", "--preamble-text"], ("TEXT", Kind::Text), "the same", Self::add_line),
        Opt::joined(&["-I"], ("DIRECTORY", Kind::Directory), "look for includes here too",
            |settings, value| value.path()
                .map(|path| settings.source.change(|it| it.include_directory(path)))),
        Opt::apart(&["--glsl-version"], ("VERSION", Kind::Text),
            "use this version, such as 450 or 310es, whatever #version says",
            |settings, value| value.convert(source::parse_version)
                .map(|version| settings.source.change(|it| it.version(version)))),
        Opt::apart(&["-e", "--entry-point"], ("NAME", Kind::Text), "the name of main in the module",
            |settings, value| value.parse::<String>()
                .map(|name| settings.source.change(|it| it.entry_point(name)))),
        Opt::apart(&["--source-entrypoint", "--sep"], ("NAME", Kind::Text),
            "its name in the source, which should be main",
            |settings, value| value.parse::<String>()
                .map(|name| settings.other_main = (name != "main").then_some(name))),
        Opt::flag(&["-O", "-Os"], "optimize", |settings| settings.optimizes = true),
        Opt::flag(&["-Od"], "do not optimize (the default)", |settings| settings.optimizes = false),
        Opt::flag(&["-g"], "keep the source text and line numbers",
            |settings| settings.keeps_source = true),
        Opt::flag(&["-gV"], "describe the lines and variables to a debugger, and do not optimize",
            |settings| settings.describes_variables = true),
        Opt::flag(&["-gVS"], "the same, and keep the source text",
            |settings| (settings.describes_variables, settings.keeps_source) = (true, true)),
        Opt::flag(&["-g0"], "keep none of that, and no names", |settings| settings.strips = true),
        Opt::flag(&["--amb", "--auto-map-bindings", "--auto-map-binding"],
            "number the resources that have no binding",
            |settings| settings.source.change(|it| it.auto_bind(true))),
        Opt::flag(&["--aml", "--auto-map-locations"],
            "number the inputs and outputs that have no location",
            |settings| settings.source.change(|it| it.auto_locate(true))),
        Opt::apart(&["--sub", "--shift-ubo-binding", "--shift-ubo-bindings", "--shift-UBO-binding"],
            BASE, "add N to the bindings of uniform buffers",
            |settings, value| settings.source.set_base(Resource::UniformBuffer, &value)),
        Opt::apart(&["--scb", "--shift-cbuffer-binding", "--shift-cbuffer-bindings"], BASE, "the same",
            |settings, value| settings.source.set_base(Resource::UniformBuffer, &value)),
        Opt::apart(&["--sbb", "--shift-ssbo-binding", "--shift-ssbo-bindings"], BASE,
            "the same for storage buffers",
            |settings, value| settings.source.set_base(Resource::StorageBuffer, &value)),
        Opt::apart(&["--stb", "--shift-texture-binding", "--shift-texture-bindings"], BASE,
            "the same for textures without samplers",
            |settings, value| settings.source.set_base(Resource::Texture, &value)),
        Opt::apart(&["--ssb", "--shift-sampler-binding", "--shift-sampler-bindings"], BASE,
            "the same for samplers",
            |settings, value| settings.source.set_base(Resource::Sampler, &value)),
        Opt::apart(&["--sib", "--shift-image-binding", "--shift-image-bindings"], BASE,
            "the same for storage images",
            |settings, value| settings.source.set_base(Resource::Image, &value)),
        Opt::apart(&["--suavb", "--shift-uav-binding", "--shift-uav-bindings"], BASE,
            "no effect on GLSL", |_, value| value.convert(source::parse_base).map(drop)),
        Opt::flag(&["--invert-y", "--iy"], "negate y where gl_Position is assigned",
            |settings| settings.source.change(|it| it.invert_y(true))),
        Opt::flag(&["--nan-clamp"], "make min, max and clamp avoid NaN",
            |settings| settings.source.change(|it| it.nan_clamp(true))),
        Opt::flag(&["-C", "-d", "-r", "--relaxed-errors", "-t", "--relax-set-binding-limits",
            "--spirv-val"], "no effect", |_| {}),
    ];
}

impl Settings {
    fn set_target(&mut self, name: &str) -> Result<(), &'static str> {
        let minor = |table: &[(&str, u8)]| table.iter().find(|row| row.0 == name).map(|row| row.1);
        match (minor(VULKAN_VERSIONS), minor(SPIRV_VERSIONS)) {
            (Some(minor), _) => {
                self.names_vulkan = true;
                self.source.change(|it| it.vulkan(minor));
            }
            (_, Some(minor)) => self.source.spirv = SpirvVersion::new(minor),
            _ if name == "opengl" => return Err("Raddle compiles only for Vulkan"),
            _ => return Err("it takes vulkan1.0 to vulkan1.4, or spirv1.0 to spirv1.6"),
        }
        Ok(())
    }

    fn define(&mut self, value: Value) -> Result<()> {
        value.parse().map(|definition| self.source.macros.push(definition))
    }

    fn undefine(&mut self, value: Value) -> Result<()> {
        let name: String = value.parse()?;
        self.source.macros.retain(|it| it.split(['=', '(']).next() != Some(&name));
        Ok(())
    }

    fn add_line(&mut self, value: Value) -> Result<()> {
        value.parse::<String>().map(|line| self.source.change(|it| it.preamble(&line)))
    }

    /// Passes on the options that depend on each other, once all are known.
    pub(super) fn finish(&mut self) {
        let Self { optimizes, keeps_source, describes_variables, strips, .. } = *self;
        let describe = |compiler: Compiler| {
            compiler
                .optimize(optimizes)
                .debug(keeps_source && !strips)
                .debug_variables(describes_variables && !strips)
        };
        // Unlike glslc, glslang keeps the names when it optimizes.
        self.source.change(|it| describe(it).names(!strips).search_includers(true));
        self.source.macros.extend(self.other_main.iter().map(|name| format!("{name}=main")));
    }
}
