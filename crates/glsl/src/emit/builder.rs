//! The function being built: where its instructions go, and what it asks of the module.

use raddle_ir::spirv::{Capability, ExecutionMode};
use raddle_ir::{
    Block, Constant, Control, Func, Function, Intrinsic, Line, Merge, Op, Scope, Terminator, Type,
    Value,
};
use smallvec::SmallVec;

use crate::context::Context;
use crate::syntax::{At, Keywords};
use crate::value::{Form, Paths, Rvalue};

/// The operands of one instruction.
pub(crate) type Operands = SmallVec<[Value; 8]>;

/// Appends instructions and blocks to a function. Between definitions, that is the function which
/// initializes the globals.
#[derive(Clone)]
pub(crate) struct FunctionBuilder {
    pub(crate) function: Function,
    /// The block that receives instructions.
    pub(crate) block: Block,
    /// The new instructions of that block. They move there in one piece when it ends, which saves
    /// growing a vector for each block.
    insts: Vec<Value>,
    /// The line that new instructions come from, if debug lines are wanted.
    line: Option<Line>,
    /// The block that a jump or `return` ended last, and the unreachable block that follows it.
    last_exit: Option<(Block, Block)>,
    pub(crate) needs: Vec<Need>,
    /// How many selections and loops enclose the current block.
    pub(crate) depth: usize,
    /// The parameters that are `samplerShadow`s.
    pub(crate) shadow_samplers: Vec<Value>,
    /// The paths of all places. Those of globals are shared by every function.
    pub(crate) paths: Paths,
    /// The number of instructions in the functions that are finished.
    finished_instructions: usize,
}

/// A finished function.
#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) function: Function,
    pub(crate) needs: Vec<Need>,
    /// Whether it has a `goto` or a labelled jump, and so must go through the structurizer.
    pub(crate) is_unstructured: bool,
}

/// Something that a function asks of the module. It counts only if `main` reaches the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// A body for the function that is called at this token.
    Call(Func, At),
    /// To run before `main`, because it computes the first value of a global.
    Initialization,
    Capability(Capability),
    Extension(&'static str),
    Mode(ExecutionMode),
    /// This `SpecId` on a built-in constant.
    ConstantId(Constant, u32),
    /// Neighbouring invocations, to take the derivative at this token.
    Derivatives(At),
    /// These memory qualifiers on each image of this type.
    Sharing(Type, Keywords),
    /// Copies of the functions that it gives handles in a storage class that they do not take.
    Specialization,
    /// That this value is computed exactly as written.
    Precise(Value),
}

/// The blocks of a loop.
pub(crate) struct LoopBlocks {
    pub(crate) header: Block,
    pub(crate) continuing: Block,
    pub(crate) merge: Block,
}

/// The point to come back to after lowering code that never runs.
#[must_use]
pub(crate) struct Detour {
    block: Block,
    needs: usize,
}

impl FunctionBuilder {
    /// Starts a function whose source has this many tokens.
    pub(crate) fn new(result: Type, tokens: usize) -> Self {
        // Reserving a little more than typical code needs saves most of the growing.
        let mut function = Function::new(result);
        function.reserve(tokens * 3 / 4, tokens);
        function.blocks.reserve(tokens / 12);
        Self {
            function,
            block: Block::ENTRY,
            insts: Vec::with_capacity(tokens.min(256)),
            line: None,
            last_exit: None,
            needs: Vec::new(),
            depth: 0,
            shadow_samplers: Vec::new(),
            paths: Paths::default(),
            finished_instructions: 0,
        }
    }

    /// Starts another function, and returns the current one for [`Self::finish_function`].
    #[must_use]
    pub(crate) fn begin_function(&mut self, result: Type, tokens: usize) -> Self {
        let mut outer = std::mem::replace(self, Self::new(result, tokens));
        std::mem::swap(&mut self.paths, &mut outer.paths);
        self.finished_instructions = outer.finished_instructions;
        outer
    }

    /// Takes out the current function, and goes back to `outer`.
    pub(crate) fn finish_function(&mut self, mut outer: Self) -> Body {
        std::mem::swap(&mut self.paths, &mut outer.paths);
        outer.finished_instructions = self.instruction_count();
        let Self { function, needs, .. } = std::mem::replace(self, outer);
        Body { function, needs, is_unstructured: false }
    }

    /// The number of instructions in this function and in the finished ones.
    pub(crate) fn instruction_count(&self) -> usize {
        self.finished_instructions + self.function.value_count()
    }

    /// Attributes the instructions that follow to the line of this token.
    #[inline]
    pub(crate) fn locate(&mut self, cx: &mut Context, at: At) {
        if cx.options.debug.source || cx.options.debug.variables {
            let scope = self.line.map_or(Scope::FUNCTION, |line| line.scope);
            self.line = Some(Line { scope, ..cx.line(at) });
        }
    }

    /// Attributes a value that is no instruction, such as a variable, to the current line.
    pub(crate) fn note_line(&mut self, value: Value) {
        if self.line.is_some() {
            self.function.lines.insert(value, self.line);
        }
    }

    /// Opens a scope for debuggers at this token. The first is the function's own.
    #[inline]
    pub(crate) fn enter_scope(&mut self, cx: &mut Context, at: At) {
        if cx.options.debug.variables {
            self.locate(cx, at);
            self.line =
                self.line.map(|start| Line { scope: self.function.scopes.push(start), ..start });
        }
    }

    #[inline]
    pub(crate) fn leave_scope(&mut self) {
        if let Some(line) = &mut self.line
            && let Some(start) = self.function.scopes.get(line.scope)
        {
            line.scope = start.scope;
        }
    }

    pub(crate) fn need(&mut self, need: Need) {
        if self.needs.last() != Some(&need) {
            self.needs.push(need);
        }
    }

    pub(crate) fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.add_node(op, ty, args);
        self.insts.push(value);
        self.note_line(value);
        value
    }

    /// A value that needs no instruction, such as a literal or the address of a global.
    pub(crate) fn leaf(&mut self, op: Op, ty: Type) -> Value {
        self.function.leaf(op, ty)
    }

    pub(crate) fn literal(&mut self, ty: Type, bits: u32) -> Value {
        self.leaf(Op::Literal(bits.into()), ty)
    }

    /// The IR value for `value` in this function.
    #[inline]
    pub(crate) fn operand(&mut self, value: Rvalue) -> Value {
        let op = match value.form {
            Form::Runtime(value) => return value,
            Form::Bits(bits) => Op::Literal(bits),
            Form::Constant(constant) | Form::Specialized(constant) => Op::Constant(constant),
        };
        self.leaf(op, value.ty)
    }

    /// The address in a buffer reference that was made from a constant. SPIR-V has no constant
    /// references, but shaders compute the size of a block this way.
    pub(crate) fn known_address(&self, reference: Rvalue) -> Option<u64> {
        match reference.form {
            Form::Runtime(value)
                if self.function[value].op == Op::Intrinsic(Intrinsic::ConvertUToPtr) =>
            {
                self.function.literal(self.function.args(value)[0])
            }
            _ => None,
        }
    }
}

/// Control flow.
impl FunctionBuilder {
    pub(crate) fn add_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Sends further instructions to the end of `block`. Returns the block that got them so far.
    pub(crate) fn switch_to(&mut self, block: Block) -> Block {
        self.function.blocks[self.block].insts.extend_from_slice(&self.insts);
        self.insts.clear();
        std::mem::replace(&mut self.block, block)
    }

    /// Ends the current block, and goes on in `next`.
    pub(crate) fn end(&mut self, terminator: Terminator, next: Block) {
        let ended = self.switch_to(next);
        self.set_terminator(ended, terminator);
    }

    #[inline(never)]
    pub(crate) fn set_terminator(&mut self, block: Block, terminator: Terminator) {
        self.function.blocks[block].terminator = terminator;
    }

    /// Ends the current block with a jump to `target`, and goes on in `next`.
    pub(crate) fn jump(&mut self, target: Block, next: Block) {
        self.end(Terminator::Jump(target.into()), next);
    }

    /// Jumps to `block`, and goes on there.
    pub(crate) fn fall_into(&mut self, block: Block) {
        self.jump(block, block);
    }

    /// Ends the current block with a branch to one of `targets`, and goes on in `next`.
    pub(crate) fn branch(&mut self, condition: Value, [yes, no]: [Block; 2], next: Block) {
        self.end(Terminator::Branch(condition, [yes.into(), no.into()]), next);
    }

    /// Ends the current block. Whatever follows goes to a block that nothing reaches.
    pub(crate) fn exit(&mut self, terminator: Terminator) {
        let unreachable = self.add_block();
        self.last_exit = Some((self.block, unreachable));
        self.end(terminator, unreachable);
    }

    /// If the last statement jumped away or returned, the block that it ended. Only a label can
    /// then lead to the next statement.
    pub(crate) fn exited_block(&self) -> Option<Block> {
        self.last_exit.filter(|&(_, after)| after == self.block).map(|(ended, _)| ended)
    }

    /// Makes `header` the start of a selection that ends at `merge`.
    pub(crate) fn set_selection_merge(&mut self, header: Block, merge: Block, control: Control) {
        self.function.blocks[header].merge =
            Some(Merge { block: merge, continuing: None, control });
    }

    /// Starts a loop, and goes on inside it. Its header holds nothing but a jump.
    pub(crate) fn begin_loop(&mut self, control: Control) -> LoopBlocks {
        let header = self.add_block();
        let first = self.add_block();
        let continuing = self.add_block();
        let merge = self.add_block();
        self.fall_into(header);
        self.function.blocks[header].merge =
            Some(Merge { block: merge, continuing: Some(continuing), control });
        self.fall_into(first);
        LoopBlocks { header, continuing, merge }
    }

    /// Goes on if `condition` holds, and otherwise jumps to `exit`.
    pub(crate) fn continue_if(&mut self, condition: Value, exit: Block) {
        let next = self.add_block();
        self.branch(condition, [next, exit], next);
    }

    /// Moves the instructions of `block` to the end of the current block.
    pub(crate) fn absorb(&mut self, block: Block) {
        self.insts.append(&mut self.function.blocks[block].insts);
    }

    /// Goes on in a block that nothing reaches, for code that is lowered only for its type or for
    /// what it declares.
    pub(crate) fn begin_detour(&mut self) -> Detour {
        let unreachable = self.add_block();
        Detour { block: self.switch_to(unreachable), needs: self.needs.len() }
    }

    pub(crate) fn end_detour(&mut self, detour: Detour) {
        self.switch_to(detour.block);
        self.needs.truncate(detour.needs);
    }
}
