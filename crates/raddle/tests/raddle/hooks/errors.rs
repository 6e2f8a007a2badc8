//! What is wrong with a file is said at its line, and so is the reason why none of its passes runs.

use raddle::hooks::{Error, Options};
use raddle::pixel::Frame;

use super::{filter, gray, run, runners};

const BODY: &str = "vec4 hook() { return vec4(0); }\n";

#[test]
fn errors_name_their_place_and_cause() {
    let many = format!("//!HOOK LUMA\n{BODY}").repeat(2049);
    let long = format!("//!HOOK LUMA\n//!WHEN 1{}\n", " 1 +".repeat(32));
    let crowded = format!("//!HOOK LUMA\n{}", "//!DESC\n".repeat(1 << 15));
    let stored =
        |n| format!("//!TEXTURE T{n}\n//!SIZE 4096 4096\n//!FORMAT rgba16f\n//!STORAGE\n\n");
    let stored = String::from_iter((0..9).map(stored)) + "//!HOOK LUMA\n";
    let names = String::from_iter((0..256).map(|n| format!("{}{n}\n", "n".repeat(1000))));
    let repeated = format!("//!PARAM p\n//!TYPE ENUM int\n{names}")
        + &format!("//!HOOK LUMA\n{BODY}").repeat(300);
    for (text, expected) in [
        ("\n//!HOOK LUMA\n//!BNID HOOKED\n", "3:4: error: a pass has no directive `BNID`"),
        ("//!HOOK LUMA\n//!BIND a;b\n", "2:9: error: expected a name, not `a;b`"),
        ("//!HOOK LUMA\n//!WIDTH 2 *\n", "2:12: error: `*` lacks an operand"),
        ("//!HOOK LUMA\n//!WIDTH 2 3\n", "2:10: error: the expression gives 2 numbers"),
        ("//!HOOK LUMA\n//!WIDTH CHROMA.w\n", "2:10: error: there is no picture `CHROMA` yet"),
        ("//!HOOK LUMA\n//!WHEN 1 0 /\n", "2:13: error: this gives inf"),
        ("//!HOOK LUMA\n//!WHEN amount\n", "2:9: error: there is no parameter `amount`"),
        ("//!HOOK LUMA\n//!HEIGHT 1e9\n", "2:11: error: a picture cannot be 2x1000000000"),
        ("//!HOOK SCALED\n//!WIDTH 3\n", "2:10: error: the stage SCALED must stay 2x2"),
        ("//!HOOK LUMA\n//!COMPUTE 8 0\n", "2:14: error: expected a positive whole number"),
        ("//!HOOK LUMA\r\n\r\nvec4 hook() {\r\n  return missing;\r\n}", "4:10: error: "),
        (
            "//!HOOK LUMA\n//!SAVE A\nvec4 hook() { return vec4(0); }\n\n//!HOOK LUMA\nvoid other() {}",
            "5:",
        ),
        (
            "//!TEXTURE T\n//!SIZE 2\n//!FORMAT r8\n0g11\n//!HOOK LUMA\n",
            "4:2: error: expected a hexadecimal digit",
        ),
        (
            "//!TEXTURE T\n//!SIZE 2\n//!FORMAT r8\n00\n//!HOOK LUMA\n",
            "1:4: error: this needs 4 hexadecimal digits, but has 2",
        ),
        (
            "//!TEXTURE T\n//!SIZE 4000000000 4000000000 9\n//!FORMAT r8\n//!STORAGE\n\n//!HOOK LUMA\n",
            "1:4: error: this is too large",
        ),
        (
            "//!BUFFER B\n//!VAR dvec2 a\n00\n//!HOOK LUMA\n",
            "2:8: error: expected a scalar, vector or matrix type",
        ),
        (
            "//!PARAM p\n//!TYPE int\n//!MAXIMUM 3\n4\n//!HOOK LUMA\n",
            "4:1: error: expected a whole number of at most 3",
        ),
        (
            "void mainImage(out vec4 c, vec2 p) {\n    c = texture(iChannel2, p);\n}",
            "2:17: error: ",
        ),
        (&long, "error: an expression has at most 64 words"),
        (&crowded, "32769:4: error: a block has at most 32768 directives"),
        (&stored, "41:4: error: a file has at most 1 GiB of textures and buffers"),
        (&repeated, "error: the passes that run have at most 64 MiB of GLSL"),
        (&many, "4097:4: error: a file has at most 2048 blocks"),
    ] {
        let error = filter(&[text], &[gray(2, 2)], &gray(2, 2), &Options::default()).unwrap_err();
        let message = error.to_string();
        assert!(
            error.has_place() && message.starts_with("a.glsl:") && message.contains(expected),
            "{expected}\n{message}"
        );
    }
}

#[test]
fn the_instructions_of_all_passes_count_together() {
    let macros = String::from_iter((0..15).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)));
    let pass = format!(
        "//!HOOK LUMA\n#define M0 v++;\n{macros}vec4 hook() {{ vec4 v = vec4(0); M15 return v; }}\n"
    );
    let error = filter(&[&pass.repeat(100)], &[gray(2, 2)], &gray(2, 2), &Options::default());
    let message = error.map(drop).unwrap_err().to_string();
    assert_eq!(message, "the passes that run have more than 2097152 instructions in all");
}

#[test]
fn a_parameter_must_exist_and_suit() {
    let text = format!(
        "//!PARAM gain\n//!TYPE float\n//!MINIMUM 0\n//!MAXIMUM 0.1\n0\n//!HOOK LUMA\n{BODY}"
    );
    for (name, value, expected) in [
        ("gian", "0", "there is no parameter `gian`, only gain"),
        ("gain", "0.2", "the parameter `gain` is a number from 0 to 0.1, not `0.2`"),
        ("gain", "0; x", "the parameter `gain` is a number from 0 to 0.1, not `0; x`"),
    ] {
        let mut options = Options::default();
        options.parameters.push((name.into(), value.into()));
        assert_eq!(
            filter(&[&text], &[gray(2, 2)], &gray(2, 2), &options).unwrap_err().to_string(),
            expected
        );
    }
}

#[test]
fn a_file_that_does_nothing_says_why() {
    for (directives, expected) in [
        (
            "LUMA\n//!WHEN OUTPUT.w LUMA.w >",
            "2:9: warning: no pass runs: this condition is false where OUTPUT is 2x2 and LUMA is 2x2",
        ),
        (
            "CHROMA",
            "1:9: warning: no pass runs: a clip of 2x2 32-bit float gray has no stage CHROMA",
        ),
        (
            "LUMA\n//!BIND HOKED",
            "2:9: warning: no pass runs: there is no `HOKED` at the stage LUMA",
        ),
    ] {
        let texts = [format!("//!HOOK {directives}\n{BODY}"), format!("//!HOOK LUMA\n{BODY}")];
        let filter =
            filter(&[&texts[0], &texts[1]], &[gray(2, 2)], &gray(2, 2), &Options::default())
                .unwrap();
        let [warning] = filter.warnings() else { panic!("{:?}", filter.warnings()) };
        assert!(warning.to_string().contains(expected), "{warning}");
    }
}

#[test]
fn an_endless_loop_is_an_error() {
    let mut options = Options::default();
    options.max_jumps = 1000;
    let endless = "float x = HOOKED_texOff(0).x;\nwhile (x < 1.0) x *= 2.0;\n";
    for body in [
        format!("//!DESC\nvec4 hook() {{ {endless}return vec4(x); }}"),
        format!(
            "//!COMPUTE 2 2\nvoid hook() {{ {endless}imageStore(out_image, ivec2(0), vec4(x)); }}"
        ),
    ] {
        let text = format!("//!HOOK LUMA\n//!BIND HOOKED\n{body}");
        let filter = filter(&[&text], &[gray(2, 2)], &gray(2, 2), &options).unwrap();
        for (name, runner) in runners() {
            let result = run(&filter, &[Frame::new(gray(2, 2).shape)], 0, runner);
            let Err(Error::TooManyJumps(problem)) = result else { panic!("{name}: {result:?}") };
            assert!(
                name == "the GPU" || problem.to_string().starts_with("a.glsl:5:"),
                "{name}: {problem}"
            );
        }
    }
}
