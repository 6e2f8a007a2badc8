//! `raddle run` on files of hooks and on toys.

use png::{BitDepth, ColorType};

use crate::Folder;
use crate::pixel::{decode, encode, has_gpu, y4m};

const KEEP: &str = "//!HOOK LUMA\n//!BIND HOOKED\nvec4 hook() { return HOOKED_texOff(0); }\n";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn the_header_of_y4m_gives_the_siting_and_is_kept() {
    let folder = Folder::new("hooks-siting");
    folder.write("keep.glsl", KEEP);
    let frame = [[9; 8], [0, 80, 0, 80, 0, 0, 0, 0]].concat();
    for (tag, row) in [("420jpeg", [0, 20, 60, 80]), ("420mpeg2", [0, 40, 80, 80])] {
        folder.write("in.y4m", y4m(&format!("W4 H2 F30:1 C{tag}"), &[&frame[..12]]));
        folder
            .succeed(&words("run keep.glsl in.y4m -o out.y4m --format yuv444p8 --scaler bilinear"));
        assert_eq!(
            folder.read("out.y4m"),
            y4m("W4 H2 F30:1 C444", &[&[[9; 4], [9; 4], row, row, row, row].concat()])
        );
        folder.succeed(&words("run keep.glsl in.y4m -o out.y4m --size 8x2"));
        assert!(
            folder
                .read("out.y4m")
                .starts_with(format!("YUV4MPEG2 W8 H2 F30:1 C{tag}\n").as_bytes())
        );
    }
}

#[test]
fn colours_are_converted_for_the_output() {
    let folder = Folder::new("hooks-colours");
    folder.write("keep.glsl", KEEP);
    for (tags, option, samples) in [
        ("", "601", [81, 90, 240]),
        ("", "709", [63, 102, 240]),
        (" XCOLORRANGE=FULL", "601", [76, 85, 255]),
    ] {
        folder.write("in.y4m", y4m(&format!("W1 H1 C444{tags}"), &[&samples]));
        folder.succeed(&["run", "keep.glsl", "in.y4m", "-o", "out.png", "--matrix", option]);
        let red = decode(&folder.read("out.png")).1;
        assert!(red[0] >= 254 && red[1] <= 1 && red[2] <= 1, "{red:?}");
    }
}

#[test]
fn alpha_is_hooked_and_resized() {
    let folder = Folder::new("hooks-alpha");
    folder.write(
        "a.hook",
        "//!HOOK ALPHA\n//!BIND HOOKED\nvec4 hook() { return 1.0 - HOOKED_texOff(0); }",
    );
    folder.write("b.hook", "//!PARAM k\n//!TYPE float\n1\n//!HOOK MAIN\n//!BIND MAIN\nvec4 hook() { return MAIN_texOff(0) * vec4(k, 1, 1, 1); }");
    folder.write("in.png", encode(1, ColorType::Rgba, BitDepth::Eight, &[10, 20, 30, 55]));
    for device in ["cpu", "gpu"].into_iter().filter(|&it| it == "cpu" || has_gpu()) {
        folder.succeed(&words(&format!(
            "run a.hook in.png -o out.png --size 2x1 --then b.hook --param k=3 --device {device}"
        )));
        assert_eq!(decode(&folder.read("out.png")).1, [30, 20, 30, 200].repeat(2));
    }
}

#[test]
fn frames_with_storage_come_in_order_and_repeat_from_the_same_state() {
    let folder = Folder::new("hooks-storage");
    let count = "//!BUFFER B\n//!VAR uint n\n//!STORAGE\n\n//!HOOK LUMA\n//!BIND B\nvec4 hook() { return vec4(++n) / 255.0; }";
    folder.write("count.glsl", count);
    let frames: Vec<[u8; 1]> = (1..=40).map(|number| [number]).collect();
    let clip = y4m("W1 H1 Cmono", &Vec::from_iter(frames.iter().map(|frame| &frame[..])));
    let output = folder.pipe(&words("run count.glsl - -o - --threads 4 --repeat 3 --time"), &clip);
    assert_eq!(output.stdout, clip);
    let times = String::from_utf8_lossy(&output.stderr);
    assert!(times.starts_with("wall: compile ") && times.contains(" ms\ncpu: compile "), "{times}");
}

#[test]
fn a_toy_makes_a_film_from_nothing_or_from_a_still() {
    let folder = Folder::new("hooks-toy");
    folder.write("toy.frag", "void mainImage(out vec4 c, vec2 p) { c = vec4(iTime); }");
    folder.succeed(&words(
        "run toy.frag -o out.y4m --size 1x1 --format gray8 --frames 3 --start 0.5",
    ));
    assert_eq!(folder.read("out.y4m"), y4m("W1 H1 F25:1 Ip A1:1 Cmono", &[&[126], &[134], &[143]]));

    folder.write(
        "toy.frag",
        "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p) * float(iFrame); }",
    );
    folder.write("in.png", encode(1, ColorType::GrayscaleAlpha, BitDepth::Eight, &[20, 7]));
    folder.succeed(&words("run toy.frag in.png -o out%d.png --frames 3"));
    assert_eq!(decode(&folder.read("out3.png")).1, [40]);
}

#[test]
fn mistakes_are_named_and_leave_no_output() {
    let folder = Folder::new("hooks-mistakes");
    folder.write("keep.glsl", KEEP);
    folder.write("plain.frag", "void main() {}");
    folder.write(
        "loop.frag",
        "void mainImage(out vec4 c, vec2 p) {\n    while (p.x > 0.0) p.y++;\n    c = p.yyyy;\n}",
    );
    folder.write("in.y4m", y4m("W1 H1 Cmono", &[&[0]]));
    for (status, line, expected) in [
        (1, "plain.frag", "no function `mainImage`"),
        (1, "keep.glsl in.y4m in.y4m", "hooks take one clip, not 2"),
        (1, "keep.glsl in.y4m --size 40000x1", "a picture cannot be 40000x1"),
        (
            1,
            "loop.frag --size 1x1 --max-jumps 99",
            "loop.frag:2:1: error: an invocation jumped backward more than 99 times",
        ),
        (2, "keep.glsl in.y4m --start 1", "hooks have none"),
        (2, "keep.glsl in.y4m -DA", "take no -D"),
        (2, "-e x in.y4m --param a=1", "are for hooks and toys"),
    ] {
        let message = folder.fail(status, &words(&format!("run {line} -o out.y4m")));
        assert!(
            message.contains(expected) && !folder.names().contains(&"out.y4m".into()),
            "{message}"
        );
    }
    let output = folder.pipe(
        &words(
            "run examples/upscale.glsl in.y4m -o -"
                .replace("examples", crate::pixel::EXAMPLES)
                .as_str(),
        ),
        &[],
    );
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("an upscaler needs a larger one")
    );
}
