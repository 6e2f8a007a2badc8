//! Floats of any width, whose operators round as that width does, and linear algebra on them.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Floats;
use crate::Scalar;
use crate::eval::{from_f64, to_f64};

/// A number that its type can hold. An `f64` has enough bits to round the narrower types correctly.
#[derive(Clone, Copy)]
pub(super) struct Float {
    value: f64,
    ty: Scalar,
}

impl Float {
    /// The float of type `ty` that is nearest to `value`.
    pub(super) fn new(value: f64, ty: Scalar) -> Self {
        Self { value: to_f64(from_f64(value, ty), ty), ty }
    }

    pub(super) fn value(self) -> f64 {
        self.value
    }

    /// Another number of this type.
    pub(super) fn like(self, value: f64) -> Self {
        Self::new(value, self.ty)
    }

    pub(super) fn map(self, function: impl FnOnce(f64) -> f64) -> Self {
        self.like(function(self.value))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Float {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.like(self.value.$method(other.value))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Float {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(-self.value)
    }
}

/// Adds from first to last.
fn sum(terms: impl Iterator<Item = Float>) -> Float {
    terms.reduce(Float::add).expect("a vector has components")
}

pub(super) fn dot(a: &[Float], b: &[Float]) -> Float {
    sum(a.iter().zip(b).map(|(&x, &y)| x * y))
}

/// The product of a matrix with `rows` rows and a matrix with as many rows as that has columns.
pub(super) fn product(a: &[Float], rows: usize, b: &[Float]) -> Floats {
    let entry = |column: &[Float], row| sum((0..).zip(column).map(|(k, &y)| a[k * rows + row] * y));
    b.chunks(a.len() / rows)
        .flat_map(|column| (0..rows).map(move |row| entry(column, row)))
        .collect()
}

pub(super) fn determinant(matrix: &[Float], size: usize) -> Float {
    match size {
        1 => matrix[0],
        _ => sum((0..size).map(|row| matrix[row] * cofactor(matrix, size, 0, row))),
    }
}

pub(super) fn cofactor(matrix: &[Float], size: usize, column: usize, row: usize) -> Float {
    let kept = (0..matrix.len()).filter(|index| index / size != column && index % size != row);
    let minor = determinant(&kept.map(|index| matrix[index]).collect::<Floats>(), size - 1);
    if (column + row).is_multiple_of(2) { minor } else { -minor }
}
