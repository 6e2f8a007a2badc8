//! What the samples of a clip stand for.
//!
//! A shader sees an integer sample as its code divided by the greatest code, so limited range is not expanded.
//! It sees a float as it is, except that chroma is moved up by a half to lie where that of integers does.

use raddle_ir::clip::{Family, Shape};
use raddle_ir::kernel::{Sample, Size};

/// The format of a clip, and the meaning of its samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Clip {
    /// Its planes.
    pub shape: Shape,
    /// The type of sample in its further plane of alpha, if it has one.
    pub alpha: Option<Sample>,
    /// How its YUV relates to RGB.
    pub matrix: Matrix,
    /// The codes of black and white. Floats always have the full range.
    pub range: Range,
    /// Where its chroma samples lie, across and down.
    pub siting: [Siting; 2],
}

/// The weights of red, green and blue in luma.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Matrix {
    /// Those of standard definition.
    Bt601,
    /// Those of high definition.
    Bt709,
    /// Those of ultra-high definition, with non-constant luminance.
    Bt2020,
    /// Those of the first NTSC television.
    Fcc,
    /// Those of the first HD video.
    Smpte240,
}

/// The codes that black and white have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Range {
    /// 16 and 235 at 8 bits, as in most video.
    Limited,
    /// The least and the greatest, as in most pictures.
    Full,
}

/// Where along one axis a chroma sample lies, among the luma samples that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Siting {
    /// On the leftmost or the topmost.
    First,
    /// In their middle.
    Centre,
    /// On the rightmost or the lowest.
    Last,
}

/// The map `x * factor + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Line {
    pub(crate) factor: f64,
    pub(crate) offset: f64,
}

/// The map of one colour to another. Each row has three factors and an offset.
pub(crate) type Affine = [[f64; 4]; 3];

pub(crate) const IDENTITY: Affine =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

impl Line {
    pub(crate) const IDENTITY: Self = Self { factor: 1.0, offset: 0.0 };

    pub(crate) fn inverse(self) -> Self {
        Self { factor: self.factor.recip(), offset: -self.offset / self.factor }
    }

    pub(crate) fn then(self, next: Self) -> Self {
        Self { factor: self.factor * next.factor, offset: self.offset * next.factor + next.offset }
    }
}

impl Matrix {
    /// The one that a video of this size most likely has.
    pub fn usual(Size { width, height }: Size) -> Self {
        if width >= 1280 || height > 576 { Self::Bt709 } else { Self::Bt601 }
    }

    fn weights(self) -> [f64; 3] {
        let [red, blue] = match self {
            Self::Bt601 => [0.299, 0.114],
            Self::Bt709 => [0.2126, 0.0722],
            Self::Bt2020 => [0.2627, 0.0593],
            Self::Fcc => [0.3, 0.11],
            Self::Smpte240 => [0.212, 0.087],
        };
        [red, 1.0 - red - blue, blue]
    }
}

impl Clip {
    /// A clip without alpha, with centred chroma and the usual matrix for its size. YUV has limited range, and
    /// gray and RGB the full one.
    pub fn new(shape: Shape) -> Self {
        let range = if shape.family == Family::Yuv { Range::Limited } else { Range::Full };
        let (matrix, siting) = (Matrix::usual(shape.size), [Siting::Centre; 2]);
        Self { shape, alpha: None, matrix, range, siting }
    }

    fn is_chroma(&self, plane: usize) -> bool {
        plane > 0 && self.shape.family == Family::Yuv
    }

    /// The map from the stored samples of a plane to what shaders see.
    pub(crate) fn seen(&self, plane: usize) -> Line {
        seen(self.shape.sample, self.is_chroma(plane))
    }

    /// The map to what shaders see from 0 for black and 1 for white, or for chroma from -0.5 to 0.5.
    pub(crate) fn levels(&self, plane: usize) -> Line {
        let codes = match (self.shape.sample, self.range, self.is_chroma(plane)) {
            (Sample::Half | Sample::Float, ..) => Line::IDENTITY,
            (Sample::Integer(bits), range, is_chroma) => {
                let step = (f64::from(bits) - 8.0).exp2();
                let [factor, offset] = match (range, is_chroma) {
                    (Range::Limited, false) => [219.0 * step, 16.0 * step],
                    (Range::Limited, true) => [224.0 * step, 128.0 * step],
                    (Range::Full, false) => [256.0 * step - 1.0, 0.0],
                    (Range::Full, true) => [256.0 * step - 1.0, 128.0 * step],
                };
                Line { factor, offset }
            }
        };
        codes.then(self.seen(plane))
    }

    /// The map from its colours, as shaders see them, to full-range RGB.
    pub(crate) fn decoding(&self) -> Affine {
        let [r, g, b] = self.matrix.weights();
        let [cb, cr] = [2.0 * (1.0 - b), 2.0 * (1.0 - r)];
        let rows = match self.shape.family {
            Family::Rgb => IDENTITY.map(|[x, y, z, _]| [x, y, z]),
            Family::Gray => [[1.0, 0.0, 0.0]; 3],
            Family::Yuv => [[1.0, 0.0, cr], [1.0, -cb * b / g, -cr * r / g], [1.0, cb, 0.0]],
        };
        let lines = [0, 1, 2].map(|plane| self.levels(plane).inverse());
        rows.map(|row| {
            let [x, y, z] = [0, 1, 2].map(|plane| row[plane] * lines[plane].factor);
            [x, y, z, (0..3).map(|plane| row[plane] * lines[plane].offset).sum()]
        })
    }

    /// The map from full-range RGB to its colours.
    pub(crate) fn encoding(&self) -> Affine {
        let luma @ [r, g, b] = self.matrix.weights();
        let [cb, cr] = [2.0 * (1.0 - b), 2.0 * (1.0 - r)];
        let rows = match self.shape.family {
            Family::Rgb => IDENTITY.map(|[x, y, z, _]| [x, y, z]),
            Family::Gray => [luma; 3],
            Family::Yuv => [luma, [-r / cb, -g / cb, 0.5], [0.5, -g / cr, -b / cr]],
        };
        std::array::from_fn(|plane| {
            let Line { factor, offset } = self.levels(plane);
            let [x, y, z] = rows[plane].map(|weight| weight * factor);
            [x, y, z, offset]
        })
    }

    /// The corner of the picture and its extent along each axis, in the samples of `plane`.
    pub(crate) fn extent(&self, plane: usize) -> [[f64; 2]; 2] {
        let Shape { size, subsampling, .. } = self.shape;
        let share = |axis: usize| match plane {
            0 => 1.0,
            _ => (-f64::from(subsampling[axis])).exp2(),
        };
        let corner = [0, 1].map(|axis| match self.siting[axis] {
            Siting::First => 0.5 - 0.5 * share(axis),
            Siting::Centre => 0.0,
            Siting::Last => 0.5 * share(axis) - 0.5,
        });
        [corner, [f64::from(size.width) * share(0), f64::from(size.height) * share(1)]]
    }
}

/// The map from a stored sample to what shaders see.
pub(crate) fn seen(sample: Sample, is_chroma: bool) -> Line {
    match sample {
        Sample::Integer(bits) => {
            Line { factor: (f64::from(bits).exp2() - 1.0).recip(), offset: 0.0 }
        }
        _ => Line { factor: 1.0, offset: if is_chroma { 0.5 } else { 0.0 } },
    }
}
