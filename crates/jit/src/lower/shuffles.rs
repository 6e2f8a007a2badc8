//! Moves 32-bit lanes between places that are known when the code is made.

use raddle_ir::Alu;
use smallvec::SmallVec;

use super::Lowerer;
use crate::lane::{EVEN, FIRST_TWO, LAST_TWO, Lane, ODD, Op, Reg};

const WIDE: Lane = Lane::B32;

/// Where a lane comes from: the position of a vector among the sources, and a lane of that.
pub(super) type Source = (usize, usize);

impl Lowerer<'_> {
    /// A vector in which each lane is what `pick` names for it. Where that is nothing, it has any value.
    pub(super) fn assemble(
        &mut self,
        sources: &[Reg],
        pick: impl Fn(usize) -> Option<Source>,
    ) -> Reg {
        let lanes = self.lanes_per_part(WIDE) as usize;
        let picks: SmallVec<[_; 16]> = (0..lanes).map(pick).collect();
        let is_used = |&source: &usize| picks.iter().flatten().any(|pick| pick.0 == source);
        let used: SmallVec<[usize; 4]> = (0..sources.len()).filter(is_used).collect();

        // One permutation takes two sources. Further pairs are blended in.
        let mut result = None;
        for pair in used.chunks(2) {
            let index = |lane: i32| {
                let (source, from) = picks[lane as usize]?;
                Some((pair.iter().position(|&other| other == source)? * lanes + from) as i32)
            };
            let mut picked = sources[pair[0]];
            if (0..lanes as i32).any(|lane| index(lane).is_some_and(|index| index != lane)) {
                let indices = self.b.constant(WIDE, |lane| index(lane).unwrap_or(0));
                let operands =
                    [indices].into_iter().chain(pair.iter().map(|&source| sources[source]));
                picked = self.b.like(Op::Permute, WIDE, &operands.collect::<SmallVec<[_; 3]>>());
            }
            result = Some(result.map_or(picked, |others| {
                let mask = self.constant_mask(|lane| index(lane).is_some());
                self.b.alu(Alu::Select, WIDE, &[mask, picked, others])
            }));
        }
        result.expect("some lane has a source")
    }

    /// The mask of the lanes for which `holds` does.
    pub(super) fn constant_mask(&mut self, holds: impl Fn(i32) -> bool) -> Reg {
        let signs = self.b.constant(WIDE, |lane| -i32::from(holds(lane)));
        self.b.with(Alu::SLt, WIDE, signs, 0)
    }

    /// Transposes the 4x4 words in each group of 16 bytes. If vector `j` has the four words of lane
    /// `4 * g + j` in its group `g`, the results are the first to the fourth word of all lanes, and
    /// the other way round.
    pub(super) fn transpose(&mut self, [a, b, c, d]: [Reg; 4]) -> [Reg; 4] {
        let mut pick = |lanes: [u8; 4], pair: [Reg; 2]| self.b.like(Op::Pick(lanes), WIDE, &pair);
        let [lower, upper] =
            [FIRST_TWO, LAST_TWO].map(|half| [pick(half, [a, b]), pick(half, [c, d])]);
        [pick(EVEN, lower), pick(ODD, lower), pick(EVEN, upper), pick(ODD, upper)]
    }
}
