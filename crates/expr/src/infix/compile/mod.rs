//! Compiles a syntax tree to stack code.
//!
//! It makes two passes over the script with the same routines. The first only resolves calls, and
//! visits each function once, so that it finds errors even in functions that are never called. The
//! second inlines every call, and gives the code.

mod builtins;
mod calls;
mod expressions;
mod scope;
mod statements;

use raddle_diagnostic::{Diagnostic, Severity, Span};
use raddle_ir::order::sort_by_key;
use rustc_hash::FxHashSet;

use self::calls::Functions;
use self::scope::{Frame, Globals};
use super::ast::{Script, Word};
use super::{MAX_NESTING, Result};
use crate::check::{Context, check_declarations};
use crate::code::{Code, Inst, Name};
use crate::{MAX_OPERATIONS, Mode, Syntax, postfix, too_large};

/// The most errors, and the most warnings, that are reported. Later errors mostly follow from
/// earlier ones. The number is a choice.
const MAX_ERRORS: usize = 20;
/// The variable that holds a per-sample program's result.
const RESULT: &str = "RESULT";
/// The variable that `exit()` sets. No script can name it.
const EXITED: &str = ".exited";

/// Compiles one stage. The code is valid only if no error was added to `diagnostics`. `operations`
/// counts the instructions and calls of all stages, for the limit on them.
pub(super) fn stage(
    script: &Script,
    context: Context,
    integers: bool,
    operations: &mut usize,
    diagnostics: &mut Vec<Diagnostic>,
) -> Code {
    let mut errors = Vec::new();
    let functions = Functions::new(&script.functions, &mut errors);
    let globals = Globals::new(script);
    let compiler = |inlines, errors| Compiler {
        script,
        functions: &functions,
        globals: &globals,
        context,
        integers,
        inlines,
        code: Code::default(),
        prologue: Vec::new(),
        frame: Frame::default(),
        serial: 0,
        depth: 0,
        operations: *operations,
        exits: false,
        calls: Vec::new(),
        used: FxHashSet::default(),
        unused_parameters: Vec::new(),
        errors,
    };
    // The first pass finds errors and warnings.
    let mut checker = compiler(false, errors);
    checker.check_functions();
    checker.top_level();
    checker.errors.extend(check_declarations(&checker.code, context.mode).err());
    diagnostics.extend(checker.warnings());
    if !checker.errors.is_empty() {
        diagnostics.append(&mut checker.errors);
        return Code::default();
    }
    // The second inlines. It reports one error at most, since each copy of a function would repeat
    // it.
    let mut inliner = compiler(true, Vec::new());
    inliner.top_level();
    *operations = inliner.operations;
    diagnostics.extend(inliner.errors.into_iter().take(1));
    inliner.code.insts.splice(..0, inliner.prologue);
    inliner.code
}

/// The state of one pass. `'a` is the lifetime of the preprocessed text, and `'b` of its tree.
struct Compiler<'a, 'b> {
    script: &'b Script<'a>,
    functions: &'b Functions<'a, 'b>,
    globals: &'b Globals<'a>,
    context: Context<'b>,
    /// See [`Options::integers`](crate::Options::integers).
    integers: bool,
    /// Whether this is the second pass.
    inlines: bool,
    code: Code,
    /// Code that must run exactly once, and so goes before all the rest.
    prologue: Vec<(Inst, Span)>,
    frame: Frame<'a>,
    /// A counter for making names unique.
    serial: u32,
    depth: usize,
    operations: usize,
    /// Whether the script calls `exit()` as a statement.
    exits: bool,
    /// The caller, callee and span of each call. The top level is the caller `None`.
    calls: Vec<(Option<usize>, usize, Span)>,
    /// The variables that are read and the labels that are jumped to.
    used: FxHashSet<Name>,
    unused_parameters: Vec<Word<'a>>,
    errors: Vec<Diagnostic>,
}

impl Compiler<'_, '_> {
    fn top_level(&mut self) {
        self.frame = Frame::default();
        self.code.end = self.script.end;
        self.code.syntax = Syntax::Infix;
        for (position, statement) in self.script.statements.iter().enumerate() {
            self.frame.position = position;
            self.statements(std::slice::from_ref(statement));
        }
        let result = self.close_frame().and_then(|()| self.result());
        self.errors.extend(result.err());
    }

    /// Pushes the result of a per-sample program: `RESULT`, or the exit marker if `exit()` has run.
    fn result(&mut self) -> Result<()> {
        let span = self.script.end;
        if self.context.mode != Mode::Sample {
            return Ok(());
        }
        if !self.globals.has_scalar(RESULT) {
            let message = "`RESULT` must be assigned at the top level, outside any block";
            return Err(Diagnostic::error(span, message));
        }
        let [result, exited] = [RESULT, EXITED].map(|name| self.code.name(name));
        if self.exits {
            self.prologue
                .extend([Inst::Number(0.0.into()), Inst::Store(exited)].map(|inst| (inst, span)));
            self.emit(Inst::Load(exited), span)?;
            self.postfix("^exit^", span)?;
        }
        self.emit(Inst::Load(result), span)?;
        self.postfix(if self.exits { "?" } else { "" }, span)
    }

    fn emit(&mut self, inst: Inst, span: Span) -> Result<()> {
        if let Some(reason) = self.context.objection(inst) {
            return Err(Diagnostic::error(span, format!("this {reason}")));
        }
        self.code.insts.push((inst, span));
        self.count_operation(span)
    }

    fn count_operation(&mut self, span: Span) -> Result<()> {
        self.operations += 1;
        if self.operations > MAX_OPERATIONS { Err(too_large(span)) } else { Ok(()) }
    }

    /// Emits operators and numbers that are written in the postfix language.
    fn postfix(&mut self, text: &str, span: Span) -> Result<()> {
        text.split_ascii_whitespace().try_for_each(|token| {
            let number = || crate::code::Number::parse(token).map(Inst::Number);
            self.emit(postfix::operator(token).or_else(number).expect("a valid token"), span)
        })
    }

    /// A name that nothing else has.
    fn fresh(&mut self, stem: &str) -> Name {
        self.serial += 1;
        self.code.name(&format!("{stem}.{}", self.serial))
    }

    /// Runs `work` one level deeper. All recursion goes through here, so its depth is bounded.
    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_NESTING {
            let message =
                format!("expressions, blocks and calls nest over {MAX_NESTING} deep here");
            return Err(Diagnostic::error(span, message));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Whether there are so many errors that compiling should stop.
    fn has_given_up(&self) -> bool {
        let limit = if self.inlines || self.operations > MAX_OPERATIONS { 1 } else { MAX_ERRORS };
        self.errors.len() >= limit
    }

    /// What the first pass found to be unused.
    fn warnings(&mut self) -> Vec<Diagnostic> {
        let mut unused = self.unused_functions();
        unused.extend(self.unused_globals());
        sort_by_key(&mut unused, |(_, name)| name.span.start);
        let warning = |(kind, name): (&str, Word)| Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(name.span, format!("the {kind} `{}` is never used", name.text))
        };
        unused.into_iter().take(MAX_ERRORS).map(warning).collect()
    }
}
