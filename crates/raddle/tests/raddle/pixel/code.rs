//! The analyses that make kernels fast do apply, as the machine code shows.

use raddle::pixel::{CpuFilter, CpuTarget, Family, Filter, Options, Sample, Shape};

#[test]
fn common_shapes_get_their_instructions() {
    if !CpuTarget::Avx2.is_supported() {
        return raddle_testkit::skip("AVX2");
    }
    let median = "x[-1,0] x x[1,0] sort3 drop swap drop";
    let taps = "0 s! -2 i! #l X i@ + Y x[] s@ + s! i@ 1 + dup i! 2 <= l# s@ 5 /";
    for (text, bits, present, absent) in [
        (median, 8, "vpminub", "vcvt"),
        ("x y + x + 3 /", 8, "vpmulhuw", "vcvt"),
        ("x y - abs", 16, "vpsubusw", "vpmovzx"),
        ("x 255 / 0.45 pow 255 *", 8, "vpshufb", "vfmadd"),
        ("width 1 - X - Y x[]", 16, "vpermd", "gather"),
        ("X X 4 % - Y x[]", 16, "vpermd", "gather"),
        (taps, 16, "vpmovzxwd", "gather"),
        ("X 0.1 * sin x *", 16, "vmulps", "vfmadd"),
        ("x x.Flag a# drop y #a", 16, "vucomiss", "vblend"),
    ] {
        let shape = Shape::new(Family::Gray, Sample::Integer(bits), 640, 48);
        let filter = Filter::new(&[text], &[shape; 2], shape.sample, &Options::default()).unwrap();
        let listing = CpuFilter::new(&filter, CpuTarget::Avx2).listing();
        let code = listing.split_once("; samples").unwrap().1;
        assert!(code.contains(present) && !code.contains(absent), "{text}\n{code}");
    }
}
