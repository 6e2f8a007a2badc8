//! Rewrites a module until the language has a form for what one entry point does, where it can have one.

mod buffers;
mod calls;
mod freeze;
mod interface;
mod invocation;
pub mod passes;
mod precision;
pub(crate) mod resources;
mod uses;
mod varyings;
mod words;

use raddle_ir::spirv::Dim;
use raddle_ir::{Constants, Function, Global, Op, TypeData, Types, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::slots::{Key, Kind, Slot};
use crate::text::Text;

pub(crate) use invocation::is_invocation_id;
pub(crate) use precision::{Pinned, pin_precision};
pub(crate) use uses::Uses;

/// What the passes have found or decided, and the IR does not say.
#[derive(Default)]
pub(crate) struct Facts {
    pub uses: Uses,
    /// What the host knows a resource by, where that is not just the variable's set and binding.
    pub keys: FxHashMap<Global, Key>,
    /// In OpenGL, the separate sampler that each texture has been combined with.
    pub samplers: FxHashMap<Global, Key>,
    pub resources: FxHashMap<Global, (Kind, Slot)>,
    /// The names that blocks of inputs and outputs must have.
    pub block_names: FxHashMap<Global, Text>,
    /// The samplers that were split from their textures.
    pub halves: FxHashSet<Global>,
    pub warnings: Vec<String>,
}

impl Facts {
    pub(crate) fn is_array_of_vectors(&self, global: Global) -> bool {
        self.resources.get(&global).is_some_and(|it| it.0 == Kind::UniformArray)
    }
}

fn has_texel_fetch_offset(types: &Types, function: &Function, inst: Value) -> bool {
    let TypeData::Image(image) = types.get(function[function.args(inst)[0]].ty) else {
        return false;
    };
    !image.storage && !image.multisampled && image.dim != Dim::DimBuffer
}

/// Whether an offset is a constant within the limits that glslang assumes of a device.
pub(crate) fn is_small_offset(constants: &Constants, function: &Function, offset: Value) -> bool {
    let is_small = |bits: u64| (-8..=7).contains(&(bits as i32));
    match function[offset].op {
        Op::Constant(constant) => {
            constants.components(constant).is_some_and(|all| all.iter().copied().all(is_small))
        }
        _ => function.literal(offset).is_some_and(is_small),
    }
}
