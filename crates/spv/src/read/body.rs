//! Reads a function.
//!
//! An id that is used before its definition gets a value at once, which the definition fills in.
//! Switches and phis are read last, when all types and edges are known.

use raddle_ir::entity::Table;
use raddle_ir::intrinsic::{OperandKind, is_memory_immediate};
use raddle_ir::spirv::{self, Decoration, Op as Core, StorageClass};
use raddle_ir::verify::Place;
use raddle_ir::{
    Alu, Block, Builder, ConstantKind, Edge, Encoding, Func, Function, Intrinsic, Line, Merge, Op,
    Terminator, Type, TypeData, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::declare::number;
use super::{Entry, Inst, Reader, Result};

/// The most arguments on the edges of one switch. Each case gets a copy of its target's arguments,
/// so a small module could otherwise take quadratic memory. The number is a choice.
const MAX_SWITCH_ARGS: usize = 1 << 22;

/// Reads from `OpFunction`, which is `inst`, to `OpFunctionEnd`.
pub(super) fn read<'a>(reader: &mut Reader<'a>, mut inst: Inst<'a>) -> Result<()> {
    let mut function = Function::new(reader.ty(&mut inst)?);
    let id = inst.rest.first().copied().unwrap_or(0);
    let handle = reader.function(&mut inst)?;
    if reader.undefined.remove(&handle).is_none() {
        return Err(inst.error(format!("%{id} is defined twice")));
    }
    reader.locate(Place::Function(handle), &inst);
    function.control = spirv::FunctionControl::from_bits_retain(inst.word()?);
    function.annotations = reader.annotations(id, &mut [])?;
    let mut body = Body {
        reader,
        handle,
        function,
        has_blocks: false,
        block: None,
        line: None,
        insts: SmallVec::new(),
        args: Vec::with_capacity(8),
        undefined: FxHashMap::default(),
        phis: Vec::new(),
        switches: Vec::new(),
    };
    body.survey(&inst)?;
    loop {
        match body.reader.next()?.expect("the survey found the end") {
            end if end.opcode == Core::FunctionEnd as u16 => return body.finish(end),
            next => body.instruction(next)?,
        }
    }
}

/// The blocks that lead to a block.
#[derive(Clone, Default)]
struct Sources {
    count: u32,
    latest: Option<Block>,
}

/// The state of the function that is being read.
pub(super) struct Body<'a, 'r> {
    pub(super) reader: &'r mut Reader<'a>,
    handle: Func,
    pub(super) function: Function,
    /// Whether a block has been finished.
    has_blocks: bool,
    /// The block being read, and its instructions so far.
    block: Option<Block>,
    insts: SmallVec<[Value; 32]>,
    line: Option<Line>,
    /// The operands of the instruction being read.
    pub(super) args: Vec<Value>,
    /// The values that are used but not yet defined, each with its id and first use.
    undefined: FxHashMap<Value, (u32, Inst<'a>)>,
    /// The phis in the order of their blocks' parameters, each with its operands still unread.
    phis: Vec<(Block, Inst<'a>)>,
    switches: Vec<(Block, Inst<'a>)>,
}

impl<'a> Body<'a, '_> {
    /// Numbers the blocks in their order, and makes room for the function.
    fn survey(&mut self, function: &Inst<'a>) -> Result<()> {
        let words = self.reader.words;
        let start = self.reader.position;
        let mut labels = SmallVec::<[usize; 16]>::new();
        let mut values = 0;
        let mut position = start;
        loop {
            if position == words.len() {
                return Err(function.error("the module ends inside this function"));
            }
            let inst = Inst::at(words, position)?;
            if inst.opcode == Core::FunctionEnd as u16 {
                break;
            }
            if inst.opcode == Core::Label as u16 {
                labels.push(position);
            }
            (values, position) = (values + 1, position + 1 + inst.rest.len());
        }
        // The structurizer usually adds some.
        self.function.blocks.reserve(2 * labels.len().saturating_sub(1));
        self.function.reserve(values + values / 2, (position - start) / 2);
        for (index, position) in labels.into_iter().enumerate() {
            let mut inst = Inst::at(words, position)?;
            let block = if index == 0 { Block::ENTRY } else { self.function.add_block() };
            let id = inst.word()?;
            self.reader.define(&inst, id, Entry::Block(self.handle, block))?;
        }
        Ok(())
    }

    /// Takes the id of a value.
    #[inline]
    pub(super) fn value(&mut self, inst: &mut Inst<'a>) -> Result<Value> {
        let id = inst.word()?;
        match self.reader.entry(id) {
            Entry::Value(function, value) if function == self.handle => Ok(value),
            entry => self.other_value(inst, id, entry),
        }
    }

    /// The value for an id that this function has not defined: a leaf, or else a forward reference.
    fn other_value(&mut self, inst: &Inst<'a>, id: u32, entry: Entry) -> Result<Value> {
        let constant = match entry {
            Entry::Literal(ty, bits) => return Ok(self.function.leaf(Op::Literal(bits), ty)),
            Entry::Constant(constant) => constant,
            Entry::String(index) => self.reader.text(self.reader.strings[index as usize].clone()),
            Entry::Global(global) => {
                return Ok(self
                    .function
                    .leaf(Op::Global(global), self.reader.module.globals[global].ty));
            }
            Entry::Free => {
                let value = self.function.add_node(Op::Undef, Type::VOID, &[]);
                self.undefined.insert(value, (id, *inst));
                self.reader.define(inst, id, Entry::Value(self.handle, value))?;
                return Ok(value);
            }
            _ => return Err(self.reader.is_not(inst, id, "a value of this function")),
        };
        let constants = &self.reader.module.constants;
        let op = match constants[constant].kind {
            ConstantKind::Undef => Op::Undef,
            _ => Op::Constant(constant),
        };
        Ok(self.function.leaf(op, constants[constant].ty))
    }

    /// Takes the id of a block.
    #[inline]
    fn label(&self, inst: &mut Inst<'a>) -> Result<Block> {
        self.reader.take(inst, "a label of this function", |entry| match entry {
            Entry::Block(function, block) if function == self.handle => Some(block),
            _ => None,
        })
    }

    /// Defines `id`, or a value without one, with the operands in [`Self::args`].
    #[inline]
    fn add(&mut self, inst: &Inst<'a>, id: Option<u32>, op: Op, ty: Type) -> Result<Value> {
        let value = match id {
            Some(id) if self.reader.entry(id) != Entry::Free || self.reader.is_annotated(id) => {
                self.add_known(inst, id, op, ty)?
            }
            _ => self.add_new(inst, id, op, ty)?,
        };
        self.args.clear();
        self.reader.locate(Place::Value(self.handle, value), inst);
        if self.line.is_some() {
            self.function.lines.insert(value, self.line);
        }
        Ok(value)
    }

    /// Like [`Self::add`], for the next instruction of the block.
    #[inline]
    pub(super) fn append(
        &mut self,
        inst: &Inst<'a>,
        id: Option<u32>,
        op: Op,
        ty: Type,
    ) -> Result<Value> {
        let value = self.add(inst, id, op, ty)?;
        self.insts.push(value);
        Ok(value)
    }

    #[inline]
    fn add_new(&mut self, inst: &Inst<'a>, id: Option<u32>, op: Op, ty: Type) -> Result<Value> {
        let value = self.function.add_node(op, ty, &self.args);
        if let Some(id) = id {
            self.reader.define(inst, id, Entry::Value(self.handle, value))?;
        }
        Ok(value)
    }

    /// Defines an id that has been used or annotated.
    fn add_known(&mut self, inst: &Inst<'a>, id: u32, op: Op, ty: Type) -> Result<Value> {
        let value = match self.reader.entry(id) {
            Entry::Value(function, value)
                if function == self.handle && self.undefined.remove(&value).is_some() =>
            {
                self.function.rewrite(value, op, &self.args);
                self.function[value].ty = ty;
                value
            }
            _ => self.add_new(inst, Some(id), op, ty)?,
        };
        let mut annotations = self.reader.annotations(id, &mut [])?;
        annotations.decorations.retain(|decoration| {
            let flag = crate::FLAGS.iter().find(|flag| flag.1 == decoration.kind);
            let flags = &mut self.function[value].flags;
            flag.inspect(|flag| *flags = *flags | flag.0).is_none()
        });
        if annotations != Default::default() {
            self.function.value_annotations.insert(value, annotations);
        }
        Ok(value)
    }

    #[inline]
    fn instruction(&mut self, mut inst: Inst<'a>) -> Result<()> {
        if let (Some(&Some(alu)), Some(_)) =
            (crate::ARITHMETIC[0].get(usize::from(inst.opcode)), self.block)
        {
            return self.arithmetic(alu, inst);
        }
        let op = match inst.op() {
            Err(_) if self.block.is_some() => {
                return self.operation(Encoding::Newer(inst.opcode), inst).map(drop);
            }
            op => op?,
        };
        match (op, self.block) {
            (Core::Line, _) => {
                let file = self.reader.file(&mut inst)?;
                let line = inst.word()?;
                let column = inst.word()?;
                self.line = Some(Line::new(file, line, column));
            }
            (Core::NoLine, _) => self.line = None,
            (Core::Nop, _) => {}
            (Core::ExtInst | Core::ExtInstWithForwardRefsKHR, _)
                if self.reader.drop_debug_info(inst)? => {}
            (Core::FunctionParameter, None) if !self.has_blocks => {
                let ty = self.reader.ty(&mut inst)?;
                let id = inst.word()?;
                let param = self.add(&inst, Some(id), Op::Param, ty)?;
                self.function.blocks[Block::ENTRY].params.push(param);
            }
            (Core::Label, None) => self.block = Some(self.label(&mut inst)?),
            (Core::Label, Some(_)) => {
                return Err(inst.error("the block before it has no terminator"));
            }
            (_, None) => return Err(inst.error("it is outside any block")),
            (_, Some(block)) => self.in_block(block, op, inst)?,
        }
        Ok(())
    }

    /// A short way for the most common instructions.
    #[inline]
    fn arithmetic(&mut self, alu: Alu, mut inst: Inst<'a>) -> Result<()> {
        let ty = self.reader.ty(&mut inst)?;
        let id = inst.word()?;
        while !inst.rest.is_empty() {
            let arg = self.value(&mut inst)?;
            self.args.push(arg);
        }
        self.append(&inst, Some(id), Op::Alu(alu), ty).map(drop)
    }

    /// Reads an instruction of `block`, and finishes the block if that is its terminator.
    #[inline]
    fn in_block(&mut self, block: Block, op: Core, mut inst: Inst<'a>) -> Result<()> {
        let terminator = match op {
            Core::Variable | Core::Undef => return self.leaf(op, inst),
            Core::Phi => return self.phi(block, inst),
            Core::SelectionMerge | Core::LoopMerge => {
                self.hint(block, op, inst);
                return Ok(());
            }
            Core::Branch => Terminator::Jump(self.label(&mut inst)?.into()),
            Core::BranchConditional => {
                let condition = self.value(&mut inst)?;
                Terminator::Branch(
                    condition,
                    [self.label(&mut inst)?.into(), self.label(&mut inst)?.into()],
                )
            }
            Core::Switch => {
                self.switches.push((block, inst));
                Terminator::Unreachable
            }
            Core::Return => Terminator::Return(None),
            Core::ReturnValue => Terminator::Return(Some(self.value(&mut inst)?)),
            Core::Unreachable => Terminator::Unreachable,
            Core::UntypedAccessChainKHR
            | Core::UntypedInBoundsAccessChainKHR
            | Core::UntypedImageTexelPointerEXT => {
                return self.untyped_access(op, inst);
            }
            _ => match self.operation(Encoding::Core(op), inst)? {
                Some(exit) => Terminator::Exit(exit, std::mem::take(&mut self.args)),
                None => return Ok(()),
            },
        };
        self.reader.locate(Place::End(self.handle, block), &inst);
        let data = &mut self.function.blocks[block];
        (data.terminator, data.insts) = (terminator, self.insts.as_slice().into());
        self.insts.clear();
        (self.block, self.line, self.has_blocks) = (None, None, true);
        Ok(())
    }

    /// Reads an `OpUndef` or a variable. An initializer becomes a store.
    fn leaf(&mut self, op: Core, mut inst: Inst<'a>) -> Result<()> {
        let ty = self.reader.ty(&mut inst)?;
        let id = inst.word()?;
        if op == Core::Undef {
            return self.add(&inst, Some(id), Op::Undef, ty).map(drop);
        }
        if inst.word()? != StorageClass::Function as u32 || ty.local_pointee().is_none() {
            return Err(inst.error("a variable in a function must have the storage class Function"));
        }
        let local = self.add(&inst, Some(id), Op::Local, ty)?;
        if !inst.rest.is_empty() {
            let initializer = self.value(&mut inst)?;
            self.args.extend([local, initializer]);
            self.append(&inst, None, Op::Store, Type::VOID)?;
            if let Some(annotations) = self.function.value_annotations.get_mut(&local) {
                annotations
                    .decorations
                    .retain(|decoration| decoration.kind != Decoration::NonWritable);
            }
        }
        Ok(())
    }

    fn phi(&mut self, block: Block, mut inst: Inst<'a>) -> Result<()> {
        let ty = self.reader.ty(&mut inst)?;
        let id = inst.word()?;
        if block == Block::ENTRY {
            return Err(inst.error("a phi cannot be in the first block"));
        }
        let data = ty.component().is_none().then(|| self.reader.module.types.get(ty));
        if data.is_some_and(|data| matches!(data, TypeData::Pointer(..)) || data.is_opaque())
            && inst.rest.chunks(2).all(|pair| pair[0] == inst.rest[0])
        {
            // Compilers put such phis on the exits of loops. As a copy it needs no capability.
            let only = self.value(&mut inst)?;
            self.args.push(only);
            self.append(&inst, Some(id), Op::Intrinsic(Intrinsic::CopyObject), ty)?;
        } else {
            let param = self.add(&inst, Some(id), Op::Param, ty)?;
            self.function.blocks[block].params.push(param);
            self.phis.push((block, inst));
        }
        Ok(())
    }

    /// Of several hints in a block, that of a loop counts. One that names no label is dropped.
    fn hint(&mut self, block: Block, op: Core, mut inst: Inst<'a>) {
        let label =
            |inst: &mut Inst<'a>| self.label(inst).ok().filter(|&target| target != Block::ENTRY);
        let merge = label(&mut inst);
        let continuing =
            if op == Core::LoopMerge { label(&mut inst).map(Some) } else { Some(None) };
        let old = &mut self.function.blocks[block].merge;
        if let (Some(merge), Some(continuing)) = (merge, continuing)
            && old.as_ref().is_none_or(|old| old.continuing.is_none())
        {
            let control = if inst.rest == [0] { &[] } else { inst.rest }.into();
            *old = Some(Merge { block: merge, continuing, control });
        }
    }

    /// Reads an instruction, or the operands of an intrinsic that ends the block, which it returns.
    #[inline]
    fn operation(&mut self, encoding: Encoding, mut inst: Inst<'a>) -> Result<Option<Intrinsic>> {
        // Find the operation and its result.
        let known = crate::decode(encoding);
        let has_result = match known {
            Some(Op::Intrinsic(intrinsic)) => intrinsic.has_result(),
            None if encoding != Encoding::Core(Core::FunctionCall) => {
                return Err(inst.unsupported());
            }
            _ => known != Some(Op::Store),
        };
        let (mut ty, id) = match has_result {
            true => (self.reader.ty(&mut inst)?, Some(inst.word()?)),
            false => (Type::VOID, None),
        };
        let mut op = match known {
            None => Op::Call(self.reader.function(&mut inst)?),
            Some(Op::Intrinsic(Intrinsic::ExtInst)) => self.extended(&mut inst)?,
            Some(op) => op,
        };

        // Read the operands. Most are ids, but some are plain words or types.
        let words = inst.rest;
        for index in 0..words.len() {
            let is_memory = |first: usize| {
                index >= first && is_memory_immediate(index - first, &words[first..])
            };
            let is_immediate = match op {
                Op::Extract => index >= 1,
                Op::Insert | Op::Shuffle => index >= 2,
                Op::Load => is_memory(1),
                Op::Store => is_memory(2),
                Op::Intrinsic(Intrinsic::ExtInst) => index == 0,
                Op::Intrinsic(intrinsic) => match intrinsic.operand_kind(index, words) {
                    OperandKind::Type => {
                        let undef = self.function.leaf(Op::Undef, self.reader.ty(&mut inst)?);
                        self.args.push(undef);
                        continue;
                    }
                    OperandKind::Function => {
                        let callback = Op::Function(self.reader.function(&mut inst)?);
                        self.args.push(self.function.leaf(callback, Type::VOID));
                        continue;
                    }
                    kind => kind == OperandKind::Immediate,
                },
                _ => false,
            };
            let arg = match is_immediate {
                true => Builder::new(&mut self.function).immediate(inst.word()?),
                false => self.value(&mut inst)?,
            };
            self.args.push(arg);
        }

        // A few operations have another form in the IR.
        match (op, &self.args[..]) {
            (Op::Intrinsic(exit), _) if exit.is_exit() => return Ok(Some(exit)),
            (Op::Load, &[pointer, ..]) if self.is_in_heap(pointer) => {
                self.args[0] = self.viewed_as(&inst, pointer, ty)?;
            }
            (Op::Intrinsic(Intrinsic::CopyObject), &[pointer]) if self.is_in_heap(pointer) => {
                ty = self.function[pointer].ty;
            }
            // Array types that differed only in their ids are one type now.
            (Op::Intrinsic(Intrinsic::CopyLogical), &[arg]) if self.function[arg].ty == ty => {
                op = Op::Intrinsic(Intrinsic::CopyObject);
            }
            (Op::Intrinsic(Intrinsic::CompositeConstructReplicateEXT), &[part]) => {
                if let Some(count) = self.reader.replicas(ty) {
                    (op, self.args) = (Op::Construct, vec![part; count]);
                }
            }
            (Op::Intrinsic(Intrinsic::PtrAccessChain | Intrinsic::PtrDiff), &[base, ..])
                if self.reader.ambiguous_strides.contains(&self.function[base].ty) =>
            {
                return Err(inst.error("pointers to this type are declared with different strides"));
            }
            _ => {}
        }
        self.append(&inst, id, op, ty).and(Ok(None))
    }

    fn extended(&mut self, inst: &mut Inst<'a>) -> Result<Op> {
        let set = inst.word()?;
        match self.reader.entry(set) {
            Entry::GlslSet => inst.choice("GLSL.std.450 instruction", |number| {
                crate::decode(Encoding::Extended(spirv::GlslStd450Op::from_u32(number)?))
            }),
            Entry::Set(name) => {
                self.args.push(self.function.leaf(Op::Constant(name), Type::VOID));
                Ok(Op::Intrinsic(Intrinsic::ExtInst))
            }
            _ => Err(inst.error(format!("%{set} is not an instruction set"))),
        }
    }

    fn switch(&mut self, block: Block, mut inst: Inst<'a>) -> Result<()> {
        let selector = self.value(&mut inst)?;
        let default = self.label(&mut inst)?;
        let ty = self.function[selector].ty.as_scalar().filter(|ty| ty.is_int());
        let ty = ty.ok_or_else(|| inst.error("its selector is not an integer"))?;
        let mut cases = Vec::new();
        let mut edges = Vec::<Edge>::new();
        while !inst.rest.is_empty() {
            cases.push(number(&mut inst, ty)?);
            edges.push(self.label(&mut inst)?.into());
        }
        edges.push(default.into());
        self.function.blocks[block].terminator = Terminator::Switch { selector, cases, edges };
        Ok(())
    }

    /// Checks the targets of all edges, and counts the blocks that lead to each.
    fn count_sources(&self) -> Result<Table<Block, Sources>> {
        let mut sources = Table::filled(self.function.blocks.len(), Sources::default());
        for (block, data) in self.function.blocks.iter() {
            for &Edge { target, .. } in data.terminator.edges() {
                if target == Block::ENTRY {
                    let end = Place::End(self.handle, block);
                    return Err(self
                        .reader
                        .error_at(end, "it leads to the function's first block"));
                }
                let Sources { count, latest } = &mut sources[target];
                *count += u32::from(latest.replace(block) != Some(block));
            }
        }
        Ok(sources)
    }

    /// Turns the operands of phis into the arguments of edges.
    fn fill_edges(&mut self, sources: &Table<Block, Sources>) -> Result<()> {
        // Many cases of a switch may have one target. Only the first such edge is filled at first.
        let mut first_edge = FxHashMap::default();
        for &(block, _) in self.switches.iter().filter(|_| !self.phis.is_empty()) {
            for (index, edge) in self.function.blocks[block].terminator.edges().iter().enumerate() {
                first_edge.entry((block, edge.target)).or_insert(index);
            }
        }

        // Give each edge its argument for each phi, and check that no edge is left out.
        let mut previous = Block::ENTRY;
        let mut position = 0;
        for (block, mut inst) in std::mem::take(&mut self.phis) {
            position =
                if std::mem::replace(&mut previous, block) == block { position + 1 } else { 0 };
            let mut filled = 0;
            while !inst.rest.is_empty() {
                let value = self.value(&mut inst)?;
                let source = self.label(&mut inst)?;
                let edges = match &mut self.function.blocks[source].terminator {
                    Terminator::Switch { edges, .. } => match first_edge.get(&(source, block)) {
                        Some(&index) => &mut edges[index..=index],
                        None => continue,
                    },
                    other => other.edges_mut(),
                };
                let open = edges
                    .iter_mut()
                    .filter(|edge| edge.target == block && edge.args.len() == position);
                filled += u32::from(open.map(|edge| edge.args.push(value)).count() > 0);
            }
            if filled != sources[block].count {
                return Err(inst.error("it has no value for a block that leads to it"));
            }
        }

        // Copy the arguments to the other cases.
        for &(block, inst) in self.switches.iter().filter(|_| !first_edge.is_empty()) {
            let edges = self.function.blocks[block].terminator.edges_mut();
            let mut total = 0;
            for index in 0..edges.len() {
                edges[index] = edges[first_edge[&(block, edges[index].target)]].clone();
                total += edges[index].args.len();
                if total > MAX_SWITCH_ARGS {
                    return Err(inst.error(format!("its cases set over {MAX_SWITCH_ARGS} phis")));
                }
            }
        }
        Ok(())
    }

    fn finish(mut self, end: Inst<'a>) -> Result<()> {
        if self.block.is_some() || !self.has_blocks {
            return Err(end.error("the function has no blocks, or its last has no terminator"));
        }
        for index in 0..self.switches.len() {
            self.switch(self.switches[index].0, self.switches[index].1)?;
        }
        if self.function.blocks.values().any(|data| !data.terminator.edges().is_empty())
            || !self.phis.is_empty()
        {
            let sources = self.count_sources()?;
            self.fill_edges(&sources)?;
        }
        if let Some((id, inst)) =
            self.undefined.values().min_by_key(|(id, inst)| (inst.position, *id))
        {
            return Err(inst.error(format!("%{id} is never defined")));
        }
        self.reader.module.functions[self.handle] = self.function;
        Ok(())
    }
}
