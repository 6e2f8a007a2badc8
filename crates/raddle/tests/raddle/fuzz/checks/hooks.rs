//! A file of hooks or a toy is refused with a message, or else it compiles and runs.

use raddle::hooks::{Clip, CpuFilter, Error, Filter, Options, Shader};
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
    let [input, output] = [6, 10].map(|side| {
        Clip::new(Shape {
            subsampling: [1, 1],
            ..Shape::new(Family::Yuv, Sample::Integer(8), side, side)
        })
    });
    let mut options = Options::default();
    options.max_jumps = 100;
    let filter = Filter::new(&shader, &[input], &output, &options)?;
    let compiled = CpuFilter::new(&filter, CpuTarget::best())?;
    let mut words =
        text.lines().filter(|line| line.contains("//!")).flat_map(str::split_whitespace);
    if words.any(|word| word.parse::<f32>().is_ok_and(|number| number >= LARGE)) {
        return Ok(());
    }
    let (inputs, mut output) =
        (Inputs { number: 0, frames: &[Frame::new(input.shape)] }, Frame::new(output.shape));
    compiled.run(&inputs, output.planes_mut(), &mut filter.storage(), 1)
}
