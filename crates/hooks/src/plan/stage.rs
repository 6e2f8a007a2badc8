//! Runs the hooks of one stage: decides which passes apply, and at what size.

use raddle_diagnostic::{Diagnostic, Message, Severity, Span, nearest};
use raddle_ir::kernel::Size;
use rustc_hash::FxHashMap;

use super::route::Route;
use super::unit::{TRANSFER, Unit, vec2};
use super::{Image, MAX_PASSES, check_size, sides};
use crate::parse::{Expression, Hook, Names, Stage, Variable};
use crate::{Clip, Error, Hooks, MAX_BYTES};

/// What the sizes that every pass can see are at this stage.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub(super) source: Size,
    pub(super) target: Size,
    /// The size of the source, and its corner. From the stage `NATIVE` on they are those of the merged planes.
    pub(super) size: Size,
    pub(super) corner: [f64; 2],
}

/// A file, and what it has come to so far.
pub(super) struct Script<'a> {
    file: &'a Hooks,
    /// The value of each parameter.
    values: Vec<f64>,
    /// The number of its first resource in the plan.
    first_resource: usize,
    /// The pictures that it has saved, and those of the stages that it has seen.
    saved: FxHashMap<&'a str, Image>,
    has_run: bool,
    /// The first reason for which a pass was skipped.
    skipped: Option<Diagnostic>,
}

/// Why a pass does not run.
enum Skip<'a> {
    /// Nothing has the name in this `BIND`.
    Unbound(&'a str, Span),
    /// This condition does not hold.
    False(&'a Expression),
}

/// What one pass sees.
struct Scope<'s, 'a> {
    script: &'s Script<'a>,
    reference: Reference,
    stage: Stage,
    hooked: Image,
}

impl<'a> Route<'a> {
    pub(super) fn add_files(
        &mut self,
        files: &'a [Hooks],
        given: &[(String, String)],
    ) -> Result<(), Error> {
        let known = || files.iter().flat_map(|file| &file.parameters).map(|it| &*it.name);
        if let Some((name, _)) = given.iter().find(|(name, _)| !known().any(|it| it == name)) {
            return Err(Error::Arguments(match Vec::from_iter(known()).join(", ") {
                list if list.is_empty() => format!("there is no parameter `{name}`, nor any other"),
                list => format!("there is no parameter `{name}`, only {list}"),
            }));
        }
        for file in files {
            let values = file.parameters.iter().map(|parameter| {
                let Some((name, text)) = given.iter().rfind(|it| it.0 == parameter.name) else {
                    return Ok(parameter.default);
                };
                let wrong = |kind| {
                    Error::Arguments(format!("the parameter `{name}` is {kind}, not `{text}`"))
                };
                parameter.read(text).map_err(wrong)
            });
            self.scripts.push(Script {
                file,
                values: values.collect::<Result<_, _>>()?,
                first_resource: self.plan.resources.len(),
                saved: FxHashMap::default(),
                has_run: false,
                skipped: None,
            });
            self.plan.resources.extend(file.resources.iter().cloned());
        }
        Ok(())
    }

    /// The stage in each `HOOK` directive of all files.
    pub(super) fn hooked_stages(&self) -> impl Iterator<Item = Stage> {
        let passes = self.scripts.iter().flat_map(|script| &script.file.passes);
        passes.flat_map(|pass| &pass.stages).filter_map(|(name, _)| Stage::named(name))
    }

    /// Runs the hooks of `stage` on `image`, and returns what has replaced that.
    pub(super) fn run(&mut self, stage: Stage, mut image: Image) -> Result<Image, Error> {
        for script in &mut self.scripts {
            let file = script.file;
            script.saved.insert(stage.name(), image);
            for hook in file.passes.iter().filter(|hook| hook.hooks(stage)) {
                let scope = Scope { script, reference: self.reference, stage, hooked: image };
                if let Some(skip) = scope.reason_to_skip(hook).map_err(|it| file.error(&it))? {
                    if script.skipped.is_none() {
                        script.skipped = Some(match skip {
                            Skip::Unbound(name, span) => scope.explain_binding(name, span),
                            Skip::False(when) => scope.explain_condition(when),
                        });
                    }
                    continue;
                }
                let name = hook.save.as_deref().filter(|&name| name != "HOOKED");
                let name = name.map_or(stage.name(), Stage::canonical);
                let size =
                    scope.size_of(hook, name == stage.name()).map_err(|it| file.error(&it))?;
                if self.plan.passes.len() >= MAX_PASSES {
                    let message = format!("at most {MAX_PASSES} passes can run for a frame");
                    return Err(file.error(&Diagnostic::error(hook.span, message)));
                }

                let groups = hook
                    .compute
                    .map(|[block, _]| [0, 1].map(|axis| sides(size)[axis].div_ceil(block[axis])));
                let unit = scope.unit(hook, size, self.plan.passes.len());
                // A pass is written again at each of its stages, and has all the file's parameters.
                self.written_bytes += unit.source.len();
                if self.written_bytes > MAX_BYTES {
                    let most = MAX_BYTES >> 20;
                    let message = format!("the passes that run have at most {most} MiB of GLSL");
                    return Err(file.error(&Diagnostic::error(hook.span, message)));
                }
                let view = self.plan.add_pass(unit, size, groups, true);
                let scale = |axis: usize| {
                    f64::from(sides(size)[axis]) / f64::from(sides(image.view.size)[axis])
                };
                let corner = [0, 1].map(|axis| match hook.aligns {
                    true => 0.0,
                    false => image.corner[axis] * scale(axis) + f64::from(hook.offset[axis]),
                });
                let result = Image {
                    view,
                    corner,
                    extent: [0, 1].map(|axis| image.extent[axis] * scale(axis)),
                };
                script.has_run = true;
                script.saved.insert(name, result);
                if name == stage.name() {
                    image = result;
                }
            }
        }
        Ok(image)
    }
}

fn warning(span: Span, message: String) -> Diagnostic {
    Diagnostic {
        severity: Severity::Warning,
        ..Diagnostic::error(span, format!("no pass runs: {message}"))
    }
}

impl Script<'_> {
    /// Why none of its passes has run on `clip`, if that is so.
    pub(super) fn warning(&self, clip: &Clip) -> Option<Message> {
        let absent_stage = || {
            let mut stages = self.file.passes.iter().flat_map(|pass| &pass.stages);
            let (name, span) = stages.next().expect("a file hooks something");
            let hint = match Stage::named(name) {
                Some(Stage::Luma | Stage::Chroma | Stage::ChromaScaled) => {
                    "convert the clip to YUV first"
                }
                Some(Stage::Rgb) => "convert the clip to RGB first",
                Some(_) => "that is the stage of a plane of alpha",
                None => "most passes hook LUMA, CHROMA, NATIVE, MAIN or OUTPUT",
            };
            warning(*span, format!("a clip of {} has no stage {name}", clip.shape)).with_note(hint)
        };
        (!self.has_run)
            .then(|| self.file.message(&self.skipped.clone().unwrap_or_else(absent_stage)))
    }
}

impl Names for Scope<'_, '_> {
    fn size(&self, picture: &str) -> Option<Size> {
        match picture {
            "OUTPUT" => Some(self.reference.target),
            "NATIVE_CROPPED" => Some(self.reference.source),
            _ => self.image(picture).map(|image| image.view.size),
        }
    }

    fn value(&self, variable: &str) -> Option<f32> {
        self.script.file.variables.get(variable).map(|&variable| match variable {
            Variable::Parameter(position) => self.script.values[position] as f32,
            Variable::Number(number) => number as f32,
        })
    }
}

impl Scope<'_, '_> {
    fn image(&self, name: &str) -> Option<Image> {
        if name == "HOOKED" {
            Some(self.hooked)
        } else {
            self.script.saved.get(Stage::canonical(name)).copied()
        }
    }

    fn resource(&self, name: &str) -> Option<usize> {
        self.script.file.resource_names.get(name).copied()
    }

    fn reason_to_skip<'h>(&self, hook: &'h Hook) -> Result<Option<Skip<'h>>, Diagnostic> {
        let is_missing = |(name, _): &&(String, Span)| {
            self.image(name).is_none() && self.resource(name).is_none()
        };
        if let Some((name, span)) = hook.binds.iter().find(is_missing) {
            return Ok(Some(Skip::Unbound(name, *span)));
        }
        match &hook.when {
            Some(when) if when.evaluate(self)? == 0.0 => Ok(Some(Skip::False(when))),
            _ => Ok(None),
        }
    }

    /// The warning about a `BIND` of a name that nothing has.
    fn explain_binding(&self, name: &str, span: Span) -> Diagnostic {
        let reason =
            warning(span, format!("there is no `{name}` at the stage {}", self.stage.name()));
        let resources = self.script.file.resources.iter().map(|it| &*it.name);
        let meant =
            nearest(name, self.script.saved.keys().copied().chain(resources).chain(["HOOKED"]));
        meant.into_iter().fold(reason, |it, meant| it.with_note(format!("did you mean `{meant}`?")))
    }

    /// The warning about a condition that does not hold.
    fn explain_condition(&self, when: &Expression) -> Diagnostic {
        let mut facts = Vec::new();
        for (name, Size { width, height }) in
            when.pictures().filter_map(|name| Some((name, self.size(name)?)))
        {
            facts.extend(
                Some(format!("{name} is {width}x{height}")).filter(|fact| !facts.contains(fact)),
            );
        }
        let facts = if facts.is_empty() {
            "with these parameters".into()
        } else {
            format!("where {}", facts.join(" and "))
        };
        let reason = warning(when.span, format!("this condition is false {facts}"));
        match when.pictures().any(|name| name == "OUTPUT") {
            true => reason.with_note(
                "OUTPUT is the size that was asked for, and an upscaler needs a larger one",
            ),
            false => reason,
        }
    }

    /// The size of the result of `hook`, which `replaces` the stage's picture or is saved apart.
    fn size_of(&self, hook: &Hook, replaces: bool) -> Result<Size, Diagnostic> {
        let old @ Size { width, height } = self.hooked.view.size;
        let side = |axis: usize| match &hook.sides[axis] {
            Some(expression) => expression.evaluate(self).map(|side| side.round() as u32),
            None => Ok(sides(old)[axis]),
        };
        let size = Size { width: side(0)?, height: side(1)? };
        let span =
            hook.sides.iter().flatten().next().map_or(hook.span, |expression| expression.span);
        check_size(size).map_err(|rule| Diagnostic::error(span, rule))?;
        if replaces && size != old && !self.stage.may_resize() {
            let message = format!("the stage {} must stay {width}x{height}", self.stage.name());
            return Err(Diagnostic::error(span, message)
                .with_note("a result of another size needs a name from SAVE"));
        }
        Ok(size)
    }

    /// Writes the shader of `hook`, which is the pass with this `number`.
    fn unit(&self, hook: &Hook, size: Size, number: usize) -> Unit {
        let Script { file, values, first_resource, .. } = self.script;
        let Reference { size: input, target, corner, .. } = self.reference;
        let mut unit = Unit::new(size, hook.compute.map(|[_, workgroup]| workgroup));
        unit.clock("frame", "raddle_time");
        unit.add(&format!(
            "const vec2 input_size = {}, target_size = {}, tex_offset = {};\n\
             uint raddle_mix(uint x) {{ return (x ^ x >> 16) * 0x45d9f3bu; }}\n\
             float random = float(raddle_mix(raddle_mix(uint(frame) * {MAX_PASSES}u + {number}u + 0x9e3779b9u)) >> 8) / 16777216.0;\n\
             {TRANSFER}",
            vec2(sides(input)),
            vec2(sides(target)),
            vec2(corner),
        ));
        self.bind_all(&mut unit, hook, *first_resource);
        for (parameter, &value) in file.parameters.iter().zip(values) {
            unit.blame(&file.name, parameter.line);
            unit.parameter(parameter, value);
        }
        unit.blame(&file.name, hook.body_line);
        // The empty line ends a last one that is continued.
        unit.add(&format!("{}\n", &file.text[hook.body.clone()]));
        unit.blame(&file.name, hook.line);
        unit.add(if hook.compute.is_some() {
            "void main() { hook(); }"
        } else {
            "void main() { raddle_color = hook(); }"
        });
        unit
    }

    fn bind_all(&self, unit: &mut Unit, hook: &Hook, first_resource: usize) {
        let file = self.script.file;
        let canonical =
            |name| if name == "HOOKED" { self.stage.name() } else { Stage::canonical(name) };
        let mut bound = Vec::new();
        for (name, _) in &hook.binds {
            if bound.contains(&canonical(name)) {
                continue;
            }
            bound.push(canonical(name));
            if let Some(number) = self.resource(name) {
                unit.blame(&file.name, file.resources[number].line);
                unit.resource(first_resource + number, &file.resources[number]);
                continue;
            }
            let is_hooked = canonical(name) == self.stage.name();
            let mut names = vec![canonical(name)];
            names.extend((names[0] == "MAIN").then_some("MAINPRESUB"));
            names.extend(
                hook.binds.iter().any(|bind| is_hooked && bind.0 == "HOOKED").then_some("HOOKED"),
            );
            let image = self.image(name).expect("the pass is not skipped");
            unit.picture(
                &names,
                image,
                if is_hooked && hook.aligns { image.corner } else { [0.0; 2] },
            );
        }
    }
}
