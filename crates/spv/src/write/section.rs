//! Encodes instructions as words.

use raddle_ir::spirv::Op as Core;

/// An instruction's word count has 16 bits.
pub(super) const MAX_WORDS: usize = 0xFFFF;

/// One of the parts that a module has in a fixed order. They are filled side by side, and joined at
/// the end.
#[derive(Default)]
pub(super) struct Section {
    pub(super) words: Vec<u32>,
    /// The opcode of an instruction that was too long.
    pub(super) overflow: Option<u16>,
}

impl Section {
    pub(super) fn with_capacity(words: usize) -> Self {
        Self { words: Vec::with_capacity(words), overflow: None }
    }

    /// Adds a short instruction.
    #[inline]
    pub(super) fn add<const N: usize>(&mut self, op: Core, operands: [u32; N]) {
        self.words.reserve(N + 1);
        self.words.push((N as u32 + 1) << 16 | op as u32);
        self.words.extend_from_slice(&operands);
    }

    /// Starts an instruction, and returns what [`Self::end`] takes.
    #[inline]
    pub(super) fn begin(&mut self, opcode: u32) -> usize {
        self.words.push(opcode);
        self.words.len() - 1
    }

    /// Fills in the word count of the instruction that starts at `start`.
    #[inline]
    pub(super) fn end(&mut self, start: usize) {
        let count = self.words.len() - start;
        if count > MAX_WORDS {
            self.overflow = Some(self.words[start] as u16);
        }
        self.words[start] |= (count as u32) << 16;
    }

    pub(super) fn add_list(&mut self, op: Core, first: &[u32], rest: &[u32]) {
        let start = self.begin(op as u32);
        self.words.extend_from_slice(first);
        self.words.extend_from_slice(rest);
        self.end(start);
    }

    /// Adds an instruction with a string among its operands. A NUL would end the string early, so
    /// the text is cut there.
    pub(super) fn add_text(&mut self, op: Core, before: &[u32], text: &str, after: &[u32]) {
        let start = self.begin(op as u32);
        self.words.extend_from_slice(before);
        let length = text.bytes().position(|byte| byte == 0).unwrap_or(text.len());
        let (whole, rest) = text.as_bytes()[..length].as_chunks();
        self.words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        self.words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
        self.words.extend_from_slice(after);
        self.end(start);
    }
}

/// Cuts a text into at least one piece, each of which fits an instruction.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let (piece, after) = rest?.split_at(rest?.floor_char_boundary(4 * (MAX_WORDS - 5)));
        rest = (!after.is_empty()).then_some(after);
        Some(piece)
    })
}
