//! The structurizer for callers with an IR of their own. It takes a [`Graph`] and gives a tree of [`Step`]s.

use std::fmt;
use std::ops::Range;

use super::{emit, exits, layout::Layout, loops::Dag};
use crate::regions::Dialect;

/// The cost of a block whose caller gives none. It is a guess at a typical block.
const DEFAULT_COST: u32 = 8;

/// A control-flow graph of any shape. Blocks are numbered as they are added; block 0 is the entry.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(super) blocks: Vec<BlockInfo>,
    /// The targets of all edges. A position in it identifies an edge.
    pub(super) targets: Vec<usize>,
    /// A block without edges that goes last, outside every if and loop: usually the one return.
    pub last: Option<usize>,
}

/// What the structurizer may know about a block. None of it is needed for a correct result.
#[derive(Clone, Debug)]
pub struct BlockInfo {
    /// About how many instructions it runs. A cheap way out of a loop stays inside the loop, where
    /// it needs no label; a costly one runs after it.
    pub cost: u32,
    /// Whether it matters which invocations run it together, as for derivatives, barriers and
    /// subgroup operations. Such a block runs after a loop unless a [`LoopHint`] puts it inside.
    pub convergent: bool,
    /// The extent of the loop that it heads, if the source says. A wrong hint is ignored.
    pub loop_hint: Option<LoopHint>,
    pub(super) is_switch: bool,
    pub(super) edges: Range<usize>,
}

/// The operands of SPIR-V's `OpLoopMerge`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopHint {
    /// The first block after the loop. Blocks on the way from the loop to it stay inside.
    pub merge: usize,
    /// A block of the loop that every iteration ends with or passes.
    pub continuing: usize,
}

/// One statement of structured code. Each block that the entry reaches is in the tree once.
///
/// Where ifs, loops, `break` and `continue` cannot express a jump, it sets one integer variable of
/// the function, the *label*, and tests of the label steer it to its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The code of a block. If the block has no edges, it also leaves the function.
    Block(usize),
    /// An edge is taken, so this is the place to copy phi operands. No block's code runs between
    /// this step and the edge's target.
    Edge {
        /// The block that it leaves.
        from: usize,
        /// Its position among that block's successors.
        index: usize,
    },
    /// `label = value`.
    SetLabel(u32),
    /// Runs the first arm if the test holds, else the second.
    If(Test, [Vec<Step>; 2]),
    /// Runs the case of the edge that this block takes, and falls from its end into the next.
    Switch(usize, Vec<SwitchCase>),
    /// Runs `body` and then `continuing`, again and again.
    Loop {
        /// The block that the loop's back edges lead to.
        header: usize,
        /// What a `Continue` leaves.
        body: Vec<Step>,
        /// At most one block, with its edges and perhaps a `Break`, and a `SetLabel`.
        continuing: Vec<Step>,
    },
    /// Goes to what follows the innermost loop.
    Break,
    /// Goes to the continuing part of the innermost loop.
    Continue,
    /// Goes to what follows the innermost switch, which is inside the innermost loop.
    LeaveSwitch,
}

/// The condition of a [`Step::If`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// This block, whose code has just run, takes its first edge.
    Branch(usize),
    /// `label < value`.
    LabelBelow(u32),
}

/// The edges of a switch that have one target, and what they lead to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchCase {
    /// The edges' positions among the block's successors.
    pub edges: Vec<usize>,
    /// Whether the case before falls into this one. The body then does not start with the
    /// [`Step::Edge`] of `edges[0]`, whose phi operands are to be copied before the switch.
    pub fallen_into: bool,
    /// The code.
    pub body: Vec<Step>,
}

/// A graph names a block that was never added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MissingBlock(pub usize);

impl fmt::Display for MissingBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the graph has no block {}", self.0)
    }
}

impl std::error::Error for MissingBlock {}

impl Graph {
    /// Adds a block that returns (no successors), jumps (one), branches (two) or switches (more).
    pub fn add_block(&mut self, successors: impl IntoIterator<Item = usize>) -> &mut BlockInfo {
        let start = self.targets.len();
        self.targets.extend(successors);
        let edges = start..self.targets.len();
        let is_switch = edges.len() > 2;
        self.blocks.push(BlockInfo {
            cost: DEFAULT_COST,
            convergent: false,
            loop_hint: None,
            is_switch,
            edges,
        });
        self.blocks.last_mut().expect("it was just added")
    }

    /// Adds a block that ends in a switch, even if it has only two successors.
    pub fn add_switch(&mut self, successors: impl IntoIterator<Item = usize>) -> &mut BlockInfo {
        let block = self.add_block(successors);
        block.is_switch = block.edges.len() > 1;
        block
    }

    /// The targets of the edges of `block`.
    pub fn successors(&self, block: usize) -> &[usize] {
        &self.targets[self.blocks[block].edges.clone()]
    }

    /// Arranges the blocks as structured code, in time and space about linear in the graph's size.
    /// The result is nested at most [`MAX_DEPTH`](crate::regions::MAX_DEPTH) deep.
    pub fn structure(&self, dialect: Dialect) -> Result<Vec<Step>, MissingBlock> {
        let hints = self.blocks.iter().filter_map(|block| block.loop_hint);
        let named = self.targets.iter().copied().chain([0]).chain(self.last);
        let mut named = named.chain(hints.flat_map(|hint| [hint.merge, hint.continuing]));
        if let Some(block) = named.find(|&block| block >= self.blocks.len()) {
            return Err(MissingBlock(block));
        }
        Ok(self.plan(dialect).0)
    }

    /// Runs the four steps. It also returns the acyclic graph, whose loops `lower` needs.
    pub(super) fn plan(&self, dialect: Dialect) -> (Vec<Step>, Dag) {
        let mut dag = Dag::new(self);
        exits::widen_loops(self, &mut dag);
        let layout = Layout::new(self, &mut dag);
        (emit::steps(self, &dag, &layout, dialect), dag)
    }
}
