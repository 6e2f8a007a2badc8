//! Calls: evaluating arguments, choosing among overloads, and calling the shader's own functions.
//!
//! An `in` argument is passed by value. An `out` or `inout` argument goes through a new local,
//! which gives GLSL's copy-in, copy-out rule whatever aliases what. A handle is passed by pointer.
//! A buffer reference goes through a new local too, since that is the only form that spirv-cross
//! follows. One that is `const` does not, because a callback must take it as a value.

use raddle_glsl_tables::function::{Builtin, Lowering};
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Func, Op, Type, Value, heap};
use smallvec::SmallVec;

use super::Expressions;
use crate::builtin::BuiltinCall;
use crate::builtin::argument::Argument;
use crate::builtin::overload::{rows_named, takes_callback, takes_place};
use crate::context::Context;
use crate::emit::{Emitter, Need, Operands};
use crate::scope::{Meaning, Parameter, Signature, Wanted};
use crate::syntax::{
    At, Expression, ExpressionKind as E, Keyword, List, PROMISES, Result, SHARING, Symbol,
};
use crate::types::{Distance, distance};
use crate::value::{Form, Place, Root, Rvalue, Sharing, Term};

type Arguments = SmallVec<[Argument; 4]>;

/// The functions that a name may mean.
#[derive(Clone, Copy)]
struct Callees {
    name: Symbol,
    /// The first of the shader's own overloads.
    own: Option<Func>,
    rows: &'static [Builtin],
}

/// Evaluating arguments.
impl<'a> Expressions<'_, 'a> {
    /// `name(arguments)`, which is a constructor if the name is that of a type.
    pub(super) fn call(&mut self, at: At, name: Symbol, list: List<Expression>) -> Result<Rvalue> {
        let rows = rows_named(self.cx, name);
        let own = match self.scopes.meaning(name) {
            Some(&Meaning::Type(ty)) => return self.construct(at, ty, list),
            Some(Meaning::Function) => self.scopes.functions.first_named(name),
            None if !rows.is_empty() => None,
            _ => return Err(self.scopes.unknown(self.cx, at, name, Wanted::Function, &[])),
        };
        let callees = Callees { name, own, rows };
        let mut arguments = Arguments::new();
        self.evaluate_arguments(list, callees, &mut arguments)?;
        self.builder.locate(self.cx, at);
        self.resolve(at, callees, &arguments)
    }

    /// Evaluates the arguments, and reads each variable at once unless an overload may write it.
    fn evaluate_arguments(
        &mut self,
        list: List<Expression>,
        callees: Callees,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let mut last_writer = None;
        for (index, expression) in self.cx.tree.expressions.iter(list).enumerate() {
            let term = match expression.kind {
                E::Name(name) if callees.rows.first().is_some_and(takes_callback) => {
                    self.name_or_callback(expression.at, name)?
                }
                _ => self.term(expression)?,
            };
            let mut argument = Argument { at: expression.at, term, read_in: None };
            if let Term::Place(place) = &argument.term
                && !self.types.is_opaque(place.ty)
            {
                if !self.may_need_place(callees, index) {
                    argument.term = Term::Value(self.emit().load(argument.at, place)?);
                } else if self.may_need_value(callees, index)
                    && index < *last_writer.get_or_insert_with(|| self.last_writer(list))
                {
                    let empty = self.builder.add_block();
                    let next = self.builder.add_block();
                    self.builder.fall_into(empty);
                    self.builder.fall_into(next);
                    argument.read_in = Some(empty);
                }
            }
            arguments.push(argument);
        }
        Ok(())
    }

    /// An argument of a built-in function that may call one of the shader's own.
    #[cold]
    fn name_or_callback(&mut self, at: At, name: Symbol) -> Result<Term> {
        let functions = &self.scopes.functions;
        let is_function = matches!(self.scopes.meaning(name), Some(Meaning::Function));
        let mut overloads =
            functions.overloads(functions.first_named(name).filter(|_| is_function));
        let Some(func) = overloads.next() else {
            drop(overloads);
            return self.name(at, name);
        };
        if overloads.next().is_some() {
            error!(
                self.cx,
                at,
                "`{}` is overloaded, so it cannot be an argument",
                self.cx.text(name)
            );
            return Err(functions.point_out(self.cx, Some(func)));
        }
        self.builder.need(Need::Call(func, at));
        Ok(Term::Value(Rvalue::runtime(
            self.builder.leaf(Op::Function(func), Type::VOID),
            Type::VOID,
        )))
    }

    fn may_need_place(&self, callees: Callees, index: usize) -> bool {
        self.has_own_parameter(callees, index, Parameter::is_output)
            || callees.rows.iter().any(|row| takes_place(row, index))
    }

    fn may_need_value(&self, callees: Callees, index: usize) -> bool {
        self.has_own_parameter(callees, index, Parameter::is_input)
            || callees.rows.iter().any(|row| !matches!(row.lowering, Lowering::Atomic(_)))
    }

    fn has_own_parameter(
        &self,
        callees: Callees,
        index: usize,
        test: fn(&Parameter) -> bool,
    ) -> bool {
        let functions = &self.scopes.functions;
        functions
            .overloads(callees.own)
            .any(|func| functions[func].parameters.get(index).is_some_and(test))
    }

    /// The index of the last argument that may change a variable, or else 0.
    #[inline(never)]
    fn last_writer(&self, list: List<Expression>) -> usize {
        let mut last = 0;
        for (index, argument) in self.cx.tree.expressions.iter(list).enumerate() {
            if index > 0 && self.may_write(argument) {
                last = index;
            }
        }
        last
    }

    /// Whether evaluating an expression may change a variable, as far as its syntax tells.
    fn may_write(&self, whole: &'a Expression) -> bool {
        let mut pending = vec![whole];
        while let Some(expression) = pending.pop() {
            let operands: &[_] = match expression.kind {
                E::Assign(..) | E::Step { .. } | E::Super(..) => return true,
                E::Call(name, arguments) if self.call_may_write(name, arguments.len()) => {
                    return true;
                }
                E::Call(_, arguments) | E::Construct(_, arguments) => {
                    self.cx
                        .tree
                        .expressions
                        .iter(arguments)
                        .for_each(|argument| pending.push(argument));
                    continue;
                }
                E::Unary(_, inner)
                | E::Field(inner, _)
                | E::Length(inner)
                | E::NonUniform(inner) => &[inner],
                E::Binary(_, left, right) | E::Index(left, right) => &[left, right],
                E::Conditional(condition, yes, no) => &[condition, yes, no],
                _ => continue,
            };
            for &operand in operands {
                pending.push(self.node(operand));
            }
        }
        false
    }

    fn call_may_write(&self, name: Symbol, arguments: usize) -> bool {
        let writes = |row| (0..arguments).any(|index| takes_place(row, index));
        matches!(self.scopes.meaning(name), Some(Meaning::Function))
            || rows_named(self.cx, name).iter().any(writes)
    }
}

/// Calling the body that an override replaces.
impl Expressions<'_, '_> {
    /// `super.name(arguments)`, where `word` is the `super`.
    #[cold]
    pub(super) fn super_call(
        &mut self,
        at: At,
        word: &Expression,
        name: Symbol,
        list: List<Expression>,
    ) -> Result<Rvalue> {
        let functions = &self.scopes.functions;
        let replaced = functions.current.and_then(|current| functions[current].overriding.replaces);
        let namesake = self.scopes.get(self.cx.unit.tokens[word.at as usize].symbol).copied();
        let text = self.cx.text(name);
        let is_meant = namesake.is_none() && replaced.is_some_and(|it| functions[it].name == name);
        if text == "length" && list.is_empty() && !is_meant {
            return self.length(at, word);
        }
        if let Some(namesake) = namesake {
            error!(self.cx, word.at, "`super` is declared, so it cannot call a replaced body here");
            return Err(self.cx.also(namesake.at, "it was declared here"));
        }
        let Some(replaced) = replaced else {
            fail!(self.cx, word.at, "`super` can be used only in the body of an `override`");
        };
        let Signature { name: own, at: replaced_at, is_defined, .. } = functions[replaced];
        if own != name {
            let own = self.cx.text(own);
            fail!(self.cx, at, "this overrides `{own}`, so it can call only `super.{own}`");
        }
        if !is_defined {
            error!(self.cx, at, "the `{text}` that this overrides has no body to call");
            return Err(self.cx.also(replaced_at, "it was declared here"));
        }

        let callees = Callees { name, own: Some(replaced), rows: &[] };
        let mut arguments = Arguments::new();
        self.evaluate_arguments(list, callees, &mut arguments)?;
        self.builder.locate(self.cx, at);
        if self.nearest_own(at, callees.own, &arguments)?.is_none() {
            let types: Vec<_> = arguments.iter().map(Argument::ty).collect();
            let types = self.types.names_of(&types);
            error!(self.cx, at, "the `{text}` that this overrides cannot take `({types})`");
            return Err(self.cx.also(replaced_at, "it was declared here"));
        }
        self.call_own(at, replaced, &arguments)
    }
}

/// Choosing an overload.
impl<'a> Expressions<'_, 'a> {
    fn builtin_call<'s>(
        &'s mut self,
        at: At,
        name: Symbol,
        arguments: &'s [Argument],
    ) -> BuiltinCall<'s, 'a> {
        BuiltinCall {
            name: self.cx.text(name),
            cx: self.cx,
            types: self.types,
            interface: self.interface,
            builder: self.builder,
            functions: &self.scopes.functions,
            at,
            rest: arguments,
        }
    }

    /// Calls the best overload. An exact match beats one that needs conversions, and at each of
    /// those two ranks the shader's own functions beat the built-in ones.
    fn resolve(
        &mut self,
        at: At,
        Callees { name, own, rows }: Callees,
        arguments: &[Argument],
    ) -> Result<Rvalue> {
        if let Some(func) = self.exact_own(own, arguments) {
            return self.call_own(at, func, arguments);
        }
        let mut call = self.builtin_call(at, name, arguments);
        if let Some(overload) = call.exact_overload(rows) {
            return call.lower_overload(overload);
        }
        if own.is_some()
            && let Some(func) = self.nearest_own(at, own, arguments)?
        {
            return self.call_own(at, func, arguments);
        }
        let has_own = self.scopes.functions.overloads(own).next().is_some();
        let mut call = self.builtin_call(at, name, arguments);
        if let Some(overload) = call.nearest_overload(rows) {
            return call.lower_overload(overload);
        }
        match (rows.iter().find(|row| call.cx.is_available(row.availability)), rows.first()) {
            (Some(row), _) if !row.has_pattern() => call.lower_family(row),
            (None, Some(row)) if !has_own => {
                Err(call.cx.unavailable(at, call.name, row.availability))
            }
            _ => {
                call.no_overload();
                Err(self.scopes.functions.point_out(self.cx, own))
            }
        }
    }

    /// The function whose parameters have exactly the types of the arguments. There can be several
    /// that differ only in `sampler` and `samplerShadow`, and then the closest one wins.
    fn exact_own(&self, first: Option<Func>, arguments: &[Argument]) -> Option<Func> {
        let mut best = None;
        let mut fewest = usize::MAX;
        for func in self.scopes.functions.overloads_for(first, arguments.iter().map(Argument::ty)) {
            let parameters = &self.scopes.functions[func].parameters;
            let pairs = parameters.iter().zip(arguments);
            if parameters.len() != arguments.len()
                || pairs.clone().any(|(parameter, argument)| parameter.ty != argument.ty())
            {
                continue;
            }
            let misfits = pairs
                .filter(|(parameter, argument)| {
                    parameter.is_shadow != self.is_shadow_sampler(&argument.term)
                })
                .count();
            if misfits < fewest {
                best = Some(func);
                fewest = misfits;
            }
        }
        best
    }

    fn is_shadow_sampler(&self, term: &Term) -> bool {
        match *term {
            Term::Place(Place { root: Root::Global(global), .. }) => {
                self.interface.infos[global].is_shadow_sampler
            }
            Term::Place(Place { root: Root::Pointer(param), .. }) => {
                self.builder.shadow_samplers.contains(&param)
            }
            _ => false,
        }
    }

    /// The function that takes the arguments after conversions. Against each other such function,
    /// it must be better for some argument and worse for none.
    #[inline(never)]
    fn nearest_own(
        &mut self,
        at: At,
        first: Option<Func>,
        arguments: &[Argument],
    ) -> Result<Option<Func>> {
        let functions = &self.scopes.functions;
        let mut viable = Vec::new();
        for func in functions.overloads(first) {
            if let Some(distances) = distances(self.cx, &functions[func].parameters, arguments) {
                viable.push((func, distances));
            }
        }
        let beats = |one: &[Distance], other: &[Distance]| {
            one != other && one.iter().zip(other).all(|(one, other)| one <= other)
        };
        let Some((best, nearest)) =
            viable.iter().reduce(|best, next| if beats(&next.1, &best.1) { next } else { best })
        else {
            return Ok(None);
        };
        if let Some((rival, _)) =
            viable.iter().find(|(other, distances)| other != best && !beats(nearest, distances))
        {
            error!(
                self.cx,
                at,
                "this call of `{}` is ambiguous",
                self.cx.text(functions[*best].name)
            );
            self.cx.also(functions[*best].at, "it could mean this");
            return Err(self.cx.also(functions[*rival].at, "or this"));
        }
        Ok(Some(*best))
    }
}

/// How far each argument is from its parameter, if they all fit.
fn distances(
    cx: &Context,
    parameters: &[Parameter],
    arguments: &[Argument],
) -> Option<Vec<Distance>> {
    if parameters.len() != arguments.len() {
        return None;
    }
    let mut distances = Vec::with_capacity(arguments.len());
    for (parameter, argument) in parameters.iter().zip(arguments) {
        distances.push(match (parameter.is_input(), parameter.is_output()) {
            (true, false) => distance(cx, argument.ty(), parameter.ty)?,
            (false, _) => distance(cx, parameter.ty, argument.ty())?,
            (true, true) => (argument.ty() == parameter.ty).then_some(Distance::Exact)?,
        });
    }
    Some(distances)
}

/// Calling one of the shader's own functions.
impl Expressions<'_, '_> {
    #[inline(never)]
    fn call_own(&mut self, at: At, func: Func, arguments: &[Argument]) -> Result<Rvalue> {
        let mut emit = Emitter {
            cx: self.cx,
            types: self.types,
            interface: self.interface,
            builder: self.builder,
        };
        let signature = &self.scopes.functions[func];
        if let Some(instruction) = signature.instruction {
            let signature = signature.clone();
            return self
                .builtin_call(at, signature.name, arguments)
                .lower_raw(&signature, instruction);
        }

        // Copy in.
        let mut operands = Operands::new();
        let mut outputs = Vec::new();
        for (argument, parameter) in arguments.iter().zip(&signature.parameters) {
            operands.push(if emit.types.is_opaque(parameter.ty) {
                pass_handle(&mut emit, argument, parameter)?
            } else if parameter.is_output() {
                emit.writable(argument.at, &argument.term)?;
                let copy = emit.temporary(parameter.ty, parameter.precision);
                if parameter.is_input() {
                    let value = input_value(&mut emit, argument, parameter)?;
                    emit.store(argument.at, &copy, value)?;
                }
                outputs.push((argument, copy));
                emit.pointer(&copy)
            } else {
                pass_value(&mut emit, argument, parameter)?
            });
        }
        let call = emit.builder.inst(Op::Call(func), signature.result, &operands);
        emit.builder.need(Need::Call(func, at));

        // Copy out.
        for (argument, copy) in &outputs {
            let value = emit.load(argument.at, copy)?;
            argument.write_back(&mut emit, value)?;
        }

        let mut result = Rvalue::runtime(call, signature.result);
        if result.ty != Type::VOID {
            result.precision = signature.precision;
            result.is_non_uniform = signature.keywords.has(Keyword::NonUniform);
            emit.builder.function[call].flags = result.flags();
        }
        if result.ty.component().is_none() && signature.keywords.has_any(SHARING) {
            result.sharing = Sharing::of(signature.keywords);
        }
        Ok(result)
    }
}

fn pass_value(emit: &mut Emitter, argument: &Argument, parameter: &Parameter) -> Result<Value> {
    let value = input_value(emit, argument, parameter)?;
    if parameter.is_by_value {
        return Ok(emit.builder.operand(value));
    }
    let copy = emit.temporary(parameter.ty, parameter.precision);
    emit.store(argument.at, &copy, value)?;
    Ok(emit.pointer(&copy))
}

fn pass_handle(emit: &mut Emitter, argument: &Argument, parameter: &Parameter) -> Result<Value> {
    let Term::Place(place) = &argument.term else {
        let name = emit.types.name_of(argument.ty());
        fail!(
            emit.cx,
            argument.at,
            "a `{name}` that is made here can go only to a built-in function"
        );
    };
    if place.class == heap::CLASS && place.stored != place.ty {
        fail!(emit.cx, argument.at, "the descriptors in a heap can only be passed one by one");
    }
    if matches!(place.class, heap::CLASS | StorageClass::TileImageEXT) {
        emit.builder.need(Need::Specialization);
    }
    let must_stay = place.keywords.and(SHARING.or(PROMISES));
    if let Some(dropped) = must_stay.without(parameter.keywords).first() {
        fail!(
            emit.cx,
            argument.at,
            "this image is `{}`, so the parameter must be too",
            dropped.text()
        );
    }
    if emit.types.holds_storage_images(place.ty) {
        emit.share_image(place, parameter.keywords);
    }
    Ok(emit.pointer(place))
}

/// The value that a parameter starts with.
fn input_value(emit: &mut Emitter, argument: &Argument, parameter: &Parameter) -> Result<Rvalue> {
    let value = argument.value(emit)?;
    // A reference must keep its memory qualifiers. As with glslc, that does not hold for one that
    // has been computed or converted.
    if value.sharing != Sharing::NONE
        && emit.types.holds_references(value.ty)
        && !parameter.keywords.has_any(SHARING)
        && matches!(value.form, Form::Runtime(value) if emit.builder.function[value].op == Op::Load)
        && let Some(dropped) = value.sharing.keywords().first()
    {
        fail!(
            emit.cx,
            argument.at,
            "this reference is `{}`, so the parameter must be too",
            dropped.text()
        );
    }
    emit.coerce(argument.at, value, parameter.ty)
}
