//! A compiled graph, which runs its sweeps in order and holds the whole planes between them.

use raddle_ir::kernel::{Plane, PlaneMut, Trap};
use raddle_jit::{CpuKernel, Family, Store};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Image;
use super::memory::{ALIGNMENT, Buffer, Pool};
use super::sweep::{Place, Sweep, Target};
use crate::threads::Crew;

/// A [`Graph`](super::Graph) as machine code. Many threads may run it at once.
pub struct Schedule {
    /// Each sweep, with the temporary planes that no later one reads.
    sweeps: Vec<(Sweep, Vec<usize>)>,
    outputs: Vec<Output>,
    placements: Vec<Placement>,
    pool: Option<Pool>,
    /// The bytes that a run reads of its inputs, and those that it writes to its outputs.
    traffic: [usize; 2],
    store: Store,
}

/// How a [`Schedule`] keeps an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// It is computed inside the kernel that reads it.
    Inlined,
    /// It passes through a ring buffer of so many rows.
    Ring(u32),
    /// It lies in memory whole, as every input and output does.
    Whole,
    /// No output needs it.
    Unused,
}

pub(super) struct Output {
    pub(super) row_bytes: usize,
    pub(super) height: u32,
    /// The input that it equals, in which case no sweep writes it.
    pub(super) copied_input: Option<usize>,
}

impl Schedule {
    /// `input_bytes` has the size of each input by its number.
    pub(super) fn new(
        sweeps: Vec<Sweep>,
        mut input_bytes: FxHashMap<usize, usize>,
        outputs: Vec<Output>,
        placements: Vec<Placement>,
    ) -> Self {
        // Walking backward, the first sweep to read a plane is the one that frees it.
        let (mut temporaries, mut read) = (FxHashSet::default(), 0);
        let mut sweeps: Vec<_> = sweeps.into_iter().map(|sweep| (sweep, Vec::new())).collect();
        for (sweep, freed) in sweeps.iter_mut().rev() {
            for place in sweep.steps.iter().flat_map(|step| &step.inputs) {
                match *place {
                    Place::Input(input) => read += input_bytes.remove(&input).unwrap_or(0),
                    Place::Whole(Target::Temporary(image)) if temporaries.insert(image) => {
                        freed.push(image);
                    }
                    _ => {}
                }
            }
        }
        let computed = outputs.iter().filter(|output| output.copied_input.is_none());
        let traffic = [read, computed.map(|it| it.row_bytes * it.height as usize).sum()];
        let mut targets = sweeps.iter().flat_map(|(sweep, _)| sweep.targets());
        let pool = targets.any(|it| matches!(it.0, Target::Temporary(_))).then(Pool::shared);
        drop(targets);
        Self { sweeps, outputs, placements, pool, traffic, store: store_for(traffic) }
    }

    /// Chooses the stores of schedules that will all run for each frame, and so share the cache.
    pub(crate) fn run_together(schedules: &mut [Self]) {
        let total = [0, 1].map(|side| schedules.iter().map(|it| it.traffic[side]).sum());
        schedules.iter_mut().for_each(|schedule| schedule.store = store_for(total));
    }

    /// How it keeps an image of its graph.
    pub fn placement(&self, image: Image) -> Placement {
        self.placements[image.0]
    }

    /// The input that `output` is known to equal, so that a host may share that plane instead.
    pub fn copied_input(&self, output: usize) -> Option<usize> {
        self.outputs[output].copied_input
    }

    /// Why a part of it is interpreted although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.kernels().find_map(CpuKernel::fallback_reason)
    }

    /// Its kernels, each before those that read it.
    pub(crate) fn kernels(&self) -> impl Iterator<Item = &CpuKernel> {
        self.sweeps.iter().flat_map(|(sweep, _)| &sweep.steps).map(|step| &**step.code)
    }

    /// Computes the outputs. One that [equals an input](Self::copied_input) may be `None`, and an input that
    /// no output needs may be empty.
    ///
    /// # Panics
    /// If a plane or a uniform is missing, or a plane is smaller than its image.
    pub fn run<'a>(
        &self,
        inputs: &[Plane<'_>],
        uniforms: &[u32],
        outputs: &mut [Option<PlaneMut<'_>>],
        crew: impl Into<Crew<'a>>,
    ) -> Result<(), Trap> {
        for (output, plane) in self.outputs.iter().zip(&mut *outputs) {
            if let (Some(input), Some(plane)) = (output.copied_input, plane) {
                inputs[input].copy_rows(plane.reborrow(), output.row_bytes, output.height);
            }
        }

        let crew = crew.into();
        let advance = |share: f64| _ = crew.progress.map(|it| it(share / self.sweeps.len() as f64));
        let crew = Crew { progress: crew.progress.map(|_| &advance as _), ..crew };
        let mut temporaries = Temporaries::default();
        for (sweep, freed) in &self.sweeps {
            let written =
                self.run_sweep(sweep, inputs, uniforms, outputs, &mut temporaries, crew)?;
            temporaries.extend(written);
            for (buffer, _) in freed.iter().filter_map(|image| temporaries.remove(image)) {
                self.pool().give_back(buffer);
            }
        }
        Ok(())
    }

    /// Runs one sweep, and returns the temporary planes that it wrote.
    fn run_sweep(
        &self,
        sweep: &Sweep,
        inputs: &[Plane<'_>],
        uniforms: &[u32],
        outputs: &mut [Option<PlaneMut<'_>>],
        temporaries: &mut Temporaries,
        crew: Crew<'_>,
    ) -> Result<Vec<(usize, Temporary)>, Trap> {
        let mut written = Vec::new();
        for (target, step) in sweep.targets() {
            let Target::Temporary(image) = target else { continue };
            let stride = step.row_bytes.next_multiple_of(ALIGNMENT);
            // A scatter goes on with the plane that its ground has filled.
            let fresh = || (self.pool().take(stride * sweep.height as usize), stride);
            written.push((image, temporaries.remove(&image).unwrap_or_else(fresh)));
        }

        let mut buffers = written.iter_mut();
        let mut outputs: SmallVec<[_; 4]> = outputs.iter_mut().map(Option::as_mut).collect();
        let sinks = sweep.targets().map(|(target, _)| match target {
            Target::Output(output) => {
                (outputs[output].take().expect("an output is missing").reborrow(), self.store)
            }
            Target::Temporary(_) => {
                let (_, (buffer, stride)) = buffers.next().expect("it was just taken");
                (PlaneMut { data: buffer.bytes_mut(), stride: *stride }, Store::Cached)
            }
        });
        sweep.run(
            &|place| plane_at(place, inputs, temporaries),
            uniforms,
            sinks.collect(),
            crew,
        )?;
        drop(outputs);
        Ok(written)
    }

    fn pool(&self) -> &Pool {
        self.pool.as_ref().expect("a schedule with temporary planes has a pool")
    }
}

/// A whole plane between two sweeps, and its stride.
type Temporary = (Buffer, usize);
type Temporaries = FxHashMap<usize, Temporary>;

fn plane_at<'a>(place: &'a Place, inputs: &[Plane<'a>], temporaries: &'a Temporaries) -> Plane<'a> {
    match place {
        Place::Input(input) => inputs[*input],
        Place::Table(data) => Plane { data, stride: data.len() },
        Place::Whole(Target::Temporary(image)) => {
            let (buffer, stride) = &temporaries[image];
            Plane { data: buffer.bytes(), stride: *stride }
        }
        _ => unreachable!("{place:?} is not a plane that a sweep reads"),
    }
}

/// Non-temporal stores bypass the cache. They are up to 25% faster if the output would be evicted
/// anyway, and up to 25% slower if not. We use them when the outputs exceed twice what the cache keeps,
/// or when the inputs exceed both that and the outputs.
fn store_for([read, written]: [usize; 2]) -> Store {
    let cached = Family::of_host().unwrap_or(Family::Zen4).cached_bytes();
    let is_evicted = read > cached.max(written) || written > 2 * cached;
    if is_evicted { Store::NonTemporal } else { Store::Cached }
}
