//! Stack code, which both parsers produce and all later steps consume.
//!
//! It is the postfix language with its tokens decoded, and prints as that language. Each
//! instruction keeps the span of the source text that it came from, in either syntax.

use std::fmt;

use raddle_diagnostic::Span;
use raddle_ir::entity::Table;
use raddle_ir::kernel::Boundary;
use raddle_ir::{Alu, Math, entity};
use rustc_hash::FxHashMap;

use crate::Syntax;

entity! {
    /// The interned name of a variable, array, label or property. The instruction that holds it
    /// says which of those it is.
    pub(crate) struct Name = "n"
}

/// The letters that name the first clips.
pub(crate) const CLIP_LETTERS: &str = "xyzabcdefghijklmnopqrstuvw";

/// One stage of a program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub(crate) insts: Vec<(Inst, Span)>,
    pub(crate) names: Table<Name, Box<str>>,
    /// Where to report an error about the stage as a whole, such as a wrong final stack depth.
    pub(crate) end: Span,
    /// The language that it was written in, which messages about it must use.
    pub(crate) syntax: Syntax,
    handles: FxHashMap<Box<str>, Name>,
}

impl Code {
    /// Interns `text`.
    pub(crate) fn name(&mut self, text: &str) -> Name {
        if let Some(&name) = self.handles.get(text) {
            return name;
        }
        let name = self.names.push(text.into());
        self.handles.insert(text.into(), name);
        name
    }

    /// `name` as its author wrote it. The infix compiler adds a suffix to locals and labels.
    pub(crate) fn written_name(&self, name: Name) -> &str {
        let text = &self.names[name];
        match self.syntax {
            Syntax::Postfix => text,
            Syntax::Infix => text.split_once(['.', ':']).map_or(text, |(stem, _)| stem),
        }
    }

    pub(crate) fn contains(&self, test: impl Fn(Inst) -> bool) -> bool {
        self.insts.iter().any(|&(inst, _)| test(inst))
    }
}

/// Samples that a per-sample program can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The current plane of this input.
    Clip(u32),
    /// The results of this earlier stage, which are floats.
    Stage(u32),
}

impl Source {
    /// What `word` names, if it is a clip letter, `srcN` or `bufN`.
    pub(crate) fn parse(word: &str) -> Option<Self> {
        match word.split_at_checked(3) {
            Some(("src", number)) => count(number).map(Self::Clip),
            Some(("buf", number)) => count(number).map(Self::Stage),
            _ if word.len() == 1 => CLIP_LETTERS.find(word).map(|index| Self::Clip(index as u32)),
            _ => None,
        }
    }
}

/// The value of a run of decimal digits. One that is too large saturates, and fails a later check.
pub(crate) fn count(digits: &str) -> Option<u32> {
    let valid = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    valid.then(|| digits.parse().unwrap_or(u32::MAX))
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Clip(clip @ ..26) => f.write_str(&CLIP_LETTERS[clip as usize..][..1]),
            Self::Clip(clip) => write!(f, "src{clip}"),
            Self::Stage(stage) => write!(f, "buf{stage}"),
        }
    }
}

/// The type with which a per-frame program writes a frame property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyType {
    /// A float.
    Float,
    /// An integer; ties round away from zero.
    Integer,
    /// An integer if the first clip has this property as an integer, and otherwise a float.
    KeepOrFloat,
    /// A float if the first clip has this property as a float, and otherwise an integer.
    KeepOrInteger,
}

/// What follows the `$` of a property write.
pub(crate) const PROPERTY_SUFFIXES: [(&str, PropertyType); 5] = [
    ("f", PropertyType::Float),
    ("", PropertyType::Float),
    ("i", PropertyType::Integer),
    ("af", PropertyType::KeepOrFloat),
    ("ai", PropertyType::KeepOrInteger),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Axis {
    Width,
    Height,
}

/// A number literal: the nearest float, and the exact integer if it has one that fits 32 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    pub(crate) float: f32,
    pub(crate) int: Option<i32>,
}

/// An instruction. Those that are not obvious show their postfix token. A boundary of `None` means
/// [`Options::boundary`](crate::Options::boundary).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Inst {
    Number(Number),
    Word(Word),
    Counted(Counted, u32),
    Load(Name),
    Store(Name),
    /// `name{}^N` declares an array of N elements.
    Declare(Name, u32),
    /// `name{}^` pops a length, and grows an array to it.
    Grow(Name),
    Element(Name),
    SetElement(Name),
    Label(Name),
    /// `name#` pops a condition, and jumps if that is above zero.
    Jump(Name),
    /// `x[dx,dy]` reads at a fixed offset from the current sample.
    Near {
        source: Source,
        offset: [i32; 2],
        boundary: Option<Boundary>,
    },
    /// `x[]` reads at coordinates that it pops.
    Gather {
        source: Source,
        boundary: Option<Boundary>,
    },
    /// `x.Name` pushes a frame property.
    Property {
        clip: u32,
        name: Name,
    },
    /// `x.Name?` tests for a property. With `numeric`, only one that reads as a number counts.
    HasProperty {
        clip: u32,
        name: Name,
        numeric: bool,
    },
    /// `x:width^P` pushes the width or height of a plane.
    Side {
        clip: u32,
        plane: u32,
        axis: Axis,
    },
    /// `x^P[]` is the read of a per-frame program, which names its plane.
    ReadPlane {
        clip: u32,
        plane: u32,
    },
    /// `@[]^P` is the store of a per-frame program.
    WritePlane(u32),
    SetProperty(Name, PropertyType),
    DeleteProperty(Name),
}

/// An operator without a count or a name. Those that are one IR operation say which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    Pi,
    Frame,
    Column,
    Row,
    Side(Axis),
    /// Arithmetic that keeps whole values whole: the operation on floats, then the one on integers.
    Ring(Alu, Alu),
    /// `abs`, `min` or `max`: the operation on floats, then the one that replaces it for whole
    /// values under [`Options::integers`](crate::Options::integers).
    Order(Alu, Alu),
    /// A comparison of floats, then the same comparison of integers.
    Compare(Alu, Alu),
    Float(Alu),
    Math(Math),
    Logic(Alu),
    Bits(Alu),
    Not,
    Sign,
    Round,
    Sqrt,
    Clamp,
    Select,
    /// `@[]` stores to any sample of the output.
    Scatter,
    /// `^exit^` pushes the exit marker. As the result, that skips the store of the current sample.
    Exit,
}

/// The spelling of each word. Where a word has several, the first is the one that is printed.
pub(crate) const WORDS: &[(&str, Word)] = &[
    ("+", Word::Ring(Alu::FAdd, Alu::IAdd)),
    ("-", Word::Ring(Alu::FSub, Alu::ISub)),
    ("*", Word::Ring(Alu::FMul, Alu::IMul)),
    ("/", Word::Float(Alu::FDiv)),
    ("%", Word::Math(Math::Rem)),
    ("?", Word::Select),
    ("<", Word::Compare(Alu::FLt, Alu::SLt)),
    ("<=", Word::Compare(Alu::FLe, Alu::SLe)),
    ("=", Word::Compare(Alu::FEq, Alu::IEq)),
    (">=", Word::Compare(Alu::FGe, Alu::SGe)),
    (">", Word::Compare(Alu::FGt, Alu::SGt)),
    ("N", Word::Frame),
    ("X", Word::Column),
    ("Y", Word::Row),
    ("width", Word::Side(Axis::Width)),
    ("height", Word::Side(Axis::Height)),
    ("pi", Word::Pi),
    ("neg", Word::Ring(Alu::FNeg, Alu::INeg)),
    ("abs", Word::Order(Alu::FAbs, Alu::SAbs)),
    ("min", Word::Order(Alu::FMin, Alu::SMin)),
    ("max", Word::Order(Alu::FMax, Alu::SMax)),
    ("clip", Word::Clamp),
    ("clamp", Word::Clamp),
    ("fma", Word::Float(Alu::Fma)),
    ("floor", Word::Float(Alu::Floor)),
    ("ceil", Word::Float(Alu::Ceil)),
    ("trunc", Word::Float(Alu::Trunc)),
    ("round", Word::Round),
    ("sgn", Word::Sign),
    ("copysign", Word::Math(Math::CopySign)),
    ("and", Word::Logic(Alu::And)),
    ("or", Word::Logic(Alu::Or)),
    ("xor", Word::Logic(Alu::Xor)),
    ("not", Word::Not),
    ("bitand", Word::Bits(Alu::BitAnd)),
    ("bitor", Word::Bits(Alu::BitOr)),
    ("bitxor", Word::Bits(Alu::BitXor)),
    ("bitnot", Word::Bits(Alu::BitNot)),
    ("sqrt", Word::Sqrt),
    ("pow", Word::Math(Math::Pow)),
    ("**", Word::Math(Math::Pow)),
    ("exp", Word::Math(Math::Exp)),
    ("exp2", Word::Math(Math::Exp2)),
    ("log", Word::Math(Math::Log)),
    ("log2", Word::Math(Math::Log2)),
    ("log10", Word::Math(Math::Log10)),
    ("sin", Word::Math(Math::Sin)),
    ("cos", Word::Math(Math::Cos)),
    ("tan", Word::Math(Math::Tan)),
    ("asin", Word::Math(Math::Asin)),
    ("acos", Word::Math(Math::Acos)),
    ("atan", Word::Math(Math::Atan)),
    ("atan2", Word::Math(Math::Atan2)),
    ("sinh", Word::Math(Math::Sinh)),
    ("cosh", Word::Math(Math::Cosh)),
    ("tanh", Word::Math(Math::Tanh)),
    ("@[]", Word::Scatter),
    ("^exit^", Word::Exit),
];

impl Word {
    pub(crate) fn arity(self) -> usize {
        match self {
            Self::Pi | Self::Frame | Self::Column | Self::Row | Self::Side(_) | Self::Exit => 0,
            Self::Ring(alu, _)
            | Self::Order(alu, _)
            | Self::Compare(alu, _)
            | Self::Float(alu)
            | Self::Logic(alu)
            | Self::Bits(alu) => alu.signature().arity(),
            Self::Math(math) => math.arity(),
            Self::Not | Self::Sign | Self::Round | Self::Sqrt => 1,
            Self::Clamp | Self::Select | Self::Scatter => 3,
        }
    }
}

/// An operator whose token ends in a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counted {
    Dup,
    Swap,
    Drop,
    Sort,
    ArgMin,
    ArgMax,
    ArgSort,
}

/// The spelling of each counted operator, and the count that it has if none is written.
pub(crate) const COUNTED: [(&str, Counted, Option<u32>); 7] = [
    ("dup", Counted::Dup, Some(0)),
    ("swap", Counted::Swap, Some(1)),
    ("drop", Counted::Drop, Some(1)),
    ("sort", Counted::Sort, None),
    ("argmin", Counted::ArgMin, None),
    ("argmax", Counted::ArgMax, None),
    ("argsort", Counted::ArgSort, None),
];

impl Inst {
    /// How many items the instruction pops, and how many it then pushes.
    pub(crate) fn stack_effect(self) -> (usize, usize) {
        match self {
            Self::Word(Word::Scatter) | Self::WritePlane(_) => (3, 0),
            Self::Word(word) => (word.arity(), 1),
            Self::Counted(counted, count) => {
                let count = count as usize;
                match counted {
                    Counted::Dup => (count + 1, count + 2),
                    Counted::Swap => (count + 1, count + 1),
                    Counted::Drop => (count, 0),
                    Counted::Sort | Counted::ArgSort => (count, count),
                    Counted::ArgMin | Counted::ArgMax => (count, 1),
                }
            }
            Self::Declare(..) | Self::Label(_) | Self::DeleteProperty(_) => (0, 0),
            Self::Number(_)
            | Self::Load(_)
            | Self::Near { .. }
            | Self::Property { .. }
            | Self::HasProperty { .. }
            | Self::Side { .. } => (0, 1),
            Self::Store(_) | Self::Grow(_) | Self::Jump(_) | Self::SetProperty(..) => (1, 0),
            Self::Element(_) => (1, 1),
            Self::SetElement(_) => (2, 0),
            Self::Gather { .. } | Self::ReadPlane { .. } => (2, 1),
        }
    }
}

/// Displays an instruction as a postfix token.
pub(crate) struct Token<'a>(pub(crate) &'a Code, pub(crate) Inst);

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Code { names, .. }, inst) = self;
        let suffix = |boundary, unwritten| match boundary {
            _ if boundary == unwritten => "",
            Some(Boundary::Clamp) => ":c",
            Some(Boundary::Mirror) => ":m",
            None => ":b",
        };
        match *inst {
            Inst::Number(Number { float, int: Some(int) }) => match float.is_sign_negative() {
                true => write!(f, "-{}", int.unsigned_abs()),
                false => write!(f, "{}", int.cast_unsigned()),
            },
            // This literal is not whole, but its float is. Print a double just beside that float,
            // so that the text does not parse as a whole value.
            Inst::Number(Number { float, .. }) if Number::from(float).int.is_some() => {
                write!(f, "{:?}", f64::from(float.abs()).next_up().copysign(float.into()))
            }
            Inst::Number(Number { float, .. }) => write!(f, "{float:?}"),
            Inst::Word(word) => {
                f.write_str(WORDS.iter().find(|row| row.1 == word).expect("words have rows").0)
            }
            Inst::Counted(counted, count) => match COUNTED[counted as usize] {
                (stem, _, default) if default == Some(count) => f.write_str(stem),
                (stem, ..) => write!(f, "{stem}{count}"),
            },
            Inst::Load(name) => write!(f, "{}@", names[name]),
            Inst::Store(name) => write!(f, "{}!", names[name]),
            Inst::Declare(name, length) => write!(f, "{}{{}}^{length}", names[name]),
            Inst::Grow(name) => write!(f, "{}{{}}^", names[name]),
            Inst::Element(name) => write!(f, "{}{{}}@", names[name]),
            Inst::SetElement(name) => write!(f, "{}{{}}!", names[name]),
            Inst::Label(name) => write!(f, "#{}", names[name]),
            Inst::Jump(name) => write!(f, "{}#", names[name]),
            Inst::Near { source, offset: [0, 0], .. } => source.fmt(f),
            Inst::Near { source, offset: [dx, dy], boundary } => {
                write!(f, "{source}[{dx},{dy}]{}", suffix(boundary, None))
            }
            Inst::Gather { source, boundary } => {
                write!(f, "{source}[]{}", suffix(boundary, Some(Boundary::Clamp)))
            }
            Inst::Property { clip, name } => write!(f, "{}.{}", Source::Clip(clip), names[name]),
            Inst::HasProperty { clip, name, .. } => {
                write!(f, "{}.{}?", Source::Clip(clip), names[name])
            }
            Inst::Side { clip, plane, axis } => {
                let word = Token(self.0, Inst::Word(Word::Side(axis)));
                write!(f, "{}:{word}^{plane}", Source::Clip(clip))
            }
            Inst::ReadPlane { clip, plane } => write!(f, "{}^{plane}[]", Source::Clip(clip)),
            Inst::WritePlane(plane) => write!(f, "@[]^{plane}"),
            Inst::SetProperty(name, ty) => {
                let row = PROPERTY_SUFFIXES.iter().find(|row| row.1 == ty);
                write!(f, "{}${}", names[name], row.expect("types have suffixes").0)
            }
            Inst::DeleteProperty(name) => write!(f, "{}$d", names[name]),
        }
    }
}
