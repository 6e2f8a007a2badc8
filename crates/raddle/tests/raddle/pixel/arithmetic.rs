//! The corners of the arithmetic, on every back end: NaN, zero and infinity, and products that cancel.

use raddle::pixel::{
    CpuTarget, Family, Filter, Frame, FrameFilter, Inputs, Options, Property, Sample, Shape,
    Syntax, Text,
};

use super::{gpu, row, run_cpu, run_gpu, samples};

const NAN: f32 = f32::NAN;
const INFINITY: f32 = f32::INFINITY;

/// The samples that each back end makes, under its name.
fn everywhere(text: &str, frames: &[Frame]) -> Vec<(&'static str, Vec<f64>)> {
    let shapes: Vec<Shape> = frames.iter().map(Frame::shape).collect();
    let filter = Filter::new(&[text], &shapes, Sample::Float, &Options::default()).unwrap();
    let inputs = Inputs { number: 0, frames };
    let on_cpu = targets().map(|it| (it.name(), run_cpu(&filter, &inputs, it, 1)));
    let on_gpu = gpu().map(|gpu| ("Vulkan", run_gpu(&filter, &inputs, gpu)));
    on_cpu.chain(on_gpu).map(|(name, frame)| (name, samples(&frame.unwrap()))).collect()
}

fn targets() -> impl Iterator<Item = CpuTarget> {
    [CpuTarget::Interpreter].into_iter().chain(raddle_testkit::targets())
}

/// The property `R` that a per-frame program sets on each target.
fn per_frame(text: &str, syntax: Syntax, frame: &Frame) -> Vec<f64> {
    let (text, options) = (Text { name: "", text }, Options { syntax, ..Options::default() });
    let run = |target| {
        let filter = FrameFilter::new(text, &[frame.shape()], Sample::Float, &options, target);
        let (inputs, mut output) = (std::slice::from_ref(frame), frame.clone());
        filter.unwrap().run(&Inputs { number: 0, frames: inputs }, &mut output).unwrap();
        let Property::Float(result) = output.properties[c"R"] else { panic!("R is a float") };
        result
    };
    targets().map(run).collect()
}

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

#[test]
fn a_root_of_nan_is_zero() {
    let bytes = Frame::new(Shape::new(Family::Gray, Sample::Integer(8), 64, 1));
    let frames = [row(&[NAN; 64]), row(&[0.0; 64]), bytes];
    for (words, expected) in [
        ("sqrt", 0.0),
        ("0.5 pow", 0.0),
        ("2.2 pow", 0.0),
        ("y 2.2 + pow", 0.0),
        ("-0.5 pow", INFINITY),
        ("y 0.5 - pow", INFINITY),
        ("0 pow", 1.0),
        ("2 pow", NAN),
        ("100 pow", NAN),
        ("y 3 + pow", NAN),
        ("x pow", NAN),
        ("log", NAN),
    ] {
        // A sample, a constant, and a function of one byte, which becomes a table.
        for nan in ["x", "0 0 /", "z z /"] {
            let text = format!("{nan} {words}");
            for (name, found) in everywhere(&text, &frames) {
                assert!(found.iter().all(|&it| is_same(it, expected.into())), "{name}: {text}");
            }
        }
        let words = words.replace('y', "N").replace("x ", "x.Missing ");
        for found in per_frame(&format!("x.Missing {words} R$"), Syntax::Postfix, &frames[0]) {
            assert!(is_same(found, expected.into()), "{words} gave {found}");
        }
    }
    let folded = "@define P (0 - 8) ** 0.5\nset_prop(R, P)";
    assert!(per_frame(folded, Syntax::Infix, &frames[0]).iter().all(|&it| it == 0.0));
}

#[test]
fn equal_products_cancel() {
    let mut rng = fastrand::Rng::with_seed(1);
    let [x, y] = [(); 2].map(|()| (0..70).map(|_| 0.1 + rng.f32()).collect::<Vec<_>>());
    let rounded: Vec<f32> = x.iter().zip(&y).map(|(x, y)| x * y).collect();
    let frames = [row(&x), row(&y), row(&x), row(&rounded), row(&[0.1; 70])];
    for text in [
        "x y * z y * -",
        "x y * x -1 * y * +",
        "x 0.3 * z -0.3 * +",
        "x y * neg z y * +",
        "x y * abs z y * -",
        "x y * dup + z 2 * y * -",
        "x y * 2 / z 0.5 * y * -",
        "x 2 pow z z * -",
        "x 3 pow z 1 2 + pow -",
        "x log z log -",
        "a 1 * x y * -",
        "a -1 * x y * +",
        "0.1 0.3 * b 0.3 * -",
        "x y * p! p@ z y * - p@ p@ - +",
        "x y * p! y 0.5 > l# y x * p! #l p@ z y * -",
        "y 0.5 > x y * a ? z y * -",
        "t{}^2 x y * X 2 % t{}! X 2 % t{}@ z y * -",
    ] {
        for (name, found) in everywhere(text, &frames) {
            assert!(found.iter().all(|&it| it == 0.0), "{name}: {text} gave {found:?}");
        }
    }
    // With a loop, machine code makes integers of the first product.
    let text = "0 s! 1 i! #l i@ 3 * i@ 10 * 0.3 * - s@ + s! i@ 1 + dup i! 3 < l# s@ R$";
    assert!(per_frame(text, Syntax::Postfix, &frames[0]).iter().all(|&it| it == 0.0));
}

/// Drivers fold what is constant by rules of their own, so each operand is also a literal, and a
/// value that is constant only once a loop is unrolled.
#[test]
fn extreme_operands_give_the_same_everywhere() {
    const EXTREMES: [f32; 8] = [0.0, -0.0, 1.0, -3.0, 3e38, INFINITY, -INFINITY, NAN];
    let pairs = EXTREMES.into_iter().flat_map(|x| EXTREMES.map(|y| [x, y]));
    let unary =
        "sqrt,floor,ceil,trunc,round,abs,neg,sgn,exp,log,sin,atan,asin,tanh,bitnot,dup /,dup -";
    let binary = "/,*,+,-,%,min,max,pow,atan2,<,=,bitand,1 fma,-0 fma";
    let with_constants = |word: &str| {
        let constants = ["0", "-0", "1", "3e38", "inf", "nan", "i@"].into_iter();
        let forms = constants.flat_map(|it| [format!("x {it} {word}"), format!("{it} x {word}")]);
        forms.chain([format!("x y {word}")]).collect()
    };
    let unary: Vec<String> = unary.split(',').map(|word| format!("x {word}")).collect();
    let mut wrong = Vec::new();
    for forms in binary.split(',').map(with_constants).chain([unary]) {
        // Each row of the plane takes one form, and keeps its result from the loop's first trip.
        let chosen = forms.iter().enumerate().map(|(at, it)| format!("Y {at} = {it} r@ ? r! "));
        let text = format!(
            "0 i! 0 r! 0 s! #l {} i@ s@ r@ ? s! i@ 1 + dup i! 2 < l# s@",
            chosen.collect::<String>()
        );
        let shape = Shape::new(Family::Gray, Sample::Float, 64, forms.len() as u32);
        let frames = [0, 1].map(|side| {
            let mut frame = Frame::new(shape);
            let samples = frame.bytes_mut().as_chunks_mut().0.iter_mut();
            samples.zip(pairs.clone().cycle()).for_each(|(to, it)| *to = it[side].to_ne_bytes());
            frame
        });
        let results = everywhere(&text, &frames);
        for (name, found) in &results[1..] {
            let samples = found.iter().zip(&results[0].1).zip(pairs.clone().cycle()).enumerate();
            for (at, ((&a, &b), pair)) in samples {
                // A GPU may flush subnormals, and has error bounds of its own.
                let is_flushed = (b as f32).is_subnormal() && is_same(a, 0.0 * b);
                let is_close = b.is_normal() && (a / b - 1.0).abs() < 1e-5;
                if !(is_same(a, b) || is_flushed || is_close) {
                    wrong.push(format!("{name}: {} of {pair:?} is {a}, not {b}", forms[at / 64]));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
