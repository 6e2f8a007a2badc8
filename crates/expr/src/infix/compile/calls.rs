//! A script's own functions: the rules for defining them, the choice among overloads, and inlining.

use std::cmp::Reverse;

use raddle_diagnostic::{Diagnostic, Span, nearest};
use raddle_ir::order::sort;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::ast::{Expr, ExprKind, Function, Literal, Statement, Type, Word};
use super::super::preprocess::PRIVATE_PREFIX;
use super::super::{RETURNED, Result};
use super::scope::{Binding, DISCARD, Frame};
use super::{Compiler, builtins};
use crate::Mode;
use crate::code::{Inst, Source};

/// All functions of a script. Each is known by its position in `list`.
pub(super) struct Functions<'a, 'b> {
    list: &'b [Function<'a>],
    facts: Vec<Facts<'a>>,
    overloads: FxHashMap<&'a str, Vec<usize>>,
}

/// What a walk over a function's body finds.
pub(super) struct Facts<'a> {
    /// The names that it assigns. They are local in the whole function, even before the assignment.
    pub(super) assigned: FxHashSet<&'a str>,
    has_value: bool,
}

impl<'a, 'b> Functions<'a, 'b> {
    /// Indexes the functions, and adds what is wrong with their definitions to `errors`.
    pub(super) fn new(list: &'b [Function<'a>], errors: &mut Vec<Diagnostic>) -> Self {
        let mut facts = Vec::new();
        let mut signatures = FxHashMap::default();
        let mut overloads: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (number, function) in list.iter().enumerate() {
            let Word { text, span } = function.name;
            let mut assigned = FxHashSet::default();
            let mut bare_return = None;
            let mut has_value = false;
            Statement::walk(&function.body, &mut |statement| match statement {
                Statement::Return(span, None) => bare_return = Some(*span),
                Statement::Return(_, Some(_)) => has_value = true,
                _ => assigned.extend(statement.declares().map(|(name, _)| name.text)),
            });
            let types: Vec<Type> = function.parameters.iter().map(|&(ty, _)| ty).collect();
            let error = |problem| Diagnostic::error(span, format!("`{text}` {problem}"));
            let duplicate = signatures.insert((text, types), span);
            if builtins::is_reserved(text) {
                errors.push(error("is the name of a built-in function"));
            } else if let Some(first) = duplicate {
                let error = error("is defined twice with the same types");
                errors.push(error.with_related(first, "first here"));
            } else if has_value && let Some(bare) = bare_return {
                errors.push(error("returns a value").with_related(bare, "but not here"));
            } else if has_value && !always_returns(&function.body) {
                errors.push(error("can end without returning a value"));
            }
            facts.push(Facts { assigned, has_value });
            overloads.entry(text).or_default().push(number);
        }
        Self { list, facts, overloads }
    }

    pub(super) fn get(&self, number: usize) -> (&'b Function<'a>, &Facts<'a>) {
        (&self.list[number], &self.facts[number])
    }
}

fn always_returns(block: &[Statement]) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Return(..) => true,
        Statement::If(arms, Some(otherwise)) => {
            arms.iter().all(|arm| always_returns(&arm.1)) && always_returns(otherwise)
        }
        _ => false,
    })
}

impl<'a> Compiler<'a, '_> {
    /// Compiles a call, and returns whether it gives a value.
    pub(super) fn call(&mut self, name: Word<'a>, args: &[Expr<'a>]) -> Result<bool> {
        let overloads = self.functions.overloads.get(name.text);
        let Some(overloads) = overloads.filter(|_| !builtins::is_reserved(name.text)) else {
            return self.builtin(name, args)?.ok_or_else(|| self.unknown_function(name));
        };
        let bindings: Vec<_> = args.iter().map(|arg| self.binding(arg)).collect();
        let number = self.choose(name, overloads, &bindings)?;
        let (function, facts) = self.functions.get(number);
        // A call from the top level must come after the globals that the function lists.
        for global in function.globals.iter().flatten().filter(|_| self.frame.function.is_none()) {
            if !self.globals.is_assigned(global.text, self.frame.position) {
                let error = Diagnostic::error(
                    name.span,
                    format!("`{}` must be assigned before this call", global.text),
                );
                return Err(error.with_related(global.span, "the function lists it"));
            }
        }
        // Push the `Value` arguments. The others are bound at compile time.
        for ((arg, binding), (ty, _)) in args.iter().zip(&bindings).zip(&function.parameters) {
            match (ty, binding) {
                (Type::Value, _) => _ = self.value(arg)?,
                (_, &Some(Binding::Clip(source))) => self.check_source(source, arg.span)?,
                _ => {}
            }
        }
        if self.inlines {
            self.count_operation(name.span)?;
            self.nested(name.span, |compiler| compiler.inline(number, &bindings))?;
        } else {
            self.calls.push((self.frame.function, number, name.span));
        }
        Ok(facts.has_value)
    }

    /// Checks that a clip or stage that is passed as an argument exists.
    fn check_source(&self, source: Source, span: Span) -> Result<()> {
        let context = crate::check::Context { mode: Mode::Sample, ..self.context };
        let reason = context.objection(Inst::Gather { source, boundary: None });
        reason.map_or(Ok(()), |reason| Err(Diagnostic::error(span, format!("this {reason}"))))
    }

    fn unknown_function(&self, Word { text, span }: Word) -> Diagnostic {
        if let Some(name) = text.strip_prefix(PRIVATE_PREFIX) {
            let message =
                format!("`{name}` needs the macros that describe the clips; define them with -D");
            return Diagnostic::error(span, message);
        }
        let mut error = Diagnostic::error(span, format!("unknown function `{text}`"));
        let similar =
            nearest(text, builtins::names().chain(self.functions.overloads.keys().copied()));
        error.notes.extend(similar.map(|name| format!("did you mean `{name}`?")));
        error
    }

    /// Chooses the overload that converts the fewest arguments to `Value`. Among those, the one
    /// whose first conversion comes latest wins.
    fn choose(&self, name: Word, overloads: &[usize], args: &[Option<Binding>]) -> Result<usize> {
        let types = args.iter().map(|binding| match binding {
            Some(Binding::Literal(_)) => Type::Literal,
            Some(Binding::Clip(_)) => Type::Clip,
            Some(Binding::Array(_)) => Type::Array,
            _ => Type::Value,
        });
        let converts =
            |ty| ty == Type::Literal || ty == Type::Clip && self.context.mode == Mode::Sample;
        let ranked = overloads.iter().filter_map(|&number| {
            let parameters = &self.functions.list[number].parameters;
            let pairs = || types.clone().zip(parameters.iter().map(|&(ty, _)| ty));
            let fits = pairs()
                .all(|(given, wanted)| given == wanted || wanted == Type::Value && converts(given));
            let differs = |(given, wanted): &(Type, Type)| given != wanted;
            let conversions = pairs().filter(differs).count();
            let cost = (conversions, Reverse(pairs().position(|pair| differs(&pair))));
            (fits && parameters.len() == args.len()).then_some((cost, number))
        });
        let mut ranked: Vec<_> = ranked.collect();
        sort(&mut ranked);
        let problem = match ranked[..] {
            [best, next, ..] if best.0 == next.0 => "has several definitions that equally fit",
            [(_, best), ..] => return Ok(best),
            [] => "has no definition that takes",
        };
        let types = types.map(|ty| format!("{ty:?}")).collect::<Vec<_>>().join(", ");
        let text = name.text.trim_start_matches(PRIVATE_PREFIX);
        let mut error = Diagnostic::error(name.span, format!("`{text}` {problem} ({types})"));
        let places = overloads.iter().take(5).map(|&number| self.functions.list[number].name.span);
        error.related.extend(places.map(|span| (span, "defined here".into())));
        Err(error)
    }

    /// Compiles a copy of a function, whose `Value` arguments are on the stack.
    fn inline(&mut self, number: usize, args: &[Option<Binding>]) -> Result<()> {
        self.serial += 1;
        let frame = Frame::of(number, self.serial, self.frame.repeats());
        let caller = std::mem::replace(&mut self.frame, frame);
        let result = self.body(number, args);
        self.frame = caller;
        result
    }

    /// Compiles the body of a function in the current frame, and leaves its result on the stack.
    fn body(&mut self, number: usize, args: &[Option<Binding>]) -> Result<()> {
        let (function, facts) = self.functions.get(number);
        // Bind the parameters from last to first, the order in which the values pop.
        for (&(ty, name), arg) in function.parameters.iter().zip(args).rev() {
            let variable = self.local_name(name.text);
            self.frame.declare(
                name,
                arg.filter(|_| ty != Type::Value).unwrap_or(Binding::Scalar(variable)),
            );
            if ty == Type::Value {
                self.emit(Inst::Store(variable), name.span)?;
            }
        }
        // A `return` at the very end needs no jump.
        let span = function.name.span;
        let returned = self.local_name(RETURNED);
        let (statements, last) = match &function.body[..] {
            [rest @ .., Statement::Return(_, value)] => (rest, value.as_ref()),
            all => (all, None),
        };
        self.statements(statements);
        if let Some(value) = last.filter(|_| !self.has_given_up()) {
            self.returned_value(value)?;
        }
        // If an earlier `return` jumps to the end, all results go through one variable.
        if let Some(exit) = self.frame.exit {
            if last.is_some() {
                self.emit(Inst::Store(returned), span)?;
            }
            self.emit(Inst::Label(exit), span)?;
            if facts.has_value {
                self.emit(Inst::Load(returned), span)?;
            }
        }
        self.close_frame()
    }

    /// Pushes the operand of a `return`. There `exit()` has a value, the exit marker.
    fn returned_value(&mut self, value: &Expr<'a>) -> Result<()> {
        match &value.kind {
            ExprKind::Call("exit", args) if args.is_empty() => self.postfix("^exit^", value.span),
            _ => self.value(value).map(drop),
        }
    }

    pub(super) fn early_return(&mut self, value: Option<&Expr<'a>>, span: Span) -> Result<()> {
        if self.frame.function.is_none() {
            return Err(Diagnostic::error(span, "`return` works only in a function"));
        }
        let exit = self.local_name(RETURNED);
        self.frame.exit = Some(exit);
        if let Some(value) = value {
            self.returned_value(value)?;
            self.emit(Inst::Store(exit), span)?;
        }
        self.jump(exit, span)
    }

    /// Compiles each function once with stand-ins for its arguments, to find its errors and unused
    /// parameters. Then it looks for recursion.
    pub(super) fn check_functions(&mut self) {
        for (number, function) in self.functions.list.iter().enumerate() {
            let mut names = FxHashSet::default();
            let parameters = || {
                function
                    .parameters
                    .iter()
                    .map(|&(_, name)| name)
                    .filter(|name| name.text != DISCARD)
            };
            if let Some(Word { text, span }) = parameters().find(|name| !names.insert(name.text)) {
                self.errors.push(Diagnostic::error(
                    span,
                    format!("the parameter `{text}` is named twice"),
                ));
            }
            let stand_ins = function.parameters.iter().map(|(ty, _)| match ty {
                Type::Value => None,
                Type::Literal => {
                    Some(Binding::Literal(Literal { number: 0.0.into(), integer: Some(0) }))
                }
                Type::Clip => Some(Binding::Clip(Source::Clip(0))),
                Type::Array => Some(Binding::Array(self.fresh("array"))),
            });
            let stand_ins: Vec<_> = stand_ins.collect();
            self.serial += 1;
            self.frame = Frame::of(number, self.serial, false);
            let result = self.body(number, &stand_ins);
            self.errors.extend(result.err());
            if !function.name.text.starts_with(PRIVATE_PREFIX) {
                let unread = parameters().filter(|name| !self.frame.is_read(name.text));
                self.unused_parameters.extend(unread);
            }
        }
        self.errors.extend(self.recursion());
    }

    /// The error for one recursive call, if there is any.
    fn recursion(&self) -> Option<Diagnostic> {
        let count = self.functions.list.len();
        let mut callers = vec![Vec::new(); count];
        let mut pending = vec![0; count];
        let calls = || {
            self.calls.iter().filter_map(|&(caller, callee, span)| Some((caller?, callee, span)))
        };
        // Sort the call graph topologically from its leaves. `pending` counts each function's calls
        // that are not yet removed, and stays above 0 only if it can reach a cycle.
        for (caller, callee, _) in calls() {
            callers[callee].push(caller);
            pending[caller] += 1;
        }
        let mut leaves: Vec<usize> =
            (0..count).filter(|&function| pending[function] == 0).collect();
        while let Some(leaf) = leaves.pop() {
            for &caller in &callers[leaf] {
                pending[caller] -= 1;
                if pending[caller] == 0 {
                    leaves.push(caller);
                }
            }
        }
        // Follow such calls once for each function, which is sure to end inside a cycle.
        let remaining = calls().filter(|&(_, callee, _)| pending[callee] > 0);
        let onward: FxHashMap<_, _> =
            remaining.map(|(caller, callee, span)| (caller, (callee, span))).collect();
        let first = onward[&pending.iter().position(|&calls| calls > 0)?];
        let (callee, span) = (0..count).fold(first, |(callee, _), _| onward[&callee]);
        let name = self.functions.list[callee].name.text;
        Some(Diagnostic::error(
            span,
            format!("this call of `{name}` is recursive, which is not allowed"),
        ))
    }

    pub(super) fn unused_functions(&self) -> Vec<(&'static str, Word<'a>)> {
        let called: FxHashSet<usize> = self.calls.iter().map(|call| call.1).collect();
        let functions =
            self.functions.list.iter().enumerate().filter(|(number, _)| !called.contains(number));
        let names = functions
            .map(|(_, function)| function.name)
            .filter(|name| !name.text.starts_with(PRIVATE_PREFIX));
        let parameters = self.unused_parameters.iter().map(|&name| ("parameter", name));
        names.map(|name| ("function", name)).chain(parameters).collect()
    }
}
