//! Subgroup operations, in terms of the four that a kernel has: ballot, first, shuffle and scan.

use raddle_ir::Alu;
use raddle_ir::Intrinsic::{self, *};
use raddle_ir::Scalar::{self, Bool, U32, U64};
use raddle_ir::compute::{ComputeOp, Scope};
use raddle_ir::dispatch::{SUBGROUP_SIZE, has_scope, reduction};
use raddle_ir::spirv::GroupOperation;
use smallvec::smallvec;

use crate::number::{Number, Numbers};

/// A bit for each invocation of a subgroup.
const ALL_LANES: u32 = (1 << SUBGROUP_SIZE) - 1;

/// The subgroup as one invocation sees it.
#[derive(Clone, Copy)]
pub(super) struct Subgroup<'a> {
    /// The invocation's index in it.
    pub lane: Number<'a>,
}

impl<'a> Subgroup<'a> {
    /// The components of the result, if it is a subgroup operation and its operands suit it.
    pub(super) fn expand(self, intrinsic: Intrinsic, args: &[Numbers<'a>]) -> Option<Numbers<'a>> {
        let lane = self.lane;
        let args = args.get(usize::from(has_scope(intrinsic))..)?;
        let first_of = |index: usize| args.get(index)?.first().copied();
        let truth = || first_of(0).filter(|it| it.scalar == Bool);
        let word = |index| first_of(index).filter(|it| it.scalar.is_int()).map(|it| it.to(U32));
        let each = |f: &dyn Fn(Number<'a>) -> Number<'a>| {
            Some(args.first()?.iter().map(|&x| f(x)).collect())
        };
        let from_lane = |index: Number<'a>| each(&|x| shuffle(x, index));
        let has_bit = |bits: Number<'a>, index| ((bits >> index) & 1).differs(0);
        let scope_at = |index| self.scope(word(0)?.literal()?, word(index));

        let single = match intrinsic {
            GroupNonUniformElect => first(lane).equals(lane),
            GroupNonUniformAll | SubgroupAllKHR => ballot(!truth()?).equals(0),
            GroupNonUniformAny | SubgroupAnyKHR => ballot(truth()?).differs(0),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let differences = args.first()?.iter().map(|&x| x.differs(first(x)));
                ballot(differences.reduce(|a, b| a | b)?).equals(0)
            }
            GroupNonUniformQuadAllKHR => self.scan(Alu::BitAnd, Scope::Cluster(4), truth()?),
            GroupNonUniformQuadAnyKHR => self.scan(Alu::BitOr, Scope::Cluster(4), truth()?),

            GroupNonUniformBallot | SubgroupBallotKHR => {
                let zero = lane.constant(0);
                return Some(smallvec![ballot(truth()?), zero, zero, zero]);
            }
            GroupNonUniformInverseBallot => has_bit(word(0)?, lane),
            GroupNonUniformBallotBitExtract => has_bit(word(0)?, word(1)?),
            GroupNonUniformBallotFindLSB => (word(0)? & ALL_LANES).lowest_one(),
            GroupNonUniformBallotFindMSB => (word(0)? & ALL_LANES).highest_one(),
            GroupNonUniformBallotBitCount => {
                (word(1)? & self.lanes_in(scope_at(2)?)).retyped(Scalar::U16).count_ones()
            }

            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => return each(&first),
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => {
                return from_lane(word(1)?);
            }
            GroupNonUniformShuffleXor => return from_lane(lane ^ word(1)?),
            GroupNonUniformShuffleUp => return from_lane(lane - word(1)?),
            GroupNonUniformShuffleDown => return from_lane(lane + word(1)?),
            GroupNonUniformQuadBroadcast => return from_lane(lane & !3 | word(1)? & 3),
            GroupNonUniformQuadSwap => return from_lane(lane ^ (word(1)? + 1)),
            GroupNonUniformRotateKHR => {
                let within = word(2).unwrap_or(lane.constant(SUBGROUP_SIZE)) - 1;
                return from_lane(lane & !within | (lane + word(1)?) & within);
            }

            _ => {
                let (alu, suits) = combiner(intrinsic)?;
                let scope = scope_at(2)?;
                let scan = |&x: &Number<'a>| suits(x.scalar).then(|| self.scan(alu, scope, x));
                return args.get(1)?.iter().map(scan).collect();
            }
        };
        Some(smallvec![single])
    }

    /// The scope of a group operation.
    fn scope(self, operation: u64, cluster: Option<Number<'a>>) -> Option<Scope> {
        Some(match GroupOperation::from_u32(operation as u32)? {
            GroupOperation::Reduce => Scope::Cluster(SUBGROUP_SIZE as u8),
            GroupOperation::InclusiveScan => Scope::Inclusive,
            GroupOperation::ExclusiveScan => Scope::Exclusive,
            GroupOperation::ClusteredReduce => {
                let size = cluster?.literal().filter(|size| size.is_power_of_two())?;
                Scope::Cluster(size.min(SUBGROUP_SIZE.into()) as u8)
            }
            _ => return None,
        })
    }

    /// A bit for each invocation in the scope.
    pub(super) fn lanes_in(self, scope: Scope) -> Number<'a> {
        let lane = self.lane;
        match scope {
            Scope::Cluster(size) => {
                let size = u32::from(size);
                lane.constant((1 << size) - 1) << (lane & (SUBGROUP_SIZE - size))
            }
            Scope::Inclusive => (lane.constant(2) << lane) - 1,
            Scope::Exclusive => (lane.constant(1) << lane) - 1,
        }
    }

    /// Combines a number of any type. The operations on bits serve for truth values too.
    fn scan(self, alu: Alu, scope: Scope, x: Number<'a>) -> Number<'a> {
        let emitter = x.emitter;
        let scan = |x: Number<'a>| {
            emitter.compute(ComputeOp::Scan(alu, scope), x.scalar, &[emitter.bool(true), x])
        };
        match (x.scalar.bits(), alu) {
            (1, _) => (scan(x.to(U32)) & 1).differs(0),
            (64, Alu::BitAnd | Alu::BitOr | Alu::BitXor) => x.map_words(scan),
            (64, Alu::IAdd) => {
                // The sum of a subgroup's 16-bit pieces cannot overflow a word.
                let [low, high] = x.halves();
                let outer = Number::from_halves([scan(low & 0xFFFF), scan(high)]);
                outer + (scan(low >> 16).to(U64) << 16)
            }
            (64, _) => self.scan_in_turn(alu, scope, x),
            (bits @ (8 | 16), _) if x.scalar.is_int() => {
                // At the top of a word, a narrow integer has the order and the limits of a word.
                let shift = if alu == Alu::IMul { 0 } else { 32 - bits };
                (scan(x.retyped(U32) << shift) >> shift).to(x.scalar)
            }
            _ => scan(x),
        }
    }

    /// Combines numbers of 64 bits one after another, in a loop that is uniform.
    fn scan_in_turn(self, alu: Alu, scope: Scope, x: Number<'a>) -> Number<'a> {
        let emitter = x.emitter;
        let identity = match alu {
            Alu::FAdd => x.constant(0.0),
            Alu::FMul => x.constant(1.0),
            Alu::FMin => x.constant(f64::INFINITY),
            Alu::FMax => x.constant(f64::NEG_INFINITY),
            Alu::SMin => x.signed().limits()[1],
            Alu::SMax => x.signed().limits()[0],
            Alu::UMin => x.constant(-1),
            Alu::UMax => x.constant(0),
            _ => x.constant(1),
        };
        let taken = ballot(emitter.bool(true)) & self.lanes_in(scope);
        let [_, result] = emitter.repeat([emitter.uint(0), identity], |[index, so_far]| {
            // With the newcomer first, a minimum or a maximum ignores it if it is a NaN.
            let combined = shuffle(x, index).binary(alu, so_far);
            let next = index + 1;
            (
                [next, so_far.unless(((taken >> index) & 1).differs(0), combined)],
                next.lt(SUBGROUP_SIZE),
            )
        });
        result
    }
}

/// Says whether an operation takes a type.
type Suits = fn(Scalar) -> bool;

/// The operation that a reduction combines with, and the types that it takes.
fn combiner(intrinsic: Intrinsic) -> Option<(Alu, Suits)> {
    let is_bool = |scalar| scalar == Bool;
    Some(match reduction(intrinsic)? {
        Alu::And => (Alu::BitAnd, is_bool),
        Alu::Or => (Alu::BitOr, is_bool),
        Alu::Xor => (Alu::BitXor, is_bool),
        alu @ (Alu::FAdd | Alu::FMul | Alu::FMin | Alu::FMax) => (alu, Scalar::is_float),
        alu => (alu, Scalar::is_int),
    })
}

fn ballot(predicate: Number<'_>) -> Number<'_> {
    predicate.emitter.compute(ComputeOp::Ballot, U32, &[predicate])
}

fn first(x: Number<'_>) -> Number<'_> {
    let mask = x.emitter.bool(true);
    move_words(x, |word| x.emitter.compute(ComputeOp::First, word.scalar, &[mask, word]))
}

pub(super) fn shuffle<'a>(x: Number<'a>, index: Number<'a>) -> Number<'a> {
    move_words(x, |word| x.emitter.compute(ComputeOp::Shuffle, word.scalar, &[word, index]))
}

/// Moves a number of any type between invocations, given a way to move a word.
fn move_words<'a>(x: Number<'a>, move_word: impl Fn(Number<'a>) -> Number<'a>) -> Number<'a> {
    if x.scalar == Bool { move_word(x.bits()).bitcast(Bool) } else { x.map_words(move_word) }
}
