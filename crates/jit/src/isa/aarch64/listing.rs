//! Disassembles the code with `yaxpeax-arm`.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use crate::isa::MachineCode;

/// A line for each instruction, with its address and its bits.
pub(in crate::isa) fn listing(code: &MachineCode) -> String {
    let (words, _) = code.bytes[code.entry..].as_chunks();
    let line = |(address, &bytes)| {
        let word = u32::from_le_bytes(bytes);
        format!("{address:6x}  {word:08x}  {}\n", disassemble(word))
    };
    (code.entry..).step_by(size_of::<u32>()).zip(words).map(line).collect()
}

pub(super) fn disassemble(word: u32) -> String {
    match InstDecoder::default().decode(&mut U8Reader::new(&word.to_le_bytes())) {
        Ok(instruction) => instruction.to_string(),
        Err(error) => format!("(invalid: {error})"),
    }
}
