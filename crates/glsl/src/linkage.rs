//! The seam between the lowering of one stage and the linker of a pipeline.
//!
//! A stage of a pipeline may name the outputs of the stage before it, and its constants may have
//! been given values. Lowering asks about these things through [`Linkage`], and knows nothing else
//! of `link`. The default methods give the answers for a shader that stands alone.

use raddle_ir::Annotations;

use crate::context::Context;
use crate::emit::Emitter;
use crate::interface::Globals;
use crate::scope::Scopes;
use crate::syntax::{At, InterfaceBlock, Result, Symbol};
use crate::types::Members;
use crate::value::{Place, Rvalue};

pub(crate) trait Linkage {
    /// Hears of a variable or block with a storage qualifier that has just been declared. `block`
    /// is the name of the block. Either name may be [`Symbol::NONE`].
    fn declared(
        &mut self,
        _: Globals,
        _at: At,
        _name: Symbol,
        _block: Symbol,
        _: &Place,
    ) -> Result<()> {
        Ok(())
    }

    /// Gives an input block the members of the output that it is linked to.
    fn complete_input_block(&mut self, _: Emitter, _: &Scopes, _: InputBlock) -> Result<()> {
        Ok(())
    }

    /// The value of a constant with a `constant_id`, if it is to become an ordinary constant.
    fn constant_value(
        &mut self,
        _: &Context,
        _at: At,
        _id: u32,
        _default: Rvalue,
    ) -> Option<Rvalue> {
        None
    }

    /// The output of this name that the current function of a module declares in its body.
    fn local_output(&self, _name: Symbol) -> Option<VisibleOutput> {
        None
    }

    /// The input for an output of the previous stage, which a module may name without declaring it.
    fn implicit_input(
        &mut self,
        _: Emitter,
        _: &Scopes,
        _at: At,
        _name: Symbol,
    ) -> Result<Option<Place>> {
        Ok(None)
    }

    /// The names that [`Self::implicit_input`] would accept, for suggestions.
    fn implicit_input_names(&self) -> Vec<Symbol> {
        Vec::new()
    }

    /// Hears of a `passthrough` statement, and checks that it may stand there.
    fn passthrough(&mut self, _: &mut Context, _at: At) -> Result<()> {
        Ok(())
    }
}

/// The linkage of a shader that is linked to no other.
pub(crate) struct Alone;

impl Linkage for Alone {}

/// An input block whose members have been declared, but whose type has not been made yet.
pub(crate) struct InputBlock<'b> {
    pub(crate) at: At,
    pub(crate) syntax: &'b InterfaceBlock,
    /// The decorations of the block as a whole.
    pub(crate) annotations: &'b Annotations,
    pub(crate) members: &'b mut Members,
}

/// An output that is declared inside a function.
#[derive(Clone, Copy)]
pub(crate) struct VisibleOutput {
    pub(crate) place: Place,
    /// The token from which on its name means it. Before that the name may mean an input.
    pub(crate) visible_from: At,
}
