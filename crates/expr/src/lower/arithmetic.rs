//! Lowers the operators, and the conversions between floats, integers and truth values.

use raddle_ir::{Alu, Math, PixelOp, Type, Value};
use smallvec::SmallVec;

use super::{Item, Lowering};
use crate::code::{Axis, Word};
use crate::{Mode, Uniform};

impl Lowering<'_> {
    /// Lowers `word`. `whole` says whether the result's integer is wanted.
    pub(super) fn word(&mut self, word: Word, args: &[Item], whole: bool) -> Item {
        let floats: SmallVec<[Value; 3]> = args.iter().map(|arg| arg.float).collect();
        let ints: Option<SmallVec<[Value; 3]>> = args.iter().map(|arg| arg.int).collect();
        // With the `integers` option, an operator whose operands are all whole works on integers.
        let only_ints = ints.as_ref().filter(|_| self.setting.options.integers);
        match (word, only_ints) {
            (Word::Ring(_, alu) | Word::Order(_, alu), Some(ints)) => {
                let int = self.b.alu(alu, ints);
                self.whole(int)
            }
            (Word::Compare(_, alu), Some(ints)) => self.flag_of(alu, ints),
            (Word::Clamp, Some(ints)) => {
                let int = self.clamp([Alu::SMin, Alu::SMax], ints);
                self.whole(int)
            }
            (Word::Ring(on_floats, on_ints), None) => {
                let float = self.b.alu(on_floats, &floats);
                Item { int: ints.map(|ints| self.b.alu(on_ints, &ints)), ..float.into() }
            }
            (Word::Order(alu, _), None) | (Word::Float(alu), _) => self.b.alu(alu, &floats).into(),
            (Word::Compare(alu, _), None) => self.flag_of(alu, &floats),
            (Word::Clamp, None) => self.clamp([Alu::FMin, Alu::FMax], &floats).into(),
            (Word::Math(math), _) => self.b.math(math, &floats).into(),
            (Word::Logic(alu), _) => {
                let truths = [self.truth(args[0]), self.truth(args[1])];
                self.flag_of(alu, &truths)
            }
            (Word::Not, _) => {
                let zero = self.b.f32(0.0);
                self.flag_of(Alu::FLe, &[floats[0], zero])
            }
            (Word::Bits(alu), _) => {
                let exact = |arg: &Item| arg.int.unwrap_or_else(|| self.nearest_int(*arg));
                let operands: SmallVec<[Value; 2]> = args.iter().map(exact).collect();
                let int = self.b.alu(alu, &operands);
                self.whole(int)
            }
            (Word::Sign, _) => self.sign(floats[0]).into(),
            (Word::Round, _) if self.setting.mode == Mode::Sample => {
                self.b.alu(Alu::RoundEven, &floats).into()
            }
            (Word::Round, _) => self.b.math(Math::RoundAway, &floats).into(),
            (Word::Sqrt, _) => {
                // `FMax` gives its second operand for a NaN, so a NaN becomes 0 too.
                let radicand = self.with_float(Alu::FMax, floats[0], 0.0);
                self.b.alu(Alu::Sqrt, &[radicand]).into()
            }
            (Word::Select, _) => self.select(args, whole),
            (Word::Pi, _) => self.b.f32(std::f32::consts::PI).into(),
            (Word::Exit, _) => {
                Item { exit: Some(self.b.bool(true)), ..self.b.f32(f32::NAN).into() }
            }
            (Word::Frame | Word::Column | Word::Row | Word::Side(_), _) => self.position(word),
            (Word::Scatter, _) => unreachable!("a store has no value"),
        }
    }

    /// Lowers `X`, `Y`, `N`, `width` or `height`.
    fn position(&mut self, word: Word) -> Item {
        let int = match (word, self.setting.mode) {
            (Word::Column, _) => self.coordinate(PixelOp::Column),
            (Word::Row, _) => self.coordinate(PixelOp::Row),
            (Word::Side(axis), Mode::Frame) => return self.side(0, 0, axis),
            (Word::Side(Axis::Width), Mode::Sample) => self.coordinate(PixelOp::Width),
            (Word::Side(Axis::Height), Mode::Sample) => self.coordinate(PixelOp::Height),
            (Word::Side(Axis::Width), Mode::Number) => self.uniform(Uniform::Width),
            (Word::Side(Axis::Height), Mode::Number) => self.uniform(Uniform::Height),
            _ => self.uniform(Uniform::FrameNumber),
        };
        self.whole(int)
    }

    pub(super) fn coordinate(&mut self, op: PixelOp) -> Value {
        self.b.pixel(op, Type::I32, &[])
    }

    fn clamp(&mut self, [min, max]: [Alu; 2], args: &[Value]) -> Value {
        let capped = self.b.alu(min, &[args[2], args[0]]);
        self.b.alu(max, &[capped, args[1]])
    }

    fn sign(&mut self, value: Value) -> Value {
        let [minus_one, zero, one] = [-1.0, 0.0, 1.0].map(|number| self.b.f32(number));
        let [negative, positive] = [Alu::FLt, Alu::FGt].map(|alu| self.b.alu(alu, &[value, zero]));
        let otherwise = self.b.select(negative, minus_one, zero);
        self.b.select(positive, one, otherwise)
    }

    fn select(&mut self, args: &[Item], whole: bool) -> Item {
        let condition = self.truth(args[0]);
        let (yes, no) = (args[1], args[2]);
        let ints = yes.int.zip(no.int).filter(|_| whole);
        let int = ints.map(|(yes, no)| self.b.select(condition, yes, no));
        if let Some(int) = int.filter(|_| self.setting.options.integers) {
            return self.whole(int);
        }
        let exit = yes.exit.or(no.exit).map(|_| {
            let [yes, no] = [yes, no].map(|arm| self.is_exit(arm));
            self.b.select(condition, yes, no)
        });
        Item { float: self.b.select(condition, yes.float, no.float), int, exit }
    }

    /// The whole value whose signed integer is `int`.
    pub(super) fn whole(&mut self, int: Value) -> Item {
        Item { int: Some(int), ..self.b.convert(Alu::SToF, Type::F32, int).into() }
    }

    /// 1 if `alu` holds for the operands, else 0.
    pub(super) fn flag_of(&mut self, alu: Alu, operands: &[Value]) -> Item {
        let condition = self.b.alu(alu, operands);
        let [one, zero] = [1.0, 0.0].map(|number| self.b.f32(number));
        let float = self.b.select(condition, one, zero);
        let [one, zero] = [1, 0].map(|number| self.b.i32(number));
        Item { int: Some(self.b.select(condition, one, zero)), ..float.into() }
    }

    /// Whether `item` is true, which means above zero.
    pub(super) fn truth(&mut self, item: Item) -> Value {
        self.with_float(Alu::FGt, item.float, 0.0)
    }

    pub(super) fn is_exit(&mut self, item: Item) -> Value {
        item.exit.unwrap_or_else(|| self.b.bool(false))
    }

    /// The integer of `item`, if it is whole and the `integers` option says to use only that.
    pub(super) fn only_int(&self, item: Item) -> Option<Value> {
        item.int.filter(|_| self.setting.options.integers)
    }

    /// Rounds ties to even and saturates; NaN gives 0.
    pub(super) fn nearest_int(&mut self, item: Item) -> Value {
        self.only_int(item).unwrap_or_else(|| {
            let rounded = self.b.alu(Alu::RoundEven, &[item.float]);
            self.b.convert(Alu::FToSSat, Type::I32, rounded)
        })
    }

    /// `alu` with a literal as its second operand.
    pub(super) fn with_float(&mut self, alu: Alu, value: Value, literal: f32) -> Value {
        let literal = self.b.f32(literal);
        self.b.alu(alu, &[value, literal])
    }

    /// `alu` with a literal as its second operand.
    pub(super) fn with_int(&mut self, alu: Alu, value: Value, literal: i32) -> Value {
        let literal = self.b.i32(literal);
        self.b.alu(alu, &[value, literal])
    }
}
