//! `resolve-samples`: replaces each [`PixelOp::Sample`] by reads of texels.
//!
//! Each coordinate is written as a constant plus multiples of other values. If those are whole multiples of
//! whole numbers, such as the column or the result of a `floor`, the sample always falls at the same place between
//! texels. Its weights are then constants, and on a texel's centre it is a single read:
//!
//! ```text
//! sample((column + 0.5) * (1 / 640) * 640 + 1.5)    =>    read(column + 2)
//! ```
//!
//! That ignores the roundings on the way to the coordinate. It may, since a GPU keeps only 8 bits of the fraction.

use raddle_ir::dispatch::Filter;
use raddle_ir::edit::with;
use raddle_ir::entity::Table;
use raddle_ir::kernel::{Boundary, MAX_SIDE};
use raddle_ir::{Alu, Block, Builder, Function, Op, PixelOp, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::analysis::reach::{edge_flows, reached};
use crate::rewrite;

/// The places between two texels that a sample can have.
pub(crate) const STEPS: f64 = 256.0;
/// The share by which a factor may miss a whole number. It covers the roundings of a few float constants.
const TOLERANCE: f64 = 1e-6;
/// A coordinate is followed through so many operations, and split into so many terms. The limits are choices.
const MAX_DEPTH: u32 = 24;
const MAX_TERMS: usize = 8;

/// A float as a constant plus multiples of other floats.
#[derive(Clone, Default)]
struct Sum {
    terms: SmallVec<[Term; 2]>,
    constant: f64,
}

#[derive(Clone, Copy)]
struct Term {
    value: Value,
    factor: f64,
    /// What the factor would be if nothing in it had cancelled, which bounds its rounding error.
    magnitude: f64,
}

impl Sum {
    fn times(mut self, factor: f64) -> Self {
        for term in &mut self.terms {
            (term.factor, term.magnitude) = (term.factor * factor, term.magnitude * factor.abs());
        }
        Self { constant: self.constant * factor, ..self }
    }

    fn plus(mut self, other: Self) -> Self {
        for new in other.terms {
            match self.terms.iter_mut().find(|term| term.value == new.value) {
                Some(term) => {
                    (term.factor, term.magnitude) =
                        (term.factor + new.factor, term.magnitude + new.magnitude)
                }
                None => self.terms.push(new),
            }
        }
        Self { constant: self.constant + other.constant, ..self }
    }
}

/// The texels along one axis that a sample takes.
#[derive(Clone, Copy)]
struct Taps {
    first: Value,
    /// The next texel and its weight, unless that is 0.
    second: Option<[Value; 2]>,
}

struct Resolver {
    /// The floats that may have a fraction.
    is_fractional: Table<Value, bool>,
    sums: FxHashMap<Value, Sum>,
    /// The channels of a texel share their coordinates.
    taps: FxHashMap<(Block, Value, Filter), Taps>,
}

pub(crate) fn resolve_samples(function: &mut Function) {
    let (sums, taps) = Default::default();
    let mut resolver = Resolver { is_fractional: fractional(function), sums, taps };
    rewrite(function, |b, inst| {
        let (Op::Pixel(PixelOp::Sample(input, filter)), &[x, y]) =
            (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        let [across, down] = [x, y].map(|coordinate| resolver.taps(b, coordinate, filter));
        let read = |b: &mut Builder<'_>, x, y| {
            b.pixel(PixelOp::Read(input, Boundary::Clamp), Type::F32, &[x, y])
        };
        Some(down.mix(b, |b, y| across.mix(b, |b, x| read(b, x, y))))
    });
}

/// Finds the floats that are not made of whole numbers alone, as the counter of a loop mostly is.
fn fractional(function: &Function) -> Table<Value, bool> {
    use Alu::*;
    let (mut sources, mut flows) = (Vec::new(), Vec::new());
    for value in function.values().filter(|&value| function[value].ty == Type::F32) {
        match function[value].op {
            Op::Param | Op::Alu(SToF | UToF | Floor | Ceil | Trunc | RoundEven) => {}
            Op::Alu(FAdd | FSub | FMul | Fma | FNeg | FAbs | FMin | FMax | Select) => {
                flows.extend(function.args(value).iter().map(|&arg| (arg, value)));
            }
            _ if function.literal_f32(value).is_some_and(|number| number.fract() == 0.0) => {}
            _ => sources.push(value),
        }
    }
    flows.extend(edge_flows(function));
    reached(function.value_count(), sources, flows.into_iter())
}

impl Taps {
    fn mix(self, b: &mut Builder<'_>, texel: impl Fn(&mut Builder<'_>, Value) -> Value) -> Value {
        let first = texel(b, self.first);
        let Some([next, weight]) = self.second else { return first };
        let second = texel(b, next);
        let step = b.alu(Alu::FSub, &[second, first]);
        b.alu(Alu::Fma, &[step, weight, first])
    }
}

impl Resolver {
    fn taps(&mut self, b: &mut Builder<'_>, coordinate: Value, filter: Filter) -> Taps {
        let key = (b.block, coordinate, filter);
        if let Some(&taps) = self.taps.get(&key) {
            return taps;
        }
        let sum = self.sum(b.function, coordinate, MAX_DEPTH);
        let (first, weight) = fixed(b, &sum, filter, &self.is_fractional)
            .unwrap_or_else(|| computed(b, coordinate, filter));
        let second = weight.map(|weight| [with(b, Alu::IAdd, first, 1), weight]);
        *self.taps.entry(key).or_insert(Taps { first, second })
    }

    fn sum(&mut self, function: &Function, value: Value, depth: u32) -> Sum {
        let constant = |value| function.literal_f32(value).map(f64::from);
        if let Some(constant) = constant(value) {
            return Sum { constant, ..Sum::default() };
        } else if let Some(sum) = self.sums.get(&value) {
            return sum.clone();
        }
        let mut part = |value| self.sum(function, value, depth - 1);
        let product = |x, y| constant(y).map(|by| (x, by)).or_else(|| Some((y, constant(x)?)));
        let sum = match (function[value].op, function.args(value)) {
            _ if depth == 0 => None,
            (Op::Alu(Alu::FAdd), &[x, y]) => Some(part(x).plus(part(y))),
            (Op::Alu(Alu::FSub), &[x, y]) => Some(part(x).plus(part(y).times(-1.0))),
            (Op::Alu(Alu::FNeg), &[x]) => Some(part(x).times(-1.0)),
            (Op::Alu(Alu::FMul), &[x, y]) => product(x, y).map(|(x, by)| part(x).times(by)),
            (Op::Alu(Alu::FDiv), &[x, y]) => constant(y).map(|by| part(x).times(by.recip())),
            (Op::Alu(Alu::Fma), &[x, y, z]) => {
                product(x, y).map(|(x, by)| part(x).times(by).plus(part(z)))
            }
            _ => None,
        };
        let alone =
            || Sum { terms: smallvec![Term { value, factor: 1.0, magnitude: 1.0 }], constant: 0.0 };
        let sum = sum.filter(|sum| sum.terms.len() <= MAX_TERMS).unwrap_or_else(alone);
        self.sums.entry(value).or_insert(sum).clone()
    }
}

/// The first texel and the weight of the second, if `sum` has a constant fraction.
fn fixed(
    b: &mut Builder<'_>,
    sum: &Sum,
    filter: Filter,
    is_fractional: &Table<Value, bool>,
) -> Option<(Value, Option<Value>)> {
    use Alu::*;
    let is_small = |number: f64| number.abs() < f64::from(MAX_SIDE);
    let is_whole = |term: &Term| {
        let nearest = if is_fractional[term.value] { 0.0 } else { term.factor.round() };
        is_small(term.magnitude) && (term.factor - nearest).abs() <= TOLERANCE * term.magnitude
    };
    if !is_small(sum.constant) || !sum.terms.iter().all(is_whole) {
        return None;
    }

    let place = (sum.constant * STEPS).round() / STEPS;
    let first = if filter == Filter::Linear { place.floor() } else { (place + 0.5).floor() };
    let mut texel = b.i32(0);
    for term in sum.terms.iter().filter(|term| term.factor.round() != 0.0) {
        let integer = match (b.function[term.value].op, b.function.args(term.value)) {
            (Op::Alu(SToF | UToF), &[integer]) => integer,
            _ => {
                let whole = bounded(b, term.value);
                b.convert(FToS, Type::I32, whole)
            }
        };
        let multiple = with(b, IMul, integer, term.factor.round() as i32);
        texel = b.alu(IAdd, &[texel, multiple]);
    }
    let weight =
        (filter == Filter::Linear && place != first).then(|| b.f32((place - first) as f32));
    Some((with(b, IAdd, texel, first as i32), weight))
}

/// The same for any coordinate.
fn computed(b: &mut Builder<'_>, coordinate: Value, filter: Filter) -> (Value, Option<Value>) {
    let mut coordinate = bounded(b, coordinate);
    if filter == Filter::Nearest {
        // What is within half a step of the line between two texels counts as on it.
        let half = b.f32((0.5 + 0.5 / STEPS) as f32);
        coordinate = b.alu(Alu::FAdd, &[coordinate, half]);
    }
    let first = b.alu(Alu::Floor, &[coordinate]);
    let weight = (filter == Filter::Linear).then(|| b.alu(Alu::FSub, &[coordinate, first]));
    (b.convert(Alu::FToS, Type::I32, first), weight)
}

/// A coordinate that fits an integer, and lies beyond the same edge of a plane if `any` does. NaN becomes the least.
fn bounded(b: &mut Builder<'_>, any: Value) -> Value {
    let [least, most] = [-1.0, 1.0].map(|sign| b.f32(sign * MAX_SIDE as f32));
    let raised = b.alu(Alu::FMax, &[any, least]);
    b.alu(Alu::FMin, &[raised, most])
}
