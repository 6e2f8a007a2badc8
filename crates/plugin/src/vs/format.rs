//! Converts VapourSynth's descriptions of formats and clips to the library's types.

use std::ffi::c_int;

use raddle::pixel::{Family, Sample, Shape, Size};
use vapoursynth4_sys as sys;

use super::Frame;

/// The values of `_Matrix`, `_Transfer` and `_Primaries` for RGB, and for what is not known.
pub(crate) const RGB: i64 = 0;
pub(crate) const UNSPECIFIED: i64 = 2;

/// The colour family, sample type and subsampling of a frame.
#[derive(Clone, PartialEq)]
pub(crate) struct Format(pub(super) sys::VSVideoFormat);

impl Format {
    pub(crate) fn planes(&self) -> usize {
        self.0.num_planes as usize
    }

    pub(crate) fn sample(&self) -> Sample {
        match (self.0.sample_type, self.0.bits_per_sample) {
            (sys::VSSampleType::Integer, bits) => Sample::Integer(bits as u8),
            (sys::VSSampleType::Float, 16) => Sample::Half,
            (sys::VSSampleType::Float, _) => Sample::Float,
        }
    }
}

/// The format, size and length of a clip.
#[derive(Clone)]
pub(crate) struct Info(pub(super) sys::VSVideoInfo);

impl Info {
    pub(crate) fn length(&self) -> i32 {
        self.0.num_frames
    }

    /// The frames in a second, unless that varies.
    pub(crate) fn frame_rate(&self) -> Option<f64> {
        (self.0.fps_num > 0 && self.0.fps_den > 0)
            .then(|| self.0.fps_num as f64 / self.0.fps_den as f64)
    }

    /// The same clip with frames of another size, and perhaps of another format.
    pub(crate) fn with_frames(mut self, format: Option<Format>, size: Size) -> Self {
        self.0.format = format.map_or(self.0.format, |format| format.0);
        (self.0.width, self.0.height) = (size.width as c_int, size.height as c_int);
        self
    }

    /// The same clip with only its first plane.
    pub(crate) fn into_gray(mut self) -> Self {
        let format = &mut self.0.format;
        format.color_family = sys::VSColorFamily::Gray;
        (format.sub_sampling_w, format.sub_sampling_h, format.num_planes) = (0, 0, 1);
        self
    }

    /// The shape of the frames, unless they may differ.
    pub(crate) fn shape(&self) -> Option<Shape> {
        let format = &self.0.format;
        let family = match format.color_family {
            sys::VSColorFamily::Undefined => return None,
            sys::VSColorFamily::Gray => Family::Gray,
            sys::VSColorFamily::RGB => Family::Rgb,
            sys::VSColorFamily::YUV => Family::Yuv,
        };
        (self.0.width > 0).then(|| Shape {
            family,
            sample: Format(format.clone()).sample(),
            size: Size { width: self.0.width as u32, height: self.0.height as u32 },
            subsampling: [format.sub_sampling_w as u8, format.sub_sampling_h as u8],
        })
    }

    /// Which planes of a frame must be allocated, because they have no source to share.
    pub(super) fn new_planes(&self, sources: [Option<&Frame>; 3]) -> [bool; 3] {
        std::array::from_fn(|plane| {
            sources[plane].is_none() && plane < self.0.format.num_planes as usize
        })
    }

    /// The same clip with samples of another type.
    pub(crate) fn with_sample(mut self, sample: Sample) -> Self {
        let format = &mut self.0.format;
        format.sample_type = match sample {
            Sample::Integer(_) => sys::VSSampleType::Integer,
            Sample::Half | Sample::Float => sys::VSSampleType::Float,
        };
        format.bits_per_sample = sample.bits().into();
        format.bytes_per_sample = sample.storage().bytes() as c_int;
        self
    }
}
