//! Atomic operations, and the fences that their semantics ask for.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::compute::ComputeOp;
use raddle_ir::dispatch::atomic_operation;
use raddle_ir::spirv::MemorySemantics;
use raddle_ir::{Alu, Scalar, Value};

use super::super::location::Location;
use super::place::Site;
use super::{Result, Scalarizer, malformed, operand};
use crate::number::Number;

/// What an atomic operation does to the number in memory.
#[derive(Clone, Copy)]
enum Update<'a> {
    Keep,
    Replace(Number<'a>),
    Combine(Alu, Number<'a>),
    ReplaceIfEqual { expected: Number<'a>, new: Number<'a> },
}

impl<'a> Scalarizer<'a> {
    /// Lowers an atomic operation, whose first operands are a pointer, a scope and semantics. Returns
    /// the old number.
    pub(super) fn atomic(&mut self, intrinsic: Intrinsic, inst: Value) -> Result<Number<'a>> {
        let args = self.source.args(inst);
        let place = self.place(operand(args, 0)?)?;
        let scalar = match place.ty.as_scalar() {
            Some(scalar) if scalar.bits() >= 32 => scalar,
            _ => return Err("an atomic operation on a type of other than 32 or 64 bits".into()),
        };
        let location = match place.site {
            Site::Bytes(location, _) => Some(self.writable(location)?),
            Site::Planes(element) => self.variables.location(element),
            Site::Descriptor(_) => None,
        };
        let location = location.ok_or("an atomic operation on a private variable")?;
        let update = self.update(intrinsic, scalar, args)?;
        if self.survey.is_used[inst] {
            self.host.watch(location.memory);
        }

        let orders = MemorySemantics::ACQUIRE
            | MemorySemantics::RELEASE
            | MemorySemantics::ACQUIRE_RELEASE
            | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let semantics = self.integer(operand(args, 2)?)?.literal();
        let is_fenced = matches!(intrinsic, AtomicLoad | AtomicStore)
            || semantics.is_none_or(|bits| bits & u64::from(orders.bits()) != 0);
        let fence = || is_fenced.then(|| self.emitter.effect(ComputeOp::Fence, &[]));
        fence();
        let memory = location.memory;
        let old = match update {
            _ if scalar.bits() == 64 => update_wide(location, scalar, update),
            Update::Keep => location.load(scalar),
            Update::Replace(new) if intrinsic == AtomicStore => {
                location.store(new);
                new
            }
            Update::Replace(new) => {
                location.access(ComputeOp::Atomic(memory, None), scalar, &[new])
            }
            Update::Combine(alu, it) => {
                location.access(ComputeOp::Atomic(memory, Some(alu)), scalar, &[it])
            }
            Update::ReplaceIfEqual { expected, new } => {
                location.access(ComputeOp::CompareExchange(memory), scalar, &[expected, new])
            }
        };
        fence();
        Ok(old)
    }

    fn update(
        &mut self,
        intrinsic: Intrinsic,
        scalar: Scalar,
        args: &[Value],
    ) -> Result<Update<'a>> {
        let takes_floats = matches!(intrinsic, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT);
        if takes_floats != scalar.is_float()
            && !matches!(intrinsic, AtomicLoad | AtomicStore | AtomicExchange)
        {
            return Err(malformed());
        }
        let one = self.emitter.literal(scalar, 1);
        let mut value =
            |index| self.number(operand(args, index)?)?.as_type(scalar).ok_or_else(malformed);
        let alu = match intrinsic {
            AtomicLoad => return Ok(Update::Keep),
            AtomicStore | AtomicExchange => return Ok(Update::Replace(value(3)?)),
            AtomicCompareExchange => {
                return Ok(Update::ReplaceIfEqual { new: value(4)?, expected: value(5)? });
            }
            AtomicIIncrement => return Ok(Update::Combine(Alu::IAdd, one)),
            AtomicIDecrement => return Ok(Update::Combine(Alu::IAdd, -one)),
            AtomicISub => return Ok(Update::Combine(Alu::IAdd, -value(3)?)),
            _ => atomic_operation(intrinsic).ok_or_else(malformed)?,
        };
        Ok(Update::Combine(alu, value(3)?))
    }
}

/// Updates 64 bits, trying again until nothing has changed them in between. Even a load needs that,
/// because it reads the two words apart.
fn update_wide<'a>(location: Location<'a>, scalar: Scalar, update: Update<'a>) -> Number<'a> {
    let emitter = location.mask.emitter;
    let mut found = None;
    emitter.repeat([], |[]| {
        let old = *found.insert(location.load(scalar));
        let new = match update {
            Update::Keep => old,
            Update::Replace(new) => new,
            Update::Combine(alu @ (Alu::FMin | Alu::FMax), it) => {
                it.binary(alu, old).unless(old.is_nan(), it)
            }
            Update::Combine(alu, it) => old.binary(alu, it),
            Update::ReplaceIfEqual { expected, new } => old.unless(old.equals(expected), new),
        };
        let exchange = ComputeOp::CompareExchangeWide(location.memory);
        (
            [],
            location.mask
                & !emitter.compute(exchange, Scalar::Bool, &location.operands(&[old, new])),
        )
    });
    found.expect("the loop has a body")
}
