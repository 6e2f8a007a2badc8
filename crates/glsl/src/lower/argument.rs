//! The arguments of a call: evaluated from left to right, and then taken one by one.
//!
//! Which overload is meant is known only after the last argument, and with it whether a variable is
//! read or written. If a later argument may change that variable, an empty block keeps its turn.

use raddle_glsl_tables::function::{Builtin, FUNCTIONS, Lowering};
use raddle_ir::{Block, Func, Terminator, Type};
use smallvec::SmallVec;

use super::Lowerer;
use super::builtin_call::takes_place;
use super::place::Term;
use super::scope::Meaning;
use super::value::Rvalue;
use crate::ast::{At, Expression, ExpressionKind as E, List};
use crate::message::Result;
use crate::word::{Word, rows_from};

#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub(super) at: At,
    /// A place only if it is a handle, or if some overload may need more than its value.
    pub(super) term: Term,
    /// The block in which the place is to be read, unless that can wait until the call.
    turn: Option<Block>,
}

/// A call whose arguments are evaluated.
pub(super) struct Call<'a> {
    pub(super) at: At,
    pub(super) name: &'a str,
    pub(super) rest: &'a [Argument],
}

impl Lowerer<'_> {
    /// Evaluates the arguments for any of the shader's `own` functions and of these built-in ones.
    #[inline]
    pub(super) fn evaluate_arguments(
        &mut self,
        list: List<Expression>,
        own: &[Func],
        rows: &[Builtin],
        arguments: &mut SmallVec<[Argument; 4]>,
    ) -> Result<()> {
        let mut last_writer = None;
        for (index, expression) in self.tree.expressions.iter(list).enumerate() {
            let (at, mut term, mut turn) = (expression.at, self.term(expression)?, None);
            if let Term::Place(place) = term
                && !self.is_opaque(place.ty)
            {
                let parameters =
                    || own.iter().filter_map(|&func| self.functions[func].parameters.get(index));
                if !parameters().any(|it| it.is_output())
                    && !rows.iter().any(|row| takes_place(row, index))
                {
                    term = Term::Value(self.load(at, &place)?);
                } else if (parameters().any(|it| it.is_input())
                    || rows.iter().any(|row| !matches!(row.lowering, Lowering::Atomic(_))))
                    && index < *last_writer.get_or_insert_with(|| self.last_writer(list))
                {
                    let [empty, next] = [(); 2].map(|()| self.body.add_block());
                    self.body.jump(empty, empty);
                    self.body.jump(next, next);
                    turn = Some(empty);
                }
            }
            arguments.push(Argument { at, term, turn });
        }
        Ok(())
    }

    /// The number of the last argument that may change a variable, or else 0.
    fn last_writer(&self, list: List<Expression>) -> usize {
        let all = self.tree.expressions.iter(list).enumerate().skip(1);
        all.filter(|(_, it)| self.may_write(it)).last().map_or(0, |(index, _)| index)
    }

    fn may_write(&self, whole: &Expression) -> bool {
        let (all, mut pending) = (&self.tree.expressions, SmallVec::<[_; 8]>::from_slice(&[whole]));
        while let Some(expression) = pending.pop() {
            match expression.kind {
                E::Assign(..) | E::Step { .. } => return true,
                E::Call(name, arguments) => {
                    let rows = match self.unit.symbols.word(name) {
                        Word::Function(first) => rows_from(FUNCTIONS, first, |row| row.name),
                        _ => &[],
                    };
                    let writes = |row| (0..arguments.len()).any(|index| takes_place(row, index));
                    if matches!(self.scopes.get(name).map(|it| it.meaning), Some(Meaning::Function))
                        || rows.iter().any(writes)
                    {
                        return true;
                    }
                    pending.extend(all.iter(arguments));
                }
                E::Construct(_, arguments) => pending.extend(all.iter(arguments)),
                E::Unary(_, a) | E::Field(a, _) | E::Length(a) | E::NonUniform(a) => {
                    pending.push(&all[a])
                }
                E::Binary(_, a, b) | E::Index(a, b) => pending.extend([&all[a], &all[b]]),
                E::Conditional(a, b, c) => pending.extend([&all[a], &all[b], &all[c]]),
                _ => {}
            }
        }
        false
    }

    /// The value that an argument had at its turn.
    #[inline]
    pub(super) fn value_of(&mut self, Argument { at, term, turn }: Argument) -> Result<Rvalue> {
        match turn {
            None => self.read_anyway(at, term),
            Some(turn) => self.read_in(turn, at, term),
        }
    }

    #[cold]
    fn read_in(&mut self, turn: Block, at: At, term: Term) -> Result<Rvalue> {
        let present = self.body.switch_to(turn);
        let onward = std::mem::replace(
            &mut self.body.function.blocks[turn].terminator,
            Terminator::Unreachable,
        );
        let value = self.read_anyway(at, term);
        self.body.end(onward, present);
        value
    }

    /// Writes a result to an `out` argument.
    pub(super) fn give(&mut self, argument: Argument, value: Rvalue) -> Result<()> {
        let place = self.writable(argument.at, argument.term)?;
        let value = self.coerce(argument.at, value, place.ty)?;
        self.store(argument.at, &place, value)
    }

    pub(super) fn take_argument(&mut self, call: &mut Call) -> Result<Argument> {
        match call.rest.split_off_first() {
            Some(&argument) => Ok(argument),
            None => fail!(self, call.at, "`{}` needs more arguments", call.name),
        }
    }

    /// The value of the next argument, as the type `ty`.
    pub(super) fn take(&mut self, call: &mut Call, ty: Type) -> Result<Rvalue> {
        let argument = self.take_argument(call)?;
        self.value_of(argument).and_then(|value| self.coerce(argument.at, value, ty))
    }

    /// As [`Self::take`], for an argument that must be constant.
    pub(super) fn take_constant(&mut self, call: &mut Call, ty: Type) -> Result<Rvalue> {
        let at = call.rest.first().map_or(call.at, |argument| argument.at);
        match self.take(call, ty)? {
            value if value.is_constant() => Ok(value),
            _ => fail!(self, at, "this argument of `{}` must be constant", call.name),
        }
    }

    /// Checks that no argument is left.
    pub(super) fn end_call(&mut self, call: &Call) -> Result<()> {
        match call.rest.first() {
            Some(extra) => fail!(self, extra.at, "`{}` takes no further argument", call.name),
            None => Ok(()),
        }
    }
}
