//! Compiles a syntax tree to stack code.
//!
//! It goes over the script twice with the same routines. The first time calls are only resolved, and
//! every function is visited once, so that all errors are found even in those that nobody calls. The
//! second time each call is replaced by a copy of its function.

mod builtins;
mod calls;
mod expressions;
mod scope;
mod statements;

use raddle_diagnostic::{Diagnostic, Severity, Span};
use rustc_hash::FxHashSet;

use self::calls::Functions;
use self::scope::{Frame, Globals};
use super::ast::{Script, Word};
use super::{MAX_NESTING, Result};
use crate::check::{Context, check_declarations};
use crate::code::{Code, Inst, Name};
use crate::{MAX_OPERATIONS, Mode, postfix, too_large};

/// Later errors are mostly echoes of these.
const MAX_ERRORS: usize = 20;
/// The variable that holds a per-sample program's result.
const RESULT: &str = "RESULT";
/// The variable that `exit()` sets. No script can name it.
const EXITED: &str = ".exited";

/// The code of one stage, which is good only if no error was added to `diagnostics`. `operations`
/// counts the work done for all stages.
pub(super) fn stage(
    script: &Script,
    context: Context,
    integers: bool,
    operations: &mut usize,
    diagnostics: &mut Vec<Diagnostic>,
) -> Code {
    let mut errors = Vec::new();
    let (functions, globals) =
        (Functions::new(&script.functions, &mut errors), Globals::new(script));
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
    let mut checker = compiler(false, errors);
    checker.check_functions();
    checker.top_level();
    checker.errors.extend(check_declarations(&checker.code, context.mode).err());
    diagnostics.extend(checker.warnings());
    if !checker.errors.is_empty() {
        diagnostics.append(&mut checker.errors);
        return Code::default();
    }
    let mut it = compiler(true, Vec::new());
    it.top_level();
    *operations = it.operations;
    diagnostics.extend(it.errors.into_iter().take(1));
    it.code.insts.splice(..0, it.prologue);
    it.code
}

struct Compiler<'a, 'b> {
    script: &'b Script<'a>,
    functions: &'b Functions<'a, 'b>,
    globals: &'b Globals<'a>,
    context: Context<'b>,
    /// Whether whole values are only integers.
    integers: bool,
    /// Whether this is the second pass.
    inlines: bool,
    code: Code,
    /// What goes before all other code, since it must run exactly once.
    prologue: Vec<(Inst, Span)>,
    frame: Frame<'a>,
    /// The last number that made a name unique.
    serial: u32,
    depth: usize,
    operations: usize,
    exits: bool,
    /// Each caller, unless it is the top level, with the function that it calls and where.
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
        for (position, statement) in self.script.statements.iter().enumerate() {
            self.frame.position = position;
            self.statements(std::slice::from_ref(statement));
        }
        let result = self.close_frame().and_then(|()| self.result());
        self.errors.extend(result.err());
    }

    fn result(&mut self) -> Result<()> {
        let span = self.script.end;
        if self.context.mode != Mode::Sample {
            return Ok(());
        } else if !self.globals.has_scalar(RESULT) {
            let message = "`RESULT` must be assigned at the top level, outside any block";
            return Err(Diagnostic::error(span, message));
        }
        let [result, exited] = [RESULT, EXITED].map(|name| self.code.name(name));
        if self.exits {
            self.prologue
                .extend([Inst::Number(0.0.into()), Inst::Store(exited)].map(|it| (it, span)));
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

    /// Whether it is no use going on.
    fn has_given_up(&self) -> bool {
        let limit = if self.inlines || self.operations > MAX_OPERATIONS { 1 } else { MAX_ERRORS };
        self.errors.len() >= limit
    }

    /// What the first pass found to be unused.
    fn warnings(&mut self) -> Vec<Diagnostic> {
        let mut unused = self.unused_functions();
        unused.extend(self.unused_globals());
        unused.sort_by_key(|(_, name)| name.span.start);
        let warning = |(kind, name): (&str, Word)| Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(name.span, format!("the {kind} `{}` is never used", name.text))
        };
        unused.into_iter().take(MAX_ERRORS).map(warning).collect()
    }
}
