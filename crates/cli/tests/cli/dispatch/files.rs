//! The arrays and pictures that `raddle dispatch` reads and writes.

use png::{BitDepth, ColorType};

use super::{ZOOM, folder, npy, with_header, words};
use crate::Folder;
use crate::pixel::{decode, encode};

#[test]
fn numpy_reads_back_each_kind_of_array_that_it_wrote() {
    let folder = folder("numpy");
    let arrays = "
plain = np.arange(24, dtype='<u4').reshape(2, 3, 4)
record = np.dtype([('a', '>u2'), ('b', '<u2', (2,)), ('c', '>c8')], align=True)
arrays = [plain, np.asfortranarray(plain), plain.astype('>u4'), np.asfortranarray(plain.astype('>f8')),
          plain[0, 0, 1], plain[:0], plain.astype('?'), plain.astype('f2'), plain[0].astype(record),
          plain.astype([('größe', '>u4'), (\"it's (\", [('inner', '>u2', (2,))], (3,))]),
          plain[0, 0].astype([(f'field{i}', '<u4') for i in range(400)])]
";
    let save = "for i, array in enumerate(arrays): np.save(f'{i}.npy', array)
with open('0.npy', 'wb') as file: np.lib.format.write_array(file, plain, (3, 0))";
    let Some(()) = folder.python(&format!("{arrays}{save}")) else { return };
    for number in 0..11 {
        let line = format!(
            "add.comp --buffer 0={number}.npy --zeros 1=4 --save 0={number}.npy --save 0={number}.bin"
        );
        folder.succeed(&words(&line));
    }
    folder.succeed(&words("add.comp --buffer 0=x --zeros 1=4 --save 1=bytes.npy"));
    let check = "for i, array in enumerate(arrays):
    saved, seen = np.load(f'{i}.npy'), np.fromfile(f'{i}.bin', array.dtype.newbyteorder('='))
    assert saved.dtype == array.dtype and np.array_equal(saved, array), i
    assert np.array_equal(seen, array.astype(seen.dtype).ravel()), i
assert repr(np.load('bytes.npy')) == 'array([1, 0, 0, 0], dtype=uint8)'";
    folder.python(&format!("{arrays}{check}"));
}

#[test]
fn a_damaged_array_is_named_with_its_cause() {
    let folder = folder("damaged");
    let good = npy("<u4", "(2,)", &[1; 8]);
    let deep = format!("{{'descr': {}", "[(".repeat(4000));
    let hidden = format!("{{'descr': {}", "[']',".repeat(3000));
    let sets = format!("{}{}", "{".repeat(10), "1,".repeat(5000));
    for (file, expected) in [
        (Vec::new(), "it has no valid NumPy header"),
        (b"PK\x03\x04 an archive".into(), "it has no valid NumPy header"),
        (good[..30].into(), "it is cut short"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".into(), "it is longer than 16384 bytes"),
        (good[..good.len() - 1].into(), "promises 8 bytes of data, but only 7 follow"),
        ([&good[..], &good].concat(), "promises 8 bytes of data, but more follow"),
        (with_header("{'descr': '<u4', 'shape': (2,)}", &[1; 8]), "fortran_order"),
        (with_header("{'descr': \x1b", &[]), "could not parse"),
        (with_header(&deep, &[]), "its brackets nest too deeply"),
        (with_header(&hidden, &[]), "its brackets nest too deeply"),
        (with_header(r"['\N{'}]', [", &[]), "it escapes a character by its name"),
        (with_header(&sets, &[]), "could not parse"),
        (npy("<q9", "(2,)", &[]), "invalid type string"),
        (npy("|O", "(2,)", &[]), "it holds Python objects"),
        (npy("<u4", "(-2,)", &[]), "dimension cannot be negative"),
        (npy("<u4", "(1000000000,)", &[]), "over the limit of 2147483647 bytes"),
        (npy("<u4", "(4294967296, 4294967296, 2)", &[]), "over the limit of 2147483647 bytes"),
    ] {
        folder.write("bad.npy", file);
        let message = folder.fail(1, &words("add.comp --buffer 0=bad.npy --buffer 1=y"));
        assert!(message.starts_with("error: cannot read bad.npy: "), "{message}");
        assert!(message.contains(expected) && message.lines().count() == 1, "{message}");
    }
}

#[test]
fn an_archive_of_arrays_is_not_taken_for_raw_bytes() {
    let folder = folder("archive");
    folder.write("x.npz", b"PK\x03\x04 an archive");
    let message = folder.fail(1, &words("add.comp --buffer 0=x.npz --buffer 1=y"));
    assert!(message.contains("x.npz: it is an archive of arrays"), "{message}");
}

#[test]
#[cfg(unix)]
fn an_endless_buffer_is_refused() {
    let message = folder("endless").fail(1, &words("add.comp --buffer 0=/dev/zero --buffer 1=y"));
    assert!(message.contains("the limit is 512 MiB"), "{message}");
}

#[test]
fn a_picture_too_large_for_its_image_is_refused_before_its_pixels_are_read() {
    let folder = with_image("too large", "rgba32f", "image2D");
    let start = |side| {
        let mut file = Vec::new();
        let mut writer = png::Encoder::new(&mut file, side, side).write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
        drop(writer);
        file
    };
    for (name, file, expected) in [
        ("a.pgm", b"P5 16384 16384 255\n".into(), "over the limit of 2147483647 bytes"),
        ("a.png", start(16_384), "over the limit of 2147483647 bytes"),
        ("a.png", start(20_000)[..40].into(), "a picture cannot be 20000x20000"),
    ] {
        folder.write(name, file);
        let message = folder.fail(1, &words(&format!("keep.comp --image 0={name}")));
        assert!(message.contains(expected), "{message}");
    }
}

/// A folder with `keep.comp`, which leaves a storage image of this format as it is.
fn with_image(name: &str, format: &str, ty: &str) -> Folder {
    let folder = Folder::new(&format!("dispatch-{name}"));
    let declaration = format!("layout(binding = 0, {format}) uniform {ty} it;");
    folder.write("keep.comp", format!("#version 450\n{declaration}\nvoid main() {{}}"));
    folder
}

#[test]
fn pictures_are_sampled_in_their_own_format() {
    let folder = folder("sampled");
    folder.write("zoom.comp", ZOOM);
    let zoom = |name: &str, file: Vec<u8>| {
        folder.write(name, file);
        let line = format!(
            "zoom.comp --image 0={name} --sampler 0=nearest --zeros 1=2x1 --save 1=out.png"
        );
        folder.succeed(&words(&line));
        let (info, pixels) = decode(&folder.read("out.png"));
        assert_eq!((info.size(), info.color_type), ((2, 1), ColorType::Rgba));
        assert_eq!(pixels[..4], pixels[4..]);
        pixels[..4].to_vec()
    };
    assert_eq!(
        zoom("a.png", encode(1, ColorType::Rgb, BitDepth::Eight, &[1, 2, 3])),
        [1, 2, 3, 255]
    );
    assert_eq!(
        zoom("a.png", encode(1, ColorType::Grayscale, BitDepth::Sixteen, &[64, 0])),
        [64, 0, 0, 255]
    );
    assert_eq!(
        zoom("a.png", encode(1, ColorType::Indexed, BitDepth::Eight, &[1]))[..3],
        [40, 50, 60]
    );
    assert_eq!(zoom("a.npy", npy("|u1", "(1, 1, 2)", &[5, 6])), [5, 6, 0, 255]);
    assert_eq!(zoom("a.npy", npy(">f8", "(1, 1)", &0.2f64.to_be_bytes())), [51, 0, 0, 255]);
}

#[test]
fn a_storage_image_has_the_shaders_format_and_is_saved_in_the_inputs() {
    let folder = with_image("converted", "rgba32f", "image2D");
    let floats = |values: [f32; 4]| values.map(f32::to_ne_bytes).concat();
    let array = npy("|u1", "(1, 1, 3)", &[0, 51, 255]);
    folder.write("a.npy", &array);
    folder
        .succeed(&words("keep.comp --image 0=a.npy --save 0=a.bin --save 0=b.npy --save 0=b.png"));
    assert_eq!(folder.read("a.bin"), floats([0.0, 0.2, 1.0, 1.0]));
    assert!(folder.read("b.npy").ends_with(&[b'\n', 0, 51, 255]));
    assert_eq!(decode(&folder.read("b.png")).1, [0, 0, 51, 51, 255, 255, 255, 255]);

    folder.write("a.png", encode(1, ColorType::GrayscaleAlpha, BitDepth::Eight, &[51, 0]));
    folder.succeed(&words("keep.comp --image 0=a.png --save 0=a.bin --save 0=a.png"));
    assert_eq!(folder.read("a.bin"), floats([0.2, 0.2, 0.2, 0.0]));
    assert_eq!(decode(&folder.read("a.png")).1, [51, 51, 51, 0]);

    // A picture that is saved over itself keeps its metadata.
    folder.write("a.png", encode(1, ColorType::Rgba, BitDepth::Sixteen, &[1, 2, 3, 4, 5, 6, 7, 8]));
    folder.succeed(&words("keep.comp --image 0=a.png --save 0=a.png"));
    let (info, pixels) = decode(&folder.read("a.png"));
    assert!(pixels == [1, 2, 3, 4, 5, 6, 7, 8] && info.gama_chunk.is_some());
}

#[test]
fn an_image_that_does_not_fit_is_named_with_its_cause() {
    let folder = with_image("unfit", "r8ui", "uimage2D");
    let picture = encode(1, ColorType::Grayscale, BitDepth::Eight, &[1]);
    for (name, file, expected) in [
        ("a.npy", npy("|u1", "(4,)", &[0; 4]), "its shape is (4), and not (height, width)"),
        ("a.npy", npy("|u1", "(1, 1, 5)", &[0; 5]), "its shape is (1, 1, 5)"),
        ("a.npy", npy("|u1", "(0, 9)", &[]), "it is empty"),
        ("a.npy", npy("|u1", "(1, 1, 2)", &[0; 2]), "it has 2 channels, but r8ui has 1"),
        (
            "a.npy",
            npy("<f4", "(1, 1)", &[0; 4]),
            "its type is float32, but the image holds unsigned",
        ),
        ("a.npy", npy("<i2", "(1, 1)", &[0, 1]), "the value 256 does not fit uint8"),
        ("a.png", picture[..picture.len() - 20].into(), "the PNG ends too soon"),
        ("a.png", picture.repeat(2), "it holds several pictures"),
        ("a.jpg", b"\xFF\xD8\xFF".into(), "the JPEG ends too soon"),
        ("a.gif", b"GIF89a".into(), "it is not a PNG"),
    ] {
        folder.write(name, file);
        let message = folder.fail(1, &words(&format!("keep.comp --image 0={name}")));
        let start = format!("error: cannot fill the image `it` at slot 0 from {name}: ");
        assert!(message.starts_with(&start) && message.contains(expected), "{message}");
    }
    let folder = with_image("deep", "r8", "image3D");
    let message = folder.fail(1, &words("keep.comp --zeros 0=2x2x2 --save 0=a.png"));
    assert!(message.contains("has depth, and a PNG has none"), "{message}");
}
