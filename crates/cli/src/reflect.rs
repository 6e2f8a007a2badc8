//! `raddle reflect`: the interface of a pipeline, as JSON.

use std::path::{Path, PathBuf};

use raddle::compile::{self, Form, Request, Source};
use raddle::reflect::{DescriptorType, Reflection, Target};
use raddle::target::Language;
use raddle::translate::Shader;

use crate::compile::{source, spirv, target};
use crate::error::note;
use crate::options::{Command, Group, Kind, Opt, Options, words};
use crate::{Error, Result, files, output};

#[derive(Default)]
pub(crate) struct Reflect {
    flags: Flags,
    source: source::Flags,
    target: target::Flags,
}

#[derive(Default)]
struct Flags {
    output: Option<PathBuf>,
    language: Option<Language>,
    optimizes: bool,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
Describes shaders as JSON: all that it takes to create their Vulkan pipeline and its layout.

Usage: raddle reflect INPUT... [OPTION...]

The inputs are the stages of one pipeline, as a module, as GLSL files or as SPIR-V files. For
SPIR-V, --specialize takes a constant's name or id, and gives the sizes that follow from its value.

Examples:
  raddle reflect sprite.glsl --specialize use_fog=true
  raddle reflect --link sky.vert sky.frag -o sky.json
  raddle reflect --link sky.vert sky.frag --emit hlsl --bindings=packed
  raddle reflect blur.comp.spv | jq '.entry_points[0].workgroup_size'";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["-o", "--output"], ("FILE", Kind::File),
            "where to write, instead of standard output",
            |flags, value| value.path().map(|path| flags.output = Some(path))),
        Opt::value(&["--emit"], ("LANGUAGE", Kind::Word(|| words(Language::ALL))),
            "add the slots and names that `raddle compile` gives in one of {}",
            |flags, value| value.choice(Language::ALL).map(|it| flags.language = Some(it))),
        Opt::flag(&["-O", "-Os"], "with --emit, those of the optimized shaders",
            |flags| flags.optimizes = true),
    ];
}

impl Command for Reflect {
    fn groups(&mut self) -> Vec<&mut dyn Group> {
        vec![&mut self.flags, &mut self.source, &mut self.target]
    }

    fn run(self: Box<Self>, inputs: Vec<PathBuf>) -> Result<()> {
        if inputs.is_empty() {
            return Err(Error::usage("there is nothing to reflect; see --help"));
        }
        files::keep_inputs(self.flags.output.as_deref(), &inputs)?;
        let options = self.target.options(self.flags.language.map(Form::Text), &self.source)?;
        if self.flags.optimizes && self.flags.language.is_none() {
            return Err(Error::usage("-O needs --emit"));
        }
        let options = self.flags.language.map(|_| &options);
        let mut outputs = Vec::new();
        // Running the requests of `raddle compile` is what makes the slots agree with its text.
        let mut write = |mut request: Request| {
            let Some(options) = options else { return Ok(()) };
            request.form = Form::Text(options.language);
            request.target = options.clone();
            request.compiler = request.compiler.optimize(self.flags.optimizes);
            request.run().map(|compiled| outputs.extend(compiled.output))
        };
        let contents = inputs.iter().map(|path| files::read(path)).collect::<Result<Vec<_>>>()?;
        let binaries = inputs
            .iter()
            .zip(&contents)
            .filter(|(path, bytes)| files::is_spirv(path, bytes))
            .count();
        let mut reflection = match binaries {
            0 => self.of_glsl(&inputs, contents, &mut write)?,
            count if count == inputs.len() => self.of_spirv(&inputs, &contents, &mut write)?,
            _ => return Err(Error::usage("the inputs must be all GLSL or all SPIR-V")),
        };
        reflection.target = self.flags.language.map(|language| Target::new(language, &outputs));
        for binding in reflection.bindings() {
            if binding.descriptor_type == DescriptorType::Mutable {
                let names: Vec<_> =
                    binding.resources.iter().map(|resource| &resource.name).collect();
                note(&format!(
                    "warning: resources of different types share binding {} of set {}: {names:?}",
                    binding.binding, binding.set
                ));
            }
        }
        let json = serde_json::to_string_pretty(&reflection).map_err(Error::new)? + "\n";
        output::write(self.flags.output.as_deref().unwrap_or(Path::new("-")), json.as_bytes())
    }
}

/// Writes a request's source in the language of `--emit`, if there is one, and keeps the outputs.
type Write<'a> = &'a mut dyn FnMut(Request) -> Result<(), compile::Error>;

fn glsl_failure(error: compile::Error) -> Error {
    if error.messages().is_empty() && !matches!(error, compile::Error::Refused(_)) {
        Error::new(error)
    } else {
        Error::rendered(error.to_string())
    }
}

impl Reflect {
    /// Without `--link`, each file is compiled alone, as `raddle compile -c` would compile it.
    fn of_glsl(
        &self,
        paths: &[PathBuf],
        contents: Vec<Vec<u8>>,
        write: Write,
    ) -> Result<Reflection> {
        let inputs = paths.iter().zip(contents).enumerate();
        let inputs = inputs.map(|(index, (path, bytes))| self.source.input(index, path, bytes));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mut shaders = Vec::new();
        for unit in inputs.chunks(if self.source.links { inputs.len() } else { 1 }) {
            let files: Vec<_> = unit.iter().map(source::Input::as_file).collect();
            let request = self.source.request(&files, Form::Ir);
            let compiled =
                request.module().and_then(|module| Ok(module.shaders()?)).map_err(glsl_failure)?;
            write(request).map_err(glsl_failure)?;
            compiled.warnings.iter().for_each(|warning| note(&warning.to_string()));
            shaders.extend(compiled.output.into_iter().map(|(_, shader)| shader));
        }
        Reflection::new(&shaders).map_err(Error::new)
    }

    fn of_spirv(
        &self,
        paths: &[PathBuf],
        contents: &[Vec<u8>],
        write: Write,
    ) -> Result<Reflection> {
        let shaders = paths.iter().zip(contents).map(|(path, bytes)| {
            Shader::from_bytes(bytes)
                .map_err(|error| Error::new(format_args!("{}: {error}", path.display())))
        });
        let shaders = shaders.collect::<Result<Vec<_>>>()?;
        for ((shader, path), bytes) in shaders.iter().zip(paths).zip(contents) {
            for entry in &shader.module().entry_points {
                let mut request = Request::new(Source::Spirv(bytes), Form::Ir);
                (request.entry_point, request.stage) =
                    (Some(entry.name.to_string()), Some(entry.stage));
                write(request).map_err(|error| spirv::failure(error, &path.to_string_lossy()))?;
            }
        }
        let reflection = Reflection::new(&shaders).map_err(Error::new)?;
        // `--specialize` may give names, and the first reflection maps those to ids.
        let Some(settings) = &self.source.values else { return Ok(reflection) };
        let values = settings.iter().map(|(name, value)| {
            let mut constants = reflection.specialization_constants.iter();
            let found = constants
                .find(|constant| constant.name == *name || name.parse() == Ok(constant.id));
            let unknown = || Error::new(format!("no constant has the name or id `{name}`"));
            Ok((found.ok_or_else(unknown)?.id, *value))
        });
        Reflection::specialized(&shaders, &values.collect::<Result<Vec<_>>>()?).map_err(Error::new)
    }
}
