//! Numbered sequences, as inputs and outputs.

use crate::Folder;
use crate::pixel::y4m;

/// A PGM of one pixel, as `raddle` writes it.
fn dot(value: u8) -> Vec<u8> {
    [&b"P5\n1 1 255\n"[..], &[value]].concat()
}

/// A folder with the files `f08.pgm` to `f11.pgm`, each of which holds its number.
fn numbered(name: &str) -> Folder {
    let folder = Folder::new(name);
    (8..12).for_each(|number| folder.write(&format!("f{number:02}.pgm"), dot(number)));
    folder
}

fn contents(folder: &Folder) -> Vec<(String, Vec<u8>)> {
    folder.names().into_iter().map(|name| (name.clone(), folder.read(&name))).collect()
}

fn gray_video(values: &[u8]) -> Vec<u8> {
    y4m("W1 H1 F25:1 Ip A1:1 Cmono", &values.chunks(1).collect::<Vec<_>>())
}

#[test]
fn video_passes_through_a_sequence_of_each_format() {
    let values: Vec<u8> = (0..12).map(|it| it * 20).collect();
    for format in ["png", "jpg", "tif", "pgm", "pam", "exr"] {
        let folder = Folder::new("sequence-formats");
        let pattern = format!("%d.{format}");
        folder.write("in.y4m", gray_video(&values));
        folder.filter("x", "in.y4m", &pattern, &["--threads=4"]);
        assert!(folder.names().len() == 13 && folder.names().contains(&format!("12.{format}")));
        let program = if format == "exr" { "x 255 *" } else { "x" };
        folder.filter(program, &pattern, "out.y4m", &["--threads=4", "--depth=8"]);
        assert_eq!(folder.read("out.y4m"), gray_video(&values), "{format}");
    }
}

#[test]
fn numbers_are_kept_unless_an_option_gives_them() {
    for (options, expected) in [
        (&[][..], &[(8, 8), (9, 9), (10, 10), (11, 11)][..]),
        (&["--start-number=10"], &[(10, 10), (11, 11)]),
        (&["--start-number=9", "--output-start-number=0", "--frames=2"], &[(0, 9), (1, 10)]),
    ] {
        let folder = numbered("sequence-numbers");
        assert_eq!(folder.filter("x", "f%02d.pgm", "g%%%3d.pgm", options), "");
        let file = |&(number, value)| (format!("g%{number:03}.pgm"), dot(value));
        assert_eq!(contents(&folder)[4..], expected.iter().map(file).collect::<Vec<_>>());
    }
}

#[test]
fn a_short_sequence_repeats_its_last_picture() {
    let folder = numbered("sequence-mixed");
    folder.write("in.y4m", gray_video(&[100; 6]));
    folder.filter("x y +", "in.y4m", "out.y4m", &["f%02d.pgm"]);
    assert_eq!(folder.read("out.y4m"), gray_video(&[108, 109, 110, 111, 111, 111]));
}

#[test]
fn a_percent_sign_need_not_make_a_sequence() {
    let folder = Folder::new("sequence-literal");
    folder.write("a%d.pgm", dot(1));
    folder.write("a1.pgm", dot(50));
    folder.filter("x 1 +", "a%d.pgm", "a%d.pgm", &[]);
    for name in ["50%.pgm", "a%%b.pgm", "my%20dog.pgm", "v%d.y4m"] {
        folder.filter("x", "a%d.pgm", name, &[]);
        assert_eq!(folder.read(name).last(), Some(&2));
    }
    folder.filter("x", "a1.pgm", "100%done.pgm", &["--no-sequences"]);
    assert_eq!(folder.read("100%done.pgm"), dot(50));
    assert!(folder.fail(2, &["run", "-e", "1", "-o", "%d-%d.png"]).contains("two places"));
}

#[test]
fn several_frames_share_a_file_only_where_that_is_usual() {
    let folder = numbered("sequence-single");
    for name in ["a.png", "a.jpg", "a.exr", "a.pgm"] {
        assert!(folder.refuse("f%02d.pgm", name).contains("holds one frame"));
    }
    let piped = folder.pipe(&["run", "-e", "x", "f%02d.pgm", "-o", "-"], &[]);
    assert_eq!(piped.stdout, [8, 9, 10, 11].map(dot).concat());
    folder.filter("x", "f%02d.pgm", "pages1.tif", &[]);
    folder.filter("x", "pages1.tif", "out.y4m", &[]);
    assert_eq!(folder.read("out.y4m"), gray_video(&[8, 9, 10, 11]));
    assert!(folder.refuse("pages%d.tif", "out.y4m").contains("several pictures"));
}

#[test]
fn a_sequence_is_replaced_whole_or_not_at_all() {
    for (last, cause) in [
        (&b"P5 1 1 255 "[..], "f11.pgm: the PNM ends too soon"),
        (b"P5 2 1 255 ab", "f11.pgm: it is 2x1"),
        (b"P5 1 1 65535 ab", "f11.pgm: it is 1x1 16-bit"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nENDHDR\nab", "f11.pgm is not replaced"),
    ] {
        let folder = numbered("sequence-failure");
        folder.write("f11.pgm", last);
        let before = contents(&folder);
        let message = folder.fail(1, &["run", "-e", "0", "f%02d.pgm", "-o", "./f%02d.pgm"]);
        assert!(message.contains(cause), "{message}");
        assert_eq!(contents(&folder), before);
    }
    // Each output replaces an input that is read later.
    let folder = numbered("sequence-in-place");
    folder.filter("x 2 *", "f%02d.pgm", "f%02d.pgm", &["--output-start-number=9", "--threads=1"]);
    let files: Vec<_> = contents(&folder).into_iter().map(|it| it.1).collect();
    assert_eq!(files, [8, 16, 18, 20, 22].map(dot));
}

#[test]
fn no_file_is_passed_over_in_silence() {
    let folder = numbered("sequence-gaps");
    assert!(folder.filter("x", "f%d.pgm", "a.y4m", &[]).contains("f08.pgm is not read"));
    assert!(folder.refuse("g%d.pgm", "a.y4m").contains("no such file as g1.pgm"));
    folder.write("f13.pgm", dot(13));
    assert!(folder.refuse("f%02d.pgm", "a.y4m").contains("f12.pgm is missing"));
    assert_eq!(folder.filter("x", "f%02d.pgm", "g%d.pgm", &["--frames=4"]), "");
    assert!(folder.filter("x", "f%02d.pgm", "g%d.pgm", &["--frames=2"]).contains("g10.pgm"));
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_take_its_place_undoes_the_others() {
    let folder = numbered("sequence-undo");
    let before = contents(&folder);
    let link = folder.0.join("f12.pgm");
    std::os::unix::fs::symlink("absent/f12.pgm", &link).unwrap();
    let blank = ["run", "-e", "0", "--size=1x1", "--frames=7", "--start-number=6"];
    let message = folder.fail(1, &[&blank[..], &["-o", "f%02d.pgm"]].concat());
    assert!(message.contains("cannot write f12.pgm"), "{message}");
    std::fs::remove_file(link).unwrap();
    assert_eq!(contents(&folder), before);
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_the_old_sequence() {
    let folder = numbered("sequence-signal");
    let before = contents(&folder);
    let blank = ["run", "-e", "0", "--size=1x1", "--frames=1000000000", "-o", "f%02d.pgm"];
    let mut child = folder.command(&blank).spawn().unwrap();
    let waiting =
        || std::fs::read_dir(folder.0.join(&folder.names()[0])).map_or(0, Iterator::count);
    while waiting() < 20 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    crate::endings::unix::send("INT", &child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(contents(&folder), before);
}
