//! Programs that run once per frame.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex};

use raddle_expr::{
    Fault, FrameKernel, Identity, MAX_FRAME_ELEMENTS, Outcome, Program, PropertyType,
    PropertyWrite, Uniform,
};
use raddle_ir::kernel::Trap;
use raddle_jit::{CpuKernel, Job, Store};
use raddle_opt::FIRST_GUESS;
use raddle_opt::pipeline::kernel::{PixelKernel, SPECULATE};
use smallvec::SmallVec;

use super::error::render;
use super::filter::{check_shapes, optimized_ir, setting, verified};
use super::{
    CpuFilter, CpuTarget, Error, Family, Filter, Frame, FrameInfo, Frames, Mode, Options, Plane,
    PlaneMut, Property, Sample, Shape, Size, Text,
};
use crate::cache::{Cache, Shared, lock};

/// The elements that a growing array has room for until a run needs more.
const FIRST_CAPACITY: u32 = 1 << 10;
const MOST_SPARE_ELEMENTS: u32 = 1 << 24;
/// After this many failed guesses, a program is compiled without speculation.
const MAX_FAILED_GUESSES: usize = 12;
const ONE_SAMPLE: Size = Size { width: 1, height: 1 };

type Key = (Identity, CpuTarget);

static RUNNERS: Cache<Key, Runner> = Cache::new();

/// A program that reads any samples and properties of its clips, which may differ in shape, and
/// changes those of a copy of the first.
pub struct FrameFilter {
    runner: Shared<Key, Runner>,
    /// Makes the frame that the program starts from.
    base: CpuFilter,
    clips: usize,
    stored_planes: Vec<usize>,
    warnings: String,
}

/// What a [`FrameFilter`] does to a property.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// It becomes this integer.
    Integer(i64),
    /// It becomes this float.
    Float(f64),
    /// It goes.
    Delete,
}

impl FrameFilter {
    /// Compiles `text`. The output is like the first clip, but for its samples.
    pub fn new(
        text: Text<'_>,
        clips: &[Shape],
        output: Sample,
        options: &Options,
        target: CpuTarget,
    ) -> Result<Self, Error> {
        check_shapes(clips, output)?;
        let program = text.parse(setting(Mode::Frame, clips, output, options))?;
        let warnings = render(text, &program.warnings);
        let base = Filter::new(&[""], &clips[..1], output, &Options::default())?;
        let runner = Runner::shared(program, target)?;
        let stored_planes = runner.latest().outcome.planes.clone();
        let (base, clips) = (CpuFilter::new(&base, target), clips.len());
        Ok(Self { runner, base, clips, stored_planes, warnings })
    }

    /// For each clip, whether its samples or properties are read. The first always counts.
    pub fn clips_used(&self) -> Vec<bool> {
        let latest = self.runner.latest();
        let Outcome { inputs, uniforms, .. } = &latest.outcome;
        let mut used = vec![false; self.clips];
        let read = inputs.iter().map(|it| it.0).chain(uniforms.iter().filter_map(Uniform::clip));
        read.chain([0]).for_each(|clip| used[clip] = true);
        used
    }

    /// The names of the properties that it reads without asking whether they exist.
    pub fn properties_needed(&self) -> BTreeSet<CString> {
        Uniform::needed_properties(&self.runner.latest().outcome.uniforms)
    }

    /// The shape of the frames that it makes.
    pub fn output(&self) -> Shape {
        self.base.filter().output()
    }

    /// What is doubtful in the program, with source lines and carets. It is mostly empty.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    /// Whether `plane` is an exact copy of the first clip's, which a host may share instead.
    pub fn copies(&self, plane: usize) -> bool {
        self.base.filter().copies(plane) && !self.stored_planes.contains(&plane)
    }

    /// Why it is interpreted although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<String> {
        self.runner.latest().kernel.fallback_reason().map(str::to_owned)
    }

    /// Its optimized IR, as text.
    pub fn ir(&self) -> String {
        let lowered = self.runner.latest().lessons.kernel(&self.runner.program, self.runner.target);
        optimized_ir(lowered.kernel, ONE_SAMPLE)
    }

    /// Its machine code, as text.
    pub fn listing(&self) -> String {
        super::cpu::listing(&self.runner.latest().kernel)
    }

    /// Computes the samples of `output`, and applies the program's changes to its properties.
    ///
    /// # Panics
    /// If a frame does not have the shape that the filter was made for.
    pub fn run(&self, inputs: &dyn Frames, output: &mut Frame) -> Result<(), Error> {
        assert_eq!(output.shape(), self.output(), "the shape of the output");
        for (key, change) in self.run_planes(inputs, output.planes_mut().enumerate())? {
            match change {
                Change::Integer(value) => output.properties.insert(key, Property::Integer(value)),
                Change::Float(value) => output.properties.insert(key, Property::Float(value)),
                Change::Delete => output.properties.remove(&key),
            };
        }
        Ok(())
    }

    /// Computes the given planes, which come in rising order with their numbers, and returns the
    /// changes to the first clip's properties. Planes that it [copies](Self::copies) may be left out.
    pub fn run_planes<'a>(
        &self,
        inputs: &dyn Frames,
        outputs: impl Iterator<Item = (usize, PlaneMut<'a>)>,
    ) -> Result<Vec<(CString, Change)>, Error> {
        let mut stored = Vec::new();
        for (plane, output) in outputs {
            let start = PlaneMut { data: output.data, stride: output.stride };
            self.base.run_plane(plane, inputs, start, 1)?;
            stored.extend(self.stored_planes.contains(&plane).then_some(output));
        }
        let latest = self.runner.latest();
        let planes = latest.outcome.inputs.iter().map(|&(clip, plane)| inputs.plane(clip, plane));
        let planes: Vec<Plane> = planes.collect();
        let report = self.runner.run(inputs, self.output().size, &planes, &mut stored)?;
        let changes = latest.outcome.properties(&report);
        changes.map(|(key, write)| Ok((key.to_owned(), change(key, write, inputs)?))).collect()
    }
}

fn change(key: &CStr, write: PropertyWrite, inputs: &dyn Frames) -> Result<Change, Error> {
    let PropertyWrite::Set(value, ty) = write else { return Ok(Change::Delete) };
    let integer = match (ty, inputs.property(0, key)) {
        (PropertyType::Float, _) => false,
        (PropertyType::Integer, _) => true,
        (_, Some(Property::Integer(_))) => true,
        (_, Some(Property::Float(_))) => false,
        _ => ty == PropertyType::KeepOrInteger,
    };
    if !integer {
        return Ok(Change::Float(value.into()));
    }
    exact_integer(value.round()).map(Change::Integer).ok_or_else(|| {
        let key = key.to_string_lossy();
        Error::Frame(format!("the property `{key}` is an integer, which cannot be {value:?}"))
    })
}

fn exact_integer(value: f32) -> Option<i64> {
    let fits = (i64::MIN as f32..-(i64::MIN as f32)).contains(&value);
    (fits && value.fract() == 0.0).then_some(value as i64)
}

impl From<f32> for Change {
    /// An integer if `value` is one, else a float.
    fn from(value: f32) -> Self {
        exact_integer(value).map_or(Self::Float(value.into()), Self::Integer)
    }
}

/// A postfix expression over the frame number and the properties of some clips. A property that is
/// missing counts as 0.
pub struct Formula(Shared<Key, Runner>);

impl Formula {
    /// Compiles `text`, which may name so many clips.
    pub fn new(text: Text<'_>, clips: usize, target: CpuTarget) -> Result<Self, Error> {
        let clips = vec![Shape::new(Family::Gray, Sample::Float, 1, 1); clips.max(1)];
        let setting = setting(Mode::Number, &clips, Sample::Float, &Options::default());
        Runner::shared(text.parse(setting)?, target).map(Self)
    }

    /// Its value for some frames. `size` gives `width` and `height`.
    pub fn evaluate(&self, frames: &dyn FrameInfo, size: Size) -> Result<f32, Error> {
        Ok(Outcome::number(&self.0.run(frames, size, &[], &mut [])?))
    }
}

/// A per-frame program, which is compiled anew whenever a run outgrows an array or a guess fails.
struct Runner {
    program: Program,
    target: CpuTarget,
    latest: Mutex<Arc<Compiled>>,
}

struct Compiled {
    kernel: CpuKernel,
    outcome: Outcome,
    lessons: Lessons,
}

/// What earlier runs have shown of a program.
#[derive(Clone)]
struct Lessons {
    /// The elements that each growing array has room for.
    capacities: Vec<u32>,
    /// The guesses of `speculate-integers` that have failed, and are not made again.
    failed_guesses: Vec<u32>,
}

impl Lessons {
    /// The interpreter is left its floats, so that it can judge the rest.
    fn kernel(&self, program: &Program, target: CpuTarget) -> FrameKernel {
        let mut lowered = program.frame_kernel(&self.capacities);
        if target != CpuTarget::Interpreter
            && program.loops()
            && self.failed_guesses.len() < MAX_FAILED_GUESSES
        {
            let mut subject = PixelKernel::new(lowered.kernel, None, target.math());
            subject.failed_guesses.clone_from(&self.failed_guesses);
            lowered.kernel = subject.after(&SPECULATE);
        }
        lowered
    }

    fn compile(self, program: &Program, target: CpuTarget) -> Arc<Compiled> {
        let FrameKernel { kernel, outcome } = self.kernel(program, target);
        Arc::new(Compiled {
            kernel: CpuKernel::compile(verified(&kernel), ONE_SAMPLE, target),
            outcome,
            lessons: self,
        })
    }
}

impl Runner {
    fn shared(program: Program, target: CpuTarget) -> Result<Shared<Key, Self>, Error> {
        RUNNERS.get((program.identity(), target), || {
            let capacities = vec![FIRST_CAPACITY; program.growing_arrays()];
            let latest =
                Lessons { capacities, failed_guesses: Vec::new() }.compile(&program, target);
            Ok(Self { program, target, latest: Mutex::new(latest) })
        })
    }

    fn latest(&self) -> Arc<Compiled> {
        lock(&self.latest).clone()
    }

    /// Runs the program and returns its report. A run that starts over repeats the stores that it
    /// has made, since it never sees them, so `outputs` need no restoring.
    fn run(
        &self,
        frames: &dyn FrameInfo,
        size: Size,
        inputs: &[Plane<'_>],
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<Vec<f32>, Error> {
        let mut compiled = self.latest();
        let uniforms = compiled.outcome.uniforms.iter().map(|uniform| uniform.bits(frames, size));
        let uniforms: SmallVec<[u32; 16]> = uniforms.collect();
        let inputs: SmallVec<[_; 8]> = inputs.iter().map(|&plane| plane.into()).collect();
        loop {
            let mut bytes = vec![[0; 4]; compiled.outcome.report_len()];
            let result = {
                let data = bytes.as_flattened_mut();
                let stored = outputs.iter_mut().map(|it| PlaneMut { data: it.data, ..*it });
                let report = PlaneMut { stride: data.len(), data };
                let mut outputs: SmallVec<[_; 4]> = [report].into_iter().chain(stored).collect();
                compiled.kernel.run(
                    &Job { inputs: &inputs, uniforms: &uniforms, rows: 0..1, store: Store::Cached },
                    &mut outputs,
                )
            };
            let report: Vec<f32> = bytes.into_iter().map(f32::from_ne_bytes).collect();
            let size = Outcome::number(&report);
            if let Err(Trap(code @ FIRST_GUESS..)) = result {
                assert!(
                    compiled.lessons.failed_guesses.len() < MAX_FAILED_GUESSES,
                    "unknown trap {code}"
                );
                compiled = self
                    .learn(&compiled, |lessons| lessons.failed_guesses.push(code - FIRST_GUESS));
                continue;
            }
            match result.map_err(Fault::from) {
                Ok(()) => return Ok(report),
                Err(Fault::TooManyJumps) => {
                    return Err(Error::TooManyJumps(self.program.setting().max_jumps()));
                }
                Err(Fault::NegativeSize) => {
                    return Err(Error::Frame(format!("an array cannot have {size} elements")));
                }
                Err(Fault::TooManyElements) => {
                    let limit = MAX_FRAME_ELEMENTS;
                    return Err(Error::Frame(format!(
                        "with an array of {size} elements, there would be over {limit} in all"
                    )));
                }
                Err(Fault::Outgrown(array)) => {
                    compiled = self.learn(&compiled, |lessons| {
                        let (capacity, size) =
                            (&mut lessons.capacities[array as usize], size as u32);
                        *capacity = (4 * *capacity).clamp(size, size + MOST_SPARE_ELEMENTS);
                    });
                }
            }
        }
    }

    /// The code to try after `failed`: what another thread has made meanwhile, or else code that is
    /// compiled with one more lesson.
    fn learn(&self, failed: &Arc<Compiled>, lesson: impl FnOnce(&mut Lessons)) -> Arc<Compiled> {
        let mut latest = lock(&self.latest);
        if Arc::ptr_eq(&latest, failed) {
            let mut lessons = latest.lessons.clone();
            lesson(&mut lessons);
            *latest = lessons.compile(&self.program, self.target);
        }
        latest.clone()
    }
}
