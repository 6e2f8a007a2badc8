//! One round trip to our own device: upload, compute, download.
//!
//! Kernels work on the device's memory, and copies go through buffers in the host's. A session's
//! memory is kept for the next.

use std::sync::Arc;

use ash::vk;
use raddle_ir::kernel::{Plane, PlaneMut};

use super::Gpu;
use super::memory::{Arena, Part};
use crate::pipeline::Pipeline;
use crate::{Buffer, Device, Error, GpuKernel, Recorder, Surface, lock};

/// The command buffer and the memory of a session. When it ends, they are kept for another.
pub(super) struct Resources {
    device: Arc<Device>,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    on_device: Arena,
    on_host: Arena,
}

impl Resources {
    pub(super) fn new(gpu: &Gpu) -> Result<Self, Error> {
        let device = &gpu.device.raw;
        let failed = Error::during("make a command buffer");
        let (pool, commands, fence) = Default::default();
        let [on_device, on_host] = [false, true].map(Arena::new);
        let mut this =
            Self { device: gpu.device.clone(), pool, commands, fence, on_device, on_host };
        // SAFETY: the structures are complete.
        unsafe {
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(gpu.context.queue_family());
            this.pool = device.create_command_pool(&info, None).map_err(&failed)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(this.pool);
            this.commands =
                device.allocate_command_buffers(&info.command_buffer_count(1)).map_err(&failed)?[0];
            this.fence = device.create_fence(&Default::default(), None).map_err(failed)?;
        }
        Ok(this)
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        // SAFETY: sessions wait for their commands, and destroying a null handle does nothing.
        unsafe {
            self.device.raw.destroy_fence(self.fence, None);
            self.device.raw.destroy_command_pool(self.pool, None);
        }
    }
}

/// Commands for a [`Gpu`], which are recorded and then submitted.
pub struct Session<'a> {
    gpu: &'a Gpu,
    resources: &'a mut Resources,
    downloads: Vec<Part<'a>>,
    status: Option<Buffer<'a>>,
    kernels: Vec<Arc<GpuKernel>>,
    is_recording: bool,
}

/// A plane that [`Session::read`] can fetch once the commands have run.
#[derive(Clone, Copy, Debug)]
pub struct Download {
    position: usize,
    stride: usize,
}

impl<'a> Session<'a> {
    pub(super) fn new(gpu: &'a Gpu, resources: &'a mut Resources) -> Result<Self, Error> {
        resources.on_device.reset();
        resources.on_host.reset();
        let (downloads, status, kernels, is_recording) = Default::default();
        let mut this = Self { gpu, resources, downloads, status, kernels, is_recording };
        this.begin().map(|()| this)
    }

    fn begin(&mut self) -> Result<(), Error> {
        let device = &self.gpu.device.raw;
        let failed = Error::during("begin recording");
        let Resources { pool, commands, fence, .. } = *self.resources;
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        // SAFETY: nothing of these resources is pending.
        unsafe {
            device.reset_fences(&[fence]).map_err(&failed)?;
            device.reset_command_pool(pool, Default::default()).map_err(&failed)?;
            let info = vk::CommandBufferBeginInfo::default().flags(once);
            device.begin_command_buffer(commands, &info).map_err(failed)?;
        }
        self.is_recording = true;
        Ok(())
    }

    /// Runs the commands since [`Self::begin`], and waits for them.
    fn run(&mut self) -> Result<(), Error> {
        let device = &self.gpu.device.raw;
        let failed = Error::during("run the program");
        let commands = [self.commands().0];
        let fence = self.resources.fence;
        self.is_recording = false;
        // SAFETY: the commands were recording, the fence is reset, and the queue is locked.
        unsafe {
            device.end_command_buffer(commands[0]).map_err(&failed)?;
            let info = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(*lock(&self.gpu.queue), &[info], fence).map_err(&failed)?;
            loop {
                match device.wait_for_fences(&[fence], true, u64::MAX) {
                    // The commands go on, so nothing that they use may be freed yet.
                    Err(
                        vk::Result::ERROR_OUT_OF_HOST_MEMORY
                        | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                    ) => std::thread::yield_now(),
                    result => return result.map_err(failed),
                }
            }
        }
    }

    /// A buffer in the host's memory, which `fill` gives its contents.
    pub(crate) fn stage(
        &mut self,
        bytes: u64,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Part<'a>, Error> {
        // SAFETY: the session has the arena for `'a`, and waits for its commands. The mapping is
        // this long, and no command uses the new part yet.
        unsafe {
            let part = self.resources.on_host.allocate(self.gpu, bytes)?;
            fill(std::slice::from_raw_parts_mut(part.mapped, bytes as usize));
            Ok(part)
        }
    }

    pub(crate) fn contents(&self, part: Part<'a>) -> &[u8] {
        assert!(!self.is_recording, "the session has not been submitted");
        // SAFETY: the mapping is this long, and no more commands will run.
        unsafe { std::slice::from_raw_parts(part.mapped, part.buffer.bytes as usize) }
    }

    pub(crate) fn copy(&mut self, from: Buffer<'a>, to: Buffer<'a>) {
        // SAFETY: the commands are recording, and both buffers are this session's.
        unsafe { self.gpu.device.copy(self.commands().0, from, to) }
    }

    /// A copy on the device of `height` rows of `row_bytes`.
    pub fn upload(
        &mut self,
        plane: Plane<'_>,
        row_bytes: usize,
        height: u32,
    ) -> Result<Surface<'a>, Error> {
        let surface @ Surface { buffer, stride } = Surface::scratch(self, row_bytes, height)?;
        let fill = |data: &mut [u8]| plane.copy_rows(PlaneMut { data, stride }, row_bytes, height);
        let staging = self.stage(buffer.bytes, fill)?;
        self.copy(staging.buffer, buffer);
        Ok(surface)
    }

    /// Records a copy of `surface` to the host.
    pub fn download(&mut self, surface: Surface<'a>) -> Result<Download, Error> {
        let staging = self.stage(surface.buffer.bytes, |_| ())?;
        self.copy(surface.buffer, staging.buffer);
        self.downloads.push(staging);
        Ok(Download { position: self.downloads.len() - 1, stride: surface.stride })
    }

    /// Runs the commands, waits for them, and returns whether a kernel trapped.
    pub fn submit(&mut self) -> Result<bool, Error> {
        let status = self.status.map(|buffer| self.download(Surface { buffer, stride: 4 }));
        let status = status.transpose()?;
        self.run()?;
        Ok(status.is_some_and(|status| self.read(status).data != [0; 4]))
    }

    /// The samples of a download.
    ///
    /// # Panics
    /// Before [`Self::submit`].
    pub fn read(&mut self, download: Download) -> Plane<'_> {
        Plane { data: self.contents(self.downloads[download.position]), stride: download.stride }
    }

    /// # Safety
    /// As for [`Gpu::compute`].
    pub(super) unsafe fn compute(
        &mut self,
        words: &[u32],
        buffers: &mut [&mut [u8]],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        let parts = buffers
            .iter()
            .map(|buffer| self.stage(buffer.len() as u64, |to| to.copy_from_slice(buffer)));
        let parts: Vec<Part> = parts.collect::<Result<_, _>>()?;
        let bound: Vec<Buffer> = parts.iter().map(|part| part.buffer).collect();
        let device = &self.gpu.device;
        let (commands, _) = self.commands();
        // SAFETY: the caller vouches for the module. The pipeline outlives the wait.
        let _pipeline = unsafe {
            let pipeline = Pipeline::over_buffers(device, words, bound.len() as u32, 0)?;
            pipeline.record(commands, &bound, &[], groups);
            device.barrier(commands);
            pipeline
        };
        self.run()?;
        for (bytes, part) in buffers.iter_mut().zip(parts) {
            bytes.copy_from_slice(self.contents(part));
        }
        Ok(())
    }
}

// SAFETY: memory and kernels are held until the session ends, and each submission is waited for.
unsafe impl<'a> Recorder<'a> for Session<'a> {
    fn commands(&self) -> (vk::CommandBuffer, vk::Device) {
        assert!(self.is_recording, "the session has been submitted");
        (self.resources.commands, self.gpu.device.handle())
    }

    fn scratch(&mut self, bytes: u64) -> Result<Buffer<'a>, Error> {
        // SAFETY: the session has the arena for `'a`, and waits for its commands.
        Ok(unsafe { self.resources.on_device.allocate(self.gpu, bytes) }?.buffer)
    }

    fn status(&mut self) -> Result<Buffer<'a>, Error> {
        if let Some(word) = self.status {
            return Ok(word);
        }
        let word = self.scratch(4)?;
        // SAFETY: the commands are recording, and the buffer is this session's.
        unsafe { self.gpu.device.clear(self.commands().0, word) };
        Ok(*self.status.insert(word))
    }

    fn retain(&mut self, kernel: &Arc<GpuKernel>) {
        self.kernels.push(kernel.clone());
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.run()?;
        self.begin()
    }
}
