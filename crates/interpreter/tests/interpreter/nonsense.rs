//! Random instructions that only just pass the verifier, on resources that do not suit them.

use fastrand::Rng;
use raddle_interpreter::Shader;
use raddle_ir::dispatch::{
    Bytes, Channel, Dispatch, Filter, Format, Resource, Sampler, Settings, Slot, Texels, Wrap,
};
use raddle_ir::verify::verify_function;
use raddle_ir::{Alu, Block, Intrinsic, Module, Op, Type, Value};

use crate::parse;

const DECLARATIONS: &str = r#"
    const c2: u32 = 3:u32
    struct s0 [Block] { u64 [Offset 0], f32x3x2 [Offset 16, RowMajor, MatrixStride 16], array<f32x4, _, 16> [Offset 64] }
    struct s1 { u32, u32 }
    struct s2 { }
    global g0: ptr<StorageBuffer, s0> [DescriptorSet 0, Binding 0]
    global g1: ptr<UniformConstant, sampled<image<f32 Dim2D Unknown 0>>> [DescriptorSet 0, Binding 1]
    global g2: ptr<UniformConstant, image<i32 Dim3D Unknown 0>> [DescriptorSet 0, Binding 2]
    global g3: ptr<Workgroup, array<u32, c2>>
    global g4: ptr<Private, array<s1, c2>>
    global g5: ptr<Input, u32> [BuiltIn 29]
    global g6: ptr<PushConstant, s0>"#;

/// It has a value of each type that the random instructions may use.
const MAIN: &str = "function f0 -> void {
    start:
        %me: u32 = load g5
        %first: ptr<StorageBuffer, u64> = access g0, 0
        %matrix: ptr<StorageBuffer, f32x3x2> = access g0, 1
        %item: ptr<StorageBuffer, f32x4> = access g0, 2, %me
        %pushed: ptr<PushConstant, f32x4> = access g6, 2, %me
        %word: ptr<Workgroup, u32> = access g3, %me
        %member: ptr<Private, u32> = access g4, %me, 1
        %long: u64 = load %first
        %rows: f32x3x2 = load %matrix
        %floats: f32x4 = load %item
        %float: f32 = extract %floats, #1
        %pair: f32x2 = shuffle %floats, %floats, #0, #3
        %ints: i32x2 = bitcast %long
        %shorts: u16x4 = bitcast %long
        %double: f64 = bitcast %long
        %half: f16 = fconvert %float
        %byte: i8 = sconvert %long
        %flag: bool = ult %me, 8:u32
        %texture: sampled<image<f32 Dim2D Unknown 0>> = load g1
        %volume: image<i32 Dim3D Unknown 0> = load g2
        %structs: array<s1, c2> = load g4
        %struct: s1 = extract %structs, #2
        %empty: s2 = construct
        %forged: ptr<Private, u32> = bitcast %long
        %texel: ptr<Image, i32> = bitcast %long
        %reference: ptr<PhysicalStorageBuffer, s0> = bitcast %long
        %unused: i32 = group_iadd #0, #1, #2, #3, #8, #32, 2, 3, -1
        return
    }";

#[test]
fn nonsense_is_refused_or_runs() {
    let mut accepted = 0;
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let mut module = parse(DECLARATIONS, MAIN);
        // The last instruction is only there to make some literals.
        let main = module.entry_points[0].function;
        module.functions[main].blocks[Block::ENTRY].insts.pop();
        let mut values: Vec<_> = module.functions[main].values().collect();
        for _ in 0..600 {
            let inst = add_instruction(&mut module, &values, &mut rng);
            let is_valid = verify_function(&module, main, true).is_ok();
            if is_valid && Shader::new(&module, &Settings::default()).is_ok() {
                values.push(inst);
                accepted += 1;
            } else {
                module.functions[main].blocks[Block::ENTRY].insts.pop();
            }
        }
        let shader = Shader::new(&module, &Settings::default()).unwrap();
        let given: [_; 3] =
            std::array::from_fn(|_| (0..rng.usize(..500)).map(|_| rng.u8(..)).collect());
        let (mut plain, mut checked) = (given.clone(), given);
        assert_eq!(shader.run(&mut dispatch(&mut plain, seed), &mut |_| {}), Ok(()));
        let report = shader.check(&mut dispatch(&mut checked, seed), &mut |_| {});
        assert!(report.findings.iter().all(|finding| finding.to_string().contains("invocation")));
        assert_eq!((checked, report.outcome), (plain, Ok(())), "seed {seed}");
    }
    assert!(accepted > 2000, "only {accepted} instructions ran");
}

fn add_instruction(module: &mut Module, values: &[Value], rng: &mut Rng) -> Value {
    const OTHERS: [Op; 7] =
        [Op::Construct, Op::Extract, Op::Insert, Op::Shuffle, Op::Access, Op::Load, Op::Store];
    let function = &mut module.functions[module.entry_points[0].function];
    let op = match rng.u32(..8) {
        0 => Op::Alu(Alu::ALL[rng.usize(..Alu::ALL.len())]),
        1 => OTHERS[rng.usize(..OTHERS.len())],
        _ => Op::Intrinsic(Intrinsic::ALL[rng.usize(..Intrinsic::ALL.len())]),
    };
    let mut args: Vec<_> =
        (0..rng.usize(..=6)).map(|_| values[rng.usize(..values.len())]).collect();
    // Many operations take and give only one type.
    let mut model = values[rng.usize(..values.len())];
    if let (Some(&first), true) = (args.first(), rng.u32(..3) == 0) {
        model = first;
        args = vec![first; args.len().div_ceil(2)];
    }
    let has_result = match op {
        Op::Intrinsic(intrinsic) => intrinsic.has_result(),
        _ => op != Op::Store,
    };
    let inst =
        function.add_node(op, if has_result { function[model].ty } else { Type::VOID }, &args);
    function.blocks[Block::ENTRY].insts.push(inst);
    inst
}

/// Binds the memory as buffers or as images of any size, or leaves it out.
fn dispatch(memory: &mut [Vec<u8>; 3], seed: u64) -> Dispatch<'_> {
    let mut rng = Rng::with_seed(seed);
    let mut dispatch = Dispatch { groups: [2, 1, 1], push: &[7; 70], ..Dispatch::default() };
    for (binding, bytes) in (0..).zip(memory) {
        let slot = Slot { set: 0, binding };
        let size = [(); 3].map(|()| [0, 1, 3, 5, u32::MAX][rng.usize(..5)]);
        let channel = [Channel::Snorm8, Channel::Float16, Channel::Sint32][rng.usize(..3)];
        let format = Format { channel, channels: [0, 1, 4, u8::MAX][rng.usize(..4)] };
        let texels = (rng.u32(..4) > 0).then_some(Texels { size, format });
        let bytes = if rng.bool() { Bytes::Writable(bytes) } else { Bytes::ReadOnly(bytes) };
        dispatch.resources.extend((rng.u32(..8) > 0).then_some(Resource { slot, bytes, texels }));
        let wrap = [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror][rng.usize(..3)];
        dispatch.samplers.push((slot, Sampler { filter: Filter::Linear, wrap }));
    }
    dispatch
}
