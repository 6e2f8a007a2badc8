//! Finds what the constants with an id can change, by the names that each declaration mentions.
//!
//! A constant is *shaping* if it may bear on a type, a layout or the first value of a variable. The
//! other constants with an id, and those that follow from them, are *variable*: they change nothing
//! but the bodies that name them. So variants that agree on the shaping ones share all the rest.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::plan::{Entry, Plan};
use crate::ast::{ItemKind, Tree, TypeKind};
use crate::preprocess::Unit;
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::word::Keyword;

/// Fills in the [`Entry::variables`], and returns the shaping constants among those with an id.
pub(super) fn analyze(
    unit: &Unit,
    tree: &Tree,
    plans: &mut [Plan],
    with_ids: &FxHashSet<Symbol>,
) -> Vec<Symbol> {
    let names = |range: Range<usize>| {
        unit.tokens[range].iter().filter(|it| it.kind == Kind::Identifier).map(|it| it.symbol)
    };
    let mut shaping = Vec::new();
    for Plan { entries, .. } in plans.iter_mut().filter(|_| !with_ids.is_empty()) {
        let mut is_shaping = unit.symbols.side_table(false);
        // What an entry names was declared before it.
        for entry in entries.iter().rev() {
            if constants(tree, entry).is_some_and(|mut all| !all.any(|it| is_shaping[it])) {
                continue;
            }
            for mut range in entry.tokens() {
                if matches!(entry.item.kind, ItemKind::Function(_))
                    && range.start == entry.start as usize
                {
                    let body = (entry.item.at as usize..range.end)
                        .find(|&it| unit.tokens[it].kind == Kind::LeftBrace);
                    range.end = body.unwrap_or(range.end);
                }
                names(range).for_each(|name| is_shaping[name] = true);
            }
        }
        let mut is_variable = unit.symbols.side_table(false);
        with_ids.iter().for_each(|&name| is_variable[name] = !is_shaping[name]);
        shaping.extend(with_ids.iter().filter(|&&name| is_shaping[name]));
        for entry in entries {
            entry.variables =
                entry.tokens().flat_map(names).filter(|&name| is_variable[name]).collect();
            entry.variables.sort_unstable();
            entry.variables.dedup();
            if !entry.variables.is_empty() {
                let declared: Vec<_> = constants(tree, entry).into_iter().flatten().collect();
                declared.into_iter().for_each(|name| is_variable[name] = true);
            }
        }
    }
    shaping.sort_unstable();
    shaping.dedup();
    shaping
}

/// The names of an entry that declares nothing but constants.
pub(crate) fn constants<'a>(
    tree: &'a Tree,
    entry: &Entry,
) -> Option<impl Iterator<Item = Symbol> + use<'a>> {
    let ItemKind::Variables(declaration) = entry.item.kind else { return None };
    let declaration = &tree.declarations[declaration];
    let defines_struct = matches!(tree.types[declaration.ty].kind, TypeKind::Struct(..));
    (declaration.qualifiers.keywords.has(Keyword::Const) && !defines_struct)
        .then(|| tree.declarators.iter(declaration.declarators).map(|it| it.name))
}
