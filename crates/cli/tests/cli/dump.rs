//! `raddle compile --dump`.

use super::Folder;

/// What a command that must succeed prints on standard error.
fn dumped(folder: &Folder, args: &[&str]) -> String {
    let output = folder.command(args).output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

#[test]
fn the_passes_that_are_named_are_shown_and_the_output_stays_the_same() {
    let folder = Folder::new("dump");
    folder.write(
        "a.comp",
        "#version 450\nshared int n; int f() { return 2; } void main() { n = f() + 3; }",
    );
    let text =
        dumped(&folder, &["compile", "a.comp", "-O", "--dump", "inline", "--dump=merge-blocks"]);
    let headings: Vec<_> = text.lines().filter(|line| line.starts_with("; ---")).collect();
    assert_eq!(headings, ["; --- inline ---", "; --- merge-blocks ---"]);
    assert!(text.contains("store g0, 5"), "{text}");
    folder.succeed(&["compile", "a.comp", "-O", "-o", "b.spv"]);
    assert_eq!(folder.read("a.spv"), folder.read("b.spv"));

    assert!(folder.fail(1, &["compile", "a.comp", "--dump", "inline"]).contains("did not run"));
    assert!(folder.fail(2, &["compile", "a.comp", "--dump", "inlin"]).contains("inline"));
}

#[test]
fn a_pixel_program_shows_its_lane_ir() {
    if raddle_testkit::targets().is_empty() {
        return;
    }
    let text = dumped(&Folder::new("dump-lane"), &["compile", "-e", "x y max", "--dump", "lane"]);
    assert!(text.starts_with("; --- lane ---") && text.contains("umax.b8"), "{text}");
}

#[test]
fn each_pass_that_a_dispatch_shows_can_be_named() {
    if raddle_testkit::targets().is_empty() {
        return;
    }
    let folder = Folder::new("dump-dispatch");
    folder.write(
        "a.comp",
        "#version 450\nlayout(binding = 0) buffer B { int n; }; void main() { n += 1; }",
    );
    let command = ["dispatch", "a.comp", "--zeros", "0=4"];
    let all = dumped(&folder, &[&command[..], &["--dump", "all"]].concat());
    let names = all.lines().filter_map(|line| line.strip_prefix("; --- ")?.strip_suffix(" ---"));
    let options: Vec<_> = names.flat_map(|name| ["--dump", name]).collect();
    assert!(options.contains(&"scalarize"), "{all}");
    assert_eq!(dumped(&folder, &[&command[..], &options].concat()), all);
}
