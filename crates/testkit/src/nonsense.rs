//! Compute shaders of random instructions that only just pass the verifier, and resources that do not
//! suit them. Whatever runs shaders must refuse them or run them, and never panic.

use fastrand::Rng;
use raddle_ir::dispatch::{
    Bytes, Channel, Dispatch, Filter, Format, Resource, Sampler, Slot, Texels, Wrap,
};
use raddle_ir::verify::verify_function;
use raddle_ir::{Alu, Block, Intrinsic, Module, Op, Type, Value};

const DECLARATIONS: &str = r#"
    const c0: void = #20
    const c1: void = #1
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
    global g6: ptr<PushConstant, s0>
    entry GLCompute f0 "main" [LocalSize c0 c1 c1] ()
"#;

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

/// A shader with as many of 600 random instructions as `accepts` lets it have, and how many those are.
pub fn shader(rng: &mut Rng, accepts: impl Fn(&Module) -> bool) -> (Module, usize) {
    let mut module = raddle_ir::text::parse(&format!("{DECLARATIONS}{MAIN}")).expect("it is valid");
    let main = module.entry_points[0].function;
    let function = &mut module.functions[main];
    let mut values: Vec<_> = function.values().filter(|&it| function[it].op.is_leaf()).collect();
    let mut given = std::mem::take(&mut function.blocks[Block::ENTRY].insts);
    // The last instruction is only there to make some literals.
    given.pop();

    let mut count = 0;
    for step in 0..given.len() + 600 {
        let inst =
            given.get(step).copied().unwrap_or_else(|| instruction(&mut module, &values, rng));
        module.functions[main].blocks[Block::ENTRY].insts.push(inst);
        if verify_function(&module, main, true).is_ok() && accepts(&module) {
            values.push(inst);
            count += usize::from(step >= given.len());
        } else {
            module.functions[main].blocks[Block::ENTRY].insts.pop();
        }
    }
    (module, count)
}

/// Random bytes for [`dispatch`].
pub fn memory(rng: &mut Rng) -> [Vec<u8>; 3] {
    std::array::from_fn(|_| (0..rng.usize(..500)).map(|_| rng.u8(..)).collect())
}

fn instruction(module: &mut Module, values: &[Value], rng: &mut Rng) -> Value {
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
    function.add_node(op, if has_result { function[model].ty } else { Type::VOID }, &args)
}

/// Binds the memory as buffers or as images of any size, or leaves it out.
pub fn dispatch(memory: &mut [Vec<u8>; 3], seed: u64) -> Dispatch<'_> {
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
