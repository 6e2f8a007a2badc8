//! Operations that passes do not look into: one table row each.

use crate::{Effect, Encoding};

/// A row of the table of intrinsics. Its operands are those of its SPIR-V instruction, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic(u16);

const ROWS: &[(&str, Encoding, Effect)] = &[
    ("atomic_umax", Encoding::Core(spirv::Op::AtomicUMax), Effect::Writes),
    ("group_iadd", Encoding::Core(spirv::Op::GroupNonUniformIAdd), Effect::Convergent),
];

impl Intrinsic {
    /// The intrinsic that the text form calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        ROWS.iter().position(|row| row.0 == name).map(|index| Self(index as u16))
    }

    /// Its name in the text form.
    pub fn name(self) -> &'static str {
        ROWS[usize::from(self.0)].0
    }

    /// Its SPIR-V instruction.
    pub fn encoding(self) -> Encoding {
        ROWS[usize::from(self.0)].1
    }

    /// How far it is tied to its place.
    pub fn effect(self) -> Effect {
        ROWS[usize::from(self.0)].2
    }
}
