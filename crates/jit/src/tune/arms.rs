//! `skip-costly-arms`: puts a branch around the costly arm of a select.
//!
//! A select computes both of its arms. Once an arm is behind a branch, `vectorize` can skip it
//! whenever no lane takes it. An *arm* is the pure code that only one operand of the select needs.
//!
//! ```text
//! r = select(c, pow(x, y), 0)    =>    if c { r = pow(x, y) } else { r = 0 }
//! ```

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Builder, Edge, Function, Op, Value};
use raddle_opt::{Varying, use_counts};

use super::{cost, needed_only_by};

/// The least [`cost`] of an arm that gets a branch. A cheaper arm would not repay the occasional
/// misprediction. This is an estimate.
const WORTH_A_BRANCH: u32 = 24;
/// How deep arms within arms are searched. The limit is a choice that keeps the time linear.
const MAX_NESTING: u32 = 6;

/// Replaces each select that has a costly arm by a branch and a block parameter.
pub(crate) fn skip_costly_arms(function: &mut Function) {
    let mut splitter = Splitter {
        uses: use_counts(function),
        varying: Varying::new(function),
        owners: Table::filled(function.value_count(), None),
        is_here: Table::filled(function.value_count(), false),
    };
    for block in function.blocks.keys() {
        let data = &mut function.blocks[block];
        let insts = std::mem::take(&mut data.insts);
        let terminator = std::mem::take(&mut data.terminator);
        let mut b = Builder::at(function, block);
        splitter.append(&mut b, insts, 0);
        b.terminate(terminator);
    }
}

/// Whether `condition` says that two computed floats are equal. That seldom holds in all lanes, so its other
/// arm would seldom be skipped.
fn is_coincidence(function: &Function, condition: Value) -> bool {
    let sides = function.match_alu::<2>(condition, Alu::FEq);
    sides.is_some_and(|sides| sides.iter().all(|&side| function.literal(side).is_none()))
}

struct Splitter {
    uses: Table<Value, u32>,
    varying: Varying,
    /// For an instruction of a costly arm, the select that it belongs to and which arm it is in.
    owners: Table<Value, Option<(Value, usize)>>,
    /// Whether an instruction is among those being searched.
    is_here: Table<Value, bool>,
}

impl Splitter {
    /// Appends `insts` at the builder, with branches where they pay. `depth` counts the enclosing arms.
    fn append(&mut self, b: &mut Builder<'_>, insts: Vec<Value>, depth: u32) {
        for &inst in &insts {
            self.is_here[inst] = true;
            self.owners[inst] = None;
        }
        // Find the costly arms. Going backward lets an outer select claim those inside its arms.
        for &inst in insts.iter().rev().filter(|_| depth < MAX_NESTING) {
            if let (Some([condition, yes, no]), None) =
                (b.function.match_alu(inst, Alu::Select), self.owners[inst])
            {
                self.claim(b.function, yes, (inst, 0));
                if !is_coincidence(b.function, condition) {
                    self.claim(b.function, no, (inst, 1));
                }
            }
        }
        insts.iter().for_each(|&inst| self.is_here[inst] = false);

        // Hold back the instructions of each arm until its select comes.
        let mut arms = rustc_hash::FxHashMap::<Value, [Vec<Value>; 2]>::default();
        for inst in insts {
            match (self.owners[inst], arms.remove(&inst)) {
                (Some((select, side)), _) => arms.entry(select).or_default()[side].push(inst),
                (None, Some(arms)) => self.branch(b, inst, arms, depth),
                (None, None) => b.function.blocks[b.block].insts.push(inst),
            }
        }
    }

    /// Assigns to `owner` the instructions that only `arm` needs, if they are costly enough.
    fn claim(&mut self, function: &Function, arm: Value, owner: (Value, usize)) {
        // Uniform instructions are left out, since lowering hoists them out of the loop over samples.
        let may_join = |value| self.is_here[value] && self.varying.contains(value);
        let members = needed_only_by(function, &mut self.uses, arm, may_join);
        if members.iter().map(|&inst| cost(function, inst)).sum::<u32>() >= WORTH_A_BRANCH {
            members.into_iter().for_each(|inst| self.owners[inst] = Some(owner));
        }
    }

    /// Emits a branch over the two `arms`, and turns `select` into the parameter of their join.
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
