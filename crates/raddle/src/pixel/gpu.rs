//! Runs a [`Filter`] on Vulkan. Each pass becomes a compute pipeline, which equal filters share.
//!
//! [`GpuFilter::run`] copies frames to and from a device that Raddle opens. A host whose frames are
//! already on its own device records the dispatches with [`GpuFilter::record`] instead.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use raddle_expr::{Identity, Passes, Source};
use raddle_gpu::{Batch, Device, GpuKernel, Job, Recorder, Shader, Surface, Traits, vk};
use raddle_ir::PixelOp;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::filter::verified;
use super::{Boundary, Error, Filter, Frame, FrameInfo, Frames, Gpu, Size};
use crate::cache::{Cache, Shared};

/// What decides a plane's pipelines: the program, the size if that is compiled in, and the device.
type Key = (Arc<Identity>, Option<Size>, vk::Device);
type Compiled = Passes<Arc<GpuKernel>>;

/// The macro that a host should define for an infix program that is to run on a GPU.
pub const GPU_MACRO: &str = "__GPU__";

static PIPELINES: Cache<Key, Compiled> = Cache::new();

impl From<raddle_gpu::Error> for Error {
    fn from(error: raddle_gpu::Error) -> Self {
        Self::Device(error.0)
    }
}

impl Filter {
    /// The compute shaders for `plane`, in the order in which they run, or `None` if the plane is
    /// copied. They work on planes of any size.
    pub fn shaders(&self, plane: usize, traits: Traits) -> Result<Option<Passes<Shader>>, Error> {
        let compile = |kernel: &_| Shader::new(verified(kernel), None, traits);
        Ok(self.planes[plane].as_ref().map(|script| script.passes.try_map(compile)).transpose()?)
    }

    /// Each compute shader as GLSL, for reading.
    pub fn glsl(&self, traits: Traits) -> String {
        let glsl = |kernel| -> Result<String, Box<dyn std::error::Error>> {
            let shader = Shader::new(verified(kernel), None, traits)?;
            Ok(crate::translate::Shader::from_words(shader.words())?.glsl(0)?)
        };
        let show = |kernel| glsl(kernel).unwrap_or_else(|error| format!("// {error}\n"));
        self.describe("//", |plane| self.kernels(plane).map(show).collect())
    }
}

/// A [`Filter`] compiled to pipelines on one device. Many threads may run it at once.
pub struct GpuFilter {
    filter: Filter,
    planes: Vec<Option<Shared<Key, Compiled>>>,
}

impl GpuFilter {
    /// Compiles `filter` for `device`. It shares the pipelines of any equal filter that is alive.
    pub fn new(filter: &Filter, device: &Arc<Device>) -> Result<Self, Error> {
        let mut planes = Vec::new();
        for (plane, script) in filter.planes.iter().enumerate() {
            let size = filter.output.plane_size(plane);
            let compile = |script: &Arc<super::filter::Script>| {
                // Drivers compile slowly, so planes of two sizes share a pipeline where they can.
                let fixed = Some(size).filter(|_| gains_from_size(&script.passes));
                let pipeline = |kernel: &_| {
                    GpuKernel::new(device, &Shader::new(verified(kernel), fixed, device.traits())?)
                };
                let key = (script.identity.clone(), fixed, device.handle());
                let compiled = PIPELINES.get(key, || script.passes.try_map(pipeline))?;
                compiled.passes.iter().try_for_each(|pass| pass.kernel.check_size(size))?;
                Ok::<_, raddle_gpu::Error>(compiled)
            };
            planes.push(script.as_ref().map(compile).transpose()?);
        }
        Ok(Self { filter: filter.clone(), planes })
    }

    /// Computes all planes of `output` on `gpu`, which must be the device that the filter was
    /// compiled for. It uploads the inputs and downloads the result.
    ///
    /// # Panics
    /// If a frame does not have the shape that the filter was made for.
    pub fn run(&self, gpu: &Gpu, inputs: &dyn Frames, output: &mut Frame) -> Result<(), Error> {
        let shape = self.filter.output;
        assert_eq!(output.shape(), shape, "the shape of the output");
        gpu.session(|session| {
            let mut downloads = [None; 3];
            let mut batch = Batch::default();
            // For each computed plane, record its uploads, its dispatches and its download.
            for (plane, compiled) in self.planes.iter().enumerate() {
                let Some(compiled) = compiled else { continue };
                let height = shape.plane_size(plane).height;
                let mut uploads = FxHashMap::default();
                for &source in compiled.passes.iter().flat_map(|pass| &pass.inputs) {
                    if let Source::Clip(clip) = source
                        && let Entry::Vacant(entry) = uploads.entry(clip as usize)
                    {
                        let samples = inputs.plane(*entry.key(), plane);
                        let shape = self.filter.clips[*entry.key()];
                        entry.insert(session.upload(samples, shape.row_bytes(plane), height)?);
                    }
                }
                let target = Surface::scratch(session, shape.row_bytes(plane), height)?;
                self.record_in(session, &mut batch, plane, inputs, &|clip| uploads[&clip], target)?;
                downloads[plane] = Some(session.download(target)?);
            }
            // Submit them and wait. The result says whether a kernel trapped.
            if session.submit()? {
                return Err(self.trap());
            }
            // Fill the output from the downloads, or from the first clip where a plane is copied.
            for (plane, target) in output.planes_mut().enumerate() {
                let source = downloads[plane]
                    .map_or_else(|| inputs.plane(0, plane), |download| session.read(download));
                source.copy_rows(target, shape.row_bytes(plane), shape.plane_size(plane).height);
            }
            Ok(())
        })
    }

    /// Records the commands that compute one plane, for a host with its own device. `input` maps
    /// the number of a clip to that plane of its frame.
    ///
    /// # Panics
    /// If the filter [copies](Filter::copies) the plane, a surface is too small, or the output is
    /// an input.
    pub fn record<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        plane: usize,
        frames: &dyn FrameInfo,
        input: &dyn Fn(usize) -> Surface<'a>,
        output: Surface<'a>,
    ) -> Result<(), Error> {
        self.record_in(recorder, &mut Batch::default(), plane, frames, input, output)
    }

    /// Like [`Self::record`]. All planes and filters that are recorded in one `batch` share their
    /// working memory, and count together toward the work of a submission.
    pub fn record_in<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        batch: &mut Batch<'a>,
        plane: usize,
        frames: &dyn FrameInfo,
        input: &dyn Fn(usize) -> Surface<'a>,
        output: Surface<'a>,
    ) -> Result<(), Error> {
        let compiled = self.planes[plane].as_ref().expect("the plane is computed");
        let size = self.filter.output.plane_size(plane);
        let uniforms: SmallVec<[u32; 16]> =
            compiled.uniforms.iter().map(|uniform| uniform.bits(frames, size)).collect();
        let row_bytes = size.width as usize * size_of::<f32>();
        let buffers =
            (0..compiled.buffers).map(|_| Surface::scratch(recorder, row_bytes, size.height));
        let buffers: Vec<Surface> = buffers.collect::<Result<_, _>>()?;
        for (position, pass) in compiled.passes.iter().enumerate() {
            let inputs = pass.inputs.iter().map(|&source| match source {
                Source::Clip(clip) => input(clip as usize),
                Source::Stage(stage) => buffers[stage as usize],
            });
            let inputs: SmallVec<[Surface; 8]> = inputs.collect();
            let output = pass.buffer.map_or(output, |stage| buffers[stage as usize]);
            let job =
                Job { size, output, inputs: &inputs, uniforms: &uniforms, follows: position > 0 };
            pass.kernel.record(recorder, batch, &job)?;
        }
        Ok(())
    }

    /// The error to report if the recorder's status shows that a kernel trapped.
    pub fn trap(&self) -> Error {
        Error::TooManyJumps(self.filter.max_jumps)
    }
}

/// Whether compiling for one size would save a division, or let constants fold.
fn gains_from_size(passes: &Passes) -> bool {
    let mut ops = passes.passes.iter().flat_map(|pass| pass.kernel.pixel_ops());
    ops.any(|op| {
        matches!(op, PixelOp::Width | PixelOp::Height | PixelOp::Read(_, Boundary::Mirror))
    })
}
