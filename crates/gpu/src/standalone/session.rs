//! One round trip to our own device: upload, compute, download.
//!
//! Kernels work on the device's memory, and copies go through buffers in the host's. A session's
//! buffers are kept for the next, which for the next frame of a clip asks for the same ones.

use std::sync::Arc;

use ash::vk::{self, MemoryPropertyFlags as Memory};
use raddle_ir::kernel::{Plane, PlaneMut};

use super::{Gpu, lock};
use crate::pipeline::Pipeline;
use crate::{Buffer, Device, Error, GpuKernel, Recorder, Surface};

/// A buffer with memory of its own.
struct Allocation {
    device: Arc<Device>,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    bytes: u64,
    /// Where the host sees it, if it does.
    mapped: *mut u8,
}

// SAFETY: the mapping is valid on any thread, and is reached only through the allocation.
unsafe impl Send for Allocation {}

impl Allocation {
    fn new(gpu: &Gpu, bytes: u64, on_host: bool) -> Result<Self, Error> {
        use vk::BufferUsageFlags as Usage;
        let (device, failed) = (&gpu.device.raw, Error::during("allocate a buffer"));
        let (buffer, memory, mapped) = Default::default();
        let mut this = Self { device: gpu.device.clone(), buffer, memory, bytes, mapped };
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let wishes = match on_host {
            true => [visible | Memory::HOST_CACHED, visible],
            false => [Memory::DEVICE_LOCAL, Memory::empty()],
        };
        // SAFETY: the structures are complete, and the memory meets the buffer's requirements.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
            this.buffer = device.create_buffer(&info, None).map_err(&failed)?;
            let needs = device.get_buffer_memory_requirements(this.buffer);
            let kind = wishes.iter().find_map(|&wish| {
                let mut kinds = (0..).zip(gpu.memory.memory_types_as_slice());
                kinds.find(|(at, it)| {
                    needs.memory_type_bits >> at & 1 == 1 && it.property_flags.contains(wish)
                })
            });
            let (kind, _) = kind.ok_or(Error("the device has no memory for buffers".into()))?;
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind);
            this.memory = device.allocate_memory(&info, None).map_err(&failed)?;
            device.bind_buffer_memory(this.buffer, this.memory, 0).map_err(&failed)?;
            if on_host {
                let flags = vk::MemoryMapFlags::empty();
                this.mapped = device
                    .map_memory(this.memory, 0, vk::WHOLE_SIZE, flags)
                    .map_err(failed)?
                    .cast();
            }
        }
        Ok(this)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: sessions wait for their commands, and destroying a null handle does nothing.
        unsafe {
            self.device.raw.destroy_buffer(self.buffer, None);
            self.device.raw.free_memory(self.memory, None);
        }
    }
}

/// What one session at a time works with.
pub(super) struct Resources {
    device: Arc<Device>,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    allocations: Vec<Allocation>,
}

impl Resources {
    pub(super) fn new(gpu: &Gpu) -> Result<Self, Error> {
        let (device, failed) = (&gpu.device.raw, Error::during("make a command buffer"));
        let (pool, commands, fence, allocations) = Default::default();
        let mut this = Self { device: gpu.device.clone(), pool, commands, fence, allocations };
        // SAFETY: the structures are complete.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_family);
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

/// Commands for a [`Gpu`], which are recorded and then submitted once.
pub struct Session<'a> {
    gpu: &'a Gpu,
    resources: &'a mut Resources,
    /// How many of the allocations are in use.
    used: usize,
    status: Option<usize>,
    kernels: Vec<Arc<GpuKernel>>,
    is_recording: bool,
}

/// A plane that [`Session::read`] can fetch once the commands have run.
#[derive(Clone, Copy, Debug)]
pub struct Download {
    allocation: usize,
    stride: usize,
}

impl<'a> Session<'a> {
    pub(super) fn begin(gpu: &'a Gpu, resources: &'a mut Resources) -> Result<Self, Error> {
        let (device, failed) = (&gpu.device.raw, Error::during("begin recording"));
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        // SAFETY: nothing of these resources is pending.
        unsafe {
            device.reset_fences(&[resources.fence]).map_err(&failed)?;
            device.reset_command_pool(resources.pool, Default::default()).map_err(&failed)?;
            let info = vk::CommandBufferBeginInfo::default().flags(once);
            device.begin_command_buffer(resources.commands, &info).map_err(failed)?;
        }
        Ok(Self { gpu, resources, used: 0, status: None, kernels: Vec::new(), is_recording: true })
    }

    fn allocate(&mut self, bytes: u64, on_host: bool) -> Result<usize, Error> {
        let allocations = &mut self.resources.allocations;
        let fits = |it: &Allocation| it.bytes == bytes && it.mapped.is_null() != on_host;
        if !allocations.get(self.used).is_some_and(fits) {
            allocations.truncate(self.used);
            allocations.push(Allocation::new(self.gpu, bytes, on_host)?);
        }
        self.used += 1;
        Ok(self.used - 1)
    }

    fn buffer(&self, allocation: usize) -> Buffer<'a> {
        let allocation = &self.resources.allocations[..self.used][allocation];
        // SAFETY: an allocation in use lasts as long as the session, which waits for its commands.
        unsafe { Buffer::new(allocation.buffer, allocation.bytes) }
    }

    fn host_bytes(&mut self, allocation: usize) -> &mut [u8] {
        let allocation = &self.resources.allocations[..self.used][allocation];
        assert!(!allocation.mapped.is_null(), "the buffer is not on the host");
        // SAFETY: the mapping is this long, and the device works only during `submit`.
        unsafe { std::slice::from_raw_parts_mut(allocation.mapped, allocation.bytes as usize) }
    }

    /// Copies between two buffers of one size, after all earlier commands and before all later ones.
    fn copy(&mut self, from: Buffer<'a>, to: Buffer<'a>) {
        let (device, (commands, _)) = (&self.gpu.device, self.commands());
        // SAFETY: the commands are recording, and both buffers are this session's.
        unsafe {
            device.barrier(commands);
            let region = vk::BufferCopy::default().size(from.bytes.min(to.bytes));
            device.raw.cmd_copy_buffer(commands, from.raw, to.raw, &[region]);
            device.barrier(commands);
        }
    }

    /// A copy on the device of `height` rows of `row_bytes`.
    pub fn upload(
        &mut self,
        plane: Plane<'_>,
        row_bytes: usize,
        height: u32,
    ) -> Result<Surface<'a>, Error> {
        let surface = Surface::scratch(self, row_bytes, height)?;
        let staging = self.allocate(surface.buffer.bytes, true)?;
        let target = PlaneMut { data: self.host_bytes(staging), stride: surface.stride };
        plane.copy_rows(target, row_bytes, height);
        self.copy(self.buffer(staging), surface.buffer);
        Ok(surface)
    }

    /// Records a copy of `surface` to the host.
    pub fn download(&mut self, surface: Surface<'a>) -> Result<Download, Error> {
        let allocation = self.allocate(surface.buffer.bytes, true)?;
        self.copy(surface.buffer, self.buffer(allocation));
        Ok(Download { allocation, stride: surface.stride })
    }

    /// Runs the commands, waits for them, and returns whether a kernel trapped.
    pub fn submit(&mut self) -> Result<bool, Error> {
        let (device, failed) = (&self.gpu.device.raw, Error::during("run the program"));
        let (commands, fence) = ([self.commands().0], self.resources.fence);
        self.is_recording = false;
        // SAFETY: the commands were recording, the fence is reset, and the queue is locked.
        unsafe {
            device.end_command_buffer(commands[0]).map_err(&failed)?;
            let info = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(*lock(&self.gpu.queue), &[info], fence).map_err(&failed)?;
            device.wait_for_fences(&[fence], true, u64::MAX).map_err(failed)?;
        }
        Ok(self.status.is_some_and(|status| self.host_bytes(status) != [0; 4]))
    }

    /// The samples of a download, after [`Self::submit`].
    pub fn read(&mut self, download: Download) -> Plane<'_> {
        Plane { data: self.host_bytes(download.allocation), stride: download.stride }
    }

    /// # Safety
    /// As for [`Gpu::compute`].
    pub(super) unsafe fn compute(
        &mut self,
        words: &[u32],
        buffers: &mut [&mut [u8]],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        let mut bound = Vec::new();
        for bytes in &*buffers {
            let allocation = self.allocate(bytes.len() as u64, true)?;
            self.host_bytes(allocation).copy_from_slice(bytes);
            bound.push(self.buffer(allocation));
        }
        let (device, (commands, _)) = (&self.gpu.device, self.commands());
        // SAFETY: the caller vouches for the module. The pipeline outlives the wait.
        let _pipeline = unsafe {
            let pipeline = Pipeline::new(device, words, bound.len() as u32, 0)?;
            pipeline.record(commands, &bound, &[], groups);
            device.barrier(commands);
            pipeline
        };
        self.submit()?;
        for (allocation, bytes) in buffers.iter_mut().enumerate() {
            bytes.copy_from_slice(self.host_bytes(allocation));
        }
        Ok(())
    }
}

// SAFETY: allocations and kernels are held until the session ends, and `submit` waits.
unsafe impl<'a> Recorder<'a> for Session<'a> {
    fn commands(&self) -> (vk::CommandBuffer, vk::Device) {
        assert!(self.is_recording, "the session has been submitted");
        (self.resources.commands, self.gpu.device.handle())
    }

    fn scratch(&mut self, bytes: u64) -> Result<Buffer<'a>, Error> {
        self.allocate(bytes, false).map(|allocation| self.buffer(allocation))
    }

    fn status(&mut self) -> Result<Buffer<'a>, Error> {
        let status = self.status.map_or_else(|| self.allocate(4, true), Ok)?;
        self.host_bytes(status).fill(0);
        self.status = Some(status);
        Ok(self.buffer(status))
    }

    fn retain(&mut self, kernel: &Arc<GpuKernel>) {
        self.kernels.push(kernel.clone());
    }
}
