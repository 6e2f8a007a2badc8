//! Makes a picture into what an output can hold, and lists what is lost on the way.

use std::borrow::Cow;
use std::{fmt, io};

use raddle::pixel::{Frame, Sample, Shape};

use super::container::Container::{self, *};
use super::samples::{self, Weight};
use super::{Extras, Metadata, Native, exr, jpeg, png, pnm, tiff};

/// What an output holds.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) container: Container,
    pub(crate) shape: Shape,
    pub(crate) has_alpha: bool,
}

/// A picture that its target can hold.
pub(crate) struct Fitted<'a> {
    pub(crate) frame: Cow<'a, Frame>,
    /// It has the frame's type of sample, except in OpenEXR, where each channel has its own.
    pub(crate) alpha: Option<Cow<'a, Frame>>,
    pub(crate) metadata: &'a Metadata,
    pub(crate) losses: Vec<Loss>,
    /// The Exif to add to a PNG or JPEG that is made from another format.
    pub(super) exif: Option<Cow<'a, [u8]>>,
    container: Container,
}

/// A part of a picture that does not reach the output as it was.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) cause: String,
    /// What is done about it, if the output is written.
    remedy: &'static str,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, so {}", self.cause, self.remedy)
    }
}

/// The choices that encoders have.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// JPEG's quality, from 1 to 100.
    pub(crate) quality: u8,
    /// Whether an encoder may start a thread for each core.
    pub(crate) has_all_cores: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { quality: 95, has_all_cores: false }
    }
}

impl Target {
    /// The target for frames of this shape, unless their colours would have to be converted.
    pub(crate) fn new(container: Container, shape: Shape) -> Option<Self> {
        let has_alpha = matches!(container, Png | Tiff | Exr | Pam);
        Some(Self { container, shape: container.nearest(shape)?, has_alpha })
    }

    pub(crate) fn fit<'a>(&self, frame: &'a Frame, extras: &'a Extras) -> Fitted<'a> {
        let Self { container, shape, has_alpha } = *self;
        let metadata = &extras.metadata;
        let mut losses = Vec::new();
        let mut lose = |cause, remedy| losses.push(Loss { cause, remedy });
        match (frame.shape().sample, shape.sample) {
            (Sample::Half | Sample::Float, Sample::Integer(_)) => lose(
                format!("{container} cannot hold the floats of {}", frame.shape()),
                "0 to 1 is scaled to its integers and the rest is clipped, with no change of gamma",
            ),
            (Sample::Integer(from), Sample::Integer(to)) if to < from => lose(
                format!("{container} cannot hold samples of {from} bits"),
                "they are scaled to fewer",
            ),
            _ => {}
        }
        let alpha = extras.alpha.as_ref().filter(|_| has_alpha);
        if alpha.is_none() && extras.alpha.is_some() {
            lose(format!("{container} of {shape} has no alpha"), "that is left out");
        }
        // OpenEXR always multiplies colours by alpha, TIFF may, and the other formats never do.
        let weight = alpha.and_then(|alpha| -> Option<Weight> {
            match (container, metadata.is_premultiplied) {
                (Exr, false) => Some((alpha, samples::multiply)),
                (Png | Pam, true) => Some((alpha, samples::divide)),
                _ => None,
            }
        });
        let frame = scaled(frame, shape, weight);
        let alpha = alpha.map(|alpha| match alpha.shape().sample {
            Sample::Half | Sample::Float if container == Exr => Cow::Borrowed(alpha),
            _ => scaled(alpha, Shape { sample: shape.sample, ..alpha.shape() }, None),
        });
        if container == Pbm && frame.bytes().iter().any(|&it| it != 0 && it != u8::MAX) {
            lose("PBM cannot hold shades of gray".into(), "each becomes black or white");
        }
        let (exif, left_out) = self.fit_metadata(metadata);
        if !left_out.is_empty() {
            let cause = format!("the {container} output cannot keep {}", left_out.join(", or "));
            lose(cause, "that is left out");
        }
        Fitted { frame, alpha, metadata, losses, exif, container }
    }

    /// The Exif that the output needs, and the names of the parts of `metadata` that it lacks.
    fn fit_metadata<'a>(&self, metadata: &'a Metadata) -> (Option<Cow<'a, [u8]>>, Vec<&'a str>) {
        let mut left_out: Vec<&str> = metadata.lost.iter().map(String::as_str).collect();
        let is_native = match metadata.native {
            Native::None | Native::Y4m(_) => false,
            Native::Png(_) => self.container == Png,
            Native::Jpeg(_) => self.container == Jpeg,
            Native::Tiff(_) => self.container == Tiff,
            Native::Exr(_) => self.container == Exr,
            Native::Pnm(_) => self.container.is_netpbm(),
        };
        if is_native {
            return (None, left_out);
        }
        // These are the most bytes that each format has for a profile and for Exif.
        let (profile_room, exif_room) = match self.container {
            Png => (usize::MAX, usize::MAX),
            Jpeg => (jpeg::MAX_PROFILE, jpeg::MAX_EXIF),
            Tiff => (usize::MAX, 0),
            _ => (0, 0),
        };
        if metadata.profile.as_ref().is_some_and(|profile| profile.len() > profile_room) {
            left_out.push("the ICC profile");
        }
        let exif = metadata.exif.as_deref().filter(|exif| exif.len() <= exif_room);
        if exif.is_none() && metadata.exif.is_some() {
            left_out.push("the Exif data");
        }
        if metadata.orientation.is_some() && !matches!(self.container, Png | Jpeg | Tiff) {
            left_out.push("the orientation that turns the picture upright");
        }
        left_out.extend(metadata.native_only.iter().map(String::as_str));
        let turn = || metadata.orientation.map(|it| tiff::exif_with_orientation(it).into());
        (exif.map(Cow::Borrowed).or_else(turn), left_out)
    }
}

fn scaled<'a>(frame: &'a Frame, shape: Shape, weight: Option<Weight>) -> Cow<'a, Frame> {
    match frame.shape() == shape && weight.is_none() {
        true => Cow::Borrowed(frame),
        false => Cow::Owned(samples::scale(frame, shape, weight)),
    }
}

impl Fitted<'_> {
    /// The bytes of a file that holds only this picture.
    pub(crate) fn encode(&self, settings: Settings) -> io::Result<Vec<u8>> {
        match self.container {
            Png => png::encode(self),
            Jpeg => jpeg::encode(self, settings.quality),
            Tiff => tiff::encode(self),
            Exr => exr::encode(self, settings.has_all_cores),
            Pbm | Pgm | Ppm | Pnm | Pam => pnm::encode(self, self.container),
            Y4m => unreachable!("Y4M is written as a stream"),
        }
    }

    /// Its planes, with alpha as the last.
    pub(super) fn planes(&self) -> Vec<&[u8]> {
        samples::planes(&self.frame, self.alpha.as_deref())
    }
}
