//! Finds the code that matters, for [aggressive dead code removal](super::aggressive).
//!
//! This is the marking phase of Cytron et al. (1991), with the nesting of constructs in the place of
//! control dependence: live code keeps the constructs around it, and a live construct keeps the jumps
//! that leave it. Every [`Fact`] starts out dead. One walk over the code marks those with an effect,
//! and records which facts imply which others. The marks then spread, so the time is linear.

use raddle_ir::entity::{Entity, Table};
use raddle_ir::spirv::{Decoration, MemoryAccess, StorageClass};
use raddle_ir::{
    Annotations, Block, Func, Function, Global, Intrinsic, Module, Op, Terminator, TypeData, Value,
};
use smallvec::SmallVec;

use super::aggressive::Stage;

/// Something that may turn out to be live.
#[derive(Clone, Copy)]
enum Fact {
    /// A value is needed. For a local or a pointer parameter, so is what it holds.
    Value(Func, Value),
    /// What a global holds is needed.
    Global(Global),
    /// It matters where a block's terminator leads. For a header, its whole construct must stay.
    Terminator(Func, Block),
    /// A call must run, whether or not its result is needed.
    Call(Func, Value),
    /// A function runs.
    Called(Func),
    /// A function has an effect besides its result, so every call of it must run.
    Effect(Func),
    /// What a function returns is needed.
    Result(Func),
}

/// Where a block lies among the constructs of its function.
#[derive(Clone, Copy, Default)]
pub(super) struct Nest {
    /// The header of the innermost construct around the block.
    pub within: Option<Block>,
    /// The header whose merge block or continue block this is.
    pub ends: Option<Block>,
    /// Whether an edge leads here. If not, only a hint names the block.
    pub is_reached: bool,
    is_in_loop: bool,
}

/// What is known of a function that the walk has reached.
#[derive(Default)]
struct Frame {
    /// The numbers of its first fact of each kind. The three about the function itself come first.
    own: u32,
    values: u32,
    calls: u32,
    terminators: u32,
    blocks: Table<Block, Option<Nest>>,
    /// For each instruction, the header of the innermost construct around it.
    within: Table<Value, Option<Block>>,
}

/// The facts of some functions, and which of them are live.
pub(super) struct Liveness {
    frames: Table<Func, Option<Frame>>,
    /// For each fact, [`LIVE`], or else a link to the list of the facts that it implies.
    states: Vec<u32>,
}

/// What is live in one function.
#[derive(Clone, Copy)]
pub(super) struct Live<'a> {
    /// Whether it runs at all.
    pub is_called: bool,
    /// Whether any caller needs what it returns.
    pub has_result: bool,
    /// Where each block lies, unless neither an edge nor a hint names it.
    pub blocks: &'a Table<Block, Option<Nest>>,
    values: &'a [u32],
    calls: &'a [u32],
    terminators: &'a [u32],
}

impl Live<'_> {
    pub(super) fn needs(&self, value: Value) -> bool {
        self.values[value.index()] == LIVE
    }

    /// Whether an instruction must run. A call may have to though its result is not needed.
    pub(super) fn runs(&self, inst: Value) -> bool {
        self.needs(inst) || self.calls[inst.index()] == LIVE
    }

    pub(super) fn keeps_construct(&self, header: Block) -> bool {
        self.terminators[header.index()] == LIVE
    }
}

/// A link is a position in [`Analysis::implications`], counted from 1. This one ends a list.
const END: u32 = 0;
const LIVE: u32 = u32::MAX;

impl Liveness {
    /// Analyzes one function, whose callers and callees are unknown, and returns the handle to ask
    /// about. Its parameters, its result, its calls and its stores are all live.
    pub(super) fn of_function(module: &Module, function: &Function) -> (Self, Func) {
        let func = Func::new(0);
        let mut analysis = Analysis::new(module, std::slice::from_ref(function), None);
        analysis.scan_from(func);
        analysis.mark(Fact::Result(func));
        for &param in function.params() {
            analysis.mark(Fact::Value(func, param));
        }
        (analysis.propagate(), func)
    }

    /// Analyzes all the functions of a stage together, and follows values through its variables.
    pub(super) fn of_stage(module: &Module, stage: &Stage<'_>) -> Self {
        let mut analysis = Analysis::new(module, module.functions.values().as_slice(), Some(stage));
        analysis.scan_from(stage.main);
        analysis.propagate()
    }

    /// Whether the stage needs what a global holds.
    pub(super) fn needs_global(&self, global: Global) -> bool {
        self.states[global.index()] == LIVE
    }

    /// What is live in `func`, unless the walk has not reached it.
    #[inline]
    pub(super) fn within(&self, func: Func) -> Option<Live<'_>> {
        let frame = self.frames[func].as_ref()?;
        let is_live = |fact| self.states[self.number(fact)] == LIVE;
        Some(Live {
            is_called: is_live(Fact::Called(func)),
            has_result: is_live(Fact::Result(func)),
            blocks: &frame.blocks,
            values: &self.states[frame.values as usize..],
            calls: &self.states[frame.calls as usize..],
            terminators: &self.states[frame.terminators as usize..],
        })
    }

    #[inline(always)]
    fn frame(&self, func: Func) -> &Frame {
        self.frames[func].as_ref().expect("facts are about functions that were reached")
    }

    // Each caller names one kind of fact, so inlining leaves a single arm.
    #[inline(always)]
    fn number(&self, fact: Fact) -> usize {
        match fact {
            Fact::Global(global) => global.index(),
            Fact::Called(func) => self.frame(func).own as usize,
            Fact::Effect(func) => self.frame(func).own as usize + 1,
            Fact::Result(func) => self.frame(func).own as usize + 2,
            Fact::Value(func, value) => self.frame(func).values as usize + value.index(),
            Fact::Call(func, call) => self.frame(func).calls as usize + call.index(),
            Fact::Terminator(func, block) => self.frame(func).terminators as usize + block.index(),
        }
    }
}

struct Analysis<'a> {
    module: &'a Module,
    functions: &'a [Function],
    /// With a stage, we look into calls and variables. Without one, calls and stores are effects.
    stage: Option<&'a Stage<'a>>,
    found: Liveness,
    /// Linked lists of implied facts: each entry has one, and the link to the rest of its list.
    implications: Vec<(Fact, u32)>,
    /// The facts that have become live, with their lists, whose consequences are yet to be marked.
    pending: Vec<(Fact, u32)>,
    /// The functions that have a frame but have not been scanned.
    unscanned: Vec<Func>,
}

impl<'a> Analysis<'a> {
    fn new(module: &'a Module, functions: &'a [Function], stage: Option<&'a Stage<'a>>) -> Self {
        let globals = stage.map_or(0, |_| module.globals.len());
        let values: usize = functions.iter().map(Function::value_count).sum();
        let mut states = Vec::with_capacity(globals + 3 * values);
        states.resize(globals, END);
        Self {
            module,
            functions,
            stage,
            found: Liveness { frames: functions.iter().map(|_| None).collect(), states },
            implications: Vec::with_capacity(values / 4),
            pending: Vec::with_capacity(64),
            unscanned: Vec::new(),
        }
    }

    fn function(&self, func: Func) -> &'a Function {
        &self.functions[func.index()]
    }

    #[inline(always)]
    fn mark(&mut self, fact: Fact) {
        let number = self.found.number(fact);
        match std::mem::replace(&mut self.found.states[number], LIVE) {
            LIVE => {}
            list => self.pending.push((fact, list)),
        }
    }

    /// Records that `consequence` is live if `cause` is.
    #[inline(always)]
    fn imply(&mut self, cause: Fact, consequence: Fact) {
        let number = self.found.number(cause);
        if self.found.states[number] == LIVE {
            return self.mark(consequence);
        }
        self.implications.push((consequence, self.found.states[number]));
        self.found.states[number] = self.implications.len() as u32;
    }

    /// Numbers the facts of a function and queues it for scanning, unless that has been done.
    fn reach(&mut self, func: Func) {
        if self.found.frames[func].is_some() {
            return;
        }
        let function = self.function(func);
        let count = function.value_count() as u32;
        let own = self.found.states.len() as u32;
        let values = own + 3;
        // Where we do not look into calls, a call runs exactly if its value is live.
        let calls = if self.stage.is_some() { values + count } else { values };
        let terminators = calls + count;
        self.found.states.resize(terminators as usize + function.blocks.len(), END);
        self.found.frames[func] =
            Some(Frame { own, values, calls, terminators, ..Frame::default() });
        self.unscanned.push(func);
    }

    /// Scans `root`, which is known to run, and the functions that it reaches.
    fn scan_from(&mut self, root: Func) {
        self.reach(root);
        self.mark(Fact::Called(root));
        while let Some(func) = self.unscanned.pop() {
            self.scan(func);
        }
    }

    /// Walks a function from its entry. A header comes before every block of its construct and before
    /// its merge block, so the walk finds the nesting without dominators.
    fn scan(&mut self, func: Func) {
        let function = self.function(func);
        let is_structured =
            self.stage.is_none_or(|stage| stage.unstructured.binary_search(&func).is_err());
        let mut blocks = Table::filled(function.blocks.len(), None::<Nest>);
        let mut within = Table::filled(function.value_count(), None);
        let mut loops = SmallVec::<[(Block, Block); 8]>::new();
        let mut stack = SmallVec::<[Block; 16]>::from_slice(&[Block::ENTRY]);
        // Without hints, any block may be in a loop.
        blocks[Block::ENTRY] =
            Some(Nest { is_reached: true, is_in_loop: !is_structured, ..Nest::default() });
        while let Some(block) = stack.pop() {
            let data = &function.blocks[block];
            let terminator = Fact::Terminator(func, block);

            // Open the construct that the block heads. A loop's header is itself inside the loop.
            let mut own =
                Nest { ends: None, is_reached: false, ..blocks[block].unwrap_or_default() };
            let mut inner = own;
            let merge = data.merge.as_ref().filter(|_| is_structured);
            if let Some(merge) = merge {
                blocks[merge.block].get_or_insert(Nest { ends: Some(block), ..own });
                inner.within = Some(block);
                if let Some(continuing) = merge.continuing {
                    inner.is_in_loop = true;
                    own = inner;
                    blocks[continuing].get_or_insert(Nest { ends: Some(block), ..inner });
                    loops.push((block, merge.block));
                }
            }

            for &inst in &data.insts {
                within[inst] = own.within;
                self.scan_instruction(func, inst, own.is_in_loop);
            }

            for edge in data.terminator.edges() {
                let target = blocks[edge.target].get_or_insert(inner);
                if !std::mem::replace(&mut target.is_reached, true) {
                    stack.push(edge.target);
                }
                // A construct keeps the jumps that leave it, and a parameter those that set it.
                if let Some(header) = target.ends {
                    self.imply(Fact::Terminator(func, header), terminator);
                }
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    self.imply(Fact::Value(func, param), Fact::Value(func, arg));
                    self.imply(Fact::Value(func, param), terminator);
                }
            }

            match data.terminator {
                Terminator::Exit(..) => {
                    self.mark(terminator);
                    self.mark(Fact::Effect(func));
                }
                Terminator::Return(value) => {
                    self.imply(Fact::Called(func), terminator);
                    if let Some(value) = value {
                        self.imply(Fact::Result(func), Fact::Value(func, value));
                    }
                }
                // A branch that heads no construct can go only with the construct around it.
                Terminator::Branch(..) | Terminator::Switch { .. } if merge.is_none() => {
                    let around = own.within.map(|header| Fact::Terminator(func, header));
                    self.imply(around.unwrap_or(Fact::Called(func)), terminator);
                }
                _ => {}
            }
        }

        // A loop without a way out stays, because control must not go on after it.
        for (header, merge) in loops {
            if blocks[merge].is_some_and(|nest| !nest.is_reached) {
                self.imply(Fact::Called(func), Fact::Terminator(func, header));
            }
        }
        if let Some(frame) = &mut self.found.frames[func] {
            frame.blocks = blocks;
            frame.within = within;
        }
    }

    #[inline]
    fn scan_instruction(&mut self, func: Func, inst: Value, is_in_loop: bool) {
        let function = self.function(func);
        let has_effect = match (function[inst].op, self.stage) {
            (Op::Store, Some(stage)) => return self.scan_store(func, inst, stage),
            (Op::Call(callee), Some(_)) => return self.scan_call(func, inst, callee),
            // A loop may be waiting for another invocation to write what it reads.
            (Op::Load, _) if is_in_loop && may_be_awaited(self.module, function, inst) => true,
            (Op::Intrinsic(Intrinsic::ImageRead | Intrinsic::ImageSparseRead), _) => is_in_loop,
            _ => function.is_observable(inst),
        };
        if has_effect {
            self.mark(Fact::Value(func, inst));
            self.mark(Fact::Effect(func));
        }
        // An intrinsic that has callbacks always stays, so they run and their results are needed.
        if has_effect && self.stage.is_some() {
            for &arg in function.args(inst) {
                if let Op::Function(callback) = function[arg].op {
                    self.reach(callback);
                    self.mark(Fact::Called(callback));
                    self.mark(Fact::Result(callback));
                }
            }
        }
    }

    /// A variable counts as a whole: once any load from it is live, so are all the stores to it.
    fn scan_store(&mut self, func: Func, inst: Value, stage: &Stage<'_>) {
        let function = self.function(func);
        let store = Fact::Value(func, inst);
        let root = function.root(function.args(inst)[0]);
        match function[root].op {
            Op::Global(global) if stage.is_unread[global] => {
                self.imply(Fact::Global(global), store);
                self.imply(Fact::Global(global), Fact::Effect(func));
            }
            _ if function[root].ty.local_pointee().is_some() => {
                self.imply(Fact::Value(func, root), store);
            }
            _ => {
                self.mark(store);
                self.mark(Fact::Effect(func));
            }
        }
    }

    fn scan_call(&mut self, func: Func, inst: Value, callee: Func) {
        let function = self.function(func);
        let call = Fact::Call(func, inst);
        self.reach(callee);
        self.imply(Fact::Value(func, inst), call);
        self.imply(Fact::Value(func, inst), Fact::Result(callee));
        self.imply(Fact::Effect(callee), call);
        self.imply(Fact::Effect(callee), Fact::Effect(func));
        // The callee may write a local that it is given.
        for (&arg, &param) in function.args(inst).iter().zip(self.function(callee).params()) {
            if function[arg].op == Op::Local {
                self.imply(Fact::Value(func, arg), call);
                self.imply(Fact::Value(func, arg), Fact::Value(callee, param));
            }
        }
    }

    /// Marks all that follows from the facts that are live so far.
    fn propagate(mut self) -> Liveness {
        let mut operands = Vec::with_capacity(32);
        while let Some((fact, mut list)) = self.pending.pop() {
            while list != END {
                let (consequence, rest) = self.implications[list as usize - 1];
                self.mark(consequence);
                list = rest;
            }
            // What can be read off the code was not recorded by the scan.
            match fact {
                Fact::Value(func, value) => {
                    operands.push(value);
                    self.follow_operands(func, &mut operands);
                }
                Fact::Terminator(func, block) => self.follow_terminator(func, block),
                Fact::Call(func, inst) => self.follow_call(func, inst),
                _ => {}
            }
        }
        self.found
    }

    /// Marks all that these live values are computed from. Most operands imply nothing but their own
    /// operands, so they are handled here at once and skip the queue.
    fn follow_operands(&mut self, func: Func, values: &mut Vec<Value>) {
        let function = self.function(func);
        let spans_stage = self.stage.is_some();
        // This is the hottest loop, so it finds the frame once and not in each call of `mark`.
        let Self { found: Liveness { frames, states }, pending, .. } = self;
        let Some(frame) = &frames[func] else { return };
        while let Some(value) = values.pop() {
            let mut mark = |number: usize, fact| match std::mem::replace(&mut states[number], LIVE)
            {
                LIVE => {}
                list => pending.push((fact, list)),
            };
            match (function[value].op, frame.within[value]) {
                (Op::Global(global), _) if spans_stage => {
                    mark(global.index(), Fact::Global(global))
                }
                (Op::Call(_), _) if spans_stage => continue,
                (_, Some(header)) => {
                    mark(
                        frame.terminators as usize + header.index(),
                        Fact::Terminator(func, header),
                    );
                }
                (_, None) => {}
            }
            for &arg in function.args(value) {
                match std::mem::replace(&mut states[frame.values as usize + arg.index()], LIVE) {
                    LIVE => {}
                    END => values.push(arg),
                    list => pending.push((Fact::Value(func, arg), list)),
                }
            }
        }
    }

    fn follow_terminator(&mut self, func: Func, block: Block) {
        let terminator = &self.function(func).blocks[block].terminator;
        // A return needs its value only if a caller does.
        if !matches!(terminator, Terminator::Return(_)) {
            for &operand in terminator.operands() {
                self.mark(Fact::Value(func, operand));
            }
        }
        self.mark_construct(
            func,
            self.found.frame(func).blocks[block].and_then(|nest| nest.within),
        );
    }

    /// A call that runs needs only the arguments whose parameters are live.
    fn follow_call(&mut self, func: Func, inst: Value) {
        let function = self.function(func);
        let Op::Call(callee) = function[inst].op else { return };
        self.mark(Fact::Called(callee));
        self.mark_construct(func, self.found.frame(func).within[inst]);
        for (&arg, &param) in function.args(inst).iter().zip(self.function(callee).params()) {
            self.imply(Fact::Value(callee, param), Fact::Value(func, arg));
        }
    }

    #[inline(always)]
    fn mark_construct(&mut self, func: Func, header: Option<Block>) {
        if let Some(header) = header {
            self.mark(Fact::Terminator(func, header));
        }
    }
}

/// Whether `load` may see what other invocations write while this one runs.
fn may_be_awaited(module: &Module, function: &Function, load: Value) -> bool {
    use StorageClass::*;
    let pointer = function.args(load)[0];
    let TypeData::Pointer(class, _) = module.types.get(function[pointer].ty) else { return false };
    if !matches!(class, Uniform | StorageBuffer) {
        return matches!(class, Workgroup | PhysicalStorageBuffer | TaskPayloadWorkgroupEXT);
    }
    let Op::Global(global) = function[function.root(pointer)].op else { return true };
    let variable = &module.globals[global];
    let Some(block) = module.types.pointee(variable.ty) else { return true };
    if !module.types.is_storage_buffer(class, block) {
        return false;
    }
    if variable.annotations.get(Decoration::NonWritable).is_none() {
        return true;
    }

    // A read-only buffer may still be written through another binding. To see that, the shader must
    // ask for coherence: on the variable, on a member, or in the Vulkan memory model on the load.
    let is_coherent = |annotations: &Annotations| {
        annotations.get(Decoration::Coherent).or(annotations.get(Decoration::Volatile)).is_some()
    };
    let members = match module.types.get(module.types.innermost(block)) {
        TypeData::Struct(handle) => &module.types.structs[handle].members[..],
        _ => &[],
    };
    let mask = function.args(load).get(1).and_then(|&mask| function.literal(mask)).unwrap_or(0);
    is_coherent(&variable.annotations)
        || members.iter().any(|member| is_coherent(&member.annotations))
        || mask & u64::from(MemoryAccess::NON_PRIVATE_POINTER.bits()) != 0
}
