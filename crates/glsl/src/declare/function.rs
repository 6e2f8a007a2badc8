//! The prototypes of the shader's own functions, and how those match each other.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::spirv::{ExecutionMode, FunctionControl};
use raddle_ir::{Func, Type};

use super::Declarations;
use crate::context::Context;
use crate::limit;
use crate::qualifier::NO_LAYOUT;
use crate::scope::{Binding, Meaning, Overriding, Parameter, Signature};
use crate::syntax::Keyword::*;
use crate::syntax::{
    At, Declaration, Declarator, FunctionItem, GENERAL, Keywords, MEMORY, Reported, Result, Role,
};

impl Declarations<'_, '_> {
    /// Declares a function, and returns it if this declaration has its body.
    #[inline(never)]
    pub(super) fn function(&mut self, at: At, item: &FunctionItem) -> Result<Option<Func>> {
        let declared = self
            .signature(at, item)
            .and_then(|signature| self.declare_function(signature, item.role));
        let func = declared.inspect_err(|_| self.scopes.invalidate(item.name, at))?;
        for attribute in self.cx.tree.clauses.iter(item.attributes) {
            let mode = match self.cx.text(attribute.name) {
                "subgroup_uniform_control_flow" => ExecutionMode::SubgroupUniformControlFlowKHR,
                "maximally_reconverges" => ExecutionMode::MaximallyReconvergesKHR,
                name @ ("inline" | "noinline")
                    if self.cx.has(Extension::EXT_function_control_attributes) =>
                {
                    let hint = if name == "inline" {
                        FunctionControl::INLINE
                    } else {
                        FunctionControl::DONT_INLINE
                    };
                    let control = &mut self.scopes.functions[func].control;
                    if !hint.contains(std::mem::replace(control, hint)) {
                        fail!(
                            self.cx,
                            attribute.at,
                            "a function cannot be both `inline` and `noinline`"
                        );
                    }
                    continue;
                }
                _ => {
                    self.cx.ignore_attribute(attribute);
                    continue;
                }
            };
            self.interface.modes.set(self.cx, attribute.at, mode, None)?;
        }
        if item.body.is_some()
            && (!self.scopes.is_global() || self.scopes.functions[func].instruction.is_some())
        {
            fail!(self.cx, at, "a function cannot be defined here");
        }
        Ok(item.body.map(|_| func))
    }

    fn signature(&mut self, at: At, item: &FunctionItem) -> Result<Signature> {
        const ALLOWED: Keywords = GENERAL.with(Const).with(SpirvInstruction);
        let declaration = &self.cx.tree.declarations[item.result];
        let qualified = self.qualified(declaration)?;
        let result = self.declared_type(declaration, &qualified)?;
        let summary = self.types.summary(result);
        let allowed = if summary.has_reference { ALLOWED.or(MEMORY) } else { ALLOWED };
        qualified.allow(self.cx, allowed, NO_LAYOUT, "a function")?;
        if self.types.holds_descriptors(result) || summary.has_unsized {
            fail!(self.cx, at, "a function cannot return `{}`", self.types.name_of(result));
        }

        if item.parameters.len() > limit::PARAMETERS {
            fail!(self.cx, at, "a function can have at most {} parameters", limit::PARAMETERS);
        }
        let mut parameters = Vec::with_capacity(item.parameters.len());
        for declaration in self.cx.tree.declarations.iter(item.parameters) {
            parameters.push(self.parameter(declaration)?);
        }
        if self.cx.text(item.name) == "main" && (result != Type::VOID || !parameters.is_empty()) {
            fail!(self.cx, at, "`main` must be declared as `void main()`");
        }
        Ok(Signature {
            name: item.name,
            at,
            result,
            precision: self.precision(qualified.at, qualified.keywords, result)?,
            keywords: qualified.keywords,
            instruction: self.spirv_instruction(at, &qualified, parameters.len())?,
            parameters,
            control: FunctionControl::NONE,
            is_defined: item.body.is_some(),
            overriding: Overriding {
                is_virtual: item.role != Role::Final,
                ..Overriding::default()
            },
            next_overload: None,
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
        qualified.allow(self.cx, ALLOWED, NO_LAYOUT, "a parameter")?;
        let base = self.declared_type(declaration, &qualified)?;
        let Declarator { at, name, dimensions, .. } =
            self.cx.tree.declarators[declaration.declarators.first.ok_or(Reported)?];
        let ty = self.with_dimensions(base, dimensions)?;
        let mut parameter = Parameter {
            name,
            at,
            ty,
            // A parameter is a copy that the function may change, unlike an input of the shader.
            keywords: qualified.keywords.without(Keywords::of(&[In])),
            precision: self.precision(qualified.at, qualified.keywords, ty)?,
            is_shadow: self.is_shadow_sampler(declaration),
            is_by_value: false,
        };
        let summary = self.types.summary(ty);
        if ty == Type::VOID || summary.has_unsized || summary.has_block {
            fail!(self.cx, at, "a parameter cannot have the type `{}`", self.types.name_of(ty));
        }
        let is_handle = summary.has_opaque && !self.types.get(ty).is_stateful();
        if parameter.is_output() && (parameter.keywords.has(Const) || is_handle) {
            fail!(self.cx, at, "a constant or a handle cannot be `out` or `inout`");
        }
        self.cx.require_arithmetic(at, self.types.innermost(ty))?;
        let is_fixed_reference = parameter.keywords.has(Const) && self.types.is_reference(ty);
        parameter.is_by_value = !parameter.is_output()
            && !summary.has_opaque
            && (is_fixed_reference || !self.types.holds_references(ty));
        Ok(parameter)
    }

    /// Adds a function, or matches it to its prototype or to the function that it overrides.
    fn declare_function(&mut self, new: Signature, role: Role) -> Result<Func> {
        let at = new.at;
        let name = self.cx.text(new.name);
        if !matches!(
            self.scopes.get_here(new.name),
            Some(Binding { meaning: Meaning::Function | Meaning::Invalid, .. })
        ) {
            self.scopes.declare(self.cx, new.name, at, Meaning::Function)?;
        }
        let functions = &mut self.scopes.functions;
        let first = functions.first_named(new.name);
        let same_type = |one: &Parameter, other: &Parameter| {
            (one.ty, one.is_shadow) == (other.ty, other.is_shadow)
        };
        let Some(func) = functions
            .overloads_for(first, new.parameter_types())
            .find(|&func| parameters_agree(&functions[func], &new, same_type))
        else {
            if role == Role::Override {
                error!(self.cx, at, "there is no `{name}` with these parameters to override");
                return Err(functions.point_out(self.cx, first));
            }
            return Ok(functions.add(new));
        };

        let earlier = &functions[func];
        if let Some(problem) = conflict(self.cx, earlier, &new, role) {
            error!(self.cx, at, "`{name}` {problem}");
            return Err(self.cx.also(earlier.at, "it was declared here"));
        }
        if role == Role::Override && new.is_defined {
            functions.set_aside(func);
        }
        let earlier = &mut functions[func];
        earlier.overriding.is_virtual |= new.overriding.is_virtual;
        earlier.keywords = earlier.keywords.or(new.keywords);
        if new.is_defined {
            earlier.at = at;
            earlier.precision = new.precision;
            earlier.parameters = new.parameters;
            earlier.is_defined = true;
        }
        Ok(func)
    }
}

fn parameters_agree(
    one: &Signature,
    other: &Signature,
    agree: fn(&Parameter, &Parameter) -> bool,
) -> bool {
    one.parameters.len() == other.parameters.len()
        && one.parameters.iter().zip(&other.parameters).all(|(one, other)| agree(one, other))
}

/// Why `new` cannot declare again a function that has the same types of parameters.
fn conflict(
    cx: &Context,
    earlier: &Signature,
    new: &Signature,
    role: Role,
) -> Option<&'static str> {
    let same_keywords = |one: &Parameter, other: &Parameter| one.keywords == other.keywords;
    Some(match role {
        _ if earlier.result != new.result => {
            "was declared with another result; overloads must differ in their parameters"
        }
        _ if !parameters_agree(earlier, new, Parameter::is_passed_like) => {
            "was declared with other `in` and `out` qualifiers"
        }
        Role::Override if !earlier.overriding.is_virtual => {
            "is not `virtual`, so it cannot be overridden"
        }
        Role::Override if !parameters_agree(earlier, new, same_keywords) => {
            "was declared with other qualifiers on its parameters"
        }
        Role::Override => return None,
        _ if !(new.is_defined && earlier.is_defined) => return None,
        _ if cx.is_module() => {
            "already has a body; only an `override` can replace it, and only if it is `virtual`"
        }
        _ => "already has a body",
    })
}
