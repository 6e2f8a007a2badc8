//! Takes atomics and barriers apart for a dialect.

use raddle_ir::spirv::{ExecutionModel, MemorySemantics as Semantics, Scope};
use raddle_ir::{Effect, Intrinsic, Scalar, Type, Value};

use super::Dialect;
use crate::build::Lowering;
use crate::build::arithmetic::signed_as;
use crate::tree::{Expr, Kind, Stmt};
use crate::{Result, unsupported};

/// The kinds of memory that a barrier orders.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub shared: bool,
    pub buffers: bool,
    pub images: bool,
}

impl Memory {
    fn of(semantics: u64) -> Self {
        let has = |flag: Semantics| semantics & u64::from(flag.bits()) != 0;
        Self {
            shared: has(Semantics::WORKGROUP_MEMORY),
            buffers: has(Semantics::UNIFORM_MEMORY),
            images: has(Semantics::IMAGE_MEMORY),
        }
    }
}

/// An atomic operation.
pub(crate) struct Atomic {
    /// `Load`, `Store`, `Exchange`, `CompareExchange`, `Add`, `Sub`, `Min`, `Max`, `And`, `Or` or `Xor`.
    pub name: &'static str,
    /// The type that it works on, whose sign may not be that of the place.
    pub ty: Type,
    /// The value, after the one to compare with if there is one.
    pub operands: Vec<Expr>,
}

impl Lowering<'_, '_> {
    /// The scope that a barrier waits for, if it does, and the memory that it orders.
    pub(crate) fn barrier_operands(&self, inst: Value) -> Result<(Option<Scope>, Memory)> {
        let bits: Option<Vec<_>> =
            self.function.args(inst).iter().map(|&arg| self.bits(arg)).collect();
        match bits.as_deref() {
            Some(&[execution, _, semantics]) => {
                Ok((Scope::from_u32(execution as u32), Memory::of(semantics)))
            }
            Some(&[_, semantics]) => Ok((None, Memory::of(semantics))),
            _ => unsupported("a barrier whose scope or semantics can be specialized"),
        }
    }

    /// Adds calls of barriers, unless the statement before is the same call.
    pub(crate) fn calls_without_arguments(
        &mut self,
        names: impl IntoIterator<Item = &'static str>,
    ) {
        for name in names {
            let call = Expr::new(Kind::Call(name.into(), Effect::Synchronizes), []);
            if self.out.last().is_none_or(|last| last.exprs.first() != Some(&call)) {
                self.out.push(Stmt::eval(call));
            }
        }
    }

    /// The memory that any memory barrier of the shader orders.
    pub(crate) fn fenced_memory(&self) -> Memory {
        Memory::of(self.unit.facts.uses.fenced)
    }

    /// Lowers an atomic or a barrier. Returns whether `inst` is one.
    pub(super) fn by_memory(
        &mut self,
        dialect: &dyn Dialect,
        inst: Value,
        intrinsic: Intrinsic,
    ) -> Result<bool> {
        use Intrinsic::*;
        let (name, sign) = match intrinsic {
            ControlBarrier | MemoryBarrier => {
                let (execution, mut memory) = self.barrier_operands(inst)?;
                let is_compute = self.unit.entry.stage == ExecutionModel::GLCompute;
                if execution.is_some_and(|scope| scope != Scope::Workgroup || !is_compute) {
                    return unsupported("subgroup barriers");
                }
                memory.shared &= is_compute;
                return dialect.barrier(self, execution.is_some(), memory).map(|()| true);
            }
            AtomicLoad => ("Load", None),
            AtomicStore => ("Store", None),
            AtomicExchange => ("Exchange", None),
            AtomicCompareExchange => ("CompareExchange", None),
            AtomicIAdd | AtomicIIncrement => ("Add", None),
            AtomicISub | AtomicIDecrement => ("Sub", None),
            AtomicSMin | AtomicUMin => ("Min", Some(intrinsic == AtomicSMin)),
            AtomicSMax | AtomicUMax => ("Max", Some(intrinsic == AtomicSMax)),
            AtomicAnd => ("And", None),
            AtomicOr => ("Or", None),
            AtomicXor => ("Xor", None),
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
                return unsupported("atomics on floats");
            }
            _ => return Ok(false),
        };
        let [pointer] = self.operands(inst)?;
        let own = self.class(pointer)?.1;
        if !matches!(own, Type::I32 | Type::U32) {
            return unsupported("atomics on other types than `int` and `uint`");
        }
        let args = self.function.args(inst);
        let (semantics, data) =
            args[2..].split_at(if intrinsic == AtomicCompareExchange { 2 } else { 1 });
        let orders = Semantics::ACQUIRE
            | Semantics::RELEASE
            | Semantics::ACQUIRE_RELEASE
            | Semantics::SEQUENTIALLY_CONSISTENT;
        if semantics
            .iter()
            .any(|&it| self.bits(it).is_none_or(|bits| bits & u64::from(orders.bits()) != 0))
        {
            return unsupported("atomics that acquire or release");
        }
        let ty = sign.map_or(own, |sign| signed_as(own, sign));
        let mut operands =
            data.iter().rev().map(|&value| self.value_as(value, ty)).collect::<Result<Vec<_>>>()?;
        if matches!(intrinsic, AtomicIIncrement | AtomicIDecrement) {
            operands.push(self.unit.literal(ty.as_scalar().unwrap_or(Scalar::U32), 1));
        }
        let place = self.place(pointer)?;
        let old = dialect.atomic(self, place, Atomic { name, ty, operands })?;
        match self.ty(inst) {
            Type::VOID if !old.effect().is_observable() => {}
            Type::VOID => self.define(inst, old)?,
            _ => self.define_as(inst, old, ty)?,
        }
        Ok(true)
    }
}
