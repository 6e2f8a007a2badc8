//! Hands out parts of a few large buffers, since a device need allow only 4,096 allocations.

use std::sync::Arc;

use ash::vk;

use super::Gpu;
use crate::{Buffer, Device, Error};

/// A new block is half as large as all before it, within these limits, unless one part needs more.
/// The limits are a choice: they keep the blocks few, and a small job small.
const BLOCK_BYTES: [u64; 2] = [1 << 20, 128 << 20];

/// Memory of one kind, whose parts are all given back at once. The next frame of a clip asks for
/// the same parts, and gets them without allocating.
pub(super) struct Arena {
    on_host: bool,
    blocks: Vec<Block>,
}

/// A part of an [`Arena`], which is valid until that is reset or dropped.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) buffer: Buffer<'a>,
    /// Where the host sees it, if the arena is on the host.
    pub(super) mapped: *mut u8,
}

impl Arena {
    pub(super) fn new(on_host: bool) -> Self {
        Self { on_host, blocks: Vec::new() }
    }

    pub(super) fn reset(&mut self) {
        self.blocks.iter_mut().for_each(|block| block.used = 0);
    }

    /// # Safety
    /// The arena is neither reset nor dropped during `'a`, or while commands that use the part run.
    pub(super) unsafe fn allocate<'a>(&mut self, gpu: &Gpu, bytes: u64) -> Result<Part<'a>, Error> {
        if !(1..=gpu.device.most_allocated_bytes).contains(&bytes) {
            return Err(Error(format!("{} has no buffer of {bytes} bytes", gpu.device.name())));
        }
        let has_room = |block: &Block| bytes <= block.bytes.saturating_sub(block.used);
        if !self.blocks.iter().any(has_room) {
            // Blocks that earlier frames left, and that this one cannot use, do not pile up.
            self.blocks.retain(|block| block.used > 0);
            let total: u64 = self.blocks.iter().map(|block| block.bytes).sum();
            let usual = (total / 2).clamp(BLOCK_BYTES[0], BLOCK_BYTES[1]);
            self.blocks.push(Block::new(gpu, bytes.max(usual), self.on_host)?);
        }
        let block = self.blocks.iter_mut().find(|block| has_room(block)).expect("a block has room");
        let offset = block.used;
        block.used = (offset + bytes).next_multiple_of(Buffer::ALIGNMENT);
        // SAFETY: a block that is in use lasts until the arena is reset or dropped.
        let buffer = unsafe { Buffer::new(block.buffer, block.bytes) }.part(offset, bytes);
        Ok(Part { buffer, mapped: block.mapped.wrapping_add(offset as usize) })
    }
}

/// A buffer with memory of its own.
struct Block {
    device: Arc<Device>,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    bytes: u64,
    used: u64,
    mapped: *mut u8,
}

// SAFETY: the mapping is valid on any thread, and is reached only by whoever has the block.
unsafe impl Send for Block {}

impl Block {
    fn new(gpu: &Gpu, bytes: u64, on_host: bool) -> Result<Self, Error> {
        use vk::BufferUsageFlags as Usage;
        let device = &gpu.device.raw;
        let failed = Error::during("allocate a buffer");
        let (buffer, memory, used, mapped) = Default::default();
        let mut this = Self { device: gpu.device.clone(), buffer, memory, bytes, used, mapped };
        let mut usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if gpu.context.abilities().is_some() {
            usage |=
                Usage::UNIFORM_BUFFER | Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        }
        if gpu.context.has_addresses() {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        // SAFETY: the structures are complete, and the memory meets the buffer's requirements.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
            this.buffer = device.create_buffer(&info, None).map_err(&failed)?;
            let needs = device.get_buffer_memory_requirements(this.buffer);
            this.memory = gpu.context.allocate(needs, on_host).map_err(&failed)?;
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

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: sessions wait for their commands, and destroying a null handle does nothing.
        unsafe {
            self.device.raw.destroy_buffer(self.buffer, None);
            self.device.raw.free_memory(self.memory, None);
        }
    }
}
