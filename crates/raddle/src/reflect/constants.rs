//! Specialization constants, and the lengths and sizes that are computed from them.

use std::collections::BTreeSet;

use raddle_ir::entity::Table;
use raddle_ir::intrinsic::Components;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Constant, ConstantKind, Constants, Module, Op, Scalar, Signature, eval};

use super::{Error, Reader, Result, SpecializationConstant, Type, number, vulkan};
use crate::glsl::Value;

/// The components of each scalar or vector of integers or truth values that can be computed.
pub(super) type Values = Table<Constant, Option<Components>>;

/// A length or size, and the ids of the specialization constants that it depends on.
pub(super) type Size = (u32, Vec<u32>);

fn id(constants: &Constants, constant: Constant) -> Option<u32> {
    number(constants.annotations.get(&constant)?, Decoration::SpecId)
}

/// Computes the module's constants, once those with the `given` ids have those values.
pub(super) fn evaluate(module: &Module, given: &[(u32, Value)]) -> Result<Values> {
    let (constants, mut values) = (&module.constants, Values::new());
    for (constant, data) in constants.table().iter() {
        let value = match &data.kind {
            &ConstantKind::Specializable(default) => {
                let given = given.iter().rfind(|it| Some(it.0) == id(constants, constant));
                let bits = given
                    .zip(data.ty.as_scalar())
                    .map(|(&(id, value), scalar)| value.to_bits(scalar).ok_or(Error::BadValue(id)));
                Some(Components::from_elem(bits.unwrap_or(Ok(default))?, 1))
            }
            ConstantKind::Composite(parts) if data.ty.rows() > 1 => {
                parts.iter().map(|&part| values[part].as_ref()?.first().copied()).collect()
            }
            ConstantKind::Operation(op, args) => operate(constants, &values, *op, data.ty, args),
            _ => constants.components(constant),
        };
        let is_float = data.ty.component().is_some_and(Scalar::is_float);
        values.push(value.filter(|it| !is_float && it.len() == data.ty.rows() as usize));
    }
    Ok(values)
}

/// The result of an operation on integers or truth values.
fn operate(
    constants: &Constants,
    values: &Values,
    op: Op,
    ty: raddle_ir::Type,
    args: &[Constant],
) -> Option<Components> {
    use Signature::*;
    let index = |constant| usize::try_from(constants.bits(constant)?).ok();
    match (op, args) {
        (Op::Extract, &[mut whole, ref path @ ..]) => {
            for &step in path {
                match &constants[whole].kind {
                    ConstantKind::Composite(parts) => whole = *parts.get(index(step)?)?,
                    _ => {
                        return Some(Components::from_elem(
                            *values[whole].as_ref()?.get(index(step)?)?,
                            1,
                        ));
                    }
                }
            }
            return values[whole].clone();
        }
        (Op::Insert, &[part, vector, step]) => {
            let mut components = values[vector].clone()?;
            *components.get_mut(index(step)?)? = values[part].as_ref()?[0];
            return Some(components);
        }
        (Op::Shuffle, [_, _, ..]) => {}
        (Op::Alu(alu), _)
            if matches!(
                alu.signature(),
                Int(_) | Bool(_) | Shift | CompareInt | Select | IntToInt
            ) => {}
        _ => return None,
    }
    let operands = args.iter().map(|&arg| Some((constants[arg].ty, values[arg].clone()?)));
    op.fold(ty, &operands.collect::<Option<Vec<_>>>()?)
}

impl Reader<'_> {
    /// One component of a constant that is a length or size.
    pub(super) fn size(&self, constant: Constant, component: usize) -> Result<Size> {
        let constants = &self.module.constants;
        let bits = self.values[constant].as_ref().and_then(|it| it.get(component).copied());
        let signed = constants[constant].ty.component().filter(|it| it.is_signed());
        let bits = bits.filter(|&bits| signed.is_none_or(|it| eval::to_i64(bits, it) >= 0));
        let size = bits.and_then(|bits| bits.try_into().ok()).ok_or(Error::BadSize)?;

        let (mut pending, mut seen, mut ids) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        match &constants[constant].kind {
            ConstantKind::Composite(parts) => pending.push(parts[component]),
            _ => pending.push(constant),
        }
        while let Some(constant) = pending.pop() {
            ids.extend(id(constants, constant));
            if let ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts) =
                &constants[constant].kind
            {
                self.spend(16 * parts.len())?;
                pending.extend(parts.iter().filter(|&&part| seen.insert(part)));
            }
        }
        Ok((size, ids.into_iter().collect()))
    }

    pub(super) fn specialization_constants(&self) -> impl Iterator<Item = SpecializationConstant> {
        let constants = &self.module.constants;
        let stages = self.module.entry_points.iter().map(|entry| entry.stage).collect();
        constants.table().iter().filter_map(move |(constant, data)| {
            let ConstantKind::Specializable(bits) = data.kind else { return None };
            let scalar = data.ty.as_scalar()?;
            Some(SpecializationConstant {
                id: id(constants, constant)?,
                name: constants.annotations[&constant].name.as_deref().unwrap_or_default().into(),
                ty: Type::Numeric { scalar, rows: 1, columns: 1 },
                size: vulkan::bytes(scalar),
                default: plain_value(bits, scalar),
                stages,
            })
        })
    }
}

/// A float is the shortest decimal that stands for its bits: 0.1, and not 0.10000000149.
fn plain_value(bits: u64, scalar: Scalar) -> Value {
    let shortest = (scalar == Scalar::F32).then(|| f32::from_bits(bits as u32).to_string());
    let shortest = shortest.and_then(|text| text.parse().ok()).map(Value::Float);
    shortest.filter(|it| it.to_bits(scalar) == Some(bits)).unwrap_or(Value::from_bits(bits, scalar))
}

/// Sorts them by id, and makes one of those that several stages declare alike.
pub(super) fn merge(constants: &mut Vec<SpecializationConstant>) {
    constants.sort_by_key(|it| it.id);
    constants.dedup_by(|later, kept| {
        let is_same = SpecializationConstant { stages: kept.stages, ..later.clone() } == *kept;
        if is_same {
            kept.stages |= later.stages;
        }
        is_same
    });
}
