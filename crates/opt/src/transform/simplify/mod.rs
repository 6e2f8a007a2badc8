//! `simplify`: constant folding, value numbering and dead branch removal, in one walk of the dominator tree.
//!
//! Each instruction is put through the [`rules`] and then looked up among the equal ones that
//! dominate it. A branch on a literal becomes a jump, and a parameter that always gets one value
//! becomes that value. Only what travels along a back edge needs another walk.

mod composites;
mod pinned;
mod rules;

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;
use raddle_ir::order::sort;
use raddle_ir::{Alu, Block, Effect, Flags, Function, Op, PixelOp, Terminator, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::analysis::facts::Declarations;
use crate::transform::dead_code::{clear_unreachable_blocks, remove_dead_code, retain_params};
pub use rules::evaluate;

/// The most walks. Real code settles in two or three, and the limit keeps the time linear.
const MAX_WALKS: usize = 6;

/// Folds constants, applies exact identities, shares equal values, removes dead branches and code,
/// and joins blocks that always run together.
pub fn simplify(function: &mut Function) {
    simplify_in(function, None);
}

/// As [`simplify`]. With the declarations of a shader, the rules for [`composites`] apply too.
pub(crate) fn simplify_in(function: &mut Function, mut shader: Option<&mut Declarations>) {
    for _ in 0..MAX_WALKS {
        if !Simplifier::walk(function, shader.as_deref_mut()) {
            break;
        }
    }
    remove_dead_code(function);
}

/// What an instruction computes, regardless of where. It is the key of value numbering.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    ty: Type,
    flags: Flags,
    args: SmallVec<[Value; 4]>,
}

struct Simplifier<'a, 'b> {
    function: &'a mut Function,
    shader: Option<&'a mut Declarations<'b>>,
    dominators: Dominators,
    block: Block,
    replacements: Table<Value, Option<Value>>,
    /// The latest instance of each pure expression. In preorder, one that does not dominate the
    /// current block dominates no later one either.
    numbered: FxHashMap<Expression, (Value, Block)>,
    /// The parameters and instructions that the walk has yet to reach.
    is_pending: Table<Value, bool>,
    changed_graph: bool,
}

impl<'a, 'b> Simplifier<'a, 'b> {
    /// Walks the function once. Returns whether another walk may find more.
    fn walk(function: &'a mut Function, shader: Option<&'a mut Declarations<'b>>) -> bool {
        let cfg = Cfg::new(function);
        clear_unreachable_blocks(function, &cfg);
        let mut this = Self {
            dominators: Dominators::new(&cfg),
            block: Block::ENTRY,
            replacements: Table::filled(function.value_count(), None),
            numbered: FxHashMap::with_capacity_and_hasher(
                function.value_count() / 4,
                FxBuildHasher,
            ),
            is_pending: function.values().map(|value| !function[value].op.is_leaf()).collect(),
            changed_graph: false,
            function,
            shader,
        };
        let mut predecessors = cfg.predecessors;
        for list in predecessors.values_mut() {
            sort(list);
            list.dedup();
        }

        // Simplify each block that can still be reached, after its dominators.
        let order = this.dominators.preorder();
        for &block in &order {
            this.block = block;
            if block == Block::ENTRY || this.forward_params(block, &predecessors[block]).is_some() {
                this.instructions();
                this.terminator();
            } else {
                this.function.blocks[block].terminator = Terminator::Unreachable;
            }
        }

        // The arguments on back edges are known only now, so look at the parameters again.
        for &block in &order {
            let replaced = this.forward_params(block, &predecessors[block]);
            this.changed_graph |= replaced.is_some_and(|count| count > 0);
        }

        // Apply the replacements to the uses that the walk had already passed.
        let Self { function, mut replacements, changed_graph, .. } = this;
        retain_params(function, |param| replacements[param].is_none());
        function.map_uses(|value| resolve(&mut replacements, value));
        join_blocks(function) || changed_graph
    }

    /// Replaces the parameters of `block` that get only one value other than themselves, and counts
    /// them. Returns `None` if no edge leads to it any more.
    fn forward_params(&mut self, block: Block, predecessors: &[Block]) -> Option<usize> {
        let blocks = &self.function.blocks;
        let replacements = &mut self.replacements;
        let edges = predecessors.iter().flat_map(|&from| blocks[from].terminator.edges());
        let edges: SmallVec<[_; 4]> = edges.filter(|edge| edge.target == block).collect();
        if edges.is_empty() {
            return None;
        }
        let mut count = 0;
        for (position, &param) in blocks[block].params.iter().enumerate() {
            if replacements[param].is_some() {
                continue;
            }
            let args = edges.iter().map(|edge| resolve(replacements, edge.args[position]));
            let mut others = args.filter(|&arg| arg != param);
            // A value that the walk has not reached yet could end up defined by itself, in a loop whose
            // entry has just been removed.
            if let Some(first) = others.next()
                && self.is_pending.get(first) != Some(&true)
                && others.all(|arg| arg == first)
            {
                replacements[param] = Some(first);
                count += 1;
            }
        }
        Some(count)
    }

    /// Simplifies the instructions of the current block.
    fn instructions(&mut self) {
        let data = &mut self.function.blocks[self.block];
        data.params.iter().chain(&data.insts).for_each(|&value| self.is_pending[value] = false);
        for inst in std::mem::take(&mut data.insts) {
            for arg in self.function.args_mut(inst) {
                *arg = resolve(&mut self.replacements, *arg);
            }
            let value = self.place(inst);
            if value != inst {
                self.replacements[inst] = Some(value);
            }
        }
    }

    /// Returns a simpler or an earlier value that equals `inst`, or else appends `inst` and returns it.
    fn place(&mut self, inst: Value) -> Value {
        if !self.is_pinned(inst)
            && let Some(simpler) =
                self.apply_composite_rules(inst).or_else(|| self.apply_rules(inst))
            && !self.invites_fusing(inst, simpler)
        {
            return simpler;
        }
        let node = self.function[inst];
        let args = self.function.args(inst);
        // A trap that never fires is dropped.
        if matches!(node.op, Op::Pixel(PixelOp::Trap(_)))
            && self.function.literal(args[0]) == Some(0)
        {
            return inst;
        }

        // Value numbering: reuse an equal instruction that dominates this one.
        let is_pure = node.op.effect() == Effect::Pure || self.is_constant_load(inst);
        // The key leaves out decorations, which may change a result or make a promise about it.
        if is_pure && self.decorations(inst).is_empty() {
            let args = SmallVec::from_slice(args);
            let key = Expression { op: node.op, ty: node.ty, flags: node.flags, args };
            let known = self.numbered.entry(key).or_insert((inst, self.block));
            // SPIR-V wants opaque values such as sampled images to be used where they are made.
            let travels = node.ty.component().is_some() || !matches!(node.op, Op::Intrinsic(_));
            let (earlier, home) = *known;
            let reaches =
                home == self.block || travels && self.dominators.dominates(home, self.block);
            if earlier != inst && reaches {
                return earlier;
            }
            *known = (inst, self.block);
        }
        self.function.blocks[self.block].insts.push(inst);
        inst
    }

    /// Places a new instruction that has the type and flags of `like`.
    fn emit(&mut self, like: Value, alu: Alu, args: &[Value]) -> Value {
        self.emit_like(like, Op::Alu(alu), args)
    }

    fn emit_like(&mut self, like: Value, op: Op, args: &[Value]) -> Value {
        let inst = self.function.add_node(op, self.function[like].ty, args);
        self.function[inst].flags = self.function[like].flags;
        self.place(inst)
    }

    /// Removes a negation from the current block's condition, and the edges that are never taken.
    fn terminator(&mut self) {
        let mut terminator = std::mem::take(&mut self.function.blocks[self.block].terminator);
        terminator.map_uses(|value| resolve(&mut self.replacements, value));
        if let Terminator::Branch(condition, edges) = &mut terminator
            && let Some([opposite]) = self.function.match_alu(*condition, Alu::Not)
        {
            *condition = opposite;
            edges.reverse();
        }
        if let Some(taken) = self.edge_always_taken(&terminator) {
            let edge = terminator.edges()[taken].clone();
            let merge = &mut self.function.blocks[self.block].merge;
            self.changed_graph = true;
            terminator = match terminator {
                // A switch with a hint stays a switch, since its case may still break out of it.
                Terminator::Switch { selector, .. } if merge.is_some() => {
                    Terminator::Switch { selector, cases: Vec::new(), edges: vec![edge] }
                }
                _ => {
                    merge.take_if(|merge| merge.continuing.is_none());
                    Terminator::Jump(edge)
                }
            };
        }
        self.function.blocks[self.block].terminator = terminator;
    }

    /// The position of the only edge that `terminator` can take, if the others may be removed.
    fn edge_always_taken(&self, terminator: &Terminator) -> Option<usize> {
        let taken = match terminator {
            Terminator::Branch(_, [yes, no]) if yes == no => 0,
            Terminator::Branch(condition, _) => {
                usize::from(self.function.literal(*condition)? == 0)
            }
            Terminator::Switch { selector, cases, .. } if !cases.is_empty() => {
                let bits = self.function.literal(*selector)?;
                cases.iter().position(|&case| case == bits).unwrap_or(cases.len())
            }
            _ => return None,
        };
        // A loop with a hint must keep its back edge.
        let drops_back_edge = terminator.edges().iter().any(|edge| {
            edge.target != terminator.edges()[taken].target
                && self.function.blocks[edge.target].merge.is_some()
                && self.dominators.dominates(edge.target, self.block)
        });
        (!drops_back_edge).then_some(taken)
    }
}

/// Follows a chain of replacements to its end, with path compression.
pub(crate) fn resolve(replacements: &mut Table<Value, Option<Value>>, mut value: Value) -> Value {
    let mut end = value;
    while let Some(&Some(next)) = replacements.get(end) {
        end = next;
    }
    while value != end {
        value = replacements[value].replace(end).expect("the way to the end was just walked");
    }
    end
}

/// Appends each block to its predecessor where the edge between them is the only way out of the
/// one and into the other, and no hint names either. Returns whether it joined any.
fn join_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut is_fixed = Table::filled(function.blocks.len(), false);
    for &block in &cfg.order {
        if let Some(merge) = &function.blocks[block].merge {
            is_fixed[merge.block] = true;
            if let Some(continuing) = merge.continuing {
                is_fixed[continuing] = true;
                is_fixed[block] = true;
            }
        }
    }
    let mut joined = false;
    for &block in &cfg.order {
        while function.blocks[block].merge.is_none()
            && let Terminator::Jump(edge) = &function.blocks[block].terminator
            && edge.args.is_empty()
            && cfg.predecessors[edge.target].len() == 1
            && !is_fixed[edge.target]
        {
            let target = edge.target;
            let next = std::mem::take(&mut function.blocks[target]);
            let data = &mut function.blocks[block];
            data.insts.extend(next.insts);
            data.terminator = next.terminator;
            data.merge = next.merge;
            joined = true;
        }
    }
    joined
}
