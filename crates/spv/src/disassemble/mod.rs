//! SPIR-V as assembly text, laid out as `spirv-dis` lays it out, which `spirv-as` reads back.
//!
//! `rspirv` knows the grammar and splits instructions into operands. The printing is done here,
//! because its own loses halves, infinities and NaNs, and escapes strings as Rust does.

mod names;
mod number;

use std::fmt::Write;

use raddle_ir::spirv::{GlslStd450Op, Op, Word};
use rspirv::binary::{Consumer, Disassemble, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{GLSL_SET, HEADER_WORDS};
use names::Names;
use number::Number;

/// The assembly text of a module, or the reason why one of its instructions has none.
pub fn disassemble(words: &[u32]) -> Result<String, String> {
    let (plain_words, specialized) = unwrap_specialized_operations(words);
    let mut parsed = Parsed::default();
    parse_words(&plain_words, &mut parsed).map_err(|error| error.to_string())?;

    let mut printer = Printer {
        text: String::new(),
        names: Names::default(),
        numbers: FxHashMap::default(),
        specialized,
        glsl_set: None,
    };
    parsed.0.iter().for_each(|inst| printer.learn(inst));
    let [_, minor, major, _] = words[1].to_le_bytes();
    printer.text = format!(
        "; SPIR-V\n; Version: {major}.{minor}\n; Generator: {:#010x}\n; Bound: {}\n; Schema: {}\n",
        words[2], words[3], words[4]
    );
    parsed.0.iter().for_each(|inst| printer.print(inst));
    Ok(printer.text)
}

/// Replaces each `OpSpecConstantOp` by the instruction inside it, and returns their ids too. In that
/// wrapper `rspirv` reads only the first of a list of operands, such as the indices of a shuffle.
fn unwrap_specialized_operations(words: &[u32]) -> (Vec<u32>, FxHashSet<Word>) {
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    let mut plain = header.to_vec();
    let mut ids = FxHashSet::default();
    while let Some(inst) =
        rest.first().and_then(|first| rest.split_off(..(first >> 16).max(1) as usize))
    {
        match *inst {
            [first, ty, id, opcode, ref operands @ ..]
                if first & 0xFFFF == Op::SpecConstantOp as u32 =>
            {
                plain.extend([(inst.len() as u32 - 1) << 16 | opcode & 0xFFFF, ty, id]);
                plain.extend(operands);
                ids.insert(id);
            }
            _ => plain.extend(inst),
        }
    }
    plain.extend(rest);
    (plain, ids)
}

#[derive(Default)]
struct Parsed(Vec<Instruction>);

impl Consumer for Parsed {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, inst: Instruction) -> ParseAction {
        self.0.push(inst);
        ParseAction::Continue
    }
}

struct Printer {
    text: String,
    names: Names,
    /// How literals are read, for each scalar type and each value of such a type.
    numbers: FxHashMap<Word, Number>,
    /// The results of `OpSpecConstantOp`.
    specialized: FxHashSet<Word>,
    glsl_set: Option<Word>,
}

impl Printer {
    /// Notes what later instructions, and earlier ones that name its result, need of `inst`.
    fn learn(&mut self, inst: &Instruction) {
        let of_type = inst.result_type.and_then(|ty| self.numbers.get(&ty).copied());
        if let (Some(id), Some(number)) = (inst.result_id, Number::declared_by(inst).or(of_type)) {
            self.numbers.insert(id, number);
        }
        if inst.class.opcode == Op::ExtInstImport
            && matches!(&inst.operands[..], [Operand::LiteralString(set)] if set == GLSL_SET)
        {
            self.glsl_set = inst.result_id;
        }
        self.names.learn(inst, of_type);
    }

    fn print(&mut self, inst: &Instruction) {
        let result = inst.result_id.map(|id| format!("%{} = ", self.names.of(id)));
        let is_specialized = inst.result_id.is_some_and(|id| self.specialized.contains(&id));
        let opcode = if is_specialized { "SpecConstantOp" } else { inst.class.opname };
        _ = write!(self.text, "{:>15}Op{opcode}", result.unwrap_or_default());
        if let Some(ty) = inst.result_type {
            _ = write!(self.text, " %{}", self.names.of(ty));
        }
        if is_specialized {
            _ = write!(self.text, " {}", inst.class.opname);
        }
        for operand in &inst.operands {
            let text = self.operand(inst, operand);
            _ = write!(self.text, " {text}");
        }
        self.text.push('\n');
    }

    fn operand(&self, inst: &Instruction, operand: &Operand) -> String {
        let first_id = inst.operands.first().and_then(Operand::id_ref_any);
        let literal = |bits: u64| {
            let typed_by = match inst.class.opcode {
                Op::Constant | Op::SpecConstant => inst.result_type,
                Op::Switch => first_id,
                _ => None,
            };
            let number = typed_by.and_then(|id| self.numbers.get(&id));
            number.map_or_else(|| bits.to_string(), |number| number.text(bits))
        };
        match *operand {
            Operand::IdRef(id) | Operand::IdScope(id) | Operand::IdMemorySemantics(id) => {
                format!("%{}", self.names.of(id))
            }
            Operand::LiteralBit32(bits) => literal(bits.into()),
            Operand::LiteralBit64(bits) => literal(bits),
            Operand::LiteralString(ref text) => {
                format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
            Operand::LiteralExtInstInteger(number) => {
                let known = GlslStd450Op::from_u32(number).filter(|_| first_id == self.glsl_set);
                known.map_or_else(|| number.to_string(), |op| format!("{op:?}"))
            }
            // `Operand::disassemble` spells only the older masks as the assembler does.
            Operand::CooperativeMatrixOperands(mask) => mask.disassemble(),
            Operand::CooperativeMatrixReduce(mask) => mask.disassemble(),
            Operand::TensorAddressingOperands(mask) => mask.disassemble(),
            Operand::TensorOperands(mask) => mask.disassemble(),
            Operand::RawAccessChainOperands(mask) => mask.disassemble(),
            _ => operand.disassemble(),
        }
    }
}
