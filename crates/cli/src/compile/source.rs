//! The options that say how GLSL is read, which `compile` and `reflect` share. `glslang` spells
//! them otherwise, and keeps them here too.

use std::path::Path;

use raddle::compile::{Form, Request, Source};
use raddle::glsl::{self, Compiler, Limit, Resource, SpirvVersion, Stage, StageFile, Value};

use crate::files;
use crate::options::{self, Kind, Opt, Options, words};

#[derive(Default)]
pub(crate) struct Flags {
    compiler: Compiler,
    /// Each `-D`, as `NAME` or `NAME=TEXT`.
    pub(crate) macros: Vec<String>,
    pub(crate) spirv: Option<SpirvVersion>,
    /// Each `-fshader-stage`, with the number of inputs before it.
    stages: Vec<(usize, Stage)>,
    /// The values from `--specialize`. It is empty after `--freeze`, and `None` without either.
    pub(crate) values: Option<Vec<(String, Value)>>,
    pub(crate) links: bool,
    /// What `-fentry-point` calls `main`.
    pub(super) entry_point: Option<String>,
}

/// A GLSL file that has been read.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) text: String,
    /// The stage that `-fshader-stage` gives it.
    pub(crate) stage: Option<Stage>,
}

impl Input {
    pub(crate) fn as_file(&self) -> StageFile<'_> {
        StageFile { name: &self.name, source: &self.text, stage: self.stage }
    }
}

#[rustfmt::skip]
pub(crate) const ENVIRONMENTS: &[(&str, u8)] = &[
    ("vulkan", 0), ("vulkan1.0", 0), ("vulkan1.1", 1), ("vulkan1.2", 2), ("vulkan1.3", 3),
    ("vulkan1.4", 4),
];
#[rustfmt::skip]
const SPIRV_VERSIONS: &[(&str, u8)] = &[
    ("spv1.0", 0), ("spv1.1", 1), ("spv1.2", 2), ("spv1.3", 3), ("spv1.4", 4), ("spv1.5", 5),
    ("spv1.6", 6),
];
pub(crate) const COMMON_STAGES: [&str; 8] =
    ["vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh"];
pub(crate) const BASE: (&str, Kind) = ("[STAGE] N", Kind::Text);
const LANGUAGES: &[(&str, ())] = &[("glsl", ())];

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "How GLSL is read:";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["-D"], ("NAME[=TEXT]", Kind::Text), "define a macro",
            |flags, value| value.parse().map(|definition| flags.macros.push(definition))),
        Opt::value(&["-I"], ("DIRECTORY", Kind::Directory),
            "look for includes and imports here too",
            |flags, value| value.path()
                .map(|path| flags.change(|compiler| compiler.include_directory(path)))),
        Opt::value(&["-fshader-stage"], ("=NAME", Kind::Word(|| COMMON_STAGES.into())),
            "the stage of the inputs that follow: {} and so on",
            |flags, value| value.convert(parse_stage)
                .map(|stage| flags.stages.push((value.position, stage)))),
        Opt::value(&["--target-env"], ("=ENV", Kind::Word(|| words(ENVIRONMENTS))),
            "vulkan1.0 (the default) to vulkan1.4",
            |flags, value| value.choice(ENVIRONMENTS)
                .map(|minor| flags.change(|compiler| compiler.vulkan(minor)))),
        Opt::value(&["--target-spv"], ("=SPV", Kind::Word(|| words(SPIRV_VERSIONS))),
            "spv1.0 to spv1.6, instead of the version that goes with ENV",
            |flags, value| value.choice(SPIRV_VERSIONS)
                .map(|minor| flags.spirv = SpirvVersion::new(minor))),
        Opt::value(&["-std"], ("=VERSION", Kind::Text),
            "use this version, such as 450 or 310es, whatever #version says",
            |flags, value| value.convert(parse_version)
                .map(|version| flags.change(|compiler| compiler.version(version)))),
        Opt::flag(&["-fauto-bind-uniforms"], "number the resources that have no binding",
            |flags| flags.change(|compiler| compiler.auto_bind(true))),
        Opt::flag(&["-fauto-map-locations"], "number the inputs and outputs that have no location",
            |flags| flags.change(|compiler| compiler.auto_locate(true))),
        Opt::value(&["-fubo-binding-base", "-fcbuffer-binding-base"], BASE,
            "add N to the bindings of uniform buffers",
            |flags, value| flags.set_base(Resource::UniformBuffer, &value)),
        Opt::value(&["-fssbo-binding-base"], BASE, "the same for storage buffers",
            |flags, value| flags.set_base(Resource::StorageBuffer, &value)),
        Opt::value(&["-ftexture-binding-base"], BASE, "the same for textures without samplers",
            |flags, value| flags.set_base(Resource::Texture, &value)),
        Opt::value(&["-fsampler-binding-base"], BASE, "the same for samplers",
            |flags, value| flags.set_base(Resource::Sampler, &value)),
        Opt::value(&["-fimage-binding-base"], BASE, "the same for storage images",
            |flags, value| flags.set_base(Resource::Image, &value)),
        Opt::value(&["-fuav-binding-base"], BASE, "no effect on GLSL",
            |_, value| value.convert(parse_base).map(drop)),
        Opt::flag(&["-finvert-y"], "negate y where gl_Position is assigned",
            |flags| flags.change(|compiler| compiler.invert_y(true))),
        Opt::flag(&["-fnan-clamp"], "make min, max and clamp avoid NaN",
            |flags| flags.change(|compiler| compiler.nan_clamp(true))),
        Opt::value(&["-flimit"], ("=SETTINGS", Kind::Text),
            "set built-in limits, as in \"MaxDrawBuffers 4\"",
            |flags, value| value.convert(|text| flags.set_limits(text).map_err(|(_, why)| why))),
        Opt::value(&["-flimit-file"], ("FILE", Kind::File), "the same from a file",
            |flags, value| flags.read_limits(&value.path()?)),
        Opt::value(&["-fentry-point"], ("=NAME", Kind::Text), "the name of main in the output",
            |flags, value| value.parse().map(|name| flags.entry_point = Some(name))),
        Opt::value(&["--specialize"], ("NAME=VALUE", Kind::Text),
            "set a constant that has a constant_id; the others keep their defaults, and the branches \
             that they decide disappear",
            |flags, value| value.convert(parse_setting)
                .map(|pair| flags.values.get_or_insert_default().push(pair))),
        Opt::flag(&["--freeze"], "the same, with no constant set",
            |flags| _ = flags.values.get_or_insert_default()),
        Opt::flag(&["--link"],
            "the inputs are the stages of one pipeline: check, trim and number them together",
            |flags| flags.links = true),
        Opt::value(&["-x"], ("LANGUAGE", Kind::Word(|| words(LANGUAGES))), "only {}",
            |_, value| value.choice(LANGUAGES)),
    ];
}

pub(crate) fn parse_stage(name: &str) -> Result<Stage, &'static str> {
    glsl::parse_stage(name).ok_or("it is not a stage; try vert, frag or comp")
}

pub(crate) fn parse_version(text: &str) -> Result<glsl::Version, &'static str> {
    let digits = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
    glsl::parse_version(&text[..digits], &text[digits..])
}

pub(crate) fn parse_base(text: &str) -> Result<(Option<Stage>, u32), &'static str> {
    let (stage, base) =
        text.split_once(' ').map_or((None, text), |(stage, base)| (Some(stage), base));
    Ok((stage.map(parse_stage).transpose()?, base.parse().map_err(|_| "expected a number")?))
}

/// Whether `name` is one of glslang's limits that do not matter for Vulkan. Those are ignored, so
/// that an existing file of limits can be used.
fn is_foreign_limit(name: &str) -> bool {
    ["MaxLights", "MaxClipPlanes", "MaxTextureUnits", "MaxTextureCoords"].contains(&name)
        || name.contains("AtomicCounter")
        || ["NV", "Loops", "Indexing"].iter().any(|suffix| name.ends_with(suffix))
}

pub(crate) fn parse_setting(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().parse()?))
}

/// Applies a `-D`, which is `NAME` or `NAME=TEXT`.
pub(crate) fn define(compiler: Compiler, definition: &str) -> Compiler {
    let (name, text) = definition.split_once('=').unwrap_or((definition, ""));
    compiler.define(name, text)
}

impl Flags {
    /// Applies one of the compiler's builder methods, which take it by value.
    pub(crate) fn change(&mut self, change: impl FnOnce(Compiler) -> Compiler) {
        self.compiler = change(std::mem::take(&mut self.compiler));
    }

    pub(crate) fn set_base(&mut self, kind: Resource, value: &options::Value) -> crate::Result<()> {
        let (stage, base) = value.convert(parse_base)?;
        self.change(|compiler| compiler.binding_base(kind, stage, base));
        Ok(())
    }

    /// Sets limits from text of the form `NAME NUMBER NAME NUMBER ...`. An error has its line.
    pub(crate) fn set_limits(&mut self, text: &str) -> Result<(), (usize, String)> {
        let lines = (1..).zip(text.trim_start_matches('\u{FEFF}').lines());
        let mut words =
            lines.flat_map(|(line, it)| it.split_whitespace().map(move |it| (line, it)));
        while let Some((line, name)) = words.next() {
            let wrong = |why| Err((line, why));
            match (Limit::named(name), words.next().and_then(|word| word.1.parse().ok())) {
                _ if name.contains('\0') => {
                    return wrong("the file is not UTF-8 text; save it as UTF-8".into());
                }
                (_, None) => return wrong(format!("`{name:.60}` needs a number")),
                (Some(limit), Some(value)) => self.change(|it| it.limit(limit, value)),
                (None, _) if is_foreign_limit(name) => {}
                (None, _) => return wrong(format!("there is no limit `{name:.60}`")),
            }
        }
        Ok(())
    }

    pub(crate) fn read_limits(&mut self, path: &Path) -> crate::Result<()> {
        self.set_limits(&files::read_text(path)?).map_err(|(line, why)| {
            crate::Error::new(format_args!("{}:{line}: {why}", path.display()))
        })
    }

    pub(crate) fn read(&self, index: usize, path: &Path) -> crate::Result<Input> {
        self.input(index, path, files::read(path)?)
    }

    /// Makes the input with this number from its bytes. Its stage is that of the last
    /// `-fshader-stage` before it. One that comes after it applies only if the file's name gives no
    /// stage.
    pub(crate) fn input(&self, index: usize, path: &Path, bytes: Vec<u8>) -> crate::Result<Input> {
        let name = if files::is_stream(path) { "<stdin>".into() } else { path.to_string_lossy() };
        let before = self.stages.iter().rfind(|(inputs, _)| *inputs <= index);
        let after = self.stages.first().filter(|_| glsl::stage_of_name(&name).is_none());
        let (text, stage) = (files::to_text(path, bytes)?, before.or(after).map(|it| it.1));
        Ok(Input { name: name.into_owned(), text, stage })
    }

    pub(super) fn compiler(&self) -> Compiler {
        let compiler = self.compiler.clone().include_files();
        let compiler = self.macros.iter().fold(compiler, |compiler, it| define(compiler, it));
        let compiler = self.entry_point.iter().fold(compiler, Compiler::entry_point);
        self.spirv.into_iter().fold(compiler, Compiler::spirv)
    }

    /// The request for one module or shader, or with `--link` for any number of shaders.
    pub(crate) fn request<'a>(&self, files: &'a [StageFile<'a>], form: Form) -> Request<'a> {
        let source = if self.links { Source::Linked(files) } else { Source::Glsl(files[0]) };
        let mut request = Request::new(source, form);
        request.compiler = self.compiler();
        request.constants.clone_from(&self.values);
        request
    }
}
