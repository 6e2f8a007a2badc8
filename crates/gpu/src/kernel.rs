//! A pixel kernel on a device, and the commands that run it.
//!
//! This is where a safe caller's planes meet a shader that checks no bounds, so each size and
//! stride is tested against the shader's [`Layout`] before anything is recorded.

use std::sync::Arc;
use std::time::Instant;

use ash::vk;
use raddle_ir::kernel::Size;
use smallvec::SmallVec;

use crate::device::MAX_UPDATE_BYTES;
use crate::pace::{Pace, Piece, Remainder};
use crate::pipeline::{Pipeline, bytes_of};
use crate::{
    ArrayBuffer, Batch, Buffer, Device, Error, Layout, ROW_ALIGNMENT, Recorder, Shader, Surface,
};

/// A submission that is fuller than this is flushed, and not topped up with ever smaller
/// dispatches. The share is a choice.
const FULL_ENOUGH: f64 = 0.75;

type Buffers<'a> = SmallVec<[Buffer<'a>; 8]>;

/// One run of a kernel over a plane.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a, 'b> {
    /// The size of all its planes.
    pub size: Size,
    /// The plane to write, which is none of the inputs.
    pub output: Surface<'a>,
    /// A plane for each input.
    pub inputs: &'b [Surface<'a>],
    /// The bits of each uniform.
    pub uniforms: &'b [u32],
    /// Whether it must wait for earlier commands, because they write one of its planes.
    pub follows: bool,
}

impl<'a> Job<'a, '_> {
    fn surfaces(&self) -> impl Iterator<Item = &Surface<'a>> {
        [&self.output].into_iter().chain(self.inputs)
    }
}

/// A [`Shader`], compiled by a device's driver.
pub struct GpuKernel {
    pipeline: Pipeline,
    layout: Layout,
}

impl GpuKernel {
    /// Compiles `shader`, unless it is beyond the device's limits.
    pub fn new(device: &Arc<Device>, shader: &Shader) -> Result<Arc<Self>, Error> {
        let layout = shader.layout().clone();
        let name = device.name();
        if !device.traits().covers(shader.traits()) {
            return Err(Error(format!("the shader was made for traits that {name} lacks")));
        } else if 4 * layout.parameters() > MAX_UPDATE_BYTES {
            return Err(Error("the program reads too many properties for a GPU".into()));
        } else if layout.arrays.is_some_and(|arrays| arrays.bytes > device.most_bound_bytes()) {
            return Err(Error(format!("the program's arrays are too long for {name}")));
        }
        let constants = if layout.pushes_parameters() { layout.parameters() } else { 0 };
        // SAFETY: only this crate makes shaders, from verified kernels. They agree with their
        // layouts, and ask no more of a device than its traits.
        let pipeline = unsafe {
            Pipeline::over_buffers(device, shader.words(), layout.bindings(), constants)
        }?;
        Ok(Self::from_parts(pipeline, layout))
    }

    pub(crate) fn from_parts(pipeline: Pipeline, layout: Layout) -> Arc<Self> {
        Arc::new(Self { pipeline, layout })
    }

    /// Fails if the device cannot run it over planes of this size.
    pub fn check_size(&self, size: Size) -> Result<(), Error> {
        let device = &self.pipeline.device;
        let Size { width, height } = size;
        if !size.is_valid() {
            return Err(Error(format!("no plane is {width}x{height}")));
        }
        let widest = self.layout.planes.iter().map(|format| format.bytes()).max().unwrap_or(1);
        let sample_bytes = if self.layout.scatters { 4 } else { widest };
        let row_bytes = (width as usize * sample_bytes).next_multiple_of(2 * ROW_ALIGNMENT);
        let mut groups =
            self.layout.groups(size).into_iter().zip(device.limits.max_compute_work_group_count);
        if row_bytes as u64 * u64::from(height) <= device.most_bound_bytes()
            && groups.all(|(count, most)| count <= most)
        {
            return Ok(());
        }
        Err(Error(format!("a plane of {width}x{height} is too large for {}", device.name())))
    }

    /// Records a run, and [flushes](Recorder::flush) whenever `batch` holds enough work.
    ///
    /// # Panics
    /// If the recorder's device, the planes or the uniforms are not what the kernel was made for.
    pub fn record<'a>(
        self: &Arc<Self>,
        recorder: &mut dyn Recorder<'a>,
        batch: &mut Batch<'a>,
        job: &Job<'a, '_>,
    ) -> Result<(), Error> {
        let layout = &self.layout;
        let Size { width, height } = job.size;

        // Gather the buffers and the parameters, in the order of the layout.
        self.check_size(job.size)?;
        let mut buffers = self.planes(job)?;
        recorder.retain(self);
        self.add_own_buffers(&mut buffers, recorder, batch, job.size)?;
        let strides = job.surfaces().map(|surface| surface.stride as u32);
        let rest = strides.chain(job.uniforms.iter().copied());
        let mut parameters: SmallVec<[u32; 32]> =
            [width, height, 0, 0, 0].into_iter().chain(rest).collect();

        let (groups, follows) = (layout.groups(job.size), job.follows || layout.arrays.is_some());
        // SAFETY: the buffers follow the layout, and each plane holds its rows.
        unsafe { self.dispatch_all(recorder, batch, &buffers, &mut parameters, groups, follows) }
    }

    /// Dispatches so many `groups` piece by piece, once for each phase. When the submission is full, it flushes
    /// that, and lets the time that it took decide the size of the next.
    ///
    /// # Safety
    /// The buffers and the parameters are as many as the pipeline takes, and the shader stays inside the buffers.
    pub(crate) unsafe fn dispatch_all<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        batch: &mut Batch<'a>,
        buffers: &[Buffer<'a>],
        parameters: &mut [u32],
        groups: [u32; 2],
        mut follows: bool,
    ) -> Result<(), Error> {
        let layout = &self.layout;
        let mut pace = Pace::new(layout);
        let mut untimed = 0;
        for phase in 0..=u32::from(layout.scatters) {
            let mut remainder = Remainder::new(groups, layout);
            while !remainder.is_empty() {
                if batch.filled > FULL_ENOUGH {
                    let start = Instant::now();
                    recorder.flush()?;
                    pace.learn(std::mem::take(&mut untimed), start.elapsed());
                    batch.filled = 0.0;
                }
                let piece = remainder.take(((1.0 - batch.filled) * pace.groups) as u64);
                untimed += piece.count();
                batch.filled += piece.count() as f64 / pace.groups;
                parameters[Layout::FIRST_COLUMN..=Layout::PHASE]
                    .copy_from_slice(&self.placement(piece, phase));
                let commands = self.commands(recorder);
                // SAFETY: the recorder vouches for the commands and the buffers, and the caller for the rest.
                unsafe { self.dispatch(commands, buffers, parameters, piece.groups, follows) };
                follows = true;
            }
        }

        // The host reads the status word, so it must see what the kernel wrote there.
        if layout.traps {
            // SAFETY: the recorder vouches for the commands.
            unsafe { self.pipeline.device.barrier(self.commands(recorder)) };
        }
        Ok(())
    }

    fn commands(&self, recorder: &dyn Recorder<'_>) -> vk::CommandBuffer {
        self.pipeline.device.commands(recorder)
    }

    /// The part of its buffer that each plane of `job` takes. It checks that the shader can neither
    /// leave those parts nor write an input.
    fn planes<'a>(&self, job: &Job<'a, '_>) -> Result<Buffers<'a>, Error> {
        let device = &self.pipeline.device;
        let Layout { planes, uniforms, size, .. } = &self.layout;
        assert!(size.is_none_or(|size| size == job.size), "the kernel was made for another size");
        assert_eq!((1 + job.inputs.len(), job.uniforms.len()), (planes.len(), *uniforms as usize));
        let mut buffers = Buffers::new();
        for (&Surface { buffer, stride }, format) in job.surfaces().zip(planes) {
            let bytes = (stride as u64).saturating_mul(job.size.height.into());
            assert!(stride.is_multiple_of(ROW_ALIGNMENT), "rows are not aligned");
            assert!(stride >= job.size.width as usize * format.bytes(), "rows are too short");
            assert!(buffer.bytes >= bytes, "rows are missing");
            if bytes > device.most_bound_bytes() {
                let name = device.name();
                return Err(Error(format!("a plane of {bytes} bytes is too large for {name}")));
            }
            buffers.push(buffer.part(0, bytes));
        }
        assert!(
            !buffers[1..].iter().any(|input| input.overlaps(buffers[0])),
            "the output is an input"
        );
        Ok(buffers)
    }

    /// Appends the buffers that follow the planes in the layout.
    fn add_own_buffers<'a>(
        &self,
        buffers: &mut Buffers<'a>,
        recorder: &mut dyn Recorder<'a>,
        batch: &mut Batch<'a>,
        size: Size,
    ) -> Result<(), Error> {
        let layout = &self.layout;
        if layout.scatters {
            let bytes = 4 * u64::from(size.width) * u64::from(size.height);
            let ranks = batch.ranks.get(recorder, bytes)?.part(0, bytes);
            // SAFETY: the recorder vouches for the commands and the buffer.
            unsafe { self.pipeline.device.clear(self.commands(recorder), ranks) };
            buffers.push(ranks);
        }
        if layout.traps {
            buffers.push(recorder.status()?);
        }
        if let Some(ArrayBuffer { bytes, .. }) = layout.arrays {
            // Asking for the usual size lets the same buffer serve the other passes.
            let shared = batch.arrays.get(recorder, bytes.max(ArrayBuffer::USUAL_BYTES))?;
            buffers.push(shared.part(0, bytes));
        }
        if !layout.pushes_parameters() {
            buffers.push(recorder.scratch(4 * layout.parameters() as u64)?);
        }
        Ok(())
    }

    /// The three parameters that say where a dispatch works, and in which phase.
    fn placement(&self, Piece { first: [x, y], step, .. }: Piece, phase: u32) -> [u32; 3] {
        let Layout { group: [across, down], lanes, .. } = self.layout;
        [x * across * lanes, y * down, phase + 2 * (step - 1)]
    }

    /// # Safety
    /// As for [`Pipeline::record`].
    unsafe fn dispatch(
        &self,
        commands: vk::CommandBuffer,
        buffers: &[Buffer<'_>],
        mut parameters: &[u32],
        [across, down]: [u32; 2],
        follows: bool,
    ) {
        let device = &self.pipeline.device;
        // SAFETY: the caller vouches for all but the length of the update, which `new` checked.
        unsafe {
            if follows {
                device.barrier(commands);
            }
            if let Some(buffer) = buffers.last().filter(|_| !self.layout.pushes_parameters()) {
                let bytes = bytes_of(std::mem::take(&mut parameters));
                device.raw.cmd_update_buffer(commands, buffer.raw, buffer.offset, &bytes);
                device.barrier(commands);
            }
            self.pipeline.record(commands, buffers, parameters, [across, down, 1]);
        }
    }
}
