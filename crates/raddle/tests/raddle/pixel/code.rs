//! The analyses that make kernels fast do apply, as the machine code shows.

use raddle::pixel::{CpuFilter, CpuTarget, Family, Filter, Frame, Inputs, Options, Sample, Shape};

use super::{run_cpu, samples};

fn code(text: &str, sample: Sample) -> String {
    let shape = Shape::new(Family::Gray, sample, 640, 48);
    let filter = Filter::new(&[text], &[shape; 2], sample, &Options::default()).unwrap();
    CpuFilter::new(&filter, CpuTarget::Avx2).listing().split_once("; samples").unwrap().1.into()
}

#[test]
fn common_shapes_get_their_instructions() {
    if !CpuTarget::Avx2.is_supported() {
        return raddle_testkit::skip("AVX2");
    }
    let median = "x[-1,0] x x[1,0] sort3 drop swap drop";
    let taps = "0 s! -2 i! #l X i@ + Y x[] s@ + s! i@ 1 + dup i! 2 <= l# s@ 5 /";
    let sorted =
        "a{}^3 0 i! #f X i@ + Y x[] i@ a{}! i@ 1 + dup i! 3 < f# 0 a{}@ 1 a{}@ min 2 a{}@ min";
    let curve = "x v! x 9 < a# x 0.45 pow v! #a v@";
    for (text, bits, present, absent) in [
        (median, 8, "vpminub", "vcvt"),
        ("x y + x + 3 /", 8, "vpmulhuw", "vcvt"),
        ("x y - abs", 16, "vpsubusw", "vpmovzx"),
        ("x 255 / 0.45 pow 255 *", 8, "vpshufb", "vfmadd"),
        ("width 1 - X - Y x[]", 16, "vpermd", "gather"),
        ("X X 4 % - Y x[]", 16, "vpermd", "gather"),
        (taps, 16, "vpmovzxwd", "gather"),
        (sorted, 8, "vpminub", "vminps"),
        (curve, 16, "looked up", "vmovups"),
        ("x[-1,0] x - dup * x[1,0] x - dup * + sqrt", 8, "vpmaddwd", "vpmulld"),
        ("x y + 257 /", 16, "vfmadd", "vdivps"),
        ("x y max", 16, "vmovntps", "vpack"),
        ("X 0.1 * sin x *", 16, "vmulps", "vfmadd"),
        ("x x.Flag a# drop y #a", 16, "vucomiss", "vblend"),
    ] {
        let code = code(text, Sample::Integer(bits));
        assert!(code.contains(present) && !code.contains(absent), "{text}\n{code}");
    }
}

#[test]
fn one_of_two_products_is_fused_only_if_it_is_exact() {
    if !CpuTarget::Avx2.is_supported() {
        return raddle_testkit::skip("AVX2");
    }
    for (text, sample, is_fused) in [
        ("x 0.75 * y 0.3 * +", Sample::Integer(16), true),
        ("x 0.7 * y 0.3 * +", Sample::Integer(16), false),
        ("x 0.75 * y 0.3 * +", Sample::Float, false),
        ("x 1 + y 0.3 * +", Sample::Float, true),
    ] {
        assert_eq!(code(text, sample).contains("vfmadd"), is_fused, "{text} on {sample:?}");
    }
}

#[test]
fn a_formula_in_both_arms_is_computed_once() {
    if !CpuTarget::Avx2.is_supported() {
        return raddle_testkit::skip("AVX2");
    }
    let code = code("x 1 > x 2 * sqrt 1 + sqrt 3 * y sqrt 1 + sqrt ?", Sample::Float);
    assert_eq!(code.matches("vsqrtps").count(), 2 * code.matches("vmovntps").count(), "{code}");
}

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
