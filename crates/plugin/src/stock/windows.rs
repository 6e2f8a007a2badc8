//! The stock filters that read a window of one clip.

use raddle::graph::{Axis, BoxEdges, Operation};
use raddle::pixel::{Family, Sample};

use super::chains::Chain;
use super::{Reason, Replacement, Request};

/// A box blur here adds up its whole window for each sample, while the originals keep a running sum. These are
/// the greatest radii at which that is still faster than std and than vszip.
const MAX_STD_RADIUS: u32 = 40;
const MAX_VSZIP_RADIUS: u32 = 5;
/// The most passes of a box blur along one axis. Each is a kernel to compile. The number is a choice.
const MAX_PASSES: u32 = 16;

fn each_plane(request: &Request<'_>, operation: Operation) -> Replacement {
    request.filter(&[c"clip"], |_| operation.clone())
}

/// The threshold, unless it limits nothing.
fn threshold(request: &Request<'_>) -> Option<f32> {
    let threshold = request.sample(request.number(c"threshold")?);
    request.peak().is_none_or(|peak| f64::from(threshold) < peak).then_some(threshold)
}

fn neighbours(request: &Request<'_>) -> [bool; 8] {
    let flags = request.numbers(c"coordinates");
    std::array::from_fn(|position| flags.get(position) != Some(&0.0))
}

pub(super) fn maximum(request: &Request<'_>) -> Replacement {
    let (threshold, neighbours) = (threshold(request), neighbours(request));
    each_plane(request, Operation::Maximum { threshold, neighbours })
}

pub(super) fn minimum(request: &Request<'_>) -> Replacement {
    let (threshold, neighbours) = (threshold(request), neighbours(request));
    each_plane(request, Operation::Minimum { threshold, neighbours })
}

pub(super) fn inflate(request: &Request<'_>) -> Replacement {
    each_plane(request, Operation::Inflate { threshold: threshold(request) })
}

pub(super) fn deflate(request: &Request<'_>) -> Replacement {
    each_plane(request, Operation::Deflate { threshold: threshold(request) })
}

pub(super) fn median(request: &Request<'_>) -> Replacement {
    each_plane(request, Operation::Median)
}

/// Refuses a factor with which integers would overflow before they are clamped. What std gives then depends
/// on the processor.
fn check_gain(request: &Request<'_>, greatest_result: f64) -> Result<(), Reason> {
    match request.peak() {
        Some(_) if greatest_result.is_nan() || greatest_result >= f64::from(1 << 30) => {
            Err("its results may not fit 32 bits")
        }
        _ => Ok(()),
    }
}

fn scale(request: &Request<'_>) -> Result<f32, Reason> {
    let scale = request.number(c"scale").unwrap_or(1.0);
    check_gain(request, 6.0 * scale * request.peak().unwrap_or(1.0))?;
    Ok(scale as f32)
}

pub(super) fn sobel(request: &Request<'_>) -> Replacement {
    each_plane(request, Operation::Sobel { scale: scale(request)? })
}

pub(super) fn prewitt(request: &Request<'_>) -> Replacement {
    each_plane(request, Operation::Prewitt { scale: scale(request)? })
}

pub(super) fn convolution(request: &Request<'_>) -> Replacement {
    let weights = request.weights(c"matrix")?;
    let sum = weights.iter().sum();
    let given = request.number(c"divisor").unwrap_or(0.0) as f32;
    let divisor = [given, sum].into_iter().find(|&it| it != 0.0).unwrap_or(1.0);
    let bias = request.number(c"bias").unwrap_or(0.0) as f32;
    let gain = weights.iter().map(|weight| f64::from((weight / divisor).abs())).sum::<f64>();
    check_gain(request, gain * request.peak().unwrap_or(1.0) + f64::from(bias.abs()))?;

    let widths = match request.args.texts(c"mode").pop().as_deref() {
        None | Some("s") => vec![weights.len().isqrt()],
        Some("h") => vec![weights.len()],
        Some("v") => vec![1],
        Some("hv" | "vh") => vec![1, weights.len()],
        Some(_) => return Err("its mode is not known"),
    };
    let absolute = !request.flag(c"saturate", true);
    let pass = |columns| Operation::Convolution {
        weights: weights.clone(),
        columns,
        divisor,
        bias,
        absolute,
    };
    request.filter(&[c"clip"], |_| Chain::Apply(widths.iter().copied().map(pass).collect()))
}

/// The axis, radius and number of each pass of a box blur. All horizontal ones come first.
fn box_passes(request: &Request<'_>, max_radius: u32) -> Result<Vec<(Axis, u32, u32)>, Reason> {
    let mut all = Vec::new();
    let keys =
        [(Axis::Horizontal, [c"hradius", c"hpasses"]), (Axis::Vertical, [c"vradius", c"vpasses"])];
    for (axis, keys) in keys {
        let [radius, passes] = keys.map(|key| request.number(key).unwrap_or(1.0) as u32);
        if radius == 0 || passes == 0 {
            continue;
        } else if radius > max_radius {
            return Err("its running sums are faster at so large a radius");
        } else if passes > MAX_PASSES {
            return Err("it has too many passes");
        }
        all.extend((0..passes).map(|pass| (axis, radius, pass)));
    }
    Ok(all)
}

pub(super) fn box_blur(request: &Request<'_>) -> Replacement {
    // Its passes round up and down in turn.
    let pass = |(axis, radius, pass): (Axis, u32, u32)| {
        let rounding = if pass % 2 == 0 { 2 * radius } else { 0 };
        Operation::BoxBlur { radius, axis, edges: BoxEdges::Clamp, rounding }
    };
    let chain = Chain::Apply(box_passes(request, MAX_STD_RADIUS)?.into_iter().map(pass).collect());
    let chosen = if request.shape.family == Family::Gray { [true; 3] } else { request.planes() };
    request.filter_planes(&[c"clip"], chosen, |_| chain.clone())
}

pub(super) fn vszip_box_blur(request: &Request<'_>) -> Replacement {
    let passes = box_passes(request, MAX_VSZIP_RADIUS)?;
    let least = request.shape.plane_size(request.shape.planes() - 1);
    let side = |axis| if axis == Axis::Horizontal { least.width } else { least.height };
    if passes.iter().any(|&(axis, radius, _)| 2 * radius >= side(axis)) {
        return Err("its window is wider than a plane");
    }
    // It has special code for one equal pass along each axis, with other edges on floats.
    let is_square =
        matches!(passes[..], [(Axis::Horizontal, a, _), (Axis::Vertical, b, _)] if a == b);
    let edges = match request.shape.sample {
        Sample::Half => return Err("it has its own rounding of halves"),
        Sample::Float if is_square && request.version == [23, 1] => BoxEdges::Folded,
        Sample::Float if is_square => return Err("the edges of this version of it are not known"),
        _ => BoxEdges::Mirror,
    };
    let pass =
        |&(axis, radius, _): &_| Operation::BoxBlur { radius, axis, edges, rounding: radius };
    request.filter(&[c"clip"], |_| Chain::Apply(passes.iter().map(pass).collect()))
}
