//! Random postfix programs, and random clips for them.

use fastrand::Rng;
use raddle::pixel::{Boundary, Family, Frame, Options, Property, Sample, Shape};

const SAMPLES: [Sample; 10] = {
    use Sample::{Float, Half, Integer};
    [
        Integer(8),
        Integer(8),
        Integer(10),
        Integer(16),
        Integer(16),
        Integer(20),
        Integer(32),
        Half,
        Float,
        Float,
    ]
};
const WIDTHS: [u32; 14] = [1, 2, 3, 7, 8, 15, 16, 17, 31, 33, 63, 65, 70, 131];
const NUMBERS: &str =
    "0 1 1 2 2 3 4 7 16 41 128 255 65535 -1 -3 0.5 0.25 -1.5 2.7 1103515245 0xFFFFFF00";
const UNARY: &str = "abs neg floor ceil trunc round sgn sqrt not bitnot";
const BINARY: &str =
    "+ + + - - * * / % min max copysign < <= = >= > and or xor bitand bitor bitxor";
const INEXACT_UNARY: &str = "exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh";

/// A program with all that it takes to run it.
pub(super) struct Case {
    pub(super) text: String,
    pub(super) frames: Vec<Frame>,
    pub(super) output: Sample,
    pub(super) options: Options,
}

impl Case {
    /// An `exact` program has no function with an error bound, and no product that may be fused.
    pub(super) fn new(seed: u64, exact: bool) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (family, subsampling) =
            [(Family::Gray, [0, 0]), (Family::Yuv, [1, 1])][usize::from(rng.u8(..5) == 0)];
        let shape = Shape::new(
            family,
            pick(rng, &SAMPLES),
            pick(rng, &WIDTHS),
            pick(rng, &[1, 2, 3, 5, 9]),
        );
        let is_mixed = rng.bool();
        let sample = |rng: &mut Rng| if is_mixed { pick(rng, &SAMPLES) } else { shape.sample };
        let frames = (0..3)
            .map(|_| frame(Shape { sample: sample(rng), subsampling, ..shape }, rng))
            .collect();
        let options = Options {
            boundary: pick(rng, &[Boundary::Clamp, Boundary::Mirror]),
            integers: rng.u8(..5) == 0,
            max_jumps: (rng.u8(..10) == 0).then(|| rng.u32(..8)),
            ..Options::default()
        };
        let stages =
            (0..pick(rng, &[1, 1, 1, 1, 2, 3])).map(|stage| Writer::stage(rng, stage, exact));
        Self { text: stages.collect::<Vec<_>>().join(" ## "), frames, output: sample(rng), options }
    }
}

/// A per-frame program for the clips of any [`Case`]. It has no product that may be fused.
pub(super) fn frame_program(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let mut it = Writer { per_frame: true, ..Writer::new(rng, 0, true) };
    it.statements();
    (0..it.variables).for_each(|variable| it.put(format!("v{variable}@ V{variable}$")));
    (0..it.kept).for_each(|item| it.put(format!("K{item}$")));
    it.tokens.join(" ")
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn frame(shape: Shape, rng: &mut Rng) -> Frame {
    const SPECIAL: [f32; 6] = [0.0, -0.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e9];
    let (mut frame, storage) = (Frame::new(shape), shape.sample.storage());
    for bytes in frame.bytes_mut().chunks_mut(storage.bytes()) {
        let bits = match (shape.sample, rng.u8(..16)) {
            (Sample::Integer(bits), 0) => u32::MAX >> (32 - bits),
            (Sample::Integer(_), 1..6) => rng.u32(..8),
            (Sample::Integer(bits), _) => rng.u32(..) >> (32 - bits),
            (_, 0) => pick(rng, &SPECIAL).to_bits(),
            (_, 1..6) => (f32::from(rng.i8(-8..16)) / 2.0).to_bits(),
            _ => (rng.f32() * 12.0 - 2.0).to_bits(),
        };
        storage.store(bytes, bits);
    }
    frame.properties.insert(c"Gain".into(), Property::Float(f64::from(rng.i8(..)) / 8.0));
    frame
}

/// Writes one stage. Its statements leave the stack as they found it, so a jump may go anywhere.
struct Writer<'a> {
    rng: &'a mut Rng,
    tokens: Vec<String>,
    /// The items that stay on the stack across all jumps.
    kept: usize,
    variables: usize,
    array_length: usize,
    stage: usize,
    exact: bool,
    per_frame: bool,
}

impl<'r> Writer<'r> {
    fn new(rng: &'r mut Rng, stage: usize, exact: bool) -> Self {
        let (tokens, kept, variables, array_length, per_frame) = Default::default();
        Self { rng, tokens, kept, variables, array_length, stage, exact, per_frame }
    }

    fn stage(rng: &'r mut Rng, stage: usize, exact: bool) -> String {
        let mut it = Self::new(rng, stage, exact);
        if it.rng.u8(..3) > 0 {
            it.statements();
        }
        it.result();
        for _ in 0..it.kept {
            it.put(if it.tokens.len().is_multiple_of(4) { "swap drop" } else { "+" });
        }
        it.tokens.join(" ")
    }

    fn put(&mut self, tokens: impl Into<String>) {
        self.tokens.push(tokens.into());
    }

    fn one_of<'a>(&mut self, words: &'a str) -> &'a str {
        pick(self.rng, &words.split(' ').collect::<Vec<_>>())
    }

    fn statements(&mut self) {
        for variable in 0..self.rng.usize(1..5) {
            self.value(1, 0);
            self.put(format!("v{variable}!"));
            self.variables += 1;
        }
        for _ in 0..self.rng.usize(..3) {
            self.value(1, 0);
            self.kept += 1;
        }
        if self.rng.u8(..3) == 0 {
            self.array_length = pick(self.rng, &[1, 3, 9, 40]);
            let (length, grows) = (self.array_length, self.per_frame && self.rng.bool());
            self.put(if grows {
                format!("N {length} * 9 * a{{}}^")
            } else {
                format!("a{{}}^{length}")
            });
        }
        let (count, scatters, fuel) =
            (self.rng.usize(1..14), self.rng.u8(..5) == 0, self.rng.u8(1..9));
        self.put(format!("{fuel} fuel!"));
        let labels: Vec<usize> =
            (0..self.rng.usize(..6)).map(|_| self.rng.usize(..=count)).collect();
        for position in 0..=count {
            for (label, _) in labels.iter().enumerate().filter(|it| *it.1 == position) {
                self.put(format!("#l{label}"));
            }
            self.statement(scatters);
            if !labels.is_empty() && self.rng.bool() {
                let label = self.rng.usize(..labels.len());
                self.value(2, 0);
                if labels[label] <= position {
                    self.put("fuel@ 1 - dup fuel! and");
                }
                self.put(format!("l{label}#"));
            }
        }
    }

    fn statement(&mut self, scatters: bool) {
        self.value(3, 0);
        match self.rng.u8(..6) {
            0 | 1 if self.array_length > 0 => {
                self.index(1);
                self.put("a{}!");
            }
            2 if self.kept > 0 => {
                let item = self.rng.usize(1..=self.kept);
                self.put(format!("swap{item} drop"));
            }
            3 | 4 if scatters => {
                self.coordinates(1);
                self.put(if self.per_frame { "@[]^0" } else { "@[]" });
            }
            _ => {
                let variable = self.rng.usize(..self.variables);
                self.put(format!("v{variable}!"));
            }
        }
    }

    fn result(&mut self) {
        let may_exit = self.rng.u8(..6) == 0;
        if may_exit {
            self.value(1, 0);
            self.put("^exit^");
        }
        self.value(4, if may_exit { 2 } else { 0 });
        for variable in 0..self.variables {
            self.put(format!("v{variable}@ 1000 min +"));
        }
        if may_exit {
            self.put("?");
        }
    }

    /// Pushes a value of at most `depth` levels, with `above` items over the kept ones.
    fn value(&mut self, depth: u8, above: usize) {
        if depth == 0 || self.rng.u8(..6) == 0 {
            return self.leaf(above);
        }
        let (operands, tokens): (usize, String) = match self.rng.u8(..20) {
            0..3 => (1, self.one_of(UNARY).into()),
            3..5 => (3, self.one_of("? ? clip").into()),
            5 => {
                let count = self.rng.usize(2..8);
                let (word, rank) = (self.one_of("sort sort argsort"), self.rng.usize(..count));
                // The two zeros may sort either way, so the sum makes them one.
                let end = if self.exact { " 0 +" } else { "" };
                (count, format!("{word}{count} swap{rank} swap{0} drop{0}{end}", count - 1))
            }
            6 => (3, self.one_of("argmin3 argmax3").into()),
            7 | 8 if self.per_frame => {
                self.coordinates(above);
                (0, format!("{}^0[]", self.source()))
            }
            11 | 12 if self.per_frame => {
                (1, self.one_of("7_% 3_/_floor 16_/_trunc 4099_*").replace('_', " "))
            }
            7 | 8 => {
                self.coordinates(above);
                (0, format!("{}[]{}", self.source(), self.one_of(" :c :m :b")))
            }
            9 | 10 if self.array_length > 0 => {
                self.index(above);
                (0, "a{}@".into())
            }
            11 if !self.exact => (1, self.one_of(INEXACT_UNARY).into()),
            12 if !self.exact => (2, self.one_of("pow atan2").into()),
            13 if !self.exact => (3, "fma".into()),
            14 => {
                let (between, sum) = (self.one_of("  neg abs 2_/ dup_+"), self.one_of("+ -"));
                (4, format!("* {} swap2 * {sum}", between.replace('_', " ")))
            }
            _ => match self.one_of(BINARY) {
                // Through the sign of a NaN, `copysign` could tell back ends apart.
                "copysign" => (2, "9 min copysign".into()),
                "*" if self.exact => (2, "* 1e12 min".into()),
                word => (2, word.into()),
            },
        };
        let depth = if operands > 3 { 0 } else { depth - 1 };
        (0..operands).for_each(|operand| self.value(depth, above + operand));
        self.put(tokens);
    }

    fn leaf(&mut self, above: usize) {
        let token = match self.rng.u8(..12) {
            0..3 => self.one_of(NUMBERS).into(),
            3 if self.per_frame => self.one_of("N width height x.Gain 16777215 -8388608").into(),
            3 => self.one_of("X X Y Y N width height x.Gain y.Gain? z.Missing?").into(),
            4 if self.kept > 0 => format!("dup{}", above + self.rng.usize(..self.kept)),
            5..8 if self.variables > 0 => format!("v{}@", self.rng.usize(..self.variables)),
            _ if self.per_frame => self.rng.i8(-4..9).to_string(),
            8 | 9 => {
                let [dx, dy] =
                    [(); 2].map(|()| pick(self.rng, &[0, 0, 1, -1, 1, -1, 2, -3, 19, -150]));
                format!("{}[{dx},{dy}]{}", self.source(), self.one_of("  :c :m"))
            }
            _ => self.source(),
        };
        self.put(token);
    }

    fn source(&mut self) -> String {
        match self.rng.usize(..3 + 2 * self.stage) {
            clip @ ..3 => ["x", "y", "z"][clip].into(),
            _ => format!("buf{}", self.rng.usize(..self.stage)),
        }
    }

    fn index(&mut self, above: usize) {
        self.value(1, above);
        if self.rng.bool() {
            self.put(format!("{} %", self.array_length + 1));
        }
    }

    fn coordinates(&mut self, above: usize) {
        for (axis, [position, side]) in [["X", "width"], ["Y", "height"]].into_iter().enumerate() {
            let position = if self.per_frame { "N" } else { position };
            match self.rng.u8(..5) {
                0 => self.put(position),
                1 => self.put(format!("{side} 1 - {position} -")),
                2 => self.put(format!("{position} 2 /")),
                kind => {
                    self.value(1, above + axis);
                    self.put(if kind == 3 { format!("5 % {position} +") } else { String::new() });
                }
            }
        }
    }
}
