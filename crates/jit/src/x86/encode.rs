//! Encodes an allocated function: its constant pool first, then its code.

use std::fmt::Write;

use iced_x86::{
    Code, Decoder, DecoderOptions, Encoder, FastFormatter, Instruction, OpKind, Register,
};
use regalloc2::{Allocation, Edit, Output, RegClass};

use super::allocate::{ARGUMENT, CALLEE_SAVED, FRAME, SLOT_BYTES};
use super::codes;
use super::inst::{Arg, Base, Condition, Function, Inst, Width};
use super::pool::{Pool, broadcasting};
use crate::frame::ALIGNMENT;

/// Position-independent code, to be placed at an address aligned as the frame is.
pub(crate) struct MachineCode {
    pub(crate) bytes: Vec<u8>,
    /// Where the constants end and the function starts.
    pub(crate) entry: usize,
    /// Where the prologue ends. A frame that has not run yet resumes here.
    pub(crate) body: usize,
    /// The bytes that it uses below the frame's address.
    pub(crate) spill_bytes: usize,
}

impl MachineCode {
    /// The function in Intel's syntax, with addresses counted from the first constant.
    pub(crate) fn listing(&self) -> String {
        let mut formatter = FastFormatter::new();
        formatter.options_mut().set_space_after_operand_separator(true);
        formatter.options_mut().set_use_hex_prefix(true);
        formatter.options_mut().set_uppercase_hex(false);
        formatter.options_mut().set_use_pseudo_ops(true);
        let mut text = String::new();
        for instruction in
            Decoder::with_ip(64, &self.bytes[self.entry..], self.entry as u64, DecoderOptions::NONE)
        {
            write!(text, "{:6x}  ", instruction.ip()).expect("a string takes any text");
            formatter.format(&instruction, &mut text);
            text.push('\n');
        }
        text
    }
}

/// Encodes `function` with the registers and moves of `allocation`.
pub(super) fn encode(function: &Function, allocation: &Output) -> MachineCode {
    let mut pool = Pool::new(function);
    let constants = std::mem::take(&mut pool.bytes);
    let mut assembler = Assembler {
        function,
        encoder: Encoder::new(64),
        pool,
        len: constants.len(),
        spill_bytes: (allocation.num_spillslots * SLOT_BYTES).next_multiple_of(ALIGNMENT),
        jumps: Vec::new(),
        resumptions: Vec::new(),
    };
    let entry = constants.len();
    assembler.encoder.set_buffer(constants);
    assembler.prologue();
    let body = assembler.len;

    // Emit each block that does more than jump, with the allocator's moves between its instructions.
    let destinations = destinations(function, allocation);
    let (cold, mut kept): (Vec<usize>, Vec<usize>) = (0..function.blocks.len())
        .filter(|&block| destinations[block] == block)
        .partition(|&block| function.blocks[block].is_cold);
    kept.extend(cold);
    let mut starts = vec![0; function.blocks.len()];
    for (position, &block) in kept.iter().enumerate() {
        let data = &function.blocks[block];
        let next = kept.get(position + 1).copied();
        let target = |index: usize| destinations[data.successors[index].index()];
        let earlier =
            allocation.edits.partition_point(|(point, _)| point.inst() < data.insts.first());
        let mut edits = allocation.edits[earlier..].iter().peekable();
        starts[block] = assembler.len;
        for inst in data.insts.iter() {
            let before = regalloc2::ProgPoint::before(inst);
            while let Some((_, Edit::Move { from, to })) =
                edits.next_if(|(point, _)| *point <= before)
            {
                assembler.copy(*from, *to);
            }
            match &function.insts[inst.index()] {
                Inst::Plain(code, args) => {
                    assembler.plain(*code, args, allocation.inst_allocs(inst))
                }
                Inst::Call(_) => {
                    assembler.emit(Code::VEX_Vzeroupper, &[]);
                    assembler.emit(Code::Call_rm64, &[Operand::Register(Register::RAX)]);
                }
                &Inst::Yield { resume, next } => assembler.switch_frames(resume, next),
                Inst::Jump(_) => assembler.jump(None, target(0), next),
                Inst::Branch(condition) if Some(target(0)) == next => {
                    assembler.jump(Some(!*condition), target(1), next)
                }
                Inst::Branch(condition) => {
                    assembler.jump(Some(*condition), target(0), next);
                    assembler.jump(None, target(1), next);
                }
                Inst::BranchIfBelow(pairs) => {
                    let mut allocations = allocation.inst_allocs(inst);
                    for pair in pairs {
                        let is_constant = matches!(pair[1], Arg::Imm32(_));
                        let code =
                            if is_constant { Code::Cmp_rm32_imm32 } else { Code::Cmp_r32_rm32 };
                        assembler.plain(code, pair, allocations);
                        allocations = &allocations[2 - usize::from(is_constant)..];
                        assembler.jump(Some(!Condition::BELOW), target(1), None);
                    }
                    assembler.jump(None, target(0), next);
                }
                Inst::Return(code) => assembler.epilogue(*code),
            }
        }
    }

    // Patch the jumps, which all end in a 32-bit displacement.
    let mut bytes = assembler.encoder.take_buffer();
    let jumps = assembler.jumps.into_iter().map(|(end, block)| (end, starts[block]));
    for (end, target) in jumps.chain(assembler.resumptions) {
        bytes[end - 4..end].copy_from_slice(&(target as i32 - end as i32).to_le_bytes());
    }
    MachineCode { bytes, entry, body, spill_bytes: assembler.spill_bytes }
}

/// Jump threading: for each block, the one that a jump to it should go to. That is the block itself,
/// unless it does nothing but jump.
fn destinations(function: &Function, allocation: &Output) -> Vec<usize> {
    let mut has_moves = vec![false; function.insts.len()];
    allocation.edits.iter().for_each(|(point, _)| has_moves[point.inst().index()] = true);
    let skips = |block: usize| {
        let data = &function.blocks[block];
        let is_empty = block > 0 && data.insts.len() == 1 && !has_moves[data.insts.first().index()];
        match data.successors[..] {
            [target] if is_empty => Some(target.index()),
            _ => None,
        }
    };
    let mut destinations: Vec<usize> = (0..function.blocks.len()).collect();
    for block in (0..function.blocks.len()).rev() {
        match skips(block) {
            Some(target) if target > block => destinations[block] = destinations[target],
            Some(target) if skips(target).is_none() => destinations[block] = target,
            _ => {}
        }
    }
    destinations
}

/// An operand with its registers assigned.
#[derive(Clone, Copy)]
enum Operand {
    Register(Register),
    Memory {
        base: Register,
        index: Register,
        scale: u8,
        offset: i32,
    },
    Imm8(u8),
    Imm32(i32),
    Masked(Register),
    Locked,
    /// The flag by which the memory operand is one word for all lanes.
    Broadcast,
    /// An operand that the instruction does not name.
    Hidden,
}

impl Operand {
    fn at(base: Register, offset: i32) -> Self {
        Self::Memory { base, index: Register::None, scale: 1, offset }
    }
}

/// The register with this hardware number, at this width.
fn register(number: usize, width: Width) -> Register {
    let first = match width {
        Width::Byte if number < 4 => Register::AL,
        Width::Byte => Register::SPL - 4,
        Width::Word => Register::AX,
        Width::Dword => Register::EAX,
        Width::Qword => Register::RAX,
        Width::Xmm => Register::XMM0,
        Width::Ymm => Register::YMM0,
        Width::Zmm => Register::ZMM0,
        Width::Mask => Register::K0,
    };
    first + number as u32
}

struct Assembler<'a> {
    function: &'a Function,
    encoder: Encoder,
    pool: Pool,
    len: usize,
    spill_bytes: usize,
    /// Where each jump ends, and the block that it goes to.
    jumps: Vec<(usize, usize)>,
    /// Where each instruction that takes a later address ends, and that address.
    resumptions: Vec<(usize, usize)>,
}

impl Assembler<'_> {
    fn prologue(&mut self) {
        let general = |number| Operand::Register(register(number, Width::Qword));
        // One more push keeps the stack aligned for calls.
        for number in CALLEE_SAVED.into_iter().chain([ARGUMENT]) {
            self.emit(Code::Push_r64, &[general(number)]);
        }
        self.emit(Code::Mov_r64_rm64, &[general(FRAME), general(ARGUMENT)]);
    }

    fn epilogue(&mut self, code: u32) {
        self.emit(
            Code::Mov_r32_imm32,
            &[Operand::Register(Register::EAX), Operand::Imm32(code.cast_signed())],
        );
        for number in CALLEE_SAVED.into_iter().chain([ARGUMENT]).rev() {
            self.emit(Code::Pop_r64, &[Operand::Register(register(number, Width::Qword))]);
        }
        self.emit(Code::VEX_Vzeroupper, &[]);
        self.emit(Code::Retnq, &[]);
    }

    /// Records in the frame where to go on, and goes on where the next frame says.
    fn switch_frames(&mut self, resume: i32, next: i32) {
        let frame = register(FRAME, Width::Qword);
        let scratch = Operand::Register(Register::RAX);
        self.emit(Code::Lea_r64_m, &[scratch, Operand::at(Register::RIP, 0)]);
        let end = self.len;
        self.emit(Code::Mov_rm64_r64, &[Operand::at(frame, resume), scratch]);
        self.emit(Code::Mov_r64_rm64, &[Operand::Register(frame), Operand::at(frame, next)]);
        self.emit(Code::Jmp_rm64, &[Operand::at(frame, resume)]);
        self.resumptions.push((end, self.len));
    }

    /// Emits a jump to the block `target`, unless that is the `next` block anyway.
    fn jump(&mut self, condition: Option<Condition>, target: usize, next: Option<usize>) {
        if Some(target) != next {
            let code = condition
                .map_or(Code::Jmp_rel32_64, |condition| condition.code(Code::Jo_rel32_64, 3));
            self.encode(&Instruction::with_branch(code, 0).expect("a jump takes a target"));
            self.jumps.push((self.len, target));
        }
    }

    fn place(&self, allocation: Allocation, width: Width) -> Operand {
        match (allocation.as_reg(), allocation.as_stack()) {
            (Some(reg), _) => Operand::Register(register(reg.hw_enc(), width)),
            (_, slot) => {
                let offset = slot.expect("an operand has a place").index() * SLOT_BYTES;
                Operand::at(register(FRAME, Width::Qword), offset as i32 - self.spill_bytes as i32)
            }
        }
    }

    /// Emits one of the allocator's moves, spills or reloads.
    fn copy(&mut self, from: Allocation, to: Allocation) {
        let isa = self.function.isa;
        let class = from.as_reg().or(to.as_reg()).expect("no move is between two slots").class();
        let (width, load, store) = match class {
            RegClass::Int => (Width::Qword, Code::Mov_r64_rm64, Code::Mov_rm64_r64),
            RegClass::Float => (Width::Mask, Code::VEX_Kmovq_kr_km64, Code::VEX_Kmovq_m64_kr),
            RegClass::Vector => {
                let bytes = isa.vector_bytes();
                (
                    Width::vector(bytes),
                    codes::MOVE[isa.index()],
                    codes::store(bytes as u8)[isa.index()],
                )
            }
        };
        self.emit(
            if to.is_reg() { load } else { store },
            &[self.place(to, width), self.place(from, width)],
        );
    }

    /// Emits an instruction. `allocations` are in the order of [`Arg::constraints`], so a tied operand
    /// has two, which name the same register.
    fn plain(&mut self, code: Code, args: &[Arg], allocations: &[Allocation]) {
        let mut allocations = allocations.iter().copied();
        let mut next =
            |skip: usize| allocations.nth(skip).expect("each constraint has an allocation");
        let number = |allocation: Allocation| {
            allocation.as_reg().expect("a register was asked for").hw_enc()
        };
        let operands = args.iter().map(|&arg| match arg {
            Arg::Def(_, width) | Arg::Use(_, width) | Arg::UseAnywhere(_, width) => {
                self.place(next(0), width)
            }
            Arg::Tied(_, _, width) => self.place(next(1), width),
            Arg::Memory { base, index, offset } => Operand::Memory {
                base: match base {
                    Base::Reserved(reserved) => register(reserved, Width::Qword),
                    Base::Virtual(_) => register(number(next(0)), Width::Qword),
                },
                index: index
                    .map_or(Register::None, |(_, width, _)| register(number(next(0)), width)),
                scale: index.map_or(1, |(_, _, scale)| scale),
                offset,
            },
            Arg::Constant(index) => Operand::at(Register::RIP, self.pool.start(index)),
            Arg::HiddenUse(..) | Arg::HiddenDef(..) => {
                next(0);
                Operand::Hidden
            }
            Arg::Locked => Operand::Locked,
            Arg::Fixed(register) => Operand::Register(register),
            Arg::Imm8(value) => Operand::Imm8(value),
            Arg::Imm32(value) => Operand::Imm32(value),
            Arg::Masked(_) => Operand::Masked(register(number(next(0)), Width::Mask)),
            Arg::MaskConsumed(..) => Operand::Masked(register(number(next(1)), Width::Mask)),
        });
        let mut operands: smallvec::SmallVec<[Operand; 5]> = operands.collect();
        let reads_word =
            args.iter().any(|arg| matches!(*arg, Arg::Constant(index) if self.pool.is_word(index)));
        let narrowed = reads_word.then(|| broadcasting(code, self.function.isa)).flatten();
        let (code, has_flag) = narrowed.unwrap_or((code, false));
        operands.extend(has_flag.then_some(Operand::Broadcast));
        self.emit(code, &operands);
    }

    fn emit(&mut self, code: Code, operands: &[Operand]) {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        for (position, &operand) in (0..).zip(operands) {
            match operand {
                Operand::Register(register) => instruction.set_op_register(position, register),
                Operand::Memory { base, index, scale, offset } => {
                    instruction.set_op_kind(position, OpKind::Memory);
                    instruction.set_memory_base(base);
                    instruction.set_memory_index(index);
                    instruction.set_memory_index_scale(scale.into());
                    instruction.set_memory_displacement64(i64::from(offset).cast_unsigned());
                    instruction.set_memory_displ_size(if base == Register::RIP { 8 } else { 1 });
                }
                Operand::Imm8(value) => {
                    instruction.set_op_kind(position, OpKind::Immediate8);
                    instruction.set_immediate8(value);
                }
                Operand::Imm32(value) => {
                    instruction.set_op_kind(position, OpKind::Immediate32);
                    instruction.set_immediate32(value.cast_unsigned());
                }
                Operand::Masked(register) => instruction.set_op_mask(register),
                Operand::Locked => instruction.set_has_lock_prefix(true),
                Operand::Broadcast => instruction.set_is_broadcast(true),
                Operand::Hidden => {}
            }
        }
        self.encode(&instruction);
    }

    fn encode(&mut self, instruction: &Instruction) {
        match self.encoder.encode(instruction, self.len as u64) {
            Ok(len) => self.len += len,
            Err(error) => panic!("cannot encode {:?}: {error}", instruction.code()),
        }
    }
}
