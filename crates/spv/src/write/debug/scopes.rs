//! Describes a function to a debugger: its scopes, their variables, and the line of each instruction.

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::query::line_of;
use raddle_ir::{Block, Func, Function, Line, Op, Scope, Value};

use super::{IS_LOCAL, IS_PUBLIC, Info};
use crate::write::Writer;
use crate::write::blocks::Blocks;
use crate::write::code::Body;

/// The scopes of the function that is being written.
pub(in crate::write) struct Scopes {
    /// For each scope, itself if it has variables, or else the nearest around it that does.
    shown: Table<Scope, Scope>,
    all: Table<Scope, ScopeInfo>,
    /// The operands of `DebugFunctionDefinition`, until it has been written.
    definition: Option<[u32; 2]>,
    /// What is in force. A terminator ends both.
    current: Option<Scope>,
    line: Option<Line>,
}

#[derive(Clone)]
struct ScopeInfo {
    id: u32,
    parent: Scope,
    /// The variables that no `DebugDeclare` has named yet, the last first, with their descriptions.
    undeclared: Vec<(Value, u32)>,
}

impl Scopes {
    fn of(&self, line: Option<Line>) -> Scope {
        line.and_then(|line| self.shown.get(line.scope).copied()).unwrap_or(Scope::FUNCTION)
    }
}

/// The named variables that the written code uses, in the order of their declarations.
fn variables(function: &Function, blocks: &Blocks) -> Vec<Value> {
    let reached = blocks.order.iter().filter(|&&block| blocks.info[block].is_reached);
    let operands = reached
        .flat_map(|&block| &function.blocks[block].insts)
        .flat_map(|&inst| function.args(inst));
    let locals = operands.filter(|&&operand| function[operand].op == Op::Local);
    let is_named =
        |value: &Value| function.value_annotations.get(value).is_some_and(|it| it.name.is_some());
    let mut variables: Vec<_> = locals.chain(function.params()).copied().filter(is_named).collect();
    sort_by_key(&mut variables, |&value| value);
    variables.dedup();
    variables
}

/// The variable of each parameter. One that is passed by value starts by being copied to a local.
fn parameter_variables(function: &Function) -> Vec<Value> {
    let params = function.params();
    let mut variables = params.to_vec();
    for &inst in &function.blocks[Block::ENTRY].insts {
        if let (Op::Store, &[local, value, ..]) = (function[inst].op, function.args(inst))
            && function[value].op == Op::Param
            && let Some(index) = params.iter().position(|&param| param == value)
        {
            variables[index] = local;
        }
    }
    variables
}

impl Writer<'_> {
    #[cold]
    pub(in crate::write) fn describe_function(&mut self, func: Func, blocks: &Blocks) -> Scopes {
        let function = &self.module.functions[func];
        let types = &self.module.types;
        let parameters = parameter_variables(function);
        let type_of =
            |variable: Value| types.pointee(function[variable].ty).unwrap_or(function[variable].ty);

        let mut signature = vec![self.number(IS_PUBLIC), self.describe_type(function.result)];
        signature.extend(parameters.iter().map(|&variable| self.describe_type(type_of(variable))));
        let ty = self.info(Info::TypeFunction, &signature);
        let name = self.string(function.annotations.name.as_deref().unwrap_or_default());
        let start =
            function.scopes.get(Scope::FUNCTION).or(function.lines.values().flatten().next());
        let [file, line, column] = self.place(start.copied());
        let id = self.info(
            Info::Function,
            &[name, ty, file, line, column, self.described.unit, name, signature[0], line],
        );
        self.described.functions.insert(func, id);

        // A scope without variables would only lengthen the module. Each comes after its parent.
        let variables = variables(function, blocks);
        let count = function.scopes.len().max(1);
        let mut has_variables = Table::filled(count, false);
        for line in variables.iter().filter_map(|&variable| line_of(function, variable)) {
            has_variables.insert(line.scope, true);
        }
        let mut scopes = Scopes {
            shown: Table::filled(count, Scope::FUNCTION),
            all: Table::filled(
                count,
                ScopeInfo { id, parent: Scope::FUNCTION, undeclared: Vec::new() },
            ),
            definition: Some([id, self.functions[func].id]),
            current: None,
            line: None,
        };
        for (scope, &start) in function.scopes.iter().skip(1) {
            let parent = scopes.of(Some(start));
            scopes.shown[scope] = if has_variables[scope] { scope } else { parent };
            if has_variables[scope] {
                let [file, line, column] = self.place(Some(start));
                scopes.all[scope].id =
                    self.info(Info::LexicalBlock, &[file, line, column, scopes.all[parent].id]);
                scopes.all[scope].parent = parent;
            }
        }

        for variable in variables {
            let declaration = line_of(function, variable);
            let scope = scopes.of(declaration);
            let name = self
                .string(function.value_annotations[&variable].name.as_deref().unwrap_or_default());
            let [ty, flags] = [self.describe_type(type_of(variable)), self.number(IS_LOCAL)];
            let [file, line, column] = self.place(declaration);
            let mut operands = vec![name, ty, file, line, column, scopes.all[scope].id, flags];
            let position = parameters.iter().position(|&parameter| parameter == variable);
            operands.extend(position.map(|index| self.number(index as u32 + 1)));
            scopes.all[scope]
                .undeclared
                .push((variable, self.info(Info::LocalVariable, &operands)));
        }
        scopes.all.values_mut().for_each(|scope| scope.undeclared.reverse());
        scopes
    }
}

impl Body<'_, '_> {
    /// Starts a block that has these instructions, once its phis are written.
    #[inline]
    pub(in crate::write) fn describe_block(&mut self, insts: &[Value]) {
        let Some(scopes) = &mut self.scopes else { return };
        let first = insts.iter().find_map(|&inst| line_of(self.function, inst));
        // A block that only jumps stays in the scope of the one before it.
        let scope = scopes.current.take().filter(|_| first.is_none()).unwrap_or(scopes.of(first));
        scopes.line = None;
        let definition = scopes.definition.take();
        self.locate(scope, None);
        if let Some(definition) = definition {
            self.writer.info_in_code(Info::FunctionDefinition, &definition);
        }
    }

    /// Declares the variables that were made before `inst`, and gives its scope and its line.
    pub(in crate::write) fn describe_inst(&mut self, inst: Value) {
        let line = line_of(self.function, inst);
        let Some(scopes) = self.scopes.as_mut().filter(|_| line.is_some()) else { return };
        let own = scopes.of(line);
        let mut due = Vec::new();
        let mut next = Some(own);
        while let Some(scope) = next {
            let ScopeInfo { parent, undeclared, .. } = &mut scopes.all[scope];
            let later = undeclared.partition_point(|&(variable, _)| variable > inst);
            due.extend(undeclared.drain(later..).map(|variable| (scope, variable)));
            next = (scope != Scope::FUNCTION).then_some(*parent);
        }
        for (scope, (variable, description)) in due.into_iter().rev() {
            self.locate(scope, line_of(self.function, variable));
            let operands = [description, self.operand(variable), self.writer.described.identity];
            self.writer.info_in_code(Info::Declare, &operands);
        }
        self.locate(own, line);
    }

    fn locate(&mut self, scope: Scope, line: Option<Line>) {
        let Some(scopes) = &mut self.scopes else { return };
        if scopes.current.replace(scope) != Some(scope) {
            self.writer.info_in_code(Info::Scope, &[scopes.all[scope].id]);
        }
        let line = line.map(|line| Line { scope, ..line });
        if line.is_some() && std::mem::replace(&mut scopes.line, line) != line {
            let [file, line, column] = self.writer.place(line);
            self.writer.info_in_code(Info::Line, &[file, line, line, column, column]);
        }
    }
}
