//! The examples of the pages on GLSL.
//!
//! A `glsl` block is a file, which its first line names. A `console` block has commands, each followed
//! by all that it prints. A `python` block makes or checks files.

use crate::Folder;

#[test]
fn the_commands_print_what_the_manual_says() {
    let pages = [
        ("compute", include_str!("../../../../docs/compute.md")),
        ("glsl", include_str!("../../../../docs/glsl.md")),
        ("limits", include_str!("../../../../docs/limits.md")),
        ("modules", include_str!("../../../../docs/modules.md")),
    ];
    for (name, page) in pages {
        let (folder, page) = (Folder::new(&format!("manual-{name}")), page.replace('\r', ""));
        for (language, text) in
            page.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n'))
        {
            if language == "glsl" {
                folder.write(text.lines().next().unwrap().strip_prefix("// ").unwrap(), text);
            }
            // What follows a script needs its files.
            if language == "python" && folder.python(text).is_none() {
                break;
            }
            for example in text.split("$ raddle ").skip(1).filter(|_| language == "console") {
                let (command, expected) = example.split_once('\n').unwrap();
                let output = folder.pipe(&command.split(' ').collect::<Vec<_>>(), &[]);
                assert_eq!(
                    output.status.success(),
                    !expected.contains("error"),
                    "{command}: {output:?}"
                );
                assert_eq!(
                    String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
                    expected
                );
            }
        }
    }
}
