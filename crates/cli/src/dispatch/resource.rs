//! Loads the buffer or image of a slot, and encodes it again for `--save`.

use std::io;
use std::path::Path;

use raddle::compute::{
    Descriptor, Format, ImageKind, Kind, MAX_RESOURCE_BYTES, Numbers, Slot, Texels,
};
use raddle::ir::Scalar;
use raddle::pixel::{Sample, Shape};

use super::flags::Source;
use super::memory::Memory;
use super::npy::{self, Layout};
use super::texels::{self, Form};
use crate::error::note;
use crate::picture::{
    Container, Decoder, Metadata, Picture, Settings, Target, check_size, invalid, samples,
};
use crate::{Error, Result, files};

/// Each channel stays where it is.
const SAME_CHANNELS: [usize; 4] = [0, 1, 2, 3];

pub(super) struct Resource {
    pub(super) slot: Slot,
    pub(super) memory: Memory,
    pub(super) texels: Option<Texels>,
    /// The type and shape in which it is saved as `*.npy`.
    layout: Layout,
    /// The form and the metadata of the picture that it came from.
    picture: Option<(Form, Metadata)>,
}

impl Resource {
    pub(super) fn load(
        slot: Slot,
        source: &Source,
        descriptor: Option<&Descriptor>,
    ) -> Result<Self> {
        let kind = descriptor.map(|descriptor| descriptor.kind);
        let wrong = |hint| match descriptor {
            Some(descriptor) => Error::new(format_args!("{descriptor} {hint}")),
            None => Error::new(format_args!("the shader has no image at slot {slot}")),
        };
        match (source, kind) {
            (_, Some(Kind::Sampler)) => Err(wrong("takes only --sampler")),
            (Source::Image(path), Some(Kind::Image(kind))) => {
                let stream = files::open(path)?;
                let image = match files::has_extension(path, "npy") {
                    true => npy::read(stream, files::length(path))
                        .and_then(|array| Self::from_array(slot, kind, array)),
                    false => {
                        let admit = |layout| admit_picture(kind, layout);
                        Decoder::only_picture(path, stream, &admit, "an image takes one")
                            .and_then(|(_, picture)| Self::from_picture(slot, kind, picture))
                    }
                };
                let action = format!("fill {} from", descriptor.expect("it has a kind"));
                image.map_err(|error| Error::io(&action, path, error))
            }
            (Source::Zeros(size), Some(Kind::Image(kind))) if size.len() == kind.coordinates => {
                Self::blank(slot, kind, size).ok_or_else(|| wrong("cannot be that large"))
            }
            (Source::Zeros(_), Some(Kind::Image(kind))) => {
                let form = ["a width", "a size such as 64x48", "a size such as 64x48x6"];
                Err(wrong(&format!("takes {} after --zeros", form[kind.coordinates - 1])))
            }
            (Source::Buffer(_), Some(Kind::Image(_))) => {
                Err(wrong("takes --image, and not --buffer"))
            }
            (Source::Image(_), _) => Err(wrong("takes --buffer, and not --image")),
            (Source::Buffer(path), _) => read_buffer(path).map(|array| Self::buffer(slot, array)),
            (Source::Zeros(size), _) => match size[..] {
                [bytes] => Ok(Self::buffer(slot, as_bytes(Memory::zeros(bytes as usize)))),
                _ => Err(wrong("takes a number of bytes after --zeros")),
            },
        }
    }

    fn buffer(slot: Slot, (layout, memory): (Layout, Memory)) -> Self {
        Self { slot, memory, texels: None, layout, picture: None }
    }

    /// An image of zeros, unless it is too large.
    fn blank(slot: Slot, kind: ImageKind, sides: &[u32]) -> Option<Self> {
        let widest = Form { scalar: Scalar::F32, channels: 4 }.format(kind.numbers());
        let size = [0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1));
        let texels = Texels { size, format: kind.format.unwrap_or(widest) };
        let bytes =
            sides.iter().try_fold(texels.format.bytes(), |all, &side| all.checked_mul(side))?;
        let memory =
            (bytes as usize <= MAX_RESOURCE_BYTES).then(|| Memory::zeros(bytes as usize))?;
        Some(Self {
            slot,
            memory,
            texels: Some(texels),
            layout: layout_of(kind, texels),
            picture: None,
        })
    }

    fn from_array(
        slot: Slot,
        kind: ImageKind,
        (layout, data): (Layout, Memory),
    ) -> io::Result<Self> {
        let (sides, channels) = match layout.shape.split_at_checked(kind.coordinates) {
            Some((sides, [])) => (sides, 1),
            Some((sides, &[channels @ 1..=4])) => (sides, channels as u8),
            _ => {
                let axes = ["depth", "height", "width"][3 - kind.coordinates..].join(", ");
                let shape: Vec<_> = layout.shape.iter().map(u64::to_string).collect();
                return Err(invalid(format!(
                    "its shape is ({}), and not ({axes}) or ({axes}, 1 to 4 channels)",
                    shape.join(", ")
                )));
            }
        };
        let numbers = kind.numbers();
        // Nobody means a 32-bit integer as a share of its greatest value.
        let suits = |scalar: &Scalar| match numbers {
            Numbers::Floats => scalar.is_float() || scalar.bits() <= 16,
            _ => scalar.is_int(),
        };
        let Some(scalar) = layout.scalar().filter(suits) else {
            let given = layout.scalar().map_or_else(|| layout.dtype.descr(), texels::name);
            return Err(invalid(format!("its type is {given}, but the image holds {numbers}")));
        };
        if sides.contains(&0) {
            return Err(invalid("it is empty"));
        }
        let size =
            [0, 1, 2].map(|axis| sides.iter().rev().nth(axis).map_or(1, |&side| side as u32));
        let (texels, memory) = fit(kind, size, Form { scalar, channels }, data, false)?;
        Ok(Self { slot, memory, texels: Some(texels), layout, picture: None })
    }

    fn from_picture(slot: Slot, kind: ImageKind, picture: Picture) -> io::Result<Self> {
        let Picture { frame, extras } = picture;
        let shape = frame.shape();
        let planes = samples::planes(&frame, extras.alpha.as_ref());
        let form = picture_form(shape.sample, planes.len() as u8);
        let pixels = Memory::copy_of(&samples::interleave(&planes, shape.sample, false));
        let size = [shape.size.width, shape.size.height, 1];
        let (texels, memory) = fit(kind, size, form, pixels, form.channels < 3)?;
        let (layout, picture) = (layout_of(kind, texels), Some((form, extras.metadata)));
        Ok(Self { slot, memory, texels: Some(texels), layout, picture })
    }

    /// Checks, before the shader runs, that the result can be saved under this name.
    pub(super) fn check_save(&self, path: &Path) -> io::Result<()> {
        match self.texels {
            _ if !files::has_extension(path, "png") => Ok(()),
            Some(Texels { size: [_, _, 1], .. }) => Ok(()),
            Some(_) => Err(invalid(format!(
                "the image at slot {} has depth, and a PNG has none",
                self.slot
            ))),
            None => {
                Err(invalid(format!("slot {} has a buffer, and a PNG holds an image", self.slot)))
            }
        }
    }

    /// The file that a name asks for, unless that is just the bytes in memory.
    pub(super) fn encode(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let convert = |Texels { format, .. }, to| {
            texels::convert(
                &self.memory,
                [Form::of(format), to],
                SAME_CHANNELS,
                format.channel.numbers(),
            )
        };
        match self.texels {
            Some(texels) if files::has_extension(path, "png") => {
                let stored = Form::of(texels.format);
                let input = self.picture.as_ref().map_or(stored, |it| it.0);
                let bits = stored.scalar.bits().min(input.scalar.bits());
                let sample = Sample::Integer(if bits > 8 { 16 } else { 8 });
                // Two channels are red and green, and not gray and alpha.
                let channels = if stored.channels == 2 { 3 } else { stored.channels };
                // Metadata such as a colour profile is true only of the same kind of picture.
                let kept = self.picture.clone().filter(|it| (it.0.channels < 3) == (channels < 3));
                let [width, height, _] = texels.size;
                check_size(width, height)?;
                let pixels = convert(texels, picture_form(sample, channels))?;
                let layout = samples::Layout::new(sample, channels.into(), (width, height));
                encode_png(&layout.split(&pixels, kept.unzip().1.unwrap_or_default())).map(Some)
            }
            _ if !files::has_extension(path, "npy") => Ok(None),
            Some(texels) => {
                let elements: u64 = self.layout.shape.iter().product();
                let channels = elements / texels.size.into_iter().map(u64::from).product::<u64>();
                let scalar = self.layout.scalar().expect("an image holds plain numbers");
                let data = convert(texels, Form { scalar, channels: channels as u8 })?;
                npy::encode(&self.layout, &data).map(Some)
            }
            None => npy::encode(&self.layout, &self.memory).map(Some),
        }
    }
}

/// The data of a `*.npy` file, or the bytes of any other.
pub(super) fn read_buffer(path: &Path) -> Result<(Layout, Memory)> {
    let (mut stream, length) = (files::open(path)?, files::length(path));
    let read = || match length {
        _ if files::has_extension(path, "npy") => npy::read(stream, length),
        _ if files::has_extension(path, "npz") => {
            Err(invalid("it is an archive of arrays; write one array with numpy.save"))
        }
        Some(bytes) if bytes > MAX_RESOURCE_BYTES as u64 => {
            Err(invalid(format!("it is over the limit of {MAX_RESOURCE_BYTES} bytes")))
        }
        Some(bytes) => Memory::read(stream, bytes as usize).map(as_bytes),
        // Only reading shows that a pipe is too long, so its limit is lower.
        None => files::read_all(&mut stream).map(|bytes| as_bytes(Memory::copy_of(&bytes))),
    };
    read().map_err(|error| Error::io("read", path, error))
}

fn as_bytes(memory: Memory) -> (Layout, Memory) {
    (Layout::new(Scalar::U8, vec![memory.len() as u64]), memory)
}

/// Refuses a picture that would be too large as an image.
fn admit_picture(kind: ImageKind, layout: samples::Layout) -> io::Result<()> {
    let Shape { sample, size, .. } = layout.plane;
    let format = format_for(kind, picture_form(sample, layout.channels as u8));
    Form::of(format).image_bytes(size.width as usize * size.height as usize).map(drop)
}

fn picture_form(sample: Sample, channels: u8) -> Form {
    let scalar = match sample {
        Sample::Integer(8) => Scalar::U8,
        Sample::Integer(_) => Scalar::U16,
        Sample::Half => Scalar::F16,
        Sample::Float => Scalar::F32,
    };
    Form { scalar, channels }
}

fn encode_png(Picture { frame, extras }: &Picture) -> io::Result<Vec<u8>> {
    let target = Target::new(Container::Png, frame.shape()).expect("an image is gray or RGB");
    let fitted = target.fit(frame, extras);
    fitted.losses.iter().for_each(|loss| note(&format!("warning: {loss}")));
    fitted.encode(Settings::default())
}

/// The array that holds these texels as they are.
fn layout_of(kind: ImageKind, texels: Texels) -> Layout {
    let Form { scalar, channels } = Form::of(texels.format);
    let sides = texels.size[..kind.coordinates].iter().rev().map(|&side| side.into());
    Layout::new(scalar, sides.chain((channels > 1).then_some(channels.into())).collect())
}

/// The format that the shader declares, or else the nearest to a file's `form`.
fn format_for(kind: ImageKind, form: Form) -> Format {
    kind.format.unwrap_or(form.format(kind.numbers()))
}

/// Brings a file's texels into [their format](format_for).
fn fit(
    kind: ImageKind,
    size: [u32; 3],
    form: Form,
    data: Memory,
    is_gray: bool,
) -> io::Result<(Texels, Memory)> {
    let format = format_for(kind, form);
    let sources = match (form.channels, format.channels) {
        (given, needed) if given == needed => SAME_CHANNELS,
        (3, 4) => SAME_CHANNELS,
        (_, 4) if is_gray => [0, 0, 0, 1],
        (given, needed) => {
            let plural = if given == 1 { "" } else { "s" };
            return Err(invalid(format!(
                "it has {given} channel{plural}, but {format} has {needed}"
            )));
        }
    };
    let memory = match Form::of(format) {
        same if same == form => data,
        other => texels::convert(&data, [form, other], sources, kind.numbers())?,
    };
    Ok((Texels { size, format }, memory))
}
