//! Runs a kernel that only looks each sample of one input up in a table, or each pair of bytes of two inputs.
//!
//! Scalar loads do that in two thirds of the time of vector gathers, so it gets no generated code.

use raddle_ir::kernel::PlaneMut;

use super::cache::prefetch;
use crate::frame::CACHE_LINE;
use crate::job::{Interface, Job, Rings};
use crate::ring::Footprint;
use crate::tune::KeySamples;

/// How many samples share one prefetch of the next row. The number is a choice.
const RUN: usize = 32;
/// How many pairs of bytes are joined into keys at a time. The number is a choice.
const JOINED: usize = 8 * RUN;

pub(crate) struct Lookup {
    /// The kernel's planes. The last input is the table, with an entry for every sample.
    pub(crate) interface: Interface,
    key: KeySamples,
}

impl Lookup {
    pub(crate) fn new(interface: Interface, key: KeySamples, rings: &Rings) -> Self {
        let mut footprints = vec![Some(Footprint::POINT); interface.inputs.len() - 1];
        footprints.push(None);
        Self { interface: interface.with_rings(rings, footprints), key }
    }

    pub(super) fn run(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) {
        self.interface.check(job, outputs);
        let KeySamples { input, high_byte } = self.key;
        let from = self.interface.inputs[input];
        let to = self.interface.outputs[0];
        let look_up =
            match (from.format.bytes() + usize::from(high_byte.is_some()), to.format.bytes()) {
                (1, 1) => look_up::<1, 1>,
                (1, 2) => look_up::<1, 2>,
                (1, _) => look_up::<1, 4>,
                (_, 1) => look_up::<2, 1>,
                (_, 2) => look_up::<2, 2>,
                _ => look_up::<2, 4>,
            };
        let table = job.inputs[job.inputs.len() - 1].plane.data;
        for row in job.rows.clone() {
            let samples_of = |input: usize| &job.inputs[input].row(row)[..from.row_bytes()];
            let stride = job.inputs[input].plane.stride;
            let results = &mut job.row_of(&mut outputs[0], row)[..to.row_bytes()];
            let Some(high_byte) = high_byte else {
                look_up(table, samples_of(input), stride, results);
                continue;
            };
            let pairs = samples_of(input).chunks(JOINED).zip(samples_of(high_byte).chunks(JOINED));
            let mut keys = [[0; 2]; JOINED];
            for ((low, high), results) in pairs.zip(results.chunks_mut(JOINED * to.format.bytes()))
            {
                for (samples, input) in [(low, input), (high, high_byte)] {
                    let below = samples.as_ptr().wrapping_add(job.inputs[input].plane.stride);
                    (0..JOINED)
                        .step_by(CACHE_LINE)
                        .for_each(|at| prefetch(below.wrapping_add(at).cast()));
                }
                for (key, (&low, &high)) in keys.iter_mut().zip(low.iter().zip(high)) {
                    *key = [low, high];
                }
                look_up(table, keys[..low.len()].as_flattened(), 0, results);
            }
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
    const WORD: usize = size_of::<u64>();
    let table = &table.as_chunks::<TO>().0[..1 << (8 * FROM)];
    let entry = |sample: &[u8; FROM]| table[extended(sample) as usize];
    let (runs, rest) = samples.as_chunks::<FROM>().0.as_chunks::<RUN>();
    let (in_runs, others) = results.as_chunks_mut::<TO>().0.as_chunks_mut::<RUN>();
    for (run, results) in runs.iter().zip(in_runs) {
        prefetch(run.as_ptr().wrapping_byte_add(stride).cast());
        prefetch(results.as_ptr().wrapping_byte_add(stride).cast());
        // The number of accesses is the limit, so results are stored a word at a time.
        let words = results.as_flattened_mut().as_chunks_mut::<WORD>().0;
        for (group, word) in run.chunks_exact(WORD / TO).zip(words) {
            let join = |later: u64, sample| later << (8 * TO) | extended(&entry(sample));
            *word = group.iter().rfold(0, join).to_le_bytes();
        }
    }
    rest.iter().zip(others).for_each(|(sample, result)| *result = entry(sample));
}

fn extended<const BYTES: usize>(bytes: &[u8; BYTES]) -> u64 {
    let mut word = [0; size_of::<u64>()];
    word[..BYTES].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}
