//! The functions of one sample.

use raddle_ir::{Math, Op, Scalar};
use raddle_opt::number::Number;

use crate::sketch::{Sketch, peak};

pub(crate) fn binarize<'a>(s: &Sketch<'a>, threshold: f32, [low, high]: [f32; 2]) -> Number<'a> {
    s.own(0).lt(s.value(threshold)).select(s.value(low), s.value(high))
}

pub(crate) fn invert<'a>(s: &Sketch<'a>, is_centred: bool) -> Number<'a> {
    match s.bits() {
        Some(bits) => s.own(0).min(peak(bits)) ^ peak(bits),
        None if is_centred => -s.own(0),
        None => s.value(1.0) - s.own(0),
    }
}

pub(crate) fn levels<'a>(
    s: &Sketch<'a>,
    input: [f32; 2],
    gamma: f32,
    output: [f32; 2],
) -> Number<'a> {
    let [input_span, output_span] = [input, output].map(|[least, most]| most - least);
    let exponent = gamma.recip();
    if let Some(bits) = s.bits().filter(|_| gamma != 1.0) {
        // Only the system's own `powf` rounds as that of VapourSynth does.
        let entry = |sample: i32| {
            let unit = (sample as f32 - input[0]).clamp(0.0, input_span) / input_span;
            let level = unit.powf(exponent).mul_add(output_span, output[0]);
            (level.clamp(0.0, peak(bits) as f32) + 0.5) as u32
        };
        return s.look_up((0..=peak(bits)).map(entry), s.own(0));
    }

    let [least, input_span, output_span] = [input[0], input_span, output_span].map(f64::from);
    let sample = s.bits().map_or(s.own(0), |bits| s.own(0).min(peak(bits)));
    let unit = (sample.to(Scalar::F32) - least).clamp(0.0, input_span) / input_span;
    let curved = match gamma == 1.0 {
        true => unit,
        false => s.apply(Op::Math(Math::Pow), &[unit, unit.constant(f64::from(exponent))]),
    };
    let level = curved.mul_add(output_span, f64::from(output[0]));
    s.bits().map_or(level, |bits| (level.clamp(0.0, f64::from(peak(bits))) + 0.5).to_int_in_range())
}

pub(crate) fn convert<'a>(s: &Sketch<'a>, factor: f32, offset: f32, is_fused: bool) -> Number<'a> {
    let (sample, [factor, offset]) = (s.own(0).to(Scalar::F32), [factor, offset].map(f64::from));
    s.store(match is_fused {
        _ if offset == 0.0 => sample * factor,
        true => sample.mul_add(factor, offset),
        false => sample * factor + offset,
    })
}
