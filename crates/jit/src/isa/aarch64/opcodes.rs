//! The encodings of the instructions that are used.
//!
//! Each row gives an instruction in its first form, and the methods of [`Opcode`] make the others. A test
//! holds each row's text against a disassembler.

use raddle_ir::Alu;

use crate::isa::function::Condition;
use crate::lane::Lane;

/// An instruction whose fields for registers are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Opcode(pub(super) u32);

/// Where the numbers of registers go: the result, and the first to the third operand.
const FIELDS: [u32; 4] = [0, 5, 16, 10];

macro_rules! opcodes {
    ($($name:ident $bits:literal $text:literal;)*) => {
        $(#[doc = concat!("`", $text, "`")] pub(super) const $name: Opcode = Opcode($bits);)*
        #[cfg(test)]
        const ALL: &[(Opcode, &str)] = &[$(($name, $text),)*];
    };
}

// In each text, the registers 1 to 4 stand for the four fields.
opcodes! {
    // Integers in vectors. `lanes` sets their width.
    ADD 0x4e20_8400 "add v1.16b, v2.16b, v3.16b";
    SUB 0x6e20_8400 "sub v1.16b, v2.16b, v3.16b";
    MUL 0x4e20_9c00 "mul v1.16b, v2.16b, v3.16b";
    MLA 0x4e20_9400 "mla v1.16b, v2.16b, v3.16b";
    MLS 0x6e20_9400 "mls v1.16b, v2.16b, v3.16b";
    SMIN 0x4e20_6c00 "smin v1.16b, v2.16b, v3.16b";
    SMAX 0x4e20_6400 "smax v1.16b, v2.16b, v3.16b";
    UMIN 0x6e20_6c00 "umin v1.16b, v2.16b, v3.16b";
    UMAX 0x6e20_6400 "umax v1.16b, v2.16b, v3.16b";
    UQSUB 0x6e20_2c00 "uqsub v1.16b, v2.16b, v3.16b";
    UABD 0x6e20_7400 "uabd v1.16b, v2.16b, v3.16b";
    SSHL 0x4e20_4400 "sshl v1.16b, v2.16b, v3.16b";
    USHL 0x6e20_4400 "ushl v1.16b, v2.16b, v3.16b";
    CMEQ 0x6e20_8c00 "cmeq v1.16b, v2.16b, v3.16b";
    CMGT 0x4e20_3400 "cmgt v1.16b, v2.16b, v3.16b";
    CMGE 0x4e20_3c00 "cmge v1.16b, v2.16b, v3.16b";
    CMHI 0x6e20_3400 "cmhi v1.16b, v2.16b, v3.16b";
    CMHS 0x6e20_3c00 "cmhs v1.16b, v2.16b, v3.16b";
    UMAXP 0x6e20_a400 "umaxp v1.16b, v2.16b, v3.16b";
    ZIP1 0x4e00_3800 "zip1 v1.16b, v2.16b, v3.16b";
    ZIP2 0x4e00_7800 "zip2 v1.16b, v2.16b, v3.16b";
    UZP1 0x4e00_1800 "uzp1 v1.16b, v2.16b, v3.16b";
    UZP2 0x4e00_5800 "uzp2 v1.16b, v2.16b, v3.16b";
    ABS 0x4e20_b800 "abs v1.16b, v2.16b";
    NEG 0x6e20_b800 "neg v1.16b, v2.16b";
    ADDV 0x4e31_b800 "addv b1, v2.16b";

    // Those that change the width. `lanes` sets the narrow one, and `upper` which half of a vector has it.
    SADDL 0x0e20_0000 "saddl v1.8h, v2.8b, v3.8b";
    SADDW 0x0e20_1000 "saddw v1.8h, v2.8h, v3.8b";
    SSUBL 0x0e20_2000 "ssubl v1.8h, v2.8b, v3.8b";
    SSUBW 0x0e20_3000 "ssubw v1.8h, v2.8h, v3.8b";
    SMULL 0x0e20_c000 "smull v1.8h, v2.8b, v3.8b";
    SMLAL 0x0e20_8000 "smlal v1.8h, v2.8b, v3.8b";
    SMLSL 0x0e20_a000 "smlsl v1.8h, v2.8b, v3.8b";
    SQXTN 0x0e21_4800 "sqxtn v1.8b, v2.8h";
    SQXTUN 0x2e21_2800 "sqxtun v1.8b, v2.8h";

    // Shifts by a constant. `left` or `right` sets the width and the count.
    SHL 0x4f09_5400 "shl v1.16b, v2.16b, #0x1";
    SSHLL 0x0f09_a400 "sshll v1.8h, v2.8b, #0x1";
    SSHR 0x4f0f_0400 "sshr v1.16b, v2.16b, #0x1";
    SSRA 0x4f0f_1400 "ssra v1.16b, v2.16b, #0x1";
    SHRN 0x0f0f_8400 "shrn v1.8b, v2.8h, #0x1";
    SQSHRUN 0x2f0f_8400 "sqshrun v1.8b, v2.8h, #0x1";

    // Bits.
    AND 0x4e20_1c00 "and v1.16b, v2.16b, v3.16b";
    BIC 0x4e60_1c00 "bic v1.16b, v2.16b, v3.16b";
    ORR 0x4ea0_1c00 "orr v1.16b, v2.16b, v3.16b";
    ORN 0x4ee0_1c00 "orn v1.16b, v2.16b, v3.16b";
    EOR 0x6e20_1c00 "eor v1.16b, v2.16b, v3.16b";
    BSL 0x6e60_1c00 "bsl v1.16b, v2.16b, v3.16b";
    BIT 0x6ea0_1c00 "bit v1.16b, v2.16b, v3.16b";
    BIF 0x6ee0_1c00 "bif v1.16b, v2.16b, v3.16b";
    MVN 0x6e20_5800 "mvn v1.16b, v2.16b";
    ZEROS 0x6f00_e400 "movi v1.2d, #0x0";
    TBL 0x4e00_0000 "tbl v1.16b, {v2.16b}, v3.16b";

    // Floats. `doubles` gives them twice the width.
    FADD 0x4e20_d400 "fadd v1.4s, v2.4s, v3.4s";
    FSUB 0x4ea0_d400 "fsub v1.4s, v2.4s, v3.4s";
    FMUL 0x6e20_dc00 "fmul v1.4s, v2.4s, v3.4s";
    FDIV 0x6e20_fc00 "fdiv v1.4s, v2.4s, v3.4s";
    FMLA 0x4e20_cc00 "fmla v1.4s, v2.4s, v3.4s";
    FMLS 0x4ea0_cc00 "fmls v1.4s, v2.4s, v3.4s";
    FMIN 0x4ea0_f400 "fmin v1.4s, v2.4s, v3.4s";
    FMAX 0x4e20_f400 "fmax v1.4s, v2.4s, v3.4s";
    FMINNM 0x4ea0_c400 "fminnm v1.4s, v2.4s, v3.4s";
    FMAXNM 0x4e20_c400 "fmaxnm v1.4s, v2.4s, v3.4s";
    FABD 0x6ea0_d400 "fabd v1.4s, v2.4s, v3.4s";
    FCMEQ 0x4e20_e400 "fcmeq v1.4s, v2.4s, v3.4s";
    FCMGE 0x6e20_e400 "fcmge v1.4s, v2.4s, v3.4s";
    FCMGT 0x6ea0_e400 "fcmgt v1.4s, v2.4s, v3.4s";
    FABS 0x4ea0_f800 "fabs v1.4s, v2.4s";
    FNEG 0x6ea0_f800 "fneg v1.4s, v2.4s";
    FSQRT 0x6ea1_f800 "fsqrt v1.4s, v2.4s";
    FRINTN 0x4e21_8800 "frintn v1.4s, v2.4s";
    FRINTM 0x4e21_9800 "frintm v1.4s, v2.4s";
    FRINTP 0x4ea1_8800 "frintp v1.4s, v2.4s";
    FRINTZ 0x4ea1_9800 "frintz v1.4s, v2.4s";
    FCVTZS 0x4ea1_b800 "fcvtzs v1.4s, v2.4s";
    FCVTNS 0x4e21_a800 "fcvtns v1.4s, v2.4s";
    SCVTF 0x4e21_d800 "scvtf v1.4s, v2.4s";
    FCVTL 0x0e21_7800 "fcvtl v1.4s, v2.4h";
    FCVTN 0x0e21_6800 "fcvtn v1.4h, v2.4s";
    FCMP 0x1e20_2000 "fcmp s2, s3";
    FMUL_ELEMENT 0x4f80_9000 "fmul v1.4s, v2.4s, v3.s[0]";
    FMLA_ELEMENT 0x4f80_1000 "fmla v1.4s, v2.4s, v3.s[0]";
    FMLS_ELEMENT 0x4f80_5000 "fmls v1.4s, v2.4s, v3.s[0]";

    // Single lanes.
    DUP_BYTE 0x4e01_0c00 "dup v1.16b, w2";
    DUP_HALF 0x4e02_0c00 "dup v1.8h, w2";
    DUP_WORD 0x4e04_0c00 "dup v1.4s, w2";
    FIRST_WORD 0x1e26_0000 "fmov w1, s2";
    LOWER_HALF 0x9e66_0000 "fmov x1, d2";
    UPPER_HALF 0x4e18_3c00 "mov x1, v2.d[1]";
    LD1_BYTE 0x0d40_0000 "ld1 {v1.b}[0], [x2]";
    LD1_HALF 0x0d40_4000 "ld1 {v1.h}[0], [x2]";
    LD1_WORD 0x0d40_8000 "ld1 {v1.s}[0], [x2]";
    LD1_PAIR 0x0d40_8400 "ld1 {v1.d}[0], [x2]";
    ST1_WORD 0x0d00_8000 "st1 {v1.s}[0], [x2]";
    LD1R 0x4d40_c800 "ld1r {v1.4s}, [x2]";

    // General registers. `wide` takes all 64 bits.
    S_ADD 0x0b00_0000 "add w1, w2, w3";
    S_SUB 0x4b00_0000 "sub w1, w2, w3";
    S_CMP 0x6b00_001f "cmp w2, w3";
    S_AND 0x0a00_0000 "and w1, w2, w3";
    S_ORR 0x2a00_0000 "orr w1, w2, w3";
    S_ORN 0x2a20_0000 "orn w1, w2, w3";
    S_EOR 0x4a00_0000 "eor w1, w2, w3";
    S_MADD 0x1b00_0000 "madd w1, w2, w3, w4";
    S_UMULL 0x9ba0_7c00 "umull x1, w2, w3";
    S_UDIV 0x1ac0_0800 "udiv w1, w2, w3";
    S_LSL 0x1ac0_2000 "lsl w1, w2, w3";
    S_LSR 0x1ac0_2400 "lsr w1, w2, w3";
    S_ASR 0x1ac0_2800 "asr w1, w2, w3";
    S_RBIT 0x5ac0_0000 "rbit w1, w2";
    S_CLZ 0x5ac0_1000 "clz w1, w2";
    S_SXTW 0x9340_7c00 "sxtw x1, w2";
    S_HIGH 0xd360_fc00 "lsr x1, x2, #0x20";
    S_ADD_SXTW 0x8b20_c000 "add x1, x2, w3, sxtw";
    S_CSEL 0x1a80_0000 "csel w1, w2, w3, eq";
    S_CSET_UNLESS 0x1a9f_07e0 "cset w1, ne";
    S_ADD_IMMEDIATE 0x1100_0000 "add w1, w2, #0x0";
    S_SUB_IMMEDIATE 0x5100_0000 "sub w1, w2, #0x0";
    S_CMP_IMMEDIATE 0x7100_001f "cmp w2, #0x0";
    S_AND_IMMEDIATE 0x1200_0000 "and w1, w2, #0x1";
    S_ORR_IMMEDIATE 0x3200_0000 "orr w1, w2, #0x1";
    S_EOR_IMMEDIATE 0x5200_0000 "eor w1, w2, #0x1";
    S_UBFM 0x5300_0000 "ubfx w1, w2, #0x0, #0x1";
    S_SBFM 0x1300_0000 "sbfx w1, w2, #0x0, #0x1";
    S_MOVZ 0x5280_0000 "mov w1, #0x0";
    S_MOVN 0x1280_0000 "mov w1, #0xffffffff";
    S_MOVK 0x7280_0000 "movk w1, #0x0";

    // Memory. A `Transfer` turns the first three into any load or store.
    ACCESS_SCALED 0x3900_0000 "strb w1, [x2]";
    ACCESS_UNSCALED 0x3800_0000 "sturb w1, [x2]";
    ACCESS_INDEXED 0x3820_6800 "strb w1, [x2, x3]";
    STP_SCALARS 0xa900_0000 "stp x1, x4, [x2]";
    STP_HALVES 0x6d00_0000 "stp d1, d4, [x2]";
    STP_VECTORS 0xad00_0000 "stp q1, q4, [x2]";
    LDAXR 0x885f_fc00 "ldaxr w1, [x2]";
    LDAXR_WIDE 0xc85f_fc00 "ldaxr x1, [x2]";
    STLXR 0x8800_fc00 "stlxr w3, w1, [x2]";
    STLXR_WIDE 0xc800_fc00 "stlxr w3, x1, [x2]";
    DMB 0xd503_3bbf "dmb ish";

    // Control flow.
    B 0x1400_0000 "b $+0x0";
    B_IF 0x5400_0000 "b.eq $+0x0";
    CBNZ 0x3500_0000 "cbnz w1, $+0x0";
    TBZ 0x3600_0000 "tbz w1, #0x0, $+0x0";
    ADR 0x1000_0000 "adr x1, $+0x0";
    BR 0xd61f_0000 "br x2";
    BLR 0xd63f_0000 "blr x2";
    RET 0xd65f_03c0 "ret";
}

impl Opcode {
    /// The instruction with these registers in its first fields.
    pub(super) fn with(self, registers: &[usize]) -> u32 {
        registers
            .iter()
            .zip(FIELDS)
            .fold(self.0, |word, (&number, at)| word | (number as u32) << at)
    }

    /// With `value` in the `width` bits from the bit `at` on. A negative one is cut to those.
    pub(super) fn field(self, at: u32, width: u32, value: i32) -> Self {
        let mask = (1 << width) - 1;
        debug_assert!(matches!(value >> (width - 1), -1..=1), "{value} has over {width} bits");
        Self(self.0 & !(mask << at) | (value.cast_unsigned() & mask) << at)
    }

    fn flag(self, bit: u32, is_set: bool) -> Self {
        self.field(bit, 1, is_set.into())
    }

    pub(super) fn lanes(self, lane: Lane) -> Self {
        self.field(22, 2, lane as i32)
    }

    /// For integers in lanes of 64 bits.
    pub(super) fn pairs(self) -> Self {
        self.field(22, 2, 3)
    }

    pub(super) fn doubles(self) -> Self {
        self.flag(22, true)
    }

    pub(super) fn upper(self, upper: bool) -> Self {
        self.flag(30, upper)
    }

    /// Of a vector instruction whose name has an `s` for "signed", the one with a `u` in that place.
    pub(super) fn unsigned(self, unsigned: bool) -> Self {
        self.flag(29, unsigned)
    }

    /// `count` is below the bits of a lane.
    pub(super) fn left(self, lane: Lane, count: i32) -> Self {
        self.field(16, 7, lane.bits() + count)
    }

    /// `count` is from 1 to the bits of a lane.
    pub(super) fn right(self, lane: Lane, count: i32) -> Self {
        self.field(16, 7, 2 * lane.bits() - count)
    }

    /// With this 32-bit lane of the last operand as the factor.
    pub(super) fn element(self, lane: u8) -> Self {
        self.flag(21, lane & 1 != 0).flag(11, lane & 2 != 0)
    }

    /// Loads or stores the lane that starts at this byte.
    pub(super) fn lane_at(self, byte: u8) -> Self {
        Self(self.0 | u32::from(byte & 7) << 10).flag(30, byte >= 8)
    }

    /// With a table of so many vectors.
    pub(super) fn table(self, vectors: usize) -> Self {
        self.field(13, 2, vectors as i32 - 1)
    }

    pub(super) fn wide(self) -> Self {
        self.flag(31, true)
    }

    /// With the last operand shifted left.
    pub(super) fn shifted(self, count: u32) -> Self {
        self.field(10, 6, count.cast_signed())
    }

    /// The same for one that is extended first, by a count of up to 4.
    pub(super) fn scaled(self, count: u32) -> Self {
        self.field(10, 3, count.cast_signed())
    }

    /// Adds, subtracts or compares `value`, if that has 12 bits or is 4096 times such a number.
    pub(super) fn immediate(self, value: u32) -> Option<Self> {
        let is_shifted = value >= 1 << 12;
        let digits = if is_shifted { value >> 12 } else { value };
        (digits < 1 << 12 && (!is_shifted || digits << 12 == value))
            .then(|| self.field(10, 12, digits.cast_signed()).flag(22, is_shifted))
    }

    /// A bitwise operation with `bits`, if those are one run of ones, which may wrap around.
    pub(super) fn bit_run(self, bits: u32) -> Option<Self> {
        let starts = bits & !bits.rotate_left(1);
        (starts.count_ones() == 1)
            .then(|| self.bit_field(starts.trailing_zeros().wrapping_neg(), bits.count_ones() - 1))
    }

    /// With the bits up to `last`, rotated right by `rotation` modulo 32.
    pub(super) fn bit_field(self, rotation: u32, last: u32) -> Self {
        self.field(16, 6, (rotation % 32).cast_signed()).field(10, 6, last.cast_signed())
    }

    /// Moves `half` to the lower or the upper half of 32 bits.
    pub(super) fn half_word(self, half: u16, upper: bool) -> Self {
        self.field(5, 16, half.into()).flag(21, upper)
    }

    /// Of a store of two registers, the load if that is asked for, with an offset counted in registers.
    pub(super) fn pair_at(self, loads: bool, offset: i32) -> Self {
        self.flag(22, loads).field(15, 7, offset)
    }

    pub(super) fn selects_if(self, condition: Condition) -> Self {
        self.field(12, 4, number(condition))
    }

    pub(super) fn jumps_if(self, condition: Condition) -> Self {
        self.field(0, 4, number(condition))
    }

    /// Of a test of one bit, the one for this bit.
    pub(super) fn bit(self, bit: u8) -> Self {
        self.field(19, 5, bit.into())
    }

    /// With a target so many instructions further on, unless that is out of its reach.
    pub(super) fn reaching(self, distance: i32) -> Option<Self> {
        let (at, width) = match self {
            _ if self.0 >> 26 == B.0 >> 26 => (0, 26),
            _ if self.0 >> 24 == TBZ.0 >> 24 => (5, 14),
            _ => (5, 19),
        };
        matches!(distance >> (width - 1), -1 | 0).then(|| self.field(at, width, distance))
    }
}

fn number(Condition(comparison): Condition) -> i32 {
    match comparison {
        Alu::IEq => 0,
        Alu::INe => 1,
        Alu::UGe => 2,
        Alu::ULt => 3,
        Alu::UGt => 8,
        Alu::ULe => 9,
        Alu::SGe => 10,
        Alu::SLt => 11,
        Alu::SGt => 12,
        Alu::SLe => 13,
        other => unreachable!("{other:?} is no condition"),
    }
}

#[cfg(test)]
mod tests {
    use super::super::listing::disassemble;
    use super::*;
    use crate::lane::Lane::{B8, B16, B32};

    /// Fills the fields whose registers `text` names, and compares the disassembly with it.
    fn mismatch(&(opcode, text): &(Opcode, &str)) -> Option<String> {
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).skip(1).collect();
        let is_named = |number: usize| {
            words.iter().any(|word| word.len() == 2 && word[1..] == number.to_string())
        };
        let registers = [1, 2, 3, 4].map(|number| if is_named(number) { number } else { 0 });
        let found = disassemble(opcode.with(&registers));
        (found != text).then(|| format!("`{text}` is encoded as `{found}`"))
    }

    fn check(cases: &[(Opcode, &str)]) {
        assert_eq!(cases.iter().filter_map(mismatch).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn each_row_disassembles_to_its_text() {
        check(ALL);
    }

    #[test]
    fn each_form_disassembles_to_its_text() {
        let below = Condition(Alu::ULt);
        check(&[
            (ADD.lanes(B16), "add v1.8h, v2.8h, v3.8h"),
            (CMHS.lanes(B32), "cmhs v1.4s, v2.4s, v3.4s"),
            (ZIP2.pairs(), "zip2 v1.2d, v2.2d, v3.2d"),
            (SMLAL.lanes(B16).upper(true).unsigned(true), "umlal2 v1.4s, v2.8h, v3.8h"),
            (SQXTUN.lanes(B16).upper(true), "sqxtun2 v1.8h, v2.4s"),
            (SHL.left(B32, 31), "shl v1.4s, v2.4s, #0x1f"),
            (SSHLL.left(B16, 3).unsigned(true), "ushll v1.4s, v2.4h, #0x3"),
            (SSHR.right(B8, 8).unsigned(true), "ushr v1.16b, v2.16b, #0x8"),
            (SQSHRUN.right(B16, 16).upper(true), "sqshrun2 v1.8h, v2.4s, #0x10"),
            (TBL.table(2), "tbl v1.16b, {v2.16b, v3.16b}, v3.16b"),
            (FMLS.doubles(), "fmls v1.2d, v2.2d, v3.2d"),
            (FCVTL.doubles(), "fcvtl v1.2d, v2.2s"),
            (FCVTNS.unsigned(true), "fcvtnu v1.4s, v2.4s"),
            (SCVTF.unsigned(true), "ucvtf v1.4s, v2.4s"),
            (FMLA_ELEMENT.element(1), "fmla v1.4s, v2.4s, v3.s[1]"),
            (FMUL_ELEMENT.element(2), "fmul v1.4s, v2.4s, v3.s[2]"),
            (LD1_BYTE.lane_at(12), "ld1 {v1.b}[12], [x2]"),
            (LD1_HALF.lane_at(4), "ld1 {v1.h}[2], [x2]"),
            (LD1_PAIR.lane_at(8), "ld1 {v1.d}[1], [x2]"),
            (ST1_WORD.lane_at(12), "st1 {v1.s}[3], [x2]"),
            (S_ADD.wide().shifted(2), "add x1, x2, x3, lsl #2"),
            (S_ADD_SXTW.scaled(2), "add x1, x2, w3, sxtw #2"),
            (S_ADD_IMMEDIATE.immediate(4095).unwrap(), "add w1, w2, #0xfff"),
            (S_CMP_IMMEDIATE.immediate(0x5000).unwrap(), "cmp w2, #0x5, lsl #12"),
            (S_AND_IMMEDIATE.bit_run(0x0ff0).unwrap(), "and w1, w2, #0xff0"),
            (S_EOR_IMMEDIATE.bit_run(0xc000_0007).unwrap(), "eor w1, w2, #0xc0000007"),
            (S_SBFM.bit_field(5, 31), "asr w1, w2, #0x5"),
            (S_MOVK.half_word(0xabcd, true), "movk w1, #0xabcd, lsl #16"),
            (STP_VECTORS.pair_at(true, -64), "ldp q1, q4, [x2, #-0x400]"),
            (S_CSEL.selects_if(below), "csel w1, w2, w3, lo"),
            (B_IF.jumps_if(!below).reaching(-0x4_0000).unwrap(), "b.hs $-0x100000"),
            (B.reaching(0x1ff_ffff).unwrap(), "b $+0x7fffffc"),
            (TBZ.bit(3).reaching(3).unwrap(), "tbz w1, #0x3, $+0xc"),
            (CBNZ.reaching(-3).unwrap(), "cbnz w1, $-0xc"),
        ]);
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        assert_eq!([0x1001, 1 << 24].map(|it| S_ADD_IMMEDIATE.immediate(it)), [None; 2]);
        assert_eq!([0, 5, u32::MAX].map(|it| S_AND_IMMEDIATE.bit_run(it)), [None; 3]);
        assert_eq!([B_IF.reaching(0x4_0000), B.reaching(-0x200_0001)], [None; 2]);
    }
}
