//! The lane IR: the JIT's low-level SSA form, in which each value fits one machine register.
//!
//! A value is a scalar, a vector of 8-, 16- or 32-bit lanes, or a mask for such lanes. Branches
//! test scalars. `lower` writes this IR, `spill` may fit it to the registers, and `isa` selects instructions for it.
//!
//! Lowering says what is meant: narrow in order, look up, convert with saturation. Where a machine has no
//! instruction for that, the [`Builder`] has its architecture put other operations in its place.

mod builder;
mod spill;
mod sweep;
mod text;
mod verify;

use raddle_ir::compute::DoubleOp;
use raddle_ir::entity::Table;
use raddle_ir::kernel::Storage;
use raddle_ir::{Alu, Block, entity};
use raddle_opt::Range;
use smallvec::SmallVec;

pub(crate) use builder::Builder;

entity! {
    /// An instruction, and the register that holds its result.
    pub(crate) struct Reg = "r"
}

/// The width of a vector's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Lane {
    B8,
    B16,
    B32,
}

impl Lane {
    pub(crate) fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub(crate) fn bits(self) -> i32 {
        8 << self as u32
    }

    pub(crate) fn of(format: Storage) -> Self {
        Self::of_bytes(format.bytes() as i32)
    }

    pub(crate) fn of_bytes(bytes: i32) -> Self {
        [Self::B8, Self::B16, Self::B32][bytes.ilog2() as usize]
    }

    /// The narrowest lanes that hold `range`, as signed numbers if it has negative ones.
    pub(crate) fn holding(range: Range) -> Self {
        let holds = |lane: &Self| {
            lane.holds_signed(range) || range.within(0, (1 << (8 * lane.bytes())) - 1)
        };
        [Self::B8, Self::B16].into_iter().find(holds).unwrap_or(Self::B32)
    }

    pub(crate) fn holds_signed(self, range: Range) -> bool {
        let greatest = i32::MAX >> (32 - 8 * self.bytes());
        range.within(!greatest, greatest)
    }

    pub(crate) fn wider(self) -> Self {
        if self == Self::B8 { Self::B16 } else { Self::B32 }
    }

    pub(crate) fn narrower(self) -> Self {
        if self == Self::B32 { Self::B16 } else { Self::B8 }
    }
}

/// The kind of register that a result needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    /// An `i32`, a truth value as 0 or 1, or an address.
    Scalar,
    Vector,
    Mask,
}

/// The place `base + index * scale + offset`. Without a scale there is no index operand, and an
/// index is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) scale: Option<u8>,
    pub(crate) offset: i32,
}

impl Address {
    /// The place `base + offset`.
    pub(crate) fn at(offset: usize) -> Self {
        Self { scale: None, offset: offset as i32 }
    }

    /// The place `base + index + offset`.
    pub(crate) fn indexed(offset: i32) -> Self {
        Self { scale: Some(1), offset }
    }

    /// How many of an instruction's first operands make up the place.
    pub(crate) fn operands(self) -> usize {
        1 + usize::from(self.scale.is_some())
    }
}

/// An operation. Each comment gives the operands in parentheses, and then the result. `place` stands for
/// the operands of an [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Param,
    /// The address of the run's [frame](crate::frame).
    Frame,
    /// (address): keeps it in a register of its own, which even a [`Self::Yield`] leaves alone.
    Pin,
    /// That address. Like the frame's, it serves only as the base of a place.
    Pinned,
    /// A scalar constant.
    Int(i32),
    /// A vector constant, by its position in [`Program::constants`].
    Constant(u32),
    /// Arithmetic, at the instruction's lane width. Shifts by a constant take a scalar count, and a
    /// scalar `udiv` must not divide by 0. A comparison of floats with a scalar result compares their
    /// first lanes.
    Alu(Alu),
    /// (a, b): the upper half of the unsigned product.
    MulHigh,
    /// (a, b): the lanes of both in turn, from the lower or upper half of each group of 16 bytes.
    Interleave {
        upper: bool,
    },
    /// (a, b): in each group of four 32-bit lanes, two chosen from `a` and then two from `b`. They
    /// are the [`FIRST_TWO`] of each, the [`LAST_TWO`], the [`EVEN`] ones or the [`ODD`] ones.
    Pick([u8; 4]),
    /// (vectors...): arithmetic on 64-bit floats. A comparison gives a vector of all ones or zeros.
    /// What is converted from or to them lies in the lower half of a vector.
    Double(DoubleOp),
    /// (a, b): `fmin` or `fmax` of floats for which IEEE's minimum or maximum gives the same. A NaN then gives
    /// a NaN, or with `skips_nan` the other operand.
    Extreme {
        alu: Alu,
        skips_nan: bool,
    },
    /// (a, b): the absolute difference of two numbers that are not negative.
    Distance,
    /// (a, b, c, d): `a * b + c * d` in 32 bits, for one half of the signed 16-bit lanes. The machine chooses
    /// which lanes those are. Only some machines have it.
    Dot {
        upper: bool,
    },
    /// (lower, upper): the first or the last lanes of the two halves of a [`Self::Dot`], in order.
    OrderDots {
        upper: bool,
    },
    /// (floats): the nearest integers, ties to even, converted as this operation says. With or without
    /// rounding, `ftos` gives 0 or less for a NaN and for a float below its range.
    Round(Alu),
    /// (halves): floats, from the lower half of a vector.
    FromHalf,
    /// (floats): halves, in the lower half of a vector.
    ToHalf,
    /// (scalar): the same in every lane of a vector or mask.
    Broadcast,
    /// (vector): its first 32 bits.
    First,
    /// (masks...): whether any lane is set.
    Any,
    /// (scalars...): whether the first of each pair is below the second, read as unsigned. Only the branch
    /// that ends its block may use it.
    AllBelow,
    /// (mask for 32-bit lanes): a scalar with a bit for each lane.
    MaskBits,
    /// (scalar): the position of its lowest set bit. It must have one.
    LowestBit,
    /// (low, high): the 64-bit scalar with these halves.
    Join,
    /// (vector or mask): half of its lanes, at twice the width.
    Widen {
        signed: bool,
        upper: bool,
    },
    /// (mask in a mask register): its lanes from this one on. Those beyond a use's own are ignored.
    SkipLanes(u8),
    /// (vectors or masks...): all their lanes in order, at a narrower width. Too few to fill a register lie at
    /// its start. With `saturates`, signed numbers are limited to the unsigned ones of that width; without,
    /// they are within those already.
    Narrow {
        to: Lane,
        saturates: bool,
    },
    /// (vector): its lanes from last to first.
    Reverse,
    /// (indices, one, two or four vectors): the 32-bit lanes that the low bits of the indices choose.
    Permute,
    /// (indices, vectors...): the entries of one [piece](crate::Machine::piece_entries) of a table. The table
    /// `is_long` if it has further pieces, and then only the low bits of an index count.
    Lookup {
        is_long: bool,
    },
    /// (base, stride, row): the address of a row, which may be negative.
    RowAddress,
    /// (base, offset, bound, other): the address `base + offset` if the offset is below the bound as an
    /// unsigned number, and otherwise the address `other`.
    Locate,
    /// (place): a 64-bit scalar.
    LoadAddress(Address),
    /// (place): a scalar or a vector's worth of lanes of this width, extended with zeros.
    Load(Lane, Address),
    /// (place): a vector or mask that was [spilled](Program::spill). The place keeps it for as long as it is used.
    Reload(Address),
    /// (place): floats, from as many halves.
    LoadHalves(Address),
    /// (place): 32 bits, in every lane.
    LoadBroadcast(Address),
    /// (place): 16 bytes, in every group of 16.
    LoadGroups(Address),
    /// (place), or (place, vector) if the group is not the first: the vector, with this group of
    /// 16 bytes loaded.
    LoadGroup(u8, Address),
    /// (place, vector): its first group of 16 bytes, with a sample of the instruction's width loaded into the
    /// low end of this 32-bit lane.
    LoadLane(u8, Address),
    /// (a, b): `a`, with this group of 16 bytes replaced by the first of `b`.
    InsertGroup(u8),
    /// (base, indices, optional mask): the 32 bits at `base + index * scale` for each lane. A lane
    /// outside the mask is 0, and may read the 32 bits at `base` instead.
    Gather {
        scale: u8,
    },
    /// (base, indices): the 64 bits at `base + index * scale`, for each index in one half of the vector.
    GatherPairs {
        scale: u8,
        upper: bool,
    },
    /// (place, value): stores this many of the value's first bytes.
    Store(u8, Address),
    /// (place, vector, mask): stores the 32-bit lanes of the mask.
    StoreMasked(Address),
    /// (base, indices, vector, mask): stores each 32-bit lane of the mask at `base + index * scale`, from
    /// the first lane to the last. Only some machines have it.
    Scatter {
        scale: u8,
    },
    /// (place, vector): stores this group of 16 bytes.
    StoreGroup(u8, Address),
    /// (place, scalar): adds to 32 bits atomically, and gives what they were.
    AtomicAdd(Address),
    /// (place, scalar): replaces 32 bits atomically, and gives what they were.
    Exchange(Address),
    /// (place, expected, new): replaces 32 bits atomically if they are as expected, and gives what
    /// they were.
    CompareExchange(Address),
    /// (place, expected, new): the same for 64 bits. It gives whether they were as expected.
    CompareExchangeWide(Address),
    /// (place, vector): a store that bypasses the cache. It takes 16 bytes or more, and a place
    /// that is aligned to their number.
    StoreNonTemporal(u8, Address),
    /// (place): starts to fetch its cache line. Any address is allowed.
    Prefetch(Address),
    /// Other threads see all earlier accesses before any later one, as far as acquiring and releasing need.
    Fence,
    /// (function, argument): calls the host.
    Call,
    /// Switches to the next of a ring of frames, and goes on from where that one stopped. These are
    /// the offsets in a frame of where it stopped, and of the address of the next.
    Yield {
        resume: i32,
        next: i32,
    },

    // Lowering makes none of the rest. They are what some machines put in place of those above.
    /// (a, b): both at half the width, saturated from signed numbers. Masks are joined in order.
    /// Vectors are interleaved: each 16 bytes of the result come from those of `a`, then of `b`.
    Pack {
        signed: bool,
    },
    /// (mask, vector): the lanes outside the mask, and 0 in the others.
    AndNot,
    /// (vector, indices): the chosen bytes, within each group of 16.
    ShuffleBytes,
    /// (a, b): the lower halves of two 32-byte vectors, or the upper ones.
    Halves {
        upper: bool,
    },
    /// (a, b): for each two signed 16-bit lanes, the sum of their products in 32 bits.
    DotPairs,
}

pub(crate) const FIRST_TWO: [u8; 4] = [0, 1, 0, 1];
pub(crate) const LAST_TWO: [u8; 4] = [2, 3, 2, 3];
pub(crate) const EVEN: [u8; 4] = [0, 2, 0, 2];
pub(crate) const ODD: [u8; 4] = [1, 3, 1, 3];

impl Op {
    /// Whether it must run even though nothing uses its result.
    pub(crate) fn has_effect(self) -> bool {
        use Op::*;
        matches!(self, AtomicAdd(_) | Exchange(_) | CompareExchange(_) | CompareExchangeWide(_))
            || !self.has_result()
    }

    pub(crate) fn has_result(self) -> bool {
        use Op::*;
        let is_store =
            matches!(self, Store(..) | StoreMasked(_) | StoreGroup(..) | StoreNonTemporal(..));
        !is_store
            && !matches!(self, Scatter { .. } | Pin | Prefetch(_) | Fence | Call | Yield { .. })
    }

    /// The place that it accesses, if its operands start with one.
    pub(crate) fn address(self) -> Option<Address> {
        match self {
            Self::LoadAddress(address)
            | Self::Load(_, address)
            | Self::Reload(address)
            | Self::LoadHalves(address)
            | Self::LoadBroadcast(address)
            | Self::LoadGroups(address)
            | Self::LoadGroup(_, address)
            | Self::LoadLane(_, address)
            | Self::Store(_, address)
            | Self::StoreMasked(address)
            | Self::StoreGroup(_, address)
            | Self::AtomicAdd(address)
            | Self::Exchange(address)
            | Self::CompareExchange(address)
            | Self::CompareExchangeWide(address)
            | Self::StoreNonTemporal(_, address)
            | Self::Prefetch(address) => Some(address),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    pub(crate) class: Class,
    /// The width of the operands' lanes, or of the result's if no operand has lanes.
    pub(crate) lane: Lane,
    pub(crate) args: SmallVec<[Reg; 4]>,
    pub(crate) block: Block,
}

/// How a block ends.
#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Jump(Block, Vec<Reg>),
    /// Both targets have no other predecessor, and no parameters.
    Branch(Reg, [Block; 2]),
    Return(u32),
}

impl Exit {
    pub(crate) fn targets(&self) -> &[Block] {
        match self {
            Self::Jump(target, _) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Return(_) => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    pub(crate) params: Vec<Reg>,
    pub(crate) insts: Vec<Reg>,
    pub(crate) exit: Exit,
    /// Whether it seldom runs. Such blocks are encoded after all others.
    pub(crate) is_cold: bool,
}

/// One function in the lane IR.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) insts: Table<Reg, Inst>,
    pub(crate) blocks: Table<Block, BlockData>,
    /// The blocks in the order of the code, each after its dominators.
    pub(crate) layout: Vec<Block>,
    /// The bytes of each vector constant.
    pub(crate) constants: Vec<Vec<u8>>,
}

impl Program {
    /// The 32-bit lanes of a vector constant.
    pub(crate) fn words(&self, reg: Reg) -> Option<impl Iterator<Item = i32>> {
        let Op::Constant(index) = self.insts[reg].op else { return None };
        Some(self.constants[index as usize].as_chunks().0.iter().copied().map(i32::from_le_bytes))
    }

    /// The 32 bits that every lane of a vector constant has.
    pub(crate) fn splat(&self, reg: Reg) -> Option<i32> {
        let mut words = self.words(reg)?;
        words.next().filter(|&first| words.all(|word| word == first))
    }

    /// The signed number that every lane of this width has.
    pub(crate) fn splat_of(&self, reg: Reg, lane: Lane) -> Option<i32> {
        let bits = self.splat(reg).filter(|bits| bits.rotate_left(8 * lane.bytes()) == *bits)?;
        Some(bits >> (32 - lane.bits()))
    }

    /// The value of a scalar constant.
    pub(crate) fn int(&self, reg: Reg) -> Option<i32> {
        match self.insts[reg].op {
            Op::Int(value) => Some(value),
            _ => None,
        }
    }
}
