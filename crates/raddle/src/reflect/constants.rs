//! Reflects specialization constants, and evaluates the array lengths and workgroup sizes that
//! depend on them.

use std::collections::{BTreeMap, BTreeSet};

use raddle_ir::constant::{self, Values};
use raddle_ir::order::sort_by_key;
use raddle_ir::{Constant, ConstantKind, Constants, Module, Scalar, eval, layout};

use super::{Error, Reader, Result, SpecializationConstant, Type};
use crate::glsl::Value;

/// A length or size, and the ids of the specialization constants that it depends on.
pub(super) type Size = (u32, Vec<u32>);

/// Evaluates all constants, with the `given` values for the specialization constants of those ids.
pub(super) fn specialize(constants: &Constants, given: &[(u32, Value)]) -> Result<Values> {
    let mut bits = BTreeMap::new();
    for (constant, data) in constants.table().iter() {
        if let (ConstantKind::Specializable(_), Some(scalar)) = (&data.kind, data.ty.as_scalar())
            && let Some(id) = constants.spec_id(constant)
            && let Some((_, value)) = given.iter().rfind(|(given_id, _)| *given_id == id)
        {
            bits.insert(constant, value.to_bits(scalar).ok_or(Error::BadValue(id))?);
        }
    }
    Ok(constant::evaluate(constants, |constant| bits.get(&constant).copied()))
}

impl Reader<'_> {
    /// Evaluates one component of a constant that is a length or a size.
    pub(super) fn size(&self, constant: Constant, component: usize) -> Result<Size> {
        let constants = &self.module.constants;
        let components = self.values.components(constants, constant).ok_or(Error::BadSize)?;
        let bits = *components.get(component).ok_or(Error::BadSize)?;
        let size = match constants[constant].ty.component() {
            Some(scalar) if scalar.is_float() => None,
            Some(scalar) if scalar.is_signed() => u32::try_from(eval::to_i64(bits, scalar)).ok(),
            _ => u32::try_from(bits).ok(),
        };
        let size = size.ok_or(Error::BadSize)?;

        // Collect the ids of the specialization constants that it is computed from.
        let mut pending = Vec::new();
        let mut seen = BTreeSet::new();
        let mut ids = BTreeSet::new();
        match &constants[constant].kind {
            ConstantKind::Composite(parts) => pending.push(parts[component]),
            _ => pending.push(constant),
        }
        while let Some(constant) = pending.pop() {
            ids.extend(constants.spec_id(constant));
            if let ConstantKind::Composite(parts) | ConstantKind::Operation(_, parts) =
                &constants[constant].kind
            {
                self.spend(16 * parts.len())?;
                pending.extend(parts.iter().filter(|&&part| seen.insert(part)));
            }
        }
        Ok((size, ids.into_iter().collect()))
    }
}

/// The constants of `module` that a host can set.
pub(crate) fn specialization_constants(
    module: &Module,
) -> impl Iterator<Item = SpecializationConstant> {
    let constants = &module.constants;
    let stages = module.entry_points.iter().map(|entry| entry.stage).collect();
    constants.table().iter().filter_map(move |(constant, data)| {
        let ConstantKind::Specializable(bits) = data.kind else { return None };
        let scalar = data.ty.as_scalar()?;
        Some(SpecializationConstant {
            id: constants.spec_id(constant)?,
            name: constants.annotations[&constant].name.as_deref().unwrap_or_default().into(),
            ty: Type::Numeric { scalar, rows: 1, columns: 1 },
            size: layout::scalar_size(scalar),
            default: plain_value(bits, scalar),
            stages,
        })
    })
}

/// The value of these bits, for display. A 32-bit float becomes the shortest decimal that rounds to
/// it, such as 0.1 instead of 0.10000000149.
fn plain_value(bits: u64, scalar: Scalar) -> Value {
    let shortest = (scalar == Scalar::F32).then(|| f32::from_bits(bits as u32).to_string());
    let shortest = shortest.and_then(|text| text.parse().ok()).map(Value::Float);
    shortest
        .filter(|value| value.to_bits(scalar) == Some(bits))
        .unwrap_or(Value::from_bits(bits, scalar))
}

/// Sorts the constants by id, and combines those that several stages declare in the same way.
pub(super) fn merge(constants: &mut Vec<SpecializationConstant>) {
    sort_by_key(constants, |constant| constant.id);
    constants.dedup_by(|later, kept| {
        let is_same = SpecializationConstant { stages: kept.stages, ..later.clone() } == *kept;
        if is_same {
            kept.stages |= later.stages;
        }
        is_same
    });
}
