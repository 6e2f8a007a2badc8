//! Decides which vectors wait in memory, so that the rest fit the registers.
//!
//! `regalloc2` spills by itself, but it knows neither that a constant is in memory already, nor that a value which
//! it has reloaded need not be stored again. With 16 registers that limits how many vectors can be in flight.
//!
//! The code is walked in the order of its layout. When the registers are full, the value whose next use is furthest
//! away gives up its own (Belady's rule). It is then stored once, right after its definition, and its later uses get
//! copies. A copy with one use can become that use's memory operand.
//!
//! The count of registers is an estimate, and `regalloc2` still makes up for any error in it. A copy is used only where
//! it dominates, so no choice here can change a result.

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::{Alu, Block};
use smallvec::SmallVec;

use super::{Address, Class, Exit, Inst, Lane, Op, Program, Reg};
use crate::frame::Frame;
use crate::machine::Machine;

/// Registers that are left for the temporaries of instruction selection. This is an estimate.
const SPARE_REGISTERS: usize = 1;
/// A value that is in memory already gives up its register as if its next use were so many times as far away.
/// This is an estimate.
const STORE_WEIGHT: u32 = 4;

/// A value that is in a register.
#[derive(Clone, Copy)]
struct Held {
    value: Reg,
    /// The value itself, or a copy.
    copy: Reg,
    /// It stays until this position, since a loop needs it again.
    pinned_until: u32,
}

struct Spiller<'a> {
    program: &'a mut Program,
    frame: &'a mut Frame,
    machine: Machine,
    dominators: Dominators,
    /// The address of the frame.
    base: Reg,
    /// The positions of the start of each block and of its exit. Each instruction between them has one too.
    spans: Table<Block, [u32; 2]>,
    /// The position of each value's definition, and those of its uses in order.
    definitions: Table<Reg, u32>,
    uses: Table<Reg, SmallVec<[u32; 2]>>,
    /// The place in the frame of each value that has been reloaded.
    slots: Table<Reg, Option<Address>>,
    held: Vec<Held>,
    now: u32,
}

impl Program {
    /// Adds the stores and reloads, and makes room for them in `frame`. The masks of `machine` must be vectors.
    pub(crate) fn spill(&mut self, frame: &mut Frame, machine: Machine) {
        self.sink_negations();
        self.sweep();
        let cfg = Cfg::from_successors(self.blocks.len(), |block| {
            self.blocks[block].exit.targets().iter().copied()
        });
        let mut layout = self.layout.clone();
        layout.retain(|&block| cfg.is_reachable(block));
        let base = self.insts.keys().find(|&reg| self.insts[reg].op == Op::Frame);
        let count = self.insts.len();
        let mut spiller = Spiller {
            frame,
            machine,
            dominators: Dominators::new(&cfg),
            base: base.expect("a program loads its arguments"),
            spans: Table::filled(self.blocks.len(), [0; 2]),
            definitions: Table::filled(count, 0),
            uses: Table::filled(count, SmallVec::new()),
            slots: Table::filled(count, None),
            held: Vec::new(),
            now: 0,
            program: self,
        };
        spiller.number(&layout);

        // A loop reaches from its header to the last block that leads back there.
        let spans = spiller.spans.clone();
        let loop_end = |header: Block| {
            let ends = cfg.predecessors[header].iter().map(|&from| spans[from][1]);
            ends.max().filter(|&end| end >= spans[header][0])
        };
        for (index, &block) in layout.iter().enumerate() {
            spiller.now = spans[block][0];
            spiller.enter(block);
            if let Some(end) = loop_end(block) {
                let mut inside = layout[index + 1..].iter().take_while(|&&it| spans[it][0] < end);
                let is_innermost = !inside.any(|&it| loop_end(it).is_some());
                spiller.enter_loop(block, end, is_innermost.then(|| &layout[index..]));
            }
            spiller.block(block);
        }
        layout.iter().for_each(|&block| spiller.add_stores(block));
    }

    /// Repeats each negation just before a user that instruction selection folds it into. It is then the
    /// operand that is seen to stay live.
    fn sink_negations(&mut self) {
        for block in self.layout.clone() {
            for user in std::mem::take(&mut self.blocks[block].insts) {
                for position in 0..self.insts[user].args.len() {
                    let arg = self.insts[user].args[position];
                    if let (Op::Alu(Alu::Fma), Op::Alu(Alu::FNeg))
                    | (Op::Alu(Alu::Select | Alu::And), Op::Alu(Alu::Not)) =
                        (self.insts[user].op, self.insts[arg].op)
                        && self.insts[arg].class != Class::Scalar
                    {
                        let copy = Inst { block, ..self.insts[arg].clone() };
                        self.insts[user].args[position] = self.append(copy);
                    }
                }
                self.blocks[block].insts.push(user);
            }
        }
    }

    /// Adds `inst` at the end of its block.
    fn append(&mut self, inst: Inst) -> Reg {
        let block = inst.block;
        let reg = self.insts.push(inst);
        self.blocks[block].insts.push(reg);
        reg
    }
}

impl Spiller<'_> {
    /// Finds the positions of all blocks, definitions and uses.
    fn number(&mut self, layout: &[Block]) {
        let mut position = 0;
        for &block in layout {
            let data = &self.program.blocks[block];
            let start = position;
            data.params.iter().for_each(|&param| self.definitions[param] = start);
            for &reg in &data.insts {
                position += 1;
                self.definitions[reg] = position;
                self.program.insts[reg].args.iter().for_each(|&arg| self.uses[arg].push(position));
            }
            position += 1;
            if let Exit::Jump(_, args) = &data.exit {
                args.iter().for_each(|&arg| self.uses[arg].push(position));
            }
            self.spans[block] = [start, position];
            position += 1;
        }
    }

    fn is_vector(&self, reg: Reg) -> bool {
        let inst = &self.program.insts[reg];
        inst.class != Class::Scalar && inst.op.has_result()
    }

    fn is_constant(&self, reg: Reg) -> bool {
        matches!(self.program.insts[reg].op, Op::Constant(_))
    }

    fn registers(&self) -> usize {
        self.machine.vector_registers as usize - SPARE_REGISTERS
    }

    /// The uses of `value` after the current position.
    fn later_uses(&self, value: Reg) -> &[u32] {
        let uses = &self.uses[value];
        &uses[uses.partition_point(|&position| position <= self.now)..]
    }

    /// Forgets the copies that some path to `block` lacks.
    fn enter(&mut self, block: Block) {
        let is_there = |held: &Held| {
            let home = self.program.insts[held.copy].block;
            held.copy == held.value || self.dominators.dominates(home, block)
        };
        self.held.retain(is_there);
    }

    /// Settles which values from before a loop keep a register throughout it: the most used, as far as the loop's
    /// own values leave room. All others are read from memory there. `blocks` start with those of an innermost loop.
    fn enter_loop(&mut self, header: Block, end: u32, blocks: Option<&[Block]>) {
        let uses_inside = |this: &Self, value: Reg| {
            this.later_uses(value).partition_point(|&position| position <= end)
        };
        let before = std::mem::take(&mut self.held);
        self.held = before.iter().copied().filter(|it| uses_inside(self, it.value) == 0).collect();
        let (Some(blocks), Some(preheader)) = (blocks, self.dominators.parent(header)) else {
            return;
        };

        // Count the values that are live within the loop, and find those that it takes from outside.
        let mut changes = vec![0; (end - self.now) as usize + 1];
        let mut invariants = Vec::new();
        let blocks = blocks.iter().take_while(|&&block| self.spans[block][0] < end);
        for data in blocks.map(|&block| &self.program.blocks[block]).filter(|data| !data.is_cold) {
            for &reg in data.params.iter().chain(&data.insts) {
                let last_use = self.uses[reg].last().filter(|_| self.is_vector(reg));
                if let Some(&last_use) = last_use {
                    changes[(self.definitions[reg] - self.now) as usize] += 1;
                    changes[(last_use.min(end) - self.now) as usize] -= 1;
                }
                let args = self.program.insts[reg].args.iter().copied();
                invariants.extend(args.filter(|&arg| {
                    let home = self.program.insts[arg].block;
                    self.is_vector(arg) && self.dominators.dominates(home, preheader)
                }));
            }
        }
        let totals = changes.iter().scan(0_isize, |live, change| {
            *live += change;
            Some(*live)
        });
        let room = self.registers().saturating_sub(totals.max().unwrap_or(0).cast_unsigned());

        sort_by_key(&mut invariants, |&it| (std::cmp::Reverse(uses_inside(self, it)), it));
        invariants.dedup();
        for &value in invariants.iter().take(room) {
            let copy = before.iter().find(|held| held.value == value).map(|held| held.copy);
            let copy = copy.unwrap_or_else(|| self.reload(value, preheader));
            self.held.push(Held { value, copy, pinned_until: end });
        }
    }

    fn block(&mut self, block: Block) {
        // What seldom runs must not take registers from the rest.
        let outer = self.program.blocks[block].is_cold.then(|| self.held.clone());
        for param in self.program.blocks[block].params.clone() {
            self.define(param);
        }
        for reg in std::mem::take(&mut self.program.blocks[block].insts) {
            self.now += 1;
            let mut args = std::mem::take(&mut self.program.insts[reg].args);
            self.provide(&mut args, block);
            self.program.insts[reg].args = args;
            self.program.blocks[block].insts.push(reg);
            self.define(reg);
        }
        self.now += 1;
        let mut exit = std::mem::replace(&mut self.program.blocks[block].exit, Exit::Return(0));
        if let Exit::Jump(_, args) = &mut exit {
            self.provide(args, block);
        }
        self.program.blocks[block].exit = exit;
        if let Some(outer) = outer {
            self.held = outer;
        }
    }

    /// Replaces each of `args` by its register, which is reloaded if need be.
    fn provide(&mut self, args: &mut [Reg], block: Block) {
        for arg in args {
            let value = *arg;
            if let Some(held) = self.held.iter().find(|held| held.value == value) {
                *arg = held.copy;
            } else if self.is_vector(value) {
                *arg = self.reload(value, block);
                self.held.push(Held { value, copy: *arg, pinned_until: 0 });
            }
        }
    }

    /// Gives `value` a register, and frees those of others until all fit.
    fn define(&mut self, value: Reg) {
        let mut held = std::mem::take(&mut self.held);
        held.retain(|it| it.pinned_until >= self.now || !self.later_uses(it.value).is_empty());
        // A constant is loaded where it is first used.
        if self.is_vector(value) && !self.is_constant(value) {
            held.push(Held { value, copy: value, pinned_until: 0 });
        }
        while held.len() > self.registers() {
            let candidates = held.iter().enumerate().filter(|(_, it)| it.pinned_until < self.now);
            let candidates = candidates.filter(|(_, it)| it.value != value);
            let Some((index, _)) = candidates.max_by_key(|(_, it)| self.dispensability(it.value))
            else {
                break;
            };
            held.swap_remove(index);
        }
        self.held = held;
    }

    fn dispensability(&self, value: Reg) -> u32 {
        let distance = self.later_uses(value).first().map_or(0, |next| next - self.now);
        let is_in_memory = self.is_constant(value) || self.slots[value].is_some();
        distance * if is_in_memory { STORE_WEIGHT } else { 1 }
    }

    /// Appends a copy of `value` to `block`.
    fn reload(&mut self, value: Reg, block: Block) -> Reg {
        let mut copy = Inst { block, ..self.program.insts[value].clone() };
        if !self.is_constant(value) {
            let bytes = self.machine.vector_bytes as usize;
            let slot =
                self.slots[value].get_or_insert_with(|| Address::at(self.frame.allocate(bytes)));
            copy.op = Op::Reload(*slot);
            copy.args = SmallVec::from_slice(&[self.base]);
        }
        self.program.append(copy)
    }

    /// Stores each value of `block` that has a slot.
    fn add_stores(&mut self, block: Block) {
        let data = &mut self.program.blocks[block];
        let (params, insts) = (data.params.clone(), std::mem::take(&mut data.insts));
        params.into_iter().for_each(|param| self.store(param, block));
        for reg in insts {
            self.program.blocks[block].insts.push(reg);
            self.store(reg, block);
        }
    }

    fn store(&mut self, value: Reg, block: Block) {
        if let Some(&Some(slot)) = self.slots.get(value) {
            let op = Op::Store(self.machine.vector_bytes as u8, slot);
            let args = SmallVec::from_slice(&[self.base, value]);
            self.program.append(Inst { op, class: Class::Scalar, lane: Lane::B32, args, block });
        }
    }
}
