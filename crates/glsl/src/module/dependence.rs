//! Finds what the constants with an id can change, by the names that each declaration mentions.
//!
//! A constant is *shaping* if it may bear on a type, a layout or the first value of a variable. The
//! other constants with an id, and those that follow from them, are *variable*: they change nothing
//! but the bodies that name them. So variants that agree on the shaping ones share all the rest.

use raddle_ir::entity::Table;

use super::plan::{Entry, Plan};
use crate::preprocess::Unit;
use crate::syntax::{ItemKind, Keyword, Kind, Symbol, Tree, TypeKind};

/// Fills in the [`Entry::variables`], and returns the shaping constants among those `with_ids`.
pub(crate) fn analyze(
    unit: &Unit,
    tree: &Tree,
    plans: &mut [Plan],
    with_ids: &[Symbol],
) -> Vec<Symbol> {
    if with_ids.is_empty() {
        return Vec::new();
    }
    let mut shapes_some_stage = unit.symbols.side_table(false);
    for plan in plans {
        let is_shaping = shaping_names(unit, tree, &plan.entries);
        let mut is_variable = unit.symbols.side_table(false);
        for &name in with_ids {
            is_variable[name] = !is_shaping[name];
            shapes_some_stage[name] |= is_shaping[name];
        }
        for entry in &mut plan.entries {
            entry.variables = variable_names(unit, entry, &mut is_variable);
            // A constant that is computed from a variable one is variable too.
            if !entry.variables.is_empty()
                && let Some(names) = constant_names(tree, entry)
            {
                names.for_each(|name| is_variable[name] = true);
            }
        }
    }
    with_ids.iter().copied().filter(|&name| shapes_some_stage[name]).collect()
}

/// The names that are mentioned outside function bodies, other than by constants that shape
/// nothing.
fn shaping_names(unit: &Unit, tree: &Tree, entries: &[Entry]) -> Table<Symbol, bool> {
    let mut is_shaping = unit.symbols.side_table(false);
    // An entry names only what was declared before it, so one pass backwards finds everything.
    for entry in entries.iter().rev() {
        if constant_names(tree, entry).is_some_and(|mut names| !names.any(|name| is_shaping[name]))
        {
            continue;
        }
        for mut range in entry.tokens() {
            if matches!(entry.item.kind, ItemKind::Function(_))
                && range.start == entry.start as usize
            {
                let is_body = |&at: &usize| unit.tokens[at].kind == Kind::LeftBrace;
                range.end = (entry.item.at as usize..range.end).find(is_body).unwrap_or(range.end);
            }
            for token in &unit.tokens[range] {
                is_shaping[token.symbol] |= token.kind == Kind::Identifier;
            }
        }
    }
    is_shaping
}

/// The variable constants that an entry names, each once.
fn variable_names(
    unit: &Unit,
    entry: &Entry,
    is_variable: &mut Table<Symbol, bool>,
) -> Vec<Symbol> {
    let mut names = Vec::new();
    for range in entry.tokens() {
        for token in &unit.tokens[range] {
            // Clearing the flag for now keeps a name from being listed twice.
            if token.kind == Kind::Identifier && std::mem::take(&mut is_variable[token.symbol]) {
                names.push(token.symbol);
            }
        }
    }
    for &name in &names {
        is_variable[name] = true;
    }
    names
}

/// The names that an entry declares, if it declares nothing but constants.
pub(crate) fn constant_names<'a>(
    tree: &'a Tree,
    entry: &Entry,
) -> Option<impl Iterator<Item = Symbol> + use<'a>> {
    let ItemKind::Variables(declaration) = entry.item.kind else { return None };
    let declaration = &tree.declarations[declaration];
    let defines_struct = matches!(tree.types[declaration.ty].kind, TypeKind::Struct(..));
    (declaration.qualifiers.keywords.has(Keyword::Const) && !defines_struct)
        .then(|| tree.declarators.iter(declaration.declarators).map(|declarator| declarator.name))
}
