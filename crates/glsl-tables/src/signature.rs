//! The overload patterns of built-in functions, parsed from short strings during the build.
//!
//! A pattern reads `RESULT(PARAMETER, ...)`. A type is a component and, after a dot, a shape. The
//! component is a scalar (`f32`, `u8`, `bool`) or `T`, which each overload replaces by one of the
//! row's scalars. The shape is a number of rows, or of columns and then rows, where
//!
//! - `n` is 1 to 4 and `v` is 2 to 4, the same number throughout the pattern;
//! - `c` is a second number from 2 to 4.
//!
//! `G` is short for `T.n`. So `G(G, T)` covers `vec3 f(vec3, float)`, and `T.vc(T.cv)` is a
//! transpose. `accel` is an acceleration structure, `query` a ray query and `hit` a hit object.

use raddle_ir::{Scalar, Type};

/// A set of [`Scalar`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scalars(u32);

impl Scalars {
    /// The set of these.
    pub const fn of(mut list: &[Scalar]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = list {
            bits |= 1 << *first as u32;
            list = rest;
        }
        Self(bits)
    }

    /// The union.
    #[must_use]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `scalar` is in the set.
    pub const fn contains(self, scalar: Scalar) -> bool {
        self.0 >> scalar as u32 & 1 != 0
    }

    /// The members.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Scalar> {
        // Testing each of the scalars in turn would have LLVM unroll and unswitch without end.
        let sets = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        sets.take_while(|&bits| bits != 0)
            .map(|bits| Scalar::WITH_COMPACT[bits.trailing_zeros() as usize - 1])
    }
}

/// A number of rows or columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// This many.
    Fixed(u8),
    /// [`Instance::rows`].
    Rows,
    /// [`Instance::columns`].
    Columns,
}

/// A type in a signature, whose component and size may depend on the overload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// No value.
    Void,
    /// A scalar, vector or matrix.
    Numeric {
        /// Its component, or `None` for [`Instance::scalar`].
        component: Option<Scalar>,
        /// Its columns.
        columns: Extent,
        /// Its rows.
        rows: Extent,
    },
    /// An acceleration structure.
    AccelerationStructure,
    /// A ray query.
    RayQuery,
    /// A hit object.
    HitObject,
}

/// One overload of a family: the values of the letters in its pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance {
    /// The value of `T`.
    pub scalar: Scalar,
    /// The value of `n` or `v`.
    pub rows: u32,
    /// The value of `c`.
    pub columns: u32,
}

impl Pattern {
    /// The type in the overload `instance`, unless it is opaque.
    #[inline]
    pub fn instantiate(self, instance: Instance) -> Option<Type> {
        let extent = |extent| match extent {
            Extent::Fixed(count) => count.into(),
            Extent::Rows => instance.rows,
            Extent::Columns => instance.columns,
        };
        match self {
            Self::Void => Some(Type::VOID),
            Self::Numeric { component, columns, rows } => {
                let scalar = component.unwrap_or(instance.scalar);
                Some(Type::matrix(scalar, extent(columns), extent(rows)))
            }
            Self::AccelerationStructure | Self::RayQuery | Self::HitObject => None,
        }
    }

    /// Whether its component is `T`.
    pub fn is_generic(self) -> bool {
        matches!(self, Self::Numeric { component: None, .. })
    }
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// By value.
    In,
    /// `const`: by value, and it must be a constant expression.
    Constant,
    /// `out`: it receives a result.
    Out,
    /// `ref`: the instruction takes a pointer to the variable itself.
    Reference,
}

/// A parameter of a built-in function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// How its argument is passed.
    pub passing: Passing,
    /// Its type.
    pub pattern: Pattern,
}

const MAX_PARAMETERS: usize = 15;

/// A family of overloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overloads {
    /// The values of `T`.
    pub scalars: Scalars,
    /// The least value of [`Instance::rows`].
    pub least_rows: u8,
    /// The type of the result.
    pub result: Pattern,
    parameters: [Parameter; MAX_PARAMETERS],
    count: u8,
}

impl Overloads {
    /// Parses a pattern. A mistake in it stops the build.
    pub const fn new(scalars: Scalars, pattern: &str) -> Self {
        let unused = Parameter { passing: Passing::In, pattern: Pattern::Void };
        let result = Pattern::Void;
        let parameters = [unused; MAX_PARAMETERS];
        let mut this = Self { scalars, least_rows: 1, result, parameters, count: 0 };
        let (result, mut rest) = this.pattern(pattern.as_bytes());
        this.result = result;
        while !matches!(rest, b")" | b"()") {
            let ([b'(', text @ ..] | [b',', b' ', text @ ..]) = rest else { panic!("bad list") };
            let (passing, text) = match text {
                [b'c', b'o', b'n', b's', b't', b' ', text @ ..] => (Passing::Constant, text),
                [b'o', b'u', b't', b' ', text @ ..] => (Passing::Out, text),
                [b'r', b'e', b'f', b' ', text @ ..] => (Passing::Reference, text),
                _ => (Passing::In, text),
            };
            let (pattern, text) = this.pattern(text);
            this.parameters[this.count as usize] = Parameter { passing, pattern };
            this.count += 1;
            rest = text;
        }
        this
    }

    /// The parameters.
    #[inline]
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters[..self.count.into()]
    }

    /// The rows and columns that arguments of these types call for, with their first generic
    /// component. Whether the arguments then fit is for the caller to check.
    #[inline]
    pub fn deduce(&self, arguments: impl Iterator<Item = Type>) -> Instance {
        let mut scalar = None;
        let mut row_count = self.least_rows.into();
        let mut column_count = 2;
        for (parameter, ty) in self.parameters().iter().zip(arguments) {
            let Pattern::Numeric { component, columns, rows } = parameter.pattern else { continue };
            if component.is_none() {
                scalar = scalar.or(ty.component());
            }
            for (extent, count) in [(columns, ty.columns()), (rows, ty.rows())] {
                match extent {
                    Extent::Fixed(_) => {}
                    Extent::Rows => row_count = count.max(row_count),
                    Extent::Columns => column_count = count.max(column_count),
                }
            }
        }
        // If no argument tells, the row has just one.
        let scalar = scalar.or_else(|| self.scalars.iter().next()).unwrap_or(Scalar::F32);
        Instance { scalar, rows: row_count, columns: column_count }
    }

    /// Parses the type at the start of `text`, and returns it with the rest of the text.
    const fn pattern<'a>(&mut self, text: &'a [u8]) -> (Pattern, &'a [u8]) {
        let one = Extent::Fixed(1);
        let (component, text) = match text {
            [b'v', b'o', b'i', b'd', rest @ ..] => return (Pattern::Void, rest),
            [b'a', b'c', b'c', b'e', b'l', rest @ ..] => {
                return (Pattern::AccelerationStructure, rest);
            }
            [b'q', b'u', b'e', b'r', b'y', rest @ ..] => return (Pattern::RayQuery, rest),
            [b'h', b'i', b't', rest @ ..] => return (Pattern::HitObject, rest),
            [b'G', rest @ ..] => {
                return (
                    Pattern::Numeric { component: None, columns: one, rows: Extent::Rows },
                    rest,
                );
            }
            [b'T', rest @ ..] => (None, rest),
            [b'b', b'o', b'o', b'l', rest @ ..] => (Some(Scalar::Bool), rest),
            [class, b'8', rest @ ..] => (Some(scalar(*class, 8)), rest),
            [class, tens, ones, rest @ ..] => {
                (Some(scalar(*class, (*tens - b'0') * 10 + *ones - b'0')), rest)
            }
            _ => panic!("bad component"),
        };
        let (columns, rows, rest) = match text {
            [b'.', columns, rows @ (b'2'..=b'4' | b'a'..=b'z'), rest @ ..] => {
                (self.extent(*columns), self.extent(*rows), rest)
            }
            [b'.', rows, rest @ ..] => (one, self.extent(*rows), rest),
            _ => (one, one, text),
        };
        (Pattern::Numeric { component, columns, rows }, rest)
    }

    const fn extent(&mut self, letter: u8) -> Extent {
        match letter {
            b'2'..=b'4' => Extent::Fixed(letter - b'0'),
            b'n' => Extent::Rows,
            b'v' => {
                self.least_rows = 2;
                Extent::Rows
            }
            b'c' => Extent::Columns,
            _ => panic!("bad extent"),
        }
    }
}

const fn scalar(class: u8, bits: u8) -> Scalar {
    let step = bits.ilog2() as usize - 3;
    Scalar::ALL[match class {
        b'i' => 1 + 2 * step,
        b'u' => 2 + 2 * step,
        b'f' => 8 + step,
        _ => panic!("bad scalar"),
    }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_follows_its_arguments() {
        let outer = Overloads::new(Scalars::of(&[Scalar::F64]), "T.cv(T.v, T.c, out u16.2)");
        let instance = outer.deduce([3, 4].map(|rows| Type::vector(Scalar::F64, rows)).into_iter());
        assert_eq!(outer.result.instantiate(instance), Some(Type::matrix(Scalar::F64, 4, 3)));
        let last = outer.parameters()[2];
        assert_eq!(last.passing, Passing::Out);
        assert_eq!(last.pattern.instantiate(instance), Some(Type::vector(Scalar::U16, 2)));
    }
}
