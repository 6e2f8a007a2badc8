//! The operations across a subgroup. All are made of three steps: a ballot, a shuffle and a combination.

use raddle_ir::dispatch::{has_scope, reduction};
use raddle_ir::spirv::GroupOperation;
use raddle_ir::{Alu, Intrinsic, Scalar};

use super::{Call, Decoder, Result};
use crate::arithmetic::{combiner, identity};
use crate::program::{Combine, LANES, Mask, Register, Step};

/// The bits of a ballot that stand for lanes.
const ALL_LANES: u64 = Mask::ALL.0 as u64;

impl Decoder<'_, '_> {
    /// The result may lack components that are 0, as the upper words of a ballot are.
    pub(super) fn subgroup_intrinsic(&mut self, call: Call<'_>) -> Result<Option<Vec<Register>>> {
        use Intrinsic::*;
        let first = usize::from(has_scope(call.intrinsic));
        let result = match call.intrinsic {
            GroupNonUniformElect => {
                let first = self.first_lane();
                self.alu(Alu::IEq, Scalar::Bool, Scalar::U32, &[first, Register::LANE])
            }
            GroupNonUniformAll | SubgroupAllKHR => self.vote(call, first, Alu::And, LANES)?,
            GroupNonUniformAny | SubgroupAnyKHR => self.vote(call, first, Alu::Or, LANES)?,
            GroupNonUniformQuadAllKHR => self.vote(call, first, Alu::And, 4)?,
            GroupNonUniformQuadAnyKHR => self.vote(call, first, Alu::Or, 4)?,
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => self.all_equal(call, first)?,

            GroupNonUniformBallot | SubgroupBallotKHR => {
                let condition = self.scalar(call, first)?;
                self.ballot(condition)
            }
            GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
                let is_own = call.intrinsic == GroupNonUniformInverseBallot;
                let lane = if is_own { Register::LANE } else { self.scalar(call, 2)? };
                let ballot = self.scalar(call, 1)?;
                self.map(&[ballot, lane], |[ballot, lane, ..]| {
                    ballot.unbounded_shr(lane as u32) & 1
                })
            }
            GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                let is_lowest = call.intrinsic == GroupNonUniformBallotFindLSB;
                let ballot = self.scalar(call, 1)?;
                self.map(&[ballot], move |[ballot, ..]| {
                    let mut lanes = Mask(ballot as u16).lanes();
                    let lane = if is_lowest { lanes.next() } else { lanes.last() };
                    lane.map_or(u32::MAX.into(), |lane| lane as u64)
                })
            }
            GroupNonUniformBallotBitCount => {
                let operands = [self.scalar(call, 2)?, self.members(call)?];
                self.map(&operands, |[ballot, members, ..]| (ballot & members).count_ones().into())
            }

            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                let lane = self.first_lane();
                return self.shuffle(call, first, lane).map(Some);
            }
            _ => {
                if let Some(lane) = self.source_lane(call, first)? {
                    return self.shuffle(call, first, lane).map(Some);
                }
                return reduction(call.intrinsic).map(|alu| self.reduce(call, alu)).transpose();
            }
        };
        Ok(Some(vec![result]))
    }

    /// The lane whose value each lane gets, if the intrinsic is a shuffle of the operand at `value`.
    fn source_lane(&mut self, call: Call<'_>, value: usize) -> Result<Option<Register>> {
        use Intrinsic::*;
        let source: fn(u64, u64) -> u64 = match call.intrinsic {
            GroupNonUniformBroadcast
            | GroupNonUniformQuadBroadcast
            | GroupNonUniformShuffle
            | SubgroupReadInvocationKHR => |_, lane| lane,
            GroupNonUniformShuffleXor => |own, bits| own ^ bits,
            GroupNonUniformShuffleUp => u64::wrapping_sub,
            GroupNonUniformShuffleDown | GroupNonUniformRotateKHR => u64::wrapping_add,
            GroupNonUniformQuadSwap => |own, direction| own ^ direction.wrapping_add(1),
            _ => return Ok(None),
        };
        let cluster = match call.intrinsic {
            GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => 4,
            GroupNonUniformRotateKHR if call.args.len() > 3 => self.cluster_size(call, 3)?,
            _ => LANES,
        } as u64;
        let operands = [Register::LANE, self.scalar(call, value + 1)?];
        Ok(Some(self.map(&operands, move |[own, operand, ..]| {
            own - own % cluster + source(own, operand) % cluster
        })))
    }

    /// The operand at `value`, as the other `lane` has it.
    pub(super) fn shuffle(
        &mut self,
        call: Call<'_>,
        value: usize,
        lane: Register,
    ) -> Result<Vec<Register>> {
        let values = self.value(call.arg(value)?)?;
        let shuffle = |&value: &Register| {
            let result = self.unit.register();
            self.emit(Step::Shuffle { result, value, lane });
            result
        };
        Ok(values.iter().map(shuffle).collect())
    }

    fn ballot(&mut self, condition: Register) -> Register {
        let result = self.unit.register();
        self.emit(Step::Ballot { result, condition });
        result
    }

    fn first_lane(&mut self) -> Register {
        let yes = self.unit.literal(1);
        let active = self.ballot(yes);
        self.map(&[active], |[active, ..]| active.trailing_zeros().into())
    }

    fn vote(&mut self, call: Call<'_>, index: usize, alu: Alu, cluster: usize) -> Result<Register> {
        let (condition, members) = (self.scalar(call, index)?, self.cluster(cluster));
        Ok(self.combine(alu, Scalar::Bool, condition, members))
    }

    fn all_equal(&mut self, call: Call<'_>, index: usize) -> Result<Register> {
        let (scalar, values) = self.components(call, index, |_| true)?;
        let lane = self.first_lane();
        let firsts = self.shuffle(call, index, lane)?;
        let equals = if scalar.is_float() { Alu::FEq } else { Alu::IEq };
        let mut all = self.unit.literal(1);
        for (&value, first) in values.iter().zip(firsts) {
            let is_equal = self.alu(equals, Scalar::Bool, scalar, &[value, first]);
            all = self.alu(Alu::And, Scalar::Bool, Scalar::Bool, &[all, is_equal]);
        }
        let members = self.cluster(LANES);
        Ok(self.combine(Alu::And, Scalar::Bool, all, members))
    }

    fn reduce(&mut self, call: Call<'_>, alu: Alu) -> Result<Vec<Register>> {
        let (scalar, values) = self.components(call, 2, |_| true)?;
        let members = self.members(call)?;
        Ok(values.iter().map(|&value| self.combine(alu, scalar, value, members)).collect())
    }

    fn combine(&mut self, alu: Alu, ty: Scalar, value: Register, members: Register) -> Register {
        let (function, identity) = (combiner(alu, ty), identity(alu, ty));
        let result = self.unit.register();
        self.emit(Step::Combine(Box::new(Combine { function, identity, result, value, members })));
        result
    }

    /// A bit for each lane that the group operation of `call` takes in.
    fn members(&mut self, call: Call<'_>) -> Result<Register> {
        let operation =
            self.integer(call.arg(1)?).and_then(|it| GroupOperation::from_u32(it as u32));
        let below = |lane: u64| (1 << (lane % LANES as u64)) - 1;
        Ok(match operation.ok_or_else(|| call.malformed())? {
            GroupOperation::Reduce => self.cluster(LANES),
            GroupOperation::InclusiveScan => {
                self.map(&[Register::LANE], move |[own, ..]| below(own) << 1 | 1)
            }
            GroupOperation::ExclusiveScan => {
                self.map(&[Register::LANE], move |[own, ..]| below(own))
            }
            GroupOperation::ClusteredReduce => {
                let size = self.cluster_size(call, 3)?;
                self.cluster(size)
            }
            _ => return Err("a partitioned subgroup operation".into()),
        })
    }

    fn cluster_size(&self, call: Call<'_>, index: usize) -> Result<usize> {
        let size = self.integer(call.arg(index)?).filter(|size| size.is_power_of_two());
        Ok(size.ok_or_else(|| call.malformed())?.min(LANES as u64) as usize)
    }

    /// A bit for each lane of the aligned cluster that a lane is in.
    fn cluster(&mut self, size: usize) -> Register {
        if size == LANES {
            return self.unit.literal(ALL_LANES);
        }
        self.map(&[Register::LANE], move |[own, ..]| {
            let own = own as usize % LANES;
            ALL_LANES >> (LANES - size) << (own - own % size)
        })
    }
}
