//! Finds the values that may differ between the samples that run together in SIMD lanes.
//!
//! The column differs, and so does all that is computed from it. The lanes share a row, so the row
//! does not. This analysis follows only data dependences, which is enough once every branch is uniform.
//! The JIT's `vectorize` pass adds the values that divergent branches make varying.

use raddle_ir::compute::{ComputeOp, Scope};
use raddle_ir::dispatch::SUBGROUP_SIZE;
use raddle_ir::entity::Table;
use raddle_ir::{Function, Op, PixelOp, Value};
use smallvec::SmallVec;

/// The varying values of a function. A local counts as varying if what it holds may be.
pub struct Varying {
    is_varying: Table<Value, bool>,
    dependents: Table<Value, SmallVec<[Value; 2]>>,
    /// How many values are varying.
    pub count: usize,
}

impl Varying {
    /// Follows the data of `function` from its column.
    pub fn new(function: &Function) -> Self {
        let mut dependents = Table::filled(function.value_count(), SmallVec::new());
        let mut seeds = Vec::new();
        for data in function.blocks.values() {
            for &inst in &data.insts {
                let args = function.args(inst);
                let (sources, dependent) = match function[inst].op {
                    Op::Store => (args, stored_local(function, inst)),
                    op => match lanes_of(op) {
                        Lanes::Agree => continue,
                        Lanes::Follow(first) => (&args[first..], inst),
                        Lanes::Differ => {
                            seeds.push(inst);
                            continue;
                        }
                    },
                };
                sources.iter().for_each(|&arg| dependents[arg].push(dependent));
            }
            for edge in data.terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    dependents[arg].push(param);
                }
            }
        }
        let mut this =
            Self { is_varying: Table::filled(function.value_count(), false), dependents, count: 0 };
        seeds.into_iter().for_each(|seed| this.mark(seed));
        this
    }

    /// Whether `value` may differ between lanes.
    pub fn contains(&self, value: Value) -> bool {
        self.is_varying[value]
    }

    /// Makes `value` varying, and all that depends on it.
    pub fn mark(&mut self, value: Value) {
        let mut pending: SmallVec<[Value; 16]> = SmallVec::from_slice(&[value]);
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut self.is_varying[value], true) {
                self.count += 1;
                pending.extend_from_slice(&self.dependents[value]);
            }
        }
    }
}

/// How the lanes of a result relate.
enum Lanes {
    Agree,
    Differ,
    /// They differ if those of an operand do, from this position on.
    Follow(usize),
}

fn lanes_of(op: Op) -> Lanes {
    use ComputeOp::*;
    match op {
        Op::Pixel(PixelOp::AnyLane) => Lanes::Agree,
        Op::Pixel(PixelOp::Column) => Lanes::Differ,
        // A kernel that has these runs one subgroup at a time.
        Op::Compute(Ballot | First) => Lanes::Agree,
        Op::Compute(Scan(_, Scope::Cluster(size))) if size == SUBGROUP_SIZE as u8 => Lanes::Agree,
        Op::Compute(Scan(..) | Atomic(..) | CompareExchange(_) | CompareExchangeWide(_)) => {
            Lanes::Differ
        }
        // Neither the mask of a load nor the source of a shuffle can make its lanes differ.
        Op::Compute(Load(..) | Shuffle) => Lanes::Follow(1),
        _ => Lanes::Follow(0),
    }
}

/// The local that a store writes all or part of.
pub fn stored_local(function: &Function, store: Value) -> Value {
    function.root(function.args(store)[0])
}
