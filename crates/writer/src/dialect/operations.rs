//! The table of what each operation is called in WGSL, HLSL and MSL, and the code that calls it.
//! An empty name means that the language lacks the function. It is then supplied as IR, or refused.

use raddle_ir::spirv::{ExecutionModel, GroupOperation, Scope};
use raddle_ir::{Alu, Function, Intrinsic, Op, Scalar, Signature, Type, Value};

use super::Dialect;
use crate::build::Lowering;
use crate::build::arithmetic::signed_as;
use crate::print::is_operator;
use crate::tree::{Expr, Kind, Stmt};
use crate::{Language, Result, unsupported};

/// The names in WGSL, HLSL and MSL, and whether integer operands must be signed, if that matters.
type Row = ([&'static str; 3], Option<bool>);

#[rustfmt::skip]
fn row(op: Op) -> Row {
    use Intrinsic::*;
    let same = |name| [name; 3];
    let names = match op {
        Op::Alu(alu) => return match alu {
            Alu::FAbs => (same("abs"), None),
            Alu::SAbs => (same("abs"), Some(true)),
            Alu::SMin | Alu::UMin => (same("min"), Some(alu == Alu::SMin)),
            Alu::SMax | Alu::UMax => (same("max"), Some(alu == Alu::SMax)),
            Alu::Sqrt | Alu::Floor | Alu::Ceil | Alu::Trunc => (same(alu.name()), None),
            Alu::RoundEven => (["round", "round", "rint"], None),
            Alu::Fma => (["fma", "mad", "fma"], None),
            _ => (same(""), None),
        },
        Op::Intrinsic(intrinsic) => match intrinsic {
            SClamp | UClamp => return (same("clamp"), Some(intrinsic == SClamp)),
            SSign => return (["sign", "sign", ""], Some(true)),
            BitCount => return (["countOneBits", "countbits", "popcount"], Some(false)),
            BitReverse => return (["reverseBits", "reversebits", "reverse_bits"], Some(false)),
            FindILsb => return (["firstTrailingBit", "firstbitlow", ""], Some(false)),
            FindSMsb | FindUMsb => return (["firstLeadingBit", "firstbithigh", ""], Some(intrinsic == FindSMsb)),
            BitFieldSExtract | BitFieldUExtract => return (["extractBits", "", "extract_bits"], Some(intrinsic == BitFieldSExtract)),
            BitFieldInsert => ["insertBits", "", "insert_bits"],
            Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Pow | Exp | Exp2 | Log | Log2 | Round | Step
            | Dot | Length | Distance | Cross | Normalize | Reflect | Refract | Transpose | Determinant | Any | All => same(intrinsic.name()),
            Asinh | Acosh | Atanh => [intrinsic.name(), "", intrinsic.name()],
            Radians | Degrees => [intrinsic.name(), intrinsic.name(), ""],
            FSign => same("sign"),
            FMin => same("min"),
            FMax => same("max"),
            FClamp => same("clamp"),
            SmoothStep => same("smoothstep"),
            Fract => ["fract", "frac", "fract"],
            FMix => ["mix", "lerp", "mix"],
            FRem => ["%", "fmod", "fmod"],
            InverseSqrt => ["inverseSqrt", "rsqrt", "rsqrt"],
            FaceForward => ["faceForward", "faceforward", "faceforward"],
            Ldexp => return (["ldexp", "", "ldexp"], Some(true)),
            IsNan => ["", "", "isnan"],
            IsInf => ["", "isinf", "isinf"],
            QuantizeToF16 => ["quantizeToF16", "", ""],
            VectorTimesScalar | MatrixTimesScalar => same("*"),
            VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => ["*", "mul", "*"],
            PackUnorm4x8 => ["pack4x8unorm", "", "pack_float_to_unorm4x8"],
            PackSnorm4x8 => ["pack4x8snorm", "", "pack_float_to_snorm4x8"],
            PackUnorm2x16 => ["pack2x16unorm", "", "pack_float_to_unorm2x16"],
            PackSnorm2x16 => ["pack2x16snorm", "", "pack_float_to_snorm2x16"],
            UnpackUnorm4x8 => ["unpack4x8unorm", "", "unpack_unorm4x8_to_float"],
            UnpackSnorm4x8 => ["unpack4x8snorm", "", "unpack_snorm4x8_to_float"],
            UnpackUnorm2x16 => ["unpack2x16unorm", "", "unpack_unorm2x16_to_float"],
            UnpackSnorm2x16 => ["unpack2x16snorm", "", "unpack_snorm2x16_to_float"],
            // HLSL and MSL have code for these two.
            PackHalf2x16 => ["pack2x16float", "f32tof16", "half2"],
            UnpackHalf2x16 => ["unpack2x16float", "f16tof32", "half2"],
            DPdx => ["dpdx", "ddx", "dfdx"],
            DPdy => ["dpdy", "ddy", "dfdy"],
            DPdxFine => ["dpdxFine", "ddx_fine", "dfdx"],
            DPdyFine => ["dpdyFine", "ddy_fine", "dfdy"],
            DPdxCoarse => ["dpdxCoarse", "ddx_coarse", "dfdx"],
            DPdyCoarse => ["dpdyCoarse", "ddy_coarse", "dfdy"],
            Fwidth => same("fwidth"),
            FwidthFine => ["fwidthFine", "fwidth", "fwidth"],
            FwidthCoarse => ["fwidthCoarse", "fwidth", "fwidth"],
            InterpolateAtCentroid => ["", "EvaluateAttributeCentroid", ""],
            InterpolateAtSample => ["", "EvaluateAttributeAtSample", ""],
            _ => same(""),
        },
        _ => same(""),
    };
    (names, None)
}

/// The same for an operation on a subgroup, which may be a reduction or a scan.
#[rustfmt::skip]
fn subgroup_row(intrinsic: Intrinsic, operation: Option<GroupOperation>) -> Row {
    use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
    use Intrinsic::*;
    let sign = match intrinsic {
        GroupNonUniformSMin | GroupNonUniformSMax => Some(true),
        GroupNonUniformUMin | GroupNonUniformUMax | GroupNonUniformBitwiseAnd | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor => Some(false),
        _ => None,
    };
    let names = match (intrinsic, operation) {
        (GroupNonUniformElect, _) => ["subgroupElect", "WaveIsFirstLane", "simd_is_first"],
        (GroupNonUniformAll | SubgroupAllKHR, _) => ["subgroupAll", "WaveActiveAllTrue", "simd_all"],
        (GroupNonUniformAny | SubgroupAnyKHR, _) => ["subgroupAny", "WaveActiveAnyTrue", "simd_any"],
        (GroupNonUniformBallot, _) => ["subgroupBallot", "WaveActiveBallot", ""],
        (GroupNonUniformBroadcast | GroupNonUniformShuffle, _) => ["subgroupShuffle", "WaveReadLaneAt", "simd_shuffle"],
        (GroupNonUniformBroadcastFirst, _) => ["subgroupBroadcastFirst", "WaveReadLaneFirst", "simd_broadcast_first"],
        (GroupNonUniformShuffleXor, _) => ["subgroupShuffleXor", "", "simd_shuffle_xor"],
        (GroupNonUniformShuffleUp, _) => ["subgroupShuffleUp", "", "simd_shuffle_up"],
        (GroupNonUniformShuffleDown, _) => ["subgroupShuffleDown", "", "simd_shuffle_down"],
        (GroupNonUniformQuadBroadcast, _) => ["quadBroadcast", "QuadReadLaneAt", "quad_broadcast"],
        (GroupNonUniformIAdd | GroupNonUniformFAdd, Some(Reduce)) => ["subgroupAdd", "WaveActiveSum", "simd_sum"],
        (GroupNonUniformIAdd | GroupNonUniformFAdd, Some(InclusiveScan)) => ["subgroupInclusiveAdd", "", "simd_prefix_inclusive_sum"],
        (GroupNonUniformIAdd | GroupNonUniformFAdd, Some(ExclusiveScan)) => ["subgroupExclusiveAdd", "WavePrefixSum", "simd_prefix_exclusive_sum"],
        (GroupNonUniformIMul | GroupNonUniformFMul, Some(Reduce)) => ["subgroupMul", "WaveActiveProduct", "simd_product"],
        (GroupNonUniformIMul | GroupNonUniformFMul, Some(InclusiveScan)) => ["subgroupInclusiveMul", "", "simd_prefix_inclusive_product"],
        (GroupNonUniformIMul | GroupNonUniformFMul, Some(ExclusiveScan)) => ["subgroupExclusiveMul", "WavePrefixProduct", "simd_prefix_exclusive_product"],
        (GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin, Some(Reduce)) => ["subgroupMin", "WaveActiveMin", "simd_min"],
        (GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax, Some(Reduce)) => ["subgroupMax", "WaveActiveMax", "simd_max"],
        (GroupNonUniformBitwiseAnd, Some(Reduce)) => ["subgroupAnd", "WaveActiveBitAnd", "simd_and"],
        (GroupNonUniformBitwiseOr, Some(Reduce)) => ["subgroupOr", "WaveActiveBitOr", "simd_or"],
        (GroupNonUniformBitwiseXor, Some(Reduce)) => ["subgroupXor", "WaveActiveBitXor", "simd_xor"],
        _ => [""; 3],
    };
    (names, sign)
}

fn column(language: Language) -> usize {
    match language {
        Language::Wgsl => 0,
        Language::Msl => 2,
        _ => 1,
    }
}

/// Whether `language` needs a function to be supplied for `inst`.
pub(crate) fn lacks(language: Language, function: &Function, inst: Value) -> bool {
    use Intrinsic::*;
    let node = function[inst];
    let first = function.args(inst).first().map_or(Type::VOID, |&arg| function[arg].ty);
    match node.op {
        // HLSL 2021 has no such operators on vectors, and HLSL 2018 no functions in their place.
        Op::Alu(Alu::Select | Alu::And | Alu::Or) => language.is_hlsl() && first.rows() > 1,
        Op::Intrinsic(Length | Distance | Normalize | Reflect | Refract | FaceForward) => {
            first.rows() == 1
        }
        Op::Intrinsic(_) => row(node.op).0[column(language)].is_empty(),
        _ => false,
    }
}

impl Lowering<'_, '_> {
    /// Lowers `inst` unless every language writes it alike. Returns whether it did.
    pub(crate) fn in_dialect(&mut self, dialect: &dyn Dialect, inst: Value) -> Result<bool> {
        if dialect.instruction(self, inst)? {
            return Ok(true);
        }
        let intrinsic = match self.function[inst].op {
            Op::Alu(alu) => return self.dialect_arithmetic(inst, alu),
            Op::Intrinsic(intrinsic) => intrinsic,
            _ => return Ok(false),
        };
        let is_derivative = intrinsic.effect().is_convergent()
            && ["dpd", "fwidth", "image"].iter().any(|word| intrinsic.name().starts_with(word));
        if is_derivative && self.unit.entry.stage != ExecutionModel::Fragment {
            return unsupported("derivatives outside fragment shaders");
        }
        match intrinsic {
            Intrinsic::DemoteToHelperInvocation => {
                self.out.push(Stmt::eval(Expr::new(Kind::Keyword(dialect.discard()), [])));
            }
            Intrinsic::ConvertPtrToU
            | Intrinsic::ConvertUToPtr
            | Intrinsic::PtrAccessChain
            | Intrinsic::PtrDiff
            | Intrinsic::BufferPointerEXT => {
                return unsupported("arithmetic on pointers");
            }
            _ if self.by_place(inst, intrinsic)?
                || self.by_texture(dialect, inst, intrinsic)?
                || self.by_memory(dialect, inst, intrinsic)? => {}
            _ => self.by_table(inst)?,
        }
        Ok(true)
    }

    /// Operators work on whole vectors here, even those that give truth values.
    fn dialect_arithmetic(&mut self, inst: Value, alu: Alu) -> Result<bool> {
        let ty = self.ty(inst);
        let is_wgsl = self.unit.options.language == Language::Wgsl;
        let gives_truths = ty.component() == Some(Scalar::Bool) && ty.rows() > 1;
        let operator = match alu {
            Alu::Select => {
                let [condition, yes, no] = self.operands(inst)?;
                if self.ty(condition).rows() == 1 {
                    return Ok(false);
                }
                let args = self.values(&[no, yes, condition])?;
                return self.define(inst, Expr::call("select", args)).map(|()| true);
            }
            Alu::And if gives_truths && is_wgsl => Alu::BitAnd,
            Alu::Or if gives_truths && is_wgsl => Alu::BitOr,
            Alu::SRem | Alu::INeg => alu,
            _ if is_operator(alu) && (gives_truths || alu.signature() == Signature::Shift) => alu,
            _ => return Ok(false),
        };
        self.by_operator(inst, operator).map(|()| true)
    }

    /// Calls the function that the table has for `inst`.
    pub(crate) fn by_table(&mut self, inst: Value) -> Result<()> {
        use Intrinsic::*;
        let language = self.unit.options.language;
        let op = self.function[inst].op;
        let mut operands = self.function.args(inst);
        let is_subgroup = matches!(op, Op::Intrinsic(it) if it.name().starts_with("group_"));
        let (names, sign) = match (op, operands) {
            (Op::Intrinsic(intrinsic), [scope, rest @ ..]) if is_subgroup => {
                let is_scan = rest.first().is_some_and(|&first| self.ty(first) == Type::VOID);
                let operation =
                    is_scan.then(|| GroupOperation::from_u32(self.bits(rest[0])? as u32)).flatten();
                operands = &rest[usize::from(is_scan)..];
                let is_flag = self.ty(inst).component() == Some(Scalar::Bool)
                    && !matches!(
                        intrinsic,
                        GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny
                    );
                if self.bits(*scope) != Some(Scope::Subgroup as u64)
                    || is_flag && !language.is_hlsl()
                {
                    return unsupported(format!("`{op}` with this scope or type"));
                }
                self.unit.need_subgroups()?;
                subgroup_row(intrinsic, operation)
            }
            (Op::Intrinsic(vote @ (SubgroupAllKHR | SubgroupAnyKHR)), &[truth]) => {
                // The older votes leave it open which invocations take part, so one may be alone.
                if !self.unit.has_subgroups_in_stage() {
                    let truth = self.value(truth)?;
                    return self.define(inst, truth);
                }
                self.unit.need_subgroups()?;
                subgroup_row(vote, None)
            }
            _ => row(op),
        };
        let name = names[column(language)];
        let scalar = operands.first().and_then(|&first| self.ty(first).component());
        // HLSL would compute these in single precision, or has them only for words.
        let is_narrowed = language.is_hlsl()
            && scalar == Some(Scalar::F64)
            && !["abs", "min", "max", "clamp", "mad", "*", "transpose"].contains(&name);
        let is_of_words =
            matches!(op, Op::Intrinsic(BitCount | BitReverse | FindILsb | FindSMsb | FindUMsb));
        if name.is_empty()
            || is_narrowed
            || is_of_words && language.is_hlsl() && scalar.is_some_and(|it| it.bits() != 32)
        {
            return unsupported(format!(
                "the operation `{op}`{}",
                if name.is_empty() { "" } else { " on this type" }
            ));
        }

        // Offsets, counts and the numbers of lanes are plain unsigned words.
        let values = match op {
            Op::Intrinsic(BitFieldInsert) => 2,
            Op::Intrinsic(BitFieldSExtract | BitFieldUExtract | InterpolateAtSample) => 1,
            _ if is_subgroup => 1,
            _ => operands.len(),
        };
        let signed = |ty: Type| {
            sign.filter(|_| ty.component().is_some_and(Scalar::is_int))
                .map_or(ty, |sign| signed_as(ty, sign))
        };
        let mut args = Vec::new();
        for (index, &operand) in operands.iter().enumerate() {
            args.push(match self.class(operand) {
                Ok(_) => self.place(operand)?.expr,
                _ => self.value_as(
                    operand,
                    if index < values { signed(self.ty(operand)) } else { Type::U32 },
                )?,
            });
        }
        // A matrix is declared as its transpose in HLSL.
        if name == "mul" {
            args.reverse();
        }
        let kind = match name {
            "*" => Kind::Alu(Alu::FMul),
            // WGSL's `%` takes floats too, and truncates as it does for integers.
            "%" => Kind::Alu(Alu::SRem),
            _ => Kind::Call(name.into(), op.effect()),
        };
        let ty = self.ty(inst);
        if language.is_hlsl() && matches!(op, Op::Intrinsic(FSign | SSign | FindSMsb)) {
            // The result is an `int` or a `uint`, whatever the operand is.
            let converted = Expr::call(self.unit.type_name(ty)?.text(), [Expr::new(kind, args)]);
            return self.define(inst, converted);
        }
        let own =
            scalar.filter(|scalar| scalar.is_int() && ty.component().is_some_and(Scalar::is_int));
        self.define_as(
            inst,
            Expr::new(kind, args),
            own.map_or(ty, |scalar| signed(ty.with_component(scalar))),
        )
    }
}

impl crate::unit::Unit<'_> {
    fn has_subgroups_in_stage(&self) -> bool {
        self.options.language.is_hlsl() || self.entry.stage != ExecutionModel::Vertex
    }

    pub(crate) fn need_subgroups(&mut self) -> Result<()> {
        if self.options.language == Language::Hlsl50 || !self.has_subgroups_in_stage() {
            return unsupported("subgroups in this stage");
        }
        self.state
            .directives
            .extend(["enable subgroups;", "diagnostic(off, subgroup_uniformity);"]);
        Ok(())
    }
}
