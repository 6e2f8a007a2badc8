//! Aggressive dead code removal, which also removes the selections and loops that have no effect.
//!
//! [`liveness`](super::liveness) finds what matters, and this file deletes the rest. The optimizer
//! runs it on one function at a time. The linker of GLSL modules runs it on a whole stage whose
//! variables are still in memory, and then parameters, results and stores go too. What is left is as
//! it was written, so it needs no other pass.

use raddle_ir::entity::Table;
use raddle_ir::{Block, BlockData, Func, Function, Global, Module, Op, Terminator, Type, Value};
use smallvec::SmallVec;

use super::liveness::{Live, Liveness, Nest};
use super::{add_back_edge, retain_params};

/// A stage as the GLSL front end lowers it. The analysis counts on two things that hold there: a call
/// is given whole locals, never pointers to their parts, and no pointer is chosen at run time.
#[derive(Clone, Copy, Debug)]
pub struct Stage<'a> {
    /// The function of its entry point.
    pub main: Func,
    /// The functions whose merge hints are incomplete, in order. They keep all their branches.
    pub unstructured: &'a [Func],
    /// The globals that nothing outside the stage reads.
    pub is_unread: &'a Table<Global, bool>,
}

/// What the code of a stage has to do with a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// No function that the stage reaches names it.
    Unnamed,
    /// Only code that has been removed named it.
    Dead,
    /// The code that is left uses it.
    Live,
}

/// Removes the constructs of a structured function that have no effect and compute nothing that is
/// needed. Returns whether there were any; if not, the function is unchanged.
pub(crate) fn remove_dead_constructs(module: &Module, function: &mut Function) -> bool {
    if function.blocks.values().all(|data| data.merge.is_none()) {
        return false;
    }
    let (liveness, func) = Liveness::of_function(module, function);
    let live = liveness.within(func).expect("the analysis starts in it");
    let has_dead_construct = function.blocks.iter().any(|(block, data)| {
        data.merge.is_some()
            && live.blocks[block].is_some_and(|nest| nest.is_reached)
            && !live.keeps_construct(block)
    });
    if has_dead_construct {
        prune_blocks(function, live, true);
    }
    has_dead_construct
}

/// Removes all that a stage does without effect, and returns what became of each global. The
/// functions that no longer run are left empty.
pub fn remove_dead_code_of_stage(module: &mut Module, stage: &Stage<'_>) -> Table<Global, Usage> {
    let liveness = Liveness::of_stage(module, stage);
    let mut usage: Table<Global, Usage> = (module.globals.keys())
        .map(|global| if liveness.needs_global(global) { Usage::Live } else { Usage::Unnamed })
        .collect();
    let signatures: Table<Func, Signature> = (module.functions.iter())
        .map(|(func, function)| match liveness.within(func) {
            Some(live) => Signature {
                keeps_param: function.params().iter().map(|&param| live.needs(param)).collect(),
                keeps_result: live.has_result,
            },
            None => Signature::default(),
        })
        .collect();

    for func in module.functions.keys() {
        let function = &mut module.functions[func];
        let live = liveness.within(func);
        if let Some(live) = live {
            prune_values(function, live, &signatures, &mut usage);
        }
        if let Some(live) = live.filter(|live| live.is_called) {
            prune_blocks(function, live, stage.unstructured.binary_search(&func).is_err());
        } else if function.value_count() > 0 {
            *function = Function::new(Type::VOID);
        }
    }
    usage
}

/// What is left of a function's parameters and result.
#[derive(Default)]
struct Signature {
    keeps_param: SmallVec<[bool; 16]>,
    keeps_result: bool,
}

/// Fits the calls of a function to the parameters and results that are left. It also turns the leaves
/// of dead variables into `undef`, because later steps take every leaf for a use.
fn prune_values(
    function: &mut Function,
    live: Live<'_>,
    signatures: &Table<Func, Signature>,
    usage: &mut Table<Global, Usage>,
) {
    for value in function.values() {
        match function[value].op {
            Op::Global(global) if usage[global] != Usage::Live => {
                usage[global] = Usage::Dead;
                function[value].op = Op::Undef;
            }
            Op::Local if !live.needs(value) => {
                function[value].op = Op::Undef;
            }
            Op::Call(callee) if live.runs(value) => {
                let Signature { keeps_param, keeps_result } = &signatures[callee];
                if keeps_param.contains(&false) {
                    let args: SmallVec<[Value; 8]> = (function.args(value).iter().zip(keeps_param))
                        .filter_map(|(&arg, &is_kept)| is_kept.then_some(arg))
                        .collect();
                    function.rewrite(value, Op::Call(callee), &args);
                }
                if !keeps_result {
                    function[value].ty = Type::VOID;
                }
            }
            _ => {}
        }
    }
}

/// Removes the dead parameters, instructions and constructs of a function, and its result if that is dead.
fn prune_blocks(function: &mut Function, live: Live<'_>, is_structured: bool) {
    let stays = |header: Block| !is_structured || live.keeps_construct(header);
    if !live.has_result {
        function.result = Type::VOID;
    }
    if !function.blocks.values().flat_map(|data| &data.params).all(|&param| live.needs(param)) {
        retain_params(function, |param| live.needs(param));
    }
    for block in function.blocks.keys() {
        let data = &mut function.blocks[block];
        match live.blocks[block].filter(|nest| nest.within.is_none_or(stays)) {
            Some(Nest { is_reached: true, .. }) => {
                data.insts.retain(|&inst| live.runs(inst));
                // A live parameter of the merge block would have kept the construct, so it has none.
                if let Some(merge) = data.merge.take_if(|_| !stays(block)) {
                    data.terminator = Terminator::Jump(merge.block.into());
                } else if !live.has_result && matches!(data.terminator, Terminator::Return(_)) {
                    data.terminator = Terminator::Return(None);
                }
            }
            // This is the continue block of a live loop, but nothing reaches it.
            Some(Nest { ends: Some(header), within, .. }) if within == Some(header) => {
                *data = BlockData::default();
                add_back_edge(function, block, header);
            }
            _ => *data = BlockData::default(),
        }
    }
}
