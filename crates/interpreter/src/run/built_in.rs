//! The inputs of an invocation.

use raddle_ir::dispatch::SUBGROUP_SIZE;
use raddle_ir::spirv::BuiltIn;

use crate::program::{LANES, Mask, Program};

/// Where a subgroup is in its dispatch.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    /// The number of workgroups along each axis.
    pub(super) groups: [u32; 3],
    pub(super) workgroup: [u32; 3],
    pub(super) subgroup: usize,
}

/// Whether the stage of `program` has this input.
pub(crate) fn has_built_in(program: &Program, built_in: BuiltIn) -> bool {
    match program.is_fragment {
        true => super::fragment::built_in(built_in, [0.0; 2], false).is_some(),
        false => Position::default().value(program, built_in, 0).is_some(),
    }
}

impl Position {
    /// The first three components of an input. Any others are 0.
    pub(super) fn value(
        self,
        program: &Program,
        built_in: BuiltIn,
        lane: usize,
    ) -> Option<[u32; 3]> {
        let index = self.subgroup * LANES + lane;
        let lanes =
            |holds: fn(&usize, &usize) -> bool| Mask::from_fn(|it| holds(&it, &lane)).0.into();
        let scalar = match built_in {
            BuiltIn::NumWorkgroups => return Some(self.groups),
            BuiltIn::WorkgroupId => return Some(self.workgroup),
            BuiltIn::WorkgroupSize => return Some(program.workgroup),
            BuiltIn::LocalInvocationId => return Some(program.local_id(index)),
            BuiltIn::GlobalInvocationId => {
                let local = program.local_id(index);
                return Some(std::array::from_fn(|axis| {
                    self.workgroup[axis]
                        .wrapping_mul(program.workgroup[axis])
                        .wrapping_add(local[axis])
                }));
            }
            BuiltIn::LocalInvocationIndex => index as u32,
            BuiltIn::NumSubgroups => program.subgroups() as u32,
            BuiltIn::SubgroupId => self.subgroup as u32,
            BuiltIn::SubgroupSize => SUBGROUP_SIZE,
            BuiltIn::SubgroupLocalInvocationId => lane as u32,
            BuiltIn::SubgroupEqMask => lanes(usize::eq),
            BuiltIn::SubgroupGeMask => lanes(usize::ge),
            BuiltIn::SubgroupGtMask => lanes(usize::gt),
            BuiltIn::SubgroupLeMask => lanes(usize::le),
            BuiltIn::SubgroupLtMask => lanes(usize::lt),
            BuiltIn::DeviceIndex => 0,
            _ => return None,
        };
        Some([scalar, 0, 0])
    }
}
