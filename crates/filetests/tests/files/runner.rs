//! The runner must fail where it should, since a file test that cannot fail shows nothing.

use libtest_mimic::Trial;
use raddle_filetests::{TestFile, judge_pipeline, untested_passes};
use raddle_ir::{Alu, Op};
use raddle_opt::pipeline::shader::{BUILD_SSA, STRUCTURIZE, Shader};
use raddle_opt::pipeline::{Step, pass};

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    let tests: [(&str, fn()); _] = [
        ("blessing_rewrites_only_snapshots", blessing_rewrites_only_snapshots),
        ("a_false_assertion_cannot_be_blessed", a_false_assertion_cannot_be_blessed),
        ("a_malformed_file_is_an_error", a_malformed_file_is_an_error),
        ("each_pass_has_a_file", each_pass_has_a_file),
        ("a_planted_fault_is_blamed_on_its_pass", a_planted_fault_is_blamed_on_its_pass),
    ];
    // The planted fault is meant to panic.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !info.to_string().contains("`planted`") {
            report(info);
        }
    }));
    tests.into_iter().map(|(name, test)| {
        Trial::test(format!("runner::{name}"), move || {
            test();
            Ok(())
        })
    })
}

fn check(extension: &str, text: &str) -> Result<(), String> {
    TestFile::parse(extension, text)?.check()
}

fn bless(extension: &str, text: &str) -> Result<String, String> {
    TestFile::parse(extension, text)?.bless()
}

fn blessing_rewrites_only_snapshots() {
    let written = "# test write postfix\n# run: 1 -> 3\n# A sum.\nx  2 +\n";
    let blessed = format!("{written}# ==== test write postfix\nx 2 +\n");
    let stale = format!("{written}# ==== test write postfix\nx 3 +\n");
    let orphaned = format!("{blessed}# ==== test write ir\nx\n");
    for ending in ["\n", "\r\n"] {
        let blessed = blessed.replace('\n', ending);
        assert_eq!(check("expr", &blessed), Ok(()));
        for text in [written, &stale, &orphaned].map(|text| text.replace('\n', ending)) {
            assert!(check("expr", &text).unwrap_err().contains("snapshot"));
            assert_eq!(bless("expr", &text).as_ref(), Ok(&blessed));
        }
    }
}

fn a_false_assertion_cannot_be_blessed() {
    let sum = |lines| format!("# test write postfix\n# run: 1 -> 3\n# {lines}\n# A sum.\nx 2 +\n");
    let typo = |mark| format!("// test error\n// A typo.\n#version 450\nint x = y;\n{mark}\n");
    let identity =
        "; test run\n; run: 1 -> 2\n; Wrong.\nfunction f0 -> i32 {\nb(%x: i32):\nreturn %x\n}";
    for (extension, text, complaint) in [
        ("expr", sum("run: 1 -> 4"), "gives\n    3.0\nand not\n    4"),
        ("expr", sum("check: x 3"), "`x 3` is missing"),
        ("expr", sum("check: x ... 2$"), "is missing"),
        ("expr", sum("check: 2\n# then: x"), "comes too early"),
        ("expr", sum("not: x ... +"), "stands 1 times, not 0"),
        ("expr", sum("count 2: x"), "stands 1 times, not 2"),
        ("expr", sum("output: x 2"), "the output should be"),
        ("ir", identity.into(), "the interpreter gives"),
        ("frag", typo("       ^ error: unknown"), "no message is `test.frag:2:8: error:"),
        ("frag", typo("        ^ error: too large"), "no message is"),
        ("frag", typo("        ^ error: unknown\nint z = w;"), "has no mark"),
        ("expr", "# test error\n# Nothing is wrong.\nx\n".into(), "was accepted"),
    ] {
        for error in [check(extension, &text).unwrap_err(), bless(extension, &text).unwrap_err()] {
            assert!(error.contains(complaint), "{text}\n{error}");
        }
    }
}

fn a_malformed_file_is_an_error() {
    for (header, complaint) in [
        ("# A sum.", "starts with a `test` line"),
        ("# test write ir", "says in a sentence"),
        ("# test wirte ir\n# A sum.", "no kind of test"),
        ("# test write ir --fast\n# A sum.", "no valid option"),
        ("# test write ir\n# chekc: x\n# A sum.", "no assertion"),
        ("# test pass simplfy\n# A sum.", "must name passes of one list"),
        ("# test pass simplify unroll\n# A sum.", "changes nothing"),
        ("# test run\n# A sum.", "needs a `run:` line"),
        ("# test run\n# run: 1 -> 3\n# check: x\n# A sum.", "no output"),
        ("# test error\n# run: 1 -> 3\n# A sum.", "nothing would check"),
    ] {
        let error = check("expr", &format!("{header}\nx 2 +\n")).unwrap_err();
        assert!(error.contains(complaint), "{header}\n{error}");
    }
}

fn each_pass_has_a_file() {
    let paths = crate::paths(crate::ROOT.as_ref());
    let files: Vec<_> = paths.iter().filter_map(|path| crate::read(path).ok()).collect();
    let untested = untested_passes(&files);
    assert!(untested.is_empty(), "no `test pass` line ends in {}", untested.join(", "));
    assert!(untested_passes(&[]).contains(&"`unroll` of kernels".into()));
}

fn a_planted_fault_is_blamed_on_its_pass() {
    fn replace_sums(shader: &mut Shader, wrong: Alu) {
        for function in shader.module.functions.values_mut() {
            for value in function.values() {
                if function[value].op == Op::Alu(Alu::IAdd) {
                    function[value].op = Op::Alu(wrong);
                }
            }
        }
    }
    const SOUND: Step<Shader> = pass("planted", |shader| replace_sums(shader, Alu::IAdd));
    const INVALID: Step<Shader> = pass("planted", |shader| replace_sums(shader, Alu::FAdd));
    const WRONG: Step<Shader> = pass("planted", |shader| replace_sums(shader, Alu::ISub));

    let text = "function f0 -> i32 {\nb(%x: i32):\n%y: i32 = iadd %x, 1\nreturn %y\n}";
    let judge = |steps| {
        judge_pipeline(raddle_ir::text::parse(text).unwrap(), &Step::Pipeline("all", steps))
    };
    assert_eq!(judge(&[BUILD_SSA, SOUND, STRUCTURIZE]), Ok(()));
    let error = judge(&[BUILD_SSA, INVALID, STRUCTURIZE]).unwrap_err();
    assert!(error.starts_with("the pass `planted` broke the IR"), "{error}");
    let error = judge(&[BUILD_SSA, WRONG, STRUCTURIZE]).unwrap_err();
    assert!(error.starts_with("the pass `planted` changed result"), "{error}");
}
