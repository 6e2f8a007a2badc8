//! A pixel kernel on a device, and what it needs from whoever submits its commands.

use std::marker::PhantomData;
use std::sync::Arc;

use ash::vk;
use raddle_ir::kernel::Size;
use smallvec::SmallVec;

use crate::pipeline::{Pipeline, bytes_of};
use crate::shader::GROUP;
use crate::{Device, Error, Layout, ROW_ALIGNMENT, Shader};

/// The most bytes that one command can put in a buffer.
const MAX_UPDATE_BYTES: usize = 1 << 16;

/// A buffer that the commands of one [`Recorder`] may use.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a> {
    pub(crate) raw: vk::Buffer,
    pub(crate) bytes: u64,
    /// Ties it to exactly one recorder.
    recording: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl Buffer<'_> {
    /// Stands for the first `bytes` of `raw`.
    ///
    /// # Safety
    /// It is a storage buffer of at least that size on the recorder's device, and is ready for the
    /// recorder's commands and stays valid until they have run.
    pub unsafe fn new(raw: vk::Buffer, bytes: u64) -> Self {
        Self { raw, bytes, recording: PhantomData }
    }
}

/// A plane in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Surface<'a> {
    /// All rows, each with its padding.
    pub buffer: Buffer<'a>,
    /// Bytes from one row to the next: a multiple of [`ROW_ALIGNMENT`].
    pub stride: usize,
}

impl<'a> Surface<'a> {
    /// A plane with any contents, and with `height` rows of `row_bytes`.
    pub fn scratch(
        recorder: &mut dyn Recorder<'a>,
        row_bytes: usize,
        height: u32,
    ) -> Result<Self, Error> {
        let stride = row_bytes.next_multiple_of(ROW_ALIGNMENT);
        Ok(Self { buffer: recorder.scratch(stride as u64 * u64::from(height))?, stride })
    }
}

/// Whoever allocates for some commands, submits them and waits for them.
///
/// # Safety
/// Each method keeps the promise in its description.
pub unsafe trait Recorder<'a> {
    /// A command buffer for a compute queue that is recording, and its device.
    fn commands(&self) -> (vk::CommandBuffer, vk::Device);

    /// A buffer with any contents, which transfers may write too.
    fn scratch(&mut self, bytes: u64) -> Result<Buffer<'a>, Error>;

    /// A word that starts as 0, and that the host reads when the commands have run: any other value
    /// means that a kernel trapped. Each call gives the same word.
    fn status(&mut self) -> Result<Buffer<'a>, Error>;

    /// Sees to it that `kernel` lives until the commands have run.
    fn retain(&mut self, kernel: &Arc<GpuKernel>);
}

/// One run of a kernel over a plane.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a, 'b> {
    /// The size of all its planes.
    pub size: Size,
    /// The plane to write.
    pub output: Surface<'a>,
    /// A plane for each input.
    pub inputs: &'b [Surface<'a>],
    /// The bits of each uniform.
    pub uniforms: &'b [u32],
    /// Whether it must wait for earlier commands, because they write one of its planes.
    pub follows: bool,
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
        if 4 * layout.parameters() > MAX_UPDATE_BYTES {
            return Err(Error("the program reads too many properties for a GPU".into()));
        }
        let constants = if layout.pushes_parameters() { layout.parameters() } else { 0 };
        // SAFETY: only this crate makes shaders, and they agree with their layouts.
        let pipeline =
            unsafe { Pipeline::new(device, shader.words(), layout.bindings(), constants) }?;
        Ok(Arc::new(Self { pipeline, layout }))
    }

    /// Fails if the device cannot run it over planes of this size.
    pub fn check_size(&self, size: Size) -> Result<(), Error> {
        let device = &self.pipeline.device;
        let widest = self.layout.planes.iter().map(|format| format.bytes()).max().unwrap_or(1);
        let sample_bytes = if self.layout.scatters { 4 } else { widest };
        let row_bytes = (size.width as usize * sample_bytes).next_multiple_of(2 * ROW_ALIGNMENT);
        let most_bytes = device.limits.max_storage_buffer_range.min(i32::MAX as u32);
        let mut groups =
            self.layout.groups(size).into_iter().zip(device.limits.max_compute_work_group_count);
        if row_bytes as u64 * u64::from(size.height) <= most_bytes.into()
            && groups.all(|it| it.0 <= it.1)
        {
            return Ok(());
        }
        let Size { width, height } = size;
        Err(Error(format!("a plane of {width}x{height} is too large for {}", device.name())))
    }

    /// Records a run.
    ///
    /// # Panics
    /// If the recorder's device, the planes or the uniforms are not what the kernel was made for.
    pub fn record<'a>(
        self: &Arc<Self>,
        recorder: &mut dyn Recorder<'a>,
        job: &Job<'a, '_>,
    ) -> Result<(), Error> {
        let (device, layout, Size { width, height }) =
            (&self.pipeline.device, &self.layout, job.size);
        let (commands, handle) = recorder.commands();
        assert!(handle == device.handle(), "the kernel belongs to another device");
        self.check_size(job.size)?;
        self.check_job(job);
        recorder.retain(self);
        let surfaces = || [&job.output].into_iter().chain(job.inputs);
        let mut buffers: SmallVec<[Buffer; 8]> = surfaces().map(|it| it.buffer).collect();
        if layout.scatters {
            let ranks = recorder.scratch(4 * u64::from(width) * u64::from(height))?;
            // SAFETY: the recorder vouches for the commands and the buffer.
            unsafe { device.raw.cmd_fill_buffer(commands, ranks.raw, 0, ranks.bytes, 0) };
            buffers.push(ranks);
        }
        if layout.traps {
            buffers.push(recorder.status()?);
        }
        if let Some(arrays) = layout.arrays {
            buffers.push(recorder.scratch(arrays.bytes)?);
        }
        if !layout.pushes_parameters() {
            buffers.push(recorder.scratch(4 * layout.parameters() as u64)?);
        }
        let strides = surfaces().map(|surface| surface.stride as u32);
        let rest = strides.chain(job.uniforms.iter().copied());
        let mut parameters: SmallVec<[u32; 32]> =
            [width, height, 0, 0, 0].into_iter().chain(rest).collect();
        let mut follows = job.follows || layout.scatters;
        for phase in 0..=u32::from(layout.scatters) {
            for ([x, y], groups) in dispatches(layout, job.size) {
                parameters[2..5].copy_from_slice(&[x, y, phase]);
                // SAFETY: as above. The buffers follow the layout, and each plane holds its rows.
                unsafe { self.dispatch(commands, &buffers, &parameters, groups, follows) };
                follows = true;
            }
        }
        if layout.traps {
            // SAFETY: the recorder vouches for the commands.
            unsafe { device.barrier(commands) };
        }
        Ok(())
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
                device.raw.cmd_update_buffer(commands, buffer.raw, 0, &bytes);
                device.barrier(commands);
            }
            self.pipeline.record(commands, buffers, parameters, [across, down, 1]);
        }
    }

    fn check_job(&self, job: &Job<'_, '_>) {
        let Layout { planes, uniforms, size, .. } = &self.layout;
        assert!(size.is_none_or(|size| size == job.size), "the kernel was made for another size");
        assert_eq!((1 + job.inputs.len(), job.uniforms.len()), (planes.len(), *uniforms as usize));
        for (surface, format) in [&job.output].into_iter().chain(job.inputs).zip(planes) {
            let Surface { buffer, stride } = *surface;
            assert!(stride.is_multiple_of(ROW_ALIGNMENT), "rows are not aligned");
            assert!(stride >= job.size.width as usize * format.bytes(), "rows are too short");
            assert!(buffer.bytes >= stride as u64 * u64::from(job.size.height), "rows are missing");
        }
    }
}

/// The first sample and the workgroups of each dispatch that it takes to cover a plane.
fn dispatches(layout: &Layout, size: Size) -> impl Iterator<Item = ([u32; 2], [u32; 2])> {
    let [across, down] = layout.groups(size);
    let [wide, high] = layout.arrays.map_or([across, down], |arrays| [arrays.groups, 1]);
    (0..down).step_by(high as usize).flat_map(move |y| {
        let row = (0..across).step_by(wide as usize);
        row.map(move |x| ([x * GROUP[0], y * GROUP[1]], [wide.min(across - x), high]))
    })
}
