//! Functions: values, blocks, and the edges between them.
//!
//! A function keeps all its values in one table, and all their operands in one vector. A block only
//! lists the values that it defines, in order. So moving or deleting an instruction edits a list
//! and leaves the value as it is. There are no use lists: a pass collects its replacements, and
//! applies them in one walk with [`Function::map_uses`].

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::entity::{Entity, Table};
use crate::{
    Alu, Annotations, Constant, Constants, Func, Intrinsic, Line, Op, Scope, Speculation, Type,
    entity, eval, query,
};

entity! {
    /// A leaf, a block parameter or an instruction.
    pub struct Value = "v"
}

entity! {
    /// A handle to a [`BlockData`].
    pub struct Block = "b"
}

impl Block {
    /// Where every function starts.
    pub const ENTRY: Self = Self(0);
}

/// A graph of blocks.
///
/// A pass deletes an instruction by taking it out of its block, and a block by leading no edge to
/// it. Only [`Self::compact`] frees anything.
#[derive(Clone, Debug)]
pub struct Function {
    /// The type that it returns.
    pub result: Type,
    /// The blocks. Their order means nothing, but for [`Block::ENTRY`].
    pub blocks: Table<Block, BlockData>,
    /// The function's name and decorations.
    pub annotations: Annotations,
    /// The names and decorations of those values that have any.
    pub value_annotations: FxHashMap<Value, Annotations>,
    /// Where its instructions and variables are in the source. The table is empty or short if that is unknown.
    pub lines: Table<Value, Option<Line>>,
    /// Where each scope starts, in the scope around it. The first is the function itself. The table is
    /// empty unless the source has [`Declarations`](crate::Declarations).
    pub scopes: Table<Scope, Line>,
    /// Advice to the driver, such as not to inline it.
    pub control: spirv::FunctionControl,
    nodes: Table<Value, Node>,
    /// The operands of all values. Each node has a range of it.
    operands: Vec<Value>,
    /// The leaves that are shared, so that equal literals are one value.
    leaves: FxHashMap<(u64, u8, Type), Value>,
    /// Whether one of the leaves is a callback.
    has_callbacks: bool,
}

/// The definition of a [`Value`]. Its operands are in [`Function::args`].
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// How exact it must be.
    pub flags: Flags,
    first_operand: u32,
    operand_count: u32,
}

impl Node {
    #[inline]
    fn operands(&self) -> std::ops::Range<usize> {
        self.first_operand as usize..(self.first_operand + self.operand_count) as usize
    }
}

/// The decorations of an instruction that are common, or that passes must respect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    /// No flag.
    pub const NONE: Self = Self(0);
    /// It is rounded as written and never fused: SPIR-V's `NoContraction`.
    pub const PRECISE: Self = Self(1);
    /// Half precision is enough: SPIR-V's `RelaxedPrecision`.
    pub const RELAXED: Self = Self(2);
    /// It selects a resource that may differ between invocations: SPIR-V's `NonUniform`.
    pub const NON_UNIFORM: Self = Self(4);

    /// Whether all of `other` are set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Instructions that run in order.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// The values that each edge to this block supplies.
    pub params: Vec<Value>,
    /// The instructions.
    pub insts: Vec<Value>,
    /// Where control goes next.
    pub terminator: Terminator,
    /// The construct that this block heads, if that is known.
    pub merge: Option<Merge>,
}

impl BlockData {
    /// The blocks that its hint names, and then the targets of its edges.
    pub(crate) fn named_blocks(&self) -> impl Iterator<Item = Block> {
        let hinted = self.merge.iter().flat_map(|merge| [Some(merge.block), merge.continuing]);
        hinted.flatten().chain(self.terminator.edges().iter().map(|edge| edge.target))
    }
}

/// A way from one block to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The block that it leads to.
    pub target: Block,
    /// A value for each of the target's parameters.
    pub args: SmallVec<[Value; 4]>,
}

impl Edge {
    /// An edge that carries `args`.
    pub fn new(target: Block, args: &[Value]) -> Self {
        Self { target, args: SmallVec::from_slice(args) }
    }
}

impl From<Block> for Edge {
    #[inline]
    fn from(target: Block) -> Self {
        Self { target, args: SmallVec::new() }
    }
}

/// The end of a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// Takes the edge.
    Jump(Edge),
    /// Takes the first edge if the `bool` holds, else the second.
    Branch(Value, [Edge; 2]),
    /// Takes the edge of the case that equals an integer.
    Switch {
        /// The integer.
        selector: Value,
        /// Distinct values, zero-extended from the selector's width.
        cases: Vec<u64>,
        /// An edge for each case, then the default.
        edges: Vec<Edge>,
    },
    /// Leaves the function, with a value unless it returns `void`.
    Return(Option<Value>),
    /// Ends the invocation by an intrinsic, such as `discard`.
    Exit(Intrinsic, Vec<Value>),
    /// Control never gets here.
    #[default]
    Unreachable,
}

impl Terminator {
    /// The edges that leave the block.
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Exit(..) | Self::Unreachable => &[],
        }
    }

    /// The edges that leave the block, for changing.
    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Exit(..) | Self::Unreachable => &mut [],
        }
    }

    /// The values that it reads itself, without its edges' arguments.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(value, _) | Self::Switch { selector: value, .. } => {
                std::slice::from_ref(value)
            }
            Self::Return(value) => value.as_slice(),
            Self::Exit(_, values) => values,
            Self::Jump(_) | Self::Unreachable => &[],
        }
    }

    /// All the values that it uses: its operands, then its edges' arguments.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    /// Replaces each value that it uses by what `map` gives for it.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Self::Branch(value, _)
            | Self::Switch { selector: value, .. }
            | Self::Return(Some(value)) => *value = map(*value),
            Self::Exit(_, values) => values.iter_mut().for_each(|value| *value = map(*value)),
            Self::Jump(_) | Self::Return(None) | Self::Unreachable => {}
        }
        for edge in self.edges_mut() {
            edge.args.iter_mut().for_each(|arg| *arg = map(*arg));
        }
    }
}

/// Says which construct a block heads, as SPIR-V's merge instructions do.
///
/// The graph alone cannot say which invocations run a block together: code just before a `break`
/// and code just after the loop look alike. Derivatives and subgroup operations depend on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The block after the construct, where its invocations meet again. It may be unreachable.
    pub block: Block,
    /// For a loop, the block where the invocations of an iteration meet. `None` for a selection.
    pub continuing: Option<Block>,
    /// Advice to the driver.
    pub control: Control,
}

/// SPIR-V's selection or loop control mask and its literal parameters. Empty means no advice.
pub type Control = SmallVec<[u32; 2]>;

impl Function {
    /// A function with only an empty entry block.
    pub fn new(result: Type) -> Self {
        Self { result, blocks: Table::filled(1, BlockData::default()), ..Self::placeholder() }
    }

    /// What holds a function's place while that is being read or changed. It lacks even an entry
    /// block, and so allocates nothing.
    #[inline]
    pub fn placeholder() -> Self {
        Self {
            result: Type::VOID,
            blocks: Table::new(),
            annotations: Annotations::default(),
            value_annotations: FxHashMap::default(),
            lines: Table::new(),
            scopes: Table::default(),
            control: spirv::FunctionControl::NONE,
            nodes: Table::new(),
            operands: Vec::new(),
            leaves: FxHashMap::default(),
            has_callbacks: false,
        }
    }

    /// An operation on constants, as an instruction in no block of a function of its own.
    pub fn of_constants(
        constants: &Constants,
        op: Op,
        ty: Type,
        operands: &[Constant],
    ) -> (Self, Value) {
        let mut function = Self::new(ty);
        let leaf = |&constant: &Constant| {
            let plain =
                constants.bits(constant).filter(|_| !constants.annotations.contains_key(&constant));
            function.leaf(plain.map_or(Op::Constant(constant), Op::Literal), constants[constant].ty)
        };
        let args: SmallVec<[Value; 4]> = operands.iter().map(leaf).collect();
        let inst = function.add_node(op, ty, &args);
        (function, inst)
    }

    /// Makes room for so many more values and operands, and for a share of literals among them.
    pub fn reserve(&mut self, values: usize, operands: usize) {
        self.nodes.reserve(values);
        self.operands.reserve(operands);
        self.leaves.reserve((values.min(400) / 3).max(values / 16));
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        &self.blocks[Block::ENTRY].params
    }

    /// The function of each call in its blocks, and each callback.
    pub fn callees(&self) -> impl DoubleEndedIterator<Item = Func> {
        let ops = query::insts(self).map(|inst| self[inst].op);
        let called =
            ops.filter_map(|op| if let Op::Call(callee) = op { Some(callee) } else { None });
        called.chain(self.callbacks())
    }

    /// The functions that it hands to intrinsics. They must keep their bodies and their signatures.
    pub fn callbacks(&self) -> impl DoubleEndedIterator<Item = Func> {
        // Nearly all functions never had one, and their code need not be searched.
        let blocks = self.blocks.values().take(if self.has_callbacks { usize::MAX } else { 0 });
        let args = blocks.flat_map(|data| &data.insts).flat_map(|&inst| self.args(inst));
        args.filter_map(
            |&arg| if let Op::Function(func) = self[arg].op { Some(func) } else { None },
        )
    }

    /// Adds an empty block.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a parameter to `block`.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.add_node(Op::Param, ty, &[]);
        self.blocks[block].params.push(param);
        param
    }

    /// Adds a variable of type `ty` and returns the pointer to it.
    #[inline]
    pub fn add_local(&mut self, ty: Type) -> Value {
        self.add_node(Op::Local, ty.local_pointer(), &[])
    }

    /// Adds a value that is in no block yet.
    #[inline]
    pub fn add_node(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let (first_operand, operand_count) = self.add_operands(args);
        self.nodes.push(Node { op, ty, flags: Flags::NONE, first_operand, operand_count })
    }

    /// The one value of this function for a literal, constant, global, callback or `undef`.
    #[inline]
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        let key = leaf_key(op, ty).unwrap_or_else(|| panic!("`{op}` is not a shared leaf"));
        let node = Node { op, ty, flags: Flags::NONE, first_operand: 0, operand_count: 0 };
        self.has_callbacks |= matches!(op, Op::Function(_));
        *self.leaves.entry(key).or_insert_with(|| self.nodes.push(node))
    }

    /// Whether [`Self::leaf`] still gives what it is asked for, which a change to a leaf would spoil.
    pub(crate) fn has_intact_leaves(&self) -> bool {
        self.leaves
            .iter()
            .all(|(&key, &value)| leaf_key(self[value].op, self[value].ty) == Some(key))
    }

    /// Makes an instruction do something else, in the same place and with the same type.
    pub fn rewrite(&mut self, value: Value, op: Op, args: &[Value]) {
        let (first_operand, operand_count) = self.add_operands(args);
        self.nodes[value] = Node { op, first_operand, operand_count, ..self.nodes[value] };
    }

    #[inline]
    fn add_operands(&mut self, args: &[Value]) -> (u32, u32) {
        // Most have one or two, for which a call of `memcpy` costs more than the copy.
        args.iter().for_each(|&arg| self.operands.push(arg));
        let end = u32::try_from(self.operands.len()).expect("input limits bound the operands");
        (end - args.len() as u32, args.len() as u32)
    }

    /// Gives `line` to the values that were added since there were `count`.
    pub fn give_line_from(&mut self, count: usize, line: Option<Line>) {
        while line.is_some() && self.lines.len() < self.value_count() {
            self.lines.push(line.filter(|_| self.lines.len() >= count));
        }
    }

    /// The number of values ever made, which is the length of a side table.
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every value ever made, deleted ones too.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        self.nodes.keys()
    }

    /// The operands of `value`.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        &self.operands[self.nodes[value].operands()]
    }

    /// The operands of `value`, for changing.
    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.operands[self.nodes[value].operands()]
    }

    /// The variable or other pointer that the access chains leading to `pointer` start from.
    #[inline]
    pub fn root(&self, mut pointer: Value) -> Value {
        while self[pointer].op == Op::Access {
            pointer = self.args(pointer)[0];
        }
        pointer
    }

    /// Whether an instruction must stay even if nothing uses its result.
    #[inline]
    pub fn is_observable(&self, inst: Value) -> bool {
        let volatile = u64::from(spirv::MemoryAccess::VOLATILE.bits());
        match (self[inst].op, self.args(inst)) {
            (Op::Load, &[_, mask, ..]) => {
                self.literal(mask).is_some_and(|bits| bits & volatile != 0)
            }
            (op, _) => op.effect().is_observable(),
        }
    }

    /// Whether an instruction may run where the program would not have run it.
    pub fn may_speculate(&self, inst: Value) -> bool {
        let is_positive = |value: Value| match (self.literal(value), self[value].ty.as_scalar()) {
            (Some(bits), Some(scalar)) => eval::to_i64(bits, scalar) > 0,
            _ => false,
        };
        let is_harmless = match self[inst].op.speculation() {
            Speculation::Safe => true,
            Speculation::NeedsDivisor => is_positive(self.args(inst)[1]),
            Speculation::Unsafe => false,
        };
        // A promise such as `NoSignedWrap` holds only where the instruction stands.
        let annotations = self.value_annotations.get(&inst);
        is_harmless && annotations.is_none_or(|annotations| annotations.decorations.is_empty())
    }

    /// The bits of `value`, if it is a literal.
    #[inline]
    pub fn literal(&self, value: Value) -> Option<u64> {
        match self.nodes[value].op {
            Op::Literal(bits) => Some(bits),
            _ => None,
        }
    }

    /// The number that `value` is, if it is an `f32` literal.
    pub fn literal_f32(&self, value: Value) -> Option<f32> {
        let bits = self.literal(value).filter(|_| self[value].ty == Type::F32)?;
        Some(f32::from_bits(bits as u32))
    }

    /// The number that `value` is, if it is an `i32` literal.
    pub fn literal_i32(&self, value: Value) -> Option<i32> {
        self.literal(value).filter(|_| self[value].ty == Type::I32).map(|bits| bits as i32)
    }

    /// The operands of `value`, if it is the operation `alu`.
    pub fn match_alu<const N: usize>(&self, value: Value, alu: Alu) -> Option<[Value; N]> {
        (self[value].op == Op::Alu(alu)).then(|| self.args(value).try_into().ok())?
    }

    /// Replaces each use of a value, in every block, by what `map` gives for it.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in self.blocks.values_mut() {
            for &inst in &block.insts {
                for arg in &mut self.operands[self.nodes[inst].operands()] {
                    *arg = map(*arg);
                }
            }
            block.terminator.map_uses(&mut map);
        }
    }

    /// Frees the values that no block defines or uses, and numbers the rest anew in the same order.
    pub fn compact(&mut self) {
        // Find the values that are defined or used.
        let mut is_kept = Table::filled(self.value_count(), false);
        for data in self.blocks.values() {
            data.params.iter().chain(&data.insts).for_each(|&value| is_kept[value] = true);
        }
        self.map_uses(|value| {
            is_kept[value] = true;
            value
        });

        if is_kept.values().all(|&it| it) {
            return;
        }

        // Move them to new tables.
        let nodes = std::mem::take(&mut self.nodes);
        let operands = std::mem::take(&mut self.operands);
        let keep = |(old, node): (Value, &Node)| {
            is_kept[old].then(|| {
                let (first_operand, operand_count) = self.add_operands(&operands[node.operands()]);
                self.nodes.push(Node { first_operand, operand_count, ..*node })
            })
        };
        let new: Table<Value, Option<Value>> = nodes.iter().map(keep).collect();

        // Give the new numbers to all that names a value.
        let renumber = |old: Value| new[old].expect("it is kept");
        for data in self.blocks.values_mut() {
            data.params
                .iter_mut()
                .chain(&mut data.insts)
                .for_each(|value| *value = renumber(*value));
        }
        self.map_uses(renumber);
        self.leaves.retain(|_, value| new[*value].map(|new| *value = new).is_some());
        let annotations = std::mem::take(&mut self.value_annotations).into_iter();
        self.value_annotations =
            annotations.filter_map(|(old, annotations)| Some((new[old]?, annotations))).collect();
        let lines = self.lines.iter().filter(|&(old, _)| is_kept[old]);
        self.lines = lines.map(|(_, &line)| line).collect();
    }
}

#[inline]
fn leaf_key(op: Op, ty: Type) -> Option<(u64, u8, Type)> {
    Some(match op {
        Op::Literal(bits) => (bits, 0, ty),
        Op::Constant(constant) => (constant.index() as u64, 1, ty),
        Op::Global(global) => (global.index() as u64, 2, ty),
        Op::Undef => (0, 3, ty),
        Op::Function(callback) => (callback.index() as u64, 4, ty),
        _ => return None,
    })
}

impl std::ops::Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl std::ops::IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_node_is_half_a_cache_line() {
        assert_eq!(size_of::<super::Node>(), 32);
    }
}
