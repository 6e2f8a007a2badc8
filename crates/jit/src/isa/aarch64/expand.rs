//! Replaces the operations that NEON lacks by those that it has.
//!
//! Its one general shuffle looks bytes up in one to four vectors. That is an [`Op::Lookup`] of bytes in
//! a table that is not long, and all other shuffles end in it, unless a fixed one does.

use raddle_ir::Alu;
use smallvec::SmallVec;

use crate::lane::{Builder, Class, EVEN, FIRST_TWO, LAST_TWO, Lane, ODD, Op, Reg};

const WIDE: Lane = Lane::B32;

/// The fixed shuffles of two vectors, with the lanes that each takes.
const FIXED: [(Op, [i32; 4]); 6] = [
    (Op::Pick(FIRST_TWO), [0, 1, 4, 5]),
    (Op::Pick(LAST_TWO), [2, 3, 6, 7]),
    (Op::Pick(EVEN), [0, 2, 4, 6]),
    (Op::Pick(ODD), [1, 3, 5, 7]),
    (Op::Interleave { upper: false }, [0, 4, 1, 5]),
    (Op::Interleave { upper: true }, [2, 6, 3, 7]),
];

pub(in crate::isa) fn expand(b: &mut Builder, op: Op, lane: Lane, args: &[Reg]) -> Option<Reg> {
    Some(match (op, args) {
        (Op::Narrow { to, saturates: true }, _) => {
            b.halve_lanes(args, lane, to, |lane| Op::Pack { signed: lane > to })
        }
        (Op::Narrow { to, .. }, _) if args.len() != 2 || to != lane.narrower() => {
            b.halve_lanes(args, lane, to, |to| Op::Narrow { to, saturates: false })
        }
        (Op::Reverse, _) => {
            let order = b.constant(Lane::B8, |at| at ^ (16 - lane.bytes().cast_signed()));
            look_up_bytes(b, order, args)
        }
        (Op::Permute, &[indices, ref sources @ ..]) => permute(b, indices, sources),
        (Op::Lookup { is_long }, &[indices, ref table @ ..]) if is_long || lane > Lane::B8 => {
            let low_bits = b.machine.piece_entries(lane).cast_signed() - 1;
            let indices =
                if is_long { b.with(Alu::BitAnd, lane, indices, low_bits) } else { indices };
            let bytes = b.byte_indices(indices, lane);
            look_up_bytes(b, bytes, table)
        }
        _ => return None,
    })
}

fn permute(b: &mut Builder, indices: Reg, sources: &[Reg]) -> Reg {
    let low_bits = 4 * sources.len() as i32 - 1;
    let Some(words) = b.program.words(indices) else {
        let indices = b.with(Alu::BitAnd, WIDE, indices, low_bits);
        let bytes = b.byte_indices(indices, WIDE);
        return look_up_bytes(b, bytes, sources);
    };
    let lanes: SmallVec<[i32; 4]> = words.map(|index| index & low_bits).collect();
    if lanes[..] == [0, 1, 2, 3] {
        return sources[0];
    }
    let matches = |(_, taken): &&(Op, [i32; 4])| taken.map(|lane| lane & low_bits) == lanes[..];
    if let Some(&(op, _)) = FIXED.iter().find(matches) {
        return b.like(op, WIDE, &[sources[0], sources[1 % sources.len()]]);
    }
    let bytes = b.constant(Lane::B8, |at| 4 * lanes[at as usize / 4] + at % 4);
    look_up_bytes(b, bytes, sources)
}

fn look_up_bytes(b: &mut Builder, indices: Reg, table: &[Reg]) -> Reg {
    let operands: SmallVec<[Reg; 5]> = [indices].into_iter().chain(table.iter().copied()).collect();
    b.pure(Op::Lookup { is_long: false }, Class::Vector, Lane::B8, &operands)
}
