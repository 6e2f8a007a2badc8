//! Bit functions and derivatives on types that are not 32 bits wide. Vulkan has no instructions
//! for those, so they are computed with the 32-bit ones.

use raddle_ir::{Alu, Intrinsic, Scalar, Type};

use crate::emit::Emitter;
use crate::types::{integer_type, usual_type};
use crate::value::Rvalue;

pub(super) fn is_derivative(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        DPdx | DPdy
            | Fwidth
            | DPdxFine
            | DPdyFine
            | FwidthFine
            | DPdxCoarse
            | DPdyCoarse
            | FwidthCoarse
    )
}

/// The result of `intrinsic`, if it is one of these functions and its operand has another width.
pub(super) fn at_32_bits(
    emit: &mut Emitter,
    intrinsic: Intrinsic,
    ty: Type,
    args: &[Rvalue],
) -> Option<Rvalue> {
    use Intrinsic::*;
    let from = args.first()?.ty.component().filter(|scalar| scalar.bits() != 32)?;
    let result = match intrinsic {
        _ if is_derivative(intrinsic) => {
            let single = emit.convert(args[0], Scalar::F32);
            emit.intrinsic(intrinsic, single.ty, &[single])
        }
        BitCount | FindILsb | FindUMsb | FindSMsb if from.bits() == 64 => {
            on_halves(emit, intrinsic, args[0])
        }
        BitCount | FindILsb | FindUMsb | FindSMsb | BitReverse | BitFieldSExtract
        | BitFieldUExtract | BitFieldInsert => on_widened(emit, intrinsic, from, args),
        _ => return None,
    };
    Some(emit.convert(result, ty.component()?))
}

/// A bit function on integers of 8 or 16 bits.
#[cold]
fn on_widened(emit: &mut Emitter, intrinsic: Intrinsic, from: Scalar, args: &[Rvalue]) -> Rvalue {
    // Counting must not see the copies of a sign bit.
    let narrow =
        if intrinsic == Intrinsic::BitCount { integer_type(from.bits(), false) } else { from };
    let mut wide = args.to_vec();
    for arg in &mut wide {
        if arg.ty == args[0].ty {
            *arg = emit.convert_through(*arg, narrow, usual_type(narrow));
        }
    }
    let result = emit.intrinsic(intrinsic, wide[0].ty, &wide);
    // Reversing leaves the bits at the top of the word.
    let excess = emit.splat(Rvalue::u32(32 - from.bits()), result.ty.rows());
    if intrinsic == Intrinsic::BitReverse {
        emit.alu(Alu::UShr, result.ty, &[result, excess])
    } else {
        result
    }
}

/// A count or position of bits in 64-bit integers, from those in their halves.
#[cold]
fn on_halves(emit: &mut Emitter, mut intrinsic: Intrinsic, mut value: Rvalue) -> Rvalue {
    let words = value.ty.with_component(Scalar::I32);
    let zero = emit.filled(Scalar::I32, words.rows(), 0);
    let thirty_two = emit.filled(Scalar::I32, words.rows(), 32);
    let top = emit.filled(Scalar::I32, words.rows(), 63);
    // In a negative number, the bit to find is the highest zero.
    if intrinsic == Intrinsic::FindSMsb {
        let signs = emit.alu(Alu::SShr, value.ty, &[value, top]);
        value = emit.alu(Alu::BitXor, value.ty, &[value, signs]);
        intrinsic = Intrinsic::FindUMsb;
    }

    let shifted = emit.alu(Alu::UShr, value.ty, &[value, thirty_two]);
    let mut on_low_word = |value| {
        let word = emit.convert(value, Scalar::I32);
        emit.intrinsic(intrinsic, words, &[word])
    };
    let low = on_low_word(value);
    let high = on_low_word(shifted);
    if intrinsic == Intrinsic::BitCount {
        return emit.alu(Alu::IAdd, words, &[low, high]);
    }

    // Setting bit 5 adds 32 to a position, and leaves the -1 that means "no bit" as it is.
    let high = emit.alu(Alu::BitOr, words, &[high, thirty_two]);
    let (first, second) = if intrinsic == Intrinsic::FindILsb { (low, high) } else { (high, low) };
    let is_found = emit.alu(Alu::SGe, words.with_component(Scalar::Bool), &[first, zero]);
    emit.alu(Alu::Select, words, &[is_found, first, second])
}
