//! Writes the GLSL of a pass: the declarations and macros that its body counts on, the body, and `main`.
//!
//! All sizes are constants, so the compiler can tell where a sample falls.

use std::fmt::Write;

use raddle_ir::kernel::Size;

use super::{Binding, Image, OUTPUT_BINDING, sides};
use crate::Resource;
use crate::parse::{Kind, Parameter};

const START: &str = "\
#version 450
#extension GL_GOOGLE_cpp_style_line_directive : enable
#extension GL_KHR_shader_subgroup_basic : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_quad : enable
";

/// The curve of BT.1886 for a display with a contrast of 1,000 to 1, and its inverse.
pub(super) const TRANSFER: &str = "\
vec4 linearize(vec4 c) { return vec4(0.8703105 * pow(max(c.rgb, 0.0) + 0.05958483, vec3(2.4)), c.a); }
vec4 delinearize(vec4 c) { return vec4(pow(max(c.rgb, 0.0) * 1.149015, vec3(1.0 / 2.4)) - 0.05958483, c.a); }
";

/// A shader that is being written.
pub(super) struct Unit {
    pub(super) source: String,
    pub(super) bindings: Vec<Binding>,
}

/// Two numbers as a constant of GLSL.
pub(super) fn vec2(pair: [impl Into<f64>; 2]) -> String {
    let [x, y] = pair.map(|number| number.into() as f32);
    format!("vec2({x:?}, {y:?})")
}

impl Unit {
    /// Starts a fragment shader, or a compute shader with this `workgroup`, whose result has this `size`.
    pub(super) fn new(size: Size, workgroup: Option<[u32; 2]>) -> Self {
        let mut this = Self { source: START.into(), bindings: Vec::new() };
        match workgroup {
            None => this.add("layout(location = 0) out vec4 raddle_color;"),
            Some([x, y]) => this.add(&format!(
                "layout(local_size_x = {x}, local_size_y = {y}) in;\n\
                 layout(binding = {OUTPUT_BINDING}, rgba32f) uniform writeonly image2D out_image;\n\
                 #define gl_FragCoord vec4(vec2(gl_GlobalInvocationID.xy) + 0.5, 0.0, 1.0)"
            )),
        }
        let step = vec2(sides(size).map(|side| f64::from(side).recip()));
        this.add(&format!("#define raddle_step {step}"));
        this
    }

    pub(super) fn add(&mut self, lines: &str) {
        self.source += lines;
        self.source.push('\n');
    }

    /// Makes messages blame what follows on a line of the user's file.
    pub(super) fn blame(&mut self, file: &str, line: usize) {
        let plain = |c: char| match c {
            '\\' => '/',
            '"' => '\'',
            c if c.is_control() => '?',
            c => c,
        };
        _ = writeln!(
            self.source,
            "#line {line} \"{}\"",
            String::from_iter(file.chars().map(plain))
        );
    }

    /// Declares the push constants, under these names.
    pub(super) fn clock(&mut self, frame: &str, time: &str) {
        self.add(&format!(
            "layout(push_constant) uniform raddle_Clock {{ int {frame}; float {time}; }};"
        ));
    }

    /// Adds a binding, and returns its number.
    fn bind(&mut self, binding: Binding) -> u32 {
        self.bindings.push(binding);
        OUTPUT_BINDING + self.bindings.len() as u32
    }

    pub(super) fn sampler(&mut self, name: &str, image: Image) {
        let binding = self.bind(Binding::View(image.view));
        self.add(&format!("layout(binding = {binding}) uniform sampler2D {name};"));
    }

    /// Binds `image` with the macros of each of its `names`. Its `_pos` is moved by `shift` texels.
    pub(super) fn picture(&mut self, names: &[&str], image: Image, shift: [f64; 2]) {
        let raw = format!("raddle_picture{}", self.bindings.len());
        self.sampler(&raw, image);
        let sides = sides(image.view.size).map(f64::from);
        let (size, step, corner) = (vec2(sides), vec2(sides.map(f64::recip)), vec2(image.corner));
        let shift = match shift {
            [0.0, 0.0] => String::new(),
            [x, y] => format!(" + {}", vec2([x / sides[0], y / sides[1]])),
        };
        let position = format!("(gl_FragCoord.xy * raddle_step{shift})");
        for name in names {
            self.add(&format!(
                "#define {name}_raw {raw}\n\
                 #define {name}_pos {position}\n\
                 #define {name}_map(id) ((vec2(id) + 0.5) * raddle_step{shift})\n\
                 #define {name}_size {size}\n\
                 #define {name}_pt {step}\n\
                 #define {name}_off {corner}\n\
                 #define {name}_mul 1.0\n\
                 #define {name}_rot mat2(1.0)\n\
                 #define {name}_tex(p) (textureLod({raw}, p, 0.0))\n\
                 #define {name}_texOff(o) (textureLod({raw}, {position} + {step} * vec2(o), 0.0))\n\
                 #define {name}_gather(p, c) (textureGather({raw}, p, c))"
            ));
        }
    }

    /// Binds the resource that has this `number` in the plan.
    pub(super) fn resource(&mut self, number: usize, resource: &Resource) {
        let binding = self.bind(Binding::Resource(number));
        let layout = resource.layout.as_ref().map(|it| format!(", {it}")).unwrap_or_default();
        self.add(&format!("layout(binding = {binding}{layout}) {}", resource.declaration));
    }

    pub(super) fn parameter(
        &mut self,
        Parameter { name, kind, names, .. }: &Parameter,
        value: f64,
    ) {
        self.add(&match kind {
            Kind::Float => format!("const float {name} = {:?};", value as f32),
            Kind::Int => format!("const int {name} = {value};"),
            Kind::Uint => format!("const uint {name} = {value}u;"),
            Kind::Define => format!("#define {name} {value}"),
        });
        for (number, name) in names.iter().enumerate() {
            self.add(&format!("#define {name} {number}"));
        }
    }
}
