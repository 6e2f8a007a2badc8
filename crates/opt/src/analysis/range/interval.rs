//! The domain of range analysis, and the transfer function of each operation.
//!
//! A [`Range`] is an interval with a *grain*: a power of 2 that divides every value. The grain is how
//! the analysis knows that a float is whole, or that an operation on it never rounds.

use raddle_ir::{Alu, Type};

/// The grain of a float about which nothing is known: that of the smallest subnormal.
const FINEST: i32 = -149;

/// A set that holds every value that a `bool`, `i32` or `f32` can take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// No value is less. Integers are read as signed, and truth values as 0 and 1.
    pub lo: f64,
    /// No value is greater.
    pub hi: f64,
    /// Every finite value is a multiple of 2 to this power.
    pub grain: i32,
    /// Whether it may also be NaN.
    pub nan: bool,
    /// Whether a zero may be negative.
    pub negative_zero: bool,
}

impl Range {
    const FLOAT: Self = Self {
        lo: f64::NEG_INFINITY,
        hi: f64::INFINITY,
        grain: FINEST,
        nan: true,
        negative_zero: true,
    };
    const INT: Self = Self::integers(i32::MIN as f64, i32::MAX as f64);
    const BOOL: Self = Self::integers(0.0, 1.0);

    /// Every value of `ty`.
    pub fn full(ty: Type) -> Self {
        match ty {
            Type::BOOL => Self::BOOL,
            Type::I32 => Self::INT,
            _ => Self::FLOAT,
        }
    }

    /// The integers from `lo` to `hi`.
    pub const fn integers(lo: f64, hi: f64) -> Self {
        Self { lo, hi, grain: 0, nan: false, negative_zero: false }
    }

    /// The literal of type `ty` with these bits.
    pub fn literal(ty: Type, bits: u64) -> Self {
        let float = f32::from_bits(bits as u32);
        match ty {
            Type::BOOL | Type::I32 => {
                Self::integers(f64::from(bits as i32), f64::from(bits as i32))
            }
            Type::F32 if !float.is_nan() => {
                // The grain is the weight of the lowest set bit. Zero is a multiple of any power.
                let exponent = (bits >> 23 & 0xff) as i32;
                let zeros = (bits | 1 << 23).trailing_zeros() as i32;
                let grain = if float == 0.0 { -FINEST } else { exponent.max(1) - 150 + zeros };
                let negative_zero = bits == 1 << 31;
                Self { lo: float.into(), hi: float.into(), grain, nan: false, negative_zero }
            }
            _ => Self::FLOAT,
        }
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> f64 {
        self.hi.max(-self.lo)
    }

    /// Whether every value lies from `lo` to `hi`.
    pub fn within(self, lo: impl Into<f64>, hi: impl Into<f64>) -> bool {
        !self.nan && lo.into() <= self.lo && self.hi <= hi.into()
    }

    /// Whether the sign bit is clear in every value but NaN.
    pub fn is_unsigned(self) -> bool {
        self.lo >= 0.0 && !self.negative_zero
    }

    /// Whether the product of any of these values with any of `other` is a float without rounding.
    pub(crate) fn multiplies_exactly(self, other: Self) -> bool {
        // Count each factor in grains. A factor of at most one grain only changes the exponent.
        let [left, right] =
            [self, other].map(|factor| factor.magnitude() / power_of_two(factor.grain));
        (left.min(right) <= 1.0 || left * right <= f64::from(1 << f32::MANTISSA_DIGITS))
            && self.grain + other.grain >= FINEST
            && self.magnitude() * other.magnitude() <= f32::MAX.into()
    }

    pub(crate) fn has_zero(self) -> bool {
        self.lo <= 0.0 && 0.0 <= self.hi
    }

    pub(crate) fn has_subnormal(self) -> bool {
        let least = self.abs().lo.max(power_of_two(self.grain));
        least < f32::MIN_POSITIVE.into()
    }

    pub(crate) fn has_infinity(self) -> bool {
        self.magnitude() == f64::INFINITY
    }

    /// The least range that holds the values of both.
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        Self {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
            grain: self.grain.min(other.grain),
            nan: self.nan || other.nan,
            negative_zero: self.negative_zero || other.negative_zero,
        }
    }

    /// Intersects this range with `bounds`. If nothing is left, the code in question never runs, and the
    /// range is returned as it is.
    pub(super) fn meet(self, bounds: Self) -> Self {
        let step = power_of_two(self.grain.min(0));
        let lo = self.lo.max((bounds.lo / step).ceil() * step);
        let hi = self.hi.min((bounds.hi / step).floor() * step);
        let negative_zero = self.negative_zero && lo <= 0.0 && 0.0 <= hi;
        if lo <= hi {
            Self { lo, hi, nan: self.nan && bounds.nan, negative_zero, ..self }
        } else {
            self
        }
    }

    /// The bounds on `value`, given that the result of `value comparison self` is `holds`.
    pub(super) fn bounds_from(self, comparison: Alu, holds: bool) -> Option<Self> {
        use Alu::*;
        let (below, above) = (self.hi.next_down(), self.lo.next_up());
        let (lo, hi) = match (comparison, holds) {
            (_, false) if self.nan => return None,
            (SLt | FLt, true) | (SGe | FGe, false) => (f64::NEG_INFINITY, below),
            (SLe | FLe, true) | (SGt | FGt, false) => (f64::NEG_INFINITY, self.hi),
            (SGt | FGt, true) | (SLe | FLe, false) => (above, f64::INFINITY),
            (SGe | FGe, true) | (SLt | FLt, false) => (self.lo, f64::INFINITY),
            (IEq | FEq, true) | (INe | FNe, false) => (self.lo, self.hi),
            (ULt, true) | (UGe, false) if self.lo >= 0.0 => (0.0, below),
            (ULe, true) | (UGt, false) if self.lo >= 0.0 => (0.0, self.hi),
            _ => return None,
        };
        Some(Self { lo, hi, nan: !holds, ..Self::FLOAT })
    }

    /// Widens this range: each bound that has moved since `old` jumps far out, so that loops converge.
    pub(super) fn widened(self, old: Self, ty: Type) -> Self {
        // A bound first stops here, well inside the integers that a float holds exactly. A counter then
        // stays whole, and the loop's own test can bound it.
        const STOP: f64 = (1 << 22) as f64;
        let full = Self::full(ty);
        let outward = |bound: f64, limit: f64| if bound < STOP { STOP.min(limit) } else { limit };
        Self {
            lo: if self.lo < old.lo { -outward(-self.lo, -full.lo) } else { self.lo },
            hi: if self.hi > old.hi { outward(self.hi, full.hi) } else { self.hi },
            grain: match self.grain {
                grain if grain >= old.grain => grain,
                0.. => 0,
                _ => FINEST,
            },
            ..self
        }
    }

    /// The range of the result of `alu`. `is_square` says that its first two operands are the same value.
    pub(super) fn apply(alu: Alu, ty: Type, [a, b, c]: [Self; 3], is_square: bool) -> Self {
        let product = || if is_square { a.abs().mul(a.abs()) } else { a.mul(b) };
        match (ty, alu) {
            (_, Alu::Select) => b.join(c),
            (Type::BOOL, _) => Self::decide(alu, a, b)
                .map_or(Self::BOOL, |truth| Self::literal(Type::BOOL, truth.into())),
            (Type::I32, Alu::IMul) => product().wrapped(),
            (Type::I32, _) => Self::integer_result(alu, a, b).map_or(Self::INT, Self::wrapped),
            (Type::F32, Alu::FMul) => product().rounded(),
            (Type::F32, Alu::Fma) => product().add(c).with_term(c, 2).rounded(),
            (Type::F32, _) => Self::float_result(alu, a, b).map_or(Self::FLOAT, Self::rounded),
            _ => Self::FLOAT,
        }
    }

    /// The results of the exact remainder by `divisor`.
    pub(crate) fn remainder(self, divisor: Self) -> Self {
        let grain = self.grain.min(divisor.grain);
        let limit = divisor.magnitude() - power_of_two(grain.min(0));
        Self {
            lo: self.lo.max(-limit).min(0.0),
            hi: self.hi.min(limit).max(0.0),
            grain,
            nan: self.nan || divisor.nan || self.has_infinity() || divisor.has_zero(),
            negative_zero: !self.is_unsigned(),
        }
    }

    /// Bounds the difference `self` between a float in the range `source` and that float made whole by `alu`.
    /// `error` is how far the float may be from what was rounded, relatively.
    pub(super) fn rounding_rest(self, alu: Alu, source: Self, error: f64) -> Self {
        let (lo, hi) = match alu {
            Alu::RoundEven => (-0.5, 0.5),
            Alu::Floor => (0.0, 1.0),
            _ => return self,
        };
        if source.has_infinity() {
            return self;
        }
        let slack = error * source.magnitude().max(1.0);
        self.meet(Self { lo: lo - slack, hi: hi + slack, ..Self::FLOAT }.rounded())
    }

    /// The result of a comparison, if it is always the same.
    fn decide(alu: Alu, a: Self, b: Self) -> Option<bool> {
        use Alu::*;
        let (always, never) = match alu {
            ULt | ULe | UGt | UGe if a.lo < 0.0 || b.lo < 0.0 => return None,
            SLt | ULt | FLt => (a.hi < b.lo, a.lo >= b.hi),
            SLe | ULe | FLe => (a.hi <= b.lo, a.lo > b.hi),
            IEq | FEq => (a.lo == b.hi && a.hi == b.lo, a.hi < b.lo || b.hi < a.lo),
            SGt | UGt | FGt | SGe | UGe | FGe => return Self::decide(alu.swapped()?, b, a),
            INe | FNe => return Self::decide(alu.negated()?, a, b).map(|equal| !equal),
            _ => return None,
        };
        if never { Some(false) } else { (always && !a.nan && !b.nan).then_some(true) }
    }

    /// The range of a float operation before it is rounded, or `None` if nothing is known.
    fn float_result(alu: Alu, a: Self, b: Self) -> Option<Self> {
        let round = |f: fn(f64) -> f64| Self {
            grain: a.grain.max(0),
            negative_zero: a.negative_zero || a.lo < 0.0 && a.grain < 0 && alu != Alu::Floor,
            ..a.map(f)
        };
        Some(match alu {
            Alu::FAdd => a.add(b).with_term(a, 1).with_term(b, 1),
            Alu::FSub => a.add(b.neg()).with_term(a, 1).with_term(b, 1),
            Alu::FDiv if !b.has_zero() => Self {
                nan: a.nan || b.nan || a.has_infinity() && b.has_infinity(),
                negative_zero: !a.is_unsigned() || b.lo < 0.0,
                // The least quotient other than 0 is one grain over the greatest divisor, and the lowest
                // bit of that float lies up to 24 places further down.
                grain: (f64::from(a.grain - 24) - b.magnitude().log2()).max(FINEST.into()).floor()
                    as i32,
                ..a.corners(b, |a, b| a / b)
            },
            Alu::FNeg => a.neg(),
            Alu::FAbs => a.abs(),
            Alu::Sqrt => Self {
                nan: a.nan || a.lo < 0.0,
                grain: FINEST,
                ..a.map(|bound| bound.max(0.0).sqrt())
            },
            Alu::Floor => round(f64::floor),
            Alu::Ceil => round(f64::ceil),
            Alu::Trunc => round(f64::trunc),
            Alu::RoundEven => round(f64::round_ties_even),
            Alu::FMin => {
                Self { hi: if a.nan { b.hi } else { a.hi.min(b.hi) }, nan: b.nan, ..a.join(b) }
            }
            Alu::FMax => Self {
                lo: if a.nan { b.lo } else { a.lo.max(b.lo) },
                nan: b.nan,
                negative_zero: b.negative_zero || a.negative_zero && b.lo < 0.0,
                ..a.join(b)
            },
            Alu::Exponent => {
                let least = power_of_two(a.grain);
                let exponent = |bound: f64| match bound {
                    0.0 => f64::NEG_INFINITY,
                    f64::INFINITY => bound,
                    _ => (bound.max(least).to_bits() >> 52) as f64 - 1023.0,
                };
                Self { grain: 0, ..a.abs().map(exponent) }
            }
            Alu::Mantissa => Self { lo: 0.75, hi: 1.5, grain: -24, ..a.abs() },
            Alu::Scale if a.is_unsigned() && b.magnitude() < 1000.0 => {
                let factor = b.map(|power| power_of_two(power as i32));
                Self { grain: FINEST, negative_zero: false, ..a.mul(factor) }
            }
            // The bits of the floats from 0 to infinity rise as those do.
            Alu::Bitcast if a.within(0, f32::INFINITY.to_bits()) => {
                Self { grain: FINEST, ..a.map(|bits| f32::from_bits(bits as u32).into()) }
            }
            Alu::SToF => a,
            Alu::UToF if a.lo >= 0.0 => a,
            Alu::UToF => Self::integers(0.0, u32::MAX.into()),
            _ => return None,
        })
    }

    /// The range of an integer operation before it wraps, or `None` if nothing is known.
    fn integer_result(alu: Alu, a: Self, b: Self) -> Option<Self> {
        let natural = a.lo >= 0.0 && b.lo >= 0.0;
        let factor = b.within(0, 31).then(|| b.map(|shift| power_of_two(shift as i32)));
        Some(match alu {
            Alu::IAdd => a.add(b),
            Alu::ISub => a.add(b.neg()),
            Alu::INeg => a.neg(),
            Alu::SAbs => a.abs(),
            Alu::BitNot => Self::integers(-1.0 - a.hi, -1.0 - a.lo),
            Alu::UMin if !natural && b.lo >= 0.0 => Self::integers(0.0, b.hi),
            Alu::UMin | Alu::UMax if !natural => return None,
            Alu::USubSat if natural => a.add(b.neg()).map(|bound| bound.max(0.0)),
            Alu::SMin | Alu::UMin => a.corners(b, f64::min),
            Alu::SMax | Alu::UMax => a.corners(b, f64::max),
            Alu::UDiv | Alu::SDiv if natural && b.lo > 0.0 => a.corners(b, |a, b| (a / b).floor()),
            Alu::UMod | Alu::SMod if b.lo > 0.0 => Self::integers(0.0, b.hi - 1.0),
            Alu::SRem if !b.has_zero() => a.remainder(b),
            Alu::BitAnd => {
                let limit = [a, b]
                    .into_iter()
                    .filter(|operand| operand.lo >= 0.0)
                    .map(|operand| operand.hi);
                Self::integers(0.0, limit.reduce(f64::min)?)
            }
            Alu::BitOr | Alu::BitXor if natural => {
                Self::integers(0.0, ((a.hi.max(b.hi) as u32 + 1).next_power_of_two() - 1).into())
            }
            Alu::Shl => a.mul(factor?),
            Alu::UShr if a.lo < 0.0 => {
                Self::integers(0.0, (f64::from(u32::MAX) / factor?.lo).floor())
            }
            Alu::UShr | Alu::SShr => a.corners(factor?, |a, b| (a / b).floor()),
            Alu::Bitcast if a.is_unsigned() && !a.nan => {
                a.map(|float| (float as f32).abs().to_bits().into())
            }
            Alu::FToHalf => Self::integers(0.0, u16::MAX.into()),
            Alu::FToS if !a.nan => a.map(f64::trunc),
            Alu::FToU if a.within(0, i32::MAX) => a.map(f64::trunc),
            Alu::FToSSat => {
                let saturated = a.map(|bound| (bound as i32).into());
                if a.nan { saturated.join(Self::integers(0.0, 0.0)) } else { saturated }
            }
            _ => return None,
        })
    }

    /// Applies a function that never decreases to both bounds.
    fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { lo: rising(self.lo), hi: rising(self.hi), ..self }
    }

    /// The bounds of a function that is monotonic in each operand. If it is NaN at a corner, as
    /// `inf - inf` is, nothing is known.
    fn corners(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let [a, b] = [f(self.lo, other.lo), f(self.lo, other.hi)];
        let [c, d] = [f(self.hi, other.lo), f(self.hi, other.hi)];
        if a.is_nan() | b.is_nan() | c.is_nan() | d.is_nan() {
            return Self::FLOAT;
        }
        // Without the rule for NaN that `f64::min` has, each of these is one instruction.
        let less = |x: f64, y: f64| if x < y { x } else { y };
        let more = |x: f64, y: f64| if x > y { x } else { y };
        Self { lo: less(less(a, b), less(c, d)), hi: more(more(a, b), more(c, d)), ..Self::FLOAT }
    }

    fn neg(self) -> Self {
        Self { lo: -self.hi, hi: -self.lo, negative_zero: self.has_zero(), ..self }
    }

    fn abs(self) -> Self {
        Self {
            lo: self.lo.max(-self.hi).max(0.0),
            hi: self.magnitude(),
            negative_zero: false,
            ..self
        }
    }

    fn add(self, other: Self) -> Self {
        Self {
            grain: self.grain.min(other.grain),
            nan: self.nan || other.nan || self.has_infinity() && other.has_infinity(),
            negative_zero: self.negative_zero && other.negative_zero
                || self.grain.min(other.grain) < FINEST,
            ..self.corners(other, |a, b| a + b)
        }
    }

    /// Coarsens the grain of a float sum, if its `term` stays away from 0. The other term is a product of
    /// so many `factors`. Either that is under half of `term`, and the sum is large, or it is so large
    /// itself that it has no very low bits.
    fn with_term(self, term: Self, factors: i32) -> Self {
        let least = term.lo.max(-term.hi);
        if !(least > 0.0 && least.is_finite()) {
            return self;
        }
        let exponent = (least.to_bits() >> 52) as i32 - 1023;
        Self { grain: self.grain.max(exponent - 24 * factors), ..self }
    }

    fn mul(self, other: Self) -> Self {
        let either = |test: fn(Self, Self) -> bool| test(self, other) || test(other, self);
        let grain = self.grain + other.grain;
        Self {
            grain,
            nan: either(|a, b| a.nan || a.has_zero() && b.has_infinity()),
            negative_zero: either(|a, b| a.has_zero() && !b.is_unsigned() || a.negative_zero)
                || grain < FINEST && either(|a, _| a.lo < 0.0),
            ..self.corners(other, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
    }

    /// The range after rounding to `f32`, which keeps a multiple of a power of 2 a multiple.
    fn rounded(self) -> Self {
        // Rounding keeps the order of numbers. The bounds were rounded to doubles once already, so they first
        // move out by as much as that may have taken.
        let (lo, hi) = (self.lo.next_down() as f32 + 0.0, self.hi.next_up() as f32 + 0.0);
        let negative_zero = self.negative_zero && lo <= 0.0 && 0.0 <= hi;
        Self {
            lo: lo.into(),
            hi: hi.into(),
            grain: self.grain.clamp(FINEST, -FINEST),
            negative_zero,
            ..self
        }
    }

    /// The range after wrapping to `i32`.
    fn wrapped(self) -> Self {
        let range = Self::integers(self.lo, self.hi);
        if range.within(i32::MIN, i32::MAX) { range } else { Self::INT }
    }
}

/// 2 to the power of a grain or a shift, which a double holds as a normal number.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
