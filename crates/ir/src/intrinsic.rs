//! The table of *intrinsics*, the operations that most passes carry along without looking into
//! them.
//!
//! There is a row for each SPIR-V instruction that is not an [`Op`](crate::Op) or an
//! [`Alu`](crate::Alu). It gives the name in the text form, the encoding, the [`Effect`] that
//! limits what a pass may do, which operands are not values, and any capability that it needs. The
//! table is a constant, so nothing is set up at run time.

pub mod capability;
mod fold;
mod formula;

pub use fold::Components;
pub use formula::Real;
use spirv::{Capability, GlslStd450Op as Extended, MemoryAccess, Op as Core};

use crate::{Effect, Encoding};

/// How SPIR-V holds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// As the id of a value.
    Id,
    /// As a plain word. In the IR it is an immediate.
    Immediate,
    /// As the id of a type. In the IR it is the `undef` of that type.
    Type,
    /// As the id of a function. In the IR it is an [`Op::Function`](crate::Op::Function).
    Function,
}

/// What an instruction leaves behind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Value,
    Nothing,
    Exit,
}

/// Which operands are not the ids of values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operands {
    Ids,
    Word(u8),
    WordsFrom(u8),
    /// An optional mask of image operands at this position, and ids after it.
    Image(u8),
    /// Optional memory operands from this position.
    Memory(u8),
    /// A scope, a group operation, a value and perhaps a cluster size.
    Reduction,
    OneType,
    /// A callback at this position.
    Callback(u8),
    /// A matrix, a mask and a callback.
    MatrixReduction,
    /// From this position, memory operands. Then a mask of tensor operands, a view and callbacks.
    Addressing(u8),
}

struct Row {
    name: &'static str,
    encoding: Encoding,
    effect: Effect,
    outcome: Outcome,
    operands: Operands,
    capability: Option<Capability>,
}

/// The opcodes that the `spirv` crate lacks.
#[expect(non_upper_case_globals, reason = "they are named like the crate's")]
mod newer {
    pub(super) const BitcastExtractEXT: u16 = 4195;
}

macro_rules! intrinsic_table {
    (@encoding Raw $op:ident) => { Encoding::Core(Core::Nop) };
    (@encoding Newer $op:ident) => { Encoding::Newer(newer::$op) };
    (@encoding $set:ident $op:ident) => { Encoding::$set($set::$op) };
    (@capability) => { None };
    (@capability $capability:ident) => { Some(Capability::$capability) };
    ($($op:ident $name:literal $set:ident, $effect:ident, $outcome:ident, $operands:expr
        $(, $capability:ident)?;)*) => {
        /// A SPIR-V instruction, by its name there. Its operands are that instruction's, in order.
        ///
        /// Two stand for instructions that the table does not know. [`Self::ExtInst`] takes a
        /// string that names an instruction set, an immediate number and operands. [`Self::Raw`]
        /// takes an immediate opcode and operands, and has a result unless its type is `void`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[expect(missing_docs, reason = "the SPIR-V specification defines them")]
        pub enum Intrinsic {
            $($op,)*
        }

        impl Intrinsic {
            /// Every intrinsic.
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            /// The intrinsic for a SPIR-V instruction.
            pub const fn from_encoding(encoding: Encoding) -> Option<Self> {
                match encoding {
                    $(intrinsic_table!(@encoding $set $op) if !matches!(Self::$op, Self::Raw) => {
                        Some(Self::$op)
                    })*
                    _ => None,
                }
            }
        }

        static ROWS: &[Row] = {
            use Operands::*;
            &[$(Row {
                name: $name,
                encoding: intrinsic_table!(@encoding $set $op),
                effect: Effect::$effect,
                outcome: Outcome::$outcome,
                operands: $operands,
                capability: intrinsic_table!(@capability $($capability)?),
            },)*]
        };
    };
}

impl Intrinsic {
    /// The intrinsic that the text form calls `name`.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|intrinsic| intrinsic.name() == name)
    }

    /// Its name in the text form.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Its SPIR-V instruction.
    #[inline]
    pub fn encoding(self) -> Encoding {
        self.row().encoding
    }

    /// How far it is tied to its place.
    #[inline]
    pub fn effect(self) -> Effect {
        self.row().effect
    }

    /// Whether its SPIR-V instruction has a result type and a result id.
    #[inline]
    pub fn has_result(self) -> bool {
        self.row().outcome == Outcome::Value
    }

    /// Whether it ends its block, as a [`Terminator::Exit`](crate::Terminator::Exit).
    pub fn is_exit(self) -> bool {
        self.row().outcome == Outcome::Exit
    }

    /// The position of its mask of image operands, which may be left out.
    pub fn image_mask_position(self) -> Option<usize> {
        match self.row().operands {
            Operands::Image(position) => Some(position.into()),
            _ => None,
        }
    }

    /// How SPIR-V holds the operand at `index` of `words`, the operands after any result id.
    pub fn operand_kind(self, index: usize, words: &[u32]) -> OperandKind {
        let is_immediate = match self.row().operands {
            Operands::Ids => false,
            Operands::Word(position) | Operands::Image(position) => index == position.into(),
            Operands::WordsFrom(position) => index >= position.into(),
            Operands::Memory(position) => {
                let position = usize::from(position);
                index >= position && is_memory_immediate(index - position, &words[position..])
            }
            Operands::Reduction => index == 1,
            Operands::OneType => return OperandKind::Type,
            Operands::Callback(position) if index == position.into() => {
                return OperandKind::Function;
            }
            Operands::Callback(_) => false,
            Operands::MatrixReduction if index == 2 => return OperandKind::Function,
            Operands::MatrixReduction => index == 1,
            Operands::Addressing(position) => {
                let first = usize::from(position);
                let mask = first + memory_operand_count(words.get(first).copied().unwrap_or(0));
                let has_view = words.get(mask).is_some_and(|word| word & addressing::VIEW != 0);
                match index {
                    _ if index > mask + usize::from(has_view) => return OperandKind::Function,
                    _ if index >= mask => index == mask,
                    _ => index >= first && is_memory_immediate(index - first, &words[first..]),
                }
            }
        };
        if is_immediate { OperandKind::Immediate } else { OperandKind::Id }
    }

    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

/// The bits of the mask that says what follows when a matrix is loaded from a tensor or stored to one.
pub mod addressing {
    /// A view of the tensor.
    pub const VIEW: u32 = 1;
    /// A callback that decodes one element.
    pub const DECODE: u32 = 2;
    /// A callback that decodes several elements.
    pub const DECODE_VECTOR: u32 = 4;
}

/// How many memory operands belong to `mask`, itself included.
pub fn memory_operand_count(mask: u32) -> usize {
    let followed = MemoryAccess::ALIGNED
        | MemoryAccess::MAKE_POINTER_AVAILABLE
        | MemoryAccess::MAKE_POINTER_VISIBLE;
    1 + (mask & followed.bits()).count_ones() as usize
}

/// Whether the word at `index` of SPIR-V's memory operands is a mask or an alignment, not an id.
pub fn is_memory_immediate(index: usize, words: &[u32]) -> bool {
    let mut start = 0;
    while let Some(&mask) = words.get(start).filter(|_| start <= index) {
        if index <= start + usize::from(mask & MemoryAccess::ALIGNED.bits() != 0) {
            return true;
        }
        start += memory_operand_count(mask);
    }
    false
}

intrinsic_table! {
    // Vectors, matrices and other arithmetic.
    VectorExtractDynamic "vector_extract_dynamic" Core, Pure, Value, Ids;
    VectorInsertDynamic "vector_insert_dynamic" Core, Pure, Value, Ids;
    CopyObject "copy_object" Core, Pure, Value, Ids;
    CopyLogical "copy_logical" Core, Pure, Value, Ids;
    CompositeConstructReplicateEXT "replicate" Core, Pure, Value, Ids, ReplicatedCompositesEXT;
    Transpose "transpose" Core, Pure, Value, Ids;
    VectorTimesScalar "vector_times_scalar" Core, Pure, Value, Ids;
    MatrixTimesScalar "matrix_times_scalar" Core, Pure, Value, Ids;
    VectorTimesMatrix "vector_times_matrix" Core, Pure, Value, Ids;
    MatrixTimesVector "matrix_times_vector" Core, Pure, Value, Ids;
    MatrixTimesMatrix "matrix_times_matrix" Core, Pure, Value, Ids;
    OuterProduct "outer_product" Core, Pure, Value, Ids;
    Dot "dot" Core, Pure, Value, Ids;
    FMod "fmod" Core, Pure, Value, Ids;
    FRem "frem" Core, Pure, Value, Ids;
    FmaKHR "exact_fma" Core, Pure, Value, Ids, FMAKHR;
    QuantizeToF16 "quantize_to_f16" Core, Pure, Value, Ids;
    IAddCarry "iadd_carry" Core, Pure, Value, Ids;
    ISubBorrow "isub_borrow" Core, Pure, Value, Ids;
    UMulExtended "umul_extended" Core, Pure, Value, Ids;
    SMulExtended "smul_extended" Core, Pure, Value, Ids;
    Any "any" Core, Pure, Value, Ids;
    All "all" Core, Pure, Value, Ids;
    IsNan "is_nan" Core, Pure, Value, Ids;
    IsInf "is_inf" Core, Pure, Value, Ids;
    FUnordEqual "funord_equal" Core, Pure, Value, Ids;
    FOrdNotEqual "ford_not_equal" Core, Pure, Value, Ids;
    FUnordLessThan "funord_less_than" Core, Pure, Value, Ids;
    FUnordGreaterThan "funord_greater_than" Core, Pure, Value, Ids;
    FUnordLessThanEqual "funord_less_than_equal" Core, Pure, Value, Ids;
    FUnordGreaterThanEqual "funord_greater_than_equal" Core, Pure, Value, Ids;
    BitFieldInsert "bit_field_insert" Core, Pure, Value, Ids;
    BitFieldSExtract "bit_field_sextract" Core, Pure, Value, Ids;
    BitFieldUExtract "bit_field_uextract" Core, Pure, Value, Ids;
    BitReverse "bit_reverse" Core, Pure, Value, Ids;
    BitCount "bit_count" Core, Pure, Value, Ids;
    SDot "sdot" Core, Pure, Value, WordsFrom(2), DotProduct;
    UDot "udot" Core, Pure, Value, WordsFrom(2), DotProduct;
    SUDot "sudot" Core, Pure, Value, WordsFrom(2), DotProduct;
    SDotAccSat "sdot_acc_sat" Core, Pure, Value, WordsFrom(3), DotProduct;
    UDotAccSat "udot_acc_sat" Core, Pure, Value, WordsFrom(3), DotProduct;
    SUDotAccSat "sudot_acc_sat" Core, Pure, Value, WordsFrom(3), DotProduct;
    BitcastExtractEXT "bitcast_extract" Newer, Pure, Value, Ids;
    ExpectKHR "expect" Core, Pure, Value, Ids, ExpectAssumeKHR;
    AssumeTrueKHR "assume_true" Core, Writes, Nothing, Ids, ExpectAssumeKHR;

    // `GLSL.std.450`.
    Round "round" Extended, Pure, Value, Ids;
    FSign "fsign" Extended, Pure, Value, Ids;
    SSign "ssign" Extended, Pure, Value, Ids;
    Fract "fract" Extended, Pure, Value, Ids;
    Radians "radians" Extended, Pure, Value, Ids;
    Degrees "degrees" Extended, Pure, Value, Ids;
    Sin "sin" Extended, Pure, Value, Ids;
    Cos "cos" Extended, Pure, Value, Ids;
    Tan "tan" Extended, Pure, Value, Ids;
    Asin "asin" Extended, Pure, Value, Ids;
    Acos "acos" Extended, Pure, Value, Ids;
    Atan "atan" Extended, Pure, Value, Ids;
    Sinh "sinh" Extended, Pure, Value, Ids;
    Cosh "cosh" Extended, Pure, Value, Ids;
    Tanh "tanh" Extended, Pure, Value, Ids;
    Asinh "asinh" Extended, Pure, Value, Ids;
    Acosh "acosh" Extended, Pure, Value, Ids;
    Atanh "atanh" Extended, Pure, Value, Ids;
    Atan2 "atan2" Extended, Pure, Value, Ids;
    Pow "pow" Extended, Pure, Value, Ids;
    Exp "exp" Extended, Pure, Value, Ids;
    Log "log" Extended, Pure, Value, Ids;
    Exp2 "exp2" Extended, Pure, Value, Ids;
    Log2 "log2" Extended, Pure, Value, Ids;
    InverseSqrt "inverse_sqrt" Extended, Pure, Value, Ids;
    Determinant "determinant" Extended, Pure, Value, Ids;
    MatrixInverse "matrix_inverse" Extended, Pure, Value, Ids;
    ModfStruct "modf_struct" Extended, Pure, Value, Ids;
    FrexpStruct "frexp_struct" Extended, Pure, Value, Ids;
    Ldexp "ldexp" Extended, Pure, Value, Ids;
    FMin "fmin" Extended, Pure, Value, Ids;
    FMax "fmax" Extended, Pure, Value, Ids;
    FClamp "fclamp" Extended, Pure, Value, Ids;
    UClamp "uclamp" Extended, Pure, Value, Ids;
    SClamp "sclamp" Extended, Pure, Value, Ids;
    NMin "nmin" Extended, Pure, Value, Ids;
    NMax "nmax" Extended, Pure, Value, Ids;
    NClamp "nclamp" Extended, Pure, Value, Ids;
    FMix "fmix" Extended, Pure, Value, Ids;
    Step "step" Extended, Pure, Value, Ids;
    SmoothStep "smooth_step" Extended, Pure, Value, Ids;
    PackSnorm4x8 "pack_snorm4x8" Extended, Pure, Value, Ids;
    PackUnorm4x8 "pack_unorm4x8" Extended, Pure, Value, Ids;
    PackSnorm2x16 "pack_snorm2x16" Extended, Pure, Value, Ids;
    PackUnorm2x16 "pack_unorm2x16" Extended, Pure, Value, Ids;
    PackHalf2x16 "pack_half2x16" Extended, Pure, Value, Ids;
    PackDouble2x32 "pack_double2x32" Extended, Pure, Value, Ids;
    UnpackSnorm2x16 "unpack_snorm2x16" Extended, Pure, Value, Ids;
    UnpackUnorm2x16 "unpack_unorm2x16" Extended, Pure, Value, Ids;
    UnpackHalf2x16 "unpack_half2x16" Extended, Pure, Value, Ids;
    UnpackSnorm4x8 "unpack_snorm4x8" Extended, Pure, Value, Ids;
    UnpackUnorm4x8 "unpack_unorm4x8" Extended, Pure, Value, Ids;
    UnpackDouble2x32 "unpack_double2x32" Extended, Pure, Value, Ids;
    Length "length" Extended, Pure, Value, Ids;
    Distance "distance" Extended, Pure, Value, Ids;
    Cross "cross" Extended, Pure, Value, Ids;
    Normalize "normalize" Extended, Pure, Value, Ids;
    FaceForward "face_forward" Extended, Pure, Value, Ids;
    Reflect "reflect" Extended, Pure, Value, Ids;
    Refract "refract" Extended, Pure, Value, Ids;
    FindILsb "find_ilsb" Extended, Pure, Value, Ids;
    FindSMsb "find_smsb" Extended, Pure, Value, Ids;
    FindUMsb "find_umsb" Extended, Pure, Value, Ids;
    Modf "modf" Extended, Writes, Value, Ids;
    Frexp "frexp" Extended, Writes, Value, Ids;
    InterpolateAtCentroid "interpolate_at_centroid" Extended, Convergent, Value, Ids, InterpolationFunction;
    InterpolateAtSample "interpolate_at_sample" Extended, Convergent, Value, Ids, InterpolationFunction;
    InterpolateAtOffset "interpolate_at_offset" Extended, Convergent, Value, Ids, InterpolationFunction;

    // Derivatives.
    DPdx "dpdx" Core, Convergent, Value, Ids;
    DPdy "dpdy" Core, Convergent, Value, Ids;
    Fwidth "fwidth" Core, Convergent, Value, Ids;
    DPdxFine "dpdx_fine" Core, Convergent, Value, Ids, DerivativeControl;
    DPdyFine "dpdy_fine" Core, Convergent, Value, Ids, DerivativeControl;
    FwidthFine "fwidth_fine" Core, Convergent, Value, Ids, DerivativeControl;
    DPdxCoarse "dpdx_coarse" Core, Convergent, Value, Ids, DerivativeControl;
    DPdyCoarse "dpdy_coarse" Core, Convergent, Value, Ids, DerivativeControl;
    FwidthCoarse "fwidth_coarse" Core, Convergent, Value, Ids, DerivativeControl;

    // Memory and pointers.
    ArrayLength "array_length" Core, Pure, Value, WordsFrom(1);
    CopyMemory "copy_memory" Core, Writes, Nothing, Memory(2);
    PtrAccessChain "ptr_access_chain" Core, Pure, Value, Ids;
    ConvertPtrToU "convert_ptr_to_u" Core, Pure, Value, Ids;
    ConvertUToPtr "convert_u_to_ptr" Core, Pure, Value, Ids;
    PtrEqual "ptr_equal" Core, Pure, Value, Ids;
    PtrNotEqual "ptr_not_equal" Core, Pure, Value, Ids;
    PtrDiff "ptr_diff" Core, Pure, Value, Ids;
    BufferPointerEXT "buffer_pointer" Core, Pure, Value, Ids, DescriptorHeapEXT;
    ConstantSizeOfEXT "size_of" Core, Pure, Value, OneType, DescriptorHeapEXT;
    ControlBarrier "control_barrier" Core, Synchronizes, Nothing, Ids;
    ControlBarrierArriveINTEL "barrier_arrive" Core, Synchronizes, Nothing, Ids, SplitBarrierINTEL;
    ControlBarrierWaitINTEL "barrier_wait" Core, Synchronizes, Nothing, Ids, SplitBarrierINTEL;
    MemoryBarrier "memory_barrier" Core, Writes, Nothing, Ids;
    AtomicStore "atomic_store" Core, Writes, Nothing, Ids;
    AtomicLoad "atomic_load" Core, Writes, Value, Ids;
    AtomicExchange "atomic_exchange" Core, Writes, Value, Ids;
    AtomicCompareExchange "atomic_compare_exchange" Core, Writes, Value, Ids;
    AtomicIIncrement "atomic_iincrement" Core, Writes, Value, Ids;
    AtomicIDecrement "atomic_idecrement" Core, Writes, Value, Ids;
    AtomicIAdd "atomic_iadd" Core, Writes, Value, Ids;
    AtomicISub "atomic_isub" Core, Writes, Value, Ids;
    AtomicSMin "atomic_smin" Core, Writes, Value, Ids;
    AtomicUMin "atomic_umin" Core, Writes, Value, Ids;
    AtomicSMax "atomic_smax" Core, Writes, Value, Ids;
    AtomicUMax "atomic_umax" Core, Writes, Value, Ids;
    AtomicAnd "atomic_and" Core, Writes, Value, Ids;
    AtomicOr "atomic_or" Core, Writes, Value, Ids;
    AtomicXor "atomic_xor" Core, Writes, Value, Ids;
    AtomicFAddEXT "atomic_fadd" Core, Writes, Value, Ids;
    AtomicFMinEXT "atomic_fmin" Core, Writes, Value, Ids;
    AtomicFMaxEXT "atomic_fmax" Core, Writes, Value, Ids;

    // Images. A sampled image must stay in the block that uses it, so it does not count as pure.
    SampledImage "sampled_image" Core, Reads, Value, Ids;
    Image "image" Core, Reads, Value, Ids;
    ImageTexelPointer "image_texel_pointer" Core, Pure, Value, Ids;
    ImageSampleImplicitLod "image_sample_implicit_lod" Core, Convergent, Value, Image(2);
    ImageSampleExplicitLod "image_sample_explicit_lod" Core, Reads, Value, Image(2);
    ImageSampleDrefImplicitLod "image_sample_dref_implicit_lod" Core, Convergent, Value, Image(3);
    ImageSampleDrefExplicitLod "image_sample_dref_explicit_lod" Core, Reads, Value, Image(3);
    ImageSampleProjImplicitLod "image_sample_proj_implicit_lod" Core, Convergent, Value, Image(2);
    ImageSampleProjExplicitLod "image_sample_proj_explicit_lod" Core, Reads, Value, Image(2);
    ImageSampleProjDrefImplicitLod "image_sample_proj_dref_implicit_lod" Core, Convergent, Value, Image(3);
    ImageSampleProjDrefExplicitLod "image_sample_proj_dref_explicit_lod" Core, Reads, Value, Image(3);
    ImageFetch "image_fetch" Core, Reads, Value, Image(2);
    ImageRead "image_read" Core, Reads, Value, Image(2);
    ImageGather "image_gather" Core, Reads, Value, Image(3);
    ImageDrefGather "image_dref_gather" Core, Reads, Value, Image(3);
    ImageSparseSampleImplicitLod "image_sparse_sample_implicit_lod" Core, Convergent, Value, Image(2), SparseResidency;
    ImageSparseSampleExplicitLod "image_sparse_sample_explicit_lod" Core, Reads, Value, Image(2), SparseResidency;
    ImageSparseSampleDrefImplicitLod "image_sparse_sample_dref_implicit_lod" Core, Convergent, Value, Image(3), SparseResidency;
    ImageSparseSampleDrefExplicitLod "image_sparse_sample_dref_explicit_lod" Core, Reads, Value, Image(3), SparseResidency;
    ImageSparseFetch "image_sparse_fetch" Core, Reads, Value, Image(2), SparseResidency;
    ImageSparseRead "image_sparse_read" Core, Reads, Value, Image(2), SparseResidency;
    ImageSparseGather "image_sparse_gather" Core, Reads, Value, Image(3), SparseResidency;
    ImageSparseDrefGather "image_sparse_dref_gather" Core, Reads, Value, Image(3), SparseResidency;
    ImageSparseTexelsResident "image_sparse_texels_resident" Core, Pure, Value, Ids, SparseResidency;
    ImageWrite "image_write" Core, Writes, Nothing, Image(3);
    ImageQuerySizeLod "image_query_size_lod" Core, Reads, Value, Ids, ImageQuery;
    ImageQuerySize "image_query_size" Core, Reads, Value, Ids, ImageQuery;
    ImageQueryLevels "image_query_levels" Core, Reads, Value, Ids, ImageQuery;
    ImageQuerySamples "image_query_samples" Core, Reads, Value, Ids, ImageQuery;
    ImageQueryLod "image_query_lod" Core, Convergent, Value, Ids, ImageQuery;

    // Subgroups.
    GroupNonUniformElect "group_elect" Core, Convergent, Value, Ids, GroupNonUniform;
    GroupNonUniformAll "group_all" Core, Convergent, Value, Ids, GroupNonUniformVote;
    GroupNonUniformAny "group_any" Core, Convergent, Value, Ids, GroupNonUniformVote;
    GroupNonUniformAllEqual "group_all_equal" Core, Convergent, Value, Ids, GroupNonUniformVote;
    GroupNonUniformBroadcast "group_broadcast" Core, Convergent, Value, Ids, GroupNonUniformBallot;
    GroupNonUniformBroadcastFirst "group_broadcast_first" Core, Convergent, Value, Ids, GroupNonUniformBallot;
    GroupNonUniformBallot "group_ballot" Core, Convergent, Value, Ids, GroupNonUniformBallot;
    GroupNonUniformInverseBallot "group_inverse_ballot" Core, Convergent, Value, Ids, GroupNonUniformBallot;
    GroupNonUniformBallotBitExtract "group_ballot_bit_extract" Core, Convergent, Value, Ids, GroupNonUniformBallot;
    GroupNonUniformBallotFindLSB "group_ballot_find_lsb" Core, Convergent, Value, Ids, GroupNonUniformBallot;
    GroupNonUniformBallotFindMSB "group_ballot_find_msb" Core, Convergent, Value, Ids, GroupNonUniformBallot;
    GroupNonUniformBallotBitCount "group_ballot_bit_count" Core, Convergent, Value, Word(1), GroupNonUniformBallot;
    GroupNonUniformShuffle "group_shuffle" Core, Convergent, Value, Ids, GroupNonUniformShuffle;
    GroupNonUniformShuffleXor "group_shuffle_xor" Core, Convergent, Value, Ids, GroupNonUniformShuffle;
    GroupNonUniformShuffleUp "group_shuffle_up" Core, Convergent, Value, Ids, GroupNonUniformShuffleRelative;
    GroupNonUniformShuffleDown "group_shuffle_down" Core, Convergent, Value, Ids, GroupNonUniformShuffleRelative;
    GroupNonUniformIAdd "group_iadd" Core, Convergent, Value, Reduction;
    GroupNonUniformFAdd "group_fadd" Core, Convergent, Value, Reduction;
    GroupNonUniformIMul "group_imul" Core, Convergent, Value, Reduction;
    GroupNonUniformFMul "group_fmul" Core, Convergent, Value, Reduction;
    GroupNonUniformSMin "group_smin" Core, Convergent, Value, Reduction;
    GroupNonUniformUMin "group_umin" Core, Convergent, Value, Reduction;
    GroupNonUniformFMin "group_fmin" Core, Convergent, Value, Reduction;
    GroupNonUniformSMax "group_smax" Core, Convergent, Value, Reduction;
    GroupNonUniformUMax "group_umax" Core, Convergent, Value, Reduction;
    GroupNonUniformFMax "group_fmax" Core, Convergent, Value, Reduction;
    GroupNonUniformBitwiseAnd "group_bitwise_and" Core, Convergent, Value, Reduction;
    GroupNonUniformBitwiseOr "group_bitwise_or" Core, Convergent, Value, Reduction;
    GroupNonUniformBitwiseXor "group_bitwise_xor" Core, Convergent, Value, Reduction;
    GroupNonUniformLogicalAnd "group_logical_and" Core, Convergent, Value, Reduction;
    GroupNonUniformLogicalOr "group_logical_or" Core, Convergent, Value, Reduction;
    GroupNonUniformLogicalXor "group_logical_xor" Core, Convergent, Value, Reduction;
    GroupNonUniformQuadBroadcast "group_quad_broadcast" Core, Convergent, Value, Ids, GroupNonUniformQuad;
    GroupNonUniformQuadSwap "group_quad_swap" Core, Convergent, Value, Ids, GroupNonUniformQuad;
    GroupNonUniformRotateKHR "group_rotate" Core, Convergent, Value, Ids, GroupNonUniformRotateKHR;
    GroupNonUniformPartitionEXT "group_partition" Core, Convergent, Value, Ids, GroupNonUniformPartitionedEXT;
    GroupNonUniformQuadAllKHR "group_quad_all" Core, Convergent, Value, Ids, QuadControlKHR;
    GroupNonUniformQuadAnyKHR "group_quad_any" Core, Convergent, Value, Ids, QuadControlKHR;
    SubgroupAllKHR "subgroup_all" Core, Convergent, Value, Ids, SubgroupVoteKHR;
    SubgroupAnyKHR "subgroup_any" Core, Convergent, Value, Ids, SubgroupVoteKHR;
    SubgroupAllEqualKHR "subgroup_all_equal" Core, Convergent, Value, Ids, SubgroupVoteKHR;
    SubgroupBallotKHR "subgroup_ballot" Core, Convergent, Value, Ids, SubgroupBallotKHR;
    SubgroupFirstInvocationKHR "subgroup_first_invocation" Core, Convergent, Value, Ids, SubgroupBallotKHR;
    SubgroupReadInvocationKHR "subgroup_read_invocation" Core, Convergent, Value, Ids, SubgroupBallotKHR;

    // Cooperative matrices.
    CooperativeMatrixLoadKHR "cooperative_matrix_load" Core, Convergent, Value, Memory(3), CooperativeMatrixKHR;
    CooperativeMatrixStoreKHR "cooperative_matrix_store" Core, Synchronizes, Nothing, Memory(4), CooperativeMatrixKHR;
    CooperativeMatrixMulAddKHR "cooperative_matrix_mul_add" Core, Convergent, Value, WordsFrom(3), CooperativeMatrixKHR;
    CooperativeMatrixLengthKHR "cooperative_matrix_length" Core, Pure, Value, OneType, CooperativeMatrixKHR;
    CooperativeMatrixConvertNV "cooperative_matrix_convert" Core, Convergent, Value, Ids, CooperativeMatrixConversionsNV;
    CooperativeMatrixTransposeNV "cooperative_matrix_transpose" Core, Convergent, Value, Ids, CooperativeMatrixConversionsNV;
    CooperativeMatrixReduceNV "cooperative_matrix_reduce" Core, Synchronizes, Value, MatrixReduction, CooperativeMatrixReductionsNV;
    CooperativeMatrixPerElementOpNV "cooperative_matrix_per_element" Core, Synchronizes, Value, Callback(1), CooperativeMatrixPerElementOperationsNV;
    CooperativeMatrixLoadTensorNV "cooperative_matrix_load_tensor" Core, Synchronizes, Value, Addressing(3), CooperativeMatrixTensorAddressingNV;
    CooperativeMatrixStoreTensorNV "cooperative_matrix_store_tensor" Core, Synchronizes, Nothing, Addressing(3), CooperativeMatrixTensorAddressingNV;

    // The layouts and views by which a matrix finds its elements in memory.
    CreateTensorLayoutNV "tensor_layout" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorLayoutSetDimensionNV "tensor_layout_dimensions" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorLayoutSetStrideNV "tensor_layout_strides" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorLayoutSetBlockSizeNV "tensor_layout_block_size" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorLayoutSetClampValueNV "tensor_layout_clamp_value" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorLayoutSliceNV "tensor_layout_slice" Core, Pure, Value, Ids, TensorAddressingNV;
    CreateTensorViewNV "tensor_view" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorViewSetDimensionNV "tensor_view_dimensions" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorViewSetStrideNV "tensor_view_strides" Core, Pure, Value, Ids, TensorAddressingNV;
    TensorViewSetClipNV "tensor_view_clip" Core, Pure, Value, Ids, TensorAddressingNV;

    // Tensors that are resources.
    TensorReadARM "tensor_read" Core, Reads, Value, Word(2), TensorsARM;
    TensorWriteARM "tensor_write" Core, Writes, Nothing, Word(3), TensorsARM;
    TensorQuerySizeARM "tensor_size" Core, Reads, Value, Ids, TensorsARM;

    // Fragment, geometry, task and mesh shaders.
    Kill "kill" Core, Synchronizes, Exit, Ids;
    TerminateInvocation "terminate_invocation" Core, Synchronizes, Exit, Ids;
    DemoteToHelperInvocation "demote_to_helper_invocation" Core, Writes, Nothing, Ids, DemoteToHelperInvocation;
    IsHelperInvocationEXT "is_helper_invocation" Core, Reads, Value, Ids, DemoteToHelperInvocation;
    BeginInvocationInterlockEXT "begin_invocation_interlock" Core, Synchronizes, Nothing, Ids;
    EndInvocationInterlockEXT "end_invocation_interlock" Core, Synchronizes, Nothing, Ids;
    ColorAttachmentReadEXT "color_attachment_read" Core, Reads, Value, Ids, TileImageColorReadAccessEXT;
    DepthAttachmentReadEXT "depth_attachment_read" Core, Reads, Value, Ids, TileImageDepthReadAccessEXT;
    StencilAttachmentReadEXT "stencil_attachment_read" Core, Reads, Value, Ids, TileImageStencilReadAccessEXT;
    EmitVertex "emit_vertex" Core, Writes, Nothing, Ids;
    EndPrimitive "end_primitive" Core, Writes, Nothing, Ids;
    EmitStreamVertex "emit_stream_vertex" Core, Writes, Nothing, Ids, GeometryStreams;
    EndStreamPrimitive "end_stream_primitive" Core, Writes, Nothing, Ids, GeometryStreams;
    SetMeshOutputsEXT "set_mesh_outputs" Core, Synchronizes, Nothing, Ids;
    WritePackedPrimitiveIndices4x8NV "write_packed_indices" Core, Writes, Nothing, Ids, MeshShadingNV;
    EmitMeshTasksEXT "emit_mesh_tasks" Core, Synchronizes, Exit, Ids;

    // Ray tracing.
    TraceNV "trace_by_location" Core, Synchronizes, Nothing, Ids, RayTracingNV;
    ExecuteCallableNV "execute_callable_by_location" Core, Synchronizes, Nothing, Ids, RayTracingNV;
    IgnoreIntersectionNV "ignore_intersection_nv" Core, Synchronizes, Nothing, Ids, RayTracingNV;
    TerminateRayNV "terminate_ray_nv" Core, Synchronizes, Nothing, Ids, RayTracingNV;
    TraceRayMotionNV "trace_ray_motion" Core, Synchronizes, Nothing, Ids, RayTracingMotionBlurNV;
    TraceRayKHR "trace_ray" Core, Synchronizes, Nothing, Ids, RayTracingKHR;
    ExecuteCallableKHR "execute_callable" Core, Synchronizes, Nothing, Ids, RayTracingKHR;
    ReportIntersectionKHR "report_intersection" Core, Synchronizes, Value, Ids;
    IgnoreIntersectionKHR "ignore_intersection" Core, Synchronizes, Exit, Ids;
    TerminateRayKHR "terminate_ray" Core, Synchronizes, Exit, Ids;
    ConvertUToAccelerationStructureKHR "convert_u_to_acceleration_structure" Core, Reads, Value, Ids;
    RayQueryInitializeKHR "ray_query_initialize" Core, Writes, Nothing, Ids, RayQueryKHR;
    RayQueryTerminateKHR "ray_query_terminate" Core, Writes, Nothing, Ids, RayQueryKHR;
    RayQueryGenerateIntersectionKHR "ray_query_generate_intersection" Core, Writes, Nothing, Ids, RayQueryKHR;
    RayQueryConfirmIntersectionKHR "ray_query_confirm_intersection" Core, Writes, Nothing, Ids, RayQueryKHR;
    RayQueryProceedKHR "ray_query_proceed" Core, Writes, Value, Ids, RayQueryKHR;
    RayQueryGetRayTMinKHR "ray_query_ray_tmin" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetRayFlagsKHR "ray_query_ray_flags" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetWorldRayDirectionKHR "ray_query_world_ray_direction" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetWorldRayOriginKHR "ray_query_world_ray_origin" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionTypeKHR "ray_query_type" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionTKHR "ray_query_t" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionInstanceCustomIndexKHR "ray_query_instance_custom_index" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionInstanceIdKHR "ray_query_instance_id" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR "ray_query_record_offset" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionGeometryIndexKHR "ray_query_geometry_index" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionPrimitiveIndexKHR "ray_query_primitive_index" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionBarycentricsKHR "ray_query_barycentrics" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionFrontFaceKHR "ray_query_front_face" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionCandidateAABBOpaqueKHR "ray_query_candidate_aabb_opaque" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionObjectRayDirectionKHR "ray_query_object_ray_direction" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionObjectRayOriginKHR "ray_query_object_ray_origin" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionObjectToWorldKHR "ray_query_object_to_world" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionWorldToObjectKHR "ray_query_world_to_object" Core, Reads, Value, Ids, RayQueryKHR;
    RayQueryGetIntersectionTriangleVertexPositionsKHR "ray_query_positions" Core, Reads, Value, Ids, RayQueryPositionFetchKHR;

    // Hit objects, and the reordering of invocations.
    HitObjectRecordEmptyEXT "hit_object_record_empty" Core, Writes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectRecordFromQueryEXT "hit_object_record_from_query" Core, Writes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectRecordMissEXT "hit_object_record_miss" Core, Writes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectRecordMissMotionEXT "hit_object_record_miss_motion" Core, Writes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectSetShaderBindingTableRecordIndexEXT "hit_object_set_record_index" Core, Writes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectGetAttributesEXT "hit_object_attributes" Core, Writes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectTraceRayEXT "hit_object_trace_ray" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectTraceRayMotionEXT "hit_object_trace_ray_motion" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectExecuteShaderEXT "hit_object_execute_shader" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectReorderExecuteShaderEXT "hit_object_reorder_execute_shader" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectTraceReorderExecuteEXT "hit_object_trace_reorder_execute" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectTraceMotionReorderExecuteEXT "hit_object_trace_motion_reorder_execute" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    ReorderThreadWithHintEXT "reorder_thread_with_hint" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    ReorderThreadWithHitObjectEXT "reorder_thread_with_hit_object" Core, Synchronizes, Nothing, Ids, ShaderInvocationReorderEXT;
    HitObjectIsEmptyEXT "hit_object_is_empty" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectIsHitEXT "hit_object_is_hit" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectIsMissEXT "hit_object_is_miss" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetRayFlagsEXT "hit_object_ray_flags" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetRayTMinEXT "hit_object_ray_tmin" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetRayTMaxEXT "hit_object_ray_tmax" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetCurrentTimeEXT "hit_object_current_time" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetHitKindEXT "hit_object_hit_kind" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetPrimitiveIndexEXT "hit_object_primitive_index" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetGeometryIndexEXT "hit_object_geometry_index" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetInstanceIdEXT "hit_object_instance_id" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetInstanceCustomIndexEXT "hit_object_instance_custom_index" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetObjectRayOriginEXT "hit_object_object_ray_origin" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetObjectRayDirectionEXT "hit_object_object_ray_direction" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetWorldRayOriginEXT "hit_object_world_ray_origin" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetWorldRayDirectionEXT "hit_object_world_ray_direction" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetObjectToWorldEXT "hit_object_object_to_world" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetWorldToObjectEXT "hit_object_world_to_object" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetShaderBindingTableRecordIndexEXT "hit_object_record_index" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetShaderRecordBufferHandleEXT "hit_object_shader_record_buffer_handle" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;
    HitObjectGetIntersectionTriangleVertexPositionsEXT "hit_object_positions" Core, Reads, Value, Ids, ShaderInvocationReorderEXT;

    // The rest.
    ReadClockKHR "read_clock" Core, Writes, Value, Ids, ShaderClockKHR;
    ExtInst "ext_inst" Core, Synchronizes, Value, Word(1);
    Raw "raw" Raw, Synchronizes, Value, Word(0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_encodings_lead_back_to_their_rows() {
        for &intrinsic in Intrinsic::ALL.iter().filter(|&&op| op != Intrinsic::Raw) {
            assert_eq!(Intrinsic::from_name(intrinsic.name()), Some(intrinsic));
            assert_eq!(Intrinsic::from_encoding(intrinsic.encoding()), Some(intrinsic));
            assert!(crate::Alu::ALL.iter().all(|alu| alu.encoding() != Some(intrinsic.encoding())));
        }
    }

    #[test]
    fn memory_operands_mix_words_and_ids() {
        // Aligned and made available, with an alignment and a scope; then a second, volatile mask.
        let words = [0xA, 16, 77, 0x1];
        let kinds: Vec<_> = (0..4).map(|index| is_memory_immediate(index, &words)).collect();
        assert_eq!(kinds, [true, true, false, true]);
    }
}
