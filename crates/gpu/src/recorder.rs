//! The interface between a kernel and whoever allocates its memory and submits its commands.
//!
//! A [`Buffer`] carries the lifetime of one [`Recorder`], so safe code cannot use it in the
//! commands of another, which might run after the buffer is gone.

use std::marker::PhantomData;
use std::sync::Arc;

use ash::vk;

use crate::{Error, GpuKernel, ROW_ALIGNMENT};

/// A buffer, or a part of one, that the commands of one [`Recorder`] may use.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a> {
    pub(crate) raw: vk::Buffer,
    pub(crate) offset: u64,
    pub(crate) bytes: u64,
    /// Makes `'a` invariant, which ties the buffer to exactly one recorder.
    recording: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl Buffer<'_> {
    /// The greatest `minStorageBufferOffsetAlignment` that the Vulkan specification allows a device.
    pub(crate) const ALIGNMENT: u64 = 256;

    /// Stands for the first `bytes` of `raw`.
    ///
    /// # Safety
    /// It is a storage buffer of at least that size on the recorder's device, and is ready for the
    /// recorder's commands and stays valid until they have run.
    pub unsafe fn new(raw: vk::Buffer, bytes: u64) -> Self {
        Self { raw, offset: 0, bytes, recording: PhantomData }
    }

    /// Its size.
    pub fn bytes(self) -> u64 {
        self.bytes
    }

    /// So many of its bytes from `offset` on.
    ///
    /// # Panics
    /// If it is too short, or `offset` is not a multiple of 256.
    #[must_use]
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        assert!(
            offset.checked_add(bytes).is_some_and(|end| end <= self.bytes),
            "the buffer is too short"
        );
        assert!(offset.is_multiple_of(Self::ALIGNMENT), "a device may not bind a buffer there");
        Self { offset: self.offset + offset, bytes, ..self }
    }

    pub(crate) fn descriptor(self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset: self.offset, range: self.bytes }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        let starts_before_end = |a: Self, b: Self| a.offset < b.offset + b.bytes;
        self.raw == other.raw && starts_before_end(self, other) && starts_before_end(other, self)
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
        let stride = row_bytes.checked_next_multiple_of(ROW_ALIGNMENT).unwrap_or(0);
        match (stride as u64).checked_mul(height.into()) {
            Some(bytes @ 1..) => Ok(Self { buffer: recorder.scratch(bytes)?, stride }),
            _ => Err(Error(format!("no plane has {height} rows of {row_bytes} bytes"))),
        }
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
    /// means that a kernel trapped. Each call gives the same word. Every invocation reads it, so it
    /// had better be in the device's memory, and be [copied](crate::Device::copy) out at the end.
    fn status(&mut self) -> Result<Buffer<'a>, Error>;

    /// Sees to it that `kernel` lives until the commands have run.
    fn retain(&mut self, kernel: &Arc<GpuKernel>);

    /// Submits the commands so far, waits for them, and goes on recording for the same queue. All
    /// buffers stay valid and keep their contents.
    ///
    /// Costly kernels call this every few tens of milliseconds of work, because a driver may take
    /// a long submission for a hang and reset the device. By default it does nothing, and leaves
    /// that risk.
    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// What the runs that go to one [`Recorder`] share: their working memory, and the limit on the
/// work of one submission.
#[derive(Debug, Default)]
pub struct Batch<'a> {
    /// The share of a submission that the commands since the last flush take.
    pub(crate) filled: f64,
    /// For a kernel that scatters, the last writer of each sample.
    pub(crate) ranks: Reused<'a>,
    /// The kernels' long arrays.
    pub(crate) arrays: Reused<'a>,
}

/// A buffer whose contents no run needs after its end, so the next run can take it over.
#[derive(Debug, Default)]
pub(crate) struct Reused<'a>(Option<Buffer<'a>>);

impl<'a> Reused<'a> {
    /// A buffer of at least `bytes`. Commands that use it must wait for all earlier ones.
    pub(crate) fn get(
        &mut self,
        recorder: &mut dyn Recorder<'a>,
        bytes: u64,
    ) -> Result<Buffer<'a>, Error> {
        let known = self.0.filter(|buffer| buffer.bytes >= bytes);
        Ok(*self.0.insert(known.map_or_else(|| recorder.scratch(bytes), Ok)?))
    }
}
