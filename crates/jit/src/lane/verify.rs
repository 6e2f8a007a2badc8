//! Checks the rules of the lane IR that instruction selection relies on:
//!
//! - each block that the entry reaches is in the layout once, after its dominators;
//! - each register is defined in the block that it names, before all its uses;
//! - each operation has as many operands as it takes, and addresses are made of scalars;
//! - a jump brings the classes that its target takes;
//! - a branch tests a scalar, and its targets have no parameters and no other predecessor.

use raddle_ir::Block;
use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;

use super::{Class, Exit, Inst, Op, Program, Reg};

impl Program {
    /// Returns the first rule that is broken, and where.
    pub(crate) fn verify(&self) -> Result<(), String> {
        let cfg = Cfg::from_successors(self.blocks.len(), |block| {
            self.blocks[block].exit.targets().iter().copied()
        });
        let mut verifier = Verifier {
            program: self,
            dominators: Dominators::new(&cfg),
            cfg,
            is_defined: Table::filled(self.insts.len(), false),
        };
        let mut is_placed = Table::filled(self.blocks.len(), false);
        for &block in &self.layout {
            require(!is_placed[block], || format!("{block} is laid out twice"))?;
            is_placed[block] = true;
            if verifier.cfg.is_reachable(block) {
                let follows =
                    verifier.dominators.parent(block).is_none_or(|parent| is_placed[parent]);
                require(follows, || format!("{block} comes before its dominator"))?;
                verifier.block(block)?;
            }
        }
        let missing = verifier.cfg.order.iter().find(|&&block| !is_placed[block]);
        missing.map_or(Ok(()), |block| Err(format!("{block} is not laid out")))
    }
}

struct Verifier<'a> {
    program: &'a Program,
    cfg: Cfg,
    dominators: Dominators,
    is_defined: Table<Reg, bool>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), String> {
        let data = &self.program.blocks[block];
        for &reg in data.params.iter().chain(&data.insts) {
            self.inst(reg, block).map_err(|rule| format!("{reg}: {rule}"))?;
            self.is_defined[reg] = true;
        }
        self.exit(block).map_err(|rule| format!("the end of {block}: {rule}"))
    }

    fn inst(&self, reg: Reg, block: Block) -> Result<(), String> {
        let Inst { op, ref args, block: home, .. } = self.program.insts[reg];
        require(home == block && !self.is_defined[reg], || {
            "it is not defined once, in its block".into()
        })?;
        args.iter().try_for_each(|&arg| self.use_in(arg, block))?;
        let place = op.address().map_or(0, |address| address.operands());
        let fits = args.len().checked_sub(place).is_some_and(|count| takes(op, count));
        require(fits, || format!("it cannot have {} operands", args.len()))?;
        let is_scalar = |&arg: &Reg| self.class(arg) == Class::Scalar;
        require(args[..place].iter().all(is_scalar), || "its address is not scalar".into())
    }

    fn exit(&self, block: Block) -> Result<(), String> {
        match &self.program.blocks[block].exit {
            Exit::Jump(target, args) => {
                args.iter().try_for_each(|&arg| self.use_in(arg, block))?;
                let params = self.program.blocks[*target].params.iter();
                let matches =
                    params.map(|&reg| self.class(reg)).eq(args.iter().map(|&reg| self.class(reg)));
                require(matches, || format!("the arguments are not what {target} takes"))
            }
            Exit::Branch(test, targets) => {
                self.use_in(*test, block)?;
                require(self.class(*test) == Class::Scalar, || format!("{test} is not scalar"))?;
                let is_own = |&target: &Block| {
                    self.cfg.predecessors[target].len() == 1
                        && self.program.blocks[target].params.is_empty()
                };
                require(targets.iter().all(is_own), || {
                    "a target is shared or has parameters".into()
                })
            }
            Exit::Return(_) => Ok(()),
        }
    }

    fn use_in(&self, reg: Reg, block: Block) -> Result<(), String> {
        let holds =
            self.is_defined[reg] && self.dominators.dominates(self.program.insts[reg].block, block);
        require(holds, || format!("the definition of {reg} does not dominate this use"))
    }

    fn class(&self, reg: Reg) -> Class {
        self.program.insts[reg].class
    }
}

/// Whether `op` takes so many operands, besides those of its address.
fn takes(op: Op, count: usize) -> bool {
    use Op::*;
    match op {
        Param | Frame | Int(_) | Constant(_) | Reload(_) | Prefetch(_) | Fence => count == 0,
        LoadAddress(_) | Load(..) | LoadHalves(_) | LoadBroadcast(_) | LoadGroups(_) => count == 0,
        Round(_)
        | Reverse
        | FromHalf
        | ToHalf
        | Broadcast
        | First
        | Widen { .. }
        | SkipLanes(_) => count == 1,
        Store(..) | StoreNonTemporal(..) | LoadLane(..) => count == 1,
        MulHigh | Interleave { .. } | Halves { .. } | DotPairs | Pack { .. } | ShuffleBytes => {
            count == 2
        }
        Pinned | Yield { .. } => count == 0,
        AllBelow => count > 0 && count.is_multiple_of(2),
        LoadGroup(group, _) => count == usize::from(group > 0),
        Pin | MaskBits | LowestBit | StoreGroup(..) | AtomicAdd(_) | Exchange(_) => count == 1,
        Pick(_) | Join | InsertGroup(_) | GatherPairs { .. } | StoreMasked(_) | Call => count == 2,
        CompareExchange(_) | CompareExchangeWide(_) => count == 2,
        Extreme { .. } | AndNot | Distance | OrderDots { .. } => count == 2,
        RowAddress => count == 3,
        Locate | Scatter { .. } | Dot { .. } => count == 4,
        Gather { .. } => matches!(count, 2 | 3),
        Narrow { .. } => matches!(count, 1 | 2 | 4),
        Permute => matches!(count, 2 | 3 | 5),
        Lookup { .. } => matches!(count, 2..=5),
        Any | Double(_) => count > 0,
        Alu(alu) => count == alu.signature().arity(),
    }
}

fn require(holds: bool, rule: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule()) }
}

#[cfg(test)]
mod tests {
    use raddle_ir::Alu;

    use super::super::{Builder, Lane};
    use super::*;

    /// The verdict on a program whose first block holds what `build` makes.
    fn verdict(build: impl FnOnce(&mut Builder)) -> Result<(), String> {
        let mut b = Builder::new(crate::Isa::Avx2.into());
        build(&mut b);
        b.program.verify()
    }

    #[test]
    fn each_broken_rule_is_named() {
        assert_eq!(verdict(|b| _ = b.float(1.0)), Ok(()));
        let too_few = verdict(|b| {
            let one = b.float(1.0);
            b.alu(Alu::FAdd, Lane::B32, &[one]);
        });
        assert_eq!(too_few, Err("r1: it cannot have 1 operands".into()));
        let vector_test = verdict(|b| {
            let one = b.float(1.0);
            b.branch(one);
        });
        assert_eq!(vector_test, Err("the end of b0: r0 is not scalar".into()));
        let other_arm = verdict(|b| {
            let one = b.int(1);
            let [yes, no] = b.branch(one);
            b.start(yes);
            let sum = b.effect(Op::Alu(Alu::IAdd), Class::Scalar, Lane::B32, &[one, one]);
            b.start(no);
            b.alu(Alu::IAdd, Lane::B32, &[sum, one]);
        });
        assert_eq!(other_arm, Err("r2: the definition of r1 does not dominate this use".into()));
    }
}
