//! Reads the tree of ifs, loops and switches from a function's [`Merge`] hints, in one walk.
//!
//! The walk is also the test of whether a function is structured. It takes what glslang and
//! [`structurize`](crate::structurize()) write: SPIR-V's rules hold, paths meet only at merge blocks,
//! continue targets, loop headers and cases, and nothing is nested deeper than [`MAX_DEPTH`]. So
//! code that reads the tree may recurse.

use std::fmt;

use raddle_ir::entity::Table;
use raddle_ir::{Block, Edge, Function, Merge, Terminator};
use rustc_hash::FxHashMap;

/// The deepest nesting of regions. Drivers fail long before SPIR-V's limit of 1023.
pub const MAX_DEPTH: usize = 60;

/// Which jumps the target language has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// A jump from inside a switch may leave the enclosing loop.
    #[default]
    SpirV,
    /// As in C and GLSL, a jump from inside a switch leaves the switch or continues the loop.
    C,
}

/// One step of a sequence. Each reachable block and each of its edges is in the tree once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Region {
    /// The instructions of a block. The next step is its terminator: an `Edge`, an `If` or a
    /// `Switch`. If the terminator has no edges, the sequence ends here.
    Code(Block),
    /// An edge is taken: its arguments are copied, and control goes on as `flow` says.
    Edge {
        /// The block that it leaves.
        from: Block,
        /// Its position in that block's [`Terminator::edges`].
        index: usize,
        /// Where it leads.
        flow: Flow,
    },
    /// A two-way branch. It has a merge hint, unless one arm is just a break, a continue or the like.
    If {
        /// The block that ends in it.
        block: Block,
        /// What runs if the condition holds, and what if not. Each starts with its edge.
        arms: [Vec<Region>; 2],
    },
    /// Runs `body` and then `continuing`, again and again.
    Loop {
        /// The block with the hint, whose parameters the back edge sets. Its `Code` starts the
        /// body, or the continuing part if the body is empty.
        header: Block,
        /// What a `Continue` leaves.
        body: Vec<Region>,
        /// It ends in the one `Back` edge, alone or in an `If` beside a `Break`, and has no other
        /// way out. It is empty if nothing reaches it.
        continuing: Vec<Region>,
    },
    /// A branch on an integer.
    Switch {
        /// The block that ends in it.
        block: Block,
        /// The cases. The end of one falls into the body of the next.
        cases: Vec<Case>,
    },
}

/// The edges of a switch that have the same target and arguments, and what they lead to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// The edges' positions in [`Terminator::edges`]. They have no [`Region::Edge`], since a case
    /// that falls into this one does not take them.
    pub edges: Vec<usize>,
    /// Where they lead. `Fall` is into the body.
    pub flow: Flow,
    /// The code, which is empty unless the edges fall.
    pub body: Vec<Region>,
}

/// Where an edge leads, seen from its place in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next step. From the end of a sequence, that is what follows the `If`, the loop's
    /// continuing part, or the next case.
    Fall,
    /// To what follows the innermost loop.
    Break,
    /// To the continuing part of the innermost loop.
    Continue,
    /// To the header of the innermost loop.
    Back,
    /// To what follows the innermost switch, which is inside the innermost loop.
    LeaveSwitch,
}

/// The hints of a function are missing or wrong at this block, or it is nested too deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unstructured(pub Block);

impl fmt::Display for Unstructured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the control flow at {} is not structured", self.0)
    }
}

impl std::error::Error for Unstructured {}

/// The body of `function` as a tree. A merge block or continue target that no edge reaches is not
/// in it, whatever that block holds.
pub fn regions(function: &Function, dialect: Dialect) -> Result<Vec<Region>, Unstructured> {
    let state = Table::filled(function.blocks.len(), State::Free);
    let mut reader = Reader { function, dialect, state, fallthrough: None };
    let mut out = Vec::with_capacity(function.blocks.len().min(16));
    reader.claim(Block::ENTRY, State::Claimed)?;
    reader.sequence(Block::ENTRY, Context::default(), &mut out)?;
    Ok(out)
}

/// What the walk knows of a block.
#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The walk has not met it yet.
    Free,
    /// It has its place in the tree, so only a jump that the context allows may lead to it.
    Claimed,
    /// A claimed block that such a jump leads to.
    Reached,
    /// A case of the switch in this block.
    Case(Block),
}

/// The blocks that a sequence may jump to.
#[derive(Clone, Copy, Default)]
struct Context {
    /// What follows the sequence.
    end: Option<Block>,
    /// The switch whose case this is.
    case_of: Option<Block>,
    switch_merge: Option<Block>,
    loop_merge: Option<Block>,
    continuing: Option<Block>,
    /// The header and merge of the loop whose continuing part this is.
    back: Option<(Block, Block)>,
    /// Whether it is nested in a continuing part, which no return may leave.
    sealed: bool,
    /// How many constructs enclose the sequence.
    depth: usize,
}

impl Context {
    /// The context inside a construct that `block` heads, unless that would be nested too deep.
    fn nested(self, block: Block) -> Result<Self, Unstructured> {
        let inner = Self { end: None, case_of: None, back: None, depth: self.depth + 1, ..self };
        if inner.depth <= MAX_DEPTH { Ok(inner) } else { Err(Unstructured(block)) }
    }
}

struct Reader<'a> {
    function: &'a Function,
    dialect: Dialect,
    state: Table<Block, State>,
    /// The case that the sequence just read falls into.
    fallthrough: Option<Block>,
}

/// The block that a sequence goes on with, if any.
type Next = Result<Option<Block>, Unstructured>;

impl Reader<'_> {
    /// Gives `block` its one place in the tree. A second claim means that paths meet without a hint.
    fn claim(&mut self, block: Block, state: State) -> Result<(), Unstructured> {
        let was_free = std::mem::replace(&mut self.state[block], state) == State::Free;
        if was_free { Ok(()) } else { Err(Unstructured(block)) }
    }

    fn if_reached(&self, block: Block) -> Option<Block> {
        (self.state[block] == State::Reached).then_some(block)
    }

    /// Returns the block after a construct, if anything reaches it. Within a loop's continuing part that
    /// is required, since SPIR-V would count an unreachable merge block as a way out of it.
    fn after(&self, merge: Block, context: Context) -> Next {
        match self.if_reached(merge) {
            None if context.sealed => Err(Unstructured(merge)),
            next => Ok(next),
        }
    }

    /// Reads blocks and constructs from `first` on, until control leaves the sequence.
    fn sequence(
        &mut self,
        first: impl Into<Option<Block>>,
        context: Context,
        out: &mut Vec<Region>,
    ) -> Result<(), Unstructured> {
        let mut next = first.into();
        while let Some(block) = next {
            next = match self.function.blocks[block].merge {
                Some(Merge { block: merge, continuing: Some(continuing), .. }) => {
                    self.repeat(block, merge, continuing, context, out)?
                }
                Some(Merge { block: merge, .. }) => self.select(block, merge, context, out)?,
                None => self.plain(block, context, out)?,
            };
        }
        Ok(())
    }

    /// If an edge to `target` is a continue, a break or leaves a switch, returns which.
    fn exit(&mut self, target: Block, context: Context) -> Option<Flow> {
        let flow = match Some(target) {
            target if target == context.continuing => Flow::Continue,
            target if target == context.loop_merge => Flow::Break,
            target if target == context.switch_merge => Flow::LeaveSwitch,
            _ => return None,
        };
        self.state[target] = State::Reached;
        Some(flow)
    }

    /// Lets an edge fall to `target`, which is the next block or ends the sequence.
    fn fall(&mut self, target: Block, context: Context) -> Next {
        if context.end == Some(target) {
            self.state[target] = State::Reached;
        } else if context.case_of.is_some_and(|switch| self.state[target] == State::Case(switch)) {
            self.fallthrough = Some(target);
        } else {
            self.claim(target, State::Claimed)?;
            return Ok(Some(target));
        }
        Ok(None)
    }

    /// Reads a block that heads no selection.
    fn plain(&mut self, block: Block, context: Context, out: &mut Vec<Region>) -> Next {
        out.push(Region::Code(block));
        let edge = |index, flow| Region::Edge { from: block, index, flow };
        let header = context.back.map(|(header, _)| header);
        match &self.function.blocks[block].terminator {
            &Terminator::Jump(Edge { target, .. }) => {
                let flow = match Some(target) {
                    target if target == header => Flow::Back,
                    target if target == context.end => Flow::Fall,
                    _ => self.exit(target, context).unwrap_or(Flow::Fall),
                };
                out.push(edge(0, flow));
                if flow == Flow::Fall { self.fall(target, context) } else { Ok(None) }
            }
            Terminator::Branch(_, edges) => {
                // Without a hint, at most one edge may go on. The other must be a break or the like.
                context.nested(block)?;
                let targets = edges.each_ref().map(|edge| edge.target);
                let mut flows = targets.map(|target| self.exit(target, context));
                if let Some((header, merge)) = context.back
                    && let Some(back) = targets.iter().position(|&target| target == header)
                    && targets[1 - back] == merge
                {
                    self.state[merge] = State::Reached;
                    flows[back] = Some(Flow::Back);
                    flows[1 - back] = Some(Flow::Break);
                }
                let next = match flows {
                    [None, None] => return Err(Unstructured(block)),
                    [None, _] => self.fall(targets[0], context)?,
                    [_, None] => self.fall(targets[1], context)?,
                    _ => {
                        let last = targets.iter().position(|&target| Some(target) == context.end);
                        last.into_iter().for_each(|index| flows[index] = None);
                        None
                    }
                };
                let arms =
                    [0, 1].map(|index| vec![edge(index, flows[index].unwrap_or(Flow::Fall))]);
                out.push(Region::If { block, arms });
                Ok(next)
            }
            Terminator::Switch { .. } => Err(Unstructured(block)),
            _ if context.sealed || self.function.blocks[block].merge.is_some() => {
                Err(Unstructured(block))
            }
            _ => Ok(None),
        }
    }

    /// Reads the selection or switch that `block` heads.
    fn select(
        &mut self,
        block: Block,
        merge: Block,
        context: Context,
        out: &mut Vec<Region>,
    ) -> Next {
        self.claim(merge, State::Claimed)?;
        out.push(Region::Code(block));
        let inner = context.nested(block)?;
        match &self.function.blocks[block].terminator {
            Terminator::Branch(_, edges) => {
                let inner = Context { end: Some(merge), ..inner };
                let mut arms = [Vec::new(), Vec::new()];
                for (index, (edge, arm)) in edges.iter().zip(&mut arms).enumerate() {
                    let flow = self.exit(edge.target, inner).unwrap_or(Flow::Fall);
                    arm.push(Region::Edge { from: block, index, flow });
                    if flow == Flow::Fall {
                        let first = self.fall(edge.target, inner)?;
                        self.sequence(first, inner, arm)?;
                    }
                }
                out.push(Region::If { block, arms });
            }
            Terminator::Switch { edges, .. } => {
                let loop_merge = inner.loop_merge.filter(|_| self.dialect == Dialect::SpirV);
                let case_of = Some(block);
                let switch_merge = Some(merge);
                let inner = Context { case_of, switch_merge, loop_merge, ..inner };
                out.push(Region::Switch { block, cases: self.cases(block, edges, inner)? });
            }
            _ => return Err(Unstructured(block)),
        }
        self.after(merge, context)
    }

    /// Reads the cases of the switch that ends `block`, in an order in which each falls into the next.
    fn cases(
        &mut self,
        block: Block,
        edges: &[Edge],
        context: Context,
    ) -> Result<Vec<Case>, Unstructured> {
        // Group the edges that have the same target and arguments.
        let mut cases: Vec<Case> = Vec::new();
        let mut by_edge = FxHashMap::default();
        let mut by_target = FxHashMap::default();
        for (index, edge) in edges.iter().enumerate() {
            let case = *by_edge.entry((edge.target, &edge.args[..])).or_insert(cases.len());
            if case == cases.len() {
                let flow = self.exit(edge.target, context).unwrap_or(Flow::Fall);
                if flow == Flow::Fall {
                    self.claim(edge.target, State::Case(block))?;
                    by_target.insert(edge.target, case);
                }
                cases.push(Case { edges: Vec::new(), flow, body: Vec::new() });
            }
            cases[case].edges.push(index);
        }

        // Read each body, and note the case that it falls into.
        let mut successor = vec![None; cases.len()];
        let mut fallen_into = vec![false; cases.len()];
        for (index, case) in
            cases.iter_mut().enumerate().filter(|(_, case)| case.flow == Flow::Fall)
        {
            self.sequence(edges[case.edges[0]].target, context, &mut case.body)?;
            if let Some(target) = self.fallthrough.take() {
                successor[index] = Some(by_target[&target]);
                if std::mem::replace(&mut fallen_into[by_target[&target]], true) {
                    return Err(Unstructured(target));
                }
            }
        }

        // A case comes right before the one that it falls into. Cases in a cycle are left over.
        let mut cases: Vec<_> = cases.into_iter().map(Some).collect();
        let ordered: Vec<_> = (0..cases.len())
            .filter(|&index| !fallen_into[index])
            .flat_map(|first| std::iter::successors(Some(first), |&index| successor[index]))
            .filter_map(|index| cases[index].take())
            .collect();
        if ordered.len() == successor.len() { Ok(ordered) } else { Err(Unstructured(block)) }
    }

    /// Reads the loop at `header`, whose continue target is `target`.
    fn repeat(
        &mut self,
        header: Block,
        merge: Block,
        target: Block,
        context: Context,
        out: &mut Vec<Region>,
    ) -> Next {
        if header == Block::ENTRY {
            return Err(Unstructured(header));
        }
        self.claim(merge, State::Claimed)?;
        let Context { sealed, depth, .. } = context.nested(header)?;
        let tail =
            Context { back: Some((header, merge)), sealed: true, depth, ..Context::default() };
        let mut body = Vec::new();
        let mut continuing = Vec::new();
        let next = if target == header {
            // Only a loop of one block may be its own continue target, so no more is read.
            self.plain(header, tail, &mut continuing)?;
            None
        } else {
            self.claim(target, State::Claimed)?;
            let end = Some(target);
            let loop_merge = Some(merge);
            let inner =
                Context { end, continuing: end, loop_merge, sealed, depth, ..Context::default() };
            let next = self.plain(header, inner, &mut body)?;
            self.sequence(next, inner, &mut body)?;
            self.if_reached(target)
        };
        self.sequence(next, tail, &mut continuing)?;
        if !continuing.last().is_none_or(goes_back) {
            return Err(Unstructured(target));
        }
        out.push(Region::Loop { header, body, continuing });
        self.after(merge, context)
    }
}

/// Whether `region` is a back edge, or a branch that has one.
fn goes_back(region: &Region) -> bool {
    match region {
        Region::Edge { flow, .. } => *flow == Flow::Back,
        Region::If { arms, .. } => arms.iter().any(|arm| goes_back(&arm[0])),
        _ => false,
    }
}
