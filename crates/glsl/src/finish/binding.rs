//! Gives bindings to the resources that have none.

use raddle_ir::Op;
use raddle_ir::entity::Table;
use raddle_ir::spirv::Decoration;
use rustc_hash::FxHashMap;

use super::Code;
use crate::interface::{GlobalInfo, Interface};
use crate::qualifier::add_decoration;

/// The bindings that are in use.
#[derive(Default)]
pub(crate) struct Bindings {
    /// For each set and binding that is taken, a later binding up to which all are taken too. These
    /// shortcuts keep the search for free bindings linear in all.
    taken: FxHashMap<[u32; 2], u32>,
}

impl Bindings {
    pub(crate) fn reserve(&mut self, set: u32, binding: u32) {
        self.taken.insert([set, binding], binding.wrapping_add(1));
    }

    /// Takes the lowest free binding of a set from `base` on.
    pub(crate) fn take(&mut self, set: u32, base: u32) -> u32 {
        let mut binding = base;
        while let Some(&next) = self.taken.get(&[set, binding]) {
            binding = next;
        }
        self.reserve(set, binding);
        self.taken.insert([set, base], binding.wrapping_add(1));
        binding
    }
}

/// Numbers the resources of a plain shader as glslc does. Those that name a set go first, and each
/// gets the lowest free binding. One that is unused gets 0.
pub(super) fn assign_all(interface: &mut Interface, code: &Code) {
    let lacks_binding = |info: &GlobalInfo| info.lacks == Some(Decoration::Binding);
    if !interface.infos.values().any(lacks_binding) {
        return;
    }
    let mut is_used = Table::filled(interface.globals.len(), false);
    for function in code.functions.values() {
        for value in function.values() {
            if let Op::Global(global) = function[value].op {
                is_used[global] = true;
            }
        }
    }
    let mut bindings = Bindings::default();
    for global in interface.globals.keys() {
        let set = interface.decoration(global, Decoration::DescriptorSet);
        if let Some((set, binding)) = set.zip(interface.decoration(global, Decoration::Binding)) {
            bindings.reserve(set, binding);
        }
    }
    for names_set in [true, false] {
        for (global, info) in interface.infos.iter() {
            if lacks_binding(info) && info.names_set == names_set {
                let set = interface.decoration(global, Decoration::DescriptorSet).unwrap_or(0);
                let binding =
                    if is_used[global] { bindings.take(set, info.binding_base) } else { 0 };
                add_decoration(
                    &mut interface.globals[global].annotations,
                    Decoration::Binding,
                    &[binding],
                );
            }
        }
    }
}
