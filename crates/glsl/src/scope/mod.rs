//! The names in scope, and the default precisions, which are scoped in the same way.
//!
//! Each symbol leads straight to its innermost binding, so looking a name up takes no search.
//! Leaving a scope undoes the bindings that were made in it.

mod function;
mod unknown;

pub(crate) use function::{Functions, Overriding, Parameter, RawInstruction, Signature};
pub(crate) use unknown::Wanted;

use raddle_ir::entity::{Entity, Table};
use raddle_ir::{Func, Type};

use crate::context::Context;
use crate::syntax::{At, Keywords, Result, Symbol, Symbols};
use crate::value::{Place, Precision, Term};

/// What a name stands for.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// A variable or a constant.
    Term(Term),
    Type(Type),
    /// One or more of the shader's own [`Functions`].
    Function,
    /// The name of a block, which no code can refer to. It may be used once with each storage
    /// qualifier, and these are the ones that have used it.
    Block(Keywords),
    /// It is declared in a module's shared section, with something that this stage does not have.
    Unavailable,
    /// Its declaration had an error, so its uses are not reported again.
    Invalid,
}

#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub(crate) meaning: Meaning,
    /// Where it was declared.
    pub(crate) at: At,
    pub(crate) name: Symbol,
    /// The binding of the same name that this one hides.
    shadowed: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Scopes {
    /// For each symbol, the index of its innermost binding.
    innermost: Table<Symbol, Option<u32>>,
    /// The bindings of all open scopes, in the order of their declarations.
    bindings: Vec<Binding>,
    /// The `precision` statements of all open scopes, in their order.
    precisions: Vec<(Type, Precision)>,
    /// The index of the first binding of the innermost scope, unless that is the global scope.
    start: Option<u32>,
    pub(crate) functions: Functions,
}

/// A point in the order of declarations, given by how many things had been declared by then.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    bindings: u32,
    precisions: usize,
    functions: usize,
}

/// What [`Scopes::leave`] needs to return to the enclosing scope.
#[must_use]
pub(crate) struct OuterScope {
    mark: Mark,
    start: Option<u32>,
}

/// The declarations that are out of sight until [`Scopes::reveal`].
#[must_use]
pub(crate) struct Hidden {
    bindings: Vec<u32>,
    precisions: Vec<(Type, Precision)>,
}

impl Scopes {
    pub(crate) fn new(symbols: &Symbols) -> Self {
        let innermost = symbols.side_table(None);
        let bindings = Vec::with_capacity(innermost.len() / 2);
        Self {
            innermost,
            bindings,
            precisions: Vec::new(),
            start: None,
            functions: Functions::default(),
        }
    }

    /// Forgets every name, for the next of several files that make one stage. The functions so far
    /// keep their numbers.
    pub(crate) fn start_file(&mut self) {
        for binding in self.bindings.drain(..) {
            self.innermost[binding.name] = None;
        }
        self.precisions.clear();
        self.functions.forget_names();
    }

    pub(crate) fn is_global(&self) -> bool {
        self.start.is_none()
    }

    pub(crate) fn enter(&mut self) -> OuterScope {
        let mark = self.mark();
        OuterScope { mark, start: self.start.replace(mark.bindings) }
    }

    #[inline]
    pub(crate) fn leave(&mut self, outer: OuterScope) {
        let first = outer.mark.bindings as usize;
        for binding in self.bindings[first..].iter().rev() {
            self.innermost[binding.name] = binding.shadowed;
        }
        self.bindings.truncate(first);
        self.precisions.truncate(outer.mark.precisions);
        self.start = outer.start;
    }

    #[inline]
    pub(crate) fn get(&self, name: Symbol) -> Option<&Binding> {
        Some(&self.bindings[self.innermost[name]? as usize])
    }

    #[inline]
    pub(crate) fn meaning(&self, name: Symbol) -> Option<&Meaning> {
        Some(&self.get(name)?.meaning)
    }

    /// The place that `name` stands for, if it is a variable.
    pub(crate) fn variable(&self, name: Symbol) -> Option<Place> {
        match self.meaning(name)? {
            &Meaning::Term(Term::Place(place)) => Some(place),
            _ => None,
        }
    }

    /// The binding of `name` that hides no other.
    pub(crate) fn outermost(&self, name: Symbol) -> Option<&Binding> {
        let mut binding = self.get(name)?;
        while let Some(shadowed) = binding.shadowed {
            binding = &self.bindings[shadowed as usize];
        }
        Some(binding)
    }

    /// The binding of `name` in the innermost scope itself.
    pub(crate) fn get_here(&self, name: Symbol) -> Option<&Binding> {
        self.get(name).filter(|_| self.innermost[name] >= self.start)
    }

    /// Binds `name`, whether or not the scope has it already.
    pub(crate) fn bind(&mut self, name: Symbol, at: At, meaning: Meaning) {
        let shadowed = self.innermost[name].replace(self.bindings.len() as u32);
        self.bindings.push(Binding { meaning, at, name, shadowed });
    }

    /// Binds a name that must be new to the scope.
    pub(crate) fn declare(
        &mut self,
        cx: &mut Context,
        name: Symbol,
        at: At,
        meaning: Meaning,
    ) -> Result<()> {
        cx.check_name(name, at)?;
        if let Some(earlier) = self.get_here(name) {
            error!(cx, at, "`{}` is already declared in this scope", cx.text(name));
            return Err(cx.also(earlier.at, "it was declared here"));
        }
        self.bind(name, at, meaning);
        Ok(())
    }

    /// Binds a name whose declaration failed, unless the scope has it already.
    #[cold]
    pub(crate) fn invalidate(&mut self, name: Symbol, at: At) {
        if self.get_here(name).is_none() {
            self.bind(name, at, Meaning::Invalid);
        }
    }

    pub(crate) fn has_default_precisions(&self) -> bool {
        !self.precisions.is_empty()
    }

    pub(crate) fn default_precision(&self, ty: Type) -> Option<Precision> {
        self.precisions.iter().rfind(|(key, _)| *key == ty).map(|&(_, precision)| precision)
    }

    pub(crate) fn set_default_precision(&mut self, ty: Type, precision: Precision) {
        self.precisions.push((ty, precision));
    }
}

/// Going back in the order of declarations. A pipeline lowers function bodies after all the
/// declarations, yet each body must see only what came before it.
impl Scopes {
    /// The present point in the order of declarations.
    pub(crate) fn mark(&self) -> Mark {
        Mark {
            bindings: self.bindings.len() as u32,
            precisions: self.precisions.len(),
            functions: self.functions.len(),
        }
    }

    /// The bindings that have been made since `mark`.
    pub(crate) fn since(&self, mark: Mark) -> &[Binding] {
        &self.bindings[mark.bindings as usize..]
    }

    /// Hides the functions and precisions that were declared after `mark`. Names are then hidden
    /// one by one, so that the cost follows the size of a body and not that of the shader.
    pub(crate) fn hide_since(&mut self, mark: Mark) -> Hidden {
        self.functions.first_hidden = Some(Func::new(mark.functions));
        Hidden { bindings: Vec::new(), precisions: self.precisions.split_off(mark.precisions) }
    }

    /// Makes `name` mean what it did at `mark`.
    #[inline]
    pub(crate) fn hide_name(&mut self, name: Symbol, mark: Mark, hidden: &mut Hidden) {
        let Some(latest) = self.innermost[name].filter(|&index| index >= mark.bindings) else {
            return;
        };
        hidden.bindings.push(latest);
        while let Some(index) = self.innermost[name].filter(|&index| index >= mark.bindings) {
            self.innermost[name] = self.bindings[index as usize].shadowed;
        }
    }

    pub(crate) fn reveal(&mut self, hidden: Hidden) {
        self.functions.first_hidden = None;
        self.precisions.extend_from_slice(&hidden.precisions);
        for &index in &hidden.bindings {
            self.innermost[self.bindings[index as usize].name] = Some(index);
        }
    }

    /// Makes `name` mean nothing until [`Self::reveal`], so that it can be declared once more.
    pub(crate) fn unbind(&mut self, name: Symbol) -> Hidden {
        Hidden { bindings: Vec::from_iter(self.innermost[name].take()), precisions: Vec::new() }
    }

    /// Takes back the bindings made since `new`, and gives their meanings to those made at `old`.
    /// Both runs of bindings must come from the same declaration.
    pub(crate) fn replace(&mut self, old: Mark, new: Mark) {
        for offset in (0..self.since(new).len()).rev() {
            let Some(binding) = self.bindings.pop() else { break };
            self.innermost[binding.name] = binding.shadowed;
            self.bindings[old.bindings as usize + offset].meaning = binding.meaning;
        }
    }

    /// Makes every name that has been bound since `mark` unavailable.
    pub(crate) fn withdraw(&mut self, mark: Mark) {
        for binding in &mut self.bindings[mark.bindings as usize..] {
            binding.meaning = Meaning::Unavailable;
        }
    }
}
