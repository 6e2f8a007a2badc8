//! Turns checked stack code into a data-flow graph for each basic block, which is what
//! [`lower`](crate::lower) reads. It also reports reads of variables and arrays that may be unset.
//!
//! Stack slots, variables and arrays are all [`Place`]s. Inside a block a read of a place is
//! replaced by the node last written to it, so a place appears only where one block reads what
//! another left there. A block therefore costs nothing for the items that it leaves alone, however
//! deep the stack is.

use std::ops::Range;

use raddle_diagnostic::{Diagnostic, nearest};
use raddle_ir::entity::{Entity, Table};
use raddle_ir::{Block, entity};
use smallvec::SmallVec;

use crate::check::quote;
use crate::code::{Code, Counted, Inst, Name, Word};
use crate::joins::{self, Facts, MAX_CARRIED};
use crate::{Shape, Syntax, infix};

entity! {
    /// A computed value, or a side effect.
    pub(crate) struct Node = "node"
}

entity! {
    /// An array, a variable or a stack slot. They are numbered in that order, with one array and
    /// one variable for every name.
    pub(crate) struct Place = "place"
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Inst(Inst),
    /// What the place holds when the block starts.
    Incoming(Place),
    /// One result of a sort, which is its operand. The ranks come right after the sort's node, from
    /// the greatest to the least.
    Rank,
}

#[derive(Clone, Debug)]
pub(crate) struct NodeData {
    pub(crate) kind: Kind,
    pub(crate) args: SmallVec<[Node; 4]>,
    /// Whether it carries an exact integer.
    pub(crate) whole: bool,
    /// Whether anything reads it.
    pub(crate) used: bool,
}

/// A basic block. It falls through to the next one unless its jump is taken.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    nodes: Range<usize>,
    /// The final value of each place that this block writes and that some block reads.
    pub(crate) outgoing: Vec<(Place, Node)>,
    /// A condition, and where control goes if that is true.
    pub(crate) jump: Option<(Node, Block)>,
}

impl BlockData {
    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        self.nodes.clone().map(Node::new)
    }
}

/// The graph of one stage. No jump leads to its first block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub(crate) nodes: Table<Node, NodeData>,
    pub(crate) blocks: Table<Block, BlockData>,
    /// What is on the stack at the end.
    pub(crate) result: Option<Node>,
    /// The number of places.
    pub(crate) places: usize,
    /// The places numbered below this are arrays. Their value is the node that declares them.
    arrays: usize,
}

impl Graph {
    /// Builds the graph of `code`, or fails if some path reads what it has not set. `integers` is
    /// [`Options::integers`](crate::Options::integers), and `clips` tells which samples are whole.
    pub(crate) fn new(code: &Code, clips: &[Shape], integers: bool) -> Result<Self, Diagnostic> {
        let mut machine = Machine::new(code);
        for (position, &(inst, _)) in code.insts.iter().enumerate() {
            machine.step(inst, position);
        }
        let (mut graph, demands) = machine.finish();
        let facts = joins::solve(&graph, clips, integers).ok_or_else(|| {
            let message = format!("the jumps of this program carry more than {MAX_CARRIED} values");
            Diagnostic::error(code.end, message).with_note("keep the values in an array instead")
        })?;
        let unmet = demands.iter().find(|demand| facts[demand.node].intersects(demand.forbidden));
        if let Some(demand) = unmet {
            return Err(unmet_demand(code, demand.position));
        }
        // Only bit operators and the `integers` option read the integer of a whole value. In any
        // other program no node needs to carry one.
        if integers || code.contains(|inst| matches!(inst, Inst::Word(Word::Bits(_)))) {
            for (node, facts) in graph.nodes.values_mut().zip(facts.values()) {
                node.whole = !facts.intersects(Facts::FLOAT);
            }
        }
        Ok(graph)
    }

    /// Whether any jump leads backward.
    pub(crate) fn loops(&self) -> bool {
        self.blocks.iter().any(|(block, data)| data.jump.is_some_and(|(_, target)| target <= block))
    }

    pub(crate) fn is_array(&self, place: Place) -> bool {
        place.index() < self.arrays
    }
}

/// The error for the instruction at `position`, whose [`Demand`] fails on some path.
fn unmet_demand(code: &Code, position: usize) -> Diagnostic {
    let (inst, span) = code.insts[position];
    let error = |what| Diagnostic::error(span, format!("{} {what}", quote(code, inst)));
    let is_infix = code.syntax == Syntax::Infix;
    match inst {
        Inst::Load(name) if is_infix && code.written_name(name) == infix::RETURNED => {
            Diagnostic::error(span, "this function can end without returning a value")
        }
        Inst::Load(name) if code.contains(|other| other == Inst::Store(name)) => {
            error(if is_infix {
                "can be read before it is assigned"
            } else {
                "can be reached before its variable is set"
            })
        }
        Inst::Load(name) => {
            // The locals of an inlined function have a suffix, and are out of reach.
            let stored = code.insts.iter().filter_map(|&(inst, _)| match inst {
                Inst::Store(other) if *code.written_name(other) == *code.names[other] => {
                    Some(&*code.names[other])
                }
                _ => None,
            });
            let similar = nearest(&code.names[name], stored);
            let (problem, suffix) = if is_infix {
                ("is never assigned", "")
            } else {
                ("reads a variable that is never set", "@")
            };
            let mut error = error(problem);
            error.notes.extend(similar.map(|name| format!("did you mean `{name}{suffix}`?")));
            error
        }
        Inst::Declare(..) => error("is in a loop, so it would declare its array again"),
        _ => error("can be reached before its array is declared"),
    }
}

/// A requirement that can be checked only once the facts from all paths are known.
struct Demand {
    node: Node,
    /// The position of the instruction that reads the node.
    position: usize,
    /// It is an error if any of these may hold for the node.
    forbidden: Facts,
}

/// Executes stack code symbolically: its places hold nodes instead of numbers.
struct Machine {
    graph: Graph,
    depth: usize,
    /// The node that each place holds. One from before the current block is stale, and is ignored.
    contents: Vec<Option<Node>>,
    /// The places that the current block has changed, with repeats.
    changed: Vec<Place>,
    /// The number of the first node of the current block.
    block_start: usize,
    labels: Table<Name, Block>,
    /// Each jump's block, condition and label. They are resolved once all labels are known.
    jumps: Vec<(Block, Node, Name)>,
    demands: Vec<Demand>,
}

impl Machine {
    fn new(code: &Code) -> Self {
        let names = code.names.len();
        Self {
            graph: Graph { arrays: names, ..Graph::default() },
            depth: 0,
            contents: vec![None; 2 * names],
            changed: Vec::new(),
            block_start: 0,
            labels: Table::filled(names, Block::ENTRY),
            jumps: Vec::new(),
            demands: Vec::new(),
        }
    }

    fn step(&mut self, inst: Inst, position: usize) {
        let names = self.graph.arrays;
        let variable = |name: Name| Place::new(names + name.index());
        let array = |name: Name| Place::new(name.index());
        match inst {
            Inst::Counted(Counted::Dup, count) => {
                let item = self.read(self.slot(count as usize + 1));
                self.push(item);
            }
            Inst::Counted(Counted::Swap, count) => {
                let places = [self.slot(1), self.slot(count as usize + 1)];
                let [top, other] = places.map(|place| self.read(place));
                self.write(places[0], other);
                self.write(places[1], top);
            }
            Inst::Counted(Counted::Drop, count) => self.depth -= count as usize,
            Inst::Counted(Counted::Sort, ..=1) => {}
            Inst::Counted(Counted::Sort | Counted::ArgSort, count) => {
                let sort = self.apply(inst);
                for _ in 0..count {
                    let item = self.add(Kind::Rank, SmallVec::from_slice(&[sort]));
                    self.push(item);
                }
            }
            Inst::Load(name) => {
                let value = self.demand(variable(name), position, Facts::UNSET);
                self.push(value);
            }
            Inst::Store(name) => {
                let value = self.pop();
                self.write(variable(name), value);
            }
            Inst::Label(name) => {
                self.end_block();
                self.labels[name] = Block::new(self.graph.blocks.len());
            }
            Inst::Jump(name) => {
                let condition = self.pop();
                let block = self.end_block();
                self.jumps.push((block, condition, name));
            }
            Inst::Declare(name, _) | Inst::Grow(name) => {
                let node = self.apply(inst);
                if matches!(inst, Inst::Declare(..)) {
                    self.demand(array(name), position, Facts::DECLARED);
                }
                self.write(array(name), node);
            }
            _ => {
                if let Inst::Element(name) | Inst::SetElement(name) = inst {
                    self.demand(array(name), position, Facts::UNSET);
                }
                let node = self.apply(inst);
                if inst.stack_effect().1 == 1 {
                    self.push(node);
                }
            }
        }
    }

    /// The slot that is `distance` below the first free one.
    fn slot(&self, distance: usize) -> Place {
        Place::new(2 * self.graph.arrays + self.depth - distance)
    }

    fn add(&mut self, kind: Kind, args: SmallVec<[Node; 4]>) -> Node {
        for &arg in &args {
            self.graph.nodes[arg].used = true;
        }
        self.graph.nodes.push(NodeData { kind, args, whole: false, used: false })
    }

    /// Pops the operands of `inst` and adds its node.
    fn apply(&mut self, inst: Inst) -> Node {
        let (count, _) = inst.stack_effect();
        let args = (1..=count).rev().map(|distance| self.read(self.slot(distance))).collect();
        self.depth -= count;
        self.add(Kind::Inst(inst), args)
    }

    /// The node that `place` holds. The first read in a block adds an incoming node for it.
    fn read(&mut self, place: Place) -> Node {
        let known = self.contents[place.index()].filter(|node| node.index() >= self.block_start);
        known.unwrap_or_else(|| {
            let node = self.add(Kind::Incoming(place), SmallVec::new());
            *self.contents[place.index()].insert(node)
        })
    }

    /// Reads `place`, and records that the `forbidden` facts must not hold for its value.
    fn demand(&mut self, place: Place, position: usize, forbidden: Facts) -> Node {
        let node = self.read(place);
        self.demands.push(Demand { node, position, forbidden });
        node
    }

    fn write(&mut self, place: Place, node: Node) {
        self.contents[place.index()] = Some(node);
        self.changed.push(place);
    }

    fn pop(&mut self) -> Node {
        self.depth -= 1;
        self.read(self.slot(0))
    }

    fn push(&mut self, node: Node) {
        if self.slot(0).index() == self.contents.len() {
            self.contents.push(None);
        }
        self.write(self.slot(0), node);
        self.depth += 1;
    }

    fn end_block(&mut self) -> Block {
        // Stack slots above the top are dead. `take` skips a place that was changed twice.
        let free = self.slot(0);
        let live = self.changed.drain(..).filter(|&place| place < free);
        let outgoing = live.filter_map(|place| Some((place, self.contents[place.index()].take()?)));
        let nodes = self.block_start..self.graph.nodes.len();
        let outgoing = outgoing.collect();
        self.block_start = nodes.end;
        self.graph.blocks.push(BlockData { nodes, outgoing, jump: None })
    }

    fn finish(mut self) -> (Graph, Vec<Demand>) {
        self.graph.result = (self.depth > 0).then(|| self.pop());
        self.changed.clear();
        self.end_block();
        let Self { mut graph, contents, labels, jumps, demands, .. } = self;
        // Resolve the jumps.
        for (block, condition, label) in jumps {
            graph.blocks[block].jump = Some((condition, labels[label]));
        }
        // Drop the outgoing values that no block reads, and mark the others as used.
        graph.places = contents.len();
        let mut is_read = Table::filled(graph.places, false);
        for node in graph.nodes.values() {
            if let Kind::Incoming(place) = node.kind {
                is_read[place] = true;
            }
        }
        for block in graph.blocks.values_mut() {
            block.outgoing.retain(|&(place, _)| is_read[place]);
            let outgoing = block.outgoing.iter().map(|&(_, node)| node);
            for node in outgoing.chain(block.jump.map(|(condition, _)| condition)) {
                graph.nodes[node].used = true;
            }
        }
        if let Some(result) = graph.result {
            graph.nodes[result].used = true;
        }
        (graph, demands)
    }
}
