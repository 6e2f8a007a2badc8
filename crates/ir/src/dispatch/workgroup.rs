//! The size of a workgroup, which a module can state in three ways.

use spirv::ExecutionMode;

use super::{MAX_INVOCATIONS, Refusal};
use crate::constant::Values;
use crate::query::workgroup_size_constant;
use crate::{Constant, Module};

/// The invocations along each axis of a workgroup of the entry point at this position, under the
/// specialization `values`. A `WorkgroupSize` constant overrides the execution mode.
pub fn workgroup_size(
    module: &Module,
    entry_point: usize,
    values: &Values,
) -> Result<[u32; 3], Refusal> {
    let refuse = |what: String| Refusal { what, line: None };
    let [x, y, z] = declared_size(module, entry_point, values)
        .ok_or_else(|| refuse("an entry point without a workgroup size".into()))?;
    match x.saturating_mul(y).saturating_mul(z) {
        0 => Err(refuse(format!("an empty workgroup of {x}x{y}x{z}"))),
        count if count > MAX_INVOCATIONS.into() => Err(refuse(format!(
            "a workgroup of {x}x{y}x{z}, which is more than {MAX_INVOCATIONS} invocations"
        ))),
        _ => Ok([x, y, z].map(|side| side as u32)),
    }
}

fn declared_size(module: &Module, entry_point: usize, values: &Values) -> Option<[u64; 3]> {
    let components = |constant: Constant| values.components(&module.constants, constant);
    if let Some(vector) = workgroup_size_constant(&module.constants) {
        return components(vector)?[..].try_into().ok();
    }
    let mut modes = module.entry_points.get(entry_point)?.modes.iter();
    let mode = modes
        .find(|mode| matches!(mode.kind, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId))?;
    let &[x, y, z] = &mode.operands[..] else { return None };
    Some([components(x)?[0], components(y)?[0], components(z)?[0]])
}
