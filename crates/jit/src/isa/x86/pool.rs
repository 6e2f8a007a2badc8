//! Lays out the constants that precede the code.
//!
//! Each takes a whole vector, which any instruction can read. But the thousands of weights of a neural network
//! would then not fit the first cache. So in a large pool, a constant that is only ever broadcast takes one word.

use iced_x86::Code;

use super::codes;
use super::inst::{Arg, Inst};
use crate::frame::ALIGNMENT;
use crate::isa::Isa;
use crate::isa::function::Function;

/// A pool with no more constants than this is too small to matter.
const FEW: usize = 64;

pub(super) struct Pool {
    pub(super) bytes: Vec<u8>,
    /// Where each constant starts.
    starts: Vec<usize>,
    /// Where the whole vectors end, and the single words start.
    words: usize,
}

/// The instruction that does what `code` does but reads one word for all lanes, and whether that takes the
/// broadcast flag of AVX-512.
pub(super) fn broadcasting(code: Code, isa: Isa) -> Option<(Code, bool)> {
    use Code::{
        EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er as ADD,
        EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er as MULTIPLY,
    };
    let mut fused = codes::MULTIPLY_ADD.as_flattened().iter().map(|pair| pair[1]);
    match code {
        _ if codes::LOAD.contains(&code) => Some((codes::LOAD_BROADCAST[isa.index()], false)),
        _ => (matches!(code, ADD | MULTIPLY) || fused.any(|it| it == code)).then_some((code, true)),
    }
}

impl Pool {
    pub(super) fn new(function: &Function<Inst>) -> Self {
        let constants = &function.constants;
        let is_splat =
            |bytes: &Vec<u8>| constants.len() > FEW && bytes[4..] == bytes[..bytes.len() - 4];
        let mut is_word: Vec<_> = constants.iter().map(is_splat).collect();
        for Inst { code, args } in function.plain_insts() {
            for arg in args {
                if let &Arg::Constant(index) = arg {
                    is_word[index as usize] = is_word[index as usize]
                        && broadcasting(*code, function.machine.isa).is_some();
                }
            }
        }
        let mut this = Self { bytes: Vec::new(), starts: vec![0; constants.len()], words: 0 };
        for takes_words in [false, true] {
            this.words = this.bytes.len();
            for (index, bytes) in
                constants.iter().enumerate().filter(|it| is_word[it.0] == takes_words)
            {
                this.starts[index] = this.bytes.len();
                this.bytes.extend(if takes_words { &bytes[..4] } else { bytes });
            }
        }
        this.bytes.resize(this.bytes.len().next_multiple_of(ALIGNMENT), 0);
        this
    }

    pub(super) fn start(&self, constant: u32) -> i32 {
        self.starts[constant as usize] as i32
    }

    pub(super) fn is_word(&self, constant: u32) -> bool {
        self.starts[constant as usize] >= self.words
    }
}
