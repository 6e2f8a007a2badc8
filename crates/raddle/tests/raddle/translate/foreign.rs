//! SPIR-V as other compilers write it, along every route. The cases are the files in `foreign/`.
//!
//! A case starts with `== name`. Its other lines are instructions in any order of sections, or:
//!
//! | Line | Meaning |
//! |---|---|
//! | `stage: EXTENSION` | The stage, if it is not `comp` |
//! | `buffer: WORDS`, `expect: WORDS` | What the buffer `%data` holds before and after a run |
//! | `keeps: TEXT` | Part of the disassembly, after every route |
//! | `glsl: TEXT`, `not: TEXT` | Part of the GLSL, or no part of it |
//! | `refused: TEXT` | Part of the error that there is in place of GLSL |
//!
//! Code outside `OpFunction` is the body of `main`. These ids declare themselves: types such as
//! `%vec3`, constants such as `%u1`, `%i1` and `%f1`, pointer types such as `%Input_vec3`, and `%word1`
//! for a pointer into the buffer. `@ %id A, B` is short for decorations, and `@ %id.1 A` for a member's.

use std::collections::BTreeSet;

use raddle::translate::Shader;
use raddle_testkit::{assemble, disassemble, glslc, validate};

const TARGET: &str = "vulkan1.2";

const STAGES: [(&str, &str, &str); 8] = [
    ("comp", "GLCompute", "OpExecutionMode %main LocalSize 1 1 1"),
    ("vert", "Vertex", ""),
    ("tesc", "TessellationControl", "OpCapability Tessellation"),
    ("tese", "TessellationEvaluation", "OpCapability Tessellation"),
    ("geom", "Geometry", "OpCapability Geometry"),
    ("frag", "Fragment", "OpExecutionMode %main OriginUpperLeft"),
    ("mesh", "MeshEXT", "OpExecutionMode %main LocalSize 1 1 1"),
    ("rgen", "RayGenerationKHR", "OpCapability RayTracingKHR"),
];

const BUFFER: &str = "@ %Words ArrayStride 4
    @ %Data Block
    @ %Data.0 Offset 0
    @ %data DescriptorSet 0, Binding 0
    %Words = OpTypeRuntimeArray %uint
    %Data = OpTypeStruct %Words
    %data = OpVariable %StorageBuffer_Data StorageBuffer";

/// The sections of a module, by their position.
const ENTRY: usize = 3;
const DECORATIONS: usize = 6;
const DECLARATIONS: usize = 7;
const FUNCTIONS: usize = 8;
const MAIN: usize = 9;

#[derive(Default)]
struct Assembly {
    sections: [String; 10],
    /// The ids that are defined somewhere, or have declared themselves.
    defined: BTreeSet<String>,
    interface: String,
    is_in_function: bool,
}

impl Assembly {
    fn add_all(&mut self, text: &str) {
        self.defined
            .extend(text.lines().filter_map(|it| Some(it.trim().split_once(" = ")?.0.into())));
        text.lines()
            .map(str::trim)
            .filter(|it| it.starts_with(['%', 'O', '@']))
            .for_each(|it| self.add(it));
    }

    fn add(&mut self, line: &str) {
        if let Some((target, list)) = line.strip_prefix("@ ").and_then(|it| it.split_once(' ')) {
            let op = if target.contains('.') { "OpMemberDecorate" } else { "OpDecorate" };
            return list
                .split(", ")
                .for_each(|it| self.add(&format!("{op} {} {it}", target.replace('.', " "))));
        }
        line.split(' ').filter(|word| word.starts_with('%')).for_each(|id| self.declare(id));
        let op = line.split(' ').find(|word| word.starts_with("Op")).unwrap();
        self.is_in_function |= op == "OpFunction";
        let section = match &op[2..] {
            _ if self.is_in_function => FUNCTIONS,
            "Capability" => 0,
            "Extension" => 1,
            "ExtInstImport" | "MemoryModel" => 2,
            "EntryPoint" => ENTRY,
            "ExecutionMode" | "ExecutionModeId" => 4,
            "Name" => 5,
            op if op.contains("Decorat") => DECORATIONS,
            op if op.starts_with("Type") || op.contains("Constant") => DECLARATIONS,
            "Variable" if !line.contains(" Function") => {
                self.interface += &format!(" {}", line.split(' ').next().unwrap());
                DECLARATIONS
            }
            _ => MAIN,
        };
        self.is_in_function &= op != "OpFunctionEnd";
        self.sections[section] += &format!("{line}\n");
    }

    fn declare(&mut self, id: &str) {
        if !self.defined.insert(id.into()) {
            return;
        }
        if id == "%data" {
            return self.add_outside(BUFFER);
        }
        let (stem, number) = id[1..].split_at(
            id[1..].find(|it: char| it.is_ascii_digit() || it == '-').unwrap_or(id.len() - 1),
        );
        let definition = match (id[1..].split_once('_'), stem) {
            (Some((class, pointee)), _) => format!("OpTypePointer {class} %{pointee}"),
            (_, "void") => "OpTypeVoid".into(),
            (_, "action") => "OpTypeFunction %void".into(),
            (_, "bool") => "OpTypeBool".into(),
            (_, "int" | "uint") => format!("OpTypeInt 32 {}", u8::from(stem == "int")),
            (_, "float") => "OpTypeFloat 32".into(),
            (_, "vec") => format!("OpTypeVector %float {number}"),
            (_, "ivec") => format!("OpTypeVector %int {number}"),
            (_, "uvec") => format!("OpTypeVector %uint {number}"),
            (_, "mat") => format!("OpTypeMatrix %vec{number} {number}"),
            (_, "u") => format!("OpConstant %uint {number}"),
            (_, "i") => format!("OpConstant %int {number}"),
            (_, "f") => format!("OpConstant %float {number}"),
            (_, "word") => format!("OpAccessChain %StorageBuffer_uint %data %u0 %u{number}"),
            _ => panic!("{id} is not defined"),
        };
        self.add_outside(&format!("{id} = {definition}"));
    }

    fn add_outside(&mut self, text: &str) {
        let is_in_function = std::mem::take(&mut self.is_in_function);
        self.add_all(text);
        self.is_in_function = is_in_function;
    }
}

struct Case<'a> {
    text: &'a str,
    stage: &'a str,
}

impl<'a> Case<'a> {
    fn notes(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
        text.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    fn words(&self, key: &'a str) -> Vec<u32> {
        let word = |it: &str| match it.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).unwrap(),
            None if it.contains('.') => it.parse::<f32>().unwrap().to_bits(),
            None => it.parse().unwrap(),
        };
        Self::notes(self.text, key).flat_map(str::split_whitespace).map(word).collect()
    }

    fn assembly(&self) -> String {
        let (_, model, line) = STAGES.iter().find(|it| it.0 == self.stage).unwrap();
        let model_line =
            if self.text.contains("OpMemoryModel") { "" } else { "OpMemoryModel Logical GLSL450" };
        let mut all = Assembly::default();
        all.defined.insert("%main".into());
        all.add_all(&format!("OpCapability Shader\n{line}\n{}\n{model_line}", self.text));
        all.declare("%action");
        all.sections[ENTRY]
            .insert_str(0, &format!("OpEntryPoint {model} %main \"main\"{}\n", all.interface));
        all.sections[MAIN]
            .insert_str(0, "%main = OpFunction %void None %action\n%entry = OpLabel\n");
        all.sections.concat() + "OpReturn\nOpFunctionEnd"
    }

    fn judge(&self, words: &[u32]) {
        validate(words, TARGET);
        let text = disassemble(words).unwrap_or_default();
        Self::notes(self.text, "keeps")
            .for_each(|it| assert!(text.contains(it), "`{it}` is missing from\n{text}"));
        let (mut buffer, expected) = (self.words("buffer"), self.words("expect"));
        buffer.resize(expected.len(), 0);
        if !expected.is_empty()
            && let Some(found) = crate::compute(words, &buffer)
        {
            assert_eq!(found, expected);
        }
    }

    fn check(&self) {
        let Some(words) = assemble(&self.assembly(), TARGET) else { return };
        validate(&words, TARGET);
        for is_optimized in [false, true] {
            let mut shader = Shader::from_words(&words).unwrap();
            if is_optimized {
                shader.optimize();
            }
            let written = shader.glsl(0);
            self.judge(&shader.spirv().unwrap());
            if let Some(cause) = Self::notes(self.text, "refused").next() {
                assert!(
                    written.as_ref().is_err_and(|it| it.to_string().contains(cause)),
                    "{written:?}"
                );
                continue;
            }
            let source = written.unwrap();
            println!("{source}");
            for (key, is_wanted) in
                [("glsl", true), ("not", false)].into_iter().filter(|_| !is_optimized)
            {
                Self::notes(self.text, key)
                    .for_each(|it| assert_eq!(source.contains(it), is_wanted, "{it}"));
            }
            glslc(&source, self.stage, TARGET).into_iter().for_each(|words| self.judge(&words));
        }
    }
}

fn check_all(name: &str) {
    let path = format!("{}/tests/raddle/translate/foreign/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let file = std::fs::read_to_string(path).unwrap();
    let fails = |text: &&str| {
        println!("== {}", text.lines().next().unwrap());
        let case = Case { text, stage: Case::notes(text, "stage").next().unwrap_or("comp") };
        std::panic::catch_unwind(|| case.check()).is_err()
    };
    let failed: Vec<_> =
        file.split("\n== ").skip(1).filter(fails).map(|it| it.lines().next()).collect();
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn constants() {
    check_all("constants");
}

#[test]
fn memory() {
    check_all("memory");
}

#[test]
fn interfaces() {
    check_all("interfaces");
}

#[test]
fn images() {
    check_all("images");
}

#[test]
fn instructions() {
    check_all("instructions");
}
