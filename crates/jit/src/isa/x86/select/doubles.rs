//! Instructions on vectors of 64-bit floats.

use iced_x86::Code::*;
use raddle_ir::Alu;
use raddle_ir::compute::DoubleOp;
use regalloc2::VReg;

use super::Selector;
use super::masks::predicate;
use super::vectors::rounding;
use crate::isa::x86::codes::Pair;
use crate::isa::x86::inst::{Arg, Width};
use crate::lane::{Class, Reg};

const FROM_FLOAT: Pair = [VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae];
const FROM_INT: Pair = [VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er];
const TO_FLOAT: Pair = [VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er];
const TO_INT: Pair = [VEX_Vcvttpd2dq_xmm_ymmm256, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae];
const ROUND: Pair = [VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae];
const MULTIPLY_ADD: Pair =
    [VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er];
const COMPARE: Pair = [VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae];

impl Selector<'_> {
    /// Selects the instructions for an [`Op::Double`](crate::lane::Op::Double).
    pub(super) fn double(&mut self, result: VReg, op: DoubleOp, args: &[Reg]) {
        let half = Width::vector(self.machine.vector_bytes / 2);
        let (pair, [to, from]) = match op {
            DoubleOp::Alu(alu) => return self.double_arithmetic(result, alu, args),
            DoubleOp::FromFloat => (FROM_FLOAT, [self.full(), half]),
            DoubleOp::FromInt => (FROM_INT, [self.full(), half]),
            DoubleOp::ToFloat => (TO_FLOAT, [half, self.full()]),
            DoubleOp::ToInt => (TO_INT, [half, self.full()]),
        };
        let source = Arg::Use(self.register(args[0]), from);
        self.pair(pair, &[Arg::Def(result, to), source]);
    }

    fn double_arithmetic(&mut self, result: VReg, alu: Alu, args: &[Reg]) {
        let pair = match alu {
            Alu::FAdd => [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
            Alu::FSub => [VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
            Alu::FMul => [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
            Alu::FDiv => [VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
            Alu::FMin => [VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
            Alu::FMax => [VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
            Alu::Sqrt => [VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er],
            Alu::Fma => {
                let sum = Arg::Tied(result, self.register(args[2]), self.full());
                let operands = [sum, self.first(args[0]), self.last(args[1])];
                return self.pair(MULTIPLY_ADD, &operands);
            }
            _ if alu.is_comparison() => return self.compare_doubles(result, alu, args),
            _ => {
                let mode = rounding(alu).unwrap_or_else(|| unreachable!("{alu:?} of doubles"));
                return self.in_order(ROUND, result, args, Some(mode));
            }
        };
        self.in_order(pair, result, args, None);
    }

    fn compare_doubles(&mut self, result: VReg, alu: Alu, args: &[Reg]) {
        if !self.machine.has_mask_registers {
            return self.in_order(COMPARE, result, args, Some(predicate(alu)));
        }
        let mask = self.temporary(Class::Mask);
        let [a, b] = [self.first(args[0]), self.last(args[1])];
        self.pair(COMPARE, &[Arg::Def(mask, Width::Mask), a, b, Arg::Imm8(predicate(alu))]);
        self.emit(
            EVEX_Vpmovm2q_zmm_kr,
            &[Arg::Def(result, self.full()), Arg::Use(mask, Width::Mask)],
        );
    }
}
