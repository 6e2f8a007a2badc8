//! Compiles the text of a per-sample program to a [`Filter`]: kernels for each plane, checked and
//! lowered, but not yet tied to a back end. One filter can so go to the CPU or a GPU, or be fused.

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

/// The source of a program, with the name that diagnostics give it.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// A file name or the like.
    pub name: &'a str,
    /// The source.
    pub text: &'a str,
}

impl Text<'_> {
    /// Translates the program to the postfix language, and returns that and the warnings.
    ///
    /// The clips are not known, so the program may name any. An infix program starts with only the
    /// macro for its mode and the macros of `options`.
    pub fn to_postfix(self, mode: Mode, options: &Options) -> Result<(String, String), Error> {
        let (postfix, warnings) = raddle_expr::to_postfix(self.text, mode, options)
            .map_err(|errors| self.error(&errors))?;
        Ok((postfix, render(self, &warnings)))
    }

    /// Runs only the preprocessor on an infix program, with the same macros as
    /// [`Self::to_postfix`].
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

/// The kernels for one plane, with the key under which their compiled code is shared.
#[derive(Debug)]
pub(super) struct Script {
    pub(super) identity: Arc<Identity>,
    pub(super) passes: Passes,
}

/// A checked per-sample program for clips of known shapes. A back end compiles it to run.
#[derive(Clone, Debug)]
pub struct Filter {
    pub(super) clips: Vec<Shape>,
    pub(super) output: Shape,
    /// The script for each plane, or `None` if the plane is copied from the first clip.
    pub(super) planes: Vec<Option<Arc<Script>>>,
    pub(super) max_jumps: u32,
    warnings: String,
}

impl Filter {
    /// Compiles one text for each plane. If there are fewer texts than planes, the last is
    /// repeated. An empty text copies its plane from the first clip.
    ///
    /// All clips must have planes of the same sizes. The output has the shape of the first clip,
    /// with samples of the type `output`. An error reports every plane that is wrong.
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

    /// Like [`Self::new`], but the caller chooses the names that diagnostics give the texts.
    pub fn with_names(
        texts: &[Text<'_>],
        clips: &[Shape],
        output: Sample,
        options: &Options,
    ) -> Result<Self, Error> {
        let output = check_shapes(clips, output)?;
        check_planes_match(clips)?;
        if !(1..=output.planes()).contains(&texts.len()) {
            let given = texts.len();
            let planes = output.planes();
            let message =
                format!("there are {given} expressions for a clip with {planes} plane(s)");
            return Err(Error::Arguments(message));
        }
        let setting = setting(Mode::Sample, clips, output.sample, options);
        let max_jumps = setting.max_jumps();
        let clips = clips.to_vec();
        let mut filter =
            Self { clips, output, planes: Vec::new(), max_jumps, warnings: String::new() };
        let mut errors = String::new();
        for plane in 0..output.planes() {
            let position = plane.min(texts.len() - 1);
            let text = texts[position];
            let infix = options.syntax == Syntax::Infix;
            // A postfix program can read the number of its plane, and an infix one the number of
            // its text. Where that cannot matter, a repeated text reuses the previous script. After
            // an error it always does, so that the error is not reported again.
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

    /// Compiles the text for one plane. Gives `None` if the plane is just a copy.
    fn compile(
        &mut self,
        text: Text<'_>,
        mut setting: Setting,
    ) -> Result<Option<Arc<Script>>, Error> {
        let text = match text.text {
            "" if setting.output == self.clips[0].sample => return Ok(None),
            // A copy to another type of sample must convert, so it runs as the program `x`.
            "" => {
                setting.options.syntax = Syntax::Postfix;
                setting.options.integers = false;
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

    /// The shape of the output frames.
    pub fn output(&self) -> Shape {
        self.output
    }

    /// The most backward jumps that one sample may take. If one takes more, its frame fails.
    pub fn max_jumps(&self) -> u32 {
        self.max_jumps
    }

    /// The warnings about the program, with source lines and carets. It is empty if there are none.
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

    /// The names of the frame properties that the program reads without testing that they exist.
    pub fn properties_needed(&self) -> BTreeSet<CString> {
        Uniform::needed_properties(
            self.planes.iter().flatten().flat_map(|script| &script.passes.uniforms),
        )
    }

    /// The optimized IR of each kernel, as text.
    pub fn ir(&self) -> String {
        self.describe(";", |plane| {
            let size = self.output.plane_size(plane);
            self.kernels(plane).map(|kernel| optimized_ir(kernel.clone(), size)).collect()
        })
    }

    pub(super) fn kernels(&self, plane: usize) -> impl Iterator<Item = &Kernel> {
        self.planes[plane].iter().flat_map(|script| &script.passes.passes).map(|pass| &pass.kernel)
    }

    /// Lists the passes that `show` gives for each plane, under headings that start with `comment`. A
    /// plane that is computed like an earlier one gets only a line that says so.
    pub(super) fn describe(&self, comment: &str, show: impl Fn(usize) -> Vec<String>) -> String {
        let kind = |plane: usize| {
            (self.planes[plane].as_ref().map(Arc::as_ptr), self.output.plane_size(plane))
        };
        let mut text = String::new();
        for plane in (0..self.planes.len()).filter(|&plane| !self.copies(plane)) {
            if let Some(earlier) = (0..plane).find(|&earlier| kind(earlier) == kind(plane)) {
                _ = writeln!(text, "{comment} plane {plane} is computed like plane {earlier}");
                continue;
            }
            for (pass, shown) in show(plane).iter().enumerate() {
                _ = writeln!(text, "{comment} plane {plane}, pass {pass}\n{shown}");
            }
        }
        text
    }
}

/// Verifies a kernel for a back end. We built the kernel, so a failure is a bug in the compiler.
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

/// Checks that all shapes are within the limits, and returns the shape of the output.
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
