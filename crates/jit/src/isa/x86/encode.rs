//! Encodes an allocated function: its constant pool first, then its code.

use std::fmt::Write;

use iced_x86::{
    Code, Decoder, DecoderOptions, Encoder, FastFormatter, Instruction, OpKind, Register,
};
use regalloc2::{Allocation, Output, RegClass};

use super::codes;
use super::inst::{Arg, Inst, Width, conditional};
use super::pool::{Pool, broadcasting};
use super::registers::{ARGUMENT, CALLEE_SAVED, FRAME};
use crate::isa::MachineCode;
use crate::isa::allocate::{spill_bytes, spill_offset};
use crate::isa::emit::{Assemble, Jump, Places, emit_blocks};
use crate::isa::function::{Base, Condition, Function};
use crate::machine::Machine;

/// The function in Intel's syntax.
pub(in crate::isa) fn listing(code: &MachineCode) -> String {
    let mut formatter = FastFormatter::new();
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_use_hex_prefix(true);
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_use_pseudo_ops(true);
    let mut text = String::new();
    for instruction in
        Decoder::with_ip(64, &code.bytes[code.entry..], code.entry as u64, DecoderOptions::NONE)
    {
        write!(text, "{:6x}  ", instruction.ip()).expect("a string takes any text");
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    text
}

/// Encodes `function` with the registers and moves of `allocation`.
pub(super) fn encode(function: &Function<Inst>, allocation: &Output) -> MachineCode {
    let mut pool = Pool::new(function);
    let constants = std::mem::take(&mut pool.bytes);
    let entry = constants.len();
    let mut assembler = Assembler {
        machine: function.machine,
        encoder: Encoder::new(64),
        pool,
        len: entry,
        spill_bytes: spill_bytes(allocation),
        resumptions: Vec::new(),
    };
    assembler.encoder.set_buffer(constants);
    assembler.prologue();
    let body = assembler.len;
    let jumps = emit_blocks(function, allocation, &mut assembler);

    // Patch the jumps, which all end in a 32-bit displacement.
    let mut bytes = assembler.encoder.take_buffer();
    for Jump { end, target } in jumps.into_iter().chain(assembler.resumptions) {
        bytes[end - 4..end].copy_from_slice(&(target as i32 - end as i32).to_le_bytes());
    }
    MachineCode {
        isa: function.machine.isa,
        bytes,
        entry,
        body,
        spill_bytes: assembler.spill_bytes,
    }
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

struct Assembler {
    machine: Machine,
    encoder: Encoder,
    pool: Pool,
    len: usize,
    spill_bytes: usize,
    /// The instructions that take the address at which a frame resumes.
    resumptions: Vec<Jump>,
}

impl Assemble<Inst> for Assembler {
    fn label(&mut self) -> usize {
        self.len
    }

    /// A tied operand has two places, which name the same register.
    fn plain(&mut self, Inst { code, args }: &Inst, places: &mut Places<'_>) {
        let operands = args.iter().map(|&arg| match arg {
            Arg::Def(_, width) | Arg::Use(_, width) | Arg::UseAnywhere(_, width) => {
                self.place(places.take(), width)
            }
            Arg::Tied(_, _, width) => {
                places.take();
                self.place(places.take(), width)
            }
            Arg::Memory { base, index, offset } => Operand::Memory {
                base: match base {
                    Base::Reserved(reserved) => register(reserved, Width::Qword),
                    Base::Virtual(_) => register(places.register(), Width::Qword),
                },
                index: index
                    .map_or(Register::None, |(_, width, _)| register(places.register(), width)),
                scale: index.map_or(1, |(_, _, scale)| scale),
                offset,
            },
            Arg::Constant(index) => Operand::at(Register::RIP, self.pool.start(index)),
            Arg::HiddenUse(..) | Arg::HiddenDef(..) => {
                places.take();
                Operand::Hidden
            }
            Arg::Locked => Operand::Locked,
            Arg::Fixed(register) => Operand::Register(register),
            Arg::Imm8(value) => Operand::Imm8(value),
            Arg::Imm32(value) => Operand::Imm32(value),
            Arg::Masked(_) => Operand::Masked(register(places.register(), Width::Mask)),
            Arg::MaskConsumed(..) => {
                places.take();
                Operand::Masked(register(places.register(), Width::Mask))
            }
        });
        let mut operands: smallvec::SmallVec<[Operand; 5]> = operands.collect();
        let reads_word =
            args.iter().any(|arg| matches!(*arg, Arg::Constant(index) if self.pool.is_word(index)));
        let narrowed = reads_word.then(|| broadcasting(*code, self.machine.isa)).flatten();
        let (code, has_flag) = narrowed.unwrap_or((*code, false));
        operands.extend(has_flag.then_some(Operand::Broadcast));
        self.emit(code, &operands);
    }

    fn copy(&mut self, class: RegClass, from: Allocation, to: Allocation) {
        let isa = self.machine.isa;
        let (width, load, store) = match class {
            RegClass::Int => (Width::Qword, Code::Mov_r64_rm64, Code::Mov_rm64_r64),
            RegClass::Float => (Width::Mask, Code::VEX_Kmovq_kr_km64, Code::VEX_Kmovq_m64_kr),
            RegClass::Vector => {
                let bytes = self.machine.vector_bytes;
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

    fn call(&mut self) {
        self.emit(Code::VEX_Vzeroupper, &[]);
        self.emit(Code::Call_rm64, &[Operand::Register(Register::RAX)]);
    }

    fn switch_frames(&mut self, resume: i32, next: i32) {
        let frame = register(FRAME, Width::Qword);
        let scratch = Operand::Register(Register::RAX);
        self.emit(Code::Lea_r64_m, &[scratch, Operand::at(Register::RIP, 0)]);
        let end = self.len;
        self.emit(Code::Mov_rm64_r64, &[Operand::at(frame, resume), scratch]);
        self.emit(Code::Mov_r64_rm64, &[Operand::Register(frame), Operand::at(frame, next)]);
        self.emit(Code::Jmp_rm64, &[Operand::at(frame, resume)]);
        self.resumptions.push(Jump { end, target: self.len });
    }

    fn jump(&mut self, condition: Option<Condition>) {
        let code = condition
            .map_or(Code::Jmp_rel32_64, |condition| conditional(condition, Code::Jo_rel32_64, 3));
        self.encode(&Instruction::with_branch(code, 0).expect("a jump takes a target"));
    }

    fn epilogue(&mut self, status: u32) {
        self.emit(
            Code::Mov_r32_imm32,
            &[Operand::Register(Register::EAX), Operand::Imm32(status.cast_signed())],
        );
        for number in CALLEE_SAVED.into_iter().chain([ARGUMENT]).rev() {
            self.emit(Code::Pop_r64, &[Operand::Register(register(number, Width::Qword))]);
        }
        self.emit(Code::VEX_Vzeroupper, &[]);
        self.emit(Code::Retnq, &[]);
    }
}

impl Assembler {
    fn prologue(&mut self) {
        let general = |number| Operand::Register(register(number, Width::Qword));
        // One more push keeps the stack aligned for calls.
        for number in CALLEE_SAVED.into_iter().chain([ARGUMENT]) {
            self.emit(Code::Push_r64, &[general(number)]);
        }
        self.emit(Code::Mov_r64_rm64, &[general(FRAME), general(ARGUMENT)]);
    }

    fn place(&self, allocation: Allocation, width: Width) -> Operand {
        match allocation.as_reg() {
            Some(reg) => Operand::Register(register(reg.hw_enc(), width)),
            None => Operand::at(
                register(FRAME, Width::Qword),
                spill_offset(allocation) - self.spill_bytes as i32,
            ),
        }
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
