//! Classic video filters as pixel kernels: morphology, edge detection, blurs, merges and depth conversions.
//!
//! Each [`Operation`] computes one plane. On integers it gives the very samples of the filter of that name in
//! VapourSynth R81. On floats a sum may be taken in another order. Halves are computed as floats.
//!
//! | Module | Job |
//! |---|---|
//! | `sketch` | Reads and writes the samples of the kernel being built. |
//! | `morphology` | Has the filters that rank or average a 3x3 window. |
//! | `linear` | Has the weighted sums: convolutions, gradients, box blurs and averages of frames. |
//! | `merge` | Has the filters that combine two images. |
//! | `point` | Has the functions of one sample. |
//!
//! Sums and extremes of a window are taken along each row first. The JIT computes several rows at once, and
//! these then share that work. Formulas are also arranged so that ranges show their steps to fit narrow lanes.

#![forbid(unsafe_code)]

mod linear;
mod merge;
mod morphology;
mod point;
mod sketch;

use raddle_ir::kernel::{Kernel, Sample, Storage};
use raddle_opt::number::Number;

use self::sketch::{Sketch, sketch};

/// A filter of one plane. Unless it says otherwise, it takes one image, mirrors that at its edges, and gives
/// samples of the same type. `peak` is the greatest integer of that type, and `half` is `(peak + 1) / 2`.
/// Parameters that are sample values must be whole and from 0 to `peak` for integers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operation {
    /// The greatest of a sample and some of its neighbours.
    Maximum {
        /// The most by which a sample may change.
        threshold: Option<f32>,
        /// Which of the 3x3 window count, in reading order.
        neighbours: [bool; 8],
    },
    /// The least of a sample and some of its neighbours.
    Minimum {
        /// The most by which a sample may change.
        threshold: Option<f32>,
        /// Which of the 3x3 window count, in reading order.
        neighbours: [bool; 8],
    },
    /// The greater of a sample and the mean of its eight neighbours.
    Inflate {
        /// The most by which a sample may change.
        threshold: Option<f32>,
    },
    /// The lesser of a sample and the mean of its eight neighbours.
    Deflate {
        /// The most by which a sample may change.
        threshold: Option<f32>,
    },
    /// The median of a 3x3 window.
    Median,
    /// The length of the gradient, with the weights 1, 2, 1 across it.
    Sobel {
        /// The factor of the result.
        scale: f32,
    },
    /// The length of the gradient, with the weights 1, 1, 1 across it.
    Prewitt {
        /// The factor of the result.
        scale: f32,
    },
    /// A weighted sum over a window, which is then divided and moved.
    Convolution {
        /// The weights, row by row. For integers they are whole, and no sum may pass the range of an `i32`.
        weights: Vec<f32>,
        /// The width of the window. Both sides are odd.
        columns: usize,
        /// What the sum is divided by.
        divisor: f32,
        /// What is added after that.
        bias: f32,
        /// Whether the result's magnitude is taken.
        absolute: bool,
    },
    /// The mean of `2 * radius + 1` samples along one axis.
    BoxBlur {
        /// How far it reaches to each side. The time for a sample grows with it.
        radius: u32,
        /// Along which axis it reaches.
        axis: Axis,
        /// What lies beyond the edges.
        edges: BoxEdges,
        /// What is added to a sum of integers before it is divided and rounded down.
        rounding: u32,
    },
    /// A weighted mean of one image for each weight.
    Average {
        /// The weights. For integers they are whole, and no sum may pass the range of an `i32`.
        weights: Vec<f32>,
        /// What the sum is divided by.
        divisor: f32,
        /// Whether integers count from `half`, as chroma does.
        is_centred: bool,
    },
    /// The first of two images minus the second, plus `half` for integers.
    MakeDiff,
    /// The sum of two images, minus `half` for integers.
    MergeDiff,
    /// A blend of two images.
    Merge {
        /// The share of the second, from 0 to 1. For integers it is rounded to 15 bits.
        weight: f32,
    },
    /// A blend of two images, in which a third gives the share of the second.
    MaskedMerge,
    /// One of two values, by a comparison.
    Binarize {
        /// The least sample that gives `high`.
        threshold: f32,
        /// The result below the threshold.
        low: f32,
        /// The result for all other samples.
        high: f32,
    },
    /// The negative of an image.
    Invert {
        /// Whether floats lie around 0, as chroma does, and not from 0 to 1.
        is_centred: bool,
    },
    /// The sample within two limits.
    Limit {
        /// The lower limit.
        least: f32,
        /// The upper limit.
        most: f32,
    },
    /// Maps one range to another, through a power.
    Levels {
        /// The range to which samples are limited first.
        input: [f32; 2],
        /// The reciprocal of the exponent.
        gamma: f32,
        /// What the ends of `input` become.
        output: [f32; 2],
    },
    /// `sample * factor + offset` as another type of sample.
    Convert {
        /// The type of the result.
        to: Sample,
        /// The factor.
        factor: f32,
        /// What is added to the product.
        offset: f32,
        /// Whether the product is left unrounded.
        is_fused: bool,
    },
}

/// A direction in a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Along a row.
    Horizontal,
    /// Along a column.
    Vertical,
}

/// What a box blur reads in place of a sample beyond an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxEdges {
    /// The sample at the edge.
    Clamp,
    /// The mirror image, with the edge sample doubled.
    Mirror,
    /// At the start, the mirror image without the edge sample. At the end, the sample that lies as far before
    /// the current one as the read lies beyond the last. The plane must be longer than twice the radius.
    Folded,
}

impl Operation {
    /// Its kernel for inputs with samples of this type, which has at most 16 bits if it is an integer. If the
    /// bytes of a table come with it, the kernel takes that as a last input.
    pub fn kernel(&self, sample: Sample) -> (Kernel, Option<Vec<u8>>) {
        assert!(!matches!(sample, Sample::Integer(..8 | 17..)), "no filter takes {sample:?}");
        let (inputs, output) = match self {
            Self::Average { weights, .. } => (weights.len(), sample),
            Self::MakeDiff | Self::MergeDiff | Self::Merge { .. } => (2, sample),
            Self::MaskedMerge => (3, sample),
            Self::Convert { to, .. } => (1, *to),
            _ => (1, sample),
        };
        sketch(sample, inputs, output, |sketch| self.emit(sketch))
    }

    fn emit<'a>(&self, s: &Sketch<'a>) -> Number<'a> {
        use morphology::Direction::{Down, Up};
        match *self {
            Self::Maximum { threshold, neighbours } => {
                morphology::extreme(s, Up, neighbours, threshold)
            }
            Self::Minimum { threshold, neighbours } => {
                morphology::extreme(s, Down, neighbours, threshold)
            }
            Self::Inflate { threshold } => morphology::toward_mean(s, Up, threshold),
            Self::Deflate { threshold } => morphology::toward_mean(s, Down, threshold),
            Self::Median => morphology::median(s),
            Self::Sobel { scale } => linear::gradient(s, 2.0, scale),
            Self::Prewitt { scale } => linear::gradient(s, 1.0, scale),
            Self::Convolution { ref weights, columns, divisor, bias, absolute } => {
                let value = linear::scaled(linear::window_sum(s, weights, columns), divisor, bias);
                s.store(if absolute { value.unary(raddle_ir::Alu::FAbs) } else { value })
            }
            Self::BoxBlur { radius, axis, edges, rounding } => {
                linear::box_blur(s, radius.cast_signed(), axis, edges, rounding)
            }
            Self::Average { ref weights, divisor, is_centred } => {
                linear::average(s, weights, divisor, is_centred)
            }
            Self::MakeDiff => merge::make_diff(s),
            Self::MergeDiff => merge::merge_diff(s),
            Self::Merge { weight } => merge::merge(s, weight),
            Self::MaskedMerge => merge::masked_merge(s),
            Self::Binarize { threshold, low, high } => point::binarize(s, threshold, [low, high]),
            Self::Invert { is_centred } => point::invert(s, is_centred),
            Self::Limit { least, most } => s.own(0).clamp(s.value(least), s.value(most)),
            Self::Levels { input, gamma, output } => point::levels(s, input, gamma, output),
            Self::Convert { factor, offset, is_fused, .. } => {
                point::convert(s, factor, offset, is_fused)
            }
        }
    }
}

/// The kernel that copies a plane.
pub fn copy(format: Storage) -> Kernel {
    let sample = match format {
        Storage::F16 => Sample::Half,
        Storage::F32 => Sample::Float,
        integer => Sample::Integer(8 * integer.bytes() as u8),
    };
    sketch(sample, 1, sample, |sketch| sketch.own(0)).0
}
