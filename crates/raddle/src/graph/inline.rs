//! Inlines a node into the kernel that reads it, so that its image is never stored.
//!
//! That is done if all its readers end up in one kernel, and read only the current sample. So nothing is
//! ever computed twice. The kernels are first *frozen*: their arithmetic is fixed as it would be if they ran
//! apart. An inlined one also keeps its final rounding and clamping, so the samples are the same to the bit.

use std::hash::Hash;

use raddle_ir::copy::Copier;
use raddle_ir::kernel::{Binding, Kernel, Storage, window_offset};
use raddle_ir::{Block, Builder, Function, Op, PixelOp, Value};
use raddle_jit::CpuTarget;
use raddle_opt::pipeline::kernel::{FREEZE, PixelKernel};
use raddle_opt::rewrite;
use rustc_hash::FxHashMap;

use super::{Graph, Image, Node, Origin, Stage};

/// The most instructions in a kernel that is worth freezing. In a longer one, the time saved on memory would
/// be too small a share to notice. The number is a choice.
const MAX_FROZEN_LENGTH: usize = 2000;
/// Inlining stops before a kernel has more instructions than this. A longer one spills registers, and the JIT
/// no longer lets it share work between rows. With `bench/whole_scripts.py`, 100 was 5% slower and 250 the same.
const MAX_MERGED_LENGTH: usize = 150;

pub(super) fn inline(graph: &mut Graph, target: CpuTarget) {
    // Walk back from the outputs. Each node either joins the host of its readers, or is a host itself.
    let readers = graph.readers();
    let mut hosts: Vec<usize> = (0..graph.nodes.len()).collect();
    let mut guests = vec![Vec::new(); graph.nodes.len()];
    let mut added = vec![0; graph.nodes.len()];
    for (node, readers) in readers.iter().enumerate().rev() {
        let Some(host) = readers.first().map(|reader| hosts[reader.node]) else { continue };
        let nodes = &mut graph.nodes;
        let may_join = nodes[node].size == nodes[host].size
            && nodes[node].stage().is_some_and(|stage| stage.outputs() == 1)
            && readers.iter().all(|reader| hosts[reader.node] == host)
            && nodes[node].freeze(target)
            && nodes[host].freeze(target);
        let kernel = |node: usize| &nodes[node].stage().expect("it is a kernel").kernel;
        if may_join
            && is_inlinable(kernel(node))
            && readers.iter().all(|it| reads_own_sample(kernel(it.node), it.input as u32))
            && pays(kernel(node), kernel(host), added[host])
        {
            hosts[node] = host;
            guests[host].push(Image(node));
            added[host] += length(kernel(node));
        }
    }

    for (host, guests) in guests.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
        let take = |image: Image| match std::mem::replace(
            &mut graph.nodes[image.0].origin,
            Origin::Inlined,
        ) {
            Origin::Stage(stage) => (image, *stage),
            _ => unreachable!("only kernels are inlined"),
        };
        let guests: Vec<_> = guests.into_iter().rev().map(take).collect();
        graph.nodes[host].stage_mut().expect("a host is a kernel").absorb(&guests);
    }
}

impl Node {
    /// Fixes the roundings of its kernel, if it has one that is not too long. Returns whether they are fixed.
    pub(super) fn freeze(&mut self, target: CpuTarget) -> bool {
        let size = self.size;
        let Some(stage) = self.stage_mut() else { return false };
        if !stage.is_frozen && length(&stage.kernel) <= MAX_FROZEN_LENGTH {
            stage.kernel =
                PixelKernel::new(stage.kernel.clone(), Some(size), target.math()).after(&FREEZE);
            stage.is_frozen = true;
        }
        stage.is_frozen
    }
}

fn insts(function: &Function) -> impl Iterator<Item = Value> {
    function.blocks.values().flat_map(|block| &block.insts).copied()
}

fn length(kernel: &Kernel) -> usize {
    insts(kernel.function()).count()
}

fn is_one_block(kernel: &Kernel) -> bool {
    kernel.function().blocks[Block::ENTRY].terminator.edges().is_empty()
}

/// Whether it is a single block that cannot fail, and storing its result does not round it.
fn is_inlinable(kernel: &Kernel) -> bool {
    let function = kernel.function();
    let is_plain = |inst| {
        matches!(function[inst].op, Op::Pixel(PixelOp::Write(_))) || function.may_speculate(inst)
    };
    is_one_block(kernel)
        && !kernel.scatters()
        && insts(function).all(is_plain)
        && kernel.outputs[0].format != Storage::F16
}

fn reads_own_sample(kernel: &Kernel, input: u32) -> bool {
    let function = kernel.function();
    insts(function).all(|inst| match function[inst].op {
        Op::Pixel(PixelOp::Read(read, _)) if read == input => {
            window_offset(function, inst) == Some((input, [0, 0]))
        }
        _ => true,
    })
}

/// Whether inlining `guest` beats a ring buffer. `host` has got so many instructions `added` already.
fn pays(guest: &Kernel, host: &Kernel, added: usize) -> bool {
    // Only a kernel of one block shares the work of a window between rows.
    let inputs = 0..guest.inputs.len() as u32;
    let keeps_sharing =
        is_one_block(host) || inputs.into_iter().all(|it| reads_own_sample(guest, it));
    keeps_sharing && length(guest) + length(host) + added <= MAX_MERGED_LENGTH
}

/// Gives consecutive numbers to things as they are met.
struct Numbering<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn new() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }

    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }
}

/// The state for merging kernels into one.
struct Merger {
    inputs: Numbering<Image>,
    bindings: Vec<Binding>,
    uniforms: Numbering<u32>,
    /// The sample of each image that is inlined so far.
    samples: FxHashMap<Image, Value>,
}

impl Merger {
    /// Renumbers `op`, an operation of `stage`. If it reads an inlined image, returns that sample instead.
    fn renumber(&mut self, stage: &Stage, op: &mut Op) -> Option<Value> {
        match op {
            Op::Pixel(PixelOp::Read(input, _)) => {
                let (image, binding) =
                    (stage.inputs[*input as usize], stage.kernel.inputs[*input as usize]);
                if let Some(&sample) = self.samples.get(&image) {
                    return Some(sample);
                }
                *input = self.inputs.number(image);
                self.bindings.resize(self.inputs.items.len(), binding);
            }
            Op::Pixel(PixelOp::Uniform(slot)) => {
                *slot = self.uniforms.number(stage.uniforms[*slot as usize]);
            }
            _ => {}
        }
        None
    }

    /// Appends the code of `guest`, and keeps the sample that it would write.
    fn append(&mut self, b: &mut Builder<'_>, image: Image, guest: &Stage) {
        let source = guest.kernel.function();
        let mut copier = Copier::out_of(source);
        for &inst in &source.blocks[Block::ENTRY].insts {
            let mut op = source[inst].op;
            if let Op::Pixel(PixelOp::Write(_)) = op {
                self.samples.insert(image, copier.value(b.function, source.args(inst)[0]));
            } else if let Some(sample) = self.renumber(guest, &mut op) {
                copier.substitute(inst, sample);
            } else {
                let copy = copier.append(b, inst);
                b.function[copy].op = op;
            }
        }
    }
}

impl Stage {
    /// Puts the code of `guests`, each of which reads only earlier ones, in front of its own.
    fn absorb(&mut self, guests: &[(Image, Self)]) {
        let mut merger = Merger {
            inputs: Numbering::new(),
            bindings: Vec::new(),
            uniforms: Numbering::new(),
            samples: FxHashMap::default(),
        };
        let mut function = self.kernel.function().clone();
        let own = std::mem::take(&mut function.blocks[Block::ENTRY].insts);
        let last_own = function.values().next_back();
        let mut b = Builder::new(&mut function);
        guests.iter().for_each(|(image, guest)| merger.append(&mut b, *image, guest));
        function.blocks[Block::ENTRY].insts.extend(own);
        rewrite(&mut function, |b, inst| {
            let is_own = Some(inst) <= last_own;
            is_own.then(|| merger.renumber(self, &mut b.function[inst].op))?
        });
        *self.kernel.function_mut() = function;
        self.kernel.inputs = merger.bindings;
        self.kernel.uniforms = merger.uniforms.items.len() as u32;
        self.inputs = merger.inputs.items;
        self.uniforms = merger.uniforms.items.into();
    }
}
