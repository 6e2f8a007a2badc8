//! JPEG, TIFF, OpenEXR and PNM, and conversions between all formats.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, FlatSamples, Image, WritableImage, f16, read_all_flat_layers_from_file,
};
use png::{BitDepth, ColorType};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::encoder::compression::{CompressionAlgorithm, Lzw};
use tiff::encoder::{Compression, TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::Folder;
use crate::keeping::contains;
use crate::pixel::{decode, encode, y4m};

/// Exif that says only that the picture is to be turned clockwise.
const TURNED: &[u8] = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
const PROFILE: &[u8] = b"a stand-in for a colour profile";

impl Folder {
    /// Runs a program that must succeed, and gives its warnings.
    #[track_caller]
    pub(crate) fn filter(
        &self,
        program: &str,
        input: &str,
        output: &str,
        options: &[&str],
    ) -> String {
        let result =
            self.pipe(&[&["run", "-e", program, input, "-o", output], options].concat(), &[]);
        let said = String::from_utf8_lossy(&result.stderr).into_owned();
        assert!(result.status.success(), "{input} to {output}: {said}");
        said
    }

    /// The error for an input that cannot be copied to `output`.
    #[track_caller]
    pub(crate) fn refuse(&self, input: &str, output: &str) -> String {
        self.fail(1, &["run", "-e", "x", input, "-o", output])
    }

    /// The interleaved samples of a picture.
    #[track_caller]
    pub(crate) fn samples(&self, name: &str) -> Vec<u8> {
        self.filter("x", name, "seen.png", &[]);
        let samples = decode(&self.read("seen.png")).1;
        std::fs::remove_file(self.0.join("seen.png")).unwrap();
        samples
    }
}

fn noise(seed: u64, count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.u8(..)).collect()
}

/// The pixels of a smooth picture of 16x16, which JPEG changes little.
fn ramp(channels: u8) -> Vec<u8> {
    (0..=255)
        .flat_map(|at: u8| (1..=channels).map(move |it| at % 16 * 3 * it + at / 16 * 4))
        .collect()
}

fn jpeg(channels: u8, set_up: impl FnOnce(&mut jpeg_encoder::Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    use jpeg_encoder::ColorType::*;
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 100);
    set_up(&mut encoder);
    encoder
        .encode(&ramp(channels), 16, 16, [Luma, Luma, Rgb, Cmyk][channels as usize - 1])
        .unwrap();
    file
}

fn distance(a: &[u8], b: &[u8]) -> u8 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// The channels of an OpenEXR, in the order of their names.
fn channels(folder: &Folder, name: &str) -> Vec<(String, Vec<f32>)> {
    let image = read_all_flat_layers_from_file(folder.0.join(name)).unwrap();
    let list = image.layer_data[0].channel_data.list.iter();
    list.map(|it| (it.name.to_string(), it.sample_data.values_as_f32().collect())).collect()
}

#[test]
fn samples_come_back_from_each_lossless_format() {
    use ColorType::*;
    let folder = Folder::new("formats");
    for depth in [BitDepth::Eight, BitDepth::Sixteen] {
        for (color, formats) in [
            (Grayscale, &["tif", "pgm", "pnm", "pam", "y4m", "exr"][..]),
            (GrayscaleAlpha, &["tif", "pam"]),
            (Rgb, &["tif", "ppm", "pnm", "pam", "exr"]),
            (Rgba, &["tif", "pam"]),
        ] {
            let pixels = noise(color as u64, 37 * 31 * color.samples() * depth as usize / 8);
            folder.write("in.png", encode(37, color, depth, &pixels));
            for format in formats {
                let name = format!("out.{format}");
                folder.filter("x", "in.png", &name, &[]);
                let mut back = folder.samples(&name);
                if (*format, depth) == ("exr", BitDepth::Eight) {
                    let wide =
                        back.as_chunks().0.iter().map(|&it| u32::from(u16::from_be_bytes(it)));
                    back = wide.map(|it| ((it + 128) / 257) as u8).collect();
                }
                assert!(back == pixels, "{color:?} {depth:?} {format}");
            }
        }
    }
}

#[test]
fn every_form_of_pnm_is_read() {
    let folder = Folder::new("pnm");
    let pam =
        b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\x07\x09";
    for (file, samples) in [
        (&b"P1\n3 1\n1 01\n"[..], &[0, 255, 0][..]),
        (b"P2\r\n# A note\r\n3 1\r\n15\r\n0 1 15\r\n", &[0, 17, 255]),
        (b"P3 1 1 100 0 20 100", &[0, 51, 255]),
        (b"P4\n3 2\n\xA0\x40", &[0, 255, 0, 255, 0, 255]),
        (b"P5\n2 1\n1023\n\x03\xFF\x00\x01", &[255, 255, 0, 64]),
        (b"P6\n1 1\n255\n\n #\n", b"\n #"),
        (pam, &[7, 9]),
    ] {
        folder.write("in", file);
        assert_eq!(folder.samples("in"), samples);
    }
}

#[test]
fn pnm_keeps_its_comments_and_its_stream_and_follows_its_name() {
    let folder = Folder::new("pnm-out");
    folder.write("a", b"P2 # Mine\n2 1 255 1 200\nP5 2 1 255 \x03\x04");
    assert_eq!(folder.filter("x 1 +", "a", "a", &[]), "");
    assert_eq!(folder.read("a"), b"P5\n# Mine\n2 1 255\n\x02\xC9P5\n2 1 255\n\x04\x05");
    folder.write("a", b"P2 2 1 255 1 200");
    folder.filter("x", "a", "a.ppm", &[]);
    assert_eq!(folder.read("a.ppm"), b"P6\n2 1 255\n\x01\x01\x01\xC8\xC8\xC8");
    assert!(folder.filter("x", "a", "a.pbm", &[]).contains("shades of gray"));
    assert_eq!(folder.read("a.pbm"), b"P4\n2 1\n\x80");
    assert!(folder.refuse("a.ppm", "a.pgm").contains("PGM holds gray"));
}

#[test]
fn jpeg_is_read_in_each_form_and_written_at_the_quality_asked_for() {
    let folder = Folder::new("jpeg");
    for (channels, is_progressive) in [(1, false), (1, true), (3, false), (3, true)] {
        folder.write("in.jpg", jpeg(channels, |it| it.set_progressive(is_progressive)));
        assert!(distance(&folder.samples("in.jpg"), &ramp(channels)) <= 3);
        assert_eq!(folder.filter("x 9 +", "in.jpg", "in.jpg", &[]), "");
        let expected: Vec<u8> = ramp(channels).iter().map(|it| it + 9).collect();
        assert!(distance(&folder.samples("in.jpg"), &expected) <= 5);
    }
    folder.filter("x", "in.jpg", "poor.jpeg", &["--quality=5"]);
    assert!(distance(&folder.samples("poor.jpeg"), &folder.samples("in.jpg")) > 10);
    folder.fail(2, &["run", "-e", "x", "in.jpg", "-o", "a.jpg", "--quality=101"]);
    assert!(folder.fail(1, &["run", "-e", "1", "--size=65536x1", "-o", "a.jpg"]).contains("65535"));
}

#[test]
fn a_profile_and_an_orientation_pass_between_formats() {
    let folder = Folder::new("metadata");
    let file = jpeg(3, |encoder| {
        encoder.add_exif_metadata(TURNED).unwrap();
        encoder.add_icc_profile(PROFILE).unwrap();
        encoder.add_app_segment(9, b"someone's own".into()).unwrap();
    });
    folder.write("a.jpg", file);
    assert_eq!(folder.filter("x", "a.jpg", "a.jpg", &[]), "");
    assert!(
        [TURNED, PROFILE, b"someone's own"].iter().all(|it| contains(&folder.read("a.jpg"), it))
    );

    assert!(folder.filter("x", "a.jpg", "b.png", &[]).contains("`APP9`"));
    assert_eq!(decode(&folder.read("b.png")).0.icc_profile.unwrap(), PROFILE);
    assert!(folder.filter("x", "b.png", "c.tif", &[]).contains("the Exif data"));
    let mut tiff = Decoder::new(Cursor::new(folder.read("c.tif"))).unwrap();
    assert_eq!(tiff.get_tag_u32(Tag::Orientation).unwrap(), 6);
    assert_eq!(folder.filter("x", "c.tif", "d.jpg", &[]), "");
    assert!([&TURNED[8..], PROFILE].iter().all(|it| contains(&folder.read("d.jpg"), it)));
    let said = folder.filter("x", "d.jpg", "e.ppm", &[]);
    assert!(said.contains("ICC profile") && said.contains("orientation"), "{said}");
}

#[test]
fn what_does_not_fit_is_warned_of_and_never_replaces_the_input() {
    let folder = Folder::new("unfit");
    let gray = |color, depth, pixels: &[u8]| encode(1, color, depth, pixels);
    for (file, name, cause, first) in [
        (gray(ColorType::Grayscale, BitDepth::Sixteen, &[100, 100]), "a.jpg", "of 16 bits", 100),
        (gray(ColorType::GrayscaleAlpha, BitDepth::Eight, &[50, 1]), "a.pgm", "no alpha", 50),
        ([jpeg(1, |_| {}), b"a video".into()].concat(), "b.jpg", "after the end", 0),
    ] {
        folder.write(name, &file);
        assert!(folder.refuse(name, name).contains(cause));
        assert_eq!(folder.read(name), file);
        let other = format!("other-{name}");
        assert!(folder.filter("x", name, &other, &[]).contains(cause));
        assert!(folder.samples(&other)[0].abs_diff(first) <= 1);
    }
    let message = folder.fail(1, &["run", "-e", "x", "b.jpg", "-o", "c.jpg", "--depth=16"]);
    assert!(message.contains("JPEG holds gray or RGB of 8 bits"));
    folder.write("deep.y4m", y4m("W2 H1 Cmono10", &[&[255, 3, 1, 0]]));
    assert_eq!(folder.filter("x", "deep.y4m", "deep.png", &[]), "");
    assert_eq!(decode(&folder.read("deep.png")).1, [255, 255, 0, 64]);
}

#[test]
fn each_page_of_a_tiff_is_a_frame_and_keeps_its_tags() {
    let folder = Folder::new("tiff");
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap().with_compression(Compression::Lzw);
    let mut exif = encoder.extra_directory().unwrap();
    exif.write_tag(Tag::Unknown(0x9003), "a day").unwrap();
    let exif = exif.finish_with_offsets().unwrap().offset;
    for (artist, pixels) in [("One", [0.5, -3.0]), ("Another", [1e9, 0.0])] {
        let mut page = encoder.new_image::<colortype::Gray32Float>(2, 1).unwrap();
        page.encoder().write_tag(Tag::Artist, artist).unwrap();
        page.encoder().write_tag(Tag::ExifDirectory, exif).unwrap();
        page.write_data(&pixels).unwrap();
    }
    folder.write("a.tif", file.get_ref());
    assert_eq!(folder.filter("x 2 * N +", "a.tif", "a.tif", &[]), "");
    let mut decoder = Decoder::new(Cursor::new(folder.read("a.tif"))).unwrap();
    for (page, artist, pixels) in [(0, "One", [1.0, -6.0]), (1, "Another", [2e9, 1.0])] {
        decoder.seek_to_image(page).unwrap();
        assert!(matches!(decoder.read_image(), Ok(DecodingResult::F32(it)) if it == pixels));
        assert_eq!(decoder.get_tag_ascii_string(Tag::Artist).unwrap(), artist);
        let pointer = decoder.get_tag(Tag::ExifDirectory).unwrap().into_ifd_pointer().unwrap();
        let exif = decoder.read_directory(pointer).unwrap();
        let day = decoder.read_directory_tags(&exif).get_tag_ascii_string(Tag::Unknown(0x9003));
        assert_eq!(day.unwrap(), "a day");
    }
    assert!(!decoder.more_images());
    assert!(folder.refuse("a.tif", "a.exr").contains("holds one frame"));
    let piped = folder.pipe(&["run", "-e", "x", "-", "-o", "-", "--frames=1"], file.get_ref());
    let first = Decoder::new(Cursor::new(piped.stdout)).unwrap().read_image();
    assert!(matches!(first, Ok(DecodingResult::F32(it)) if it == [0.5, -3.0]));
}

#[test]
fn a_compute_shader_takes_the_same_formats() {
    let folder = Folder::new("formats-dispatch");
    let shader = "#version 450
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1) buffer Result { float green; };
        void main() { green = texelFetch(picture, ivec2(1, 0), 0).g; }";
    folder.write("a.comp", shader);
    folder.succeed(&["run", "-e", "X plane + 4 *", "--size=2x1", "-o", "a.exr"]);
    folder.succeed(&["dispatch", "a.comp", "--image=0=a.exr", "--zeros=1=4", "--save=1=green"]);
    assert_eq!(folder.read("green"), 8f32.to_ne_bytes());
}

/// A TIFF with tags of one number each, and these tiles of 16x16.
fn tiled(tags: &[(u16, u32)], tiles: &[Vec<u8>]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.image_directory().unwrap();
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for tile in tiles {
        let mut packed = Vec::new();
        lengths.push(Lzw.write_to(&mut packed, tile).unwrap() as u32);
        offsets.push(page.write_data(&packed[..]).unwrap() as u32);
    }
    page.write_tag(Tag::TileOffsets, &offsets[..]).unwrap();
    page.write_tag(Tag::TileByteCounts, &lengths[..]).unwrap();
    for &(tag, number) in [(258, 8), (259, 5), (262, 1), (322, 16), (323, 16)].iter().chain(tags) {
        page.write_tag(Tag::from_u16_exhaustive(tag), number).unwrap();
    }
    page.finish().unwrap();
    file.into_inner()
}

#[test]
fn tiles_of_separate_planes_and_packed_samples_are_put_together() {
    let folder = Folder::new("tiles");
    let tiles: Vec<_> = (0..12).map(|it| vec![it; 256]).collect();
    folder.write("a.tif", tiled(&[(256, 19), (257, 17), (262, 2), (277, 3), (284, 2)], &tiles));
    let tile = |at: u32| (at % 19 / 16 + at / 19 / 16 * 2) as u8;
    let expected: Vec<u8> = (0..19 * 17).flat_map(|at| [0, 4, 8].map(|it| it + tile(at))).collect();
    assert_eq!(folder.samples("a.tif"), expected);
    // Here 0 is white, and a sample has two bits.
    folder
        .write("a.tif", tiled(&[(256, 3), (257, 1), (258, 2), (262, 0)], &[vec![0b0001_1100; 64]]));
    assert_eq!(folder.samples("a.tif"), [255, 170, 0]);
}

#[test]
fn openexr_keeps_its_other_channels_and_its_alpha_stays_true() {
    let folder = Folder::new("exr");
    let half = |values: [f32; 2]| FlatSamples::F16(values.map(f16::from_f32).into());
    let list = vec![
        AnyChannel::new("Y", half([0.25, 40.0])),
        AnyChannel::new("A", half([0.5, 1.0])),
        AnyChannel::new("id", FlatSamples::U32(vec![7, 8])),
    ];
    let mut image = Image::from_channels((2, 1), AnyChannels::sort(list.into()));
    image.layer_data.attributes.owner = Some("A studio".into());
    image.write().to_file(folder.0.join("a.exr")).unwrap();
    assert_eq!(folder.filter("x 2 /", "a.exr", "a.exr", &[]), "");
    let expected = [("A", [0.5, 1.0]), ("Y", [0.125, 20.0]), ("id", [7.0, 8.0])];
    assert_eq!(channels(&folder, "a.exr"), expected.map(|it| (it.0.into(), it.1.into())));
    assert!(contains(&folder.read("a.exr"), b"A studio"));

    let said = folder.filter("x", "a.exr", "a.png", &[]);
    assert!(["clipped", "`id`", "`owner`"].iter().all(|it| said.contains(it)), "{said}");
    assert_eq!(decode(&folder.read("a.png")).1, [0x40, 0, 0x80, 0, 255, 255, 255, 255]);
    folder.filter("x", "a.exr", "a.tif", &[]);
    assert_eq!(folder.samples("a.tif"), decode(&folder.read("a.png")).1);
    folder.filter("x 32768 /", "a.png", "b.exr", &["--depth=h"]);
    assert_eq!(channels(&folder, "b.exr")[1].1, [0.25, 2.0]);
}

#[test]
fn forms_that_would_be_misread_and_huge_sizes_are_refused() {
    let folder = Folder::new("refused");
    let small = |tag| tiled(&[(256, 2), (257, 2), tag], &[vec![0; 1024]]);
    let resized = |byte| {
        let mut file = jpeg(1, |_| {});
        let header = file.windows(2).position(|it| it == b"\xFF\xC0").unwrap();
        file[header + 5..][..4].fill(byte);
        file
    };
    for (file, cause) in [
        (jpeg(4, |_| {}), "CMYK"),
        (jpeg(1, |_| {}).repeat(2), "several JPEGs"),
        (resized(0x7F), "cannot be 32639x32639"),
        (resized(0x3F), "ends too soon"),
        (small((262, 3)), "palette"),
        (small((266, 2)), "lowest bit"),
        (small((339, 2)), "Int8"),
        (
            tiled(&[(256, 20_000), (257, 20_000), (322, 20_000), (323, 20_000)], &[vec![0]]),
            "cannot be",
        ),
        (b"P5 99999 99999 255 ".into(), "cannot be 99999x99999"),
        (b"P5 1 1 255\r\n\x07".into(), "more data than its header says"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 1\nMAXVAL 999\nENDHDR\n\0\0".into(), "TUPLTYPE"),
        ([b"P5 #", &[b'.'; 70_000][..]].concat(), "longer than 65536 bytes"),
    ] {
        folder.write("bad", file);
        let message = folder.refuse("bad", "out.png");
        assert!(message.contains("cannot read bad") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_cut_file_is_refused_and_a_damaged_one_never_crashes() {
    let folder = Folder::new("damaged");
    folder.write("in.png", encode(16, ColorType::Rgb, BitDepth::Eight, &ramp(3)));
    for name in ["a.jpg", "a.tif", "a.exr", "a.ppm"] {
        folder.filter("x", "in.png", name, &[]);
        let whole = folder.read(name);
        for seed in raddle_testkit::seeds(12) {
            let mut random = fastrand::Rng::with_seed(seed);
            folder.write(name, &whole[..random.usize(..whole.len())]);
            assert!(folder.refuse(name, "out").contains(name));
            let mut damaged = whole.clone();
            damaged[random.usize(..whole.len())] = random.u8(..);
            let output = folder.pipe(&["run", "-e", "x", "-", "-o", "-"], &damaged);
            assert!(matches!(output.status.code(), Some(0 | 1)), "{name} {seed}: {output:?}");
            assert!(!contains(&output.stderr, b"panicked"), "{name} {seed}");
        }
    }
}
