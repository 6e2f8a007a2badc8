//! The writer, judged by `spirv-val`.

use fastrand::Rng;
use raddle_ir::entity::Entity;
use raddle_ir::text::parse;
use raddle_ir::{Alu, Block, Function, Merge, Op};
use raddle_opt::regions::{Dialect, Region, regions};
use raddle_spv::{Options, WriteError, write};
use raddle_testkit::{flow, validate};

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
