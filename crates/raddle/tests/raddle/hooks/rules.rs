//! The rules of the format, with values that are worked out from those rules.

use raddle::hooks::{Clip, CpuFilter, Matrix, Options, Range, Scaler, Siting};
use raddle::pixel::{CpuTarget, Family, Frame, Inputs, Sample, Shape};

use super::{assert_close, filter, frame, gray, run, runners};
use crate::pixel::samples;

const ROW: [f64; 4] = [0.0, 0.25, 1.0, 0.5];
const KEEP: &str = "//!BIND HOOKED\nvec4 hook() { return HOOKED_texOff(0); }\n";

#[track_caller]
fn check(
    texts: &[&str],
    (input, frames): (Clip, &[Frame]),
    output: Clip,
    options: &Options,
    expected: &[f64],
) {
    let filter = filter(texts, &[input], &output, options).unwrap();
    for (name, runner) in runners() {
        assert_close(
            &run(&filter, frames, 7, runner).unwrap(),
            expected,
            2e-3,
            &format!("{name} on {texts:?}"),
        );
    }
}

fn bilinear() -> Options {
    let mut options = Options::default();
    options.scaler = Scaler::Bilinear;
    options
}

/// Runs `text` on [`ROW`], to a row as wide as `expected`.
#[track_caller]
fn on_row(text: &str, expected: &[f64]) {
    let input = gray(4, 1);
    check(
        &[text],
        (input, &[frame(input.shape, &ROW)]),
        gray(expected.len() as u32, 1),
        &bilinear(),
        expected,
    );
}

fn yuv(subsampling: [u8; 2], sample: Sample, width: u32, height: u32) -> Clip {
    Clip::new(Shape { subsampling, ..Shape::new(Family::Yuv, sample, width, height) })
}

#[test]
fn the_macros_of_a_picture() {
    for (expression, expected) in [
        ("HOOKED_texOff(vec2(1, 0))", [0.25, 1.0, 0.5, 0.5]),
        ("LUMA_texOff(vec2(-0.25, 3))", [0.0, 0.1875, 0.8125, 0.625]),
        ("HOOKED_tex(HOOKED_map(ivec2(2, 0)))", [1.0; 4]),
        ("textureOffset(HOOKED_raw, HOOKED_pos, ivec2(-1, 0)) * HOOKED_mul", [0.0, 0.0, 0.25, 1.0]),
        ("texelFetch(HOOKED_raw, ivec2(gl_FragCoord) + ivec2(2, 0), 0)", [1.0, 0.5, 0.0, 0.0]),
        ("HOOKED_gather(HOOKED_pos, 0).yyyy", [0.25, 1.0, 0.5, 0.5]),
        ("HOOKED_gather(HOOKED_pos - 0.5 * HOOKED_pt, 0)", [0.0, 0.0, 0.25, 1.0]),
        ("HOOKED_texOff(0).yyyy + 0.5 * HOOKED_texOff(0).a", [0.5; 4]),
        (
            "vec4((HOOKED_rot * HOOKED_pos * input_size + tex_offset + HOOKED_off).x)",
            [0.5, 1.5, 2.5, 3.5],
        ),
        ("vec4(textureSize(HOOKED_raw, 0).x + HOOKED_size.y + target_size.x + frame)", [16.0; 4]),
        ("delinearize(linearize(HOOKED_texOff(0)))", ROW),
        ("linearize(HOOKED_texOff(0))", [0.001, 0.0522, 1.0, 0.216]),
        ("vec4(random >= 0.0 && random < 1.0)", [1.0; 4]),
        ("dFdx(HOOKED_texOff(0)) + dFdy(gl_FragCoord.y)", [1.25, 1.25, 0.5, 0.5]),
        ("vec4(1); }\nvoid unused() { discard", [1.0; 4]),
    ] {
        on_row(
            &format!("//!HOOK LUMA\n//!BIND HOOKED\nvec4 hook() {{ return {expression}; }}"),
            &expected,
        );
    }
    on_row(
        "//!HOOK LUMA\nvec4 hook() { if (gl_FragCoord.x > 2.0) discard; return vec4(0.5); }",
        &[0.5, 0.5, 0.0, 0.0],
    );
}

#[test]
fn passes_run_in_order_and_under_their_conditions() {
    let add = |directives: &str, amount: &str| {
        format!(
            "//!HOOK LUMA\n//!BIND HOOKED\n{directives}vec4 hook() {{ return 2.0 * HOOKED_texOff(0) + {amount}; }}\n"
        )
    };
    let passes = [
        add("//!SAVE TWICE\n", "0.0"),
        add("//!BIND NOTHING\n//!WHEN NOTHING.w\n", "50.0"),
        add("//!WHEN HOOKED.w 3 % 1 = ! OUTPUT.height NATIVE_CROPPED.h > +\n", "60.0"),
        add("//!BIND TWICE\n//!WHEN TWICE.width 4.000001 =\n", "TWICE_texOff(vec2(1, 0))"),
        add("//!SAVE LUMA\n//!COMPONENTS 1\n//!DESC Last\n", "1.0"),
    ];
    let text = format!("ignored text\n{}", passes.concat());
    on_row(&text, &[2.0, 6.0, 7.0, 5.0]);
    on_row(
        &format!("\u{feff}// é\n{}", text.replace(' ', "\t").replace('\n', "\r\n")),
        &[2.0, 6.0, 7.0, 5.0],
    );

    // A later file follows at each stage, and does not see what an earlier one has saved.
    let files = [
        add("//!SAVE TWICE\n", "0.0") + &add("", "1.0").replace("LUMA", "OUTPUT"),
        add("", "3.0") + &passes[3],
    ];
    let input = gray(4, 1);
    check(
        &[&files[0], &files[1]],
        (input, &[frame(input.shape, &ROW)]),
        input,
        &bilinear(),
        &[7.0, 8.0, 11.0, 9.0],
    );
}

#[test]
fn offsets_add_up_and_are_undone() {
    on_row(&format!("//!HOOK LUMA\n//!OFFSET -0.5 0\n{KEEP}"), &[0.0, 0.125, 0.625, 0.75]);
    let doubled = "//!HOOK LUMA\n//!WIDTH HOOKED.w 2 *\n//!OFFSET -1 0\nvec4 hook() { return vec4(gl_FragCoord.x); }\n";
    for last in [String::new(), format!("//!HOOK MAIN\n{KEEP}")] {
        on_row(
            &format!("//!HOOK LUMA\n//!OFFSET 0.75 0\n{KEEP}{doubled}{last}"),
            &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 7.5],
        );
    }
    on_row(
        &format!("//!HOOK LUMA\n//!OFFSET 1 0\n{KEEP}//!HOOK LUMA\n//!OFFSET ALIGN\n{KEEP}"),
        &[0.25, 1.0, 0.5, 0.5],
    );
}

#[test]
fn compute_passes_share_memory_and_leave_zeros() {
    let text = "//!HOOK LUMA\n//!BIND HOOKED\n//!COMPUTE 3 1\nshared float row[3];
        void hook() {
            row[gl_LocalInvocationID.x] = HOOKED_tex(HOOKED_pos).x;
            barrier();
            if (gl_GlobalInvocationID.x != 1u)
                imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(row[0] + row[2] + gl_NumWorkGroups.x));
        }";
    on_row(text, &[3.0, 0.0, 3.0, 3.0]);
}

#[test]
fn textures_buffers_and_parameters() {
    let pass = |name: &str, value: &str| {
        format!(
            "//!HOOK LUMA\n//!BIND {name}\nvec4 hook() {{ float x = gl_FragCoord.x; return vec4({value}); }}\n"
        )
    };
    for (directives, data, value, expected) in [
        ("2\n//!FORMAT r8\n//!BORDER REPEAT", "33 ff", "T_tex(x / 2.0).x", [0.2, 1.0, 0.2, 1.0]),
        (
            "2\n//!FORMAT r16\n//!BORDER MIRROR\n//!FILTER LINEAR",
            "0000ffff",
            "T_tex(x / 2.0 + 0.25).x",
            [0.5, 1.0, 0.5, 0.0],
        ),
        (
            "1 2\n//!FORMAT rg16hf",
            "003c00400042\n0044",
            "texture(T, vec2(0, x / 4.0)).y",
            [2.0, 2.0, 4.0, 4.0],
        ),
        ("1\n//!FORMAT r16f", "00100045", "T_tex(x).x", [2048.0; 4]),
        (
            "1 1 2\n//!FORMAT rgb8i",
            "0102fe040506",
            "texelFetch(T, ivec3(0, 0, x), 0).z",
            [-2.0, 6.0, 0.0, 0.0],
        ),
    ] {
        on_row(
            &format!("//!TEXTURE T\n//!SIZE {directives}\n{data}\n{}", pass("T", value)),
            &expected,
        );
    }
    let data = format!("0000803f{0}00000040{0}00004040{0}03000000", "00".repeat(12));
    let buffer = format!("//!BUFFER B\n//!VAR float a\n//!VAR float b[2]\n//!VAR int c\n{data}\n");
    on_row(&(pass("B", "a + b[int(x) & 1] * c") + &buffer), &[7.0, 10.0, 7.0, 10.0]);

    let text = "//!PARAM gain\n//!TYPE DYNAMIC float\n2\n//!PARAM count\n//!TYPE DEFINE\n1\n\
        //!PARAM mode\n//!TYPE ENUM uint\nplain\nfancy\n\
        //!HOOK LUMA\n//!WHEN mode fancy =\n#if count == -3\nvec4 hook() { return vec4(gain * mode); }\n#endif";
    let (input, mut options) = (gray(1, 1), bilinear());
    check(&[text], (input, &[frame(input.shape, &[9.0])]), input, &options, &[9.0]);
    options.parameters = [("mode", "fancy"), ("count", "-3"), ("gain", "1e-1")]
        .map(|(a, b)| (a.into(), b.into()))
        .into();
    check(&[text], (input, &[frame(input.shape, &[9.0])]), input, &options, &[0.1]);
}

#[test]
fn storage_lasts_from_frame_to_frame() {
    let text = "//!BUFFER COUNT\n//!VAR uint count\n//!STORAGE\n\n\
        //!TEXTURE LAST\n//!SIZE 4 1\n//!FORMAT r16f\n//!STORAGE\n\n\
        //!HOOK LUMA\n//!BIND COUNT\n//!SAVE UNUSED\nvec4 hook() { atomicAdd(count, 1u); return vec4(0); }\n\
        //!HOOK LUMA\n//!BIND HOOKED\n//!BIND LAST\n//!BIND COUNT\nvec4 hook() {
            vec4 last = imageLoad(LAST, ivec2(gl_FragCoord));
            imageStore(LAST, ivec2(gl_FragCoord), last + HOOKED_texOff(0));
            return last + count;
        }";
    let clip = gray(4, 1);
    let filter = filter(&[text], &[clip], &clip, &Options::default()).unwrap();
    assert!(filter.has_storage());
    for target in raddle_testkit::targets().into_iter().chain([CpuTarget::Interpreter]) {
        let (compiled, mut storage) = (CpuFilter::new(&filter, target).unwrap(), filter.storage());
        for number in 0..3 {
            let (inputs, mut output) =
                (Inputs { number, frames: &[frame(clip.shape, &ROW)] }, Frame::new(clip.shape));
            compiled.run(&inputs, output.planes_mut(), &mut storage, 2).unwrap();
            assert_eq!(
                samples(&output),
                ROW.map(|it| it * f64::from(number) + 4.0 * f64::from(number + 1))
            );
        }
    }
}

#[test]
fn each_stage_sees_its_own_colours() {
    // This is red in BT.709, at half of its opacity.
    let mut input = yuv([1, 1], Sample::Integer(8), 2, 2);
    (input.matrix, input.alpha) = (Matrix::Bt709, Some(Sample::Float));
    let frames = [
        frame(input.shape, &[63.0, 63.0, 63.0, 63.0, 102.0, 240.0]),
        frame(gray(2, 2).shape, &[0.5; 4]),
    ];
    let mut output = Clip::new(Shape::new(Family::Rgb, Sample::Float, 1, 1));
    output.alpha = Some(Sample::Float);
    let [y, cb, cr] = [63.0, 102.0, 240.0].map(|code| code / 255.0);
    let red = [1.002, 0.002, 0.0, 0.5];
    for (stage, width, expected) in [
        ("LUMA", 2, [y, 0.0, 0.0, 1.0]),
        ("CHROMA", 1, [cb, cr, 0.0, 1.0]),
        ("ALPHA", 2, [0.5, 0.0, 0.0, 1.0]),
        ("CHROMA_SCALED", 2, [cb, cr, 0.0, 1.0]),
        ("ALPHA_SCALED", 2, [0.5, 0.0, 0.0, 1.0]),
        ("NATIVE", 2, [y, cb, cr, 0.5]),
        ("MAINPRESUB", 2, red),
        ("LINEAR", 2, [1.005, 0.001, 0.001, 0.5]),
        ("SIGMOID", 2, [1.0, 0.017, 0.016, 0.5]),
        ("PREKERNEL", 2, red),
        ("POSTKERNEL", 1, red),
        ("SCALED", 1, red),
        ("PREOUTPUT", 1, red),
    ] {
        let text = format!(
            "//!HOOK {stage}\n//!SAVE SEEN\n{KEEP}\
             //!HOOK OUTPUT\n//!BIND SEEN\n//!WHEN SEEN.w {width} =\nvec4 hook() {{ return SEEN_texOff(0); }}"
        );
        check(&[&text], (input, &frames), output, &Options::default(), &expected);
    }
}

#[test]
fn matrices_and_ranges() {
    let rgb = Clip::new(Shape::new(Family::Rgb, Sample::Integer(8), 1, 1));
    let text = format!("//!HOOK MAIN\n{KEEP}");
    for (matrix, range, bits, yellow) in [
        (Matrix::Bt601, Range::Limited, 8, [210.0, 16.0, 146.0]),
        (Matrix::Bt709, Range::Limited, 10, [877.0, 64.0, 553.0]),
        (Matrix::Bt2020, Range::Limited, 10, [888.0, 64.0, 548.0]),
    ] {
        let mut clip = yuv([0, 0], Sample::Integer(bits), 1, 1);
        (clip.matrix, clip.range) = (matrix, range);
        check(
            &[&text],
            (rgb, &[frame(rgb.shape, &[255.0, 255.0, 0.0])]),
            clip,
            &Options::default(),
            &yellow,
        );
        check(
            &[&text],
            (clip, &[frame(clip.shape, &yellow)]),
            rgb,
            &Options::default(),
            &[255.0, 255.0, 0.0],
        );
    }

    // Planes that go straight to the output change only their levels.
    let (text, limited) = (format!("//!HOOK LUMA\n{KEEP}"), yuv([0, 0], Sample::Integer(8), 1, 1));
    let mut full = limited;
    full.range = Range::Full;
    for (output, expected) in [
        (full, [255.0, 128.0, 192.0]),
        (yuv([0, 0], Sample::Integer(16), 1, 1), [60160.0, 32768.0, 47104.0]),
        (yuv([0, 0], Sample::Half, 1, 1), [1.0, 0.0, 0.25]),
    ] {
        check(
            &[&text],
            (limited, &[frame(limited.shape, &[235.0, 128.0, 184.0])]),
            output,
            &Options::default(),
            &expected,
        );
    }
}

#[test]
fn chroma_lies_where_its_clip_says() {
    let text = format!("//!HOOK LUMA\n{KEEP}");
    for (siting, chroma) in [
        (Siting::First, [0.0, 0.2, 0.4, 0.4]),
        (Siting::Centre, [0.0, 0.1, 0.3, 0.4]),
        (Siting::Last, [0.0, 0.0, 0.2, 0.4]),
    ] {
        let mut input = yuv([1, 0], Sample::Float, 4, 1);
        input.siting[0] = siting;
        let frames = [frame(input.shape, &[ROW, [0.0, 0.4, 0.0, 0.4]].concat())];
        let aligned = format!("//!HOOK CHROMA\n//!WIDTH LUMA.w\n//!OFFSET ALIGN\n{KEEP}");
        for text in [&text, &aligned] {
            check(
                &[text],
                (input, &frames),
                yuv([0, 0], Sample::Float, 4, 1),
                &bilinear(),
                &[ROW, chroma, chroma].concat(),
            );
        }
    }
}

#[test]
fn the_default_scaler_is_catmull_rom() {
    let (text, input) = (format!("//!HOOK LUMA\n{KEEP}"), gray(1, 6));
    let frames = [frame(input.shape, &[0.0, 0.0, 128.0, 0.0, 0.0, 0.0])];
    let doubled = [0.0, -3.0, -9.0, 29.0, 111.0, 111.0, 29.0, -9.0, -3.0, 0.0, 0.0, 0.0];
    check(&[&text], (input, &frames), gray(1, 12), &Options::default(), &doubled);
    check(&[&text], (input, &frames), gray(1, 3), &Options::default(), &[14.5, 55.5, -4.5]);
}

#[test]
fn a_toy_has_y_upward_and_a_clock() {
    let text = "void mainImage(out vec4 color, vec2 at) {
        float shared = texelFetch(iChannel1, ivec2(0, at.y), 0).g;
        color = vec4(at.y + dFdy(at.y) * iResolution.y, iTime + iFrame * iTimeDelta, shared * iChannelResolution[1].y, 0);
    }";
    let (inputs, output) =
        ([gray(1, 1), gray(1, 3)], Clip::new(Shape::new(Family::Rgb, Sample::Float, 1, 3)));
    let mut options = Options::default();
    (options.start, options.frame_rate) = (10.0, 4.0);
    let filter = filter(&[text], &inputs, &output, &options).unwrap();
    let frames = [frame(inputs[0].shape, &[0.0]), frame(inputs[1].shape, &[1.0, 2.0, 3.0])];
    for (name, runner) in runners() {
        let expected = [5.5, 4.5, 3.5, 11.0, 11.0, 11.0, 3.0, 6.0, 9.0];
        assert_close(&run(&filter, &frames, 2, runner).unwrap(), &expected, 1e-5, &name);
    }
}
