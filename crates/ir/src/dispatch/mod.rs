//! What it means to run a compute shader on the CPU, and what a host hands over for that.
//!
//! The interpreter and the JIT both take a [`Dispatch`], and both keep the rules below. These define
//! what Vulkan leaves undefined, so that no shader can reach outside its memory or hang.
//!
//! # Rules
//! - **Buffers.** A read outside a buffer gives 0, and a write or an atomic operation there is dropped
//!   and gives 0, scalar by scalar. The index of a run-time array is read as unsigned, and one that is
//!   too large never wraps into the buffer. Other indices add to the byte offset, which wraps at 2^32.
//!   A 64-bit scalar that the end of a buffer cuts in two may count as two of 32 bits.
//! - **References.** A buffer's address is [`address`] of its position. The upper half of an address
//!   selects the buffer and the lower half is a byte offset. An access chain changes only the latter.
//! - **Images.** A texel outside an image reads as 0 in each stored channel, and a write to it is
//!   dropped. Channels that the format lacks are 0, and alpha is 1. There is one mip level. Texel
//!   centres are at `(i + 0.5) / size`.
//! - **Variables.** Shared, private and local variables start as 0. An index into one, or into a
//!   constant or a vector, is read as unsigned and limited to the last element.
//! - **Order.** Workgroups start in order, x fastest, and run to their end. An invocation that has
//!   returned counts as being at every barrier. A barrier that only some reach does not hang.
//! - **Subgroups.** A subgroup is [`SUBGROUP_SIZE`] consecutive values of `LocalInvocationIndex`. Its
//!   invocations meet again at merge blocks and continue targets.
//! - **Loops.** An invocation that takes more than [`Settings::max_jumps`] back edges fails the dispatch.
//! - **Integers.** Unsigned division and remainder by 0 give all ones, and signed ones give 0. The
//!   least integer divided by -1 is itself. Shifts are modulo the width. A float saturates when it is
//!   converted, and a NaN gives 0.
//! - **Floats.** A product may fuse into a sum unless either is precise. `RelaxedPrecision` changes
//!   nothing. Halves may be computed as floats, but round to even when they are converted, or stored in
//!   a buffer or in shared memory. A function may give any value where GLSL leaves it undefined, as
//!   `min` does for a NaN and `log` for a negative number.

mod image;
mod operations;
mod print;
mod workgroup;

use std::fmt;

pub use image::{Channel, Filter, Format, Numbers, Sampler, Texels, Wrap};
pub use operations::{atomic_operation, check_types, has_scope, is_subgroup_operation, reduction};
pub use workgroup::workgroup_size;

use crate::constant::{self, Values};
use crate::spirv::Decoration;
use crate::{Annotations, Line, Module, Type};

/// The invocations of a subgroup, on every CPU target.
pub const SUBGROUP_SIZE: u32 = 16;
/// The most invocations of a workgroup. GPUs allow 1,024 or 2,048.
pub const MAX_INVOCATIONS: u32 = 4096;
/// The most bytes of a workgroup's shared variables. GPUs allow 32 to 228 KiB.
pub const MAX_SHARED_BYTES: u32 = 1 << 20;
/// The most bytes of one invocation's private and local variables.
pub const MAX_PRIVATE_BYTES: u32 = 1 << 18;
/// The most bytes of a buffer or an image. SIMD gathers take signed 32-bit offsets.
pub const MAX_RESOURCE_BYTES: usize = i32::MAX as usize;
/// The most workgroups along one axis.
pub const MAX_GROUPS: u32 = i32::MAX as u32;
/// The greatest value of [`Settings::max_jumps`].
pub const MAX_JUMPS: u32 = i32::MAX as u32;

/// The place of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding within that set.
    pub binding: u32,
}

impl Slot {
    /// The slot of the variable with these annotations, if it has a binding.
    pub fn of(annotations: &Annotations) -> Option<Self> {
        let set = annotations.word(Decoration::DescriptorSet).unwrap_or(0);
        Some(Self { set, binding: annotations.word(Decoration::Binding)? })
    }
}

impl From<u32> for Slot {
    /// This binding of set 0.
    fn from(binding: u32) -> Self {
        Self { set: 0, binding }
    }
}

impl From<(u32, u32)> for Slot {
    /// A set, and a binding within it.
    fn from((set, binding): (u32, u32)) -> Self {
        Self { set, binding }
    }
}

impl fmt::Display for Slot {
    /// Writes `SET:BINDING`, or only the binding for set 0.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.set {
            0 => write!(f, "{}", self.binding),
            set => write!(f, "{set}:{}", self.binding),
        }
    }
}

/// What is fixed when a shader is compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The position of a compute shader among the module's entry points.
    pub entry_point: usize,
    /// The ids and bits of the specialization constants that do not keep their defaults.
    pub constants: Vec<(u32, u64)>,
    /// The most back edges that one invocation may take, up to [`MAX_JUMPS`].
    pub max_jumps: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { entry_point: 0, constants: Vec::new(), max_jumps: 1 << 30 }
    }
}

impl Settings {
    /// The constants of `module` under this specialization.
    pub fn specialize(&self, module: &Module) -> Values {
        constant::evaluate(&module.constants, |constant| {
            let id = module.constants.spec_id(constant)?;
            self.constants.iter().rfind(|given| given.0 == id).map(|given| given.1)
        })
    }
}

/// The memory of a buffer or an image. Nothing is assumed about its alignment.
#[derive(Debug)]
pub enum Bytes<'a> {
    /// Memory that never changes. A write to it is dropped, so hosts refuse to bind it where the
    /// shader writes.
    ReadOnly(&'a [u8]),
    /// Memory that the shader may change.
    Writable(&'a mut [u8]),
}

impl std::ops::Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::ReadOnly(bytes) => bytes,
            Self::Writable(bytes) => bytes,
        }
    }
}

/// A buffer or an image, and where it is bound.
#[derive(Debug)]
pub struct Resource<'a> {
    /// Its descriptor. A buffer that only references reach may have any unused one.
    pub slot: Slot,
    /// Its contents, of at most [`MAX_RESOURCE_BYTES`].
    pub bytes: Bytes<'a>,
    /// How the texels lie in `bytes`, if it is an image.
    pub texels: Option<Texels>,
}

/// One run of a shader. The host checks that it suits the shader. If it does not, a back end stays
/// safe, and treats a resource that is missing as empty.
#[derive(Debug, Default)]
pub struct Dispatch<'a> {
    /// The workgroups along each axis, up to [`MAX_GROUPS`].
    pub groups: [u32; 3],
    /// The buffers and images.
    pub resources: Vec<Resource<'a>>,
    /// The samplers that are not the default. A combined image sampler has the slot of its image.
    pub samplers: Vec<(Slot, Sampler)>,
    /// The bytes of the push constants.
    pub push: &'a [u8],
}

impl Dispatch<'_> {
    /// The position of the resource at `slot`.
    pub fn position(&self, slot: Slot) -> Option<usize> {
        self.resources.iter().position(|resource| resource.slot == slot)
    }

    /// What machine code must be compiled for to run this dispatch.
    pub fn sampling(&self) -> Sampling {
        let format = |resource: &Resource<'_>| Some((resource.slot, resource.texels?.format));
        Sampling {
            formats: self.resources.iter().filter_map(format).collect(),
            samplers: self.samplers.clone(),
        }
    }
}

/// The part of a dispatch that a shader does not declare, but that decides its machine code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    /// The format of each image. One that is not listed has the format that the shader declares, or
    /// else four 32-bit channels.
    pub formats: Vec<(Slot, Format)>,
    /// The samplers that are not the default.
    pub samplers: Vec<(Slot, Sampler)>,
}

/// The address by which a buffer reference reaches the resource at this position of a [`Dispatch`].
pub const fn address(position: usize) -> u64 {
    (position as u64 + 1) << 32
}

/// A call of `debugPrintfEXT`, without its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The format string.
    pub format: Box<str>,
    /// The type of each argument, which is a scalar or a vector.
    pub types: Vec<Type>,
}

/// A shader has something that cannot be run, or is past a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What it has, as a noun phrase such as "a cooperative matrix".
    pub what: String,
    /// Where that is first used, if the module has source lines.
    pub line: Option<Line>,
}

/// An invocation took more than [`Settings::max_jumps`] back edges. The resources hold what had been
/// written by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooManyJumps {
    /// The loop in which the limit was passed, if the module has source lines.
    pub line: Option<Line>,
}
