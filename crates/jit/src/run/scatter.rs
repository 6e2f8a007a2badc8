//! Stores the lanes of a scatter.
//!
//! If several samples store to one place, the language says that the last in reading order wins. Lanes
//! and rectangles do not run in that order. So each place remembers the position of the sample that
//! stored to it, and a store from an earlier position is dropped.

use raddle_ir::kernel::{PlaneMut, Size, Storage};

use super::executable::host_function;
use crate::frame::Staged;
use crate::job::Interface;

/// The state of the function that the machine code calls for each scatter.
pub(super) struct Scatterer<'a, 'p> {
    pub(super) staged: *const Staged,
    interface: &'a Interface,
    outputs: &'a mut [PlaneMut<'p>],
    /// How many lanes of an iteration are real samples. A narrow plane has fewer than a vector does.
    lanes: usize,
    /// For each sample of each output in turn, the position of the last sample to store to it.
    writers: &'a mut [u32],
}

impl<'a, 'p> Scatterer<'a, 'p> {
    pub(super) fn new(
        interface: &'a Interface,
        outputs: &'a mut [PlaneMut<'p>],
        samples: u32,
        writers: &'a mut Vec<u32>,
    ) -> Self {
        writers.clear();
        // A kernel that runs once stores directly, and never calls this.
        if interface.scatters && area(interface.size) > 1 {
            writers.resize(interface.outputs.iter().map(|layout| area(layout.size)).sum(), 0);
        }
        Self {
            staged: std::ptr::null(),
            interface,
            outputs,
            lanes: samples.min(interface.size.width) as usize,
            writers,
        }
    }

    /// Stores the staged lanes. The common formats each get a loop of their own.
    fn store(&mut self, staged: &Staged) {
        match self.interface.outputs[staged.origin[0] as usize].format {
            Storage::U8 => self.store_as(staged, Storage::U8),
            Storage::U16 => self.store_as(staged, Storage::U16),
            other => self.store_as(staged, other),
        }
    }

    #[inline(always)]
    fn store_as(&mut self, staged: &Staged, format: Storage) {
        let [output, column, row] = staged.origin;
        let (earlier, own) = self.interface.outputs.split_at(output as usize);
        let writers = &mut self.writers[earlier.iter().map(|layout| area(layout.size)).sum()..];
        let Size { width, height } = own[0].size;
        let PlaneMut { data, stride } = &mut self.outputs[output as usize];
        let data = &mut **data;
        let stride = *stride;
        let lanes = staged.columns.iter().zip(&staged.rows).zip(&staged.values).take(self.lanes);
        for (((&x, &y), &value), position) in lanes.zip(row * self.interface.size.width + column..)
        {
            if x < width && y < height {
                let writer = &mut writers[y as usize * width as usize + x as usize];
                if *writer <= position {
                    *writer = position;
                    format.store(
                        &mut data[y as usize * stride + x as usize * format.bytes()..],
                        value,
                    );
                }
            }
        }
    }
}

fn area(size: Size) -> usize {
    size.width as usize * size.height as usize
}

/// The address of the function that the code calls with its [`Scatterer`].
pub(super) fn entry_point() -> u64 {
    host_function!(|scatterer: Scatterer<'_, '_>| {
        // SAFETY: `staged` points into the frame of the code that is waiting for this call.
        scatterer.store(unsafe { &*scatterer.staged });
    })
}
