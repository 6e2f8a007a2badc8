//! Forward data-flow analysis of a [`Graph`]. For each node it finds what may be true on some path,
//! such as that the value is not whole or was never set.
//!
//! The analysis is sparse: facts flow along the edges of SSA form, so its cost grows with the
//! program and not with places times blocks. To get that form, the blocks are sketched as an IR
//! function in which each place is a local and each node a literal. [`raddle_opt::promote`] then
//! places the joins, which are its block parameters.

use raddle_ir::entity::{Entity, Table};
use raddle_ir::order::sort_by_key;
use raddle_ir::{Block, Builder, Function, Op, PixelOp, Type, Value};

use crate::code::{Counted, Inst, Source, Word};
use crate::graph::{Graph, Kind, Node, NodeData, Place};
use crate::{Sample, Shape};

/// A set of things that hold on at least one path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts(u8);

impl Facts {
    const NONE: Self = Self(0);
    /// The value has no exact integer.
    pub(crate) const FLOAT: Self = Self(1);
    /// Nothing was stored or declared.
    pub(crate) const UNSET: Self = Self(2);
    /// The array was declared with a fixed length.
    pub(crate) const DECLARED: Self = Self(4);
    const ALL: Self = Self(7);

    pub(crate) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The most arguments that all edges may pass to joins together, which bounds time and memory. A
/// variable or stack item counts once for each edge into each label where different values meet.
pub(crate) const MAX_CARRIED: usize = 1 << 22;

/// The facts of each node, or `None` if jumps carry more than [`MAX_CARRIED`] values. The table has
/// further entries after the last node's, which belong to joins.
pub(crate) fn solve(graph: &Graph, clips: &[Shape], integers: bool) -> Option<Table<Node, Facts>> {
    let mut network = Network { facts: Table::new(), flows: Vec::new() };
    // Inside a block, facts flow from operands to results.
    for (node, data) in graph.nodes.iter() {
        let (own, operands) = rule(data, clips, integers);
        network.facts.push(own);
        network.flows.extend(operands.iter().map(|&operand| (operand, node, Facts::FLOAT)));
    }
    // Between blocks they flow through places, which all start unset.
    let unset = network.facts.push(Facts::UNSET);
    if graph.blocks.len() > 1 {
        let mut sketch = sketch(graph, unset);
        if !raddle_opt::try_promote(&mut sketch, MAX_CARRIED) {
            return None;
        }
        network.connect_blocks(&sketch);
    } else {
        let incoming =
            graph.nodes.iter().filter(|(_, data)| matches!(data.kind, Kind::Incoming(_)));
        network.flows.extend(incoming.map(|(node, _)| (unset, node, Facts::ALL)));
    }
    Some(network.propagate())
}

/// The facts that a node has by itself, and the operands that must be whole for it to be whole.
fn rule<'a>(node: &'a NodeData, clips: &[Shape], integers: bool) -> (Facts, &'a [Node]) {
    let whole = (Facts::NONE, &[][..]);
    let float = (Facts::FLOAT, &[][..]);
    let inherited = (Facts::NONE, &node.args[..]);
    let Kind::Inst(inst) = node.kind else { return inherited };
    match inst {
        Inst::Declare(..) => (Facts::DECLARED, &[]),
        Inst::Number(number) if number.int.is_some() => whole,
        Inst::Word(Word::Ring(..)) => inherited,
        Inst::Word(Word::Select) => (Facts::NONE, &node.args[1..]),
        Inst::Word(Word::Order(..) | Word::Clamp) | Inst::Counted(Counted::Sort, _) => {
            if integers {
                inherited
            } else {
                float
            }
        }
        Inst::Word(Word::Frame | Word::Column | Word::Row | Word::Side(_))
        | Inst::Word(Word::Compare(..) | Word::Logic(_) | Word::Not | Word::Bits(_))
        | Inst::Counted(..)
        | Inst::HasProperty { .. }
        | Inst::Side { .. } => whole,
        Inst::Near { source: Source::Clip(clip), .. }
        | Inst::Gather { source: Source::Clip(clip), .. }
        | Inst::ReadPlane { clip, .. } => match clips.get(clip as usize).map(|clip| clip.sample) {
            Some(Sample::Integer(_)) => whole,
            _ => float,
        },
        _ => float,
    }
}

/// A flow network, whose nodes are those of the graph followed by the joins.
struct Network {
    facts: Table<Node, Facts>,
    /// The source and destination of each edge, and the facts that may pass along it.
    flows: Vec<(Node, Node, Facts)>,
}

impl Network {
    /// Adds the flows that the promoted `sketch` shows: into each join, and into each incoming
    /// node.
    fn connect_blocks(&mut self, sketch: &Function) {
        let first_join = self.facts.len();
        self.facts.insert(Node::new(first_join + sketch.value_count()), Facts::NONE);
        let node = |value: Value| {
            Node::new(
                sketch.literal(value).map_or(first_join + value.index(), |number| number as usize),
            )
        };
        for block in sketch.blocks.values() {
            for &inst in &block.insts {
                if let (Op::Pixel(PixelOp::Write(reader)), &[held]) =
                    (sketch[inst].op, sketch.args(inst))
                {
                    self.flows.push((node(held), Node::new(reader as usize), Facts::ALL));
                }
            }
            for edge in block.terminator.edges() {
                let pairs = edge.args.iter().zip(&sketch.blocks[edge.target].params);
                self.flows.extend(pairs.map(|(&arg, &param)| (node(arg), node(param), Facts::ALL)));
            }
        }
    }

    /// Spreads the facts along the flows with a worklist, until none changes.
    fn propagate(mut self) -> Table<Node, Facts> {
        sort_by_key(&mut self.flows, |flow| flow.0);
        let mut pending: Vec<Node> =
            self.facts.keys().filter(|&node| self.facts[node] != Facts::NONE).collect();
        while let Some(from) = pending.pop() {
            let first = self.flows.partition_point(|flow| flow.0 < from);
            for &(_, to, passing) in self.flows[first..].iter().take_while(|flow| flow.0 == from) {
                let merged = Facts(self.facts[to].0 | self.facts[from].0 & passing.0);
                if std::mem::replace(&mut self.facts[to], merged) != merged {
                    pending.push(to);
                }
            }
        }
        self.facts
    }
}

/// Builds a function with the graph's control flow, whose locals hold node numbers. It never runs.
/// Each incoming node becomes a load and a `Write` tagged with the node's number, so after
/// promotion the operand of that `Write` shows which node or join reaches it.
fn sketch(graph: &Graph, unset: Node) -> Function {
    let mut function = Function::new(Type::VOID);
    let mut locals: Table<Place, Option<Value>> = Table::filled(graph.places, None);
    let mut b = Builder::new(&mut function);
    let number = |b: &mut Builder, node: Node| b.literal(Type::I32, node.index() as u64);
    for node in graph.nodes.values() {
        if let Kind::Incoming(place) = node.kind
            && locals[place].is_none()
        {
            let local = b.function.add_local(Type::I32);
            let unset = number(&mut b, unset);
            b.store(*locals[place].insert(local), unset);
        }
    }
    let local = |place| locals[place].expect("some block reads the place");
    for block in graph.blocks.values() {
        for node in block.nodes() {
            if let Kind::Incoming(place) = graph.nodes[node].kind {
                let held = b.load_local(local(place));
                b.pixel(PixelOp::Write(node.index() as u32), Type::VOID, &[held]);
            }
        }
        for &(place, node) in &block.outgoing {
            let node = number(&mut b, node);
            b.store(local(place), node);
        }
        let next: Block = b.function.add_block();
        match block.jump {
            Some((_, target)) => {
                let either = b.function.leaf(Op::Undef, Type::BOOL);
                b.branch(either, target, next);
            }
            None => b.jump(next),
        }
        b.block = next;
    }
    b.ret(None);
    function
}
