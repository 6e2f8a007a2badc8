//! Prototypes and definitions of the shader's own functions.

use raddle_ir::spirv::{ExecutionMode, StorageClass};
use raddle_ir::{Annotations, Block, Func, Op, Terminator, Type, TypeData};
use smallvec::SmallVec;

use super::Lowerer;
use super::body::Body;
use super::place::{Place, Root, Term};
use super::qualifier::{GENERAL, MEMORY, PROMISES};
use super::scope::Meaning;
use super::spirv_intrinsics::Instruction;
use super::value::{Precision, Rvalue};
use crate::ast::{At, Declaration, FunctionItem, Keywords, Role};
use crate::limit;
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::word::Keyword::*;

#[derive(Clone)]
pub(super) struct FunctionInfo {
    pub(super) name: Symbol,
    /// Its definition, or else its first prototype.
    pub(super) at: At,
    pub(super) result: Type,
    pub(super) precision: Precision,
    /// The qualifiers of its result.
    pub(super) keywords: Keywords,
    pub(super) parameters: SmallVec<[Parameter; 4]>,
    pub(super) instruction: Option<Instruction>,
    /// Whether it has a definition, which may not have been lowered yet.
    pub(super) is_defined: bool,
    /// Whether a module may override it.
    pub(super) is_virtual: bool,
    pub(super) body: Option<Box<Body>>,
}

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    name: Symbol,
    at: At,
    pub(super) ty: Type,
    pub(super) keywords: Keywords,
    pub(super) precision: Precision,
    /// Whether it is a `samplerShadow`, which SPIR-V does not tell from a `sampler`.
    pub(super) is_shadow: bool,
}

impl Parameter {
    pub(super) fn is_input(&self) -> bool {
        !self.keywords.has(Out)
    }

    pub(super) fn is_output(&self) -> bool {
        !self.keywords.and(Keywords::of(&[Out, Inout, SpirvByReference])).is_empty()
    }
}

impl Lowerer<'_> {
    /// The shader's functions of this name that have been declared so far.
    pub(super) fn overloads(&self, name: Symbol) -> SmallVec<[Func; 4]> {
        let mut all = self.overloads.get(&name).map_or(&[][..], |all| all);
        if let Some(first) = self.link.first_hidden {
            all = &all[..all.partition_point(|&func| func < first)];
        }
        SmallVec::from_slice(all)
    }

    /// Adds a function of the compiler's own, whose body is to come.
    pub(super) fn add_function(&mut self, at: At) -> Func {
        self.functions.push(FunctionInfo {
            name: Symbol::NONE,
            at,
            result: Type::VOID,
            precision: Precision::High,
            keywords: Keywords::default(),
            parameters: SmallVec::new(),
            instruction: None,
            is_defined: true,
            is_virtual: false,
            body: None,
        })
    }

    pub(super) fn function(&mut self, at: At, item: &FunctionItem, end: At) -> Result<()> {
        let signature =
            self.signature(at, item).and_then(|info| self.declare_function(info, item.role));
        let func = signature.inspect_err(|_| self.scopes.invalidate(item.name, at))?;
        for attribute in self.tree.clauses.iter(item.attributes) {
            let mode = match self.text(attribute.name) {
                "subgroup_uniform_control_flow" => ExecutionMode::SubgroupUniformControlFlowKHR,
                "maximally_reconverges" => ExecutionMode::MaximallyReconvergesKHR,
                _ => {
                    self.unknown_attribute(attribute);
                    continue;
                }
            };
            self.set_mode(attribute.at, mode, None)?;
        }
        if item.body.is_none() {
            return Ok(());
        }
        if !self.scopes.is_global() || self.functions[func].instruction.is_some() {
            fail!(self, at, "a function cannot be defined here");
        }
        if self.defer(func) { Ok(()) } else { self.define(func, item, end) }
    }

    /// Lowers the body of a function, whose last token is `end`.
    pub(super) fn define(&mut self, func: Func, item: &FunctionItem, end: At) -> Result<()> {
        let FunctionInfo { at, result, precision, keywords, .. } = self.functions[func];
        let mut body = Body::new(result, (end - at) as usize);
        // The `return` may be in a branch that is left out.
        body.returns_value = self.decides;
        body.function.annotations = self.annotations(self.text(item.name), precision, result);
        body.returns_precisely = keywords.has(Precise);
        let (outer, steps) = (std::mem::replace(&mut self.body, body), self.steps.len());
        let result = self.scoped(|this| this.function_body(at, func, item));
        let mut body = std::mem::replace(&mut self.body, outer);
        // The next function can reuse this memory while it is warm. Only a pulled input outlives a body.
        body.release_scratch();
        if !self.link.is_module() {
            self.steps.truncate(steps);
        }
        self.finished_instructions += body.function.value_count();
        self.functions[func].body = Some(Box::new(body));
        result
    }

    fn signature(&mut self, at: At, item: &FunctionItem) -> Result<FunctionInfo> {
        let declaration = &self.tree.declarations[item.result];
        let qualified = self.qualified(declaration)?;
        let result = self.declared_type(declaration, &qualified)?;
        let (contents, allowed) =
            (self.contents(result), GENERAL.or(Keywords::of(&[Const, SpirvInstruction])));
        let allowed = if contents.has_reference { allowed.or(MEMORY) } else { allowed };
        self.allow(&qualified, allowed, |_| false, "a function")?;
        if contents.has_opaque || contents.has_unsized {
            fail!(self, at, "a function cannot return `{}`", self.name_of(result));
        }
        if item.parameters.len() > limit::PARAMETERS {
            fail!(self, at, "a function can have at most {} parameters", limit::PARAMETERS);
        }
        let parameters = self.tree.declarations.iter(item.parameters).map(|it| self.parameter(it));
        let parameters = parameters.collect::<Result<SmallVec<_>>>()?;
        if self.text(item.name) == "main" && (result != Type::VOID || !parameters.is_empty()) {
            fail!(self, at, "`main` must be declared as `void main()`");
        }
        let (precision, instruction) = (
            self.precision(&qualified, result)?,
            self.spirv_instruction(at, &qualified, parameters.len())?,
        );
        Ok(FunctionInfo {
            name: item.name,
            at,
            result,
            precision,
            keywords: qualified.keywords,
            parameters,
            instruction,
            is_defined: item.body.is_some(),
            is_virtual: item.role != Role::Final,
            body: None,
        })
    }

    fn parameter(&mut self, declaration: &Declaration) -> Result<Parameter> {
        const ALLOWED: Keywords = GENERAL.or(MEMORY).or(Keywords::of(&[
            Const,
            In,
            Out,
            Inout,
            SpirvByReference,
            SpirvLiteral,
        ]));
        let qualified = self.qualified(declaration)?;
        self.allow(&qualified, ALLOWED, |_| false, "a parameter")?;
        let base = self.declared_type(declaration, &qualified)?;
        let declarator =
            self.tree.declarators.iter(declaration.declarators).next().ok_or(Reported)?;
        let (at, name, ty) =
            (declarator.at, declarator.name, self.with_dimensions(base, declarator.dimensions)?);
        let keywords = qualified.keywords.without(Keywords::of(&[In]));
        let parameter = Parameter {
            name,
            at,
            ty,
            keywords,
            precision: self.precision(&qualified, ty)?,
            is_shadow: self.is_shadow_sampler(declaration),
        };
        let (contents, is_query) =
            (self.contents(ty), self.module.types.get(ty) == TypeData::RayQuery);
        if ty == Type::VOID || contents.has_unsized {
            fail!(self, at, "a parameter cannot have the type `{}`", self.name_of(ty));
        }
        if parameter.is_output() && (keywords.has(Const) || contents.has_opaque && !is_query) {
            fail!(self, at, "a constant or a handle cannot be `out` or `inout`");
        }
        self.require_arithmetic(at, self.innermost(ty)).and(Ok(parameter))
    }

    /// Adds a function, or matches it to its prototype or to the function that it overrides.
    fn declare_function(&mut self, info: FunctionInfo, role: Role) -> Result<Func> {
        let (at, name) = (info.at, self.text(info.name));
        if !matches!(
            self.scopes.get_here(info.name).map(|it| it.meaning),
            Some(Meaning::Function | Meaning::Invalid)
        ) {
            self.declare(info.name, at, Meaning::Function)?;
        }
        let has_same_types = |other: &Func| {
            self.functions[*other]
                .parameters
                .iter()
                .map(|it| (it.ty, it.is_shadow))
                .eq(info.parameters.iter().map(|it| (it.ty, it.is_shadow)))
        };
        let Some(func) = self.overloads(info.name).into_iter().find(has_same_types) else {
            if role == Role::Override {
                self.error(at, format!("there is no `{name}` with these parameters to override"));
                for &other in self.overloads(info.name).iter().take(8) {
                    self.also(self.functions[other].at, "there is this one");
                }
                return Err(Reported);
            }
            let name = info.name;
            let func = self.functions.push(info);
            self.overloads.entry(name).or_default().push(func);
            return Ok(func);
        };
        let earlier = &mut self.functions[func];
        let direction = |parameter: &Parameter| (parameter.is_input(), parameter.is_output());
        let problem = if earlier.result != info.result {
            "was declared with another result; overloads must differ in their parameters"
        } else if !earlier
            .parameters
            .iter()
            .map(direction)
            .eq(info.parameters.iter().map(direction))
        {
            "was declared with other `in` and `out` qualifiers"
        } else if role == Role::Override && !earlier.is_virtual {
            "is not `virtual`, so it cannot be overridden"
        } else if role == Role::Override
            && !earlier
                .parameters
                .iter()
                .map(|it| it.keywords)
                .eq(info.parameters.iter().map(|it| it.keywords))
        {
            "was declared with other qualifiers on its parameters"
        } else if role != Role::Override && info.is_defined && earlier.is_defined {
            match self.link.is_module() {
                true => {
                    "already has a body; only an `override` can replace it, and only if it is `virtual`"
                }
                false => "already has a body",
            }
        } else {
            earlier.is_virtual |= info.is_virtual;
            earlier.keywords = earlier.keywords.or(info.keywords);
            if info.is_defined {
                *earlier = FunctionInfo {
                    instruction: earlier.instruction,
                    is_virtual: earlier.is_virtual,
                    keywords: earlier.keywords,
                    ..info
                };
            }
            return Ok(func);
        };
        let earlier = earlier.at;
        self.error(at, format!("`{name}` {problem}"));
        Err(self.also(earlier, "it was declared here"))
    }

    fn function_body(&mut self, at: At, func: Func, item: &FunctionItem) -> Result<()> {
        self.locate(at);
        for (index, declaration) in self.tree.declarations.iter(item.parameters).enumerate() {
            let parameter = self.functions[func].parameters[index];
            let term = self.receive(parameter)?;
            if let (Term::Place(place), false) = (term, declaration.qualifiers.clauses.is_empty()) {
                self.qualified(declaration).and_then(|it| self.decorate_local(&it, &place))?;
            }
            if parameter.name != Symbol::NONE {
                self.declare(parameter.name, parameter.at, Meaning::Term(term))?;
            }
        }
        let first_array = self.implicit_arrays.len();
        self.statements(item.body.unwrap_or_default());
        self.check_labels()?;
        self.close_implicit_locals(first_array);
        let result = self.body.function.result;
        if result != Type::VOID && !self.body.returns_value {
            fail!(self, at, "`{}` must return a value", self.text(self.functions[func].name));
        }
        let value = (result != Type::VOID).then(|| self.body.function.leaf(Op::Undef, result));
        self.body.end(Terminator::Return(value), self.body.block);
        Ok(())
    }

    /// Adds a parameter to the present function, and returns what its name stands for.
    fn receive(&mut self, parameter: Parameter) -> Result<Term> {
        let Parameter { at, name, ty, mut keywords, precision, is_shadow } = parameter;
        if !self.is_opaque(ty) {
            keywords = keywords.without(PROMISES);
        }
        let class = match self.module.types.get(self.innermost(ty)) {
            TypeData::RayQuery => Some(StorageClass::Private),
            _ if self.is_opaque(ty) => Some(StorageClass::UniformConstant),
            _ => (parameter.is_output() || self.holds_references(ty))
                .then_some(StorageClass::Function),
        };
        let passed = class.map_or(ty, |class| self.module.types.pointer(class, ty));
        let (param, mut annotations) =
            (self.body.function.add_param(Block::ENTRY, passed), Annotations::default());
        let term = if let Some(class) = class {
            annotations = self.annotations(self.text(name), precision, ty);
            self.mark_aliasing(&mut annotations, ty, keywords);
            if matches!(self.module.types.get(self.innermost(ty)), TypeData::Image(it) if it.storage)
            {
                self.decorate(&mut annotations, keywords);
            }
            self.body.shadow_samplers.extend(is_shadow.then_some(param));
            Term::Place(Place::new(Root::Pointer(param), ty, class, keywords, precision))
        } else {
            self.body.function[param].flags =
                Rvalue { precision, ..Rvalue::runtime(param, ty) }.flags();
            let place = self.local(ty, Some(self.text(name)), keywords, precision);
            self.store(at, &place, Rvalue::runtime(param, ty))?;
            Term::Place(place)
        };
        if annotations != Annotations::default() {
            self.body.function.value_annotations.insert(param, annotations);
        }
        Ok(term)
    }
}
