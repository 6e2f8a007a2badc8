//! Turns a compute kernel back into a shader. Each of its memories becomes an array of words, and each index is
//! clamped here, after the last pass that uses ranges.

use raddle_ir::compute::{ComputeOp, Grid, Memory, Parameter};
use raddle_ir::edit::{add_global, cast, pointer_to, with, with_function};
use raddle_ir::kernel::Kernel;
use raddle_ir::spirv::{BuiltIn, MemorySemantics, Scope, StorageClass};
use raddle_ir::{
    Alu, Annotations, Block, Builder, Edge, Function, Global, Intrinsic, Module, Op, PixelOp, Type,
    Value,
};
use raddle_opt::regions::Dialect;
use raddle_opt::structurize::add_hints;
use raddle_opt::{rewrite, simplify};

use super::subgroups::Subgroup;
use crate::emit::{
    add_entry_point, atomic, built_in, end_if, half, lacking, push_constants, storage_buffer, when,
    zero_undefined,
};
use crate::shader::shape;
use crate::{Device, Layout};

/// A noun phrase for what a GPU cannot run.
type Result<T> = std::result::Result<T, String>;

/// One memory of the kernel.
#[derive(Clone, Copy)]
struct Words {
    global: Global,
    class: StorageClass,
    bytes: u32,
}

struct Lowering<'a> {
    module: &'a mut Module,
    grid: &'a Grid,
    buffers: Vec<Words>,
    table: Option<Words>,
    shared: Option<Words>,
    status: Option<Words>,
    /// The invocation's index in its workgroup, and the workgroup's x and y.
    index: Value,
    group: [Value; 2],
    subgroup_size: u32,
}

/// The module for `kernel`, whose buffers have these `lengths`.
pub(super) fn lower(
    kernel: Kernel,
    grid: &Grid,
    lengths: &[u32],
    traps: bool,
    device: &Device,
) -> Result<Module> {
    let Kernel { mut module, entry, .. } = kernel;
    with_function(&mut module, entry, |module, function| {
        zero_undefined(function);
        let last_old = function.values().next_back();
        let mut lowering =
            Lowering::start(module, function, grid, lengths, traps, device.subgroup_size);
        let mut outcome = Ok(());
        rewrite(function, |b, inst| {
            let lowered = if Some(inst) <= last_old { lowering.lower(b, inst) } else { Ok(None) };
            lowered.unwrap_or_else(|what| {
                outcome = Err(what);
                None
            })
        });
        outcome
    })?;

    let function = &mut module.functions[entry];
    simplify(function);
    if let Some(alu) = lacking(function) {
        return Err(format!("the operation `{}`, on a GPU", alu.name()));
    }
    add_hints(&module.types, function, Dialect::SpirV);
    add_entry_point(&mut module, entry, [grid.invocations(), 1], device.traits);
    Ok(module)
}

impl<'a> Lowering<'a> {
    /// Declares the memories, and puts the code that every invocation starts with before `function`.
    fn start(
        module: &'a mut Module,
        function: &mut Function,
        grid: &'a Grid,
        lengths: &[u32],
        traps: bool,
        subgroup_size: u32,
    ) -> Self {
        let mut bindings = 0..;
        let mut bind = |bytes| {
            let global = storage_buffer(module, bindings.next().unwrap_or_default(), Type::I32);
            Words { global, class: StorageClass::StorageBuffer, bytes }
        };
        let buffers = lengths.iter().map(|&bytes| bind(bytes)).collect();
        let table = (!grid.table.is_empty()).then(|| bind(4 * grid.table.len() as u32));
        let status = traps.then(|| bind(4));
        let shared = (grid.shared_bytes > 0).then(|| shared_words(module, grid.shared_bytes));

        let entry = std::mem::take(&mut function.blocks[Block::ENTRY]);
        let body = function.blocks.push(entry);
        let b = &mut Builder::new(function);
        let [index, _] = built_in(module, b, BuiltIn::LocalInvocationId);
        let [x, y] = built_in(module, b, BuiltIn::WorkgroupId);
        // A dispatch may start at any workgroup, and skip rows of them.
        let parameters = push_constants(module, b, Layout::FIRST_STRIDE);
        let skipped = with(b, Alu::UShr, parameters[Layout::PHASE], 1);
        let step = with(b, Alu::IAdd, skipped, 1);
        let y = b.alu(Alu::IMul, &[y, step]);
        let group = [(x, parameters[Layout::FIRST_COLUMN]), (y, parameters[Layout::FIRST_ROW])]
            .map(|(own, first)| b.alu(Alu::IAdd, &[own, first]));

        let mut this =
            Self { module, grid, buffers, table, shared, status, index, group, subgroup_size };
        this.clear_shared(b);
        if let Some(status) = status {
            let first = b.i32(0);
            let pointer = this.word(b, status, first);
            let code = atomic(b, Intrinsic::AtomicLoad, Type::I32, pointer, None);
            let has_failed = with(b, Alu::INe, code, 0);
            end_if(b, has_failed, |_| {});
        }
        b.jump(body);
        this
    }

    fn clear_shared(&mut self, b: &mut Builder) {
        let Some(shared) = self.shared else { return };
        let [body, after] = [(); 2].map(|()| b.function.add_block());
        let (first, step) = (b.function.add_param(body, Type::I32), 4 * self.grid.invocations());
        let (zero, own) = (b.i32(0), with(b, Alu::Shl, self.index, 2));
        b.jump(Edge::new(body, &[zero]));
        b.block = body;
        let offset = b.alu(Alu::IAdd, &[first, own]);
        let pointer = self.word(b, shared, offset);
        b.store(pointer, zero);
        let next = with(b, Alu::IAdd, first, step);
        let more = with(b, Alu::ULt, next, shared.bytes);
        b.branch(more, Edge::new(body, &[next]), after);
        b.block = after;
        barrier(b);
    }

    /// A pointer to the word that holds the byte at `offset`, or else to the last.
    fn word(
        &mut self,
        b: &mut Builder,
        Words { global, class, bytes }: Words,
        offset: Value,
    ) -> Value {
        let index = with(b, Alu::UShr, offset, 2);
        let index = with(b, Alu::UMin, index, bytes.saturating_sub(1) / 4);
        let mut chain = vec![pointer_to(self.module, b, global)];
        chain.extend(
            (class == StorageClass::StorageBuffer).then(|| b.i32(0)).into_iter().chain([index]),
        );
        b.inst(Op::Access, self.module.types.pointer(class, Type::I32), &chain)
    }

    fn lower(&mut self, b: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let op = b.function[inst].op;
        let ty = b.function[inst].ty;
        let args = b.function.args(inst).to_vec();
        let nothing = b.function.leaf(Op::Undef, Type::VOID);
        Ok(Some(match op {
            Op::Pixel(PixelOp::Column) => self.index,
            Op::Pixel(PixelOp::Row) => self.group[0],
            Op::Pixel(PixelOp::Uniform(slot)) => match self.grid.parameters[slot as usize] {
                Parameter::GroupY => self.group[1],
                // The canvas has made constants of the sizes of all that is bound.
                _ => b.i32(0),
            },
            Op::Pixel(PixelOp::Trap(_)) => {
                let (status, first) = (self.status.expect("the kernel traps"), b.i32(0));
                end_if(b, args[0], |b| {
                    let (pointer, one) = (self.word(b, status, first), b.i32(1));
                    atomic(b, Intrinsic::AtomicStore, Type::VOID, pointer, Some(one));
                });
                nothing
            }
            Op::Access => {
                let (_, length) =
                    shape(self.module, b.function[args[0]].ty).expect("an element is in an array");
                b.function.args_mut(inst)[1] = with(b, Alu::UMin, args[1], length as i32 - 1);
                return Ok(None);
            }
            Op::Alu(Alu::FToHalf) => half::narrow(b, args[0]),
            Op::Alu(Alu::HalfToF) => half::widen(b, args[0]),
            Op::Alu(Alu::UMulHigh) => high_product(b, [args[0], args[1]]),
            Op::Compute(ComputeOp::Barrier) => barrier(b),
            Op::Compute(ComputeOp::Fence) => {
                let args = [b.u32(Scope::Workgroup as u32), shared_semantics(b)];
                b.inst(Op::Intrinsic(Intrinsic::MemoryBarrier), Type::VOID, &args)
            }
            Op::Compute(ComputeOp::Double(..)) => return Err("doubles, on a GPU".into()),
            Op::Compute(ComputeOp::Print(_)) => nothing,
            Op::Compute(op) => match op.memory() {
                Some(memory) => self.access(b, op, memory, ty, &args)?,
                None => Subgroup::new(self.index, self.subgroup_size)?.lower(b, op, ty, &args),
            },
            _ => return Ok(None),
        }))
    }

    fn access(
        &mut self,
        b: &mut Builder,
        op: ComputeOp,
        memory: Memory,
        ty: Type,
        args: &[Value],
    ) -> Result<Value> {
        let words = match memory {
            Memory::Shared => self.shared,
            Memory::Table => self.table,
            Memory::ReadOnly(number) | Memory::Writable(number) => {
                Some(self.buffers[usize::from(number)])
            }
            Memory::Referenced => None,
        };
        let words = words.ok_or("a buffer reference, on a GPU")?;
        let (mask, offset) = (args[0], args[1]);
        let pointer = self.word(b, words, offset);
        let is_inside = with(b, Alu::ULt, offset, words.bytes);
        let zero = b.i32(0);
        if let ComputeOp::Load(_, bytes) = op {
            let mut word = b.inst(Op::Load, Type::I32, &[pointer]);
            if bytes < 4 {
                let within = with(b, Alu::BitAnd, offset, 3);
                let shift = with(b, Alu::Shl, within, 3);
                let shifted = b.alu(Alu::UShr, &[word, shift]);
                word = with(b, Alu::BitAnd, shifted, (1 << (8 * bytes)) - 1);
            }
            let word = b.select(is_inside, word, zero);
            return Ok(cast(b, word, ty));
        }

        let takes_place = b.alu(Alu::And, &[mask, is_inside]);
        let operand = cast(b, args[2], Type::I32);
        let intrinsic = match op {
            ComputeOp::Store(_, 4) => {
                when(b, takes_place, |b| _ = b.store(pointer, operand));
                return Ok(b.function.leaf(Op::Undef, Type::VOID));
            }
            ComputeOp::Atomic(_, alu) => atomic_intrinsic(alu),
            ComputeOp::CompareExchange(_) => Some(Intrinsic::AtomicCompareExchange),
            _ => None,
        };
        let intrinsic = intrinsic
            .ok_or("a store or an atomic operation on other than 32-bit integers, on a GPU")?;
        let [inside, after] = [(); 2].map(|()| b.function.add_block());
        let result = b.function.add_param(after, Type::I32);
        b.branch(takes_place, inside, Edge::new(after, &[zero]));
        b.block = inside;
        let scope = b.u32(Scope::Workgroup as u32);
        let relaxed = b.u32(MemorySemantics::RELAXED.bits());
        let old = match args[2..] {
            [expected, new] => b.inst(
                Op::Intrinsic(intrinsic),
                Type::I32,
                &[pointer, scope, relaxed, relaxed, new, expected],
            ),
            _ => atomic(b, intrinsic, Type::I32, pointer, Some(operand)),
        };
        b.jump(Edge::new(after, &[old]));
        b.block = after;
        Ok(cast(b, result, ty))
    }
}

fn shared_words(module: &mut Module, bytes: u32) -> Words {
    let array = module.array_type(Type::I32, bytes.div_ceil(4));
    let class = StorageClass::Workgroup;
    Words { global: add_global(module, class, array, Annotations::default()), class, bytes }
}

fn atomic_intrinsic(alu: Option<Alu>) -> Option<Intrinsic> {
    Some(match alu {
        None => Intrinsic::AtomicExchange,
        Some(Alu::IAdd) => Intrinsic::AtomicIAdd,
        Some(Alu::SMin) => Intrinsic::AtomicSMin,
        Some(Alu::SMax) => Intrinsic::AtomicSMax,
        Some(Alu::UMin) => Intrinsic::AtomicUMin,
        Some(Alu::UMax) => Intrinsic::AtomicUMax,
        Some(Alu::BitAnd) => Intrinsic::AtomicAnd,
        Some(Alu::BitOr) => Intrinsic::AtomicOr,
        Some(Alu::BitXor) => Intrinsic::AtomicXor,
        Some(_) => return None,
    })
}

fn shared_semantics(b: &mut Builder) -> Value {
    b.u32((MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY).bits())
}

fn barrier(b: &mut Builder) -> Value {
    let scope = b.u32(Scope::Workgroup as u32);
    let args = [scope, scope, shared_semantics(b)];
    b.inst(Op::Intrinsic(Intrinsic::ControlBarrier), Type::VOID, &args)
}

/// The upper word of an unsigned product, from the products of its operands' halves.
fn high_product(b: &mut Builder, operands: [Value; 2]) -> Value {
    let halves =
        |b: &mut Builder, word| [with(b, Alu::BitAnd, word, 0xffff), with(b, Alu::UShr, word, 16)];
    let mul_add = |b: &mut Builder, x, y, term| {
        let product = b.alu(Alu::IMul, &[x, y]);
        b.alu(Alu::IAdd, &[product, term])
    };
    let [[x0, x1], [y0, y1]] = operands.map(|word| halves(b, word));
    let lowest = b.alu(Alu::IMul, &[x0, y0]);
    let [_, carry] = halves(b, lowest);
    let first = mul_add(b, x1, y0, carry);
    let [low, high] = halves(b, first);
    let second = mul_add(b, x0, y1, low);
    let [_, carry] = halves(b, second);
    let carries = b.alu(Alu::IAdd, &[high, carry]);
    mul_add(b, x1, y1, carries)
}
