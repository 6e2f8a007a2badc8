//! The idioms of real scripts that passes of their own serve, and that random operations seldom spell out.

use raddle_ir::kernel::{Boundary, Storage};
use raddle_ir::{Alu, Math, PixelOp, Type, Value};

use super::{Generator, LARGE, ROUGH, SMALL, pick};

const COMPARISONS: [Alu; 6] = [Alu::FLt, Alu::FLe, Alu::FGt, Alu::FGe, Alu::FEq, Alu::FNe];

/// A piece of a curve, which rises from the point `from` to the point `to`.
#[derive(Clone, Copy)]
struct Piece {
    from: [f32; 2],
    to: [f32; 2],
}

impl Generator<'_> {
    /// One of the idioms, perhaps with more work on its result.
    pub(super) fn idiom(&mut self) -> Value {
        let value = match self.rng.u8(..8) {
            0 => self.quotients(),
            1 => self.curve(),
            2 => self.row_lookup(),
            3 => self.warp(),
            4 => self.resampled_row(),
            5 => self.blocks(),
            6 => self.long_formula(),
            _ => self.regions(2),
        };
        if self.rng.u8(..3) > 0 {
            return value;
        }
        let (alu, other) = (pick(self.rng, &[Alu::FAdd, Alu::FMul, Alu::FDiv]), self.float(1));
        let operands = pick(self.rng, &[[value, other], [other, value]]);
        self.b.alu(alu, &operands)
    }

    /// The current sample of the first input.
    fn own_sample(&mut self) -> Value {
        let place = [PixelOp::Column, PixelOp::Row].map(|axis| self.b.pixel(axis, Type::I32, &[]));
        self.read_at(0, Boundary::Clamp, place)
    }

    /// A sum of the reads of several linear or cubic samples, along lines that slope a little or a lot.
    fn warp(&mut self) -> Value {
        use Alu::*;
        let [column, row] = [PixelOp::Column, PixelOp::Row].map(|axis| {
            let coordinate = self.b.pixel(axis, Type::I32, &[]);
            self.b.convert(SToF, Type::F32, coordinate)
        });
        let mut sum = self.b.f32(0.0);
        for _ in 0..7 {
            let across = self.with(FMul, column, &[1.0, 0.7, -0.9, 1.9, 2.1]);
            let slope = self.with(FMul, column, &[0.01, -0.02, 0.06, 0.2]);
            let places = [across, self.b.alu(FAdd, &[row, slope])].map(|place| {
                let moved = self.with(FAdd, place, &[0.0, -2.5, 1.25, 7.0]);
                self.b.alu(Floor, &[moved])
            });
            let (input, first) = (self.rng.u32(..self.inputs.len() as u32), self.rng.i32(-1..2));
            let boundary = if self.rng.u8(..6) == 0 { Boundary::Mirror } else { Boundary::Clamp };
            for corner in 0..4 {
                let place = [0, 1].map(|axis| {
                    let (whole, step) = (self.rounded(places[axis]), first + (corner >> axis & 1));
                    let step = self.b.i32(step);
                    self.b.alu(IAdd, &[whole, step])
                });
                let (read, half) =
                    (self.read_at(input, boundary, place), self.with(FMul, sum, &[0.5]));
                sum = self.b.alu(FAdd, &[read, half]);
            }
        }
        self.with(FMul, sum, &[0.5])
    }

    /// A sum of two or four neighbours in a row that is stretched or shifted.
    fn resampled_row(&mut self) -> Value {
        let (column, row) = (self.position(PixelOp::Column), self.coordinate(PixelOp::Row, 0));
        let across = self.with(Alu::FMul, column, &[1.0, 0.3, -0.9, 1.9, 2.0, 2.1, 2.2]);
        let moved = self.with(Alu::FAdd, across, &[0.0, -2.5, 1.25, 90.5]);
        let first = self.b.alu(Alu::Floor, &[moved]);
        let offsets = pick(self.rng, &[&[0.0, 1.0][..], &[1.0, 0.0], &[-1.0, 0.0, 1.0, 2.0]]);
        self.neighbours([first, row], offsets)
    }

    /// A sum of samples near the start of the block that the column lies in.
    fn blocks(&mut self) -> Value {
        let (column, row) = (self.position(PixelOp::Column), self.coordinate(PixelOp::Row, 0));
        let shifted = self.with(Alu::FAdd, column, &[0.0, 0.0, 0.0, 4.0]);
        let length = self.b.f32(pick(self.rng, &[4.0, 8.0, 8.0, 12.0, 16.0, 24.0, 32.0]));
        let first = if self.rng.bool() {
            let phase = self.b.math(Math::Rem, &[shifted, length]);
            self.b.alu(Alu::FSub, &[shifted, phase])
        } else {
            let quotient = self.b.alu(Alu::FDiv, &[shifted, length]);
            let number = self.b.alu(Alu::Floor, &[quotient]);
            self.with(Alu::FMul, number, &[1.0, 8.0, 16.0])
        };
        self.neighbours([first, row], &[0.0, -3.0, 7.0])
    }

    /// A weighted sum of the samples at these `offsets` from a float `column`.
    fn neighbours(&mut self, [column, row]: [Value; 2], offsets: &[f32]) -> Value {
        let input = self.rng.u32(..self.inputs.len() as u32);
        let boundary = if self.rng.u8(..6) == 0 { Boundary::Mirror } else { Boundary::Clamp };
        offsets.iter().fold(self.b.f32(0.0), |sum, &offset| {
            let column = self.with(Alu::FAdd, column, &[offset]);
            let column = self.rounded(column);
            let read = self.read_at(input, boundary, [column, row]);
            let half = self.with(Alu::FMul, sum, &[0.5]);
            self.b.alu(Alu::FAdd, &[read, half])
        })
    }

    /// Powers, exponentials and the like of the current samples of two inputs, which keep many values live.
    fn long_formula(&mut self) -> Value {
        let place = [PixelOp::Column, PixelOp::Row].map(|axis| self.b.pixel(axis, Type::I32, &[]));
        let last = self.inputs.len() as u32 - 1;
        let mut values = Vec::from([0, last].map(|it| self.read_at(it, Boundary::Clamp, place)));
        for _ in 0..self.rng.u8(1..5) {
            let alu = pick(self.rng, &[Alu::FAdd, Alu::FSub, Alu::FMul, Alu::FMax]);
            let mixed = self.b.alu(alu, &[values[values.len() - 1], pick(self.rng, &values)]);
            let scaled = self.with(Alu::FMul, mixed, &[1.0, 0.004, -0.03, 1e-5, 1e-38, 0.4]);
            let power = self.b.f32(pick(self.rng, &[0.4545, 0.9, 1.1, 2.4, -0.3, -2.2, 7.3]));
            let math = pick(self.rng, &[Math::Pow, Math::Pow, Math::Exp, Math::Log, Math::Sin]);
            values.push(self.b.math(math, &[scaled, power][..math.arity()]));
        }
        values
            .into_iter()
            .reduce(|sum, it| self.b.alu(Alu::FAdd, &[sum, it]))
            .expect("there are two")
    }

    /// A chain of divisions by constants, signs and powers.
    fn quotients(&mut self) -> Value {
        use Alu::*;
        let mut value = self.own_sample();
        for _ in 0..self.rng.u8(2..9) {
            let any = (self.rng.f32() - 0.2) * pick(self.rng, &[1e-6, 1.0, 1.0, 1e4]);
            value = match self.rng.u8(..10) {
                0..4 => self.with(FDiv, value, &[any, any, any, 3.0, 255.0]),
                4..6 => {
                    let alu = pick(self.rng, &[FAdd, FAdd, FMul, FMin, FMax]);
                    self.with(alu, value, &[any, any, any * 1e-25, 0.0])
                }
                6 => {
                    let other = self.leaf();
                    let difference = self.b.alu(FSub, &[value, other]);
                    let magnitude = self.b.alu(FAbs, &[difference]);
                    self.b.alu(FDiv, &[difference, magnitude])
                }
                7 => self.b.alu(FAbs, &[value]),
                _ => {
                    let power = self.b.f32(pick(self.rng, &[2.0, 4.0, 0.25, 0.75, 1.5, -0.375]));
                    self.b.math(Math::Pow, &[value, power])
                }
            };
        }
        value
    }

    /// A piecewise function of the first input's sample, in one of its usual spellings.
    pub(super) fn curve(&mut self) -> Value {
        use Alu::*;
        let scale = pick(self.rng, &[1.0, 1.0, 1.0, 257.0, -4.0, 65535.0]);
        let sample = self.own_sample();
        let x = self.with(FDiv, sample, &[scale]);
        let count = pick(self.rng, &[4, 5, 7, 8, 9, 12, 16, 17, 33, 70]);
        let step = pick(self.rng, &[1024, 66000, 66000]) / count;
        let is_dyadic = self.rng.u8(..4) == 0;
        let mut point = [0.0, pick(self.rng, &[0.0, 4096.0])];
        let mut pieces = Vec::new();
        for _ in 0..count {
            let run = if is_dyadic { 1 << i32::ilog2(step) } else { self.rng.i32(1..2 * step) };
            let rise =
                self.rng.i32(-1..5) * if is_dyadic { run / 2 } else { self.rng.i32(0..step) };
            let to = [point[0] + run as f32 / scale, point[1] + rise as f32];
            pieces.push(Piece { from: std::mem::replace(&mut point, to), to });
        }
        let (spelling, form) = (self.rng.u8(..6), self.rng.u8(..5));
        let mut result = self.b.f32(pick(self.rng, &[0.0, 0.0, -0.0, 100.5]));
        for piece in pieces {
            let form = if self.rng.u8(..12) == 0 { self.rng.u8(..7) } else { form };
            let line = self.line(x, piece, form);
            let comparison = pick(self.rng, &[FGe, FGe, FGe, FGt, FGt, FGt, FGt, FEq]);
            let is_after = self.with(comparison, x, &[piece.from[0]]);
            result = match spelling {
                0..3 => self.b.select(is_after, line, result),
                3 => {
                    let is_before = self.with(FLt, x, &[piece.to[0]]);
                    let flags = [is_after, is_before].map(|condition| self.flag(condition));
                    let inside = self.b.alu(FMul, &flags);
                    let term = self.b.alu(FMul, &[inside, line]);
                    self.b.alu(FAdd, &[result, term])
                }
                _ => {
                    let share = self.share(x, piece);
                    let share = self.with(FMax, share, &[0.0]);
                    let share = self.with(FMin, share, &[1.0]);
                    let term = self.with(FMul, share, &[piece.to[1] - piece.from[1]]);
                    self.b.alu(FAdd, &[result, term])
                }
            };
        }
        result
    }

    /// How far `x` is along `piece`, from 0 to 1.
    fn share(&mut self, x: Value, Piece { from, to }: Piece) -> Value {
        let distance = self.with(Alu::FSub, x, &[from[0]]);
        self.with(Alu::FDiv, distance, &[to[0] - from[0]])
    }

    /// The function on `piece` in one of several forms. The last few are not quite lines.
    fn line(&mut self, x: Value, piece @ Piece { from, to }: Piece, form: u8) -> Value {
        use Alu::*;
        let [run, rise] = [to[0] - from[0], to[1] - from[1]];
        let distance = self.with(FSub, x, &[from[0]]);
        let share = self.share(x, piece);
        let above = match form {
            0 => self.with(FMul, distance, &[rise / run]),
            1 => self.with(FMul, share, &[rise]),
            2 => {
                let product = self.with(FMul, distance, &[rise]);
                self.with(FDiv, product, &[run])
            }
            3 => self.with(FMul, x, &[rise / run]),
            4 => {
                let square = self.b.alu(FMul, &[share, share]);
                self.with(FMul, square, &[rise])
            }
            5 => {
                let (alu, part) =
                    (pick(self.rng, &[FAbs, FNeg, Floor]), self.with(FMul, distance, &[0.25]));
                self.b.alu(alu, &[part])
            }
            _ => self.b.f32(pick(self.rng, &SMALL)),
        };
        self.with(FAdd, above, &[from[1]])
    }

    fn flag(&mut self, condition: Value) -> Value {
        let [one, zero] = [1.0, 0.0].map(|number| self.b.f32(number));
        self.b.select(condition, one, zero)
    }

    /// One or two neighbouring entries of a row, at a column that a sample decides.
    fn row_lookup(&mut self) -> Value {
        use Alu::*;
        let mut column = self.own_sample();
        let scale = if self.inputs[0].format == Storage::U16 { 1.0 / 256.0 } else { 1.0 };
        for alu in [FMul, FAdd, FMax, FMin] {
            let limit = self.rng.u16(..self.size.width as u16 + 9).into();
            let constants = match alu {
                FMul => [scale, scale * 4.0, scale / 8.0, 0.3],
                FAdd => [1.0, -5.0, 100.0, limit],
                FMax => [0.0, 0.0, 3.0, 130.0],
                _ => [7.0, 63.0, 255.0, limit],
            };
            if self.rng.bool() {
                column = self.with(alu, column, &constants);
            }
        }
        let column = self.b.alu(Floor, &[column]);
        let row = match self.rng.u8(..4) {
            0 => self.coordinate(PixelOp::Row, 1),
            _ => self.b.i32(self.rng.i32(-1..3)),
        };
        let input = self.rng.u32(..self.inputs.len() as u32);
        let boundary = if self.rng.u8(..6) == 0 { Boundary::Mirror } else { Boundary::Clamp };
        let [first, second] = [0.0, pick(self.rng, &[0.0, 1.0, 1.0, -1.0])].map(|offset| {
            let column = self.with(FAdd, column, &[offset]);
            let column = self.rounded(column);
            self.read_at(input, boundary, [column, row])
        });
        let third = self.with(FMul, second, &[0.25]);
        let both = self.b.alu(FAdd, &[first, third]);
        pick(self.rng, &[first, both])
    }

    /// A choice by position among copies, fills and other work, up to `depth` choices deep.
    fn regions(&mut self, depth: u32) -> Value {
        let inside = self.region(2);
        let [yes, no] = [(); 2].map(|()| match self.rng.u8(..6) {
            0 if depth > 0 => self.regions(depth - 1),
            0..3 => self.own_sample(),
            3 => self.b.f32(pick(self.rng, &LARGE)),
            _ => self.float(2),
        });
        if self.rng.u8(..4) > 0 {
            return self.b.select(inside, yes, no);
        }
        let flag = self.flag(inside);
        let term = self.b.alu(Alu::FMul, &[flag, yes]);
        self.b.alu(Alu::FAdd, &[term, no])
    }

    /// A condition that is mostly on the position.
    fn region(&mut self, depth: u32) -> Value {
        use Alu::*;
        if depth > 0 && self.rng.u8(..3) > 0 {
            let terms = [(); 2].map(|()| self.region(depth - 1));
            if self.rng.bool() {
                let alu = pick(self.rng, &[And, And, Or, Xor]);
                return self.b.alu(alu, &terms);
            }
            let (flags, alu) =
                (terms.map(|it| self.flag(it)), pick(self.rng, &[FMul, FAdd, FSub, FMin, FMax]));
            let joined = self.b.alu(alu, &flags);
            return self.with(FGt, joined, &[0.0]);
        }
        let axes = [(PixelOp::Column, self.size.width), (PixelOp::Row, self.size.height)];
        let (axis, length) = pick(self.rng, &[axes[0], axes[0], axes[1]]);
        let [edge, other] = [(); 2].map(|()| self.rng.u32(..=length) as f32);
        let position = self.position(axis);
        let mut operands = match self.rng.u8(..10) {
            0 => return self.condition(0),
            1 => {
                let distance = self.with(FSub, position, &[other]);
                [self.b.alu(FAbs, &[distance]), self.b.f32(edge / 2.0)]
            }
            2 => [self.with(FDiv, position, &[length as f32]), self.b.f32(self.rng.f32())],
            3 => {
                let uniform = self.b.pixel(PixelOp::Uniform(0), Type::F32, &[]);
                [position, self.with(FAdd, uniform, &[edge, edge + 0.5])]
            }
            4 => {
                let row = self.position(PixelOp::Row);
                let slope = self.with(FMul, row, &[1.0, 31.0, -2.5]);
                [position, self.with(FAdd, slope, &[edge])]
            }
            5 => [position, self.b.f32(pick(self.rng, &ROUGH))],
            _ => [position, self.b.f32(pick(self.rng, &[edge, edge, edge + 0.5, 63.0, 64.0]))],
        };
        self.rng.shuffle(&mut operands);
        let comparison = pick(self.rng, &COMPARISONS);
        self.b.alu(comparison, &operands)
    }
}
