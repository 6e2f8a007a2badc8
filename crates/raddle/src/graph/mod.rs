//! Runs graphs of image kernels on the CPU, so that few images ever lie in memory whole.
//!
//! A [`Graph`] has inputs, and nodes that compute an [`Image`] from earlier ones. Compiling it gives a
//! [`Schedule`], in which each image is *inlined* into its reader, kept in a *ring buffer* of a few rows, or
//! stored whole. Every schedule gives the samples that the nodes would give one by one.
//!
//! ```
//! use raddle::graph::{Graph, Operation};
//! use raddle::pixel::{CpuTarget, Plane, PlaneMut, Sample, Size};
//!
//! let (size, sample) = (Size { width: 5, height: 1 }, Sample::Integer(8));
//! let mut graph = Graph::default();
//! let source = graph.input(size, sample.storage());
//! let maximum = Operation::Maximum { threshold: None, neighbours: [true; 8] };
//! let grown = graph.apply(&maximum, sample, &[source]);
//! let outline = graph.apply(&Operation::MakeDiff, sample, &[grown, source]);
//! let schedule = graph.compile(&[outline], CpuTarget::best());
//!
//! let (input, mut output) = ([0, 0, 9, 0, 0], [0; 5]);
//! let outputs = &mut [Some(PlaneMut { data: &mut output, stride: 5 })];
//! schedule.run(&[Plane { data: &input, stride: 5 }], &[], outputs, 1).unwrap();
//! assert_eq!(output, [128, 137, 128, 137, 128]);
//! ```

// `Graph::compile` goes through `inline`, `narrow`, the JIT and `place`, in that order. The result is a
// `schedule`, which runs each `sweep` in turn.
mod inline;
pub(crate) mod memory;
mod narrow;
mod place;
mod schedule;
mod sweep;

use std::convert::Infallible;
use std::sync::Arc;

pub use raddle_filters::{Axis, BoxEdges, Operation};
use raddle_ir::kernel::{Kernel, Sample, Size};
pub use raddle_ir::kernel::{Storage, Trap};
use raddle_ir::verify::verify_kernel;
use raddle_jit::{CpuKernel, CpuTarget, Rings};

pub use self::schedule::{Placement, Schedule};
use crate::cache::{Cache, Shared};

/// What decides a kernel's machine code: its text and formats, and what it is compiled for.
type Key = (String, Size, Rings, CpuTarget);
type Code = Shared<Key, CpuKernel>;

static COMPILED: Cache<Key, CpuKernel> = Cache::new();

/// A plane that a [`Graph`] takes or computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image(usize);

impl Image {
    /// The output with this number of the kernel whose first this is.
    pub(crate) fn sibling(self, number: usize) -> Self {
        Self(self.0 + number)
    }
}

/// Kernels, and the images that flow between them.
#[derive(Debug, Default)]
pub struct Graph {
    /// The node for each image. Each reads only earlier ones.
    nodes: Vec<Node>,
    inputs: usize,
    uniforms: u32,
}

#[derive(Debug)]
struct Node {
    size: Size,
    format: Storage,
    origin: Origin,
}

/// Where the samples of an image come from.
#[derive(Debug)]
enum Origin {
    /// The input with this number.
    Input(usize),
    /// These bytes.
    Table(Arc<[u8]>),
    /// The first output of this kernel.
    Stage(Box<Stage>),
    /// A further output of the kernel of this node. They all follow it directly.
    Sibling(usize),
    /// It is computed inside the kernel of a later node.
    Inlined,
    /// No output needs it.
    Unused,
}

/// A kernel, and what it is bound to.
#[derive(Debug)]
pub(crate) struct Stage {
    /// All its outputs have one format.
    kernel: Kernel,
    inputs: Vec<Image>,
    uniforms: Uniforms,
    /// The image that a scatter stores into. It has no other reader.
    ground: Option<Image>,
    /// Whether its roundings are fixed, so that code may be put around it.
    is_frozen: bool,
}

/// The graph's slot for each of a kernel's uniforms.
type Uniforms = Arc<[u32]>;

impl Graph {
    /// Adds an input. They are numbered in the order of these calls.
    pub fn input(&mut self, size: Size, format: Storage) -> Image {
        self.inputs += 1;
        self.push(size, format, Origin::Input(self.inputs - 1))
    }

    /// Adds a node that applies `operation` to images with samples of this type.
    ///
    /// # Panics
    /// If the inputs differ in size, or are not those that the operation takes.
    pub fn apply(&mut self, operation: &Operation, sample: Sample, inputs: &[Image]) -> Image {
        let (kernel, table) = operation.kernel(sample);
        let table = table.map(|bytes| {
            let binding = kernel.inputs[inputs.len()];
            let size = binding.size.expect("a table has a size of its own");
            self.push(size, binding.format, Origin::Table(bytes.into()))
        });
        let size = self.nodes[inputs[0].0].size;
        self.add(kernel, size, inputs.iter().copied().chain(table).collect(), Arc::new([]), None)
    }

    /// Adds slots for so many uniforms, after those that it has.
    pub(crate) fn add_uniforms(&mut self, count: u32) -> Uniforms {
        self.uniforms += count;
        (self.uniforms - count..self.uniforms).collect()
    }

    /// Adds a node that runs `kernel` over `size`, and returns its first output. If it scatters, it has only one,
    /// and needs a `ground` to store into.
    pub(crate) fn add(
        &mut self,
        kernel: Kernel,
        size: Size,
        inputs: Vec<Image>,
        uniforms: Uniforms,
        ground: Option<Image>,
    ) -> Image {
        let wanted = kernel.inputs.iter().map(|input| (input.size.unwrap_or(size), input.format));
        let given = inputs.iter().map(|image| &self.nodes[image.0]);
        assert!(wanted.eq(given.map(|node| (node.size, node.format))), "a kernel's inputs differ");
        assert_eq!(kernel.scatters(), ground.is_some());
        let (format, outputs) = (kernel.outputs[0].format, kernel.outputs.len());
        assert!(
            kernel.outputs.iter().all(|output| output.format == format),
            "a kernel's outputs differ"
        );
        let stage = Stage { kernel, inputs, uniforms, ground, is_frozen: false };
        let first = self.push(size, format, Origin::Stage(Box::new(stage)));
        (1..outputs).for_each(|_| _ = self.push(size, format, Origin::Sibling(first.0)));
        first
    }

    fn push(&mut self, size: Size, format: Storage, origin: Origin) -> Image {
        self.nodes.push(Node { size, format, origin });
        Image(self.nodes.len() - 1)
    }

    /// Compiles what `outputs` need. Kernels share their machine code with equal ones that are alive.
    pub fn compile(mut self, outputs: &[Image], target: CpuTarget) -> Schedule {
        let outputs = self.separate(outputs);
        inline::inline(&mut self, target);
        narrow::narrow(&mut self, target);
        let readers = self.readers();
        let code: Vec<_> = (self.nodes.iter().zip(&readers))
            .map(|(node, readers)| Some(self.code(node.stage()?, node.size, readers, target)))
            .collect();
        place::place(&self, &code, &readers, &outputs)
    }

    /// Drops the nodes that no output needs. Returns outputs that are distinct and that no kernel reads,
    /// which takes a copy of any that is not so. Threads can then write them without ever waiting.
    fn separate(&mut self, outputs: &[Image]) -> Vec<Image> {
        let mut uses = vec![0; self.nodes.len()];
        outputs.iter().for_each(|output| uses[output.0] += 1);
        for index in (0..self.nodes.len()).rev() {
            // The outputs of a kernel stay or go together.
            let images = index..index + self.nodes[index].stage().map_or(1, Stage::outputs);
            if !matches!(self.nodes[index].origin, Origin::Sibling(_))
                && uses[images.clone()].iter().all(|&it| it == 0)
            {
                self.nodes[images].iter_mut().for_each(|node| node.origin = Origin::Unused);
            }
            let node = &self.nodes[index];
            let read = node.stage().into_iter().flat_map(|it| it.inputs.iter().chain(&it.ground));
            read.for_each(|image| uses[image.0] += 1);
        }
        let separate = |&output: &Image| {
            let node = &self.nodes[output.0];
            if uses[output.0] == 1 || !node.is_computed() {
                return output;
            }
            let copy = raddle_filters::copy(node.format);
            self.add(copy, node.size, vec![output], Arc::new([]), None)
        };
        outputs.iter().map(separate).collect()
    }

    /// For each node, the nodes that read its image or a sibling, each with the number of that input.
    fn readers(&self) -> Vec<Vec<Reader>> {
        let mut readers = vec![Vec::new(); self.nodes.len()];
        for (node, stage) in
            self.nodes.iter().enumerate().filter_map(|it| Some((it.0, it.1.stage()?)))
        {
            for (input, image) in stage.inputs.iter().enumerate() {
                let writer = if let Origin::Sibling(first) = self.nodes[image.0].origin {
                    first
                } else {
                    image.0
                };
                readers[writer].push(Reader { node, input });
            }
        }
        readers
    }

    /// The machine code of `stage`, which can take ring buffers for all images that the graph keeps to itself.
    fn code(&self, stage: &Stage, size: Size, readers: &[Reader], target: CpuTarget) -> Code {
        let kernel = &stage.kernel;
        let inputs = stage.inputs.iter().map(|image| self.nodes[image.0].is_computed());
        let rings = Rings { inputs: inputs.collect(), outputs: !readers.is_empty() };
        let Kernel { module, inputs, outputs, uniforms, .. } = kernel;
        let text = format!("{module} {inputs:?} {outputs:?} {uniforms}");
        let compile = || {
            let kernel = verify_kernel(kernel).expect("front ends and passes keep the rules");
            Ok::<_, Infallible>(CpuKernel::compile_with_rings(kernel, size, &rings, target))
        };
        let Ok(code) = COMPILED.get((text, size, rings.clone(), target), compile);
        code
    }
}

/// One input of one node.
#[derive(Clone, Copy)]
struct Reader {
    node: usize,
    input: usize,
}

impl Stage {
    fn outputs(&self) -> usize {
        self.kernel.outputs.len()
    }
}

impl Node {
    fn is_computed(&self) -> bool {
        matches!(self.origin, Origin::Stage(_) | Origin::Sibling(_))
    }

    fn stage(&self) -> Option<&Stage> {
        if let Origin::Stage(stage) = &self.origin { Some(stage) } else { None }
    }

    fn stage_mut(&mut self) -> Option<&mut Stage> {
        if let Origin::Stage(stage) = &mut self.origin { Some(stage) } else { None }
    }

    fn row_bytes(&self) -> usize {
        self.size.width as usize * self.format.bytes()
    }
}
