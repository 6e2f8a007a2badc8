//! Calls: choosing among overloads, and passing arguments to the shader's own functions.
//!
//! An `in` argument is passed by value. An `out` or `inout` one goes through a fresh local, which
//! gives GLSL's copy-in, copy-out rule whatever aliases what. A handle is passed by pointer, and a
//! buffer reference through a fresh local too, since that is the only form that spirv-cross follows.

use raddle_glsl_tables::function::{Builtin, FUNCTIONS};
use raddle_ir::{Func, Op, Type, TypeData, Value};
use smallvec::SmallVec;

use super::Lowerer;
use super::argument::{Argument, Call};
use super::body::Need;
use super::conversion::Distance;
use super::function::{FunctionInfo, Parameter};
use super::memory::Sharing;
use super::place::{Place, Root, Term};
use super::qualifier::{MEMORY, SHARING};
use super::scope::{Meaning, Wanted};
use super::value::{Form, Rvalue};
use crate::ast::{At, Expression, Keywords, List};
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::word::{Keyword, Word, rows_from};

type Distances = SmallVec<[Distance; 8]>;

impl Lowerer<'_> {
    pub(super) fn call(&mut self, at: At, name: Symbol, list: List<Expression>) -> Result<Rvalue> {
        let rows = match self.unit.symbols.word(name) {
            Word::Function(first) => rows_from(FUNCTIONS, first, |row| row.name),
            _ => &[],
        };
        let own = match self.scopes.get(name).map(|binding| binding.meaning) {
            Some(Meaning::Type(ty)) => return self.construct(at, ty, list),
            Some(Meaning::Function) => self.overloads(name),
            None if !rows.is_empty() => SmallVec::new(),
            _ => return Err(self.unknown(at, name, Wanted::Function)),
        };
        let mut arguments = SmallVec::new();
        self.evaluate_arguments(list, &own, rows, &mut arguments)?;
        self.locate(at);
        self.resolve(Call { at, name: self.text(name), rest: &arguments }, &own, rows)
    }

    /// An exact match wins, the shader's own first; then one with conversions, likewise.
    fn resolve(&mut self, call: Call, own: &[Func], rows: &'static [Builtin]) -> Result<Rvalue> {
        let given = || call.rest.iter().map(|argument| argument.term.ty());
        let exact = own
            .iter()
            .filter(|&&func| self.functions[func].parameters.iter().map(|it| it.ty).eq(given()));
        // Those differ only in the kinds of their samplers.
        let misfits = |func: Func| {
            let pairs = self.functions[func].parameters.iter().zip(call.rest);
            pairs
                .filter(|(parameter, argument)| {
                    parameter.is_shadow != self.holds_shadow_sampler(argument.term)
                })
                .count()
        };
        if let Some(&func) =
            exact.reduce(|best, next| if misfits(*next) < misfits(*best) { next } else { best })
        {
            return self.call_own(call, func);
        }
        if let Some(overload) = self.exact_builtin(rows, call.rest) {
            return self.call_builtin(call, overload);
        }
        let viable: Vec<_> =
            own.iter().filter_map(|&func| Some((func, self.distances(func, call.rest)?))).collect();
        if !viable.is_empty() {
            let beats =
                |a: &Distances, b: &Distances| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
            let best = viable
                .iter()
                .fold(&viable[0], |best, next| if beats(&next.1, &best.1) { next } else { best });
            if let Some(rival) =
                viable.iter().find(|other| other.0 != best.0 && !beats(&best.1, &other.1))
            {
                self.error(call.at, format!("this call of `{}` is ambiguous", call.name));
                self.also(self.functions[best.0].at, "it could mean this");
                return Err(self.also(self.functions[rival.0].at, "or this"));
            }
            return self.call_own(call, best.0);
        }
        if let Some(overload) = self.nearest_builtin(rows, call.rest) {
            return self.call_builtin(call, overload);
        }
        match rows.iter().find(|row| self.is_available(row.availability)) {
            Some(row) if !row.has_pattern() => self.call_shaped(call, row),
            None if own.is_empty() => {
                Err(self.unavailable(call.at, call.name, rows[0].availability))
            }
            _ => {
                self.no_overload(&call);
                for &func in own.iter().take(8) {
                    self.also(self.functions[func].at, "there is this one");
                }
                Err(Reported)
            }
        }
    }

    fn holds_shadow_sampler(&self, term: Term) -> bool {
        match term {
            Term::Place(Place { root: Root::Global(global), .. }) => {
                self.globals[global].is_shadow_sampler
            }
            Term::Place(Place { root: Root::Pointer(param), .. }) => {
                self.body.shadow_samplers.contains(&param)
            }
            Term::Value(_) => false,
        }
    }

    #[cold]
    pub(super) fn no_overload(&mut self, call: &Call) -> Reported {
        let given = self.list_types(call.rest.iter().map(|argument| argument.term.ty()));
        self.error(call.at, format!("no function `{}` takes `({given})`", call.name))
    }

    fn distances(&self, func: Func, arguments: &[Argument]) -> Option<Distances> {
        let parameters = &self.functions[func].parameters;
        let distance = |(parameter, argument): (&Parameter, &Argument)| {
            let (given, wanted) = (argument.term.ty(), parameter.ty);
            match (parameter.is_input(), parameter.is_output()) {
                (true, false) => self.distance(given, wanted),
                (false, _) => self.distance(wanted, given),
                (true, true) => (given == wanted).then_some(Distance::Exact),
            }
        };
        (parameters.len() == arguments.len())
            .then(|| parameters.iter().zip(arguments).map(distance).collect())?
    }

    fn call_own(&mut self, call: Call, func: Func) -> Result<Rvalue> {
        if let Some(instruction) = self.functions[func].instruction {
            return self.call_spirv_instruction(call, func, instruction);
        }
        let mut operands = SmallVec::<[Value; 8]>::new();
        let mut results = SmallVec::<[(Argument, Place); 2]>::new();
        for (index, &argument @ Argument { at, term, .. }) in call.rest.iter().enumerate() {
            let parameter = self.functions[func].parameters[index];
            let operand = if self.is_opaque(parameter.ty) {
                self.handle_argument(at, term, parameter)?
            } else if parameter.is_output() {
                self.writable(at, term)?;
                let copy = self.temporary(parameter.ty, parameter.precision);
                if parameter.is_input() {
                    let value = self.input(argument, parameter)?;
                    self.store(at, &copy, value)?;
                }
                results.push((argument, copy));
                self.pointer(&copy)
            } else if self.holds_references(parameter.ty) {
                let (value, copy) = (
                    self.input(argument, parameter)?,
                    self.temporary(parameter.ty, parameter.precision),
                );
                self.store(at, &copy, value)?;
                self.pointer(&copy)
            } else {
                let value = self.input(argument, parameter)?;
                self.operand(value)
            };
            operands.push(operand);
        }
        let FunctionInfo { result: ty, precision, keywords, .. } = self.functions[func];
        let value = self.body.inst(Op::Call(func), ty, &operands);
        self.body.need(Need::Call(func, call.at));
        for (argument, copy) in results {
            let value = self.load(argument.at, &copy)?;
            self.give(argument, value)?;
        }
        let mut result = Rvalue::runtime(value, ty);
        if ty != Type::VOID {
            (result.precision, result.is_non_uniform) =
                (precision, keywords.has(Keyword::NonUniform));
            self.body.function[value].flags = result.flags();
        }
        if ty.component().is_none() && !keywords.is_empty() {
            result.sharing = Sharing::of(keywords);
        }
        Ok(result)
    }

    /// The value that a parameter starts with.
    #[inline]
    fn input(&mut self, argument: Argument, parameter: Parameter) -> Result<Rvalue> {
        let value = self.value_of(argument)?;
        if value.sharing != Sharing::NONE
            && self.holds_references(value.ty)
            && parameter.keywords.and(SHARING).is_empty()
            // As with glslc, an address that is computed or converted may leave them behind.
            && matches!(value.form, Form::Runtime(it) if self.body.function[it].op == Op::Load)
            && let Some(dropped) = value.sharing.keywords().iter().next()
        {
            let dropped = dropped.text();
            fail!(self, argument.at, "this reference is `{dropped}`, so the parameter must be too");
        }
        self.coerce(argument.at, value, parameter.ty)
    }

    fn handle_argument(&mut self, at: At, term: Term, parameter: Parameter) -> Result<Value> {
        let Term::Place(place) = term else {
            fail!(
                self,
                at,
                "a `{}` that is made here can go only to a built-in function",
                self.name_of(term.ty())
            );
        };
        let promises = place.keywords.and(MEMORY).without(Keywords::of(&[Keyword::Restrict]));
        if let Some(dropped) = promises.without(parameter.keywords).iter().next() {
            fail!(self, at, "this image is `{}`, so the parameter must be too", dropped.text());
        }
        if matches!(self.module.types.get(self.innermost(place.ty)), TypeData::Image(it) if it.storage)
        {
            self.share_image(&place, parameter.keywords);
        }
        Ok(self.pointer(&place))
    }
}
