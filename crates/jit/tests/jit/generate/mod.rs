//! Random kernels, shaped to reach every analysis: exact integer work near the limits of narrow
//! lanes, coordinates that are uniform or affine, arrays, and jumps of any shape.

mod idioms;

use raddle_ir::kernel::{Binding, Boundary, Kernel, Size, Storage};
use raddle_ir::{
    Alu, Block, Builder, ConstantKind, Function, Math, Module, Op, PixelOp, Type, Value,
};

use crate::Rng;

const FORMATS: [Storage; 5] = [Storage::U8, Storage::U16, Storage::F32, Storage::F16, Storage::U32];
const SMALL: [f32; 20] =
    [0., 1., 1., 2., 2., 3., 4., 5., 7., 8., 9., 10., 16., 25., -1., -2., -3., 0.5, 0.25, 1.5];
const LARGE: [f32; 16] = [
    100.,
    127.,
    128.,
    255.,
    256.,
    257.,
    1023.,
    32767.,
    32768.,
    65535.,
    65536.,
    -128.,
    -32768.,
    16_777_216.,
    0.375,
    -0.0,
];
const ROUGH: [f32; 8] = [0.1, -2.7, 0.4545, 1e-3, 3e9, 1e-40, f32::INFINITY, f32::NAN];

/// What a kernel is made of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Any,
    /// One of the [`idioms`], without jumps or scatters.
    Idiom,
    /// The idiom of a curve, on a single input of 16 bits.
    Curve,
}

pub(crate) fn kernel(rng: &mut Rng, size: Size, style: Style) -> Kernel {
    let is_exact = rng.bool();
    let formats = &FORMATS[..if is_exact { rng.usize(1..=2) } else { 5 }];
    let mut inputs: Vec<Binding> =
        (0..rng.usize(1..=3)).map(|_| pick(rng, formats).into()).collect();
    inputs.iter_mut().for_each(|input| input.size = own_size(rng, size, 10));
    if style == Style::Curve {
        inputs = vec![Storage::U16.into()];
    }
    let output = if rng.bool() { inputs[0].format } else { pick(rng, &FORMATS) };
    let (mut module, mut function) = (Module::default(), Function::new(Type::VOID));
    let array = (rng.u8(..4) == 0 && style == Style::Any).then(|| {
        let length = pick(rng, &[1, 3, 9, 40]);
        let ty = module.array_type(Type::F32, length + 1);
        let null = function.leaf(Op::Constant(module.constants.intern(ty, ConstantKind::Null)), ty);
        let local = function.add_local(ty);
        Builder::new(&mut function).store(local, null);
        (local, length)
    });
    let scatters = rng.u8(..8) == 0 && style == Style::Any;
    let only_input = (rng.u8(..8) == 0).then_some(0);
    let mut generator = Generator {
        variables: Vec::new(),
        recent: Vec::new(),
        b: Builder::new(&mut function),
        rng,
        size,
        inputs: &inputs,
        output,
        is_exact,
        array,
        scatters,
        only_input,
    };
    match style {
        Style::Any => generator.body(),
        Style::Idiom | Style::Curve => {
            let result = if style == Style::Curve { generator.curve() } else { generator.idiom() };
            generator.finish(result);
        }
    }
    let entry = module.functions.push(function);
    let outputs =
        vec![Binding { format: output, size: own_size(rng, size, 2).filter(|_| scatters) }];
    Kernel { module, entry, inputs, outputs, uniforms: 2 }
}

/// Once in so many `times`, a size for a plane: like that of the run, like a table's, or any.
fn own_size(rng: &mut Rng, run: Size, times: u8) -> Option<Size> {
    (rng.u8(..times) == 0).then(|| {
        let (width, height) = (rng.u32(1..300), rng.u32(1..4));
        Size {
            width: pick(rng, &[run.width, run.width + 1, 1, 3, 256, width, width]),
            height: pick(rng, &[run.height, 1, height]),
        }
    })
}

/// Changes what `kernel` declares but not its code, which may or may not break a rule.
pub(crate) fn rebind(rng: &mut Rng, kernel: &mut Kernel, run: Size) {
    let bindings = if rng.bool() { &mut kernel.inputs } else { &mut kernel.outputs };
    let position = rng.usize(..bindings.len());
    match rng.u8(..6) {
        0 => _ = bindings.remove(position),
        1 => bindings[position].format = pick(rng, &FORMATS),
        2 | 3 => bindings[position].size = own_size(rng, run, 1),
        4 => bindings[position].size = Some(Size { width: pick(rng, &[0, u32::MAX]), ..run }),
        _ => kernel.uniforms = rng.u32(..2),
    }
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

struct Generator<'a> {
    rng: &'a mut Rng,
    b: Builder<'a>,
    size: Size,
    inputs: &'a [Binding],
    output: Storage,
    /// Whether to keep to operations that are exact on small integers.
    is_exact: bool,
    /// The input whose current sample is all that the kernel looks at, as tables need.
    only_input: Option<u32>,
    variables: Vec<Value>,
    /// Floats of the current block, for using again.
    recent: Vec<Value>,
    array: Option<(Value, u32)>,
    scatters: bool,
}

impl Generator<'_> {
    fn body(&mut self) {
        let count = if self.rng.bool() { 0 } else { self.rng.usize(1..8) };
        for _ in 0..self.rng.usize(1..4) {
            let (depth, local) = (self.rng.u32(..3), self.b.function.add_local(Type::F32));
            let value = self.float(depth);
            self.b.store(local, value);
            self.variables.push(local);
        }
        let (fuel, full) = (self.b.function.add_local(Type::I32), self.b.i32(self.rng.i32(1..9)));
        self.b.store(fuel, full);
        let blocks: Vec<Block> = (0..count).map(|_| self.b.function.add_block()).collect();
        for next in 0..count {
            (0..self.rng.u8(..4)).for_each(|_| self.statement());
            let target = self.rng.usize(..count);
            let mut condition = self.condition(2);
            if target < next {
                let (left, [zero, one]) =
                    (self.b.load_local(fuel), [0, 1].map(|it| self.b.i32(it)));
                let (less, some) =
                    (self.b.alu(Alu::ISub, &[left, one]), self.b.alu(Alu::SGt, &[left, zero]));
                self.b.store(fuel, less);
                condition = self.b.alu(Alu::And, &[condition, some]);
            }
            self.b.branch(condition, blocks[target], blocks[next]);
            self.enter(blocks[next]);
        }
        (0..self.rng.u8(..3)).for_each(|_| self.statement());
        let depth = self.rng.u32(..5);
        let mut result = self.float(depth);
        for local in self.variables.clone().into_iter().filter(|_| count > 0) {
            let value = self.b.load_local(local);
            result = self.b.alu(Alu::FAdd, &[result, value]);
        }
        self.finish(result);
    }

    /// Stores `result` to the current sample, and returns.
    fn finish(&mut self, result: Value) {
        let sample = self.sample(result);
        if self.scatters {
            let [x, y] = [PixelOp::Column, PixelOp::Row].map(|op| self.b.pixel(op, Type::I32, &[]));
            self.b.pixel(PixelOp::Scatter(0), Type::VOID, &[x, y, sample]);
        } else {
            self.b.pixel(PixelOp::Write(0), Type::VOID, &[sample]);
        }
        self.b.ret(None);
    }

    fn enter(&mut self, block: Block) {
        self.b.block = block;
        self.recent.clear();
    }

    fn statement(&mut self) {
        let (value, variable) = (self.float(2), pick(self.rng, &self.variables));
        match self.rng.u8(..24) {
            0..6 if self.array.is_some() => {
                let pointer = self.element();
                self.b.store(pointer, value);
            }
            6..12 if self.scatters => {
                let args = [
                    self.coordinate(PixelOp::Column, 1),
                    self.coordinate(PixelOp::Row, 1),
                    self.sample(value),
                ];
                self.b.pixel(PixelOp::Scatter(0), Type::VOID, &args);
            }
            12 if self.rng.u8(..4) == 0 => {
                let fails = self.with(Alu::FEq, value, &SMALL);
                self.b.pixel(PixelOp::Trap(5), Type::VOID, &[fails]);
            }
            13..16 => self.counted_loop(variable),
            16..19 => {
                let old = self.b.load_local(variable);
                let stepped = self.with(Alu::FAdd, old, &[1.0, -1.0, 2.0]);
                self.b.store(variable, stepped);
            }
            _ => drop(self.b.store(variable, value)),
        }
    }

    /// A loop whose counter the expressions in it can use.
    fn counted_loop(&mut self, sum: Value) {
        let (counter, first) =
            (self.b.function.add_local(Type::F32), self.b.f32(self.rng.i8(-3..1).into()));
        self.b.store(counter, first);
        let [body, done] = [(); 2].map(|()| self.b.function.add_block());
        self.b.jump(body);
        self.enter(body);
        let (count, old) = (self.b.load_local(counter), self.b.load_local(sum));
        self.variables.push(counter);
        self.recent.push(count);
        let term = self.float(2);
        let combine = pick(self.rng, &[Alu::FAdd, Alu::FMax]);
        let total = self.b.alu(combine, &[old, term]);
        self.b.store(sum, total);
        self.variables.pop();
        let next = self.with(Alu::FAdd, count, &[1.0]);
        self.b.store(counter, next);
        let more = self.with(Alu::FLe, next, &[0.0, 1.0, 2.0]);
        self.b.branch(more, body, done);
        self.enter(done);
    }

    fn with(&mut self, alu: Alu, value: Value, constants: &[f32]) -> Value {
        let constant = self.b.f32(pick(self.rng, constants));
        self.b.alu(alu, &[value, constant])
    }

    fn rounded(&mut self, value: Value) -> Value {
        let rounded = self.b.alu(Alu::RoundEven, &[value]);
        self.b.convert(Alu::FToSSat, Type::I32, rounded)
    }

    fn sample(&mut self, value: Value) -> Value {
        let peaks: &[f32] = match self.output {
            Storage::U8 => &[255.0],
            Storage::U16 => &[65535.0, 65535.0, 1023.0],
            Storage::U32 => return self.rounded(value),
            Storage::F16 | Storage::F32 => return value,
        };
        let natural = self.with(Alu::FMax, value, &[0.0]);
        let clamped = self.with(Alu::FMin, natural, peaks);
        let rounded = self.b.alu(Alu::RoundEven, &[clamped]);
        self.b.convert(Alu::FToS, Type::I32, rounded)
    }

    fn element(&mut self) -> Value {
        let (array, length) = self.array.expect("there is an array");
        let (index, spare) = (self.float(1), self.b.i32(length.cast_signed()));
        let index = self.b.convert(Alu::FToSSat, Type::I32, index);
        let is_inside = self.b.alu(Alu::ULt, &[index, spare]);
        let index = self.b.select(is_inside, index, spare);
        self.b.inst(Op::Access, Type::F32.local_pointer(), &[array, index])
    }

    fn position(&mut self, axis: PixelOp) -> Value {
        let position = self.b.pixel(axis, Type::I32, &[]);
        self.b.convert(Alu::SToF, Type::F32, position)
    }

    fn coordinate(&mut self, axis: PixelOp, depth: u32) -> Value {
        let own = self.position(axis);
        let length =
            if axis == PixelOp::Column { self.size.width } else { self.size.height } as f32;
        let float = match self.rng.u8(..if depth == 0 { 6 } else { 12 }) {
            0..3 => own,
            3..5 => {
                self.with(Alu::FAdd, own, &[-1.0, 1.0, -2.0, 2.0, 3.0, -7.0, 64.0, -65.0, 300.0])
            }
            5 => {
                let end = self.b.f32(length + pick(self.rng, &[-1.0, -1.0, 0.0, -9.0]));
                self.b.alu(Alu::FSub, &[end, own])
            }
            6 => {
                let phase = self.b.f32(pick(self.rng, &[2.0, 3.0, 8.0, 16.0]));
                let phase = self.b.math(Math::Rem, &[own, phase]);
                let start = self.b.alu(Alu::FSub, &[own, phase]);
                self.with(Alu::FAdd, start, &SMALL[..12])
            }
            7..10 => {
                let offset = self.float(depth - 1);
                self.b.alu(Alu::FAdd, &[own, offset])
            }
            10 => {
                let any = self.float(depth - 1);
                let whole = self.b.alu(Alu::Floor, &[any]);
                self.with(Alu::FAdd, whole, &[0.0, 1.0, -1.0, 2.0])
            }
            _ => self.float(depth - 1),
        };
        self.rounded(float)
    }

    fn read(&mut self, depth: u32) -> Value {
        let input = self.only_input.unwrap_or(self.rng.u32(..self.inputs.len() as u32));
        let place = [PixelOp::Column, PixelOp::Row].map(|axis| match self.only_input {
            Some(_) => self.b.pixel(axis, Type::I32, &[]),
            None => self.coordinate(axis, depth),
        });
        let boundary = pick(self.rng, &[Boundary::Clamp, Boundary::Clamp, Boundary::Mirror]);
        self.read_at(input, boundary, place)
    }

    fn read_at(&mut self, input: u32, boundary: Boundary, place: [Value; 2]) -> Value {
        let format = self.inputs[input as usize].format;
        let sample = self.b.pixel(PixelOp::Read(input, boundary), format.ty(), &place);
        match format {
            Storage::U8 | Storage::U16 => self.b.convert(Alu::SToF, Type::F32, sample),
            Storage::U32 => self.b.convert(Alu::UToF, Type::F32, sample),
            Storage::F16 | Storage::F32 => sample,
        }
    }

    fn leaf(&mut self) -> Value {
        match self.rng.u8(..20) {
            0..4 if !self.recent.is_empty() => pick(self.rng, &self.recent),
            4..8 if !self.variables.is_empty() => {
                let local = pick(self.rng, &self.variables);
                self.b.load_local(local)
            }
            8..10 => self.b.f32(pick(self.rng, &SMALL)),
            10 => self.b.f32(pick(self.rng, &LARGE)),
            11 if !self.is_exact => self.b.f32(pick(self.rng, &ROUGH)),
            12 if self.only_input.is_none() => self.position(PixelOp::Column),
            13 if self.only_input.is_none() => self.position(PixelOp::Row),
            14 if self.rng.bool() => self.b.pixel(PixelOp::Uniform(0), Type::F32, &[]),
            14 => {
                let (number, mask) = (
                    self.b.pixel(PixelOp::Uniform(1), Type::I32, &[]),
                    self.b.i32(pick(self.rng, &[3, 255, -1])),
                );
                let number = self.b.alu(Alu::BitAnd, &[number, mask]);
                self.b.convert(Alu::SToF, Type::F32, number)
            }
            _ => self.read(0),
        }
    }

    fn float(&mut self, depth: u32) -> Value {
        use Alu::*;
        let Some(below) = depth.checked_sub(1) else { return self.leaf() };
        let (a, choice) = (self.float(below), self.rng.u8(..if self.is_exact { 24 } else { 32 }));
        let value = match choice {
            0..8 => {
                let (alu, b) = (
                    pick(self.rng, &[FAdd, FAdd, FSub, FSub, FMin, FMax, FMul]),
                    self.float(below),
                );
                self.b.alu(alu, &[a, b])
            }
            8..13 => {
                let alu = pick(self.rng, &[FAdd, FSub, FMul, FMul, FDiv, FDiv, FMin, FMax]);
                let constants = pick(self.rng, &[&SMALL[..], &SMALL, &LARGE]);
                self.with(alu, a, constants)
            }
            13..16 => {
                let alu = pick(self.rng, &[FAbs, FAbs, FNeg, Floor, Ceil, Trunc, RoundEven]);
                self.b.alu(alu, &[a])
            }
            16 if self.rng.bool() => {
                let (condition, b, seed) =
                    (self.condition(below), self.float(below), self.rng.u64(..));
                let [yes, no] = [a, b].map(|operand| self.formula(operand, seed));
                self.b.select(condition, yes, no)
            }
            17 if self.rng.bool() => (0..self.rng.u8(1..5)).fold(a, |sum, _| {
                let (factors, alu) = ([(); 2].map(|()| self.leaf()), pick(self.rng, &[FAdd, FSub]));
                let product = self.b.alu(FMul, &factors);
                self.b.alu(alu, &[sum, product])
            }),
            16..19 => {
                let (condition, b) = (self.condition(below), self.float(below));
                self.b.select(condition, a, b)
            }
            19 => {
                let b = self.float(below);
                let (operands, alu) = (
                    [a, b].map(|it| self.rounded(it)),
                    pick(self.rng, &[BitAnd, BitOr, BitXor, IMul, ISub, SMin]),
                );
                let mut bits = self.b.alu(alu, &operands);
                if self.rng.bool() {
                    let alu = pick(self.rng, &[BitNot, SAbs, INeg]);
                    bits = self.b.alu(alu, &[bits]);
                }
                self.b.convert(SToF, Type::F32, bits)
            }
            20 => {
                let divisor = self.b.f32(pick(self.rng, &SMALL));
                self.b.math(Math::Rem, &[a, divisor])
            }
            21 if self.array.is_some() => {
                let pointer = self.element();
                self.b.load_local(pointer)
            }
            21..24 => self.read(depth),
            24..26 => {
                let b = self.float(below);
                self.b.alu(FDiv, &[a, b])
            }
            26 => self.b.alu(Sqrt, &[a]),
            _ => {
                // The sign of a NaN is free, so nothing may copy it to a number.
                let math = Some(pick(self.rng, Math::ALL))
                    .filter(|&it| it != Math::CopySign)
                    .unwrap_or(Math::Pow);
                let b = self.float(below / 2);
                self.b.math(math, &[a, b][..math.arity()])
            }
        };
        self.recent.push(value);
        value
    }

    /// A function of `operand` that `seed` decides, but for its last step.
    fn formula(&mut self, operand: Value, seed: u64) -> Value {
        let rng = std::mem::replace(self.rng, Rng::with_seed(seed));
        let recent = std::mem::replace(&mut self.recent, vec![operand]);
        let value = (0..3).fold(operand, |value, _| {
            let (alu, term) = (pick(self.rng, &[Alu::FAdd, Alu::FMul, Alu::FDiv]), self.float(1));
            let combined = self.b.alu(alu, &[value, term]);
            self.recent.push(combined);
            combined
        });
        (*self.rng, self.recent) = (rng, recent);
        self.with(Alu::FMul, value, &[1.0, 1.0, -1.0, 3.0])
    }

    fn condition(&mut self, depth: u32) -> Value {
        use Alu::*;
        let comparison = pick(self.rng, &[FLt, FLe, FGt, FGe, FLt, FGt, FEq, FNe]);
        match self.rng.u8(..if depth == 0 { 6 } else { 9 }) {
            0..4 => {
                let (a, constants) =
                    (self.float(depth.min(1)), pick(self.rng, &[&SMALL[..], &LARGE]));
                self.with(comparison, a, constants)
            }
            4..6 => {
                let operands = [(); 2].map(|()| self.float(depth.min(1)));
                self.b.alu(comparison, &operands)
            }
            6 => {
                let opposite = self.condition(depth - 1);
                self.b.alu(Not, &[opposite])
            }
            _ => {
                let (operands, alu) =
                    ([(); 2].map(|()| self.condition(depth - 1)), pick(self.rng, &[And, Or, Xor]));
                self.b.alu(alu, &operands)
            }
        }
    }
}
