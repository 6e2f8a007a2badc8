//! An argument of a call that has been evaluated, but perhaps not read yet.
//!
//! Arguments are evaluated from left to right. But which overload is meant is known only after the
//! last one, and with it whether a variable is read or written. If a later argument may change that
//! variable, an empty block is left where the variable would have to be read.

use raddle_ir::{Block, Terminator, Type};

use crate::emit::Emitter;
use crate::syntax::{At, Result};
use crate::value::{Rvalue, Term};

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub(crate) at: At,
    /// It is a place only if it is a handle, or if some overload may need more than its value.
    pub(crate) term: Term,
    /// The block in which to read the place, unless that can wait until the call.
    pub(crate) read_in: Option<Block>,
}

impl Argument {
    pub(crate) fn ty(&self) -> Type {
        self.term.ty()
    }

    /// The value that the argument had when it was evaluated.
    #[inline]
    pub(crate) fn value(&self, emit: &mut Emitter) -> Result<Rvalue> {
        match self.read_in {
            None => emit.read_anyway(self.at, &self.term),
            Some(block) => self.read_earlier(emit, block),
        }
    }

    #[cold]
    fn read_earlier(&self, emit: &mut Emitter, block: Block) -> Result<Rvalue> {
        // Reading an array may take a loop, so the jump onward moves to whichever block comes last.
        let current = emit.builder.switch_to(block);
        let onward = std::mem::replace(
            &mut emit.builder.function.blocks[block].terminator,
            Terminator::Unreachable,
        );
        let value = emit.read_anyway(self.at, &self.term);
        emit.builder.end(onward, current);
        value
    }

    /// Stores a result in an `out` argument.
    pub(crate) fn write_back(&self, emit: &mut Emitter, value: Rvalue) -> Result<()> {
        let place = emit.writable(self.at, &self.term)?;
        let value = emit.coerce(self.at, value, place.ty)?;
        emit.store(self.at, &place, value)
    }
}
