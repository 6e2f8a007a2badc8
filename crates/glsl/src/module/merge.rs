//! Merges the declarations of one global into the first, and drops repeated structs and blocks.
//!
//! A module may declare again what it imports, to change a default or add a qualifier. Merging adds
//! new nodes to the tree, so lowering sees one ordinary declaration.

use std::ops::{Range, RangeInclusive};

use raddle_glsl_tables::availability::Extensions;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Entry, LocalOutput};
use crate::preprocess::Unit;
use crate::syntax::{
    At, Declaration, Declarator, EXCLUSIVE, Expression, ExpressionKind, Id, Item, ItemKind,
    Keyword, Keywords, Kind, List, Qualifiers, Report, STORAGE, Symbol, Token, Tree, TypeKind,
    TypeName,
};

pub(super) struct Merger<'a> {
    pub(super) unit: &'a Unit<'a>,
    pub(super) tree: &'a mut Tree,
    pub(super) report: &'a mut Report,
}

/// One declaration of one variable.
#[derive(Clone, Copy)]
struct Variable {
    qualifiers: Qualifiers,
    ty: Id<TypeName>,
    declarator: Declarator,
    extensions: Extensions,
    /// Where the qualifiers and type start and end, and where its own declarator ends.
    tokens: [At; 3],
}

impl Variable {
    fn tokens(&self) -> [Range<At>; 2] {
        [self.tokens[0]..self.tokens[1], self.declarator.at..self.tokens[2]]
    }
}

impl Merger<'_> {
    pub(super) fn merge(&mut self, entries: Vec<Entry>) -> Vec<Entry> {
        let entries = self.drop_repeated_types(entries);

        // Find the variables that are declared more than once.
        let mut declared = FxHashMap::<Symbol, Vec<Variable>>::default();
        for entry in &entries {
            for output in &entry.outputs {
                let variable = self.variables(output.declaration, entry)[0];
                declared.entry(variable.declarator.name).or_insert_with(|| vec![variable]);
            }
            if let ItemKind::Variables(declaration) = entry.item.kind {
                for variable in self.variables(declaration, entry) {
                    declared.entry(variable.declarator.name).or_default().push(variable);
                }
            }
        }
        declared.retain(|_, all| all.len() > 1);
        if declared.is_empty() {
            return entries;
        }

        // Replace the first declaration of each by the merged one, and drop the others.
        let mut merged = Vec::with_capacity(entries.len());
        for mut entry in entries {
            // The declaration that stands for this one, unless an earlier one has taken its place.
            let resolve = |this: &mut Self, variable: Variable| match declared
                .get(&variable.declarator.name)
            {
                Some(all) => {
                    (all[0].declarator.at == variable.declarator.at).then(|| this.unite(all))
                }
                None => Some(variable),
            };
            // The tokens of the declarations that are merged into this one.
            let later = |variable: &Variable| {
                let all = declared
                    .get(&variable.declarator.name)
                    .filter(|all| all[0].declarator.at == variable.declarator.at);
                let mut tokens = Vec::new();
                for other in all.map_or(&[][..], |all| &all[1..]) {
                    tokens.extend_from_slice(&other.tokens());
                }
                tokens
            };
            for index in 0..entry.outputs.len() {
                let variable = self.variables(entry.outputs[index].declaration, &entry)[0];
                entry.others.append(&mut later(&variable));
                let variable = resolve(self, variable).unwrap_or(variable);
                entry.outputs[index].declaration = self.declaration(variable);
            }
            let variables = match entry.item.kind {
                ItemKind::Variables(declaration) => self.variables(declaration, &entry),
                _ => Vec::new(),
            };
            if variables.iter().all(|variable| !declared.contains_key(&variable.declarator.name)) {
                merged.push(entry);
                continue;
            }
            if !self.can_split(&variables) {
                continue;
            }
            for variable in variables {
                let Some(variable) = resolve(self, variable) else { continue };
                let kind = ItemKind::Variables(self.declaration(variable));
                let [shared, Range { start, end }] = variable.tokens();
                let item = Item { kind, end, ..entry.item };
                let mut others = later(&variable);
                others.push(shared);
                merged.push(Entry {
                    item,
                    start,
                    others,
                    extensions: variable.extensions,
                    ..entry.clone()
                });
            }
        }
        merged
    }

    /// Gives a function's entry the outputs of a declaration in its body.
    pub(super) fn hoist(&mut self, item: &Item, entry: &mut Entry) {
        let ItemKind::Variables(declaration) = item.kind else { return };
        let variables = self.variables(declaration, entry);
        if !self.can_split(&variables) {
            return;
        }
        let clauses =
            self.tree.clauses.iter(self.tree.declarations[declaration].qualifiers.clauses);
        let mut start = clauses.map(|clause| clause.at).fold(item.at, At::min);
        let ends = variables.iter().skip(1).map(|next| next.declarator.at).chain([item.end]);
        for (variable, visible_from) in variables.iter().zip(ends) {
            let declarator = Declarator { initializer: None, ..variable.declarator };
            let declaration = self.declaration(Variable { declarator, ..*variable });
            entry.outputs.push(LocalOutput { declaration, visible_from });
            let value = (declarator.at..visible_from)
                .find(|&at| self.unit.tokens[at as usize].kind == Kind::Assign);
            entry
                .others
                .push(std::mem::replace(&mut start, visible_from)..value.unwrap_or(visible_from));
        }
    }

    /// Whether a declaration can be split into one for each variable. It cannot if it defines a
    /// struct, since each part would then define another type.
    fn can_split(&mut self, variables: &[Variable]) -> bool {
        let [first, _, ..] = variables else { return true };
        let at = self.tree.types[first.ty].at;
        let can_split = !self.defines_struct(first);
        if !can_split {
            self.error(
                at,
                "declare this struct by itself, with a name, before its variables".into(),
            );
        }
        can_split
    }

    fn variables(&self, declaration: Id<Declaration>, entry: &Entry) -> Vec<Variable> {
        let Declaration { qualifiers, ty, declarators } = self.tree.declarations[declaration];
        let declarators = self.tree.declarators.iter(declarators);
        let first = declarators.clone().next().map_or(entry.start, |declarator| declarator.at);
        let ends = declarators.clone().skip(1).map(|next| next.at).chain([entry.item.end]);
        let variable = |(&declarator, end)| Variable {
            qualifiers,
            ty,
            declarator,
            extensions: entry.extensions,
            tokens: [entry.start, first, end],
        };
        declarators.zip(ends).map(variable).collect()
    }

    fn declaration(&mut self, variable: Variable) -> Id<Declaration> {
        let Variable { qualifiers, ty, declarator, .. } = variable;
        let mut declarators = List::default();
        self.tree.declarators.append(&mut declarators, declarator);
        self.tree.declarations.add(Declaration { qualifiers, ty, declarators })
    }

    /// Joins the declarations of one variable. Where they differ, the later one wins.
    fn unite(&mut self, all: &[Variable]) -> Variable {
        const CLASS: Keywords = STORAGE.or(Keywords::of(&[Keyword::Const]));
        let mut merged = all[0];
        for later in &all[1..] {
            let old = merged.qualifiers.keywords;
            let new = later.qualifiers.keywords;
            if old.and(CLASS) != new.and(CLASS) {
                let spell = |keywords: Keywords| match keywords.and(CLASS).first() {
                    Some(keyword) => format!("`{}`", keyword.text()),
                    None => "no storage qualifier".into(),
                };
                let name = self.unit.symbols.text(later.declarator.name);
                let message = format!(
                    "`{name}` is declared again with {}, but had {}",
                    spell(new),
                    spell(old)
                );
                self.conflict(later.declarator.at, message, merged.declarator.at);
                continue;
            }
            let replaced = EXCLUSIVE.into_iter().filter(|&group| new.has_any(group));
            merged.qualifiers.keywords = replaced.fold(old, Keywords::without).or(new);
            merged.extensions = merged.extensions.or(later.extensions);
            // `[]` without a value leaves the size as it was.
            let before = self.dimensions(&merged);
            let after = self.dimensions(later);
            let keeps_size = later.declarator.initializer.is_none() && before.len() == after.len();
            let mut dimensions = List::default();
            for (index, size) in after.into_iter().enumerate() {
                let is_open = keeps_size && matches!(size.kind, ExpressionKind::Missing);
                self.tree
                    .expressions
                    .append(&mut dimensions, if is_open { before[index] } else { size });
            }
            let ty = TypeName { dimensions: List::default(), ..self.tree.types[later.ty] };
            let initializer = later.declarator.initializer.or(merged.declarator.initializer);
            merged.ty = self.tree.types.add(ty);
            merged.declarator = Declarator { dimensions, initializer, ..merged.declarator };
        }

        // Of the layout qualifiers with one name, keep the last.
        let mut clauses = Vec::new();
        for variable in all {
            self.tree
                .clauses
                .iter(variable.qualifiers.clauses)
                .for_each(|&clause| clauses.push(clause));
        }
        let mut seen = FxHashSet::default();
        clauses.reverse();
        // A `spirv_` keyword may stand many times.
        clauses.retain(|clause| {
            self.unit.tokens[clause.at as usize].kind != Kind::Identifier
                || seen.insert(clause.name)
        });
        merged.qualifiers.clauses = List::default();
        for clause in clauses.into_iter().rev() {
            self.tree.clauses.append(&mut merged.qualifiers.clauses, clause);
        }
        merged
    }

    /// The sizes of a variable, the outermost first, wherever they are written.
    fn dimensions(&self, variable: &Variable) -> Vec<Expression> {
        let mut sizes = Vec::new();
        for list in [variable.declarator.dimensions, self.tree.types[variable.ty].dimensions] {
            self.tree.expressions.iter(list).for_each(|&size| sizes.push(size));
        }
        sizes
    }

    /// Keeps the first definition of each struct and block. That of a struct becomes an entry of
    /// its own, since the variables that are declared with it may move.
    fn drop_repeated_types(&mut self, entries: Vec<Entry>) -> Vec<Entry> {
        let mut kept = Vec::with_capacity(entries.len());
        let mut defined = FxHashMap::<_, (At, _)>::default();
        for entry in entries {
            let Item { at, end, kind } = entry.item;
            let mut is_new =
                |this: &mut Self, key: (Symbol, Keywords), at: At, tokens: RangeInclusive<At>| {
                    let Some((first, earlier)) = defined.get(&key).cloned() else {
                        return defined.insert(key, (at, tokens)).is_none();
                    };
                    if !this.spelt(earlier).eq(this.spelt(tokens)) {
                        let name = this.unit.symbols.text(key.0);
                        this.conflict(
                            at,
                            format!("`{name}` can be declared again only unchanged"),
                            first,
                        );
                    }
                    false
                };
            if let ItemKind::Block(block) = kind
                && !is_new(
                    self,
                    (block.name, block.qualifiers.keywords.and(STORAGE)),
                    at,
                    entry.start..=end,
                )
            {
                continue;
            }
            if let Some((name, at)) = self.defined_struct(&entry) {
                let (alone, variables) = self.split_struct(entry, name);
                if is_new(self, (name, Keywords::NONE), at + 1, at..=self.closing_brace(at)) {
                    kept.push(alone);
                }
                kept.extend(variables);
            } else {
                kept.push(entry);
            }
        }
        kept
    }

    /// The name and the first token of the struct that an entry defines, if that has a name.
    fn defined_struct(&self, entry: &Entry) -> Option<(Symbol, At)> {
        let ItemKind::Variables(declaration) = entry.item.kind else { return None };
        match self.tree.types[self.tree.declarations[declaration].ty] {
            TypeName { at, kind: TypeKind::Struct(name, _), .. } if name != Symbol::NONE => {
                Some((name, at))
            }
            _ => None,
        }
    }

    /// Makes the definition of the struct `name` one entry, and any variables of it another.
    fn split_struct(&mut self, entry: Entry, name: Symbol) -> (Entry, Option<Entry>) {
        let ItemKind::Variables(declaration) = entry.item.kind else { return (entry, None) };
        let whole = self.tree.declarations[declaration];
        let alone = Declaration {
            qualifiers: Qualifiers::default(),
            declarators: List::default(),
            ..whole
        };
        let alone = self.entry_with(&entry, alone);
        if whole.declarators.is_empty() {
            return (alone, None);
        }
        let ty = TypeName { kind: TypeKind::Named(name), ..self.tree.types[whole.ty] };
        let ty = self.tree.types.add(ty);
        (alone, Some(self.entry_with(&entry, Declaration { ty, ..whole })))
    }

    fn entry_with(&mut self, entry: &Entry, declaration: Declaration) -> Entry {
        let kind = ItemKind::Variables(self.tree.declarations.add(declaration));
        Entry { item: Item { kind, ..entry.item }, ..entry.clone() }
    }

    /// Gives each named struct and each variable an entry of its own. The variables of a struct
    /// without a name stay together.
    pub(super) fn separate(&mut self, entries: Vec<Entry>) -> Vec<Entry> {
        let mut separate = Vec::with_capacity(entries.len());
        for mut entry in entries {
            if let Some((name, _)) = self.defined_struct(&entry)
                && let (alone, Some(variables)) = self.split_struct(entry.clone(), name)
            {
                separate.push(alone);
                entry = variables;
            }
            let variables = match entry.item.kind {
                ItemKind::Variables(declaration) => self.variables(declaration, &entry),
                _ => Vec::new(),
            };
            if variables.len() < 2 || self.defines_struct(&variables[0]) {
                separate.push(entry);
                continue;
            }
            for variable in variables {
                let kind = ItemKind::Variables(self.declaration(variable));
                separate.push(Entry { item: Item { kind, ..entry.item }, ..entry.clone() });
            }
        }
        separate
    }

    fn defines_struct(&self, variable: &Variable) -> bool {
        matches!(self.tree.types[variable.ty].kind, TypeKind::Struct(..))
    }

    /// The text of these tokens, without any empty declarations before them.
    fn spelt(&self, tokens: RangeInclusive<At>) -> impl Iterator<Item = &str> {
        let tokens = tokens.map(|at| self.unit.tokens[at as usize]);
        tokens
            .skip_while(|token| token.kind == Kind::Semicolon)
            .map(|token: Token| token.text(&self.unit.symbols))
    }

    /// The `}` that closes the first `{` from the token `at` on.
    fn closing_brace(&self, at: At) -> At {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += i32::from(token.kind == Kind::LeftBrace)
                - i32::from(token.kind == Kind::RightBrace);
            token.kind == Kind::RightBrace && depth == 0
        };
        at + self.unit.tokens[at as usize..].iter().position(closes).unwrap_or(0) as At
    }

    pub(super) fn error(&mut self, at: At, message: String) {
        self.unit.error(self.report, self.unit.tokens[at as usize], message);
    }

    fn conflict(&mut self, at: At, message: String, first: At) {
        self.error(at, message);
        self.unit.also(self.report, first, "it was first declared here");
    }
}
