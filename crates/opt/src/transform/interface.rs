//! `trim-interfaces`: removes unused inputs and resources from the interface of each entry point.

use raddle_ir::entity::Table;
use raddle_ir::spirv::StorageClass::*;
use raddle_ir::spirv::{Capability, Decoration};
use raddle_ir::{Module, Op, TypeData};

/// Keeps in each interface the outputs, and the resources and built-ins that the code names. Those stay
/// even if that code is dead, so that what a host reflects does not depend on the optimizer. With
/// `keeps_resources`, all resources stay.
pub(crate) fn trim_interfaces(module: &mut Module, keeps_resources: bool) {
    // NVIDIA's older instructions name ray data by its location, and not by a pointer.
    let has_locations = module.capabilities.contains(&Capability::RayTracingNV);
    let is_needed = |class| match class {
        RayPayloadKHR | IncomingRayPayloadKHR | CallableDataKHR | IncomingCallableDataKHR => {
            has_locations
        }
        _ => class == Output,
    };
    for index in 0..module.entry_points.len() {
        let mut kept = Table::filled(module.globals.len(), false);
        for func in module.callees_first([module.entry_points[index].function]) {
            let function = &module.functions[func];
            for value in function.values() {
                if let Op::Global(global) = function[value].op {
                    let has = |kind| module.globals[global].annotations.get(kind).is_some();
                    kept[global] = has(Decoration::Binding) || has(Decoration::BuiltIn);
                }
            }
        }
        for &global in &module.entry_points[index].interface {
            let data = &module.globals[global];
            kept[global] |= matches!(module.types.get(data.ty), TypeData::Pointer(class, _) if is_needed(class))
                || keeps_resources && data.annotations.get(Decoration::Binding).is_some();
        }
        module.entry_points[index].interface = kept.keys().filter(|&global| kept[global]).collect();
    }
}
