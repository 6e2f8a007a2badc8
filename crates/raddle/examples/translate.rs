//! Translates a made-up instruction set with jumps, prints the GLSL, and runs the SPIR-V on Vulkan.
//!
//! `cargo run -p raddle --example translate`

use std::error::Error;

use raddle::ir::spirv::{BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel, StorageClass};
use raddle::ir::{
    Alu, Annotations, Builder, EntryPoint, ExecutionMode, Function, GlobalData, Member, Module, Op,
    StructData, Type, TypeData, Value,
};
use raddle::pixel::Gpu;
use raddle::translate::Shader;

/// The machine has two registers. Each lane starts with its item in `r0`, and leaves its result there.
#[derive(Clone, Copy)]
enum Instruction {
    /// `register = register op number`.
    Compute(Alu, usize, u32),
    Move(usize, usize),
    /// Jumps to the address if `register & mask == bits`.
    JumpIf(usize, u32, u32, usize),
    Halt,
}

/// Counts the Collatz steps down to 1. The loop is entered at two places.
const PROGRAM: [Instruction; 12] = {
    use Instruction::*;
    [
        JumpIf(0, 1, 0, 5),
        JumpIf(0, u32::MAX, 1, 10), // 1: odd
        Compute(Alu::IMul, 0, 3),
        Compute(Alu::IAdd, 0, 1),
        Compute(Alu::IAdd, 1, 1),
        JumpIf(0, u32::MAX, 0, 10), // 5: even
        Compute(Alu::UShr, 0, 1),
        Compute(Alu::IAdd, 1, 1),
        JumpIf(0, 1, 0, 5),
        JumpIf(0, 1, 1, 1),
        Move(0, 1), // 10: done
        Halt,
    ]
};

const LANES: u32 = 32;

fn main() -> Result<(), Box<dyn Error>> {
    let mut shader = Shader::new(translate(&PROGRAM))?;
    shader.simplify();
    println!("{}", shader.glsl(0)?);

    let mut items: Vec<u8> = (0..LANES).flat_map(u32::to_ne_bytes).collect();
    let (gpu, words) = (Gpu::open(None)?, shader.spirv()?);
    // SAFETY: Raddle wrote the module, and each of its invocations touches only its own item.
    unsafe { gpu.compute(&words, &mut [&mut items], [1; 3]) }?;
    let steps: Vec<_> = items.as_chunks().0.iter().map(|&item| u32::from_ne_bytes(item)).collect();
    println!("steps: {steps:?}");
    assert_eq!(steps[27], 111);
    Ok(())
}

/// Each address gets a block, and each register a local. Jumps go where the program says.
fn translate(program: &[Instruction]) -> Module {
    let (mut module, mut function) = (Module::default(), Function::new(Type::VOID));
    let labels: Vec<_> = (0..=program.len()).map(|_| function.add_block()).collect();
    let registers = ["r0", "r1"].map(|name| {
        let local = function.add_local(Type::U32);
        function.value_annotations.insert(local, Annotations::named(name));
        local
    });

    let mut b = Builder::new(&mut function);
    let item = own_item(&mut module, &mut b);
    for (register, value) in
        registers.into_iter().zip([b.inst(Op::Load, Type::U32, &[item]), b.u32(0)])
    {
        b.store(register, value);
    }
    b.jump(labels[0]);
    for (address, &instruction) in program.iter().enumerate() {
        let next = labels[address + 1];
        b.block = labels[address];
        match instruction {
            Instruction::Compute(alu, register, number) => {
                let operands = [b.load_local(registers[register]), b.u32(number)];
                let result = b.alu(alu, &operands);
                b.store(registers[register], result);
                b.jump(next);
            }
            Instruction::Move(to, from) => {
                let value = b.load_local(registers[from]);
                b.store(registers[to], value);
                b.jump(next);
            }
            Instruction::JumpIf(register, mask, bits, target) => {
                let operands = [b.load_local(registers[register]), b.u32(mask)];
                let operands = [b.alu(Alu::BitAnd, &operands), b.u32(bits)];
                let is_taken = b.alu(Alu::IEq, &operands);
                b.branch(is_taken, labels[target], next);
            }
            Instruction::Halt => {
                let result = b.load_local(registers[0]);
                b.store(item, result);
                b.ret(None);
            }
        }
    }

    let mut entry = EntryPoint::main(ExecutionModel::GLCompute, module.functions.push(function));
    let size = [LANES, 1, 1].map(|it| module.constants.scalar(Type::VOID, it.into()));
    entry.modes.push(ExecutionMode { kind: Mode::LocalSize, operands: size.into() });
    module.entry_points.push(entry);
    module
}

/// Declares a buffer of items, and returns the pointer to this lane's.
fn own_item(module: &mut Module, b: &mut Builder<'_>) -> Value {
    let array =
        module.types.intern(TypeData::Array { element: Type::U32, length: None, stride: Some(4) });
    let items = Member {
        ty: array,
        annotations: Annotations::named("items").with(Decoration::Offset, &[0]),
    };
    let annotations = Annotations::named("Memory").with(Decoration::Block, &[]);
    let block = module.types.add_struct(StructData { members: vec![items], annotations });
    let mut global = |class, ty, annotations| {
        let ty = module.types.pointer(class, ty);
        let global = module.globals.push(GlobalData { ty, initializer: None, annotations });
        b.function.leaf(Op::Global(global), ty)
    };
    let place = Annotations::named("memory").with(Decoration::DescriptorSet, &[0]);
    let memory = global(StorageClass::StorageBuffer, block, place.with(Decoration::Binding, &[0]));
    let index =
        Annotations::default().with(Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex as u32]);
    let lane = global(StorageClass::Input, Type::U32, index);
    let path = [memory, b.u32(0), b.inst(Op::Load, Type::U32, &[lane])];
    b.inst(Op::Access, module.types.pointer(StorageClass::StorageBuffer, Type::U32), &path)
}
