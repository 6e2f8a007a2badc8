//! The tables of arithmetic operations.
//! Each operation is one row, from which the text form, the verifier, the passes and SPIR-V's
//! reader and writer take what they need. [`eval`](crate::eval) defines the results. So a new
//! operation is a row here and an arm there, besides its code in the back ends.

use spirv::{GlslStd450Op as Ext, Op as Core};

use crate::Speculation;

/// The SPIR-V instruction of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// A core instruction.
    Core(Core),
    /// An instruction of the extended set `GLSL.std.450`.
    Extended(Ext),
    /// A core instruction that is newer than the `spirv` crate, by its opcode.
    Newer(u16),
}

/// The types that an operation takes and gives. All have the same number of components, except
/// in a bit cast and for the condition of a select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// So many floats of the result's type.
    Float(usize),
    /// So many integers of the result's width.
    Int(usize),
    /// So many truth values, giving one.
    Bool(usize),
    /// An integer of the result's width, and a count of any width.
    Shift,
    /// Two floats of one type, giving a truth value.
    CompareFloat,
    /// Two integers of one width, giving a truth value.
    CompareInt,
    /// A truth value and two values of the result's type.
    Select,
    /// A float, giving an integer.
    FloatToInt,
    /// An integer, giving a float.
    IntToFloat,
    /// A float, giving one of another width.
    FloatToFloat,
    /// An integer, giving one of another width.
    IntToInt,
    /// A value with as many bits as the result.
    Bitcast,
}

impl Signature {
    /// The number of operands.
    pub fn arity(self) -> usize {
        match self {
            Self::Float(count) | Self::Int(count) | Self::Bool(count) => count,
            Self::Shift | Self::CompareFloat | Self::CompareInt => 2,
            Self::Select => 3,
            _ => 1,
        }
    }
}

macro_rules! alu_table {
    ($($op:ident $name:literal $signature:expr, $speculation:ident, $encoding:expr, $doc:literal;)*) => {
        /// An arithmetic operation on operands `a`, `b` and `c`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Alu {
            $(#[doc = $doc] $op,)*
        }

        impl Alu {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            /// Its name in the text form.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            /// The types that it takes and gives.
            #[inline]
            pub const fn signature(self) -> Signature {
                use Signature::*;
                match self { $(Self::$op => $signature,)* }
            }

            /// Whether it may run where the program would not have run it.
            pub const fn speculation(self) -> Speculation {
                match self { $(Self::$op => Speculation::$speculation,)* }
            }

            /// Its SPIR-V instruction. Those without one are expanded before a module is written.
            pub const fn encoding(self) -> Option<Encoding> {
                match self { $(Self::$op => $encoding,)* }
            }
        }
    };
}

const fn core(op: Core) -> Option<Encoding> {
    Some(Encoding::Core(op))
}

const fn ext(op: Ext) -> Option<Encoding> {
    Some(Encoding::Extended(op))
}

// The columns are the variant, the name in the text form, the signature, the speculation, the SPIR-V
// instruction and the meaning.
alu_table! {
    FAdd "fadd" Float(2), Safe, core(Core::FAdd), "`a + b`.";
    FSub "fsub" Float(2), Safe, core(Core::FSub), "`a - b`.";
    FMul "fmul" Float(2), Safe, core(Core::FMul), "`a * b`.";
    FDiv "fdiv" Float(2), Safe, core(Core::FDiv), "`a / b`.";
    FNeg "fneg" Float(1), Safe, core(Core::FNegate), "`a` with its sign bit flipped.";
    FAbs "fabs" Float(1), Safe, ext(Ext::FAbs), "`a` with its sign bit cleared.";
    Fma "fma" Float(3), Safe, ext(Ext::Fma), "`a * b + c`, rounded once. A GPU may round twice.";
    Sqrt "sqrt" Float(1), Safe, ext(Ext::Sqrt), "The square root.";
    Floor "floor" Float(1), Safe, ext(Ext::Floor), "Rounds down.";
    Ceil "ceil" Float(1), Safe, ext(Ext::Ceil), "Rounds up.";
    Trunc "trunc" Float(1), Safe, ext(Ext::Trunc), "Rounds toward zero.";
    RoundEven "round_even" Float(1), Safe, ext(Ext::RoundEven), "Rounds to nearest, ties to even.";
    FMin "fmin" Float(2), Safe, None, "`a < b ? a : b`, so a NaN on either side gives `b`.";
    FMax "fmax" Float(2), Safe, None, "`a > b ? a : b`, so a NaN on either side gives `b`.";
    Exponent "exponent" Float(1), Safe, None, "`floor(log2(abs(a)))`; minus infinity for zero. Only for an `a` that is not below 0.";
    Mantissa "mantissa" Float(1), Safe, None, "`abs(a)` scaled by a power of 2 into `0.75..1.5`, or 1 if none does that. Only for an `a` that is not below 0, and any value for a NaN.";
    Scale "scale" Float(2), Safe, None, "`a * 2^b`, for an `a` in `0.5..2` and an integral `b` within 200 of 0, or for two NaNs.";

    IAdd "iadd" Int(2), Safe, core(Core::IAdd), "`a + b`, wrapping.";
    ISub "isub" Int(2), Safe, core(Core::ISub), "`a - b`, wrapping.";
    IMul "imul" Int(2), Safe, core(Core::IMul), "`a * b`, wrapping.";
    UMulHigh "umul_high" Int(2), Safe, None, "The upper half of the unsigned product.";
    INeg "ineg" Int(1), Safe, core(Core::SNegate), "`-a`, wrapping.";
    SAbs "sabs" Int(1), Safe, ext(Ext::SAbs), "The magnitude, wrapping.";
    SDiv "sdiv" Int(2), NeedsDivisor, core(Core::SDiv), "Signed `a / b`, toward zero. Undefined if `b` is 0.";
    UDiv "udiv" Int(2), NeedsDivisor, core(Core::UDiv), "Unsigned `a / b`. Undefined if `b` is 0.";
    SRem "srem" Int(2), NeedsDivisor, core(Core::SRem), "The remainder with the sign of `a`. Vulkan defines it for no negative operand.";
    SMod "smod" Int(2), NeedsDivisor, core(Core::SMod), "The remainder with the sign of `b`. Vulkan defines it for no negative operand.";
    UMod "umod" Int(2), NeedsDivisor, core(Core::UMod), "The unsigned remainder. Undefined if `b` is 0.";
    SMin "smin" Int(2), Safe, ext(Ext::SMin), "The signed minimum.";
    SMax "smax" Int(2), Safe, ext(Ext::SMax), "The signed maximum.";
    UMin "umin" Int(2), Safe, ext(Ext::UMin), "The unsigned minimum.";
    UMax "umax" Int(2), Safe, ext(Ext::UMax), "The unsigned maximum.";
    USubSat "usub_sat" Int(2), Safe, None, "Unsigned `a - b`, or 0 if `b` is greater.";
    BitAnd "bitand" Int(2), Safe, core(Core::BitwiseAnd), "`a & b`.";
    BitOr "bitor" Int(2), Safe, core(Core::BitwiseOr), "`a | b`.";
    BitXor "bitxor" Int(2), Safe, core(Core::BitwiseXor), "`a ^ b`.";
    BitNot "bitnot" Int(1), Safe, core(Core::Not), "`~a`.";
    Shl "shl" Shift, Safe, core(Core::ShiftLeftLogical), "`a << b`. Undefined unless `b` is below the width.";
    UShr "ushr" Shift, Safe, core(Core::ShiftRightLogical), "`a >> b`, filling with zeros.";
    SShr "sshr" Shift, Safe, core(Core::ShiftRightArithmetic), "`a >> b`, filling with the sign.";

    And "and" Bool(2), Safe, core(Core::LogicalAnd), "Both hold.";
    Or "or" Bool(2), Safe, core(Core::LogicalOr), "Either holds.";
    Xor "xor" Bool(2), Safe, core(Core::LogicalNotEqual), "Just one holds.";
    Xnor "xnor" Bool(2), Safe, core(Core::LogicalEqual), "Both hold or neither.";
    Not "not" Bool(1), Safe, core(Core::LogicalNot), "`a` does not hold.";
    Select "select" Select, Safe, core(Core::Select), "`a ? b : c`.";

    IEq "ieq" CompareInt, Safe, core(Core::IEqual), "`a == b`.";
    INe "ine" CompareInt, Safe, core(Core::INotEqual), "`a != b`.";
    SLt "slt" CompareInt, Safe, core(Core::SLessThan), "Signed `a < b`.";
    SLe "sle" CompareInt, Safe, core(Core::SLessThanEqual), "Signed `a <= b`.";
    SGt "sgt" CompareInt, Safe, core(Core::SGreaterThan), "Signed `a > b`.";
    SGe "sge" CompareInt, Safe, core(Core::SGreaterThanEqual), "Signed `a >= b`.";
    ULt "ult" CompareInt, Safe, core(Core::ULessThan), "Unsigned `a < b`.";
    ULe "ule" CompareInt, Safe, core(Core::ULessThanEqual), "Unsigned `a <= b`.";
    UGt "ugt" CompareInt, Safe, core(Core::UGreaterThan), "Unsigned `a > b`.";
    UGe "uge" CompareInt, Safe, core(Core::UGreaterThanEqual), "Unsigned `a >= b`.";
    FEq "feq" CompareFloat, Safe, core(Core::FOrdEqual), "`a == b`; false for NaN.";
    FNe "fne" CompareFloat, Safe, core(Core::FUnordNotEqual), "`a != b`; true for NaN.";
    FLt "flt" CompareFloat, Safe, core(Core::FOrdLessThan), "`a < b`; false for NaN.";
    FLe "fle" CompareFloat, Safe, core(Core::FOrdLessThanEqual), "`a <= b`; false for NaN.";
    FGt "fgt" CompareFloat, Safe, core(Core::FOrdGreaterThan), "`a > b`; false for NaN.";
    FGe "fge" CompareFloat, Safe, core(Core::FOrdGreaterThanEqual), "`a >= b`; false for NaN.";

    FToS "ftos" FloatToInt, Safe, core(Core::ConvertFToS), "To signed, toward zero. Undefined out of range.";
    FToU "ftou" FloatToInt, Safe, core(Core::ConvertFToU), "To unsigned, toward zero. Undefined out of range.";
    FToSSat "ftos_sat" FloatToInt, Safe, None, "To signed, toward zero, saturating. NaN gives 0.";
    SToF "stof" IntToFloat, Safe, core(Core::ConvertSToF), "From signed, to the nearest float.";
    UToF "utof" IntToFloat, Safe, core(Core::ConvertUToF), "From unsigned, to the nearest float.";
    FToHalf "ftohalf" FloatToInt, Safe, None, "The bits of the nearest half float, extended with zeros.";
    HalfToF "halftof" IntToFloat, Safe, None, "From the bits of a half float, extended with zeros.";
    FConvert "fconvert" FloatToFloat, Safe, core(Core::FConvert), "To the nearest float of another width.";
    SConvert "sconvert" IntToInt, Safe, core(Core::SConvert), "Truncates, or extends the sign.";
    UConvert "uconvert" IntToInt, Safe, core(Core::UConvert), "Truncates, or extends with zeros.";
    Bitcast "bitcast" Bitcast, Safe, core(Core::Bitcast), "The same bits as another type.";
}

impl Alu {
    /// The operation that gives the same result when its first two operands change places.
    pub fn swapped(self) -> Option<Self> {
        use Alu::*;
        Some(match self {
            FAdd | FMul | Fma | IAdd | IMul | UMulHigh | SMin | SMax | UMin | UMax | BitAnd
            | BitOr | BitXor | And | Or | Xor | Xnor | IEq | INe | FEq | FNe => self,
            _ => partner(
                self,
                &[(SLt, SGt), (SLe, SGe), (ULt, UGt), (ULe, UGe), (FLt, FGt), (FLe, FGe)],
            )?,
        })
    }

    /// Whether it compares two numbers.
    pub fn is_comparison(self) -> bool {
        matches!(self.signature(), Signature::CompareInt | Signature::CompareFloat)
    }

    /// The comparison that holds exactly when this one does not.
    pub fn negated(self) -> Option<Self> {
        use Alu::*;
        partner(self, &[(IEq, INe), (SLt, SGe), (SLe, SGt), (ULt, UGe), (ULe, UGt), (FEq, FNe)])
    }
}

/// The operation that one of `pairs` matches with `op`.
fn partner(op: Alu, pairs: &[(Alu, Alu)]) -> Option<Alu> {
    pairs.iter().find_map(|&(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}

macro_rules! math_table {
    ($($op:ident $name:literal $arity:literal $doc:literal;)*) => {
        /// A function on `f32` with the special cases and error bounds of the pixel languages.
        ///
        /// GLSL's functions of the same names promise less, and are [`Intrinsic`](crate::Intrinsic)s.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Math {
            $(#[doc = $doc] $op,)*
        }

        impl Math {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            /// Its name in the text form.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            /// The number of operands.
            pub const fn arity(self) -> usize {
                match self { $(Self::$op => $arity,)* }
            }
        }
    };
}

math_table! {
    Rem "math.rem" 2 "The exact remainder with the sign of `a`, as C's `fmodf`.";
    CopySign "math.copysign" 2 "`a` with the sign bit of `b`.";
    RoundAway "math.round_away" 1 "Rounds to nearest, ties away from zero.";
    Exp "math.exp" 1 "`e^a`.";
    Exp2 "math.exp2" 1 "`2^a`, exact for an integer.";
    Log "math.log" 1 "The natural logarithm. A negative counts as 0.";
    Log2 "math.log2" 1 "The binary logarithm, exact for a power of 2. A negative counts as 0.";
    Log10 "math.log10" 1 "The decimal logarithm. A negative counts as 0.";
    Pow "math.pow" 2 "As C's `powf`, but a negative or NaN `a` counts as 0 unless `b` is an integer.";
    Sin "math.sin" 1 "The sine, never outside `-1..=1`.";
    Cos "math.cos" 1 "The cosine, never outside `-1..=1`.";
    Tan "math.tan" 1 "The tangent.";
    Asin "math.asin" 1 "The arc sine; NaN outside `-1..=1`.";
    Acos "math.acos" 1 "The arc cosine; NaN outside `-1..=1`.";
    Atan "math.atan" 1 "The arc tangent.";
    Atan2 "math.atan2" 2 "The angle of the point `(b, a)`, as C's `atan2f`.";
    Sinh "math.sinh" 1 "The hyperbolic sine.";
    Cosh "math.cosh" 1 "The hyperbolic cosine.";
    Tanh "math.tanh" 1 "The hyperbolic tangent.";
}
