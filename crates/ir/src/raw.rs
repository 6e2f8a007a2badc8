//! Decorations, execution modes and storage classes that are known only by their numbers.
//!
//! SPIR-V grows faster than the tables of the `spirv` crate, and `GL_EXT_spirv_intrinsics` exists to
//! reach what a compiler does not know. Passes carry these along and never look into them.

use spirv::StorageClass;

use crate::{Constant, Func, Types};

/// A decoration that [`Decoration`](crate::Decoration) cannot hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawDecoration {
    /// Its number in SPIR-V.
    pub number: u32,
    /// Its operands.
    pub operands: RawOperands,
}

/// The operands of a [`RawDecoration`]. Their kind chooses the instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RawOperands {
    /// Literals, for `OpDecorate`.
    Words(Vec<u32>),
    /// Strings as SPIR-V encodes them, for `OpDecorateString`.
    Strings(Vec<u32>),
    /// Constants, for `OpDecorateId`.
    Ids(Vec<Constant>),
}

/// An execution mode that [`ExecutionMode`](crate::ExecutionMode) cannot hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawMode {
    /// The function of the entry points that have it.
    pub function: Func,
    /// Its number in SPIR-V.
    pub number: u32,
    /// Its operands. A constant of type `void` is a literal word.
    pub operands: Vec<Constant>,
}

/// Storage classes that Vulkan never has. The `spirv` crate's enumeration cannot hold an unknown
/// number, so in a pointer type each of these may stand for one class that it has no name for.
const STAND_INS: [StorageClass; 5] = [
    StorageClass::Generic,
    StorageClass::CrossWorkgroup,
    StorageClass::CodeSectionINTEL,
    StorageClass::DeviceOnlyALTERA,
    StorageClass::HostOnlyALTERA,
];

impl Types {
    /// The storage class with this number, or a stand-in for it, unless all stand-ins are taken.
    pub fn storage_class(&mut self, number: u32) -> Option<StorageClass> {
        StorageClass::from_u32(number)
            .filter(|class| !STAND_INS.contains(class) && *class != crate::heap::CLASS)
            .or_else(|| {
                let known = self.raw_classes.iter().position(|&known| known == number);
                let stand_in = *STAND_INS.get(known.unwrap_or(self.raw_classes.len()))?;
                self.raw_classes.extend(known.is_none().then_some(number));
                Some(stand_in)
            })
    }

    /// The number that SPIR-V has for a class from [`Self::storage_class`].
    #[inline]
    pub fn class_number(&self, class: StorageClass) -> u32 {
        let mut taken = STAND_INS.iter().zip(&self.raw_classes);
        taken.find(|(stand_in, _)| **stand_in == class).map_or(class as u32, |(_, &number)| number)
    }
}
