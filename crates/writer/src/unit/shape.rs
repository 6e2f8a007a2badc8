//! Says where the declaration of memory has other levels than the type of its values.

use std::rc::Rc;

/// How a type's declaration in memory differs from that of its values. A part without a shape is
/// declared like its values.
pub(crate) enum Shape {
    /// The shape of each member. A struct that takes no room is not declared at all.
    Struct(Vec<Option<Rc<Shape>>>),
    /// An array, or a matrix as an array of columns. A wrapped element is the member `value`.
    Array { element: Option<Rc<Shape>>, is_wrapped: bool },
    /// A matrix as an array of rows.
    Rows { is_wrapped: bool },
    /// An integer that is declared as `atomic`.
    Atomic,
}

impl Shape {
    pub(crate) fn part(&self, index: Option<u64>) -> Option<Rc<Self>> {
        match self {
            Self::Struct(members) => members[index? as usize].clone(),
            Self::Array { element, .. } => element.clone(),
            Self::Rows { .. } | Self::Atomic => None,
        }
    }
}
