//! A kernel that breaks a rule never becomes code, and planes that do not fit one are never touched.

use std::panic::{AssertUnwindSafe, catch_unwind};

use raddle_ir::kernel::{Binding, Boundary, Kernel, Plane, PlaneMut, Size, Storage};
use raddle_ir::verify::verify_kernel;
use raddle_ir::{
    Alu, Block, Builder, Function, Module, Op, PixelOp, Terminator, Type, Value, spirv,
};
use raddle_jit::{CpuKernel, CpuTarget, Job, Store};
use raddle_testkit::Fenced;

const RUN: Size = Size { width: 256, height: 1 };
const NARROW: Option<Size> = Some(Size { width: 4, height: 1 });

/// A kernel from bytes to bytes. `body` gets the sample that it has read.
fn kernel(body: impl FnOnce(&mut Module, &mut Builder<'_>, Value)) -> Kernel {
    let (mut module, mut function) = (Module::default(), Function::new(Type::VOID));
    let b = &mut Builder::new(&mut function);
    let place = [PixelOp::Column, PixelOp::Row].map(|op| b.pixel(op, Type::I32, &[]));
    let sample = b.pixel(PixelOp::Read(0, Boundary::Clamp), Type::I32, &place);
    body(&mut module, b, sample);
    b.ret(None);
    let (entry, bytes) = (module.functions.push(function), vec![Storage::U8.into()]);
    Kernel { module, entry, inputs: bytes.clone(), outputs: bytes, uniforms: 0 }
}

fn write(b: &mut Builder<'_>, sample: Value) {
    b.pixel(PixelOp::Write(0), Type::VOID, &[sample]);
}

/// A copy of its input, after some `extra` code.
fn copy_after<T>(extra: impl FnOnce(&mut Module, &mut Builder<'_>, Value) -> T) -> Kernel {
    kernel(|module, b, sample| {
        extra(module, b, sample);
        write(b, sample);
    })
}

/// A copy of its input, with a `change` to what it declares.
fn copy_but(change: impl FnOnce(&mut Kernel)) -> Kernel {
    let mut kernel = copy_after(|_, _, _| ());
    change(&mut kernel);
    kernel
}

/// Ends a new block with `end`, and takes it for some samples.
fn side_exit(b: &mut Builder<'_>, sample: Value, end: impl FnOnce(&mut Builder<'_>)) {
    let ([side, rest], one) = ([(); 2].map(|()| b.function.add_block()), b.i32(1));
    let is_one = b.alu(Alu::IEq, &[sample, one]);
    b.branch(is_one, side, rest);
    b.block = side;
    b.jump(rest);
    end(b);
    b.block = rest;
}

/// Runs `kernel` on planes of these lengths that end at guard pages, and returns the output.
fn run(kernel: &Kernel, target: CpuTarget, lengths: [usize; 2]) -> Result<Vec<u8>, String> {
    let verified = verify_kernel(kernel).map_err(|error| error.to_string())?;
    let [input, mut output] = [0, 1].map(|it| Fenced::new(&vec![7 + it as u8; lengths[it]], true));
    let inputs = [Plane { data: &input, stride: 256 }.into()];
    let job = Job { inputs: &inputs, uniforms: &[], rows: 0..1, store: Store::Cached };
    let outputs = &mut [PlaneMut { data: &mut output, stride: 256 }];
    CpuKernel::compile(verified, RUN, target).run(&job, outputs).unwrap();
    Ok(output.to_vec())
}

#[test]
fn each_broken_rule_is_an_error() {
    let scatter = |b: &mut Builder<'_>, it| b.pixel(PixelOp::Scatter(0), Type::VOID, &[it; 3]);
    let array = |module: &mut Module, b: &mut Builder<'_>, element, length| {
        b.function.add_local(module.array_type(element, length))
    };
    let cases = [
        ("a size of its own", copy_but(|it| it.outputs[0].size = NARROW)),
        (
            "input 0 cannot be 0x1",
            copy_but(|it| it.inputs[0].size = Some(Size { width: 0, ..RUN })),
        ),
        ("no input 0", copy_but(|it| it.inputs.clear())),
        ("no output 0", copy_but(|it| it.outputs.clear())),
        ("input 0 holds F32", copy_but(|it| it.inputs[0].format = Storage::F32)),
        ("output 0 holds F16", copy_but(|it| it.outputs[0].format = Storage::F16)),
        ("output 1 is not written", copy_but(|it| it.outputs.push(Storage::U8.into()))),
        ("at most", copy_but(|it| it.uniforms = u32::MAX)),
        ("only function", copy_but(|it| _ = it.module.functions.push(Function::new(Type::VOID)))),
        ("only arrays", copy_but(|it| it.module.capabilities.push(spirv::Capability::Float64))),
        ("no names", copy_but(|it| it.function_mut().annotations.name = Some("f".into()))),
        ("no parameters", copy_after(|_, b, _| b.function.add_param(Block::ENTRY, Type::I32))),
        ("no uniform 0", copy_after(|_, b, _| b.pixel(PixelOp::Uniform(0), Type::I32, &[]))),
        ("written twice", copy_after(|_, b, it| write(b, it))),
        ("cannot scatter too", copy_after(|_, b, it| scatter(b, it))),
        ("does not return", kernel(|_, b, it| side_exit(b, it, |b| write(b, it)))),
        ("only one place", copy_after(|_, b, it| side_exit(b, it, |b| b.ret(None)))),
        (
            "ends in a jump",
            copy_after(|_, b, it| side_exit(b, it, |b| b.terminate(Terminator::Unreachable))),
        ),
        (
            "not empty",
            copy_after(|_, b, it| {
                let orphan = b.function.add_block();
                scatter(&mut Builder::at(b.function, orphan), it)
            }),
        ),
        ("values of a kernel", copy_after(|_, b, it| b.convert(Alu::Bitcast, Type::U32, it))),
        (
            "values of a kernel",
            kernel(|_, b, _| {
                let wide = b.literal(Type::I32, 1 << 40);
                write(b, wide);
            }),
        ),
        (
            "shared leaf",
            copy_after(|_, b, _| {
                let last = b.i32(255);
                b.function[last].op = Op::Literal(1000);
            }),
        ),
        ("positive literals", copy_after(|_, b, it| b.alu(Alu::UDiv, &[it, it]))),
        ("only a back end", copy_after(|_, b, it| b.alu(Alu::USubSat, &[it, it]))),
        (
            "no trap has",
            copy_after(|_, b, _| {
                let always = b.bool(true);
                b.pixel(PixelOp::Trap(u32::MAX), Type::VOID, &[always])
            }),
        ),
        ("no type but arrays", copy_after(|module, b, _| array(module, b, Type::F32, u32::MAX))),
        ("no type but arrays", copy_after(|module, b, _| array(module, b, Type::BOOL, 4))),
        (
            "only loads and stores scalars",
            copy_after(|module, b, _| {
                let whole = array(module, b, Type::F32, 4);
                b.load_local(whole)
            }),
        ),
        (
            "only loads and stores scalars",
            copy_after(|_, b, it| {
                let local = b.function.add_local(Type::I32);
                b.inst(Op::Store, Type::VOID, &[local, it, it])
            }),
        ),
    ];
    for target in CpuTarget::ALL {
        assert_eq!(run(&copy_but(|_| ()), target, [256; 2]), Ok(vec![7; 256]));
        for (cause, kernel) in &cases {
            let error = run(kernel, target, [256, 4]).expect_err(cause);
            assert!(error.contains(cause), "{error} lacks {cause}");
        }
    }
}

#[test]
fn short_planes_are_refused() {
    for target in CpuTarget::ALL {
        for lengths in [[255, 256], [256, 255]] {
            let copy = AssertUnwindSafe(|| run(&copy_but(|_| ()), target, lengths));
            assert!(catch_unwind(copy).is_err(), "{target}: {lengths:?}");
        }
    }
}

#[test]
fn a_scatter_that_never_runs_leaves_its_output_alone() {
    let mut kernel = kernel(|_, b, _| {
        let never = b.i32(0);
        side_exit(b, never, |b| _ = b.pixel(PixelOp::Scatter(0), Type::VOID, &[never; 3]));
    });
    kernel.outputs[0] = Binding { format: Storage::U8, size: NARROW };
    for target in CpuTarget::ALL {
        assert_eq!(run(&kernel, target, [256, 4]), Ok(vec![8; 4]));
    }
}
