//! Fits the polynomials whose coefficients depend on a constant of the program.
//!
//! It uses only arithmetic that IEEE defines exactly, so every host gets the same coefficients.

use super::LEAST_MANTISSA;

/// The greatest degree that is tried. With a greater one, a logarithm would be cheaper.
const MAX_DEGREE: usize = 8;
/// How many parts the interval is cut into, to find the greatest error.
const TEST_STEPS: u32 = 48;
/// Enough terms of the binomial series for 40 bits, where its argument is at most a half.
const SERIES_TERMS: u32 = 56;

/// The shortest polynomial in `f` for `(1 + f)^power`, where `1 + f` is a mantissa, whose relative error is below
/// `tolerance`. Its first coefficient is 1.
pub(super) fn power_of_mantissa(power: f64, tolerance: f64) -> Option<Vec<f32>> {
    let least = f64::from(LEAST_MANTISSA);
    let place = |share: f64| least * (1.0 + share) - 1.0;
    let slope = |f: f64| binomial_slope(power, f);
    (1..=MAX_DEGREE).find_map(|degree| {
        let nodes: Vec<f64> = (0..degree).map(|node| place(chebyshev_node(node, degree))).collect();
        let fitted = interpolate(&nodes, slope).into_iter().map(|coefficient| coefficient as f32);
        let coefficients: Vec<f32> = [1.0].into_iter().chain(fitted).collect();
        let is_close = |step: u32| {
            let f = place(f64::from(step) / f64::from(TEST_STEPS));
            let sum = coefficients.iter().rfold(0.0, |sum, &next| sum * f + f64::from(next));
            (sum / (1.0 + f * slope(f)) - 1.0).abs() < tolerance
        };
        (0..=TEST_STEPS).all(is_close).then_some(coefficients)
    })
}

/// `((1 + f)^power - 1) / f`, for a small power.
fn binomial_slope(power: f64, f: f64) -> f64 {
    let nest = |later: f64, k: u32| 1.0 + later * f * (power - f64::from(k)) / f64::from(k + 1);
    power * (1..SERIES_TERMS).rfold(1.0, nest)
}

/// One of `count` places in `0..1`. A polynomial that is exact at those is nearly the best of its degree.
fn chebyshev_node(node: usize, count: usize) -> f64 {
    let angle = std::f64::consts::FRAC_PI_2 * (node as f64 + 0.5) / count as f64;
    let nest = |later: f64, k: u32| 1.0 - later * angle * angle / f64::from(2 * k * (2 * k + 1));
    let sine = angle * (1..8).rfold(1.0, nest);
    sine * sine
}

/// The coefficients, the constant first, of the polynomial that equals `function` at `nodes`.
fn interpolate(nodes: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
    // Find Newton's divided differences, and then multiply his form out.
    let mut terms: Vec<f64> = nodes.iter().map(|&node| function(node)).collect();
    for order in 1..nodes.len() {
        for at in (order..nodes.len()).rev() {
            terms[at] = (terms[at] - terms[at - 1]) / (nodes[at] - nodes[at - order]);
        }
    }
    for (first, node) in nodes.iter().enumerate().rev() {
        for at in first..nodes.len() - 1 {
            terms[at] -= node * terms[at + 1];
        }
    }
    terms
}
