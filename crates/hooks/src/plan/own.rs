//! The passes that a player has itself. They are GLSL too, so every back end runs them as it runs the user's.

use raddle_ir::kernel::Size;

use super::unit::{TRANSFER, Unit, vec2};
use super::{Image, Plan, Scaler, View, sides};
use crate::colour::{Affine, IDENTITY};

/// Offsets that differ by less than this many texels are the same.
const NEGLIGIBLE: f64 = 1e-4;

/// The sigmoid that libplacebo has by default, with its centre at 0.75 and a slope of 6.5, and its inverse.
const SIGMOID: &str = "\
const float low = 1.0 / (1.0 + exp(6.5 * 0.75)), span = 1.0 / (1.0 + exp(6.5 * -0.25)) - low;
vec4 sigmoidize(vec4 c) { return vec4(0.75 - log(1.0 / (clamp(c.rgb, 0.0, 1.0) * span + low) - 1.0) / 6.5, c.a); }
vec4 unsigmoidize(vec4 c) { return vec4((1.0 / (1.0 + exp(6.5 * (0.75 - clamp(c.rgb, 0.0, 1.0)))) - low) / span, c.a); }
";

const CATMULL_ROM: &str = "\
float kernel(float x) {
    return x < 1.0 ? (1.5 * x - 2.5) * x * x + 1.0 : x < 2.0 ? ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0 : 0.0;
}
";

/// Where the texels of a new image fall in an old one, along one axis: `texel * step + start`.
#[derive(Clone, Copy)]
struct Mapping {
    step: f64,
    start: f64,
}

impl Mapping {
    const IDENTITY: Self = Self { step: 1.0, start: 0.0 };

    /// Whether each texel falls on the centre of another, so that every scaler gives the same.
    fn is_whole(self) -> bool {
        self.step.abs() == 1.0 && (self.start - self.start.round()).abs() < NEGLIGIBLE
    }

    fn is_identity(self) -> bool {
        self.step == 1.0 && self.start.abs() < NEGLIGIBLE
    }
}

impl Plan {
    /// Adds a pass whose `statements` set `raddle_color`, after some `definitions`. It sees `image` as `SOURCE`.
    fn own_pass(&mut self, image: Image, size: Size, definitions: &str, statements: &str) -> View {
        let mut unit = Unit::new(size, None);
        unit.picture(&["SOURCE"], image, [0.0; 2]);
        unit.add(&format!("{definitions}void main() {{\n{statements}\n}}"));
        self.add_pass(unit, size, None, false)
    }

    /// Replaces each colour `c` by an `expression`. Alpha stays the plane that it is.
    fn recolour(&mut self, image: Image, definitions: &str, expression: &str) -> Image {
        let statements = format!("vec4 c = SOURCE_texOff(0);\nraddle_color = {expression};");
        let [red, green, blue, _] =
            self.own_pass(image, image.view.size, definitions, &statements).planes;
        image.with_planes([red, green, blue, image.view.planes[3]])
    }

    pub(super) fn transform(&mut self, image: Image, map: Affine) -> Image {
        let numbers = map.as_flattened().iter();
        if numbers.zip(IDENTITY.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-9) {
            return image;
        }
        let [red, green, blue] = map.map(|row| {
            let [x, y, z, offset] = row.map(|number| number as f32);
            format!("{offset:?} + {x:?} * c.x + {y:?} * c.y + {z:?} * c.z")
        });
        self.recolour(image, "", &format!("vec4({red}, {green}, {blue}, 1.0)"))
    }

    /// Applies `linearize`, `sigmoidize` or the inverse of one.
    pub(super) fn curve(&mut self, image: Image, function: &str) -> Image {
        self.recolour(image, &format!("{TRANSFER}{SIGMOID}"), &format!("{function}(c)"))
    }

    /// Turns an image upside down.
    pub(super) fn flip(&mut self, image: Image) -> Image {
        let down = Mapping { step: -1.0, start: image.view.size.height.into() };
        Image::whole(self.interpolate(image, image.view.size, [Mapping::IDENTITY, down]))
    }

    /// Makes an image of `size` in which the picture has this `corner` and `extent`.
    pub(super) fn resample(
        &mut self,
        image: Image,
        size: Size,
        [corner, extent]: [[f64; 2]; 2],
        scaler: Scaler,
    ) -> Image {
        let mut mappings = [0, 1].map(|axis| {
            let step = image.extent[axis] / extent[axis];
            Mapping { step, start: image.corner[axis] - corner[axis] * step }
        });
        let mut image = image;
        if scaler == Scaler::Bicubic {
            // Filtering along rows is the slower, so it comes while there are fewer of them.
            for axis in if size.height < image.view.size.height { [1, 0] } else { [0, 1] } {
                if !mappings[axis].is_whole() {
                    let mapping = std::mem::replace(&mut mappings[axis], Mapping::IDENTITY);
                    image.view = self.convolve(image, axis, sides(size)[axis], mapping);
                }
            }
        }
        if image.view.size != size || !mappings.iter().all(|mapping| mapping.is_identity()) {
            image.view = self.interpolate(image, size, mappings);
        }
        Image { view: image.view, corner, extent }
    }

    /// Takes one linear sample for each texel.
    fn interpolate(&mut self, image: Image, size: Size, mappings: [Mapping; 2]) -> View {
        let (step, start) = (vec2(mappings.map(|it| it.step)), vec2(mappings.map(|it| it.start)));
        let statements =
            format!("raddle_color = SOURCE_tex((gl_FragCoord.xy * {step} + {start}) * SOURCE_pt);");
        like(image.view, self.own_pass(image, size, "", &statements))
    }

    /// Resizes one axis to `length` with the Catmull-Rom spline.
    fn convolve(
        &mut self,
        image: Image,
        axis: usize,
        length: u32,
        Mapping { step, start }: Mapping,
    ) -> View {
        let mut sides = sides(image.view.size);
        sides[axis] = length;
        let width = step.max(1.0);
        let taps = (4.0 * width).ceil();
        let [step, start, reach, narrowing] =
            [step, start, 2.0 * width, width.recip()].map(|it| it as f32);
        let statements = format!(
            "vec2 at = gl_FragCoord.xy;
            float centre = at[{axis}] * {step:?} + {start:?} - 0.5, first = floor(centre - {reach:?}) + 1.0;
            vec4 sum = vec4(0.0);
            float total = 0.0;
            for (int tap = 0; tap < {taps}; tap++) {{
                float weight = kernel(abs(first + float(tap) - centre) * {narrowing:?});
                at[{axis}] = first + float(tap) + 0.5;
                sum += weight * SOURCE_tex(at * SOURCE_pt);
                total += weight;
            }}
            raddle_color = sum * (1.0 / total);"
        );
        let size = Size { width: sides[0], height: sides[1] };
        like(image.view, self.own_pass(image, size, CATMULL_ROM, &statements))
    }
}

/// `new` without the channels that `old` lacks, which stay constants.
fn like(old: View, new: View) -> View {
    View {
        planes: std::array::from_fn(|channel| old.planes[channel].and(new.planes[channel])),
        ..new
    }
}
