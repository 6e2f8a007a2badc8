//! The passes that a shader goes through before it is written, in order.
//!
//! Each pass is close to linear, and the number of rounds is fixed.

use std::convert::Infallible;

use raddle_ir::edit::with_function;
use raddle_ir::{Func, Function, Module, verify};

use super::Step::{Analyze, ForEach, If, IfChanged, Pipeline, Repeat};
use super::{Subject, pass, reporting_pass};
use crate::analysis::facts::{Declarations, Facts};
use crate::regions::Dialect;
use crate::structurize::add_hints;
use crate::transform::dead_code::aggressive::remove_dead_constructs;
use crate::transform::if_conversion::convert_selections;
use crate::transform::simplify::simplify_in;
use crate::transform::{inline, interface, merge_blocks, variables};
use crate::{promote_cheaply, remove_empty_accesses, remove_unreachable_code};

type Step = super::Step<Shader>;

/// What `-O` does. It optimizes the functions that the entry points reach, which may have any
/// control flow, and leaves them structured.
pub const OPTIMIZE: Step = Pipeline(
    "optimize",
    &[
        TRIM_INTERFACES,
        Analyze(Shader::keep_to_reachable_functions),
        // A function is cheaper to tidy once than in each copy, and its size decides on inlining.
        ForEach(Shader::select_function, &[If(Shader::is_at_callee, &[TIDY])]),
        INLINE,
        LOCALIZE_GLOBALS,
        ForEach(
            Shader::select_function,
            &[
                TIDY,
                // Folding makes indices constant and arms empty, so a second round may find more.
                Repeat(2, &[IfChanged(&SPLIT_AGGREGATES, &[PROMOTE, SIMPLIFY], &[PROMOTE]), PRUNE]),
                STRUCTURIZE,
                MERGE_BLOCKS,
            ],
        ),
    ],
);

/// Turns the locals of each function into values, folds constants and drops dead code. Calls,
/// variables in memory and the interface stay, and the control flow may have any shape.
pub const BUILD_SSA: Step =
    Pipeline("build-ssa", &[Analyze(Shader::gather_facts), PROMOTE, SIMPLIFY]);

/// Removes what a module from another compiler may hold, and the other passes do not expect.
pub const CLEAN_UP: Step = Pipeline("clean-up", &[UNREACHABLE_CODE, EMPTY_ACCESSES]);

const TIDY: Step = Pipeline("tidy", &[STRUCTURIZE, SPLIT_AGGREGATES, PROMOTE, SIMPLIFY, PRUNE]);
const PRUNE: Step = IfChanged(&PRUNE_BRANCHES, &[SIMPLIFY], &[]);
const PRUNE_BRANCHES: Step = Pipeline("prune-branches", &[IF_CONVERT, DEAD_CONSTRUCTS]);

/// Gives each function the merge hints that SPIR-V asks for. Valid hints are kept.
pub const STRUCTURIZE: Step = pass("structurize", |shader| {
    shader.each_function(|module, function| add_hints(&module.types, function, Dialect::SpirV));
});

const UNREACHABLE_CODE: Step =
    pass("unreachable-code", |shader| shader.each_body(remove_unreachable_code));
const EMPTY_ACCESSES: Step =
    pass("empty-accesses", |shader| shader.each_body(remove_empty_accesses));
const PROMOTE: Step = pass("promote", |shader| shader.each_body(promote_cheaply));
const MERGE_BLOCKS: Step =
    pass("merge-blocks", |shader| shader.each_body(merge_blocks::merge_blocks));
const TRIM_INTERFACES: Step = pass("trim-interfaces", |shader| {
    interface::trim_interfaces(&mut shader.module, shader.keeps_resources)
});
const SPLIT_AGGREGATES: Step =
    reporting_pass("split-aggregates", |shader| shader.changes_any(variables::split_aggregates));
const IF_CONVERT: Step = reporting_pass("if-convert", |shader| {
    shader.changes_any(|_, function| convert_selections(function))
});
const DEAD_CONSTRUCTS: Step =
    reporting_pass("dead-constructs", |shader| shader.changes_any(remove_dead_constructs));

const SIMPLIFY: Step = pass("simplify", |shader| {
    let facts = shader.take_facts();
    shader.each_function(|module, function| {
        simplify_in(function, Some(&mut Declarations { module, facts: &facts }));
    });
    shader.facts = Some(facts);
});

const INLINE: Step = pass("inline", |shader| {
    // The last root is visited first, so this keeps an order that is right already.
    let callees_first = shader.module.callees_first(shader.functions.iter().rev().copied());
    shader.functions = inline::inline(&mut shader.module, &callees_first);
});

const LOCALIZE_GLOBALS: Step = pass("localize-globals", |shader| {
    let facts = shader.take_facts();
    variables::localize_globals(&mut shader.module, &shader.functions, &facts.is_constant);
    shader.facts = Some(facts);
});

/// A module, and what its passes need to know.
pub struct Shader {
    /// The module as it is now.
    pub module: Module,
    /// The functions that passes work on. At first these are all.
    pub functions: Vec<Func>,
    /// Whether resources that no code names stay in the interface.
    pub keeps_resources: bool,
    /// The one function that a [`ForEach`] is at.
    selected: Option<Func>,
    facts: Option<Facts>,
}

impl Subject for Shader {
    type Error = Infallible;
    const STEPS: &'static [Step] = &[CLEAN_UP, OPTIMIZE, BUILD_SSA];

    fn module(&self) -> &Module {
        &self.module
    }

    /// The input's hints may be wrong, so hints are left to the structurizer, which checks its own.
    fn verify(&self) -> Result<(), verify::Error> {
        match self.selected {
            Some(func) => verify::verify_function(&self.module, func, false),
            None => verify::verify_code(&self.module),
        }
    }
}

impl Shader {
    /// A shader whose passes work on all of `module`.
    pub fn new(module: Module) -> Self {
        let functions = module.functions.keys().collect();
        Self { module, functions, keeps_resources: false, selected: None, facts: None }
    }

    /// The module after `pipeline`.
    pub fn after(mut self, pipeline: &Step) -> Module {
        pipeline.apply(&mut self);
        self.module
    }

    fn keep_to_reachable_functions(&mut self) {
        let entries = self.module.entry_points.iter().map(|entry| entry.function);
        self.functions = self.module.callees_first(entries);
        self.gather_facts();
    }

    fn gather_facts(&mut self) {
        self.facts = Some(Facts::new(&self.module, &self.functions));
    }

    /// A pass that runs by itself has no analysis before it, and gathers the facts here.
    fn take_facts(&mut self) -> Facts {
        self.facts.take().unwrap_or_else(|| Facts::new(&self.module, &self.functions))
    }

    fn select_function(&mut self, number: usize) -> bool {
        self.selected = self.functions.get(number).copied();
        self.selected.is_some()
    }

    fn is_at_callee(&self) -> bool {
        self.module.entry_points.iter().all(|entry| Some(entry.function) != self.selected)
    }

    /// Runs a pass that needs nothing but a function's own code.
    fn each_body(&mut self, pass: fn(&mut Function)) {
        self.each_function(|_, function| pass(function));
    }

    /// Runs a pass that reports whether it changed its function.
    fn changes_any(&mut self, pass: fn(&Module, &mut Function) -> bool) -> bool {
        let mut changed = false;
        self.each_function(|module, function| changed |= pass(module, function));
        changed
    }

    /// Runs a pass on the selected function, or on each.
    fn each_function(&mut self, mut pass: impl FnMut(&mut Module, &mut Function)) {
        let functions =
            if self.selected.is_some() { self.selected.as_slice() } else { &self.functions };
        for &func in functions {
            with_function(&mut self.module, func, &mut pass);
        }
    }
}
