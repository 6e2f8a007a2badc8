//! The *frame*: the block of memory through which the host and the machine code talk.
//!
//! The code takes one pointer. Above it lie 8-byte argument slots, then a staging area, then the
//! kernel's arrays. Below it lie the spill slots. So no kernel can overflow the thread's stack.

use raddle_ir::compute::Grid;

use crate::job::Interface;
use crate::plan::MAX_GANG;

/// The alignment of the frame and of its areas: that of the widest vector.
pub(crate) const ALIGNMENT: usize = 64;
/// The bytes that one prefetch brings.
pub(crate) const CACHE_LINE: usize = 64;
/// The most samples that an iteration computes.
pub(crate) const MAX_SAMPLES: usize = 64;

/// An argument of the code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    /// The rectangle to compute: left, right, top and bottom, each end exclusive. It is at least an
    /// iteration wide unless the plane is not. In a compute kernel, the rows are workgroups or
    /// their lines, and the left edge is the first invocation of this frame's gang.
    Edge(usize),
    /// The function that stores a [`Staged`] scatter, or that prints.
    HostFunction,
    /// What that function works on.
    HostState,
    /// 1 for plain stores. 0 allows non-temporal stores, and promises that the outputs' rows are aligned.
    CachedStores,
    Uniform(u32),
    /// The address that the sample (0, 0) would have, even if that lies outside the memory at hand. The
    /// stride is in the next slot.
    Plane(PlaneId),
    /// The mask for the plane's row numbers, which only a kernel that takes ring buffers has.
    RowMask(PlaneId),
    /// The [`Reference`] to a compute kernel's buffer, which takes the next slot too.
    Buffer(usize),
    Grid(GridSlot),
}

/// An argument that only compute kernels have.
#[derive(Clone, Copy, Debug)]
pub(crate) enum GridSlot {
    /// The address of the workgroup's shared memory.
    Shared,
    /// The address of the constant arrays.
    Table,
    /// The address of some zeros, which a load from outside a buffer reads.
    Zeros,
    /// The address of a [`Reference`] for each upper half of an address, up to `LastReference`.
    References,
    LastReference,
    /// The address of the count of gangs that have finished a workgroup.
    Finished,
    /// Where this frame's gang has stopped.
    Resume,
    /// The frame of the next gang.
    Next,
}

/// Where a buffer lies. At least 4 bytes can be read there, whatever its length.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Reference {
    pub(crate) address: u64,
    pub(crate) readable: u32,
    /// Its length again, or 0 if it must not change.
    pub(crate) writable: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum PlaneId {
    Input(usize),
    Output(usize),
    View(usize),
}

/// The staging area, to which vectors are stored so that scalar code can read their lanes.
#[repr(C)]
pub(crate) struct Staged {
    pub(crate) columns: [u32; MAX_SAMPLES],
    pub(crate) rows: [u32; MAX_SAMPLES],
    pub(crate) values: [u32; MAX_SAMPLES],
    /// The output that a scatter goes to, and the column and row of its first lane.
    pub(crate) origin: [u32; 3],
}

impl Reference {
    /// The two slots that hold it in a frame.
    pub(crate) fn slots(self) -> [u64; 2] {
        [self.address, u64::from(self.readable) | u64::from(self.writable) << u32::BITS]
    }
}

/// What the code fills in before it calls the host to print.
#[repr(C)]
pub(crate) struct Printed {
    pub(crate) message: u32,
    /// A bit for each lane that prints.
    pub(crate) lanes: u32,
    /// A row for each operand, with a word for each lane.
    pub(crate) words: *mut [u32; MAX_GANG],
}

/// The unit of the padding around shared memory or constant arrays of so many bytes. The host adds two
/// before their start and has four from there on, so that the code can mask an index in place of
/// testing it.
pub(crate) fn margin(bytes: usize) -> usize {
    // Below this, the two vectors that a load may read would need a test after all.
    const LEAST: usize = 512;
    bytes.next_power_of_two().max(LEAST)
}

/// Where things lie in the frame of one kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    inputs: usize,
    outputs: usize,
    planes: usize,
    uniforms: usize,
    /// The offset of the [`Staged`].
    pub(crate) staging: usize,
    /// The bytes in use above the pointer.
    pub(crate) len: usize,
}

impl Frame {
    /// The slots before the first plane.
    const FIXED_SLOTS: usize = 7;

    pub(crate) fn new(interface: &Interface, views: usize, has_rings: bool) -> Self {
        let counts = [interface.inputs.len(), interface.outputs.len(), views];
        let masks = if has_rings { counts.iter().sum() } else { 0 };
        Self::with_slots(counts, interface.uniforms as usize, masks)
    }

    /// The frame of one gang of a compute kernel. Its buffers lie where inputs would.
    pub(crate) fn for_grid(grid: &Grid) -> Self {
        let further = GridSlot::Next as usize + 1;
        Self::with_slots([grid.buffers.len(), 0, 0], grid.parameters.len(), further)
    }

    fn with_slots([inputs, outputs, views]: [usize; 3], uniforms: usize, further: usize) -> Self {
        let planes = inputs + outputs + views;
        let slots = Self::FIXED_SLOTS + 2 * planes + uniforms + further;
        let staging = (8 * slots).next_multiple_of(ALIGNMENT);
        Self { inputs, outputs, planes, uniforms, staging, len: staging + size_of::<Staged>() }
    }

    /// The position of an argument, counted in slots.
    pub(crate) fn index(&self, slot: Slot) -> usize {
        let plane = |position: usize| Self::FIXED_SLOTS + 2 * position;
        let position = |id| match id {
            PlaneId::Input(input) => input,
            PlaneId::Output(output) => self.inputs + output,
            PlaneId::View(view) => self.inputs + self.outputs + view,
        };
        match slot {
            Slot::Edge(side) => side,
            Slot::HostFunction => 4,
            Slot::HostState => 5,
            Slot::CachedStores => 6,
            Slot::Plane(id) => plane(position(id)),
            Slot::RowMask(id) => plane(self.planes) + self.uniforms + position(id),
            Slot::Buffer(buffer) => plane(buffer),
            Slot::Uniform(uniform) => plane(self.planes) + uniform as usize,
            Slot::Grid(slot) => plane(self.planes) + self.uniforms + slot as usize,
        }
    }

    /// Makes room for an array, and returns its offset.
    pub(crate) fn allocate(&mut self, bytes: usize) -> usize {
        let offset = self.len.next_multiple_of(ALIGNMENT);
        self.len = offset + bytes.next_multiple_of(ALIGNMENT);
        offset
    }
}
