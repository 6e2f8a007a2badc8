//! Records and submits the GPU commands of one frame.
//!
//! An *exec context* is a command buffer from VapourSynth's pool, which also tracks the frames and
//! buffers that the commands use. Long work is split into several submissions, so one recording may
//! use several contexts in turn.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::Arc;

use raddle::pixel::vulkan::{Buffer, Error, GpuKernel, Recorder, Surface, Turn, vk};

use super::{BufferInfo, Opaque, PlaneInfo, Pool, Table, checked};
use crate::vs::{Frame, NewFrame};

/// The commands of one frame, which are abandoned unless they are submitted. Its raw pointers keep
/// it on one thread.
pub(crate) struct Recording<'a> {
    context: Option<Opaque>,
    pool: &'a Pool,
    /// Each frame that is read, or written with the plane's number. They are declared again to each
    /// new context.
    frames: Vec<(&'a Frame, Option<usize>)>,
    /// The scratch buffers. A context frees its buffers when its commands end, so only the last
    /// context is given these.
    buffers: Vec<Opaque>,
    /// The word that a kernel sets when it traps, once some kernel can.
    status: Option<Buffer<'a>>,
    has_flushed: bool,
    _turn: Turn<'a>,
}

impl<'a> Recording<'a> {
    pub(super) fn new(pool: &'a Pool) -> Result<Self, Error> {
        let _turn = pool.turnstile.enter();
        let mut recording = Self {
            context: None,
            pool,
            frames: Vec::new(),
            buffers: Vec::new(),
            status: None,
            has_flushed: false,
            _turn,
        };
        recording.begin()?;
        Ok(recording)
    }

    /// Acquires a new context, and declares to it all frames so far.
    fn begin(&mut self) -> Result<(), Error> {
        let Pool { raw, vulkan, .. } = *self.pool;
        // SAFETY: the pool is alive, and a filter holds one context at a time on each thread.
        let acquire = |text, size| unsafe { (vulkan.table.gpuExecAcquire)(raw, text, size) };
        self.context = Some(checked(acquire, |context| context.is_null())?);
        self.frames.iter().for_each(|&(frame, written)| self.declare(frame, written));
        Ok(())
    }

    fn context(&self) -> (&'static Table, Opaque) {
        (self.pool.vulkan.table, self.context.expect("a recording ends with its first failure"))
    }

    fn declare(&self, frame: &Frame, written: Option<usize>) {
        let (table, context) = self.context();
        // SAFETY: the context is recording on this thread, and the frame is alive. No other frame
        // has a plane that is written.
        unsafe {
            match written {
                None => (table.gpuExecReadsFrame)(context, frame.0),
                Some(plane) => {
                    (table.gpuExecWritesPlane)(context, frame.0.cast_mut(), plane as c_int)
                }
            }
        }
    }

    /// Declares that the commands read `frame`, and returns its planes. They then wait for it on
    /// the device, and keep it alive.
    pub(crate) fn read(&mut self, frame: &'a Frame) -> [Option<Surface<'a>>; 3] {
        self.declare(frame, None);
        self.frames.push((frame, None));
        std::array::from_fn(|plane| self.surface(frame, plane))
    }

    /// Declares that the commands write a plane, so that later readers wait for them. Returns
    /// `None` if the plane is shared with another frame.
    pub(crate) fn write(&mut self, frame: &'a NewFrame, plane: usize) -> Option<Surface<'a>> {
        let surface = self.surface(&frame.frame, plane).filter(|_| frame.own[plane])?;
        self.declare(&frame.frame, Some(plane));
        self.frames.push((&frame.frame, Some(plane)));
        Some(surface)
    }

    fn surface(&self, frame: &Frame, plane: usize) -> Option<Surface<'a>> {
        let mut info = MaybeUninit::<PlaneInfo>::uninit();
        // SAFETY: VapourSynth fills in `info` when it reports success. Both callers declare the
        // frame to every context, which keeps the buffer ready and alive.
        unsafe {
            let found =
                (self.context().0.getGPUPlane)(frame.0, plane as c_int, info.as_mut_ptr()) == 0;
            let PlaneInfo { buffer, bytes, .. } = found.then(|| info.assume_init())?;
            Some(Surface { buffer: Buffer::new(buffer, bytes), stride: frame.layout(plane).0 })
        }
    }

    /// Creates a buffer that lasts until all commands have run. The pointer is its mapping, if it
    /// is visible to the host.
    fn create_buffer(
        &mut self,
        bytes: u64,
        required: vk::MemoryPropertyFlags,
    ) -> Result<(Buffer<'a>, *mut u32), Error> {
        use vk::BufferUsageFlags as Usage;
        let table = self.pool.vulkan.table;
        let core = self.pool.vulkan.core.0;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let mut info = MaybeUninit::<BufferInfo>::uninit();
        // SAFETY: VapourSynth fills in `info` when it gives a buffer.
        unsafe {
            let create = |text, size| {
                let preferred = vk::MemoryPropertyFlags::empty();
                let info = info.as_mut_ptr();
                (table.createGPUBuffer)(core, bytes, usage, required, preferred, info, text, size)
            };
            self.buffers.push(checked(create, |buffer| buffer.is_null())?);
            let BufferInfo { buffer, mapped, .. } = info.assume_init();
            Ok((Buffer::new(buffer, bytes), mapped))
        }
    }

    /// Submits the context, and returns the timeline value that signals when its commands have run.
    fn end(&mut self) -> Result<u64, Error> {
        let (table, context) = self.context();
        let mut value = 0;
        self.context = None;
        // SAFETY: the context is recording on this thread, and is not used again.
        let submit = |text, size| unsafe { (table.gpuExecSubmit)(context, &mut value, text, size) };
        checked(submit, |&status| status != 0).map(|_| value)
    }

    fn end_and_wait(&mut self) -> Result<(), Error> {
        const MAY_STILL_RUN: c_int = 1;
        let value = self.end()?;
        let Pool { raw, vulkan, .. } = self.pool;
        // SAFETY: the pool has just submitted this value.
        let wait = |text, size| unsafe { (vulkan.table.gpuExecWaitValue)(*raw, value, text, size) };
        let failed = |&outcome: &c_int| {
            // Leak the buffers that the device may still write, so that they are never reused.
            if outcome == MAY_STILL_RUN {
                self.buffers.clear();
            }
            outcome != 0
        };
        checked(wait, failed).map(drop)
    }

    /// Submits the commands and returns whether a kernel trapped.
    ///
    /// It waits for the device only if a kernel can trap, or if the work was long enough to be
    /// flushed. Waiting in that case frees its memory before the next frame takes its turn.
    pub(crate) fn submit(mut self) -> Result<bool, Error> {
        use vk::MemoryPropertyFlags as Memory;
        if let Some(status) = self.status {
            let (copy, word) =
                self.create_buffer(4, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
            // SAFETY: the commands are recording, and both buffers are made for transfers.
            unsafe { self.pool.device.copy(self.commands().0, status, copy) };
            self.end_and_wait()?;
            // SAFETY: the word is mapped and coherent, and the commands have run.
            return Ok(unsafe { word.read() } != 0);
        }
        if self.has_flushed {
            return self.end_and_wait().map(|()| false);
        }
        let (table, context) = self.context();
        for buffer in self.buffers.drain(..) {
            // SAFETY: the context takes the buffer over, and frees it once the commands have run.
            unsafe { (table.gpuExecUsesBuffer)(context, buffer) };
        }
        self.end().map(|_| false)
    }
}

// SAFETY: buffers go only after a wait, or with the context that is not waited for. Kernels outlive
// the pool, which waits for everything when it is dropped, and all its contexts share one queue.
unsafe impl<'a> Recorder<'a> for Recording<'a> {
    fn commands(&self) -> (vk::CommandBuffer, vk::Device) {
        let (table, context) = self.context();
        // SAFETY: the context is recording on this thread.
        (unsafe { (table.gpuExecCommandBuffer)(context) }, self.pool.device.handle())
    }

    fn scratch(&mut self, bytes: u64) -> Result<Buffer<'a>, Error> {
        Ok(self.create_buffer(bytes, vk::MemoryPropertyFlags::DEVICE_LOCAL)?.0)
    }

    fn status(&mut self) -> Result<Buffer<'a>, Error> {
        if let Some(word) = self.status {
            return Ok(word);
        }
        let word = self.scratch(4)?;
        // SAFETY: the commands are recording, and the buffer is made for transfers.
        unsafe { self.pool.device.clear(self.commands().0, word) };
        Ok(*self.status.insert(word))
    }

    fn retain(&mut self, _: &Arc<GpuKernel>) {}

    fn flush(&mut self) -> Result<(), Error> {
        self.has_flushed = true;
        self.end_and_wait()?;
        self.begin()
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let table = self.pool.vulkan.table;
        // SAFETY: a context that is left was never submitted, and no commands that use a buffer
        // that is left can still run.
        unsafe {
            self.context.inspect(|&context| (table.gpuExecAbandon)(context));
            self.buffers.iter().for_each(|&buffer| (table.destroyGPUBuffer)(buffer));
        }
    }
}
