//! The types of generated programs: their names, their parts and their layout in a block.

use std::fmt;
use std::rc::Rc;

use raddle::ir::{Scalar, Type};

use crate::case::{Slot, size_of_slot};

#[derive(Clone, PartialEq)]
pub(super) enum Ty {
    /// A scalar, a vector or a matrix.
    Numeric(Type),
    Array(Rc<Ty>, u32),
    Struct(Rc<str>, Rc<[(String, Ty)]>),
    /// A buffer reference to the block `Node`.
    Reference,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Std140,
    Std430,
    Scalar,
}

pub(super) struct Layout {
    pub(super) size: usize,
    pub(super) alignment: usize,
    pub(super) slots: Vec<Slot>,
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        Self::Numeric(ty)
    }
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Self {
        Type::scalar(scalar).into()
    }
}

impl Ty {
    pub(super) fn array(self, length: u32) -> Self {
        Self::Array(self.into(), length)
    }

    pub(super) fn numeric(&self) -> Option<Type> {
        if let Self::Numeric(ty) = *self { Some(ty) } else { None }
    }

    pub(super) fn scalar(&self) -> Option<Scalar> {
        self.numeric()?.as_scalar()
    }

    /// The component and length of a vector.
    pub(super) fn vector(&self) -> Option<(Scalar, u32)> {
        let ty = self.numeric().filter(|ty| ty.rows() > 1 && ty.columns() == 1)?;
        Some((ty.component()?, ty.rows()))
    }

    /// The direct parts, each with the text that selects it.
    pub(super) fn parts(&self) -> Vec<(String, Ty)> {
        let (part, count) = match self {
            Self::Struct(_, members) => {
                return members.iter().map(|(name, ty)| (format!(".{name}"), ty.clone())).collect();
            }
            Self::Array(element, length) => (Ty::clone(element), *length),
            Self::Numeric(ty) if ty.columns() > 1 => {
                (Type::vector(component(*ty), ty.rows()).into(), ty.columns())
            }
            Self::Numeric(ty) if ty.rows() > 1 => (component(*ty).into(), ty.rows()),
            _ => return Vec::new(),
        };
        (0..count).map(|index| (format!("[{index}]"), part.clone())).collect()
    }

    /// The scalars and references in the value `text`.
    pub(super) fn leaves(&self, text: &str) -> Vec<(String, Ty)> {
        match &self.parts()[..] {
            [] => vec![(text.into(), self.clone())],
            parts => parts.iter().flat_map(|(it, ty)| ty.leaves(&format!("{text}{it}"))).collect(),
        }
    }

    /// Whether a swizzle of this type can give `part`.
    pub(super) fn swizzles_to(&self, part: &Ty) -> bool {
        let Some(((scalar, rows), part)) = self.vector().zip(part.numeric()) else { return false };
        part.component() == Some(scalar) && part.columns() == 1 && part.rows() <= rows
    }

    /// Whether members, indices and swizzles can lead from this type to `part`.
    pub(super) fn holds(&self, part: &Ty) -> bool {
        self == part
            || match self {
                Self::Struct(_, members) => members.iter().any(|(_, ty)| ty.holds(part)),
                Self::Array(element, _) => element.holds(part),
                Self::Numeric(ty) if ty.columns() > 1 => {
                    Ty::from(Type::vector(component(*ty), ty.rows())).holds(part)
                }
                _ => self.swizzles_to(part),
            }
    }

    /// Where the variable `text` has its scalars. It shares no code with Raddle's layout, but need
    /// only be right enough to give each scalar a value of its own type.
    pub(super) fn lay_out(&self, text: &str, packing: Packing, row_major: bool) -> Layout {
        let parts = match self.numeric() {
            Some(ty) if ty.columns() > 1 && row_major => {
                let row = Ty::from(Type::vector(component(ty), ty.columns()));
                (0..ty.rows()).map(|index| (format!(".row({index})"), row.clone())).collect()
            }
            _ => self.parts(),
        };
        if parts.is_empty() {
            let (scalar, size) = (self.scalar(), size_of_slot(self.scalar()));
            let slots = vec![Slot { name: text.into(), offset: 0, scalar, tolerance: 0.0 }];
            return Layout { size, alignment: size, slots };
        }
        let lay_out =
            |(it, ty): &(String, Ty)| ty.lay_out(&format!("{text}{it}"), packing, row_major);
        let parts: Vec<Layout> = parts.iter().map(lay_out).collect();
        let widest = parts.iter().map(|part| part.alignment).max().unwrap_or(1);
        let mut whole = Layout { size: 0, alignment: widest, slots: Vec::new() };
        whole.alignment = match (packing, self.vector()) {
            (Packing::Scalar, _) | (Packing::Std430, None) => widest,
            (Packing::Std140, None) => widest.max(16),
            (_, Some((_, rows))) => widest * rows.next_power_of_two() as usize,
        };
        let is_array = self.vector().is_none() && !matches!(self, Self::Struct(..));
        for part in parts {
            let alignment = if is_array { whole.alignment } else { part.alignment };
            whole.append(whole.size.next_multiple_of(alignment), part);
        }
        if packing != Packing::Scalar && self.vector().is_none() {
            whole.size = whole.size.next_multiple_of(whole.alignment);
        }
        whole
    }
}

impl Layout {
    pub(super) fn append(&mut self, start: usize, part: Layout) {
        let moved = part.slots.into_iter().map(|it| Slot { offset: start + it.offset, ..it });
        self.slots.extend(moved);
        self.size = start + part.size;
    }
}

pub(super) fn component(ty: Type) -> Scalar {
    ty.component().expect("the type is numeric")
}

/// A scalar's name, the prefix of its vectors, and the suffix of its literals if it has any.
pub(super) fn spelling(scalar: Scalar) -> (&'static str, &'static str, Option<&'static str>) {
    match scalar {
        Scalar::Bool => ("bool", "b", None),
        Scalar::I8 => ("int8_t", "i8", None),
        Scalar::U8 => ("uint8_t", "u8", None),
        Scalar::I16 => ("int16_t", "i16", None),
        Scalar::U16 => ("uint16_t", "u16", Some("us")),
        Scalar::I32 => ("int", "i", Some("")),
        Scalar::U32 => ("uint", "u", Some("u")),
        Scalar::I64 => ("int64_t", "i64", Some("l")),
        Scalar::U64 => ("uint64_t", "u64", Some("ul")),
        Scalar::F16 => ("float16_t", "f16", Some("hf")),
        Scalar::F32 => ("float", "", Some("")),
        Scalar::F64 => ("double", "d", Some("lf")),
        _ => unreachable!("no program has a {scalar}"),
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numeric(ty) => match (spelling(component(*ty)), ty.columns(), ty.rows()) {
                ((name, ..), 1, 1) => f.write_str(name),
                ((_, prefix, _), 1, rows) => write!(f, "{prefix}vec{rows}"),
                ((_, prefix, _), columns, rows) => write!(f, "{prefix}mat{columns}x{rows}"),
            },
            Self::Array(element, length) => {
                let element = element.to_string();
                let (name, inner) = element.split_at(element.find('[').unwrap_or(element.len()));
                write!(f, "{name}[{length}]{inner}")
            }
            Self::Struct(name, _) => f.write_str(name),
            Self::Reference => f.write_str("Node"),
        }
    }
}

impl fmt::Display for Packing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["std140", "std430", "scalar"][*self as usize])
    }
}
