//! `raddle run` keeps all that its input held, or says why it cannot.

use std::io::Cursor;

use png::chunk::{self, ChunkType};
use png::{BitDepth, BlendOp, ColorType, DisposeOp};

use crate::Folder;
use crate::pictures::{ADD_ONE, raw_png};
use crate::pixel::{decode, encode, y4m};

const IN_PLACE: [&str; 6] = ["run", "-e", "x 1 +", "file", "-o", "file"];
const ONE_GRAY_PIXEL: [u8; 13] = [0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0];

pub(crate) fn contains(file: &[u8], part: &[u8]) -> bool {
    file.windows(part.len()).any(|it| it == part)
}

/// Each image of a file, with its delay if it is part of the animation.
fn frames(file: &[u8]) -> Vec<(Option<u16>, Vec<u8>)> {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    std::iter::from_fn(|| {
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).ok()?;
        Some((reader.info().frame_control.map(|it| it.delay_num), pixels))
    })
    .collect()
}

/// Two pixels of gray and alpha. Later frames change only one of them.
fn animation(has_separate_still: bool) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(ColorType::GrayscaleAlpha);
    encoder.set_animated(4, 7).unwrap();
    encoder.set_sep_def_img(has_separate_still).unwrap();
    let mut writer = encoder.write_header().unwrap();
    if has_separate_still {
        writer.write_image_data(&[5, 255, 6, 255]).unwrap();
    }
    let parts: [(&[u8], _, _, _); 4] = [
        (&[10, 255, 20, 255], 0, BlendOp::Source, DisposeOp::None),
        (&[120, 51], 1, BlendOp::Over, DisposeOp::Previous),
        (&[70, 9], 0, BlendOp::Source, DisposeOp::Background),
        (&[0, 0], 1, BlendOp::Over, DisposeOp::None),
    ];
    for (delay, (pixels, left, blend, dispose)) in (1..).zip(parts) {
        writer.set_frame_dimension(pixels.len() as u32 / 2, 1).unwrap();
        writer.set_frame_position(left, 0).unwrap();
        writer.set_frame_delay(delay, 10).unwrap();
        writer.set_blend_op(blend).unwrap();
        writer.set_dispose_op(dispose).unwrap();
        writer.write_image_data(pixels).unwrap();
    }
    drop(writer);
    file
}

#[test]
fn an_animation_is_filtered_whole() {
    let folder = Folder::new("animation");
    let shown = [[11, 255, 21, 255], [11, 255, 41, 255], [71, 9, 21, 255], [1, 0, 21, 255]];
    for has_separate_still in [false, true] {
        let still = has_separate_still.then(|| (None, vec![6, 255, 7, 255]));
        let expected: Vec<_> =
            still.into_iter().chain((1..).map(Some).zip(shown.map(Vec::from))).collect();
        folder.write("file", animation(has_separate_still));
        folder.succeed(&IN_PLACE);
        assert_eq!(frames(&folder.read("file")), expected);
        let control = decode(&folder.read("file")).0.animation_control.unwrap();
        assert_eq!((control.num_frames, control.num_plays), (4, 7));

        let cut = |option| {
            folder.pipe(&[&ADD_ONE[..], &[option]].concat(), &animation(has_separate_still))
        };
        assert_eq!(frames(&cut("--frames=2").stdout), expected[..2]);
        assert_eq!(frames(&cut("--frames=1").stdout), [(None, expected[0].1.clone())]);
    }
}

#[test]
fn each_frame_of_an_animation_becomes_a_still_of_a_sequence() {
    let folder = Folder::new("animation-sequence");
    folder.write("file", animation(false));
    folder.filter("x", "file", "%d.png", &[]);
    assert_eq!(frames(&folder.read("2.png")), [(None, vec![10, 255, 40, 255])]);
}

#[test]
fn a_stream_of_pictures_stays_one() {
    let folder = Folder::new("picture-stream");
    let still = |value| raw_png(ONE_GRAY_PIXEL, &[(chunk::tEXt, &[b'N', 0, value])], &[0, value]);
    let each = [1, 2, 3].map(|value| folder.pipe(&ADD_ONE, &still(value)).stdout);
    assert_eq!(each.each_ref().map(|it| decode(it).1), [[2], [3], [4]]);
    assert_eq!(folder.pipe(&ADD_ONE, &[1, 2, 3].map(still).concat()).stdout, each.concat());

    let mixed = [still(1), encode(2, ColorType::Grayscale, BitDepth::Eight, &[1, 2])].concat();
    folder.write("file", &mixed);
    assert!(folder.fail(1, &IN_PLACE).contains("frame 1 of file"));
    assert_eq!(folder.read("file"), mixed);
}

#[test]
fn chunks_and_trailing_bytes_are_copied() {
    let folder = Folder::new("chunks");
    let chunks: [(_, &[u8]); 4] = [
        (chunk::tEXt, b"Copyright\0A studio"),
        (chunk::iTXt, "Title\0\0\0fr\0Titre\0Été".as_bytes()),
        (ChunkType(*b"tIME"), &[7, 230, 1, 2, 3, 4, 5]),
        (ChunkType(*b"prVt"), b"someone's own"),
    ];
    let mut file = raw_png(ONE_GRAY_PIXEL, &chunks, &[0, 9]);
    // The first chunk goes after the pixels.
    let (first, end) = (33..33 + 12 + chunks[0].1.len(), file.len() - 12);
    file[first.start..end].rotate_left(first.len());
    folder.write("file", [&file[..], b"an archive"].concat());
    folder.succeed(&IN_PLACE);
    let output = folder.read("file");
    assert_eq!(decode(&output).1, [10]);
    assert!(chunks.iter().all(|(kind, data)| contains(&output, &[&kind.0, *data].concat())));
    assert!(output.ends_with(&[&file[end - first.len()..], b"an archive"].concat()));
}

#[test]
fn a_background_follows_the_samples_into_their_new_form() {
    let folder = Folder::new("background");
    let palette = [(chunk::PLTE, &[1, 2, 3, 40, 50, 60][..]), (ChunkType(*b"bKGD"), &[1])];
    let indexed = raw_png([0, 0, 0, 1, 0, 0, 0, 1, 8, 3, 0, 0, 0], &palette, &[0, 0]);
    assert!(contains(&folder.pipe(&ADD_ONE, &indexed).stdout, b"bKGD\0\x28\0\x32\0\x3C"));
    let two_bits = raw_png(
        [0, 0, 0, 1, 0, 0, 0, 1, 2, 0, 0, 0, 0],
        &[(ChunkType(*b"bKGD"), &[0, 1])],
        &[0, 0],
    );
    assert!(contains(&folder.pipe(&ADD_ONE, &two_bits).stdout, b"bKGD\0\x55"));
}

#[test]
fn an_input_is_not_replaced_by_an_output_that_holds_less() {
    let folder = Folder::new("lossy");
    for (file, depth, cause) in [
        (y4m("W1 H1 C444alpha", &[&[1, 2, 3, 40]]), "--depth=10", "no alpha"),
        (raw_png(ONE_GRAY_PIXEL, &[(ChunkType(*b"prVT"), b"?")], &[0, 9]), "--depth=8", "`prVT`"),
    ] {
        folder.write("file", &file);
        assert!(folder.fail(1, &["run", "-e", "x", "file", "-o", "./file", depth]).contains(cause));
        assert_eq!((folder.read("file"), folder.names()), (file, vec!["file".into()]));
    }
}

#[test]
fn no_format_is_written_under_the_name_of_another() {
    let folder = Folder::new("misnamed");
    for name in ["a.webp", "a.GIF", "a.yuv", "a.mp4", "a.png.gz"] {
        folder.write(name, "precious");
        assert!(folder.fail(2, &["run", "-e", "1", "--size=2x2", "-o", name]).contains(name));
        assert_eq!(folder.read(name), b"precious");
    }
    for name in ["a", "a.apng", "a.png.tmp", "a.001", "tmp.Xk3j9aBcD2"] {
        folder.succeed(&["run", "-e", "1", "--size=2x2", "-o", name]);
        assert_eq!(decode(&folder.read(name)).1, [1; 12]);
    }
}

#[test]
fn likely_slips_are_named() {
    let folder = Folder::new("slips");
    ["a.y4m", "b.y4m"].iter().for_each(|name| folder.write(name, y4m("W1 H1 Cmono", &[&[1]])));
    for (program, option, warning) in [
        ("x", "--mode=expr", Some("does not read b.y4m")),
        ("0 0 x^0[] A$", "--mode=single", Some("does not read b.y4m")),
        ("x y.Gian *", "--prop=Gain=2", Some("`Gian`")),
        ("y.Gian A$", "--mode=single", Some("`Gian`")),
        ("y", "--depth=14", Some("Cmono14")),
        ("x y.Gain *", "--prop=Gain=2", None),
        ("y", "--depth=12", None),
    ] {
        let output =
            folder.pipe(&["run", "-e", program, "a.y4m", "b.y4m", option, "-o", "out"], &[]);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && warning.map_or(said.is_empty(), |it| said.contains(it)),
            "{program}: {said}"
        );
    }
}
