//! Runs one function of machine code on planes.
//!
//! The code touches only the samples of its planes, so they need no padding or alignment. The few
//! planes that it cannot address so (smaller than a tile, or spread over 2 GiB) go through copies.

use std::cell::RefCell;

use raddle_ir::kernel::{Plane, PlaneMut, Size, Trap};

use super::border::{self, Rows};
use super::cache::Fence;
use super::executable::Executable;
use super::scatter::{self, Scatterer};
use crate::frame::{ALIGNMENT, Frame, PlaneId, Slot};
use crate::isa::MachineCode;
use crate::job::{Interface, Job, Layout, Store, Window};
use crate::plan::View;

/// The largest plane that the code can address. Gathers take 32-bit offsets, and scatters are ordered by
/// 32-bit positions.
pub(crate) const MAX_PLANE_BYTES: usize = i32::MAX as usize;
/// A thread keeps this much scratch memory from one run to the next: enough for a 4K scatter.
const MAX_KEPT_BYTES: usize = 40 << 20;

/// One function of machine code, with all that calling it takes.
pub(crate) struct Routine {
    pub(super) code: MachineCode,
    pub(super) interface: Interface,
    /// Whether it reads any uniform.
    pub(super) has_uniforms: bool,
    /// The alignment that its non-temporal stores need.
    vector_bytes: u32,
    executable: Executable,
    frame: Frame,
    views: Vec<View>,
    /// The samples that one iteration computes.
    tile: Size,
}

/// Memory that a thread reuses from one run to the next.
#[derive(Default)]
struct Scratch {
    frame: Vec<u64>,
    views: Vec<Vec<u8>>,
    writers: Vec<u32>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Routine {
    /// Maps `code` as executable. The other arguments must be those that it was compiled with, and it may
    /// be run only on a processor that has its instructions.
    pub(crate) fn new(
        code: MachineCode,
        vector_bytes: u32,
        frame: Frame,
        interface: Interface,
        views: Vec<View>,
        tile: Size,
        has_uniforms: bool,
    ) -> std::io::Result<Self> {
        Ok(Self {
            executable: Executable::new(&code)?,
            code,
            vector_bytes,
            interface,
            has_uniforms,
            frame,
            views,
            tile,
        })
    }

    /// Checks the planes and computes the rows of `job`.
    pub(super) fn run(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        let interface = &self.interface;
        interface.check(job, outputs);
        let mut planes = interface.inputs.iter().zip(job.inputs);
        if planes.all(|(&layout, window)| is_addressable(layout, window)) {
            return self.run_tiles(job, outputs);
        }

        // Copy the inputs that gathers could not address.
        let planes = interface.inputs.iter().zip(job.inputs);
        let copies: Vec<_> =
            planes.map(|(&layout, window)| addressable_copy(layout, window)).collect();
        let inputs = copies.iter().zip(job.inputs).map(|(copy, &window)| {
            copy.as_ref().map_or(window, |(data, stride)| Plane { data, stride: *stride }.into())
        });
        self.run_tiles(&Job { inputs: &inputs.collect::<Vec<_>>(), ..job.clone() }, outputs)
    }

    /// Computes the rows of `job`, though the code can compute no less than a whole tile.
    fn run_tiles(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        let (interface, tile) = (&self.interface, self.tile);
        let has_room = job.rows.len() as u32 >= tile.height && interface.size.width >= tile.width;
        if has_room || interface.scatters {
            return self.run_with_scratch(job, outputs);
        }

        // Write to larger planes, and copy the wanted part out. A ring may lack the rows that the rest
        // would need, which does no harm.
        let start = job.rows.start.min(interface.size.height - tile.height);
        let rows = start..job.rows.end.max(start + tile.height);
        let stride = 4 * interface.size.width.max(tile.width) as usize;
        let mut larger = vec![vec![0; stride * rows.len()]; outputs.len()];
        let mut planes: Vec<_> = larger.iter_mut().map(|data| PlaneMut { data, stride }).collect();
        self.run_with_scratch(&Job { rows, store: Store::Cached, ..job.clone() }, &mut planes)?;
        for ((layout, output), data) in interface.outputs.iter().zip(outputs).zip(&larger) {
            let bytes = layout.row_bytes();
            for row in job.rows.clone() {
                let samples = &data[stride * (row - start) as usize..][..bytes];
                job.row_of(output, row)[..bytes].copy_from_slice(samples);
            }
        }
        Ok(())
    }

    fn run_with_scratch(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        SCRATCH.with_borrow_mut(|scratch| {
            let words = (self.code.spill_bytes + self.frame.len + ALIGNMENT).div_ceil(8);
            if scratch.frame.len() < words {
                scratch.frame = vec![0; words];
            }
            if scratch.views.len() < self.views.len() {
                scratch.views.resize_with(self.views.len(), Vec::new);
            }
            let result = self.run_rectangles(job, outputs, scratch);
            let scratch_bytes = 8 * scratch.frame.len()
                + 4 * scratch.writers.capacity()
                + scratch.views.iter().map(Vec::len).sum::<usize>();
            if scratch_bytes > MAX_KEPT_BYTES {
                *scratch = Scratch::default();
            }
            result
        })
    }

    /// Fills in the frame, and calls the code once for each rectangle of the job.
    fn run_rectangles(
        &self,
        job: &Job<'_>,
        outputs: &mut [PlaneMut<'_>],
        scratch: &mut Scratch,
    ) -> Result<(), Trap> {
        let interface = &self.interface;
        let frame = &self.frame;
        let memory = &mut scratch.frame[..];
        // The frame's pointer is aligned, and has the spill slots below it.
        let origin =
            (memory.as_ptr().addr().wrapping_neg() % ALIGNMENT + self.code.spill_bytes) / 8;
        let set = |memory: &mut [u64], slot: Slot, values: &[u64]| {
            memory[origin + frame.index(slot)..][..values.len()].copy_from_slice(values);
        };
        let has_rings = !interface.rings.is_empty();
        let set_plane = |memory: &mut [u64], plane: PlaneId, rows: Rows| {
            let origin = rows.origin.expose_provenance();
            set(memory, Slot::Plane(plane), &[origin as u64, rows.stride as u64]);
            if has_rings {
                set(memory, Slot::RowMask(plane), &[rows.mask.into()]);
            }
        };

        // Set the arguments that all rectangles share.
        for (slot, &bits) in (0..).zip(job.uniforms) {
            set(memory, Slot::Uniform(slot), &[bits.into()]);
        }
        for (input, window) in job.inputs.iter().enumerate() {
            set_plane(memory, PlaneId::Input(input), Rows::from(window));
        }
        for (output, PlaneMut { data, stride }) in outputs.iter_mut().enumerate() {
            // Unless it is a ring, it starts at the job's first row.
            let skipped = if job.ring().is_some() { 0 } else { job.rows.start as usize };
            let start = data.as_mut_ptr().wrapping_sub(stride.wrapping_mul(skipped));
            set_plane(memory, PlaneId::Output(output), Rows::new(start, *stride, job.ring()));
        }
        let is_aligned = |plane: &PlaneMut<'_>| {
            (plane.data.as_ptr().addr() | plane.stride).is_multiple_of(self.vector_bytes as usize)
        };
        let non_temporal = job.store == Store::NonTemporal && outputs.iter().all(is_aligned);
        let _fence = non_temporal.then(|| Fence);
        set(memory, Slot::CachedStores, &[(!non_temporal).into()]);
        let mut scatterer =
            Scatterer::new(interface, outputs, self.tile.width, &mut scratch.writers);
        set(memory, Slot::HostFunction, &[scatter::entry_point()]);

        for rectangle in border::rectangles(interface.size, job, self.tile, &self.views) {
            for (index, (view, buffer)) in self.views.iter().zip(&mut scratch.views).enumerate() {
                let (layout, window) = (interface.inputs[view.input], &job.inputs[view.input]);
                let rows = border::address_view(view, layout, window, &rectangle, buffer);
                set_plane(memory, PlaneId::View(index), rows);
            }
            let columns = rectangle.columns;
            let rows = rectangle.rows;
            set(
                memory,
                Slot::Edge(0),
                &[columns.start, columns.end, rows.start, rows.end].map(u64::from),
            );
            set(memory, Slot::HostState, &[(&raw mut scatterer).expose_provenance() as u64]);
            let address = memory.as_mut_ptr().wrapping_add(origin);
            scatterer.staged = address.wrapping_byte_add(frame.staging).cast_const().cast();
            // SAFETY: the frame is aligned and large enough, and all its arguments were just set. The
            // interface has checked that each plane holds its rows, the code clamps what it reads to
            // them or to a view's reach, and it writes only the rectangle, or through the scatterer.
            // It masks the row numbers of each plane that the interface lets be a ring.
            match unsafe { self.executable.call(address) } {
                0 => {}
                code => return Err(Trap(code - 1)),
            }
        }
        Ok(())
    }
}

/// Whether a gather could stay inside the memory of `window`.
fn is_addressable(layout: Layout, window: &Window<'_>) -> bool {
    let bytes = window.plane.stride.saturating_mul(layout.size.height as usize);
    window.ring.is_some() || layout.row_bytes() >= 4 && bytes <= MAX_PLANE_BYTES
}

/// A copy of a plane that is not addressable, and the stride of that copy.
fn addressable_copy(layout: Layout, window: &Window<'_>) -> Option<(Vec<u8>, usize)> {
    let (plane, row_bytes) = (window.plane, layout.row_bytes());
    let rows = layout.size.height as usize;
    (!is_addressable(layout, window)).then(|| {
        let mut data = vec![0; row_bytes.max(4) * rows];
        let stride = row_bytes.max(4);
        plane.copy_rows(PlaneMut { data: &mut data, stride }, row_bytes, layout.size.height);
        (data, stride)
    })
}
