//! `raddle run`, and `raddle compile` for pixel programs.

use std::io::Cursor;

use png::{BitDepth, ColorType};

use super::Folder;

pub(crate) const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

pub(crate) fn encode(width: u32, color: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let row_bytes = (width as usize * color.samples() * depth as usize).div_ceil(8);
    let mut encoder = png::Encoder::new(&mut file, width, (data.len() / row_bytes) as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_source_gamma(png::ScaledFloat::from_scaled(50_000));
    if color == ColorType::Indexed {
        encoder.set_palette(&[10, 20, 30, 40, 50, 60][..]);
        encoder.set_trns(&[7][..]);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

pub(crate) fn decode(file: &[u8]) -> (png::Info<'static>, Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut data).unwrap();
    (reader.info().clone(), data)
}

pub(crate) fn y4m(tags: &str, frames: &[&[u8]]) -> Vec<u8> {
    let frames = frames.iter().flat_map(|frame| [b"FRAME\n", *frame].concat());
    format!("YUV4MPEG2 {tags}\n").into_bytes().into_iter().chain(frames).collect()
}

pub(crate) fn has_gpu() -> bool {
    raddle::pixel::Gpu::open(None)
        .inspect_err(|_| raddle_testkit::skip(raddle_testkit::Need::Vulkan))
        .is_ok()
}

#[test]
fn every_kind_of_png_is_filtered_and_keeps_its_alpha() {
    use {BitDepth::*, ColorType::*};
    let folder = Folder::new("png");
    let cases: [(_, _, &[u8], _, &[u8]); 6] = [
        (Grayscale, Eight, &[1, 255], Grayscale, &[2, 255]),
        (Grayscale, Two, &[0b0001_0000], Grayscale, &[1, 86]),
        (
            GrayscaleAlpha,
            Sixteen,
            &[0, 255, 1, 2, 3, 4, 5, 6],
            GrayscaleAlpha,
            &[1, 0, 1, 2, 3, 5, 5, 6],
        ),
        (Rgb, Eight, &[1, 2, 3, 4, 5, 6], Rgb, &[2, 4, 6, 5, 7, 9]),
        (Rgba, Eight, &[1, 2, 3, 4, 5, 6, 7, 8], Rgba, &[2, 4, 6, 4, 6, 8, 10, 8]),
        (Indexed, Eight, &[0, 1], Rgba, &[11, 22, 33, 7, 41, 52, 63, 255]),
    ];
    for (color, depth, input, expected_color, expected) in cases {
        folder.write("ä b.png", encode(2, color, depth, input));
        folder.succeed(&["run", "-e", "x plane + 1 +", "ä b.png", "-o", "ä b.png"]);
        let (info, data) = decode(&folder.read("ä b.png"));
        assert_eq!((info.color_type, &data[..]), (expected_color, expected));
        assert_eq!(info.gamma().map(|gamma| gamma.into_scaled()), Some(50_000));
    }
}

#[test]
fn a_new_depth_scales_only_alpha() {
    let folder = Folder::new("depth");
    folder.write("in.png", encode(1, ColorType::GrayscaleAlpha, BitDepth::Eight, &[3, 128]));
    folder.succeed(&[
        "run",
        "-e",
        "x x.Gain *",
        "in.png",
        "-o",
        "out.png",
        "--depth=16",
        "--prop",
        "Gain=100",
    ]);
    assert_eq!(decode(&folder.read("out.png")).1, [1, 44, 128, 128]);
}

#[test]
fn video_streams_in_order_and_a_short_clip_repeats_its_last_frame() {
    let folder = Folder::new("video");
    let tags = "W3 H1 F30000:1001 It A1:1 C420mpeg2 XCOLORRANGE=FULL";
    folder.write("short.y4m", y4m(tags, &[&[10; 7], &[20; 7]]));
    let frames: Vec<[u8; 7]> = (0..50).map(|number| [number; 7]).collect();
    let input = y4m(tags, &frames.iter().map(|frame| &frame[..]).collect::<Vec<_>>());
    let args = ["run", "-e", "x y + N +", "-e", "", "-", "short.y4m", "-o", "-", "--threads", "4"];
    let expected = (0..50)
        .map(|it| [[2 * it + if it == 0 { 10 } else { 20 }; 3].to_vec(), vec![it; 4]].concat());
    let expected: Vec<Vec<u8>> = expected.collect();
    assert_eq!(
        folder.pipe(&args, &input).stdout,
        y4m(tags, &expected.iter().map(Vec::as_slice).collect::<Vec<_>>())
    );
}

#[test]
fn deep_video_is_little_endian() {
    let folder = Folder::new("deep");
    let output = folder.pipe(
        &["run", "-e", "x 4 *", "-", "-o", "-", "--depth", "12"],
        &y4m("W1 H1 Cmono10", &[&[1, 2]]),
    );
    assert_eq!(output.stdout, y4m("W1 H1 Cmono12", &[&[4, 8]]));
    folder.succeed(&[
        "run",
        "-e",
        "N 300 +",
        "-o",
        "out.y4m",
        "--size",
        "1x1",
        "--format",
        "yuv444p16",
        "--frames",
        "2",
    ]);
    assert_eq!(
        folder.read("out.y4m"),
        y4m("W1 H1 F25:1 Ip A1:1 C444p16", &[&[44, 1].repeat(3), &[45, 1].repeat(3)])
    );
}

#[test]
fn a_failed_run_leaves_the_output_as_it_was() {
    let folder = Folder::new("failure");
    folder.write("out.y4m", "precious");
    folder.write("cut.y4m", y4m("W2 H2 Cmono", &[&[0; 4], &[0; 3]]));
    folder.write("huge.y4m", y4m("W99999 H99999", &[]));
    folder.write("rgb.png", encode(1, ColorType::Rgb, BitDepth::Eight, &[0; 3]));
    folder.write("cut.png", &folder.read("rgb.png")[..60]);
    let before = folder.names();
    for (args, part) in [
        (&["x", "cut.y4m"][..], "frame 1 of cut.y4m: the input ends"),
        (&["x", "cut.png"], "cut.png"),
        (&["x", "huge.y4m"], "cannot be 99999x99999"),
        (&["x", "out.y4m"], "not PNG, JPEG"),
        (&["x", "absent.png"], "cannot read absent.png"),
        (&["x", "rgb.png"], "Y4M holds gray or YUV"),
        (&["x +"], "1 | x +"),
        (&["#l N 2 = l# 0", "--frames", "9", "--size", "2x2"], "frame 2: the program jumped"),
    ] {
        let message = folder.fail(1, &[&["run", "-o", "out.y4m", "-e"], args].concat());
        assert!(message.contains(part), "{message}");
        assert_eq!((folder.read("out.y4m"), folder.names()), (b"precious".into(), before.clone()));
    }
}

#[test]
fn a_wrong_command_line_has_its_own_status() {
    let folder = Folder::new("usage");
    assert!(folder.fail(2, &["run", "-e", "x"]).contains("-o FILE"));
    assert!(
        folder
            .fail(2, &["run", "-e", "x", "-o", "a.png", "--sise", "2x2"])
            .contains("unknown option")
    );
    assert!(
        folder.fail(2, &["run", "-e", "x", "-o", "a.png", "--size", "2"]).contains("1920x1080")
    );
    assert!(folder.fail(2, &["run", "in.png", "-o", "a.png"]).contains("a program is needed"));
    assert!(folder.fail(1, &["run", "x 2 *", "-o", "a.png"]).contains("follows -e"));
}

#[test]
fn without_a_driver_only_the_gpu_fails() {
    let folder = Folder::new("driverless");
    let run = |device| {
        let mut command =
            folder.command(&["run", "-e", "1", "-o", "a.png", "--size", "2x2", "--device", device]);
        command.env("VK_DRIVER_FILES", "absent.json").output().unwrap()
    };
    assert!(String::from_utf8_lossy(&run("gpu").stderr).starts_with("error: Vulkan"));
    assert!(run("cpu").status.success());
}

#[test]
fn the_validation_layer_is_silent_from_start_to_exit() {
    if !has_gpu() {
        return;
    }
    let folder = Folder::new("validated");
    let text = "a{}^3000 X Y + N + v! #l v@ Y a{}! v@ 2 / dup v! 1 > l# v@ 99 * X 0 / min";
    let run = |device| {
        let arguments = ["run", "-e", text, "--size=200x40", "--frames=8", "--threads=16"];
        let mut command =
            folder.command(&[&arguments[..], &["-oa.y4m", "--device", device]].concat());
        command.env("VK_LOADER_LAYERS_ENABLE", "VK_LAYER_KHRONOS_validation");
        let output = command.env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), "");
        std::fs::read(folder.0.join("a.y4m")).unwrap()
    };
    assert!(run("gpu") == run("cpu"));
}

#[test]
fn the_examples_agree_on_both_devices() {
    let folder = Folder::new("examples");
    let picture: Vec<u8> =
        (0..40 * 24).map(|at: u32| (at % 40 / 10 * 60 + at * at % 13) as u8).collect();
    folder.write("in.png", encode(40, ColorType::Grayscale, BitDepth::Eight, &picture));
    for example in
        ["mandelbrot.expr", "blur.infix", "dct.infix", "nl_means.infix", "ray_march.infix"]
    {
        let run = |device| {
            let output = folder.pipe(
                &["run", &format!("{EXAMPLES}/{example}"), "in.png", "-o-", "--device", device],
                &[],
            );
            assert_eq!(String::from_utf8_lossy(&output.stderr), "");
            decode(&output.stdout).1
        };
        let cpu = run("cpu");
        assert!(cpu != picture && cpu.iter().any(|&sample| sample != cpu[0]), "{example}");
        if has_gpu() {
            // Where a loop is chaotic or a value lies on a tie, the last bit decides much.
            let far_apart = cpu.iter().zip(run("gpu")).filter(|(a, b)| a.abs_diff(*b) > 1).count();
            assert!(far_apart < cpu.len() / 50, "{example}: {far_apart}");
        }
    }
}

/// This is what shows that generated code runs on each system: it spills, has large arrays, calls back
/// into Rust for its stores, and runs on several threads.
#[test]
fn machine_code_gives_the_interpreter_s_samples() {
    let folder = Folder::new("targets");
    let picture: Vec<u8> = (0..70 * 9).map(|at: u32| (at * at % 251) as u8).collect();
    folder.write("in.y4m", y4m("W70 H9 Cmono", &[&picture, &picture]));
    let taps: String =
        (0..81).map(|at| format!("x[{},{}] sqrt ", at % 9 - 4, at / 9 - 4)).collect();
    for program in [
        &format!("{taps} sort81 drop40 median! drop40 median@ 9 *"),
        "a{}^3000 x x 11 * a{}! X 11 * a{}@ x 11 * a{}@ + 3 /",
        "x sin 99 * 99 + dup width 1 - X - Y @[]",
        "0 n! x #again 2 / n@ 9 + n! dup 1 > again# n@ +",
    ] {
        let run = |target| {
            let mut command =
                folder.command(&["run", "-e", program, "in.y4m", "-o-", "--threads=3"]);
            let output = command.env("RADDLE_CPU", target).output().unwrap();
            // Falling back to the interpreter would print a warning.
            assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{target}");
            output.stdout
        };
        let expected = run("interpreter");
        assert!(expected.len() > 2 * picture.len());
        for target in raddle_testkit::targets() {
            assert_eq!(run(target.name()), expected, "{target}: {program}");
        }
    }
}

#[test]
fn a_per_frame_program_prints_its_properties() {
    let folder = Folder::new("components");
    folder.write(
        "in.y4m",
        y4m("W4 H3 Cmono", &[&[200, 0, 200, 200, 200, 0, 0, 200, 0, 200, 0, 200], &[0; 12]]),
    );
    let printed = folder.succeed(&[
        "run",
        &format!("{EXAMPLES}/components.infix"),
        "in.y4m",
        "-m",
        "single",
        "-o",
        "out.y4m",
    ]);
    assert_eq!(printed, "frame 0: LargestRegion=4 Regions=3\nframe 1: LargestRegion=0 Regions=0\n");
}

#[test]
fn each_pass_compiles_to_a_valid_shader() {
    let folder = Folder::new("shaders");
    folder.succeed(&[
        "compile",
        &format!("{EXAMPLES}/blur.infix"),
        "-o",
        "blur.spv",
        "--format",
        "gray16",
    ]);
    folder.succeed(&["compile", &format!("{EXAMPLES}/mandelbrot.expr"), "-o", "set.spv"]);
    assert_eq!(folder.names(), ["blur.0.spv", "blur.spv", "set.spv"]);
    for name in folder.names() {
        raddle_testkit::validate(&raddle_testkit::to_words(&folder.read(&name)), "vulkan1.2");
    }
    assert!(folder.succeed(&["compile", "-e", "x sqrt", "--emit", "ir"]).contains("sqrt"));
    assert!(folder.succeed(&["compile", "-e", "x sqrt", "--emit", "glsl"]).contains("void main()"));
}

#[test]
fn infix_converts_to_postfix() {
    let folder = Folder::new("convert");
    folder.write("a.txt", "@define TWICE(v) ((v) * 2)\nset_propi(P, $src30.Q + TWICE(K))\n");
    let convert =
        |last| folder.succeed(&["compile", "a.txt", "--infix", "-m", "single", "-D", "K=4", last]);
    assert_eq!(convert("--emit=postfix"), "src30.Q 8 + P$i\n");
    assert_eq!(convert("-E"), "set_propi(P, $src30.Q + 8)\n# line 2: TWICE -> 8\n");
    assert!(folder.fail(1, &["compile", "a.txt", "--emit", "postfix", "-DK"]).contains("a.txt:1"));
}
