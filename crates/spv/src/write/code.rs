//! Writes the body of a function, in the order that [`blocks`](super::blocks) gives.
//!
//! A value gets its id when it is first named, which for the operand of a phi may be before its
//! definition.

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::query::line_of;
use raddle_ir::spirv::{Decoration, Op as Core, StorageClass};
use raddle_ir::{
    Alu, Block, BlockData, ConstantKind, Encoding, Flags, Func, Function, Intrinsic, Line, Op,
    Scalar, Terminator, Type, Value,
};
use smallvec::SmallVec;

use super::blocks::Blocks;
use super::debug::Scopes;
use super::declare::literal_words;
use super::needs::Narrow;
use super::{Use, WriteError, Writer};

impl Writer<'_> {
    pub(super) fn function(&mut self, handle: Func) {
        let function = &self.module.functions[handle];
        let id = self.functions[handle].id;
        let first_use = self.uses.len();
        let params = function.params().iter().map(|&param| function[param].ty);
        let types: SmallVec<[u32; 4]> =
            [function.result].into_iter().chain(params).map(|ty| self.type_id(ty)).collect();
        let head = [types[0], id, function.control.bits(), self.signature_id(types)];
        self.code.add(Core::Function, head);
        self.annotate(&[id], &function.annotations);

        let blocks = Blocks::new(function, self.next_id);
        self.next_id = blocks.next_id;
        let ids = Table::filled(function.value_count(), 0);
        let locals = SmallVec::new();
        let scopes =
            self.describes_variables().then(|| Box::new(self.describe_function(handle, &blocks)));
        Body {
            writer: self,
            function,
            blocks: &blocks,
            ids,
            locals,
            line: None,
            scopes,
            last_type: (None, 0),
        }
        .write();
        self.code.add(Core::FunctionEnd, []);
        self.functions[handle].uses = first_use..self.uses.len();
    }
}

/// The state of the function that is being written.
pub(super) struct Body<'a, 'w> {
    pub(super) writer: &'w mut Writer<'a>,
    pub(super) function: &'a Function,
    blocks: &'w Blocks<'a>,
    /// The id of each value, or 0 if it has none yet.
    pub(super) ids: Table<Value, u32>,
    /// The declarations of the locals that have been used.
    locals: SmallVec<[u32; 64]>,
    line: Option<Line>,
    /// Set if the variables are described to a debugger.
    pub(super) scopes: Option<Box<Scopes>>,
    /// The type of the last result, and its id. Results often have the same type, so this saves a
    /// lookup.
    last_type: (Option<Type>, u32),
}

impl Body<'_, '_> {
    fn write(mut self) {
        let function = self.function;
        let blocks = self.blocks;
        for &param in function.params() {
            let head = self.result(param);
            self.writer.code.add(Core::FunctionParameter, head);
        }
        let after_first_label = self.writer.code.words.len() + 2;
        for &block in &blocks.order {
            let info = blocks.info[block];
            self.writer.code.add(Core::Label, [info.id]);
            if !info.is_reached {
                self.describe_block(&[]);
            }
            match info.continues {
                _ if info.is_reached => self.block(block, &function.blocks[block]),
                Some(header) => self.writer.code.add(Core::Branch, [blocks.info[header].id]),
                None => self.writer.code.add(Core::Unreachable, []),
            }
        }

        // SPIR-V wants all variables at the start of the first block, but only now do we know which
        // are used.
        if !self.locals.is_empty() {
            let words = &mut self.writer.code.words;
            words.extend_from_slice(&self.locals);
            words[after_first_label..].rotate_right(self.locals.len());
        }

        // Add the values' names and decorations, and the capabilities that their narrow types need.
        self.annotate_values();
        if self.writer.narrow != Narrow::NONE {
            let reached = blocks.order.iter().filter(|&&block| blocks.info[block].is_reached);
            for data in reached.map(|&block| &function.blocks[block]) {
                for &value in data.params.iter().chain(&data.insts) {
                    self.writer.require_for_value(function, value);
                }
            }
        }
    }

    fn annotate_values(&mut self) {
        let function = self.function;
        let is_own =
            |value: Value| function[value].op == Op::Local || !function[value].op.is_leaf();
        let mut annotated: SmallVec<[_; 16]> = (function.value_annotations.iter())
            .filter(|&(&value, _)| self.ids[value] != 0 && is_own(value))
            .collect();
        sort_by_key(&mut annotated, |&(&value, _)| value);
        for (&value, annotations) in annotated {
            // A phi may have taken over the decorations of a variable, which do not suit it.
            if function[value].op == Op::Param && !function.params().contains(&value) {
                self.writer.name(&[self.ids[value]], annotations);
            } else {
                self.writer.annotate(&[self.ids[value]], annotations);
            }
        }
    }

    /// The word for an operand: its id, or its bits if it is an immediate.
    #[inline]
    pub(super) fn operand(&mut self, value: Value) -> u32 {
        match self.ids[value] {
            0 => self.first_mention(value),
            id => id,
        }
    }

    fn first_mention(&mut self, value: Value) -> u32 {
        let node = self.function[value];
        let writer = &mut *self.writer;
        self.ids[value] = match node.op {
            Op::Literal(bits) if node.ty == Type::VOID => bits as u32,
            Op::Literal(bits) => writer.literal_id(node.ty, Some(bits)),
            Op::Undef => writer.literal_id(node.ty, None),
            Op::Constant(constant) => writer.constant_id(constant),
            Op::Global(global) => {
                writer.uses.push(Use::Global(global));
                writer.global_id(global)
            }
            Op::Function(callback) => {
                writer.uses.push(Use::Call(callback));
                writer.function_id(callback)
            }
            Op::Local => {
                self.ids[value] = writer.new_id();
                let [ty, id] = self.result(value);
                self.locals.extend([4 << 16 | Core::Variable as u32, ty, id]);
                self.locals.push(StorageClass::Function as u32);
                id
            }
            _ => writer.new_id(),
        };
        self.ids[value]
    }

    /// The type and the id of a value that is being defined.
    #[inline]
    fn result(&mut self, value: Value) -> [u32; 2] {
        let node = &self.function[value];
        if self.ids[value] == 0 {
            self.ids[value] = self.writer.new_id();
        }
        if node.flags != Flags::NONE {
            self.decorate(value);
        }
        if self.last_type.0 != Some(node.ty) {
            self.last_type = (Some(node.ty), self.writer.type_id(node.ty));
        }
        [self.last_type.1, self.ids[value]]
    }

    fn decorate(&mut self, value: Value) {
        let flags = self.function[value].flags;
        for &(_, kind) in crate::FLAGS.iter().filter(|&&(flag, _)| flags.contains(flag)) {
            self.writer.decorations.add(Core::Decorate, [self.ids[value], kind as u32]);
            if kind == Decoration::NonUniform {
                self.writer.require_for_non_uniform(self.function, value);
            }
        }
    }

    #[inline]
    fn push_operands(&mut self, values: &[Value]) {
        for &value in values {
            let word = self.operand(value);
            self.writer.code.words.push(word);
        }
    }

    fn block(&mut self, block: Block, data: &BlockData) {
        let blocks = self.blocks;
        // Each parameter becomes a phi.
        for (index, &param) in data.params.iter().enumerate().filter(|_| block != Block::ENTRY) {
            let head = self.result(param);
            let start = self.writer.code.begin(Core::Phi as u32);
            self.writer.code.words.extend_from_slice(&head);
            for arrival in blocks.arrivals(block) {
                let value = match arrival.args.get(index) {
                    Some(&arg) => self.operand(arg),
                    None => self.writer.literal_id(self.function[param].ty, None),
                };
                self.writer.code.words.extend_from_slice(&[value, arrival.from]);
            }
            self.writer.code.end(start);
        }

        // Write the instructions, with an `OpLine` wherever the source line changes.
        self.line = None;
        self.describe_block(&data.insts);
        for &inst in &data.insts {
            if self.scopes.is_some() {
                self.describe_inst(inst);
            } else if let Some(line) = line_of(self.function, inst)
                && self.line.replace(line) != Some(line)
                && let Some(&file) = self.writer.files.get(line.file as usize)
            {
                self.writer.code.add(Core::Line, [file, line.line, line.column]);
            }
            self.inst(inst);
        }
        if let Some(merge) = &data.merge {
            let id = blocks.info[merge.block].id;
            let code = &mut self.writer.code;
            let control = if merge.control.is_empty() { &[0] } else { &merge.control[..] };
            match merge.continuing {
                Some(target) => {
                    code.add_list(Core::LoopMerge, &[id, blocks.info[target].id], control)
                }
                None => code.add_list(Core::SelectionMerge, &[id], control),
            }
        }
        self.terminator(block, &data.terminator);

        // Write the detours of its edges. Equal edges share one, and its label is then not a new
        // one.
        if !blocks.detours.is_empty() {
            let mut newest = 0;
            for (index, edge) in data.terminator.edges().iter().enumerate() {
                if let Some(&label) =
                    blocks.detours.get(&(block, index)).filter(|&&label| label > newest)
                {
                    self.writer.code.add(Core::Label, [label]);
                    self.describe_block(&[]);
                    self.writer.code.add(Core::Branch, [blocks.info[edge.target].id]);
                    newest = label;
                }
            }
        }
    }

    fn terminator(&mut self, block: Block, terminator: &Terminator) {
        let blocks = self.blocks;
        let op = match terminator {
            Terminator::Jump(_) => Core::Branch,
            Terminator::Branch(..) => Core::BranchConditional,
            Terminator::Switch { .. } => Core::Switch,
            Terminator::Return(None) => Core::Return,
            Terminator::Return(Some(_)) => Core::ReturnValue,
            Terminator::Exit(intrinsic, _) => {
                if *intrinsic == Intrinsic::TerminateInvocation {
                    self.writer.require_extension("SPV_KHR_terminate_invocation", 6);
                }
                crate::core_opcode(Op::Intrinsic(*intrinsic)).unwrap_or(Core::Unreachable)
            }
            Terminator::Unreachable => Core::Unreachable,
        };
        let start = self.writer.code.begin(op as u32);
        self.push_operands(terminator.operands());
        let edges = terminator.edges();
        let code = &mut self.writer.code;
        let label = |index: usize| blocks.label(block, index, &edges[index]);
        if let Terminator::Switch { selector, cases, .. } = terminator {
            let ty = self.function[*selector].ty.as_scalar().unwrap_or(Scalar::U32);
            code.words.push(label(cases.len()));
            for index in blocks.case_order(edges) {
                code.words.extend(literal_words(ty, cases[index]));
                code.words.push(label(index));
            }
        } else {
            code.words.extend((0..edges.len()).map(label));
        }
        code.end(start);
    }

    #[inline]
    fn inst(&mut self, inst: Value) {
        let op = self.function[inst].op;
        if self.writer.has_heaps && self.heap_inst(inst) {
            return;
        }
        match (op, crate::encoding(op)) {
            (
                Op::Alu(alu @ (Alu::UDiv | Alu::UMod | Alu::FToU | Alu::UConvert)),
                Some(Encoding::Core(core)),
            ) => {
                self.unsigned(inst, core, matches!(alu, Alu::UDiv | Alu::UMod));
            }
            (Op::Alu(Alu::Select) | Op::Call(_) | Op::Intrinsic(_), _)
            | (_, None | Some(Encoding::Extended(_) | Encoding::Newer(_))) => {
                self.special_inst(inst);
            }
            (_, Some(Encoding::Core(core))) => {
                self.emit(
                    core as u32,
                    (core != Core::Store).then_some(inst),
                    &[],
                    self.function.args(inst),
                );
            }
        }
    }

    /// Writes an instruction whose result, and perhaps its operands, SPIR-V wants to be unsigned.
    fn unsigned(&mut self, inst: Value, op: Core, casts_operands: bool) {
        let own = self.function[inst].ty;
        let args = self.function.args(inst);
        let ty = own.component().map_or(own, |scalar| own.with_component(scalar.with_sign(false)));
        let ty_id = self.writer.type_id(ty);
        let mut operands = SmallVec::<[u32; 2]>::new();
        for &arg in args {
            let mut id = self.operand(arg);
            if casts_operands && self.function[arg].ty != ty {
                let from = std::mem::replace(&mut id, self.writer.new_id());
                self.writer.code.add(Core::Bitcast, [ty_id, id, from]);
            }
            operands.push(id);
        }
        let result = self.result(inst);
        let head = if ty == own { result } else { [ty_id, self.writer.new_id()] };
        self.writer.code.add_list(op, &head, &operands);
        if ty != own {
            self.writer.code.add(Core::Bitcast, [result[0], result[1], head[1]]);
        }
    }

    /// Writes an instruction that needs more than an opcode and its operands: a call, a select, an
    /// intrinsic or one of an extended set.
    fn special_inst(&mut self, inst: Value) {
        let function = self.function;
        let module = self.writer.module;
        let node = function[inst];
        let mut args = function.args(inst);
        let mut has_result = true;
        let mut extra = SmallVec::<[u32; 2]>::new();
        let mut opcode = match crate::encoding(node.op) {
            Some(Encoding::Core(op)) => op as u32,
            Some(Encoding::Newer(opcode)) => opcode.into(),
            Some(Encoding::Extended(op)) => {
                extra.extend([self.writer.import_id(crate::GLSL_SET), op as u32]);
                Core::ExtInst as u32
            }
            None => return self.writer.error = Some(WriteError::NoEncoding(node.op)),
        };
        match node.op {
            Op::Call(callee) => {
                self.writer.uses.push(Use::Call(callee));
                extra.push(self.writer.function_id(callee));
            }
            Op::Alu(Alu::Select)
                if node.ty.rows() > function[args[0]].ty.rows()
                    && self.writer.options.version.minor() < 4 =>
            {
                extra.push(self.splat(args[0], node.ty.rows()));
                args = &args[1..];
            }
            Op::Intrinsic(intrinsic) => {
                has_result = intrinsic.has_result();
                intrinsic.capabilities(&module.types, function, inst, |need| {
                    self.writer.require_number(need)
                });
                match (intrinsic, args.first().map(|&first| function[first])) {
                    (Intrinsic::Raw, _) => {
                        (opcode, has_result) = (self.operand(args[0]), node.ty != Type::VOID);
                    }
                    (Intrinsic::CooperativeMatrixLengthKHR, Some(first)) => {
                        extra.push(self.writer.type_id(first.ty));
                    }
                    (Intrinsic::ExtInst, Some(raddle_ir::Node { op: Op::Constant(set), .. })) => {
                        if let ConstantKind::String(name) = &module.constants[set].kind {
                            extra.push(self.writer.import_id(name));
                        }
                    }
                    _ => return self.emit(opcode, has_result.then_some(inst), &extra, args),
                }
                args = &args[1..];
            }
            _ => {}
        }
        self.emit(opcode, has_result.then_some(inst), &extra, args);
    }

    /// Writes an instruction, with the words in `extra` before its operands.
    #[inline]
    pub(super) fn emit(
        &mut self,
        opcode: u32,
        result: Option<Value>,
        extra: &[u32],
        args: &[Value],
    ) {
        let head = result.map(|result| self.result(result));
        // Binary operations are the most common, and get a short way.
        if let (Some([ty, id]), [], &[a, b]) = (head, extra, args) {
            let words = [5 << 16 | opcode, ty, id, self.operand(a), self.operand(b)];
            return self.writer.code.words.extend_from_slice(&words);
        }
        let start = self.writer.code.begin(opcode);
        head.iter().for_each(|head| self.writer.code.words.extend_from_slice(head));
        extra.iter().for_each(|&word| self.writer.code.words.push(word));
        self.push_operands(args);
        self.writer.code.end(start);
    }

    /// A vector of copies of a truth value, since older versions select component by component.
    fn splat(&mut self, condition: Value, rows: u32) -> u32 {
        let ty = self.writer.type_id(Type::vector(Scalar::Bool, rows));
        let id = self.writer.new_id();
        self.emit(
            Core::CompositeConstruct as u32,
            None,
            &[ty, id],
            &[condition; 4][..rows as usize],
        );
        id
    }
}
