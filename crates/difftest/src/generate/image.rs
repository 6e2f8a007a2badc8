//! Textures and storage images, with a form for each function that their shape has.
//!
//! Texels are small whole numbers and samplers do not filter, so every result is exact.

use raddle_ir::{Scalar, eval};

use super::types::{Packing, Ty, spelling};
use super::{Generator, Level};
use crate::case::{Kind, SIDE, Shape, Stage};

impl Shape {
    /// The GLSL type of this shape, where `class` is a word such as `sampler` or `image`.
    fn type_name(self, class: &str) -> String {
        let axes = if self.is_cube { "Cube".into() } else { format!("{}D", self.axes) };
        let array = if self.is_array { "Array" } else { "" };
        let shadow = if self.is_depth && class == "sampler" { "Shadow" } else { "" };
        format!("{}{class}{axes}{array}{shadow}", spelling(self.scalar).1)
    }

    fn texel_pattern(self) -> String {
        format!("{:?}", self.scalar).to_lowercase()
    }

    /// The components of a texel's address and of the size.
    fn coordinates(self) -> u32 {
        self.axes + u32::from(self.is_array)
    }
}

/// A template for a vector of `rows` integers, of which each is a `component`.
fn integers(rows: u32, component: &str) -> String {
    format!("{{=i32.{rows}}}({})", vec![component; rows as usize].join(", "))
}

impl Generator {
    fn shape(&mut self) -> Shape {
        let (axes, scalar) =
            (self.rng.u32(1..=3), [Scalar::F32, Scalar::I32, Scalar::U32][self.rng.usize(..3)]);
        let is_array = axes < 3 && self.chance(0.3);
        Shape { axes, is_cube: false, is_array, is_depth: false, levels: 1, scalar, channels: 4 }
    }

    fn add_image(&mut self, kind: Kind, shape: Shape, name: &str) {
        let count = (0..shape.levels).map(|level| shape.scalars(level)).sum();
        let layout = Ty::from(shape.scalar).array(count).lay_out(name, Packing::Scalar, false);
        self.add_resource(kind, self.next_binding(), layout.size, layout.slots);
        let image = self.resources.last_mut().expect("it was just added");
        for slot in image.slots.iter().filter(|_| shape.is_depth) {
            let depth = f64::from(self.rng.u32(..=16)) / 16.0;
            slot.write(&mut image.bytes, eval::from_f64(depth, Scalar::F32));
        }
    }

    /// An image in which each invocation owns one column.
    pub(super) fn declare_storage_image(&mut self) {
        let (name, binding) = (self.name("image"), self.next_binding());
        let shape = Shape { channels: if self.rng.bool() { 1 } else { 4 }, ..self.shape() };
        let suffix = match shape.scalar {
            Scalar::F32 => "f",
            Scalar::I32 => "i",
            _ => "ui",
        };
        let format = format!("{}32{suffix}", &"rgba"[..shape.channels as usize]);
        let (ty, texel) = (shape.type_name("image"), shape.texel_pattern());
        self.top.push(format!("layout(binding = {binding}, {format}) uniform {ty} {name};"));
        self.add_image(Kind::StorageImage(shape), shape, &name);

        let rows = shape.coordinates();
        let at =
            format!("{name}, {{=i32.{rows}}}(lane{})", ", {i32} & 1".repeat(rows as usize - 1));
        self.add_form(Level::Pure, &format!("{texel}.4"), format!("imageLoad({at})"));
        self.add_form(Level::Pure, &format!("i32.{rows}"), format!("imageSize({name})"));
        self.add_form(Level::Effects, "u32", format!("(imageStore({at}, {{{texel}.4}}), hash)"));
        if shape.channels == 1 && shape.scalar.is_int() && !self.is_for_targets {
            let (value, scope) =
                (format!("{{{texel}}}"), "gl_ScopeInvocation, 0, gl_SemanticsRelaxed");
            for template in [
                format!("imageAtomic{{? Add Min Max And Or Xor Exchange}}({at}, {value})"),
                format!("imageAtomicCompSwap({at}, {value} & {{={texel}}}(1), {value})"),
                format!(
                    "(imageAtomicStore({at}, {value}, {scope}), imageAtomicLoad({at}, {scope}))"
                ),
            ] {
                self.add_form(Level::Effects, &texel, template);
            }
        }
    }

    pub(super) fn declare_texture(&mut self) {
        let levels = if self.is_for_cpu { 1 } else { SIDE.ilog2() + 1 };
        let mut shape = Shape { levels, ..self.shape() };
        if shape.axes == 2 && !self.is_for_cpu {
            shape.is_cube = !shape.is_array && self.chance(0.3);
            shape.is_depth = shape.scalar == Scalar::F32 && self.rng.bool();
            shape.channels = if shape.is_depth { 1 } else { 4 };
        }
        let (name, binding, ty) =
            (self.name("map"), self.next_binding(), shape.type_name("sampler"));
        let sampled = if self.rng.bool() {
            self.top.push(format!("layout(binding = {binding}) uniform {ty} {name};"));
            self.add_image(Kind::CombinedTexture(shape), shape, &name);
            name
        } else {
            let sampler = if shape.is_depth { "samplerShadow" } else { "sampler" };
            self.top.push(format!(
                "layout(binding = {binding}) uniform {} {name};",
                shape.type_name("texture")
            ));
            self.top.push(format!(
                "layout(binding = {}) uniform {sampler} {name}_sampler;",
                binding + 1
            ));
            self.add_image(Kind::Texture(shape), shape, &name);
            self.add_resource(
                Kind::Sampler { compares: shape.is_depth },
                binding + 1,
                0,
                Vec::new(),
            );
            format!("{ty}({name}, {name}_sampler)")
        };
        let size = format!("textureSize({sampled}, {{i32}} & {})", levels - 1);
        self.add_form(Level::Pure, &format!("i32.{}", shape.coordinates()), size);
        self.add_form(Level::Pure, "i32", format!("textureQueryLevels({sampled})"));
        self.add_sampling_forms(shape, &sampled);
    }

    fn add_sampling_forms(&mut self, shape: Shape, sampled: &str) {
        let axes = shape.axes + u32::from(shape.is_cube);
        let rows = axes + u32::from(shape.is_array);
        // No coordinate lies on the edge of a texel, and no reference equals a depth.
        let (plain, reference) =
            (format!("{{f32.{rows}}} / 16.0 + 0.03125"), "{f32} / 16.0 + 0.03125");
        let texels = format!("{}.4", shape.texel_pattern());
        let (result, point, gathered) = match shape.is_depth {
            true => ("f32", format!("vec{}({plain}, {reference})", rows + 1), reference),
            false => (&*texels, plain.clone(), "{0..4}"),
        };
        let mut points = vec![("texture", point.clone())];
        if !shape.is_array && !shape.is_cube {
            let rows = rows + u32::from(shape.is_depth) + 1;
            points.push(("textureProj", format!("vec{rows}({point}, 2.0)")));
        }
        let mut offsets = vec![("", String::new())];
        offsets.extend(
            (!shape.is_cube).then(|| ("Offset", format!(", {}", integers(axes, "{-3..4}")))),
        );
        let gradient = format!("{{f32.{axes}}} / 32.0");
        let is_fragment = self.stage == Stage::Fragment;
        let has_lod = !shape.is_depth || rows == 2;

        for (ending, offset) in &offsets {
            for (name, point) in &points {
                let call =
                    |middle, rest| format!("{name}{middle}{ending}({sampled}, {point}{rest})");
                self.add_form(
                    Level::Pure,
                    result,
                    call("Grad", format!(", {gradient}, {gradient}{offset}")),
                );
                if has_lod {
                    self.add_form(
                        Level::Pure,
                        result,
                        call("Lod", format!(", float({{u32}} & 3u){offset}")),
                    );
                }
                if is_fragment {
                    self.add_form(Level::Uniform, result, call("", offset.clone()));
                }
                if is_fragment && has_lod {
                    self.add_form(
                        Level::Uniform,
                        result,
                        call("", format!("{offset}, {{? -2.0 1.0}}")),
                    );
                }
            }
            if !shape.is_depth && !shape.is_cube {
                let at = format!("{{i32.{rows}}} & 1");
                let offset = offset.replace("-3..4", "0..3");
                let last_level = u32::from(shape.levels > 1);
                self.add_form(
                    Level::Pure,
                    &texels,
                    format!("texelFetch{ending}({sampled}, {at}, {{i32}} & {last_level}{offset})"),
                );
            }
        }
        if !shape.is_cube {
            let four = vec![integers(2, "{-3..4}"); 4].join(", ");
            offsets.extend([
                ("Offset", ", {i32.2} & 3".into()),
                ("Offsets", format!(", ivec2[]({four})")),
            ]);
        }
        for (ending, offset) in offsets.iter().filter(|_| shape.axes == 2) {
            let rest = if shape.is_depth {
                format!(", {gathered}{offset}")
            } else {
                format!("{offset}, {gathered}")
            };
            self.add_form(
                Level::Pure,
                &texels,
                format!("textureGather{ending}({sampled}, {plain}{rest})"),
            );
        }
        if is_fragment && !self.is_for_cpu && !self.is_for_targets {
            let query = format!("textureQueryLod({sampled}, {{f32.{axes}}} / 16.0 + 0.03125)");
            self.add_form(Level::Uniform, "f32", format!("floor({query}.x)"));
        }
    }
}
