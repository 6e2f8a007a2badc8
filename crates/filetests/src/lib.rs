//! Tests that are files. Each file under `files/` is a test, named by its path.
//!
//! ```sh
//! scripts/test --files                 # all of them
//! scripts/test --files passes/unroll   # those with this in their path
//! RADDLE_BLESS=1 scripts/test --files  # rewrite the snapshots, then read `git diff`
//! ```
//!
//! # The form of a file
//! A file starts with a comment: `test` lines, the assertions about them, and a sentence on what the
//! file shows. The input follows, and then the snapshots, which blessing writes.
//!
//! ```text
//! ; test pass simplify
//! ; not: fmul
//! ; A product with 1 is its other operand.
//! function f0 -> f32 {
//! start(%x: f32):
//!     %y: f32 = fmul %x, 1.0
//!     return %y
//! }
//! ; ==== test pass simplify
//! function f0 -> f32 {
//! b0(%0: f32):
//!     return %0
//! }
//! ```
//!
//! The extension gives the language, and with it the comment sign:
//!
//! | Extension | Language | Comment |
//! |---|---|---|
//! | `ir` | The IR's text form | `;` |
//! | `spvasm` | SPIR-V assembly, in full or in the [shorthand](assembly) | `;` |
//! | `vert`, `frag`, `comp` and so on | A GLSL shader | `//` |
//! | `glsl` | A GLSL module | `//` |
//! | `expr`, `infix` | A postfix or infix pixel program | `#` |
//!
//! The compiler sees only the input, as `test.EXTENSION`, so its first line is line 1. A line such as
//! `// ==== file base.glsl` starts a further file, which the input can include, import or link.
//!
//! # Kinds of test
//! | Line | Output | What else is checked |
//! |---|---|---|
//! | `test pass promote simplify` | The IR after these passes or pipelines | The last pass changes the IR. Each leaves it valid, and with the same results |
//! | `test verify` | | The IR verifier accepts the input, and its text reads back |
//! | `test run` | | The `run:` lines hold on every CPU target. A shader's also hold on Vulkan and with `-O`, and a checked run finds only what they say |
//! | `test lane` | The lane IR of a kernel or a compute shader | Each native target gives the interpreter's bits, or those of a shader's `run:` lines |
//! | `test asm isa=avx512` | Its machine code | Likewise |
//! | `test write spirv` | The disassembly | spirv-val accepts it |
//! | `test write glsl` | GLSL | glslc and then spirv-val accept it |
//! | `test write postfix` | Postfix text | It gives the samples that the input gives |
//! | `test write ir`, `test write dot` | IR text, Graphviz text | The IR text reads back |
//! | `test translate` | The disassembly at the end of each route: with and without `-O`, directly and through GLSL | As for `write` |
//! | `test target wgsl msl` | The text in each of these languages, with no snapshot. By default they are all that have the stage | With and without `-O`, the language's [judge](raddle_judges) accepts it, and its module gives what the `run:` lines say |
//! | `test link` | Each stage's inputs (`<`), outputs (`>`) and resources, with their numbers | spirv-val accepts each stage |
//! | `test preprocess` | The preprocessed text | |
//! | `test reflect` | The reflection as JSON | glslc's module reflects the same |
//! | `test error` | The messages | The input does not compile |
//!
//! [Options](options::Options) such as `-O`, `vulkan=1.1` or `in=u8` follow on the same line. A check
//! whose tool or processor is missing is skipped and named, as [`raddle_testkit`] describes. A tool is
//! not started again for a question that it has answered in an earlier run.
//!
//! A `test pass` takes its names from [`raddle_opt::pipeline`] and the back ends' `passes` modules, and
//! each pass there must end such a line in some file. An unknown name prints the lists. The results are
//! compared on the interpreter, with made-up arguments or planes unless there are `run:` lines. A
//! shader's are compared on the CPU and on Vulkan, for its `run:` lines.
//!
//! These show each kind:
//!
//! | Kind | File |
//! |---|---|
//! | `pass` | `passes/kernel/unroll_two_trips.ir`, `passes/shader/inline_two_calls.comp`, `passes/jit/saturate_sum.expr` |
//! | `verify` | `ir/verify/use_not_dominated.ir` |
//! | `run` | `glsl/run/short_circuit.comp`, `dispatch/check/race.comp`, `postfix/edges_clamp.expr`, `ir/run/smod.ir` |
//! | `lane`, `asm` | `jit/lane/window.expr`, `jit/asm/absolute_difference.expr` |
//! | `write` | `write/glsl/short_circuits.ir`, `write/postfix/while_loop.infix` |
//! | `translate` | `translate/constants/one_id_in_three_types.spvasm` |
//! | `target` | `targets/values/float_mod.comp`, `targets/refusals/storage_before_310es.frag` |
//! | `link` | `modules/inputs/by_location_or_name.glsl` |
//! | `preprocess`, `reflect` | `glsl/preprocessor/pasting.frag`, `reflect/compute.comp` |
//! | `error` | `glsl/errors/names/misspelled_variable.frag` |
//!
//! # Assertions
//! An assertion applies to each of the `test` lines that stand together above it. Blessing never
//! changes one, so a wrong result cannot be blessed.
//!
//! | Line | Meaning |
//! |---|---|
//! | `check: TEXT`, `not: TEXT` | The output has this, or does not |
//! | `then: TEXT` | The output has this after what the previous `check:` or `then:` found |
//! | `count 2: TEXT` | The output has this exactly twice |
//! | `output: TEXT` | These lines together are the whole output |
//! | `refused: TEXT` | The compiler refuses. The output is its message, which has this |
//! | `run: 3 0 -> 3 9` | A function's arguments and result, or the words of a compute shader's buffer before and after. [Further lines](dispatch) bind more |
//! | `run: 1 2 / 3 4, 5 6 / 7 8 -> 6 8 / 10 12` | The rows of each input plane, and those of the output |
//!
//! In a text, a space matches any white space, `...` anything within a line, and a final `$` the end
//! of a line. Among values, `7*64` stands for 64 sevens, and the result `trap 7` for that trap.
//!
//! A line of the input that starts with `^` marks a message about the line above. If there are marks,
//! the messages must be just those, and a warning must always be marked.
//!
//! ```text
//! // test error
//! // A misspelled name gets a suggestion.
//! #version 450
//! void main() { float speed; speed = sped; }
//!                                    ^ error: did you mean `speed`?
//! ```
//!
//! # Snapshots
//! A test that has output and no assertion about it must have a snapshot, which blessing adds. To
//! give one to a test with assertions, add its heading (`; ==== test pass simplify`) and bless.

#![forbid(unsafe_code)]

pub mod assembly;
mod assertion;
mod cache;
pub mod dispatch;
mod file;
mod judge;
mod kinds;
mod marks;
pub mod options;
mod values;

use std::fmt::Display;

pub use file::TestFile;
use file::{Kind, Test};
pub use kinds::{judge_pipeline, untested_passes};

/// Why a test gave no output.
#[derive(Debug)]
enum Failure {
    /// The compiler refused the input with this message, which the test may expect.
    Refused(String),
    /// The file is malformed, or a judge found a fault.
    Fault(String),
    /// The tool that would have made the input is missing, which has been reported.
    Skipped,
}

type Result<T, E = Failure> = std::result::Result<T, E>;

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Fault(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::Fault(message.into())
    }
}

fn refused(error: impl Display) -> Failure {
    Failure::Refused(error.to_string())
}

/// What a test made of its input.
#[derive(Default)]
struct Output {
    /// One text for most kinds. There is none if the kind has no output or its tool is missing.
    texts: Vec<String>,
    /// The warnings, as a user would see them.
    warnings: String,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { texts: vec![text], warnings: String::new() }
    }
}

impl TestFile {
    /// Runs each test of the file, and compares its output with its snapshot.
    pub fn check(&self) -> Result<(), String> {
        for test in &self.tests {
            let Some(found) = self.snapshot(test)? else { continue };
            let expected = self.snapshots.get(&test.line).map_or("", String::as_str);
            if found != expected {
                let diff = similar::TextDiff::from_lines(expected, &found);
                return Err(format!(
                    "`{}` differs from its snapshot; RADDLE_BLESS=1 rewrites that\n{}",
                    test.line,
                    diff.unified_diff().header("expected", "found"),
                ));
            }
        }
        match self.snapshots.keys().find(|&line| self.tests.iter().all(|test| test.line != *line)) {
            Some(line) => Err(format!("there is a snapshot for `{line}`, but no such test")),
            None => Ok(()),
        }
    }

    /// The text of the file with new snapshots, provided that all assertions and judges are satisfied.
    pub fn bless(&self) -> Result<String, String> {
        let mut snapshots = Vec::new();
        for test in &self.tests {
            // A snapshot stays as it is if the tool that would make it is missing.
            let text = self.snapshot(test)?.or_else(|| self.snapshots.get(&test.line).cloned());
            snapshots.extend(text.map(|text| (test.line.as_str(), text)));
        }
        Ok(self.with_snapshots(&snapshots))
    }

    /// Runs one test and checks its assertions. Returns its output if it takes a snapshot.
    fn snapshot(&self, test: &Test) -> Result<Option<String>, String> {
        let output = self.run(test).map_err(|why| format!("`{}`: {why}", test.line))?;
        let is_asserted = !test.assertions.is_empty() || test.must_fail && !self.marks.is_empty();
        let takes_snapshot = !is_asserted || self.snapshots.contains_key(&test.line);
        let has_one_text = !matches!(test.kind, Kind::Translate | Kind::Target);
        let text = output.texts.first().filter(|_| takes_snapshot && has_one_text);
        // Editors strip the spaces at the ends of lines, so snapshots have none.
        Ok(text
            .map(|text| text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()))
    }

    fn run(&self, test: &Test) -> Result<Output, String> {
        let output = match (kinds::run(self, test), test.must_fail) {
            (Err(Failure::Skipped), _) => return Ok(Output::default()),
            (Err(Failure::Fault(why)), _) => return Err(why),
            (Err(Failure::Refused(message)), false) => return Err(format!("refused:\n{message}")),
            (Ok(_), true) => return Err("the input was accepted".into()),
            (Err(Failure::Refused(message)), true) => {
                if !self.marks.is_empty() {
                    marks::check(&self.marks, &message)?;
                }
                message.into()
            }
            (Ok(output), false) => {
                marks::check(&self.marks, &output.warnings)?;
                output
            }
        };
        for text in &output.texts {
            assertion::check(&test.assertions, text).map_err(|why| format!("{why}\n{text}"))?;
        }
        Ok(output)
    }
}
