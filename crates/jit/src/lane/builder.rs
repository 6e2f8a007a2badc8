//! Builds the lane IR. Equal pure instructions are shared, and those that are fixed for a whole run
//! or row are hoisted out of the loops over samples as they are made. They are also hoisted out of any
//! loop whose [`Builder::preheader`] is given.

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Scalar, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{BlockData, Class, Exit, Inst, Lane, Op, Program, Reg};
use crate::{Machine, isa};

/// Builds a [`Program`] whose first block runs once, and whose second runs once per row.
pub(crate) struct Builder {
    pub(crate) program: Program,
    pub(crate) block: Block,
    pub(crate) row_block: Block,
    pub(crate) machine: Machine,
    /// The block that enters the innermost loop around the blocks that start from now on.
    pub(crate) preheader: Option<Block>,
    /// Whether the blocks that start from now on seldom run.
    pub(crate) is_cold: bool,
    /// For each block that has started, its position in the layout and its preheader.
    places: Table<Block, (usize, Option<Block>)>,
    shared: FxHashMap<Inst, Reg>,
    constants: FxHashMap<Vec<u8>, u32>,
}

impl Builder {
    pub(crate) fn new(machine: Machine) -> Self {
        let mut this = Self {
            program: Program::default(),
            block: Block::ENTRY,
            row_block: Block::ENTRY,
            machine,
            preheader: None,
            is_cold: false,
            places: Table::new(),
            shared: FxHashMap::default(),
            constants: FxHashMap::default(),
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
            is_cold: false,
        })
    }

    /// Goes on in `block`, which comes next in the code.
    pub(crate) fn start(&mut self, block: Block) {
        self.block = block;
        self.places.insert(block, (self.program.layout.len(), self.preheader));
        self.program.blocks[block].is_cold = self.is_cold;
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

    /// Emits an instruction that depends only on its operands and cannot fault, or finds an equal one.
    /// If the machine lacks it, others stand for it.
    pub(crate) fn pure(&mut self, op: Op, class: Class, lane: Lane, args: &[Reg]) -> Reg {
        if let Some(expansion) = isa::expand(self, op, class, lane, args) {
            return expansion;
        }
        let block = self.hoisted(args);
        *self.shared.entry(Inst { op, class, lane, args: args.into(), block }).or_insert_with_key(
            |inst| {
                let reg = self.program.insts.push(inst.clone());
                self.program.blocks[block].insts.push(reg);
                reg
            },
        )
    }

    /// The block for a pure instruction with these operands. If they all come from the first two blocks,
    /// it is the later of those. Cold code stays where it is, so that it takes no register elsewhere.
    fn hoisted(&self, args: &[Reg]) -> Block {
        if self.program.blocks[self.block].is_cold && !args.is_empty() {
            return self.block;
        }
        let homes = args.iter().map(|&arg| self.program.insts[arg].block);
        let latest = homes.clone().max().unwrap_or(Block::ENTRY);
        if latest <= self.row_block {
            return latest;
        }
        let mut block = self.block;
        while let Some(preheader) = self.places[block].1
            && homes.clone().all(|home| self.places[home].0 <= self.places[preheader].0)
        {
            block = preheader;
        }
        block
    }

    /// Repeats a comparison of scalars or a test of masks in the current block, where it can fuse with a branch. Any other
    /// value is returned as it is.
    pub(crate) fn rematerialize(&mut self, truth: Reg) -> Reg {
        match self.program.insts[truth].clone() {
            Inst { op: Op::Alu(alu), block, lane, args, .. }
                if alu.is_comparison() && block != self.block =>
            {
                self.effect(Op::Alu(alu), Class::Scalar, lane, &args)
            }
            Inst { op: Op::Any, block, lane, args, .. } if block > self.row_block => {
                self.effect(Op::Any, Class::Scalar, lane, &args)
            }
            _ => truth,
        }
    }

    /// Emits a pure instruction whose result has the class of its last operand.
    pub(crate) fn like(&mut self, op: Op, lane: Lane, args: &[Reg]) -> Reg {
        self.pure(op, self.class(args[args.len() - 1]), lane, args)
    }

    pub(crate) fn alu(&mut self, alu: Alu, lane: Lane, args: &[Reg]) -> Reg {
        use raddle_ir::Signature::{CompareFloat, CompareInt, Select};
        if let Some(simpler) = self.folded(alu, args) {
            return simpler;
        }
        let class = match (alu.signature(), self.class(args[0])) {
            (CompareInt | CompareFloat, Class::Vector) => Class::Mask,
            (Select, _) => self.class(args[1]),
            (_, class) => class,
        };
        self.pure(Op::Alu(alu), class, lane, args)
    }

    /// The result of `alu` on two scalars, if a constant among them makes it plain.
    fn folded(&mut self, alu: Alu, args: &[Reg]) -> Option<Reg> {
        let &[a, b] = args else { return None };
        Some(match (self.program.int(a), self.program.int(b)) {
            (Some(a), Some(b)) => {
                let operands = [a, b, 0].map(|number| number.cast_unsigned().into());
                self.int(eval::alu(alu, Scalar::I32, Scalar::I32, operands) as i32)
            }
            (Some(_), None) if alu.swapped() == Some(alu) => self.alu(alu, Lane::B32, &[b, a]),
            (_, Some(0)) if matches!(alu, Alu::IAdd | Alu::ISub) => a,
            _ => return None,
        })
    }

    /// Emits `alu` on a scalar or vector and a constant. Adding or shifting by 0 emits nothing.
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

    /// Limits a scalar, read as unsigned, to `last`. A narrow load that cannot exceed it needs no code.
    pub(crate) fn at_most(&mut self, value: Reg, last: u32) -> Reg {
        match self.program.insts[value].op {
            Op::Load(lane, _) if u32::MAX >> (32 - 8 * lane.bytes()) <= last => value,
            _ => self.with(Alu::UMin, Lane::B32, value, last.cast_signed()),
        }
    }

    /// Joins `parts` in pairs until their lanes are as narrow as `to`. `halve` gives the operation for the
    /// lanes that a round makes. A part that has no partner is paired with itself.
    pub(crate) fn halve_lanes(
        &mut self,
        parts: &[Reg],
        from: Lane,
        to: Lane,
        halve: impl Fn(Lane) -> Op,
    ) -> Reg {
        if from == to {
            return parts[0];
        }
        let join = |pair: &[Reg]| {
            self.like(halve(from.narrower()), from, &[pair[0], pair[pair.len() - 1]])
        };
        let joined: SmallVec<[Reg; 2]> = parts.chunks(2).map(join).collect();
        self.halve_lanes(&joined, from.narrower(), to, halve)
    }

    /// For each byte, its position in the lane that `indices` choose. Each position must fit a byte.
    pub(crate) fn byte_indices(&mut self, indices: Reg, lane: Lane) -> Reg {
        let (factor, offsets) = match lane {
            Lane::B8 => return indices,
            Lane::B16 => (0x0202, 0x0100),
            Lane::B32 => (0x0404_0404, 0x0302_0100),
        };
        let firsts = self.with(Alu::IMul, lane, indices, factor);
        self.with(Alu::IAdd, lane, firsts, offsets)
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

    /// A constant vector, in which lane `i` holds `value(i)`.
    pub(crate) fn constant(&mut self, lane: Lane, value: impl Fn(i32) -> i32) -> Reg {
        let mut bytes = vec![0; self.machine.vector_bytes as usize];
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
