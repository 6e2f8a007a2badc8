//! The bytes that values take, with the layout that their types state, or else packed.

use raddle_ir::constant::Values;
use raddle_ir::layout::scalar_size;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Module, Type, TypeData};
use rustc_hash::FxHashMap;

/// How the matrices in a member of a block are laid out.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Matrices {
    stride: Option<u32>,
    is_row_major: bool,
}

impl Matrices {
    pub(super) fn of(member: &Annotations) -> Self {
        let is_row_major = member.get(Decoration::RowMajor).is_some();
        Self { stride: member.word(Decoration::MatrixStride), is_row_major }
    }
}

/// Remembers each size, since a struct that holds another twice would take exponential time.
pub(super) struct Sizes<'a> {
    pub(super) values: &'a Values,
    known: FxHashMap<(Type, Matrices), u64>,
}

impl<'a> Sizes<'a> {
    pub(super) fn new(values: &'a Values) -> Self {
        Self { values, known: FxHashMap::default() }
    }

    /// The bytes from the start of a `ty` to the end of its last scalar.
    pub(super) fn of(&mut self, module: &Module, ty: Type, matrices: Matrices) -> u64 {
        if let Some(&bytes) = self.known.get(&(ty, matrices)) {
            return bytes;
        }
        let span = |count: u64, stride: Option<u32>, last: u64| {
            count
                .saturating_sub(1)
                .saturating_mul(stride.map_or(last, u64::from))
                .saturating_add(last)
        };
        let bytes = match (ty.component(), module.types.get(ty)) {
            (Some(scalar), _) => {
                let (rows, columns) = (ty.rows().into(), ty.columns().into());
                let (major, minor) =
                    if matrices.is_row_major { (rows, columns) } else { (columns, rows) };
                span(major, matrices.stride, minor * u64::from(scalar_size(scalar)))
            }
            (_, TypeData::Array { element, length, stride }) => {
                let length =
                    length.and_then(|length| self.values.integer(&module.constants, length));
                span(
                    length.unwrap_or(0).cast_unsigned(),
                    stride,
                    self.of(module, element, matrices),
                )
            }
            (_, TypeData::Struct(handle)) => {
                module.types.structs[handle].members.iter().fold(0, |end: u64, member| {
                    let start = member.annotations.word(Decoration::Offset).map_or(end, u64::from);
                    let bytes = self.of(module, member.ty, Matrices::of(&member.annotations));
                    end.max(start.saturating_add(bytes))
                })
            }
            _ => size_of::<u64>() as u64,
        };
        self.known.insert((ty, matrices), bytes);
        bytes
    }
}
