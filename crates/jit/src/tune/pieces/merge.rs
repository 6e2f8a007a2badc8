//! Writes one formula that equals the term of whichever piece the key lies in.
//!
//! The terms are laid over each other from their last operation down. Where they have different
//! constants, the piece's number chooses one. A term that lacks an operation gets operands that make it
//! do nothing, as in `fma(t, 1, 0)` or `t / 1`.

use raddle_ir::{Alu, Block, Builder, Type, Value};
use raddle_opt::Range;
use rustc_hash::FxHashMap;

use super::formula::{Formula, choose, cost_in};
use super::search::find_piece;
use super::terms::{Node, Pieces, Term, Terms};
use crate::lane::Lane;
use crate::machine::Machine;

/// The most operations of a formula. A longer one would not beat a table, and the limit bounds the recursion.
const MAX_OPERATIONS: u32 = 32;

impl Formula {
    /// The formula for `pieces` of a key in the range `keys`, with a result of type `ty`. With
    /// `clears_zero_sign`, it never gives -0.
    pub(super) fn new(
        Pieces { terms, ends, results }: Pieces,
        keys: Range,
        ty: Type,
        clears_zero_sign: bool,
        machine: Machine,
    ) -> Option<Self> {
        let Self { mut function, result: piece, cost: search } = find_piece(&ends, keys, machine);
        let key = function.params()[0];
        let searched = function.blocks[Block::ENTRY].insts.len();
        let mut b = Builder::new(&mut function);
        let key = b.convert(Alu::SToF, Type::F32, key);
        let mut merger =
            Merger { b, terms, key, piece, merged: FxHashMap::default(), spare: MAX_OPERATIONS };
        let mut result = merger.merge(results)?;
        let mut b = merger.b;
        if ty == Type::I32 {
            result = b.convert(Alu::FToS, ty, result);
        } else if clears_zero_sign {
            let zero = b.f32(0.0);
            result = b.alu(Alu::FAdd, &[result, zero]);
        }

        let insts = &function.blocks[Block::ENTRY].insts[searched..];
        let cost = search + cost_in(&function, insts, Lane::B32, machine);
        Some(Self { function, result, cost })
    }
}

struct Merger<'a> {
    b: Builder<'a>,
    terms: Terms,
    /// The key as a float.
    key: Value,
    /// The number of the key's piece.
    piece: Value,
    merged: FxHashMap<Vec<Term>, Value>,
    /// How many more operations the formula may have.
    spare: u32,
}

impl Merger<'_> {
    /// Emits a value that equals each of `terms` on its piece.
    fn merge(&mut self, terms: Vec<Term>) -> Option<Value> {
        if let Some(&value) = self.merged.get(&terms) {
            return Some(value);
        }
        let numbers: Option<Vec<f32>> = terms.iter().map(|&term| self.terms.number(term)).collect();
        let value = if let Some(numbers) = numbers {
            let literals: Vec<Value> = numbers.into_iter().map(|it| self.b.f32(it)).collect();
            choose(&mut self.b, self.piece, &literals)
        } else if terms.iter().all(|&term| self.terms.node(term) == Node::Key) {
            self.key
        } else {
            self.merge_operations(&terms)?
        };
        self.merged.insert(terms, value);
        Some(value)
    }

    /// Emits the last operation of the longest of `terms`, with operands that suit them all.
    fn merge_operations(&mut self, terms: &[Term]) -> Option<Value> {
        self.spare = self.spare.checked_sub(1)?;
        let longest = *terms.iter().max_by_key(|&&term| self.terms.size(term))?;
        let alu = match self.terms.node(longest) {
            Node::Operation(alu, _) => alu,
            Node::Key | Node::Constant(_) => Alu::Fma,
        };
        let operands: Vec<[Term; 3]> =
            terms.iter().map(|&term| self.operands(alu, term)).collect::<Option<_>>()?;
        let args = (0..alu.signature().arity())
            .map(|position| self.merge(operands.iter().map(|args| args[position]).collect()));
        let args: Vec<Value> = args.collect::<Option<_>>()?;
        let is = |value: Value, number: f32| self.b.function.literal_f32(value) == Some(number);
        Some(match args[..] {
            [a, b, c] if is(b, 1.0) => self.b.alu(Alu::FAdd, &[a, c]),
            [a, b, c] if is(c, 0.0) => self.b.alu(Alu::FMul, &[a, b]),
            _ => self.b.alu(alu, &args),
        })
    }

    /// Operands with which `alu` gives `term`, if there are any.
    fn operands(&mut self, alu: Alu, term: Term) -> Option<[Term; 3]> {
        let [zero, one] = [0.0, 1.0].map(|number| self.terms.constant(number));
        Some(match (alu, self.terms.node(term)) {
            (_, Node::Operation(own, args)) if own == alu => args,
            (Alu::Fma, Node::Constant(_)) => [self.terms.intern(Node::Key), zero, term],
            (Alu::Fma | Alu::FDiv, _) => [term, one, zero],
            (Alu::FMin | Alu::FMax, _) => [term; 3],
            (Alu::FAbs, _) => return None,
            // What is left are the roundings, which leave a whole number alone.
            (_, Node::Key) => [term; 3],
            _ => {
                self.terms.number(term).filter(|number| number.fract() == 0.0).map(|_| [term; 3])?
            }
        })
    }
}
