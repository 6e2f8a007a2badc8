//! The function being built: where instructions go, and what it asks of the module.

use raddle_ir::spirv::{Capability, ExecutionMode};
use raddle_ir::{
    Block, Constant, Control, Edge, Func, Function, Line, Merge, Op, SourceFile, Terminator, Type,
    Value,
};

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::statement::{Label, Target};
use crate::ast::{At, Keywords};
use crate::limit;
use crate::message::{Reported, Result};
use crate::symbol::Symbol;

#[derive(Clone)]
pub(super) struct Body {
    pub(super) function: Function,
    /// The block that receives instructions.
    pub(super) block: Block,
    /// Its instructions so far. They move to the block in one piece when it ends.
    insts: Vec<Value>,
    /// The place in the source, if debug lines are wanted.
    line: Option<Line>,
    /// The enclosing statements that `break` or `continue` may leave.
    pub(super) targets: Vec<Target>,
    pub(super) labels: FxHashMap<Symbol, Label>,
    /// How many selections and loops enclose the present block.
    pub(super) constructs: usize,
    /// The block that was last ended by a jump or `return`, and the unreachable one after it.
    pub(super) left: Option<(Block, Block)>,
    pub(super) is_unstructured: bool,
    pub(super) returns_precisely: bool,
    pub(super) returns_value: bool,
    pub(super) needs: Vec<Need>,
    /// The parameters that are `samplerShadow`s.
    pub(super) shadow_samplers: Vec<Value>,
}

/// What a function asks of the module, if `main` reaches it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Call(Func, At),
    Capability(Capability),
    Extension(&'static str),
    Mode(ExecutionMode),
    /// The `SpecId` of this constant.
    ConstantId(Constant, u32),
    /// Neighbouring invocations, to take a derivative here.
    Derivatives(At),
    /// These qualifiers on each image of this type.
    Sharing(Type, Keywords),
    /// This value must be computed exactly as written.
    Precise(Value),
}

impl Body {
    /// An empty function, with room for the code of so many tokens.
    pub(super) fn new(result: Type, tokens: usize) -> Self {
        let mut function = Function::new(result);
        function.reserve(tokens * 3 / 4, tokens);
        function.blocks.reserve(tokens / 12);
        Self {
            function,
            block: Block::ENTRY,
            insts: Vec::with_capacity(tokens.min(256)),
            line: None,
            targets: Vec::new(),
            labels: FxHashMap::default(),
            constructs: 0,
            left: None,
            is_unstructured: false,
            returns_precisely: false,
            returns_value: false,
            needs: Vec::new(),
            shadow_samplers: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.add_node(op, ty, args);
        self.insts.push(value);
        if self.line.is_some() {
            self.function.lines.insert(value, self.line);
        }
        value
    }

    pub(super) fn literal(&mut self, ty: Type, bits: u32) -> Value {
        self.function.leaf(Op::Literal(bits.into()), ty)
    }

    pub(super) fn add_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Sends further instructions to the end of `block`, and returns the block that got them so far.
    pub(super) fn switch_to(&mut self, block: Block) -> Block {
        self.function.blocks[self.block].insts.extend_from_slice(&self.insts);
        self.insts.clear();
        std::mem::replace(&mut self.block, block)
    }

    /// Ends the present block and goes on in `next`.
    pub(super) fn end(&mut self, terminator: Terminator, next: Block) {
        let ended = self.switch_to(next);
        self.function.blocks[ended].terminator = terminator;
    }

    pub(super) fn jump(&mut self, edge: impl Into<Edge>, next: Block) {
        self.end(Terminator::Jump(edge.into()), next);
    }

    /// Ends the present block. Whatever follows goes to a block that nothing reaches.
    pub(super) fn leave(&mut self, terminator: Terminator) {
        let unreachable = self.add_block();
        self.left = Some((self.block, unreachable));
        self.end(terminator, unreachable);
    }

    /// Whether the last statement left, so that nothing but a label leads to the next.
    pub(super) fn has_left(&self) -> bool {
        self.left.is_some_and(|(_, after)| after == self.block)
    }

    /// Makes the present block the head of a selection that ends at `merge`.
    pub(super) fn head_selection(&mut self, merge: Block, control: Control) {
        self.function.blocks[self.block].merge =
            Some(Merge { block: merge, continuing: None, control });
    }

    /// Starts a loop and goes on inside it. Returns its header, continue block and merge block.
    pub(super) fn begin_loop(&mut self, control: Control) -> [Block; 3] {
        let [header, first, continuing, merge] = [(); 4].map(|()| self.add_block());
        self.jump(header, header);
        self.function.blocks[header].merge =
            Some(Merge { block: merge, continuing: Some(continuing), control });
        self.jump(first, first);
        [header, continuing, merge]
    }

    /// Goes on if `condition` holds, and else to `exit`.
    pub(super) fn continue_if(&mut self, condition: Value, exit: Block) {
        let next = self.add_block();
        self.end(Terminator::Branch(condition, [next.into(), exit.into()]), next);
    }

    /// Moves the instructions of `block` to the present one.
    pub(super) fn absorb(&mut self, block: Block) {
        self.insts.append(&mut self.function.blocks[block].insts);
    }

    /// Frees what only building needs.
    pub(super) fn release_scratch(&mut self) {
        (self.insts, self.targets) = Default::default();
    }

    pub(super) fn need(&mut self, need: Need) {
        if self.needs.last() != Some(&need) {
            self.needs.push(need);
        }
    }
}

impl Lowerer<'_> {
    /// Attributes the instructions that follow to the line of this token.
    #[inline]
    pub(super) fn locate(&mut self, at: At) {
        if self.options.debug {
            self.body.line = Some(self.line(at));
        }
    }

    fn line(&mut self, at: At) -> Line {
        let span =
            self.unit.sources.span(self.unit.sources.origin(self.unit.tokens[at as usize]), 0);
        let source = &self.unit.sources.files[span.file as usize];
        let location = source.locate(span.start);
        let known = self.debug_files.iter().rposition(|file| *file.name == *location.name);
        let file = known.unwrap_or_else(|| {
            let text = (location.name == &*source.name).then(|| (*source.text).into());
            self.debug_files.push(SourceFile { name: location.name.into(), text });
            self.debug_files.len() - 1
        });
        Line { file: file as u32, line: location.line, column: 0 }
    }

    /// Stops a shader whose code has outgrown what SPIR-V can number.
    #[inline]
    pub(super) fn check_size(&mut self, at: At) -> Result<()> {
        let constants = self.module.constants.table().len();
        if self.finished_instructions + self.body.function.value_count() + constants
            > limit::INSTRUCTIONS
        {
            self.error(
                at,
                format!("the shader has more than {} instructions", limit::INSTRUCTIONS),
            );
            self.report.give_up();
            return Err(Reported);
        }
        Ok(())
    }
}
