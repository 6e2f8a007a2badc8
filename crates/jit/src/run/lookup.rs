//! Runs a kernel that only looks each sample of one input up in a table.
//!
//! Scalar loads do that in two thirds of the time of vector gathers, so it gets no generated code.

use raddle_ir::kernel::PlaneMut;

use super::cache::prefetch;
use crate::job::{Interface, Job, Rings};
use crate::ring::Footprint;

/// Samples that are looked up before any is stored, so that their stores can merge.
const GROUP: usize = 4;
/// How many groups share one prefetch of the next row. Both numbers are choices.
const GROUPS_PER_FETCH: usize = 8;

pub(crate) struct Lookup {
    /// The kernel's planes. The last input is the table, with an entry for every sample.
    pub(crate) interface: Interface,
    /// The input that is looked up, which has 8 or 16 bits.
    input: usize,
}

impl Lookup {
    pub(crate) fn new(interface: Interface, input: usize, rings: &Rings) -> Self {
        let mut footprints = vec![Some(Footprint::POINT); interface.inputs.len() - 1];
        footprints.push(None);
        Self { interface: interface.with_rings(rings, footprints), input }
    }

    pub(super) fn run(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) {
        self.interface.check(job, outputs);
        let from = self.interface.inputs[self.input];
        let to = self.interface.outputs[0];
        let look_up = match (from.format.bytes(), to.format.bytes()) {
            (1, 1) => look_up::<1, 1>,
            (1, 2) => look_up::<1, 2>,
            (1, _) => look_up::<1, 4>,
            (_, 1) => look_up::<2, 1>,
            (_, 2) => look_up::<2, 2>,
            _ => look_up::<2, 4>,
        };
        let input = job.inputs[self.input];
        let table = job.inputs[job.inputs.len() - 1].plane.data;
        for row in job.rows.clone() {
            let samples = &input.row(row)[..from.row_bytes()];
            let results = &mut job.row_of(&mut outputs[0], row)[..to.row_bytes()];
            look_up(table, samples, input.plane.stride, results);
        }
    }
}

/// Looks up one row, whose samples have `FROM` bytes and whose results have `TO`. `stride` is used only
/// to prefetch.
fn look_up<const FROM: usize, const TO: usize>(
    table: &[u8],
    samples: &[u8],
    stride: usize,
    results: &mut [u8],
) {
    let table = &table.as_chunks::<TO>().0[..1 << (8 * FROM)];
    let entry = |sample: &[u8; FROM]| {
        let mut index = [0; size_of::<usize>()];
        index[..FROM].copy_from_slice(sample);
        table[usize::from_le_bytes(index)]
    };
    let (runs, rest) = samples.as_chunks::<FROM>().0.as_chunks::<{ GROUP * GROUPS_PER_FETCH }>();
    let (in_runs, others) =
        results.as_chunks_mut::<TO>().0.as_chunks_mut::<{ GROUP * GROUPS_PER_FETCH }>();
    for (run, results) in runs.iter().zip(in_runs) {
        prefetch(run.as_ptr().wrapping_byte_add(stride).cast());
        prefetch(results.as_ptr().wrapping_byte_add(stride).cast());
        for (group, results) in run.as_chunks::<GROUP>().0.iter().zip(results.as_chunks_mut().0) {
            *results = group.each_ref().map(entry);
        }
    }
    rest.iter().zip(others).for_each(|(sample, result)| *result = entry(sample));
}
