//! Images of 5 by 3 by 2 texels are read, written and sampled, at places inside and far outside them.

use raddle_ir::Scalar;
use raddle_ir::dispatch::Channel::{self, *};
use raddle_ir::dispatch::{Filter, Format, Sampler, Slot, Texels, Wrap};
use raddle_ir::eval::from_f64;

use super::{Job, is_close, module, random_bytes};
use crate::Rng;

#[rustfmt::skip]
const CHANNELS: [Channel; 12] = [
    Unorm8, Snorm8, Uint8, Sint8, Unorm16, Snorm16, Uint16, Sint16, Float16, Uint32, Sint32, Float32,
];
/// The ends of the names of image types, each with its coordinates and those that are not a layer.
const SHAPES: [(&str, usize, usize); 5] =
    [("1D", 1, 1), ("2D", 2, 2), ("3D", 3, 3), ("1DArray", 2, 1), ("2DArray", 3, 2)];
const INVOCATIONS: usize = 512;
/// The most texels that a statement may put.
const SLOTS: usize = 4;

#[test]
fn each_format_is_read_written_and_sampled() {
    for (channel, channels) in
        CHANNELS.into_iter().flat_map(|it| (1..=4).map(move |count| (it, count)))
    {
        let format = Format { channel, channels };
        let copy = "put(imageLoad(source, at)); imageStore(target, at, data);";
        check(format, SHAPES[1], Sampler::default(), "image", copy);
        let sample = "put(textureLod(source, place, 0)); put(textureGather(source, place, 3));";
        check(format, SHAPES[1], Sampler::default(), "sampler", sample);
    }
}

#[test]
fn each_shape_is_read_and_written() {
    let format = Format { channel: Sint32, channels: 1 };
    for shape in SHAPES.into_iter().chain([("Buffer", 1, 1)]) {
        let statement = "put(imageLoad(source, at)); put(ivec4(imageSize(source), ivec3(1)));
            imageStore(target, at, data); put(ivec4(imageAtomicAdd(words, at, data.y)));";
        check(format, shape, Sampler::default(), "image", statement);
        let level = if shape.0 == "Buffer" { "" } else { ", 0" };
        let statement = format!(
            "put(texelFetch(source, at{level})); put(ivec4(textureSize(source{level}), ivec3(1)));"
        );
        check(format, shape, Sampler::default(), "sampler", &statement);
    }
}

#[test]
fn each_shape_is_sampled_in_each_way() {
    let format = Format { channel: Unorm8, channels: 4 };
    let wraps = [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror];
    for (filter, wrap) in
        [Filter::Linear, Filter::Nearest].into_iter().flat_map(|it| wraps.map(|wrap| (it, wrap)))
    {
        let sampler = Sampler { filter, wrap };
        for shape in SHAPES {
            let statement = "put(textureLod(source, place, 2)); put(textureLodOffset(source, place, 0, OFFSET));
                put(textureGradOffset(source, place, SLOPE, SLOPE, OFFSET)); put(texelFetchOffset(source, at, 0, OFFSET));";
            check(format, shape, sampler, "sampler", statement);
        }
        let gathers = "put(textureGather(source, place)); put(textureGatherOffset(source, place, at.yx % 9, 1));
            put(textureGatherOffsets(source, place, ivec2[](ivec2(0), ivec2(1, -1), ivec2(-6, 2), ivec2(3)), 2));";
        check(format, SHAPES[1], sampler, "sampler", gathers);
        check(format, SHAPES[4], sampler, "sampler", gathers);
        let apart = "put(textureProjLod(sampler2D(source, apart), vec3(place, -2), 0));";
        check(format, SHAPES[1], sampler, "texture", apart);
    }
}

/// Runs a statement with a `source` of this kind, a `target`, the integers `at`, the floats `place`, and `data`.
fn check(
    format: Format,
    shape: (&str, usize, usize),
    sampler: Sampler,
    kind: &str,
    statement: &str,
) {
    let (suffix, coordinates, axes) = shape;
    let is_float = format.channel.is_float();
    let sign = if is_float { "" } else { "i" };
    let vector = |prefix: &str, scalar: &str, size: usize| match size {
        1 => scalar.to_owned(),
        _ => format!("{prefix}vec{size}"),
    };
    let (ints, floats) = (vector("i", "int", coordinates), vector("", "float", coordinates));
    let (offset, slope) = (vector("i", "int", axes), vector("", "float", axes));
    let module = module(&format!(
        "#define OFFSET {offset}(ivec3(-1, 7, 1))\n#define SLOPE {slope}(0.5)
        layout(local_size_x = 64) in;
        layout(binding = 0) uniform {sign}{kind}{suffix} source;
        layout(binding = 1) writeonly uniform {sign}image{suffix} target;
        layout(binding = 2) buffer Results {{ {sign}vec4 results[]; }};
        layout(binding = 3) readonly buffer Data {{ {sign}vec4 values[]; }};
        layout(binding = 4, r32i) uniform iimage{suffix} words;
        layout(binding = 5) uniform sampler apart;
        uint slot;
        void put({sign}vec4 texel) {{ results[slot++] = texel; }}
        void main() {{
            int id = int(gl_GlobalInvocationID.x);
            slot = id * {SLOTS};
            // No two invocations name one texel.
            {ints} at = {ints}(ivec3(id % 8, id / 8 % 8, id / 64) - 2);
            if (id >> 3 * {coordinates} != 0) at += id << 20;
            {floats} place = {floats}(vec3(ivec3(id * 7, id * 11, id * 5) % ivec3(97, 89, 83) - 40) / 16.0);
            {sign}vec4 data = values[id];
            {statement}
        }}"
    ));

    let rng = &mut Rng::with_seed(1);
    let size = std::array::from_fn(|axis| if axis < coordinates { [5, 3, 2][axis] } else { 1 });
    let mut image = |format: Format| {
        let count = size.iter().product::<u32>() * u32::from(format.channels);
        (random_channels(rng, format.channel, count as usize), Some(Texels { size, format }))
    };
    let [source, target, words] =
        [format, format, Format { channel: Sint32, channels: 1 }].map(&mut image);
    let data = random_channels(rng, if is_float { Float32 } else { Sint32 }, 4 * INVOCATIONS);
    let job = Job {
        groups: INVOCATIONS as u32 / 64,
        resources: vec![
            source,
            target,
            (vec![0; 16 * SLOTS * INVOCATIONS], None),
            (data, None),
            words,
        ],
        samplers: vec![(Slot { set: 0, binding: if kind == "texture" { 5 } else { 0 } }, sampler)],
        ..Job::default()
    };
    job.compare(&module, |target, found, expected| {
        let what = format!("{statement}\n{format:?}, {suffix}, {sampler:?} on {target}");
        let [found, expected] = [found, expected].map(|outcome| outcome.as_ref().unwrap());
        assert_eq!([&found[1], &found[4]], [&expected[1], &expected[4]], "{what}");
        for (index, pair) in found[2].chunks(4).zip(expected[2].chunks(4)).enumerate() {
            let [x, y] =
                [pair.0, pair.1].map(|it| f32::from_le_bytes(it.try_into().unwrap()).into());
            let tolerance = if kind == "image" { 0.0 } else { 1e-6 };
            let (id, word) = (index / (4 * SLOTS), index % (4 * SLOTS));
            assert!(
                pair.0 == pair.1 || is_float && is_close(x, y, tolerance),
                "{what}: word {word} of invocation {id} is {x}, not {y}"
            );
        }
    });
}

/// Any integers, or floats from -1.5 to 1.5.
fn random_channels(rng: &mut Rng, channel: Channel, count: usize) -> Vec<u8> {
    let bytes = channel.bytes() as usize;
    let scalar = match channel {
        Float16 => Scalar::F16,
        Float32 => Scalar::F32,
        _ => return random_bytes(rng, count * bytes),
    };
    let float = |_| from_f64(3.0 * rng.f64() - 1.5, scalar).to_le_bytes().into_iter().take(bytes);
    (0..count).flat_map(float).collect()
}
