//! The encodings of vector instructions, for both instruction sets.

use iced_x86::Code::{self, *};
use raddle_ir::Alu::{self, *};

use crate::lane::Lane::{self, *};

/// An instruction in AVX2 and in AVX-512.
pub(super) type Pair = [Code; 2];
/// An instruction for lanes of 8, 16 and 32 bits.
pub(super) type ByLane = [Code; 3];

pub(super) const ROUND: Pair =
    [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae];
pub(super) const ROUND_TO_INT: Pair =
    [VEX_Vcvtps2dq_ymm_ymmm256, EVEX_Vcvtps2dq_zmm_k1z_zmmm512b32_er];
pub(super) const AND_NOT: Pair = [VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32];
pub(super) const MULTIPLY_HIGH_16: Pair =
    [VEX_Vpmulhuw_ymm_ymm_ymmm256, EVEX_Vpmulhuw_zmm_k1z_zmm_zmmm512];
pub(super) const MULTIPLY_EVEN_32: Pair =
    [VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64];
pub(super) const SHIFT_RIGHT_64: Pair =
    [VEX_Vpsrlq_ymm_ymm_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8];
pub(super) const SHIFT_LEFT_64: Pair =
    [VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8];
pub(super) const SHUFFLE_BYTES: Pair =
    [VEX_Vpshufb_ymm_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512];
pub(super) const PERMUTE: [Pair; 3] = [
    [INVALID, EVEX_Vpermb_zmm_k1z_zmm_zmmm512],
    [INVALID, EVEX_Vpermw_zmm_k1z_zmm_zmmm512],
    [VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32],
];
pub(super) const FROM_HALF: Pair = [VEX_Vcvtph2ps_ymm_xmmm128, EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae];
pub(super) const LOAD: Pair = [VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512];
pub(super) const DOT_16: Pair = [VEX_Vpmaddwd_ymm_ymm_ymmm256, EVEX_Vpmaddwd_zmm_k1z_zmm_zmmm512];
pub(super) const INTERLEAVE_16: [Pair; 2] = [
    [VEX_Vpunpcklwd_ymm_ymm_ymmm256, EVEX_Vpunpcklwd_zmm_k1z_zmm_zmmm512],
    [VEX_Vpunpckhwd_ymm_ymm_ymmm256, EVEX_Vpunpckhwd_zmm_k1z_zmm_zmmm512],
];
pub(super) const INTERLEAVE_32: [Pair; 2] = [
    [VEX_Vunpcklps_ymm_ymm_ymmm256, EVEX_Vunpcklps_zmm_k1z_zmm_zmmm512b32],
    [VEX_Vunpckhps_ymm_ymm_ymmm256, EVEX_Vunpckhps_zmm_k1z_zmm_zmmm512b32],
];
pub(super) const PICK: Pair =
    [VEX_Vshufps_ymm_ymm_ymmm256_imm8, EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8];
pub(super) const LOAD_FIRST_GROUP: Pair = [VEX_Vmovups_xmm_xmmm128, EVEX_Vmovups_xmm_k1z_xmmm128];
pub(super) const INSERT_GROUP: Pair =
    [VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, EVEX_Vinsertf32x4_zmm_k1z_zmm_xmmm128_imm8];
pub(super) const INSERT_LANE: [Pair; 3] = [
    [VEX_Vpinsrb_xmm_xmm_r32m8_imm8, EVEX_Vpinsrb_xmm_xmm_r32m8_imm8],
    [VEX_Vpinsrw_xmm_xmm_r32m16_imm8, EVEX_Vpinsrw_xmm_xmm_r32m16_imm8],
    [VEX_Vpinsrd_xmm_xmm_rm32_imm8, EVEX_Vpinsrd_xmm_xmm_rm32_imm8],
];
pub(super) const EXTRACT_GROUP: Pair =
    [VEX_Vextractf128_xmmm128_ymm_imm8, EVEX_Vextractf32x4_xmmm128_k1z_zmm_imm8];
pub(super) const MOVE: Pair = [VEX_Vmovaps_ymm_ymmm256, EVEX_Vmovaps_zmm_k1z_zmmm512];
pub(super) const GATHER: Pair = [VEX_Vpgatherdd_ymm_vm32y_ymm, EVEX_Vpgatherdd_zmm_k1_vm32z];
pub(super) const GATHER_64: Pair = [VEX_Vpgatherdq_ymm_vm32x_ymm, EVEX_Vpgatherdq_zmm_k1_vm32y];
pub(super) const TO_HALF: Pair =
    [VEX_Vcvtps2ph_xmmm128_ymm_imm8, EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae];
pub(super) const UPPER_HALF: Pair =
    [VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8];
pub(super) const LOAD_BROADCAST: Pair =
    [VEX_Vbroadcastss_ymm_m32, EVEX_Vbroadcastss_zmm_k1z_xmmm32];
pub(super) const LOAD_GROUPS: Pair =
    [VEX_Vbroadcasti128_ymm_m128, EVEX_Vbroadcasti32x4_zmm_k1z_m128];
pub(super) const FIRST: Pair = [VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm];
pub(super) const COMPARE_FIRST: Pair = [VEX_Vucomiss_xmm_xmmm32, EVEX_Vucomiss_xmm_xmmm32_sae];
pub(super) const COMPARE_FLOATS: Pair =
    [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae];

/// `a * b + c`, then with `c` negated, with the product negated, and with both. Each comes in the
/// operand orders 132, 213 and 231.
pub(super) const MULTIPLY_ADD: [[Pair; 3]; 4] = [
    [
        [VEX_Vfmadd132ps_ymm_ymm_ymmm256, EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
    ],
    [
        [VEX_Vfmsub132ps_ymm_ymm_ymmm256, EVEX_Vfmsub132ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfmsub213ps_ymm_ymm_ymmm256, EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfmsub231ps_ymm_ymm_ymmm256, EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er],
    ],
    [
        [VEX_Vfnmadd132ps_ymm_ymm_ymmm256, EVEX_Vfnmadd132ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfnmadd213ps_ymm_ymm_ymmm256, EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfnmadd231ps_ymm_ymm_ymmm256, EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
    ],
    [
        [VEX_Vfnmsub132ps_ymm_ymm_ymmm256, EVEX_Vfnmsub132ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfnmsub213ps_ymm_ymm_ymmm256, EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfnmsub231ps_ymm_ymm_ymmm256, EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er],
    ],
];

// AVX2 alone.
pub(super) const EQUAL: ByLane =
    [VEX_Vpcmpeqb_ymm_ymm_ymmm256, VEX_Vpcmpeqw_ymm_ymm_ymmm256, VEX_Vpcmpeqd_ymm_ymm_ymmm256];
pub(super) const GREATER: ByLane =
    [VEX_Vpcmpgtb_ymm_ymm_ymmm256, VEX_Vpcmpgtw_ymm_ymm_ymmm256, VEX_Vpcmpgtd_ymm_ymm_ymmm256];
pub(super) const BROADCAST_FIRST: ByLane =
    [VEX_Vpbroadcastb_ymm_xmmm8, VEX_Vpbroadcastw_ymm_xmmm16, VEX_Vpbroadcastd_ymm_xmmm32];

// AVX-512 alone.
pub(super) const COMPARE_SIGNED: ByLane = [
    EVEX_Vpcmpb_kr_k1_zmm_zmmm512_imm8,
    EVEX_Vpcmpw_kr_k1_zmm_zmmm512_imm8,
    EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8,
];
pub(super) const COMPARE_UNSIGNED: ByLane = [
    EVEX_Vpcmpub_kr_k1_zmm_zmmm512_imm8,
    EVEX_Vpcmpuw_kr_k1_zmm_zmmm512_imm8,
    EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8,
];
pub(super) const BLEND: ByLane = [
    EVEX_Vpblendmb_zmm_k1z_zmm_zmmm512,
    EVEX_Vpblendmw_zmm_k1z_zmm_zmmm512,
    EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32,
];
pub(super) const PERMUTE_TWO: ByLane = [
    EVEX_Vpermi2b_zmm_k1z_zmm_zmmm512,
    EVEX_Vpermi2w_zmm_k1z_zmm_zmmm512,
    EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32,
];
pub(super) const BROADCAST: ByLane =
    [EVEX_Vpbroadcastb_zmm_k1z_r32, EVEX_Vpbroadcastw_zmm_k1z_r32, EVEX_Vpbroadcastd_zmm_k1z_r32];
pub(super) const MASK_AND: ByLane = [VEX_Kandq_kr_kr_kr, VEX_Kandd_kr_kr_kr, VEX_Kandw_kr_kr_kr];
pub(super) const MASK_AND_NOT: ByLane =
    [VEX_Kandnq_kr_kr_kr, VEX_Kandnd_kr_kr_kr, VEX_Kandnw_kr_kr_kr];
pub(super) const MASK_OR: ByLane = [VEX_Korq_kr_kr_kr, VEX_Kord_kr_kr_kr, VEX_Korw_kr_kr_kr];
pub(super) const MASK_XOR: ByLane = [VEX_Kxorq_kr_kr_kr, VEX_Kxord_kr_kr_kr, VEX_Kxorw_kr_kr_kr];
pub(super) const MASK_NOT: ByLane = [VEX_Knotq_kr_kr, VEX_Knotd_kr_kr, VEX_Knotw_kr_kr];
pub(super) const MASK_TEST: ByLane = [VEX_Kortestq_kr_kr, VEX_Kortestd_kr_kr, VEX_Kortestw_kr_kr];

/// The operations that are one instruction with their operands in order.
pub(super) fn plain(alu: Alu, lane: Lane) -> Option<Pair> {
    Some(match (alu, lane) {
        (FAdd, _) => [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er],
        (FSub, _) => [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er],
        (FMul, _) => [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er],
        (FDiv, _) => [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er],
        (FMin, _) => [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae],
        (FMax, _) => [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae],
        (Sqrt, _) => [VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er],
        (SToF, _) => [VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er],
        (FToS, _) => [VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae],
        (BitAnd | And, _) => [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32],
        (BitOr | Or, _) => [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32],
        (BitXor | Xor, _) => [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32],
        (IAdd, B8) => [VEX_Vpaddb_ymm_ymm_ymmm256, EVEX_Vpaddb_zmm_k1z_zmm_zmmm512],
        (IAdd, B16) => [VEX_Vpaddw_ymm_ymm_ymmm256, EVEX_Vpaddw_zmm_k1z_zmm_zmmm512],
        (IAdd, B32) => [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32],
        (ISub, B8) => [VEX_Vpsubb_ymm_ymm_ymmm256, EVEX_Vpsubb_zmm_k1z_zmm_zmmm512],
        (ISub, B16) => [VEX_Vpsubw_ymm_ymm_ymmm256, EVEX_Vpsubw_zmm_k1z_zmm_zmmm512],
        (ISub, B32) => [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32],
        (SAbs, B8) => [VEX_Vpabsb_ymm_ymmm256, EVEX_Vpabsb_zmm_k1z_zmmm512],
        (SAbs, B16) => [VEX_Vpabsw_ymm_ymmm256, EVEX_Vpabsw_zmm_k1z_zmmm512],
        (SAbs, B32) => [VEX_Vpabsd_ymm_ymmm256, EVEX_Vpabsd_zmm_k1z_zmmm512b32],
        (SMin, B8) => [VEX_Vpminsb_ymm_ymm_ymmm256, EVEX_Vpminsb_zmm_k1z_zmm_zmmm512],
        (SMin, B16) => [VEX_Vpminsw_ymm_ymm_ymmm256, EVEX_Vpminsw_zmm_k1z_zmm_zmmm512],
        (SMin, B32) => [VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32],
        (SMax, B8) => [VEX_Vpmaxsb_ymm_ymm_ymmm256, EVEX_Vpmaxsb_zmm_k1z_zmm_zmmm512],
        (SMax, B16) => [VEX_Vpmaxsw_ymm_ymm_ymmm256, EVEX_Vpmaxsw_zmm_k1z_zmm_zmmm512],
        (SMax, B32) => [VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32],
        (UMin, B8) => [VEX_Vpminub_ymm_ymm_ymmm256, EVEX_Vpminub_zmm_k1z_zmm_zmmm512],
        (UMin, B16) => [VEX_Vpminuw_ymm_ymm_ymmm256, EVEX_Vpminuw_zmm_k1z_zmm_zmmm512],
        (UMin, B32) => [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32],
        (UMax, B8) => [VEX_Vpmaxub_ymm_ymm_ymmm256, EVEX_Vpmaxub_zmm_k1z_zmm_zmmm512],
        (UMax, B16) => [VEX_Vpmaxuw_ymm_ymm_ymmm256, EVEX_Vpmaxuw_zmm_k1z_zmm_zmmm512],
        (UMax, B32) => [VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32],
        (IMul, B16) => [VEX_Vpmullw_ymm_ymm_ymmm256, EVEX_Vpmullw_zmm_k1z_zmm_zmmm512],
        (IMul, B32) => [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32],
        (Shl, B32) => [VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32],
        (UShr, B32) => [VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32],
        (SShr, B32) => [VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32],
        (USubSat, B8) => [VEX_Vpsubusb_ymm_ymm_ymmm256, EVEX_Vpsubusb_zmm_k1z_zmm_zmmm512],
        (USubSat, B16) => [VEX_Vpsubusw_ymm_ymm_ymmm256, EVEX_Vpsubusw_zmm_k1z_zmm_zmmm512],
        (Exponent, _) => [INVALID, EVEX_Vgetexpps_zmm_k1z_zmmm512b32_sae],
        (Scale, _) => [INVALID, EVEX_Vscalefps_zmm_k1z_zmm_zmmm512b32_er],
        _ => return None,
    })
}

pub(super) fn shift_by_constant(alu: Alu, lane: Lane) -> Pair {
    match (alu, lane) {
        (Shl, B16) => [VEX_Vpsllw_ymm_ymm_imm8, EVEX_Vpsllw_zmm_k1z_zmmm512_imm8],
        (Shl, B32) => [VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8],
        (UShr, B16) => [VEX_Vpsrlw_ymm_ymm_imm8, EVEX_Vpsrlw_zmm_k1z_zmmm512_imm8],
        (UShr, B32) => [VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8],
        (SShr, B16) => [VEX_Vpsraw_ymm_ymm_imm8, EVEX_Vpsraw_zmm_k1z_zmmm512_imm8],
        (SShr, B32) => [VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8],
        _ => unreachable!("there is no {alu:?} in {lane:?}"),
    }
}

pub(super) fn extend(from: Lane, to: Lane, signed: bool) -> Pair {
    match (from, to, signed) {
        (B8, B16, false) => [VEX_Vpmovzxbw_ymm_xmmm128, EVEX_Vpmovzxbw_zmm_k1z_ymmm256],
        (B8, B16, true) => [VEX_Vpmovsxbw_ymm_xmmm128, EVEX_Vpmovsxbw_zmm_k1z_ymmm256],
        (B8, B32, false) => [VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128],
        (B8, B32, true) => [VEX_Vpmovsxbd_ymm_xmmm64, EVEX_Vpmovsxbd_zmm_k1z_xmmm128],
        (B16, B32, false) => [VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256],
        (B16, B32, true) => [VEX_Vpmovsxwd_ymm_xmmm128, EVEX_Vpmovsxwd_zmm_k1z_ymmm256],
        _ => unreachable!("{to:?} is not wider than {from:?}"),
    }
}

pub(super) fn pack(from: Lane, signed: bool) -> Pair {
    match (from, signed) {
        (B32, false) => [VEX_Vpackusdw_ymm_ymm_ymmm256, EVEX_Vpackusdw_zmm_k1z_zmm_zmmm512b32],
        (B32, true) => [VEX_Vpackssdw_ymm_ymm_ymmm256, EVEX_Vpackssdw_zmm_k1z_zmm_zmmm512b32],
        (_, false) => [VEX_Vpackuswb_ymm_ymm_ymmm256, EVEX_Vpackuswb_zmm_k1z_zmm_zmmm512],
        (_, true) => [VEX_Vpacksswb_ymm_ymm_ymmm256, EVEX_Vpacksswb_zmm_k1z_zmm_zmmm512],
    }
}

/// Stores so many of a vector's first bytes.
pub(super) fn store(bytes: u8) -> Pair {
    match bytes {
        4 => [VEX_Vmovss_m32_xmm, EVEX_Vmovss_m32_k1_xmm],
        8 => [VEX_Vmovq_xmmm64_xmm, EVEX_Vmovq_xmmm64_xmm],
        16 => [VEX_Vmovups_xmmm128_xmm, EVEX_Vmovups_xmmm128_k1z_xmm],
        32 => [VEX_Vmovups_ymmm256_ymm, EVEX_Vmovups_ymmm256_k1z_ymm],
        _ => [INVALID, EVEX_Vmovups_zmmm512_k1z_zmm],
    }
}

/// The same as a non-temporal store, which bypasses the cache.
pub(super) fn store_non_temporal(bytes: u8) -> Pair {
    match bytes {
        16 => [VEX_Vmovntps_m128_xmm, EVEX_Vmovntps_m128_xmm],
        32 => [VEX_Vmovntps_m256_ymm, EVEX_Vmovntps_m256_ymm],
        _ => [INVALID, EVEX_Vmovntps_m512_zmm],
    }
}
