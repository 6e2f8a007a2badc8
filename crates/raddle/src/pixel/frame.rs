//! Frames in memory. A host with its own frames implements [`Frames`], and other users can use
//! [`Frame`] and [`Inputs`].

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};

use super::{FrameInfo, Plane, PlaneMut, Property, Shape};

/// The inputs of one run: a frame of each clip.
pub trait Frames: FrameInfo {
    /// The samples of one plane of a clip's frame.
    fn plane(&self, clip: usize, plane: usize) -> Plane<'_>;
}

/// A frame whose planes lie one after another, without padding and in the machine's byte order.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Its properties.
    pub properties: BTreeMap<CString, Property>,
    shape: Shape,
    bytes: Vec<u8>,
}

impl Frame {
    /// A frame whose samples are all 0.
    pub fn new(shape: Shape) -> Self {
        Self { properties: BTreeMap::new(), shape, bytes: vec![0; shape.bytes()] }
    }

    /// Its format and size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The samples of all planes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The samples of all planes, for writing.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// One plane.
    pub fn plane(&self, plane: usize) -> Plane<'_> {
        let start: usize = (0..plane).map(|earlier| self.shape.plane_bytes(earlier)).sum();
        let data = &self.bytes[start..][..self.shape.plane_bytes(plane)];
        Plane { data, stride: self.shape.row_bytes(plane) }
    }

    /// Each plane, for writing.
    pub fn planes_mut(&mut self) -> impl Iterator<Item = PlaneMut<'_>> {
        let shape = self.shape;
        let mut rest = &mut self.bytes[..];
        (0..shape.planes()).map(move |plane| {
            let data = rest.split_off_mut(..shape.plane_bytes(plane));
            PlaneMut {
                data: data.expect("a frame holds its planes"),
                stride: shape.row_bytes(plane),
            }
        })
    }
}

/// [`Frame`]s as the inputs of a run.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<'a> {
    /// The number of the frame being made.
    pub number: i32,
    /// A frame of each clip.
    pub frames: &'a [Frame],
}

impl FrameInfo for Inputs<'_> {
    fn number(&self) -> i32 {
        self.number
    }

    fn property(&self, clip: usize, key: &CStr) -> Option<Property> {
        self.frames[clip].properties.get(key).copied()
    }
}

impl Frames for Inputs<'_> {
    fn plane(&self, clip: usize, plane: usize) -> Plane<'_> {
        self.frames[clip].plane(plane)
    }
}
