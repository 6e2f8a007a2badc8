//! The definitions that take the place of the instruction, because they are short or work on handles
//! and pointers.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::spirv::Dim;
use raddle_ir::{
    Alu, Annotations, Builder, Member, Module, Op, Scalar, StructData, Type, TypeData, Types, Value,
};
use rustc_hash::FxHashMap;

use super::term::{Code, Term, Terms};

/// Emits what replaces `inst`, if it has such a definition, and otherwise nothing.
pub(super) fn expand(
    module: &mut Module,
    pairs: &mut FxHashMap<[Type; 2], Type>,
    b: &mut Builder<'_>,
    inst: Value,
) -> Option<Value> {
    let node = b.function[inst];
    node.ty.component()?;
    if let Op::Intrinsic(Modf | Frexp) = node.op {
        return store_second_result(&mut module.types, pairs, b, inst);
    }
    let args = b.function.args(inst).to_vec();
    let value = Code::append(b, &mut module.constants, node.flags, |code| {
        let args: Terms<'_> = args.iter().map(|&arg| code.term(arg)).collect();
        let term = match node.op {
            Op::Alu(alu) => of_alu(alu, node.ty, &args),
            Op::Intrinsic(it) => of_intrinsic(it, node.ty, &args)
                .or_else(|| project(&module.types, it, node.ty, &args)),
            _ => None,
        };
        Some(term?.value)
    })?;
    // A sample keeps its precision, which the terms give only to arithmetic.
    if matches!(node.op, Op::Intrinsic(it) if it.image_mask_position().is_some()) {
        b.function[value].flags = node.flags;
    }
    Some(value)
}

fn of_alu<'a>(alu: Alu, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    let code = args[0].code;
    match (alu, args) {
        (Alu::Fma, &[a, b, c]) => Some(a * b + c),
        (Alu::Select | Alu::And | Alu::Or, [first, ..]) if first.ty.rows() > 1 => {
            let scalar = Type::scalar(ty.component()?);
            let component = |index| {
                let operands: Terms<'_> = args.iter().map(|arg| arg.at(index)).collect();
                code.emit(Op::Alu(alu), scalar, &operands)
            };
            Some(code.compose(ty, &(0..ty.rows()).map(component).collect::<Terms<'_>>()))
        }
        _ => None,
    }
}

fn of_intrinsic<'a>(intrinsic: Intrinsic, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    Some(match (intrinsic, args) {
        (ExpectKHR, &[value, _]) if value.ty == ty => value,
        (FmaKHR, &[a, b, c]) => a * b + c,
        (Radians | Degrees, &[x]) => intrinsic.scalar_formula(x, x, x)?,
        (SSign, &[x]) => x.signed().clamp(-1, 1).cast(ty.component()?),
        (NClamp, &[x, low, high]) => x.call(NMax, &[low]).call(NMin, &[high]),
        (SubgroupAllEqualKHR, &[x]) if x.ty == Type::BOOL => {
            x.call(SubgroupAllKHR, &[]) | !x.call(SubgroupAnyKHR, &[])
        }
        (GroupNonUniformAllEqual, &[scope, x]) if x.ty.columns() == 1 => all_equal(scope, x)?,
        (_, &[a, b]) if a.ty == b.ty && is_float(a.ty) => compare(intrinsic, ty, a, b)?,
        _ => return None,
    })
}

/// Whether all invocations have the first one's `x`.
fn all_equal<'a>(scope: Term<'a>, x: Term<'a>) -> Option<Term<'a>> {
    let group = |op, ty, value| x.code.emit(Op::Intrinsic(op), ty, &[scope, value]);
    let all = |truth| group(GroupNonUniformAll, Type::BOOL, truth);
    let is_same = |part: Term<'a>| match part.ty {
        Type::BOOL => all(part) | !group(GroupNonUniformAny, Type::BOOL, part),
        ty => all(part.equals(group(GroupNonUniformBroadcastFirst, ty, part))),
    };
    x.ty.component()?;
    x.components().into_iter().map(is_same).reduce(|a, b| a & b)
}

fn is_float(ty: Type) -> bool {
    ty.columns() == 1 && ty.component().is_some_and(Scalar::is_float)
}

fn compare<'a>(intrinsic: Intrinsic, ty: Type, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    Some(match intrinsic {
        _ if ty != a.ty.with_component(Scalar::Bool) => return None,
        FOrdNotEqual => a.less(b) | a.greater(b),
        FUnordEqual => !(a.less(b) | a.greater(b)),
        FUnordLessThan => !a.binary(Alu::FGe, b),
        FUnordGreaterThan => !a.binary(Alu::FLe, b),
        FUnordLessThanEqual => !a.greater(b),
        FUnordGreaterThanEqual => !a.less(b),
        _ => return None,
    })
}

/// A projective sample as a plain one. The divisor follows the coordinates that the image needs.
fn project<'a>(types: &Types, it: Intrinsic, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    let (plain, has_reference) = match it {
        ImageSampleProjImplicitLod => (ImageSampleImplicitLod, false),
        ImageSampleProjExplicitLod => (ImageSampleExplicitLod, false),
        ImageSampleProjDrefImplicitLod => (ImageSampleDrefImplicitLod, true),
        ImageSampleProjDrefExplicitLod => (ImageSampleDrefExplicitLod, true),
        _ => return None,
    };
    let &[handle, place, ref rest @ ..] = args else { return None };
    let TypeData::SampledImage(image) = types.get(handle.ty) else { return None };
    let TypeData::Image(image) = types.get(image) else { return None };
    let count = match image.dim {
        Dim::Dim1D => 1,
        Dim::Dim3D => 3,
        _ => 2,
    };
    let lacks_reference = has_reference && !rest.first().is_some_and(|it| is_float(it.ty));
    if !is_float(place.ty) || place.ty.rows() <= count || lacks_reference {
        return None;
    }
    let code = handle.code;
    let mut args = Terms::from_slice(args);
    args[1] = leading(place, count) / place.at(count);
    if has_reference {
        args[2] = args[2] / place.at(count).convert(Alu::FConvert, args[2].scalar());
    }
    Some(code.emit(Op::Intrinsic(plain), ty, &args))
}

/// The first `count` components of a vector.
fn leading(vector: Term<'_>, count: u32) -> Term<'_> {
    if count == 1 {
        return vector.at(0);
    }
    let picks = (0..count).map(|index| vector.code.constant(Type::VOID, &[index.into()]));
    let args: Terms<'_> = [vector; 2].into_iter().chain(picks).collect();
    vector.code.emit(Op::Shuffle, Type::vector(vector.scalar(), count), &args)
}

/// `modf` or `frexp` with a pointer, as the form that returns both results.
fn store_second_result(
    types: &mut Types,
    pairs: &mut FxHashMap<[Type; 2], Type>,
    b: &mut Builder<'_>,
    inst: Value,
) -> Option<Value> {
    let &[x, pointer] = b.function.args(inst) else { return None };
    let parts = [b.function[inst].ty, types.pointee(b.function[pointer].ty)?];
    let (intrinsic, name, names) = match b.function[inst].op {
        Op::Intrinsic(Modf) => (ModfStruct, "ModfResult", ["fraction", "whole"]),
        _ => (FrexpStruct, "FrexpResult", ["significand", "exponent"]),
    };
    let pair = *pairs.entry(parts).or_insert_with(|| {
        let member = |(ty, name)| Member { ty, annotations: Annotations::named(name) };
        let members = parts.into_iter().zip(names).map(member).collect();
        types.add_struct(StructData { members, annotations: Annotations::named(name) })
    });
    let both = b.inst(Op::Intrinsic(intrinsic), pair, &[x]);
    let [first, second] = [0, 1].map(|index| {
        let step = b.immediate(index);
        b.inst(Op::Extract, parts[index as usize], &[both, step])
    });
    b.store(pointer, second);
    Some(first)
}
