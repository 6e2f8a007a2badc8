//! The order in which a stage of a pipeline is lowered: all its declarations, and then its bodies.
//!
//! Bodies wait because an override may yet replace them, and because a shared one may use what only
//! another stage has. Each is lowered with the names that were declared after it out of sight.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::entity::Table;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Func, Function, Terminator};
use rustc_hash::FxHashSet;

use super::LinkedStage;
use super::compare::check_link;
use super::linker::Linker;
use crate::declare::Declarations;
use crate::emit::Need;
use crate::interface::largest_count;
use crate::linkage::{Linkage, VisibleOutput};
use crate::module::plan::{Entry, LocalOutput};
use crate::scope::{Binding, Hidden, Mark, Meaning};
use crate::stage::{Bodies, Stage};
use crate::syntax::{At, Declarator, ItemKind, Keyword, Kind, Report, Reported, Result};
use crate::value::Term;

/// A function's definition or some constants, with how much had been declared before.
#[derive(Clone, Copy)]
pub(super) struct Deferred<'a> {
    pub(super) entry: &'a Entry,
    mark: Mark,
}

/// Drives the lowering of one stage.
pub(super) struct Schedule<'s, 'a> {
    pub(super) stage: &'s mut Stage<'a>,
    pub(super) linker: Linker<'s, 'a>,
    deferred: &'s mut Table<Func, Option<Deferred<'a>>>,
}

/// Declarations.
impl<'s, 'a> Schedule<'s, 'a> {
    pub(super) fn new(
        linked: &'s mut LinkedStage<'a>,
        previous: Option<&'s LinkedStage<'a>>,
    ) -> Self {
        let LinkedStage { stage, ports, specialization, deferred } = linked;
        Self {
            stage,
            linker: Linker { ports, specialization, previous, rank: 0, is_shared: false },
            deferred,
        }
    }

    pub(super) fn declarations(&mut self, entries: &'a [Entry]) {
        for entry in entries {
            let mark = self.stage.scopes.mark();
            self.enter(entry);
            if entry.is_shared {
                self.shared_declaration(entry, mark);
            } else {
                self.declare(entry);
                for output in &entry.outputs {
                    let _ = self.declare_local_output(output);
                }
            }
            let specialization = &mut *self.linker.specialization;
            if specialization.is_pending
                && !entry.variables.is_empty()
                && !matches!(entry.item.kind, ItemKind::Function(_))
            {
                // A variant can work out a constant again, but not the first value of a variable.
                let is_constant =
                    |binding: &Binding| matches!(binding.meaning, Meaning::Term(Term::Value(_)));
                specialization.is_unshareable |=
                    !self.stage.scopes.since(mark).iter().all(is_constant);
                specialization.variable.push(Deferred { entry, mark });
            }
            if self.fix_local_size().is_err() || self.stage.cx.report.is_full() {
                break;
            }
        }
    }

    fn enter(&mut self, entry: &Entry) {
        self.stage.cx.extensions = entry.extensions;
        self.linker.rank = entry.rank;
        self.linker.is_shared = entry.is_shared;
    }

    /// Lowers a declaration, and sets any body aside.
    fn declare(&mut self, entry: &'a Entry) {
        if let Ok(Some(func)) = self.stage.declarations(&mut self.linker).item(&entry.item) {
            if let Some(replaced) = self.stage.scopes.functions[func].overriding.replaces {
                self.deferred.insert(replaced, self.deferred.get(func).copied().flatten());
            }
            self.deferred.insert(func, Some(Deferred { entry, mark: self.stage.scopes.mark() }));
        }
    }

    /// A shared declaration that needs another stage is an error only if this stage uses it.
    fn shared_declaration(&mut self, entry: &'a Entry, before: Mark) {
        let mut report = std::mem::take(&mut self.stage.cx.report);
        self.declare(entry);
        std::mem::swap(&mut self.stage.cx.report, &mut report);
        if report.needs_other_stage {
            self.stage.scopes.withdraw(before)
        } else {
            self.stage.cx.report.absorb(&mut report)
        }
    }

    /// Declares as a global an output from the body of the function that has just been declared.
    fn declare_local_output(&mut self, output: &LocalOutput) -> Result<()> {
        let tree = self.stage.cx.tree;
        let declaration = &tree.declarations[output.declaration];
        let Declarator { at, name, dimensions, .. } =
            tree.declarators[declaration.declarators.first.ok_or(Reported)?];
        let mut lower = self.stage.declarations(&mut self.linker);
        let text = lower.cx.text(name);
        if text.starts_with("gl_") {
            fail!(lower.cx, at, "a built-in variable can be redeclared only outside functions");
        }
        let declare = |lower: &mut Declarations| {
            lower.variables(declaration)?;
            lower.scopes.variable(name).ok_or(Reported)
        };
        let place = match lower.scopes.get(name).map(|binding| (binding.at, binding.meaning)) {
            None => declare(&mut lower)?,
            // The input stays behind the output, for the code that comes before this declaration.
            Some((_, Meaning::Term(Term::Place(input)))) if input.class == StorageClass::Input => {
                let hidden = lower.scopes.unbind(name);
                let place = declare(&mut lower);
                lower.scopes.reveal(hidden);
                lower.scopes.bind(name, at, Meaning::Term(Term::Place(place?)));
                place?
            }
            Some((earlier, Meaning::Term(Term::Place(place))))
                if place.class == StorageClass::Output =>
            {
                let ty = lower.named_type(declaration.ty)?;
                let ty = lower.with_dimensions(ty, dimensions)?;
                if ty != place.ty && ty != lower.emit().with_known_size(place).ty {
                    let known = lower.types.name_of(place.ty);
                    error!(
                        lower.cx,
                        at,
                        "the output `{text}` is a `{known}`, not a `{}`",
                        lower.types.name_of(ty)
                    );
                    return Err(lower.cx.also(earlier, "it was declared here"));
                }
                place
            }
            Some((_, Meaning::Invalid)) => return Err(Reported),
            Some((earlier, _)) => {
                error!(lower.cx, at, "`{text}` is already declared, and not as an output");
                return Err(lower.cx.also(earlier, "it was declared here"));
            }
        };
        if self.linker.local_output(name).is_none() {
            let output = VisibleOutput { place, visible_from: output.visible_from };
            self.linker.ports.local_outputs.insert((self.linker.rank, name), output);
        }
        Ok(())
    }

    /// Gives each size with a `local_size_x_id` the value of the constant that has that id, once
    /// that constant has been given one.
    fn fix_local_size(&mut self) -> Result<()> {
        let modes = &mut self.stage.interface.modes;
        for axis in 0..3 {
            let id = modes.local_size_ids[axis].filter(|_| modes.workgroup_size.is_none());
            let Some(&(at, size)) = id.and_then(|id| self.linker.specialization.fixed.get(&id))
            else {
                continue;
            };
            let most = largest_count(
                &self.stage.cx,
                raddle_glsl_tables::layout::Meaning::LocalSize(axis as u8),
            );
            let Some(size) = size.integer().filter(|size| (1..=most.into()).contains(size)) else {
                fail!(
                    self.stage.cx,
                    at,
                    "this is a size of the workgroup, so it must be an integer from 1 to {most}"
                );
            };
            self.linker.specialization.is_unshareable = true;
            modes.local_size[axis] = Some(size as u32);
            modes.local_size_ids[axis] = None;
        }
        Ok(())
    }

    /// Works out constants again, with the values that have been given since they were declared.
    pub(super) fn redefine(&mut self, constants: Deferred<'a>) {
        let hidden = self.go_back_to(constants);
        let mark = self.stage.scopes.mark();
        self.declare(constants.entry);
        self.stage.scopes.replace(constants.mark, mark);
        self.stage.scopes.reveal(hidden);
    }

    /// Puts out of sight whatever an entry names that was declared after it.
    fn go_back_to(&mut self, Deferred { entry, mark }: Deferred) -> Hidden {
        self.enter(entry);
        let mut hidden = self.stage.scopes.hide_since(mark);
        for range in entry.tokens() {
            for token in &self.stage.cx.unit.tokens[range] {
                self.stage.scopes.hide_name(token.symbol, mark, &mut hidden);
            }
        }
        hidden
    }

    /// Does what is left once all code is lowered, so that the next stage can read the outputs.
    pub(super) fn complete_interface(&mut self) -> Result<()> {
        self.define_passthrough()?;
        self.stage.globals().close_arrays();
        let Some(previous) = self.linker.previous else { return Ok(()) };
        let mut result = Ok(());
        for input in &self.linker.ports.inputs {
            result = result.and(check_link(&mut self.stage.globals(), previous, input));
        }
        result
    }
}

/// Bodies.
impl<'a> Schedule<'_, 'a> {
    /// Lowers the bodies that `main` and the initializers of globals reach, or copies them if
    /// `ready` has them. Returns the functions that it lowered.
    pub(super) fn reached_bodies(&mut self, ready: &Bodies) -> Vec<(Func, Deferred<'a>)> {
        let main = self.stage.scopes.functions.main(&self.stage.cx);
        self.bodies_from(main.as_slice().to_vec(), ready)
    }

    /// Lowers every body of the stage's own sections, and the shared ones that those reach.
    ///
    /// A shared body that no stage reaches must compile in one of them, or need a stage that the
    /// module lacks. `checked` has the tokens of the bodies that an earlier stage has answered for.
    pub(super) fn all_bodies(&mut self, checked: &mut FxHashSet<At>, is_last: bool) {
        // A replaced body counts only if `super` reaches it. Otherwise its outputs do not exist.
        let mut all = self.deferred.clone();
        for func in
            all.keys().filter(|&func| self.stage.scopes.functions[func].overriding.is_replaced)
        {
            all[func] = None;
        }
        let is_own = |&func: &Func| all[func].is_some_and(|deferred| !deferred.entry.is_shared);
        self.bodies_from(all.keys().rev().filter(is_own).collect(), &Bodies::new());
        for (func, &deferred) in all.iter() {
            let Some(deferred) = deferred else { continue };
            let at = deferred.entry.item.at;
            if self.deferred[func].is_none()
                || checked.contains(&at)
                || self.compiles(func, deferred)
            {
                checked.insert(at);
            } else if is_last && !self.stage.cx.report.is_full() {
                self.define(func, deferred);
            }
        }
    }

    /// Tries a body without reporting its errors. Needing another stage does not count as one.
    fn compiles(&mut self, func: Func, deferred: Deferred<'a>) -> bool {
        let report = std::mem::replace(&mut self.stage.cx.report, Report::muted());
        self.define(func, deferred);
        let attempt = std::mem::replace(&mut self.stage.cx.report, report);
        !attempt.has_errors() || attempt.needs_other_stage
    }

    fn bodies_from(&mut self, mut pending: Vec<Func>, ready: &Bodies) -> Vec<(Func, Deferred<'a>)> {
        add_callees(&self.stage.builder.needs, &mut pending);
        let mut lowered = Vec::new();
        while let Some(func) = pending.pop()
            && !self.stage.cx.report.is_full()
        {
            match (self.deferred.get(func), ready.get(func)) {
                (Some(&Some(deferred)), _) => {
                    self.deferred[func] = None;
                    self.define(func, deferred);
                    lowered.push((func, deferred));
                }
                (_, Some(Some(body))) if self.stage.body(func).is_none() => {
                    self.stage.set_body(func, body.clone())
                }
                _ => continue,
            }
            if let Some(body) = self.stage.body(func) {
                add_callees(&body.needs, &mut pending);
            }
        }
        lowered
    }

    fn define(&mut self, func: Func, deferred: Deferred<'a>) {
        let entry = deferred.entry;
        let tokens = &self.stage.cx.unit.tokens[entry.item.at as usize..entry.item.end as usize];
        let has_goto = entry.extensions.contains(Extension::RADDLE_control_flow)
            && tokens.iter().any(|token| token.kind == Kind::Keyword(Keyword::Goto));
        // While variable constants have only their defaults, every branch may yet be taken. And a
        // `goto` may lead into a branch that is otherwise dead, so that must be lowered too.
        let skips = self.stage.cx.skips_dead_branches;
        let is_final =
            skips && (!self.linker.specialization.is_pending || entry.variables.is_empty());
        self.stage.cx.skips_dead_branches = is_final && !has_goto;
        let hidden = self.go_back_to(deferred);
        self.stage.define(&mut self.linker, func, &entry.item);
        self.stage.scopes.reveal(hidden);
        self.stage.cx.skips_dead_branches = skips;
        if is_final
            && has_goto
            && let Some(body) = &mut self.stage.bodies[func]
        {
            fold_branches(&mut body.function);
        }
    }
}

fn add_callees(needs: &[Need], callees: &mut Vec<Func>) {
    for need in needs {
        if let Need::Call(callee, _) = *need {
            callees.push(callee);
        }
    }
}

/// Turns each branch on a constant into a jump. The structurizer will find new constructs.
#[cold]
fn fold_branches(function: &mut Function) {
    for block in function.blocks.keys() {
        let terminator = &function.blocks[block].terminator;
        let known = terminator.operands().first().and_then(|&operand| function.literal(operand));
        let taken = match (terminator, known) {
            (Terminator::Branch(..), Some(truth)) => usize::from(truth == 0),
            (Terminator::Switch { cases, .. }, Some(bits)) => {
                cases.iter().take_while(|&&case| case != bits).count()
            }
            _ => continue,
        };
        function.blocks[block].terminator = Terminator::Jump(terminator.edges()[taken].clone());
        function.blocks[block].merge = None;
    }
}
