//! Decides which stages there are, and which declarations each has in what order.
//!
//! This needs only syntax, so it is done once for all variants. What it changes, it adds to the
//! tree as new nodes, and so the rest of the front end sees ordinary declarations.

use std::ops::Range;

use raddle_diagnostic::Diagnostic;
use raddle_glsl_tables::availability::Extensions;
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::ExecutionModel;
use rustc_hash::FxHashMap;

use super::merge::Merger;
use crate::preprocess::{Section, Unit};
use crate::syntax::{
    At, Declaration, FunctionItem, Id, Item, ItemKind, Keyword, Keywords, Kind, MODULE_STAGES,
    Report, Role, Symbol, Tree, UNKNOWN_STAGE,
};

/// What one stage is made of.
pub(crate) struct Plan {
    pub(crate) stage: ExecutionModel,
    pub(crate) sections: Vec<Section>,
    pub(crate) entries: Vec<Entry>,
}

/// A declaration outside functions.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) item: Item,
    /// Its first token.
    pub(crate) start: At,
    /// Its position among the declarations as they were written. A shared declaration has the same
    /// rank in each stage.
    pub(crate) rank: u32,
    pub(crate) is_shared: bool,
    pub(crate) extensions: Extensions,
    /// For a function, the outputs that its body declares.
    pub(crate) outputs: Vec<LocalOutput>,
    /// The tokens of the declarations that have been merged into it or hoisted to it.
    pub(crate) others: Vec<Range<At>>,
    /// The variable constants that it names; see [`dependence`](super::dependence).
    pub(crate) variables: Vec<Symbol>,
}

impl Entry {
    /// The ranges of tokens that it is made from.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = Range<usize>> {
        let all = std::iter::once(self.start..self.item.end).chain(self.others.iter().cloned());
        all.map(|range| range.start as usize..range.end as usize)
    }
}

/// An output that is declared inside a function.
#[derive(Clone, Copy)]
pub(crate) struct LocalOutput {
    /// Its declaration as a global, with no other variable and no initializer.
    pub(crate) declaration: Id<Declaration>,
    /// The token after its initializer, from which on its name means it.
    pub(crate) visible_from: At,
}

/// The plans of the stages that are emitted, in the order of the pipeline.
pub(crate) fn plans(unit: &Unit, tree: &mut Tree, report: &mut Report) -> Vec<Plan> {
    let mut plans = if unit.is_module() {
        module_plans(unit, tree, report)
    } else {
        file_plans(unit, tree, report)
    };
    sort_by_key(&mut plans, |plan| MODULE_STAGES.iter().position(|row| row.0 == plan.stage));

    let find = |stage| plans.iter().find(|plan| plan.stage == stage);
    if let (Some(_), Some(mesh)) = (find(ExecutionModel::Vertex), find(ExecutionModel::MeshEXT)) {
        let message = "no pipeline has both a vertex and a mesh stage; \
                       the fragment stage is linked to this one";
        let at = unit.tokens[mesh.sections[mesh.sections.len() - 1].tokens.start as usize];
        unit.warn(report, at, message);
    }
    plans
}

/// A plan for each stage of a module that has a `main`.
fn module_plans(unit: &Unit, tree: &mut Tree, report: &mut Report) -> Vec<Plan> {
    let outputs = local_outputs(tree);
    let plan = |&(stage, _)| module_stage(unit, tree, stage, &outputs, report);
    let plans: Vec<_> = MODULE_STAGES.iter().filter_map(plan).collect();
    if plans.is_empty() && !report.has_errors() {
        let message = "no stage of the module has a `void main()`";
        report.error(Diagnostic::error(unit.sources.span(0, 0), message));
    }
    plans
}

/// A plan for each plain shader.
fn file_plans(unit: &Unit, tree: &Tree, report: &mut Report) -> Vec<Plan> {
    let mut plans = Vec::<Plan>::new();
    for (index, section) in unit.sections.iter().enumerate() {
        let first = unit.tokens[section.tokens.start as usize];
        let Some(stage) = section.stage else {
            unit.error(report, first, UNKNOWN_STAGE);
            continue;
        };
        if plans.iter().any(|plan| plan.stage == stage) {
            unit.error(report, first, "another of the files that are linked has this stage");
        }
        plans.push(Plan {
            stage,
            sections: vec![section.clone()],
            entries: entries(unit, tree, &[index]),
        });
    }
    plans
}

/// The declarations of these sections, as they are written.
fn entries(unit: &Unit, tree: &Tree, sections: &[usize]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for &index in sections {
        let mut start = unit.sections[index].tokens.start;
        let is_shared = unit.sections[index].stage.is_none();
        for &item in tree.items.iter(tree.sections[index]) {
            let rank = entries.len() as u32;
            let extensions = unit.extensions_at(item.end);

            entries.push(Entry {
                item,
                start,
                rank,
                is_shared,
                extensions,
                outputs: Vec::new(),
                others: Vec::new(),
                variables: Vec::new(),
            });
            start = item.end + 1;
        }
    }
    entries
}

/// The declarations of a plain file, taken apart so that each can be merged with another file's.
pub(crate) fn separate_entries(
    unit: &Unit,
    tree: &mut Tree,
    section: usize,
    report: &mut Report,
) -> Vec<Entry> {
    let entries = entries(unit, tree, &[section]);
    Merger { unit, tree, report }.separate(entries)
}

/// The `out` declarations in each function that has any, by the function's token.
fn local_outputs(tree: &Tree) -> FxHashMap<At, Vec<Item>> {
    // The tree lists a function right after the declarations in its body.
    let mut outputs = FxHashMap::default();
    let mut recent = Vec::new();
    for &item in tree.items.all() {
        match item.kind {
            ItemKind::Variables(declaration)
                if tree.declarations[declaration].qualifiers.keywords.has(Keyword::Out) =>
            {
                recent.push(item)
            }
            ItemKind::Function(_) => {
                let inside = recent
                    .iter()
                    .rev()
                    .take_while(|output| (item.at..item.end).contains(&output.at))
                    .count();
                if inside > 0 {
                    outputs.insert(item.at, recent.split_off(recent.len() - inside));
                }
            }
            _ => {}
        }
    }
    outputs
}

/// The plan for one stage of a module, if that has a `main`. It has the shared sections, and then
/// the sections of that stage.
fn module_stage(
    unit: &Unit,
    tree: &mut Tree,
    stage: ExecutionModel,
    outputs: &FxHashMap<At, Vec<Item>>,
    report: &mut Report,
) -> Option<Plan> {
    let sections_of =
        |stage| (0..unit.sections.len()).filter(move |&index| unit.sections[index].stage == stage);
    // The first stage checks the shared sections, in case no stage is emitted.
    if stage != MODULE_STAGES[0].0 && sections_of(Some(stage)).next().is_none() {
        return None;
    }
    let sections: Vec<_> = sections_of(None).chain(sections_of(Some(stage))).collect();
    let mut entries = entries(unit, tree, &sections);
    let main = unit.symbols.find("main");
    let mut has_main = false;
    let mut declaring = FxHashMap::<_, Vec<usize>>::default();
    let mut merger = Merger { unit, tree, report };
    for index in 0..entries.len() {
        let Entry { item, is_shared, .. } = entries[index];
        let own = outputs.get(&item.at).map_or(&[][..], Vec::as_slice);
        if is_shared {
            if stage == MODULE_STAGES[0].0 {
                merger.check_shared(own.first().unwrap_or(&item), main);
            }
            continue;
        }
        let ItemKind::Function(function @ FunctionItem { body: Some(_), .. }) = item.kind else {
            continue;
        };
        has_main |= Some(function.name) == main;
        if function.role == Role::Final && own.is_empty() {
            continue;
        }
        // The bodies that are replaced declare nothing, unless `super` still leads to them.
        let chain = declaring.entry(merger.spelling(&function)).or_default();
        if function.role == Role::Override && !calls_super(unit, &item, function.name) {
            chain.drain(..).for_each(|replaced| entries[replaced].outputs.clear());
        }
        chain.push(index);
        own.iter().for_each(|item| merger.hoist(item, &mut entries[index]));
    }
    let sections = sections.into_iter().map(|index| unit.sections[index].clone()).collect();
    has_main.then(|| Plan { stage, sections, entries: merger.merge(entries) })
}

/// Whether the function `name`, which `item` defines, has `super.name(` in it.
fn calls_super(unit: &Unit, item: &Item, name: Symbol) -> bool {
    let Some(word) = unit.symbols.find("super") else { return false };
    unit.tokens[item.at as usize..item.end as usize].array_windows().any(
        |[first, dot, callee, open]| {
            (first.symbol, dot.kind, callee.symbol, open.kind)
                == (word, Kind::Dot, name, Kind::LeftParen)
        },
    )
}

impl Merger<'_> {
    /// Reports a declaration that only a stage can have, if it is in the shared section.
    fn check_shared(&mut self, item: &Item, main: Option<Symbol>) {
        const VARYING: Keywords =
            Keywords::of(&[Keyword::In, Keyword::Out, Keyword::Attribute, Keyword::Varying]);
        let keywords = match item.kind {
            ItemKind::Variables(declaration) => {
                self.tree.declarations[declaration].qualifiers.keywords
            }
            ItemKind::Block(block) => block.qualifiers.keywords,
            _ => Keywords::NONE,
        };
        let what = match item.kind {
            ItemKind::Function(function) if Some(function.name) == main => "`main`",
            _ if keywords.has_any(VARYING) => "an input or output",
            _ => return,
        };
        self.error(item.at, format!("the shared section cannot declare {what}"));
        self.report.note("start a stage first, as with `#pragma MSP stage(fragment)`");
    }

    /// What identifies a function as far as syntax tells: its name, and the name and number of
    /// dimensions of each parameter's type.
    fn spelling(&self, function: &FunctionItem) -> (Symbol, Vec<(Symbol, usize)>) {
        let parameter = |declaration: &Declaration| {
            let ty = &self.tree.types[declaration.ty];
            let names = self.tree.declarators.iter(declaration.declarators);
            let dimensions = ty.dimensions.len()
                + names.map(|declarator| declarator.dimensions.len()).sum::<usize>();
            (self.unit.tokens[ty.at as usize].symbol, dimensions)
        };
        (function.name, self.tree.declarations.iter(function.parameters).map(parameter).collect())
    }
}
