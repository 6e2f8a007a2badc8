//! Runs per-sample programs on the CPU.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, OnceLock};

use raddle_expr::{Identity, Passes, Source};
use raddle_ir::kernel::Trap;
use raddle_jit::{CpuKernel, Job};
use smallvec::SmallVec;

use super::cache::{Cache, Shared, lock};
use super::filter::verified;
use super::{CpuTarget, Error, Filter, Frame, Frames, Plane, PlaneMut, Shape, Size};
use crate::threads;

type Key = (Arc<Identity>, Size, CpuTarget);

static COMPILED: Cache<Key, Passes<CpuKernel>> = Cache::new();

/// The bands of rows that a plane is cut into for each thread, so that all finish together even if
/// some rows cost more than others.
const BANDS_PER_THREAD: usize = 8;

/// Non-temporal stores bypass the cache. They are up to 25% faster if the output would be evicted
/// anyway, and up to 25% slower if not. We use them when the output exceeds twice this size, or when
/// the inputs exceed both this size and the output.
const CACHED_BYTES: usize = 12_000_000;

/// Who works on one plane. A number converts to that many threads.
#[derive(Clone, Copy)]
pub struct Crew<'a> {
    /// The most threads to use, the caller's included.
    pub threads: usize,
    /// Is told the share of a plane that each finished piece of work stands for.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
}

impl From<usize> for Crew<'_> {
    fn from(threads: usize) -> Self {
        Self { threads, progress: None }
    }
}

/// A [`Filter`] as machine code. Many threads may run it at once.
pub struct CpuFilter {
    filter: Filter,
    planes: Vec<Option<Shared<Key, Passes<CpuKernel>>>>,
    /// Whether outputs are written with non-temporal stores. See [`CACHED_BYTES`].
    non_temporal: bool,
    /// Stage buffers that no run is using.
    spare_buffers: Mutex<Vec<Vec<u8>>>,
}

impl CpuFilter {
    /// Compiles `filter`, unless a living one has the same code.
    pub fn new(filter: &Filter, target: CpuTarget) -> Self {
        let planes = filter.planes.iter().enumerate().map(|(plane, script)| {
            let (script, size) = (script.as_ref()?, filter.output.plane_size(plane));
            let compile = |kernel: &_| {
                Ok::<_, Infallible>(CpuKernel::compile(verified(kernel), size, target))
            };
            let key = (script.identity.clone(), size, target);
            COMPILED.get(key, || script.passes.try_map(compile)).ok()
        });
        let mut this = Self {
            filter: filter.clone(),
            planes: planes.collect(),
            non_temporal: false,
            spare_buffers: Mutex::default(),
        };
        let (read, written) = (0..this.planes.len())
            .map(|plane| this.traffic(plane))
            .fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        this.non_temporal = read > CACHED_BYTES.max(written) || written > 2 * CACHED_BYTES;
        this
    }

    /// The bytes of clips that computing `plane` reads, and the bytes that it writes.
    fn traffic(&self, plane: usize) -> (usize, usize) {
        let (Some(compiled), None) = (&self.planes[plane], self.copied_clip(plane)) else {
            return (0, 0);
        };
        let bytes =
            |shape: &Shape| shape.row_bytes(plane) * shape.plane_size(plane).height as usize;
        let sources = compiled.passes.iter().flat_map(|pass| &pass.inputs);
        let read = sources.map(|source| match *source {
            Source::Clip(clip) => bytes(&self.filter.clips[clip as usize]),
            Source::Stage(_) => 0,
        });
        (read.sum(), bytes(&self.filter.output))
    }

    /// The clip whose plane the output's `plane` is known to equal, so that a host may share it.
    pub fn copied_clip(&self, plane: usize) -> Option<usize> {
        let Some(compiled) = &self.planes[plane] else { return Some(0) };
        let [pass] = &compiled.passes[..] else { return None };
        match pass.inputs[pass.kernel.copied_input()?] {
            Source::Clip(clip) => Some(clip as usize),
            Source::Stage(_) => None,
        }
    }

    /// The filter that it was compiled from.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Why a part of it is interpreted although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<&str> {
        let mut passes = self.planes.iter().flatten().flat_map(|compiled| &compiled.passes);
        passes.find_map(|pass| pass.kernel.fallback_reason())
    }

    /// The machine code of each kernel, as text.
    pub fn listing(&self) -> String {
        self.filter.describe(";", |plane, pass| {
            let compiled = self.planes[plane].as_ref().expect("the plane is computed");
            listing(&compiled.passes[pass].kernel)
        })
    }

    /// Computes all planes of `output`.
    ///
    /// # Panics
    /// If a frame does not have the shape that the filter was made for.
    pub fn run<'a>(
        &self,
        inputs: &dyn Frames,
        output: &mut Frame,
        crew: impl Into<Crew<'a>>,
    ) -> Result<(), Error> {
        assert_eq!(output.shape(), self.filter.output, "the shape of the output");
        let (mut planes, crew) = (output.planes_mut().enumerate(), crew.into());
        planes.try_for_each(|(plane, output)| self.run_plane(plane, inputs, output, crew))
    }

    /// Computes one plane.
    ///
    /// # Panics
    /// If a plane is smaller than the filter was made for.
    pub fn run_plane<'a>(
        &self,
        plane: usize,
        inputs: &dyn Frames,
        output: PlaneMut<'_>,
        crew: impl Into<Crew<'a>>,
    ) -> Result<(), Error> {
        let (size, crew) = (self.filter.output.plane_size(plane), crew.into());
        let Some(compiled) = &self.planes[plane] else {
            let row_bytes = self.filter.output.row_bytes(plane);
            inputs.plane(0, plane).copy_rows(output, row_bytes, size.height);
            return Ok(());
        };
        let uniforms = compiled.uniforms.iter().map(|uniform| uniform.bits(inputs, size));
        let uniforms: SmallVec<[u32; 16]> = uniforms.collect();
        let stride = (size.width as usize * size_of::<f32>()).next_multiple_of(64);
        let mut buffers: Vec<Vec<u8>> = (0..compiled.buffers)
            .map(|_| self.take_buffer(stride * size.height as usize))
            .collect();
        for pass in &compiled.passes {
            let stage = pass.buffer.map_or(compiled.buffers, |stage| stage as usize);
            let (earlier, later) = buffers.split_at_mut(stage);
            let planes = pass.inputs.iter().map(|&source| match source {
                Source::Clip(clip) => inputs.plane(clip as usize, plane),
                Source::Stage(stage) => Plane { data: &earlier[stage as usize], stride },
            });
            let planes: SmallVec<[Plane; 8]> = planes.collect();
            let target = match later.first_mut() {
                Some(data) => PlaneMut { data, stride },
                None => PlaneMut { data: output.data, stride: output.stride },
            };
            let job = Job {
                inputs: &planes,
                uniforms: &uniforms,
                rows: 0..size.height,
                non_temporal: self.non_temporal,
            };
            run_pass(&pass.kernel, &job, target, crew, compiled.passes.len())
                .map_err(|_| Error::TooManyJumps(self.filter.max_jumps))?;
        }
        if !buffers.is_empty() {
            lock(&self.spare_buffers).append(&mut buffers);
        }
        Ok(())
    }

    fn take_buffer(&self, bytes: usize) -> Vec<u8> {
        let spare = lock(&self.spare_buffers).pop();
        spare.filter(|buffer| buffer.len() >= bytes).unwrap_or_else(|| vec![0; bytes])
    }
}

pub(super) fn listing(kernel: &CpuKernel) -> String {
    kernel.listing().unwrap_or_else(|| "; interpreted\n".into())
}

/// Runs one of so many `passes` over a plane.
fn run_pass(
    kernel: &CpuKernel,
    job: &Job<'_>,
    output: PlaneMut<'_>,
    crew: Crew<'_>,
    passes: usize,
) -> Result<(), Trap> {
    let run = |job: &Job, output, share: f64| {
        kernel.run(job, &mut [output])?;
        crew.progress.inspect(|progress| progress(share / passes as f64));
        Ok(())
    };
    let (threads, height) = (crew.threads.clamp(1, job.rows.len()), job.rows.end);
    if threads == 1 && crew.progress.is_none() || kernel.scatters() {
        return run(job, output, 1.0);
    }
    let (PlaneMut { data, stride }, band) =
        (output, job.rows.len().div_ceil(threads * BANDS_PER_THREAD));
    // A band that lies past the end of the output gets no bytes, which its run refuses.
    let pieces = data.chunks_mut(band.saturating_mul(stride).max(1));
    let pieces = pieces.chain(std::iter::repeat_with(Default::default));
    let bands = Mutex::new(job.rows.clone().step_by(band).zip(pieces));
    let next_band = || lock(&bands).next();
    let failure = OnceLock::new();
    threads::share(threads - 1, &|| {
        while let Some((first, data)) = next_band().filter(|_| failure.get().is_none()) {
            let job = Job { rows: first..height.min(first + band as u32), ..job.clone() };
            let share = job.rows.len() as f64 / f64::from(height);
            if let Err(trap) = run(&job, PlaneMut { data, stride }, share) {
                failure.get_or_init(|| trap);
            }
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}
