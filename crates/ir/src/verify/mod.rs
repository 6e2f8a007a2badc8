//! Checks that a module obeys the [rules of the IR](crate#rules):
//!
//! - each value is defined once, as what its node says, and before all its uses;
//! - no edge leads to the entry, and each brings the types that its target takes;
//! - operands and results have the types that their operation asks for;
//! - no two hints name one merge block, and each suits its block's terminator.
//!
//! Blocks that the entry does not reach are not checked, and nor are the operands of intrinsics.

mod typing;

use std::fmt;

use crate::cfg::{Cfg, Dominators};
use crate::entity::{Entity, Table};
use crate::{Block, Func, Function, Module, Op, Scalar, Terminator, Type, Value};

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The function that breaks it.
    pub function: Func,
    /// The block that breaks it.
    pub block: Block,
    /// What is wrong, naming the value concerned.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid IR in {}, {}: {}", self.function, self.block, self.message)
    }
}

impl std::error::Error for Error {}

/// Checks every function of `module`.
pub fn verify(module: &Module) -> Result<(), Error> {
    module.functions.iter().try_for_each(|(handle, function)| {
        verify_function(module, function).map_err(|(block, message)| Error {
            function: handle,
            block,
            message,
        })
    })
}

fn verify_function(module: &Module, function: &Function) -> Result<(), (Block, String)> {
    for (block, data) in function.blocks.iter() {
        let hinted = data.merge.iter().flat_map(|merge| [Some(merge.block), merge.continuing]);
        let mut named = hinted.flatten().chain(data.terminator.edges().iter().map(|it| it.target));
        if let Some(bad) = named.find(|it| !(1..function.blocks.len()).contains(&it.index())) {
            return Err((block, format!("{bad} is the entry or does not exist")));
        }
    }
    let cfg = Cfg::new(function);
    let mut verifier = Verifier {
        module,
        function,
        dominators: Dominators::new(&cfg),
        defined_in: Table::filled(function.value_count(), None),
        is_merge: Table::filled(function.blocks.len(), false),
    };
    cfg.order.iter().try_for_each(|&block| verifier.block(block).map_err(|text| (block, text)))
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    dominators: Dominators,
    /// The block of each value seen so far. Dominators are seen first.
    defined_in: Table<Value, Option<Block>>,
    is_merge: Table<Block, bool>,
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message()) }
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), String> {
        let function = self.function;
        let data = &function.blocks[block];
        for &param in &data.params {
            self.define(param, block)?;
            require(function[param].op == Op::Param, || format!("{param} is not a parameter"))?;
        }
        for &inst in &data.insts {
            function.args(inst).iter().try_for_each(|&arg| self.use_in(arg, block))?;
            self.define(inst, block)?;
            require(typing::is_well_typed(self.module, function, inst), || {
                let ty = |value: Value| self.module.types.display(function[value].ty).to_string();
                let operands: Vec<_> = function.args(inst).iter().map(|&arg| ty(arg)).collect();
                let (op, operands) = (function[inst].op, operands.join(", "));
                format!("{inst}: {op} does not take ({operands}) to {}", ty(inst))
            })?;
        }
        data.terminator.uses().try_for_each(|value| self.use_in(value, block))?;
        self.terminator(&data.terminator)?;
        if let Some(merge) = &data.merge {
            let shared = std::mem::replace(&mut self.is_merge[merge.block], true);
            require(!shared, || format!("{} is the merge block of two headers", merge.block))?;
            let fits = match data.terminator {
                Terminator::Jump(_) => merge.continuing.is_some(),
                Terminator::Branch(..) => true,
                Terminator::Switch { .. } => merge.continuing.is_none(),
                _ => false,
            };
            require(fits, || "the merge hint does not suit the terminator".into())?;
        }
        Ok(())
    }

    fn define(&mut self, value: Value, block: Block) -> Result<(), String> {
        require(self.defined_in[value].replace(block).is_none(), || {
            format!("{value} is defined twice")
        })
    }

    fn use_in(&self, value: Value, block: Block) -> Result<(), String> {
        let available = value.index() < self.function.value_count()
            && (self.function[value].op.is_leaf()
                || self.defined_in[value]
                    .is_some_and(|home| self.dominators.dominates(home, block)));
        require(available, || format!("{value} is used where its definition does not dominate"))
    }

    fn terminator(&self, terminator: &Terminator) -> Result<(), String> {
        let ty = |value: &Value| self.function[*value].ty;
        for edge in terminator.edges() {
            let params = &self.function.blocks[edge.target].params;
            require(edge.args.iter().map(ty).eq(params.iter().map(ty)), || {
                format!("the arguments do not match the parameters of {}", edge.target)
            })?;
        }
        match terminator {
            Terminator::Branch(condition, _) => {
                require(ty(condition) == Type::BOOL, || format!("{condition} is not a bool"))
            }
            Terminator::Switch { selector, cases, edges } => {
                let is_int = ty(selector).as_scalar().is_some_and(Scalar::is_int);
                require(is_int, || format!("{selector} is not an integer"))?;
                let distinct = cases.iter().collect::<rustc_hash::FxHashSet<_>>().len();
                require(distinct == cases.len() && edges.len() == distinct + 1, || {
                    "a switch needs distinct cases, an edge for each, and a default".into()
                })
            }
            Terminator::Return(value) => {
                let returned = value.as_ref().map_or(Type::VOID, ty);
                require(returned == self.function.result, || "the wrong type is returned".into())
            }
            _ => Ok(()),
        }
    }
}
