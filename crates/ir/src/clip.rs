//! The shape of a clip, for which the front ends of pixel programs and of hooks both compile.

use std::fmt;

use crate::kernel::{Sample, Size};

/// The colour family of a clip. The discriminants are the numbers that infix programs see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// One plane.
    Gray = 1,
    /// Red, green and blue.
    Rgb,
    /// Luma and two planes of chroma.
    Yuv,
}

/// The format and size of a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Its colour family.
    pub family: Family,
    /// The type of its samples.
    pub sample: Sample,
    /// The size of its first plane.
    pub size: Size,
    /// How many times the width and the height are halved in the other planes, rounding up.
    pub subsampling: [u8; 2],
}

impl Shape {
    /// A clip without subsampling.
    pub fn new(family: Family, sample: Sample, width: u32, height: u32) -> Self {
        Self { family, sample, size: Size { width, height }, subsampling: [0, 0] }
    }

    /// The number of planes.
    pub fn planes(&self) -> usize {
        if self.family == Family::Gray { 1 } else { 3 }
    }

    /// The size of one plane.
    pub fn plane_size(&self, plane: usize) -> Size {
        let [x, y] = if plane == 0 { [0, 0] } else { self.subsampling };
        Size { width: self.size.width.div_ceil(1 << x), height: self.size.height.div_ceil(1 << y) }
    }

    /// The bytes of one row of a plane, without padding.
    pub fn row_bytes(&self, plane: usize) -> usize {
        self.plane_size(plane).width as usize * self.sample.storage().bytes()
    }

    /// The bytes of one plane, without padding.
    pub fn plane_bytes(&self, plane: usize) -> usize {
        self.row_bytes(plane) * self.plane_size(plane).height as usize
    }

    /// The bytes of all planes, without padding.
    pub fn bytes(&self) -> usize {
        (0..self.planes()).map(|plane| self.plane_bytes(plane)).sum()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Size { width, height } = self.size;
        let float = if matches!(self.sample, Sample::Integer(_)) { "" } else { " float" };
        write!(f, "{width}x{height} {}-bit{float} ", self.sample.bits())?;
        match self.family {
            Family::Gray => f.write_str("gray"),
            Family::Rgb => f.write_str("RGB"),
            Family::Yuv => {
                let Size { width, height } = self.plane_size(1);
                write!(f, "YUV with {width}x{height} chroma")
            }
        }
    }
}
