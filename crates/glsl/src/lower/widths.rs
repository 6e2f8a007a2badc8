//! Bit functions and derivatives on scalars of other widths than 32 bits, for which Vulkan has no
//! instructions.

use raddle_ir::{Alu, Intrinsic, Scalar, Type};

use super::Lowerer;
use super::conversion::integer;
use super::value::Rvalue;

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

impl Lowerer<'_> {
    /// The result of `intrinsic`, if it is one of these and its operand has such a width.
    pub(super) fn at_32_bits(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        args: &[Rvalue],
    ) -> Option<Rvalue> {
        use Intrinsic::*;
        let from = args.first()?.ty.component().filter(|it| it.bits() != 32)?;
        let result = match intrinsic {
            _ if is_derivative(intrinsic) => {
                let single = self.convert(args[0], Scalar::F32);
                self.intrinsic(intrinsic, single.ty, &[single])
            }
            BitCount | FindILsb | FindUMsb | FindSMsb if from.bits() == 64 => {
                self.on_halves(intrinsic, args[0])
            }
            BitCount | FindILsb | FindUMsb | FindSMsb | BitReverse | BitFieldSExtract
            | BitFieldUExtract | BitFieldInsert => {
                // Counting must not see the copies of a sign.
                let narrow = if intrinsic == BitCount { integer(from.bits(), false) } else { from };
                let mut wide = args.to_vec();
                for arg in wide.iter_mut().filter(|arg| arg.ty == args[0].ty) {
                    let value = self.convert(*arg, narrow);
                    *arg = self.convert(value, integer(32, narrow.is_signed()));
                }
                let result = self.intrinsic(intrinsic, wide[0].ty, &wide);
                let excess = self.splat(Rvalue::u32(32 - from.bits()), ty.rows());
                if intrinsic == BitReverse {
                    self.alu(Alu::UShr, result.ty, &[result, excess])
                } else {
                    result
                }
            }
            _ => return None,
        };
        Some(self.convert(result, ty.component()?))
    }

    /// A count or position of bits in 64-bit integers, from those in their halves.
    fn on_halves(&mut self, mut intrinsic: Intrinsic, mut value: Rvalue) -> Rvalue {
        let (rows, words) = (value.ty.rows(), value.ty.with_component(Scalar::I32));
        let [zero, thirty_two, top] =
            [0, 32, 63].map(|number| self.filled(Scalar::I32, rows, number));
        if intrinsic == Intrinsic::FindSMsb {
            let signs = self.alu(Alu::SShr, value.ty, &[value, top]);
            (intrinsic, value) =
                (Intrinsic::FindUMsb, self.alu(Alu::BitXor, value.ty, &[value, signs]));
        }
        let [low, high] =
            [value, self.alu(Alu::UShr, value.ty, &[value, thirty_two])].map(|half| {
                let half = self.convert(half, Scalar::I32);
                self.intrinsic(intrinsic, words, &[half])
            });
        if intrinsic == Intrinsic::BitCount {
            return self.alu(Alu::IAdd, words, &[low, high]);
        }
        // "No bit" is -1, which setting bit 5 leaves as it is.
        let high = self.alu(Alu::BitOr, words, &[high, thirty_two]);
        let [first, second] =
            if intrinsic == Intrinsic::FindILsb { [low, high] } else { [high, low] };
        let is_found = self.alu(Alu::SGe, words.with_component(Scalar::Bool), &[first, zero]);
        self.alu(Alu::Select, words, &[is_found, first, second])
    }
}
