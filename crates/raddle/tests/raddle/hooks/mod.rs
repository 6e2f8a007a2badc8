//! Files of hooks and toys, from text to samples.

mod errors;
mod random;
mod rules;

use raddle::hooks::{Clip, CpuFilter, Error, Filter, GpuFilter, Options, Shader};
use raddle::pixel::{CpuTarget, Family, Frame, Gpu, Inputs, Sample, Shape, Text};

use crate::pixel::{gpu, samples, soiled, spy};

#[derive(Clone, Copy)]
enum Runner {
    Cpu(CpuTarget, usize),
    Gpu(&'static Gpu),
}

/// The interpreter, and then all else that this machine has.
fn runners() -> Vec<(String, Runner)> {
    let targets = [CpuTarget::Interpreter].into_iter().chain(raddle_testkit::targets());
    let cpus = targets
        .zip(1..)
        .map(|(target, threads)| (target.to_string(), Runner::Cpu(target, threads)));
    cpus.chain(gpu().map(|gpu| ("the GPU".into(), Runner::Gpu(gpu)))).collect()
}

fn filter(
    texts: &[&str],
    inputs: &[Clip],
    output: &Clip,
    options: &Options,
) -> Result<Filter, Error> {
    let files: Vec<_> = texts.iter().map(|text| Text { name: "a.glsl", text }).collect();
    Filter::new(&Shader::new(&files)?, inputs, output, options)
}

/// All samples of frame `number`, with those of alpha last.
fn run(filter: &Filter, frames: &[Frame], number: i32, runner: Runner) -> Result<Vec<f64>, Error> {
    let Clip { shape, alpha, .. } = *filter.output();
    let alpha =
        alpha.map(|sample| Shape::new(Family::Gray, sample, shape.size.width, shape.size.height));
    let mut outputs: Vec<_> = [shape].into_iter().chain(alpha).map(soiled).collect();
    let (inputs, planes) =
        (Inputs { number, frames }, outputs.iter_mut().flat_map(Frame::planes_mut));
    match runner {
        Runner::Cpu(target, threads) => {
            let compiled = CpuFilter::new(filter, target)?;
            assert_eq!(compiled.fallback_reason(), None);
            compiled.run(&inputs, planes, &mut filter.storage(), threads)?;
        }
        Runner::Gpu(gpu) => {
            GpuFilter::new(filter, gpu.device())?.run(gpu, &inputs, planes)?;
            spy::assert_silent();
        }
    }
    Ok(outputs.iter().flat_map(samples).collect())
}

fn gray(width: u32, height: u32) -> Clip {
    Clip::new(Shape::new(Family::Gray, Sample::Float, width, height))
}

/// A frame with these samples in all its planes.
fn frame(shape: Shape, values: &[f64]) -> Frame {
    let (mut frame, format) = (Frame::new(shape), shape.sample.storage());
    assert_eq!(values.len() * format.bytes(), shape.bytes());
    for (bytes, &value) in frame.bytes_mut().chunks_mut(format.bytes()).zip(values) {
        let is_integer = matches!(shape.sample, Sample::Integer(_));
        format.store(bytes, if is_integer { value as u32 } else { (value as f32).to_bits() });
    }
    frame
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, context: &str) {
    assert_eq!(found.len(), expected.len(), "{context}");
    let is_close = |index: &usize| (found[*index] - expected[*index]).abs() <= tolerance;
    if let Some(index) = (0..found.len()).find(|index| !is_close(index)) {
        panic!("sample {index} is {} and not {}, with {context}", found[index], expected[index]);
    }
}
