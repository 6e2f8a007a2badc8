//! Runs one function of machine code on planes.
//!
//! The code touches only the samples of its planes, so they need no padding or alignment. The few
//! planes that it cannot address so (smaller than a tile, or spread over 2 GiB) go through copies.

use std::cell::Cell;

use raddle_ir::kernel::{Plane, PlaneMut, Size, Trap};

use super::border;
use super::cache::Fence;
use super::executable::Executable;
use super::scatter::{self, Scatterer};
use crate::frame::{ALIGNMENT, Frame, PlaneId, Slot};
use crate::job::{Interface, Job, Layout};
use crate::plan::View;
use crate::x86::{Isa, MachineCode};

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
    isa: Isa,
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
    static SCRATCH: Cell<Scratch> = Cell::default();
}

impl Routine {
    /// Maps `code` as executable. The other arguments must be those that it was compiled with, and it may
    /// be run only on a processor that has `isa`.
    pub(crate) fn new(
        code: MachineCode,
        isa: Isa,
        frame: Frame,
        interface: Interface,
        views: Vec<View>,
        tile: Size,
        has_uniforms: bool,
    ) -> std::io::Result<Self> {
        Ok(Self {
            executable: Executable::new(&code)?,
            code,
            isa,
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
        let tile = self.tile;
        interface.check(job, outputs);

        // Copy the inputs that gathers could not address.
        let copies: Vec<_> = interface
            .inputs
            .iter()
            .zip(job.inputs)
            .map(|(&layout, &plane)| addressable_copy(layout, plane))
            .collect();
        let inputs: Vec<Plane<'_>> = copies
            .iter()
            .zip(job.inputs)
            .map(|(copy, &plane)| {
                copy.as_ref().map_or(plane, |(data, stride)| Plane { data, stride: *stride })
            })
            .collect();

        // The code computes at least one whole tile. If the job has room for that, it writes in place.
        let start = job.rows.start.min(interface.size.height - tile.height);
        let end = job.rows.end;
        let whole =
            Job { inputs: &inputs, rows: start..end.max(start + tile.height), ..job.clone() };
        if whole.rows == job.rows && interface.size.width >= tile.width || interface.scatters {
            return self.run_with_scratch(&whole, outputs);
        }

        // Otherwise it writes to larger planes, and the wanted part is copied out.
        let stride = 4 * interface.size.width.max(tile.width) as usize;
        let mut larger = vec![vec![0; stride * whole.rows.len()]; outputs.len()];
        let mut planes: Vec<_> = larger.iter_mut().map(|data| PlaneMut { data, stride }).collect();
        self.run_with_scratch(&whole, &mut planes)?;
        for ((layout, output), data) in interface.outputs.iter().zip(outputs).zip(&larger) {
            let data = &data[stride * (job.rows.start - start) as usize..];
            let output = PlaneMut { data: output.data, stride: output.stride };
            Plane { data, stride }.copy_rows(output, layout.row_bytes(), job.rows.len() as u32);
        }
        Ok(())
    }

    fn run_with_scratch(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        let mut scratch = SCRATCH.take();
        let words = (self.code.spill_bytes + self.frame.len + ALIGNMENT).div_ceil(8);
        if scratch.frame.len() < words {
            scratch.frame = vec![0; words];
        }
        scratch.views.resize_with(scratch.views.len().max(self.views.len()), Vec::new);
        let result = self.run_rectangles(job, outputs, &mut scratch);
        let scratch_bytes = 8 * scratch.frame.len()
            + 4 * scratch.writers.capacity()
            + scratch.views.iter().map(Vec::len).sum::<usize>();
        if scratch_bytes <= MAX_KEPT_BYTES {
            SCRATCH.set(scratch);
        }
        result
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
        let set_plane = |memory: &mut [u64],
                         plane: PlaneId,
                         (address, stride): (*const u8, usize)| {
            set(memory, Slot::Plane(plane), &[address.expose_provenance() as u64, stride as u64]);
        };

        // Set the arguments that all rectangles share.
        for (slot, &bits) in (0..).zip(job.uniforms) {
            set(memory, Slot::Uniform(slot), &[bits.into()]);
        }
        for (input, plane) in job.inputs.iter().enumerate() {
            set_plane(memory, PlaneId::Input(input), (plane.data.as_ptr(), plane.stride));
        }
        for (output, plane) in outputs.iter_mut().enumerate() {
            let first_row = plane
                .data
                .as_mut_ptr()
                .wrapping_sub(plane.stride.wrapping_mul(job.rows.start as usize));
            set_plane(memory, PlaneId::Output(output), (first_row, plane.stride));
        }
        let is_aligned = |plane: &PlaneMut<'_>| {
            (plane.data.as_ptr().addr() | plane.stride)
                .is_multiple_of(self.isa.vector_bytes() as usize)
        };
        let non_temporal = job.non_temporal && outputs.iter().all(is_aligned);
        let _fence = non_temporal.then(|| Fence);
        set(memory, Slot::CachedStores, &[(!non_temporal).into()]);
        let mut scatterer =
            Scatterer::new(interface, outputs, self.tile.width, &mut scratch.writers);
        set(memory, Slot::HostFunction, &[scatter::entry_point()]);

        for rectangle in
            border::rectangles(interface.size, job.rows.clone(), self.tile, &self.views)
        {
            for (index, (view, buffer)) in self.views.iter().zip(&mut scratch.views).enumerate() {
                let layout = interface.inputs[view.input];
                let plane = job.inputs[view.input];
                set_plane(
                    memory,
                    PlaneId::View(index),
                    border::address_view(view, layout, plane, &rectangle, buffer),
                );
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
            match unsafe { self.executable.call(address) } {
                0 => {}
                code => return Err(Trap(code - 1)),
            }
        }
        Ok(())
    }
}

/// A copy of `plane` and its stride, if a gather could not stay inside the plane itself.
fn addressable_copy(layout: Layout, plane: Plane<'_>) -> Option<(Vec<u8>, usize)> {
    let row_bytes = layout.row_bytes();
    let rows = layout.size.height as usize;
    (row_bytes < 4 || plane.stride.saturating_mul(rows) > MAX_PLANE_BYTES).then(|| {
        let mut data = vec![0; row_bytes.max(4) * rows];
        let stride = row_bytes.max(4);
        plane.copy_rows(PlaneMut { data: &mut data, stride }, row_bytes, layout.size.height);
        (data, stride)
    })
}
