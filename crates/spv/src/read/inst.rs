//! Takes one instruction apart into its operands.

use std::sync::LazyLock;

use raddle_ir::Name;
use raddle_ir::spirv::Op as Core;
use smallvec::SmallVec;

use super::{ReadError, Result};

/// An instruction, and those of its operands that are not yet taken.
#[derive(Clone, Copy)]
pub(super) struct Inst<'a> {
    pub position: usize,
    pub opcode: u16,
    pub rest: &'a [u32],
}

impl<'a> Inst<'a> {
    /// The instruction at `position`, which is inside `words`.
    #[inline]
    pub(super) fn at(words: &'a [u32], position: usize) -> Result<Self> {
        let opcode = words[position] as u16;
        let count = (words[position] >> 16) as usize;
        let inst = Self { position, opcode, rest: &[] };
        match words.get(position + 1..position + count) {
            Some(rest) => Ok(Self { rest, ..inst }),
            None if count == 0 => Err(inst.error("its word count is 0")),
            None => Err(inst.error("the module ends inside it")),
        }
    }

    #[inline]
    pub(super) fn op(&self) -> Result<Core> {
        // The grammar's own function is a long search, so the core's opcodes are kept in a table.
        static CORE: LazyLock<[Option<Core>; 420]> =
            LazyLock::new(|| std::array::from_fn(|opcode| Core::from_u32(opcode as u32)));
        let known = CORE.get(usize::from(self.opcode)).copied();
        known
            .unwrap_or_else(|| Core::from_u32(self.opcode.into()))
            .ok_or_else(|| self.unsupported())
    }

    #[cold]
    pub(super) fn error(&self, message: impl Into<String>) -> Box<ReadError> {
        ReadError { offset: 4 * self.position, opcode: Some(self.opcode), message: message.into() }
            .into()
    }

    pub(super) fn unsupported(&self) -> Box<ReadError> {
        self.error("this instruction is not supported here")
    }

    #[inline]
    pub(super) fn word(&mut self) -> Result<u32> {
        self.rest.split_off_first().copied().ok_or_else(|| self.error("an operand is missing"))
    }

    /// Takes a word that `parse` must know, such as the number of a storage class.
    pub(super) fn choice<T>(
        &mut self,
        what: &str,
        parse: impl FnOnce(u32) -> Option<T>,
    ) -> Result<T> {
        let word = self.word()?;
        parse(word).ok_or_else(|| self.error(format!("{what} {word} is not supported")))
    }

    pub(super) fn string(&mut self) -> Result<Name> {
        let mut bytes = SmallVec::<[[u8; 4]; 16]>::new();
        let end = loop {
            let word = self.rest.split_off_first().map(|word| word.to_le_bytes());
            let word = word.ok_or_else(|| self.error("a string has no end"))?;
            bytes.push(word);
            if let Some(zero) = word.iter().position(|&byte| byte == 0) {
                break 4 * (bytes.len() - 1) + zero;
            }
        };
        let bytes = &bytes.as_flattened()[..end];
        Ok(Name::from_utf8(bytes).unwrap_or_else(|_| Name::from_utf8_lossy(bytes)))
    }
}
