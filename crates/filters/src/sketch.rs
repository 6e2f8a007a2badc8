//! The kernel being built: its reads, its constants and the way that it stores.

use std::cell::OnceCell;

use raddle_ir::kernel::{Binding, Boundary, Kernel, Sample, Size};
use raddle_ir::{Alu, Function, Module, Op, PixelOp, Scalar, Terminator, Type};
use raddle_opt::number::{Emitter, Number};

/// A kernel under construction. Its samples are `i32` or `f32`, and all its roundings stay as written.
pub(crate) struct Sketch<'a> {
    emitter: &'a Emitter,
    sample: Sample,
    inputs: u32,
    output: Sample,
    table: OnceCell<Vec<u8>>,
}

/// Builds the kernel that writes what `body` gives, and returns it with its table if it has one.
pub(crate) fn sketch(
    sample: Sample,
    inputs: usize,
    output: Sample,
    body: impl for<'a> FnOnce(&Sketch<'a>) -> Number<'a>,
) -> (Kernel, Option<Vec<u8>>) {
    let emitter = &Emitter::new(Function::new(Type::VOID));
    let sketch = Sketch { emitter, sample, inputs: inputs as u32, output, table: OnceCell::new() };
    let result = emitter.precise_if(true, || body(&sketch));
    emitter.inst(Op::Pixel(PixelOp::Write(0)), Type::VOID, &[result.word()]);
    emitter.terminate(Terminator::Return(None));

    let table = sketch.table.into_inner();
    let mut inputs = vec![sample.storage().into(); inputs];
    inputs.extend(table.as_ref().map(|bytes| {
        let format = output.storage();
        let size = Size { width: (bytes.len() / format.bytes()) as u32, height: 1 };
        Binding { format, size: Some(size) }
    }));
    let mut module = Module::default();
    let function = std::mem::replace(&mut *emitter.function(), Function::new(Type::VOID));
    let entry = module.functions.push(function);
    (Kernel { module, entry, inputs, outputs: vec![output.storage().into()], uniforms: 0 }, table)
}

impl<'a> Sketch<'a> {
    /// The bits of the inputs' samples, if they are integers.
    pub(crate) fn bits(&self) -> Option<i32> {
        bits_of(self.sample)
    }

    /// The same for the output.
    fn output_bits(&self) -> Option<i32> {
        bits_of(self.output)
    }

    fn scalar(&self) -> Scalar {
        if self.bits().is_some() { Scalar::I32 } else { Scalar::F32 }
    }

    /// A constant of the samples' type.
    pub(crate) fn value(&self, value: f32) -> Number<'a> {
        self.emitter.literal(
            self.scalar(),
            match self.bits() {
                Some(_) => i64::from(value as i32).cast_unsigned(),
                None => value.to_bits().into(),
            },
        )
    }

    /// The result of any operation on floats.
    pub(crate) fn apply(&self, op: Op, args: &[Number<'a>]) -> Number<'a> {
        self.emitter.op(op, Scalar::F32, args)
    }

    /// The current column or row, or the width or height.
    pub(crate) fn coordinate(&self, op: PixelOp) -> Number<'a> {
        self.emitter.op(Op::Pixel(op), Scalar::I32, &[])
    }

    pub(crate) fn read(&self, input: u32, at: [Number<'a>; 2], boundary: Boundary) -> Number<'a> {
        self.emitter.op(Op::Pixel(PixelOp::Read(input, boundary)), self.scalar(), &at)
    }

    /// The current sample of `input`.
    pub(crate) fn own(&self, input: u32) -> Number<'a> {
        self.read(
            input,
            [PixelOp::Column, PixelOp::Row].map(|op| self.coordinate(op)),
            Boundary::Clamp,
        )
    }

    /// The sample of the first input at an offset from the current one.
    pub(crate) fn near(&self, [dx, dy]: [i32; 2], boundary: Boundary) -> Number<'a> {
        let at = [self.coordinate(PixelOp::Column) + dx, self.coordinate(PixelOp::Row) + dy];
        self.read(0, at, boundary)
    }

    /// The 3x3 window, row by row. This near to an edge, clamping gives the mirror image.
    pub(crate) fn square(&self) -> [[Number<'a>; 3]; 3] {
        [-1, 0, 1].map(|dy| [-1, 0, 1].map(|dx| self.near([dx, dy], Boundary::Clamp)))
    }

    /// The entry of a table of output samples at `index`, or its last. A kernel can have one table.
    pub(crate) fn look_up(
        &self,
        entries: impl Iterator<Item = u32>,
        index: Number<'a>,
    ) -> Number<'a> {
        let format = self.output.storage();
        let mut bytes = Vec::new();
        for entry in entries {
            let start = bytes.len();
            bytes.resize(start + format.bytes(), 0);
            format.store(&mut bytes[start..], entry);
        }
        self.table.set(bytes).expect("a kernel has one table");
        self.read(self.inputs, [index, index.constant(0)], Boundary::Clamp)
    }

    /// An integer within the range of the output's.
    pub(crate) fn saturate(&self, integer: Number<'a>) -> Number<'a> {
        integer.clamp(0, peak(self.output_bits().expect("the output has integers")))
    }

    /// A float as a sample of the output. For integers, that clamps it and rounds ties to even.
    pub(crate) fn store(&self, float: Number<'a>) -> Number<'a> {
        let Some(bits) = self.output_bits() else { return float };
        float.clamp(0.0, f64::from(peak(bits))).unary(Alu::RoundEven).to_int_in_range()
    }
}

fn bits_of(sample: Sample) -> Option<i32> {
    if let Sample::Integer(bits) = sample { Some(bits.into()) } else { None }
}

/// The greatest integer of so many bits.
pub(crate) fn peak(bits: i32) -> i32 {
    (1 << bits) - 1
}

/// The integer in the middle of the range of so many bits.
pub(crate) fn half(bits: i32) -> i32 {
    1 << (bits - 1)
}
