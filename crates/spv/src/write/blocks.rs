//! Puts the blocks of a structured function in order, gives them labels, and finds what their phis
//! take.
//!
//! The walk sets merge blocks and continue targets aside until their construct is done, so it needs
//! neither dominators nor a postorder.
//!
//! It also meets two demands that SPIR-V makes and the IR does not. The edges of a block need
//! distinct targets, so a second edge to the same target gets an empty block of its own, a
//! *detour*. And a case must be listed right before the one that it falls into.

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::{Block, Edge, Function, Terminator, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What the walk has found out about a block.
#[derive(Clone, Copy, Default)]
pub(super) struct BlockInfo {
    /// Its label, or 0 if the walk has not met it.
    pub id: u32,
    /// Whether an edge leads to it. If not, it is a stub that a hint names.
    pub is_reached: bool,
    /// The header of the loop whose continue target it is.
    pub continues: Option<Block>,
    /// The block whose switch has it as a case.
    case_of: Option<Block>,
    /// For a switch, the case being walked.
    current_case: Option<Block>,
    /// For a case, the one that it falls through to.
    falls_into: Option<Block>,
    /// One more than the position in [`Blocks::arrivals`] of the last edge to it.
    last_arrival: u32,
}

/// An edge to a block with parameters.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    /// The label that it comes from.
    pub from: u32,
    /// Its arguments, or none if it is the back edge of a stub.
    pub args: &'a [Value],
    /// The link to the edge before it that has the same target.
    previous: u32,
}

/// The result of the walk.
pub(super) struct Blocks<'a> {
    pub order: SmallVec<[Block; 16]>,
    pub info: Table<Block, BlockInfo>,
    /// The labels of the blocks that are put on edges, by source and position.
    pub detours: FxHashMap<(Block, usize), u32>,
    arrivals: Vec<Arrival<'a>>,
    stack: SmallVec<[Block; 16]>,
    pub next_id: u32,
}

impl<'a> Blocks<'a> {
    /// Labels are taken from `next_id` on.
    pub(super) fn new(function: &'a Function, next_id: u32) -> Self {
        let (order, detours, arrivals, stack) = Default::default();
        let info = Table::filled(function.blocks.len(), BlockInfo::default());
        let mut this = Self { order, info, detours, arrivals, stack, next_id };
        this.meet(Block::ENTRY);
        this.info[Block::ENTRY].is_reached = true;
        while let Some(block) = this.stack.pop() {
            this.place(function, block);
        }
        this
    }

    fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Gives `block` a label and queues it, unless it has one. Returns whether it is new.
    fn meet(&mut self, block: Block) -> bool {
        let is_new = self.info[block].id == 0;
        if is_new {
            self.info[block].id = self.new_id();
            self.stack.push(block);
        }
        is_new
    }

    /// Makes `block` the next in order, and queues the blocks that it names.
    fn place(&mut self, function: &'a Function, block: Block) {
        self.order.push(block);
        let info = self.info[block];
        let data = &function.blocks[block];
        if !info.is_reached {
            let header =
                info.continues.filter(|&header| !function.blocks[header].params.is_empty());
            return header.into_iter().for_each(|header| self.arrive(header, info.id, &[]));
        }
        if let Some(switch) = info.case_of {
            self.info[switch].current_case = Some(block);
        }

        // These go on the stack first, so they are placed after all the blocks of the construct.
        if let Some(merge) = &data.merge {
            self.meet(merge.block);
            if let Some(continuing) = merge.continuing {
                self.meet(continuing);
                self.info[continuing].continues = Some(block);
            }
        }

        // Follow the edges, and reverse their targets on the stack so that the first is placed
        // first.
        let height = self.stack.len();
        if let Terminator::Switch { edges, .. } = &data.terminator {
            self.leave_switch(block, data.merge.as_ref().map(|merge| merge.block), edges);
        } else {
            let edges = data.terminator.edges();
            for (index, edge) in edges.iter().enumerate() {
                let is_second = index == 1 && edges[0].target == edge.target;
                self.follow(block, index, edge, is_second);
                if let Some(switch) = self.info[edge.target].case_of
                    && let Some(case) =
                        self.info[switch].current_case.filter(|&case| case != edge.target)
                {
                    self.info[case].falls_into = Some(edge.target);
                }
            }
        }
        self.stack[height..].reverse();
    }

    /// Takes an edge, perhaps by a block of its own, and returns whether its target is new.
    fn follow(&mut self, from: Block, index: usize, edge: &'a Edge, needs_detour: bool) -> bool {
        let mut label = self.info[from].id;
        if needs_detour {
            label = self.new_id();
            self.detours.insert((from, index), label);
        }
        if !edge.args.is_empty() {
            self.arrive(edge.target, label, &edge.args);
        }
        self.info[edge.target].is_reached = true;
        self.meet(edge.target)
    }

    fn arrive(&mut self, target: Block, from: u32, args: &'a [Value]) {
        self.arrivals.push(Arrival { from, args, previous: self.info[target].last_arrival });
        self.info[target].last_arrival = self.arrivals.len() as u32;
    }

    /// Follows the edges of a switch. It may lead directly only to its own cases and its merge
    /// block, and to each only by equal edges. Any other edge gets a detour.
    fn leave_switch(&mut self, block: Block, merge: Option<Block>, edges: &'a [Edge]) {
        let mut first_equal = FxHashMap::default();
        let mut reaches_merge = false;
        for (index, edge) in edges.iter().enumerate() {
            let first = *first_equal.entry((edge.target, &edge.args[..])).or_insert(index);
            if first != index {
                if let Some(&label) = self.detours.get(&(block, first)) {
                    self.detours.insert((block, index), label);
                }
                continue;
            }
            let is_direct = self.info[edge.target].id == 0
                || Some(edge.target) == merge && !std::mem::replace(&mut reaches_merge, true);
            if self.follow(block, index, edge, !is_direct) {
                self.info[edge.target].case_of = Some(block);
            }
        }
    }

    /// The edges to `block`, last first.
    pub(super) fn arrivals(&self, block: Block) -> impl Iterator<Item = Arrival<'a>> {
        let get = |position: u32| Some(self.arrivals[position.checked_sub(1)? as usize]);
        std::iter::successors(get(self.info[block].last_arrival), move |arrival| {
            get(arrival.previous)
        })
    }

    /// The label that an edge names.
    pub(super) fn label(&self, from: Block, index: usize, edge: &Edge) -> u32 {
        self.detours.get(&(from, index)).copied().unwrap_or(self.info[edge.target].id)
    }

    /// The positions of the edges of a switch, but for the default, in an order that SPIR-V allows.
    pub(super) fn case_order(&self, edges: &[Edge]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..edges.len() - 1).collect();
        let next = |block: &Block| self.info[*block].falls_into;
        let is_case = |edge: &&Edge| self.info[edge.target].case_of.is_some();
        let targets = || edges.iter().filter(is_case).map(|edge| edge.target);
        let fallen_into: rustc_hash::FxHashSet<_> =
            targets().filter_map(|case| next(&case)).collect();
        // Rank each chain of cases that fall through, from its first case on.
        if !fallen_into.is_empty() {
            let mut rank = FxHashMap::default();
            for first in targets().filter(|target| !fallen_into.contains(target)) {
                for case in std::iter::successors(Some(first), next) {
                    let position = rank.len();
                    if *rank.entry(case).or_insert(position) != position {
                        break;
                    }
                }
            }
            sort_by_key(&mut order, |&index| {
                rank.get(&edges[index].target).copied().unwrap_or(usize::MAX)
            });
        }
        order
    }
}
