//! Defines the built-in functions that a language lacks, in terms of those that all have.
//!
//! A definition may use another function that has one, but never in a cycle. So offering the new code
//! again comes to an end after a few rounds.

mod floats;
mod inline;
mod integers;
mod term;

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::edit::with_function;
use raddle_ir::query::insts;
use raddle_ir::{
    Alu, Annotations, Block, Builder, Flags, Func, Function, Module, Op, Scalar, Type, Types, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::rewrite;
use term::{Code, Term, Terms};

/// Replaces each instruction for which `lacks` holds, and which has a definition here, by a few others
/// or by a call of a new function. The new code is offered to `lacks` as well.
///
/// The new functions are not in `functions`, so the caller must list those again.
pub fn supply_functions(
    module: &mut Module,
    functions: &[Func],
    lacks: impl Fn(&Types, &Function, Value) -> bool,
) {
    let mut supplier = Supplier { pending: functions.to_vec(), ..Supplier::default() };
    while let Some(func) = supplier.pending.pop() {
        with_function(
            module,
            func,
            |module, function| {
                while supplier.offer_all(module, function, &lacks) {}
            },
        );
    }
}

/// What tells one helper from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Signature {
    op: Op,
    result: Type,
    params: SmallVec<[Type; 4]>,
    is_precise: bool,
}

#[derive(Default)]
struct Supplier {
    /// The functions whose code has yet to be offered.
    pending: Vec<Func>,
    helpers: FxHashMap<Signature, Option<Func>>,
    /// The structs for the two results of `modf` and `frexp`.
    pairs: FxHashMap<[Type; 2], Type>,
}

impl Supplier {
    /// Returns whether the function got instructions that must be offered in turn.
    fn offer_all(
        &mut self,
        module: &mut Module,
        function: &mut Function,
        lacks: &impl Fn(&Types, &Function, Value) -> bool,
    ) -> bool {
        let lacks = |types: &Types, function: &Function, inst: Value| {
            matches!(function[inst].op, Op::Alu(_) | Op::Intrinsic(_))
                && lacks(types, function, inst)
        };
        if !insts(function).any(|inst| lacks(&module.types, function, inst)) {
            return false;
        }
        let mut has_grown = false;
        rewrite(function, |b, inst| {
            if !lacks(&module.types, b.function, inst) {
                return None;
            }
            let first_new = b.function.value_count();
            if let Some(value) = inline::expand(module, &mut self.pairs, b, inst) {
                super::edit::inherit_source(b.function, inst, value, first_new);
                has_grown = true;
                return Some(value);
            }
            self.call_helper(module, b.function, inst);
            None
        });
        has_grown
    }

    fn call_helper(&mut self, module: &mut Module, function: &mut Function, inst: Value) {
        let (node, args) = (function[inst], function.args(inst).to_vec());
        let signature = Signature {
            op: node.op,
            result: node.ty,
            params: args.iter().map(|&arg| function[arg].ty).collect(),
            is_precise: node.flags.contains(Flags::PRECISE),
        };
        let helper = *self.helpers.entry(signature).or_insert_with_key(|signature| {
            let helper = helper(module, signature)?;
            let func = module.functions.push(helper);
            self.pending.push(func);
            Some(func)
        });
        let Some(helper) = helper else { return };
        function.rewrite(inst, Op::Call(helper), &args);
        // The rules of arithmetic mean nothing on a call.
        function[inst].flags = Flags::NONE;
        if let Some(annotations) = function.value_annotations.get_mut(&inst) {
            annotations.decorations.clear();
        }
    }
}

fn helper(module: &mut Module, signature: &Signature) -> Option<Function> {
    let (name, param_names) = names(signature.op)?;
    let is_number = |ty: &Type| ty.component().is_some_and(|scalar| !scalar.is_compact());
    if param_names.len() != signature.params.len() || !signature.params.iter().all(is_number) {
        return None;
    }
    let mut function = Function::new(signature.result);
    function.annotations = Annotations::named(name);
    for (&ty, name) in signature.params.iter().zip(param_names) {
        let param = function.add_param(Block::ENTRY, ty);
        function.value_annotations.insert(param, Annotations::named(name));
    }
    let params = function.params().to_vec();
    let flags = if signature.is_precise { Flags::PRECISE } else { Flags::NONE };
    let mut b = Builder::new(&mut function);
    let result = Code::append(&mut b, &mut module.constants, flags, |code| {
        let args: Terms<'_> = params.iter().map(|&param| code.term(param)).collect();
        Some(define(&module.types, signature.op, signature.result, &args)?.value)
    })?;
    b.ret(Some(result));
    Some(function)
}

/// The names of the helper for `op` and of its parameters, which are GLSL's where it has any.
fn names(op: Op) -> Option<(&'static str, &'static [&'static str])> {
    let intrinsic = match op {
        Op::Alu(Alu::SMod) => return Some(("smod", &["x", "y"])),
        Op::Intrinsic(intrinsic) => intrinsic,
        _ => return None,
    };
    Some(match intrinsic {
        FMod => ("mod", &["x", "y"]),
        FRem => ("rem", &["x", "y"]),
        FSign => ("sign", &["x"]),
        Asinh => ("asinh", &["x"]),
        Acosh => ("acosh", &["x"]),
        Atanh => ("atanh", &["x"]),
        SmoothStep => ("smoothstep", &["edge0", "edge1", "x"]),
        MatrixInverse => ("inverse", &["m"]),
        Determinant => ("determinant", &["m"]),
        OuterProduct => ("outerProduct", &["c", "r"]),
        Length => ("length", &["x"]),
        Distance => ("distance", &["p0", "p1"]),
        Normalize => ("normalize", &["x"]),
        Reflect => ("reflect", &["i", "n"]),
        Refract => ("refract", &["i", "n", "eta"]),
        FaceForward => ("faceforward", &["n", "i", "nref"]),
        IsNan => ("isnan", &["x"]),
        IsInf => ("isinf", &["x"]),
        NMin => ("nmin", &["x", "y"]),
        NMax => ("nmax", &["x", "y"]),
        QuantizeToF16 => ("quantizeToF16", &["x"]),
        Ldexp => ("ldexp", &["x", "exponent"]),
        ModfStruct => ("modf", &["x"]),
        FrexpStruct => ("frexp", &["x"]),
        IAddCarry => ("uaddCarry", &["x", "y"]),
        ISubBorrow => ("usubBorrow", &["x", "y"]),
        UMulExtended => ("umulExtended", &["x", "y"]),
        SMulExtended => ("imulExtended", &["x", "y"]),
        BitCount => ("bitCount", &["value"]),
        BitReverse => ("bitfieldReverse", &["value"]),
        FindILsb => ("findLSB", &["value"]),
        FindSMsb | FindUMsb => ("findMSB", &["value"]),
        BitFieldInsert => ("bitfieldInsert", &["base", "insert", "offset", "bits"]),
        BitFieldSExtract | BitFieldUExtract => ("bitfieldExtract", &["value", "offset", "bits"]),
        PackSnorm4x8 => ("packSnorm4x8", &["v"]),
        PackUnorm4x8 => ("packUnorm4x8", &["v"]),
        PackSnorm2x16 => ("packSnorm2x16", &["v"]),
        PackUnorm2x16 => ("packUnorm2x16", &["v"]),
        PackHalf2x16 => ("packHalf2x16", &["v"]),
        UnpackSnorm4x8 => ("unpackSnorm4x8", &["p"]),
        UnpackUnorm4x8 => ("unpackUnorm4x8", &["p"]),
        UnpackSnorm2x16 => ("unpackSnorm2x16", &["p"]),
        UnpackUnorm2x16 => ("unpackUnorm2x16", &["p"]),
        UnpackHalf2x16 => ("unpackHalf2x16", &["p"]),
        _ => return None,
    })
}

/// The body of a helper.
fn define<'a>(types: &Types, op: Op, result: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    let [a, b, c] = std::array::from_fn(|at| args[at.min(args.len() - 1)]);
    let Op::Intrinsic(intrinsic) = op else {
        return Some(integers::modulo(a, b).cast(result.component()?));
    };
    let Some(to) = result.component() else { return define_pair(types, intrinsic, result, a, b) };
    let value = match intrinsic {
        PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => {
            floats::pack(intrinsic, a).cast(to)
        }
        UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => {
            floats::unpack(intrinsic, a, result.rows())
        }
        FMod | SmoothStep => intrinsic.scalar_formula(a, b, c)?,
        MatrixInverse | Determinant | OuterProduct | Length | Distance | Normalize | Reflect
        | Refract | FaceForward => {
            let components: Vec<_> = args.iter().map(|arg| arg.components()).collect();
            a.code.compose(result, &intrinsic.vector_formula(a.ty, &components)?)
        }
        // The verifier does not check the operands of all of these.
        _ if a.ty.columns() > 1 || (intrinsic == FRem && a.ty != b.ty) => return None,
        _ if a.scalar().is_float() => floats::of_components(intrinsic, args)?,
        _ if a.scalar().bits() == 32 => integers::of_bits(intrinsic, args)?.cast(to),
        _ => return None,
    };
    (value.ty == result).then_some(value)
}

/// The body of a helper that returns a struct of two results.
fn define_pair<'a>(
    types: &Types,
    intrinsic: Intrinsic,
    result: Type,
    a: Term<'a>,
    b: Term<'a>,
) -> Option<Term<'a>> {
    let members = [types.part(result, Some(0))?, types.part(result, Some(1))?];
    let fits =
        |ty: &Type| ty.component().is_some() && (ty.columns(), ty.rows()) == (1, a.ty.rows());
    if ![a.ty, b.ty].iter().chain(&members).all(fits) || types.part(result, Some(2)).is_some() {
        return None;
    }
    let is_int = |ty: Type| ty.component().is_some_and(Scalar::is_int);
    let is_float = a.scalar().is_float() && members[0] == a.ty;
    let [first, second] = match intrinsic {
        ModfStruct if is_float && members[1] == a.ty => {
            [a - a.unary(Alu::Trunc), a.unary(Alu::Trunc)]
        }
        FrexpStruct if is_float && a.scalar() != Scalar::F64 && is_int(members[1]) => {
            floats::frexp(a)
        }
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended
            if is_int(a.ty) && [b.ty, members[0], members[1]] == [a.ty; 3] =>
        {
            integers::extended(intrinsic, a, b)
        }
        _ => return None,
    };
    let parts = [first.cast(members[0].component()?), second.cast(members[1].component()?)];
    Some(a.code.emit(Op::Construct, result, &parts))
}
