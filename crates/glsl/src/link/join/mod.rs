//! Joins several plain shaders of one stage into one module, as glslang's linker does.
//!
//! Each file is lowered twice. The first time it stands alone, which finds its own errors and tells
//! what each of its declarations means. The second time all files go into one [`Stage`], each with
//! empty scopes. A declaration that an earlier file has made too is then compared with that one
//! (`agreement`), and its names are bound to what exists already (`globals`). Last, `functions`
//! sends the calls of each prototype to its definition. So any error of the second round is one of
//! linking.

mod agreement;
mod functions;
mod globals;

use raddle_diagnostic::Diagnostic;
use raddle_ir::Global;
use raddle_ir::entity::Entity;
use rustc_hash::FxHashMap;

use self::globals::Known;
use crate::context::Context;
use crate::interface::Defaults;
use crate::module::plan::{self, Entry};
use crate::plain::lower_alone;
use crate::preprocess::{Section, Unit};
use crate::scope::Binding;
use crate::stage::Stage;
use crate::syntax::{Report, Result, Tree, UNKNOWN_STAGE, stage_name};
use crate::{Options, Shader};

/// A file that has been lowered alone.
pub(crate) struct Part<'a> {
    stage: Stage<'a>,
    declarations: Vec<Declared<'a>>,
}

/// A declaration outside functions, and what it added to its file.
struct Declared<'a> {
    entry: &'a Entry,
    bindings: Vec<Binding>,
    /// The last global that it made. That of a variable or block comes after any that its
    /// initializer needs.
    global: Option<Global>,
}

/// The declarations of each file, with at most one struct or variable in each where that can be.
pub(crate) fn declarations(unit: &Unit, tree: &mut Tree, report: &mut Report) -> Vec<Vec<Entry>> {
    (0..unit.sections.len()).map(|file| plan::separate_entries(unit, tree, file, report)).collect()
}

/// Lowers each file alone, and reports what is wrong with it.
pub(crate) fn compile<'a>(
    unit: &'a Unit,
    tree: &'a Tree,
    options: &'a Options,
    files: &'a [Vec<Entry>],
    report: &mut Report,
) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for (section, entries) in unit.sections.iter().zip(files) {
        let Some(kind) = section.stage else {
            let end = unit.tokens[section.tokens.end as usize].position;
            let file = &unit.sources.files[unit.sources.span(end, 0).file as usize];
            report.error(Diagnostic::error(unit.sources.span(file.base, 0), UNKNOWN_STAGE));
            continue;
        };
        let cx = Context::new(unit, tree, options, kind, std::slice::from_ref(section));
        let mut part = Part { stage: Stage::new(cx), declarations: Vec::new() };
        part.stage.interface.arrays.inner_sizes = Some(FxHashMap::default());
        if part.stage.cx.check_stage().is_ok() {
            part.lower(entries);
        }
        report.absorb(&mut part.stage.cx.report);
        parts.push(part);
    }
    parts
}

/// Makes one shader of files that have no errors of their own. There must be at least one.
pub(crate) fn link(parts: &[Part], report: &mut Report) -> Option<Shader> {
    let Context { unit, tree, options, stage: kind, sections, .. } = parts[0].stage.cx;
    let cx = Context::new(unit, tree, options, kind, sections);
    lower_alone(&cx, report, &|stage| {
        if check_dialects(&mut stage.cx, parts).is_ok() {
            lower_together(stage, parts);
        }
    })
}

impl<'a> Part<'a> {
    fn lower(&mut self, entries: &'a [Entry]) {
        let stage = &mut self.stage;
        for entry in entries {
            let globals = stage.interface.globals.len();
            let bindings = lower_entry(stage, entry);
            let global = (globals..stage.interface.globals.len()).last().map(Global::new);
            self.declarations.push(Declared { entry, bindings, global });
            if stage.cx.report.is_full() {
                break;
            }
        }
    }

    fn section(&self) -> &'a Section {
        &self.stage.cx.sections[0]
    }
}

/// Lowers a declaration with any body, and returns the names that it binds.
fn lower_entry(stage: &mut Stage, entry: &Entry) -> Vec<Binding> {
    let mark = stage.scopes.mark();
    stage.cx.extensions = entry.extensions;
    stage.lower_item(&entry.item);
    stage.scopes.since(mark).to_vec()
}

/// Checks that the files have one stage and one profile.
fn check_dialects(cx: &mut Context, parts: &[Part]) -> Result<()> {
    let first = parts[0].section().tokens.start;
    for part in parts {
        let at = part.section().tokens.start;
        let own = &part.stage.cx;
        if own.stage != cx.stage {
            let [ours, theirs] = [own.stage, cx.stage].map(stage_name);
            error!(cx, at, "this {ours} shader cannot be joined with a {theirs} shader");
        } else if own.version.es != cx.version.es {
            error!(cx, at, "GLSL ES cannot be joined with desktop GLSL");
        } else {
            continue;
        }
        return Err(cx.also(first, "the other file starts here"));
    }
    Ok(())
}

fn lower_together<'a>(stage: &mut Stage<'a>, parts: &[Part<'a>]) {
    stage.cx.vulkan_memory_model = parts.iter().any(|part| part.stage.cx.vulkan_memory_model);
    let mut newest = stage.cx.version;
    let mut known = Known::default();
    for part in parts {
        stage.cx.sections = part.stage.cx.sections;
        stage.cx.version = part.stage.cx.version;
        newest.number = newest.number.max(stage.cx.version.number);
        stage.scopes.start_file();
        stage.interface.defaults = Defaults::default();
        stage.interface.constant_ids.clear();
        for declared in &part.declarations {
            // After a clash, the rest of the file would only stumble over the missing name.
            if known.add(stage, part, declared).is_err() {
                return;
            }
        }
    }
    stage.cx.version = newest;
    functions::resolve(stage);

    // Other modes merge as they are set, but each `spirv_execution_mode` adds an entry.
    let raw = &mut stage.interface.modes.raw;
    for mode in std::mem::take(raw) {
        if !raw.contains(&mode) {
            raw.push(mode);
        }
    }
}
