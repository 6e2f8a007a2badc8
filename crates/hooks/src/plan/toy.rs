//! Plans a toy: one fragment shader that defines `mainImage`.
//!
//! In a toy y runs upward. So its inputs are turned over, and its rows are stored from the bottom.

use super::route::Route;
use super::unit::Unit;
use super::{Image, MAX_CHANNELS, Plan, Scaler, check_clip};
use crate::{Clip, Error};

/// The words that Vulkan's GLSL reserves, and that a toy may use as names.
const RESERVED: [&str; 4] = ["buffer", "precise", "sampler", "shared"];

/// The text of a toy.
#[derive(Clone, Debug)]
pub struct Toy {
    /// What messages call it.
    pub name: String,
    /// Its GLSL.
    pub text: String,
}

impl Plan {
    /// Plans `toy`, with the `inputs` as its channels, for a clip of so many frames in a second.
    pub fn for_toy(
        toy: &Toy,
        inputs: &[Clip],
        output: &Clip,
        frame_rate: f64,
        scaler: Scaler,
    ) -> Result<Self, Error> {
        inputs.iter().chain([output]).try_for_each(check_clip)?;
        let rate = frame_rate as f32;
        if inputs.len() > MAX_CHANNELS {
            return Err(Error::Arguments(format!("a toy takes at most {MAX_CHANNELS} inputs")));
        }
        if inputs.iter().chain([output]).any(|it| it.alpha.is_some()) {
            return Err(Error::Arguments("a toy has no planes of alpha".into()));
        }
        if !(rate.is_normal() && rate > 0.0) {
            return Err(Error::Arguments(format!("a frame rate cannot be {frame_rate}")));
        }

        let size = output.shape.size;
        let mut route = Route::new(size, size, scaler);
        let mut unit = Unit::new(size, None);
        for (number, clip) in inputs.iter().enumerate() {
            let image = route.decode(number, clip)?;
            unit.sampler(&format!("iChannel{number}"), route.plan.flip(image));
        }
        let resolution = |clip: Option<&Clip>| match clip.map(|clip| clip.shape.size) {
            Some(size) => format!("vec3({}, {}, 1)", size.width, size.height),
            None => "vec3(0)".into(),
        };
        unit.clock("iFrame", "iTime");
        unit.add(&format!(
            "const vec3 iResolution = {}, iChannelResolution[{MAX_CHANNELS}] = {{ {} }};\n\
             const float iFrameRate = {rate:?}, iTimeDelta = 1.0 / iFrameRate, iSampleRate = 44100.0;\n\
             const vec4 iMouse = vec4(0), iDate = vec4(0);\n\
             #define iChannelTime float[](iTime, iTime, iTime, iTime)\n\
             #define HW_PERFORMANCE 1",
            resolution(Some(output)),
            Vec::from_iter((0..MAX_CHANNELS).map(|number| resolution(inputs.get(number)))).join(", "),
        ));
        RESERVED.iter().for_each(|word| unit.add(&format!("#define {word} {word}_")));
        unit.blame(&toy.name, 1);
        unit.add(&format!("{}\n", toy.text.trim_start_matches('\u{FEFF}')));
        unit.blame(&toy.name, 1);
        unit.add("void main() { vec4 raddle_toy = vec4(0); mainImage(raddle_toy, gl_FragCoord.xy); raddle_color = raddle_toy; }");

        let result = Image::whole(route.plan.add_pass(unit, size, None, true));
        route.plan.passes.last_mut().expect("it has been added").is_upward = true;
        route.finish(result, output)?;
        Ok(route.plan)
    }
}
