//! Stores the lanes of a scatter.
//!
//! Lanes and rectangles do not run in the order that the language defines. So each sample remembers
//! the position of the one that stored to it, and a store from an earlier position is dropped.

use raddle_ir::kernel::PlaneMut;

use crate::frame::Staged;
use crate::job::Interface;

pub(super) struct Scatterer<'a, 'p> {
    pub(super) staged: *const Staged,
    interface: &'a Interface,
    outputs: &'a mut [PlaneMut<'p>],
    /// The lanes of an iteration that are samples of their own.
    lanes: usize,
    writers: Vec<Vec<u32>>,
}

impl<'a, 'p> Scatterer<'a, 'p> {
    pub(super) fn new(
        interface: &'a Interface,
        outputs: &'a mut [PlaneMut<'p>],
        samples: u32,
    ) -> Self {
        let lanes = samples.min(interface.size.width) as usize;
        Self {
            staged: std::ptr::null(),
            interface,
            outputs,
            lanes,
            writers: vec![Vec::new(); interface.outputs.len()],
        }
    }

    fn store(&mut self, staged: &Staged) {
        let [output, column, row] = staged.origin;
        let output = output as usize;
        let (layout, plane, writers) =
            (self.interface.outputs[output], &mut self.outputs[output], &mut self.writers[output]);
        let (width, height) = (layout.size.width, layout.size.height);
        if writers.is_empty() {
            *writers = vec![0; width as usize * height as usize];
        }
        for (lane, position) in (0..self.lanes).zip(row * self.interface.size.width + column..) {
            let (x, y) = (staged.columns[lane], staged.rows[lane]);
            if x >= width || y >= height {
                continue;
            }
            let writer = &mut writers[y as usize * width as usize + x as usize];
            if *writer <= position {
                *writer = position;
                layout.format.store(
                    &mut plane.data[layout.offset(plane.stride, x, y)..],
                    staged.values[lane],
                );
            }
        }
    }
}

/// The address of the function that the code calls with its [`Scatterer`].
pub(super) fn entry_point() -> u64 {
    macro_rules! entry {
        ($abi:literal) => {
            extern $abi fn entry(scatterer: &mut Scatterer<'_, '_>) {
                // SAFETY: `staged` points into the frame of the code that is waiting for this call.
                scatterer.store(unsafe { &*scatterer.staged });
            }
        };
    }
    #[cfg(target_arch = "x86_64")]
    entry!("sysv64");
    #[cfg(not(target_arch = "x86_64"))]
    entry!("C");
    (entry as *const ()).expose_provenance() as u64
}
