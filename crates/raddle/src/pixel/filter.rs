//! A per-sample program for all planes, checked and lowered but not yet tied to a back end.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::fmt::Write;
use std::sync::Arc;

use raddle_diagnostic::Diagnostic;
use raddle_expr::{Identity, PLANE_WORD, Passes, Program, Setting, Source, Uniform};
use raddle_ir::kernel::Kernel;
#[cfg(any(feature = "jit", feature = "vulkan"))]
use raddle_ir::verify::{VerifiedKernel, verify_kernel};
use raddle_opt::MathTarget;
use raddle_opt::pipeline::kernel::{OPTIMIZE, PixelKernel};

use super::error::render;
use super::{Error, MAX_SIDE, Mode, Options, Sample, Shape, Size, Syntax};

/// The source of a program, and what diagnostics call it.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// A file name or the like.
    pub name: &'a str,
    /// The source.
    pub text: &'a str,
}

impl Text<'_> {
    /// The program in the postfix language, and its warnings. It may name any clips, and an infix
    /// program has only the macro of its mode and those of `options`.
    pub fn to_postfix(self, mode: Mode, options: &Options) -> Result<(String, String), Error> {
        let (postfix, warnings) =
            raddle_expr::to_postfix(self.text, mode, options).map_err(|it| self.error(&it))?;
        Ok((postfix, render(self, &warnings)))
    }

    /// An infix program after the preprocessor, with the macros that [`Self::to_postfix`] has.
    pub fn preprocess(self, mode: Mode, options: &Options) -> Result<String, Error> {
        raddle_expr::preprocess(self.text, mode, options).map_err(|errors| self.error(&errors))
    }

    fn error(self, diagnostics: &[Diagnostic]) -> Error {
        Error::Program(render(self, diagnostics))
    }

    pub(super) fn parse(self, setting: Setting) -> Result<Program, Error> {
        Program::parse(self.text, setting).map_err(|errors| self.error(&errors))
    }
}

/// What one plane's text compiled to.
#[derive(Debug)]
pub(super) struct Script {
    pub(super) identity: Arc<Identity>,
    pub(super) passes: Passes,
}

/// A per-sample program for clips of known shapes.
#[derive(Clone, Debug)]
pub struct Filter {
    pub(super) clips: Vec<Shape>,
    pub(super) output: Shape,
    /// `None` for a plane that is copied.
    pub(super) planes: Vec<Option<Arc<Script>>>,
    pub(super) max_jumps: u32,
    warnings: String,
}

impl Filter {
    /// Compiles a text for each plane; the last serves for any planes after it. An empty text copies
    /// its plane from the first clip.
    ///
    /// The clips must have planes of the same sizes. The output is like the first, but for its
    /// samples. An error tells of every plane that is wrong.
    pub fn new(
        texts: &[&str],
        clips: &[Shape],
        output: Sample,
        options: &Options,
    ) -> Result<Self, Error> {
        let names = ["plane 0", "plane 1", "plane 2"].into_iter().cycle();
        let texts: Vec<_> = names.zip(texts).map(|(name, text)| Text { name, text }).collect();
        Self::with_names(&texts, clips, output, options)
    }

    /// Like [`Self::new`], with names of the caller's for the texts.
    pub fn with_names(
        texts: &[Text<'_>],
        clips: &[Shape],
        output: Sample,
        options: &Options,
    ) -> Result<Self, Error> {
        let output = check_shapes(clips, output)?;
        check_planes_match(clips)?;
        if !(1..=output.planes()).contains(&texts.len()) {
            let (given, planes) = (texts.len(), output.planes());
            let message =
                format!("there are {given} expressions for a clip with {planes} plane(s)");
            return Err(Error::Arguments(message));
        }
        let setting = setting(Mode::Sample, clips, output.sample, options);
        let (max_jumps, clips) = (setting.max_jumps(), clips.to_vec());
        let mut filter =
            Self { clips, output, planes: Vec::new(), max_jumps, warnings: String::new() };
        let mut errors = String::new();
        for plane in 0..output.planes() {
            let position = plane.min(texts.len() - 1);
            let (text, infix) = (texts[position], options.syntax == Syntax::Infix);
            let depends_on_plane =
                if infix { position == plane } else { text.text.contains(PLANE_WORD) };
            let repeats = plane > 0 && texts[position.min(plane - 1)].text == text.text;
            let script = if repeats && (!depends_on_plane || !errors.is_empty()) {
                filter.planes[plane - 1].clone()
            } else {
                let position = if infix { position } else { plane };
                let script = filter.compile(text, Setting { position, ..setting.clone() });
                script.inspect_err(|error| _ = writeln!(errors, "{error}")).unwrap_or_default()
            };
            filter.planes.push(script);
        }
        if errors.is_empty() { Ok(filter) } else { Err(Error::Program(errors)) }
    }

    fn compile(
        &mut self,
        text: Text<'_>,
        mut setting: Setting,
    ) -> Result<Option<Arc<Script>>, Error> {
        let text = match text.text {
            "" if setting.output == self.clips[0].sample => return Ok(None),
            "" => {
                (setting.options.syntax, setting.options.integers) = (Syntax::Postfix, false);
                Text { text: "x", ..text }
            }
            _ => text,
        };
        let program = text.parse(setting)?;
        if self.warnings.is_empty() {
            self.warnings = render(text, &program.warnings);
        }
        let identity = Arc::new(program.identity());
        let earlier = self.planes.iter().flatten().find(|script| script.identity == identity);
        let new = || Arc::new(Script { identity: identity.clone(), passes: program.passes() });
        Ok(Some(earlier.map_or_else(new, Arc::clone)))
    }

    /// The shape of the frames that it makes.
    pub fn output(&self) -> Shape {
        self.output
    }

    /// The backward jumps after which a sample fails its frame.
    pub fn max_jumps(&self) -> u32 {
        self.max_jumps
    }

    /// What is doubtful in the program, with source lines and carets. It is mostly empty.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    /// Whether `plane` is an exact copy of the first clip's, which a host may share instead.
    pub fn copies(&self, plane: usize) -> bool {
        self.planes[plane].is_none()
    }

    /// For each clip, whether its samples or properties are read. The first always counts.
    pub fn clips_used(&self) -> Vec<bool> {
        let mut used = vec![false; self.clips.len()];
        used[0] = true;
        for Script { passes, .. } in self.planes.iter().flatten().map(Arc::as_ref) {
            for source in passes.passes.iter().flat_map(|pass| &pass.inputs) {
                if let &Source::Clip(clip) = source {
                    used[clip as usize] = true;
                }
            }
            passes.uniforms.iter().filter_map(Uniform::clip).for_each(|clip| used[clip] = true);
        }
        used
    }

    /// The names of the properties that it reads without asking whether they exist.
    pub fn properties_needed(&self) -> BTreeSet<CString> {
        Uniform::needed_properties(self.planes.iter().flatten().flat_map(|it| &it.passes.uniforms))
    }

    /// The optimized IR of each kernel, as text.
    pub fn ir(&self) -> String {
        self.describe(";", |plane, pass| {
            optimized_ir(self.kernel(plane, pass).clone(), self.output.plane_size(plane))
        })
    }

    pub(super) fn kernel(&self, plane: usize, pass: usize) -> &Kernel {
        &self.script(plane).passes.passes[pass].kernel
    }

    fn script(&self, plane: usize) -> &Script {
        self.planes[plane].as_ref().expect("the plane is computed")
    }

    /// Joins what `show` gives for each plane and pass that is not the same as an earlier one, under
    /// headings that start with `comment`.
    pub(super) fn describe(&self, comment: &str, show: impl Fn(usize, usize) -> String) -> String {
        let kind = |plane: usize| {
            (self.planes[plane].as_ref().map(Arc::as_ptr), self.output.plane_size(plane))
        };
        let mut text = String::new();
        for plane in (0..self.planes.len()).filter(|&plane| !self.copies(plane)) {
            if let Some(earlier) = (0..plane).find(|&earlier| kind(earlier) == kind(plane)) {
                _ = writeln!(text, "{comment} plane {plane} is computed like plane {earlier}");
                continue;
            }
            for pass in 0..self.script(plane).passes.passes.len() {
                _ = writeln!(text, "{comment} plane {plane}, pass {pass}\n{}", show(plane, pass));
            }
        }
        text
    }
}

/// One of our own kernels, as a back end takes it.
#[cfg(any(feature = "jit", feature = "vulkan"))]
pub(super) fn verified(kernel: &Kernel) -> VerifiedKernel<'_> {
    verify_kernel(kernel).expect("front ends and passes keep the rules of a kernel")
}

pub(super) fn optimized_ir(kernel: Kernel, size: Size) -> String {
    PixelKernel::new(kernel, Some(size), MathTarget::Cpu).after(&OPTIMIZE).module.to_string()
}

pub(super) fn setting(mode: Mode, clips: &[Shape], output: Sample, options: &Options) -> Setting {
    Setting { mode, clips: clips.to_vec(), output, options: options.clone(), position: 0 }
}

/// The shape of the output, if it and all clips are possible.
pub(super) fn check_shapes(clips: &[Shape], sample: Sample) -> Result<Shape, Error> {
    let Some(&first) = clips.first() else {
        return Err(Error::Arguments("there must be at least one clip".into()));
    };
    let output = Shape { sample, ..first };
    for shape in clips.iter().chain([&output]) {
        let rule = if !shape.size.is_valid() {
            format!("a side has 1 to {MAX_SIDE} samples")
        } else if !(8..=32).contains(&shape.sample.bits()) {
            "a sample has 8 to 32 bits".into()
        } else if shape.subsampling.iter().any(|&halvings| halvings > 4) {
            return Err(Error::Arguments("planes are subsampled by at most 16".into()));
        } else {
            continue;
        };
        return Err(Error::Arguments(format!("no clip can be {shape}: {rule}")));
    }
    Ok(output)
}

fn check_planes_match(clips: &[Shape]) -> Result<(), Error> {
    let layout = |shape: &Shape| (shape.planes(), shape.size, shape.subsampling);
    match clips.iter().position(|clip| layout(clip) != layout(&clips[0])) {
        None => Ok(()),
        Some(other) => Err(Error::Arguments(format!(
            "all clips must have planes of the same sizes, but clip 0 is {} and clip {other} is {}",
            clips[0], clips[other]
        ))),
    }
}
