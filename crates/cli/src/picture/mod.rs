//! Pictures, and the files that hold them.
//!
//! [`Decoder`] turns a file of any format into [`Picture`]s. [`Target::fit`] makes a picture into
//! what an output can hold and lists what that loses, and [`Fitted::encode`] makes a file of it.
//! [`Container`] names the formats, and `samples` converts their pixels. Each other module calls the
//! crate that knows one format.

mod container;
mod decoder;
mod exr;
mod fit;
mod jpeg;
pub(crate) mod png;
mod pnm;
pub(crate) mod samples;
mod shape;
pub(crate) mod tiff;

use raddle::pixel::{Frame, Sample, Shape};

pub(crate) use container::Container;
pub(crate) use decoder::{ANY_LAYOUT, Decoder};
pub(crate) use fit::{Fitted, Loss, Settings, Target};
use shape::MAX_PIXELS;
pub(crate) use shape::{CHROMA, Y4M_CONTENTS, check_size, invalid};

/// The most bytes of a colour profile, or of the tags of a TIFF page.
const MAX_METADATA: usize = 1 << 26;

pub(crate) struct Picture {
    pub(crate) frame: Frame,
    pub(crate) extras: Extras,
}

impl Picture {
    /// The type of its alpha, if it has any.
    pub(crate) fn alpha(&self) -> Option<Sample> {
        Some(self.extras.alpha.as_ref()?.shape().sample)
    }
}

/// What a picture has besides its planes. It is passed on to the output, and only hooks see its alpha.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) alpha: Option<Frame>,
    pub(crate) metadata: Metadata,
}

/// What a file says besides its samples.
#[derive(Clone, Default)]
pub(crate) struct Metadata {
    /// An ICC profile.
    profile: Option<Vec<u8>>,
    exif: Option<Vec<u8>>,
    /// How a viewer is to turn the picture, by Exif's number, unless it is upright.
    orientation: Option<u8>,
    /// Whether the colours have been multiplied by alpha.
    is_premultiplied: bool,
    /// All that an output of the same format needs to keep the above and everything else.
    pub(crate) native: Native,
    /// The names of the parts of `native` that no other format can hold.
    native_only: Vec<String>,
    /// The names of the parts of the file that no output can hold.
    lost: Vec<String>,
}

/// Metadata in the terms of one format.
#[derive(Clone, Default)]
pub(crate) enum Native {
    #[default]
    None,
    Png(png::Origin),
    Jpeg(Vec<img_parts::jpeg::JpegSegment>),
    Tiff(tiff::Tags),
    Exr(Box<exr::Rest>),
    /// The lines of the header's comments.
    Pnm(Vec<u8>),
    /// The rest of the `FRAME` line.
    Y4m(String),
}

impl Metadata {
    /// Drops what holds only for a picture of the `old` shape: the further channels and the windows of OpenEXR.
    pub(crate) fn reshape(&mut self, old: Shape, new: Shape) {
        if matches!(self.native, Native::Exr(_))
            && (old.size, old.planes()) != (new.size, new.planes())
        {
            self.native = Native::None;
            self.lost.append(&mut self.native_only);
        }
    }

    fn set_exif(&mut self, exif: Option<&[u8]>) {
        let orientation = exif.and_then(image::metadata::Orientation::from_exif_chunk);
        self.orientation = orientation.map(|it| it.to_exif()).filter(|&number| number != 1);
        self.exif = exif.map(Vec::from);
    }
}

/// Names several things of one kind, as in "the channels `U`, `V`". A long list is cut short.
fn listed(kind: &str, names: impl IntoIterator<Item = String>) -> Option<String> {
    const MOST: usize = 6;
    let mut shown = Vec::new();
    let mut rest = "";
    for name in names.into_iter().map(|name| format!("`{name}`")) {
        match shown.contains(&name) {
            true => {}
            false if shown.len() == MOST => rest = " and more",
            false => shown.push(name),
        }
    }
    let plural = if shown.len() > 1 { "s" } else { "" };
    (!shown.is_empty()).then(|| format!("the {kind}{plural} {}{rest}", shown.join(", ")))
}
