//! Checks that a module obeys the [rules of the IR](crate#rules):
//!
//! - types and constants are built from earlier ones, and have the parts that they should;
//! - each value is defined once, as what its node says, and before all its uses;
//! - no edge leads to the entry, and each brings the types that its target takes;
//! - operands and results have the types that their operation asks for;
//! - no two hints name one merge block, and each suits its block's terminator.
//!
//! Blocks that the entry does not reach are not checked, and nor are the operands of those intrinsics
//! that no pass looks into. A pixel kernel has more rules, which [`verify_kernel`] checks.

mod compute;
mod declarations;
mod intrinsics;
mod kernel;
mod typing;

use std::fmt;

pub use declarations::MAX_TYPE_DEPTH;
pub use kernel::{VerifiedKernel, verify_kernel};
use typing::{is_storable, is_well_typed};

use crate::cfg::{Cfg, Dominators};
use crate::entity::{Entity, Table};
use crate::{
    Block, Constant, Func, Function, Global, Module, Node, Op, Scalar, Terminator, Type, Value,
};

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What breaks it.
    pub place: Place,
    /// What is wrong.
    pub message: String,
}

/// A part of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A type.
    Type(Type),
    /// A constant.
    Constant(Constant),
    /// A global variable.
    Global(Global),
    /// The entry point at this position.
    EntryPoint(usize),
    /// A function's result type, or the annotations in it.
    Function(Func),
    /// An instruction, a parameter or a local.
    Value(Func, Value),
    /// The terminator and the merge hint of a block.
    End(Func, Block),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("invalid IR in ")?;
        match self.place {
            Place::Type(_) => write!(f, "a type"),
            Place::Constant(constant) => write!(f, "{constant}"),
            Place::Global(global) => write!(f, "{global}"),
            Place::EntryPoint(position) => write!(f, "entry point {position}"),
            Place::Function(function) => write!(f, "{function}"),
            Place::Value(function, value) => write!(f, "{function}, {value}"),
            Place::End(function, block) => write!(f, "{function}, the end of {block}"),
        }?;
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for Error {}

/// Checks all of `module`.
pub fn verify(module: &Module) -> Result<(), Error> {
    declarations::verify(module)?;
    module.functions.keys().try_for_each(|function| verify_function(module, function, true))
}

/// Checks all but whether the merge hints are right, which the structurizer does not rely on.
pub fn verify_code(module: &Module) -> Result<(), Error> {
    declarations::verify(module)?;
    module.functions.keys().try_for_each(|function| verify_function(module, function, false))
}

/// Checks one function, and its hints if asked to. The module's declarations must be valid.
pub fn verify_function(module: &Module, handle: Func, checks_hints: bool) -> Result<(), Error> {
    let function = &module.functions[handle];
    let at = |place| move |message| Error { place, message };
    verify_head(module, function).map_err(at(Place::Function(handle)))?;

    // The graph can be walked only if all the blocks that it names exist.
    for (block, data) in function.blocks.iter() {
        if let Some(bad) =
            data.named_blocks().find(|target| !(1..function.blocks.len()).contains(&target.index()))
        {
            return Err(at(Place::End(handle, block))(format!(
                "{bad} is the entry or does not exist"
            )));
        }
    }

    // In reverse postorder, a valid definition is seen before all its uses.
    let cfg = Cfg::new(function);
    let mut verifier = Verifier {
        module,
        function,
        dominators: Dominators::new(&cfg),
        defined_in: Table::filled(function.value_count(), None),
        is_merge: Table::filled(if checks_hints { function.blocks.len() } else { 0 }, false),
    };
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let checked = verifier.value(value, block, index < data.params.len());
            checked.map_err(at(Place::Value(handle, value)))?;
        }
        verifier.terminator(block).map_err(at(Place::End(handle, block)))?;
        if checks_hints {
            verifier.hint(block).map_err(at(Place::End(handle, block)))?;
        }
    }
    Ok(())
}

fn verify_head(module: &Module, function: &Function) -> Result<(), String> {
    require(function.result.local_pointee().is_none(), || {
        "it returns a pointer to a local".into()
    })?;
    let mut annotations = function.value_annotations.values().chain([&function.annotations]);
    annotations.try_for_each(|annotations| declarations::named_constants(module, annotations))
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
    fn value(&mut self, value: Value, block: Block, is_param: bool) -> Result<(), String> {
        let function = self.function;
        self.uses(function.args(value), block)?;
        require(self.defined_in[value].replace(block).is_none(), || "it is defined twice".into())?;
        if is_param {
            let ty = function[value].ty;
            require(function[value].op == Op::Param, || "it is not a parameter".into())?;
            let is_passed = block == Block::ENTRY && ty.local_pointee().is_some_and(is_storable);
            return require(is_storable(ty) || is_passed, || {
                "a parameter cannot be `void`, or choose between pointers to locals".into()
            });
        }
        require(is_well_typed(self.module, function, value), || {
            let ty = |value: Value| self.module.types.display(function[value].ty).to_string();
            let operands: Vec<_> = function.args(value).iter().map(|&arg| ty(arg)).collect();
            format!(
                "{} does not take ({}) to {}",
                function[value].op,
                operands.join(", "),
                ty(value)
            )
        })
    }

    fn hint(&mut self, block: Block) -> Result<(), String> {
        let data = &self.function.blocks[block];
        let Some(merge) = &data.merge else { return Ok(()) };
        let shared = std::mem::replace(&mut self.is_merge[merge.block], true);
        require(!shared, || format!("{} is the merge block of two headers", merge.block))?;
        let fits = match data.terminator {
            Terminator::Jump(_) => merge.continuing.is_some(),
            Terminator::Branch(..) => true,
            Terminator::Switch { .. } => merge.continuing.is_none(),
            _ => false,
        };
        require(fits, || "the merge hint does not suit the terminator".into())
    }

    /// Checks that each value is a valid leaf, or is defined where it dominates this use in
    /// `block`.
    #[inline]
    fn uses(&self, values: &[Value], block: Block) -> Result<(), String> {
        let is_available = |&value: &Value| match self.defined_in.get(value) {
            Some(&Some(home)) => {
                self.function[value].ty != Type::VOID
                    && (home == block || self.dominators.dominates(home, block))
            }
            known => known.is_some() && self.is_leaf(value),
        };
        require(values.iter().all(is_available), || {
            "an operand has no proper type, or its definition does not dominate this use".into()
        })
    }

    /// Whether `value` is a leaf that has the type of what it names.
    #[inline]
    fn is_leaf(&self, value: Value) -> bool {
        let Node { op, ty, .. } = self.function[value];
        match op {
            Op::Literal(_) => ty == Type::VOID || ty.as_scalar().is_some(),
            Op::Constant(handle) => {
                self.module.constants.table().get(handle).is_some_and(|data| data.ty == ty)
            }
            Op::Global(handle) => self.module.globals.get(handle).is_some_and(|data| data.ty == ty),
            Op::Function(handle) => ty == Type::VOID && self.module.functions.get(handle).is_some(),
            Op::Local => ty.local_pointee().is_some_and(is_storable),
            Op::Undef => ty != Type::VOID && ty.local_pointee().is_none_or(is_storable),
            _ => false,
        }
    }

    fn terminator(&self, block: Block) -> Result<(), String> {
        let terminator = &self.function.blocks[block].terminator;
        self.uses(terminator.operands(), block)?;
        let ty = |value: &Value| self.function[*value].ty;
        for edge in terminator.edges() {
            self.uses(&edge.args, block)?;
            let params = &self.function.blocks[edge.target].params;
            require(edge.args.iter().map(ty).eq(params.iter().map(ty)), || {
                "the arguments do not match the parameters of a target".into()
            })?;
        }
        match terminator {
            Terminator::Branch(condition, _) => {
                require(ty(condition) == Type::BOOL, || "the condition is not a bool".into())
            }
            Terminator::Switch { selector, cases, edges } => {
                let is_int = ty(selector).as_scalar().is_some_and(Scalar::is_int);
                require(is_int, || "the selector is not an integer".into())?;
                let distinct = cases.iter().collect::<rustc_hash::FxHashSet<_>>().len();
                require(distinct == cases.len() && edges.len() == distinct + 1, || {
                    "a switch needs distinct cases, an edge for each, and a default".into()
                })
            }
            Terminator::Return(value) => {
                let returned = value.as_ref().map_or(Type::VOID, ty);
                let is_right =
                    returned == self.function.result && value.is_some() == (returned != Type::VOID);
                require(is_right, || "the wrong type is returned".into())
            }
            Terminator::Exit(intrinsic, _) => require(intrinsic.is_exit(), || {
                format!("{} does not end a block", intrinsic.name())
            }),
            _ => Ok(()),
        }
    }
}
