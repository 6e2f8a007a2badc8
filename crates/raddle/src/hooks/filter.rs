//! Takes shaders from their text to a plan of checked passes, which any back end runs.

use std::sync::Arc;

use raddle_hooks::{
    Binding, Export, Hooks, Import, OUTPUT_BINDING, Pass, Plan, Resource, Scaling, Toy, View,
};
use raddle_ir::dispatch::{MAX_JUMPS, Settings, Slot};
use raddle_ir::{Function, Module};

use super::{Clip, Error, Scaler, has_hooks};
use crate::glsl::{self, Compiler, Message, Stage};
use crate::pixel::{self, Family, Sample, Shape, Size, Text};
use crate::{compile, compute};

/// The most values in the IR of all passes, which are held at once.
const MAX_VALUES: usize = 1 << 21;

/// Files of hooks, or a toy.
#[derive(Debug)]
pub struct Shader(Source);

#[derive(Debug)]
enum Source {
    Hooks(Vec<Hooks>),
    Toy(Toy),
}

/// What a user may choose besides the clips.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The names of `PARAM` blocks, each with a number or a name of its enumeration.
    pub parameters: Vec<(String, String)>,
    /// How pictures are resized where no hook has done it.
    pub scaler: Scaler,
    /// The most backward jumps that a pass may take for one pixel. The default is 2^20.
    pub max_jumps: u32,
    /// A toy's time at frame 0, in seconds.
    pub start: f64,
    /// The frames in a second of a toy. The default is 25.
    pub frame_rate: f64,
}

/// A [`Shader`] for clips of known formats, with its GLSL checked. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Filter(pub(super) Arc<Checked>);

#[derive(Debug)]
pub(super) struct Checked {
    pub(super) plan: Plan,
    /// The code of each pass.
    pub(super) modules: Vec<Module>,
    pub(super) output: Clip,
    options: Options,
    warnings: Vec<Message>,
}

/// The contents of the `STORAGE` textures and buffers, which last from one frame to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Storage(pub(super) Vec<Vec<u8>>);

impl Default for Options {
    fn default() -> Self {
        Self {
            parameters: Vec::new(),
            scaler: Scaler::default(),
            max_jumps: 1 << 20,
            start: 0.0,
            frame_rate: 25.0,
        }
    }
}

fn from_plan(error: raddle_hooks::Error) -> Error {
    match error {
        raddle_hooks::Error::Source(message) => {
            Error::Compile(glsl::Error::Shader(vec![*message]).into())
        }
        raddle_hooks::Error::Arguments(text) => Error::arguments(text),
    }
}

impl Shader {
    /// Reads the directives of `files`, whose passes follow one another at each stage. A single file without
    /// [hooks](has_hooks) that names `mainImage` is a toy.
    pub fn new(files: &[Text<'_>]) -> Result<Self, Error> {
        let is_toy = |file: &Text<'_>| !has_hooks(file.text) && file.text.contains("mainImage");
        if let Some(file) = files.iter().find(|file| file.text.contains('\0')) {
            return Err(Error::arguments(format!(
                "{} has a NUL, as UTF-16 does; save it as UTF-8",
                file.name
            )));
        }
        match (files, files.iter().find(|file| !has_hooks(file.text))) {
            ([], _) => Err(Error::arguments("there is no shader")),
            ([file], _) if is_toy(file) => {
                Ok(Self(Source::Toy(Toy { name: file.name.into(), text: file.text.into() })))
            }
            (_, Some(file)) if is_toy(file) => {
                Err(Error::arguments(format!("{} is a toy, which runs alone", file.name)))
            }
            (_, Some(Text { name, .. })) => Err(Error::arguments(format!(
                "{name} has no line that starts with `//!HOOK`, and no function `mainImage`"
            ))),
            (_, None) => {
                let files = files.iter().map(|file| Hooks::parse(file.name, file.text));
                Ok(Self(Source::Hooks(files.collect::<Result<_, _>>().map_err(from_plan)?)))
            }
        }
    }

    /// Whether it is a toy, which takes up to four inputs and has no alpha. Hooks take exactly one.
    pub fn is_toy(&self) -> bool {
        matches!(self.0, Source::Toy(_))
    }

    fn plan(&self, inputs: &[Clip], output: &Clip, options: &Options) -> Result<Plan, Error> {
        let Options { ref parameters, scaler, frame_rate, .. } = *options;
        let plan = match (&self.0, inputs) {
            (Source::Hooks(files), [input]) => {
                Plan::for_hooks(files, parameters, input, output, scaler)
            }
            (Source::Hooks(_), _) => {
                return Err(Error::arguments(format!("hooks take one clip, not {}", inputs.len())));
            }
            (Source::Toy(_), _) if !parameters.is_empty() => {
                return Err(Error::arguments("a toy has no parameters"));
            }
            (Source::Toy(toy), _) => Plan::for_toy(toy, inputs, output, frame_rate, scaler),
        };
        plan.map_err(from_plan)
    }
}

impl Filter {
    /// Works out which passes of `shader` run on the way from the `inputs` to the `output`, and checks their GLSL.
    pub fn new(
        shader: &Shader,
        inputs: &[Clip],
        output: &Clip,
        options: &Options,
    ) -> Result<Self, Error> {
        if options.max_jumps > MAX_JUMPS {
            return Err(Error::arguments(format!("max_jumps can be at most {MAX_JUMPS}")));
        } else if !options.start.is_finite() {
            return Err(Error::arguments(format!(
                "a toy cannot start at {} seconds",
                options.start
            )));
        }
        let mut plan = shader.plan(inputs, output, options)?;
        let mut warnings = std::mem::take(&mut plan.warnings);
        let compiler = Compiler::new().vulkan(2).debug(true);
        let mut values = 0;
        let compile = |pass: &Pass| {
            let stage = if pass.groups.is_some() { Stage::GLCompute } else { Stage::Fragment };
            let compiled = compiler.clone().stage(stage).lower("<generated>", &pass.source);
            let compiled = compiled.map_err(compile::Error::from)?;
            values += compiled.output.functions.values().map(Function::value_count).sum::<usize>();
            if values > MAX_VALUES {
                return Err(Error::arguments(format!(
                    "the passes that run have more than {MAX_VALUES} instructions in all"
                )));
            }
            // A pass that runs at several stages would warn at each.
            let new: Vec<_> =
                compiled.warnings.into_iter().filter(|it| !warnings.contains(it)).collect();
            warnings.extend(new);
            Ok(compiled.output)
        };
        let modules = compile::Error::catch(|| plan.passes.iter().map(compile).collect())?;
        Ok(Self(Arc::new(Checked {
            plan,
            modules,
            output: *output,
            options: options.clone(),
            warnings,
        })))
    }

    /// The warnings about its GLSL, and for each file of which no pass runs, the reason.
    pub fn warnings(&self) -> &[Message] {
        &self.0.warnings
    }

    /// The clip that it makes.
    pub fn output(&self) -> &Clip {
        &self.0.output
    }

    /// Whether its passes use [`Storage`], so that its frames must be made in order.
    pub fn has_storage(&self) -> bool {
        self.0.plan.passes.iter().any(|pass| self.0.uses_storage(pass))
    }

    /// The storage as it is before the first frame.
    pub fn storage(&self) -> Storage {
        let contents =
            |it: &Arc<Resource>| if it.is_storage { it.bytes.clone() } else { Vec::new() };
        Storage(self.0.plan.resources.iter().map(contents).collect())
    }
}

/// Each binding of `pass`, with its descriptor.
fn slots(pass: &Pass) -> impl Iterator<Item = (Slot, Binding)> {
    (OUTPUT_BINDING + 1..).map(Slot::from).zip(pass.bindings.iter().copied())
}

/// The pictures that `pass` reads, with their slots.
pub(super) fn views(pass: &Pass) -> impl Iterator<Item = (Slot, View)> {
    slots(pass).filter_map(|(slot, binding)| match binding {
        Binding::View(view) => Some((slot, view)),
        Binding::Resource(_) => None,
    })
}

impl Checked {
    /// The resources of `pass`, each with its descriptor and its number.
    pub(super) fn resources(&self, pass: &Pass) -> impl Iterator<Item = (Slot, usize, &Resource)> {
        slots(pass).filter_map(|(slot, binding)| match binding {
            Binding::Resource(number) => Some((slot, number, &*self.plan.resources[number])),
            Binding::View(_) => None,
        })
    }

    pub(super) fn uses_storage(&self, pass: &Pass) -> bool {
        self.resources(pass).any(|(.., resource)| resource.is_storage)
    }

    pub(super) fn settings(&self, pass: &Pass) -> Settings {
        Settings {
            max_jumps: if pass.is_users { self.options.max_jumps } else { MAX_JUMPS },
            ..Settings::default()
        }
    }

    /// The push constants of each pass.
    pub(super) fn clock(&self, frame: i32) -> [u32; 2] {
        let time = self.options.start + f64::from(frame) / self.options.frame_rate;
        [frame.cast_unsigned(), (time as f32).to_bits()]
    }

    /// The error for a loop at this `line` of the pass with this number.
    pub(super) fn too_many_jumps(&self, pass: usize, line: Option<raddle_ir::Line>) -> Error {
        Error::TooManyJumps(compute::too_many_jumps(
            &self.modules[pass],
            line,
            self.options.max_jumps,
        ))
    }

    /// The bytes in a row of a plane of the output, and its rows.
    pub(super) fn output_layout(&self, plane: usize) -> (usize, u32) {
        let (Export::Copy(Import { scaling, .. }) | Export::Convert(_, scaling)) =
            self.plan.exports[plane];
        let size = self.output.shape.plane_size(if plane < self.output.shape.planes() {
            plane
        } else {
            0
        });
        (size.width as usize * scaling.sample.storage().bytes(), size.height)
    }
}

/// The pixel program that takes a plane of `size` from one type of sample to another.
pub(super) fn conversion(size: Size, [from, to]: [Sample; 2], scaling: Scaling) -> pixel::Filter {
    let text = match scaling {
        Scaling { factor, offset: 0.0, .. } => format!("x {factor:?} *"),
        Scaling { factor, offset, .. } => format!("x {factor:?} * {offset:?} +"),
    };
    let shape = Shape::new(Family::Gray, from, size.width, size.height);
    pixel::Filter::new(&[&text], &[shape], to, &pixel::Options::default())
        .expect("the plan has checked the clips")
}
