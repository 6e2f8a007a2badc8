//! Writes a random shader that samples, reads and writes images of any format, size and dimension.
//!
//! Coordinates run past the edges, and are regular or scattered. None lies where rounding could select
//! another texel.

use fastrand::Rng;
use raddle_ir::dispatch::{Channel, Filter, Format, Numbers, Sampler, Texels, Wrap};
use raddle_ir::spirv::ImageFormat;
use raddle_ir::{Scalar, eval};

use crate::case::{Case, Kind, Resource, Slot, Stage};

/// The texels that each invocation keeps. The first half are filtered.
const RESULTS: usize = 6;

/// The whole part of a coordinate, where `$` is the invocation's place along that axis.
const PLACES: [&str; 8] =
    ["$", "$", "$ + 1", "$ - 3", "2 * $ - 5", "$ / 2", "7 - $", "int(id * 2654435761u >> 26) - 20"];

/// An image that the shader declares.
struct Image {
    name: &'static str,
    /// The coordinates without that of the layer.
    axes: usize,
    is_array: bool,
    texels: Texels,
}

impl Image {
    fn coordinates(&self) -> usize {
        self.axes + usize::from(self.is_array)
    }

    /// What the names of its GLSL types start with.
    fn prefix(&self) -> &'static str {
        match self.texels.format.channel.numbers() {
            Numbers::Floats => "",
            Numbers::Signed => "i",
            Numbers::Unsigned => "u",
        }
    }
}

struct Writer {
    rng: Rng,
    lines: Vec<String>,
    resources: Vec<Resource>,
}

/// The case with this seed.
pub(crate) fn generate(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let [x, y] = [[8, 8], [16, 4], [5, 3], [32, 1], [1, 1]][rng.usize(..5)];
    let groups = [rng.u32(1..=4), rng.u32(1..=3), 1];
    let lines =
        vec!["#version 460".into(), format!("layout(local_size_x = {x}, local_size_y = {y}) in;")];
    let mut writer = Writer { rng, lines, resources: Vec::new() };
    writer.declare_results((x * y * groups[0] * groups[1]) as usize);
    let [map, source, target] = ["map", "source", "target"].map(|name| writer.declare_image(name));

    let width = x * groups[0];
    writer.lines.push(format!(
        "void main() {{ ivec3 at = ivec3(gl_GlobalInvocationID.xyy); uint id = at.y * {width} + at.x;"
    ));
    for index in 0..RESULTS {
        let texel =
            if index < RESULTS / 2 { writer.sample(&map) } else { writer.read(&map, &source) };
        let condition = if writer.rng.u32(..4) == 0 { "if (id % 3u != 1u) " } else { "" };
        writer.lines.push(format!("    {condition}results[id][{index}] = vec4({texel});"));
    }
    writer.write(&target);
    let Writer { lines, resources, .. } = writer;
    let (source, constants) = (lines.join("\n") + "\n}\n", Vec::new());
    Case {
        source,
        stage: Stage::Compute,
        vulkan: 2,
        groups,
        is_portable: false,
        is_wild: false,
        resources,
        constants,
    }
}

impl Writer {
    fn declare_results(&mut self, invocations: usize) {
        self.lines
            .push(format!("layout(binding = 0) buffer Results {{ vec4 results[][{RESULTS}]; }};"));
        let slot = |index: usize| {
            let (invocation, result) = (index / 4 / RESULTS, index / 4 % RESULTS);
            let name = format!("results[{invocation}][{result}][{}]", index % 4);
            // The weights of a filter need only 8 bits.
            let tolerance = if result < RESULTS / 2 { 0.01 } else { 1e-6 };
            Slot { name, offset: 4 * index, scalar: Some(Scalar::F32), tolerance }
        };
        let slots: Vec<_> = (0..4 * RESULTS * invocations).map(slot).collect();
        let bytes = vec![0; 4 * slots.len()];
        self.resources.push(Resource { kind: Kind::StorageBuffer, binding: 0, bytes, slots });
    }

    fn declare_image(&mut self, name: &'static str) -> Image {
        let formats = (0..).map_while(ImageFormat::from_u32).filter_map(Format::declared);
        let mut format = self.rng.choice(formats.collect::<Vec<_>>()).expect("there are formats");
        // Each invocation writes a texel of its own, so the target needs two coordinates.
        let shapes = [(2, false), (2, false), (2, true), (3, false), (1, true), (1, false)];
        let (axes, is_array) = shapes[self.rng.usize(..if name == "target" { 5 } else { 6 })];
        let sampler = (name == "map").then(|| {
            format.channels = self.rng.u8(1..=4);
            let filter = [Filter::Linear, Filter::Linear, Filter::Nearest][self.rng.usize(..3)];
            Sampler { filter, wrap: [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror][self.rng.usize(..3)] }
        });
        let mut image = Image { name, axes, is_array, texels: Texels { size: [1; 3], format } };
        for axis in 0..image.coordinates() {
            image.texels.size[axis] = self.rng.u32(1..=[40, 16, 4][axis]);
        }

        let binding = self.resources.len() as u32;
        let (layout, class) = match sampler {
            Some(_) => (String::new(), "sampler"),
            None => (format!(", {format}"), "image"),
        };
        let (prefix, array) = (image.prefix(), if is_array { "Array" } else { "" });
        self.lines.push(format!(
            "layout(binding = {binding}{layout}) uniform {prefix}{class}{axes}D{array} {name}; // {:?} {sampler:?}",
            image.texels
        ));
        let count = image.texels.size.iter().product::<u32>() * u32::from(format.channels);
        let bytes = (0..count).flat_map(|_| self.channel(format.channel)).collect();
        let kind = Kind::CpuImage(image.texels, sampler);
        self.resources.push(Resource { kind, binding, bytes, slots: Vec::new() });
        image
    }

    fn channel(&mut self, channel: Channel) -> Vec<u8> {
        let bits = match channel {
            Channel::Float16 => eval::from_f64(self.rng.f64() * 2.0 - 1.0, Scalar::F16),
            Channel::Float32 => eval::from_f64(self.rng.f64() * 2.0 - 1.0, Scalar::F32),
            _ => self.rng.u64(..),
        };
        bits.to_le_bytes()[..channel.bytes() as usize].to_vec()
    }

    fn place(&mut self, axis: usize) -> String {
        PLACES[self.rng.usize(..PLACES.len())].replace('$', &format!("at[{axis}]"))
    }

    fn texel(&mut self, image: &Image) -> String {
        vector("int", (0..image.coordinates()).map(|axis| self.place(axis)).collect())
    }

    /// Normalized coordinates. Only with `may_be_centred` can they be at a texel's centre.
    fn point(&mut self, image: &Image, may_be_centred: bool) -> String {
        let fractions = ["0.25", "0.875", "float(id % 16u) / 16.0 + 0.03125", "0.5", "0.5"];
        let coordinate = |axis: usize| {
            let fraction = fractions[self.rng.usize(..if may_be_centred { 5 } else { 3 })];
            match axis < image.axes {
                true => {
                    format!("({} + {fraction}) / {}.0", self.place(axis), image.texels.size[axis])
                }
                false => format!("{} - 0.25", self.place(axis)),
            }
        };
        vector("float", (0..image.coordinates()).map(coordinate).collect())
    }

    fn offset(&mut self, image: &Image) -> String {
        vector("int", (0..image.axes).map(|_| self.rng.i32(-8..8).to_string()).collect())
    }

    fn sample(&mut self, map: &Image) -> String {
        let point = self.point(map, true);
        match self.rng.bool() {
            true => format!("textureLod(map, {point}, 0.0)"),
            false => format!("textureLodOffset(map, {point}, 0.0, {})", self.offset(map)),
        }
    }

    fn read(&mut self, map: &Image, source: &Image) -> String {
        match self.rng.u32(..6) {
            0 => format!("texelFetch(map, {}, 0)", self.texel(map)),
            1 => format!("texelFetchOffset(map, {}, 0, {})", self.texel(map), self.offset(map)),
            2 | 3 if map.axes == 2 => {
                let (point, offset) = (self.point(map, false), self.offset(map));
                format!("textureGatherOffset(map, {point}, {offset}, {})", self.rng.u32(..4))
            }
            _ => format!("imageLoad({}, {})", source.name, self.texel(source)),
        }
    }

    fn write(&mut self, target: &Image) {
        let places = ["$", "$", "$ - 2", "2 * $", "9 - $"];
        let place =
            |axis| places[self.rng.usize(..places.len())].replace('$', &format!("at[{axis}]"));
        let at = vector("int", (0..target.coordinates()).map(place).collect());
        let value = match target.prefix() {
            "" => "vec4(id * uvec4(3, 29, 71, 157) % 700u) / 256.0 - 1.25".into(),
            prefix => format!("{prefix}vec4(id * uvec4(1, 77, 70001, 2654435761u))"),
        };
        self.lines.push(format!("    imageStore({}, {at}, {value});", target.name));
    }
}

/// A constructor of an `int` or a `float`, or of a vector of them.
fn vector(scalar: &str, components: Vec<String>) -> String {
    let name = match components.len() {
        1 => scalar.into(),
        count => format!("{}vec{count}", if scalar == "int" { "i" } else { "" }),
    };
    format!("{name}({})", components.join(", "))
}
