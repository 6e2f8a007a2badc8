//! A script's own functions: the rules for defining them, the choice among overloads, and inlining.

use std::cmp::Reverse;

use raddle_diagnostic::{Diagnostic, Span, nearest};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::Result;
use super::super::ast::{Expr, ExprKind, Function, Literal, Statement, Type, Word};
use super::super::preprocess::PRIVATE_PREFIX;
use super::scope::{Binding, DISCARD, Frame};
use super::{Compiler, builtins};
use crate::Mode;
use crate::code::{Inst, Source};

/// The variable of a frame that holds its result, unless its one `return` is its last statement.
const RETURNED: &str = "return";

pub(super) struct Functions<'a, 'b> {
    list: &'b [Function<'a>],
    facts: Vec<Facts<'a>>,
    overloads: FxHashMap<&'a str, Vec<usize>>,
}

/// What a function's text says of it.
pub(super) struct Facts<'a> {
    /// The names that it assigns, which are local all through it.
    pub(super) assigned: FxHashSet<&'a str>,
    has_value: bool,
}

impl<'a, 'b> Functions<'a, 'b> {
    pub(super) fn new(list: &'b [Function<'a>], errors: &mut Vec<Diagnostic>) -> Self {
        let (mut facts, mut signatures) = (Vec::new(), FxHashMap::default());
        let mut overloads: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (number, function) in list.iter().enumerate() {
            let Word { text, span } = function.name;
            let (mut assigned, mut returns) = (FxHashSet::default(), [None, None]);
            Statement::walk(&function.body, &mut |statement| match statement {
                Statement::Return(span, value) => {
                    returns[usize::from(value.is_some())] = Some(*span)
                }
                _ => assigned.extend(statement.declares().map(|it| it.0.text)),
            });
            let types: Vec<Type> = function.parameters.iter().map(|it| it.0).collect();
            let error = |problem| Diagnostic::error(span, format!("`{text}` {problem}"));
            errors.extend(match (returns, signatures.insert((text, types), span)) {
                _ if builtins::is_reserved(text) => {
                    Some(error("is the name of a built-in function"))
                }
                (_, Some(first)) => Some(
                    error("is defined twice with the same types").with_related(first, "first here"),
                ),
                ([Some(bare), Some(_)], _) => {
                    Some(error("returns a value").with_related(bare, "but not here"))
                }
                ([_, Some(_)], _) if !always_returns(&function.body) => {
                    Some(error("can end without returning a value"))
                }
                _ => None,
            });
            facts.push(Facts { assigned, has_value: returns[1].is_some() });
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
        for global in function.globals.iter().flatten().filter(|_| self.frame.function.is_none()) {
            if !self.globals.is_assigned(global.text, self.frame.position) {
                let error = Diagnostic::error(
                    name.span,
                    format!("`{}` must be assigned before this call", global.text),
                );
                return Err(error.with_related(global.span, "the function lists it"));
            }
        }
        for ((arg, binding), (ty, _)) in args.iter().zip(&bindings).zip(&function.parameters) {
            match (ty, binding) {
                (Type::Value, _) => _ = self.value(arg)?,
                (_, &Some(Binding::Clip(source))) => self.check_source(source, arg.span)?,
                _ => {}
            }
        }
        if self.inlines {
            self.count_operation(name.span)?;
            self.nested(name.span, |it| it.inline(number, &bindings))?;
        } else {
            self.calls.push((self.frame.function, number, name.span));
        }
        Ok(facts.has_value)
    }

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

    /// The overload with the fewest conversions to `Value`, and then with the first of those latest.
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
            let pairs = || types.clone().zip(parameters.iter().map(|it| it.0));
            let fits = pairs()
                .all(|(given, wanted)| given == wanted || wanted == Type::Value && converts(given));
            let cost = (
                pairs().filter(|it| it.0 != it.1).count(),
                Reverse(pairs().position(|it| it.0 != it.1)),
            );
            (fits && parameters.len() == args.len()).then_some((cost, number))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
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

    fn body(&mut self, number: usize, args: &[Option<Binding>]) -> Result<()> {
        let (function, facts) = self.functions.get(number);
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
        let (span, returned) = (function.name.span, self.local_name(RETURNED));
        let (statements, last) = match &function.body[..] {
            [rest @ .., Statement::Return(_, value)] => (rest, value.as_ref()),
            all => (all, None),
        };
        self.statements(statements);
        if let Some(value) = last.filter(|_| !self.has_given_up()) {
            self.returned_value(value)?;
        }
        if let Some(exit) = self.frame.exit {
            last.iter().try_for_each(|_| self.emit(Inst::Store(returned), span))?;
            self.emit(Inst::Label(exit), span)?;
            facts.has_value.then(|| self.emit(Inst::Load(returned), span)).transpose()?;
        }
        self.close_frame()
    }

    /// `return exit()` gives the marker that skips the sample's store.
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

    /// Compiles each function once, with stand-ins for its arguments, and looks for recursion.
    pub(super) fn check_functions(&mut self) {
        for (number, function) in self.functions.list.iter().enumerate() {
            let mut names = FxHashSet::default();
            let mut parameters =
                function.parameters.iter().map(|it| it.1).filter(|it| it.text != DISCARD);
            if let Some(Word { text, span }) = parameters.find(|name| !names.insert(name.text)) {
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
            let unread =
                function.parameters.iter().map(|it| it.1).filter(|it| !self.frame.is_read(it.text));
            let is_library = function.name.text.starts_with(PRIVATE_PREFIX);
            self.unused_parameters
                .extend(unread.filter(|name| name.text != DISCARD && !is_library));
        }
        self.errors.extend(self.recursion());
    }

    /// Peels off the functions that call no other. Any that remain lead to a cycle.
    fn recursion(&self) -> Option<Diagnostic> {
        let count = self.functions.list.len();
        let (mut callers, mut pending) = (vec![Vec::new(); count], vec![0; count]);
        let calls = || {
            self.calls.iter().filter_map(|&(caller, callee, span)| Some((caller?, callee, span)))
        };
        for (caller, callee, _) in calls() {
            callers[callee].push(caller);
            pending[caller] += 1;
        }
        let mut leaves: Vec<usize> = (0..count).filter(|&it| pending[it] == 0).collect();
        while let Some(leaf) = leaves.pop() {
            for &caller in &callers[leaf] {
                pending[caller] -= 1;
                leaves.extend((pending[caller] == 0).then_some(caller));
            }
        }
        let onward: FxHashMap<_, _> =
            calls().filter(|it| pending[it.1] > 0).map(|it| (it.0, (it.1, it.2))).collect();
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
        let functions = self.functions.list.iter().enumerate().filter(|it| !called.contains(&it.0));
        let names =
            functions.map(|it| it.1.name).filter(|name| !name.text.starts_with(PRIVATE_PREFIX));
        let parameters = self.unused_parameters.iter().map(|&name| ("parameter", name));
        names.map(|name| ("function", name)).chain(parameters).collect()
    }
}
