//! The signatures of the shader's own functions, and their overloads.

use std::ops::{Index, IndexMut};

use raddle_ir::entity::Table;
use raddle_ir::{Func, Type};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::syntax::{At, Keyword, Keywords, Reported, Symbol};
use crate::value::{Precision, Rvalue};

#[derive(Clone, Default)]
pub(crate) struct Functions {
    signatures: Table<Func, Signature>,
    /// The first function with each name. The others follow through [`Signature::next_overload`].
    by_name: FxHashMap<Symbol, Func>,
    /// If set, this function and all later ones are out of sight.
    pub(super) first_hidden: Option<Func>,
    /// The function that a module's `passthrough` statement calls, once there is such a statement.
    pub(crate) passthrough: Option<Func>,
}

#[derive(Clone)]
pub(crate) struct Signature {
    pub(crate) name: Symbol,
    /// Its definition, or else its first prototype.
    pub(crate) at: At,
    pub(crate) result: Type,
    pub(crate) precision: Precision,
    /// The qualifiers of its result.
    pub(crate) keywords: Keywords,
    pub(crate) parameters: Vec<Parameter>,
    /// Set if it was declared with `spirv_instruction`, so that a call is one instruction.
    pub(crate) instruction: Option<RawInstruction>,
    /// Whether it has a definition, which may not have been lowered yet.
    pub(crate) is_defined: bool,
    /// Whether a module may override it.
    pub(crate) is_virtual: bool,
    /// The next function that was declared with the same name.
    pub(crate) next_overload: Option<Func>,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub(crate) name: Symbol,
    pub(crate) at: At,
    pub(crate) ty: Type,
    pub(crate) keywords: Keywords,
    pub(crate) precision: Precision,
    /// Whether it is a `samplerShadow`. SPIR-V has one type for that and for `sampler`.
    pub(crate) is_shadow: bool,
}

impl Parameter {
    pub(crate) fn is_input(&self) -> bool {
        !self.keywords.has(Keyword::Out)
    }

    pub(crate) fn is_output(&self) -> bool {
        self.keywords.has_any(Keywords::of(&[
            Keyword::Out,
            Keyword::Inout,
            Keyword::SpirvByReference,
        ]))
    }
}

/// The instruction that a `spirv_instruction` qualifier names.
#[derive(Clone, Copy)]
pub(crate) struct RawInstruction {
    /// The string that names an extended instruction set, unless it is a core instruction.
    pub(crate) set: Option<Rvalue>,
    pub(crate) number: u32,
}

impl Functions {
    pub(crate) fn len(&self) -> usize {
        self.signatures.len()
    }

    /// The first function with this name, if one has been declared.
    pub(crate) fn first_named(&self, name: Symbol) -> Option<Func> {
        self.by_name.get(&name).copied()
    }

    /// `first` and the later functions of the same name, as far as they are in sight.
    pub(crate) fn overloads(&self, first: Option<Func>) -> impl Iterator<Item = Func> {
        let mut next = first;
        std::iter::from_fn(move || {
            let func = next.filter(|&func| self.first_hidden.is_none_or(|hidden| func < hidden))?;
            next = self[func].next_overload;
            Some(func)
        })
    }

    /// The entry point, if it has been defined.
    pub(crate) fn main(&self, cx: &Context) -> Option<Func> {
        self.first_named(cx.unit.symbols.find("main")?).filter(|&main| self[main].is_defined)
    }

    /// Adds a function as the last overload of its name.
    pub(crate) fn add(&mut self, signature: Signature) -> Func {
        let name = signature.name;
        let func = self.signatures.push(signature);
        let Some(mut last) = self.first_named(name) else {
            self.by_name.insert(name, func);
            return func;
        };
        while let Some(next) = self[last].next_overload {
            last = next;
        }
        self[last].next_overload = Some(func);
        func
    }

    /// Adds a `void` function that has no name, and whose body the compiler will make.
    pub(crate) fn add_generated(&mut self, at: At) -> Func {
        self.signatures.push(Signature {
            name: Symbol::NONE,
            at,
            result: Type::VOID,
            precision: Precision::High,
            keywords: Keywords::NONE,
            parameters: Vec::new(),
            instruction: None,
            is_defined: true,
            is_virtual: false,
            next_overload: None,
        })
    }

    /// Makes the error that was just reported point at the overloads from `first` on.
    #[cold]
    pub(crate) fn point_out(&self, cx: &mut Context, first: Option<Func>) -> Reported {
        const MOST_SHOWN: usize = 8;
        for func in self.overloads(first).take(MOST_SHOWN) {
            cx.also(self[func].at, "there is this one");
        }
        Reported
    }
}

impl Index<Func> for Functions {
    type Output = Signature;

    fn index(&self, func: Func) -> &Signature {
        &self.signatures[func]
    }
}

impl IndexMut<Func> for Functions {
    fn index_mut(&mut self, func: Func) -> &mut Signature {
        &mut self.signatures[func]
    }
}
