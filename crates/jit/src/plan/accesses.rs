//! Groups the loads and the stores of a compute kernel that differ only by a constant in their offsets.
//!
//! The members of a vector or a struct then share one test of their address, and are moved 16 bytes at a
//! time. A group of loads takes place at the first of them, and a group of stores at the last.

use raddle_ir::compute::{ComputeOp, Memory};
use raddle_ir::order::sort_by_key;
use raddle_ir::{Alu, Effect, Function, Op, Value};
use raddle_opt::Varying;
use smallvec::SmallVec;

use super::shapes::MAX_DISPLACEMENT;

/// The bytes that one instruction can move for one lane.
pub(crate) const ROW_BYTES: i32 = 16;
/// The most groups that may wait for more members. The limit keeps the time linear.
const MAX_OPEN: usize = 16;
/// The most members that a group collects before it is cut into rows.
const MAX_MEMBERS: usize = 64;

/// Loads or stores that take place together.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub(crate) op: ComputeOp,
    pub(crate) memory: Memory,
    /// The bytes of each member.
    pub(crate) bytes: i32,
    pub(crate) mask: Value,
    /// What the offsets of the members have in common.
    pub(crate) offset: Value,
    /// The upper half of the address, if a reference names the buffer.
    pub(crate) buffer: Option<Value>,
    /// They are in the order of their addresses, and lie within [`ROW_BYTES`].
    pub(crate) members: SmallVec<[Member; 4]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) inst: Value,
    /// What it adds to the common offset.
    pub(crate) displacement: i32,
    /// Its position in the block.
    position: usize,
}

impl Access {
    /// The access of the single instruction `inst`, if that is a load or a store.
    fn of(function: &Function, inst: Value, position: usize) -> Option<Self> {
        let Op::Compute(op @ (ComputeOp::Load(memory, bytes) | ComputeOp::Store(memory, bytes))) =
            function[inst].op
        else {
            return None;
        };
        let args = function.args(inst);
        let split = function.match_alu(args[1], Alu::IAdd).and_then(|[offset, constant]| {
            let is_small = |number: &i32| number.unsigned_abs() < MAX_DISPLACEMENT.cast_unsigned();
            Some((offset, function.literal_i32(constant).filter(is_small)?))
        });
        let (offset, displacement) = split.unwrap_or((args[1], 0));
        Some(Self {
            op,
            memory,
            bytes: bytes.into(),
            mask: args[0],
            offset,
            buffer: args.last().copied().filter(|_| memory == Memory::Referenced),
            members: SmallVec::from_slice(&[Member { inst, displacement, position }]),
        })
    }

    pub(crate) fn is_store(&self) -> bool {
        matches!(self.op, ComputeOp::Store(..))
    }

    /// The instruction at which the whole group takes place.
    pub(crate) fn leader(&self) -> Value {
        let members = self.members.iter();
        let leader = match self.is_store() {
            true => members.max_by_key(|member| member.position),
            false => members.min_by_key(|member| member.position),
        };
        leader.expect("a group has a member").inst
    }

    /// The first and the last byte that it touches, from the common offset.
    pub(crate) fn span(&self) -> [i32; 2] {
        let last = self.members[self.members.len() - 1];
        [self.members[0].displacement, last.displacement + self.bytes - 1]
    }

    /// The same access by whole words, if its members are narrower and fill those.
    pub(crate) fn in_words(&self) -> Option<Self> {
        let bytes = self.bytes * self.members.len() as i32;
        let follows = |pair: &[Member]| pair[1].displacement - pair[0].displacement == self.bytes;
        let fills = self.bytes < 4 && bytes % 4 == 0 && self.members.windows(2).all(follows);
        let members = self.members.iter().copied().step_by((4 / self.bytes) as usize).collect();
        fills.then(|| Self { bytes: 4, members, ..self.clone() })
    }

    /// Whether the single access `next` can join this group. Two stores to one place must keep their order.
    fn takes(&self, next: &Self) -> bool {
        let key = |access: &Self| (access.op, access.mask, access.offset, access.buffer);
        let repeats = |member: &Member| member.displacement == next.members[0].displacement;
        key(self) == key(next)
            && self.members.len() < MAX_MEMBERS
            && !self.members.iter().any(repeats)
    }

    /// Whether a member may move past `op`.
    fn commutes_with(&self, op: ComputeOp) -> bool {
        let only_reads = |op: ComputeOp| op.effect() < Effect::Writes;
        let may_overlap = match (self.memory, op.memory()) {
            (_, None) => true,
            (Memory::Referenced, Some(other)) | (other, Some(Memory::Referenced)) => {
                other != Memory::Shared
            }
            (memory, Some(other)) => memory == other,
        };
        [self.op, op].iter().any(|op| op.effect() == Effect::Pure)
            || only_reads(self.op) && only_reads(op)
            || !may_overlap
    }

    /// Cuts the group into rows, and appends those to `out`.
    fn close(mut self, out: &mut Vec<Self>) {
        let mut members = std::mem::take(&mut self.members).into_vec();
        sort_by_key(&mut members, |member| member.displacement);
        let mut rest = &members[..];
        while let [first, ..] = rest {
            let end = first.displacement + ROW_BYTES - self.bytes;
            let row;
            (row, rest) = rest.split_at(rest.partition_point(|member| member.displacement <= end));
            out.push(Self { members: row.into(), ..self.clone() });
        }
    }
}

/// Appends the groups of the instructions of one block to `out`.
pub(super) fn group(
    function: &Function,
    varying: &Varying,
    insts: &[Value],
    out: &mut Vec<Access>,
) {
    let mut open: Vec<Access> = Vec::new();
    for (position, &inst) in insts.iter().enumerate() {
        let Op::Compute(op) = function[inst].op else { continue };
        let single = Access::of(function, inst, position);
        let joins = |group: &Access| single.as_ref().is_some_and(|single| group.takes(single));
        let ended = open.extract_if(.., |group| !joins(group) && !group.commutes_with(op));
        ended.for_each(|group| group.close(out));

        match (open.iter().position(joins), single) {
            (_, None) => {}
            // An access that is the same for all lanes gains nothing from its neighbours.
            (_, Some(single)) if !varying.contains(single.offset) => out.push(single),
            (Some(group), Some(single)) => open[group].members.extend(single.members),
            (None, Some(single)) => open.push(single),
        }
        if open.len() > MAX_OPEN {
            open.remove(0).close(out);
        }
    }
    open.into_iter().for_each(|group| group.close(out));
}
