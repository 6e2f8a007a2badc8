//! Removes the code of a stage that feeds nothing but variables that nobody reads.
//!
//! This is aggressive dead code elimination (Cytron et al., 1991) across functions, on code whose
//! variables are still in memory. What is left is as it was written, so it needs no other pass.
//!
//! Everything starts out dead, and each [`Fact`] that is found to matter implies others. A variable
//! counts as a whole: once any load from it matters, so do all stores to it. Parameters, results,
//! selections and loops go too. The time is linear in the code.

use raddle_ir::entity::{Entity, Table};
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{
    Block, BlockData, Func, Function, Global, Intrinsic, Merge, Module, Op, Terminator, Type,
    TypeData, Value,
};
use smallvec::SmallVec;

/// What the code has to do with a global.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Unnamed,
    /// Only code that has been removed named it.
    Dead,
    Live,
}

/// Something that may matter.
#[derive(Clone, Copy)]
enum Fact {
    /// A value; or, for a local or a pointer parameter, what it holds.
    Value(Func, Value),
    /// What a global holds.
    Global(Global),
    /// Where a block's terminator leads. For a header, that is its construct.
    Way(Func, Block),
    /// That the call with this number runs, whether or not its result is used.
    Call(u32),
    /// That a function runs.
    Called(Func),
    /// What a function does besides returning, which makes every call of it matter.
    Effect(Func),
    /// What a function returns.
    Result(Func),
}

/// What is known of a function that `main` reaches.
#[derive(Default)]
struct Scanned {
    /// Where its facts start: its three own, then those of its values, then those of its blocks.
    base: u32,
    values: u32,
    is_unstructured: bool,
    /// For each block that is reached or that a hint names, where it lies.
    blocks: Table<Block, Option<Nest>>,
    /// For each instruction, the header of the innermost construct around it.
    within: Table<Value, Option<Block>>,
}

#[derive(Clone, Copy, Default)]
struct Nest {
    /// The header of the innermost construct around the block.
    within: Option<Block>,
    /// The header whose merge block or continue block this is.
    ends: Option<Block>,
    is_in_loop: bool,
    is_reached: bool,
}

struct Analysis<'a> {
    module: &'a Module,
    is_unread: &'a Table<Global, bool>,
    functions: Table<Func, Option<Scanned>>,
    calls: Vec<(Func, Value, u32)>,
    /// For each fact, [`MATTERS`] or else one more than the position of its last implication.
    states: Vec<u32>,
    /// Each implied fact, with the implication before it that has the same cause.
    implications: Vec<(Fact, u32)>,
    /// The facts that matter, with their implications, whose consequences are yet to be drawn.
    pending: Vec<(Fact, u32)>,
    /// The same for values of one function that imply nothing.
    operands: Vec<Value>,
}

const MATTERS: u32 = u32::MAX;

/// Removes what `main` does without effect, given the globals that nothing outside the stage reads.
pub(super) fn sweep(
    module: &mut Module,
    main: Func,
    unstructured: &[Func],
    is_unread: &Table<Global, bool>,
) -> Table<Global, Usage> {
    let size = |function: &Function| 3 + function.value_count() + function.blocks.len();
    let mut states = Vec::with_capacity(
        module.globals.len() + module.functions.values().map(size).sum::<usize>() + 64,
    );
    states.resize(module.globals.len(), 0);
    let mut analysis = Analysis {
        module,
        is_unread,
        functions: module.functions.keys().map(|_| None).collect(),
        calls: Vec::with_capacity(16),
        implications: Vec::with_capacity(states.capacity() / 4),
        states,
        pending: Vec::with_capacity(128),
        operands: Vec::with_capacity(32),
    };
    let mut queue = vec![main];
    analysis.open(main);
    while let Some(func) = queue.pop() {
        analysis.scan(func, unstructured.binary_search(&func).is_ok(), &mut queue);
    }
    analysis.mark(Fact::Called(main));
    analysis.propagate();
    let Analysis { functions, calls, mut states, .. } = analysis;
    // From here on, a call counts as a value that matters if it runs.
    for (func, call, state) in calls {
        let base = functions[func].as_ref().map_or(0, |it| it.base as usize);
        states[base + 3 + call.index()] = states[state as usize];
    }
    let usage = |global: Global| {
        if states[global.index()] == MATTERS { Usage::Live } else { Usage::Unnamed }
    };
    let mut usage = module.globals.keys().map(usage).collect();
    remove(module, &functions, &states, &mut usage);
    usage
}

impl Analysis<'_> {
    #[inline(always)]
    fn number(&self, fact: Fact) -> usize {
        let of = |func: Func| {
            self.functions[func]
                .as_ref()
                .map_or((0, 0), |it| (it.base as usize, it.values as usize))
        };
        match fact {
            Fact::Global(global) => global.index(),
            Fact::Call(call) => self.calls[call as usize].2 as usize,
            Fact::Called(func) => of(func).0,
            Fact::Effect(func) => of(func).0 + 1,
            Fact::Result(func) => of(func).0 + 2,
            Fact::Value(func, value) => of(func).0 + 3 + value.index(),
            Fact::Way(func, block) => of(func).0 + 3 + of(func).1 + block.index(),
        }
    }

    #[inline(always)]
    fn mark(&mut self, fact: Fact) {
        let number = self.number(fact);
        match std::mem::replace(&mut self.states[number], MATTERS) {
            MATTERS => {}
            last => self.pending.push((fact, last)),
        }
    }

    /// Notes that `consequence` matters if `cause` does.
    #[inline(always)]
    fn imply(&mut self, cause: Fact, consequence: Fact) {
        let number = self.number(cause);
        if self.states[number] == MATTERS {
            return self.mark(consequence);
        }
        self.implications.push((consequence, self.states[number]));
        self.states[number] = self.implications.len() as u32;
    }

    /// Makes room for the facts of a function, and returns whether it is new.
    fn open(&mut self, func: Func) -> bool {
        let (function, base) = (&self.module.functions[func], self.states.len());
        let is_new = self.functions[func].is_none();
        if is_new {
            self.states.resize(base + 3 + function.value_count() + function.blocks.len(), 0);
            self.functions[func] = Some(Scanned {
                base: base as u32,
                values: function.value_count() as u32,
                ..Scanned::default()
            });
        }
        is_new
    }

    /// Walks a function from its entry. A header comes before all that leads to its merge block,
    /// so the nesting needs no dominators.
    fn scan(&mut self, func: Func, is_unstructured: bool, queue: &mut Vec<Func>) {
        let function = &self.module.functions[func];
        let mut blocks = Table::filled(function.blocks.len(), None::<Nest>);
        let mut within = Table::filled(function.value_count(), None);
        let mut stack = SmallVec::<[Block; 16]>::from_slice(&[Block::ENTRY]);
        blocks[Block::ENTRY] =
            Some(Nest { is_reached: true, is_in_loop: is_unstructured, ..Nest::default() });
        while let Some(block) = stack.pop() {
            let (data, nest, way) = (
                &function.blocks[block],
                blocks[block].unwrap_or_default(),
                Fact::Way(func, block),
            );
            for &inst in &data.insts {
                within[inst] = nest.within;
                self.scan_instruction(func, inst, nest.is_in_loop, queue);
            }
            let mut inner = Nest { ends: None, is_reached: false, ..nest };
            if let Some(merge) = data.merge.as_ref().filter(|_| !is_unstructured) {
                blocks[merge.block] = Some(Nest { ends: Some(block), ..inner });
                (inner.within, inner.is_in_loop) =
                    (Some(block), nest.is_in_loop || merge.continuing.is_some());
                merge
                    .continuing
                    .into_iter()
                    .for_each(|it| blocks[it] = Some(Nest { ends: Some(block), ..inner }));
            }
            for edge in data.terminator.edges() {
                let target = blocks[edge.target].get_or_insert(inner);
                if !std::mem::replace(&mut target.is_reached, true) {
                    stack.push(edge.target);
                }
                // A construct keeps the jumps that leave it.
                target.ends.into_iter().for_each(|header| self.imply(Fact::Way(func, header), way));
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    self.imply(Fact::Value(func, param), Fact::Value(func, arg));
                    self.imply(Fact::Value(func, param), way);
                }
            }
            match data.terminator {
                Terminator::Exit(..) => {
                    [way, Fact::Effect(func)].into_iter().for_each(|it| self.mark(it))
                }
                Terminator::Return(value) => {
                    self.imply(Fact::Called(func), way);
                    value
                        .into_iter()
                        .for_each(|it| self.imply(Fact::Result(func), Fact::Value(func, it)));
                }
                _ if is_unstructured => self.imply(Fact::Called(func), way),
                _ => {}
            }
        }
        for (block, data) in function.blocks.iter().filter(|_| !is_unstructured) {
            // Control cannot go on after a loop that it never leaves.
            let is_endless = |merge: &Merge| {
                merge.continuing.is_some() && blocks[merge.block].is_some_and(|it| !it.is_reached)
            };
            if data.merge.as_ref().is_some_and(is_endless) {
                self.imply(Fact::Called(func), Fact::Way(func, block));
            }
        }
        if let Some(scanned) = &mut self.functions[func] {
            (scanned.blocks, scanned.within, scanned.is_unstructured) =
                (blocks, within, is_unstructured);
        }
    }

    #[inline]
    fn scan_instruction(
        &mut self,
        func: Func,
        inst: Value,
        is_in_loop: bool,
        queue: &mut Vec<Func>,
    ) {
        let (function, value) = (&self.module.functions[func], Fact::Value(func, inst));
        let has_effect = match function[inst].op {
            Op::Store => {
                let root = function.root(function.args(inst)[0]);
                match function[root].op {
                    Op::Global(global) if self.is_unread[global] => {
                        self.imply(Fact::Global(global), Fact::Effect(func));
                        return self.imply(Fact::Global(global), value);
                    }
                    _ if function[root].ty.local_pointee().is_some() => {
                        return self.imply(Fact::Value(func, root), value);
                    }
                    _ => true,
                }
            }
            Op::Call(callee) => {
                let call = Fact::Call(self.calls.len() as u32);
                self.calls.push((func, inst, self.states.len() as u32));
                self.states.push(0);
                queue.extend(self.open(callee).then_some(callee));
                self.imply(value, call);
                self.imply(value, Fact::Result(callee));
                self.imply(Fact::Effect(callee), call);
                self.imply(Fact::Effect(callee), Fact::Effect(func));
                for (&arg, &param) in
                    function.args(inst).iter().zip(self.module.functions[callee].params())
                {
                    if function[arg].op == Op::Local {
                        self.imply(Fact::Value(func, arg), call);
                        self.imply(Fact::Value(func, arg), Fact::Value(callee, param));
                    }
                }
                false
            }
            Op::Load => is_in_loop && self.may_be_awaited(function, function.args(inst)[0]),
            Op::Intrinsic(Intrinsic::ImageRead | Intrinsic::ImageSparseRead) => is_in_loop,
            op => op.effect().is_observable(),
        };
        if has_effect {
            self.mark(value);
            self.mark(Fact::Effect(func));
        }
    }

    /// Whether other invocations may write what a pointer points to, so that a loop may wait on it.
    fn may_be_awaited(&self, function: &Function, pointer: Value) -> bool {
        let TypeData::Pointer(class, _) = self.module.types.get(function[pointer].ty) else {
            return false;
        };
        match (class, function[function.root(pointer)].op) {
            (StorageClass::Workgroup | StorageClass::PhysicalStorageBuffer, _) => true,
            (StorageClass::Uniform | StorageClass::StorageBuffer, Op::Global(global)) => {
                let block = super::removal::struct_of(self.module, global)
                    .map(|it| &self.module.types.structs[it]);
                let is_buffer = class == StorageClass::StorageBuffer
                    || block
                        .is_some_and(|it| it.annotations.get(Decoration::BufferBlock).is_some());
                is_buffer
                    && self.module.globals[global]
                        .annotations
                        .get(Decoration::NonWritable)
                        .is_none()
            }
            _ => false,
        }
    }

    fn propagate(&mut self) {
        while let Some((fact, mut last)) = self.pending.pop() {
            while last != 0 {
                let consequence;
                (consequence, last) = self.implications[last as usize - 1];
                self.mark(consequence);
            }
            match fact {
                Fact::Value(func, value) => self.follow_operands(func, value),
                Fact::Way(func, block) => {
                    let terminator = &self.module.functions[func].blocks[block].terminator;
                    if !matches!(terminator, Terminator::Return(_)) {
                        terminator
                            .operands()
                            .iter()
                            .for_each(|&it| self.mark(Fact::Value(func, it)));
                    }
                    self.mark_construct(func, |it| it.blocks[block]?.within);
                }
                Fact::Call(call) => {
                    let (func, inst, _) = self.calls[call as usize];
                    let function = &self.module.functions[func];
                    let Op::Call(callee) = function[inst].op else { continue };
                    self.mark(Fact::Called(callee));
                    self.mark_construct(func, |it| it.within[inst]);
                    for (&arg, &param) in
                        function.args(inst).iter().zip(self.module.functions[callee].params())
                    {
                        self.imply(Fact::Value(callee, param), Fact::Value(func, arg));
                    }
                }
                _ => {}
            }
        }
    }

    /// Marks all that a value is made of. Most of that implies nothing else, and skips the queue.
    fn follow_operands(&mut self, func: Func, first: Value) {
        let Self { module, functions, states, pending, operands, .. } = self;
        let (function, Some(scanned)) = (&module.functions[func], &functions[func]) else { return };
        let base = scanned.base as usize + 3;
        let mut next = Some(first);
        while let Some(value) = next {
            let mut mark =
                |number: usize, fact| match std::mem::replace(&mut states[number], MATTERS) {
                    MATTERS => {}
                    last => pending.push((fact, last)),
                };
            match (function[value].op, scanned.within[value]) {
                (Op::Global(global), _) => mark(global.index(), Fact::Global(global)),
                (Op::Call(_), _) => {}
                (_, header) => {
                    header.into_iter().for_each(|it| {
                        mark(base + scanned.values as usize + it.index(), Fact::Way(func, it))
                    });
                    for &arg in function.args(value) {
                        match std::mem::replace(&mut states[base + arg.index()], MATTERS) {
                            MATTERS => {}
                            0 => operands.push(arg),
                            last => pending.push((Fact::Value(func, arg), last)),
                        }
                    }
                }
            }
            next = operands.pop();
        }
    }

    #[inline]
    fn mark_construct(&mut self, func: Func, header: impl FnOnce(&Scanned) -> Option<Block>) {
        if let Some(header) = self.functions[func].as_ref().and_then(header) {
            self.mark(Fact::Way(func, header));
        }
    }
}

/// Removes all that does not matter, and notes the globals that only such code names.
fn remove(
    module: &mut Module,
    functions: &Table<Func, Option<Scanned>>,
    states: &[u32],
    usage: &mut Table<Global, Usage>,
) {
    let matters = |func: Func, offset: usize| {
        functions[func].as_ref().is_some_and(|it| states[it.base as usize + offset] == MATTERS)
    };
    let kept_params = |(func, function): (Func, &Function)| {
        function.params().iter().map(|it| matters(func, 3 + it.index())).collect()
    };
    let kept_params: Table<Func, SmallVec<[bool; 16]>> =
        module.functions.iter().map(kept_params).collect();
    for (func, scanned) in functions.iter() {
        let (Some(scanned), function) = (scanned, &mut module.functions[func]) else {
            if module.functions[func].value_count() > 0 {
                module.functions[func] = Function::new(Type::VOID);
            }
            continue;
        };
        let states = &states[scanned.base as usize + 3..];
        let is_live = |value: Value| states[value.index()] == MATTERS;
        let is_kept = |block: Block| {
            scanned.is_unstructured || states[scanned.values as usize + block.index()] == MATTERS
        };
        for value in function.values() {
            match function[value].op {
                Op::Global(global) if usage[global] != Usage::Live => {
                    (usage[global], function[value].op) = (Usage::Dead, Op::Undef)
                }
                Op::Local if !is_live(value) => function[value].op = Op::Undef,
                Op::Call(callee) if is_live(value) => {
                    if kept_params[callee].contains(&false) {
                        let args = function.args(value).iter().zip(&kept_params[callee]);
                        let args: SmallVec<[Value; 8]> =
                            args.filter(|it| *it.1).map(|it| *it.0).collect();
                        function.rewrite(value, Op::Call(callee), &args);
                    }
                    if !matters(callee, 2) {
                        function[value].ty = Type::VOID;
                    }
                }
                _ => {}
            }
        }
        if !matters(func, 0) {
            *function = Function::new(Type::VOID);
            continue;
        }
        if !matters(func, 2) {
            function.result = Type::VOID;
        }
        for block in function.blocks.keys() {
            // A block has one parameter at most, but for the entry.
            for index in 0..function.blocks[block].terminator.edges().len() {
                let edge = &function.blocks[block].terminator.edges()[index];
                if !edge.args.is_empty()
                    && !function.blocks[edge.target].params.iter().any(|&it| is_live(it))
                {
                    function.blocks[block].terminator.edges_mut()[index].args.clear();
                }
            }
            let data = &mut function.blocks[block];
            match scanned.blocks[block].filter(|nest| nest.within.is_none_or(is_kept)) {
                Some(Nest { is_reached: true, .. }) => {
                    data.insts.retain(|&it| is_live(it));
                    data.params.retain(|&it| is_live(it));
                    if let Some(merge) = data.merge.take_if(|_| !is_kept(block)) {
                        data.terminator = Terminator::Jump(merge.block.into());
                    } else if matches!(data.terminator, Terminator::Return(_)) && !matters(func, 2)
                    {
                        data.terminator = Terminator::Return(None);
                    }
                }
                // SPIR-V wants a back edge even from a continue block that nothing reaches.
                Some(Nest { ends: Some(header), within, .. }) if within == Some(header) => {
                    *data = BlockData {
                        terminator: Terminator::Jump(header.into()),
                        ..BlockData::default()
                    };
                }
                _ => *data = BlockData::default(),
            }
        }
    }
}
