//! Weighted sums: convolutions, gradients, box blurs and averages of frames.

use raddle_ir::kernel::Boundary;
use raddle_ir::{Alu, PixelOp, Scalar};
use raddle_opt::number::Number;

use crate::sketch::{Sketch, half};
use crate::{Axis, BoxEdges};

/// Up to this radius, a box blur of 16-bit samples can divide in floats. That was checked for every sum; the
/// first radius to fail is 58.
const MAX_FLOAT_RADIUS: i32 = 57;

/// The sum of numbers, each times its weight. Those of equal weight are added before they are multiplied.
fn weighted<'a>(s: &Sketch<'a>, terms: impl IntoIterator<Item = (Number<'a>, f32)>) -> Number<'a> {
    let mut groups: Vec<(Number<'a>, f32)> = Vec::new();
    for (term, weight) in terms.into_iter().filter(|&(_, weight)| weight != 0.0) {
        match groups.iter_mut().find(|(_, other)| other.abs() == weight.abs()) {
            Some((sum, other)) => *sum = if *other == weight { *sum + term } else { *sum - term },
            None => groups.push((term, weight)),
        }
    }
    // Starting with a weight of 1 saves a product.
    groups.iter().position(|&(_, weight)| weight == 1.0).inspect(|&one| groups.swap(0, one));
    let Some((&(first, weight), rest)) = groups.split_first() else { return s.value(0.0) };
    rest.iter().fold(first * s.value(weight), |sum, &(term, weight)| match s.bits() {
        Some(_) => sum + term * s.value(weight),
        None => term.mul_add(s.value(weight), sum),
    })
}

/// The weighted sum of a window with so many `columns`.
pub(crate) fn window_sum<'a>(s: &Sketch<'a>, weights: &[f32], columns: usize) -> Number<'a> {
    let [left, top] = [columns, weights.len() / columns].map(|side| -(side as i32 / 2));
    let boundary = if left.min(top) < -1 { Boundary::Mirror } else { Boundary::Clamp };
    let rows = weights.chunks(columns).zip(top..).map(|(row, dy)| {
        // Rows of a separable filter differ only by a factor. Without it, they have the same code.
        let first = row.iter().copied().find(|&weight| weight != 0.0).unwrap_or(0.0);
        let is_factor = first != 0.0 && row.iter().all(|weight| (weight / first).fract() == 0.0);
        let factor = if is_factor || first == 0.0 { first } else { 1.0 };
        let terms = row.iter().zip(left..).filter(|it| *it.0 != 0.0);
        (
            weighted(s, terms.map(|(weight, dx)| (s.near([dx, dy], boundary), weight / factor))),
            factor,
        )
    });
    weighted(s, rows)
}

/// `sum / divisor + bias` as a float, by a product with the reciprocal.
pub(crate) fn scaled(sum: Number<'_>, divisor: f32, bias: f32) -> Number<'_> {
    let (sum, factor) = (sum.to(Scalar::F32), f64::from(divisor.recip()));
    if bias == 0.0 { sum * factor } else { sum.mul_add(factor, f64::from(bias)) }
}

/// The length of the gradient. The sample in the middle of each side of the window has `weight`.
pub(crate) fn gradient<'a>(s: &Sketch<'a>, weight: f32, scale: f32) -> Number<'a> {
    let smooth = |three: [Number<'a>; 3]| weighted(s, three.into_iter().zip([1.0, weight, 1.0]));
    let square = s.square();
    let across = smooth(square.map(|[left, _, right]| right - left));
    let down = smooth(square[2]) - smooth(square[0]);
    let [across, down] = [across, down].map(|it| it.to(Scalar::F32));
    s.store((across * across + down * down).unary(Alu::Sqrt) * f64::from(scale))
}

pub(crate) fn average<'a>(
    s: &Sketch<'a>,
    weights: &[f32],
    divisor: f32,
    is_centred: bool,
) -> Number<'a> {
    let terms = (0..).map(|input| s.own(input)).zip(weights.iter().copied()).take(weights.len());
    let Some(bits) = s.bits() else {
        // In this order, floats are the same to the bit too.
        let sum =
            terms.fold(s.value(0.0), |sum, (term, weight)| term.mul_add(s.value(weight), sum));
        return scaled(sum, divisor, 0.0);
    };
    let centre = if is_centred { half(bits) } else { 0 };
    let sum = weighted(s, terms) - centre * weights.iter().sum::<f32>() as i32;
    s.saturate(scaled(sum, divisor, 0.0).unary(Alu::RoundEven).to_int_in_range() + centre)
}

pub(crate) fn box_blur<'a>(
    s: &Sketch<'a>,
    radius: i32,
    axis: Axis,
    edges: BoxEdges,
    rounding: u32,
) -> Number<'a> {
    let boundary = if edges == BoxEdges::Mirror { Boundary::Mirror } else { Boundary::Clamp };
    let near =
        |step| s.near(if axis == Axis::Horizontal { [step, 0] } else { [0, step] }, boundary);
    let sum = |read: &dyn Fn(i32) -> Number<'a>| {
        weighted(s, (-radius..=radius).map(|it| (read(it), 1.0)))
    };
    let sum = match edges {
        BoxEdges::Folded => {
            let [position, length] = coordinates(s, axis);
            let is_near_edge = position.lt(radius) | position.ge(length - radius);
            is_near_edge.select(sum(&|step| folded_read(s, axis, step, radius)), sum(&near))
        }
        _ => sum(&near),
    };
    let count = 2 * radius + 1;
    match s.bits() {
        None => scaled(sum, count as f32, 0.0),
        // 32-bit lanes multiply floats far faster than they divide integers. The extra half keeps each
        // quotient further from an integer than the error of the product.
        Some(9..) if radius <= MAX_FLOAT_RADIUS => {
            let share = f64::from(count).recip();
            sum.to(Scalar::F32)
                .mul_add(share, (f64::from(rounding) + 0.5) * share)
                .to_int_in_range()
        }
        Some(_) => ((sum + rounding).retyped(Scalar::U32) / count).retyped(Scalar::I32),
    }
}

/// The current position along `axis`, and the length of the plane there.
fn coordinates<'a>(s: &Sketch<'a>, axis: Axis) -> [Number<'a>; 2] {
    let ops = match axis {
        Axis::Horizontal => [PixelOp::Column, PixelOp::Width],
        Axis::Vertical => [PixelOp::Row, PixelOp::Height],
    };
    ops.map(|op| s.coordinate(op))
}

/// The sample that lies so many steps along `axis`, by the rule of [`BoxEdges::Folded`].
fn folded_read<'a>(s: &Sketch<'a>, axis: Axis, step: i32, radius: i32) -> Number<'a> {
    let [position, length] = coordinates(s, axis);
    let (wanted, last) = (position + step, length - 1);
    let offset = match step {
        ..0 => wanted.lt(0).select(-wanted - position, step),
        0 => wanted.constant(0),
        1.. => wanted.gt(last).select(last - wanted, step),
    };
    // The clamp changes nothing, but shows the JIT that the read stays near.
    let at = position + offset.clamp(-radius, radius);
    let at = match axis {
        Axis::Horizontal => [at, s.coordinate(PixelOp::Row)],
        Axis::Vertical => [s.coordinate(PixelOp::Column), at],
    };
    s.read(0, at, Boundary::Clamp)
}
