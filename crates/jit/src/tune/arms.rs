//! Puts the costly arm of a select behind a branch, so that it is skipped when no lane takes it.

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Builder, Edge, Function, Op, Value};
use raddle_opt::{Varying, use_counts};

use super::{cost, needed_only_by};

/// A cheaper arm would not repay a branch that is guessed wrong now and then.
const WORTH_A_BRANCH: u32 = 24;
/// Arms within arms are searched this deep, which keeps the time linear.
const MAX_NESTING: u32 = 6;

pub(crate) fn branch_around_costly_arms(function: &mut Function) {
    let mut splitter = Splitter {
        uses: use_counts(function),
        varying: Varying::new(function),
        owners: Table::filled(function.value_count(), None),
        is_here: Table::filled(function.value_count(), false),
    };
    for block in function.blocks.keys() {
        let data = &mut function.blocks[block];
        let (insts, terminator) =
            (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
        let mut b = Builder::at(function, block);
        splitter.append(&mut b, insts, 0);
        b.terminate(terminator);
    }
}

struct Splitter {
    uses: Table<Value, u32>,
    varying: Varying,
    /// The select, and the side of it, that alone needs an instruction.
    owners: Table<Value, Option<(Value, usize)>>,
    /// Whether an instruction is among those being searched.
    is_here: Table<Value, bool>,
}

impl Splitter {
    /// Appends `insts` at the builder, with branches where they pay.
    fn append(&mut self, b: &mut Builder<'_>, insts: Vec<Value>, depth: u32) {
        for &inst in &insts {
            (self.is_here[inst], self.owners[inst]) = (true, None);
        }
        for &inst in insts.iter().rev().filter(|_| depth < MAX_NESTING) {
            if let (Some([_, yes, no]), None) =
                (b.function.match_alu(inst, Alu::Select), self.owners[inst])
            {
                self.claim(b.function, yes, (inst, 0));
                self.claim(b.function, no, (inst, 1));
            }
        }
        insts.iter().for_each(|&inst| self.is_here[inst] = false);
        let mut arms = rustc_hash::FxHashMap::<Value, [Vec<Value>; 2]>::default();
        for inst in insts {
            match (self.owners[inst], arms.remove(&inst)) {
                (Some((select, side)), _) => arms.entry(select).or_default()[side].push(inst),
                (None, Some(arms)) => self.branch(b, inst, arms, depth),
                (None, None) => b.function.blocks[b.block].insts.push(inst),
            }
        }
    }

    /// Gives `owner` the instructions that only `arm` needs, if they are costly.
    fn claim(&mut self, function: &Function, arm: Value, owner: (Value, usize)) {
        // What is uniform leaves the loop over samples anyway.
        let may_join = |value| self.is_here[value] && self.varying.contains(value);
        let members = needed_only_by(function, &mut self.uses, arm, may_join);
        if members.iter().map(|&inst| cost(function, inst)).sum::<u32>() >= WORTH_A_BRANCH {
            members.into_iter().for_each(|inst| self.owners[inst] = Some(owner));
        }
    }

    /// Turns `select` into the parameter of a block where two arms meet.
    fn branch(&mut self, b: &mut Builder<'_>, select: Value, arms: [Vec<Value>; 2], depth: u32) {
        let [condition, yes, no] =
            b.function.match_alu(select, Alu::Select).expect("only selects own arms");
        let starts @ [first, second, join]: [Block; 3] = [(); 3].map(|()| b.function.add_block());
        b.branch(condition, first, second);
        for ((start, arm), value) in starts.into_iter().zip(arms).zip([yes, no]) {
            b.block = start;
            self.append(b, arm, depth + 1);
            b.jump(Edge::new(join, &[value]));
        }
        b.function.rewrite(select, Op::Param, &[]);
        b.function.blocks[join].params.push(select);
        b.block = join;
    }
}
