//! The options that say how GLSL is read, which `compile` and `reflect` share.

use std::path::Path;

use raddle::glsl::{self, Compiler, SpirvVersion, Stage};

use crate::options::{Kind, Opt, Options, words};

#[derive(Default)]
pub(crate) struct Flags {
    compiler: Compiler,
    /// Each `-D`, as `NAME` or `NAME=TEXT`.
    pub(super) macros: Vec<String>,
    spirv: Option<SpirvVersion>,
    /// Each `-fshader-stage`, with the number of inputs before it.
    stages: Vec<(usize, Stage)>,
}

#[rustfmt::skip]
const ENVIRONMENTS: &[(&str, u8)] =
    &[("vulkan", 0), ("vulkan1.0", 0), ("vulkan1.1", 1), ("vulkan1.2", 2), ("vulkan1.3", 3), ("vulkan1.4", 4)];
#[rustfmt::skip]
const SPIRV_VERSIONS: &[(&str, u8)] =
    &[("spv1.0", 0), ("spv1.1", 1), ("spv1.2", 2), ("spv1.3", 3), ("spv1.4", 4), ("spv1.5", 5), ("spv1.6", 6)];
const COMMON_STAGES: [&str; 8] = ["vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh"];
const LANGUAGES: &[(&str, ())] = &[("glsl", ())];

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "How GLSL is read:";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["-D"], ("NAME[=TEXT]", Kind::Text), "define a macro",
            |it, value| value.parse().map(|definition| it.macros.push(definition))),
        Opt::value(&["-I"], ("DIRECTORY", Kind::Directory), "look for includes here too",
            |it, value| value.path().map(|path| it.change(|it| it.include_directory(path)))),
        Opt::value(&["-fshader-stage"], ("=NAME", Kind::Word(|| COMMON_STAGES.into())),
            "the stage of the inputs that follow: {} and so on",
            |it, value| value.convert(parse_stage).map(|stage| it.stages.push((value.position, stage)))),
        Opt::value(&["--target-env"], ("=ENV", Kind::Word(|| words(ENVIRONMENTS))),
            "vulkan1.0 (the default) to vulkan1.4",
            |it, value| value.choice(ENVIRONMENTS).map(|minor| it.change(|it| it.vulkan(minor)))),
        Opt::value(&["--target-spv"], ("=SPV", Kind::Word(|| words(SPIRV_VERSIONS))),
            "spv1.0 to spv1.6, instead of the version that goes with ENV",
            |it, value| value.choice(SPIRV_VERSIONS).map(|minor| it.spirv = SpirvVersion::new(minor))),
        Opt::value(&["-std"], ("=VERSION", Kind::Text),
            "use this version, such as 450 or 310es, whatever #version says",
            |it, value| value.convert(parse_version).map(|version| it.change(|it| it.version(version)))),
        Opt::flag(&["-fauto-bind-uniforms"], "number the resources that have no binding",
            |it| it.change(|it| it.auto_bind(true))),
        Opt::flag(&["-fauto-map-locations"], "number the inputs and outputs that have no location",
            |it| it.change(|it| it.auto_locate(true))),
        Opt::value(&["-fentry-point"], ("=NAME", Kind::Text), "the name of main in the module",
            |it, value| value.parse::<String>().map(|name| it.change(|it| it.entry_point(name)))),
        Opt::value(&["-x"], ("LANGUAGE", Kind::Word(|| words(LANGUAGES))), "only {}",
            |_, value| value.choice(LANGUAGES)),
    ];
}

fn parse_stage(name: &str) -> Result<Stage, &'static str> {
    glsl::parse_stage(name).ok_or("it is not a stage; try vert, frag or comp")
}

fn parse_version(text: &str) -> Result<glsl::Version, &'static str> {
    let digits = text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len());
    glsl::parse_version(&text[..digits], &text[digits..])
}

impl Flags {
    fn change(&mut self, change: impl FnOnce(Compiler) -> Compiler) {
        self.compiler = change(std::mem::take(&mut self.compiler));
    }

    /// The compiler for the input with this number. A stage that is given only after an input counts
    /// for it if its name tells none.
    pub(crate) fn compiler_for(&self, index: usize, input: &Path) -> Compiler {
        let mut compiler = self.compiler.clone().include_files();
        for definition in &self.macros {
            let (name, text) = definition.split_once('=').unwrap_or((definition, ""));
            compiler = compiler.define(name, text);
        }
        compiler = self.spirv.into_iter().fold(compiler, Compiler::spirv);
        let before = self.stages.iter().rfind(|(inputs, _)| *inputs <= index);
        let after =
            self.stages.first().filter(|_| glsl::stage_of_name(&input.to_string_lossy()).is_none());
        before.or(after).into_iter().fold(compiler, |compiler, it| compiler.stage(it.1))
    }
}
