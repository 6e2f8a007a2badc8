//! A file of hooks or a toy is refused with a message, or else it compiles and runs.
//!
//! The length of the input chooses the clips.

use fastrand::Rng;
use raddle::hooks::{Clip, CpuFilter, Error, Filter, Options, Scaler, Shader};
use raddle::pixel::{CpuTarget, Family, Frame, Inputs, Sample, Shape, Text};

/// A file with so large a number in a directive may ask for pictures that take minutes, and is only compiled.
const LARGE: f32 = 100.0;

/// Checks a file of hooks or a toy.
pub fn hooks(data: &[u8]) {
    match run(&String::from_utf8_lossy(data)) {
        Err(Error::Compile(raddle::compile::Error::Internal(message))) => panic!("{message}"),
        Err(error) => assert!(!error.to_string().is_empty()),
        Ok(()) => {}
    }
}

fn run(text: &str) -> Result<(), Error> {
    let shader = Shader::new(&[Text { name: "a.glsl", text }])?;
    let rng = &mut Rng::with_seed(text.len() as u64);
    let (mut input, mut output) = (clip(rng), clip(rng));
    if !shader.is_toy() && rng.u8(..4) == 0 {
        (input.alpha, output.alpha) = (Some(input.shape.sample), Some(output.shape.sample));
    }
    let mut options = Options::default();
    options.scaler = rng.choice([Scaler::Bicubic, Scaler::Bilinear]).unwrap();
    options.max_jumps = 100;
    let filter = Filter::new(&shader, &[input], &output, &options)?;
    let compiled = CpuFilter::new(&filter, CpuTarget::best())?;
    let mut words =
        text.lines().filter(|line| line.contains("//!")).flat_map(str::split_whitespace);
    if words.any(|word| word.parse::<f32>().is_ok_and(|number| number >= LARGE)) {
        return Ok(());
    }
    let (inputs, mut outputs) = (frames(&input), frames(&output));
    let planes = outputs.iter_mut().flat_map(Frame::planes_mut);
    compiled.run(&Inputs { number: 0, frames: &inputs }, planes, &mut filter.storage(), 1)
}

fn clip(rng: &mut Rng) -> Clip {
    let family = rng.choice([Family::Yuv, Family::Yuv, Family::Rgb, Family::Gray]).unwrap();
    let sample = rng.choice([Sample::Integer(8), Sample::Integer(10), Sample::Float]).unwrap();
    let subsampling = if family == Family::Yuv { [rng.u8(..3), rng.u8(..2)] } else { [0; 2] };
    Clip::new(Shape { subsampling, ..Shape::new(family, sample, rng.u32(1..20), rng.u32(1..12)) })
}

/// A blank frame of `clip`, and then its alpha.
fn frames(clip: &Clip) -> Vec<Frame> {
    let size = clip.shape.size;
    let alpha = clip.alpha.map(|sample| Shape::new(Family::Gray, sample, size.width, size.height));
    [clip.shape].into_iter().chain(alpha).map(Frame::new).collect()
}
