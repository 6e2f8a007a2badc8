//! Copies instructions and blocks, within a function or from one function into another.
//!
//! Inlining, unrolling and fusing kernels all do this. A [`Copier`] makes one copy of some code. It
//! remembers what it has copied, so that later instructions use the copies of earlier ones. So code
//! must be copied definitions first, as reverse postorder has it.
//!
//! ```
//! use raddle_ir::copy::Copier;
//! use raddle_ir::{Alu, Block, Builder, Function, Type};
//!
//! let mut function = Function::new(Type::F32);
//! let x = function.add_param(Block::ENTRY, Type::F32);
//! let mut b = Builder::new(&mut function);
//! let square = b.alu(Alu::FMul, &[x, x]);
//!
//! // Square again, with the first square in the place of `x`.
//! let mut copier = Copier::within_function();
//! copier.substitute(x, square);
//! let fourth = copier.append(&mut b, square);
//! assert_eq!(function.args(fourth), [square, square]);
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Block, BlockData, Builder, Function, Op, Value};

/// The state of one copy. Every call must name the same function to copy into.
pub struct Copier<'a> {
    /// The function that has the originals, unless it is the one that gets the copies.
    source: Option<&'a Function>,
    // These are maps and not tables, because a copy is often a small part of its source.
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl<'a> Copier<'a> {
    /// Copies code of the function that gets the copies. They share with the originals all the
    /// values and blocks that are not copied.
    pub fn within_function() -> Self {
        Self { source: None, values: FxHashMap::default(), blocks: FxHashMap::default() }
    }

    /// Copies code of `source` into another function. Leaves and locals come along as they are
    /// needed, and any other operand must have been copied or substituted.
    pub fn out_of(source: &'a Function) -> Self {
        Self { source: Some(source), ..Self::within_function() }
    }

    /// Makes the copies from now on use `value` where the originals use `original`.
    pub fn substitute(&mut self, original: Value, value: Value) {
        self.values.insert(original, value);
    }

    /// Makes the copies from now on lead to `target` where the originals lead to `original`.
    pub fn redirect(&mut self, original: Block, target: Block) {
        self.blocks.insert(original, target);
    }

    /// What the copies use in the place of `original`.
    pub fn value(&mut self, into: &mut Function, original: Value) -> Value {
        match (self.values.get(&original), self.source) {
            (Some(&copy), _) => copy,
            (None, None) => original,
            (None, Some(source)) if source[original].op == Op::Local => self.node(into, original),
            (None, Some(source)) => into.leaf(source[original].op, source[original].ty),
        }
    }

    /// Where the copies lead in the place of `original`. A block of another function gets an empty
    /// block at its first mention, which [`Self::fill_block`] can fill later.
    pub fn block(&mut self, into: &mut Function, original: Block) -> Block {
        match self.source {
            Some(_) => *self.blocks.entry(original).or_insert_with(|| into.add_block()),
            None => self.blocks.get(&original).copied().unwrap_or(original),
        }
    }

    /// Appends a copy of an instruction at the builder's cursor.
    pub fn append(&mut self, b: &mut Builder<'_>, inst: Value) -> Value {
        let copy = self.node(b.function, inst);
        b.function.blocks[b.block].insts.push(copy);
        copy
    }

    /// Makes `copy` a copy of the block `original`, but for the parameters that were substituted.
    pub fn fill_block(&mut self, into: &mut Function, original: Block, copy: Block) {
        let mut data: BlockData = self.source.unwrap_or(into).blocks[original].clone();
        data.params.retain(|param| !self.values.contains_key(param));
        for value in data.params.iter_mut().chain(&mut data.insts) {
            *value = self.node(into, *value);
        }
        data.terminator.map_uses(|value| self.value(into, value));
        for edge in data.terminator.edges_mut() {
            edge.target = self.block(into, edge.target);
        }
        if let Some(merge) = &mut data.merge {
            merge.block = self.block(into, merge.block);
            merge.continuing = merge.continuing.map(|block| self.block(into, block));
        }
        into.blocks[copy] = data;
    }

    /// Copies a value with its flags, annotations and source line. The copy is in no block yet.
    fn node(&mut self, into: &mut Function, original: Value) -> Value {
        let source = self.source.unwrap_or(into);
        let node = source[original];
        let annotations = source.value_annotations.get(&original).cloned();
        let line = source.lines.get(original).copied();
        let mut args = SmallVec::<[Value; 8]>::from_slice(source.args(original));
        for arg in &mut args {
            *arg = self.value(into, *arg);
        }

        let copy = into.add_node(node.op, node.ty, &args);
        into[copy].flags = node.flags;
        if let Some(annotations) = annotations {
            into.value_annotations.insert(copy, annotations);
        }
        if let Some(line) = line {
            into.lines.insert(copy, line);
        }
        self.substitute(original, copy);
        copy
    }
}
