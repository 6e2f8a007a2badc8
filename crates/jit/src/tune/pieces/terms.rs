//! Cuts the range of a key into pieces, and finds the [`Term`] that a function equals on each.
//!
//! The function is evaluated symbolically from the first key of a piece. Rounding never reverses an
//! order, so a term such as `(key - a) / b` is monotonic. Its comparison with a constant thus changes
//! at most once, and a bisection finds where. The piece ends at the first such change.
//!
//! All terms are finite floats. An integer is the float with its value, and a truth value is 0 or 1.

use std::cmp::Ordering;

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Function, Op, Scalar, Type, Value, entity, eval};
use raddle_opt::Range;
use rustc_hash::FxHashMap;

/// The most pieces of a function. With more, choosing their constants costs as much as a gather.
const MAX_PIECES: usize = 128;
/// The most operations of a term, counted as a tree. A longer one would not beat a table, and the limit
/// bounds each recursion over terms.
const MAX_SIZE: u32 = 64;
/// A float holds every integer up to this.
const EXACT: f64 = (1 << 24) as f64;

entity! {
    /// A function of the key. Equal ones are shared.
    pub(super) struct Term = "t"
}

/// How a term is made. Sums and products are all written as `fma`, so that pieces look alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Key,
    /// The bits of a float.
    Constant(u32),
    /// The operands are padded with the last.
    Operation(Alu, [Term; 3]),
}

struct Facts {
    node: Node,
    /// Its operations, counted as a tree.
    size: u32,
    /// How it changes as the key grows, if it is monotonic. Only a constant has `Equal`.
    trend: Option<Ordering>,
}

/// All terms of a function.
#[derive(Default)]
pub(super) struct Terms {
    facts: Table<Term, Facts>,
    known: FxHashMap<Node, Term>,
}

/// The pieces of a function, in the order of their keys.
pub(super) struct Pieces {
    pub(super) terms: Terms,
    /// The last key of each.
    pub(super) ends: Vec<i32>,
    /// What the function equals on each.
    pub(super) results: Vec<Term>,
}

/// Whether `inst` is an operation that [`pieces`] can evaluate, on numbers that terms hold.
pub(super) fn understands(function: &Function, inst: Value, ranges: &Table<Value, Range>) -> bool {
    use Alu::*;
    let Op::Alu(alu) = function[inst].op else { return false };
    let args = function.args(inst);
    let fits = |&value: &Value| {
        let limit = if function[value].ty == Type::F32 { f32::MAX.into() } else { EXACT };
        ranges[value].within(-limit, limit)
    };
    let is_known = match alu {
        SShr => function.literal_i32(args[1]).is_some_and(|count| (0..32).contains(&count)),
        IAdd | ISub | IMul | INeg | SAbs | SMin | SMax | SToF | FToS | Select => true,
        FAdd | FSub | FMul | FDiv | Fma | FNeg | FAbs | FMin | FMax => true,
        Floor | Ceil | Trunc | RoundEven | And | Or | Xor | Not => true,
        _ => accepted_orders(alu).is_some(),
    };
    is_known && fits(&inst) && args.iter().all(fits)
}

/// Whether a comparison holds if its first operand is less than the second, equal, and greater.
fn accepted_orders(alu: Alu) -> Option<[bool; 3]> {
    use Alu::*;
    Some(match alu {
        SLt | FLt => [true, false, false],
        SLe | FLe => [true, true, false],
        IEq | FEq => [false, true, false],
        INe | FNe => [true, false, true],
        SGe | FGe => [false, true, true],
        SGt | FGt => [false, false, true],
        _ => return None,
    })
}

/// The pieces of `root` as a function of `key`, unless they are too many or too long. All code between
/// the two must be [understood](understands).
pub(super) fn pieces(function: &Function, root: Value, key: Value, keys: Range) -> Option<Pieces> {
    let mut pieces = Pieces { terms: Terms::default(), ends: Vec::new(), results: Vec::new() };
    let mut first = keys.lo as i32;
    for _ in 0..MAX_PIECES {
        let mut values = Table::filled(function.value_count(), None);
        values[key] = Some(pieces.terms.intern(Node::Key));
        let terms = &mut pieces.terms;
        let mut piece = Piece { function, terms, values, first, last: keys.hi as i32 };
        let result = piece.evaluate(root)?;
        let last = piece.last;
        if pieces.results.pop_if(|before| *before == result).is_some() {
            pieces.ends.pop();
        }
        pieces.results.push(result);
        pieces.ends.push(last);
        if last == keys.hi as i32 {
            return Some(pieces);
        }
        first = last + 1;
    }
    None
}

impl Terms {
    pub(super) fn node(&self, term: Term) -> Node {
        self.facts[term].node
    }

    pub(super) fn size(&self, term: Term) -> u32 {
        self.facts[term].size
    }

    /// The number that `term` is, if it is a constant.
    pub(super) fn number(&self, term: Term) -> Option<f32> {
        match self.node(term) {
            Node::Constant(bits) => Some(f32::from_bits(bits)),
            _ => None,
        }
    }

    pub(super) fn constant(&mut self, number: f32) -> Term {
        self.intern(Node::Constant((number + 0.0).to_bits()))
    }

    pub(super) fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        let (size, trend) = match node {
            Node::Key => (0, Some(Ordering::Greater)),
            Node::Constant(_) => (0, Some(Ordering::Equal)),
            Node::Operation(alu, args) => {
                let sizes = args[..alu.signature().arity()].iter().map(|&arg| self.size(arg));
                (1 + sizes.sum::<u32>(), self.trend(alu, args))
            }
        };
        let term = self.facts.push(Facts { node, size, trend });
        self.known.insert(node, term);
        term
    }

    fn trend(&self, alu: Alu, [a, b, c]: [Term; 3]) -> Option<Ordering> {
        let of = |term: Term| self.facts[term].trend;
        let scaled = || Some(if self.number(b)? < 0.0 { of(a)?.reverse() } else { of(a)? });
        let both = |a: Ordering, b: Ordering| (a != b.reverse()).then_some(a.then(b));
        match alu {
            Alu::Fma => both(scaled()?, of(c)?),
            Alu::FDiv => scaled(),
            Alu::FMin | Alu::FMax => both(of(a)?, of(b)?),
            Alu::FAbs => None,
            _ => of(a),
        }
    }

    /// The value of `term` at `key`.
    fn at(&self, term: Term, key: i32) -> f32 {
        match self.node(term) {
            Node::Key => key as f32,
            Node::Constant(bits) => f32::from_bits(bits),
            Node::Operation(alu, args) => {
                let mut operands = [0; 3];
                for (operand, &arg) in operands.iter_mut().zip(&args[..alu.signature().arity()]) {
                    *operand = self.at(arg, key).to_bits().into();
                }
                f32::from_bits(eval::alu(alu, Scalar::F32, Scalar::F32, operands) as u32)
            }
        }
    }
}

/// The evaluation of one piece. All that it has found holds from the key `first` to `last`, and `last`
/// only ever moves down.
struct Piece<'a> {
    function: &'a Function,
    terms: &'a mut Terms,
    values: Table<Value, Option<Term>>,
    first: i32,
    last: i32,
}

impl Piece<'_> {
    /// The term of `root`. Only the arms that are taken are evaluated, so the others cut no piece.
    fn evaluate(&mut self, root: Value) -> Option<Term> {
        let function = self.function;
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            let mut args = function.args(value);
            if let Some([condition, ..]) = function.match_alu::<3>(value, Alu::Select) {
                args = match self.values[condition] {
                    None => &args[..1],
                    Some(truth) if self.terms.number(truth)? != 0.0 => &args[1..2],
                    Some(_) => &args[2..],
                };
            }
            if let Some(&missing) = args.iter().find(|&&arg| self.values[arg].is_none()) {
                pending.push(missing);
                continue;
            }
            let term = match function[value].op {
                Op::Literal(bits) => {
                    let integer = (bits as i32) as f32;
                    self.terms.constant(function.literal_f32(value).unwrap_or(integer))
                }
                Op::Alu(alu) => {
                    let operand = |index: usize| self.values[args[index.min(args.len() - 1)]];
                    self.apply(alu, [operand(0)?, operand(1)?, operand(2)?])?
                }
                op => unreachable!("{op:?} is not understood"),
            };
            if self.terms.size(term) > MAX_SIZE {
                return None;
            }
            self.values[value] = Some(term);
            pending.pop();
        }
        self.values[root]
    }

    /// The term of an instruction. A select gets only the arm that it takes.
    fn apply(&mut self, alu: Alu, [a, b, c]: [Term; 3]) -> Option<Term> {
        use Alu::*;
        let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|number| self.terms.constant(number));
        let truth = |holds: bool| if holds { one } else { zero };
        Some(match alu {
            Select | SToF => a,
            And => truth(a == one && b == one),
            Or => truth(a == one || b == one),
            Xor => truth(a != b),
            Not => truth(a == zero),
            FAdd | IAdd => self.fma(a, one, b),
            FSub | ISub => self.fma(b, minus_one, a),
            FMul | IMul => self.fma(a, b, zero),
            FNeg | INeg => self.fma(a, minus_one, zero),
            Fma => self.fma(a, b, c),
            FDiv if a == zero || b == one => a,
            FMin | SMin => self.extreme(FMin, [a, b], Ordering::Less),
            FMax | SMax => self.extreme(FMax, [a, b], Ordering::Greater),
            FAbs | SAbs => match self.decide([a, zero], [true, false, false]) {
                Some(true) => self.fma(a, minus_one, zero),
                Some(false) => a,
                None => self.operation(FAbs, [a; 3]),
            },
            SShr => {
                let factor =
                    self.terms.constant(1.0 / (1_u32 << self.terms.number(b)? as u32) as f32);
                let scaled = self.fma(a, factor, zero);
                self.operation(Floor, [scaled; 3])
            }
            FToS => self.operation(Trunc, [a; 3]),
            FDiv | Floor | Ceil | Trunc | RoundEven => self.operation(alu, [a, b, c]),
            _ => truth(self.decide([a, b], accepted_orders(alu)?)?),
        })
    }

    /// The term of an operation as it stands, or a constant if all its operands are.
    fn operation(&mut self, alu: Alu, args: [Term; 3]) -> Term {
        let term = self.terms.intern(Node::Operation(alu, args));
        match args.iter().all(|&arg| self.terms.number(arg).is_some()) {
            true => self.terms.constant(self.terms.at(term, self.first)),
            false => term,
        }
    }

    /// The term of `a * b + c`. The longest operand goes first where the order is free.
    fn fma(&mut self, mut a: Term, mut b: Term, mut c: Term) -> Term {
        let [zero, one] = [0.0, 1.0].map(|number| self.terms.constant(number));
        let rank =
            |term: Term| (self.terms.number(term).is_none(), self.terms.size(term), term != one);
        if rank(a) < rank(b) {
            (a, b) = (b, a);
        }
        if b == one && rank(a) < rank(c) {
            (a, c) = (c, a);
        }
        if a == zero || b == zero {
            return c;
        } else if b == one && c == zero {
            return a;
        }
        let line = self.exact_line([a, b, c]);
        line.unwrap_or_else(|| self.operation(Alu::Fma, [a, b, c]))
    }

    /// If `a * b + c` has operands that never round and is linear, returns it as a single `fma` of the key.
    /// That joins the steps of integer arithmetic, and of sums with binary fractions.
    fn exact_line(&mut self, [a, b, c]: [Term; 3]) -> Option<Term> {
        let factor = f64::from(self.terms.number(b)?);
        let (scaled, added) = (self.line(a)?, self.line(c)?);
        // A product of two floats is exact in an `f64`. A sum is if both differences give back its terms.
        let [slope, offset] = [0, 1].map(|index| {
            let (product, term) = (scaled[index] * factor, added[index]);
            let sum = product + term;
            let is_exact = sum - product == term && sum - term == product;
            Some(sum as f32).filter(|&rounded| is_exact && f64::from(rounded) == sum)
        });
        let [slope, offset] = [slope?, offset?].map(|number| self.terms.constant(number));
        let key = self.terms.intern(Node::Key);
        Some(match [slope, offset].map(|term| self.terms.number(term)) {
            [Some(0.0), _] => offset,
            [Some(1.0), Some(0.0)] => key,
            _ => self.terms.intern(Node::Operation(Alu::Fma, [key, slope, offset])),
        })
    }

    /// The slope and offset of `term`, if it is a line that is never rounded on this piece.
    fn line(&self, term: Term) -> Option<[f64; 2]> {
        let [slope, offset] = match self.terms.node(term) {
            Node::Key => return Some([1.0, 0.0]),
            Node::Constant(bits) => return Some([0.0, f32::from_bits(bits).into()]),
            Node::Operation(Alu::Fma, [a, b, c]) if self.terms.node(a) == Node::Key => {
                [self.terms.number(b)?, self.terms.number(c)?]
            }
            Node::Operation(..) => return None,
        };
        let grain = |number: f32| Range::literal(Type::F32, number.to_bits().into()).grain;
        let limit = EXACT * f64::from(grain(slope).min(grain(offset))).exp2();
        let is_exact = |key: i32| f64::from(self.terms.at(term, key).abs()) < limit;
        (is_exact(self.first) && is_exact(self.last)).then_some([slope.into(), offset.into()])
    }

    /// The term of a minimum or maximum, which takes its first operand if that has the order `wins`.
    fn extreme(&mut self, alu: Alu, [a, b]: [Term; 2], wins: Ordering) -> Term {
        // A tie suits either operand. It goes to the one that wins next, or it would be a piece of its own.
        let next = (self.first + 1).min(self.last);
        let takes_first = match self.order([a, b], self.first).then(self.order([a, b], next)) {
            Ordering::Equal => self.terms.number(a).is_some(),
            order => order == wins,
        };
        let is_less = takes_first == (wins == Ordering::Less);
        match self.decide([a, b], [is_less, true, !is_less]) {
            Some(_) if takes_first => a,
            Some(_) => b,
            None => self.operation(alu, [a, b, b]),
        }
    }

    fn order(&self, [a, b]: [Term; 2], key: i32) -> Ordering {
        let [a, b] = [a, b].map(|term| self.terms.at(term, key));
        a.partial_cmp(&b).expect("terms are finite")
    }

    /// Whether `operands` have one of the `accepted` orders at the first key. It ends the piece before that
    /// changes. It fails unless their order is monotonic in the key.
    fn decide(&mut self, operands: [Term; 2], accepted: [bool; 3]) -> Option<bool> {
        let [a, b] = operands.map(|term| self.terms.facts[term].trend);
        if a? == b? && a? != Ordering::Equal {
            return None;
        }
        let position = |key: i32| (self.order(operands, key) as i32 + 1) as usize;
        let start = position(self.first);
        // The order cannot get from less to greater without passing the verdict on equal.
        let agrees = |key: i32| {
            let here = position(key);
            accepted[start.min(here)..=start.max(here)].iter().all(|&it| it == accepted[start])
        };
        if !agrees(self.last) {
            let (mut inside, mut outside) = (self.first, self.last);
            while outside - inside > 1 {
                let middle = inside.midpoint(outside);
                *(if agrees(middle) { &mut inside } else { &mut outside }) = middle;
            }
            self.last = inside;
        }
        Some(accepted[start])
    }
}
