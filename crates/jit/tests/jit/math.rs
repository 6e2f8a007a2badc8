//! The math library keeps its error bounds and special cases, with the same bits on every target.
//! `RADDLE_MATH_STEP=1` tries every `f32`.

use std::f64::consts::PI;

use raddle_ir::kernel::{Boundary, Kernel, Plane, PlaneMut, Size, Storage};
use raddle_ir::verify::verify_kernel;
use raddle_ir::{Alu, Builder, Function, Math, Module, Op, PixelOp, Type, Value};
use raddle_jit::scalar::Program;
use raddle_jit::{CpuKernel, CpuTarget, Job, Store};
use raddle_opt::MathTarget;
use raddle_opt::pipeline::kernel::{PREPARE, PixelKernel};

const SPECIAL: [f32; 16] = [
    0.0,
    1.0,
    2.0,
    3.0,
    0.5,
    1.5,
    0.1,
    7.0,
    65535.0,
    1e10,
    8_388_609.0,
    1e-40,
    1e-30,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
];
const BATCH: usize = 1 << 16;

/// The true result, and the error that is allowed.
fn reference(math: Math, a: f64, b: f64) -> (f64, f64) {
    let ulp = |x: f64| f64::from((x.abs() as f32).next_up()) - f64::from(x.abs() as f32);
    let exponential = |x: f64| (x, (3.0 + 2.0 * a.abs()) * ulp(x));
    let logarithm = |f: fn(f64) -> f64| {
        let x = f(if a < 0.0 { 0.0 } else { a });
        (x, if (0.5..=2.0).contains(&a) && a != 1.0 { 2_f64.powi(-21) } else { 3.0 * ulp(x) })
    };
    let wave = if a.abs() <= 1e5 { 5e-7 } else { f64::INFINITY };
    match math {
        Math::Rem => (a % b, 0.0),
        Math::CopySign => (a.copysign(b), 0.0),
        Math::RoundAway => (a.round(), 0.0),
        Math::Exp => exponential(a.exp()),
        Math::Exp2 if a.fract() == 0.0 => (a.exp2(), 0.0),
        Math::Exp2 => exponential(a.exp2()),
        Math::Log => logarithm(f64::ln),
        Math::Log2 if a > 0.0 && a.to_bits() << 12 == 0 => (a.log2(), 0.0),
        Math::Log2 => logarithm(f64::log2),
        Math::Log10 => logarithm(f64::log10),
        Math::Pow => {
            let a = if (a <= 0.0 || a.is_nan()) && b.trunc() != b { 0.0 } else { a };
            let x = a.powf(b);
            (x, 3e-7 * (2.0 + b.abs() + (b * a.abs().log2()).abs()) * x.abs() + 3e-45)
        }
        Math::Sin => (a.sin(), wave),
        Math::Cos => (a.cos(), wave),
        Math::Tan => (a.tan(), wave / a.cos().abs() * (1.0 + a.tan().abs())),
        Math::Asin => (a.asin(), 1e-6),
        Math::Acos => (a.acos(), 1e-6),
        Math::Atan => (a.atan(), 1e-6),
        Math::Atan2 => (a.atan2(b), 1e-6),
        Math::Sinh => (a.sinh(), exponential(a.sinh()).1 + 1e-6),
        Math::Cosh => (a.cosh(), exponential(a.cosh()).1 + 1e-6),
        Math::Tanh => (a.tanh(), 1e-6),
    }
}

fn check(math: Math, [a, b]: [f32; 2], got: f32) {
    let (exact, allowed) = reference(math, a.into(), b.into());
    let nearest = exact as f32;
    let is_right = match nearest {
        _ if got.to_bits() == nearest.to_bits() => true,
        _ if nearest.is_nan() => got.is_nan(),
        _ if allowed == f64::INFINITY && math == Math::Tan => true,
        _ if exact == 0.0 && math != Math::Pow => got == 0.0 && allowed > 0.0,
        _ => {
            (f64::from(got.clamp(f32::MIN, f32::MAX)) - exact).abs() <= allowed.max(0.0)
                || got == nearest
        }
    };
    let is_bounded = !matches!(math, Math::Sin | Math::Cos) || got.is_nan() || got.abs() <= 1.0;
    assert!(
        is_right && is_bounded,
        "{math:?}({a:e}, {b:e}) is {got:e}, not {exact:e} within {allowed:e}"
    );
}

fn kernel(math: Math, second: Option<f32>) -> Kernel {
    kernel_of(|b, x, y| {
        let y = second.map_or(y, |it| b.f32(it));
        b.math(math, &[x, y][..math.arity()])
    })
}

fn kernel_of(body: impl FnOnce(&mut Builder<'_>, Value, Value) -> Value) -> Kernel {
    let mut function = Function::new(Type::VOID);
    let mut b = Builder::new(&mut function);
    let place = [PixelOp::Column, PixelOp::Row].map(|op| b.pixel(op, Type::I32, &[]));
    let [x, y] =
        [0, 1].map(|input| b.pixel(PixelOp::Read(input, Boundary::Clamp), Type::F32, &place));
    let result = body(&mut b, x, y);
    b.pixel(PixelOp::Write(0), Type::VOID, &[result]);
    b.ret(None);
    let mut module = Module::default();
    let (entry, float) = (module.functions.push(function), Storage::F32.into());
    Kernel { module, entry, inputs: vec![float; 2], outputs: vec![float], uniforms: 0 }
}

fn run(kernel: &Kernel, target: CpuTarget, pairs: &[[f32; 2]]) -> Vec<f32> {
    let data = [0, 1]
        .map(|side| pairs.iter().flat_map(|pair| pair[side].to_ne_bytes()).collect::<Vec<_>>());
    let (mut output, stride) = (vec![0; 4 * pairs.len()], 4 * pairs.len());
    let job = Job {
        inputs: &[0, 1].map(|side| Plane { data: &data[side], stride }.into()),
        uniforms: &[],
        rows: 0..1,
        store: Store::Cached,
    };
    let size = Size { width: pairs.len() as u32, height: 1 };
    let compiled = CpuKernel::compile(verify_kernel(kernel).unwrap(), size, target);
    compiled.run(&job, &mut [PlaneMut { data: &mut output, stride }]).unwrap();
    output.chunks(4).map(|bytes| f32::from_bits(Storage::F32.load(bytes))).collect()
}

fn all_targets() -> Vec<CpuTarget> {
    [raddle_testkit::targets(), vec![CpuTarget::Interpreter]].concat()
}

/// Checks the best target against the reference, and the other given ones against it.
fn check_all(math: Math, second: Option<f32>, pairs: &[[f32; 2]], others: &[CpuTarget]) {
    let kernel = kernel(math, second);
    let results = run(&kernel, CpuTarget::best(), pairs);
    pairs.iter().zip(&results).for_each(|(&pair, &got)| check(math, pair, got));
    for &target in others {
        for ((pair, got), best) in pairs.iter().zip(run(&kernel, target, pairs)).zip(&results) {
            assert!(
                got.to_bits() == best.to_bits() || got.is_nan() && best.is_nan(),
                "{math:?}{pair:?} on {target}"
            );
        }
    }
}

fn special() -> impl Iterator<Item = f32> + Clone {
    SPECIAL.into_iter().flat_map(|it| [it, -it])
}

/// Every pair of special values, then random pairs of every size and of everyday sizes.
fn pairs() -> Vec<[f32; 2]> {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut number = |kind: usize| match kind % 4 {
        0 => f32::from_bits(rng.u32(..)),
        1 => rng.f32() * 4.0 - 1.5,
        2 => rng.i16(-40..40).into(),
        _ => (rng.f32() - 0.5) * 2e5,
    };
    let random = (0..8000).map(|index| [number(index), number(index / 4)]);
    special().flat_map(|a| special().map(move |b| [a, b])).chain(random).collect()
}

#[test]
fn functions_keep_their_bounds_on_every_target() {
    // The sign of a NaN is free.
    let pairs: Vec<_> = pairs()
        .into_iter()
        .map(|pair| pair.map(|it| if it.is_nan() { f32::NAN } else { it }))
        .collect();
    Math::ALL.iter().for_each(|&math| check_all(math, None, &pairs, &all_targets()));
}

#[test]
fn constant_operands_change_no_bound() {
    let eighths = [0.25, 0.75, 0.125, 0.875, 1.5, 2.25, 63.875, -0.25, -0.5, -1.5, -2.375];
    for constant in special().chain([2.4, 0.4545, 5.0, 64.0, 65.0, 360.0]).chain(eighths) {
        let pairs: Vec<_> = pairs().into_iter().step_by(7).map(|[a, _]| [a, constant]).collect();
        check_all(Math::Rem, Some(constant), &pairs, &all_targets());
        // A chain of products may pass through the subnormals on the way to its reciprocal.
        let normal = |[a, b]: &[f32; 2]| {
            *b >= 0.0 || a.powf(*b).is_normal() && a.powf(-b).is_normal() || !a.is_normal()
        };
        let pairs: Vec<_> = pairs.into_iter().filter(normal).collect();
        check_all(Math::Pow, Some(constant), &pairs, &all_targets());
    }
}

#[test]
fn functions_of_one_operand_keep_their_bounds_over_all_floats() {
    let step = crate::effort("RADDLE_MATH_STEP", 40_009) as usize;
    let mut others = raddle_testkit::targets();
    others.retain(|&target| target != CpuTarget::best());
    for &math in Math::ALL.iter().filter(|it| it.arity() == 1) {
        let mut pairs =
            (0..=u32::MAX).step_by(step).map(|bits| [f32::from_bits(bits), 0.0]).peekable();
        while pairs.peek().is_some() {
            check_all(math, None, &pairs.by_ref().take(BATCH).collect::<Vec<_>>(), &others);
        }
    }
}

/// Powers on both sides of each limit between the forms of `pow`.
const POWERS: [f32; 17] = [
    1e-7, 0.012_683, 0.4545, 0.82, 0.83, 1.001, 1.19, 1.21, 2.4, 3.99, 4.01, 78.84, 200.3, -0.4545,
    -0.81, -1.1, -2.4,
];

#[test]
fn constant_powers_keep_their_bounds_over_all_floats() {
    let step = crate::effort("RADDLE_MATH_STEP", 40_009) as usize;
    let mut others = raddle_testkit::targets();
    others.retain(|&target| target != CpuTarget::best());
    for power in POWERS {
        let floats = (0..1 << 31).step_by(step).map(f32::from_bits).chain(special());
        let mut pairs = floats.map(|base| [base, power]).peekable();
        while pairs.peek().is_some() {
            let batch: Vec<_> = pairs.by_ref().take(BATCH).collect();
            check_all(Math::Pow, Some(power), &batch, &others);
        }
    }
}

/// The code for exponents is shorter where an operand has bounds, and must give the same bits.
#[test]
fn bounds_on_an_operand_change_no_result() {
    const TINY: f32 = f32::MIN_POSITIVE;
    let bounds = [
        [0.0, 1.0],
        [TINY, f32::INFINITY],
        [TINY.next_down(), f32::MAX],
        [-125.4, 127.4],
        [-125.6, 10.0],
        [-10.0, 127.6],
        [-86.9, 88.3],
        [-87.1, 88.8],
        [f32::NEG_INFINITY, 0.0],
        [0.0, f32::INFINITY],
        [-std::f32::consts::FRAC_PI_2, std::f32::consts::FRAC_PI_2],
    ];
    let pairs: Vec<_> = pairs().into_iter().step_by(5).collect();
    let unary = [Math::Exp, Math::Exp2, Math::Log2, Math::Sin, Math::Cosh].map(|math| (math, 0.0));
    for (math, power) in unary.into_iter().chain([0.4545, 1.1, 2.4, -0.3].map(|it| (Math::Pow, it)))
    {
        for ([lo, hi], keeps_nan) in bounds.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            let clamped = |b: &mut Builder<'_>, x| {
                [(Alu::FMax, lo), (Alu::FMin, hi)].into_iter().fold(x, |x, (alu, bound)| {
                    let bound = b.f32(bound);
                    b.alu(alu, &if keeps_nan { [bound, x] } else { [x, bound] })
                })
            };
            let bounded = kernel_of(|b, x, _| {
                let operands = [clamped(b, x), b.f32(power)];
                b.math(math, &operands[..math.arity()])
            });
            let operands = run(&kernel_of(|b, x, _| clamped(b, x)), CpuTarget::Interpreter, &pairs);
            let operands: Vec<_> = operands.into_iter().map(|x| [x, power]).collect();
            let expected = run(&kernel(math, Some(power)), CpuTarget::Interpreter, &operands);
            for target in raddle_testkit::targets() {
                for (got, wanted) in run(&bounded, target, &pairs).into_iter().zip(&expected) {
                    assert!(
                        got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan(),
                        "{math:?} {power} in {lo:e}..{hi:e} on {target}: {got:e}, not {wanted:e}"
                    );
                }
            }
        }
    }
}

#[test]
fn divisions_that_leave_the_divider_round_correctly() {
    let step = crate::effort("RADDLE_MATH_STEP", 40_009) as usize;
    let floats = (0..=u32::MAX).step_by(step).chain(0..4000).map(f32::from_bits).chain(special());
    for divisor in [3.0, 7.0, 19.0, 255.0, 1023.0, 65535.0, 131_071.0] {
        // A second division makes the divider the limit. The maximum passes over its NaN.
        let kernel = kernel_of(|b, x, y| {
            let constant = b.f32(divisor);
            let quotients = [[y, y], [x, constant]].map(|pair| b.alu(Alu::FDiv, &pair));
            b.alu(Alu::FMax, &quotients)
        });
        let mut pairs = floats.clone().map(|x| [x, f32::NAN]).peekable();
        while pairs.peek().is_some() {
            let batch: Vec<_> = pairs.by_ref().take(BATCH).collect();
            for ([x, _], got) in batch.iter().zip(run(&kernel, CpuTarget::best(), &batch)) {
                assert!(
                    got.to_bits() == (x / divisor).to_bits() || x.is_nan() && got.is_nan(),
                    "{x:e} / {divisor}"
                );
            }
        }
    }
}

#[test]
fn round_arguments_give_round_results() {
    let pi = PI as f32;
    for (math, pair, expected) in [
        (Math::Cos, [0.0, 0.0], 1.0),
        (Math::Cos, [pi, 0.0], -1.0),
        (Math::Sin, [0.0, 0.0], 0.0),
        (Math::Sin, [pi / 2.0, 0.0], 1.0),
        (Math::Exp, [0.0, 0.0], 1.0),
        (Math::Cosh, [0.0, 0.0], 1.0),
        (Math::Acos, [1.0, 0.0], 0.0),
        (Math::Pow, [2.0, -20.0], 1.0 / 1_048_576.0),
    ] {
        assert_eq!(
            run(&kernel(math, None), CpuTarget::best(), &[pair]),
            [expected],
            "{math:?}{pair:?}"
        );
    }
}

/// What `kernel` gives on the worst device that Vulkan allows: a multiply-add rounds twice, and
/// division, square root and conversion give nonsense wherever Vulkan sets no result.
fn run_on_weak_device(mut kernel: Kernel, pairs: &[[f32; 2]]) -> Vec<f32> {
    kernel =
        PixelKernel::new(kernel, None, MathTarget::Vulkan { ieee_division: false }).after(&PREPARE);
    raddle_opt::rewrite(kernel.function_mut(), |b, inst| {
        let (Op::Alu(alu), args) = (b.function[inst].op, b.function.args(inst).to_vec()) else {
            return None;
        };
        let domains: &[[f32; 2]] = match alu {
            Alu::Fma => {
                let product = b.alu(Alu::FMul, &args[..2]);
                return Some(b.alu(Alu::FAdd, &[product, args[2]]));
            }
            Alu::FDiv => &[[0.0, f32::MAX], [f32::MIN_POSITIVE, 1.0 / f32::MIN_POSITIVE]],
            Alu::Sqrt => &[[f32::from_bits(1), f32::MAX]],
            Alu::FToS => &[[0.0, i32::MAX as f32]],
            _ => return None,
        };
        let ty = b.function[inst].ty;
        let (mut result, nonsense) = (b.inst(Op::Alu(alu), ty, &args), b.literal(ty, 0x4321_0000));
        for (&arg, domain) in args.iter().zip(domains) {
            let magnitude = if alu == Alu::Sqrt { arg } else { b.alu(Alu::FAbs, &[arg]) };
            for (comparison, &limit) in [Alu::FGe, Alu::FLe].into_iter().zip(domain) {
                let limit = b.f32(limit);
                let is_inside = b.alu(comparison, &[magnitude, limit]);
                result = b.select(is_inside, result, nonsense);
            }
        }
        // The sign of a quotient of 0 may be lost.
        let zero = b.f32(0.0);
        let is_zero = (alu == Alu::FDiv).then(|| b.alu(Alu::FEq, &[args[0], zero]));
        Some(is_zero.map_or(result, |is_zero| b.select(is_zero, zero, result)))
    });
    // It is no kernel for a CPU any more, so it goes straight to the IR's interpreter.
    let program = Program::new(&kernel.module, kernel.function()).unwrap();
    let (mut machine, mut results) = (program.machine(), Vec::new());
    for pair in pairs {
        let mut host = |op, [sample, ..]: [u32; 3]| {
            match op {
                PixelOp::Read(input, _) => return pair[input as usize].to_bits(),
                PixelOp::Write(_) => results.push(f32::from_bits(sample)),
                _ => {}
            }
            0
        };
        machine.run(&[], &mut host).unwrap();
    }
    results
}

#[test]
fn functions_keep_their_bounds_on_a_weak_device() {
    let is_usual = |x: f32| !x.is_subnormal() && (x.is_sign_positive() || !x.is_nan());
    let pairs: Vec<_> =
        pairs().into_iter().filter(|pair| pair.iter().all(|&it| is_usual(it))).collect();
    for &math in Math::ALL {
        let results = run_on_weak_device(kernel(math, None), &pairs);
        pairs.iter().zip(results).for_each(|(&pair, got)| check(math, pair, got));
    }
}

#[test]
fn a_weak_device_gets_only_operands_that_it_has_results_for() {
    let check = |kernel, pairs: &[[f32; 2]], exact: fn(f32, f32) -> f32| {
        for (&[x, y], got) in pairs.iter().zip(run_on_weak_device(kernel, pairs)) {
            let (exact, distance) = (exact(x, y), got.to_bits().abs_diff(exact(x, y).to_bits()));
            let allowed = if exact.is_normal() || exact.is_subnormal() { 2 } else { 0 };
            assert!(distance <= allowed || got.is_nan() && exact.is_nan(), "{x:e}, {y:e}: {got:e}");
        }
    };
    let to_integer = kernel_of(|b, x, _| {
        let integer = b.convert(Alu::FToS, Type::I32, x);
        b.convert(Alu::SToF, Type::F32, integer)
    });
    check(to_integer, &pairs(), |x, _| x as i32 as f32);
    check(kernel_of(|b, x, _| b.alu(Alu::Sqrt, &[x])), &pairs(), |x, _| x.sqrt());
    check(kernel_of(|b, x, y| b.alu(Alu::FDiv, &[x, y])), &pairs(), |x, y| x / y);
    for (constant, side) in special().flat_map(|it| [(it, 0), (it, 1)]) {
        let kernel = kernel_of(|b, x, y| {
            let mut operands = [x, y];
            operands[side] = b.f32(constant);
            b.alu(Alu::FDiv, &operands)
        });
        let pairs = special().map(|it| if side == 0 { [constant, it] } else { [it, constant] });
        check(kernel, &pairs.collect::<Vec<_>>(), |x, y| x / y);
    }
}
