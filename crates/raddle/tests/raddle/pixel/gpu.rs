//! What random programs do not reach on the GPU: error bounds, every half, and large interfaces.

use raddle::pixel::{CpuTarget, Family, Filter, Frame, Inputs, Options, Property, Sample, Shape};

use super::{difference, gpu, row, run_cpu, run_gpu, samples};

/// What the GPU makes of `text`, and what the interpreter does.
fn both(text: &str, frames: &[Frame], output: Sample) -> Option<[Frame; 2]> {
    let shapes: Vec<Shape> = frames.iter().map(Frame::shape).collect();
    let filter = Filter::new(&[text], &shapes, output, &Options::default()).unwrap();
    let inputs = Inputs { number: 0, frames };
    let results =
        [run_gpu(&filter, &inputs, gpu()?), run_cpu(&filter, &inputs, CpuTarget::Interpreter, 1)];
    Some(results.map(Result::unwrap))
}

#[track_caller]
fn assert_agree(text: &str, frames: &[Frame], output: Sample) {
    let Some([gpu, cpu]) = both(text, frames, output) else { return };
    assert_eq!(difference(&gpu, &cpu), None);
}

#[test]
fn functions_keep_their_error_bounds() {
    type Bound = fn(f64, f64) -> f64;
    type Row = (&'static str, fn(f64) -> f64, [f32; 2], Bound);
    const ULP: f64 = f32::EPSILON as f64;
    let exponential: Bound =
        |x, y| (3.0 + 2.0 * x.abs()) * ULP * y.abs() + 1e-6 * f64::from(x.abs() < 1.0);
    let logarithm: Bound = |_, y| (3.0 * ULP * y.abs()).max(4.0 * ULP);
    let rows: [Row; 15] = [
        ("exp", f64::exp, [-80.0, 80.0], exponential),
        ("exp2", f64::exp2, [-120.0, 120.0], exponential),
        ("sinh", f64::sinh, [-80.0, 80.0], exponential),
        ("cosh", f64::cosh, [-80.0, 80.0], exponential),
        ("log", f64::ln, [0.0, 1000.0], logarithm),
        ("log2", f64::log2, [0.0, 4.0], logarithm),
        ("log10", f64::log10, [0.0, 1e9], logarithm),
        (
            "2.2 pow",
            |x| x.powf(2.2f32.into()),
            [0.0, 65535.0],
            |_, y| 3e-7 * (4.2 + y.log2().abs()) * y,
        ),
        ("sin", f64::sin, [-1e5, 1e5], |_, _| 5e-7),
        ("cos", f64::cos, [-1e5, 1e5], |_, _| 5e-7),
        ("asin", f64::asin, [-1.0, 1.0], |_, _| 1e-6),
        ("acos", f64::acos, [-1.0, 1.0], |_, _| 1e-6),
        ("atan", f64::atan, [-30.0, 30.0], |_, _| 1e-6),
        ("-2 atan2", |x| x.atan2(-2.0), [-30.0, 30.0], |_, _| 1e-6),
        ("tanh", f64::tanh, [-10.0, 10.0], |_, _| 1e-6),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for (word, function, [low, high], bound) in rows {
        let values: Vec<f32> = (0..2000).map(|_| low + (high - low) * rng.f32()).collect();
        let Some([frame, _]) = both(&format!("x {word}"), &[row(&values)], Sample::Float) else {
            return;
        };
        for (x, found) in values.into_iter().map(f64::from).zip(samples(&frame)) {
            assert!(
                (found - function(x)).abs() <= bound(x, function(x)),
                "{x} {word} gave {found}"
            );
        }
    }
}

#[test]
fn halves_convert_exactly() {
    let mut halves = Frame::new(Shape::new(Family::Gray, Sample::Half, 256, 256));
    let bits: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_ne_bytes).collect();
    halves.bytes_mut().copy_from_slice(&bits);
    let halves = [halves];
    assert_agree("x", &halves, Sample::Float);
    for text in ["x", "x x[1,0] + 2 /", "x 1.0003 *", "x 0.37 *"] {
        assert_agree(text, &halves, Sample::Half);
    }
}

#[test]
fn many_properties_go_through_a_buffer() {
    let (mut frame, mut text) = (row(&[1.0, 2.0, 3.0]), String::from("x 0 0 @[] x"));
    for number in 0..100 {
        let key = std::ffi::CString::new(format!("P{number}")).unwrap();
        frame.properties.insert(key, Property::Integer(number * number));
        text += &format!(" x.P{number} swap -");
    }
    assert_agree(&text, &[frame], Sample::Float);
}

#[test]
fn long_arrays_stay_private() {
    let frame = Frame::new(Shape::new(Family::Gray, Sample::Integer(8), 700, 9));
    let text = "a{}^3000 b{}^9 X Y 4 * X + a{}! Y X b{}! Y 4 * X + a{}@ 7 a{}@ + 3 b{}@ +";
    assert_agree(text, &[frame], Sample::Float);
}
