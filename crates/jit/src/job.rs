//! What a host hands to a kernel, and the checks that make running it safe.

use std::ops::Range;

use raddle_ir::kernel::{Binding, Kernel, Plane, PlaneMut, Size, Storage};

use crate::ring::{Footprint, Ring};

/// One run of a kernel over some of its rows.
#[derive(Clone, Debug)]
pub struct Job<'a> {
    /// The rows that are at hand of each input.
    pub inputs: &'a [Window<'a>],
    /// The bits of each uniform.
    pub uniforms: &'a [u32],
    /// The rows to compute.
    pub rows: Range<u32>,
    /// How the outputs are written.
    pub store: Store,
}

/// The rows of an input that a job may read.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    /// The whole plane, or else the memory of `ring`.
    pub plane: Plane<'a>,
    /// The layout of a ring buffer. It must hold the job's rows and their [`Footprint`].
    pub ring: Option<Ring>,
}

/// How a job writes its outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// With plain stores. Each output starts at the job's first row.
    Cached,
    /// Likewise, but with non-temporal stores, which bypass the cache. That saves loading their lines
    /// first, and pays if they would be evicted anyway. Plain stores are used unless the rows of every
    /// output are aligned to a vector.
    NonTemporal,
    /// Each output is the memory of this ring buffer.
    Ring(Ring),
}

/// The planes that a kernel is to take as ring buffers. Whole planes can stand in for them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rings {
    /// For each of the first inputs, whether it is among them.
    pub inputs: Vec<bool>,
    /// Whether the outputs are among them.
    pub outputs: bool,
}

impl Rings {
    /// Those that can be rings: inputs with a footprint, and the outputs of a kernel that does not scatter.
    pub(crate) fn possible(&self, footprints: &[Option<Footprint>], scatters: bool) -> Self {
        let inputs = self.inputs.iter().zip(footprints);
        Self {
            inputs: inputs.map(|(&wanted, footprint)| wanted && footprint.is_some()).collect(),
            outputs: self.outputs && !scatters,
        }
    }

    pub(crate) fn has_input(&self, input: usize) -> bool {
        self.inputs.get(input) == Some(&true)
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.outputs && !self.inputs.contains(&true)
    }
}

impl<'a> From<Plane<'a>> for Window<'a> {
    fn from(plane: Plane<'a>) -> Self {
        Self { plane, ring: None }
    }
}

impl<'a> Window<'a> {
    /// The bytes from the first sample of `row` on.
    pub(crate) fn row(&self, row: u32) -> &'a [u8] {
        let Plane { data, stride } = self.plane;
        &data[self.ring.map_or(row as usize * stride, |ring| ring.offset(stride, row))..]
    }
}

impl Job<'_> {
    /// The ring that the outputs are, if any.
    pub(crate) fn ring(&self) -> Option<Ring> {
        if let Store::Ring(ring) = self.store { Some(ring) } else { None }
    }

    /// The bytes of `output` from the first sample of `row` on.
    pub(crate) fn row_of<'p>(&self, output: &'p mut PlaneMut<'_>, row: u32) -> &'p mut [u8] {
        let in_band = || (row - self.rows.start) as usize * output.stride;
        let start = self.ring().map_or_else(in_band, |ring| ring.offset(output.stride, row));
        &mut output.data[start..]
    }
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

    /// Whether `len` bytes with this `stride` hold `ring`, or else so many `rows`.
    fn fits(self, ring: Option<Ring>, rows: u32, len: usize, stride: usize) -> bool {
        let (rows, row_bytes) = match ring {
            Some(ring) => (ring.rows(), ring.stride(self.row_bytes())),
            None => (rows, self.row_bytes()),
        };
        let needed =
            stride.checked_mul(rows as usize - 1).and_then(|start| start.checked_add(row_bytes));
        stride >= row_bytes && needed.is_some_and(|needed| needed <= len)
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
    /// The planes that may be ring buffers.
    pub(crate) rings: Rings,
    /// The footprint of each input, once the reads are planned.
    pub(crate) footprints: Vec<Option<Footprint>>,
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
        assert!(size.is_valid(), "no plane is {}x{}", size.width, size.height);
        Self {
            size,
            inputs: layouts(&kernel.inputs),
            outputs: layouts(&kernel.outputs),
            uniforms: kernel.uniforms,
            scatters: kernel.scatters(),
            rings: Rings::default(),
            footprints: Vec::new(),
        }
    }

    /// The same with these `footprints`, and those of `rings` that they allow.
    pub(crate) fn with_rings(self, rings: &Rings, footprints: Vec<Option<Footprint>>) -> Self {
        Self { rings: rings.possible(&footprints, self.scatters), footprints, ..self }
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
        for (input, (layout, &Window { plane, ring })) in
            self.inputs.iter().zip(job.inputs).enumerate()
        {
            assert!(ring.is_none() || self.rings.has_input(input), "an input cannot be a ring");
            assert!(
                layout.fits(ring, layout.size.height, plane.data.len(), plane.stride),
                "an input is too small"
            );
        }
        assert!(self.rings.outputs || job.ring().is_none(), "an output cannot be a ring");
        for (layout, plane) in self.outputs.iter().zip(outputs) {
            let rows = if self.scatters { layout.size.height } else { job.rows.len() as u32 };
            assert!(
                layout.fits(job.ring(), rows, plane.data.len(), plane.stride),
                "an output is too small"
            );
        }
    }
}
