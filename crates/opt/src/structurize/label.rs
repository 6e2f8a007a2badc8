//! Turns the structurizer's label variable into SSA values.
//!
//! While blocks are rewired, labels are only recorded. Afterwards those that a test reads become
//! values. Where one test alone reads them they are its outcome, a `bool`, so `a && b` comes out as
//! a compiler would have written it; the rest are `i32`.

use raddle_ir::{Alu, Annotations, Block, Builder, Function, Op, Terminator, Type, Value};
use smallvec::SmallVec;

use super::lower::{EdgeRef, edge_mut};

/// The label that an edge carries.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Label {
    #[default]
    Unset,
    Known(u32),
    /// A label that is computed, by its index in [`Labels::nodes`].
    Node(u32),
}

/// How a label is computed: by a select between two constants, or as a block parameter.
enum Source {
    Select(Value, [u32; 2]),
    Join(SmallVec<[(EdgeRef, Label); 2]>),
}

/// A label that is not a constant.
struct Node {
    block: Block,
    source: Source,
    /// The lesser and the greater, if it can have just two values.
    pair: Option<[u32; 2]>,
    /// The first test that reads it.
    reader: Option<usize>,
    value: Option<Value>,
}

/// A branch on `label < limit` at the end of `block`.
struct Test {
    block: Block,
    label: Label,
    limit: u32,
    /// Whether another test reads any of the nodes that this one reads.
    is_shared: bool,
    /// Whether, as a `bool`, the label is true below the limit, if that matters to a select.
    polarity: Option<bool>,
}

impl Test {
    /// The `bool` that stands for `label`, if this test is its only reader.
    fn outcome(&self, label: u32) -> bool {
        (label < self.limit) == self.polarity.unwrap_or(false)
    }

    fn ty(&self) -> Type {
        if self.is_shared { Type::I32 } else { Type::BOOL }
    }
}

/// The labels and tests that have been recorded.
#[derive(Default)]
pub(super) struct Labels {
    nodes: Vec<Node>,
    tests: Vec<Test>,
}

impl Labels {
    fn add(&mut self, block: Block, source: Source, pair: Option<[u32; 2]>) -> Label {
        self.nodes.push(Node { block, source, pair, reader: None, value: None });
        Label::Node(self.nodes.len() as u32 - 1)
    }

    /// The least and the greatest value of `label`, if it has no others.
    fn pair(&self, label: Label) -> Option<[u32; 2]> {
        match label {
            Label::Unset => None,
            Label::Known(value) => Some([value; 2]),
            Label::Node(node) => self.nodes[node as usize].pair,
        }
    }

    /// `condition ? labels[0] : labels[1]` at the end of `block`, for labels that are not nodes.
    pub(super) fn select(&mut self, block: Block, condition: Value, labels: [Label; 2]) -> Label {
        match labels {
            [Label::Known(a), Label::Known(b)] if a != b => {
                self.add(block, Source::Select(condition, [a, b]), Some([a.min(b), a.max(b)]))
            }
            [Label::Unset, label] | [label, _] => label,
        }
    }

    /// The label in `block`, which these edges lead to.
    pub(super) fn join(
        &mut self,
        block: Block,
        edges: impl Iterator<Item = (EdgeRef, Label)> + Clone,
    ) -> Label {
        let set = edges.clone().map(|(_, label)| label).filter(|&label| label != Label::Unset);
        let Some(first) = set.clone().next() else { return Label::Unset };
        if set.clone().all(|label| label == first)
            && (matches!(first, Label::Known(_)) || edges.clone().all(|(_, label)| label == first))
        {
            return first;
        }
        let pair = set.map(|label| self.pair(label)).reduce(|a, b| {
            let ([a, b], [c, d]) = (a?, b?);
            let pair = [a.min(c), b.max(d)];
            [a, b, c, d].iter().all(|value| pair.contains(value)).then_some(pair)
        });
        self.add(block, Source::Join(edges.collect()), pair.flatten())
    }

    /// The label in a loop's header, whose back edge comes later.
    pub(super) fn loop_join(
        &mut self,
        block: Block,
        edges: impl Iterator<Item = (EdgeRef, Label)>,
    ) -> Label {
        self.add(block, Source::Join(edges.collect()), None)
    }

    /// Adds the back edge to a [`Self::loop_join`], if `join` is one.
    pub(super) fn extend(&mut self, join: Label, edge: EdgeRef, label: Label) {
        if let Label::Node(node) = join
            && let Source::Join(edges) = &mut self.nodes[node as usize].source
        {
            edges.push((edge, label));
        }
    }

    /// Makes `block` branch on `label < limit`, and returns the label on each of its edges.
    pub(super) fn test(&mut self, block: Block, label: Label, limit: u32) -> [Label; 2] {
        self.tests.push(Test { block, label, limit, is_shared: false, polarity: None });
        // If the test tells the only two values apart, each edge knows its label.
        match self.pair(label) {
            Some([low, high]) if (low + 1..=high).contains(&limit) => [low, high].map(Label::Known),
            _ => [label; 2],
        }
    }

    /// Emits the values and the tests. Returns the blocks whose two edges must be swapped.
    pub(super) fn write(mut self, function: &mut Function, names_labels: bool) -> Vec<Block> {
        self.find_readers();

        // Define a value for each node that a test reads.
        for node in &mut self.nodes {
            let Some(test) = node.reader.map(|test| &self.tests[test]) else { continue };
            let mut b = Builder::at(function, node.block);
            node.value = Some(match node.source {
                Source::Join(_) => {
                    let param = function.add_param(node.block, test.ty());
                    let name = (test.is_shared && names_labels)
                        .then(|| (param, Annotations::named("label")));
                    function.value_annotations.extend(name);
                    param
                }
                Source::Select(condition, labels) if test.is_shared => {
                    let [yes, no] = labels.map(|label| b.literal(Type::I32, label.into()));
                    b.select(condition, yes, no)
                }
                Source::Select(condition, labels) => {
                    match labels.map(|label| test.outcome(label)) {
                        [true, false] => condition,
                        [false, true] => b.alu(Alu::Not, &[condition]),
                        [both, _] => b.bool(both),
                    }
                }
            });
        }

        // Give the new parameters their arguments.
        for node in &self.nodes {
            if let (Some(test), Source::Join(edges)) = (node.reader, &node.source) {
                for &(edge, label) in edges {
                    let arg = self.value(function, label, &self.tests[test]);
                    edge_mut(function, edge).args.push(arg);
                }
            }
        }

        // Set the condition of each test.
        let mut inverted = Vec::new();
        for test in &self.tests {
            let mut value = self.value(function, test.label, test);
            if test.is_shared {
                let mut b = Builder::at(function, test.block);
                let limit = b.literal(Type::I32, test.limit.into());
                value = b.alu(Alu::SLt, &[value, limit]);
            } else if test.polarity != Some(true) {
                inverted.push(test.block);
            }
            if let Terminator::Branch(condition, _) = &mut function.blocks[test.block].terminator {
                *condition = value;
            }
        }
        inverted
    }

    /// Finds the test that reads each node, and marks the tests that share a node.
    fn find_readers(&mut self) {
        let mut pending = Vec::new();
        for index in 0..self.tests.len() {
            pending.push(self.tests[index].label);
            while let Some(label) = pending.pop() {
                let Label::Node(node) = label else { continue };
                let node = &mut self.nodes[node as usize];
                match (node.reader, &node.source) {
                    (Some(other), _) if other != index => {
                        self.tests[other].is_shared = true;
                        self.tests[index].is_shared = true;
                    }
                    (Some(_), _) => {}
                    (None, Source::Join(edges)) => {
                        pending.extend(edges.iter().map(|&(_, label)| label))
                    }
                    (None, Source::Select(_, [yes, _])) => {
                        let test = &mut self.tests[index];
                        test.polarity.get_or_insert(*yes < test.limit);
                    }
                }
                node.reader.get_or_insert(index);
            }
        }
    }

    /// `label` in the form that `test` reads.
    fn value(&self, function: &mut Function, label: Label, test: &Test) -> Value {
        let op = match label {
            Label::Unset => Op::Undef,
            Label::Known(label) if test.is_shared => Op::Literal(label.into()),
            Label::Known(label) => Op::Literal(test.outcome(label).into()),
            Label::Node(node) => return self.nodes[node as usize].value.expect("a test reads it"),
        };
        function.leaf(op, test.ty())
    }
}
