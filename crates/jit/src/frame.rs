//! The *frame*: the block of memory through which the host and the machine code talk.
//!
//! The code takes one pointer. Above it lie 8-byte argument slots, then a staging area, then the
//! kernel's arrays. Below it lie the spill slots. So no kernel can overflow the thread's stack.

use crate::job::Interface;

/// The alignment of the frame and of its areas: that of the widest vector.
pub(crate) const ALIGNMENT: usize = 64;
/// The most samples that an iteration computes.
pub(crate) const MAX_SAMPLES: usize = 64;

/// An argument of the code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    /// The rectangle to compute: left, right, top and bottom, each end exclusive. It is at least an
    /// iteration wide unless the plane is not.
    Edge(usize),
    /// The function that stores a [`Staged`] scatter.
    ScatterFunction,
    /// That function's argument.
    ScatterState,
    /// 1 for plain stores. 0 allows non-temporal stores, and promises that the outputs' rows are aligned.
    CachedStores,
    Uniform(u32),
    /// The address that the sample (0, 0) would have, even if that lies outside the memory at hand. The
    /// stride is in the next slot.
    Plane(PlaneId),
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

/// Where things lie in the frame of one kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    inputs: usize,
    outputs: usize,
    planes: usize,
    /// The offset of the [`Staged`].
    pub(crate) staging: usize,
    /// The bytes in use above the pointer.
    pub(crate) len: usize,
}

impl Frame {
    /// The slots before the first plane.
    const FIXED_SLOTS: usize = 7;

    pub(crate) fn new(interface: &Interface, views: usize) -> Self {
        let inputs = interface.inputs.len();
        let outputs = interface.outputs.len();
        let planes = inputs + outputs + views;
        let staging = (8 * (Self::FIXED_SLOTS + 2 * planes + interface.uniforms as usize))
            .next_multiple_of(ALIGNMENT);
        Self { inputs, outputs, planes, staging, len: staging + size_of::<Staged>() }
    }

    /// The position of an argument, counted in slots.
    pub(crate) fn index(&self, slot: Slot) -> usize {
        let plane = |position: usize| Self::FIXED_SLOTS + 2 * position;
        match slot {
            Slot::Edge(side) => side,
            Slot::ScatterFunction => 4,
            Slot::ScatterState => 5,
            Slot::CachedStores => 6,
            Slot::Plane(PlaneId::Input(input)) => plane(input),
            Slot::Plane(PlaneId::Output(output)) => plane(self.inputs + output),
            Slot::Plane(PlaneId::View(view)) => plane(self.inputs + self.outputs + view),
            Slot::Uniform(uniform) => plane(self.planes) + uniform as usize,
        }
    }

    /// Makes room for an array, and returns its offset.
    pub(crate) fn allocate(&mut self, bytes: usize) -> usize {
        let offset = self.len.next_multiple_of(ALIGNMENT);
        self.len = offset + bytes.next_multiple_of(ALIGNMENT);
        offset
    }
}
