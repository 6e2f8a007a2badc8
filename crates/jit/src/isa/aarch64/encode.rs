//! Encodes an allocated function: its constant pool first, then its code.

use raddle_ir::Alu;
use regalloc2::{Allocation, Output, RegClass};
use smallvec::SmallVec;

use super::assembler::{Assembler, WORD};
use super::inst::{Inst, Place, Transfer, Update};
use super::opcodes as op;
use super::registers::*;
use crate::Unsupported;
use crate::isa::allocate::{spill_bytes, spill_offset};
use crate::isa::emit::{Assemble, Jump, Places, emit_blocks};
use crate::isa::function::{Base, Condition, Function};
use crate::isa::{Isa, MachineCode};

/// What the prologue takes of the stack: 8 bytes for each saved register, and the caller's record.
const STACK_BYTES: i32 = 8
    * (CALLEE_SAVED.end - CALLEE_SAVED.start + CALLEE_SAVED_HALVES.end - CALLEE_SAVED_HALVES.start
        + 2) as i32;

/// Encodes `function` with the registers and moves of `allocation`.
pub(super) fn encode(
    function: &Function<Inst>,
    allocation: &Output,
) -> Result<MachineCode, Unsupported> {
    // The pool has only the constants that are loaded, in the order of the code.
    let mut pool = Vec::new();
    let mut offsets = vec![None; function.constants.len()];
    for inst in function.plain_insts() {
        if let &Inst::Access { place: Place::Constant(index), .. } = inst {
            offsets[index as usize].get_or_insert_with(|| {
                let offset = pool.len() as i32;
                pool.extend(&function.constants[index as usize]);
                offset
            });
        }
    }

    let attempt = |jumps_far: bool| {
        let spill_bytes = spill_bytes(allocation);
        let mut encoder =
            Encoder { out: Assembler::default(), offsets: &offsets, spill_bytes, jumps_far };
        encoder.prologue(pool.len());
        let body = pool.len() + WORD * encoder.out.label();
        encoder.find_spills();
        for Jump { end, target } in emit_blocks(function, allocation, &mut encoder) {
            encoder.out.patch(end - 1, target)?;
        }
        let code = encoder.out.words.into_iter().flat_map(u32::to_le_bytes);
        let bytes = pool.iter().copied().chain(code).collect();
        Some(MachineCode { isa: Isa::Neon, bytes, entry: pool.len(), body, spill_bytes })
    };
    attempt(false).or_else(|| attempt(true)).ok_or(Unsupported("more than 128 MiB of code".into()))
}

struct Encoder<'a> {
    out: Assembler,
    /// Where each constant lies in the pool.
    offsets: &'a [Option<i32>],
    spill_bytes: usize,
    /// Whether a conditional jump, which reaches 1 MiB, only skips an unconditional one.
    jumps_far: bool,
}

/// A load or a store of a whole register.
fn whole(class: RegClass, loads: bool) -> Transfer {
    Transfer { loads, class, bytes: if class == RegClass::Vector { 16 } else { 8 } }
}

fn number(base: Base, places: &mut Places<'_>) -> usize {
    match base {
        Base::Reserved(number) => number,
        Base::Virtual(_) => places.register(),
    }
}

impl Assemble<Inst> for Encoder<'_> {
    fn label(&mut self) -> usize {
        self.out.label()
    }

    fn plain(&mut self, inst: &Inst, places: &mut Places<'_>) {
        let result = inst.result().map_or(0, |_| places.register());
        match *inst {
            Inst::Compute { opcode, old, ref sources, .. } => {
                if old.is_some() {
                    places.take();
                }
                let sources = sources.iter().map(|&source| number(source, places));
                self.out.put(
                    opcode,
                    &[result].into_iter().chain(sources).collect::<SmallVec<[_; 4]>>(),
                );
            }
            Inst::Lookup { ref table, first, .. } => {
                self.out.put(op::TBL.table(table.len()), &[result, first, places.register()]);
            }
            Inst::Int { value, .. } => self.out.int(result, value),
            Inst::Offset { base, offset, .. } => {
                self.out.offset(result, number(base, places), offset)
            }
            Inst::Access { transfer, place, .. } => {
                let value = if transfer.loads { result } else { places.register() };
                match place {
                    Place::Offset(base, offset) => {
                        self.out.access(transfer, value, number(base, places), offset)
                    }
                    Place::Indexed { base, scaled, .. } => {
                        let registers = [value, number(base, places), places.register()];
                        self.out.access_indexed(transfer, registers, scaled);
                    }
                    Place::Constant(index) => {
                        let offset = self.offsets[index as usize].expect("it was laid out");
                        self.out.access(transfer, value, POOL, offset);
                    }
                }
            }
            Inst::Prefetch { base, offset } => self.out.prefetch(number(base, places), offset),
            Inst::StoreLanes { address, .. } => {
                self.store_lanes(number(address, places), places.register(), places.register())
            }
            Inst::Atomic { update, address, ref operands, .. } => {
                let address = number(address, places);
                let operands: SmallVec<[_; 2]> =
                    operands.iter().map(|_| places.register()).collect();
                self.atomic(update, result, address, &operands);
            }
        }
    }

    fn copy(&mut self, class: RegClass, from: Allocation, to: Allocation) {
        match [from, to].map(|place| place.as_reg().map(|reg| reg.hw_enc())) {
            [Some(from), Some(to)] if class == RegClass::Vector => {
                self.out.put(op::ORR, &[to, from, from])
            }
            [Some(from), Some(to)] => self.out.put(op::S_ORR.wide(), &[to, ZERO, from]),
            [Some(from), None] => {
                self.out.access(whole(class, false), from, SPILLS, spill_offset(to))
            }
            [None, Some(to)] => self.out.access(whole(class, true), to, SPILLS, spill_offset(from)),
            [None, None] => unreachable!("no move is between two slots"),
        }
    }

    fn call(&mut self) {
        self.out.put(op::BLR, &[0, CALLEE]);
    }

    fn switch_frames(&mut self, resume: i32, next: i32) {
        let [address, _] = SCRATCH;
        let [load, store] = [true, false].map(|loads| whole(RegClass::Int, loads));
        let resumption = self.out.open(op::ADR, &[address]);
        self.out.access(store, address, FRAME, resume);
        self.out.access(load, FRAME, FRAME, next);
        self.out.access(load, address, FRAME, resume);
        self.out.put(op::BR, &[0, address]);
        self.out.arrive(resumption);
        self.find_spills();
    }

    fn jump(&mut self, condition: Option<Condition>) {
        match condition {
            None => self.out.put(op::B, &[]),
            Some(condition) if self.jumps_far => {
                let skip = self.out.open(op::B_IF.jumps_if(!condition), &[]);
                self.out.put(op::B, &[]);
                self.out.arrive(skip);
            }
            Some(condition) => self.out.put(op::B_IF.jumps_if(condition), &[]),
        }
    }

    fn epilogue(&mut self, status: u32) {
        self.out.int(ARGUMENT, status.cast_signed());
        self.move_saved(true);
        self.out.offset(STACK, STACK, STACK_BYTES);
        self.out.put(op::RET, &[]);
    }
}

impl Encoder<'_> {
    /// The code starts right after a pool of so many bytes.
    fn prologue(&mut self, pool_bytes: usize) {
        let [start, _] = SCRATCH;
        self.out.put(op::ADR, &[start]);
        self.out.offset(STACK, STACK, -STACK_BYTES);
        self.move_saved(false);
        self.out.offset(RECORD, STACK, STACK_BYTES - 16);
        self.out.offset(POOL, start, -(pool_bytes as i32));
        self.out.put(op::S_ORR.wide(), &[FRAME, ZERO, ARGUMENT]);
    }

    /// Stores the registers that the caller expects back, or loads them.
    fn move_saved(&mut self, loads: bool) {
        let halves = CALLEE_SAVED_HALVES.step_by(2).map(|first| (op::STP_HALVES, first));
        let scalars = CALLEE_SAVED.step_by(2).chain([RECORD]).map(|first| (op::STP_SCALARS, first));
        for (slot, (opcode, first)) in (0..).step_by(2).zip(halves.chain(scalars)) {
            self.out.put(opcode.pair_at(loads, slot), &[first, STACK, 0, first + 1]);
        }
    }

    /// Sets [`SPILLS`] for the current frame.
    fn find_spills(&mut self) {
        if self.spill_bytes > 0 {
            self.out.offset(SPILLS, FRAME, -(self.spill_bytes as i32));
        }
    }

    /// No instruction stores under a mask, and another thread may be writing the words of the other lanes.
    fn store_lanes(&mut self, address: usize, value: usize, lanes: usize) {
        let out = &mut self.out;
        out.put(op::S_CMP_IMMEDIATE.immediate(0b1111).expect("it is small"), &[0, lanes]);
        let some = out.open(op::B_IF.jumps_if(Condition(Alu::INe)), &[]);
        out.access(whole(RegClass::Vector, false), value, address, 0);
        let done = out.open(op::B, &[]);
        out.arrive(some);
        for lane in 0..4 {
            let skip = out.open(op::TBZ.bit(lane), &[lanes]);
            out.offset(FAR, address, (4 * lane).into());
            out.put(op::ST1_WORD.lane_at(4 * lane), &[value, FAR]);
            out.arrive(skip);
        }
        out.arrive(done);
    }

    /// A loop of an exclusive load and store, which acquire and release. The allocator must put nothing
    /// between them, and `result` may be the register of an operand.
    fn atomic(&mut self, update: Update, result: usize, address: usize, operands: &[usize]) {
        let out = &mut self.out;
        let (old, [sum, failed]) = (FAR, SCRATCH);
        let is_wide = update == Update::CompareExchangeWide;
        let [load, compare, store] = match is_wide {
            true => [op::LDAXR_WIDE, op::S_CMP.wide(), op::STLXR_WIDE],
            false => [op::LDAXR, op::S_CMP, op::STLXR],
        };
        let start = out.label();
        out.put(load, &[old, address]);
        let (new, unexpected) = match *operands {
            [expected, new] => {
                out.put(compare, &[0, old, expected]);
                (new, Some(out.open(op::B_IF.jumps_if(Condition(Alu::INe)), &[])))
            }
            _ if update == Update::Add => {
                out.put(op::S_ADD, &[sum, old, operands[0]]);
                (sum, None)
            }
            _ => (operands[0], None),
        };
        out.put(store, &[new, address, failed]);
        let retry = out.open(op::CBNZ, &[failed]);
        out.patch(retry, start).expect("the loop is short");
        unexpected.into_iter().for_each(|jump| out.arrive(jump));
        match is_wide {
            true => out.put(op::S_CSET_UNLESS.selects_if(Condition(Alu::INe)), &[result]),
            false => out.put(op::S_ORR, &[result, ZERO, old]),
        }
    }
}
