//! Each definition must give what the interpreter gives for the instruction itself.

use fastrand::Rng;
use raddle_ir::Intrinsic::{self, *};
use raddle_ir::{
    Alu, Annotations, Builder, Member, Module, Op, Scalar, StructData, Type, Value, eval,
};
use raddle_opt::legalize::supply_functions;

use super::{compile, ops, reached, run, validate, verify};

/// The words of one invocation, which has room for the operands and then for the result.
const WORDS: usize = 16;
const GROUPS: u32 = 50;

const SKELETON: [&str; 2] = [
    "const c2: u32 = 16:u32
    struct s0 [Block] { array<array<u32, c2, 4>, _, 64> [Offset 0] }
    global g0: ptr<StorageBuffer, s0> [DescriptorSet 0, Binding 0]
    global g1: ptr<Input, u32x3> [BuiltIn 28]",
    "function f0 -> void {
    start:
        %id: u32x3 = load g1
        %x: u32 = extract %id, #0
        %row: ptr<StorageBuffer, array<u32, c2, 4>> = access g0, 0, %x
        return
    }",
];

/// Draws the word at a position among the operands' components.
type Draw<'a> = &'a dyn Fn(&mut Rng, usize) -> u32;

fn word(rng: &mut Rng, _: usize) -> u32 {
    match rng.u32(..4) {
        0 => [0, 1, u32::MAX, 1 << 31, u32::MAX >> 1, 0xFFFF, 0x7C00_FC00, 0x8000_03FF]
            [rng.usize(..8)],
        1 => rng.u32(..) >> rng.u32(..32),
        2 => rng.u32(..) << rng.u32(..32),
        _ => rng.u32(..),
    }
}

fn moderate(rng: &mut Rng, _: usize) -> u32 {
    let edges = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5];
    if rng.u32(..8) == 0 { edges[rng.usize(..6)] } else { rng.f32() * 6.0 - 3.0 }.to_bits()
}

/// Favours the edges of floats and of halves, and the ties between halves.
fn float(rng: &mut Rng, at: usize) -> u32 {
    let edges = [0.0, 1.0, f32::INFINITY, f32::NAN, f32::MAX, 1e-40, 65504.0, 65519.9, 65520.0];
    let near_half = rng.u32(100 << 23..145 << 23);
    let size = match rng.u32(..5) {
        0 => edges[rng.usize(..edges.len())].to_bits(),
        1 => near_half,
        2 => near_half & !0 << rng.u32(12..23),
        3 => moderate(rng, at),
        _ => rng.u32(..),
    };
    size ^ u32::from(rng.bool()) << 31
}

fn finite(rng: &mut Rng, at: usize) -> u32 {
    Some(float(rng, at)).filter(|&bits| f32::from_bits(bits).is_finite()).unwrap_or(0)
}

/// Emits loads and stores of the invocation's words, one after the other.
struct Row<'a> {
    b: Builder<'a>,
    row: Value,
    pointer: Type,
    next: u32,
}

impl Row<'_> {
    fn place(&mut self) -> Value {
        let index = self.b.u32(self.next);
        self.next += 1;
        self.b.inst(Op::Access, self.pointer, &[self.row, index])
    }

    fn load(&mut self, ty: Type) -> Value {
        if let Some((count, part)) = parts(ty) {
            let parts: Vec<_> = (0..count).map(|_| self.load(part)).collect();
            return self.b.inst(Op::Construct, ty, &parts);
        }
        let place = self.place();
        let (word, half) = (self.b.inst(Op::Load, Type::U32, &[place]), self.b.u32(1 << 31));
        match ty.as_scalar().unwrap() {
            Scalar::Bool => self.b.alu(Alu::ULt, &[word, half]),
            Scalar::F16 | Scalar::F64 => {
                let float = self.b.convert(Alu::Bitcast, Type::F32, word);
                self.b.convert(Alu::FConvert, ty, float)
            }
            _ => self.b.convert(Alu::Bitcast, ty, word),
        }
    }

    fn part(&mut self, whole: Value, index: u32, ty: Type) -> Value {
        let index = self.b.immediate(index);
        self.b.inst(Op::Extract, ty, &[whole, index])
    }

    /// Returns the type of each word.
    fn store(&mut self, value: Value) -> Vec<Scalar> {
        let ty = self.b.function[value].ty;
        if let Some((count, ty)) = parts(ty) {
            let parts: Vec<_> = (0..count).map(|index| self.part(value, index, ty)).collect();
            return parts.into_iter().flat_map(|part| self.store(part)).collect();
        }
        let [zero, one] = [0, 1].map(|number| self.b.u32(number));
        let value = match ty.as_scalar().unwrap() {
            Scalar::Bool => self.b.select(value, one, zero),
            Scalar::F16 | Scalar::F64 => self.b.convert(Alu::FConvert, Type::F32, value),
            _ => value,
        };
        let (word, place) = (self.b.convert(Alu::Bitcast, Type::U32, value), self.place());
        self.b.store(place, word);
        vec![ty.as_scalar().unwrap()]
    }
}

fn parts(ty: Type) -> Option<(u32, Type)> {
    match (ty.columns(), ty.rows()) {
        (1, 1) => None,
        (1, rows) => Some((rows, Type::scalar(ty.component()?))),
        (columns, rows) => Some((columns, Type::vector(ty.component()?, rows))),
    }
}

/// A shader that applies `op`, and the types of the words that it writes. Two results make a struct.
fn shader(op: Op, results: &[Type], params: &[Type]) -> (Module, Vec<Scalar>) {
    let mut module = crate::parse(SKELETON[0], SKELETON[1]);
    let pointer = module.types.pointer(raddle_ir::spirv::StorageClass::StorageBuffer, Type::U32);
    let members = results.iter().map(|&ty| Member { ty, annotations: Annotations::default() });
    let data = StructData { members: members.collect(), ..StructData::default() };
    let ty = if let &[only] = results { only } else { module.types.add_struct(data) };
    let b = Builder::new(module.functions.values_mut().next().unwrap());
    let row = *b.function.blocks[b.block].insts.last().unwrap();
    let mut row = Row { b, row, pointer, next: 0 };
    let args: Vec<_> = params.iter().map(|&ty| row.load(ty)).collect();
    let value = row.b.inst(op, ty, &args);
    row.next = 0;
    let store = |(index, &ty)| {
        let value = if results.len() > 1 { row.part(value, index, ty) } else { value };
        row.store(value)
    };
    let scalars = (0..).zip(results).flat_map(store).collect();
    (module, scalars)
}

/// Compares the results before and after the pass. Floats may differ by `tolerance`, if they are at most 1.
#[track_caller]
fn check_op(op: Op, results: &[Type], params: &[Type], draw: Draw<'_>, tolerance: f32) {
    let (before, scalars) = shader(op, results, params);
    let mut after = before.clone();
    supply_functions(&mut after, &reached(&before), |_, _, _| true);
    verify(&after);
    let ops = ops(&after);
    assert!(matches!(op, Op::Alu(Alu::Select | Alu::And | Alu::Or)) || !ops.contains(&op), "{op}");
    for op in ops {
        match op {
            Op::Alu(alu) => assert!(alu.encoding().is_some()),
            Op::Intrinsic(it) => assert!([FMin, FMax, FClamp, SClamp, Log].contains(&it), "{op}"),
            _ => {}
        }
    }

    let mut rng = Rng::with_seed(1);
    let count = WORDS * 20 * GROUPS as usize;
    let words: Vec<_> = (0..count).map(|at| draw(&mut rng, at % WORDS)).collect();
    let [old, new] = [&before, &after].map(|module| run(module, GROUPS, &words, &[]));
    for at in (0..count).filter(|at| old[*at] != new[*at]) {
        let [x, y] = [old[at], new[at]].map(f32::from_bits);
        let is_close = x == y || (x - y).abs() <= tolerance * x.abs().max(1.0);
        assert!(
            scalars[at % WORDS].is_float() && (is_close || x.is_nan() && y.is_nan()),
            "{op} of {params:?} {:x?}, word {}: {:#x} became {:#x}",
            &words[at - at % WORDS..][..WORDS],
            at % WORDS,
            old[at],
            new[at],
        );
    }
}

#[track_caller]
fn check(intrinsic: Intrinsic, results: &[Type], params: &[Type], draw: Draw<'_>) {
    check_op(Op::Intrinsic(intrinsic), results, params, draw, 0.0);
}

fn shapes(scalars: &[Scalar]) -> Vec<Type> {
    scalars.iter().flat_map(|&scalar| [1, 3].map(|rows| Type::vector(scalar, rows))).collect()
}

#[test]
fn formulas() {
    for ty in shapes(&[Scalar::F32, Scalar::F64]) {
        let scalar = Type::scalar(ty.component().unwrap());
        let same = [(FMod, 2), (FSign, 1), (SmoothStep, 3), (Radians, 1), (Degrees, 1)];
        for (it, count) in same.into_iter().chain([(Normalize, 1), (Reflect, 2), (FaceForward, 3)])
        {
            check_op(Op::Intrinsic(it), &[ty], &vec![ty; count], &moderate, 1e-6);
        }
        check(Length, &[scalar], &[ty], &moderate);
        check(Distance, &[scalar], &[ty; 2], &moderate);
        check(Refract, &[ty], &[ty, ty, Type::F32], &moderate);
        check_op(Op::Alu(Alu::Fma), &[ty], &[ty; 3], &moderate, 1e-6);
        check_op(Op::Intrinsic(FmaKHR), &[ty], &[ty; 3], &moderate, 1e-6);
        let eighths = |rng: &mut Rng, _| ((rng.i32(-40..40) | 1) as f32 / 8.0).to_bits();
        check(FRem, &[ty], &[ty; 2], &eighths);
    }
    for ty in shapes(&[Scalar::F32]) {
        for it in [Asinh, Acosh, Atanh] {
            check_op(Op::Intrinsic(it), &[ty], &[ty], &moderate, 1e-5);
        }
    }
}

#[test]
fn matrices() {
    for size in 2..=4 {
        let ty = Type::matrix(Scalar::F32, size, size);
        check(Determinant, &[Type::F32], &[ty], &moderate);
        check(MatrixInverse, &[ty], &[ty], &moderate);
        let vectors = [3, size].map(|rows| Type::vector(Scalar::F32, rows));
        check(OuterProduct, &[Type::matrix(Scalar::F32, size, 3)], &vectors, &moderate);
    }
}

#[test]
fn infinities_and_nans() {
    for ty in shapes(&[Scalar::F16, Scalar::F32, Scalar::F64]) {
        let truth = ty.with_component(Scalar::Bool);
        for it in [IsNan, IsInf] {
            check(it, &[truth], &[ty], &float);
        }
        for (it, count) in [(NMin, 2), (NMax, 2), (NClamp, 3)] {
            check(it, &[ty], &vec![ty; count], &float);
        }
        let orders =
            [FUnordLessThan, FUnordGreaterThan, FUnordLessThanEqual, FUnordGreaterThanEqual];
        for it in orders.into_iter().chain([FUnordEqual, FOrdNotEqual]) {
            check(it, &[truth], &[ty; 2], &float);
        }
    }
}

#[test]
fn parts_of_floats() {
    for ty in shapes(&[Scalar::F32, Scalar::F16]) {
        let ints = ty.with_component(Scalar::I32);
        let in_range = |rng: &mut Rng, at| match finite(rng, at) {
            bits if ty.component() == Some(Scalar::F32) => bits,
            bits => (eval::to_f64((bits % 0x7C00).into(), Scalar::F16) as f32).to_bits(),
        };
        check(ModfStruct, &[ty; 2], &[ty], &in_range);
        check(FrexpStruct, &[ty, ints], &[ty], &in_range);
        let scaled = |rng: &mut Rng, at| match rng.u32(..8) {
            _ if at < ty.rows() as usize => float(rng, at),
            0 => word(rng, at),
            _ => rng.i32(-300..300).cast_unsigned(),
        };
        // A subnormal result may be rounded twice.
        check_op(Op::Intrinsic(Ldexp), &[ty], &[ty, ints], &scaled, 2e-45);
    }
    for ty in shapes(&[Scalar::F32]) {
        check(QuantizeToF16, &[ty], &[ty], &float);
    }
}

#[test]
fn integers() {
    for ty in shapes(&[Scalar::I32, Scalar::U32]) {
        for it in [SSign, BitCount, BitReverse, FindILsb, FindSMsb, FindUMsb] {
            check(it, &[ty], &[ty], &word);
        }
        for it in [IAddCarry, ISubBorrow, UMulExtended, SMulExtended] {
            check(it, &[ty; 2], &[ty; 2], &word);
        }
        check(ExpectKHR, &[ty], &[ty; 2], &word);
        check_op(Op::Alu(Alu::SMod), &[ty], &[ty; 2], &|rng, at| word(rng, at).max(1), 0.0);
    }
}

#[test]
fn bit_fields() {
    for ty in shapes(&[Scalar::I32, Scalar::U32]) {
        for (it, count) in [(BitFieldSExtract, 1), (BitFieldUExtract, 1), (BitFieldInsert, 2)] {
            let offset = std::cell::Cell::new(0);
            let draw = |rng: &mut Rng, at: usize| match at.checked_sub(count * ty.rows() as usize) {
                Some(0) => {
                    offset.set([0, 32, rng.u32(..32), rng.u32(..32)][rng.usize(..4)]);
                    offset.get()
                }
                Some(1) => [0, 32 - offset.get(), rng.u32(..=32 - offset.get())][rng.usize(..3)],
                _ => word(rng, at),
            };
            check(it, &[ty], &[vec![ty; count], vec![Type::I32, Type::U32]].concat(), &draw);
        }
    }
}

#[test]
fn packing() {
    let number = |rng: &mut Rng, at| match float(rng, at) {
        bits if f32::from_bits(bits).is_nan() || rng.bool() => moderate(rng, at),
        bits => bits,
    };
    for (pack, unpack, rows) in [
        (PackSnorm4x8, UnpackSnorm4x8, 4),
        (PackUnorm4x8, UnpackUnorm4x8, 4),
        (PackSnorm2x16, UnpackSnorm2x16, 2),
        (PackUnorm2x16, UnpackUnorm2x16, 2),
        (PackHalf2x16, UnpackHalf2x16, 2),
    ] {
        let vector = Type::vector(Scalar::F32, rows);
        check(pack, &[Type::U32], &[vector], &number);
        check(unpack, &[vector], &[Type::U32], &word);
    }
    let nan = |_: &mut Rng, _| f32::NAN.to_bits();
    check(PackHalf2x16, &[Type::U32], &[Type::vector(Scalar::F32, 2)], &nan);
}

#[test]
fn by_component() {
    let [truths, floats] = [Scalar::Bool, Scalar::F32].map(|scalar| Type::vector(scalar, 3));
    check_op(Op::Alu(Alu::Select), &[floats], &[truths, floats, floats], &word, 0.0);
    for alu in [Alu::And, Alu::Or] {
        check_op(Op::Alu(alu), &[truths], &[truths; 2], &word, 0.0);
    }
}

#[test]
fn pointers_and_projections() {
    let (mut module, functions) = compile(
        "comp",
        "layout(binding = 0) buffer B { vec4 v[4]; ivec4 e; };
        layout(binding = 1) uniform sampler2D picture;
        void main() {
            v[2] = textureProjLod(picture, v[0], 0) + textureProjLod(picture, v[0].xyz, 0);
            v[0] = modf(v[0], v[1]);
            v[3] = frexp(v[1], e) + mod(v[0], v[1]) + mod(v[1], v[0]);
        }",
    );
    let words = Vec::from_iter((0..20).map(|index| (1.3 + index as f32).to_bits()));
    let expected = run(&module, 1, &words, &[]);
    supply_functions(&mut module, &functions, |_, _, _| true);
    validate(&module);
    assert_eq!(run(&module, 1, &words, &[]), expected);
    let gone = [Modf, Frexp, ModfStruct, FrexpStruct, ImageSampleProjExplicitLod];
    assert!(gone.into_iter().all(|it| !ops(&module).contains(&Op::Intrinsic(it))));
    let mut names =
        Vec::from_iter(module.functions.values().flat_map(|it| it.annotations.name.as_deref()));
    names.sort_unstable();
    assert_eq!(names, ["frexp", "main", "mod", "modf"]);
}

#[test]
fn a_depth_reference_is_projected_too() {
    let (mut module, functions) = compile(
        "frag",
        "layout(binding = 1) uniform sampler2DShadow shadow;
        layout(location = 0) out float color;
        void main() { color = textureProj(shadow, gl_FragCoord); }",
    );
    let untouched = module.to_string();
    supply_functions(&mut module, &functions, |_, _, _| false);
    assert_eq!(module.to_string(), untouched);
    supply_functions(&mut module, &functions, |_, _, _| true);
    validate(&module);
    assert_eq!(ops(&module).iter().filter(|&&op| op == Op::Alu(Alu::FDiv)).count(), 2);
    assert!(ops(&module).contains(&Op::Intrinsic(ImageSampleDrefImplicitLod)));
}
