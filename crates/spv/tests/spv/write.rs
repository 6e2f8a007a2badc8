//! The writer, judged by `spirv-val`.

use fastrand::Rng;
use raddle_ir::entity::Entity;
use raddle_ir::text::parse;
use raddle_ir::{Alu, Block, Function, Merge, Op};
use raddle_opt::regions::{Dialect, Region, regions};
use raddle_spv::{Options, WriteError, write};
use raddle_testkit::{disassemble, flow, validate};

#[test]
fn structurized_graphs_are_valid_for_each_vulkan() {
    for seed in 0..std::env::var("RADDLE_SEEDS").map_or(10, |it| it.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let mut module = flow::shader((0..30).map(|index| {
            let size = rng.usize(3..if index == 0 { 200 } else { 20 });
            let graph = flow::random(&mut rng, size);
            flow::walker(&mut rng, &graph)
        }));
        for function in module.functions.values_mut() {
            raddle_opt::promote(function);
            raddle_opt::structurize(&module.types, function, Dialect::SpirV);
        }
        let minor = (seed % 5) as u8;
        validate(&write(&module, &Options::vulkan(minor)).unwrap(), &format!("vulkan1.{minor}"));
    }
}

#[test]
fn any_hints_that_count_as_structure_are_valid() {
    let mut rng = Rng::with_seed(1);
    let hinted = std::iter::repeat_with(|| {
        let size = rng.usize(3..8);
        let graph = flow::random(&mut rng, size);
        let mut function = flow::walker(&mut rng, &graph);
        let spare = function.add_block().index() + 1;
        for data in function.blocks.values_mut() {
            let [block, continuing] = [(); 2].map(|()| Block::new(rng.usize(1..spare)));
            let (continuing, control) = (rng.bool().then_some(continuing), Default::default());
            data.merge = rng.bool().then_some(Merge { block, continuing, control });
        }
        function
    });
    let is_accepted = |function: &Function| {
        regions(function, Dialect::SpirV).is_ok_and(|tree| {
            tree.iter().any(|it| {
                matches!(it, Region::Loop { .. } | Region::Switch { .. } | Region::If { .. })
            })
        })
    };
    let count = std::env::var("RADDLE_SEEDS").map_or(200, |it| it.parse().unwrap());
    let mut module = flow::shader(hinted.filter(is_accepted).take(count));
    module.functions.values_mut().for_each(raddle_opt::promote);
    validate(&write(&module, &Options::vulkan(3)).unwrap(), "vulkan1.3");
}

/// A valid compute shader with these declarations and this body, as assembly.
fn assembly(declarations: &str, body: &str) -> Option<String> {
    let text = format!(
        "const c0: void = #1\n{declarations}\nentry GLCompute f0 \"main\" [LocalSize c0 c0 c0] ()
        function f0 -> void {{\nstart:\n{body}\n}}"
    );
    let module = parse(&text).unwrap_or_else(|error| panic!("{}", error.render("", &text)));
    let words = write(&module, &Options::vulkan(1)).unwrap();
    validate(&words, "vulkan1.1");
    disassemble(&words)
}

#[test]
fn storing_narrow_numbers_needs_no_arithmetic_on_them() {
    let buffer = "struct s0 [Block] { u8 [Offset 0] }
        global g0: ptr<StorageBuffer, s0> [DescriptorSet 0, Binding 0]";
    let load = "%p: ptr<StorageBuffer, u8> = access g0, 0\n%x: u8 = load %p";
    let Some(moved) = assembly(buffer, &format!("{load}\n%y: u32 = uconvert %x\nreturn")) else {
        return;
    };
    assert!(moved.contains("StorageBuffer8BitAccess") && !moved.contains("Int8"), "{moved}");
    let added = assembly(buffer, &format!("{load}\n%y: u8 = iadd %x, %x\nreturn")).unwrap();
    assert!(added.contains("OpCapability Int8"), "{added}");
}

#[test]
fn a_struct_may_point_to_itself() {
    let list = "struct s0 [Block] { ptr<PhysicalStorageBuffer, s0> [Offset 0] }
        global g0: ptr<PushConstant, s0>";
    let body = "%p: ptr<PushConstant, ptr<PhysicalStorageBuffer, s0>> = access g0, 0\nreturn";
    assert!(assembly(list, body).is_none_or(|text| text.contains("OpTypeForwardPointer")));
}

#[test]
fn blocks_that_only_hints_name_become_stubs() {
    let body = "jump head(1)\nhead(%i: i32):\nmerge after continue next\njump body
        body:\nreturn\nnext:\njump head(%i)\nafter:\nreturn";
    assert!(assembly("", body).is_none_or(|text| text.contains("OpUnreachable")));
}

#[test]
fn only_what_is_used_is_declared() {
    let Some(text) = assembly("global g0: ptr<Private, f64> \"unused\"", "return") else { return };
    assert!(!text.contains("unused") && !text.contains("Float64"), "{text}");
}

#[test]
fn what_spirv_cannot_say_is_an_error() {
    let entry = "entry Vertex f0 \"main\" [] ()\n";
    let function = "function f0 -> void {\nstart:\n%x: f32 = exponent 1.0\nreturn\n}";
    let attempt = |text: &str| write(&parse(text).unwrap(), &Options::default());
    assert_eq!(attempt(function), Err(WriteError::NoEntryPoint));
    let no_encoding = WriteError::NoEncoding(Op::Alu(Alu::Exponent));
    assert_eq!(attempt(&format!("{entry}{function}")), Err(no_encoding));
    let name = "n".repeat(300_000);
    let long = attempt(&format!("{entry}function f0 -> void \"{name}\" {{\nstart:\nreturn\n}}"));
    assert!(long.unwrap_err().to_string().contains("OpName"));
}
