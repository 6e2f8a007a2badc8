//! Keeps a shader inside its variables, and ends its loops.

use raddle_ir::cfg::Cfg;
use raddle_ir::constant::Values;
use raddle_ir::dispatch::{Refusal, Settings};
use raddle_ir::edit::with_function;
use raddle_ir::query::{insts, line_of, string};
use raddle_ir::spirv::StorageClass;
use raddle_ir::{
    Alu, Block, BlockData, Builder, Function, Intrinsic, Line, Module, Op, Terminator, Type,
    TypeData, Value,
};
use raddle_opt::rewrite;

use super::state::{FAILURE, State};

/// The storage class of `value`, if it is a pointer.
pub(super) fn class_of(module: &Module, function: &Function, value: Value) -> Option<StorageClass> {
    match module.types.get(function[value].ty) {
        TypeData::Pointer(class, _) => Some(class),
        _ => None,
    }
}

/// Refuses the instructions that could reach memory in a way that no guard checks.
pub(super) fn refuse_unguarded(module: &Module, function: &Function) -> Result<(), Refusal> {
    use StorageClass::{PhysicalStorageBuffer, StorageBuffer};
    for inst in insts(function) {
        let (Op::Intrinsic(intrinsic), args) = (function[inst].op, function.args(inst)) else {
            continue;
        };
        let class = |&arg: &Value| class_of(module, function, arg);
        let what = match intrinsic {
            Intrinsic::Raw => "an unknown instruction".into(),
            Intrinsic::ExtInst => match string(module, function, args[0]).unwrap_or_default() {
                set if set.starts_with("NonSemantic.") => continue,
                set => format!("an instruction of the set {set:?}"),
            },
            Intrinsic::PtrAccessChain
                if !matches!(class(&args[0]), Some(StorageBuffer | PhysicalStorageBuffer)) =>
            {
                "arithmetic on a pointer to shared memory, on a GPU".into()
            }
            _ => continue,
        };
        return Err(Refusal { what, line: line_of(function, inst) });
    }
    Ok(())
}

/// Limits each index into a variable, a vector or the push constants to the last element.
pub(super) fn clamp_indices(module: &Module, values: &Values, function: &mut Function) {
    use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform};
    let clamp = |b: &mut Builder, inst: Value, position: usize, composite: Type| {
        let length = match module.types.get(composite) {
            TypeData::Array { length: Some(length), .. } => {
                values.integer(&module.constants, length)
            }
            _ => module.part_count(composite).map(u64::cast_signed),
        };
        let index = b.function.args(inst)[position];
        let ty = b.function[index].ty;
        // SPIR-V reads an index as signed.
        let greatest = u64::MAX >> (65 - ty.as_scalar().expect("an index is a scalar").bits());
        let last = (length.unwrap_or(1).max(1).cast_unsigned() - 1).min(greatest);
        if module.bits(b.function, index).is_none_or(|index| index > last) {
            let last = b.literal(ty, last);
            b.function.args_mut(inst)[position] = b.alu(Alu::UMin, &[index, last]);
        }
    };
    rewrite(function, |b, inst| {
        let count = b.function.args(inst).len();
        let first = b.function[*b.function.args(inst).first()?].ty;
        match (b.function[inst].op, module.types.get(first)) {
            (_, TypeData::Pointer(StorageBuffer | Uniform | PhysicalStorageBuffer, _)) => {}
            (Op::Access, TypeData::Pointer(_, mut ty)) => {
                for position in 1..count {
                    clamp(b, inst, position, ty);
                    ty = module
                        .types
                        .part(ty, module.bits(b.function, b.function.args(inst)[position]))?;
                }
            }
            (
                Op::Intrinsic(Intrinsic::VectorExtractDynamic | Intrinsic::VectorInsertDynamic),
                _,
            ) => {
                clamp(b, inst, count - 1, first);
            }
            _ => {}
        }
        None
    });
}

/// Counts the back edges that an invocation takes. Past the limit, each loop that it comes to reports
/// its number in `loops` and returns, so that the invocation soon ends.
pub(super) fn count_jumps(
    module: &mut Module,
    state: &mut State,
    function: &mut Function,
    settings: &Settings,
    loops: &mut Vec<Option<Line>>,
) {
    let cfg = Cfg::new(function);
    let mut headers = Vec::new();
    for &block in &cfg.order {
        let terminator = function.blocks[block].terminator.clone();
        let is_back = |target| cfg.rank(target) <= cfg.rank(block);
        let back: Vec<bool> = terminator.edges().iter().map(|edge| is_back(edge.target)).collect();
        headers.extend(terminator.edges().iter().map(|edge| edge.target).filter(|&it| is_back(it)));
        let b = &mut Builder::at(function, block);
        let step = match (terminator, &back[..]) {
            // To get here is undefined behaviour, which may run on into any code.
            (Terminator::Unreachable, _) => {
                leave(b);
                continue;
            }
            _ if !back.contains(&true) => continue,
            (Terminator::Branch(condition, _), &[yes, no]) if yes != no => {
                let [yes, no] = [yes, no].map(|is_back| b.u32(is_back.into()));
                b.select(condition, yes, no)
            }
            _ => b.u32(1),
        };
        let counter = state.jumps(module, b);
        let count = b.inst(Op::Load, Type::U32, &[counter]);
        let count = b.alu(Alu::IAdd, &[count, step]);
        b.store(counter, count);
    }

    raddle_ir::order::sort(&mut headers);
    headers.dedup();
    for header in headers {
        let later = &cfg.order[cfg.rank(header).expect("a loop is reachable") as usize..];
        let mut insts = later.iter().flat_map(|&block| &function.blocks[block].insts);
        loops.push(insts.find_map(|&inst| line_of(function, inst)));
        let number = loops.len() as u32;
        let failed = put_test_first(function, header, |b| {
            let counter = state.jumps(module, b);
            let args = [b.inst(Op::Load, Type::U32, &[counter]), b.u32(settings.max_jumps)];
            b.alu(Alu::UGt, &args)
        });
        // Only the first loop to fail is reported. The others merely follow it.
        let b = &mut Builder::at(function, failed);
        let args = [b.u32(0), b.u32(number), b.u32(0)];
        state.atomic(module, b, (Intrinsic::AtomicCompareExchange, FAILURE), &args);
        leave(b);
    }
}

/// Ends an invocation at its start if another has failed, so that not all of them run to the limit.
pub(super) fn stop_after_failure(module: &mut Module, state: &mut State) {
    with_function(module, module.entry_points[0].function, |module, main| {
        let idle = put_test_first(main, Block::ENTRY, |b| {
            let args = [state.atomic(module, b, (Intrinsic::AtomicLoad, FAILURE), &[]), b.u32(0)];
            b.alu(Alu::INe, &args)
        });
        Builder::at(main, idle).ret(None);
    });
}

/// Makes `block` start with a `test`, and returns the new block that it leads to if that holds.
fn put_test_first(
    function: &mut Function,
    block: Block,
    test: impl FnOnce(&mut Builder) -> Value,
) -> Block {
    let data = &mut function.blocks[block];
    let rest = BlockData {
        params: Vec::new(),
        insts: std::mem::take(&mut data.insts),
        terminator: std::mem::take(&mut data.terminator),
        // Back edges still lead to the first block, so a loop's hint stays there.
        merge: data.merge.take_if(|merge| merge.continuing.is_none()),
    };
    let [tester, taken, rest] =
        [BlockData::default(), BlockData::default(), rest].map(|data| function.blocks.push(data));
    Builder::at(function, block).jump(tester);
    let b = &mut Builder::at(function, tester);
    let condition = test(b);
    b.branch(condition, taken, rest);
    taken
}

/// Returns any value.
fn leave(b: &mut Builder) {
    let result = b.function.result;
    let value = (result != Type::VOID).then(|| b.function.leaf(Op::Undef, result));
    b.ret(value);
}
