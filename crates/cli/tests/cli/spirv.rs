//! `raddle compile` on SPIR-V.

use raddle_testkit::{assemble, glslc, to_bytes, to_words, validate};

use crate::Folder;

const TARGET: &str = "vulkan1.1";

/// A folder with `in.spv`, in which a loop has two entries and nothing has a merge instruction.
fn tangled(name: &str) -> Option<Folder> {
    let words = assemble(include_str!("../../../../examples/tangled.spvasm"), TARGET)?;
    let folder = Folder::new(name);
    folder.write("in.spv", to_bytes(&words));
    Some(folder)
}

#[test]
fn the_output_s_name_chooses_its_form() {
    let Some(folder) = tangled("spirv-forms") else { return };
    for output in ["out.spv", "out.comp", "out.glsl", "out.dot"] {
        folder.succeed(&["compile", "in.spv", "-o", output]);
    }
    validate(&to_words(&folder.read("out.spv")), TARGET);
    assert_eq!(folder.read("out.comp"), folder.read("out.glsl"));
    glslc(&String::from_utf8(folder.read("out.comp")).unwrap(), "comp", TARGET);
    assert!(String::from_utf8(folder.read("out.dot")).unwrap().contains("label=\"loop\""));
    assert!(
        !folder.succeed(&["compile", "in.spv", "--emit", "input-dot"]).contains("label=\"loop\"")
    );
}

#[test]
fn spirv_is_known_by_its_contents_or_by_a_flag() {
    let Some(folder) = tangled("spirv-detection") else { return };
    folder.write("dump.bin", folder.read("in.spv"));
    let expected = folder.succeed(&["compile", "dump.bin", "--emit", "glsl"]);
    let piped = folder.pipe(&["compile", "--spirv", "-", "--emit", "glsl"], &folder.read("in.spv"));
    assert_eq!(String::from_utf8_lossy(&piped.stdout), expected);
}

#[test]
fn a_failure_says_why_and_leaves_the_output_alone() {
    let Some(folder) = tangled("spirv-failures") else { return };
    folder.write("cut.spv", &folder.read("in.spv")[..44]);
    folder.write("out.spv", "old");
    let message = folder.fail(1, &["compile", "cut.spv", "-o", "out.spv"]);
    assert!(message.contains("cut.spv: OpEntryPoint at offset 0x28: the module ends"), "{message}");
    assert_eq!(folder.read("out.spv"), b"old");
    let message = folder.fail(1, &["compile", "in.spv", "-o", "out.frag"]);
    assert!(message.contains("the module has \"main\""), "{message}");
}

#[test]
fn the_commands_of_the_manual_work() {
    let Some(folder) = tangled("spirv-manual") else { return };
    let lines = include_str!("../../../../docs/translate.md").lines();
    let commands: Vec<_> = lines.filter_map(|line| line.strip_prefix("raddle ")).collect();
    assert_eq!(commands.len(), 3);
    for command in commands {
        let own_part = command.split(['|', '#']).next().unwrap();
        folder.succeed(&own_part.split_whitespace().collect::<Vec<_>>());
    }
}
