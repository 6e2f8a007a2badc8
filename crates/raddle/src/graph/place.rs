//! Decides which images are kept in ring buffers and which are stored whole, and so groups the kernels into
//! [`Sweep`]s.
//!
//! An image can be a ring if each of its readers has a footprint on it, and all can be in one sweep. It is
//! stored whole otherwise, or if the rings of that sweep would grow too large for the caches.

use raddle_ir::kernel::Size;
use raddle_ir::order::sort_by_key;
use raddle_jit::{Footprint, Padding, Ring};
use rustc_hash::FxHashMap;

use super::schedule::{Output, Placement, Schedule};
use super::sweep::{Place, Step, Sweep, Target};
use super::{Code, Graph, Image, Origin, Reader};

/// The rows that each kernel of a sweep may compute in its turn. Each is a multiple of the rows that machine code
/// computes at once, and leaves 4 rows of a ring for the reach of its readers.
const BANDS: [u32; 4] = [60, 28, 12, 4];
/// The most rows are taken that have no more bytes than this. Fewer make more calls, and more make larger rings.
/// With `bench/whole_scripts.py`, half of it was 2% slower and a quarter 7%.
const BAND_BYTES: usize = 48 << 10;
/// The most bytes of rings in one sweep. Rings that spill to the third-level cache still beat a whole plane: a
/// limit of 700 KiB made scripts on floats 1.4 to 1.7 times as slow.
const MAX_RING_BYTES: usize = 4 << 20;

/// The decision for one kernel.
#[derive(Clone, Copy, Default)]
struct Choice {
    /// Its sweep is named by this node, or by the one that this names in turn.
    parent: usize,
    /// How many sweeps must run after its own, one after another.
    level: u32,
    /// How many rows it must be ahead of the last kernels of its sweep.
    lead: u32,
    /// The ring that it writes, unless it writes a whole plane.
    ring: Option<Ring>,
    /// If it names a sweep, the bytes of that sweep's rings.
    ring_bytes: usize,
}

struct Placer<'a> {
    graph: &'a Graph,
    code: &'a [Option<Code>],
    choices: Vec<Choice>,
    /// The rows of a turn, for each size of image.
    bands: FxHashMap<Size, u32>,
}

/// Makes the schedule. `code` and `readers` have an entry for each node.
pub(super) fn place(
    graph: &Graph,
    code: &[Option<Code>],
    readers: &[Vec<Reader>],
    outputs: &[Image],
) -> Schedule {
    let choices = (0..code.len()).map(|parent| Choice { parent, ..Choice::default() }).collect();
    let mut placer = Placer { graph, code, choices, bands: bands(graph) };
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        let Some(stage) = node.stage() else { continue };
        if !readers[index].is_empty() {
            let has_output =
                outputs.iter().any(|image| (index..index + stage.outputs()).contains(&image.0));
            placer.choose(index, &readers[index], has_output);
        }
        if let Some(ground) = stage.ground {
            placer.choices[ground.0].level = placer.choices[index].level + 1;
        }
    }
    placer.schedule(outputs)
}

fn bands(graph: &Graph) -> FxHashMap<Size, u32> {
    let mut bands = FxHashMap::default();
    for node in graph.nodes.iter().filter(|node| node.stage().is_some()) {
        let fits = |&rows: &u32| rows as usize * node.row_bytes() <= BAND_BYTES;
        let rows = BANDS.into_iter().find(fits).unwrap_or(BANDS[BANDS.len() - 1]);
        bands.entry(node.size).and_modify(|band: &mut u32| *band = rows.min(*band)).or_insert(rows);
    }
    bands
}

impl Placer<'_> {
    fn code(&self, node: usize) -> &Code {
        self.code[node].as_ref().expect("it is a kernel")
    }

    /// The node that names the sweep of `node`.
    fn sweep_of(&mut self, mut node: usize) -> usize {
        while self.choices[node].parent != node {
            self.choices[node].parent = self.choices[self.choices[node].parent].parent;
            node = self.choices[node].parent;
        }
        node
    }

    /// Decides for `node`, after all its `readers`. All its images are whole if it `has_output` of the graph among them.
    fn choose(&mut self, node: usize, readers: &[Reader], has_output: bool) {
        let mut sweeps: Vec<_> = readers.iter().map(|reader| self.sweep_of(reader.node)).collect();
        sort_by_key(&mut sweeps, |&sweep| sweep);
        sweeps.dedup();
        let level = sweeps.iter().map(|&sweep| self.choices[sweep].level).max().unwrap_or(0);
        self.choices[node].level = level + 1;
        if has_output || sweeps.iter().any(|&sweep| self.choices[sweep].level != level) {
            return;
        }
        let Some((ring, lead)) = self.ring_for(node, readers) else { return };
        let own_bytes = ring.rows() as usize * ring.stride(self.graph.nodes[node].row_bytes());
        let ring_bytes = sweeps.iter().map(|&sweep| self.choices[sweep].ring_bytes).sum::<usize>();
        // A cut through a network would store all planes of a layer whole, which takes far more memory.
        let is_single =
            |node: usize| self.graph.nodes[node].stage().is_some_and(|stage| stage.outputs() == 1);
        let is_chain = is_single(node) && readers.iter().all(|reader| is_single(reader.node));
        if is_chain && ring_bytes > 0 && ring_bytes + own_bytes > MAX_RING_BYTES {
            return;
        }

        let parent = sweeps[0];
        sweeps.iter().for_each(|&sweep| self.choices[sweep].parent = parent);
        self.choices[parent].ring_bytes = ring_bytes + own_bytes;
        self.choices[node] = Choice { parent, level, lead, ring: Some(ring), ring_bytes: 0 };
    }

    /// The ring that `readers` would need of `node`, and the lead that it would then have.
    fn ring_for(&self, node: usize, readers: &[Reader]) -> Option<(Ring, u32)> {
        if self.code(node).scatters() {
            return None;
        }
        // Measured from the last kernels, the readers need the rows from `oldest` to `lead`.
        let (mut oldest, mut lead, mut padding) = (i64::MAX, 0, Padding::NONE);
        for &Reader { node: reader, input } in readers {
            let code = Some(self.code(reader)).filter(|code| !code.scatters())?;
            let Footprint { rows, padding: wanted } = code.footprint(input)?;
            let ahead = self.choices[reader].lead;
            oldest = oldest.min(i64::from(ahead) - i64::from(rows));
            lead = lead.max(ahead + rows);
            padding = padding.widest(wanted);
        }
        let size = self.graph.nodes[node].size;
        let rows = self.bands[&size] + (i64::from(lead) - oldest) as u32;
        Some((Ring::new(rows.min(size.height), padding), lead))
    }

    /// Where the samples of each image that is stored whole will be, and what each output is.
    fn places(&self, outputs: &[Image]) -> (Vec<Place>, Vec<Output>) {
        let nodes = &self.graph.nodes;
        let mut places: Vec<_> = (nodes.iter().enumerate())
            .map(|(index, node)| match &node.origin {
                Origin::Input(input) => Place::Input(*input),
                Origin::Table(bytes) => Place::Table(bytes.clone()),
                _ => Place::Whole(Target::Temporary(index)),
            })
            .collect();
        let outputs = outputs.iter().enumerate().map(|(number, &Image(index))| {
            let node = &nodes[index];
            let copied =
                node.stage().and_then(|it| Some(it.inputs[self.code(index).copied_input()?]));
            let copied_input = match nodes[copied.map_or(index, |image| image.0)].origin {
                Origin::Input(input) => Some(input),
                _ => {
                    places[index] = Place::Whole(Target::Output(number));
                    None
                }
            };
            Output { row_bytes: node.row_bytes(), height: node.size.height, copied_input }
        });
        let outputs = outputs.collect();
        for (index, node) in nodes.iter().enumerate() {
            if let Some(ground) = node.stage().and_then(|stage| stage.ground) {
                places[ground.0] = places[index].clone();
            }
        }
        (places, outputs)
    }

    fn schedule(mut self, images: &[Image]) -> Schedule {
        let nodes = &self.graph.nodes;
        let (mut places, outputs) = self.places(images);
        let is_shared = |index| {
            let mut outputs = images.iter().zip(&outputs);
            outputs.any(|(image, output)| image.0 == index && output.copied_input.is_some())
        };
        let mut order: Vec<_> = (0..nodes.len())
            .filter(|&index| self.code[index].is_some() && !is_shared(index))
            .map(|index| (self.sweep_of(index), index))
            .collect();
        sort_by_key(&mut order, |&(sweep, index)| {
            (std::cmp::Reverse(self.choices[sweep].level), sweep, index)
        });

        let mut placements: Vec<_> = (nodes.iter())
            .map(|node| match node.origin {
                Origin::Inlined => Placement::Inlined,
                Origin::Unused => Placement::Unused,
                _ => Placement::Whole,
            })
            .collect();
        let mut sweeps = Vec::new();
        for members in order.chunk_by(|a, b| a.0 == b.0) {
            let size = nodes[members[0].1].size;
            let mut sweep = Sweep::new(size.height, self.bands[&size]);
            for &(_, index) in members {
                let (node, Choice { lead, ring, .. }) = (&nodes[index], self.choices[index]);
                let stage = node.stage().expect("it is a kernel");
                let images = index..index + stage.outputs();
                for (image, ring) in images.clone().filter_map(|image| Some((image, ring?))) {
                    places[image] = sweep.add_ring(ring, node.row_bytes());
                    placements[image] = Placement::Ring(ring.rows());
                }
                sweep.add_step(Step {
                    code: self.code(index).clone(),
                    inputs: stage.inputs.iter().map(|image| places[image.0].clone()).collect(),
                    uniforms: stage.uniforms.clone(),
                    outputs: places[images].to_vec(),
                    row_bytes: node.row_bytes(),
                    lead,
                });
            }
            sweeps.push(sweep);
        }
        let inputs = nodes.iter().filter_map(|node| match node.origin {
            Origin::Input(input) => Some((input, node.row_bytes() * node.size.height as usize)),
            _ => None,
        });
        Schedule::new(sweeps, inputs.collect(), outputs, placements)
    }
}
