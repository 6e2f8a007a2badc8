//! The signatures of the shader's own functions, and their overloads.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use raddle_ir::entity::Table;
use raddle_ir::spirv::FunctionControl;
use raddle_ir::{Func, Type};
use rustc_hash::{FxHashMap, FxHasher};

use crate::context::Context;
use crate::syntax::{At, Keyword, Keywords, Reported, Symbol};
use crate::value::{Precision, Rvalue};

#[derive(Clone, Default)]
pub(crate) struct Functions {
    signatures: Table<Func, Signature>,
    /// The first and the last function with each name. [`Signature::next_overload`] links them.
    by_name: FxHashMap<Symbol, [Func; 2]>,
    /// The functions whose name is overloaded, by a hash of that name and their parameters' types.
    by_types: FxHashMap<u64, Vec<Func>>,
    /// If set, this function and all later ones are out of sight.
    pub(super) first_hidden: Option<Func>,
    /// The function that a module's `passthrough` statement calls, once there is such a statement.
    pub(crate) passthrough: Option<Func>,
    /// The function whose body is being lowered.
    pub(crate) current: Option<Func>,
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
    /// What `[[inline]]` or `[[noinline]]` advises.
    pub(crate) control: FunctionControl,
    /// Set if it was declared with `spirv_instruction`, so that a call is one instruction.
    pub(crate) instruction: Option<RawInstruction>,
    /// Whether it has a definition, which may not have been lowered yet.
    pub(crate) is_defined: bool,
    pub(crate) overriding: Overriding,
    /// The next function that was declared with the same name.
    pub(crate) next_overload: Option<Func>,
}

/// A function's part in `virtual` and `override`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overriding {
    /// Whether a module may override it.
    pub(crate) is_virtual: bool,
    /// For an override, the function that has the body which it replaces.
    pub(crate) replaces: Option<Func>,
    /// Whether it has a body that was replaced. No name finds it, and only `super` calls it.
    pub(crate) is_replaced: bool,
}

impl Signature {
    pub(crate) fn parameter_types(&self) -> impl Iterator<Item = Type> {
        self.parameters.iter().map(|parameter| parameter.ty)
    }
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
    /// Whether it is passed as a value, and not as a pointer.
    pub(crate) is_by_value: bool,
}

impl Parameter {
    /// Whether a call for one of them suits the other. A buffer reference's `const` counts too.
    pub(crate) fn is_passed_like(&self, other: &Self) -> bool {
        let passing = |it: &Self| (it.is_input(), it.is_output(), it.is_by_value);
        passing(self) == passing(other)
    }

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
        self.by_name.get(&name).map(|&[first, _]| first)
    }

    /// `first` and the later functions of the same name, as far as they are in sight.
    pub(crate) fn overloads(&self, first: Option<Func>) -> impl Iterator<Item = Func> {
        let mut next = first;
        std::iter::from_fn(move || {
            let func = next.filter(|&func| self.is_visible(func))?;
            next = self[func].next_overload;
            Some(func)
        })
    }

    /// Those of [`Self::overloads`] whose parameters may have exactly these types, in the same order.
    pub(crate) fn overloads_for(
        &self,
        first: Option<Func>,
        types: impl Iterator<Item = Type>,
    ) -> impl Iterator<Item = Func> {
        let found = match first.map(|first| &self[first]) {
            None => &[],
            Some(&Signature { name, next_overload: Some(_), .. }) => {
                self.by_types.get(&hash(name, types)).map_or(&[][..], Vec::as_slice)
            }
            Some(only) => &self.by_name[&only.name][..1],
        };
        found.iter().copied().filter(|&func| self.is_visible(func))
    }

    fn is_visible(&self, func: Func) -> bool {
        self.first_hidden.is_none_or(|hidden| func < hidden)
    }

    /// The entry point, if it has been defined.
    pub(crate) fn main(&self, cx: &Context) -> Option<Func> {
        self.first_named(cx.unit.symbols.find("main")?).filter(|&main| self[main].is_defined)
    }

    /// Adds a function as the last overload of its name.
    pub(crate) fn add(&mut self, signature: Signature) -> Func {
        let name = signature.name;
        let func = self.signatures.push(signature);
        let [first, last] = self.by_name.entry(name).or_insert([func; 2]);
        let (first, previous) = (*first, std::mem::replace(last, func));
        if previous != func {
            self[previous].next_overload = Some(func);
            if previous == first {
                self.index_by_types(first);
            }
            self.index_by_types(func);
        }
        func
    }

    /// Makes room for an override of `func`. The calls so far mean the new body, so it is the old
    /// one that gets a new function.
    pub(crate) fn set_aside(&mut self, func: Func) {
        let overriding = Overriding { is_replaced: true, ..self[func].overriding };
        let old = Signature { overriding, next_overload: None, ..self[func].clone() };
        self[func].overriding.replaces = Some(self.signatures.push(old));
    }

    /// Leaves no function that a name could find.
    pub(super) fn forget_names(&mut self) {
        self.by_name.clear();
        self.by_types.clear();
    }

    /// Makes `func`, which has no overloads, the function that its name finds.
    pub(crate) fn expose(&mut self, func: Func) {
        self.by_name.insert(self[func].name, [func; 2]);
    }

    fn index_by_types(&mut self, func: Func) {
        let key = hash(self[func].name, self[func].parameter_types());
        self.by_types.entry(key).or_default().push(func);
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
            control: FunctionControl::NONE,
            instruction: None,
            is_defined: true,
            overriding: Overriding::default(),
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

fn hash(name: Symbol, types: impl Iterator<Item = Type>) -> u64 {
    let mut hasher = FxHasher::default();
    name.hash(&mut hasher);
    types.for_each(|ty| ty.hash(&mut hasher));
    hasher.finish()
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
