//! A *sweep* is a group of kernels that go down a plane together, a few rows at a time.
//!
//! They take turns, and each stays just far enough ahead for those that read it. So the images between them
//! need only ring buffers, which stay in the cache. Threads share a sweep by taking stretches of its rows.
//! Each has rings of its own, and computes again the few rows that it needs from its neighbours' stretches.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use raddle_ir::kernel::{Plane, PlaneMut, Trap};
use raddle_jit::{Job, Ring, Store, Tables, Window};
use smallvec::SmallVec;

use super::memory::with_own_bytes;
use super::{Code, Uniforms};
use crate::cache::lock;
use crate::threads::{self, Crew};

/// The stretches that a plane is cut into for each thread, so that all finish together even if some rows
/// cost more than others.
const STRETCHES_PER_THREAD: u32 = 8;
/// Fewer stretches are made if they would not be this many times as long as the sweep's lead. The rows that
/// are computed twice are then at most an eighth.
const STRETCH_PER_LEAD: u32 = 16;

/// A whole plane that a sweep writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Output(usize),
    /// One that only later sweeps read. The number is that of its image.
    Temporary(usize),
}

/// Where the samples of an image are.
#[derive(Clone, Debug)]
pub(super) enum Place {
    Input(usize),
    Table(Arc<[u8]>),
    Whole(Target),
    /// In the memory of the sweep's rings, from `start` on.
    Ring {
        ring: Ring,
        start: usize,
        stride: usize,
    },
}

/// A kernel of a sweep.
pub(super) struct Step {
    pub(super) code: Code,
    pub(super) inputs: Vec<Place>,
    pub(super) uniforms: Uniforms,
    /// They are all whole planes, or all rings of one kind that follow one another.
    pub(super) outputs: Vec<Place>,
    pub(super) row_bytes: usize,
    /// How many rows it is ahead of the steps that write whole planes.
    pub(super) lead: u32,
}

pub(super) struct Sweep {
    /// Each reads only the rings of earlier ones.
    pub(super) steps: Vec<Step>,
    pub(super) height: u32,
    /// The rows that a step computes in one turn.
    band: u32,
    /// The greatest lead of a step.
    lead: u32,
    ring_bytes: usize,
}

/// A step with all that is the same for every stretch of one run.
struct Bound<'a> {
    step: &'a Step,
    /// Its inputs. Those that are rings have no memory yet.
    inputs: SmallVec<[Window<'a>; 4]>,
    uniforms: SmallVec<[u32; 4]>,
    tables: Tables<'a>,
}

/// The rows of one stretch in each plane that the sweep writes, and how to store to them.
type Sinks<'a> = SmallVec<[(PlaneMut<'a>, Store); 4]>;

impl Sweep {
    pub(super) fn new(height: u32, band: u32) -> Self {
        Self { steps: Vec::new(), height, band, lead: 0, ring_bytes: 0 }
    }

    /// Makes room for the ring that the next step writes.
    pub(super) fn add_ring(&mut self, ring: Ring, row_bytes: usize) -> Place {
        let (start, stride) = (self.ring_bytes, ring.stride(row_bytes));
        self.ring_bytes += stride * ring.rows() as usize;
        Place::Ring { ring, start, stride }
    }

    pub(super) fn add_step(&mut self, step: Step) {
        self.lead = self.lead.max(step.lead);
        self.steps.push(step);
    }

    /// The whole planes that it writes, each with its step.
    pub(super) fn targets(&self) -> impl Iterator<Item = (Target, &Step)> {
        let outputs =
            self.steps.iter().flat_map(|step| step.outputs.iter().map(move |place| (place, step)));
        outputs.filter_map(|(place, step)| {
            if let Place::Whole(target) = *place { Some((target, step)) } else { None }
        })
    }

    /// Computes the planes of its [targets](Self::targets), which are `sinks`. `plane` gives the inputs of the
    /// graph, and the planes of earlier sweeps.
    pub(super) fn run<'a>(
        &'a self,
        plane: &dyn Fn(&'a Place) -> Plane<'a>,
        uniforms: &[u32],
        mut sinks: Sinks<'_>,
        crew: Crew<'_>,
    ) -> Result<(), Trap> {
        let steps: Vec<_> = self.steps.iter().map(|step| step.bind(plane, uniforms)).collect();
        let run = |rows: Range<u32>, sinks: &mut Sinks<'_>| {
            let share = rows.len() as f64 / f64::from(self.height);
            with_own_bytes(self.ring_bytes, |rings| self.run_stretch(&steps, rows, rings, sinks))?;
            crew.progress.inspect(|progress| progress(share));
            Ok(())
        };
        let threads = crew.threads.clamp(1, self.height as usize) as u32;
        if threads == 1 && crew.progress.is_none() || self.steps[0].code.scatters() {
            return run(0..self.height, &mut sinks);
        }

        let length = (self.height.div_ceil(threads * STRETCHES_PER_THREAD))
            .max(self.height.div_ceil(threads).min(STRETCH_PER_LEAD * self.lead))
            .next_multiple_of(self.band);
        let left = Mutex::new(((0..self.height).step_by(length as usize), sinks));
        let next_stretch = || {
            let (starts, sinks) = &mut *lock(&left);
            let start = starts.next()?;
            let cut = sinks.iter_mut().map(|(plane, store)| (cut_rows(plane, length), *store));
            Some((start..self.height.min(start + length), cut.collect()))
        };
        let failure = OnceLock::new();
        threads::share(threads as usize - 1, &|| {
            while let Some((rows, mut sinks)) = next_stretch().filter(|_| failure.get().is_none()) {
                if let Err(trap) = run(rows, &mut sinks) {
                    failure.get_or_init(|| trap);
                }
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Computes `rows` of the sinks, each of which starts at the first of those.
    fn run_stretch(
        &self,
        steps: &[Bound<'_>],
        rows: Range<u32>,
        rings: &mut [u8],
        sinks: &mut Sinks<'_>,
    ) -> Result<(), Trap> {
        // A kernel that is alone has nobody to take turns with.
        let band = i64::from(if steps.len() == 1 { self.height } else { self.band });
        let [first, end, height] = [rows.start, rows.end, self.height].map(i64::from);
        // The turns start early, for the rows above the stretch, but meet its first row exactly.
        let early = (2 * self.lead).next_multiple_of(self.band);
        for top in (first - i64::from(early)..end).step_by(band as usize) {
            let mut sinks = sinks.iter_mut();
            for bound in steps {
                let lead = i64::from(bound.step.lead);
                let needed = (first - lead).max(0)..(end + lead).min(height);
                let rows = [top + lead, top + band + lead]
                    .map(|row| row.clamp(needed.start, needed.end) as u32);
                let count = bound.step.outputs.len();
                match bound.step.outputs[0] {
                    Place::Ring { ring, start, stride } => {
                        let (earlier, own) = rings.split_at_mut(start);
                        let own = own.chunks_mut(stride * ring.rows() as usize).take(count);
                        bound.run(
                            rows,
                            earlier,
                            own.map(|data| PlaneMut { data, stride }).collect(),
                            Store::Ring(ring),
                        )?;
                    }
                    _ => {
                        let mut store = Store::Cached;
                        let planes = sinks.by_ref().take(count).map(|(sink, wanted)| {
                            store = *wanted;
                            cut_rows(sink, rows[1] - rows[0])
                        });
                        bound.run(rows, rings, planes.collect(), store)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Takes so many rows off the top of `plane`. If it has fewer, the kernel that gets them refuses them.
fn cut_rows<'a>(plane: &mut PlaneMut<'a>, rows: u32) -> PlaneMut<'a> {
    let bytes = plane.stride.saturating_mul(rows as usize).min(plane.data.len());
    PlaneMut { data: plane.data.split_off_mut(..bytes).unwrap_or_default(), stride: plane.stride }
}

impl Step {
    fn bind<'a>(&'a self, plane: &dyn Fn(&'a Place) -> Plane<'a>, uniforms: &[u32]) -> Bound<'a> {
        let inputs = self.inputs.iter().map(|place| match *place {
            Place::Ring { ring, stride, .. } => {
                Window { plane: Plane { data: &[], stride }, ring: Some(ring) }
            }
            _ => plane(place).into(),
        });
        let uniforms: SmallVec<_> = self.uniforms.iter().map(|&it| uniforms[it as usize]).collect();
        Bound {
            step: self,
            inputs: inputs.collect(),
            tables: self.code.tables(&uniforms),
            uniforms,
        }
    }
}

impl Bound<'_> {
    fn run(
        &self,
        [start, end]: [u32; 2],
        rings: &[u8],
        mut outputs: SmallVec<[PlaneMut<'_>; 4]>,
        store: Store,
    ) -> Result<(), Trap> {
        if start == end {
            return Ok(());
        }
        let mut inputs = SmallVec::<[Window<'_>; 8]>::from_slice(&self.inputs);
        for (window, place) in inputs.iter_mut().zip(&self.step.inputs) {
            if let Place::Ring { start, .. } = *place {
                window.plane.data = &rings[start..];
            }
        }
        let job = Job { inputs: &inputs, uniforms: &self.uniforms, rows: start..end, store };
        self.step.code.run_with(&self.tables, &job, &mut outputs)
    }
}
