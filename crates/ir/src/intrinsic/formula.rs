//! The intrinsics that GLSL defines by a formula, for any kind of float.
//!
//! The constant folder computes with these, and the legalizer emits code with them. So both take the
//! same steps in the same order, and round in the same places but for [`Real::divider`].

use std::f64::consts::PI;
use std::ops::{Add, Div, Mul, Neg, Sub};

use smallvec::{SmallVec, smallvec};

use super::Intrinsic::{self, *};
use crate::Type;

/// A float of some width, or something that stands for one.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The float of this one's width that is nearest to `value`.
    fn like(self, value: f64) -> Self;
    /// This float in the width of `other`.
    fn as_wide_as(self, other: Self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// Rounds down.
    fn floor(self) -> Self;
    /// Limits it to `0..=1`.
    fn saturate(self) -> Self;
    /// `yes` if this is below 0, and otherwise `no`.
    fn if_negative(self, yes: Self, no: Self) -> Self;
    /// A function that divides several numbers by this one, where GLSL allows a product with the reciprocal.
    fn divider(self) -> impl Fn(Self) -> Self {
        move |dividend| dividend / self
    }
}

type Reals<R> = SmallVec<[R; 4]>;

impl Intrinsic {
    /// One component of its result, if it has a formula for single floats. Unused operands are ignored.
    pub fn scalar_formula<R: Real>(self, a: R, b: R, c: R) -> Option<R> {
        Some(match self {
            Fract => a - a.floor(),
            Radians => a * a.like(PI / 180.0),
            Degrees => a * a.like(180.0 / PI),
            FMod => a - b * (a / b).floor(),
            FMix => a * (a.like(1.0) - c) + b * c,
            SmoothStep => {
                let t = ((c - a) / (b - a)).saturate();
                t * t * (a.like(3.0) - a.like(2.0) * t)
            }
            _ => return None,
        })
    }

    /// The components of its result, if it has a formula for whole vectors or matrices. `args` has those
    /// of each operand, column by column, and `first` is the type of the first. They must be well typed.
    pub fn vector_formula<R: Real>(self, first: Type, args: &[Reals<R>]) -> Option<Reals<R>> {
        let a = &args[0];
        let b = args.get(1).unwrap_or(a);
        let c = args.get(2).unwrap_or(a);
        let number = |value: f64| a[0].like(value);
        let each = |f: &dyn Fn(usize) -> R| (0..a.len()).map(f).collect::<Reals<R>>();
        let rows = first.rows() as usize;
        let columns = first.columns() as usize;
        Some(match self {
            Dot => smallvec![dot(a, b)],
            Length => smallvec![length(a)],
            Distance => smallvec![length(&each(&|i| a[i] - b[i]))],
            Normalize => {
                let divide = length(a).divider();
                each(&|i| divide(a[i]))
            }
            Cross => each(&|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]),
            FaceForward => {
                let cosine = dot(c, b);
                each(&|i| cosine.if_negative(a[i], -a[i]))
            }
            Reflect => {
                let along = number(2.0) * dot(b, a);
                each(&|i| a[i] - along * b[i])
            }
            Refract => {
                let eta = c[0].as_wide_as(a[0]);
                let cosine = dot(b, a);
                let k = number(1.0) - eta * eta * (number(1.0) - cosine * cosine);
                let along = eta * cosine + k.sqrt();
                each(&|i| k.if_negative(number(0.0), eta * a[i] - along * b[i]))
            }

            VectorTimesScalar | MatrixTimesScalar => each(&|i| a[i] * b[0]),
            MatrixTimesVector | MatrixTimesMatrix | OuterProduct => product(a, rows, b),
            VectorTimesMatrix => product(a, 1, b),
            Transpose => each(&|i| a[i % columns * rows + i / columns]),
            Determinant => smallvec![determinant(a, rows)],
            MatrixInverse => {
                let divide = determinant(a, rows).divider();
                each(&|i| divide(cofactor(a, rows, i % rows, i / rows)))
            }
            _ => return None,
        })
    }
}

/// Adds from first to last.
fn sum<R: Real>(terms: impl Iterator<Item = R>) -> R {
    terms.reduce(R::add).expect("a vector has components")
}

fn dot<R: Real>(a: &[R], b: &[R]) -> R {
    sum(a.iter().zip(b).map(|(&x, &y)| x * y))
}

fn length<R: Real>(vector: &[R]) -> R {
    match vector {
        [scalar] => scalar.abs(),
        _ => dot(vector, vector).sqrt(),
    }
}

/// The product of a matrix with `rows` rows and a matrix with as many rows as that has columns.
fn product<R: Real>(a: &[R], rows: usize, b: &[R]) -> Reals<R> {
    let entry = |column: &[R], row| sum((0..).zip(column).map(|(k, &y)| a[k * rows + row] * y));
    b.chunks(a.len() / rows)
        .flat_map(|column| (0..rows).map(move |row| entry(column, row)))
        .collect()
}

fn determinant<R: Real>(matrix: &[R], size: usize) -> R {
    match size {
        1 => matrix[0],
        _ => sum((0..size).map(|row| matrix[row] * cofactor(matrix, size, 0, row))),
    }
}

fn cofactor<R: Real>(matrix: &[R], size: usize, column: usize, row: usize) -> R {
    let kept = (0..matrix.len()).filter(|index| index / size != column && index % size != row);
    let minor = determinant(&kept.map(|index| matrix[index]).collect::<Reals<R>>(), size - 1);
    if (column + row).is_multiple_of(2) { minor } else { -minor }
}
