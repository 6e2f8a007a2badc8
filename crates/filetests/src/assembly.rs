//! A shorthand for SPIR-V assembly, so that a test holds only the instructions that it is about.
//!
//! Assembly that defines `%main` is taken as it is. Otherwise:
//!
//! - Instructions may come in any order of sections, and code outside an `OpFunction` is the body of
//!   `main`. The entry point is a compute shader unless the option `stage=` says otherwise.
//! - `@ %id A, B` stands for two decorations of `%id`, and `@ %id.1 A` for one of a member.
//! - These ids declare themselves: types such as `%vec3`, constants such as `%u1`, `%i1` and `%f1`,
//!   pointer types such as `%Input_vec3`, the buffer `%data`, and `%word1` for a pointer into it.
//!
//! ```text
//! ; test translate
//! ; run: 4 -> 4 5
//! ; A word of the buffer is incremented.
//! %old = OpLoad %uint %word0
//! %new = OpIAdd %uint %old %u1
//! OpStore %word1 %new
//! ```

use std::collections::BTreeSet;

use raddle::glsl::Stage;

/// The whole assembly of a module for `stage`.
pub(crate) fn expand(text: &str, stage: Stage) -> String {
    if text.contains("%main =") {
        return text.into();
    }
    let needed_by_stage = match stage {
        Stage::GLCompute | Stage::MeshEXT => "OpExecutionMode %main LocalSize 1 1 1",
        Stage::TessellationControl | Stage::TessellationEvaluation => "OpCapability Tessellation",
        Stage::Geometry => "OpCapability Geometry",
        Stage::Fragment => "OpExecutionMode %main OriginUpperLeft",
        Stage::RayGenerationKHR => "OpCapability RayTracingKHR",
        _ => "",
    };
    let model = if text.contains("OpMemoryModel") { "" } else { "OpMemoryModel Logical GLSL450" };
    let mut module = Assembly::default();
    module.defined.insert("%main".into());
    module.add_all(&format!("OpCapability Shader\n{needed_by_stage}\n{text}\n{model}"));
    module.declare("%action");
    let entry = format!("OpEntryPoint {stage:?} %main \"main\"{}\n", module.interface);
    module.sections[ENTRY].insert_str(0, &entry);
    module.sections[MAIN]
        .insert_str(0, "%main = OpFunction %void None %action\n%entry = OpLabel\n");
    module.sections.concat() + "OpReturn\nOpFunctionEnd"
}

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
        let lines = text.lines().map(str::trim).filter(|line| line.starts_with(['%', 'O', '@']));
        self.defined
            .extend(lines.clone().filter_map(|line| Some(line.split_once(" = ")?.0.into())));
        lines.for_each(|line| self.add(line));
    }

    fn add(&mut self, line: &str) {
        if let Some((target, list)) = line.strip_prefix("@ ").and_then(|rest| rest.split_once(' '))
        {
            let op = if target.contains('.') { "OpMemberDecorate" } else { "OpDecorate" };
            return list.split(", ").for_each(|decoration| {
                self.add(&format!("{op} {} {decoration}", target.replace('.', " ")))
            });
        }
        line.split(' ').filter(|word| word.starts_with('%')).for_each(|id| self.declare(id));
        let op = line.split(' ').find(|word| word.starts_with("Op")).unwrap_or("Op");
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

    /// Defines `id`, if nothing else does and its name says what it is.
    fn declare(&mut self, id: &str) {
        if !self.defined.insert(id.into()) {
            return;
        }
        if id == "%data" {
            return self.add_outside(BUFFER);
        }
        let name = &id[1..];
        let starts_number = |letter: char| letter.is_ascii_digit() || letter == '-';
        let (stem, number) = name.split_at(name.find(starts_number).unwrap_or(name.len()));
        let definition = match (name.split_once('_'), stem) {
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
            // The validator will say that it is not defined.
            _ => return,
        };
        self.add_outside(&format!("{id} = {definition}"));
    }

    /// Adds declarations that an instruction needs, even while a function is open.
    fn add_outside(&mut self, text: &str) {
        let is_in_function = std::mem::take(&mut self.is_in_function);
        self.add_all(text);
        self.is_in_function = is_in_function;
    }
}
