//! Divergence analysis: finds the branches, jumps and joins at which lanes part, and so need masks.
//!
//! A value is uniform if all *active* lanes agree on it. So a loop counter is uniform inside its loop
//! even if lanes leave at different times, and becomes varying only where it is used after the loop.
//!
//! A divergent branch makes the parameters of its join varying, which can make more branches divergent.
//! The region tree is therefore walked until nothing changes.

use raddle_ir::entity::Table;
use raddle_ir::{Block, Function, Op, Terminator, Value};
use raddle_opt::regions::{Flow, Region};
use raddle_opt::{Varying, stored_local};
use rustc_hash::FxHashMap;

/// After this many walks, every branch counts as divergent. The limit is a choice that keeps the time linear.
const MAX_WALKS: usize = 16;

pub(super) struct Divergence {
    pub(super) varying: Varying,
    /// Whether lanes reach a block at different times, so that its parameters are blended.
    pub(super) is_blended: Table<Block, bool>,
}

/// What is known of the lanes at a place in the region tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// How many loops enclose it.
    pub(super) depth: usize,
    /// The depth inside the innermost loop that lanes leave at different times, or 0.
    pub(super) divergent_depth: usize,
    /// Whether a divergent branch lies between it and the innermost loop.
    pub(super) in_divergent_arm: bool,
    /// Whether some lanes take a `continue` of the innermost loop without the others.
    continues_apart: bool,
    /// Whether lanes may be waiting for the innermost loop's continuing part.
    pub(super) has_waiting_lanes: bool,
    /// Whether some lanes may be inactive.
    pub(super) is_partial: bool,
}

impl Place {
    /// Whether a break or continue here is taken by only some lanes. It then clears those from the mask,
    /// and does not jump.
    pub(super) fn masks(self, flow: Flow) -> bool {
        self.in_divergent_arm || flow == Flow::Break && self.has_waiting_lanes
    }

    /// The place after `region`, which is here. No lane waits before the first `continue` of an iteration.
    pub(super) fn after(self, region: &Region) -> Self {
        let waits =
            self.continues_apart && !self.has_waiting_lanes && has_jump(region, Flow::Continue);
        Self {
            has_waiting_lanes: self.has_waiting_lanes || waits,
            is_partial: self.is_partial || waits,
            ..self
        }
    }

    /// The place inside an arm of a branch that is here.
    pub(super) fn in_arm(self, is_divergent: bool) -> Self {
        Self {
            in_divergent_arm: self.in_divergent_arm || is_divergent,
            is_partial: self.is_partial || is_divergent,
            ..self
        }
    }
}

impl Divergence {
    /// `escapes` gives, for each local that carries a value out of loops, the least depth of a use.
    pub(super) fn new(
        function: &Function,
        tree: &[Region],
        escapes: &FxHashMap<Value, usize>,
    ) -> Self {
        let is_blended = Table::filled(function.blocks.len(), false);
        let mut this = Self { varying: Varying::new(function), is_blended };
        for walk in 1.. {
            let progress = |this: &Self| {
                (this.varying.count, this.is_blended.values().filter(|&&blended| blended).count())
            };
            if walk == MAX_WALKS {
                let conditions =
                    function.blocks.values().flat_map(|data| data.terminator.operands());
                conditions.for_each(|&condition| this.varying.mark(condition));
            }
            let before = progress(&this);
            this.sequence(function, escapes, tree, Place::default());
            if progress(&this) == before {
                break;
            }
        }
        this
    }

    /// Returns the places in the body and in the continuing part of a loop with these [`loop_exits`].
    pub(super) fn enter_loop(&self, exits: (Block, Block), outside: Place) -> [Place; 2] {
        let breaks = self.is_blended[exits.0];
        let continues = self.is_blended[exits.1];
        let depth = outside.depth + 1;
        let place = Place {
            depth,
            divergent_depth: if breaks { depth } else { outside.divergent_depth },
            in_divergent_arm: false,
            continues_apart: false,
            has_waiting_lanes: false,
            is_partial: outside.is_partial || breaks,
        };
        [Place { continues_apart: continues, ..place }, place]
    }

    /// Walks `regions` once, and marks what their control flow makes varying.
    fn sequence(
        &mut self,
        function: &Function,
        escapes: &FxHashMap<Value, usize>,
        regions: &[Region],
        mut place: Place,
    ) {
        for region in regions {
            match region {
                Region::Code(block) => {
                    let insts = function.blocks[*block].insts.iter();
                    for &store in insts.filter(|&&inst| function[inst].op == Op::Store) {
                        let local = stored_local(function, store);
                        if needs_mask(place, escapes.get(&local)) {
                            self.varying.mark(local);
                        }
                    }
                }
                &Region::Edge { from, index, flow: flow @ (Flow::Break | Flow::Continue) }
                    if place.masks(flow) =>
                {
                    self.blend(function, function.blocks[from].terminator.edges()[index].target);
                }
                Region::If { block, arms } => {
                    let data = &function.blocks[*block];
                    let is_divergent = self.varying.contains(condition(&data.terminator));
                    arms.iter().for_each(|arm| {
                        self.sequence(function, escapes, arm, place.in_arm(is_divergent))
                    });
                    if let Some(merge) = &data.merge
                        && is_divergent
                        && merge.continuing.is_none()
                        && !arms.iter().any(|arm| ends_in_jump(arm))
                    {
                        self.blend(function, merge.block);
                    }
                }
                Region::Loop { header, body, continuing } => {
                    let places = self.enter_loop(loop_exits(function, *header), place);
                    self.sequence(function, escapes, body, places[0]);
                    self.sequence(function, escapes, continuing, places[1]);
                }
                Region::Edge { .. } | Region::Switch { .. } => {}
            }
            place = place.after(region);
        }
    }

    /// Records that lanes reach `block` at different times, which makes its parameters varying.
    fn blend(&mut self, function: &Function, block: Block) {
        if !std::mem::replace(&mut self.is_blended[block], true) {
            function.blocks[block].params.iter().for_each(|&param| self.varying.mark(param));
        }
    }
}

/// Whether a store at `place` must spare the inactive lanes. `escape` is the depth of the outermost
/// use, for a local that carries a value out of loops.
pub(super) fn needs_mask(place: Place, escape: Option<&usize>) -> bool {
    escape.map_or(place.is_partial, |&depth| place.divergent_depth > depth)
}

pub(super) fn condition(terminator: &Terminator) -> Value {
    terminator.operands()[0]
}

/// The targets of a break and of a continue in the loop at `header`.
pub(super) fn loop_exits(function: &Function, header: Block) -> (Block, Block) {
    let merge = function.blocks[header].merge.as_ref().expect("a loop has a hint");
    (merge.block, merge.continuing.expect("a loop has a continue block"))
}

fn ends_in_jump(regions: &[Region]) -> bool {
    matches!(regions.last(), Some(Region::Edge { flow: Flow::Break | Flow::Continue, .. }))
}

/// Whether such a jump leaves `region`.
pub(super) fn has_jump(region: &Region, wanted: Flow) -> bool {
    match region {
        Region::Edge { flow, .. } => *flow == wanted,
        Region::If { arms, .. } => arms.iter().flatten().any(|inner| has_jump(inner, wanted)),
        _ => false,
    }
}
