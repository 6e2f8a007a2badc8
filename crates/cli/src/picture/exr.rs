//! Reads and writes OpenEXR, as gray or RGB of halves or floats.
//!
//! A file has parts, each with channels of any names. One set of colour channels becomes the
//! picture. The other channels and parts, and all attributes, pass from an OpenEXR to an OpenEXR.

use std::collections::HashSet;
use std::io::{self, Cursor};

use exr::block::UncompressedBlock;
use exr::block::reader::ChunksReader;
use exr::meta::BlockDescription;
use exr::meta::attribute::{ChannelDescription, LevelMode, SampleType};
use exr::meta::header::Header;
use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, Error, FlatImage, FlatSamples, Image,
    ImageAttributes, Layer, LayerAttributes, LineOrder, ReadChannels, ReadLayers, WritableImage,
    f16,
};
use half::slice::HalfFloatSliceExt;
use raddle::pixel::{Frame, Sample};

use super::decoder::Admit;
use super::samples::Layout;
use super::{Fitted, MAX_PIXELS, Metadata, Native, Picture, check_size, invalid, listed};
use crate::files::Seekable;

/// The most samples in all channels of a file, which is as many as the largest RGBA picture has.
const MAX_SAMPLES: u64 = 4 * MAX_PIXELS;
/// The attributes that every file has, or that say only how it is stored.
const PLAIN: [&str; 13] = [
    "channels",
    "chunkCount",
    "compression",
    "dataWindow",
    "displayWindow",
    "dwaCompressionLevel",
    "lineOrder",
    "name",
    "pixelAspectRatio",
    "screenWindowCenter",
    "screenWindowWidth",
    "tiles",
    "type",
];

/// A file without the channels that are the picture.
#[derive(Clone)]
pub(crate) struct Rest {
    image: FlatImage,
    /// The part that had those channels, and their descriptions, with alpha as the last.
    part: usize,
    channels: Vec<ChannelDescription>,
}

pub(super) fn decode(mut file: Box<dyn Seekable>, admit: Admit<'_>) -> io::Result<Picture> {
    let headers = check(&mut file)?;
    let (part, chosen) = find_picture(&headers)?;
    if chosen.iter().any(|it| it.sample_type == SampleType::U32) {
        return Err(invalid("the OpenEXR's colours are integers, and only floats are supported"));
    }
    let is_half = chosen.iter().all(|it| it.sample_type == SampleType::F16);
    let sample = if is_half { Sample::Half } else { Sample::Float };
    let size = headers[part].layer_size;
    let layout = Layout::new(sample, chosen.len(), (size.0 as u32, size.1 as u32));
    admit(layout)?;
    file.rewind()?;
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let reader = reader.all_layers().all_attributes().non_parallel();
    let mut image = reader.from_buffered(file).map_err(damaged)?;

    let list = &mut image.layer_data[part].channel_data.list;
    let take = |channel: &ChannelDescription| {
        let index = list.iter().position(|it| it.name == channel.name).expect("the header has it");
        list.remove(index).sample_data
    };
    let channels: Vec<_> = chosen.iter().map(take).collect();
    let metadata = describe(&headers, Rest { image, part, channels: chosen });
    Ok(layout.fill(metadata, |planes| {
        for (plane, channel) in planes.iter_mut().zip(channels) {
            match channel {
                FlatSamples::F16(halves) if is_half => {
                    plane.copy_from_slice(bytemuck::cast_slice(halves.reinterpret_cast()))
                }
                FlatSamples::F32(floats) => plane.copy_from_slice(bytemuck::cast_slice(&floats)),
                _ => plane.copy_from_slice(bytemuck::cast_slice(&Vec::from_iter(
                    channel.values_as_f32(),
                ))),
            }
        }
    }))
}

/// Reads the headers, and sees that the file is within the limits and has each block once. The
/// decoder would fill its planes first, and leave a missing block black.
fn check(file: &mut dyn Seekable) -> io::Result<Vec<Header>> {
    let reader = exr::block::read(file, false).map_err(damaged)?;
    let headers = reader.headers().to_vec();
    let mut samples = 0;
    for header in &headers {
        let [width, height] = [header.layer_size.0, header.layer_size.1];
        check_size(width.try_into().unwrap_or(u32::MAX), height.try_into().unwrap_or(u32::MAX))?;
        samples += (width * height) as u64 * header.channels.list.len() as u64;
    }
    if samples > MAX_SAMPLES {
        return Err(invalid(format!("the OpenEXR has over {MAX_SAMPLES} samples in all")));
    }
    let mut chunks = reader.all_chunks(false).map_err(damaged)?;
    let mut seen = HashSet::new();
    while let Some(chunk) = chunks.read_next_chunk() {
        let chunk = chunk.map_err(damaged)?;
        let place = headers[chunk.layer_index].get_block_data_indices(&chunk.compressed_block);
        if !seen.insert((chunk.layer_index, place.map_err(damaged)?)) {
            return Err(invalid("the OpenEXR is damaged: it has a block twice"));
        }
        // One block shows whether the width and the channels in the header are true.
        if seen.len() == 1 {
            UncompressedBlock::decompress_chunk(chunk, chunks.meta_data(), false)
                .map_err(damaged)?;
        }
    }
    Ok(headers)
}

/// Finds the first part with a picture, and that picture's channels.
fn find_picture(headers: &[Header]) -> io::Result<(usize, Vec<ChannelDescription>)> {
    let in_part = |(part, header): (usize, &Header)| {
        let all = &header.channels.list;
        let find = |layer: &[u8], name: &str| {
            let wanted = [layer, name.as_bytes()].concat();
            all.iter().find(|it| it.name.as_slice() == wanted).cloned()
        };
        let set = |layer: &[u8], colours: &[&str]| {
            let found: Vec<_> = colours.iter().map(|it| find(layer, it)).collect::<Option<_>>()?;
            Some(found.into_iter().chain(find(layer, "A")).collect())
        };
        // A layer is the start of its channels' names, as in `diffuse.R`. Beside `RY`, `Y` is only
        // the luminance of a colour picture.
        let mut layers = all.iter().filter_map(|it| it.name.as_slice().strip_suffix(b"R"));
        let channels = set(b"", &["R", "G", "B"])
            .or_else(|| set(b"", &["Y"]).filter(|_| find(b"", "RY").is_none()))
            .or_else(|| layers.find_map(|layer| set(layer, &["R", "G", "B"])));
        channels.map(|channels| (part, channels))
    };
    let first = &headers[0].channels.list;
    let lone = || (first.len() == 1).then(|| (0, vec![first[0].clone()]));
    headers.iter().enumerate().find_map(in_part).or_else(lone).ok_or_else(|| {
        let found = listed("channel", first.iter().map(|it| it.name.to_string()));
        invalid(format!("the OpenEXR has {}, and not RGB or gray", found.unwrap_or_default()))
    })
}

fn describe(headers: &[Header], rest: Rest) -> Metadata {
    let header = &headers[rest.part];
    let channels = rest.image.layer_data.iter().flat_map(|layer| &layer.channel_data.list);
    let attributes = header.all_named_attributes().map(|it| it.0.escape_ascii().to_string());
    let mut attributes: Vec<_> = attributes.filter(|name| !PLAIN.contains(&&**name)).collect();
    attributes.sort();
    let shared = &header.shared_attributes;
    let native_only = [
        listed("other OpenEXR channel", channels.map(|it| it.name.to_string())),
        listed("OpenEXR attribute", attributes),
        (header.data_window() != shared.display_window).then(|| "the display window".into()),
        (shared.pixel_aspect != 1.0).then(|| "the pixel aspect ratio".into()),
    ];
    let has_levels = headers.iter().any(|header| {
        matches!(header.blocks, BlockDescription::Tiles(it) if it.level_mode != LevelMode::Singular)
    });
    Metadata {
        is_premultiplied: true,
        native_only: native_only.into_iter().flatten().collect(),
        lost: Vec::from_iter(has_levels.then(|| "the smaller levels of the mipmap".into())),
        native: Native::Exr(rest.into()),
        ..Metadata::default()
    }
}

fn damaged(error: Error) -> io::Error {
    match error {
        Error::Io(error) => error,
        // This is what the decoder makes of the end of the file.
        Error::Invalid(why) if why.contains("missing bytes") => io::ErrorKind::UnexpectedEof.into(),
        Error::NotSupported(what) => invalid(format!("the OpenEXR is not supported: {what}")),
        Error::Invalid(what) => invalid(format!("the OpenEXR is damaged: invalid {what}")),
        Error::Aborted => io::Error::other(error),
    }
}

pub(super) fn encode(picture: &Fitted, is_parallel: bool) -> io::Result<Vec<u8>> {
    let Rest { mut image, part, channels } = match &picture.metadata.native {
        Native::Exr(rest) => Rest::clone(rest),
        _ => Rest::blank(&picture.frame),
    };
    let frames = [Some(&*picture.frame), picture.alpha.as_deref()].into_iter().flatten();
    let planes =
        frames.flat_map(|it| (0..it.shape().planes()).map(move |plane| samples(it, plane)));
    let list = &mut image.layer_data[part].channel_data.list;
    for (ChannelDescription { name, quantize_linearly, sampling, .. }, sample_data) in
        channels.into_iter().zip(planes)
    {
        list.push(AnyChannel { name, sample_data, quantize_linearly, sampling });
    }
    list.sort_by(|a, b| a.name.cmp(&b.name));
    for Layer { encoding, .. } in &mut image.layer_data {
        // A lossy method would change the results, and the channels that are only passed on.
        if encoding.compression.may_loose_data() {
            encoding.compression = Compression::ZIP16;
        }
        encoding.line_order = LineOrder::Increasing;
    }
    let mut file = Cursor::new(Vec::new());
    let writer = if is_parallel { image.write() } else { image.write().non_parallel() };
    writer.to_buffered(&mut file).map_err(io::Error::other)?;
    Ok(file.into_inner())
}

fn samples(frame: &Frame, plane: usize) -> FlatSamples {
    let bytes = frame.plane(plane).data;
    match frame.shape().sample {
        Sample::Half => {
            FlatSamples::F16(bytes.as_chunks().0.iter().map(|&it| f16::from_ne_bytes(it)).collect())
        }
        _ => {
            FlatSamples::F32(bytes.as_chunks().0.iter().map(|&it| f32::from_ne_bytes(it)).collect())
        }
    }
}

impl Rest {
    /// A file of one part that is to hold only `frame`.
    fn blank(frame: &Frame) -> Self {
        let shape = frame.shape();
        let size = (shape.size.width as usize, shape.size.height as usize);
        let encoding = Encoding { blocks: Blocks::ScanLines, ..Encoding::SMALL_LOSSLESS };
        let channels = AnyChannels { list: Default::default() };
        let layer = Layer::new(size, LayerAttributes::default(), encoding, channels);
        let image = Image::from_layers(ImageAttributes::with_size(size), vec![layer]);
        let names: &[&str] = if shape.planes() == 1 { &["Y", "A"] } else { &["R", "G", "B", "A"] };
        // The type of each channel comes from its samples.
        let channels = names.iter().map(|&name| ChannelDescription::named(name, SampleType::F32));
        Self { image, part: 0, channels: channels.collect() }
    }
}
