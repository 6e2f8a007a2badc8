//! Makes one of the types, variables and blocks that several files declare.
//!
//! The first file to declare a thing lowers it. In the later ones, its names are only bound again,
//! and the declaration can add no more than a size or an initializer. Structs that differ stay
//! apart, since a file may keep a type to itself.

use raddle_ir::Type;
use raddle_ir::spirv::StorageClass;
use rustc_hash::FxHashMap;

use super::agreement::{Side, constant_id, have_same_type, variable_difference};
use super::{Declared, Part, lower_entry};
use crate::context::Context;
use crate::emit::Need;
use crate::linkage::Alone;
use crate::scope::{Binding, Meaning};
use crate::stage::Stage;
use crate::syntax::{At, Declarator, ItemKind, Reported, Result, Symbol};
use crate::value::{Place, Root, Rvalue, Term};

/// What the files so far have declared.
#[derive(Default)]
pub(super) struct Known<'p, 'a> {
    types: FxHashMap<Symbol, Vec<KnownType<'p, 'a>>>,
    variables: FxHashMap<Identity, KnownVariable<'p, 'a>>,
    /// The token that first bound each name of a variable, constant or member of an unnamed block.
    names: FxHashMap<Symbol, At>,
}

struct KnownType<'p, 'a> {
    /// The type as its file has it alone.
    side: Side<'p, 'a, Type>,
    at: At,
    joined: Type,
}

struct KnownVariable<'p, 'a> {
    side: Side<'p, 'a, &'p Declared<'a>>,
    /// What its names stand for in the joined stage.
    joined: Vec<Term>,
}

/// What makes declarations in two files declare the same thing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Variable(Symbol),
    Block(Symbol, StorageClass),
}

/// The variables and constants among some bindings.
pub(super) fn terms(bindings: &[Binding]) -> impl Iterator<Item = (&Binding, Term)> {
    bindings.iter().filter_map(|binding| match binding.meaning {
        Meaning::Term(term) => Some((binding, term)),
        _ => None,
    })
}

impl<'p, 'a> Known<'p, 'a> {
    /// Adds a declaration of `part` to the joined stage.
    pub(super) fn add(
        &mut self,
        stage: &mut Stage<'a>,
        part: &'p Part<'a>,
        declared: &'p Declared<'a>,
    ) -> Result<()> {
        stage.cx.extensions = declared.entry.extensions;
        let has_own_types = self.share_types(stage, part, declared)?;
        let side = Side { part, of: declared };
        match identity(part, declared) {
            Some(identity) => match self.variables.get(&identity) {
                Some(known) => share_variable(stage, side, known)?,
                None => {
                    let bindings = self.lower(stage, side)?;
                    let joined = terms(&bindings).map(|(_, term)| term).collect();
                    self.claim_names(&mut stage.cx, declared)?;
                    self.variables.insert(identity, KnownVariable { side, joined });
                }
            },
            None if repeats_size(stage, declared) => {}
            None if has_own_types => _ = self.lower(stage, side)?,
            None => {}
        }
        stage.cx.report.check()
    }

    /// Lowers a declaration that no earlier file has, and remembers the types that it names.
    fn lower(
        &mut self,
        stage: &mut Stage<'a>,
        Side { part, of: declared }: Side<'p, 'a, &'p Declared<'a>>,
    ) -> Result<Vec<Binding>> {
        let bindings = lower_entry(stage, declared.entry);
        stage.cx.report.check()?;
        for &Binding { name, at, meaning, .. } in &bindings {
            if let (Meaning::Type(joined), Some(&Meaning::Type(alone))) =
                (meaning, part.stage.scopes.meaning(name))
            {
                let side = Side { part, of: alone };
                self.types.entry(name).or_default().push(KnownType { side, at, joined });
            }
        }
        Ok(bindings)
    }

    /// Binds the types that a declaration names to equal ones of earlier files. Returns whether
    /// anything but those, and any variables, is left to lower.
    fn share_types(&self, stage: &mut Stage, part: &Part, declared: &Declared) -> Result<bool> {
        // The definition of a buffer reference binds nothing if it has been declared ahead.
        let names = match declared.entry.item.kind {
            ItemKind::Block(block) => vec![(block.name, declared.entry.item.at)],
            _ => declared.bindings.iter().map(|binding| (binding.name, binding.at)).collect(),
        };
        let mut has_own = names.is_empty();
        for (name, at) in names {
            let Some(&Meaning::Type(ty)) = part.stage.scopes.meaning(name) else {
                has_own = true;
                continue;
            };
            let namesakes = self.types.get(&name).map_or(&[][..], Vec::as_slice);
            let mut earlier = namesakes.iter().filter(|it| !std::ptr::eq(it.side.part, part));
            let side = Side { part, of: ty };
            if let Some(known) = earlier.clone().find(|known| have_same_type(side, known.side)) {
                stage.scopes.bind(name, at, Meaning::Type(known.joined));
                continue;
            }
            // The types that hold a reference compare it by its name, which must so mean one thing.
            let is_reference = |side: Side<Type>| side.part.stage.types.is_reference(side.of);
            if let Some(rival) = earlier.find(|it| is_reference(it.side) && is_reference(side)) {
                return Err(clash(&mut stage.cx, name, at, "other members", rival.at));
            }
            has_own = true;
        }
        Ok(has_own)
    }

    /// Checks that no member of a new block without an instance has the name of another global.
    fn claim_names(&mut self, cx: &mut Context, declared: &Declared) -> Result<()> {
        let has_members = match declared.entry.item.kind {
            ItemKind::Block(block) if block.instance.is_some() => return Ok(()),
            kind => matches!(kind, ItemKind::Block(_)),
        };
        for (&Binding { name, at, .. }, _) in terms(&declared.bindings) {
            let first = *self.names.entry(name).or_insert(at);
            if first != at && has_members {
                error!(cx, at, "another file declares `{}` outside this block", cx.text(name));
                return Err(cx.also(first, "it is here"));
            }
        }
        Ok(())
    }
}

/// What a declaration is known by, if it declares a variable, a constant or a block with memory.
fn identity(part: &Part, declared: &Declared) -> Option<Identity> {
    let Stage { types, interface, .. } = &part.stage;
    match declared.entry.item.kind {
        ItemKind::Variables(_) => {
            terms(&declared.bindings).next().map(|(binding, _)| Identity::Variable(binding.name))
        }
        ItemKind::Block(block) => {
            Some(Identity::Block(block.name, interface.class_of(types, declared.global?)))
        }
        _ => None,
    }
}

/// Whether a declaration only gives a size to an array that an earlier file declared with one. The
/// sizes were compared when the array was shared.
fn repeats_size(stage: &Stage, declared: &Declared) -> bool {
    let ItemKind::Variables(declaration) = declared.entry.item.kind else { return false };
    let tree = stage.cx.tree;
    let Some(declarator) = tree.declarations[declaration].declarators.first else { return false };
    let name = tree.declarators[declarator].name;
    let is_sized = |place: Place| place.implicit.is_none() && stage.types.is_array(place.ty);
    !stage.cx.text(name).starts_with("gl_") && stage.scopes.variable(name).is_some_and(is_sized)
}

/// Binds the names of a declaration to what an earlier file has declared, if the two agree.
fn share_variable(stage: &mut Stage, ours: Side<&Declared>, known: &KnownVariable) -> Result<()> {
    let (name, at) = label(ours.of);
    let first = label(known.side.of).1;
    if let Some(difference) = variable_difference(ours, known.side) {
        return Err(clash(&mut stage.cx, name, at, &difference, first));
    }

    // A constant is worked out again, since only values of one stage can be compared.
    if let [Term::Value(earlier)] = known.joined[..]
        && constant_id(&stage.types, earlier).is_none()
    {
        let bindings = lower_entry(stage, ours.of.entry);
        let differs = |value: Rvalue| value.is_known() && value.form != earlier.form;
        return match terms(&bindings).next() {
            Some((_, Term::Value(value))) if earlier.is_known() && differs(value) => {
                Err(clash(&mut stage.cx, name, at, "another value", first))
            }
            _ => Ok(()),
        };
    }

    let tree = stage.cx.tree;
    for ((binding, alone), &term) in terms(&ours.of.bindings).zip(&known.joined) {
        if let (Term::Place(alone), Term::Place(place)) = (alone, term) {
            take_length(stage, binding.at, Side { part: ours.part, of: alone }, place)?;
            if let ItemKind::Variables(declaration) = ours.of.entry.item.kind {
                let mut declarators =
                    tree.declarators.iter(tree.declarations[declaration].declarators);
                if let Some(declarator) = declarators.find(|it| it.name == binding.name) {
                    initialize(stage, declarator, place, first)?;
                }
            }
        }
        stage.scopes.bind(binding.name, binding.at, Meaning::Term(term));
    }
    Ok(())
}

/// The name that messages use for a declaration, and its token.
fn label(declared: &Declared) -> (Symbol, At) {
    let item = declared.entry.item;
    match (item.kind, terms(&declared.bindings).next()) {
        (ItemKind::Block(block), _) => (block.name, item.at),
        (_, first) => first.map_or((Symbol::NONE, item.at), |(it, _)| (it.name, it.at)),
    }
}

/// Gives an array that the first file left without a size the one that this file has for it.
fn take_length(stage: &mut Stage, at: At, alone: Side<Place>, place: Place) -> Result<()> {
    let types = &alone.part.stage.types;
    let (Some(id), Some((_, Some(length)))) = (place.implicit, types.as_array(alone.of.ty)) else {
        return Ok(());
    };
    let length = stage.types.constants.length(types.constants.default_length(length));
    stage.globals().give_length(at, id, length)
}

/// Applies the initializer that a later file has for a private variable. Two constants must be
/// equal. The other initializers run before `main`, in the order of the files.
fn initialize(stage: &mut Stage, declarator: &Declarator, place: Place, first: At) -> Result<()> {
    let &Declarator { at, name, initializer, .. } = declarator;
    let (Some(initializer), Root::Global(global), StorageClass::Private) =
        (initializer, place.root, place.class)
    else {
        return Ok(());
    };
    let place = stage.emit().with_known_size(place);
    let initializer = &stage.cx.tree.expressions[initializer];
    let value = stage.declarations(&mut Alone).expressions().initializer(initializer, place.ty)?;
    let Some(constant) = stage.types.constants.intern(value) else {
        stage.builder.need(Need::Initialization);
        return stage.emit().store(at, &place, value);
    };
    if *stage.interface.globals[global].initializer.get_or_insert(constant) != constant {
        return Err(clash(&mut stage.cx, name, at, "another initializer", first));
    }
    Ok(())
}

#[cold]
fn clash(cx: &mut Context, name: Symbol, at: At, difference: &str, first: At) -> Reported {
    error!(cx, at, "another file declares `{}` with {difference}", cx.text(name));
    cx.also(first, "it is here")
}
