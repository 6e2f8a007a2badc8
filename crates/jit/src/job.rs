//! What a host hands to a kernel, and the checks that make running it safe.

use std::ops::Range;

use raddle_ir::kernel::{Binding, Kernel, Plane, PlaneMut, Size, Storage};

/// One run of a kernel over some of its rows.
#[derive(Clone, Debug)]
pub struct Job<'a> {
    /// A whole plane for each input.
    pub inputs: &'a [Plane<'a>],
    /// The bits of each uniform.
    pub uniforms: &'a [u32],
    /// The rows to compute.
    pub rows: Range<u32>,
    /// Whether to write outputs with non-temporal stores, which bypass the cache. That saves loading
    /// their lines first, and pays if they would be evicted anyway. It is ignored unless the rows of
    /// every output are aligned to a vector.
    pub non_temporal: bool,
}

/// The format and size of a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) format: Storage,
    pub(crate) size: Size,
}

impl Layout {
    pub(crate) fn row_bytes(self) -> usize {
        self.size.width as usize * self.format.bytes()
    }

    /// The offset in bytes of the sample (`x`, `y`).
    pub(crate) fn offset(self, stride: usize, x: u32, y: u32) -> usize {
        y as usize * stride + x as usize * self.format.bytes()
    }

    /// Whether `len` bytes hold `rows` rows that are `stride` apart.
    fn fits(self, rows: u32, len: usize, stride: usize) -> bool {
        let needed = stride
            .checked_mul(rows as usize - 1)
            .and_then(|start| start.checked_add(self.row_bytes()));
        stride >= self.row_bytes() && needed.is_some_and(|needed| needed <= len)
    }
}

/// The planes and uniforms that a compiled kernel takes.
#[derive(Clone, Debug)]
pub(crate) struct Interface {
    pub(crate) size: Size,
    pub(crate) inputs: Vec<Layout>,
    pub(crate) outputs: Vec<Layout>,
    pub(crate) uniforms: u32,
    pub(crate) scatters: bool,
}

impl Interface {
    pub(crate) fn new(kernel: &Kernel, size: Size) -> Self {
        let layouts = |bindings: &[Binding]| -> Vec<_> {
            bindings
                .iter()
                .map(|binding| Layout {
                    format: binding.format,
                    size: binding.size.unwrap_or(size),
                })
                .collect()
        };
        let inputs = layouts(&kernel.inputs);
        let outputs = layouts(&kernel.outputs);
        assert!(size.is_valid(), "no plane is {}x{}", size.width, size.height);
        Self { size, inputs, outputs, uniforms: kernel.uniforms, scatters: kernel.scatters() }
    }

    /// Panics unless each plane holds all the samples that `job` may touch. The job must have some rows.
    pub(crate) fn check(&self, job: &Job<'_>, outputs: &[PlaneMut<'_>]) {
        assert!(job.rows.end <= self.size.height, "rows {:?} lie outside the plane", job.rows);
        assert!(
            !self.scatters || job.rows == (0..self.size.height),
            "a kernel that scatters runs whole"
        );
        assert_eq!(
            (job.inputs.len(), outputs.len(), job.uniforms.len()),
            (self.inputs.len(), self.outputs.len(), self.uniforms as usize),
            "the numbers of inputs, outputs and uniforms"
        );
        for (layout, plane) in self.inputs.iter().zip(job.inputs) {
            assert!(
                layout.fits(layout.size.height, plane.data.len(), plane.stride),
                "an input is too small"
            );
        }
        for (layout, plane) in self.outputs.iter().zip(outputs) {
            let rows = if self.scatters { layout.size.height } else { job.rows.len() as u32 };
            assert!(layout.fits(rows, plane.data.len(), plane.stride), "an output is too small");
        }
    }
}
