//! The memory that runs reuse, since fresh pages cost more than most kernels do.

use std::cell::Cell;
use std::convert::Infallible;
use std::sync::Mutex;

use crate::cache::{Cache, Shared, lock};

/// The alignment of every buffer, which is that of a cache line.
pub(crate) const ALIGNMENT: usize = 64;
/// A thread keeps the memory of its rings up to this size, which is far above the usual.
const MAX_KEPT_BYTES: usize = 8 << 20;

/// Aligned bytes, with whatever an earlier user left in them.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    /// The same, or a new one if it holds fewer than so many bytes.
    fn holding(self, bytes: usize) -> Self {
        if self.0.len() >= bytes + ALIGNMENT { self } else { Self(vec![0; bytes + ALIGNMENT]) }
    }

    fn start(&self) -> usize {
        self.0.as_ptr().addr().wrapping_neg() % ALIGNMENT
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0[self.start()..]
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        let start = self.start();
        &mut self.0[start..]
    }
}

/// Lends `work` so many bytes that belong to this thread, and so are likely to be in its core's cache.
pub(super) fn with_own_bytes<T>(bytes: usize, work: impl FnOnce(&mut [u8]) -> T) -> T {
    thread_local! {
        static KEPT: Cell<Buffer> = Cell::default();
    }
    let mut buffer = KEPT.take().holding(bytes);
    let result = work(buffer.bytes_mut());
    if bytes <= MAX_KEPT_BYTES {
        KEPT.set(buffer);
    }
    result
}

/// The buffers for whole planes that no run is using. All schedules that need any share one pool, which is
/// freed with the last of them.
pub(crate) struct Pool(Shared<(), Mutex<Vec<Buffer>>>);

impl Pool {
    pub(crate) fn shared() -> Self {
        static POOLS: Cache<(), Mutex<Vec<Buffer>>> = Cache::new();
        let Ok(pool) = POOLS.get((), || Ok::<_, Infallible>(Mutex::default()));
        Self(pool)
    }

    pub(crate) fn take(&self, bytes: usize) -> Buffer {
        // The smallest that is large enough is taken, or else the largest is replaced.
        let mut spares = lock(&self.0);
        let misfit =
            |spare: &Buffer| (spare.0.len() < bytes + ALIGNMENT, spare.0.len().abs_diff(bytes));
        let best = (0..spares.len()).rev().min_by_key(|&position| misfit(&spares[position]));
        let spare = best.map(|position| spares.remove(position));
        drop(spares);
        spare.unwrap_or_default().holding(bytes)
    }

    pub(crate) fn give_back(&self, buffer: Buffer) {
        lock(&self.0).push(buffer);
    }
}
