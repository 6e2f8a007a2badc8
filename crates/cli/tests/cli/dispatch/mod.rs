//! `raddle dispatch`: its options and its errors. `files` has the formats.

mod files;

use raddle_testkit::{to_bytes, to_words};

use crate::Folder;

pub(crate) const ADD: &str = "#version 450
    layout(local_size_x = 4) in;
    layout(binding = 0) readonly buffer X { uint x[]; };
    layout(binding = 1) buffer Y { uint y[]; };
    void main() { y[gl_GlobalInvocationID.x] += x[gl_GlobalInvocationID.x]; }";

pub(crate) const ZOOM: &str = "#version 450
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0) uniform sampler2D source;
    layout(binding = 1, rgba8) writeonly uniform image2D target;
    void main() {
        vec2 at = vec2(gl_GlobalInvocationID) + 0.5;
        imageStore(target, ivec2(at), texture(source, at / imageSize(target)));
    }";

/// A file of version 1.0 in C order.
pub(crate) fn npy(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    with_header(
        &format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}\n"),
        data,
    )
}

fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// The arguments for this rest of a command line.
fn words(line: &str) -> Vec<&str> {
    ["dispatch"].into_iter().chain(line.split(' ')).collect()
}

/// A folder with `add.comp`, and buffers `x` and `y` for it.
fn folder(name: &str) -> Folder {
    let folder = Folder::new(&format!("dispatch-{name}"));
    folder.write("add.comp", ADD);
    folder.write("x", to_bytes(&[1, 2, 3, 4, 5, 6]));
    folder.write("y", to_bytes(&[10; 6]));
    folder
}

#[test]
fn glsl_and_spirv_run_on_files_and_streams() {
    let folder = folder("streams");
    folder.succeed(&["compile", "add.comp", "-O", "-o", "add.spv"]);
    for shader in ["add.comp", "add.spv"] {
        folder.succeed(&words(&format!(
            "{shader} --groups 2 --buffer 0=x --zeros 1=20 --save 1=a=b"
        )));
        assert_eq!(to_words(&folder.read("a=b")), [1, 2, 3, 4, 5]);
    }
    let output =
        folder.pipe(&words("add.comp --buffer 0=- --buffer 1=y --save 1=-"), &to_bytes(&[7]));
    assert_eq!(to_words(&output.stdout), [17, 10, 10, 10, 10, 10]);
    let output = folder.pipe(&words("- --buffer 0=x --buffer 1=y --save 1=y"), ADD.as_bytes());
    assert!(output.status.success());
    assert_eq!(to_words(&folder.read("y")), [11, 12, 13, 14, 10, 10]);
}

#[test]
fn each_repetition_starts_from_the_inputs_and_is_timed() {
    let folder = folder("repeat");
    let line =
        "add.comp --groups 2 --buffer 0=x --buffer 1=y --save 1=- --repeat 5 --time --threads 1";
    let output = folder.pipe(&words(line), &[]);
    assert_eq!(to_words(&output.stdout), [11, 12, 13, 14, 15, 16]);
    let report = String::from_utf8(output.stderr).unwrap();
    let shape: String = report.replace(|letter: char| letter.is_ascii_digit(), "");
    assert_eq!(
        shape,
        ["wall", "cpu"].map(|it| format!("{it}: compile . ms, first . ms, best . ms\n")).concat()
    );
    let times: Vec<f64> = report.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(times[0] > 0.0 && times[2] <= times[1] && times[5] <= times[4], "{report}");
}

/// A shader that takes one of each kind of setting, with the arguments that give them.
fn everything(folder: &Folder) -> &'static str {
    std::fs::create_dir(folder.0.join("include")).unwrap();
    folder.write("include/more.glsl", "const uint MORE = 20;");
    folder.write("push", to_bytes(&[8, 0, 50000]));
    folder.write("gray.npy", npy("|u1", "(1, 2)", &[0, 255]));
    folder.write(
        "all.comp",
        "#version 450
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_debug_printf : require
        #include <more.glsl>
        layout(constant_id = 7) const float SCALE = 1.0;
        layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
        layout(push_constant) uniform Push { Word from; uint pushed; };
        layout(set = 2, binding = 1) buffer Out { uint result; };
        layout(binding = 0) uniform sampler2D gray;
        layout(binding = 1, r32ui) uniform uimage2D counts;
        void main() {
            for (int i = 0; i < 2; i++) result += uint(SCALE * texture(gray, vec2(1.9)).r);
            result += from.word + MORE + DEFINED + pushed;
            imageAtomicAdd(counts, ivec2(1, 0), 2);
            debugPrintfEXT(\"result %u\\n\", result);
        }",
    );
    "all.comp -I include -DDEFINED=100 --constant 7=2e3 --push push --address push+0=9 --buffer 9=x \
     --zeros 2:1=4 --image 0=gray.npy --sampler 0=nearest,repeat --zeros 1=2x1 --save 1=counts --repeat 2"
}

#[test]
fn every_kind_of_setting_reaches_the_shader() {
    let folder = folder("everything");
    let line = everything(&folder);
    for line in [line.into(), format!("{line} --check")] {
        assert_eq!(folder.succeed(&words(&line)), "result 54123\n");
        assert_eq!(to_words(&folder.read("counts")), [0, 2]);
    }
    // A result on standard output moves the messages aside.
    let output = folder.pipe(&words(&format!("{line} --save 2:1=-")), &[]);
    assert_eq!((to_words(&output.stdout), &*output.stderr), (vec![54123], &b"result 54123\n"[..]));
}

#[test]
fn the_gpu_gives_the_same_and_the_validation_layer_is_silent() {
    if !crate::pixel::has_gpu() {
        return;
    }
    let folder = folder("gpu");
    let mut command = folder.command(&words(&format!("{} --device gpu", everything(&folder))));
    command.env("VK_LOADER_LAYERS_ENABLE", "VK_LAYER_KHRONOS_validation");
    let output = command.env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), "result 54123\n");
    assert_eq!(to_words(&folder.read("counts")), [0, 2]);
}

#[test]
fn machine_code_and_passes_are_shown_without_any_buffer() {
    if raddle_testkit::targets().is_empty() {
        return;
    }
    let folder = folder("listing");
    let mut command = folder.command(&words("add.comp --emit asm --dump lane"));
    let output = command.env_remove("RADDLE_CPU").output().unwrap();
    let addition = if cfg!(target_arch = "aarch64") { " add v" } else { "vpaddd" };
    assert!(String::from_utf8(output.stdout).unwrap().contains(addition));
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("; --- lane ---"));
}

#[test]
fn a_mistake_is_named_and_no_file_changes() {
    let folder = folder("mistakes");
    folder.write("zoom.comp", ZOOM);
    folder.write("bad.spv", [3, 2, 0x23, 7, 0]);
    folder.write("loop.comp", ADD.replace("{ y[", "{ for (;;) y["));
    std::fs::create_dir(folder.0.join("directory")).unwrap();
    let before = (folder.names(), folder.read("y"));
    for (status, line, expected) in [
        (
            1,
            "add.comp",
            "add.comp:5:5: error: the buffer `X` at slot 0 is used, but nothing is bound there",
        ),
        (1, "add.comp --buffer 0=x --buffer 0=x", "slot 0 is bound twice"),
        (1, "add.comp --buffer 0=x --zeros 1:1=4", "the shader has no slot 1:1"),
        (1, "add.comp --buffer 0=absent", "cannot read absent"),
        (1, "add.comp --image 0=x", "the buffer `X` at slot 0 takes --buffer, and not --image"),
        (1, "add.comp --zeros 0=4x4", "the buffer `X` at slot 0 takes a number of bytes"),
        (1, "zoom.comp", "the image `target` at slot 1 takes --image, and not --buffer"),
        (1, "zoom.comp --zeros 0=64", "takes a size such as 64x48 after --zeros"),
        (1, "zoom.comp --zeros 0=50000x50000", "the image `source` at slot 0 cannot be that large"),
        (1, "add.comp --buffer 0=x --push x", "push constants are given, but the shader has none"),
        (
            1,
            "add.comp --constant 0=1",
            "add.comp: no specialization constant has the id or name `0`",
        ),
        (1, "add.comp --entry start", "there is no entry point \"start\""),
        (1, "bad.spv", "error: bad.spv: "),
        (
            1,
            "loop.comp --buffer 0=x --max-jumps 9",
            "loop.comp:5:5: error: an invocation jumped backward more than 9",
        ),
        (1, "add.comp --buffer 0=x --groups 2 --check", "2 errors found."),
        (1, "add.comp --buffer 0=x --save 0=x.png", "cannot write x.png: slot 0 has a buffer"),
        (1, "add.comp --buffer 0=x --save 0=absent/x", "cannot write absent/x"),
        (1, "add.comp --buffer 0=x --save 0=directory", "cannot write directory"),
        (2, "add.comp --buffer 0=x --save 0=./y", "two results would both be saved to y"),
        (2, "add.comp --buffer 0=x --save 0=add.comp", "add.comp is the shader"),
        (2, "add.comp --save 0=z", "slot 0 is to be saved, but nothing is bound there"),
        (2, "- --buffer 0=-", "standard input can be read only once"),
        (2, "add.comp x", "one shader is needed"),
        (2, "add.comp --buffer x", "--buffer cannot be `x`: expected SLOT=FILE"),
        (2, "add.comp --buffer a=x", "a slot is BINDING or SET:BINDING"),
        (2, "add.comp --groups 1,2,3,4", "there are only three axes"),
        (2, "add.comp --groups -1", "is not a whole number from 0 to 2147483647"),
        (2, "add.comp --zeros 0=0x10", "sizes are decimal"),
        (2, "add.comp --sampler 0=cubic", "the filter is linear or nearest"),
        (2, "add.comp --check --device gpu", "exclude each other"),
        (2, "add.comp --emit asm", "there is nothing to --save"),
    ] {
        let message = folder.fail(status, &words(&format!("{line} --buffer 1=y --save 1=y")));
        assert!(message.contains(expected), "{line}: {message}");
        assert_eq!((folder.names(), folder.read("y")), before, "{line}");
    }
}
