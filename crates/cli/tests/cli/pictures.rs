//! PNG and Y4M files in the forms that other tools write.

use png::{BitDepth, ColorType, chunk};

use crate::Folder;
use crate::pixel::{decode, encode, y4m};

pub(crate) const ADD_ONE: [&str; 6] = ["run", "-e", "x 1 +", "-", "-o", "-"];

/// A PNG whose rows are given as they are stored, each after its filter, with other chunks before them.
pub(crate) fn raw_png(
    header: [u8; 13],
    chunks: &[(chunk::ChunkType, &[u8])],
    rows: &[u8],
) -> Vec<u8> {
    let sum = |(a, b), &byte| ((a + u32::from(byte)) % 65521, (a + b + u32::from(byte)) % 65521);
    let ((a, b), length) = (rows.iter().fold((1, 0), sum), rows.len() as u16);
    let stored = [
        &[0x78, 1, 1][..],
        &length.to_le_bytes(),
        &(!length).to_le_bytes(),
        rows,
        &(b << 16 | a).to_be_bytes(),
    ];
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 1, 1).write_header().unwrap();
    for (kind, data) in
        [&[(chunk::IHDR, &header[..])], chunks, &[(chunk::IDAT, &stored.concat())]].concat()
    {
        writer.write_chunk(kind, data).unwrap();
    }
    drop(writer);
    // The encoder's own header goes.
    file.drain(8..33);
    file
}

#[test]
fn interlacing_and_transparent_colours_are_expanded() {
    let folder = Folder::new("png-forms");
    // Adam7 stores 3x2 pixels as (0,0), then (2,0), then (1,0), then the second row.
    let interlaced = raw_png(
        [0, 0, 0, 3, 0, 0, 0, 2, 8, 0, 0, 0, 1],
        &[],
        &[0, 10, 0, 30, 0, 20, 0, 40, 50, 60],
    );
    assert_eq!(decode(&folder.pipe(&ADD_ONE, &interlaced).stdout).1, [11, 21, 31, 41, 51, 61]);

    let chunks = [(chunk::cICP, &[9, 16, 0, 1][..]), (chunk::tRNS, &[1, 2])];
    let keyed = raw_png([0, 0, 0, 2, 0, 0, 0, 1, 16, 0, 0, 0, 0], &chunks, &[0, 1, 2, 3, 4]);
    let (info, data) = decode(&folder.pipe(&ADD_ONE, &keyed).stdout);
    assert_eq!(data, [1, 3, 0, 0, 3, 5, 255, 255]);
    assert_eq!(info.coding_independent_code_points.map(|it| it.transfer_function), Some(16));
}

#[test]
fn every_colour_space_passes_at_an_odd_size() {
    let folder = Folder::new("y4m-forms");
    for (tag, samples, sample, sum) in [
        ("", 27, &[7][..], &[8][..]),
        (" C420paldv", 27, &[7], &[8]),
        (" C411", 27, &[7], &[8]),
        (" C410", 19, &[7], &[8]),
        (" C422", 33, &[7], &[8]),
        (" C440", 35, &[7], &[8]),
        (" Cmono9", 15, &[255, 0], &[0, 1]),
        (" C420p10 XYSCSS=420P10", 27, &[255, 1], &[0, 2]),
        (" C444ph", 45, &[0, 0x3C], &[0, 0x40]),
        (" C422ps", 33, &1f32.to_le_bytes(), &2f32.to_le_bytes()),
    ] {
        let tags = format!("W5 H3 F30000:1001{tag}");
        let mut input = y4m(&tags, &[&sample.repeat(samples)]);
        input.extend([&b"FRAME Itp? Xa=b\xE9\n"[..], &sample.repeat(samples)].concat());
        let mut expected = y4m(&tags, &[&sum.repeat(samples)]);
        expected.extend([&b"FRAME Itp? Xa=b\xE9\n"[..], &sum.repeat(samples)].concat());
        assert_eq!(folder.pipe(&ADD_ONE, &input).stdout, expected, "{tag}");
    }
}

#[test]
fn the_alpha_of_video_is_kept_or_its_loss_is_told() {
    let folder = Folder::new("y4m-alpha");
    let input = y4m("W1 H1 C444alpha", &[&[1, 2, 3, 40], &[5, 6, 7, 80]]);
    let output = folder.pipe(&ADD_ONE, &input);
    assert_eq!(output.stdout, y4m("W1 H1 C444alpha", &[&[2, 3, 4, 40], &[6, 7, 8, 80]]));
    let deeper = folder.pipe(&[&ADD_ONE[..], &["--depth=9", "--frames=1"]].concat(), &input);
    assert_eq!(deeper.stdout, y4m("W1 H1 C444p9", &[&[2, 0, 3, 0, 4, 0]]));
    assert!(output.stderr.is_empty() && deeper.stderr.starts_with(b"warning: "));

    folder.write("in.png", encode(1, ColorType::GrayscaleAlpha, BitDepth::Eight, &[3, 128]));
    let output = folder.pipe(&["run", "-e", "x", "in.png", "-o", "out.y4m"], &[]);
    assert!(output.stderr.starts_with(b"warning: ") && folder.read("out.y4m").ends_with(b"\n\x03"));
}

#[test]
fn a_picture_past_the_limit_is_refused_from_its_header() {
    let folder = Folder::new("limits");
    folder.write("big.png", raw_png([0, 0, 0x40, 1, 0, 0, 0x40, 0, 16, 6, 0, 0, 0], &[], &[]));
    folder.write("wide.y4m", y4m("W16777217 H1", &[]));
    for (input, size) in [("big.png", "16385x16384"), ("wide.y4m", "16777217x1")] {
        assert!(folder.fail(1, &["run", "-e", "x", input, "-o", "out"]).contains(size));
    }
    assert!(
        folder.fail(2, &["run", "-e", "x", "--size=0x9", "-o", "out"]).contains("cannot be 0x9")
    );
}

#[test]
fn damaged_video_is_refused_or_copied() {
    let (folder, clean) =
        (Folder::new("damaged-video"), y4m("W3 H2 C420p10", &[&[1; 20], &[2; 20]]));
    let mut statuses = std::collections::BTreeSet::new();
    for (position, byte) in (0..40).flat_map(|it| [(it, b'9'), (it, b' ')]) {
        let mut damaged = clean.clone();
        damaged[position] = byte;
        let output = folder.pipe(&["run", "-e", "x", "-", "-o", "-"], &damaged);
        assert_eq!(output.status.success(), !output.stderr.starts_with(b"error: "), "{output:?}");
        statuses.insert(output.status.code());
    }
    assert_eq!(statuses, [Some(0), Some(1)].into());
}
