//! The definitions of functions of integers. Those that count or move bits are for 32 of them.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::Scalar::{I32, U32};

use super::term::Term;

/// The remainder with the sign of `y`. It avoids `%`, which GLSL leaves undefined for negative operands.
pub(super) fn modulo<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (x, y) = (x.signed(), y.signed());
    let rest = x - x / y * y;
    rest.unless((rest ^ y).less(0), rest + y).unless(rest.equals(0), 0)
}

/// The result of a function of bits, in either sign.
pub(super) fn of_bits<'a>(intrinsic: Intrinsic, args: &[Term<'a>]) -> Option<Term<'a>> {
    let x = || args[0].unsigned();
    Some(match (intrinsic, args) {
        (BitCount, _) => count(x()),
        (BitReverse, _) => reverse(x()),
        (FindILsb, _) => (x() & (!x() + 1)).call_to(FindUMsb, I32),
        (FindSMsb, &[a]) => (a.signed() ^ (a.signed() >> 31)).unsigned().call_to(FindUMsb, I32),
        (FindUMsb, _) => {
            let smeared = [1, 2, 4, 8, 16].into_iter().fold(x(), |x, by: i64| x | (x >> by));
            smeared.call_to(BitCount, I32) - 1
        }
        (BitFieldInsert, &[_, insert, offset, bits]) => {
            let mask = low_bits(bits) << shift(offset);
            (x() & !mask) | ((insert.unsigned() << shift(offset)) & mask)
        }
        (BitFieldUExtract, &[_, offset, bits]) => (x() >> shift(offset)) & low_bits(bits),
        (BitFieldSExtract, &[_, offset, bits]) => {
            let mask = low_bits(bits);
            let sign = mask ^ (mask >> 1);
            (((x() >> shift(offset)) & mask) ^ sign) - sign
        }
        _ => return None,
    })
}

/// An empty field may start at bit 32, which is too far for a shift.
fn shift(offset: Term<'_>) -> Term<'_> {
    offset.cast(U32) & 31
}

/// A mask of 0 to 32 bits.
fn low_bits(count: Term<'_>) -> Term<'_> {
    let count = count.cast(U32);
    ((count.number(1) << shift(count)) - 1).unless(count.greater(31), 0xFFFF_FFFF)
}

fn count(x: Term<'_>) -> Term<'_> {
    let pairs = x - ((x >> 1) & 0x5555_5555);
    let nibbles = (pairs & 0x3333_3333) + ((pairs >> 2) & 0x3333_3333);
    (((nibbles + (nibbles >> 4)) & 0x0F0F_0F0F) * 0x0101_0101) >> 24
}

fn reverse(x: Term<'_>) -> Term<'_> {
    let steps: [(i64, i64); 4] =
        [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF)];
    let x = steps.into_iter().fold(x, |x, (by, mask)| ((x >> by) & mask) | ((x & mask) << by));
    (x >> 16) | (x << 16)
}

/// The low and the high word of a sum, a difference or a product.
pub(super) fn extended<'a>(intrinsic: Intrinsic, a: Term<'a>, b: Term<'a>) -> [Term<'a>; 2] {
    let (x, y) = (a.unsigned(), b.unsigned());
    let last = i64::from(x.scalar().bits()) - 1;
    match intrinsic {
        IAddCarry => [x + y, x.number(0).unless((x + y).less(x), 1)],
        ISubBorrow => [x - y, x.number(0).unless(x.less(y), 1)],
        UMulExtended => [x * y, high_product(x, y)],
        _ => {
            let [x_sign, y_sign] = [a, b].map(|it| (it.signed() >> last).unsigned());
            [x * y, high_product(x, y) - (x_sign & y) - (y_sign & x)]
        }
    }
}

/// Long multiplication in half words, in which no sum overflows.
fn high_product<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let half = i64::from(x.scalar().bits() / 2);
    let mask = (1_i64 << half) - 1;
    let first = (x >> half) * (y & mask) + (((x & mask) * (y & mask)) >> half);
    let second = (x & mask) * (y >> half) + (first & mask);
    (x >> half) * (y >> half) + (first >> half) + (second >> half)
}
