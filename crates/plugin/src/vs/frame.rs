//! Handles for frames. A [`Frame`] may be shared and is read-only, and a [`NewFrame`] is writable.

use std::ffi::c_int;
use std::ptr;

use raddle::pixel::{Plane, PlaneMut, Size};
use vapoursynth4_sys as sys;

use super::format::Format;
use super::{Core, Info, Map, Result, api};

/// A video frame that may have other owners.
pub(crate) struct Frame(pub(super) *const sys::VSFrame);

impl Frame {
    pub(super) fn from_raw(frame: *const sys::VSFrame) -> Result<Self> {
        if frame.is_null() {
            Err("the core gave no frame; the GPU may be lost or out of memory".into())
        } else {
            Ok(Self(frame))
        }
    }

    pub(super) fn into_raw(self) -> *const sys::VSFrame {
        std::mem::ManuallyDrop::new(self).0
    }

    pub(crate) fn properties(&self) -> &Map {
        // SAFETY: the map lives as long as the frame, and changes only through a `NewFrame`.
        unsafe { Map::from_ptr((api().getFramePropertiesRO)(self.0)) }
    }

    /// Another handle to the same frame.
    pub(crate) fn share(&self) -> Self {
        // SAFETY: the frame is alive.
        Self(unsafe { (api().addFrameRef)(self.0) })
    }

    pub(crate) fn format(&self) -> Format {
        // SAFETY: the frame is a living video frame.
        Format(unsafe { (*(api().getVideoFrameFormat)(self.0)).clone() })
    }

    fn planes(&self) -> usize {
        self.format().planes()
    }

    pub(crate) fn size(&self, plane: usize) -> Size {
        assert!(plane < self.planes());
        let sides = [api().getFrameWidth, api().getFrameHeight];
        // SAFETY: the frame is alive, and has this plane.
        let [width, height] = sides.map(|side| unsafe { side(self.0, plane as c_int) } as u32);
        Size { width, height }
    }

    /// The stride of a plane, and the bytes of all its rows.
    pub(super) fn layout(&self, plane: usize) -> (usize, usize) {
        assert!(plane < self.planes());
        // SAFETY: the frame is alive, and has this plane.
        unsafe {
            let stride = (api().getStride)(self.0, plane as c_int) as usize;
            (stride, stride * (api().getFrameHeight)(self.0, plane as c_int) as usize)
        }
    }

    pub(crate) fn plane(&self, plane: usize) -> Plane<'_> {
        let (stride, bytes) = self.layout(plane);
        // SAFETY: the frame is alive and has this plane, which holds all its rows in full.
        unsafe {
            let data = (api().getReadPtr)(self.0, plane as c_int);
            assert!(!data.is_null(), "the frame is on the GPU");
            Plane { data: std::slice::from_raw_parts(data, bytes), stride }
        }
    }

    /// A frame with the same planes and properties, whose properties may be changed.
    pub(crate) fn copy(&self, core: Core) -> Result<NewFrame> {
        // SAFETY: the frame and the core are alive.
        let frame = Self::from_raw(unsafe { (api().copyFrame)(self.0, core.0) })?;
        Ok(NewFrame { frame, own: [false; 3] })
    }
}

// SAFETY: VapourSynth counts references atomically, and a frame that may be shared never changes.
unsafe impl Send for Frame {}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: this handle owns a reference.
        unsafe { (api().freeFrame)(self.0) }
    }
}

/// A frame that has no other owner yet, and so may be changed.
pub(crate) struct NewFrame {
    pub(super) frame: Frame,
    /// Which planes are its own and not shared with another frame.
    pub(super) own: [bool; 3],
}

impl NewFrame {
    /// Creates a frame of the clip `info`, with the properties of `like`. Each plane is shared with
    /// its source or, if it has none, is newly allocated. The frame is on the GPU if the sources
    /// are.
    pub(crate) fn new(
        core: Core,
        info: &Info,
        sources: [Option<&Frame>; 3],
        like: &Frame,
    ) -> Result<Self> {
        let sources = std::array::from_fn(|plane| sources[plane].zip(Some(plane)));
        Self::from_planes(core, info, sources, like.properties())
    }

    /// The same with any `properties`, where each source names the plane to share.
    pub(crate) fn from_planes(
        core: Core,
        info: &Info,
        sources: [Option<(&Frame, usize)>; 3],
        properties: &Map,
    ) -> Result<Self> {
        let frames = sources.map(|source| source.map(|(frame, _)| frame));
        let own = info.new_planes(frames);
        let frames = frames.map(|frame| frame.map_or(ptr::null(), |frame| frame.0));
        let planes = sources.map(|source| source.map_or(0, |(_, plane)| plane as c_int));
        let sys::VSVideoInfo { ref format, width, height, .. } = info.0;
        // SAFETY: both arrays cover all planes, and VapourSynth checks that the sources fit.
        let frame = unsafe {
            let (frames, planes) = (frames.as_ptr(), planes.as_ptr());
            (api().newVideoFrame2)(format, width, height, frames, planes, ptr::null(), core.0)
        };
        let mut this = Self { frame: Frame::from_raw(frame)?, own };
        this.properties_mut().copy_from(properties);
        Ok(this)
    }

    pub(crate) fn properties_mut(&mut self) -> &mut Map {
        // SAFETY: the map lives as long as the frame, which has no other user.
        unsafe { Map::from_mut_ptr((api().getFramePropertiesRW)(self.frame.0.cast_mut())) }
    }

    /// The planes that are its own, with their numbers.
    pub(crate) fn planes_mut(&mut self) -> impl Iterator<Item = (usize, PlaneMut<'_>)> {
        (0..3).filter(|&plane| self.own[plane]).map(|plane| {
            let (stride, bytes) = self.frame.layout(plane);
            // SAFETY: each plane is a separate allocation that only this frame has, and is handed
            // out once. Its bytes are whatever VapourSynth's allocator left there.
            unsafe {
                let data = (api().getWritePtr)(self.frame.0.cast_mut(), plane as c_int);
                assert!(!data.is_null(), "the frame is on the GPU");
                (plane, PlaneMut { data: std::slice::from_raw_parts_mut(data, bytes), stride })
            }
        })
    }

    pub(crate) fn finish(self) -> Frame {
        self.frame
    }
}
