//! The lane IR: SSA in which each value fits one machine register, and knows no instruction set.
//!
//! A value is a scalar, a vector of 8-, 16- or 32-bit lanes, or a mask for such lanes. Branches
//! test scalars. The builder shares equal pure instructions, and moves those that are fixed for a
//! whole run or row out of the loops over samples.

use raddle_ir::entity::Table;
use raddle_ir::kernel::Storage;
use raddle_ir::{Alu, Block, entity};
use raddle_opt::Range;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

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

    pub(crate) fn of(format: Storage) -> Self {
        [Self::B8, Self::B16, Self::B32][format.bytes().ilog2() as usize]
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

/// An operation. Operands are given in parentheses; `place` is those of an [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Param,
    /// The address of the run's [frame](crate::frame).
    Frame,
    /// A scalar constant.
    Int(i32),
    /// A vector constant, by its position in [`Program::constants`].
    Constant(u32),
    /// Arithmetic, at the instruction's lane width. Shifts by a constant take a scalar count. A
    /// comparison of floats with a scalar result compares their first lanes.
    Alu(Alu),
    /// (a, b): the upper half of the unsigned product.
    MulHigh,
    /// (a, b): the lanes of both in turn, from the lower or upper half of each group of 16 bytes.
    Interleave {
        upper: bool,
    },
    /// (a, b): the lower halves of two 32-byte vectors, or the upper ones.
    Halves {
        upper: bool,
    },
    /// (a, b): for each two signed 16-bit lanes, the sum of their products in 32 bits.
    Dot,
    /// (floats): the nearest integers, ties to even, or `i32::MIN` where there is none.
    RoundToInt,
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
    /// (vector or mask): half of its lanes, at twice the width.
    Widen {
        signed: bool,
        upper: bool,
    },
    /// (mask in a mask register): its lanes from this one on. Those beyond a use's own are ignored.
    SkipLanes(u8),
    /// (a, b): both at half the width, saturated from signed numbers. Masks are joined in order.
    /// Vectors are interleaved: each 16 bytes of the result come from those of `a`, then of `b`.
    Pack {
        signed: bool,
    },
    /// (vector, indices): the chosen bytes, within each group of 16.
    ShuffleBytes,
    /// (indices, one or two vectors): the chosen 32-bit lanes, or bytes of two where the machine can.
    Permute,
    /// (base, stride, row): the address of a row, which may be negative.
    RowAddress,
    /// (place): a 64-bit scalar.
    LoadAddress(Address),
    /// (place): a scalar or a vector's worth of lanes of this width, extended with zeros.
    Load(Lane, Address),
    /// (place): floats, from as many halves.
    LoadHalves(Address),
    /// (place): 32 bits, in every lane.
    LoadBroadcast(Address),
    /// (place): 16 bytes, in every group of 16.
    LoadGroups(Address),
    /// (base, indices): the 32 bits at `base + index * scale` for each lane.
    Gather {
        scale: u8,
    },
    /// (place, value): stores so many of its first bytes.
    Store(u8, Address),
    /// (place, vector): the same past the cache, for 16 bytes or more, to a place aligned to that.
    Stream(u8, Address),
    /// (place): starts to fetch its cache line. Any address is allowed.
    Prefetch(Address),
    /// (function, argument): calls the host.
    Call,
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

#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Jump(Block, Vec<Reg>),
    /// Both targets have no other predecessor, and no parameters.
    Branch(Reg, [Block; 2]),
    Return(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    pub(crate) params: Vec<Reg>,
    pub(crate) insts: Vec<Reg>,
    pub(crate) exit: Exit,
}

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
    /// The value of a scalar constant.
    pub(crate) fn int(&self, reg: Reg) -> Option<i32> {
        match self.insts[reg].op {
            Op::Int(value) => Some(value),
            _ => None,
        }
    }
}

/// Builds a [`Program`] whose first block runs once, and whose second runs once per row.
pub(crate) struct Builder {
    pub(crate) program: Program,
    pub(crate) block: Block,
    pub(crate) row_block: Block,
    pub(crate) vector_bytes: u32,
    shared: FxHashMap<Inst, Reg>,
    constants: FxHashMap<Vec<u8>, u32>,
}

impl Builder {
    pub(crate) fn new(vector_bytes: u32) -> Self {
        let (program, shared, constants) = Default::default();
        let mut this = Self {
            program,
            block: Block::ENTRY,
            row_block: Block::ENTRY,
            vector_bytes,
            shared,
            constants,
        };
        let entry = this.add_block();
        this.row_block = this.add_block();
        this.start(entry);
        this
    }

    pub(crate) fn add_block(&mut self) -> Block {
        self.program.blocks.push(BlockData {
            params: Vec::new(),
            insts: Vec::new(),
            exit: Exit::Return(0),
        })
    }

    /// Goes on in `block`, which comes next in the code.
    pub(crate) fn start(&mut self, block: Block) {
        self.block = block;
        self.program.layout.push(block);
    }

    pub(crate) fn finish(&mut self, exit: Exit) {
        self.program.blocks[self.block].exit = exit;
    }

    /// Ends the block with a branch to two new ones.
    pub(crate) fn branch(&mut self, condition: Reg) -> [Block; 2] {
        let targets = [self.add_block(), self.add_block()];
        self.finish(Exit::Branch(condition, targets));
        targets
    }

    pub(crate) fn param(&mut self, block: Block, class: Class) -> Reg {
        let reg = self.program.insts.push(Inst {
            op: Op::Param,
            class,
            lane: Lane::B32,
            args: SmallVec::new(),
            block,
        });
        self.program.blocks[block].params.push(reg);
        reg
    }

    pub(crate) fn class(&self, reg: Reg) -> Class {
        self.program.insts[reg].class
    }

    /// Appends an instruction that reads or writes memory which changes.
    pub(crate) fn effect(&mut self, op: Op, class: Class, lane: Lane, args: &[Reg]) -> Reg {
        let reg =
            self.program.insts.push(Inst { op, class, lane, args: args.into(), block: self.block });
        self.program.blocks[self.block].insts.push(reg);
        reg
    }

    /// An instruction whose result depends on its operands alone, and that cannot fault.
    pub(crate) fn pure(&mut self, op: Op, class: Class, lane: Lane, args: &[Reg]) -> Reg {
        let latest =
            args.iter().map(|&arg| self.program.insts[arg].block).max().unwrap_or(Block::ENTRY);
        let block = if latest <= self.row_block { latest } else { self.block };
        *self.shared.entry(Inst { op, class, lane, args: args.into(), block }).or_insert_with_key(
            |inst| {
                let reg = self.program.insts.push(inst.clone());
                self.program.blocks[block].insts.push(reg);
                reg
            },
        )
    }

    /// A comparison of scalars made anew in the current block, where it can merge with a branch. Any
    /// other value is left as it is.
    pub(crate) fn again(&mut self, truth: Reg) -> Reg {
        match self.program.insts[truth].clone() {
            Inst { op: Op::Alu(alu), block, lane, args, .. }
                if alu.is_comparison() && block != self.block =>
            {
                self.effect(Op::Alu(alu), Class::Scalar, lane, &args)
            }
            _ => truth,
        }
    }

    /// A pure instruction whose result has the class of its last operand.
    pub(crate) fn like(&mut self, op: Op, lane: Lane, args: &[Reg]) -> Reg {
        self.pure(op, self.class(args[args.len() - 1]), lane, args)
    }

    pub(crate) fn alu(&mut self, alu: Alu, lane: Lane, args: &[Reg]) -> Reg {
        use raddle_ir::Signature::{CompareFloat, CompareInt, Select};
        let class = match (alu.signature(), self.class(args[0])) {
            (CompareInt | CompareFloat, Class::Vector) => Class::Mask,
            (Select, _) => self.class(args[1]),
            (_, class) => class,
        };
        self.pure(Op::Alu(alu), class, lane, args)
    }

    /// Arithmetic on a scalar or vector and a constant.
    pub(crate) fn with(&mut self, alu: Alu, lane: Lane, value: Reg, constant: i32) -> Reg {
        let is_shift = alu.signature() == raddle_ir::Signature::Shift;
        if constant == 0 && (is_shift || alu == Alu::IAdd) {
            return value;
        }
        let constant =
            if is_shift { self.int(constant) } else { self.constant_like(value, lane, constant) };
        self.alu(alu, lane, &[value, constant])
    }

    /// Limits a 32-bit scalar or vector to `0..=last`.
    pub(crate) fn clamp(&mut self, value: Reg, last: u32) -> Reg {
        let natural = self.with(Alu::SMax, Lane::B32, value, 0);
        self.with(Alu::SMin, Lane::B32, natural, last.cast_signed())
    }

    /// Limits a scalar, read as unsigned, to `last`. A narrow load may be within that by itself.
    pub(crate) fn at_most(&mut self, value: Reg, last: u32) -> Reg {
        match self.program.insts[value].op {
            Op::Load(lane, _) if u32::MAX >> (32 - 8 * lane.bytes()) <= last => value,
            _ => self.with(Alu::UMin, Lane::B32, value, last.cast_signed()),
        }
    }

    pub(crate) fn int(&mut self, value: i32) -> Reg {
        self.pure(Op::Int(value), Class::Scalar, Lane::B32, &[])
    }

    /// `value` as a scalar if `other` is one, and else in every lane.
    pub(crate) fn constant_like(&mut self, other: Reg, lane: Lane, value: i32) -> Reg {
        if self.class(other) == Class::Scalar {
            self.int(value)
        } else {
            self.constant(lane, |_| value)
        }
    }

    pub(crate) fn float(&mut self, value: f32) -> Reg {
        self.constant(Lane::B32, |_| value.to_bits().cast_signed())
    }

    /// The vector whose lanes `value` gives by their positions.
    pub(crate) fn constant(&mut self, lane: Lane, value: impl Fn(i32) -> i32) -> Reg {
        let mut bytes = vec![0; self.vector_bytes as usize];
        for (position, chunk) in (0..).zip(bytes.chunks_exact_mut(lane.bytes() as usize)) {
            chunk.copy_from_slice(&value(position).to_le_bytes()[..chunk.len()]);
        }
        let index = *self.constants.entry(bytes).or_insert_with_key(|bytes| {
            self.program.constants.push(bytes.clone());
            self.program.constants.len() as u32 - 1
        });
        self.pure(Op::Constant(index), Class::Vector, Lane::B32, &[])
    }

    /// A scalar in every lane of a vector or mask.
    pub(crate) fn broadcast(&mut self, scalar: Reg, class: Class, lane: Lane) -> Reg {
        match self.program.int(scalar) {
            Some(value) if class == Class::Vector => self.constant(lane, |_| value),
            _ => self.pure(Op::Broadcast, class, lane, &[scalar]),
        }
    }
}
