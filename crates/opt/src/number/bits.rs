//! Bit fields and bit counts of integers of any width.

use raddle_ir::Scalar::{F32, I32, U32};

use super::Number;

impl Number<'_> {
    /// An integer of this type with so many low bits set. `count` is an unsigned word.
    fn low_bits(self, count: Self) -> Self {
        (!(self.constant(-1) << count)).unless(count.ge(self.scalar.bits()), -1)
    }

    /// The field of `count` bits from `offset` on, extended as this type is.
    pub(crate) fn extract_field(self, offset: Self, count: Self) -> Self {
        if !self.scalar.is_signed() {
            return (self >> offset) & self.low_bits(count);
        }
        // Shift counts are modulo the width, so these are what the field leaves above and beside it.
        ((self << -(offset + count)) >> -count).unless(count.equals(0), 0)
    }

    /// This integer with the low `count` bits of `field` in place of those from `offset` on.
    pub(crate) fn insert_field(self, field: Self, offset: Self, count: Self) -> Self {
        let mask = self.low_bits(count) << offset;
        self & !mask | (field << offset) & mask
    }

    /// The number of bits that are set, as an unsigned word.
    pub(crate) fn count_ones(self) -> Self {
        let in_bytes = |word: Self| {
            let pairs = word - ((word >> 1) & 0x5555_5555);
            let nibbles = (pairs & 0x3333_3333) + ((pairs >> 2) & 0x3333_3333);
            (nibbles + (nibbles >> 4)) & 0x0F0F_0F0F
        };
        let [low, high] = self.halves();
        match self.scalar.bits() {
            8 => in_bytes(low),
            16 => {
                let bytes = in_bytes(low);
                (bytes + (bytes >> 8)) & 0xFF
            }
            32 => (in_bytes(low) * 0x0101_0101) >> 24,
            _ => ((in_bytes(low) + in_bytes(high)) * 0x0101_0101) >> 24,
        }
    }

    /// The same bits in the opposite order.
    pub(crate) fn reverse_bits(self) -> Self {
        let reverse = |word: Self| {
            let swaps = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF)];
            let swap =
                |word: Self, (by, mask): (u32, u32)| (word >> by) & mask | (word & mask) << by;
            let word = swaps.into_iter().fold(word, swap);
            word >> 16 | word << 16
        };
        let [low, high] = self.halves();
        match self.scalar.bits() {
            64 => Self::from_halves([high, low].map(reverse)),
            bits => reverse(low) >> (32 - bits),
        }
        .retyped(self.scalar)
    }

    /// The position of the highest bit that is set, or -1, as a signed word.
    pub(crate) fn highest_one(self) -> Self {
        let [low, high] = self.halves();
        if self.scalar.bits() == 64 {
            return (high.highest_one() + 32).unless(high.equals(0), low.highest_one());
        }
        // It is the exponent of the number as a float, which cannot round up to the next power of 2 once
        // the bit after the highest is clear. The top bit becomes the sign, which is past the exponent.
        let float = (low & !(low >> 1)).signed().to(F32);
        ((float.bitcast(U32) >> 23).retyped(I32) - 127).clamp(-1, 31)
    }

    /// The position of the lowest bit that is set, or -1, as a signed word.
    pub(crate) fn lowest_one(self) -> Self {
        (self & -self).highest_one()
    }
}
