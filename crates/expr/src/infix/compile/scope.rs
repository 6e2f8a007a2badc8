//! Resolves names: the variables and labels of a function or of the top level, and the globals.
//!
//! Stack code has a single scope. A top-level variable keeps its name there, and a local of an
//! inlined function gets a suffix such as `.3`. Each array that is not global gets its own suffix.

use raddle_diagnostic::{Diagnostic, Span, nearest};
use rustc_hash::FxHashMap;

use super::super::Result;
use super::super::ast::{Literal, Script, Statement, Word};
use super::{Compiler, RESULT};
use crate::code::{Inst, Name, Source};

/// The name that can be assigned but never read.
pub(super) const DISCARD: &str = "_";

/// What a name stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Binding {
    Scalar(Name),
    Array(Name),
    Literal(Literal),
    Clip(Source),
}

/// The variables that are first assigned at the top level, outside any block.
pub(super) struct Globals<'a>(FxHashMap<&'a str, Global<'a>>);

#[derive(Clone, Copy)]
struct Global<'a> {
    name: Word<'a>,
    /// The statement of the script that declares it.
    position: usize,
    is_array: bool,
}

impl<'a> Globals<'a> {
    pub(super) fn new(script: &Script<'a>) -> Self {
        let mut globals = FxHashMap::default();
        for (position, statement) in script.statements.iter().enumerate() {
            if let Some((name, is_array)) = statement.declares() {
                globals.entry(name.text).or_insert(Global { name, position, is_array });
            }
        }
        Self(globals)
    }

    pub(super) fn has_scalar(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|global| !global.is_array)
    }

    /// Whether a statement of the script before the one at `position` assigns `name`.
    pub(super) fn is_assigned(&self, name: &str, position: usize) -> bool {
        self.0.get(name).is_some_and(|global| global.position < position)
    }
}

/// The top level, or one copy of a function.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub(super) function: Option<usize>,
    /// What is appended to its names in stack code, to keep them apart from other frames'.
    pub(super) suffix: String,
    /// At the top level, the statement of the script that is being compiled.
    pub(super) position: usize,
    /// The number of blocks around the current statement.
    pub(super) blocks: usize,
    /// Whether the whole frame may run more than once.
    is_repeated: bool,
    /// The labels that `continue` and `break` lead to in each loop around it.
    pub(super) loops: Vec<[Name; 2]>,
    /// The label at its end, once a `return` has jumped there.
    pub(super) exit: Option<Name>,
    /// Each visible name, and whether it has been read.
    visible: FxHashMap<&'a str, (Binding, bool)>,
    /// Every declaration so far, with the index of the previous one that was visible there. These
    /// links form a tree, so one index describes all that is visible at any point.
    declarations: Vec<(Word<'a>, Option<usize>)>,
    /// The index of the latest declaration that is still visible.
    pub(super) innermost: Option<usize>,
    /// Where each label is, and whether that is inside a block.
    labels: FxHashMap<&'a str, (Span, bool)>,
    /// The jumps to each label that is not yet defined, each with the value of `innermost` there.
    forward: FxHashMap<&'a str, Vec<(Span, Option<usize>)>>,
}

impl<'a> Frame<'a> {
    /// The frame for one copy of `function`.
    pub(super) fn of(function: usize, serial: u32, is_repeated: bool) -> Self {
        Self {
            function: Some(function),
            suffix: format!(".{serial}"),
            is_repeated,
            ..Self::default()
        }
    }

    /// Whether the current statement may run more than once. After any label it may, since a later
    /// `goto` can lead back there.
    pub(super) fn repeats(&self) -> bool {
        self.is_repeated || !self.loops.is_empty() || !self.labels.is_empty()
    }

    pub(super) fn declare(&mut self, name: Word<'a>, binding: Binding) {
        self.visible.insert(name.text, (binding, false));
        self.declarations.push((name, self.innermost.replace(self.declarations.len())));
    }

    /// Ends the scope of all that was declared since `outer` was the innermost declaration.
    pub(super) fn forget_since(&mut self, outer: Option<usize>) {
        while let Some(last) = self.innermost.filter(|&last| Some(last) != outer) {
            let (name, before) = self.declarations[last];
            self.visible.remove(name.text);
            self.innermost = before;
        }
    }

    pub(super) fn is_read(&self, name: &str) -> bool {
        self.visible.get(name).is_some_and(|entry| entry.1)
    }

    /// The declaration `innermost` and all that were visible at it, from the latest to the first.
    fn chain(&self, innermost: Option<usize>) -> impl Iterator<Item = (usize, Word<'a>)> {
        let positions = std::iter::successors(innermost, |&at| self.declarations[at].1);
        positions.map(|at| (at, self.declarations[at].0))
    }
}

impl<'a> Compiler<'a, '_> {
    /// What stack code calls a variable or label of the current frame.
    pub(super) fn local_name(&mut self, name: &str) -> Name {
        self.code.name(&[name, &self.frame.suffix].concat())
    }

    /// What `name` stands for here, if anything. This counts as using it.
    pub(super) fn find(&mut self, name: &str) -> Option<Binding> {
        let binding = match self.frame.visible.get_mut(name) {
            Some((binding, is_read)) => {
                *is_read = true;
                *binding
            }
            None => self.find_global(name)?,
        };
        if let Binding::Scalar(name) | Binding::Array(name) = binding {
            self.used.insert(name);
        }
        Some(binding)
    }

    /// What an assignment to `name` would change, unless it would declare it.
    pub(super) fn find_target(&mut self, name: &str) -> Option<Binding> {
        let local = self.frame.visible.get(name).map(|entry| entry.0);
        local
            .or_else(|| self.find_global(name).filter(|global| matches!(global, Binding::Array(_))))
    }

    /// The global `name`, if the current function can see it. It sees those assigned before its
    /// definition, and the later variables that it lists.
    fn find_global(&mut self, name: &str) -> Option<Binding> {
        let (function, facts) = self.functions.get(self.frame.function?);
        let global = self.globals.0.get(name);
        let is_above = global.is_some_and(|global| global.position < function.position);
        if global.is_some_and(|global| global.is_array) {
            return is_above.then(|| Binding::Array(self.code.name(name)));
        }
        let is_listed = match &function.globals {
            Some(list) => list.iter().any(|listed| listed.text == name),
            None => global.is_some(),
        };
        let is_visible = (is_above || is_listed) && !facts.assigned.contains(name);
        is_visible.then(|| Binding::Scalar(self.code.name(name)))
    }

    /// Like [`Self::find`], but an unknown name is an error, with a note on the likely cause.
    pub(super) fn resolve(&mut self, name: Word<'a>) -> Result<Binding> {
        let Word { text, span } = name;
        if text == DISCARD {
            return Err(Diagnostic::error(span, "`_` discards a value, and cannot be read"));
        }
        self.find(text).ok_or_else(|| {
            let mut error = Diagnostic::error(span, format!("`{text}` has not been assigned here"));
            let facts = self.frame.function.map(|function| self.functions.get(function).1);
            let is_constant = super::expressions::constant(text).is_some();
            error.notes.extend(match (self.globals.0.contains_key(text), facts) {
                (true, Some(facts)) if facts.assigned.contains(text) => Some(
                    "a name that a function assigns is local to it, and hides the global".into(),
                ),
                (true, Some(_)) => Some(format!(
                    "to read a later global, put `<global<{text}>>` before the function"
                )),
                _ if self.frame.declarations.iter().any(|(old, _)| old.text == text) => {
                    Some("a variable ends with the block that first assigns it".into())
                }
                _ if is_constant => Some(format!("did you mean `${text}`?")),
                _ => nearest(text, self.frame.visible.keys().copied())
                    .map(|similar| format!("did you mean `{similar}`?")),
            });
            error
        })
    }

    pub(super) fn label(&mut self, label: Word<'a>) -> Result<()> {
        let is_nested = self.frame.blocks > 0 && self.frame.function.is_none();
        if let Some((first, _)) = self.frame.labels.insert(label.text, (label.span, is_nested)) {
            let error = Diagnostic::error(
                label.span,
                format!("the label `{}` is defined twice", label.text),
            );
            return Err(error.with_related(first, "first here"));
        }
        for (jump, visible) in self.frame.forward.remove(label.text).unwrap_or_default() {
            self.check_target(label.text, jump)?;
            // The jump must not skip a declaration that is visible here, unless a variable of
            // that name was visible at the jump too.
            let here = self.frame.chain(self.frame.innermost);
            let newer = here.take_while(|&(index, _)| Some(index) > visible);
            let mut skipped = newer
                .filter(|(_, new)| self.frame.chain(visible).all(|(_, old)| old.text != new.text));
            if let Some((_, name)) = skipped.next() {
                let error = Diagnostic::error(
                    jump,
                    format!("this skips the first assignment of `{}`", name.text),
                );
                return Err(error.with_related(name.span, "which is here"));
            }
        }
        let name = self.label_name(label.text);
        self.emit(Inst::Label(name), label.span)
    }

    pub(super) fn goto(&mut self, label: Word<'a>) -> Result<()> {
        if self.frame.labels.contains_key(label.text) {
            self.check_target(label.text, label.span)?;
        } else {
            self.frame
                .forward
                .entry(label.text)
                .or_default()
                .push((label.span, self.frame.innermost));
        }
        let name = self.label_name(label.text);
        self.used.insert(name);
        self.jump(name, label.span)
    }

    /// What stack code calls a label. The colon keeps it apart from a variable in `self.used`.
    fn label_name(&mut self, label: &str) -> Name {
        self.local_name(&format!("{label}:"))
    }

    fn check_target(&self, label: &str, jump: Span) -> Result<()> {
        let (place, true) = self.frame.labels[label] else { return Ok(()) };
        let error = Diagnostic::error(jump, "outside functions, no jump can lead into a block");
        Err(error.with_related(place, "the label is inside one"))
    }

    /// Emits an unconditional jump. Stack code has only conditional ones.
    pub(super) fn jump(&mut self, label: Name, span: Span) -> Result<()> {
        self.postfix("1", span)?;
        self.emit(Inst::Jump(label), span)
    }

    /// Checks that every jump of the frame has found its label.
    pub(super) fn close_frame(&mut self) -> Result<()> {
        let jumps = self.frame.forward.iter().map(|(label, jumps)| (jumps[0].0, label));
        let Some((span, label)) =
            jumps.min_by_key(|(span, _)| span.start).filter(|_| !self.has_given_up())
        else {
            return Ok(());
        };
        let place =
            if self.frame.function.is_some() { "in this function" } else { "at the top level" };
        Err(Diagnostic::error(span, format!("there is no label `{label}` {place}")))
    }

    pub(super) fn unused_globals(&mut self) -> Vec<(&'static str, Word<'a>)> {
        let mut unused = Vec::new();
        for &Global { name, is_array, .. } in self.globals.0.values() {
            if ![RESULT, DISCARD].contains(&name.text)
                && !self.used.contains(&self.code.name(name.text))
            {
                unused.push((if is_array { "array" } else { "variable" }, name));
            }
        }
        for statement in &self.script.statements {
            if let Statement::Label(label) = statement {
                let name = self.label_name(label.text);
                if !self.used.contains(&name) {
                    unused.push(("label", *label));
                }
            }
        }
        unused
    }
}
