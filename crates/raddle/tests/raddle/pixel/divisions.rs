//! Divisions by constants, which machine code does without dividing, on every 16-bit sample.

use raddle::pixel::{CpuTarget, Family, Filter, Frame, Inputs, Options, Sample, Shape};

use super::{run_cpu, samples};

#[test]
fn divisions_by_constants_round_correctly() {
    let mut every = Frame::new(Shape::new(Family::Gray, Sample::Integer(16), 256, 256));
    let slots = every.bytes_mut().as_chunks_mut().0;
    slots.iter_mut().zip(0..=u16::MAX).for_each(|(slot, sample)| *slot = sample.to_ne_bytes());
    let (shape, inputs) = (every.shape(), Inputs { number: 0, frames: &[every] });
    for divisor in [3.0, -7.0, 219.0, 876.0, 0.375, 65535.0, 1_048_575.0, 16_777_215.0, 0.1_f32] {
        let text = format!("x 30000 - 0.37 * {divisor} /");
        let filter = Filter::new(&[&text], &[shape], Sample::Float, &Options::default()).unwrap();
        let quotients = samples(&run_cpu(&filter, &inputs, CpuTarget::best(), 1).unwrap());
        for (x, quotient) in (0..=u16::MAX).zip(quotients) {
            let exact = (f32::from(x) - 30000.0) * 0.37 / divisor;
            assert_eq!((quotient as f32).to_bits(), exact.to_bits(), "{text} at {x}");
        }
    }
}
