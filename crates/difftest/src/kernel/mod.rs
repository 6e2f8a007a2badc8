//! Writes a random compute kernel, which stresses what [`generate`](crate::generate) does not: many
//! workgroups of any shape, the patterns of indices, barriers, atomics and divergent flow.
//!
//! It computes only with `uint`s. Nothing races, and no result depends on the order of invocations. That
//! still holds when any lines are deleted, since each write to memory that others read stands on one line
//! with its barriers.

mod expression;
mod memory;
mod statement;

use fastrand::Rng;

use crate::case::{Case, Resource, Stage};
use memory::Array;
use statement::Jump;

#[rustfmt::skip]
const SHAPES: [[u32; 3]; 18] = [
    [1, 1, 1], [3, 1, 1], [16, 1, 1], [17, 1, 1], [32, 1, 1], [33, 1, 1], [64, 1, 1], [100, 1, 1],
    [256, 1, 1], [8, 8, 1], [16, 4, 1], [32, 2, 1], [12, 3, 1], [2, 9, 1], [1, 24, 1], [4, 4, 4],
    [5, 3, 2], [7, 1, 3],
];

/// Which invocations run the code that is being written. Each allows more than the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    /// Nothing says which run it together.
    Unknown,
    /// Those that the structure of the code keeps together.
    Divergent,
    /// The whole workgroup, but for those that have returned from `main`.
    Uniform,
}

/// A `uint`.
#[derive(Clone)]
struct Variable {
    name: String,
    /// Whether it is the same throughout a workgroup.
    is_uniform: bool,
    is_mutable: bool,
}

/// What one kernel may do.
struct Features {
    barriers: bool,
    subgroups: bool,
    /// Some invocations return from `main` while others go on.
    exits: bool,
    /// It relies on the rules of the CPU, where Vulkan leaves a result undefined.
    wildness: bool,
}

struct Writer {
    rng: Rng,
    shape: [u32; 3],
    groups: [u32; 3],
    features: Features,
    /// How deep expressions are.
    depth: u32,

    /// The lines before `main`, and the statements that give memory its first values.
    top: Vec<String>,
    prologue: Vec<String>,
    resources: Vec<Resource>,
    /// The buffers that nothing writes.
    sources: Vec<Array>,
    /// The arrays of which each invocation owns some elements.
    owned: Vec<Array>,
    /// For each buffer of counters, the start of its atomic operation and the type of that.
    counters: Vec<(String, &'static str)>,
    /// The name of each function, and the flow that it needs.
    functions: Vec<(String, Flow)>,
    names: u32,

    variables: Vec<Variable>,
    flow: Flow,
}

/// The case with this seed.
pub(crate) fn generate(seed: u64) -> Case {
    let mut writer = Writer::new(Rng::with_seed(seed));
    writer.declare_ids();
    writer.declare_memory();
    for _ in 0..writer.rng.u32(..=2) {
        writer.function();
    }
    writer.main();
    let Writer { top, resources, groups, features, .. } = writer;
    Case {
        source: top.join("\n") + "\n",
        stage: Stage::Compute,
        vulkan: 2,
        groups,
        is_portable: !(features.wildness || features.exits && features.barriers),
        is_wild: features.wildness,
        resources,
        constants: Vec::new(),
    }
}

impl Writer {
    fn new(mut rng: Rng) -> Self {
        let shape = SHAPES[rng.usize(..SHAPES.len())];
        let most = (600 / shape.iter().product::<u32>()).min(9);
        let groups = [rng.u32(1..=most), rng.u32(..=2).max(1), rng.u32(..=2).max(1)];
        let [barriers, subgroups, exits, wildness] = [0.5, 0.4, 0.3, 0.4].map(|it| rng.f64() < it);
        Self {
            depth: rng.u32(1..=3),
            rng,
            shape,
            groups,
            features: Features { barriers, subgroups, exits, wildness },
            top: Vec::new(),
            prologue: Vec::new(),
            resources: Vec::new(),
            sources: Vec::new(),
            owned: Vec::new(),
            counters: Vec::new(),
            functions: Vec::new(),
            names: 0,
            variables: Vec::new(),
            flow: Flow::Uniform,
        }
    }

    /// The invocations of a workgroup.
    fn size(&self) -> u32 {
        self.shape.iter().product()
    }

    /// The invocations of the dispatch.
    fn total(&self) -> u32 {
        self.size() * self.groups.iter().product::<u32>()
    }

    /// `id` and `place` each number all invocations: by workgroups, and by rows.
    fn declare_ids(&mut self) {
        let mut extensions = vec![
            "EXT_shader_explicit_arithmetic_types".to_string(),
            "EXT_shader_atomic_int64".into(),
        ];
        let parts = "vote ballot shuffle shuffle_relative arithmetic clustered quad".split(' ');
        let parts = parts.filter(|_| self.features.subgroups);
        extensions.extend(parts.map(|part| format!("KHR_shader_subgroup_{part}")));
        self.top.push("#version 460".into());
        self.top.extend(extensions.iter().map(|name| format!("#extension GL_{name} : require")));

        let ([x, y, z], size) = (self.shape, self.size());
        let [width, height] = [0, 1].map(|axis| self.shape[axis] * self.groups[axis]);
        let macros = [
            "me gl_LocalInvocationIndex".into(),
            "at gl_GlobalInvocationID".into(),
            "group (gl_WorkGroupID.x + gl_NumWorkGroups.x * (gl_WorkGroupID.y + gl_NumWorkGroups.y * gl_WorkGroupID.z))".into(),
            match self.groups {
                [_, 1, 1] if size == x => "id at.x".into(),
                _ => format!("id (group * {size}u + me)"),
            },
            format!("place (at.x + {width}u * (at.y + {height}u * at.z))"),
            format!("lanes min(16u, {size}u - (me & ~15u))"),
        ];
        self.top.extend(macros.map(|text: String| format!("#define {text}")));
        // Reducing a case must not delete this, so it shares a line with what all code needs.
        self.top.push(format!(
            "layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in; uint hash = 1u;"
        ));
    }

    fn function(&mut self) {
        let name = self.name("f");
        let is_uniform = self.features.barriers && self.rng.bool();
        let flow = if is_uniform { Flow::Uniform } else { Flow::Divergent };
        self.variables = ["p", "q"]
            .map(|name| Variable { name: name.into(), is_uniform: false, is_mutable: true })
            .into();
        let jump = Jump { text: "return p ^ q;", must_be_uniform: is_uniform };
        let body = self.at_most(flow, |this| this.block(4, 2, &[jump]));
        self.top.push(format!("uint {name}(uint p, inout uint q) {{"));
        self.top.extend(body);
        self.top.push("return p + q; }".into());
        self.functions.push((name, flow));
    }

    fn main(&mut self) {
        self.variables.clear();
        let text = "{ results[id] = hash; return; }";
        let jump = Jump { text, must_be_uniform: !self.features.exits };
        let body = self.block(12, 3, &[jump]);
        self.top.push(format!("void main() {{ {}", self.prologue.join(" ")));
        self.top.extend(body);
        self.top.push("results[id] = hash; }".into());
    }

    /// Runs `write` in `flow`, unless the flow allows less already.
    fn at_most<T>(&mut self, flow: Flow, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.flow;
        self.flow = outer.min(flow);
        let written = write(self);
        self.flow = outer;
        written
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }
}
