//! Requests the input frames of a filter, and presents them to the library as [`Frames`].

use std::ffi::CStr;

use raddle::pixel::{FrameInfo, Frames, Plane, Property};
use smallvec::SmallVec;

use crate::vs::{Context, Dependency, Frame, Node, Result};

/// The clips from which each output frame needs one frame. A clip that is never read is `None`.
pub(crate) struct Clips(Vec<Option<Node>>);

impl IntoIterator for Clips {
    type Item = Option<Node>;
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Clips {
    pub(crate) fn all(clips: Vec<Node>) -> Self {
        Self(clips.into_iter().map(Some).collect())
    }

    /// Keeps only the clips that are `used`. The first must be among them.
    pub(crate) fn some(clips: Vec<Node>, used: &[bool]) -> Self {
        Self(clips.into_iter().zip(used).map(|(clip, used)| used.then_some(clip)).collect())
    }

    /// The dependencies to declare for a filter whose output has `length` frames.
    pub(crate) fn dependencies(&self, length: i32) -> Vec<Dependency> {
        self.0.iter().flatten().map(|clip| Dependency::new(clip, length, true)).collect()
    }

    pub(crate) fn request(&self, context: &Context) {
        self.0.iter().flatten().for_each(|clip| context.request(clip));
    }

    pub(crate) fn frames(&self, context: &Context) -> Result<Inputs> {
        let frames =
            self.0.iter().map(|clip| clip.as_ref().map(|node| context.frame(node)).transpose());
        Ok(Inputs { number: context.number, frames: frames.collect::<Result<_>>()? })
    }
}

/// One frame from each of a filter's [`Clips`].
pub(crate) struct Inputs {
    number: i32,
    frames: SmallVec<[Option<Frame>; 8]>,
}

impl Inputs {
    /// These frames, for the output frame with this number.
    pub(crate) fn new(number: i32, frames: Vec<Frame>) -> Self {
        Self { number, frames: frames.into_iter().map(Some).collect() }
    }

    pub(crate) fn frame(&self, clip: usize) -> &Frame {
        self.frames[clip].as_ref().expect("a clip that is read is requested")
    }

    /// What `visit` gives for each frame, or the default for a clip that has none.
    pub(crate) fn map<'a, T: Default>(
        &'a self,
        mut visit: impl FnMut(&'a Frame) -> T,
    ) -> SmallVec<[T; 8]> {
        self.frames.iter().map(|frame| frame.as_ref().map(&mut visit).unwrap_or_default()).collect()
    }

    /// For each of the output's `planes`, the input frame that it can share instead of copying.
    /// `clip` maps a plane to the clip that it is a copy of, if any.
    pub(crate) fn shared(
        &self,
        planes: usize,
        clip: impl Fn(usize) -> Option<usize>,
    ) -> [Option<&Frame>; 3] {
        std::array::from_fn(|plane| {
            if plane < planes { clip(plane).map(|clip| self.frame(clip)) } else { None }
        })
    }
}

impl FrameInfo for Inputs {
    fn number(&self) -> i32 {
        self.number
    }

    fn property(&self, clip: usize, key: &CStr) -> Option<Property> {
        self.frame(clip).properties().property(key)
    }
}

impl Frames for Inputs {
    fn plane(&self, clip: usize, plane: usize) -> Plane<'_> {
        self.frame(clip).plane(plane)
    }
}
