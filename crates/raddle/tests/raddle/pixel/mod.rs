//! Pixel programs, from text to samples.

mod arithmetic;
mod divisions;
mod evaluator;
mod fusion;
mod generator;
mod gpu;
mod graphs;
mod hazards;
mod infix;
mod limits;
mod random;
pub(crate) mod spy;

use raddle::pixel::{
    CpuFilter, CpuTarget, Error, Family, Filter, Frame, Gpu, GpuFilter, Inputs, Sample, Shape,
};

/// The device that these tests share, under the validation layer, unless they are skipped.
pub(crate) fn gpu() -> Option<&'static Gpu> {
    static GPU: std::sync::OnceLock<Option<&Gpu>> = std::sync::OnceLock::new();
    *GPU.get_or_init(|| spy::open(u32::MAX))
}

fn run_cpu(
    filter: &Filter,
    inputs: &Inputs,
    target: CpuTarget,
    threads: usize,
) -> Result<Frame, Error> {
    let (compiled, mut output) = (CpuFilter::new(filter, target), soiled(filter.output()));
    assert_eq!(compiled.fallback_reason(), None);
    compiled.run(inputs, &mut output, threads).map(|()| output)
}

fn run_gpu(filter: &Filter, inputs: &Inputs, gpu: &Gpu) -> Result<Frame, Error> {
    let mut output = soiled(filter.output());
    let result = GpuFilter::new(filter, gpu.device())?.run(gpu, inputs, &mut output);
    spy::assert_silent();
    result.map(|()| output)
}

/// A frame in which a sample that nothing writes stands out.
pub(crate) fn soiled(shape: Shape) -> Frame {
    let mut frame = Frame::new(shape);
    frame.bytes_mut().fill(0x5a);
    frame
}

/// One row of floats.
fn row(values: &[f32]) -> Frame {
    let mut frame = Frame::new(Shape::new(Family::Gray, Sample::Float, values.len() as u32, 1));
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
    frame.bytes_mut().copy_from_slice(&bytes);
    frame
}

/// All samples of a frame, exactly.
pub(crate) fn samples(frame: &Frame) -> Vec<f64> {
    let sample = frame.shape().sample;
    let bits = frame.bytes().chunks(sample.storage().bytes()).map(|it| sample.storage().load(it));
    let is_integer = matches!(sample, Sample::Integer(_));
    bits.map(|bits| if is_integer { bits.into() } else { f32::from_bits(bits).into() }).collect()
}

/// The first sample in which two frames differ. All NaNs are alike, but the zeros are not.
fn difference(a: &Frame, b: &Frame) -> Option<(usize, f64, f64)> {
    let pairs = samples(a).into_iter().zip(samples(b)).enumerate();
    let mut pairs = pairs.map(|(index, (a, b))| (index, a, b));
    pairs.find(|(_, a, b)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan()))
}
